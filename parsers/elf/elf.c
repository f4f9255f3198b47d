#include "parsers/elf/elf.h"

enum {
    FIRST_RESERVED_INDEX = 0xff00,
    INDEX_ELSEWHERE = 0xffff,
    /* Cubin sections that, like NOBITS, have a size but no bytes. */
    CUDA_GLOBAL = 0x70000007,
    CUDA_LOCAL = 0x70000009,
    CUDA_SHARED = 0x7000000a,
    CUDA_RESERVED_SHARED = 0x70000015,
};

static const struct constant machines[] = {
    {3, "x86"},      {8, "MIPS"},     {20, "PowerPC"},    {21, "PowerPC64"}, {22, "s390"},
    {40, "Arm"},     {62, "x86-64"},  {183, "AArch64"},   {190, "CUDA"},     {205, "Intel GPU"},
    {224, "AMDGPU"}, {243, "RISC-V"}, {258, "LoongArch"}, {0, NULL},
};

static const struct constant file_types[] = {
    {1, "relocatable"}, {2, "executable"}, {3, "shared object"}, {4, "core"}, {0, NULL},
};

static const struct constant section_types[] = {
    {1, "PROGBITS"},    {2, "SYMTAB"},      {3, "STRTAB"}, {4, "RELA"},          {5, "HASH"},
    {6, "DYNAMIC"},     {7, "NOTE"},        {8, "NOBITS"}, {9, "REL"},           {11, "DYNSYM"},
    {14, "INIT_ARRAY"}, {15, "FINI_ARRAY"}, {17, "GROUP"}, {18, "SYMTAB_SHNDX"}, {0, NULL},
};

static inline struct reader elf_reader(const struct elf *elf, uint64_t at, struct field_sink *sink,
                                       const char *group, uint64_t ordinal)
{
    struct reader reader = reader_at(elf->bytes, at, sink, group);
    reader.big_endian = elf->big_endian;
    reader.ordinal = ordinal;
    return reader;
}

/* Whether a row is whole, of the 64-bit little-endian kind, and not being described. */
static inline bool is_usual(const struct elf *elf, uint64_t at, size_t size,
                            const struct field_sink *sink)
{
    return elf->word == 8 && !elf->big_endian && !sink && span_has(elf->bytes, at, size);
}

/* For such a row. Its size is a constant, so the compiler settles the reader's checks. */
static inline struct reader row_reader(const struct elf *elf, uint64_t at, size_t size)
{
    return reader_at((struct span){elf->bytes.data + at, size}, 0, NULL, NULL);
}

uint16_t elf_machine(struct span bytes)
{
    struct reader reader = reader_at(bytes, 18, NULL, NULL);
    reader.big_endian = span_byte(bytes, 5) == 2;
    return span_starts(bytes, SPAN(ELF_MAGIC)) ? (uint16_t)read_uint(&reader, 2) : 0;
}

const char *elf_machine_name(uint16_t machine)
{
    return constant_name(machines, machine);
}

static uint64_t smallest_section_row(const struct elf *elf)
{
    return elf->word == 8 ? 64 : 40;
}

bool elf_read_header(struct elf *elf, struct span bytes, struct field_sink *sink)
{
    static const struct constant classes[] = {{1, "32-bit"}, {2, "64-bit"}, {0, NULL}};
    static const struct constant orders[] = {{1, "little-endian"}, {2, "big-endian"}, {0, NULL}};

    *elf = (struct elf){.bytes = bytes};
    struct reader r = reader_at(bytes, 0, sink, "ELF header");
    field_hex(&r, "magic", 4);
    const uint64_t class = field_enum(&r, "class", 1, classes);
    const uint64_t order = field_enum(&r, "byte_order", 1, orders);
    elf->word = class == 2 ? 8 : 4;
    elf->big_endian = r.big_endian = order == 2;
    field_uint(&r, "ident_version", 1);
    elf->os_abi = (uint8_t)field_hex(&r, "os_abi", 1);
    elf->abi_version = (uint8_t)field_uint(&r, "abi_version", 1);
    read_bytes(&r, 7);
    elf->type = (uint16_t)field_enum(&r, "type", 2, file_types);
    elf->machine = (uint16_t)field_enum(&r, "machine", 2, machines);
    elf->version = (uint32_t)field_uint(&r, "version", 4);
    field_hex(&r, "entry", elf->word);
    elf->segment_table.offset = field_hex(&r, "segment_table", elf->word);
    elf->section_table.offset = field_hex(&r, "section_table", elf->word);
    elf->flags = (uint32_t)field_hex(&r, "flags", 4);
    field_uint(&r, "header_size", 2);
    elf->segment_size = field_uint(&r, "segment_entry_size", 2);
    elf->segment_table.size = field_uint(&r, "segment_count", 2) * elf->segment_size;
    elf->section_size = field_uint(&r, "section_entry_size", 2);
    elf->section_count = field_uint(&r, "section_count", 2);
    elf->names_index = field_uint(&r, "section_names_index", 2);
    elf->header_size = r.at;

    if (!elf->section_table.offset) {
        elf->section_count = 0;
    } else { /* counts that outgrow the header stand in section 0 */
        const struct elf_section first = elf_section(elf, 0, NULL);
        if (!elf->section_count)
            elf->section_count = first.at.size;
        if (elf->names_index == INDEX_ELSEWHERE)
            elf->names_index = first.link;
    }
    elf->section_table.size = multiply_capped(elf->section_count, elf->section_size);
    return !r.failed && constant_name(classes, class) && constant_name(orders, order);
}

/* Without sections, only its segments show that a file is cut short. */
static void check_segments(struct parse *parse, const struct elf *elf)
{
    struct extent table = elf->segment_table;
    if (table.size && !parse_fits(parse, &parse->diagnostics, "the segment table", &table))
        return;
    bool loads = false;
    for (uint64_t i = 0; i < elf_segment_count(elf); i++) {
        struct elf_segment segment = elf_segment(elf, i, NULL);
        if (segment.at.size && !parse_fits(parse, &parse->diagnostics, "a segment", &segment.at))
            return;
        loads |= segment.type == SEGMENT_LOAD;
    }
    if (!loads)
        report(parse, &parse->diagnostics, MALFORMED, 0,
               "it has no sections, and no segment to load");
}

bool elf_open(struct elf *elf, struct parse *parse)
{
    if (!elf_read_header(elf, parse->bytes, NULL) || !span_starts(elf->bytes, SPAN(ELF_MAGIC))) {
        report(parse, &parse->diagnostics, MALFORMED, 0, "the ELF header is truncated or invalid");
        return false;
    }
    if (elf->section_count && elf->section_size < smallest_section_row(elf)) {
        report(parse, &parse->diagnostics, MALFORMED, 0,
               "section headers of %" PRIu64 " bytes are too small", elf->section_size);
        elf->section_count = elf->section_table.size = 0;
    }
    if (!elf->section_count) {
        check_segments(parse, elf);
        return true;
    }
    if (!parse_fits(parse, &parse->diagnostics, "the section table", &elf->section_table))
        elf->section_count = elf->section_table.size / elf->section_size;
    if (elf->names_index < elf->section_count) {
        struct elf_section names = elf_section(elf, elf->names_index, NULL);
        if (parse_fits(parse, &parse->diagnostics, "the table of section names", &names.at) &&
            elf->names_index && names.type != SECTION_STRTAB)
            report(parse, &parse->diagnostics, MALFORMED, elf->section_table.offset,
                   "section %" PRIu64 " should hold the section names, but is not a string table",
                   elf->names_index);
        elf->section_names = span_at(elf->bytes, names.at);
    } else if (elf->section_count) {
        report(parse, &parse->diagnostics, MALFORMED, 0,
               "section %" PRIu64
               " should hold the section names, but the number of sections is %" PRIu64,
               elf->names_index, elf->section_count);
    }
    return true;
}

struct extent elf_section_row(const struct elf *elf, uint64_t index)
{
    return (struct extent){add_capped(elf->section_table.offset, index * elf->section_size),
                           elf->section_size};
}

/* Inlined for each word size, which lets the compiler turn every read into one load. */
__attribute__((always_inline)) static inline struct elf_section read_section(struct reader r,
                                                                             size_t word)
{
    struct elf_section section;
    section.name = (uint32_t)field_hex(&r, "name_offset", 4);
    section.type = (uint32_t)field_integer(&r, "type", 4, FIELD_HEX, section_types);
    section.flags = field_hex(&r, "flags", word);
    section.address = field_hex(&r, "address", word);
    section.at.offset = field_hex(&r, "offset", word);
    section.at.size = field_uint(&r, "size", word);
    section.link = (uint32_t)field_uint(&r, "link", 4);
    section.info = (uint32_t)field_uint(&r, "info", 4);
    section.alignment = field_uint(&r, "alignment", word);
    field_uint(&r, "entry_size", word);
    return section;
}

struct elf_section elf_section(const struct elf *elf, uint64_t index, struct field_sink *sink)
{
    const uint64_t at = elf_section_row(elf, index).offset;
    if (is_usual(elf, at, 64, sink))
        return read_section(row_reader(elf, at, 64), 8);
    return read_section(elf_reader(elf, at, sink, "section header", index), elf->word);
}

struct span elf_section_name(struct parse *parse, const struct elf *elf,
                             const struct elf_section *section)
{
    return parse_string(parse, elf->section_names, section->name);
}

struct span elf_named_bytes(const struct elf *elf, struct span name)
{
    for (uint64_t i = 1; i < elf->section_count; i++) {
        const struct elf_section section = elf_section(elf, i, NULL);
        const struct span own = span_slice(elf->section_names, section.name, name.size + 1);
        if (span_equal(span_until(own, '\0'), name) && section.type != SECTION_NOBITS)
            return span_at(elf->bytes, section.at);
    }
    return (struct span){0};
}

struct span elf_bytes_in(struct span object, const char *section)
{
    struct arena scratch = {0};
    struct parse parse = parse_alone(object, &scratch);
    struct elf elf;
    struct span bytes = {0};
    if (elf_open(&elf, &parse))
        bytes = elf_named_bytes(&elf, span_of(section));
    arena_free(&scratch);
    return bytes;
}

bool elf_section_has_bytes(const struct elf *elf, const struct elf_section *section)
{
    const uint32_t type = section->type;
    if (type == SECTION_NULL || type == SECTION_NOBITS || !section->at.size)
        return false;
    if (elf->machine != ELF_MACHINE_CUDA)
        return true;
    if (type == CUDA_GLOBAL || type == CUDA_LOCAL || type == CUDA_SHARED ||
        type == CUDA_RESERVED_SHARED)
        return false;
    /* A few cubins give shared memory the type of ordinary data. */
    const struct span name = span_from(elf->section_names, section->name);
    return !span_starts(name, SPAN(".nv.shared.")) &&
           !span_starts(name, SPAN(".nv.merc.nv.shared."));
}

struct extent elf_symbol_row(const struct elf_symbols *symbols, uint64_t index)
{
    return (struct extent){symbols->table.offset + index * symbols->row_size, symbols->row_size};
}

__attribute__((always_inline)) static inline struct elf_symbol read_symbol(struct reader r,
                                                                           size_t word)
{
    struct elf_symbol symbol = {.name = (uint32_t)field_hex(&r, "name_offset", 4)};
    if (word == 4) {
        symbol.value = field_hex(&r, "value", 4);
        symbol.size = field_uint(&r, "size", 4);
    }
    const uint64_t info = field_hex(&r, "info", 1);
    symbol.type = info & 0xf;
    symbol.is_local = info >> 4 == 0;
    symbol.other = (uint8_t)field_hex(&r, "other", 1);
    symbol.section = (uint32_t)field_uint(&r, "section", 2);
    if (word == 8) {
        symbol.value = field_hex(&r, "value", 8);
        symbol.size = field_uint(&r, "size", 8);
    }
    return symbol;
}

/*
 * Nsight Compute of 2020 to 2022 keeps a cubin as it was loaded, so a function that has a section
 * to itself has its address on the GPU for a value. The sections and all other symbols are as
 * before.
 */
static bool has_gpu_address(const struct elf *elf, const struct elf_symbol *function)
{
    return function->value > function->size && elf->type != ELF_RELOCATABLE &&
           function->size == elf_section(elf, function->section, NULL).at.size;
}

struct elf_symbol elf_symbol(const struct elf *elf, const struct elf_symbols *symbols,
                             uint64_t index, struct field_sink *sink)
{
    const uint64_t at = elf_symbol_row(symbols, index).offset;
    struct elf_symbol symbol;
    if (is_usual(elf, at, 24, sink))
        symbol = read_symbol(row_reader(elf, at, 24), 8);
    else
        symbol = read_symbol(elf_reader(elf, at, sink, "symbol", index), elf->word);
    symbol.is_undefined = !symbol.section;
    /* ptxas leaves section 0xfff2 unescaped, though that value stands for "common". */
    const bool is_cuda_code = elf->machine == ELF_MACHINE_CUDA && symbol.type == SYMBOL_FUNCTION &&
                              symbol.section < elf->section_count;
    if (symbol.section == INDEX_ELSEWHERE)
        symbol.section = (uint32_t)span_uint(symbols->large_indices, index * 4, 4);
    else if (symbol.section >= FIRST_RESERVED_INDEX && !is_cuda_code)
        symbol.section = 0;
    if (elf->machine == ELF_MACHINE_CUDA && symbol.type == SYMBOL_FUNCTION &&
        has_gpu_address(elf, &symbol)) {
        symbol.gpu_address = symbol.value;
        symbol.value = 0;
    }
    return symbol;
}

bool elf_symbol_room(const struct elf *elf, const struct elf_symbol *symbol, struct extent *room)
{
    *room = (struct extent){0};
    if (symbol->section && !elf->section_count) {
        *room = elf_loaded_bytes(elf, symbol->value);
        return room->size > 0;
    }
    if (!symbol->section || symbol->section >= elf->section_count)
        return false;
    const struct elf_section section = elf_section(elf, symbol->section, NULL);
    const struct span content = span_at(elf->bytes, section.at);
    /* Before linking, a value counts from its section, whatever address that has. */
    const uint64_t base = elf->type == ELF_RELOCATABLE ? 0 : section.address;
    const uint64_t within = symbol->value - base;
    if (!content.data || symbol->value < base || within > content.size ||
        section.type == SECTION_NOBITS)
        return false;
    *room = (struct extent){section.at.offset + within, content.size - within};
    return true;
}

bool elf_symbol_bytes(const struct elf *elf, const struct elf_symbol *symbol, struct extent *at)
{
    const bool is_placed = elf_symbol_room(elf, symbol, at);
    at->size = min_u64(at->size, symbol->size);
    return is_placed && at->size == symbol->size;
}

bool elf_next_relocation(const struct elf *elf, struct span *rows, bool has_addends,
                         struct elf_relocation *relocation)
{
    const size_t word = elf->word, size = elf_relocation_size(elf, has_addends);
    if (rows->size < size)
        return false;
    const uint64_t info = span_uint(*rows, word, word);
    *relocation =
        (struct elf_relocation){.offset = span_uint(*rows, 0, word),
                                .symbol = info >> (word == 8 ? 32 : 8),
                                .type = word == 8 ? (uint32_t)info : (uint8_t)info,
                                .addend = has_addends ? span_uint(*rows, 2 * word, word) : 0};
    *rows = span_from(*rows, size);
    return true;
}

bool elf_next_note(const struct elf *elf, struct extent *rest, struct elf_note *note,
                   struct field_sink *sink)
{
    struct reader r = elf_reader(elf, rest->offset, sink, "note", NO_ORDINAL);
    r.bytes = span_slice(r.bytes, 0, extent_end(*rest));
    const uint64_t owner_size = field_uint(&r, "owner_size", 4);
    note->content.size = field_uint(&r, "content_size", 4);
    note->type = (uint32_t)field_uint(&r, "type", 4);
    note->owner = field_text(&r, "owner", round_up(owner_size, 4));
    note->content.offset = r.at;
    read_bytes(&r, note->content.size);
    if (r.failed)
        return false;
    const uint64_t taken = min_u64(round_up(r.at - rest->offset, 4), rest->size);
    *rest = (struct extent){rest->offset + taken, rest->size - taken};
    return true;
}

static bool delimit_by_segments(struct parse *parse, const struct elf *elf, struct child *child)
{
    child->at.size = extent_end(elf->segment_table);
    for (uint64_t i = 0; i < elf_segment_count(elf) && parse_spend(parse, 8); i++)
        child->at.size = max_u64(child->at.size, extent_end(elf_segment(elf, i, NULL).at));
    return elf_segment_count(elf) && child->at.size <= elf->bytes.size;
}

static bool delimit_by_sections(struct parse *parse, struct elf elf, struct child *child)
{
    const struct span bytes = elf.bytes;
    if (elf.names_index >= elf.section_count || elf.section_size != smallest_section_row(&elf) ||
        extent_end(elf.section_table) > bytes.size || extent_end(elf.segment_table) > bytes.size)
        return false;
    const struct elf_section names = elf_section(&elf, elf.names_index, NULL);
    if (names.type != SECTION_STRTAB)
        return false;
    elf.section_names = span_at(bytes, names.at);
    /* No size is stored, and either table may come before the data. */
    uint64_t end = max_u64(extent_end(elf.section_table), extent_end(elf.segment_table));
    for (uint64_t i = 1; i < elf.section_count && end <= bytes.size; i++) {
        if (!parse_spend(parse, 8))
            return false;
        const struct elf_section section = elf_section(&elf, i, NULL);
        if (elf_section_has_bytes(&elf, &section))
            end = max_u64(end, extent_end(section.at));
    }
    child->at.size = end;
    return end <= bytes.size;
}

/* Either half of the header is enough to rule out chance, so one damaged byte hides nothing. */
static bool is_unmistakable(struct span bytes)
{
    enum { CLASS = 4, SIZES = 52, HEADER_SIZE = 64, SECTION_ROW = 64 };
    const struct span identity = span_from(bytes, CLASS);
    return span_starts(identity, SPAN("\2\1\1")) || span_starts(identity, SPAN("\1\1\1")) ||
           (span_uint(bytes, SIZES, 2) == HEADER_SIZE &&
            span_uint(bytes, SIZES + 6, 2) == SECTION_ROW);
}

bool elf_delimit(struct parse *parse, uint64_t offset, uint16_t machine, struct child *child)
{
    const struct span bytes = span_from(parse->bytes, offset);
    struct elf elf;
    if (elf_machine(bytes) != machine)
        return false;
    if (elf_read_header(&elf, bytes, NULL)) {
        if (elf.section_table.offset && delimit_by_sections(parse, elf, child))
            return true;
        if (!elf.section_table.offset && delimit_by_segments(parse, &elf, child))
            return true;
    }
    return is_unmistakable(bytes) && delimit_broken(parse, child, elf.header_size);
}

/* ---- The file as a loader sees it, which needs no section headers ---- */

/* Each address is looked for in every segment. Real objects have about ten. */
enum { MAX_SEGMENTS = 64 };

enum {
    TAG_END = 0,
    TAG_HASH = 4,
    TAG_NAMES = 5,
    TAG_SYMBOLS = 6,
    TAG_NAMES_SIZE = 10,
    TAG_GNU_HASH = 0x6ffffef5,
};

static struct reader reader_in(const struct elf *elf, struct extent at)
{
    struct reader r = reader_at(span_at(elf->bytes, at), 0, NULL, NULL);
    r.big_endian = elf->big_endian;
    return r;
}

uint64_t elf_segment_count(const struct elf *elf)
{
    if (elf->segment_size != (elf->word == 8 ? 56 : 32))
        return 0;
    return min_u64(span_at(elf->bytes, elf->segment_table).size / elf->segment_size, MAX_SEGMENTS);
}

struct elf_segment elf_segment(const struct elf *elf, uint64_t index, struct field_sink *sink)
{
    struct reader r = reader_at(elf->bytes, elf->segment_table.offset + index * elf->segment_size,
                                sink, "segment header");
    r.big_endian = elf->big_endian;
    r.ordinal = index;
    struct elf_segment segment = {.type = (uint32_t)field_hex(&r, "type", 4)};
    if (elf->word == 8)
        segment.flags = (uint32_t)field_hex(&r, "flags", 4);
    segment.at.offset = field_hex(&r, "offset", elf->word);
    segment.address = field_hex(&r, "address", elf->word);
    field_hex(&r, "physical_address", elf->word);
    segment.at.size = field_uint(&r, "file_size", elf->word);
    segment.memory_size = field_uint(&r, "memory_size", elf->word);
    if (elf->word == 4)
        segment.flags = (uint32_t)field_hex(&r, "flags", 4);
    field_uint(&r, "alignment", elf->word);
    return segment;
}

struct extent elf_loaded_bytes(const struct elf *elf, uint64_t address)
{
    for (uint64_t i = 0; i < elf_segment_count(elf); i++) {
        const struct elf_segment segment = elf_segment(elf, i, NULL);
        const uint64_t size = span_at(elf->bytes, segment.at).size;
        if (segment.type == SEGMENT_LOAD &&
            extent_holds((struct extent){segment.address, size}, address)) {
            const uint64_t within = address - segment.address;
            return (struct extent){segment.at.offset + within, size - within};
        }
    }
    return (struct extent){0};
}

/* UNKNOWN if the dynamic table lacks the tag. */
static uint64_t dynamic_value(const struct elf *elf, uint64_t wanted)
{
    uint64_t i = 0;
    while (i < elf_segment_count(elf) && elf_segment(elf, i, NULL).type != SEGMENT_DYNAMIC)
        i++;
    if (i == elf_segment_count(elf))
        return UNKNOWN;
    struct reader r = reader_in(elf, elf_segment(elf, i, NULL).at);
    for (uint64_t tag; (tag = read_uint(&r, elf->word)) != TAG_END;) {
        const uint64_t value = read_uint(&r, elf->word);
        if (tag == wanted)
            return value;
    }
    return UNKNOWN;
}

static struct extent dynamic_table(const struct elf *elf, uint64_t tag)
{
    return elf_loaded_bytes(elf, dynamic_value(elf, tag));
}

/* This table stores no count: the symbols end with the chain that starts last. */
static uint64_t count_by_gnu_hash(const struct elf *elf)
{
    struct reader r = reader_in(elf, dynamic_table(elf, TAG_GNU_HASH));
    const uint64_t buckets = read_uint(&r, 4), first = read_uint(&r, 4);
    read_bytes(&r, 4 + read_uint(&r, 4) * elf->word);
    uint64_t last = 0;
    for (uint64_t i = 0; i < buckets && !r.failed; i++)
        last = max_u64(last, read_uint(&r, 4));
    if (last < first)
        return first;
    read_bytes(&r, 4 * (last - first));
    while (!(read_uint(&r, 4) & 1) && !r.failed)
        last++;
    return r.failed ? 0 : last + 1;
}

/* The symbols as a loader finds them, without section headers. */
static struct elf_symbols elf_loaded_symbols(struct parse *parse, const struct elf *elf)
{
    struct elf_symbols symbols = {.table = dynamic_table(elf, TAG_SYMBOLS),
                                  .row_size = elf_symbol_row_size(elf)};
    struct reader hash = reader_in(elf, dynamic_table(elf, TAG_HASH));
    read_bytes(&hash, 4);
    const uint64_t count = hash.failed ? count_by_gnu_hash(elf) : read_uint(&hash, 4);
    symbols.count = min_u64(count, symbols.table.size / symbols.row_size);
    if (symbols.count < count)
        report(parse, &parse->diagnostics, MALFORMED, symbols.table.offset,
               "the symbol table is truncated");
    symbols.table.size = symbols.count * symbols.row_size;
    symbols.names = span_slice(span_at(elf->bytes, dynamic_table(elf, TAG_NAMES)), 0,
                               dynamic_value(elf, TAG_NAMES_SIZE));
    return symbols;
}

struct elf_symbols elf_symbols(struct parse *parse, const struct elf *elf)
{
    if (!elf->section_count)
        return elf_loaded_symbols(parse, elf);
    struct elf_symbols symbols = {.row_size = elf_symbol_row_size(elf)};
    const bool has_large_indices = elf->section_count >= FIRST_RESERVED_INDEX;
    struct elf_section table = {0};
    for (uint64_t i = 1; i < elf->section_count; i++) {
        const struct elf_section section = elf_section(elf, i, NULL);
        if (section.type == SECTION_SYMTAB_SHNDX && !symbols.large_indices.size)
            symbols.large_indices = span_at(elf->bytes, section.at);
        if (table.type != SECTION_SYMTAB &&
            (section.type == SECTION_SYMTAB || section.type == SECTION_DYNSYM))
            table = section;
        if (table.type == SECTION_SYMTAB && !has_large_indices)
            break;
    }
    if (table.type == SECTION_NULL)
        return symbols;
    symbols.table = table.at;
    parse_fits(parse, &parse->diagnostics, "the symbol table", &symbols.table);
    symbols.count = symbols.table.size / symbols.row_size;
    struct extent names = {0};
    if (table.link < elf->section_count)
        names = elf_section(elf, table.link, NULL).at;
    if (parse_fits(parse, &parse->diagnostics, "the table of symbol names", &names) && !names.size)
        report(parse, &parse->diagnostics, MALFORMED, table.at.offset, "the symbols have no names");
    symbols.names = span_at(elf->bytes, names);
    return symbols;
}
