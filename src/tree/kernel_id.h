/*
 * What makes two kernels the same, and grouping by it. A kernel_id has several parts, and each use
 * names those that count. `size --by kernel` goes by SAME_KERNEL, `compat` by SAME_KERNEL |
 * ID_PROGRAM, and a duplicate is SAME_KERNEL | ID_IMAGE | ID_TUNING.
 *
 * Kernels of one name are one kernel, unless two of them are built for the same image in different
 * modules. Those are namesakes: each module has a kernel of its own, as every shader has a "main".
 * Where the program counts too, so has each of its fatbins if the kernels are `static`.
 */
#ifndef SRC_TREE_KERNEL_ID_H
#define SRC_TREE_KERNEL_ID_H

#include "src/engine/node.h"
#include "src/engine/task.h"

enum id_part {
    /* Of kernels and functions. Name and family exclude each other. */
    ID_NAME = 1 << 0,
    ID_FAMILY = 1 << 1,
    ID_TUNING = 1 << 2, /* Triton builds one kernel in many configurations */
    /* Of their objects, and so of objects too. Unit, program and input exclude each other. */
    ID_MODULE = 1 << 3,
    ID_TARGET = 1 << 4,
    ID_OBJECT_KIND = 1 << 5,
    ID_UNIT = 1 << 6, /* see programs.h */
    ID_PROGRAM = 1 << 7,
    ID_INPUT = 1 << 8, /* the path that the user named */

    ID_IMAGE = ID_TARGET | ID_OBJECT_KIND,
    SAME_KERNEL = ID_NAME | ID_MODULE,
};

/* The parts that do not count are 0. Texts are stored once, so equal ones are equal pointers. */
struct kernel_id {
    const char *name, *tuning, *target;
    const void *place; /* the unit, program or input */
    uint64_t module;   /* the address of its symbol, or else the fingerprint of its content */
    enum kind kind, object_kind;
};

/* The object of a kernel or function. Any other node is returned as it is. */
static inline struct node *object_of(struct node *node)
{
    return kind_is_code(node->kind) ? node->parent : node;
}

/* Ids of one document can be compared. */
struct kernel_id kernel_id_of(struct node *node, enum id_part parts);
/*
 * An id that holds from one build to the next: only name, module and image count, and the texts are
 * put into `store`. Content changes between builds, so a module goes by its symbol or file name.
 */
struct kernel_id kernel_id_across_builds(struct store *store, struct node *node,
                                         enum id_part parts);

/* For ids with the same parts. Those of one name are in the order of their images. */
int compare_kernel_ids(const struct kernel_id *a, const struct kernel_id *b);
bool have_same_id(struct node *a, struct node *b, enum id_part parts);
/* Of kernels that have one name, or of their objects. */
bool are_namesakes(const struct task *task, const struct nodes *kernels);

/* Indices of nodes, in rising order. */
struct group {
    const uint32_t *members;
    size_t count;
};

struct groups {
    struct group *items;
    size_t count, capacity;
};

/*
 * Puts nodes with equal ids together, in the order in which the ids first occur. The module counts
 * only among namesakes. After a cancel there are no groups.
 */
struct groups group_nodes(const struct task *task, struct arena *arena, const struct nodes *nodes,
                          enum id_part parts);

struct node *group_first(const struct nodes *nodes, struct group group);
struct nodes group_members(struct arena *arena, const struct nodes *nodes, struct group group);
/* `part` is a group among the members of `whole`. This gives it the indices that `whole` has. */
struct group subgroup(struct arena *arena, struct group whole, struct group part);

/* Works out the demangled names and families of many kernels on several threads. */
void demangle_all(const struct task *task, const struct nodes *code);

#endif
