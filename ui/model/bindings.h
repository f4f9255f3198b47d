/*
 * Key bindings: which action a key press stands for, as `d` for ACT_DISASSEMBLE. A key has one
 * meaning in every pane, and only does nothing in some. One table feeds the dispatch, the help and
 * the key bar.
 */
#ifndef UI_MODEL_BINDINGS_H
#define UI_MODEL_BINDINGS_H

#include "ui/model/navigation.h"
#include "ui/term/canvas.h"
#include "ui/term/terminal.h"

enum action {
    ACT_NONE = 0,
    ACT_UP,
    ACT_DOWN,
    ACT_PAGE_UP,
    ACT_PAGE_DOWN,
    ACT_FIRST,
    ACT_LAST,
    ACT_LEFT,
    ACT_RIGHT,
    ACT_ENTER,
    ACT_OUT,
    ACT_NEXT_PANE,
    ACT_PREVIOUS_PANE,
    ACT_ZOOM,
    ACT_SEARCH,
    ACT_NEXT_MATCH,
    ACT_PREVIOUS_MATCH,
    ACT_BYTES,
    ACT_STORED,
    ACT_NUMBERS,
    ACT_GO_TO,
    ACT_GPU,
    ACT_BACK,
    ACT_FORWARD,
    ACT_TEXT,
    ACT_DISASSEMBLE,
    ACT_NEXT_FINDING,
    ACT_ADDRESS,
    ACT_NEXT_SPILL,
    ACT_NEXT_LOOP,
    ACT_PREVIOUS_LOOP,
    ACT_PEAK,
    ACT_HOTTEST,
    ACT_WRITER,
    ACT_NEXT_USE,
    ACT_AWAITED,
    ACT_SCHEDULE,
    ACT_NEXT_FRAME,
    ACT_MARK,
    ACT_OLD_BUILD,
    ACT_NEXT_DIFFERENCE,
    ACT_PREVIOUS_DIFFERENCE,
    ACT_REGISTERS,
    ACT_NEXT_COPY,
    ACT_PREVIOUS_COPY,
    ACT_OCCUPANCY,
    ACT_LARGER_BLOCK,
    ACT_SMALLER_BLOCK,
    ACT_EXPORT,
    ACT_WRITE,
    ACT_COPY_NAME,
    ACT_COPY_ID,
    ACT_VIEW,
    ACT_SORT,
    ACT_FILTER,
    ACT_BY,
    ACT_RELOAD,
    ACT_MOUSE,
    ACT_REDRAW,
    ACT_CANCEL,
    ACT_HELP,
    ACT_QUIT,
};

/* What a pane says to an action. */
enum reply {
    REPLY_PASS, /* the action is left to the explorer */
    REPLY_DONE,
    REPLY_WAIT, /* ask again when a job has ended */
};

/* Whoever has waited this long is no longer typing ahead, but looking around. */
enum { TYPE_AHEAD_MS = 500 };

/* What matters of a key that is typed while earlier ones wait. */
enum binding_trait {
    LOOKS_AROUND = 1 << 0, /* so, like a move, it need not wait for a long search */
    MAY_PROMPT = 1 << 1,   /* so the keys after it may be text */
};

enum { MAX_KEYS_BOUND = 9 };

struct binding {
    uint32_t keys[MAX_KEYS_BOUND];
    enum action action;
    uint16_t panes; /* in which it works, as bits */
    uint8_t traits;
    const char *label; /* NULL if the row above speaks for it; with no keys, a heading */
    const char *brief; /* for the key bar */
    const char *meaning;
};

extern const struct binding bindings[];
extern const size_t binding_count;

/* The keys that each pane's key bar shows, as far as they fit. ? and q always follow. */
extern const char *const key_bars[PANE_COUNT];
extern const char variable_key_bar[]; /* the tree's, on a variable */

/* For a key that is not bound, one whose action is ACT_NONE. */
const struct binding *binding_of(uint32_t press);

static inline bool binding_works_in(const struct binding *binding, enum pane_id pane)
{
    return binding->panes >> pane & 1;
}

/* For a key that is pressed elsewhere: "in a table, such as view 2". */
const char *where_binding_works(const struct binding *binding);

/* How far an action moves in a list of so many visible rows; 0 if it is no such action. */
int64_t rows_moved_by(enum action action, int height);
bool action_is_move(enum action action);
/* Whether, in a table, it is about the row under the cursor. */
bool action_is_on_row(enum action action);

#endif
