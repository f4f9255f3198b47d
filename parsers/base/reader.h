/*
 * The checked reader. Failure is sticky and reads then yield 0, so a header needs one check at its
 * end. The field_* calls also report what they read, which keeps every view true to the parser.
 */
#ifndef PARSERS_BASE_READER_H
#define PARSERS_BASE_READER_H

#include "parsers/base/span.h"

enum field_type { FIELD_NUMBER = 0, FIELD_HEX, FIELD_TEXT, FIELD_REGION };

#define NO_ORDINAL UINT64_MAX

/* `group`, `key` and `meaning` are static strings. `text` is lent for the call. */
struct field {
    const char *group;
    uint64_t ordinal; /* which record of its group, or NO_ORDINAL */
    const char *key;
    enum field_type type;
    uint64_t number;
    struct span text; /* the value of a text, the name of a region */
    const char *meaning;
    struct extent at; /* empty if the value is derived */
};

struct field_sink {
    void (*emit)(struct field_sink *sink, const struct field *field);
    /* When not empty, also the rows of large tables that meet this range are wanted. */
    struct extent window;
};

/* Names for the values of a field; the last has no name. */
struct constant {
    uint64_t value;
    const char *name;
};

const char *constant_name(const struct constant *constants, uint64_t value);

struct reader {
    struct span bytes;
    uint64_t at;
    bool big_endian, failed;
    struct field_sink *sink; /* NULL when only the values matter */
    const char *group;
    uint64_t ordinal;
};

static inline struct reader reader_at(struct span bytes, uint64_t at, struct field_sink *sink,
                                      const char *group)
{
    return (struct reader){
        .bytes = bytes, .at = at, .sink = sink, .group = group, .ordinal = NO_ORDINAL};
}

static inline struct span read_bytes(struct reader *reader, uint64_t size)
{
    if (reader->failed || !span_has(reader->bytes, reader->at, size)) {
        reader->failed = true;
        return (struct span){0};
    }
    reader->at += size;
    return span_slice(reader->bytes, reader->at - size, size);
}

static inline uint64_t read_uint(struct reader *reader, size_t width)
{
    const uint64_t value = span_uint(read_bytes(reader, width), 0, width);
    return reader->big_endian ? __builtin_bswap64(value) >> (64 - 8 * width) : value;
}

/* LEB128. */
static inline uint64_t read_varint(struct reader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint64_t byte = read_uint(reader, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    reader->failed = true;
    return 0;
}

/* Reports a field in the reader's group, if there is a sink and nothing has failed. */
void reader_report(const struct reader *reader, struct field field);

static inline uint64_t field_integer(struct reader *reader, const char *key, size_t width,
                                     enum field_type type, const struct constant *names)
{
    const uint64_t value = read_uint(reader, width);
    if (reader->sink)
        reader_report(reader, (struct field){.key = key,
                                             .type = type,
                                             .number = value,
                                             .meaning = constant_name(names, value),
                                             .at = {reader->at - width, width}});
    return value;
}

static inline uint64_t field_uint(struct reader *reader, const char *key, size_t width)
{
    return field_integer(reader, key, width, FIELD_NUMBER, NULL);
}

static inline uint64_t field_hex(struct reader *reader, const char *key, size_t width)
{
    return field_integer(reader, key, width, FIELD_HEX, NULL);
}

static inline uint64_t field_enum(struct reader *reader, const char *key, size_t width,
                                  const struct constant *names)
{
    return field_integer(reader, key, width, FIELD_NUMBER, names);
}

/* Returns the text up to its first NUL. */
struct span field_text(struct reader *reader, const char *key, uint64_t size);

/* For values that were read some other way. Text that lies in the reader's bytes gets its range. */
void show_number(const struct reader *reader, const char *key, uint64_t value, struct extent at);
void show_text(const struct reader *reader, const char *key, struct span text);
void show_region(const struct reader *reader, const char *key, struct span name, struct extent at);

/* The rows of a table that a sink's window meets, as a range of indices. */
struct extent rows_in_window(const struct field_sink *sink, struct extent table, uint64_t row_size);

#endif
