/* How often each opcode stands in a kernel or function. */
#ifndef SRC_CODE_HISTOGRAMS_H
#define SRC_CODE_HISTOGRAMS_H

#include "src/engine/derive.h"

struct opcode_count {
    uint32_t count;
    uint16_t opcode;
};

struct histogram {
    const struct opcode_count *items; /* NULL if it was not decoded */
    size_t count;
};

extern const struct derivation histograms;
const struct histogram *histogram_of(const struct node *kernel);

#endif
