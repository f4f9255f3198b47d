#include "src/table/write.h"

#include "src/base/printable.h"
#include "src/table/cells.h"

static const char *heading_of(const struct table *table, const struct column *column)
{
    return table->chosen.count ? column->key : column_heading(column);
}

/* ---- Aligned columns ---- */

enum { MAX_PADDED_WIDTH = 100 };

struct aligned {
    const struct table *table;
    const struct column_list *columns;
    size_t *widths;
    struct name_label **labels; /* for each column whose names are shortened; else NULL */
    bool shortens;
    size_t width; /* of the terminal, or 0 */
};

static void add_aligned_cell(struct text *line, const struct aligned *aligned, size_t index,
                             struct span cell)
{
    const struct column *column = aligned->columns->items[index];
    const bool is_last = index + 1 == aligned->columns->count;
    if (is_last && !column_is_quantity(column))
        text_add(line, cell); /* no line ends in blanks */
    else
        text_add_cell(line, column, aligned->widths[index], cell);
    if (is_last)
        text_put(line, "\n");
    else
        text_repeat(line, " ", COLUMN_GAP);
}

static void add_remark(struct text *line, struct arena *scratch, const struct aligned *aligned,
                       size_t row)
{
    enum { INDENT = 4 };
    const struct table *table = aligned->table;
    const size_t width = aligned->width > 2 * INDENT ? aligned->width - INDENT : SIZE_MAX;
    for (struct span rest = cell_text(scratch, table, row, table->remark, SIZE_MAX); rest.size;) {
        text_repeat(line, " ", INDENT);
        text_add(line, wrap_next(&rest, width));
        text_put(line, "\n");
    }
}

static void format_aligned(const void *context, size_t row, struct arena *scratch,
                           struct text *line)
{
    const struct aligned *aligned = context;
    for (size_t i = 0; i < aligned->columns->count; i++) {
        if (aligned->labels[i])
            add_aligned_cell(line, aligned, i, aligned->labels[i][row].text);
        else
            add_aligned_cell(line, aligned, i,
                             cell_text(scratch, aligned->table, row, aligned->columns->items[i],
                                       aligned->shortens ? aligned->widths[i] : SIZE_MAX));
    }
    if (aligned->table->remark && !aligned->table->chosen.count)
        add_remark(line, scratch, aligned, row);
}

static size_t natural_width(const struct table *table, const struct column *column, size_t most)
{
    const size_t heading = min_u64(strlen(heading_of(table, column)), most);
    return max_u64(heading,
                   cells_width(table, column, (struct extent){0, table->rows.count}, most));
}

/* A name that is not shortened can be of any length, so only the last column can take it. */
static struct column_list usual_columns(struct arena *arena, const struct table *table,
                                        bool shortens)
{
    struct column_list sorted = {0};
    for (int is_last = 0; is_last < 2; is_last++) {
        for (size_t i = 0; i < table->shown.count; i++) {
            const struct column *column = table->shown.items[i];
            if (column != table->remark && (column->type == COLUMN_NAME && !shortens) == is_last)
                PUSH_IN(arena, &sorted, column);
        }
    }
    return sorted;
}

void table_write_aligned(struct output *out, const struct table *table, size_t width)
{
    struct arena arena = {0};
    const struct column_list usual = usual_columns(&arena, table, width);
    struct aligned aligned = {.table = table,
                              .columns = table->chosen.count ? &table->chosen : &usual,
                              .shortens = width && !table->chosen.count,
                              .width = width};
    aligned.widths = arena_allocate(&arena, aligned.columns->count, sizeof(size_t));
    for (size_t i = 0; i < aligned.columns->count; i++)
        aligned.widths[i] =
            natural_width(table, aligned.columns->items[i], max_u64(width, MAX_PADDED_WIDTH));
    if (aligned.shortens)
        columns_fit(aligned.columns, aligned.widths, width);
    aligned.labels = arena_allocate(&arena, aligned.columns->count, sizeof(struct name_label *));
    for (size_t i = 0; i < aligned.columns->count && aligned.shortens; i++)
        if (aligned.columns->items[i]->type == COLUMN_NAME)
            aligned.labels[i] =
                cell_labels(&arena, table, aligned.columns->items[i],
                            (struct extent){0, table->rows.count}, aligned.widths[i]);

    struct text head = {.arena = &arena};
    for (size_t i = 0; i < table->notes.count; i++) {
        text_printable(&head, span_of(table->notes.items[i]), terminal_charset());
        text_put(&head, i + 1 == table->notes.count && table->rows.count ? "\n\n" : "\n");
    }
    for (size_t i = 0; table->rows.count && i < aligned.columns->count; i++)
        add_aligned_cell(&head, &aligned, i, span_of(heading_of(table, aligned.columns->items[i])));
    output_drain(out, &head, false);
    write_in_order(out, table->threads, table->rows.count, format_aligned, &aligned);
    arena_free(&arena);
}

/* ---- CSV, in which no cell can be taken for a formula ---- */

static void add_csv_text(struct text *csv, struct arena *scratch, struct span raw)
{
    /* Nearly every cell is a mangled name or a target, which stays as it is. */
    if ((is_letter(span_byte(raw, 0)) || span_byte(raw, 0) == '_') &&
        plain_prefix_without(raw, ',', '"') == raw.size && !memchr(raw.data, ';', raw.size)) {
        text_add(csv, raw);
        return;
    }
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

static void add_csv_row(struct text *csv, struct arena *scratch, const struct table *table,
                        const struct column_list *columns, size_t row)
{
    for (size_t i = 0; i < columns->count; i++) {
        const struct value value = row_value(scratch, &table->rows.items[row], columns->items[i]);
        text_put(csv, i ? "," : "");
        if (value_has_text(value))
            add_csv_text(csv, scratch, value_span(value));
        else if (!value_is_null(value))
            value_add_plain(csv, value);
    }
}

static void add_csv_head(struct text *head, const struct table *table)
{
    struct arena arena = {0};
    const struct column_list columns = table_data_columns(&arena, table, false);
    for (size_t i = 0; i < columns.count; i++)
        text_print(head, "%s%s", i ? "," : "", columns.items[i]->key);
    text_put(head, "\n");
    arena_free(&arena);
}

/* ---- JSON: an array of rows, or one row a line ---- */

static void add_json_row(struct text *json, struct arena *scratch, const struct table *table,
                         const struct column_list *columns, size_t row)
{
    text_put(json, "{");
    for (size_t i = 0; i < columns->count; i++)
        row_json_member(json, scratch, &table->rows.items[row], columns->items[i]);
    text_put(json, "}");
}

static void add_json_head(struct text *head, const struct table *table)
{
    (void)table;
    text_put(head, "[\n");
}

/* ---- GitHub's Markdown ---- */

/* Whether that byte could be a part of markup, a link, a mention or an emoji. */
static bool may_be_markup(struct span text, size_t at)
{
    const uint8_t c = text.data[at], before = span_byte(text, at - 1),
                  after = span_byte(text, at + 1);
    switch (c) {
    case '_':
        return !is_alphanumeric(before) || !is_alphanumeric(after);
    case '-':
        return text.size > 1 && (!at || is_digit(after));
    case '.':
        return !is_digit(before) || !is_digit(after);
    case ':':
        return after != ' ';
    case '~':
        return span_count(text, '~') > 1;
    default:
        return !is_alphanumeric(c) && c <= 0x7f && !strchr(" ,;%()", c);
    }
}

static bool is_inert(struct span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (may_be_markup(text, i))
            return false;
    return true;
}

static size_t longest_run(struct span text, uint8_t byte)
{
    size_t longest = 0;
    for (size_t i = 0, run = 0; i < text.size; i++) {
        run = text.data[i] == byte ? run + 1 : 0;
        longest = max_u64(longest, run);
    }
    return longest;
}

/* Takes printable text. In a cell, a bar needs its backslash even within a code span. */
static void add_markdown_text(struct text *out, struct span text, const char *bar)
{
    if (is_inert(text)) {
        text_add(out, text);
        return;
    }
    const size_t ticks = longest_run(text, '`');
    text_repeat(out, "`", ticks + 1);
    text_put(out, ticks ? " " : "");
    while (text.data) {
        text_add(out, span_split(&text, '|'));
        text_put(out, text.data ? bar : "");
    }
    text_put(out, ticks ? " " : "");
    text_repeat(out, "`", ticks + 1);
}

static void add_markdown_cell(struct text *out, struct span text)
{
    text_put(out, "| ");
    add_markdown_text(out, span_trim(text), "\\|");
    text_put(out, " ");
}

static const struct column_list *columns_of(const struct table *table)
{
    return table->chosen.count ? &table->chosen : &table->shown;
}

static void add_markdown_row(struct text *line, struct arena *scratch, const struct table *table,
                             const struct column_list *columns, size_t row)
{
    for (size_t i = 0; i < columns->count; i++)
        add_markdown_cell(line, cell_text(scratch, table, row, columns->items[i], SIZE_MAX));
    text_put(line, "|");
}

static void add_headings(struct text *head, const struct table *table)
{
    const struct column_list *columns = columns_of(table);
    for (size_t i = 0; i < columns->count; i++)
        add_markdown_cell(head, span_of(heading_of(table, columns->items[i])));
    text_put(head, "|\n");
    for (size_t i = 0; i < columns->count; i++)
        text_put(head, column_is_quantity(columns->items[i]) ? "|--:" : "|---");
    text_put(head, "|\n");
}

static void add_markdown_notes(struct text *head, const struct table *table)
{
    for (size_t i = 0; i < table->notes.count; i++) {
        const struct span note = printable(head->arena, span_of(table->notes.items[i]));
        add_markdown_text(head, span_trim(note), "|");
        text_put(head, "\n\n");
    }
}

/* ---- The formats ---- */

const struct table_format table_formats[] = {
    {"table", "txt", .is_for_people = true},
    {"csv", "csv", .add_head = add_csv_head, add_csv_row, "\n", ""},
    {"json", "json", .has_lists = true, add_json_head, add_json_row, ",\n", "]\n"},
    {"jsonl", "jsonl", .has_lists = true, NULL, add_json_row, "\n", ""},
    {"markdown", "md", .is_for_people = true, .add_head = add_headings, add_markdown_row, "\n", ""},
    {0},
};

struct writing {
    const struct table_format *format;
    const struct table *table;
    struct column_list columns;
};

static struct writing writing_of(struct arena *arena, const struct table_format *format,
                                 const struct table *table)
{
    if (format->is_for_people)
        return (struct writing){format, table, *columns_of(table)};
    return (struct writing){format, table, table_data_columns(arena, table, format->has_lists)};
}

static void format_row(const void *context, size_t row, struct arena *scratch, struct text *text)
{
    const struct writing *writing = context;
    writing->format->add_row(text, scratch, writing->table, &writing->columns, row);
    if (row + 1 < writing->table->rows.count)
        text_put(text, writing->format->separator);
}

void table_add_rows(struct text *text, const struct table_format *format, const struct table *table)
{
    struct arena arena = {0}, scratch = {0};
    const struct writing writing = writing_of(&arena, format, table);
    for (size_t i = 0; i < table->rows.count; i++) {
        format_row(&writing, i, &scratch, text);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    arena_free(&arena);
}

void table_write(struct output *out, const struct table_format *format, const struct table *table,
                 size_t width)
{
    if (!format->add_row) {
        table_write_aligned(out, table, width);
        return;
    }
    struct arena arena = {0};
    struct text head = {.arena = &arena};
    if (format->is_for_people)
        add_markdown_notes(&head, table);
    if (format->add_head && (table->rows.count || !format->is_for_people))
        format->add_head(&head, table);
    output_drain(out, &head, false);
    const struct writing writing = writing_of(&arena, format, table);
    write_in_order(out, table->threads, table->rows.count, format_row, &writing);
    output_write(out, span_of(table->rows.count ? "\n" : ""));
    output_write(out, span_of(format->end));
    arena_free(&arena);
}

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
