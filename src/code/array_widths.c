#include "src/code/array_widths.h"

#include <stdlib.h>

#include "src/engine/packing.h"

/* An array's number is its parameter's offset or NO_PARAMETER, followed by these bits. */
enum { IS_STORED = 1, IS_SHARED = 2, PARAMETER_SHIFT = 2 };

static enum access_kind kind_of(uint64_t array)
{
    if (array & IS_SHARED)
        return ACCESS_SHARED;
    return array & IS_STORED ? ACCESS_STORE : ACCESS_LOAD;
}

static uint64_t array_of(const struct lane_access *access, uint64_t parameter_base)
{
    uint64_t array = NO_PARAMETER;
    if (access->pointer != NO_PARAMETER)
        array = (uint16_t)(access->pointer - parameter_base);
    array <<= PARAMETER_SHIFT;
    if (access->space == IN_SHARED)
        array |= IS_SHARED;
    return access->action == DOES_STORE ? array | IS_STORED : array;
}

struct span pack_array_widths(struct arena *arena, const struct lane_accesses *accesses,
                              uint64_t parameter_base)
{
    VECTOR(uint64_t) keys = {0}; /* array * ACCESS_WIDTHS + width */
    unsigned widths_seen[ACCESS_KINDS] = {0};
    for (size_t i = 0; i < accesses->count; i++) {
        const struct lane_access *access = &accesses->items[i];
        if (access->action == DOES_ATOMIC)
            continue;
        const uint64_t array = array_of(access, parameter_base);
        size_t width = ACCESS_WIDTHS - 1;
        while (width && access_widths[width] > access->bytes)
            width--;
        widths_seen[kind_of(array)] |= 1U << width;
        PUSH(&keys, array * ACCESS_WIDTHS + width);
    }
    sort_array(keys.items, keys.count, sizeof *keys.items, compare_numbers);

    struct text packed = {.arena = arena};
    for (size_t next = 0; next < keys.count;) {
        const uint64_t array = keys.items[next] / ACCESS_WIDTHS;
        uint32_t counts[ACCESS_WIDTHS] = {0};
        for (; next < keys.count && keys.items[next] / ACCESS_WIDTHS == array; next++)
            counts[keys.items[next] % ACCESS_WIDTHS]++;
        if (__builtin_popcount(widths_seen[kind_of(array)]) < 2)
            continue;
        pack_number(&packed, array);
        for (size_t i = 0; i < ACCESS_WIDTHS; i++)
            pack_number(&packed, counts[i]);
    }
    free(keys.items);
    return text_span(&packed);
}

bool next_array_widths(struct span *packed, struct array_widths *widths)
{
    struct reader in = reader_at(*packed, 0, NULL, NULL);
    const uint32_t array = (uint32_t)read_varint(&in);
    *widths = (struct array_widths){.array = array,
                                    .kind = kind_of(array),
                                    .is_traced = (array & IS_SHARED) ||
                                                 array >> PARAMETER_SHIFT != NO_PARAMETER};
    for (size_t i = 0; i < ACCESS_WIDTHS; i++)
        widths->accesses[i] = (uint32_t)read_varint(&in);
    *packed = span_from(*packed, in.at);
    return !in.failed;
}
