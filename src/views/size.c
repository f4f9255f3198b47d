/* `size`: what the bytes are spent on, and what would save some. */
#include <stdlib.h>

#include "src/code/digests.h"
#include "src/code/kernel_counts.h"
#include "src/keys/node_json.h"
#include "src/names/names.h"
#include "src/size/overheads.h"
#include "src/size/rollup.h"
#include "src/size/savings.h"
#include "src/size/zstd_sample.h"
#include "src/table/table.h"
#include "src/tree/images.h"
#include "src/tree/label.h"
#include "src/views/columns.h"
#include "src/views/files.h"
#include "src/views/query.h"
#include "src/views/registry.h"

enum { NAME = 0, STORED, DECODED, ESTIMATED, ITEMS, SIZE_CELLS };
enum { IDENTICAL = SIZE_CELLS, WASTED, PLACES, DUPLICATE_CELLS };

static const struct column size_columns[] = {
    CELL(NAME, "name", NULL, COLUMN_NAME),
    CELL(STORED, "stored_bytes", "stored", COLUMN_BYTES),
    CELL(DECODED, "decoded_bytes", "decoded", COLUMN_BYTES),
    CELL(ESTIMATED, "estimated", NULL, COLUMN_FLAG),
};

#define SHARE_COLUMN(cell) CELL(cell, "share", NULL, COLUMN_BAR)

static const struct column target_columns[] = {
    OF_NODE("target"),
    OF_NODE("kind"),
    CELL(ITEMS, "objects", NULL, COLUMN_NUMBER),
    SHARE_COLUMN(STORED),
};

static const struct column object_columns[] = {
    OF_NODE("target"), OF_NODE("kind"), CELL(ITEMS, "kernels", NULL, COLUMN_NUMBER),
    OF_NODE("id"),     ORIGIN_COLUMNS,  SHARE_COLUMN(STORED),
};

static const struct column family_columns[] = {
    OF_NODE("kind"),
    CELL(ITEMS, "copies", NULL, COLUMN_NUMBER),
    SHARE_COLUMN(STORED),
};

static const struct column kernel_name_column = OF_NODE_AS("demangled", "name");

static const struct column duplicate_columns[] = {
    OF_NODE("target"),
    OF_NODE("object_kind"),
    CELL(ITEMS, "copies", NULL, COLUMN_NUMBER),
    CELL(IDENTICAL, "identical", NULL, COLUMN_NUMBER),
    CELL(WASTED, "wasted_bytes", "wasted", COLUMN_BYTES),
    SHARE_COLUMN(WASTED),
    OF_NODE_AS("id", "first at"),
    CELL(PLACES, "places", NULL, COLUMN_JSON),
};

/* For bytes that are not made of objects or kernels. */
#define UNCOUNTED UINT64_MAX

static void fill_cells(struct value *cells, struct span name, struct bytes bytes, uint64_t items)
{
    cells[NAME] = text_value(name);
    cells[STORED] = number_value(bytes.stored);
    cells[DECODED] = decoded_value(bytes);
    cells[ESTIMATED] = flag_value(bytes.estimated);
    cells[ITEMS] = items == UNCOUNTED ? (struct value){0} : number_value(items);
}

static void add_row(struct table *table, struct node *node, struct span name, struct bytes bytes,
                    uint64_t items)
{
    struct value cells[SIZE_CELLS];
    fill_cells(cells, name, bytes, items);
    if (node || bytes.stored)
        table_add_row(table, node, cells, SIZE_CELLS);
}

static void add_targets(const struct task *task, struct table *table,
                        const struct selection *selection)
{
    struct arena *arena = &table->arena;
    const struct size_breakdown breakdown = size_breakdown_of(task, arena, selection->root);
    for (size_t i = 0; i < breakdown.images.count; i++) {
        const struct rollup_row *image = &breakdown.images.items[i];
        struct node *first = image->nodes.items[0];
        if (selection_has_object(selection, first))
            add_row(table, first, span_of(image_name(arena, first)), image->bytes,
                    image->nodes.count);
    }
    if (selection->target.size || selection->object_kind != KIND_UNKNOWN)
        return;
    const struct node *root = selection->root;
    const bool is_early = root->document->settings.browsing && node_tally(root, TALLY_UNOPENED);
    add_row(table, NULL, span_of(is_early ? "host code, or not read yet" : "host code and data"),
            breakdown.host, UNCOUNTED);
    add_row(table, NULL, SPAN("headers and padding"), breakdown.padding, UNCOUNTED);
    add_row(table, NULL, SPAN("a profiler's records"), breakdown.records, UNCOUNTED);
}

static void add_objects(const struct task *task, struct table *table,
                        const struct selection *selection)
{
    const struct nodes objects = select_objects(selection);
    for (size_t i = 0; i < objects.count && !task_is_cancelled(task); i++) {
        struct node *object = objects.items[i];
        const char *name = arena_print(&table->arena, "%s  %s", image_name(&table->arena, object),
                                       contents_label(&table->arena, object));
        add_row(table, object, span_trim(span_of(name)), bytes_of(object),
                node_kernel_count(object));
    }
    free(objects.items);
}

/* Device functions take room too, but one that lies within its kernel's code is counted there. */
static struct nodes select_sized_code(const struct task *task, const struct selection *selection)
{
    struct selection wider = *selection;
    wider.functions = true;
    struct nodes code = select_code(task, &wider);
    size_t kept = 0;
    for (size_t i = 0; i < code.count; i++)
        if (code.items[i]->kind == KIND_KERNEL || !name_is_nested(node_name(code.items[i])))
            code.items[kept++] = code.items[i];
    code.count = kept;
    return code;
}

static void take_out(struct bytes *whole, struct bytes part)
{
    whole->stored -= min_u64(whole->stored, part.stored);
    whole->decoded -= min_u64(whole->decoded, part.decoded);
}

/* Adds rows for the bytes of the objects that are not `code`. */
static void add_remainder(struct table *table, const struct selection *selection, struct bytes code)
{
    const struct nodes objects = select_objects(selection);
    struct bytes left = sum_bytes(&objects);
    left.estimated |= code.estimated;
    take_out(&left, code);
    for (enum overhead which = 0; which < OVERHEAD_COUNT; which++) {
        struct bytes sum = {0};
        for (size_t i = 0; i < objects.count; i++)
            add_bytes(&sum, overhead_bytes(objects.items[i], which));
        sum.stored = min_u64(sum.stored, left.stored);
        sum.decoded = min_u64(sum.decoded, left.decoded);
        add_row(table, NULL, span_of(arena_print(&table->arena, "(%s)", overhead_name(which))), sum,
                UNCOUNTED);
        take_out(&left, sum);
    }
    add_row(table, NULL, SPAN("(metadata, data and opaque code)"), left, UNCOUNTED);
    free(objects.items);
}

static void add_code(const struct task *task, struct table *table,
                     const struct selection *selection, enum id_part parts)
{
    struct arena scratch = {0};
    const struct nodes code = select_sized_code(task, selection);
    const struct rollup rollup = roll_up(task, &scratch, &code, parts);
    free(code.items);
    for (size_t i = 0; i < rollup.count && !task_is_cancelled(task); i++) {
        const struct rollup_row *row = &rollup.items[i];
        struct node *first = row->nodes.items[0];
        const struct name *name = parts & ID_FAMILY ? node_family(first) : first->name;
        add_row(table, first, name->text, row->bytes, row->nodes.count);
    }
    if (!selection->family.size && !selection->name_filter.text && !selection->where)
        add_remainder(table, selection, rollup.total);
    arena_free(&scratch);
}

static void add_duplicate(struct table *table, const struct duplicate *duplicate)
{
    const struct nodes *copies = &duplicate->copies;
    struct arena scratch = {0};
    struct text places = {.arena = &table->arena};
    text_put(&places, "[");
    for (size_t i = 0; i < copies->count && !table_is_cancelled(table); i++)
        place_json(&places, &scratch, copies->items[i]);
    text_put(&places, "]");
    arena_free(&scratch);

    struct value cells[DUPLICATE_CELLS] = {
        [WASTED] = number_value(duplicate->wasted),
        [PLACES] = json_value(text_span(&places)),
    };
    if (duplicate->identical != UNKNOWN)
        cells[IDENTICAL] = number_value(duplicate->identical);
    fill_cells(cells, copies->items[0]->name->text, duplicate->bytes, copies->count);
    table_add_row(table, copies->items[0], cells, DUPLICATE_CELLS);
}

/* Puts the largest first, and says what the rows add up to. */
static void finish(struct table *table)
{
    static const struct column estimate_column =
        CELL(STORED, "stored_bytes", "~stored", COLUMN_BYTES);
    bool estimated = false;
    for (size_t i = 0; i < table->rows.count; i++)
        estimated |= table->rows.items[i].cells[ESTIMATED].number != 0;
    if (estimated)
        table->shown.items[0] = &estimate_column;
    table_scale_bars(table, STORED);
    table_sort(table, "-stored_bytes");
    table_note(table, "%s bytes stored%s", format_number(&table->arena, table->bar_total),
               estimated ? "; ~ marks an estimate: a compressed size is divided among its contents"
                         : "");
}

static void fill_targets(struct task *task, const struct query *query, struct table *table)
{
    add_columns(table, size_columns, COUNT(size_columns));
    add_columns(table, target_columns, COUNT(target_columns));
    table_show(table, "stored_bytes,share,decoded_bytes,objects,name");
    add_targets(task, table, &query->selection);
    finish(table);
}

static void fill_objects(struct task *task, const struct query *query, struct table *table)
{
    add_columns(table, size_columns, COUNT(size_columns));
    add_columns(table, object_columns, COUNT(object_columns));
    table_show(table, "stored_bytes,share,decoded_bytes,kernels,name");
    add_objects(task, table, &query->selection);
    finish(table);
}

static void fill_families(struct task *task, const struct query *query, struct table *table)
{
    add_columns(table, size_columns, COUNT(size_columns));
    add_columns(table, family_columns, COUNT(family_columns));
    table_show(table, "stored_bytes,share,decoded_bytes,copies,name");
    add_code(task, table, &query->selection, ID_FAMILY);
    finish(table);
}

static void fill_kernels(struct task *task, const struct query *query, struct table *table)
{
    add_columns(table, size_columns, COUNT(size_columns));
    add_columns(table, &kernel_name_column, 1);
    add_columns(table, family_columns, COUNT(family_columns));
    table_show(table, "stored_bytes,share,decoded_bytes,copies,demangled");
    add_code(task, table, &query->selection, SAME_KERNEL);
    finish(table);
}

static void fill_duplicates(struct task *task, const struct query *query, struct table *table)
{
    add_columns(table, size_columns, COUNT(size_columns));
    add_columns(table, &kernel_name_column, 1);
    add_columns(table, duplicate_columns, COUNT(duplicate_columns));
    table_show(table, "wasted_bytes,copies,identical,target,object_kind,id,demangled");
    struct arena scratch = {0};
    const struct duplicates duplicates = find_duplicates(task, &scratch, &query->selection);
    for (size_t i = 0; i < duplicates.count && !task_is_cancelled(task); i++)
        add_duplicate(table, &duplicates.items[i]);
    arena_free(&scratch);
    table_scale_bars(table, WASTED);
    table_sort(table, "-wasted_bytes");
    table_note(table,
               "%s %s more than once for the same target; the extra copies take %s when decoded",
               format_count(&table->arena, table->rows.count, "kernel"),
               table->rows.count == 1 ? "appears" : "appear",
               format_size(&table->arena, table->bar_total));
}

static void fill_savings(struct task *task, const struct query *query, struct table *table)
{
    enum { SAVED = NAME + 1, INSTALLED, IS_ESTIMATE, MARK, COST, SAVING_CELLS };
    static const struct column columns[] = {
        CELL(NAME, "name", NULL, COLUMN_TEXT),
        CELL(SAVED, "saved_bytes", "saved", COLUMN_BYTES),
        CELL(IS_ESTIMATE, "estimated", NULL, COLUMN_FLAG),
        CELL(COST, "cost", NULL, COLUMN_PROSE),
        CELL(INSTALLED, "installed_saved_bytes", "installed", COLUMN_BYTES),
    };
    static const struct column mark = CELL(MARK, "estimated", "", COLUMN_MARK);
    add_columns(table, columns, COUNT(columns));

    const struct savings savings = find_savings(task, &table->arena, &query->selection);
    bool is_package = false, has_estimates = false;
    for (size_t i = 0; i < savings.count; i++) {
        const struct saving *saving = &savings.items[i];
        const struct value cells[SAVING_CELLS] = {
            [NAME] = string_value(saving->name),
            [SAVED] = number_value(saving->bytes.stored),
            [INSTALLED] = number_value(saving->bytes.installed),
            [IS_ESTIMATE] = flag_value(saving->bytes.estimated),
            [MARK] = string_value(saving->bytes.estimated ? "~" : NULL),
            [COST] = string_value(saving->cost),
        };
        table_add_row(table, saving->object, cells, SAVING_CELLS);
        is_package |= saving->bytes.stored != saving->bytes.installed;
        has_estimates |= saving->bytes.estimated;
    }
    table_sort(table, "-saved_bytes,-installed_saved_bytes");
    if (has_estimates)
        PUSH_IN(&table->arena, &table->shown, &mark);
    table_show(table, is_package ? "saved_bytes,installed_saved_bytes,name,cost"
                                 : "saved_bytes,name,cost");
    table_note(table, "each saving assumes that only this change is made%s",
               has_estimates ? "; ~ marks an estimate" : "");
}

static void open_target(struct query *query, struct node *object)
{
    query_select_image(query, object);
    query->grouping =
        grouping_named(query->view, kind_info(node_kind(object))->is_opaque ? "object" : "family");
}

static const struct grouping groupings[] = {
    {.name = "target", .fill = fill_targets, .drill = open_target, .ignores_family = true},
    {.name = "object", .fill = fill_objects, .ignores_family = true},
    {.name = "family",
     .fill = fill_families,
     .needs.of = {&object_overheads},
     .drill = query_open_family},
    {.name = "kernel",
     .fill = fill_kernels,
     .needs.of = {&object_overheads},
     .merges_targets = true},
    {.name = "duplicate", .fill = fill_duplicates, .needs.of = {&exact_digests}},
    {.name = "file", .fill = fill_file_sizes, .ignores_family = true},
    {.name = "saving",
     .fill = fill_savings,
     .needs = {{&exact_digests, &object_overheads, &zstd_samples, &instruction_counts},
               .of_siblings = true},
     .ignores_family = true},
    {0},
};

static const char *title(struct arena *arena, const struct query *query)
{
    return arena_print(arena, "Size by %s", query->grouping->name);
}

const struct view size_view = {
    .command = "size",
    .operands = "PATH...",
    .purpose = "show where the bytes go",
    .description =
        "Shows how the bytes of the input divide among targets, objects, kernels or\nfiles, and "
        "what would make it smaller.\n\nExample: gpudig size libfoo.so --by saving\n",
    .options = TAKES_IMAGE | TAKES_FAMILY | TAKES_FUNCTIONS,
    .groupings = groupings,
    .tab = "Size",
    .title = title,
};
