/*
 * The manifests of container images, which say what files are an image's layers. They are read in
 * an OCI layout, in what `docker save` writes, and in skopeo's directory.
 */
#ifndef PARSERS_ARCHIVE_IMAGE_H
#define PARSERS_ARCHIVE_IMAGE_H

#include "parsers/parser.h"

#define MAX_MANIFEST_SIZE (4 * MIB)

struct manifest_layer {
    const char *path;
    size_t file;         /* as `find` gave it; NOT_FOUND if it is missing */
    struct span digest;  /* the SHA-256 of the file, in hex; or empty */
    struct span diff_id; /* the same of the tar that it decodes to */
    bool is_any_file;    /* it need be no tar: an attestation, or a file of an artifact */
};

struct manifest {
    VECTOR(struct manifest_layer) layers; /* from the lowest up */
    const char *platform;                 /* "linux/arm64/v8"; empty if it states none */
};

struct manifests {
    struct manifest *items;
    size_t count, capacity;
    struct diagnostics diagnostics;
};

/* A folder in a directory or in a tar. Paths count from it. */
struct image_folder {
    struct span path;         /* for messages; with its slash, unless it is empty */
    const struct span *names; /* of the files in and below it, each with that path first */
    size_t name_count;
    /* The number of the file to which the path leads, through links; or NOT_FOUND. */
    size_t (*find)(void *context, const char *path);
    /* Sets its bytes, which last. Returns NULL, or what is wrong. The digest may be empty. */
    const char *(*read)(void *context, size_t file, struct span digest, struct span *bytes);
    void *context;
};

/* Whether a file of that name, without its folder, may be where an image starts. */
bool starts_image(struct span name);
/* One for each image whose layers were saved. A folder that is no image gives nothing at all. */
struct manifests manifests_in(struct arena *arena, const struct image_folder *folder);

#endif
