/* The hex pane. Its text column has one cell for each byte, whatever the characters are. */
#include "src/code/users.h"
#include "src/tree/label.h"
#include "src/tree/variables.h"
#include "ui/jobs/byte_search.h"
#include "ui/model/cursor.h"
#include "ui/model/search.h"
#include "ui/panes/pane.h"
#include "ui/widgets/scroller.h"

enum { GROUP = 8, MAX_PER_ROW = 32, MIN_PER_ROW = 2 };
/* A longer highlight is marked only in the margin, and by dimming what is around it. */
enum { MAX_BYTES_IN_BOLD = 64 };

struct hex_pane {
    struct pane pane;
    struct scroller scroller;
};

/* Columns count from the pane's left edge. */
struct geometry {
    uint64_t per_row;
    int digits, hex_left, text_left;
};

static int hex_column(const struct geometry *geometry, uint64_t index)
{
    return geometry->hex_left + (int)(3 * index + index / GROUP);
}

static struct geometry geometry_of(const struct hex_pane *hex)
{
    struct geometry geometry = {
        .digits = space_size(hex->pane.at->highlight.space) > UINT32_MAX ? 10 : 8};
    geometry.hex_left = geometry.digits + 3;
    /* One more cell at the end takes the second half of a wide character. */
    for (geometry.per_row = MAX_PER_ROW;; geometry.per_row /= 2) {
        geometry.text_left = hex_column(&geometry, geometry.per_row - 1) + 4;
        if (geometry.per_row == MIN_PER_ROW ||
            geometry.text_left + (int)geometry.per_row + 1 <= hex->pane.rect.width)
            return geometry;
    }
}

static enum role role_of(const struct hex_pane *hex, const struct window *window, uint64_t offset)
{
    const struct mark *mark = window_mark(window, offset);
    if (mark && mark->field && mark->field->type != FIELD_REGION)
        return mark->is_odd ? ROLE_ACCENT : ROLE_KEYWORD;
    return extent_holds(hex->pane.at->highlight.at, offset) ? ROLE_PLAIN : ROLE_DIM;
}

struct hex_frame {
    const struct hex_pane *hex;
    const struct window *window;
    struct geometry geometry;
    struct extent character, field; /* at the cursor */
    bool has_focus;
};

static enum emphasis emphasis_of(const struct hex_frame *frame, uint64_t offset, bool is_text)
{
    const struct position *at = frame->hex->pane.at;
    const bool is_cursor = is_text ? extent_holds(frame->character, offset) : offset == at->cursor;
    if (is_cursor && (frame->has_focus || at->main != PANE_TREE))
        return EMPHASIS_SELECTED;
    if (!is_text && frame->has_focus &&
        (extent_holds(frame->field, offset) || extent_holds(frame->character, offset)))
        return EMPHASIS_UNDERLINED;
    if (at->highlight.at.size <= MAX_BYTES_IN_BOLD && extent_holds(at->highlight.at, offset))
        return EMPHASIS_BOLD;
    return EMPHASIS_NONE;
}

static void draw_text_cell(const struct hex_frame *frame, struct pen pen, uint64_t offset,
                           bool starts_row)
{
    struct character character;
    const uint64_t start = window_character(frame->window, offset, &character);
    const enum role role = role_of(frame->hex, frame->window, offset);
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
    if (extents_meet(frame->hex->pane.at->highlight.at, (struct extent){first, geometry->per_row}))
        pen_put(&pen, ROLE_ACCENT, glyph("▐", "|"));
    for (uint64_t i = 0; i < geometry->per_row; i++) {
        const uint64_t index = first + i - frame->window->at.offset;
        if (index >= frame->window->bytes.size)
            continue;
        pen.x = left + hex_column(geometry, i);
        pen.emphasis = emphasis_of(frame, first + i, false);
        snprintf(digits, sizeof digits, "%02x", frame->window->bytes.data[index]);
        pen_put(&pen, role_of(frame->hex, frame->window, first + i), digits);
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

static void add_number(struct text *status, const struct window *window, uint64_t offset,
                       const struct number_type *type)
{
    const struct span bytes = window_bytes(window, (struct extent){offset, type->size});
    if (bytes.size < type->size)
        return;
    text_print(status, "%s ", type->name);
    text_number_in(status, bytes, type);
}

static const struct pointer *pointer_around(struct node *variable, uint64_t offset)
{
    const struct pointers pointers = pointers_in(variable);
    for (uint32_t i = 0; i < pointers.count; i++)
        if (offset - pointers.items[i].offset < sizeof(uint64_t))
            return &pointers.items[i];
    return NULL;
}

/* "[2] = f32 3.5", for the element that the cursor is in; or a string; or what it points to. */
static void add_element(struct text *status, const struct hex_pane *hex,
                        const struct window *window, struct node *variable)
{
    const struct number_type *picked = hex->pane.model->numbers;
    const struct variable_info *info = variable->branch.variable;
    const uint64_t within = hex->pane.at->cursor - variable->at.offset;
    const struct pointer *pointer = picked ? NULL : pointer_around(variable, within);
    if (pointer) {
        text_put(status, glyph("→ ", "-> "));
        pointer_print(status, pointer);
    } else if (variable_text(info).data && !picked) {
        text_add(status, variable_preview(status->arena, info, NULL, (size_t)hex->pane.rect.width));
    } else {
        const struct number_type *type = variable_type(info, picked);
        const uint64_t index = min_u64(within, info->size - type->size) / type->size;
        if (info->size > type->size)
            text_print(status, "[%" PRIu64 "] = ", index);
        add_number(status, window, variable->at.offset + index * type->size, type);
    }
}

static void add_value(struct text *status, const struct hex_pane *hex, const struct window *window,
                      const struct mark *mark)
{
    struct text value = {.arena = status->arena};
    if (mark->node->kind == KIND_VARIABLE && !mark->field &&
        !kind_is_text(node_kind(object_around(mark->node))))
        add_element(&value, hex, window, mark->node);
    else if (hex->pane.model->numbers && !window->class_of)
        add_number(&value, window, hex->pane.at->cursor, hex->pane.model->numbers);
    if (value.size)
        text_print(status, ": %s", span_chars(text_span(&value)));
}

static const char *status_of(struct hex_pane *hex, const struct window *window, int width)
{
    struct arena *arena = &hex->pane.model->frame;
    const uint64_t cursor = hex->pane.at->cursor;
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
    const size_t name_width = (size_t)clamp(width - 16 - (int64_t)status.size, 12, width);
    const bool shows_value = mark->node->kind == KIND_VARIABLE || hex->pane.model->numbers;
    if (field) {
        text_print(&status, "%s ", field->key);
        text_add(&status, text_clipped(arena, printable(arena, field->text), (size_t)width));
    } else {
        text_put(&status, brief_name(arena, mark->node, shows_value ? name_width / 2 : name_width));
    }
    text_print(&status, " +0x%" PRIx64, cursor - mark->at.offset);
    add_value(&status, hex, window, mark);
    return span_chars(text_span(&status));
}

static struct captions draw(struct pane *pane, bool has_focus)
{
    struct hex_pane *hex = (struct hex_pane *)pane;
    const struct rect rect = pane->rect;
    const struct position *at = pane->at;
    const struct window *window = cursor_window(pane->model);
    if (!at->highlight.space) {
        draw_notice(&pane->model->frame, rect, ROLE_DIM, "a directory has no bytes of its own");
        return (struct captions){"Bytes", NULL};
    }
    struct text title = {.arena = &pane->model->frame};
    text_put(&title, "Bytes: ");
    add_chain(&title, at->highlight.space, at->cursor);
    if (!window) {
        draw_notice(&pane->model->frame, rect, ROLE_DIM, "loading");
        return (struct captions){span_chars(text_span(&title)), NULL};
    }
    if (window->error) {
        draw_notice(&pane->model->frame, rect, ROLE_ERROR, window->error);
        return (struct captions){span_chars(text_span(&title)), NULL};
    }

    struct hex_frame frame = {hex, window, geometry_of(hex), .has_focus = has_focus};
    struct character character;
    frame.character.offset = window_character(window, at->cursor, &character);
    frame.character.size = character.size;
    const struct mark *mark = window_mark(window, at->cursor);
    if (mark && mark->field && mark->field->type != FIELD_REGION)
        frame.field = mark->at;
    const uint64_t per_row = frame.geometry.per_row, cursor_row = at->cursor / per_row;
    hex->scroller.row = clamp(hex->scroller.row, 0, clamp((int64_t)cursor_row, 0, rect.height - 1));
    for (int y = 0; y < rect.height; y++) {
        const uint64_t first = (cursor_row - (uint64_t)hex->scroller.row + (uint64_t)y) * per_row;
        if (first < space_size(at->highlight.space))
            draw_row(&frame, pen_in(rect, y), first);
    }
    /* Until the user turns to the bytes, a file's magic number is no news. */
    const bool has_status = has_focus || at->cursor;
    return (struct captions){span_chars(text_span(&title)),
                             has_status ? status_of(hex, window, rect.width) : NULL};
}

static void move_by(struct hex_pane *hex, int64_t bytes)
{
    struct position *at = &hex->pane.model->navigation.at;
    const uint64_t size = space_size(at->highlight.space), per_row = geometry_of(hex).per_row;
    const int64_t row_before = (int64_t)(at->cursor / per_row);
    if (bytes < 0)
        at->cursor -= min_u64(at->cursor, -(uint64_t)bytes);
    else
        at->cursor += (uint64_t)bytes;
    at->cursor = min_u64(at->cursor, size ? size - 1 : 0);
    scroller_step(&hex->scroller, (int64_t)(at->cursor / per_row) - row_before,
                  hex->pane.rect.height);
}

static enum reply act(struct pane *pane, enum action action)
{
    struct hex_pane *hex = (struct hex_pane *)pane;
    const int64_t rows = rows_moved_by(action, pane->rect.height);
    if (rows)
        move_by(hex, rows * (int64_t)geometry_of(hex).per_row);
    else if (action == ACT_LEFT || action == ACT_RIGHT)
        move_by(hex, action == ACT_LEFT ? -1 : 1);
    else if (action == ACT_ENTER)
        return select_cursor_owner(pane->model) ? REPLY_DONE : REPLY_WAIT;
    else if (action == ACT_BYTES)
        show_place(&pane->model->navigation, pane->at->highlight);
    else
        return REPLY_PASS;
    return REPLY_DONE;
}

static void click(struct pane *pane, int row, int column)
{
    struct hex_pane *hex = (struct hex_pane *)pane;
    const struct geometry geometry = geometry_of(hex);
    int64_t index = column - geometry.text_left;
    if (index < 0) {
        index = 0;
        while (hex_column(&geometry, (uint64_t)index + 1) <= column)
            index++;
    }
    index = clamp(index, 0, (int)geometry.per_row - 1);
    move_by(hex, (int64_t)(row - hex->scroller.row) * (int64_t)geometry.per_row + index -
                     (int64_t)(pane->at->cursor % geometry.per_row));
    hex->scroller.row = row;
}

static void notice(struct pane *pane, enum model_change change)
{
    struct hex_pane *hex = (struct hex_pane *)pane;
    if (change == CHANGE_PLACE)
        hex->scroller.row = 0;
    else if (change == CHANGE_CODE_CURSOR)
        hex->scroller.row = 1;
}

static void search(struct pane *pane, const char *text, bool backwards)
{
    struct model *model = pane->model;
    struct node *space = pane->at->highlight.space;
    if (space)
        find_bytes(model, (struct place){space, {0, space_size(space)}},
                   bytes_meant_by(&model->frame, span_of(text)), backwards);
    else
        show_message(&model->message, ROLE_PLAIN, "a directory has no bytes of its own");
}

const struct pane_type hex_pane_type = {
    .size = sizeof(struct hex_pane),
    .draw = draw,
    .act = act,
    .click = click,
    .notice = notice,
    .search = search,
    .search_hint = "text, or hex bytes such as 7f 45 4c 46; \"quotes\" force text",
};
