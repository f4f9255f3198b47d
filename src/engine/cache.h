/*
 * Decoded bytes, under a budget. A buffer that is pinned stays; the others leave, least recently
 * used first, when room is needed. Those on disk have a budget of their own. Nothing here waits for
 * room: the pool admits work by its size.
 */
#ifndef SRC_ENGINE_CACHE_H
#define SRC_ENGINE_CACHE_H

#include "parsers/parser.h"
#include "src/engine/spool.h"

struct cache;

struct buffer {
    uint8_t *bytes;
    /* The rest belongs to the cache. */
    uint64_t capacity;
    struct buffer **owner; /* NULL for a spare */
    struct buffer *older, *newer;
    unsigned pins;
    _Atomic uint64_t touched; /* since its pages were last given back */
    bool filled, kept, is_on_disk;
    bool awaits_reader; /* it is kept only until then */
};

#define CACHE_NO_ROOM UINT64_MAX

enum cache_result { CACHE_HIT, CACHE_FILL, CACHE_NO_MEMORY, CACHE_CANCELLED };

struct cache *cache_create(uint64_t budget);
void cache_destroy(struct cache *cache);

/*
 * Pins the buffer that `*owner` refers to, which only the cache may read or write. On CACHE_FILL it
 * is new, and the caller decodes into it and calls cache_filled; others who want it wait for that.
 * A buffer that nobody asks to `keep` is reused as soon as it is unpinned. One of the size
 * CACHE_NO_ROOM has no bytes until cache_take gives it some.
 */
enum cache_result cache_pin(struct cache *cache, struct buffer **owner, uint64_t size, bool keep,
                            const atomic_bool *cancel, struct buffer **buffer);
void cache_take(struct cache *cache, struct buffer *buffer, struct mapping mapping);
/* Keeps bytes that were decoded before anyone asked for them. The owner has no buffer yet. */
void cache_adopt(struct cache *cache, struct buffer **owner, struct mapping mapping, bool keep);
/* Without success, this also unpins. */
void cache_filled(struct cache *cache, struct buffer *buffer, bool success);
/* Pins the buffer only if it is there and filled. */
struct buffer *cache_hold(struct cache *cache, struct buffer *const *owner);
/* Keeps it until it has been pinned once more. */
void cache_await_reader(struct cache *cache, struct buffer *buffer);
void cache_unpin(struct cache *cache, struct buffer *buffer);

/* For a mapped file that is in no cache, and that leases can hold like any other buffer. */
struct buffer buffer_pinned_for_good(uint8_t *bytes, uint64_t capacity);
/* A reader has used about so many bytes. After each `resident`, a file's pages go back. */
void buffer_touch(struct buffer *buffer, uint64_t size, uint64_t resident);
/* Frees the buffers that wait for reuse. */
void cache_trim(struct cache *cache);
/* The most bytes that were held at one time. */
uint64_t cache_peak(struct cache *cache);

#endif
