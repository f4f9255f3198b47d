#include "src/tree/block.h"

#include "src/engine/document.h"
#include "src/gpus/occupancy.h"
#include "src/profile/profile.h"
#include "src/tree/triton.h"

static struct block_shape shape_of(const uint32_t sides[3], enum block_source source)
{
    return (struct block_shape){{sides[0], sides[1], sides[2]}, source};
}

struct block_shape kernel_block(const struct node *kernel)
{
    const uint32_t *given = kernel->document->settings.block;
    if (given[0])
        return shape_of(given, BLOCK_FROM_FLAG);
    const struct run *run = run_of(kernel);
    if (run && run_has_block(run))
        return shape_of(run->shape.block, BLOCK_FROM_PROFILE);
    const struct triton_metadata *triton = node_triton(kernel);
    if (triton)
        return (struct block_shape){{triton->threads, 1, 1}, BLOCK_FROM_TRITON};
    const struct figures *figures = node_figures(kernel);
    const uint64_t required = figure_volume(figures, FIGURE_BLOCK_X);
    if (required != UNKNOWN && required)
        return shape_of(figures->of + FIGURE_BLOCK_X, BLOCK_REQUIRED);
    const struct gpu gpu = gpu_from_target(node_target(kernel));
    return (struct block_shape){{usual_block(&gpu, figures), 1, 1}, BLOCK_ASSUMED};
}

uint32_t block_threads(struct block_shape block)
{
    const uint64_t plane = (uint64_t)block.sides[0] * block.sides[1];
    return (uint32_t)min_u64(multiply_capped(plane, block.sides[2]), UINT32_MAX);
}
