/* The values of integer constants, with each specialisation constant at its default. */
#ifndef PARSERS_SPIRV_CONSTANTS_H
#define PARSERS_SPIRV_CONSTANTS_H

#include "parsers/spirv/module.h"

/* Sets the value of what the instruction defines. Operands come first, so this needs no recursion.
 */
void constant_evaluate(const struct module *module, const struct spirv_instruction *in);

#endif
