/* Windows files: PE images (.dll, .exe) and COFF objects (.obj, members of a .lib). */
#include "parsers/host/run_time.h"
#include "parsers/registry.h"

enum {
    PE_POINTER = 0x3c,
    MAX_OPTIONAL_SIZE = 240,
    SECTION_ROW = 40,
    SYMBOL_ROW = 18,
    BIG_SYMBOL_ROW = 20,
    UNINITIALISED_DATA = 0x80,
};

/* The class id that tells a /bigobj object from an import stub, which starts the same. */
#define BIG_OBJECT_ID "\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8"

static const struct constant machines[] = {
    {0x14c, "x86"},      {0x1c4, "Arm"},      {0x8664, "x86-64"},
    {0xa641, "ARM64EC"}, {0xaa64, "AArch64"}, {0, NULL},
};

struct coff {
    bool is_image, whole;
    uint64_t machine, section_count, section_table, optional_size;
    struct span symbols, strings;
    uint64_t symbol_size; /* of one row */
};

static bool is_image(struct span bytes)
{
    return span_starts(bytes, SPAN("MZ")) &&
           span_starts(span_from(bytes, span_uint(bytes, PE_POINTER, 4)), SPAN("PE\0\0"));
}

static bool is_big_object(struct span bytes)
{
    return span_starts(bytes, SPAN("\0\0\xff\xff")) &&
           span_starts(span_from(bytes, 12), SPAN(BIG_OBJECT_ID));
}

static struct coff read_header(struct span bytes, struct field_sink *sink)
{
    struct coff coff = {.is_image = is_image(bytes)};
    const bool big = is_big_object(bytes);
    struct reader r = reader_at(bytes, big ? 6 : 0, sink, "COFF header");
    if (coff.is_image) {
        r.at = PE_POINTER;
        r.at = field_hex(&r, "pe_offset", 4);
        field_text(&r, "signature", 4);
    }
    coff.machine = field_integer(&r, "machine", 2, FIELD_HEX, machines);
    if (big)
        read_bytes(&r, 36);
    coff.section_count = field_uint(&r, "section_count", big ? 4 : 2);
    if (!big)
        field_uint(&r, "timestamp", 4);
    const uint64_t symbols = field_hex(&r, "symbol_table", 4);
    const uint64_t symbol_count = field_uint(&r, "symbol_count", 4);
    if (!big) {
        coff.optional_size = field_uint(&r, "optional_header_size", 2);
        field_hex(&r, "characteristics", 2);
    }
    coff.section_table = r.at + coff.optional_size;
    coff.symbol_size = big ? BIG_SYMBOL_ROW : SYMBOL_ROW;
    if (symbols) {
        coff.symbols = span_slice(bytes, symbols, symbol_count * coff.symbol_size);
        coff.strings = span_from(bytes, symbols + symbol_count * coff.symbol_size);
    }
    coff.whole = !r.failed;
    return coff;
}

/* Returns the section's name, and sets `at` to its bytes. */
static struct span read_section(struct parse *parse, const struct coff *coff, uint64_t row,
                                struct extent *at)
{
    struct reader r = parse_reader(parse, row, "section header");
    struct span name = field_text(&r, "name", 8);
    const uint64_t virtual_size = field_uint(&r, "virtual_size", 4);
    field_hex(&r, "virtual_address", 4);
    at->size = field_uint(&r, "size", 4);
    at->offset = field_hex(&r, "offset", 4);
    read_bytes(&r, 12);
    if ((field_hex(&r, "characteristics", 4) & UNINITIALISED_DATA) && !at->offset)
        at->size = 0;
    /* An image pads its sections to the file alignment. */
    if (coff->is_image && virtual_size)
        at->size = min_u64(at->size, virtual_size);
    uint64_t long_name;
    if (span_byte(name, 0) == '/' && span_number(span_from(name, 1), 10, &long_name) &&
        long_name < coff->strings.size)
        name = parse_string(parse, coff->strings, long_name);
    return name;
}

static void list_symbols(struct parse *parse, struct host_symbols *found)
{
    const struct coff coff = read_header(parse->bytes, NULL);
    struct reader r = reader_at(coff.symbols, 0, NULL, NULL);
    while (parse_spend(parse, 1)) {
        const struct span name = read_bytes(&r, 8);
        const uint64_t value = read_uint(&r, 4), section = read_uint(&r, coff.symbol_size - 16);
        read_bytes(&r, 3);
        const uint64_t further_rows = read_uint(&r, 1); /* as those of a section or a file have */
        read_bytes(&r, further_rows * coff.symbol_size);
        if (r.failed)
            break;
        if (further_rows || !section || section > coff.section_count)
            continue;
        struct extent at;
        read_section(parse, &coff, coff.section_table + (section - 1) * SECTION_ROW, &at);
        const struct host_symbol symbol = {
            {at.offset + value, 0},
            span_uint(name, 0, 4) ? span_until(name, '\0')
                                  : parse_string(parse, coff.strings, span_uint(name, 4, 4))};
        if (value < at.size)
            PUSH_IN(parse->scratch, found, symbol);
    }
    sort_host_symbols(found);
}

static void expand(struct parse *parse)
{
    const struct coff coff = read_header(parse->bytes, NULL);
    if (!coff.whole) {
        report(parse, &parse->diagnostics, MALFORMED, 0, "the COFF header is truncated");
        return;
    }
    const char *machine = constant_name(machines, coff.machine);
    parse->identity.flavour = arena_print(parse->scratch, "%s%s%s", coff.is_image ? "PE" : "COFF",
                                          machine ? " " : "", machine ? machine : "");
    struct extent table = {coff.section_table, coff.section_count * SECTION_ROW};
    parse_fits(parse, &parse->diagnostics, "the section table", &table);
    struct claims claims = {0};
    /* A wrong size of the optional header must not hide the sections from the scan. */
    const uint64_t excess = coff.optional_size - min_u64(coff.optional_size, MAX_OPTIONAL_SIZE);
    claims_add(parse, &claims, (struct extent){0, coff.section_table - excess});
    claims_add(parse, &claims, table);
    for (uint64_t row = table.offset; row + SECTION_ROW <= extent_end(table); row += SECTION_ROW) {
        struct extent at;
        const struct span name = read_section(parse, &coff, row, &at);
        if (!parse_spend(parse, 1))
            return;
        add_host_section(parse, &claims, name, (struct extent){row, SECTION_ROW}, at);
    }
    emit_host_parts(parse, &claims);
    struct linkage linkage = {.list_defined = list_symbols};
    if (!coff.is_image) /* an object's strings run to its end */
        linkage.symbol_names =
            (struct extent){parse->bytes.size - coff.strings.size, coff.strings.size};
    emit_run_time_compilers(parse, &claims, linkage);
}

static void describe(struct parse *parse)
{
    read_header(parse->bytes, parse->fields);
}

static void describe_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    const struct coff coff = read_header(parse->bytes, NULL);
    struct extent at;
    if (has_section_header(kind))
        read_section(parse, &coff, anchor, &at);
}

/* An object has no magic, so its header has to be plausible throughout. */
static bool is_object(struct span bytes)
{
    const struct coff coff = read_header(bytes, NULL);
    if (is_big_object(bytes))
        return true;
    if (!coff.whole || !constant_name(machines, coff.machine) || coff.optional_size ||
        !coff.section_count)
        return false;
    /* Compilers start with one of these sections, which then tells even a file that is cut short.
     */
    const struct span first = span_from(bytes, coff.section_table);
    if (span_starts(first, SPAN(".text")) || span_starts(first, SPAN(".drectve")))
        return true;
    return span_has(bytes, coff.section_table, coff.section_count * SECTION_ROW) &&
           (coff.strings.size || !span_uint(bytes, 8, 4)) &&
           span_byte(bytes, coff.section_table) > ' ';
}

const struct format pe_format = {
    .name = "PE",
    .kind = KIND_PE,
    .probe = is_image,
    .expand = expand,
    .describe = describe,
    .describe_child = describe_child,
    .list_symbols = list_symbols,
};

const struct format coff_format = {
    .name = "COFF",
    .kind = KIND_PE,
    .probe = is_object,
    .expand = expand,
    .describe = describe,
    .describe_child = describe_child,
    .list_symbols = list_symbols,
};
