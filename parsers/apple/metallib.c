/* Metal libraries: a list of functions, each with its own LLVM bitcode. */
#include "parsers/registry.h"

enum { HEADER_SIZE = 88, TYPE_KERNEL = 2, TAG_SIZE = 4 };

static const struct constant systems[] = {
    {0x81, "macos"},
    {0x82, "ios"},
    {0x83, "tvos"},
    {0x84, "watchos"},
    {0x85, "bridgeos"},
    {0x86, "maccatalyst"},
    {0x87, "ios-simulator"},
    {0x88, "tvos-simulator"},
    {0x89, "watchos-simulator"},
    {0, NULL},
};

static const struct constant function_types[] = {
    {0, "vertex"},  {1, "fragment"}, {TYPE_KERNEL, "kernel"}, {3, "unqualified"},
    {4, "visible"}, {5, "extern"},   {6, "intersection"},     {0, NULL},
};

struct header {
    bool whole;
    uint64_t system, major, minor, size;
    struct extent functions, bitcode;
};

static struct header read_header(struct span bytes, struct field_sink *sink)
{
    struct reader r = reader_at(bytes, 0, sink, "Metal header");
    struct header header;
    field_text(&r, "magic", 4);
    field_hex(&r, "platform", 2);
    field_uint(&r, "version_major", 2);
    field_uint(&r, "version_minor", 2);
    field_uint(&r, "library_type", 1);
    header.system = field_integer(&r, "os", 1, FIELD_HEX, systems);
    header.major = field_uint(&r, "os_major", 2);
    header.minor = field_uint(&r, "os_minor", 2);
    header.size = field_uint(&r, "size", 8);
    header.functions.offset = field_hex(&r, "functions_offset", 8);
    header.functions.size = add_capped(field_uint(&r, "functions_size", 8), 4); /* and the count */
    read_bytes(&r, 32);
    header.bitcode.offset = field_hex(&r, "bitcode_offset", 8);
    header.bitcode.size = field_uint(&r, "bitcode_size", 8);
    header.whole = !r.failed;
    return header;
}

/* Older libraries leave the header's system empty. Their bitcode ends with
 * "air64-apple-macosx11.0.0". */
static struct span system_in_triple(struct parse *parse, struct span bitcode)
{
    const struct span lead = SPAN("-apple-");
    const size_t at = span_find(bitcode, lead);
    if (at == NOT_FOUND)
        return (struct span){0};
    const struct span rest = span_slice(bitcode, at + lead.size, 32);
    size_t letters = 0;
    while (is_letter(span_byte(rest, letters)))
        letters++;
    struct span system = span_slice(rest, 0, letters), version = span_from(rest, letters);
    uint64_t major, minor;
    if (!span_number(span_split(&version, '.'), 10, &major) ||
        !span_number(span_split(&version, '.'), 10, &minor))
        return (struct span){0};
    if (span_is(system, "macosx"))
        system = SPAN("macos");
    return span_of(
        arena_print(parse->scratch, "%.*s%" PRIu64 ".%" PRIu64, SPAN_PRINT(system), major, minor));
}

/* The least version of the system that loads it. */
static struct span target_of(struct parse *parse, const struct header *header)
{
    const char *system = constant_name(systems, header->system);
    if (!system)
        return system_in_triple(parse, span_at(parse->bytes, header->bitcode));
    return span_of(arena_print(parse->scratch, "%s%" PRIu64 ".%" PRIu64, system, header->major,
                               header->minor));
}

/* Its record is its size, and then tags with their values up to "ENDT". False if it is unsound. */
static bool read_function(struct parse *parse, const struct header *header, struct extent record,
                          struct kernel *function)
{
    struct reader r = reader_at(span_slice(parse->bytes, 0, extent_end(record)), record.offset,
                                parse->fields, "function");
    kernel_begin(function, KIND_FUNCTION, record.offset);
    field_uint(&r, "record_size", 4);
    bool has_type = false;
    for (struct span tag; !span_is(tag = read_bytes(&r, TAG_SIZE), "ENDT") && !r.failed;) {
        const uint64_t size = read_uint(&r, 2);
        struct reader value = r;
        read_bytes(&r, size);
        value.bytes = span_slice(r.bytes, 0, r.at);
        if (span_is(tag, "NAME")) {
            function->name = field_text(&value, "name", size);
        } else if (span_is(tag, "TYPE")) {
            has_type = true;
            if (field_enum(&value, "type", 1, function_types) == TYPE_KERNEL)
                function->kind = KIND_KERNEL;
        } else if (span_is(tag, "MDSZ")) {
            function->code.size = field_uint(&value, "bitcode_size", 8);
        } else if (span_is(tag, "OFFT")) {
            read_bytes(&value, 16);
            function->code.offset =
                add_capped(header->bitcode.offset, field_hex(&value, "bitcode_offset", 8));
        } else if (span_is(tag, "VERS")) {
            field_uint(&value, "air_major", 2);
            field_uint(&value, "air_minor", 2);
            field_uint(&value, "language_major", 2);
            field_uint(&value, "language_minor", 2);
        }
    }
    parse_fits(parse, &function->diagnostics, "its bitcode", &function->code);
    return !r.failed && has_type;
}

static struct extent record_at(struct span bytes, uint64_t offset)
{
    return (struct extent){offset, span_uint(bytes, offset, 4)};
}

static void expand(struct parse *parse)
{
    struct header header = read_header(parse->bytes, NULL);
    if (!parse_fits(parse, &parse->diagnostics, "the Metal header",
                    &(struct extent){0, HEADER_SIZE}))
        return;
    parse_fits(parse, &parse->diagnostics, "the library", &(struct extent){0, header.size});
    parse_fits(parse, &parse->diagnostics, "the list of functions", &header.functions);
    parse_set_target(parse, target_of(parse, &header), true);
    if (!parse->identity.target.size)
        diagnose(&parse->diagnostics, COMPLETE, "it does not say which operating system it needs");

    const uint64_t count = span_uint(parse->bytes, header.functions.offset, 4);
    struct extent record = {header.functions.offset, 4};
    struct kernel function = {0};
    for (uint64_t i = 0; i < count; i++) {
        record = record_at(parse->bytes, extent_end(record));
        if (extent_end(record) > extent_end(header.functions) ||
            !read_function(parse, &header, record, &function)) {
            report(parse, &parse->diagnostics, MALFORMED, record.offset,
                   "function %" PRIu64 " of %" PRIu64 " is truncated, or has no type", i + 1,
                   count);
            return;
        }
        if (!emit_kernel(parse, &function))
            return;
    }
    const struct span rest =
        span_from(span_slice(parse->bytes, 0, extent_end(header.functions)), extent_end(record));
    if (span_find(rest, SPAN("NAME")) != NOT_FOUND)
        report(parse, &parse->diagnostics, MALFORMED, extent_end(record),
               "the list has more than the %" PRIu64 " functions that it declares", count);
}

static bool delimit(struct parse *parse, uint64_t offset, struct child *child)
{
    const struct span bytes = span_from(parse->bytes, offset);
    const struct header header = read_header(bytes, NULL);
    child->at.size = header.size;
    if (header.whole && header.size <= bytes.size && header.functions.offset >= HEADER_SIZE &&
        extent_end(header.functions) <= header.size && extent_end(header.bitcode) <= header.size)
        return true;
    const bool is_unmistakable = header.functions.offset == HEADER_SIZE ||
                                 (header.size > HEADER_SIZE && header.size <= bytes.size &&
                                  extent_end(header.bitcode) <= header.size);
    return is_unmistakable && delimit_broken(parse, child, HEADER_SIZE);
}

static void describe(struct parse *parse)
{
    read_header(parse->bytes, parse->fields);
}

static void describe_function(struct parse *parse, enum kind kind, uint64_t anchor)
{
    (void)kind;
    const struct header header = read_header(parse->bytes, NULL);
    struct kernel function = {0};
    read_function(parse, &header, record_at(parse->bytes, anchor), &function);
}

const struct format metallib_format = {
    .name = "Metal library",
    .kind = KIND_METALLIB,
    .magic = SPAN_INIT("MTLB"),
    .delimit = delimit,
    .expand = expand,
    .describe = describe,
    .describe_child = describe_function,
    .kernel_caveat = "Metal's bitcode is not read, and the driver decides registers and memory "
                     "when it compiles that",
};
