/*
 * What an instruction set supplies for lanes.h. It lowers each instruction to a few operations on
 * 32-bit terms, as one thread sees them: `IMAD R0, R1, R2, R3` writes ADD(MULTIPLY(R1, R2), R3) to
 * R0. Making a term is cheap, and only those that lead to an address are ever evaluated.
 *
 * A truth is a term that is 0 or all ones, so the operations on bits serve for logic too. A 64-bit
 * number is two terms.
 */
#ifndef SRC_ISA_LOWERING_H
#define SRC_ISA_LOWERING_H

#include "src/isa/lanes.h"

typedef uint32_t term_id;

/* These exist from the start. */
enum { TERM_ZERO = 0, TERM_ONES, TERM_FALSE = TERM_ZERO, TERM_TRUE = TERM_ONES };

enum term_op {
    /* Of a and b. */
    TERM_ADD = 0,
    TERM_SUBTRACT,
    TERM_MULTIPLY,
    TERM_MULTIPLY_HIGH,
    TERM_MULTIPLY_HIGH_SIGNED,
    TERM_AND,
    TERM_OR,
    TERM_XOR,
    TERM_SHIFT_LEFT, /* by 32 or more, each shift leaves only zeros or the sign */
    TERM_SHIFT_RIGHT,
    TERM_SHIFT_RIGHT_SIGNED,
    TERM_EQUAL, /* these three give truths */
    TERM_BELOW,
    TERM_LESS,    /* signed */
    TERM_SHUFFLE, /* a, as the lane with the number b has it */
    TERM_OWN_BIT, /* the truth of this lane's bit, in a mask whose words are a and b */
    TERM_NARROW,  /* b, which is a in fewer bits; but an a that is not known is taken to fit them */

    /* Of a alone. */
    TERM_COUNT_ONES,
    TERM_ANY_LANE, /* a, as one of the active lanes has it */
    TERM_BALLOT,   /* either word of the mask of the lanes where the truth a holds */
    TERM_LOAD,     /* a word at address a in space b: lanes that agree on both get the same */
    /* Of a, b and c. */
    TERM_CARRY,  /* the number that a + b + c carries out: 0, 1 or 2 */
    TERM_SELECT, /* a ? b : c, where a is a truth */
    TERM_PURE,   /* some function of them: lanes that agree on them get the same */
    TERM_OPS
};

enum launch_value {
    LAUNCH_THREAD_X = 0,
    LAUNCH_THREAD_Y,
    LAUNCH_THREAD_Z,
    LAUNCH_BLOCK_X, /* the block's size */
    LAUNCH_BLOCK_Y,
    LAUNCH_BLOCK_Z,
    LAUNCH_LANE,
    LAUNCH_PARAMETERS, /* if they are in memory: their address. A TERM_LOAD there gives one */
    LAUNCH_VALUES
};

enum { MAX_LANE_GROUPS = 16 };

/* How a memory serves one kind of access. */
struct memory_model {
    uint8_t unit;      /* the bytes of a bank's word, or of a sector; a power of two */
    uint8_t banks;     /* a power of two, up to 64; or 0 for sectors */
    bool is_exclusive; /* lanes do not share a word, as with atomics */
    bool joins_pairs;  /* groups go two at a time if neighbouring lanes share their addresses */
    uint64_t groups[MAX_LANE_GROUPS]; /* the lanes that are served together; a 0 ends the list */
    /* If the memory may instead work like this one, a cost is known only where both give it. */
    const struct memory_model *rival;
};

struct lowered_access {
    enum access_space space;
    enum access_action action;
    uint8_t bytes;
    term_id low, high; /* the address; the high word is TERM_ZERO if there is none */
    /* NULL if it is not known. A generic access has the global one first, and the shared one. */
    const struct memory_model *model, *shared_model;
};

struct lowering;

const struct lanes_request *lowering_request(const struct lowering *lowering);

/* ---- Terms ---- */

term_id term_constant(struct lowering *lowering, uint32_t number);
term_id term_launch(struct lowering *lowering, enum launch_value which);
/* The word at that address among the kernel's parameters. */
term_id term_parameter(struct lowering *lowering, uint16_t address);
/* A value that a warp's lanes share, with no bit outside `bits`. A name other than 0 stands for
 * one value throughout, such as the block's index. */
term_id term_uniform(struct lowering *lowering, uint32_t name, uint32_t bits);
/* The index of the block in its grid, along x, y or z. */
term_id term_block_index(struct lowering *lowering, unsigned side);
/* A value that may differ in any way between lanes. */
term_id term_unknown(struct lowering *lowering, enum cost_gap why);

term_id term_of_three(struct lowering *lowering, enum term_op op, term_id a, term_id b, term_id c);
/* The function of three bits whose table that is, as in LOP3: a is 0xf0, b 0xcc and c 0xaa. */
term_id term_by_table(struct lowering *lowering, uint8_t table, term_id a, term_id b, term_id c);
/* Whether it is a constant as it stands, without evaluating anything. */
bool term_is_constant(const struct lowering *lowering, term_id term, uint32_t *number);

static inline term_id term_of(struct lowering *lowering, enum term_op op, term_id a, term_id b)
{
    return term_of_three(lowering, op, a, b, TERM_ZERO);
}

static inline term_id term_with(struct lowering *lowering, enum term_op op, term_id a, uint32_t b)
{
    return term_of(lowering, op, a, term_constant(lowering, b));
}

static inline term_id term_not(struct lowering *lowering, term_id a)
{
    return term_of(lowering, TERM_XOR, a, TERM_ONES);
}

/* The `count` bits from `first` on, widened with zeros or with their sign. */
static inline term_id term_field(struct lowering *lowering, term_id word, unsigned first,
                                 unsigned count, bool is_signed)
{
    if (is_signed)
        return term_with(lowering, TERM_SHIFT_RIGHT_SIGNED,
                         term_with(lowering, TERM_SHIFT_LEFT, word, 32 - first - count),
                         32 - count);
    return term_with(lowering, TERM_AND, term_with(lowering, TERM_SHIFT_RIGHT, word, first),
                     (uint32_t)((UINT64_C(1) << count) - 1));
}

/* ---- What an instruction does. It reads all that it needs before it writes. ---- */

/*
 * Registers that no lowering has written are unknown; but uniform ones are shared by the lanes.
 * There are 256 vector registers and accumulators, 128 uniform ones, 8 of each kind of predicate
 * and 256 special ones, of which a lowering may use any for notes of its own.
 */
term_id lower_read(struct lowering *lowering, enum register_file file, unsigned number);
void lower_write(struct lowering *lowering, enum register_file file, unsigned number, term_id term);
/* The rest of this instruction, be it a write, an access, a branch or an end, is only for the
 * lanes where the truth holds. A later call replaces it. */
void lower_guard(struct lowering *lowering, term_id truth);
void lower_access(struct lowering *lowering, const struct lowered_access *access);
/* Makes the registers unknown for that reason; uniform ones are still shared. It takes no time. */
void lower_forget(struct lowering *lowering, struct register_run run, enum cost_gap why);
/*
 * For an instruction that is not modelled. Forgets all that it writes. If the operands are not
 * known, that goes for every register.
 */
void lower_unknown(struct lowering *lowering, const struct operands *operands, enum cost_gap why);
/* All that it writes is some function of the registers that it reads. Its operands are known. */
void lower_pure(struct lowering *lowering, const struct operands *operands);

/*
 * Control flow comes from the instructions. A conditional branch is taken by the lanes of its
 * guard, and an indirect one parts them only if that does; without a guard either may part them in
 * any way. After a call within the code, what the callee writes is unknown. For any other call, the
 * lowering says which registers hold results.
 */

#endif
