/*
 * The questions that cut across the tree. Each is answered from what has been loaded so far, as a
 * table that the caller frees, and that must not outlive the document.
 */
#ifndef SRC_ANALYSIS_VIEWS_H
#define SRC_ANALYSIS_VIEWS_H

#include "src/analysis/select.h"
#include "src/gpus/gpus.h"

/* Defines a column that is stored in the row's cells. */
#define CELL(index, key, heading, type)                                                            \
    {                                                                                              \
        key, heading, type, false, index                                                           \
    }
/* Defines one that is a key of the row's node. */
#define OF_NODE(index, key, heading, type)                                                         \
    {                                                                                              \
        key, heading, type, true, index                                                            \
    }

/* Defines the two spellings of the name of the row's kernel. */
#define NAME_COLUMNS                                                                               \
    OF_NODE(KEY_NAME, "name", NULL, COLUMN_TEXT),                                                  \
        OF_NODE(KEY_DEMANGLED, "demangled", "kernel", COLUMN_NAME)
/* Defines the two that tell where the row's node lies. */
#define ORIGIN_COLUMNS                                                                             \
    OF_NODE(KEY_FILE, "file", NULL, COLUMN_TEXT), OF_NODE(KEY_MEMBER, "member", NULL, COLUMN_TEXT)

struct table *view_begin(struct node *root, const struct column *columns, size_t count,
                         const char *shown);
/* Warns that the kernels of LTO IR, bitcode and the like are missing from the table. */
void note_opaque_code(struct table *table, const struct selection *selection);
/* The keys that `where` can use in a selection. */
struct column_list kernel_columns(struct arena *arena);

struct table *summary_table(const struct selection *selection);
struct table *tree_table(const struct outline *outline);

/* With a family in the selection, it also has the arguments in which the members differ. */
struct table *kernels_table(const struct selection *selection);
struct table *families_table(const struct selection *selection);

enum size_by { BY_TARGET, BY_OBJECT, BY_FAMILY, BY_KERNEL, BY_DUPLICATE, SIZE_BY_COUNT };

const char *size_by_name(enum size_by by);
/* BY_DUPLICATE needs digests. */
struct table *size_table(const struct selection *selection, enum size_by by);

/* Kernels by targets. */
struct table *matrix_table(const struct selection *selection);
struct table *compat_table(const struct selection *selection, const struct gpu *gpu);

struct rule {
    const char *text;
    struct expr *expr; /* NULL for a rule that a GPU must have every kernel */
    struct gpu gpu;
};

struct table *check_table(const struct selection *selection, const struct rule *rules,
                          size_t count);

/* Both documents need DIGEST_NORMALISED. */
struct table *diff_table(const struct selection *old, const struct selection *new);

#endif
