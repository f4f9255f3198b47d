#include "src/code/kernel_counts.h"

#include <stdlib.h>

#include "src/code/calls.h"
#include "src/code/decode.h"
#include "src/code/frame_accesses.h"
#include "src/engine/document.h"
#include "src/engine/lease.h"
#include "src/engine/packing.h"
#include "src/isa/isa.h"

struct object_counts {
    /* The same array, unless callees add to some. NULL if only the work is asked for. */
    struct kernel_counts *of, *own;
    uint8_t *work;              /* an enum work for each */
    struct loop_summary *loops; /* NULL unless they are asked for */
    const struct loop_callees
        *callees;                /* likewise; and NULL in a snapshot, or if no loop has any */
    const struct name **working; /* those that may touch global memory, by address */
    size_t working_count;
};

/* In `scratch` if there is one, and else in the document's store. */
static struct kernel_counts *counts_create(const struct node *object, struct arena *scratch)
{
    if (scratch)
        return arena_allocate(scratch, node_code_count(object), sizeof(struct kernel_counts));
    return kernel_facts_create(object, sizeof(struct kernel_counts));
}

/* ---- One kernel's own bytes ---- */

static enum work work_of_counts(const struct counts *counts, bool always_traps)
{
    if (counts->marks & MARK_GLOBAL)
        return WORK_DONE;
    if (!counts_are_exact(counts))
        return WORK_UNKNOWN;
    return always_traps ? WORK_TRAPS : WORK_NONE;
}

/* Generic accesses are judged later, for each kernel with its callees. */
static void count_own_code(struct kernel_counts *counted, struct kernel_visit *visit)
{
    struct decoded_kernel *decoded = &visit->decoded;
    struct counts counts = decoded->counts;
    if (may_stay_in_frame(&counts))
        counts.marks &= (uint8_t)~MARK_GLOBAL;
    bool traps = false;
    if (!(counts.marks & MARK_GLOBAL) && (counts.uses >> USE_TRAP & 1)) {
        const struct blocks blocks =
            find_blocks(&decoded->arena, &decoded->code, decoded->origin.jumps);
        traps = always_traps(&decoded->code, &blocks);
    }
    *counted = (struct kernel_counts){counts, true, (uint8_t)work_of_counts(&counts, traps)};
}

static bool branches_out(const struct instructions *code, uint64_t size)
{
    for (const struct instruction *each = code->items; each != END_OF(code); each++)
        if ((each->marks & MARK_TARGET) && (each->target < 0 || (uint64_t)each->target >= size))
            return true;
    return false;
}

/* Where a kernel's bytes hold all its functions, only a call through a pointer leaves a doubt. */
static bool may_need_callees(const struct kernel_visit *visit)
{
    const struct decoded_kernel *decoded = &visit->decoded;
    const struct isa *isa = isa_of(node_kind(decoded->kernel->parent));
    if (!counts_are_exact(&decoded->counts))
        return true;
    if (!isa->skim)
        return decoded->counts.makes_calls || branches_out(&decoded->code, visit->bytes.size);
    if (decoded->kernel->kind == KIND_FUNCTION)
        return decoded->counts.makes_calls;
    return decoded->counts.makes_calls && decoded->code.count &&
           (isa->skim(node_target(decoded->kernel->parent), visit->bytes) & SIGN_POINTER_CALL);
}

/* The context is a flag: whether the calls of the object have to be followed. */
static void count_kernel(void *facts, struct kernel_visit *visit)
{
    bool *needs_calls = visit->context;
    count_own_code(facts, visit);
    const struct kernel_counts *own = facts;
    const bool may_trap_in_callee =
        own->work == WORK_NONE && own->counts.makes_calls && (own->counts.uses >> USE_TRAP & 1);
    const bool may_lend_frame = own->counts.makes_calls && may_stay_in_frame(&own->counts);
    *needs_calls = *needs_calls || may_trap_in_callee || may_lend_frame || may_need_callees(visit);
}

static void count_kernel_and_loops(void *facts, struct kernel_visit *visit)
{
    count_own_code(facts, visit);
    loop_tally_add(visit->context, &visit->decoded);
}

/* For code that is text. Sets `needs_calls` if a kernel does no work itself, and a callee might. */
static struct kernel_counts *read_work(struct task *task, struct node *object,
                                       struct arena *scratch, bool *needs_calls)
{
    struct lease lease;
    if (!lease_begin(task, node_contents(object), &lease))
        return NULL;
    struct kernel_counts *all = counts_create(object, scratch);
    for (size_t i = 0, count = node_code_count(object); i < count && !task_is_cancelled(task);
         i++) {
        const struct node *code = node_child(object, i);
        bool calls = false;
        if (code->at.size)
            all[i].work = (uint8_t)node_format(object)->work_of(
                lease.bytes, code_in(lease.bytes, code), &(struct span){0}, &calls);
        *needs_calls |= calls && all[i].work != WORK_DONE && code->kind == KIND_KERNEL;
    }
    lease_end(&lease);
    return all;
}

/* ---- With its callees ---- */

static bool is_trap(const struct kernel_counts *own, const struct calls *calls, uint32_t routine)
{
    return routine < calls->code_count && own[routine].work == WORK_TRAPS;
}

static bool text_traps(struct task *task, const struct node *code, const struct span *traps)
{
    struct lease lease;
    if (!lease_begin(task, node_contents(code->parent), &lease))
        return false;
    const enum work work =
        node_format(code->parent)
            ->work_of(lease.bytes, code_in(lease.bytes, code), traps, &(bool){false});
    lease_end(&lease);
    return work == WORK_TRAPS;
}

static bool traps_in_callee(struct task *task, struct node *code, const struct calls *calls,
                            const struct kernel_counts *own)
{
    const struct routine caller = routine_at(calls, code->ordinal);
    enum { MAX_TRAPS = 64 };
    struct span names[MAX_TRAPS + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < caller.callee_count && count < MAX_TRAPS; i++)
        if (is_trap(own, calls, caller.callees[i]))
            names[count++] = node_name(node_child(code->parent, caller.callees[i]));
    if (!count)
        return false;
    if (!object_is_decodable(code->parent))
        return text_traps(task, code, names);
    struct decoded_kernel decoded;
    decode_kernel(task, code, &decoded);
    for (size_t i = 0; i < decoded.code.count; i++) {
        struct instruction *each = &decoded.code.items[i];
        const struct reference *call = reference_at(calls->graph, code->ordinal, each->offset);
        if (each->flow == FLOW_CALL && call && is_trap(own, calls, routine_called(calls, call)))
            each->flow = FLOW_TRAP;
    }
    const struct blocks blocks = find_blocks(&decoded.arena, &decoded.code, decoded.origin.jumps);
    const bool traps = always_traps(&decoded.code, &blocks);
    decoded_kernel_free(&decoded);
    return traps;
}

/* A call is a trap if its function always traps. Where nothing is inlined, even __trap is one. */
static void follow_traps(struct task *task, struct node *object, const struct calls *calls,
                         struct kernel_counts *own)
{
    enum { MAX_DEPTH = 8 };
    bool found_more = own && calls->graph;
    for (unsigned depth = 0; depth < MAX_DEPTH && found_more; depth++) {
        found_more = false;
        for (uint32_t i = 0; i < calls->code_count && !task_is_cancelled(task); i++) {
            if ((own[i].work == WORK_NONE || own[i].work == WORK_UNSURE) &&
                traps_in_callee(task, node_child(object, i), calls, own)) {
                own[i].work = WORK_TRAPS;
                found_more = true;
            }
        }
    }
}

/* Whether some of the code that it reaches has generic accesses, and none has global ones. */
static bool has_only_generic(struct call_walk *walk, const struct kernel_counts *own, uint32_t code)
{
    bool has_generic = may_stay_in_frame(&own[code].counts), works = own[code].work == WORK_DONE;
    call_walk_from(walk, code);
    for (size_t i = 1; i < walk->reached.count; i++) {
        const uint32_t routine = walk->reached.items[i];
        if (routine < walk->calls->code_count) {
            has_generic |= may_stay_in_frame(&own[routine].counts);
            works |= own[routine].work == WORK_DONE;
        }
    }
    return has_generic && !works;
}

/* A kernel that cannot end without a trap stays a stub, unless it is seen to work first. */
static void follow_generic(struct task *task, struct node *object, const struct calls *calls,
                           struct kernel_counts *own)
{
    struct arena arena = {0};
    struct call_walk walk = call_walk_of(&arena, calls);
    struct frame_follower follower = {task, object, .graph = calls->graph};
    struct lease lease;
    for (uint32_t i = 0, count = (uint32_t)node_code_count(object);
         own && i < count && !task_is_cancelled(task); i++) {
        if (node_child(object, i)->kind != KIND_KERNEL || own[i].work == WORK_DONE ||
            !has_only_generic(&walk, own, i))
            continue;
        if (!follower.bytes.size && lease_begin(task, node_contents(object), &lease))
            follower.bytes = lease.bytes;
        const enum work work = follow_frames(&follower, node_child(object, i));
        if (work == WORK_DONE || own[i].work == WORK_NONE)
            own[i].work = (uint8_t)work;
    }
    if (follower.bytes.size)
        lease_end(&lease);
    arena_free(&arena);
}

/* Whether a routine is a function that the caller's bytes do not hold. */
static bool adds_to(const struct node *caller, const struct calls *calls, uint32_t routine)
{
    return routine < calls->code_count &&
           (function_is_in_caller(caller) ||
            !function_is_in_caller(node_child(caller->parent, routine)));
}

/* `own_loops` is NULL unless the loops are to be added up too. */
static void add_callees_of(const struct node *code, struct object_counts *found,
                           struct call_walk *walk, const struct loop_summary *own_loops)
{
    struct kernel_counts *sum = &found->of[code->ordinal];
    uint8_t doubt = routine_at(walk->calls, code->ordinal).doubt;
    if (!call_walk_from(walk, code->ordinal))
        doubt = DOUBT_TOO_MANY;
    bool may_work = false;
    for (size_t i = 1; i < walk->reached.count; i++) {
        const uint32_t routine = walk->reached.items[i];
        if (!adds_to(code, walk->calls, routine))
            continue;
        const struct kernel_counts *callee = &found->own[routine];
        counts_add(&sum->counts, &callee->counts);
        if (sum->is_decoded && !callee->is_decoded)
            doubt = graver_doubt(doubt, DOUBT_UNREAD);
        if (callee->work == WORK_DONE || (callee->work == WORK_UNSURE && sum->work == WORK_NONE))
            sum->work = callee->work;
        may_work |= callee->work == WORK_UNKNOWN;
        if (!own_loops)
            continue;
        found->loops[code->ordinal].loops += own_loops[routine].loops;
        for (enum access_kind kind = 0; kind < ACCESS_KINDS; kind++)
            found->loops[code->ordinal].spread[kind] += own_loops[routine].spread[kind];
    }
    sum->counts.doubt = doubt;
    if (sum->work != WORK_DONE && (doubt || may_work))
        sum->work = WORK_UNKNOWN;
}

/* Most objects have only functions within their kernels, and then need no second array. */
static bool callees_add_something(const struct node *object, const struct calls *calls)
{
    for (uint32_t i = 0; i < calls->code_count && calls->count; i++) {
        const struct routine *routine = &calls->of[i];
        for (size_t k = 0; k < routine->callee_count; k++)
            if (adds_to(node_child(object, i), calls, routine->callees[k]))
                return true;
        if (routine->doubt)
            return true;
    }
    return calls->is_unread;
}

static void *copy_of(void *copy, const void *original, size_t count, size_t size)
{
    return count ? memcpy(copy, original, count * size) : copy;
}

/*
 * Takes the counts of each one's own bytes, and makes the facts that a derivation returns. If the
 * counts lie in a `scratch`, only the work is kept.
 */
static const struct object_counts *
with_all_callees(const struct task *task, const struct node *object, const struct calls *calls,
                 struct object_counts found, struct arena *scratch)
{
    if (!found.own)
        return NULL;
    const size_t count = node_code_count(object);
    found.of = found.own;
    if (callees_add_something(object, calls)) {
        struct arena arena = {0};
        struct call_walk walk = call_walk_of(&arena, calls);
        const struct loop_summary *own_loops = NULL;
        if (found.loops && !node_is_restored(object)) /* a snapshot has the sums */
            own_loops = copy_of(arena_allocate(&arena, count, sizeof *own_loops), found.loops,
                                count, sizeof *own_loops);
        found.of = copy_of(counts_create(object, scratch), found.own, count, sizeof *found.of);
        for (size_t i = 0; i < count && !task_is_cancelled(task); i++)
            add_callees_of(node_child(object, i), &found, &walk, own_loops);
        arena_free(&arena);
    }
    found.working = kernel_facts_create(object, sizeof(struct name *));
    found.work = kernel_facts_create(object, sizeof *found.work);
    for (size_t i = 0; i < count; i++) {
        found.work[i] = found.of[i].work;
        if (found.work[i] == WORK_DONE || found.work[i] == WORK_UNSURE)
            found.working[found.working_count++] = node_child(object, i)->name;
    }
    if (scratch)
        found.of = found.own = NULL;
    sort_array(found.working, found.working_count, sizeof(struct name *), compare_pointers);
    return memcpy(store_allocate(object->document->store, sizeof found), &found, sizeof found);
}

static const struct object_counts *judge_text(struct task *task, struct node *object,
                                              struct arena *scratch)
{
    bool needs_calls = false;
    struct kernel_counts *own = read_work(task, object, scratch, &needs_calls);
    const struct calls *calls = needs_calls ? derive_call_lists(task, object) : &(struct calls){0};
    follow_traps(task, object, calls, own);
    return with_all_callees(task, object, calls, (struct object_counts){.own = own}, scratch);
}

static const struct object_counts *count_object(struct task *task, struct node *object,
                                                struct arena *scratch)
{
    if (!object_is_decodable(object))
        return judge_text(task, object, scratch);
    struct kernel_facts facts = {sizeof(struct kernel_counts),
                                 WITH_COUNTS | WITHOUT_CODE | WITHOUT_UNCALLED,
                                 .derive = count_kernel};
    if (scratch) /* the counts are not kept */
        facts.decoding |= UNTIL_WORK;
    bool needs_calls = leaves_callees_out(object);
    const struct object_counts found = {.own = fill_kernel_facts(task, object, &facts, &needs_calls,
                                                                 counts_create(object, scratch))};
    const struct calls *calls = needs_calls ? derive_call_lists(task, object) : &(struct calls){0};
    follow_traps(task, object, calls, found.own);
    follow_generic(task, object, calls, found.own);
    return with_all_callees(task, object, calls, found, scratch);
}

static const void *derive_work(struct task *task, struct node *object)
{
    struct arena scratch = {0};
    const struct object_counts *found = count_object(task, object, &scratch);
    arena_free(&scratch);
    return found;
}

static const void *derive_counts(struct task *task, struct node *object)
{
    return count_object(task, object, NULL);
}

static const void *derive_summaries(struct task *task, struct node *object)
{
    if (!object_is_decodable(object))
        return judge_text(task, object, NULL);
    static const struct kernel_facts facts = {
        sizeof(struct kernel_counts), WITH_COUNTS | WITH_SPILLS | WITH_LOOPS | WITHOUT_UNCALLED,
        .derive = count_kernel_and_loops};
    const struct calls *calls = derive_call_lists(task, object);
    struct loop_tally tally;
    loop_tally_begin(&tally, object, calls);
    struct kernel_counts *own = derive_kernel_facts(task, object, &facts, &tally);
    loop_tally_finish(task, &tally);
    follow_traps(task, object, calls, own);
    follow_generic(task, object, calls, own);
    return with_all_callees(
        task, object, calls,
        (struct object_counts){.own = own, .loops = tally.summaries, .callees = tally.callees},
        NULL);
}

/* ---- In a snapshot, which has the own counts and the whole summaries ---- */

/* In the order in which a snapshot stores them. */
static const enum op_class stored_classes[] = {
    CLASS_UNKNOWN,  CLASS_TENSOR,      CLASS_FP64,         CLASS_FP32,    CLASS_FP16,
    CLASS_INTEGER,  CLASS_SPECIAL,     CLASS_CONVERT,      CLASS_MOVE,    CLASS_UNIFORM,
    CLASS_CONSTANT, CLASS_GLOBAL_LOAD, CLASS_GLOBAL_STORE, CLASS_GENERIC, CLASS_SHARED,
    CLASS_LOCAL,    CLASS_ASYNC_COPY,  CLASS_ATOMIC,       CLASS_TEXTURE, CLASS_OTHER_MEMORY,
    CLASS_WARP,     CLASS_BARRIER,     CLASS_WAIT,         CLASS_CONTROL, CLASS_OTHER,
    CLASS_FILLER,   CLASS_FP64_TENSOR, CLASS_FP64_CONVERT};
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

static void pack_work(struct text *out, const struct kernel_counts *all, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pack_number(out, all[i].work);
}

static void unpack_work(struct reader *in, struct kernel_counts *all, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t work = read_varint(in);
        all[i].work = work <= WORK_UNSURE ? (uint8_t)work : WORK_UNKNOWN;
    }
}

static void pack_summaries(struct text *out, const struct node *object, const void *facts)
{
    const struct object_counts *found = facts;
    const size_t count = node_code_count(object);
    if (!object_is_decodable(object)) {
        pack_work(out, found->own, count);
        return;
    }
    pack_number(out, COUNT(stored_classes));
    pack_number(out, COUNT(stored_uses));
    pack_number(out, COUNT(stored_marks));
    for (const struct kernel_counts *each = found->own; each < found->own + count; each++) {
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
        pack_column(out, STRIDED(found->own, counts.of[stored_classes[i]], count));
    pack_column(out, STRIDED(found->loops, loops, count));
    pack_column(out, STRIDED(found->loops, fp64_ops, count));
    pack_column(out, STRIDED(found->loops, spills, count));
    pack_column(out, STRIDED(found->loops, doubt, count));
    /* What an older snapshot lacked, one that is made from it lacks too. */
    const size_t accesses = count && found->own->counts.lacks_widths ? 0 : STORED_ACCESSES;
    pack_number(out, accesses);
    for (size_t i = 0; i < accesses; i++)
        pack_column(out, accesses_column(found->own, i, count));
    for (enum access_kind kind = 0; accesses && kind < ACCESS_KINDS; kind++)
        pack_column(out, STRIDED(found->loops, spread[kind], count));
    pack_work(out, found->own, count);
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

/* Version 1 has the functions within a kernel, but not that a loop calls them. */
static void doubt_loops(const struct node *object, struct loop_summary *loops)
{
    const struct nodes functions = functions_in_callers(object);
    for (size_t i = 0, count = node_code_count(object); i < count; i++)
        if (loops[i].loops && holds_own_function(&functions, node_child(object, i)))
            loops[i].doubt = DOUBT_OLD_SNAPSHOT;
    free(functions.items);
}

static const void *with_recorded_callees(struct node *object, struct object_counts found)
{
    struct task task = {0};
    return with_all_callees(&task, object, derive_call_lists(&task, object), found, NULL);
}

static const void *unpack_summaries(struct node *object, struct reader *in, uint32_t version)
{
    struct kernel_counts *all = kernel_facts_create(object, sizeof *all);
    if (!object_is_decodable(object)) {
        unpack_work(in, all, node_code_count(object));
        return with_recorded_callees(object, (struct object_counts){.own = all});
    }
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
        doubt_loops(object, loops);
    else
        unpack_column(in, STRIDED(loops, doubt, count));
    const bool has_widths = version > 1 && read_varint(in) == STORED_ACCESSES;
    for (size_t i = 0; has_widths && i < STORED_ACCESSES; i++)
        unpack_column(in, accesses_column(all, i, count));
    for (enum access_kind kind = 0; has_widths && kind < ACCESS_KINDS; kind++)
        unpack_column(in, STRIDED(loops, spread[kind], count));
    for (struct kernel_counts *each = all; each < all + count; each++) {
        each->counts.lacks_widths = !has_widths;
        each->work = each->is_decoded
                         ? (uint8_t)work_of_counts(&each->counts, each->work == WORK_TRAPS)
                         : WORK_UNKNOWN;
    }
    if (span_has(in->bytes, in->at, 1))
        unpack_work(in, all, count);
    if (version == 1)
        assume_unsized(object, all);
    return with_recorded_callees(object, (struct object_counts){.own = all, .loops = loops});
}

/* A snapshot has no record of the work alone, but its counts include that. */
static const void *presume_work(struct task *task, struct node *object)
{
    node_derive(task, object, &instruction_counts);
    return node_derived(object, &instruction_counts);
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
                                              .includes = &work_of_kernels,
                                              .applies = object_is_countable,
                                              .derive = derive_counts,
                                              .record_name = "counts",
                                              .unpack = unpack_summaries};
const struct derivation work_of_kernels = {.is_about_kernels = true,
                                           .applies = object_is_countable,
                                           .derive = derive_work,
                                           .presume = presume_work};

const struct kernel_counts *kernel_counts_of(const struct node *kernel)
{
    const struct object_counts *found = node_derived(kernel->parent, &instruction_counts);
    if (!found || !found->of[kernel->ordinal].is_decoded)
        return NULL;
    return &found->of[kernel->ordinal];
}

const struct counts *own_counts_of(const struct node *kernel)
{
    const struct object_counts *found = node_derived(kernel->parent, &instruction_counts);
    return kernel_counts_of(kernel) ? &found->own[kernel->ordinal].counts : NULL;
}

enum work kernel_work(const struct node *kernel)
{
    const struct object_counts *found = node_derived(kernel->parent, &work_of_kernels);
    return found ? found->work[kernel->ordinal] : WORK_UNKNOWN;
}

bool object_works_in(const struct node *object, const struct name *kernel)
{
    const struct object_counts *found = node_derived(object, &work_of_kernels);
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

/* ---- Each loop ---- */

/* Whether it may call more than the driver and the compiler's slow paths. */
static bool calls_much(const struct calls *calls, const struct node *code)
{
    const struct routine caller = routine_at(calls, code->ordinal);
    for (size_t i = 0; i < caller.callee_count; i++)
        if (caller.callees[i] < calls->code_count &&
            !is_slow_function(node_child(code->parent, caller.callees[i])))
            return true;
    return caller.doubt;
}

/* NULL if its callees add nothing. */
static const struct object_counts *derive_for_callees(struct task *task, const struct node *code)
{
    if (!calls_much(derive_call_lists(task, code->parent), code))
        return NULL;
    node_derive(task, code->parent, &loop_summaries);
    const struct object_counts *found = node_derived(code->parent, &loop_summaries);
    return found && found->of[code->ordinal].is_decoded ? found : NULL;
}

void find_called_in_loops(struct task *task, struct decoded_kernel *decoded)
{
    const struct object_counts *found =
        has_call_in_loop(decoded) ? derive_for_callees(task, decoded->kernel) : NULL;
    struct loop_callees callees = {0};
    if (found && found->callees &&
        found->callees[decoded->kernel->ordinal].count == decoded->loops.count)
        callees = found->callees[decoded->kernel->ordinal];
    decoded->called = callees.sums;
    decoded->callees_lack_spills = callees.lack_spills;
}

void take_in_callees(struct task *task, struct decoded_kernel *decoded)
{
    const struct node *code = decoded->kernel;
    const struct object_counts *found = decoded->code.count ? derive_for_callees(task, code) : NULL;
    if (!found)
        return;
    find_called_in_loops(task, decoded);
    const struct routine caller = routine_at(derive_call_lists(task, code->parent), code->ordinal);
    decoded->whole = &found->of[code->ordinal].counts;
    decoded->whole_loop_spills = found->loops[code->ordinal].spills;
    decoded->callees_lack_spills |= caller.spills_doubt == DOUBT_UNRECORDED_SPILLS ||
                                    decoded->whole_loop_spills == FIGURE_UNKNOWN;
}
