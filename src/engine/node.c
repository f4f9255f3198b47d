#include "src/engine/node.h"

#include "src/engine/mapped_file.h"

const struct contents *contents_of(const struct node *node)
{
    return kind_is_code(node->kind) ? NULL : node->branch.contents;
}

size_t node_child_count(const struct node *node)
{
    const struct contents *contents = contents_of(node);
    return contents ? contents->count : 0;
}

struct node *node_child(const struct node *node, size_t index)
{
    return node->branch.contents->children[index];
}

bool node_is_open(const struct node *node)
{
    const struct contents *contents = contents_of(node);
    return (node->flags & CHILD_LEAF) || (contents && contents->finished);
}

const struct format *node_format(const struct node *node)
{
    const struct contents *contents = contents_of(node);
    return contents ? contents->format : NULL;
}

bool node_was_read(const struct node *node)
{
    return node_format(node) != NULL;
}

enum kind node_kind(const struct node *node)
{
    const struct contents *contents = contents_of(node);
    return contents ? contents->identity.kind : node->kind;
}

struct span node_name(const struct node *node)
{
    const struct contents *contents = contents_of(node);
    return contents ? contents->identity.name : node->name->text;
}

struct span node_target(const struct node *node)
{
    if (node->kind == KIND_VARIABLE)
        node = node->parent->parent;
    else if (kind_is_code(node->kind))
        node = node->parent;
    const struct contents *contents = contents_of(node);
    return contents ? contents->identity.target : node->branch.target->text;
}

struct span node_module(const struct node *node)
{
    const struct name *module = (kind_is_code(node->kind) ? node->parent : node)->branch.module;
    return module ? module->text : (struct span){0};
}

const struct identity *node_identity(const struct node *node)
{
    static const struct identity none;
    const struct contents *contents = contents_of(kind_is_code(node->kind) ? node->parent : node);
    return contents ? &contents->identity : &none;
}

const struct diagnostics *node_diagnostics(const struct node *node)
{
    const struct contents *contents = contents_of(node);
    return contents ? contents->diagnostics : node->diagnostics;
}

bool node_is_damaged(const struct node *node)
{
    return inspection_is_damage(node_diagnostics(node)->inspection);
}

bool node_is_unread(const struct node *node)
{
    return node_diagnostics(node)->inspection == UNREAD;
}

uint32_t node_tally(const struct node *node, enum tally which)
{
    if (!kind_is_code(node->kind))
        return node->branch.tally[which];
    if (which == TALLY_DAMAGED)
        return node_is_damaged(node);
    if (which == TALLY_UNREAD)
        return node_is_unread(node);
    return which == TALLY_GPU || (which == TALLY_KERNELS && node->kind == KIND_KERNEL);
}

bool node_is_quiet(const struct node *node)
{
    return (node->flags & CHILD_AUXILIARY) ||
           (!node_tally(node, TALLY_GPU) && !node_tally(node, TALLY_DAMAGED) &&
            !node_tally(node, TALLY_UNREAD));
}

bool node_inherits(const struct node *node, uint16_t flag)
{
    while (node && !(node->flags & flag))
        node = node->parent;
    return node != NULL;
}

bool node_is_within(const struct node *node, const struct node *ancestor)
{
    while (node && node != ancestor)
        node = node->parent;
    return node != NULL;
}

enum codec node_codec(const struct node *node)
{
    return kind_is_code(node->kind) ? CODEC_NONE : node->branch.codec;
}

bool node_is_payload(const struct node *node)
{
    return kind_is_object(node_kind(node)) || node_codec(node) != CODEC_NONE;
}

bool node_is_top(const struct node *node)
{
    return !node->parent || (node->flags & NODE_INPUT);
}

struct node *node_top(struct node *node)
{
    while (!node_is_top(node))
        node = node->parent;
    return node;
}

bool node_is_file(const struct node *node)
{
    return !kind_is_code(node->kind) && node->branch.file;
}

struct mapped_file *node_file(const struct node *node)
{
    while (node && !node_is_file(node))
        node = node->parent;
    return node ? node->branch.file : NULL;
}

bool node_is_restored(const struct node *node)
{
    return node_file(node) && node_file(node)->why_absent;
}

struct node *node_space(struct node *node)
{
    if (node_is_file(node))
        return node;
    do
        node = node->parent;
    while (node && !node_is_file(node) && node_codec(node) == CODEC_NONE);
    return node;
}

struct place node_stored(struct node *node)
{
    return (struct place){node_space(node), node->at};
}

struct place node_contents(struct node *node)
{
    struct place place = node_stored(node);
    if (node_codec(node) != CODEC_NONE)
        place = (struct place){node, {0, node->branch.decoded_size}};
    const struct contents *contents = contents_of(node);
    if (contents && contents->finished && contents->format)
        place.at.size = contents->identity.size;
    return place;
}

uint64_t space_size(const struct node *space)
{
    if (!space)
        return 0;
    return node_is_file(space) ? space->at.size : space->branch.decoded_size;
}

uint64_t node_decoded_size(struct node *node)
{
    const bool is_claimed = node_codec(node) == CODEC_NONE || node->branch.decoded_size ||
                            node_diagnostics(node)->inspection == COMPLETE;
    return is_claimed ? node_contents(node).at.size : UNKNOWN;
}

size_t node_own_kernels(const struct node *object)
{
    if (!kind_info(node_kind(object))->may_hold_objects)
        return node_tally(object, TALLY_KERNELS);
    size_t count = 0;
    for (size_t i = 0; i < node_child_count(object); i++)
        count += node_child(object, i)->kind == KIND_KERNEL;
    return count;
}

uint64_t node_nested_size(const struct node *node)
{
    if (!kind_info(node_kind(node))->may_hold_objects)
        return 0;
    uint64_t size = 0;
    for (size_t i = node_code_count(node); i < node_child_count(node); i++)
        if (!(node_child(node, i)->flags & CHILD_AUXILIARY))
            size += node_child(node, i)->at.size;
    return size;
}

uint64_t node_kernel_count(const struct node *object)
{
    const size_t count = node_own_kernels(object);
    const enum inspection inspection = node_diagnostics(object)->inspection;
    const bool is_listed =
        node_was_read(object) && (inspection == COMPLETE || inspection == PARTIAL);
    return count || is_listed ? count : UNKNOWN;
}

struct diagnostics node_limitations(const struct node *node)
{
    struct diagnostics diagnostics = *node_diagnostics(node);
    const struct format *format = kind_is_code(node->kind) ? node_format(node->parent) : NULL;
    if (format && format->kernel_caveat)
        diagnose(&diagnostics, COMPLETE, format->kernel_caveat);
    return diagnostics;
}

size_t node_function_count(const struct node *object)
{
    const size_t all = node_code_count(object), kernels = node_own_kernels(object);
    return all - min_u64(all, kernels);
}

size_t node_code_count(const struct node *object)
{
    size_t count = node_child_count(object);
    while (count && !kind_is_code(node_child(object, count - 1)->kind))
        count--;
    return count;
}

struct node *node_data(const struct node *object)
{
    const size_t next = node_code_count(object);
    if (next == node_child_count(object) || node_child(object, next)->kind != KIND_DATA)
        return NULL;
    return node_child(object, next);
}

static int compare_with_name(const void *name, const void *node)
{
    return span_compare(*(const struct span *)name, (*(struct node *const *)node)->name->text);
}

struct node *nodes_find(const struct nodes *sorted, struct span name)
{
    struct node *const *found =
        find_sorted(&name, sorted->items, sorted->count, sizeof(struct node *), compare_with_name);
    return found ? *found : NULL;
}
