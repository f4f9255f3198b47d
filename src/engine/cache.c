#include "src/engine/cache.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "parsers/base/cancel.h"
#include "src/base/threads.h"

#define SMALL_UNIT (UINT64_C(1) << 16)
#define DISK_BUDGET (8 * GIB)

struct cache {
    pthread_mutex_t lock;
    pthread_cond_t filled;
    uint64_t budget, used, peak, disk_used;
    /* The heads of rings, whose `newer` is the oldest member. */
    struct buffer unpinned, spares, on_disk;
};

static void ring_add(struct buffer *ring, struct buffer *buffer)
{
    buffer->newer = ring;
    buffer->older = ring->older;
    ring->older->newer = buffer;
    ring->older = buffer;
}

static void ring_remove(struct buffer *buffer)
{
    buffer->older->newer = buffer->newer;
    buffer->newer->older = buffer->older;
}

struct cache *cache_create(uint64_t budget)
{
    struct cache *cache = allocate(1, sizeof *cache);
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->filled, NULL);
    cache->budget = budget;
    cache->unpinned.older = cache->unpinned.newer = &cache->unpinned;
    cache->spares.older = cache->spares.newer = &cache->spares;
    cache->on_disk.older = cache->on_disk.newer = &cache->on_disk;
    return cache;
}

static void discard(struct cache *cache, struct buffer *buffer)
{
    if (buffer->owner)
        *buffer->owner = NULL;
    *(buffer->is_on_disk ? &cache->disk_used : &cache->used) -= buffer->capacity;
    if (buffer->bytes)
        munmap(buffer->bytes, buffer->capacity);
    free(buffer);
}

static bool evict_oldest(struct cache *cache, struct buffer *ring)
{
    struct buffer *oldest = ring->newer;
    if (oldest == ring)
        return false;
    ring->newer = oldest->newer;
    oldest->newer->older = ring;
    discard(cache, oldest);
    return true;
}

void cache_destroy(struct cache *cache)
{
    while (evict_oldest(cache, &cache->spares) || evict_oldest(cache, &cache->unpinned) ||
           evict_oldest(cache, &cache->on_disk))
        ;
    pthread_cond_destroy(&cache->filled);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

/* Spares only save page faults, which is not worth the whole budget. */
static uint64_t spares_budget(const struct cache *cache)
{
    return cache->budget / 2;
}

static uint64_t capacity_for(uint64_t size)
{
    return round_up(max_u64(size, 1), size < HUGE_PAGE ? SMALL_UNIT : HUGE_PAGE);
}

static void shrink(struct cache *cache, struct buffer *buffer, uint64_t capacity)
{
    if (munmap(buffer->bytes + capacity, buffer->capacity - capacity) != 0)
        return;
    cache->used -= buffer->capacity - capacity;
    buffer->capacity = capacity;
}

static struct buffer *take_spare(struct cache *cache, uint64_t size)
{
    struct buffer *best = NULL;
    for (struct buffer *spare = cache->spares.newer; spare != &cache->spares; spare = spare->newer)
        if (spare->capacity >= size && (!best || spare->capacity < best->capacity))
            best = spare;
    if (!best) {
        evict_oldest(cache, &cache->spares); /* one that fits is about to take its place */
        return NULL;
    }
    ring_remove(best);
    /* Else each of many threads would come to hold a buffer for the largest object. */
    if (cache->used > spares_budget(cache) && best->capacity > 2 * size + HUGE_PAGE)
        shrink(cache, best, capacity_for(size));
    return best;
}

static void make_room(struct cache *cache, uint64_t capacity)
{
    while (cache->used + capacity > spares_budget(cache) && evict_oldest(cache, &cache->spares))
        ;
    while (cache->used + capacity > cache->budget && evict_oldest(cache, &cache->unpinned))
        ;
}

static struct buffer *map_buffer(struct cache *cache, uint64_t size)
{
    const uint64_t capacity = capacity_for(size);
    make_room(cache, capacity);
    /* The size is only a claim, so pages are not taken until the codec writes to them. */
    void *bytes = mmap(NULL, capacity, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    madvise(bytes, capacity, MADV_HUGEPAGE);
    madvise(bytes, capacity, MADV_DONTFORK);
    cache->used += capacity;
    cache->peak = max_u64(cache->peak, cache->used);
    struct buffer *buffer = allocate(1, sizeof *buffer);
    *buffer = (struct buffer){.bytes = bytes, .capacity = capacity};
    return buffer;
}

static struct buffer *pin(struct buffer *buffer)
{
    if (buffer->pins++ == 0)
        ring_remove(buffer);
    buffer->awaits_reader = false;
    return buffer;
}

static enum cache_result pin_locked(struct cache *cache, struct buffer **owner, uint64_t size,
                                    bool keep, const atomic_bool *cancel)
{
    while (*owner && !(*owner)->filled) {
        if (is_cancelled(cancel))
            return CACHE_CANCELLED;
        wait_briefly(&cache->filled, &cache->lock);
    }
    if (*owner) {
        pin(*owner)->kept |= keep;
        return CACHE_HIT;
    }
    struct buffer *buffer = size == CACHE_NO_ROOM ? allocate(1, sizeof *buffer) : NULL;
    if (!buffer && !keep)
        buffer = take_spare(cache, size);
    if (!buffer)
        buffer = map_buffer(cache, size);
    if (!buffer)
        return CACHE_NO_MEMORY;
    buffer->owner = owner;
    buffer->pins = 1;
    buffer->filled = false;
    buffer->kept = keep;
    *owner = buffer;
    return CACHE_FILL;
}

enum cache_result cache_pin(struct cache *cache, struct buffer **owner, uint64_t size, bool keep,
                            const atomic_bool *cancel, struct buffer **buffer)
{
    pthread_mutex_lock(&cache->lock);
    const enum cache_result result = pin_locked(cache, owner, size, keep, cancel);
    *buffer = *owner;
    pthread_mutex_unlock(&cache->lock);
    return result;
}

static void unpin_locked(struct cache *cache, struct buffer *buffer)
{
    if (--buffer->pins)
        return;
    if (buffer->is_on_disk)
        madvise(buffer->bytes, buffer->capacity, MADV_DONTNEED);
    if ((buffer->kept || buffer->awaits_reader) && buffer->filled) {
        ring_add(buffer->is_on_disk ? &cache->on_disk : &cache->unpinned, buffer);
        return;
    }
    if (buffer->is_on_disk || !buffer->bytes) {
        discard(cache, buffer);
        return;
    }
    *buffer->owner = NULL;
    buffer->owner = NULL;
    ring_add(&cache->spares, buffer);
}

static void take_locked(struct cache *cache, struct buffer *buffer, struct mapping mapping)
{
    buffer->bytes = mapping.bytes;
    buffer->capacity = mapping.capacity;
    buffer->is_on_disk = mapping.is_on_disk;
    madvise(mapping.bytes, mapping.capacity, MADV_DONTFORK);
    if (mapping.is_on_disk) {
        cache->disk_used += mapping.capacity;
        while (cache->disk_used > DISK_BUDGET && evict_oldest(cache, &cache->on_disk))
            ;
        return;
    }
    make_room(cache, mapping.capacity);
    cache->used += mapping.capacity;
    cache->peak = max_u64(cache->peak, cache->used);
}

void cache_take(struct cache *cache, struct buffer *buffer, struct mapping mapping)
{
    pthread_mutex_lock(&cache->lock);
    take_locked(cache, buffer, mapping);
    pthread_mutex_unlock(&cache->lock);
}

void cache_adopt(struct cache *cache, struct buffer **owner, struct mapping mapping, bool keep)
{
    struct buffer *buffer = allocate(1, sizeof *buffer);
    *buffer = (struct buffer){
        .owner = owner, .pins = 1, .filled = true, .kept = keep, .awaits_reader = true};
    pthread_mutex_lock(&cache->lock);
    *owner = buffer;
    take_locked(cache, buffer, mapping);
    unpin_locked(cache, buffer);
    pthread_mutex_unlock(&cache->lock);
}

struct buffer buffer_pinned_for_good(uint8_t *bytes, uint64_t capacity)
{
    return (struct buffer){
        .bytes = bytes, .capacity = capacity, .pins = 1, .filled = true, .is_on_disk = true};
}

void buffer_touch(struct buffer *buffer, uint64_t size, uint64_t resident)
{
    if (buffer->is_on_disk && atomic_fetch_add(&buffer->touched, size) + size >= resident &&
        atomic_exchange(&buffer->touched, 0) >= resident)
        madvise(buffer->bytes, buffer->capacity, MADV_DONTNEED);
}

void cache_filled(struct cache *cache, struct buffer *buffer, bool success)
{
    pthread_mutex_lock(&cache->lock);
    buffer->filled = success;
    if (!success)
        unpin_locked(cache, buffer);
    pthread_cond_broadcast(&cache->filled);
    pthread_mutex_unlock(&cache->lock);
}

struct buffer *cache_hold(struct cache *cache, struct buffer *const *owner)
{
    pthread_mutex_lock(&cache->lock);
    struct buffer *buffer = *owner && (*owner)->filled ? pin(*owner) : NULL;
    pthread_mutex_unlock(&cache->lock);
    return buffer;
}

void cache_await_reader(struct cache *cache, struct buffer *buffer)
{
    pthread_mutex_lock(&cache->lock);
    buffer->awaits_reader = true;
    pthread_mutex_unlock(&cache->lock);
}

void cache_unpin(struct cache *cache, struct buffer *buffer)
{
    pthread_mutex_lock(&cache->lock);
    unpin_locked(cache, buffer);
    pthread_mutex_unlock(&cache->lock);
}

void cache_trim(struct cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    while (evict_oldest(cache, &cache->spares))
        ;
    pthread_mutex_unlock(&cache->lock);
}

uint64_t cache_peak(struct cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    const uint64_t peak = cache->peak;
    pthread_mutex_unlock(&cache->lock);
    return peak;
}
