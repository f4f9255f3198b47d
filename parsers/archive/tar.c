/* Tar files. What counts of one is what unpacking it would leave. */
#include "parsers/archive/tar.h"

#include "parsers/registry.h"

enum { END_SIZE = 2 * TAR_BLOCK };

/* How far a header is looked for in a file that starts with zeros. */
#define MAX_PROBED_SIZE (64 * MIB)

static bool has_end_blocks(struct span bytes)
{
    return bytes.size >= END_SIZE && bytes.size % TAR_BLOCK == 0 &&
           span_is_zeros(span_from(bytes, bytes.size - END_SIZE));
}

/* A damaged first header must not hide the members after it. */
static bool probe(struct span bytes)
{
    if (tar_is_header(bytes) || tar_resembles_header(bytes))
        return true;
    if (!span_is_zeros(span_slice(bytes, 0, TAR_BLOCK)) || !has_end_blocks(bytes))
        return false;
    for (uint64_t offset = 0; offset < min_u64(bytes.size, MAX_PROBED_SIZE); offset += TAR_BLOCK)
        if (tar_is_header(span_from(bytes, offset)))
            return true;
    return false;
}

/* Headers stand at multiples of a block, which leads to the members after a damaged one. */
static uint64_t skip_to_header(struct parse *parse, struct tar_listing *listing, uint64_t start)
{
    uint64_t offset = start;
    while (offset < parse->bytes.size && !tar_is_header(span_from(parse->bytes, offset)) &&
           parse_spend(parse, 1)) {
        parse->services->passed(parse, offset);
        offset = min_u64(offset + TAR_BLOCK, parse->bytes.size);
    }
    if (offset > start)
        PUSH_IN(parse->scratch, &listing->strays, ((struct extent){start, offset - start}));
    return offset;
}

/*
 * Zeros end an archive, after which another may follow, or a trailer such as a signature. A header
 * that was wiped looks the same, but for what follows it. Returns where the next header is.
 */
static uint64_t skip_end(struct parse *parse, struct tar_listing *listing, uint64_t start)
{
    const uint64_t rest = span_skip_zeros(parse->bytes, start);
    if (rest == parse->bytes.size)
        return rest;
    const uint64_t end = rest / TAR_BLOCK * TAR_BLOCK, header = skip_to_header(parse, listing, end);
    const bool is_trailer = header == parse->bytes.size && !has_end_blocks(parse->bytes);
    if (end - start < END_SIZE || (header != end && !is_trailer))
        report(parse, &parse->diagnostics, MALFORMED, start,
               "there are zeros in place of a member header");
    return header;
}

/* Whether `fill` zeros could be what rounds a file of `size` up to whole records. */
static bool fills_record(uint64_t size, uint64_t fill, uint64_t record)
{
    return size % record == 0 && fill < record;
}

/*
 * A download that set its space aside and then broke off is all zeros from some place on. A sound
 * tar has only the zeros that fill its last record. Any size of record is believed after a member
 * that ends with data, and only a usual one after a member that ends with zeros.
 */
static bool is_unfilled(struct span bytes, uint64_t end)
{
    enum { USUAL_RECORD = 20 * TAR_BLOCK, TAPE_RECORD = 126 * TAR_BLOCK };
    if (!end || bytes.size - end < END_SIZE + USUAL_RECORD || !span_is_zeros(span_from(bytes, end)))
        return false;
    const uint64_t fill = bytes.size - end - END_SIZE;
    if (fills_record(bytes.size, fill, UINT64_C(1) << __builtin_ctzll(bytes.size)) ||
        fills_record(bytes.size, fill, TAPE_RECORD))
        return false;
    const bool ends_with_data = !span_is_zeros(span_slice(bytes, end - TAR_BLOCK, TAR_BLOCK));
    for (uint64_t record = USUAL_RECORD; ends_with_data && record <= MIB; record += TAR_BLOCK)
        if (fills_record(bytes.size, fill, record))
            return false;
    return true;
}

struct tar_listing tar_list(struct parse *parse, bool is_whole)
{
    struct tar_listing listing = {0};
    enum tar_step step = TAR_END;
    for (uint64_t offset = 0; offset < parse->bytes.size && parse_spend(parse, 1);) {
        struct tar_entry entry;
        step = tar_next(parse->scratch, parse->bytes, &offset, &entry);
        parse->services->passed(parse, min_u64(offset, parse->bytes.size));
        switch (step) {
        case TAR_ENTRY:
            if (entry.fault)
                report(parse, &parse->diagnostics, MALFORMED, entry.header.offset, "%s",
                       entry.fault);
            PUSH_IN(parse->scratch, &listing.entries, entry);
            break;
        case TAR_END:
            if (!is_whole && is_unfilled(parse->bytes, offset))
                report(
                    parse, &parse->diagnostics, MALFORMED, offset,
                    "it ends with more zeros than a tar should, so it may be only partly written");
            offset = skip_end(parse, &listing, offset);
            break;
        case TAR_DAMAGE:
            report(parse, &parse->diagnostics, MALFORMED, offset, "the member header is damaged");
            offset = skip_to_header(parse, &listing, offset + TAR_BLOCK);
            break;
        case TAR_CUT_SHORT:
            if (!is_whole || !span_is_zeros(span_from(parse->bytes, offset)))
                report(parse, &parse->diagnostics, MALFORMED, offset,
                       "a member header is truncated");
            return listing;
        }
    }
    if (step == TAR_ENTRY && !is_whole && !parse->stopped)
        report(parse, &parse->diagnostics, MALFORMED, parse->bytes.size,
               "it is truncated: the blocks of zeros that end a tar are missing");
    return listing;
}

static void emit_member(struct parse *parse, const struct tar_entry *entry,
                        struct tar_unpacked unpacked, const char *why_gone)
{
    struct child child = {.kind = KIND_FILE,
                          .header = entry->header,
                          .name = unpacked.left_as ? unpacked.left_as->name : entry->name,
                          .at = entry->data};
    if (!parse_fits(parse, &child.diagnostics, "the member", &child.at) && !unpacked.left_as)
        diagnose(&parse->diagnostics, MALFORMED, child.diagnostics.limitations[0]);
    if (!unpacked.left_as) {
        diagnose(&child.diagnostics, COMPLETE, why_gone);
        child.flags = CHILD_AUXILIARY;
    } else if (!span_equal(child.name, entry->name)) {
        diagnose(&child.diagnostics, COMPLETE,
                 arena_print(parse->scratch,
                             "it is a hard link to %.*s, which was later deleted or replaced",
                             SPAN_PRINT(entry->name)));
    }
    if (unpacked.platforms)
        child.name = span_of(arena_print(parse->scratch, "%s!%.*s", unpacked.platforms,
                                         (int)child.name.size, span_chars(child.name)));
    if (entry->type == TAR_SPARSE)
        diagnose(&child.diagnostics, UNREAD, "a sparse member is not read: unpack it first");
    else if (entry->type != TAR_FILE)
        diagnose(&child.diagnostics, COMPLETE,
                 arena_print(parse->scratch, "a link to %.*s", SPAN_PRINT(entry->link)));
    if (entry->type != TAR_FILE)
        child.flags |= CHILD_LEAF;
    emit_child(parse, &child);
}

/* Those that start before `end`, from the one at `*next` on. They are scanned. */
static void emit_strays(struct parse *parse, const struct tar_listing *listing, size_t *next,
                        uint64_t end)
{
    for (; *next < listing->strays.count && listing->strays.items[*next].offset < end; ++*next) {
        const struct extent at = listing->strays.items[*next];
        const bool is_last = extent_end(at) == parse->bytes.size;
        emit_child(parse,
                   &(struct child){.kind = KIND_HOST,
                                   .format = &unclaimed_format,
                                   .header = {at.offset, 0},
                                   .at = at,
                                   .name = span_of(is_last ? "after the tar" : "between members")});
    }
}

void tar_emit(struct parse *parse, const struct tar_listing *listing,
              const struct tar_unpacked *unpacked, const char *why_gone)
{
    parse->identity.flavour = "tar";
    size_t next_stray = 0;
    for (size_t i = 0; i < listing->entries.count && !parse->stopped; i++) {
        const struct tar_entry *entry = &listing->entries.items[i];
        emit_strays(parse, listing, &next_stray, entry->header.offset);
        if (entry->type != TAR_DIRECTORY && entry->type != TAR_OTHER)
            emit_member(parse, entry, unpacked[i], why_gone);
    }
    emit_strays(parse, listing, &next_stray, parse->bytes.size);
}

struct overlay tar_expand(struct parse *parse)
{
    const struct tar_listing listing = tar_list(parse, false);
    if (parse->stopped)
        return (struct overlay){0};
    const struct overlay overlay = overlay_of(parse->scratch, &listing.entries, 1, false);
    struct tar_unpacked *unpacked =
        arena_allocate(parse->scratch, overlay.entry_count, sizeof *unpacked);
    for (size_t i = 0; i < overlay.entry_count; i++)
        unpacked[i].left_as = overlay.left_as[i];
    tar_emit(parse, &listing, unpacked, "ignored: a later member replaces it");
    return overlay;
}

static void expand(struct parse *parse)
{
    tar_expand(parse);
}

static void describe_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    if (kind != KIND_HOST)
        tar_describe_header(parse, anchor);
}

static bool next_member(struct arena *arena, struct span bytes, uint64_t *offset, struct span *name)
{
    for (struct tar_entry entry; tar_next(arena, bytes, offset, &entry) == TAR_ENTRY;) {
        *name = entry.name;
        if (entry.type == TAR_FILE)
            return true;
    }
    return false;
}

const struct format tar_format = {
    .name = "tar",
    .kind = KIND_ARCHIVE,
    .separates_programs = true,
    .probe = probe,
    .expand = expand,
    .describe_child = describe_child,
    .next_member = next_member,
};
