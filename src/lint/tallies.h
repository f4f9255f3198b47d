/*
 * A kernel's findings in brief: how many warnings and notes each rule gives. This is what `diff`
 * compares and a snapshot keeps. It has no offsets and no lines, since those move with any edit.
 */
#ifndef SRC_LINT_TALLIES_H
#define SRC_LINT_TALLIES_H

#include "src/lint/finding.h"

/*
 * Raise this in a release whose rules find more or less than before. Older snapshots then have no
 * tallies, where they would else make a change of gpudig look like one of the code. A test
 * fails when they do.
 */
enum { RULES_REVISION = 1 };

struct rule_tally {
    uint32_t findings, instructions;
    uint32_t cost;   /* of the worst instruction */
    uint32_t depth;  /* of the deepest loop that has one */
    uint32_t slight; /* of the notes, those that are `is_slight` */
};

struct tallies {
    struct rule_tally of[RULE_COUNT][2]; /* the notes, and then the warnings */
    uint32_t accesses, unknown_accesses;
    struct span array_widths; /* packed: see src/code/array_widths.h */
    const char *refusal;      /* NULL, or why they are unknown */
    bool is_partial;          /* the kernel or a callee has code that could not be judged */
    bool has_lines;           /* its findings are parted by source line */
};

/* It only makes room for an object's tallies, which tally_findings fills in. */
extern const struct derivation kernel_tallies;

/* Whether it is a kernel or a separate function, of an instruction set that rules can judge. */
bool has_tallies(const struct node *code);
/* Works out those that are not there yet, and no others. Blocks. */
void tally_findings(struct task *task, const struct nodes *code);
struct tallies tallies_of(const struct node *code);

#endif
