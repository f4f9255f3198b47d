#include "src/size/rollup.h"

#include <stdlib.h>

#include "parsers/registry.h"
#include "src/codec/codec.h"
#include "src/size/stream_costs.h"
#include "src/tree/programs.h"

/* ---- One node ---- */

uint64_t pro_rata(uint64_t value, uint64_t part, uint64_t whole)
{
    if (part >= whole)
        return value;
    if (value == whole)
        return part;
    return min_u64((uint64_t)((double)value * ((double)part / (double)whole)), value);
}

/* Other bytes shrink about so much more than those that were compressed before. */
enum { LOOSE_RATIO = 6 };

/* Of the bytes that the node takes in its space, those that were compressed before. */
static uint64_t packed_in(const struct node *node)
{
    if (kind_is_code(node->kind) || node_codec(node) != CODEC_NONE)
        return codec_is_tight(node_codec(node)) ? node->at.size : 0;
    return min_u64(node->branch.packed, node->at.size);
}

/* Some bytes of a space, and what they take of the file. */
struct portion {
    uint64_t size, stored;
    uint64_t packed, packed_stored; /* the part of each that was compressed before */
};

static struct portion portion_of_space(const struct node *space, uint64_t stored)
{
    const uint64_t size = space->branch.decoded_size, packed = min_u64(space->branch.packed, size);
    const uint64_t weighed = pro_rata(stored, packed, packed + (size - packed) / LOOSE_RATIO);
    const uint64_t least = packed == size ? stored : 0;
    return (struct portion){size, stored, packed,
                            packed ? max_u64(min_u64(packed, weighed), least) : 0};
}

/* It never falls as the sizes grow, and is exact at the end. */
static struct portion part_of(struct portion whole, uint64_t size, uint64_t packed)
{
    struct portion part = {.size = size, .packed = packed};
    part.packed_stored = pro_rata(whole.packed_stored, packed, whole.packed);
    part.stored = part.packed_stored + pro_rata(whole.stored - whole.packed_stored, size - packed,
                                                whole.size - whole.packed);
    return part;
}

/* With the objects within it, and without the decoded size. */
static struct bytes share_of(struct node *node)
{
    struct bytes share = {.stored = node->at.size, .installed = node->at.size};
    struct node *space = node_space(node);
    if (!space || node_is_file(space))
        return share;
    const struct bytes whole = share_of(space);
    const uint64_t size = node->at.size, packed = packed_in(node);
    share.estimated = true;
    share.stored = part_of(portion_of_space(space, whole.stored), size, packed).stored;
    if (space->kind == KIND_FILE) /* a package's member, which is unpacked */
        return share;
    if (whole.installed == whole.stored)
        share.installed = share.stored;
    else
        share.installed = part_of(portion_of_space(space, whole.installed), size, packed).stored;
    return share;
}

/* An object within an object counts by itself. */
static uint64_t without_nested(struct node *node, uint64_t share)
{
    const uint64_t nested = node_nested_size(node);
    return nested ? share - pro_rata(share, nested, node_contents(node).at.size) : share;
}

static uint64_t decoded_size(struct node *node)
{
    if (node_codec(node) != CODEC_NONE && node_is_damaged(node) && !node_was_read(node))
        return 0;
    return without_nested(node, min_u64(node_contents(node).at.size, UINT64_C(1) << 40));
}

struct bytes bytes_of(struct node *node)
{
    struct bytes bytes = share_of(node);
    bytes.decoded = decoded_size(node);
    if (node_nested_size(node)) {
        bytes.stored = without_nested(node, bytes.stored);
        bytes.installed = without_nested(node, bytes.installed);
    }
    return bytes;
}

uint64_t cost_in_package(struct task *task, struct node *node)
{
    struct node *space = node_space(node);
    const struct stream_costs *costs = derive_stream_costs(task, space);
    if (!costs)
        return UNKNOWN;
    const double cost =
        cost_before(costs, extent_end(node->at)) - cost_before(costs, node->at.offset);
    return cost > 0 ? (uint64_t)(cost * (double)bytes_of(space).stored / (double)space->at.size)
                    : 0;
}

struct value decoded_value(struct bytes bytes)
{
    return number_value(bytes.stored && !bytes.decoded ? UNKNOWN : bytes.decoded);
}

/* ---- Sums ---- */

void add_bytes(struct bytes *sum, struct bytes more)
{
    sum->stored += more.stored;
    sum->installed += more.installed;
    sum->decoded = add_capped(sum->decoded, more.decoded);
    sum->estimated |= more.estimated;
}

struct bytes sum_bytes(const struct nodes *nodes)
{
    struct bytes sum = {0};
    for (size_t i = 0; i < nodes->count; i++)
        add_bytes(&sum, bytes_of(nodes->items[i]));
    return sum;
}

/* `stored` is NULL, or has for each node what counts in place of its own stored bytes. */
static struct rollup sum_groups(const struct task *task, struct arena *arena,
                                const struct nodes *nodes, enum id_part parts,
                                const uint64_t *stored)
{
    struct arena scratch = {0};
    const struct groups groups = group_nodes(task, &scratch, nodes, parts);
    struct rollup rollup = {.items = arena_allocate(arena, groups.count, sizeof *rollup.items)};
    for (; rollup.count < groups.count && !task_is_cancelled(task); rollup.count++) {
        const struct group group = groups.items[rollup.count];
        struct rollup_row *row = &rollup.items[rollup.count];
        row->nodes = group_members(arena, nodes, group);
        for (size_t i = 0; i < group.count; i++) {
            struct bytes bytes = bytes_of(row->nodes.items[i]);
            if (stored)
                bytes.stored = stored[group.members[i]];
            add_bytes(&row->bytes, bytes);
        }
        add_bytes(&rollup.total, row->bytes);
    }
    arena_free(&scratch);
    return rollup;
}

struct rollup roll_up(const struct task *task, struct arena *arena, const struct nodes *nodes,
                      enum id_part parts)
{
    if (parts & ID_FAMILY)
        demangle_all(task, nodes);
    return sum_groups(task, arena, nodes, parts, NULL);
}

/* ---- All bytes of a subtree ---- */

struct division {
    struct nodes objects;
    VECTOR(uint64_t) stored; /* of each object */
    struct bytes host, padding, records;
    struct file_shares *files; /* if they are wanted */
    size_t file;               /* the one at hand */
    struct task *task;         /* with `files`: for measuring compressed tars */
};

/* `object` is NULL for bytes that are in none. */
static void add_to_file(struct division *division, uint64_t stored, struct node *object)
{
    if (!division->files)
        return;
    struct file_share *file = &division->files->items[division->file];
    file->stored += stored;
    file->in_objects += object ? stored : 0;
    file->objects_by_size += object ? bytes_of(object).stored : 0;
}

static void add_remainder(struct division *division, struct node *node, struct bytes left)
{
    const bool is_gpu_container =
        kind_is_gpu(node_kind(node)) ||
        (node_format(node) == &sequence_format && node_tally(node, TALLY_GPU));
    left.estimated &= left.stored > 0;
    add_to_file(division, left.stored, NULL);
    if (node_kind(node) == KIND_NCU_REPORT || node->kind == KIND_LAUNCH ||
        (node->kind == KIND_SOURCE && node_kind(node->parent) == KIND_NCU_REPORT))
        add_bytes(&division->records, left);
    else
        add_bytes(is_gpu_container ? &division->padding : &division->host, left);
}

static int by_offset(const void *left, const void *right)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    if (a->at.offset != b->at.offset)
        return compare_u64(a->at.offset, b->at.offset);
    return compare_u64(a->ordinal, b->ordinal);
}

static void divide(struct arena *arena, struct division *division, struct node *node,
                   struct portion portion);

static void divide_file(struct arena *arena, struct division *division, struct node *file)
{
    divide(arena, division, file, (struct portion){.size = file->at.size, .stored = file->at.size});
}

/* NULL unless files are wanted, and the node's children lie in a compressed tar. */
static const struct stream_costs *measured_costs(const struct division *division,
                                                 const struct nodes *children)
{
    struct node *space = division->files && children->count ? node_space(children->items[0]) : NULL;
    return space && node_is_package(space) ? derive_stream_costs(division->task, space) : NULL;
}

/* What the start of `whole` takes of its stored bytes, up to `offset`. */
static uint64_t measured_share(const struct stream_costs *costs, struct extent whole,
                               uint64_t stored, uint64_t offset)
{
    const double start = cost_before(costs, whole.offset),
                 all = cost_before(costs, extent_end(whole)) - start,
                 part = cost_before(costs, offset) - start;
    return part > 0 && all > 0 ? min_u64((uint64_t)((double)stored * (part / all) + 0.5), stored)
                               : 0;
}

/* Bytes that several children claim go to the first of them. */
static void divide_among(struct arena *arena, struct division *division, struct node *node,
                         const struct nodes *children, struct portion portion)
{
    const struct extent contents = node_contents(node).at;
    const struct portion whole =
        node_codec(node) == CODEC_NONE ? portion : portion_of_space(node, portion.stored);
    struct portion given = {0};
    uint64_t covered = contents.offset;
    const struct stream_costs *costs = measured_costs(division, children);
    for (size_t i = 0; i < children->count; i++) {
        struct node *child = children->items[i];
        const uint64_t end = min_u64(extent_end(child->at), extent_end(contents));
        const uint64_t size = end - min_u64(end, max_u64(covered, child->at.offset));
        const uint64_t packed =
            min_u64(min_u64(packed_in(child), size), whole.packed - given.packed);
        covered = max_u64(covered, end);
        struct portion sum = part_of(whole, given.size + size, given.packed + packed);
        if (costs) {
            const uint64_t before = measured_share(costs, contents, portion.stored, end - size),
                           after = measured_share(costs, contents, portion.stored, end);
            sum.stored = min_u64(given.stored + (after - min_u64(before, after)), portion.stored);
            sum.packed_stored = 0;
        }
        divide(arena, division, child,
               (struct portion){size, sum.stored - given.stored, packed,
                                sum.packed_stored - given.packed_stored});
        given = sum;
    }
    const uint64_t decoded = decoded_size(node);
    const bool is_split = children->count && node_codec(node) != CODEC_NONE;
    add_remainder(division, node,
                  (struct bytes){.stored = portion.stored - given.stored,
                                 .decoded = decoded - min_u64(decoded, given.size),
                                 .estimated = is_split || share_of(node).estimated});
}

static void divide_object(struct arena *arena, struct division *division, struct node *object,
                          uint64_t stored)
{
    const uint64_t own = without_nested(object, stored);
    PUSH_IN(arena, &division->objects, object);
    PUSH_IN(arena, &division->stored, own);
    add_to_file(division, own, object);
    for (size_t i = node_code_count(object);
         node_nested_size(object) && i < node_child_count(object); i++) {
        struct node *part = node_child(object, i);
        if (!(part->flags & CHILD_AUXILIARY))
            divide(arena, division, part,
                   (struct portion){
                       .size = part->at.size,
                       .stored = pro_rata(stored - own, part->at.size, node_nested_size(object))});
    }
}

static void divide_contents(struct arena *arena, struct division *division, struct node *node,
                            struct portion portion)
{
    if (kind_is_object(node_kind(node))) {
        divide_object(arena, division, node, portion.stored);
        return;
    }
    struct nodes inside = {0};
    if (node_kind(node) == KIND_SNAPSHOT && node_child_count(node)) {
        for (size_t i = 0; i < node_child_count(node); i++)
            divide_file(arena, division, node_child(node, i));
        return;
    }
    for (size_t i = 0; i < node_child_count(node); i++) {
        struct node *child = node_child(node, i);
        if (node_is_file(child) || child->kind == KIND_DIRECTORY)
            divide_file(arena, division, child);
        else if (node_tally(child, TALLY_GPU) || node_codec(child) != CODEC_NONE ||
                 (division->files && (node_is_program(child) || node_is_package(child))))
            PUSH(&inside, child);
    }
    sort_array(inside.items, inside.count, sizeof(struct node *), by_offset);
    divide_among(arena, division, node, &inside, portion);
    free(inside.items);
}

static void divide(struct arena *arena, struct division *division, struct node *node,
                   struct portion portion)
{
    const size_t outer = division->file;
    if (division->files && (!division->files->count || node_is_program(node))) {
        division->file = division->files->count;
        PUSH_IN(arena, division->files, (struct file_share){.node = node});
    }
    divide_contents(arena, division, node, portion);
    division->file = outer;
}

static void divide_root(struct arena *arena, struct division *division, struct node *root)
{
    root = object_of(root);
    struct portion portion = {.size = root->at.size, .stored = root->at.size};
    if (share_of(root).estimated) {
        struct node *space = node_space(root);
        portion = part_of(portion_of_space(space, bytes_of(space).stored), root->at.size,
                          packed_in(root));
        if (division->files && node_is_package(space) && derive_stream_costs(division->task, space))
            portion.stored = cost_in_package(division->task, root);
    }
    divide(arena, division, root, portion);
}

struct file_shares file_shares_of(struct task *task, struct arena *arena, struct node *root)
{
    struct file_shares files = {0};
    divide_root(arena, &(struct division){.files = &files, .task = task}, root);
    return files;
}

struct size_breakdown size_breakdown_of(const struct task *task, struct arena *arena,
                                        struct node *root)
{
    struct division division = {0};
    divide_root(arena, &division, root);
    return (struct size_breakdown){
        sum_groups(task, arena, &division.objects, ID_IMAGE, division.stored.items), division.host,
        division.padding, division.records};
}

/* ---- Counting kernels ---- */

/* Those whose program has them linked as well. The link moves a kernel to another module. */
static size_t count_unlinked_copies(const struct task *task, const struct nodes *objects,
                                    struct name_filter name_filter)
{
    struct arena arena = {0};
    struct nodes code = {0};
    for (size_t i = 0; i < objects->count; i++) {
        for (size_t k = 0; k < node_child_count(objects->items[i]); k++) {
            struct node *child = node_child(objects->items[i], k);
            if (child->kind == KIND_KERNEL &&
                (!name_filter.text || node_mentions(child, name_filter)))
                PUSH(&code, child);
        }
    }
    size_t copies = 0;
    const struct groups kernels = group_nodes(task, &arena, &code, ID_NAME | ID_PROGRAM | ID_IMAGE);
    for (size_t i = 0; i < kernels.count; i++) {
        const struct nodes kernel = group_members(&arena, &code, kernels.items[i]);
        size_t unlinked = 0;
        for (size_t k = 0; k < kernel.count; k++)
            unlinked += object_is_unlinked(kernel.items[k]->parent);
        if (unlinked < kernel.count)
            copies += unlinked;
    }
    free(code.items);
    arena_free(&arena);
    return copies;
}

uint64_t count_kernels(const struct task *task, const struct nodes *objects,
                       struct name_filter name_filter)
{
    uint64_t count = 0;
    bool has_unlinked = false, is_known = false;
    for (size_t i = 0; i < objects->count; i++) {
        count += kernels_mentioning(objects->items[i], name_filter);
        has_unlinked |= object_is_unlinked(objects->items[i]);
        is_known |= node_kernel_count(objects->items[i]) != UNKNOWN;
    }
    if (!is_known)
        return UNKNOWN;
    return has_unlinked ? count - count_unlinked_copies(task, objects, name_filter) : count;
}
