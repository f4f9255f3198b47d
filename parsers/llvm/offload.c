/* LLVM offload binaries, which OpenMP and Clang's new driver put in .llvm.offloading. */
#include "parsers/llvm/bundle.h"
#include "parsers/registry.h"

enum { HEADER_SIZE = 32, ENTRY_SIZE = 40, NEWEST_VERSION = 2, MAX_STRINGS = 64 };

static const struct constant image_kinds[] = {
    {0, "none"},      {1, "object"}, {2, "bitcode"}, {3, "cubin"},
    {4, "fatbinary"}, {5, "PTX"},    {6, "SPIR-V"},  {0, NULL},
};

/* HIP was 3 until the values became bits. */
static const struct constant offload_kinds[] = {
    {0, "none"}, {1, "OpenMP"}, {2, "CUDA"},     {3, "HIP"},
    {4, "HIP"},  {8, "SYCL"},   {16, "OpenACC"}, {0, NULL},
};

struct header {
    uint64_t version, size;
    struct extent entries;
};

struct entry {
    struct extent image;
    struct span triple, arch;
    bool whole;
};

static struct header read_header(struct span bytes, struct field_sink *sink)
{
    struct reader r = reader_at(bytes, 0, sink, "offload header");
    struct header header;
    field_hex(&r, "magic", 4);
    header.version = field_uint(&r, "version", 4);
    header.size = field_uint(&r, "size", 8);
    header.entries.offset = field_hex(&r, "entry_offset", 8);
    if (header.version == 1) {
        field_uint(&r, "entry_size", 8);
        header.entries.size = ENTRY_SIZE;
    } else {
        header.entries.size = multiply_capped(field_uint(&r, "entry_count", 8), ENTRY_SIZE);
    }
    return header;
}

static bool read_strings(struct parse *parse, struct reader r, uint64_t count, struct entry *entry)
{
    const bool has_lengths = read_header(parse->bytes, NULL).version > 1;
    for (uint64_t i = 0; i < min_u64(count, MAX_STRINGS) && !r.failed; i++) {
        const struct span key = parse_string(parse, r.bytes, read_uint(&r, 8));
        const uint64_t at = read_uint(&r, 8);
        struct span value;
        if (has_lengths)
            value = span_until(span_slice(r.bytes, at, read_uint(&r, 8)), '\0');
        else
            value = parse_string(parse, r.bytes, at);
        if (!parse_spend(parse, 1 + value.size))
            break;
        if (span_is(key, "triple")) {
            entry->triple = value;
            show_text(&r, "triple", value);
        } else if (span_is(key, "arch")) {
            entry->arch = value;
            show_text(&r, "arch", value);
        } else if (span_is(key, "feature")) {
            show_text(&r, "feature", value);
        }
    }
    return !r.failed;
}

static struct entry read_entry(struct parse *parse, uint64_t offset)
{
    struct reader r = parse_reader(parse, offset, "offload entry");
    struct entry entry = {0};
    field_enum(&r, "image_kind", 2, image_kinds);
    field_enum(&r, "offload_kind", 2, offload_kinds);
    field_hex(&r, "flags", 4);
    const uint64_t strings = field_hex(&r, "string_table", 8);
    const uint64_t string_count = field_uint(&r, "string_count", 8);
    entry.image.offset = field_hex(&r, "image_offset", 8);
    entry.image.size = field_uint(&r, "image_size", 8);
    r.at = strings;
    entry.whole = read_strings(parse, r, string_count, &entry);
    return entry;
}

static bool delimit(struct parse *parse, uint64_t offset, struct child *child)
{
    const struct span bytes = span_from(parse->bytes, offset);
    const struct header header = read_header(bytes, NULL);
    child->at.size = header.size;
    if (!parse->by_scan) {
        if (header.size < HEADER_SIZE)
            return false;
        parse_fits(parse, &child->diagnostics, "the offload binary", &child->at);
        return true;
    }
    const bool has_version = header.version && header.version <= NEWEST_VERSION;
    if (has_version && header.size <= bytes.size && header.entries.offset >= HEADER_SIZE &&
        header.entries.size && extent_end(header.entries) <= header.size)
        return true;
    return has_version && header.entries.offset == HEADER_SIZE &&
           delimit_broken(parse, child, HEADER_SIZE);
}

static bool emit_entry(struct parse *parse, uint64_t offset, struct entry entry)
{
    struct child child = {.header = {offset, ENTRY_SIZE},
                          .at = entry.image,
                          .name = entry.triple,
                          .target = entry.arch};
    if (!entry.whole)
        report(parse, &child.diagnostics, MALFORMED, offset, "the entry's strings are truncated");
    parse_fits(parse, &child.diagnostics, "the image", &child.at);
    classify_payload(parse, &child);
    return emit_child(parse, &child);
}

static void expand(struct parse *parse)
{
    parse->identity.flavour = "offload binary";
    struct header header = read_header(parse->bytes, NULL);
    struct extent whole = {0, HEADER_SIZE};
    if (!parse_fits(parse, &parse->diagnostics, "the offload header", &whole))
        return;
    if (!header.version || header.version > NEWEST_VERSION) {
        report(parse, &parse->diagnostics, header.version ? UNREAD : MALFORMED, 4,
               "offload binary version %" PRIu64 " is not read", header.version);
        return;
    }
    parse_fits(parse, &parse->diagnostics, "the offload binary", &(struct extent){0, header.size});
    parse_fits(parse, &parse->diagnostics, "the table of entries", &header.entries);
    struct extents parts = {0};
    uint64_t tables_end = header.entries.size ? parse->bytes.size : HEADER_SIZE;
    for (uint64_t i = 0; i < header.entries.size / ENTRY_SIZE; i++) {
        const uint64_t offset = header.entries.offset + i * ENTRY_SIZE;
        const struct entry entry = read_entry(parse, offset);
        if (!emit_entry(parse, offset, entry))
            return;
        PUSH_IN(parse->scratch, &parts, entry.image);
        if (entry.image.offset) /* the strings run up to the first image */
            tables_end = min_u64(tables_end, entry.image.offset);
    }
    PUSH_IN(parse->scratch, &parts, ((struct extent){0, tables_end}));
    report_gaps(parse, &parts);
}

static void describe(struct parse *parse)
{
    const struct header header = read_header(parse->bytes, parse->fields);
    const struct extent rows = rows_in_window(parse->fields, header.entries, ENTRY_SIZE);
    for (uint64_t i = rows.offset; i < extent_end(rows) && parse_spend(parse, 1); i++)
        read_entry(parse, header.entries.offset + i * ENTRY_SIZE);
}

static void describe_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    (void)kind;
    read_entry(parse, anchor);
}

static bool claim_section(struct parse *parse, struct child *section)
{
    static const char *const names[] = {".llvm.offloading", ".llvm.of", NULL};
    (void)parse;
    return claim_as_sequence(section, names);
}

const struct format offload_format = {
    .name = "offload binary",
    .kind = KIND_OFFLOAD_BINARY,
    .magic = SPAN_INIT("\x10\xff\x10\xad"),
    .delimit = delimit,
    .claim_section = claim_section,
    .expand = expand,
    .describe = describe,
    .describe_child = describe_child,
};
