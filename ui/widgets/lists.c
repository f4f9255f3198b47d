#include "ui/widgets/lists.h"

void draw_notice(struct arena *arena, struct rect rect, enum role role, const char *text)
{
    int row = 0;
    for (struct span lines = span_of(text); lines.size;) {
        struct span rest = printable(arena, span_split(&lines, '\n'));
        for (; rest.size && row < rect.height; row++) {
            struct pen pen = pen_in(rect, row);
            pen.x++;
            pen_write(&pen, role, wrap_next(&rest, (size_t)rect.width - 2));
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

int settle_row(int row, size_t cursor, size_t count, int height)
{
    const int lowest = clamp((int64_t)cursor, 0, height - 1);
    return clamp(row, clamp(height - (int64_t)(count - cursor), 0, lowest), lowest);
}

int scroll_row(int row, int64_t moved, int height)
{
    const int margin = clamp((height - 1) / 4, 0, 2);
    if (moved > 0)
        return clamp(row + moved, 0, clamp(row, height - 1 - margin, height - 1));
    return clamp(row + moved, clamp(row, 0, margin), height - 1);
}

size_t follow_cursor(size_t top, size_t cursor, size_t count, int height)
{
    const int margin = clamp((height - 1) / 4, 0, 2);
    const int64_t row = (int64_t)cursor - (int64_t)top;
    const int wanted =
        row < -1 || row > height ? height / 2 : clamp(row, margin, height - 1 - margin);
    return cursor - (size_t)settle_row(wanted, cursor, count, height);
}

const char *chart_cell(int level)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const letters[] = {" ", "_", "_", ".", ".", ":", ":", "#", "#"};
    level = clamp(level, 0, (int)COUNT(blocks) - 1);
    return glyph(blocks[level], letters[level]);
}
