/* Searches. Each runs in the background, opens what it must, and ends in a jump. */
#ifndef UI_WORK_FIND_H
#define UI_WORK_FIND_H

#include "ui/explorer.h"

/* For nodes, text or bytes, by the pane in focus. */
void find_prompt(struct explorer *explorer);
void find_next(struct explorer *explorer, bool backwards);

void find_by_id(struct explorer *explorer, struct span id);
/* The selected kernel for another target. */
void find_copy(struct explorer *explorer, bool backwards);
/* Opens the text or the listing pane on the nearest copy of the kernel that it can show. */
void find_code(struct explorer *explorer, enum pane_id pane);
/* An errand, not yet started, that finds the selection again in a tree that was read anew. */
struct errand *find_again(const struct explorer *explorer, struct node *new_root);

/* What is being looked for, or NULL. */
const char *find_status(const struct explorer *explorer);

/* ---- find_bytes.c ---- */

void find_bytes(struct explorer *explorer, const char *typed, bool backwards);

#endif
