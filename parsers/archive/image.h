/* Container images, as an OCI layout or as `docker save` writes them: which files are their layers.
 */
#ifndef PARSERS_ARCHIVE_IMAGE_H
#define PARSERS_ARCHIVE_IMAGE_H

#include "parsers/base/memory.h"

#define MAX_MANIFEST_SIZE (4 * MIB)

/* The paths of one image's layers, from the lowest up. */
struct layer_paths {
    const char **items;
    size_t count, capacity;
};

struct image_list {
    struct layer_paths *items;
    size_t count, capacity;
    const char *fault; /* NULL, or the first thing that is wrong */
};

/* Paths count from the image's folder. It gives bytes in the arena, or none if there is no such
 * file. */
struct image_files {
    struct span (*read)(void *context, const char *path);
    void *context;
};

/* Whether a file of that name, without its folder, may be where an image starts. */
bool starts_image(struct span name);
/* With none and no fault, the folder is no image after all. */
struct image_list images_in(struct arena *arena, struct image_files files);

#endif
