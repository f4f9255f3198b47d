/*
 * Which variable an indexed load of a constant reads. Its address is a sum, such as the start of a
 * table, a scaled index and a field's offset, and this finds the terms of it that are fixed.
 */
#ifndef SRC_ISA_SASS_INDEX_TERMS_H
#define SRC_ISA_SASS_INDEX_TERMS_H

#include "src/isa/value_ranges.h"

enum { MAX_MOVES = 8 };

struct index_terms {
    bool is_known;
    bool falls;      /* an index is subtracted */
    bool is_pointer; /* a generic address less that of the bank, even if the rest is not known */
    int64_t sum;     /* of all that are fixed */
    /*
     * `moved` is a term that was put in a register, as a linker's addresses are, and `moves` are
     * the offsets of the instructions that did so. A term from the literals has no moves.
     */
    uint8_t move_count;
    uint32_t moved, moves[MAX_MOVES];
};

/* For one function. Zero all but what struct value_tracer asks for. */
struct index_tracer {
    struct value_tracer values;
    struct traced *traced;
    uint32_t searches;
    bool has_pointers; /* see mark_pointers */
};

/* Of the register by which the load at an offset is indexed. */
struct index_terms trace_index(struct index_tracer *tracer, size_t offset);
/* Of the one sum that takes in the constant which the instruction at an offset reads. */
struct index_terms trace_sum(struct index_tracer *tracer, size_t offset);

/*
 * Takes an instruction that reads the bank's generic address. If that is only subtracted, which
 * turns a pointer into an index, marks the results as pointers and returns true.
 */
bool mark_pointers(struct index_tracer *tracer, size_t offset);

#endif
