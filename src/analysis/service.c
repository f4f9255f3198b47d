#include "src/analysis/service.h"

#include "src/analysis/images.h"
#include "src/analysis/programs.h"
#include "src/analysis/stubs.h"
#include "src/gpus/devices.h"

/* ---- One GPU ---- */

/* The majority vote of Boyer and Moore, which needs no table of the images. */
static void add_supply(struct arena *arena, struct supply *supply, const struct gpu *gpu,
                       struct node *object)
{
    if (!supply->lead)
        supply->object = object;
    if (span_equal(node_target(supply->object), node_target(object)))
        supply->lead++;
    else
        supply->lead--;
    supply->kernels++;
    if (gpu->vendor != VENDOR_NVIDIA || object == supply->last)
        return;
    supply->last = object;
    const struct image image = image_of(object);
    const struct demand demand = image_demand(arena, gpu, &image);
    if (demand.release > supply->demand.release)
        supply->demand = demand;
}

static void add_kernel(struct arena *arena, struct service *service, const struct gpu *gpu,
                       const struct covered_kernel *kernel)
{
    struct node *object = kernel->copy->parent;
    if (why_foreign(object))
        return;
    if (!kernel->is_known) {
        service->unknown++;
    } else if (kernel->verdict == VERDICT_ABSENT) {
        service->absent++;
        if (kernel->wants_newer_driver)
            service->old_driver = kernel->reason;
    } else {
        add_supply(arena, kernel->verdict == VERDICT_JIT ? &service->jit : &service->machine_code,
                   gpu, object);
        service->stubs += kernel_is_stub(kernel->copy) == TRUTH_TRUE;
    }
}

static bool is_enough(size_t kernels, const struct program *program)
{
    return kernels && kernels * REMNANT_DIVISOR >= program->most_served;
}

static enum service_verdict verdict_of(const struct service *service, const struct program *program)
{
    if (is_enough(service->machine_code.kernels, program))
        return SERVICE_NATIVE;
    if (service->unknown)
        return SERVICE_UNKNOWN;
    if (is_enough(service_kernels(service), program))
        return SERVICE_JIT;
    if (service_kernels(service))
        return SERVICE_PARTIAL;
    return service->absent || (program->emptied && !program->objects.count) ? SERVICE_NO
                                                                            : SERVICE_UNKNOWN;
}

struct service *services_of(const struct task *task, struct arena *arena,
                            const struct survey *survey, const struct gpu *gpu,
                            const struct node *left_out)
{
    const struct stock *stock = &survey->stock;
    struct service *services = arena_allocate(arena, survey->programs.count, sizeof *services);
    const struct coverage coverage = coverage_of(task, arena, stock, gpu, left_out);
    for (size_t i = 0; i < coverage.kernels.count && !task_is_cancelled(task); i++) {
        const struct covered_kernel *kernel = &coverage.kernels.items[i];
        const uint32_t object = stock->object_of.items[kernel->copies.members[0]];
        add_kernel(arena, &services[survey->program_of[object]], gpu, kernel);
    }
    for (size_t i = 0; i < survey->programs.count; i++)
        services[i].verdict = verdict_of(&services[i], &survey->programs.items[i]);
    return services;
}

/* ---- The GPUs in question ---- */

/* A file can name any number of targets, and each costs a pass over its kernels. */
enum { MAX_GPUS = 128 };

static void add_gpu(struct arena *arena, struct gpus *gpus, struct span name)
{
    const struct gpu gpu = gpu_from_target(name);
    for (size_t i = 0; i < gpus->count; i++)
        if (strcmp(gpus->items[i].name, gpu.name) == 0)
            return;
    if (gpus->count < MAX_GPUS)
        PUSH_IN(arena, gpus, gpu);
}

static void add_nvidia_gpus(struct arena *arena, struct gpus *gpus, const struct gpu *target)
{
    const bool is_first = !gpus->count;
    for (size_t i = 0; is_first && nvidia_device_at(i); i++)
        add_gpu(arena, gpus, span_of(arena_print(arena, "sm_%" PRIu32, nvidia_device_at(i)->sm)));
    add_gpu(arena, gpus, span_of(arena_print(arena, "sm_%" PRIu32, target->sm)));
}

static void add_amd_gpus(struct arena *arena, struct gpus *gpus, const struct gpu *target)
{
    bool is_generic = false;
    for (size_t i = 0; amd_device_at(i); i++) {
        const struct amd_device *device = amd_device_at(i);
        if (!device->generic || strcmp(device->generic, target->processor) != 0)
            continue;
        is_generic = true;
        for (struct span rest = span_of(device->processors); rest.size;) {
            const struct span processor = span_split(&rest, ' ');
            if (!span_is(processor, target->processor))
                add_gpu(arena, gpus, processor);
        }
    }
    if (!is_generic)
        add_gpu(arena, gpus, span_of(target->name));
}

static int compare_gpus(const void *left, const void *right)
{
    const struct gpu *a = left, *b = right;
    return target_compare(span_of(a->name), span_of(b->name));
}

static struct gpus gpus_for(const struct task *task, struct arena *arena,
                            const struct nodes *objects)
{
    struct gpus gpus = {0}, amd = {0};
    const struct groups targets = group_nodes(task, arena, objects, by_target);
    for (size_t i = 0; i < targets.count; i++) {
        const struct gpu target =
            gpu_from_target(node_target(objects->items[targets.items[i].members[0]]));
        if (target.vendor == VENDOR_NVIDIA)
            add_nvidia_gpus(arena, &gpus, &target);
        else if (target.vendor == VENDOR_AMD)
            add_amd_gpus(arena, &amd, &target);
    }
    for (size_t i = 0; i < amd.count; i++)
        PUSH_IN(arena, &gpus, amd.items[i]);
    sort_array(gpus.items, gpus.count, sizeof(struct gpu), compare_gpus);
    return gpus;
}

/* ---- All programs ---- */

static void find_programs(const struct task *task, struct arena *arena, struct survey *survey)
{
    const struct stock *stock = &survey->stock;
    struct nodes all = {0};
    for (size_t i = 0; i < stock->objects.count; i++)
        PUSH_IN(arena, &all, stock->objects.items[i]);
    for (size_t i = 0; i < stock->emptied.count; i++)
        PUSH_IN(arena, &all, stock->emptied.items[i]);
    survey->program_of = arena_allocate(arena, all.count, sizeof *survey->program_of);
    const struct groups groups = group_nodes(task, arena, &all, by_program);
    for (uint32_t i = 0; i < groups.count; i++) {
        const struct group group = groups.items[i];
        struct program program = {.first = all.items[group.members[0]]};
        for (size_t k = 0; k < group.count; k++) {
            survey->program_of[group.members[k]] = i;
            if (group.members[k] < stock->objects.count)
                PUSH_IN(arena, &program.objects, all.items[group.members[k]]);
        }
        program.emptied = group.count - program.objects.count;
        PUSH_IN(arena, &survey->programs, program);
    }
}

struct survey survey_of(const struct task *task, struct arena *arena,
                        const struct selection *selection)
{
    struct survey survey = {.stock = stock_of(task, arena, selection)};
    find_programs(task, arena, &survey);
    survey.gpus = gpus_for(task, arena, &survey.stock.objects);
    struct arena scratch = {0};
    for (size_t g = 0; g < survey.gpus.count; g++) {
        const struct service *services =
            services_of(task, &scratch, &survey, &survey.gpus.items[g], NULL);
        for (size_t i = 0; i < survey.programs.count; i++) {
            struct program *program = &survey.programs.items[i];
            program->most_served = max_u64(program->most_served, service_kernels(&services[i]));
        }
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    return survey;
}
