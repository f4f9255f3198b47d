#include "src/keys/launch_config.h"

#include "src/base/text.h"
#include "src/code/shared_use.h"
#include "src/profile/profile.h"
#include "src/tree/block.h"
#include "src/tree/recorded.h"
#include "src/tree/triton.h"

/* What an SM has, and the most that Triton lets a kernel ask for. */
enum { TENSOR_COLUMNS = 512 };

static bool lacks_tensor_memory(const struct node *kernel)
{
    const struct triton_metadata *triton = node_triton(kernel);
    return triton && triton->tensor_columns != FIGURE_UNKNOWN &&
           triton->tensor_columns > TENSOR_COLUMNS;
}

struct gpu usual_gpu(const struct node *kernel)
{
    if (run_of(kernel) && profile_of(kernel)->gpu.vendor != VENDOR_NONE)
        return profile_of(kernel)->gpu;
    return gpu_from_target(node_target(kernel));
}

uint32_t launch_shared_of(const struct node *kernel)
{
    const uint32_t launched = launched_shared_bytes(kernel);
    return launched == FIGURE_UNKNOWN && node_triton(kernel) ? node_triton(kernel)->shared_bytes
                                                             : launched;
}

struct launch_config usual_launch_config(const struct node *kernel)
{
    const uint32_t shared = launch_shared_of(kernel);
    return (struct launch_config){block_threads(kernel_block(kernel)),
                                  shared == FIGURE_UNKNOWN ? 0 : shared};
}

bool has_fixed_block(const struct node *kernel)
{
    return kernel_block(kernel).source != BLOCK_ASSUMED;
}

struct value kernel_dynamic_shared(const struct node *kernel)
{
    if (node_triton(kernel))
        return flag_value(node_triton(kernel)->shared_bytes);
    if (figure_known(node_figures(kernel), FIGURE_DYNAMIC_SHARED))
        return flag_value(node_figures(kernel)->of[FIGURE_DYNAMIC_SHARED]);
    if (kernel_avoids_shared(kernel))
        return flag_value(false);
    return unknown_value("the object does not say whether the kernel uses dynamic shared memory");
}

/* Only Blackwell's own targets have it, and a kernel gets it through shared memory. */
static bool may_use_tensor_memory(const struct node *kernel)
{
    const struct gpu target = gpu_from_target(node_target(kernel));
    return target.suffix && target.sm >= 100 && target.sm < 120 && !kernel_avoids_shared(kernel);
}

const char *why_it_may_need_more(const struct node *kernel, struct launch_config config)
{
    if (!figure_is_recorded(kernel, FIGURE_VIRTUAL_RESOURCES) && may_use_tensor_memory(kernel))
        return "its snapshot does not record tensor memory: " MAKE_SNAPSHOT_ANEW;
    if (node_identity(kernel->parent)->is_unlinked &&
        !figure_known(node_figures(kernel), FIGURE_SHARED))
        return "linking may add to its registers and shared memory";
    if (launch_shared_of(kernel) != FIGURE_UNKNOWN || config.dynamic_shared)
        return NULL;
    const struct value is_dynamic = kernel_dynamic_shared(kernel);
    if (is_dynamic.type == VALUE_UNKNOWN && !figure_is_recorded(kernel, FIGURE_DYNAMIC_SHARED))
        return "its snapshot does not rule out dynamic shared memory: " MAKE_SNAPSHOT_ANEW;
    if (is_dynamic.type == VALUE_UNKNOWN)
        return "it may use dynamic shared memory, whose size is chosen at launch";
    if (is_dynamic.number)
        return "it uses dynamic shared memory, whose size is chosen at launch";
    return NULL;
}

struct figures least_figures(const struct node *kernel)
{
    struct figures figures = *node_figures(kernel);
    if (!figure_known(&figures, FIGURE_SHARED))
        figures.of[FIGURE_SHARED] = figures.of[FIGURE_LEAST_SHARED];
    return figures;
}

bool kernel_occupancy(const struct node *kernel, const struct gpu *gpu, struct launch_config config,
                      struct occupancy *occupancy)
{
    const struct figures figures = least_figures(kernel);
    if (kernel->kind != KIND_KERNEL ||
        !occupancy_of(gpu, &figures, config.threads, config.dynamic_shared, occupancy))
        return false;
    if (lacks_tensor_memory(kernel))
        *occupancy = (struct occupancy){.max_warps = occupancy->max_warps,
                                        .limit = "it asks for more tensor memory than an SM has"};
    return true;
}

struct value occupancy_at(const struct node *kernel, const struct gpu *gpu, uint32_t threads)
{
    const struct launch_config config = {threads, usual_launch_config(kernel).dynamic_shared};
    struct occupancy found;
    if (!kernel_occupancy(kernel, gpu, config, &found))
        return unknown_value("the GPU's limits, or the kernel's resource usage, are unknown");
    if (!found.can_launch)
        return with_severity(number_value(0), SEVERITY_ERROR);
    const char *reason = why_it_may_need_more(kernel, config);
    const uint32_t percent = occupancy_percent(&found);
    return reason ? at_most(percent, reason) : number_value(percent);
}

const char *launch_failure(struct arena *arena, const struct node *kernel, const struct gpu *gpu)
{
    const struct triton_metadata *triton = node_triton(kernel);
    if (lacks_tensor_memory(kernel))
        return arena_print(arena, "cannot launch with %s of tensor memory: an SM has %d",
                           format_count(arena, triton->tensor_columns, "column"), TENSOR_COLUMNS);
    struct occupancy occupancy;
    if (!triton ||
        !occupancy_of(gpu, node_figures(kernel), triton->threads, triton->shared_bytes,
                      &occupancy) ||
        occupancy.can_launch)
        return NULL;
    return arena_print(arena, "cannot launch with %s and %s bytes of dynamic shared memory: %s",
                       format_count(arena, triton->threads, "thread"),
                       format_number(arena, triton->shared_bytes), occupancy.limit);
}

/* Whether it fits whatever registers the JIT compiler or the linker may give it. */
static bool fits_any_registers(const struct gpu *gpu, struct figures figures, uint32_t threads)
{
    enum { MOST_REGISTERS = 255 };
    const bool has_limit = figure_known(&figures, FIGURE_MAX_REGISTERS);
    /* A compiler makes room for the declared block, unless .maxnreg overrules it. AMD's assumes the
     * largest block where none is declared. */
    if (gpu->vendor == VENDOR_AMD || (!has_limit && (figure_known(&figures, FIGURE_MAX_THREADS) ||
                                                     figure_known(&figures, FIGURE_BLOCK_X))))
        return true;
    figures.of[FIGURE_REGISTERS] = has_limit ? figures.of[FIGURE_MAX_REGISTERS] : MOST_REGISTERS;
    const uint64_t largest = largest_block(gpu, &figures, NULL, NULL);
    return largest != UNKNOWN && threads <= largest;
}

static const char *why_block_fails(struct arena *arena, const struct gpu *gpu,
                                   const struct figures *figures, struct block_shape block)
{
    enum { NVIDIA_MAX_DEPTH = 64 };
    const uint32_t *required = figures->of + FIGURE_BLOCK_X;
    if (figure_volume(figures, FIGURE_BLOCK_X) != UNKNOWN &&
        memcmp(required, block.sides, sizeof block.sides) != 0)
        return arena_print(arena, "it requires a block of %" PRIu32 ",%" PRIu32 ",%" PRIu32,
                           required[0], required[1], required[2]);
    if (gpu->vendor == VENDOR_NVIDIA && block.sides[2] > NVIDIA_MAX_DEPTH)
        return "more than 64 of them are along z";
    const char *refusal = block_refusal(figures, block_threads(block));
    if (!refusal && block_threads(block) > largest_block(gpu, figures, NULL, NULL))
        return "too many registers";
    return refusal;
}

struct launch_verdict judge_launch(struct arena *arena, const struct node *kernel,
                                   const struct gpu *gpu)
{
    const char *failure = launch_failure(arena, kernel, gpu);
    const struct block_shape block = kernel_block(kernel);
    if (failure || (block.source != BLOCK_FROM_FLAG && block.source != BLOCK_REQUIRED))
        return (struct launch_verdict){failure ? TRUTH_FALSE : TRUTH_TRUE, failure};

    const struct figures *figures = node_figures(kernel);
    const uint32_t threads = block_threads(block);
    failure = why_block_fails(arena, gpu, figures, block);
    if (failure)
        return (struct launch_verdict){
            TRUTH_FALSE, arena_print(arena, "cannot launch with %s: %s",
                                     format_count(arena, threads, "thread"), failure)};
    const bool has_final_registers =
        figure_known(figures, FIGURE_REGISTERS) && !node_identity(kernel->parent)->is_unlinked;
    if (has_final_registers || fits_any_registers(gpu, *figures, threads))
        return (struct launch_verdict){TRUTH_TRUE, NULL};
    return (struct launch_verdict){
        TRUTH_UNKNOWN,
        "its block may not fit with the registers that it gets when it is compiled or linked"};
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
                             const struct figures *figures, struct launch_config config,
                             const struct occupancy *now)
{
    enum { SHARED_STEP = 128, MAX_REGISTERS = 1024 };
    if (now->warps == now->max_warps)
        return ": the maximum";
    const uint32_t had_registers = figures->of[FIGURE_REGISTERS],
                   had_shared = figures->of[FIGURE_SHARED] + config.dynamic_shared;
    if (!gains(gpu, *figures, config.threads, now, 1, 0))
        return arena_print(arena, ", limited by %s; only a different block size would raise it",
                           now->limit);

    /* Each is lowered as little as will do, were the other no limit. */
    uint32_t registers = (uint32_t)min_u64(had_registers, MAX_REGISTERS), shared = had_shared;
    while (!gains(gpu, *figures, config.threads, now, registers, 0))
        registers--;
    while (!gains(gpu, *figures, config.threads, now, 1, shared))
        shared = (shared - 1) / SHARED_STEP * SHARED_STEP;
    struct text needs = {.arena = arena};
    if (registers < had_registers)
        text_put(&needs, format_count(arena, registers, "register"));
    if (shared < had_shared) {
        text_separate(&needs, " and ");
        text_print(&needs, "%s B of shared memory", format_number(arena, shared));
    }
    return arena_print(arena, ", limited by %s; one more %s would fit with at most %s", now->limit,
                       gpu->vendor == VENDOR_AMD ? "wavefront" : "block",
                       span_chars(text_span(&needs)));
}
