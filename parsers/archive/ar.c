/* Static archives: GNU, BSD and Windows names, and thin ones whose members are other files. */
#include "parsers/registry.h"

#define NESTED_THIN "the members of a thin archive inside another container are not looked for"
#define THIN_MAGIC "!<thin>\n"

enum { MAGIC_SIZE = 8, HEADER_SIZE = 60 };

struct member {
    struct span name;
    uint64_t size;
};

static bool read_member(struct parse *parse, uint64_t offset, struct member *member)
{
    struct reader r = parse_reader(parse, offset, "member header");
    member->name = span_trim(field_text(&r, "name", 16));
    if (span_byte(member->name, 0) == '/') /* GNU ar can leave the end of an older name behind it */
        member->name = span_until(member->name, ' ');
    field_text(&r, "modified", 12);
    field_text(&r, "owner", 6);
    field_text(&r, "group", 6);
    field_text(&r, "mode", 8);
    const struct span size = span_trim(field_text(&r, "size", 10));
    return span_is(read_bytes(&r, 2), "`\n") && span_number(size, 10, &member->size);
}

static bool is_index(struct span name)
{
    return span_is(name, "/") || span_is(name, "/SYM64/") || span_starts(name, SPAN("/<")) ||
           span_starts(name, SPAN("__.SYMDEF"));
}

static bool is_table(struct span name)
{
    return span_is(name, "//") || is_index(name);
}

/* Finds the real name, which in the BSD form is the first part of the member's bytes. */
static struct span resolve_name(struct parse *parse, struct span name, struct span long_names,
                                struct child *member)
{
    struct extent *at = &member->at;
    uint64_t number;
    if (is_table(name))
        return name;
    if (span_starts(name, SPAN("#1/")) && span_number(span_from(name, 3), 10, &number)) {
        number = min_u64(number, at->size);
        name = span_trim_zeros(span_slice(parse->bytes, at->offset, number));
        if (span_count(name, '\0'))
            report(parse, &member->diagnostics, MALFORMED, at->offset,
                   "the member's name runs into its data");
        name = span_until(name, '\0');
        *at = (struct extent){at->offset + number, at->size - number};
        return name;
    }
    if (span_byte(name, 0) == '/' &&
        span_number(span_until(span_from(name, 1), ':'), 10, &number)) {
        const size_t longest_path = 4096;
        name = span_until(span_until(span_slice(long_names, number, longest_path), '\0'), '\n');
    }
    return span_ends(name, SPAN("/")) ? span_slice(name, 0, name.size - 1) : name;
}

/* An archive has no end mark, but its index of symbols says where the last member starts. */
static uint64_t last_indexed_member(struct span name, struct span index)
{
    const bool is_bsd = span_starts(name, SPAN("__.SYMDEF"));
    const size_t word = span_find(name, SPAN("64")) == NOT_FOUND ? 4 : 8;
    struct reader r = reader_at(index, 0, NULL, NULL);
    r.big_endian = !is_bsd;
    /* GNU counts its offsets. BSD counts bytes, and has the place of a name before each offset. */
    const uint64_t size = read_uint(&r, word);
    uint64_t last = 0;
    for (uint64_t left = is_bsd ? size / (2 * word) : size; left && !r.failed; left--) {
        read_bytes(&r, is_bsd ? word : 0);
        last = max_u64(last, read_uint(&r, word));
    }
    return r.failed ? 0 : last;
}

/* A Debian package's files are in a tar, which is plain or compressed. */
static void check_package_data(struct parse *parse, struct child *data)
{
    const struct span bytes = span_at(parse->bytes, data->at);
    if (!format_probe(bytes) && (!bytes.size || !span_is_zeros(bytes)))
        report(parse, &data->diagnostics, MALFORMED, data->at.offset,
               "the package's data is neither a tar nor a compressed stream");
}

static void expand(struct parse *parse)
{
    const bool thin = span_starts(parse->bytes, SPAN(THIN_MAGIC));
    parse->identity.flavour = thin ? "thin archive" : "static archive";
    struct span long_names = {0}, previous = {0};
    uint64_t last_member = 0;
    bool lacks_data = false;
    for (uint64_t offset = MAGIC_SIZE; offset < parse->bytes.size && parse_spend(parse, 1);) {
        struct member member;
        if (!read_member(parse, offset, &member)) {
            report(parse, &parse->diagnostics, MALFORMED, offset, "there is no member header here");
            /* Headers end in two fixed bytes, which lead to the members after a damaged one. */
            const size_t next =
                span_find(span_from(parse->bytes, offset + HEADER_SIZE), SPAN("`\n"));
            if (next == NOT_FOUND)
                return;
            offset += next + 2;
            continue;
        }
        const bool external = thin && !is_table(member.name);
        struct child child = {.kind = KIND_FILE,
                              .header = {offset, HEADER_SIZE},
                              .at = {offset + HEADER_SIZE, external ? 0 : member.size},
                              .flags = external ? CHILD_EXTERNAL : 0,
                              .why_not_sought = NESTED_THIN};
        parse_fits(parse, &child.diagnostics, "the member", &child.at);
        offset = round_up(extent_end(child.at), 2);
        if (span_is(member.name, "//"))
            long_names = span_at(parse->bytes, child.at);
        child.name = resolve_name(parse, member.name, long_names, &child);
        if (child.header.offset == MAGIC_SIZE) {
            lacks_data = span_is(child.name, "debian-binary");
            if (is_index(child.name))
                last_member = last_indexed_member(child.name, span_at(parse->bytes, child.at));
        } else if (lacks_data && span_starts(child.name, SPAN("data.tar"))) {
            lacks_data = false;
            check_package_data(parse, &child);
        }
        if (is_table(child.name) && child.diagnostics.count)
            diagnose(&parse->diagnostics, MALFORMED, child.diagnostics.limitations[0]);
        /* A thin archive names another archive once for each of its members, as "/NAME:OFFSET". */
        const bool is_repeat =
            external && span_count(member.name, ':') && span_equal(child.name, previous);
        previous = child.name;
        if (!is_table(child.name) && !is_repeat)
            emit_child(parse, &child);
    }
    if (last_member >= parse->bytes.size)
        report(parse, &parse->diagnostics, MALFORMED, parse->bytes.size,
               "the archive is truncated: its index names a member at offset %" PRIu64,
               last_member);
    if (lacks_data && !parse->stopped)
        report(parse, &parse->diagnostics, MALFORMED, parse->bytes.size,
               "the Debian package ends without its data.tar");
}

static void describe_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    (void)kind;
    struct member member;
    read_member(parse, anchor, &member);
}

const struct format ar_format = {
    .name = "ar",
    .kind = KIND_ARCHIVE,
    .magic = SPAN_INIT("!<arch>\n"),
    .expand = expand,
    .describe_child = describe_child,
};

const struct format thin_ar_format = {
    .name = "thin ar",
    .kind = KIND_ARCHIVE,
    .magic = SPAN_INIT(THIN_MAGIC),
    .expand = expand,
    .describe_child = describe_child,
};
