/* What the instructions of some kernels are, and where they stand. */
#include <inttypes.h>
#include <stdlib.h>

#include "src/code/calls.h"
#include "src/code/histograms.h"
#include "src/code/kernel_counts.h"
#include "src/code/source_file.h"
#include "src/engine/node_id.h"
#include "src/isa/isa.h"
#include "src/keys/region_table.h"
#include "src/table/table.h"
#include "src/tree/images.h"
#include "src/tree/label.h"
#include "src/tree/recorded.h"
#include "src/views/columns.h"
#include "src/views/registry.h"

static struct nodes select_mixed(const struct task *task, const struct query *query)
{
    struct selection selection = query->selection;
    selection.functions |= selection.root->kind == KIND_FUNCTION;
    return select_code(task, &selection);
}

/* The first `*selected` of them are the selected ones. A function that several call comes once. */
static struct nodes select_with_callees(const struct task *task, const struct query *query,
                                        size_t *selected)
{
    struct nodes code = select_mixed(task, query);
    *selected = code.count;
    add_callees(&code);
    return code;
}

static void note_callees(struct table *table, const struct nodes *code, size_t selected)
{
    if (code->count > selected)
        table_note(table, "the counts include %s that the kernels can call",
                   format_count(&table->arena, code->count - selected, "function"));
    enum doubt doubt = DOUBT_NONE;
    for (size_t i = 0; i < selected && !doubt; i++)
        doubt = doubt_of_callees(code->items[i]);
    if (doubt)
        table_note(table, "a kernel may call more code than is counted: %s", doubt_text(doubt));
}

/* ---- The loop that --loop names ---- */

struct named_loop {
    struct node *kernel; /* NULL if the table has been refused */
    const struct regions *loops;
    uint32_t index;
    const struct region *region;
};

static const char *why_no_such_loop(struct arena *arena, const struct nodes *kernels,
                                    uint64_t offset)
{
    enum { MAX_NAMED = 12 };
    if (kernels->count != 1)
        return arena_print(arena,
                           "no selected kernel has a loop that starts at 0x%" PRIx64
                           "; --by loop lists them",
                           offset);
    if (node_is_restored(kernels->items[0]))
        return NO_CODE_IN_SNAPSHOT;
    const struct kernel_regions *found = kernel_regions_of(kernels->items[0], REGION_LOOP);
    const char *reason = why_undecodable(arena, kernels->items[0]);
    if (!found)
        return reason ? reason : "the kernel's instructions were not read";
    if (!found->regions.count)
        return "this kernel has no loop";
    struct text text = {.arena = arena};
    text_print(&text, "no loop starts at 0x%" PRIx64 "; the loops of this kernel start at ",
               offset);
    for (size_t i = 0; i < min_u64(found->regions.count, MAX_NAMED); i++)
        text_print(&text, "%s0x%" PRIx32, i ? ", " : "", found->regions.items[i].start);
    if (found->regions.count > MAX_NAMED)
        text_put(&text, " and more, which --by loop lists");
    return span_chars(text_span(&text));
}

static void note_loop(struct table *table, const struct named_loop *loop)
{
    struct arena *arena = &table->arena;
    const struct region *region = loop->region;
    const char *widths = all_widths_text(arena, &region->counts), *place = "";
    if (region->file && region->line)
        place =
            arena_print(arena, ", at %s:%" PRIu32, source_base_name(region->file), region->line);
    table_note(table, "the loop from 0x%" PRIx32 " to 0x%" PRIx32 "%s: %s", region->start,
               region->end, place, loop_totals_text(arena, region, loop->loops->knows_spills));
    if (region->body.outline)
        table_note(table, "%s", region->body.outline);
    if (*widths)
        table_note(table, "%s", widths);
}

/* An offset means something in one kernel only. Describes the loop in the notes, or refuses. */
static struct named_loop find_named_loop(const struct task *task, const struct query *query,
                                         struct table *table)
{
    struct arena *arena = &table->arena;
    const struct nodes kernels = select_mixed(task, query);
    struct named_loop loop = {0};
    size_t count = 0;
    for (size_t i = 0; i < kernels.count; i++) {
        const struct kernel_regions *found = kernel_regions_of(kernels.items[i], REGION_LOOP);
        const uint32_t index = found ? loop_starting_at(&found->regions, query->loop) : NO_LOOP;
        if (index != NO_LOOP && !count++)
            loop = (struct named_loop){kernels.items[i], &found->regions, index,
                                       &found->regions.items[index]};
    }
    if (!count)
        table->refusal = why_no_such_loop(arena, &kernels, query->loop);
    else if (count > 1)
        table->refusal = arena_print(
            arena,
            "%s have a loop that starts at 0x%" PRIx64
            "; choose one with --kernel and --target, or by its id, such as --node %.*s",
            format_count(arena, count, "kernel"), query->loop,
            SPAN_PRINT(node_id(arena, loop.kernel)));
    free(kernels.items);
    if (count != 1)
        return (struct named_loop){0};
    note_loop(table, &loop);
    if (kernels.count > 1)
        table_note(table, "in %s, for %s", brief_name(arena, loop.kernel, 80),
                   image_name(arena, loop.kernel->parent));
    return loop;
}

/* ---- By class, opcode and width ---- */

struct sum {
    uint64_t of[CLASS_COUNT], accesses[ACCESS_KINDS][ACCESS_WIDTHS];
    size_t kernels; /* 0 for a loop */
    bool lacks_widths;
};

static void add_to_sum(struct sum *sum, const struct counts *counts)
{
    for (size_t i = 0; i < CLASS_COUNT; i++)
        sum->of[i] += counts->of[i];
    for (size_t kind = 0; kind < ACCESS_KINDS; kind++)
        for (size_t i = 0; i < ACCESS_WIDTHS; i++)
            sum->accesses[kind][i] += counts->accesses[kind][i];
    sum->lacks_widths |= counts->lacks_widths;
}

static struct sum sum_selected(const struct task *task, const struct query *query,
                               struct table *table)
{
    struct sum sum = {0};
    if (query->has_loop) {
        const struct named_loop loop = find_named_loop(task, query, table);
        if (loop.kernel)
            add_to_sum(&sum, &loop.region->counts);
        return sum;
    }
    size_t callers;
    const struct nodes selected = select_with_callees(task, query, &callers);
    for (size_t i = 0; i < selected.count; i++) {
        const struct counts *counts = own_counts_of(selected.items[i]);
        sum.kernels += counts && i < callers;
        if (counts)
            add_to_sum(&sum, counts);
    }
    note_callees(table, &selected, callers);
    free(selected.items);
    return sum;
}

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
        sum = 0;
    }
    table_scale_bars(table, AMOUNT);
    table_sort(table, "-count");
    if (kernels)
        table_note(table, "%s in %s; each counts once, however often it runs%s",
                   format_count(&table->arena, table->bar_total, "instruction"),
                   format_count(&table->arena, kernels, "kernel"),
                   unknown ? "; unknown instructions may belong to any row" : "");
}

static void fill_classes(struct task *task, const struct query *query, struct table *table)
{
    const struct sum sum = sum_selected(task, query, table);
    struct share shares[CLASS_COUNT];
    for (enum op_class class = 0; class < CLASS_COUNT; class ++)
        shares[class] = (struct share){class_name(class), sum.of[class]};
    shares[CLASS_PADDING].count = 0;
    add_shares(table, shares, CLASS_COUNT, sum.kernels);
}

static void fill_opcodes_of_loop(struct task *task, const struct query *query, struct table *table)
{
    const struct named_loop loop = find_named_loop(task, query, table);
    struct mnemonic_counts mnemonics = {0};
    if (loop.kernel && !loop.region->body.outline)
        table_doubt(table, "the opcodes are unknown, because " LOOPS_TOO_DEEP);
    else if (loop.kernel)
        mnemonics = loop.region->body.mnemonics;
    struct share *shares = arena_allocate(&table->arena, mnemonics.count, sizeof *shares);
    for (size_t i = 0; i < mnemonics.count; i++)
        shares[i] = (struct share){mnemonics.items[i].name, mnemonics.items[i].count};
    add_shares(table, shares, mnemonics.count, 0);
}

static void fill_opcodes(struct task *task, const struct query *query, struct table *table)
{
    if (query->has_loop) {
        fill_opcodes_of_loop(task, query, table);
        return;
    }
    size_t kernels = 0, callers;
    const struct nodes selected = select_with_callees(task, query, &callers);
    note_callees(table, &selected, callers);
    VECTOR(struct share) shares = {0};
    for (const struct isa *const *isa = instruction_sets; *isa; isa++) {
        uint64_t *counts = allocate(MAX_OPCODES, sizeof *counts);
        for (size_t i = 0; i < selected.count; i++) {
            if (node_kind(selected.items[i]->parent) != (*isa)->kind)
                continue;
            const struct histogram *histogram = histogram_of(selected.items[i]);
            kernels += histogram && i < callers;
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

static const char *access_words(struct arena *arena)
{
    return arena_print(arena, "%s %s %s", access_kind_name(ACCESS_LOAD),
                       access_kind_name(ACCESS_STORE), access_kind_name(ACCESS_SHARED));
}

static void fill_widths(struct task *task, const struct query *query, struct table *table)
{
    enum { BITS = SHARE_CELLS, WIDTH_CELLS };
    static const struct column columns[] = {
        WORD_CELL(NAME, "access", access_words),
        CELL(BITS, "bits", NULL, COLUMN_NUMBER),
        CELL(AMOUNT, "count", NULL, COLUMN_NUMBER),
        CELL(AMOUNT, "share", NULL, COLUMN_BAR),
    };
    add_columns(table, columns, COUNT(columns));
    table_show(table, "access,bits,count,share");
    const struct sum sum = sum_selected(task, query, table);
    for (enum access_kind kind = 0; kind < ACCESS_KINDS; kind++) {
        for (size_t i = ACCESS_WIDTHS; i--;) {
            const uint64_t count = sum.accesses[kind][i];
            const struct value cells[WIDTH_CELLS] = {
                [NAME] = string_value(access_kind_name(kind)),
                [AMOUNT] = number_value(count),
                [BITS] = number_value(UINT64_C(8) * access_widths[i])};
            if (count)
                table_add_row(table, NULL, cells, WIDTH_CELLS);
        }
    }
    table_scale_bars(table, AMOUNT);
    if (sum.kernels)
        table_note(table,
                   "memory accesses of %s, by bits per thread; loads and stores are global, and "
                   "include async copies and generic accesses",
                   format_count(&table->arena, sum.kernels, "kernel"));
    if (sum.lacks_widths)
        table_doubt(table, WIDTHS_UNRECORDED);
}

/* ---- By loop and by line ---- */

struct regions_added {
    size_t kernels, without_lines;
    const char *no_lines; /* why, for the first of those */
    const char *unread;   /* why a line table was not read, for the first such */
    struct heat heat;     /* only what any region has, and why any lacks it */
    uint64_t samples_elsewhere;
    bool has_unknown_spills, has_stalls, has_texts;
};

static void add_region_columns(struct table *table, enum region_kind kind)
{
    static const struct column of_kernel[] = {NAME_COLUMNS, OF_NODE("target"), OF_NODE("id"),
                                              OF_NODE("module"), OF_NODE("fingerprint")};
    const struct column_list details = region_detail_columns(&table->arena, kind);
    table->columns = region_columns(&table->arena, kind);
    add_columns(table, of_kernel, COUNT(of_kernel));
    for (size_t i = 0; i < details.count; i++)
        PUSH_IN(&table->arena, &table->columns, details.items[i]);
    const struct column_list heat = region_heat_columns(&table->arena);
    for (size_t i = 0; i < heat.count; i++)
        PUSH_IN(&table->arena, &table->columns, heat.items[i]);
    if (kind == REGION_LINE)
        table_add_column(table, (struct column)CELL(REGION_TEXT_CELL, "text", NULL, COLUMN_PROSE));
    table->offset = &region_start;
}

/* The lines of one file stand together, so only the last file is kept. */
struct last_source {
    struct arena arena;
    struct source_text text;
};

static struct value imported_line(struct task *task, struct arena *arena, const struct node *kernel,
                                  const struct region *region, struct last_source *last)
{
    struct source_text *source = &last->text;
    if (!region->file || region->depth)
        return (struct value){0};
    if (source->name != region->file) {
        arena_reset(&last->arena);
        if (!read_imported_source(task, &last->arena, kernel->parent, region->file, source))
            *source = (struct source_text){.name = region->file};
    }
    if (region->line - 1 >= source->lines.count)
        return (struct value){0};
    return text_value(arena_copy(arena, span_trim(source->lines.items[region->line - 1])));
}

/* `is_wanted` has a flag for each region, or is NULL for all. */
static void add_regions_of(struct task *task, struct table *table, struct node *kernel,
                           const struct kernel_regions *found, const bool *is_wanted,
                           struct regions_added *added)
{
    if (!found)
        return;
    added->kernels++;
    if (found->no_lines && !added->without_lines++)
        added->no_lines = found->no_lines;
    if (found->lines_are_unread && !added->unread)
        added->unread = found->no_lines;
    added->samples_elsewhere = add_capped(added->samples_elsewhere, found->samples_elsewhere);
    const struct regions *regions = &found->regions;
    struct last_source source = {0};
    for (size_t i = 0; i < regions->count; i++) {
        const struct region *region = &regions->items[i];
        struct value cells[REGION_CELLS] = {0};
        if (is_wanted && !is_wanted[i])
            continue;
        cells[REGION_TEXT_CELL] = imported_line(task, &table->arena, kernel, region, &source);
        table_add_row(table, kernel, cells,
                      region_cells(&table->arena, region, regions->knows_spills, cells));
        added->has_texts |= !value_is_null(cells[REGION_TEXT_CELL]);
        added->heat.has_samples |= region->heat.has_samples;
        added->heat.has_executed |= region->heat.has_executed;
        if (region->heat.why_unknown)
            added->heat.why_unknown = region->heat.why_unknown;
        added->has_unknown_spills |= !regions->knows_spills && region->counts.spills;
        added->has_stalls |= region->body.has_stalls;
    }
    arena_free(&source.arena);
}

static struct regions_added add_regions(struct task *task, struct table *table,
                                        const struct query *query, enum region_kind kind)
{
    add_region_columns(table, kind);
    struct regions_added added = {0};
    if (query->has_loop) {
        const struct named_loop loop = find_named_loop(task, query, table);
        if (loop.kernel && kind == REGION_LINE)
            add_regions_of(task, table, loop.kernel, lines_of_loop(task, loop.kernel, loop.index),
                           NULL, &added);
        else if (loop.kernel)
            add_regions_of(task, table, loop.kernel, kernel_regions_of(loop.kernel, kind),
                           loops_within(&table->arena, loop.loops, loop.index), &added);
        return added;
    }
    const struct nodes kernels = select_mixed(task, query);
    for (size_t i = 0; i < kernels.count && !task_is_cancelled(task); i++)
        add_regions_of(task, table, kernels.items[i], kernel_regions_of(kernels.items[i], kind),
                       NULL, &added);
    free(kernels.items);
    return added;
}

static void show_sums(struct table *table, const struct regions_added *added)
{
    show_heat(table, added->heat);
    if (added->heat.why_unknown)
        table_warn(table, arena_print(&table->arena, "some samples are unknown: %s",
                                      added->heat.why_unknown));
    if (added->samples_elsewhere)
        table_note(table, "another %s fell in called functions; --functions lists those",
                   format_count(&table->arena, added->samples_elsewhere, "sample"));
    table_show(table, added->has_stalls ? "instructions,stalls" : "instructions");
    table_show(table, "spills,tensor_ops,fp64_ops");
    if (added->has_unknown_spills) {
        table_show(table, "local_ops");
        table_note(table, "where the compiler does not mark spills, the local column counts both "
                          "spills and array accesses");
    }
    table_show(table, "load_widths");
}

static void fill_loops(struct task *task, const struct query *query, struct table *table)
{
    const struct regions_added added = add_regions(task, table, query, REGION_LOOP);
    table_show(table, "start,end,depth");
    show_sums(table, &added);
    if (added.without_lines < added.kernels)
        table_show(table, "line,file");
    table_show(table, added.kernels > 1 ? "target,demangled" : "outline");
    table_note(table, "%s in %s; a loop's counts include its inner loops",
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
    if (added.has_texts)
        table_show(table, "text");
    if (table->rows.count)
        table_note(table, "inlined code is counted at the line of its outermost call");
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
    {.name = "opcode", .fill = fill_opcodes, .needs.of = {&histograms, &call_lists}},
    {.name = "loop",
     .fill = fill_loops,
     .needs.of = {&loop_regions, &instruction_counts},
     .filters_rows = true},
    {.name = "line",
     .fill = fill_lines,
     .needs.of = {&line_regions, &instruction_counts},
     .filters_rows = true},
    {.name = "width", .fill = fill_widths, .needs.of = {&instruction_counts}},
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
    .purpose = "count instructions by class, loop or line",
    .description =
        "Counts the instructions of the selected kernels by class, opcode, loop, source\nline or "
        "access width.\n\nExample: gpudig mix libfoo.so --kernel gemm --target sm_90 --by loop\n",
    .options = TAKES_IMAGE | TAKES_FAMILY | TAKES_FUNCTIONS | TAKES_LOOP | TAKES_PROFILE,
    .groupings = groupings,
    .filters_kernels = true,
    .tab = "Mix",
    .gpu_use = GPU_PICKS_CODE,
    .title = title,
    .follows_selection = true,
};
