/*
 * Host objects built with -flto. Their data is still in the compiler's own form, fatbins included,
 * so only the names of their symbols show that there is GPU code in them.
 */
#include "parsers/registry.h"

#define ADVICE                                                                                     \
    "the GPU code in an object built with -flto is not read: link it first, or compile it with "   \
    "-ffat-lto-objects"

/* What a compiler's own code calls to hand GPU code to the runtime, and a section for it. */
static bool names_gpu_code(struct span names)
{
    static const struct span marks[] = {
        SPAN_INIT("__cudaRegisterFatBinary"), SPAN_INIT("__cudaRegisterLinkedBinary"),
        SPAN_INIT("__hipRegisterFatBinary"),  SPAN_INIT("__tgt_register_lib"),
        SPAN_INIT("__sycl_register_lib"),     SPAN_INIT(".llvm.offloading"),
    };
    for (size_t i = 0; i < COUNT(marks); i++)
        if (span_find(names, marks[i]) != NOT_FOUND)
            return true;
    return false;
}

/* clang's object is bitcode, whose names stand in it as plain text. */
static void expand(struct parse *parse)
{
    parse->identity.flavour = "LLVM bitcode";
    diagnose(&parse->diagnostics, UNREAD, ADVICE);
    unclaimed_format.expand(parse);
}

/* gcc's is an ELF file with a symbol table of its own. A fat one has the usual sections too. */
static bool claim_section(struct parse *parse, struct child *section)
{
    if (!span_starts(section->name, SPAN(".gnu.lto_.symtab")) ||
        !parse_spend(parse, section->at.size) ||
        !names_gpu_code(span_at(parse->bytes, section->at)) ||
        !parse_spend(parse, parse->bytes.size / 64) ||
        span_find(parse->bytes, SPAN("__gnu_lto_slim")) == NOT_FOUND)
        return false;
    diagnose(&parse->diagnostics, UNREAD, ADVICE);
    return true;
}

const struct format lto_object_format = {
    .name = "LTO object",
    .kind = KIND_FILE,
    .magic = SPAN_INIT("BC\xc0\xde"),
    .probe = names_gpu_code,
    .claim_section = claim_section,
    .expand = expand,
    .describe_child = describe_wrapper,
};
