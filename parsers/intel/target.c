#include "parsers/intel/target.h"

enum { NOTE_PRODUCT_FAMILY = 1, NOTE_IP_VERSION = 6 };

static const struct constant products[] = {
    {16, "bdw"},   {18, "skl"},   {19, "kbl"},   {20, "cfl"},     {22, "bxt"},   {23, "glk"},
    {26, "icllp"}, {27, "lkf"},   {28, "ehl"},   {29, "tgllp"},   {30, "rkl"},   {31, "adl-s"},
    {32, "adl-p"}, {33, "adl-n"}, {1210, "dg1"}, {1250, "xe-hp"}, {1270, "dg2"}, {1271, "pvc"},
    {1272, "mtl"}, {1273, "arl"}, {1274, "bmg"}, {1275, "lnl"},   {1300, "ptl"}, {0, NULL},
};

/* By 100 x architecture + release. */
static const struct constant releases[] = {
    {1100, "icllp"}, {1101, "lkf"},   {1102, "ehl"},   {1200, "tgllp"}, {1201, "rkl"},
    {1202, "adl-s"}, {1203, "adl-p"}, {1204, "adl-n"}, {1210, "dg1"},   {1250, "xe-hp"},
    {1255, "dg2"},   {1256, "dg2"},   {1257, "dg2"},   {1260, "pvc"},   {1261, "pvc"},
    {1270, "mtl"},   {1271, "mtl"},   {1274, "arl"},   {2001, "bmg"},   {2002, "bmg"},
    {2004, "lnl"},   {3000, "ptl"},   {3001, "ptl"},   {0, NULL},
};

static const char *name_of_version(struct arena *arena, uint32_t version)
{
    const uint32_t architecture = version >> 22, release = version >> 14 & 0xff;
    const char *name = release < 100 ? constant_name(releases, 100 * architecture + release) : NULL;
    return name ? name
                : arena_print(arena, "ip-%" PRIu32 ".%" PRIu32 ".%" PRIu32, architecture, release,
                              version & 0x3f);
}

struct span zebin_target(struct parse *parse, const struct elf *elf, struct extent notes)
{
    uint64_t product = 0, version = 0;
    struct elf_note note;
    while (parse_spend(parse, 16) && elf_next_note(elf, &notes, &note, NULL)) {
        struct reader r = parse_reader(parse, note.content.offset, "target");
        if (!span_is(note.owner, "IntelGT") || note.content.size != 4)
            continue;
        if (note.type == NOTE_PRODUCT_FAMILY)
            product = field_uint(&r, "product_family", 4);
        else if (note.type == NOTE_IP_VERSION)
            version = field_hex(&r, "ip_version", 4);
    }
    /* It comes first, since releases of the compiler have numbered some products differently. */
    if (version)
        return span_of(name_of_version(parse->scratch, (uint32_t)version));
    if (!product || constant_name(products, product))
        return span_of(constant_name(products, product));
    return span_of(arena_print(parse->scratch, "product-%" PRIu64, product));
}
