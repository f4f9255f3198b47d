#include "src/app/export.h"

#include <ctype.h>
#include <stdlib.h>

#include "src/base/json.h"
#include "src/base/output.h"
#include "src/base/text.h"
#include "src/code/calls.h"
#include "src/code/shared_use.h"
#include "src/code/users.h"
#include "src/engine/lease.h"
#include "src/engine/open.h"
#include "src/keys/keys.h"
#include "src/keys/node_json.h"
#include "src/keys/variable_keys.h"
#include "src/tree/variables.h"

/* ---- Fields and hashes ---- */

enum { HASH_SLICE = 1 << 20 };

static bool hash_contents(struct task *task, struct node *node, struct arena *arena,
                          uint8_t digest[SHA256_SIZE])
{
    struct lease lease;
    if (!lease_begin(task, node_contents(node), &lease))
        return false;
    struct sha256 *hash = sha256_begin(arena);
    for (uint64_t at = 0; at < lease.bytes.size && !task_is_cancelled(task); at += HASH_SLICE) {
        const struct span slice = span_slice(lease.bytes, at, HASH_SLICE);
        sha256_add(hash, slice);
        lease_passed(&lease, slice.size);
    }
    sha256_end(hash, digest);
    lease_end(&lease);
    return true;
}

static const struct export_fields *keep(struct store *store, const struct export_fields *found)
{
    struct export_fields *kept = store_allocate(store, sizeof *kept);
    *kept = *found;
    kept->fields.items = store_allocate(store, found->fields.count * sizeof(struct placed_field));
    for (size_t i = 0; i < found->fields.count; i++) {
        struct placed_field *copy = &kept->fields.items[i];
        *copy = found->fields.items[i];
        copy->field.text = store_name(store, copy->field.text)->text;
    }
    return kept;
}

static const void *derive(struct task *task, struct node *node)
{
    struct arena arena = {0};
    struct export_fields found = {0};
    if (!document_tree_is_full(node->document))
        node_fields(task, node, &arena, &found.fields);
    found.hashed = node_is_payload(node) && node_was_read(node) &&
                   hash_contents(task, node, &arena, found.sha256);
    const struct export_fields *kept = keep(node->document->store, &found);
    arena_free(&arena);
    return kept;
}

static bool is_any_node(const struct node *node)
{
    (void)node;
    return true;
}

const struct derivation export_fields = {.applies = is_any_node, .derive = derive};

/* ---- JSON ---- */

struct exported {
    const struct outline *outline;
    struct outline_rows rows;
};

struct load_options export_load_options(const struct outline *outline)
{
    struct load_options options = {.depth = outline->depth,
                                   .needs.of = {&export_fields, &shared_memory_use, &call_figures},
                                   .auxiliary = outline->all};
    if (!outline->name_filter.text) /* else few objects are written, and each is seen to then */
        needs_add(&options.needs, outline->all ? &kernel_users : &variable_nodes);
    return options;
}

static void add_field(struct text *json, struct arena *scratch, const struct placed_field *placed)
{
    const struct field *field = &placed->field;
    json_item(json);
    text_put(json, "{");
    json_text_member(json, "group", span_of(field->group));
    if (field->ordinal != NO_ORDINAL)
        json_number_member(json, "index", field->ordinal);
    json_text_member(json, "key", span_of(field->key));
    if (field->type == FIELD_TEXT || field->type == FIELD_REGION)
        json_text_member(json, "value", field->text);
    else if (field->type == FIELD_HEX || field->number > MAX_EXACT_INTEGER)
        json_text_member(json, "value", span_of(arena_print(scratch, "0x%" PRIx64, field->number)));
    else
        json_number_member(json, "value", field->number);
    if (field->meaning)
        json_text_member(json, "meaning", span_of(field->meaning));
    json_key(json, "location");
    if (field->at.size)
        location_json(json, scratch, (struct place){placed->space, field->at});
    else
        text_put(json, "null");
    text_put(json, "}");
}

static void add_payload(struct text *json, struct node *node, const struct export_fields *kept)
{
    json_text_member(json, "compression", span_of(codec_name(node_codec(node))));
    json_number_member(json, "encoded_size", node->at.size);
    json_number_member(json, "decoded_size", node_decoded_size(node));
    json_key(json, "sha256");
    if (kept->hashed) {
        text_put(json, "\"");
        text_hex_bytes(json, (struct span){kept->sha256, SHA256_SIZE});
        text_put(json, "\"");
    } else {
        text_put(json, "null");
    }
}

static void add_branch(struct text *json, struct arena *scratch, struct node *node)
{
    static const struct export_fields none; /* a snapshot has kept no bytes to describe */
    const struct export_fields *kept =
        node_is_restored(node) ? &none : node_derived(node, &export_fields);
    const char *flavour = kind_is_code(node->kind) ? NULL : node_identity(node)->flavour;
    if (node_is_file(node))
        json_text_member(json, "file", span_of(node_file(node)->path));
    if (flavour)
        json_text_member(json, "format", span_of(flavour));
    json_key(json, "by_scan");
    json_bool(json, node->flags & CHILD_BY_SCAN);
    if (node_is_payload(node))
        add_payload(json, node, kept);
    text_put(json, ",\"fields\":[");
    for (size_t i = 0; i < kept->fields.count; i++)
        add_field(json, scratch, &kept->fields.items[i]);
    text_put(json, "]");
}

static bool is_key_of_any_node(const char *name)
{
    for (const struct key *key = kernel_keys; key->name; key++)
        if (key->is_of_any_node && strcmp(key->name, name) == 0)
            return true;
    return false;
}

/* For what the load has left out. It goes only downwards, so it misses a variable's object. */
static void derive_late(struct node *object, const struct derivation *derivation)
{
    if (!node_awaits(object, derivation))
        return;
    struct task task = task_begin(NULL);
    node_derive(&task, object, derivation);
    task_end(&task);
}

/* A variable that is exported as a node has all its bytes, and its users. */
static void add_variable(struct text *json, struct arena *scratch, struct node *variable)
{
    derive_late(object_around(variable), &kernel_users);
    for (const struct column *column = variable_columns; column->key; column++)
        if (!is_key_of_any_node(column->key))
            row_json_member(json, scratch, &(struct row){.subject = variable}, column);
}

/* Its rows of `data`, without users: to find those doubles the time that a library takes. */
static void add_data(struct text *json, struct node *object, struct name_filter name_filter)
{
    json_key(json, "data");
    if (node_is_restored(object) || !object_has_references(object)) {
        text_put(json, "null");
        return;
    }
    derive_late(object, name_filter.text ? &kernel_users : &variable_nodes);
    const struct selection selection = {.root = object, .name_filter = name_filter};
    const struct node *data = node_data(object);
    struct arena scratch = {0};
    text_put(json, "[");
    for (size_t i = 0; data && i < node_child_count(data); i++) {
        const struct row row = {.subject = node_child(data, i)};
        arena_reset(&scratch);
        if (!selection_has_variable(&selection, row.subject))
            continue;
        json_item(json);
        text_put(json, "{");
        for (const struct column *column = variable_columns; column->key; column++)
            if (!column->is_on_request && column->context != &kernel_users)
                row_json_member(json, &scratch, &row, column);
        text_put(json, "}");
    }
    text_put(json, "]");
    arena_free(&scratch);
}

/* One node a line. A line ends by closing the nodes that have no more children to come. */
static void format_node(const void *context, size_t index, struct arena *scratch, struct text *json)
{
    const struct exported *exported = context;
    const struct outline_row *row = &exported->rows.items[index];
    const bool is_code = kind_is_code(row->node->kind);
    text_repeat(json, " ", row->depth);
    text_put(json, "{");
    for (const struct key *key = kernel_keys; key->name; key++)
        if ((is_code && !key->is_on_request) || key->is_of_any_node)
            value_json_member(json, key->name, key_value(scratch, row->node, key));
    if (!is_code)
        add_branch(json, scratch, row->node);
    if (row->node->kind == KIND_VARIABLE)
        add_variable(json, scratch, row->node);
    if (kind_is_object(node_kind(row->node)))
        add_data(json, row->node, exported->outline->name_filter);
    if (row->depth == exported->outline->depth &&
        outline_has_children(exported->outline, row->node))
        text_put(json, ",\"children_omitted\":true");
    text_put(json, ",\"children\":[");

    const bool is_last = index + 1 == exported->rows.count;
    const uint32_t next_depth = is_last ? 0 : row[1].depth;
    if (next_depth <= row->depth) {
        text_repeat(json, "]}", row->depth - next_depth + 1);
        text_put(json, is_last ? "}" : ",");
    }
    text_put(json, "\n");
}

static void add_header(struct text *json, const struct node *input)
{
    text_print(json, "{\"schema\":%d,\"file\":{", EXPORT_SCHEMA);
    json_text_member(json, "path", input->name->text);
    json_number_member(json, "size", node_is_file(input) ? input->at.size : UNKNOWN);
    text_put(json, "},\"root\":\n");
}

void export_json(struct output *out, const struct outline *outline)
{
    struct text header = {0};
    add_header(&header, node_top(outline->root));
    output_drain(out, &header, false);
    text_free(&header);

    const struct exported exported = {outline, outline_rows(outline)};
    write_in_order(out, outline->root->document->settings.threads, exported.rows.count, format_node,
                   &exported);
    free(exported.rows.items);
}

/* ---- Bytes ---- */

/* A compressed report is the one child of its file. */
static bool is_or_packs_report(struct task *task, struct node *node)
{
    node_open(task, node);
    if (node_kind(node) == KIND_FILE && node_child_count(node))
        return is_or_packs_report(task, node_child(node, 0));
    return node_kind(node) == KIND_NCU_REPORT;
}

const char *why_private(struct task *task, struct node *node)
{
    const bool is_record = node->parent && node_kind(node->parent) == KIND_NCU_REPORT &&
                           node->kind != KIND_CUBIN && node->kind != KIND_SOURCE;
    if (!is_record && !is_or_packs_report(task, node))
        return NULL;
    return "an Nsight Compute report contains host names, addresses and environment variables, so "
           "gpudig writes only its cubins and sources";
}

const char *export_bytes(struct task *task, struct output *out, struct place place)
{
    struct lease lease;
    if (!lease_begin(task, place, &lease))
        return lease.refusal ? lease.refusal : "cancelled";
    for (uint64_t at = 0;
         at < lease.bytes.size && output_write(out, span_slice(lease.bytes, at, MIB)); at += MIB)
        lease_passed(&lease, MIB);
    lease_end(&lease);
    return NULL;
}

/* ---- Names to offer for the files ---- */

const char *extension_for(const struct node *node)
{
    const bool is_part_of_text = kind_is_code(node->kind) && kind_is_text(node_kind(node->parent));
    return kind_info(node_kind(is_part_of_text ? node->parent : node))->extension;
}

static void add_safe_part(struct text *name, struct span part)
{
    const size_t longest = 60;
    part = span_slice(span_from(part, span_find_last(part, '/') + 1), 0, longest);
    for (size_t i = 0; i < part.size; i++) {
        const uint8_t c = part.data[i];
        const uint8_t last = name->size ? name->bytes[name->size - 1] : '.';
        if (is_alphanumeric(c))
            text_add(name, span_slice(part, i, 1));
        else if (is_alphanumeric(last))
            text_put(name, c == '.' ? "." : "_");
    }
}

const char *suggested_file_name(struct arena *arena, const struct node *node, const char *extension)
{
    struct text name = {.arena = arena};
    add_safe_part(&name, kind_is_code(node->kind) ? node_family(node)->text : node_name(node));
    if (!name.size)
        add_safe_part(&name, span_of(kind_name(node_kind(node))));
    add_safe_part(&name, SPAN("."));
    add_safe_part(&name, node_target(node));
    add_safe_part(&name, SPAN("."));
    add_safe_part(&name, span_of(extension));
    return span_chars(text_span(&name));
}

const char *view_file_name(struct arena *arena, const struct view *view)
{
    struct text name = {.arena = arena};
    for (const char *letter = view->tab; *letter; letter++)
        text_print(&name, "%c", tolower((unsigned char)*letter));
    text_put(&name, ".csv");
    return span_chars(text_span(&name));
}
