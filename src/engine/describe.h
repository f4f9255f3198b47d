/* A node's fields, read again from its bytes whenever they are wanted. The node must be open. */
#ifndef SRC_ENGINE_DESCRIBE_H
#define SRC_ENGINE_DESCRIBE_H

#include "src/engine/document.h"

struct placed_field {
    struct field field; /* its range counts from the start of `space` */
    struct node *space;
};

struct fields {
    struct placed_field *items;
    size_t count, capacity;
};

/* Adds the fields of the record that declares the node, then those of its own header. */
void node_fields(struct task *task, struct node *node, struct arena *arena, struct fields *fields);
/* Adds the node's own fields that meet `window`, which is a range of the space of its contents. */
void node_fields_in(struct task *task, struct node *node, struct extent window, struct arena *arena,
                    struct fields *fields);
/* Adds the fields of the record that declares the node. */
void node_declaration(struct task *task, struct node *node, struct arena *arena,
                      struct fields *fields);

const struct placed_field *fields_find(const struct fields *fields, const char *group,
                                       const char *key);

/* What an export says of a node beyond the tree. It stays with the node once worked out. */
struct details {
    struct fields fields;
    bool hashed;
    uint8_t sha256[SHA256_SIZE];
};

/* Whether the node is one that has an encoded size, a decoded size and a hash. */
bool node_is_payload(const struct node *node);
/* Not for kernels. NULL if cancelled. */
const struct details *node_details(struct task *task, struct node *node);

#endif
