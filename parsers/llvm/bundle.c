/* Clang offload bundles: a directory of entries, one for each target. */
#include "parsers/llvm/bundle.h"

#include "parsers/registry.h"
#include "parsers/scan.h"

/* ---- Entries ---- */

struct span bundle_target(struct span id)
{
    /* Dashes cannot be counted: the triple has three or four parts, and processors hold dashes. */
    static const struct span marks[] = {SPAN_INIT("-gfx"), SPAN_INIT("-sm_"),
                                        SPAN_INIT("-amdgcnspirv")};
    for (size_t i = 0; i < COUNT(marks); i++) {
        if (span_starts(id, span_from(marks[i], 1)) && span_find(id, SPAN("--")) == NOT_FOUND)
            return id;
        const size_t at = span_find(id, marks[i]);
        if (at != NOT_FOUND)
            return span_from(id, at + 1);
    }
    while (span_ends(id, SPAN("-")))
        id.size--;
    /* Any other processor follows the triple's empty parts. */
    for (size_t at = id.size; at >= 2; at--)
        if (id.data[at - 1] == '-' && id.data[at - 2] == '-')
            return span_from(id, at);
    return id;
}

/* Assembly, IR or preprocessed source, none of which a GPU loads. */
static bool is_source(const struct parse *parse, struct span payload)
{
    return format_matches(&text_bundle_format, parse->bytes) ||
           span_starts(payload, SPAN("; ModuleID"));
}

void classify_payload(struct parse *parse, struct child *child)
{
    const struct span payload = span_at(parse->bytes, child->at);
    const struct format *format =
        span_starts(payload, bitcode_format.magic) ? &bitcode_format : format_probe(payload);
    child->format = NULL;
    if (!payload.size) {
        child->kind = KIND_UNKNOWN;
        child->flags |= CHILD_LEAF;
        diagnose(&child->diagnostics, COMPLETE, "the entry is empty");
    } else if (!format) {
        child->kind = KIND_OPAQUE;
        child->flags |= CHILD_LEAF;
        diagnose(&child->diagnostics, is_source(parse, payload) ? OPAQUE : UNREAD,
                 "the payload is in a format that gpudig does not read");
    } else if (kind_is_object(format->kind)) {
        child->kind = format->kind;
        child->format = format;
    } else { /* more containers, or code for a CPU */
        child->kind = KIND_FILE;
        child->target = (struct span){0};
    }
}

/* Classifies the entry with this id, which also gives it its name and target. */
static void bundle_name_entry(struct parse *parse, struct span id, struct child *child)
{
    if (!child->name.size)
        child->name = id;
    if (!span_starts(id, SPAN("host-"))) {
        child->target = bundle_target(id);
        classify_payload(parse, child);
    } else if (child->kind != KIND_SECTION) {
        child->kind = KIND_HOST;
        child->format = &unclaimed_format;
        child->flags |= child->at.size ? 0 : CHILD_LEAF;
    }
}

/* ---- Binary bundles ---- */

enum { HEADER_SIZE = 32, ENTRY_SIZE = 24, MAX_ID_SIZE = 1024 };

struct entry {
    struct extent record, payload;
    struct span id;
};

static uint64_t read_header(struct reader *r)
{
    field_text(r, "magic", strlen(BUNDLE_MAGIC));
    return field_uint(r, "entry_count", 8);
}

static bool read_entry(struct reader *r, struct entry *entry)
{
    entry->record.offset = r->at;
    entry->payload.offset = field_hex(r, "offset", 8);
    entry->payload.size = field_uint(r, "size", 8);
    const uint64_t id_size = field_uint(r, "id_size", 8);
    if (!id_size || id_size > MAX_ID_SIZE)
        return false;
    entry->id = field_text(r, "id", id_size);
    entry->record.size = r->at - entry->record.offset;
    return !r->failed;
}

/* No size is stored. Sets `end` to that of the last sound part, and says whether all are sound. */
static bool find_end(struct parse *parse, struct span bytes, uint64_t *end)
{
    struct reader r = reader_at(bytes, 0, NULL, NULL);
    uint64_t left = read_header(&r);
    bool sound = !r.failed && (left || !parse->by_scan);
    *end = r.at;
    for (struct entry entry; left && (sound || !parse->by_scan); left--) {
        if (!read_entry(&r, &entry) || !parse_spend(parse, entry.record.size))
            return false;
        *end = max_u64(*end, r.at);
        if (entry.payload.size && extent_end(entry.payload) <= bytes.size)
            *end = max_u64(*end, extent_end(entry.payload));
        else if (entry.payload.size)
            sound = false;
    }
    return sound;
}

/* Tools hold the magic as a text, which a NUL or more letters follow. */
static bool is_unmistakable(struct span bytes)
{
    struct reader r = reader_at(bytes, 0, NULL, NULL);
    const uint64_t count = read_header(&r);
    struct entry entry;
    return (count && count <= UINT8_MAX) || (read_entry(&r, &entry) && span_count(entry.id, '-'));
}

static bool delimit(struct parse *parse, uint64_t offset, struct child *child)
{
    const struct span bytes = span_from(parse->bytes, offset);
    if (find_end(parse, bytes, &child->at.size))
        return true;
    if (parse->by_scan)
        return is_unmistakable(bytes) && delimit_broken(parse, child, HEADER_SIZE);
    /* A damaged bundle is given all that comes before the next one, and reports its own fault. */
    const size_t next = span_find(span_from(bytes, child->at.size), SPAN(BUNDLE_MAGIC));
    child->at.size = min_u64(add_capped(child->at.size, next), bytes.size);
    return true;
}

static void expand(struct parse *parse)
{
    parse->identity.flavour = "offload bundle";
    struct extent header = {0, HEADER_SIZE};
    if (!parse_fits(parse, &parse->diagnostics, "the bundle header", &header))
        return;
    struct reader r = parse_reader(parse, 0, NULL);
    const uint64_t count = read_header(&r);
    struct extents parts = {0};
    for (uint64_t i = 0; i < count; i++) {
        struct entry entry;
        if (!read_entry(&r, &entry)) {
            report(parse, &parse->diagnostics, MALFORMED, entry.record.offset,
                   "entry %" PRIu64 " of %" PRIu64 " is truncated or has no usable id", i + 1,
                   count);
            return;
        }
        struct child child = {.header = entry.record, .at = entry.payload};
        if (!child.at.size)
            child.at.offset = min_u64(child.at.offset, parse->bytes.size);
        parse_fits(parse, &child.diagnostics, "the entry", &child.at);
        bundle_name_entry(parse, entry.id, &child);
        if (!emit_child(parse, &child))
            return;
        PUSH_IN(parse->scratch, &parts, child.at);
    }
    PUSH_IN(parse->scratch, &parts, ((struct extent){0, r.at}));
    report_gaps(parse, &parts);
}

static void describe(struct parse *parse)
{
    struct reader r = parse_reader(parse, 0, "bundle header");
    const uint64_t count = read_header(&r);
    const struct extent window = parse->fields->window;
    r.group = "bundle entry";
    struct entry entry;
    for (r.ordinal = 0; r.ordinal < count && r.at < extent_end(window); r.ordinal++) {
        r.sink = r.at + ENTRY_SIZE + MAX_ID_SIZE > window.offset ? parse->fields : NULL;
        if (!read_entry(&r, &entry) || !parse_spend(parse, 1))
            return;
    }
}

static void describe_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    (void)kind;
    struct reader r = parse_reader(parse, anchor, "bundle entry");
    struct entry entry;
    read_entry(&r, &entry);
}

/* The magic also starts section names and text markers, where letters follow it, not a count. */
static bool probe(struct span bytes)
{
    return span_uint(bytes, strlen(BUNDLE_MAGIC) + 4, 4) == 0;
}

/* SYCL's linker puts all of a target's images into one section, with zeros between them. */
static bool holds_several(struct parse *parse, const struct child *section)
{
    const struct format *format = section->format;
    struct parse trial = parse_alone(span_at(parse->bytes, section->at), parse->scratch);
    struct child first;
    if (!format || !format->delimit)
        return format_matches(&ar_format, trial.bytes);
    return parse_spend(parse, trial.bytes.size / 4) && format_delimit(format, &trial, 0, &first) &&
           format_probe(span_from(trial.bytes, span_skip_zeros(trial.bytes, extent_end(first.at))));
}

static bool claim_section(struct parse *parse, struct child *section)
{
    static const char *const names[] = {".hip_fatbin", ".hip_fat", NULL};
    if (!span_starts(section->name, SPAN(BUNDLE_MAGIC)))
        return claim_as_sequence(section, names);
    /* With -fgpu-rdc there is one section for each target. */
    const struct span id = span_from(section->name, strlen(BUNDLE_MAGIC));
    bundle_name_entry(parse, id, section);
    if (span_starts(id, SPAN("sycl-")) && holds_several(parse, section)) {
        section->kind = KIND_FILE;
        section->format = &sequence_format;
        section->target = (struct span){0};
    }
    return true;
}

const struct format bundle_format = {
    .name = "offload bundle",
    .kind = KIND_BUNDLE,
    .magic = SPAN_INIT(BUNDLE_MAGIC),
    .probe = probe,
    .delimit = delimit,
    .claim_section = claim_section,
    .expand = expand,
    .describe = describe,
    .describe_child = describe_child,
};

/* ---- Bundles of text, in which comment lines mark where each entry lies ---- */

#define START_MARK BUNDLE_MAGIC "__START__"
#define END_MARK BUNDLE_MAGIC "__END__"

enum { MAX_LEAD_SIZE = 16 }; /* a byte order mark, an empty line and the comment sign */

static bool probe_text(struct span bytes)
{
    const struct span head = span_slice(bytes, 0, MAX_LEAD_SIZE + strlen(START_MARK));
    return span_find(head, SPAN(START_MARK)) != NOT_FOUND;
}

/* Returns the id after the start mark at `offset`, and sets `line` to the rest of that line. */
static struct span read_mark(const struct parse *parse, uint64_t offset, struct extent *line)
{
    const struct span text = span_until(span_from(parse->bytes, offset), '\n');
    *line = (struct extent){offset, min_u64(text.size + 1, parse->bytes.size - offset)};
    return span_trim(span_from(text, strlen(START_MARK)));
}

/* Sets the child's bytes: from its start mark up to the line of its end mark. */
static void find_text(struct parse *parse, struct child *child)
{
    const uint64_t start = extent_end(child->header);
    const struct span rest = span_from(parse->bytes, start);
    const size_t mark = span_find(rest, SPAN(END_MARK));
    child->at = (struct extent){start, rest.size};
    if (mark == NOT_FOUND) {
        report(parse, &child->diagnostics, MALFORMED, child->header.offset,
               "the entry has no end mark");
        return;
    }
    const size_t line_end = span_find_last(span_slice(rest, 0, mark), '\n');
    child->at.size = line_end == NOT_FOUND ? 0 : line_end + 1;
}

static void expand_text(struct parse *parse)
{
    parse->identity.flavour = "text bundle";
    for (uint64_t offset = 0;;) {
        const size_t mark = span_find(span_from(parse->bytes, offset), SPAN(START_MARK));
        if (mark == NOT_FOUND)
            return;
        struct child child = {0};
        const struct span id = read_mark(parse, offset + mark, &child.header);
        find_text(parse, &child);
        bundle_name_entry(parse, id, &child);
        if (!emit_child(parse, &child))
            return;
        offset = extent_end(child.at);
    }
}

static void describe_text_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    (void)kind;
    struct extent line;
    const struct reader r = parse_reader(parse, anchor, "bundle entry");
    show_text(&r, "id", read_mark(parse, anchor, &line));
}

const struct format text_bundle_format = {
    .name = "text bundle",
    .kind = KIND_BUNDLE,
    .probe = probe_text,
    .expand = expand_text,
    .describe_child = describe_text_child,
};
