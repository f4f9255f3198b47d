/*
 * Acts on key presses and the mouse. A key that needs the result of unfinished work is held, with
 * all that follow it, so that typing ahead does the same as typing slowly.
 */
#ifndef UI_EXPLORER_INPUT_H
#define UI_EXPLORER_INPUT_H

#include "ui/explorer/workspace.h"

/* Zeroed, there are none. */
struct held_presses {
    uint32_t *items;
    size_t count, capacity;
    int64_t since;
    bool is_pasting; /* what is pasted is text for a prompt, and never a command */
    size_t end_seen; /* how much of the marker that ends a paste has come, as characters */
};

void take_press(struct workspace *workspace, struct held_presses *held, uint32_t press);
/* Acts on those that need wait no longer. */
void take_held_presses(struct workspace *workspace, struct held_presses *held);

#endif
