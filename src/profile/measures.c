#include "src/profile/measures.h"

#include <stdlib.h>
#include <xxhash.h>

#include "parsers/elf/elf.h"
#include "parsers/nvidia/ncu_report.h"
#include "src/base/printable.h"
#include "src/engine/derive.h"
#include "src/engine/lease.h"
#include "src/profile/profile.h"

enum { INSTRUCTION_ALIGNMENT = 8, INSTRUCTION_SIZE = 16 };
/* A kernel is compared with no more sections of its name than this. */
enum { MAX_NAMESAKES = 256 };

/* A function that has a section to itself, with any that the compiler has put behind it there. */
struct measured_section {
    struct extent at; /* in the report */
    uint64_t object;  /* where its cubin starts */
    struct span name;
    struct span code; /* with zeros for the instructions that the driver has patched */
    struct code_measures measures;
};

struct measures {
    const struct measured_section *by_place, *by_name;
    size_t count;
    const uint64_t *objects; /* of each launch */
};

static int by_place(const void *a, const void *b)
{
    return compare_u64(((const struct measured_section *)a)->at.offset,
                       ((const struct measured_section *)b)->at.offset);
}

static int by_name(const void *a, const void *b)
{
    return span_compare(((const struct measured_section *)a)->name,
                        ((const struct measured_section *)b)->name);
}

static int by_name_and_place(const void *a, const void *b)
{
    const int order = by_name(a, b);
    return order ? order : by_place(a, b);
}

/* ---- The metrics of instructions ---- */

enum quantity {
    QUANTITY_NONE = 0,
    QUANTITY_FUNCTIONS, /* the addresses of the kernel and its callees, in no order */
    QUANTITY_SAMPLES,
    QUANTITY_EXECUTED,
    QUANTITY_SHARED,
    QUANTITY_SHARED_IDEAL,
    QUANTITY_GLOBAL,
    QUANTITY_GLOBAL_IDEAL,
    QUANTITY_FIRST_STALL,
};

static const struct constant quantities[] = {
    {QUANTITY_FUNCTIONS, "launch__function_pcs"},
    {QUANTITY_SAMPLES, "smsp__pcsamp_sample_count"},
    {QUANTITY_EXECUTED, "inst_executed"},
    {QUANTITY_SHARED, "memory_l1_wavefronts_shared"},
    {QUANTITY_SHARED_IDEAL, "memory_l1_wavefronts_shared_ideal"},
    {QUANTITY_GLOBAL, "memory_l2_theoretical_sectors_global"},
    {QUANTITY_GLOBAL_IDEAL, "memory_l2_theoretical_sectors_global_ideal"},
    /* As they were called in 2020. */
    {QUANTITY_SHARED, "memory_l1_sectors_shared"},
    {QUANTITY_SHARED_IDEAL, "memory_l1_sectors_shared_ideal"},
    {QUANTITY_GLOBAL, "memory_l2_sectors_global"},
    {QUANTITY_GLOBAL_IDEAL, "memory_l2_sectors_global_ideal"},
    {0, NULL},
};

/* A section while it is read. */
struct tally_of_section {
    struct measured_section section; /* first, so that its comparisons serve */
    uint64_t symbol_index;
    uint64_t address; /* on the GPU; 0 if it is not known */
    /* The first copy of this code, which has the sums of all. NULL until a launch touches it. */
    struct tally_of_section *first;
    struct measure **measures; /* of a first copy, by offset */
};

/* Its name is what all copies have in common. */
struct copies {
    struct name name;
    struct tally_of_section *first;
};

struct loaded_code {
    uint64_t address; /* first, for compare_numbers */
    struct tally_of_section *tally;
};

struct loaded_module {
    bool is_read;
    uint32_t flags;                           /* of its ELF header, which have the target */
    VECTOR(struct tally_of_section) sections; /* by name */
    VECTOR(struct loaded_code) loaded;        /* by address */
};

struct summer {
    struct parse *parse;
    uint8_t *quantity_of; /* enum quantity, for each name of a metric */
    struct span reasons[MAX_STALL_REASONS];
    struct store *copies;
    VECTOR(struct tally_of_section *) touched;
};

static uint8_t quantity_named(struct summer *summer, struct span name)
{
    for (const struct constant *known = quantities; known->name; known++)
        if (span_is(name, known->name))
            return (uint8_t)known->value;
    /* Each reason has a twin that counts some of the same samples again. */
    const struct span prefix = SPAN("smsp__pcsamp_warps_issue_stalled_");
    const struct span reason = span_from(name, prefix.size);
    if (!span_starts(name, prefix) || !reason.size || span_ends(name, SPAN("_not_issued")))
        return QUANTITY_NONE;
    for (size_t i = 0; i < MAX_STALL_REASONS; i++) {
        if (!summer->reasons[i].size)
            summer->reasons[i] = reason;
        if (span_equal(summer->reasons[i], reason))
            return (uint8_t)(QUANTITY_FIRST_STALL + i);
    }
    diagnose(&summer->parse->diagnostics, CAPACITY, "over the limit of 32 stall reasons");
    return QUANTITY_NONE;
}

static uint64_t *counter_of(struct measure *measure, uint8_t quantity)
{
    switch (quantity) {
    case QUANTITY_SAMPLES:
        return &measure->samples;
    case QUANTITY_EXECUTED:
        return &measure->executed;
    case QUANTITY_SHARED:
        return &measure->shared.needed;
    case QUANTITY_SHARED_IDEAL:
        return &measure->shared.ideal;
    case QUANTITY_GLOBAL:
        return &measure->global.needed;
    case QUANTITY_GLOBAL_IDEAL:
        return &measure->global.ideal;
    default:
        return &measure->stalls[quantity - QUANTITY_FIRST_STALL];
    }
}

/* ---- From an address on the GPU to a section ---- */

static int by_name_and_symbol(const void *left, const void *right)
{
    const struct tally_of_section *a = left, *b = right;
    const int order = by_name(a, b);
    return order ? order : compare_u64(a->symbol_index, b->symbol_index);
}

/* Static functions can share a name, so the index of the symbol decides if it is there. */
static struct tally_of_section *section_named(const struct loaded_module *module, struct span name,
                                              uint64_t symbol_index)
{
    const struct tally_of_section key = {.section.name = name, .symbol_index = symbol_index};
    const struct tally_of_section *items = module->sections.items;
    const struct tally_of_section *found =
        find_sorted(&key, items, module->sections.count, sizeof key, by_name_and_symbol);
    if (!found)
        found = find_sorted(&key, items, module->sections.count, sizeof key, by_name);
    return found ? &module->sections.items[found - items] : NULL;
}

static void add_loaded(struct arena *arena, struct loaded_module *module,
                       struct ncu_placement place)
{
    struct tally_of_section *tally = section_named(module, place.name, place.symbol_index);
    if (!tally)
        return;
    tally->address = place.address;
    PUSH_IN(arena, &module->loaded, ((struct loaded_code){place.address, tally}));
}

/* An old report has the code as it was loaded, with addresses that the program's own copy lacks. */
static struct span without_patches(struct parse *parse, const struct elf *elf)
{
    uint8_t *copy = arena_allocate(parse->scratch, elf->bytes.size, 1);
    memcpy(copy, elf->bytes.data, elf->bytes.size);
    for (uint64_t i = 1; i < elf->section_count && parse_spend(parse, 1); i++) {
        const struct elf_section table = elf_section(elf, i, NULL);
        if ((table.type != SECTION_REL && table.type != SECTION_RELA) ||
            table.info >= elf->section_count)
            continue;
        const struct span rows = span_at(elf->bytes, table.at);
        const uint64_t start = elf_section(elf, table.info, NULL).at.offset,
                       row_size = (table.type == SECTION_REL ? 2 : 3) * elf->word;
        for (uint64_t row = 0; row < rows.size && parse_spend(parse, 1); row += row_size) {
            const uint64_t at = add_capped(start, span_uint(rows, row, elf->word));
            if (span_has(elf->bytes, at, INSTRUCTION_SIZE))
                memset(copy + at, 0, INSTRUCTION_SIZE);
        }
    }
    return (struct span){copy, elf->bytes.size};
}

/* Old reports have no placements, but write the addresses into the cubin's symbols. */
static void load_module(struct parse *parse, const struct ncu_module *from,
                        struct loaded_module *module)
{
    struct parse cubin = parse_alone(span_at(parse->bytes, from->cubin), parse->scratch);
    struct elf elf;
    module->is_read = true;
    if (!elf_open(&elf, &cubin))
        return;
    const struct elf_symbols symbols = elf_symbols(&cubin, &elf);
    VECTOR(struct ncu_placement) relocated = {0};
    for (uint64_t i = 1; i < symbols.count && parse_spend(parse, 1); i++) {
        const struct elf_symbol symbol = elf_symbol(&elf, &symbols, i, NULL);
        struct tally_of_section tally = {.section.object = from->cubin.offset, .symbol_index = i};
        if (symbol.type != SYMBOL_FUNCTION || symbol.value ||
            !elf_symbol_bytes(&elf, &symbol, &tally.section.at))
            continue;
        if (!symbol.size)
            elf_symbol_room(&elf, &symbol, &tally.section.at);
        tally.section.name = parse_string(parse, symbols.names, symbol.name);
        PUSH_IN(parse->scratch, &module->sections, tally);
        if (symbol.gpu_address)
            PUSH_IN(parse->scratch, &relocated,
                    ((struct ncu_placement){tally.section.name, symbol.gpu_address, i}));
    }
    module->flags = elf.flags;
    const struct span bytes = relocated.count ? without_patches(parse, &elf) : elf.bytes;
    for (size_t i = 0; i < module->sections.count; i++) {
        struct measured_section *section = &module->sections.items[i].section;
        section->code = span_at(bytes, section->at);
        section->at.offset += section->object;
    }
    sort_array(module->sections.items, module->sections.count, sizeof *module->sections.items,
               by_name_and_symbol);
    for (size_t i = 0; i < relocated.count; i++)
        add_loaded(parse->scratch, module, relocated.items[i]);
    for (size_t i = 0; i < from->placements.count; i++)
        add_loaded(parse->scratch, module, from->placements.items[i]);
    sort_array(module->loaded.items, module->loaded.count, sizeof *module->loaded.items,
               compare_numbers);
}

static bool code_holds(struct loaded_code code, uint64_t address)
{
    return code.tally &&
           extent_holds((struct extent){code.address, code.tally->section.at.size}, address);
}

/* It has no tally if no function of the module lies there, as none of the driver's does. */
static struct loaded_code code_around(const struct loaded_module *module, uint64_t address)
{
    const struct loaded_code key = {.address = add_capped(address, 1)};
    const size_t after =
        lower_bound(&key, module->loaded.items, module->loaded.count, sizeof key, compare_numbers);
    if (after && code_holds(module->loaded.items[after - 1], address))
        return module->loaded.items[after - 1];
    return (struct loaded_code){0};
}

/* ---- Summing a launch ---- */

struct launch_sum {
    struct summer *summer;
    const struct loaded_module *module;
    struct loaded_code kernel;    /* it has no tally if its address is unknown */
    struct measured_section *own; /* the first copy of the kernel */
    bool has_total, has_samples, has_executed;
};

/*
 * Each process and each GPU loads a module for itself, and several modules can have one template.
 * Those are copies of one kernel. A function is a copy only if its kernel is, too.
 */
static struct tally_of_section *first_copy(const struct launch_sum *sum,
                                           struct tally_of_section *tally)
{
    const struct span name = tally->section.name, code = tally->section.code;
    const uint64_t key[] = {XXH3_64bits(name.data, name.size), XXH3_64bits(code.data, code.size),
                            tally->section.at.size, sum->own ? sum->own->object : 0,
                            sum->own ? tally->symbol_index : sum->module->flags};
    struct copies *copies = (struct copies *)store_name(
        sum->summer->copies, (struct span){(const uint8_t *)key, sizeof key});
    if (!copies->first) {
        struct arena *scratch = sum->summer->parse->scratch;
        copies->first = tally;
        tally->measures = arena_allocate(
            scratch, tally->section.at.size / INSTRUCTION_ALIGNMENT + 1, sizeof(void *));
        PUSH_IN(scratch, &sum->summer->touched, tally);
    }
    return copies->first;
}

/* False if there is no room for it. */
static bool touch(const struct launch_sum *sum, struct tally_of_section *tally)
{
    if (!tally->first) {
        if (!parse_spend(sum->summer->parse, tally->section.at.size))
            return false;
        tally->first = first_copy(sum, tally);
    }
    struct code_measures *measures = &tally->first->section.measures;
    measures->has_samples |= sum->has_samples;
    measures->has_executed |= sum->has_executed;
    measures->ran_uncounted |= !sum->has_executed;
    return true;
}

static void add_instance(const struct launch_sum *sum, uint8_t quantity,
                         struct ncu_instance instance)
{
    /* Reports of 2020 have no total beside the reasons. */
    const bool is_sample =
        sum->has_total ? quantity == QUANTITY_SAMPLES : quantity >= QUANTITY_FIRST_STALL;
    struct loaded_code code = sum->kernel;
    if (!code_holds(code, instance.id)) {
        code = code_around(sum->module, instance.id);
        uint64_t *elsewhere = &sum->own->measures.samples_elsewhere;
        if (is_sample)
            *elsewhere = add_capped(*elsewhere, instance.value);
    }
    if (!code.tally || !instance.value || !touch(sum, code.tally))
        return;
    const uint64_t slot = (instance.id - code.address) / INSTRUCTION_ALIGNMENT;
    struct measure **measure = &code.tally->first->measures[slot];
    if (!*measure) {
        if (!parse_spend(sum->summer->parse, 1))
            return;
        *measure = arena_allocate(sum->summer->parse->scratch, 1, sizeof **measure);
        (*measure)->offset = slot * INSTRUCTION_ALIGNMENT;
    }
    uint64_t *counter = counter_of(*measure, quantity);
    *counter = add_capped(*counter, instance.value);
    if (is_sample && !sum->has_total)
        (*measure)->samples = add_capped((*measure)->samples, instance.value);
}

static uint8_t quantity_in(const struct summer *summer, const struct ncu_report *ncu,
                           struct ncu_metric metric)
{
    return metric.name < ncu->metric_names.count ? summer->quantity_of[metric.name] : QUANTITY_NONE;
}

/* Finds the kernel's address, and marks its callees: one with no samples then has 0 of them. */
static void place_functions(struct launch_sum *sum, struct tally_of_section *kernel,
                            struct span functions)
{
    struct reader r = reader_at(functions, 0, NULL, NULL);
    struct ncu_instance function = {0};
    size_t count = 0;
    if (kernel->address)
        sum->kernel = (struct loaded_code){kernel->address, kernel};
    for (; ncu_next_instance(&r, &function) && parse_spend(sum->summer->parse, 1); count++) {
        const struct loaded_code code = code_around(sum->module, function.value);
        if (code.tally == kernel)
            sum->kernel = code;
        if (code.tally)
            touch(sum, code.tally);
    }
    if (count == 1 && !r.failed)
        sum->kernel = (struct loaded_code){function.value, kernel};
}

/* A metric that was not collected for each instruction may still have its total. */
static bool has_instances(struct ncu_metric metric)
{
    struct reader r = reader_at(metric.message, 0, NULL, NULL);
    return ncu_next_instance(&r, &(struct ncu_instance){0}) || r.failed;
}

/* Gives the start of the cubin that has its sums. */
static uint64_t sum_launch(struct summer *summer, const struct ncu_report *ncu,
                           const struct ncu_launch *launch, const struct loaded_module *module)
{
    struct parse *parse = summer->parse;
    struct tally_of_section *kernel = section_named(module, launch->name, 0);
    struct launch_sum sum = {.summer = summer, .module = module};
    struct span functions = {0};
    struct reader metrics = reader_at(launch->message, 0, NULL, NULL);
    for (struct ncu_metric metric; kernel && ncu_next_metric(&metrics, &metric);) {
        const uint8_t quantity = quantity_in(summer, ncu, metric);
        if (quantity == QUANTITY_FUNCTIONS)
            functions = metric.message;
        sum.has_total |= quantity == QUANTITY_SAMPLES && has_instances(metric);
        sum.has_samples |= quantity == QUANTITY_SAMPLES || quantity >= QUANTITY_FIRST_STALL;
        sum.has_executed |= quantity == QUANTITY_EXECUTED && has_instances(metric);
    }
    if (!kernel || !touch(&sum, kernel))
        return launch->module->cubin.offset;
    sum.own = &kernel->first->section;
    place_functions(&sum, kernel, functions);
    if (!sum.kernel.tally) {
        if (sum.has_samples || sum.has_executed)
            sum.own->measures.why_unknown = "the report does not record the code's load address";
        return sum.own->object;
    }
    metrics.at = 0;
    for (struct ncu_metric metric; ncu_next_metric(&metrics, &metric) && parse_spend(parse, 1);) {
        const uint8_t quantity = quantity_in(summer, ncu, metric);
        struct reader instances = reader_at(metric.message, 0, NULL, NULL);
        for (struct ncu_instance instance;
             quantity > QUANTITY_FUNCTIONS && ncu_next_instance(&instances, &instance);)
            add_instance(&sum, quantity, instance);
        if (instances.failed) {
            report(parse, &parse->diagnostics, MALFORMED,
                   (uint64_t)(metric.message.data - parse->bytes.data), "a metric is invalid");
            sum.own->measures.why_unknown = "a metric of the report is invalid";
        }
    }
    return sum.own->object;
}

/* ---- Keeping the sums ---- */

static const void *keep_array(const void *items, size_t size, keep_fn *keep, void *context)
{
    return keep(context, (struct span){items, size}).data;
}

static struct measured_section keep_section(struct parse *parse,
                                            const struct tally_of_section *tally, keep_fn *keep,
                                            void *context)
{
    struct measured_section section = tally->section;
    VECTOR(struct measure) seen = {0};
    for (uint64_t slot = 0; slot <= section.at.size / INSTRUCTION_ALIGNMENT; slot++)
        if (tally->measures[slot])
            PUSH(&seen, *tally->measures[slot]);
    section.measures.items = keep_array(seen.items, seen.count * sizeof *seen.items, keep, context);
    section.measures.count = seen.count;
    free(seen.items);
    section.code = keep(context, section.code);
    section.name = keep(context, section.name);
    section.measures.may_lack_launches = inspection_is_damage(parse->diagnostics.inspection);
    if (parse->stopped)
        section.measures.why_unknown = "the report is over a limit";
    return section;
}

const struct measures *measures_read(struct parse *parse, const struct ncu_report *ncu,
                                     keep_fn *keep, void *context)
{
    struct arena *scratch = parse->scratch;
    struct summer summer = {.parse = parse,
                            .copies = store_create(sizeof(struct copies)),
                            .quantity_of = arena_allocate(scratch, ncu->metric_names.count, 1)};
    for (size_t i = 0; i < ncu->metric_names.count; i++)
        summer.quantity_of[i] = quantity_named(&summer, ncu->metric_names.items[i]);
    struct loaded_module *modules = arena_allocate(scratch, ncu->modules.count, sizeof *modules);
    uint64_t *objects = arena_allocate(scratch, ncu->launches.count, sizeof *objects);
    for (size_t i = 0; i < ncu->launches.count && parse_spend(parse, 1); i++) {
        const struct ncu_launch *launch = &ncu->launches.items[i];
        struct loaded_module *module = &modules[launch->module - ncu->modules.items];
        if (!module->is_read)
            load_module(parse, launch->module, module);
        objects[i] = sum_launch(&summer, ncu, launch, module);
        ncu_passed(parse, launch);
    }
    store_destroy(summer.copies);

    for (size_t i = 0; i < MAX_STALL_REASONS; i++)
        summer.reasons[i] = keep(context, summer.reasons[i]);
    const struct span *reasons = keep_array(summer.reasons, sizeof summer.reasons, keep, context);
    struct measures measures = {.count = summer.touched.count};
    measures.objects = keep_array(objects, ncu->launches.count * sizeof *objects, keep, context);
    struct measured_section *sections = arena_allocate(scratch, measures.count, sizeof *sections);
    for (size_t i = 0; i < measures.count; i++) {
        sections[i] = keep_section(parse, summer.touched.items[i], keep, context);
        sections[i].measures.reasons = reasons;
    }
    sort_array(sections, measures.count, sizeof *sections, by_place);
    measures.by_place = keep_array(sections, measures.count * sizeof *sections, keep, context);
    sort_array(sections, measures.count, sizeof *sections, by_name_and_place);
    measures.by_name = keep_array(sections, measures.count * sizeof *sections, keep, context);
    return keep_array(&measures, sizeof measures, keep, context);
}

/* ---- Finding those of a kernel ---- */

static struct span keep_in_document(void *store, struct span bytes)
{
    return store_name(store, bytes)->text;
}

static const void *derive_measures(struct task *task, struct node *node)
{
    struct lease lease;
    if (!lease_begin(task, node_contents(node), &lease))
        return NULL;
    struct arena scratch = {0};
    struct parse parse = parse_alone(lease.bytes, &scratch);
    parse.cancel = task->cancel;
    parse.max_scratch = MAX_REPORT_SCRATCH;
    const struct ncu_report ncu = ncu_report_read(&parse);
    const struct measures *measures =
        measures_read(&parse, &ncu, keep_in_document, node->document->store);
    arena_free(&scratch);
    lease_end(&lease);
    return measures;
}

/* For a report that is one input of several, or lies in an archive. */
static const struct derivation report_measures = {.applies = is_ncu_report,
                                                  .derive = derive_measures};

static int compare_with_section(const void *offset, const void *section)
{
    const struct extent at = ((const struct measured_section *)section)->at;
    const uint64_t wanted = *(const uint64_t *)offset;
    return extent_holds(at, wanted) ? 0 : compare_u64(wanted, at.offset);
}

static struct code_measures measures_by_place(const struct measures *measures, struct node *code)
{
    const uint64_t offset = code->at.offset - node_contents(code->parent->parent).at.offset;
    const struct measured_section *section =
        measures ? find_sorted(&offset, measures->by_place, measures->count, sizeof *section,
                               compare_with_section)
                 : NULL;
    if (!section)
        return (struct code_measures){0};
    struct code_measures found = section->measures;
    found.start = offset - section->at.offset;
    if (found.start)
        found.samples_elsewhere = 0;
    return found;
}

/* A snapshot has only the size of its code. */
static bool has_other_bytes(struct task *task, const struct measured_section *section,
                            struct node *code)
{
    struct lease lease;
    bool differs = code->at.size != section->code.size;
    if (differs || !lease_begin(task, node_stored(code), &lease))
        return differs;
    for (size_t at = 0; !differs && at < section->code.size; at += INSTRUCTION_ALIGNMENT) {
        const uint64_t word = span_uint(section->code, at, INSTRUCTION_ALIGNMENT);
        differs = word && word != span_uint(lease.bytes, at, INSTRUCTION_ALIGNMENT);
    }
    lease_end(&lease);
    return differs;
}

/* The first of that name, from that place on; or NULL. */
static const struct measured_section *section_from(const struct measures *measures,
                                                   struct span name, uint64_t place)
{
    const struct measured_section key = {.at.offset = place, .name = name};
    const size_t first =
        lower_bound(&key, measures->by_name, measures->count, sizeof key, by_name_and_place);
    if (first == measures->count || by_name(&key, &measures->by_name[first]))
        return NULL;
    return &measures->by_name[first];
}

/* The run's name may have another hash of an anonymous namespace. */
static struct code_measures measures_by_bytes(struct task *task, const struct measures *measures,
                                              struct node *code)
{
    const struct run *run = run_of(code);
    const struct span name = run ? run->name : code->name->text;
    struct code_measures none = {0};
    size_t compared = 0;
    for (const struct measured_section *section = section_from(measures, name, 0); section;
         section = section_from(measures, name, section->at.offset + 1)) {
        if (compared++ == MAX_NAMESAKES)
            return (struct code_measures){.why_unknown =
                                              "the report has more than 256 builds of this kernel"};
        if (!has_other_bytes(task, section, code))
            return section->measures;
        none.why_unknown = "the report measured a different build of this kernel";
    }
    return none;
}

struct code_measures measures_at_hand(struct node *code)
{
    const struct profile *profile = profile_of(code);
    if (!profile || !profile->is_the_input || !is_ncu_report(code->parent->parent))
        return (struct code_measures){0};
    return measures_by_place(profile->measures, code);
}

struct code_measures measures_of(struct task *task, struct node *code)
{
    const struct profile *profile = profile_of(code);
    struct node *container = code->parent->parent;
    if (profile && profile->is_the_input)
        return measures_at_hand(code);
    if (profile && profile->measures)
        return measures_by_bytes(task, profile->measures, code);
    if (!is_ncu_report(container))
        return (struct code_measures){0};
    node_derive(task, container, &report_measures);
    return measures_by_place(node_derived(container, &report_measures), code);
}

uint64_t measured_object(const struct measures *measures, size_t launch)
{
    return measures->objects[launch];
}

bool ran_other_code(const struct measures *measures, const struct run *run, struct node *kernel)
{
    const struct measured_section *section = section_from(measures, run->name, run->object);
    if (!section || section->object != run->object)
        return false;
    struct task task = task_begin(NULL);
    const bool differs = has_other_bytes(&task, section, kernel);
    task_end(&task);
    return differs;
}

/* ---- Using them ---- */

const struct measure *measure_at(const struct code_measures *code, uint64_t offset)
{
    static const struct measure unseen;
    const uint64_t key = code->start + offset;
    const struct measure *found =
        find_sorted(&key, code->items, code->count, sizeof *found, compare_numbers);
    return found && !code->why_unknown ? found : &unseen;
}

bool never_ran(const struct code_measures *code, uint64_t offset)
{
    return code->has_executed && !code->ran_uncounted && !code->why_unknown &&
           !measure_at(code, offset)->executed;
}

void measure_add(struct measure *sum, const struct measure *part)
{
    sum->samples = add_capped(sum->samples, part->samples);
    sum->executed = add_capped(sum->executed, part->executed);
    for (size_t i = 0; i < MAX_STALL_REASONS; i++)
        sum->stalls[i] = add_capped(sum->stalls[i], part->stalls[i]);
}

struct measure measure_total(const struct code_measures *code, uint64_t size)
{
    struct measure sum = {0};
    for (size_t i = 0; i < code->count; i++)
        if (extent_holds((struct extent){code->start, size}, code->items[i].offset))
            measure_add(&sum, &code->items[i]);
    return sum;
}

static double ratio_of(struct transactions transactions)
{
    return transactions.ideal ? (double)transactions.needed / (double)transactions.ideal : 0;
}

struct transactions measured_transactions(const struct measure *measure)
{
    const bool is_shared = ratio_of(measure->shared) > ratio_of(measure->global);
    const struct transactions worst = is_shared ? measure->shared : measure->global;
    const bool is_count = worst.needed <= MAX_EXACT_INTEGER && worst.ideal <= MAX_EXACT_INTEGER;
    return is_count && worst.needed && worst.ideal ? worst : (struct transactions){0};
}

struct heat heat_of(const struct code_measures *code, const struct measure *measure)
{
    if (code->why_unknown)
        return (struct heat){.why_unknown = code->why_unknown};
    struct heat heat = {measure->samples, measure->executed, .has_samples = code->has_samples,
                        .has_executed = code->has_executed};
    for (size_t i = 0; code->has_samples && i < MAX_STALL_REASONS; i++) {
        if (measure->stalls[i] > heat.stalled) {
            heat.stalled = measure->stalls[i];
            heat.stall = span_chars(code->reasons[i]);
        }
    }
    return heat;
}

uint64_t hottest_offset(const struct code_measures *code)
{
    uint64_t offset = 0, most = 0;
    for (size_t i = 0; i < code->count; i++) {
        const uint64_t amount = heat_amount(heat_of(code, &code->items[i]));
        if (amount > most) {
            most = amount;
            offset = code->items[i].offset;
        }
    }
    return offset;
}

static struct value count_value(struct heat heat, bool is_measured, uint64_t count)
{
    if (heat.why_unknown)
        return unknown_value(heat.why_unknown);
    return is_measured ? number_value(count) : (struct value){0};
}

struct value samples_value(struct heat heat)
{
    return count_value(heat, heat.has_samples, heat.samples);
}

struct value stall_value(struct heat heat)
{
    return heat.why_unknown ? unknown_value(heat.why_unknown) : lasting_value(span_of(heat.stall));
}

struct value executed_value(struct heat heat)
{
    return count_value(heat, heat.has_executed, heat.executed);
}

const char *samples_text(struct arena *arena, struct heat heat)
{
    const char *count = format_count(arena, heat.samples, "sample");
    if (!heat.stall)
        return count;
    return arena_print(arena, "%s, %s in %s", count, format_number(arena, heat.stalled),
                       heat.stall);
}

const char *brief_stall(struct arena *arena, struct heat heat)
{
    static const char *const briefs[][2] = {{"long_scoreboard", "long_sb"},
                                            {"short_scoreboard", "short_sb"},
                                            {"no_instructions", "no_inst"},
                                            {"not_selected", "not_sel"}};
    const struct span stall = span_of(heat.stall);
    for (size_t i = 0; i < COUNT(briefs); i++)
        if (span_is(stall, briefs[i][0]))
            return briefs[i][1];
    const struct span word = printable(arena, span_until(stall, '_'));
    return span_chars(arena_copy(arena, text_clipped(arena, word, BRIEF_STALL_WIDTH)));
}
