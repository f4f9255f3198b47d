#include "parsers/amd/kpack.h"
#include "parsers/amd/msgpack.h"
#include "parsers/base/glob_literal.h"
#include "parsers/llvm/bundle.h"
#include "parsers/registry.h"

/* ROCm keeps the code of lib/libfoo.so in this folder, beside lib or beside one above it. */
#define SHARED_FOLDER ".kpack"
enum { HEADER_SIZE = 16, KNOWN_VERSION = 1, MAX_PATHS_NAMED = 16 };

/* The value of `key` in the map at `map`. It is of no type if there is none. */
static struct msgpack_item find(struct parse *parse, struct extent map, const char *key)
{
    struct reader r = msgpack_reader(parse, map, NULL);
    for (uint64_t left = msgpack_enter(&r, MSGPACK_MAP); msgpack_more(&r, &left);) {
        const struct span name = msgpack_value(&r).text;
        const struct msgpack_item value = msgpack_value(&r);
        if (span_is(name, key) && !r.failed)
            return value;
    }
    return (struct msgpack_item){0};
}

static struct extent rest_from(const struct parse *parse, uint64_t offset)
{
    return (struct extent){offset, span_from(parse->bytes, offset).size};
}

/* ---- The reference that a split library keeps ---- */

static struct msgpack_item find_at_top(struct parse *parse, const char *key)
{
    return find(parse, rest_from(parse, 0), key);
}

static bool is_reference(struct span section_name, struct span bytes)
{
    /* A PE image has only eight bytes for the name, so there the content decides. */
    const bool short_name = span_is(section_name, ".kpackrf") || span_is(section_name, ".rocm_kp");
    return span_is(section_name, ".rocm_kpack_ref") ||
           (short_name && span_find(bytes, SPAN("kpack_search_paths")) != NOT_FOUND);
}

/* Shows the paths, and returns the first few as one text; NULL if there are none. */
static const char *read_search_paths(struct parse *parse)
{
    const struct msgpack_item paths = find_at_top(parse, "kpack_search_paths");
    struct reader r = msgpack_reader(parse, paths.at, "search path");
    const char *list = NULL;
    uint64_t left = msgpack_enter(&r, MSGPACK_ARRAY);
    for (r.ordinal = 0; r.ordinal < MAX_PATHS_NAMED && msgpack_more(&r, &left); r.ordinal++) {
        const struct span path = msgpack_value(&r).text;
        show_text(&r, "path", path);
        list = arena_print(parse->scratch, "%s%s%.*s", list ? list : "", list ? ", " : "",
                           SPAN_PRINT(path));
    }
    return left ? arena_print(parse->scratch, "%s and %" PRIu64 " more", list, left) : list;
}

/* Only the first place of the processor is open, so a file cannot ask for a walk over the disk. */
static struct span pattern_of(struct arena *arena, struct span path)
{
    const struct span processor = SPAN("@GFXARCH@");
    const size_t at = span_find(path, processor);
    if (at == NOT_FOUND)
        return span_of(glob_literal(arena, path));
    return span_of(arena_print(arena, "%s*%s", glob_literal(arena, span_slice(path, 0, at)),
                               glob_literal(arena, span_from(path, at + processor.size))));
}

static void emit_archives(struct parse *parse)
{
    struct reader r = msgpack_reader(parse, find_at_top(parse, "kpack_search_paths").at, NULL);
    uint64_t left = min_u64(msgpack_enter(&r, MSGPACK_ARRAY), MAX_PATHS_NAMED);
    while (msgpack_more(&r, &left)) {
        const struct msgpack_item path = msgpack_value(&r);
        if (path.text.size)
            emit_child(parse, &(struct child){.kind = KIND_FILE,
                                              .format = &kpack_format,
                                              .header = path.at,
                                              .at = {path.at.offset, 0},
                                              .name = pattern_of(parse->scratch, path.text),
                                              .flags = CHILD_EXTERNAL | CHILD_PATTERN,
                                              .shared_folder = SHARED_FOLDER});
    }
}

static void expand_reference(struct parse *parse)
{
    parse->identity.flavour = "kpack reference";
    const char *paths = read_search_paths(parse);
    const struct span name = find_at_top(parse, "kernel_name").text;
    if (!paths || !name.size) {
        report(parse, &parse->diagnostics, MALFORMED, 0,
               "the GPU code has moved to .kpack files, but the reference to them is damaged");
        return;
    }
    parse->identity.refers_to = name;
    diagnose(
        &parse->diagnostics, OPAQUE,
        arena_print(parse->scratch,
                    "the GPU code has moved to .kpack files: look for \"%.*s\" in %s (relative "
                    "to this file)",
                    SPAN_PRINT(name), paths));
    emit_archives(parse);
}

static void describe_reference(struct parse *parse)
{
    const struct reader r = parse_reader(parse, 0, "kpack reference");
    show_text(&r, "kernel_name", find_at_top(parse, "kernel_name").text);
    read_search_paths(parse);
}

const struct format kpack_reference_format = {
    .name = "kpack reference",
    .kind = KIND_KPACK,
    .expand = expand_reference,
    .describe = describe_reference,
};

/* ---- The archive ---- */

struct archive {
    enum codec codec;
    struct extents blobs; /* by ordinal */
};

static struct extent read_header(struct parse *parse, uint64_t *version)
{
    struct reader r = parse_reader(parse, 0, "kpack header");
    field_text(&r, "magic", 4);
    *version = field_uint(&r, "version", 4);
    return rest_from(parse, field_hex(&r, "contents_offset", 8));
}

static void list_plain_blobs(struct parse *parse, struct extent contents, struct archive *archive)
{
    struct reader r = msgpack_reader(parse, find(parse, contents, "blobs").at, NULL);
    for (uint64_t left = msgpack_enter(&r, MSGPACK_ARRAY); msgpack_more(&r, &left);) {
        const struct extent record = msgpack_value(&r).at;
        const struct extent blob = {value_number(find(parse, record, "offset")),
                                    value_number(find(parse, record, "size"))};
        if (!parse_spend(parse, 4 * sizeof blob))
            return;
        PUSH_IN(parse->scratch, &archive->blobs, blob);
    }
}

static void list_frames(struct parse *parse, struct extent contents, struct archive *archive)
{
    archive->codec = CODEC_ZSTD;
    struct reader r = parse_reader(parse, value_number(find(parse, contents, "zstd_offset")), NULL);
    for (uint64_t left = read_uint(&r, 4); left && !r.failed && parse_spend(parse, 64); left--) {
        const uint64_t size = read_uint(&r, 4);
        const struct extent frame = {r.at, size};
        PUSH_IN(parse->scratch, &archive->blobs, frame);
        read_bytes(&r, size);
    }
}

/* An entry is a target's name, followed by a map. */
static struct child read_entry(struct parse *parse, struct reader *r, const struct archive *archive)
{
    const struct msgpack_item target = msgpack_value(r), record = msgpack_value(r);
    struct child child = {.kind = KIND_AMDGPU,
                          .header = {target.at.offset, target.at.size + record.at.size},
                          .at = {target.at.offset, 0},
                          .target = bundle_target(target.text),
                          .flags = CHILD_LEAF};
    const uint64_t ordinal = value_number(find(parse, record.at, "ordinal"));
    const uint64_t size = value_number(find(parse, record.at, "original_size"));
    if (ordinal >= archive->blobs.count || (archive->codec != CODEC_NONE && size == UNKNOWN)) {
        report(parse, &child.diagnostics, MALFORMED, record.at.offset,
               "the entry has no size, or names none of the %zu blobs", archive->blobs.count);
        return child;
    }
    child.at = archive->blobs.items[ordinal];
    if (!parse_fits(parse, &child.diagnostics, "the code object", &child.at))
        return child;
    child.flags = 0;
    child.codec = archive->codec;
    if (child.codec == CODEC_NONE)
        classify_payload(parse, &child);
    else
        child.decoded_size = size;
    return child;
}

static void emit_entries(struct parse *parse, struct extent table, const struct archive *archive)
{
    struct reader r = msgpack_reader(parse, table, NULL);
    uint64_t binaries = msgpack_enter(&r, MSGPACK_MAP), count = 0;
    const uint64_t least = max_u64(binaries, archive->blobs.count); /* each has an entry */
    while (msgpack_more(&r, &binaries)) {
        const struct span name = msgpack_value(&r).text;
        for (uint64_t left = msgpack_enter(&r, MSGPACK_MAP); msgpack_more(&r, &left);) {
            struct child child = read_entry(parse, &r, archive);
            child.name = name;
            count++;
            const struct span wanted = parse->referrer ? parse->referrer->refers_to : SPAN("");
            const bool is_wanted =
                !wanted.size || span_equal(kpack_program(name), kpack_program(wanted));
            if (is_wanted ? !emit_child(parse, &child) : !parse_spend(parse, 1))
                return;
        }
    }
    if (r.failed)
        report(parse, &parse->diagnostics, MALFORMED, r.at,
               "the table of contents is missing, truncated or not a map of maps");
    else if (count < least)
        report(parse, &parse->diagnostics, MALFORMED, table.offset,
               "the table of contents has %" PRIu64 " entries, where %" PRIu64 " are needed", count,
               least);
}

static void expand(struct parse *parse)
{
    uint64_t version;
    const struct extent contents = read_header(parse, &version);
    const struct span scheme = find(parse, contents, "compression_scheme").text;
    struct archive archive = {0};
    parse->identity.flavour = "kpack archive";
    if (!format_matches(&kpack_format, parse->bytes)) {
        report(parse, &parse->diagnostics, MALFORMED, 0, "it does not start like a kpack archive");
        return;
    }
    if (version != KNOWN_VERSION) {
        report(parse, &parse->diagnostics, UNREAD, 4, "kpack version %" PRIu64 " is not read",
               version);
        return;
    }
    if (span_is(scheme, "zstd-per-kernel")) {
        list_frames(parse, contents, &archive);
    } else if (!scheme.size || span_is(scheme, "none")) {
        list_plain_blobs(parse, contents, &archive);
    } else {
        report(parse, &parse->diagnostics, UNREAD, contents.offset,
               "compression scheme \"%.*s\" is not read", SPAN_PRINT(scheme));
        return;
    }
    const struct msgpack_item table = find(parse, contents, "toc");
    emit_entries(parse, table.type == MSGPACK_MAP ? table.at : (struct extent){contents.offset, 0},
                 &archive);
}

static void describe(struct parse *parse)
{
    static const char *const keys[] = {"group_name", "gfx_arch_family", "compression_scheme"};
    uint64_t version;
    const struct extent contents = read_header(parse, &version);
    const struct reader r = parse_reader(parse, 0, "kpack contents");
    for (size_t i = 0; i < COUNT(keys); i++)
        show_value(&r, keys[i], find(parse, contents, keys[i]));
}

static void describe_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    (void)kind;
    static const char *const keys[] = {"type", "ordinal", "original_size"};
    struct reader r = msgpack_reader(parse, rest_from(parse, anchor), "kpack entry");
    show_value(&r, "target", msgpack_value(&r));
    const struct extent record = msgpack_value(&r).at;
    for (size_t i = 0; i < COUNT(keys); i++)
        show_value(&r, keys[i], find(parse, record, keys[i]));
}

/* Four letters can start any text, so the version and the offset must be plausible too. */
static bool probe(struct span bytes)
{
    const uint64_t version = span_uint(bytes, 4, 4);
    return version && version < 16 && span_uint(bytes, 8, 8) >= HEADER_SIZE;
}

static bool claim_section(struct parse *parse, struct child *section)
{
    if (!is_reference(section->name, span_at(parse->bytes, section->at)))
        return false;
    section->kind = KIND_KPACK;
    section->format = &kpack_reference_format;
    return true;
}

const struct format kpack_format = {
    .name = "kpack",
    .kind = KIND_KPACK,
    .names_units = true,
    .magic = SPAN_INIT("KPAK"),
    .probe = probe,
    .claim_section = claim_section,
    .expand = expand,
    .describe = describe,
    .describe_child = describe_child,
};
