/* The variables of an AMDGPU code object. */
#ifndef PARSERS_AMD_VARIABLES_H
#define PARSERS_AMD_VARIABLES_H

#include "parsers/parser.h"

void amdgpu_list_variables(struct parse *parse, struct variables *variables);

#endif
