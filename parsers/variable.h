/*
 * The data of a code object, for any vendor: its constants, globals, shared variables and strings.
 * They are listed only when someone asks, by a format's `list_variables`. The list is the same
 * each time, so an index into it names a variable.
 */
#ifndef PARSERS_VARIABLE_H
#define PARSERS_VARIABLE_H

#include "parsers/base/memory.h"

enum memory_space { MEMORY_CONSTANT, MEMORY_GLOBAL, MEMORY_SHARED };

/* Of a value, in the tree. The rest is only in the object's bytes. */
enum { MAX_VALUE_KEPT = 64 << 10 };

enum variable_flag {
    /* No symbol names these bytes, so it is named after where they lie. It may hold several things,
     * and where it ends at a string, that is a guess. */
    VARIABLE_NAMELESS = 1 << 0,
    VARIABLE_EXTERNAL = 1 << 1, /* another object defines it */
    VARIABLE_STRING = 1 << 2,
    VARIABLE_UNREAD = 1 << 3, /* it has an initial value, which is damaged or not understood */
    /* The loader fills it, as it does a GOT. To use an entry counts as using what that leads to. */
    VARIABLE_ADDRESS_TABLE = 1 << 4,
};

/* An address that PTX's initialiser gives by name. An ELF file has relocations for that. */
struct named_address {
    uint64_t offset; /* in the variable */
    struct span name;
    int64_t addend;
};

struct variable {
    struct span name;
    enum memory_space space;
    uint8_t flags;
    uint8_t bank;      /* NVIDIA's constant bank */
    uint64_t anchor;   /* the offset of its declaration: the id */
    uint64_t size;     /* UNKNOWN if it is not declared, as for dynamic shared memory */
    struct extent at;  /* its initial bytes, if they are stored. In PTX, its declaration */
    struct span value; /* what it holds at first; zeros follow, up to its size */
    uint64_t owner;    /* where the code starts of the one function that it belongs to; else 0 */

    /* In an ELF file; each is 0 if there is none. */
    uint32_t symbol, section;
    uint64_t address; /* as a symbol's value gives it */

    VECTOR(struct named_address) addresses; /* in PTX, by offset */
};

/* HIP gives each source file a variable of its own, which no code uses. */
static inline bool variable_marks_source(const struct variable *variable)
{
    return span_starts(variable->name, SPAN("__hip_cuid_"));
}

/* In an ELF file they are sorted by section and address, and those in no section come last. */
struct variables {
    struct variable *items;
    size_t count, capacity;
};

const char *memory_space_name(enum memory_space space);

/* Whether the object says what it holds at first. Shared memory starts with no value. */
bool variable_has_value(const struct variable *variable);
/* Flags it as a string if the compiler has named it as one, or its value reads as one. */
void variable_classify(struct variable *variable);
/* Whether it is UTF-8 with no control character that a message would not have. */
bool reads_as_text(struct span bytes);

void variables_sort(struct variables *variables);
/* The one around an address of an ELF section; or NULL. */
const struct variable *variables_at(const struct variables *variables, uint32_t section,
                                    uint64_t address);

#endif
