/* Intel's machine code from before zebin, in a section of an ELF file. It is named, not read. */
#include "parsers/registry.h"

static bool claim_section(struct parse *parse, struct child *section)
{
    (void)parse;
    if (!span_is(section->name, "Intel(R) OpenCL Device Binary"))
        return false;
    section->format = &patch_tokens_format;
    return true;
}

static void expand(struct parse *parse)
{
    struct child code = {.kind = KIND_OPAQUE, .at = {0, parse->bytes.size}, .flags = CHILD_LEAF};
    diagnose(&code.diagnostics, UNREAD,
             "Intel's patch-token format is not read: compile with ocloc --format zebin");
    emit_child(parse, &code);
}

const struct format patch_tokens_format = {
    .name = "patch tokens",
    .kind = KIND_SECTION,
    .never_probed = true,
    .claim_section = claim_section,
    .expand = expand,
};
