/* How NVIDIA's memories serve a warp: global memory by sectors, and shared memory by banks. */
#ifndef SRC_ISA_SASS_MEMORY_MODELS_H
#define SRC_ISA_SASS_MEMORY_MODELS_H

#include "src/isa/lowering.h"
#include "src/isa/sass/tables.h"

extern const struct memory_model sass_sectors;

/* For so many bytes at each lane's address. NULL for more than 16. */
const struct memory_model *sass_banks(unsigned bytes, bool is_atomic);
/* For the store of an asynchronous copy. */
const struct memory_model *sass_banks_for_copy(unsigned bytes);
/* For LDSM and STSM. NULL unless the matrices are 8 x 8. */
const struct memory_model *sass_banks_for_matrices(const struct sass_parts *parts);

#endif
