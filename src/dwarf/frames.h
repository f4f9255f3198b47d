/* Places in source files, and the table that leads to them from addresses. */
#ifndef SRC_DWARF_FRAMES_H
#define SRC_DWARF_FRAMES_H

#include "parsers/base/memory.h"

enum { MAX_INLINE_DEPTH = 64 };

struct source_name {
    const char *path;                   /* not to be trusted */
    uint64_t size, changed, md5_prefix; /* as it was compiled; 0 where that is not recorded */
    struct span text;                   /* if the compiler has embedded it */
};

/* A line of a source file. Zeroed, it says that there is none. */
struct frame {
    const struct source_name *file; /* one for each path in a table */
    uint32_t line;                  /* from 1; 0 for code that the compiler has made up */
    const struct frame *caller;     /* the call that it is inlined at, or NULL */
};

struct line_table {
    struct arena arena;
    const char *fault;     /* NULL, or why there are no rows, or not all */
    bool is_unread;        /* the fault is damage or a limit, and not how it was compiled */
    bool has_file_offsets; /* its addresses are offsets in the object's file */
    /* Each holds from its address up to the next. */
    struct line_rows {
        struct line_row {
            uint64_t address;
            struct frame frame;
        } * items;
        size_t count, capacity;
    } rows, scopes; /* of a scope, only the caller counts */
};

#endif
