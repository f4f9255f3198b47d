/* What `cuobjdump -ptx` prints: a heading for each fatbin entry, some with a module below. */
#include "parsers/registry.h"

#define HEADING "Fatbin "

static bool probe(struct span bytes)
{
    const struct span head = span_trim(span_slice(bytes, 0, 32));
    return span_starts(head, SPAN(HEADING "ptx code:")) ||
           span_starts(head, SPAN(HEADING "elf code:"));
}

static void expand(struct parse *parse)
{
    parse->identity.flavour = "cuobjdump listing";
    for (uint64_t offset = 0; offset < parse->bytes.size && parse_spend(parse, 1);) {
        const struct span rest = span_from(parse->bytes, offset);
        const struct span entry = span_slice(rest, 0, span_find(rest, SPAN("\n" HEADING)));
        const size_t line_feed = span_find(entry, SPAN("\n.version"));
        if (line_feed != NOT_FOUND) {
            const struct extent at = {offset + line_feed + 1, entry.size - line_feed - 1};
            emit_child(parse, &(struct child){.kind = KIND_PTX,
                                              .format = &ptx_format,
                                              .header = {at.offset, 0},
                                              .at = at});
        }
        offset += entry.size + 1;
    }
}

const struct format cuobjdump_format = {
    .name = "cuobjdump listing",
    .kind = KIND_FILE,
    .probe = probe,
    .expand = expand,
};
