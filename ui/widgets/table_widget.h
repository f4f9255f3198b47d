/* Draws any table: notes, headings, the rows in sight, and what the cursor's row cannot show. */
#ifndef UI_WIDGETS_TABLE_WIDGET_H
#define UI_WIDGETS_TABLE_WIDGET_H

#include "src/table/table.h"
#include "ui/term/canvas.h"
#include "ui/widgets/scroller.h"

enum { MAX_COLUMNS = 80 };

/* What is kept of the columns from one frame to the next. Zeroed for another table. */
struct table_widget_columns {
    size_t widths[MAX_COLUMNS]; /* they only grow, so that scrolling does not shift them */
    /* As last drawn, for the mouse. The list ends with one whose `right` is 0. */
    struct heading {
        int right;
        size_t index; /* among the columns shown */
    } headings[MAX_COLUMNS + 1];
};

struct table_widget {
    struct arena *arena;
    struct rect rect;
    const struct table *table;
    const char *order; /* the keys that it is sorted by */
    struct table_widget_columns *kept;
    struct scroller *scroller; /* it skips whole columns of the table */
    bool fills_screen;         /* then it has a foot, and its columns narrow to fit */
    bool has_focus;
    size_t marked_row; /* without the focus, in place of the cursor's; or NOT_FOUND */
    size_t dim_rows;   /* at the end */
    enum role (*role_of)(const struct column *column, struct value value);
};

/* The usual colour of a cell. */
enum role cell_role(const struct column *column, struct value value);

/* Where the rows are. The headings stand just above. */
struct rect table_widget_body(const struct table_widget *widget);
/* Returns whether there are more columns to either side. */
bool table_widget_draw(const struct table_widget *widget);
/* Whose heading was last drawn at that column of the pane; or NULL. */
const struct column *table_widget_column_at(const struct table_widget *widget, int x);

#endif
