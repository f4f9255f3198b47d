/*
 * A profile is what ran on a GPU: the launches that a profiler recorded, summed by kernel and by
 * shape. Each format has a file in this folder that adds launches. match.h then joins them to the
 * kernels of a document, after which `run_of` leads from a node to its run.
 */
#ifndef SRC_PROFILE_PROFILE_H
#define SRC_PROFILE_PROFILE_H

#include "src/engine/node.h"
#include "src/gpus/gpus.h"
#include "src/table/value.h"

/* How a kernel was launched. What the profile does not say is FIGURE_UNKNOWN. */
struct launch_shape {
    uint32_t block[3], grid[3]; /* the grid is in blocks */
    uint32_t registers;         /* of a thread */
    uint32_t static_shared, dynamic_shared;
    uint32_t all_shared; /* from a profiler that gives only the sum of those two */
};

struct launch_shape launch_shape_unknown(void);
/* For a profiler that gives the grid in threads. */
void grid_from_threads(struct launch_shape *shape);

/* One launch, or the sum of some that were alike. */
struct launch {
    struct span name; /* mangled, or in any profiler's spelling */
    /* From a report, which holds its own code: the `anchor` of that object's node. Else 0. */
    uint64_t object;
    uint64_t calls, time_ns; /* the time may be UNKNOWN, as all sums of it then are */
    struct launch_shape shape;
};

/* All launches of one kernel. */
struct run {
    struct span name;
    uint64_t object; /* as in struct launch */
    uint64_t calls, time_ns;
    /* The block and shared memory that took the most time, and of their grids the one that did. */
    struct launch_shape shape;
    uint64_t block_time_ns; /* with that block and shared memory */
};

bool run_has_block(const struct run *run);

enum profile_match {
    MATCH_SAME,
    MATCH_OTHER_BUILD, /* the recorded registers, shared memory or code differ */
    MATCH_AMBIGUOUS,   /* the profile does not tell this kernel from another */
    MATCH_NONE,        /* no input has it */
};

/* A kernel that ran. Where no input has it, its node is a stand-in, in the profile's own file. */
struct matched_kernel {
    struct node *node;
    const struct run *run;
    enum profile_match match;
    const char *doubt; /* of a stand-in: NULL, or why the input may have it after all */
};

struct profile {
    struct arena arena;
    const char *path;
    struct gpu gpu;                  /* of no vendor if the profile does not say */
    enum vendor vendor;              /* which may be known even then */
    bool has_own_spelling;           /* its demangled names are not spelt as ours are */
    bool holds_code;                 /* as a report does, or may, if it is refused */
    bool may_drop_pages;             /* the bytes that a format gets are a mapped file's */
    VECTOR(struct run *) runs;       /* once it is read, the longest first */
    uint64_t time_ns;                /* of all of them */
    const char *refusal;             /* NULL, or why nothing can be had from it */
    const char *loss;                /* NULL, or where and why launches were first lost */
    const struct measures *measures; /* of a report's instructions; NULL for a trace */
    struct profile_index *index;
    const atomic_bool *cancel; /* while it is read; may be NULL */

    /* Once it is matched. */
    struct gpu overridden_gpu;             /* what it said, if the user has named another */
    bool is_the_input;                     /* and not named by --profile */
    VECTOR(struct matched_kernel) kernels; /* in the order of their runs */
    struct matched_kernel *by_node;        /* the same */
    struct nodes objects;                  /* of those kernels, by address */
    struct document *file;                 /* whose root has the stand-ins */
};

struct profile *profile_create(const char *path);
/* After the last launch. */
void profile_finish(struct profile *profile);
void profile_free(struct profile *profile);
/* Per cent, with two decimals; unknown if any time is. */
struct value share_value(const struct profile *profile, uint64_t time_ns);

#define NOT_A_PROFILE                                                                              \
    "this is not a profile that gpudig can read. It reads PyTorch JSON traces, Nsight Compute "    \
    "reports, and the output of `nsys export -t sqlite REPORT`, `nsys stats -r "                   \
    "cuda_gpu_kern_sum:mangled -f csv REPORT`, `rocprofv3 --kernel-trace --output-format csv`"

/* ---- For the formats ---- */

/* Copies what it keeps. */
void profile_add(struct profile *profile, const struct launch *launch);
/* A GPU on which kernels ran, as "sm_90" or "gfx942". If they differ, the profile names none. */
void profile_add_gpu(struct profile *profile, const char *target);
/* False once it is refused, as it is when it is cancelled. */
bool profile_goes_on(struct profile *profile);
void profile_refuse(struct profile *profile, const char *format, ...) PRINTF_LIKE(2, 3);
void profile_lose(struct profile *profile, const char *format, ...) PRINTF_LIKE(2, 3);

/* ---- For those who show kernels ---- */

/* The profile that the node's document is joined to; or NULL. */
const struct profile *profile_of(const struct node *node);
/* NULL unless it is the copy of a kernel that ran. */
const struct run *run_of(const struct node *kernel);
/* MATCH_NONE too for a node that has no run. */
enum profile_match match_of(const struct node *kernel);
/* Of distinct nodes: the longest first, and last, in their order, those that have no run. */
void sort_by_time(struct nodes *code);
bool is_stand_in(const struct node *kernel);
/* NULL unless it is a stand-in that the input may have, so that no gate can pass over it. */
const char *why_input_may_have(const struct node *kernel);
/* A load's `wants`, with no context: only the objects in which some kernel ran. */
bool may_have_run(const void *context, const struct node *node);
/* What the kernel's launch had beyond its own shared memory; FIGURE_UNKNOWN if none says. */
uint32_t launched_shared_bytes(const struct node *kernel);

#endif
