#include "parsers/archive/image.h"

#include <jansson.h>

/* Indices may name each other. */
enum { MAX_MANIFESTS = 256, MAX_INDEX_DEPTH = 4, MAX_LAYERS = 512 };

struct walk {
    struct arena *arena;
    struct image_files files;
    struct image_list images;
    size_t manifests;
};

bool starts_image(struct span name)
{
    return span_is(name, "oci-layout") || span_is(name, "manifest.json");
}

static void complain(struct walk *walk, const char *path, const char *fault)
{
    if (!walk->images.fault)
        walk->images.fault = arena_print(walk->arena, "the image's %.200s %s", path, fault);
}

/* NULL if it is not there, or no JSON. */
static json_t *read_json(struct walk *walk, const char *path)
{
    const struct span text = walk->files.read(walk->files.context, path);
    return text.size ? json_loadb(span_chars(text), text.size, 0, NULL) : NULL;
}

/* "blobs/sha256/ab12" for the digest "sha256:ab12". */
static const char *blob_path(struct walk *walk, const json_t *descriptor)
{
    struct span digest = span_of(json_string_value(json_object_get(descriptor, "digest")));
    const struct span algorithm = span_split(&digest, ':');
    return arena_print(walk->arena, "blobs/%.*s/%.*s", SPAN_PRINT(algorithm), SPAN_PRINT(digest));
}

static void add_image(struct walk *walk, const char *path, const json_t *layers)
{
    struct layer_paths image = {0};
    if (json_array_size(layers) > MAX_LAYERS || walk->images.count == MAX_MANIFESTS) {
        complain(walk, path, "is over the limit of 512 layers, or of 256 images");
        return;
    }
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const json_t *layer = json_array_get(layers, i);
        PUSH_IN(walk->arena, &image,
                json_is_string(layer) ? arena_print(walk->arena, "%s", json_string_value(layer))
                                      : blob_path(walk, layer));
    }
    PUSH_IN(walk->arena, &walk->images, image);
}

/* An index may name the images of platforms that were not saved, so only its top must be there. */
static void follow(struct walk *walk, const char *path, unsigned depth)
{
    if (depth > MAX_INDEX_DEPTH || ++walk->manifests > MAX_MANIFESTS) {
        complain(walk, path, "is over the limit of 256 manifests, or of 4 levels of them");
        return;
    }
    json_t *manifest = read_json(walk, path);
    const json_t *parts = json_object_get(manifest, "manifests"),
                 *layers = json_object_get(manifest, "layers");
    if (!manifest && depth < 2)
        complain(walk, path, "is missing, or is no JSON");
    if (json_is_array(layers))
        add_image(walk, path, layers);
    for (size_t i = 0; i < json_array_size(parts) && walk->manifests <= MAX_MANIFESTS; i++)
        follow(walk, blob_path(walk, json_array_get(parts, i)), depth + 1);
    json_decref(manifest);
}

struct image_list images_in(struct arena *arena, struct image_files files)
{
    struct walk walk = {.arena = arena, .files = files};
    if (files.read(files.context, "oci-layout").size) {
        follow(&walk, "index.json", 0);
        return walk.images;
    }
    json_t *list = read_json(&walk, "manifest.json");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *image = json_array_get(list, i);
        if (json_is_array(json_object_get(image, "Layers")) && json_object_get(image, "Config"))
            add_image(&walk, "manifest.json", json_object_get(image, "Layers"));
    }
    json_decref(list);
    return walk.images;
}
