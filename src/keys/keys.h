/*
 * A key is a named fact about a kernel, such as `registers` or `spills`. One table of them serves
 * JSON, CSV, --where, --require, --sort, --columns and the explorer.
 */
#ifndef SRC_KEYS_KEYS_H
#define SRC_KEYS_KEYS_H

#include "src/engine/derive.h"
#include "src/engine/node.h"
#include "src/gpus/gpus.h"
#include "src/isa/instruction.h"
#include "src/table/expr.h"

struct key {
    const char *name;
    const char *heading; /* for people, if the name will not do */
    enum column_type type;
    const char *(*words)(struct arena *arena); /* see struct column */

    /* Its value comes from the one of these functions that is set, or else from `figure`. */
    struct span (*text)(const struct node *node); /* which lasts while the document is open */
    struct value (*value)(struct arena *arena, struct node *node);
    struct value (*on_gpu)(struct arena *arena, struct node *kernel, const struct gpu *gpu);
    /* A sum over instructions, which a loop or a source line has too. It may count a `class`. */
    struct value (*of_counts)(struct arena *arena, const struct counts *counts,
                              const struct key *key);
    struct value (*json)(struct arena *arena, void *node,
                         const struct column *column); /* see compute_json */
    enum op_class class;
    enum figure figure;
    bool warns; /* of any amount but 0 */

    /* What it applies to. Without these, that is any kernel or function. */
    bool is_of_any_node;
    bool is_of_object; /* it is the same for all kernels of an object */
    bool is_of_machine_code;
    bool is_of_profile;

    /* What must be worked out first. */
    bool is_on_request;  /* that costs time, so it is done and shown only where the key is named */
    bool needs_siblings; /* for the objects beside its own, too */
    const struct derivation *needs, *also_needs;
};

/* In the order of the columns. The list ends with one that has no name. */
extern const struct key kernel_keys[];

/* For names of ours, which must exist. */
const struct key *key_named(const char *name);
struct value key_value(struct arena *arena, struct node *node, const struct key *key);
/* For a key that has `of_counts`. */
struct value key_of_counts(struct arena *arena, const struct counts *counts, const struct key *key);

/* For a column of kinds. */
const char *kind_words(struct arena *arena);

/* For rows whose subject is a node. */
struct column key_column(const struct key *key);
/* Every key, for rows whose subject is a kernel, or an opaque object that stands for its kernels.
 */
struct column_list kernel_columns(struct arena *arena);
/* Adds what must be derived for some of those. */
void needs_add_keys(struct needs *needs, const struct column_list *keys);
/* The same for all the keys that are not on request. */
void needs_add_usual_keys(struct needs *needs);

/* expr_parse, with kernel_columns. */
struct expr *kernel_expr_parse(const char *text);
bool kernel_expr_depends_on_gpu(const struct expr *expr);

/*
 * A context for such an expression (expr_set_context). A key that depends on the GPU is then for
 * the worst of these that load the kernel. Otherwise it is for the GPU that the kernel was built
 * for.
 */
struct asked_gpus {
    struct loaded_images *items;
    size_t count, capacity;
};

#endif
