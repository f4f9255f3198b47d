/* The one widget that shows any table. */
#include "src/output/rows.h"
#include "ui/panes/pane.h"

enum { MOST_NOTE_ROWS = 4, FOOT_ROWS = 3, LEAST_HEIGHT_FOR_FOOT = 14, WIDEST_FIXED = 44 };

struct sheet {
    struct explorer *explorer;
    struct table_view *view;
    const struct table *table;
    struct rect body; /* the rows; the headings stand above */
    size_t top, count;
    struct column_list columns;
    int gap; /* between them */
    size_t widths[MOST_COLUMNS], indices[MOST_COLUMNS];
};

/* The notes above the table, wrapped. */
struct notes {
    struct span rows[MOST_NOTE_ROWS];
    int count, of_first;
};

static struct notes notes_of(struct arena *arena, struct rect rect, const struct table *table)
{
    const int most = clamp(rect.height / 5, 0, MOST_NOTE_ROWS);
    const size_t width = (size_t)rect.width - 2;
    struct notes notes = {0};
    for (size_t i = 0; i < table->notes.count && notes.count < most; i++) {
        struct span rest = printable(arena, span_of(table->notes.items[i]));
        while (rest.size && notes.count + 1 < most)
            notes.rows[notes.count++] = wrap_next(&rest, width);
        if (rest.size)
            notes.rows[notes.count++] = text_clipped(arena, rest, width);
        notes.of_first = i ? notes.of_first : notes.count;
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

static struct rect body_of(struct explorer *explorer, const struct table *table)
{
    const struct rect rect = explorer->rects[PANE_TABLE];
    const int notes = notes_of(&explorer->frame, rect, table).count;
    const int foot = rect.height >= LEAST_HEIGHT_FOR_FOOT ? FOOT_ROWS : 0;
    return (struct rect){rect.top + notes + 1, rect.left, rect.height - notes - 1 - foot,
                         rect.width};
}

static enum role role_of(const struct column *column, struct span cell)
{
    static const struct {
        const char *word;
        enum role role;
    } words[] = {{"-", ROLE_DIM},
                 {"absent", ROLE_ERROR},
                 {"removed", ROLE_ERROR},
                 {"jit", ROLE_WARNING},
                 {"changed", ROLE_WARNING},
                 {"native", ROLE_TARGET},
                 {"compatible", ROLE_TARGET},
                 {"added", ROLE_TARGET}};
    for (size_t i = 0; column->type != COLUMN_NAME && i < COUNT(words); i++)
        if (span_is(cell, words[i].word))
            return words[i].role;
    if (column->type == COLUMN_TARGET || column->type == COLUMN_MARK)
        return ROLE_TARGET;
    if (strcmp(column->key, "spills") == 0 && !span_is(cell, "0"))
        return ROLE_WARNING;
    return column->type == COLUMN_BAR ? ROLE_ACCENT : ROLE_PLAIN;
}

static bool is_sorted_by(const struct query *query, const struct column *column)
{
    const char *keys = query->order + (*query->order == '-');
    return span_is(span_trim(span_until(span_of(keys), ',')), column->key);
}

/* Where the names would be left with little, the columns close ranks. */
static void fit_columns(struct sheet *sheet, size_t available)
{
    size_t wanted = 0;
    for (size_t i = 0; i < sheet->columns.count; i++)
        wanted += min_u64(sheet->widths[i], WIDEST_FIXED) + COLUMN_GAP;
    sheet->gap = wanted > available + COLUMN_GAP ? 1 : COLUMN_GAP;
    if (sheet->gap < COLUMN_GAP)
        available += (sheet->columns.count - 1) * (COLUMN_GAP - 1);
    columns_fit(&sheet->columns, sheet->widths, available);
}

/* Names always show. The other columns scroll sideways past them. */
static void choose_columns(struct sheet *sheet, struct table_level *level)
{
    struct arena *arena = &sheet->explorer->frame;
    const struct column_list *shown = &sheet->table->shown;
    const size_t available = (size_t)sheet->body.width - 2;
    size_t passed = 0;
    for (size_t i = 0; i < min_u64(shown->count, MOST_COLUMNS); i++) {
        const struct column *column = shown->items[i];
        const bool stretches = column->type == COLUMN_NAME || column->type == COLUMN_PROSE;
        size_t *width = &sheet->view->widths[i];
        *width =
            max_u64(*width, strlen(column_heading(column)) + is_sorted_by(&level->query, column));
        for (size_t row = sheet->top; row < sheet->top + sheet->count && *width < available; row++)
            *width = max_u64(
                *width, text_width(text_fitting(
                            cell_text(arena, sheet->table, row, column, SIZE_MAX), available)));
        if (column->type != COLUMN_NAME && passed++ < level->skipped_columns)
            continue;
        sheet->widths[sheet->columns.count] = stretches ? *width : min_u64(*width, WIDEST_FIXED);
        sheet->indices[sheet->columns.count] = i;
        PUSH_IN(arena, &sheet->columns, column);
    }
    level->skipped_columns = min_u64(level->skipped_columns, passed - (passed > 0));
    fit_columns(sheet, available);
}

static void draw_cell(const struct sheet *sheet, struct pen *pen, size_t index, enum role role,
                      struct span text)
{
    const int left = pen->x, width = (int)sheet->widths[index];
    text = text_clipped(&sheet->explorer->frame, text, (size_t)width);
    if (column_is_right_aligned(sheet->columns.items[index]))
        pen_skip_to(pen, left + width - (int)text_width(text));
    const enum emphasis emphasis = pen->emphasis;
    if (sheet->columns.items[index]->type == COLUMN_BAR && emphasis == EMPHASIS_SELECTED)
        pen->emphasis = EMPHASIS_BOLD; /* in reverse, a full bar would look empty */
    pen_write(pen, role, text);
    pen->emphasis = emphasis;
    pen_skip_to(pen, left + width + sheet->gap);
}

static void draw_headings(const struct sheet *sheet, const struct query *query)
{
    const char *arrow = *query->order == '-' ? glyph("↓", "v") : glyph("↑", "^");
    struct pen pen =
        pen_in((struct rect){sheet->body.top - 1, sheet->body.left, 1, sheet->body.width}, 0);
    pen.x++;
    memset(sheet->view->headings, 0, sizeof sheet->view->headings);
    for (size_t i = 0; i < sheet->columns.count; i++) {
        const struct column *column = sheet->columns.items[i];
        draw_cell(sheet, &pen, i, ROLE_STRONG,
                  span_of(arena_print(&sheet->explorer->frame, "%s%s", column_heading(column),
                                      is_sorted_by(query, column) ? arrow : "")));
        sheet->view->headings[i] = (struct heading){pen.x - sheet->body.left, sheet->indices[i]};
    }
}

/* What the cursor's row could not show in full. */
static void draw_foot(const struct sheet *sheet, size_t cursor)
{
    struct arena *arena = &sheet->explorer->frame;
    struct text text = {.arena = arena};
    for (size_t i = sheet->table->shown.count; i--;) {
        const struct column *column = sheet->table->shown.items[i];
        if (column->type != COLUMN_PROSE && column->type != COLUMN_NAME)
            continue;
        const struct span cell = cell_text(arena, sheet->table, cursor, column,
                                           (size_t)sheet->body.width * (FOOT_ROWS - 1) - 24);
        if (!span_is(cell, "-")) {
            text_separate(&text, ";  ");
            text_print(&text, "%s: %.*s", column_heading(column), (int)cell.size, span_chars(cell));
        }
    }
    const struct rect foot = {sheet->body.top + sheet->body.height + 1, sheet->body.left,
                              FOOT_ROWS - 1, sheet->body.width};
    draw_notice(sheet->explorer, foot, ROLE_DIM, span_chars(text_span(&text)));
}

static void draw_sheet(struct sheet *sheet, struct table_level *level, struct rect rect)
{
    struct explorer *explorer = sheet->explorer;
    const struct table *table = sheet->table;
    const size_t total = table->rows.count, height = (size_t)sheet->body.height;
    const size_t cursor = min_u64(level->cursor, total - (total > 0));
    int *screen_row = &explorer->rows[PANE_TABLE];
    *screen_row = settle_row(*screen_row, cursor, total, sheet->body.height);
    sheet->top = cursor - (size_t)*screen_row;
    sheet->count = min_u64(height, total - sheet->top);

    draw_notes(&explorer->frame, rect, table);
    choose_columns(sheet, level);
    draw_headings(sheet, &level->query);
    for (size_t y = 0; y < sheet->count; y++) {
        struct pen pen = pen_in(sheet->body, (int)y);
        begin_row(&pen, sheet->top + y == cursor, true);
        for (size_t i = 0; i < sheet->columns.count && pen_room(&pen); i++) {
            const struct column *column = sheet->columns.items[i];
            const struct span cell =
                cell_text(&explorer->frame, table, sheet->top + y, column, sheet->widths[i]);
            draw_cell(sheet, &pen, i, role_of(column, cell), cell);
        }
        pen_skip_to(&pen, pen.right);
    }
    if (total && rect.height >= LEAST_HEIGHT_FOR_FOOT)
        draw_foot(sheet, cursor);
}

static const char *status_of(const struct sheet *sheet, const struct answer *answer,
                             const struct table_level *level)
{
    struct arena *arena = &sheet->explorer->frame;
    const struct node *root = answer->query.root, *old_root = answer->query.old_root;
    const uint64_t unread = (uint64_t)node_tally(root, TALLY_UNOPENED) +
                            (old_root ? node_tally(old_root, TALLY_UNOPENED) : 0);
    const size_t total = answer->table->rows.count;
    size_t width = 0;
    for (size_t i = 0; i < sheet->columns.count; i++)
        width += sheet->widths[i] + (i ? (size_t)sheet->gap : 0);

    struct text status = {.arena = arena};
    if (total)
        text_print(&status, "row %s of %s", grouped(arena, min_u64(level->cursor + 1, total)),
                   grouped(arena, total));
    else
        text_put(&status, "no rows");
    if (!answer->is_final)
        text_print(&status, " so far; %s still unread", counted(arena, unread, "part"));
    if (level->skipped_columns || width >= (size_t)sheet->body.width)
        text_print(&status, "; %s more columns", glyph("← →", "<- ->"));
    return span_chars(text_span(&status));
}

static struct captions draw(struct explorer *explorer, struct rect rect, bool has_focus)
{
    (void)has_focus;
    struct arena *arena = &explorer->frame;
    const struct answer *answer = current_answer(explorer);
    const struct query query = current_query(explorer);
    struct captions captions = {query_title(arena, &query), NULL};
    if (!answer) {
        draw_notice(explorer, rect, ROLE_DIM, "loading");
        return captions;
    }
    struct table_level *level = current_level(explorer);
    struct sheet sheet = {explorer, &explorer->tables[query.view], answer->table,
                          .body = body_of(explorer, answer->table)};
    draw_sheet(&sheet, level, rect);

    captions.status = status_of(&sheet, answer, level);
    return captions;
}

static const struct row *cursor_row(struct explorer *explorer)
{
    const struct answer *answer = current_answer(explorer);
    const size_t total = answer ? answer->table->rows.count : 0;
    return total ? &answer->table->rows.items[min_u64(current_level(explorer)->cursor, total - 1)]
                 : NULL;
}

static int64_t move_cursor(struct explorer *explorer, int64_t rows)
{
    const struct answer *answer = current_answer(explorer);
    struct table_level *level = current_level(explorer);
    const int last = answer ? (int)answer->table->rows.count - 1 : 0;
    const int before = clamp((int64_t)level->cursor, 0, last);
    level->cursor = (size_t)clamp(before + rows, 0, last);
    return (int64_t)level->cursor - before;
}

static int body_height(struct explorer *explorer)
{
    const struct answer *answer = current_answer(explorer);
    return answer ? body_of(explorer, answer->table).height : 1;
}

/* For the keys that act on a node: the row's becomes the selection, and the explorer does the rest.
 */
static enum reply pass_on_row(struct explorer *explorer, enum action action)
{
    const struct row *row = cursor_row(explorer);
    if (!row || !row->node) {
        tell(explorer, ROLE_PLAIN, "this row stands for no single node");
        return REPLY_DONE;
    }
    if (action == ACT_COPY_NAME || action == ACT_COPY_ID)
        select_node(explorer, row->node);
    else
        jump_to_node(explorer, row->node);
    return action == ACT_ENTER ? REPLY_DONE : REPLY_PASS;
}

static enum reply act(struct explorer *explorer, enum action action)
{
    struct table_level *level = current_level(explorer);
    const int height = body_height(explorer);
    const bool is_about_row = action == ACT_ENTER || action == ACT_BYTES || action == ACT_TEXT ||
                              action == ACT_DISASSEMBLE || action == ACT_COPY_NAME ||
                              action == ACT_COPY_ID;
    const bool can_drill = action == ACT_ENTER || action == ACT_RIGHT;
    const int64_t moved = rows_moved_by(action, height);
    if ((moved || is_about_row || can_drill) && !answer_is_up_to_date(explorer))
        return REPLY_WAIT;
    if (moved)
        explorer->rows[PANE_TABLE] =
            scroll_row(explorer->rows[PANE_TABLE], move_cursor(explorer, moved), height);
    else if (can_drill && table_drill(explorer, cursor_row(explorer)))
        return REPLY_DONE;
    else if (action == ACT_RIGHT || (action == ACT_LEFT && level->skipped_columns))
        level->skipped_columns += action == ACT_RIGHT ? 1 : SIZE_MAX;
    else if (action == ACT_LEFT || action == ACT_OUT)
        table_back_out(explorer, false);
    else
        return is_about_row ? pass_on_row(explorer, action) : table_change_query(explorer, action);
    return REPLY_DONE;
}

static void click(struct explorer *explorer, int row, int column)
{
    const struct answer *answer = current_answer(explorer);
    const struct rect rect = explorer->rects[PANE_TABLE];
    if (!answer)
        return;
    row -= body_of(explorer, answer->table).top - rect.top;
    const struct heading *heading = explorer->tables[explorer->at.view].headings;
    while (heading->right && heading->right <= column)
        heading++;
    if (row == -1 && heading->right && heading->index < answer->table->shown.count)
        table_sort_by(explorer, answer->table->shown.items[heading->index]);
    else if (row == explorer->rows[PANE_TABLE])
        act(explorer, ACT_ENTER);
    else if (row >= 0 && row < body_height(explorer))
        explorer->rows[PANE_TABLE] += (int)move_cursor(explorer, row - explorer->rows[PANE_TABLE]);
}

const struct pane table_pane = {draw, act, click};
