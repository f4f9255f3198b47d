/* A copy of the bytes around the cursor, with what each of them means. */
#ifndef UI_WORK_WINDOW_H
#define UI_WORK_WINDOW_H

#include "ui/explorer.h"

/* A field, a region, or the bytes of a node. */
struct mark {
    struct extent at;
    struct node *node;         /* that owns it */
    const struct field *field; /* NULL for the node's own bytes */
    uint32_t order;
    bool is_odd; /* so that fields side by side can differ in colour */
};

struct window {
    struct errand errand;
    /* What was asked for. */
    struct node *selected, *object, *space;
    struct extent at;
    uint64_t generation;

    const char *error; /* why there are no bytes */
    bool is_final;     /* no node in it was still unread */
    struct span bytes;
    VECTOR(struct mark) marks;
    const struct mark **mark_of; /* for each byte, the narrowest; or NULL */

    /* If the object is PTX and lies in this space. */
    struct extent text;    /* all of it */
    uint8_t *class_of;     /* for each byte of the window, an enum ptx_class */
    uint64_t line, column; /* at the start of the text in the window, from 0 */
};

uint64_t space_size(const struct node *space);

/* Asks for a new window if need be. NULL while there is none that holds the cursor. */
const struct window *current_window(struct explorer *explorer);
/* Whether it reaches a screenful beyond the cursor, either way. */
bool window_surrounds(const struct window *window, const struct position *at);
/* The window may be NULL. */
const struct mark *window_mark(const struct window *window, uint64_t offset);
/* The part of a range of the space that the window has. */
struct span window_bytes(const struct window *window, struct extent at);

/* The first byte of the character that holds the byte at `offset`, and that character. */
uint64_t window_character(const struct window *window, uint64_t offset,
                          struct character *character);
/* "line 12, column 7", or "" outside PTX. A column is a character. */
const char *window_text_position(struct arena *arena, const struct window *window, uint64_t offset);

#endif
