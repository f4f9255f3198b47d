/* Tar files. What counts of one is what unpacking it would leave. */
#include "parsers/archive/tar_entry.h"
#include "parsers/registry.h"

enum { BLOCK = 512 };

struct member {
    struct tar_entry entry;
    const char *why_gone;  /* NULL if unpacking leaves it */
    struct member *heir;   /* a hard link that keeps its bytes, though it is gone */
    struct member *linked; /* of a hard link: the file that it names; or NULL */
};

struct members {
    struct member *items;
    size_t count, capacity;
};

/* Headers stand at multiples of a block, which leads to the members after a damaged one. */
static uint64_t next_header(struct parse *parse, uint64_t offset)
{
    while (offset < parse->bytes.size && !tar_probe(span_from(parse->bytes, offset)) &&
           parse_spend(parse, 1)) {
        parse->services->passed(parse, offset);
        offset += BLOCK;
    }
    return offset;
}

/* Sets `end` to where the last archive ends, as several may stand in a row. */
static struct members list_members(struct parse *parse, uint64_t *end)
{
    struct members members = {0};
    uint64_t offset = 0;
    for (struct tar_entry entry; offset < parse->bytes.size && parse_spend(parse, 1);) {
        const enum tar_step step = tar_next(parse->scratch, parse->bytes, &offset, &entry);
        parse->services->passed(parse, min_u64(offset, parse->bytes.size));
        if (step == TAR_ENTRY) {
            PUSH_IN(parse->scratch, &members, ((struct member){.entry = entry}));
        } else if (step == TAR_DAMAGE) {
            report(parse, &parse->findings, MALFORMED, offset, "there is no member header here");
            offset = next_header(parse, offset + BLOCK);
        } else if (step == TAR_CUT_SHORT) {
            report(parse, &parse->findings, MALFORMED, offset, "a member header is cut short");
            offset = parse->bytes.size;
        } else {
            offset = span_skip_zeros(parse->bytes, offset) / BLOCK * BLOCK;
            if (!tar_probe(span_from(parse->bytes, offset)))
                break;
        }
    }
    *end = offset;
    return members;
}

static int by_name_and_place(const void *left, const void *right)
{
    const struct member *a = *(struct member *const *)left, *b = *(struct member *const *)right;
    const int order = span_compare(a->entry.name, b->entry.name);
    return order ? order : compare_u64(a->entry.header.offset, b->entry.header.offset);
}

/* The last file of the name that a link has, before the link. */
static struct member *linked_file(struct member *const *sorted, size_t count,
                                  const struct member *link)
{
    const struct member key = {.entry = {.name = tar_plain_path(link->entry.link),
                                         .header = link->entry.header}},
                        *sought = &key;
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (by_name_and_place(&sorted[middle], &sought) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    struct member *found = low ? sorted[low - 1] : NULL;
    return found && found->entry.type == TAR_FILE && span_equal(found->entry.name, key.entry.name)
               ? found
               : NULL;
}

static void settle_members(struct parse *parse, const struct members *members)
{
    struct member **sorted =
        arena_allocate(parse->scratch, members->count, sizeof(struct member *));
    for (size_t i = 0; i < members->count; i++)
        sorted[i] = &members->items[i];
    sort_array(sorted, members->count, sizeof(struct member *), by_name_and_place);
    for (size_t i = 0; i < members->count && parse_spend(parse, 1); i++) {
        if (i + 1 < members->count && span_equal(sorted[i]->entry.name, sorted[i + 1]->entry.name))
            sorted[i]->why_gone = "it does not count: a later member replaces it";
        else if (parse->services->is_shadowed &&
                 parse->services->is_shadowed(parse, sorted[i]->entry.name))
            sorted[i]->why_gone = "it does not count: a later layer deletes or replaces it";
    }
    for (size_t i = 0; i < members->count; i++) {
        struct member *link = &members->items[i];
        link->linked =
            link->entry.type == TAR_HARD_LINK ? linked_file(sorted, members->count, link) : NULL;
        if (link->linked && link->linked->why_gone && !link->linked->heir && !link->why_gone)
            link->linked->heir = link;
    }
}

static void emit_member(struct parse *parse, const struct member *member)
{
    const struct tar_entry *entry = &member->entry;
    const bool is_heir = member->linked && member->linked->heir == member;
    struct child child = {.kind = KIND_FILE,
                          .header = entry->header,
                          .name = entry->name,
                          .at = is_heir ? member->linked->entry.data : entry->data};
    if (!parse_fits(parse, &child.findings, "the member", &child.at) && member->why_gone)
        remark(&parse->findings, MALFORMED, child.findings.limitations[0]);
    if (member->why_gone) {
        remark(&child.findings, COMPLETE, member->why_gone);
        child.flags = CHILD_AUXILIARY;
    }
    if (entry->type == TAR_SPARSE)
        remark(&child.findings, UNREAD, "a sparse member is not read: unpack it first");
    else if (entry->type != TAR_FILE && !is_heir)
        remark(&child.findings, COMPLETE,
               arena_print(parse->scratch, "a link to %.*s", SPAN_PRINT(entry->link)));
    if (entry->type != TAR_FILE && !is_heir)
        child.flags |= CHILD_LEAF;
    emit_child(parse, &child);
}

static void expand(struct parse *parse)
{
    parse->identity.flavour = "tar";
    uint64_t end;
    const struct members members = list_members(parse, &end);
    settle_members(parse, &members);
    for (size_t i = 0; i < members.count && !parse->stopped; i++)
        if (members.items[i].entry.type != TAR_DIRECTORY &&
            members.items[i].entry.type != TAR_OTHER)
            emit_member(parse, &members.items[i]);
    if (end < parse->bytes.size && span_skip_zeros(parse->bytes, end) < parse->bytes.size)
        emit_child(parse, &(struct child){.kind = KIND_HOST,
                                          .format = &unclaimed_format,
                                          .header = {end, 0},
                                          .at = {end, parse->bytes.size - end},
                                          .name = SPAN("after the tar")});
}

static void describe_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    if (kind != KIND_HOST)
        tar_describe_header(parse, anchor);
}

static bool next_member(struct arena *arena, struct span bytes, uint64_t *offset, struct span *name)
{
    for (struct tar_entry entry; tar_next(arena, bytes, offset, &entry) == TAR_ENTRY;) {
        *name = entry.name;
        if (entry.type == TAR_FILE)
            return true;
    }
    return false;
}

const struct format tar_format = {
    .name = "tar",
    .kind = KIND_ARCHIVE,
    .separates_programs = true,
    .was_scanned = true,
    .may_hold_images = true,
    .probe = tar_probe,
    .expand = expand,
    .describe_child = describe_child,
    .next_member = next_member,
};
