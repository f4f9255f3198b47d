/* A cubin: machine code for one NVIDIA architecture, in an ELF file of either of two ABIs. */
#include "parsers/nvidia/cubin.h"

#include "parsers/elf/relocations.h"
#include "parsers/elf/tables.h"
#include "parsers/elf/variables.h"
#include "parsers/nvidia/nv_info.h"
#include "parsers/registry.h"
#include "parsers/triton/metadata.h"

enum {
    OLD_ABI = 0x33, /* up to CUDA 12.9, for up to sm_90 */
    NEW_ABI = 0x41,
    OLD_FLAG_ONE_ARCHITECTURE = 0x800,
    NEW_FLAG_ONE_ARCHITECTURE = 0x8,
    COMPAT_ONE_ARCHITECTURE = 9, /* the record that replaces the flag in CUDA 13 */
    FIRST_SM_WITH_SUFFIX = 90,   /* before it, the same bits meant other things */
    FIRST_TO_MARK_SPILLS = 128,

    SECTION_CUDA_CALL_GRAPH = 0x70000001,
    SECTION_CUDA_COMPAT = 0x70000086,
    NOTE_CUDA = 1000,
    NOTE_TOOLKIT = 2000,
    TOOLKIT_STRINGS_OFFSET = 24,
};

/* What the index finds besides functions. */
struct module {
    struct extent info, compat, call_graph, toolkit_note, cuda_note;
    struct extent frames, frame_relocations, frame_relocations_with_addends;
    uint64_t global_bytes;
};

/* ---- Index ---- */

static void classify(struct span name, struct cubin_section *section)
{
    /* Names decide, since types vary. The second copy in .nv.merc.* matches none of these. */
    if (span_starts(name, SPAN(".nv.info"))) {
        section->role = ROLE_INFO;
    } else if (span_starts(name, SPAN(".nv.constant"))) {
        size_t at = strlen(".nv.constant");
        for (const size_t end = at + 2; at < end && is_digit(span_byte(name, at)); at++) {
            section->role = ROLE_CONSTANT;
            section->bank = 10 * section->bank + span_byte(name, at) - '0';
        }
    } else if (span_starts(name, SPAN(".nv.shared."))) {
        section->role = ROLE_SHARED;
    } else if (span_starts(name, SPAN(".nv.local."))) {
        section->role = ROLE_LOCAL;
    } else if (span_starts(name, SPAN(".rel.text.")) || span_starts(name, SPAN(".rela.text."))) {
        section->role = name.data[4] == 'a' ? ROLE_RELOCATIONS_WITH_ADDENDS : ROLE_RELOCATIONS;
    }
}

static void index_notes(const struct cubin *cubin, struct extent rest, struct module *module)
{
    struct elf_note note;
    while (parse_spend(cubin->parse, 16) && elf_next_note(&cubin->elf, &rest, &note, NULL)) {
        if (!span_is(note.owner, "NVIDIA Corp"))
            continue;
        if (note.type == NOTE_TOOLKIT && !module->toolkit_note.size)
            module->toolkit_note = note.content;
        else if (note.type == NOTE_CUDA)
            module->cuda_note = note.content;
    }
}

static void index_section(struct cubin *cubin, uint32_t index, struct module *module)
{
    const struct elf_section header = elf_section(&cubin->elf, index, NULL);
    const struct span name = span_from(cubin->elf.section_names, header.name);
    struct cubin_section *section = &cubin->sections[index];
    section->at = header.at;
    classify(name, section);
    if (!name.size)
        cubin->records_lost = true;
    if (section->role != ROLE_OTHER && header.info && header.info < cubin->elf.section_count) {
        section->next = cubin->sections[header.info].first;
        cubin->sections[header.info].first = index;
    } else if (section->role != ROLE_OTHER && header.info) {
        cubin->records_lost = true;
    } else if (section->role == ROLE_INFO) {
        module->info = header.at;
    } else if (header.type == SECTION_CUDA_COMPAT) {
        module->compat = header.at;
    } else if (header.type == SECTION_CUDA_CALL_GRAPH) {
        module->call_graph = header.at;
    } else if (header.type == SECTION_NOTE) {
        index_notes(cubin, header.at, module);
    } else if (span_starts(name, SPAN(".debug_frame\0"))) {
        module->frames = header.at;
    } else if (span_starts(name, SPAN(".rel.debug_frame\0"))) {
        module->frame_relocations = header.at;
    } else if (span_starts(name, SPAN(".rela.debug_frame\0"))) {
        module->frame_relocations_with_addends = header.at;
    } else if (span_starts(name, SPAN(".nv.global"))) {
        module->global_bytes = add_capped(module->global_bytes, header.at.size);
    }
}

static void index_frame(struct cubin *cubin, uint64_t symbol, uint64_t record)
{
    cubin->records[symbol].frame = record;
    const uint64_t frame = span_uint(cubin->parse->bytes, record, 4);
    if (!frame)
        return;
    const struct elf_symbol function = elf_symbol(&cubin->elf, &cubin->symbols, symbol, NULL);
    if (function.section >= cubin->elf.section_count)
        return;
    struct cubin_section *code = &cubin->sections[function.section];
    code->largest_frame = (uint32_t)max_u64(code->largest_frame, frame);
    code->has_callee_frame |= !(function.other & SYMBOL_IS_KERNEL);
}

static void index_records(struct cubin *cubin, struct extent rest)
{
    struct parse *parse = cubin->parse;
    cubin->records = arena_allocate(parse->scratch, cubin->symbols.count, sizeof *cubin->records);
    struct attribute attribute;
    while (attribute_next(parse->bytes, &rest, &attribute)) {
        const uint64_t symbol = span_uint(parse->bytes, attribute.value.offset, 4);
        const uint64_t figure = attribute.value.offset + 4;
        if (attribute.value.size < 8 || !span_has(parse->bytes, figure, 4) ||
            symbol >= cubin->symbols.count)
            continue;
        if (attribute.id == ATTRIBUTE_REGISTERS)
            cubin->records[symbol].registers = figure;
        else if (attribute.id == ATTRIBUTE_FRAME_SIZE)
            index_frame(cubin, symbol, figure);
        else if (attribute.id == ATTRIBUTE_STACK_SIZE)
            cubin->records[symbol].stack = figure;
    }
    if (rest.size) {
        cubin->records_lost = true;
        report(parse, &parse->diagnostics, MALFORMED, rest.offset,
               "a record of .nv.info is invalid or truncated");
    }
}

/* Its rows are pairs of words. One with no symbol starts a list, and says what that is of. */
static void index_call_graph(struct cubin *cubin, struct extent graph)
{
    enum { ROW_SIZE = 8, CALLERS_BY_POINTER = -3 };
    const struct span rows = span_at(cubin->elf.bytes, graph);
    int32_t list = 0;
    for (uint64_t row = 0; span_has(rows, row, ROW_SIZE); row += ROW_SIZE) {
        const uint64_t symbol = span_uint(rows, row, 4);
        if (!symbol)
            list = (int32_t)span_uint(rows, row + 4, 4);
        else if (list == CALLERS_BY_POINTER && symbol < cubin->symbols.count)
            cubin->records[symbol].calls_by_pointer = true;
    }
}

enum {
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_REGISTER = 0x09,
    CFA_DEF_CFA = 0x0c,
    CFA_EXPRESSION = 0x10,
};

/* The rules of the entry of .debug_frame whose range starts at `at`. */
static struct span rules_of_entry(struct span frames, uint64_t at, size_t word)
{
    /* Before the range stand the entry's length and a pointer, of 8 bytes each after an escape. */
    const size_t field = span_uint(frames, at - 20, 4) == UINT32_MAX ? 8 : 4;
    const struct span entry =
        span_slice(frames, at - field, span_uint(frames, at - 2 * field, field));
    return span_from(entry, field + 2 * word);
}

/*
 * Returns the frame that a function sets up first, and lists its saves, which no annotation marks
 * as spills. A rule holds from the end of the instruction that it is about.
 */
static uint32_t read_unwinding(struct cubin *cubin, struct span rules, uint64_t start,
                               struct cubin_section *code)
{
    enum { CODE_ALIGNMENT = 4, FIRST_SM_OF_16_BYTES = 70, REGISTERS = 256 };
    const uint64_t instruction_size = cubin->sm >= FIRST_SM_OF_16_BYTES ? 16 : 8;
    struct reader r = reader_at(rules, 0, NULL, "frame");
    uint64_t frame = 0, place = start, last_save = start;
    bool is_in_frame[REGISTERS] = {false};
    while (span_has(rules, r.at, 2) && !r.failed && parse_spend(cubin->parse, 2)) {
        const uint64_t rule = read_uint(&r, 1);
        if (rule == CFA_ADVANCE_LOC4) {
            place += CODE_ALIGNMENT * read_uint(&r, 4);
            continue;
        }
        bool *is_saved = &is_in_frame[read_varint(&r) % REGISTERS], accesses_frame = false;
        if (rule == CFA_DEF_CFA) {
            const uint64_t size = read_varint(&r);
            frame = frame ? frame : size;
        } else if (rule == CFA_OFFSET_EXTENDED || rule == CFA_REGISTER) {
            read_varint(&r);
            accesses_frame = *is_saved = rule == CFA_OFFSET_EXTENDED;
        } else if (rule == CFA_RESTORE_EXTENDED) {
            accesses_frame = *is_saved;
        } else if (rule == CFA_EXPRESSION) { /* as ptxas has for most restores */
            const uint64_t size = read_varint(&r);
            r.at += min_u64(size, rules.size);
            accesses_frame = *is_saved;
        } else {
            break;
        }
        if (accesses_frame && place != last_save && place <= code->at.size) {
            PUSH_IN(cubin->parse->scratch, &code->saves, (uint32_t)(place - instruction_size));
            last_save = place;
        }
    }
    return frame > INT32_MAX ? 0 : (uint32_t)frame;
}

/* From sm_90 on, .nv.info gives a kernel's callees the kernel's frame. Only here are their own. */
static void index_unwinding(struct cubin *cubin, struct extent frames, struct extent relocations,
                            bool has_addends)
{
    const size_t word = cubin->elf.word;
    const struct span all = span_at(cubin->elf.bytes, frames);
    struct span rows = span_at(cubin->elf.bytes, relocations);
    for (struct elf_relocation row; elf_next_relocation(&cubin->elf, &rows, has_addends, &row);) {
        const struct elf_symbol symbol = elf_symbol(&cubin->elf, &cubin->symbols, row.symbol, NULL);
        if (symbol.type != SYMBOL_FUNCTION || symbol.section >= cubin->elf.section_count)
            continue;
        const uint64_t start =
            symbol.value + (has_addends ? row.addend : span_uint(all, row.offset, word));
        struct cubin_section *code = &cubin->sections[symbol.section];
        uint32_t *frame = start ? &code->inner_frame : &code->outer_frame;
        *frame = (uint32_t)max_u64(
            *frame, read_unwinding(cubin, rules_of_entry(all, row.offset, word), start, code));
    }
}

static bool open_cubin(struct parse *parse, struct cubin *cubin, struct module *module)
{
    *cubin = (struct cubin){.parse = parse};
    *module = (struct module){0};
    struct elf *elf = &cubin->elf;
    if (!elf_open(elf, parse))
        return false;
    if (elf->machine != ELF_MACHINE_CUDA) {
        report(parse, &parse->diagnostics, MALFORMED, 0,
               "an ELF file for machine %u is not a cubin", elf->machine);
        return false;
    }
    if (elf->os_abi == OLD_ABI || elf->os_abi == NEW_ABI)
        cubin->sm = (elf->os_abi == OLD_ABI ? elf->flags : elf->flags >> 8) & 0xff;
    cubin->marks_spills = elf->os_abi != OLD_ABI || elf->version >= FIRST_TO_MARK_SPILLS;
    struct elf whole;
    elf_read_header(&whole, parse->bytes, NULL);
    cubin->records_lost = whole.section_count != elf->section_count;

    cubin->sections = arena_allocate(parse->scratch, elf->section_count, sizeof *cubin->sections);
    for (uint32_t i = 1; i < min_u64(elf->section_count, UINT32_MAX); i++)
        index_section(cubin, i, module);
    return true;
}

static void index_symbols(struct cubin *cubin, const struct module *module)
{
    struct parse *parse = cubin->parse;
    cubin->symbols = elf_symbols(parse, &cubin->elf);
    if (cubin->records_lost)
        report(parse, &parse->diagnostics, MALFORMED, cubin->elf.section_table.offset,
               "a section is missing, has no name, or belongs to one that does not exist");
    else if (!cubin->symbols.count)
        report(parse, &parse->diagnostics, MALFORMED, 0, "there are no symbols to find kernels by");
    index_records(cubin, module->info);
    cubin->has_unwinding = module->frames.size;
    index_unwinding(cubin, module->frames, module->frame_relocations, false);
    index_unwinding(cubin, module->frames, module->frame_relocations_with_addends, true);
    if (cubin->elf.type == ELF_RELOCATABLE)
        index_call_graph(cubin, module->call_graph);
}

/* ---- Target ---- */

/* Returns the options that the tool was given. */
static struct span read_toolkit_note(const struct cubin *cubin, struct extent note,
                                     struct field_sink *sink)
{
    static const char *const keys[] = {"object", "tool", "tool_version", "tool_branch", "options"};
    const struct span strings = span_from(span_at(cubin->elf.bytes, note), TOOLKIT_STRINGS_OFFSET);
    struct reader r = reader_at(cubin->elf.bytes, note.offset + 4, sink, "build");
    struct span text = {0};
    for (size_t i = 0; i < COUNT(keys); i++) {
        text = span_trim(span_until(span_from(strings, read_uint(&r, 4)), '\0'));
        show_text(&r, keys[i], text);
    }
    return text;
}

/* "12.9", or NULL. */
static const char *toolkit_release(const struct cubin *cubin, const struct module *module)
{
    const struct span bytes = cubin->elf.bytes, note = span_at(bytes, module->cuda_note);
    uint64_t toolkit = 0;
    if (cubin->elf.os_abi == OLD_ABI)
        toolkit = cubin->elf.version;
    else if (span_uint(note, 0, 2) >= 2)
        toolkit = span_uint(note, 4, 4);
    else if (note.size >= 4) /* CUDA 12 keeps its version at the head of the other note */
        toolkit = span_uint(span_at(bytes, module->toolkit_note), 0, 4);
    if (toolkit < 10)
        return NULL;
    return arena_print(cubin->parse->scratch, "%" PRIu64 ".%" PRIu64, toolkit / 10, toolkit % 10);
}

static bool is_for_one_architecture(const struct cubin *cubin, struct extent compat)
{
    const struct elf *elf = &cubin->elf;
    if (cubin->sm < FIRST_SM_WITH_SUFFIX)
        return false;
    if (elf->os_abi == OLD_ABI)
        return elf->flags & OLD_FLAG_ONE_ARCHITECTURE;
    struct attribute attribute;
    while (attribute_next(elf->bytes, &compat, &attribute))
        if (attribute.id == COMPAT_ONE_ARCHITECTURE)
            return attribute_number(elf->bytes, &attribute) == 1;
    return elf->flags & NEW_FLAG_ONE_ARCHITECTURE;
}

/* No field holds the suffix f. Only the wrapper or the compiler's options tell. */
static bool is_for_family(const struct cubin *cubin, const struct module *module,
                          struct span family)
{
    const struct span claimed = cubin->parse->identity.target;
    if (claimed.size)
        return span_equal(claimed, family);
    return span_find(read_toolkit_note(cubin, module->toolkit_note, NULL), family) != NOT_FOUND;
}

static void settle_target(const struct cubin *cubin, const struct module *module)
{
    struct parse *parse = cubin->parse;
    if (!cubin->sm) {
        report(parse, &parse->diagnostics, PARTIAL, 0,
               "ABI 0x%x with flags 0x%" PRIx32 " names no known target", cubin->elf.os_abi,
               cubin->elf.flags);
        return;
    }
    const struct span claimed = parse->identity.target;
    const struct span family = span_of(arena_print(parse->scratch, "sm_%" PRIu32 "f", cubin->sm));
    struct span target = span_slice(family, 0, family.size - 1);
    if (is_for_one_architecture(cubin, module->compat))
        target = span_of(arena_print(parse->scratch, "sm_%" PRIu32 "a", cubin->sm));
    else if (is_for_family(cubin, module, family))
        target = family;
    parse_set_target(parse, target, span_equal(claimed, target));
}

/* ---- Variables ---- */

static bool read_data_section(const struct elf *elf, const struct elf_section *header,
                              struct variable *whole, const void *context)
{
    const struct cubin *cubin = context;
    const struct cubin_section *section = &cubin->sections[whole->section];
    if (section->role == ROLE_CONSTANT && section->bank) { /* bank 0 is for parameters */
        whole->space = MEMORY_CONSTANT;
        whole->bank = (uint8_t)section->bank;
    } else if (section->role == ROLE_SHARED && header->info) {
        whole->space = MEMORY_SHARED;
        whole->address = cubin_reserved_shared(cubin, whole->size);
        whole->size -= whole->address;
    } else if (span_starts(whole->name, SPAN(".nv_debug.shared"))) { /* the module's own */
        whole->space = MEMORY_SHARED;
    } else if (span_starts(whole->name, SPAN(".nv.global"))) {
        whole->space = MEMORY_GLOBAL;
    } else {
        return false;
    }
    if (header->info && header->info < elf->section_count)
        whole->owner = cubin->sections[header->info].at.offset;
    return true;
}

enum { SYMBOL_CUDA_OBJECT = 13 }; /* the type of a variable before linking */

static bool read_data_symbol(const struct elf_symbol *symbol, struct variable *variable)
{
    if (symbol->other & SYMBOL_IS_SHARED)
        variable->space = MEMORY_SHARED;
    else
        variable->space = symbol->other & SYMBOL_IS_CONSTANT ? MEMORY_CONSTANT : MEMORY_GLOBAL;
    /* Those in .nv. are numbers that the driver fills in. */
    return (symbol->type == SYMBOL_OBJECT || symbol->type == SYMBOL_CUDA_OBJECT) &&
           !span_starts(variable->name, SPAN(".nv."));
}

static void list_variables(struct parse *parse, struct variables *variables)
{
    struct cubin cubin;
    struct module module;
    if (!open_cubin(parse, &cubin, &module))
        return;
    const struct elf_symbols symbols = elf_symbols(parse, &cubin.elf);
    const struct elf_data_rules rules = {read_data_section, read_data_symbol, .context = &cubin};
    elf_list_variables(parse, &cubin.elf, &symbols, &rules, variables);
}

static void expand_data(struct parse *parse)
{
    emit_variables(parse, list_variables);
}

static const struct format data_format = {
    .name = "cubin data", .kind = KIND_DATA, .expand = expand_data};

/* ---- The format ---- */

static bool probe(struct span bytes)
{
    return elf_machine(bytes) == ELF_MACHINE_CUDA;
}

static bool delimit(struct parse *parse, uint64_t offset, struct child *child)
{
    return elf_delimit(parse, offset, ELF_MACHINE_CUDA, child);
}

/* Only a kernel has a constant bank 0 of its own, so those banks show a symbol that is lost. */
static void check_kernel_count(const struct cubin *cubin, uint64_t kernels)
{
    uint64_t banks = 0;
    for (uint64_t i = 1; i < cubin->elf.section_count; i++) {
        const struct cubin_section *sections = cubin->sections;
        for (uint32_t part = sections[i].first; part; part = sections[part].next)
            banks += sections[part].role == ROLE_CONSTANT && sections[part].bank == 0;
    }
    if (kernels < banks && cubin->parse->diagnostics.inspection != MALFORMED)
        report(cubin->parse, &cubin->parse->diagnostics, MALFORMED, cubin->symbols.table.offset,
               "the symbols name %" PRIu64 " kernels, but the sections hold %" PRIu64, kernels,
               banks);
    if (!kernels && !cubin->sm)
        diagnose(&cubin->parse->diagnostics, UNREAD,
                 "its ABI is unknown, so its kernels may be listed in some other way");
}

static bool is_for_linking(const struct elf_symbol *symbol)
{
    if (symbol->is_local)
        return false;
    if (symbol->type == SYMBOL_FUNCTION)
        return symbol->is_undefined || !(symbol->other & SYMBOL_IS_KERNEL);
    const bool is_dynamic_shared = (symbol->other & SYMBOL_IS_SHARED) && !symbol->size;
    return symbol->type == SYMBOL_CUDA_OBJECT && !is_dynamic_shared;
}

static void list_linkage(const struct cubin *cubin)
{
    struct parse *parse = cubin->parse;
    struct word_list imports = {0}, exports = {0};
    for (uint64_t i = 1; i < cubin->symbols.count && parse_spend(parse, 1); i++) {
        const struct elf_symbol symbol = elf_symbol(&cubin->elf, &cubin->symbols, i, NULL);
        if (is_for_linking(&symbol))
            word_list_add(parse->scratch, symbol.is_undefined ? &imports : &exports,
                          parse_string(parse, cubin->symbols.names, symbol.name));
    }
    parse->identity.imports = word_list_text(parse->scratch, &imports);
    parse->identity.exports = word_list_text(parse->scratch, &exports);
}

static void expand(struct parse *parse)
{
    struct cubin cubin;
    struct module module;
    if (!open_cubin(parse, &cubin, &module))
        return;
    settle_target(&cubin, &module);
    const char *toolkit = toolkit_release(&cubin, &module);
    if (toolkit)
        parse->identity.compiler = arena_print(parse->scratch, "CUDA %s", toolkit);
    if (cubin.elf.type == ELF_RELOCATABLE) {
        parse->identity.flavour = "relocatable cubin";
        parse->identity.is_unlinked = true;
        diagnose(
            &parse->diagnostics, COMPLETE,
            "relocatable code: registers, stack and shared memory may change when it is linked");
    }
    triton_read_metadata(parse);
    index_symbols(&cubin, &module);
    if (parse->identity.is_unlinked)
        list_linkage(&cubin);

    struct kernel kernel = {0};
    uint64_t kernels = 0;
    for (uint64_t i = 1; i < cubin.symbols.count; i++) {
        if (!cubin_read_function(&cubin, i, &kernel))
            continue;
        if (!emit_kernel(parse, &kernel))
            return;
        kernels += kernel.kind == KIND_KERNEL;
    }
    check_kernel_count(&cubin, kernels);
    emit_data_group(parse, &data_format);
    elf_emit_tables(parse, &cubin.elf, &cubin.symbols);
}

static void describe_build(const struct cubin *cubin, const struct module *module)
{
    struct parse *parse = cubin->parse;
    struct reader r = parse_reader(parse, module->cuda_note.offset + 2, "build");
    if (cubin->elf.os_abi == OLD_ABI)
        show_number(&r, "virtual_sm", (cubin->elf.flags >> 16) & 0xff, (struct extent){0});
    else if (module->cuda_note.size >= 4)
        field_uint(&r, "virtual_sm", 2);
    const char *toolkit = toolkit_release(cubin, module);
    if (toolkit)
        show_text(&r, "toolkit", span_of(toolkit));
    read_toolkit_note(cubin, module->toolkit_note, parse->fields);
}

static void describe_memory(const struct cubin *cubin, const struct module *module)
{
    uint64_t constant_bytes = 0;
    for (uint64_t i = 1; i < cubin->elf.section_count; i++)
        if (cubin->sections[i].role == ROLE_CONSTANT && !elf_section(&cubin->elf, i, NULL).info)
            constant_bytes = add_capped(constant_bytes, cubin->sections[i].at.size);
    const struct reader r = parse_reader(cubin->parse, 0, "module");
    show_number(&r, "global_bytes", module->global_bytes, (struct extent){0});
    show_number(&r, "constant_bytes", constant_bytes, (struct extent){0});
}

static void describe(struct parse *parse)
{
    struct cubin cubin;
    struct module module;
    if (!elf_read_header(&cubin.elf, parse->bytes, parse->fields) ||
        !open_cubin(parse, &cubin, &module))
        return;
    describe_build(&cubin, &module);
    describe_memory(&cubin, &module);
    elf_describe_window(parse, &cubin.elf);
    for (uint64_t i = 1; i < cubin.elf.section_count; i++) {
        const struct cubin_section *section = &cubin.sections[i];
        if (section->role == ROLE_INFO && extents_meet(section->at, parse->fields->window))
            nv_info_describe_window(parse, section->at);
    }
}

static void describe_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    struct cubin cubin;
    struct module module;
    if (!kind_is_code(kind) || !open_cubin(parse, &cubin, &module))
        return;
    index_symbols(&cubin, &module);
    const uint64_t index = (anchor - cubin.symbols.table.offset) / cubin.symbols.row_size;
    if (index < cubin.symbols.count)
        cubin_read_function(&cubin, index, &(struct kernel){0});
}

const struct format cubin_format = {
    .name = "cubin",
    .kind = KIND_CUBIN,
    .magic = SPAN_INIT(ELF_MAGIC),
    .probe = probe,
    .delimit = delimit,
    .expand = expand,
    .describe = describe,
    .describe_child = describe_child,
    .list_variables = list_variables,
    .list_links = elf_list_links,
    .kernel_caveat = "a cubin does not record whether a kernel uses dynamic shared memory; at best "
                     "its code rules that out",
};
