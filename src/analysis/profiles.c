#include "src/analysis/profiles.h"

#include <stdlib.h>

#include "src/analysis/decoding.h"
#include "src/engine/document.h"

void *room_for_children(const struct node *object, size_t size)
{
    return store_allocate(object->document->store, node_child_count(object) * size);
}

/* ---- Counts and loops ---- */

struct object_profiles {
    struct profile *of;
    struct loop_summary *loops;  /* NULL unless they are asked for */
    const struct name **working; /* sorted by address */
    size_t working_count;
};

static struct loop_summary summarise_loops(const struct decoded *decoded)
{
    const struct loops loops = find_loops(decoded->scratch, decoded->code);
    const struct counts inside = counts_in_loops(&loops);
    return (struct loop_summary){
        .loops = (uint32_t)loops.count,
        .fp64_ops = inside.of[CLASS_FP64],
        .spills = decoded->knows_spills || !inside.spills ? inside.spills : FIGURE_UNKNOWN};
}

static void add_profile(void *context, const struct decoded *decoded)
{
    struct object_profiles *found = context;
    struct profile *profile = &found->of[decoded->kernel->ordinal];
    profile->is_decoded = true;
    counts_add_run(&profile->counts, decoded->code->items, decoded->code->count);
    if (found->loops)
        found->loops[decoded->kernel->ordinal] = summarise_loops(decoded);
    if (profile->counts.marks & MARK_GLOBAL) {
        found->working[found->working_count++] = decoded->kernel->name;
    } else if (profile->counts.uses >> USE_TRAP & 1) {
        const struct blocks blocks = find_blocks(decoded->scratch, decoded->code);
        profile->always_traps = always_traps(decoded->code, &blocks);
    }
}

static int by_address(const void *a, const void *b)
{
    return compare_u64((uintptr_t) * (const struct name *const *)a,
                       (uintptr_t) * (const struct name *const *)b);
}

static const struct object_profiles *profile_object(struct task *task, struct node *object,
                                                    bool with_loops)
{
    struct object_profiles *found = store_allocate(object->document->store, sizeof *found);
    found->of = room_for_children(object, sizeof(struct profile));
    found->working = room_for_children(object, sizeof(struct name *));
    if (with_loops)
        found->loops = room_for_children(object, sizeof(struct loop_summary));
    if (!decode_object(task, object, with_loops ? WITH_SPILLS : WITH_OPCODES, add_profile, found))
        return NULL;
    sort_array(found->working, found->working_count, sizeof(struct name *), by_address);
    return found;
}

static const void *derive_profiles(struct task *task, struct node *object)
{
    return profile_object(task, object, false);
}

static const void *derive_summaries(struct task *task, struct node *object)
{
    return profile_object(task, object, true);
}

const struct derivation loop_summaries = {.is_about_kernels = true,
                                          .includes = &profiles,
                                          .applies = object_is_decodable,
                                          .derive = derive_summaries};
const struct derivation profiles = {
    .is_about_kernels = true, .applies = object_is_decodable, .derive = derive_profiles};

const struct profile *profile_of(const struct node *kernel)
{
    const struct object_profiles *found = node_derived(kernel->parent, &profiles);
    return found && found->of[kernel->ordinal].is_decoded ? &found->of[kernel->ordinal] : NULL;
}

bool object_works_in(const struct node *object, const struct name *kernel)
{
    const struct object_profiles *found = node_derived(object, &profiles);
    return bsearch(&kernel, found->working, found->working_count, sizeof(struct name *),
                   by_address) != NULL;
}

const struct loop_summary *loop_summary_of(const struct node *kernel)
{
    const struct object_profiles *found = node_derived(kernel->parent, &loop_summaries);
    const struct profile *profile = found ? &found->of[kernel->ordinal] : NULL;
    return profile && profile->is_decoded && counts_are_exact(&profile->counts)
               ? &found->loops[kernel->ordinal]
               : NULL;
}

/* ---- Opcodes ---- */

struct tallying {
    struct histogram *histograms;
    uint32_t counts[MAX_OPCODES]; /* all 0 between kernels */
    uint16_t seen[MAX_OPCODES];
};

static void add_histogram(void *context, const struct decoded *decoded)
{
    struct tallying *tallying = context;
    size_t count = 0;
    for (size_t i = 0; i < decoded->code->count; i++) {
        const struct instruction *instruction = &decoded->code->items[i];
        if (instruction->class != CLASS_PADDING && !tallying->counts[instruction->opcode]++)
            tallying->seen[count++] = instruction->opcode;
    }
    struct opcode_count *items =
        store_allocate(decoded->kernel->document->store, count * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        items[i] = (struct opcode_count){tallying->counts[tallying->seen[i]], tallying->seen[i]};
        tallying->counts[tallying->seen[i]] = 0;
    }
    tallying->histograms[decoded->kernel->ordinal] = (struct histogram){items, count};
}

static const void *derive_histograms(struct task *task, struct node *object)
{
    struct tallying tallying = {.histograms = room_for_children(object, sizeof(struct histogram))};
    return decode_object(task, object, WITH_OPCODES, add_histogram, &tallying) ? tallying.histograms
                                                                               : NULL;
}

const struct derivation histograms = {
    .is_about_kernels = true, .applies = object_is_decodable, .derive = derive_histograms};

const struct histogram *histogram_of(const struct node *kernel)
{
    const struct histogram *all = node_derived(kernel->parent, &histograms);
    return all && all[kernel->ordinal].items ? &all[kernel->ordinal] : NULL;
}
