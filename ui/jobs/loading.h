/* A job, or part of one, that waits for the workers to load and derive all that a query needs. */
#ifndef UI_JOBS_LOADING_H
#define UI_JOBS_LOADING_H

#include "src/views/query.h"
#include "ui/jobs/job.h"

/* How far it has got, for the main thread to read meanwhile. */
struct shared_progress {
    const atomic_bool *cancel;
    _Atomic uint64_t done, total, done_bytes, total_bytes;
};

struct progress shared_progress_read(const struct shared_progress *shared);

/* These go ahead of the background's load. False if they were cancelled. */
bool load_urgently(struct task *task, struct node *root, struct load_options options,
                   struct shared_progress *shared);
bool load_everything(struct task *task, struct node *root);
/* With a GPU, facts are derived only for its gpu_code. */
bool load_for_query(struct task *task, const struct query *query, const struct gpu *gpu,
                    struct shared_progress *shared);

struct loading {
    struct job job;
    struct node *roots[2]; /* the second is the old build's, or NULL */
    struct load_options options;
    struct gpu gpu; /* of no vendor for all */
    struct shared_progress progress;
};

/* For job_want. */
struct loading loading_request(const struct query *query, const struct gpu *gpu);

#endif
