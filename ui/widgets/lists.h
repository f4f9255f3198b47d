/* What panes that show a list of rows do alike. */
#ifndef UI_WIDGETS_LISTS_H
#define UI_WIDGETS_LISTS_H

#include "ui/term/canvas.h"

/* In place of the rows: any text, wrapped, from the first row. */
void draw_notice(struct arena *arena, struct rect rect, enum role role, const char *text);
/* Starts a row with the cursor's marker, and sets the pen for the rest of it. */
void begin_row(struct pen *pen, bool is_cursor, bool has_focus);

/* The nearest row for item `cursor` of `count` that leaves no gap above or below the list. */
int settle_row(int row, size_t cursor, size_t count, int height);
/* The first item in sight, so that the cursor is too. One that is far off comes to the middle. */
size_t follow_cursor(size_t top, size_t cursor, size_t count, int height);
/* A cell of a chart, filled to `level` eighths. */
const char *chart_cell(int level);
/* Moves a cursor's row by so many, keeping a few rows in sight beyond it. */
int scroll_row(int row, int64_t moved, int height);

#endif
