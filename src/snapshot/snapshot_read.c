#include "src/snapshot/snapshot_read.h"

#include <stdlib.h>

#include "parsers/registry.h"
#include "parsers/snapshot/snapshot.h"
#include "src/engine/derive.h"
#include "src/engine/open.h"
#include "src/engine/packing.h"
#include "src/engine/slots.h"
#include "src/snapshot/format.h"
#include "src/tree/recorded.h"

#define DAMAGED "the snapshot is damaged, or needs a newer gpudig: its tree is inconsistent"
#define TOO_LARGE "the snapshot decodes to more than the limit for nodes and names"
#define NOT_NAMED "a snapshot is read only when it is named on the command line"
#define MAX_SIZE (UINT64_C(1) << 44)

enum { MAX_DEPTH = 4 * MAX_NESTING, MAX_FACTS = 16 };

struct fact_section {
    struct span name;
    struct reader in;
};

/* One derivation's facts of an object, to be unpacked when they are wanted. Its node has a list. */
struct packed_fact {
    struct span name, bytes;
    uint32_t version; /* of the file */
    const struct packed_fact *next;
};

struct restorer {
    struct document *document;
    const struct node *snapshot;
    uint32_t version;
    bool is_over_limit;
    struct arena arena;
    VECTOR(struct name *) strings;
    struct name **slots; /* for each string, once it has been read as a list of slots */
    struct reader nodes, names, places, figures;
    struct fact_section facts[MAX_FACTS];
    size_t fact_count;
    uint64_t last_name;
};

static bool has_failed(const struct restorer *restorer)
{
    return restorer->nodes.failed || restorer->names.failed || restorer->places.failed ||
           restorer->figures.failed;
}

static void require(struct restorer *restorer, bool condition)
{
    restorer->nodes.failed |= !condition;
}

static void require_room(struct restorer *restorer, bool has_room)
{
    restorer->is_over_limit |= !has_room && !has_failed(restorer);
    require(restorer, has_room);
}

/* ---- Values ---- */

/* A byte can stand for a long text, so each use counts as decoding it. Empty after a failure. */
static struct name *string_at(struct restorer *restorer, uint64_t number)
{
    require(restorer, number < restorer->strings.count);
    if (!has_failed(restorer))
        require_room(restorer,
                     budget_charge(restorer->snapshot, restorer->strings.items[number]->text.size));
    return restorer->strings.items[has_failed(restorer) ? 0 : number];
}

static struct span take_span(struct restorer *restorer)
{
    return string_at(restorer, read_varint(&restorer->nodes))->text;
}

static const char *take_text(struct restorer *restorer)
{
    const struct span text = take_span(restorer);
    return text.size ? span_chars(text) : NULL;
}

static uint64_t take_size(struct restorer *restorer)
{
    return min_u64(read_varint(&restorer->places), MAX_SIZE);
}

/* Each thing takes a byte at least. */
static uint64_t take_count(struct restorer *restorer)
{
    const uint64_t count = read_varint(&restorer->nodes);
    require(restorer, span_has(restorer->nodes.bytes, restorer->nodes.at, count));
    return has_failed(restorer) ? 0 : count;
}

static void require_within(struct restorer *restorer, const struct identity *around,
                           struct extent at)
{
    require(restorer, extent_end(at) <= around->size);
}

static enum kind take_kind(struct restorer *restorer)
{
    const struct span name = take_span(restorer);
    if (!name.size)
        return KIND_UNKNOWN;
    enum kind found = KIND_COUNT;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        if (span_is(name, kind_name(kind)) && (found == KIND_COUNT || kind_is_object(kind)))
            found = kind;
    const bool is_sound = found != KIND_COUNT && found != KIND_INPUTS && !kind_is_code(found);
    require(restorer, is_sound);
    return is_sound ? found : KIND_FILE;
}

static enum codec take_codec(struct restorer *restorer)
{
    const struct span name = take_span(restorer);
    for (enum codec codec = 0; codec < CODEC_COUNT; codec++)
        if (span_is(name, codec_name(codec)))
            return codec;
    require(restorer, false);
    return CODEC_NONE;
}

/* One that is known only inside a parser has no trait that a table asks for. */
static const struct format *take_format(struct restorer *restorer)
{
    const struct span name = take_span(restorer);
    for (const struct format *const *format = formats; *format; format++)
        if (span_is(name, (*format)->name))
            return *format;
    if (span_is(name, sequence_format.name))
        return &sequence_format;
    return name.size ? &unclaimed_format : NULL;
}

static struct diagnostics take_diagnostics(struct restorer *restorer)
{
    static const enum inspection inspections[] = {COMPLETE, PARTIAL, OPAQUE, CAPACITY, MALFORMED};
    const struct span name = take_span(restorer);
    struct diagnostics diagnostics = {.inspection = UNREAD};
    for (size_t i = 0; i < COUNT(inspections); i++)
        if (span_is(name, inspection_name(inspections[i])))
            diagnostics.inspection = inspections[i];
    const uint64_t count = read_varint(&restorer->nodes);
    require(restorer, count <= MAX_LIMITATIONS && (count || diagnostics.inspection == COMPLETE));
    while (diagnostics.count < count && !has_failed(restorer))
        diagnostics.limitations[diagnostics.count++] = span_chars(take_span(restorer));
    return has_failed(restorer) ? (struct diagnostics){0} : diagnostics;
}

/* ---- Kernels ---- */

static struct span slots_at(struct restorer *restorer, uint64_t number)
{
    struct reader in = reader_at(string_at(restorer, number)->text, 0, NULL, NULL);
    if (has_failed(restorer))
        return SPAN("");
    if (restorer->slots[number])
        return restorer->slots[number]->text;
    struct arena arena = {0};
    struct kernel holder = {0};
    while (in.at < in.bytes.size && !in.failed) {
        const uint64_t role = read_varint(&in);
        struct slot slot = {0};
        slot.flags = (uint8_t)unpack_flags(read_varint(&in), stored_slot_flags, STORED_SLOT_FLAGS);
        slot.position = read_varint(&in) - 1;
        slot.size = read_varint(&in) - 1;
        slot.name = unpack_bytes(&in);
        slot.type = unpack_bytes(&in);
        slot.usage = unpack_bytes(&in);
        if (role >= SLOT_ROLE_COUNT)
            continue;
        slot.role = stored_roles[role];
        PUSH_IN(&arena, &holder.slots, slot);
    }
    require(restorer, !in.failed);
    restorer->slots[number] = store_name(restorer->document->store, slots_pack(&arena, &holder));
    arena_free(&arena);
    return restorer->slots[number]->text;
}

/* Version 1 has the fixed part of a stack that can grow for all of it, beside this remark. */
static void bound_stack_of_version_1(const struct node *kernel, uint32_t *figures)
{
    static const char grows[] =
        "its stack can grow at run time, so stack_bytes is only the fixed part";
    for (size_t i = 0; i < kernel->diagnostics->count; i++) {
        if (strcmp(kernel->diagnostics->limitations[i], grows) == 0) {
            figures[FIGURE_LEAST_STACK] = figures[FIGURE_STACK];
            figures[FIGURE_STACK] = FIGURE_UNKNOWN;
        }
    }
}

/* The columns that a newer gpudig has added are passed over. */
static void take_figures(struct restorer *restorer, const struct nodes *kernels, uint64_t columns)
{
    struct figures *all = allocate(kernels->count, sizeof *all);
    for (size_t i = 0; i < kernels->count; i++)
        all[i] = figures_unknown();
    for (size_t f = 0; f < columns && kernels->count && !has_failed(restorer); f++) {
        for (size_t i = 0; i < kernels->count; i++) {
            const uint32_t figure = (uint32_t)read_varint(&restorer->figures) - 1;
            if (f < FIGURE_COUNT)
                all[i].of[stored_figures[f]] = figure;
        }
    }
    for (size_t i = 0; i < kernels->count; i++) {
        if (restorer->version == 1)
            bound_stack_of_version_1(kernels->items[i], all[i].of);
        builder_set_figures(kernels->items[i], &all[i]);
    }
    free(all);
}

static void take_kernels(struct restorer *restorer, struct builder *builder,
                         const struct identity *around)
{
    const uint64_t count = take_count(restorer);
    uint64_t anchor = 0, end = 0, slots = 0;
    for (uint64_t i = 0; i < count && !has_failed(restorer); i++) {
        const uint64_t state = read_varint(&restorer->nodes);
        struct kernel kernel = {.kind = state & STORED_IS_FUNCTION ? KIND_FUNCTION : KIND_KERNEL,
                                .is_static = state & STORED_IS_STATIC,
                                .figures = figures_unknown()};
        kernel.diagnostics = take_diagnostics(restorer);
        kernel.name =
            string_at(restorer, unpack_step(&restorer->names, &restorer->last_name))->text;
        const struct span packed = slots_at(restorer, unpack_step(&restorer->names, &slots));
        kernel.anchor = unpack_step(&restorer->places, &anchor);
        kernel.code.offset = unpack_step(&restorer->places, &end) % MAX_SIZE;
        kernel.code.size = take_size(restorer);
        end += kernel.code.size;
        require_within(restorer, around, kernel.code);
        builder_add_kernel(builder, &kernel, packed);
        require_room(restorer, !document_tree_is_full(restorer->document));
    }
}

static void take_facts(struct restorer *restorer, struct node *object)
{
    for (size_t i = 0; i < restorer->fact_count; i++) {
        struct fact_section *facts = &restorer->facts[i];
        if (read_varint(&facts->in)) {
            struct packed_fact *packed = store_allocate(restorer->document->store, sizeof *packed);
            *packed = (struct packed_fact){.name = facts->name,
                                           .bytes = unpack_bytes(&facts->in),
                                           .version = restorer->version,
                                           .next = object->branch.attached};
            object->branch.attached = packed;
        }
        require(restorer, !facts->in.failed);
    }
}

/* ---- Other nodes ---- */

static void make_file(struct node *node, const char *path)
{
    struct mapped_file *mapped = store_allocate(node->document->store, sizeof *mapped);
    mapped_file_init(mapped, path, &(struct stat){.st_size = (off_t)node->at.size}, -1);
    mapped->why_absent = NO_CODE_IN_SNAPSHOT;
    node->branch.file = mapped;
    node->at.offset = 0;
}

static bool holds_files(enum kind kind)
{
    return kind == KIND_DIRECTORY || kind == KIND_SNAPSHOT;
}

static void mark_recorded(struct node *node, uint64_t version, uint64_t figure_count)
{
    node->branch.recorded_version = (uint8_t)version;
    for (uint64_t i = figure_count; i < FIGURE_COUNT; i++)
        node->branch.unrecorded_figures |= UINT32_C(1) << stored_figures[i];
}

/* By itself, or in a compressed file. */
static bool is_named(const struct node *node)
{
    if (node->flags & NODE_INPUT)
        return true;
    return node_codec(node) != CODEC_NONE && !(node->flags & CHILD_BY_SCAN) &&
           node_kind(node->parent) == KIND_FILE && is_named(node->parent);
}

/* Version 1 has one name for opaque code and for damaged bytes between objects. */
static bool is_gap_of_version_1(const struct restorer *restorer, const struct child *child)
{
    return restorer->version == 1 && child->kind == KIND_OPAQUE && (child->flags & CHILD_LEAF) &&
           !child->target.size && inspection_is_damage(child->diagnostics.inspection);
}

/* A node that is still to get its contents is claimed, so that no other thread opens it. */
static void take_claim(struct restorer *restorer, struct builder *builder,
                       const struct identity *around, bool *is_unlinked)
{
    const uint64_t state = read_varint(&restorer->nodes);
    const bool is_file = state & STORED_IS_FILE, is_opened = state & STORED_IS_OPENED;
    struct child child = {.kind = take_kind(restorer)};
    child.flags =
        (uint16_t)unpack_flags(read_varint(&restorer->nodes), stored_node_flags, STORED_NODE_FLAGS);
    child.flags = is_opened ? child.flags & (uint16_t)~CHILD_LEAF : child.flags | CHILD_LEAF;
    child.name = take_span(restorer);
    child.target = take_span(restorer);
    struct name *module = string_at(restorer, read_varint(&restorer->nodes));
    child.codec = take_codec(restorer);
    child.diagnostics = take_diagnostics(restorer);
    if (is_gap_of_version_1(restorer, &child))
        child.kind = KIND_UNKNOWN;
    const struct span path = is_file ? take_span(restorer) : SPAN("");
    child.header.offset = take_size(restorer);
    child.at.offset = take_size(restorer);
    child.at.size = take_size(restorer);
    child.decoded_size = take_size(restorer);
    const bool is_directory = child.kind == KIND_DIRECTORY;
    if (is_directory)
        require(restorer, holds_files(around->kind) && !is_file);
    else
        require(restorer, is_file || !holds_files(around->kind));
    if (!is_file)
        require_within(restorer, around, child.at);
    require(restorer, child.codec == CODEC_NONE || !(is_file || is_directory));
    require_room(restorer, !document_tree_is_full(restorer->document));
    if (has_failed(restorer))
        return;
    struct node *node = builder_add(builder, &child);
    if (is_file)
        make_file(node, span_chars(path));
    node->branch.module = module->text.size ? module : NULL;
    node->branch.opening = is_opened;
    *is_unlinked = state & STORED_IS_UNLINKED;
    if (state & STORED_IS_OPAQUE_LEAF)
        take_facts(restorer, node);
}

static void take_fields(struct restorer *restorer, const struct stored_field *fields, void *holder)
{
    for (const struct stored_field *field = fields; field->type != STORED_END; field++) {
        void *member = (uint8_t *)holder + field->offset;
        if (field->type == STORED_U32)
            *(uint32_t *)member = (uint32_t)read_varint(&restorer->nodes);
        else if (field->type == STORED_U64)
            *(uint64_t *)member = read_varint(&restorer->nodes);
        else if (field->type == STORED_SPAN)
            *(struct span *)member = take_span(restorer);
        else if (field->type == STORED_TEXT)
            *(const char **)member = span_chars(take_span(restorer));
        else
            *(const char **)member = take_text(restorer);
    }
}

static const struct format *take_identity(struct restorer *restorer, struct parse *parse,
                                          struct triton_metadata *triton)
{
    const struct format *format = take_format(restorer);
    struct identity *identity = &parse->identity;
    identity->kind = take_kind(restorer);
    take_fields(restorer, stored_identity, identity);
    identity->size = parse->bytes.size = take_size(restorer);
    parse->diagnostics = take_diagnostics(restorer);
    triton->kernel = take_text(restorer);
    if (triton->kernel) {
        take_fields(restorer, stored_triton, triton);
        identity->triton = triton;
    }
    return format;
}

static const char *text_of_attribute(struct restorer *restorer, uint64_t number)
{
    return number == UNKNOWN ? NULL : span_chars(string_at(restorer, number)->text);
}

/* Those that the file lacks are UNKNOWN. */
static void take_attributes(struct restorer *restorer, uint64_t attributes[STORED_ATTRIBUTES])
{
    for (size_t i = 0; i < STORED_ATTRIBUTES; i++)
        attributes[i] = UNKNOWN;
    if (restorer->version == 1) {
        attributes[STORED_FIRST_VERSION] = 1;
        attributes[STORED_FIGURE_COUNT] = FIGURES_OF_VERSION_1;
        return;
    }
    for (uint64_t i = 0, count = take_count(restorer); i < count; i++) {
        const uint64_t attribute = read_varint(&restorer->nodes) - 1;
        if (i < STORED_ATTRIBUTES)
            attributes[i] = attribute;
    }
    require(restorer, attributes[STORED_FIRST_VERSION] &&
                          attributes[STORED_FIRST_VERSION] <= restorer->version);
}

static void take_contents(struct restorer *restorer, struct node *node, bool is_unlinked,
                          unsigned depth);

/* Ends the builder. */
static void take_children(struct restorer *restorer, struct builder *builder,
                          const struct format *format, struct parse *parse, unsigned depth)
{
    const enum kind kind = parse->identity.kind;
    const uint64_t count = take_count(restorer);
    require(restorer, !count || ((format || kind == KIND_DIRECTORY) && depth < MAX_DEPTH));
    require(restorer, !count || !kind_is_object(kind) || kind_info(kind)->may_hold_objects);
    const size_t first = builder->children.count; /* after an object's kernels */
    bool *are_unlinked = allocate(count, sizeof *are_unlinked);
    for (uint64_t i = 0; i < count && !has_failed(restorer); i++)
        take_claim(restorer, builder, &parse->identity, &are_unlinked[i]);
    if (restorer->is_over_limit)
        diagnose(&parse->diagnostics, CAPACITY, TOO_LARGE);
    else if (has_failed(restorer))
        diagnose(&parse->diagnostics, MALFORMED, DAMAGED);
    struct node *node = builder->node;
    builder_publish(builder, format, parse, true);
    for (size_t i = first; i < node_child_count(node); i++)
        if (!(node_child(node, i)->flags & CHILD_LEAF))
            take_contents(restorer, node_child(node, i), are_unlinked[i - first], depth + 1);
    free(are_unlinked);
}

/* Version 1 took in the snapshots that lay among its inputs. Their trees go to a node aside. */
static void drop_children(struct restorer *restorer, struct builder *builder,
                          const struct format *format, struct parse *parse, unsigned depth)
{
    struct builder aside = builder_begin(node_create(restorer->document, NULL, &(struct child){0}));
    take_children(restorer, &aside, format, parse, depth);
    if (!has_failed(restorer))
        parse->diagnostics = (struct diagnostics){COMPLETE, 1, {NOT_NAMED}};
    else
        diagnose(&parse->diagnostics, MALFORMED, DAMAGED);
    builder_publish(builder, format, parse, true);
}

static void take_contents(struct restorer *restorer, struct node *node, bool is_unlinked,
                          unsigned depth)
{
    struct builder builder = builder_begin(node);
    struct parse parse = {.identity.is_unlinked = is_unlinked};
    struct triton_metadata triton = {0};
    const struct format *format = take_identity(restorer, &parse, &triton);
    uint64_t attributes[STORED_ATTRIBUTES];
    take_attributes(restorer, attributes);
    mark_recorded(node, attributes[STORED_FIRST_VERSION], attributes[STORED_FIGURE_COUNT]);
    triton.tensor_columns = (uint32_t)attributes[STORED_TENSOR_COLUMNS];
    parse.identity.imports = text_of_attribute(restorer, attributes[STORED_IMPORTS]);
    parse.identity.exports = text_of_attribute(restorer, attributes[STORED_EXPORTS]);
    require(restorer, (node->kind == KIND_DIRECTORY) == (parse.identity.kind == KIND_DIRECTORY));
    require(restorer, parse.identity.size <= node_contents(node).at.size);
    if (has_failed(restorer)) {
        parse = (struct parse){.identity = {.kind = node->kind, .name = node->name->text}};
        format = NULL;
    }
    if (kind_is_object(parse.identity.kind)) {
        take_kernels(restorer, &builder, &parse.identity);
        take_figures(restorer, &builder.children, attributes[STORED_FIGURE_COUNT]);
        take_facts(restorer, node);
        require(restorer, format || !builder.children.count);
        if (has_failed(restorer))
            builder.children.count = 0;
    }
    if (parse.identity.kind == KIND_SNAPSHOT && !is_named(node))
        drop_children(restorer, &builder, format, &parse, depth);
    else
        take_children(restorer, &builder, format, &parse, depth);
    node_release(node);
}

/* ---- The file ---- */

static bool goes_on(void *context, uint64_t consumed)
{
    (void)context;
    (void)consumed;
    return true;
}

/* In the store, because the facts are read from there when they are wanted. */
static struct span payload_of(struct task *task, const struct node *node, struct parse *parse,
                              struct snapshot_header header)
{
    const uint64_t size = header.decoded_size;
    if (parse->diagnostics.inspection == MALFORMED)
        return (struct span){0};
    if (size > min_u64(parse->max_object, document_tree_limit(node->document) / 2) ||
        !budget_charge(node, size)) {
        diagnose(&parse->diagnostics, CAPACITY, TOO_LARGE);
        return (struct span){0};
    }
    uint8_t *bytes = store_allocate(node->document->store, size + 1);
    struct stream stream = {.codec = CODEC_ZSTD, .input = header.payload, .on_progress = goes_on};
    if (header.compression == SNAPSHOT_ZSTD) {
        stream_decode(&task->codecs, &stream, bytes, size);
    } else if (header.payload.size >= size) {
        memcpy(bytes, span_chars(header.payload), size);
        stream.size.stored = stream.size.decoded = size;
    }
    const uint64_t rest = span_from(header.payload, stream.size.stored).size;
    if (stream.size.status != STREAM_WHOLE || stream.size.decoded != size)
        diagnose(&parse->diagnostics, MALFORMED, "the snapshot is damaged or truncated");
    else if (rest)
        report(parse, &parse->diagnostics, MALFORMED, parse->bytes.size - rest,
               "%" PRIu64 " bytes follow the snapshot's end; to read several, name each one", rest);
    else
        return (struct span){bytes, size};
    return (struct span){0};
}

static void read_sections(struct restorer *restorer, struct span payload)
{
    struct reader strings = {0};
    struct reader *const known[FIRST_FACTS] = {[STRINGS] = &strings,
                                               [NODES] = &restorer->nodes,
                                               [NAMES] = &restorer->names,
                                               [PLACES] = &restorer->places,
                                               [FIGURES] = &restorer->figures};
    struct reader in = reader_at(payload, 0, NULL, NULL);
    while (in.at < payload.size && !in.failed) {
        const struct span name = unpack_bytes(&in);
        const struct reader section = reader_at(unpack_bytes(&in), 0, NULL, NULL);
        size_t i = 0;
        while (i < COUNT(known) && !span_is(name, section_names[i]))
            i++;
        if (i < COUNT(known))
            *known[i] = section;
        else if (restorer->fact_count < MAX_FACTS)
            restorer->facts[restorer->fact_count++] = (struct fact_section){name, section};
    }
    struct store *store = restorer->document->store;
    PUSH_IN(&restorer->arena, &restorer->strings, store_name(store, SPAN("")));
    while (strings.at < strings.bytes.size && !strings.failed && !has_failed(restorer)) {
        const struct span text = unpack_bytes(&strings);
        strings.failed |= !text.size;
        require_room(restorer, !document_tree_is_full(restorer->document));
        PUSH_IN(&restorer->arena, &restorer->strings, store_name(store, text));
    }
    restorer->slots =
        arena_allocate(&restorer->arena, restorer->strings.count, sizeof(struct name *));
    require(restorer, !in.failed && !strings.failed);
}

/* Publishes the node, and all below it. */
static void read_snapshot(struct task *task, struct builder *builder, const struct format *format,
                          struct parse *parse)
{
    if (!is_named(builder->node)) {
        diagnose(&parse->diagnostics, COMPLETE, NOT_NAMED);
        builder_publish(builder, format, parse, true);
        return;
    }
    const struct snapshot_header header = snapshot_header_of(parse);
    const struct span payload = payload_of(task, builder->node, parse, header);
    if (!payload.data) {
        builder_publish(builder, format, parse, true);
        return;
    }
    diagnose(&parse->diagnostics, COMPLETE, "a snapshot contains no code, header fields or hashes");
    struct restorer restorer = {.document = builder->document,
                                .snapshot = builder->node,
                                .version = (uint32_t)header.version};
    mark_recorded(builder->node, header.version, 0);
    read_sections(&restorer, payload);
    take_children(&restorer, builder, format, parse, 0);
    arena_free(&restorer.arena);
}

static bool expand(struct task *task, struct builder *builder, const struct format *format,
                   struct parse *parse)
{
    if (format != &snapshot_format)
        return false;
    read_snapshot(task, builder, format, parse);
    return true;
}

static const void *recall(struct node *node, const struct derivation *derivation)
{
    const struct packed_fact *packed = derivation->record_name ? node->branch.attached : NULL;
    while (packed && !span_is(packed->name, derivation->record_name))
        packed = packed->next;
    if (!packed || document_tree_is_full(node->document))
        return NULL;
    struct reader in = reader_at(packed->bytes, 0, NULL, NULL);
    const void *facts = derivation->unpack(node, &in, packed->version);
    return in.failed ? NULL : facts;
}

const struct extension snapshot_extension = {.expand = expand, .recall = recall};
