#include "ui/panes/tree/labels.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/printable.h"
#include "src/engine/document.h"
#include "src/names/names.h"
#include "src/tree/label.h"

/* ---- What tells a container from neighbours that would read the same ---- */

/* It runs while the screen is drawn. */
enum { REACH = 12, MAX_NAME_SIZE = 4096, SAMPLES = 2 };

static struct extent neighbours_of(const struct node *node)
{
    const size_t first = node->ordinal - min_u64(node->ordinal, REACH);
    return (struct extent){
        first, min_u64(node->ordinal + REACH + 1, node_child_count(node->parent)) - first};
}

/* Whether the neighbours that it is compared with are all read, so that its label will stay. */
static bool neighbours_are_read(const struct node *node)
{
    const struct extent around = neighbours_of(node);
    for (size_t i = around.offset; i < extent_end(around); i++)
        if (node_tally(node_child(node->parent, i), TALLY_UNOPENED))
            return false;
    return true;
}

/* The name of its first kernel, or of the last of that family: the one that its row names. */
static struct span sample_name(const struct node *node, size_t sample)
{
    const struct node *object = fullest_object(node), *found = NULL;
    const size_t count = object ? node_child_count(object) : 0,
                 stride = count / CHILDREN_SAMPLED + 1;
    for (size_t i = 0; i < count && (sample || !found); i += stride) {
        const struct node *kernel = node_child(object, i);
        if (kernel->kind == KIND_KERNEL && (!found || node_family(kernel) == node_family(found)))
            found = kernel;
    }
    return found ? span_slice(node_demangled(found)->text, 0, MAX_NAME_SIZE) : SPAN("");
}

/* The node is the first of those alike. Empty if that sample does not tell it from them all. */
static struct span difference_in(struct arena *arena, const struct nodes *alike, size_t sample)
{
    static const atomic_bool never;
    const struct span own = sample_name(alike->items[0], sample), family = name_family(arena, own);
    struct spans names = {0};
    for (size_t i = 0; i < alike->count; i++) {
        const struct span name = sample_name(alike->items[i], sample);
        if (i && span_equal(name, own))
            return SPAN("");
        if (span_equal(name_family(arena, name), family))
            PUSH_IN(arena, &names, name);
    }
    return names.count > 1 ? name_differences(arena, &names, &never).items[0] : SPAN("");
}

static const char *row_text(struct arena *arena, const struct node *node)
{
    /* Of unnamed ones, a narrow row shows only the first family. */
    struct span label = span_of(contents_label(arena, node));
    if (!node_name(node).size)
        label = span_until(span_until(label, ','), ' ');
    return arena_print(arena, "%s %.*s %s", kind_label(node), (int)label.size, span_chars(label),
                       kind_is_object(node_kind(node)) ? span_chars(node_target(node)) : "");
}

/* What tells it apart, such as "128, half_t". Empty if nothing does, and NULL if none is alike. */
static const char *label_suffix_of(struct arena *arena, const struct node *node)
{
    const struct extent around = neighbours_of(node);
    const char *own = row_text(arena, node);
    struct nodes alike = {0};
    PUSH_IN(arena, &alike, node_child(node->parent, node->ordinal));
    for (size_t i = around.offset; i < extent_end(around); i++) {
        struct node *other = node_child(node->parent, i);
        if (other != node && strcmp(row_text(arena, other), own) == 0)
            PUSH_IN(arena, &alike, other);
    }
    if (alike.count == 1)
        return NULL;
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        const struct span difference = difference_in(arena, &alike, sample);
        if (difference.size)
            return span_chars(arena_copy(arena, difference));
    }
    return "";
}

/* ---- Labels ---- */

enum { ALWAYS_WITHIN = 2, MAX_DISTANCE = 32, BYTES_COMPARED = 8 << 10 };

/* A template's instances are written as by nested loops, so the kernels that differ from this one
 * in a single argument tend to stand a power of two away. Long names get only the nearest. */
static struct spans nearby_names(struct arena *arena, const struct node *kernel)
{
    struct spans names = {0};
    size_t bytes = 0;
    for (size_t distance = 1;
         distance <= ALWAYS_WITHIN || (distance <= MAX_DISTANCE && bytes < BYTES_COMPARED);
         distance *= 2) {
        const size_t sides[] = {kernel->ordinal - distance, kernel->ordinal + distance};
        for (size_t i = 0; i < COUNT(sides); i++) {
            if (sides[i] >= node_child_count(kernel->parent))
                continue;
            const struct node *other = node_child(kernel->parent, sides[i]);
            if (!kind_is_code(other->kind) || other->name == kernel->name)
                continue;
            PUSH_IN(arena, &names, printable(arena, node_demangled(other)->text));
            bytes += node_demangled(other)->text.size;
        }
    }
    return names;
}

typedef char *label_maker(struct arena *arena, const struct node *node, size_t width);

static const char *kept_label(struct labels *labels, struct arena *arena, const struct node *node,
                              size_t width, label_maker *make)
{
    struct label *label = &labels->items[(uintptr_t)node / sizeof *node % LABELS_KEPT];
    if (label->node != node || label->width != width) {
        char *text = make(arena, node, width);
        free(label->text);
        label->text = text;
        label->node = node;
        label->width = width;
    }
    return label->text;
}

static char *shorten(struct arena *arena, const struct node *kernel, size_t width)
{
    const struct spans neighbours = nearby_names(arena, kernel);
    const struct span label = name_shorten(arena, printable(arena, node_demangled(kernel)->text),
                                           &neighbours, width, span_of(glyph("…", "..")));
    return must_have(strndup(span_chars(label), label.size));
}

/* The number keeps two apart even where the rest is cut off. */
static char *tell_apart(struct arena *arena, const struct node *node, size_t width)
{
    const char *suffix = label_suffix_of(arena, node);
    if (!suffix)
        return must_have(strdup(""));
    const char *number = arena_print(arena, " #%" PRIu32, node->ordinal + 1);
    const size_t room = width - min_u64(width, strlen(number));
    const struct span contents = printable(arena, span_of(contents_label(arena, node)));
    struct span difference = SPAN("");
    if (*suffix) /* as the arguments of a template, whose name is then left out */
        difference = printable(arena, span_of(arena_print(arena, "k<%s>", suffix)));
    const struct span head = text_clipped(
        arena, contents, max_u64(room / 3, room - min_u64(room, text_width(difference))));
    const struct span tail = name_shorten(
        arena, difference, NULL, room - min_u64(room, text_width(head)), span_of(glyph("…", "..")));
    const struct span arguments = span_from(tail, span_until(tail, '<').size);
    struct text label = {.arena = arena};
    text_add(&label, head);
    text_put(&label, arguments.size ? " " : "");
    text_add(&label, arguments);
    text_put(&label, number);
    return must_have(strdup(span_chars(text_span(&label))));
}

const char *distinct_label(struct labels *labels, struct arena *arena, const struct node *node,
                           size_t width)
{
    const bool is_plain = !node->parent || node_is_file(node) || !node_tally(node, TALLY_GPU);
    if (is_plain || !neighbours_are_read(node))
        return "";
    return kept_label(labels, arena, node, width, tell_apart);
}

const char *kernel_label(struct labels *labels, struct arena *arena, const struct node *kernel,
                         size_t width)
{
    return kept_label(labels, arena, kernel, width, shorten);
}

void labels_free(struct labels *labels)
{
    for (size_t i = 0; i < LABELS_KEPT; i++)
        free(labels->items[i].text);
    memset(labels, 0, sizeof *labels);
}
