/* Which GPU a zebin was compiled for, in ocloc's names. */
#ifndef PARSERS_INTEL_TARGET_H
#define PARSERS_INTEL_TARGET_H

#include "parsers/elf/elf.h"

/* Empty if no note says. Shows the notes' values as fields. */
struct span zebin_target(struct parse *parse, const struct elf *elf, struct extent notes);

#endif
