/* An image is a target and a kind of object: "sm_80" is one, and "sm_80 PTX" is another. */
#ifndef SRC_TREE_IMAGES_H
#define SRC_TREE_IMAGES_H

#include "src/gpus/verdict.h"
#include "src/tree/kernel_id.h"

/* Of a kernel or function: whether its object is machine code, and not PTX or the like. */
static inline bool is_in_machine_code(const struct node *code)
{
    return kind_is_machine_code(node_kind(code->parent));
}

/* All that a driver looks at to decide whether it loads the object. */
struct image image_of(const struct node *object);
/* As its toolchain stored it: a package around it does not count. */
enum codec object_codec(struct node *object);
/* NULL, unless it is or lies in code for GPUs whose rules we do not know. */
const char *why_unjudged(const struct node *object);
/* "sm_80", "sm_120 PTX", "SPIR-V". */
const char *image_name(struct arena *arena, const struct node *object);
/* The images of some objects or kernels, each once and in order: "sm_80, sm_90, sm_120 PTX". */
const char *image_list(struct arena *arena, struct node *const *nodes, size_t count);
/* The same for a group of them. */
const char *image_names(struct arena *arena, const struct nodes *nodes, struct group group);
/* How many images such a list has. It stops at 64. */
size_t count_images(struct node *const *nodes, size_t count);

#endif
