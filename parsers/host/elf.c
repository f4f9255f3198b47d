/* ELF files for a CPU: shared objects, executables and object files. */
#include "parsers/elf/elf.h"
#include "parsers/elf/tables.h"
#include "parsers/host/run_time.h"
#include "parsers/registry.h"

enum { COMPRESSION_ZLIB = 1, COMPRESSION_ZSTD = 2 };

static void unwrap_section(struct parse *parse, const struct elf *elf, struct child *section)
{
    if (span_starts(section->name, SPAN(".debug_"))) { /* large, and never GPU code */
        section->flags |= CHILD_LEAF;
        return;
    }
    struct reader r = reader_at(span_at(parse->bytes, section->at), 0, NULL, NULL);
    r.big_endian = elf->big_endian;
    const uint64_t method = read_uint(&r, 4);
    read_bytes(&r, elf->word - 4);
    const uint64_t size = read_uint(&r, elf->word);
    read_bytes(&r, elf->word);
    if (r.failed || (method != COMPRESSION_ZLIB && method != COMPRESSION_ZSTD)) {
        report(parse, &section->diagnostics, r.failed ? MALFORMED : UNREAD, section->at.offset,
               "the section's compression header is truncated, or names an unknown method");
        section->flags |= CHILD_LEAF;
        return;
    }
    if (section->format != &unclaimed_format && section->format != &sequence_format) {
        /* Its format was guessed from bytes that are still compressed. */
        *section = (struct child){
            .kind = KIND_FILE, .header = section->header, .at = section->at, .name = section->name};
    }
    section->codec = method == COMPRESSION_ZLIB ? CODEC_ZLIB : CODEC_ZSTD;
    section->decoded_size = size;
    section->at = (struct extent){section->at.offset + r.at, section->at.size - r.at};
}

static void list_defined(struct parse *parse, struct host_symbols *found)
{
    struct elf elf;
    struct parse quiet = parse_alone(parse->bytes, parse->scratch);
    if (!elf_open(&elf, &quiet))
        return;
    const struct elf_symbols symbols = elf_symbols(&quiet, &elf);
    for (uint64_t i = 1; i < symbols.count && parse_spend(parse, 1); i++) {
        const struct elf_symbol symbol = elf_symbol(&elf, &symbols, i, NULL);
        if (symbol.section)
            PUSH_IN(
                parse->scratch, found,
                ((struct host_symbol){.name = parse_string(&quiet, symbols.names, symbol.name)}));
    }
}

/* Without sections, a program's names are where a loader finds them. */
static struct linkage linkage_of(struct parse *parse, const struct elf *elf)
{
    struct linkage linkage = {.list_defined = list_defined};
    if (elf->section_count)
        return linkage;
    struct parse quiet = parse_alone(parse->bytes, parse->scratch);
    const struct span names = elf_symbols(&quiet, elf).names;
    if (names.size)
        linkage.symbol_names =
            (struct extent){(uint64_t)(names.data - elf->bytes.data), names.size};
    for (uint64_t i = 0; i < elf_segment_count(elf) && parse_spend(parse, 1); i++) {
        const struct elf_segment segment = elf_segment(elf, i, NULL);
        if (segment.type == SEGMENT_LOAD && !(segment.flags & SEGMENT_IS_WRITABLE))
            PUSH_IN(parse->scratch, &linkage.constants, segment.at);
    }
    return linkage;
}

static void expand(struct parse *parse)
{
    struct elf elf;
    struct claims claims = {0};
    if (!elf_open(&elf, parse)) {
        emit_host_parts(parse, &claims);
        return;
    }
    const char *machine = elf_machine_name(elf.machine);
    parse->identity.flavour = machine ? arena_print(parse->scratch, "ELF %s", machine) : "ELF";

    claims_add(parse, &claims, (struct extent){0, elf.header_size});
    if (elf_segment_count(&elf))
        claims_add(parse, &claims, elf.segment_table);
    claims_add(parse, &claims, elf.section_table);
    for (uint64_t i = 1; i < elf.section_count && parse_spend(parse, 1); i++) {
        const struct elf_section section = elf_section(&elf, i, NULL);
        const struct extent at =
            elf_section_has_bytes(&elf, &section) ? section.at : (struct extent){0};
        struct child *child = add_host_section(
            parse, &claims, elf_section_name(parse, &elf, &section), elf_section_row(&elf, i), at);
        if ((section.flags & SECTION_IS_COMPRESSED) && child->at.size)
            unwrap_section(parse, &elf, child);
    }
    emit_host_parts(parse, &claims);
    emit_run_time_compilers(parse, &claims, linkage_of(parse, &elf));
}

static void list_symbols(struct parse *parse, struct host_symbols *found)
{
    struct elf elf;
    if (!elf_open(&elf, parse))
        return;
    const struct elf_symbols symbols = elf_symbols(parse, &elf);
    for (uint64_t i = 1; i < symbols.count && parse_spend(parse, 1); i++) {
        const struct elf_symbol symbol = elf_symbol(&elf, &symbols, i, NULL);
        struct host_symbol data;
        if (symbol.type > SYMBOL_OBJECT || !elf_symbol_bytes(&elf, &symbol, &data.at))
            continue;
        data.name = parse_string(parse, symbols.names, symbol.name);
        if (span_byte(data.name, 0) != '$') /* Arm marks where data begins so */
            PUSH_IN(parse->scratch, found, data);
    }
    sort_host_symbols(found);
}

static void describe(struct parse *parse)
{
    struct elf elf;
    if (elf_read_header(&elf, parse->bytes, parse->fields) && elf_open(&elf, parse))
        elf_describe_window(parse, &elf);
}

static void describe_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    /* A section is named for its payload when that is all it holds. */
    if (has_section_header(kind))
        elf_describe_section(parse, KIND_SECTION, anchor);
}

const struct format elf_format = {
    .name = "ELF",
    .kind = KIND_ELF,
    .magic = SPAN_INIT(ELF_MAGIC),
    .expand = expand,
    .describe = describe,
    .describe_child = describe_child,
    .list_symbols = list_symbols,
};
