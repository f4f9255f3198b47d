#include "src/analysis/launch.h"

#include "src/base/text.h"

struct launch usual_launch(const struct node *kernel)
{
    const struct launch_record *record = node_launch(kernel);
    if (record)
        return (struct launch){record->threads, record->shared_bytes};
    const struct gpu gpu = gpu_from_target(node_target(kernel));
    return (struct launch){usual_block(&gpu, &kernel->code.figures), 0};
}

bool kernel_occupancy(const struct node *kernel, struct launch launch, struct occupancy *occupancy)
{
    const struct gpu gpu = gpu_from_target(node_target(kernel));
    return kernel->kind == KIND_KERNEL && occupancy_of(&gpu, &kernel->code.figures, launch.threads,
                                                       launch.dynamic_shared, occupancy);
}

const char *launch_failure(struct arena *arena, const struct node *kernel, const struct gpu *gpu)
{
    const struct launch_record *record = node_launch(kernel);
    struct occupancy occupancy;
    if (!record ||
        !occupancy_of(gpu, &kernel->code.figures, record->threads, record->shared_bytes,
                      &occupancy) ||
        occupancy.can_launch)
        return NULL;
    return arena_print(arena, "cannot launch with %s and %s bytes of dynamic shared memory: %s",
                       format_count(arena, record->threads, "thread"),
                       format_number(arena, record->shared_bytes), occupancy.limit);
}

/* Whether more warps are resident with so many registers, and so much shared memory in all. */
static bool gains(const struct gpu *gpu, struct figures figures, uint32_t threads,
                  const struct occupancy *now, uint32_t registers, uint32_t shared)
{
    struct occupancy then;
    figures.of[FIGURE_REGISTERS] = registers;
    figures.of[FIGURE_SHARED] = shared;
    return occupancy_of(gpu, &figures, threads, 0, &then) && then.warps > now->warps;
}

const char *occupancy_advice(struct arena *arena, const struct gpu *gpu,
                             const struct figures *figures, struct launch launch,
                             const struct occupancy *now)
{
    enum { SHARED_STEP = 128, MAX_REGISTERS = 1024 };
    if (now->warps == now->max_warps)
        return ": the maximum";
    const uint32_t had_registers = figures->of[FIGURE_REGISTERS],
                   had_shared = figures->of[FIGURE_SHARED] + launch.dynamic_shared;
    if (!gains(gpu, *figures, launch.threads, now, 1, 0))
        return arena_print(arena, ", limited by %s; only another block size would give more",
                           now->limit);

    /* Each is lowered as little as will do, were the other no limit. */
    uint32_t registers = (uint32_t)min_u64(had_registers, MAX_REGISTERS), shared = had_shared;
    while (!gains(gpu, *figures, launch.threads, now, registers, 0))
        registers--;
    while (!gains(gpu, *figures, launch.threads, now, 1, shared))
        shared = (shared - 1) / SHARED_STEP * SHARED_STEP;
    struct text needs = {.arena = arena};
    if (registers < had_registers)
        text_put(&needs, format_count(arena, registers, "register"));
    if (shared < had_shared) {
        text_separate(&needs, " and ");
        text_print(&needs, "%s B of shared memory", format_number(arena, shared));
    }
    return arena_print(arena, ", limited by %s; the next %s takes at most %s", now->limit,
                       gpu->vendor == VENDOR_AMD ? "wave" : "block", span_chars(text_span(&needs)));
}
