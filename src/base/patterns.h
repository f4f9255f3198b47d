/*
 * Matching a name against a list of shell patterns with spaces between them, such as "LD[GS] ST*",
 * and against tables of such lists.
 */
#ifndef SRC_BASE_PATTERNS_H
#define SRC_BASE_PATTERNS_H

#include <stdatomic.h>

#include "parsers/base/span.h"

/* NULL is an empty list. */
bool fits_any(const char *patterns, const char *name);

/*
 * The first row of a table that the name fits. A row is a struct that starts with its patterns. The
 * last has NULL there, and is for all other names.
 */
#define FIRST_FITTING(rows, name) (&(rows)[first_fitting_index(rows, sizeof *(rows), name)])
size_t first_fitting_index(const void *rows, size_t row_size, const char *name);

/* The same, but only the first call searches. `memo` is this name's own, and starts at 0. */
#define FIRST_FITTING_ONCE(rows, name, memo)                                                       \
    (&(rows)[memoised_index(rows, sizeof *(rows), name, memo)])

static inline size_t memoised_index(const void *rows, size_t row_size, const char *name,
                                    _Atomic uint8_t *memo)
{
    uint8_t number = atomic_load_explicit(memo, memory_order_relaxed);
    if (!number) {
        number = (uint8_t)(first_fitting_index(rows, row_size, name) + 1);
        atomic_store_explicit(memo, number, memory_order_relaxed);
    }
    return number - 1U;
}

#endif
