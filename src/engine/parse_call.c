#include "src/engine/parse_call.h"

#include "src/engine/beside.h"
#include "src/engine/cache.h"
#include "src/engine/derive.h"
#include "src/engine/document.h"
#include "src/engine/lease.h"
#include "src/engine/slots.h"
#include "src/names/names.h"

/* Touching one byte of a file maps about this much around it. */
#define FAULT_AROUND (UINT64_C(1) << 16)

/* ---- Naming what a scan finds in a host program after the symbol that holds it ---- */

/* Both count from the start of the program. Few names are ever wanted, so none is kept. */
struct symbol {
    struct extent at, name;
    bool is_sized;
};

/* By offset, and one for each. */
struct symbols {
    size_t count;
    struct symbol items[];
};

static const struct symbols *keep_symbols(struct store *store, struct span bytes,
                                          const struct host_symbols *listed)
{
    struct symbols *kept =
        store_allocate(store, sizeof *kept + listed->count * sizeof *kept->items);
    for (size_t i = 0; i < listed->count; i++) {
        const struct host_symbol *symbol = &listed->items[i];
        struct symbol *last = kept->count ? &kept->items[kept->count - 1] : NULL;
        if (!symbol->name.size || (last && last->at.offset == symbol->at.offset))
            continue;
        if (last && !last->is_sized)
            last->at.size = symbol->at.offset - last->at.offset;
        kept->items[kept->count++] =
            (struct symbol){{symbol->at.offset, symbol->at.size ? symbol->at.size : UNKNOWN},
                            {(uint64_t)(symbol->name.data - bytes.data), symbol->name.size},
                            symbol->at.size > 0};
    }
    return kept;
}

static const void *derive_symbols(struct task *task, struct node *program)
{
    struct lease lease;
    if (!lease_begin(task, node_contents(program), &lease))
        return NULL;
    struct arena arena = {0};
    struct parse parse = parse_alone(lease.bytes, &arena);
    parse.cancel = task->cancel;
    parse.max_scratch = document_tree_limit(program->document) / 2;
    struct host_symbols listed = {0};
    node_format(program)->list_symbols(&parse, &listed);
    const struct symbols *symbols = keep_symbols(program->document->store, lease.bytes, &listed);
    arena_free(&arena);
    lease_end(&lease);
    return symbols;
}

static bool has_symbols(const struct node *node)
{
    return node_was_read(node) && node_format(node)->list_symbols;
}

static const struct derivation program_symbols = {.applies = has_symbols, .derive = derive_symbols};

static int starts_no_later(const void *offset, const void *symbol)
{
    return ((const struct symbol *)symbol)->at.offset <= *(const uint64_t *)offset ? 1 : -1;
}

static const struct symbol *symbol_around(const struct symbols *symbols, struct extent at)
{
    const size_t next = lower_bound(&at.offset, symbols->items, symbols->count,
                                    sizeof *symbols->items, starts_no_later);
    if (!next)
        return NULL;
    const struct symbol *symbol = &symbols->items[next - 1];
    /* One with no size is only a label, so it must stand right at the start. */
    if (!symbol->is_sized && symbol->at.offset != at.offset)
        return NULL;
    return extent_end(at) <= extent_end(symbol->at) ? symbol : NULL;
}

/* For a node that is not yet published. It stays as it is if no symbol holds it. */
static void name_after_symbol(struct task *task, struct node *found)
{
    struct node *section = found->parent, *program = section->parent;
    if (section->kind != KIND_SECTION || node_codec(section) != CODEC_NONE || !has_symbols(program))
        return;
    node_derive(task, program, &program_symbols);
    const struct symbols *symbols = node_derived(program, &program_symbols);
    if (!symbols)
        return;
    const struct place contents = node_contents(program);
    const struct extent at = {found->at.offset - contents.at.offset, found->at.size};
    const struct symbol *symbol = symbol_around(symbols, at);
    struct lease lease;
    if (!symbol || !lease_begin(task, contents, &lease))
        return;
    struct arena arena = {0};
    const struct span name = arena_copy(&arena, span_at(lease.bytes, symbol->name));
    size_t spent;
    found->branch.module = store_name(
        found->document->store, demangle_within(&arena, name, NAME_GROWTH * name.size, &spent));
    arena_free(&arena);
    lease_end(&lease);
}

/* ---- The services ---- */

static bool has_room(struct parse_call *call)
{
    if (!call->builder)
        return false;
    if (!document_tree_is_full(call->node->document))
        return true;
    diagnose(&call->parse.diagnostics, CAPACITY,
             arena_print(call->parse.scratch,
                         "over the limit of %" PRIu64
                         " bytes for nodes and names: the rest is not listed",
                         document_tree_limit(call->node->document)));
    call->parse.stopped = true;
    return false;
}

static void drop_unpacked(struct parse_call *call)
{
    if (call->unpacking.news.node)
        unpacking_end(&call->unpacking, NULL);
}

/* So that a stream is decoded only once. The node may be NULL. */
static void hand_over(struct parse_call *call, struct node *node)
{
    struct spool *spool = &call->unpacking.spool;
    if (!call->unpacking.news.node)
        return;
    const bool is_its = node && !(node->flags & CHILD_LEAF) && node->branch.codec != CODEC_NONE &&
                        node->at.offset == call->builder->base + call->unpacked_from.offset &&
                        node->branch.decoded_size == spool->size;
    const struct mapping mapping = is_its ? spool_finish(spool) : (struct mapping){0};
    if (mapping.bytes)
        cache_adopt(node->document->cache, &node->branch.buffer, mapping,
                    node->document->settings.revisits);
    unpacking_end(&call->unpacking, mapping.bytes ? node : NULL);
}

static void add_child(struct parse *parse, const struct child *child)
{
    struct parse_call *call = parse->engine;
    if (!has_room(call))
        return;
    lease_passed(call->lease, min_u64(child->at.size, FAULT_AROUND));
    if (child->flags & CHILD_EXTERNAL) {
        directory_add_external(call->builder, call->task, &call->externals, child);
        return;
    }
    struct node *node = builder_add(call->builder, child);
    if (node && (child->flags & CHILD_BY_SCAN)) {
        name_after_symbol(call->task, node);
        parse_spend(parse, node_module(node).size);
        if (task_is_cancelled(call->task)) /* it may lack its name, and comes again */
            call->builder->children.count--;
    }
    hand_over(call, node);
}

/* An object's kernels are its first children, and come in the same order in each call. */
static void keep_origin(struct parse_call *call)
{
    struct code_origin *origin = call->parse.origin;
    if (call->origin_count < node_child_count(call->node))
        call->origins[call->origin_count++] = *origin;
    *origin = (struct code_origin){.arena = origin->arena};
}

static void add_kernel(struct parse *parse, const struct kernel *kernel)
{
    struct parse_call *call = parse->engine;
    if (call->origins)
        keep_origin(call);
    if (!has_room(call))
        return;
    const struct span slots = slots_pack(&call->packing, kernel);
    builder_add_kernel(call->builder, kernel, slots);
    arena_reset(&call->packing);
    parse_spend(parse, slots.size / 16);
}

static bool on_progress(void *context, uint64_t consumed)
{
    struct parse_call *call = context;
    lease_passed(call->lease, consumed);
    call->unpacking.consumed += consumed;
    return !task_is_cancelled(call->task);
}

static bool on_output(void *context, struct span bytes)
{
    return unpacking_add(&((struct parse_call *)context)->unpacking, bytes);
}

/* The frames of one stream are measured one after another. */
static void keep_output(struct parse_call *call, struct stream *stream, uint64_t offset)
{
    if (!call->unpacking.news.node || extent_end(call->unpacked_from) != offset) {
        drop_unpacked(call);
        unpacking_begin(&call->unpacking, call->task, call->node,
                        (struct extent){offset, stream->input.size}, call->parse.max_object);
        call->unpacked_from = (struct extent){offset, 0};
    }
    stream->on_output = on_output;
}

static struct stream_size measure(struct parse *parse, enum codec codec, uint64_t offset)
{
    struct parse_call *call = parse->engine;
    struct stream stream = {.codec = codec,
                            .input = span_from(parse->bytes, offset),
                            .on_progress = on_progress,
                            .context = call};
    if (codec == CODEC_ZSTD && zstd_declared_size(&stream)) {
        if (!stream.size.decoded && extent_end(call->unpacked_from) == offset)
            call->unpacked_from.size += stream.size.stored;
        return stream.size;
    }
    /* Streams that all lead into one long tail must not each be followed to its end. */
    stream.size = (struct stream_size){STREAM_WHOLE, 0, 0, NULL};
    struct mapped_file *mapped = node_file(call->node);
    const uint64_t limit = budget_limit(call->node);
    const uint64_t left = limit - min_u64(limit, mapped->measured);
    if (call->builder && !parse->by_scan && !kind_is_gpu(parse->identity.kind) &&
        parse->identity.kind != KIND_SECTION)
        keep_output(call, &stream, offset);
    stream_measure(&call->task->codecs, &stream, min_u64(parse->max_object, left));
    unpacking_flush(&call->unpacking);
    call->unpacked_from.size += stream.size.stored;
    if (stream.on_output && call->unpacking.spool.error) {
        stream.size.status = STREAM_TOO_LARGE;
        stream.size.complaint = spool_complaint(parse->scratch, &call->unpacking.spool);
    }
    if (stream.size.status != STREAM_CANCELLED)
        mapped->measured += max_u64(stream.size.decoded, stream.size.stored);
    if (stream.size.status == STREAM_TOO_LARGE && left < min_u64(parse->max_object, limit))
        call->node->document->overdrawn = true;
    if (stream.size.status != STREAM_WHOLE && parse->by_scan)
        parse_spend(parse, stream.size.stored);
    return stream.size;
}

static size_t peek(struct parse *parse, enum codec codec, uint64_t offset, uint8_t *head,
                   size_t capacity)
{
    const struct parse_call *call = parse->engine;
    return stream_peek(&call->task->codecs, codec, span_from(parse->bytes, offset), head, capacity);
}

static void passed(struct parse *parse, uint64_t offset)
{
    struct parse_call *call = parse->engine;
    call->walked = min_u64(call->walked, offset); /* a walk may start again */
    if (offset < call->walked + FAULT_AROUND)
        return;
    lease_passed(call->lease, offset - call->walked);
    call->walked = offset;
}

static struct small_file read_beside(struct parse *parse, const char *extension, uint64_t limit)
{
    const struct parse_call *call = parse->engine;
    if (!call->builder) /* opening it has kept what it says */
        return (struct small_file){0};
    return node_read_beside(call->task, parse->scratch, call->node, extension, limit);
}

void parse_call_begin(struct parse_call *call, struct task *task, struct node *node,
                      const struct lease *lease)
{
    static const struct parse_services services = {add_child, add_kernel, measure,
                                                   peek,      passed,     read_beside};
    const struct settings *settings = &node->document->settings;
    *call = (struct parse_call){.task = task, .node = node, .lease = lease};
    call->parse = (struct parse){
        .bytes = lease->bytes,
        .base = node_contents(node).at.offset,
        .scan = settings->scan,
        .max_object = settings->max_object,
        .max_scratch = document_tree_limit(node->document) / 2, /* a vector may yet double */
        .referrer = node->flags & CHILD_EXTERNAL ? node_identity(node->parent) : NULL,
        .scratch = &task->scratch,
        .cancel = task->cancel,
        .services = &services,
        .resident_waves = settings->resident_waves,
        .engine = call,
        .effort = parse_allowance(lease->bytes.size),
        .identity = claimed_identity(node),
        .diagnostics = *node->diagnostics,
    };
    call->parse.identity.size = lease->bytes.size;
}

void parse_call_end(struct parse_call *call)
{
    drop_unpacked(call);
    file_set_free(&call->externals);
    arena_free(&call->packing);
    arena_reset(&call->task->scratch);
}
