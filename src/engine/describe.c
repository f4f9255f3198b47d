#include "src/engine/describe.h"

#include "src/engine/parse_call.h"

enum { MAX_FIELDS = 1 << 16, MAX_TEXT_SIZE = 1 << 16 };

struct collector {
    struct field_sink sink; /* first, so that `collect` finds the rest */
    struct arena *arena;
    struct fields *fields;
    struct place contents;
};

static void collect(struct field_sink *sink, const struct field *field)
{
    struct collector *collector = (struct collector *)sink;
    if (collector->fields->count >= MAX_FIELDS ||
        (sink->window.size && !extents_meet(sink->window, field->at)))
        return;
    struct placed_field placed = {*field, collector->contents.space};
    placed.field.at.offset += collector->contents.at.offset;
    placed.field.text = arena_copy(collector->arena, span_slice(field->text, 0, MAX_TEXT_SIZE));
    PUSH_IN(collector->arena, collector->fields, placed);
}

/* Has the node's parser describe the node itself, or else `child`. */
static void describe(struct task *task, struct node *node, const struct node *child,
                     struct collector collector)
{
    const struct format *format = node ? node_format(node) : NULL;
    if (!format || (child ? !format->describe_child : !format->describe))
        return;
    collector.sink.emit = collect;
    collector.contents = node_contents(node);
    struct lease lease;
    if (!lease_begin(task, collector.contents, &lease))
        return;
    struct parse_call call;
    parse_call_begin(&call, task, node, &lease);
    call.parse.fields = &collector.sink;
    if (child)
        format->describe_child(&call.parse, child->kind, child->anchor);
    else
        format->describe(&call.parse);
    parse_call_end(&call);
    lease_passed(&lease, min_u64(child ? child->at.size : node->at.size, UINT16_MAX));
    lease_end(&lease);
}

void node_declaration(struct task *task, struct node *node, struct arena *arena,
                      struct fields *fields)
{
    describe(task, node->parent, node, (struct collector){.arena = arena, .fields = fields});
}

const struct code_origin *node_origins(struct task *task, struct node *object, struct arena *arena)
{
    struct code_origin *origins = arena_allocate(arena, node_child_count(object), sizeof *origins);
    struct lease lease;
    if (!node_was_read(object) || !lease_begin(task, node_contents(object), &lease))
        return origins;
    struct parse_call call;
    parse_call_begin(&call, task, object, &lease);
    call.parse.origin = &(struct code_origin){.arena = arena};
    call.origins = origins;
    node_format(object)->expand(&call.parse);
    parse_call_end(&call);
    lease_end(&lease);
    return origins;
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
