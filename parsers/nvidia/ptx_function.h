/* A PTX function: its header, and what its body declares. */
#ifndef PARSERS_NVIDIA_PTX_FUNCTION_H
#define PARSERS_NVIDIA_PTX_FUNCTION_H

#include "parsers/nvidia/ptx_module.h"

/* Reads from `.entry` or `.func` to the end of the prototype or body, and describes it if the parse
 * has a sink. All of `kernel` is settled but shared memory. Its room for slots is used again. */
struct ptx_function ptx_read_function(struct ptx_module *module, enum ptx_linkage linkage,
                                      struct kernel *kernel);
/* Fills `kernel` as reading the function did the first time, and lists its names in `locals`. */
void ptx_reread_function(const struct ptx_module *module, const struct ptx_function *function,
                         struct kernel *kernel, struct ptx_locals *locals);
/* Reads the declaration that `.shared` opens. */
void ptx_read_shared(struct ptx_module *module, size_t owner, enum ptx_linkage linkage);
/* Passes over the braces that open at the cursor, and all between them. */
void ptx_skip_block(struct ptx_module *module);

#endif
