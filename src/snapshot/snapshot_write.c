#include "src/snapshot/snapshot_write.h"

#include <stdlib.h>
#include <zstd.h>

#include "parsers/snapshot/snapshot.h"
#include "src/code/calls.h"
#include "src/code/digests.h"
#include "src/code/fingerprints.h"
#include "src/code/histograms.h"
#include "src/code/kernel_counts.h"
#include "src/engine/packing.h"
#include "src/engine/slots.h"
#include "src/lint/tallies.h"
#include "src/size/overheads.h"
#include "src/size/zstd_sample.h"
#include "src/snapshot/format.h"
#include "src/tree/recorded.h"

enum { LEVEL = 15, WINDOW_LOG = 26 };

struct numbered {
    struct name key;
    uint64_t number;
};

struct writer {
    const struct needs *facts;
    struct text sections[FIRST_FACTS + MAX_NEEDS], scratch;
    struct store *store;   /* the document's */
    struct store *numbers; /* of struct numbered */
    uint64_t string_count;
    uint64_t last_name;
};

/* ---- Strings ---- */

/* Its number in the table of strings, to which it is added when it first comes. 0 is the empty one.
 */
static uint64_t number_of(struct writer *writer, const struct name *name)
{
    if (!name->text.size)
        return 0;
    /* Equal names are one pointer, so that serves as the key, and no long text is copied. */
    const struct span key = {(const uint8_t *)&name, sizeof(const struct name *)};
    struct numbered *entry = (struct numbered *)store_name(writer->numbers, key);
    if (!entry->number) {
        entry->number = ++writer->string_count;
        pack_bytes(&writer->sections[STRINGS], name->text);
    }
    return entry->number;
}

static void put_span(struct writer *writer, struct text *out, struct span text)
{
    pack_number(out, number_of(writer, store_name(writer->store, text)));
}

static void put_text(struct writer *writer, struct text *out, const char *text)
{
    put_span(writer, out, span_of(text));
}

/* KIND_OPAQUE has the same name as KIND_UNKNOWN, which therefore goes without. */
static void put_kind(struct writer *writer, enum kind kind)
{
    put_text(writer, &writer->sections[NODES], kind == KIND_UNKNOWN ? NULL : kind_name(kind));
}

static void put_diagnostics(struct writer *writer, struct text *out,
                            const struct diagnostics *diagnostics)
{
    put_text(writer, out,
             diagnostics->inspection == UNREAD ? "unread"
                                               : inspection_name(diagnostics->inspection));
    pack_number(out, diagnostics->count);
    for (size_t i = 0; i < diagnostics->count; i++)
        put_text(writer, out, diagnostics->limitations[i]);
}

/* ---- Kernels ---- */

/* What an older snapshot lacked, one that is made from it lacks too. */
static size_t recorded_figure_count(const struct node *node)
{
    return FIGURE_COUNT - (size_t)__builtin_popcount(node->branch.unrecorded_figures);
}

static uint64_t slots_number(struct writer *writer, const struct name *packed)
{
    struct text *list = &writer->scratch;
    list->size = 0;
    for (size_t role = 0; role < SLOT_ROLE_COUNT; role++) {
        struct slot slot;
        for (struct span rest = packed->text; slots_next(&rest, stored_roles[role], &slot);) {
            pack_number(list, role);
            pack_number(list, pack_flags(slot.flags, stored_slot_flags, STORED_SLOT_FLAGS));
            pack_number(list, slot.position + 1);
            pack_number(list, slot.size + 1);
            pack_bytes(list, slot.name);
            pack_bytes(list, slot.type);
            pack_bytes(list, slot.usage);
        }
    }
    return number_of(writer, store_name(writer->store, text_span(list)));
}

static void put_kernels(struct writer *writer, struct node *object)
{
    struct text *nodes = &writer->sections[NODES], *names = &writer->sections[NAMES],
                *places = &writer->sections[PLACES];
    const size_t count = node_code_count(object);
    pack_number(nodes, count);
    uint64_t anchor = 0, end = node_contents(object).at.offset, slots = 0;
    for (size_t i = 0; i < count; i++) {
        const struct node *kernel = node_child(object, i);
        uint64_t state = kernel->kind == KIND_FUNCTION ? STORED_IS_FUNCTION : 0;
        if (kernel->flags & NODE_IS_STATIC)
            state |= STORED_IS_STATIC;
        pack_number(nodes, state);
        put_diagnostics(writer, nodes, kernel->diagnostics);
        pack_step(names, &writer->last_name, number_of(writer, kernel->name));
        const bool is_as_before = i && kernel->info.slots == node_child(object, i - 1)->info.slots;
        pack_step(names, &slots, is_as_before ? slots : slots_number(writer, kernel->info.slots));
        pack_step(places, &anchor, kernel->anchor);
        pack_step(places, &end, kernel->at.offset);
        pack_number(places, kernel->at.size);
        end += kernel->at.size;
    }
    for (size_t f = 0; f < recorded_figure_count(object); f++)
        for (size_t i = 0; i < count; i++)
            pack_number(&writer->sections[FIGURES],
                        (uint32_t)(node_figures(node_child(object, i))->of[stored_figures[f]] + 1));
}

static void put_facts(struct writer *writer, const struct node *object)
{
    for (size_t i = 0; writer->facts->of[i]; i++) {
        const struct derivation *derivation = writer->facts->of[i];
        const void *facts = node_derived(object, derivation);
        writer->scratch.size = 0;
        if (facts)
            derivation->pack(&writer->scratch, object, facts);
        pack_number(&writer->sections[FIRST_FACTS + i], facts != NULL);
        if (facts)
            pack_bytes(&writer->sections[FIRST_FACTS + i], text_span(&writer->scratch));
    }
}

/* ---- Other nodes ---- */

/* Kernels are stored separately. Of the auxiliary nodes, only a host's sections are in any table.
 */
static bool is_kept(const struct node *node)
{
    if (kind_is_code(node->kind))
        return false;
    return !(node->flags & CHILD_AUXILIARY) || kind_info(node_kind(node->parent))->has_sections;
}

static void put_claim(struct writer *writer, const struct node *node, uint64_t base)
{
    struct text *out = &writer->sections[NODES];
    const struct contents *contents = contents_of(node);
    const bool is_opaque_leaf = !contents && kind_is_object(node->kind);
    uint64_t state = contents ? STORED_IS_OPENED : 0;
    if (node_is_file(node))
        state |= STORED_IS_FILE;
    if (is_opaque_leaf)
        state |= STORED_IS_OPAQUE_LEAF;
    if (node_identity(node)->is_unlinked)
        state |= STORED_IS_UNLINKED;
    pack_number(out, state);
    put_kind(writer, node->kind);
    pack_number(out, pack_flags(node->flags, stored_node_flags, STORED_NODE_FLAGS));
    put_span(writer, out, node->name->text);
    put_span(writer, out, node->branch.target->text);
    put_span(writer, out, node_module(node));
    put_text(writer, out, codec_name(node->branch.codec));
    put_diagnostics(writer, out, node->diagnostics);
    if (node_is_file(node))
        put_text(writer, out, node->branch.file->path);
    out = &writer->sections[PLACES];
    pack_number(out, node->anchor);
    pack_number(out, node_is_file(node) || node->at.offset < base ? 0 : node->at.offset - base);
    pack_number(out, node->at.size);
    pack_number(out, node->branch.decoded_size);
    if (is_opaque_leaf)
        put_facts(writer, node);
}

static void put_fields(struct writer *writer, const struct stored_field *fields, const void *holder)
{
    struct text *out = &writer->sections[NODES];
    for (const struct stored_field *field = fields; field->type != STORED_END; field++) {
        const void *member = (const uint8_t *)holder + field->offset;
        if (field->type == STORED_U32)
            pack_number(out, *(const uint32_t *)member);
        else if (field->type == STORED_U64)
            pack_number(out, *(const uint64_t *)member);
        else if (field->type == STORED_SPAN)
            put_span(writer, out, *(const struct span *)member);
        else
            put_text(writer, out, *(const char *const *)member);
    }
}

static void put_identity(struct writer *writer, const struct node *node)
{
    struct text *out = &writer->sections[NODES];
    const struct identity *identity = node_identity(node);
    put_text(writer, out, node_was_read(node) ? node_format(node)->name : NULL);
    put_kind(writer, identity->kind);
    put_fields(writer, stored_identity, identity);
    pack_number(&writer->sections[PLACES], identity->size);
    put_diagnostics(writer, out, node_diagnostics(node));
    put_text(writer, out, identity->triton ? identity->triton->kernel : NULL);
    if (identity->triton)
        put_fields(writer, stored_triton, identity->triton);
}

static void put_attributes(struct writer *writer, const struct node *node)
{
    const struct identity *identity = node_identity(node);
    const struct triton_metadata *triton = identity->triton;
    const uint64_t attributes[] = {
        [STORED_FIRST_VERSION] = recorded_version(node) ? recorded_version(node) : SNAPSHOT_VERSION,
        [STORED_FIGURE_COUNT] = recorded_figure_count(node),
        [STORED_TENSOR_COLUMNS] = triton ? triton->tensor_columns : UNKNOWN,
        [STORED_IMPORTS] = number_of(writer, store_name(writer->store, span_of(identity->imports))),
        [STORED_EXPORTS] = number_of(writer, store_name(writer->store, span_of(identity->exports))),
    };
    _Static_assert(COUNT(attributes) == STORED_ATTRIBUTES, "a snapshot has every attribute");
    pack_number(&writer->sections[NODES], COUNT(attributes));
    for (size_t i = 0; i < COUNT(attributes); i++)
        pack_number(&writer->sections[NODES], attributes[i] + 1);
}

static void put_children(struct writer *writer, const struct nodes *children, uint64_t base);

static void put_contents(struct writer *writer, struct node *node)
{
    put_identity(writer, node);
    put_attributes(writer, node);
    if (kind_is_object(node_kind(node))) {
        put_kernels(writer, node);
        put_facts(writer, node);
    }
    struct nodes kept = {0};
    for (size_t i = 0; i < node_child_count(node); i++)
        if (is_kept(node_child(node, i)))
            PUSH(&kept, node_child(node, i));
    put_children(writer, &kept, node_contents(node).at.offset);
    free(kept.items);
}

static void put_children(struct writer *writer, const struct nodes *children, uint64_t base)
{
    pack_number(&writer->sections[NODES], children->count);
    for (size_t i = 0; i < children->count; i++)
        put_claim(writer, children->items[i], base);
    for (size_t i = 0; i < children->count; i++)
        if (contents_of(children->items[i]))
            put_contents(writer, children->items[i]);
}

/* ---- The file ---- */

static void move_section(struct text *payload, const char *name, struct text *section)
{
    pack_bytes(payload, span_of(name));
    pack_bytes(payload, text_span(section));
    text_free(section);
}

static struct text join_sections(struct writer *writer)
{
    struct text payload = {0};
    for (size_t i = 0; i < FIRST_FACTS; i++)
        move_section(&payload, section_names[i], &writer->sections[i]);
    for (size_t i = 0; writer->facts->of[i]; i++)
        move_section(&payload, writer->facts->of[i]->record_name,
                     &writer->sections[FIRST_FACTS + i]);
    return payload;
}

static void write_compressed(struct output *out, struct span payload)
{
    const size_t room = ZSTD_compressBound(payload.size);
    uint8_t *packed = allocate(room, 1);
    ZSTD_CCtx *context = must_have(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, WINDOW_LOG);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    const size_t size = ZSTD_compress2(context, packed, room, payload.data, payload.size);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size))
        memory_exhausted();
    struct text file = {0};
    text_put(&file, SNAPSHOT_MAGIC "\n");
    pack_fixed(&file, SNAPSHOT_VERSION, 4);
    pack_fixed(&file, SNAPSHOT_ZSTD, 4);
    pack_fixed(&file, payload.size, 8);
    text_add(&file, (struct span){packed, size});
    output_drain(out, &file, false);
    text_free(&file);
    free(packed);
}

struct needs snapshot_facts(void)
{
    static const struct derivation *const kept[] = {
        &exact_digests,    &loose_digests, &call_lists,       &loop_summaries, &histograms,
        &object_overheads, &zstd_samples,  &all_fingerprints, &kernel_tallies};
    _Static_assert(COUNT(kept) <= MAX_NEEDS, "one load works out all that a snapshot keeps");
    struct needs needs = {0};
    for (size_t i = 0; i < COUNT(kept); i++)
        needs_add(&needs, kept[i]);
    return needs;
}

void snapshot_write(struct output *out, const struct document *document)
{
    const struct needs facts = snapshot_facts();
    struct writer writer = {.store = document->store,
                            .numbers = store_create(sizeof(struct numbered)),
                            .facts = &facts};
    put_children(&writer, &document->inputs, 0);
    store_destroy(writer.numbers);
    struct text payload = join_sections(&writer);
    write_compressed(out, text_span(&payload));
    text_free(&payload);
    text_free(&writer.scratch);
}
