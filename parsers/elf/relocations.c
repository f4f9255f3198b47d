#include "parsers/elf/relocations.h"

#include "parsers/elf/elf.h"
#include "parsers/elf/variables.h"

enum { SYMBOL_SECTION = 3 };
enum { AMDGPU_GOTPCREL = 7, AMDGPU_GOTPCREL32_HI = 9 };

struct lister {
    struct parse *parse;
    struct elf elf;
    struct object_map *map;
    struct elf_symbols symbols;
    uint32_t *part_of; /* by symbol: a variable that has no bytes to be found by; else 0 */
};

static void add_section(struct lister *lister, uint32_t index, const struct elf_section *section)
{
    const struct span name = span_from(lister->elf.section_names, section->name);
    const bool has_bytes = elf_section_has_bytes(&lister->elf, section);
    const struct loaded_section loaded = {
        .index = index,
        .is_code = section->flags & SECTION_IS_CODE,
        .holds_addresses = elf_holds_addresses(name),
        .address = lister->map->has_one_address_space ? section->address : 0,
        .at = has_bytes ? section->at : (struct extent){0}};
    PUSH_IN(lister->parse->scratch, &lister->map->sections, loaded);
}

/* The relocations that are left for a loader go by a table of symbols of their own. */
static struct elf_symbols symbols_for(const struct lister *lister, const struct elf_section *table)
{
    const struct elf *elf = &lister->elf;
    const struct elf_section symbols = elf_section(elf, table->link, NULL);
    if (symbols.type != SECTION_DYNSYM)
        return lister->symbols;
    return (struct elf_symbols){
        .table = symbols.at,
        .row_size = elf_symbol_row_size(elf),
        .count = span_at(elf->bytes, symbols.at).size / elf_symbol_row_size(elf),
        .names = span_at(elf->bytes, elf_section(elf, symbols.link, NULL).at)};
}

static void aim(const struct lister *lister, const struct elf_symbols *symbols, uint64_t index,
                struct link *link)
{
    const struct object_map *map = lister->map;
    const struct elf_symbol symbol = elf_symbol(&lister->elf, symbols, index, NULL);
    if (!index || symbol.type == SYMBOL_SECTION) {
        link->section = symbol.section;
        link->to.addend = (int64_t)((uint64_t)link->to.addend + symbol.value);
        return;
    }
    struct part_place start = {NO_PART, 0};
    if (symbols->table.offset == lister->symbols.table.offset && lister->part_of[index])
        start.part = lister->part_of[index] - 1;
    else if (symbol.section)
        start = map_address(map, symbol.section, symbol.value);
    link->to.part = start.part;
    link->to.addend = (int64_t)((uint64_t)link->to.addend + (uint64_t)start.addend);
    if (start.part == NO_PART)
        link->name = parse_string(lister->parse, symbols->names, symbol.name);
}

static void read_table(struct lister *lister, const struct elf_section *table)
{
    struct object_map *map = lister->map;
    const struct loaded_section *patched = map_section(map, table->info);
    if (!patched && (table->info || !map->has_one_address_space))
        return; /* as those of the debug sections */
    const struct elf_symbols symbols = symbols_for(lister, table);
    const bool has_addends = table->type == SECTION_RELA;
    const size_t row_size = elf_relocation_size(&lister->elf, has_addends);
    struct span rows = span_at(lister->elf.bytes, table->at);
    map->lacks_links |= rows.size != table->at.size || rows.size % row_size;
    struct elf_relocation row;
    while (elf_next_relocation(&lister->elf, &rows, has_addends, &row) &&
           parse_spend(lister->parse, row_size)) {
        if (map->has_one_address_space)
            patched = map_section_around(map, row.offset);
        if (!patched || row.offset - patched->address >= patched->at.size ||
            row.symbol >= symbols.count) {
            map->lacks_links = true;
            continue;
        }
        struct link link = {.type = row.type,
                            .at.offset = patched->at.offset + (row.offset - patched->address),
                            .to = {NO_PART, (int64_t)row.addend}};
        if (lister->elf.machine == ELF_MACHINE_AMDGPU && link.type >= AMDGPU_GOTPCREL &&
            link.type <= AMDGPU_GOTPCREL32_HI)
            link.use = LINK_SLOT;
        aim(lister, &symbols, row.symbol, &link);
        PUSH_IN(lister->parse->scratch, &map->links, link);
    }
}

/* Newer toolkits name the tool in a note. In older ones, only it keeps prototypes. */
static bool shows_nvlink(const struct elf *elf, const struct elf_section *section)
{
    enum { SECTION_CUDA_PROTOTYPES = 0x70000002, NOTE_SIZE = 256 };
    const struct span note = span_slice(span_at(elf->bytes, section->at), 0, NOTE_SIZE);
    return section->type == SECTION_CUDA_PROTOTYPES ||
           (section->type == SECTION_NOTE && span_find(note, SPAN("\0nvlink\0")) != NOT_FOUND);
}

void elf_list_links(struct parse *parse, struct object_map *map)
{
    struct lister lister = {.parse = parse, .map = map};
    const struct elf *elf = &lister.elf;
    if (!elf_open(&lister.elf, parse) || !elf->section_count) {
        map->lacks_links = true;
        return;
    }
    map->has_one_address_space = elf->machine != ELF_MACHINE_CUDA && elf->type != ELF_RELOCATABLE;
    VECTOR(struct elf_section) tables = {0};
    for (uint32_t i = 1; i < min_u64(elf->section_count, UINT32_MAX); i++) {
        const struct elf_section section = elf_section(elf, i, NULL);
        if (elf->machine == ELF_MACHINE_CUDA && elf->type != ELF_RELOCATABLE)
            map->is_from_nvlink |= shows_nvlink(elf, &section);
        if (section.type == SECTION_REL || section.type == SECTION_RELA)
            PUSH_IN(parse->scratch, &tables, section);
        else if ((section.flags & SECTION_IS_LOADED) && section.at.size)
            add_section(&lister, i, &section);
    }
    lister.symbols = elf_symbols(parse, elf);
    lister.part_of = arena_allocate(parse->scratch, lister.symbols.count, sizeof *lister.part_of);
    for (uint32_t i = 0; i < map->variables.count; i++) {
        const struct variable *variable = &map->variables.items[i];
        if (!variable->at.size && variable->symbol && variable->symbol < lister.symbols.count)
            lister.part_of[variable->symbol] = 1 + map->code_count + i;
    }
    /* An arena keeps all that a vector outgrows, and there can be a hundred thousand. */
    uint64_t rows = 0;
    for (size_t i = 0; i < tables.count; i++)
        if (map_section(map, tables.items[i].info))
            rows += span_at(elf->bytes, tables.items[i].at).size /
                    elf_relocation_size(elf, tables.items[i].type == SECTION_RELA);
    RESERVE_IN(parse->scratch, &map->links, min_u64(rows, elf->bytes.size / (2 * elf->word)));
    for (size_t i = 0; i < tables.count; i++)
        read_table(&lister, &tables.items[i]);
}
