/* Programs that hold their kernels as text, and call NVRTC, hipRTC or OpenCL to compile them. */
#ifndef PARSERS_HOST_RUN_TIME_H
#define PARSERS_HOST_RUN_TIME_H

#include "parsers/host/sections.h"

/* Where a program names the functions that it calls, apart from what its sections tell. */
struct linkage {
    struct extent symbol_names; /* empty if a section has them */
    struct extents constants;   /* of a program with no sections */
    /* Lists the symbols that it defines. It is called only once a compiler's function is found. */
    void (*list_defined)(struct parse *parse, struct host_symbols *found);
};

/* Emits a KIND_RUN_TIME_COMPILER for each that the program calls. */
void emit_run_time_compilers(struct parse *parse, const struct claims *claims,
                             struct linkage linkage);

#endif
