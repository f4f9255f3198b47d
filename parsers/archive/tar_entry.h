/* The entries of a tar file: ustar, pax, GNU and the form before those. */
#ifndef PARSERS_ARCHIVE_TAR_ENTRY_H
#define PARSERS_ARCHIVE_TAR_ENTRY_H

#include "parsers/parser.h"

enum tar_type {
    TAR_FILE = 0,
    TAR_HARD_LINK,
    TAR_SYMBOLIC_LINK,
    TAR_DIRECTORY,
    TAR_SPARSE,
    TAR_OTHER
};

struct tar_entry {
    enum tar_type type;
    struct span name, link; /* the name has no "./" or "/" before it, and no "/" after */
    struct extent header;   /* its own, after any that extend it */
    struct extent data;     /* as claimed */
};

enum tar_step { TAR_ENTRY, TAR_END, TAR_CUT_SHORT, TAR_DAMAGE };

/* Reads the entry at `*offset`, and moves that past it. On TAR_DAMAGE it is where no header is. */
enum tar_step tar_next(struct arena *arena, struct span bytes, uint64_t *offset,
                       struct tar_entry *entry);
/* As the name of an entry. */
struct span tar_plain_path(struct span path);
/* Whether the bytes start with a header. */
bool tar_probe(struct span bytes);
void tar_describe_header(struct parse *parse, uint64_t offset);

#endif
