/* Joins the parts of a kernel: its declaration, its descriptor and its code. */
#include "parsers/amd/kernels.h"

#include "parsers/amd/target.h"

/* ---- The descriptor, from which the hardware launches a kernel ---- */

/* What the hardware is told about a kernel. UNKNOWN where the record does not say. */
struct descriptor {
    uint64_t shared, stack, parameter_bytes, wave_size, wgp_mode, registers, sgprs;
    uint64_t allocated_vgprs, allocated_sgprs, vgpr_granule; /* these count in whole blocks */
    uint64_t code_offset; /* from the record to the first instruction; it wraps */
    uint64_t rsrc1, rsrc2, rsrc3, properties, preload;
};

enum { RSRC1_WGP_MODE = 29, PROPERTY_WAVE32 = 10, SGPR_GRANULE = 8 };

/* Part of a register word. A list of them ends with one that has no key. */
struct bits {
    const char *key;
    uint8_t first, count;
};

static const struct bits rsrc1_bits[] = {
    {"vgpr_blocks_less_one", 0, 6}, {"sgpr_blocks_less_one", 6, 4}, {"priority", 10, 2},
    {"round_mode_32", 12, 2},       {"round_mode_16_64", 14, 2},    {"denorm_mode_32", 16, 2},
    {"denorm_mode_16_64", 18, 2},   {"fp16_overflow", 26, 1},       {"wgp_mode", RSRC1_WGP_MODE, 1},
    {"memory_ordered", 30, 1},      {"forward_progress", 31, 1},    {0},
};

static const struct bits older_rsrc1_bits[] = {{"dx10_clamp", 21, 1}, {"ieee_mode", 23, 1}, {0}};
static const struct bits gfx12_rsrc1_bits[] = {
    {"workgroup_round_robin", 21, 1}, {"disable_perf", 23, 1}, {0}};

static const struct bits rsrc2_bits[] = {
    {"scratch_enabled", 0, 1},        {"user_sgpr_count", 1, 5}, {"workgroup_id_x", 7, 1},
    {"workgroup_id_y", 8, 1},         {"workgroup_id_z", 9, 1},  {"workgroup_info", 10, 1},
    {"workitem_ids_less_one", 11, 2}, {"exception_mask", 24, 7}, {0},
};

static const struct bits unified_rsrc3_bits[] = {
    {"agpr_start_blocks_less_one", 0, 6}, {"tg_split", 16, 1}, {0}};

static const struct bits property_bits[] = {
    {"user_sgpr_scratch_buffer", 0, 1}, {"user_sgpr_dispatch", 1, 1},
    {"user_sgpr_queue", 2, 1},          {"user_sgpr_kernarg", 3, 1},
    {"user_sgpr_dispatch_id", 4, 1},    {"user_sgpr_flat_scratch", 5, 1},
    {"user_sgpr_scratch_size", 6, 1},   {"wave32", PROPERTY_WAVE32, 1},
    {"dynamic_stack", 11, 1},           {0},
};

static const struct bits preload_bits[] = {{"preload_length", 0, 7}, {"preload_offset", 7, 9}, {0}};

/* Reports each part of the word at `at` with the bytes that hold that part. */
static void show_parts(const struct reader *r, uint64_t at, uint64_t word, const struct bits *parts)
{
    for (const struct bits *part = parts; r->sink && part && part->key; part++) {
        const uint64_t first = part->first / 8U, last = (part->first + part->count - 1U) / 8;
        show_number(r, part->key, word >> part->first & ((1U << part->count) - 1),
                    (struct extent){at + first, last - first + 1});
    }
}

static uint64_t field_word(struct reader *r, const char *key, size_t width,
                           const struct bits *parts)
{
    const uint64_t at = r->at, word = field_hex(r, key, width);
    show_parts(r, at, word, parts);
    return word;
}

static const struct bits *further_rsrc1_bits(const struct elf *elf)
{
    return processor_generation(elf) >= 12 ? gfx12_rsrc1_bits : older_rsrc1_bits;
}

static void read_resources(struct reader *r, const struct elf *elf, struct descriptor *d)
{
    const uint64_t at = r->at;
    d->rsrc1 = field_word(r, "rsrc1", 4, rsrc1_bits);
    if (r->sink)
        show_parts(r, at, d->rsrc1, further_rsrc1_bits(elf));
    d->rsrc2 = field_word(r, "rsrc2", 4, rsrc2_bits);
}

static void take_resources(struct descriptor *d, const struct elf *elf)
{
    const uint64_t rsrc1 = d->rsrc1;
    const unsigned generation = processor_generation(elf);
    d->wgp_mode = generation >= 10 ? rsrc1 >> RSRC1_WGP_MODE & 1 : UNKNOWN;
    d->vgpr_granule = vgpr_granule(elf, d->wave_size);
    d->allocated_vgprs =
        d->vgpr_granule == UNKNOWN ? UNKNOWN : ((rsrc1 & 0x3f) + 1) * d->vgpr_granule;
    /* From gfx10 on, every wave gets all SGPRs. */
    d->allocated_sgprs =
        generation && generation < 10 ? ((rsrc1 >> 6 & 0xf) + 1) * SGPR_GRANULE : UNKNOWN;
}

static struct descriptor read_descriptor(const struct elf *elf, uint64_t at,
                                         struct field_sink *sink)
{
    struct descriptor d = {.registers = UNKNOWN, .sgprs = UNKNOWN};
    struct reader r = reader_at(elf->bytes, at, sink, "descriptor");
    d.shared = field_uint(&r, "lds_bytes", 4);
    d.stack = field_uint(&r, "scratch_bytes", 4);
    d.parameter_bytes = field_uint(&r, "kernarg_bytes", 4);
    read_bytes(&r, 4);
    d.code_offset = field_hex(&r, "entry_offset", 8);
    read_bytes(&r, 20);
    d.rsrc3 =
        field_word(&r, "rsrc3", 4, sink && has_unified_registers(elf) ? unified_rsrc3_bits : NULL);
    read_resources(&r, elf, &d);
    d.properties = field_word(&r, "properties", 2, property_bits);
    d.wave_size = d.properties >> PROPERTY_WAVE32 & 1 ? 32 : 64;
    d.preload = field_word(&r, "kernarg_preload", 2, preload_bits);
    /* Assemblers leave it at zero unless told. */
    if (!d.parameter_bytes)
        d.parameter_bytes = UNKNOWN;
    take_resources(&d, elf);
    return d;
}

static struct descriptor read_v2_header(const struct elf *elf, uint64_t at, struct field_sink *sink)
{
    struct descriptor d = {0};
    struct reader r = reader_at(elf->bytes, at, sink, "descriptor");
    field_uint(&r, "version_major", 4);
    field_uint(&r, "version_minor", 4);
    field_uint(&r, "machine_kind", 2);
    field_uint(&r, "machine_major", 2);
    field_uint(&r, "machine_minor", 2);
    field_uint(&r, "machine_stepping", 2);
    d.code_offset = field_hex(&r, "entry_offset", 8);
    read_bytes(&r, 24);
    read_resources(&r, elf, &d);
    d.properties = field_hex(&r, "properties", 4);
    d.stack = field_uint(&r, "scratch_bytes", 4);
    d.shared = field_uint(&r, "lds_bytes", 4);
    field_uint(&r, "gds_bytes", 4);
    d.parameter_bytes = field_uint(&r, "kernarg_bytes", 8);
    field_uint(&r, "fbarrier_count", 4);
    d.sgprs = field_uint(&r, "sgpr_count", 2);
    d.registers = field_uint(&r, "vgpr_count", 2);
    read_bytes(&r, 15);
    const uint64_t wave_log2 = field_uint(&r, "wave_size_log2", 1);
    d.wave_size = wave_log2 == 5 || wave_log2 == 6 ? 1U << wave_log2 : UNKNOWN;
    take_resources(&d, elf);
    return d;
}

/* Adds the parts of a word that the list names, and returns the bits that are left. */
static uint64_t add_named_modes(struct code_origin *origin, enum mode_group group, uint64_t word,
                                const struct bits *parts)
{
    for (const struct bits *part = parts; part && part->key; part++) {
        const uint64_t mask = ((UINT64_C(1) << part->count) - 1) << part->first;
        origin_add_mode(origin, group, part->key, (word & mask) >> part->first);
        word &= ~mask;
    }
    return word;
}

/* All of the descriptor that is not among a kernel's figures. */
static void add_modes(struct code_origin *origin, const struct elf *elf, const struct descriptor *d)
{
    enum { RSRC1_REGISTERS = 0x3ff };
    uint64_t rsrc1 = d->rsrc1 & ~(RSRC1_REGISTERS | UINT64_C(1) << RSRC1_WGP_MODE);
    rsrc1 = add_named_modes(origin, MODES_OF_ARITHMETIC, rsrc1, rsrc1_bits);
    rsrc1 = add_named_modes(origin, MODES_OF_ARITHMETIC, rsrc1, further_rsrc1_bits(elf));
    const struct {
        const char *name; /* for the bits that have none of their own */
        uint64_t word;
        const struct bits *parts;
    } words[] = {
        {"rsrc1", rsrc1, NULL},
        {"rsrc2", d->rsrc2, rsrc2_bits},
        {"rsrc3", d->rsrc3, has_unified_registers(elf) ? unified_rsrc3_bits : NULL},
        {"properties", d->properties & ~(UINT64_C(1) << PROPERTY_WAVE32), property_bits},
        {"kernarg_preload", d->preload, preload_bits},
    };
    for (size_t i = 0; i < COUNT(words); i++)
        origin_add_mode(origin, MODES_OF_LAUNCH, words[i].name,
                        add_named_modes(origin, MODES_OF_LAUNCH, words[i].word, words[i].parts));
}

/* Each of the first properties asks for some SGPRs, which are given out in that order. */
static struct launch_inputs launch_inputs_of(const struct descriptor *d,
                                             const struct kernel *kernel)
{
    enum { SCRATCH_BUFFER, DISPATCH, QUEUE, KERNARG, INPUTS };
    struct extent sgprs[INPUTS];
    for (uint64_t i = 0, next = 0; i < INPUTS; next += sgprs[i++].size)
        sgprs[i] = (struct extent){next, (d->properties >> i & 1) * (i == SCRATCH_BUFFER ? 4 : 2)};
    struct launch_inputs inputs = {.thread_ids = (uint8_t)min_u64((d->rsrc2 >> 11 & 3) + 1, 3),
                                   .parameters = sgprs[KERNARG],
                                   .dispatch = sgprs[DISPATCH]};
    for (size_t i = 0; i < kernel->slots.count; i++)
        if (span_is(kernel->slots.items[i].usage, "hidden_group_size_x"))
            inputs.block_size = kernel->slots.items[i].position;
    return inputs;
}

/* ---- Settling the figures between the metadata and the descriptor ---- */

enum { SGPR_UNIT = 16, MAX_ADDRESSABLE_VGPRS = 256 };

/* What the descriptor says of a figure, which it counts in whole units. */
struct allocation {
    enum figure which;
    const char *key;
    uint64_t value, unit;
};

static void kernel_fill_gap(struct kernel *kernel, enum figure which, uint64_t value)
{
    if (!figure_known(&kernel->figures, which))
        kernel_set(kernel, which, value);
}

static uint64_t waves_with(const struct code_object *object, struct figures figures,
                           enum figure which, uint64_t value)
{
    figures.of[which] = (uint32_t)value;
    return object->parse->resident_waves(span_of(processor_name(&object->elf)), &figures,
                                         figures.of[FIGURE_MAX_THREADS]);
}

/*
 * Where LDS or the workgroup size limits the waves anyway, LLVM asks for the fewest registers that
 * would set the same limit. The metadata is then right about what the code uses.
 */
static bool is_padding(const struct code_object *object, struct allocation allocation)
{
    const struct figures *figures = &object->kernel.figures;
    const enum figure which = allocation.which;
    const uint64_t value = allocation.value, waves = waves_with(object, *figures, which, value);
    if (allocation.unit == 1 || value < figures->of[which] || !waves || waves == UNKNOWN ||
        waves != waves_with(object, *figures, which, figures->of[which]))
        return false;
    if (which == FIGURE_SGPRS ||
        (value == MAX_ADDRESSABLE_VGPRS && processor_generation(&object->elf) >= 10))
        return true;
    struct figures unhindered = *figures;
    unhindered.of[FIGURE_SHARED] = unhindered.of[FIGURE_SGPRS] = 0;
    unhindered.of[FIGURE_BLOCK_X] = FIGURE_UNKNOWN;
    unhindered.of[FIGURE_MAX_THREADS] = figures->of[FIGURE_WAVE_SIZE];
    return waves_with(object, unhindered, which, value - allocation.unit) >
           waves_with(object, unhindered, which, value);
}

/* Metadata is finer, so it stands if it rounds up to the same. */
static void settle(struct code_object *object, struct allocation allocation)
{
    struct kernel *kernel = &object->kernel;
    struct arena *scratch = object->parse->scratch;
    const uint64_t declared = kernel->figures.of[allocation.which], unit = allocation.unit;
    if (allocation.value == UNKNOWN || declared == FIGURE_UNKNOWN) {
        kernel_fill_gap(kernel, allocation.which, allocation.value);
    } else if (round_up(max_u64(declared, unit > 1), unit) == round_up(allocation.value, unit)) {
        return; /* registers come in one unit at least */
    } else if (is_padding(object, allocation)) {
        diagnose(&kernel->diagnostics, COMPLETE,
                 arena_print(scratch,
                             "the descriptor pads %s to %" PRIu64
                             ", which does not lower occupancy",
                             allocation.key, allocation.value));
    } else {
        diagnose(&kernel->diagnostics, COMPLETE,
                 arena_print(scratch,
                             "%s is taken from the kernel descriptor, which the hardware uses; the "
                             "metadata says %" PRIu64,
                             allocation.key, declared));
        kernel_set(kernel, allocation.which, allocation.value);
    }
}

static void take_descriptor(struct code_object *object, const struct descriptor *descriptor)
{
    struct kernel *kernel = &object->kernel;
    kernel_fill_gap(kernel, FIGURE_PARAMETER_BYTES, descriptor->parameter_bytes);
    kernel_fill_gap(kernel, FIGURE_WGP_MODE, descriptor->wgp_mode);
    kernel_fill_gap(kernel, FIGURE_REGISTERS, descriptor->registers);
    kernel_fill_gap(kernel, FIGURE_SGPRS, descriptor->sgprs);
    const struct allocation allocations[] = {
        {FIGURE_SHARED, "shared_bytes", descriptor->shared, 1},
        {FIGURE_STACK, "stack_bytes", descriptor->stack, 1},
        {FIGURE_WAVE_SIZE, "wave_size", descriptor->wave_size, 1},
        {FIGURE_REGISTERS, "registers", descriptor->allocated_vgprs, descriptor->vgpr_granule},
        {FIGURE_SGPRS, "sgprs", descriptor->allocated_sgprs, SGPR_UNIT},
    };
    for (size_t i = 0; i < COUNT(allocations); i++)
        settle(object, allocations[i]);
}

/* ---- Symbols ---- */

/* Lengths first: mangled names share long beginnings, and most differ in length. */
static int by_name(const void *a, const void *b)
{
    const struct span left = ((const struct named_symbol *)a)->name;
    const struct span right = ((const struct named_symbol *)b)->name;
    return left.size != right.size ? compare_u64(left.size, right.size) : span_compare(left, right);
}

bool is_kernel_symbol(const struct named_symbol *symbol)
{
    return symbol->symbol.type != SYMBOL_FUNCTION;
}

void object_index_symbols(struct code_object *object, bool sorted)
{
    struct parse *parse = object->parse;
    object->table = elf_symbols(parse, &object->elf);
    for (uint64_t i = 1; i < object->table.count && parse_spend(parse, 1); i++) {
        struct named_symbol named = {.symbol = elf_symbol(&object->elf, &object->table, i, NULL),
                                     .row = elf_symbol_row(&object->table, i).offset};
        const uint8_t type = named.symbol.type;
        if (!named.symbol.section ||
            (type != SYMBOL_FUNCTION && type != SYMBOL_OBJECT && type != SYMBOL_V2_KERNEL))
            continue;
        named.name = parse_string(parse, object->table.names, named.symbol.name);
        if (type != SYMBOL_OBJECT || span_ends(named.name, SPAN(DESCRIPTOR_SUFFIX)))
            PUSH_IN(parse->scratch, &object->symbols, named);
    }
    object->sorted = sorted;
    if (sorted)
        sort_array(object->symbols.items, object->symbols.count, sizeof(struct named_symbol),
                   by_name);
}

/* The first of that name; the count of symbols if there is none. */
static size_t symbol_index(const struct code_object *object, struct span name)
{
    const struct named_symbol key = {.name = name}, *symbols = object->symbols.items;
    const size_t count = object->symbols.count;
    if (object->sorted) {
        const struct named_symbol *found = find_sorted(&key, symbols, count, sizeof key, by_name);
        return found ? (size_t)(found - symbols) : count;
    }
    size_t index = 0;
    while (index < count && !span_equal(symbols[index].name, name))
        index++;
    return index;
}

static struct named_symbol *take_symbol(struct code_object *object, struct span name)
{
    const size_t index = symbol_index(object, name);
    if (index == object->symbols.count)
        return NULL;
    object->symbols.items[index].taken = true;
    return &object->symbols.items[index];
}

static struct span without_suffix(struct span name)
{
    const struct span suffix = SPAN(DESCRIPTOR_SUFFIX);
    return span_ends(name, suffix) ? span_slice(name, 0, name.size - suffix.size) : name;
}

static void list_starts(struct code_object *object)
{
    for (size_t i = 0; i < object->symbols.count; i++) {
        struct extent room;
        if (elf_symbol_room(&object->elf, &object->symbols.items[i].symbol, &room))
            PUSH_IN(object->parse->scratch, &object->starts, room.offset);
    }
    sort_array(object->starts.items, object->starts.count, sizeof(uint64_t), compare_numbers);
}

/* Assembly often states no size. The code then runs up to the next function, past any label. */
static struct extent up_to_next_symbol(struct code_object *object, struct extent room)
{
    if (!object->starts.count)
        list_starts(object);
    const uint64_t after = room.offset + 1;
    const size_t next = lower_bound(&after, object->starts.items, object->starts.count,
                                    sizeof after, compare_numbers);
    if (next < object->starts.count)
        room.size = min_u64(room.size, object->starts.items[next] - room.offset);
    return room;
}

static void place_code(struct code_object *object, struct extent code, uint64_t address,
                       struct extent stated_at)
{
    struct parse *parse = object->parse;
    object->kernel.code = code;
    if (parse->origin)
        parse->origin->address = address;
    const struct reader r = parse_reader(parse, 0, "code");
    reader_report(&r, (struct field){
                          .key = "address", .type = FIELD_HEX, .number = address, .at = stated_at});
}

/* The first `skipped` bytes of the symbol are no instructions. */
static void set_code(struct code_object *object, const struct named_symbol *code, uint64_t skipped)
{
    struct extent at;
    const bool is_placed = elf_symbol_bytes(&object->elf, &code->symbol, &at);
    if (!code->symbol.size && elf_symbol_room(&object->elf, &code->symbol, &at))
        at = up_to_next_symbol(object, at);
    if (!is_placed || skipped > at.size)
        report(object->parse, &object->kernel.diagnostics, MALFORMED, code->row,
               "the code of %.*s does not lie within its section", SPAN_PRINT(code->name));
    skipped = min_u64(skipped, at.size);
    place_code(object, (struct extent){at.offset + skipped, at.size - skipped},
               code->symbol.value + skipped,
               (struct extent){code->row + object->elf.word, object->elf.word});
}

/* For code that has no symbol. Before linking, the descriptor does not say where it is either. */
static void follow_entry(struct code_object *object, uint64_t address)
{
    const struct extent room = elf_loaded_bytes(&object->elf, address);
    if (room.size)
        place_code(object, up_to_next_symbol(object, room), address, (struct extent){0});
    else
        diagnose(&object->kernel.diagnostics, UNREAD, "no symbol says where its code is");
}

static bool locate_descriptor(const struct code_object *object, const struct named_symbol *named,
                              struct extent *at)
{
    struct elf_symbol symbol = named->symbol;
    symbol.size = symbol.type == SYMBOL_V2_KERNEL ? V2_HEADER_SIZE : DESCRIPTOR_SIZE;
    return elf_symbol_bytes(&object->elf, &symbol, at);
}

static struct descriptor read_either(const struct code_object *object,
                                     const struct named_symbol *named, uint64_t at)
{
    if (named->symbol.type == SYMBOL_V2_KERNEL)
        return read_v2_header(&object->elf, at, object->parse->fields);
    return read_descriptor(&object->elf, at, object->parse->fields);
}

static void add_symbols(struct code_object *object, const struct named_symbol *named)
{
    struct kernel *kernel = &object->kernel;
    kernel_set(kernel, FIGURE_SHARED_RESERVED, 0);
    const bool is_v2 = named->symbol.type == SYMBOL_V2_KERNEL;
    const struct named_symbol *code =
        is_v2 ? named : take_symbol(object, without_suffix(named->name));
    struct descriptor descriptor = {0};
    struct extent at;
    const bool is_whole = locate_descriptor(object, named, &at);
    if (is_whole) {
        descriptor = read_either(object, named, at.offset);
        take_descriptor(object, &descriptor);
        if (object->parse->origin) {
            add_modes(object->parse->origin, &object->elf, &descriptor);
            object->parse->origin->inputs = launch_inputs_of(&descriptor, kernel);
        }
    } else {
        report(object->parse, &kernel->diagnostics, MALFORMED, named->row,
               "the kernel descriptor does not lie within its section");
    }
    if (code && (is_whole || !is_v2))
        set_code(object, code, is_v2 ? descriptor.code_offset : 0);
    else if (is_whole)
        follow_entry(object, named->symbol.value + descriptor.code_offset);
}

static void add_up_spills(struct code_object *object)
{
    struct kernel *kernel = &object->kernel;
    const struct figures *figures = &kernel->figures;
    if (!figure_known(figures, FIGURE_SPILLS) || !figure_known(figures, FIGURE_SGPR_SPILLS)) {
        kernel_set(kernel, FIGURE_SPILLS, UNKNOWN);
        diagnose(&kernel->diagnostics, COMPLETE, "its metadata does not count spills");
        return;
    }
    const uint64_t spills = (uint64_t)figures->of[FIGURE_SPILLS] + figures->of[FIGURE_SGPR_SPILLS];
    kernel_set(kernel, FIGURE_SPILLS, spills);
    const struct reader r = parse_reader(object->parse, 0, "figures");
    show_number(&r, "spills", spills, object->spills_at);
}

/* From LLVM 20 on, symbols that are named after a kernel say whether its stack is fixed. */
static bool symbols_fix_stack(const struct code_object *object)
{
    static const char *const causes[] = {".has_dyn_sized_stack", ".has_recursion"};
    const struct span name = object->kernel.name;
    size_t ruled_out = 0;
    for (uint64_t i = 1; i < object->table.count && parse_spend(object->parse, 1); i++) {
        const struct elf_symbol symbol = elf_symbol(&object->elf, &object->table, i, NULL);
        const struct span text = span_from(object->table.names, symbol.name);
        if (symbol.section || symbol.value || span_byte(text, name.size) != '.' ||
            !span_starts(text, name))
            continue;
        for (size_t k = 0; k < COUNT(causes); k++)
            ruled_out += span_starts(span_from(text, name.size), span_of(causes[k]));
    }
    return ruled_out >= COUNT(causes);
}

/* Before version 5, LLVM adds a guess to a stack that can grow, and does not say so. */
static bool may_have_assumed_stack(const struct code_object *object)
{
    enum { FIRST_TO_MARK_DYNAMIC_STACKS = 5 };
    const struct figures *figures = &object->kernel.figures;
    return object->version < FIRST_TO_MARK_DYNAMIC_STACKS && figure_known(figures, FIGURE_STACK) &&
           figures->of[FIGURE_STACK] >= LEAST_ASSUMED_STACK && !symbols_fix_stack(object);
}

static void bound_stack(struct kernel *kernel, const char *cause)
{
    diagnose(&kernel->diagnostics, COMPLETE, cause);
    kernel->figures.of[FIGURE_LEAST_STACK] = kernel->figures.of[FIGURE_STACK];
    kernel_set(kernel, FIGURE_STACK, UNKNOWN);
}

/* From LLVM 18 on, a kernel with hidden arguments has one for dynamic LDS if it uses any. */
static void rule_out_dynamic_lds(struct code_object *object)
{
    enum { FIRST_TO_MARK_DYNAMIC_LDS = 18 };
    struct kernel *kernel = &object->kernel;
    for (size_t i = 0; object->llvm_release >= FIRST_TO_MARK_DYNAMIC_LDS && i < kernel->slots.count;
         i++)
        if (span_is(kernel->slots.items[i].usage, "hidden_grid_dims"))
            kernel_fill_gap(kernel, FIGURE_DYNAMIC_SHARED, 0);
}

static void check_arguments(struct kernel *kernel)
{
    for (size_t i = 0; i < kernel->slots.count; i++) {
        struct slot *slot = &kernel->slots.items[i];
        if (slot->position > UINT32_MAX || slot->size > UINT32_MAX) {
            slot->position = slot->position > UINT32_MAX ? UNKNOWN : slot->position;
            slot->size = slot->size > UINT32_MAX ? UNKNOWN : slot->size;
            diagnose(&kernel->diagnostics, PARTIAL, "an argument has no usable offset or size");
        }
        if (span_is(slot->usage, "hidden_dynamic_lds_size") ||
            span_is(slot->usage, "dynamic_shared_pointer") ||
            span_is(slot->usage, "DynamicSharedPointer"))
            kernel_set(kernel, FIGURE_DYNAMIC_SHARED, 1);
    }
    if (kernel->figures.of[FIGURE_PARAMETER_BYTES] == 0)
        kernel_fill_gap(kernel, FIGURE_PARAMETER_COUNT, 0);
    if (!figure_known(&kernel->figures, FIGURE_PARAMETER_COUNT))
        diagnose(&kernel->diagnostics, PARTIAL, "its metadata does not list its arguments");
}

void finish_declared_kernel(struct code_object *object)
{
    struct kernel *kernel = &object->kernel;
    const struct span symbol =
        object->descriptor_name.size ? object->descriptor_name : kernel->name;
    if (!kernel->name.size)
        kernel->name = without_suffix(symbol);
    add_up_spills(object);
    const struct named_symbol *descriptor = take_symbol(object, symbol);
    if (descriptor && is_kernel_symbol(descriptor))
        add_symbols(object, descriptor);
    else
        report(object->parse, &kernel->diagnostics, MALFORMED, kernel->anchor,
               "the metadata names the descriptor \"%.*s\", but no symbol defines it",
               SPAN_PRINT(symbol));
    check_arguments(kernel);
    rule_out_dynamic_lds(object);
    if (object->has_dynamic_stack)
        bound_stack(kernel, "its stack can grow at run time");
    else if (may_have_assumed_stack(object))
        bound_stack(kernel, "its scratch size may be the compiler's guess for a stack that grows "
                            "at run time; only code object v5 and later record this");
}

void read_undeclared(struct code_object *object, struct named_symbol *symbol)
{
    struct kernel *kernel = &object->kernel;
    object_begin_kernel(object, symbol->row);
    symbol->taken = true;
    if (!is_kernel_symbol(symbol)) {
        kernel->kind = KIND_FUNCTION;
        kernel->name = symbol->name;
        diagnose(&kernel->diagnostics, COMPLETE,
                 "AMD metadata records resource usage only for kernels");
        set_code(object, symbol, 0);
        return;
    }
    kernel->name = without_suffix(symbol->name);
    diagnose(&kernel->diagnostics, PARTIAL,
             "no metadata declares this kernel, so only the values in its descriptor are known");
    add_symbols(object, symbol);
}

void describe_symbols_in_window(struct code_object *object)
{
    const struct reader r = parse_reader(object->parse, 0, "code");
    const struct extent window = r.sink->window;
    for (size_t i = 0; i < object->symbols.count && parse_spend(object->parse, 1); i++) {
        const struct named_symbol *named = &object->symbols.items[i];
        struct extent at;
        elf_symbol_bytes(&object->elf, &named->symbol, &at);
        if (extents_meet(at, window))
            show_region(&r, "symbol", named->name, at);
        if (is_kernel_symbol(named) && locate_descriptor(object, named, &at) &&
            extents_meet(at, window) && parse_spend(object->parse, 1024))
            read_either(object, named, at.offset);
    }
}
