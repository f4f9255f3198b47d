/* The listing that the built-in decoder gives: guards, mnemonics, widths and targets, but no
 * operands. */
#ifndef SRC_CODE_BARE_LISTING_H
#define SRC_CODE_BARE_LISTING_H

#include "src/code/disassembly.h"

/* The request must have decoded instructions. */
void list_bare(const struct disasm_request *request, struct disassembly *result);

#endif
