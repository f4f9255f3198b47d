/* The first part of data_flow.h: making the graph from a kernel's operands. */
#include "src/isa/flow_graph.h"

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

/* Its bits in a set of the first 64 vector registers. */
static uint64_t bits_of(struct register_run run)
{
    if (run.file != REGISTERS_VECTOR || run.first >= 64 || !run.count)
        return 0;
    return UINT64_MAX >> (64 - min_u64(run.count, 64)) << run.first;
}

static inline void add_operand(struct data_flow *flow, struct effect *effect,
                               struct operand operand)
{
    if ((operand.flags & OPERAND_INDEXED) && is_per_lane(operand.registers.file)) {
        flow->graph->has_indexed = true;
        if (flow->allocated > operand.registers.first)
            operand.registers.count = (uint16_t)min_u64(operand.registers.count,
                                                        flow->allocated - operand.registers.first);
    }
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

/* A return reads an address, which the end of a kernel does not. */
static bool is_return(const struct data_flow *flow, size_t index)
{
    const struct operand *operands = effect_operands(flow, index);
    if (flow->code->items[index].flow != FLOW_END)
        return false;
    for (size_t i = 0; i < flow->effects.items[index].count; i++)
        if ((operands[i].flags & (OPERAND_READ | OPERAND_ASSUMED)) == OPERAND_READ &&
            !is_predicate_file(operands[i].registers.file))
            return true;
    return false;
}

static void follow_convention(struct data_flow *flow, size_t index)
{
    const struct operand *operands = effect_operands(flow, index);
    uint64_t read = 0, written = 0;
    for (size_t i = 0; i < flow->effects.items[index].count; i++) {
        const uint64_t bits = bits_of(operands[i].registers);
        read |= operands[i].flags & OPERAND_READ ? bits : 0;
        written |= operands[i].flags & OPERAND_WRITTEN ? bits : 0;
    }
    struct flow_graph *graph = flow->graph;
    graph->read_first |= read & ~graph->written;
    graph->written |= written;
    graph->unread = (graph->unread & ~read) | written;
}

/* Other code is taken to read the arguments or results that nothing here has read. */
static void assume_convention(struct data_flow *flow, size_t index)
{
    struct effect *effect = &flow->effects.items[index];
    const struct instruction *instruction = &flow->code->items[index];
    const struct register_run all = flow->isa->arguments;
    const bool calls_out =
        instruction_is_call(flow->code, instruction) && !calls_within(flow->code, instruction);
    if (calls_out || is_return(flow, index)) {
        for (uint16_t i = 0; i < all.count; i++)
            if (flow->graph->unread >> (all.first + i) & 1)
                assume(flow, effect, (struct register_run){all.file, all.first + i, 1},
                       OPERAND_READ);
    }
    if (calls_out)
        assume(flow, effect, all, OPERAND_WRITTEN | OPERAND_PARTIAL);
    if (instruction->flow == FLOW_END || instruction->flow == FLOW_TRAP)
        assume(flow, effect, flow->isa->stack_pointer, OPERAND_READ);
    if (instruction_is_call(flow->code, instruction) || instruction->flow == FLOW_END)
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
    if (!operands->is_known || instruction->class == CLASS_UNKNOWN)
        return;
    effect->is_known = true;
    effect->guard = guard_of(operands);
    effect->masking = operands->masking;
    effect->signals = operands->signals;
    memcpy(effect->waits, operands->waits, sizeof effect->waits);
    follow_mask(flow->graph, instruction, effect);

    for (size_t i = 0; i < operands->count; i++)
        add_operand(flow, effect, operands->items[i]);
    follow_convention(flow, index);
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

/* The node of a function's return. */
static uint32_t exit_of(const struct flow_graph *graph, uint32_t function)
{
    return graph->block_count + function - 1;
}

/* A function has the blocks that its entry leads to, and that no other has. */
static void find_functions(struct data_flow *flow, const struct blocks *blocks)
{
    struct flow_graph *graph = flow->graph;
    struct worklist pending = worklist_for(flow->arena, blocks->count);
    uint32_t count = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        const uint32_t entry = block_callee(flow->code, &blocks->items[i]);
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

/* AMD's jump to a scalar register looks like a return, and only code that is left over tells. */
static bool lacks_ways(const struct data_flow *flow, const struct blocks *blocks)
{
    bool returns = false, has_stranded = false;
    for (size_t i = 0; i < blocks->count; i++) {
        const struct flow_node *node = &flow->graph->nodes.items[i];
        const struct instruction *last = &flow->code->items[last_of(node)];
        const struct block *block = &blocks->items[i];
        if (block->is_reached && last->flow == FLOW_INDIRECT &&
            block->successors.count <= (size_t)instruction_goes_on(last))
            return true;
        returns |= block->is_reached && !node->function && is_return(flow, last_of(node)) &&
                   !is_per_lane(effect_operands(flow, last_of(node))->registers.file);
        has_stranded |= block_is_stranded(flow->code, block);
    }
    return returns && has_stranded;
}

static void link_block(struct data_flow *flow, const struct blocks *blocks, uint32_t from)
{
    const struct block *block = &blocks->items[from];
    const struct flow_node *node = &flow->graph->nodes.items[from];
    const size_t last = last_of(node);
    const struct instruction *instruction = &flow->code->items[last];
    const uint32_t entry = block_callee(flow->code, block);
    if (entry != NO_BLOCK) {
        link_call(flow, from, entry, instruction->marks & MARK_CONDITIONAL);
        return;
    }
    if (node->function && is_return(flow, last))
        add_edge(flow, from, exit_of(flow->graph, node->function), (struct edge){0});
    const bool leaves =
        instruction->flow != FLOW_ON && !instruction_is_call(flow->code, instruction);
    const uint8_t guard = flow->effects.items[last].guard;
    for (size_t i = 0; i < block->successors.count; i++) {
        const uint32_t to = block->successors.items[i];
        const bool goes_on = i == 0 && to == from + 1 && instruction_goes_on(instruction);
        struct edge edge = {0};
        if (leaves && guard >= PREDICATE && !goes_on)
            edge.guard = guard;
        else if (leaves && guard >= PREDICATE && has_one_condition(flow, last))
            edge.guard = guard ^ NEGATED;
        if (block->is_reached || !blocks->items[to].is_reached ||
            (flow->lacks_ways && block_is_stranded(flow->code, block)))
            add_edge(flow, from, to, edge);
    }
}

/* Sets `touched`. What a function touches spreads to its callers, back along the calls' edges. */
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
    for (const struct edge *edge = graph->edges.items; edge != END_OF(&graph->edges); edge++) {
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

void data_flow_finish(struct data_flow *flow, bool is_kernel)
{
    struct flow_graph *graph = flow->graph;
    graph->is_kernel = is_kernel;
    for (size_t file = 0; file < REGISTER_FILES; file++)
        graph->first_of[file + 1] =
            graph->first_of[file] + (uint32_t)whole_strides(graph->named[file]);

    const struct blocks blocks = find_blocks(flow->arena, flow->code, flow->jumps);
    graph->block_count = (uint32_t)blocks.count;
    RESERVE_IN(flow->arena, &graph->nodes, blocks.count);
    RESERVE_IN(flow->arena, &graph->edges, 2 * blocks.count);
    for (const struct block *block = blocks.items; block != END_OF(&blocks); block++)
        graph->nodes.items[graph->nodes.count++] =
            (struct flow_node){.first = block->first, .length = block->length};
    PUSH_IN(flow->arena, &graph->edges, (struct edge){0});
    find_functions(flow, &blocks);
    flow->lacks_ways = lacks_ways(flow, &blocks);
    for (uint32_t i = 0; i < blocks.count; i++)
        link_block(flow, &blocks, i);
    for (uint32_t i = 0; i < blocks.count; i++)
        graph->nodes.items[i].is_entry = !i || !graph->nodes.items[i].edges[BACKWARDS];
    if (graph->nodes.count > blocks.count && fits_in_memory(graph))
        find_touched(flow);
}
