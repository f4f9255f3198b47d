/* Which programs of two builds go together: by as much of the ends of their paths as agrees. */
#ifndef SRC_DIFF_PROGRAM_PAIRS_H
#define SRC_DIFF_PROGRAM_PAIRS_H

#include "src/diff/pairing.h"

struct program_pair {
    size_t index[SIDES]; /* one may be NOT_FOUND */
};

struct program_pairs {
    struct program_pair *items;
    size_t count, capacity;
};

/* `programs` has one node of each program. Each is in one pair. */
struct program_pairs pair_programs(const struct task *task, struct arena *arena,
                                   const struct nodes programs[SIDES]);

/* Two lone programs are compared whatever their names are. */
bool has_one_program_each(const struct pairing *pairing);
/* Fills in a pairing's `programs`, from its `objects`. */
void list_paired_programs(const struct task *task, struct arena *arena, struct pairing *pairing);
/* Of an object or a kernel. NULL if its program is not among them. */
const struct paired_program *paired_program_of(const struct pairing *pairing, struct node *node);
/* Of a node's program: "libfoo.so" for "lib/libfoo.so.12", or the name that its pair has. */
struct span name_in_both_builds(struct arena *arena, const struct pairing *pairing,
                                struct node *node);

#endif
