/*
 * A pane is a table of functions that draw one rectangle of the screen and act on its keys. It
 * keeps its own state, and knows the other panes only through the model.
 */
#ifndef UI_PANES_PANE_H
#define UI_PANES_PANE_H

#include "ui/model/bindings.h"
#include "ui/model/model.h"

/* Below the least size, no pane is drawn. On a wide screen, they stand side by side. */
enum { MIN_ROWS = 7, MIN_COLUMNS = 24, WIDE_COLUMNS = 112 };

/* The first member of each pane's own struct. */
struct pane {
    const struct pane_type *type;
    struct model *model;
    const struct position *at; /* the model's */
    struct rect rect;          /* empty while it is not on the screen */
    int rows_wanted;           /* when it was last asked */
};

/* For the pane's upper and lower border. They need not be printable. */
struct captions {
    const char *title, *status;
};

struct pane_type {
    size_t size; /* of its own struct, which starts zeroed */
    /* Also asks for the jobs whose results it lacks. */
    struct captions (*draw)(struct pane *pane, bool has_focus);
    enum reply (*act)(struct pane *pane, enum action action);
    void (*click)(struct pane *pane, int row, int column);

    /* The rest may be NULL. */
    void (*open)(struct pane *pane, const struct exploration *exploration);
    void (*close)(struct pane *pane);
    void (*notice)(struct pane *pane, enum model_change change);
    /* How many rows it could fill at its present width. With none, it leaves the screen. */
    int (*rows_wanted)(struct pane *pane);
    /* Without it, / looks for nodes. */
    void (*search)(struct pane *pane, const char *text, bool backwards);
    const char *search_hint;
    /* Called while the pane is not in use, so that its jobs do not go on. */
    void (*suspend)(struct pane *pane);
    /* The documents are about to close, and all jobs have been dropped. */
    void (*forget_nodes)(struct pane *pane);
};

extern const struct pane_type tree_pane_type, text_pane_type, listing_pane_type, source_pane_type,
    loops_pane_type, detail_pane_type, hex_pane_type, table_pane_type, comparison_pane_type;

#endif
