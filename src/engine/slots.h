/* A kernel's slots, packed into one run of bytes, which kernels with equal lists then share. */
#ifndef SRC_ENGINE_SLOTS_H
#define SRC_ENGINE_SLOTS_H

#include "parsers/parser.h"

struct span slots_pack(struct arena *arena, const struct slot *slots, size_t count);
/* Takes the next slot of the role off the front of `packed`. */
bool slots_next(struct span *packed, enum slot_role role, struct slot *slot);

#endif
