/* Zip files, and so Python wheels and jars. */
#include "parsers/registry.h"

#define LOCAL_MAGIC "PK\3\4"
#define CENTRAL_MAGIC "PK\1\2"
#define END_MAGIC "PK\5\6"
#define END64_MAGIC "PK\6\6"
#define LOCATOR_MAGIC "PK\6\7"
#define IN_ZIP64_FIELD UINT32_MAX

enum {
    END_SIZE = 22,
    END64_SIZE = 56,
    LOCATOR_SIZE = 20,
    MAX_COMMENT_SIZE = 0xffff,
    ZIP64_EXTRA = 1,
    FLAG_ENCRYPTED = 1,
    FLAG_SIZES_FOLLOW = 8,
    METHOD_STORED = 0,
    METHOD_DEFLATE = 8,
    METHOD_BZIP2 = 12,
    METHOD_LZMA = 14,
    METHOD_ZSTD = 93,
    METHOD_XZ = 95,
};

static const struct constant methods[] = {
    {METHOD_STORED, "stored"}, {METHOD_DEFLATE, "deflate"},
    {9, "deflate64"},          {METHOD_BZIP2, "bzip2"},
    {METHOD_LZMA, "LZMA"},     {METHOD_ZSTD, "zstd"},
    {METHOD_XZ, "xz"},         {0, NULL},
};

/* A local header or a central directory entry, which repeats it with a few more fields. */
struct entry {
    uint64_t flags, method, crc, stored_size, decoded_size, local_offset, end;
    struct span name;
};

static bool has_magic(struct span bytes, uint64_t offset, const char *magic)
{
    return span_starts(span_from(bytes, offset), span_of(magic));
}

static void read_zip64_sizes(struct span extras, struct entry *entry)
{
    struct reader r = reader_at(extras, 0, NULL, NULL);
    while (!r.failed) {
        const uint64_t id = read_uint(&r, 2);
        struct reader values = reader_at(read_bytes(&r, read_uint(&r, 2)), 0, NULL, NULL);
        if (id != ZIP64_EXTRA)
            continue;
        uint64_t *const widened[] = {&entry->decoded_size, &entry->stored_size,
                                     &entry->local_offset};
        for (size_t i = 0; i < COUNT(widened); i++)
            if (*widened[i] == IN_ZIP64_FIELD)
                *widened[i] = read_uint(&values, 8);
    }
}

static bool read_entry(struct parse *parse, uint64_t offset, bool central, struct entry *entry)
{
    *entry = (struct entry){.local_offset = offset};
    struct reader r = parse_reader(parse, offset, central ? "directory entry" : "local header");
    if (!has_magic(r.bytes, offset, central ? CENTRAL_MAGIC : LOCAL_MAGIC))
        return false;
    field_hex(&r, "magic", 4);
    if (central)
        field_hex(&r, "made_by", 2);
    field_uint(&r, "version_needed", 2);
    entry->flags = field_hex(&r, "flags", 2);
    entry->method = field_enum(&r, "method", 2, methods);
    field_hex(&r, "modified", 4);
    entry->crc = field_hex(&r, "crc32", 4);
    entry->stored_size = field_uint(&r, "stored_size", 4);
    entry->decoded_size = field_uint(&r, "decoded_size", 4);
    const uint64_t name_size = field_uint(&r, "name_size", 2);
    const uint64_t extra_size = field_uint(&r, "extra_size", 2);
    uint64_t comment_size = 0;
    if (central) {
        comment_size = field_uint(&r, "comment_size", 2);
        read_bytes(&r, 8);
        entry->local_offset = field_hex(&r, "local_header", 4);
    }
    entry->name = field_text(&r, "name", name_size);
    read_zip64_sizes(read_bytes(&r, extra_size), entry);
    read_bytes(&r, comment_size);
    entry->end = r.at;
    return parse_spend(parse, name_size + extra_size) && !r.failed;
}

struct directory {
    struct extent at;
    uint64_t count;
    uint64_t shift; /* to add to stored offsets, if the zip follows other bytes; it wraps */
};

/* NOT_FOUND if there is no such record within reach of the end. */
static size_t find_end(struct span bytes)
{
    if (bytes.size < END_SIZE)
        return NOT_FOUND;
    const size_t earliest = bytes.size - min_u64(bytes.size, END_SIZE + MAX_COMMENT_SIZE);
    struct span rest = span_slice(bytes, earliest, bytes.size - END_SIZE + 1 - earliest);
    while ((rest.size = span_find_last(rest, 'P')) != NOT_FOUND)
        if (has_magic(bytes, earliest + rest.size, END_MAGIC))
            return earliest + rest.size;
    return NOT_FOUND;
}

/* Finds the central directory through the record at the end, which follows it at once. */
static bool read_end(struct span bytes, struct field_sink *sink, struct directory *directory)
{
    uint64_t end = find_end(bytes);
    if (end == NOT_FOUND)
        return false;
    size_t word = 4;
    struct reader r = reader_at(bytes, end + 10, sink, "end of directory");
    if (has_magic(bytes, end - LOCATOR_SIZE, LOCATOR_MAGIC)) {
        const uint64_t stated = span_uint(bytes, end - LOCATOR_SIZE + 8, 8);
        end = has_magic(bytes, stated, END64_MAGIC) ? stated : end - LOCATOR_SIZE - END64_SIZE;
        if (!has_magic(bytes, end, END64_MAGIC))
            return false;
        r.at = end + 32;
        word = 8;
    }
    const uint64_t count = field_uint(&r, "entry_count", word == 8 ? 8 : 2);
    const uint64_t size = field_uint(&r, "directory_size", word);
    const uint64_t stated = field_hex(&r, "directory_offset", word);
    const uint64_t offset = has_magic(bytes, end - size, CENTRAL_MAGIC) ? end - size : stated;
    *directory = (struct directory){{offset, size}, count, offset - stated};
    return !r.failed && span_has(bytes, offset, size);
}

/* A script or a program may stand before the first member, as in a .pyz. */
static bool probe(struct span bytes)
{
    if (span_starts(bytes, SPAN(LOCAL_MAGIC)))
        return true;
    /* Only a zip that ends with the bytes, and not the last member of some other container. */
    const size_t end = find_end(bytes);
    struct directory directory;
    return end != NOT_FOUND &&
           end + END_SIZE + span_uint(bytes, end + END_SIZE - 2, 2) == bytes.size &&
           read_end(bytes, NULL, &directory) &&
           has_magic(bytes, directory.at.offset, CENTRAL_MAGIC);
}

static enum codec codec_of(uint64_t method)
{
    switch (method) {
    case METHOD_DEFLATE:
        return CODEC_DEFLATE;
    case METHOD_BZIP2:
        return CODEC_BZIP2;
    case METHOD_LZMA:
        return CODEC_ZIP_LZMA;
    case METHOD_ZSTD:
        return CODEC_ZSTD;
    case METHOD_XZ:
        return CODEC_XZ;
    default:
        return CODEC_NONE;
    }
}

static struct child member_of(struct parse *parse, const struct entry *entry, struct extent header,
                              uint64_t data)
{
    struct child child = {
        .kind = KIND_FILE, .header = header, .at = {data, entry->stored_size}, .name = entry->name};
    const bool whole = parse_fits(parse, &child.diagnostics, "the member", &child.at);
    if (entry->flags & FLAG_ENCRYPTED) {
        diagnose(&child.diagnostics, UNREAD, "the member is encrypted");
        child.flags = CHILD_LEAF;
    } else if (codec_of(entry->method) != CODEC_NONE) {
        child.codec = codec_of(entry->method);
        child.decoded_size = entry->decoded_size;
        child.checksum = CHECKSUM_CRC32;
        child.checksum_value = entry->crc;
        child.flags = whole ? 0 : CHILD_LEAF;
    } else if (entry->method != METHOD_STORED) {
        const char *method = constant_name(methods, entry->method);
        report(parse, &child.diagnostics, UNREAD, header.offset,
               "zip method %" PRIu64 " (%s) is not decoded", entry->method,
               method ? method : "unknown");
        child.flags = CHILD_LEAF;
    } else if (whole && entry->crc) { /* PyTorch can save its files without one */
        child.checksum = CHECKSUM_CRC32;
        child.checksum_value = entry->crc;
    }
    return child;
}

static void emit_member(struct parse *parse, const struct child *child)
{
    const uint64_t size = child->codec == CODEC_NONE ? child->at.size : child->decoded_size;
    if (size || !span_ends(child->name, SPAN("/")))
        emit_child(parse, child);
}

/* Returns where the first member starts. */
static uint64_t walk_directory(struct parse *parse, struct directory directory)
{
    uint64_t first = directory.at.offset, count = 0;
    for (uint64_t at = directory.at.offset; at < extent_end(directory.at) && !parse->stopped;) {
        struct entry entry, local;
        if (!read_entry(parse, at, true, &entry)) {
            report(parse, &parse->diagnostics, MALFORMED, at, "there is no directory entry here");
            const size_t next = span_find(span_from(parse->bytes, at + 1), SPAN(CENTRAL_MAGIC));
            at = add_capped(at + 1, next);
            continue;
        }
        entry.local_offset += directory.shift;
        first = min_u64(first, entry.local_offset);
        const struct extent header = {at, entry.end - at};
        struct child child = {.kind = KIND_FILE,
                              .header = header,
                              .at = {at, 0},
                              .name = entry.name,
                              .flags = CHILD_LEAF};
        if (read_entry(parse, entry.local_offset, false, &local))
            child = member_of(parse, &entry, header, local.end);
        else
            report(parse, &child.diagnostics, MALFORMED, entry.local_offset,
                   "the member's local header is missing");
        emit_member(parse, &child);
        at = entry.end;
        count++;
    }
    /* Without zip64 the count stops at 65,535 or wraps, so it may well be too small. */
    if (count < directory.count && !parse->stopped)
        report(parse, &parse->diagnostics, MALFORMED, directory.at.offset,
               "the directory has %" PRIu64 " of its %" PRIu64 " entries", count, directory.count);
    return first;
}

/* A download that broke off has no directory, but each member has a header of its own. */
static void walk_local_headers(struct parse *parse)
{
    struct entry entry;
    for (uint64_t at = 0; read_entry(parse, at, false, &entry);) {
        struct child child =
            member_of(parse, &entry, (struct extent){at, entry.end - at}, entry.end);
        if ((entry.flags & FLAG_SIZES_FOLLOW) && child.codec != CODEC_NONE &&
            child.codec != CODEC_ZIP_LZMA) {
            child.checksum = CHECKSUM_NONE;
            parse_measure(parse, &child);
        }
        emit_member(parse, &child);
        at = extent_end(child.at);
        at = add_capped(at, span_find(span_from(parse->bytes, at), SPAN(LOCAL_MAGIC)));
    }
}

/* A zip that is cut short may end with the directory of a zip that is stored in it. */
static bool is_anothers(struct span bytes, struct directory directory)
{
    return directory.shift && has_magic(bytes, 0, LOCAL_MAGIC);
}

static void expand(struct parse *parse)
{
    parse->identity.flavour = "zip";
    struct directory directory;
    if (read_end(parse->bytes, NULL, &directory) && !is_anothers(parse->bytes, directory)) {
        const struct child lead = {.kind = KIND_HOST,
                                   .format = &unclaimed_format,
                                   .at = {0, walk_directory(parse, directory)},
                                   .name = SPAN("before the zip")};
        if (lead.at.size && !has_magic(parse->bytes, 0, LOCAL_MAGIC))
            emit_child(parse, &lead);
        return;
    }
    report(parse, &parse->diagnostics, MALFORMED, parse->bytes.size,
           "the zip ends without its directory, so it may be truncated");
    walk_local_headers(parse);
}

static void describe(struct parse *parse)
{
    struct directory directory;
    read_end(parse->bytes, parse->fields, &directory);
}

static void describe_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    (void)kind;
    struct entry entry;
    struct directory directory;
    if (read_entry(parse, anchor, true, &entry) && read_end(parse->bytes, NULL, &directory))
        anchor = entry.local_offset + directory.shift;
    read_entry(parse, anchor, false, &entry);
}

const struct format zip_format = {
    .name = "zip",
    .kind = KIND_ARCHIVE,
    .separates_programs = true,
    .magic = SPAN_INIT(LOCAL_MAGIC),
    .magic_is_optional = true,
    .probe = probe,
    .expand = expand,
    .describe = describe,
    .describe_child = describe_child,
};
