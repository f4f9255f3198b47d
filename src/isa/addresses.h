/* The addresses that instructions hold or call, in any instruction set. */
#ifndef SRC_ISA_ADDRESSES_H
#define SRC_ISA_ADDRESSES_H

#include "parsers/base/memory.h"

/* NVIDIA's banks of constants. */
enum { PARAMETER_BANK = 0, LITERAL_BANK = 2, USER_BANK = 3, ADDRESS_BANK = 4 };

/* For the first three, a relocation at the instruction overrides `value`. */
enum address_kind {
    ADDRESS_RELATIVE = 0, /* `value` counts from the start of the code */
    ADDRESS_ABSOLUTE,
    ADDRESS_IN_BANK,       /* at `value` in a bank of constants */
    ADDRESS_INDEXED,       /* at `value` there, plus an index */
    ADDRESS_OF_TABLE,      /* it holds the `start` of such a load */
    ADDRESS_OF_BANK,       /* anywhere in that bank */
    ADDRESS_BY_POINTER,    /* likewise, but by a pointer that moves with its variable */
    ADDRESS_FROM_EARLIER,  /* what the instruction at the offset `value` leads to */
    ADDRESS_FROM_ANYWHERE, /* a pointer that cannot be followed */
};

/* Which bytes are accessed through an address. Zeroed, no access has been seen. */
struct address_reach {
    bool is_bounded;     /* some access stays within these bytes, which count from the address: */
    int32_t first, last; /* so they include a part of the variable that is meant */
    uint8_t slack;       /* so many more may be read, by a load whose width is not known */
    bool is_indexed;     /* something may be added to it that has no known bound */
    bool escapes;        /* it is stored, returned or passed to a function */
};

struct code_address {
    uint32_t offset; /* of the instruction */
    uint8_t size;    /* of the instruction */
    uint8_t kind;    /* enum address_kind */
    uint8_t bank;
    uint8_t width; /* of what it loads from the bank, if that can span several variables */
    bool is_call;  /* or a jump */
    bool is_only_called;
    bool is_loaded; /* a call of what lies at the earlier address */
    uint16_t cases; /* of a switch, if it loads from that one's table; 0 if it is not known */
    int64_t value;
    struct address_reach reach; /* if it is relative or indexed, and is no call */
    uint32_t start;   /* a term of an indexed address that may be the table's; else UINT32_MAX */
    uint64_t bits[2]; /* those of the instruction that hold the address, and move with a layout */
};

struct jumps;

struct code_addresses {
    struct arena *arena;
    uint32_t start;             /* of the bytes, within the kernel that holds them */
    bool wants_only_calls;      /* then others may be left out */
    bool has_banks;             /* before linking, relocations tell which constants are read */
    struct span literals;       /* the compiler's own bank for this code, if it is known */
    const struct jumps *jumps;  /* of its switches, or NULL */
    bool wants_jumps;           /* set if more could be told with them */
    struct code_address *items; /* by offset */
    size_t count, capacity;
};

#endif
