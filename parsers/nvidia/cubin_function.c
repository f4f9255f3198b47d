/* The figures and parameters of one kernel or device function of a cubin. */
#include "parsers/nvidia/cubin.h"
#include "parsers/nvidia/figures.h"
#include "parsers/nvidia/nv_info.h"

enum {
    NO_REGISTER_CAP = 255,
    DYNAMIC_SHARED_ALIGNMENT = 16,
    ANNOTATION_SPILL = 1,
    ANNOTATION_SIZE = 8,
    PARAMETER_RECORD_SIZE = 12,
    /* Where the fields of a 64-bit section header are. */
    SECTION_FLAGS_OFFSET = 8,
    SECTION_SIZE_OFFSET = 32,
    SECTION_REGISTERS_OFFSET = 47,
};

/* A value, and the bytes that it comes from. */
struct fact {
    uint64_t value;
    struct extent at;
};

struct function {
    const struct cubin *cubin;
    struct parse *parse;
    struct kernel *kernel;
    bool records_lost;
    bool needs_clusters, counts_clusters; /* a launch must have them; its grid is of them */
    bool awaits_shared;                   /* linking may give it more shared memory */
    uint64_t shared_alignment;
    uint64_t parameter_count;
    /* Without a record these are zero, so they are stored only when all records are read. */
    struct fact shared, local, barriers, spills, parameter_bytes, virtual_resources;
};

static void record(struct function *f, enum figure which, struct fact fact)
{
    figure_record(f->parse, f->kernel, which, fact.value, fact.at);
}

static void record_or_zero(struct function *f, enum figure which, struct fact fact)
{
    if (fact.value || fact.at.size || !f->records_lost)
        record(f, which, fact);
}

static struct fact word_at(const struct function *f, uint64_t offset)
{
    return (struct fact){span_uint(f->parse->bytes, offset, 4), {offset, 4}};
}

static struct extent header_field(const struct function *f, uint64_t section, struct extent field)
{
    const struct extent row = elf_section_row(&f->cubin->elf, section);
    return f->cubin->elf.word == 8 ? (struct extent){row.offset + field.offset, field.size} : row;
}

static struct fact section_size(const struct function *f, uint32_t section)
{
    return (struct fact){f->cubin->sections[section].at.size,
                         header_field(f, section, (struct extent){SECTION_SIZE_OFFSET, 8})};
}

/* ---- The function's own records ---- */

static void read_dimensions(struct function *f, const struct attribute *attribute)
{
    uint64_t sides[3];
    for (size_t i = 0; i < COUNT(sides); i++)
        sides[i] = word_at(f, attribute->value.offset + 4 * i).value;
    if (attribute->id == ATTRIBUTE_REQUIRED_THREADS)
        figure_record_shape(f->parse, f->kernel, FIGURE_BLOCK_X, sides, attribute->value);
    if (attribute->id == ATTRIBUTE_CLUSTER)
        figure_record_shape(f->parse, f->kernel, FIGURE_CLUSTER_X, sides, attribute->value);
    else
        figure_bound_threads(f->parse, f->kernel, sides, attribute->value);
}

static struct span pointer_space(uint64_t space)
{
    static const struct span spaces[] = {
        [1] = SPAN_INIT(".ptr .local"), SPAN_INIT(".ptr .shared"), SPAN_INIT(".ptr .const"),
        SPAN_INIT(".ptr .global"),      SPAN_INIT(".ptr"),
    };
    return space < COUNT(spaces) ? spaces[space] : (struct span){0};
}

/* Records come in any order, so a slot's position holds its ordinal too until they are sorted. */
static void read_parameter(struct function *f, const struct attribute *attribute)
{
    const uint64_t at = attribute->value.offset;
    const uint64_t ordinal = span_uint(f->parse->bytes, at + 4, 2);
    const uint64_t offset = span_uint(f->parse->bytes, at + 6, 2);
    const uint64_t packed = span_uint(f->parse->bytes, at + 8, 4);
    const bool large = attribute->id == ATTRIBUTE_LARGE_PARAMETER;
    const struct slot slot = {.role = SLOT_PARAMETER,
                              .position = ordinal << 16 | offset,
                              .size = large ? packed & 0xffff : packed >> 18,
                              .usage = pointer_space((packed >> (large ? 24 : 8)) & 0xf)};
    PUSH_IN(f->parse->scratch, &f->kernel->slots, slot);
    f->parameter_count++;
    if (f->parse->fields) {
        struct reader r = parse_reader(f->parse, at, "parameter");
        r.ordinal = ordinal;
        show_number(&r, "offset", offset, (struct extent){at + 6, 2});
        show_number(&r, "size", slot.size, (struct extent){at + (large ? 8 : 10), 2});
    }
}

static void read_annotations(struct function *f, struct extent list)
{
    struct reader r = parse_reader(f->parse, list.offset, "spill");
    struct code_origin *origin = f->parse->origin;
    f->spills.at = list;
    for (uint64_t i = 0; i < list.size / ANNOTATION_SIZE && f->spills.value != UNKNOWN; i++) {
        if (read_uint(&r, 4) == ANNOTATION_SPILL) {
            r.ordinal = f->spills.value++;
            const uint64_t offset = field_hex(&r, "offset", 4);
            if (origin)
                PUSH_IN(origin->arena, &origin->spills, offset);
        } else { /* its size is not known, so nor is where the next one starts */
            kernel_set(f->kernel, FIGURE_LEAST_SPILLS, f->spills.value);
            f->spills.value = UNKNOWN;
            diagnose(&f->kernel->diagnostics, PARTIAL,
                     "spills are unknown: an annotation is of an unknown kind");
        }
    }
}

/* Each indirect branch has its offset, a spare word, the count of its targets, and those. */
static void read_jumps(struct code_origin *origin, struct span list)
{
    for (uint64_t at = 0; span_has(list, at, 12);) {
        const uint32_t from = (uint32_t)span_uint(list, at, 4);
        uint64_t count = span_uint(list, at + 8, 4);
        for (at += 12; count && span_has(list, at, 4); count--, at += 4)
            PUSH_IN(origin->arena, &origin->jumps,
                    ((struct jump){from, (uint32_t)span_uint(list, at, 4)}));
    }
}

static struct fact number_of(const struct function *f, const struct attribute *attribute)
{
    return (struct fact){attribute_number(f->parse->bytes, attribute), attribute->value};
}

/* False if the record is too short for its kind. */
static bool read_attribute(struct function *f, const struct attribute *attribute)
{
    switch (attribute->id) {
    case ATTRIBUTE_PARAMETER:
    case ATTRIBUTE_LARGE_PARAMETER:
        if (attribute->value.size < PARAMETER_RECORD_SIZE)
            return false;
        read_parameter(f, attribute);
        break;
    case ATTRIBUTE_MAX_THREADS:
    case ATTRIBUTE_REQUIRED_THREADS:
    case ATTRIBUTE_CLUSTER:
        if (attribute->value.size < 3 * sizeof(uint32_t))
            return false;
        read_dimensions(f, attribute);
        break;
    case ATTRIBUTE_PARAMETER_BYTES:
        f->parameter_bytes = number_of(f, attribute);
        break;
    case ATTRIBUTE_PARAMETER_BANK: /* a symbol, and then the base below the size */
        if (f->parse->origin)
            f->parse->origin->parameter_base =
                span_uint(span_at(f->parse->bytes, attribute->value), 4, 2);
        break;
    case ATTRIBUTE_BRANCH_TARGETS:
        if (f->parse->origin)
            read_jumps(f->parse->origin, span_at(f->parse->bytes, attribute->value));
        break;
    case ATTRIBUTE_BARRIERS:
        f->barriers = number_of(f, attribute);
        break;
    case ATTRIBUTE_VIRTUAL_RESOURCES:
        f->virtual_resources = number_of(f, attribute);
        break;
    case ATTRIBUTE_MAX_CLUSTER:
        record(f, FIGURE_MAX_CLUSTER, number_of(f, attribute));
        break;
    case ATTRIBUTE_MAX_REGISTERS:
        if (number_of(f, attribute).value != NO_REGISTER_CAP)
            record(f, FIGURE_MAX_REGISTERS, number_of(f, attribute));
        break;
    case ATTRIBUTE_EXPLICIT_CLUSTER:
        f->needs_clusters = true;
        break;
    case ATTRIBUTE_BLOCKS_ARE_CLUSTERS:
        f->counts_clusters = true;
        break;
    case ATTRIBUTE_ANNOTATIONS:
        read_annotations(f, attribute->value);
        break;
    default:
        break;
    }
    return true;
}

static void read_info(struct function *f, struct extent rest)
{
    struct diagnostics *diagnostics = &f->kernel->diagnostics;
    const bool whole = parse_fits(f->parse, diagnostics, "the function's .nv.info", &rest);
    struct attribute attribute;
    struct extent next = rest;
    if (!parse_spend(f->parse, rest.size))
        return;
    while (attribute_next(f->parse->bytes, &next, &attribute) && read_attribute(f, &attribute))
        rest = next;
    if (rest.size)
        report(f->parse, diagnostics, MALFORMED, rest.offset,
               "a record of the function's .nv.info is invalid or truncated");
    f->records_lost |= rest.size || !whole;
}

/* ---- Slots ---- */

static int by_role_and_position(const void *left, const void *right)
{
    const struct slot *a = left, *b = right;
    if (a->role != b->role)
        return compare_u64(a->role, b->role);
    return compare_u64(a->position, b->position);
}

/* ptxas writes the last parameter first, so turning the list round nearly always sorts it. */
static void sort_slots(struct slot *slots, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        const struct slot last = slots[count - 1 - i];
        slots[count - 1 - i] = slots[i];
        slots[i] = last;
    }
    for (size_t i = 1; i < count; i++)
        if (by_role_and_position(&slots[i - 1], &slots[i]) > 0) {
            sort_array(slots, count, sizeof *slots, by_role_and_position);
            return;
        }
}

static void settle_parameters(struct function *f)
{
    struct kernel *kernel = f->kernel;
    sort_slots(kernel->slots.items, kernel->slots.count);
    bool numbered = true;
    for (size_t i = 0; i < f->parameter_count; i++) {
        numbered &= kernel->slots.items[i].position >> 16 == i;
        kernel->slots.items[i].position &= 0xffff;
    }
    if (!numbered)
        report(f->parse, &kernel->diagnostics, MALFORMED, kernel->anchor,
               "parameter records are missing or repeated");
    if (kernel->kind != KIND_KERNEL)
        return;
    if (numbered && !f->records_lost)
        record(f, FIGURE_PARAMETER_COUNT, (struct fact){.value = f->parameter_count});
    record_or_zero(f, FIGURE_PARAMETER_BYTES, f->parameter_bytes);
}

static void add_constant_banks(struct function *f, uint32_t first_section)
{
    const struct cubin_section *sections = f->cubin->sections;
    const size_t first_slot = f->kernel->slots.count;
    for (uint32_t i = first_section; i; i = sections[i].next)
        if (sections[i].role == ROLE_CONSTANT)
            PUSH_IN(f->parse->scratch, &f->kernel->slots,
                    ((struct slot){.role = SLOT_CONSTANT_BANK,
                                   .position = (uint64_t)sections[i].bank << 32 | i}));
    const size_t count = f->kernel->slots.count - first_slot;
    if (!count)
        return;
    struct slot *banks = f->kernel->slots.items + first_slot;
    sort_array(banks, count, sizeof *banks, by_role_and_position);
    struct reader r = parse_reader(f->parse, 0, "constant bank");
    for (r.ordinal = 0; r.ordinal < count; r.ordinal++) {
        struct slot *bank = &banks[r.ordinal];
        const struct cubin_section *section = &sections[(uint32_t)bank->position];
        bank->position = section->bank;
        bank->size = section->at.size <= MAX_EXACT_INTEGER ? section->at.size : UNKNOWN;
        show_number(&r, "size", section->at.size, section->at);
    }
}

/* ---- Figures ---- */

static bool is_unlinked(const struct function *f)
{
    return f->cubin->elf.type == ELF_RELOCATABLE;
}

static void settle_shared(struct function *f)
{
    if (f->awaits_shared) {
        diagnose(
            &f->kernel->diagnostics, COMPLETE,
            "shared memory is unknown until it is linked: it calls functions, or uses variables "
            "that are not its own");
        kernel_set(f->kernel, FIGURE_LEAST_SHARED, f->shared.value);
        return;
    }
    /* An extern array aligns the shared memory of its users, and often of their whole module. */
    if (f->shared_alignment < DYNAMIC_SHARED_ALIGNMENT && f->kernel->kind == KIND_KERNEL &&
        !f->records_lost)
        kernel_set(f->kernel, FIGURE_DYNAMIC_SHARED, false);
    const uint64_t reserved = cubin_reserved_shared(f->cubin, f->shared.value);
    record_or_zero(f, FIGURE_SHARED, (struct fact){f->shared.value - reserved, f->shared.at});
    record_or_zero(f, FIGURE_SHARED_RESERVED, (struct fact){reserved, f->shared.at});
}

/* The linker sizes a kernel's stack. Until then none is recorded, which cuobjdump prints as 0. */
static void explain_missing_stack(struct function *f, struct fact frame)
{
    const char *cause = is_unlinked(f) ? "the stack size is unknown until it is linked"
                                       : "the cubin does not record its stack size";
    if (frame.value)
        cause = arena_print(f->parse->scratch, "%s; its own frame is %" PRIu64 " bytes", cause,
                            frame.value);
    diagnose(&f->kernel->diagnostics, COMPLETE, cause);
}

static uint64_t least_stack(const struct cubin_section *code)
{
    const uint64_t nested = code->inner_frame ? (uint64_t)code->outer_frame + code->inner_frame : 0;
    return max_u64(code->largest_frame, nested);
}

/*
 * With recursion, ptxas records the kernel's own frame as if it were the whole stack. It does the
 * same, and rightly, for one that holds functions only to take their addresses. So where they need
 * more than is recorded, the kernel has both figures, and its calls decide between them.
 */
static void settle_stack(struct function *f, uint64_t stack_record, struct fact frame,
                         uint64_t least)
{
    const struct fact stack = stack_record ? word_at(f, stack_record) : frame;
    if (f->kernel->kind == KIND_KERNEL && (!stack_record || is_unlinked(f)))
        explain_missing_stack(f, frame);
    else if (stack.value == UINT32_MAX)
        diagnose(
            &f->kernel->diagnostics, COMPLETE,
            "the compiler could not determine the stack size: calls are recursive or indirect");
    else
        record_or_zero(f, FIGURE_STACK, stack);
    if (!figure_known(&f->kernel->figures, FIGURE_STACK) || (stack_record && stack.value < least))
        kernel_set(f->kernel, FIGURE_LEAST_STACK, max_u64(frame.value, least));
}

static void settle_spills(struct function *f, struct fact frame, const struct cubin_section *code)
{
    const struct figures *figures = &f->kernel->figures;
    const bool has_no_stack =
        !frame.value && (is_unlinked(f) || (!figures->of[FIGURE_STACK] &&
                                            !figure_known(figures, FIGURE_LEAST_STACK)));
    if (!f->spills.at.size && !f->cubin->marks_spills && !has_no_stack) {
        diagnose(&f->kernel->diagnostics, COMPLETE,
                 "spills are unknown: toolkits before CUDA 12.8 do not mark them");
    } else if (code->has_callee_frame && !f->cubin->has_unwinding) {
        diagnose(
            &f->kernel->diagnostics, COMPLETE,
            "spills are unknown: before sm_70, nothing marks the registers that a function saves");
    } else {
        record_or_zero(f, FIGURE_SPILLS, f->spills);
        return;
    }
    if (f->spills.value && f->spills.value != UNKNOWN)
        kernel_set(f->kernel, FIGURE_LEAST_SPILLS, f->spills.value);
}

/* A template's arrays are weak symbols of the module, and a callee's are added by the linker. */
static void read_relocations(struct function *f, uint32_t code, const struct cubin_section *table)
{
    const struct cubin *cubin = f->cubin;
    const bool has_addends = table->role == ROLE_RELOCATIONS_WITH_ADDENDS;
    struct span rows = span_at(cubin->elf.bytes, table->at);
    struct elf_relocation row;
    while (elf_next_relocation(&cubin->elf, &rows, has_addends, &row) && parse_spend(f->parse, 1)) {
        const struct elf_symbol symbol = elf_symbol(&cubin->elf, &cubin->symbols, row.symbol, NULL);
        if (symbol.type == SYMBOL_FUNCTION)
            f->awaits_shared |= symbol.section != code;
        else if (symbol.other & SYMBOL_IS_SHARED)
            f->awaits_shared |= elf_section(&cubin->elf, symbol.section, NULL).info != code;
    }
}

static bool holds_relocations(const struct cubin_section *section)
{
    return section->role == ROLE_RELOCATIONS || section->role == ROLE_RELOCATIONS_WITH_ADDENDS;
}

static void read_shared(struct function *f, uint32_t section)
{
    f->shared = section_size(f, section);
    f->shared_alignment = elf_section(&f->cubin->elf, section, NULL).alignment;
}

static void read_sections(struct function *f, uint32_t code)
{
    const struct cubin_section *sections = f->cubin->sections;
    for (uint32_t i = sections[code].first; i && parse_spend(f->parse, 1); i = sections[i].next) {
        if (sections[i].role == ROLE_INFO)
            read_info(f, sections[i].at);
        else if (sections[i].role == ROLE_SHARED)
            read_shared(f, i);
        else if (sections[i].role == ROLE_LOCAL)
            f->local = section_size(f, i);
        else if (holds_relocations(&sections[i]) && is_unlinked(f) &&
                 f->kernel->kind == KIND_KERNEL)
            read_relocations(f, code, &sections[i]);
    }
    /* ptxas -v counts the registers that a function saves for its caller as spills. */
    struct code_origin *origin = f->parse->origin;
    if (f->spills.value != UNKNOWN)
        f->spills.value += sections[code].saves.count;
    for (size_t i = 0; origin && i < sections[code].saves.count && parse_spend(f->parse, 1); i++)
        PUSH_IN(origin->arena, &origin->spills, sections[code].saves.items[i]);
}

static void read_figures(struct function *f, uint32_t code, const struct elf_section *header,
                         const struct symbol_records *records)
{
    /* Older toolkits keep these two in spare bits of the section header. */
    const struct fact registers = {
        header->info >> 24, header_field(f, code, (struct extent){SECTION_REGISTERS_OFFSET, 1})};
    f->barriers.value = (header->flags >> 20) & 0x1f;
    if (f->barriers.value)
        f->barriers.at = header_field(f, code, (struct extent){SECTION_FLAGS_OFFSET, 8});

    read_sections(f, code);
    settle_parameters(f);
    add_constant_banks(f, f->cubin->sections[code].first);
    if (records->registers && registers.value &&
        word_at(f, records->registers).value != registers.value)
        diagnose(&f->kernel->diagnostics, COMPLETE,
                 arena_print(f->parse->scratch,
                             "its section header says %" PRIu64 " registers instead",
                             registers.value));
    if (records->registers || registers.value)
        record(f, FIGURE_REGISTERS,
               records->registers ? word_at(f, records->registers) : registers);
    else
        diagnose(&f->kernel->diagnostics, COMPLETE, "the cubin does not record its registers");
    f->awaits_shared |= records->calls_by_pointer && f->kernel->kind == KIND_KERNEL;
    settle_shared(f);
    const struct fact frame = records->frame ? word_at(f, records->frame) : (struct fact){0};
    settle_stack(f, records->stack, frame, least_stack(&f->cubin->sections[code]));
    settle_spills(f, frame, &f->cubin->sections[code]);
    record_or_zero(f, FIGURE_LOCAL, f->local);
    record_or_zero(f, FIGURE_BARRIERS, f->barriers);
    if (f->virtual_resources.value)
        record(f, FIGURE_VIRTUAL_RESOURCES, f->virtual_resources);
    else if (!f->records_lost)
        kernel_set(f->kernel, FIGURE_VIRTUAL_RESOURCES, 0);
}

static void locate(struct function *f, const struct elf_symbol *symbol)
{
    struct kernel *kernel = f->kernel;
    kernel->name = parse_string(f->parse, f->cubin->symbols.names, symbol->name);
    if (!kernel->name.size)
        report(f->parse, &kernel->diagnostics, MALFORMED, kernel->anchor, "the symbol has no name");
    if (!elf_symbol_bytes(&f->cubin->elf, symbol, &kernel->code))
        report(f->parse, &kernel->diagnostics, MALFORMED, kernel->anchor,
               "%" PRIu64 " bytes of code are not all within section %" PRIu32 " and the file",
               symbol->size, symbol->section);
    else if (!symbol->size) /* each function has a section of its own */
        elf_symbol_room(&f->cubin->elf, symbol, &kernel->code);
}

/* The caller's records list the spills and jumps of all that lies in its section. */
static void find_origin_in_caller(const struct cubin *cubin, const struct elf_symbol *symbol)
{
    struct parse quiet = *cubin->parse;
    quiet.fields = NULL;
    struct function caller = {.cubin = cubin, .parse = &quiet, .kernel = &(struct kernel){0}};
    read_sections(&caller, symbol->section);
    struct code_origin *origin = quiet.origin;
    origin->marks_spills =
        cubin->marks_spills && !caller.records_lost && caller.spills.value != UNKNOWN;
    size_t kept = 0;
    for (size_t i = 0; i < origin->spills.count; i++)
        if (extent_holds((struct extent){symbol->value, symbol->size}, origin->spills.items[i]))
            origin->spills.items[kept++] = origin->spills.items[i] - symbol->value;
    origin->spills.count = kept;
    const uint32_t start = (uint32_t)symbol->value;
    for (size_t i = 0; i < origin->jumps.count; i++) { /* the others come to lie outside it */
        origin->jumps.items[i].from -= start;
        origin->jumps.items[i].to -= start;
    }
}

bool cubin_read_function(const struct cubin *cubin, uint64_t index, struct kernel *kernel)
{
    struct parse *parse = cubin->parse;
    const struct elf_symbol symbol = elf_symbol(&cubin->elf, &cubin->symbols, index, parse->fields);
    if (symbol.type != SYMBOL_FUNCTION || !symbol.section)
        return false;
    kernel_begin(kernel, symbol.other & SYMBOL_IS_KERNEL ? KIND_KERNEL : KIND_FUNCTION,
                 elf_symbol_row(&cubin->symbols, index).offset);
    kernel->is_static = symbol.is_local;
    struct function f = {
        .cubin = cubin, .parse = parse, .kernel = kernel, .records_lost = cubin->records_lost};
    locate(&f, &symbol);
    const struct reader r = parse_reader(parse, 0, "code");
    show_number(&r, "symbol_index", index, (struct extent){0});
    if (parse->origin)
        parse->origin->symbol_index = index;
    if (symbol.section >= cubin->elf.section_count)
        return true;

    if (kernel->kind == KIND_FUNCTION && symbol.value) {
        diagnose(&kernel->diagnostics, COMPLETE,
                 "it is part of its caller, whose resource usage includes it");
        if (parse->origin)
            find_origin_in_caller(cubin, &symbol);
        return true;
    }
    const struct elf_section header = elf_section(&cubin->elf, symbol.section, NULL);
    read_figures(&f, symbol.section, &header, &cubin->records[index]);
    if (parse->origin) {
        parse->origin->marks_spills = figure_known(&kernel->figures, FIGURE_SPILLS);
        origin_add_mode(parse->origin, MODES_OF_LAUNCH, "explicit_cluster", f.needs_clusters);
        origin_add_mode(parse->origin, MODES_OF_LAUNCH, "blocks_are_clusters", f.counts_clusters);
    }
    if (f.records_lost)
        diagnose(&kernel->diagnostics, PARTIAL,
                 "some of its records may be lost, so their values are unknown");
    return true;
}
