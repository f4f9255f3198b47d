#include "src/support/gpu_code.h"

#include <stdlib.h>

#include "src/code/kernel_counts.h"
#include "src/engine/load.h"
#include "src/isa/isa.h"
#include "src/tree/images.h"
#include "src/tree/lookup.h"
#include "src/tree/programs.h"

struct gpu gpu_of_object(const struct node *object)
{
    const struct gpu target = gpu_from_target(span_until(node_target(object), ':'));
    const struct span name = span_of(target.name);
    return gpu_from_target(span_slice(name, 0, name.size - (target.suffix != 0)));
}

/* ---- Opening no more than one GPU needs ---- */

static bool tells_targets(const void *context, const struct node *node)
{
    (void)context;
    return !kind_is_object(node->kind) || kind_info(node->kind)->may_hold_objects ||
           !node->branch.target->text.size;
}

/* A fatbin or bundle names the targets of its images, which can stay unopened. */
static void open_containers(struct task *task, struct node *root)
{
    const struct load_options options = {
        .depth = ANY_DEPTH, .urgent = true, .wants = tells_targets};
    load_subtree(root, &options, until_cancelled, task);
}

static void open_objects(struct task *task, const struct nodes *objects)
{
    const struct load_options options = {.urgent = true, .needs.of = {&work_of_kernels}};
    if (objects->count)
        load_subtrees(objects->items, objects->count, &options, until_cancelled, task);
}

void open_images_for(struct task *task, struct node *root, const struct gpu *gpu)
{
    open_containers(task, root);
    struct arena arena = {0};
    const struct loaded_images loaded = images_loaded_by(task, &arena, root, gpu);
    open_objects(task, &loaded.objects);
    arena_free(&arena);
}

/* ---- The default GPU ---- */

/* A file can name any number of targets, and each that is weighed costs a pass over its objects. */
enum { MAX_CANDIDATES = 64 };
/* If no target has more stored bytes, the kernels of all are counted. */
enum { SMALL_TARGET_SIZE = 4 << 20 };

/* What is known of objects before they are opened. */
enum amount { AMOUNT_OF_BYTES, AMOUNT_OF_OBJECTS, AMOUNTS };

/* A GPU for which some objects are built. */
struct candidate {
    struct gpu gpu;
    uint64_t amounts[AMOUNTS];
};

struct candidates {
    struct candidate items[MAX_CANDIDATES]; /* the newest first */
    size_t count;
    bool are_compiled; /* they have machine code, so PTX does not count */
};

static bool is_compiled(const struct node *object)
{
    return kind_is_machine_code(node_kind(object));
}

/* Of no vendor if the object does not count. */
static struct gpu built_for(const struct candidates *candidates, const struct node *object)
{
    if (candidates->are_compiled ? !is_compiled(object) : node_kind(object) != KIND_PTX)
        return (struct gpu){0};
    return gpu_of_object(object);
}

static int newest_first(const void *left, const void *right)
{
    return compare_gpus(&((const struct candidate *)right)->gpu,
                        &((const struct candidate *)left)->gpu);
}

static void gather_candidates(struct candidates *candidates, const struct nodes *objects)
{
    for (size_t i = 0; i < objects->count; i++) {
        struct node *object = objects->items[i];
        const struct gpu gpu = built_for(candidates, object);
        size_t k = 0;
        while (k < candidates->count && strcmp(candidates->items[k].gpu.name, gpu.name) != 0)
            k++;
        if (gpu.vendor == VENDOR_NONE || k == MAX_CANDIDATES)
            continue;
        if (k == candidates->count)
            candidates->items[candidates->count++] = (struct candidate){.gpu = gpu};
        candidates->items[k].amounts[AMOUNT_OF_BYTES] += object->at.size;
        candidates->items[k].amounts[AMOUNT_OF_OBJECTS]++;
    }
    sort_array(candidates->items, candidates->count, sizeof *candidates->items, newest_first);
}

struct kernel_count {
    uint64_t all, working;
};

/* In the objects that are built for the GPU, and that it loads. */
static struct kernel_count count_kernels(struct task *task, struct node *root,
                                         const struct candidates *candidates, const struct gpu *gpu)
{
    struct arena arena = {0};
    const struct nodes loaded = images_loaded_by(task, &arena, root, gpu).objects;
    struct nodes own = {0};
    for (size_t i = 0; i < loaded.count; i++)
        if (strcmp(built_for(candidates, loaded.items[i]).name, gpu->name) == 0)
            PUSH_IN(&arena, &own, loaded.items[i]);
    open_objects(task, &own);
    struct kernel_count count = {0};
    for (size_t i = 0; i < own.count; i++) {
        for (size_t k = 0; k < node_child_count(own.items[i]); k++) {
            const struct node *kernel = node_child(own.items[i], k);
            if (kernel->kind != KIND_KERNEL)
                continue;
            count.all++;
            count.working += kernel_work(kernel) == WORK_DONE || kernel_work(kernel) == WORK_UNSURE;
        }
    }
    arena_free(&arena);
    return count;
}

/*
 * To count the kernels of a large input would open all of it. Those of the newest GPU with nearly
 * the most bytes, or objects, stand for them. A search that is typed at once then mostly waits for
 * one target only.
 */
static bool is_yardstick(const struct candidates *candidates, const struct candidate *candidate)
{
    const struct candidate *const end = candidates->items + candidates->count;
    for (enum amount amount = 0; amount < AMOUNTS; amount++) {
        uint64_t most = 0;
        for (const struct candidate *each = candidates->items; each < end; each++)
            most = max_u64(most, each->amounts[amount]);
        const struct candidate *newest = candidates->items;
        while (newest->amounts[amount] < most - most / 4)
            newest++;
        if (newest == candidate || (amount == AMOUNT_OF_BYTES && most < SMALL_TARGET_SIZE))
            return true;
    }
    return false;
}

static struct gpu choose_among(struct task *task, struct node *root,
                               const struct candidates *candidates)
{
    const struct candidate *largest = candidates->items, *end = largest + candidates->count;
    uint64_t kernels = 0;
    for (const struct candidate *each = candidates->items; each < end; each++) {
        const uint64_t count = is_yardstick(candidates, each) && !task_is_cancelled(task)
                                   ? count_kernels(task, root, candidates, &each->gpu).all
                                   : 0;
        if (count >= kernels) /* so of two vendors with as many, NVIDIA */
            largest = each;
        kernels = max_u64(kernels, count);
    }
    const uint64_t half = kernels / 2;
    const struct candidate *best = largest;
    struct kernel_count most = {0};
    for (const struct candidate *each = candidates->items; each < end && most.working <= half;
         each++) {
        if (each->gpu.vendor != largest->gpu.vendor || task_is_cancelled(task))
            continue;
        const struct kernel_count count = count_kernels(task, root, candidates, &each->gpu);
        if (count.working > most.working ||
            (count.working == most.working && count.all > most.all)) {
            best = each;
            most = count;
        }
    }
    return best->gpu;
}

struct gpu default_gpu(struct task *task, struct node *root)
{
    open_containers(task, root);
    const struct nodes objects = select_objects(&(struct selection){.root = root});
    struct candidates candidates = {.are_compiled = true};
    gather_candidates(&candidates, &objects);
    if (!candidates.count) {
        candidates.are_compiled = false;
        gather_candidates(&candidates, &objects);
    }
    free(objects.items);
    /* With no choice, there is nothing to open or count. */
    return candidates.count > 1 ? choose_among(task, root, &candidates) : candidates.items[0].gpu;
}

/* ---- One copy of each kernel ---- */

/* Of substitutes that are equally near the first is taken, and machine code tells the most. */
static void put_compiled_first(struct arena *arena, struct nodes *copies)
{
    struct nodes others = {0};
    size_t count = 0;
    for (size_t i = 0; i < copies->count; i++) {
        if (is_compiled(copies->items[i]->parent))
            copies->items[count++] = copies->items[i];
        else
            PUSH_IN(arena, &others, copies->items[i]);
    }
    for (size_t i = 0; i < others.count; i++)
        copies->items[count++] = others.items[i];
}

struct gpu_code gpu_code_of(const struct task *task, struct arena *arena,
                            const struct selection *selection, const struct gpu *gpu,
                            enum substitutes substitutes)
{
    const struct selection of_copies = {.root = selection->root,
                                        .profile_use = selection->profile_use};
    /* First, since a load that ends meanwhile may bring copies that were not gathered. */
    const bool is_all_read = !node_tally(selection->root, TALLY_UNOPENED);
    struct arena scratch = {0};
    struct nodes copies = select_code(task, &of_copies);
    put_compiled_first(&scratch, &copies);
    const struct kernel_verdicts verdicts = verdicts_on_copies(
        task, &scratch, selection->root, &copies, SAME_KERNEL | ID_TUNING | ID_PROGRAM, gpu);
    struct gpu_code code = {0};
    for (size_t i = 0; i < verdicts.kernels.count; i++) {
        const struct kernel_verdict *kernel = &verdicts.kernels.items[i];
        if (!kernel->copy_loads && !is_all_read)
            continue;
        const bool is_lacked = !kernel->copy_loads && kernel->verdict != VERDICT_UNKNOWN;
        if (is_lacked)
            PUSH_IN(arena, &code.lacked, kernel->copy);
        if (is_lacked && substitutes == WITHOUT_SUBSTITUTES)
            continue;
        PUSH_IN(arena, &code.picked.kernels, kernel->copy);
        if (!kernel->copy_loads)
            PUSH_IN(arena, &code.picked.objects, kernel->copy->parent);
        code.unjudged += !kernel->copy_loads && !is_lacked;
        code.stubs += kernel->is_placeholder;
    }
    for (size_t i = 0; i < verdicts.loaded.count; i++)
        PUSH_IN(arena, &code.picked.objects, verdicts.loaded.items[i]);
    for (size_t i = 0; i < verdicts.unlisted.count; i++)
        if (substitutes == WITH_SUBSTITUTES || verdicts.unlisted.items[i].verdict < VERDICT_ABSENT)
            PUSH_IN(arena, &code.picked.objects, verdicts.unlisted.items[i].copy);
    nodes_keep_distinct(&code.picked.kernels);
    nodes_keep_distinct(&code.picked.objects);
    nodes_keep_distinct(&code.lacked);
    free(copies.items);
    arena_free(&scratch);
    return code;
}

/* ---- The copy of one kernel ---- */

/* So that the work is bounded. Each stub that is passed over costs a verdict. */
enum { MAX_STUBS_PASSED = 64 };

bool code_has_form(const struct node *code, enum code_form form)
{
    const enum kind kind = node_kind(code->parent);
    if (form == FORM_TEXT)
        return kind_is_text(kind);
    return form == FORM_ANY || isa_of(kind) != NULL;
}

/* Of copies that are equally good the first is chosen, so the kernel's own neighbours go first. */
static struct nodes nearest_first(struct arena *arena, const struct nodes *copies,
                                  struct node *kernel, enum code_form form)
{
    static const enum id_part circles[] = {ID_UNIT | ID_IMAGE, ID_UNIT, ID_PROGRAM, ID_INPUT};
    bool *is_taken = arena_allocate(arena, copies->count, sizeof *is_taken);
    struct nodes near = {0};
    for (size_t k = 0; k < COUNT(circles) && !(circles[k] == ID_INPUT && near.count); k++) {
        for (size_t i = 0; i < copies->count; i++) {
            struct node *copy = copies->items[i];
            if (is_taken[i] || !code_has_form(copy, form) ||
                !have_same_id(copy, kernel, circles[k]))
                continue;
            is_taken[i] = true;
            PUSH_IN(arena, &near, copy);
        }
    }
    put_compiled_first(arena, &near);
    return near;
}

/* With no copies, it has none. */
static struct kernel_verdict verdict_among(const struct task *task, struct arena *arena,
                                           const struct nodes *copies, const struct gpu *gpu)
{
    if (!copies->count)
        return (struct kernel_verdict){0};
    const struct kernel_verdicts verdicts =
        verdicts_on_copies(task, arena, file_of(copies->items[0]->parent), copies, ID_NAME, gpu);
    return verdicts.kernels.count ? verdicts.kernels.items[0] : (struct kernel_verdict){0};
}

/* It passes over copies that cannot be decoded, as they may well be stubs too. */
static struct node *nearest_working(struct task *task, struct nodes *copies, const struct gpu *gpu)
{
    for (size_t passed = 0; passed < MAX_STUBS_PASSED; passed++) {
        struct arena arena = {0};
        struct node *copy = verdict_among(task, &arena, copies, gpu).copy;
        arena_free(&arena);
        if (!copy)
            return NULL;
        node_derive(task, copy->parent, &work_of_kernels);
        if (kernel_work(copy) == WORK_DONE || kernel_work(copy) == WORK_UNSURE)
            return copy;
        size_t kept = 0;
        for (size_t i = 0; i < copies->count; i++)
            if (copies->items[i] != copy)
                copies->items[kept++] = copies->items[i];
        copies->count = kept;
    }
    return NULL;
}

struct gpu_copy copy_for_gpu(struct task *task, struct arena *arena, struct node *kernel,
                             const struct gpu *gpu, enum code_form form)
{
    const struct nodes copies = copies_of(task, arena, kernel);
    struct nodes with_form = nearest_first(arena, &copies, kernel, form);
    if (gpu->vendor == VENDOR_NONE) {
        const struct gpu own = gpu_from_target(node_target(kernel));
        if (code_has_form(kernel, form))
            return (struct gpu_copy){.copy = kernel};
        return (struct gpu_copy){.copy = verdict_among(task, arena, &with_form, &own).copy};
    }
    const struct nodes all = nearest_first(arena, &copies, kernel, FORM_ANY);
    const struct kernel_verdict verdict = verdict_among(task, arena, &all, gpu);
    struct gpu_copy found = {.copy = verdict_among(task, arena, &with_form, gpu).copy};
    if (!found.copy || !verdict.copy)
        return (struct gpu_copy){0};
    if (verdict.verdict >= VERDICT_ABSENT && !verdict.copy_loads) {
        found.fit = FIT_ABSENT;
        found.obstacle = verdict.obstacle ? verdict.reason : NULL;
    } else if (found.copy != verdict.copy) {
        found.fit = verdict.copy_loads ? FIT_OTHER_FORM : FIT_UNKNOWN;
    }
    if (derive_is_stub(task, found.copy) != TRUTH_TRUE)
        return found;
    struct node *working = nearest_working(task, &with_form, gpu);
    if (working && found.fit == FIT_LOADS)
        found.fit = verdict.copy_loads ? FIT_BESIDE_STUB : FIT_UNKNOWN;
    if (working)
        found.copy = working;
    return found;
}
