/* Evaluates the terms that lead to addresses, and works out what each access costs. */
#include "src/isa/lane_costs.h"
#include "src/isa/terms.h"

#include <stdlib.h>

#include "parsers/base/cancel.h"

/* A round finds what changes in each loop. Real code needs few, however deeply its loops nest. */
enum { MAX_ROUNDS = 24 };

const char *cost_gap_text(enum cost_gap gap)
{
    static const char *const texts[] = {
        [COST_KNOWN] = "",
        [COST_BY_STRIDE] = "the stride between its lanes is a multiple of a run-time value",
        [COST_BY_PARAMETER] = "its address depends on a run-time value",
        [COST_BY_PATH] = "its address depends on the path that each lane took",
        [COST_BY_CALLER] = "its address comes from another function",
        [COST_BY_OPERATION] = "its address comes from an instruction that gpudig has not modelled",
        [COST_BY_DATA] = "its address depends on loaded data",
        [COST_BY_SPACE] = "its address is generic, and its memory space is unknown",
        [COST_NO_MODEL] = "the cost of such an access is not documented for this GPU",
        [COST_NO_LANES] = "with this block size, no thread executes it",
        [COST_TOO_COMPLEX] = "the kernel is too complex to follow its addresses",
    };
    return texts[gap];
}

/* ---- Evaluating terms ---- */

/* A term that is needed. They stand in an order in which each follows its inputs. */
struct needed_term {
    struct lane_value value;
    term_id term;
    uint32_t changed_in; /* the last round, counted over all solutions */
    uint32_t latest;     /* no round can make its value's `newest` more than this */
};

struct cycle {
    uint32_t index; /* among the needed terms */
    struct slack slack;
    bool has_widened;
};

struct solver {
    const struct lanes_request *request;
    struct term_graph graph;
    struct thread_vectors vectors;
    uint32_t threads; /* in the block */
    struct lane_value launch[LAUNCH_VALUES];
    uint32_t has_launch;       /* a bit for each */
    VECTOR(uint32_t) index_of; /* by term: one more than its index among the needed ones */
    VECTOR(struct needed_term) needed;
    VECTOR(struct cycle) cycles;
    VECTOR(term_id) stack;
    uint32_t round;
};

static const struct lane_value *value_at(const struct solver *solver, term_id term)
{
    return &solver->needed.items[solver->index_of.items[term] - 1].value;
}

/* Without a cycle's second input, which comes from the round before. */
static size_t input_count(const struct term *term)
{
    if (term->op >= TERM_CONSTANT && term->op < TERM_TABLE)
        return 0;
    return term->op == TERM_CYCLE ? 1 : COUNT(term->inputs);
}

static struct lane_value thread_index(struct solver *solver, uint32_t stride, uint32_t side)
{
    uint32_t numbers[MAX_BLOCK_THREADS];
    for (uint32_t i = 0, index = 0, steps = 0; i < solver->vectors.threads; i++) {
        numbers[i] = index;
        if (i + 1 < solver->threads && ++steps == stride) {
            steps = 0;
            index = index + 1 == side ? 0 : index + 1;
        }
    }
    return without_rest(exact_of(&solver->vectors, numbers));
}

/* Of a block that is only assumed, all that is taken is that its rows are whole warps. */
static struct lane_value launch_value(struct solver *solver, enum launch_value which)
{
    enum { SIDES = 2 * MAX_BLOCK_THREADS - 1 };
    const struct lanes_request *request = solver->request;
    const uint32_t *block = request->block;
    struct lane_value unknown = uniform_value(mix_symbols(TERM_LAUNCH, which), SIDES);
    if (which == LAUNCH_LANE)
        return thread_index(solver, 1, request->warp_size);
    if (which == LAUNCH_PARAMETERS) {
        unknown.bits = -(uint32_t)(UINT16_MAX + 1);
    } else if (which == LAUNCH_THREAD_X) {
        return thread_index(solver, 1, request->is_block_assumed ? solver->threads : block[0]);
    } else if (!request->is_block_assumed) {
        if (which >= LAUNCH_BLOCK_X)
            return constant_value(block[which - LAUNCH_BLOCK_X]);
        return thread_index(solver, block[0] * (which == LAUNCH_THREAD_Z ? block[1] : 1),
                            block[which]);
    } else if (which == LAUNCH_BLOCK_X) {
        unknown.bits &= -request->warp_size;
    } else if (which < LAUNCH_BLOCK_X) {
        unknown.bits = MAX_BLOCK_THREADS - 1;
        unknown.origins = FROM_Y_OR_Z | FROM_COUNTER;
    }
    return unknown;
}

static struct lane_value parameter_value(uint32_t address)
{
    struct lane_value value = uniform_value(mix_symbols(TERM_PARAMETER, address), 0);
    value.pointer = (uint16_t)(address + 1);
    return value;
}

static struct lane_value loaded_value(struct solver *solver, const struct term *term,
                                      const struct lane_value *const inputs[3], uint64_t name)
{
    const struct lane_value *address = inputs[0];
    if (address->symbol == mix_symbols(TERM_LAUNCH, LAUNCH_PARAMETERS) && !address->vector &&
        address->constant < INT16_MAX)
        return parameter_value(address->constant);
    struct lane_value value = value_of(&solver->vectors, TERM_LOAD, inputs, name);
    value.origins = (address->origins & (FROM_Y_OR_Z | FROM_TRIP_COUNT)) | FROM_DATA;
    value.newest = term->position;
    return value;
}

/*
 * A TERM_OPEN keeps two positions in its value: in `constant` that of the innermost branch that
 * parts a warp's lanes, and in `bits` that of the innermost that parts them only at a bound, as `i
 * < n` does.
 */
static struct lane_value open_branches(const struct solver *solver, const struct term *term,
                                       const struct lane_value *const inputs[3])
{
    struct lane_value open = *inputs[0];
    if (!value_is_uniform(&solver->vectors, inputs[1]))
        open.constant = term->position;
    else if (inputs[1]->assumes)
        open.bits = term->position;
    return open;
}

static struct lane_value parting(const struct term *term, const struct lane_value *open,
                                 uint64_t name)
{
    const uint32_t since = (uint32_t)max_u64(term->position, 1);
    struct lane_value truth = uniform_value(name, UINT32_MAX);
    if (open->constant >= since)
        truth = varying_value(name, COST_BY_PATH);
    truth.form = FORM_TRUTH;
    truth.assumes = open->bits >= since ? ASSUMES_IN_BOUNDS : 0;
    return truth;
}

/* A register of the whole warp has one value whatever its lanes did, unless that is a mask. */
static struct lane_value after_parting(struct solver *solver, const struct term *term,
                                       const struct lane_value *const inputs[3], uint64_t name)
{
    struct lane_value parts = *inputs[0], a = *inputs[1], b = *inputs[2];
    parts.newest = term->position;
    if (term->is_scalar && a.form != FORM_BALLOT && b.form != FORM_BALLOT) {
        parts.rest = REST_UNIFORM;
        parts.gap = parts.assumes = 0;
    }
    if (term->op == TERM_LEAVE) {
        if (!a.rest || a.newest < term->position)
            return a;
        if (parts.rest == REST_UNIFORM) {
            a.assumes |= parts.assumes;
            return a;
        }
        b = a;
        b.symbol = name;
    }
    return value_of(&solver->vectors, TERM_SELECT, (const struct lane_value *[]){&parts, &a, &b},
                    name);
}

static struct lane_value without_inputs(struct solver *solver, const struct term *term,
                                        uint64_t name)
{
    struct lane_value value;
    switch (term->op) {
    case TERM_CONSTANT:
        return constant_value(term->number);
    case TERM_LAUNCH:
        if (!(solver->has_launch >> term->detail & 1))
            solver->launch[term->detail] = launch_value(solver, term->detail);
        solver->has_launch |= 1U << term->detail;
        return solver->launch[term->detail];
    case TERM_PARAMETER:
        return parameter_value(term->number);
    case TERM_UNIFORM:
        value = uniform_value(term->inputs[1] ? mix_symbols(TERM_UNIFORM, term->inputs[1]) : name,
                              term->inputs[0]);
        value.origins = term->detail ? FROM_COUNTER : 0;
        value.newest = term->inputs[1] ? 0 : term->position;
        return value;
    default:
        value = varying_value(name, term->detail);
        value.newest = term->position;
        return value;
    }
}

static struct lane_value evaluate(struct solver *solver, term_id id, const struct slack *slack)
{
    const struct term *term = &solver->graph.terms.items[id];
    const uint64_t name = mix_symbols(TERM_OPS, id);
    if (!input_count(term))
        return without_inputs(solver, term, name);
    const struct lane_value *first = value_at(solver, term->inputs[0]);
    if (term->op == TERM_CYCLE && term->detail == CYCLE_ACTIVE)
        return lanes_with_slack(&solver->vectors, first, slack, name);
    if (term->op == TERM_CYCLE) {
        struct lane_value value = value_with_slack(&solver->vectors, first, slack, name);
        if (slack->is_loose && term->detail == CYCLE_TANGLED)
            make_varying(&value, worse_gap(value.gap, COST_BY_PATH));
        value.newest = slack->is_loose ? term->position : value.newest;
        return value;
    }
    const struct lane_value *const inputs[] = {first, value_at(solver, term->inputs[1]),
                                               value_at(solver, term->inputs[2])};
    switch (term->op) {
    case TERM_TABLE:
        return value_by_table(&solver->vectors, term->detail, inputs);
    case TERM_LOAD:
        return loaded_value(solver, term, inputs, name);
    case TERM_OPEN:
        return open_branches(solver, term, inputs);
    case TERM_PARTS:
        return parting(term, first, name);
    case TERM_JOIN:
    case TERM_LEAVE:
        return after_parting(solver, term, inputs, name);
    default:
        return value_of(&solver->vectors, term->op, inputs, name);
    }
}

static void make_room_for_terms(struct solver *solver)
{
    const size_t old = solver->index_of.count, count = solver->graph.terms.count;
    RESERVE_IN(NULL, &solver->index_of, count);
    memset(solver->index_of.items + old, 0, (count - old) * sizeof(uint32_t));
    solver->index_of.count = count;
}

/*
 * Most phis change nothing. This gives the input that such a term equals in every round, so that
 * the two can share a value; or else the term itself.
 */
static term_id equal_input(const struct solver *solver, term_id id)
{
    const struct term *term = &solver->graph.terms.items[id];
    const uint32_t *index_of = solver->index_of.items;
    if (term->op == TERM_COPY)
        return term->inputs[0];
    if (term->op == TERM_JOIN && index_of[term->inputs[1]] == index_of[term->inputs[2]])
        return term->inputs[1];
    if (term->op == TERM_LEAVE &&
        solver->needed.items[index_of[term->inputs[1]] - 1].latest < term->position)
        return term->inputs[1];
    return id;
}

static uint32_t latest_position(const struct solver *solver, const struct term *term)
{
    uint32_t latest = term->op == TERM_CONSTANT || term->op == TERM_PARAMETER ? 0 : term->position;
    for (size_t i = 0, count = input_count(term); i < count; i++)
        latest = (uint32_t)max_u64(
            latest, solver->needed.items[solver->index_of.items[term->inputs[i]] - 1].latest);
    return latest;
}

/* Gives the term and all that it is made of their values for the first round of every loop. */
static void need(struct solver *solver, term_id root)
{
    static const struct slack none;
    if (solver->index_of.items[root])
        return;
    PUSH(&solver->stack, root);
    while (solver->stack.count && !solver->graph.is_too_complex) {
        const term_id id = solver->stack.items[solver->stack.count - 1];
        const uint8_t op = solver->graph.terms.items[id].op;
        if (op == TERM_PHI || op == TERM_WHERE) {
            expand_term(&solver->graph, id);
            make_room_for_terms(solver);
        }
        const struct term *term = &solver->graph.terms.items[id];
        size_t next = 0;
        const size_t count = input_count(term);
        while (next < count && solver->index_of.items[term->inputs[next]])
            next++;
        if (next < count) {
            PUSH(&solver->stack, term->inputs[next]);
            continue;
        }
        solver->stack.count--;
        const term_id equal = equal_input(solver, id);
        if (equal != id) {
            solver->index_of.items[id] = solver->index_of.items[equal];
            continue;
        }
        if (term->op == TERM_CYCLE)
            PUSH(&solver->cycles, ((struct cycle){.index = (uint32_t)solver->needed.count}));
        const uint32_t latest = latest_position(solver, term);
        PUSH(&solver->needed, ((struct needed_term){.term = id, .latest = latest}));
        solver->needed.items[solver->needed.count - 1].value = evaluate(solver, id, &none);
        solver->index_of.items[id] = (uint32_t)solver->needed.count;
    }
}

static const struct term *term_of_cycle(const struct solver *solver, const struct cycle *cycle)
{
    return &solver->graph.terms.items[solver->needed.items[cycle->index].term];
}

/* Evaluates again whatever a wider cycle has changed. */
static void sweep(struct solver *solver, size_t first_cycle)
{
    const uint32_t round = ++solver->round;
    struct cycle *cycle = solver->cycles.items + first_cycle;
    for (size_t i = cycle->index; i < solver->needed.count; i++) {
        struct needed_term *needed = &solver->needed.items[i];
        const struct term *term = &solver->graph.terms.items[needed->term];
        const struct cycle *own = term->op == TERM_CYCLE ? cycle++ : NULL;
        bool is_stale = own && own->has_widened;
        for (size_t k = 0, count = input_count(term); k < count; k++)
            is_stale |=
                solver->needed.items[solver->index_of.items[term->inputs[k]] - 1].changed_in ==
                round;
        if (!is_stale)
            continue;
        const struct lane_value value = evaluate(solver, needed->term, own ? &own->slack : NULL);
        if (memcmp(&value, &needed->value, sizeof value) != 0) {
            needed->value = value;
            needed->changed_in = round;
        }
    }
}

/* Whatever comes round may then be anything. */
static void give_up_cycles(struct solver *solver, size_t first)
{
    for (size_t i = first; i < solver->cycles.count; i++) {
        struct cycle *cycle = &solver->cycles.items[i];
        cycle->slack.bits = UINT32_MAX;
        cycle->slack.gap = COST_TOO_COMPLEX;
        cycle->slack.is_loose = cycle->slack.changes_pointer = cycle->has_widened = true;
    }
    sweep(solver, first);
}

/* Until the value at each loop's head covers what comes round, for the cycles from that one on. */
static void close_cycles(struct solver *solver, size_t first)
{
    for (size_t i = first; i < solver->cycles.count; i++)
        need(solver, term_of_cycle(solver, &solver->cycles.items[i])->inputs[1]);
    for (unsigned rounds = 0; !solver->graph.is_too_complex; rounds++) {
        size_t widened = NOT_FOUND;
        for (size_t i = solver->cycles.count; i-- > first;) {
            struct cycle *cycle = &solver->cycles.items[i];
            const struct term *term = term_of_cycle(solver, cycle);
            const struct slack before = cycle->slack;
            (term->detail == CYCLE_ACTIVE ? widen_lanes : widen_slack)(
                &solver->vectors, &cycle->slack, &solver->needed.items[cycle->index].value,
                value_at(solver, term->inputs[1]));
            cycle->has_widened = memcmp(&before, &cycle->slack, sizeof before) != 0;
            widened = cycle->has_widened ? i : widened;
        }
        if (widened == NOT_FOUND)
            return;
        if (rounds == MAX_ROUNDS) {
            give_up_cycles(solver, first);
            return;
        }
        sweep(solver, widened);
        solver->graph.is_too_complex |= is_cancelled(solver->request->cancel);
    }
}

/*
 * The high word of an address, or TERM_ZERO if it does not matter. It tells a pointer from an
 * index, and may part lanes that have the same low word.
 */
static term_id high_word(const struct solver *solver, const struct lowered_access *access)
{
    const struct lane_value *low = value_at(solver, access->low);
    const bool matters =
        (access->space == IN_GENERIC && low->pointer) || value_is_uniform(&solver->vectors, low);
    return matters ? access->high : TERM_ZERO;
}

static void solve(struct solver *solver)
{
    const struct term_access *accesses = solver->graph.accesses.items;
    const size_t count = solver->graph.accesses.count;
    make_room_for_terms(solver);
    need(solver, TERM_ZERO);
    for (size_t i = 0; i < count; i++) {
        need(solver, accesses[i].access.low);
        need(solver, accesses[i].active);
    }
    close_cycles(solver, 0);
    const size_t closed = solver->cycles.count;
    for (size_t i = 0; i < count && !solver->graph.is_too_complex; i++)
        need(solver, high_word(solver, &accesses[i].access));
    close_cycles(solver, closed);
}

/* ---- The accesses ---- */

static int by_place(const void *left, const void *right)
{
    const struct term_access *a = left, *b = right;
    return a->index != b->index ? compare_u64(a->index, b->index)
                                : compare_u64(a->number, b->number);
}

static void cost_accesses(struct solver *solver, struct lane_access *accesses)
{
    const struct term_graph *graph = &solver->graph;
    struct lane_costs costs = lane_costs_begin(&solver->vectors, solver->threads);
    bool uses_y_or_z = false;
    for (size_t i = 0; i < graph->accesses.count && !graph->is_too_complex; i++) {
        const struct term_access *each = &graph->accesses.items[i];
        const struct lane_value *low = value_at(solver, each->access.low),
                                *active = value_at(solver, each->active);
        const struct lane_value *high = value_at(solver, high_word(solver, &each->access));
        accesses[i] = cost_of_access(&costs, &each->access, low, high, active);
        uses_y_or_z |= (low->origins | active->origins) & FROM_Y_OR_Z;
    }
    for (size_t i = 0; i < graph->accesses.count; i++) {
        const struct term_access *each = &graph->accesses.items[i];
        if (graph->is_too_complex || solver->vectors.is_full)
            accesses[i] = (struct lane_access){.space = (uint8_t)each->access.space,
                                               .gap = COST_TOO_COMPLEX,
                                               .factor = NO_PARAMETER,
                                               .base = mix_symbols(0, i),
                                               .alignment = 1,
                                               .pointer = NO_PARAMETER};
        accesses[i].index = each->index;
        accesses[i].action = (uint8_t)each->access.action;
        accesses[i].bytes = each->access.bytes;
        accesses[i].assumes |= uses_y_or_z ? ASSUMES_BLOCK : 0;
    }
}

struct lane_accesses find_lane_accesses(struct arena *arena, const struct lanes_request *request)
{
    if (!request->decoder.isa->lower || !request->code->count)
        return (struct lane_accesses){0};
    struct arena scratch = {0};
    struct solver solver = {.request = request};
    const uint32_t *block = request->block;
    const uint64_t threads =
        (uint64_t)min_u64(block[0], UINT16_MAX) * min_u64(block[1], UINT16_MAX) * block[2];
    solver.threads = (uint32_t)min_u64(max_u64(threads, 1), MAX_BLOCK_THREADS);
    thread_vectors_begin(&solver.vectors, &scratch, request->warp_size, solver.threads);
    term_graph_make(&scratch, request, &solver.graph);
    const size_t count = solver.graph.accesses.count;
    sort_array(solver.graph.accesses.items, count, sizeof(struct term_access), by_place);
    if (count)
        solve(&solver);
    const struct lane_accesses result = {arena_allocate(arena, count, sizeof *result.items), count,
                                         count};
    cost_accesses(&solver, result.items);
    free(solver.index_of.items);
    free(solver.needed.items);
    free(solver.cycles.items);
    free(solver.stack.items);
    term_graph_free(&solver.graph);
    arena_free(&scratch);
    return result;
}
