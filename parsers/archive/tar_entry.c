#include "parsers/archive/tar_entry.h"

enum { BLOCK = 512, CHECKSUM_OFFSET = 148, CHECKSUM_SIZE = 8, MAX_PATH_SIZE = 4096 };

struct header {
    struct span name, prefix, link;
    uint64_t size; /* or UNKNOWN */
    uint8_t type;
};

/* In octal; or, if it is too large for that, in binary behind a set bit. */
static uint64_t number_in(struct span field)
{
    uint64_t number = 0;
    if (span_byte(field, 0) == 0x80) {
        for (size_t i = 1; i < field.size; i++)
            number = add_capped(multiply_capped(number, 256), field.data[i]);
        return number;
    }
    const struct span digits = span_trim(span_until(field, '\0'));
    return !digits.size || span_number(digits, 8, &number) ? number : UNKNOWN;
}

bool tar_probe(struct span bytes)
{
    const uint64_t stated = number_in(span_slice(bytes, CHECKSUM_OFFSET, CHECKSUM_SIZE));
    if (bytes.size < BLOCK || !stated || stated == UNKNOWN)
        return false;
    int64_t sum = 0, high_bytes = 0;
    for (size_t i = 0; i < BLOCK; i++) {
        const uint8_t byte =
            extent_holds((struct extent){CHECKSUM_OFFSET, CHECKSUM_SIZE}, i) ? ' ' : bytes.data[i];
        sum += byte;
        high_bytes += byte >= 0x80;
    }
    return (int64_t)stated == sum ||
           (int64_t)stated == sum - 256 * high_bytes; /* some sum signed bytes */
}

static struct header read_header(struct reader r)
{
    const uint64_t start = r.at;
    struct header header = {.name = field_text(&r, "name", 100)};
    field_text(&r, "mode", 8);
    field_text(&r, "owner", 8);
    field_text(&r, "group", 8);
    header.size = number_in(read_bytes(&r, 12));
    show_number(&r, "size", header.size, (struct extent){start + 124, 12});
    field_text(&r, "modified", 12);
    field_text(&r, "checksum", CHECKSUM_SIZE);
    header.type = span_byte(field_text(&r, "type", 1), 0);
    header.link = field_text(&r, "link", 100);
    const bool has_prefix =
        span_is(field_text(&r, "magic", 6), "ustar"); /* GNU's ends in a blank */
    r.at = start + 345;
    if (has_prefix)
        header.prefix = field_text(&r, "prefix", 155);
    return header;
}

void tar_describe_header(struct parse *parse, uint64_t offset)
{
    read_header(parse_reader(parse, offset, "member header"));
}

struct span tar_plain_path(struct span path)
{
    while (span_starts(path, SPAN("./")) || span_starts(path, SPAN("/")))
        path = span_from(path, span_until(path, '/').size + 1);
    while (span_ends(path, SPAN("/")))
        path.size--;
    return span_is(path, ".") ? SPAN("") : path;
}

/* What the headers before an entry's own say of it. */
struct extension {
    struct span name, link;
    uint64_t size; /* or UNKNOWN */
    bool is_sparse;
};

/* Each record is "LENGTH KEY=VALUE\n". */
static void read_pax(struct span rest, struct extension *extension)
{
    for (uint64_t length; span_number(span_until(span_slice(rest, 0, 24), ' '), 10, &length) &&
                          length && length <= rest.size;
         rest = span_from(rest, length)) {
        struct span value = span_slice(rest, 0, length - 1);
        span_split(&value, ' ');
        const struct span key = span_split(&value, '=');
        extension->is_sparse |= span_starts(key, SPAN("GNU.sparse."));
        if (span_is(key, "path") || span_is(key, "GNU.sparse.name"))
            extension->name = value;
        else if (span_is(key, "linkpath"))
            extension->link = value;
        else if (span_is(key, "size") && !span_number(value, 10, &extension->size))
            extension->size = UNKNOWN;
    }
}

/* False if it is an entry's own header. */
static bool take_extension(uint8_t type, struct span data, struct extension *extension)
{
    if (type == 'x' || type == 'X')
        read_pax(data, extension);
    else if (type == 'L' || type == 'K')
        *(type == 'L' ? &extension->name : &extension->link) = span_until(data, '\0');
    return type && strchr("xXLKgV", type);
}

static enum tar_type type_of(const struct header *header, const struct extension *extension)
{
    switch (header->type) {
    case '1':
        return TAR_HARD_LINK;
    case '2':
        return TAR_SYMBOLIC_LINK;
    case '5':
    case 'D':
        return TAR_DIRECTORY;
    case 'S':
        return TAR_SPARSE;
    case '3':
    case '4':
    case '6':
        return TAR_OTHER;
    default:
        return extension->is_sparse ? TAR_SPARSE : TAR_FILE;
    }
}

static struct span name_of(struct arena *arena, const struct header *header,
                           const struct extension *extension)
{
    if (extension->name.size)
        return span_slice(extension->name, 0, MAX_PATH_SIZE);
    if (!header->prefix.size)
        return header->name;
    return span_of(
        arena_print(arena, "%.*s/%.*s", SPAN_PRINT(header->prefix), SPAN_PRINT(header->name)));
}

/* The map of a sparse file's holes may go on in further blocks. */
static uint64_t past_sparse_map(struct span bytes, uint64_t header)
{
    enum { MORE_IN_HEADER = 482, MORE_IN_MAP = 504 };
    uint64_t end = header + BLOCK;
    for (bool has_more = span_byte(bytes, header + MORE_IN_HEADER); has_more; end += BLOCK)
        has_more = span_byte(bytes, end + MORE_IN_MAP);
    return end;
}

enum tar_step tar_next(struct arena *arena, struct span bytes, uint64_t *offset,
                       struct tar_entry *entry)
{
    struct extension extension = {.size = UNKNOWN};
    for (uint64_t at = *offset;;) {
        const struct span block = span_slice(bytes, at, BLOCK);
        if (block.size < BLOCK)
            return TAR_CUT_SHORT;
        const struct header header = read_header(reader_at(bytes, at, NULL, NULL));
        if (!tar_probe(block) || header.size > MAX_EXACT_INTEGER) {
            *offset = at;
            return span_skip_zeros(block, 0) == BLOCK ? TAR_END : TAR_DAMAGE;
        }
        struct extent data = {header.type == 'S' ? past_sparse_map(bytes, at) : at + BLOCK,
                              header.size};
        if (take_extension(header.type, span_at(bytes, data), &extension)) {
            at = round_up(extent_end(data), BLOCK);
            continue;
        }
        const enum tar_type type = type_of(&header, &extension);
        if (extension.size <= MAX_EXACT_INTEGER)
            data.size = extension.size;
        if (type != TAR_FILE && type != TAR_SPARSE && header.type != 'D')
            data.size = 0;
        const struct span name = name_of(arena, &header, &extension);
        const struct span link =
            span_slice(extension.link.size ? extension.link : header.link, 0, MAX_PATH_SIZE);
        *entry = (struct tar_entry){type == TAR_FILE && span_ends(name, SPAN("/")) ? TAR_DIRECTORY
                                                                                   : type,
                                    tar_plain_path(name),
                                    link,
                                    {at, BLOCK},
                                    data};
        *offset = round_up(extent_end(data), BLOCK);
        return TAR_ENTRY;
    }
}
