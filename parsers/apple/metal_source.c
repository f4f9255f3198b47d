/* Metal source that a program carries in a section, to compile it when it runs. */
#include "parsers/registry.h"

/* It is all the text around the line that every such source has. */
static bool delimit(struct parse *parse, uint64_t offset, struct child *child)
{
    /* Elsewhere it may be a header or a manual, which nothing loads. */
    if (parse->identity.kind != KIND_SECTION)
        return false;
    uint64_t start = offset, end = offset;
    while (start && is_text_byte(span_byte(parse->bytes, start - 1)))
        start--;
    while (is_text_byte(span_byte(parse->bytes, end)))
        end++;
    child->at = (struct extent){start, end - start};
    return true;
}

static void expand(struct parse *parse)
{
    diagnose(&parse->diagnostics, OPAQUE,
             "Metal source is not read: it becomes kernels when the program compiles it");
}

const struct format metal_source_format = {
    .name = "Metal source",
    .kind = KIND_METAL_SOURCE,
    .magic = SPAN_INIT("#include <metal_stdlib>"),
    .never_probed = true,
    .delimit = delimit,
    .expand = expand,
};
