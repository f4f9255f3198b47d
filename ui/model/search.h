/*
 * Finding a name, an id, an offset or some bytes, and jumping there.
 * Searches run in the background, and Esc cancels them.
 */
#ifndef UI_MODEL_SEARCH_H
#define UI_MODEL_SEARCH_H

#include "ui/model/model.h"

enum search_step { SEARCH_NEW, SEARCH_NEXT, SEARCH_PREVIOUS };

void find_name(struct model *model, const char *text, enum search_step step);
/* A job, not yet started, that selects the same again in a tree that is read anew. */
struct job *find_selection_again(struct model *model, struct node *new_root);
/* From the cursor on. */
void find_bytes(struct model *model, struct place within, struct span needle, bool backwards);

void ask_where_to_go(struct model *model);

#endif
