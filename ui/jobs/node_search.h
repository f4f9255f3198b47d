/* Jobs that look for a node. Each opens what it must, and is still to be started. */
#ifndef UI_JOBS_NODE_SEARCH_H
#define UI_JOBS_NODE_SEARCH_H

#include "ui/jobs/copy_search.h"

enum { MATCH_COUNT = 3, MANY_KERNELS = 30000 };

struct name_parts {
    struct name_filter *items;
    size_t count, capacity;
};

struct node_search {
    struct job job;
    struct node *start;
    const char *text;
    struct name_parts parts; /* that a name must all have: the text, or else each of its words */
    bool backwards;
    bool is_new; /* so it prefers a kernel of just that name, and then any that the GPU loads */
    bool is_quoted;
    struct wanted_gpu wanted;
    uint64_t offset; /* in the kernel: of a reference, or of the cursor before a reload */
    /* Of the walk in hand. */
    bool is_in_data;             /* it goes through variables */
    const struct gpu_code *code; /* NULL, or the copies that it stops at; it then opens nothing */
    enum demand { DEMAND_FULL_NAME, DEMAND_LOADED, DEMAND_NOTHING } demand;
    /* What else was known of a node in a tree that has since been closed. */
    const char *id;
    const struct name *old_variable; /* if it was one; the id is then its group's */
    struct kernel_id old_ids[MATCH_COUNT];
    size_t match; /* which of those is being tried */

    struct node *found;   /* or NULL */
    struct gpu_copy copy; /* how that fits the GPU, if it is a kernel */
    bool has_wrapped;
    const char *near;      /* names like one that was not found; may be empty */
    bool has_skipped_data; /* since there are near names, among over MANY_KERNELS */
};

/*
 * The next kernel whose name holds the text, or object of that target; else any other such node;
 * else a variable, by its name or its text; else any node whose name holds each of its words. From
 * within data, variables come first. A text in double quotes is looked for only there. Of each
 * kernel, only the copy for the GPU is found.
 */
struct node_search *search_by_text(struct node *start, const char *text, bool backwards);
struct node_search *search_by_id(struct node *start, struct span id);
/* What the instruction at an offset of a kernel or function refers to. `offset` becomes how far
 * into that it leads. If that is no one node, `text` says what it is; it is empty for nothing. */
struct node_search *search_for_referent(struct node *code, uint64_t offset);
/* The node again, in a tree that is read anew. It keeps nothing of the old one. */
struct node_search *search_again(struct node *node, struct node *new_root);

#endif
