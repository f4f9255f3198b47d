/* What a module asks of the driver. */
#ifndef PARSERS_SPIRV_REQUIREMENTS_H
#define PARSERS_SPIRV_REQUIREMENTS_H

#include "parsers/parser.h"

/* Sets the extensions and capabilities of the identity. */
void read_requirements(struct parse *parse);

#endif
