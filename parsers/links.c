#include "parsers/links.h"

static int compare_with_start(const void *offset, const void *part)
{
    return *(const uint64_t *)offset >= ((const struct code_part *)part)->at.offset ? 1 : -1;
}

struct part_place map_code_at(const struct object_map *map, uint64_t offset)
{
    const size_t next =
        lower_bound(&offset, map->code, map->code_count, sizeof *map->code, compare_with_start);
    const struct code_part *part = next ? &map->code[next - 1] : NULL;
    if (!part || !extent_holds(part->at, offset))
        return (struct part_place){NO_PART, 0};
    return (struct part_place){part->number, (int64_t)(offset - part->at.offset)};
}

static int compare_with_index(const void *index, const void *section)
{
    return compare_u64(*(const uint32_t *)index, ((const struct loaded_section *)section)->index);
}

const struct loaded_section *map_section(const struct object_map *map, uint32_t index)
{
    return find_sorted(&index, map->sections.items, map->sections.count,
                       sizeof *map->sections.items, compare_with_index);
}

static int compare_with_address(const void *address, const void *section)
{
    return *(const uint64_t *)address >= ((const struct loaded_section *)section)->address ? 1 : -1;
}

const struct loaded_section *map_section_around(const struct object_map *map, uint64_t address)
{
    const size_t next = lower_bound(&address, map->sections.items, map->sections.count,
                                    sizeof *map->sections.items, compare_with_address);
    return next ? &map->sections.items[next - 1] : NULL;
}

struct part_place map_address(const struct object_map *map, uint32_t section, uint64_t address)
{
    const struct loaded_section *found =
        map->has_one_address_space ? map_section_around(map, address) : map_section(map, section);
    if (found && found->is_code && address - found->address < found->at.size)
        return map_code_at(map, found->at.offset + (address - found->address));
    const struct variable *variable =
        found ? variables_at(&map->variables, found->index, address) : NULL;
    if (!variable)
        return (struct part_place){NO_PART, 0};
    return (struct part_place){map->code_count + (uint32_t)(variable - map->variables.items),
                               (int64_t)(address - variable->address)};
}
