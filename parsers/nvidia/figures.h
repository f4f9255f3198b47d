/* Stores a figure and describes it in one step, so that the two cannot differ. */
#ifndef PARSERS_NVIDIA_FIGURES_H
#define PARSERS_NVIDIA_FIGURES_H

#include "parsers/parser.h"

void figure_describe(const struct parse *parse, enum figure which, uint64_t value,
                     struct extent at);

static inline void figure_record(const struct parse *parse, struct kernel *kernel,
                                 enum figure which, uint64_t value, struct extent at)
{
    kernel_set(kernel, which, value);
    if (parse->fields && figure_known(&kernel->figures, which))
        figure_describe(parse, which, value, at);
}

/* The three sides of a block or cluster, from figure `x` on. */
void figure_record_shape(const struct parse *parse, struct kernel *kernel, enum figure x,
                         const uint64_t sides[3], struct extent at);
/* Takes the size of a block that a launch may not exceed, or must have. */
void figure_bound_threads(const struct parse *parse, struct kernel *kernel, const uint64_t sides[3],
                          struct extent at);

#endif
