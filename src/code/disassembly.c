#include "src/code/disassembly.h"

#include <stdlib.h>

#include "src/base/text.h"

const char *instruction_mix(struct arena *arena, const struct disassembly *disassembly)
{
    const struct counts *counts = &disassembly->counts;
    return arena_print(arena, "%s: %s memory, %s tensor, %s barrier, %s other; %s",
                       format_count(arena, counts_total(counts), "instruction"),
                       format_number(arena, counts_in_group(counts, GROUP_MEMORY)),
                       format_number(arena, counts_in_group(counts, GROUP_TENSOR)),
                       format_number(arena, counts_in_group(counts, GROUP_BARRIER)),
                       format_number(arena, counts_in_group(counts, GROUP_OTHER)),
                       format_count(arena, counts->spills, "spill"));
}

void disassembly_free(struct disassembly *result)
{
    free(result->lines.items);
    arena_free(&result->arena);
    *result = (struct disassembly){0};
}
