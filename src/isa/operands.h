/*
 * The operands of one instruction, in any instruction set. They are read on demand, so counting
 * does not pay for them. The list is flat: `LDG.E.64 R2, desc[UR4][R6.64+0x10]` has R2-R3, which
 * it writes, UR4-UR5 as a descriptor, and R6-R7 and 0x10 as the terms of an address.
 */
#ifndef SRC_ISA_OPERANDS_H
#define SRC_ISA_OPERANDS_H

#include "parsers/base/memory.h"

enum register_file {
    REGISTERS_VECTOR = 0,  /* a value for each lane: R, v */
    REGISTERS_ACCUMULATOR, /* a */
    REGISTERS_UNIFORM,     /* one value for the warp: UR, s */
    REGISTERS_PREDICATE,   /* P */
    REGISTERS_UNIFORM_PREDICATE,
    REGISTERS_SPECIAL, /* B0, vcc, exec, scc, m0; each instruction set numbers its own */
    REGISTER_FILES
};

static inline bool is_predicate_file(enum register_file file)
{
    return file == REGISTERS_PREDICATE || file == REGISTERS_UNIFORM_PREDICATE;
}

/* Consecutive registers, such as R4 to R7. */
struct register_run {
    uint8_t file; /* enum register_file */
    uint16_t first, count;
};

static inline bool runs_overlap(struct register_run a, struct register_run b)
{
    return a.file == b.file && a.first < b.first + b.count && b.first < a.first + a.count;
}

enum operand_kind {
    OPERAND_REGISTER = 0,
    OPERAND_FIXED,     /* a register that keeps nothing: RZ, PT, null, off */
    OPERAND_IMMEDIATE, /* `value` has its bits */
    OPERAND_CONSTANT,  /* at `value` in `bank` */
    OPERAND_TARGET,    /* `value` is an offset from the kernel's start */
    OPERAND_SYSTEM,    /* what the hardware supplies, by its number: SR_TID.X, src_shared_base */
};

enum operand_role {
    ROLE_VALUE = 0,
    ROLE_GUARD,
    ROLE_ADDRESS,    /* a term of the address in memory, or the index of a constant */
    ROLE_DESCRIPTOR, /* of the memory that is addressed */
};

enum operand_flag {
    OPERAND_READ = 1 << 0,
    OPERAND_WRITTEN = 1 << 1,
    OPERAND_PARTIAL = 1 << 2, /* any of the old value may stay, as in the other lanes or bytes */
    OPERAND_NEGATED = 1 << 3, /* by -, ~ or ! */
    OPERAND_LOW = 1 << 4,     /* only its low 16 bits are read, or written with the rest kept */
    OPERAND_HIGH = 1 << 5,    /* likewise */
    OPERAND_INDEXED = 1 << 6, /* an index picks one of the run */
    OPERAND_ASSUMED = 1 << 7, /* by the calling convention; only data flow adds such */
};

struct operand {
    uint8_t kind;     /* enum operand_kind */
    uint8_t role;     /* enum operand_role */
    uint8_t flags;    /* enum operand_flag */
    uint8_t position; /* in the text, from 0; the terms of an address share one */
    uint8_t bank;
    struct register_run registers;
    /* Where its name or number is, from the start of the text. The size is 0 if it is implied. */
    uint16_t text_start, text_size;
    int64_t value;
};

/*
 * Slow instructions are tracked by counters: NVIDIA's scoreboards, and AMD's vmcnt and its kin. An
 * instruction adds one to a counter until it is done, and a later one waits for that.
 */
enum { MAX_COUNTERS = 8, NO_WAIT = UINT8_MAX, MAX_OPERANDS = 24 };

/* What an instruction does to the mask of active lanes, where code handles that, as AMD's exec. */
enum masking {
    MASK_KEPT = 0,
    MASK_NARROWED, /* for an "if" */
    MASK_FLIPPED,  /* for its "else" */
    MASK_WIDENED,  /* at its end */
    MASK_REPLACED,
    MASK_TESTED, /* it branches if no lane is active */
};

struct operands {
    bool is_known; /* otherwise it could read or write any register, and the rest says nothing */
    uint8_t count;
    uint8_t masking;             /* enum masking; by follow_modes of struct isa */
    uint8_t signals;             /* the counters that it adds to, with a bit for each */
    uint8_t waits[MAX_COUNTERS]; /* how many may still be pending when it goes on, or NO_WAIT */
    struct operand items[MAX_OPERANDS];
};

#endif
