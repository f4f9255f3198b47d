/* What the parts of the PTX parser share while they read one module. */
#ifndef PARSERS_NVIDIA_PTX_MODULE_H
#define PARSERS_NVIDIA_PTX_MODULE_H

#include "parsers/nvidia/ptx_syntax.h"

#define PTX_MODULE_SCOPE SIZE_MAX

enum ptx_linkage { PTX_INTERNAL = 0, PTX_VISIBLE, PTX_EXTERN };

/* A variable in shared memory. */
struct ptx_variable {
    struct span name;
    size_t owner;  /* the index of a function, or PTX_MODULE_SCOPE */
    uint64_t size; /* or UNKNOWN */
    uint64_t alignment;
    enum ptx_linkage linkage;
    bool dynamic;
};

/* The last two are no code, but a call can lead through them to the functions that they name. */
enum ptx_role { PTX_KERNEL, PTX_DEVICE_FUNCTION, PTX_ALIAS, PTX_CALL_TABLE };

/* Only where to look, since a module can have millions. Figures are read again when wanted. */
struct ptx_function {
    struct span name;
    uint64_t anchor;
    struct extent body;      /* empty for a prototype */
    struct extent variables; /* its own, as a range of the module's */
    enum ptx_role role;
    enum ptx_linkage linkage;
    bool calls_indirectly;
    bool has_preprocessor_lines, follows_preprocessor_lines;
};

struct ptx_module {
    struct ptx_cursor cursor;
    uint32_t sm;
    bool awaits_definitions; /* a prototype has promised a function further on */
    /* Where text was first skipped that may declare shared memory, and any text; else UNKNOWN. */
    uint64_t lost_shared, lost_text;
    /* Functions wait here while their shared memory may depend on text that is still to come. */
    VECTOR(struct ptx_function) functions;
    VECTOR(struct ptx_variable) variables;
    bool has_data;            /* a variable of any space has been seen */
    struct variables *listed; /* if set, variables of every space are wanted, and no kernel */
};

#endif
