/* What a cell of a table holds, and what its column makes of it. */
#ifndef SRC_ANALYSIS_VALUE_H
#define SRC_ANALYSIS_VALUE_H

#include "parsers/kernel.h"

enum value_type { VALUE_UNKNOWN, VALUE_NUMBER, VALUE_FLAG, VALUE_TEXT, VALUE_JSON };

/* Zeroed, it is unknown. */
struct value {
    enum value_type type;
    uint32_t size;
    union {
        int64_t number;
        const uint8_t *data;
    };
};

static inline struct value number_value(uint64_t number)
{
    return number > LARGEST_EXACT ? (struct value){0}
                                  : (struct value){VALUE_NUMBER, .number = (int64_t)number};
}

static inline struct value flag_value(bool flag)
{
    return (struct value){VALUE_FLAG, .number = flag};
}

/* An empty text is unknown. */
static inline struct value text_value(struct span text)
{
    return (struct value){text.size ? VALUE_TEXT : VALUE_UNKNOWN,
                          (uint32_t)min_u64(text.size, UINT32_MAX), .data = text.data};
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

static inline struct span value_span(struct value value)
{
    return value.type >= VALUE_TEXT ? (struct span){value.data, value.size} : (struct span){0};
}

enum column_type {
    COLUMN_NUMBER,
    COLUMN_BYTES, /* shown to people as "4.0 M" */
    COLUMN_RANGE, /* the high end; the column before it in its array has the low one */
    COLUMN_BAR,   /* for people only */
    COLUMN_FLAG,
    COLUMN_TEXT,
    COLUMN_NAME,  /* a C++ name, which may be shortened */
    COLUMN_PROSE, /* may be cut at its end */
    COLUMN_TARGET,
    COLUMN_MARK, /* blank when there is none */
    COLUMN_JSON,
};

struct column {
    const char *key;
    const char *heading; /* for people, if the key will not do */
    enum column_type type;
    bool of_node;   /* worked out from the row's node, rather than stored in the row */
    uint16_t index; /* of the key (enum key), or of the cell */
};

struct column_list {
    const struct column **items;
    size_t count, capacity;
};

#endif
