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

const struct ptx_symbol *ptx_symbol_declared_at(const struct ptx_symbols *symbols, struct span name,
                                                uint64_t owner, uint64_t offset)
{
    const struct ptx_symbol key = {name, owner, offset, 0};
    return find_sorted(&key, symbols->all.items, symbols->all.count, sizeof key, compare_symbols);
}

/* ---- The names of one function ---- */

void ptx_locals_begin(struct arena *arena, struct ptx_locals *locals)
{
    locals->names.count = locals->blocks.count = 0;
    ptx_locals_open_block(arena, locals);
}

void ptx_locals_open_block(struct arena *arena, struct ptx_locals *locals)
{
    PUSH_IN(arena, &locals->blocks, ((struct ptx_block){UINT64_MAX, locals->open_block}));
    locals->open_block = locals->blocks.count - 1;
}

void ptx_locals_close_block(struct ptx_locals *locals, uint64_t offset)
{
    struct ptx_block *block = &locals->blocks.items[locals->open_block];
    block->end = offset;
    locals->open_block = block->outer;
}

void ptx_locals_add(struct arena *arena, struct ptx_locals *locals, struct ptx_local local)
{
    local.block = locals->open_block;
    if (locals->wanted->has[span_byte(local.name, 0)])
        PUSH_IN(arena, &locals->names, local);
}

static int compare_locals(const void *left, const void *right)
{
    const struct ptx_local *a = left, *b = right;
    const int order = span_compare(a->name, b->name);
    return order ? order : compare_u64(a->offset, b->offset);
}

static bool has_ended(const struct ptx_locals *locals, const struct ptx_local *local,
                      uint64_t offset)
{
    return offset >= locals->blocks.items[local->block].end;
}

/* With the links, a search steps only through enclosing blocks, and not through all earlier ones.
 */
void ptx_locals_end(struct ptx_locals *locals)
{
    sort_array(locals->names.items, locals->names.count, sizeof(struct ptx_local), compare_locals);
    for (size_t i = 1; i < locals->names.count; i++) {
        struct ptx_local *local = &locals->names.items[i];
        local->hidden = span_equal(local[-1].name, local->name) ? local - 1 : NULL;
        while (local->hidden && has_ended(locals, local->hidden, local->offset))
            local->hidden = local->hidden->hidden;
    }
}

/* `number` is what follows the name, if a range is sought; else UNKNOWN. */
static uint64_t find_visible(struct parse *parse, const struct ptx_locals *locals, struct span name,
                             uint64_t number, uint64_t offset)
{
    const struct ptx_local key = {.name = name, .offset = offset + 1};
    const size_t next =
        lower_bound(&key, locals->names.items, locals->names.count, sizeof key, compare_locals);
    if (!next || !span_equal(locals->names.items[next - 1].name, name))
        return 0;
    for (const struct ptx_local *local = &locals->names.items[next - 1];
         local && parse_spend(parse, 1); local = local->hidden) {
        const bool declares_it = local->range ? number < local->range : number == UNKNOWN;
        if (declares_it && !has_ended(locals, local, offset))
            return local->offset;
    }
    return 0;
}

uint64_t ptx_locals_find(struct parse *parse, const struct ptx_locals *locals, struct span name,
                         uint64_t offset)
{
    const uint64_t found = find_visible(parse, locals, name, UNKNOWN, offset);
    struct span stem = name;
    while (is_digit(span_byte(stem, stem.size - 1)))
        stem.size--;
    uint64_t number;
    if (!span_number(span_from(name, stem.size), 10, &number))
        return found;
    return max_u64(found, find_visible(parse, locals, stem, number, offset));
}
