/* Which programs of two builds go together: by as much of the ends of their paths as agrees. */
#ifndef SRC_DIFF_PROGRAM_PAIRS_H
#define SRC_DIFF_PROGRAM_PAIRS_H

#include "src/engine/node.h"
#include "src/engine/task.h"

enum side { OLD = 0, NEW = 1, SIDES };

static inline enum side other_side(enum side side)
{
    return side == OLD ? NEW : OLD;
}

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

/* A program that has a partner in the other build. */
struct paired_program {
    const void *key;  /* see program_key; first, as they are sorted by it */
    const void *pair; /* the same for its partner */
    struct span name; /* likewise: "libx.so", or "avx/libx.so" for a variant */
    bool is_variant;  /* another program of its build has the same file name */
};

/* By key. */
struct paired_programs {
    struct paired_program *items;
    size_t count, capacity;
};

/* Two lone programs are compared whatever their names are. */
bool has_one_program_each(const struct nodes objects[SIDES]);
/* Empty for two lone programs. */
struct paired_programs list_paired_programs(const struct task *task, struct arena *arena,
                                            const struct nodes objects[SIDES]);
/* Of an object or a kernel. NULL if its program is not among them. */
const struct paired_program *paired_program_of(const struct paired_programs *programs,
                                               struct node *node);
/* Of a node's program: "libfoo.so" for "lib/libfoo.so.12", or the name that its pair has. */
struct span name_in_both_builds(struct arena *arena, const struct paired_programs *programs,
                                struct node *node);

#endif
