/* Cells as people read them: short sizes, bars, and names cut to fit. */
#ifndef SRC_TABLE_CELLS_H
#define SRC_TABLE_CELLS_H

#include "src/names/names.h"
#include "src/table/table.h"

enum { COLUMN_GAP = 2 };

/* Printable. A name is shortened to `width` columns. */
struct span cell_text(struct arena *arena, const struct table *table, size_t row,
                      const struct column *column, size_t width);
/* The same for rows that are seen together, in which different names never read the same. */
struct name_label *cell_labels(struct arena *arena, const struct table *table,
                               const struct column *column, struct extent rows, size_t width);
/* Of the widest of a column's cells in those rows, but no more than `most`. */
size_t cells_width(const struct table *table, const struct column *column, struct extent rows,
                   size_t most);
/* Pads it to `width`: a number stands to the right, and a text to the left. */
void text_add_cell(struct text *line, const struct column *column, size_t width, struct span cell);
/* Narrows the columns of names and prose until all fit, or they can give no more. */
void columns_fit(const struct column_list *columns, size_t *widths, size_t available);

#endif
