#include "parsers/elf/overhead.h"

#include "parsers/elf/elf.h"

const char *overhead_name(enum overhead overhead)
{
    static const char *const names[OVERHEAD_COUNT] = {
        [OVERHEAD_NAMES] = "symbols and names",
        [OVERHEAD_DEBUG] = "debug information",
        [OVERHEAD_DATA] = "constants and data",
        [OVERHEAD_ATTRIBUTES] = "attributes, relocations and unwind tables",
        [OVERHEAD_MERCURY] = "Mercury: a second copy of the code, on sm_100 and later",
        [OVERHEAD_HEADERS] = "ELF headers",
    };
    return names[overhead];
}

enum overhead overhead_of_section(struct span name)
{
    /* The first that fits counts. Every build has .debug_frame. */
    static const struct {
        const char *start;
        enum overhead overhead;
    } starts[] = {
        {".debug_frame", OVERHEAD_ATTRIBUTES},
        {".debug", OVERHEAD_DEBUG},
        {".zdebug", OVERHEAD_DEBUG},
        {".nv_debug", OVERHEAD_DEBUG},
        {".nv.merc", OVERHEAD_MERCURY},
        {".nv.capmerc", OVERHEAD_MERCURY},
        {".symtab", OVERHEAD_NAMES},
        {".strtab", OVERHEAD_NAMES},
        {".shstrtab", OVERHEAD_NAMES},
        {".dynsym", OVERHEAD_NAMES},
        {".dynstr", OVERHEAD_NAMES},
        {".hash", OVERHEAD_NAMES},
        {".gnu.hash", OVERHEAD_NAMES},
        {".nv.constant", OVERHEAD_DATA},
        {".nv.global", OVERHEAD_DATA},
        {".rodata", OVERHEAD_DATA},
        {".data", OVERHEAD_DATA},
        {".nv.", OVERHEAD_ATTRIBUTES},
        {".note", OVERHEAD_ATTRIBUTES},
        {".rel", OVERHEAD_ATTRIBUTES},
        {".eh_frame", OVERHEAD_ATTRIBUTES},
    };
    for (size_t i = 0; i < COUNT(starts); i++)
        if (span_starts(name, span_of(starts[i].start)))
            return starts[i].overhead;
    return OVERHEAD_COUNT;
}

struct overheads overheads_of(struct span bytes)
{
    struct overheads overheads = {0};
    struct arena scratch = {0};
    struct parse parse = {.bytes = bytes, .scratch = &scratch};
    struct elf elf;
    if (span_starts(bytes, SPAN(ELF_MAGIC)) && elf_open(&elf, &parse)) {
        uint64_t left = bytes.size - min_u64(bytes.size, elf.header_size + elf.section_table.size);
        overheads.of[OVERHEAD_HEADERS] = bytes.size - left;
        struct extent last = {0};
        for (uint64_t i = 0; i < elf.section_count; i++) {
            const struct elf_section section = elf_section(&elf, i, NULL);
            const enum overhead overhead =
                overhead_of_section(span_from(elf.section_names, section.name));
            /* A section that lies before the last one is a second name for some bytes. */
            if (overhead == OVERHEAD_COUNT || !elf_section_has_bytes(&elf, &section) ||
                (elf.machine == ELF_MACHINE_CUDA && section.at.offset < last.offset))
                continue;
            overheads.of[overhead] += min_u64(section.at.size, left);
            left -= min_u64(section.at.size, left);
            last = section.at;
        }
    }
    arena_free(&scratch);
    return overheads;
}
