#include "src/engine/images.h"

#include <stdlib.h>

#include "parsers/archive/image.h"
#include "src/engine/document.h"
#include "src/engine/lease.h"

/* All images of one directory or archive together. */
#define MAX_MANIFEST_BYTES (64 * MIB)

struct finder {
    struct task *task;
    struct builder *builder;
    struct arena arena;
    struct nodes sorted; /* the children that count, by name */
    struct span folder;  /* of the image in hand, with its slash */
};

static int by_name(const void *a, const void *b)
{
    return span_compare((*(struct node *const *)a)->name->text,
                        (*(struct node *const *)b)->name->text);
}

/* The place of the first child whose name is that of the path, or comes after it. */
static size_t place_of(const struct finder *finder, struct span name)
{
    size_t low = 0;
    for (size_t high = finder->sorted.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (span_compare(finder->sorted.items[middle]->name->text, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct span full_name(struct finder *finder, const char *path)
{
    return span_of(arena_print(&finder->arena, "%.*s%s", (int)finder->folder.size,
                               span_chars(finder->folder), path));
}

static struct node *child_named(struct finder *finder, const char *path)
{
    const struct span name = full_name(finder, path);
    const size_t place = place_of(finder, name);
    return place < finder->sorted.count && span_equal(finder->sorted.items[place]->name->text, name)
               ? finder->sorted.items[place]
               : NULL;
}

static struct span read_child(void *context, const char *path)
{
    struct finder *finder = context;
    struct node *child = child_named(finder, path);
    struct lease lease;
    if (!child || (child->flags & CHILD_LEAF) || child->at.size > MAX_MANIFEST_SIZE ||
        finder->arena.total > MAX_MANIFEST_BYTES ||
        !lease_begin(finder->task, node_stored(child), &lease))
        return (struct span){0};
    const struct span copy = arena_copy(&finder->arena, lease.bytes);
    lease_end(&lease);
    return copy;
}

static void add_remark(struct node *node, const char *text)
{
    struct findings findings = *node->findings;
    remark(&findings, COMPLETE, text);
    node->findings = store_findings(node->document->store, &findings);
}

static void add_image(struct finder *finder, const struct layer_paths *paths,
                      struct findings *findings)
{
    for (size_t i = 0; i < paths->count; i++) {
        struct node *layer = child_named(finder, paths->items[i]);
        if (!layer) {
            remark(findings, UNREAD,
                   arena_print(&finder->task->scratch, "the image's layer %.200s is missing",
                               paths->items[i]));
            continue;
        }
        if (!(layer->flags & NODE_IS_LAYER))
            add_remark(layer, arena_print(&finder->arena, "layer %zu of %zu", i + 1, paths->count));
        layer->flags |= NODE_IS_LAYER;
        PUSH(&finder->builder->layers, layer);
    }
    PUSH(&finder->builder->layers, NULL);
}

/* A layout keeps the blobs of images that have been replaced. */
static void set_other_blobs_aside(struct finder *finder)
{
    const struct span blobs = full_name(finder, "blobs/");
    for (size_t i = place_of(finder, blobs);
         i < finder->sorted.count && span_starts(finder->sorted.items[i]->name->text, blobs); i++)
        if (!(finder->sorted.items[i]->flags & NODE_IS_LAYER))
            finder->sorted.items[i]->flags |= CHILD_AUXILIARY;
}

static void read_folder(struct finder *finder, struct findings *findings)
{
    const struct image_list images =
        images_in(&finder->arena, (struct image_files){read_child, finder});
    for (size_t i = 0; i < images.count; i++)
        add_image(finder, &images.items[i], findings);
    if (images.fault)
        remark(findings, MALFORMED, arena_print(&finder->task->scratch, "%s", images.fault));
    else if (images.count)
        set_other_blobs_aside(finder);
}

static struct span folder_of(const struct node *node)
{
    return span_slice(node->name->text, 0, span_find_last(node->name->text, '/') + 1);
}

static bool is_start(const struct node *node)
{
    return starts_image(span_from(node->name->text, folder_of(node).size));
}

void find_images(struct task *task, struct builder *builder, struct findings *findings)
{
    const struct nodes *children = &builder->children;
    size_t first = 0;
    while (first < children->count && !is_start(children->items[first]))
        first++;
    if (first == children->count)
        return;

    struct finder finder = {.task = task, .builder = builder};
    for (size_t i = 0; i < children->count; i++)
        if (!(children->items[i]->flags & CHILD_AUXILIARY))
            PUSH_IN(&finder.arena, &finder.sorted, children->items[i]);
    sort_array(finder.sorted.items, finder.sorted.count, sizeof(struct node *), by_name);
    for (size_t i = 0; i < finder.sorted.count; i++) {
        const struct node *start = finder.sorted.items[i];
        finder.folder = folder_of(start);
        /* Docker writes both files, which say the same. */
        const struct node *layout = is_start(start) ? child_named(&finder, "oci-layout") : NULL;
        if (is_start(start) && (!layout || layout == start))
            read_folder(&finder, findings);
    }
    arena_free(&finder.arena);
}
