/* Which source line each instruction comes from, and through which inlined calls. */
#ifndef SRC_DWARF_LINE_TABLE_H
#define SRC_DWARF_LINE_TABLE_H

#include "src/dwarf/frames.h"

/* The section of the usual table. Another may lead to other text, such as PTX. */
#define SOURCE_LINES_SECTION ".debug_line"

/* Without such a table, there are no rows and no fault. Free the result in any case. */
void line_table_read(struct line_table *table, struct span object, const char *section);
void line_table_free(struct line_table *table);

/* A row from before `function`, where the instruction's own function starts, does not count. */
struct frame frame_at(const struct line_table *table, uint64_t address, uint64_t function);
/* The call in the function itself, past all that is inlined. Zeroed if it has no line. */
struct frame outermost_frame(struct frame frame);
/* The path's last part. */
const char *source_base_name(const struct source_name *file);

#endif
