/*
 * The difference between two kernels' listings, line by line, as `diff --listing` shows it. Lines
 * are compared without what moves with the code: addresses, labels, and usually register numbers.
 */
#ifndef SRC_DIFF_LISTING_DIFF_H
#define SRC_DIFF_LISTING_DIFF_H

#include "src/base/output.h"
#include "src/code/listing.h"
#include "src/diff/pairing.h"

#define NO_ITEM UINT32_MAX

struct compared_line {
    struct span text;     /* not yet safe to print */
    uint64_t offset;      /* in the kernel */
    uint32_t depth;       /* of loops */
    uint32_t source_line; /* or 0 */
    const char *spill;    /* see spill_word */
    const char *referent; /* the callee or data that the text does not name; or NULL */
    uint32_t in_listing;  /* its line there, if there is a listing */
    uint32_t row;
};

struct compared_side {
    struct listing listing; /* empty for code that is text */
    VECTOR(struct compared_line) lines;
};

/* Lines that stand beside each other: equal ones, or one that has taken the other's place. */
struct compared_row {
    uint32_t lines[SIDES]; /* or NO_ITEM */
    bool differs;
};

struct listing_diff {
    struct arena arena;
    struct compared_side sides[SIDES];
    VECTOR(struct compared_row) rows;
    size_t alone[SIDES]; /* lines that the other side lacks */
    const char *error;   /* NULL, or why there are no lines, or no operands */
    bool is_partial;     /* the error is only that the disassembler left some out */
};

struct lineup {
    bool with_registers;     /* their numbers count too */
    uint32_t abreast[SIDES]; /* two offsets that must share a row, unless both are 0 */
};

/* Blocks. Free the result in any case. */
void compare_kernels(struct task *task, struct node *const pair[SIDES],
                     const struct disassembler_choice *choice, struct lineup lineup,
                     struct listing_diff *diff);
void listing_diff_free(struct listing_diff *diff);
/* NULL if that side of the row is empty. */
const struct compared_line *compared_line_in(const struct listing_diff *diff, size_t row,
                                             enum side side);
/* The last line of a side that starts at or before an offset, or else its first. It must have one.
 */
const struct compared_line *compared_line_at(const struct compared_side *side, uint64_t offset);
void listing_diff_write(struct output *out, struct node *const pair[SIDES],
                        const struct listing_diff *diff);

/* ---- Lining up ---- */

/* Two equal items, or one beside NO_ITEM. */
struct step {
    uint32_t old, new;
};

struct steps {
    struct step *items;
    size_t count, capacity;
};

struct line_hashes {
    const uint64_t *items;
    size_t count;
};

/* Few items stand alone: the fewest there can be for up to 1,024 items. Time is linear beyond. */
struct steps align_lines(const struct task *task, struct arena *arena, struct line_hashes old,
                         struct line_hashes new);

#endif
