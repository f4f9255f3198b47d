/* The tables of `summary` and `size` that have a row for each program. */
#ifndef SRC_VIEWS_FILES_H
#define SRC_VIEWS_FILES_H

#include "src/views/view.h"

void fill_file_summaries(struct task *task, const struct query *query, struct table *table);
void fill_file_sizes(struct task *task, const struct query *query, struct table *table);

#endif
