#include "src/code/kernel_counts.h"

#include <stdlib.h>

#include "src/code/decode.h"
#include "src/engine/document.h"
#include "src/engine/open.h"
#include "src/engine/packing.h"
#include "src/isa/isa.h"
#include "src/tree/kernel_id.h"

/* ---- Counts and loops ---- */

struct object_counts {
    struct kernel_counts *of;
    struct loop_summary *loops;  /* NULL unless they are asked for */
    const struct name **working; /* the kernels that touch global memory, by address */
    size_t working_count;
};

/* The context is the object's loop summaries, or NULL if they are not asked for. */
static void count_kernel(void *facts, struct kernel_visit *visit)
{
    struct decoded_kernel *decoded = &visit->decoded;
    struct kernel_counts *counted = facts;
    *counted = (struct kernel_counts){decoded->counts, .is_decoded = true};
    if (!(decoded->counts.marks & MARK_GLOBAL) && (decoded->counts.uses >> USE_TRAP & 1)) {
        const struct blocks blocks = find_blocks(&decoded->arena, &decoded->code);
        counted->always_traps = always_traps(&decoded->code, &blocks);
    }
    struct loop_summary *summaries = visit->context;
    if (!summaries)
        return;
    const struct counts inside = counts_in_loops(&decoded->loops);
    struct loop_summary *summary = &summaries[decoded->kernel->ordinal];
    *summary = (struct loop_summary){(uint32_t)decoded->loops.count, counts_of(&inside, CLASS_FP64),
                                     inside.spills};
    if (inside.spills && !decoded->knows_spills)
        summary->spills = FIGURE_UNKNOWN;
}

static const struct object_counts *object_counts_of(const struct node *object,
                                                    struct kernel_counts *counts,
                                                    struct loop_summary *loops)
{
    if (!counts)
        return NULL;
    struct object_counts *found = store_allocate(object->document->store, sizeof *found);
    *found = (struct object_counts){counts, loops,
                                    .working = kernel_facts_create(object, sizeof(struct name *))};
    for (size_t i = 0, count = node_code_count(object); i < count; i++)
        if (counts[i].counts.marks & MARK_GLOBAL)
            found->working[found->working_count++] = node_child(object, i)->name;
    sort_array(found->working, found->working_count, sizeof(struct name *), compare_pointers);
    return found;
}

static const void *derive_counts(struct task *task, struct node *object)
{
    static const struct kernel_facts facts = {sizeof(struct kernel_counts), WITH_COUNTS,
                                              .derive = count_kernel};
    return object_counts_of(object, derive_kernel_facts(task, object, &facts, NULL), NULL);
}

static const void *derive_summaries(struct task *task, struct node *object)
{
    static const struct kernel_facts facts = {sizeof(struct kernel_counts),
                                              WITH_COUNTS | WITH_SPILLS | WITH_LOOPS,
                                              .derive = count_kernel};
    struct loop_summary *loops = kernel_facts_create(object, sizeof *loops);
    return object_counts_of(object, derive_kernel_facts(task, object, &facts, loops), loops);
}

/* As a snapshot has them. */
static const enum op_class stored_classes[] = {
    CLASS_UNKNOWN,  CLASS_TENSOR,      CLASS_FP64,         CLASS_FP32,    CLASS_FP16,
    CLASS_INTEGER,  CLASS_SPECIAL,     CLASS_CONVERT,      CLASS_MOVE,    CLASS_UNIFORM,
    CLASS_CONSTANT, CLASS_GLOBAL_LOAD, CLASS_GLOBAL_STORE, CLASS_GENERIC, CLASS_SHARED,
    CLASS_LOCAL,    CLASS_ASYNC_COPY,  CLASS_ATOMIC,       CLASS_TEXTURE, CLASS_OTHER_MEMORY,
    CLASS_WARP,     CLASS_BARRIER,     CLASS_WAIT,         CLASS_CONTROL, CLASS_OTHER,
    CLASS_FILLER,   CLASS_FP64_TENSOR};
static const uint16_t stored_uses[] = {
    1 << USE_MMA_SYNC, 1 << USE_WGMMA,      1 << USE_TCGEN05, 1 << USE_MFMA,    1 << USE_WMMA,
    1 << USE_TMA,      1 << USE_CP_ASYNC,   1 << USE_FP64,    1 << USE_ATOMICS, 1 << USE_TEXTURE,
    1 << USE_DIVISION, 1 << USE_SETMAXNREG, 1 << USE_TRAP};
static const uint16_t stored_marks[] = {MARK_GLOBAL, MARK_UNSIZED};
_Static_assert(COUNT(stored_classes) == CLASS_COUNT - 1, "a snapshot has every class but padding");
_Static_assert(COUNT(stored_uses) == USE_COUNT - 1, "a snapshot has every use");

/* A kernel's state is these two bits, then its marks, and then its uses. */
enum { IS_DECODED = 1, ALWAYS_TRAPS = 2, STATE_BITS = 2 };
enum { CLASSES_OF_VERSION_1 = 25, USES_OF_VERSION_1 = 13, MARKS_OF_VERSION_1 = 1 };

static void pack_summaries(struct text *out, const struct node *object, const void *facts)
{
    const struct object_counts *found = facts;
    const size_t count = node_code_count(object);
    pack_number(out, COUNT(stored_classes));
    pack_number(out, COUNT(stored_uses));
    pack_number(out, COUNT(stored_marks));
    for (const struct kernel_counts *each = found->of; each < found->of + count; each++) {
        const uint64_t marks = pack_flags(each->counts.marks, stored_marks, COUNT(stored_marks)),
                       uses = pack_flags(each->counts.uses, stored_uses, COUNT(stored_uses));
        uint64_t state = (uses << COUNT(stored_marks) | marks) << STATE_BITS;
        if (each->is_decoded)
            state |= IS_DECODED;
        if (each->always_traps)
            state |= ALWAYS_TRAPS;
        pack_number(out, state);
        pack_number(out, each->counts.widest_load);
    }
    for (size_t i = 0; i < COUNT(stored_classes); i++)
        pack_column(out, STRIDED(found->of, counts.of[stored_classes[i]], count));
    pack_column(out, STRIDED(found->loops, loops, count));
    pack_column(out, STRIDED(found->loops, fp64_ops, count));
    pack_column(out, STRIDED(found->loops, spills, count));
}

static void unpack_state(struct reader *in, size_t mark_count, struct kernel_counts *counted)
{
    const uint64_t state = read_varint(in);
    counted->is_decoded = state & IS_DECODED;
    counted->always_traps = state & ALWAYS_TRAPS;
    counted->counts.marks = (uint8_t)unpack_flags(state >> STATE_BITS, stored_marks, mark_count);
    counted->counts.uses =
        (uint16_t)unpack_flags(state >> STATE_BITS >> mark_count, stored_uses, COUNT(stored_uses));
    counted->counts.widest_load = (uint8_t)read_varint(in);
}

/* Version 1 lacks the mark. Where lengths vary, any unknown instruction may have had it. */
static void assume_unsized(const struct node *object, struct kernel_counts *all)
{
    if (!isa_of(node_kind(object))->has_varying_sizes)
        return;
    for (size_t i = 0, count = node_code_count(object); i < count; i++)
        if (!counts_are_exact(&all[i].counts))
            all[i].counts.marks |= MARK_UNSIZED;
}

static const void *unpack_summaries(struct node *object, struct reader *in, uint32_t version)
{
    struct kernel_counts *all = kernel_facts_create(object, sizeof *all);
    struct loop_summary *loops = kernel_facts_create(object, sizeof *loops);
    const size_t count = node_code_count(object),
                 mark_count = version == 1 ? MARKS_OF_VERSION_1 : COUNT(stored_marks);
    /* Classes were added by splitting others, where an older file counts their instructions. */
    const uint64_t class_count = version == 1 ? CLASSES_OF_VERSION_1 : read_varint(in);
    if (class_count < CLASSES_OF_VERSION_1 || class_count > COUNT(stored_classes))
        in->failed = true;
    unpack_length(in, version, USES_OF_VERSION_1, COUNT(stored_uses));
    unpack_length(in, version, MARKS_OF_VERSION_1, mark_count);
    for (size_t i = 0; i < count; i++)
        unpack_state(in, mark_count, &all[i]);
    for (size_t i = 0; i < class_count && !in->failed; i++)
        unpack_column(in, STRIDED(all, counts.of[stored_classes[i]], count));
    unpack_column(in, STRIDED(loops, loops, count));
    unpack_column(in, STRIDED(loops, fp64_ops, count));
    unpack_column(in, STRIDED(loops, spills, count));
    if (version == 1)
        assume_unsized(object, all);
    return object_counts_of(object, all, loops);
}

const struct derivation loop_summaries = {.is_about_kernels = true,
                                          .includes = &instruction_counts,
                                          .applies = object_is_decodable,
                                          .derive = derive_summaries,
                                          .record_name = "counts",
                                          .pack = pack_summaries,
                                          .unpack = unpack_summaries};
const struct derivation instruction_counts = {.is_about_kernels = true,
                                              .applies = object_is_decodable,
                                              .derive = derive_counts,
                                              .record_name = "counts",
                                              .unpack = unpack_summaries};

const struct kernel_counts *kernel_counts_of(const struct node *kernel)
{
    const struct object_counts *found = node_derived(kernel->parent, &instruction_counts);
    if (!found || !found->of[kernel->ordinal].is_decoded)
        return NULL;
    return &found->of[kernel->ordinal];
}

/* Whether an object that has counts holds a kernel of that name which touches global memory. */
static bool object_works_in(const struct node *object, const struct name *kernel)
{
    const struct object_counts *found = node_derived(object, &instruction_counts);
    return find_sorted(&kernel, found->working, found->working_count, sizeof(struct name *),
                       compare_pointers) != NULL;
}

const struct loop_summary *loop_summary_of(const struct node *kernel)
{
    const struct object_counts *found = node_derived(kernel->parent, &loop_summaries);
    if (!found || !found->of[kernel->ordinal].is_decoded ||
        !counts_are_exact(&found->of[kernel->ordinal].counts))
        return NULL;
    return &found->loops[kernel->ordinal];
}

/* ---- Shared memory ---- */

static bool may_avoid_shared(const struct node *node)
{
    const struct figures *figures = &node->info.figures;
    return node->kind == KIND_KERNEL && !figure_known(figures, FIGURE_DYNAMIC_SHARED) &&
           !figures->of[FIGURE_SHARED] &&
           (!figures->of[FIGURE_BARRIERS] || !figure_known(figures, FIGURE_BARRIERS));
}

/* Any kernel may call such a one. A function within its caller is decoded with that. */
static bool is_separate_function(const struct node *code)
{
    return code->kind == KIND_FUNCTION && !function_is_in_caller(code);
}

static bool bears_on_shared_use(const struct node *code)
{
    return may_avoid_shared(code) || is_separate_function(code);
}

static bool leaves_shared_open(const struct node *node)
{
    if (!object_is_decodable(node) || node_identity(node)->is_unlinked)
        return false;
    for (size_t i = 0; i < node_code_count(node); i++)
        if (may_avoid_shared(node_child(node, i)))
            return true;
    return false;
}

static bool avoids_shared(const struct counts *counts)
{
    static const enum op_class suspects[] = {CLASS_UNKNOWN,    CLASS_SHARED, CLASS_GENERIC,
                                             CLASS_ASYNC_COPY, CLASS_ATOMIC, CLASS_TENSOR};
    for (size_t i = 0; i < COUNT(suspects); i++)
        if (counts->of[suspects[i]])
            return false;
    return true;
}

static void judge_shared_use(void *avoids, struct kernel_visit *visit)
{
    *(bool *)avoids = avoids_shared(&visit->decoded.counts);
}

static const bool *with_callees(const struct node *object, const bool *avoids)
{
    for (size_t i = 0; i < node_code_count(object); i++)
        if (is_separate_function(node_child(object, i)) && !avoids[i])
            return NULL;
    return avoids;
}

static const void *derive_shared_use(struct task *task, struct node *object)
{
    static const struct kernel_facts facts = {sizeof(bool), WITH_COUNTS, bears_on_shared_use,
                                              judge_shared_use};
    const bool *avoids = derive_kernel_facts(task, object, &facts, NULL);
    return avoids ? with_callees(object, avoids) : NULL;
}

static const void *unpack_shared_use(struct node *object, struct reader *in, uint32_t version)
{
    const struct object_counts *found = unpack_summaries(object, in, version);
    bool *avoids = kernel_facts_create(object, sizeof *avoids);
    for (size_t i = 0; i < node_code_count(object); i++)
        avoids[i] = bears_on_shared_use(node_child(object, i)) && found->of[i].is_decoded &&
                    avoids_shared(&found->of[i].counts);
    return with_callees(object, avoids);
}

const struct derivation shared_memory_use = {.is_about_kernels = true,
                                             .applies = leaves_shared_open,
                                             .derive = derive_shared_use,
                                             .record_name = "counts",
                                             .unpack = unpack_shared_use};

bool kernel_avoids_shared(const struct node *kernel)
{
    const bool *avoids = node_derived(kernel->parent, &shared_memory_use);
    return avoids && avoids[kernel->ordinal];
}

/* ---- Stubs ---- */

/* So that the work for a kernel is bounded. No fatbin comes near it. */
enum { MAX_SIBLINGS = 256 };

static size_t sibling_count(const struct node *object)
{
    return object->parent ? node_child_count(object->parent) : 0;
}

/* Whether the same kernel touches global memory when it is built for another target. */
static enum truth works_for_other_target(const struct node *kernel)
{
    struct node *object = kernel->parent;
    if (sibling_count(object) > MAX_SIBLINGS)
        return TRUTH_UNKNOWN;
    struct node *with_name[MAX_SIBLINGS + 1];
    struct nodes objects = {with_name, 1, COUNT(with_name)};
    with_name[0] = object;
    bool works = false, may_work = false, may_be_namesake = false;
    for (size_t i = 0; i < sibling_count(object); i++) {
        struct node *other = node_child(object->parent, i);
        if (!kind_is_machine_code(node_kind(other)))
            continue;
        const bool is_other_target = node_target(other).data != node_target(object).data;
        if (!node_derived(other, &instruction_counts)) {
            const bool is_pending = !node_was_read(other) || object_is_decodable(other);
            may_work |= is_pending && is_other_target;
            may_be_namesake |= is_pending;
        } else if (object_works_in(other, kernel->name)) {
            if (is_other_target && have_same_id(other, object, ID_MODULE))
                return TRUTH_TRUE;
            works |= is_other_target;
            with_name[objects.count++] = other;
        }
    }
    if (may_work || (works && may_be_namesake))
        return TRUTH_UNKNOWN;
    /* What works is in another module, and so counts unless the modules have namesakes. */
    return works && !are_namesakes(&(struct task){0}, &objects) ? TRUTH_TRUE : TRUTH_FALSE;
}

enum truth kernel_is_stub(const struct node *kernel)
{
    const struct kernel_counts *counted = kernel_counts_of(kernel);
    if (counted && (kernel->kind != KIND_KERNEL || (counted->counts.marks & MARK_GLOBAL)))
        return TRUTH_FALSE;
    if (!counted || !counts_are_exact(&counted->counts))
        return TRUTH_UNKNOWN;
    return counted->always_traps ? TRUTH_TRUE : works_for_other_target(kernel);
}

enum truth derive_is_stub(struct task *task, struct node *kernel)
{
    struct node *object = kernel->parent;
    node_derive(task, object, &instruction_counts);
    const size_t count = sibling_count(object) <= MAX_SIBLINGS ? sibling_count(object) : 0;
    for (size_t i = 0; i < count && kernel_is_stub(kernel) == TRUTH_UNKNOWN; i++) {
        struct node *other = node_child(object->parent, i);
        if (kind_is_machine_code(node_kind(other)) && node_open(task, other) == OUTCOME_DONE)
            node_derive(task, other, &instruction_counts);
    }
    return kernel_is_stub(kernel);
}

/* ---- Opcodes ---- */

struct opcode_tally {
    uint32_t counts[MAX_OPCODES]; /* all 0 between kernels */
    uint16_t seen[MAX_OPCODES];
};

static void count_opcodes(void *histogram, struct kernel_visit *visit)
{
    const struct decoded_kernel *decoded = &visit->decoded;
    struct opcode_tally *tally = visit->context;
    size_t count = 0;
    for (size_t i = 0; i < decoded->code.count; i++) {
        const struct instruction *instruction = &decoded->code.items[i];
        if (instruction->class != CLASS_PADDING && !tally->counts[instruction->opcode]++)
            tally->seen[count++] = instruction->opcode;
    }
    struct opcode_count *items =
        store_allocate(decoded->kernel->document->store, count * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        items[i] = (struct opcode_count){tally->counts[tally->seen[i]], tally->seen[i]};
        tally->counts[tally->seen[i]] = 0;
    }
    *(struct histogram *)histogram = (struct histogram){items, count};
}

static const void *derive_histograms(struct task *task, struct node *object)
{
    static const struct kernel_facts facts = {sizeof(struct histogram), .derive = count_opcodes};
    struct opcode_tally tally = {0};
    return derive_kernel_facts(task, object, &facts, &tally);
}

/* An object's opcodes, by name, in the order in which they first stand. */
struct vocabulary {
    uint16_t place_of[MAX_OPCODES]; /* from 1 */
    uint16_t opcodes[MAX_OPCODES];
    size_t count;
};

static void pack_histograms(struct text *out, const struct node *object, const void *facts)
{
    const struct histogram *all = facts;
    const size_t count = node_code_count(object);
    const struct isa *isa = isa_of(node_kind(object));
    struct vocabulary words = {0};
    for (const struct histogram *each = all; each < all + count; each++) {
        pack_number(out, each->items != NULL);
        for (size_t i = 0; each->items && i < each->count; i++) {
            const uint16_t opcode = each->items[i].opcode;
            if (words.place_of[opcode])
                continue;
            const uint16_t first = opcode_named(isa, span_of(isa->opcode_name(opcode)));
            if (!words.place_of[first]) {
                words.opcodes[words.count++] = first;
                words.place_of[first] = (uint16_t)words.count;
            }
            words.place_of[opcode] = words.place_of[first];
        }
    }
    pack_number(out, words.count);
    uint32_t *table = allocate(words.count * count, sizeof *table);
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; all[k].items && i < all[k].count; i++)
            table[(words.place_of[all[k].items[i].opcode] - 1U) * count + k] +=
                all[k].items[i].count;
    for (size_t w = 0; w < words.count; w++)
        pack_bytes(out, span_of(isa->opcode_name(words.opcodes[w])));
    pack_column(out, (struct strided){table, sizeof *table, words.count * count});
    free(table);
}

static const void *unpack_histograms(struct node *object, struct reader *in, uint32_t version)
{
    (void)version;
    struct histogram *all = kernel_facts_create(object, sizeof *all);
    const size_t count = node_code_count(object);
    const struct span are_decoded = read_bytes(in, count);
    const uint64_t words = read_varint(in);
    in->failed |= words > MAX_OPCODES || words * count > in->bytes.size;
    if (in->failed)
        return NULL;
    uint16_t opcodes[MAX_OPCODES];
    for (size_t w = 0; w < words; w++)
        opcodes[w] = opcode_named(isa_of(node_kind(object)), unpack_bytes(in));
    uint32_t *table = allocate(words * count, sizeof *table);
    unpack_column(in, (struct strided){table, sizeof *table, words * count});
    for (size_t k = 0; k < are_decoded.size; k++) {
        struct opcode_count found[MAX_OPCODES];
        for (size_t w = 0; w < words; w++)
            if (table[w * count + k] && are_decoded.data[k])
                found[all[k].count++] = (struct opcode_count){table[w * count + k], opcodes[w]};
        const size_t size = all[k].count * sizeof *found;
        if (are_decoded.data[k])
            all[k].items = memcpy(store_allocate(object->document->store, size), found, size);
    }
    free(table);
    return all;
}

const struct derivation histograms = {.is_about_kernels = true,
                                      .applies = object_is_decodable,
                                      .derive = derive_histograms,
                                      .record_name = "opcodes",
                                      .pack = pack_histograms,
                                      .unpack = unpack_histograms};

const struct histogram *histogram_of(const struct node *kernel)
{
    const struct histogram *all = node_derived(kernel->parent, &histograms);
    return all && all[kernel->ordinal].items ? &all[kernel->ordinal] : NULL;
}
