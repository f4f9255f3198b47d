/*
 * The verdict on each kernel for one GPU, on which `compat`, `check`, `support` and the cost of a
 * saving all rest. The driver picks one image of each fatbin or bundle, and so do we.
 */
#ifndef SRC_SUPPORT_KERNEL_VERDICTS_H
#define SRC_SUPPORT_KERNEL_VERDICTS_H

#include "src/code/stubs.h"
#include "src/gpus/gpus.h"
#include "src/gpus/verdict.h"
#include "src/tree/kernel_id.h"
#include "src/tree/select.h"

/* One object, as far as its verdict does not depend on the GPU. */
struct indexed_image {
    struct image image;
    enum vendor vendor;   /* whose runtime loads it, if either's does */
    uint32_t back_ends;   /* a bit for each vendor that has code in the same named path */
    const char *why_none; /* if it has no vendor: why it is not judged */
};

/* The code of an input, indexed for judging it on many GPUs. */
struct image_index {
    struct nodes objects, code;
    struct indexed_image *images;  /* for each of `objects` */
    VECTOR(uint32_t) object_of;    /* for each of `code` */
    uint8_t *is_placeholder;       /* likewise, an enum truth: it is a stub that counts as absent */
    struct groups programs, units; /* of `objects` */
    struct groups targets;         /* of `objects`, from the oldest target to the newest */
    struct groups kernels;         /* of `code`; only those that are selected */
    /* These two are empty unless every kernel is selected. */
    struct groups unlisted; /* units whose kernels cannot be listed, such as lone LTO IR */
    struct nodes emptied;   /* units that have no image, as pruning leaves them */
};

/*
 * The selection picks the kernels to report. Their verdicts rest on all of their copies, and on the
 * work_of_kernels of those: a stub counts as absent if another copy works, or if its program has
 * only stubs.
 */
struct image_index image_index_of(const struct task *task, struct arena *arena,
                                  const struct selection *selection);

/* The verdict on all copies of one kernel in one program, or on one unlisted unit. */
struct kernel_verdict {
    struct group copies; /* of the index's code; none for a unit */
    struct node *copy;   /* the one that loads, or else that of the nearest target; or an object */
    uint32_t object;     /* of that copy, among the index's */
    enum verdict verdict;
    enum obstacle obstacle;
    bool copy_loads;     /* though it may be a stub */
    bool is_placeholder; /* it is absent, as the copy that loads is a stub */
    const char *reason;
    uint32_t distance; /* small for an absent kernel that the targets on both sides have */
};

/* How to get an answer where the table of drivers has none. */
#define DRIVER_ADVICE "use a --driver that gpudig knows, or update gpudig"

struct kernel_verdicts {
    VECTOR(struct kernel_verdict) kernels, unlisted; /* in the order of the index's */
    struct nodes loaded;                             /* the image that each unit loads */
};

/* As if the objects that `left_out` marks were not there. It may be NULL. */
struct kernel_verdicts kernel_verdicts_of(const struct task *task, struct arena *arena,
                                          const struct image_index *index, const struct gpu *gpu,
                                          const bool *left_out);

/* A GPU, and the objects that it loads. */
struct loaded_images {
    struct gpu gpu;
    struct nodes objects; /* sorted by address */
};

struct loaded_images images_loaded_by(const struct task *task, struct arena *arena,
                                      struct node *root, const struct gpu *gpu);
bool image_is_loaded(const struct loaded_images *loaded, const struct node *object);

/*
 * The copy of each selected kernel that the GPU loads, or else that of the nearest target. With no
 * GPU, all selected kernels and functions. The items are to be freed.
 */
struct nodes code_for_gpu(const struct task *task, const struct selection *selection,
                          const struct gpu *gpu);
/* On some copies below the root, of which those that share `same` are one kernel. */
struct kernel_verdicts verdicts_on_copies(const struct task *task, struct arena *arena,
                                          struct node *root, const struct nodes *copies,
                                          enum id_part same, const struct gpu *gpu);

#endif
