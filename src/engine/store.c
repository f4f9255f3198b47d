#include "src/engine/store.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

enum { SHARD_BITS = 5, SHARDS = 1 << SHARD_BITS, FIRST_CAPACITY = 16, CACHE_LINE = 64 };
enum { REPORTING_STEP = 8192, SECRET_WORDS = 24, RECENT_NAMES = 1 << 16 };

/* A hash table with open addressing. */
struct name_table {
    uint32_t *hashes;
    struct name **names;
    size_t count, capacity;
};

/* Threads seldom want the same shard, so they seldom wait. */
struct shard {
    pthread_mutex_t lock;
    struct arena arena;
    struct name_table table;
    size_t unreported; /* of the store's size, which all threads read and so few should write */
    uint8_t apart[CACHE_LINE];
};

struct store {
    struct shard shards[SHARDS];
    _Atomic uint64_t size;
    struct name empty;
    size_t name_size;
    /* Random, so that no input can choose names that collide. Nothing walks the tables, so no
     * output depends on it. */
    uint64_t secret[SECRET_WORDS];
    /* By hash. Most names come again for each target, and are then found here without a lock. */
    _Atomic(struct name *) recent[RECENT_NAMES];
};

struct store *store_create(size_t name_size)
{
    struct store *store = allocate(1, sizeof *store);
    for (size_t i = 0; i < SHARDS; i++)
        pthread_mutex_init(&store->shards[i].lock, NULL);
    store->empty.text = SPAN("");
    store->name_size = name_size;
    uint64_t seed;
    if (getentropy(&seed, sizeof seed) != 0)
        seed = (uintptr_t)store;
    for (size_t i = 0; i < SECRET_WORDS; i++)
        store->secret[i] = XXH64(&i, sizeof i, seed);
    return store;
}

void store_destroy(struct store *store)
{
    for (struct shard *shard = store->shards; shard < store->shards + SHARDS; shard++) {
        free(shard->table.hashes);
        free(shard->table.names);
        arena_free(&shard->arena);
        pthread_mutex_destroy(&shard->lock);
    }
    free(store);
}

/* Locks this thread's own shard, and counts bytes there: the size must not depend on the hashes. */
static struct shard *lock_and_count(struct store *store, size_t size)
{
    static atomic_uint threads;
    static _Thread_local unsigned own; /* 0 until this thread has allocated */
    if (!own)
        own = ++threads;
    struct shard *shard = &store->shards[own % SHARDS];
    pthread_mutex_lock(&shard->lock);
    shard->unreported += size;
    if (shard->unreported >= REPORTING_STEP) {
        store->size += shard->unreported;
        shard->unreported = 0;
    }
    return shard;
}

void *store_allocate(struct store *store, size_t size)
{
    struct shard *shard = lock_and_count(store, size);
    void *memory = arena_allocate(&shard->arena, 1, size);
    pthread_mutex_unlock(&shard->lock);
    return memory;
}

uint64_t store_size(const struct store *store)
{
    return store->size;
}

/* Where the name is, or else the free place where it belongs. */
static inline size_t place_of(const struct name_table *table, const struct span *text,
                              uint32_t hash)
{
    for (size_t probe = hash >> SHARD_BITS;; probe++) {
        const size_t place = probe & (table->capacity - 1);
        const struct name *name = table->names[place];
        if (!name || (table->hashes[place] == hash && span_equal(name->text, *text)))
            return place;
    }
}

static void grow(struct name_table *table)
{
    const struct name_table old = *table;
    table->capacity = max_u64(FIRST_CAPACITY, 2 * old.capacity);
    table->hashes = allocate(table->capacity, sizeof(uint32_t));
    table->names = allocate(table->capacity, sizeof(struct name *));
    for (size_t i = 0; i < old.capacity; i++) {
        if (!old.names[i])
            continue;
        const size_t place = place_of(table, &old.names[i]->text, old.hashes[i]);
        table->names[place] = old.names[i];
        table->hashes[place] = old.hashes[i];
    }
    free(old.hashes);
    free(old.names);
}

static struct name *find_or_add(struct store *store, struct span text, uint32_t hash)
{
    struct shard *shard = &store->shards[hash % SHARDS];
    struct name_table *table = &shard->table;
    pthread_mutex_lock(&shard->lock);
    if (4 * table->count >= 3 * table->capacity)
        grow(table);
    const size_t place = place_of(table, &text, hash);
    struct name *name = table->names[place];
    const bool is_new = !name;
    if (is_new) {
        name = arena_allocate(&shard->arena, 1, store->name_size);
        name->text = arena_copy(&shard->arena, text);
        table->names[place] = name;
        table->hashes[place] = hash;
        table->count++;
    }
    pthread_mutex_unlock(&shard->lock);
    if (is_new) /* with its share of the table */
        pthread_mutex_unlock(&lock_and_count(store, 2 * sizeof *name + text.size)->lock);
    return name;
}

struct name *store_name(struct store *store, struct span text)
{
    if (!text.size)
        return &store->empty;
    const uint32_t hash =
        (uint32_t)XXH3_64bits_withSecret(text.data, text.size, store->secret, sizeof store->secret);
    _Atomic(struct name *) *recent = &store->recent[hash % RECENT_NAMES];
    struct name *name = *recent;
    if (!name || !span_equal(name->text, text)) {
        name = find_or_add(store, text, hash);
        atomic_store_explicit(recent, name, memory_order_release);
    }
    return name;
}

const struct diagnostics *store_diagnostics(struct store *store,
                                            const struct diagnostics *diagnostics)
{
    static const struct diagnostics none = {.inspection = COMPLETE};
    if (!diagnostics->count && diagnostics->inspection == COMPLETE)
        return &none;
    struct diagnostics kept;
    memset(&kept, 0, sizeof kept); /* the padding is compared too */
    kept.inspection = diagnostics->inspection;
    kept.count = diagnostics->count;
    for (size_t i = 0; i < diagnostics->count; i++)
        kept.limitations[i] =
            span_chars(store_name(store, span_of(diagnostics->limitations[i]))->text);
    return (const void *)store_name(store, (struct span){(const uint8_t *)&kept, sizeof kept})
        ->text.data;
}
