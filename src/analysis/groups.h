/* Grouping, by keys that are compared as they are: mostly pointers to stored names. */
#ifndef SRC_ANALYSIS_GROUPS_H
#define SRC_ANALYSIS_GROUPS_H

#include "src/engine/node.h"

struct group_key {
    const void *first, *second;
    uint64_t third;
};

/* Indices of nodes, in rising order. */
struct group {
    const uint32_t *members;
    size_t count;
};

struct groups {
    struct group *items;
    size_t count, capacity;
};

/* The groups come in the order of their first members, whatever the keys' addresses are. */
struct groups group_nodes(struct arena *arena, const struct nodes *nodes,
                          struct group_key (*key_of)(struct node *node));

/* Keys. The "image" of some code is its target and its object's kind. */
struct group_key by_target(struct node *node);
struct group_key by_image(struct node *object);
struct group_key by_family(struct node *code);
struct group_key by_name(struct node *code);
struct group_key by_name_and_image(struct node *code);

/* "sm_80", "sm_120 PTX", "SPIR-V". */
const char *image_name(struct arena *arena, const struct node *object);
/* Sorts the objects by their images, and lists those: "sm_80, sm_90, sm_120 PTX". */
const char *image_list(struct arena *arena, struct node **objects, size_t count);
/* The same for the distinct images of some kernels. */
const char *image_names(struct arena *arena, const struct nodes *code, struct group group);

/* Works out the demangled names and families of many kernels on several threads. */
void spell_names(const struct nodes *code);

#endif
