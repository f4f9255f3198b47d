#include "src/engine/load.h"

#include <stdlib.h>

#include "src/engine/cache.h"
#include "src/engine/describe.h"
#include "src/engine/queue.h"
#include "src/engine/threads.h"

enum { JOBS_PER_LOCK = 1024 };

struct pool {
    struct document *document;
    pthread_mutex_t lock;
    pthread_cond_t work, idle;
    struct queue queue;
    uint64_t sequence;
    uint64_t running_cost; /* the bytes that the running jobs decode */
    unsigned running, started;
    bool closing;
    pthread_t workers[MAX_JOBS];
};

struct load {
    struct pool *pool;
    struct load_options options;
    atomic_bool cancel;
    _Atomic uint64_t done, total, done_bytes, total_bytes; /* written under the pool's lock */
};

static uint64_t cost_of(const struct job *job)
{
    const struct node *node = job->node;
    const bool decodes = node_codec(node) != CODEC_NONE &&
                         (!node_is_open(node) || job->load->options.details) &&
                         node->branch.decoded_size <= node->document->settings.max_object;
    return decodes ? node->branch.decoded_size : 0;
}

/* Containers come first, as they bring more work. Small objects stay in the file's order. */
static uint64_t weight_of(const struct node *node)
{
    const bool compressed = node_codec(node) != CODEC_NONE;
    const uint64_t size = compressed ? node->branch.decoded_size : node->at.size;
    const bool is_cheap_container =
        !compressed && !node_is_file(node) && !kind_is_object(node->kind);
    return size / MIB + (is_cheap_container ? UINT64_C(1) << 62 : 0);
}

static uint64_t bytes_of(const struct node *node)
{
    const bool counts = kind_is_object(node->kind) || node_codec(node) != CODEC_NONE;
    return 1 + (counts ? node->at.size : 0);
}

static bool is_wanted(const struct load_options *options, const struct node *node)
{
    if (kind_is_code(node->kind) || ((node->flags & CHILD_AUXILIARY) && !options->auxiliary))
        return false;
    if (!options->details && !options->auxiliary && !node_tally(node, TALLY_UNOPENED))
        return false;
    return !options->wants || options->wants(options->context, node);
}

static struct job job_for(struct load *load, struct node *node, uint32_t depth)
{
    struct job job = {.load = load,
                      .node = node,
                      .weight = weight_of(node),
                      .depth = depth,
                      .urgent = load->options.urgent};
    struct lease lease;
    if (!node_is_file(node) && lease_if_cached(node_space(node), &lease)) {
        job.held_space = lease.space;
        job.held_buffer = lease.buffer;
    }
    return job;
}

static void let_go(const struct job *job)
{
    if (job->held_space)
        lease_end(&(struct lease){.space = job->held_space, .buffer = job->held_buffer});
}

static void *work(void *context);

/* An `era` of 0 starts a new one. Returns the one that was used. */
static uint64_t enqueue(struct load *load, struct job *jobs, size_t count, uint64_t era)
{
    struct pool *pool = load->pool;
    pthread_mutex_lock(&pool->lock);
    era = era ? era : ++pool->sequence;
    for (size_t i = 0; i < count; i++) {
        jobs[i].era = era;
        jobs[i].sequence = ++pool->sequence;
        queue_push(&pool->queue, &jobs[i]);
        load->total++;
        load->total_bytes += bytes_of(jobs[i].node);
    }
    const size_t useful = min_u64(pool->document->settings.jobs, pool->running + pool->queue.count);
    if (!pool->started && useful)
        pool->workers[pool->started++] = thread_start(work, pool);
    while (pool->started < useful && thread_try_start(&pool->workers[pool->started], work, pool))
        pool->started++;
    pthread_cond_broadcast(&pool->work);
    pthread_mutex_unlock(&pool->lock);
    return era;
}

static void enqueue_children(const struct job *job)
{
    const struct node *node = job->node;
    uint64_t era = node_is_file(node) || node_codec(node) != CODEC_NONE ? 0 : job->era;
    struct job batch[JOBS_PER_LOCK];
    size_t count = 0;
    for (size_t i = 0; i < node_child_count(node) && !job->load->cancel; i++) {
        if (is_wanted(&job->load->options, node_child(node, i)))
            batch[count++] = job_for(job->load, node_child(node, i), job->depth - 1);
        if (count == COUNT(batch)) {
            era = enqueue(job->load, batch, count, era);
            count = 0;
        }
    }
    if (count)
        enqueue(job->load, batch, count, era);
}

static void run(struct task *task, const struct job *job)
{
    struct lease lease;
    bool held;
    task->cancel = &job->load->cancel;
    if (node_open_and_hold(task, job->node, &lease, &held) == OUTCOME_DONE) {
        if (job->load->options.details) {
            held = held || lease_begin(task, node_contents(job->node), &lease);
            node_details(task, job->node);
        }
        if (job->depth)
            enqueue_children(job);
    }
    if (held)
        lease_end(&lease);
    let_go(job);
}

/* The best job waits until it fits beside the running ones. No other overtakes it meanwhile, so
 * the order of the work does not depend on the budget. */
static bool can_start(const struct pool *pool)
{
    return pool->queue.count &&
           (!pool->running || add_capped(pool->running_cost, cost_of(pool->queue.items)) <=
                                  pool->document->settings.memory);
}

static void count_done(struct pool *pool, const struct job *job)
{
    struct load *load = job->load;
    load->done_bytes += bytes_of(job->node);
    if (++load->done == load->total)
        pthread_cond_broadcast(&pool->idle);
}

static void *work(void *context)
{
    struct pool *pool = context;
    const struct settings *settings = &pool->document->settings;
    struct task task = task_begin(NULL);
    task.passing = true;
    if (settings->browsing)
        thread_step_back(STEP_LARGE);

    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (!can_start(pool)) {
            pthread_cond_wait(&pool->work, &pool->lock);
            continue;
        }
        const struct job job = queue_pop(&pool->queue);
        const uint64_t cost = cost_of(&job);
        pool->running++;
        pool->running_cost += cost;
        if (can_start(pool))
            pthread_cond_signal(&pool->work);
        pthread_mutex_unlock(&pool->lock);
        run(&task, &job);
        pthread_mutex_lock(&pool->lock);
        pool->running--;
        pool->running_cost -= cost;
        if (!pool->running && !pool->queue.count)
            cache_trim(pool->document->cache);
        count_done(pool, &job);
        if (settings->on_change)
            settings->on_change();
    }
    pthread_mutex_unlock(&pool->lock);
    task_end(&task);
    return NULL;
}

struct pool *pool_create(struct document *document)
{
    struct pool *pool = allocate(1, sizeof *pool);
    pool->document = document;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work, NULL);
    pthread_cond_init(&pool->idle, NULL);
    return pool;
}

void pool_destroy(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->started; i++)
        pthread_join(pool->workers[i], NULL);
    pthread_cond_destroy(&pool->idle);
    pthread_cond_destroy(&pool->work);
    pthread_mutex_destroy(&pool->lock);
    free(pool->queue.items);
    free(pool);
}

struct load *load_start(struct document *document, const struct load_options *options)
{
    struct load *load = allocate(1, sizeof *load);
    load->pool = document->pool;
    load->options = *options;
    return load;
}

void load_add(struct load *load, struct node *node)
{
    if (kind_is_code(node->kind))
        return;
    struct job job = job_for(load, node, load->options.depth);
    enqueue(load, &job, 1, 0);
}

struct progress load_progress(struct load *load)
{
    struct progress progress = {.done = load->done, .done_bytes = load->done_bytes};
    progress.total = load->total; /* read last, so that it is never the smaller */
    progress.total_bytes = load->total_bytes;
    return progress;
}

bool load_wait(struct load *load)
{
    struct pool *pool = load->pool;
    pthread_mutex_lock(&pool->lock);
    if (load->done != load->total)
        wait_briefly(&pool->idle, &pool->lock);
    const bool ended = load->done == load->total;
    pthread_mutex_unlock(&pool->lock);
    return ended;
}

void load_cancel(struct load *load)
{
    struct pool *pool = load->pool;
    struct queue dropped = {0};
    load->cancel = true;
    pthread_mutex_lock(&pool->lock);
    queue_remove(&pool->queue, load, &dropped);
    for (size_t i = 0; i < dropped.count; i++) {
        let_go(&dropped.items[i]);
        count_done(pool, &dropped.items[i]);
    }
    pthread_cond_broadcast(&pool->work);
    pthread_mutex_unlock(&pool->lock);
    free(dropped.items);
}

enum outcome load_finish(struct load *load)
{
    while (!load_wait(load))
        if (load->cancel)
            load_cancel(load); /* a job that was running may have added some more */
    const enum outcome outcome = load->cancel ? OUTCOME_CANCELLED : OUTCOME_DONE;
    free(load);
    return outcome;
}

enum outcome load_subtree(struct node *root, const struct load_options *options,
                          bool (*on_progress)(void *context, struct progress progress),
                          void *context)
{
    struct load *load = load_start(root->document, options);
    load_add(load, root);
    while (on_progress && !load_wait(load))
        if (!on_progress(context, load_progress(load)))
            load_cancel(load);
    return load_finish(load);
}
