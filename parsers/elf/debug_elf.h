/*
 * A new ELF file with only the debug sections of a code object, for libdw. It has headers that we
 * wrote, its sections unpacked, and relocations applied, which libdw cannot do for these machines.
 */
#ifndef PARSERS_ELF_DEBUG_ELF_H
#define PARSERS_ELF_DEBUG_ELF_H

#include "parsers/elf/elf.h"

#define MAX_LINE_TABLE_SIZE (32 * MIB)
#define MAX_DEBUG_SIZE (512 * MIB)

struct debug_image {
    uint8_t *bytes; /* in the scratch arena; NULL with no such line table, or a refusal */
    size_t size;
    struct span lines, strings, line_strings; /* .debug_line, .debug_str, .debug_line_str */
    bool has_entries;                         /* .debug_info */
    const char *refusal;
    /* Where sections of code share addresses, each is given its offset in the object instead. */
    bool has_file_offsets;
};

/* Decodes zlib or zstd data. False unless it gives just `size` bytes. */
typedef bool unpack_fn(enum codec codec, struct span packed, uint8_t *room, size_t size);

/* The section named `line_table` becomes .debug_line. */
struct debug_image debug_image_of(struct parse *parse, const char *line_table, unpack_fn *unpack);

#endif
