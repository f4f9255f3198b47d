/* The explorer's state. It belongs to the main thread, which never touches a file's bytes. */
#ifndef UI_EXPLORER_H
#define UI_EXPLORER_H

#include "src/cli/run.h"
#include "ui/panes/detail.h"
#include "ui/panes/rows.h"
#include "ui/prompt.h"
#include "ui/term/terminal.h"
#include "ui/work/errand.h"
#include "ui/work/query.h"

enum lane_id {
    LANE_FACTS,
    LANE_WINDOW,
    LANE_LISTING,
    LANE_TABLE,
    LANE_FIND,
    LANE_SAVE,
    LANE_COUNT
};

enum build_id { BUILD_NEW, BUILD_OLD, BUILD_COUNT };

/* An open document and the loads that fill it. There is an old one only beside a diff. */
struct build {
    struct input input;
    struct load *background, *visible;
};

/* Where the user is: what [ and ] come back to. */
struct position {
    enum view view;
    enum pane_id focus;
    enum pane_id main; /* the tree, or the code that has taken its place */
    struct node *node;
    struct place highlight; /* in the space that the hex pane shows */
    uint64_t cursor;        /* one byte of that space, for the hex, text and listing panes */
};

struct explorer {
    const struct options *options;
    struct terminal terminal;
    struct arena frame; /* emptied after each turn */
    struct build builds[BUILD_COUNT];
    struct lane lanes[LANE_COUNT];
    struct remains *remains; /* of the builds before a reload, while they are being closed */
    uint64_t generation;     /* grows whenever the tree has */
    int64_t last_tick, quit_time;
    VECTOR(uint32_t) held; /* keys that wait for work to end */
    int64_t held_since;

    struct position at;
    VECTOR(struct position) back, forward;
    struct rect rects[PANE_COUNT]; /* empty for a pane that is not on the screen */
    int rows[PANE_COUNT];          /* where each pane's cursor stands on the screen */
    int view_tabs[VIEW_COUNT + 1]; /* their columns, for the mouse */

    struct folds folds;
    bool on_quiet_row; /* the tree's cursor is on the row that folds the node's quiet children */
    struct labels labels;
    struct detail detail;
    struct launch launch;
    struct table_view tables[VIEW_COUNT];
    struct prompt prompt;
    char searches[2][LINE_SIZE]; /* for nodes, and within a pane */
    char message[LINE_SIZE];
    enum role message_role;
    int help_scroll;

    int watcher; /* tells of changes to the inputs */
    bool zoomed, shows_help, is_stale, has_had_input, has_loaded, is_quitting;
    bool has_reloaded, builds_differ;
};

/* ---- explorer.c ---- */

/* NULL, with a message, if an input cannot be opened. */
struct explorer *explorer_create(const struct options *options);
/* Takes the terminal. Returns NULL, or why that cannot be done. */
const char *explorer_start(struct explorer *explorer, FILE *in, FILE *out);
/* Draws, waits if it may, and handles what has happened. False when it is time to end. */
bool explorer_turn(struct explorer *explorer, bool may_wait);
bool explorer_is_busy(const struct explorer *explorer);
/* Whether all has been read, and there is neither GPU code nor damage. */
bool explorer_found_nothing(const struct explorer *explorer);
void explorer_destroy(struct explorer *explorer);

/* A line at the foot of the screen, until the next key. */
void tell(struct explorer *explorer, enum role role, const char *format, ...) PRINTF_LIKE(3, 4);

/* ---- builds.c ---- */

bool builds_open(struct explorer *explorer);
/* Ends all work on the documents and closes them. */
void builds_close(struct explorer *explorer);
/* True once after each batch of changes to the tree. */
bool builds_have_changed(bool acknowledge);
/* Of the background loads. True while there is more to come. */
bool builds_progress(const struct explorer *explorer, struct progress *progress);
void builds_check_files(struct explorer *explorer);
/* Opens a node that is in sight before the rest. */
void builds_hurry(struct explorer *explorer, struct node *node);
/* Reads the inputs anew; a path becomes the old build. Returns NULL, or why it cannot. */
const char *builds_reload(struct explorer *explorer, const char *old_path);

/* ---- moves.c ---- */

/* Makes the node the selection, and shows it in the tree and the hex pane. */
void select_node(struct explorer *explorer, struct node *node);
/* Call before a jump, so that [ comes back. */
void remember(struct explorer *explorer);
void retrace(struct explorer *explorer, bool backwards);
/* A jump to a node, in the tree's view. Open code follows it, if the node has any. */
void jump_to_node(struct explorer *explorer, struct node *node);
void show_place(struct explorer *explorer, struct place place);
void focus_pane(struct explorer *explorer, enum pane_id pane);
/* The pane in which the selection's code can be read, or else the tree. */
enum pane_id code_pane(const struct explorer *explorer);
/* The selection's code object, or NULL. */
struct node *selected_object(const struct explorer *explorer);

/* ---- input.c, mouse.c, actions.c ---- */

void take_key(struct explorer *explorer, uint32_t key);
/* Acts on those that need wait no longer. */
void take_held_keys(struct explorer *explorer);
void take_mouse(struct explorer *explorer);
/* False, and nothing is done, if the action needs something that is still on its way. */
bool perform(struct explorer *explorer, enum action action);

/* ---- layout.c, draw.c ---- */

/* Below the least, no pane is drawn. On a wide screen, they stand side by side. */
enum { LEAST_ROWS = 7, LEAST_COLUMNS = 24, WIDE_COLUMNS = 112 };

/* Sets `rects`. */
void lay_out(struct explorer *explorer);
void draw_screen(struct explorer *explorer);

#endif
