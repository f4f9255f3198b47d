#include "parsers/base/memory.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { FIRST_BLOCK = 4096, MAX_BLOCK_SIZE = 1 << 20, ALIGNMENT = alignof(uint64_t) };

struct arena_block {
    struct arena_block *older;
    size_t capacity;
    alignas(max_align_t) uint8_t bytes[];
};

static void (*exhaustion_handler)(void);

void memory_on_exhaustion(void (*handler)(void))
{
    exhaustion_handler = handler;
}

void memory_exhausted(void)
{
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

void *must_have(void *allocation)
{
    if (!allocation)
        memory_exhausted();
    return allocation;
}

static size_t array_bytes(size_t count, size_t size)
{
    const uint64_t bytes = multiply_capped(count, size);
    if (bytes > PTRDIFF_MAX / 2)
        memory_exhausted();
    return bytes ? bytes : 1;
}

void *allocate(size_t count, size_t size)
{
    return must_have(calloc(1, array_bytes(count, size)));
}

/* A large arena takes huge pages, which spares it most of its page faults. */
static struct arena_block *block_for(const struct arena *arena, size_t bytes)
{
    const size_t header = sizeof(struct arena_block);
    size_t capacity = max_u64(bytes, min_u64(FIRST_BLOCK + arena->total, MAX_BLOCK_SIZE));
    struct arena_block *block;
    if (arena->total >= 2 * HUGE_PAGE && bytes <= HUGE_PAGE / 8) {
        capacity = HUGE_PAGE - header;
        block = must_have(aligned_alloc(HUGE_PAGE, HUGE_PAGE));
        madvise(block, HUGE_PAGE, MADV_HUGEPAGE);
    } else {
        block = must_have(malloc(header + capacity));
    }
    block->capacity = capacity;
    return block;
}

static void *arena_take(struct arena *arena, size_t bytes)
{
    bytes = round_up(bytes, ALIGNMENT);
    if (!arena->blocks || bytes > arena->blocks->capacity - arena->used) {
        struct arena_block *block = block_for(arena, bytes);
        block->older = arena->blocks;
        arena->blocks = block;
        arena->used = 0;
    }
    void *taken = arena->blocks->bytes + arena->used;
    arena->used += bytes;
    arena->total += bytes;
    return taken;
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    const size_t bytes = array_bytes(count, size);
    return memset(arena_take(arena, bytes), 0, bytes);
}

struct span arena_copy(struct arena *arena, struct span bytes)
{
    uint8_t *copy = arena_take(arena, bytes.size + 1);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    return (struct span){copy, bytes.size};
}

const char *arena_vprint(struct arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length < 0)
        memory_exhausted();
    char *text = arena_take(arena, (size_t)length + 1);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    return text;
}

const char *arena_print(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprint(arena, format, arguments);
    va_end(arguments);
    return text;
}

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
}

void arena_reset(struct arena *arena)
{
    if (!arena->blocks || arena->blocks->capacity > MAX_BLOCK_SIZE) {
        arena_free(arena);
        return;
    }
    free_blocks(arena->blocks->older);
    arena->blocks->older = NULL;
    arena->used = arena->total = 0;
}

void arena_free(struct arena *arena)
{
    free_blocks(arena->blocks);
    *arena = (struct arena){0};
}

void *vector_grow(struct arena *arena, void *items, size_t wanted, size_t *capacity, size_t size)
{
    /* Most vectors stay short, and an arena never takes back what they leave unused. */
    enum { FIRST_ITEMS = 8, FIRST_BYTES = 512 };
    const size_t old_bytes = *capacity * size, least = min_u64(FIRST_ITEMS, FIRST_BYTES / size);
    *capacity = max_u64(max_u64(wanted, 1), max_u64(least, *capacity * 2));
    const size_t bytes = array_bytes(*capacity, size);
    if (!arena)
        return must_have(realloc(items, bytes));
    void *grown = arena_take(arena, bytes);
    return items ? memcpy(grown, items, old_bytes) : grown;
}

void sort_array(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}

int compare_numbers(const void *a, const void *b)
{
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

int compare_spans(const void *a, const void *b)
{
    return span_compare(*(const struct span *)a, *(const struct span *)b);
}

int compare_pointers(const void *a, const void *b)
{
    uintptr_t left, right;
    memcpy(&left, a, sizeof left);
    memcpy(&right, b, sizeof right);
    return compare_u64(left, right);
}
