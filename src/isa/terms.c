/*
 * Lowers a kernel to terms, in one pass over its blocks. A row says which term each register holds.
 * Where paths meet, a register that differs only gets a mark; it becomes a phi when it is read, and
 * that gets its inputs when an address needs it.
 */
#include "src/isa/terms.h"
#include "src/isa/flow.h"

#include <stdlib.h>

#include "parsers/base/cancel.h"

#define MAX_ROW_BYTES (96 * MIB)
/* What a row may hold besides a term. */
#define PHI_AT (UINT32_C(1) << 31)      /* with a position */
#define UNKNOWN_FOR (UINT32_C(1) << 30) /* with an enum cost_gap */

enum { MAX_TERMS = 1 << 22, MAX_LOOP_DEPTH = 64 };

enum { ALL_REGISTERS = 256 + 256 + 128 + 8 + 8 + 256, REGISTER_WORDS = ALL_REGISTERS / 64 + 1 };
static const uint16_t first_register[REGISTER_FILES + 1] = {0, 256, 512, 640, 648, 656, 912};

/* Registers get their slots as they are met. */
struct row {
    uint32_t *held;
    uint32_t count;
    uint32_t others; /* what those hold that have no slot in it */
};

/* One of a list, numbered from 1. */
struct way {
    uint32_t from, to, next;
    uint32_t left;  /* the head of the outermost loop that it leaves, or 0 */
    term_id parts;  /* whether lanes leave that loop at different times */
    term_id truth;  /* on which the branch goes this way */
    term_id active; /* whether a thread does */
    bool is_taken;  /* rather than fallen through */
};

/* The registers that a function writes. */
struct function {
    uint64_t written[REGISTER_WORDS];
    bool is_known;
};

/* A block, at its position. */
struct place {
    uint32_t block, function;
    uint32_t ways_in, ways_back;   /* lists */
    uint32_t first_way, way_count; /* out of it */
    uint32_t last_latch;
    bool is_entry;   /* of a function, where nothing is known */
    bool is_tangled; /* it is in a loop with several ways in, whose lanes may be in any round */
    term_id entered, active; /* whether a thread gets here; and is here in some round */
    term_id parts, open;
    struct row end;
    VECTOR(term_id) phis; /* by slot */
};

/* Blocks that follow each other, and that can be entered only at the first. */
struct stretch {
    uint32_t first;
    uint32_t earliest, furthest; /* that leads to it; that it leads to */
    term_id open;                /* among open branches: that for it and those around it */
};

struct stretches {
    struct stretch *items;
    size_t count, capacity;
};

struct lowering {
    struct arena *arena;
    const struct lanes_request *request;
    struct term_graph *graph;
    struct loops loops;
    uint32_t *position_of, *head_of; /* by block; by loop */
    struct place *places;
    uint32_t count; /* with the start, whose position is 0 */
    VECTOR(struct way) ways;
    VECTOR(struct function) functions;
    struct stretches stretches, branches;
    uint32_t *modes; /* by position, at its end */
    size_t row_bytes;

    uint16_t slot_of[ALL_REGISTERS]; /* from 1 */
    uint16_t register_in[ALL_REGISTERS];
    uint32_t held[ALL_REGISTERS];
    struct row row;
    uint64_t written[REGISTER_WORDS];            /* by the block at hand */
    uint64_t (*written_in_loop)[REGISTER_WORDS]; /* with the loops in it */
    uint32_t position, index;
    term_id premise; /* holds throughout the block, as just one way leads there */
    term_id guard;
    bool has_guard; /* even one that always holds */
};

const struct lanes_request *lowering_request(const struct lowering *lowering)
{
    return lowering->request;
}

/* ---- Terms ---- */

static inline term_id add_term(struct lowering *lowering, struct term term)
{
    struct term_graph *graph = lowering->graph;
    if (graph->terms.count == MAX_TERMS) {
        graph->is_too_complex = true;
        return TERM_ZERO;
    }
    PUSH(&graph->terms, term);
    return (term_id)graph->terms.count - 1;
}

static inline term_id add_at(struct lowering *lowering, uint32_t position, unsigned op, term_id a,
                             term_id b, term_id c)
{
    const term_id id = add_term(lowering, (struct term){0});
    if (id == TERM_ZERO)
        return id;
    /* In place: to copy a struct straight after its fields were stored stalls the processor. */
    struct term *term = &lowering->graph->terms.items[id];
    term->op = (uint8_t)op;
    term->position = position;
    term->inputs[0] = a;
    term->inputs[1] = b;
    term->inputs[2] = c;
    return id;
}

term_id term_constant(struct lowering *lowering, uint32_t number)
{
    if (number == 0 || number == UINT32_MAX)
        return number ? TERM_ONES : TERM_ZERO;
    return add_term(lowering, (struct term){.op = TERM_CONSTANT, .number = number});
}

term_id term_launch(struct lowering *lowering, enum launch_value which)
{
    return add_term(lowering, (struct term){.op = TERM_LAUNCH, .detail = (uint8_t)which});
}

term_id term_parameter(struct lowering *lowering, uint16_t address)
{
    return add_term(lowering, (struct term){.op = TERM_PARAMETER, .number = address});
}

term_id term_uniform(struct lowering *lowering, uint32_t name, uint32_t bits)
{
    return add_at(lowering, lowering->position, TERM_UNIFORM, bits, name, 0);
}

term_id term_block_index(struct lowering *lowering, unsigned side)
{
    return add_term(lowering, (struct term){.op = TERM_UNIFORM,
                                            .detail = true,
                                            .inputs = {INT32_MAX, UINT32_MAX - side}});
}

term_id term_unknown(struct lowering *lowering, enum cost_gap why)
{
    return add_term(
        lowering,
        (struct term){.op = TERM_UNKNOWN, .detail = (uint8_t)why, .position = lowering->position});
}

static term_id negation_of(struct lowering *lowering, term_id a)
{
    if (a <= TERM_ONES)
        return a ^ TERM_ONES;
    if (!lowering->graph->terms.items[a].negation) {
        const term_id negation = add_at(lowering, lowering->position, TERM_XOR, a, TERM_ONES, 0);
        lowering->graph->terms.items[a].negation = negation;
        lowering->graph->terms.items[negation].negation = a;
    }
    return lowering->graph->terms.items[a].negation;
}

term_id term_of_three(struct lowering *lowering, enum term_op op, term_id a, term_id b, term_id c)
{
    const bool commutes = op == TERM_ADD || (op >= TERM_MULTIPLY && op <= TERM_XOR);
    if (commutes && a <= TERM_ONES && b > a)
        return term_of_three(lowering, op, b, a, c);
    if (b == TERM_ZERO && op <= TERM_SHIFT_RIGHT_SIGNED)
        return op >= TERM_MULTIPLY && op <= TERM_AND ? TERM_ZERO : a;
    if (b == TERM_ONES && op >= TERM_AND && op <= TERM_XOR) {
        if (op == TERM_XOR)
            return negation_of(lowering, a);
        return op == TERM_AND ? a : TERM_ONES;
    }
    if (op == TERM_SELECT && (a <= TERM_ONES || b == c))
        return a == TERM_FALSE ? c : b;
    if (op == TERM_OWN_BIT && a == b && a <= TERM_ONES)
        return a;
    if (op == TERM_OWN_BIT && a == b) {
        const struct term *terms = lowering->graph->terms.items;
        if (terms[a].op == TERM_BALLOT)
            return terms[a].inputs[0];
        if (terms[terms[a].negation].op == TERM_BALLOT)
            return negation_of(lowering, terms[terms[a].negation].inputs[0]);
    }
    return add_at(lowering, lowering->position, op, a, b, c);
}

term_id term_by_table(struct lowering *lowering, uint8_t table, term_id a, term_id b, term_id c)
{
    return add_term(lowering,
                    (struct term){.op = TERM_TABLE, .detail = table, .inputs = {a, b, c}});
}

bool term_is_constant(const struct lowering *lowering, term_id term, uint32_t *number)
{
    *number = lowering->graph->terms.items[term].number;
    return lowering->graph->terms.items[term].op == TERM_CONSTANT;
}

/* ---- Registers ---- */

static bool is_scalar(const struct lowering *lowering, uint32_t slot)
{
    const uint16_t index = lowering->register_in[slot];
    return index >= first_register[REGISTERS_UNIFORM_PREDICATE] ||
           (index >= first_register[REGISTERS_UNIFORM] &&
            index < first_register[REGISTERS_PREDICATE]);
}

/* Makes a truth of an unknown term, if the register with that index is a predicate. */
static term_id fit_for(struct lowering *lowering, unsigned index, term_id term)
{
    if (index < first_register[REGISTERS_PREDICATE] || index >= first_register[REGISTERS_SPECIAL])
        return term;
    return term_of(lowering, TERM_EQUAL, term, TERM_ZERO);
}

static inline bool is_register(enum register_file file, unsigned number)
{
    return number < (unsigned)(first_register[file + 1] - first_register[file]);
}

static inline uint32_t slot_for(struct lowering *lowering, unsigned index)
{
    if (!lowering->slot_of[index]) {
        lowering->register_in[lowering->row.count] = (uint16_t)index;
        lowering->held[lowering->row.count++] = lowering->row.others;
        lowering->slot_of[index] = (uint16_t)lowering->row.count;
    }
    return lowering->slot_of[index] - 1U;
}

static term_id phi_for(struct lowering *lowering, uint32_t position, uint32_t slot)
{
    struct place *place = &lowering->places[position];
    if (slot >= place->phis.count) {
        const size_t added = (lowering->row.count - place->phis.count) * sizeof(term_id);
        RESERVE_IN(lowering->arena, &place->phis, lowering->row.count);
        memset(place->phis.items + place->phis.count, 0, added);
        place->phis.count = lowering->row.count;
        lowering->row_bytes += added;
    }
    if (!place->phis.items[slot])
        place->phis.items[slot] =
            add_term(lowering, (struct term){.op = TERM_PHI,
                                             .is_scalar = is_scalar(lowering, slot),
                                             .position = position,
                                             .inputs = {slot}});
    return place->phis.items[slot];
}

static term_id term_in(struct lowering *lowering, const struct row *row, uint32_t slot)
{
    const uint32_t held = slot < row->count ? row->held[slot] : row->others;
    if (held & PHI_AT)
        return phi_for(lowering, held & ~PHI_AT, slot);
    if (!(held & UNKNOWN_FOR))
        return held;
    term_id term = is_scalar(lowering, slot) ? term_uniform(lowering, 0, UINT32_MAX)
                                             : term_unknown(lowering, held & ~UNKNOWN_FOR);
    term = fit_for(lowering, lowering->register_in[slot], term);
    if (slot < row->count)
        row->held[slot] = term;
    return term;
}

/* What a term is for the lanes where the truth holds, or where it fails. */
static term_id term_where(const struct lowering *lowering, term_id id, term_id truth, bool holds)
{
    const struct term *terms = lowering->graph->terms.items, *term = &terms[id];
    if (term->op != TERM_SELECT)
        return id;
    if (term->inputs[0] == truth)
        return term->inputs[holds ? 1 : 2];
    return term->inputs[0] == terms[truth].negation ? term->inputs[holds ? 2 : 1] : id;
}

term_id lower_read(struct lowering *lowering, enum register_file file, unsigned number)
{
    if (!is_register(file, number))
        return term_unknown(lowering, COST_BY_OPERATION);
    const uint32_t slot = slot_for(lowering, first_register[file] + number);
    term_id term = lowering->held[slot];
    if (term >= UNKNOWN_FOR)
        term = term_in(lowering, &lowering->row, slot);
    if (lowering->premise > TERM_TRUE)
        term = term_where(lowering, term, lowering->premise, true);
    if (lowering->guard == TERM_TRUE)
        return term;
    if (lowering->graph->terms.items[term].op == TERM_PHI)
        return add_at(lowering, lowering->position, TERM_WHERE, term, lowering->guard, 0);
    return term_where(lowering, term, lowering->guard, true);
}

static inline uint32_t slot_to_write(struct lowering *lowering, unsigned index)
{
    lowering->written[index / 64] |= UINT64_C(1) << index % 64;
    return slot_for(lowering, index);
}

void lower_write(struct lowering *lowering, enum register_file file, unsigned number, term_id term)
{
    if (!is_register(file, number))
        return;
    const uint32_t slot = slot_to_write(lowering, first_register[file] + number);
    const term_id guard = lowering->guard;
    if (guard != TERM_TRUE) {
        const term_id old = term_in(lowering, &lowering->row, slot);
        term = term_of_three(lowering, TERM_SELECT, guard, term,
                             term_where(lowering, old, guard, false));
    }
    lowering->held[slot] = term;
}

void lower_forget(struct lowering *lowering, struct register_run run, enum cost_gap why)
{
    for (unsigned i = run.first; i < run.first + run.count && is_register(run.file, i); i++)
        lowering->held[slot_to_write(lowering, first_register[run.file] + i)] = UNKNOWN_FOR | why;
}

static void fill_row(struct lowering *lowering, uint32_t held)
{
    for (size_t i = 0; i < lowering->row.count; i++)
        lowering->held[i] = held;
    lowering->row.others = held;
}

static void forget_all(struct lowering *lowering, enum cost_gap why)
{
    fill_row(lowering, UNKNOWN_FOR | why);
    memset(lowering->written, UINT8_MAX, REGISTER_WORDS * sizeof *lowering->written);
}

void lower_guard(struct lowering *lowering, term_id truth)
{
    lowering->guard = truth;
    lowering->has_guard = true;
}

void lower_access(struct lowering *lowering, const struct lowered_access *access)
{
    const term_id active =
        term_of(lowering, TERM_AND, lowering->places[lowering->position].active, lowering->guard);
    const uint32_t number = (uint32_t)lowering->graph->accesses.count;
    PUSH(&lowering->graph->accesses,
         ((struct term_access){*access, lowering->index, number, active}));
}

static bool has_flag(const struct operand *operand, enum operand_flag flag)
{
    return operand->kind == OPERAND_REGISTER && (operand->flags & flag);
}

void lower_unknown(struct lowering *lowering, const struct operands *operands, enum cost_gap why)
{
    if (!operands->is_known)
        forget_all(lowering, why);
    for (size_t i = 0; operands->is_known && i < operands->count; i++)
        if (has_flag(&operands->items[i], OPERAND_WRITTEN))
            lower_forget(lowering, operands->items[i].registers, why);
}

void lower_pure(struct lowering *lowering, const struct operands *operands)
{
    term_id inputs = TERM_ZERO;
    for (const struct operand *each = operands->items; each < operands->items + operands->count;
         each++) {
        if (each->role == ROLE_GUARD || !has_flag(each, OPERAND_READ | OPERAND_PARTIAL))
            continue;
        for (unsigned i = 0; i < each->registers.count; i++) {
            const term_id read =
                lower_read(lowering, each->registers.file, each->registers.first + i);
            inputs = inputs ? term_of(lowering, TERM_PURE, inputs, read) : read;
        }
    }
    for (const struct operand *each = operands->items; each < operands->items + operands->count;
         each++)
        for (unsigned i = 0; has_flag(each, OPERAND_WRITTEN) && i < each->registers.count; i++)
            lower_write(lowering, each->registers.file, each->registers.first + i,
                        fit_for(lowering, first_register[each->registers.file],
                                term_of(lowering, TERM_PURE, inputs, TERM_ZERO)));
}

/* ---- The order of the blocks, and the ways between them ---- */

static const struct instruction *last_instruction(const struct lowering *lowering, uint32_t block)
{
    return block_end(lowering->request->code, &lowering->loops.blocks.items[block]);
}

static uint32_t callee_of(const struct lowering *lowering, uint32_t block)
{
    return block_callee(lowering->request->code, &lowering->loops.blocks.items[block]);
}

/* Without its callee. */
static size_t successor_count(const struct lowering *lowering, uint32_t block)
{
    return lowering->loops.blocks.items[block].successors.count -
           (callee_of(lowering, block) != NO_BLOCK);
}

/* Depth first, and a branch's target first, so that the order is the code's where it can be. */
static void place_function(struct lowering *lowering, uint32_t entry, uint32_t *next_position,
                           uint32_t *stack, uint32_t *left)
{
    if (lowering->position_of[entry])
        return;
    PUSH_IN(lowering->arena, &lowering->functions, (struct function){0});
    size_t depth = 0;
    for (uint32_t next = entry; depth || next != NO_BLOCK;) {
        if (next != NO_BLOCK && !lowering->position_of[next]) {
            lowering->position_of[next] = UINT32_MAX;
            left[depth] = (uint32_t)successor_count(lowering, next);
            stack[depth++] = next;
        }
        const uint32_t at = stack[depth - 1];
        next = NO_BLOCK;
        if (left[depth - 1]) {
            next = lowering->loops.blocks.items[at].successors.items[--left[depth - 1]];
        } else {
            lowering->position_of[at] = --*next_position;
            lowering->places[*next_position] =
                (struct place){.block = at, .function = (uint32_t)lowering->functions.count - 1};
            depth--;
        }
    }
    lowering->places[*next_position].is_entry = entry != 0;
}

/* Callees come before their callers, as far as they follow them in the code. */
static void place_blocks(struct lowering *lowering)
{
    const uint32_t count = lowering->count - 1;
    uint32_t *stack = arena_allocate(lowering->arena, 2 * (size_t)count, sizeof *stack);
    bool *is_called = arena_allocate(lowering->arena, count, sizeof *is_called);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t callee = callee_of(lowering, i);
        if (callee != NO_BLOCK)
            is_called[callee] = true;
    }
    uint32_t next_position = lowering->count;
    for (uint32_t i = 0; i < count; i++)
        if (!i || is_called[i])
            place_function(lowering, i, &next_position, stack, stack + count);
    for (uint32_t i = 0; i < count; i++) {
        place_function(lowering, i, &next_position, stack, stack + count);
        lowering->places[lowering->position_of[i]].is_entry |= is_called[i];
    }
}

static uint32_t loop_at(const struct lowering *lowering, uint32_t position)
{
    return position ? loop_of_block(&lowering->loops, lowering->places[position].block) : NO_LOOP;
}

static uint32_t depth_of(const struct lowering *lowering, uint32_t loop)
{
    return loop == NO_LOOP ? 0 : lowering->loops.items[loop].depth;
}

static void find_heads(struct lowering *lowering)
{
    lowering->head_of =
        arena_allocate(lowering->arena, lowering->loops.count + 1, sizeof(uint32_t));
    for (uint32_t position = 1; position < lowering->count; position++)
        for (uint32_t loop = loop_at(lowering, position);
             loop != NO_LOOP && !lowering->head_of[loop]; loop = lowering->loops.items[loop].parent)
            lowering->head_of[loop] = position;
    for (size_t i = 0; i < lowering->loops.count; i++)
        lowering->graph->is_too_complex |= lowering->loops.items[i].depth > MAX_LOOP_DEPTH;
}

static void add_way(struct lowering *lowering, uint32_t from, uint32_t to, bool is_taken)
{
    struct place *target = &lowering->places[to];
    struct way way = {.from = from, .to = to, .is_taken = is_taken};
    uint32_t inside = loop_at(lowering, from), entered = loop_at(lowering, to);
    const bool is_head = entered != NO_LOOP && lowering->head_of[entered] == to;
    while (inside != entered) {
        if (depth_of(lowering, inside) >= depth_of(lowering, entered)) {
            way.left = lowering->head_of[inside];
            inside = lowering->loops.items[inside].parent;
        } else {
            const uint32_t head = lowering->head_of[entered];
            lowering->places[head].is_tangled |= head != to || to <= from;
            entered = lowering->loops.items[entered].parent;
        }
    }
    uint32_t *list = &target->ways_in;
    if (to <= from) {
        list = &target->ways_back;
        target->last_latch = from;
        target->is_tangled |= !is_head;
    }
    way.next = *list;
    PUSH_IN(lowering->arena, &lowering->ways, way);
    *list = (uint32_t)lowering->ways.count;
}

/* AMD's jump to a pair of scalar registers ends the code as far as blocks go. */
static bool is_unrecorded_jump(const struct lanes_request *request, const struct instruction *last)
{
    if (last->flow != FLOW_END)
        return last->flow == FLOW_INDIRECT && last->class == CLASS_UNKNOWN;
    struct operands operands;
    read_next_operands(&(struct operand_reader){request->decoder, request->bytes, 0}, last,
                       &operands, NULL);
    for (size_t i = 0; operands.is_known && i < operands.count; i++)
        if (operands.items[i].kind == OPERAND_REGISTER && operands.items[i].registers.count == 2 &&
            operands.items[i].registers.file != REGISTERS_VECTOR)
            return true;
    return false;
}

static bool may_run_stranded_blocks(const struct lowering *lowering)
{
    const struct blocks *blocks = &lowering->loops.blocks;
    bool has_any = false;
    for (uint32_t i = 0; i < blocks->count; i++)
        has_any |= block_is_stranded(lowering->request->code, &blocks->items[i]);
    for (uint32_t i = 0; has_any && i < blocks->count; i++)
        if (blocks->items[i].is_reached &&
            is_unrecorded_jump(lowering->request, last_instruction(lowering, i)))
            return true;
    return false;
}

static void add_ways(struct lowering *lowering)
{
    const struct block *blocks = lowering->loops.blocks.items;
    const bool runs_stranded = may_run_stranded_blocks(lowering);
    add_way(lowering, 0, lowering->position_of[0], false);
    for (uint32_t position = 1; position < lowering->count; position++) {
        struct place *place = &lowering->places[position];
        const struct block *block = &blocks[place->block];
        const bool goes_on = instruction_goes_on(last_instruction(lowering, place->block));
        const bool may_run = block->is_reached ||
                             (runs_stranded && block_is_stranded(lowering->request->code, block));
        place->first_way = (uint32_t)lowering->ways.count;
        for (size_t i = 0, count = successor_count(lowering, place->block); i < count; i++) {
            const uint32_t to = block->successors.items[i];
            if (may_run || !blocks[to].is_reached) /* unlike padding before a loop */
                add_way(lowering, position, lowering->position_of[to],
                        i || !goes_on || to != place->block + 1);
        }
        place->way_count = (uint32_t)lowering->ways.count - place->first_way;
    }
    for (uint32_t position = 1; position < lowering->count; position++) {
        uint32_t loop = loop_at(lowering, position);
        if (loop != NO_LOOP && lowering->head_of[loop] == position)
            loop = lowering->loops.items[loop].parent;
        if (loop != NO_LOOP)
            lowering->places[position].is_tangled |=
                lowering->places[lowering->head_of[loop]].is_tangled;
    }
}

/* ---- Where lanes part and meet ---- */

static term_id unknown_truth(struct lowering *lowering)
{
    return term_of(lowering, TERM_EQUAL, term_unknown(lowering, COST_BY_PATH), TERM_ZERO);
}

static term_id open_branches(const struct lowering *lowering)
{
    const struct stretches *branches = &lowering->branches;
    return branches->count ? branches->items[branches->count - 1].open : TERM_ZERO;
}

static term_id parts_since(struct lowering *lowering, term_id open, uint32_t position)
{
    return add_at(lowering, position, TERM_PARTS, open, 0, 0);
}

/* The stretch before the block through which all its ways come, and all of the loops they leave. */
static struct stretch stretch_before(struct lowering *lowering, const struct place *place)
{
    struct stretches *stretches = &lowering->stretches;
    struct stretch whole = {.first = lowering->position};
    uint32_t needed = lowering->position;
    for (uint32_t i = place->ways_in; i; i = lowering->ways.items[i - 1].next) {
        const struct way *way = &lowering->ways.items[i - 1];
        needed = (uint32_t)min_u64(needed, way->left ? way->left : way->from);
    }
    while (whole.first > needed) {
        const struct stretch last = stretches->items[--stretches->count];
        whole = (struct stretch){last.first, last.earliest,
                                 (uint32_t)max_u64(whole.furthest, last.furthest), 0};
        if (whole.first > needed)
            needed = (uint32_t)min_u64(needed, last.earliest);
    }
    if (whole.first < lowering->position)
        PUSH_IN(lowering->arena, stretches, whole);
    PUSH_IN(lowering->arena, stretches,
            ((struct stretch){.first = lowering->position, .earliest = whole.first}));
    return whole;
}

static void merge_row(struct lowering *lowering, const struct row *row, bool is_first)
{
    const uint32_t phi = PHI_AT | lowering->position, count = row->count;
    uint32_t *restrict held = lowering->held;
    const uint32_t *restrict more = row->held;
    if (is_first) {
        memcpy(held, more, count * sizeof *held);
        lowering->row.others = row->others;
    } else {
        for (size_t i = 0; i < count; i++)
            held[i] = held[i] == more[i] ? held[i] : phi;
        if (lowering->row.others != row->others)
            lowering->row.others = phi;
    }
    for (size_t i = count; i < lowering->row.count; i++)
        held[i] = is_first || held[i] == row->others ? row->others : phi;
}

static void enter_block(struct lowering *lowering, struct place *place, uint32_t *mode)
{
    const struct stretch before = stretch_before(lowering, place);
    const bool all_come = before.furthest <= lowering->position;
    bool has_phis = place->ways_back;
    const struct place *first = &lowering->places[before.first];
    if (all_come)
        place->active = first->last_latch < lowering->position ? first->entered : first->active;
    for (uint32_t i = place->ways_in; i; i = lowering->ways.items[i - 1].next) {
        const struct way *way = &lowering->ways.items[i - 1];
        has_phis |= way->left;
        if (!has_phis)
            merge_row(lowering, &lowering->places[way->from].end, i == place->ways_in);
        if (!all_come)
            place->active = term_of(lowering, TERM_OR, place->active, way->active);
        if (i != place->ways_in && !place->parts)
            place->parts = parts_since(lowering, open_branches(lowering), before.first);
        *mode = lowering->modes[way->from];
        lowering->premise = i == place->ways_in ? way->truth : TERM_TRUE;
    }
    if (place->is_entry || place->is_tangled)
        place->active = place->parts = unknown_truth(lowering);
    place->entered = place->active;
    if (place->ways_back)
        place->active = add_term(
            lowering,
            (struct term){.op = TERM_CYCLE, .detail = CYCLE_ACTIVE, .inputs = {place->entered}});
    if (place->is_entry)
        fill_row(lowering, UNKNOWN_FOR | COST_BY_CALLER);
    else if (has_phis)
        fill_row(lowering, PHI_AT | lowering->position);
    struct stretches *branches = &lowering->branches;
    while (branches->count && branches->items[branches->count - 1].furthest <= lowering->position)
        branches->count--;
}

static void save_row(struct lowering *lowering, struct place *place)
{
    const size_t size = lowering->row.count * sizeof *lowering->held;
    place->end = lowering->row;
    place->end.held = memcpy(arena_allocate(lowering->arena, 1, size + 1), lowering->held, size);
    lowering->row_bytes += size;
    lowering->graph->is_too_complex |= lowering->row_bytes > MAX_ROW_BYTES;
}

static void forget_callee(struct lowering *lowering, uint32_t callee)
{
    const struct place *entry = &lowering->places[lowering->position_of[callee]];
    const struct function *function = &lowering->functions.items[entry->function];
    if (!function->is_known) {
        forget_all(lowering, COST_BY_CALLER);
        return;
    }
    for (unsigned word = 0; word < REGISTER_WORDS; word++)
        for (uint64_t left = function->written[word]; left; left &= left - 1) {
            const unsigned index = 64 * word + (unsigned)__builtin_ctzll(left);
            if (index < ALL_REGISTERS)
                lowering->held[slot_to_write(lowering, index)] = UNKNOWN_FOR | COST_BY_CALLER;
        }
}

/* The truth by which the last instruction branches or ends. */
static term_id branch_truth(struct lowering *lowering, const struct instruction *last)
{
    if (last->flow == FLOW_ON || instruction_is_call(lowering->request->code, last))
        return TERM_FALSE;
    if (last->flow != FLOW_INDIRECT && !(last->marks & MARK_CONDITIONAL))
        return TERM_TRUE;
    return lowering->has_guard ? lowering->guard : unknown_truth(lowering);
}

static void leave_block(struct lowering *lowering, struct place *place)
{
    const struct instruction *last = last_instruction(lowering, place->block);
    const uint32_t callee = callee_of(lowering, place->block);
    if (callee != NO_BLOCK)
        forget_callee(lowering, callee);
    const term_id truth = branch_truth(lowering, last);
    struct stretches *branches = &lowering->branches;
    if (place->way_count > 1) {
        const term_id open =
            add_at(lowering, lowering->position, TERM_OPEN, open_branches(lowering), truth, 0);
        PUSH_IN(lowering->arena, branches, (struct stretch){.open = open});
    }
    place->open = open_branches(lowering);
    uint32_t furthest = 0;
    for (uint32_t i = 0; i < place->way_count; i++) {
        struct way *way = &lowering->ways.items[place->first_way + i];
        const struct place *target = &lowering->places[way->to];
        way->truth = way->is_taken ? truth : term_not(lowering, truth);
        way->active = term_of(lowering, TERM_AND, place->active, way->truth);
        if (way->to <= way->from) {
            const term_id round =
                term_of(lowering, TERM_OR, lowering->graph->terms.items[target->active].inputs[1],
                        way->active);
            lowering->graph->terms.items[target->active].inputs[1] = round;
        }
        if (way->left)
            way->parts = parts_since(lowering, place->open, way->left);
        /* Lanes that go round early meet the others after the last way back. */
        furthest =
            (uint32_t)max_u64(furthest, way->to > way->from ? way->to : target->last_latch + 1);
        if (target->function != place->function)
            memset(lowering->written, UINT8_MAX, REGISTER_WORDS * sizeof *lowering->written);
    }
    if (branches->count) {
        struct stretch *branch = &branches->items[branches->count - 1];
        branch->furthest = (uint32_t)max_u64(branch->furthest, furthest);
    }
    const bool ends = last->flow == FLOW_END || (!place->way_count && last->flow != FLOW_TRAP);
    lowering->stretches.items[lowering->stretches.count - 1].furthest =
        ends ? UINT32_MAX : furthest;
    if (place->way_count)
        save_row(lowering, place);
}

static void add_registers(uint64_t set[REGISTER_WORDS], const uint64_t more[REGISTER_WORDS])
{
    for (size_t i = 0; i < REGISTER_WORDS; i++)
        set[i] |= more[i];
}

static void lower_block(struct lowering *lowering, struct operand_reader *reader)
{
    struct place *place = &lowering->places[lowering->position];
    const struct block *block = &lowering->loops.blocks.items[place->block];
    const struct instruction *code = lowering->request->code->items;
    struct function *function = &lowering->functions.items[place->function];
    const uint32_t loop = loop_at(lowering, lowering->position);
    memset(lowering->written, place->is_entry && loop != NO_LOOP ? UINT8_MAX : 0,
           sizeof lowering->written);
    reader->mode = 0;
    lowering->premise = TERM_TRUE;
    if (!lowering->graph->is_too_complex)
        enter_block(lowering, place, &reader->mode);
    for (uint32_t i = block->first; i < block->first + block->length; i++) {
        lowering->index = i;
        lowering->guard = TERM_TRUE;
        lowering->has_guard = false;
        reader->decoder.isa->lower(lowering, reader, &code[i]);
    }
    lowering->modes[lowering->position] = reader->mode;
    if (!lowering->graph->is_too_complex)
        leave_block(lowering, place);
    add_registers(function->written, lowering->written);
    if (loop != NO_LOOP)
        add_registers(lowering->written_in_loop[loop], lowering->written);
    function->is_known =
        lowering->position + 1 == lowering->count || place[1].function != place->function;
}

static void lower_start(struct lowering *lowering)
{
    const struct lanes_request *request = lowering->request;
    struct place *start = &lowering->places[0];
    lowering->row = (struct row){lowering->held, 0, UNKNOWN_FOR | COST_BY_CALLER};
    lowering->guard = start->entered = TERM_TRUE;
    if (!request->is_kernel)
        lowering->places[lowering->position_of[0]].is_entry = true;
    else if (request->decoder.isa->lower_launch)
        request->decoder.isa->lower_launch(lowering);
    save_row(lowering, start);
    PUSH_IN(lowering->arena, &lowering->stretches, (struct stretch){0});
    if (lowering->ways.count)
        lowering->ways.items[0].active = TERM_TRUE;
}

void term_graph_make(struct arena *arena, const struct lanes_request *request,
                     struct term_graph *graph)
{
    struct lowering *lowering = arena_allocate(arena, 1, sizeof *lowering);
    *graph = (struct term_graph){.lowering = lowering};
    lowering->arena = arena;
    lowering->request = request;
    lowering->graph = graph;
    RESERVE_IN(NULL, &graph->terms, min_u64(2 * request->code->count + 2, MAX_TERMS));
    add_term(lowering, (struct term){.op = TERM_CONSTANT});
    add_term(lowering, (struct term){.op = TERM_CONSTANT, .number = UINT32_MAX});

    lowering->loops = find_loops(arena, request->code, request->origin->jumps, (struct extents){0});
    if (!lowering->loops.count)
        lowering->loops.blocks = find_blocks(arena, request->code, request->origin->jumps);
    lowering->count = (uint32_t)lowering->loops.blocks.count + 1;
    lowering->position_of = arena_allocate(arena, lowering->count, sizeof(uint32_t));
    lowering->modes = arena_allocate(arena, lowering->count, sizeof(uint32_t));
    lowering->places = arena_allocate(arena, lowering->count, sizeof(struct place));
    RESERVE_IN(arena, &lowering->ways, 2 * (size_t)lowering->count);
    lowering->written_in_loop =
        arena_allocate(arena, lowering->loops.count + 1, sizeof *lowering->written_in_loop);
    place_blocks(lowering);
    find_heads(lowering);
    if (!graph->is_too_complex)
        add_ways(lowering);

    lower_start(lowering);
    struct operand_reader reader = {request->decoder, request->bytes, 0};
    for (lowering->position = 1; lowering->position < lowering->count; lowering->position++)
        if (!is_cancelled(request->cancel))
            lower_block(lowering, &reader);
    for (size_t i = lowering->loops.count; i--;)
        if (lowering->loops.items[i].parent != NO_LOOP)
            add_registers(lowering->written_in_loop[lowering->loops.items[i].parent],
                          lowering->written_in_loop[i]);
    graph->is_too_complex |= is_cancelled(request->cancel);
}

/* ---- Phis ---- */

/* Whether a register keeps, throughout the loop with that head, what it was entered with. */
static bool passes_through(const struct lowering *lowering, uint32_t head, uint32_t slot)
{
    if (lowering->places[head].is_tangled)
        return false;
    uint32_t loop = loop_at(lowering, head);
    for (uint32_t outer = loop; outer != NO_LOOP && lowering->head_of[outer] == head;
         outer = lowering->loops.items[outer].parent)
        loop = outer;
    const uint16_t index = lowering->register_in[slot];
    return !(lowering->written_in_loop[loop][index / 64] >> index % 64 & 1);
}

/* The value of a phi over a list of ways. `all` is the result if no way is ever taken, as happens
 * where a branch tests a constant. */
static term_id joined(struct lowering *lowering, const struct term *phi, uint32_t ways,
                      term_id parts, term_id all)
{
    bool is_first = true;
    for (uint32_t i = ways; i; i = lowering->ways.items[i - 1].next) {
        const struct way *way = &lowering->ways.items[i - 1];
        if (way->active == TERM_FALSE)
            continue;
        lowering->position = way->from;
        const bool is_kept = way->left && passes_through(lowering, way->left, phi->inputs[0]);
        term_id one = is_kept ? phi_for(lowering, way->left, phi->inputs[0])
                              : term_in(lowering, &lowering->places[way->from].end, phi->inputs[0]);
        if (way->truth > TERM_TRUE)
            one = term_where(lowering, one, way->truth, true);
        if (way->left && !is_kept)
            one = add_term(lowering, (struct term){.op = TERM_LEAVE,
                                                   .is_scalar = phi->is_scalar,
                                                   .position = way->left,
                                                   .inputs = {way->parts, one}});
        if (!is_first && one != all)
            one = add_term(lowering, (struct term){.op = TERM_JOIN,
                                                   .is_scalar = phi->is_scalar,
                                                   .position = phi->position,
                                                   .inputs = {parts, all, one}});
        all = one;
        is_first = false;
    }
    return all;
}

static void expand_phi(struct term_graph *graph, term_id id)
{
    struct lowering *lowering = graph->lowering;
    const struct term phi = graph->terms.items[id];
    const struct place *place = &lowering->places[phi.position];
    const term_id entry = joined(lowering, &phi, place->ways_in, place->parts, TERM_ZERO);
    term_id round = id;
    if (place->ways_back && !passes_through(lowering, phi.position, phi.inputs[0])) {
        term_id parts = TERM_ZERO;
        if (lowering->ways.items[place->ways_back - 1].next)
            parts = parts_since(lowering, lowering->places[place->last_latch].open, phi.position);
        round = joined(lowering, &phi, place->ways_back, parts, id);
    }
    struct term *term = &graph->terms.items[id];
    term->op = round == id ? TERM_COPY : TERM_CYCLE;
    term->detail = place->is_tangled && !phi.is_scalar ? CYCLE_TANGLED : CYCLE_PLAIN;
    term->inputs[0] = entry;
    term->inputs[1] = round == id ? TERM_ZERO : round;
    graph->is_too_complex |= lowering->row_bytes > MAX_ROW_BYTES;
}

/* Looks through a few phis that change nothing. With `holds`, also through negations, each of which
 * inverts it. */
static term_id original(struct term_graph *graph, term_id id, bool *holds)
{
    enum { MOST_STEPS = 8 };
    for (size_t steps = 0; steps < MOST_STEPS; steps++) {
        if (graph->terms.items[id].op == TERM_PHI)
            expand_phi(graph, id);
        const struct term *term = &graph->terms.items[id];
        if (holds && term->op == TERM_XOR && term->inputs[1] == TERM_ONES)
            *holds = !*holds;
        else if (term->op != TERM_COPY)
            break;
        id = term->inputs[0];
    }
    return id;
}

/* A write under a guard is often hoisted out of the loop that reads it under the same guard. */
void expand_term(struct term_graph *graph, term_id id)
{
    const struct term where = graph->terms.items[id];
    if (where.op == TERM_PHI) {
        expand_phi(graph, id);
        return;
    }
    bool holds = true;
    const term_id read = original(graph, where.inputs[0], NULL);
    term_id result = read;
    if (graph->terms.items[read].op == TERM_SELECT) {
        const term_id guard = original(graph, where.inputs[1], &holds);
        if (guard == original(graph, graph->terms.items[read].inputs[0], &holds))
            result = graph->terms.items[read].inputs[holds ? 1 : 2];
    }
    graph->terms.items[id] = (struct term){.op = TERM_COPY, .inputs = {result}};
}

void term_graph_free(struct term_graph *graph)
{
    free(graph->terms.items);
    free(graph->accesses.items);
}
