/* The keys of a kernel: one table serves JSON, CSV, --where, --sort, --columns and the explorer. */
#ifndef SRC_ANALYSIS_KEYS_H
#define SRC_ANALYSIS_KEYS_H

#include "src/engine/derive.h"
#include "src/engine/node.h"
#include "src/instructions/counts.h"
#include "src/table/column.h"

struct key {
    const char *name;
    const char *heading; /* for people, if the name will not do */
    enum column_type type;
    enum figure figure;
    struct value (*value)(struct arena *arena, struct node *node); /* NULL for a figure or a sum */
    /* If set, it is a sum over instructions, which a loop or a source line has too. */
    struct value (*of_counts)(struct arena *arena, const struct counts *counts,
                              const struct key *key);
    /* If set, the key is worked out and shown only where it is named. */
    const struct derivation *needs;
    enum op_class class;
    bool needs_siblings;
    bool is_of_any_node; /* the others are for kernels and functions only */
    bool warns;          /* of any amount but 0 */
};

/* In the order of the columns. The list ends with one that has no name. */
extern const struct key kernel_keys[];

/* For names of ours, which must exist. */
const struct key *key_named(const char *name);
struct value key_value(struct arena *arena, struct node *node, const struct key *key);

struct value key_of_counts(struct arena *arena, const struct counts *counts, const struct key *key);
/* Adds what the keys need that an expression, or a list of keys, names. The text may be NULL. */
void needs_add_keys(struct needs *needs, const char *text);

/* For rows whose subject is a node. */
struct column key_column(const struct key *key);
struct column_list kernel_columns(struct arena *arena);

#endif
