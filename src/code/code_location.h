/*
 * A place in a kernel, as a sanitizer or a debugger prints it, or as someone types it:
 *
 *   =========     at scale(float *, int)+0xc0 in f.cu:20            compute-sanitizer
 *   =========     at 0xc0 in /src/f.cu:20:scale(float *, int)       its older releases
 *   *> 0x7f31abb9f6c0 <_Z5scalePfi+192>:  STG.E [R2.64], R5         cuda-gdb, in decimal
 *   #0  0x00007f31abb9f6d0 in scale<<<(1,1,1),(32,1,1)>>> (n=3) at f.cu:20
 *   f.cu:20: void scale(float *, int): block: [0,0,0], ...          a failed assert
 */
#ifndef SRC_CODE_CODE_LOCATION_H
#define SRC_CODE_CODE_LOCATION_H

#include "parsers/base/span.h"

/* Its texts lie in what was read. */
struct code_location {
    struct span name; /* of a kernel or function; empty if none is given */
    struct span file; /* without its directory; empty if none is given */
    uint32_t line;
    uint64_t offset; /* from the start of that code */
    bool has_offset; /* a debugger may give only an address in the GPU's memory */
    bool is_printed; /* by a tool, so the name is a whole one */
};

/* Reads one line. False if it names no place. */
bool code_location_from_text(struct span text, struct code_location *location);

#endif
