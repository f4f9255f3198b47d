/* The hex pane. Its text column has one cell for each byte, whatever the characters are. */
#include "ui/panes/pane.h"
#include "ui/work/window.h"

enum { GROUP = 8, MOST_PER_ROW = 32, LEAST_PER_ROW = 2 };
/* A longer highlight is marked only in the margin, and by dimming what is around it. */
enum { LONGEST_IN_BOLD = 64 };

/* Columns count from the pane's left edge. */
struct geometry {
    uint64_t per_row;
    int digits, hex_left, text_left;
};

static int hex_column(const struct geometry *geometry, uint64_t index)
{
    return geometry->hex_left + (int)(3 * index + index / GROUP);
}

static struct geometry geometry_of(const struct explorer *explorer)
{
    struct geometry geometry = {.digits =
                                    space_size(explorer->at.highlight.space) > UINT32_MAX ? 10 : 8};
    geometry.hex_left = geometry.digits + 3;
    /* One more cell at the end takes the second half of a wide character. */
    for (geometry.per_row = MOST_PER_ROW;; geometry.per_row /= 2) {
        geometry.text_left = hex_column(&geometry, geometry.per_row - 1) + 4;
        if (geometry.per_row == LEAST_PER_ROW ||
            geometry.text_left + (int)geometry.per_row + 1 <= explorer->rects[PANE_HEX].width)
            return geometry;
    }
}

static enum role role_of(const struct explorer *explorer, const struct window *window,
                         uint64_t offset)
{
    const struct mark *mark = window_mark(window, offset);
    if (mark && mark->field && mark->field->type != FIELD_REGION)
        return mark->is_odd ? ROLE_ACCENT : ROLE_KEYWORD;
    return extent_holds(explorer->at.highlight.at, offset) ? ROLE_PLAIN : ROLE_DIM;
}

struct hex_frame {
    const struct explorer *explorer;
    const struct window *window;
    struct geometry geometry;
    struct extent character, field; /* at the cursor */
    bool has_focus;
};

static enum emphasis emphasis_of(const struct hex_frame *frame, uint64_t offset, bool is_text)
{
    const struct position *at = &frame->explorer->at;
    if ((frame->has_focus || at->main != PANE_TREE) &&
        (is_text ? extent_holds(frame->character, offset) : offset == at->cursor))
        return EMPHASIS_SELECTED;
    if (!is_text && frame->has_focus &&
        (extent_holds(frame->field, offset) || extent_holds(frame->character, offset)))
        return EMPHASIS_UNDERLINED;
    return at->highlight.at.size <= LONGEST_IN_BOLD && extent_holds(at->highlight.at, offset)
               ? EMPHASIS_BOLD
               : EMPHASIS_NONE;
}

static void draw_text_cell(const struct hex_frame *frame, struct pen pen, uint64_t offset,
                           bool starts_row)
{
    struct character character;
    const uint64_t start = window_character(frame->window, offset, &character);
    const enum role role = role_of(frame->explorer, frame->window, offset);
    pen.emphasis = emphasis_of(frame, offset, true);
    if (!character_is_printable(character.code, terminal_charset())) {
        pen_put(&pen, ROLE_DIM, ".");
    } else if (start == offset) {
        pen_put(&pen, role, character_width(character.code) ? "" : "◌"); /* to carry a mark */
        pen_write(&pen, role, window_bytes(frame->window, (struct extent){start, character.size}));
    } else if (starts_row || offset - start >= character_width(character.code)) {
        pen_put(&pen, ROLE_DIM, "·");
    }
}

static void draw_row(const struct hex_frame *frame, struct pen pen, uint64_t first)
{
    const struct geometry *geometry = &frame->geometry;
    const int left = pen.x;
    char digits[24];
    snprintf(digits, sizeof digits, " %0*" PRIx64, geometry->digits, first);
    pen_put(&pen, ROLE_DIM, digits);
    if (extents_meet(frame->explorer->at.highlight.at, (struct extent){first, geometry->per_row}))
        pen_put(&pen, ROLE_ACCENT, glyph("▐", "|"));
    for (uint64_t i = 0; i < geometry->per_row; i++) {
        const uint64_t index = first + i - frame->window->at.offset;
        if (index >= frame->window->bytes.size)
            continue;
        pen.x = left + hex_column(geometry, i);
        pen.emphasis = emphasis_of(frame, first + i, false);
        snprintf(digits, sizeof digits, "%02x", frame->window->bytes.data[index]);
        pen_put(&pen, role_of(frame->explorer, frame->window, first + i), digits);
        pen.x = left + geometry->text_left + (int)i;
        draw_text_cell(frame, pen, first + i, i == 0);
    }
}

/* "file 0x2b894a8 > zstd > +0x7a700" */
static void add_chain(struct text *chain, struct node *space, uint64_t offset)
{
    if (node_is_file(space)) {
        text_print(chain, "file 0x%" PRIx64, offset);
        return;
    }
    add_chain(chain, node_space(space), space->at.offset);
    text_print(chain, " %s %s %s +0x%" PRIx64, glyph("▸", ">"), codec_name(node_codec(space)),
               glyph("▸", ">"), offset);
}

static const char *status_of(struct explorer *explorer, const struct window *window, int width)
{
    struct arena *arena = &explorer->frame;
    const uint64_t cursor = explorer->at.cursor;
    const struct mark *mark = window_mark(window, cursor);
    const char *position = window_text_position(arena, window, cursor);
    struct text status = {.arena = arena};
    if (*position)
        text_print(&status, "byte %" PRIu64 ", %s: ", cursor, position);
    if (!mark)
        return span_chars(text_span(&status));
    const struct field *field = mark->field;
    if (field && field->type != FIELD_REGION) {
        text_put(&status, field->group ? field->group : "");
        if (field->ordinal != NO_ORDINAL)
            text_print(&status, " %" PRIu64, field->ordinal);
        text_print(&status, ": %s = %s", field->key, field_value_text(arena, field));
        return span_chars(text_span(&status));
    }
    if (field)
        text_print(&status, "%s %.*s", field->key, SPAN_PRINT(field->text));
    else
        text_put(&status, brief_name(arena, mark->node,
                                     (size_t)clamp(width - 16 - (int64_t)status.size, 12, width)));
    text_print(&status, " +0x%" PRIx64, cursor - mark->at.offset);
    return span_chars(text_span(&status));
}

static struct captions draw(struct explorer *explorer, struct rect rect, bool has_focus)
{
    const struct position *at = &explorer->at;
    const struct window *window = current_window(explorer);
    if (!at->highlight.space) {
        draw_notice(explorer, rect, ROLE_DIM, "a directory has no bytes of its own");
        return (struct captions){"Bytes", NULL};
    }
    struct text title = {.arena = &explorer->frame};
    text_put(&title, "Bytes: ");
    add_chain(&title, at->highlight.space, at->cursor);
    if (!window || window->error) {
        draw_notice(explorer, rect, window ? ROLE_ERROR : ROLE_DIM,
                    window ? window->error : "loading");
        return (struct captions){span_chars(text_span(&title)), NULL};
    }

    struct hex_frame frame = {explorer, window, geometry_of(explorer), .has_focus = has_focus};
    struct character character;
    frame.character.offset = window_character(window, at->cursor, &character);
    frame.character.size = character.size;
    const struct mark *mark = window_mark(window, at->cursor);
    if (mark && mark->field && mark->field->type != FIELD_REGION)
        frame.field = mark->at;
    const uint64_t per_row = frame.geometry.per_row, cursor_row = at->cursor / per_row;
    int *screen_row = &explorer->rows[PANE_HEX];
    *screen_row = (int)min_u64((uint64_t)clamp(*screen_row, 0, rect.height - 1), cursor_row);
    for (int y = 0; y < rect.height; y++) {
        const uint64_t first = (cursor_row - (uint64_t)*screen_row + (uint64_t)y) * per_row;
        if (first < space_size(at->highlight.space))
            draw_row(&frame, pen_in(rect, y), first);
    }
    return (struct captions){span_chars(text_span(&title)),
                             status_of(explorer, window, rect.width)};
}

static void move_by(struct explorer *explorer, int64_t bytes)
{
    struct position *at = &explorer->at;
    const uint64_t size = space_size(at->highlight.space), per_row = geometry_of(explorer).per_row;
    const int64_t row_before = (int64_t)(at->cursor / per_row);
    at->cursor = bytes < 0 ? at->cursor - min_u64(at->cursor, -(uint64_t)bytes)
                           : at->cursor + (uint64_t)bytes;
    at->cursor = min_u64(at->cursor, size - (size > 0));
    explorer->rows[PANE_HEX] =
        scroll_row(explorer->rows[PANE_HEX], (int64_t)(at->cursor / per_row) - row_before,
                   explorer->rects[PANE_HEX].height);
}

static enum reply act(struct explorer *explorer, enum action action)
{
    const int64_t rows = rows_moved_by(action, explorer->rects[PANE_HEX].height);
    if (rows)
        move_by(explorer, rows * (int64_t)geometry_of(explorer).per_row);
    else if (action == ACT_LEFT || action == ACT_RIGHT)
        move_by(explorer, action == ACT_LEFT ? -1 : 1);
    else if (action == ACT_ENTER)
        return select_owner(explorer);
    else if (action == ACT_BYTES)
        show_place(explorer, explorer->at.highlight);
    else
        return REPLY_PASS;
    return REPLY_DONE;
}

static void click(struct explorer *explorer, int row, int column)
{
    const struct geometry geometry = geometry_of(explorer);
    int64_t index = column - geometry.text_left;
    if (index < 0)
        for (index = 0; hex_column(&geometry, (uint64_t)index + 1) <= column;)
            index++;
    index = clamp(index, 0, (int)geometry.per_row - 1);
    move_by(explorer, (int64_t)(row - explorer->rows[PANE_HEX]) * (int64_t)geometry.per_row +
                          index - (int64_t)(explorer->at.cursor % geometry.per_row));
    explorer->rows[PANE_HEX] = row;
}

const struct pane hex_pane = {draw, act, click};
