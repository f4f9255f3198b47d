#include "src/profile/match.h"

#include <stdlib.h>

#include "src/engine/builder.h"
#include "src/engine/inputs.h"
#include "src/engine/load.h"
#include "src/names/syntax.h"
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
        sort_array(spelt[each].items, spelt[each].count, sizeof(struct spelt_run), compare_spans);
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
            size_t at = lower_bound(&key, runs, spelt[each].count, sizeof key, compare_spans);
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

/* ---- Unmatched kernels that may be the input's own ---- */

/*
 * A gate skips a kernel of another library. But one that has since been renamed, gained a parameter
 * or lost its image for this GPU is the input's, and must not slip through. Names give the clues.
 */

/* The parts of a kernel's name, as name_plain spells them. */
struct name_parts {
    struct span family; /* "demo::gemm" */
    struct span scope;  /* "demo::", without an anonymous namespace at its end */
    struct span base;   /* "gemm", which is all that `nsys stats` gives with `:base` */
};

/* CUTLASS's entry points serve all libraries, so the template that they run counts instead. */
static struct span family_of(const struct node *kernel)
{
    const struct span family = node_family(kernel)->text;
    struct span arguments = node_demangled(kernel)->text;
    span_split(&arguments, '<');
    if (!span_starts(family, SPAN("cutlass::")) || !arguments.size)
        return family;
    return span_until(span_until(span_until(arguments, '<'), '>'), ',');
}

static struct name_parts parts_of(struct arena *arena, const struct node *kernel)
{
    const struct span family = name_plain(arena, family_of(kernel));
    const size_t base = span_find_last(family, ':') + 1;
    struct span scope = span_slice(family, 0, base);
    if (span_ends(scope, SPAN("?::")))
        scope.size -= strlen("?::");
    return (struct name_parts){family, scope, span_from(family, base)};
}

/* "demo::(int,float*)". Empty if the name has no parameters, as nothing then tells kernels apart.
 */
static struct span with_parameters(struct arena *arena, struct span part, const struct node *kernel)
{
    const struct span name = node_demangled(kernel)->text;
    const struct anatomy anatomy = anatomy_of(name);
    const struct span list = span_slice(name, anatomy.parameters, anatomy.end - anatomy.parameters);
    if (list.size <= strlen("()"))
        return SPAN("");
    struct text signature = {.arena = arena};
    text_add(&signature, part);
    text_add(&signature, name_plain(arena, list));
    return text_span(&signature);
}

/* Each list is sorted. */
struct clues {
    struct arena arena;
    struct spans families;   /* of all the input's kernels, with and without their scopes */
    struct spans signatures; /* of those that did not run, under their scope and their base */
    struct spans found_scopes, missing_scopes; /* one for each kernel that ran */
    struct spans missing_parts; /* the scopes and bases of the kernels that were not found */
    struct spans found_names;
};

static void add_clue(struct clues *clues, struct spans *list, struct span text)
{
    PUSH_IN(&clues->arena, list, text);
}

static void sort_clues(struct spans *list)
{
    sort_array(list->items, list->count, sizeof *list->items, compare_spans);
}

static bool has_clue(const struct spans *list, struct span text)
{
    return find_sorted(&text, list->items, list->count, sizeof text, compare_spans);
}

/* With this, lower_bound finds the first item that is greater than the key. */
static int compare_past_equals(const void *key, const void *item)
{
    return compare_spans(key, item) >= 0;
}

static size_t count_clues(const struct spans *list, struct span text)
{
    return lower_bound(&text, list->items, list->count, sizeof text, compare_past_equals) -
           lower_bound(&text, list->items, list->count, sizeof text, compare_spans);
}

static void add_clues_of_runs(struct clues *clues, const struct profile *profile)
{
    for (size_t i = 0; i < profile->kernels.count; i++) {
        const struct matched_kernel *each = &profile->kernels.items[i];
        const struct name_parts parts = parts_of(&clues->arena, each->node);
        if (is_stand_in(each->node)) {
            add_clue(clues, &clues->missing_scopes, parts.scope);
            add_clue(clues, &clues->missing_parts, parts.scope);
            add_clue(clues, &clues->missing_parts, parts.base);
            continue;
        }
        add_clue(clues, &clues->found_names, node_demangled(each->node)->text);
        if (!i || each->run != each[-1].run)
            add_clue(clues, &clues->found_scopes, parts.scope);
    }
    sort_clues(&clues->found_names);
    sort_clues(&clues->found_scopes);
    sort_clues(&clues->missing_scopes);
    sort_clues(&clues->missing_parts);
}

static void add_clues_of_kernels(struct clues *clues, const struct nodes *kernels)
{
    struct name_parts parts = {0};
    for (size_t i = 0; i < kernels->count; i++) {
        const struct node *kernel = kernels->items[i];
        if (!i || !span_equal(family_of(kernel), family_of(kernels->items[i - 1]))) {
            parts = parts_of(&clues->arena, kernel);
            add_clue(clues, &clues->families, parts.family);
            add_clue(clues, &clues->families, parts.base);
        }
        const struct span kept[] = {parts.scope, parts.base}; /* by a new name, or a new scope */
        for (size_t k = 0; k < COUNT(kept); k++)
            if (has_clue(&clues->missing_parts, kept[k]) &&
                !has_clue(&clues->found_names, node_demangled(kernel)->text))
                add_clue(clues, &clues->signatures,
                         with_parameters(&clues->arena, kept[k], kernel));
    }
}

static bool has_signature(struct clues *clues, struct span part, const struct node *kernel)
{
    const struct span signature = with_parameters(&clues->arena, part, kernel);
    return signature.size && has_clue(&clues->signatures, signature);
}

/* Header libraries are compiled into many others, so no input has their namespaces to itself. */
static bool owns_scope(const struct clues *clues, struct span scope)
{
    static const struct span shared[] = {SPAN_INIT("cub::"),     SPAN_INIT("thrust::"),
                                         SPAN_INIT("cutlass::"), SPAN_INIT("rocprim::"),
                                         SPAN_INIT("hipcub::"),  SPAN_INIT("ck::")};
    for (size_t i = 0; i < COUNT(shared); i++)
        if (span_starts(scope, shared[i]))
            return false;
    return scope.size &&
           count_clues(&clues->found_scopes, scope) >= count_clues(&clues->missing_scopes, scope);
}

static const char *doubt_about(struct clues *clues, const struct node *stand_in)
{
    const struct name_parts parts = parts_of(&clues->arena, stand_in);
    if (has_clue(&clues->families, parts.family))
        return "the input has other instances of its template, or has it only for other GPUs";
    if (has_signature(clues, parts.scope, stand_in) || has_signature(clues, parts.base, stand_in))
        return "it may have been renamed, as the input has another kernel with its parameters";
    if (owns_scope(clues, parts.scope))
        return "it may have been renamed, as the input has other kernels that ran in its namespace";
    return NULL;
}

static void doubt_stand_ins(struct profile *profile, const struct input_code *code)
{
    if (profile->objects.count == profile->kernels.count || profile->is_the_input)
        return;
    struct clues clues = {0};
    add_clues_of_runs(&clues, profile);
    add_clues_of_kernels(&clues, &code->kernels);
    add_clues_of_kernels(&clues, &code->others);
    sort_clues(&clues.families);
    sort_clues(&clues.signatures);
    for (size_t i = 0; i < profile->kernels.count; i++) {
        struct matched_kernel *each = &profile->kernels.items[i];
        if (!is_stand_in(each->node))
            continue;
        each->doubt = doubt_about(&clues, each->node);
        if (!each->doubt && code->has_unlisted)
            each->doubt = "it may be in an object whose kernels cannot be listed";
    }
    arena_free(&clues.arena);
}

/* ---- Joining them ---- */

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
