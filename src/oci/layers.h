/*
 * The layers of container images. When one is opened, all layers of the images that have it are
 * listed and laid over each other, once, which says what is left of each of its members.
 */
#ifndef SRC_OCI_LAYERS_H
#define SRC_OCI_LAYERS_H

#include "parsers/archive/image.h"
#include "parsers/archive/tar_entry.h"
#include "src/engine/builder.h"

enum { NODE_IS_LAYER = NODE_FIRST_EXTENSION_FLAG };

/* The layer of a container image that the node is, or that decodes to it; or NULL. */
const struct node *node_layer(const struct node *node);
/* The entries of such a node, once it has been expanded; else NULL. */
const struct tar_entries *layer_entries(const struct node *node);

/* Marks the builder's children that the manifests name. A file's number is its ordinal. */
void add_layers(struct builder *builder, const struct manifests *manifests);
/* If the node is a layer, or what one decodes to: expands it, and returns true. It may block. */
bool expand_layer(struct task *task, struct node *node, const struct format *format,
                  struct parse *parse);
/*
 * If `member` is a file of a layer: finds the file named as `beside` ends, in the same folder of
 * its image, whichever layer has it, and returns true. The place has no space if there is no such
 * file.
 */
bool layer_file_beside(const struct node *member, struct span beside, struct place *place);
/* Whether the bytes have that SHA-256, in hex. Any bytes have the empty one. */
bool matches_digest(struct parse *parse, struct span digest);

/* What follows the last folder or archive: "libx.so" for "a.tar!lib/libx.so". */
struct span path_last_part(struct span path);

#endif
