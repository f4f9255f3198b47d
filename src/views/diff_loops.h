/* `diff --by loop`: the loops that differ, in the kernels that do. */
#ifndef SRC_VIEWS_DIFF_LOOPS_H
#define SRC_VIEWS_DIFF_LOOPS_H

#include "src/base/output.h"
#include "src/diff/pairing.h"
#include "src/table/table.h"

/* The cell that has how large a row's change is. No column shows it. */
enum { LOOP_WEIGHT_CELL = 0 };

/* Adds the columns, the rows and a note. It decodes those kernels, and so blocks. */
void add_loop_changes(struct task *task, const struct pairing *pairing, struct table *table);
/* A paragraph for each row of that table, as its lists are too long for columns. */
void write_loop_changes(struct output *out, const struct table *table, size_t width);

#endif
