/*
 * What refers to what in one object: a graph of its kernels, functions and variables. An edge is a
 * call, or the use of an address, by one instruction or by one pointer in a variable's value. It
 * is found from symbols, relocations, constant banks and the instructions' own operands.
 */
#ifndef SRC_CODE_REFERENCES_H
#define SRC_CODE_REFERENCES_H

#include "parsers/links.h"
#include "src/engine/derive.h"

/* The offset of a reference that no one instruction makes, as a kernel's to its own constants. */
#define WHOLE_REFERENT UINT32_MAX

enum reference_kind {
    REFERENCE_CALL = 0,     /* or a jump into another function */
    REFERENCE_POINTER_CALL, /* it leads to the set of the functions that it could call */
    REFERENCE_ADDRESS,      /* it reads, writes or points to what it leads to */
};

/* Sets of those, with a bit for each. */
enum {
    ANY_CALL = 1 << REFERENCE_CALL | 1 << REFERENCE_POINTER_CALL,
    ANY_REFERENCE = ANY_CALL | 1 << REFERENCE_ADDRESS,
};

/* How sure it is that an address is meant for what it leads to. See REFERENT_STRAYS. */
enum reference_aim {
    AIM_SURE = 0,
    AIM_LIKELY,
    AIM_OR_NEXT, /* it may well be for the next variable, as in `table[i - 1]` */
};

struct reference {
    uint32_t offset; /* of the instruction, the pointer, or the name in PTX, within its referent */
    uint32_t to;     /* the number of a referent */
    int64_t addend;  /* how far into that. Not 0 for a call of a subroutine that has no symbol */
    uint8_t kind;    /* enum reference_kind */
    uint8_t aim;     /* enum reference_aim */
    uint16_t span;   /* if it is known: the most bytes that are read from there */
    uint32_t form;   /* tells apart the ways to use an address, such as its two halves */
};

enum referent_kind {
    REFERENT_CODE = 0,
    REFERENT_VARIABLE,
    REFERENT_EXTERNAL, /* a function of the driver, such as vprintf, or of another object */
    REFERENT_SET,      /* any one of those that it refers to: a bank that is indexed, say */
};

enum referent_flag {
    REFERENT_IS_DRIVERS = 1 << 0,   /* an external one that no linker supplies */
    REFERENT_IS_IN_CALLER = 1 << 1, /* its bytes lie within those of `host` */
    /*
     * A compiler folds the constant of `table[i - 64]` into the address, which then looks like that
     * of another variable. So code that adds an unbounded index strays: it may read any table.
     */
    REFERENT_STRAYS = 1 << 2,
    REFERENT_IS_TABLE = 1 << 3,
};

/* What can refer, or be referred to. */
struct referent {
    uint8_t kind;      /* enum referent_kind */
    uint8_t flags;     /* enum referent_flag */
    uint32_t host;     /* see REFERENT_IS_IN_CALLER */
    uint32_t start;    /* within its host */
    uint32_t own_size; /* of code: up to the first function that lies within it */
    uint32_t count;
    const struct reference *references; /* by offset; not those of the functions within it */
    struct span name;
    struct span text;     /* of a string */
    struct span literals; /* the value of a bank of the compiler's own constants */
    const char *doubt;    /* NULL, or why it may refer to more, as the end of a sentence */
};

/*
 * The kernels and functions come first, each at its node's ordinal. Then come the variables, in
 * the order in which the format lists them, and then the rest.
 */
struct references {
    const struct referent *of;
    uint32_t code_count, variable_count, count;
};

/* Of any node: whether it is a cubin, an AMD object or PTX that has been read. */
bool object_has_references(const struct node *node);
/* A struct references for each such object. A snapshot does not keep it. */
extern const struct derivation reference_graph;
/* The same, but it need have only direct calls, calls by pointer, and no variables. It is quick. */
extern const struct derivation call_graph;

/* Works one of the two out, unless that has been done. NULL if it cannot be had. Blocks. */
const struct references *derive_references(struct task *task, struct node *object,
                                           const struct derivation *graph);

/* Some bits at a place in the object. In PTX: a name, of `size` bytes. */
struct hole {
    uint64_t offset, size, bits[2];
};

/* The graph with what it was made from, for comparing builds. */
struct survey {
    struct references graph;
    struct object_map map;
    VECTOR(struct hole) holes; /* by offset: the addresses for which references stand */
    uint64_t *own_links;       /* for each code: a hash of what it links to without a reference */
    uint32_t anything;         /* the set for code whose references are not known; or NO_PART */
};

/* All of it lies in the arena, and in the object's bytes. */
struct survey survey_object(struct task *task, struct arena *arena, struct node *object,
                            struct span bytes);

/* The first at or after an offset; or NULL. */
const struct reference *references_from(const struct referent *referent, uint64_t offset);
/* The function within a kernel that holds an offset of it; or NULL. */
const struct referent *function_within(const struct references *graph, const struct referent *host,
                                       uint64_t offset);
/* What is at an offset of a referent, or of a function within it, refers to; or NULL. */
const struct reference *reference_at(const struct references *graph, uint32_t from,
                                     uint64_t offset);
/* Adds a string's text in quotes, or else the name, demangled and without parameters. */
void referent_print(struct text *out, struct span name, struct span text);
/* Adds "coeffs+0x8", "\"bad value %d\"", "vprintf" or "call through a pointer". */
void reference_print(struct text *out, const struct references *graph,
                     const struct reference *reference);

struct referent_numbers {
    uint32_t *items;
    size_t count, capacity;
};

/*
 * Those that can be reached from one, each once and the nearest first, by references of some kinds:
 * a set with a bit for each. It is among them only if it reaches itself.
 */
struct referent_numbers referents_reached(struct arena *arena, const struct references *graph,
                                          uint32_t from, unsigned kinds);

/*
 * The graph's strongly connected components, by such references. Those of a component reach each
 * other, as in recursion; all else that they reach is in a component with a lower number.
 */
struct components {
    const uint32_t *of;    /* for each referent */
    const uint32_t *order; /* all referents, by component */
};

struct components find_components(struct arena *arena, const struct references *graph,
                                  unsigned kinds);

#endif
