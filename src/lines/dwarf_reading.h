/* What the two readers of DWARF share. */
#ifndef SRC_LINES_DWARF_READING_H
#define SRC_LINES_DWARF_READING_H

#include <elfutils/libdw.h>

#include "src/lines/frames.h"

struct dwarf_reading {
    Dwarf *dwarf;
    struct line_table *table;
    void *names; /* a tree of struct source_name, by path */
};

/* NULL if there is no such file. */
const struct source_name *source_named(struct dwarf_reading *reading, Dwarf_Files *files,
                                       size_t index);
/* Says what libdw has just complained of, unless there is a fault already. */
void note_dwarf_fault(struct dwarf_reading *reading);

#endif
