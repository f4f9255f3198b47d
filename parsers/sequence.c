/* Walks things that stand one after another, and picks up the thread again after damage. */
#include "parsers/registry.h"
#include "parsers/scan.h"

/* Finds the extent of whatever starts at `offset`. */
static bool delimit_any(struct parse *parse, uint64_t offset, struct child *child)
{
    const struct span rest = span_from(parse->bytes, offset);
    for (const struct format *const *format = formats; *format; format++)
        if ((*format)->delimit && span_starts(rest, (*format)->magic) &&
            (!(*format)->never_scanned || format_matches(*format, rest)) &&
            format_delimit(*format, parse, offset, child))
            return true;
    return false;
}

/* Marks the bytes up to the next sound thing as damage, and returns where that is. */
static uint64_t skip_damage(struct parse *parse, struct scanner *scanner, uint64_t offset)
{
    struct child next;
    const bool found = scanner_next(scanner, offset + 1, &next);
    const uint64_t end = found ? next.header.offset : parse->bytes.size;
    emit_damage(parse, offset, end, "are no fatbin, bundle or code object");
    return end;
}

static void expand_sequence(struct parse *parse)
{
    /* Where only GPU code belongs, anything else is damage. In a plain file it is just data. */
    const bool strict = parse->identity.kind != KIND_FILE;
    struct scanner scanner = scanner_start(parse);
    uint64_t offset = span_skip_zeros(parse->bytes, 0);
    while (offset < parse->bytes.size && parse_spend(parse, 1)) {
        struct child child;
        if (delimit_any(parse, offset, &child)) {
            emit_child(parse, &child);
            offset = max_u64(extent_end(child.at), offset + 1);
        } else if (strict) {
            offset = skip_damage(parse, &scanner, offset);
        } else {
            scan_from(parse, offset);
            return;
        }
        offset = span_skip_zeros(parse->bytes, offset);
    }
}

static void expand_unclaimed(struct parse *parse)
{
    scan_from(parse, 0);
}

/* Only a wrapper has a header outside its child. */
static void describe_wrapper(struct parse *parse, enum kind kind, uint64_t anchor)
{
    const struct format *format = format_probe(span_from(parse->bytes, anchor));
    if (format && !format->expand && format->describe_child)
        format->describe_child(parse, kind, anchor);
}

const struct format sequence_format = {
    .name = "sequence",
    .kind = KIND_FILE,
    .expand = expand_sequence,
    .describe_child = describe_wrapper,
};

const struct format unclaimed_format = {
    .name = "data",
    .kind = KIND_UNKNOWN,
    .was_scanned = true, /* for what stands in a zebin, which was no signature */
    .expand = expand_unclaimed,
    .describe_child = describe_wrapper,
};

const struct format *format_for(struct parse *parse)
{
    const struct format *format = format_probe(parse->bytes);
    if (!format)
        return &unclaimed_format;
    if (!format->expand)
        return &sequence_format;
    /* A code object that its container has delimited need not be measured again. */
    if (!format->delimit || format->magic_is_optional || kind_is_object(parse->identity.kind))
        return format;
    struct child first;
    if (!format_delimit(format, parse, 0, &first))
        return format;
    const bool alone = span_skip_zeros(parse->bytes, extent_end(first.at)) == parse->bytes.size;
    return alone ? format : &sequence_format;
}
