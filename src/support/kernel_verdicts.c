#include "src/support/kernel_verdicts.h"

#include <stdlib.h>

#include "src/code/kernel_counts.h"
#include "src/engine/document.h"
#include "src/names/names.h"
#include "src/tree/images.h"
#include "src/tree/label.h"
#include "src/tree/programs.h"
#include "src/tree/recorded.h"
#include "src/tree/unread.h"

/* ---- The index ---- */

/* So that the work for a stub is bounded. One fatbin's copies stand together, and are far fewer. */
enum { MAX_COPIES_SEARCHED = 1024 };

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
                           const struct selection *selection, struct image_index *index)
{
    RESERVE_IN(arena, &index->code, node_tally(selection->root, TALLY_KERNELS));
    RESERVE_IN(arena, &index->object_of, index->code.capacity);
    for (uint32_t i = 0; i < index->objects.count && !task_is_cancelled(task); i++) {
        const struct node *object = index->objects.items[i];
        for (size_t k = 0; k < node_child_count(object); k++) {
            if (node_child(object, k)->kind == KIND_KERNEL) {
                PUSH_IN(arena, &index->code, node_child(object, k));
                PUSH_IN(arena, &index->object_of, i);
            }
        }
    }
    struct arena scratch = {0};
    const struct groups names = group_nodes(task, arena, &index->code, SAME_KERNEL | ID_PROGRAM);
    RESERVE_IN(arena, &index->kernels, names.count);
    for (size_t i = 0; i < names.count && !task_is_cancelled(task); i++)
        if (is_selected(selection, &scratch, &index->code, names.items[i]))
            PUSH_IN(arena, &index->kernels, names.items[i]);
    arena_free(&scratch);
}

static void gather_emptied(struct arena *arena, struct node *node, struct nodes *found)
{
    const enum kind kind = node_kind(node);
    if (!node_tally(node, TALLY_GPU) || kind_is_object(kind))
        return;
    if (kind_info(kind)->picks_one_image && node_tally(node, TALLY_GPU) == 1 &&
        !node_tally(node, TALLY_UNOPENED) && !has_unread_parts(node))
        PUSH_IN(arena, found, node);
    for (size_t i = 0; i < node_child_count(node); i++)
        gather_emptied(arena, node_child(node, i), found);
}

static bool lists_its_kernels(const struct node *object)
{
    return node_is_open(object) && node_kernel_count(object) != UNKNOWN &&
           !node_is_damaged(object) && !node_is_unread(object);
}

static void gather_unlisted(struct arena *arena, struct image_index *index)
{
    for (size_t i = 0; i < index->units.count; i++) {
        const struct group unit = index->units.items[i];
        bool has_kernels = false, may_have_kernels = false;
        for (size_t k = 0; k < unit.count; k++) {
            has_kernels |= node_own_kernels(index->objects.items[unit.members[k]]) > 0;
            may_have_kernels |= !lists_its_kernels(index->objects.items[unit.members[k]]);
        }
        if (may_have_kernels && !has_kernels)
            PUSH_IN(arena, &index->unlisted, unit);
    }
}

static struct indexed_image index_image(struct arena *arena, const struct node *object)
{
    struct indexed_image indexed = {.image = image_of(object), .why_none = why_unjudged(object)};
    /* As cuFFT's LTO IR: it lies among the program's data, and no driver is ever given it. */
    if (!indexed.why_none && kind_info(node_kind(object))->is_opaque &&
        node_inherits(object, CHILD_BY_SCAN))
        indexed.why_none = arena_print(
            arena, "its %s is meant for linking at run time, and its kernels cannot be listed",
            kind_label(object));
    if (!indexed.why_none)
        indexed.vendor = image_vendor(&indexed.image);
    return indexed;
}

static void index_images(const struct task *task, struct arena *arena, struct image_index *index)
{
    index->images = arena_allocate(arena, index->objects.count, sizeof *index->images);
    const struct groups paths = group_nodes(task, arena, &index->objects, ID_INPUT);
    for (size_t i = 0; i < paths.count; i++) {
        const struct group path = paths.items[i];
        uint32_t back_ends = 0;
        for (size_t k = 0; k < path.count; k++) {
            const struct node *object = index->objects.items[path.members[k]];
            const struct indexed_image indexed = index_image(arena, object);
            index->images[path.members[k]] = indexed;
            if (indexed.vendor != VENDOR_NONE && node_kernel_count(object) != 0)
                back_ends |= 1U << indexed.vendor;
        }
        for (size_t k = 0; k < path.count; k++)
            index->images[path.members[k]].back_ends = back_ends;
    }
}

static int compare_targets(const void *a, const void *b, void *objects)
{
    return target_compare(node_target(group_first(objects, *(const struct group *)a)),
                          node_target(group_first(objects, *(const struct group *)b)));
}

/*
 * Whether some copy works that is built for the same target as this one, or for another. Beside a
 * sure stub, a copy that may work counts.
 */
static bool has_working_copy(const struct nodes *code, struct group copies, const struct node *copy,
                             bool for_same_target)
{
    for (size_t i = 0; i < min_u64(copies.count, MAX_COPIES_SEARCHED); i++) {
        const struct node *other = code->items[copies.members[i]];
        const bool works = kernel_work(other) == WORK_DONE ||
                           (kernel_work(other) == WORK_UNSURE && !why_stub_is_open(copy));
        if (works && (node_target(other).data == node_target(copy).data) == for_same_target)
            return true;
    }
    return false;
}

/* For each object: whether all the kernels of its program are stubs. */
static const bool *find_hollow_programs(struct arena *arena, const struct image_index *index)
{
    const struct nodes *objects = &index->objects;
    bool *is_hollow = arena_allocate(arena, objects->count, sizeof *is_hollow);
    for (const struct group *program = index->programs.items; program != END_OF(&index->programs);
         program++) {
        bool has_only_stubs = true;
        for (size_t i = 0; i < program->count && has_only_stubs; i++) {
            const struct node *object = objects->items[program->members[i]];
            for (size_t k = 0; k < node_child_count(object) && has_only_stubs; k++)
                has_only_stubs = node_child(object, k)->kind != KIND_KERNEL ||
                                 kernel_is_stub(node_child(object, k)) == TRUTH_TRUE;
        }
        for (size_t i = 0; i < program->count; i++)
            is_hollow[program->members[i]] = has_only_stubs;
    }
    return is_hollow;
}

static enum truth is_placeholder(const struct nodes *code, struct group copies,
                                 const struct node *copy, bool is_hollow)
{
    const enum truth is_stub = kernel_is_stub(copy);
    if (is_stub == TRUTH_TRUE && (is_hollow || has_working_copy(code, copies, copy, false)))
        return TRUTH_TRUE;
    /* PTX does what the machine code does that was compiled from it. */
    if (is_stub == TRUTH_UNKNOWN && why_stub_is_open(copy) &&
        has_working_copy(code, copies, copy, false) && !has_working_copy(code, copies, copy, true))
        return TRUTH_UNKNOWN;
    return TRUTH_FALSE;
}

static void find_placeholders(const struct task *task, struct arena *arena,
                              struct image_index *index)
{
    const bool *is_hollow = find_hollow_programs(arena, index);
    index->is_placeholder = arena_allocate(arena, index->code.count, sizeof(uint8_t));
    for (size_t i = 0; i < index->kernels.count && !task_is_cancelled(task); i++) {
        const struct group copies = index->kernels.items[i];
        for (const uint32_t *copy = copies.members; copy < copies.members + copies.count; copy++)
            index->is_placeholder[*copy] =
                (uint8_t)is_placeholder(&index->code, copies, index->code.items[*copy],
                                        is_hollow[index->object_of.items[*copy]]);
    }
}

/* With no kernels in it yet. */
static struct image_index index_objects(const struct task *task, struct arena *arena,
                                        struct node *root)
{
    struct image_index index = {0};
    const struct nodes objects = select_objects(&(struct selection){.root = root});
    RESERVE_IN(arena, &index.objects, objects.count);
    for (size_t i = 0; i < objects.count; i++)
        PUSH_IN(arena, &index.objects, objects.items[i]);
    free(objects.items);
    index_images(task, arena, &index);
    index.programs = group_nodes(task, arena, &index.objects, ID_PROGRAM);
    index.units = group_nodes(task, arena, &index.objects, ID_UNIT);
    index.targets = group_nodes(task, arena, &index.objects, ID_TARGET);
    if (index.targets.count)
        qsort_r(index.targets.items, index.targets.count, sizeof(struct group), compare_targets,
                &index.objects);
    return index;
}

struct image_index image_index_of(const struct task *task, struct arena *arena,
                                  const struct selection *selection)
{
    struct image_index index = index_objects(task, arena, selection->root);
    gather_kernels(task, arena, selection, &index);
    find_placeholders(task, arena, &index);
    if (selection_is_whole(selection)) {
        gather_unlisted(arena, &index);
        gather_emptied(arena, selection->root, &index.emptied);
    }
    return index;
}

/* ---- Objects ---- */

enum { NO_NEIGHBOUR = 1 << 20 };

struct judged_object {
    struct judgement alone; /* were it the only image of its unit */
    enum verdict verdict;   /* on its kernels, once the driver has chosen */
    const char *reason;
    bool is_chosen;                     /* by the driver or the linker, or it may be */
    bool is_unlinked;                   /* it, or another image of its unit */
    uint8_t settings, settings_of_unit; /* a bit for each of amd_settings that it loads with */
    uint32_t steps_below, steps_above;  /* from the GPU, in the file's list of targets */
};

struct judging {
    struct arena *arena;
    const struct image_index *index;
    const struct gpu *gpu;
    const bool *left_out;
    struct judged_object *judged;
};

static void measure_distances(struct judging *judging)
{
    const struct nodes *objects = &judging->index->objects;
    const struct groups targets = judging->index->targets;
    uint32_t below = 0;
    while (below < targets.count &&
           target_compare(node_target(group_first(objects, targets.items[below])),
                          span_of(judging->gpu->name)) < 0)
        below++;
    for (uint32_t i = 0; i < targets.count; i++) {
        const struct group target = targets.items[i];
        const struct gpu code = gpu_from_target(node_target(group_first(objects, target)));
        const bool is_same_vendor = code.vendor == judging->gpu->vendor,
                   is_own = code.sm && code.sm == judging->gpu->sm;
        for (size_t k = 0; k < target.count; k++) {
            struct judged_object *judged = &judging->judged[target.members[k]];
            judged->steps_below = judged->steps_above = NO_NEIGHBOUR;
            if (is_same_vendor && i < below)
                judged->steps_below = below - i;
            else if (is_same_vendor)
                judged->steps_above = is_own ? 0 : i - below + 1;
        }
    }
}

/*
 * A package may have several back ends, and runs on a GPU if the one for that GPU does. Another
 * vendor's code counts only if there is none of the GPU's own, and code of no vendor only if there
 * is none of either.
 */
static bool is_other_back_end(const struct indexed_image *indexed, const struct gpu *gpu)
{
    if (indexed->vendor == VENDOR_NONE)
        return indexed->back_ends != 0;
    return indexed->vendor != gpu->vendor && (indexed->back_ends & 1U << gpu->vendor);
}

static struct judgement judge_object(const struct judging *judging, uint32_t object)
{
    const struct indexed_image *indexed = &judging->index->images[object];
    struct judgement judgement = {.verdict = VERDICT_UNKNOWN, .reason = indexed->why_none};
    if (!indexed->why_none)
        judgement = judge_image(judging->arena, judging->gpu, &indexed->image);
    if (is_other_back_end(indexed, judging->gpu))
        return (struct judgement){.verdict = VERDICT_OTHER_BACK_END, .reason = judgement.reason};
    if (judging->left_out && judging->left_out[object])
        return (struct judgement){.verdict = VERDICT_ABSENT, .reason = "its image is dropped"};
    return judgement;
}

/* Of xnack and sramecc, with the usual first. */
static const enum feature amd_settings[][2] = {{FEATURE_OFF, FEATURE_ON},
                                               {FEATURE_OFF, FEATURE_OFF},
                                               {FEATURE_ON, FEATURE_ON},
                                               {FEATURE_ON, FEATURE_OFF}};

static void find_settings(const struct judging *judging, struct group unit)
{
    uint8_t of_unit = 0;
    for (const uint32_t *each = unit.members; each < unit.members + unit.count; each++) {
        struct judged_object *judged = &judging->judged[*each];
        const struct gpu code = gpu_from_target(judging->index->images[*each].image.target);
        for (size_t i = 0; i < COUNT(amd_settings) && verdict_loads(judged->alone.verdict); i++)
            if ((code.xnack == FEATURE_ANY || code.xnack == amd_settings[i][0]) &&
                (code.sramecc == FEATURE_ANY || code.sramecc == amd_settings[i][1]))
                judged->settings |= (uint8_t)(1U << i);
        of_unit |= judged->settings;
    }
    for (size_t i = 0; i < unit.count; i++)
        judging->judged[unit.members[i]].settings_of_unit = of_unit;
}

/* A GPU has one setting for a whole program. We assume the one that loses the fewest kernels. */
static void assume_one_setting(const struct judging *judging, struct group program)
{
    const uint32_t *const end = program.members + program.count;
    size_t lost[COUNT(amd_settings)] = {0}, best = 0;
    bool matters = false;
    for (size_t i = 0; i < COUNT(amd_settings); i++) {
        for (const uint32_t *each = program.members; each < end; each++)
            if (judging->judged[*each].settings &&
                !(judging->judged[*each].settings_of_unit >> i & 1))
                lost[i] += node_own_kernels(judging->index->objects.items[*each]);
        matters |= lost[i] > 0;
        best = lost[i] < lost[best] ? i : best;
    }
    struct gpu gpu = *judging->gpu;
    gpu.xnack = gpu.xnack ? gpu.xnack : amd_settings[best][0];
    gpu.sramecc = gpu.sramecc ? gpu.sramecc : amd_settings[best][1];
    for (const uint32_t *each = program.members; each < end && matters; each++) {
        struct judged_object *judged = &judging->judged[*each];
        if (judged->settings && !(judged->settings >> best & 1))
            judged->alone = judge_image(judging->arena, &gpu, &judging->index->images[*each].image);
    }
}

/* Sets the verdict on an object's kernels, given the image that the driver prefers. */
static void settle(const struct judging *judging, uint32_t object, uint32_t chosen)
{
    struct judged_object *judged = &judging->judged[object];
    const struct judgement *best = &judging->judged[chosen].alone;
    const struct node *image = judging->index->objects.items[chosen];
    judged->verdict = judged->alone.verdict;
    judged->reason = judged->alone.reason;
    if (best->verdict >= VERDICT_ABSENT || judged->verdict == VERDICT_OTHER_BACK_END)
        return;
    const bool is_chosen = judged->alone.preference == best->preference;
    if (is_chosen && node_own_kernels(judging->index->objects.items[object]))
        return;
    if (!lists_its_kernels(image)) {
        judged->verdict = VERDICT_UNKNOWN;
        if (best->verdict == VERDICT_UNKNOWN)
            judged->reason = best->reason;
        else
            judged->reason = "the image that would load is damaged or unread";
    } else if (!is_chosen && verdict_loads(best->verdict) && judged->verdict != VERDICT_ABSENT) {
        judged->verdict = VERDICT_ABSENT;
        judged->reason =
            arena_print(judging->arena, "the driver loads %s instead, which lacks this kernel",
                        image_name(judging->arena, image));
    }
}

/* Returns the image that loads, or NULL. */
static struct node *judge_unit(const struct judging *judging, struct group unit)
{
    struct judged_object *judged = judging->judged;
    uint32_t chosen = unit.members[0];
    for (size_t i = 0; i < unit.count; i++) {
        const struct judgement alone = judged[unit.members[i]].alone;
        const struct judgement *best = &judged[chosen].alone;
        if (alone.verdict < best->verdict ||
            (alone.verdict == best->verdict && alone.preference > best->preference))
            chosen = unit.members[i];
    }
    bool is_unlinked = false;
    for (size_t i = 0; i < unit.count; i++)
        is_unlinked |= object_is_unlinked(judging->index->objects.items[unit.members[i]]);
    for (size_t i = 0; i < unit.count; i++) {
        settle(judging, unit.members[i], chosen);
        struct judged_object *each = &judged[unit.members[i]];
        each->is_unlinked = is_unlinked;
        each->is_chosen = each->alone.verdict < VERDICT_ABSENT &&
                          each->alone.preference == judged[chosen].alone.preference;
    }
    if (!verdict_loads(judged[chosen].alone.verdict))
        return NULL;
    return judging->index->objects.items[chosen];
}

/* ---- Code that is still to be linked ---- */

/* A kernel, function or variable that an image for the GPU needs from another. */
struct import {
    struct span name;
    uint32_t object;
    bool is_built, is_built_for_gpu; /* set only in the first of each name */
};

struct imports {
    struct import *items;
    size_t count, capacity;
};

/* By name. */
static struct imports imports_of(const struct judging *judging, struct group program)
{
    struct imports imports = {0};
    for (const uint32_t *each = program.members; each < program.members + program.count; each++) {
        if (!judging->judged[*each].is_chosen)
            continue;
        struct span rest = span_of(node_identity(judging->index->objects.items[*each])->imports);
        while (rest.size)
            PUSH_IN(judging->arena, &imports,
                    ((struct import){span_split(&rest, ' '), .object = *each}));
    }
    sort_array(imports.items, imports.count, sizeof(struct import), compare_spans);
    return imports;
}

static void offer(struct imports imports, struct span name, const struct judged_object *from)
{
    const size_t first =
        lower_bound(&name, imports.items, imports.count, sizeof(struct import), compare_spans);
    if (first == imports.count || !span_equal(imports.items[first].name, name))
        return;
    imports.items[first].is_built = true;
    imports.items[first].is_built_for_gpu |= from->is_chosen;
}

static void find_exports(const struct judging *judging, uint32_t number, struct imports imports)
{
    const struct node *object = judging->index->objects.items[number];
    const struct judged_object *judged = &judging->judged[number];
    for (struct span rest = span_of(node_identity(object)->exports); rest.size;)
        offer(imports, span_split(&rest, ' '), judged);
    /* A kernel can launch that of another file. */
    const bool may_be_linked = object_is_unlinked(object) || node_kind(object) == KIND_PTX;
    for (size_t i = 0; may_be_linked && i < node_child_count(object); i++)
        if (node_child(object, i)->kind == KIND_KERNEL)
            offer(imports, node_name(node_child(object, i)), judged);
}

/* The link fails if the program has an import only for other GPUs, unless a library supplies it. */
static void doubt_the_link(const struct judging *judging, struct group program)
{
    const struct imports imports = imports_of(judging, program);
    for (size_t i = 0; i < program.count && imports.count; i++)
        find_exports(judging, program.members[i], imports);
    struct span lacking = {0};
    for (const struct import *import = imports.items; import != END_OF(&imports); import++) {
        if (import->is_built && !import->is_built_for_gpu)
            lacking = import->name;
        /* PTX alone does not say that it is unlinked. */
        if (lacking.size && span_equal(import->name, lacking))
            judging->judged[import->object].is_unlinked = true;
    }
    if (!lacking.size)
        return;
    const struct span readable = name_family(judging->arena, demangle(judging->arena, lacking));
    const char *reason = arena_print(
        judging->arena, "it is not linked yet, and %.*s is used but not built for this GPU",
        SPAN_PRINT(readable));
    for (size_t i = 0; i < program.count; i++) {
        struct judged_object *judged = &judging->judged[program.members[i]];
        if (verdict_loads(judged->verdict) && judged->is_unlinked) {
            judged->verdict = VERDICT_UNKNOWN;
            judged->reason = reason;
        }
    }
}

/* ---- Kernels ---- */

static uint32_t steps_of(const struct judged_object *judged)
{
    return (uint32_t)min_u64(judged->steps_below, judged->steps_above);
}

/* Whether the copy in one object decides a kernel's verdict rather than that in another. */
static bool is_more_telling(const struct judging *judging, uint32_t one, uint32_t other)
{
    const struct judged_object *a = &judging->judged[one], *b = &judging->judged[other];
    if (a->verdict != b->verdict)
        return a->verdict < b->verdict;
    if (a->alone.verdict != b->alone.verdict)
        return a->alone.verdict < b->alone.verdict;
    if (a->alone.obstacle != b->alone.obstacle)
        return a->alone.obstacle > b->alone.obstacle;
    if (steps_of(a) != steps_of(b))
        return steps_of(a) < steps_of(b);
    struct node *const *objects = judging->index->objects.items;
    return object_is_unlinked(objects[other]) && !object_is_unlinked(objects[one]);
}

static struct kernel_verdict verdict_by(const struct judging *judging, uint32_t object)
{
    const struct judged_object *judged = &judging->judged[object];
    return (struct kernel_verdict){.copy = judging->index->objects.items[object],
                                   .object = object,
                                   .verdict = judged->verdict,
                                   .obstacle = judged->alone.obstacle,
                                   .reason = judged->reason};
}

/* A program may hold a kernel twice, so another copy that loads may do the work. */
static uint32_t rather_than_stub(const struct judging *judging, struct group copies, uint32_t stub)
{
    const struct image_index *index = judging->index;
    for (const uint32_t *copy = copies.members; copy < copies.members + copies.count; copy++)
        if (index->is_placeholder[*copy] == TRUTH_FALSE &&
            verdict_loads(judging->judged[index->object_of.items[*copy]].verdict))
            return *copy;
    return stub;
}

static bool loads_placeholder(const struct judging *judging, uint32_t copy)
{
    const struct image_index *index = judging->index;
    return index->is_placeholder && index->is_placeholder[copy] != TRUTH_FALSE &&
           verdict_loads(judging->judged[index->object_of.items[copy]].verdict);
}

/* Whether some fatbin that has the kernel loads no copy, and may have a static one of its own. */
static bool may_lack_static_namesake(const struct judging *judging, struct group copies)
{
    const struct image_index *index = judging->index;
    const struct node *unit = NULL;
    bool lacks = false;
    for (const uint32_t *copy = copies.members; copy < copies.members + copies.count; copy++) {
        const struct node *object = index->code.items[*copy]->parent;
        if (object->parent != unit && lacks)
            return true;
        if (object->parent != unit)
            lacks = recorded_version(object) == 1 && !object_is_unlinked(object) &&
                    object->parent && node_kind(object->parent) == KIND_FATBIN;
        unit = object->parent;
        lacks &= !verdict_loads(judging->judged[index->object_of.items[*copy]].verdict);
    }
    return lacks;
}

static struct kernel_verdict judge_kernel(const struct judging *judging, struct group copies)
{
    const uint32_t *object_of = judging->index->object_of.items;
    uint32_t best = copies.members[0];
    uint64_t below = NO_NEIGHBOUR, above = NO_NEIGHBOUR;
    for (size_t i = 0; i < copies.count; i++) {
        const uint32_t object = object_of[copies.members[i]];
        if (is_more_telling(judging, object, object_of[best]))
            best = copies.members[i];
        below = min_u64(below, judging->judged[object].steps_below);
        above = min_u64(above, judging->judged[object].steps_above);
    }
    if (loads_placeholder(judging, best))
        best = rather_than_stub(judging, copies, best);
    struct kernel_verdict kernel = verdict_by(judging, object_of[best]);
    kernel.copy_loads = verdict_loads(kernel.verdict);
    if (loads_placeholder(judging, best)) {
        kernel.is_placeholder = judging->index->is_placeholder[best] == TRUTH_TRUE;
        kernel.verdict = kernel.is_placeholder ? VERDICT_ABSENT : VERDICT_UNKNOWN;
        kernel.reason = kernel.is_placeholder ? "the copy that loads is a stub, which does no work"
                                              : why_stub_is_open(judging->index->code.items[best]);
    } else if (verdict_loads(kernel.verdict) && may_lack_static_namesake(judging, copies)) {
        kernel.verdict = VERDICT_UNKNOWN;
        kernel.reason = "one of its fatbins has no copy that loads, and a version 1 snapshot does "
                        "not record whether the kernel is static; " MAKE_SNAPSHOT_ANEW;
    }
    kernel.copies = copies;
    kernel.copy = judging->index->code.items[best];
    kernel.distance = (uint32_t)(below + above);
    return kernel;
}

static struct kernel_verdict judge_unlisted(const struct judging *judging, struct group unit)
{
    uint32_t best = unit.members[0];
    for (size_t i = 1; i < unit.count; i++)
        if (is_more_telling(judging, unit.members[i], best))
            best = unit.members[i];
    return verdict_by(judging, best);
}

struct kernel_verdicts kernel_verdicts_of(const struct task *task, struct arena *arena,
                                          const struct image_index *index, const struct gpu *gpu,
                                          const bool *left_out)
{
    struct judging judging = {.arena = arena, .index = index, .gpu = gpu, .left_out = left_out};
    judging.judged = arena_allocate(arena, index->objects.count, sizeof *judging.judged);
    measure_distances(&judging);
    for (uint32_t i = 0; i < index->objects.count && !task_is_cancelled(task); i++)
        judging.judged[i].alone = judge_object(&judging, i);
    for (size_t i = 0; i < index->units.count && gpu->vendor == VENDOR_AMD; i++)
        find_settings(&judging, index->units.items[i]);
    for (size_t i = 0; i < index->programs.count && gpu->vendor == VENDOR_AMD; i++)
        assume_one_setting(&judging, index->programs.items[i]);

    struct kernel_verdicts verdicts = {0};
    for (size_t i = 0; i < index->units.count && !task_is_cancelled(task); i++) {
        struct node *chosen = judge_unit(&judging, index->units.items[i]);
        if (chosen)
            PUSH_IN(arena, &verdicts.loaded, chosen);
    }
    for (size_t i = 0; i < index->programs.count && !task_is_cancelled(task); i++)
        doubt_the_link(&judging, index->programs.items[i]);
    RESERVE_IN(arena, &verdicts.kernels, index->kernels.count);
    for (size_t i = 0; i < index->kernels.count && !task_is_cancelled(task); i++)
        PUSH_IN(arena, &verdicts.kernels, judge_kernel(&judging, index->kernels.items[i]));
    for (size_t i = 0; i < index->unlisted.count && !task_is_cancelled(task); i++)
        PUSH_IN(arena, &verdicts.unlisted, judge_unlisted(&judging, index->unlisted.items[i]));
    return verdicts;
}

/* ---- What a GPU loads ---- */

struct loaded_images images_loaded_by(const struct task *task, struct arena *arena,
                                      struct node *root, const struct gpu *gpu)
{
    const struct image_index index = index_objects(task, arena, root);
    const struct nodes objects = kernel_verdicts_of(task, arena, &index, gpu, NULL).loaded;
    sort_array(objects.items, objects.count, sizeof(struct node *), compare_pointers);
    return (struct loaded_images){*gpu, objects};
}

bool image_is_loaded(const struct loaded_images *loaded, const struct node *object)
{
    return nodes_hold(&loaded->objects, object);
}

struct nodes code_for_gpu(const struct task *task, const struct selection *selection,
                          const struct gpu *gpu)
{
    if (gpu->vendor == VENDOR_NONE) {
        struct selection with_functions = *selection;
        with_functions.functions = true;
        return select_code(task, &with_functions);
    }
    struct arena arena = {0};
    struct image_index index = index_objects(task, &arena, selection->root);
    gather_kernels(task, &arena, selection, &index);
    const struct kernel_verdicts verdicts = kernel_verdicts_of(task, &arena, &index, gpu, NULL);
    struct nodes copies = {0};
    for (size_t i = 0; i < verdicts.kernels.count; i++)
        PUSH(&copies, verdicts.kernels.items[i].copy);
    arena_free(&arena);
    return copies;
}

struct numbered_object {
    const struct node *object;
    uint32_t number;
};

struct kernel_verdicts verdicts_on_copies(const struct task *task, struct arena *arena,
                                          struct node *root, const struct nodes *copies,
                                          enum id_part same, const struct gpu *gpu)
{
    struct image_index index = index_objects(task, arena, root);
    const size_t count = index.objects.count;
    struct numbered_object *numbered = arena_allocate(arena, count, sizeof *numbered);
    for (uint32_t i = 0; i < count; i++)
        numbered[i] = (struct numbered_object){index.objects.items[i], i};
    sort_array(numbered, count, sizeof *numbered, compare_pointers);
    RESERVE_IN(arena, &index.code, copies->count);
    RESERVE_IN(arena, &index.object_of, copies->count);
    for (size_t i = 0; i < copies->count; i++) {
        const struct numbered_object *found = find_sorted(
            &copies->items[i]->parent, numbered, count, sizeof *numbered, compare_pointers);
        if (found) { /* a profile's stand-in has no object */
            PUSH_IN(arena, &index.code, copies->items[i]);
            PUSH_IN(arena, &index.object_of, found->number);
        }
    }
    index.kernels = group_nodes(task, arena, &index.code, same);
    find_placeholders(task, arena, &index);
    gather_unlisted(arena, &index);
    return kernel_verdicts_of(task, arena, &index, gpu, NULL);
}
