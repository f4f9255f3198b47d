#include "src/support/program_verdicts.h"

#include "src/code/kernel_counts.h"
#include "src/gpus/devices.h"
#include "src/gpus/releases.h"
#include "src/tree/images.h"
#include "src/tree/programs.h"

/* ---- Sets of GPUs ---- */

void gpu_set_add(struct gpu_set *set, size_t gpu)
{
    set->words[gpu / 64] |= UINT64_C(1) << gpu % 64;
}

static bool set_has(const struct gpu_set *set, size_t gpu)
{
    return set->words[gpu / 64] >> gpu % 64 & 1;
}

static void set_intersect(struct gpu_set *set, const struct gpu_set *other)
{
    for (size_t i = 0; i < COUNT(set->words); i++)
        set->words[i] &= other->words[i];
}

static bool set_is_empty(const struct gpu_set *set)
{
    return memcmp(set, &(struct gpu_set){0}, sizeof *set) == 0;
}

/* Whether it has members, and all of them are in `whole`. */
static bool set_is_within(const struct gpu_set *set, const struct gpu_set *whole)
{
    struct gpu_set common = *set;
    set_intersect(&common, whole);
    return !set_is_empty(set) && memcmp(&common, set, sizeof *set) == 0;
}

struct gpus gpus_in_set(struct arena *arena, const struct gpus *all, const struct gpu_set *set)
{
    struct gpus gpus = {0};
    for (size_t i = 0; i < all->count; i++)
        if (set_has(set, i))
            PUSH_IN(arena, &gpus, all->items[i]);
    return gpus;
}

static struct gpu_set gpus_that(bool (*relates)(const struct gpu *, const struct gpu *),
                                const struct gpus *gpus, const struct gpu *gpu)
{
    struct gpu_set set = {0};
    for (size_t i = 0; i < gpus->count; i++)
        if (relates(&gpus->items[i], gpu))
            gpu_set_add(&set, i);
    return set;
}

/* ---- Missing by design, or by mistake ---- */

/* Less than this part of what another GPU gets is only a remnant. */
enum { REMNANT_DIVISOR = 5 };

/*
 * For which GPUs a program's kernels are built, as one GPU sees it. A kernel is beyond that GPU if
 * it is only for newer ones, or only for targets such as sm_90a, which nobody chooses by oversight.
 */
struct design {
    /* The GPUs that get every kernel, but for those beyond this GPU and its own. */
    struct gpu_set get_ordinary;
    bool has_own_code;    /* it gets machine code that no other architecture gets */
    bool has_common_code; /* and code that another gets too */
    /* For each other GPU: how many of its kernels this one lacks, and has no stand-in for. A kernel
     * that the other lacks stands in for REMNANT_DIVISOR of them. */
    int64_t *unreplaced;
    int64_t *stubbed; /* those for which this GPU has a stub, which are not among the others */
};

struct relatives {
    struct gpu_set same, newer;
};

static bool has_placeholder(const struct image_index *index, struct group copies)
{
    for (size_t i = 0; i < copies.count; i++)
        if (index->is_placeholder[copies.members[i]] == TRUTH_TRUE)
            return true;
    return false;
}

/* Of a kernel that is a stub for some targets, a copy that cannot be decoded may well be one too.
 */
static bool shows_design(const struct node *copy, bool has_stubs)
{
    return !has_stubs || kernel_work(copy) == WORK_DONE;
}

static bool is_specialised(const struct image_index *index, struct group copies)
{
    const bool has_stubs = has_placeholder(index, copies);
    for (size_t i = 0; i < copies.count; i++) {
        const struct node *copy = index->code.items[copies.members[i]];
        if (shows_design(copy, has_stubs) && !gpu_from_target(node_target(copy)).suffix)
            return false;
    }
    return true;
}

/*
 * Marks the absent kernels of each template that has variants for different architectures, so that
 * no GPU gets all of them. Files that merely lack a flag have no such template.
 */
static bool *find_variants(const struct task *task, struct arena *arena,
                           const struct program_index *index,
                           const struct kernel_verdicts *verdicts, struct design *const *designs)
{
    struct nodes absent = {0};
    size_t *kernel_of = arena_allocate(arena, verdicts->kernels.count, sizeof *kernel_of);
    for (size_t i = 0; i < verdicts->kernels.count; i++) {
        if (verdicts->kernels.items[i].verdict != VERDICT_ABSENT ||
            set_is_empty(&index->loaders[i]) ||
            !designs[index->program_of[verdicts->kernels.items[i].object]])
            continue;
        kernel_of[absent.count] = i;
        PUSH_IN(arena, &absent, verdicts->kernels.items[i].copy);
    }
    bool *is_variant = arena_allocate(arena, verdicts->kernels.count, sizeof *is_variant);
    const struct groups families = group_nodes(task, arena, &absent, ID_FAMILY | ID_PROGRAM);
    for (size_t i = 0; i < families.count; i++) {
        const struct group family = families.items[i];
        struct gpu_set get_all = index->loaders[kernel_of[family.members[0]]];
        for (size_t k = 1; k < family.count; k++)
            set_intersect(&get_all, &index->loaders[kernel_of[family.members[k]]]);
        for (size_t k = 0; k < family.count; k++)
            is_variant[kernel_of[family.members[k]]] = set_is_empty(&get_all);
    }
    return is_variant;
}

static void add_to_design(struct design *design, const struct program_index *index,
                          const struct relatives *relatives, const struct kernel_verdict *kernel,
                          const struct gpu_set *loaders, bool is_variant)
{
    const bool is_absent = kernel->verdict == VERDICT_ABSENT;
    if (is_absent && (set_is_within(loaders, &relatives->newer) ||
                      is_specialised(&index->image_index, kernel->copies)))
        return;
    const bool loads_nowhere = set_is_empty(loaders);
    if (kernel->verdict < VERDICT_JIT && set_is_within(loaders, &relatives->same)) {
        design->has_own_code = true;
    } else if (!loads_nowhere) {
        set_intersect(&design->get_ordinary, loaders);
        design->has_common_code |= !is_absent;
    }
    int64_t *lacking = kernel->is_placeholder ? design->stubbed : design->unreplaced;
    for (size_t other = 0; other < index->gpus.count && !is_variant; other++) {
        if (is_absent && (loads_nowhere || set_has(loaders, other)))
            lacking[other]++;
        else if (verdict_loads(kernel->verdict) && !set_has(loaders, other))
            design->unreplaced[other] -= REMNANT_DIVISOR;
    }
}

/*
 * A share of kernels cannot tell a forgotten flag from a library that picks its kernels by
 * architecture. But in such a library a GPU has kernels in place of those that it lacks, or else
 * it has some of its own and no GPU gets them all. Unknown kernels count as loading, so that a
 * mistake which this finds is certain.
 */
static bool lacks_by_design(const struct program_verdict *outcome, const struct design *design,
                            const struct program *program, size_t gpus)
{
    const size_t loading = loaded_kernel_count(outcome) + outcome->unknown.kernels;
    if (outcome->absent.units || outcome->absent.example.obstacle)
        return false;
    /* A stub is no forgotten flag, so a few need no stand-ins beside code for this GPU alone. */
    const bool excuses_stubs = design->has_own_code && outcome->absent.kernels < loading;
    bool has_stand_ins = true;
    for (size_t other = 0; other < gpus; other++)
        has_stand_ins &=
            design->unreplaced[other] + (excuses_stubs ? 0 : design->stubbed[other]) <= 0;
    if (outcome->absent.kernels < loading)
        return has_stand_ins || (design->has_own_code && set_is_empty(&design->get_ordinary));
    return has_stand_ins && design->has_own_code && design->has_common_code &&
           loading * REMNANT_DIVISOR >= program->most_served;
}

/* ---- One GPU ---- */

/* The majority vote of Boyer and Moore, which needs no table of the images. */
static void add_loaded(struct arena *arena, struct loaded_kernels *loaded, const struct gpu *gpu,
                       struct node *object)
{
    if (!loaded->lead)
        loaded->object = object;
    if (span_equal(node_target(loaded->object), node_target(object)))
        loaded->lead++;
    else
        loaded->lead--;
    loaded->kernels++;
    if (gpu->vendor != VENDOR_NVIDIA || object == loaded->last)
        return;
    loaded->last = object;
    const struct image image = image_of(object);
    const struct min_release min_release = image_min_release(arena, gpu, &image);
    if (min_release.release > loaded->min_release.release)
        loaded->min_release = min_release;
}

static bool is_better_example(const struct kernel_verdict *a, const struct kernel_verdict *b)
{
    if (a->obstacle != b->obstacle)
        return a->obstacle > b->obstacle;
    if (a->is_placeholder != b->is_placeholder)
        return b->is_placeholder;
    return a->distance < b->distance;
}

static void add_lack(struct lack *lack, const struct kernel_verdict *kernel)
{
    if (!is_lacking(lack) || is_better_example(kernel, &lack->example))
        lack->example = *kernel;
    if (kernel->copies.count)
        lack->kernels++;
    else
        lack->units++;
}

static void add_kernel(struct arena *arena, struct program_verdict *outcome, const struct gpu *gpu,
                       const struct kernel_verdict *kernel)
{
    if (kernel->verdict == VERDICT_OTHER_BACK_END) {
        add_lack(&outcome->other_back_end, kernel);
    } else if (kernel->verdict == VERDICT_UNKNOWN) {
        add_lack(&outcome->unknown, kernel);
    } else if (kernel->verdict == VERDICT_ABSENT) {
        add_lack(&outcome->absent, kernel);
        outcome->absent_stubs += kernel->is_placeholder;
    } else if (kernel->copies.count) {
        add_loaded(arena, kernel->verdict == VERDICT_JIT ? &outcome->jit : &outcome->machine_code,
                   gpu, kernel->copy->parent);
        outcome->needs_xnack |= gpu->vendor == VENDOR_AMD && gpu->xnack == FEATURE_ANY &&
                                span_ends(node_target(kernel->copy), SPAN(":xnack+"));
        outcome->stubs += kernel_is_stub(kernel->copy) == TRUTH_TRUE;
    }
}

static bool loads_in_part(const struct program_verdict *outcome)
{
    return loaded_kernel_count(outcome) && is_lacking(&outcome->absent);
}

/* For each program that loads in part, since only there does it matter; NULL for the others. */
static struct design **find_designs(const struct task *task, struct arena *arena,
                                    const struct program_index *index, const struct gpu *gpu,
                                    const struct kernel_verdicts *verdicts,
                                    const struct program_verdict *outcomes)
{
    struct design **designs = arena_allocate(arena, index->programs.count, sizeof(struct design *));
    for (size_t i = 0; i < index->programs.count; i++) {
        if (!loads_in_part(&outcomes[i]))
            continue;
        designs[i] = arena_allocate(arena, 1, sizeof(struct design));
        memset(&designs[i]->get_ordinary, 0xff, sizeof(struct gpu_set));
        designs[i]->unreplaced = arena_allocate(arena, index->gpus.count, sizeof(int64_t));
        designs[i]->stubbed = arena_allocate(arena, index->gpus.count, sizeof(int64_t));
    }
    const struct relatives relatives = {gpus_that(gpus_share_architecture, &index->gpus, gpu),
                                        gpus_that(gpu_is_newer, &index->gpus, gpu)};
    const bool *is_variant = find_variants(task, arena, index, verdicts, designs);
    for (size_t i = 0; i < verdicts->kernels.count && !task_is_cancelled(task); i++) {
        const struct kernel_verdict *kernel = &verdicts->kernels.items[i];
        struct design *design = designs[index->program_of[kernel->object]];
        if (design && kernel->verdict != VERDICT_OTHER_BACK_END)
            add_to_design(design, index, &relatives, kernel, &index->loaders[i], is_variant[i]);
    }
    return designs;
}

static enum support verdict_of(const struct program_verdict *outcome, const struct design *design,
                               const struct program *program, size_t gpus)
{
    const bool is_absent = is_lacking(&outcome->absent);
    if (design && !lacks_by_design(outcome, design, program, gpus))
        return SUPPORT_PARTIAL;
    /* Pruning empties the fatbins that were for other GPUs, but those are not most of a program. */
    if (loaded_kernel_count(outcome) && program->emptied > loaded_kernel_count(outcome))
        return SUPPORT_PARTIAL;
    if (is_lacking(&outcome->unknown))
        return SUPPORT_UNKNOWN;
    if (loaded_kernel_count(outcome))
        return outcome->machine_code.kernels >= outcome->jit.kernels ? SUPPORT_NATIVE : SUPPORT_JIT;
    if (is_absent || (!program->objects.count && program->emptied))
        return SUPPORT_NO;
    if (program->compilers.count)
        return SUPPORT_RUN_TIME;
    return is_lacking(&outcome->other_back_end) ? SUPPORT_OTHER_BACK_END : SUPPORT_NO_KERNELS;
}

struct program_verdict *program_verdicts_of(const struct task *task, struct arena *arena,
                                            const struct program_index *index,
                                            const struct gpu *gpu)
{
    const size_t count = index->programs.count;
    struct program_verdict *outcomes = arena_allocate(arena, count, sizeof *outcomes);
    const struct kernel_verdicts verdicts =
        kernel_verdicts_of(task, arena, &index->image_index, gpu, NULL);
    for (size_t i = 0; i < verdicts.kernels.count && !task_is_cancelled(task); i++) {
        const struct kernel_verdict *kernel = &verdicts.kernels.items[i];
        add_kernel(arena, &outcomes[index->program_of[kernel->object]], gpu, kernel);
    }
    for (size_t i = 0; i < verdicts.unlisted.count; i++) {
        const struct kernel_verdict *unit = &verdicts.unlisted.items[i];
        add_kernel(arena, &outcomes[index->program_of[unit->object]], gpu, unit);
    }
    struct design *const *designs = find_designs(task, arena, index, gpu, &verdicts, outcomes);
    for (size_t i = 0; i < count; i++)
        outcomes[i].verdict =
            verdict_of(&outcomes[i], designs[i], &index->programs.items[i], index->gpus.count);
    return outcomes;
}

/* ---- The GPUs in question ---- */

static void add_named(struct arena *arena, struct gpus *gpus, const char *name)
{
    if (gpus->count < MAX_GPUS / 2) /* for each vendor */
        gpus_add(arena, gpus, gpu_from_target(span_of(name)));
}

static void add_nvidia_gpus(struct arena *arena, struct gpus *gpus, const struct gpu *target)
{
    const bool is_first = !gpus->count;
    for (uint32_t sm = next_known_sm(0); is_first && sm; sm = next_known_sm(sm))
        add_named(arena, gpus, arena_print(arena, "sm_%" PRIu32, sm));
    if (target->vendor == VENDOR_NVIDIA)
        add_named(arena, gpus, arena_print(arena, "sm_%" PRIu32, target->sm));
}

/* A generic target stands for the processors that it covers. */
static void add_amd_gpus(struct arena *arena, struct gpus *gpus, const struct gpus *known,
                         const struct gpu *target)
{
    const char *features = target->name + strlen(target->processor);
    bool is_generic = false;
    for (const struct gpu *each = known->items; each != END_OF(known); each++) {
        const char *generic = amd_device(each->processor)->generic;
        if (!generic || strcmp(generic, target->processor) != 0)
            continue;
        is_generic = true;
        add_named(arena, gpus, arena_print(arena, "%s%s", each->processor, features));
    }
    if (!is_generic)
        add_named(arena, gpus, target->name);
}

/* Code for gfx90a:xnack- leaves out gfx90a:xnack+, which no image need name. */
static void add_other_settings(struct arena *arena, struct gpus *gpus)
{
    for (size_t i = 0, named = gpus->count; i < named; i++) {
        struct gpu gpu = gpus->items[i];
        for (char *sign = strpbrk(gpu.name, "+-"); sign; sign = strpbrk(sign + 1, "+-")) {
            const char own = *sign;
            *sign = own == '+' ? '-' : '+';
            if (gpu_from_target(span_of(gpu.name)).vendor == VENDOR_AMD)
                add_named(arena, gpus, gpu.name);
            *sign = own;
        }
    }
}

static void add_other_amd_gpus(struct arena *arena, struct gpus *gpus, const struct gpus *known)
{
    for (const struct gpu *each = known->items; each != END_OF(known); each++) {
        bool is_named = false;
        for (size_t i = 0; i < gpus->count; i++)
            is_named |= gpus_share_architecture(&gpus->items[i], each);
        if (!is_named)
            add_named(arena, gpus, each->name);
    }
}

/* HIP's SPIR-V names no GPU, nor does code whose target is damaged. Any of the vendor's may do. */
static bool has_code_for_any(const struct image_index *index, struct group of_target,
                             enum vendor vendor)
{
    for (size_t i = 0; i < of_target.count; i++) {
        const struct image image = image_of(index->objects.items[of_target.members[i]]);
        if (image_vendor(&image) == vendor)
            return true;
    }
    return false;
}

struct gpus gpus_for(struct arena *arena, const struct image_index *index)
{
    const struct gpus known = known_amd_gpus(arena);
    struct gpus gpus = {0}, amd = {0};
    bool may_suit_any_amd = false;
    for (size_t i = 0; i < index->targets.count; i++) {
        const struct group objects = index->targets.items[i];
        const struct gpu target =
            gpu_from_target(node_target(group_first(&index->objects, objects)));
        const bool names_none = target.vendor == VENDOR_NONE;
        if (target.vendor == VENDOR_NVIDIA ||
            (names_none && has_code_for_any(index, objects, VENDOR_NVIDIA)))
            add_nvidia_gpus(arena, &gpus, &target);
        if (target.vendor == VENDOR_AMD)
            add_amd_gpus(arena, &amd, &known, &target);
        may_suit_any_amd |= names_none && has_code_for_any(index, objects, VENDOR_AMD);
    }
    add_other_settings(arena, &amd);
    if (may_suit_any_amd)
        add_other_amd_gpus(arena, &amd, &known);
    for (size_t i = 0; i < amd.count; i++)
        PUSH_IN(arena, &gpus, amd.items[i]);
    sort_gpus(&gpus);
    return gpus;
}

/* ---- All programs ---- */

static void find_programs(const struct task *task, struct arena *arena,
                          const struct selection *selection, struct program_index *index)
{
    const struct image_index *images = &index->image_index;
    struct nodes all = {0};
    for (size_t i = 0; i < images->objects.count; i++)
        PUSH_IN(arena, &all, images->objects.items[i]);
    for (size_t i = 0; i < images->emptied.count; i++)
        PUSH_IN(arena, &all, images->emptied.items[i]);
    const struct nodes compilers = run_time_compilers(arena, selection->root);
    for (size_t i = 0; i < compilers.count; i++)
        PUSH_IN(arena, &all, compilers.items[i]);
    index->program_of = arena_allocate(arena, all.count, sizeof *index->program_of);
    const struct groups groups = group_nodes(task, arena, &all, ID_PROGRAM);
    for (uint32_t i = 0; i < groups.count; i++) {
        const struct group group = groups.items[i];
        const struct nodes members = group_members(arena, &all, group);
        struct program program = {.first = members.items[0]};
        for (size_t k = 0; k < group.count; k++) {
            index->program_of[group.members[k]] = i;
            struct node *member = members.items[k];
            if (group.members[k] < images->objects.count)
                PUSH_IN(arena, &program.objects, member);
            else if (member->kind == KIND_RUN_TIME_COMPILER)
                PUSH_IN(arena, &program.compilers, member);
            else
                program.emptied++;
        }
        PUSH_IN(arena, &index->programs, program);
    }
}

static void find_loaders(const struct task *task, struct arena *scratch,
                         struct program_index *index, size_t gpu)
{
    const struct kernel_verdicts verdicts =
        kernel_verdicts_of(task, scratch, &index->image_index, &index->gpus.items[gpu], NULL);
    size_t *served = arena_allocate(scratch, index->programs.count, sizeof *served);
    for (size_t i = 0; i < verdicts.kernels.count; i++) {
        const struct kernel_verdict *kernel = &verdicts.kernels.items[i];
        if (!verdict_loads(kernel->verdict))
            continue;
        if (shows_design(kernel->copy, has_placeholder(&index->image_index, kernel->copies)))
            gpu_set_add(&index->loaders[i], gpu);
        served[index->program_of[kernel->object]]++;
    }
    for (size_t i = 0; i < index->programs.count; i++) {
        struct program *program = &index->programs.items[i];
        program->most_served = max_u64(program->most_served, served[i]);
    }
}

struct program_index program_index_of(const struct task *task, struct arena *arena,
                                      const struct selection *selection)
{
    struct program_index index = {.image_index = image_index_of(task, arena, selection)};
    find_programs(task, arena, selection, &index);
    index.gpus = gpus_for(arena, &index.image_index);
    index.loaders = arena_allocate(arena, index.image_index.kernels.count, sizeof *index.loaders);
    struct arena scratch = {0};
    for (size_t g = 0; g < index.gpus.count; g++) {
        find_loaders(task, &scratch, &index, g);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    return index;
}

/* ---- The GPUs that each program serves ---- */

uint32_t least_release(const struct program_verdict *outcome)
{
    return (uint32_t)max_u64(outcome->machine_code.min_release.release,
                             outcome->jit.min_release.release);
}

const char *run_time_compilers_of(struct arena *arena, const struct program *program)
{
    struct text names = {.arena = arena};
    for (size_t i = 0; i < program->compilers.count; i++) {
        text_separate(&names, ", ");
        text_add(&names, node_name(program->compilers.items[i]));
    }
    return span_chars(text_span(&names));
}

const char *why_no_verdict(struct arena *arena, const struct program *program,
                           const struct program_verdict *outcome)
{
    switch (outcome->verdict) {
    case SUPPORT_UNKNOWN:
        return arena_print(arena, "%s", outcome->unknown.example.reason);
    case SUPPORT_OTHER_BACK_END:
        return arena_print(arena, "not for this GPU's runtime: %s",
                           outcome->other_back_end.example.reason);
    case SUPPORT_NO_KERNELS:
        return "it has no kernels";
    case SUPPORT_RUN_TIME:
        return arena_print(arena, "compiled at run time, by %s",
                           run_time_compilers_of(arena, program));
    default:
        return NULL;
    }
}

static void lower(uint32_t *least, uint32_t release)
{
    if (release && (!*least || release < *least))
        *least = release;
}

void add_served(struct arena *arena, struct served *served, const struct program *program,
                const struct gpu *gpu, const struct program_verdict *outcome)
{
    if (outcome->verdict == SUPPORT_UNKNOWN && !served->why_unknown)
        served->why_unknown = why_no_verdict(arena, program, outcome);
    if (outcome->verdict < SUPPORT_UNKNOWN && !served->why_none)
        served->why_none = why_no_verdict(arena, program, outcome);
    served->is_judged |= outcome->verdict > SUPPORT_UNKNOWN;
    if (outcome->verdict <= SUPPORT_NO)
        return;
    PUSH_IN(arena, &served->with[outcome->verdict], *gpu);
    if (outcome->verdict != SUPPORT_PARTIAL)
        lower(&served->least_release, least_release(outcome));
    if (outcome->verdict == SUPPORT_JIT)
        lower(&served->least_jit_release, least_release(outcome));
}

struct gpu asked_gpu(const struct program_index *index, size_t which, uint32_t release)
{
    struct gpu gpu = index->gpus.count ? index->gpus.items[which] : (struct gpu){0};
    gpu.release = release;
    return gpu;
}

struct served *served_gpus_of(const struct task *task, struct arena *arena,
                              const struct program_index *index, uint32_t release)
{
    struct served *served = arena_allocate(arena, index->programs.count, sizeof *served);
    struct arena scratch = {0};
    for (size_t g = 0; g < asked_gpu_count(index); g++) {
        const struct gpu gpu = asked_gpu(index, g, release);
        const struct program_verdict *outcomes = program_verdicts_of(task, &scratch, index, &gpu);
        for (size_t i = 0; i < index->programs.count; i++)
            add_served(arena, &served[i], &index->programs.items[i], &gpu, &outcomes[i]);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    return served;
}
