/* A pane is three functions. */
#ifndef UI_PANES_PANE_H
#define UI_PANES_PANE_H

#include "ui/explorer.h"

/* For the pane's upper and lower border. They need not be printable. */
struct captions {
    const char *title, *status;
};

enum reply {
    REPLY_PASS, /* the action is left to the explorer */
    REPLY_DONE,
    REPLY_WAIT, /* ask again when an errand has ended */
};

struct pane {
    /* Also asks for the errands whose results it lacks. */
    struct captions (*draw)(struct explorer *explorer, struct rect rect, bool has_focus);
    enum reply (*act)(struct explorer *explorer, enum action action);
    void (*click)(struct explorer *explorer, int row, int column);
};

extern const struct pane tree_pane, text_pane, listing_pane, detail_pane, hex_pane, table_pane;
extern const struct pane *const panes[PANE_COUNT];

enum pane_id pane_in_focus(const struct explorer *explorer);

/* ---- shared.c ---- */

/* Wrapped, from the pane's first row. */
void draw_notice(struct explorer *explorer, struct rect rect, enum role role, const char *text);
/* Starts a row of a list with the cursor's marker, and sets the pen for the rest of it. */
void begin_row(struct pen *pen, bool is_cursor, bool has_focus);
/* A node's name in printable text, shortened to so many columns. */
const char *brief_name(struct arena *arena, const struct node *node, size_t width);
/* Selects what owns the byte at the cursor, and leaves the cursor there. */
enum reply select_owner(struct explorer *explorer);

/* ---- What the explorer asks of single panes ---- */

void change_launch(struct explorer *explorer, enum action action);
void listing_search(struct explorer *explorer, const char *text, bool backwards);
/* So that opening the listing again tries again. */
void listing_forget_failure(struct explorer *explorer);
void show_view(struct explorer *explorer, enum view view);
/* Goes up a level. With `clears_filter`, a filter goes first, and the view itself last. */
void table_back_out(struct explorer *explorer, bool clears_filter);
/* The keys that change what a table asks. */
enum reply table_change_query(struct explorer *explorer, enum action action);
/* False if the row leads no deeper. */
bool table_drill(struct explorer *explorer, const struct row *row);
void table_sort_by(struct explorer *explorer, const struct column *column);

#endif
