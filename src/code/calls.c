#include "src/code/calls.h"

#include <stdlib.h>

#include "parsers/nvidia/ptx_token.h"
#include "src/code/decode.h"
#include "src/code/histograms.h"
#include "src/engine/lease.h"
#include "src/engine/packing.h"
#include "src/tree/recorded.h"

const char *doubt_text(enum doubt doubt)
{
    static const char *const texts[DOUBT_COUNT] = {
        [DOUBT_POINTER] = "it calls a function through a pointer",
        [DOUBT_UNLINKED] = "it calls a function that is not linked yet",
        [DOUBT_UNREAD] = "some functions that it calls could not be read",
        [DOUBT_TOO_MANY] = "its object has too many calls to follow",
        [DOUBT_OLD_SNAPSHOT] =
            ("a version 1 snapshot does not record callees or alloca; " MAKE_SNAPSHOT_ANEW),
        [DOUBT_RECURSION] = "its calls are recursive",
        [DOUBT_ALLOCA] = "its stack grows at run time, with alloca",
        [DOUBT_UNRECORDED_SPILLS] = "the spills of a function that it calls are not recorded",
        [DOUBT_UNSEEN_RECURSION] = "its calls may be recursive",
        [DOUBT_UNKNOWN_AGPRS] =
            "an unknown instruction makes it unclear which moves to AGPRs are spills",
    };
    return texts[doubt];
}

struct value unless_doubted(uint64_t count, enum doubt doubt)
{
    return doubt ? at_least(count, doubt_text(doubt)) : number_value(count);
}

/* ---- Walks ---- */

/* Ample for real code, where a routine reaches few functions, or few kernels reach a large table.
 */
enum { FREE_STEPS = 1 << 22, STEPS_PER_ROUTINE = 1 << 10 };

struct call_walk call_walk_of(struct arena *arena, const struct calls *calls)
{
    struct call_walk walk = {.calls = calls,
                             .seen = arena_allocate(arena, calls->count, sizeof(uint32_t)),
                             .round = 1,
                             .allowance = FREE_STEPS + STEPS_PER_ROUTINE * (uint64_t)calls->count};
    RESERVE_IN(arena, &walk.reached, calls->count);
    return walk;
}

void call_walk_restart(struct call_walk *walk)
{
    walk->round++;
    walk->reached.count = 0;
}

void call_walk_add(struct call_walk *walk, uint32_t routine)
{
    if (routine < walk->calls->count && walk->seen[routine] != walk->round) {
        walk->seen[routine] = walk->round;
        walk->reached.items[walk->reached.count++] = routine;
    }
}

bool call_walk_spend(struct call_walk *walk, uint64_t steps)
{
    const bool has_enough = steps <= walk->allowance;
    walk->allowance -= min_u64(steps, walk->allowance);
    return has_enough;
}

bool call_walk_follow(struct call_walk *walk, const bool *avoided)
{
    for (size_t i = 0; i < walk->reached.count; i++) {
        const struct routine *caller = &walk->calls->of[walk->reached.items[i]];
        if (!call_walk_spend(walk, caller->callee_count))
            return false;
        for (size_t k = 0; k < caller->callee_count; k++)
            if (!avoided || !avoided[caller->callees[k]])
                call_walk_add(walk, caller->callees[k]);
    }
    return true;
}

bool call_walk_from(struct call_walk *walk, uint32_t routine)
{
    call_walk_restart(walk);
    call_walk_add(walk, routine);
    return call_walk_follow(walk, NULL);
}

/* ---- What an object's records tell ---- */

static bool has_separate_functions(const struct node *object)
{
    const size_t count = node_function_count(object) ? node_code_count(object) : 0;
    for (size_t i = 0; i < count; i++)
        if (function_is_separate(node_child(object, i)))
            return true;
    return false;
}

/* PTX has no stack yet. What will go there is its local memory. */
static enum figure stack_figure(const struct node *object)
{
    return kind_is_machine_code(node_kind(object)) ? FIGURE_STACK : FIGURE_LOCAL;
}

static uint32_t least_figure(const struct node *code, enum figure figure, enum figure bound)
{
    const struct figures *figures = node_figures(code);
    if (figure_known(figures, figure))
        return figures->of[figure];
    return figure_known(figures, bound) ? figures->of[bound] : 0;
}

static uint32_t frame_of(const struct node *code)
{
    return least_figure(code, stack_figure(code->parent), FIGURE_LEAST_STACK);
}

/* The recorded stack leaves out a function within the kernel: it is recursive, or never called. */
static bool has_two_stacks(const struct node *code)
{
    return figure_known(node_figures(code), FIGURE_STACK) &&
           figure_known(node_figures(code), FIGURE_LEAST_STACK);
}

bool leaves_callees_out(const struct node *object)
{
    if (kind_is_machine_code(node_kind(object)))
        return node_identity(object)->is_unlinked || has_separate_functions(object);
    const size_t count = node_function_count(object) ? node_code_count(object) : 0;
    for (size_t i = 0; i < count; i++)
        if (node_child(object, i)->kind == KIND_FUNCTION && frame_of(node_child(object, i)))
            return true;
    return false;
}

/* ---- Working them out ---- */

struct call_finder {
    struct task *task;
    struct node *object;
    struct arena arena;
    bool leaves_callees_out, has_alloca;
    uint8_t *signs; /* of each kernel and function: a set of enum code_sign */
    struct calls calls;
    struct routine *of;
};

/* A type may stand apart from its opcode. Without one, "alloca" is a label or a variable. */
static unsigned skim_ptx(struct span target, struct span text)
{
    (void)target;
    if (span_find(text, SPAN("alloca")) == NOT_FOUND)
        return 0;
    struct ptx_initials initials = {0};
    ptx_initials_add(&initials, 'a');
    bool follows_opcode = false;
    for (uint64_t at = 0; at < text.size;) {
        if (!follows_opcode)
            at = ptx_skim_to_name(text, at, &initials);
        const struct ptx_token token = ptx_token_at(text, at);
        const struct span word = span_at(text, token.at);
        if (span_starts(word, follows_opcode ? SPAN(".u") : SPAN("alloca.u")))
            return SIGN_ALLOCA;
        if (token.class != PTX_COMMENT)
            follows_opcode = span_is(word, "alloca");
        at = extent_end(token.at);
    }
    return 0;
}

/* Returns the signs that any of the code has. */
static unsigned skim_code(struct call_finder *finder)
{
    struct node *object = finder->object;
    const struct isa *isa = isa_of(node_kind(object));
    unsigned (*const skim)(struct span, struct span) = isa ? isa->skim : skim_ptx;
    struct lease lease;
    if (!skim || !lease_begin(finder->task, node_contents(object), &lease))
        return 0;
    unsigned all = 0;
    uint64_t allowance = MAX_OVERLAP * (uint64_t)lease.bytes.size;
    for (size_t i = 0; i < finder->calls.code_count && !task_is_cancelled(finder->task); i++) {
        const struct node *code = node_child(object, i);
        if (function_is_in_caller(code) || code->at.size > allowance)
            continue;
        allowance -= code->at.size;
        all |= finder->signs[i] = (uint8_t)skim(node_target(object), code_in(lease.bytes, code));
        lease_passed(&lease, code->at.size);
    }
    lease_end(&lease);
    return all;
}

/* A routine's number is its referent's, with the variables left out. */
static uint32_t routine_of(const struct references *graph, uint32_t referent)
{
    if (referent < graph->code_count)
        return referent;
    if (referent < graph->code_count + graph->variable_count)
        return UINT32_MAX;
    return referent - graph->variable_count;
}

uint32_t routine_called(const struct calls *calls, const struct reference *call)
{
    return ANY_CALL >> call->kind & 1 ? routine_of(calls->graph, call->to) : UINT32_MAX;
}

static void list_callees(struct call_finder *finder, struct call_walk *walk,
                         const struct referent *referent, uint32_t number)
{
    struct store *store = finder->object->document->store;
    struct routine *routine = &finder->of[number];
    call_walk_restart(walk);
    for (size_t i = 0; i < referent->count; i++) {
        const struct reference *call = &referent->references[i];
        if (call->kind == REFERENCE_POINTER_CALL) /* or of a function that was stripped */
            routine->doubt = referent->doubt ? DOUBT_UNREAD : DOUBT_POINTER;
        call_walk_add(walk, routine_called(&finder->calls, call));
    }
    const size_t size = walk->reached.count * sizeof(uint32_t);
    routine->callee_count = (uint32_t)walk->reached.count;
    if (size)
        routine->callees = memcpy(store_allocate(store, size), walk->reached.items, size);
    if (referent->doubt && finder->leaves_callees_out)
        routine->doubt = DOUBT_UNREAD;
    if (referent->kind != REFERENT_EXTERNAL)
        return;
    routine->name = store_name(store, referent->name)->text;
    if (!(referent->flags & REFERENT_IS_DRIVERS))
        routine->doubt = DOUBT_UNLINKED;
}

static void note_spill_suspects(void *is_free_of_spills, struct kernel_visit *visit)
{
    const struct counts *counts = &visit->decoded.counts;
    *(bool *)is_free_of_spills = counts_are_exact(counts) && !counts->spills;
}

static bool lacks_spill_record(const struct node *code)
{
    return function_is_separate(code) && !figure_known(node_figures(code), FIGURE_SPILLS);
}

/* A function whose spills are not recorded has none if no instruction of it could be one. */
static void doubt_unrecorded_spills(struct call_finder *finder)
{
    static const struct kernel_facts facts = {sizeof(bool), WITH_COUNTS, lacks_spill_record,
                                              note_spill_suspects};
    struct node *object = finder->object;
    const bool *is_free = NULL;
    for (size_t i = 0; i < finder->calls.code_count; i++) {
        if (!lacks_spill_record(node_child(object, i)))
            continue;
        if (!is_free && object_is_decodable(object))
            is_free = derive_kernel_facts(finder->task, object, &facts, NULL);
        if (!is_free || !is_free[i])
            finder->of[i].spills_doubt = DOUBT_UNRECORDED_SPILLS;
    }
}

/* Older compilers record a kernel's spills, but not its AGPRs. */
static bool may_have_agprs(const struct node *code)
{
    const struct figures *figures = node_figures(code);
    if (figure_known(figures, FIGURE_AGPRS) || !figure_known(figures, FIGURE_SPILLS))
        return least_figure(code, FIGURE_AGPRS, FIGURE_AGPRS);
    return node_kind(code->parent) == KIND_AMDGPU &&
           fits_any("gfx90[8a]* gfx9[45]* gfx9-4*", span_chars(node_target(code)));
}

/* FIGURE_UNKNOWN if an unknown instruction might compute with what seems to be spilled. */
static void count_moved_spills(void *facts, struct kernel_visit *visit)
{
    const struct instructions *code = &visit->decoded.code;
    uint32_t *count = facts;
    bool has_unknown = false;
    for (size_t i = 0; i < code->count; i++) {
        *count += spills_to_register(&code->items[i]);
        has_unknown |= code->items[i].class == CLASS_UNKNOWN;
    }
    if (*count && has_unknown)
        *count = FIGURE_UNKNOWN;
}

/* For each kernel: its spills into AGPRs, which no record counts. NULL if none has AGPRs. */
static const uint32_t *find_moved_spills(struct task *task, struct node *object)
{
    static const struct kernel_facts facts = {sizeof(uint32_t), 0, may_have_agprs,
                                              count_moved_spills};
    for (size_t i = 0, count = node_code_count(object); i < count; i++)
        if (may_have_agprs(node_child(object, i)) && object_is_decodable(object))
            return derive_kernel_facts(task, object, &facts, NULL);
    return NULL;
}

static bool has_spills(const struct node *code)
{
    return code->kind == KIND_KERNEL && least_figure(code, FIGURE_SPILLS, FIGURE_LEAST_SPILLS);
}

static void count_uncalled_spills(void *count, struct kernel_visit *visit)
{
    const struct decoded_kernel *decoded = &visit->decoded;
    for (size_t i = 0; i < decoded->origin.spills.count; i++) {
        const size_t index =
            instruction_index(&decoded->code, (int64_t)decoded->origin.spills.items[i]);
        *(uint32_t *)count +=
            index != NOT_FOUND && decoded->code.items[index].class == CLASS_PADDING;
    }
}

/* For each kernel: its recorded spills in functions that it holds and never calls. May be NULL. */
static const uint32_t *find_uncalled_spills(struct task *task, struct node *object)
{
    static const struct kernel_facts facts = {sizeof(uint32_t),
                                              WITH_SPILLS | WITHOUT_UNCALLED | ONLY_WITH_FUNCTIONS,
                                              has_spills, count_uncalled_spills};
    struct nodes functions = {0};
    bool may_have_some = false;
    for (size_t i = 0, count = node_code_count(object); i < count && !may_have_some; i++) {
        if (!has_spills(node_child(object, i)))
            continue;
        if (!functions.count)
            functions = functions_in_callers(object);
        if (!functions.count)
            break;
        may_have_some = holds_own_function(&functions, node_child(object, i));
    }
    free(functions.items);
    return may_have_some && object_is_decodable(object)
               ? derive_kernel_facts(task, object, &facts, NULL)
               : NULL;
}

static void take_doubts(struct routine *caller, const struct routine *callee)
{
    caller->doubt = graver_doubt(caller->doubt, callee->doubt);
    caller->stack_doubt = graver_doubt(caller->stack_doubt, callee->stack_doubt);
    caller->spills_doubt = graver_doubt(caller->spills_doubt, callee->spills_doubt);
}

/* For routines that reach each other, or for a single one. What else they call is settled. */
static void settle_component(struct call_finder *finder, const uint32_t *members, size_t count)
{
    const struct calls *calls = &finder->calls;
    struct routine all = {.stack_doubt = count > 1 ? DOUBT_RECURSION : DOUBT_NONE};
    for (size_t i = 0; i < count; i++) {
        const uint32_t number = routine_of(calls->graph, members[i]);
        if (number >= calls->count)
            return;
        const struct routine *member = &finder->of[number];
        take_doubts(&all, member);
        for (size_t k = 0; k < member->callee_count; k++) {
            const struct routine *callee = &finder->of[member->callees[k]];
            take_doubts(&all, callee);
            all.stack = (uint32_t)max_u64(all.stack, callee->stack);
            if (callee == member)
                all.stack_doubt = DOUBT_RECURSION;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t number = routine_of(calls->graph, members[i]);
        uint64_t stack = all.stack;
        if (number < calls->code_count)
            stack += frame_of(node_child(finder->object, number));
        take_doubts(&finder->of[number], &all);
        finder->of[number].stack = (uint32_t)min_u64(stack, UINT32_MAX);
    }
}

static void add_up_spills(struct call_finder *finder, struct call_walk *walk, uint32_t number)
{
    struct routine *routine = &finder->of[number];
    if (!call_walk_from(walk, number))
        routine->spills_doubt = DOUBT_TOO_MANY;
    uint64_t spills = 0;
    for (size_t i = 1; i < walk->reached.count; i++)
        if (walk->reached.items[i] < finder->calls.code_count)
            spills += least_figure(node_child(finder->object, walk->reached.items[i]),
                                   FIGURE_SPILLS, FIGURE_LEAST_SPILLS);
    routine->more_spills = (int32_t)min_u64(spills, INT32_MAX / 2);
}

/* A missing callee may spill or use stack. But the linker has counted the stack of an unread one.
 */
static void settle_doubts(const struct call_finder *finder, struct routine *routine)
{
    routine->spills_doubt = graver_doubt(routine->doubt, routine->spills_doubt);
    if (routine->doubt != DOUBT_UNREAD)
        routine->stack_doubt = graver_doubt(routine->doubt, routine->stack_doubt);
    /* PTX's local memory is only what it declares or allocates, and with none, recursion adds none.
     */
    const bool has_frames = finder->leaves_callees_out || finder->has_alloca;
    if (stack_figure(finder->object) == FIGURE_LOCAL && routine->stack_doubt != DOUBT_ALLOCA &&
        (!has_frames || (!routine->stack && !routine->doubt)))
        routine->stack_doubt = DOUBT_NONE;
}

static void follow_graph(struct call_finder *finder)
{
    const struct references *graph = finder->calls.graph;
    struct call_walk walk = call_walk_of(&finder->arena, &finder->calls);
    for (uint32_t i = 0; i < graph->count; i++)
        if (routine_of(graph, i) < finder->calls.count)
            list_callees(finder, &walk, &graph->of[i], routine_of(graph, i));
    if (kind_is_machine_code(node_kind(finder->object)))
        doubt_unrecorded_spills(finder);
    const struct components components = find_components(&finder->arena, graph, ANY_CALL);
    const uint32_t *order = components.order;
    for (uint32_t first = 0, end = 0; first < graph->count; first = end) {
        while (end < graph->count && components.of[order[end]] == components.of[order[first]])
            end++;
        settle_component(finder, order + first, end - first);
    }
    for (uint32_t i = 0; i < graph->code_count && !task_is_cancelled(finder->task); i++) {
        add_up_spills(finder, &walk, i);
        settle_doubts(finder, &finder->of[i]);
    }
}

static struct routine *make_routines(const struct node *object, struct calls *calls, size_t count)
{
    struct routine *routines = store_allocate(object->document->store, count * sizeof *routines);
    calls->of = routines;
    calls->count = (uint32_t)count;
    calls->code_count = (uint32_t)node_code_count(object);
    return routines;
}

static const struct calls no_calls = {0}, unread = {.is_unread = true};

static const struct calls *kept(const struct node *object, struct calls calls)
{
    if (!calls.count)
        return &no_calls;
    return memcpy(store_allocate(object->document->store, sizeof calls), &calls, sizeof calls);
}

/* Where the code cannot be skimmed, any stack may be that of a callee which has no symbol. */
static bool stacks_leave_doubt(const struct node *object)
{
    const struct isa *isa = isa_of(node_kind(object));
    for (size_t i = 0, count = isa ? node_code_count(object) : 0; i < count; i++) {
        const struct node *code = node_child(object, i);
        if (isa->skim ? has_two_stacks(code) : node_figures(code)->of[FIGURE_STACK] != 0)
            return true;
    }
    return false;
}

static const struct calls *find_calls(struct task *task, struct node *object, bool lists_all)
{
    const size_t code_count = node_code_count(object);
    struct call_finder finder = {.task = task,
                                 .object = object,
                                 .leaves_callees_out = leaves_callees_out(object),
                                 .calls.code_count = (uint32_t)code_count};
    finder.signs = arena_allocate(&finder.arena, code_count, sizeof *finder.signs);
    const bool is_skimmed_in_vain = node_derived(object, &quick_call_figures) == &no_calls;
    const unsigned signs = is_skimmed_in_vain ? 0 : skim_code(&finder);
    finder.has_alloca = signs & SIGN_ALLOCA;
    const bool needs_graph =
        lists_all || finder.leaves_callees_out || signs || stacks_leave_doubt(object);
    const struct references *graph =
        needs_graph ? derive_references(task, object, &call_graph) : NULL;
    finder.calls.graph = graph;
    const uint32_t *moved_spills = find_moved_spills(task, object);
    const uint32_t *uncalled_spills = find_uncalled_spills(task, object);
    if (graph || moved_spills || uncalled_spills)
        finder.of = make_routines(object, &finder.calls,
                                  graph ? graph->count - graph->variable_count : code_count);
    for (size_t i = 0; i < code_count && graph; i++) {
        if (finder.signs[i] & SIGN_ALLOCA)
            finder.of[i].stack_doubt = DOUBT_ALLOCA;
        else if (has_two_stacks(node_child(object, i)) && graph->of[i].doubt)
            finder.of[i].stack_doubt = DOUBT_UNSEEN_RECURSION;
    }
    if (graph)
        follow_graph(&finder);
    for (size_t i = 0; i < code_count && moved_spills; i++) {
        struct routine *routine = &finder.of[i];
        if (moved_spills[i] == FIGURE_UNKNOWN)
            routine->spills_doubt = graver_doubt(routine->spills_doubt, DOUBT_UNKNOWN_AGPRS);
        else
            routine->more_spills += (int32_t)moved_spills[i];
    }
    for (size_t i = 0; i < code_count && uncalled_spills; i++)
        finder.of[i].more_spills -= (int32_t)uncalled_spills[i];
    arena_free(&finder.arena);
    return needs_graph && !graph ? &unread : kept(object, finder.calls);
}

static const void *derive_figures(struct task *task, struct node *object)
{
    return find_calls(task, object, false);
}

static const void *derive_lists(struct task *task, struct node *object)
{
    return find_calls(task, object, true);
}

/* ---- In a snapshot ---- */

static void pack_calls(struct text *out, const struct node *object, const void *facts)
{
    (void)object;
    const struct calls *calls = facts;
    if (calls->is_unread)
        return;
    pack_number(out, calls->count);
    for (uint32_t i = 0; i < calls->count; i++) {
        const struct routine *routine = &calls->of[i];
        const uint64_t numbers[] = {
            routine->doubt, routine->stack_doubt,           routine->spills_doubt,
            routine->stack, (uint32_t)routine->more_spills, routine->callee_count};
        for (size_t k = 0; k < COUNT(numbers); k++)
            pack_number(out, numbers[k]);
        uint64_t last = i;
        for (size_t k = 0; k < routine->callee_count; k++)
            pack_step(out, &last, routine->callees[k]);
        if (i >= calls->code_count)
            pack_bytes(out, routine->name);
    }
}

/* One that is newer than this gpudig is DOUBT_UNREAD. */
static uint8_t unpack_doubt(struct reader *in)
{
    const uint64_t doubt = read_varint(in);
    return doubt < DOUBT_COUNT ? (uint8_t)doubt : DOUBT_UNREAD;
}

static void unpack_routine(struct store *store, struct reader *in, const struct calls *calls,
                           struct routine *routine)
{
    routine->doubt = unpack_doubt(in);
    routine->stack_doubt = unpack_doubt(in);
    routine->spills_doubt = unpack_doubt(in);
    routine->stack = (uint32_t)read_varint(in);
    routine->more_spills = (int32_t)(uint32_t)read_varint(in);
    routine->callee_count = (uint32_t)read_varint(in);
    in->failed |= !span_has(in->bytes, in->at, routine->callee_count);
    if (in->failed)
        return;
    uint32_t *callees = store_allocate(store, routine->callee_count * sizeof *callees);
    uint64_t last = (uint64_t)(routine - calls->of);
    for (size_t k = 0; k < routine->callee_count; k++) {
        callees[k] = (uint32_t)unpack_step(in, &last);
        in->failed |= callees[k] >= calls->count;
    }
    routine->callees = callees;
    if (routine >= calls->of + calls->code_count)
        routine->name = unpack_bytes(in);
}

static const void *unpack_calls(struct node *object, struct reader *in, uint32_t version)
{
    enum { LEAST_ROUTINE_SIZE = 6 };
    (void)version;
    const uint64_t count = read_varint(in);
    if (count > in->bytes.size / LEAST_ROUTINE_SIZE || (count && count < node_code_count(object)))
        return NULL;
    struct calls calls = {0};
    struct routine *routines = make_routines(object, &calls, count);
    for (size_t i = 0; i < count && !in->failed; i++)
        unpack_routine(object->document->store, in, &calls, &routines[i]);
    return kept(object, calls);
}

/* Version 1 has no calls. Its opcodes tell which code could make any, or could grow its stack. */
enum { MAY_CALL = 1, IS_LOCAL = 2, IS_UNDECODED = 4, IS_UNKNOWN = 8, IS_LOOKED_UP = 16 };

static unsigned traits_of(const struct isa *isa, const struct node *code,
                          uint8_t known[MAX_OPCODES])
{
    const struct histogram *histogram = isa ? histogram_of(code) : NULL;
    if (!histogram)
        return MAY_CALL | IS_UNDECODED;
    unsigned traits = 0;
    for (size_t i = 0; i < histogram->count; i++) {
        const uint16_t opcode = histogram->items[i].opcode;
        if (!known[opcode]) {
            const struct instruction meaning =
                instruction_named(isa, span_of(isa->opcode_name(opcode)), opcode);
            known[opcode] = IS_LOOKED_UP;
            if (!opcode)
                known[opcode] |= MAY_CALL | IS_UNKNOWN;
            if (meaning.flow == FLOW_CALL)
                known[opcode] |= MAY_CALL;
            if (meaning.class == CLASS_LOCAL)
                known[opcode] |= IS_LOCAL;
        }
        traits |= known[opcode];
    }
    return traits;
}

static const void *presume_calls(struct task *task, struct node *object)
{
    node_derive(task, object, &histograms);
    const struct isa *isa = isa_of(node_kind(object));
    const bool has_callees = leaves_callees_out(object), may_jump = node_function_count(object) > 1;
    uint8_t known[MAX_OPCODES] = {0};
    struct nodes functions = functions_in_callers(object);
    size_t savers = 0; /* only those that touch local memory can have saved registers */
    for (size_t i = 0; i < functions.count; i++)
        if (traits_of(isa, functions.items[i], known) & (IS_LOCAL | IS_UNDECODED))
            functions.items[savers++] = functions.items[i];
    functions.count = savers;
    struct calls calls = {0};
    struct routine *routines = make_routines(object, &calls, node_code_count(object));
    for (size_t i = 0; i < calls.count; i++) {
        const struct node *code = node_child(object, i);
        const unsigned traits = traits_of(isa, code, known);
        /* A function may end by jumping to another. */
        const bool may_leave = (traits & MAY_CALL) || (may_jump && code->kind == KIND_FUNCTION);
        /* Version 1 had no opcode for a call through a pointer. */
        const bool may_use_pointer = (traits & IS_UNKNOWN) && node_function_count(object);
        if ((has_callees && may_leave) || may_use_pointer)
            routines[i].doubt = routines[i].spills_doubt = routines[i].stack_doubt =
                DOUBT_OLD_SNAPSHOT;
        /* Nor does it count the registers that a function saves for its caller. */
        if (isa && isa->skim && (traits & (IS_LOCAL | IS_UNDECODED)) &&
            (function_is_separate(code) || holds_own_function(&functions, code)))
            routines[i].spills_doubt = DOUBT_OLD_SNAPSHOT;
        /* A stack that grows uses local memory. Objects that record it have a guess for it. */
        if (isa && (isa->skim ? traits & IS_LOCAL : frame_of(code) >= LEAST_ASSUMED_STACK))
            routines[i].stack_doubt = DOUBT_OLD_SNAPSHOT;
    }
    free(functions.items);
    return kept(object, calls);
}

/* ---- The derivations ---- */

static bool may_have_calls(const struct node *node)
{
    return object_has_references(node) && node_code_count(node);
}

static bool has_quick_figures(const struct node *node)
{
    return may_have_calls(node) && kind_is_machine_code(node_kind(node));
}

#define KEPT_IN_SNAPSHOT .record_name = "calls", .unpack = unpack_calls, .presume = presume_calls

const struct derivation quick_call_figures = {.is_about_kernels = true,
                                              .applies = has_quick_figures,
                                              .derive = derive_figures,
                                              KEPT_IN_SNAPSHOT};
const struct derivation call_figures = {.is_about_kernels = true,
                                        .includes = &quick_call_figures,
                                        .applies = may_have_calls,
                                        .derive = derive_figures,
                                        KEPT_IN_SNAPSHOT};
const struct derivation call_lists = {.is_about_kernels = true,
                                      .includes = &call_figures,
                                      .applies = may_have_calls,
                                      .derive = derive_lists,
                                      .pack = pack_calls,
                                      KEPT_IN_SNAPSHOT};

/* Never NULL. Figures that were not worked out stay the compiler's own. */
static const struct calls *calls_of(const struct node *object, const struct derivation *derivation)
{
    const struct calls *calls = node_derived(object, derivation);
    return calls ? calls : &no_calls;
}

const struct calls *derive_call_lists(struct task *task, struct node *object)
{
    node_derive(task, object, &call_lists);
    return calls_of(object, &call_lists);
}

/* ---- What follows for one kernel or function ---- */

struct routine routine_at(const struct calls *calls, uint32_t number)
{
    if (calls->is_unread)
        return (struct routine){
            .doubt = DOUBT_UNREAD, .stack_doubt = DOUBT_UNREAD, .spills_doubt = DOUBT_UNREAD};
    return calls->count ? calls->of[number] : (struct routine){0};
}

enum doubt doubt_of_callees(const struct node *code)
{
    return routine_at(calls_of(code->parent, &call_lists), code->ordinal).doubt;
}

static struct value amended(struct value own, uint64_t amount, enum doubt doubt)
{
    if (own.type == VALUE_UNKNOWN)
        return at_least(amount, own.reason);
    return unless_doubted(amount, doubt);
}

struct value with_callees(const struct node *code, enum figure figure, struct value own)
{
    const bool is_stack = figure == stack_figure(code->parent);
    if (own.type == VALUE_NONE ||
        (!is_stack && figure != FIGURE_SPILLS && figure != FIGURE_SGPR_SPILLS))
        return own;
    const struct routine routine =
        routine_at(calls_of(code->parent, &quick_call_figures), code->ordinal);
    if (!is_stack) {
        const int64_t spills =
            value_amount(own) + (figure == FIGURE_SPILLS ? routine.more_spills : 0);
        return amended(own, spills > 0 ? (uint64_t)spills : 0, routine.spills_doubt);
    }
    /* The linker has added up a kernel's frames already, if it could. */
    const bool is_whole =
        figure == FIGURE_STACK && code->kind == KIND_KERNEL && own.type == VALUE_NUMBER;
    uint32_t least = is_whole ? 0 : routine.stack;
    if (has_two_stacks(code) &&
        (routine.stack_doubt == DOUBT_RECURSION || routine.stack_doubt == DOUBT_POINTER))
        least = node_figures(code)->of[FIGURE_LEAST_STACK];
    return amended(own, max_u64(least, (uint64_t)value_amount(own)), routine.stack_doubt);
}

struct callee_names callees_of(struct arena *arena, const struct node *code)
{
    const struct calls *calls = calls_of(code->parent, &call_lists);
    const struct routine routine = routine_at(calls, code->ordinal);
    struct callee_names names = {0};
    if (calls->is_unread || recorded_version(code->parent) == 1)
        names.why_unknown = doubt_text(calls->is_unread ? DOUBT_UNREAD : DOUBT_OLD_SNAPSHOT);
    if (!routine.callee_count)
        return names;
    struct arena scratch = {0};
    struct call_walk walk = call_walk_of(&scratch, calls);
    for (size_t i = 0; i < routine.callee_count; i++)
        call_walk_add(&walk, routine.callees[i]);
    if (!call_walk_follow(&walk, NULL))
        names.why_unknown = doubt_text(DOUBT_TOO_MANY);
    for (size_t i = 0; i < walk.reached.count; i++) {
        const uint32_t number = walk.reached.items[i];
        if (number < calls->code_count)
            PUSH_IN(arena, &names, node_name(node_child(code->parent, number)));
        else if (calls->of[number].name.size)
            PUSH_IN(arena, &names, calls->of[number].name);
    }
    arena_free(&scratch);
    return names;
}

void add_callees(struct nodes *code)
{
    struct arena arena = {0};
    for (size_t first = 0, end = 0, count = code->count; first < count; first = end) {
        const struct node *object = code->items[first]->parent;
        struct call_walk walk = call_walk_of(
            &arena, object_is_decodable(object) ? calls_of(object, &call_lists) : &no_calls);
        for (; end < count && code->items[end]->parent == object; end++)
            call_walk_add(&walk, code->items[end]->ordinal);
        const size_t callers = walk.reached.count;
        call_walk_follow(&walk, NULL);
        for (size_t i = callers; i < walk.reached.count; i++) {
            const uint32_t number = walk.reached.items[i];
            if (number < walk.calls->code_count && function_is_separate(node_child(object, number)))
                PUSH(code, node_child(object, number));
        }
        arena_reset(&arena);
    }
    arena_free(&arena);
}
