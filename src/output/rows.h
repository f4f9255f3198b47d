/* Any table, in any format. */
#ifndef SRC_OUTPUT_ROWS_H
#define SRC_OUTPUT_ROWS_H

#include "src/analysis/table.h"
#include "src/output/destination.h"

enum table_format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_JSONL };

bool table_format_named(struct span name, enum table_format *format);

/* `width` is that of the terminal, to which names are shortened; 0 leaves them whole. */
void table_write(struct destination *out, const struct table *table, enum table_format format,
                 size_t width);

void value_json_member(struct text *json, const char *key, struct value value);

/* ---- columns.c: tables for people ---- */

void table_write_aligned(struct destination *out, const struct table *table, size_t width);
/* Printable. A name is shortened to `width` columns, against the names in the rows around it. */
struct span cell_text(struct arena *arena, const struct table *table, size_t row,
                      const struct column *column, size_t width);
enum { COLUMN_GAP = 2 };

/* Narrows the columns of names and prose until all fit, or they can give no more. */
void columns_fit(const struct column_list *columns, size_t *widths, size_t available);
const char *column_heading(const struct column *column);
bool column_is_right_aligned(const struct column *column);
/* A bar of so many columns, filled to `part` of `whole`. */
const char *bar_text(struct arena *arena, uint64_t part, uint64_t whole, size_t width);

#endif
