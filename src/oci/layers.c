#include "src/oci/layers.h"

#include <stdlib.h>

#include "parsers/archive/tar.h"
#include "parsers/registry.h"
#include "src/base/text.h"
#include "src/engine/open.h"
#include "src/engine/parse_call.h"

/* All of this is in the document's store. */

struct listed_layer {
    struct tar_entries entries;
    struct place place; /* of the tar; with no space if the layer is none */
    bool is_over_limit; /* the budget has no room to lay it over others in all its uses */
};

struct layer {
    struct node *node;
    struct span digest, diff_id; /* as in struct manifest_layer */
    bool is_any_file;
    size_t use_count;
    struct use *uses;                            /* a list, in the order of the images' platforms */
    _Atomic(const struct listed_layer *) listed; /* NULL until it is listed */
};

/* A layer's place in an image. It may have several, in one image or in many. */
struct use {
    struct layer *layer;
    struct image *image;
    size_t first_entry; /* in the image's overlay */
    struct use *next;   /* of the same layer */
};

struct image {
    const char *platform; /* NULL unless its layout has several; equal ones are one pointer */
    pthread_mutex_t lock; /* while it is merged */
    atomic_bool is_merged;
    bool is_over_limit;
    struct overlay overlay;
    size_t count;
    struct use uses[]; /* from the lowest layer up */
};

static void *kept_array(struct store *store, const void *items, size_t count, size_t size)
{
    return count ? memcpy(store_allocate(store, count * size), items, count * size) : NULL;
}

/* ---- Marking ---- */

static struct layer *mark_layer(struct builder *builder, const struct manifest *manifest,
                                size_t index)
{
    struct store *store = builder->document->store;
    const struct manifest_layer *named = &manifest->layers.items[index];
    struct node *node = builder->children.items[named->file];
    if (node->flags & NODE_IS_LAYER)
        return node->branch.attached;
    struct layer *layer = store_allocate(store, sizeof *layer);
    node->branch.attached = layer;
    layer->node = node;
    layer->digest = store_name(store, named->digest)->text;
    layer->diff_id = store_name(store, named->diff_id)->text;
    layer->is_any_file = named->is_any_file;

    struct arena arena = {0};
    struct diagnostics diagnostics = *layer->node->diagnostics;
    diagnose(&diagnostics, COMPLETE,
             arena_print(&arena, "layer %zu of %zu%s%s", index + 1, manifest->layers.count,
                         *manifest->platform ? ", for " : "", manifest->platform));
    layer->node->diagnostics = store_diagnostics(store, &diagnostics);
    layer->node->flags |= NODE_IS_LAYER;
    arena_free(&arena);
    return layer;
}

static void add_image(struct builder *builder, const struct manifest *manifest, bool names_platform)
{
    struct store *store = builder->document->store;
    struct image *image =
        store_allocate(store, sizeof *image + manifest->layers.count * sizeof(struct use));
    pthread_mutex_init(&image->lock, NULL);
    if (names_platform && *manifest->platform)
        image->platform = span_chars(store_name(store, span_of(manifest->platform))->text);
    for (size_t i = 0; i < manifest->layers.count; i++) {
        if (manifest->layers.items[i].file == NOT_FOUND)
            continue;
        struct layer *layer = mark_layer(builder, manifest, i);
        struct use *use = &image->uses[image->count++];
        *use = (struct use){.layer = layer, .image = image, .next = layer->uses};
        layer->uses = use;
        layer->use_count++;
    }
}

static int by_platform(const void *left, const void *right)
{
    const struct manifest *a = *(const struct manifest *const *)left,
                          *b = *(const struct manifest *const *)right;
    const int order = strcmp(a->platform, b->platform);
    return order ? order : compare_pointers(left, right);
}

void add_layers(struct builder *builder, const struct manifests *manifests)
{
    const size_t count = manifests->count;
    const struct manifest **sorted = allocate(count, sizeof(struct manifest *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &manifests->items[i];
    sort_array(sorted, count, sizeof(struct manifest *), by_platform);
    bool has_several = false;
    for (size_t i = 1; i < count; i++)
        has_several |=
            *sorted[i - 1]->platform && strcmp(sorted[i - 1]->platform, sorted[i]->platform) != 0;
    for (size_t i = count; i--;) /* backwards, as a list of uses grows at its head */
        add_image(builder, sorted[i], has_several);
    free(sorted);
}

const struct node *node_layer(const struct node *node)
{
    if (!(node->flags & NODE_IS_LAYER) && node_codec(node) != CODEC_NONE && !node->ordinal)
        node = node->parent;
    return node->flags & NODE_IS_LAYER ? node : NULL;
}

static struct layer *layer_of(const struct node *node)
{
    const struct node *layer = node_layer(node);
    if (!layer || node_is_restored(layer))
        return NULL;
    return layer->branch.attached;
}

/* ---- Listing ---- */

/*
 * Two threads may both list a layer. The first to finish wins, so that all see the same entries.
 * Manifests can name one large layer very many times, so all its uses are paid for before the
 * first.
 */
static void keep_listing(struct layer *layer, struct tar_entries entries, struct place place)
{
    struct store *store = layer->node->document->store;
    if (layer->listed)
        return;
    struct listed_layer *listed = store_allocate(store, sizeof *listed);
    entries.items = kept_array(store, entries.items, entries.count, sizeof(struct tar_entry));
    *listed = (struct listed_layer){.entries = entries, .place = place};
    uint64_t weight = 0;
    for (struct tar_entry *entry = entries.items; entries.count--; entry++) {
        entry->name = store_name(store, entry->name)->text;
        entry->link = store_name(store, entry->link)->text;
        weight += TAR_BLOCK + entry->name.size + entry->link.size;
    }
    weight = multiply_capped(weight, layer->use_count);
    listed->is_over_limit = weight && !budget_charge(layer->node, weight);
    const struct listed_layer *none = NULL;
    if (!atomic_compare_exchange_strong(&layer->listed, &none, listed) && !listed->is_over_limit)
        node_file(layer->node)->decoded -= weight;
}

static bool lease_if_tar(struct task *task, struct node *node, struct lease *lease)
{
    if ((node->flags & CHILD_LEAF) || !lease_begin(task, node_contents(node), lease))
        return false;
    if (format_matches(&tar_format, lease->bytes))
        return true;
    lease_end(lease);
    return false;
}

/*
 * Returns the layer's tar, which is the layer or a stream in it; or NULL. Opening a tar waits for
 * the other layers, which may wait for this one, so only the stream's wrapper is opened here.
 */
static struct node *lease_tar(struct task *task, struct node *layer, struct lease *lease)
{
    if (lease_if_tar(task, layer, lease))
        return layer;
    node_open(task, layer);
    struct node *stream = node_child_count(layer) ? node_child(layer, 0) : NULL;
    if (!stream || node_codec(stream) == CODEC_NONE || !lease_if_tar(task, stream, lease))
        return NULL;
    lease_keep_for_next(lease);
    return stream;
}

/* What is wrong with the layer is reported when it is opened itself. */
static void list_layer(struct task *task, struct layer *layer)
{
    if (layer->listed)
        return;
    struct lease lease;
    struct node *tar =
        document_tree_is_full(layer->node->document) ? NULL : lease_tar(task, layer->node, &lease);
    if (!tar) {
        if (!task_is_cancelled(task))
            keep_listing(layer, (struct tar_entries){0}, (struct place){0});
        return;
    }
    struct parse_call call;
    parse_call_begin(&call, task, tar, &lease);
    const struct tar_listing listing = tar_list(&call.parse, true);
    if (!task_is_cancelled(task))
        keep_listing(layer, listing.entries, node_contents(tar));
    parse_call_end(&call);
    lease_end(&lease);
}

const struct tar_entries *layer_entries(const struct node *node)
{
    const struct layer *layer = layer_of(node);
    const struct listed_layer *listed = layer ? layer->listed : NULL;
    return listed ? &listed->entries : NULL;
}

/* ---- Merging ---- */

static void merge_listed(struct image *image, struct document *document)
{
    struct arena arena = {0};
    struct tar_entries *layers = arena_allocate(&arena, image->count, sizeof *layers);
    image->is_over_limit = document_tree_is_full(document);
    for (size_t i = 0, first = 0; i < image->count && !image->is_over_limit; i++) {
        const struct listed_layer *listed = image->uses[i].layer->listed;
        image->is_over_limit = listed->is_over_limit;
        image->uses[i].first_entry = first;
        layers[i] = listed->entries;
        first += layers[i].count;
    }
    if (!image->is_over_limit) {
        struct overlay overlay = overlay_of(&arena, layers, image->count, true);
        overlay.files = kept_array(document->store, overlay.files, overlay.file_count,
                                   sizeof(struct overlay_file));
        overlay.left_as = kept_array(document->store, overlay.left_as, overlay.entry_count,
                                     sizeof(struct tar_entry *));
        image->overlay = overlay;
    }
    image->is_merged = true;
    arena_free(&arena);
}

/* False if it is cancelled, or over a limit. */
static bool merge(struct task *task, struct image *image, struct document *document)
{
    if (image->is_merged)
        return !image->is_over_limit;
    for (size_t i = 0; i < image->count && !task_is_cancelled(task); i++)
        list_layer(task, image->uses[i].layer);
    if (task_is_cancelled(task))
        return false;
    pthread_mutex_lock(&image->lock);
    if (!image->is_merged)
        merge_listed(image, document);
    pthread_mutex_unlock(&image->lock);
    return !image->is_over_limit;
}

static bool merge_images_of(const struct task *task, const struct layer *layer)
{
    /* Reading another layer would reset the scratch memory of the task in hand. */
    struct task helper = task_begin(task->cancel);
    helper.passing = task->passing;
    bool is_merged = true;
    for (const struct use *use = layer->uses; use && is_merged; use = use->next)
        if (!use->next || use->next->image != use->image)
            is_merged = merge(&helper, use->image, layer->node->document);
    task_end(&helper);
    return is_merged;
}

static const struct tar_entry *left_as(const struct use *use, size_t entry)
{
    return use->image->overlay.left_as[use->first_entry + entry];
}

/* An entry counts if any image keeps it. */
static struct tar_unpacked unpacked_as(struct arena *arena, const struct layer *layer, size_t entry)
{
    struct tar_unpacked unpacked = {0};
    struct text platforms = {.arena = arena};
    const char *last = NULL;
    for (const struct use *use = layer->uses; use; use = use->next) {
        if (!left_as(use, entry))
            continue;
        if (!unpacked.left_as)
            unpacked.left_as = left_as(use, entry);
        if (use->image->platform && use->image->platform != last) {
            last = use->image->platform;
            text_separate(&platforms, ",");
            text_put(&platforms, last);
        }
    }
    if (last)
        unpacked.platforms = span_chars(text_span(&platforms));
    return unpacked;
}

/* ---- Opening ---- */

bool matches_digest(struct parse *parse, struct span digest)
{
    if (!digest.size)
        return true;
    struct sha256 *hash = sha256_begin(parse->scratch);
    for (uint64_t at = 0; at < parse->bytes.size && parse_spend(parse, 1); at += MIB) {
        sha256_add(hash, span_slice(parse->bytes, at, MIB));
        if (parse->services)
            parse->services->passed(parse, at);
    }
    uint8_t sum[SHA256_SIZE];
    sha256_end(hash, sum);
    struct text hex = {.arena = parse->scratch};
    text_hex_bytes(&hex, (struct span){sum, sizeof sum});
    return span_equal(text_span(&hex), digest);
}

static void expand_tar(struct task *task, struct node *node, struct layer *layer,
                       struct parse *parse, bool is_whole)
{
    const struct tar_listing listing = tar_list(parse, is_whole);
    if (parse->stopped)
        return;
    keep_listing(layer, listing.entries, node_contents(node));
    const struct listed_layer *listed = layer->listed;
    if (!merge_images_of(task, layer) || listed->entries.count != listing.entries.count) {
        diagnose(&parse->diagnostics, CAPACITY,
                 "over the limit for one pass over the file: its images have too many members");
        return;
    }
    struct tar_unpacked *unpacked =
        arena_allocate(parse->scratch, listing.entries.count, sizeof *unpacked);
    for (size_t i = 0; i < listing.entries.count && parse_spend(parse, 1); i++)
        unpacked[i] = unpacked_as(parse->scratch, layer, i);
    tar_emit(parse, &listing, unpacked, "ignored: a later layer deletes or replaces it");
}

bool expand_layer(struct task *task, struct node *node, const struct format *format,
                  struct parse *parse)
{
    struct layer *layer = layer_of(node);
    if (!layer)
        return false;
    const bool is_stream = node != layer->node;
    const bool is_wrapper = !is_stream && format == &sequence_format;
    if ((!is_stream && !matches_digest(parse, layer->digest)) ||
        (!is_wrapper && !matches_digest(parse, layer->diff_id)))
        report(parse, &parse->diagnostics, MALFORMED, 0, "the layer does not match its digest");
    const bool has_sum = layer->digest.size || layer->diff_id.size;
    if (format == &tar_format) {
        /* Some builders write no end blocks. Only a file on disk can be cut with no other sign. */
        expand_tar(task, node, layer, parse, has_sum || !node_is_file(node));
        return true;
    }
    const bool is_empty_tar =
        span_is_zeros(parse->bytes) && (has_sum || parse->bytes.size >= TAR_BLOCK);
    const bool is_unknown =
        format == &unclaimed_format || (is_stream && format == &sequence_format);
    if (is_unknown && !is_empty_tar && !layer->is_any_file &&
        parse->diagnostics.inspection != MALFORMED)
        report(parse, &parse->diagnostics, UNREAD, 0,
               "the layer is not a tar; it may be encrypted");
    format->expand(parse);
    return true;
}

static int by_header(const void *anchor, const void *entry)
{
    return compare_u64(*(const uint64_t *)anchor, ((const struct tar_entry *)entry)->header.offset);
}

/* A member's path may start with its image's platform, as in "linux/arm64!k.json". */
struct span path_last_part(struct span path)
{
    return span_from(path, max_u64(span_find_last(path, '/') + 1, span_find_last(path, '!') + 1));
}

bool layer_file_beside(const struct node *member, struct span beside, struct place *place)
{
    const struct layer *layer = member->parent ? layer_of(member->parent) : NULL;
    if (!layer || node_format(member->parent) != &tar_format)
        return false;
    *place = (struct place){0};
    const struct listed_layer *listed = layer->listed;
    const struct tar_entries *entries = &listed->entries;
    const struct tar_entry *entry =
        find_sorted(&member->anchor, entries->items, entries->count, sizeof *entry, by_header);
    const struct use *use = entry ? layer->uses : NULL;
    while (use && !left_as(use, (size_t)(entry - entries->items)))
        use = use->next;
    if (!use)
        return true;
    const struct span own = left_as(use, (size_t)(entry - entries->items))->name;
    struct text path = {0};
    text_add(&path, span_slice(own, 0, span_find_last(own, '/') + 1));
    text_add(&path, path_last_part(beside));
    const struct overlay_file *file = overlay_find(&use->image->overlay, text_span(&path));
    text_free(&path);
    if (file) {
        const struct listed_layer *source = use->image->uses[file->layer].layer->listed;
        *place = (struct place){source->place.space, file->source->data};
        place->at.offset += source->place.at.offset;
    }
    return true;
}
