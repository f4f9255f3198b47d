/* Reading a file whose path comes from an input, and so may name anything. */
#ifndef SRC_BASE_SMALL_FILE_H
#define SRC_BASE_SMALL_FILE_H

#include "parsers/parser.h"

/* Only a regular file of at most `limit` bytes is opened. The bytes live in the arena. */
struct small_file read_small_file(struct arena *arena, const char *path, uint64_t limit);
/* "a/k.json" for "a/k.cubin" and ".json". */
const char *path_with_extension(struct arena *arena, const char *path, const char *extension);

#endif
