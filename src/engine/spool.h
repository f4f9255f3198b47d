/*
 * Room for decoded bytes of any size: in memory at first, and from SPOOL_MEMORY on in a temporary
 * file. That has no name, so it is gone however the process ends.
 */
#ifndef SRC_ENGINE_SPOOL_H
#define SRC_ENGINE_SPOOL_H

#include "parsers/base/memory.h"

#define SPOOL_MEMORY (16 * MIB)

/* Zeroed, it is empty. */
struct spool {
    uint8_t *memory;
    bool has_file;
    int file;
    uint64_t size;
    int error; /* an errno, after which it takes no more */
};

/* False once it has failed. */
bool spool_add(struct spool *spool, struct span bytes);
/* What the error means for the user. */
const char *spool_complaint(struct arena *arena, const struct spool *spool);
/* Leaves it empty. */
void spool_free(struct spool *spool);

/* To be given back with munmap. */
struct mapping {
    uint8_t *bytes; /* NULL if it could not be had */
    uint64_t capacity;
    bool is_on_disk;
};

/* Of a spool that has a file: what is in it so far. */
struct mapping spool_map(struct spool *spool);
/* Hands the bytes over. The spool is still to be freed. */
struct mapping spool_finish(struct spool *spool);

#endif
