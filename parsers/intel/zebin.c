/* Intel's code objects: ELF files whose kernels are declared in YAML. */

#include "parsers/elf/tables.h"
#include "parsers/intel/target.h"
#include "parsers/registry.h"
#include "parsers/yaml/yaml.h"

enum { MAX_ARGUMENTS = 4096 };

/* ---- A kernel's figures, from its entry in .ze_info ---- */

/* The writer leaves out what is zero. */
static uint64_t figure_or_zero(const struct reader *r, const char *key, const struct yaml *scalar)
{
    return scalar ? field_yaml_number(r, key, scalar) : 0;
}

static bool differs_in_one_byte(struct span a, struct span b)
{
    size_t count = 0;
    for (size_t i = 0; i < a.size && a.size == b.size; i++)
        count += a.data[i] != b.data[i];
    return count == 1;
}

/* So a key that is damaged would pass for a zero. Newer compilers add keys, but none so alike. */
static bool has_misspelt_key(struct parse *parse, const struct yaml *mapping, struct kernel *kernel)
{
    static const char *const optional[] = {
        "slm_size",     "barrier_count",     "required_work_group_size", "spill_size",
        "private_size", "payload_arguments", "per_thread_memory_buffers"};
    for (const struct yaml *member = mapping->first; member; member = member->next) {
        for (size_t i = 0; i < COUNT(optional); i++) {
            if (!differs_in_one_byte(member->key, span_of(optional[i])))
                continue;
            report(parse, &kernel->diagnostics, MALFORMED, member->at.offset,
                   "the key %s is misspelt", optional[i]);
            return true;
        }
    }
    return false;
}

static void read_environment(const struct reader *r, const struct yaml *environment,
                             struct kernel *kernel)
{
    kernel_set(kernel, FIGURE_REGISTERS,
               field_yaml_number(r, "registers", yaml_member(environment, "grf_count")));
    kernel_set(kernel, FIGURE_WAVE_SIZE,
               field_yaml_number(r, "wave_size", yaml_member(environment, "simd_size")));
    kernel_set(kernel, FIGURE_SHARED,
               figure_or_zero(r, "shared_bytes", yaml_member(environment, "slm_size")));
    kernel_set(kernel, FIGURE_BARRIERS,
               figure_or_zero(r, "barriers", yaml_member(environment, "barrier_count")));
    yaml_read_block(r, yaml_member(environment, "required_work_group_size"), kernel);
    kernel_set(kernel, FIGURE_MAX_THREADS, figure_volume(&kernel->figures, FIGURE_BLOCK_X));
}

/* Scratch counts for a hardware thread, as registers do. Private memory counts for a work-item. */
static void read_memory(const struct reader *r, const struct yaml *entry,
                        const struct yaml *environment, struct kernel *kernel)
{
    const uint64_t lanes = yaml_number(yaml_member(environment, "simd_size"));
    uint64_t scratch = 0, local = 0, spilled = 0;
    bool is_pooled = false;
    for (const struct yaml *buffer = yaml_first(entry, "per_thread_memory_buffers"); buffer;
         buffer = buffer->next) {
        const bool is_scratch = span_is(yaml_text(buffer, "type"), "scratch"),
                   is_per_lane = span_is(yaml_text(buffer, "is_simt_thread"), "true");
        const uint64_t size = field_yaml_number(r, is_scratch ? "stack_bytes" : "local_bytes",
                                                yaml_member(buffer, "size"));
        const struct span usage = yaml_text(buffer, "usage");
        if (is_scratch)
            scratch = add_capped(scratch, multiply_capped(size, is_per_lane ? lanes : 1));
        else if (is_per_lane || size == UNKNOWN)
            local = add_capped(local, size);
        else
            local = add_capped(local, lanes && lanes != UNKNOWN ? size / lanes : UNKNOWN);
        if (span_is(usage, "spill_fill_space"))
            spilled = add_capped(spilled, size);
        is_pooled |= is_scratch && span_is(usage, "single_space");
    }
    if (yaml_member(environment, "spill_size")) {
        spilled = field_yaml_number(r, "spills", yaml_member(environment, "spill_size"));
    } else if (is_pooled && !yaml_member(environment, "private_size")) {
        spilled = UNKNOWN;
        diagnose(
            &kernel->diagnostics, COMPLETE,
            "its scratch holds spills or private arrays, and this compiler does not say which");
    }
    kernel_set(kernel, FIGURE_STACK, scratch);
    kernel_set(kernel, FIGURE_LOCAL, local);
    kernel_set(kernel, FIGURE_SPILLS, spilled);
}

/* ---- Arguments ---- */

/* NULL for one that the runtime fills in, which has no index. */
static struct slot *argument_at(struct parse *parse, const struct yaml *index,
                                struct kernel *kernel)
{
    const struct slot blank = {.role = SLOT_PARAMETER, .position = UNKNOWN, .size = UNKNOWN};
    const uint64_t number = yaml_number(index);
    if (index && number >= MAX_ARGUMENTS)
        report(parse, &kernel->diagnostics, MALFORMED, index->at.offset,
               "an argument's index is not a number below %d", MAX_ARGUMENTS);
    if (number >= MAX_ARGUMENTS)
        return NULL;
    while (kernel->slots.count <= number && parse_spend(parse, sizeof blank))
        PUSH_IN(parse->scratch, &kernel->slots, blank);
    return number < kernel->slots.count ? &kernel->slots.items[number] : NULL;
}

/* One argument has several of these if it is a struct, or both a surface and an address. */
static void read_payload(struct parse *parse, const struct yaml *payload, struct kernel *kernel)
{
    struct slot *slot = argument_at(parse, yaml_member(payload, "arg_index"), kernel);
    if (!slot)
        return;
    const struct span type = yaml_text(payload, "arg_type");
    const bool is_value = span_is(type, "arg_byvalue"), is_pointer = span_is(type, "arg_bypointer");
    if (is_value || is_pointer)
        slot->usage = is_value ? SPAN("by_value") : yaml_text(payload, "addrspace");
    if (span_is(yaml_text(payload, "access_type"), "readonly"))
        slot->flags |= SLOT_READ_ONLY;
    if (span_is(yaml_text(payload, "addrmode"), "slm"))
        kernel_set(kernel, FIGURE_DYNAMIC_SHARED, 1);
    const uint64_t size = yaml_number(yaml_member(payload, "size"));
    if (!size || !(is_value || is_pointer || span_is(type, "buffer_address")))
        return;
    struct reader r = parse_reader(parse, 0, "parameter");
    r.ordinal = (uint64_t)(slot - kernel->slots.items);
    show_region(&r, "declaration", type, payload->at);
    const bool is_further_part = is_value && slot->position != UNKNOWN;
    slot->size = is_further_part ? UNKNOWN : size;
    slot->position = min_u64(slot->position, yaml_number(yaml_member(payload, "offset")));
}

static void read_name(struct parse *parse, const struct yaml *argument, struct kernel *kernel)
{
    struct slot *slot = argument_at(parse, yaml_member(argument, "index"), kernel);
    if (!slot)
        return;
    struct span type_and_size = yaml_text(argument, "type_name"); /* "float*;8" */
    slot->name = yaml_text(argument, "name");
    slot->type = span_split(&type_and_size, ';');
    uint64_t size;
    if (span_number(type_and_size, 10, &size))
        slot->size = size;
}

/* `names` is its item of `kernels_misc_info`, and may be NULL. */
static void ze_info_read_kernel(struct parse *parse, const struct yaml *entry,
                                const struct yaml *names, struct kernel *kernel)
{
    const struct yaml *environment = yaml_member(entry, "execution_env");
    if (!environment || !environment->first) {
        report(parse, &kernel->diagnostics, MALFORMED, entry->at.offset, "it has no execution_env");
        return;
    }
    if (has_misspelt_key(parse, entry, kernel) || has_misspelt_key(parse, environment, kernel))
        return;
    const struct reader r = parse_reader(parse, 0, "figures");
    read_environment(&r, environment, kernel);
    if (!figure_known(&kernel->figures, FIGURE_REGISTERS) ||
        !figure_known(&kernel->figures, FIGURE_WAVE_SIZE))
        report(parse, &kernel->diagnostics, MALFORMED, environment->at.offset,
               "its execution_env has no grf_count or no simd_size");
    read_memory(&r, entry, environment, kernel);
    if (kernel->kind != KIND_KERNEL)
        return;
    kernel_set(kernel, FIGURE_DYNAMIC_SHARED, 0);
    for (const struct yaml *item = yaml_first(entry, "payload_arguments"); item; item = item->next)
        read_payload(parse, item, kernel);
    for (const struct yaml *item = yaml_first(names, "args_info"); item; item = item->next)
        read_name(parse, item, kernel);
    kernel_set(kernel, FIGURE_PARAMETER_COUNT, kernel->slots.count);
}

/* ---- The object ---- */

/* Early ones have these file types, and the product where the machine belongs. */
enum { FIRST_ZEBIN_TYPE = 0xff11, LAST_ZEBIN_TYPE = 0xff13 };

/* The compiler declares it as a kernel, to hold the functions that are called through pointers. */
#define HOLDER_OF_FUNCTIONS "Intel_Symbol_Table_Void_Program"

/* What stands elsewhere in the file under a kernel's name. */
struct named {
    struct span name;
    struct extent code;
    const struct yaml *arguments;
    uint64_t row;     /* of a section's header */
    bool is_declared; /* of a section: .ze_info has its kernel */
};

struct index {
    struct named *items;
    size_t count, capacity;
};

struct zebin {
    struct parse *parse;
    struct elf elf;
    struct elf_symbols table;
    struct extent notes;
    uint64_t spirv_section; /* 0 if there is none */
    const struct yaml *info;
    struct index sections, symbols, arguments;
};

static struct named *look_up(const struct index *index, struct span name)
{
    const struct named key = {.name = name};
    const struct named *found =
        find_sorted(&key, index->items, index->count, sizeof key, compare_spans);
    return found ? &index->items[found - index->items] : NULL;
}

/* Returns where `.ze_info` is. */
static struct extent read_sections(struct zebin *zebin)
{
    struct parse *parse = zebin->parse;
    const struct span text = SPAN(".text.");
    struct extent info = {0};
    for (uint64_t i = 1; i < zebin->elf.section_count && parse_spend(parse, 1); i++) {
        struct elf_section section = elf_section(&zebin->elf, i, NULL);
        const struct span name = elf_section_name(parse, &zebin->elf, &section);
        if (!elf_section_has_bytes(&zebin->elf, &section))
            continue;
        parse_fits(parse, &parse->diagnostics, "a section", &section.at);
        if (span_is(name, ".ze_info"))
            info = section.at;
        else if (span_is(name, ".note.intelgt.compat"))
            zebin->notes = section.at;
        else if (span_is(name, ".spv") && section.at.size)
            zebin->spirv_section = i;
        else if (span_starts(name, text))
            PUSH_IN(parse->scratch, &zebin->sections,
                    ((struct named){span_from(name, text.size), section.at,
                                    .row = elf_section_row(&zebin->elf, i).offset}));
    }
    return info;
}

static void read_symbols(struct zebin *zebin)
{
    struct parse *parse = zebin->parse;
    zebin->table = elf_symbols(parse, &zebin->elf);
    for (uint64_t i = 1; i < zebin->table.count && parse_spend(parse, 1); i++) {
        const struct elf_symbol symbol = elf_symbol(&zebin->elf, &zebin->table, i, NULL);
        struct named function = {.name = parse_string(parse, zebin->table.names, symbol.name)};
        if (symbol.type == SYMBOL_FUNCTION && symbol.size &&
            elf_symbol_bytes(&zebin->elf, &symbol, &function.code))
            PUSH_IN(parse->scratch, &zebin->symbols, function);
    }
}

static bool open_zebin(struct zebin *zebin, struct parse *parse)
{
    *zebin = (struct zebin){.parse = parse};
    if (!elf_open(&zebin->elf, parse))
        return false;
    const struct extent info = read_sections(zebin);
    if (!info.size)
        report(parse, &parse->diagnostics, MALFORMED, 0,
               "there is no .ze_info to declare its kernels");
    zebin->info = yaml_read(parse, info);
    read_symbols(zebin);
    for (const struct yaml *item = yaml_first(zebin->info, "kernels_misc_info"); item;
         item = item->next)
        PUSH_IN(parse->scratch, &zebin->arguments,
                ((struct named){yaml_text(item, "name"), .arguments = item}));
    const struct index indices[] = {zebin->sections, zebin->symbols, zebin->arguments};
    for (size_t i = 0; i < COUNT(indices); i++)
        sort_array(indices[i].items, indices[i].count, sizeof(struct named), compare_spans);
    return true;
}

static void read_kernel(const struct zebin *zebin, const struct yaml *entry, enum kind kind,
                        struct kernel *kernel)
{
    const struct span name = yaml_text(entry, "name");
    kernel_begin(kernel, span_is(name, HOLDER_OF_FUNCTIONS) ? KIND_FUNCTION : kind,
                 entry->at.offset);
    kernel->name = name;
    struct named *section = look_up(&zebin->sections, name);
    if (section)
        section->is_declared = true;
    /* A section has padding after the code. */
    const struct named *symbol = look_up(&zebin->symbols, name), *code = symbol ? symbol : section,
                       *names = look_up(&zebin->arguments, name);
    if (code)
        kernel->code = code->code;
    else
        report(zebin->parse, &kernel->diagnostics, MALFORMED, entry->at.offset,
               "no symbol or section holds its code");
    /* Many kernels can claim one list of arguments. */
    if (parse_spend(zebin->parse, names ? names->arguments->at.size : 0))
        ze_info_read_kernel(zebin->parse, entry, names ? names->arguments : NULL, kernel);
}

static const struct {
    const char *key;
    enum kind kind;
} lists[] = {{"kernels", KIND_KERNEL}, {"functions", KIND_FUNCTION}};

/* Each kernel has a section of its own, so one that is left over shows that .ze_info is damaged. */
static void emit_undeclared(const struct zebin *zebin, struct kernel *kernel)
{
    for (size_t i = 0; i < zebin->sections.count && !zebin->parse->stopped; i++) {
        const struct named *section = &zebin->sections.items[i],
                           *symbol = look_up(&zebin->symbols, section->name);
        if (section->is_declared || span_is(section->name, HOLDER_OF_FUNCTIONS))
            continue;
        kernel_begin(kernel, KIND_KERNEL, section->row);
        kernel->name = section->name;
        kernel->code = symbol ? symbol->code : section->code;
        report(zebin->parse, &kernel->diagnostics, MALFORMED, section->row,
               "a section holds its code, but .ze_info does not declare it");
        emit_kernel(zebin->parse, kernel);
    }
}

static void emit_spirv(const struct zebin *zebin)
{
    const struct elf_section section = elf_section(&zebin->elf, zebin->spirv_section, NULL);
    struct child child = {.kind = KIND_SECTION,
                          .format = &sequence_format,
                          .header = elf_section_row(&zebin->elf, zebin->spirv_section),
                          .at = section.at,
                          .name = SPAN(".spv")};
    parse_fits(zebin->parse, &child.diagnostics, "the section", &child.at);
    emit_child(zebin->parse, &child);
}

static void expand(struct parse *parse)
{
    struct zebin zebin;
    if (!open_zebin(&zebin, parse))
        return;
    const struct span version = yaml_text(zebin.info, "version");
    if (version.size)
        parse->identity.flavour = arena_print(parse->scratch, "zeinfo %.*s", SPAN_PRINT(version));
    /* A bundle names only the triple, which is the same for every device. */
    const struct span target = zebin_target(parse, &zebin.elf, zebin.notes);
    if (target.size)
        parse->identity.target = target;
    else
        diagnose(&parse->diagnostics, PARTIAL, "no ELF note names its GPU");

    struct kernel kernel = {0};
    for (size_t i = 0; i < COUNT(lists); i++) {
        for (const struct yaml *entry = yaml_first(zebin.info, lists[i].key);
             entry && !parse->stopped; entry = entry->next) {
            read_kernel(&zebin, entry, lists[i].kind, &kernel);
            emit_kernel(parse, &kernel);
        }
    }
    emit_undeclared(&zebin, &kernel);
    if (zebin.spirv_section)
        emit_spirv(&zebin);
    elf_emit_tables(parse, &zebin.elf, &zebin.table);
}

static void describe(struct parse *parse)
{
    struct zebin zebin = {.parse = parse};
    if (!elf_read_header(&zebin.elf, parse->bytes, parse->fields) || !elf_open(&zebin.elf, parse))
        return;
    read_sections(&zebin);
    zebin_target(parse, &zebin.elf, zebin.notes);
    elf_describe_window(parse, &zebin.elf);
}

static void describe_child(struct parse *parse, enum kind kind, uint64_t anchor)
{
    elf_describe_section(parse, kind, anchor);
    struct zebin zebin;
    if (!kind_is_code(kind) || !open_zebin(&zebin, parse))
        return;
    struct kernel kernel = {0};
    for (size_t i = 0; i < COUNT(lists); i++)
        for (const struct yaml *entry = yaml_first(zebin.info, lists[i].key); entry;
             entry = entry->next)
            if (entry->at.offset == anchor)
                read_kernel(&zebin, entry, lists[i].kind, &kernel);
}

static bool probe(struct span bytes)
{
    struct elf elf;
    return elf_read_header(&elf, bytes, NULL) &&
           (elf.machine == ELF_MACHINE_INTEL_GPU ||
            (elf.type >= FIRST_ZEBIN_TYPE && elf.type <= LAST_ZEBIN_TYPE));
}

static bool delimit(struct parse *parse, uint64_t offset, struct child *child)
{
    const struct span bytes = span_from(parse->bytes, offset);
    return probe(bytes) && elf_delimit(parse, offset, elf_machine(bytes), child);
}

const struct format zebin_format = {
    .name = "zebin",
    .kind = KIND_ZEBIN,
    .magic = SPAN_INIT(ELF_MAGIC),
    .probe = probe,
    .delimit = delimit,
    .expand = expand,
    .describe = describe,
    .describe_child = describe_child,
    .kernel_caveat = "gpudig does not decode Intel's instructions, and knows neither the occupancy "
                     "nor which GPUs load the kernel",
};
