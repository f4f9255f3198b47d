/* Writing to a descriptor. The first failure is kept, and later writes do nothing. */
#ifndef SRC_BASE_OUTPUT_H
#define SRC_BASE_OUTPUT_H

#include <stdatomic.h>

#include "src/base/text.h"

struct output {
    int file;
    int error;                 /* an errno */
    const atomic_bool *cancel; /* may be NULL */
    _Atomic uint64_t *written; /* counts the bytes; may be NULL */
};

/* After a failed read or write: waits if that was all it takes. `events` are those of poll(2). */
bool await_descriptor(int file, short events);

/* These two return false once writing has failed or is cancelled. */
bool output_write(struct output *out, struct span bytes);
/* Writes and empties the text; with `lazily`, only once there is a good deal of it. */
bool output_drain(struct output *out, struct text *text, bool lazily);

typedef void format_item_fn(const void *context, size_t index, struct arena *scratch,
                            struct text *text);

/* Writes `count` items in order. `format` runs on several threads, each with its own text. */
void write_in_order(struct output *out, unsigned threads, size_t count, format_item_fn *format,
                    const void *context);
/* The same for large items, with a separator between those that are not empty. True if one is. */
bool write_joined(struct output *out, unsigned threads, size_t count, format_item_fn *format,
                  const void *context, const char *separator);

#endif
