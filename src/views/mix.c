/* What the instructions of some kernels are, and where they stand. */
#include <assert.h>
#include <stdlib.h>

#include "src/analysis/keys.h"
#include "src/analysis/label.h"
#include "src/analysis/loop_lists.h"
#include "src/analysis/profiles.h"
#include "src/base/text.h"
#include "src/instructions/decoder.h"
#include "src/table/sort.h"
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

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct share *)a)->name, ((const struct share *)b)->name);
}

/* Shares of one name become one row. */
static void add_shares(struct table *table, struct share *shares, size_t count, size_t kernels)
{
    add_columns(table, share_columns, COUNT(share_columns));
    table_show(table, "count,share,name");
    sort_array(shares, count, sizeof *shares, by_name);
    uint64_t sum = 0, unknown = 0;
    for (size_t i = 0; i < count; i++) {
        sum += shares[i].count;
        if (!sum || (i + 1 < count && by_name(&shares[i], &shares[i + 1]) == 0))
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
    const struct nodes code = select_mixed(task, query);
    struct share shares[CLASS_COUNT];
    size_t kernels = 0;
    for (enum op_class class = 0; class < CLASS_COUNT; class ++)
        shares[class] = (struct share){class_name(class), 0};
    for (size_t i = 0; i < code.count; i++) {
        const struct profile *profile = profile_of(code.items[i]);
        kernels += profile != NULL;
        for (size_t k = 0; profile && k < CLASS_COUNT; k++)
            shares[k].count += profile->counts.of[k];
    }
    shares[CLASS_PADDING].count = 0;
    add_shares(table, shares, CLASS_COUNT, kernels);
    free(code.items);
}

static void fill_opcodes(struct task *task, const struct query *query, struct table *table)
{
    const struct nodes code = select_mixed(task, query);
    uint64_t(*counts)[MAX_OPCODES] = allocate(ISA_COUNT, sizeof *counts);
    size_t kernels = 0;
    for (size_t i = 0; i < code.count; i++) {
        const struct histogram *histogram = histogram_of(code.items[i]);
        const enum isa isa = kind_info(node_kind(code.items[i]->parent))->isa;
        kernels += histogram != NULL;
        for (size_t k = 0; histogram && k < histogram->count; k++)
            counts[isa][histogram->items[k].opcode] += histogram->items[k].count;
    }
    VECTOR(struct share) shares = {0};
    for (enum isa isa = 0; isa < ISA_COUNT; isa++)
        for (size_t opcode = 0; opcode < MAX_OPCODES; opcode++)
            if (counts[isa][opcode])
                PUSH(&shares,
                     ((struct share){opcode_name(isa, (uint16_t)opcode), counts[isa][opcode]}));
    add_shares(table, shares.items, shares.count, kernels);
    free(shares.items);
    free(counts);
    free(code.items);
}

/* ---- By loop ---- */

enum { START, END, DEPTH, SPILLS, SUMS, MAX_LOOP_CELLS = 32 };

static const struct column loop_columns[] = {
    CELL(START, "start", NULL, COLUMN_OFFSET),
    CELL(END, "end", NULL, COLUMN_OFFSET),
    CELL(DEPTH, "depth", NULL, COLUMN_NUMBER),
};
static const struct column spill_column = CELL(SPILLS, "spills", NULL, COLUMN_NUMBER);
static const struct column kernel_columns_of_part[] = {NAME_COLUMNS, OF_NODE("target"),
                                                       OF_NODE("id")};

/* The keys that are sums over instructions, with the spills after the first. */
static void add_sum_columns(struct table *table)
{
    uint16_t cell = SUMS;
    for (const struct key *key = kernel_keys; key->name; key++) {
        if (!key->of_counts)
            continue;
        table_add_column(table, (struct column)CELL(cell, key->name, key->heading, key->type));
        if (cell++ == SUMS)
            table_add_column(table, spill_column);
    }
}

/* Returns how many cells the row has. */
static size_t fill_sums(struct arena *arena, struct value *cells, const struct counts *counts,
                        bool knows_spills)
{
    size_t cell = SUMS;
    for (const struct key *key = kernel_keys; key->name; key++)
        if (key->of_counts)
            cells[cell++] = key_of_counts(arena, counts, key);
    if (!counts->spills)
        cells[SPILLS] = number_value(0);
    else if (knows_spills)
        cells[SPILLS] = with_severity(number_value(counts->spills), SEVERITY_WARNING);
    assert(cell <= MAX_LOOP_CELLS);
    return cell;
}

static void fill_loops(struct task *task, const struct query *query, struct table *table)
{
    add_columns(table, loop_columns, COUNT(loop_columns));
    add_sum_columns(table);
    add_columns(table, kernel_columns_of_part, COUNT(kernel_columns_of_part));
    table_show(table,
               "start,end,depth,instructions,spills,tensor_ops,fp64_ops,global_loads,widest_load");

    const struct nodes code = select_mixed(task, query);
    for (size_t i = 0; i < code.count && !task_is_cancelled(task); i++) {
        const struct loop_list *loops = loop_list_of(code.items[i]);
        for (size_t k = 0; loops && k < loops->count; k++) {
            const struct loop *loop = &loops->items[k];
            struct value cells[MAX_LOOP_CELLS] = {
                number_value(loop->start), number_value(loop->end), number_value(loop->depth)};
            table_add_row(table, code.items[i], cells,
                          fill_sums(&table->arena, cells, &loop->counts, loops->knows_spills));
        }
    }
    if (code.count > 1)
        table_show(table, "target,demangled");
    table_note(table, "%s in %s; a loop's counts take in the loops within it",
               format_count(&table->arena, table->rows.count, "loop"),
               format_count(&table->arena, code.count, "kernel"));
    free(code.items);
}

/* ---- The view ---- */

static const struct grouping groupings[] = {
    {.name = "class", .fill = fill_classes, .needs.of = {&profiles}},
    {.name = "opcode", .fill = fill_opcodes, .needs.of = {&histograms}},
    {.name = "loop", .fill = fill_loops, .needs.of = {&loop_lists, &profiles}},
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
    .purpose = "the instructions, by class, opcode or loop",
    .options = TAKES_IMAGE | TAKES_FAMILY | TAKES_FUNCTIONS,
    .groupings = groupings,
    .filters_kernels = true,
    .tab = "Mix",
    .title = title,
    .follows_selection = true,
};
