#include "src/lint/tallies.h"

#include <stdlib.h>

#include "parsers/elf/elf.h"
#include "src/base/threads.h"
#include "src/code/calls.h"
#include "src/code/decode.h"
#include "src/code/fingerprints.h"
#include "src/dwarf/line_table.h"
#include "src/engine/lease.h"
#include "src/engine/packing.h"
#include "src/gpus/gpus.h"
#include "src/isa/code_hashes.h"
#include "src/profile/profile.h"
#include "src/tree/block.h"
#include "src/tree/recorded.h"

/*
 * An object has one for each kernel and function, which is NULL until it is worked out. It holds
 * the traits below, the accesses, those of unknown cost, any widths of arrays, and then each tally
 * that is not zero. It is empty if the code was not judged.
 */
typedef _Atomic(const struct name *) packed_tallies;

enum { TALLIES_ARE_PARTIAL = 1, TALLIES_HAVE_LINES = 2, TALLIES_HAVE_ARRAYS = 4 };

/* Unlike other derived facts, these may be filled in later. */
struct object_tallies {
    packed_tallies *of;
    bool has_line_table; /* false in a snapshot, where nothing is linted */
};

static struct object_tallies *create_tallies(const struct node *object)
{
    struct object_tallies *all = store_allocate(object->document->store, sizeof *all);
    all->of = kernel_facts_create(object, sizeof *all->of);
    return all;
}

/* NULL if its object has no room for them. */
static packed_tallies *place_of(const struct node *code)
{
    const struct object_tallies *all = node_derived(code->parent, &kernel_tallies);
    return all ? &all->of[code->ordinal] : NULL;
}

/* A function that has yet to be linked is no part of the build. */
static bool is_partial(const struct findings *findings)
{
    return findings->is_debug_build ||
           (findings->doubt && findings->doubt != doubt_text(DOUBT_UNLINKED));
}

static void pack_findings(struct text *out, const struct findings *findings)
{
    struct rule_tally sums[2 * RULE_COUNT] = {0};
    uint64_t traits = is_partial(findings) ? TALLIES_ARE_PARTIAL : 0;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        struct rule_tally *sum = &sums[2 * finding->rule + finding->is_warning];
        sum->findings++;
        sum->instructions += finding->count;
        sum->cost = (uint32_t)max_u64(sum->cost, finding->cost);
        sum->slight += finding->is_slight && !finding->is_warning;
        sum->depth = (uint32_t)max_u64(sum->depth, finding->loop_depth);
        traits |= finding->line ? TALLIES_HAVE_LINES : 0;
    }
    pack_number(out, traits | (findings->array_widths.size ? TALLIES_HAVE_ARRAYS : 0));
    pack_number(out, findings->accesses);
    pack_number(out, findings->unknown_accesses);
    if (findings->array_widths.size)
        pack_bytes(out, findings->array_widths);
    for (size_t i = 0; i < COUNT(sums); i++) {
        if (!sums[i].findings)
            continue;
        pack_number(out, i);
        pack_number(out, sums[i].findings);
        pack_number(out, sums[i].instructions);
        pack_number(out, sums[i].cost);
        pack_number(out, sums[i].depth);
        pack_number(out, sums[i].slight);
    }
}

/* ---- Of many kernels ---- */

struct copy {
    struct node *code;
    uint64_t likeness;
    size_t order;
};

/*
 * Libraries hold the same code under many names, and for neighbouring targets such as sm_86 and
 * sm_89. This is a hash of what the tallies depend on, so that such code is linted once.
 */
static uint64_t likeness_of(const struct node *code)
{
    const struct fingerprint *print = fingerprint_of(code);
    const struct node *container = code->parent->parent;
    const bool is_measured =
        profile_of(code) || (container && node_kind(container) == KIND_NCU_REPORT);
    if (!print || is_measured)
        return mix_hash(0, (uintptr_t)code);
    const struct object_tallies *all = node_derived(code->parent, &kernel_tallies);
    const struct block_shape block = kernel_block(code);
    const struct span target = node_target(code);
    const uint32_t major = gpu_from_target(target).sm / 10;
    const uint64_t facts[] = {whole_print(print), (uintptr_t)code->document,
                              code->kind,         major ? major : mix_bytes(0, target),
                              block.source,       block.sides[0],
                              block.sides[1],     block.sides[2],
                              all->has_line_table};
    const struct figures *figures = node_figures(code);
    return mix_bytes(mix_bytes(0, (struct span){(const uint8_t *)facts, sizeof facts}),
                     (struct span){(const uint8_t *)figures, sizeof *figures});
}

static int by_likeness(const void *left, const void *right)
{
    const struct copy *a = left, *b = right;
    const int order = compare_u64(a->likeness, b->likeness);
    return order ? order : compare_u64(a->order, b->order);
}

static uint64_t object_size(const struct node *code)
{
    return node_contents(code->parent).at.size;
}

/* The compressed container in which its object lies, or 0. */
static uintptr_t stream_of(const struct node *code)
{
    const struct node *space = node_space(code->parent);
    return node_is_file(space) ? 0 : (uintptr_t)space;
}

/* Stream by stream, as the cache may not hold them all. Within one, the largest comes first. */
static int by_object(const void *left, const void *right)
{
    const struct node *const *a = left, *const *b = right;
    int order = compare_u64(stream_of(*a), stream_of(*b));
    if (!order)
        order = compare_u64(object_size(*b), object_size(*a));
    return order ? order : compare_u64((uintptr_t)(*a)->parent, (uintptr_t)(*b)->parent);
}

struct tally_work {
    const atomic_bool *cancel;
    const struct nodes *objects; /* the code that is wanted of each */
};

static void tally_object(void *context, size_t index)
{
    const struct tally_work *work = context;
    const struct nodes *code = &work->objects[index];
    struct node *object = code->items[0]->parent;
    struct task task = task_begin(work->cancel);
    task.passing = true;
    struct arena arena = {0};
    struct text packed = {.arena = &arena};
    bool *wanted = arena_allocate(&arena, node_code_count(object), sizeof *wanted);
    for (size_t i = 0; i < code->count; i++)
        wanted[code->items[i]->ordinal] = true;
    const struct findings *found = lint_object(&task, &arena, object, wanted);
    for (size_t i = 0; i < code->count && !task_is_cancelled(&task); i++) {
        const uint32_t ordinal = code->items[i]->ordinal;
        packed.size = 0;
        if (found && found[ordinal].is_judged)
            pack_findings(&packed, &found[ordinal]);
        *place_of(code->items[i]) = store_name(object->document->store, text_span(&packed));
    }
    arena_free(&arena);
    task_end(&task);
}

/* Each thread holds a decoded object, and all of those are to fit --memory. */
static unsigned threads_for(const struct node *code)
{
    const struct settings *settings = &code->document->settings;
    const uint64_t fitting = settings->memory / max_u64(object_size(code), 1);
    return (unsigned)min_u64(settings->threads, max_u64(fitting, 1));
}

static void tally_each(struct task *task, struct nodes *code)
{
    VECTOR(struct nodes) objects = {0};
    sort_array(code->items, code->count, sizeof(struct node *), by_object);
    for (size_t i = 0; i < code->count; i++) {
        if (!i || code->items[i]->parent != code->items[i - 1]->parent)
            PUSH(&objects, ((struct nodes){.items = code->items + i}));
        objects.items[objects.count - 1].count++;
    }
    for (size_t first = 0, end = 0; first < objects.count; first = end) {
        const unsigned threads = threads_for(objects.items[first].items[0]);
        for (; end < objects.count; end++) {
            const unsigned fitting = threads_for(objects.items[end].items[0]);
            if (fitting < threads || fitting >= 2 * threads)
                break;
        }
        struct tally_work work = {task->cancel, objects.items + first};
        parallel_for(threads, end - first, tally_object, &work);
    }
    free(objects.items);
}

void tally_findings(struct task *task, const struct nodes *code)
{
    VECTOR(struct copy) copies = {0};
    for (size_t i = 0; i < code->count; i++) {
        struct node *each = code->items[i];
        if (!has_tallies(each))
            continue;
        node_derive(task, each->parent, &kernel_tallies);
        if (place_of(each) && !*place_of(each) && !node_is_restored(each->parent))
            PUSH(&copies, ((struct copy){each, likeness_of(each), i}));
    }
    sort_array(copies.items, copies.count, sizeof *copies.items, by_likeness);
    struct nodes originals = {0};
    for (size_t i = 0; i < copies.count; i++)
        if (!i || copies.items[i].likeness != copies.items[i - 1].likeness)
            PUSH(&originals, copies.items[i].code);
    tally_each(task, &originals);
    for (size_t i = 1; i < copies.count; i++)
        if (copies.items[i].likeness == copies.items[i - 1].likeness)
            *place_of(copies.items[i].code) = *place_of(copies.items[i - 1].code);
    free(originals.items);
    free(copies.items);
}

/* ---- In a snapshot ---- */

static const void *derive_empty(struct task *task, struct node *object)
{
    struct object_tallies *all = create_tallies(object);
    struct lease lease;
    if (!lease_begin(task, node_contents(object), &lease))
        return all;
    all->has_line_table = elf_bytes_in(lease.bytes, SOURCE_LINES_SECTION).size;
    lease_end(&lease);
    return all;
}

static void pack_all(struct text *out, const struct node *object, const void *facts)
{
    const struct object_tallies *all = facts;
    pack_number(out, RULES_REVISION);
    for (size_t i = 0, count = node_code_count(object); i < count; i++)
        pack_bytes(out, all->of[i] ? all->of[i]->text : SPAN(""));
}

static const void *unpack_all(struct node *object, struct reader *in, uint32_t version)
{
    (void)version;
    if (read_varint(in) != RULES_REVISION)
        return NULL;
    const struct object_tallies *all = create_tallies(object);
    for (size_t i = 0, count = node_code_count(object); i < count; i++)
        all->of[i] = store_name(object->document->store, unpack_bytes(in));
    return all;
}

const struct derivation kernel_tallies = {.is_about_kernels = true,
                                          .applies = object_is_decodable,
                                          .derive = derive_empty,
                                          .record_name = "findings",
                                          .pack = pack_all,
                                          .unpack = unpack_all};

/* ---- Of one kernel ---- */

bool has_tallies(const struct node *code)
{
    const struct isa *isa = kind_is_code(code->kind) ? isa_of(node_kind(code->parent)) : NULL;
    return isa && isa->read_operands && !function_is_in_caller(code);
}

static struct tallies unknown_tallies(const char *why)
{
    return (struct tallies){.refusal = why};
}

struct tallies tallies_of(const struct node *code)
{
    const bool is_restored = node_is_restored(code->parent);
    const struct name *packed = place_of(code) ? *place_of(code) : NULL;
    if (!packed && is_restored && object_is_decodable(code->parent))
        return unknown_tallies(
            "its snapshot was made with different lint rules: " MAKE_SNAPSHOT_ANEW);
    if (!packed || !packed->text.size)
        return unknown_tallies("its code cannot be analysed; `gpudig lint` says why");
    if (is_restored && kernel_block(code).source == BLOCK_FROM_FLAG)
        return unknown_tallies(
            "--block cannot change a snapshot's findings; use the binary instead");
    struct reader in = reader_at(packed->text, 0, NULL, NULL);
    const uint64_t traits = read_varint(&in);
    struct tallies tallies = {.is_partial = traits & TALLIES_ARE_PARTIAL,
                              .has_lines = traits & TALLIES_HAVE_LINES};
    tallies.accesses = (uint32_t)read_varint(&in);
    tallies.unknown_accesses = (uint32_t)read_varint(&in);
    if (traits & TALLIES_HAVE_ARRAYS)
        tallies.array_widths = unpack_bytes(&in);
    while (!in.failed && in.at < packed->text.size) {
        const uint64_t which = read_varint(&in);
        if (which / 2 >= RULE_COUNT)
            return unknown_tallies("its snapshot names an unknown rule: " MAKE_SNAPSHOT_ANEW);
        struct rule_tally *tally = &tallies.of[which / 2][which % 2];
        tally->findings = (uint32_t)read_varint(&in);
        tally->instructions = (uint32_t)read_varint(&in);
        tally->cost = (uint32_t)read_varint(&in);
        tally->depth = (uint32_t)read_varint(&in);
        tally->slight = (uint32_t)read_varint(&in);
    }
    return in.failed ? unknown_tallies("its snapshot's findings are truncated") : tallies;
}
