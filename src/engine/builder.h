/* Gathers the children of one node, and makes them visible all at once. */
#ifndef SRC_ENGINE_BUILDER_H
#define SRC_ENGINE_BUILDER_H

#include "src/engine/document.h"

struct builder {
    struct document *document;
    struct node *node;
    struct nodes children;
    const struct name *last_slots;
    size_t known;           /* how many of them a cancelled attempt has published already */
    size_t offered;         /* in this attempt */
    uint64_t base;          /* of the node's contents, in their space */
    bool is_all_or_nothing; /* the children depend on each other, so a cancel publishes none */
};

struct node *node_create(struct document *document, struct node *parent, const struct child *child);
/* What its container takes it for. */
struct identity claimed_identity(const struct node *node);

struct builder builder_begin(struct node *node);
/* These two return NULL for a child that is known already. */
struct node *builder_add(struct builder *builder, const struct child *child);
struct node *builder_add_kernel(struct builder *builder, const struct kernel *kernel,
                                struct span packed_slots);
/* Before the kernel is published. */
void builder_set_figures(struct node *kernel, const struct figures *figures);
/* Before any are added: the children of a node outside the tree, which has the same bytes and is
 * open, become known. No thread may be at work below that node. */
void builder_take_children(struct builder *builder, struct node *from);
/* Sets a child aside as auxiliary, before it is published. */
void builder_set_aside(struct node *child);
/* Ends the builder. Without a `parse`, the node stays what its container took it for. */
void builder_publish(struct builder *builder, const struct format *format,
                     const struct parse *parse, bool finished);

#endif
