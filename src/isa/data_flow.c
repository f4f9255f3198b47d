#include "src/isa/data_flow.h"

#include "parsers/base/cancel.h"
#include "src/isa/flow.h"

/* For one byte of each register in each block. The largest real kernels take a few MiB. */
#define MAX_STATE_BYTES (128 * MIB)
/* Real code settles in a pass or two for each level of its loops. */
enum { MAX_PASSES = 64 };
/* Loops over so many bytes at a time become vector instructions. */
enum { STRIDE = 16 };

/*
 * ---- Demands ----
 *
 * What is asked of a register at some place is one byte: which of its halves, and under which
 * guard. After `@P0 LDG R2` and before `@P0 STG R2`, R2 is in demand under P0, and before the load
 * not at all. The mask of active lanes is one more predicate.
 */

enum { LOW_HALF = 1, HIGH_HALF = 2, HALVES = 3, GUARD = UINT8_MAX - HALVES };
enum {
    ALWAYS = 0,
    NEGATED = 1 << 2,
    PREDICATE = 1 << 3, /* times its number, from 1 */
    PREDICATES_IN_FILE = 8,
    IN_MASK = (1 + 2 * PREDICATES_IN_FILE) * PREDICATE,
    NEVER = ALWAYS | NEGATED,
};

static bool is_predicate(uint8_t file)
{
    return file == REGISTERS_PREDICATE || file == REGISTERS_UNIFORM_PREDICATE;
}

static uint8_t guard_by(uint8_t file, unsigned number)
{
    const unsigned first = file == REGISTERS_PREDICATE ? 1 : 1 + PREDICATES_IN_FILE;
    return (uint8_t)((first + number % PREDICATES_IN_FILE) * PREDICATE);
}

static bool is_per_lane(uint8_t file)
{
    return file == REGISTERS_VECTOR || file == REGISTERS_ACCUMULATOR;
}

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

static inline uint8_t either(uint8_t a, uint8_t b)
{
    const bool guards_differ = a && b && (a ^ b) > HALVES;
    return guards_differ ? (a | b) & HALVES : a | b;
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
        if ((operand->flags & OPERAND_WRITTEN) && is_predicate(run.file))
            for (unsigned i = 0; i < run.count; i++)
                release(demands, width, guard_by(run.file, run.first + i));
    }
}

/* Returns whether `into` has grown. */
static bool merge(uint8_t *restrict into, const uint8_t *restrict more, size_t width)
{
    uint8_t changes = 0;
    for (; width; width -= STRIDE, into += STRIDE, more += STRIDE) {
        for (size_t i = 0; i < STRIDE; i++) {
            const uint8_t merged = either(into[i], more[i]);
            changes |= merged ^ into[i];
            into[i] = merged;
        }
    }
    return changes;
}

/* ---- The graph: the basic blocks, and an empty one for the return from each function ---- */

enum edge_kind {
    EDGE_PLAIN = 0,
    EDGE_CALL,
    EDGE_RETURN,
    EDGE_PAST_CALL, /* for the registers that the function leaves alone */
};

enum direction { BACKWARDS = 0, FORWARDS, DIRECTIONS };

/* Edges are numbered from 1, so that 0 ends a list. */
struct edge {
    uint32_t end[DIRECTIONS];  /* the node that it leads to, in each direction */
    uint32_t next[DIRECTIONS]; /* the next edge that leaves the same node in that direction */
    uint32_t function;
    uint8_t kind; /* enum edge_kind */
    uint8_t guard;
};

struct flow_node {
    uint32_t first, length; /* its instructions */
    uint32_t edges[DIRECTIONS];
    uint32_t function; /* numbered from 1 */
    bool is_entry;     /* of the code, or of a part that nothing leads to */
};

struct flow_graph {
    VECTOR(struct flow_node) nodes;
    VECTOR(struct edge) edges;
    uint32_t block_count;
    bool is_kernel;
    /* The registers that the code names, in one row. Those of each lane come first. */
    uint32_t first_of[REGISTER_FILES + 1];
    uint8_t *touched; /* such a row for each function: what it or a callee reads or writes */

    /* While the operands are added: */
    uint32_t named[REGISTER_FILES];
    uint64_t unread; /* the isa's arguments that have been written, and not read since */
    uint8_t mask;    /* the guard that the mask stands for */
};

static uint32_t row_width(const struct flow_graph *graph)
{
    return graph->first_of[REGISTER_FILES];
}

static inline uint32_t place_of(const struct flow_graph *graph, struct register_run run)
{
    return graph->first_of[run.file] + run.first;
}

static size_t whole_strides(size_t count)
{
    return (count + STRIDE - 1) / STRIDE * STRIDE;
}

/* A queue that holds each node at most once. */
struct worklist {
    uint32_t *items;
    bool *holds;
    size_t capacity, head, count;
};

static struct worklist worklist_for(struct arena *arena, size_t capacity)
{
    return (struct worklist){arena_allocate(arena, capacity, sizeof(uint32_t)),
                             arena_allocate(arena, capacity, sizeof(bool)), .capacity = capacity};
}

static void worklist_add(struct worklist *list, uint32_t item)
{
    if (!list->holds[item])
        list->items[(list->head + list->count++) % list->capacity] = item;
    list->holds[item] = true;
}

static uint32_t worklist_take(struct worklist *list)
{
    const uint32_t item = list->items[list->head];
    list->head = (list->head + 1) % list->capacity;
    list->count--;
    list->holds[item] = false;
    return item;
}

/* ---- Adding the operands ---- */

struct data_flow data_flow_begin(struct arena *arena, const struct isa *isa,
                                 const struct instructions *code)
{
    enum { USUAL_OPERANDS = 5 };
    struct data_flow flow = {.arena = arena, .isa = isa, .code = code};
    flow.graph = arena_allocate(arena, 1, sizeof *flow.graph);
    RESERVE_IN(arena, &flow.effects, code->count);
    RESERVE_IN(arena, &flow.operands, USUAL_OPERANDS * code->count);
    return flow;
}

/* Its bits in a set of the isa's arguments. */
static uint64_t argument_bits(const struct isa *isa, struct register_run run)
{
    const struct register_run all = isa->arguments;
    const uint64_t first = max_u64(run.first, all.first),
                   end = min_u64(run.first + run.count, all.first + all.count);
    if (run.file != all.file || first >= end)
        return 0;
    return UINT64_MAX >> (64 - (end - first)) << (first - all.first);
}

static inline void add_operand(struct data_flow *flow, struct effect *effect,
                               struct operand operand)
{
    const struct register_run run = operand.registers;
    uint32_t *named = flow->graph->named;
    if (operand.kind != OPERAND_REGISTER || effect->guard == NEVER)
        operand.flags &= (uint8_t) ~(OPERAND_READ | OPERAND_WRITTEN);
    else
        named[run.file] = (uint32_t)max_u64(named[run.file], run.first + run.count);
    PUSH_IN(flow->arena, &flow->operands, operand);
    effect->count++;
}

static void assume(struct data_flow *flow, struct effect *effect, struct register_run run,
                   uint8_t flags)
{
    add_operand(flow, effect, (struct operand){.flags = flags | OPERAND_ASSUMED, .registers = run});
}

static bool calls_within(const struct data_flow *flow, const struct instruction *instruction)
{
    return instruction->flow == FLOW_CALL && (instruction->marks & MARK_TARGET) &&
           instruction_index(flow->code, instruction->target) != NOT_FOUND;
}

/* Unlike the end of a kernel, it reads an address. */
static bool is_return(const struct data_flow *flow, size_t index)
{
    const struct operand *operands = effect_operands(flow, index);
    if (flow->code->items[index].flow != FLOW_END)
        return false;
    for (size_t i = 0; i < flow->effects.items[index].count; i++)
        if ((operands[i].flags & (OPERAND_READ | OPERAND_ASSUMED)) == OPERAND_READ &&
            !is_predicate(operands[i].registers.file))
            return true;
    return false;
}

/* Other code is taken to read the arguments or results that nothing here has read. */
static void assume_convention(struct data_flow *flow, size_t index)
{
    struct effect *effect = &flow->effects.items[index];
    const struct instruction *instruction = &flow->code->items[index];
    const struct register_run all = flow->isa->arguments;
    const bool calls_out = instruction->flow == FLOW_CALL && !calls_within(flow, instruction);
    if (calls_out || is_return(flow, index)) {
        for (uint16_t i = 0; i < all.count; i++)
            if (flow->graph->unread >> i & 1)
                assume(flow, effect, (struct register_run){all.file, all.first + i, 1},
                       OPERAND_READ);
    }
    if (calls_out)
        assume(flow, effect, all, OPERAND_WRITTEN | OPERAND_PARTIAL);
    if (instruction->flow == FLOW_END || instruction->flow == FLOW_TRAP)
        assume(flow, effect, flow->isa->stack_pointer, OPERAND_READ);
    if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_END)
        flow->graph->unread = 0;
}

/*
 * A short "if" has no branch around it, so the mask guards its instructions. Where there is a
 * branch, the mask guards that instead: it is taken for the lanes that are switched off.
 */
static void follow_mask(struct flow_graph *graph, const struct instruction *instruction,
                        struct effect *effect)
{
    const uint8_t mask = graph->mask;
    if (effect->masking == MASK_TESTED && mask)
        effect->guard = mask ^ NEGATED;
    else if (!effect->guard && instruction->flow == FLOW_ON)
        effect->guard = mask;

    if (effect->masking == MASK_NARROWED && mask)
        effect->masking = MASK_KEPT; /* an "if" within another counts as part of that */
    else if (effect->masking == MASK_NARROWED)
        graph->mask = IN_MASK;
    else if (effect->masking == MASK_FLIPPED)
        graph->mask = IN_MASK | NEGATED;
    else if (effect->masking != MASK_KEPT || instruction->flow != FLOW_ON)
        graph->mask = ALWAYS;
}

static uint8_t guard_of(const struct operands *operands)
{
    const struct operand *guard = &operands->items[0];
    if (!operands->count || guard->role != ROLE_GUARD)
        return ALWAYS;
    const uint8_t sense = guard->flags & OPERAND_NEGATED ? NEGATED : 0;
    if (guard->kind == OPERAND_FIXED)
        return sense;
    return guard_by(guard->registers.file, guard->registers.first) | sense;
}

void data_flow_add(struct data_flow *flow, const struct operands *operands)
{
    const size_t index = flow->effects.count++;
    const struct instruction *instruction = &flow->code->items[index];
    struct effect *effect = &flow->effects.items[index];
    *effect = (struct effect){.first = (uint32_t)flow->operands.count};
    memset(effect->waits, NO_WAIT, sizeof effect->waits);
    if (!operands->is_known)
        return;
    effect->is_known = true;
    effect->guard = guard_of(operands);
    effect->masking = operands->masking;
    effect->signals = operands->signals;
    memcpy(effect->waits, operands->waits, sizeof effect->waits);
    follow_mask(flow->graph, instruction, effect);

    uint64_t read = 0, written = 0;
    for (const struct operand *next = operands->items; next < operands->items + operands->count;
         next++) {
        add_operand(flow, effect, *next);
        const uint64_t bits = argument_bits(flow->isa, next->registers);
        read |= next->flags & OPERAND_READ ? bits : 0;
        written |= next->flags & OPERAND_WRITTEN ? bits : 0;
    }
    flow->graph->unread = (flow->graph->unread & ~read) | written;
    if (instruction->flow != FLOW_ON)
        assume_convention(flow, index);
}

/* ---- Making the graph ---- */

static void add_edge(struct data_flow *flow, uint32_t from, uint32_t to, struct edge edge)
{
    struct flow_graph *graph = flow->graph;
    edge.end[BACKWARDS] = from;
    edge.end[FORWARDS] = to;
    for (enum direction way = 0; way < DIRECTIONS; way++) {
        uint32_t *list = &graph->nodes.items[edge.end[!way]].edges[way];
        edge.next[way] = *list;
        *list = (uint32_t)graph->edges.count;
    }
    PUSH_IN(flow->arena, &graph->edges, edge);
}

static size_t last_of(const struct flow_node *node)
{
    return node->first + node->length - 1;
}

/* The node of a function's return. */
static uint32_t exit_of(const struct flow_graph *graph, uint32_t function)
{
    return graph->block_count + function - 1;
}

/* The block that one calls, or NO_BLOCK. */
static uint32_t callee_of(const struct data_flow *flow, const struct block *block)
{
    if (!calls_within(flow, &flow->code->items[block->first + block->length - 1]))
        return NO_BLOCK;
    return block->successors.items[block->successors.count - 1];
}

/* A function has the blocks that its entry leads to, and that no other has. */
static void find_functions(struct data_flow *flow, const struct blocks *blocks)
{
    struct flow_graph *graph = flow->graph;
    struct worklist pending = worklist_for(flow->arena, blocks->count);
    uint32_t count = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        const uint32_t entry = callee_of(flow, &blocks->items[i]);
        if (entry == NO_BLOCK || graph->nodes.items[entry].function)
            continue;
        graph->nodes.items[entry].function = ++count;
        PUSH_IN(flow->arena, &graph->nodes, (struct flow_node){.function = count});
        worklist_add(&pending, entry);
    }
    while (pending.count) {
        const uint32_t at = worklist_take(&pending);
        const struct block *block = &blocks->items[at];
        for (size_t i = 0; i < block->successors.count; i++) {
            struct flow_node *next = &graph->nodes.items[block->successors.items[i]];
            if (!next->function) {
                next->function = graph->nodes.items[at].function;
                worklist_add(&pending, block->successors.items[i]);
            }
        }
    }
}

/* Whether the guard is all that decides if the instruction branches. */
static bool has_one_condition(const struct data_flow *flow, size_t index)
{
    const struct operand *operands = effect_operands(flow, index);
    for (size_t i = 0; i < flow->effects.items[index].count; i++)
        if (operands[i].role != ROLE_GUARD && operands[i].kind != OPERAND_TARGET &&
            !(operands[i].flags & OPERAND_ASSUMED))
            return false;
    return flow->effects.items[index].masking != MASK_TESTED;
}

static void link_call(struct data_flow *flow, uint32_t from, uint32_t entry, bool is_conditional)
{
    const uint32_t function = flow->graph->nodes.items[entry].function;
    add_edge(flow, from, entry, (struct edge){.kind = EDGE_CALL, .function = function});
    if (from + 1 == flow->graph->block_count)
        return;
    add_edge(flow, exit_of(flow->graph, function), from + 1,
             (struct edge){.kind = EDGE_RETURN, .function = function});
    add_edge(
        flow, from, from + 1,
        (struct edge){.kind = is_conditional ? EDGE_PLAIN : EDGE_PAST_CALL, .function = function});
}

static void link_block(struct data_flow *flow, const struct blocks *blocks, uint32_t from)
{
    const struct block *block = &blocks->items[from];
    const struct flow_node *node = &flow->graph->nodes.items[from];
    const size_t last = last_of(node);
    const struct instruction *instruction = &flow->code->items[last];
    const uint32_t entry = callee_of(flow, block);
    if (entry != NO_BLOCK) {
        link_call(flow, from, entry, instruction->marks & MARK_CONDITIONAL);
        return;
    }
    if (node->function && is_return(flow, last))
        add_edge(flow, from, exit_of(flow->graph, node->function), (struct edge){0});
    const bool leaves = instruction->flow != FLOW_ON && instruction->flow != FLOW_CALL;
    const uint8_t guard = flow->effects.items[last].guard;
    for (size_t i = 0; i < block->successors.count; i++) {
        const uint32_t to = block->successors.items[i];
        const bool goes_on = i == 0 && to == from + 1 && instruction_goes_on(instruction);
        struct edge edge = {0};
        if (leaves && guard >= PREDICATE && !goes_on)
            edge.guard = guard;
        else if (leaves && guard >= PREDICATE && has_one_condition(flow, last))
            edge.guard = guard ^ NEGATED;
        if (block->is_reached || !blocks->items[to].is_reached) /* unlike padding before a loop */
            add_edge(flow, from, to, edge);
    }
}

static uint8_t *touched_by(const struct flow_graph *graph, uint32_t function)
{
    return graph->touched + (size_t)function * row_width(graph);
}

/* Marks the registers that some instructions read or write, as the flags say. */
static void mark_registers(const struct data_flow *flow, struct extent instructions, uint8_t flags,
                           uint8_t *row, size_t width)
{
    for (size_t i = instructions.offset; i < extent_end(instructions); i++) {
        const struct operand *operand = effect_operands(flow, i);
        for (const struct operand *end = operand + flow->effects.items[i].count; operand < end;
             operand++) {
            if (!(operand->flags & flags))
                continue;
            const size_t first = place_of(flow->graph, operand->registers);
            for (size_t k = first; k < min_u64(first + operand->registers.count, width); k++)
                row[k] = HALVES;
        }
    }
}

/* Each function's entry is the end of its calls, so those lead back to its callers. */
static void find_touched(struct data_flow *flow)
{
    struct flow_graph *graph = flow->graph;
    const size_t width = row_width(graph), count = graph->nodes.count - graph->block_count;
    graph->touched = arena_allocate(flow->arena, count + 1, width);
    struct worklist pending = worklist_for(flow->arena, graph->block_count);
    for (uint32_t i = 0; i < graph->block_count; i++) {
        const struct flow_node *node = &graph->nodes.items[i];
        if (node->function)
            mark_registers(flow, (struct extent){node->first, node->length},
                           OPERAND_READ | OPERAND_WRITTEN, touched_by(graph, node->function),
                           width);
    }
    uint32_t *entries = arena_allocate(flow->arena, count + 1, sizeof *entries);
    for (const struct edge *edge = graph->edges.items;
         edge < graph->edges.items + graph->edges.count; edge++) {
        if (edge->kind == EDGE_CALL) {
            entries[edge->function] = edge->end[FORWARDS];
            worklist_add(&pending, edge->end[FORWARDS]);
        }
    }
    while (pending.count) {
        const struct flow_node *entry = &graph->nodes.items[worklist_take(&pending)];
        for (uint32_t i = entry->edges[BACKWARDS]; i; i = graph->edges.items[i].next[BACKWARDS]) {
            const uint32_t caller =
                graph->nodes.items[graph->edges.items[i].end[BACKWARDS]].function;
            if (caller && caller != entry->function &&
                merge(touched_by(graph, caller), touched_by(graph, entry->function), width))
                worklist_add(&pending, entries[caller]);
        }
    }
}

static bool fits_in_memory(const struct flow_graph *graph)
{
    return (uint64_t)graph->nodes.count * row_width(graph) <= MAX_STATE_BYTES;
}

void data_flow_finish(struct data_flow *flow, bool is_kernel)
{
    struct flow_graph *graph = flow->graph;
    graph->is_kernel = is_kernel;
    for (size_t file = 0; file < REGISTER_FILES; file++)
        graph->first_of[file + 1] =
            graph->first_of[file] + (uint32_t)whole_strides(graph->named[file]);

    const struct blocks blocks = find_blocks(flow->arena, flow->code);
    graph->block_count = (uint32_t)blocks.count;
    RESERVE_IN(flow->arena, &graph->nodes, blocks.count);
    RESERVE_IN(flow->arena, &graph->edges, 2 * blocks.count);
    for (const struct block *block = blocks.items; block < blocks.items + blocks.count; block++)
        graph->nodes.items[graph->nodes.count++] =
            (struct flow_node){.first = block->first, .length = block->length};
    graph->edges.count = 1;
    find_functions(flow, &blocks);
    for (uint32_t i = 0; i < blocks.count; i++)
        link_block(flow, &blocks, i);
    for (uint32_t i = 0; i < blocks.count; i++)
        graph->nodes.items[i].is_entry = !i || !graph->nodes.items[i].edges[BACKWARDS];
    if (graph->nodes.count > blocks.count && fits_in_memory(graph))
        find_touched(flow);
}

/* ---- Solving: demands spread along the edges until none grows ---- */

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

/* Returns by how many edges. */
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
        size_t given = graph->nodes.items[i].is_entry ? solver->width : 0;
        if (!i && graph->is_kernel)
            given = min_u64(solver->flow->isa->launch_registers, solver->width);
        memset(arrived_at(solver, i), HALVES, given);
        worklist_add(&solver->pending, i);
    }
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

struct liveness count_live_registers(const struct data_flow *flow, const atomic_bool *cancel)
{
    const struct flow_graph *graph = flow->graph;
    struct liveness result = {.refusal = why_uncounted(flow)};
    if (result.refusal)
        return result;
    struct arena *arena = flow->arena;
    const size_t width = graph->first_of[REGISTERS_ACCUMULATOR + 1];
    struct solver written = solver_for(arena, flow, FORWARDS, 0, width),
                  live = solver_for(arena, flow, BACKWARDS, 0, width);
    written.cancel = live.cancel = cancel;
    live.cross = cross_for_live;
    for (uint32_t i = (uint32_t)graph->nodes.count; i--;)
        worklist_add(&live.pending, i);
    if (!find_written(&written) || !solve(&live))
        return (struct liveness){.refusal = "its branches are too tangled"};

    result.counts = arena_allocate(arena, flow->code->count, sizeof *result.counts);
    struct counter counter = {.flow = flow,
                              .width = width,
                              .first_writer = arena_allocate(arena, width, sizeof(uint32_t)),
                              .in_use = live.passed};
    for (size_t i = 0; i < graph->block_count; i++) {
        counter.live = arrived_at(&live, i);
        counter.written = arrived_at(&written, i);
        count_block(&counter, &graph->nodes.items[i], result.counts);
    }
    for (size_t i = 0; i < flow->code->count; i++)
        if (result.counts[i] > result.counts[result.peak])
            result.peak = i;
    return result;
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
    return solver->demands[0] || memcmp(solver->demands, solver->demands + 1, solver->width - 1);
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
    if (!(operand->flags & (OPERAND_READ | OPERAND_WRITTEN)) || !operand->registers.count ||
        !fits_in_memory(graph))
        return (struct found_instructions){0};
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
