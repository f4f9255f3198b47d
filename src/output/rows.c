#include "src/output/rows.h"

#include "src/output/json.h"

struct writing {
    const struct table *table;
    enum table_format format;
    struct column_list columns;
};

bool table_format_named(struct span name, enum table_format *format)
{
    static const char *const names[] = {[FORMAT_TABLE] = "table",
                                        [FORMAT_CSV] = "csv",
                                        [FORMAT_JSON] = "json",
                                        [FORMAT_JSONL] = "jsonl"};
    for (size_t i = 0; i < COUNT(names); i++) {
        if (name.size == strlen(names[i]) && !strncasecmp(span_chars(name), names[i], name.size)) {
            *format = (enum table_format)i;
            return true;
        }
    }
    return false;
}

/* As JSON and CSV both spell it. */
static void add_plain(struct text *text, struct value value)
{
    if (value.type == VALUE_FLAG)
        json_bool(text, value.number);
    else
        json_number(text, (uint64_t)value.number);
}

void value_json_member(struct text *json, const char *key, struct value value)
{
    if (value.type == VALUE_TEXT || value.type == VALUE_UNKNOWN) {
        json_text_member(json, key, value_span(value));
        return;
    }
    json_key(json, key);
    if (value.type == VALUE_JSON)
        text_add(json, value_span(value));
    else
        add_plain(json, value);
}

static void add_csv_text(struct text *csv, struct arena *scratch, struct span raw)
{
    struct text cell = {.arena = scratch};
    /* A spreadsheet would take these for the start of a formula. Tab and CR are escaped anyway. */
    if (span_trim(raw).size && strchr("=+-@", span_byte(span_trim(raw), 0)))
        text_put(&cell, "'");
    text_printable(&cell, raw, CHARSET_UTF8);
    struct span rest = text_span(&cell);
    if (!strpbrk(span_chars(rest), ",;\"")) {
        text_add(csv, rest);
        return;
    }
    text_put(csv, "\"");
    while (rest.size) {
        const struct span piece = span_until(rest, '"');
        text_add(csv, piece);
        text_put(csv, piece.size < rest.size ? "\"\"" : "");
        rest = span_from(rest, piece.size + 1);
    }
    text_put(csv, "\"");
}

static void format_csv(const void *context, size_t index, struct arena *scratch, struct text *csv)
{
    const struct writing *writing = context;
    for (size_t i = 0; i < writing->columns.count; i++) {
        const struct value value =
            row_value(scratch, &writing->table->rows.items[index], writing->columns.items[i]);
        text_put(csv, i ? "," : "");
        if (value.type == VALUE_TEXT || value.type == VALUE_JSON)
            add_csv_text(csv, scratch, value_span(value));
        else if (value.type != VALUE_UNKNOWN)
            add_plain(csv, value);
    }
    text_put(csv, "\n");
}

static void format_json(const void *context, size_t index, struct arena *scratch, struct text *json)
{
    const struct writing *writing = context;
    text_put(json, "{");
    for (size_t i = 0; i < writing->columns.count; i++) {
        const struct column *column = writing->columns.items[i];
        value_json_member(json, column->key,
                          row_value(scratch, &writing->table->rows.items[index], column));
    }
    const bool goes_on = writing->format == FORMAT_JSON && index + 1 < writing->table->rows.count;
    text_put(json, goes_on ? "},\n" : "}\n");
}

static void write_csv_header(struct destination *out, struct arena *arena,
                             const struct column_list *columns)
{
    struct text header = {.arena = arena};
    for (size_t i = 0; i < columns->count; i++) {
        text_separate(&header, ",");
        text_put(&header, columns->items[i]->key);
    }
    text_put(&header, "\n");
    destination_drain(out, &header, false);
}

void table_write(struct destination *out, const struct table *table, enum table_format format,
                 size_t width)
{
    if (format == FORMAT_TABLE) {
        table_write_aligned(out, table, width);
        return;
    }
    struct arena arena = {0};
    struct writing writing = {table, format, table->chosen};
    for (size_t i = 0; !table->chosen.count && i < table->columns.count; i++) {
        const struct column *column = table->columns.items[i];
        if (column->type != COLUMN_BAR && (column->type != COLUMN_JSON || format != FORMAT_CSV))
            PUSH_IN(&arena, &writing.columns, column);
    }
    if (format == FORMAT_CSV)
        write_csv_header(out, &arena, &writing.columns);
    destination_write(out, span_of(format == FORMAT_JSON ? "[\n" : ""));
    destination_write_items(out, table->jobs, table->rows.count,
                            format == FORMAT_CSV ? format_csv : format_json, &writing);
    destination_write(out, span_of(format == FORMAT_JSON ? "]\n" : ""));
    arena_free(&arena);
}
