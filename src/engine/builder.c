#include "src/engine/builder.h"

#include <assert.h>
#include <stdlib.h>

#include "src/codec/codec.h"

/* Counts wrap, so adding a negated one takes it away. */
struct tallies {
    uint32_t of[TALLY_COUNT];
};

static void count_node(struct tallies *counts, const struct node *node, uint32_t weight)
{
    if (node->flags & CHILD_AUXILIARY)
        return;
    const enum kind kind = node_kind(node);
    const bool is_counted[TALLY_COUNT] = {
        [TALLY_GPU] = kind_is_gpu(kind),       [TALLY_OBJECTS] = kind_is_object(kind),
        [TALLY_KERNELS] = kind == KIND_KERNEL, [TALLY_DAMAGED] = node_is_damaged(node),
        [TALLY_UNREAD] = node_is_unread(node), [TALLY_UNOPENED] = !node_is_open(node),
    };
    for (size_t i = 0; i < TALLY_COUNT; i++)
        if (is_counted[i])
            counts->of[i] += weight;
}

/* From the top down, so that no node is ever seen to have more than its parent. */
static void add_counts(struct node *node, const struct tallies *counts)
{
    if (node->parent && !(node->flags & CHILD_AUXILIARY))
        add_counts(node->parent, counts);
    for (size_t i = 0; i < TALLY_COUNT; i++)
        if (counts->of[i])
            node->branch.tally[i] += counts->of[i];
}

static const struct diagnostics *kept_diagnostics(struct store *store, uint16_t flags,
                                                  struct diagnostics diagnostics)
{
    if ((flags & CHILD_DOUBTFUL) && diagnostics.inspection == MALFORMED)
        diagnostics = (struct diagnostics){
            UNREAD,
            1,
            {"it is part of a compressed stream that gpudig does not open: unpack that first"}};
    return store_diagnostics(store, &diagnostics);
}

static struct node *node_allocate(struct document *document, struct node *parent, enum kind kind,
                                  struct span name, const struct diagnostics *diagnostics,
                                  uint16_t flags)
{
    const size_t code_size = offsetof(struct node, info) + sizeof(struct kernel_info);
    struct node *node =
        store_allocate(document->store, kind_is_code(kind) ? code_size : sizeof *node);
    node->document = document;
    node->parent = parent;
    node->kind = (uint8_t)kind;
    node->name = store_name(document->store, name);
    node->flags = flags | (parent ? parent->flags & CHILD_DOUBTFUL : 0);
    node->diagnostics = kept_diagnostics(document->store, node->flags, *diagnostics);
    return node;
}

static const struct variable_info *keep_variable(struct store *store,
                                                 const struct variable *variable)
{
    struct variable_info *kept = store_allocate(store, sizeof *kept);
    *kept = (struct variable_info){
        .size = variable->size,
        .address = variable->address,
        .value = store_name(store, span_slice(variable->value, 0, MAX_VALUE_KEPT))->text,
        .space = (uint8_t)variable->space,
        .flags = variable->flags,
        .bank = variable->bank,
        .has_value = variable_has_value(variable)};
    return kept;
}

struct node *node_create(struct document *document, struct node *parent, const struct child *child)
{
    assert(!kind_is_code(child->kind));
    struct node *node = node_allocate(document, parent, child->kind, child->name,
                                      &child->diagnostics, child->flags);
    node->at = child->at;
    node->anchor = child->header.offset;
    struct branch *branch = &node->branch;
    branch->format = child->format;
    branch->target = store_name(document->store, child->target);
    branch->module = parent ? parent->branch.module : NULL;
    branch->header_size = child->header.size;
    branch->codec = (uint8_t)child->codec;
    branch->decoded_size = child->decoded_size;
    branch->checksum = (uint8_t)child->checksum;
    branch->checksum_value = child->checksum_value;
    if (child->variable)
        branch->variable = keep_variable(document->store, child->variable);

    struct tallies own = {0};
    count_node(&own, node, 1);
    for (size_t i = 0; i < TALLY_COUNT; i++)
        atomic_init(&branch->tally[i], own.of[i]);
    return node;
}

struct identity claimed_identity(const struct node *node)
{
    return (struct identity){
        .kind = node->kind, .name = node->name->text, .target = node->branch.target->text};
}

struct builder builder_begin(struct node *node)
{
    struct builder builder = {.document = node->document,
                              .node = node,
                              .known = node_child_count(node),
                              .base = node_contents(node).at.offset};
    for (size_t i = 0; i < builder.known; i++)
        PUSH(&builder.children, node_child(node, i));
    return builder;
}

static struct node *adopt(struct builder *builder, struct node *child)
{
    child->ordinal = (uint32_t)builder->children.count;
    child->at.offset += builder->base;
    PUSH(&builder->children, child);
    return child;
}

struct node *builder_add(struct builder *builder, const struct child *child)
{
    if (builder->offered++ < builder->known)
        return NULL;
    return adopt(builder, node_create(builder->document, builder->node, child));
}

void builder_set_figures(struct node *kernel, const struct figures *figures)
{
    const struct span bytes = {(const uint8_t *)figures, sizeof *figures};
    kernel->info.figures = (const void *)store_name(kernel->document->store, bytes)->text.data;
}

struct node *builder_add_kernel(struct builder *builder, const struct kernel *kernel,
                                struct span packed_slots)
{
    if (builder->offered++ < builder->known)
        return NULL;
    struct node *node = node_allocate(builder->document, builder->node, kernel->kind, kernel->name,
                                      &kernel->diagnostics, CHILD_LEAF);
    if (kernel->is_static)
        node->flags |= NODE_IS_STATIC;
    node->at = kernel->code;
    node->anchor = kernel->anchor;
    builder_set_figures(node, &kernel->figures);
    /* The members of a family stand together, and mostly have the same parameters. */
    if (!builder->last_slots || !span_equal(builder->last_slots->text, packed_slots))
        builder->last_slots = store_name(builder->document->store, packed_slots);
    node->info.slots = builder->last_slots;
    return adopt(builder, node);
}

void builder_set_aside(struct node *child)
{
    child->flags |= CHILD_AUXILIARY;
    for (size_t i = 0; i < TALLY_COUNT; i++)
        child->branch.tally[i] = 0;
}

static void mark_overlaps(const struct builder *builder, uint64_t size)
{
    uint64_t claimed = 0;
    for (size_t i = 0; i < builder->children.count; i++) {
        struct node *child = builder->children.items[i];
        if ((child->flags & (CHILD_LEAF | CHILD_AUXILIARY)) || node_is_file(child))
            continue;
        claimed = add_capped(claimed, child->at.size);
        if (claimed > size && i >= builder->known)
            child->flags |= NODE_OVERLAPS;
    }
}

static int compare_steps(const struct node *a, const struct node *b)
{
    /* Backwards, because an object's groups follow its kernels. */
    const int order = node_id_letter(b) - node_id_letter(a);
    return order ? order : compare_u64(a->anchor, b->anchor);
}

static int by_step_and_ordinal(const void *left, const void *right)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    const int order = compare_steps(a, b);
    return order ? order : compare_u64(a->ordinal, b->ordinal);
}

/* Overlapping tables can declare two children at one place. The later gets another id. */
static void mark_repeats(const struct nodes *siblings, size_t published)
{
    /* Nearly always they are declared in order, which settles it. */
    size_t ordered = 1;
    while (ordered < siblings->count &&
           compare_steps(siblings->items[ordered - 1], siblings->items[ordered]) < 0)
        ordered++;
    if (ordered >= siblings->count || node_id_letter(siblings->items[0]) == '@')
        return;
    /* An object's kernels come first. If they are in order, only its groups are left. */
    size_t first = ordered;
    while (first && !kind_is_code(siblings->items[first - 1]->kind))
        first--;
    if (kind_is_code(siblings->items[ordered]->kind))
        first = 0;
    const size_t count = siblings->count - first;
    struct node **sorted = allocate(count, sizeof(struct node *));
    memcpy(sorted, siblings->items + first, count * sizeof(struct node *));
    sort_array(sorted, count, sizeof(struct node *), by_step_and_ordinal);
    for (size_t i = 1; i < count; i++)
        if (sorted[i]->ordinal >= published && compare_steps(sorted[i - 1], sorted[i]) == 0)
            sorted[i]->flags |= NODE_REPEATS;
    free(sorted);
}

static struct span keep_in_store(void *store, struct span bytes)
{
    return store_name(store, bytes)->text;
}

static struct contents *contents_create(const struct builder *builder, const struct parse *parse)
{
    const struct node *node = builder->node;
    struct store *store = builder->document->store;
    const size_t list_size = builder->children.count * sizeof(struct node *);
    struct contents *contents = store_allocate(store, sizeof *contents + list_size);
    contents->count = builder->children.count;
    if (list_size)
        memcpy(contents->children, builder->children.items, list_size);
    if (!parse) {
        contents->diagnostics = node->diagnostics;
        contents->identity = claimed_identity(node);
        return contents;
    }
    contents->diagnostics = kept_diagnostics(store, node->flags, parse->diagnostics);
    struct identity *identity = &contents->identity;
    *identity = parse->identity;
    identity->size = min_u64(identity->size, parse->bytes.size);
    if (node_is_file(node)) /* a file goes by its path, whatever it calls itself */
        identity->name = node->name->text;
    identity_keep(identity, keep_in_store, store);
    return contents;
}

/* Of the children from `first` on, up to the node whose space they lie in. */
static void add_packed(const struct builder *builder, size_t first)
{
    uint64_t packed = 0;
    for (size_t i = first; i < builder->children.count; i++)
        if (codec_is_tight(node_codec(builder->children.items[i])))
            packed = add_capped(packed, builder->children.items[i]->at.size);
    for (struct node *node = builder->node; packed && node && !node_is_file(node);
         node = node->parent) {
        node->branch.packed += packed;
        if (node_codec(node) != CODEC_NONE)
            break;
    }
}

void builder_take_children(struct builder *builder, struct node *from)
{
    struct tallies below = {0};
    for (size_t i = 0; i < node_child_count(from); i++) {
        struct node *child = node_child(from, i);
        child->parent = builder->node;
        PUSH(&builder->children, child);
        for (enum tally which = 0; which < TALLY_COUNT; which++)
            below.of[which] += node_tally(child, which);
    }
    builder->known = builder->children.count;
    add_counts(builder->node, &below);
    add_packed(builder, 0);
}

void builder_publish(struct builder *builder, const struct format *format,
                     const struct parse *parse, bool finished)
{
    struct node *node = builder->node;
    mark_overlaps(builder, parse ? parse->bytes.size : 0);
    if (node->kind != KIND_INPUTS)
        mark_repeats(&builder->children, builder->known);
    struct contents *contents = contents_create(builder, parse);
    contents->format = format;
    contents->finished = finished;

    /* The children count before anyone can open them, so "unopened" is never zero too early. */
    struct tallies children = {0}, own = {0};
    for (size_t i = builder->known; i < builder->children.count; i++)
        count_node(&children, builder->children.items[i], 1);
    add_counts(node, &children);
    add_packed(builder, builder->known);
    count_node(&own, node, UINT32_MAX);
    node->branch.contents = contents;
    count_node(&own, node, 1);
    add_counts(node, &own);
    free(builder->children.items);
}
