/* Which instructions spill. An opcode only says which could. */
#ifndef SRC_INSTRUCTIONS_SPILLS_H
#define SRC_INSTRUCTIONS_SPILLS_H

#include "parsers/parser.h"
#include "src/instructions/instruction.h"

/*
 * Narrows the decoder's marks by what the compiler has recorded. Returns false if it has recorded
 * nothing, so that they stay suspicions.
 */
bool settle_spills(struct instructions *code, const struct figures *figures,
                   const struct code_origin *origin);

#endif
