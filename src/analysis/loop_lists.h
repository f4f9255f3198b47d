/* Each loop of every kernel, with its counts. A derivation. */
#ifndef SRC_ANALYSIS_LOOP_LISTS_H
#define SRC_ANALYSIS_LOOP_LISTS_H

#include "src/engine/derive.h"
#include "src/instructions/loops.h"

struct loop_list {
    const struct loop *items; /* NULL if it was not decoded */
    size_t count;
    bool knows_spills;
};

extern const struct derivation loop_lists;
/* NULL for a kernel that was not decoded. */
const struct loop_list *loop_list_of(const struct node *kernel);

#endif
