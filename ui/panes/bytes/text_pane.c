/* The text pane: code that is text, with line numbers and colours. Long lines wrap. */

#include "src/tree/label.h"
#include "ui/jobs/window.h"
#include "ui/model/code_view.h"
#include "ui/model/cursor.h"
#include "ui/model/search.h"
#include "ui/panes/pane.h"
#include "ui/widgets/scroller.h"

/* ---- Breaking text into rows ---- */

/* All offsets are those of the window's space. */
struct page {
    const struct window *window;
    uint64_t start, end; /* of the text that the window has */
    size_t width;
};

/* One step along a row: a character with the marks that combine with it, a tab, or a bad byte. */
struct cell {
    struct extent at;
    size_t width;
    enum { CELL_TEXT, CELL_BLANK, CELL_UNPRINTABLE } look;
};

/* A very long line also breaks at multiples of this, so no row's start is far to seek. */
enum { SEGMENT = 4096, TAB_WIDTH = 4, MAX_MARKS = 4 };

static struct page page_of(const struct window *window, size_t width)
{
    const uint64_t start = max_u64(window->text.offset, window->at.offset);
    return (struct page){window, start, start + window_bytes(window, window->text).size, width};
}

static struct span bytes_between(const struct page *page, uint64_t from, uint64_t to)
{
    return window_bytes(page->window, (struct extent){from, min_u64(to, page->end) - from});
}

static struct cell cell_at(const struct page *page, uint64_t offset, size_t column)
{
    const struct span rest = bytes_between(page, offset, page->end);
    struct character next = character_at(rest, 0);
    if (span_starts(rest, SPAN("\r\n")))
        return (struct cell){{offset, 2}, 1, CELL_BLANK};
    if (next.code == '\n')
        return (struct cell){{offset, 1}, 1, CELL_BLANK};
    if (next.code == '\t')
        return (struct cell){{offset, 1}, TAB_WIDTH - column % TAB_WIDTH, CELL_BLANK};
    if (!character_is_printable(next.code, terminal_charset()) || !character_width(next.code))
        return (struct cell){{offset, next.size}, 1, CELL_UNPRINTABLE};
    struct cell cell = {{offset, next.size}, character_width(next.code), CELL_TEXT};
    for (size_t marks = 0; marks < MAX_MARKS && span_byte(rest, cell.at.size) >= 0x80; marks++) {
        next = character_at(rest, cell.at.size);
        if (!character_is_printable(next.code, terminal_charset()) || character_width(next.code))
            break;
        cell.at.size += next.size;
    }
    return cell;
}

static bool starts_line(const struct page *page, uint64_t offset)
{
    return offset == page->window->text.offset ||
           (offset > page->start && span_byte(bytes_between(page, offset - 1, offset), 0) == '\n');
}

static uint64_t character_start(const struct page *page, uint64_t offset)
{
    struct character character;
    if (offset < page->end)
        return max_u64(window_character(page->window, offset, &character), page->start);
    return offset;
}

/* The line that holds the byte; or the segment of it, where there was no line end for a while. */
static struct extent segment_at(const struct page *page, uint64_t offset)
{
    const uint64_t multiple = (offset + 3) / SEGMENT * SEGMENT;
    const uint64_t boundary =
        character_start(page, multiple) <= offset ? multiple : multiple - SEGMENT;
    const uint64_t from = max_u64(boundary - min_u64(boundary, SEGMENT), page->start);
    const size_t line_end = span_find_last(bytes_between(page, from, offset), '\n');
    uint64_t start = line_end == NOT_FOUND ? page->start : from + line_end + 1;
    if (line_end == NOT_FOUND && boundary >= page->start + SEGMENT)
        start = character_start(page, boundary);
    const uint64_t end = character_start(page, round_up(start + SEGMENT, SEGMENT));
    const struct span rest = bytes_between(page, start, end);
    return (struct extent){start, min_u64(span_until(rest, '\n').size + 1, rest.size)};
}

/* The row that starts at `offset`. It ends after a blank or a comma, if there is one near its end.
 */
static struct extent row_from(const struct page *page, struct extent segment, uint64_t offset)
{
    struct extent row = {offset, 0}, words = row;
    size_t words_width = 0;
    for (size_t column = 0; extent_end(row) < extent_end(segment);) {
        const struct cell cell = cell_at(page, extent_end(row), column);
        if (column && column + cell.width > page->width)
            return words_width > page->width / 2 ? words : row;
        row.size = min_u64(row.size + cell.at.size, extent_end(segment) - row.offset);
        column += cell.width;
        if (cell.look == CELL_BLANK || span_is(window_bytes(page->window, cell.at), ",")) {
            words = row;
            words_width = column;
        }
    }
    return row;
}

/* The row that holds the byte. */
static struct extent row_at(const struct page *page, uint64_t offset)
{
    const struct extent segment = segment_at(page, offset);
    struct extent row = row_from(page, segment, segment.offset);
    while (extent_end(row) <= offset && extent_end(row) < extent_end(segment))
        row = row_from(page, segment, extent_end(row));
    return row;
}

/* False at either end of the page. */
static bool page_step(const struct page *page, struct extent *row, bool backwards)
{
    const uint64_t end = extent_end(*row);
    if (backwards ? row->offset <= page->start : end >= page->end)
        return false;
    if (backwards)
        *row = row_at(page, row->offset - 1);
    else
        *row = row_from(page, segment_at(page, end), end);
    return true;
}

static size_t column_in_row(const struct page *page, struct extent row, uint64_t offset)
{
    size_t column = 0;
    for (struct cell cell = cell_at(page, row.offset, 0); extent_end(cell.at) <= offset;
         cell = cell_at(page, extent_end(cell.at), column))
        column += cell.width;
    return column;
}

static uint64_t offset_in_row(const struct page *page, struct extent row, size_t column)
{
    struct cell cell = cell_at(page, row.offset, 0);
    for (size_t end = cell.width; end <= column && extent_end(cell.at) < extent_end(row);
         end += cell.width)
        cell = cell_at(page, extent_end(cell.at), end);
    return cell.at.offset;
}

/* ---- The pane ---- */

enum { GUTTER = 9, ROWS_ABOVE_PLACE = 2 };

struct text_pane {
    struct pane pane;
    struct scroller scroller;
};

/* False while the text at the cursor is not at hand. */
static bool current_page(struct text_pane *text, struct page *page)
{
    const struct window *window = cursor_window(text->pane.model);
    if (!window || !window->class_of || window->object != selected_object(text->pane.at))
        return false;
    *page = page_of(window, (size_t)clamp(text->pane.rect.width - GUTTER, 4, INT16_MAX));
    return text->pane.at->cursor >= page->start && text->pane.at->cursor < page->end;
}

static enum role role_at(const struct window *window, uint64_t offset)
{
    static const enum role roles[TOKEN_CLASS_COUNT] = {
        [TOKEN_PLAIN] = ROLE_PLAIN,         [TOKEN_COMMENT] = ROLE_DIM,
        [TOKEN_STRING] = ROLE_TARGET,       [TOKEN_KEYWORD] = ROLE_KEYWORD,
        [TOKEN_REGISTER] = ROLE_ACCENT,     [TOKEN_NUMBER] = ROLE_NUMBER,
        [TOKEN_PREPROCESSOR] = ROLE_WARNING};
    return roles[window->class_of[offset - window->at.offset]];
}

static void draw_row(const struct text_pane *text, const struct page *page, struct pen pen,
                     struct extent row)
{
    const struct position *at = text->pane.at;
    const bool marks_highlight = at->highlight.at.offset != node_contents(at->node).at.offset;
    size_t column = 0;
    for (uint64_t offset = row.offset; offset < extent_end(row);) {
        const struct cell cell = cell_at(page, offset, column);
        if (extent_holds(cell.at, at->cursor))
            pen.emphasis = EMPHASIS_SELECTED;
        else if (marks_highlight && extent_holds(at->highlight.at, offset))
            pen.emphasis = EMPHASIS_UNDERLINED;
        else
            pen.emphasis = EMPHASIS_NONE;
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

static void draw_page(struct text_pane *text, const struct page *page, struct rect rect)
{
    struct extent row = row_at(page, text->pane.at->cursor);
    int above = 0;
    while (above < clamp(text->scroller.row, 0, rect.height - 1) && page_step(page, &row, true))
        above++;
    text->scroller.row = above;
    uint64_t line = page->window->line +
                    span_count(window_bytes(page->window,
                                            (struct extent){page->start, row.offset - page->start}),
                               '\n');
    for (int y = 0; y < rect.height; y++) {
        struct pen pen = pen_in(rect, y);
        if (y && starts_line(page, row.offset))
            line++;
        if (starts_line(page, row.offset))
            pen_put(&pen, y == above ? ROLE_STRONG : ROLE_DIM,
                    arena_print(&text->pane.model->frame, "%*" PRIu64, GUTTER - 2, line + 1));
        pen_skip_to(&pen, rect.left + GUTTER - 1);
        draw_row(text, page, pen, row);
        if (!page_step(page, &row, false))
            break;
    }
}

static struct captions draw(struct pane *pane, bool has_focus)
{
    struct text_pane *text = (struct text_pane *)pane;
    const struct rect rect = pane->rect;
    (void)has_focus;
    struct arena *arena = &pane->model->frame;
    struct node *object = selected_object(pane->at);
    const struct place whole = node_contents(object);
    struct page page;
    const char *title = brief_name(arena, object, 40);
    if (!current_page(text, &page)) {
        const bool is_inside =
            pane->at->highlight.space == whole.space && extent_holds(whole.at, pane->at->cursor);
        draw_notice(&pane->model->frame, rect, ROLE_DIM,
                    is_inside ? "loading" : "the cursor is outside the text: g goes to its start");
        return (struct captions){title, NULL};
    }
    draw_page(text, &page, rect);
    return (struct captions){
        arena_print(arena, "%s: byte %" PRIu64 ", %s", title, pane->at->cursor,
                    window_text_position(arena, page.window, pane->at->cursor)),
        NULL};
}

static int move_to(struct text_pane *text, const struct page *page, int64_t rows, size_t column)
{
    struct extent row = row_at(page, text->pane.at->cursor);
    int moved = 0;
    while (moved != rows && page_step(page, &row, rows < 0))
        moved += rows < 0 ? -1 : 1;
    text->pane.model->navigation.at.cursor = offset_in_row(page, row, column);
    return moved;
}

static void move_cursor(struct text_pane *text, const struct page *page, enum action action)
{
    const int height = text->pane.rect.height;
    const struct extent row = row_at(page, text->pane.at->cursor);
    const size_t column = column_in_row(page, row, text->pane.at->cursor);
    const struct cell cell = cell_at(page, offset_in_row(page, row, column), column);
    int moved;
    if (action == ACT_LEFT && column)
        moved = move_to(text, page, 0, column - 1);
    else if (action == ACT_LEFT)
        moved = move_to(text, page, -1, row.offset > page->start ? SIZE_MAX : 0);
    else if (action == ACT_RIGHT && extent_end(cell.at) >= extent_end(row) &&
             extent_end(row) < page->end)
        moved = move_to(text, page, 1, 0);
    else if (action == ACT_RIGHT)
        moved = move_to(text, page, 0, column + cell.width);
    else
        moved = move_to(text, page, rows_moved_by(action, height), column);
    scroller_step(&text->scroller, moved, height);
    announce_code_step(&text->pane.model->navigation);
}

static enum reply follow_word(struct model *model)
{
    const struct window *window = cursor_window(model);
    uint64_t start = model->navigation.at.cursor;
    const struct mark *mark = window_mark(window, start);
    if (!mark || !kind_is_code(mark->node->kind) || job_pending(&model->window))
        return select_cursor_owner(model) ? REPLY_DONE : REPLY_WAIT;
    while (start > max_u64(window->at.offset, mark->node->at.offset)) {
        const uint8_t before = span_byte(window->bytes, start - 1 - window->at.offset);
        if (!is_identifier_byte(before) && before != '$')
            break;
        start--;
    }
    follow_reference(model, mark->node, start - mark->node->at.offset);
    return REPLY_DONE;
}

static enum reply act(struct pane *pane, enum action action)
{
    struct text_pane *text = (struct text_pane *)pane;
    struct page page;
    if (action == ACT_FIRST || action == ACT_LAST) {
        const struct place whole = node_contents(selected_object(pane->at));
        if (pane->at->highlight.space != whole.space)
            show_place(&pane->model->navigation, node_contents(pane->at->node));
        pane->model->navigation.at.cursor = whole.at.offset;
        if (action == ACT_LAST && whole.at.size)
            pane->model->navigation.at.cursor = extent_end(whole.at) - 1;
        text->scroller.row = pane->rect.height;
    } else if (action == ACT_ENTER) {
        return follow_word(pane->model);
    } else if (!action_is_move(action)) {
        return REPLY_PASS;
    } else if (current_page(text, &page) && window_surrounds(page.window, pane->at->cursor)) {
        move_cursor(text, &page, action);
    } else if (job_pending(&pane->model->window)) {
        return REPLY_WAIT;
    }
    return REPLY_DONE;
}

static void click(struct pane *pane, int row, int column)
{
    struct text_pane *text = (struct text_pane *)pane;
    struct page page;
    if (current_page(text, &page))
        text->scroller.row += move_to(text, &page, row - text->scroller.row,
                                      (size_t)clamp(column - GUTTER + 1, 0, INT16_MAX));
}

static void notice(struct pane *pane, enum model_change change)
{
    if (change == CHANGE_PLACE)
        ((struct text_pane *)pane)->scroller.row = ROWS_ABOVE_PLACE;
}

static void search(struct pane *pane, const char *text, bool backwards)
{
    find_bytes(pane->model, node_contents(selected_object(pane->at)), span_of(text), backwards);
}

const struct pane_type text_pane_type = {
    .size = sizeof(struct text_pane),
    .draw = draw,
    .act = act,
    .click = click,
    .notice = notice,
    .search = search,
    .search_hint = "text in this pane",
};
