/*
 * Jobs that look for a copy of a kernel: the one for a GPU, that of the next target, or the one
 * that a sanitizer's report is about. Each also finds the place in it, and is still to be started.
 */
#ifndef UI_JOBS_COPY_SEARCH_H
#define UI_JOBS_COPY_SEARCH_H

#include "src/code/code_location.h"
#include "src/support/gpu_code.h"
#include "ui/jobs/job.h"

/* The current GPU, as a job has it. */
struct wanted_gpu {
    struct gpu gpu;
    struct node *root; /* NULL, or the tree whose default GPU is meant */
    bool is_pending;   /* so the job works that out, if it needs it */
    bool is_named;     /* so it wins over a copy that the user has merely selected */
};

/* Works out the default, if that is pending. Blocks. */
const struct gpu *wanted_gpu_for(struct task *task, struct wanted_gpu *wanted);
/* Like copy_for_gpu, but reads all of the input before it says that the GPU has no copy. */
struct gpu_copy wanted_copy(struct task *task, struct arena *arena, struct wanted_gpu *wanted,
                            struct node *kernel, enum code_form form);

/* A place in one copy of a kernel, for which the matching place in another is wanted. */
struct landmark {
    struct node *kernel; /* NULL for the start */
    uint64_t offset;
    bool is_by_offset; /* it came as a number, which may be meant for any of them */
};

struct copy_search {
    struct job job;
    struct node *start;
    struct wanted_gpu wanted;
    enum code_form form;
    bool backwards;
    bool shows_bytes;   /* of the copy that it finds */
    bool keeps_message; /* that is on the screen when it ends */
    bool may_stay;      /* on `start`, if that is working code of the form and no GPU is named */
    struct landmark landmark;
    VECTOR(struct code_location) locations; /* the frames of a report, the innermost first */

    struct gpu_copy found;
    uint64_t offset; /* in that */
    bool has_stayed; /* on `start`, though the GPU may load another copy */
    bool has_ptx;    /* though no copy is text, its listing has some to show */

    /* For a location. */
    const struct code_location *location;
    size_t namesakes, targets; /* the kernels that fit the name, and the targets of this one */
    enum {
        LINE_UNCHECKED = 0,
        LINE_FITS,
        LINE_FITS_HERE_ONLY, /* and not in the copy for the GPU */
        LINE_DIFFERS,
    } line;
};

/* The caller sets what else the search goes by. */
struct copy_search *search_for_gpu_copy(struct node *kernel, enum code_form form);
/* It keeps to the form, if another copy has that. */
struct copy_search *search_for_next_copy(struct node *kernel, enum code_form form, bool backwards);
/* The text may have several lines. NULL if none of them is a code_location. */
struct copy_search *search_for_location(struct node *start, struct span text);

#endif
