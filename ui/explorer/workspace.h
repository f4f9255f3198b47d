/* All the panes, with the model that they share: their layout, opening, reloading and closing. */
#ifndef UI_EXPLORER_WORKSPACE_H
#define UI_EXPLORER_WORKSPACE_H

#include "ui/panes/pane.h"
#include "ui/term/terminal.h"

struct workspace {
    struct model model;
    struct pane *panes[PANE_COUNT];
    struct terminal terminal;
    char name_search[LINE_SIZE], pane_search[LINE_SIZE]; /* the last of each */
    bool zoomed;
    bool shows_help;
    int help_scroll;
    bool has_reloaded;
    bool awaits_load; /* the load is not over, and the user has done nothing since it began */
    bool is_quitting;
};

/* On false the reason is said. It is to be closed in any case, and must not move until then. */
bool workspace_open(struct workspace *workspace, const struct exploration *exploration);
void workspace_close(struct workspace *workspace);

/* Gives each pane its place, and suspends those that are not in use. */
void workspace_arrange(struct workspace *workspace);
void workspace_announce(struct workspace *workspace, enum model_change change);
struct pane *workspace_focus(const struct workspace *workspace);

/* NULL for the tree. */
void workspace_show_view(struct workspace *workspace, const struct view *view);
/* Once it is open, the Diff view shows. */
void workspace_ask_for_old_build(struct workspace *workspace);
/* Reads the inputs anew, and says how that went. Keys wait for it, as for a search. */
void workspace_reload(struct workspace *workspace);

#endif
