/* The table of `gpudig tree`, as an indented outline. */
#ifndef SRC_OUTPUT_OUTLINE_H
#define SRC_OUTPUT_OUTLINE_H

#include "src/analysis/table.h"
#include "src/output/destination.h"

/* `width` is that of the terminal, to which names are shortened; 0 leaves them whole. */
void outline_write(struct destination *out, const struct table *tree, size_t width);

#endif
