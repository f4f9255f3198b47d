/*
 * Code that is built for debugging reaches its own stack frame through generic addresses, as when
 * it passes arguments to printf. By their opcodes alone, such accesses could lead to global memory.
 */
#ifndef SRC_CODE_FRAME_ACCESSES_H
#define SRC_CODE_FRAME_ACCESSES_H

#include "src/isa/isa.h"

/* Whether code with these counts is worth asking stays_in_frame about. */
bool may_stay_in_frame(const struct counts *counts);
/* Whether all that may touch global memory is seen to take its address from the stack pointer. */
bool stays_in_frame(struct decoder decoder, struct span bytes, const struct instructions *code);

#endif
