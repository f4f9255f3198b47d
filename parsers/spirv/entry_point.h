/* An entry point of a module, as a kernel. */
#ifndef PARSERS_SPIRV_ENTRY_POINT_H
#define PARSERS_SPIRV_ENTRY_POINT_H

#include "parsers/spirv/module.h"

bool is_compute(const struct spirv_instruction *entry_point);
/* Fills `kernel`, and shows its fields to the parse's sink. */
void read_entry_point(struct module *module, const struct spirv_instruction *entry_point,
                      struct kernel *kernel);

#endif
