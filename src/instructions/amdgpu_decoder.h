/* AMD's machine code, where an instruction's encoding and operands decide its length. */
#ifndef SRC_INSTRUCTIONS_AMDGPU_DECODER_H
#define SRC_INSTRUCTIONS_AMDGPU_DECODER_H

#include "src/instructions/amdgpu_tables.h"

void amdgpu_decode(const struct amd_generation *generation, struct span bytes,
                   struct instructions *code);

#endif
