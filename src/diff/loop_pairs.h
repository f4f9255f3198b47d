/*
 * Which loops of two builds of a kernel go together. Offsets, lengths and even their order change
 * from build to build, so loops pair by how alike their instructions are, and by their source line.
 */
#ifndef SRC_DIFF_LOOP_PAIRS_H
#define SRC_DIFF_LOOP_PAIRS_H

#include "src/code/regions.h"
#include "src/diff/pairing.h"

/* One side may be NULL. */
struct loop_pair {
    const struct region *of[SIDES];
};

struct loop_pairs {
    struct loop_pair *items;
    size_t count, capacity;
};

/* Each loop is in one pair: first the new ones in their order, and then those that are gone. */
struct loop_pairs pair_loops(struct arena *arena, const struct regions *old,
                             const struct regions *new);

#endif
