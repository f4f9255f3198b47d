/*
 * Whether a wide access has split into narrow ones from one build of a kernel to the next, as when
 * one load of 128 bits becomes four of 32. Unrolling changes the numbers of accesses too, but all
 * those of one loop alike. So where the whole kernel's widths leave it open, or changes in two
 * loops could cancel out, each loop is compared with its partner. Changes within one loop could
 * cancel out too, so each array is also compared by itself.
 */
#ifndef SRC_DIFF_SPLITS_H
#define SRC_DIFF_SPLITS_H

#include "src/code/regions.h"
#include "src/diff/pairing.h"
#include "src/table/value.h"

/* What is known of one build's accesses. */
struct build_accesses {
    const struct counts *counts; /* with its callees */
    uint32_t loop_count;         /* likewise; FIGURE_UNKNOWN is more than any */
    const struct regions *loops; /* NULL if they are not known */
    const uint32_t *spread;      /* as in struct loop_summary; NULL if that is not known */
};

/* Of a kernel that has counts. It has its loops only if loop_regions have been derived. */
struct build_accesses accesses_of(const struct node *kernel);
/* A flag, or unknown. */
struct value find_split(struct arena *scratch, const struct build_accesses builds[SIDES],
                        enum access_kind kind);
/* Finds the loops of the few pairs that need them, as that costs far more than counting. Blocks. */
void derive_loops_for_splits(struct task *task, const struct pairing *pairing);

struct array_split {
    struct value is_split;       /* a flag, or unknown */
    struct counts counts[SIDES]; /* only the accesses of that array; none if it is not known */
};

/* For a pair that has counts, and has been through lint_differences. */
struct array_split find_array_split(struct node *const pair[SIDES], enum access_kind kind);

#endif
