/*
 * Loading the texts that a listing is shown beside: the source files that a line table names, and
 * an object's PTX. A file is shown only if it is permitted, and with a warning if it has changed.
 */
#ifndef SRC_CODE_SOURCE_FILE_H
#define SRC_CODE_SOURCE_FILE_H

#include "src/dwarf/source_text.h"
#include "src/engine/node.h"
#include "src/engine/task.h"

struct source_texts {
    struct source_text *items;
    size_t count, capacity;
};

struct source_reader {
    struct task *task;
    struct arena *arena;
    const struct node *object;
    const struct source_maps *maps;
    uint64_t arena_limit; /* no more is read once the arena's total is over this */
};

/* `built` is the time of the binary, for a table that records nothing of the source. */
struct source_text source_file_read(struct arena *arena, const struct source_name *name,
                                    const struct source_maps *maps, int64_t built);
/* False unless a report holds the object, and has imported that file. Blocks. */
bool read_imported_source(struct task *task, struct arena *arena, const struct node *object,
                          const struct source_name *name, struct source_text *text);
/* Reads a file, unless `name` is NULL, it is there already, or there is no room. Blocks. */
void add_source_text(struct source_texts *texts, const struct source_reader *reader,
                     const struct source_name *name);
/* NULL if it was not read. */
const struct source_text *source_text_named(const struct source_texts *texts,
                                            const struct source_name *name);
/* By the first map that fits; else the path itself. */
const char *mapped_source_path(struct arena *arena, const char *path,
                               const struct source_maps *maps);

/*
 * The PTX in an object's bytes, or else in a file beside it. `name` is what its table of PTX lines
 * names, or NULL. The result is zeroed if there is none.
 */
struct source_text ptx_text_of(struct arena *arena, struct node *object, struct span bytes,
                               const struct source_name *name);
/* Whether there is such PTX. Blocks. */
bool has_ptx_of_its_own(struct task *task, struct node *object);

#endif
