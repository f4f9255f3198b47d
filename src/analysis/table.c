#include "src/analysis/table.h"

#include <assert.h>
#include <stdlib.h>

#include "src/gpus/gpus.h"

enum { MOST_SORT_KEYS = 8 };

struct table *table_create(unsigned jobs)
{
    struct table *table = allocate(1, sizeof *table);
    table->jobs = jobs;
    return table;
}

void table_free(struct table *table)
{
    if (!table)
        return;
    free(table->rows.items);
    arena_free(&table->arena);
    free(table);
}

void table_add_columns(struct table *table, const struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        PUSH_IN(&table->arena, &table->columns, &columns[i]);
}

void table_add_row(struct table *table, struct node *node, const struct value *cells, size_t count)
{
    struct row row = {.node = node};
    if (count)
        row.cells = memcpy(arena_allocate(&table->arena, count, sizeof *cells), cells,
                           count * sizeof *cells);
    PUSH(&table->rows, row);
}

void table_note(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *note = arena_vprint(&table->arena, format, arguments);
    va_end(arguments);
    PUSH_IN(&table->arena, &table->notes, note);
}

const struct column *column_named(const struct column_list *columns, struct span key)
{
    for (size_t i = 0; i < columns->count; i++)
        if (span_is(key, columns->items[i]->key))
            return columns->items[i];
    return NULL;
}

const char *column_names(struct arena *arena, const struct column_list *columns, bool with_lists)
{
    struct text names = {.arena = arena};
    for (size_t i = 0; i < columns->count; i++) {
        const struct column *column = columns->items[i];
        if (column->type != COLUMN_BAR && (with_lists || column->type != COLUMN_JSON)) {
            text_separate(&names, ", ");
            text_put(&names, column->key);
        }
    }
    return span_chars(text_span(&names));
}

struct value row_value(struct arena *arena, const struct row *row, const struct column *column)
{
    if (!column->of_node)
        return row->cells[column->index];
    if (row->node)
        return key_value(arena, row->node, column->index);
    return column->type == COLUMN_NAME ? row->cells[0] : (struct value){0};
}

void value_add_to(struct text *text, struct value value)
{
    if (value.type == VALUE_UNKNOWN)
        text_put(text, "unknown");
    else if (value.type < VALUE_TEXT)
        text_number(text, (uint64_t)value.number);
    else
        text_print(text, "%.*s", SPAN_PRINT(value_span(value)));
}

/* Reads a list of keys. Where `descending` is given, a key may be led by a sign. */
static struct mistake read_keys(struct table *table, const char *keys, struct column_list *list,
                                bool *descending)
{
    const struct span all = span_of(keys);
    struct span rest = all;
    do {
        const size_t position = all.size - rest.size;
        struct span key = span_trim(span_split(&rest, ','));
        if (descending && list->count == MOST_SORT_KEYS)
            return (struct mistake){"there are too many keys", position, false};
        if (descending) {
            descending[list->count] = span_byte(key, 0) == '-';
            key = span_from(key, descending[list->count] || span_byte(key, 0) == '+');
        }
        const struct column *column = column_named(&table->columns, key);
        if (!column)
            return (struct mistake){
                arena_print(&table->arena, "there is no key \"%.*s\"", SPAN_PRINT(key)), position,
                true};
        if (column_named(list, key))
            return (struct mistake){"this key is given twice", position, false};
        PUSH_IN(&table->arena, list, column);
    } while (rest.size);
    return (struct mistake){0};
}

void table_show(struct table *table, const char *keys)
{
    const struct mistake mistake = read_keys(table, keys, &table->shown, NULL);
    assert(!mistake.message);
    (void)mistake;
}

struct mistake table_choose(struct table *table, const char *keys)
{
    struct column_list chosen = {0};
    const struct mistake mistake = read_keys(table, keys, &chosen, NULL);
    if (!mistake.message)
        table->chosen = chosen;
    return mistake;
}

struct ordering {
    struct column_list columns;
    bool descending[MOST_SORT_KEYS];
    struct value *values; /* row by row, worked out once */
};

static int compare_known(struct value a, struct value b, enum column_type type)
{
    if (a.type < VALUE_TEXT)
        return (a.number > b.number) - (a.number < b.number);
    if (a.data == b.data && a.size == b.size)
        return 0;
    return (type == COLUMN_TARGET ? target_compare : span_compare)(value_span(a), value_span(b));
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct ordering *ordering = context;
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const size_t count = ordering->columns.count;
    for (size_t i = 0; i < count; i++) {
        const struct value x = ordering->values[a * count + i], y = ordering->values[b * count + i];
        if (x.type != y.type)
            return x.type == VALUE_UNKNOWN ? 1 : -1;
        const int order =
            x.type == VALUE_UNKNOWN ? 0 : compare_known(x, y, ordering->columns.items[i]->type);
        if (order)
            return ordering->descending[i] ? -order : order;
    }
    return compare_u64(a, b);
}

struct mistake table_sort(struct table *table, const char *keys)
{
    struct ordering ordering = {0};
    const struct mistake mistake = read_keys(table, keys, &ordering.columns, ordering.descending);
    const size_t count = table->rows.count, key_count = ordering.columns.count;
    if (mistake.message || count < 2)
        return mistake;

    struct arena scratch = {0};
    ordering.values = arena_allocate(&scratch, count * key_count, sizeof(struct value));
    size_t *order = arena_allocate(&scratch, count, sizeof *order);
    for (size_t row = 0; row < count; row++) {
        order[row] = row;
        for (size_t i = 0; i < key_count; i++)
            ordering.values[row * key_count + i] =
                row_value(&scratch, &table->rows.items[row], ordering.columns.items[i]);
    }
    qsort_r(order, count, sizeof *order, compare_rows, &ordering);

    struct row *sorted = allocate(count, sizeof *sorted);
    for (size_t row = 0; row < count; row++)
        sorted[row] = table->rows.items[order[row]];
    free(table->rows.items);
    table->rows.items = sorted;
    table->rows.capacity = count;
    arena_free(&scratch);
    return mistake;
}
