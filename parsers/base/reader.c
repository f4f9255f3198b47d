#include "parsers/base/reader.h"

const char *constant_name(const struct constant *constants, uint64_t value)
{
    for (; constants && constants->name; constants++)
        if (constants->value == value)
            return constants->name;
    return NULL;
}

void reader_report(const struct reader *reader, struct field field)
{
    if (!reader->sink || reader->failed)
        return;
    field.group = reader->group;
    field.ordinal = reader->ordinal;
    field.at.size = span_at(reader->bytes, field.at).size;
    reader->sink->emit(reader->sink, &field);
}

struct span field_text(struct reader *reader, const char *key, uint64_t size)
{
    const struct extent at = {reader->at, size};
    const struct span text = span_until(read_bytes(reader, size), '\0');
    reader_report(reader, (struct field){.key = key, .type = FIELD_TEXT, .text = text, .at = at});
    return text;
}

void show_number(const struct reader *reader, const char *key, uint64_t value, struct extent at)
{
    if (reader->sink)
        reader_report(reader, (struct field){.key = key, .number = value, .at = at});
}

void show_text(const struct reader *reader, const char *key, struct span text)
{
    if (!reader->sink || !text.size)
        return;
    struct field field = {.key = key, .type = FIELD_TEXT, .text = text};
    const uint64_t offset = (uintptr_t)text.data - (uintptr_t)reader->bytes.data;
    if (span_has(reader->bytes, offset, text.size))
        field.at = (struct extent){offset, text.size};
    reader_report(reader, field);
}

void show_region(const struct reader *reader, const char *key, struct span name, struct extent at)
{
    if (reader->sink && span_at(reader->bytes, at).size)
        reader_report(reader,
                      (struct field){.key = key, .type = FIELD_REGION, .text = name, .at = at});
}

struct extent rows_in_window(const struct field_sink *sink, struct extent table, uint64_t row_size)
{
    if (!sink || !row_size || !extents_meet(sink->window, table))
        return (struct extent){0};
    const uint64_t start = max_u64(sink->window.offset, table.offset) - table.offset;
    const uint64_t end = min_u64(extent_end(sink->window), extent_end(table)) - table.offset;
    const uint64_t first = start / row_size;
    const uint64_t last = min_u64((end - 1) / row_size + 1, table.size / row_size);
    return (struct extent){first, last - min_u64(first, last)};
}
