/*
 * Which facts a node has if it comes from a snapshot. A snapshot holds no code, and an old one
 * lacks the figures that were added since: version 1 has no tensor memory, for example.
 */
#ifndef SRC_TREE_RECORDED_H
#define SRC_TREE_RECORDED_H

#include "src/engine/node.h"

#define NO_CODE_IN_SNAPSHOT "a snapshot contains no code; use the binary instead"
#define MAKE_SNAPSHOT_ANEW "make a new one with `gpudig snapshot`"

/* Of the snapshot that first recorded an opened node; 0 if the node comes from a binary. */
uint32_t recorded_version(const struct node *node);
/* False if the kernel's snapshot is older than the figure, which is then unknown. */
bool figure_is_recorded(const struct node *kernel, enum figure figure);
/* Orders two kernels by the figures that are recorded for both. */
int compare_recorded_figures(const struct node *a, const struct node *b);

#endif
