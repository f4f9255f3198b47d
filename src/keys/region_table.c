#include "src/keys/region_table.h"

#include <assert.h>
#include <inttypes.h>

#include "src/base/printable.h"
#include "src/code/calls.h"
#include "src/code/listing.h"
#include "src/keys/keys.h"

enum {
    START = REGION_TEXT_CELL + 1,
    END,
    DEPTH,
    SPILLS,
    PATH,
    LINE,
    STALLS,
    OUTLINE,
    SAMPLES,
    STALL,
    EXECUTED,
    WIDTHS,
    SUMS = WIDTHS + ACCESS_KINDS
};

const struct column region_start = CELL(START, "start", NULL, COLUMN_OFFSET);

static void list_columns(struct arena *arena, struct column_list *list,
                         const struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        PUSH_IN(arena, list, &columns[i]);
}

/* The spills stand after the first of them. */
static void list_sum_columns(struct arena *arena, struct column_list *list)
{
    static const struct column spills = CELL(SPILLS, "spills", NULL, COLUMN_NUMBER);
    uint16_t cell = SUMS;
    for (const struct key *key = kernel_keys; key->name; key++) {
        if (!key->of_counts)
            continue;
        struct column *column = arena_allocate(arena, 1, sizeof *column);
        *column = (struct column)CELL(cell, key->name, key->heading, key->type);
        PUSH_IN(arena, list, column);
        if (cell++ == SUMS)
            PUSH_IN(arena, list, &spills);
    }
}

struct column_list region_columns(struct arena *arena, enum region_kind kind)
{
    static const struct column of_loop[] = {CELL(END, "end", NULL, COLUMN_OFFSET),
                                            CELL(DEPTH, "depth", NULL, COLUMN_NUMBER)};
    /* Not the kernel's `file`, which is the binary. */
    static const struct column of_line[] = {CELL(PATH, "file", "source", COLUMN_PATH),
                                            CELL(LINE, "line", NULL, COLUMN_PLAIN_NUMBER)};
    struct column_list list = {0};
    if (kind == REGION_LOOP) {
        PUSH_IN(arena, &list, &region_start);
        list_columns(arena, &list, of_loop, COUNT(of_loop));
        list_sum_columns(arena, &list);
    }
    list_columns(arena, &list, of_line, COUNT(of_line));
    if (kind == REGION_LINE)
        list_sum_columns(arena, &list);
    return list;
}

struct column_list region_detail_columns(struct arena *arena, enum region_kind kind)
{
    static const struct column widths[] = {
        CELL(WIDTHS + ACCESS_LOAD, "load_widths", NULL, COLUMN_TEXT),
        CELL(WIDTHS + ACCESS_STORE, "store_widths", NULL, COLUMN_TEXT),
        CELL(WIDTHS + ACCESS_SHARED, "shared_widths", NULL, COLUMN_TEXT),
    };
    static const struct column of_loop[] = {CELL(STALLS, "stalls", NULL, COLUMN_NUMBER),
                                            CELL(OUTLINE, "outline", NULL, COLUMN_PROSE)};
    struct column_list list = {0};
    list_columns(arena, &list, widths, COUNT(widths));
    if (kind == REGION_LOOP)
        list_columns(arena, &list, of_loop, COUNT(of_loop));
    return list;
}

struct column_list region_heat_columns(struct arena *arena)
{
    static const struct column columns[] = {CELL(SAMPLES, "samples", NULL, COLUMN_NUMBER),
                                            CELL(STALL, "stall", NULL, COLUMN_TEXT),
                                            CELL(EXECUTED, "executed", NULL, COLUMN_NUMBER)};
    struct column_list list = {0};
    list_columns(arena, &list, columns, COUNT(columns));
    return list;
}

/* Unless the compiler says which instructions spill, it is at most those that could. */
static struct value spills_value(const struct counts *counts, bool knows_spills)
{
    if (!knows_spills && !counts_are_exact(counts))
        return unknown_value(SPILLS_UNRECORDED);
    if (counts->doubt)
        return at_least(knows_spills ? counts->spills : 0, doubt_text(counts->doubt));
    if (!counts->spills)
        return number_value(0);
    if (!knows_spills)
        return at_most(counts->spills, SPILLS_UNRECORDED);
    return with_severity(number_value(counts->spills), SEVERITY_WARNING);
}

static struct value widths_value(struct arena *arena, const struct counts *counts,
                                 enum access_kind kind)
{
    if (!counts_are_exact(counts))
        return unknown_value(LACKS_OPCODES);
    if (counts->doubt)
        return unknown_value(doubt_text(counts->doubt));
    return known_text_value(span_of(widths_text(arena, counts, kind)));
}

size_t region_cells(struct arena *arena, const struct region *region, bool knows_spills,
                    struct value *cells)
{
    cells[START] = number_value(region->start);
    cells[END] = number_value(region->end);
    cells[DEPTH] = number_value(region->depth);
    cells[SPILLS] = spills_value(&region->counts, knows_spills);
    if (region->file)
        cells[PATH] = lasting_value(span_of(region->file->path));
    if (region->line)
        cells[LINE] = number_value(region->line);
    if (region->body.has_stalls)
        cells[STALLS] = number_value(region->body.stalls);
    if (region->body.outline)
        cells[OUTLINE] = string_value(region->body.outline);
    else
        cells[STALLS] = cells[OUTLINE] = unknown_value(LOOPS_TOO_DEEP);
    cells[SAMPLES] = samples_value(region->heat);
    cells[STALL] = stall_value(region->heat);
    cells[EXECUTED] = executed_value(region->heat);
    for (enum access_kind kind = 0; kind < ACCESS_KINDS; kind++)
        cells[WIDTHS + kind] = widths_value(arena, &region->counts, kind);
    size_t count = SUMS;
    for (const struct key *key = kernel_keys; key->name; key++) {
        assert(count < REGION_CELLS);
        if (key->of_counts)
            cells[count++] = key_of_counts(arena, &region->counts, key);
    }
    return count;
}

void show_heat(struct table *table, struct heat any)
{
    if (any.has_samples)
        table_show(table, "samples,stall");
    else if (any.has_executed)
        table_show(table, "executed");
}

/* ---- In words ---- */

const char *all_widths_text(struct arena *arena, const struct counts *counts)
{
    struct text text = {.arena = arena};
    for (enum access_kind kind = 0; kind < ACCESS_KINDS; kind++) {
        const char *widths = widths_text(arena, counts, kind);
        if (*widths) {
            text_separate(&text, "; ");
            text_print(&text, "%s %s", access_kind_name(kind), widths);
        }
    }
    return span_chars(text_span(&text));
}

const char *loop_totals_text(struct arena *arena, const struct region *loop, bool knows_spills)
{
    struct text text = {.arena = arena};
    text_put(&text, format_count(arena, counts_total(&loop->counts), "instruction"));
    const uint32_t called = count_of_mnemonic(loop->body.mnemonics, IN_CALLEES);
    if (called)
        text_print(&text, " (%s in callees)", format_number(arena, called));
    if (loop->body.has_stalls)
        text_print(&text, ", stalled for %s", format_count(arena, loop->body.stalls, "cycle"));
    if (spill_count(&loop->counts, knows_spills))
        text_print(&text, ", %s", spills_text(arena, &loop->counts, knows_spills));
    if (loop->heat.has_samples)
        text_print(&text, "; %s", samples_text(arena, loop->heat));
    return span_chars(text_span(&text));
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

struct table *region_table(const struct regions *regions, enum region_kind kind)
{
    static const struct column labels[REGION_KINDS] = {
        [REGION_LOOP] = {"label", "start", COLUMN_TEXT, .compute = loop_label},
        [REGION_LINE] = {"label", "line", COLUMN_TEXT, .compute = line_label},
    };
    struct table *table = table_create(1, NULL);
    struct arena *arena = &table->arena;
    const struct column_list details = region_detail_columns(arena, kind);
    table->columns = region_columns(arena, kind);
    for (size_t i = 0; i < details.count; i++)
        PUSH_IN(arena, &table->columns, details.items[i]);
    const struct column_list heat = region_heat_columns(arena);
    for (size_t i = 0; i < heat.count; i++)
        PUSH_IN(arena, &table->columns, heat.items[i]);
    table_add_column(table, labels[kind]);
    table_add_column(table, (struct column)CELL(WIDTHS + ACCESS_LOAD, "loads", NULL, COLUMN_TEXT));
    bool has_lines = false, has_stalls = false;
    for (struct region *region = regions->items; region != END_OF(regions); region++) {
        struct value cells[REGION_CELLS] = {0};
        table_add_row(table, region, cells,
                      region_cells(arena, region, regions->knows_spills, cells));
        has_lines |= region->line != 0;
        has_stalls |= region->body.has_stalls;
    }
    table_show(table, kind == REGION_LOOP && has_lines ? "label,line" : "label");
    if (regions->count)
        show_heat(table, regions->items[0].heat);
    table_show(table, has_stalls ? "instructions,stalls" : "instructions");
    table_show(table, "spills,tensor_ops,fp64_ops,loads");
    return table;
}
