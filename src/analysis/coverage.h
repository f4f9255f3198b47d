/* Which kernels a GPU gets. The driver picks one image of each fatbin or bundle, and so do we. */
#ifndef SRC_ANALYSIS_COVERAGE_H
#define SRC_ANALYSIS_COVERAGE_H

#include "src/analysis/groups.h"
#include "src/analysis/select.h"
#include "src/gpus/gpus.h"
#include "src/gpus/verdict.h"

/* All copies of one kernel in one program. */
struct covered_kernel {
    struct group copies;
    struct node *copy; /* the one that loads; failing that, the one for the nearest target */
    bool is_known;     /* false while the image that would load is unread, or if it is damaged */
    bool wants_newer_driver;
    enum verdict verdict;
    const char *reason;
    uint32_t distance; /* small for an absent kernel that the targets on both sides have */
};

/* What there is to load, whatever the GPU. */
struct stock {
    struct nodes objects, code;
    VECTOR(uint32_t) object_of; /* for each of `code` */
    struct groups units;        /* of `objects` */
    struct groups kernels;      /* of `code`; only those that are selected */
    struct nodes emptied;       /* units that have no image, as pruning leaves them */
};

/* The selection picks the kernels to report. Their verdicts rest on all of their copies. */
struct stock stock_of(const struct task *task, struct arena *arena,
                      const struct selection *selection);

struct coverage {
    VECTOR(struct covered_kernel) kernels;
    struct nodes loaded; /* the image that each unit loads */
};

/* As if no object had the image of `left_out`, which may be NULL. */
struct coverage coverage_of(const struct task *task, struct arena *arena, const struct stock *stock,
                            const struct gpu *gpu, const struct node *left_out);

#endif
