/*
 * The size of the waves that some code is read for. From gfx10 on, AMD's operands depend on it, and
 * an object records it only for kernels. If it has none, or some of each size, a function's code
 * may show it.
 */
#ifndef SRC_CODE_WAVE_SIZE_H
#define SRC_CODE_WAVE_SIZE_H

#include "src/engine/node.h"
#include "src/isa/instruction.h"

#define WAVE_SIZE_ASSUMED "a wavefront size of 32 is assumed"
#define WAVE_SIZE_UNKNOWN WAVE_SIZE_ASSUMED ", because neither the object nor the code shows it"

/* A function does not record it, and so takes that of its object's kernels, if they agree. */
uint32_t wave_size_of(const struct node *kernel);
/* FIGURE_UNKNOWN if the code does not show it, or need not. */
uint32_t wave_size_shown(const struct node *function, const struct instructions *code);
/* Whether the target has two sizes, and neither the object nor the code says which. */
bool wave_size_is_assumed(const struct node *function, const struct instructions *code);

#endif
