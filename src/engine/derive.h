/*
 * Facts that are worked out from a node's bytes only when someone asks, and then kept with the
 * node. A load (load.h) works them out for a whole subtree, on the workers.
 */
#ifndef SRC_ENGINE_DERIVE_H
#define SRC_ENGINE_DERIVE_H

#include "src/base/text.h"
#include "src/engine/document.h"

struct derivation {
    /* Kernels keep nothing themselves: their object has the facts of all. Those must not depend on
     * where the object lies, as they may be worked out before that is known (lookahead.h). */
    bool is_about_kernels;
    const struct derivation *includes; /* one that its facts also serve for; may be NULL */
    /* The nodes that have such facts. */
    bool (*applies)(const struct node *node);
    /*
     * Gets an open node, and returns the facts in the document's store; or NULL if the bytes cannot
     * be had. It is to notice a cancel soon, and what it returns after one is dropped.
     */
    const void *(*derive)(struct task *task, struct node *node);

    /* For the facts of an object that a snapshot keeps. */
    const char *record_name;
    void (*pack)(struct text *out, const struct node *object, const void *facts);
    /* Reads every version of the format. What it returns is dropped if the reader has failed. */
    const void *(*unpack)(struct node *object, struct reader *in, uint32_t version);
    /* If set, it gives what its other facts allow, where a snapshot lacks these. */
    const void *(*presume)(struct task *task, struct node *object);
};

enum { MAX_NEEDS = 10 };

/* A set of derivations. Zeroed, it is empty. */
struct needs {
    const struct derivation *of[MAX_NEEDS + 1]; /* ends with NULL */
    bool of_siblings;                           /* also of the objects beside those in question */
};

void needs_add(struct needs *needs, const struct derivation *derivation);
bool needs_cover(const struct needs *needs, const struct needs *others);

/* Works the facts out, unless that has been done. */
void node_derive(struct task *task, struct node *node, const struct derivation *derivation);
/* NULL if they are not there yet, or could not be had. */
const void *node_derived(const struct node *node, const struct derivation *derivation);
/* Whether node_derive has any work to do. */
bool node_awaits(const struct node *node, const struct derivation *derivation);

#endif
