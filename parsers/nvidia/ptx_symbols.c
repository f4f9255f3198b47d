#include "parsers/nvidia/ptx_symbols.h"

static int compare_symbols(const void *left, const void *right)
{
    const struct ptx_symbol *a = left, *b = right;
    if (a->owner != b->owner)
        return compare_u64(a->owner, b->owner);
    if (a->name.size != b->name.size)
        return compare_u64(a->name.size, b->name.size);
    const int order = span_compare(a->name, b->name);
    return order ? order : compare_u64(a->visible_from, b->visible_from);
}

void ptx_symbols_add(struct arena *arena, struct ptx_symbols *symbols, struct ptx_symbol symbol)
{
    ptx_initials_add(&symbols->initials, span_byte(symbol.name, 0));
    PUSH_IN(arena, &symbols->all, symbol);
}

void ptx_symbols_sort(struct ptx_symbols *symbols)
{
    sort_array(symbols->all.items, symbols->all.count, sizeof(struct ptx_symbol), compare_symbols);
}

const struct ptx_symbol *ptx_symbols_find(const struct ptx_symbols *symbols, struct ptx_symbol key)
{
    key.visible_from++; /* so that one which is declared right there comes before it */
    const size_t next =
        lower_bound(&key, symbols->all.items, symbols->all.count, sizeof key, compare_symbols);
    const struct ptx_symbol *found = next ? &symbols->all.items[next - 1] : NULL;
    return found && found->owner == key.owner && span_equal(found->name, key.name) ? found : NULL;
}
