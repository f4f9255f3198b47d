/* The constants that the host may set when it loads a module. */
#ifndef PARSERS_SPIRV_SPECIALISATION_H
#define PARSERS_SPIRV_SPECIALISATION_H

#include "parsers/spirv/module.h"

/* Adds a slot for each, with its default, in the order of their ids. */
void read_specialisation(const struct module *module, struct kernel *kernel);

#endif
