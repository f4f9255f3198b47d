/*
 * The widths of a kernel's accesses to each array: "a is read by 2×128 bit, and b by 8×32 bit". An
 * array is what one pointer parameter leads to. Shared memory counts as one array, and so does all
 * other global memory. Reads and writes are counted apart.
 */
#ifndef SRC_CODE_ARRAY_WIDTHS_H
#define SRC_CODE_ARRAY_WIDTHS_H

#include "src/isa/lanes.h"

struct array_widths {
    uint32_t array; /* the same in two builds that have the same parameters */
    enum access_kind kind;
    bool is_traced; /* false for the global memory that no parameter is known to lead to */
    uint32_t accesses[ACCESS_WIDTHS];
};

/*
 * In the form that a snapshot keeps. A kind of access that has only one width is left out, since
 * the kernel's totals then tell all.
 */
struct span pack_array_widths(struct arena *arena, const struct lane_accesses *accesses,
                              uint64_t parameter_base);
/* Takes the next one off the front, in rising order of `array`. False at the end. */
bool next_array_widths(struct span *packed, struct array_widths *widths);

#endif
