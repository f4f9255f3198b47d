/*
 * Running an outside disassembler, such as nvdisasm, on one kernel. It gives text by offset and
 * nothing else: what an instruction is and does comes from src/isa.
 */
#ifndef SRC_DISASM_DISASSEMBLY_H
#define SRC_DISASM_DISASSEMBLY_H

#include "parsers/parser.h"
#include "src/dwarf/source_text.h"

enum { DISASSEMBLER_SECONDS = 60, MAX_INSTALL_FOLDERS = 6, MAX_INSTALLED = 4 };

/* What the user can say about listings. */
struct disassembler_choice {
    const char *program; /* NULL to look for one */
    unsigned seconds;
    struct source_maps source_maps;
};

struct disasm_request {
    struct span object; /* all of its bytes */
    struct span target;
    struct extent code; /* the kernel, within the object */
    uint32_t wave_size;
    struct code_origin origin;
    struct disassembler_choice choice;
    const atomic_bool *cancel;
};

/* An instruction or a label, as the tool wrote it. It is not yet safe to print. */
struct printed_line {
    struct span text;
    struct extent at;   /* in the kernel; a label of machine code has size 0 */
    struct span symbol; /* a label's name, or the one that an instruction refers to; may be empty */
    bool is_label;
};

struct disassembly {
    struct arena arena;
    void *output;                      /* of the tool; the lines point into it */
    VECTOR(struct printed_line) lines; /* in order of offset, and none overlaps another */
    const char *error;                 /* NULL, or what to install, or what the tool said */
    bool is_partial;                   /* the error is only that the tool left some out */
};

/* ---- Describing a tool ---- */

/* What a tool's `read_output` fills in. */
struct tool_reader {
    const struct disasm_request *request;
    struct disassembly *result;
    uint64_t slack;   /* the bytes between two instructions that the tool rightly does not print */
    uint64_t reached; /* the end of the last instruction */
    uint64_t left_out, first_left_out; /* how many bytes, and the offset of the first */
};

/* Appends a line, unless it is outside the kernel or out of order. Returns whether it did. */
bool add_printed(struct tool_reader *reader, struct span text, struct extent at,
                 struct span symbol);
void add_printed_label(struct tool_reader *reader, struct span text, struct extent at,
                       struct span name);
/* Takes the next word off the front of `rest`. Commas count as spaces. */
struct span next_operand(struct span *rest);

struct arguments {
    const char **items;
    size_t count, capacity;
};

/* A folder that a toolkit installs to: `pattern` below the variable's value, or by itself. */
struct install_folder {
    const char *variable, *pattern;
};

struct disassembler {
    const char *name;
    const char *variable; /* names the user's choice */
    const char *package;  /* what to install */
    bool has_versioned_names;
    struct install_folder folders[MAX_INSTALL_FOLDERS];
    /* Adds those between the program's path and its input. */
    void (*add_arguments)(struct arena *arena, const struct disasm_request *request,
                          struct arguments *arguments);
    /* The output is not trusted. */
    void (*read_output)(struct tool_reader *reader, struct span output);
};

/* ---- Running it ---- */

struct installed {
    const char *paths[MAX_INSTALLED];
    size_t count;
};

/* The installed copies, best first. With a `choice`, a path or a name, only that one. */
struct installed find_installed(struct arena *arena, const struct disassembler *tool,
                                const char *choice);
/* Blocks until the tool ends, its time is up, or the request is cancelled. Safe on any thread. */
struct disassembly disassemble(const struct disassembler *tool,
                               const struct disasm_request *request);
void disassembly_free(struct disassembly *result);

#endif
