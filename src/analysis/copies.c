#include "src/analysis/copies.h"

#include <stdlib.h>

#include "src/analysis/select.h"
#include "src/analysis/slot_lists.h"
#include "src/engine/open.h"
#include "src/gpus/verdict.h"

static struct node *namesake_in(const struct node *object, const struct node *kernel)
{
    for (size_t i = 0; i < node_child_count(object); i++)
        if (node_child(object, i)->name == kernel->name &&
            node_child(object, i)->kind == kernel->kind)
            return node_child(object, i);
    return NULL;
}

static bool has_same_layout(const struct node *a, const struct node *b)
{
    struct arena arena = {0};
    const struct slot_list x = kernel_slots(&arena, a, SLOT_PARAMETER);
    const struct slot_list y = kernel_slots(&arena, b, SLOT_PARAMETER);
    bool same = x.count == y.count;
    for (size_t i = 0; same && i < x.count; i++)
        same = x.items[i].size == y.items[i].size;
    arena_free(&arena);
    return same;
}

struct node *source_beside(struct task *task, struct node *kernel)
{
    const enum kind source_kind = kind_info(node_kind(kernel->parent))->source_kind;
    const struct node *unit = kernel->parent->parent;
    if (source_kind == KIND_UNKNOWN || !unit || !kind_info(node_kind(unit))->picks_one_image)
        return NULL;
    for (size_t i = 0; i < node_child_count(unit); i++) {
        struct node *object = node_child(unit, i);
        if (node_kind(object) != source_kind || node_open(task, object) != OUTCOME_DONE)
            continue;
        struct node *twin = namesake_in(object, kernel);
        if (twin && has_same_layout(kernel, twin))
            return twin;
    }
    return NULL;
}

/* The objects of the kernel's file that are known so far, and all of its own fatbin or bundle. */
static struct nodes objects_around(struct task *task, struct node *kernel)
{
    struct node *file = kernel->parent;
    const struct node *unit = file->parent;
    for (size_t i = 0; unit && kind_is_gpu(node_kind(unit)) && i < node_child_count(unit); i++)
        node_open(task, node_child(unit, i));
    while (!node_is_file(file) && file->parent)
        file = file->parent;
    return select_objects(&(struct selection){.root = file});
}

struct node *kernel_elsewhere(struct task *task, struct node *kernel, bool backwards)
{
    const struct nodes objects = objects_around(task, kernel);
    size_t own = 0;
    while (own < objects.count && objects.items[own] != kernel->parent)
        own++;
    struct node *found = NULL;
    for (size_t step = 1; step < objects.count && !found && !task_is_cancelled(task); step++) {
        const size_t index = (own + (backwards ? objects.count - step : step)) % objects.count;
        found = namesake_in(objects.items[index], kernel);
    }
    free(objects.items);
    return found ? found : kernel;
}

/* Higher for the better. Of two that are alike, that beside the kernel wins. */
static uint64_t fitness(struct arena *arena, const struct node *object, const struct node *kernel,
                        const struct gpu *gpu)
{
    const struct judgement judgement = judge_image(
        arena, gpu, &(struct image){.kind = node_kind(object), .target = node_target(object)});
    const struct gpu target = gpu_from_target(node_target(object));
    const uint64_t distance = max_u64(target.sm, gpu->sm) - min_u64(target.sm, gpu->sm);
    uint64_t merit = target.vendor == gpu->vendor ? UINT16_MAX - min_u64(distance, UINT16_MAX) : 0;
    if (judgement.verdict != VERDICT_ABSENT)
        merit = UINT16_MAX + 1 + judgement.preference;
    return 4 * merit + (object == kernel->parent) + (object->parent == kernel->parent->parent);
}

struct node *machine_code_for(struct task *task, struct node *kernel, const struct gpu *gpu)
{
    const struct gpu wanted =
        gpu->vendor == VENDOR_NONE ? gpu_from_target(node_target(kernel)) : *gpu;
    const struct nodes objects = objects_around(task, kernel);
    struct arena arena = {0};
    struct node *best = NULL;
    uint64_t best_fitness = 0;
    for (size_t i = 0; i < objects.count && !task_is_cancelled(task); i++) {
        const struct node *object = objects.items[i];
        struct node *copy =
            kind_info(node_kind(object))->isa == ISA_NONE ? NULL : namesake_in(object, kernel);
        const uint64_t own = copy ? fitness(&arena, object, kernel, &wanted) : 0;
        if (copy && (!best || own > best_fitness)) {
            best = copy;
            best_fitness = own;
        }
    }
    arena_free(&arena);
    free(objects.items);
    return best;
}
