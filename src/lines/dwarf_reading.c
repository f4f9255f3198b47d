#include "src/lines/dwarf_reading.h"

#include <search.h>

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct source_name *)a)->path, ((const struct source_name *)b)->path);
}

const struct source_name *source_named(struct dwarf_reading *reading, Dwarf_Files *files,
                                       size_t index)
{
    struct source_name name = {0};
    name.path = dwarf_filesrc(files, index, &name.changed, &name.size);
    if (!name.path)
        return NULL;
    struct source_name *const *known = tfind(&name, &reading->names, by_path);
    if (known)
        return *known;
    struct source_name *kept = arena_allocate(&reading->table->arena, 1, sizeof *kept);
    *kept = name;
    kept->path = arena_print(&reading->table->arena, "%s", name.path);
    must_have(tsearch(kept, &reading->names, by_path));
    return kept;
}

void note_dwarf_fault(struct dwarf_reading *reading)
{
    struct line_table *table = reading->table;
    if (!table->fault)
        table->fault =
            arena_print(&table->arena, "the debug sections are damaged: %s", dwarf_errmsg(-1));
}
