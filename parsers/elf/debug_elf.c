#include "parsers/elf/debug_elf.h"

enum {
    HEADER_SIZE = 64,
    ROW_SIZE = 64,
    COMPRESSED_SIZE_OFFSET = 8,
    COMPRESSED_HEADER_SIZE = 24,
    COMPRESSED_BY_ZSTD = 2,
    AMDGPU_ABS64 = 3,
    AMDGPU_ABS32 = 6,
    CUDA_32 = 1,
    CUDA_64 = 2,
};

/* What lines and inline chains take. The first three make the line table. */
static const char *const names[] = {
    ".debug_line",        ".debug_str",  ".debug_line_str", ".debug_info",     ".debug_abbrev",
    ".debug_str_offsets", ".debug_addr", ".debug_ranges",   ".debug_rnglists", ".shstrtab",
};
enum { LINES, STRINGS, LINE_STRINGS, ENTRIES, PARTS = COUNT(names) - 1, NAME_SIZE = 24 };

struct part {
    uint64_t index;    /* in the object; 0 if it has none */
    struct span bytes; /* in the object, and then in the image */
    bool is_compressed;
    uint64_t offset; /* in the image */
};

struct copying {
    struct parse *parse;
    unpack_fn *unpack;
    struct elf elf;
    struct part parts[COUNT(names)];
    struct debug_image image;
};

static void put(uint8_t *bytes, uint64_t offset, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        bytes[offset + i] = (uint8_t)(value >> 8 * i);
}

static void find_parts(struct copying *c, const char *line_table)
{
    /* A cubin's inline chains are in its line table. */
    const bool needs_entries = c->elf.machine != ELF_MACHINE_CUDA;
    for (uint64_t i = 1; i < c->elf.section_count; i++) {
        const struct elf_section section = elf_section(&c->elf, i, NULL);
        const struct span name =
            span_until(span_slice(c->elf.section_names, section.name, NAME_SIZE), '\0');
        for (size_t k = 0; k < (needs_entries ? PARTS : ENTRIES); k++)
            if (span_is(name, k ? names[k] : line_table) &&
                elf_section_has_bytes(&c->elf, &section))
                c->parts[k] = (struct part){i, span_at(c->elf.bytes, section.at),
                                            section.flags & SECTION_IS_COMPRESSED, 0};
    }
}

static uint64_t decoded_size(const struct part *part)
{
    return part->is_compressed ? span_uint(part->bytes, COMPRESSED_SIZE_OFFSET, 8)
                               : part->bytes.size;
}

static const char *refusal_of(const struct copying *c)
{
    uint64_t total = 0;
    for (size_t i = 0; i < PARTS; i++)
        total = add_capped(total, decoded_size(&c->parts[i]));
    if (c->elf.word != 8 || c->elf.big_endian)
        return "line tables are read only from 64-bit little-endian objects";
    if (decoded_size(&c->parts[LINES]) > MAX_LINE_TABLE_SIZE || total > MAX_DEBUG_SIZE)
        return "over the limit of 32 MiB for a line table, or of 512 MiB for all debug sections";
    return NULL;
}

static void copy_part(struct copying *c, struct part *part)
{
    uint8_t *room = c->image.bytes + part->offset;
    const size_t size = decoded_size(part);
    const enum codec codec =
        span_uint(part->bytes, 0, 4) == COMPRESSED_BY_ZSTD ? CODEC_ZSTD : CODEC_ZLIB;
    if (!part->is_compressed)
        memcpy(room, span_chars(part->bytes), size);
    else if (!c->unpack(codec, span_from(part->bytes, COMPRESSED_HEADER_SIZE), room, size))
        c->image.refusal = "the debug sections are damaged: a compressed one does not decode";
    *part = (struct part){part->index, {room, size}, false, part->offset};
}

static void write_image(struct copying *c)
{
    char table[1 + COUNT(names) * NAME_SIZE] = {0};
    for (size_t i = 0; i < COUNT(names); i++)
        memcpy(table + 1 + i * NAME_SIZE, names[i], strlen(names[i]) + 1);
    c->parts[PARTS].bytes = (struct span){(const uint8_t *)table, sizeof table};
    uint64_t size = HEADER_SIZE + (1 + COUNT(names)) * ROW_SIZE;
    for (size_t i = 0; i < COUNT(names); i++) {
        c->parts[i].offset = size;
        /* A NUL follows, which ends any string. */
        size = round_up(size + decoded_size(&c->parts[i]) + 1, 8);
    }

    uint8_t *bytes = c->image.bytes = arena_allocate(c->parse->scratch, size, 1);
    c->image.size = size;
    memcpy(bytes, ELF_MAGIC "\2\1\1", 8);
    const uint64_t header[][3] = {{16, 2, 2},
                                  {18, c->elf.machine, 2},
                                  {20, 1, 4},
                                  {40, HEADER_SIZE, 8},
                                  {52, HEADER_SIZE, 2},
                                  {58, ROW_SIZE, 2},
                                  {60, 1 + COUNT(names), 2},
                                  {62, COUNT(names), 2}};
    for (size_t i = 0; i < COUNT(header); i++)
        put(bytes, header[i][0], header[i][1], header[i][2]);
    for (size_t i = 0; i < COUNT(names); i++) {
        struct part *part = &c->parts[i];
        copy_part(c, part);
        uint8_t *row = bytes + HEADER_SIZE + (1 + i) * ROW_SIZE;
        put(row, 0, 1 + i * NAME_SIZE, 4);
        put(row, 4, i == PARTS ? SECTION_STRTAB : SECTION_PROGBITS, 4);
        put(row, 24, part->offset, 8);
        put(row, 32, part->bytes.size, 8);
    }
    c->image.lines = c->parts[LINES].bytes;
    c->image.strings = c->parts[STRINGS].bytes;
    c->image.line_strings = c->parts[LINE_STRINGS].bytes;
    c->image.has_entries = c->parts[ENTRIES].bytes.size > 0;
}

static size_t width_of(uint16_t machine, uint64_t type)
{
    if (type == (machine == ELF_MACHINE_CUDA ? CUDA_64 : AMDGPU_ABS64))
        return 8;
    if (type == (machine == ELF_MACHINE_CUDA ? CUDA_32 : AMDGPU_ABS32))
        return 4;
    return 0;
}

static void relocate(struct copying *c, const struct elf_symbols *symbols,
                     const struct elf_section *table, const struct part *part)
{
    const bool has_addends = table->type == SECTION_RELA;
    struct span rows = span_at(c->elf.bytes, table->at);
    struct elf_relocation row;
    while (elf_next_relocation(&c->elf, &rows, has_addends, &row) && parse_spend(c->parse, 1)) {
        const size_t width = width_of(c->elf.machine, row.type);
        if (!width || !span_has(part->bytes, row.offset, width))
            continue;
        const struct elf_symbol symbol = elf_symbol(&c->elf, symbols, row.symbol, NULL);
        const struct elf_section home = elf_section(&c->elf, symbol.section, NULL);
        uint64_t addend = has_addends ? row.addend : span_uint(part->bytes, row.offset, width);
        if (addend >= symbol.gpu_address) /* a loader has applied it already */
            addend -= symbol.gpu_address;
        put(c->image.bytes, part->offset + row.offset,
            (home.flags & SECTION_IS_CODE ? home.at.offset : 0) + symbol.value + addend, width);
    }
}

static void relocate_all(struct copying *c)
{
    const struct elf_symbols symbols = elf_symbols(c->parse, &c->elf);
    for (uint64_t i = 1; i < c->elf.section_count; i++) {
        const struct elf_section table = elf_section(&c->elf, i, NULL);
        for (size_t k = 0; (table.type == SECTION_RELA || table.type == SECTION_REL) && k < PARTS;
             k++)
            if (c->parts[k].index && c->parts[k].index == table.info)
                relocate(c, &symbols, &table, &c->parts[k]);
    }
}

struct debug_image debug_image_of(struct parse *parse, const char *line_table, unpack_fn *unpack)
{
    struct copying c = {.parse = parse, .unpack = unpack};
    if (!elf_open(&c.elf, parse))
        return c.image;
    find_parts(&c, line_table);
    if (!c.parts[LINES].bytes.size)
        return c.image;
    c.image.has_file_offsets = c.elf.machine == ELF_MACHINE_CUDA || c.elf.type == ELF_RELOCATABLE;
    c.image.refusal = refusal_of(&c);
    if (c.image.refusal)
        return c.image;
    write_image(&c);
    if (c.image.refusal)
        return (struct debug_image){.refusal = c.image.refusal};
    if (c.image.has_file_offsets)
        relocate_all(&c);
    return c.image;
}
