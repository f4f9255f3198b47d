/* The details that come from the graph of references: values, callees, data and users. */
#ifndef UI_PANES_DETAIL_DATA_LINES_H
#define UI_PANES_DETAIL_DATA_LINES_H

#include "ui/panes/detail/lines.h"

/* Of a kernel or function: what it calls, the data that it reaches, and who uses it. */
void detail_add_references(struct detail *detail);
/* All the lines of a variable. */
void detail_add_variable(struct detail *detail);
/* All the lines of the group of an object's variables. */
void detail_add_data(struct detail *detail);

#endif
