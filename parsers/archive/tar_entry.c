#include "parsers/archive/tar_entry.h"

enum { CHECKSUM_OFFSET = 148, CHECKSUM_SIZE = 8, MAX_PATH_SIZE = 4096 };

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

bool tar_is_header(struct span bytes)
{
    const uint64_t stated = number_in(span_slice(bytes, CHECKSUM_OFFSET, CHECKSUM_SIZE));
    if (bytes.size < TAR_BLOCK || !stated || stated == UNKNOWN)
        return false;
    int64_t sum = 0, high_bytes = 0;
    for (size_t i = 0; i < TAR_BLOCK; i++) {
        const uint8_t byte =
            extent_holds((struct extent){CHECKSUM_OFFSET, CHECKSUM_SIZE}, i) ? ' ' : bytes.data[i];
        sum += byte;
        high_bytes += byte >= 0x80;
    }
    return (int64_t)stated == sum ||
           (int64_t)stated == sum - 256 * high_bytes; /* some sum signed bytes */
}

/* Octal digits, then a blank or a NUL. */
static bool is_octal_field(struct span field)
{
    const uint8_t last = span_byte(field, field.size - 1);
    return (last == ' ' || last == '\0') && is_digit(span_byte(field, field.size - 3)) &&
           number_in(field) != UNKNOWN;
}

bool tar_resembles_header(struct span bytes)
{
    enum { NAME_SIZE = 100, MAGIC_OFFSET = 257, LEAST_SOUND = 5, LEAST_SOUND_IF_CUT = 2 };
    static const struct extent numbers[] = {{100, 8},  {108, 8},  {116, 8},
                                            {124, 12}, {136, 12}, {CHECKSUM_OFFSET, CHECKSUM_SIZE}};
    const struct span magic = span_from(bytes, MAGIC_OFFSET);
    if (span_starts(magic, SPAN("ustar\00000")) || span_starts(magic, SPAN("ustar  \0")))
        return true;
    size_t present = 0, sound = 0;
    for (; present < COUNT(numbers) && extent_end(numbers[present]) <= bytes.size; present++)
        sound += is_octal_field(span_at(bytes, numbers[present]));
    /* A table of numbers in a text has no NULs where a header is padded. */
    const bool is_padded =
        !span_byte(bytes, bytes.size < TAR_BLOCK ? NAME_SIZE - 1 : TAR_BLOCK - 1);
    return is_padded && (sound >= LEAST_SOUND || (sound == present && sound >= LEAST_SOUND_IF_CUT));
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

static bool is_dots(struct span part)
{
    return span_is(part, ".") || span_is(part, "..");
}

static bool is_plain(struct span path)
{
    for (struct span rest = path; rest.size;) {
        const struct span part = span_split(&rest, '/');
        if (!part.size || is_dots(part))
            return false;
    }
    return !span_ends(path, SPAN("/"));
}

/* A ".." that leads out of the archive stays, so that such a name replaces no other. */
struct span tar_plain_path(struct arena *arena, struct span path)
{
    if (is_plain(path))
        return path;
    uint8_t *const bytes = arena_allocate(arena, path.size + 1, 1);
    struct span plain = {bytes, 0};
    for (size_t depth = 0; path.size;) {
        const struct span part = span_split(&path, '/');
        if (depth && span_is(part, "..")) {
            const size_t slash = span_find_last(plain, '/');
            plain.size = slash == NOT_FOUND ? 0 : slash;
            depth--;
        } else if (part.size && !span_is(part, ".")) {
            if (plain.size)
                bytes[plain.size++] = '/';
            memcpy(bytes + plain.size, part.data, part.size);
            plain.size += part.size;
            depth += !is_dots(part);
        }
    }
    return plain;
}

/* What the headers before an entry's own say of it. */
struct extension {
    struct span name, link;
    uint64_t size; /* or UNKNOWN */
    bool is_sparse;
    bool has_map_in_data;    /* as in version 1.0 of GNU's sparse members */
    struct extent first_run; /* of a sparse member's bytes that are no hole; or UNKNOWN */
    bool awaits_entry;       /* so the archive cannot end here */
    const char *fault;
};

static uint64_t take_decimal(struct span *list, uint8_t separator)
{
    uint64_t number;
    return span_number(span_split(list, separator), 10, &number) ? number : UNKNOWN;
}

static struct extent take_run(struct span *list, uint8_t separator)
{
    const uint64_t offset = take_decimal(list, separator);
    return (struct extent){offset, take_decimal(list, separator)};
}

static void read_sparse_key(struct span key, struct span value, struct extension *extension)
{
    struct extent *run = &extension->first_run;
    extension->is_sparse = true;
    if (span_is(key, "GNU.sparse.name"))
        extension->name = value;
    else if (span_is(key, "GNU.sparse.major"))
        extension->has_map_in_data = true;
    else if (span_is(key, "GNU.sparse.map"))
        *run = take_run(&value, ',');
    else if (span_is(key, "GNU.sparse.offset") && run->offset == UNKNOWN)
        run->offset = take_decimal(&value, ',');
    else if (span_is(key, "GNU.sparse.numbytes") && run->size == UNKNOWN)
        run->size = take_decimal(&value, ',');
}

/* Each record is "LENGTH KEY=VALUE\n". False if one is not. */
static bool read_pax(struct span rest, struct extension *extension)
{
    for (uint64_t length; span_byte(rest, 0); rest = span_from(rest, length)) {
        if (!span_number(span_until(span_slice(rest, 0, 24), ' '), 10, &length) ||
            span_byte(rest, length - 1) != '\n')
            return false;
        struct span value = span_slice(rest, 0, length - 1);
        span_split(&value, ' ');
        const struct span key = span_split(&value, '=');
        if (span_starts(key, SPAN("GNU.sparse.")))
            read_sparse_key(key, value, extension);
        else if (span_is(key, "path") && !(extension->is_sparse && extension->name.size))
            extension->name = value;
        else if (span_is(key, "linkpath"))
            extension->link = value;
        else if (span_is(key, "size") && value.size && !span_number(value, 10, &extension->size))
            return false;
    }
    return span_is_zeros(rest);
}

/* False if it is an entry's own header. */
static bool take_extension(uint8_t type, struct span data, struct extension *extension)
{
    switch (type) {
    case 'x':
    case 'X':
        if (!read_pax(data, extension))
            extension->fault = "the pax header of this member is damaged";
        break;
    case 'L':
        extension->name = span_until(data, '\0');
        break;
    case 'K':
        extension->link = span_until(data, '\0');
        break;
    default:
        return type == 'g' || type == 'V'; /* these are about the whole archive */
    }
    extension->awaits_entry = true;
    return true;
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
        return extension->name;
    if (!header->prefix.size)
        return header->name;
    return span_of(
        arena_print(arena, "%.*s/%.*s", SPAN_PRINT(header->prefix), SPAN_PRINT(header->name)));
}

/* The map of a sparse file's holes may go on in further blocks. */
static uint64_t past_sparse_map(struct span bytes, uint64_t header)
{
    enum { MORE_IN_HEADER = 482, MORE_IN_MAP = 504 };
    uint64_t end = header + TAR_BLOCK;
    for (bool has_more = span_byte(bytes, header + MORE_IN_HEADER); has_more; end += TAR_BLOCK)
        has_more = span_byte(bytes, end + MORE_IN_MAP);
    return end;
}

static struct tar_entry entry_of(struct arena *arena, const struct header *header,
                                 const struct extension *extension, uint64_t at, struct extent data)
{
    const struct span name = name_of(arena, header, extension);
    const struct span link = extension->link.size ? extension->link : header->link;
    struct tar_entry entry = {.type = type_of(header, extension),
                              .name = tar_plain_path(arena, span_slice(name, 0, MAX_PATH_SIZE)),
                              .link = span_slice(link, 0, MAX_PATH_SIZE),
                              .header = {at, TAR_BLOCK},
                              .data = data,
                              .fault = extension->fault};
    if (name.size > MAX_PATH_SIZE)
        entry.fault = "the name of this member is longer than a path can be (4096 bytes)";
    if (header->type == 'M')
        entry.fault = "this member began in an earlier volume: unpack all volumes first";
    if (extension->size <= MAX_EXACT_INTEGER)
        entry.data.size = extension->size;
    if (entry.type != TAR_FILE && entry.type != TAR_SPARSE && header->type != 'D')
        entry.data.size = 0;
    if (entry.type == TAR_FILE && !entry.data.size && span_ends(name, SPAN("/")))
        entry.type = TAR_DIRECTORY; /* as it was written before there were types */
    return entry;
}

/* A sparse file whose only hole is at its end is stored like any other, less those zeros. */
static void read_if_unbroken(struct span bytes, const struct extension *extension,
                             struct tar_entry *entry)
{
    enum { MAP_IN_HEADER = 386, NUMBER_SIZE = 12 };
    struct extent run = extension->first_run, data = entry->data;
    if (!extension->is_sparse) {
        const struct span map = span_from(bytes, entry->header.offset + MAP_IN_HEADER);
        run = (struct extent){number_in(span_slice(map, 0, NUMBER_SIZE)),
                              number_in(span_slice(map, NUMBER_SIZE, NUMBER_SIZE))};
    } else if (extension->has_map_in_data && data.size >= TAR_BLOCK) {
        struct span map = span_slice(bytes, data.offset, TAR_BLOCK);
        take_decimal(&map, '\n'); /* the number of runs */
        run = take_run(&map, '\n');
        data = (struct extent){data.offset + TAR_BLOCK, data.size - TAR_BLOCK};
    }
    if (run.size == data.size && (!run.offset || !run.size)) {
        entry->type = TAR_FILE;
        entry->data = data;
    }
}

enum tar_step tar_next(struct arena *arena, struct span bytes, uint64_t *offset,
                       struct tar_entry *entry)
{
    struct extension extension = {.size = UNKNOWN, .first_run = {UNKNOWN, UNKNOWN}};
    for (uint64_t at = *offset;;) {
        const struct span block = span_slice(bytes, at, TAR_BLOCK);
        if (block.size < TAR_BLOCK)
            return TAR_CUT_SHORT;
        const struct header header = read_header(reader_at(bytes, at, NULL, NULL));
        if (!tar_is_header(block) || header.size > MAX_EXACT_INTEGER) {
            *offset = at;
            const bool is_end = span_is_zeros(block) && !extension.awaits_entry;
            return is_end ? TAR_END : TAR_DAMAGE;
        }
        const struct extent data = {
            header.type == 'S' ? past_sparse_map(bytes, at) : at + TAR_BLOCK, header.size};
        if (!take_extension(header.type, span_at(bytes, data), &extension)) {
            *entry = entry_of(arena, &header, &extension, at, data);
            *offset = round_up(extent_end(entry->data), TAR_BLOCK);
            if (entry->type == TAR_SPARSE)
                read_if_unbroken(bytes, &extension, entry);
            return TAR_ENTRY;
        }
        at = round_up(extent_end(data), TAR_BLOCK);
    }
}
