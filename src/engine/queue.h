/* The jobs that wait for a worker, best first. */
#ifndef SRC_ENGINE_QUEUE_H
#define SRC_ENGINE_QUEUE_H

#include "src/engine/lease.h"

struct job {
    struct load *load;
    struct node *node;
    /* Keeps the space in which the node lies, so that it is not decoded anew for each child. */
    struct node *held_space;
    struct buffer *held_buffer;
    uint64_t weight;   /* the larger goes first, so that no long job is left for the end */
    uint64_t sequence; /* then, the earlier */
    uint64_t era;      /* the newest space is finished first, so that few are held at a time */
    uint32_t depth;    /* how many more levels to open */
    bool urgent;
};

/* A binary heap. Zeroed, it is empty. */
struct queue {
    struct job *items;
    size_t count, capacity;
};

void queue_push(struct queue *queue, const struct job *job);
struct job queue_pop(struct queue *queue);
/* Moves the jobs of one load to `removed`. */
void queue_remove(struct queue *queue, const struct load *load, struct queue *removed);

#endif
