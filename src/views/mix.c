/* What the instructions of some kernels are, and where they stand. */
#include <stdlib.h>

#include "src/base/text.h"
#include "src/code/kernel_counts.h"

#include "src/code/histograms.h"
#include "src/isa/isa.h"
#include "src/keys/region_table.h"
#include "src/table/table.h"
#include "src/tree/label.h"
#include "src/views/columns.h"
#include "src/views/registry.h"

static struct nodes select_mixed(const struct task *task, const struct query *query)
{
    struct selection selection = query->selection;
    selection.functions |= selection.root->kind == KIND_FUNCTION;
    return select_code(task, &selection);
}

/* ---- By class and by opcode ---- */

enum { NAME, AMOUNT, SHARE_CELLS };

static const struct column share_columns[] = {
    CELL(NAME, "name", NULL, COLUMN_TEXT),
    CELL(AMOUNT, "count", NULL, COLUMN_NUMBER),
    CELL(AMOUNT, "share", NULL, COLUMN_BAR),
};

struct share {
    const char *name;
    uint64_t count;
};

static int by_share_name(const void *a, const void *b)
{
    return strcmp(((const struct share *)a)->name, ((const struct share *)b)->name);
}

/* Shares of one name become one row. */
static void add_shares(struct table *table, struct share *shares, size_t count, size_t kernels)
{
    add_columns(table, share_columns, COUNT(share_columns));
    table_show(table, "count,share,name");
    sort_array(shares, count, sizeof *shares, by_share_name);
    uint64_t sum = 0, unknown = 0;
    for (size_t i = 0; i < count; i++) {
        sum += shares[i].count;
        if (!sum || (i + 1 < count && by_share_name(&shares[i], &shares[i + 1]) == 0))
            continue;
        struct value cells[SHARE_CELLS] = {string_value(shares[i].name), number_value(sum)};
        if (strcmp(shares[i].name, class_name(CLASS_UNKNOWN)) == 0) {
            cells[NAME] = with_severity(cells[NAME], SEVERITY_WARNING);
            unknown = sum;
        }
        table_add_row(table, NULL, cells, SHARE_CELLS);
        table->bar_total += sum;
        table->bar_largest = max_u64(table->bar_largest, sum);
        sum = 0;
    }
    table_sort(table, "-count");
    if (kernels)
        table_note(table, "%s in %s, as they stand in the code%s",
                   format_count(&table->arena, table->bar_total, "instruction"),
                   format_count(&table->arena, kernels, "kernel"),
                   unknown ? "; the unknown ones may belong to any row" : "");
}

static void fill_classes(struct task *task, const struct query *query, struct table *table)
{
    const struct nodes selected = select_mixed(task, query);
    struct share shares[CLASS_COUNT];
    size_t kernels = 0;
    for (enum op_class class = 0; class < CLASS_COUNT; class ++)
        shares[class] = (struct share){class_name(class), 0};
    for (size_t i = 0; i < selected.count; i++) {
        const struct kernel_counts *counted = kernel_counts_of(selected.items[i]);
        kernels += counted != NULL;
        for (size_t k = 0; counted && k < CLASS_COUNT; k++)
            shares[k].count += counted->counts.of[k];
    }
    shares[CLASS_PADDING].count = 0;
    add_shares(table, shares, CLASS_COUNT, kernels);
    free(selected.items);
}

static void fill_opcodes(struct task *task, const struct query *query, struct table *table)
{
    const struct nodes selected = select_mixed(task, query);
    VECTOR(struct share) shares = {0};
    size_t kernels = 0;
    for (const struct isa *const *isa = instruction_sets; *isa; isa++) {
        uint64_t *counts = allocate(MAX_OPCODES, sizeof *counts);
        for (size_t i = 0; i < selected.count; i++) {
            if (node_kind(selected.items[i]->parent) != (*isa)->kind)
                continue;
            const struct histogram *histogram = histogram_of(selected.items[i]);
            kernels += histogram != NULL;
            for (size_t k = 0; histogram && k < histogram->count; k++)
                counts[histogram->items[k].opcode] += histogram->items[k].count;
        }
        for (size_t opcode = 0; opcode < MAX_OPCODES; opcode++)
            if (counts[opcode])
                PUSH(&shares,
                     ((struct share){(*isa)->opcode_name((uint16_t)opcode), counts[opcode]}));
        free(counts);
    }
    add_shares(table, shares.items, shares.count, kernels);
    free(shares.items);
    free(selected.items);
}

/* ---- By loop and by line ---- */

struct regions_added {
    size_t kernels, without_lines;
    const char *no_lines; /* why, for the first of those */
    const char *unread;   /* why a line table was not read, for the first such */
    bool has_unknown_spills;
};

static struct regions_added add_regions(const struct task *task, struct table *table,
                                        const struct query *query, enum region_kind kind)
{
    static const struct column of_kernel[] = {NAME_COLUMNS, OF_NODE("target"), OF_NODE("id")};
    table_add_region_columns(table, kind);
    add_columns(table, of_kernel, COUNT(of_kernel));
    const struct nodes kernels = select_mixed(task, query);
    struct regions_added added = {0};
    for (size_t i = 0; i < kernels.count && !task_is_cancelled(task); i++) {
        const struct kernel_regions *found = kernel_regions_of(kernels.items[i], kind);
        if (!found)
            continue;
        added.kernels++;
        if (found->no_lines && !added.without_lines++)
            added.no_lines = found->no_lines;
        if (found->lines_are_unread && !added.unread)
            added.unread = found->no_lines;
        const struct regions *regions = &found->regions;
        for (size_t k = 0; k < regions->count; k++) {
            table_add_region(table, kernels.items[i], &regions->items[k], regions->knows_spills);
            added.has_unknown_spills |= !regions->knows_spills && regions->items[k].counts.spills;
        }
    }
    free(kernels.items);
    return added;
}

static void show_sums(struct table *table, const struct regions_added *added)
{
    table_show(table, "instructions,spills,tensor_ops,fp64_ops,global_loads,widest_load");
    if (!added->has_unknown_spills)
        return;
    table_show(table, "local_ops");
    table_note(table, "where the compiler does not tell spills from local arrays, both are local");
}

static void fill_loops(struct task *task, const struct query *query, struct table *table)
{
    const struct regions_added added = add_regions(task, table, query, REGION_LOOP);
    table_show(table, "start,end,depth");
    show_sums(table, &added);
    if (added.without_lines < added.kernels)
        table_show(table, "line,file");
    if (added.kernels > 1)
        table_show(table, "target,demangled");
    table_note(table, "%s in %s; a loop's counts take in the loops within it",
               format_count(&table->arena, table->rows.count, "loop"),
               format_count(&table->arena, added.kernels, "kernel"));
}

static void fill_lines(struct task *task, const struct query *query, struct table *table)
{
    const struct regions_added added = add_regions(task, table, query, REGION_LINE);
    table_show(table, "file,line");
    show_sums(table, &added);
    if (added.kernels > 1)
        table_show(table, "target,demangled");
    if (table->rows.count)
        table_note(table, "inlined code counts at its outermost call");
    if (added.unread)
        table_doubt(table, added.unread);
    if (added.without_lines && added.no_lines != added.unread)
        table_warn(table, arena_print(&table->arena, "for %s, %s",
                                      format_count(&table->arena, added.without_lines, "kernel"),
                                      added.no_lines));
}

/* ---- The view ---- */

static const struct grouping groupings[] = {
    {.name = "class", .fill = fill_classes, .needs.of = {&instruction_counts}},
    {.name = "opcode", .fill = fill_opcodes, .needs.of = {&histograms}},
    {.name = "loop",
     .fill = fill_loops,
     .needs.of = {&loop_regions, &instruction_counts},
     .filters_rows = true},
    {.name = "line",
     .fill = fill_lines,
     .needs.of = {&line_regions, &instruction_counts},
     .filters_rows = true},
    {0},
};

static const char *title(struct arena *arena, const struct query *query)
{
    const struct node *root = query->selection.root;
    if (!root->parent)
        return arena_print(arena, "Instructions by %s", query->grouping->name);
    return arena_print(arena, "Instructions by %s in the selection: %s", query->grouping->name,
                       brief_name(arena, root, 40));
}

const struct view mix_view = {
    .command = "mix",
    .operands = "PATH...",
    .purpose = "instructions by class, opcode, loop or line",
    .options = TAKES_IMAGE | TAKES_FAMILY | TAKES_FUNCTIONS,
    .groupings = groupings,
    .filters_kernels = true,
    .tab = "Mix",
    .title = title,
    .follows_selection = true,
};
