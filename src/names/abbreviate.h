/* Briefer spellings of a demangled name, and the words in it that a programmer knows it by. */
#ifndef SRC_NAMES_ABBREVIATE_H
#define SRC_NAMES_ABBREVIATE_H

#include "src/names/syntax.h"

/* "f(int)::{lambda()#2}::operator()() const::{lambda(float)#1}" becomes "f#2(float)". */
struct span name_with_brief_lambdas(struct arena *arena, struct span name);
/* "f#2(float)" becomes "f(float)". */
struct span name_without_lambda_numbers(struct arena *arena, struct span name);
/* "k<unsigned int, 4ul, true, false>" becomes "k<uint,4,TF>". */
struct span name_compact(struct arena *arena, struct span name);
/* Of such a name: a short number, or flags. */
bool term_is_small_constant(const struct terms *terms, uint32_t index);

/*
 * A generic kernel's own name says little. In "elementwise_kernel<128, BinaryFunctor<float,
 * MulFunctor<float>>>" the functor is "MulFunctor", the type "float", and the size 128. Each
 * may be empty.
 */
struct gist {
    struct extent functor, type, size;
};

/* Of a name that has brief lambdas. */
struct gist gist_of(const struct terms *terms);

/*
 * name_shorten for many names in turn, which are each other's neighbours. A memo has their briefer
 * spellings, so that each is worked out once. A result may point into the memo's arena.
 */
struct name_memo *name_memo_create(struct arena *arena);
struct span name_shorten_with(struct arena *arena, struct name_memo *memo, struct span demangled,
                              const struct spans *neighbours, size_t columns, struct span ellipsis);

#endif
