/* Keys and what they do. One table feeds the dispatch, the help and the key bar. */
#ifndef UI_KEYS_H
#define UI_KEYS_H

#include "ui/term/canvas.h"

/* A key is a character, or one of curses' codes with this added. */
enum { FUNCTION_KEY = 0x200000, ESCAPE = 27 };

#define CONTROL(letter) ((letter) - 'A' + 1)

enum pane_id { PANE_TREE, PANE_TEXT, PANE_LISTING, PANE_DETAIL, PANE_HEX, PANE_TABLE, PANE_COUNT };

enum action {
    ACT_NONE,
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
    ACT_GO_TO,
    ACT_BACK,
    ACT_FORWARD,
    ACT_TEXT,
    ACT_DISASSEMBLE,
    ACT_NEXT_SPILL,
    ACT_NEXT_COPY,
    ACT_PREVIOUS_COPY,
    ACT_LAUNCH,
    ACT_LARGER_BLOCK,
    ACT_SMALLER_BLOCK,
    ACT_EXPORT,
    ACT_WRITE,
    ACT_COPY_NAME,
    ACT_COPY_ID,
    ACT_VIEW_TREE,
    ACT_VIEW_KERNELS,
    ACT_VIEW_SIZE,
    ACT_VIEW_GPUS,
    ACT_VIEW_DIFF,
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

static inline bool action_is_move(enum action action)
{
    return action >= ACT_UP && action <= ACT_RIGHT;
}

static inline bool action_is_view(enum action action)
{
    return action >= ACT_VIEW_TREE && action <= ACT_VIEW_DIFF;
}

struct binding {
    uint32_t keys[3];
    enum action action;
    uint8_t panes;     /* in which it works, as bits */
    uint8_t bar_panes; /* in which the key bar shows it */
    const char *label; /* NULL if the row above speaks for it; with no keys, a heading */
    const char *brief, *meaning;
};

extern const struct binding bindings[];
extern const size_t binding_count;

enum action action_for(uint32_t key, enum pane_id pane);

/* How far a key moves in a list of so many visible rows; 0 if it is no such key. */
int64_t rows_moved_by(enum action action, int height);

void draw_key_bar(struct rect rect, enum pane_id pane);

/* ---- help.c ---- */

/* Returns `scroll`, kept within the text. */
int draw_help(struct arena *arena, struct rect rect, int scroll);

#endif
