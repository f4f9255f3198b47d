/*
 * The files that PyInstaller packs into a program, each compressed on its own. They end with a
 * table of contents and a "cookie" that leads to it. All numbers are big-endian.
 */
#include "parsers/registry.h"

#define COOKIE_MAGIC "MEI\x0c\x0b\x0a\x0b\x0e"

enum {
    COOKIE_SIZE = 88,
    ENTRY_HEADER_SIZE = 18,
    MAX_TRAILER_SIZE = 1 << 16, /* a code signature may follow the cookie */
};

static uint64_t find_cookie(struct span bytes)
{
    const uint64_t tail = bytes.size - min_u64(bytes.size, MAX_TRAILER_SIZE);
    const size_t found = span_find(span_from(bytes, tail), SPAN(COOKIE_MAGIC));
    return found == NOT_FOUND ? NOT_FOUND : tail + found;
}

static bool probe(struct span bytes)
{
    return find_cookie(bytes) != NOT_FOUND;
}

static struct reader big_endian_reader(const struct parse *parse, uint64_t at)
{
    struct reader r = parse_reader(parse, at, NULL);
    r.big_endian = true;
    return r;
}

/* Returns false if there is no sound entry at the start of `rest`. */
static bool read_entry(const struct parse *parse, uint64_t start, struct extent rest,
                       struct child *member)
{
    struct reader r = big_endian_reader(parse, rest.offset);
    const uint64_t size = read_uint(&r, 4), offset = read_uint(&r, 4), stored = read_uint(&r, 4);
    const uint64_t decoded = read_uint(&r, 4), is_compressed = read_uint(&r, 1);
    if (size < ENTRY_HEADER_SIZE || size > rest.size || is_compressed > 1 ||
        (!is_compressed && stored != decoded))
        return false;
    const struct span name =
        span_slice(parse->bytes, rest.offset + ENTRY_HEADER_SIZE, size - ENTRY_HEADER_SIZE);
    *member = (struct child){.kind = KIND_FILE,
                             .header = {rest.offset, size},
                             .name = span_until(name, 0),
                             .at = {start + offset, stored},
                             .codec = is_compressed ? CODEC_ZLIB : CODEC_NONE,
                             .decoded_size = is_compressed ? decoded : 0};
    return true;
}

static void expand(struct parse *parse)
{
    parse->identity.flavour = "PyInstaller";
    const uint64_t cookie = min_u64(find_cookie(parse->bytes), parse->bytes.size);
    struct reader r = big_endian_reader(parse, cookie + SPAN(COOKIE_MAGIC).size);
    const uint64_t size = read_uint(&r, 4), table = read_uint(&r, 4), table_size = read_uint(&r, 4);
    if (r.failed || size > cookie + COOKIE_SIZE || table + table_size + COOKIE_SIZE != size) {
        report(parse, &parse->diagnostics, MALFORMED, cookie,
               "the record that points to its table of contents is missing or damaged");
        return;
    }
    const uint64_t start = cookie + COOKIE_SIZE - size;
    struct extent rest = {start + table, table_size};
    struct extents claimed = {0};
    PUSH_IN(parse->scratch, &claimed, ((struct extent){0, start}));
    PUSH_IN(parse->scratch, &claimed,
            ((struct extent){rest.offset, parse->bytes.size - rest.offset}));
    while (rest.size && parse_spend(parse, 1)) {
        struct child member;
        if (!read_entry(parse, start, rest, &member)) {
            report(parse, &parse->diagnostics, MALFORMED, rest.offset,
                   "an entry of the table of contents is damaged");
            return;
        }
        rest = (struct extent){extent_end(member.header), rest.size - member.header.size};
        parse_fits(parse, &member.diagnostics, "the member", &member.at);
        PUSH_IN(parse->scratch, &claimed, member.at);
        if (member.at.size)
            emit_child(parse, &member);
    }
    report_gaps(parse, &claimed);
}

/* On Linux they are a section. Elsewhere they follow the program. */
static bool claim_section(struct parse *parse, struct child *section)
{
    const struct span cookie = span_from(parse->bytes, extent_end(section->at) - COOKIE_SIZE);
    if (!span_is(section->name, "pydata") && !span_starts(cookie, SPAN(COOKIE_MAGIC)))
        return false;
    section->format = &pyinstaller_format;
    return true;
}

const struct format pyinstaller_format = {
    .name = "PyInstaller",
    .kind = KIND_ARCHIVE,
    .never_probed = true,
    .separates_programs = true,
    .probe = probe,
    .claim_section = claim_section,
    .expand = expand,
};
