/* What there is for each target. */
#include <stdlib.h>

#include "src/analysis/groups.h"
#include "src/analysis/share.h"
#include "src/analysis/views.h"

enum { OBJECTS, KERNELS, STORED, DECODED, SUMS, ESTIMATED = SUMS, SUMMARY_CELLS };

static const struct column summary_columns[] = {
    OF_NODE(KEY_TARGET, "target", NULL, COLUMN_TARGET),
    OF_NODE(KEY_KIND, "kind", NULL, COLUMN_TEXT),
    CELL(OBJECTS, "objects", NULL, COLUMN_NUMBER),
    CELL(KERNELS, "kernels", NULL, COLUMN_NUMBER),
    CELL(STORED, "stored_bytes", "stored", COLUMN_BYTES),
    CELL(DECODED, "decoded_bytes", "decoded", COLUMN_BYTES),
    CELL(ESTIMATED, "estimated", NULL, COLUMN_FLAG),
};

static void add_image(struct table *table, const struct nodes *objects, struct group group,
                      uint64_t totals[SUMS])
{
    uint64_t sums[SUMS] = {[OBJECTS] = group.count};
    bool is_counted = false, is_estimate = false;
    for (size_t i = 0; i < group.count; i++) {
        struct node *object = objects->items[group.members[i]];
        sums[KERNELS] += node_tally(object, TALLY_KERNELS);
        sums[STORED] += stored_share(object);
        sums[DECODED] += counted_decoded_size(object);
        is_counted |= kernel_count(object) != UNKNOWN;
        is_estimate |= share_is_estimate(object);
    }
    for (size_t i = 0; i < SUMS; i++)
        totals[i] += sums[i];
    const struct value cells[SUMMARY_CELLS] = {
        [OBJECTS] = number_value(sums[OBJECTS]),
        [KERNELS] = number_value(is_counted ? sums[KERNELS] : UNKNOWN),
        [STORED] = number_value(sums[STORED]),
        [DECODED] = decoded_value(sums[STORED], sums[DECODED]),
        [ESTIMATED] = flag_value(is_estimate),
    };
    table_add_row(table, objects->items[group.members[0]], cells, SUMMARY_CELLS);
}

struct table *summary_table(const struct selection *selection)
{
    struct table *table = view_begin(selection->root, summary_columns, COUNT(summary_columns),
                                     "target,kind,objects,kernels,stored_bytes,decoded_bytes");
    struct arena *arena = &table->arena;
    const struct nodes objects = select_objects(selection);
    const struct groups groups = group_nodes(arena, &objects, by_image);
    uint64_t totals[SUMS] = {0};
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
