/*
 * Who uses a function or a variable: the graph of references (references.h) read backwards, and in
 * terms of nodes.
 */
#ifndef SRC_CODE_USERS_H
#define SRC_CODE_USERS_H

#include "src/base/numbers.h"
#include "src/code/references.h"
#include "src/tree/select.h"

/*
 * To miss no change, the graph takes an address that is not known to lead anywhere that it could.
 * In this copy it leads nowhere, and has a doubt instead. The object's variables must be open.
 */
const struct references *known_references(struct arena *arena, const struct node *object,
                                          const struct references *graph);
/* Of a kernel, function or variable, in its object's graph; or NO_PART. The graph may be NULL. */
uint32_t referent_number(const struct references *graph, const struct node *node);
/* The node of a referent. NULL for what is no node, and for a variable whose group has not been
 * opened. */
struct node *referent_node(const struct node *object, const struct references *graph,
                           uint32_t number);

/*
 * For each function and variable of an object, the code that can reach it; and for each
 * variable, its pointers. That is far smaller than the graph, which it does not keep. It also opens
 * the object's variables.
 */
extern const struct derivation kernel_users;

/* The addresses in a variable's initial value, by offset. */
struct pointers {
    const struct pointer {
        uint32_t offset;
        uint32_t number; /* of the referent that it leads to */
        struct span symbol;
        struct node *to; /* NULL if that is not in the object */
        int64_t addend;
    } * items;
    uint32_t count;
    const char *doubt; /* NULL, or why there may be more */
};

struct pointers pointers_in(struct node *variable);
/* Adds "coeffs+0x8", "leaf", or a string in quotes. */
void pointer_print(struct text *out, const struct pointer *pointer);
/* variable_preview; but for a variable that holds addresses, what they lead to. */
struct span value_preview(struct arena *arena, struct node *variable,
                          const struct number_type *picked, size_t width);

struct users {
    struct nodes kernels; /* in the object's order */
    size_t sure_count;    /* the others have its address, and may index another table by that */
    const char *doubt;    /* NULL, or why there may be more than those that are sure */
};

/* Of a function or a variable. */
struct users kernels_using(struct arena *arena, struct node *used);
/* How many of an object's kernels may read another table than they seem to. */
size_t straying_kernels(const struct node *object);
/* Whether it is used by code that the selection names. True if that names none. */
bool selection_has_variable(const struct selection *selection, struct node *variable);
/* NULL, or why that code may use more of an object's variables. */
const char *why_more_variables(const struct selection *selection, const struct node *object);

struct uses {
    struct use {
        uint32_t by;     /* the number of a referent, which is no set */
        uint32_t offset; /* of its first reference */
        uint32_t count;  /* 0 if it only belongs to that, as a kernel's shared memory does */
        uint8_t kind;    /* enum reference_kind */
    } * items;
    size_t count, capacity;
};

/* What refers to it at first hand, or to a set that has it. */
struct uses uses_of(struct arena *arena, const struct references *graph, uint32_t used);

#endif
