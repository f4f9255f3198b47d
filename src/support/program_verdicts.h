/* Whether a program runs on a GPU (native, jit, partial or no), from its kernels' verdicts. */
#ifndef SRC_SUPPORT_PROGRAM_VERDICTS_H
#define SRC_SUPPORT_PROGRAM_VERDICTS_H

#include "src/support/kernel_verdicts.h"

enum support {
    SUPPORT_OTHER_BACK_END, /* the question does not apply */
    SUPPORT_NO_KERNELS,     /* nor here */
    SUPPORT_RUN_TIME,       /* nor if all its kernels are compiled at run time */
    SUPPORT_UNKNOWN,
    SUPPORT_NO,
    SUPPORT_PARTIAL,
    SUPPORT_JIT,
    SUPPORT_NATIVE,
};

/* Kernels that load in one way. */
struct loaded_kernels {
    size_t kernels;
    struct node *object; /* of an image that most of them have, if there is one */
    size_t lead;         /* of that image over the others */
    const struct node *last;
    struct min_release min_release; /* the strictest */
};

/* Kernels, or unlisted units, that share a verdict. */
struct lack {
    size_t kernels, units;
    struct kernel_verdict example; /* one with an obstacle, if there is any */
};

struct program_verdict {
    enum support verdict;
    struct loaded_kernels machine_code, jit;
    struct lack absent, unknown, other_back_end;
    bool needs_xnack;           /* which the GPU was not said to have, and is off by default */
    size_t stubs, absent_stubs; /* among the kernels that count as loading, and as absent */
};

struct program {
    struct node *first;     /* its first object, or else an emptied unit or a compiler */
    struct nodes objects;   /* in the order of the file */
    struct nodes compilers; /* that it calls at run time */
    size_t emptied;
    size_t most_served; /* the kernels that the best-served GPU gets */
};

/* A file can name any number of targets, and each costs a pass over its kernels. */
enum { MAX_GPUS = 256 };

/* Some of a program_index's GPUs, a bit for each. */
struct gpu_set {
    uint64_t words[MAX_GPUS / 64];
};

void gpu_set_add(struct gpu_set *set, size_t gpu);
struct gpus gpus_in_set(struct arena *arena, const struct gpus *all, const struct gpu_set *set);

struct program_index {
    struct image_index image_index;
    VECTOR(struct program) programs;
    uint32_t *program_of;    /* for each of the index's objects */
    struct gpus gpus;        /* all that it might serve */
    struct gpu_set *loaders; /* for each of the index's kernels: the GPUs that load it */
};

/* All GPUs that the objects might serve, in order. */
struct gpus gpus_for(struct arena *arena, const struct image_index *index);

struct program_index program_index_of(const struct task *task, struct arena *arena,
                                      const struct selection *selection);
/* One for each program. */
struct program_verdict *program_verdicts_of(const struct task *task, struct arena *arena,
                                            const struct program_index *index,
                                            const struct gpu *gpu);

/* "NVRTC 12 (libnvrtc.so.12)"; empty if it compiles nothing at run time. */
const char *run_time_compilers_of(struct arena *arena, const struct program *program);

/* The CUDA release with which every kernel loads that the verdict counts; 0 if any will do. */
uint32_t least_release(const struct program_verdict *outcome);
/* NULL if the verdict is about kernels that were judged. */
const char *why_no_verdict(struct arena *arena, const struct program *program,
                           const struct program_verdict *outcome);

/* The GPUs of the index, with a driver. Where the code names none, the verdict for a blank one says
 * why. */
static inline size_t asked_gpu_count(const struct program_index *index)
{
    return max_u64(index->gpus.count, 1);
}

struct gpu asked_gpu(const struct program_index *index, size_t which, uint32_t release);

/* One program's verdicts on all GPUs of the index. */
struct served {
    struct gpus with[SUPPORT_NATIVE + 1];      /* by verdict, from SUPPORT_PARTIAL up */
    uint32_t least_release, least_jit_release; /* with which it serves any; any by JIT */
    const char *why_unknown, *why_none;
    bool is_judged;
};

void add_served(struct arena *arena, struct served *served, const struct program *program,
                const struct gpu *gpu, const struct program_verdict *outcome);
/* One for each program, with the driver of that CUDA release; 0 for any. */
struct served *served_gpus_of(const struct task *task, struct arena *arena,
                              const struct program_index *index, uint32_t release);

static inline size_t loaded_kernel_count(const struct program_verdict *outcome)
{
    return outcome->machine_code.kernels + outcome->jit.kernels;
}

static inline bool is_lacking(const struct lack *lack)
{
    return lack->kernels || lack->units;
}

#endif
