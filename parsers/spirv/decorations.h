/* What a module says about its definitions, one by one or through groups. */
#ifndef PARSERS_SPIRV_DECORATIONS_H
#define PARSERS_SPIRV_DECORATIONS_H

#include "parsers/spirv/module.h"

void decorate(struct module *module, struct definition *target, const struct spirv_instruction *in);
/* For a member's name or decoration. */
void annotate_member(const struct definition *type, const struct spirv_instruction *in);
/* Passes a group's decorations on to the definitions or members that the instruction lists. */
void apply_group(struct module *module, const struct definition *group,
                 const struct spirv_instruction *in);

#endif
