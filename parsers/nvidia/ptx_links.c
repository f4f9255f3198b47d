#include "parsers/nvidia/ptx_links.h"

#include "parsers/nvidia/ptx_symbols.h"

struct lister {
    struct parse *parse;
    struct object_map *map;
    struct ptx_symbols symbols; /* an owner is where its function starts; 0 is the module */
};

/* ---- Names ---- */

/* The latest declaration of the key's name in its function, or else in the module; or NULL. */
static const struct ptx_symbol *look_up(const struct lister *lister, struct ptx_symbol key)
{
    const struct ptx_symbol *found = ptx_symbols_find(&lister->symbols, key);
    if (found)
        return found;
    return key.owner ? look_up(lister, (struct ptx_symbol){.name = key.name, .visible_from = 1})
                     : NULL;
}

static struct ptx_token next_token(struct span text, struct ptx_token token)
{
    do
        token = ptx_token_at(text, extent_end(token.at));
    while (token.class == PTX_COMMENT);
    return token;
}

/* `.alias name, function;` stands between the functions. */
static void add_aliases(struct lister *lister)
{
    const struct object_map *map = lister->map;
    VECTOR(struct ptx_symbol) aliases = {0};
    uint64_t at = 0;
    for (size_t i = 0; i <= map->code_count; i++) {
        const uint64_t end = i < map->code_count ? map->code[i].at.offset : UINT64_MAX;
        const struct span text = span_slice(lister->parse->bytes, 0, end);
        while (at < text.size && parse_spend(lister->parse, 1)) {
            const struct ptx_token token = ptx_token_at(text, ptx_skim_to_structure(text, at));
            at = extent_end(token.at);
            if (!span_is(span_at(text, token.at), ".alias"))
                continue;
            const struct ptx_token name = next_token(text, token);
            const struct span meant = span_at(text, next_token(text, next_token(text, name)).at);
            const struct ptx_symbol *function = look_up(lister, (struct ptx_symbol){.name = meant});
            if (function)
                PUSH_IN(
                    lister->parse->scratch, &aliases,
                    ((struct ptx_symbol){.name = span_at(text, name.at), .item = function->item}));
        }
        if (i < map->code_count)
            at = extent_end(map->code[i].at);
    }
    for (size_t i = 0; i < aliases.count; i++)
        ptx_symbols_add(lister->parse->scratch, &lister->symbols, aliases.items[i]);
    if (aliases.count)
        ptx_symbols_sort(&lister->symbols);
}

static void index_symbols(struct lister *lister)
{
    const struct object_map *map = lister->map;
    for (const struct code_part *part = map->code; part < map->code + map->code_count; part++)
        ptx_symbols_add(lister->parse->scratch, &lister->symbols,
                        (struct ptx_symbol){.name = part->name, .item = part->number});
    for (uint32_t i = 0; i < map->variables.count; i++) {
        const struct variable *variable = &map->variables.items[i];
        /* A definition comes after what only declares it, wherever the two stand. */
        const bool is_defined = !(variable->flags & VARIABLE_EXTERNAL);
        ptx_symbols_add(lister->parse->scratch, &lister->symbols,
                        (struct ptx_symbol){variable->name, variable->owner,
                                            variable->owner ? variable->anchor : is_defined,
                                            map->code_count + i});
    }
    ptx_symbols_sort(&lister->symbols);
    add_aliases(lister);
}

static void add_link(struct lister *lister, uint64_t owner, uint64_t seen_at, struct link link)
{
    const struct ptx_symbol *symbol =
        look_up(lister, (struct ptx_symbol){link.name, owner, owner ? seen_at : 1, NO_PART});
    link.to.part = symbol ? (uint32_t)symbol->item : NO_PART;
    if (symbol || link.use != LINK_ADDRESS || link.holder)
        PUSH_IN(lister->parse->scratch, &lister->map->links, link);
}

/* ---- Instructions ---- */

/* `call (result), callee, (arguments), prototype;` has the last only if the callee is a pointer.
 * Returns where the callee ends. */
static uint64_t read_call(struct lister *lister, struct span text, struct ptx_token token)
{
    struct link link = {.use = LINK_CALL};
    for (uint64_t depth = 0; parse_spend(lister->parse, 1);) {
        token = next_token(text, token);
        const uint8_t first = span_byte(text, token.at.offset);
        if (token.class == PTX_END || first == ';')
            break;
        depth = depth + (first == '(') - (depth && first == ')');
        if (depth || (token.class != PTX_WORD && token.class != PTX_REGISTER))
            continue;
        if (link.at.size)
            link.use = LINK_POINTER_CALL;
        else
            link.at = token.at;
    }
    if (!link.at.size)
        return extent_end(token.at);
    if (link.use == LINK_CALL)
        link.name = span_at(text, link.at);
    else
        link.at.size = 0;
    add_link(lister, 0, 0, link);
    return extent_end(link.at);
}

static void read_function(struct lister *lister, const struct code_part *part)
{
    const struct span text = span_slice(lister->parse->bytes, 0, extent_end(part->at));
    uint64_t at = part->at.offset + span_until(span_from(text, part->at.offset), '{').size;
    while (at < text.size && parse_spend(lister->parse, 1)) {
        const struct ptx_token token =
            ptx_token_at(text, ptx_skim_to_name(text, at, &lister->symbols.initials));
        const struct span word = span_at(text, token.at), stem = span_until(word, '.');
        at = extent_end(token.at);
        if (token.class != PTX_WORD && token.class != PTX_REGISTER)
            continue;
        if (span_is(stem, "call"))
            at = read_call(lister, text, token);
        else if (stem.size == word.size && span_byte(text, at) != '<') /* `f<4>` declares others */
            add_link(lister, part->at.offset, token.at.offset,
                     (struct link){.at = token.at, .name = word});
    }
}

void ptx_list_links(struct parse *parse, struct object_map *map)
{
    struct lister lister = {.parse = parse, .map = map};
    ptx_initials_add(&lister.symbols.initials, 'c');
    index_symbols(&lister);
    for (uint32_t i = 0; i < map->code_count; i++)
        read_function(&lister, &map->code[i]);
    for (uint32_t i = 0; i < map->variables.count; i++) {
        const struct variable *variable = &map->variables.items[i];
        for (size_t k = 0; k < variable->addresses.count && parse_spend(parse, 1); k++) {
            const struct named_address *address = &variable->addresses.items[k];
            add_link(&lister, variable->owner, variable->anchor,
                     (struct link){.holder = 1 + i,
                                   .at.offset = address->offset,
                                   .to.addend = address->addend,
                                   .name = address->name});
        }
    }
}
