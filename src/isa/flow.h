/*
 * A kernel's control flow: its basic blocks and its loops. A loop is a set of blocks that can all
 * reach each other; the cycles that are left without its head are the loops within it. A branch
 * that merely goes backwards, as from a slow path that stands out of line, makes no loop.
 */
#ifndef SRC_ISA_FLOW_H
#define SRC_ISA_FLOW_H

#include "parsers/parser.h"
#include "src/isa/instruction.h"

#define NO_BLOCK UINT32_MAX
#define NO_LOOP UINT32_MAX

/* Whether it is a call that returns. It must be one of `code`. */
bool instruction_is_call(const struct instructions *code, const struct instruction *instruction);
/* Whether it is such a call, and its callee lies in `code` too. */
bool calls_within(const struct instructions *code, const struct instruction *instruction);

/* ---- Basic blocks ---- */

struct block {
    uint32_t first, length;      /* its instructions */
    VECTOR(uint32_t) successors; /* the blocks that it falls through to, branches to, or calls */
    bool is_reached;
    bool is_slow_path; /* so it belongs to no loop */
};

static inline const struct instruction *block_end(const struct instructions *code,
                                                  const struct block *block)
{
    return &code->items[block->first + block->length - 1];
}

/* In order of offset. The first is the entry. */
struct blocks {
    struct block *items;
    size_t count;
};

/*
 * The targets of an indirect branch are in no instruction, but among the jumps. One that has none
 * there could lead anywhere, so this makes it an unknown instruction.
 */
void doubt_unrecorded_jumps(struct instructions *code, struct jumps jumps);
struct blocks find_blocks(struct arena *arena, const struct instructions *code, struct jumps jumps);
/* The block that one calls, or NO_BLOCK. */
uint32_t block_callee(const struct instructions *code, const struct block *block);
/* Whether only an unrecorded jump can lead to it, and it is more than padding. */
bool block_is_stranded(const struct instructions *code, const struct block *block);
/* Whether some way through the code ends in a trap, and none ends otherwise. */
bool always_traps(const struct instructions *code, const struct blocks *blocks);

/* The "find" of union-find, with path halving. A root links to itself. */
uint32_t set_root(uint32_t *links, uint32_t member);

/* ---- Loops ---- */

struct loop {
    uint32_t start, end; /* the offsets of its first instruction, and of the last that goes round */
    uint32_t depth;      /* 1 for an outermost one */
    uint32_t parent;     /* or NO_LOOP */
    struct counts counts; /* with those of the loops in it */
};

/* In order of their start, an outer one first. */
struct loops {
    struct loop *items;
    size_t count;
    struct blocks blocks; /* none if there is no loop */
    uint32_t *innermost;  /* for each block, or NO_LOOP */
};

/* The innermost loop around a block, or NO_LOOP. */
static inline uint32_t loop_of_block(const struct loops *loops, uint32_t block)
{
    return loops->count ? loops->innermost[block] : NO_LOOP;
}

/* As if the slow paths were never taken. They are ranges of `code`, in order. */
struct loops find_loops(struct arena *arena, const struct instructions *code, struct jumps jumps,
                        struct extents slow_paths);
/* The sum over all that lies in any loop. */
struct counts counts_in_loops(const struct loops *loops);

#endif
