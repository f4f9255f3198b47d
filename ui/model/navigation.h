/*
 * Where the user is: the selected node, the pane in focus and the byte cursor. It keeps the history
 * that [ and ] go through, and tells the panes of each change through a listener.
 */
#ifndef UI_MODEL_NAVIGATION_H
#define UI_MODEL_NAVIGATION_H

#include "src/views/view.h"

enum pane_id {
    PANE_TREE = 0,
    PANE_TEXT,
    PANE_LISTING,
    PANE_SOURCE, /* these two stand beside the listing */
    PANE_LOOPS,
    PANE_DETAIL,
    PANE_HEX,
    PANE_TABLE,
    PANE_COMPARISON,
    PANE_COUNT
};

struct position {
    const struct view *view; /* whose table fills the screen; NULL for the tree and its panes */
    enum pane_id focus;      /* among those */
    enum pane_id main;       /* the tree, or the code that has taken its place */
    struct node *node;
    struct node *against; /* a kernel that stands beside that one, in front of all else; or NULL */
    bool is_against_new;  /* so the selected one is the old one of the two */
    uint32_t old_loop, new_loop; /* the offsets of two loops that start in one row; or both 0 */
    struct place highlight;      /* in the space that the hex pane shows */
    uint64_t cursor;             /* one byte of that space, for the hex, text and listing panes */
    int operand; /* among the registers of that instruction: 0 for the first, -1 for a guard */
};

enum pane_id pane_in_focus(const struct position *at);
/* Whether it is the listing, or one of the two beside it. */
bool pane_is_of_listing(enum pane_id pane);
/* Whether it is on the screen, or would be on a larger one or without a table in front. */
bool pane_is_in_use(const struct position *at, enum pane_id pane);

/* The selection's code object, or NULL. */
struct node *selected_object(const struct position *at);
/* How far the cursor is into the selected node; UNKNOWN if it is elsewhere. */
uint64_t cursor_in_selection(const struct position *at);
/* The pane in which the selection's code can be read, or else the tree. */
enum pane_id code_pane(const struct position *at);

enum model_change {
    CHANGE_SELECTION,   /* another node is selected */
    CHANGE_JUMP,        /* and it may be far from the last one */
    CHANGE_PLACE,       /* the cursor is at the start of other bytes */
    CHANGE_CODE_CURSOR, /* it has moved within text or instructions */
    CHANGE_TREE_GROWN,
    CHANGE_LOADED, /* all is read, and the user has not yet moved */
};

struct positions {
    struct position *items;
    size_t count, capacity;
};

struct navigation {
    struct position at;
    struct positions back, forward;
    struct node *marked; /* a kernel to compare another with; or NULL */
    void (*listener)(void *context, enum model_change change);
    void *context;
};

void navigation_forget_nodes(struct navigation *navigation);
void navigation_free(struct navigation *navigation);

void focus_pane(struct navigation *navigation, enum pane_id pane);
void show_place(struct navigation *navigation, struct place place);
/* After a step of the cursor in text or instructions, which the bytes then follow. */
void announce_code_step(struct navigation *navigation);
/* Open code follows the selection, if the node has any. */
void select_node(struct navigation *navigation, struct node *node);

/* Call before a jump, so that [ comes back. The two below do so themselves. */
void remember_position(struct navigation *navigation);
/* Selects it, in the tree's view. */
void jump_to_node(struct navigation *navigation, struct node *node);
/* The same for the owner of the byte at the cursor, which stays where it is if it can. */
void jump_to_owner(struct navigation *navigation, struct node *node);
/* Selects the new one, and shows both side by side. */
void show_comparison(struct navigation *navigation, struct node *old, struct node *new);
/* Side by side: selects the other one, with the cursor at its start. */
void switch_sides(struct navigation *navigation);
/* False if there is no such jump. */
bool retrace_jump(struct navigation *navigation, bool backwards);

#endif
