#include "src/engine/slots.h"

/* A slot is three words and then its three texts. There is no padding, so equal slots are equal
 * bytes. */
enum { HEAD_WORDS = 3, HEAD_SIZE = HEAD_WORDS * sizeof(uint64_t) };

static uint16_t packed_size(struct span text)
{
    return (uint16_t)min_u64(text.size, UINT16_MAX);
}

static uint8_t *put_text(uint8_t *at, struct span text)
{
    return text.size ? mempcpy(at, text.data, packed_size(text)) : at;
}

static uint8_t *put_slot(uint8_t *at, const struct slot *slot, struct span kernel_name)
{
    const bool is_prefixed = slot->name.size > kernel_name.size && kernel_name.size &&
                             span_starts(slot->name, kernel_name);
    const struct span name = is_prefixed ? span_from(slot->name, kernel_name.size) : slot->name;
    /* In whole words: to copy bytes that were just stored one by one stalls the processor. */
    const uint64_t head[HEAD_WORDS] = {
        slot->position, slot->size,
        packed_size(name) | (uint64_t)packed_size(slot->type) << 16 |
            (uint64_t)packed_size(slot->usage) << 32 | (uint64_t)slot->role << 48 |
            (uint64_t)(slot->flags | (is_prefixed ? SLOT_NAMED_AFTER_KERNEL : 0)) << 56};
    for (size_t i = 0; i < COUNT(head); i++)
        at = mempcpy(at, &head[i], sizeof *head);
    return put_text(put_text(put_text(at, name), slot->type), slot->usage);
}

struct span slots_pack(struct arena *arena, const struct kernel *kernel)
{
    const struct slot *slots = kernel->slots.items;
    size_t room = 0;
    for (size_t i = 0; i < kernel->slots.count; i++)
        room += (size_t)HEAD_SIZE + packed_size(slots[i].name) + packed_size(slots[i].type) +
                packed_size(slots[i].usage);
    uint8_t *bytes = arena_allocate(arena, room, 1), *at = bytes;
    for (size_t i = 0; i < kernel->slots.count; i++)
        at = put_slot(at, &slots[i], kernel->name);
    return (struct span){bytes, (size_t)(at - bytes)};
}

bool slots_next(struct span *packed, enum slot_role role, struct slot *slot)
{
    uint64_t head[HEAD_WORDS];
    while (packed->size >= sizeof head) {
        memcpy(head, packed->data, sizeof head);
        struct reader r = reader_at(*packed, sizeof head, NULL, NULL);
        *slot = (struct slot){.role = (uint8_t)(head[2] >> 48),
                              .flags = (uint8_t)(head[2] >> 56),
                              .position = head[0],
                              .size = head[1]};
        slot->name = read_bytes(&r, (uint16_t)head[2]);
        slot->type = read_bytes(&r, (uint16_t)(head[2] >> 16));
        slot->usage = read_bytes(&r, (uint16_t)(head[2] >> 32));
        *packed = span_from(*packed, r.at);
        if (slot->role == role)
            return true;
    }
    return false;
}
