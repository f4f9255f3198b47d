/*
 * Allocation that cannot return NULL. Sizes that an input merely claims never come here: callers
 * check them against the bytes at hand first, so a failure means that the machine is out of memory.
 */
#ifndef PARSERS_BASE_MEMORY_H
#define PARSERS_BASE_MEMORY_H

#include <stdarg.h>

#include "parsers/base/span.h"

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)
#define HUGE_PAGE (2 * MIB)

#define PRINTF_LIKE(format_index, first_argument)                                                  \
    __attribute__((format(printf, format_index, first_argument)))

/* The handler ends the process. Set it before any thread starts; without one, we abort. */
void memory_on_exhaustion(void (*handler)(void));
_Noreturn void memory_exhausted(void);

/* Passes on what a library allocated, unless that is NULL. */
void *must_have(void *allocation) __attribute__((returns_nonnull));
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull)); /* zeroed */

/* Many allocations with one lifetime. A zeroed struct is an empty arena. */
struct arena {
    struct arena_block *blocks;
    size_t used; /* of the newest block */
    size_t total;
};

void *arena_allocate(struct arena *arena, size_t count, size_t size) /* zeroed */
    __attribute__((returns_nonnull));
/* These two add a NUL, which a span does not count. */
struct span arena_copy(struct arena *arena, struct span bytes);
const char *arena_print(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
const char *arena_vprint(struct arena *arena, const char *format, va_list arguments)
    PRINTF_LIKE(2, 0);
/* Forgets the contents but keeps a block for the next use. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

/* A growing array, empty when zeroed. Pushing may move the items. */
#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Just past the last item. An empty vector's items may be NULL, to which C11 lets nothing be added.
 */
#define END_OF(vector) ((vector)->count ? (vector)->items + (vector)->count : (vector)->items)

/* Appends `value`. Such a vector is on the heap: free its items. */
#define PUSH(vector, value) PUSH_IN(NULL, vector, value)

/* The same for a vector that lives and dies with an arena. */
#define PUSH_IN(arena, vector, value)                                                              \
    ((vector)->items = vector_room(arena, (vector)->items, (vector)->count + 1,                    \
                                   &(vector)->capacity, sizeof(__typeof__(*(vector)->items))),     \
     (vector)->items[(vector)->count] = (value), (void)(vector)->count++)

/* An arena keeps what a vector outgrows, so a long one gets its room at once. */
#define RESERVE_IN(arena, vector, wanted)                                                          \
    ((void)((vector)->items = vector_room(arena, (vector)->items, wanted, &(vector)->capacity,     \
                                          sizeof(__typeof__(*(vector)->items)))))

void *vector_grow(struct arena *arena, void *items, size_t wanted, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

static inline void *vector_room(struct arena *arena, void *items, size_t wanted, size_t *capacity,
                                size_t size)
{
    return items && wanted <= *capacity ? items : vector_grow(arena, items, wanted, capacity, size);
}

/* qsort, which does not mind an empty array that is NULL. */
void sort_array(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/*
 * The index of the first item that is not before the key, or `count`. The items are sorted, and
 * `compare` is called as bsearch calls it: with the key, and then an item.
 */
static inline size_t lower_bound(const void *key, const void *items, size_t count, size_t size,
                                 int (*compare)(const void *key, const void *item))
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare(key, (const uint8_t *)items + middle * size) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* bsearch, which does not mind an empty array that is NULL, and finds the first of equal items. */
static inline const void *find_sorted(const void *key, const void *items, size_t count, size_t size,
                                      int (*compare)(const void *key, const void *item))
{
    const size_t index = lower_bound(key, items, count, size, compare);
    const void *item = index < count ? (const uint8_t *)items + index * size : NULL;
    return item && compare(key, item) == 0 ? item : NULL;
}

/* For arrays of pointers, by address. */
int compare_pointers(const void *a, const void *b);
/* For arrays of struct span, or of structs that start with one. */
int compare_spans(const void *a, const void *b);
/* For arrays of uint64_t. */
int compare_numbers(const void *a, const void *b);

static inline int compare_u64(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

#endif
