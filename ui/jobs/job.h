/*
 * Work that would keep the screen waiting. Each job runs on a thread of its own, with a copy of
 * what it needs. A queue runs one at a time; a newer one cancels it, and only the newest waits.
 */
#ifndef UI_JOBS_JOB_H
#define UI_JOBS_JOB_H

#include "src/engine/document.h"

/* The first member of a larger struct, which has its inputs and results. */
struct job {
    const struct job_type *type;
    /* Called on the main thread when it has ended, unless it was cancelled. May be NULL. */
    void (*finish)(struct job *job, void *context);
    void *context;
    struct job *input;   /* a finished job whose result it reads, and which it keeps; or NULL */
    bool is_provisional; /* it saw unread nodes, so a grown tree may give another result */
    const char *doing;   /* for the user, if it is in the queue of searches but is none */

    struct arena arena;
    atomic_bool cancel, done;
    pthread_t thread;
    int64_t began;
    uint64_t generation; /* of the tree, when it began */
    unsigned holders;
};

struct job_type {
    size_t size;
    void (*run)(struct job *job, struct task *task);
    void (*release)(struct job *job); /* may be NULL */
    /* For job_want: whether its result will do for the request. */
    bool (*satisfies)(const struct job *job, const struct job *request);
    /* For how many more generations a provisional result will do. */
    unsigned shelf_life;
};

struct job_queue {
    const struct job_queues *all;
    struct job *running, *waiting;
    struct job *result; /* the last that finished */
};

/* Zeroed, there are none. */
struct job_queues {
    VECTOR(struct job_queue *) queues;
    uint64_t generation; /* grows whenever the tree has */
};

/* Zeroed but for its type. */
void *job_create(const struct job_type *type);
/* Sets those two members, and returns the job. */
struct job *job_ending_in(struct job *job, void (*finish)(struct job *, void *), void *context);
/* Keeps it, and its input, until job_release. A queue does so for its jobs. */
struct job *job_hold(struct job *job);
void job_release(struct job *job);

/* The queue takes the job over. */
void job_start(struct job_queue *queue, struct job *job);
/*
 * "I want this result." Returns it if it is there, else NULL. A copy of the request is started if
 * the result is missing or out of date, and no such job is under way.
 */
void *job_want(struct job_queue *queue, const struct job *request);

/* The job that is under way or about to be, unless it is cancelled. */
void *job_pending(const struct job_queue *queue);
void job_cancel(struct job_queue *queue);
void job_forget_result(struct job_queue *queue);

/* The queue must stay where it is from then on. */
void job_queues_add(struct job_queues *all, struct job_queue *queue);
/* Takes in what has finished. */
void job_queues_collect(struct job_queues *all);
bool job_queues_are_busy(const struct job_queues *all);

struct abandoned_jobs {
    struct job **items;
    size_t count, capacity;
};

/* Cancels all jobs and empties the queues, without waiting. */
struct abandoned_jobs job_queues_abandon(struct job_queues *all);
/* Waits for them to end, and frees them. For any thread. */
void abandoned_jobs_free(struct abandoned_jobs *jobs);

#endif
