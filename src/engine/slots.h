/* A kernel's slots, packed into one run of bytes, which kernels with equal lists then share. */
#ifndef SRC_ENGINE_SLOTS_H
#define SRC_ENGINE_SLOTS_H

#include "parsers/parser.h"

/* PTX names parameters after their kernel. With this flag, the name is only what follows that. */
enum { SLOT_NAMED_AFTER_KERNEL = 1 << 7 };

struct span slots_pack(struct arena *arena, const struct kernel *kernel);
/* Takes the next slot of the role off the front of `packed`. */
bool slots_next(struct span *packed, enum slot_role role, struct slot *slot);

#endif
