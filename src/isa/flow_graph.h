/* The graph of a kernel's data flow, on which flow_solver.c answers questions. */
#ifndef SRC_ISA_FLOW_GRAPH_H
#define SRC_ISA_FLOW_GRAPH_H

#include "src/isa/data_flow.h"

/* For one byte of each register in each block. The largest real kernels take a few MiB. */
#define MAX_STATE_BYTES (128 * MIB)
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

static inline uint8_t guard_by(uint8_t file, unsigned number)
{
    const unsigned first = file == REGISTERS_PREDICATE ? 1 : 1 + PREDICATES_IN_FILE;
    return (uint8_t)((first + number % PREDICATES_IN_FILE) * PREDICATE);
}

static inline bool is_per_lane(uint8_t file)
{
    return file == REGISTERS_VECTOR || file == REGISTERS_ACCUMULATOR;
}

static inline uint8_t either(uint8_t a, uint8_t b)
{
    const bool guards_differ = a && b && (a ^ b) > HALVES;
    return guards_differ ? (a | b) & HALVES : a | b;
}

/* Returns whether `into` has grown. */
static inline bool merge(uint8_t *restrict into, const uint8_t *restrict more, size_t width)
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
    bool has_indexed; /* some operand is an OPERAND_INDEXED */
    /* The registers that the code names, in one row. Those of each lane come first. */
    uint32_t first_of[REGISTER_FILES + 1];
    uint8_t *touched; /* such a row for each function: what it or a callee reads or writes */

    /* While the operands are added: */
    uint32_t named[REGISTER_FILES];
    /* Sets of the first 64 vector registers, going by the order of the code. */
    uint64_t written, read_first, unread; /* the last have been written, and not read since */
    uint8_t mask;                         /* the guard that the mask stands for */
};

static inline uint32_t row_width(const struct flow_graph *graph)
{
    return graph->first_of[REGISTER_FILES];
}

static inline uint32_t place_of(const struct flow_graph *graph, struct register_run run)
{
    return graph->first_of[run.file] + run.first;
}

static inline size_t whole_strides(size_t count)
{
    return (count + STRIDE - 1) / STRIDE * STRIDE;
}

static inline size_t last_of(const struct flow_node *node)
{
    return node->first + node->length - 1;
}

static inline uint8_t *touched_by(const struct flow_graph *graph, uint32_t function)
{
    return graph->touched + (size_t)function * row_width(graph);
}

/* Marks the registers that some instructions read or write, as the flags say. */
static inline void mark_registers(const struct data_flow *flow, struct extent instructions,
                                  uint8_t flags, uint8_t *row, size_t width)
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

static inline bool fits_in_memory(const struct flow_graph *graph)
{
    return (uint64_t)graph->nodes.count * row_width(graph) <= MAX_STATE_BYTES;
}

/* ---- A queue that holds each node at most once ---- */

struct worklist {
    uint32_t *items;
    bool *holds;
    size_t capacity, head, count;
};

static inline struct worklist worklist_for(struct arena *arena, size_t capacity)
{
    return (struct worklist){arena_allocate(arena, capacity, sizeof(uint32_t)),
                             arena_allocate(arena, capacity, sizeof(bool)), .capacity = capacity};
}

static inline void worklist_add(struct worklist *list, uint32_t item)
{
    if (list->holds[item])
        return;
    const size_t tail = list->head + list->count++;
    list->items[tail < list->capacity ? tail : tail - list->capacity] = item;
    list->holds[item] = true;
}

static inline uint32_t worklist_take(struct worklist *list)
{
    const uint32_t item = list->items[list->head];
    if (++list->head == list->capacity)
        list->head = 0;
    list->count--;
    list->holds[item] = false;
    return item;
}

#endif
