#include "ui/jobs/job.h"

#include <stdlib.h>

#include "src/base/threads.h"
#include "ui/term/terminal.h"

void *job_create(const struct job_type *type)
{
    struct job *job = allocate(1, type->size);
    job->type = type;
    return job;
}

struct job *job_ending_in(struct job *job, void (*finish)(struct job *, void *), void *context)
{
    job->finish = finish;
    job->context = context;
    return job;
}

struct job *job_hold(struct job *job)
{
    if (!job->holders++ && job->input)
        job_hold(job->input);
    return job;
}

void job_release(struct job *job)
{
    if (!job || --job->holders)
        return;
    if (job->type->release)
        job->type->release(job);
    job_release(job->input);
    arena_free(&job->arena);
    free(job);
}

static void *run(void *context)
{
    struct job *job = context;
    struct task task = task_begin(&job->cancel);
    job->type->run(job, &task);
    task_end(&task);
    job->done = true;
    terminal_wake();
    return NULL;
}

static void start_waiting(struct job_queue *queue)
{
    if (queue->running || !queue->waiting)
        return;
    queue->running = queue->waiting;
    queue->waiting = NULL;
    queue->running->thread = thread_start(run, queue->running);
}

void job_cancel(struct job_queue *queue)
{
    job_release(queue->waiting);
    queue->waiting = NULL;
    if (queue->running)
        queue->running->cancel = true;
}

void job_start(struct job_queue *queue, struct job *job)
{
    job_cancel(queue);
    job->began = now_ms();
    job->generation = queue->all->generation;
    queue->waiting = job_hold(job);
    start_waiting(queue);
}

void *job_pending(const struct job_queue *queue)
{
    if (queue->waiting)
        return queue->waiting;
    return queue->running && !queue->running->cancel ? queue->running : NULL;
}

static bool satisfies(const struct job *job, const struct job *request)
{
    return job && request->type->satisfies(job, request);
}

static bool is_out_of_date(const struct job_queue *queue, const struct job *job)
{
    return job->is_provisional && queue->all->generation > job->generation + job->type->shelf_life;
}

void *job_want(struct job_queue *queue, const struct job *request)
{
    struct job *result = satisfies(queue->result, request) ? queue->result : NULL;
    if (satisfies(job_pending(queue), request))
        return result;
    if (!result || is_out_of_date(queue, result))
        job_start(queue, memcpy(job_create(request->type), request, request->type->size));
    else
        job_cancel(queue); /* what it was working on would replace the result that is wanted */
    return result;
}

void job_forget_result(struct job_queue *queue)
{
    job_release(queue->result);
    queue->result = NULL;
}

void job_queues_add(struct job_queues *all, struct job_queue *queue)
{
    queue->all = all;
    PUSH(&all->queues, queue);
}

static void collect(struct job_queue *queue)
{
    struct job *job = queue->running;
    if (!job || !job->done)
        return;
    pthread_join(job->thread, NULL);
    queue->running = NULL;
    if (job->cancel) {
        job_release(job);
    } else {
        job_forget_result(queue);
        queue->result = job;
        if (job->finish)
            job->finish(job, job->context);
    }
    start_waiting(queue);
}

void job_queues_collect(struct job_queues *all)
{
    for (size_t i = 0; i < all->queues.count; i++)
        collect(all->queues.items[i]);
}

bool job_queues_are_busy(const struct job_queues *all)
{
    for (size_t i = 0; i < all->queues.count; i++)
        if (all->queues.items[i]->running)
            return true;
    return false;
}

struct abandoned_jobs job_queues_abandon(struct job_queues *all)
{
    struct abandoned_jobs jobs = {0};
    for (size_t i = 0; i < all->queues.count; i++) {
        struct job_queue *queue = all->queues.items[i];
        job_cancel(queue);
        if (queue->running)
            PUSH(&jobs, queue->running);
        if (queue->result)
            PUSH(&jobs, queue->result);
        queue->running = queue->result = NULL;
    }
    return jobs;
}

void abandoned_jobs_free(struct abandoned_jobs *jobs)
{
    for (size_t i = 0; i < jobs->count; i++) {
        if (jobs->items[i]->cancel) /* results were never cancelled, and have been joined */
            pthread_join(jobs->items[i]->thread, NULL);
        job_release(jobs->items[i]);
    }
    free(jobs->items);
}
