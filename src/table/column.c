#include "src/table/column.h"

#include <ctype.h>

struct value row_value(struct arena *arena, const struct row *row, const struct column *column)
{
    if (!column->compute)
        return row->cells[column->index];
    if (row->subject)
        return column->compute(arena, row->subject, column);
    return column->type == COLUMN_NAME ? row->cells[0] : (struct value){0};
}

void row_json_member(struct text *json, struct arena *arena, const struct row *row,
                     const struct column *column)
{
    if (column->compute_json && row->subject)
        value_json_member(json, column->key, column->compute_json(arena, row->subject, column));
    else
        value_json_member(json, column->key, row_value(arena, row, column));
}

const char *column_heading(const struct column *column)
{
    return column->heading ? column->heading : column->key;
}

bool column_is_quantity(const struct column *column)
{
    return column->type == COLUMN_NUMBER || column->type == COLUMN_BYTES ||
           column->type == COLUMN_GROWTH || column->type == COLUMN_RANGE ||
           column->type == COLUMN_BAR || column->type == COLUMN_OFFSET ||
           column->type == COLUMN_PLAIN_NUMBER;
}

bool column_is_text(const struct column *column)
{
    return !column_is_quantity(column) && column->type != COLUMN_FLAG;
}

bool column_is_elastic(const struct column *column)
{
    return column->type == COLUMN_NAME || column->type == COLUMN_PROSE;
}

const struct column *column_named(const struct column_list *columns, struct span key)
{
    for (size_t i = 0; i < columns->count; i++)
        if (span_is(key, columns->items[i]->key))
            return columns->items[i];
    return NULL;
}

static bool is_heading(struct span word, const struct column *column)
{
    const struct span heading = span_of(column->heading);
    if (!word.size || word.size != heading.size)
        return false;
    for (size_t i = 0; i < word.size; i++) {
        const uint8_t typed = word.data[i], shown = heading.data[i];
        if (tolower(typed) != tolower(shown) && (typed != '_' || is_identifier_byte(shown)))
            return false;
    }
    return true;
}

const struct column *column_typed(const struct column_list *columns, struct span word)
{
    const struct column *column = column_named(columns, word);
    for (size_t i = 0; !column && i < columns->count; i++)
        if (is_heading(word, columns->items[i]))
            column = columns->items[i];
    return column;
}

struct column_list columns_with_data(struct arena *arena, const struct column_list *columns,
                                     bool with_lists)
{
    struct column_list kept = {0};
    for (size_t i = 0; i < columns->count; i++) {
        const struct column *column = columns->items[i];
        if (column->type != COLUMN_BAR && (with_lists || column->type != COLUMN_JSON))
            PUSH_IN(arena, &kept, column);
    }
    return kept;
}

const char *column_names(struct arena *arena, const struct column_list *columns, bool with_lists)
{
    const struct column_list named = columns_with_data(arena, columns, with_lists);
    struct text names = {.arena = arena};
    for (size_t i = 0; i < named.count; i++) {
        text_separate(&names, ", ");
        text_put(&names, named.items[i]->key);
    }
    return span_chars(text_span(&names));
}

struct mistake no_such_key(struct arena *arena, struct span word, size_t position)
{
    return (struct mistake){arena_print(arena, "there is no key \"%.*s\"", SPAN_PRINT(word)),
                            position, true};
}

static void add_listed(struct arena *arena, const struct column_list *columns, struct span word,
                       size_t position, struct key_list *list)
{
    struct mistake mistake = {0};
    const struct column *column = column_typed(columns, word);
    if (!column)
        mistake = no_such_key(arena, word, position);
    else if (column_named(&list->columns, span_of(column->key)))
        mistake = (struct mistake){"this key is given twice", position, false};
    else
        PUSH_IN(arena, &list->columns, column);
    if (!list->mistake.message)
        list->mistake = mistake;
}

struct key_list key_list_parse(struct arena *arena, const struct column_list *columns,
                               const char *text, enum key_list_use use)
{
    struct key_list list = {0};
    const struct span whole = span_of(text);
    struct span rest = whole;
    do {
        const size_t position = whole.size - rest.size, index = list.columns.count;
        struct span word = span_trim(span_split(&rest, ','));
        const uint8_t sign = span_byte(word, 0);
        if (use == KEYS_TO_SORT_BY && (sign == '-' || sign == '+'))
            word = span_from(word, 1);
        if (index < MAX_SORT_KEYS)
            list.descends[index] = sign == '-';
        else if (use == KEYS_TO_SORT_BY && !list.mistake.message)
            list.mistake = (struct mistake){"there are too many keys", position, false};
        add_listed(arena, columns, word, position, &list);
    } while (rest.size);
    return list;
}
