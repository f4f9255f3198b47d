/*
 * A document is the inputs that are open: their tree of nodes, the memory that holds it, and the
 * limits that all nodes share. inputs.h opens and closes one.
 */
#ifndef SRC_ENGINE_DOCUMENT_H
#define SRC_ENGINE_DOCUMENT_H

#include "src/engine/mapped_file.h"
#include "src/engine/node.h"
#include "src/engine/outside.h"
#include "src/engine/settings.h"
#include "src/engine/task.h"

struct document {
    struct settings settings;
    struct node *root; /* the input, or a node of KIND_INPUTS if there are several */
    struct nodes inputs;
    struct file_set named; /* the same, by identity */
    struct store *store;
    struct cache *cache;
    struct pool *pool;
    /* A limit that nodes share was met, so which of them it hit depended on timing. */
    atomic_bool overdrawn;
    _Atomic uint64_t file_bytes;  /* of all files */
    _Atomic uint64_t name_excess; /* see MAX_NAME_EXCESS */
    unsigned faults_before;
    struct profile *profile; /* that it is joined to before anything is derived; or NULL */
    void (*close_profile)(struct document *document); /* if it owns that */

    pthread_mutex_t lock;
    pthread_cond_t opened;
    struct nodes files;
    struct unpacking *unpackings;         /* a list of those under way */
    const struct scouted_stream *scouted; /* a list: see lookahead.h */
};

/* Makes the node stand for a file. */
void document_add_file(struct node *node, const char *path, const struct stat *status, int spool);
/* Whether a file that the user named is no longer what we read. */
bool document_is_stale(const struct document *document);
/* The path of a named file that was written to while we read it, which voids all; or NULL. */
const char *document_torn_file(struct document *document);
/* The other files of which that is so, if they matter. The items are to be freed. */
struct nodes document_changed_files(struct document *document);
/* The node that stands for that file, or NULL. */
struct node *document_file(struct document *document, const struct stat *status);
/* Whether the file was named, or has GPU code for all that we know. Others are no inputs. */
bool document_needs_file(struct document *document, const struct stat *status);
/* The bytes that nodes and names may take, which grow as files are found. */
uint64_t document_tree_limit(const struct document *document);
bool document_tree_is_full(struct document *document);
/* How many bytes may be decoded from the node's file, at all levels together. */
uint64_t budget_limit(const struct node *node);
/* Counts bytes against that limit. False if they would pass it. */
bool budget_charge(const struct node *node, uint64_t size);

/* Other spellings of a node's name, which are worked out on first use. */
struct name *node_demangled(const struct node *node);
struct name *node_family(const struct node *node);
struct name *node_plain_name(const struct node *node); /* see name_plain */

#endif
