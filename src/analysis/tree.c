/* A subtree as rows: what `tree` and `export` show. */
#include <stdlib.h>

#include "src/analysis/views.h"
#include "src/engine/codec.h"

/* Where the depth stops a load, what lies below is not known, so such a node has to be shown. */
static bool is_shown(const struct outline *outline, const struct node *node)
{
    if (outline->all || !node_is_quiet(node) || (node->flags & NODE_INPUT))
        return true;
    if (node->flags & CHILD_AUXILIARY)
        return false;
    return node->parent->kind == KIND_GROUP || node_tally(node, TALLY_UNOPENED);
}

bool outline_has_children(const struct outline *outline, const struct node *node)
{
    for (size_t i = 0; i < node_child_count(node); i++)
        if (is_shown(outline, node_child(node, i)))
            return true;
    return false;
}

static void gather_outline(const struct outline *outline, struct node *node, uint32_t depth,
                           struct outline_rows *rows)
{
    PUSH(rows, ((struct outline_row){node, depth}));
    for (size_t i = 0; depth < outline->depth && i < node_child_count(node); i++)
        if (is_shown(outline, node_child(node, i)))
            gather_outline(outline, node_child(node, i), depth + 1, rows);
}

struct outline_rows outline_rows(const struct outline *outline)
{
    struct outline_rows rows = {0};
    gather_outline(outline, outline->root, 0, &rows);
    return rows;
}

enum { DEPTH, STORED, DECODED, COMPRESSION, BY_SCAN, TREE_CELLS };

static const struct column tree_columns[] = {
    OF_NODE(KEY_ID, "id", NULL, COLUMN_TEXT),
    CELL(DEPTH, "depth", NULL, COLUMN_NUMBER),
    OF_NODE(KEY_KIND, "kind", NULL, COLUMN_TEXT),
    OF_NODE(KEY_NAME, "name", NULL, COLUMN_TEXT),
    OF_NODE(KEY_TARGET, "target", NULL, COLUMN_TARGET),
    CELL(COMPRESSION, "compression", NULL, COLUMN_TEXT),
    CELL(STORED, "encoded_size", NULL, COLUMN_BYTES),
    CELL(DECODED, "decoded_size", NULL, COLUMN_BYTES),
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
            [STORED] = number_value(has_bytes ? node->at.size : UNKNOWN),
            [DECODED] = number_value(has_bytes ? decoded_size(node) : UNKNOWN),
            [BY_SCAN] = flag_value(node->flags & CHILD_BY_SCAN),
        };
        table_add_row(table, node, cells, TREE_CELLS);
    }
    free(rows.items);
    return table;
}
