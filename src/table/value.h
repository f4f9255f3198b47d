/*
 * What a cell of a table holds. A value is known; or does not apply, as registers in PTX; or
 * applies and is unknown, as a stack before linking. Programs get null for the last two.
 */
#ifndef SRC_TABLE_VALUE_H
#define SRC_TABLE_VALUE_H

#include "parsers/kernel.h"
#include "src/base/text.h"

enum value_type {
    VALUE_NONE = 0, /* it does not apply */
    VALUE_UNKNOWN,
    VALUE_NUMBER,
    VALUE_FLAG,
    VALUE_TEXT,
    VALUE_JSON,
};

/* What the value means for the user, which the explorer shows by colour. */
enum severity { SEVERITY_NONE = 0, SEVERITY_GOOD, SEVERITY_WARNING, SEVERITY_ERROR };

/* Zeroed, it does not apply. */
struct value {
    uint8_t type;         /* enum value_type */
    uint8_t severity;     /* enum severity */
    bool lasts : 1;       /* its text stays where it is while the document is open */
    bool is_default : 1;  /* people are told that it may be set otherwise when the code loads */
    bool is_estimate : 1; /* people are shown a ~ */
    bool is_at_most : 1;  /* `bound` is an upper one */
    union {
        uint32_t size;
        uint32_t shortfall; /* of a ratio: the hundredths by which it is less than `number` */
        uint32_t bound;     /* of an unknown number, which is never negative */
    };
    union {
        int64_t number;
        const uint8_t *data;
        const char *reason; /* why it is unknown, such as "there is no decoder for sm_50" */
    };
};

static inline struct value at_least(uint64_t bound, const char *reason)
{
    return (struct value){VALUE_UNKNOWN, .bound = (uint32_t)min_u64(bound, UINT32_MAX),
                          .reason = reason};
}

static inline struct value at_most(uint32_t bound, const char *reason)
{
    return (struct value){VALUE_UNKNOWN, .is_at_most = true, .bound = bound, .reason = reason};
}

static inline struct value unknown_value(const char *reason)
{
    return at_least(0, reason);
}

/* UNKNOWN gives an unknown value. One that does not apply is (struct value){0}. */
static inline struct value number_value(uint64_t number)
{
    if (number > MAX_EXACT_INTEGER)
        return unknown_value("the input does not record it");
    return (struct value){VALUE_NUMBER, .number = (int64_t)number};
}

/* It is rounded to two decimals, with which it is written, sorted and seen by expressions. Code
 * that reads only `number` sees it rounded up. */
static inline struct value ratio_value(uint64_t dividend, uint64_t divisor)
{
    const uint64_t hundredths = (100 * dividend + divisor / 2) / divisor,
                   above = (hundredths + 99) / 100;
    return (struct value){VALUE_NUMBER, .shortfall = (uint32_t)(100 * above - hundredths),
                          .number = (int64_t)above};
}

static inline struct value flag_value(bool flag)
{
    return (struct value){VALUE_FLAG, .number = flag};
}

/* An empty text does not apply. */
static inline struct value text_value(struct span text)
{
    return (struct value){text.size ? VALUE_TEXT : VALUE_NONE,
                          .size = (uint32_t)min_u64(text.size, UINT32_MAX), .data = text.data};
}

/* For a list of words, which may be known to be empty. */
static inline struct value known_text_value(struct span text)
{
    struct value value = text_value(text);
    value.type = VALUE_TEXT;
    return value;
}

static inline struct value lasting_value(struct span text)
{
    struct value value = text_value(text);
    value.lasts = true;
    return value;
}

static inline struct value string_value(const char *text)
{
    return text_value(span_of(text));
}

static inline struct value json_value(struct span json)
{
    struct value value = text_value(json);
    value.type = VALUE_JSON;
    return value;
}

static inline struct value with_severity(struct value value, enum severity severity)
{
    value.severity = (uint8_t)severity;
    return value;
}

static inline bool value_is_null(struct value value)
{
    return value.type == VALUE_NONE || value.type == VALUE_UNKNOWN;
}

/* Whether it is a number or a flag, or unknown with a bound that says something. */
static inline bool value_has_amount(struct value value)
{
    if (value.type == VALUE_UNKNOWN)
        return value.bound || value.is_at_most;
    return value.type == VALUE_NUMBER || value.type == VALUE_FLAG;
}

/* Its number, or its bound. */
static inline int64_t value_amount(struct value value)
{
    return value.type == VALUE_UNKNOWN ? value.bound : value.number;
}

/* The least and the most that a number can be. */
int64_t value_low(struct value value);
int64_t value_high(struct value value);

/* Of two numbers, as far as their bounds tell. One that does not apply is passed over. */
struct value lower_value(struct value a, struct value b);
struct value higher_value(struct value a, struct value b);

static inline bool value_has_text(struct value value)
{
    return value.type == VALUE_TEXT || value.type == VALUE_JSON;
}

static inline struct span value_span(struct value value)
{
    return value_has_text(value) ? (struct span){value.data, value.size} : (struct span){0};
}

/* A list of names, which is words in a table and an array in JSON. */
struct name_list {
    struct text text;
    bool is_json;
};

void name_list_add(struct name_list *list, struct span name);
struct value name_list_value(struct name_list *list);

/* What stands before a bound for people: "≥ " or "≤ ". Empty for a known value. */
const char *bound_sign(struct value value);
/* Whether they read the same. */
bool values_are_equal(struct value a, struct value b);
/* For a sentence: a number in plain digits, ">=12", "unknown", "none", or a text as it is. */
void value_add_to(struct text *text, struct value value);
/* As JSON and CSV both spell a number or a flag. */
void value_add_plain(struct text *text, struct value value);
void value_json_member(struct text *json, const char *key, struct value value);

#endif
