/* Finding a kernel: from a name that someone typed, or from a copy of it for another target. */
#ifndef SRC_TREE_LOOKUP_H
#define SRC_TREE_LOOKUP_H

#include "src/tree/select.h"

/* Whether the text is its stored name, its demangled one or its family. */
bool is_named_in_full(const struct node *kernel, const char *typed);
/*
 * Narrows the candidates for a command about one kernel. A name that is given in full wins over
 * longer ones, a kernel over a function, and machine code over what the driver compiles.
 */
void keep_best_matches(struct nodes *code, struct name_filter name_filter);
/* If a subtree has just one kernel, for a few targets: its first copy as machine code. Else NULL.
 */
struct node *only_kernel(struct node *root);
/* The families whose names are most like one that is not there: "attn, attn_bwd". May be empty. */
const char *near_names(const struct task *task, struct arena *arena, struct node *root,
                       struct span typed);

/* The same kernel in each object of its file that has it, its own included. */
struct nodes copies_of(struct task *task, struct arena *arena, struct node *kernel);
/* The kernel's PTX in the same fatbin, if the parameters are laid out alike; else NULL. */
struct node *ptx_twin(struct task *task, struct node *kernel);

#endif
