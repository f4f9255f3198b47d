/*
 * A finding is one cause of slowness in one kernel, such as "4 shared loads of line 22 conflict 32
 * ways". This is all that the rest of gpudig needs of `lint`.
 */
#ifndef SRC_LINT_FINDING_H
#define SRC_LINT_FINDING_H

#include "src/engine/derive.h"

/* Snapshots may hold these numbers, so a new one goes last. */
enum rule {
    RULE_SPILL = 0,
    RULE_LOCAL_ARRAY,
    RULE_BANK_CONFLICT,
    RULE_UNCOALESCED,
    RULE_NARROW_ACCESS,
    RULE_SERIAL_LOADS,
    RULE_SERIAL_WGMMA,
    RULE_FP64,
    RULE_DIVISION,
    RULE_COUNT
};

/* "bank-conflict". */
const char *rule_name(enum rule rule);
/* "A shared access whose lanes hit the same bank". */
const char *rule_purpose(enum rule rule);
/* The usual cure, as a sentence. */
const char *rule_cure(enum rule rule);

struct finding {
    const char *message; /* what is wrong, the evidence and the cure; not yet safe to print */
    const char *file;    /* of the source; NULL without a line */
    /*
     * Of its instructions in the kernel, in rising order. If they lie in a function that was
     * compiled apart, there is only one: that of the call that leads there.
     */
    const uint32_t *offsets;
    uint32_t offset_count;
    uint32_t count;  /* of instructions */
    uint32_t line;   /* or 0 */
    uint32_t weight; /* a rough cost, only for ranking */
    uint16_t cost;   /* of its worst instruction, which grows only with the degree of the flaw */
    uint8_t rule;    /* enum rule */
    uint8_t loop_depth;
    bool is_warning; /* or else a note */
    bool is_slight; /* if a note: its loop is long or not unrolled, or else it would be a warning */
    bool warns_if_looped; /* of a function's own finding: if its caller calls it in a loop */
};

/* Warnings first, and then the weightiest. */
int compare_findings(const struct finding *a, const struct finding *b);

/* Those of one kernel and of all that it calls, in that order. */
struct findings {
    const struct finding *items;
    uint32_t count;
    /* Of its shared and global accesses. The cost of an unknown one could not be worked out. */
    uint32_t accesses, unknown_accesses;
    struct span array_widths; /* packed: see array_widths.h. findings_of leaves it out */
    bool is_judged;           /* otherwise it could not be decoded */
    bool is_debug_build;      /* the rules know only optimised code */
    const char *doubt;        /* NULL, or why there may be more, as the end of a sentence */
};

/* For a load: works them out for all the kernels of each object. */
extern const struct derivation kernel_findings;
/* NULL if that has not been done, or the kernel cannot be decoded. */
const struct findings *findings_of(const struct node *kernel);

/*
 * The same in an arena, by ordinal, for the kernels that `wanted` marks. If that is NULL, it is for
 * all, and a function within a kernel's bytes counts only there. NULL without code. Blocks.
 */
const struct findings *lint_object(struct task *task, struct arena *arena, struct node *object,
                                   const bool *wanted);
struct findings lint_kernel(struct task *task, struct arena *arena, struct node *kernel);

#endif
