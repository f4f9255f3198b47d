/* A kernel's code, and the same kernel elsewhere. These decode what they need, and block. */
#ifndef SRC_ANALYSIS_CODE_H
#define SRC_ANALYSIS_CODE_H

#include "src/disasm/disasm.h"
#include "src/engine/document.h"

/* The lines' ranges count from the start of the kernel's object. Free the result in any case. */
void disassemble_kernel(struct task *task, struct node *kernel, const char *tool, unsigned seconds,
                        struct disassembly *result);
/* "412 instructions: 61 memory, 0 tensor, 2 barrier, 349 other; 12 spill". */
const char *instruction_mix(struct arena *arena, const struct disassembly *disassembly);

/* The PTX of a cubin's kernel in the same fatbin, if its parameters are laid out alike. */
struct node *ptx_beside(struct task *task, struct node *kernel);
/* The next or previous kernel of that name in the file, round and round; else `kernel` itself. */
struct node *kernel_elsewhere(struct task *task, struct node *kernel, bool backwards);

#endif
