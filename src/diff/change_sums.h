/* The differences between two builds, rolled up by program, image or family. */
#ifndef SRC_DIFF_CHANGE_SUMS_H
#define SRC_DIFF_CHANGE_SUMS_H

#include "src/diff/pairing.h"
#include "src/size/rollup.h"

/* What has changed in one program, image or family. */
struct change_sum {
    struct span name; /* by which the builds are matched: "libx.so" for libx.so.1 and libx.so.2 */
    uint64_t removed, changed, added;
    struct value worse; /* how many are; only a lower bound if that is unknown for some */
    const struct difference *weightiest;
    uint64_t importance;        /* of that one */
    uint64_t code_bytes[SIDES]; /* of all its kernels, changed or not */
    struct bytes bytes[SIDES];  /* of its objects; for a family, of its kernels */
};

struct change_sums {
    struct change_sum *items;
    size_t count, capacity;
};

/* `by` is ID_PROGRAM, ID_IMAGE or ID_FAMILY. What has no difference is left out. */
struct change_sums sum_changes(const struct task *task, struct arena *arena,
                               const struct pairing *pairing, enum id_part by);

/* Keeps only the differences in the program of one node and the family of another. Either may be
 * NULL. */
void narrow_pairing(struct pairing *pairing, struct node *program, struct node *family);

#endif
