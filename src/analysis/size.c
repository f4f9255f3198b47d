/* What the bytes are spent on. */
#include <stdlib.h>

#include "src/analysis/groups.h"
#include "src/analysis/label.h"
#include "src/analysis/share.h"
#include "src/analysis/views.h"

enum { NAME, STORED, DECODED, ESTIMATED, ITEMS, SIZE_CELLS };
enum { IDENTICAL = SIZE_CELLS, WASTED, PLACES, DUPLICATE_CELLS };

static const struct column size_columns[] = {
    CELL(NAME, "name", NULL, COLUMN_NAME),
    CELL(STORED, "stored_bytes", "stored", COLUMN_BYTES),
    CELL(DECODED, "decoded_bytes", "decoded", COLUMN_BYTES),
    CELL(ESTIMATED, "estimated", NULL, COLUMN_FLAG),
};

/* Stands in for the stored bytes when those of any row are an estimate. */
static const struct column estimate_column = CELL(STORED, "stored_bytes", "~stored", COLUMN_BYTES);
static const struct column share_column = CELL(STORED, "share", NULL, COLUMN_BAR);

static const struct column target_columns[] = {
    OF_NODE(KEY_TARGET, "target", NULL, COLUMN_TARGET),
    OF_NODE(KEY_KIND, "kind", NULL, COLUMN_TEXT),
    CELL(ITEMS, "objects", NULL, COLUMN_NUMBER),
};

static const struct column object_columns[] = {
    OF_NODE(KEY_TARGET, "target", NULL, COLUMN_TARGET),
    OF_NODE(KEY_KIND, "kind", NULL, COLUMN_TEXT),
    CELL(ITEMS, "kernels", NULL, COLUMN_NUMBER),
    OF_NODE(KEY_ID, "id", NULL, COLUMN_TEXT),
    ORIGIN_COLUMNS,
};

static const struct column family_columns[] = {
    OF_NODE(KEY_KIND, "kind", NULL, COLUMN_TEXT),
    CELL(ITEMS, "copies", NULL, COLUMN_NUMBER),
};

static const struct column kernel_name_column =
    OF_NODE(KEY_DEMANGLED, "demangled", "name", COLUMN_NAME);

static const struct column duplicate_columns[] = {
    OF_NODE(KEY_TARGET, "target", NULL, COLUMN_TARGET),
    OF_NODE(KEY_OBJECT_KIND, "object_kind", "in", COLUMN_TEXT),
    CELL(ITEMS, "copies", NULL, COLUMN_NUMBER),
    CELL(IDENTICAL, "identical", NULL, COLUMN_NUMBER),
    CELL(WASTED, "wasted_bytes", "wasted", COLUMN_BYTES),
    CELL(WASTED, "share", NULL, COLUMN_BAR),
    OF_NODE(KEY_ID, "id", "first at", COLUMN_TEXT),
    CELL(PLACES, "places", NULL, COLUMN_JSON),
};

const char *size_by_name(enum size_by by)
{
    static const char *const names[SIZE_BY_COUNT] = {"target", "object", "family", "kernel",
                                                     "duplicate"};
    return names[by];
}

static void fill_cells(struct value *cells, struct span name, struct bytes bytes, uint64_t items)
{
    cells[NAME] = text_value(name);
    cells[STORED] = number_value(bytes.stored);
    cells[DECODED] = decoded_value(bytes.stored, bytes.decoded);
    cells[ESTIMATED] = flag_value(bytes.estimated);
    cells[ITEMS] = number_value(items);
}

static void add_row(struct table *table, struct node *node, struct span name, struct bytes bytes,
                    uint64_t items)
{
    struct value cells[SIZE_CELLS];
    fill_cells(cells, name, bytes, items);
    if (node || bytes.stored)
        table_add_row(table, node, cells, SIZE_CELLS);
}

static void add_node(struct bytes *sum, struct node *node, uint64_t stored)
{
    sum->stored += stored;
    sum->decoded += counted_decoded_size(node);
    sum->estimated |= share_is_estimate(node);
}

static struct bytes bytes_of(const struct nodes *nodes, struct group group)
{
    struct bytes sum = {0};
    for (size_t i = 0; i < group.count; i++)
        add_node(&sum, nodes->items[group.members[i]],
                 stored_share(nodes->items[group.members[i]]));
    return sum;
}

static void add_targets(struct table *table, const struct selection *selection)
{
    struct arena *arena = &table->arena;
    const struct division division = divide_bytes(arena, selection->root);
    const struct groups images = group_nodes(arena, &division.objects, by_image);
    for (size_t i = 0; i < images.count; i++) {
        const struct group image = images.items[i];
        struct bytes sum = {0};
        for (size_t k = 0; k < image.count; k++)
            add_node(&sum, division.objects.items[image.members[k]],
                     division.stored.items[image.members[k]]);
        struct node *first = division.objects.items[image.members[0]];
        if (selection_has_object(selection, first))
            add_row(table, first, span_of(image_name(arena, first)), sum, image.count);
    }
    if (selection->target.size || selection->object_kind != KIND_UNKNOWN)
        return;
    add_row(table, NULL, SPAN("host code and data"), division.host, UNKNOWN);
    add_row(table, NULL, SPAN("headers and padding"), division.padding, UNKNOWN);
}

static void add_objects(struct table *table, const struct selection *selection)
{
    const struct nodes objects = select_objects(selection);
    for (size_t i = 0; i < objects.count; i++) {
        struct node *object = objects.items[i];
        struct bytes bytes = {0};
        add_node(&bytes, object, stored_share(object));
        const char *name = arena_print(&table->arena, "%s  %s", image_name(&table->arena, object),
                                       contents_label(&table->arena, object));
        add_row(table, object, span_trim(span_of(name)), bytes, kernel_count(object));
    }
    free(objects.items);
}

/* Device functions take room too, but one that lies within its kernel's code is counted there. */
static struct nodes select_sized_code(const struct selection *selection)
{
    struct selection wider = *selection;
    wider.functions = true;
    struct nodes code = select_code(&wider);
    size_t kept = 0;
    for (size_t i = 0; i < code.count; i++)
        if (code.items[i]->kind == KIND_KERNEL || span_byte(node_name(code.items[i]), 0) != '$')
            code.items[kept++] = code.items[i];
    code.count = kept;
    return code;
}

static void add_remainder(struct table *table, const struct selection *selection, struct bytes code)
{
    const struct nodes objects = select_objects(selection);
    struct bytes rest = {.estimated = code.estimated};
    for (size_t i = 0; i < objects.count; i++)
        add_node(&rest, objects.items[i], stored_share(objects.items[i]));
    rest.stored -= min_u64(rest.stored, code.stored);
    rest.decoded -= min_u64(rest.decoded, code.decoded);
    add_row(table, NULL, SPAN("(metadata, data and opaque code)"), rest, UNKNOWN);
    free(objects.items);
}

static void add_code(struct table *table, const struct selection *selection, enum size_by by)
{
    const struct nodes code = select_sized_code(selection);
    if (by == BY_FAMILY)
        spell_names(&code);
    const struct groups groups =
        group_nodes(&table->arena, &code, by == BY_FAMILY ? by_family : by_name);
    struct bytes total = {0};
    for (size_t i = 0; i < groups.count; i++) {
        struct node *first = code.items[groups.items[i].members[0]];
        const struct bytes sum = bytes_of(&code, groups.items[i]);
        add_row(table, first, (by == BY_FAMILY ? node_family(first) : first->name)->text, sum,
                groups.items[i].count);
        total = (struct bytes){total.stored + sum.stored, total.decoded + sum.decoded,
                               total.estimated || sum.estimated};
    }
    if (!selection->family.size && !selection->word.size && !selection->where)
        add_remainder(table, selection, total);
    free(code.items);
}

static struct group_key by_digest(struct node *code)
{
    return (struct group_key){.third = code->code.digest};
}

static void add_duplicate(struct table *table, const struct nodes *code, struct group group)
{
    struct arena scratch = {0};
    struct nodes copies = {0};
    struct text places = {.arena = &table->arena};
    uint64_t largest = 0, identical = 0;
    text_put(&places, "[");
    for (size_t i = 0; i < group.count; i++) {
        struct node *copy = code->items[group.members[i]];
        PUSH_IN(&scratch, &copies, copy);
        largest = max_u64(largest, copy->at.size);
        place_json(&places, &scratch, copy);
    }
    text_put(&places, "]");
    const struct groups variants = group_nodes(&scratch, &copies, by_digest);
    for (size_t i = 0; i < variants.count; i++)
        identical = max_u64(identical, variants.items[i].count);

    struct node *first = code->items[group.members[0]];
    const struct bytes sum = bytes_of(code, group);
    struct value cells[DUPLICATE_CELLS] = {[IDENTICAL] =
                                               number_value(identical > 1 ? identical : 0),
                                           [WASTED] = number_value(sum.decoded - largest),
                                           [PLACES] = json_value(text_span(&places))};
    fill_cells(cells, first->name->text, sum, group.count);
    table_add_row(table, first, cells, DUPLICATE_CELLS);
    arena_free(&scratch);
}

static void add_duplicates(struct table *table, const struct selection *selection)
{
    const struct nodes code = select_code(selection);
    const struct groups groups = group_nodes(&table->arena, &code, by_name_and_image);
    for (size_t i = 0; i < groups.count; i++)
        if (groups.items[i].count > 1)
            add_duplicate(table, &code, groups.items[i]);
    free(code.items);
}

/* Sorts by the barred cell, scales the bars, and says what they add up to. */
static void finish(struct table *table, enum size_by by)
{
    const size_t barred = by == BY_DUPLICATE ? WASTED : STORED;
    bool estimated = false;
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct value *cells = table->rows.items[i].cells;
        table->bar_total += (uint64_t)cells[barred].number;
        table->bar_largest = max_u64(table->bar_largest, (uint64_t)cells[barred].number);
        estimated |= cells[ESTIMATED].number != 0;
    }
    table_sort(table, by == BY_DUPLICATE ? "-wasted_bytes" : "-stored_bytes");
    if (by == BY_DUPLICATE) {
        table_note(table, "%s more than once for one target; the further copies decode to %s",
                   arena_print(&table->arena, "%s stand%s",
                               counted(&table->arena, table->rows.count, "kernel"),
                               table->rows.count == 1 ? "s" : ""),
                   short_size(&table->arena, table->bar_total));
        return;
    }
    table_note(table, "%s bytes stored%s", grouped(&table->arena, table->bar_total),
               estimated ? "; ~ marks an estimate: compressed bytes are shared out pro rata" : "");
    if (estimated)
        table->shown.items[0] = &estimate_column;
}

struct table *size_table(const struct selection *selection, enum size_by by)
{
    static const struct {
        const struct column *columns;
        size_t count;
        const char *shown;
    } layouts[SIZE_BY_COUNT] = {
        {target_columns, COUNT(target_columns), "share,decoded_bytes,objects,name"},
        {object_columns, COUNT(object_columns), "share,decoded_bytes,kernels,name"},
        {family_columns, COUNT(family_columns), "share,decoded_bytes,copies,name"},
        {family_columns, COUNT(family_columns), "share,decoded_bytes,copies,demangled"},
        {duplicate_columns, COUNT(duplicate_columns),
         "copies,identical,target,object_kind,id,demangled"},
    };
    struct table *table =
        view_begin(selection->root, size_columns, COUNT(size_columns), "stored_bytes");
    table_add_columns(table, &kernel_name_column, by >= BY_KERNEL);
    table_add_columns(table, layouts[by].columns, layouts[by].count);
    table_add_columns(table, &share_column, by != BY_DUPLICATE);
    if (by == BY_DUPLICATE)
        table->shown.items[0] = column_named(&table->columns, SPAN("wasted_bytes"));
    table_show(table, layouts[by].shown);

    if (by == BY_TARGET)
        add_targets(table, selection);
    else if (by == BY_OBJECT)
        add_objects(table, selection);
    else if (by == BY_DUPLICATE)
        add_duplicates(table, selection);
    else
        add_code(table, selection, by);
    finish(table, by);
    return table;
}
