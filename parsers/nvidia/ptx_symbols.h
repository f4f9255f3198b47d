/* The names that a PTX module declares, to be looked up by scope and place. */
#ifndef PARSERS_NVIDIA_PTX_SYMBOLS_H
#define PARSERS_NVIDIA_PTX_SYMBOLS_H

#include "parsers/nvidia/ptx_token.h"
#include "parsers/parser.h"

/* Its user numbers the scopes and the items. */
struct ptx_symbol {
    struct span name;
    uint64_t owner, visible_from;
    size_t item;
};

struct ptx_symbols {
    VECTOR(struct ptx_symbol) all;
    struct ptx_initials initials;
};

void ptx_symbols_add(struct arena *arena, struct ptx_symbols *symbols, struct ptx_symbol symbol);
/* Needed between adding and finding. */
void ptx_symbols_sort(struct ptx_symbols *symbols);
/* The latest declaration of the key's name in its scope, or NULL. */
const struct ptx_symbol *ptx_symbols_find(const struct ptx_symbols *symbols, struct ptx_symbol key);
/* The one that is declared at just that offset, or NULL. */
const struct ptx_symbol *ptx_symbol_declared_at(const struct ptx_symbols *symbols, struct span name,
                                                uint64_t owner, uint64_t offset);

/* A name that a function declares: a parameter, a register, or a variable of any space. */
struct ptx_local {
    struct span name;
    uint64_t range; /* 4 for `r<4>`, which declares r0 to r3; else 0 */
    uint64_t offset;
    size_t block;
    const struct ptx_local *hidden; /* the one of this name that was visible before it, or NULL */
};

struct ptx_block {
    uint64_t end;
    size_t outer;
};

/* The names of one function. Within its block, each hides any outer one that is spelt the same. */
struct ptx_locals {
    const struct ptx_initials *wanted; /* names that start otherwise are left out */
    VECTOR(struct ptx_local) names;
    VECTOR(struct ptx_block) blocks; /* the first is the whole function */
    size_t open_block;
};

/* To fill it: begin, report the braces and names in the order of the text, and end. */
void ptx_locals_begin(struct arena *arena, struct ptx_locals *locals);
void ptx_locals_open_block(struct arena *arena, struct ptx_locals *locals);
void ptx_locals_close_block(struct ptx_locals *locals, uint64_t offset);
void ptx_locals_add(struct arena *arena, struct ptx_locals *locals, struct ptx_local local);
void ptx_locals_end(struct ptx_locals *locals);
/* The offset of the declaration that a name at `offset` refers to; 0 if the function has none. */
uint64_t ptx_locals_find(struct parse *parse, const struct ptx_locals *locals, struct span name,
                         uint64_t offset);

#endif
