/* `summary`: the objects, kernels and bytes for each target. */
#include <stdlib.h>

#include "src/size/rollup.h"
#include "src/table/table.h"
#include "src/views/columns.h"
#include "src/views/files.h"
#include "src/views/registry.h"

enum { OBJECTS, KERNELS, STORED, DECODED, ESTIMATED, SUMMARY_CELLS };

static const struct column summary_columns[] = {
    OF_NODE("target"),
    OF_NODE("kind"),
    CELL(OBJECTS, "objects", NULL, COLUMN_NUMBER),
    CELL(KERNELS, "kernels", NULL, COLUMN_NUMBER),
    CELL(STORED, "stored_bytes", "stored", COLUMN_BYTES),
    CELL(DECODED, "decoded_bytes", "decoded", COLUMN_BYTES),
    CELL(ESTIMATED, "estimated", NULL, COLUMN_FLAG),
};

static const char *kernels_text(struct arena *arena, uint64_t count, bool may_be_more)
{
    if (may_be_more && !count)
        return "an unknown number of kernels";
    return arena_print(arena, "%s%s", may_be_more ? "at least " : "",
                       format_count(arena, count, "kernel"));
}

static void fill(struct task *task, const struct query *query, struct table *table)
{
    const struct selection *selection = &query->selection;
    add_columns(table, summary_columns, COUNT(summary_columns));
    table_show(table, "target,kind,objects,kernels,stored_bytes,decoded_bytes");
    struct arena *arena = &table->arena;
    const struct nodes objects = select_objects(selection);
    const struct rollup images = roll_up(task, arena, &objects, ID_IMAGE);
    uint64_t all_kernels = 0;
    bool may_have_more = false;
    for (size_t i = 0; i < images.count; i++) {
        const struct rollup_row *image = &images.items[i];
        const uint64_t kernels = count_kernels(task, &image->nodes, selection->name_filter);
        may_have_more |= kernels == UNKNOWN;
        all_kernels += kernels == UNKNOWN ? 0 : kernels;
        const struct value cells[SUMMARY_CELLS] = {
            [OBJECTS] = number_value(image->nodes.count),
            [KERNELS] = number_value(kernels),
            [STORED] = number_value(image->bytes.stored),
            [DECODED] = decoded_value(image->bytes),
            [ESTIMATED] = flag_value(image->bytes.estimated),
        };
        table_add_row(table, image->nodes.items[0], cells, SUMMARY_CELLS);
    }
    table_sort(table, "target,kind");

    size_t scanned = 0;
    for (size_t i = 0; i < objects.count; i++)
        scanned += node_inherits(objects.items[i], CHILD_BY_SCAN);
    if (objects.count)
        table_note(
            table, "%s in %s%s; %s stored, %s decoded",
            kernels_text(arena, all_kernels, may_have_more),
            format_count(arena, objects.count, "code object"),
            scanned ? arena_print(arena, " (%s found by scan)", format_number(arena, scanned)) : "",
            format_size(arena, images.total.stored), format_size(arena, images.total.decoded));
    free(objects.items);
}

static const struct grouping groupings[] = {
    {.name = "target", .fill = fill},
    {.name = "file", .fill = fill_file_summaries},
    {0},
};

const struct view summary_view = {
    .command = "summary",
    .operands = "PATH...",
    .purpose = "count kernels and bytes for each target",
    .description = "Counts the code objects, kernels and bytes for each target.\n\nExample: gpudig "
                   "summary libfoo.so\n",
    .options = TAKES_IMAGE,
    .groupings = groupings,
};
