/* What a cell of a table holds. */
#ifndef SRC_TABLE_VALUE_H
#define SRC_TABLE_VALUE_H

#include "parsers/kernel.h"
#include "src/base/text.h"

enum value_type { VALUE_UNKNOWN = 0, VALUE_NUMBER, VALUE_FLAG, VALUE_TEXT, VALUE_JSON };

/* What the value means for the user, which the explorer shows by colour. */
enum severity { SEVERITY_NONE = 0, SEVERITY_GOOD, SEVERITY_WARNING, SEVERITY_ERROR };

/* Zeroed, it is unknown. */
struct value {
    uint8_t type;     /* enum value_type */
    uint8_t severity; /* enum severity */
    bool lasts;       /* its text stays where it is while the document is open */
    bool is_default;  /* people are told that it may be set otherwise when the code loads */
    uint32_t size;
    union {
        int64_t number;
        const uint8_t *data;
    };
};

static inline struct value number_value(uint64_t number)
{
    if (number > MAX_EXACT_INTEGER)
        return (struct value){0};
    return (struct value){VALUE_NUMBER, .number = (int64_t)number};
}

static inline struct value flag_value(bool flag)
{
    return (struct value){VALUE_FLAG, .number = flag};
}

/* An empty text is unknown. */
static inline struct value text_value(struct span text)
{
    return (struct value){text.size ? VALUE_TEXT : VALUE_UNKNOWN,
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

static inline bool value_has_text(struct value value)
{
    return value.type == VALUE_TEXT || value.type == VALUE_JSON;
}

static inline struct span value_span(struct value value)
{
    return value_has_text(value) ? (struct span){value.data, value.size} : (struct span){0};
}

bool values_are_equal(struct value a, struct value b);
/* For a sentence: a number in plain digits, or a text as it is. */
void value_add_to(struct text *text, struct value value);
/* As JSON and CSV both spell a number or a flag. */
void value_add_plain(struct text *text, struct value value);
void value_json_member(struct text *json, const char *key, struct value value);

#endif
