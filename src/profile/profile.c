#include "src/profile/profile.h"

#include <stdlib.h>

#include "parsers/base/cancel.h"
#include "src/gpus/devices.h"

/* Real profiles need a few hundred KiB of each. */
#define MAX_KERNEL_MEMORY (24 * MIB)
#define MAX_GRID_MEMORY (16 * MIB)

/* Launches are summed by kernel, within that by block and shared memory, and then by grid. */
enum level { BY_KERNEL, BY_BLOCK, BY_GRID };

/* What the launches of a sum have in common. It has no padding. */
struct sum_key {
    uint64_t level, name, object;
    struct launch_shape shape;
};

struct sum {
    struct name key;
    struct run *run;
    struct sum *whole, *longest_part;
    uint64_t time_ns;
};

struct profile_index {
    struct store *kernels, *grids;
    bool has_too_many_grids, has_several_gpus;
};

struct launch_shape launch_shape_unknown(void)
{
    struct launch_shape shape;
    memset(&shape, 0xff, sizeof shape);
    return shape;
}

void grid_from_threads(struct launch_shape *shape)
{
    for (size_t i = 0; i < 3; i++) {
        if (shape->grid[i] != FIGURE_UNKNOWN && shape->block[i] != FIGURE_UNKNOWN &&
            shape->block[i])
            shape->grid[i] =
                (uint32_t)(round_up(shape->grid[i], shape->block[i]) / shape->block[i]);
        else
            shape->grid[i] = FIGURE_UNKNOWN;
    }
}

bool run_has_block(const struct run *run)
{
    const uint32_t *sides = run->shape.block;
    const uint64_t threads = multiply_capped((uint64_t)sides[0] * sides[1], sides[2]);
    return threads && threads <= MAX_BLOCK;
}

struct profile *profile_create(const char *path)
{
    struct profile *profile = allocate(1, sizeof *profile);
    profile->path = arena_print(&profile->arena, "%s", path);
    profile->index = arena_allocate(&profile->arena, 1, sizeof *profile->index);
    profile->index->kernels = store_create(sizeof(struct sum));
    profile->index->grids = store_create(sizeof(struct sum));
    return profile;
}

void profile_free(struct profile *profile)
{
    store_destroy(profile->index->kernels);
    store_destroy(profile->index->grids);
    arena_free(&profile->arena);
    free(profile);
}

/* ---- Summing ---- */

/* AMD's profilers name a kernel by the symbol of its descriptor. */
static struct span without_descriptor_suffix(struct span name)
{
    static const struct span suffixes[] = {SPAN_INIT(".kd"), SPAN_INIT(" [clone .kd]"),
                                           SPAN_INIT(" (.kd)")};
    for (size_t i = 0; i < COUNT(suffixes); i++)
        if (span_ends(name, suffixes[i]))
            name.size -= suffixes[i].size;
    return name;
}

/* Launches of one name that differ in registers or static memory ran different code. */
static struct sum *sum_for(struct profile *profile, const struct launch *launch, struct span name,
                           enum level level)
{
    struct sum_key key = {level, (uintptr_t)name.data, launch->object, launch->shape};
    if (level < BY_GRID)
        memset(key.shape.grid, 0xff, sizeof key.shape.grid);
    if (level < BY_BLOCK)
        key.shape = (struct launch_shape){.registers = key.shape.registers,
                                          .static_shared = key.shape.static_shared};
    struct store *store = level == BY_GRID ? profile->index->grids : profile->index->kernels;
    struct sum *sum = (void *)store_name(store, (struct span){(const void *)&key, sizeof key});
    if (sum->run)
        return sum;
    if (level > BY_KERNEL) {
        sum->whole = sum_for(profile, launch, name, level - 1);
        sum->run = sum->whole->run;
    } else {
        sum->run = store_allocate(store, sizeof *sum->run);
        *sum->run = (struct run){.name = name, .object = launch->object};
        PUSH_IN(&profile->arena, &profile->runs, sum->run);
    }
    return sum;
}

void profile_add(struct profile *profile, const struct launch *launch)
{
    struct profile_index *index = profile->index;
    if (store_size(index->kernels) > MAX_KERNEL_MEMORY) {
        profile_lose(profile, "it is over the limit of 24 MiB for kernel names and block sizes");
        return;
    }
    index->has_too_many_grids |= store_size(index->grids) > MAX_GRID_MEMORY;
    const struct span name =
        store_name(index->kernels, without_descriptor_suffix(launch->name))->text;
    struct sum *sum =
        sum_for(profile, launch, name, index->has_too_many_grids ? BY_BLOCK : BY_GRID);
    for (; sum->whole; sum = sum->whole) {
        sum->time_ns = add_capped(sum->time_ns, launch->time_ns);
        if (!sum->whole->longest_part || sum->time_ns >= sum->whole->longest_part->time_ns)
            sum->whole->longest_part = sum;
    }
    struct run *run = sum->run;
    run->calls = add_capped(run->calls, launch->calls);
    run->time_ns = add_capped(run->time_ns, launch->time_ns);
    run->block_time_ns = sum->longest_part->time_ns;
    while (sum->longest_part)
        sum = sum->longest_part;
    memcpy(&run->shape, sum->key.text.data + offsetof(struct sum_key, shape), sizeof run->shape);
    profile->time_ns = add_capped(profile->time_ns, launch->time_ns);
}

void profile_add_gpu(struct profile *profile, const char *target)
{
    const struct gpu gpu = gpu_from_target(span_of(target));
    if (gpu.vendor == VENDOR_NONE ||
        (profile->gpu.vendor != VENDOR_NONE && strcmp(profile->gpu.name, gpu.name) != 0))
        profile->index->has_several_gpus = true;
    profile->gpu = profile->index->has_several_gpus ? (struct gpu){0} : gpu;
    if (gpu.vendor != VENDOR_NONE)
        profile->vendor = gpu.vendor;
}

bool profile_goes_on(struct profile *profile)
{
    if (is_cancelled(profile->cancel))
        profile_refuse(profile, "cancelled");
    return !profile->refusal;
}

void profile_refuse(struct profile *profile, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!profile->refusal)
        profile->refusal = arena_vprint(&profile->arena, format, arguments);
    va_end(arguments);
}

void profile_lose(struct profile *profile, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!profile->loss)
        profile->loss = arena_vprint(&profile->arena, format, arguments);
    va_end(arguments);
}

static int by_time(const void *left, const void *right)
{
    const struct run *a = *(struct run *const *)left, *b = *(struct run *const *)right;
    int order = compare_u64(b->time_ns, a->time_ns);
    if (!order)
        order = span_compare(a->name, b->name);
    if (!order)
        order = compare_u64(a->object, b->object);
    return order ? order : memcmp(&a->shape, &b->shape, sizeof a->shape);
}

void profile_finish(struct profile *profile)
{
    for (size_t i = 0; profile->index->has_too_many_grids && i < profile->runs.count; i++)
        memset(profile->runs.items[i]->shape.grid, 0xff, sizeof(uint32_t[3]));
    sort_array(profile->runs.items, profile->runs.count, sizeof(struct run *), by_time);
    if (!profile->runs.count)
        profile_refuse(profile, "%s",
                       profile->loss ? profile->loss : "it records no kernel launch");
}

struct value share_value(const struct profile *profile, uint64_t time_ns)
{
    if (profile->time_ns > MAX_EXACT_INTEGER)
        return number_value(UNKNOWN);
    const double share = (double)time_ns / (double)max_u64(profile->time_ns, 1);
    return ratio_value((uint64_t)(10000 * share + 0.5), 100); /* 10000 * time_ns may overflow */
}
