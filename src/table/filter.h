/* Leaving out some of a table's rows. */
#ifndef SRC_TABLE_FILTER_H
#define SRC_TABLE_FILTER_H

#include "src/table/expr.h"
#include "src/table/table.h"

/* Keeps the rows for which the expression is true. */
void table_filter(struct table *table, const struct expr *expr);
/* Keeps those that show the word in a column other than prose, in any letter case or spelling. */
void table_filter_by_word(struct table *table, const char *word);

#endif
