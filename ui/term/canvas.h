/* Drawing: rectangles, and a pen that clips by columns. */
#ifndef UI_TERM_CANVAS_H
#define UI_TERM_CANVAS_H

#include "src/base/printable.h"
#include "ui/term/theme.h"

struct rect {
    int top, left, height, width;
};

static inline bool rect_holds(struct rect rect, int y, int x)
{
    return y >= rect.top && y < rect.top + rect.height && x >= rect.left &&
           x < rect.left + rect.width;
}

static inline int clamp(int64_t value, int low, int high)
{
    if (value > high)
        value = high;
    return value < low ? low : (int)value;
}

/* Writes along one row, and never past `right`. */
struct pen {
    int y, x, right;
    enum emphasis emphasis;
};

/* A row outside the rectangle gives a pen that writes nothing. */
struct pen pen_in(struct rect rect, int row);

static inline size_t pen_room(const struct pen *pen)
{
    return pen->x < pen->right ? (size_t)(pen->right - pen->x) : 0;
}

/* Text that does not fit ends the row, after a whole word and with an ellipsis. What is not
 * printable shows as "?", so no text can upset the screen. */
void pen_write(struct pen *pen, enum role role, struct span text);
void pen_put(struct pen *pen, enum role role, const char *text);
void pen_repeat(struct pen *pen, enum role role, const char *piece, size_t count);
/* Pads with blanks up to a column. */
void pen_skip_to(struct pen *pen, int x);
/* Ends at the pen's right edge, which then moves in by so much. */
void pen_put_right(struct pen *pen, enum role role, const char *text);

/* In place of the rows: any text, wrapped, from the first row. */
void draw_notice(struct arena *arena, struct rect rect, enum role role, const char *text);
/* Starts a row with the cursor's marker, and sets the pen for the rest of it. */
void begin_row(struct pen *pen, bool is_cursor, bool has_focus);

/* A path is known by its end, so its first directories give way. */
struct span clip_path(struct arena *arena, struct span path, size_t width);

/* A cell of a chart, filled to `level` eighths. */
const char *chart_cell(int level);

#endif
