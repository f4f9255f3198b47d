/* The details of a file, a container or a code object: what it holds, and then its headers. */
#ifndef UI_PANES_DETAIL_BRANCH_LINES_H
#define UI_PANES_DETAIL_BRANCH_LINES_H

#include "ui/panes/detail/lines.h"

void detail_add_branch(struct detail *detail);

#endif
