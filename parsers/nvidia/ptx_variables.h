/* PTX's declarations of variables, with their initialisers worked out into bytes. */
#ifndef PARSERS_NVIDIA_PTX_VARIABLES_H
#define PARSERS_NVIDIA_PTX_VARIABLES_H

#include "parsers/nvidia/ptx_module.h"

/* Whether the cursor is at `.const`, `.global` or `.shared`. */
bool ptx_opens_variables(const struct ptx_cursor *cursor);
/* Reads such a declaration into the module's `listed`, if any. `owner` is as in struct variable. */
void ptx_read_variables(struct ptx_module *module, uint64_t owner, enum ptx_linkage linkage);

#endif
