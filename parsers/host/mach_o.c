/* Apple's programs, libraries and objects, and the fat files that hold one for each processor. */
#include "parsers/host/run_time.h"
#include "parsers/registry.h"

enum {
    COMMAND_SEGMENT = 0x1,
    COMMAND_SYMBOLS = 0x2,
    COMMAND_SEGMENT_64 = 0x19,
    COMMAND_HEADER_SIZE = 8,
    SYMBOL_KIND_MASK = 0xee, /* without the bits that say who may see it */
    SYMBOL_IN_SECTION = 0x0e,
    FAT_HEADER_SIZE = 8,
    MAX_SLICES = 32, /* a Java class has the same magic, and then a version of 45 or more */
};

#define MAGIC_32 UINT64_C(0xfeedface)
#define MAGIC_64 UINT64_C(0xfeedfacf)
#define FAT_MAGIC_64 UINT64_C(0xcafebabf)

static const struct constant processors[] = {
    {7, "i386"},
    {12, "arm"},
    {18, "ppc"},
    {0x1000007, "x86_64"},
    {0x100000c, "arm64"},
    {0x1000012, "ppc64"},
    {0x200000c, "arm64_32"},
    {0, NULL},
};

static const struct constant file_types[] = {
    {1, "object"}, {2, "executable"}, {6, "library"}, {8, "bundle"}, {0, NULL},
};

/* ---- One program ---- */

struct section {
    struct span name;
    struct extent row, at;
    uint64_t address;
};

struct mach_o {
    size_t word; /* 4 or 8 */
    uint64_t processor, command_count;
    struct extent commands, symbols, strings;
    VECTOR(struct section) sections;
};

static bool read_header(struct mach_o *file, struct span bytes, struct field_sink *sink)
{
    struct reader r = reader_at(bytes, 0, sink, "Mach-O header");
    *file = (struct mach_o){.word = field_hex(&r, "magic", 4) == MAGIC_64 ? 8 : 4};
    file->processor = field_integer(&r, "cpu_type", 4, FIELD_HEX, processors);
    field_hex(&r, "cpu_subtype", 4);
    field_enum(&r, "file_type", 4, file_types);
    file->command_count = field_uint(&r, "command_count", 4);
    file->commands.size = field_uint(&r, "commands_size", 4);
    field_hex(&r, "flags", 4);
    read_bytes(&r, file->word - 4);
    file->commands.offset = r.at;
    return !r.failed;
}

static struct section read_section(struct reader *r, size_t word)
{
    enum { ZEROS = 0x1, LARGE_ZEROS = 0xc, THREAD_ZEROS = 0x12 };
    struct section section = {.row.offset = r->at, .name = field_text(r, "name", 16)};
    field_text(r, "segment", 16);
    section.address = field_hex(r, "address", word);
    section.at.size = field_uint(r, "size", word);
    section.at.offset = field_hex(r, "offset", 4);
    read_bytes(r, 12);
    const uint64_t type = field_hex(r, "flags", 4) & 0xff;
    read_bytes(r, 4 + word);
    /* A file of debug information keeps the rows of the sections that it leaves out. */
    if (type == ZEROS || type == LARGE_ZEROS || type == THREAD_ZEROS || !section.at.offset)
        section.at.size = 0;
    section.row.size = r->at - section.row.offset;
    return section;
}

/* The reader ends with the command, and stands after its header. */
static void read_command(struct parse *parse, struct mach_o *file, uint64_t type, struct reader *r)
{
    if (type == COMMAND_SYMBOLS) {
        file->symbols.offset = read_uint(r, 4);
        file->symbols.size = read_uint(r, 4) * (8 + file->word);
        file->strings.offset = read_uint(r, 4);
        file->strings.size = read_uint(r, 4);
    } else if (type == (file->word == 8 ? COMMAND_SEGMENT_64 : COMMAND_SEGMENT)) {
        read_bytes(r, 16 + 4 * file->word + 8);
        uint64_t left = read_uint(r, 4);
        for (read_bytes(r, 4); left && !r->failed && parse_spend(parse, 1); left--) {
            const struct section section = read_section(r, file->word);
            if (!r->failed)
                PUSH_IN(parse->scratch, &file->sections, section);
        }
    }
}

static bool open_program(struct mach_o *file, struct parse *parse)
{
    if (!read_header(file, parse->bytes, NULL)) {
        report(parse, &parse->diagnostics, MALFORMED, 0, "the Mach-O header is truncated");
        return false;
    }
    parse_fits(parse, &parse->diagnostics, "the list of load commands", &file->commands);
    const struct span bytes = span_slice(parse->bytes, 0, extent_end(file->commands));
    uint64_t at = file->commands.offset;
    for (uint64_t i = 0; i < file->command_count && parse_spend(parse, 1); i++) {
        const uint64_t size = span_uint(bytes, at + 4, 4);
        struct reader r =
            reader_at(span_slice(bytes, 0, at + size), at + COMMAND_HEADER_SIZE, NULL, NULL);
        read_command(parse, file, span_uint(bytes, at, 4), &r);
        if (r.failed || size < COMMAND_HEADER_SIZE || !span_has(bytes, at, size)) {
            report(parse, &parse->diagnostics, MALFORMED, at,
                   "load command %" PRIu64 " is truncated, or has a wrong size", i + 1);
            break;
        }
        at += size;
    }
    return true;
}

static void list_symbols(struct parse *parse, struct host_symbols *found)
{
    struct mach_o file;
    if (!open_program(&file, parse))
        return;
    struct reader r = reader_at(span_at(parse->bytes, file.symbols), 0, NULL, NULL);
    while (parse_spend(parse, 1)) {
        const uint64_t name_at = read_uint(&r, 4), kind = read_uint(&r, 1) & SYMBOL_KIND_MASK,
                       number = read_uint(&r, 1);
        read_bytes(&r, 2);
        const uint64_t address = read_uint(&r, file.word);
        if (r.failed)
            break;
        if (kind != SYMBOL_IN_SECTION || !number || number > file.sections.count)
            continue;
        const struct section *section = &file.sections.items[number - 1];
        const struct span name = parse_string(parse, span_at(parse->bytes, file.strings), name_at);
        /* The names of a program's own source have an underscore; the assembler's have none. */
        if (span_byte(name, 0) == '_' && address - section->address < section->at.size)
            PUSH_IN(parse->scratch, found,
                    ((struct host_symbol){{section->at.offset + address - section->address, 0},
                                          span_from(name, 1)}));
    }
    sort_host_symbols(found);
}

static void expand(struct parse *parse)
{
    struct mach_o file;
    struct claims claims = {0};
    if (open_program(&file, parse)) {
        const char *processor = constant_name(processors, file.processor);
        parse->identity.flavour =
            processor ? arena_print(parse->scratch, "Mach-O %s", processor) : "Mach-O";
        claims_add(parse, &claims, (struct extent){0, extent_end(file.commands)});
    }
    for (size_t i = 0; i < file.sections.count; i++) {
        const struct section *section = &file.sections.items[i];
        add_host_section(parse, &claims, section->name, section->row, section->at);
    }
    emit_host_parts(parse, &claims);
    emit_run_time_compilers(parse, &claims,
                            (struct linkage){file.strings, .list_defined = list_symbols});
}

static void describe(struct parse *parse)
{
    struct mach_o file;
    read_header(&file, parse->bytes, parse->fields);
}

static void describe_section(struct parse *parse, enum kind kind, uint64_t anchor)
{
    struct mach_o file;
    struct reader r = parse_reader(parse, anchor, "section header");
    if (has_section_header(kind) && read_header(&file, parse->bytes, NULL))
        read_section(&r, file.word);
}

static bool is_program(struct span bytes)
{
    return span_uint(bytes, 0, 4) == MAGIC_32 || span_uint(bytes, 0, 4) == MAGIC_64;
}

const struct format mach_o_format = {
    .name = "Mach-O",
    .kind = KIND_MACH_O,
    .probe = is_program,
    .expand = expand,
    .describe = describe,
    .describe_child = describe_section,
    .list_symbols = list_symbols,
};

/* ---- Fat files ---- */

struct fat {
    size_t word;
    uint64_t count;
};

static struct fat read_fat_header(struct span bytes, struct field_sink *sink)
{
    struct reader r = reader_at(bytes, 0, sink, "fat header");
    r.big_endian = true;
    struct fat fat = {.word = field_hex(&r, "magic", 4) == FAT_MAGIC_64 ? 8 : 4};
    fat.count = field_uint(&r, "slice_count", 4);
    return fat;
}

/* False if its row is cut short. */
static bool read_slice(struct parse *parse, size_t word, uint64_t row, struct child *slice)
{
    struct reader r = parse_reader(parse, row, "slice");
    r.big_endian = true;
    const uint64_t processor = field_integer(&r, "cpu_type", 4, FIELD_HEX, processors);
    field_hex(&r, "cpu_subtype", 4);
    *slice =
        (struct child){.kind = KIND_FILE, .name = span_of(constant_name(processors, processor))};
    slice->at.offset = field_hex(&r, "offset", word);
    slice->at.size = field_uint(&r, "size", word);
    field_uint(&r, "alignment", 4);
    read_bytes(&r, word - 4);
    slice->header = (struct extent){row, r.at - row};
    return !r.failed;
}

static void expand_fat(struct parse *parse)
{
    const struct fat fat = read_fat_header(parse->bytes, NULL);
    parse->identity.flavour = "fat Mach-O";
    struct child slice = {.header = {FAT_HEADER_SIZE, 0}};
    struct claims claims = {0};
    for (uint64_t i = 0; i < fat.count; i++) {
        if (!read_slice(parse, fat.word, extent_end(slice.header), &slice)) {
            report(parse, &parse->diagnostics, MALFORMED, slice.header.offset,
                   "the list of slices is truncated");
            return;
        }
        parse_fits(parse, &slice.diagnostics, "the slice", &slice.at);
        if (!emit_child(parse, &slice))
            return;
        claims_add(parse, &claims, slice.at);
    }
    claims_add(parse, &claims, (struct extent){0, extent_end(slice.header)});
    emit_host_parts(parse, &claims);
}

static void describe_fat(struct parse *parse)
{
    read_fat_header(parse->bytes, parse->fields);
}

static void describe_slice(struct parse *parse, enum kind kind, uint64_t anchor)
{
    struct child slice;
    if (kind != KIND_HOST)
        read_slice(parse, read_fat_header(parse->bytes, NULL).word, anchor, &slice);
}

static bool is_fat(struct span bytes)
{
    const uint64_t count = read_fat_header(bytes, NULL).count;
    return (span_byte(bytes, 3) | 1) == (FAT_MAGIC_64 & 0xff) && count && count <= MAX_SLICES;
}

const struct format fat_mach_o_format = {
    .name = "fat Mach-O",
    .kind = KIND_ARCHIVE,
    .magic = SPAN_INIT("\xca\xfe\xba"),
    .separates_programs = true,
    .probe = is_fat,
    .expand = expand_fat,
    .describe = describe_fat,
    .describe_child = describe_slice,
};
