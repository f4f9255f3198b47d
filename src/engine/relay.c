#include "src/engine/relay.h"

#include <stdlib.h>

#include "parsers/base/memory.h"
#include "src/base/threads.h"

/* The blocks together fit in the processor's cache. */
enum { BLOCK_SIZE = 1 << 18, BLOCK_COUNT = 8 };

struct relay {
    relay_fn *take;
    void *context;
    pthread_t thread;
    size_t filled; /* of the block that is next to be sent */

    pthread_mutex_t lock;
    pthread_cond_t moved; /* the ring is never both full and empty, so at most one side waits */
    uint64_t sent, taken; /* block n is at n modulo BLOCK_COUNT */
    bool has_failed, is_ending;

    uint8_t blocks[BLOCK_COUNT][BLOCK_SIZE];
};

static void *take_blocks(void *context)
{
    struct relay *relay = context;
    pthread_mutex_lock(&relay->lock);
    while (!relay->has_failed && (relay->taken < relay->sent || !relay->is_ending)) {
        if (relay->taken == relay->sent) {
            pthread_cond_wait(&relay->moved, &relay->lock);
            continue;
        }
        const struct span block = {relay->blocks[relay->taken % BLOCK_COUNT], BLOCK_SIZE};
        pthread_mutex_unlock(&relay->lock);
        const bool is_taken = relay->take(relay->context, block);
        pthread_mutex_lock(&relay->lock);
        relay->has_failed = !is_taken;
        relay->taken++;
        pthread_cond_signal(&relay->moved);
    }
    pthread_mutex_unlock(&relay->lock);
    return NULL;
}

static void relay_free(struct relay *relay)
{
    pthread_cond_destroy(&relay->moved);
    pthread_mutex_destroy(&relay->lock);
    free(relay);
}

struct relay *relay_start(relay_fn *take, void *context)
{
    struct relay *relay = allocate(1, sizeof *relay);
    relay->take = take;
    relay->context = context;
    pthread_mutex_init(&relay->lock, NULL);
    pthread_cond_init(&relay->moved, NULL);
    if (thread_try_start(&relay->thread, take_blocks, relay))
        return relay;
    relay_free(relay);
    return NULL;
}

/* Returns when the next block is free, or nothing is taken any more. */
static bool send_block(struct relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    relay->sent++;
    pthread_cond_signal(&relay->moved);
    while (relay->sent - relay->taken == BLOCK_COUNT && !relay->has_failed)
        pthread_cond_wait(&relay->moved, &relay->lock);
    const bool goes_on = !relay->has_failed;
    pthread_mutex_unlock(&relay->lock);
    relay->filled = 0;
    return goes_on;
}

bool relay_add(struct relay *relay, struct span bytes)
{
    while (bytes.size) {
        const struct span piece = span_slice(bytes, 0, BLOCK_SIZE - relay->filled);
        memcpy(relay->blocks[relay->sent % BLOCK_COUNT] + relay->filled, bytes.data, piece.size);
        relay->filled += piece.size;
        bytes = span_from(bytes, piece.size);
        if (relay->filled == BLOCK_SIZE && !send_block(relay))
            return false;
    }
    return true;
}

void relay_finish(struct relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    relay->is_ending = true;
    pthread_cond_signal(&relay->moved);
    pthread_mutex_unlock(&relay->lock);
    pthread_join(relay->thread, NULL);
    if (!relay->has_failed)
        relay->take(relay->context,
                    (struct span){relay->blocks[relay->sent % BLOCK_COUNT], relay->filled});
    relay_free(relay);
}
