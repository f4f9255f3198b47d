/* How many of a kernel's blocks a GPU holds at a time. */
#ifndef SRC_GPUS_OCCUPANCY_H
#define SRC_GPUS_OCCUPANCY_H

#include "src/gpus/gpus.h"

struct occupancy {
    bool can_launch;
    uint32_t warps, max_warps; /* resident per SM; for AMD, waves per SIMD */
    uint32_t blocks;           /* resident per SM or compute unit */
    const char *limit;         /* "registers", or why it cannot launch; static */
};

/* False if the GPU, or a figure that is needed, is unknown. */
bool occupancy_of(const struct gpu *gpu, const struct figures *figures, uint32_t threads,
                  uint32_t dynamic_shared, struct occupancy *occupancy);

/* Why the kernel's own declarations refuse a block, or NULL. */
const char *block_refusal(const struct figures *figures, uint32_t threads);
/* Rounded. 0 if it cannot launch. */
uint32_t occupancy_percent(const struct occupancy *occupancy);
/* The block that a kernel is taken to be launched with: the required one, or its bound, or 256. */
uint32_t usual_block(const struct gpu *gpu, const struct figures *figures);

/* The largest block that can launch, or UNKNOWN. With an arena, `why` gets the arithmetic. */
uint64_t largest_block(const struct gpu *gpu, const struct figures *figures, struct arena *arena,
                       const char **why);

/* The warps of occupancy_of, in the form that parser.h asks for. */
uint64_t resident_waves(struct span target, const struct figures *figures, uint32_t threads);

#endif
