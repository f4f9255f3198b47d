#include "src/diff/support_changes.h"

#include "src/diff/program_pairs.h"
#include "src/isa/code_hashes.h"
#include "src/names/names.h"
#include "src/tree/images.h"

/* A kernel of one program, in either build. */
struct named_kernel {
    uint64_t name;   /* a hash of the stable one */
    uint32_t change; /* of its program */
    uint32_t kernel; /* among those of its build's index */
    enum side side;
};

struct comparison {
    const struct task *task;
    struct arena *arena;
    struct program_index indices[SIDES];
    struct support_changes changes;
    VECTOR(struct named_kernel) kernels; /* by name, then program, with the old first */
};

/* ---- What is compared ---- */

static int by_name_and_program(const void *left, const void *right)
{
    const struct named_kernel *a = left, *b = right;
    if (a->name != b->name)
        return compare_u64(a->name, b->name);
    if (a->change != b->change)
        return compare_u64(a->change, b->change);
    return a->side != b->side ? compare_u64(a->side, b->side) : compare_u64(a->kernel, b->kernel);
}

static void name_kernels(struct comparison *all, enum side side, const uint32_t *change_of)
{
    const struct program_index *index = &all->indices[side];
    const struct image_index *images = &index->image_index;
    demangle_all(all->task, &images->code);
    struct arena scratch = {0};
    for (uint32_t i = 0; i < images->kernels.count && !task_is_cancelled(all->task); i++) {
        const uint32_t copy = images->kernels.items[i].members[0];
        const struct span name =
            name_stable(&scratch, node_demangled(images->code.items[copy])->text);
        const uint32_t change = change_of[index->program_of[images->object_of.items[copy]]];
        PUSH_IN(all->arena, &all->kernels,
                ((struct named_kernel){mix_bytes(0, name), change, i, side}));
        arena_reset(&scratch);
    }
    arena_free(&scratch);
}

static void list_changes(struct comparison *all)
{
    struct nodes firsts[SIDES] = {0};
    for (enum side side = OLD; side < SIDES; side++)
        for (size_t i = 0; i < all->indices[side].programs.count; i++)
            PUSH_IN(all->arena, &firsts[side], all->indices[side].programs.items[i].first);
    const struct program_pairs pairs = pair_programs(all->task, all->arena, firsts);
    struct support_change *changes = arena_allocate(all->arena, pairs.count, sizeof *changes);
    all->changes = (struct support_changes){changes, pairs.count};
    for (enum side side = OLD; side < SIDES; side++) {
        uint32_t *change_of = arena_allocate(all->arena, firsts[side].count, sizeof *change_of);
        for (uint32_t i = 0; i < pairs.count; i++) {
            const size_t program = pairs.items[i].index[side];
            if (program == NOT_FOUND)
                continue;
            changes[i].programs[side] = &all->indices[side].programs.items[program];
            change_of[program] = i;
        }
        name_kernels(all, side, change_of);
    }
    sort_array(all->kernels.items, all->kernels.count, sizeof(struct named_kernel),
               by_name_and_program);
}

/* The kernels of one name, in both builds. */
static size_t end_of_name(const struct comparison *all, size_t first)
{
    size_t end = first;
    while (end < all->kernels.count &&
           all->kernels.items[end].name == all->kernels.items[first].name)
        end++;
    return end;
}

/* A program that is gone has moved if the new build has most of its kernels. */
static void find_moved_programs(struct comparison *all)
{
    const struct named_kernel *kernels = all->kernels.items;
    int64_t *lead = arena_allocate(all->arena, all->changes.count, sizeof *lead);
    for (size_t first = 0, end; first < all->kernels.count; first = end) {
        end = end_of_name(all, first);
        bool is_kept = false;
        for (size_t i = first; i < end; i++)
            is_kept |= kernels[i].side == NEW;
        for (size_t i = first; i < end; i++)
            lead[kernels[i].change] += is_kept ? 1 : -1;
    }
    for (size_t i = 0; i < all->changes.count; i++)
        all->changes.items[i].has_moved = !all->changes.items[i].programs[NEW] && lead[i] > 0;
}

static struct gpus gpus_of_either(struct arena *arena, const struct program_index indices[SIDES])
{
    struct gpus gpus = {0};
    for (enum side side = OLD; side < SIDES; side++) {
        for (size_t i = 0; i < indices[side].gpus.count; i++) {
            gpus_add(arena, &gpus, indices[side].gpus.items[i]);
            if (indices[side].gpus.items[i].vendor == VENDOR_NVIDIA)
                gpus_add(arena, &gpus, future_gpus);
        }
    }
    sort_gpus(&gpus);
    return gpus;
}

/* ---- Following each kernel into the new build, on one GPU ---- */

struct on_gpu {
    const struct program_verdict *programs[SIDES];
    struct kernel_verdicts kernels[SIDES];
};

/* What the new build has for a kernel, at best. */
struct successor {
    enum { GONE, DOES_NOT_LOAD, MAY_LOAD, IN_PARTIAL_PROGRAM, LOADS } state;
    uint32_t release;        /* that its program needs, if it loads */
    const char *why_unknown; /* if it may load */
};

/* What has become of the kernels of an old program that loaded. */
struct fate {
    struct node *lost_kernel; /* one that is still there, and no longer loads */
    bool has_loading, is_in_partial_program;
    uint32_t release; /* that the programs need in which they now are */
    const char *why_unknown;
};

static void keep_better(struct successor *best, struct successor other)
{
    if (other.state > best->state || (other.state == best->state && other.release < best->release))
        *best = other;
}

static struct successor successor_of(const struct comparison *all, const struct on_gpu *on,
                                     const struct named_kernel *kernel)
{
    if (kernel->side == OLD)
        return (struct successor){.state = GONE};
    const struct kernel_verdict *verdict = &on->kernels[NEW].kernels.items[kernel->kernel];
    if (verdict->verdict == VERDICT_UNKNOWN)
        return (struct successor){MAY_LOAD, .why_unknown = verdict->reason};
    if (!verdict_loads(verdict->verdict))
        return (struct successor){.state = DOES_NOT_LOAD};
    const struct program_verdict *program =
        &on->programs[NEW][all->indices[NEW].program_of[verdict->object]];
    return (struct successor){program->verdict == SUPPORT_PARTIAL ? IN_PARTIAL_PROGRAM : LOADS,
                              .release = least_release(program)};
}

static void add_to_fate(struct fate *fate, const struct kernel_verdict *old, struct successor new)
{
    if (!verdict_loads(old->verdict))
        return;
    if (new.state == DOES_NOT_LOAD && !fate->lost_kernel && kernel_is_stub(old->copy) != TRUTH_TRUE)
        fate->lost_kernel = old->copy;
    if (new.state == MAY_LOAD)
        fate->why_unknown = new.why_unknown;
    fate->has_loading |= new.state >= MAY_LOAD;
    fate->is_in_partial_program |= new.state == IN_PARTIAL_PROGRAM;
    fate->release = (uint32_t)max_u64(fate->release, new.release);
}

/*
 * Libraries share kernels, such as CUB's. So one that has left a program is looked for only where
 * it is new, unless the whole program has moved.
 */
static void follow_name(const struct comparison *all, const struct on_gpu *on,
                        const struct named_kernel *kernels, size_t count, struct fate *fates)
{
    struct successor anywhere = {.state = GONE}, where_new = {.state = GONE},
                     in_place = {.state = GONE};
    bool is_new = false;
    for (size_t i = 0; i < count; i++) {
        if (!i || kernels[i].change != kernels[i - 1].change)
            is_new = kernels[i].side == NEW;
        const struct successor successor = successor_of(all, on, &kernels[i]);
        keep_better(&anywhere, successor);
        if (is_new)
            keep_better(&where_new, successor);
    }
    for (size_t i = count; i--;) {
        const uint32_t change = kernels[i].change;
        if (i + 1 < count && change != kernels[i + 1].change)
            in_place = (struct successor){.state = GONE};
        keep_better(&in_place, successor_of(all, on, &kernels[i]));
        if (kernels[i].side == NEW)
            continue;
        struct successor best = all->changes.items[change].has_moved ? anywhere : in_place;
        if (best.state == GONE)
            best = where_new;
        add_to_fate(&fates[change], &on->kernels[OLD].kernels.items[kernels[i].kernel], best);
    }
}

/* ---- Comparing programs ---- */

static void add_driver_step(struct arena *arena, struct support_change *change,
                            const struct gpu *gpu, uint32_t before, uint32_t after)
{
    size_t i = 0;
    while (i < change->newer_drivers.count &&
           (change->newer_drivers.items[i].releases[OLD] != before ||
            change->newer_drivers.items[i].releases[NEW] != after))
        i++;
    if (i == change->newer_drivers.count)
        PUSH_IN(arena, &change->newer_drivers, ((struct driver_step){.releases = {before, after}}));
    PUSH_IN(arena, &change->newer_drivers.items[i].gpus, *gpu);
}

static void compare_verdicts(struct arena *arena, struct support_change *change,
                             const struct gpu *gpu, const struct program_verdict *const of[SIDES],
                             const struct fate *fate)
{
    const struct program_verdict *old = of[OLD], *new = of[NEW];
    const bool ran = old->verdict >= SUPPORT_JIT, runs = new->verdict >= SUPPORT_JIT;
    const bool loaded = old->verdict >= SUPPORT_PARTIAL;
    const bool is_new_unknown =
        new->verdict == SUPPORT_UNKNOWN || (loaded && new->verdict == SUPPORT_RUN_TIME);
    if (old->verdict == SUPPORT_UNKNOWN || is_new_unknown) {
        const enum side side = is_new_unknown ? NEW : OLD;
        change->may_have_gained |= !ran && (runs || side == NEW);
        if (!change->why_unknown && old->verdict >= SUPPORT_UNKNOWN && old->verdict != SUPPORT_NO)
            change->why_unknown = why_no_verdict(arena, change->programs[side], of[side]);
        return;
    }
    if (runs && !ran)
        PUSH_IN(arena, &change->gained, *gpu);
    if (!loaded)
        return;
    bool has_fallen = ran ? !runs : new->verdict < SUPPORT_PARTIAL;
    if (change->has_moved)
        has_fallen = !fate->has_loading || (ran && fate->is_in_partial_program);
    if (has_fallen || fate->lost_kernel) {
        PUSH_IN(arena, &change->lost, *gpu);
        if (!has_fallen && !change->lost_kernel) {
            change->lost_kernel = fate->lost_kernel;
            change->kernel_lost_on = *gpu;
        }
        return;
    }
    if (fate->why_unknown && !change->why_unknown)
        change->why_unknown = arena_print(arena, "%s", fate->why_unknown);
    if (old->verdict == SUPPORT_NATIVE && new->verdict == SUPPORT_JIT)
        PUSH_IN(arena, &change->now_jit, *gpu);
    const uint32_t release = (uint32_t)max_u64(least_release(new), fate->release);
    if (release > least_release(old))
        add_driver_step(arena, change, gpu, least_release(old), release);
}

static void compare_on_gpu(struct comparison *all, struct arena *scratch, const struct gpu *gpu)
{
    static const struct program_verdict absent = {.verdict = SUPPORT_NO};
    struct on_gpu on = {0};
    for (enum side side = OLD; side < SIDES; side++) {
        const struct program_index *index = &all->indices[side];
        on.programs[side] = program_verdicts_of(all->task, scratch, index, gpu);
        on.kernels[side] = kernel_verdicts_of(all->task, scratch, &index->image_index, gpu, NULL);
    }
    if (task_is_cancelled(all->task))
        return;
    struct fate *fates = arena_allocate(scratch, all->changes.count, sizeof *fates);
    for (size_t first = 0, end; first < all->kernels.count; first = end) {
        end = end_of_name(all, first);
        follow_name(all, &on, all->kernels.items + first, end - first, fates);
    }
    for (size_t i = 0; i < all->changes.count; i++) {
        struct support_change *change = &all->changes.items[i];
        const struct program_verdict *of[SIDES] = {&absent, &absent};
        for (enum side side = OLD; side < SIDES; side++) {
            const struct program *program = change->programs[side];
            if (!program)
                continue;
            of[side] = &on.programs[side][program - all->indices[side].programs.items];
            if (!gpu_is_future(gpu))
                add_served(all->arena, &change->served[side], program, gpu, of[side]);
        }
        compare_verdicts(all->arena, change, gpu, of, &fates[i]);
    }
}

static int by_image(const void *left, const void *right)
{
    const struct node *const *a = left, *const *b = right;
    const int order = compare_u64(node_kind(*a), node_kind(*b));
    return order ? order : span_compare(node_target(*a), node_target(*b));
}

/* Code that no verdict covers can cost GPUs too, if it goes. */
static const char *why_unjudged_may_be_lost(struct arena *arena, const struct task *task,
                                            const struct program *const programs[SIDES])
{
    static const struct program gone;
    const struct program *old = programs[OLD], *new = programs[NEW] ? programs[NEW] : &gone;
    for (size_t i = 0; i < old->compilers.count && !task_is_cancelled(task); i++) {
        const struct span name = span_until(node_name(old->compilers.items[i]), '(');
        bool is_kept = false;
        for (size_t k = 0; k < new->compilers.count; k++)
            is_kept |= span_equal(name, span_until(node_name(new->compilers.items[k]), '('));
        if (!is_kept)
            return arena_print(arena,
                               "it no longer compiles kernels with %.*s, and gpudig cannot tell "
                               "which GPUs those ran on",
                               SPAN_PRINT(span_trim(name)));
    }
    const struct groups images = group_nodes(task, arena, &old->objects, ID_IMAGE);
    struct nodes kept = {0};
    for (size_t i = 0; i < new->objects.count; i++)
        PUSH_IN(arena, &kept, new->objects.items[i]);
    sort_array(kept.items, kept.count, sizeof(struct node *), by_image);
    for (size_t i = 0; i < images.count && !task_is_cancelled(task); i++) {
        const struct node *object = group_first(&old->objects, images.items[i]);
        const struct image image = image_of(object);
        if (image_vendor(&image) == VENDOR_NONE &&
            !find_sorted(&object, kept.items, kept.count, sizeof(struct node *), by_image))
            return arena_print(arena,
                               "its %s was removed, and gpudig cannot tell which GPUs that ran on",
                               image_name(arena, object));
    }
    return NULL;
}

struct support_changes compare_support(const struct task *task, struct arena *arena,
                                       const struct selection builds[SIDES])
{
    struct comparison all = {.task = task, .arena = arena};
    for (enum side side = OLD; side < SIDES; side++)
        all.indices[side] = program_index_of(task, arena, &builds[side]);
    list_changes(&all);
    find_moved_programs(&all);
    const struct gpus gpus = gpus_of_either(arena, all.indices);
    struct arena scratch = {0};
    for (size_t g = 0; g < gpus.count && !task_is_cancelled(task); g++) {
        compare_on_gpu(&all, &scratch, &gpus.items[g]);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    for (size_t i = 0; i < all.changes.count; i++) {
        struct support_change *change = &all.changes.items[i];
        if (change->programs[OLD] && !change->why_unknown)
            change->why_unknown = why_unjudged_may_be_lost(arena, task, change->programs);
    }
    return all.changes;
}
