/* The keys whose values are lists or objects. */
#include "src/analysis/keys.h"
#include "src/engine/node_id.h"
#include "src/engine/slots.h"
#include "src/names/names.h"
#include "src/output/json.h"

struct slot_list kernel_slots(struct arena *arena, const struct node *kernel, enum slot_role role)
{
    struct slot_list list = {0};
    struct slot slot;
    for (struct span packed = kernel->code.slots->text; slots_next(&packed, role, &slot);) {
        if (slot.flags & SLOT_NAMED_AFTER_KERNEL) {
            struct text name = {.arena = arena};
            text_add(&name, kernel->name->text);
            text_add(&name, slot.name);
            slot.name = text_span(&name);
        }
        PUSH_IN(arena, &list, slot);
    }
    return list;
}

struct slot_list kernel_parameters(struct arena *arena, const struct node *kernel)
{
    const struct slot_list list = kernel_slots(arena, kernel, SLOT_PARAMETER);
    size_t untyped = 0;
    for (size_t i = 0; i < list.count; i++)
        untyped += !(list.items[i].flags & SLOT_HIDDEN) && !list.items[i].type.size;
    struct spans types = {0};
    if (!untyped || !name_parameter_types(arena, node_demangled(kernel)->text, &types) ||
        types.count != untyped)
        return list;
    for (size_t i = 0, next = 0; i < list.count; i++)
        if (!(list.items[i].flags & SLOT_HIDDEN) && !list.items[i].type.size)
            list.items[i].type = types.items[next++];
    return list;
}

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
    json_text_member(json, "file", value_span(key_value(arena, node, KEY_FILE)));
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
    }
    if (slot->usage.size)
        json_text_member(json, "usage", slot->usage);
    if (slot->flags & SLOT_HIDDEN)
        text_put(json, ",\"hidden\":true");
    if (slot->flags & SLOT_READ_ONLY)
        text_put(json, ",\"read_only\":true");
}

static void add_slots(struct text *json, struct slot_list slots)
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

static void add_limitations(struct text *json, const struct node *node)
{
    const struct findings findings = node_limitations(node);
    text_put(json, "[");
    for (size_t i = 0; i < findings.count; i++) {
        json_item(json);
        json_string(json, span_of(findings.limitations[i]));
    }
    text_put(json, "]");
}

static void add_dimensions(struct text *json, const struct figures *figures, enum figure x)
{
    const uint32_t *sides = figures->of + x;
    if (figure_volume(figures, x) != UNKNOWN)
        text_print(json, "[%" PRIu32 ",%" PRIu32 ",%" PRIu32 "]", sides[0], sides[1], sides[2]);
}

/* A list that only one format has is null for the others, and not empty. */
static void add_slots_of(struct text *json, struct node *kernel, enum kind object,
                         enum slot_role role)
{
    if (node_kind(kernel->parent) == object)
        add_slots(json, kernel_slots(json->arena, kernel, role));
}

struct value list_value(struct arena *arena, struct node *node, enum key key)
{
    struct text json = {.arena = arena};
    if (key == KEY_LOCATION)
        location_json(&json, arena, node_stored(node));
    else if (key == KEY_LIMITATIONS)
        add_limitations(&json, node);
    else if (key == KEY_REQUIRED_BLOCK)
        add_dimensions(&json, &node->code.figures, FIGURE_BLOCK_X);
    else if (key == KEY_CLUSTER)
        add_dimensions(&json, &node->code.figures, FIGURE_CLUSTER_X);
    else if (key == KEY_VIRTUAL_REGISTERS)
        add_slots_of(&json, node, KIND_PTX, SLOT_REGISTERS);
    else if (key == KEY_CONSTANT_BANKS)
        add_slots_of(&json, node, KIND_CUBIN, SLOT_CONSTANT_BANK);
    else if (key == KEY_BINDINGS)
        add_slots_of(&json, node, KIND_SPIRV, SLOT_BINDING);
    else {
        const struct slot_list parameters = kernel_parameters(arena, node);
        if (parameters.count || figure_known(&node->code.figures, FIGURE_PARAMETER_COUNT))
            add_slots(&json, parameters);
    }
    return json.size ? json_value(text_span(&json)) : (struct value){0};
}
