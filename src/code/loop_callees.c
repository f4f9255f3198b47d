#include "src/code/loop_callees.h"

#include <xxhash.h>

/* The fp64 instructions and the spills among some. */
struct costs {
    uint32_t fp64_ops, spills;
};

/* How a kernel or function bears on loops, without the functions within its bytes. */
struct loop_share {
    struct costs in_own_loops;
    const struct counts *as_callee; /* what it adds to a loop that calls it; NULL for a kernel */
    bool knows_spills;
    struct referent_numbers called_in_loops; /* routines */
    /* For each loop: the routines that it calls, or a loop within it. NULL if there are none. */
    struct referent_numbers *called_by;
};

void loop_tally_begin(struct loop_tally *tally, const struct node *object,
                      const struct calls *calls)
{
    const size_t count = node_code_count(object);
    *tally =
        (struct loop_tally){.object = object,
                            .calls = calls,
                            .summaries = kernel_facts_create(object, sizeof *tally->summaries)};
    tally->shares = arena_allocate(&tally->arena, count, sizeof *tally->shares);
    tally->is_slow_path = arena_allocate(&tally->arena, max_u64(calls->count, count), sizeof(bool));
    tally->walk = call_walk_of(&tally->arena, calls);
    for (size_t i = 0; i < count; i++)
        tally->is_slow_path[i] = is_slow_function(node_child(object, i));
}

/* ---- One kernel's own bytes ---- */

/* The call that ends a block of a loop; or NULL. */
static const struct instruction *looped_call(const struct decoded_kernel *decoded, size_t index)
{
    const struct instruction *end = block_end(&decoded->code, &decoded->loops.blocks.items[index]);
    return end->flow == FLOW_CALL && decoded->loops.innermost[index] != NO_LOOP ? end : NULL;
}

bool has_call_in_loop(const struct decoded_kernel *decoded)
{
    for (size_t i = 0; i < decoded->loops.blocks.count; i++)
        if (looped_call(decoded, i))
            return true;
    return false;
}

/* A function of the driver does not, since its code is not in the file. */
static bool adds_to_loop(const struct loop_tally *tally, uint32_t routine)
{
    if (routine >= tally->calls->count || tally->is_slow_path[routine])
        return false;
    const struct routine *callee = &tally->calls->of[routine];
    return routine < tally->calls->code_count || callee->doubt || callee->callee_count;
}

static void find_calls_in_loops(struct loop_tally *tally, const struct decoded_kernel *decoded,
                                struct loop_share *share)
{
    const struct references *graph = tally->calls->graph;
    const struct loops *loops = &decoded->loops;
    const uint32_t code = decoded->kernel->ordinal;
    for (size_t i = 0; graph && loops->count && i < loops->blocks.count; i++) {
        const struct instruction *end = looped_call(decoded, i);
        const struct reference *call = end ? reference_at(graph, code, end->offset) : NULL;
        const uint32_t callee = call ? routine_called(tally->calls, call) : UINT32_MAX;
        if (!adds_to_loop(tally, callee))
            continue;
        if (end->offset < graph->of[code].own_size)
            PUSH_IN(&tally->arena, &share->called_in_loops, callee);
        if (!share->called_by)
            share->called_by =
                arena_allocate(&tally->arena, loops->count, sizeof *share->called_by);
        for (uint32_t loop = loops->innermost[i];
             loop != NO_LOOP && call_walk_spend(&tally->walk, 1); loop = loops->items[loop].parent)
            PUSH_IN(&tally->arena, &share->called_by[loop], callee);
    }
}

static struct counts counts_without_slow_paths(const struct decoded_kernel *decoded, uint32_t size)
{
    const size_t end = min_u64(instruction_index(&decoded->code, size), decoded->code.count);
    struct counts counts = {0};
    size_t next = 0;
    for (size_t i = 0; i <= decoded->slow_paths.count && next < end; i++) {
        const struct extent path =
            i < decoded->slow_paths.count ? decoded->slow_paths.items[i] : (struct extent){end, 0};
        if (path.offset > next)
            counts_add_run(&counts, decoded->code.items + next, min_u64(path.offset, end) - next);
        next = extent_end(path);
    }
    return counts;
}

static uint32_t spread_of(struct arena *scratch, const struct decoded_kernel *decoded,
                          enum access_kind kind)
{
    enum { DIGESTS = 1 << 21 }; /* three bytes in a snapshot */
    const struct loops *loops = &decoded->loops;
    size_t widths = 0, places = 0;
    for (size_t i = 0; i < ACCESS_WIDTHS; i++)
        widths += decoded->counts.accesses[kind][i] > 0;
    if (widths < 2 || !loops->count)
        return 0;
    /* Each loop without those in it, and last what lies in none. */
    uint32_t(*own)[ACCESS_WIDTHS] = arena_allocate(scratch, loops->count + 1, sizeof *own);
    memcpy(own[loops->count], decoded->counts.accesses[kind], sizeof *own);
    for (size_t i = 0; i < loops->count; i++) {
        const struct loop *loop = &loops->items[i];
        for (size_t k = 0; k < ACCESS_WIDTHS; k++) {
            own[i][k] += loop->counts.accesses[kind][k];
            own[min_u64(loop->parent, loops->count)][k] -= loop->counts.accesses[kind][k];
        }
    }
    uint64_t digest = 0;
    for (size_t i = 0; i <= loops->count; i++) {
        uint64_t sum = 0;
        for (size_t k = 0; k < ACCESS_WIDTHS; k++)
            sum += own[i][k];
        places += sum > 0;
        for (size_t k = 0; sum && k < ACCESS_WIDTHS; k++) {
            const uint64_t share = (uint64_t)own[i][k] * UINT32_MAX / sum;
            digest = XXH3_64bits_withSeed("", 0, digest + 2 * share + (i == loops->count));
        }
    }
    return places < 2 ? 0 : 1 + (uint32_t)(digest % (DIGESTS - 1));
}

void loop_tally_add(struct loop_tally *tally, const struct decoded_kernel *decoded)
{
    const struct node *code = decoded->kernel;
    const struct references *graph = tally->calls->graph;
    const uint32_t own_size = graph ? graph->of[code->ordinal].own_size : UINT32_MAX;
    struct loop_share *share = &tally->shares[code->ordinal];
    tally->summaries[code->ordinal].loops = (uint32_t)decoded->loops.count;
    for (enum access_kind kind = 0; kind < ACCESS_KINDS; kind++)
        tally->summaries[code->ordinal].spread[kind] = spread_of(&tally->arena, decoded, kind);
    share->knows_spills = decoded->knows_spills;
    for (size_t i = 0; i < decoded->loops.count; i++) {
        const struct loop *loop = &decoded->loops.items[i];
        if (loop->parent == NO_LOOP && loop->start < own_size) {
            share->in_own_loops.fp64_ops += counts_of(&loop->counts, CLASS_FP64);
            share->in_own_loops.spills += loop->counts.spills;
        }
    }
    find_calls_in_loops(tally, decoded, share);
    if (code->kind == KIND_FUNCTION && !tally->is_slow_path[code->ordinal]) {
        struct counts *hot = arena_allocate(&tally->arena, 1, sizeof *hot);
        *hot = counts_without_slow_paths(decoded, own_size);
        share->as_callee = hot;
    }
}

/* ---- With its callees ---- */

static void add_costs(struct loop_summary *summary, struct costs costs, bool knows_spills)
{
    summary->fp64_ops += costs.fp64_ops;
    if (costs.spills && !knows_spills)
        summary->spills = FIGURE_UNKNOWN;
    else if (summary->spills != FIGURE_UNKNOWN)
        summary->spills += costs.spills;
}

/* First the loops of all that it reaches, and then the rest of the functions that those call. */
static void summarise_loops(struct loop_tally *tally, uint32_t code, struct call_walk *callers,
                            struct call_walk *looped)
{
    struct loop_summary *summary = &tally->summaries[code];
    const uint32_t code_count = callers->calls->code_count;
    add_costs(summary, tally->shares[code].in_own_loops, tally->shares[code].knows_spills);
    call_walk_restart(callers);
    call_walk_restart(looped);
    call_walk_add(callers, code);
    bool is_whole = call_walk_follow(callers, tally->is_slow_path);
    for (size_t i = 0; i < callers->reached.count && is_whole; i++) {
        if (callers->reached.items[i] >= code_count)
            continue;
        const struct loop_share *share = &tally->shares[callers->reached.items[i]];
        if (i)
            add_costs(summary, share->in_own_loops, share->knows_spills);
        is_whole = call_walk_spend(looped, share->called_in_loops.count);
        for (size_t k = 0; k < share->called_in_loops.count; k++)
            call_walk_add(looped, share->called_in_loops.items[k]);
    }
    is_whole = is_whole && call_walk_follow(looped, tally->is_slow_path);
    for (size_t i = 0; i < looped->reached.count; i++) {
        if (looped->reached.items[i] >= code_count)
            continue;
        const struct loop_share *share = &tally->shares[looped->reached.items[i]];
        if (!share->as_callee)
            continue;
        const uint32_t fp64_ops = counts_of(share->as_callee, CLASS_FP64),
                       spills = share->as_callee->spills;
        add_costs(
            summary,
            (struct costs){fp64_ops - (uint32_t)min_u64(fp64_ops, share->in_own_loops.fp64_ops),
                           spills - (uint32_t)min_u64(spills, share->in_own_loops.spills)},
            share->knows_spills);
    }
    summary->doubt = is_whole ? DOUBT_NONE : DOUBT_TOO_MANY;
}

static struct counts sum_of_called(struct loop_tally *tally, const struct referent_numbers *called,
                                   bool *lacks_spills)
{
    struct call_walk *walk = &tally->walk;
    struct counts sum = {0};
    call_walk_restart(walk);
    for (size_t i = 0; i < called->count; i++)
        call_walk_add(walk, called->items[i]);
    if (!call_walk_follow(walk, tally->is_slow_path) || !call_walk_spend(walk, 1))
        sum.doubt = DOUBT_TOO_MANY;
    for (size_t i = 0; i < walk->reached.count; i++) {
        const uint32_t number = walk->reached.items[i];
        sum.doubt = graver_doubt(sum.doubt, tally->calls->of[number].doubt);
        if (number < tally->calls->code_count && tally->shares[number].as_callee) {
            const struct loop_share *share = &tally->shares[number];
            counts_add(&sum, share->as_callee);
            *lacks_spills |= share->as_callee->spills && !share->knows_spills;
        }
    }
    return sum;
}

static void sum_up_each_loop(struct loop_tally *tally, uint32_t code)
{
    if (!tally->callees)
        tally->callees = kernel_facts_create(tally->object, sizeof *tally->callees);
    struct loop_callees *callees = &tally->callees[code];
    callees->count = tally->summaries[code].loops;
    struct counts *sums =
        store_allocate(tally->object->document->store, callees->count * sizeof *sums);
    for (size_t i = 0; i < callees->count; i++)
        sums[i] = sum_of_called(tally, &tally->shares[code].called_by[i], &callees->lack_spills);
    callees->sums = sums;
}

void loop_tally_finish(const struct task *task, struct loop_tally *tally)
{
    struct call_walk callers = call_walk_of(&tally->arena, tally->calls),
                     looped = call_walk_of(&tally->arena, tally->calls);
    const size_t count = node_code_count(tally->object);
    for (uint32_t i = 0; i < count && !task_is_cancelled(task); i++) {
        summarise_loops(tally, i, &callers, &looped);
        if (tally->shares[i].called_by)
            sum_up_each_loop(tally, i);
    }
    arena_free(&tally->arena);
}
