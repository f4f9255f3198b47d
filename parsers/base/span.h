/* Borrowed runs of bytes. No function here reads outside the span that it is given. */
#ifndef PARSERS_BASE_SPAN_H
#define PARSERS_BASE_SPAN_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct span {
    const uint8_t *data;
    size_t size;
};

/* A place in some run of bytes. It stays meaningful after the bytes are gone. */
struct extent {
    uint64_t offset, size;
};

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NOT_FOUND SIZE_MAX

/* Pasting "" makes these refuse anything but a string literal. */
#define SPAN_INIT(literal)                                                                         \
    {                                                                                              \
        (const uint8_t *)("" literal), sizeof(literal) - 1                                         \
    }
#define SPAN(literal) ((struct span)SPAN_INIT(literal))

/* For "%.*s". The cap keeps a hostile name from filling a message. */
#define SPAN_PRINT(span) (int)min_u64((span).size, 200), span_chars(span)

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static inline uint64_t add_capped(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t multiply_capped(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline float float_of_bits(uint32_t bits)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static inline double double_of_bits(uint64_t bits)
{
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static inline uint64_t extent_end(struct extent extent)
{
    return add_capped(extent.offset, extent.size);
}

static inline bool extent_holds(struct extent extent, uint64_t offset)
{
    return offset >= extent.offset && offset - extent.offset < extent.size;
}

static inline bool extents_meet(struct extent a, struct extent b)
{
    return max_u64(a.offset, b.offset) < min_u64(extent_end(a), extent_end(b));
}

static inline struct span span_of(const char *text)
{
    return (struct span){(const uint8_t *)text, text ? strlen(text) : 0};
}

static inline const char *span_chars(struct span span)
{
    return span.data ? (const char *)span.data : "";
}

/* Compares by subtraction, so that no claimed offset or size can wrap. */
static inline bool span_has(struct span span, uint64_t offset, uint64_t size)
{
    return offset <= span.size && size <= span.size - offset;
}

/* The part of the range that lies within the span. */
static inline struct span span_slice(struct span span, uint64_t offset, uint64_t size)
{
    if (!span.data || offset > span.size)
        return (struct span){0};
    return (struct span){span.data + offset, min_u64(size, span.size - offset)};
}

static inline struct span span_from(struct span span, uint64_t offset)
{
    return span_slice(span, offset, UINT64_MAX);
}

static inline struct span span_at(struct span span, struct extent extent)
{
    return span_slice(span, extent.offset, extent.size);
}

static inline uint8_t span_byte(struct span span, uint64_t offset)
{
    return offset < span.size ? span.data[offset] : 0;
}

/* A little-endian integer of 1 to 8 bytes; 0 where it does not fit. */
static inline uint64_t span_uint(struct span span, uint64_t offset, size_t width)
{
    uint64_t value = 0;
    if (span.data && span_has(span, offset, width))
        memcpy(&value, span.data + offset, width);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    value = __builtin_bswap64(value);
#endif
    return value;
}

static inline bool span_starts(struct span span, struct span prefix)
{
    return span.size >= prefix.size &&
           (!prefix.size || memcmp(span.data, prefix.data, prefix.size) == 0);
}

static inline bool span_ends(struct span span, struct span suffix)
{
    return span.size >= suffix.size &&
           span_starts(span_from(span, span.size - suffix.size), suffix);
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.size == b.size && span_starts(a, b);
}

static inline bool span_is(struct span span, const char *text)
{
    return span_equal(span, span_of(text));
}

static inline bool is_digit(uint8_t c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(uint8_t c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool is_alphanumeric(uint8_t c)
{
    return is_letter(c) || is_digit(c);
}

/* As in C. */
static inline bool is_identifier_byte(uint8_t c)
{
    return is_alphanumeric(c) || c == '_';
}

static inline bool is_space(uint8_t c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Any byte but a control character other than white space. */
static inline bool is_text_byte(uint8_t c)
{
    return (c >= ' ' && c != 0x7f) || is_space(c);
}

int span_compare(struct span a, struct span b);
size_t span_find(struct span span, struct span needle);
size_t span_find_last(struct span span, uint8_t byte);
/* What stands before the first `byte`; all of the span if there is none. */
struct span span_until(struct span span, uint8_t byte);
/* Takes what stands before the next `separator` off the front of `rest`. */
struct span span_split(struct span *rest, uint8_t separator);
struct span span_trim(struct span span);
struct span span_trim_zeros(struct span span);
/* The offset of the first byte at or after `offset` that is not zero, else the span's size. */
uint64_t span_skip_zeros(struct span span, uint64_t offset);
bool span_is_zeros(struct span span); /* true if it is empty */
size_t span_count(struct span span, uint8_t byte);
/* Reads the whole span as a number in `base` (2 to 16). False if it is not one, or overflows. */
bool span_number(struct span span, unsigned base, uint64_t *value);

#endif
