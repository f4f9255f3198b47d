/* What a kernel's instructions say: what it uses, its mix and its loops. */
#ifndef UI_PANES_DETAIL_INSTRUCTION_LINES_H
#define UI_PANES_DETAIL_INSTRUCTION_LINES_H

#include "ui/panes/detail/lines.h"

/* The few lines that belong at the top. */
void detail_add_uses(struct detail *detail);
void detail_add_mix_and_loops(struct detail *detail);

#endif
