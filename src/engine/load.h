/* Opening whole subtrees, and deriving facts from them, on the document's worker threads. */
#ifndef SRC_ENGINE_LOAD_H
#define SRC_ENGINE_LOAD_H

#include "src/engine/derive.h"
#include "src/engine/open.h"

#define ANY_DEPTH UINT32_MAX

struct load_options {
    uint32_t depth; /* 0 opens a node but not its children */
    bool urgent;    /* goes ahead of other loads, its latest additions first */
    bool auxiliary;
    /* Idle workers may parse a stream while it is decoded (lookahead.h). That needs ANY_DEPTH, no
     * profile, and a `wants` that goes by a node's own claims. */
    bool looks_ahead;
    /* Worked out for each node, while its bytes are at hand if it had to be opened. */
    struct needs needs;
    /* Decides from its container's claims whether a node is worth opening. May be NULL. */
    bool (*wants)(const void *context, const struct node *node);
    const void *context;
};

/* The totals grow as containers open. */
struct progress {
    uint64_t done, total;
    uint64_t done_bytes, total_bytes;
};

/* What to tell people: "unpacking" while a large stream is, and else "decoding". */
struct phase {
    const char *name;
    uint64_t done_bytes, total_bytes;
};

struct phase phase_of(struct document *document, struct progress progress);
void progress_add(struct progress *sum, struct progress part);

struct load;

struct load *load_start(struct document *document, const struct load_options *options);
void load_add(struct load *load, struct node *node);
struct progress load_progress(struct load *load);
/* Waits a moment at most. True once all that was added is done or cancelled. */
bool load_wait(struct load *load);
/* Cancelling twice is harmless. */
void load_cancel(struct load *load);
/* Waits for what is under way, and frees the load. */
enum outcome load_finish(struct load *load);

/* Called about 50 times a second. False cancels. */
typedef bool progress_fn(void *context, struct progress progress);
/* Cancels once the task that is its context has been cancelled. */
progress_fn until_cancelled;

/* All of the above for some subtrees, side by side. `on_progress` may be NULL. */
enum outcome load_subtrees(struct node *const *roots, size_t count,
                           const struct load_options *options, progress_fn *on_progress,
                           void *context);

static inline enum outcome load_subtree(struct node *root, const struct load_options *options,
                                        progress_fn *on_progress, void *context)
{
    return load_subtrees(&root, 1, options, on_progress, context);
}

/* Sorts them by address, and keeps each once. */
void nodes_keep_distinct(struct nodes *nodes);
/* Blocks while the documents' workers do it. The list may have repeats, and is reordered. */
void derive_for_objects(const struct task *task, struct nodes *objects, struct needs needs);

struct pool *pool_create(struct document *document);
void pool_destroy(struct pool *pool);

#endif
