/*
 * How SASS instructions are encoded, as contrib/instructions/make-sass-table has learnt it. Each
 * row of forms.def starts with the targets that it holds for, with a bit for each SM() at the top:
 *
 *   INSTRUCTION(FADD) OPCODE(0x7fff,0x221,FADD)
 *     FIELD(0x7fff,78,0x3, IS(0x0,BARE), IS(0x3,M(1,MOD_RZ)))
 *     FIELD(0x7fff,72,0x1, IS(0x0,BARE), IS(0x1,NEGATE(24)))
 *     FORM(0x7fff,0x221,BY_P, 0x0,0x0, R(16), R(24,REUSE(122)), R(32,REUSE(124)))
 *
 * An OPCODE is all that counting needs; one with several names is a SPLIT, with the bits that tell.
 * A FORM has the low 12 bits, the kind of guard, the fixed bits (high and low), and a slot for each
 * operand. A FIELD has its first bit and a mask, and for each known value the marks that it puts in
 * the text: here ".RZ" in the second column of modifiers, and a minus before the operand at bit 24.
 * The forms of an instruction share its fields, and OWN fields belong to the form above them.
 * An OWN field with no marks may repeat the bits of a shared one, to refuse some of its values.
 *
 * A word is known if each field has a listed value, and all that is left equals the fixed bits.
 */
#ifndef SRC_ISA_SASS_TABLES_H
#define SRC_ISA_SASS_TABLES_H

#include "src/isa/sass/parts.h"
#include "src/isa/sass/sass.h"

struct word {
    uint64_t low, high;
};

static inline struct word word_at(struct span bytes, size_t offset)
{
    return (struct word){span_uint(bytes, offset, 8), span_uint(bytes, offset + 8, 8)};
}

static inline uint64_t ones(unsigned count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static inline uint64_t bits(struct word word, unsigned first, unsigned count)
{
    if (first >= 64)
        return word.high >> (first - 64) & ones(count);
    return (word.low >> first | word.high << 1 << (63 - first)) & ones(count);
}

static inline int64_t signed_bits(struct word word, unsigned first, unsigned count)
{
    const uint64_t sign = UINT64_C(1) << (count - 1);
    return (int64_t)((bits(word, first, count) ^ sign) - sign);
}

enum {
    OPCODE_BITS = 12,
    OPCODE_MASK = (1 << OPCODE_BITS) - 1,
    GUARD_BITS = 4,
    WIDE_PLACE = 32, /* of the operand that may be a register, a number or a constant */
    BANK_PLACE = 54,
    BANK_BITS = 5,
    RZ = 255,
    PT = 7,
    /* The schedule: what the compiler tells the scheduler. */
    STALL = 105,
    NO_YIELD = 109,
    WRITE_BARRIER = 110,
    READ_BARRIER = 113,
    WAITS = 116,
    REUSE_HINTS = 122,
    BARRIERS = 6,
    NO_BARRIER = 7,
};

/* Values of the low 12 bits. */
enum { CALL_RELATIVE = 0x944, CALL_RELATIVE_REGISTER = 0x344 };

/* The bytes that a load or store moves for each thread. */
static inline uint8_t access_width_in(struct word word)
{
    static const uint8_t widths[] = {1, 1, 2, 2, 4, 8, 16, 16};
    return widths[bits(word, 73, 3)];
}

/* From this generation on, a branch's distance has eight more low bits, at 16. */
enum { FIRST_SM_WITH_LONG_BRANCHES = 90 };

/* Where the branch or call at `offset` leads. It counts words of 4 bytes from the next one. */
static inline int64_t branch_target_in(struct word word, uint32_t sm, uint32_t offset)
{
    int64_t words = signed_bits(word, 34, 48);
    if (sm >= FIRST_SM_WITH_LONG_BRANCHES)
        words = words * 256 + (int64_t)bits(word, 16, 8);
    return (int64_t)offset + SASS_SIZE + 4 * words;
}

enum slot_kind {
    SLOT_NONE = 0,
    SLOT_R,
    SLOT_UR,
    SLOT_P, /* a fourth bit negates it */
    SLOT_UP,
    SLOT_B,
    SLOT_SB,
    SLOT_SET, /* of scoreboards */
    SLOT_UNSIGNED,
    SLOT_SIGNED,
    SLOT_TARGET,
    SLOT_HALF, /* a bfloat with .BF16_V2 */
    SLOT_BFLOAT,
    SLOT_SINGLE,
    SLOT_DOUBLE, /* its upper half */
    SLOT_WORD,   /* it has no bits of its own; a mark gives the text */
};

/* What stands before a slot. From JOIN_ADDRESS on, it starts an operand with brackets. */
enum slot_join {
    JOIN_COMMA = 0,
    JOIN_SPACE,
    JOIN_PLUS,
    JOIN_THEN, /* ][ */
    JOIN_SPACED_THEN,
    JOIN_ADDRESS,
    JOIN_BANK, /* c[0x0][ */
    JOIN_SPACED_BANK,
    JOIN_CX,
    JOIN_DESC,
    JOIN_GDESC,
    JOIN_IDESC,
    JOIN_TMEM,
    JOIN_UNPRINTED, /* the descriptor of sm_80 to sm_89 */
};

struct sass_slot {
    uint8_t kind; /* enum slot_kind */
    uint8_t join; /* enum slot_join */
    uint8_t first, width;
    uint8_t low_first, low_width, shift; /* a number may have its low bits elsewhere, or none */
    uint8_t reuse;                       /* the bit of its hint, or 0 */
    bool is_pinned : 1;   /* its place is in doubt, so its bits count as fixed, or as a field's */
    bool is_plain : 1;    /* it may not be RZ, PT or 0, which could be spelt in another way */
    bool is_partial : 1;  /* nor !PT, or a number of all ones */
    bool is_zero : 1;     /* it must be RZ or URZ */
    bool is_next : 1;     /* the register after the one that the bits name */
    bool is_enclosed : 1; /* |R2.H1| rather than |R2|.H1, as all that is no R is anyway */
    bool is_reversed : 1; /* the predicates are numbered downwards */
};

enum { MAX_SLOTS = 12, MAX_TARGETS = 31 };

/* An UNGUARDED form has not been seen with a guard, which could be of either kind. */
enum guard_kind { BY_P = 0, BY_UP, UNGUARDED };

/* A form on one target, with all that its words have in common worked out beforehand. */
struct sass_form {
    enum sass_mnemonic mnemonic;
    enum guard_kind guard;
    uint8_t slot_count;
    uint16_t lone_registers;           /* the slots that are a register and a whole operand */
    struct sass_slot slots[MAX_SLOTS]; /* a UR has this target's width */
    uint8_t brackets[MAX_SLOTS];       /* enum sass_bracket */
    uint8_t places[MAX_SLOTS];
    struct operand *items; /* without their numbers; a register has that of RZ or PT */
};

/* What the fields of one word say of its form's slots. The sets have a bit for each slot. */
struct sass_match {
    const struct sass_form *form;
    uint16_t marked, negated, inverted, absolute;
    uint16_t suffixes[MAX_SLOTS];
};

/* The tables of one target. */
struct sass_generation {
    uint32_t sm;
    uint8_t number; /* among the targets, or after them for one that has no tables */
    uint32_t bit;   /* in a set of targets */
    uint16_t entry_of[1 << OPCODE_BITS];
    uint8_t glances[1 << OPCODE_BITS]; /* see decoder.c */
};

/* Sets the mnemonic and modifiers of the parts. Returns false if the word is not known. */
bool sass_match(const struct sass_generation *generation, struct word word,
                struct sass_match *match, struct sass_parts *parts);

static inline bool slot_starts_operand(const struct sass_slot *slot)
{
    return slot->join == JOIN_COMMA || slot->join >= JOIN_ADDRESS;
}

static inline bool slot_is_in_bank(const struct sass_slot *slot)
{
    return slot->join == JOIN_BANK || slot->join == JOIN_SPACED_BANK;
}

#endif
