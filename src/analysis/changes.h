/* What a difference comes to, in words and by weight. */
#ifndef SRC_ANALYSIS_CHANGES_H
#define SRC_ANALYSIS_CHANGES_H

#include "src/analysis/matching.h"
#include "src/instructions/shape.h"

struct change {
    const char *details; /* what matters most comes first; may be NULL */
    uint64_t importance;
    enum code_change code;
    bool is_harmful; /* by occupancy, spills in loops, tensor operations, wide loads or fp64 */
};

struct change change_of(struct arena *arena, const struct difference *difference);

#endif
