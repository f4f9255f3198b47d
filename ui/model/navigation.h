/* Changes of position, and the history of jumps. Panes hear of them through a listener. */
#ifndef UI_MODEL_NAVIGATION_H
#define UI_MODEL_NAVIGATION_H

#include "ui/model/position.h"

enum move {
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
    void (*listener)(void *context, enum move change);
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
/* False if there is no such jump. */
bool retrace_jump(struct navigation *navigation, bool backwards);

#endif
