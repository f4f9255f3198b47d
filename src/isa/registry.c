/* The instruction sets. Only this file names them, so no other can test which one it has. */
#include "src/isa/isa.h"

extern const struct isa sass_isa, amdgpu_isa, spirv_isa;

const struct isa *const instruction_sets[] = {&sass_isa, &amdgpu_isa, &spirv_isa, NULL};
