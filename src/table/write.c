#include "src/table/write.h"

#include "src/table/aligned.h"
#include "src/table/csv.h"
#include "src/table/json_rows.h"
#include "src/table/markdown.h"

const struct table_format table_formats[] = {
    {"table", "txt", true, table_write_aligned},    {"csv", "csv", false, table_write_csv},
    {"json", "json", false, table_write_json},      {"jsonl", "jsonl", false, table_write_jsonl},
    {"markdown", "md", true, table_write_markdown}, {0},
};

static bool is_spelled(struct span text, const char *word)
{
    return text.size == strlen(word) && strncasecmp(span_chars(text), word, text.size) == 0;
}

const struct table_format *table_format_named(struct span name)
{
    for (const struct table_format *format = table_formats; format->name; format++)
        if (is_spelled(name, format->name) || is_spelled(name, format->extension))
            return format;
    return NULL;
}
