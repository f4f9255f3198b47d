/*
 * The table of a kernel's loops, or of its source lines: `mix --by loop`, and what the explorer
 * shows of them. Its counts are the kernel keys that sum instructions, such as fp64_ops.
 */
#ifndef SRC_KEYS_REGION_TABLE_H
#define SRC_KEYS_REGION_TABLE_H

#include "src/code/regions.h"
#include "src/table/table.h"

enum { REGION_CELLS = 44, REGION_TEXT_CELL = 0 /* left to the caller, for the text of a line */ };

/* Its place and its counts. */
struct column_list region_columns(struct arena *arena, enum region_kind kind);
/* Its widths, and a loop's stalls and outline. */
struct column_list region_detail_columns(struct arena *arena, enum region_kind kind);
/* What a report has measured in it. */
struct column_list region_heat_columns(struct arena *arena);
/* Shows the best of those columns that some region has. */
void show_heat(struct table *table, struct heat any);
/* The one for a region's start. */
extern const struct column region_start;
/* Sets the cells of all those, which are at most REGION_CELLS. Returns how many there are. */
size_t region_cells(struct arena *arena, const struct region *region, bool knows_spills,
                    struct value *cells);

/* "loads 8×128 bit; shared 32×128 bit". Empty if there is no access. */
const char *all_widths_text(struct arena *arena, const struct counts *counts);
/* "425 instructions, stalled for 1,270 cycles, 56 spills". */
const char *loop_totals_text(struct arena *arena, const struct region *loop, bool knows_spills);

/*
 * Of one kernel, with few enough columns shown for a narrow pane. A row's subject is its region,
 * which must outlast the table. The caller frees the table.
 */
struct table *region_table(const struct regions *regions, enum region_kind kind);

#endif
