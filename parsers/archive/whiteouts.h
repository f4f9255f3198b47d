/* What one layer of an image does to the files of those below it. */
#ifndef PARSERS_ARCHIVE_WHITEOUTS_H
#define PARSERS_ARCHIVE_WHITEOUTS_H

#include "parsers/base/memory.h"

enum path_effect {
    HIDES_ITSELF = 1 << 0, /* a file of that path */
    HIDES_BELOW = 1 << 1,  /* all in a folder of that path */
};

struct layer_effects {
    struct path_entry {
        struct span path;
        uint8_t effects; /* enum path_effect */
    } * items;           /* sorted, each path once */
    size_t count, capacity;
};

/* `tar` is the layer. The paths are in the arena. */
struct layer_effects layer_effects_of(struct arena *arena, struct span tar,
                                      void (*passed)(void *context), void *context);
bool layer_hides(const struct layer_effects *layer, struct span path);

#endif
