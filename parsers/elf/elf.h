/* The ELF reader that host files, cubins and AMDGPU code objects share: any class, either order. */
#ifndef PARSERS_ELF_ELF_H
#define PARSERS_ELF_ELF_H

#include "parsers/parser.h"

#define ELF_MAGIC "\177ELF"

enum {
    ELF_RELOCATABLE = 1,
    ELF_MACHINE_CUDA = 190,
    ELF_MACHINE_INTEL_GPU = 205,
    ELF_MACHINE_AMDGPU = 224,

    SEGMENT_LOAD = 1,
    SEGMENT_DYNAMIC = 2,
    SEGMENT_NOTE = 4,
    SEGMENT_IS_WRITABLE = 0x2,
    SECTION_IS_WRITABLE = 0x1,
    SECTION_IS_LOADED = 0x2,
    SECTION_IS_CODE = 0x4,
    SECTION_IS_COMPRESSED = 0x800,
    SECTION_NULL = 0,
    SECTION_PROGBITS = 1,
    SECTION_SYMTAB = 2,
    SECTION_STRTAB = 3,
    SECTION_RELA = 4,
    SECTION_REL = 9,
    SECTION_NOTE = 7,
    SECTION_NOBITS = 8,
    SECTION_DYNSYM = 11,
    SECTION_SYMTAB_SHNDX = 18,

    SYMBOL_OBJECT = 1,
    SYMBOL_FUNCTION = 2,
};

struct elf {
    struct span bytes;
    size_t word; /* 4 or 8 */
    bool big_endian;
    uint8_t os_abi, abi_version;
    uint16_t type, machine;
    uint32_t version, flags;
    uint64_t header_size;
    struct extent segment_table, section_table;
    uint64_t segment_size, section_size; /* of one row */
    uint64_t section_count, names_index;
    struct span section_names;
};

struct elf_section {
    uint32_t name, type, link, info;
    uint64_t flags, address, alignment;
    struct extent at;
};

struct elf_segment {
    uint32_t type, flags;
    uint64_t address, memory_size;
    struct extent at;
};

struct elf_symbol {
    uint32_t name, section; /* section is 0 unless the symbol is defined in one */
    uint8_t type, other;
    bool is_local;
    bool is_undefined; /* and so neither common nor absolute */
    uint64_t value, size;
    uint64_t gpu_address; /* in a cubin that was kept as loaded: what stood for `value`; else 0 */
};

struct elf_symbols {
    struct extent table;
    uint64_t row_size, count;
    struct span names, large_indices;
};

struct elf_relocation {
    uint64_t offset, symbol;
    uint32_t type;
    uint64_t addend; /* 0 in a table without addends */
};

struct elf_note {
    struct span owner;
    uint32_t type;
    struct extent content;
};

/* The machine of bytes that start like an ELF file, else 0. */
uint16_t elf_machine(struct span bytes);
const char *elf_machine_name(uint16_t machine);

/* Reads the header. False if it is unusable; the tables are not yet checked. */
bool elf_read_header(struct elf *elf, struct span bytes, struct field_sink *sink);
/* Also checks the section table. If that is damaged, says so and keeps the rows that are whole. */
bool elf_open(struct elf *elf, struct parse *parse);

struct elf_section elf_section(const struct elf *elf, uint64_t index, struct field_sink *sink);
struct extent elf_section_row(const struct elf *elf, uint64_t index);
struct span elf_section_name(struct parse *parse, const struct elf *elf,
                             const struct elf_section *section);
/* The bytes of the first section of that name. Empty if there is none. */
struct span elf_named_bytes(const struct elf *elf, struct span name);
/* The same for an object that is not open. Also empty if that is no ELF file. */
struct span elf_bytes_in(struct span object, const char *section);
bool elf_section_has_bytes(const struct elf *elf, const struct elf_section *section);

uint64_t elf_segment_count(const struct elf *elf);
struct elf_segment elf_segment(const struct elf *elf, uint64_t index, struct field_sink *sink);
/* From an address to the end of the segment that loads it. Empty if none does. */
struct extent elf_loaded_bytes(const struct elf *elf, uint64_t address);

static inline uint64_t elf_symbol_row_size(const struct elf *elf)
{
    return elf->word == 8 ? 24 : 16;
}

/* The full symbol table, or failing that the dynamic one. Without either, it is empty. */
struct elf_symbols elf_symbols(struct parse *parse, const struct elf *elf);
struct elf_symbol elf_symbol(const struct elf *elf, const struct elf_symbols *symbols,
                             uint64_t index, struct field_sink *sink);
struct extent elf_symbol_row(const struct elf_symbols *symbols, uint64_t index);
/* From a symbol to the end of its section or segment. False if it lies in none. */
bool elf_symbol_room(const struct elf *elf, const struct elf_symbol *symbol, struct extent *room);
/* Where in the file a symbol's bytes are. False if they are not all within its section. */
bool elf_symbol_bytes(const struct elf *elf, const struct elf_symbol *symbol, struct extent *at);

static inline size_t elf_relocation_size(const struct elf *elf, bool has_addends)
{
    return (has_addends ? 3 : 2) * elf->word;
}

/* Takes the next row off the front of a table of relocations. False if no whole one is left. */
bool elf_next_relocation(const struct elf *elf, struct span *rows, bool has_addends,
                         struct elf_relocation *relocation);
/* Takes the next note off the front of `rest`. False at the end, or at a note that is cut short. */
bool elf_next_note(const struct elf *elf, struct extent *rest, struct elf_note *note,
                   struct field_sink *sink);

/* A format's `delimit` for an ELF image of the given machine. */
bool elf_delimit(struct parse *parse, uint64_t offset, uint16_t machine, struct child *child);

#endif
