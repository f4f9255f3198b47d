#include "src/code/kernel_counts.h"

#include "src/code/decode.h"
#include "src/engine/document.h"
#include "src/engine/lease.h"
#include "src/engine/packing.h"
#include "src/isa/isa.h"

/* ---- Counts and loops ---- */

struct object_counts {
    struct kernel_counts *of;
    struct loop_summary *loops;  /* NULL unless they are asked for */
    const struct name **working; /* the kernels that touch global memory, by address */
    size_t working_count;
};

static enum work work_of_counts(const struct counts *counts, bool always_traps)
{
    if (counts->marks & MARK_GLOBAL)
        return WORK_DONE;
    if (!counts_are_exact(counts))
        return WORK_UNKNOWN;
    return always_traps ? WORK_TRAPS : WORK_NONE;
}

static enum work work_of_code(struct decoded_kernel *decoded)
{
    const struct counts *counts = &decoded->counts;
    if ((counts->marks & MARK_GLOBAL) || !(counts->uses >> USE_TRAP & 1))
        return work_of_counts(counts, false);
    const struct blocks blocks = find_blocks(&decoded->arena, &decoded->code);
    return work_of_counts(counts, always_traps(&decoded->code, &blocks));
}

/* The context is the object's loop summaries, or NULL if they are not asked for. */
static void count_kernel(void *facts, struct kernel_visit *visit)
{
    struct decoded_kernel *decoded = &visit->decoded;
    struct kernel_counts *counted = facts;
    *counted = (struct kernel_counts){decoded->counts, true, (uint8_t)work_of_code(decoded)};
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
        if (counts[i].work == WORK_DONE)
            found->working[found->working_count++] = node_child(object, i)->name;
    sort_array(found->working, found->working_count, sizeof(struct name *), compare_pointers);
    return found;
}

/* For code that is text. */
static struct kernel_counts *read_work(struct task *task, struct node *object)
{
    const struct place contents = node_contents(object);
    struct lease lease;
    if (!lease_begin(task, contents, &lease))
        return NULL;
    struct kernel_counts *all = kernel_facts_create(object, sizeof *all);
    for (size_t i = 0, count = node_code_count(object); i < count && !task_is_cancelled(task);
         i++) {
        const struct extent at = node_child(object, i)->at;
        if (at.size)
            all[i].work = (uint8_t)node_format(object)->work_of(
                span_slice(lease.bytes, at.offset - contents.at.offset, at.size));
    }
    lease_end(&lease);
    return all;
}

static const void *derive_counts(struct task *task, struct node *object)
{
    if (!object_is_decodable(object))
        return object_counts_of(object, read_work(task, object), NULL);
    static const struct kernel_facts facts = {sizeof(struct kernel_counts), WITH_COUNTS,
                                              .derive = count_kernel};
    return object_counts_of(object, derive_kernel_facts(task, object, &facts, NULL), NULL);
}

static const void *derive_summaries(struct task *task, struct node *object)
{
    if (!object_is_decodable(object))
        return derive_counts(task, object);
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
enum { STORED_ACCESSES = ACCESS_KINDS * ACCESS_WIDTHS };
enum { CLASSES_OF_VERSION_1 = 25, USES_OF_VERSION_1 = 13, MARKS_OF_VERSION_1 = 1 };

static struct strided accesses_column(struct kernel_counts *all, size_t index, size_t count)
{
    return STRIDED(all, counts.accesses[index / ACCESS_WIDTHS][index % ACCESS_WIDTHS], count);
}

static void pack_summaries(struct text *out, const struct node *object, const void *facts)
{
    const struct object_counts *found = facts;
    const size_t count = node_code_count(object);
    if (!object_is_decodable(object)) {
        for (size_t i = 0; i < count; i++)
            pack_number(out, found->of[i].work);
        return;
    }
    pack_number(out, COUNT(stored_classes));
    pack_number(out, COUNT(stored_uses));
    pack_number(out, COUNT(stored_marks));
    for (const struct kernel_counts *each = found->of; each < found->of + count; each++) {
        const uint64_t marks = pack_flags(each->counts.marks, stored_marks, COUNT(stored_marks)),
                       uses = pack_flags(each->counts.uses, stored_uses, COUNT(stored_uses));
        uint64_t state = (uses << COUNT(stored_marks) | marks) << STATE_BITS;
        if (each->is_decoded)
            state |= IS_DECODED;
        if (each->work == WORK_TRAPS)
            state |= ALWAYS_TRAPS;
        pack_number(out, state);
        pack_number(out, each->counts.widest_load);
    }
    for (size_t i = 0; i < COUNT(stored_classes); i++)
        pack_column(out, STRIDED(found->of, counts.of[stored_classes[i]], count));
    pack_column(out, STRIDED(found->loops, loops, count));
    pack_column(out, STRIDED(found->loops, fp64_ops, count));
    pack_column(out, STRIDED(found->loops, spills, count));
    /* What an older snapshot lacked, one that is made from it lacks too. */
    const size_t accesses = count && found->of->counts.lacks_widths ? 0 : STORED_ACCESSES;
    pack_number(out, accesses);
    for (size_t i = 0; i < accesses; i++)
        pack_column(out, accesses_column(found->of, i, count));
}

static void unpack_state(struct reader *in, size_t mark_count, struct kernel_counts *counted)
{
    const uint64_t state = read_varint(in);
    counted->is_decoded = state & IS_DECODED;
    counted->work = state & ALWAYS_TRAPS ? WORK_TRAPS : WORK_NONE;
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

static const void *unpack_work(const struct node *object, struct reader *in)
{
    struct kernel_counts *all = kernel_facts_create(object, sizeof *all);
    for (size_t i = 0, count = node_code_count(object); i < count; i++) {
        const uint64_t work = read_varint(in);
        all[i].work = work <= WORK_DONE ? (uint8_t)work : WORK_UNKNOWN;
    }
    return object_counts_of(object, all, NULL);
}

static const void *unpack_summaries(struct node *object, struct reader *in, uint32_t version)
{
    if (!object_is_decodable(object))
        return unpack_work(object, in);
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
    const bool has_widths = version > 1 && read_varint(in) == STORED_ACCESSES;
    for (size_t i = 0; has_widths && i < STORED_ACCESSES; i++)
        unpack_column(in, accesses_column(all, i, count));
    for (struct kernel_counts *each = all; each < all + count; each++) {
        each->counts.lacks_widths = !has_widths;
        each->work = each->is_decoded
                         ? (uint8_t)work_of_counts(&each->counts, each->work == WORK_TRAPS)
                         : WORK_UNKNOWN;
    }
    if (version == 1)
        assume_unsized(object, all);
    return object_counts_of(object, all, loops);
}

bool object_is_countable(const struct node *node)
{
    return object_is_decodable(node) ||
           (kind_is_object(node_kind(node)) && node_was_read(node) && node_format(node)->work_of);
}

const struct derivation loop_summaries = {.is_about_kernels = true,
                                          .includes = &instruction_counts,
                                          .applies = object_is_countable,
                                          .derive = derive_summaries,
                                          .record_name = "counts",
                                          .pack = pack_summaries,
                                          .unpack = unpack_summaries};
const struct derivation instruction_counts = {.is_about_kernels = true,
                                              .applies = object_is_countable,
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

enum work kernel_work(const struct node *kernel)
{
    const struct object_counts *found = node_derived(kernel->parent, &instruction_counts);
    return found ? found->of[kernel->ordinal].work : WORK_UNKNOWN;
}

bool object_works_in(const struct node *object, const struct name *kernel)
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
