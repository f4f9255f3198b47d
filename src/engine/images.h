/* Finding container images among the files of a directory, or the members of an archive. */
#ifndef SRC_ENGINE_IMAGES_H
#define SRC_ENGINE_IMAGES_H

#include "src/engine/builder.h"
#include "src/engine/task.h"

/* Marks the builder's children that are layers, and sets aside blobs that no image has. */
void find_images(struct task *task, struct builder *builder, struct findings *findings);

#endif
