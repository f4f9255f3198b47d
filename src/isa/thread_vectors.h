/*
 * Numbers that are known for each thread of a block, such as 4 * threadIdx.x + 16, and arithmetic
 * on them. The constant is kept apart, so that adding one, as unrolled code mostly does, is free.
 */
#ifndef SRC_ISA_THREAD_VECTORS_H
#define SRC_ISA_THREAD_VECTORS_H

#include "src/isa/lowering.h"

enum { MAX_BLOCK_THREADS = 1024, MAX_WARP_SIZE = 64 };

/* A number for each thread. Equal ones have one id, and 0 is all zeros. */
typedef uint16_t vector_id;

/* A number for each thread: a constant, plus a vector that is 0 for the first thread. */
struct exact {
    uint32_t constant;
    vector_id vector;
};

struct thread_vector {
    const uint32_t *of;
    uint64_t hash;
    uint32_t bits;   /* the OR of its numbers */
    uint32_t spread; /* no two lanes of a warp are further apart */
    uint32_t next;   /* in its bucket */
};

/* The vectors of one kernel. */
struct thread_vectors {
    struct arena *arena;
    uint32_t warp_size, threads; /* whole warps; the last real thread stands in for missing ones */
    bool is_full;                /* then no result can be trusted */
    VECTOR(struct thread_vector) all;
    vector_id buckets[256];
    struct remembered_result *results;
};

void thread_vectors_begin(struct thread_vectors *vectors, struct arena *arena, uint32_t warp_size,
                          uint32_t threads);

static inline const uint32_t *vector_numbers(const struct thread_vectors *vectors, vector_id vector)
{
    return vectors->all.items[vector].of;
}

static inline uint64_t mix_symbols(uint64_t a, uint64_t b)
{
    const uint64_t product = (a ^ b >> 29 ^ b << 35) * UINT64_C(0x9e3779b97f4a7c15) + b;
    return (product ^ product >> 32) * UINT64_C(0xd6e8feb86659fd93) | 1;
}

static inline uint32_t up_to_highest(uint32_t bits)
{
    return bits ? UINT32_MAX >> __builtin_clz(bits) : 0;
}

static inline struct exact just(uint32_t constant)
{
    return (struct exact){constant, 0};
}

static inline bool is_same_exact(struct exact a, struct exact b)
{
    return a.constant == b.constant && a.vector == b.vector;
}

static inline uint32_t spread_of(const struct thread_vectors *vectors, vector_id vector)
{
    return vectors->all.items[vector].spread;
}

/* `numbers` has one for each thread. */
struct exact exact_of(struct thread_vectors *vectors, const uint32_t *numbers);
/* A vector with all ones for the threads where a truth is as wanted, even for the first. */
vector_id threads_where(struct thread_vectors *vectors, struct exact truth, bool wanted);

/* The operations are TERM_COUNT_ONES, and those up to TERM_LESS. */
uint32_t compute_word(enum term_op op, uint32_t a, uint32_t b);
struct exact exactly(struct thread_vectors *vectors, enum term_op op, struct exact a,
                     struct exact b);

/* The bits that any thread has, and those in which two lanes of a warp differ. */
struct used_bits {
    uint32_t any, differing;
};

struct used_bits bits_used(const struct thread_vectors *vectors, struct exact a);

#endif
