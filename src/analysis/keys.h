/* The keys of a kernel: one list serves JSON, CSV, --where, --sort, --columns and the explorer. */
#ifndef SRC_ANALYSIS_KEYS_H
#define SRC_ANALYSIS_KEYS_H

#include "src/analysis/value.h"
#include "src/engine/node.h"
#include "src/output/text.h"

enum key {
    /* Every node has these. */
    KEY_ID,
    KEY_KIND,
    KEY_NAME,
    KEY_TARGET,
    KEY_LOCATION,
    KEY_INSPECTION,
    KEY_LIMITATIONS,
    NODE_KEY_COUNT,

    KEY_FILE = NODE_KEY_COUNT,
    KEY_MEMBER,
    KEY_OBJECT_ID,
    KEY_OBJECT_KIND,
    KEY_DEMANGLED,
    KEY_FAMILY,
    KEY_REGISTERS,
    KEY_SGPRS,
    KEY_AGPRS,
    KEY_VIRTUAL_REGISTERS,
    KEY_SHARED,
    KEY_SHARED_RESERVED,
    KEY_DYNAMIC_SHARED,
    KEY_STACK,
    KEY_LOCAL,
    KEY_SPILLS,
    KEY_SGPR_SPILLS,
    KEY_CODE_BYTES,
    KEY_BARRIERS,
    KEY_MAX_THREADS,
    KEY_MAX_BLOCK,
    KEY_MAX_REGISTERS,
    KEY_MIN_BLOCKS,
    KEY_REQUIRED_BLOCK,
    KEY_CLUSTER,
    KEY_MAX_CLUSTER,
    KEY_WAVE_SIZE,
    KEY_PARAMETER_COUNT,
    KEY_PARAMETER_BYTES,
    KEY_PARAMETERS,
    KEY_CONSTANT_BANKS,
    KEY_BINDINGS,
    KEY_COUNT
};

extern const struct column kernel_keys[KEY_COUNT];

/* The keys from KEY_OBJECT_ID on are for kernels and functions only. */
struct value key_value(struct arena *arena, struct node *node, enum key key);

/* UNKNOWN if it was neither decoded nor claimed. */
uint64_t decoded_size(struct node *node);
/* UNKNOWN for an object that shows none because it is opaque, damaged or not yet read. */
uint64_t kernel_count(const struct node *object);
/* The node's own limitations, and then its format's reason for the figures that it lacks. */
struct findings node_limitations(const struct node *node);

/* ---- lists.c ---- */

struct slot_list {
    struct slot *items;
    size_t count, capacity;
};

struct slot_list kernel_slots(struct arena *arena, const struct node *kernel, enum slot_role role);
/* Where the file has no types, they come from the demangled signature, if that matches. */
struct slot_list kernel_parameters(struct arena *arena, const struct node *kernel);

void location_json(struct text *json, struct arena *arena, struct place place);
/* Adds {"file", "id"} to an array. */
void place_json(struct text *json, struct arena *arena, struct node *node);
/* For the keys of type COLUMN_JSON. */
struct value list_value(struct arena *arena, struct node *node, enum key key);

#endif
