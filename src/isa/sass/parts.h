/*
 * A SASS instruction's mnemonic and modifiers, as numbers: "LDG.E.64 R2, [R4.64]" is SASS_LDG with
 * MOD_E and MOD_64, and its second item has the suffix MOD_64. They are read with the operands, and
 * no text is made.
 */
#ifndef SRC_ISA_SASS_PARTS_H
#define SRC_ISA_SASS_PARTS_H

#include "src/isa/instruction.h"
#include "src/isa/operands.h"

enum sass_mnemonic {
    SASS_UNKNOWN = 0,
#define MNEMONIC(name) SASS_##name,
#define MODIFIER(name, text)
#include "src/isa/sass/names.def"
#undef MNEMONIC
#undef MODIFIER
    SASS_MNEMONICS
};

/* Also an operand's whole suffix, as MOD_F32x2_HI_LO, and operands that are words: MOD_SR_TID_X. */
enum sass_modifier {
    MOD_NONE = 0,
#define MNEMONIC(name)
#define MODIFIER(name, text) name,
#include "src/isa/sass/names.def"
#undef MNEMONIC
#undef MODIFIER
    SASS_MODIFIERS
};

/* The brackets around an item. */
enum sass_bracket {
    BRACKET_NONE = 0,
    BRACKET_ADDRESS, /* [R2+0x10], also after desc[UR4] */
    BRACKET_CONSTANT,
    BRACKET_CX, /* the handle of a constant bank */
    BRACKET_DESC,
    BRACKET_GDESC,
    BRACKET_IDESC,
    BRACKET_TMEM,
};

enum { MAX_MODIFIERS = 12 };

struct sass_parts {
    uint32_t sm;
    uint64_t low, high; /* the instruction's bits */
    enum sass_mnemonic mnemonic;
    uint8_t modifier_count;
    uint16_t modifiers[MAX_MODIFIERS]; /* enum sass_modifier, in the order of the text */
    /* For each item of the operands. */
    uint16_t suffixes[MAX_OPERANDS]; /* enum sass_modifier; for a word, the word itself */
    uint8_t brackets[MAX_OPERANDS];  /* enum sass_bracket */
    uint8_t places[MAX_OPERANDS];    /* the first bit of its field */
};

/* read_operands of struct isa, without the text and with the parts. */
void sass_read_parts(const void *generation, struct span bytes,
                     const struct instruction *instruction, struct operands *operands,
                     struct sass_parts *parts);
/* Marks what is read and written, and gives each run its length. False if it has no rule. */
bool sass_find_uses(const struct sass_parts *parts, struct operands *operands);
const char *sass_mnemonic_name(enum sass_mnemonic mnemonic);
/* Without the dot: "WIDE". */
const char *sass_modifier_name(enum sass_modifier modifier);

static inline bool sass_has(const struct sass_parts *parts, enum sass_modifier modifier)
{
    for (size_t i = 0; i < parts->modifier_count; i++)
        if (parts->modifiers[i] == modifier)
            return true;
    return false;
}

#endif
