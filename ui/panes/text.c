/* The text pane: PTX with line numbers and colours. Long lines wrap. */
#include "parsers/nvidia/ptx_token.h"
#include "ui/panes/pane.h"
#include "ui/panes/text_rows.h"

enum { GUTTER = 9 };

/* False while the text at the cursor is not at hand. */
static bool current_page(struct explorer *explorer, struct page *page)
{
    const struct window *window = current_window(explorer);
    if (!window || !window->class_of || window->object != selected_object(explorer))
        return false;
    *page = page_of(window, (size_t)clamp(explorer->rects[PANE_TEXT].width - GUTTER, 4, INT16_MAX));
    return explorer->at.cursor >= page->start && explorer->at.cursor < page->end;
}

static enum role role_at(const struct window *window, uint64_t offset)
{
    static const enum role roles[] = {
        [PTX_COMMENT] = ROLE_DIM,       [PTX_STRING] = ROLE_TARGET,
        [PTX_DIRECTIVE] = ROLE_KEYWORD, [PTX_REGISTER] = ROLE_ACCENT,
        [PTX_NUMBER] = ROLE_NUMBER,     [PTX_PREPROCESSOR] = ROLE_WARNING};
    return roles[window->class_of[offset - window->at.offset]];
}

static void draw_row(const struct explorer *explorer, const struct page *page, struct pen pen,
                     struct extent row)
{
    const struct position *at = &explorer->at;
    const bool marks_highlight = at->highlight.at.offset != node_contents(at->node).at.offset;
    size_t column = 0;
    for (uint64_t offset = row.offset; offset < extent_end(row);) {
        const struct cell cell = cell_at(page, offset, column);
        pen.emphasis = marks_highlight && extent_holds(at->highlight.at, offset)
                           ? EMPHASIS_UNDERLINED
                           : EMPHASIS_NONE;
        pen.emphasis = extent_holds(cell.at, at->cursor) ? EMPHASIS_SELECTED : pen.emphasis;
        if (cell.look == CELL_TEXT)
            pen_write(&pen, role_at(page->window, offset), window_bytes(page->window, cell.at));
        else if (cell.look == CELL_BLANK)
            pen_repeat(&pen, ROLE_PLAIN, " ", cell.width);
        else
            pen_put(&pen, ROLE_WARNING, glyph("�", "?"));
        column += cell.width;
        offset += cell.at.size;
    }
}

static void draw_page(struct explorer *explorer, const struct page *page, struct rect rect)
{
    struct extent row = row_at(page, explorer->at.cursor);
    int above = 0;
    while (above < clamp(explorer->rows[PANE_TEXT], 0, rect.height - 1) &&
           page_step(page, &row, true))
        above++;
    explorer->rows[PANE_TEXT] = above;
    uint64_t line = page->window->line +
                    span_count(window_bytes(page->window,
                                            (struct extent){page->start, row.offset - page->start}),
                               '\n');
    for (int y = 0; y < rect.height; y++) {
        struct pen pen = pen_in(rect, y);
        line += y && starts_line(page, row.offset);
        if (starts_line(page, row.offset))
            pen_put(&pen, y == above ? ROLE_STRONG : ROLE_DIM,
                    arena_print(&explorer->frame, "%*" PRIu64, GUTTER - 2, line + 1));
        pen_skip_to(&pen, rect.left + GUTTER - 1);
        draw_row(explorer, page, pen, row);
        if (!page_step(page, &row, false))
            break;
    }
}

static struct captions draw(struct explorer *explorer, struct rect rect, bool has_focus)
{
    (void)has_focus;
    struct arena *arena = &explorer->frame;
    struct node *object = selected_object(explorer);
    const struct place text = node_contents(object);
    struct page page;
    const char *title = brief_name(arena, object, 40);
    if (!current_page(explorer, &page)) {
        const bool is_inside = explorer->at.highlight.space == text.space &&
                               extent_holds(text.at, explorer->at.cursor);
        draw_notice(explorer, rect, ROLE_DIM,
                    is_inside ? "loading" : "the cursor is outside the text: g goes to its start");
        return (struct captions){title, NULL};
    }
    draw_page(explorer, &page, rect);
    return (struct captions){
        arena_print(arena, "%s: byte %" PRIu64 ", %s", title, explorer->at.cursor,
                    window_text_position(arena, page.window, explorer->at.cursor)),
        NULL};
}

static int move_to(struct explorer *explorer, const struct page *page, int64_t rows, size_t column)
{
    struct extent row = row_at(page, explorer->at.cursor);
    int moved = 0;
    while (moved != rows && page_step(page, &row, rows < 0))
        moved += rows < 0 ? -1 : 1;
    explorer->at.cursor = offset_in_row(page, row, column);
    return moved;
}

static void move_cursor(struct explorer *explorer, const struct page *page, enum action action)
{
    const int height = explorer->rects[PANE_TEXT].height;
    const struct extent row = row_at(page, explorer->at.cursor);
    const size_t column = column_in_row(page, row, explorer->at.cursor);
    const struct cell cell = cell_at(page, offset_in_row(page, row, column), column);
    int moved;
    if (action == ACT_LEFT)
        moved = column ? move_to(explorer, page, 0, column - 1)
                       : move_to(explorer, page, -1, row.offset > page->start ? SIZE_MAX : 0);
    else if (action == ACT_RIGHT && extent_end(cell.at) >= extent_end(row) &&
             extent_end(row) < page->end)
        moved = move_to(explorer, page, 1, 0);
    else if (action == ACT_RIGHT)
        moved = move_to(explorer, page, 0, column + cell.width);
    else
        moved = move_to(explorer, page, rows_moved_by(action, height), column);
    explorer->rows[PANE_TEXT] = scroll_row(explorer->rows[PANE_TEXT], moved, height);
    explorer->rows[PANE_HEX] = 1;
}

static enum reply act(struct explorer *explorer, enum action action)
{
    struct page page;
    if (action == ACT_FIRST || action == ACT_LAST) {
        const struct place text = node_contents(selected_object(explorer));
        if (explorer->at.highlight.space != text.space)
            show_place(explorer, node_contents(explorer->at.node));
        explorer->at.cursor =
            action == ACT_FIRST || !text.at.size ? text.at.offset : extent_end(text.at) - 1;
        explorer->rows[PANE_TEXT] = explorer->rects[PANE_TEXT].height;
    } else if (action == ACT_ENTER) {
        return select_owner(explorer);
    } else if (!action_is_move(action)) {
        return REPLY_PASS;
    } else if (current_page(explorer, &page) && window_surrounds(page.window, &explorer->at)) {
        move_cursor(explorer, &page, action);
    } else if (lane_pending(&explorer->lanes[LANE_WINDOW])) {
        return REPLY_WAIT;
    }
    return REPLY_DONE;
}

static void click(struct explorer *explorer, int row, int column)
{
    struct page page;
    if (current_page(explorer, &page))
        explorer->rows[PANE_TEXT] += move_to(explorer, &page, row - explorer->rows[PANE_TEXT],
                                             (size_t)clamp(column - GUTTER + 1, 0, INT16_MAX));
}

const struct pane text_pane = {draw, act, click};
