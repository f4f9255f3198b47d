/*
 * A kernel as a graph of terms, which lane_solver.c evaluates. Blocks have positions
 * from 1, such that every edge leads to a later one unless it closes a loop.
 */
#ifndef SRC_ISA_TERMS_H
#define SRC_ISA_TERMS_H

#include "src/isa/lowering.h"

/* Besides enum term_op. Those before TERM_TABLE have no inputs. */
enum {
    TERM_CONSTANT = TERM_OPS, /* `number` */
    TERM_LAUNCH,              /* `detail` */
    TERM_PARAMETER,           /* at `number` */
    TERM_UNIFORM, /* its bits and name stand in for inputs; `detail` if it is a block's index */
    TERM_UNKNOWN, /* `detail` says why */
    TERM_PHI, /* the register `inputs[0]` at the start of a block; expand_term says what that is */
    TERM_TABLE, /* `detail` */
    TERM_WHERE, /* a phi, as the lanes have it where the second input holds */
    TERM_COPY,
    TERM_CYCLE, /* at a loop's head: the first input on entry, and then the second */
    TERM_OPEN,  /* the branches whose ways have not met again: those, and one on this truth */
    TERM_PARTS, /* the truth of whether one of those, from the position on, parts a warp's lanes */
    TERM_JOIN,  /* one of the last two inputs; if the first holds, lanes may differ in which */
    TERM_LEAVE, /* the second input; if the first holds, from different rounds of the loop */
};

/* The `detail` of a cycle. */
enum cycle_kind {
    CYCLE_PLAIN = 0,
    CYCLE_TANGLED, /* lanes may be in different rounds */
    CYCLE_ACTIVE,  /* the truth of whether a thread is still in the loop */
};

struct term {
    uint8_t op, detail;
    bool is_scalar; /* of a phi and what it becomes: its register is one for the whole warp */
    union {
        uint32_t position; /* of its block */
        uint32_t number;
    };
    term_id inputs[3];
    term_id negation; /* if it has been asked for, so that equal guards are one term */
};

struct term_access {
    struct lowered_access access;
    uint32_t index, number; /* of the instruction; and its own, in the order of lowering */
    term_id active;         /* the truth of whether a thread makes it */
};

struct term_graph {
    VECTOR(struct term) terms;
    VECTOR(struct term_access) accesses; /* in no order */
    bool is_too_complex;                 /* then only the accesses count, and not their terms */
    struct lowering *lowering;
};

void term_graph_make(struct arena *arena, const struct lanes_request *request,
                     struct term_graph *graph);
/* Makes a TERM_PHI or TERM_WHERE a copy or a cycle. That adds terms, and phis among them. */
void expand_term(struct term_graph *graph, term_id id);
void term_graph_free(struct term_graph *graph);

#endif
