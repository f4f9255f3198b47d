/* Tables for people: aligned columns, short sizes, bars, and names cut to fit. */
#include "src/names/names.h"
#include "src/output/rows.h"

enum { BAR_WIDTH = 10, NARROWEST_NAME = 20, WIDEST_PADDING = 100, NEIGHBOURS = 2 };

struct aligned {
    const struct table *table;
    const struct column_list *columns;
    size_t *widths;
    bool shortens;
};

const char *bar_text(struct arena *arena, uint64_t part, uint64_t whole, size_t width)
{
    const double share = whole ? (double)min_u64(part, whole) / (double)whole : 0;
    const size_t filled = (size_t)(share * (double)width * 2 + 1) / 2;
    struct text bar = {.arena = arena};
    text_repeat(&bar, glyph("█", "#"), filled);
    text_repeat(&bar, glyph("░", "."), width - filled);
    return span_chars(text_span(&bar));
}

const char *column_heading(const struct column *column)
{
    return column->heading ? column->heading : column->key;
}

bool column_is_right_aligned(const struct column *column)
{
    return column->type == COLUMN_NUMBER || column->type == COLUMN_BYTES ||
           column->type == COLUMN_RANGE || column->type == COLUMN_BAR;
}

static struct span name_text(struct arena *arena, const struct table *table, size_t row,
                             const struct column *column, size_t width)
{
    const struct row *rows = table->rows.items;
    const struct span name = printable(arena, value_span(row_value(arena, &rows[row], column)));
    if (width == SIZE_MAX)
        return name;
    struct spans neighbours = {0};
    for (size_t i = row - min_u64(row, NEIGHBOURS); i <= row + NEIGHBOURS && i < table->rows.count;
         i++) {
        const struct span other = printable(arena, value_span(row_value(arena, &rows[i], column)));
        if (!span_equal(other, name))
            PUSH_IN(arena, &neighbours, other);
    }
    return name_shorten(arena, name, &neighbours, width, span_of(glyph("…", "..")));
}

static const char *number_text(struct arena *arena, const struct table *table,
                               const struct row *row, const struct column *column, uint64_t number)
{
    if (column->type == COLUMN_BYTES)
        return short_size(arena, number);
    if (column->type == COLUMN_BAR)
        return arena_print(arena, "%5.1f%% %s",
                           100 * (double)number / (double)max_u64(table->bar_total, 1),
                           bar_text(arena, number, table->bar_largest, BAR_WIDTH));
    if (column->type == COLUMN_RANGE) {
        const uint64_t low = (uint64_t)row_value(arena, row, column - 1).number;
        if (low != number)
            return arena_print(arena, "%s%s%s", grouped(arena, low), glyph("–", "-"),
                               grouped(arena, number));
    }
    return grouped(arena, number);
}

struct span cell_text(struct arena *arena, const struct table *table, size_t row,
                      const struct column *column, size_t width)
{
    const struct value value = row_value(arena, &table->rows.items[row], column);
    if (value.type == VALUE_UNKNOWN)
        return span_of(column->type == COLUMN_MARK ? "" : "-");
    if (value.type == VALUE_FLAG)
        return span_of(value.number ? "yes" : "no");
    if (value.type == VALUE_NUMBER)
        return span_of(
            number_text(arena, table, &table->rows.items[row], column, (uint64_t)value.number));
    if (column->type == COLUMN_PROSE)
        return text_clipped(arena, printable(arena, value_span(value)), width);
    return column->type == COLUMN_NAME ? name_text(arena, table, row, column, width)
                                       : printable(arena, value_span(value));
}

static void add_cell(struct text *line, const struct aligned *aligned, size_t index,
                     struct span cell)
{
    const size_t padding =
        aligned->widths[index] - min_u64(aligned->widths[index], text_width(cell));
    const bool to_right = column_is_right_aligned(aligned->columns->items[index]);
    const bool is_last = index + 1 == aligned->columns->count;
    text_repeat(line, " ", to_right ? padding : 0);
    text_add(line, cell);
    if (is_last)
        text_put(line, "\n");
    else
        text_repeat(line, " ", COLUMN_GAP + (to_right ? 0 : padding));
}

static void format_row(const void *context, size_t row, struct arena *scratch, struct text *line)
{
    const struct aligned *aligned = context;
    for (size_t i = 0; i < aligned->columns->count; i++)
        add_cell(line, aligned, i,
                 cell_text(scratch, aligned->table, row, aligned->columns->items[i],
                           aligned->shortens ? aligned->widths[i] : SIZE_MAX));
}

static const char *heading_of(const struct table *table, const struct column *column)
{
    return table->chosen.count ? column->key : column_heading(column);
}

static size_t natural_width(const struct table *table, const struct column *column, size_t most)
{
    struct arena scratch = {0};
    size_t width = strlen(heading_of(table, column));
    for (size_t row = 0; row < table->rows.count && width < most; row++) {
        width = max_u64(width, text_width(cell_text(&scratch, table, row, column, SIZE_MAX)));
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    return min_u64(width, most);
}

static bool is_elastic(const struct column *column)
{
    return column->type == COLUMN_NAME || column->type == COLUMN_PROSE;
}

void columns_fit(const struct column_list *columns, size_t *widths, size_t available)
{
    size_t fixed = 0, elastic = 0, widest = 0;
    for (size_t i = 0; i < columns->count; i++) {
        const bool stretches = is_elastic(columns->items[i]);
        fixed += (i ? COLUMN_GAP : 0) + (stretches ? 0 : widths[i]);
        widest = max_u64(widest, stretches ? widths[i] : 0);
    }
    /* The widest give way first, down to a common cap. */
    size_t cap = min_u64(widest, available) + 1;
    do {
        cap--;
        elastic = 0;
        for (size_t i = 0; i < columns->count; i++)
            elastic += is_elastic(columns->items[i]) ? min_u64(widths[i], cap) : 0;
    } while (cap > NARROWEST_NAME && fixed + elastic > available);
    for (size_t i = 0; i < columns->count; i++)
        if (is_elastic(columns->items[i]))
            widths[i] = min_u64(widths[i], cap);
}

/* A name that is not shortened can be of any length, so only the last column can take it. */
static struct column_list with_names_last(struct arena *arena, const struct column_list *columns)
{
    struct column_list sorted = {0};
    for (int names = 0; names < 2; names++)
        for (size_t i = 0; i < columns->count; i++)
            if ((columns->items[i]->type == COLUMN_NAME) == names)
                PUSH_IN(arena, &sorted, columns->items[i]);
    return sorted;
}

void table_write_aligned(struct destination *out, const struct table *table, size_t width)
{
    struct arena arena = {0};
    const struct column_list usual = width ? table->shown : with_names_last(&arena, &table->shown);
    struct aligned aligned = {.table = table,
                              .columns = table->chosen.count ? &table->chosen : &usual,
                              .shortens = width && !table->chosen.count};
    aligned.widths = arena_allocate(&arena, aligned.columns->count, sizeof(size_t));
    for (size_t i = 0; i < aligned.columns->count; i++)
        aligned.widths[i] =
            natural_width(table, aligned.columns->items[i], max_u64(width, WIDEST_PADDING));
    if (aligned.shortens)
        columns_fit(aligned.columns, aligned.widths, width);

    struct text head = {.arena = &arena};
    for (size_t i = 0; i < table->notes.count; i++) {
        text_printable(&head, span_of(table->notes.items[i]), terminal_charset());
        text_put(&head, i + 1 == table->notes.count && table->rows.count ? "\n\n" : "\n");
    }
    for (size_t i = 0; table->rows.count && i < aligned.columns->count; i++)
        add_cell(&head, &aligned, i, span_of(heading_of(table, aligned.columns->items[i])));
    destination_drain(out, &head, false);
    destination_write_items(out, table->jobs, table->rows.count, format_row, &aligned);
    arena_free(&arena);
}
