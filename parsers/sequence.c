/*
 * Bytes that no container has named a format for. They may be one known thing, several in a row, or
 * none. A walk along a row picks up the thread again after damage.
 */
#include "parsers/registry.h"
#include "parsers/scan.h"

/* Finds the extent of whatever starts at `offset`, and returns its format; NULL if nothing does. */
static const struct format *delimit_any(struct parse *parse, uint64_t offset, struct child *child)
{
    const struct span rest = span_from(parse->bytes, offset);
    for (const struct format *const *format = formats; *format; format++)
        if ((*format)->delimit && span_starts(rest, (*format)->magic) &&
            (!(*format)->never_scanned || format_matches(*format, rest)) &&
            format_delimit(*format, parse, offset, child))
            return *format;
    return NULL;
}

/* Where the next thing after `offset` starts; else the end of the bytes. */
static uint64_t next_start(struct scanner *scanner, uint64_t offset)
{
    struct child next;
    return scanner_next(scanner, offset + 1, &next) ? next.header.offset
                                                    : scanner->parse->bytes.size;
}

static bool starts_object(struct span bytes)
{
    const struct format *format = format_probe(bytes);
    return format && kind_is_object(format->kind);
}

static bool is_text(struct span bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        if ((bytes.data[i] < ' ' || bytes.data[i] > '~') && !is_space(bytes.data[i]))
            return false;
    return true;
}

/* A plain file may go on with other data, such as a signature, unless that is one more `last`. */
static void read_trailer(struct parse *parse, const struct format *last, uint64_t offset)
{
    const struct span rest = span_trim_zeros(span_from(parse->bytes, offset));
    if (last && span_starts(last->magic, rest))
        report(parse, &parse->diagnostics, MALFORMED, offset,
               "it ends inside the magic number of another %s part", last->name);
    else if (last && !last->expand && !is_text(rest))
        report(parse, &parse->diagnostics, UNREAD, offset,
               "%zu bytes follow the %s data, and may be another stream with a damaged header",
               rest.size, last->name);
    scan_from(parse, offset);
}

static void expand_sequence(struct parse *parse)
{
    /* Where only GPU code belongs, anything else is damage. In a plain file it is just data. */
    const bool strict = parse->identity.kind != KIND_FILE;
    struct scanner scanner = scanner_start(parse);
    const struct format *last = NULL;
    uint64_t offset = span_skip_zeros(parse->bytes, 0);
    while (offset < parse->bytes.size && parse_spend(parse, 1)) {
        struct child child;
        const struct format *format = delimit_any(parse, offset, &child);
        if (format) {
            last = format;
            emit_child(parse, &child);
            offset = max_u64(extent_end(child.at), offset + 1);
        } else if (strict) {
            const uint64_t end = next_start(&scanner, offset);
            emit_damage(parse, offset, end, "are not a fatbin, bundle or code object");
            offset = end;
        } else if (offset && starts_object(span_from(parse->bytes, offset))) {
            /* Its end cannot be found, so its own parser has to say what is wrong with it. */
            const struct extent at = {offset, next_start(&scanner, offset) - offset};
            emit_child(parse, &(struct child){.kind = KIND_FILE, .header = {offset, 0}, .at = at});
            offset = extent_end(at);
        } else {
            read_trailer(parse, last, offset);
            return;
        }
        offset = span_skip_zeros(parse->bytes, offset);
    }
}

static void expand_unclaimed(struct parse *parse)
{
    scan_from(parse, 0);
}

void describe_wrapper(struct parse *parse, enum kind kind, uint64_t anchor)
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
    .expand = expand_unclaimed,
    .describe_child = describe_wrapper,
};

/* ---- Choosing a format ---- */

enum { HEAD_SIZE = 4096 };

/*
 * A file's format is told by its content. Its name only shows when one that should hold code has
 * lost its signature, or was never downloaded.
 */
static const struct promise {
    const char *extension;
    bool may_be_text; /* as a linker script is */
} promises[] = {
    {".so", true},     {".dll", true},     {".pyd", false},      {".cubin", false},
    {".ptx", true},    {".fatbin", false}, {".hsaco", false},    {".hipfb", false},
    {".zebin", false}, {".kpack", false},  {".whl", false},      {".conda", false},
    {".co", true},     {".spv", true},     {".metallib", false},
};

/* "libx.so" for "libx.so.1.2". */
static struct span without_version(struct span path)
{
    struct span rest = path;
    while (is_digit(span_byte(rest, rest.size - 1)) || span_ends(rest, SPAN(".")))
        rest.size--;
    return span_ends(rest, SPAN(".so")) && span_byte(path, rest.size) == '.' ? rest : path;
}

static const struct promise *promise_of(struct span path)
{
    path = without_version(path);
    for (size_t i = 0; i < COUNT(promises); i++)
        if (span_ends(path, span_of(promises[i].extension)))
            return &promises[i];
    return NULL;
}

/* Zip, cpio and Git can store a symbolic link as a file that holds its target. */
static bool is_path(struct span head)
{
    for (size_t i = 0; i < head.size; i++)
        if (head.data[i] < ' ' || head.data[i] == '<')
            return false;
    return head.size < HEAD_SIZE && (span_count(head, '.') || span_count(head, '/'));
}

/*
 * WebAssembly's libraries, the "._libx.so" in which macOS keeps a file's attributes, and the stubs
 * in an import library of Windows, which are named after their DLL.
 */
static bool is_known_to_hold_none(struct span head)
{
    return !head.size || span_starts(head, SPAN("\0asm")) ||
           span_starts(head, SPAN("\0\5\x16\7")) || span_starts(head, SPAN("\0\0\xff\xff\0\0"));
}

/* For a file of no known format: reports it as not read, if its name promises code. */
static void report_promising_name(struct parse *parse, struct span path)
{
    const struct promise *promise = promise_of(path);
    const struct span head = span_slice(parse->bytes, 0, HEAD_SIZE);
    if (!promise || is_known_to_hold_none(head) || is_path(head))
        return;
    if (span_starts(head, SPAN("version https://git-lfs.")))
        diagnose(&parse->diagnostics, UNREAD,
                 "it is only a Git LFS pointer to the file: run git lfs pull");
    else if (!promise->may_be_text || span_count(head, 0))
        report(parse, &parse->diagnostics, UNREAD, 0,
               "it does not start as a %s file does, so it may be damaged or encrypted",
               promise->extension);
}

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
    const bool alone = span_is_zeros(span_from(parse->bytes, extent_end(first.at)));
    return alone ? format : &sequence_format;
}

const struct format *format_choose(struct parse *parse, const struct format *given)
{
    const enum kind claimed = parse->identity.kind;
    const struct format *format = given ? given : format_for(parse);
    const bool is_promised = kind_is_gpu(claimed) && claimed != KIND_OPAQUE;
    if (is_promised && format != &sequence_format && !kind_is_gpu(format->kind)) {
        report(parse, &parse->diagnostics, MALFORMED, 0,
               "its container says that it is %s, but its header does not match",
               kind_name(claimed));
        parse->scan = false;
        return &unclaimed_format;
    }
    if (format == &unclaimed_format && claimed == KIND_FILE)
        report_promising_name(parse, parse->identity.name);
    if (format != &sequence_format && format != &unclaimed_format)
        parse->identity.kind = format->kind;
    else if (format == &sequence_format && kind_is_object(claimed))
        parse->identity.kind = KIND_FILE; /* it holds objects, so it is not one */
    return format;
}
