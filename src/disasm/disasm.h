/* One kernel's instructions, from the vendor's disassembler, each tied to its bytes. */
#ifndef SRC_DISASM_DISASM_H
#define SRC_DISASM_DISASM_H

#include "parsers/parser.h"

enum { DISASSEMBLER_SECONDS = 60 };

struct disasm_request {
    enum kind kind;     /* of the object: KIND_CUBIN, KIND_AMDGPU or KIND_SPIRV */
    struct span object; /* all of its bytes */
    struct span target;
    struct extent code;    /* the kernel, within the object */
    uint64_t symbol_index; /* cubin */
    uint64_t address;      /* AMDGPU: of the first instruction */
    const char *tool;      /* the user's choice, or NULL to look for one */
    unsigned seconds;
    const atomic_bool *cancel;
    const struct figures *figures; /* or NULL. If they say no spills, none is marked */
};

enum line_class { LINE_OTHER, LINE_MEMORY, LINE_TENSOR, LINE_BARRIER, LINE_LABEL, LINE_CLASSES };

struct listing_line {
    struct span text; /* as the tool wrote it, so not yet safe to print */
    struct extent at; /* within the object; a label has its offset, and size 0 */
    enum line_class class;
    bool is_spill;
    size_t branch_to; /* a line, or NOT_FOUND */
};

struct disassembly {
    struct arena arena;
    const char *tool;                  /* the program that ran */
    const char *error;                 /* NULL, or what to install, or what the tool said */
    VECTOR(struct listing_line) lines; /* in order of offset */
    size_t mix[LINE_CLASSES], spills;
};

/* Blocks until the tool ends, its time is up, or the request is cancelled. Safe on any thread. */
void disassemble(const struct disasm_request *request, struct disassembly *result);
void disassembly_free(struct disassembly *result);

#endif
