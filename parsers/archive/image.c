#include "parsers/archive/image.h"

#include <jansson.h>
#include <stdlib.h>

enum { MAX_IMAGES = 256, MAX_LAYERS = 512, MAX_MANIFESTS = 1024, MAX_INDEX_DEPTH = 4 };
enum { SHA256_DIGITS = 64 };

#define BLOBS "blobs/sha256/"

/* What the names in a folder suggest. They tell a damaged manifest from some other JSON file. */
struct signs {
    bool has_blobs;        /* "blobs/sha256/HEX", as in an OCI layout */
    bool has_saved_layers; /* "ID/layer.tar" or "HEX.tar", as Docker, Podman and crane write */
    bool has_bare_blobs;   /* "HEX", as skopeo writes */
};

struct walk {
    struct arena *arena;
    const struct image_folder *folder;
    bool is_flat; /* it is skopeo's, with no "blobs/" */
    struct manifests images;
    size_t manifests_read;
};

bool starts_image(struct span name)
{
    return span_is(name, "oci-layout") || span_is(name, "index.json") ||
           span_is(name, "manifest.json") || span_is(name, "repositories") ||
           span_is(name, "version");
}

static bool is_sha256(struct span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!is_digit(text.data[i]) && (text.data[i] < 'a' || text.data[i] > 'f'))
            return false;
    return text.size == SHA256_DIGITS;
}

/* The hex digits after the prefix; none if the text is anything else. */
static struct span sha256_after(struct span text, struct span prefix)
{
    const struct span digits = span_from(text, prefix.size);
    return span_starts(text, prefix) && is_sha256(digits) ? digits : (struct span){0};
}

static struct signs signs_in(const struct image_folder *folder)
{
    struct signs signs = {0};
    for (size_t i = 0; i < folder->name_count; i++) {
        const struct span name = span_from(folder->names[i], folder->path.size);
        const struct span start = span_slice(name, 0, SHA256_DIGITS);
        signs.has_blobs |= sha256_after(name, SPAN(BLOBS)).size > 0;
        signs.has_bare_blobs |= is_sha256(name);
        signs.has_saved_layers |=
            span_is(span_from(name, span_until(name, '/').size), "/layer.tar") ||
            (is_sha256(start) && span_starts(span_from(name, start.size), SPAN(".tar")));
    }
    return signs;
}

/* ---- Files ---- */

static void complain(struct walk *walk, enum inspection inspection, const char *path,
                     const char *fault)
{
    diagnose(&walk->images.diagnostics, inspection,
             arena_print(walk->arena, "the image's %.*s%.200s %s", SPAN_PRINT(walk->folder->path),
                         path, fault));
}

static size_t find(const struct walk *walk, const char *path)
{
    return walk->folder->find(walk->folder->context, path);
}

static bool exists(const struct walk *walk, const char *path)
{
    return find(walk, path) != NOT_FOUND;
}

/* Returns NULL, or what is wrong. */
static const char *read_text(const struct walk *walk, const char *path, struct span digest,
                             struct span *text)
{
    const size_t file = find(walk, path);
    *text = (struct span){0};
    if (file == NOT_FOUND)
        return "is missing";
    return walk->folder->read(walk->folder->context, file, digest, text);
}

/* On NULL, `*fault` says why. */
static json_t *read_json(struct walk *walk, const char *path, struct span digest,
                         const char **fault)
{
    struct span text;
    *fault = read_text(walk, path, digest, &text);
    if (*fault)
        return NULL;
    json_error_t error;
    json_t *json = json_loadb(span_chars(text), text.size, JSON_ALLOW_NUL, &error);
    if (!json)
        *fault = arena_print(walk->arena, "is not valid JSON: %s, at byte %d", error.text,
                             error.position);
    return json;
}

static struct span text_at(const json_t *object, const char *key)
{
    return span_of(json_string_value(json_object_get(object, key)));
}

static bool mentions(struct span text, const char *word)
{
    return span_find(text, span_of(word)) != NOT_FOUND;
}

static struct span kept_digest(struct walk *walk, struct span digest)
{
    return arena_copy(walk->arena, sha256_after(digest, SPAN("sha256:")));
}

/* "blobs/sha256/ab12" for the digest "sha256:ab12". */
static const char *blob_path(struct walk *walk, const json_t *descriptor)
{
    struct span digest = text_at(descriptor, "digest");
    const struct span algorithm = span_split(&digest, ':');
    if (walk->is_flat)
        return arena_print(walk->arena, "%.*s", SPAN_PRINT(digest));
    return arena_print(walk->arena, "blobs/%.*s/%.*s", SPAN_PRINT(algorithm), SPAN_PRINT(digest));
}

/* ---- One image ---- */

/* A configuration and an index name a platform with the same keys. */
static const char *platform_in(struct walk *walk, const json_t *object)
{
    const struct span os = text_at(object, "os"), variant = text_at(object, "variant"),
                      architecture = text_at(object, "architecture");
    if (!architecture.size || span_is(architecture, "unknown")) /* as attestations have it */
        return "";
    return arena_print(walk->arena, "%.*s%s%.*s%s%.*s", SPAN_PRINT(os), os.size ? "/" : "",
                       SPAN_PRINT(architecture), variant.size ? "/" : "", SPAN_PRINT(variant));
}

/* A layer is a path in Docker's list, and a descriptor elsewhere. */
static struct manifest_layer layer_of(struct walk *walk, const json_t *named)
{
    struct manifest_layer layer = {0};
    if (json_is_string(named)) {
        layer.path = arena_print(walk->arena, "%s", json_string_value(named));
        layer.digest = sha256_after(span_of(layer.path), SPAN(BLOBS));
    } else {
        const struct span type = text_at(named, "mediaType");
        layer.path = blob_path(walk, named);
        layer.digest = kept_digest(walk, text_at(named, "digest"));
        /* ORAS calls any file a tar, and gives it a title. */
        layer.is_any_file =
            (type.size && !mentions(type, ".tar")) ||
            (text_at(json_object_get(named, "annotations"), "org.opencontainers.image.title")
                 .size &&
             !mentions(type, "encrypted"));
    }
    layer.file = find(walk, layer.path);
    return layer;
}

/* The configuration has no GPU code, and an image is read without it. `platform` may be NULL. */
static void add_image(struct walk *walk, const char *path, const json_t *layers,
                      const char *config_path, const json_t *platform)
{
    if (json_array_size(layers) > MAX_LAYERS) {
        complain(walk, CAPACITY, path, "is over the limit of 512 layers");
        return;
    }
    const char *fault;
    json_t *config = read_json(walk, config_path, (struct span){0}, &fault);
    const json_t *diff_ids = json_object_get(json_object_get(config, "rootfs"), "diff_ids");
    if (json_array_size(diff_ids) > json_array_size(layers))
        complain(walk, MALFORMED, path, "lists fewer layers than its configuration");
    struct manifest image = {.platform = platform_in(walk, config)};
    if (!*image.platform)
        image.platform = platform_in(walk, platform);
    for (size_t i = 0; i < json_array_size(layers); i++) {
        struct manifest_layer layer = layer_of(walk, json_array_get(layers, i));
        if (!layer.digest.size)
            layer.diff_id =
                kept_digest(walk, span_of(json_string_value(json_array_get(diff_ids, i))));
        PUSH_IN(walk->arena, &image.layers, layer);
    }
    json_decref(config);
    PUSH_IN(walk->arena, &walk->images, image);
}

static bool may_read_another(struct walk *walk, const char *path)
{
    if (++walk->manifests_read == MAX_MANIFESTS + 1)
        complain(walk, CAPACITY, path, "is over the limit of 1024 manifests");
    return walk->manifests_read <= MAX_MANIFESTS;
}

/* ---- Indexes. One may name platforms that were not saved. ---- */

/* The first one; or NULL. */
static const struct manifest_layer *missing_layer(const struct manifest *image)
{
    for (size_t i = 0; i < image->layers.count; i++)
        if (image->layers.items[i].file == NOT_FOUND)
            return &image->layers.items[i];
    return NULL;
}

static bool is_whole(const struct manifest *image)
{
    return !missing_layer(image);
}

/* An attestation is no platform. */
static bool is_whole_platform(const struct manifest *image)
{
    return is_whole(image) && !(image->layers.count && image->layers.items[0].is_any_file);
}

/*
 * containerd keeps the manifests of the platforms that it did not pull. Such an image has no layer
 * here but those that it shares with a whole one. Drops those from `first` on.
 */
static void drop_unsaved(struct walk *walk, size_t first)
{
    struct manifests *images = &walk->images;
    VECTOR(uint64_t) saved = {0};
    bool has_whole = false;
    for (const struct manifest *image = images->items + first; image != END_OF(images); image++) {
        has_whole |= is_whole_platform(image);
        if (!is_whole(image))
            continue;
        for (size_t i = 0; i < image->layers.count; i++)
            PUSH(&saved, image->layers.items[i].file);
    }
    PUSH(&saved, NOT_FOUND);
    sort_array(saved.items, saved.count, sizeof(uint64_t), compare_numbers);
    size_t kept = first;
    for (size_t i = first; i < images->count; i++) {
        const struct manifest image = images->items[i];
        bool is_saved = !has_whole || is_whole(&image);
        for (size_t k = 0; k < image.layers.count && !is_saved; k++)
            is_saved = !find_sorted(&(uint64_t){image.layers.items[k].file}, saved.items,
                                    saved.count, sizeof(uint64_t), compare_numbers);
        if (is_saved)
            images->items[kept++] = image;
    }
    images->count = kept;
    free(saved.items);
}

static bool follow(struct walk *walk, const char *path, const json_t *descriptor, unsigned depth);

static const char *manifest_path(struct walk *walk, const json_t *descriptor)
{
    return arena_print(walk->arena, "%s%s", blob_path(walk, descriptor),
                       walk->is_flat ? ".manifest.json" : "");
}

/* index.json lists what was saved, so all of that must be there. */
static void follow_index(struct walk *walk, const char *path, const json_t *parts, unsigned depth)
{
    if (depth > MAX_INDEX_DEPTH) {
        complain(walk, CAPACITY, path, "is over the limit of 4 nested indexes");
        return;
    }
    const size_t first = walk->images.count;
    bool has_any = false;
    for (size_t i = 0; i < json_array_size(parts) && may_read_another(walk, path); i++) {
        const json_t *part = json_array_get(parts, i);
        const char *part_path = manifest_path(walk, part);
        if (!depth || exists(walk, part_path))
            has_any |= follow(walk, part_path, part, depth + 1);
    }
    if (depth && walk->images.count > first)
        drop_unsaved(walk, first);
    if (depth && !has_any)
        complain(walk, MALFORMED, path, "lists no image that is in the archive");
}

/* An index may name other things than manifests, as a build cache names its layers. */
static void add_other_file(struct walk *walk, const json_t *descriptor)
{
    struct manifest image = {.platform = ""};
    PUSH_IN(walk->arena, &image.layers, layer_of(walk, descriptor));
    PUSH_IN(walk->arena, &walk->images, image);
}

/* The descriptor is NULL at the top. Returns false if it leads only to an attestation. */
static bool follow(struct walk *walk, const char *path, const json_t *descriptor, unsigned depth)
{
    const char *fault;
    json_t *manifest =
        read_json(walk, path, kept_digest(walk, text_at(descriptor, "digest")), &fault);
    const json_t *parts = json_object_get(manifest, "manifests"),
                 *layers = json_object_get(manifest, "layers"),
                 *platform = json_object_get(descriptor, "platform");
    const struct span type = text_at(descriptor, "mediaType");
    if (json_is_array(parts) || json_is_null(parts))
        follow_index(walk, path, parts, depth);
    else if (json_is_array(layers) || json_is_null(layers))
        add_image(walk, path, layers, blob_path(walk, json_object_get(manifest, "config")),
                  platform);
    else if (type.size && !mentions(type, "manifest") && !mentions(type, "index"))
        add_other_file(walk, descriptor);
    else
        complain(walk, MALFORMED, path, fault ? fault : "lists neither layers nor manifests");
    json_decref(manifest);
    return !span_is(text_at(platform, "architecture"), "unknown");
}

/* ---- The forms ---- */

static bool is_saved_image(const json_t *image)
{
    const json_t *layers = json_object_get(image, "Layers");
    return json_object_get(image, "Config") && (json_is_array(layers) || json_is_null(layers));
}

static void read_docker_list(struct walk *walk, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list) && may_read_another(walk, "manifest.json"); i++) {
        const json_t *image = json_array_get(list, i);
        if (is_saved_image(image))
            add_image(walk, "manifest.json", json_object_get(image, "Layers"),
                      span_chars(text_at(image, "Config")), NULL);
        else
            complain(walk, MALFORMED, "manifest.json", "has an entry without Config or Layers");
    }
}

static bool has_skopeo_version(const struct walk *walk)
{
    struct span text;
    read_text(walk, "version", (struct span){0}, &text);
    return span_starts(text, SPAN("Directory Transport Version"));
}

/* Many programs have a file of that name, so its faults count only among an image's files. */
static void read_manifest_json(struct walk *walk, struct signs signs, bool is_layout)
{
    const char *const path = "manifest.json", *fault;
    json_t *json = read_json(walk, path, (struct span){0}, &fault);
    const bool is_dockers = is_layout || signs.has_saved_layers;
    if (is_saved_image(json_array_get(json, 0)) || (is_dockers && json_is_array(json))) {
        read_docker_list(walk, json);
    } else if (has_skopeo_version(walk) ||
               (signs.has_bare_blobs && json_object_get(json, "schemaVersion"))) {
        walk->is_flat = true;
        follow(walk, path, NULL, 1);
    } else if (fault && is_dockers &&
               (exists(walk, path) || (!is_layout && exists(walk, "repositories")))) {
        complain(walk, MALFORMED, path, fault);
    }
    json_decref(json);
}

static bool repeats(const struct manifest *image, const struct manifest *earlier)
{
    if (image->layers.count != earlier->layers.count ||
        (*image->platform && strcmp(image->platform, earlier->platform) != 0))
        return false;
    for (size_t i = 0; i < image->layers.count; i++)
        if (image->layers.items[i].file != earlier->layers.items[i].file)
            return false;
    return true;
}

/* Docker lists an image twice, and tags may share one. */
static void drop_repeats(struct walk *walk)
{
    struct manifests *images = &walk->images;
    size_t kept = 0;
    for (size_t i = 0; i < images->count; i++) {
        size_t earlier = 0;
        while (earlier < kept && !repeats(&images->items[i], &images->items[earlier]))
            earlier++;
        if (earlier == MAX_IMAGES) {
            diagnose(&images->diagnostics, CAPACITY, "over the limit of 256 images in one layout");
            break;
        }
        if (earlier == kept)
            images->items[kept++] = images->items[i];
    }
    images->count = kept;
}

static void report_missing_layer(struct walk *walk, const struct manifest *image)
{
    const struct manifest_layer *layer = missing_layer(image);
    if (layer)
        diagnose(&walk->images.diagnostics, MALFORMED,
                 arena_print(walk->arena, "the image's layer %.*s%.200s is missing",
                             SPAN_PRINT(walk->folder->path), layer->path));
}

struct manifests manifests_in(struct arena *arena, const struct image_folder *folder)
{
    struct walk walk = {.arena = arena, .folder = folder};
    const struct signs signs = signs_in(folder);
    const bool is_layout =
        exists(&walk, "oci-layout") || (signs.has_blobs && exists(&walk, "index.json"));
    if (is_layout)
        follow(&walk, "index.json", NULL, 0);
    /* Docker writes both lists since version 25, and its index.json can lack images. */
    read_manifest_json(&walk, signs, is_layout);
    if (is_layout && signs.has_blobs && !walk.images.count && !walk.images.diagnostics.count)
        complain(&walk, MALFORMED, "index.json", "names no image, though there are blobs");
    for (size_t i = 0; i < walk.images.count; i++)
        report_missing_layer(&walk, &walk.images.items[i]);
    drop_repeats(&walk);
    return walk.images;
}
