/*
 * What one round of a loop holds, beyond its counts: its opcodes, its stalls, and an outline such
 * as "8×LDGSTS, BAR, 32×LDSM, 128×HMMA". All three take in the loops within it.
 */
#ifndef SRC_CODE_LOOP_BODY_H
#define SRC_CODE_LOOP_BODY_H

#include "src/isa/flow.h"
#include "src/isa/isa.h"

#define LOOPS_TOO_DEEP "its loops are nested deeper than the limit of 64"

/* Filler counts as one mnemonic, "filler", whatever its opcodes are. So does what a loop calls. */
#define IN_CALLEES "(in callees)"

struct mnemonic_count {
    const char *name; /* lasts */
    uint32_t count;
};

/* Each name once, in the order of the names. */
struct mnemonic_counts {
    struct mnemonic_count *items;
    size_t count, capacity;
};

struct loop_body {
    /*
     * The accesses, the tensor operations and the commonest arithmetic, summed from one barrier to
     * the next. A loop within it is "loop(2×LDS, FFMA)", "loop at 0x4200" or "spin". NULL if the
     * body is not known.
     */
    const char *outline;
    struct mnemonic_counts mnemonics;
    uint32_t stalls; /* in cycles */
    bool has_stalls; /* only some instruction sets record them */
};

/* One for each loop. They are not known if LOOPS_TOO_DEEP. */
struct loop_body *find_loop_bodies(struct arena *arena, struct decoder decoder, struct span bytes,
                                   const struct instructions *code, const struct loops *loops);

/* Whether a loop with these counts only tries a barrier again and again. */
bool loop_only_spins(const struct counts *counts);

uint32_t count_of_mnemonic(struct mnemonic_counts mnemonics, const char *name);
/* A copy, with that added. */
struct mnemonic_counts mnemonics_with(struct arena *arena, struct mnemonic_counts mnemonics,
                                      struct mnemonic_count more);
/* What the first has more of than the second. */
struct mnemonic_counts mnemonics_beyond(struct arena *arena, struct mnemonic_counts more,
                                        struct mnemonic_counts less);
/* "97×filler, 12×MOV, BRA", the commonest first. */
const char *mnemonics_text(struct arena *arena, struct mnemonic_counts mnemonics);

#endif
