#include "src/engine/store.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <zlib.h>

enum { SHARDS = 32, BUCKETS = 512, SEARCH_NODE_SIZE = 32 };

/* A bucket is a balanced tree, so names that were made to collide cost a logarithm and no more. */
struct shard {
    pthread_mutex_t lock;
    struct arena arena;
    void *buckets[BUCKETS];
};

struct store {
    struct shard shards[SHARDS];
    pthread_mutex_t lock;
    struct arena arena;
    _Atomic uint64_t size;
    struct name empty;
};

struct store *store_create(void)
{
    struct store *store = allocate(1, sizeof *store);
    pthread_mutex_init(&store->lock, NULL);
    for (size_t i = 0; i < SHARDS; i++)
        pthread_mutex_init(&store->shards[i].lock, NULL);
    store->empty.text = SPAN("");
    return store;
}

static void leave_to_arena(void *name)
{
    (void)name;
}

void store_destroy(struct store *store)
{
    for (struct shard *shard = store->shards; shard < store->shards + SHARDS; shard++) {
        for (size_t i = 0; shard->arena.total && i < BUCKETS; i++)
            tdestroy(shard->buckets[i], leave_to_arena);
        arena_free(&shard->arena);
        pthread_mutex_destroy(&shard->lock);
    }
    arena_free(&store->arena);
    pthread_mutex_destroy(&store->lock);
    free(store);
}

void *store_allocate(struct store *store, size_t size)
{
    store->size += size;
    pthread_mutex_lock(&store->lock);
    void *memory = arena_allocate(&store->arena, 1, size);
    pthread_mutex_unlock(&store->lock);
    return memory;
}

uint64_t store_size(const struct store *store)
{
    return store->size;
}

static int compare_names(const void *left, const void *right)
{
    const struct name *a = left, *b = right;
    return a->hash != b->hash ? compare_u64(a->hash, b->hash) : span_compare(a->text, b->text);
}

struct name *store_name(struct store *store, struct span text)
{
    if (!text.size)
        return &store->empty;
    const struct name wanted = {.text = text, .hash = (uint32_t)crc32_z(0, text.data, text.size)};
    struct shard *shard = &store->shards[wanted.hash % SHARDS];
    void **bucket = &shard->buckets[wanted.hash / SHARDS % BUCKETS];

    pthread_mutex_lock(&shard->lock);
    struct name **place = must_have(tsearch(&wanted, bucket, compare_names));
    if (*place == &wanted) {
        *place = arena_allocate(&shard->arena, 1, sizeof **place);
        (*place)->text = arena_copy(&shard->arena, text);
        (*place)->hash = wanted.hash;
        store->size += sizeof **place + text.size + SEARCH_NODE_SIZE;
    }
    struct name *name = *place;
    pthread_mutex_unlock(&shard->lock);
    return name;
}

const struct findings *store_findings(struct store *store, const struct findings *findings)
{
    static const struct findings none = {.inspection = COMPLETE};
    if (!findings->count && findings->inspection == COMPLETE)
        return &none;
    struct findings kept;
    memset(&kept, 0, sizeof kept); /* the padding is compared too */
    kept.inspection = findings->inspection;
    kept.count = findings->count;
    for (size_t i = 0; i < findings->count; i++)
        kept.limitations[i] =
            span_chars(store_name(store, span_of(findings->limitations[i]))->text);
    return (const void *)store_name(store, (struct span){(const uint8_t *)&kept, sizeof kept})
        ->text.data;
}
