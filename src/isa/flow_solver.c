/* The answers of data_flow.h. Each spreads demands along the graph's edges until none grows. */
#include "parsers/base/cancel.h"
#include "src/isa/flow_graph.h"

/* Real code settles in a pass or two for each level of its loops. */
enum { MAX_PASSES = 64 };

/* ---- What instructions do to demands ---- */

/* What the operand touches, as a demand. Scalar registers pay no heed to the mask. */
static inline uint8_t reach_of(const struct effect *effect, const struct operand *operand)
{
    uint8_t halves = HALVES, guard = effect->guard;
    if (operand->flags & OPERAND_LOW)
        halves = LOW_HALF;
    else if (operand->flags & OPERAND_HIGH)
        halves = HIGH_HALF;
    if (operand->role == ROLE_GUARD || (guard >= IN_MASK && !is_per_lane(operand->registers.file)))
        guard = ALWAYS;
    return halves | guard;
}

static bool overlap(uint8_t a, uint8_t b)
{
    return (a & b & HALVES) && ((a ^ b) & GUARD) != NEGATED;
}

/* What is left of a demand where the guard holds. */
static inline uint8_t under(uint8_t demand, uint8_t guard)
{
    if (demand && demand <= HALVES)
        return demand | guard;
    return ((demand ^ guard) & GUARD) == NEGATED ? 0 : demand;
}

/* What is left of a demand that a write has met. */
static inline uint8_t unmet(uint8_t demand, uint8_t write)
{
    const uint8_t guard = write & GUARD, other_halves = demand & ~write & HALVES;
    if (guard == ALWAYS || guard == (demand & GUARD))
        return other_halves ? (uint8_t)(other_halves | (demand & GUARD)) : 0;
    return other_halves ? demand : under(demand, guard ^ NEGATED);
}

/* A predicate has changed, so a demand under it could be for any lane. */
static void release(uint8_t *demands, size_t width, uint8_t guard)
{
    for (; width; width -= STRIDE, demands += STRIDE)
        for (size_t i = 0; i < STRIDE; i++)
            demands[i] &= (uint8_t)(demands[i] ^ guard) < PREDICATE ? HALVES : UINT8_MAX;
}

static void release_changed(const struct data_flow *flow, size_t index, uint8_t *demands,
                            size_t width)
{
    const struct effect *effect = &flow->effects.items[index];
    const struct operand *operand = effect_operands(flow, index);
    if (effect->masking == MASK_NARROWED || effect->masking == MASK_WIDENED)
        release(demands, width, IN_MASK);
    for (const struct operand *end = operand + effect->count; operand < end; operand++) {
        const struct register_run run = operand->registers;
        if ((operand->flags & OPERAND_WRITTEN) && is_predicate_file(run.file))
            for (unsigned i = 0; i < run.count; i++)
                release(demands, width, guard_by(run.file, run.first + i));
    }
}

/* ---- The solver ---- */

struct solver {
    const struct data_flow *flow;
    enum direction way;
    size_t first, width; /* the part of the row of registers that is followed */
    uint8_t *arrived;    /* such a part for each node: where the solver enters it */
    uint8_t *demands, *passed;
    bool ignores_guards;
    struct worklist pending;
    /* Carries `demands` through so many instructions. */
    void (*cross)(struct solver *solver, size_t first, size_t length);
    const atomic_bool *cancel;
};

static struct solver solver_for(struct arena *arena, const struct data_flow *flow,
                                enum direction way, size_t first, size_t width)
{
    const size_t count = flow->graph->nodes.count;
    return (struct solver){.flow = flow,
                           .way = way,
                           .first = first,
                           .width = width,
                           .arrived = arena_allocate(arena, count, width),
                           .demands = arena_allocate(arena, 1, width),
                           .passed = arena_allocate(arena, 1, width),
                           .pending = worklist_for(arena, count)};
}

static uint8_t *arrived_at(const struct solver *solver, size_t node)
{
    return solver->arrived + node * solver->width;
}

/*
 * A register passes through a function only if that touches it, so that what one caller keeps does
 * not seem to reach another. It does enter any function, as it takes room there.
 */
static const uint8_t *pass_along(const struct solver *solver, const struct edge *edge)
{
    const enum edge_kind leaving = solver->way == FORWARDS ? EDGE_RETURN : EDGE_CALL;
    const uint8_t *demands = solver->demands;
    uint8_t *passed = solver->passed;
    if (edge->kind == leaving || edge->kind == EDGE_PAST_CALL) {
        const uint8_t *touched = touched_by(solver->flow->graph, edge->function) + solver->first;
        const uint8_t wanted = edge->kind == leaving ? HALVES : 0;
        for (size_t i = 0; i < solver->width; i++)
            passed[i] = touched[i] == wanted ? demands[i] : 0;
        return passed;
    }
    if (!edge->guard || solver->ignores_guards)
        return demands;
    for (size_t i = 0; i < solver->width; i++)
        passed[i] = under(demands[i], edge->guard);
    return passed;
}

/* Passes the demands on along the edges that leave the node. Returns how many those are. */
static size_t leave(struct solver *solver, const struct flow_node *node)
{
    const struct edge *edges = solver->flow->graph->edges.items;
    size_t count = 0;
    for (uint32_t i = node->edges[solver->way]; i; i = edges[i].next[solver->way], count++) {
        const uint32_t next = edges[i].end[solver->way];
        if (merge(arrived_at(solver, next), pass_along(solver, &edges[i]), solver->width))
            worklist_add(&solver->pending, next);
    }
    return count;
}

/* False if it takes too long, or is cancelled. */
static bool solve(struct solver *solver)
{
    const struct flow_graph *graph = solver->flow->graph;
    const uint64_t allowance =
        MAX_PASSES * (uint64_t)(solver->flow->code->count + graph->edges.count);
    for (uint64_t spent = 0; solver->pending.count;) {
        if (spent > allowance || is_cancelled(solver->cancel))
            return false;
        const uint32_t at = worklist_take(&solver->pending);
        const struct flow_node *node = &graph->nodes.items[at];
        memcpy(solver->demands, arrived_at(solver, at), solver->width);
        solver->cross(solver, node->first, node->length);
        spent += node->length + leave(solver, node);
    }
    return true;
}

/* ---- Live registers ---- */

static bool is_counted(const struct operand *operand, uint8_t flags)
{
    return (operand->flags & flags) && is_per_lane(operand->registers.file);
}

/* From what is live after an instruction to what is live before it. */
static inline void step_back(const struct data_flow *flow, size_t index, uint8_t *live,
                             size_t width)
{
    const struct effect *effect = &flow->effects.items[index];
    const struct operand *first = effect_operands(flow, index), *end = first + effect->count;
    release_changed(flow, index, live, width);
    for (const struct operand *operand = first; operand < end; operand++) {
        if (!is_counted(operand, OPERAND_WRITTEN) ||
            (operand->flags & (OPERAND_PARTIAL | OPERAND_INDEXED)))
            continue;
        uint8_t *demands = live + place_of(flow->graph, operand->registers);
        const uint8_t write = reach_of(effect, operand);
        for (size_t i = 0; i < operand->registers.count; i++)
            demands[i] = unmet(demands[i], write);
    }
    for (const struct operand *operand = first; operand < end; operand++) {
        if (!is_counted(operand, OPERAND_READ))
            continue;
        uint8_t *demands = live + place_of(flow->graph, operand->registers);
        const uint8_t read = reach_of(effect, operand);
        for (size_t i = 0; i < operand->registers.count; i++)
            demands[i] = either(demands[i], read);
    }
}

static void cross_for_live(struct solver *solver, size_t first, size_t length)
{
    for (size_t i = first + length; i-- > first;)
        step_back(solver->flow, i, solver->demands, solver->width);
}

static void cross_for_written(struct solver *solver, size_t first, size_t length)
{
    mark_registers(solver->flow, (struct extent){first, length}, OPERAND_WRITTEN, solver->demands,
                   solver->width);
}

/*
 * Which registers may hold a value at the start of each node. One that is filled in parts, or under
 * a guard, would otherwise seem to be live from the start of the kernel.
 */
static bool find_written(struct solver *solver)
{
    const struct flow_graph *graph = solver->flow->graph;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        if (graph->nodes.items[i].is_entry && (i || !graph->is_kernel))
            memset(arrived_at(solver, i), HALVES, solver->width);
        worklist_add(&solver->pending, i);
    }
    for (size_t i = 0; i < solver->flow->isa->launch_registers; i++)
        if (graph->read_first >> i & 1)
            arrived_at(solver, 0)[i] = HALVES;
    solver->cross = cross_for_written;
    solver->ignores_guards = true;
    return solve(solver);
}

struct counter {
    const struct data_flow *flow;
    size_t width;
    uint8_t *live;
    uint8_t *written;       /* by the block or before it, up to the instruction in hand */
    uint32_t *first_writer; /* in the block, of each register that had no value before it */
    uint8_t *in_use;
};

/* A write that is only assumed, or could be to any of a run, takes no register. */
static uint16_t count_in_use(const struct counter *counter, size_t index)
{
    const struct data_flow *flow = counter->flow;
    const struct operand *operand = effect_operands(flow, index);
    memcpy(counter->in_use, counter->live, counter->width);
    for (const struct operand *end = operand + flow->effects.items[index].count; operand < end;
         operand++) {
        const bool is_vague = operand->flags & (OPERAND_ASSUMED | OPERAND_INDEXED);
        if (is_counted(operand, is_vague ? OPERAND_READ : OPERAND_READ | OPERAND_WRITTEN))
            for (size_t i = 0; i < operand->registers.count; i++)
                counter->in_use[place_of(flow->graph, operand->registers) + i] = HALVES;
    }
    uint8_t sums[STRIDE] = {0};
    for (size_t at = 0; at < counter->width; at += STRIDE)
        for (size_t i = 0; i < STRIDE; i++)
            sums[i] += (counter->in_use[at + i] != 0) & (counter->written[at + i] != 0);
    uint16_t count = 0;
    for (size_t i = 0; i < STRIDE; i++)
        count += sums[i];
    return count;
}

/* Going forwards, notes the registers that get their first value; going back, forgets them. */
static void follow_first_writes(const struct counter *counter, size_t index, enum direction way)
{
    const struct data_flow *flow = counter->flow;
    const struct operand *operand = effect_operands(flow, index);
    for (const struct operand *end = operand + flow->effects.items[index].count; operand < end;
         operand++) {
        if (!is_counted(operand, OPERAND_WRITTEN))
            continue;
        const size_t first = place_of(flow->graph, operand->registers);
        for (size_t i = first; i < first + operand->registers.count; i++) {
            if (way == FORWARDS && !counter->written[i]) {
                counter->written[i] = HALVES;
                counter->first_writer[i] = (uint32_t)index + 1;
            } else if (way == BACKWARDS && counter->first_writer[i] == index + 1) {
                counter->written[i] = 0;
            }
        }
    }
}

static void count_block(const struct counter *counter, const struct flow_node *node,
                        uint16_t *counts)
{
    for (size_t i = node->first; i < node->first + node->length; i++)
        follow_first_writes(counter, i, FORWARDS);
    for (size_t i = node->first + node->length; i-- > node->first;) {
        counts[i] = count_in_use(counter, i);
        step_back(counter->flow, i, counter->live, counter->width);
        follow_first_writes(counter, i, BACKWARDS);
    }
}

static const char *why_uncounted(const struct data_flow *flow)
{
    for (size_t i = 0; i < flow->code->count; i++)
        if (!flow->effects.items[i].is_known && flow->code->items[i].class != CLASS_PADDING)
            return "it has an instruction whose operands are unknown";
    return fits_in_memory(flow->graph) ? NULL : "it has too many branches";
}

/* The live registers at each instruction. NULL if that takes too long. */
static uint16_t *count_each(const struct data_flow *flow, const atomic_bool *cancel)
{
    const struct flow_graph *graph = flow->graph;
    struct arena *arena = flow->arena;
    const size_t width = graph->first_of[REGISTERS_ACCUMULATOR + 1];
    struct solver written = solver_for(arena, flow, FORWARDS, 0, width),
                  live = solver_for(arena, flow, BACKWARDS, 0, width);
    written.cancel = live.cancel = cancel;
    live.cross = cross_for_live;
    for (uint32_t i = (uint32_t)graph->nodes.count; i--;)
        worklist_add(&live.pending, i);
    if (!find_written(&written) || !solve(&live))
        return NULL;

    uint16_t *counts = arena_allocate(arena, flow->code->count, sizeof *counts);
    struct counter counter = {.flow = flow,
                              .width = width,
                              .first_writer = arena_allocate(arena, width, sizeof(uint32_t)),
                              .in_use = live.passed};
    for (size_t i = 0; i < graph->block_count; i++) {
        counter.live = arrived_at(&live, i);
        counter.written = arrived_at(&written, i);
        count_block(&counter, &graph->nodes.items[i], counts);
    }
    return counts;
}

/* As if an indexed operand read none of its run, and overwrote all of it. */
static uint16_t *count_least(struct data_flow flow, const atomic_bool *cancel)
{
    struct operand *operands = arena_allocate(flow.arena, flow.operands.count, sizeof *operands);
    for (size_t i = 0; i < flow.operands.count; i++) {
        operands[i] = flow.operands.items[i];
        if (operands[i].flags & OPERAND_INDEXED)
            operands[i].flags = OPERAND_ASSUMED | (operands[i].flags & OPERAND_WRITTEN);
    }
    flow.operands.items = operands;
    return count_each(&flow, cancel);
}

struct liveness count_live_registers(const struct data_flow *flow, const atomic_bool *cancel)
{
    struct liveness live = {.refusal = why_uncounted(flow)};
    if (live.refusal)
        return live;
    live.counts = live.least = count_each(flow, cancel);
    if (live.counts && flow->graph->has_indexed)
        live.least = count_least(*flow, cancel);
    if (!live.least)
        return (struct liveness){.refusal = "its control flow is too complex"};
    for (size_t i = 0; i < flow->code->count; i++) {
        if (live.counts[i] > live.counts[live.peak])
            live.peak = i;
        live.least_peak = (uint16_t)max_u64(live.least_peak, live.least[i]);
    }
    return live;
}

/* ---- What wrote an operand, and what reads it next ---- */

struct search {
    struct solver solver;
    struct arena *arena;
    bool *is_found; /* for each instruction */
    struct found_instructions found;
};

static void note_found(struct search *search, size_t index)
{
    if (!search->is_found[index])
        PUSH_IN(search->arena, &search->found, (uint32_t)index);
    search->is_found[index] = true;
}

/* Applies an instruction's reads or its writes. Returns whether one meets a demand. */
static bool meet(const struct solver *solver, size_t index, enum operand_flag use)
{
    const struct effect *effect = &solver->flow->effects.items[index];
    const struct operand *operand = effect_operands(solver->flow, index);
    bool meets = false;
    for (const struct operand *end = operand + effect->count; operand < end; operand++) {
        if (!(operand->flags & use))
            continue;
        const size_t first = place_of(solver->flow->graph, operand->registers),
                     last =
                         min_u64(first + operand->registers.count, solver->first + solver->width);
        const uint8_t reach = reach_of(effect, operand);
        for (size_t i = max_u64(first, solver->first); i < last; i++) {
            uint8_t *demand = &solver->demands[i - solver->first];
            meets |= overlap(*demand, reach);
            if (use == OPERAND_WRITTEN && !(operand->flags & (OPERAND_PARTIAL | OPERAND_INDEXED)))
                *demand = unmet(*demand, reach);
        }
    }
    return meets;
}

static bool has_demands(const struct solver *solver)
{
    return solver->demands[0] ||
           memcmp(solver->demands, solver->demands + 1, solver->width - 1) != 0;
}

static void cross_for_search(struct solver *solver, size_t first, size_t length)
{
    struct search *search = (struct search *)solver;
    for (size_t n = 0; n < length && has_demands(solver); n++) {
        const size_t i = solver->way == FORWARDS ? first + n : first + length - 1 - n;
        if (solver->way == BACKWARDS)
            release_changed(solver->flow, i, solver->demands, solver->width);
        if (!solver->flow->effects.items[i].is_known ||
            (solver->way == FORWARDS && meet(solver, i, OPERAND_READ))) {
            note_found(search, i);
            memset(solver->demands, 0, solver->width);
        } else if (meet(solver, i, OPERAND_WRITTEN) && solver->way == BACKWARDS) {
            note_found(search, i);
        }
        if (solver->way == FORWARDS)
            release_changed(solver->flow, i, solver->demands, solver->width);
    }
    search->found.may_be_given |= solver->way == BACKWARDS && !first && has_demands(solver);
}

static int compare_with_node(const void *index, const void *node)
{
    return *(const size_t *)index > last_of(node) ? 1 : -1;
}

static size_t node_with(const struct flow_graph *graph, size_t index)
{
    return lower_bound(&index, graph->nodes.items, graph->block_count, sizeof(struct flow_node),
                       compare_with_node);
}

static struct found_instructions follow_value(struct arena *arena, const struct data_flow *flow,
                                              size_t index, const struct operand *operand,
                                              enum direction way)
{
    const struct flow_graph *graph = flow->graph;
    if (!(operand->flags & (OPERAND_READ | OPERAND_WRITTEN)) || !operand->registers.count)
        return (struct found_instructions){0};
    if (!fits_in_memory(graph))
        return (struct found_instructions){.is_unknown = true};
    const size_t place = place_of(graph, operand->registers), first = place / STRIDE * STRIDE;
    struct search search = {solver_for(arena, flow, way, first,
                                       whole_strides(place + operand->registers.count - first)),
                            arena,
                            .is_found = arena_allocate(arena, flow->code->count, sizeof(bool))};
    struct solver *solver = &search.solver;
    solver->cross = cross_for_search;
    uint8_t demand = reach_of(&flow->effects.items[index], operand);
    if (way == FORWARDS && !(operand->flags & OPERAND_WRITTEN))
        demand = HALVES; /* the value is there, whether or not this instruction runs */
    memset(solver->demands + place - first, demand, operand->registers.count);

    const struct flow_node *node = &graph->nodes.items[node_with(graph, index)];
    if (way == FORWARDS) {
        release_changed(flow, index, solver->demands, solver->width);
        cross_for_search(solver, index + 1, last_of(node) - index);
    } else {
        cross_for_search(solver, node->first, index - node->first);
    }
    leave(solver, node);
    solve(solver);
    return search.found;
}

struct found_instructions find_writers(struct arena *arena, const struct data_flow *flow,
                                       size_t index, const struct operand *operand)
{
    return follow_value(arena, flow, index, operand, BACKWARDS);
}

struct found_instructions find_next_uses(struct arena *arena, const struct data_flow *flow,
                                         size_t index, const struct operand *operand)
{
    return follow_value(arena, flow, index, operand, FORWARDS);
}

/* ---- What a wait waits for ---- */

/* A way back from a wait, for one counter. */
struct wait_path {
    uint32_t node;
    uint8_t spared;  /* so many more may stay pending */
    uint8_t pending; /* at most so many more are, by an earlier wait; or NO_WAIT */
};

/* Goes back from `end` to the start of the node. Returns whether anything may be pending there. */
static bool walk_back(struct search *search, size_t counter, struct wait_path *path, size_t end)
{
    const struct data_flow *flow = search->solver.flow;
    for (size_t i = end; i-- > flow->graph->nodes.items[path->node].first;) {
        const struct effect *effect = &flow->effects.items[i];
        if (effect->signals >> counter & 1) {
            if (path->spared)
                path->spared--;
            else
                note_found(search, i);
            if (path->pending != NO_WAIT)
                path->pending--;
        }
        path->pending = (uint8_t)min_u64(path->pending, effect->waits[counter]);
        if (path->pending <= path->spared)
            return false;
    }
    return true;
}

/* A node is entered again only by a path that spares fewer, or may have more pending. */
static void find_signals(struct search *search, size_t index, size_t counter)
{
    const struct data_flow *flow = search->solver.flow;
    const struct flow_graph *graph = flow->graph;
    struct wait_path *best = arena_allocate(search->arena, graph->nodes.count, sizeof *best);
    struct worklist pending = worklist_for(search->arena, graph->nodes.count);
    struct wait_path path = {(uint32_t)node_with(graph, index),
                             flow->effects.items[index].waits[counter], NO_WAIT};
    for (size_t end = index;;) {
        uint32_t edge = 0;
        if (walk_back(search, counter, &path, end))
            edge = graph->nodes.items[path.node].edges[BACKWARDS];
        for (; edge; edge = graph->edges.items[edge].next[BACKWARDS]) {
            const uint32_t from = graph->edges.items[edge].end[BACKWARDS];
            const struct wait_path old = best[from];
            if (old.pending && path.spared >= old.spared && path.pending <= old.pending)
                continue;
            best[from] = (struct wait_path){from, path.spared, path.pending};
            if (old.pending) {
                best[from].spared = (uint8_t)min_u64(path.spared, old.spared);
                best[from].pending = (uint8_t)max_u64(path.pending, old.pending);
            }
            worklist_add(&pending, from);
        }
        if (!pending.count)
            return;
        path = best[worklist_take(&pending)];
        end = graph->nodes.items[path.node].first + graph->nodes.items[path.node].length;
    }
}

struct found_instructions find_awaited(struct arena *arena, const struct data_flow *flow,
                                       size_t index)
{
    struct search search = {.solver.flow = flow,
                            .arena = arena,
                            .is_found = arena_allocate(arena, flow->code->count, sizeof(bool))};
    for (size_t counter = 0; counter < MAX_COUNTERS; counter++)
        if (flow->effects.items[index].waits[counter] != NO_WAIT)
            find_signals(&search, index, counter);
    return search.found;
}
