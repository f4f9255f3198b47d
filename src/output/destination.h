/* Where output goes. A file is written aside and renamed, so it is either whole or untouched. */
#ifndef SRC_OUTPUT_DESTINATION_H
#define SRC_OUTPUT_DESTINATION_H

#include "src/engine/load.h"
#include "src/output/text.h"

struct destination {
    int file;
    int error;              /* the first errno; later writes do nothing */
    char *path, *temporary; /* NULL unless a file is written aside */
    bool is_standard_output;
    const atomic_bool *cancel; /* may be NULL */
    _Atomic uint64_t *written; /* counts the bytes; may be NULL */
};

/* A `path` of NULL or "-" is standard output. Returns NULL, or why it cannot be written. */
const char *destination_open(struct destination *out, const char *path, struct document *inputs);
/* What destination_open says of a path that is one of the inputs; NULL for any other. */
const char *destination_refusal(const char *path, struct document *inputs);
/* False once writing has failed or is cancelled. */
bool destination_write(struct destination *out, struct span bytes);
/* Writes and empties the text; with `lazily`, only once there is a good deal of it. */
bool destination_drain(struct destination *out, struct text *text, bool lazily);
/* Returns 0 or an errno. Unless all went well and `keep` is set, no file is left. */
int destination_close(struct destination *out, bool keep);

/* Removes the file that is being written aside, if any. For signal handlers. */
void destination_abandon(void);

/* ---- relay.c ---- */

/* Writes `count` items in order. `format` runs on several threads, each with its own text. */
void destination_write_items(struct destination *out, unsigned jobs, size_t count,
                             void (*format)(const void *context, size_t index,
                                            struct arena *scratch, struct text *text),
                             const void *context);

#endif
