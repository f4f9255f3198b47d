/* What the tables have in common whose rows are programs. */
#ifndef SRC_VIEWS_PROGRAM_ROWS_H
#define SRC_VIEWS_PROGRAM_ROWS_H

#include "src/engine/node.h"
#include "src/table/table.h"

/* Such a row's own cells go on from these. */
enum { PROGRAM_FILE, PROGRAM_MEMBER, PROGRAM_LABEL, PROGRAM_CELLS };

/* Adds `file` and `member`. */
void add_program_columns(struct table *table);
/* Fills in the first cells, and adds the row for the program that the object belongs to. */
void add_program_row(struct table *table, struct node *object, struct value *cells, size_t count);
/* Shows people one short column for both. The rows must be there. */
void show_program(struct table *table);

#endif
