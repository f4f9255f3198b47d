#include "src/analysis/coverage.h"

#include <stdlib.h>

#include "src/analysis/gaps.h"
#include "src/analysis/images.h"
#include "src/analysis/label.h"
#include "src/analysis/namesakes.h"
#include "src/analysis/programs.h"
#include "src/engine/document.h"
#include "src/gpus/verdict.h"

enum { NO_NEIGHBOUR = 1 << 20 };

struct judged_object {
    struct judgement judgement;
    const struct node *chosen; /* of its unit; may be NULL */
    bool loads;
    uint32_t steps_below, steps_above; /* from the GPU, in the file's list of targets */
};

struct covering {
    const struct task *task;
    struct arena *arena;
    const struct gpu *gpu;
    const struct node *left_out;
    struct nodes objects;
    struct judged_object *judged;
};

static struct span group_target(const struct covering *covering, const struct group *group)
{
    return node_target(covering->objects.items[group->members[0]]);
}

static int compare_target_groups(const void *a, const void *b, void *covering)
{
    return target_compare(group_target(covering, a), group_target(covering, b));
}

static void measure_distances(struct covering *covering)
{
    const struct groups targets =
        group_nodes(covering->task, covering->arena, &covering->objects, by_target);
    if (targets.count)
        qsort_r(targets.items, targets.count, sizeof(struct group), compare_target_groups,
                covering);
    uint32_t below = 0;
    while (below < targets.count && target_compare(group_target(covering, &targets.items[below]),
                                                   span_of(covering->gpu->name)) < 0)
        below++;
    for (uint32_t i = 0; i < targets.count; i++) {
        const struct group target = targets.items[i];
        const bool is_kin =
            gpu_from_target(group_target(covering, &target)).vendor == covering->gpu->vendor;
        for (size_t k = 0; k < target.count; k++) {
            struct judged_object *judged = &covering->judged[target.members[k]];
            judged->steps_below = judged->steps_above = NO_NEIGHBOUR;
            if (is_kin && i < below)
                judged->steps_below = below - i;
            else if (is_kin)
                judged->steps_above = i - below + 1;
        }
    }
}

static struct node *choose_image(struct covering *covering, struct group unit)
{
    const struct judgement *best = NULL;
    struct node *chosen = NULL;
    for (size_t i = 0; i < unit.count; i++) {
        struct node *object = covering->objects.items[unit.members[i]];
        const struct image image = image_of(object);
        struct judgement *judgement = &covering->judged[unit.members[i]].judgement;
        *judgement = judge_image(covering->arena, covering->gpu, &image);
        if (why_unjudged(object))
            *judgement =
                (struct judgement){.verdict = VERDICT_ABSENT, .reason = why_unjudged(object)};
        else if (covering->left_out && image.kind == node_kind(covering->left_out) &&
                 span_equal(image.target, node_target(covering->left_out)))
            *judgement = (struct judgement){.verdict = VERDICT_ABSENT, .reason = "it is left out"};
        if (judgement->verdict != VERDICT_ABSENT &&
            (!best || judgement->preference > best->preference)) {
            best = judgement;
            chosen = object;
        }
    }
    for (size_t i = 0; i < unit.count; i++) {
        struct judged_object *judged = &covering->judged[unit.members[i]];
        judged->chosen = chosen;
        judged->loads = best && judged->judgement.verdict != VERDICT_ABSENT &&
                        judged->judgement.preference == best->preference;
    }
    return chosen;
}

static uint32_t steps_of(const struct judged_object *judged)
{
    return (uint32_t)min_u64(judged->steps_below, judged->steps_above);
}

/* Whether a copy says more about the kernel's fate than the one that was found so far. */
static bool is_more_telling(const struct judged_object *a, const struct judged_object *b)
{
    if (a->loads != b->loads)
        return a->loads;
    if (a->judgement.verdict != b->judgement.verdict)
        return verdict_merit(a->judgement.verdict) > verdict_merit(b->judgement.verdict);
    if (a->judgement.wants_newer_driver != b->judgement.wants_newer_driver)
        return a->judgement.wants_newer_driver;
    return steps_of(a) < steps_of(b);
}

static struct covered_kernel judge_kernel(const struct covering *covering, const struct nodes *code,
                                          const uint32_t *object_of, struct group copies)
{
    struct covered_kernel kernel = {.copies = copies, .copy = code->items[copies.members[0]]};
    const struct judged_object *best = &covering->judged[object_of[copies.members[0]]];
    uint64_t below = NO_NEIGHBOUR, above = NO_NEIGHBOUR;
    bool is_doubtful = false;
    for (size_t i = 0; i < copies.count; i++) {
        const struct judged_object *judged = &covering->judged[object_of[copies.members[i]]];
        if (is_more_telling(judged, best)) {
            best = judged;
            kernel.copy = code->items[copies.members[i]];
        }
        below = min_u64(below, judged->steps_below);
        above = min_u64(above, judged->steps_above);
        is_doubtful |=
            judged->chosen && (!node_is_open(judged->chosen) || node_is_damaged(judged->chosen) ||
                               node_is_unread(judged->chosen));
    }
    kernel.is_known = best->loads || (!is_doubtful && !why_unjudged(kernel.copy->parent));
    kernel.verdict = best->loads ? best->judgement.verdict : VERDICT_ABSENT;
    kernel.distance = (uint32_t)(below + above);
    kernel.reason = best->judgement.reason;
    kernel.wants_newer_driver = best->judgement.wants_newer_driver;
    if (!best->loads && is_doubtful)
        kernel.reason = "the image that would load is damaged or unread";
    else if (!best->loads && best->chosen && best->judgement.verdict != VERDICT_ABSENT)
        kernel.reason = arena_print(covering->arena, "%s loads instead, and lacks this kernel",
                                    image_name(covering->arena, best->chosen));
    return kernel;
}

static bool is_selected(const struct selection *selection, struct arena *scratch,
                        const struct nodes *code, struct group copies)
{
    for (size_t i = 0; i < copies.count; i++) {
        struct node *copy = code->items[copies.members[i]];
        if (node_is_within(copy, selection->root) &&
            selection_has_object(selection, copy->parent) &&
            selection_has_code(selection, scratch, copy))
            return true;
    }
    return false;
}

static void gather_kernels(const struct task *task, struct arena *arena,
                           const struct selection *selection, struct stock *stock)
{
    for (uint32_t i = 0; i < stock->objects.count && !task_is_cancelled(task); i++) {
        const struct node *object = stock->objects.items[i];
        for (size_t k = 0; k < node_child_count(object); k++) {
            if (node_child(object, k)->kind == KIND_KERNEL) {
                PUSH_IN(arena, &stock->code, node_child(object, k));
                PUSH_IN(arena, &stock->object_of, i);
            }
        }
    }
    struct arena scratch = {0};
    const struct groups names = group_kernels(task, arena, &stock->code, by_program_and_name);
    RESERVE_IN(arena, &stock->kernels, names.count);
    for (size_t i = 0; i < names.count && !task_is_cancelled(task); i++)
        if (is_selected(selection, &scratch, &stock->code, names.items[i]))
            PUSH_IN(arena, &stock->kernels, names.items[i]);
    arena_free(&scratch);
}

static void gather_emptied(struct arena *arena, struct node *node, struct nodes *found)
{
    const enum kind kind = node_kind(node);
    if (!node_tally(node, TALLY_GPU) || kind_is_object(kind))
        return;
    if (kind_info(kind)->picks_one_image && node_tally(node, TALLY_GPU) == 1 &&
        !node_tally(node, TALLY_UNOPENED) && !has_gaps(node))
        PUSH_IN(arena, found, node);
    for (size_t i = 0; i < node_child_count(node); i++)
        gather_emptied(arena, node_child(node, i), found);
}

struct stock stock_of(const struct task *task, struct arena *arena,
                      const struct selection *selection)
{
    struct stock stock = {0};
    const struct nodes objects = select_objects(&(struct selection){.root = selection->root});
    for (size_t i = 0; i < objects.count; i++)
        PUSH_IN(arena, &stock.objects, objects.items[i]);
    free(objects.items);
    stock.units = group_nodes(task, arena, &stock.objects, by_unit);
    gather_emptied(arena, selection->root, &stock.emptied);
    gather_kernels(task, arena, selection, &stock);
    return stock;
}

struct coverage coverage_of(const struct task *task, struct arena *arena, const struct stock *stock,
                            const struct gpu *gpu, const struct node *left_out)
{
    struct covering covering = {
        .task = task, .arena = arena, .gpu = gpu, .left_out = left_out, .objects = stock->objects};
    covering.judged = arena_allocate(arena, covering.objects.count, sizeof *covering.judged);
    measure_distances(&covering);

    struct coverage coverage = {0};
    for (size_t i = 0; i < stock->units.count && !task_is_cancelled(task); i++) {
        struct node *chosen = choose_image(&covering, stock->units.items[i]);
        if (chosen)
            PUSH_IN(arena, &coverage.loaded, chosen);
    }
    RESERVE_IN(arena, &coverage.kernels, stock->kernels.count);
    for (size_t i = 0; i < stock->kernels.count && !task_is_cancelled(task); i++)
        PUSH_IN(
            arena, &coverage.kernels,
            judge_kernel(&covering, &stock->code, stock->object_of.items, stock->kernels.items[i]));
    return coverage;
}
