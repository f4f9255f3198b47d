/* Jobs that look for a node. Each opens what it must, and is still to be started. */
#ifndef UI_JOBS_NODE_SEARCH_H
#define UI_JOBS_NODE_SEARCH_H

#include "src/gpus/gpus.h"
#include "src/tree/kernel_id.h"
#include "src/tree/select.h"
#include "ui/jobs/job.h"

enum copy_filter { COPY_OF_ANY_KIND = 0, COPY_AS_TEXT, COPY_AS_INSTRUCTIONS };

enum { MATCH_COUNT = 3, MANY_KERNELS = 30000 };

struct node_search {
    struct job job;
    struct node *start;
    const char *text;
    struct name_filter name_filter; /* the same, as a name */
    bool backwards;
    bool is_quoted;
    bool is_in_data; /* the walk goes through variables */
    enum copy_filter filter;
    struct gpu gpu;      /* whose copies are wanted; may be of no vendor */
    struct nodes loaded; /* those, sorted by address */
    uint64_t offset;     /* in the kernel, to go on to; or UNKNOWN */
    /* What else was known of a node in a tree that has since been closed. */
    const char *id;
    const struct name *old_variable; /* if it was one; the id is then its group's */
    struct kernel_id old_ids[MATCH_COUNT];
    size_t match; /* which of those is being tried */

    struct node *found; /* or NULL */
    bool has_wrapped;
    const char *near;      /* names like one that was not found; may be empty */
    bool has_skipped_data; /* since there are near names, among over MANY_KERNELS */
    bool has_ptx;          /* though no copy is text, its listing has some to show */
};

/*
 * The next kernel whose name holds the text, or object of that target; else any other such node;
 * else a variable, by its name or its text. From within data, variables come first. A text in
 * double quotes is looked for only there.
 */
struct node_search *search_by_text(struct node *start, const char *text, bool backwards);
struct node_search *search_by_id(struct node *start, struct span id);
/* The same kernel in another object. */
struct node_search *search_for_copy(struct node *kernel, enum copy_filter filter, bool backwards);
/* What the instruction at an offset of a kernel or function refers to. `offset` becomes how far
 * into that it leads. If that is no one node, `text` says what it is; it is empty for nothing. */
struct node_search *search_for_referent(struct node *code, uint64_t offset);
/* The node again, in a tree that is read anew. It keeps nothing of the old one. */
struct node_search *search_again(struct node *node, struct node *new_root);

#endif
