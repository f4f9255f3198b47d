#include "parsers/amd/variables.h"

#include "parsers/amd/object.h"
#include "parsers/elf/variables.h"

static bool read_data_section(const struct elf *elf, const struct elf_section *section,
                              struct variable *whole, const void *context)
{
    (void)elf, (void)context;
    /* The loader writes addresses into these, and no kernel does. */
    const bool is_fixed_on_load =
        span_starts(whole->name, SPAN(".data.rel.ro")) || span_starts(whole->name, SPAN(".got"));
    const bool is_writable = (section->flags & SECTION_IS_WRITABLE) && !is_fixed_on_load;
    whole->space = is_writable ? MEMORY_GLOBAL : MEMORY_CONSTANT;
    return (section->type == SECTION_PROGBITS || section->type == SECTION_NOBITS) &&
           (section->flags & (SECTION_IS_LOADED | SECTION_IS_CODE)) == SECTION_IS_LOADED &&
           !span_starts(whole->name, SPAN(".relro_padding")) &&
           !span_starts(whole->name, SPAN(".eh_frame"));
}

static bool read_data_symbol(const struct elf_symbol *symbol, struct variable *variable)
{
    variable->space = MEMORY_GLOBAL;
    return symbol->type == SYMBOL_OBJECT;
}

/* ---- Shared memory, of which a code object keeps only each kernel's total ---- */

struct function {
    struct span name;
    uint64_t code;
};

struct functions {
    struct function *items;
    size_t count, capacity;
};

static struct functions list_functions(struct parse *parse, const struct elf *elf,
                                       const struct elf_symbols *symbols)
{
    struct functions functions = {0};
    for (uint64_t i = 1; i < symbols->count; i++) {
        const struct elf_symbol symbol = elf_symbol(elf, symbols, i, NULL);
        struct extent room;
        if (symbol.type == SYMBOL_FUNCTION && elf_symbol_room(elf, &symbol, &room))
            PUSH_IN(
                parse->scratch, &functions,
                ((struct function){parse_string(parse, symbols->names, symbol.name), room.offset}));
    }
    sort_array(functions.items, functions.count, sizeof *functions.items, compare_spans);
    return functions;
}

static struct variable shared_memory_of(struct parse *parse, const struct variable *descriptor,
                                        const struct functions *functions)
{
    const struct function key = {
        span_slice(descriptor->name, 0, descriptor->name.size - strlen(DESCRIPTOR_SUFFIX)), 0};
    const struct function *kernel =
        find_sorted(&key, functions->items, functions->count, sizeof key, compare_spans);
    const char *name =
        arena_print(parse->scratch, ".lds.%.*s", (int)key.name.size, span_chars(key.name));
    return (struct variable){.name = span_of(name),
                             .space = MEMORY_SHARED,
                             .flags = VARIABLE_NAMELESS,
                             .anchor = descriptor->anchor,
                             .size = span_uint(descriptor->value, 0, 4),
                             .owner = kernel ? kernel->code : 0};
}

void amdgpu_list_variables(struct parse *parse, struct variables *variables)
{
    static const struct elf_data_rules rules = {read_data_section, read_data_symbol,
                                                .has_nameless_strings = true};
    struct elf elf;
    if (!elf_open(&elf, parse))
        return;
    const struct elf_symbols symbols = elf_symbols(parse, &elf);
    elf_list_variables(parse, &elf, &symbols, &rules, variables);

    /* A kernel's descriptor lies among the constants, but is none. */
    struct functions functions = {0};
    size_t kept = 0;
    for (size_t i = 0; i < variables->count; i++) {
        const struct variable *variable = &variables->items[i];
        if (variable->size != DESCRIPTOR_SIZE ||
            !span_ends(variable->name, SPAN(DESCRIPTOR_SUFFIX))) {
            variables->items[kept++] = *variable;
        } else if (span_uint(variable->value, 0, 4)) {
            if (!functions.count && parse_spend(parse, symbols.count))
                functions = list_functions(parse, &elf, &symbols);
            variables->items[kept++] = shared_memory_of(parse, variable, &functions);
        }
    }
    variables->count = kept;
    variables_sort(variables);
}
