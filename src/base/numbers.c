#include "src/base/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const struct number_type number_types[] = {
    {"i8", NUMBER_SIGNED, 1, 0},
    {"i16", NUMBER_SIGNED, 2, 0},
    {"i32", NUMBER_SIGNED, 4, 0},
    {"i64", NUMBER_SIGNED, 8, 0},
    {"u8", NUMBER_UNSIGNED, 1, 0},
    {"u16", NUMBER_UNSIGNED, 2, 0},
    {"u32", NUMBER_UNSIGNED, 4, 0},
    {"u64", NUMBER_UNSIGNED, 8, 0},
    {"x8", NUMBER_HEX, 1, 0},
    {"x16", NUMBER_HEX, 2, 0},
    {"x32", NUMBER_HEX, 4, 0},
    {"x64", NUMBER_HEX, 8, 0},
    {"f16", NUMBER_FLOAT, 2, 5},
    {"bf16", NUMBER_FLOAT, 2, 8},
    {"f32", NUMBER_FLOAT, 4, 8},
    {"f64", NUMBER_FLOAT, 8, 11},
    {0},
};

const struct number_type *number_type_named(struct span name)
{
    for (const struct number_type *type = number_types; type->name; type++)
        if (span_is(name, type->name))
            return type;
    return NULL;
}

/* ---- Reading ---- */

static uint64_t bits_of(struct span bytes, const struct number_type *type)
{
    return span_uint(bytes, 0, min_u64(type->size, bytes.size));
}

static uint64_t sign_bit(const struct number_type *type)
{
    return UINT64_C(1) << ((8U * type->size - 1) % 64);
}

/* Of an integer in two's complement. */
static uint64_t magnitude_of(uint64_t bits, const struct number_type *type)
{
    return bits & sign_bit(type) ? 2 * sign_bit(type) - bits : bits;
}

/* A float without its sign. A double holds any of them exactly. */
struct real {
    double magnitude;
    double gap; /* to its nearer neighbour */
};

static struct real real_of(uint64_t bits, const struct number_type *type)
{
    const int fraction_bits = 8 * type->size - 1 - type->exponent_bits;
    const int highest = (1 << type->exponent_bits) - 1, bias = highest / 2;
    const uint64_t one = UINT64_C(1) << fraction_bits, fraction = bits & (one - 1);
    const int exponent = (int)(bits >> fraction_bits) & highest;
    if (exponent == highest)
        return (struct real){fraction ? (double)NAN : (double)INFINITY, 0};
    if (!exponent) {
        const double unit = ldexp(1, 1 - bias - fraction_bits);
        return (struct real){(double)fraction * unit, unit};
    }
    const double unit = ldexp(1, exponent - bias - fraction_bits);
    return (struct real){(double)(one + fraction) * unit, fraction ? unit : unit / 2};
}

static void add_real(struct text *text, struct real real)
{
    enum { MAX_WHOLE = 1000000000 };
    char digits[32];
    /* With fewer digits than it has before the point, 100 would be 1e+02. */
    int precision = 1;
    if (real.magnitude < MAX_WHOLE)
        precision = snprintf(digits, sizeof digits, "%" PRIu32, (uint32_t)real.magnitude);
    for (; precision <= DBL_DECIMAL_DIG; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, real.magnitude);
        if (2 * fabs(strtod(digits, NULL) - real.magnitude) < real.gap)
            break;
    }
    text_put(text, digits);
}

void text_number_in(struct text *text, struct span bytes, const struct number_type *type)
{
    const uint64_t bits = bits_of(bytes, type);
    const char *sign = bits & sign_bit(type) ? "-" : "";
    switch (type->class) {
    case NUMBER_SIGNED:
        text_print(text, "%s%" PRIu64, sign, magnitude_of(bits, type));
        break;
    case NUMBER_UNSIGNED:
        text_print(text, "%" PRIu64, bits);
        break;
    case NUMBER_HEX:
        text_print(text, "0x%0*" PRIx64, 2 * type->size, bits);
        break;
    case NUMBER_FLOAT:
        text_put(text, sign);
        add_real(text, real_of(bits, type));
        break;
    }
}

/* ---- Guessing ---- */

/* Bytes of another type mostly give huge integers, and floats that are huge or tiny. */
static bool is_everyday(uint64_t bits, const struct number_type *type)
{
    if (type->class != NUMBER_FLOAT)
        return magnitude_of(bits, type) < 1 << 20;
    const double magnitude = real_of(bits, type).magnitude, most = type->size == 4 ? 1e8 : 1e24;
    return !bits || (magnitude > 1 / most && magnitude < most);
}

static bool reads_well_as(struct span bytes, uint64_t size, const struct number_type *type)
{
    for (size_t at = 0; at < bytes.size; at += type->size)
        if (!is_everyday(bits_of(span_from(bytes, at), type), type))
            return false;
    return size % type->size == 0;
}

/* The double 1 would pass for the floats 0 and 1.875. */
static bool has_low_words(struct span bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        if (i % 8 < 4 && bytes.data[i])
            return true;
    return false;
}

const struct number_type *number_type_guessed(struct span bytes, uint64_t size)
{
    enum { BYTES_SAMPLED = 256 };
    const struct number_type *const i32 = number_type_named(SPAN("i32")),
                                    *const i64 = number_type_named(SPAN("i64")),
                                    *const f32 = number_type_named(SPAN("f32")),
                                    *const f64 = number_type_named(SPAN("f64"));
    bytes = span_slice(bytes, 0, BYTES_SAMPLED);
    if (size == i64->size && reads_well_as(bytes, size, i64))
        return i64;
    if (reads_well_as(bytes, size, i32))
        return i32;
    if (reads_well_as(bytes, size, f32) && has_low_words(bytes))
        return f32;
    if (reads_well_as(bytes, size, f64))
        return f64;
    return number_type_named(size % 4 ? SPAN("x8") : SPAN("x32"));
}
