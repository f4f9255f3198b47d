/* A CUDA fatbin: one translation unit, compiled for several targets. */
#include <stdio.h>

#include "parsers/nvidia/fatbin.h"
#include "parsers/registry.h"

#define FATBIN_MAGIC "\x50\xed\x55\xba"

enum {
    FATBIN_VERSION = 1,
    FATBIN_HEADER_SIZE = 16,
    MIN_ENTRY_HEADER_SIZE = 64,
    ENTRY_ALIGNMENT = 8,
    ENTRY_MAJOR_VERSION = 1,
};

enum entry_kind {
    ENTRY_PTX = 1,
    ENTRY_CUBIN = 2,
    ENTRY_OLD_CUBIN = 4,
    ENTRY_LTO_IR = 8,
    ENTRY_MERCURY = 16,
    ENTRY_INDEX = 32,
    ENTRY_RELOCATABLE_PTX = 64,
    ENTRY_TILE_IR = 128,
    ENTRY_CONCATENATED = 256,
};

enum entry_flag {
    FLAG_DEBUG = 0x2,
    FLAG_ZLIB = 0x1000,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAGS_COMPRESSION = 0xf000,
    FLAG_OBFUSCATED = 0x10000,
    FLAG_ONE_ARCHITECTURE = 0x100000,
    FLAG_ONE_FAMILY = 0x200000,
};

static const struct constant entry_kinds[] = {
    {ENTRY_PTX, "PTX"},
    {ENTRY_CUBIN, "cubin"},
    {ENTRY_OLD_CUBIN, "old cubin"},
    {ENTRY_LTO_IR, "LTO IR"},
    {ENTRY_MERCURY, "Mercury"},
    {ENTRY_INDEX, "index"},
    {ENTRY_RELOCATABLE_PTX, "relocatable PTX"},
    {ENTRY_TILE_IR, "Tile IR"},
    {ENTRY_CONCATENATED, "concatenated"},
    {0, NULL},
};

struct header {
    bool understood;
    uint64_t end; /* as claimed */
};

struct entry {
    bool sound;
    uint16_t kind;
    uint32_t sm;
    struct extent header, payload; /* the payload with its padding */
    struct extent identifier;      /* this and the options count from the entry */
    uint64_t options_descriptor;
    uint64_t flags, compressed_size, decoded_size;
};

static struct header read_header(struct span bytes, struct field_sink *sink)
{
    struct reader r = reader_at(bytes, 0, sink, "fatbin header");
    field_hex(&r, "magic", 4);
    const uint64_t version = field_uint(&r, "version", 2);
    const uint64_t header_size = field_uint(&r, "header_size", 2);
    const uint64_t body_size = field_uint(&r, "body_size", 8);
    return (struct header){.understood = !r.failed && version == FATBIN_VERSION &&
                                         header_size == FATBIN_HEADER_SIZE,
                           .end = add_capped(FATBIN_HEADER_SIZE, body_size)};
}

static struct entry read_entry(struct span bytes, uint64_t offset, struct field_sink *sink)
{
    struct reader r = reader_at(bytes, offset, sink, "fatbin entry");
    struct entry entry = {.kind = (uint16_t)field_enum(&r, "kind", 2, entry_kinds)};
    const uint64_t version = field_hex(&r, "version", 2);
    entry.header = (struct extent){offset, field_uint(&r, "header_size", 4)};
    entry.payload = (struct extent){extent_end(entry.header), field_uint(&r, "payload_size", 8)};
    entry.compressed_size = field_uint(&r, "compressed_size", 4);
    entry.options_descriptor = field_hex(&r, "options_descriptor", 4);
    field_uint(&r, "code_version_minor", 2);
    field_uint(&r, "code_version_major", 2);
    entry.sm = (uint32_t)field_uint(&r, "sm", 4);
    entry.identifier.offset = field_hex(&r, "identifier_offset", 4);
    entry.identifier.size = field_uint(&r, "identifier_size", 4);
    entry.flags = field_hex(&r, "flags", 8);
    field_hex(&r, "obfuscation_key", 8);
    entry.decoded_size = field_uint(&r, "decoded_size", 8);
    entry.sound = !r.failed && entry.kind && version >> 8 == ENTRY_MAJOR_VERSION &&
                  entry.header.size >= MIN_ENTRY_HEADER_SIZE;
    return entry;
}

static bool is_whole(struct span bytes, const struct entry *entry)
{
    return entry->sound && extent_end(entry->payload) <= bytes.size;
}

static struct span entry_text(struct span bytes, const struct entry *entry, struct extent at)
{
    return span_trim(span_trim_zeros(span_at(span_at(bytes, entry->header), at)));
}

/* ---- Extent ---- */

/* Where the run of whole entries that opens the body ends. */
static uint64_t skip_entries(struct parse *parse, struct span fatbin)
{
    uint64_t offset = FATBIN_HEADER_SIZE;
    while (parse_spend(parse, 16)) {
        const struct entry entry = read_entry(fatbin, offset, NULL);
        if (!is_whole(fatbin, &entry))
            break;
        offset = extent_end(entry.payload);
    }
    return offset;
}

/* For a place where nothing says that an entry should be. */
static bool starts_entry(struct span bytes, uint64_t offset)
{
    const struct entry entry = read_entry(bytes, offset, NULL);
    return is_whole(bytes, &entry) && constant_name(entry_kinds, entry.kind) &&
           entry.compressed_size <= entry.payload.size;
}

static bool opens_fatbin(struct span bytes)
{
    return read_header(bytes, NULL).understood && read_entry(bytes, FATBIN_HEADER_SIZE, NULL).sound;
}

static uint64_t claimed_size(struct span bytes)
{
    return opens_fatbin(bytes) ? read_header(bytes, NULL).end : 0;
}

/* Either the body size or an entry is wrong. In neither case is the next fatbin part of this. */
static uint64_t damaged_size(struct parse *parse, struct span bytes, uint64_t claimed)
{
    const struct span most = span_slice(bytes, 0, max_u64(claimed, skip_entries(parse, bytes)));
    for (uint64_t at = 1; parse_spend(parse, 1); at++) {
        at = add_capped(at, span_find(span_from(most, at), SPAN(FATBIN_MAGIC)));
        if (at >= most.size || opens_fatbin(span_from(bytes, at)))
            return min_u64(at, most.size);
    }
    return most.size;
}

/* Of the version, the size and the first entry, any two rule out chance. */
static bool is_unmistakable(struct span bytes, struct header header)
{
    const bool has_size = header.end > FATBIN_HEADER_SIZE && header.end <= bytes.size &&
                          header.end % ENTRY_ALIGNMENT == 0;
    return header.understood + has_size + read_entry(bytes, FATBIN_HEADER_SIZE, NULL).sound >= 2;
}

static bool delimit(struct parse *parse, uint64_t offset, struct child *child)
{
    const struct span bytes = span_from(parse->bytes, offset);
    const struct header header = read_header(bytes, NULL);
    if (parse->by_scan && !is_unmistakable(bytes, header))
        return false;
    const uint64_t tiled = skip_entries(parse, span_slice(bytes, 0, header.end));
    if (tiled == header.end && tiled <= bytes.size && !starts_entry(bytes, tiled)) {
        child->at.size = tiled;
        return true;
    }
    child->at.size = damaged_size(parse, bytes, header.end);
    return true;
}

/* ---- Entries ---- */

static void leave_closed(struct child *child, enum inspection inspection, const char *reason)
{
    child->format = NULL;
    child->flags |= CHILD_LEAF;
    diagnose(&child->diagnostics, inspection, reason);
}

static const struct format *format_of(enum entry_kind kind)
{
    switch (kind) {
    case ENTRY_CUBIN:
        return &cubin_format;
    case ENTRY_PTX:
        return &ptx_format;
    case ENTRY_TILE_IR:
        return &tile_ir_format;
    default:
        return NULL;
    }
}

static enum kind unread_kind(enum entry_kind kind)
{
    switch (kind) {
    case ENTRY_MERCURY:
        return KIND_MERCURY;
    case ENTRY_INDEX:
        return KIND_FATBIN_INDEX;
    case ENTRY_RELOCATABLE_PTX:
        return KIND_RELOCATABLE_PTX;
    case ENTRY_CONCATENATED:
        return KIND_CONCATENATED;
    default:
        return KIND_OPAQUE;
    }
}

/* An index holds no code, unless it is an entry of code whose kind is damaged. */
static bool is_plain_index(const struct parse *parse, const struct entry *entry)
{
    return entry->kind == ENTRY_INDEX && !(entry->flags & FLAGS_COMPRESSION) &&
           !format_probe(span_at(parse->bytes, entry->payload));
}

static void choose_format(struct parse *parse, const struct entry *entry, struct child *child)
{
    child->format = format_of(entry->kind);
    if (child->format) {
        child->kind = child->format->kind;
        if (entry->flags & FLAG_OBFUSCATED)
            leave_closed(child, UNREAD, "the entry is obfuscated");
    } else if (entry->kind == ENTRY_LTO_IR) {
        child->kind = KIND_LTO_IR;
        leave_closed(child, OPAQUE, "LTO IR is obfuscated: only NVIDIA's linker reads it");
    } else {
        const char *name = constant_name(entry_kinds, entry->kind);
        child->kind = unread_kind(entry->kind);
        leave_closed(child, is_plain_index(parse, entry) ? OPAQUE : UNREAD,
                     arena_print(parse->scratch, "entries of kind %u (%s) are not read",
                                 entry->kind, name ? name : "unknown"));
    }
}

static enum codec codec_of(uint64_t compression)
{
    switch (compression) {
    case FLAG_ZLIB:
        return CODEC_ZLIB;
    case FLAG_LZ4:
        return CODEC_LZ4;
    case FLAG_ZSTD:
        return CODEC_ZSTD;
    default:
        return CODEC_NONE;
    }
}

static void choose_codec(struct parse *parse, const struct entry *entry, struct child *child)
{
    const uint64_t compression = entry->flags & FLAGS_COMPRESSION;
    child->decoded_size = child->at.size;
    if (!compression || !child->format)
        return;
    if (codec_of(compression) == CODEC_NONE) {
        leave_closed(
            child, UNREAD,
            arena_print(parse->scratch, "unknown compression (flags 0x%" PRIx64 ")", compression));
        return;
    }
    child->codec = codec_of(compression);
    child->decoded_size = entry->decoded_size;
    if (entry->compressed_size > child->at.size) {
        child->flags |= CHILD_LEAF;
        report(parse, &child->diagnostics, MALFORMED, child->at.offset,
               "the compressed payload needs %" PRIu64 " bytes, its entry holds %" PRIu64,
               entry->compressed_size, child->at.size);
    } else {
        child->at.size = entry->compressed_size;
    }
}

static const char *target_suffix(uint64_t flags)
{
    if (flags & FLAG_ONE_ARCHITECTURE)
        return "a";
    return flags & FLAG_ONE_FAMILY ? "f" : "";
}

/* The entry ends at `end`, whatever it claims. */
static void emit_entry(struct parse *parse, const struct entry *entry, uint64_t end)
{
    char target[16];
    snprintf(target, sizeof target, "sm_%" PRIu32 "%s", entry->sm, target_suffix(entry->flags));
    const uint64_t start = min_u64(entry->payload.offset, end);
    struct child child = {.header = {entry->header.offset, start - entry->header.offset},
                          .at = {start, end - start},
                          .target = span_of(entry->sm ? target : NULL)};
    child.name = entry_text(span_slice(parse->bytes, 0, start), entry, entry->identifier);
    if (end < extent_end(entry->payload))
        report(parse, &child.diagnostics, MALFORMED, entry->header.offset,
               "the entry needs %" PRIu64 " bytes, %" PRIu64 " remain",
               add_capped(entry->header.size, entry->payload.size), end - entry->header.offset);
    choose_format(parse, entry, &child);
    choose_codec(parse, entry, &child);
    if (!parse->identity.name.size)
        parse->identity.name = child.name;
    emit_child(parse, &child);
}

/* The first whole entry that starts in [offset, limit), or else `limit`. */
static uint64_t find_entry(struct parse *parse, struct span body, uint64_t offset, uint64_t limit)
{
    for (offset = round_up(offset, ENTRY_ALIGNMENT); offset < limit && parse_spend(parse, 1);
         offset += ENTRY_ALIGNMENT)
        if (starts_entry(body, offset))
            return offset;
    return limit;
}

/* A wrong size may hide the entries that follow, so this is where the next one really starts. */
static uint64_t true_end(struct parse *parse, struct span body, const struct entry *entry)
{
    const uint64_t end = extent_end(entry->payload);
    const uint64_t texts = entry->header.offset + MIN_ENTRY_HEADER_SIZE;
    if (end != body.size && !read_entry(body, end, NULL).sound)
        return find_entry(parse, body, texts, min_u64(end, body.size));
    /* The sizes lead to an entry, but by chance perhaps to a later one. */
    const uint64_t in_header = find_entry(parse, body, texts, entry->payload.offset);
    if (in_header < entry->payload.offset)
        return in_header;
    if (!(entry->flags & FLAGS_COMPRESSION))
        return end;
    return find_entry(parse, body, entry->payload.offset + entry->compressed_size, end);
}

/* The bytes that hold the header and the entries. None if the header is unusable. */
static struct span open_fatbin(struct parse *parse)
{
    const struct span bytes = parse->bytes;
    if (!parse_fits(parse, &parse->diagnostics, "the fatbin header",
                    &(struct extent){0, FATBIN_HEADER_SIZE}))
        return (struct span){0};
    const struct header header = read_header(bytes, NULL);
    if (!header.understood)
        report(parse, &parse->diagnostics, MALFORMED, 0,
               "the fatbin header does not have version 1 and a size of 16 bytes");
    if (header.end <= bytes.size && span_is_zeros(span_from(bytes, header.end)))
        return span_slice(bytes, 0, header.end);
    report(parse, &parse->diagnostics, MALFORMED, 0,
           "the fatbin claims %" PRIu64 " bytes, but has %zu", header.end, bytes.size);
    return bytes;
}

static void expand(struct parse *parse)
{
    const struct span body = open_fatbin(parse);
    uint64_t end;
    for (uint64_t offset = FATBIN_HEADER_SIZE; offset < body.size && !parse->stopped;
         offset = end) {
        const struct entry entry = read_entry(body, offset, NULL);
        if (entry.sound) {
            end = true_end(parse, body, &entry);
            emit_entry(parse, &entry, end);
        } else {
            end = find_entry(parse, body, offset + 1, body.size);
            emit_damage(parse, offset, end, "have no valid fatbin entry header");
        }
    }
}

/* ---- Fields ---- */

static void describe_options(struct parse *parse, const struct entry *entry)
{
    struct reader r =
        parse_reader(parse, entry->header.offset + entry->options_descriptor, "fatbin entry");
    r.bytes = span_slice(r.bytes, 0, extent_end(entry->header));
    struct extent options = {.offset = field_hex(&r, "options_offset", 4)};
    options.size = field_uint(&r, "options_size", 4);
    /* Those of a cubin are binary. */
    if (entry->kind == ENTRY_PTX || entry->kind == ENTRY_LTO_IR)
        show_text(&r, "options", entry_text(parse->bytes, entry, options));
}

static void describe_entry(struct parse *parse, enum kind kind, uint64_t anchor)
{
    if (kind == KIND_UNKNOWN)
        return;
    const struct entry entry = read_entry(parse->bytes, anchor, parse->fields);
    const struct reader r = parse_reader(parse, anchor, "fatbin entry");
    show_number(&r, "debug", (entry.flags & FLAG_DEBUG) != 0, (struct extent){0});
    show_text(&r, "identifier", entry_text(parse->bytes, &entry, entry.identifier));
    if (entry.options_descriptor)
        describe_options(parse, &entry);
}

static void describe(struct parse *parse)
{
    read_header(parse->bytes, parse->fields);
    const struct extent window = parse->fields->window;
    uint64_t offset = FATBIN_HEADER_SIZE;
    while (offset < extent_end(window) && parse_spend(parse, 16)) {
        const struct entry entry = read_entry(parse->bytes, offset, NULL);
        if (!entry.sound)
            break;
        if (extents_meet(entry.header, window))
            describe_entry(parse, KIND_OPAQUE, offset);
        offset = extent_end(entry.payload);
    }
}

static bool claim_section(struct parse *parse, struct child *section)
{
    static const char *const names[] = {".nv_fatbin", ".nv_fatb",    RELOCATABLE_FATBIN_SECTION,
                                        "__nv_rel",   "__nv_fatbin", NULL};
    (void)parse;
    return claim_as_sequence(section, names);
}

const struct format fatbin_format = {
    .name = "fatbin",
    .kind = KIND_FATBIN,
    .magic = SPAN_INIT(FATBIN_MAGIC),
    .delimit = delimit,
    .claimed_size = claimed_size,
    .claim_section = claim_section,
    .expand = expand,
    .describe = describe,
    .describe_child = describe_entry,
};
