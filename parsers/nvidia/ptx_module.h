/* What the parts of the PTX parser share while they read one module. */
#ifndef PARSERS_NVIDIA_PTX_MODULE_H
#define PARSERS_NVIDIA_PTX_MODULE_H

#include "parsers/nvidia/ptx_syntax.h"

#define PTX_MODULE_SCOPE SIZE_MAX

enum ptx_linkage { PTX_INTERNAL, PTX_VISIBLE, PTX_EXTERN };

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
    /* Functions wait here while their shared memory may depend on text that is still to come. */
    VECTOR(struct ptx_function) functions;
    VECTOR(struct ptx_variable) variables;
};

/* ---- ptx_function.c ---- */

/* Reads from `.entry` or `.func` to the end of the prototype or body, and describes it if the parse
 * has a sink. All of `kernel` is settled but shared memory. Its room for slots is used again. */
struct ptx_function ptx_read_function(struct ptx_module *module, enum ptx_linkage linkage,
                                      struct kernel *kernel);
/* Fills `kernel` as reading the function did the first time. */
void ptx_reread_function(const struct ptx_module *module, const struct ptx_function *function,
                         struct kernel *kernel);
/* Reads the declaration that `.shared` opens. */
void ptx_read_shared(struct ptx_module *module, size_t owner, enum ptx_linkage linkage);
/* Passes over the braces that open at the cursor, and all between them. */
void ptx_skip_block(struct ptx_module *module);

/* ---- ptx_parameters.c ---- */

/* Reads the list that opens at the cursor, if there is one, into slots and figures. */
void ptx_read_parameters(struct ptx_module *module, struct kernel *kernel);

/* ---- ptx_shared.c ---- */

/* Emits the functions that wait, each kernel with the shared memory that its calls can reach. */
void ptx_emit_waiting(struct ptx_module *module);

/* ---- ptx_normalise.c ---- */

void ptx_normalise(struct span code, digest_fn *digest, void *context);

#endif
