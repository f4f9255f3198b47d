#include "src/profile/match.h"

#include <stdlib.h>

#include "src/engine/builder.h"
#include "src/engine/inputs.h"
#include "src/engine/load.h"
#include "src/names/names.h"
#include "src/profile/measures.h"

/* ---- Names ---- */

/* The ways in which two names can be equal, the surest first. */
enum spelling {
    SPELT_AS_SYMBOL,
    SPELT_DEMANGLED, /* which hides the hash that nvcc gives an anonymous namespace */
    SPELT_STABLE,    /* without the namespaces that a build names for itself */
    SPELT_PLAIN,     /* without all in which demanglers differ */
    SPELLINGS
};

struct spelt_run {
    struct span name;
    uint32_t run;
};

struct spelt_runs {
    struct spelt_run *items;
    size_t count, capacity;
};

static int by_spelt_name(const void *a, const void *b)
{
    return span_compare(((const struct spelt_run *)a)->name, ((const struct spelt_run *)b)->name);
}

static void spell_runs(struct arena *arena, const struct profile *profile,
                       struct spelt_runs spelt[SPELLINGS])
{
    for (uint32_t i = 0; i < profile->runs.count; i++) {
        const struct span name = profile->runs.items[i]->name;
        const struct span readable =
            demangle_within(arena, name, NAME_GROWTH * name.size, &(size_t){0});
        const struct span names[SPELLINGS] = {name, readable, name_stable(arena, readable),
                                              name_plain(arena, readable)};
        const bool is_foreign = profile->has_own_spelling && span_count(name, '(');
        for (enum spelling each = 0; each < (is_foreign ? SPELLINGS : SPELT_PLAIN); each++)
            PUSH_IN(arena, &spelt[each], ((struct spelt_run){names[each], i}));
    }
    for (enum spelling each = 0; each < SPELLINGS; each++)
        sort_array(spelt[each].items, spelt[each].count, sizeof(struct spelt_run), by_spelt_name);
}

static struct span spell_kernel(struct arena *arena, const struct node *kernel,
                                enum spelling spelling)
{
    switch (spelling) {
    case SPELT_AS_SYMBOL:
        return node_name(kernel);
    case SPELT_DEMANGLED:
        return node_demangled(kernel)->text;
    case SPELT_STABLE:
        return name_stable(arena, node_demangled(kernel)->text);
    default:
        return node_plain_name(kernel)->text;
    }
}

/* ---- The same name is not the same code ---- */

static bool differ(uint32_t ours, uint32_t recorded, uint32_t unit)
{
    return ours != FIGURE_UNKNOWN && recorded != FIGURE_UNKNOWN &&
           round_up(ours, unit) != round_up(recorded, unit);
}

/* The dynamic shared memory, if the kernel has so much of its own. */
static uint32_t launch_beyond(const struct launch_shape *shape, uint32_t own)
{
    if (shape->dynamic_shared != FIGURE_UNKNOWN)
        return shape->dynamic_shared;
    if (shape->all_shared == FIGURE_UNKNOWN || shape->all_shared < own)
        return FIGURE_UNKNOWN;
    return shape->all_shared - own;
}

/* rocprofv3 counts both register files of gfx908, and some versions half of gfx950's. */
static bool amd_registers_differ(const struct node *kernel, uint32_t ours, uint32_t recorded)
{
    enum { UNIT = 8 };
    if (recorded == FIGURE_UNKNOWN)
        return false;
    if (span_starts(node_target(kernel), SPAN("gfx908")))
        recorded /= 2;
    const bool may_be_half = span_starts(node_target(kernel), SPAN("gfx950"));
    ours = (uint32_t)max_u64(ours, 1);
    return differ(ours, recorded, UNIT) && (!may_be_half || differ(ours, 2 * recorded, UNIT));
}

/* Profilers report at least 16, and the driver links in a printf that has 32. */
static bool nvidia_registers_differ(struct node *kernel, uint32_t ours, uint32_t recorded,
                                    calls_printf_fn *calls_printf)
{
    enum { LEAST = 16, OF_PRINTF = 32 };
    if (recorded == OF_PRINTF && ours < OF_PRINTF && calls_printf(kernel))
        return false;
    return differ((uint32_t)max_u64(ours, LEAST), (uint32_t)max_u64(recorded, LEAST), 1);
}

static bool is_other_build(struct node *kernel, const struct launch_shape *shape,
                           calls_printf_fn *calls_printf)
{
    enum { AMD_SHARED_UNIT = 512 };
    const uint32_t registers = node_figures(kernel)->of[FIGURE_REGISTERS],
                   shared = node_figures(kernel)->of[FIGURE_SHARED];
    if (shared != FIGURE_UNKNOWN && shape->all_shared < shared)
        return true;
    const struct triton_metadata *triton = node_identity(kernel)->triton;
    if (triton && (differ(triton->threads, shape->block[0], 1) ||
                   differ(triton->shared_bytes, launch_beyond(shape, shared), 1)))
        return true;
    if (node_kind(kernel->parent) != KIND_AMDGPU)
        return nvidia_registers_differ(kernel, registers, shape->registers, calls_printf) ||
               differ(shared, shape->static_shared, 1);
    return amd_registers_differ(kernel, registers, shape->registers) ||
           differ(shared, shape->static_shared, AMD_SHARED_UNIT);
}

/* ---- Choosing among the kernels of a name ---- */

/* So that the work is bounded where thousands of runs and thousands of kernels share a name. */
enum { MAX_RUNS_OF_A_NAME = 256 };

struct candidate {
    struct node *kernel;
    uint32_t run, order;
    struct span rivals; /* it competes only with those that have the same: its target, or none */
    uint32_t demerit;   /* the least wins */
    bool is_other_build;
};

struct candidates {
    struct candidate *items;
    size_t count, capacity;
};

static struct candidate candidate_of(const struct profile *profile, uint32_t run,
                                     struct node *kernel, enum spelling spelling,
                                     calls_printf_fn *calls_printf)
{
    struct candidate candidate = {.kernel = kernel, .run = run};
    const struct run *ran = profile->runs.items[run];
    const uint32_t is_text = !kind_is_machine_code(node_kind(kernel->parent));
    if (!profile->is_the_input) /* a report's own cubin did run */
        candidate.is_other_build =
            is_other_build(kernel, &ran->shape, calls_printf) ||
            (profile->measures && !is_text && ran_other_code(profile->measures, ran, kernel));
    if (profile->gpu.vendor == VENDOR_NONE)
        candidate.rivals = node_target(kernel);
    candidate.demerit = is_text << 4 | (uint32_t)node_identity(kernel)->is_unlinked << 3 |
                        (uint32_t)candidate.is_other_build << 2 | spelling;
    return candidate;
}

static struct candidates find_candidates(const struct profile *profile, const struct nodes *kernels,
                                         calls_printf_fn *calls_printf)
{
    struct arena arena = {0}, scratch = {0};
    struct spelt_runs spelt[SPELLINGS] = {0};
    spell_runs(&arena, profile, spelt);
    struct candidates found = {0};
    for (uint32_t i = 0; i < kernels->count; i++) {
        struct node *kernel = kernels->items[i];
        const size_t before = found.count;
        for (enum spelling each = 0; each < SPELLINGS && spelt[each].count && found.count == before;
             each++) {
            const struct spelt_run key = {.name = spell_kernel(&scratch, kernel, each)},
                                   *runs = spelt[each].items;
            size_t at = lower_bound(&key, runs, spelt[each].count, sizeof key, by_spelt_name);
            const size_t end = min_u64(spelt[each].count, at + MAX_RUNS_OF_A_NAME);
            for (; at < end && span_equal(runs[at].name, key.name); at++) {
                const uint64_t object = profile->runs.items[runs[at].run]->object;
                if (profile->is_the_input && object && object != kernel->parent->anchor)
                    continue;
                PUSH(&found, candidate_of(profile, runs[at].run, kernel, each, calls_printf));
                found.items[found.count - 1].order = i;
            }
        }
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    arena_free(&arena);
    return found;
}

static int by_merit(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int order = compare_u64(a->run, b->run);
    if (!order && a->rivals.data != b->rivals.data)
        order = target_compare(a->rivals, b->rivals);
    if (!order)
        order = compare_u64(a->demerit, b->demerit);
    return order ? order : compare_u64(a->order, b->order);
}

/* Each source file that uses a template has a copy of it. */
static bool is_copy(const struct node *a, const struct node *b)
{
    return a->name == b->name && a->at.size == b->at.size && !(a->flags & NODE_IS_STATIC) &&
           !node_identity(a)->triton &&
           memcmp(node_figures(a), node_figures(b), sizeof *node_figures(a)) == 0;
}

/* Of each run's rivals, those that are as good as the best and no mere copies of it. */
static void keep_best(struct candidates *candidates)
{
    sort_array(candidates->items, candidates->count, sizeof(struct candidate), by_merit);
    size_t kept = 0;
    struct candidate best = {0};
    for (size_t i = 0; i < candidates->count; i++) {
        const struct candidate next = candidates->items[i];
        if (!i || next.run != best.run || next.rivals.data != best.rivals.data)
            best = next;
        else if (next.demerit != best.demerit || is_copy(next.kernel, best.kernel))
            continue;
        candidates->items[kept++] = next;
    }
    candidates->count = kept;
}

/* ---- The result ---- */

/* A kernel has one run: the longest of those that are of its build, or else the longest. */
static const struct candidate **owners_of(const struct candidates *candidates, size_t kernels)
{
    const struct candidate **owners = allocate(kernels, sizeof(struct candidate *));
    for (size_t i = 0; i < candidates->count; i++) {
        const struct candidate *next = &candidates->items[i], *owner = owners[next->order];
        if (!owner || (owner->is_other_build && !next->is_other_build))
            owners[next->order] = next;
    }
    return owners;
}

static enum profile_match match_for(const struct candidate *candidate, bool is_alone)
{
    if (candidate->is_other_build)
        return MATCH_OTHER_BUILD;
    return is_alone ? MATCH_SAME : MATCH_AMBIGUOUS;
}

static struct node *add_stand_in(struct builder *builder, const struct run *run, size_t index)
{
    const struct kernel kernel = {KIND_KERNEL, .name = run->name, .anchor = index,
                                  .figures = figures_unknown()};
    return builder_add_kernel(builder, &kernel, SPAN(""));
}

static void list_kernels(struct profile *profile, const struct candidates *candidates,
                         const struct candidate **owners, struct builder *stand_ins)
{
    for (size_t run = 0, first = 0, end = 0; run < profile->runs.count; run++, first = end) {
        struct matched_kernel matched = {.run = profile->runs.items[run], .match = MATCH_NONE};
        while (end < candidates->count && candidates->items[end].run == run)
            end++;
        for (size_t i = first; i < end; i++) {
            const struct candidate *candidate = &candidates->items[i];
            if (owners[candidate->order] != candidate)
                continue;
            matched.node = candidate->kernel;
            matched.match = match_for(candidate, end - first == 1);
            PUSH_IN(&profile->arena, &profile->kernels, matched);
            PUSH_IN(&profile->arena, &profile->objects, matched.node->parent);
        }
        if (matched.node)
            continue;
        if (first < end && !candidates->items[first].is_other_build)
            matched.match = MATCH_AMBIGUOUS;
        matched.node = add_stand_in(stand_ins, matched.run, run);
        PUSH_IN(&profile->arena, &profile->kernels, matched);
    }
}

/* Its family; but CUTLASS's few entry points serve all libraries, cuBLAS among them. */
static const struct name *kin_of(const struct node *kernel)
{
    const struct name *family = node_family(kernel);
    return span_starts(family->text, SPAN("cutlass::")) ? node_demangled(kernel) : family;
}

/* All that `nsys stats` gives with `:base`. */
static struct span without_scopes(struct span family)
{
    const size_t colon = span_find_last(family, ':');
    return colon == NOT_FOUND ? family : span_from(family, colon + 1);
}

/*
 * A kernel of another library is no concern of a gate's. But one that has since gained a parameter,
 * or lost its image for this GPU, is the input's, and must not slip through.
 */
static void doubt_stand_ins(struct profile *profile, const struct input_code *code)
{
    if (profile->objects.count == profile->kernels.count || profile->is_the_input)
        return;
    struct arena arena = {0};
    struct spelt_runs families = {0};
    const struct nodes *const lists[] = {&code->kernels, &code->others};
    for (size_t i = 0; i < COUNT(lists); i++) {
        for (size_t k = 0; k < lists[i]->count; k++) {
            const struct name *family = kin_of(lists[i]->items[k]);
            if (k && family == kin_of(lists[i]->items[k - 1]))
                continue;
            const struct span plain = name_plain(&arena, family->text);
            PUSH_IN(&arena, &families, (struct spelt_run){.name = plain});
            PUSH_IN(&arena, &families, (struct spelt_run){.name = without_scopes(plain)});
        }
    }
    sort_array(families.items, families.count, sizeof(struct spelt_run), by_spelt_name);
    for (size_t i = 0; i < profile->kernels.count; i++) {
        struct matched_kernel *each = &profile->kernels.items[i];
        if (!is_stand_in(each->node))
            continue;
        const struct spelt_run key = {.name = name_plain(&arena, kin_of(each->node)->text)};
        if (find_sorted(&key, families.items, families.count, sizeof key, by_spelt_name))
            each->doubt =
                "the input has other instances of its template, or has it only for other GPUs";
        else if (code->has_unlisted)
            each->doubt = "it may be in an object whose kernels cannot be listed";
    }
    arena_free(&arena);
}

static void expand_nothing(struct parse *parse)
{
    (void)parse;
}

static void publish_stand_ins(struct builder *builder)
{
    static const struct format format = {"profile", KIND_PROFILE, .expand = expand_nothing};
    const uint64_t size = builder->node->at.size;
    const struct parse parse = {.bytes.size = size, .identity = {KIND_PROFILE, .size = size}};
    builder_publish(builder, &format, &parse, true);
}

static void close_profile(struct document *document)
{
    if (document->profile->file != document)
        document_close(document->profile->file);
    profile_free(document->profile);
}

void profile_match(struct profile *profile, struct document *document,
                   const struct input_code *code, struct document *file)
{
    struct candidates candidates = find_candidates(profile, &code->kernels, code->calls_printf);
    keep_best(&candidates);
    const struct candidate **owners = owners_of(&candidates, code->kernels.count);
    struct builder stand_ins = builder_begin(file->root);
    list_kernels(profile, &candidates, owners, &stand_ins);
    publish_stand_ins(&stand_ins);
    doubt_stand_ins(profile, code);
    free(owners);
    free(candidates.items);

    nodes_keep_distinct(&profile->objects);
    const size_t count = profile->kernels.count, size = sizeof(struct matched_kernel);
    profile->by_node =
        memcpy(arena_allocate(&profile->arena, count, size), profile->kernels.items, count * size);
    sort_array(profile->by_node, count, size, compare_pointers);
    profile->file = file;
    file->profile = document->profile = profile;
    document->close_profile = close_profile;
}

/* ---- From a node to its run ---- */

const struct profile *profile_of(const struct node *node)
{
    return node->document->profile;
}

static const struct matched_kernel *matched_of(const struct node *kernel)
{
    const struct profile *profile = profile_of(kernel);
    if (!profile)
        return NULL;
    return find_sorted(&kernel, profile->by_node, profile->kernels.count,
                       sizeof(struct matched_kernel), compare_pointers);
}

const struct run *run_of(const struct node *kernel)
{
    const struct matched_kernel *matched = matched_of(kernel);
    return matched ? matched->run : NULL;
}

enum profile_match match_of(const struct node *kernel)
{
    const struct matched_kernel *matched = matched_of(kernel);
    return matched ? matched->match : MATCH_NONE;
}

void sort_by_time(struct nodes *code)
{
    const struct profile *profile = code->count ? profile_of(code->items[0]) : NULL;
    if (!profile)
        return;
    struct nodes given = {0};
    for (size_t i = 0; i < code->count; i++)
        PUSH(&given, code->items[i]);
    size_t count = 0;
    for (size_t i = code->count; i--;)
        if (!run_of(code->items[i]))
            code->items[code->count - ++count] = code->items[i];
    nodes_keep_distinct(&given);
    count = 0;
    for (size_t i = 0; i < profile->kernels.count; i++)
        if (find_sorted(&profile->kernels.items[i].node, given.items, given.count,
                        sizeof(struct node *), compare_pointers))
            code->items[count++] = profile->kernels.items[i].node;
    free(given.items);
}

bool is_stand_in(const struct node *kernel)
{
    return kernel->kind == KIND_KERNEL && node_kind(kernel->parent) == KIND_PROFILE;
}

const char *why_input_may_have(const struct node *kernel)
{
    const struct matched_kernel *matched = matched_of(kernel);
    return matched ? matched->doubt : NULL;
}

bool may_have_run(const void *context, const struct node *node)
{
    (void)context;
    const struct nodes *objects = &profile_of(node)->objects;
    return !kind_is_object(node_kind(node)) || kind_info(node_kind(node))->may_hold_objects ||
           find_sorted(&node, objects->items, objects->count, sizeof(struct node *),
                       compare_pointers);
}

uint32_t launched_shared_bytes(const struct node *kernel)
{
    const struct run *run = run_of(kernel);
    if (!run)
        return FIGURE_UNKNOWN;
    const struct launch_shape *shape = &run->shape;
    if (!is_stand_in(kernel))
        return launch_beyond(shape, node_figures(kernel)->of[FIGURE_SHARED]);
    if (shape->dynamic_shared == FIGURE_UNKNOWN || shape->static_shared == FIGURE_UNKNOWN)
        return launch_beyond(shape, 0);
    return (uint32_t)min_u64((uint64_t)shape->static_shared + shape->dynamic_shared, UINT32_MAX);
}
