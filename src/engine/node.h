/*
 * The tree. A node says where its bytes are and never points at them. All that is published stays
 * as it is until the document closes, so any thread may read the tree without a lock.
 *
 * A space is a run of bytes counted from zero: a file, or what a compressed node decodes to. It is
 * named by the node that owns it.
 */
#ifndef SRC_ENGINE_NODE_H
#define SRC_ENGINE_NODE_H

#include "src/engine/store.h"

/* These go on from enum child_flag. */
enum node_flag {
    NODE_OVERLAPS = 1 << 8,   /* it and its siblings claim more bytes than their parent has */
    NODE_INPUT = 1 << 9,      /* the user named it */
    NODE_REPEATS = 1 << 10,   /* an earlier sibling is declared at the same place */
    NODE_IS_STATIC = 1 << 11, /* see struct kernel */
    NODE_FIRST_EXTENSION_FLAG = 1 << 12,
};

/* What is known to lie in a subtree, its root included. */
enum tally {
    TALLY_GPU,
    TALLY_OBJECTS,
    TALLY_KERNELS,
    TALLY_DAMAGED,
    TALLY_UNREAD,
    TALLY_UNOPENED,
    TALLY_COUNT
};

/* What opening a node has shown. */
struct contents {
    const struct format *format; /* NULL if the bytes could not be had */
    const struct diagnostics *diagnostics;
    struct identity identity;
    bool finished; /* if not, opening was cancelled, and will go on after these children */
    size_t count;
    struct node *children[];
};

/* A kernel or a function. Many have the same figures and slots, which are stored once. */
struct kernel_info {
    const struct figures *figures;
    const struct name *slots; /* packed: see slots.h */
};

/* What the tree keeps of a struct variable. */
struct variable_info {
    uint64_t size, address;
    struct span value; /* up to MAX_VALUE_KEPT bytes of its initial value; zeros may be left out */
    uint8_t space;     /* enum memory_space */
    uint8_t flags;     /* enum variable_flag */
    uint8_t bank;
    bool has_value;
};

/* Any node but a kernel or a function. */
struct branch {
    const struct format *format;
    struct name *target;
    struct name *module;      /* the host's symbol that holds it or an ancestor; or NULL */
    struct mapped_file *file; /* if it is a file */
    struct buffer *buffer;    /* the cache's */
    _Atomic(const struct contents *) contents;
    _Atomic(const struct memo *) memos; /* see derive.h */
    union {
        void *attached;                       /* what an extension keeps about it; or NULL */
        const struct variable_info *variable; /* if it is one */
    };
    uint64_t header_size, decoded_size, checksum_value;
    _Atomic uint64_t packed; /* how many bytes of its contents are known to be compressed tightly */
    _Atomic uint32_t tally[TALLY_COUNT];
    uint8_t codec;               /* enum codec */
    uint8_t checksum;            /* enum checksum */
    bool opening;                /* under the document's lock */
    uint8_t recorded_version;    /* of the snapshot that first recorded it; else 0 */
    uint32_t unrecorded_figures; /* the set of those that it lacks */
};

/* The kind, name, target and diagnostics here are its container's claims: prefer the functions. */
struct node {
    struct node *parent;
    struct document *document;
    struct name *name;
    const struct diagnostics *diagnostics;
    struct extent at; /* the stored bytes, in node_space() */
    uint64_t anchor;  /* where it is declared, within its parent's contents */
    uint32_t ordinal;
    uint8_t kind;   /* enum kind */
    uint16_t flags; /* enum child_flag and enum node_flag */
    /* A kernel or a function has memory only for the first. */
    union {
        struct kernel_info info;
        struct branch branch;
    };
};

struct nodes {
    struct node **items;
    size_t count, capacity;
};

/* The first that its container names so, of nodes that are sorted by that name; or NULL. */
struct node *nodes_find(const struct nodes *sorted, struct span name);

/* A range in some space. */
struct place {
    struct node *space;
    struct extent at;
};

/* NULL until the node has been opened. */
const struct contents *contents_of(const struct node *node);
size_t node_child_count(const struct node *node);
struct node *node_child(const struct node *node, size_t index);
/* Whether there is nothing left to learn of the node itself. */
bool node_is_open(const struct node *node);
/* Whether a parser has seen its bytes. A node that was refused is open, but was not read. */
bool node_was_read(const struct node *node);

/* Of a kernel or a function, as its object records them. */
static inline const struct figures *node_figures(const struct node *code)
{
    return code->info.figures;
}

/* What it says about itself, or a kernel's object does. All zeros until that has been opened. */
const struct identity *node_identity(const struct node *node);
/* How it was read; NULL if it was not. */
const struct format *node_format(const struct node *node);
enum kind node_kind(const struct node *node);
struct span node_name(const struct node *node);
struct span node_target(const struct node *node);
/* The host's symbol in which it lies, demangled. Empty if there is none. */
struct span node_module(const struct node *node);
const struct diagnostics *node_diagnostics(const struct node *node);
/* Its own limitations, and then its format's reason for the figures that it lacks. */
struct diagnostics node_limitations(const struct node *node);
/* UNKNOWN for an object that shows none because it is opaque, damaged or not yet read. */
uint64_t node_kernel_count(const struct node *object);
/* How many it shows, without those of the objects within it. */
size_t node_own_kernels(const struct node *object);
size_t node_function_count(const struct node *object);
/* Both together. They are its first children. */
size_t node_code_count(const struct node *object);
/* The group of its variables, which is opened only on demand; or NULL. A snapshot has none. */
struct node *node_data(const struct node *object);
/* The bytes of an object that other objects within it take. 0 for any other node. */
uint64_t node_nested_size(const struct node *node);
uint32_t node_tally(const struct node *node, enum tally which);
bool node_is_damaged(const struct node *node);
/* Whether it may hold GPU code, and is of a form that we do not decode. */
bool node_is_unread(const struct node *node);
/* Whether it is of no interest so far: auxiliary, or with no GPU code, damage or unread part. */
bool node_is_quiet(const struct node *node);
/* Whether it or an ancestor has the flag. */
bool node_inherits(const struct node *node, uint16_t flag);
bool node_is_within(const struct node *node, const struct node *ancestor);

enum codec node_codec(const struct node *node);
/* Whether it has an encoded size, a decoded size and a hash. */
bool node_is_payload(const struct node *node);
/* Whether ids start here: it is a path that the user named, or the root above several. */
bool node_is_top(const struct node *node);
/* The nearest such node, which may be the node itself. */
struct node *node_top(struct node *node);
bool node_is_file(const struct node *node);
/* Whether it comes from a snapshot, so that there are no bytes to it. */
bool node_is_restored(const struct node *node);
/* The file that holds the node; NULL for a directory. */
struct mapped_file *node_file(const struct node *node);
/* The owner of the space in which the node is stored; NULL for a directory. */
struct node *node_space(struct node *node);
/* Its bytes as stored, and as a parser sees them. They differ if it is compressed. */
struct place node_stored(struct node *node);
struct place node_contents(struct node *node);
/* UNKNOWN if it was neither decoded nor claimed. */
uint64_t node_decoded_size(struct node *node);
/* Of all the bytes in a space; 0 for NULL. */
uint64_t space_size(const struct node *space);

/* What its step of an id starts with (node_id.h). There are few letters, so that an id stays the
 * same when a later release knows the kind better. */
static inline uint8_t node_id_letter(const struct node *node)
{
    if (node->parent->kind == KIND_DIRECTORY)
        return '@';
    if (kind_is_code(node->kind))
        return 'k';
    if (kind_is_group(node->kind))
        return 'g';
    return node->kind == KIND_SECTION ? 's' : 'o';
}

#endif
