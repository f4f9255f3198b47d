#include "src/engine/queue.h"

static bool goes_before(const struct job *a, const struct job *b)
{
    if (a->urgent != b->urgent)
        return a->urgent;
    if (a->era != b->era)
        return a->era > b->era;
    return a->weight != b->weight ? a->weight > b->weight : a->sequence < b->sequence;
}

void queue_push(struct queue *queue, const struct job *job)
{
    PUSH(queue, *job);
    size_t at = queue->count - 1;
    for (; at && goes_before(job, &queue->items[(at - 1) / 2]); at = (at - 1) / 2)
        queue->items[at] = queue->items[(at - 1) / 2];
    queue->items[at] = *job;
}

struct job queue_pop(struct queue *queue)
{
    const struct job first = queue->items[0], last = queue->items[--queue->count];
    size_t at = 0;
    for (size_t child = 1; child < queue->count; at = child, child = 2 * at + 1) {
        child +=
            child + 1 < queue->count && goes_before(&queue->items[child + 1], &queue->items[child]);
        if (!goes_before(&queue->items[child], &last))
            break;
        queue->items[at] = queue->items[child];
    }
    queue->items[at] = last;
    return first;
}

void queue_remove(struct queue *queue, const struct load *load, struct queue *removed)
{
    const size_t count = queue->count;
    queue->count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct job job = queue->items[i];
        if (job.load == load)
            PUSH(removed, job);
        else
            queue_push(queue, &job);
    }
}
