/* Draws the screen: the title bar, the panes in their frames or the help, and the key bar. */
#ifndef UI_EXPLORER_DRAW_H
#define UI_EXPLORER_DRAW_H

#include "ui/explorer/workspace.h"

/* False if there is no tab at that column. The view is NULL for the tree's. */
bool tab_at_column(struct model *model, int column, const struct view **view);

/* `waiting` is how many keys wait for work to end. */
void draw_screen(struct workspace *workspace, size_t waiting);
/* Whether the title bar shows the current GPU there. */
bool gpu_is_at_column(struct model *model, int column);

#endif
