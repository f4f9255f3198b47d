/* How much of a kernel a GPU holds at once. contrib/compare-occupancy checks the formulas. */
#include "src/gpus/occupancy.h"

#include "src/gpus/devices.h"

#define NO_LIMIT UINT32_MAX

/* The tightest of several limits. On a tie, the one given first is named. */
struct tightest {
    uint64_t value;
    const char *name;
};

static void limit_to(struct tightest *tightest, uint64_t value, const char *name)
{
    if (value < tightest->value)
        *tightest = (struct tightest){value, name};
}

/* How many fit. What needs nothing sets no limit. */
static uint64_t fit(uint64_t available, uint64_t need)
{
    return need ? available / need : NO_LIMIT;
}

static uint64_t divide_up(uint64_t value, uint64_t unit)
{
    return round_up(value, unit) / unit;
}

const char *block_refusal(const struct figures *figures, uint32_t threads)
{
    const uint64_t required = figure_volume(figures, FIGURE_BLOCK_X);
    if (!threads)
        return "a block needs at least one thread";
    if (threads > MAX_BLOCK)
        return "more than 1,024 threads";
    if (required != UNKNOWN && threads != required)
        return "not the required block size";
    return threads > figures->of[FIGURE_MAX_THREADS] ? "over the launch bound" : NULL;
}

/* The same with the resources that a block needs. */
static const char *launch_refusal(const struct figures *figures, uint32_t threads,
                                  uint64_t threads_by_registers, bool shared_fits)
{
    const char *refusal = block_refusal(figures, threads);
    if (refusal)
        return refusal;
    if (threads > threads_by_registers)
        return "too many registers";
    return shared_fits ? NULL : "too much shared memory";
}

/* ---- NVIDIA ---- */

/* A launch is checked as if the register file had four partitions, even where it has two. */
enum { WARP_GROUP = 4 };
/* What an SM has of them, from Blackwell on. Tensor memory takes them all. */
enum { VIRTUAL_RESOURCES = 128 };

static uint64_t warp_registers(const struct figures *figures)
{
    return round_up((uint64_t)figures->of[FIGURE_REGISTERS] * WARP, REGISTER_UNIT);
}

static uint64_t nvidia_block_warps(const struct nvidia_device *device,
                                   const struct figures *figures)
{
    return fit(device->block_registers, warp_registers(figures)) / WARP_GROUP * WARP_GROUP;
}

static bool nvidia_occupancy(const struct nvidia_device *device, const struct figures *figures,
                             uint32_t threads, uint64_t shared, struct occupancy *occupancy)
{
    if (!device || (device->barriers && !figure_known(figures, FIGURE_BARRIERS)))
        return false;
    occupancy->max_warps = device->warps;
    occupancy->limit = launch_refusal(figures, threads, nvidia_block_warps(device, figures) * WARP,
                                      shared <= device->block_shared_kib * KIB);
    if (occupancy->limit)
        return true;

    const uint64_t warps = divide_up(threads, WARP);
    const uint64_t partition_warps =
        fit(REGISTERS_PER_SM / device->partitions, warp_registers(figures));
    const uint64_t block_shared = round_up(shared + device->shared_reserved, device->shared_unit);
    struct tightest blocks = {device->warps / warps, "warps per SM"};
    limit_to(&blocks, device->blocks, "blocks per SM");
    limit_to(&blocks, partition_warps * device->partitions / warps, "registers");
    limit_to(&blocks, fit(device->shared_kib * KIB, block_shared), "shared memory");
    if (device->barriers)
        limit_to(&blocks, fit(device->barriers, figures->of[FIGURE_BARRIERS]), "barriers");
    if (figure_known(figures, FIGURE_VIRTUAL_RESOURCES))
        limit_to(&blocks, fit(VIRTUAL_RESOURCES, figures->of[FIGURE_VIRTUAL_RESOURCES]),
                 "tensor memory");
    *occupancy = (struct occupancy){blocks.value > 0, (uint32_t)(blocks.value * warps),
                                    device->warps, (uint32_t)blocks.value, blocks.name};
    return true;
}

static uint64_t nvidia_register_limit(const struct nvidia_device *device,
                                      const struct figures *figures, struct arena *arena,
                                      const char **why)
{
    if (!device)
        return UNKNOWN;
    const uint64_t warps = nvidia_block_warps(device, figures), need = warp_registers(figures);
    if (arena)
        *why = arena_print(arena,
                           "%" PRIu32 " registers x 32 threads round up to %" PRIu64
                           " per warp; %" PRIu32 " registers fit %" PRIu64 " warps, or %" PRIu64
                           " as a multiple of 4",
                           figures->of[FIGURE_REGISTERS], need, device->block_registers,
                           fit(device->block_registers, need), warps);
    return warps * WARP;
}

/* ---- AMD ---- */

/* What a workgroup runs on: a compute unit, or two of them in WGP mode. */
struct amd_unit {
    uint64_t wave_size, simds, lds, groups;
    uint64_t vgprs, wave_vgprs; /* per lane: what a SIMD has, and what a wave takes */
};

static bool amd_unit_of(const struct amd_device *device, const struct figures *figures,
                        struct amd_unit *unit)
{
    const uint32_t wave_size = figures->of[FIGURE_WAVE_SIZE];
    if (!device || (wave_size != 32 && wave_size != 64) ||
        (device->wgp == WGP_BY_MODE && !figure_known(figures, FIGURE_WGP_MODE)))
        return false;
    const bool is_paired =
        device->wgp == WGP_ALWAYS || (device->wgp == WGP_BY_MODE && figures->of[FIGURE_WGP_MODE]);
    const uint64_t units = is_paired ? 2 : 1;
    const uint64_t scale = 64 / wave_size;
    *unit = (struct amd_unit){
        .wave_size = wave_size,
        .simds = device->simds * units,
        .lds = device->lds_kib * units * KIB,
        .groups = 16 * units,
        .vgprs = device->vgprs * scale,
        .wave_vgprs =
            round_up(max_u64(figures->of[FIGURE_REGISTERS], 1), device->vgpr_unit * scale),
    };
    return true;
}

static uint64_t amd_group_threads(const struct amd_unit *unit)
{
    return fit(unit->vgprs, unit->wave_vgprs) * unit->simds * unit->wave_size;
}

static uint64_t waves_by_sgprs(enum sgpr_file file, uint32_t sgprs)
{
    enum { FOR_TRAP_HANDLER = 16 };
    if (file == SGPRS_AMPLE)
        return NO_LIMIT;
    const bool is_old = file == SGPRS_GFX6;
    return fit(is_old ? 512 : 800, round_up(max_u64(sgprs, 1), is_old ? 8 : 16) + FOR_TRAP_HANDLER);
}

static bool amd_occupancy(const struct amd_device *device, const struct figures *figures,
                          uint32_t threads, uint64_t lds, struct occupancy *occupancy)
{
    struct amd_unit unit;
    if (!amd_unit_of(device, figures, &unit) ||
        (device->sgprs != SGPRS_AMPLE && !figure_known(figures, FIGURE_SGPRS)))
        return false;
    occupancy->max_warps = device->waves;
    occupancy->limit =
        launch_refusal(figures, threads, amd_group_threads(&unit), lds <= device->lds_kib * KIB);
    if (occupancy->limit)
        return true;

    const uint64_t group_waves = divide_up(threads, unit.wave_size);
    struct tightest groups = {device->waves * unit.simds / group_waves, "workgroup size"};
    if (group_waves > 1) /* a lone wave needs no barrier */
        limit_to(&groups, unit.groups, "barriers");
    limit_to(&groups, fit(unit.lds, round_up(lds, device->lds_unit)), "LDS");
    struct tightest waves = {device->waves, "waves per SIMD"};
    limit_to(&waves, divide_up(groups.value * group_waves, unit.simds), groups.name);
    limit_to(&waves, fit(unit.vgprs, unit.wave_vgprs), "VGPRs");
    limit_to(&waves, waves_by_sgprs(device->sgprs, figures->of[FIGURE_SGPRS]), "SGPRs");
    const uint64_t blocks = min_u64(groups.value, waves.value * unit.simds / group_waves);
    *occupancy = (struct occupancy){true, (uint32_t)waves.value, device->waves, (uint32_t)blocks,
                                    waves.name};
    return true;
}

static uint64_t amd_register_limit(const struct amd_device *device, const struct figures *figures,
                                   struct arena *arena, const char **why)
{
    struct amd_unit unit;
    if (!amd_unit_of(device, figures, &unit))
        return UNKNOWN;
    if (arena)
        *why =
            arena_print(arena,
                        "%" PRIu32 " VGPRs round up to %" PRIu64 "; %" PRIu64 " VGPRs fit %" PRIu64
                        " wavefronts of %" PRIu64 " lanes on each of %" PRIu64 " SIMDs",
                        figures->of[FIGURE_REGISTERS], unit.wave_vgprs, unit.vgprs,
                        fit(unit.vgprs, unit.wave_vgprs), unit.wave_size, unit.simds);
    return amd_group_threads(&unit);
}

/* ---- Any vendor ---- */

bool occupancy_of(const struct gpu *gpu, const struct figures *figures, uint32_t threads,
                  uint32_t dynamic_shared, struct occupancy *occupancy)
{
    *occupancy = (struct occupancy){0};
    if (!figure_known(figures, FIGURE_REGISTERS) || !figure_known(figures, FIGURE_SHARED))
        return false;
    const uint64_t shared = (uint64_t)figures->of[FIGURE_SHARED] + dynamic_shared;
    if (gpu->vendor == VENDOR_AMD)
        return amd_occupancy(amd_device(gpu->processor), figures, threads, shared, occupancy);
    return nvidia_occupancy(nvidia_device(gpu->sm), figures, threads, shared, occupancy);
}

uint64_t resident_waves(struct span target, const struct figures *figures, uint32_t threads)
{
    const struct gpu gpu = gpu_from_target(target);
    struct occupancy occupancy;
    return occupancy_of(&gpu, figures, threads, 0, &occupancy) ? occupancy.warps : UNKNOWN;
}

/* The most threads that the registers leave room for, or UNKNOWN. */
static uint64_t register_limit(const struct gpu *gpu, const struct figures *figures,
                               struct arena *arena, const char **why)
{
    if (!figure_known(figures, FIGURE_REGISTERS)) {
        *why = "the number of registers is unknown";
        return UNKNOWN;
    }
    *why = "this GPU's limits, or the kernel's resource usage, are unknown";
    if (gpu->vendor == VENDOR_AMD)
        return amd_register_limit(amd_device(gpu->processor), figures, arena, why);
    return nvidia_register_limit(nvidia_device(gpu->sm), figures, arena, why);
}

uint64_t largest_block(const struct gpu *gpu, const struct figures *figures, struct arena *arena,
                       const char **why)
{
    const char *arithmetic;
    const uint64_t by_registers = register_limit(gpu, figures, arena, &arithmetic);
    struct tightest block = {MAX_BLOCK, "the hardware's limit for a block"};
    limit_to(&block, figures->of[FIGURE_MAX_THREADS], "the kernel's launch bound");
    limit_to(&block, by_registers, arithmetic);

    const uint64_t required = figure_volume(figures, FIGURE_BLOCK_X);
    if (by_registers == UNKNOWN) {
        block = (struct tightest){UNKNOWN, arithmetic};
    } else if (required <= block.value) {
        block = (struct tightest){required, "the size that the kernel requires"};
    } else if (required != UNKNOWN) {
        if (arena)
            block.name = arena_print(
                arena, "the kernel requires %" PRIu64 " threads, but the limit is %" PRIu64 ": %s",
                required, block.value, block.name);
        block.value = 0;
    }
    if (arena && why)
        *why = block.name;
    return block.value;
}

uint32_t usual_block(const struct gpu *gpu, const struct figures *figures)
{
    enum { USUAL_BLOCK = 256 };
    const uint64_t required = figure_volume(figures, FIGURE_BLOCK_X);
    if (required != UNKNOWN && required)
        return (uint32_t)min_u64(required, UINT32_MAX);
    /* AMD's compiler states a bound of 1,024 where the source states none. */
    const uint32_t bound = figures->of[FIGURE_MAX_THREADS];
    const bool is_bounded = bound < MAX_BLOCK || (bound == MAX_BLOCK && gpu->vendor != VENDOR_AMD);
    const uint64_t largest = largest_block(gpu, figures, NULL, NULL);
    return (uint32_t)max_u64(min_u64(largest, is_bounded ? bound : USUAL_BLOCK), 1);
}

uint32_t occupancy_percent(const struct occupancy *occupancy)
{
    return occupancy->can_launch ? (occupancy->warps * 200 / occupancy->max_warps + 1) / 2 : 0;
}
