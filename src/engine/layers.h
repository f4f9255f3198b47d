/* What the later layers of a container image hide of an earlier one. */
#ifndef SRC_ENGINE_LAYERS_H
#define SRC_ENGINE_LAYERS_H

#include "parsers/archive/whiteouts.h"
#include "src/engine/node.h"
#include "src/engine/task.h"

/* For each image that a layer is part of, what the layers above it do. Zeroed, it hides nothing. */
struct shadows {
    VECTOR(const struct layer_effects *) layers; /* a NULL ends those of an image */
};

/* Blocks while it reads those layers. `bytes` are the node's contents; it need be no layer. */
struct shadows shadows_over(struct task *task, const struct node *node, struct span bytes);
/* Whether no image has the file of that path from this layer. */
bool shadows_hide(const struct shadows *shadows, struct span path);
void shadows_free(struct shadows *shadows);

#endif
