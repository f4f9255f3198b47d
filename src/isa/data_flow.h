/*
 * Data flow in a kernel of any instruction set: which registers are live, what wrote an operand,
 * what reads it next, and what a wait waits for. It knows operands and control flow, but no
 * mnemonic. A write under a guard or a narrowed mask keeps the old value for the other lanes.
 */
#ifndef SRC_ISA_DATA_FLOW_H
#define SRC_ISA_DATA_FLOW_H

#include "src/isa/flow.h"
#include "src/isa/isa.h"

/* What one instruction reads, writes and waits for. */
struct effect {
    uint32_t first; /* of its operands, among those of the flow */
    uint8_t count;
    bool is_known;
    uint8_t guard, masking; /* see flow_graph.h */
    uint8_t signals;        /* as in struct operands */
    uint8_t waits[MAX_COUNTERS];
};

struct data_flow {
    struct arena *arena;
    const struct isa *isa;
    const struct instructions *code;
    VECTOR(struct effect) effects; /* for each instruction */
    VECTOR(struct operand) operands;
    struct flow_graph *graph;
    bool lacks_ways; /* a jump leads to places in the code that are not known */
    /* The caller may set these. */
    uint32_t allocated; /* the vector registers, where an indexed run ends */
    struct jumps jumps;
};

/* Add the operands of each instruction in turn, and then finish. The code must not be empty. */
struct data_flow data_flow_begin(struct arena *arena, const struct isa *isa,
                                 const struct instructions *code);
void data_flow_add(struct data_flow *flow, const struct operands *operands);
/* A function starts with values in any register, and a kernel with few. */
void data_flow_finish(struct data_flow *flow, bool is_kernel);

static inline const struct operand *effect_operands(const struct data_flow *flow, size_t index)
{
    return flow->operands.items + flow->effects.items[index].first;
}

/* ---- Live registers ---- */

/*
 * An instruction's count is of the vector and accumulator registers that it reads or writes, and
 * those that hold a value for a later one. An OPERAND_INDEXED leaves open which registers it means,
 * so around one the truth lies between two counts.
 */
struct liveness {
    const char *refusal; /* NULL, or why they are not known, as the end of a sentence */
    uint16_t *counts;    /* for each instruction: the most that can be live */
    uint16_t *least;     /* likewise, the fewest */
    size_t peak;         /* the first instruction with the most */
    uint16_t least_peak; /* the highest of `least` */
};

/* The time is linear in the code's size. Code that would take longer is refused. */
struct liveness count_live_registers(const struct data_flow *flow, const atomic_bool *cancel);

/* ---- From one instruction to others ---- */

/* By their indices, the nearest first. An unknown one is among them if it could be one. */
struct found_instructions {
    uint32_t *items;
    size_t count, capacity;
    bool is_unknown;   /* the code is too large to search, so none is listed */
    bool may_be_given; /* of writers: the value may also be one that the code starts with */
};

/* Those that may have written what is in the operand's registers before an instruction. */
struct found_instructions find_writers(struct arena *arena, const struct data_flow *flow,
                                       size_t index, const struct operand *operand);
/* On each way from an instruction, the first that reads what is in those registers after it. */
struct found_instructions find_next_uses(struct arena *arena, const struct data_flow *flow,
                                         size_t index, const struct operand *operand);
/* Those that may still be pending before a wait, and are done after it. */
struct found_instructions find_awaited(struct arena *arena, const struct data_flow *flow,
                                       size_t index);

#endif
