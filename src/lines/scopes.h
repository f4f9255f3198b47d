/* Inlined calls as DWARF's entries record them, which is how LLVM does. */
#ifndef SRC_LINES_SCOPES_H
#define SRC_LINES_SCOPES_H

#include "src/lines/dwarf_reading.h"

/* Fills in the table's scopes. */
void read_scopes(struct dwarf_reading *reading);

#endif
