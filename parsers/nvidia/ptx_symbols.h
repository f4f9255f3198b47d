/* The names that a PTX module declares, to be looked up by scope and place. */
#ifndef PARSERS_NVIDIA_PTX_SYMBOLS_H
#define PARSERS_NVIDIA_PTX_SYMBOLS_H

#include "parsers/base/memory.h"
#include "parsers/nvidia/ptx_token.h"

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

#endif
