/* What there is for each target. */
#include <stdlib.h>

#include "src/analysis/groups.h"
#include "src/analysis/share.h"
#include "src/analysis/views.h"

enum { OBJECTS, KERNELS, STORED, DECODED, SUMMARY_CELLS };

static const struct column summary_columns[] = {
    OF_NODE(KEY_TARGET, "target", NULL, COLUMN_TARGET),
    OF_NODE(KEY_KIND, "kind", NULL, COLUMN_TEXT),
    CELL(OBJECTS, "objects", NULL, COLUMN_NUMBER),
    CELL(KERNELS, "kernels", NULL, COLUMN_NUMBER),
    CELL(STORED, "stored_bytes", "stored", COLUMN_BYTES),
    CELL(DECODED, "decoded_bytes", "decoded", COLUMN_BYTES),
};

static void add_image(struct table *table, const struct nodes *objects, struct group group,
                      uint64_t totals[SUMMARY_CELLS])
{
    uint64_t sums[SUMMARY_CELLS] = {[OBJECTS] = group.count};
    for (size_t i = 0; i < group.count; i++) {
        struct node *object = objects->items[group.members[i]];
        sums[KERNELS] += node_tally(object, TALLY_KERNELS);
        sums[STORED] += stored_share(object);
        sums[DECODED] += counted_decoded_size(object);
    }
    struct value cells[SUMMARY_CELLS];
    for (size_t i = 0; i < SUMMARY_CELLS; i++) {
        cells[i] = number_value(sums[i]);
        totals[i] += sums[i];
    }
    struct node *first = objects->items[group.members[0]];
    if (node_kind(first) >= KIND_LTO_IR)
        cells[KERNELS] = number_value(UNKNOWN);
    table_add_row(table, first, cells, SUMMARY_CELLS);
}

struct table *summary_table(const struct selection *selection)
{
    struct table *table = view_begin(selection->root, summary_columns, COUNT(summary_columns),
                                     "target,kind,objects,kernels,stored_bytes,decoded_bytes");
    struct arena *arena = &table->arena;
    const struct nodes objects = select_objects(selection);
    const struct groups groups = group_nodes(arena, &objects, by_image);
    uint64_t totals[SUMMARY_CELLS] = {0};
    for (size_t i = 0; i < groups.count; i++)
        add_image(table, &objects, groups.items[i], totals);
    table_sort(table, "target,kind");

    size_t scanned = 0;
    for (size_t i = 0; i < objects.count; i++)
        scanned += node_is_by_scan(objects.items[i]);
    if (objects.count)
        table_note(
            table, "%s in %s%s; %s stored, %s decoded", counted(arena, totals[KERNELS], "kernel"),
            counted(arena, totals[OBJECTS], "code object"),
            scanned ? arena_print(arena, " (%s found by scan)", grouped(arena, scanned)) : "",
            short_size(arena, totals[STORED]), short_size(arena, totals[DECODED]));
    free(objects.items);
    return table;
}
