/* Picking objects and kernels out of a tree, as --target, --kernel and --where do. Opens nothing.
 */
#ifndef SRC_TREE_SELECT_H
#define SRC_TREE_SELECT_H

#include "src/engine/node.h"
#include "src/engine/task.h"
#include "src/table/expr.h"

/* A part of a name, as someone typed or pasted it: in any letter case, and any demangler's
 * spelling. */
struct name_filter {
    const char *text; /* NULL if none is */
    struct span plain;
    const struct node *only; /* if set, no other node matches */
};

struct name_filter name_filter_of(struct arena *arena, const char *text);
bool node_mentions(const struct node *node, struct name_filter name_filter);

/* What is selected where the document has a profile. */
enum profile_use {
    ALL_CODE = 0,
    CODE_THAT_RAN, /* and the functions in the same objects */
    ALL_THAT_RAN,  /* with stand-ins for the kernels that no input has */
};

/* Some kernels, and the objects that count besides: for their functions and data. */
struct picked_code {
    struct nodes kernels, objects; /* sorted by address */
};

bool nodes_hold(const struct nodes *sorted, const struct node *node);

/* Which code a command is about. Zeroed but for the root, it is every kernel. */
struct selection {
    struct node *root;
    struct span target; /* "gfx90a" also stands for "gfx90a:xnack-", unless `exact_target` */
    struct span family;
    struct name_filter name_filter;
    const struct expr *where;
    const struct picked_code *picked; /* NULL, or all that may be selected */
    enum kind object_kind;            /* KIND_UNKNOWN for any */
    enum profile_use profile_use;
    bool exact_target;
    bool functions;       /* count as well as kernels */
    bool keeps_undecided; /* those for which `where` might be true, too */
};

/* The profile that narrows it, or NULL. A root that is one kernel is selected in any case. */
const struct profile *selection_profile(const struct selection *selection);
/* A load's `wants` for a selection, as its context. */
bool selection_wants(const void *selection, const struct node *node);
/* Whether it leaves out no kernel below its root. */
bool selection_is_whole(const struct selection *selection);
/* By its target and kind. select_objects also leaves out those that lack the name. */
bool selection_has_object(const struct selection *selection, const struct node *object);
bool selection_has_code(const struct selection *selection, struct arena *scratch,
                        struct node *node);
/* By its `where` alone. It resets the arena. */
bool selection_keeps(const struct selection *selection, struct arena *scratch, struct node *node);

/* The items of these are to be freed. */
struct nodes select_objects(const struct selection *selection);
struct nodes select_code(const struct task *task, const struct selection *selection);

/* Whether it has a kernel; or an object, if it asks for no name. Its `where` is not looked at. */
bool selection_has_any(const struct task *task, const struct selection *selection);

/* Of an object. With an empty filter, all of them. */
uint64_t kernels_mentioning(const struct node *object, struct name_filter name_filter);
/* Whether a kernel or function in the subtree has such a name. */
bool subtree_mentions(const struct node *node, struct name_filter name_filter);

/* A subtree as `tree` and `export` show it. */
struct outline {
    struct node *root;
    uint32_t depth;
    bool all;                       /* quiet nodes too */
    struct name_filter name_filter; /* if one is: only such kernels, and what leads to them */
};

struct outline_rows {
    struct outline_row {
        struct node *node;
        uint32_t depth;
    } * items;
    size_t count, capacity;
};

struct outline_rows outline_rows(const struct outline *outline);
bool outline_has_children(const struct outline *outline, const struct node *node);

#endif
