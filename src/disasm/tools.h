/* The three disassemblers: where they are found, and how they are called. */
#ifndef SRC_DISASM_TOOLS_H
#define SRC_DISASM_TOOLS_H

#include "src/disasm/disasm.h"

enum { MAX_ARGUMENTS = 8, MAX_PLACES = 6, MAX_CANDIDATES = 4 };

/* A folder that a toolkit installs to: `pattern` below the variable's value, or by itself. */
struct place {
    const char *variable, *pattern;
};

struct tool {
    enum kind kind;
    const char *name;
    const char *variable; /* names the user's choice */
    const char *package;  /* what to install */
    bool has_versioned_names;
    struct place places[MAX_PLACES];
};

/* NULL for a kind of object that has no disassembler. */
const struct tool *tool_for(enum kind kind);

struct candidates {
    const char *paths[MAX_CANDIDATES];
    size_t count;
};

/* The installed copies, best first. With a `choice`, a path or a name, only that one. */
struct candidates tool_find(struct arena *arena, const struct tool *tool, const char *choice);

/* The command line, which ends with NULL. */
const char *const *tool_arguments(struct arena *arena, const char *path,
                                  const struct disasm_request *request);

#endif
