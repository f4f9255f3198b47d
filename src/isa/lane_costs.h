/* What an access costs in a memory's model, given what is known of its address in each thread. */
#ifndef SRC_ISA_LANE_COSTS_H
#define SRC_ISA_LANE_COSTS_H

#include "src/isa/lane_values.h"

/* Remembers the costs of one kernel, as most of its accesses follow a few patterns. */
struct lane_costs {
    struct thread_vectors *vectors;
    uint32_t threads; /* in the block */
    struct remembered_cost *remembered;
};

struct lane_costs lane_costs_begin(struct thread_vectors *vectors, uint32_t threads);
/*
 * Of the address's two words, the high one may be 0 if the low one differs between lanes and is no
 * pointer. `active` is the truth of whether a thread makes the access. The result's index, action
 * and bytes are left to the caller.
 */
struct lane_access cost_of_access(struct lane_costs *costs, const struct lowered_access *lowered,
                                  const struct lane_value *low, const struct lane_value *high,
                                  const struct lane_value *active);

#endif
