/* The lists and objects in which JSON tells of a node. Each is added to the text. */
#ifndef SRC_KEYS_NODE_JSON_H
#define SRC_KEYS_NODE_JSON_H

#include "src/base/text.h"
#include "src/tree/slot_lists.h"

void location_json(struct text *json, struct arena *arena, struct place place);
/* {"file", "id"}, as an item of an array. */
void place_json(struct text *json, struct arena *arena, struct node *node);
void slots_json(struct text *json, struct slot_list slots);

#endif
