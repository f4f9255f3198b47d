/* Any view's command: it loads the inputs, runs the query, and prints the table. */

#include <stdlib.h>
#include <sys/ioctl.h>

#include "src/app/messages.h"
#include "src/app/sarif.h"
#include "src/cli/run.h"
#include "src/diff/listing_diff.h"
#include "src/keys/keys.h"
#include "src/tree/unread.h"
#include "src/views/query.h"
#include "src/views/registry.h"

struct view_run {
    const struct options *options;
    struct task task;
    struct input input, old; /* the old one has no document unless builds are compared */
    struct query query;
};

/* Loading may replace the documents, so this is done after it as well. */
static void set_roots(struct view_run *run)
{
    run->query.selection.root = run->input.root;
    run->query.old_root = run->old.root ? run->old.root : run->input.root;
}

static bool is_sound(const struct query_mistake *found)
{
    return !print_mistake(found->part, found->text, found->mistake, &found->keys);
}

/* Tries the user's keys on the empty table of the unread input, so that a mistake costs no wait. */
static bool check_keys_early(struct view_run *run)
{
    set_roots(run);
    struct query query = run->query;
    query.requirements.count = 0; /* they are sound, and their patterns serve one document only */
    struct query_mistake mistake;
    struct table *table = query_run(&run->task, &query, &mistake);
    const bool may_go_on = table->has_open_columns || is_sound(&mistake);
    table_free(table);
    return may_go_on;
}

static bool read_inputs(struct view_run *run)
{
    const struct input_request request = options_input(run->options),
                               old = options_old_input(run->options);
    if (old.count && !input_open(&run->old, &old))
        return false;
    if (!input_open(&run->input, &request))
        return false;
    if (run->options->command.type == COMMAND_EXPLORE && opens_on_profile(&run->input)) {
        run->query = query_of(&kernels_view);
        run->query.kernel = run->options->query.kernel;
        run->query.shows_every_column = run->options->query.shows_every_column;
    }
    if (!check_keys_early(run))
        return false;
    const struct load_options load = query_load_options(&run->query);
    if (old.count && !input_load(&run->old, &load))
        return false;
    return input_load(&run->input, &load);
}

/* ---- The table ---- */

/* Shows a column that is usually left out, if any row has other than the expected in it. */
static void show_unless_always(struct table *table, const char *key, struct value expected)
{
    const struct column *column = column_named(&table->columns, span_of(key));
    if (!column || column_named(&table->shown, span_of(key)))
        return;
    struct arena scratch = {0};
    bool differs = false;
    for (size_t i = 0; i < table->rows.count && !differs; i++) {
        const struct value value = row_value(&scratch, &table->rows.items[i], column);
        differs = !value_is_null(value) && !values_are_equal(value, expected);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    if (differs)
        table_show(table, key);
}

static void show_if_it_varies(struct table *table, const char *key)
{
    const struct column *column = column_named(&table->columns, span_of(key));
    if (column && table->rows.count)
        show_unless_always(table, key, row_value(&table->arena, table->rows.items, column));
}

/* Where a row lies is news, unless that is what the user has named. */
static void show_origin(struct table *table, struct node *root, const char *key)
{
    show_unless_always(table, key, key_value(&table->arena, root, key_named(key)));
}

static size_t terminal_width(const struct output *out)
{
    struct winsize size = {0};
    return ioctl(out->file, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static void write_for_people(struct output *out, const struct view_run *run,
                             const struct table *table)
{
    const struct query *query = &run->query;
    const struct node *root = run->input.root;
    const bool has_nothing =
        node_is_top(root) && node_is_quiet(root) && !node_tally(root, TALLY_UNOPENED);
    if (has_nothing && !run->old.root && !query->all)
        return;
    if (query->grouping->write_for_people && run->options->format == table_formats &&
        !query->columns && !query->order)
        query->grouping->write_for_people(out, table, terminal_width(out));
    else
        table_write(out, run->options->format, table, terminal_width(out));
}

static void write_for_programs(struct output *out, const struct view_run *run,
                               const struct table *table)
{
    const struct options *options = run->options;
    const bool notes_matter = (run->query.view->options & TAKES_REQUIREMENTS) || !table->rows.count;
    for (size_t i = 0; notes_matter && i < table->notes.count; i++)
        print_diagnostic("%s", table->notes.items[i]);
    for (size_t i = 0; !notes_matter && i < table->warnings.count; i++)
        print_diagnostic("%s", table->warnings.items[i]);
    if (options->is_sarif)
        sarif_write(out, table, run->input.root, &options->disassembler.source_maps,
                    options->limit);
    else
        table_write(out, options->format, table, 0);
}

static void write_table(struct output *out, const struct view_run *run, struct table *table)
{
    const bool is_for_people = run->options->format->is_for_people;
    if (table->notes.count && table->rows_filtered_out) /* the other notes are about all rows */
        table_note(
            table, "--where keeps %s of %s", format_number(&table->arena, table->rows.count),
            format_count(&table->arena, table->rows.count + table->rows_filtered_out, "row"));
    if (is_for_people) {
        show_if_it_varies(table, run->query.view->shown_if_it_varies);
        show_unless_always(table, "linked", flag_value(true));
        show_origin(table, run->input.root, "file");
        show_origin(table, run->input.root, "member");
    }
    if (!run->options->is_sarif) /* whose results are fewer than the rows */
        table->rows.count = min_u64(table->rows.count, run->options->limit);
    if (is_for_people)
        write_for_people(out, run, table);
    else
        write_for_programs(out, run, table);
}

/* ---- Listings ---- */

static enum exit_status worse(enum exit_status a, enum exit_status b)
{
    return a > b ? a : b;
}

/* EXIT_DONE, unless some code could not be had in full, which is said. */
static enum exit_status write_listings(struct output *out, struct view_run *run,
                                       const struct table *table)
{
    const struct options *options = run->options;
    const size_t count = min_u64(table->rows.count, options->limit);
    size_t unpaired = 0;
    const char *error = NULL;
    enum exit_status status = EXIT_DONE;
    struct arena arena = {0};
    for (size_t i = 0; i < count && status != EXIT_UNUSABLE && !out->error; i++) {
        const struct row *row = &table->rows.items[i];
        struct node *const pair[SIDES] = {row->counterpart, row->subject};
        unpaired += !pair[OLD];
        if (!pair[OLD])
            continue;
        struct listing_diff comparison;
        compare_kernels(&run->task, pair, &options->disassembler,
                        (struct lineup){.with_registers = options->given[FLAG_REGISTERS]},
                        &comparison);
        if (comparison.rows.count)
            listing_diff_write(out, pair, &comparison);
        if (comparison.error) {
            error = arena_print(&arena, "%s", comparison.error);
            status = comparison.is_partial ? EXIT_DAMAGED : EXIT_UNUSABLE;
        }
        listing_diff_free(&comparison);
    }
    if (error)
        print_diagnostic("%s", error);
    else if (unpaired)
        print_diagnostic("skipped %s: a listing needs the kernel in both builds",
                         format_count(&arena, unpaired, "row"));
    else if (!count && table->notes.count)
        print_diagnostic("%s", table->notes.items[0]);
    arena_free(&arena);
    return status;
}

/* ---- The exit status ---- */

/* The worse of what the table has to say, and of what was wrong with the inputs. */
static enum exit_status with_inputs(const struct view_run *run, enum exit_status status)
{
    if (run->old.document)
        status = worse(status, input_verdict(&run->old));
    return worse(status, input_verdict(&run->input));
}

static void warn_of_long_comment(const struct view_run *run, uint64_t size)
{
    enum { MAX_COMMENT = 65536 };
    if (size > MAX_COMMENT && run->options->format == table_format_named(SPAN("markdown")))
        print_diagnostic("the output is over GitHub's limit of 65,536 characters for a comment; "
                         "shorten it with --limit");
}

static enum exit_status deliver(struct view_run *run, struct table *table)
{
    struct destination destination;
    if (!result_file_open(&destination, run->options, run->input.document, run->old.document))
        return EXIT_UNUSABLE;
    _Atomic uint64_t written = 0;
    destination.output.written = &written;
    const struct view *view = run->query.view;
    const bool is_empty = !table->rows.count && node_tally(run->input.root, TALLY_OBJECTS);
    enum exit_status status = status_of_table(table);
    if (run->options->given[FLAG_LISTING])
        status = worse(status, write_listings(&destination.output, run, table));
    else
        write_table(&destination.output, run, table);
    if (is_empty && view->why_empty && run->options->format->is_for_people)
        print_diagnostic("%s", view->why_empty(&run->query));
    status = result_file_close(&destination, run->options, with_inputs(run, status));
    warn_of_long_comment(run, written);
    return status;
}

/* What is sought may lie in a part that could not be read. */
static enum exit_status status_of_refusal(const struct view_run *run)
{
    const bool may_be_hidden =
        has_unread_parts(run->input.root) || (run->old.root && has_unread_parts(run->old.root));
    return with_inputs(run, may_be_hidden ? EXIT_DAMAGED : EXIT_UNUSABLE);
}

static bool selects_something(const struct view_run *run)
{
    struct arena arena = {0};
    const char *refusal = query_selects_nothing(&run->task, &arena, &run->query);
    if (refusal)
        print_diagnostic("%s", refusal);
    arena_free(&arena);
    return !refusal;
}

static enum exit_status run_query(struct view_run *run)
{
    set_roots(run);
    if (!selects_something(run))
        return status_of_refusal(run);
    struct query_mistake mistake;
    struct table *table = query_run(&run->task, &run->query, &mistake);
    enum exit_status status;
    if (!is_sound(&mistake)) {
        status = EXIT_UNUSABLE;
    } else if (table->refusal) {
        print_diagnostic("%s", table->refusal);
        status = status_of_refusal(run);
    } else if (table->filter_leaves_nothing) {
        for (size_t i = 0; i < table->warnings.count; i++)
            print_diagnostic("%s", table->warnings.items[i]);
        print_diagnostic("--where matches nothing, so there is nothing to check");
        status = status_of_refusal(run);
    } else {
        status = deliver(run, table);
    }
    table_free(table);
    return status;
}

enum exit_status run_view_command(const struct options *options)
{
    struct view_run run = {.options = options, .task = task_begin(NULL), .query = options->query};
    const enum exit_status status = read_inputs(&run) ? run_query(&run) : EXIT_UNUSABLE;
    task_end(&run.task);
    document_close(run.old.document);
    document_close(run.input.document);
    return status;
}
