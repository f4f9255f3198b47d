/*
 * A launch configuration is a block size and an amount of dynamic shared memory. This finds the one
 * to assume for a kernel, and its occupancy there.
 */
#ifndef SRC_KEYS_LAUNCH_CONFIG_H
#define SRC_KEYS_LAUNCH_CONFIG_H

#include "src/base/truth.h"
#include "src/engine/node.h"
#include "src/gpus/occupancy.h"
#include "src/table/value.h"

struct launch_config {
    uint32_t threads;
    uint32_t dynamic_shared;
};

/* The one that ran it, or else the one that it is built for. */
struct gpu usual_gpu(const struct node *kernel);
/* Its dynamic shared memory, as a profile or Triton's metadata gives it; or FIGURE_UNKNOWN. */
uint32_t launch_shared_of(const struct node *kernel);
/* Its kernel_block, with that shared memory or none. */
struct launch_config usual_launch_config(const struct node *kernel);
/* Whether that many threads are more than an assumption. */
bool has_fixed_block(const struct node *kernel);
/* A flag. It draws on the derivation shared_memory_use. */
struct value kernel_dynamic_shared(const struct node *kernel);
/* Per cent, in its usual launch but with that many threads. An upper bound if it may need more. */
struct value occupancy_at(const struct node *kernel, const struct gpu *gpu, uint32_t threads);
/* Its figures, with the least shared memory that it can have if linking may add more. */
struct figures least_figures(const struct node *kernel);
/* With those figures. False if the GPU, or a figure that is needed, is unknown. */
bool kernel_occupancy(const struct node *kernel, const struct gpu *gpu, struct launch_config config,
                      struct occupancy *occupancy);
/* NULL, or why that is only an upper bound. */
const char *why_it_may_need_more(const struct node *kernel, struct launch_config config);
/* ", limited by registers; 56 registers would fit another block", or ": the maximum". */
const char *occupancy_advice(struct arena *arena, const struct gpu *gpu,
                             const struct figures *figures, struct launch_config config,
                             const struct occupancy *now);
/* NULL, or why the launch that Triton's metadata gives would fail on the GPU. */
const char *launch_failure(struct arena *arena, const struct node *kernel, const struct gpu *gpu);

struct launch_verdict {
    enum truth can_launch;
    const char *reason; /* unless it can */
};

/* On that launch, and on one with the block that --block gives or the kernel requires. */
struct launch_verdict judge_launch(struct arena *arena, const struct node *kernel,
                                   const struct gpu *gpu);

#endif
