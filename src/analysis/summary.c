/* What there is: by target, and as an outline. */
#include <stdlib.h>

#include "src/analysis/groups.h"
#include "src/analysis/share.h"
#include "src/analysis/views.h"
#include "src/engine/codec.h"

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

enum { DEPTH, TREE_STORED, TREE_DECODED, COMPRESSION, BY_SCAN, TREE_CELLS };

static const struct column tree_columns[] = {
    OF_NODE(KEY_ID, "id", NULL, COLUMN_TEXT),
    CELL(DEPTH, "depth", NULL, COLUMN_NUMBER),
    OF_NODE(KEY_KIND, "kind", NULL, COLUMN_TEXT),
    OF_NODE(KEY_NAME, "name", NULL, COLUMN_TEXT),
    OF_NODE(KEY_TARGET, "target", NULL, COLUMN_TARGET),
    CELL(COMPRESSION, "compression", NULL, COLUMN_TEXT),
    CELL(TREE_STORED, "encoded_size", NULL, COLUMN_BYTES),
    CELL(TREE_DECODED, "decoded_size", NULL, COLUMN_BYTES),
    CELL(BY_SCAN, "by_scan", NULL, COLUMN_FLAG),
    OF_NODE(KEY_LOCATION, "location", NULL, COLUMN_JSON),
    OF_NODE(KEY_INSPECTION, "inspection", NULL, COLUMN_TEXT),
    OF_NODE(KEY_LIMITATIONS, "limitations", NULL, COLUMN_JSON),
};

struct table *tree_table(const struct outline *outline)
{
    struct table *table =
        view_begin(outline->root, tree_columns, COUNT(tree_columns), "id,kind,target,name");
    const struct outline_rows rows = outline_rows(outline);
    for (size_t i = 0; i < rows.count; i++) {
        struct node *node = rows.items[i].node;
        const bool has_bytes = node_space(node) != NULL;
        const struct value cells[TREE_CELLS] = {
            [DEPTH] = number_value(rows.items[i].depth),
            [COMPRESSION] = string_value(codec_name(node_codec(node))),
            [TREE_STORED] = number_value(has_bytes ? node->at.size : UNKNOWN),
            [TREE_DECODED] = number_value(has_bytes ? decoded_size(node) : UNKNOWN),
            [BY_SCAN] = flag_value(node->flags & CHILD_BY_SCAN),
        };
        table_add_row(table, node, cells, TREE_CELLS);
    }
    free(rows.items);
    return table;
}
