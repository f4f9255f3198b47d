/* A decoded kernel's accesses to global and shared memory, for the block that it is launched with.
 */
#ifndef SRC_CODE_ACCESSES_H
#define SRC_CODE_ACCESSES_H

#include "src/code/decode.h"
#include "src/isa/lanes.h"

/* The kernel needs its `origin`, and must be decoded WITH_SPILLS. */
struct lane_accesses kernel_accesses(struct arena *arena, const struct decoded_kernel *decoded,
                                     struct span bytes, const atomic_bool *cancel);

/*
 * Of an instruction's accesses, one whose cost is unknown, or else the costliest. NULL if it makes
 * none.
 */
const struct lane_access *worst_access(const struct lane_accesses *accesses, uint32_t index);
size_t unknown_access_count(const struct lane_accesses *accesses);

/* "block in-bounds", for a set of enum assumption. */
const char *assumption_words(struct arena *arena, unsigned assumptions);
/* "shared: 32 lanes, 128 bytes apart", or why its cost is unknown. */
const char *access_note(struct arena *arena, const struct isa *isa,
                        const struct lane_access *access);

#endif
