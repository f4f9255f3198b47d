#include "parsers/host/sections.h"

#include "parsers/registry.h"

enum { MIN_GAP_SIZE = 64 }; /* anything shorter is alignment, and too small for GPU code */

void claims_add(struct parse *parse, struct claims *claims, struct extent part)
{
    if (part.size)
        PUSH_IN(parse->scratch, &claims->parts, part);
}

struct child *add_host_section(struct parse *parse, struct claims *claims, struct span name,
                               struct extent header, struct extent at)
{
    struct child child = {.kind = KIND_SECTION,
                          .format = &unclaimed_format,
                          .header = header,
                          .at = at.size ? at : (struct extent){header.offset, 0},
                          .name = name};
    parse_fits(parse, &child.diagnostics, "the section", &child.at);
    if (child.at.size)
        format_claim_section(parse, &child);
    else
        child.flags = CHILD_LEAF;
    claims_add(parse, claims, child.at);
    PUSH_IN(parse->scratch, &claims->sections, child);
    return &claims->sections.items[claims->sections.count - 1];
}

/* The splitter leaves parts of the old bundles behind, in a section that is no longer used. */
static void forgive_remains(struct parse *parse, struct child *sections, size_t count)
{
    bool has_moved = false;
    for (size_t i = 0; i < count; i++)
        has_moved |= sections[i].kind == KIND_KPACK;
    for (size_t i = 0; has_moved && i < count; i++)
        if (sections[i].format == &sequence_format &&
            !format_probe(span_at(parse->bytes, sections[i].at)))
            sections[i].format = &unclaimed_format;
}

/* A download that broke off has lost the record at its end, but the program names its maker. */
static bool is_pyinstaller_s(struct span bytes, struct extent gap)
{
    if (format_matches(&pyinstaller_format, span_at(bytes, gap)))
        return true;
    return extent_end(gap) == bytes.size &&
           format_matches(&zlib_format, span_from(bytes, span_skip_zeros(bytes, gap.offset))) &&
           span_find(span_slice(bytes, 0, gap.offset), SPAN("PyInstaller")) != NOT_FOUND;
}

/* A program can carry an archive behind its own end, as an AppImage or an installer does. */
static const struct format *format_of_gap(struct span bytes, struct extent gap)
{
    if (extent_end(gap) == bytes.size && format_matches(&zip_format, span_at(bytes, gap)))
        return &zip_format;
    if (is_pyinstaller_s(bytes, gap))
        return &pyinstaller_format;
    return format_matches(&sealed_format, span_at(bytes, gap)) ? &sealed_format : &unclaimed_format;
}

static void emit_gap(struct parse *parse, struct extent gap)
{
    emit_child(parse, &(struct child){.kind = KIND_HOST,
                                      .format = format_of_gap(parse->bytes, gap),
                                      .header = {gap.offset, 0},
                                      .at = gap,
                                      .name = SPAN("outside any section")});
}

/* If a section's offset is a little too large, the magic of its code is left before it. */
static void check_alignment(struct parse *parse, struct extent gap)
{
    const uint64_t start = span_skip_zeros(parse->bytes, gap.offset);
    const struct format *format = format_probe(span_slice(parse->bytes, start, MIN_GAP_SIZE));
    if (format && kind_is_gpu(format->kind))
        report(parse, &parse->diagnostics, MALFORMED, start, "GPU code starts outside any section");
}

void emit_host_parts(struct parse *parse, struct claims *claims)
{
    forgive_remains(parse, claims->sections.items, claims->sections.count);
    for (size_t i = 0; i < claims->sections.count; i++)
        emit_child(parse, &claims->sections.items[i]);

    const struct extents gaps = parse_gaps(parse, &claims->parts);
    for (size_t i = 0; i < gaps.count; i++) {
        if (gaps.items[i].size >= MIN_GAP_SIZE)
            emit_gap(parse, gaps.items[i]);
        else
            check_alignment(parse, gaps.items[i]);
    }
}

/* Where one array ends, the next starts. A mark of the end names neither. */
static unsigned merit_of(const struct host_symbol *symbol)
{
    if (symbol->at.size)
        return 2;
    return !span_ends(symbol->name, SPAN("_end"));
}

static int by_offset_and_merit(const void *left, const void *right)
{
    const struct host_symbol *a = left, *b = right;
    if (a->at.offset != b->at.offset)
        return compare_u64(a->at.offset, b->at.offset);
    if (merit_of(a) != merit_of(b))
        return compare_u64(merit_of(b), merit_of(a));
    return span_compare(a->name, b->name);
}

void sort_host_symbols(struct host_symbols *symbols)
{
    sort_array(symbols->items, symbols->count, sizeof *symbols->items, by_offset_and_merit);
}
