/* What a parser can say about a kernel or device function, for any vendor. */
#ifndef PARSERS_KERNEL_H
#define PARSERS_KERNEL_H

#include "parsers/base/span.h"

enum figure {
    FIGURE_REGISTERS,
    FIGURE_SGPRS,
    FIGURE_AGPRS,
    FIGURE_SHARED,
    FIGURE_SHARED_RESERVED,
    FIGURE_DYNAMIC_SHARED, /* 0 or 1 */
    FIGURE_STACK,
    FIGURE_LOCAL,
    FIGURE_SPILLS,
    FIGURE_SGPR_SPILLS,
    FIGURE_BARRIERS,
    FIGURE_MAX_THREADS,
    FIGURE_MAX_REGISTERS,
    FIGURE_MIN_BLOCKS,
    FIGURE_BLOCK_X, /* the block size that a launch must use */
    FIGURE_BLOCK_Y = FIGURE_BLOCK_X + 1,
    FIGURE_BLOCK_Z = FIGURE_BLOCK_X + 2,
    FIGURE_CLUSTER_X,
    FIGURE_CLUSTER_Y = FIGURE_CLUSTER_X + 1,
    FIGURE_CLUSTER_Z = FIGURE_CLUSTER_X + 2,
    FIGURE_MAX_CLUSTER,
    FIGURE_WAVE_SIZE,
    FIGURE_WGP_MODE, /* 0 or 1 */
    FIGURE_PARAMETER_COUNT,
    FIGURE_PARAMETER_BYTES,
    FIGURE_BLOCK_IS_DEFAULT,  /* 0 or 1: the host may specialise the block size */
    FIGURE_VIRTUAL_RESOURCES, /* NVIDIA: its share of an SM's 128, which tensor memory takes */
    /* Lower bounds, for when the figure itself is unknown: what the kernel has without callees. */
    FIGURE_LEAST_STACK,
    FIGURE_LEAST_SHARED,
    FIGURE_LEAST_SPILLS,
    FIGURE_COUNT
};

/* For a set of figures. */
#define FIGURE_BIT(name) (UINT32_C(1) << FIGURE_##name)
#define FIGURES_OF_ANY_CODE                                                                        \
    (FIGURE_BIT(SHARED) | FIGURE_BIT(DYNAMIC_SHARED) | FIGURE_BIT(PARAMETER_COUNT) |               \
     FIGURE_BIT(PARAMETER_BYTES))

/* AMD: the least that LLVM guesses for a stack that can grow, in code objects before version 5. */
enum { LEAST_ASSUMED_STACK = 4096 };

#define FIGURE_UNKNOWN UINT32_MAX
#define UNKNOWN UINT64_MAX
/* The largest integer that every JSON reader keeps exact. */
#define MAX_EXACT_INTEGER ((UINT64_C(1) << 53) - 1)

struct figures {
    uint32_t of[FIGURE_COUNT];
};

static inline struct figures figures_unknown(void)
{
    struct figures figures;
    memset(&figures, 0xff, sizeof figures);
    return figures;
}

static inline bool figure_known(const struct figures *figures, enum figure which)
{
    return figures->of[which] != FIGURE_UNKNOWN;
}

/* The product of three dimensions that start at `x`; UNKNOWN if they are not declared. */
static inline uint64_t figure_volume(const struct figures *figures, enum figure x)
{
    const uint32_t *sides = figures->of + x;
    if (sides[0] == FIGURE_UNKNOWN || sides[1] == FIGURE_UNKNOWN || sides[2] == FIGURE_UNKNOWN)
        return UNKNOWN;
    return multiply_capped((uint64_t)sides[0] * sides[1], sides[2]);
}

/* A slot is one item of a kernel's lists. Its role says what `position` and `size` mean. */
enum slot_role {
    SLOT_PARAMETER,      /* byte offset; bytes */
    SLOT_REGISTERS,      /* unused; how many virtual registers of `type` */
    SLOT_CONSTANT_BANK,  /* bank number; bytes */
    SLOT_BINDING,        /* binding number; descriptor set */
    SLOT_SPECIALISATION, /* the constant's id; unused. `usage` is its default */
    SLOT_ROLE_COUNT
};

enum slot_flag { SLOT_HIDDEN = 1, SLOT_READ_ONLY = 2 };

struct slot {
    enum slot_role role;
    uint8_t flags;
    uint64_t position, size; /* or UNKNOWN */
    struct span name, type;  /* empty if the file does not say */
    struct span usage;       /* how it is passed: "global_buffer", ".ptr .global" */
};

#endif
