#include "src/views/diff_support.h"

#include "src/base/printable.h"
#include "src/diff/support_changes.h"
#include "src/gpus/releases.h"
#include "src/size/rollup.h"
#include "src/tree/unread.h"
#include "src/views/columns.h"
#include "src/views/files.h"
#include "src/views/paragraphs.h"

/* What there is a column of for each build. */
enum { COMPILER, DRIVER, JIT_DRIVER, STORED, INSTALLED, DECODED, KERNELS, BUILD_CELLS };

enum {
    CHANGE = PROGRAM_CELLS,
    WORSE,
    LOST,
    GAINED,
    NEWER_DRIVER,
    LOST_RANGES,
    GAINED_RANGES,
    DETAILS,
    GROWTH,
    DECODED_GROWTH,
    ESTIMATED,
    BUILDS
};
enum { SUPPORT_CELLS = BUILDS + SIDES * BUILD_CELLS };

static const char *program_change_words(struct arena *arena)
{
    (void)arena;
    return "added removed kept";
}

static void add_support_columns(struct table *table)
{
    static const struct column columns[] = {
        WORD_CELL(CHANGE, "change", program_change_words),
        CELL(WORSE, "worse", NULL, COLUMN_FLAG),
        CELL(LOST, "gpus_lost", NULL, COLUMN_PROSE),
        CELL(GAINED, "gpus_gained", NULL, COLUMN_PROSE),
        CELL(NEWER_DRIVER, "gpus_needing_newer_driver", NULL, COLUMN_PROSE),
        CELL(DETAILS, "details", NULL, COLUMN_PROSE),
        CELL(GROWTH, "growth_bytes", "stored", COLUMN_GROWTH),
        CELL(DECODED_GROWTH, "decoded_growth_bytes", "decoded", COLUMN_GROWTH),
        CELL(ESTIMATED, "estimated", NULL, COLUMN_FLAG),
    };
    static const struct column paired[] = {
        CELL(COMPILER, "compiler", NULL, COLUMN_PROSE),
        CELL(DRIVER, "least_driver", NULL, COLUMN_PLAIN_NUMBER),
        CELL(JIT_DRIVER, "jit_least_driver", NULL, COLUMN_PLAIN_NUMBER),
        CELL(STORED, "stored_bytes", NULL, COLUMN_BYTES),
        CELL(INSTALLED, "installed_bytes", NULL, COLUMN_BYTES),
        CELL(DECODED, "decoded_bytes", NULL, COLUMN_BYTES),
        CELL(KERNELS, "kernels", NULL, COLUMN_NUMBER),
    };
    add_program_columns(table);
    add_columns(table, columns, COUNT(columns));
    for (size_t i = 0; i < COUNT(paired); i++)
        add_paired_column(table, &paired[i], BUILDS, BUILD_CELLS);
}

/* ---- A row ---- */

static struct bytes set_build(struct arena *arena, struct value *cells,
                              const struct program *program, const struct served *served)
{
    const struct bytes bytes = program ? sum_bytes(&program->objects) : (struct bytes){0};
    /* So that a budget holds for a program that is new. */
    cells[STORED] = number_value(bytes.stored);
    cells[STORED].is_estimate = bytes.estimated;
    cells[INSTALLED] = number_value(bytes.installed);
    cells[DECODED] = decoded_value(bytes);
    if (!program)
        return bytes;
    struct text compilers = {.arena = arena};
    text_add(&compilers, value_span(compilers_value(arena, &program->objects)));
    if (program->compilers.count) {
        text_separate(&compilers, ", ");
        text_put(&compilers, run_time_compilers_of(arena, program));
    }
    cells[COMPILER] = text_value(text_span(&compilers));
    cells[DRIVER] = driver_value(served->least_release);
    cells[JIT_DRIVER] = driver_value(served->least_jit_release);
    if (served->why_unknown)
        cells[KERNELS] = at_least(program->most_served, served->why_unknown);
    else if (served->is_judged)
        cells[KERNELS] = number_value(program->most_served);
    return bytes;
}

static void describe_drivers(struct text *details, const struct support_change *change,
                             struct gpus *all)
{
    for (size_t i = 0; i < change->newer_drivers.count; i++) {
        const struct driver_step *step = &change->newer_drivers.items[i];
        text_separate(details, "; ");
        text_print(details, "on %s it needs driver ", gpu_ranges(details->arena, &step->gpus));
        value_add_to(details, driver_value(step->releases[NEW]));
        if (step->releases[OLD])
            text_print(details, ", not %" PRIu32, release_driver(step->releases[OLD]));
        for (size_t k = 0; k < step->gpus.count; k++)
            PUSH_IN(details->arena, all, step->gpus.items[k]);
    }
    sort_gpus(all);
}

static struct value list_value(const char *list, const char *why_unknown)
{
    return !*list && why_unknown ? unknown_value(why_unknown) : known_text_value(span_of(list));
}

static struct value growth_value(uint64_t before, uint64_t after, bool is_estimate)
{
    return (struct value){VALUE_NUMBER, .is_estimate = is_estimate,
                          .number = (int64_t)(after - before)};
}

static struct value worse_value(const struct support_change *change)
{
    if (change->lost.count || change->newer_drivers.count)
        return with_severity(flag_value(true), SEVERITY_ERROR);
    return change->why_unknown ? unknown_value(change->why_unknown) : flag_value(false);
}

static void add_support_change(struct table *table, const struct support_change *change)
{
    struct arena *arena = &table->arena;
    const struct program *old = change->programs[OLD], *new = change->programs[NEW];
    struct text details = {.arena = arena};
    if (change->has_moved)
        text_put(&details, "its kernels are now in other programs");
    if (change->lost_kernel) {
        text_separate(&details, "; ");
        text_print(&details, "%.*s no longer loads on %s",
                   SPAN_PRINT(node_family(change->lost_kernel)->text), change->kernel_lost_on.name);
    }
    struct gpus newer = {0};
    describe_drivers(&details, change, &newer);
    if (change->now_jit.count) {
        text_separate(&details, "; ");
        text_print(&details, "on %s the driver now has to JIT-compile it",
                   gpu_ranges(arena, &change->now_jit));
    }
    if (change->why_unknown) {
        text_separate(&details, "; ");
        text_put(&details, change->why_unknown);
    }
    const char *why_gains_unknown = change->may_have_gained ? "a verdict is unknown" : NULL;
    struct value cells[SUPPORT_CELLS] = {
        [CHANGE] = string_value("kept"),
        [WORSE] = worse_value(change),
        [LOST] = list_value(gpu_names(arena, &change->lost), change->why_unknown),
        [GAINED] = list_value(gpu_names(arena, &change->gained), why_gains_unknown),
        [NEWER_DRIVER] = list_value(gpu_names(arena, &newer), change->why_unknown),
        [LOST_RANGES] =
            with_severity(string_value(gpu_ranges(arena, &change->lost)), SEVERITY_ERROR),
        [GAINED_RANGES] =
            with_severity(string_value(gpu_ranges(arena, &change->gained)), SEVERITY_GOOD),
        [DETAILS] = text_value(text_span(&details)),
    };
    if (!old || !new)
        cells[CHANGE] = string_value(old ? "removed" : "added");
    struct bytes bytes[SIDES];
    for (size_t side = 0; side < SIDES; side++)
        bytes[side] = set_build(arena, cells + BUILDS + side * BUILD_CELLS, change->programs[side],
                                &change->served[side]);
    const bool is_estimate = bytes[OLD].estimated || bytes[NEW].estimated;
    cells[GROWTH] = growth_value(bytes[OLD].stored, bytes[NEW].stored, is_estimate);
    cells[DECODED_GROWTH] = growth_value(bytes[OLD].decoded, bytes[NEW].decoded, false);
    cells[ESTIMATED] = flag_value(is_estimate);
    add_program_row(table, (new ? new : old)->first, cells, SUPPORT_CELLS);
}

/* ---- The table ---- */

void fill_support_changes(struct task *task, const struct query *query, struct table *table)
{
    static const struct column ranges[] = {
        CELL(LOST_RANGES, "gpus_lost", "GPUs lost", COLUMN_PROSE),
        CELL(GAINED_RANGES, "gpus_gained", "GPUs gained", COLUMN_PROSE)};
    add_support_columns(table);
    if (query->old_target || !selection_is_whole(&query->selection))
        table->refusal = "--by support compares whole programs, so it cannot select kernels or "
                         "targets; select programs with --where";
    struct selection builds[SIDES] = {{.root = query->old_root}, {.root = query->selection.root}};
    const struct support_changes changes = compare_support(task, &table->arena, builds);
    size_t worse = 0;
    for (size_t i = 0; i < changes.count && !task_is_cancelled(task); i++) {
        add_support_change(table, &changes.items[i]);
        worse += (size_t)value_low(worse_value(&changes.items[i]));
    }
    show_program(table);
    table_show(table, "worse");
    for (size_t i = 0; i < COUNT(ranges); i++)
        PUSH_IN(&table->arena, &table->shown, &ranges[i]);
    table_show(table, "growth_bytes,decoded_growth_bytes,details,old_compiler,new_compiler");
    table_sort(table, "-worse,-new_stored_bytes");
    table->cannot_say_yes =
        has_unread_parts(query->old_root) || has_unread_parts(query->selection.root);
    table_note(table, "%s of %s %s lost a GPU or %s a newer driver; sizes count only GPU code",
               format_number(&table->arena, worse),
               format_count(&table->arena, changes.count, "program"), worse == 1 ? "has" : "have",
               worse == 1 ? "needs" : "need");
}

void conclude_support_changes(const struct query *query, struct table *table)
{
    const struct value *unknown = NULL;
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct value *cells = table->rows.items[i].cells;
        table->says_no |= query->where || value_low(cells[WORSE]);
        if (!unknown && cells[WORSE].type == VALUE_UNKNOWN)
            unknown = cells;
    }
    if (unknown && !query->where)
        table_doubt(table, arena_print(&table->arena,
                                       "whether %.*s has lost a GPU is unknown: %s; --where "
                                       "'defined(worse) && worse' skips such programs",
                                       SPAN_PRINT(value_span(unknown[PROGRAM_LABEL])),
                                       unknown[WORSE].reason));
}

/* ---- As text ---- */

static void add_size_line(struct paragraph *paragraph, const char *label, size_t cell,
                          const char *key)
{
    const struct value *cells = paragraph->table->rows.items[paragraph->row].cells;
    const struct value old = cells[BUILDS + cell], new = cells[BUILDS + BUILD_CELLS + cell];
    const char *step = paragraph_step(paragraph, key);
    if (!value_is_null(old) && !value_is_null(new) && old.number && new.number &&
        old.number != new.number)
        step = arena_print(&paragraph->arena, "%s (%+.1f%%)", step,
                           100 * (double)(new.number - old.number) / (double)old.number);
    if (value_high(old) || value_high(new))
        paragraph_line(paragraph, label, step);
}

static const char *printable_cell(struct paragraph *paragraph, size_t cell)
{
    const struct value value = paragraph->table->rows.items[paragraph->row].cells[cell];
    return span_chars(printable(&paragraph->arena, value_span(value)));
}

static void add_support_paragraph(struct paragraph *paragraph, size_t width)
{
    (void)width;
    const struct value *cells = paragraph->table->rows.items[paragraph->row].cells;
    text_print(&paragraph->text, "\n%s", printable_cell(paragraph, PROGRAM_LABEL));
    if (!span_is(value_span(cells[CHANGE]), "kept"))
        text_print(&paragraph->text, "  %s", printable_cell(paragraph, CHANGE));
    text_put(&paragraph->text, value_low(cells[WORSE]) ? "  worse\n" : "\n");
    paragraph_line(paragraph, "lost", printable_cell(paragraph, LOST_RANGES));
    paragraph_line(paragraph, "gained", printable_cell(paragraph, GAINED_RANGES));
    paragraph_line(paragraph, "details", printable_cell(paragraph, DETAILS));
    paragraph_line(paragraph, "toolkit", paragraph_step(paragraph, "compiler"));
    paragraph_line(paragraph, "kernels", paragraph_step(paragraph, "kernels"));
    if (cells[ESTIMATED].number)
        add_size_line(paragraph, "download", STORED, "stored_bytes");
    add_size_line(paragraph, cells[ESTIMATED].number ? "unpacked" : "stored", INSTALLED,
                  "installed_bytes");
    add_size_line(paragraph, "decoded", DECODED, "decoded_bytes");
}

void write_support_changes(struct output *out, const struct table *table, size_t width)
{
    write_paragraphs(out, table, width, add_support_paragraph);
}
