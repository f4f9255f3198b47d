/*
 * How the address of each access to global or shared memory differs between the lanes of a warp,
 * and what that costs, in any instruction set. lowering.h is what an instruction set supplies.
 */
#ifndef SRC_ISA_LANES_H
#define SRC_ISA_LANES_H

#include "src/isa/isa.h"

#define NO_PARAMETER UINT16_MAX

enum access_space { IN_GLOBAL = 0, IN_SHARED, IN_GENERIC };
enum access_action { DOES_LOAD = 0, DOES_STORE, DOES_ATOMIC };

/* Why a cost is not known. */
enum cost_gap {
    COST_KNOWN = 0,
    COST_BY_STRIDE,    /* the lanes are apart by a multiple of a value that they share */
    COST_BY_PARAMETER, /* such a value enters in another way, as a divisor does */
    COST_BY_PATH,      /* the lanes came by different paths, or left a loop at different times */
    COST_BY_CALLER,    /* an argument or a result of a function */
    COST_BY_OPERATION, /* one that is not modelled */
    COST_BY_DATA,      /* each lane has loaded a part of its address */
    COST_BY_SPACE,     /* a generic address, whose cost depends on the memory that it leads to */
    COST_NO_MODEL,     /* the vendor does not say how this memory serves such an access */
    COST_NO_LANES,     /* no thread of such a block gets there */
    COST_TOO_COMPLEX,
};

/* What a cost or a stride rests on. */
enum assumption {
    ASSUMES_BLOCK = 1 << 0,     /* a warp lies along x, in a kernel that also uses y or z */
    ASSUMES_IN_BOUNDS = 1 << 1, /* a test such as `i < n` comes out the same for the whole warp */
    ASSUMES_ALL_LANES = 1 << 2, /* a condition that is not known may switch any of them off */
    ASSUMES_ALIGNED = 1 << 3,   /* an offset that the lanes share, as `row * n`, is a round one */
};

/* From each active lane to the next whose address differs. */
enum stride_kind {
    STRIDE_UNKNOWN = 0,
    STRIDE_CONSTANT, /* `stride` bytes; 0 if all have one address */
    STRIDE_UNEVEN,   /* known, but not all alike; `stride` is the commonest */
    STRIDE_SCALED,   /* `stride` bytes times a value that is known only at run time */
};

struct lane_access {
    uint32_t index; /* of the instruction. A copy from global to shared memory has two accesses */
    uint8_t space;  /* enum access_space */
    uint8_t action; /* enum access_action */
    uint8_t bytes;  /* at each lane's address */

    uint8_t gap;     /* enum cost_gap */
    uint8_t assumes; /* a set of enum assumption */
    /* Passes through the banks, or sectors, summed over a block's warps; and the least for that
     * many bytes. Both are 0 if there is a gap. */
    uint16_t needed, ideal;

    /* These describe the costliest warp; among equals, that with the most addresses. */
    uint8_t lanes;  /* that take part */
    uint8_t places; /* their distinct addresses, or with STRIDE_SCALED the distinct multiples */
    uint8_t stride_kind; /* enum stride_kind */
    int32_t stride;
    /* With STRIDE_SCALED: whether parameters alone make the factor, rather than loaded data or a
     * loop's counter; and if it is just one, its address. */
    bool is_scaled_by_parameters;
    uint16_t factor;
    /* Likewise: whether some index is added without such a factor, as k in `a[row * n + k]`. */
    bool has_unit_term;

    /*
     * A thread's address is a base plus `offset`, even where the cost is unknown. Equal numbers
     * mean equal bases, within one round of any loop. The base is a multiple of `alignment`, if its
     * pointer is.
     */
    uint64_t base;
    int32_t offset;
    uint16_t alignment; /* a power of two, up to 256 */
    uint16_t pointer;   /* the address of the parameter that it starts from, or NO_PARAMETER */
};

/* In the order of the code. */
struct lane_accesses {
    struct lane_access *items;
    size_t count, capacity;
};

struct lanes_request {
    struct decoder decoder; /* for the kernel's size of wave */
    struct span bytes;
    const struct instructions *code;
    const struct code_origin *origin;
    bool is_kernel;
    uint32_t warp_size;    /* 32 or 64 */
    uint32_t block[3];     /* its shape */
    bool is_block_assumed; /* then all that is taken from it is that a warp lies along x */
    const atomic_bool *cancel;
};

/*
 * Only the result is put in the arena. It is empty if the instruction set has no `lower`. The time
 * is linear in the code's size.
 */
struct lane_accesses find_lane_accesses(struct arena *arena, const struct lanes_request *request);

/* 1 is the best. There must be no gap. */
static inline double access_cost(const struct lane_access *access)
{
    return (double)access->needed / access->ideal;
}

/* "its address depends on loaded data". */
const char *cost_gap_text(enum cost_gap gap);

#endif
