/* The table of `size` that ranks what would make a file smaller. */
#ifndef SRC_VIEWS_SAVINGS_H
#define SRC_VIEWS_SAVINGS_H

#include "src/views/view.h"

void fill_savings(struct task *task, const struct query *query, struct table *table);

#endif
