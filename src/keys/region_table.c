#include "src/keys/region_table.h"

#include <inttypes.h>

#include "src/base/printable.h"
#include "src/code/listing.h"
#include "src/keys/keys.h"

enum { START, END, DEPTH, SPILLS, PATH, LINE, SUMS, MAX_CELLS = 32 };

static void add_line_columns(struct table *table)
{
    /* Not the kernel's `file`, which is the binary. */
    table_add_column(table, (struct column)CELL(PATH, "file", "source", COLUMN_PATH));
    table_add_column(table, (struct column)CELL(LINE, "line", NULL, COLUMN_PLAIN_NUMBER));
}

/* The spills stand after the first of them. */
static void add_sum_columns(struct table *table)
{
    uint16_t cell = SUMS;
    for (const struct key *key = kernel_keys; key->name; key++) {
        if (!key->of_counts)
            continue;
        table_add_column(table, (struct column)CELL(cell, key->name, key->heading, key->type));
        if (cell++ == SUMS)
            table_add_column(table, (struct column)CELL(SPILLS, "spills", NULL, COLUMN_NUMBER));
    }
}

void table_add_region_columns(struct table *table, enum region_kind kind)
{
    if (kind == REGION_LINE) {
        add_line_columns(table);
        add_sum_columns(table);
        return;
    }
    table_add_column(table, (struct column)CELL(START, "start", NULL, COLUMN_OFFSET));
    table_add_column(table, (struct column)CELL(END, "end", NULL, COLUMN_OFFSET));
    table_add_column(table, (struct column)CELL(DEPTH, "depth", NULL, COLUMN_NUMBER));
    add_sum_columns(table);
    add_line_columns(table);
}

/* Unless the compiler says which instructions spill, it is at most those that could. */
static struct value spills_value(const struct counts *counts, bool knows_spills)
{
    if (!knows_spills && !counts_are_exact(counts))
        return unknown_value(SPILLS_UNRECORDED);
    if (!counts->spills)
        return number_value(0);
    if (!knows_spills)
        return at_most(counts->spills, SPILLS_UNRECORDED);
    return with_severity(number_value(counts->spills), SEVERITY_WARNING);
}

void table_add_region(struct table *table, void *subject, const struct region *region,
                      bool knows_spills)
{
    struct value cells[MAX_CELLS] = {
        [START] = number_value(region->start),
        [END] = number_value(region->end),
        [DEPTH] = number_value(region->depth),
        [SPILLS] = spills_value(&region->counts, knows_spills),
    };
    if (region->file)
        cells[PATH] = lasting_value(span_of(region->file->path));
    if (region->line)
        cells[LINE] = number_value(region->line);
    size_t count = SUMS;
    for (const struct key *key = kernel_keys; key->name && count < MAX_CELLS; key++)
        if (key->of_counts)
            cells[count++] = key_of_counts(&table->arena, &region->counts, key);
    table_add_row(table, subject, cells, count);
}

/* ---- For a narrow pane ---- */

enum { MAX_INDENT = 5, PLACE_WIDTH = 17 };

/* Its offset as a listing has it, indented by its depth. */
static struct value loop_label(struct arena *arena, void *subject, const struct column *column)
{
    (void)column;
    const struct region *loop = subject;
    const int indent = (int)min_u64(loop->depth - 1, MAX_INDENT);
    return string_value(
        arena_print(arena, "%*s" LISTING_OFFSET, indent, "", (uint64_t)loop->start));
}

/* "blur.cu:35". */
static struct value line_label(struct arena *arena, void *subject, const struct column *column)
{
    (void)column;
    const struct region *line = subject;
    if (!line->file)
        return string_value("no line");
    const char *number = arena_print(arena, ":%" PRIu32, line->line);
    const struct span name = printable(arena, span_of(source_base_name(line->file)));
    const struct span shown = text_clipped(arena, name, PLACE_WIDTH - strlen(number));
    return string_value(arena_print(arena, "%.*s%s", SPAN_PRINT(shown), number));
}

static struct value loads(struct arena *arena, void *subject, const struct column *column)
{
    (void)column;
    const struct counts *counts = &((const struct region *)subject)->counts;
    return known_text_value(span_of(widths_text(arena, counts, ACCESS_LOAD)));
}

struct table *region_table(const struct regions *regions, enum region_kind kind)
{
    static const struct column labels[REGION_KINDS] = {
        [REGION_LOOP] = {"label", "start", COLUMN_TEXT, .compute = loop_label},
        [REGION_LINE] = {"label", "line", COLUMN_TEXT, .compute = line_label},
    };
    struct table *table = table_create(1, NULL);
    table_add_region_columns(table, kind);
    table_add_column(table, labels[kind]);
    table_add_column(table, (struct column){"loads", NULL, COLUMN_TEXT, .compute = loads});
    bool has_lines = false;
    for (size_t i = 0; i < regions->count; i++) {
        table_add_region(table, &regions->items[i], &regions->items[i], regions->knows_spills);
        has_lines |= regions->items[i].line != 0;
    }
    table_show(table, kind == REGION_LOOP && has_lines ? "label,line" : "label");
    table_show(table, "instructions,spills,tensor_ops,fp64_ops,loads");
    return table;
}
