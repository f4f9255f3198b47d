#include "ui/panes/detail/lines.h"

#include "src/engine/node_id.h"
#include "src/table/cells.h"
#include "src/tree/label.h"
#include "ui/widgets/table_widget.h"

enum { MAX_FIELDS_SHOWN = 2000, MAX_TABLE_ROWS = 200, FIELD_KEY_WIDTH = 24 };

struct detail_line *detail_add_line(struct detail *detail, const char *label)
{
    PUSH_IN(&detail->arena, &detail->lines, (struct detail_line){0});
    if (label)
        detail_add_piece(detail, ROLE_DIM, "%-*s", LABEL_WIDTH, label);
    return &detail->lines.items[detail->lines.count - 1];
}

void detail_add_piece(struct detail *detail, enum role role, const char *format, ...)
{
    struct detail_line *line = &detail->lines.items[detail->lines.count - 1];
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprint(&detail->arena, format, arguments);
    va_end(arguments);
    if (line->count < MAX_PIECES)
        line->pieces[line->count++] =
            (struct piece){span_chars(printable(&detail->arena, span_of(text))), role};
}

void detail_add_heading(struct detail *detail, const char *text)
{
    detail_add_line(detail, NULL);
    detail_add_line(detail, NULL);
    detail_add_piece(detail, ROLE_STRONG, "%s", text);
}

void detail_add_wrapped(struct detail *detail, const char *label, enum role role, struct span text)
{
    const size_t width = detail->width - (label ? min_u64(LABEL_WIDTH, detail->width - 1) : 0);
    for (struct span rest = printable(&detail->arena, text); rest.size;) {
        const struct span row = wrap_next(&rest, width);
        detail_add_line(detail, label);
        detail_add_piece(detail, role, "%.*s", (int)row.size, span_chars(row));
        if (label)
            label = "";
    }
}

static void add_cell(struct detail *detail, const char *before, const struct column *column,
                     size_t width, enum role role, struct span cell)
{
    struct text text = {.arena = &detail->arena};
    text_put(&text, before);
    text_add_cell(&text, column, width, cell);
    detail_add_piece(detail, role, "%s%*s", span_chars(text_span(&text)), COLUMN_GAP, "");
}

struct extent detail_add_table(struct detail *detail, const struct table *table, const char *indent)
{
    const struct extent rows = {0, min_u64(table->rows.count, MAX_TABLE_ROWS)};
    const struct column *const *columns = table->shown.items;
    const size_t count = min_u64(table->shown.count, MAX_PIECES);
    size_t widths[MAX_PIECES];
    detail_add_line(detail, NULL);
    for (size_t i = 0; i < count; i++) {
        const struct span heading = span_of(column_heading(columns[i]));
        widths[i] = max_u64(heading.size, cells_width(table, columns[i], rows, SIZE_MAX));
        add_cell(detail, i ? "" : indent, columns[i], widths[i], ROLE_STRONG, heading);
    }
    for (size_t row = 0; row < rows.size; row++) {
        detail_add_line(detail, NULL);
        for (size_t i = 0; i < count; i++) {
            const struct value value =
                row_value(&detail->arena, &table->rows.items[row], columns[i]);
            add_cell(detail, i ? "" : indent, columns[i], widths[i], cell_role(columns[i], value),
                     cell_text(&detail->arena, table, row, columns[i], SIZE_MAX));
        }
    }
    return (struct extent){detail->lines.count - rows.size, rows.size};
}

/* Such a name goes below, so that it does not push the figures out of sight. */
static bool has_long_name(const struct detail *detail)
{
    enum { NAME_ROWS_AT_TOP = 2 };
    return node_demangled(detail->node)->text.size > NAME_ROWS_AT_TOP * detail->width;
}

void detail_add_name(struct detail *detail)
{
    struct span name = node_demangled(detail->node)->text;
    if (has_long_name(detail))
        name = span_of(brief_name(&detail->arena, detail->node, detail->width));
    detail_add_wrapped(detail, NULL, ROLE_STRONG, name);
}

void detail_add_full_names(struct detail *detail)
{
    const struct node *node = detail->node;
    if (has_long_name(detail))
        detail_add_wrapped(detail, "full name", ROLE_PLAIN, node_demangled(node)->text);
    if (node_demangled(node) != node->name)
        detail_add_wrapped(detail, "symbol", ROLE_PLAIN, node_name(node));
}

void detail_add_diagnostics(struct detail *detail, const struct node *node)
{
    static const char *const labels[] = {
        [COMPLETE] = "note",   [PARTIAL] = "partial",    [OPAQUE] = "opaque",
        [UNREAD] = "not read", [CAPACITY] = "too large", [MALFORMED] = "malformed"};
    const struct diagnostics *diagnostics = node_diagnostics(node);
    const enum role role = node_is_damaged(node) ? ROLE_ERROR : ROLE_WARNING;
    for (size_t i = 0; i < diagnostics->count; i++)
        detail_add_wrapped(detail, i ? "" : labels[diagnostics->inspection], role,
                           span_of(diagnostics->limitations[i]));
}

void detail_add_module(struct detail *detail, const struct node *node)
{
    detail_add_wrapped(detail, "module", ROLE_ACCENT, node_module(node));
    const struct identity *identity = node_identity(node);
    detail_add_wrapped(detail, "extensions", ROLE_PLAIN, span_of(identity->extensions));
    detail_add_wrapped(detail, "needs", ROLE_PLAIN, span_of(identity->capabilities));
}

void detail_add_whereabouts(struct detail *detail, struct node *node)
{
    const struct place place = node_stored(node);
    if (place.space && !node_is_file(node) && (place.at.size || node->kind != KIND_VARIABLE)) {
        detail_add_line(detail, "at")->place = place;
        detail_add_piece(detail, ROLE_NUMBER, "0x%" PRIx64, place.at.offset);
        const char *space = node_is_file(place.space) ? "the file" : "the decoded bytes";
        const char *how = node->flags & CHILD_BY_SCAN ? ", found by scan" : "";
        detail_add_piece(detail, ROLE_PLAIN, " of %s, %s%s", space,
                         format_count(&detail->arena, place.at.size, "byte"), how);
    }
    detail_add_wrapped(detail, "id", ROLE_PLAIN, node_id(&detail->arena, node));
}

static bool is_named(const char *group, const char *const *names)
{
    for (; *names; names++)
        if (span_is(span_of(group), *names))
            return true;
    return false;
}

static void add_field(struct detail *detail, const struct placed_field *placed)
{
    const struct field *field = &placed->field;
    const size_t key_width = min_u64(FIELD_KEY_WIDTH, detail->width / 2);
    const char *key = field->key;
    struct span rest = span_of(field_value_text(&detail->arena, field));
    do {
        const struct span row = wrap_next(&rest, detail->width - key_width - 1);
        detail_add_line(detail, NULL)->place = (struct place){placed->space, field->at};
        detail_add_piece(detail, ROLE_DIM, "%-*s ", (int)key_width, key);
        detail_add_piece(detail, field->type == FIELD_TEXT ? ROLE_PLAIN : ROLE_NUMBER, "%.*s",
                         (int)row.size, span_chars(row));
        key = "";
    } while (rest.size);
}

void detail_add_fields(struct detail *detail, const char *const *except)
{
    const struct field *last = NULL;
    const size_t most_lines = detail->lines.count + MAX_FIELDS_SHOWN;
    for (size_t i = 0;
         detail->job && i < detail->job->fields.count && detail->lines.count < most_lines; i++) {
        const struct placed_field *placed = &detail->job->fields.items[i];
        const struct field *field = &placed->field;
        if (!field->group || is_named(field->group, except))
            continue;
        if (!last || strcmp(last->group, field->group) != 0 || last->ordinal != field->ordinal) {
            detail_add_heading(detail, field->group);
            if (field->ordinal != NO_ORDINAL)
                detail_add_piece(detail, ROLE_STRONG, " %" PRIu64, field->ordinal);
        }
        add_field(detail, placed);
        last = field;
    }
}
