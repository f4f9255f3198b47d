/* The attribute records that fill a cubin's .nv.info and .nv.compat sections. */
#ifndef PARSERS_NVIDIA_NV_INFO_H
#define PARSERS_NVIDIA_NV_INFO_H

#include "parsers/parser.h"

enum attribute_id {
    ATTRIBUTE_MAX_THREADS = 0x05,
    ATTRIBUTE_PARAMETER_BANK = 0x0a,
    ATTRIBUTE_REQUIRED_THREADS = 0x10,
    ATTRIBUTE_FRAME_SIZE = 0x11,
    ATTRIBUTE_STACK_SIZE = 0x12,
    ATTRIBUTE_PARAMETER = 0x17,
    ATTRIBUTE_PARAMETER_BYTES = 0x19,
    ATTRIBUTE_MAX_REGISTERS = 0x1b,
    ATTRIBUTE_REGISTERS = 0x2f,
    ATTRIBUTE_BRANCH_TARGETS = 0x34,
    ATTRIBUTE_CLUSTER = 0x3d,
    ATTRIBUTE_EXPLICIT_CLUSTER = 0x3e,
    ATTRIBUTE_MAX_CLUSTER = 0x3f,
    ATTRIBUTE_LARGE_PARAMETER = 0x45,
    ATTRIBUTE_VIRTUAL_RESOURCES = 0x4a,
    ATTRIBUTE_BARRIERS = 0x4c,
    ATTRIBUTE_ANNOTATIONS = 0x55,
    ATTRIBUTE_BLOCKS_ARE_CLUSTERS = 0x5b,
};

enum attribute_format { FORMAT_FLAG = 1, FORMAT_BYTE, FORMAT_HALF, FORMAT_SIZED };

enum { ATTRIBUTE_HEADER_SIZE = 4 };

struct attribute {
    uint8_t id;
    struct extent value;
};

/* Takes the next record off the front of `rest`. False at the end, or with the damage in `rest`. */
static inline bool attribute_next(struct span bytes, struct extent *rest,
                                  struct attribute *attribute)
{
    const uint64_t header = span_uint(bytes, rest->offset, ATTRIBUTE_HEADER_SIZE);
    const uint8_t format = (uint8_t)header;
    const uint64_t size = ATTRIBUTE_HEADER_SIZE + (format == FORMAT_SIZED ? header >> 16 : 0);
    if (size > rest->size || format < FORMAT_FLAG || format > FORMAT_SIZED)
        return false;
    attribute->id = (uint8_t)(header >> 8);
    if (format == FORMAT_SIZED)
        attribute->value = (struct extent){rest->offset + ATTRIBUTE_HEADER_SIZE, header >> 16};
    else
        attribute->value = (struct extent){rest->offset + 2, format - FORMAT_FLAG};
    *rest = (struct extent){rest->offset + size, rest->size - size};
    return true;
}

/* The record's value as one number of up to four bytes. */
static inline uint64_t attribute_number(struct span bytes, const struct attribute *attribute)
{
    return span_uint(bytes, attribute->value.offset, min_u64(attribute->value.size, 4));
}

/* These stand in the module's section, and their value is a symbol index and a number. */
static inline bool attribute_is_per_symbol(uint8_t id)
{
    return id == ATTRIBUTE_REGISTERS || id == ATTRIBUTE_FRAME_SIZE || id == ATTRIBUTE_STACK_SIZE;
}

/* Emits the records of an .nv.info section that meet the sink's window, each under its name. */
void nv_info_describe_window(struct parse *parse, struct extent section);

#endif
