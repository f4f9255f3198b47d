/* What `lint` must know of one vendor's compilers: their habits, and the words for their cures. */
#ifndef SRC_ISA_IDIOMS_H
#define SRC_ISA_IDIOMS_H

#include "src/isa/instruction.h"

/* What an instruction is, where its class does not tell. */
enum idiom {
    IDIOM_NONE = 0,
    IDIOM_RECIPROCAL, /* the rough one with which a division starts */
    IDIOM_LOW_PRODUCT,
    IDIOM_HIGH_PRODUCT, /* it gives the upper half, of its first two inputs */
    IDIOM_BITWISE,      /* as an "and" is */
    IDIOM_SELECT,       /* of one of two values */
    IDIOM_FLOAT_TO_FLOAT,
    IDIOM_TRUNCATE,      /* a float, to a whole one */
    IDIOM_AT_LEAST,      /* a comparison of floats */
    IDIOM_READ_ONLY,     /* a load of memory that the compiler knows no store to change */
    IDIOM_VOLATILE,      /* an access that must stay as it is, and where it is */
    IDIOM_AWAITS_TENSOR, /* it waits for all asynchronous tensor operations */
};

struct idioms {
    /* It is asked about few instructions, so it need not be quick. */
    enum idiom (*idiom_of)(const void *generation, struct span bytes,
                           const struct instruction *instruction);

    /* Patterns of names, for fits_any. Each may be NULL. */
    const char *runtime_functions; /* that the compiler adds, and no author can mend */
    const char *long_divisions;    /* those of them that divide integers of 64 bits */
    const char *short_divisions;   /* and of fewer */

    /* If a division multiplies its reciprocal by a float just below 2^32, or 2^64: those bits. */
    uint32_t short_scale, long_scale;

    bool shows_restrict; /* loads through such a pointer are IDIOM_READ_ONLY */

    /* The vendor's words: "local memory", "shared memory" and "warp". */
    const char *stack, *shared_memory, *warp;
    const char *more_registers; /* how to allow a kernel more: "relax __launch_bounds__" */
    uint32_t most_registers;    /* 0, or so many that this no longer helps */
    const char *debug_section;  /* NULL, or one that only a build with no optimisation has */
};

#endif
