/* All kernels, and the same folded by family. */
#include <stdlib.h>

#include "src/code/calls.h"
#include "src/keys/keys.h"
#include "src/names/names.h"
#include "src/profile/profile.h"
#include "src/tree/images.h"
#include "src/tree/kernel_id.h"
#include "src/tree/triton.h"
#include "src/views/columns.h"
#include "src/views/query.h"
#include "src/views/registry.h"

/* The members of one family, each with the arguments in which it differs from the others. */
static void add_members(const struct task *task, struct table *table, const struct nodes *code)
{
    struct arena *arena = &table->arena;
    const struct groups names = group_nodes(task, arena, code, ID_NAME);
    struct spans demangled = {0};
    for (size_t i = 0; i < names.count && !task_is_cancelled(task); i++)
        PUSH_IN(arena, &demangled, node_demangled(code->items[names.items[i].members[0]])->text);
    const struct spans differences = name_differences(arena, &demangled, task->cancel);
    if (task_is_cancelled(task) || !demangled.items)
        return;

    struct value *variants = arena_allocate(arena, code->count, sizeof *variants);
    for (size_t i = 0; i < names.count; i++)
        for (size_t k = 0; k < names.items[i].count; k++)
            variants[names.items[i].members[k]] =
                text_value(differences.items[i].size ? differences.items[i] : demangled.items[i]);
    for (size_t i = 0; i < code->count; i++)
        table_add_row(table, code->items[i], &variants[i], 1);
}

static bool has_triton_metadata(const struct nodes *code)
{
    for (size_t i = 0; i < code->count; i++)
        if (node_triton(code->items[i]))
            return true;
    return false;
}

/* Those have no registers, spills or stack to show. */
static bool are_all_shaders(const struct nodes *code)
{
    for (size_t i = 0; i < code->count; i++)
        if (!node_identity(code->items[i])->fingerprint)
            return false;
    return code->count > 0;
}

static void show_figures(struct table *table, const struct nodes *code,
                         const struct profile *profile)
{
    if (profile) {
        table_show(table, "time_share,time_ns,calls");
        if (!profile->objects.count) {
            table_show(table, "launch_block,launch_grid");
            return;
        }
        if (profile->gpu.vendor == VENDOR_NONE)
            table_show(table, "target");
        table_show(table, "registers,spills,occupancy,profile_match");
        return;
    }
    table_show(table,
               are_all_shaders(code)
                   ? "target,object_kind,spirv_version,max_threads,shared_bytes,code_bytes"
                   : "target,object_kind,registers,spills,stack_bytes,shared_bytes,code_bytes");
    if (has_triton_metadata(code))
        table_show(table, "occupancy,configuration");
}

static void fill_kernels(struct task *task, const struct query *query, struct table *table)
{
    for (const struct key *key = kernel_keys; key->name; key++)
        table_add_column(table, key_column(key));
    const struct nodes code = select_code(task, &query->selection);
    show_figures(table, &code, selection_profile(&query->selection));
    if (query->selection.family.size) {
        table_add_column(table, (struct column)CELL(0, "variant", "differs in", COLUMN_NAME));
        table_show(table, "variant");
        add_members(task, table, &code);
    } else {
        table_show(table, "demangled");
        for (size_t i = 0; i < code.count; i++)
            table_add_row(table, code.items[i], NULL, 0);
    }
    free(code.items);
}

static const char *const ranged[] = {"registers", "spills", "stack_bytes", "shared_bytes"};

enum {
    KERNELS,
    NAMES,
    CODE_BYTES,
    TARGETS,
    CALLS,
    TIME,
    SHARE,
    RANGES,
    FAMILY_CELLS = RANGES + 2 * COUNT(ranged)
};

#define RANGE(index, key, heading)                                                                 \
    CELL(RANGES + 2 * (index), key "_low", NULL, COLUMN_NUMBER),                                   \
        CELL(RANGES + 2 * (index) + 1, key, heading, COLUMN_RANGE)

static const struct column family_columns[] = {
    OF_NODE("family"),
    CELL(KERNELS, "kernels", NULL, COLUMN_NUMBER),
    CELL(NAMES, "names", NULL, COLUMN_NUMBER),
    RANGE(0, "registers", "regs"),
    RANGE(1, "spills", NULL),
    RANGE(2, "stack_bytes", "stack"),
    RANGE(3, "shared_bytes", "shared"),
    CELL(CODE_BYTES, "code_bytes", "code", COLUMN_BYTES),
    CELL(TARGETS, "targets", NULL, COLUMN_TEXT),
};

static const struct column family_time_columns[] = {
    CELL(CALLS, "calls", NULL, COLUMN_NUMBER),
    CELL(TIME, "time_ns", NULL, COLUMN_NUMBER),
    CELL(SHARE, "time_share", "time%", COLUMN_NUMBER),
};

/* Several members may stand for one run. */
static void sum_runs(struct arena *arena, const struct nodes *members, struct value *cells)
{
    const struct run **runs = arena_allocate(arena, members->count, sizeof(struct run *));
    for (size_t i = 0; i < members->count; i++)
        runs[i] = run_of(members->items[i]);
    sort_array(runs, members->count, sizeof(struct run *), compare_pointers);
    uint64_t calls = 0, time_ns = 0;
    for (size_t i = 0; i < members->count; i++) {
        if (runs[i] && (!i || runs[i] != runs[i - 1])) {
            calls = add_capped(calls, runs[i]->calls);
            time_ns = add_capped(time_ns, runs[i]->time_ns);
        }
    }
    cells[CALLS] = number_value(calls);
    cells[TIME] = number_value(time_ns);
    cells[SHARE] = share_value(profile_of(members->items[0]), time_ns);
}

static void widen(struct value range[2], struct value value)
{
    range[0] = lower_value(range[0], value);
    range[1] = higher_value(range[1], value);
}

static void add_family(const struct task *task, struct table *table, const struct nodes *code,
                       struct group group, const struct key *const *ranged_keys)
{
    struct value cells[FAMILY_CELLS] = {[KERNELS] = number_value(group.count)};
    struct arena scratch = {0};
    const struct nodes members = group_members(&scratch, code, group);
    uint64_t code_bytes = 0;
    for (size_t i = 0; i < group.count && !task_is_cancelled(task); i++) {
        struct node *kernel = members.items[i];
        code_bytes += kernel->at.size;
        for (size_t k = 0; k < COUNT(ranged); k++)
            widen(&cells[RANGES + 2 * k], key_value(&table->arena, kernel, ranged_keys[k]));
    }
    cells[NAMES] = number_value(
        group.count > 1 ? group_nodes(task, &scratch, &members, SAME_KERNEL).count : 1);
    if (code_bytes || !is_stand_in(members.items[0]))
        cells[CODE_BYTES] = number_value(code_bytes);
    if (profile_of(members.items[0]))
        sum_runs(&scratch, &members, cells);
    cells[TARGETS] = string_value(image_names(&table->arena, code, group));
    table_add_row(table, code->items[group.members[0]], cells, FAMILY_CELLS);
    arena_free(&scratch);
}

static void fill_families(struct task *task, const struct query *query, struct table *table)
{
    const struct selection *selection = &query->selection;
    add_columns(table, family_columns, COUNT(family_columns));
    if (selection_profile(selection)) {
        add_columns(table, family_time_columns, COUNT(family_time_columns));
        table_show(table, "time_share,calls");
    }
    table_show(table, "kernels,registers,spills,stack_bytes,shared_bytes,code_bytes,family");
    const struct nodes code = select_code(task, selection);
    demangle_all(task, &code);
    const struct groups families = group_nodes(task, &table->arena, &code, ID_FAMILY);
    const struct key *ranged_keys[COUNT(ranged)];
    for (size_t i = 0; i < COUNT(ranged); i++)
        ranged_keys[i] = key_named(ranged[i]);
    for (size_t i = 0; i < families.count && !task_is_cancelled(task); i++)
        add_family(task, table, &code, families.items[i], ranged_keys);
    if (selection_profile(selection))
        table_sort(table, "-time_ns");
    free(code.items);
}

static const struct grouping groupings[] = {
    {.name = "kernel",
     .fill = fill_kernels,
     .needs.of = {&quick_call_figures},
     .has_kernel_keys = true},
    {.name = "family",
     .fill = fill_families,
     .needs.of = {&quick_call_figures},
     .drill = query_open_family},
    {0},
};

static const char *title(struct arena *arena, const struct query *query)
{
    (void)arena;
    return query->grouping->fill == fill_families ? "Kernels by family" : "Kernels";
}

static const char *why_empty(const struct query *query)
{
    if (node_tally(query->selection.root, TALLY_KERNELS))
        return "no kernel matches";
    return "the GPU code has no kernels that can be listed";
}

const struct view kernels_view = {
    .command = "kernels",
    .operands = "PATH...",
    .purpose = "list registers, spills and memory use",
    .description =
        "Lists each kernel's registers, spills, stack, shared memory and code size.\n--columns "
        "adds more, such as occupancy and instruction counts.\n\nExample: gpudig kernels libfoo.so "
        "--where 'spills > 0' --sort -spills\n",
    .options = TAKES_IMAGE | TAKES_FAMILY | TAKES_FUNCTIONS | TAKES_BLOCK | TAKES_PROFILE,
    .has_stand_ins = true,
    .groupings = groupings,
    .filters_kernels = true,
    .tab = "Kernels",
    .gpu_use = GPU_PICKS_CODE,
    .tab_order = "-code_bytes",
    .title = title,
    .shown_if_it_varies = "kind",
    .why_empty = why_empty,
};
