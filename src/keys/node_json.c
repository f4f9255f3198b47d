#include "src/keys/node_json.h"

#include "src/base/json.h"
#include "src/engine/node_id.h"

void location_json(struct text *json, struct arena *arena, struct place place)
{
    const bool in_file = !place.space || node_is_file(place.space);
    text_put(json, "{");
    json_text_member(json, "space", in_file ? SPAN("") : node_id(arena, place.space));
    json_number_member(json, "offset", place.space ? place.at.offset : UNKNOWN);
    json_number_member(json, "size", place.space ? place.at.size : UNKNOWN);
    text_put(json, "}");
}

void place_json(struct text *json, struct arena *arena, struct node *node)
{
    json_item(json);
    text_put(json, "{");
    json_text_member(json, "file", span_of(node_file(node)->path));
    json_text_member(json, "id", node_id(arena, node));
    text_put(json, "}");
}

static void add_slot(struct text *json, const struct slot *slot)
{
    switch (slot->role) {
    case SLOT_PARAMETER:
        json_text_member(json, "name", slot->name);
        json_text_member(json, "type", slot->type);
        json_number_member(json, "offset", slot->position);
        json_number_member(json, "size", slot->size);
        break;
    case SLOT_REGISTERS:
        json_text_member(json, "type", slot->type);
        json_number_member(json, "count", slot->size);
        break;
    case SLOT_CONSTANT_BANK:
        json_number_member(json, "bank", slot->position);
        json_number_member(json, "size", slot->size);
        break;
    case SLOT_BINDING:
        json_text_member(json, "name", slot->name);
        json_number_member(json, "set", slot->size);
        json_number_member(json, "binding", slot->position);
        json_text_member(json, "kind", slot->usage.size ? slot->usage : slot->type);
        json_key(json, "read_only");
        json_bool(json, slot->flags & SLOT_READ_ONLY);
        return;
    case SLOT_SPECIALISATION:
        json_number_member(json, "id", slot->position);
        json_text_member(json, "name", slot->name);
        json_text_member(json, "type", slot->type);
        json_text_member(json, "default", slot->usage);
        return;
    case SLOT_ROLE_COUNT:
        break;
    }
    if (slot->usage.size)
        json_text_member(json, "usage", slot->usage);
    if (slot->flags & SLOT_HIDDEN)
        text_put(json, ",\"hidden\":true");
    if (slot->flags & SLOT_READ_ONLY)
        text_put(json, ",\"read_only\":true");
}

void slots_json(struct text *json, struct slot_list slots)
{
    text_put(json, "[");
    for (size_t i = 0; i < slots.count; i++) {
        json_item(json);
        text_put(json, "{");
        add_slot(json, &slots.items[i]);
        text_put(json, "}");
    }
    text_put(json, "]");
}
