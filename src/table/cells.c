#include "src/table/cells.h"

#include <stdlib.h>

#include "src/base/printable.h"

enum { BAR_WIDTH = 10, MIN_NAME_WIDTH = 20 };

static const char *number_text(struct arena *arena, const struct table *table,
                               const struct row *row, const struct column *column, uint64_t number)
{
    if (column->type == COLUMN_BYTES)
        return format_size(arena, number);
    if (column->type == COLUMN_PLAIN_NUMBER)
        return arena_print(arena, "%" PRIu64, number);
    if (column->type == COLUMN_OFFSET)
        return arena_print(arena, "0x%" PRIx64, number);
    if (column->type == COLUMN_BAR && !table->bar_total)
        return "";
    if (column->type == COLUMN_BAR)
        return arena_print(arena, "%5.1f%% %s", 100 * (double)number / (double)table->bar_total,
                           bar_text(arena, number, table->bar_largest, BAR_WIDTH));
    if (column->type == COLUMN_RANGE) {
        const uint64_t low = (uint64_t)value_low(row->cells[column->index - 1]);
        if (low != number)
            return arena_print(arena, "%s%s%s", format_number(arena, low), glyph("–", "-"),
                               format_number(arena, number));
    }
    return format_number(arena, number);
}

static struct span value_text(struct arena *arena, const struct table *table, size_t row,
                              const struct column *column, struct value value, size_t width)
{
    if (value.type == VALUE_NONE)
        return span_of(column->type == COLUMN_MARK ? "" : "-");
    if (value.type == VALUE_UNKNOWN && !value_has_amount(value))
        return SPAN("?");
    if (value.type == VALUE_UNKNOWN)
        return span_of(arena_print(arena, "%s%s", bound_sign(value),
                                   column->type == COLUMN_BYTES
                                       ? format_size(arena, value.bound)
                                       : format_number(arena, value.bound)));
    if (value.type == VALUE_FLAG)
        return span_of(value.number ? "yes" : "no");
    if (column->type == COLUMN_GROWTH && value.number)
        return span_of(arena_print(arena, "%s%c%s", value.is_estimate ? "~" : "",
                                   value.number > 0 ? '+' : '-',
                                   format_size(arena, (uint64_t)llabs(value.number))));
    if (value.type == VALUE_NUMBER && value.shortfall) {
        struct text ratio = {.arena = arena};
        value_add_plain(&ratio, value);
        return text_span(&ratio);
    }
    if (value.type == VALUE_NUMBER)
        return span_of(
            number_text(arena, table, &table->rows.items[row], column, (uint64_t)value.number));
    if (column->type == COLUMN_PROSE)
        return text_clipped(arena, printable(arena, value_span(value)), width);
    if (column->type == COLUMN_PATH && !table->chosen.count)
        return printable(arena,
                         span_from(value_span(value), span_find_last(value_span(value), '/') + 1));
    if (column->type == COLUMN_NAME && width != SIZE_MAX)
        return name_shorten(arena, printable(arena, value_span(value)), NULL, width,
                            span_of(glyph("…", "..")));
    return printable(arena, value_span(value));
}

struct span cell_text(struct arena *arena, const struct table *table, size_t row,
                      const struct column *column, size_t width)
{
    const struct value value = row_value(arena, &table->rows.items[row], column);
    const struct span text = value_text(arena, table, row, column, value, width);
    if (!value.is_default || value_is_null(value))
        return text;
    return span_of(arena_print(arena, "default %.*s", SPAN_PRINT(text)));
}

struct name_label *cell_labels(struct arena *arena, const struct table *table,
                               const struct column *column, struct extent rows, size_t width)
{
    struct name_labels labels = {arena_allocate(arena, rows.size, sizeof *labels.items), rows.size,
                                 rows.size};
    for (size_t i = 0; i < rows.size && !table_is_cancelled(table); i++) {
        const size_t row = rows.offset + i;
        const struct span whole = cell_text(arena, table, row, column, SIZE_MAX);
        labels.items[i] = (struct name_label){whole, width, .number = row + 1};
        if (column->type != COLUMN_NAME || !table->rows.items[row].subject) /* it is no C++ */
            labels.items[i].text = text_clipped(arena, whole, width);
    }
    if (column->type != COLUMN_PROSE) /* an excerpt of a sentence would be hard to read */
        name_labels_fit(arena, labels, table->cancel);
    return labels.items;
}

size_t cells_width(const struct table *table, const struct column *column, struct extent rows,
                   size_t most)
{
    struct arena scratch = {0};
    size_t width = 0;
    for (size_t row = rows.offset;
         row < extent_end(rows) && width < most && !table_is_cancelled(table); row++) {
        width = max_u64(width, text_width(cell_text(&scratch, table, row, column, SIZE_MAX)));
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    return min_u64(width, most);
}

void text_add_cell(struct text *line, const struct column *column, size_t width, struct span cell)
{
    const size_t padding = width - min_u64(width, text_width(cell));
    if (column_is_quantity(column)) {
        text_repeat(line, " ", padding);
        text_add(line, cell);
    } else {
        text_add(line, cell);
        text_repeat(line, " ", padding);
    }
}

/* Of a whole row, if no elastic column is wider than `cap`. */
static size_t capped_width(const struct column_list *columns, const size_t *widths, size_t cap)
{
    size_t sum = 0;
    for (size_t i = 0; i < columns->count; i++) {
        if (i)
            sum += COLUMN_GAP;
        sum += column_is_elastic(columns->items[i]) ? min_u64(widths[i], cap) : widths[i];
    }
    return sum;
}

/* The widest give way first, down to a common cap. */
void columns_fit(const struct column_list *columns, size_t *widths, size_t available)
{
    size_t cap = available;
    while (cap > MIN_NAME_WIDTH && capped_width(columns, widths, cap) > available)
        cap--;
    for (size_t i = 0; i < columns->count; i++)
        if (column_is_elastic(columns->items[i]))
            widths[i] = min_u64(widths[i], cap);
}
