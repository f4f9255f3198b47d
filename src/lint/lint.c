/*
 * Linting a kernel: finding how often each instruction may run, running the rules, making findings
 * of what they flag, and adding those of the functions that it calls.
 */
#include "src/lint/finding.h"

#include <inttypes.h>

#include "parsers/elf/elf.h"
#include "src/code/array_widths.h"
#include "src/code/calls.h"
#include "src/engine/describe.h"
#include "src/engine/lease.h"
#include "src/lint/rules.h"

/* Loops that are nested deeper count as this deep, which keeps the time linear. */
enum { MAX_DEPTH = 12 };
/* Copying so much of a callee's findings counts as one step of the walk. */
enum { BYTES_PER_STEP = 32 };

/* What is found in the bytes of one kernel or function, without those that were compiled apart. */
struct own_findings {
    struct findings findings;
    struct call_sites calls;
    struct span name; /* as messages give it; empty until a caller needs it */
    bool is_done;
};

/* What the kernels of one object share. */
struct linter {
    struct task *task;
    struct node *object;
    struct arena arena, *results;
    struct lease lease;
    uint64_t allowance; /* of bytes to decode, as symbols may overlap */
    const struct calls *calls;
    struct call_walk walk;
    const struct code_origin *origins;
    struct object_lines lines;
    bool has_read_lines;
    struct own_findings *own;      /* for each kernel and function */
    struct call_site *deepest;     /* likewise: the call in the kernel that leads there */
    struct decoded_kernel decoded; /* the one at hand */
};

/* ---- How often an instruction may run ---- */

/* The call that ends a block, if it leads to the start of a function. Else its callee is NULL. */
static struct call_site call_ending(const struct linter *linter, const struct block *block)
{
    const struct references *graph = linter->calls->graph;
    const uint32_t index = block->first + block->length - 1;
    const struct instruction *end = &linter->decoded.code.items[index];
    struct call_site site = {.index = index, .offset = end->offset};
    if (!graph || end->flow == FLOW_ON)
        return site;
    const struct reference *call =
        reference_at(graph, linter->decoded.kernel->ordinal, end->offset);
    if (call && call->kind == REFERENCE_CALL && !call->addend) {
        site.callee = &graph->of[call->to];
        site.routine = routine_called(linter->calls, call);
    }
    return site;
}

/* The compiler's own functions are not the author's to mend, and most are for rare arguments. */
static bool is_worth_entering(const struct isa *isa, const struct referent *callee)
{
    return callee->kind == REFERENT_CODE && !callee_is_among(callee, isa->slow_functions) &&
           !callee_is_among(callee, isa->idioms->runtime_functions);
}

static uint8_t depth_in_function(const struct loops *loops, uint32_t block)
{
    const uint32_t loop = loop_of_block(loops, block);
    return loop == NO_LOOP ? 0 : (uint8_t)min_u64(loops->items[loop].depth, MAX_DEPTH);
}

static uint8_t add_depths(unsigned a, unsigned b)
{
    return (uint8_t)min_u64(a + b, MAX_DEPTH);
}

/*
 * For each block: 1 more than the depth of the loops around the calls that lead to it, or 0 if only
 * rare paths lead there. A block is visited again only if that has grown.
 */
static uint8_t *follow_usual_paths(struct linted *code, const struct call_site *ends)
{
    const struct decoded_kernel *decoded = code->decoded;
    uint8_t *reached = arena_allocate(code->arena, code->blocks.count, 1);
    VECTOR(uint32_t) stack = {0};
    reached[0] = 1;
    PUSH_IN(code->arena, &stack, 0);
    while (stack.count) {
        const uint32_t from = stack.items[--stack.count];
        const struct block *block = &code->blocks.items[from];
        for (size_t i = 0; i < block->successors.count; i++) {
            const uint32_t to = block->successors.items[i];
            const struct referent *callee = ends[from].callee;
            uint8_t depth = reached[from];
            if (callee && to != from + 1) {
                if (!is_worth_entering(code->isa, callee))
                    continue;
                depth = 1 + add_depths(depth - 1U, depth_in_function(&decoded->loops, from));
            }
            if (depth > reached[to] && !code->blocks.items[to].is_slow_path) {
                reached[to] = depth;
                PUSH_IN(code->arena, &stack, to);
            }
        }
    }
    return reached;
}

static void find_depths(const struct linter *linter, struct linted *code)
{
    const struct decoded_kernel *decoded = code->decoded;
    code->blocks = decoded->loops.blocks;
    if (!code->blocks.count)
        code->blocks = find_blocks(code->arena, &decoded->code, decoded->origin.jumps);
    uint32_t *block_of = arena_allocate(code->arena, code->count, sizeof *block_of);
    for (uint32_t i = 0; i < code->blocks.count; i++)
        for (uint32_t k = 0; k < code->blocks.items[i].length; k++)
            block_of[code->blocks.items[i].first + k] = i;
    /* Code with no loop comes without these marks. The rest of a path lies behind its start. */
    for (size_t i = 0; i < decoded->slow_paths.count; i++)
        code->blocks.items[block_of[decoded->slow_paths.items[i].offset]].is_slow_path = true;
    struct call_site *ends = arena_allocate(code->arena, code->blocks.count, sizeof *ends);
    for (size_t i = 0; i < code->blocks.count; i++)
        ends[i] = call_ending(linter, &code->blocks.items[i]);
    const uint8_t *reached = follow_usual_paths(code, ends);
    uint8_t *depths = arena_allocate(code->arena, code->count, 1);
    for (uint32_t i = 0; i < code->blocks.count; i++) {
        const struct block *block = &code->blocks.items[i];
        struct call_site *end = &ends[i];
        const bool fails = code->code[end->index].flow == FLOW_TRAP ||
                           (end->callee && callee_is_among(end->callee, "__assert*fail"));
        end->depth = DEPTH_OF_RARE_CODE;
        if (reached[i] && !(fails && i) &&
            !never_ran(&decoded->measures, code->code[block->first].offset))
            end->depth = add_depths(reached[i] - 1U, depth_in_function(&decoded->loops, i));
        code->has_loop |= end->depth && end->depth != DEPTH_OF_RARE_CODE;
        memset(depths + block->first, end->depth, block->length);
        if (end->callee && end->depth != DEPTH_OF_RARE_CODE)
            PUSH_IN(code->arena, &code->calls, *end);
    }
    code->depths = depths;
    code->block_of = block_of;
}

/* ---- From flagged instructions to findings ---- */

struct placed {
    struct flagged flagged;
    struct frame frame;
    uint8_t depth;
};

/* The innermost line that is the author's own, and not in a header of the toolkit. */
static struct frame authors_frame(struct frame frame)
{
    static const char toolkits[] = "*/targets/*/include/* */cuda*/include/* */rocm*/include/* "
                                   "*/lib/clang/* /usr/include/* */triton/language/*";
    while (frame.caller && (!frame.file || !frame.line || fits_any(toolkits, frame.file->path)))
        frame = *frame.caller;
    return frame.file && frame.line ? frame : (struct frame){0};
}

static bool is_warning(const struct placed *placed)
{
    const enum level level = placed->flagged.level;
    return level == LEVEL_WARNING || (level == LEVEL_WARNING_IN_LOOP && placed->depth);
}

/* Where there are no lines, warnings are at least kept apart from notes. */
static int compare_causes(const struct placed *a, const struct placed *b)
{
    const uint64_t keys[][2] = {
        {(uintptr_t)a->flagged.cause, (uintptr_t)b->flagged.cause},
        {a->flagged.evidence[0], b->flagged.evidence[0]},
        {(uintptr_t)a->frame.file, (uintptr_t)b->frame.file},
        {a->frame.line, b->frame.line},
        {!a->frame.line && is_warning(a), !b->frame.line && is_warning(b)},
    };
    for (size_t i = 0; i < COUNT(keys); i++)
        if (keys[i][0] != keys[i][1])
            return compare_u64(keys[i][0], keys[i][1]);
    return 0;
}

static int by_cause_and_place(const void *left, const void *right)
{
    const struct placed *a = left, *b = right;
    const int order = compare_causes(a, b);
    return order ? order : compare_u64(a->flagged.index, b->flagged.index);
}

static struct placed *place_flagged(struct linter *linter, const struct linted *code)
{
    if (code->flagged.count && !linter->has_read_lines) {
        object_lines_read(&linter->lines, linter->object, linter->lease.bytes,
                          SOURCE_LINES_SECTION);
        linter->has_read_lines = true;
    }
    struct placed *all = arena_allocate(code->arena, code->flagged.count, sizeof *all);
    for (size_t i = 0; i < code->flagged.count; i++) {
        const struct flagged *each = &code->flagged.items[i];
        const struct frame frame =
            kernel_frame(&linter->lines, code->decoded->kernel, &code->decoded->origin,
                         code->code[each->index].offset);
        all[i] = (struct placed){*each, authors_frame(frame), code->depths[each->index]};
    }
    sort_array(all, code->flagged.count, sizeof *all, by_cause_and_place);
    return all;
}

static struct finding finding_of(const struct linter *linter, const struct linted *code,
                                 const struct placed *group, uint32_t count)
{
    const struct flagged *first = &group->flagged, *worst = first;
    bool differ = false;
    uint32_t *offsets = arena_allocate(linter->results, count, sizeof *offsets);
    struct finding finding = {.offsets = offsets,
                              .offset_count = count,
                              .count = count,
                              .line = group->frame.line,
                              .rule = (uint8_t)first->cause->rule};
    uint64_t weight = 0;
    for (uint32_t i = 0; i < count; i++) {
        offsets[i] = code->code[group[i].flagged.index].offset;
        weight += weight_at_depth(group[i].flagged.cost, group[i].depth);
        finding.is_warning |= is_warning(&group[i]);
        finding.warns_if_looped |= group[i].flagged.level > LEVEL_SLIGHT;
        finding.is_slight |= group[i].flagged.level == LEVEL_SLIGHT;
        differ |= memcmp(group[i].flagged.evidence, first->evidence, sizeof first->evidence) != 0;
        if (group[i].flagged.cost > worst->cost)
            worst = &group[i].flagged;
        finding.loop_depth = (uint8_t)max_u64(finding.loop_depth, group[i].depth);
    }
    finding.weight = (uint32_t)min_u64(weight, UINT32_MAX);
    finding.cost = worst->cost;

    struct text message = {.arena = code->arena};
    if (differ)
        text_print(&message, "worst case, at 0x%" PRIx32 ": ", code->code[worst->index].offset);
    if (worst->cause->explain)
        worst->cause->explain(&message, code, worst->evidence);
    else
        text_put(&message, worst->cause->message);
    finding.message = span_chars(arena_copy(linter->results, text_span(&message)));
    if (group->frame.file)
        finding.file = span_chars(arena_copy(linter->results, span_of(group->frame.file->path)));
    return finding;
}

int compare_findings(const struct finding *a, const struct finding *b)
{
    if (a->is_warning != b->is_warning)
        return b->is_warning - a->is_warning;
    return compare_u64(b->weight, a->weight);
}

static int by_rank(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    int order = compare_findings(a, b);
    if (!order)
        order = compare_u64(a->offsets[0], b->offsets[0]);
    if (!order)
        order = compare_u64(a->line, b->line);
    return order ? order : strcmp(a->message, b->message);
}

struct finding_list {
    struct finding *items;
    size_t count, capacity;
};

static void keep_findings(const struct linter *linter, struct finding_list list,
                          struct findings *findings)
{
    const size_t size = list.count * sizeof *list.items;
    sort_array(list.items, list.count, sizeof *list.items, by_rank);
    findings->count = (uint32_t)list.count;
    if (size)
        findings->items = memcpy(arena_allocate(linter->results, 1, size), list.items, size);
}

static void make_findings(struct linter *linter, const struct linted *code,
                          struct findings *findings)
{
    const struct placed *all = place_flagged(linter, code);
    struct finding_list list = {0};
    for (size_t first = 0, end = 0; first < code->flagged.count; first = end) {
        while (end < code->flagged.count && compare_causes(&all[first], &all[end]) == 0)
            end++;
        PUSH_IN(code->arena, &list, finding_of(linter, code, all + first, (uint32_t)(end - first)));
    }
    keep_findings(linter, list, findings);
}

/* ---- The bytes of one kernel or function ---- */

static void lint_bytes(struct linter *linter, struct span bytes, struct own_findings *own)
{
    struct decoded_kernel *decoded = &linter->decoded;
    struct linted code = {.arena = &decoded->arena,
                          .cancel = linter->task->cancel,
                          .decoded = decoded,
                          .isa = decoded->decoder.isa,
                          .bytes = bytes,
                          .code = decoded->code.items,
                          .count = (uint32_t)decoded->code.count};
    find_depths(linter, &code);
    run_rules(&code, &own->findings);
    make_findings(linter, &code, &own->findings);
    own->findings.array_widths =
        pack_array_widths(linter->results, &code.accesses, decoded->origin.parameter_base);
    own->findings.is_judged = true;
    for (size_t i = 0; i < code.calls.count; i++) {
        const struct call_site *call = &code.calls.items[i];
        if (is_worth_entering(code.isa, call->callee) &&
            !(call->callee->flags & REFERENT_IS_IN_CALLER))
            PUSH_IN(&linter->arena, &own->calls, *call);
    }
}

static const struct own_findings *own_findings_of(struct linter *linter, uint32_t ordinal)
{
    struct own_findings *own = &linter->own[ordinal];
    struct node *kernel = node_child(linter->object, ordinal);
    if (own->is_done || !kernel_has_usable_size(kernel) || kernel->at.size > linter->allowance)
        return own;
    own->is_done = true;
    linter->allowance -= kernel->at.size;
    const struct span bytes = code_in(linter->lease.bytes, kernel);
    struct decoded_kernel *decoded = &linter->decoded;
    arena_reset(&decoded->arena);
    *decoded = (struct decoded_kernel){.arena = decoded->arena,
                                       .kernel = kernel,
                                       .code = decoded->code,
                                       .origin = linter->origins[ordinal],
                                       .measures = measures_of(linter->task, kernel)};
    decode_kernel_bytes(decoded, bytes, WITH_COUNTS | WITH_SPILLS | WITH_LOOPS);
    if (!decoded->refusal && decoded->code.count)
        lint_bytes(linter, bytes, own);
    lease_passed(&linter->lease, bytes.size);
    return own;
}

/* ---- With the functions that were compiled apart ---- */

/* Puts the callees into the walk, and the deepest way to each into `deepest`. False if too many. */
static bool find_callees(struct linter *linter, struct arena *arena, uint32_t kernel)
{
    struct call_walk *walk = &linter->walk;
    struct call_sites stack = {0};
    call_walk_restart(walk);
    call_walk_add(walk, kernel);
    PUSH_IN(arena, &stack, ((struct call_site){.routine = kernel}));
    while (stack.count && !task_is_cancelled(linter->task)) {
        const struct call_site from = stack.items[--stack.count];
        const struct call_sites *calls = &own_findings_of(linter, from.routine)->calls;
        if (!call_walk_spend(walk, calls->count))
            return false;
        for (size_t i = 0; i < calls->count; i++) {
            struct call_site to = calls->items[i];
            to.depth = add_depths(from.depth, to.depth);
            if (from.routine != kernel)
                to.offset = from.offset;
            const size_t known = walk->reached.count;
            call_walk_add(walk, to.routine);
            if (to.routine != kernel &&
                (walk->reached.count > known || to.depth > linter->deepest[to.routine].depth)) {
                linter->deepest[to.routine] = to;
                PUSH_IN(arena, &stack, to);
            }
        }
    }
    return true;
}

/* A function's finding, as that of a kernel which calls it. */
static struct finding through_call(const struct linter *linter, struct arena *arena,
                                   struct finding finding, const struct call_site *call)
{
    struct text message = {.arena = arena};
    text_put(&message, "in ");
    text_add(&message, linter->own[call->routine].name);
    text_print(&message, " at 0x%" PRIx32 ": %s", finding.offsets[0], finding.message);
    uint32_t *offset = arena_allocate(linter->results, 1, sizeof *offset);
    *offset = call->offset;
    finding.message = span_chars(arena_copy(linter->results, text_span(&message)));
    finding.offsets = offset;
    finding.offset_count = 1;
    finding.weight = weight_at_depth(finding.weight, call->depth);
    finding.loop_depth = add_depths(finding.loop_depth, call->depth);
    finding.is_warning |= finding.warns_if_looped && call->depth;
    return finding;
}

/* False if the walk has too few steps left for them. */
static bool copy_findings(struct linter *linter, struct arena *arena, const struct call_site *call,
                          struct finding_list *list)
{
    struct own_findings *callee = &linter->own[call->routine];
    if (callee->findings.count && !callee->name.size) {
        struct text name = {.arena = &linter->arena};
        referent_print(&name, call->callee->name, (struct span){0});
        callee->name = text_span(&name);
    }
    for (size_t i = 0; i < callee->findings.count; i++) {
        const struct finding *each = &callee->findings.items[i];
        const size_t size = sizeof *each + callee->name.size + strlen(each->message);
        if (!call_walk_spend(&linter->walk, size / BYTES_PER_STEP))
            return false;
        PUSH_IN(arena, list, through_call(linter, arena, *each, call));
    }
    return true;
}

static void add_callees_findings(struct linter *linter, uint32_t kernel, struct findings *whole)
{
    struct arena arena = {0};
    struct finding_list list = {0};
    for (size_t i = 0; i < whole->count; i++)
        PUSH_IN(&arena, &list, whole->items[i]);
    bool is_whole = find_callees(linter, &arena, kernel);
    for (size_t i = 1; i < linter->walk.reached.count && is_whole; i++) {
        const uint32_t routine = linter->walk.reached.items[i];
        const struct findings *callee = &linter->own[routine].findings;
        is_whole = copy_findings(linter, &arena, &linter->deepest[routine], &list);
        whole->accesses += callee->accesses;
        whole->unknown_accesses += callee->unknown_accesses;
        if (!whole->doubt)
            whole->doubt = callee->is_judged ? callee->doubt : doubt_text(DOUBT_UNREAD);
    }
    if (!is_whole)
        whole->doubt = doubt_text(DOUBT_TOO_MANY);
    keep_findings(linter, list, whole);
    arena_free(&arena);
}

static struct findings lint_with_callees(struct linter *linter, uint32_t kernel)
{
    const struct own_findings *own = own_findings_of(linter, kernel);
    struct findings whole = own->findings;
    if (own->calls.count)
        add_callees_findings(linter, kernel, &whole);
    const enum doubt doubt = doubt_of_callees(node_child(linter->object, kernel));
    if (doubt && !whole.doubt)
        whole.doubt = doubt_text(doubt);
    return whole;
}

/* ---- An object ---- */

const struct findings *lint_object(struct task *task, struct arena *arena, struct node *object,
                                   const bool *wanted)
{
    struct linter linter = {.task = task, .object = object, .results = arena};
    if (!object_is_decodable(object) || !lease_begin(task, node_contents(object), &linter.lease))
        return NULL;
    const size_t count = node_code_count(object);
    linter.allowance = MAX_OVERLAP * (uint64_t)linter.lease.bytes.size;
    linter.calls = derive_call_lists(task, object);
    linter.walk = call_walk_of(&linter.arena, linter.calls);
    linter.origins = node_origins(task, object, &linter.arena);
    linter.own = arena_allocate(&linter.arena, count, sizeof *linter.own);
    linter.deepest = arena_allocate(&linter.arena, count, sizeof *linter.deepest);
    const char *debug_section = isa_of(node_kind(object))->idioms->debug_section;
    const bool is_debug = debug_section && elf_bytes_in(linter.lease.bytes, debug_section).size;
    struct findings *all = arena_allocate(arena, count, sizeof *all);
    for (uint32_t i = 0; i < count && !task_is_cancelled(task); i++) {
        if (!wanted && function_is_in_caller(node_child(object, i)))
            all[i].is_judged = true;
        else if (!wanted || wanted[i])
            all[i] = lint_with_callees(&linter, i);
        all[i].is_debug_build = is_debug;
    }
    decoded_kernel_free(&linter.decoded);
    object_lines_free(&linter.lines);
    arena_free(&linter.arena);
    lease_end(&linter.lease);
    return all;
}

struct findings lint_kernel(struct task *task, struct arena *arena, struct node *kernel)
{
    bool *wanted = arena_allocate(arena, node_code_count(kernel->parent), sizeof *wanted);
    wanted[kernel->ordinal] = true;
    const struct findings *all = lint_object(task, arena, kernel->parent, wanted);
    return all ? all[kernel->ordinal] : (struct findings){0};
}

/* Messages and paths repeat, so the store has each once. */
static struct findings stored_findings(struct store *store, struct findings findings)
{
    findings.array_widths = (struct span){0};
    if (!findings.count)
        return findings;
    struct finding *copies = store_allocate(store, findings.count * sizeof *copies);
    for (size_t i = 0; i < findings.count; i++) {
        const struct finding *each = &findings.items[i];
        const size_t size = each->offset_count * sizeof *each->offsets;
        copies[i] = *each;
        copies[i].offsets = memcpy(store_allocate(store, size), each->offsets, size);
        copies[i].message = span_chars(store_name(store, span_of(each->message))->text);
        if (each->file)
            copies[i].file = span_chars(store_name(store, span_of(each->file))->text);
    }
    findings.items = copies;
    return findings;
}

static const void *derive_findings(struct task *task, struct node *object)
{
    struct arena arena = {0};
    const struct findings *found = lint_object(task, &arena, object, NULL);
    struct findings *all = found ? kernel_facts_create(object, sizeof *all) : NULL;
    for (size_t i = 0, count = node_code_count(object); all && i < count; i++)
        all[i] = stored_findings(object->document->store, found[i]);
    arena_free(&arena);
    return all;
}

const struct derivation kernel_findings = {
    .is_about_kernels = true, .applies = object_is_decodable, .derive = derive_findings};

const struct findings *findings_of(const struct node *kernel)
{
    const struct findings *all = node_derived(kernel->parent, &kernel_findings);
    return all && all[kernel->ordinal].is_judged ? &all[kernel->ordinal] : NULL;
}
