#include "parsers/nvidia/ptx_links.h"

#include "parsers/nvidia/ptx_function.h"

struct lister {
    struct parse *parse;
    struct object_map *map;
    struct ptx_symbols symbols; /* an owner is where its function starts; 0 is the module */
    struct ptx_locals locals;
    const struct code_part *locals_of;
    struct kernel function; /* room for reading one again */
};

/* ---- Names ---- */

static const struct ptx_symbol *look_up_in_module(const struct lister *lister, struct span name)
{
    return ptx_symbols_find(&lister->symbols, (struct ptx_symbol){.name = name, .visible_from = 1});
}

/* The latest declaration before `offset` in that function, or else the module's; or NULL. */
static const struct ptx_symbol *look_up(const struct lister *lister, struct span name,
                                        uint64_t owner, uint64_t offset)
{
    const struct ptx_symbol *own =
        owner ? ptx_symbols_find(&lister->symbols, (struct ptx_symbol){name, owner, offset, 0})
              : NULL;
    return own ? own : look_up_in_module(lister, name);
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
            const struct ptx_token token =
                ptx_token_at(text, ptx_skim_to_structure(text, at, NULL));
            at = extent_end(token.at);
            if (!span_is(span_at(text, token.at), ".alias"))
                continue;
            const struct ptx_token name = next_token(text, token);
            const struct span meant = span_at(text, next_token(text, next_token(text, name)).at);
            const struct ptx_symbol *function =
                ptx_symbols_find(&lister->symbols, (struct ptx_symbol){.name = meant});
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

static void add_link(struct lister *lister, const struct ptx_symbol *symbol, struct link link)
{
    link.to.part = symbol ? (uint32_t)symbol->item : NO_PART;
    if (symbol || link.use != LINK_ADDRESS || link.holder)
        PUSH_IN(lister->parse->scratch, &lister->map->links, link);
}

/* ---- Instructions ---- */

/* What a name in an instruction refers to; NULL if that is no variable or function of the map. */
static const struct ptx_symbol *look_up_operand(struct lister *lister, const struct code_part *part,
                                                struct span name, uint64_t offset)
{
    struct parse *parse = lister->parse;
    if (!look_up(lister, name, part->at.offset, offset))
        return NULL;
    if (lister->locals_of != part) {
        const struct ptx_module module = {.cursor = {.parse = parse, .text = parse->bytes}};
        const struct ptx_function function = {.anchor = part->at.offset, .body = part->at};
        ptx_reread_function(&module, &function, &lister->function, &lister->locals);
        lister->locals_of = part;
    }
    const uint64_t declared = ptx_locals_find(parse, &lister->locals, name, offset);
    if (declared)
        return ptx_symbol_declared_at(&lister->symbols, name, part->at.offset, declared);
    return look_up_in_module(lister, name);
}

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
    add_link(lister, look_up_in_module(lister, link.name), link);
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
            add_link(lister, look_up_operand(lister, part, word, token.at.offset),
                     (struct link){.at = token.at, .name = word});
    }
}

void ptx_list_links(struct parse *parse, struct object_map *map)
{
    struct lister lister = {.parse = parse, .map = map};
    ptx_initials_add(&lister.symbols.initials, 'c');
    index_symbols(&lister);
    lister.locals.wanted = &lister.symbols.initials;
    for (uint32_t i = 0; i < map->code_count; i++)
        read_function(&lister, &map->code[i]);
    for (uint32_t i = 0; i < map->variables.count; i++) {
        const struct variable *variable = &map->variables.items[i];
        for (size_t k = 0; k < variable->addresses.count && parse_spend(parse, 1); k++) {
            const struct named_address *address = &variable->addresses.items[k];
            add_link(&lister, look_up(&lister, address->name, variable->owner, variable->anchor),
                     (struct link){.holder = 1 + i,
                                   .at.offset = address->offset,
                                   .to.addend = address->addend,
                                   .name = address->name});
        }
    }
}
