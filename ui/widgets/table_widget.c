#include "ui/widgets/table_widget.h"

#include "src/table/cells.h"

enum {
    MAX_NOTE_ROWS = 4,
    FOOT_ROWS = 3,
    FOOT_ROWS_FOR_REMARK = 5,
    MIN_HEIGHT_FOR_FOOT = 14,
    MIN_ELASTIC_WIDTH = 24,
    MAX_FIXED_WIDTH = 44,
    LOST_IN_WRAPPING = 10,
    MAX_FOOT_ROWS = 8,
    MAX_ROWS_COMPARED = 100000, /* as that is done for each frame */
};

/* The part of the table that is in sight. */
struct grid {
    struct rect body;
    struct extent rows;
    struct column_list columns;
    const struct column *sorted; /* the number that the rows are sorted by; or NULL */
    int gap;                     /* between them */
    size_t widths[MAX_COLUMNS], indices[MAX_COLUMNS];
    bool leaves_some_out;
    const struct column *names;            /* whose heading tells of the columns folded into it */
    const char *folded;                    /* " (sm_90 cubin)" */
    struct name_label *cells[MAX_COLUMNS]; /* of each column, for those rows */
};

/* The notes above the table, wrapped. */
struct notes {
    struct span rows[MAX_NOTE_ROWS];
    int count, of_first;
};

static struct notes notes_of(struct arena *arena, struct rect rect, const struct table *table)
{
    const int most = clamp(rect.height / 5, 0, MAX_NOTE_ROWS);
    const size_t width = (size_t)rect.width - 2;
    struct notes notes = {0};
    size_t taken = 0;
    while (taken < table->notes.count && notes.count < most) {
        struct span rest = printable(arena, span_of(table->notes.items[taken++]));
        while (rest.size && notes.count + 1 < most)
            notes.rows[notes.count++] = wrap_next(&rest, width);
        if (rest.size)
            notes.rows[notes.count++] = text_clipped(arena, rest, width);
        if (taken == 1)
            notes.of_first = notes.count;
    }
    if (taken && taken < table->notes.count) {
        const char *sign =
            arena_print(arena, " (%s: e exports all)",
                        format_count(arena, table->notes.count - taken, "more note"));
        struct span *last = &notes.rows[notes.count - 1];
        const struct span kept = text_clipped(arena, *last, width - min_u64(width, strlen(sign)));
        *last = span_of(arena_print(arena, "%.*s%s", (int)kept.size, span_chars(kept), sign));
    }
    return notes;
}

static void draw_notes(struct arena *arena, struct rect rect, const struct table *table)
{
    const struct notes notes = notes_of(arena, rect, table);
    for (int i = 0; i < notes.count; i++) {
        struct pen pen = pen_in(rect, i);
        pen.x++;
        pen_write(&pen, i < notes.of_first ? ROLE_PLAIN : ROLE_DIM, notes.rows[i]);
    }
}

/* With the blank one above. */
static int foot_rows(const struct table_widget *widget)
{
    if (!widget->fills_screen || widget->rect.height < MIN_HEIGHT_FOR_FOOT)
        return 0;
    return widget->table->remark ? FOOT_ROWS_FOR_REMARK : FOOT_ROWS;
}

struct rect table_widget_body(const struct table_widget *widget)
{
    const struct rect rect = widget->rect;
    const int notes = notes_of(widget->arena, rect, widget->table).count;
    const int foot = foot_rows(widget);
    return (struct rect){rect.top + notes + 1, rect.left, rect.height - notes - 1 - foot,
                         rect.width};
}

enum role cell_role(const struct column *column, struct value value)
{
    static const enum role roles[] = {[SEVERITY_GOOD] = ROLE_TARGET,
                                      [SEVERITY_WARNING] = ROLE_WARNING,
                                      [SEVERITY_ERROR] = ROLE_ERROR};
    if (value_is_null(value))
        return ROLE_DIM;
    if (value.severity != SEVERITY_NONE)
        return roles[value.severity];
    if (column->type == COLUMN_TARGET || column->type == COLUMN_MARK)
        return ROLE_TARGET;
    return column->type == COLUMN_BAR ? ROLE_ACCENT : ROLE_PLAIN;
}

static bool is_sorted_by(const struct table_widget *widget, const struct column *column)
{
    const char *keys = *widget->order == '-' ? widget->order + 1 : widget->order;
    const struct span first = span_trim(span_until(span_of(keys), ','));
    return span_is(first, column->key) || span_is(first, column_heading(column));
}

/* With no name or prose wider than `cap`. */
static size_t grid_width(const struct grid *grid, size_t cap)
{
    size_t width = 0;
    for (size_t i = 0; i < grid->columns.count; i++) {
        const bool is_elastic = column_is_elastic(grid->columns.items[i]);
        width += is_elastic ? min_u64(grid->widths[i], cap) : grid->widths[i];
        width += i ? (size_t)grid->gap : 0;
    }
    return width;
}

static void remove_column(struct grid *grid, size_t index)
{
    for (size_t i = index; i + 1 < grid->columns.count; i++) {
        grid->columns.items[i] = grid->columns.items[i + 1];
        grid->widths[i] = grid->widths[i + 1];
        grid->indices[i] = grid->indices[i + 1];
    }
    grid->columns.count--;
}

/* A column shows whole or not at all, unless it is text. The first and the names always show. */
static void leave_out_columns(struct grid *grid, size_t available, const struct column *spared)
{
    for (size_t i = grid->columns.count;
         i-- > 1 && grid_width(grid, MIN_ELASTIC_WIDTH) > available;) {
        const struct column *column = grid->columns.items[i];
        if (column->type == COLUMN_NAME || column == spared)
            continue;
        const size_t excess = grid_width(grid, MIN_ELASTIC_WIDTH) - available;
        if (column_is_elastic(column) || !column_is_text(column) ||
            grid->widths[i] < excess + MIN_ELASTIC_WIDTH) {
            remove_column(grid, i);
        } else {
            grid->widths[i] -= excess;
        }
        grid->leaves_some_out = true;
    }
}

/* Where the names would be left with little room, the gaps between the columns narrow. */
static void fit_columns(struct grid *grid, size_t available, bool may_narrow_gaps)
{
    if (may_narrow_gaps && grid_width(grid, MAX_FIXED_WIDTH) > available)
        grid->gap = 1;
    leave_out_columns(grid, available, grid->sorted);
    leave_out_columns(grid, available, NULL);
    size_t cap = available;
    while (cap > 1 && grid_width(grid, cap) > available)
        cap--;
    for (size_t i = 0; i < grid->columns.count; i++)
        if (column_is_elastic(grid->columns.items[i]))
            grid->widths[i] = min_u64(grid->widths[i], cap);
}

static size_t widen_column(const struct table_widget *widget, const struct grid *grid, size_t index,
                           size_t available)
{
    const struct column *column = widget->table->shown.items[index];
    const size_t arrow = is_sorted_by(widget, column) ? 1 : 0;
    size_t *width = &widget->kept->widths[index];
    *width = max_u64(*width, strlen(column_heading(column)) + arrow);
    *width = max_u64(*width, cells_width(widget->table, column, grid->rows, available));
    return *width;
}

static bool is_same_in_all_rows(struct arena *arena, const struct table *table,
                                const struct column *column)
{
    if (!table->rows.count || table->rows.count > MAX_ROWS_COMPARED)
        return false;
    const struct value first = row_value(arena, &table->rows.items[0], column);
    for (size_t row = 1; row < table->rows.count; row++)
        if (!values_are_equal(row_value(arena, &table->rows.items[row], column), first))
            return false;
    return value_has_text(first);
}

/* A target or a kind of object that all rows share is said once, in the heading of the names. */
static void fold_common_columns(const struct table_widget *widget, struct grid *grid)
{
    size_t names = 0;
    while (names < grid->columns.count && grid->columns.items[names]->type != COLUMN_NAME)
        names++;
    if (names == grid->columns.count)
        return;
    struct text common = {.arena = widget->arena};
    for (size_t i = 0; i < names;) {
        const struct column *column = grid->columns.items[i];
        const bool is_place =
            column->type == COLUMN_TARGET || strcmp(column_heading(column), "in") == 0;
        if (!is_place || !is_same_in_all_rows(widget->arena, widget->table, column)) {
            i++;
            continue;
        }
        text_separate(&common, " ");
        text_add(&common, cell_text(widget->arena, widget->table, 0, column, SIZE_MAX));
        remove_column(grid, i);
        names--;
    }
    if (!common.size)
        return;
    grid->names = grid->columns.items[names];
    grid->folded = arena_print(widget->arena, " (%s)", span_chars(text_span(&common)));
    const size_t heading = strlen(column_heading(grid->names)) + strlen(grid->folded) +
                           is_sorted_by(widget, grid->names);
    grid->widths[names] = max_u64(grid->widths[names], heading);
}

/* Names always show. The other columns scroll sideways past them, but for the last. */
static void skip_columns(struct scroller *scroller, struct grid *grid)
{
    size_t others = 0;
    for (size_t i = 0; i < grid->columns.count; i++)
        others += grid->columns.items[i]->type != COLUMN_NAME;
    scroller->skipped = min_u64(scroller->skipped, others ? others - 1 : 0);
    for (size_t i = 0, left = scroller->skipped; left; left--) {
        while (grid->columns.items[i]->type == COLUMN_NAME)
            i++;
        remove_column(grid, i);
    }
}

static void choose_columns(const struct table_widget *widget, struct grid *grid)
{
    const struct column_list *shown = &widget->table->shown;
    const size_t available = (size_t)grid->body.width - 2;
    for (size_t i = 0; i < min_u64(shown->count, MAX_COLUMNS); i++) {
        const struct column *column = shown->items[i];
        const size_t width = widen_column(widget, grid, i, available);
        grid->widths[i] = column_is_elastic(column) ? width : min_u64(width, MAX_FIXED_WIDTH);
        grid->indices[i] = i;
        if (column_is_quantity(column) && is_sorted_by(widget, column))
            grid->sorted = column;
        PUSH_IN(widget->arena, &grid->columns, column);
    }
    if (grid_width(grid, MAX_FIXED_WIDTH) > available)
        fold_common_columns(widget, grid);
    skip_columns(widget->scroller, grid);
    fit_columns(grid, available, widget->fills_screen);
}

/* Rows that differ only in what is out of sight get their numbers, in the widest text. */
static void number_twins(struct arena *arena, struct grid *grid)
{
    size_t widest = NOT_FOUND;
    for (size_t i = 0; i < grid->columns.count; i++)
        if (column_is_text(grid->columns.items[i]) &&
            (widest == NOT_FOUND || grid->widths[i] > grid->widths[widest]))
            widest = i;
    if (widest == NOT_FOUND)
        return;
    const size_t available = (size_t)grid->body.width - 2;
    const size_t spare = available - min_u64(available, grid_width(grid, SIZE_MAX));
    const struct name_labels labels = {grid->cells[widest], grid->rows.size, grid->rows.size};
    struct span *rests = arena_allocate(arena, labels.count, sizeof *rests);
    for (size_t row = 0; row < labels.count; row++) {
        struct text rest = {.arena = arena};
        for (size_t i = 0; i < grid->columns.count; i++) {
            text_add(&rest, grid->cells[i][row].text);
            text_put(&rest, "\n");
        }
        rests[row] = text_span(&rest);
        labels.items[row].columns += spare;
    }
    name_labels_number_twins(arena, labels, rests);
    for (size_t row = 0; row < labels.count; row++)
        grid->widths[widest] = max_u64(grid->widths[widest], text_width(labels.items[row].text));
}

static void fill_cells(const struct table_widget *widget, struct grid *grid)
{
    for (size_t i = 0; i < grid->columns.count; i++)
        grid->cells[i] = cell_labels(widget->arena, widget->table, grid->columns.items[i],
                                     grid->rows, grid->widths[i]);
    number_twins(widget->arena, grid);
}

static void draw_cell(const struct grid *grid, struct pen *pen, size_t index, enum role role,
                      struct span text)
{
    const struct column *column = grid->columns.items[index];
    const int left = pen->x, width = (int)grid->widths[index];
    if (column_is_quantity(column))
        pen_skip_to(pen, left + width - (int)text_width(text));
    const enum emphasis emphasis = pen->emphasis;
    if (column->type == COLUMN_BAR && emphasis == EMPHASIS_SELECTED)
        pen->emphasis = EMPHASIS_BOLD; /* in reverse, a full bar would look empty */
    pen_write(pen, role, text);
    pen->emphasis = emphasis;
    pen_skip_to(pen, left + width + grid->gap);
}

static void draw_headings(const struct table_widget *widget, const struct grid *grid)
{
    const char *arrow = *widget->order == '-' ? glyph("↓", "v") : glyph("↑", "^");
    struct pen pen =
        pen_in((struct rect){grid->body.top - 1, grid->body.left, 1, grid->body.width}, 0);
    pen.x++;
    memset(widget->kept->headings, 0, sizeof widget->kept->headings);
    for (size_t i = 0; i < grid->columns.count; i++) {
        const struct column *column = grid->columns.items[i];
        const char *heading = arena_print(widget->arena, "%s%s%s", column_heading(column),
                                          is_sorted_by(widget, column) ? arrow : "",
                                          column == grid->names ? grid->folded : "");
        draw_cell(grid, &pen, i, ROLE_STRONG,
                  text_clipped(widget->arena, span_of(heading), grid->widths[i]));
        widget->kept->headings[i] = (struct heading){pen.x - grid->body.left, grid->indices[i]};
    }
}

static void draw_row(const struct table_widget *widget, const struct grid *grid, size_t row,
                     bool is_cursor)
{
    struct pen pen = pen_in(grid->body, (int)(row - grid->rows.offset));
    const bool is_dim = row + widget->dim_rows >= widget->table->rows.count;
    begin_row(&pen, is_cursor, widget->has_focus);
    for (size_t i = 0; i < grid->columns.count && pen_room(&pen); i++) {
        const struct column *column = grid->columns.items[i];
        const struct value value =
            row_value(widget->arena, &widget->table->rows.items[row], column);
        draw_cell(grid, &pen, i, is_dim ? ROLE_DIM : widget->role_of(column, value),
                  grid->cells[i][row - grid->rows.offset].text);
    }
    pen_skip_to(&pen, pen.right);
}

/* The row's names and prose, in about so many columns. */
static struct span foot_text(const struct table_widget *widget, size_t row, size_t room)
{
    const struct table *table = widget->table;
    size_t left = 0;
    for (size_t i = 0; i < table->shown.count; i++)
        left += column_is_elastic(table->shown.items[i]);
    struct text text = {.arena = widget->arena};
    for (size_t i = table->shown.count; i--;) {
        const struct column *column = table->shown.items[i];
        if (!column_is_elastic(column))
            continue;
        left--;
        if (row_value(widget->arena, &table->rows.items[row], column).type == VALUE_NONE)
            continue;
        const size_t taken = text.size + strlen(column_heading(column)) + left * MIN_ELASTIC_WIDTH;
        const struct span cell =
            cell_text(widget->arena, table, row, column, room - min_u64(room, taken));
        if (!cell.size)
            continue;
        text_separate(&text, ";  ");
        text_print(&text, "%s: ", column_heading(column));
        text_add(&text, cell);
    }
    return text_span(&text);
}

static bool wraps_into(struct span text, size_t width, int rows)
{
    for (; rows && text.size; rows--)
        wrap_next(&text, width);
    return !text.size;
}

/* What the cursor's row could not show in full. It may grow into rows that a short table leaves. */
static void draw_foot(const struct table_widget *widget, struct rect body, size_t row)
{
    struct rect foot = {body.top + body.height + 1, body.left, foot_rows(widget) - 1, body.width};
    const size_t width = (size_t)foot.width - 2;
    const struct span whole = foot_text(widget, row, width * MAX_FOOT_ROWS);
    for (size_t used = widget->table->rows.count;
         used < (size_t)body.height && foot.height < MAX_FOOT_ROWS &&
         !wraps_into(whole, width, foot.height);
         used++) {
        foot.top--;
        foot.height++;
    }
    size_t room = width * (size_t)foot.height;
    struct span text = whole;
    while (room > width && !wraps_into(text, width, foot.height)) {
        room -= LOST_IN_WRAPPING;
        text = foot_text(widget, row, room);
    }
    draw_notice(widget->arena, foot, ROLE_DIM, span_chars(text));
}

bool table_widget_draw(const struct table_widget *widget)
{
    struct grid grid = {.body = table_widget_body(widget), .gap = COLUMN_GAP};
    const size_t total = widget->table->rows.count;
    /* The cursor stays where it is beyond the last row, as after a reload, since more may come. */
    struct scroller shown = *widget->scroller;
    grid.rows = scroller_view(&shown, total, grid.body.height);
    widget->scroller->row = shown.row;
    const size_t cursor = widget->has_focus ? shown.cursor : widget->marked_row;

    draw_notes(widget->arena, widget->rect, widget->table);
    choose_columns(widget, &grid);
    fill_cells(widget, &grid);
    draw_headings(widget, &grid);
    for (size_t row = grid.rows.offset; row < extent_end(grid.rows); row++)
        draw_row(widget, &grid, row, row == cursor);
    if (total && foot_rows(widget))
        draw_foot(widget, grid.body, cursor);
    return widget->scroller->skipped || grid.leaves_some_out;
}

const struct column *table_widget_column_at(const struct table_widget *widget, int x)
{
    const struct heading *heading = widget->kept->headings;
    while (heading->right && heading->right <= x)
        heading++;
    if (!heading->right || heading->index >= widget->table->shown.count)
        return NULL;
    return widget->table->shown.items[heading->index];
}
