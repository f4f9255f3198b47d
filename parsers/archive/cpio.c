/* cpio archives with headers in text, as in an RPM's payload or an initramfs. */
#include "parsers/registry.h"

/* The offsets are those of the two numbers that lead to the next header. */
static const struct dialect {
    const char *magic;
    uint8_t base, header_size, alignment;
    struct extent name_size, data_size;
} dialects[] = {
    {"070701", 16, 110, 4, {94, 8}, {54, 8}}, /* newc */
    {"070702", 16, 110, 4, {94, 8}, {54, 8}}, /* crc */
    {"070707", 8, 76, 1, {59, 6}, {65, 11}},  /* odc */
};

static const struct dialect *dialect_of(struct span bytes)
{
    for (size_t i = 0; i < COUNT(dialects); i++)
        if (span_starts(bytes, span_of(dialects[i].magic)))
            return &dialects[i];
    return NULL;
}

/* Returns where the next header is; 0 if there is no sound one at `offset`. */
static uint64_t read_member(struct span bytes, uint64_t offset, struct child *member)
{
    const struct span header = span_from(bytes, offset);
    const struct dialect *dialect = dialect_of(header);
    uint64_t name_size, data_size;
    if (!dialect || !span_number(span_at(header, dialect->name_size), dialect->base, &name_size) ||
        !span_number(span_at(header, dialect->data_size), dialect->base, &data_size) ||
        !name_size || !span_has(header, dialect->header_size, name_size) ||
        header.data[dialect->header_size + name_size - 1])
        return 0;
    const uint64_t lead = round_up(dialect->header_size + name_size, dialect->alignment);
    *member =
        (struct child){.kind = KIND_FILE,
                       .header = {offset, dialect->header_size},
                       .name = span_until(span_slice(header, dialect->header_size, name_size), 0),
                       .at = {offset + lead, data_size}};
    return offset + lead + round_up(data_size, dialect->alignment);
}

static bool probe(struct span bytes)
{
    return read_member(bytes, 0, &(struct child){0}) != 0;
}

/* What follows the members is often another archive, plain or compressed. */
static void emit_rest(struct parse *parse, uint64_t offset)
{
    offset = span_skip_zeros(parse->bytes, offset);
    if (offset < parse->bytes.size)
        emit_child(parse, &(struct child){.kind = KIND_FILE,
                                          .header = {offset, 0},
                                          .at = {offset, parse->bytes.size - offset}});
}

static void expand(struct parse *parse)
{
    parse->identity.flavour = "cpio";
    uint64_t offset = 0;
    while (parse_spend(parse, 1)) {
        struct child member;
        const uint64_t next = read_member(parse->bytes, offset, &member);
        if (!next) {
            report(parse, &parse->diagnostics, MALFORMED, min_u64(offset, parse->bytes.size),
                   "it is truncated or damaged: a member header or the trailer is missing");
            break;
        }
        offset = next;
        if (span_is(member.name, "TRAILER!!!"))
            break;
        parse_fits(parse, &member.diagnostics, "the member", &member.at);
        if (member.at.size)
            emit_child(parse, &member);
    }
    emit_rest(parse, offset);
}

const struct format cpio_format = {
    .name = "cpio",
    .kind = KIND_ARCHIVE,
    .separates_programs = true,
    .magic = SPAN_INIT("07070"),
    .probe = probe,
    .expand = expand,
};
