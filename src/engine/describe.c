#include "src/engine/describe.h"

#include "src/engine/reading.h"

enum { MOST_FIELDS = 1 << 16, LONGEST_TEXT = 1 << 16, HASH_SLICE = 1 << 20 };

struct collector {
    struct field_sink sink; /* first, so that `collect` finds the rest */
    struct arena *arena;
    struct fields *fields;
    struct place contents;
};

static void collect(struct field_sink *sink, const struct field *field)
{
    struct collector *collector = (struct collector *)sink;
    if (collector->fields->count >= MOST_FIELDS ||
        (sink->window.size && !extents_meet(sink->window, field->at)))
        return;
    struct placed_field placed = {*field, collector->contents.space};
    placed.field.at.offset += collector->contents.at.offset;
    placed.field.text = arena_copy(collector->arena, span_slice(field->text, 0, LONGEST_TEXT));
    PUSH_IN(collector->arena, collector->fields, placed);
}

/* Has the node's parser describe the node itself, or else `child`. */
static void describe(struct task *task, struct node *node, const struct node *child,
                     struct collector collector)
{
    const struct listing *listing = node ? node_listing(node) : NULL;
    const struct format *format = listing ? listing->format : NULL;
    if (!format || (child ? !format->describe_child : !format->describe))
        return;
    collector.sink.emit = collect;
    collector.contents = node_contents(node);
    struct lease lease;
    if (!lease_begin(task, collector.contents, &lease))
        return;
    struct reading reading;
    reading_begin(&reading, task, node, &lease);
    reading.parse.fields = &collector.sink;
    if (child)
        format->describe_child(&reading.parse, child->kind, child->anchor);
    else
        format->describe(&reading.parse);
    reading_end(&reading);
    lease_passed(&lease, min_u64((child ? child : node)->at.size, UINT16_MAX));
    lease_end(&lease);
}

void node_declaration(struct task *task, struct node *node, struct arena *arena,
                      struct fields *fields)
{
    describe(task, node->parent, node, (struct collector){.arena = arena, .fields = fields});
}

void node_fields(struct task *task, struct node *node, struct arena *arena, struct fields *fields)
{
    node_declaration(task, node, arena, fields);
    describe(task, node, NULL, (struct collector){.arena = arena, .fields = fields});
}

void node_fields_in(struct task *task, struct node *node, struct extent window, struct arena *arena,
                    struct fields *fields)
{
    const struct extent own = node_contents(node).at;
    if (!extents_meet(own, window))
        return;
    const uint64_t start = max_u64(window.offset, own.offset);
    struct collector collector = {.arena = arena, .fields = fields};
    collector.sink.window = (struct extent){start - own.offset, extent_end(window) - start};
    describe(task, node, NULL, collector);
}

const struct placed_field *fields_find(const struct fields *fields, const char *group,
                                       const char *key)
{
    for (size_t i = 0; i < fields->count; i++) {
        const struct field *field = &fields->items[i].field;
        if (span_is(span_of(field->group), group) && span_is(span_of(field->key), key))
            return &fields->items[i];
    }
    return NULL;
}

bool node_is_payload(const struct node *node)
{
    return kind_is_object(node_kind(node)) || node_codec(node) != CODEC_NONE;
}

static bool hash_contents(struct task *task, struct node *node, uint8_t digest[SHA256_SIZE])
{
    struct lease lease;
    if (!lease_begin(task, node_contents(node), &lease))
        return false;
    sha256_begin(&task->codecs);
    for (uint64_t at = 0; at < lease.bytes.size && !*task->cancel; at += HASH_SLICE) {
        const struct span slice = span_slice(lease.bytes, at, HASH_SLICE);
        sha256_add(&task->codecs, slice);
        lease_passed(&lease, slice.size);
    }
    sha256_end(&task->codecs, digest);
    lease_end(&lease);
    return true;
}

static const struct details *keep_details(struct store *store, const struct details *found)
{
    struct details *details = store_allocate(store, sizeof *details);
    *details = *found;
    details->fields.items =
        store_allocate(store, found->fields.count * sizeof(struct placed_field));
    for (size_t i = 0; i < found->fields.count; i++) {
        struct placed_field *kept = &details->fields.items[i];
        *kept = found->fields.items[i];
        kept->field.text = store_name(store, kept->field.text)->text;
    }
    return details;
}

const struct details *node_details(struct task *task, struct node *node)
{
    if (node->branch.details)
        return node->branch.details;
    struct arena arena = {0};
    struct details details = {0};
    if (!document_tree_is_full(node->document))
        node_fields(task, node, &arena, &details.fields);
    details.hashed =
        node_is_payload(node) && node_was_read(node) && hash_contents(task, node, details.sha256);
    if (!*task->cancel)
        node->branch.details = keep_details(node->document->store, &details);
    arena_free(&arena);
    return node->branch.details;
}
