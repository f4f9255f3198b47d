/*
 * Four hashes of a kernel's machine code: without addresses, without scheduling, without operands,
 * and without order. The first that two kernels share tells how far they differ. Snapshots keep
 * them, so they never change.
 */
#ifndef SRC_ISA_CODE_HASHES_H
#define SRC_ISA_CODE_HASHES_H

#include "src/isa/isa.h"

/* Each also leaves out what the one before does. */
struct code_hashes {
    uint64_t stable;          /* without addresses; 0 if the code has none */
    uint32_t unscheduled;     /* without stalls, barriers and reuse */
    uint32_t sequence;        /* only the opcodes; 0 if one is unknown */
    uint32_t opcode_multiset; /* the opcodes in any order; likewise */
};

enum { HASH_BYTES = 3, DIGEST_BYTES = 6 }; /* kept of the 32-bit hashes, and of `stable` */

enum code_change {
    CODE_UNKNOWN,
    CODE_SAME,
    CODE_SCHEDULING,
    CODE_DATA,   /* the same instructions, but other data */
    CODE_CALLEE, /* or another callee */
    CODE_OPERANDS,
    CODE_ORDER,
    CODE_INSTRUCTIONS
};

/* These two add to a hash. */
uint64_t mix_hash(uint64_t hash, uint64_t value);
uint64_t mix_bytes(uint64_t hash, struct span bytes);
/* The top bytes of a hash, but never 0. */
uint64_t short_digest(uint64_t hash, size_t bytes);
struct code_hashes code_hashes_of(struct arena *scratch, const struct isa *isa, struct span bytes,
                                  const struct instructions *code);
/* For code that is known to differ. */
enum code_change change_between(const struct code_hashes *a, const struct code_hashes *b);
/* NULL for CODE_UNKNOWN. */
const char *code_change_name(enum code_change change);

#endif
