/* Building a tree again from a snapshot. Its nodes are open from the start, and have no bytes. */
#ifndef SRC_ENGINE_RESTORE_H
#define SRC_ENGINE_RESTORE_H

#include "src/engine/builder.h"

/* For a node whose bytes are those of the parse. It publishes the node, and all below it. */
void restore_snapshot(struct task *task, struct builder *builder, const struct format *format,
                      struct parse *parse);

#endif
