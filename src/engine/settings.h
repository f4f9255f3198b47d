/* What the user, or a test, can choose about reading a document. */
#ifndef SRC_ENGINE_SETTINGS_H
#define SRC_ENGINE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

enum { MAX_NESTING = 16, MAX_JOBS = 256, PASS_RATIO = 500 };

/* All of a document's names together may demangle to this much more than NAME_GROWTH times their
 * size. */
#define MOST_NAME_EXCESS (32 * MIB)
enum { NAME_GROWTH = 64 };

/* What is hashed to compare kernels' code. */
enum digest_mode { DIGEST_NONE, DIGEST_BYTES, DIGEST_NORMALISED };

struct settings {
    unsigned jobs;
    uint64_t memory; /* for decoded bytes */
    uint64_t max_object;
    uint64_t pass_base; /* one pass may decode this much, plus PASS_RATIO times the file */
    uint64_t tree_base; /* nodes and names may take this much, plus PASS_RATIO times the files, */
    uint64_t max_tree;  /* but no more than this */
    bool scan;
    bool browsing; /* someone may come back to bytes, and waits for the screen meanwhile */
    enum digest_mode digests;
    /* Called on any thread when the tree has grown. May be NULL. */
    void (*on_change)(void);
};

struct settings settings_default(void);

#endif
