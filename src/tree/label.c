#include "src/tree/label.h"

#include "src/base/printable.h"
#include "src/codec/codec.h"
#include "src/engine/mapped_file.h"
#include "src/engine/node_id.h"
#include "src/gpus/gpus.h"
#include "src/names/names.h"
#include "src/tree/programs.h"

enum { FAMILIES_NAMED = 2 };

const char *kind_label(const struct node *node)
{
    const enum kind kind = node_kind(node);
    if (!kind_is_gpu(kind) && node_identity(node)->flavour)
        return node_identity(node)->flavour;
    return kind_info(kind)->label;
}

static size_t sampled_count(const struct node *node)
{
    return min_u64(node_child_count(node), CHILDREN_SAMPLED);
}

const struct node *fullest_object(const struct node *node)
{
    if (kind_is_object(node_kind(node)))
        return node;
    const struct node *fullest = NULL;
    for (size_t i = 0; i < sampled_count(node); i++) {
        const struct node *child = node_child(node, i);
        if (node_tally(child, TALLY_OBJECTS) &&
            (!fullest || node_tally(child, TALLY_KERNELS) > node_tally(fullest, TALLY_KERNELS) ||
             !node_child_count(fullest)))
            fullest = child;
    }
    return fullest ? fullest_object(fullest) : NULL;
}

static struct span unqualified(struct span family)
{
    const size_t colon = span_find_last(family, ':');
    return colon == NOT_FOUND || colon + 1 == family.size ? family : span_from(family, colon + 1);
}

static const char *code_label(struct arena *arena, const struct node *object)
{
    const size_t kernels = node_own_kernels(object);
    const enum kind wanted = kernels ? KIND_KERNEL : KIND_FUNCTION;
    const struct name *named[FAMILIES_NAMED] = {0};
    struct text label = {.arena = arena};
    size_t count = 0;
    /* From end to end, because hundreds of device functions may come before the first kernel. */
    const size_t children = node_child_count(object), stride = children / CHILDREN_SAMPLED + 1;
    for (size_t i = 0; i < children && count < FAMILIES_NAMED; i += stride) {
        const struct node *code = node_child(object, i);
        if (code->kind != wanted || (count && node_family(code) == named[0]))
            continue;
        named[count] = node_family(code);
        text_separate(&label, ", ");
        text_add(&label, span_slice(unqualified(named[count++]->text), 0, 200));
    }
    const size_t total = kernels ? kernels : node_function_count(object);
    if (count && total > count)
        text_print(&label, " +%s", format_number(arena, total - count));
    return span_chars(text_span(&label));
}

const char *contents_label(struct arena *arena, const struct node *node)
{
    if ((node->flags & CHILD_BY_SCAN) && node_module(node).size)
        return span_chars(node_module(node));
    if (node_name(node).size || node_kind(node) == KIND_ARCHIVE) /* its files have names */
        return span_chars(node_name(node));
    const struct node *object = fullest_object(node);
    return object ? code_label(arena, object) : "";
}

static const char *target_range(struct arena *arena, const struct node *node)
{
    struct span low = {0}, high = {0};
    for (size_t i = 0; i < sampled_count(node); i++) {
        const struct span target = span_until(node_target(node_child(node, i)), ':');
        if (!target.size || !kind_is_object(node_kind(node_child(node, i))))
            continue;
        if (!low.size || target_compare(target, low) < 0)
            low = target;
        if (!high.size || target_compare(target, high) > 0)
            high = target;
    }
    if (span_equal(low, high))
        return arena_print(arena, "%.*s", SPAN_PRINT(low));
    const struct span prefix = target_prefix(high);
    if (span_starts(low, prefix))
        high = span_from(high, prefix.size);
    return arena_print(arena, "%.*s%s%.*s", SPAN_PRINT(low), glyph("…", ".."), SPAN_PRINT(high));
}

const char *targets_label(struct arena *arena, const struct node *node)
{
    const enum kind kind = node_kind(node);
    if (kind_is_object(kind) || kind_is_code(kind))
        return span_chars(node_target(node));
    if (kind_is_gpu(kind))
        return target_range(arena, node);
    if (!node_tally(node, TALLY_GPU))
        return "";
    const size_t count = node_child_count(node);
    if (count && kind_is_gpu(node_kind(node_child(node, 0))) &&
        node_kind(node_child(node, 0)) == node_kind(node_child(node, count - 1)) &&
        node_kind(node_child(node, 0)) == node_kind(node_child(node, count / 2)) &&
        !kind_is_object(node_kind(node_child(node, 0))))
        return format_count(arena, count, kind_label(node_child(node, 0)));
    const uint32_t objects = node_tally(node, TALLY_OBJECTS);
    if (!node_tally(node, TALLY_UNOPENED))
        return objects ? format_count(arena, objects, "object") : "";
    return objects ? arena_print(arena, "%s+ objects", format_number(arena, objects)) : "";
}

const char *size_label(struct arena *arena, struct node *node)
{
    if (!node_space(node))
        return "";
    if (node->kind == KIND_VARIABLE) /* it may take no bytes of the file, or be spelled out */
        return node->branch.variable->size == UNKNOWN
                   ? ""
                   : format_size(arena, node->branch.variable->size);
    const char *stored = format_size(arena, node->at.size);
    if (node_codec(node) == CODEC_NONE)
        return stored;
    const uint64_t decoded = node_decoded_size(node);
    return arena_print(arena, "%s %s %s %s", codec_name(node_codec(node)), stored, glyph("→", "->"),
                       decoded == UNKNOWN ? "?" : format_size(arena, decoded));
}

const char *path_label(struct arena *arena, struct node *node)
{
    const struct mapped_file *source = node_file(node);
    if (!source && node->parent && node->parent->kind == KIND_DIRECTORY)
        return arena_print(arena, "%s/%s", span_chars(node_name(node->parent)),
                           span_chars(node_name(node)));
    const struct span member = member_path(arena, node);
    const char *file = source ? source->path : span_chars(node_name(node));
    return member.size ? arena_print(arena, "%s!%s", file, span_chars(member)) : file;
}

const char *limitations_label(struct arena *arena, const struct node *node)
{
    const struct diagnostics *diagnostics = node_diagnostics(node);
    struct text label = {.arena = arena};
    for (size_t i = 0; i < diagnostics->count; i++) {
        text_separate(&label, "; ");
        text_put(&label, diagnostics->limitations[i]);
    }
    return span_chars(text_span(&label));
}

const char *unread_label(struct arena *arena, struct node *node)
{
    const char *path = path_label(arena, node), *why = limitations_label(arena, node);
    if (!node_is_unread(node) && !node_is_damaged(node)) /* a reference, whose words say enough */
        return arena_print(arena, "%s: %s", path, why);
    return arena_print(arena, "%s: %s %s was not read: %s", path, kind_label(node),
                       span_chars(node_id(arena, node)), why);
}

const char *brief_name(struct arena *arena, const struct node *node, size_t width)
{
    if (kind_is_mangled(node->kind))
        return span_chars(
            arena_copy(arena, name_shorten(arena, printable(arena, node_demangled(node)->text),
                                           &(struct spans){0}, width, span_of(glyph("…", "..")))));
    if (node_kind(node) == KIND_SPIRV) /* its target would only say that again */
        return kind_label(node);
    const struct span name = kind_is_object(node_kind(node)) ? node_target(node) : node_name(node);
    const char *words =
        arena_print(arena, "%s%s%.*s", kind_label(node), name.size ? " " : "", SPAN_PRINT(name));
    return span_chars(text_clipped(arena, printable(arena, span_of(words)), width));
}

const char *field_value_text(struct arena *arena, const struct field *field)
{
    if (field->type == FIELD_TEXT || field->type == FIELD_REGION)
        return span_chars(printable(arena, field->text));
    struct text text = {.arena = arena};
    text_print(&text, field->type == FIELD_HEX ? "0x%" PRIx64 : "%" PRIu64, field->number);
    if (field->meaning)
        text_print(&text, " (%s)", field->meaning);
    return span_chars(text_span(&text));
}
