/* Containers that we can name but not open. They may hold anything, so they count as unread. */
#include "parsers/registry.h"

static const struct {
    const char *name;
    struct span magic;
    uint64_t offset;
} containers[] = {
    {"7z", SPAN_INIT("7z\xbc\xaf\x27\x1c"), 0},
    {"RAR", SPAN_INIT("Rar!\x1a\x07"), 0},
    {"RPM", SPAN_INIT("\xed\xab\xee\xdb"), 0},
    {"cabinet", SPAN_INIT("MSCF\0\0\0\0"), 0},
    {"SquashFS", SPAN_INIT("hsqs"), 0},
    {"xar", SPAN_INIT("xar!\0\x1c"), 0},
    {"LZ4 frame", SPAN_INIT("\x04\x22\x4d\x18"), 0},
    {"lzip", SPAN_INIT("LZIP\x01"), 0},
    {"lzop", SPAN_INIT("\x89LZO\0"), 0},
    {"legacy LZ4", SPAN_INIT("\x02\x21\x4c\x18"), 0},
    {"split zip", SPAN_INIT("PK\7\10PK\3\4"), 0},
    {"SIF", SPAN_INIT("SIF_MAGIC\0"), 32},
    {"ISO 9660", SPAN_INIT("CD001\1"), 0x8001},
};

/* Its third byte has the width of the codes, and may have a flag. */
static bool is_compress(struct span bytes)
{
    enum { BLOCK_MODE = 0x80, MIN_WIDTH = 9, MAX_WIDTH = 16 };
    const unsigned width = span_byte(bytes, 2) % BLOCK_MODE;
    return span_starts(bytes, SPAN("\x1f\x9d")) && width >= MIN_WIDTH && width <= MAX_WIDTH;
}

/* The script says so in its second line. The tool's own templates have no number there. */
static bool is_makeself(struct span bytes)
{
    const struct span mark = SPAN("\n# This script was generated using Makeself ");
    const struct span rest = span_from(bytes, span_until(span_slice(bytes, 0, 80), '\n').size);
    return span_starts(bytes, SPAN("#!")) && span_starts(rest, mark) &&
           is_digit(span_byte(rest, mark.size));
}

static const char *name_of(struct span bytes)
{
    for (size_t i = 0; i < COUNT(containers); i++)
        if (span_starts(span_from(bytes, containers[i].offset), containers[i].magic))
            return containers[i].name;
    if (is_compress(bytes))
        return "compress";
    return is_makeself(bytes) ? "makeself" : NULL;
}

static bool probe(struct span bytes)
{
    return name_of(bytes) != NULL;
}

static void expand(struct parse *parse)
{
    parse->identity.flavour = name_of(parse->bytes);
    diagnose(&parse->diagnostics, UNREAD,
             "gpudig does not open this kind of container: unpack it first");
    unclaimed_format.expand(parse); /* it may store some members as they are */
}

const struct format sealed_format = {
    .name = "sealed",
    .kind = KIND_FILE,
    .probe = probe,
    .expand = expand,
    .describe_child = describe_wrapper,
};
