#include "parsers/elf/variables.h"

struct lister {
    struct parse *parse;
    const struct elf *elf;
    const struct elf_data_rules *rules;
    struct variables *variables;
    struct variables sections; /* each that holds data, as one variable; by index */
};

bool elf_holds_addresses(struct span name)
{
    return span_starts(name, SPAN(".nv.constant4\0")) || span_starts(name, SPAN(".got\0"));
}

static void list_sections(struct lister *lister)
{
    const struct elf *elf = lister->elf;
    for (uint32_t i = 1; i < min_u64(elf->section_count, UINT32_MAX); i++) {
        const struct elf_section section = elf_section(elf, i, NULL);
        /* Names are as long as kernels', and most sections are of no concern, so only those that
         * hold data have theirs measured. */
        struct variable whole = {.name = span_from(elf->section_names, section.name),
                                 .flags = VARIABLE_NAMELESS,
                                 .anchor = elf_section_row(elf, i).offset,
                                 .size = section.at.size,
                                 .section = i,
                                 .address = elf->type == ELF_RELOCATABLE ? 0 : section.address};
        if (!lister->rules->read_section(elf, &section, &whole, lister->rules->context))
            continue;
        if (elf_holds_addresses(whole.name))
            whole.flags |= VARIABLE_ADDRESS_TABLE;
        whole.name = elf_section_name(lister->parse, elf, &section);
        if (elf_section_has_bytes(elf, &section))
            whole.at = section.at;
        PUSH_IN(lister->parse->scratch, &lister->sections, whole);
    }
}

static int compare_with_section(const void *index, const void *whole)
{
    return compare_u64(*(const uint32_t *)index, ((const struct variable *)whole)->section);
}

/* Gives it the bytes at its address, out of those that start at `base`. */
static void take_bytes(const struct lister *lister, struct variable *variable, struct extent stored,
                       uint64_t base)
{
    if (!stored.size)
        return;
    const struct span bytes = lister->elf->bytes;
    variable->value = span_slice(span_at(bytes, stored), variable->address - base, variable->size);
    if (variable->value.size)
        variable->at =
            (struct extent){(uint64_t)(variable->value.data - bytes.data), variable->value.size};
    if (variable->value.size < variable->size)
        variable->flags |= VARIABLE_UNREAD;
}

/* With no section headers, the segments tell what a loader needs to know. */
static bool place_in_segment(const struct lister *lister, struct variable *variable)
{
    for (uint64_t i = 0; i < elf_segment_count(lister->elf); i++) {
        const struct elf_segment segment = elf_segment(lister->elf, i, NULL);
        const uint64_t within = variable->address - segment.address;
        if (segment.type != SEGMENT_LOAD || within >= segment.memory_size)
            continue;
        variable->space = segment.flags & SEGMENT_IS_WRITABLE ? MEMORY_GLOBAL : MEMORY_CONSTANT;
        if (within < segment.at.size)
            take_bytes(lister, variable, segment.at, segment.address);
        return true;
    }
    return false;
}

static bool place_in_section(const struct lister *lister, struct variable *variable)
{
    const struct variable *whole =
        find_sorted(&variable->section, lister->sections.items, lister->sections.count,
                    sizeof *whole, compare_with_section);
    if (!whole)
        return false;
    variable->space = whole->space;
    variable->bank = whole->bank;
    variable->owner = whole->owner;
    take_bytes(lister, variable, whole->at, whole->address);
    return true;
}

static void list_symbol(struct lister *lister, const struct elf_symbols *symbols, uint32_t index)
{
    const struct elf_symbol symbol = elf_symbol(lister->elf, symbols, index, NULL);
    struct variable variable = {.name = span_from(symbols->names, symbol.name),
                                .anchor = elf_symbol_row(symbols, index).offset,
                                .size = symbol.size,
                                .symbol = index,
                                .section = symbol.section,
                                .address = symbol.value};
    if (!lister->rules->read_symbol(&symbol, &variable))
        return;
    if (!symbol.section) {
        variable.flags |= VARIABLE_EXTERNAL;
        variable.size = symbol.size ? symbol.size : UNKNOWN;
    } else if (lister->elf->section_count ? !place_in_section(lister, &variable)
                                          : !place_in_segment(lister, &variable)) {
        return;
    }
    if (variable.space == MEMORY_SHARED && !variable.size) { /* `extern __shared__`, under -G */
        variable.flags |= VARIABLE_EXTERNAL;
        variable.size = UNKNOWN;
    }
    variable.name = parse_string(lister->parse, symbols->names, symbol.name);
    if (parse_spend(lister->parse, variable.value.size / 16)) /* symbols can overlap */
        variable_classify(&variable);
    PUSH_IN(lister->parse->scratch, lister->variables, variable);
}

/* ---- What no symbol names ---- */

/* `part` counts from the start of the section. */
static void add_nameless(struct lister *lister, const struct variable *whole, struct extent part,
                         uint8_t flags)
{
    struct variable variable = *whole;
    variable.flags |= flags;
    variable.address += part.offset;
    variable.size = part.size;
    variable.at = (struct extent){0};
    take_bytes(lister, &variable, whole->at, whole->address);
    if (variable.at.size)
        variable.anchor = variable.at.offset;
    if (part.offset)
        variable.name = span_of(arena_print(lister->parse->scratch, "%.*s+0x%" PRIx64,
                                            SPAN_PRINT(whole->name), part.offset));
    if (part.size && parse_spend(lister->parse, 1 + part.size / 16))
        PUSH_IN(lister->parse->scratch, lister->variables, variable);
}

/* A gap that is too small for an aligned thing, and holds nothing, is only padding. */
static void add_gap(struct lister *lister, const struct variable *whole, struct extent gap)
{
    const struct span bytes = span_at(span_at(lister->elf->bytes, whole->at), gap);
    const bool is_padding = gap.size < whole->size &&
                            gap.size < elf_section(lister->elf, whole->section, NULL).alignment &&
                            span_is_zeros(bytes);
    if (!is_padding)
        add_nameless(lister, whole, gap, 0);
}

/* Measures the texts that stand one after another at the start, as a linker puts all literals.
 * Returns whether they are unlikely to be numbers. */
static bool measure_strings(struct span bytes, size_t *run)
{
    enum { CONVINCING_LENGTH = 6 };
    size_t size = 0, longest = 0;
    for (;;) {
        const struct span text = span_until(span_from(bytes, size), '\0');
        if (!text.size || size + text.size == bytes.size || !reads_as_text(text))
            break;
        longest = max_u64(longest, text.size);
        size += text.size + 1;
    }
    *run = size;
    return longest >= CONVINCING_LENGTH;
}

/* The start of the text that ends at `end`, from `first` on. Numbers may stand before it. */
static size_t start_of_text(struct span bytes, size_t first, size_t end)
{
    if (reads_as_text(span_slice(bytes, first, end - first)))
        return first;
    while (end > first && reads_as_text(span_slice(bytes, end - 1, 1)))
        end--;
    return end;
}

static void cut_into_strings(struct lister *lister, const struct variable *whole, struct extent gap)
{
    const struct span bytes = span_at(span_at(lister->elf->bytes, whole->at), gap);
    size_t taken = 0;
    for (size_t at = 0; at < bytes.size;) {
        const size_t end = at + span_until(span_from(bytes, at), '\0').size;
        at = start_of_text(bytes, at, end);
        size_t size;
        if (!measure_strings(span_from(bytes, at), &size) && size < bytes.size) {
            at = max_u64(at + size, end + 1);
            continue;
        }
        add_gap(lister, whole, (struct extent){gap.offset + taken, at - taken});
        for (taken = at + size; at < taken;) {
            const size_t length = span_until(span_from(bytes, at), '\0').size + 1;
            add_nameless(lister, whole, (struct extent){gap.offset + at, length}, VARIABLE_STRING);
            at += length;
        }
    }
    add_gap(lister, whole, (struct extent){gap.offset + taken, gap.size - taken});
}

static void list_gap(struct lister *lister, const struct variable *whole, uint64_t start,
                     uint64_t end)
{
    if (start >= end)
        return;
    const struct extent gap = {start, end - start};
    if (lister->rules->has_nameless_strings && whole->space == MEMORY_CONSTANT)
        cut_into_strings(lister, whole, gap);
    else
        add_gap(lister, whole, gap);
}

/* The named variables are sorted, and so are the sections. */
static void list_gaps(struct lister *lister)
{
    const size_t named = lister->variables->count;
    size_t next = 0;
    for (size_t i = 0; i < lister->sections.count; i++) {
        const struct variable *whole = &lister->sections.items[i];
        const size_t first = next;
        uint64_t covered = 0;
        for (; next < named && lister->variables->items[next].section == whole->section; next++) {
            const struct variable symbol = lister->variables->items[next];
            const uint64_t start = min_u64(symbol.address - whole->address, whole->size);
            if (whole->at.size)
                list_gap(lister, whole, covered, start);
            covered = max_u64(covered, add_capped(start, symbol.size));
        }
        /* Before linking, symbols without bytes have no addresses, so there are no gaps to find. */
        if (whole->at.size || next == first)
            list_gap(lister, whole, covered, whole->size);
    }
}

void elf_list_variables(struct parse *parse, const struct elf *elf,
                        const struct elf_symbols *symbols, const struct elf_data_rules *rules,
                        struct variables *variables)
{
    struct lister lister = {parse, elf, rules, variables, {0}};
    list_sections(&lister);
    for (uint32_t i = 1; i < min_u64(symbols->count, UINT32_MAX) && parse_spend(parse, 1); i++)
        list_symbol(&lister, symbols, i);
    variables_sort(variables);
    list_gaps(&lister);
    variables_sort(variables);
}
