#include "src/engine/load.h"

#include <stdlib.h>

#include "src/base/threads.h"
#include "src/engine/cache.h"
#include "src/engine/lease.h"
#include "src/engine/lookahead.h"
#include "src/engine/unpacking.h"

enum { ITEMS_PER_LOCK = 1024 };

/* ---- The queue of nodes that wait for a worker, best first ---- */

enum urgency { WHEN_IDLE, IN_TURN, URGENT };

struct work_item {
    struct load *load;
    struct node *node;
    /* Keeps the space in which the node lies, so that it is not decoded anew for each child. */
    struct node *held_space;
    struct buffer *held_buffer;
    uint64_t weight;   /* the larger goes first, so that no long item is left for the end */
    uint64_t sequence; /* then, the earlier */
    uint64_t batch;    /* the newest space is finished first, so that few are held at a time */
    uint32_t depth;    /* how many more levels to open */
    enum urgency urgency;
};

/* A binary heap. Zeroed, it is empty. */
struct work_queue {
    struct work_item *items;
    size_t count, capacity;
};

static bool goes_before(const struct work_item *a, const struct work_item *b)
{
    if (a->urgency != b->urgency)
        return a->urgency > b->urgency;
    if (a->batch != b->batch)
        return a->batch > b->batch;
    return a->weight != b->weight ? a->weight > b->weight : a->sequence < b->sequence;
}

static void work_queue_push(struct work_queue *queue, const struct work_item *item)
{
    PUSH(queue, *item);
    size_t at = queue->count - 1;
    for (; at && goes_before(item, &queue->items[(at - 1) / 2]); at = (at - 1) / 2)
        queue->items[at] = queue->items[(at - 1) / 2];
    queue->items[at] = *item;
}

static struct work_item work_queue_pop(struct work_queue *queue)
{
    struct work_item *items = queue->items;
    const struct work_item first = items[0], last = items[--queue->count];
    size_t at = 0;
    for (size_t child = 1; child < queue->count; child = 2 * at + 1) {
        if (child + 1 < queue->count && goes_before(&items[child + 1], &items[child]))
            child++;
        if (!goes_before(&items[child], &last))
            break;
        items[at] = items[child];
        at = child;
    }
    items[at] = last;
    return first;
}

/* Moves the items of one load to `removed`. */
static void work_queue_remove(struct work_queue *queue, const struct load *load,
                              struct work_queue *removed)
{
    const size_t count = queue->count;
    queue->count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct work_item item = queue->items[i];
        if (item.load == load)
            PUSH(removed, item);
        else
            work_queue_push(queue, &item);
    }
}

/* ---- The workers ---- */

struct pool {
    struct document *document;
    pthread_mutex_t lock;
    pthread_cond_t work, idle;
    struct work_queue queue;
    uint64_t sequence;
    uint64_t running_cost; /* the bytes that the running items decode */
    unsigned running, started;
    bool closing;
    pthread_t workers[MAX_THREAD_COUNT];
};

struct load {
    struct pool *pool;
    struct load_options options;
    enum urgency urgency;
    struct idle_workers idle_workers;
    atomic_bool cancel;
    _Atomic uint64_t done, total, done_bytes, total_bytes; /* written under the pool's lock */
};

static uint64_t cost_of(const struct work_item *item)
{
    const struct node *node = item->node;
    const bool decodes = node_codec(node) != CODEC_NONE &&
                         (!node_is_open(node) || item->load->options.needs.of[0]) &&
                         node->branch.decoded_size <= node->document->settings.max_object;
    if (!decodes)
        return 0;
    return node_is_spooled(node) ? SPOOL_MEMORY : node->branch.decoded_size;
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

/* Until it is open, a plain file counts for what it holds. */
static uint64_t provisional_bytes_of(const struct node *node)
{
    return node->kind == KIND_FILE && node_codec(node) == CODEC_NONE ? node->at.size : 0;
}

static bool is_wanted(const struct load_options *options, const struct node *node)
{
    if (kind_is_code(node->kind) || ((node->flags & CHILD_AUXILIARY) && !options->auxiliary))
        return false;
    return !options->wants || options->wants(options->context, node);
}

/* Whether anything in the subtree is left to do, so that what is done is not decoded again. */
static bool has_work(const struct load_options *options, const struct node *node)
{
    if (options->auxiliary || node_tally(node, TALLY_UNOPENED))
        return true;
    if (!options->needs.of[0])
        return false;
    for (size_t i = 0; options->needs.of[i]; i++)
        if (node_awaits(node, options->needs.of[i]))
            return true;
    for (size_t i = 0; i < node_child_count(node); i++)
        if (is_wanted(options, node_child(node, i)) && has_work(options, node_child(node, i)))
            return true;
    return false;
}

static struct work_item item_for(struct load *load, struct node *node, uint32_t depth)
{
    struct work_item item = {.load = load,
                             .node = node,
                             .weight = weight_of(node),
                             .depth = depth,
                             .urgency = load->urgency};
    struct lease lease;
    if (!node_is_file(node) && lease_if_cached(node_space(node), &lease)) {
        item.held_space = lease.space;
        item.held_buffer = lease.buffer;
    }
    return item;
}

static void let_go(const struct work_item *item)
{
    if (item->held_space)
        lease_end(&(struct lease){.space = item->held_space, .buffer = item->held_buffer});
}

static void *work(void *context);

/* A `batch` of 0 starts a new one. Returns the one that was used. */
static uint64_t enqueue(struct load *load, struct work_item *items, size_t count, uint64_t batch)
{
    struct pool *pool = load->pool;
    pthread_mutex_lock(&pool->lock);
    if (!batch)
        batch = ++pool->sequence;
    for (size_t i = 0; i < count; i++) {
        items[i].batch = batch;
        items[i].sequence = ++pool->sequence;
        work_queue_push(&pool->queue, &items[i]);
        load->total++;
        load->total_bytes += bytes_of(items[i].node) + provisional_bytes_of(items[i].node);
    }
    const size_t useful =
        min_u64(pool->document->settings.threads, pool->running + pool->queue.count);
    if (!pool->started && useful)
        pool->workers[pool->started++] = thread_start(work, pool);
    while (pool->started < useful && thread_try_start(&pool->workers[pool->started], work, pool))
        pool->started++;
    pthread_cond_broadcast(&pool->work);
    pthread_mutex_unlock(&pool->lock);
    return batch;
}

static void enqueue_children(const struct work_item *item)
{
    const struct node *node = item->node;
    const struct load_options *options = &item->load->options;
    uint64_t batch = node_is_file(node) || node_codec(node) != CODEC_NONE ? 0 : item->batch;
    struct work_item pending[ITEMS_PER_LOCK];
    size_t count = 0;
    for (size_t i = 0; i < node_child_count(node) && !item->load->cancel; i++) {
        struct node *child = node_child(node, i);
        if (is_wanted(options, child) && has_work(options, child))
            pending[count++] = item_for(item->load, child, item->depth - 1);
        if (count == COUNT(pending)) {
            batch = enqueue(item->load, pending, count, batch);
            count = 0;
        }
    }
    if (count)
        enqueue(item->load, pending, count, batch);
}

static void run(struct task *task, const struct work_item *item)
{
    struct lease lease;
    bool held;
    const struct load_options *options = &item->load->options;
    task->cancel = &item->load->cancel;
    task->idle_workers = options->looks_ahead ? &item->load->idle_workers : NULL;
    if (node_open_and_hold(task, item->node, &lease, &held) == OUTCOME_DONE) {
        if (options->needs.of[0] && has_work(options, item->node)) {
            /* Held for the children too, which would each decode it again. */
            held = held || lease_begin(task, node_contents(item->node), &lease);
            for (size_t i = 0; options->needs.of[i]; i++)
                node_derive(task, item->node, options->needs.of[i]);
        }
        if (item->depth)
            enqueue_children(item);
    }
    if (held)
        lease_end(&lease);
    let_go(item);
}

/* The best item waits until it fits beside the running ones. No other overtakes it meanwhile, so
 * the order of the work does not depend on the budget. */
static bool can_start(const struct pool *pool)
{
    return pool->queue.count &&
           (!pool->running || add_capped(pool->running_cost, cost_of(pool->queue.items)) <=
                                  pool->document->settings.memory);
}

static void count_done(struct pool *pool, const struct work_item *item)
{
    struct load *load = item->load;
    load->done_bytes += bytes_of(item->node);
    load->total_bytes -= provisional_bytes_of(item->node);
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
        thread_step_back();

    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (!can_start(pool)) {
            pthread_cond_wait(&pool->work, &pool->lock);
            continue;
        }
        const struct work_item item = work_queue_pop(&pool->queue);
        const uint64_t cost = cost_of(&item);
        pool->running++;
        pool->running_cost += cost;
        if (can_start(pool))
            pthread_cond_signal(&pool->work);
        pthread_mutex_unlock(&pool->lock);
        run(&task, &item);
        pthread_mutex_lock(&pool->lock);
        pool->running--;
        pool->running_cost -= cost;
        if (!pool->running && !pool->queue.count)
            cache_trim(pool->document->cache);
        count_done(pool, &item);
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

/* ---- Loads ---- */

static struct load *start_when_idle(const struct load *lender)
{
    struct load_options options = lender->options;
    options.looks_ahead = false;
    options.needs = (struct needs){0};
    for (const struct derivation *const *each = lender->options.needs.of; *each; each++)
        if ((*each)->is_about_kernels)
            needs_add(&options.needs, *each);
    struct load *load = load_start(lender->pool->document, &options);
    load->urgency = WHEN_IDLE;
    return load;
}

static void stop(struct load *load)
{
    load_cancel(load);
    load_finish(load);
}

struct load *load_start(struct document *document, const struct load_options *options)
{
    struct load *load = allocate(1, sizeof *load);
    load->pool = document->pool;
    load->options = *options;
    load->urgency = options->urgent ? URGENT : IN_TURN;
    load->idle_workers = (struct idle_workers){load, start_when_idle, load_add, stop};
    return load;
}

static bool is_about_kernels(const struct needs *needs)
{
    for (size_t i = 0; needs->of[i]; i++)
        if (needs->of[i]->is_about_kernels)
            return true;
    return false;
}

void load_add(struct load *load, struct node *node)
{
    const struct needs *needs = &load->options.needs;
    if (kind_is_code(node->kind)) {
        if (!is_about_kernels(needs))
            return;
        node = node->parent;
    }
    if (needs->of_siblings && kind_is_object(node_kind(node)) && node->parent)
        node = node->parent;
    struct work_item item = item_for(load, node, load->options.depth);
    enqueue(load, &item, 1, 0);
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
    struct work_queue dropped = {0};
    load->cancel = true;
    pthread_mutex_lock(&pool->lock);
    work_queue_remove(&pool->queue, load, &dropped);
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
            load_cancel(load); /* an item that was running may have added some more */
    const enum outcome outcome = load->cancel ? OUTCOME_CANCELLED : OUTCOME_DONE;
    free(load);
    return outcome;
}

struct phase phase_of(struct document *document, struct progress progress)
{
    /* What a stream holds is not known before its end, so it has a bar of its own. Streams that
     * are only some of many are counted as they end, like any other node. */
    const struct unpacked_bytes unpacked = unpacked_bytes_of(document);
    const uint64_t left = progress.total_bytes - min_u64(progress.done_bytes, progress.total_bytes);
    if (unpacked.total > left / 2)
        return (struct phase){"unpacking", unpacked.done, unpacked.total};
    return (struct phase){"decoding", progress.done_bytes + unpacked.done, progress.total_bytes};
}

void progress_add(struct progress *sum, struct progress part)
{
    sum->done += part.done;
    sum->total += part.total;
    sum->done_bytes += part.done_bytes;
    sum->total_bytes += part.total_bytes;
}

/* Until all have ended, or `on_progress` has cancelled them. */
static void watch_loads(struct load *const *loads, size_t count, progress_fn *on_progress,
                        void *context)
{
    for (size_t ended = 0; ended < count;) {
        if (load_wait(loads[ended])) {
            ended++;
            continue;
        }
        struct progress sum = {0};
        for (size_t i = 0; i < count; i++)
            progress_add(&sum, load_progress(loads[i]));
        if (on_progress(context, sum))
            continue;
        for (size_t i = 0; i < count; i++)
            load_cancel(loads[i]);
        return;
    }
}

enum outcome load_subtrees(struct node *const *roots, size_t count,
                           const struct load_options *options, progress_fn *on_progress,
                           void *context)
{
    struct load **loads = allocate(count, sizeof(struct load *));
    for (size_t i = 0; i < count; i++) {
        loads[i] = load_start(roots[i]->document, options);
        load_add(loads[i], roots[i]);
    }
    if (on_progress)
        watch_loads(loads, count, on_progress, context);
    enum outcome outcome = OUTCOME_DONE;
    for (size_t i = 0; i < count; i++)
        if (load_finish(loads[i]) == OUTCOME_CANCELLED)
            outcome = OUTCOME_CANCELLED;
    free(loads);
    return outcome;
}

void nodes_keep_distinct(struct nodes *nodes)
{
    sort_array(nodes->items, nodes->count, sizeof(struct node *), compare_pointers);
    size_t count = 0;
    for (size_t i = 0; i < nodes->count; i++)
        if (!count || nodes->items[count - 1] != nodes->items[i])
            nodes->items[count++] = nodes->items[i];
    nodes->count = count;
}

bool until_cancelled(void *task, struct progress progress)
{
    (void)progress;
    return !task_is_cancelled(task);
}

void derive_for_objects(const struct task *task, struct nodes *objects, struct needs needs)
{
    nodes_keep_distinct(objects);
    if (objects->count)
        load_subtrees(objects->items, objects->count, &(struct load_options){.needs = needs},
                      until_cancelled, &(struct task){.cancel = task->cancel});
}
