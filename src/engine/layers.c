#include "src/engine/layers.h"

#include <stdlib.h>

#include "parsers/archive/tar_entry.h"
#include "src/engine/derive.h"
#include "src/engine/document.h"
#include "src/engine/lease.h"
#include "src/engine/open.h"

/* Touching one header maps about so much around it. */
enum { FAULT_AROUND = 1 << 16 };

static void pass_header(void *lease)
{
    lease_passed(lease, FAULT_AROUND);
}

/*
 * A layer is a tar, or a stream that decodes to one. Opening a tar waits for the layers above it,
 * and images may stack the same layers in any order, so only the stream's wrapper is opened here.
 */
static bool lease_tar(struct task *task, struct node *layer, struct lease *lease)
{
    if ((layer->flags & CHILD_LEAF) || !lease_begin(task, node_stored(layer), lease))
        return false;
    if (tar_probe(lease->bytes))
        return true;
    lease_end(lease);
    node_open(task, layer);
    struct node *stream = node_child_count(layer) ? node_child(layer, 0) : NULL;
    if (!stream || node_codec(stream) == CODEC_NONE || (stream->flags & CHILD_LEAF) ||
        !lease_begin(task, node_contents(stream), lease))
        return false;
    lease_keep_for_next(lease);
    return true;
}

static const void *derive_effects(struct task *task, struct node *layer)
{
    struct lease lease;
    if (!lease_tar(task, layer, &lease))
        return NULL;
    struct store *store = layer->document->store;
    struct arena arena = {0};
    struct layer_effects *kept = store_allocate(store, sizeof *kept);
    const struct layer_effects found = layer_effects_of(&arena, lease.bytes, pass_header, &lease);
    lease_end(&lease);
    kept->items = store_allocate(store, found.count * sizeof(struct path_entry));
    for (; kept->count < found.count; kept->count++)
        kept->items[kept->count] =
            (struct path_entry){store_name(store, found.items[kept->count].path)->text,
                                found.items[kept->count].effects};
    arena_free(&arena);
    return kept;
}

static bool is_layer(const struct node *node)
{
    return node->flags & NODE_IS_LAYER;
}

static const struct derivation effects = {.applies = is_layer, .derive = derive_effects};

struct shadows shadows_over(struct task *task, const struct node *node, struct span bytes)
{
    struct shadows shadows = {0};
    const struct node *layer =
        node_codec(node) != CODEC_NONE && !node->ordinal ? node->parent : node;
    if (!is_layer(layer) || !tar_probe(bytes))
        return shadows;
    const struct expansion *images = node_expansion(layer->parent);
    size_t own = NOT_FOUND; /* its highest place in the image in hand */
    for (size_t end = 0; end < images->layer_count; end++) {
        if (images->layers[end] == layer)
            own = end;
        if (images->layers[end] || own == NOT_FOUND)
            continue;
        for (size_t i = own + 1; i < end; i++) {
            node_derive(task, images->layers[i], &effects);
            if (node_derived(images->layers[i], &effects))
                PUSH(&shadows.layers, node_derived(images->layers[i], &effects));
        }
        PUSH(&shadows.layers, NULL);
        own = NOT_FOUND;
    }
    return shadows;
}

bool shadows_hide(const struct shadows *shadows, struct span path)
{
    bool is_hidden = false; /* in the image in hand */
    for (size_t i = 0; i < shadows->layers.count; i++) {
        const struct layer_effects *layer = shadows->layers.items[i];
        if (!layer && !is_hidden)
            return false;
        is_hidden = layer && (is_hidden || layer_hides(layer, path));
    }
    return shadows->layers.count > 0;
}

void shadows_free(struct shadows *shadows)
{
    free(shadows->layers.items);
}
