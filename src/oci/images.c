#include "src/oci/images.h"

#include <stdlib.h>

#include "parsers/archive/tar.h"
#include "parsers/registry.h"
#include "src/engine/lease.h"
#include "src/oci/layers.h"

/* All images of one directory or archive together. */
#define MAX_MANIFEST_BYTES (64 * MIB)

/* Looks for images among the children of a directory or a tar. A file's number is its ordinal. */
struct finder {
    struct task task; /* of its own, as a cancel must not pass for a manifest that is unreadable */
    struct builder *builder;
    struct parse *parse;
    struct arena arena;
    struct arena manifests; /* of the image in hand */
    struct nodes sorted;    /* the children that count, by name */
    struct span *names;     /* theirs */
    struct overlay overlay; /* of a tar, for its links */
    struct span folder;     /* of the image in hand, with its slash */
    uint64_t bytes_read;
};

static int by_name(const void *a, const void *b)
{
    return span_compare((*(struct node *const *)a)->name->text,
                        (*(struct node *const *)b)->name->text);
}

/* The places in `sorted` of the children whose names start so. */
static struct extent names_starting(const struct finder *finder, struct span start)
{
    const size_t low =
        lower_bound(&start, finder->names, finder->sorted.count, sizeof start, compare_spans);
    size_t end = low;
    while (end < finder->sorted.count && span_starts(finder->names[end], start))
        end++;
    return (struct extent){low, end - low};
}

static struct span full_name(struct arena *arena, const struct finder *finder, const char *path)
{
    return span_of(
        arena_print(arena, "%.*s%s", (int)finder->folder.size, span_chars(finder->folder), path));
}

static int by_anchor(const void *anchor, const void *node)
{
    return compare_u64(*(const uint64_t *)anchor, (*(struct node *const *)node)->anchor);
}

static const struct node *member_at(const struct finder *finder, struct span path)
{
    const struct nodes *children = &finder->builder->children;
    const struct overlay_file *file = overlay_find(&finder->overlay, path);
    if (!file)
        return NULL;
    struct node *const *found = find_sorted(&file->source->header.offset, children->items,
                                            children->count, sizeof(struct node *), by_anchor);
    return found ? *found : NULL;
}

/* A directory lists a file once, under one of its names. What it does not list is not found. */
static const struct node *file_at(struct finder *finder, struct span path)
{
    const struct node *named = nodes_find(&finder->sorted, path);
    if (named)
        return named;
    const struct node *directory = finder->builder->node;
    struct stat status;
    if (span_starts(path, SPAN("../")) ||
        stat(arena_print(&finder->task.scratch, "%s/%.*s", span_chars(directory->name->text),
                         (int)path.size, span_chars(path)),
             &status) != 0)
        return NULL;
    const struct node *file = document_file(directory->document, &status);
    return file && file->parent == directory ? file : NULL;
}

static size_t find_file(void *context, const char *path)
{
    struct finder *finder = context;
    struct arena *scratch = &finder->task.scratch;
    arena_reset(scratch);
    const struct span name = tar_plain_path(scratch, full_name(scratch, finder, path));
    const bool is_on_disk = finder->builder->node->kind == KIND_DIRECTORY;
    const struct node *file = is_on_disk ? file_at(finder, name) : member_at(finder, name);
    return file ? file->ordinal : NOT_FOUND;
}

static const char *read_file(void *context, size_t file, struct span digest, struct span *bytes)
{
    struct finder *finder = context;
    struct node *child = finder->builder->children.items[file];
    if (child->at.size > MAX_MANIFEST_SIZE || finder->bytes_read > MAX_MANIFEST_BYTES)
        return "is over the limit of 4 MiB for a manifest, or of 64 MiB for all";
    struct lease lease;
    if ((child->flags & CHILD_LEAF) || !lease_begin(&finder->task, node_stored(child), &lease))
        return "cannot be read";
    finder->bytes_read += lease.bytes.size;
    *bytes = arena_copy(&finder->manifests, lease.bytes);
    lease_end(&lease);
    struct parse parse = parse_alone(*bytes, &finder->manifests);
    return matches_digest(&parse, digest) ? NULL : "does not match its digest";
}

/* A layout keeps the blobs of images that have been replaced. */
static void set_other_blobs_aside(struct finder *finder)
{
    const struct extent blobs = names_starting(finder, full_name(&finder->arena, finder, "blobs/"));
    for (size_t i = blobs.offset; i < extent_end(blobs); i++) {
        struct node *blob = finder->sorted.items[i];
        if (!(blob->flags & NODE_IS_LAYER) && !node_is_damaged(blob))
            builder_set_aside(blob);
    }
}

static void read_folder(struct finder *finder)
{
    const struct extent files = names_starting(finder, finder->folder);
    const struct image_folder folder = {.path = finder->folder,
                                        .names = finder->names + files.offset,
                                        .name_count = files.size,
                                        .find = find_file,
                                        .read = read_file,
                                        .context = finder};
    const struct manifests images = manifests_in(&finder->manifests, &folder);
    add_layers(finder->builder, &images);
    for (size_t i = 0; i < images.diagnostics.count; i++)
        diagnose(&finder->parse->diagnostics, images.diagnostics.inspection,
                 arena_print(finder->parse->scratch, "%s", images.diagnostics.limitations[i]));
    if (images.count && !inspection_is_damage(images.diagnostics.inspection))
        set_other_blobs_aside(finder);
    arena_free(&finder->manifests);
}

static void index_children(struct finder *finder)
{
    const struct nodes *children = &finder->builder->children;
    for (size_t i = 0; i < children->count; i++)
        if (!(children->items[i]->flags & CHILD_AUXILIARY))
            PUSH_IN(&finder->arena, &finder->sorted, children->items[i]);
    sort_array(finder->sorted.items, finder->sorted.count, sizeof(struct node *), by_name);
    finder->names = arena_allocate(&finder->arena, finder->sorted.count, sizeof(struct span));
    for (size_t i = 0; i < finder->sorted.count; i++)
        finder->names[i] = finder->sorted.items[i]->name->text;
}

/* `overlay` has the files of a tar that is no layer; else it is empty. */
static void find_images(struct builder *builder, struct parse *parse, struct overlay overlay)
{
    VECTOR(struct span) folders = {0};
    for (size_t i = 0; i < builder->children.count; i++) {
        const struct node *child = builder->children.items[i];
        const struct span path = child->name->text;
        const size_t folder = span_find_last(path, '/') + 1;
        if (starts_image(span_from(path, folder)) && !(child->flags & CHILD_AUXILIARY))
            PUSH(&folders, span_slice(path, 0, folder));
    }
    if (!folders.count)
        return;
    sort_array(folders.items, folders.count, sizeof(struct span), compare_spans);
    struct finder finder = {
        .task = task_begin(NULL), .builder = builder, .parse = parse, .overlay = overlay};
    const struct tar_entries *entries = layer_entries(builder->node);
    if (entries)
        finder.overlay = overlay_of(&finder.arena, entries, 1, false);
    index_children(&finder);
    for (size_t i = 0; i < folders.count; i++) {
        finder.folder = folders.items[i];
        if (!i || !span_equal(folders.items[i - 1], finder.folder))
            read_folder(&finder);
    }
    task_end(&finder.task);
    arena_free(&finder.arena);
    free(folders.items);
}

static bool expand(struct task *task, struct builder *builder, const struct format *format,
                   struct parse *parse)
{
    if (!format) {
        find_images(builder, parse, (struct overlay){0});
        return true;
    }
    const bool is_layer = expand_layer(task, builder->node, format, parse);
    if (format != &tar_format)
        return is_layer;
    const struct overlay overlay = is_layer ? (struct overlay){0} : tar_expand(parse);
    builder->is_all_or_nothing = true; /* which of its members are layers is known last */
    if (!parse->stopped)
        find_images(builder, parse, overlay);
    return true;
}

const struct extension oci_extension = {.expand = expand, .file_beside = layer_file_beside};
