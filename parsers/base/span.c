#include "parsers/base/span.h"

#include <errno.h>
#include <stdlib.h>

int span_compare(struct span a, struct span b)
{
    const size_t shared = min_u64(a.size, b.size);
    const int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

enum { FIND_BLOCK = 64 };

/* Whether the needle's first, middle and last byte fit at any of the block's places. */
static bool may_start_in(const uint8_t *block, struct span needle)
{
    const size_t middle = needle.size / 2, last = needle.size - 1;
    uint8_t any = 0;
    /* Without an exit inside, the loop becomes a few vector instructions. */
    for (size_t i = 0; i < FIND_BLOCK; i++)
        any |= (block[i] == needle.data[0]) & (block[i + middle] == needle.data[middle]) &
               (block[i + last] == needle.data[last]);
    return any;
}

/* The C library takes a byte or a few at a step, so it starts only where the first hit may be. */
size_t span_find(struct span span, struct span needle)
{
    size_t at = 0;
    while (needle.size && span_has(span, at, FIND_BLOCK + needle.size) &&
           !may_start_in(span.data + at, needle))
        at += FIND_BLOCK;
    const uint8_t *hit =
        span.size ? memmem(span.data + at, span.size - at, needle.data, needle.size) : NULL;
    return hit ? (size_t)(hit - span.data) : NOT_FOUND;
}

size_t span_find_last(struct span span, uint8_t byte)
{
    const uint8_t *hit = span.size ? memrchr(span.data, byte, span.size) : NULL;
    return hit ? (size_t)(hit - span.data) : NOT_FOUND;
}

struct span span_until(struct span span, uint8_t byte)
{
    const uint8_t *hit = span.size ? memchr(span.data, byte, span.size) : NULL;
    return hit ? (struct span){span.data, (size_t)(hit - span.data)} : span;
}

struct span span_split(struct span *rest, uint8_t separator)
{
    const struct span head = span_until(*rest, separator);
    *rest = span_from(*rest, head.size + 1);
    return head;
}

struct span span_trim(struct span span)
{
    while (span.size && is_space(span.data[0]))
        span = span_from(span, 1);
    while (span.size && is_space(span.data[span.size - 1]))
        span.size--;
    return span;
}

struct span span_trim_zeros(struct span span)
{
    while (span.size && !span.data[span.size - 1])
        span.size--;
    return span;
}

uint64_t span_skip_zeros(struct span span, uint64_t offset)
{
    while (span_has(span, offset, 8) && !span_uint(span, offset, 8))
        offset += 8;
    while (offset < span.size && !span.data[offset])
        offset++;
    return min_u64(offset, span.size);
}

bool span_is_zeros(struct span span)
{
    return span_skip_zeros(span, 0) == span.size;
}

size_t span_count(struct span span, uint8_t byte)
{
    enum { BLOCK = 128 }; /* a fixed trip count lets the compiler use vector instructions */
    size_t count = 0, at = 0;
    for (; span.size - at >= BLOCK; at += BLOCK) {
        uint8_t in_block = 0;
        for (size_t i = 0; i < BLOCK; i++)
            in_block = (uint8_t)(in_block + (span.data[at + i] == byte));
        count += in_block;
    }
    for (; at < span.size; at++)
        count += span.data[at] == byte;
    return count;
}

bool span_number(struct span span, unsigned base, uint64_t *value)
{
    char digits[72] = {0};
    if (span.size >= sizeof digits || !is_alphanumeric(span_byte(span, 0)))
        return false;
    memcpy(digits, span.data, span.size);
    char *end;
    errno = 0;
    *value = strtoull(digits, &end, (int)base);
    return errno == 0 && end == digits + span.size;
}
