/*
 * Decoded bytes, under a budget. A buffer that is pinned stays; the others leave, least recently
 * used first, when room is needed. Nothing here waits for room: the pool admits work by its size.
 */
#ifndef SRC_ENGINE_CACHE_H
#define SRC_ENGINE_CACHE_H

#include "parsers/parser.h"

struct cache;

struct buffer {
    uint8_t *bytes;
    /* The rest belongs to the cache. */
    uint64_t capacity;
    struct buffer **owner; /* NULL for a spare */
    struct buffer *older, *newer;
    unsigned pins;
    bool filled, kept;
};

enum cache_answer { CACHE_HIT, CACHE_FILL, CACHE_NO_MEMORY, CACHE_CANCELLED };

struct cache *cache_create(uint64_t budget);
void cache_destroy(struct cache *cache);

/*
 * Pins the buffer that `*owner` refers to, which only the cache may read or write. On CACHE_FILL it
 * is new, and the caller decodes into it and calls cache_filled; others who want it wait for that.
 * A buffer that nobody asks to `keep` is reused as soon as it is unpinned.
 */
enum cache_answer cache_pin(struct cache *cache, struct buffer **owner, uint64_t size, bool keep,
                            const atomic_bool *cancel, struct buffer **buffer);
/* Without success, this also unpins. */
void cache_filled(struct cache *cache, struct buffer *buffer, bool success);
/* Pins the buffer only if it is there and filled. */
struct buffer *cache_hold(struct cache *cache, struct buffer *const *owner);
void cache_unpin(struct cache *cache, struct buffer *buffer);

/* Frees the buffers that wait for reuse. */
void cache_trim(struct cache *cache);
/* The most bytes that were held at one time. */
uint64_t cache_peak(struct cache *cache);

#endif
