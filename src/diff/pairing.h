/* Which kernels of two builds go together, by stable name and image, and which of those differ. */
#ifndef SRC_DIFF_PAIRING_H
#define SRC_DIFF_PAIRING_H

#include "src/diff/program_pairs.h"
#include "src/engine/derive.h"
#include "src/engine/load.h"
#include "src/tree/select.h"

/* Why a kernel has no partner. A copy is one that the other build has, but in another program. */
enum absence { ABSENCE_PLAIN = 0, ABSENCE_OF_TARGET, ABSENCE_DOUBTFUL, ABSENCE_OF_COPY };

/* Of kernels; or of objects, where those show none. One side may be NULL. */
struct difference {
    struct node *pair[SIDES];
    enum absence absence;
    bool is_renamed;
    struct span variable; /* if objects differ in one that no kernel of theirs reaches: its name */
};

/* The node that stands for it: the new one, unless that is gone. */
static inline struct node *subject_of(const struct difference *difference)
{
    return difference->pair[NEW] ? difference->pair[NEW] : difference->pair[OLD];
}

struct pairing {
    bool ignores_targets;
    struct nodes objects[SIDES], code[SIDES]; /* that were compared */
    VECTOR(struct difference) differences;
    struct nodes uncompared; /* objects that may or may not differ: see why_uncompared */
    struct nodes unvouched;  /* the code of those that is in doubt only for what it reaches */
    struct nodes relinked;   /* objects whose tables are taken to have moved only by linking */
    struct nodes own_images[SIDES]; /* an object of each image that the other build lacks */
    struct paired_programs programs;
};

/*
 * The builds must have their exact digests. Where those differ it works out the other hashes and
 * the counts, and so may block. If `ignores_targets`, all machine code counts as one image.
 */
void pair_builds(struct task *task, struct arena *arena, const struct selection builds[SIDES],
                 bool ignores_targets, struct pairing *pairing);
void pairing_free(struct pairing *pairing);
/* Of one of `uncompared`: whether only the order of its tables is in doubt. */
bool has_moved_tables(const struct node *object);
/* Of one of `uncompared`, with what to do about it. */
const char *why_uncompared(const struct node *object);

/* By positions and sizes alone. */
int compare_layouts(const struct node *a, const struct node *b, enum slot_role role);

#endif
