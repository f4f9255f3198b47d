/* ROCm can move a library's GPU code into .kpack files, and leave a reference in its place. */
#ifndef PARSERS_AMD_KPACK_H
#define PARSERS_AMD_KPACK_H

#include "parsers/parser.h"

/* Whether a host section is such a reference. */
bool kpack_is_reference(struct span section_name, struct span bytes);

extern const struct format kpack_reference_format;

#endif
