/* Which callees, data and modes of a kernel differ between two builds: "data coeffs". */
#ifndef SRC_DIFF_REACH_CHANGES_H
#define SRC_DIFF_REACH_CHANGES_H

#include "src/diff/pairing.h"

struct reach_change {
    bool has_other_data;    /* or other modes */
    bool has_other_callees; /* outside the kernel's own bytes */
    bool has_other_within;  /* callees in those bytes */
};

/*
 * Both must have fingerprints. It adds to the details, after a comma. Where the instructions differ
 * too, it leaves out what follows from that, such as the compiler's own constants.
 */
struct reach_change describe_reach(struct text *details, struct node *const pair[SIDES],
                                   bool has_same_instructions);

#endif
