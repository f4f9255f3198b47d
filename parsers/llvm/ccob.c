/* Compressed offload bundles: a header, then one zlib or zstd stream that holds a plain bundle. */
#include "parsers/registry.h"

enum { METHOD_ZLIB, METHOD_ZSTD };
enum { NEWEST_VERSION = 3, MIN_BUNDLE_SIZE = 32 };

struct header {
    uint64_t version, method, total_size, decoded_size, hash, size;
    bool whole;
};

static bool is_known_version(uint64_t version)
{
    return version && version <= NEWEST_VERSION;
}

static struct header read_header(const struct parse *parse, uint64_t offset,
                                 struct field_sink *sink)
{
    static const struct constant methods[] = {
        {METHOD_ZLIB, "zlib"}, {METHOD_ZSTD, "zstd"}, {0, NULL}};
    struct reader r = reader_at(parse->bytes, offset, sink, "CCOB header");
    struct header header = {0};
    field_text(&r, "magic", 4);
    header.version = field_uint(&r, "version", 2);
    header.method = field_enum(&r, "method", 2, methods);
    if (is_known_version(header.version)) {
        const size_t width = header.version == 3 ? 8 : 4;
        if (header.version > 1)
            header.total_size = field_uint(&r, "total_size", width);
        header.decoded_size = field_uint(&r, "decoded_size", width);
        header.hash = field_hex(&r, "md5_prefix", 8);
    }
    header.size = r.at - offset;
    header.whole = !r.failed;
    return header;
}

static bool is_unmistakable(const struct header *header)
{
    return header->whole && is_known_version(header->version) && header->method <= METHOD_ZSTD;
}

static bool is_plausible(const struct header *header, struct span stream)
{
    if (!is_unmistakable(header) || header->decoded_size < MIN_BUNDLE_SIZE)
        return false;
    return format_matches(header->method == METHOD_ZSTD ? &zstd_format : &zlib_format, stream);
}

/* The end is never guessed from the next "CCOB", which compressed data can hold too. */
static void take_tail(struct parse *parse, struct child *child)
{
    child->at.size = span_from(parse->bytes, child->at.offset).size;
    child->flags |= CHILD_LEAF;
    diagnose(&child->diagnostics, COMPLETE,
             "its size is unknown, so any bundles after it were not read");
}

/* Version 1 stores no size of its own, so its stream has to be followed to the end. */
static void delimit_by_stream(struct parse *parse, struct child *child)
{
    const uint64_t claimed = child->decoded_size;
    if (claimed > parse->max_object)
        report(parse, &child->diagnostics, CAPACITY, child->header.offset,
               "it decodes to %" PRIu64 " bytes, over the limit of %" PRIu64
               " for one object (--max-object)",
               claimed, parse->max_object);
    else if (child->codec != CODEC_NONE)
        parse_measure(parse, child);
    child->decoded_size = claimed; /* so that a false claim shows */
    if (child->diagnostics.inspection != COMPLETE)
        take_tail(parse, child);
}

static void delimit_by_size(struct parse *parse, const struct header *header, struct child *child)
{
    if (header->total_size < header->size) {
        report(parse, &child->diagnostics, MALFORMED, child->header.offset,
               "a total size of %" PRIu64 " bytes does not cover the header", header->total_size);
        take_tail(parse, child);
        return;
    }
    child->at.size = header->total_size - header->size;
    if (!parse_fits(parse, &child->diagnostics, "the compressed bundle", &child->at))
        child->flags |= CHILD_LEAF;
}

static void set_codec(struct parse *parse, const struct header *header, struct child *child)
{
    if (header->method > METHOD_ZSTD) {
        report(parse, &child->diagnostics, UNREAD, child->header.offset,
               "compression method %" PRIu64 " is not decoded", header->method);
        child->flags |= CHILD_LEAF;
        return;
    }
    child->codec = header->method == METHOD_ZSTD ? CODEC_ZSTD : CODEC_ZLIB;
    child->decoded_size = header->decoded_size;
    child->checksum = CHECKSUM_MD5_PREFIX;
    child->checksum_value = header->hash;
}

static bool delimit(struct parse *parse, uint64_t offset, struct child *child)
{
    const struct header header = read_header(parse, offset, NULL);
    child->header.size = header.size;
    child->at.offset = offset + header.size;
    if (parse->by_scan && !is_plausible(&header, span_from(parse->bytes, child->at.offset)))
        return is_unmistakable(&header) && delimit_broken(parse, child, header.size);
    if (!header.whole) {
        report(parse, &child->diagnostics, MALFORMED, offset, "the CCOB header is truncated");
        take_tail(parse, child);
    } else if (!is_known_version(header.version)) {
        report(parse, &child->diagnostics, header.version ? UNREAD : MALFORMED, offset,
               "CCOB version %" PRIu64 " is not read", header.version);
        take_tail(parse, child);
    } else {
        set_codec(parse, &header, child);
        if (header.version == 1)
            delimit_by_stream(parse, child);
        else
            delimit_by_size(parse, &header, child);
    }
    return !parse->by_scan || child->diagnostics.inspection != MALFORMED ||
           delimit_broken(parse, child, header.size);
}

static void describe_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    (void)kind;
    read_header(parse, anchor, parse->fields);
}

/* Text can start with these four letters too, but not with a small version after them. */
static bool probe(struct span bytes)
{
    return span_byte(bytes, 5) == 0;
}

const struct format ccob_format = {
    .name = "CCOB",
    .kind = KIND_BUNDLE,
    .magic = SPAN_INIT("CCOB"),
    .probe = probe,
    .delimit = delimit,
    .describe_child = describe_child,
};
