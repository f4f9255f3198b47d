#include "ui/term/canvas.h"

#include <wchar.h>

struct pen pen_in(struct rect rect, int row)
{
    const bool is_inside = row >= 0 && row < rect.height;
    return (struct pen){rect.top + row, rect.left, rect.left + (is_inside ? rect.width : 0),
                        EMPHASIS_NONE};
}

/* Curses goes by libc's widths and we by libunistring's, so they have to agree. */
static bool can_draw(uint32_t code)
{
    if (code < 0x80)
        return character_is_printable(code, CHARSET_ASCII);
    return character_is_printable(code, terminal_charset()) &&
           wcwidth((wchar_t)code) == (int)character_width(code);
}

static void write_fitting(struct pen *pen, enum role role, struct span text)
{
    if (!pen_room(pen) || wmove(stdscr, pen->y, pen->x) == ERR)
        return;
    wattrset(stdscr, (int)theme_attributes(role, pen->emphasis));
    for (size_t at = 0; at < text.size;) {
        const struct character next = character_at(text, at);
        const size_t width = next.code == NOT_A_CHARACTER ? 1 : character_width(next.code);
        if (width > pen_room(pen))
            break;
        if (can_draw(next.code))
            waddnwstr(stdscr, &(wchar_t){(wchar_t)next.code}, 1);
        else
            waddnstr(stdscr, "??", (int)width);
        pen->x += (int)width;
        at += next.size;
    }
}

void pen_write(struct pen *pen, enum role role, struct span text)
{
    const size_t room = pen_room(pen);
    const struct span beyond = span_from(text, text_fitting(text, room).size);
    if (!span_trim(beyond).size) {
        write_fitting(pen, role, text);
        return;
    }
    const struct span ellipsis = span_of(glyph("…", ".."));
    write_fitting(pen, role, text_whole_words(text, room - min_u64(room, text_width(ellipsis))));
    write_fitting(pen, role, ellipsis);
    pen_skip_to(pen, pen->right);
}

void pen_put(struct pen *pen, enum role role, const char *text)
{
    pen_write(pen, role, span_of(text));
}

void pen_repeat(struct pen *pen, enum role role, const char *piece, size_t count)
{
    for (size_t i = 0; i < count && pen_room(pen); i++)
        pen_put(pen, role, piece);
}

void pen_skip_to(struct pen *pen, int x)
{
    x = clamp(x, pen->x, pen->right);
    if (pen->emphasis == EMPHASIS_SELECTED)
        pen_repeat(pen, ROLE_PLAIN, " ", (size_t)(x - pen->x));
    pen->x = x; /* the screen starts out blank */
}

void pen_put_right(struct pen *pen, enum role role, const char *text)
{
    const int width = (int)min_u64(text_width(span_of(text)), pen_room(pen));
    struct pen tail = *pen;
    tail.x = pen->right -= width;
    pen_put(&tail, role, text);
}

/* ---- What panes draw alike ---- */

void draw_notice(struct arena *arena, struct rect rect, enum role role, const char *text)
{
    int row = 0;
    for (struct span lines = span_of(text); lines.size;) {
        struct span rest = printable(arena, span_split(&lines, '\n'));
        for (; rest.size && row < rect.height; row++) {
            struct pen pen = pen_in(rect, row);
            pen.x++;
            pen.right--;
            pen_write(&pen, role, row + 1 < rect.height ? wrap_next(&rest, pen_room(&pen)) : rest);
        }
    }
}

void begin_row(struct pen *pen, bool is_cursor, bool has_focus)
{
    if (!is_cursor) {
        pen_put(pen, ROLE_ACCENT, " ");
        return;
    }
    pen_put(pen, ROLE_ACCENT, glyph(has_focus ? "▐" : "▌", ">"));
    pen->emphasis = has_focus ? EMPHASIS_SELECTED : EMPHASIS_BOLD;
}

const char *chart_cell(int level)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const letters[] = {" ", "_", "_", ".", ".", ":", ":", "#", "#"};
    level = clamp(level, 0, (int)COUNT(blocks) - 1);
    return glyph(blocks[level], letters[level]);
}

struct span clip_path(struct arena *arena, struct span path, size_t width)
{
    if (text_width(path) <= width || span_find_last(path, '/') == NOT_FOUND)
        return text_clipped(arena, path, width);
    while (text_width(path) + 2 > width && span_find_last(path, '/') != NOT_FOUND)
        span_split(&path, '/');
    struct text text = {.arena = arena};
    text_put(&text, glyph("…/", "../"));
    text_add(&text, path);
    return text_clipped(arena, text_span(&text), width);
}
