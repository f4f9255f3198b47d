/* What an ELF code object's sections hold other than its code. */
#ifndef PARSERS_ELF_OVERHEAD_H
#define PARSERS_ELF_OVERHEAD_H

#include "parsers/base/span.h"

enum overhead {
    OVERHEAD_NAMES,
    OVERHEAD_DEBUG,
    OVERHEAD_DATA,
    OVERHEAD_ATTRIBUTES,
    OVERHEAD_MERCURY,
    OVERHEAD_HEADERS,
    OVERHEAD_COUNT
};

struct overheads {
    uint64_t of[OVERHEAD_COUNT]; /* bytes; together, no more than the object has */
};

const char *overhead_name(enum overhead overhead);
/* OVERHEAD_COUNT if it is code, or unknown. */
enum overhead overhead_of_section(struct span name);
/* All 0 if the bytes are no ELF file. */
struct overheads overheads_of(struct span bytes);

#endif
