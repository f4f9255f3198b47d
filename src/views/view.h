/*
 * A view makes one kind of table from an input, such as its kernels or its sizes. All that the
 * command line and the explorer know of one is here: its command, help, flags, tab and drill-down.
 */
#ifndef SRC_VIEWS_VIEW_H
#define SRC_VIEWS_VIEW_H

#include "src/base/output.h"
#include "src/engine/derive.h"
#include "src/gpus/gpus.h"
#include "src/table/table.h"
#include "src/tree/select.h"

/* A --require: what every kernel must satisfy. */
struct requirement {
    const char *text;
    struct expr *expr;  /* from kernel_expr_parse */
    size_t gpus_before; /* on the command line, whose order `check` keeps */
};

/* A --gpu. */
struct named_gpu {
    const char *name; /* as it was typed, such as H100 */
    struct gpu gpu;
};

/* What is asked of a view: which table, of which code, and how. It owns nothing. See query.h. */
struct query {
    const struct view *view;
    const struct grouping *grouping;
    struct selection selection; /* its `name_filter` and `where` are set from the texts below */
    struct node *within;        /* where drilling has led, to become the root; or NULL */

    /* As the user typed them, or NULL. */
    const char *kernel, *word, *where, *order, *columns;
    bool shows_every_column; /* but for those that are on request */

    /* For the views whose options (below) take them. */
    uint32_t depth;
    bool all;                      /* quiet nodes too */
    struct gpu gpu;                /* of no vendor if none is asked about */
    VECTOR(struct named_gpu) gpus; /* from the command line; `gpu` is then the last */
    VECTOR(struct requirement) requirements;
    const char *rule; /* where drilling has led: only the findings of this rule; or NULL */
    bool has_loop;
    uint64_t loop; /* the offset at which it starts */

    /* For a view that compares builds. */
    struct node *old_root;
    const char *old_target, *new_target;       /* both, or neither */
    struct node *in_program_of, *in_family_of; /* where drilling has led, or NULL */
};

/* One of a view's tables: what --by and the b key choose from. */
struct grouping {
    const char *name; /* NULL if it is the only one */
    /* Adds the columns, rows and notes, from what has been loaded so far. It is to notice a cancel.
     */
    void (*fill)(struct task *task, const struct query *query, struct table *table);
    struct needs needs;
    /* Narrows the query to what the row of that node stands for. NULL if rows lead no deeper. */
    void (*drill)(struct query *query, struct node *node);
    /* The same for rows that have no node. */
    void (*drill_by_cells)(struct query *query, const struct value *cells);
    /* For the command, if aligned columns will not do; or NULL. */
    void (*write_for_people)(struct output *out, const struct table *table, size_t width);
    const char *own_key;  /* of a column that means something else as a key of kernels; or NULL */
    bool is_costly;       /* so what it needs is worked out only for the selection; see query.h */
    bool ignores_family;  /* its rows are larger than kernels */
    bool filters_rows;    /* its rows are parts of kernels, so an expression is about them */
    bool has_kernel_keys; /* as its columns */
    bool sums_kernels;    /* so to skip a row with an unknown sum skips known kernels too */
    bool merges_targets;  /* a row is all copies of a kernel, and its node only one of them */
};

/* The parts of a query that a view heeds, beyond those that every table takes. */
enum view_option {
    TAKES_OUTLINE = 1 << 0, /* the depth, and quiet nodes */
    TAKES_IMAGE = 1 << 1,   /* a target and a kind */
    TAKES_FAMILY = 1 << 2,
    TAKES_FUNCTIONS = 1 << 3,
    TAKES_GPU = 1 << 4,
    TAKES_REQUIREMENTS = 1 << 5, /* and needs one, or a GPU */
    TAKES_GPUS = 1 << 6,         /* several */
    TAKES_PAIRING = 1 << 7,      /* a target for each build, and the listings of pairs */
    TAKES_LOOP = 1 << 8,
    TAKES_BLOCK = 1 << 9, /* which is a setting of the document */
    TAKES_PROFILE = 1 << 12,
};

enum view_inputs { INPUTS_MANY = 0, INPUTS_ONE, INPUTS_OLD_AND_NEW };

/* What the explorer's current GPU means to a view. */
enum gpu_use {
    GPU_IS_IGNORED = 0, /* it is about all targets */
    GPU_PICKS_CODE,     /* it is about one copy of each kernel */
    GPU_IS_JUDGED,      /* its first grouping gives the verdict on that GPU */
};

struct view {
    const char *command, *operands, *purpose, *description; /* for the help */
    enum view_inputs inputs;
    uint32_t options; /* enum view_option */
    const struct grouping
        *groupings;         /* the first is the default; ends with one that has no `fill` */
    bool filters_kernels;   /* a filter on the keys of kernels picks those, and not rows */
    bool reads_every_image; /* whatever is selected */
    bool has_stand_ins;     /* for the kernels that ran, and that no input has */

    /* If it is a gate: gives its answer, from the rows that a filter has left. */
    void (*conclude)(const struct query *query, struct table *table);

    /* The grouping for people who have not named one, if it is not the first. `root` may be NULL.
     */
    const char *(*opening_grouping)(const struct node *root);

    /* For the explorer. Without a tab, the view is only a command. */
    const char *tab;
    const char *(*title)(struct arena *arena, const struct query *query);
    enum gpu_use gpu_use;
    const char *tab_order;  /* of its rows, unless the user or a profile gives one; or NULL */
    const char *roll_up;    /* the grouping that it opens on if it has many rows; or NULL */
    bool opens_explorer;    /* its command does, on a terminal */
    bool follows_selection; /* it is about the selected node, and not the whole input */

    /* For the command. All may be NULL. */
    const char *shown_if_it_varies; /* a key that people are otherwise not shown */
    const char *(*why_empty)(const struct query *query);
};

#endif
