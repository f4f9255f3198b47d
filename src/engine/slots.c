#include "src/engine/slots.h"

/* The three texts follow. There is no padding, so equal slots are equal bytes. */
struct packed_slot {
    uint64_t position, size;
    uint16_t name_size, type_size, usage_size;
    uint8_t role, flags;
};

static uint16_t packed_size(struct span text)
{
    return (uint16_t)min_u64(text.size, UINT16_MAX);
}

static uint8_t *put_text(uint8_t *at, struct span text)
{
    return text.size ? mempcpy(at, text.data, packed_size(text)) : at;
}

static uint8_t *put_slot(uint8_t *at, struct slot slot, struct span kernel_name)
{
    if (kernel_name.size && slot.name.size > kernel_name.size &&
        span_starts(slot.name, kernel_name)) {
        slot.name = span_from(slot.name, kernel_name.size);
        slot.flags |= SLOT_NAMED_AFTER_KERNEL;
    }
    const struct packed_slot head = {.position = slot.position,
                                     .size = slot.size,
                                     .name_size = packed_size(slot.name),
                                     .type_size = packed_size(slot.type),
                                     .usage_size = packed_size(slot.usage),
                                     .role = (uint8_t)slot.role,
                                     .flags = slot.flags};
    at = mempcpy(at, &head, sizeof head);
    return put_text(put_text(put_text(at, slot.name), slot.type), slot.usage);
}

struct span slots_pack(struct arena *arena, const struct kernel *kernel)
{
    const struct slot *slots = kernel->slots.items;
    size_t room = 0;
    for (size_t i = 0; i < kernel->slots.count; i++)
        room += sizeof(struct packed_slot) + packed_size(slots[i].name) +
                packed_size(slots[i].type) + packed_size(slots[i].usage);
    uint8_t *bytes = arena_allocate(arena, room, 1), *at = bytes;
    for (size_t i = 0; i < kernel->slots.count; i++)
        at = put_slot(at, slots[i], kernel->name);
    return (struct span){bytes, (size_t)(at - bytes)};
}

bool slots_next(struct span *packed, enum slot_role role, struct slot *slot)
{
    struct packed_slot head;
    while (packed->size >= sizeof head) {
        memcpy(&head, packed->data, sizeof head);
        struct reader r = reader_at(*packed, sizeof head, NULL, NULL);
        *slot = (struct slot){
            .role = head.role, .flags = head.flags, .position = head.position, .size = head.size};
        slot->name = read_bytes(&r, head.name_size);
        slot->type = read_bytes(&r, head.type_size);
        slot->usage = read_bytes(&r, head.usage_size);
        *packed = span_from(*packed, r.at);
        if (slot->role == role)
            return true;
    }
    return false;
}
