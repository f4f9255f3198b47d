/* The commands whose answer is a table. */
#include <sys/ioctl.h>

#include "src/cli/messages.h"
#include "src/cli/run.h"
#include "src/output/outline.h"

enum { OLD, NEW };

static struct table *answer(const struct options *options, const struct input *inputs)
{
    struct selection selection = options->selection, newer = options->selection;
    selection.root = inputs[OLD].root;
    newer.root = inputs[NEW].root;
    switch (options->command) {
    case COMMAND_TREE:
        return tree_table(
            &(struct outline){selection.root, options->depth, options->given[FLAG_ALL] != NULL});
    case COMMAND_KERNELS:
        return (options->by == BY_FAMILY ? families_table : kernels_table)(&selection);
    case COMMAND_SIZE:
        return size_table(&selection, options->by);
    case COMMAND_COMPAT:
        return options->rules.count ? compat_table(&selection, &options->rules.items[0].gpu)
                                    : matrix_table(&selection);
    case COMMAND_CHECK:
        return check_table(&selection, options->rules.items, options->rules.count);
    case COMMAND_DIFF:
        return diff_table(&selection, &newer);
    default:
        return summary_table(&selection);
    }
}

static bool apply_where(struct table *table, const char *where)
{
    struct expr *expr = expr_parse(span_of(where), &table->columns);
    const bool is_sound = !say_mistake("where", where, expr_mistake(expr), &table->columns);
    if (is_sound)
        table_filter(table, expr);
    expr_free(expr);
    return is_sound;
}

static bool shape(struct table *table, const struct options *options)
{
    const char *where = options->given[FLAG_WHERE], *order = options->given[FLAG_SORT];
    const char *columns = options->given[FLAG_COLUMNS];
    if (where && !options->where && !apply_where(table, where))
        return false;
    if (order && say_mistake("sort", order, table_sort(table, order), &table->columns))
        return false;
    if (columns && say_mistake("columns", columns, table_choose(table, columns), &table->columns))
        return false;
    /* A diff that is narrowed answers for what is left. */
    table->says_no &= options->command != COMMAND_DIFF || table->rows.count > 0;
    table->rows.count = min_u64(table->rows.count, options->limit);
    return true;
}

static size_t terminal_width(const struct destination *out)
{
    struct winsize size = {0};
    return ioctl(out->file, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static void print(struct destination *out, const struct options *options, const struct table *table)
{
    const char *const *given = options->given;
    if (options->format != FORMAT_TABLE) {
        const bool notes_matter = options->command == COMMAND_CHECK || !table->rows.count;
        for (size_t i = 0; notes_matter && i < table->notes.count; i++)
            say("%s", table->notes.items[i]);
    } else if (options->command == COMMAND_TREE && !given[FLAG_COLUMNS] && !given[FLAG_SORT]) {
        outline_write(out, table, terminal_width(out));
        return;
    }
    table_write(out, table, options->format, terminal_width(out));
}

static enum exit_status worse(enum exit_status a, enum exit_status b)
{
    return a > b ? a : b;
}

static enum exit_status report_on(const struct options *options, const struct input *inputs)
{
    const bool is_diff = options->command == COMMAND_DIFF;
    struct table *table = answer(options, inputs);
    struct destination out;
    struct stat output;
    enum exit_status status = EXIT_UNUSABLE;
    if (is_diff && options->given[FLAG_OUTPUT] && stat(options->given[FLAG_OUTPUT], &output) == 0 &&
        document_reads_file(inputs[NEW].document, &output)) {
        say("cannot write to %s: it is the input", options->given[FLAG_OUTPUT]);
    } else if (shape(table, options) && output_open(&out, options, &inputs[OLD])) {
        const struct node *root = inputs[OLD].root;
        const bool is_empty = !is_diff && !root->parent && !node_tally(root, TALLY_GPU) &&
                              !node_tally(root, TALLY_UNOPENED) && !node_tally(root, TALLY_DAMAGED);
        if (options->format != FORMAT_TABLE || !is_empty || options->given[FLAG_ALL])
            print(&out, options, table);
        status = worse(table->says_no ? EXIT_NO : EXIT_DONE, input_verdict(&inputs[OLD]));
        status = is_diff ? worse(status, input_verdict(&inputs[NEW])) : status;
        status = output_close(&out, options, status);
    }
    table_free(table);
    return status;
}

static bool read_input(struct input *input, const struct options *options, const char *const *paths,
                       size_t count)
{
    /* A verdict on a GPU rests on all of a kernel's copies, whatever is selected. */
    const bool needs_all = options->command == COMMAND_COMPAT || options->given[FLAG_GPU];
    const struct load_options load = {.depth = options->depth,
                                      .auxiliary = options->given[FLAG_ALL] != NULL,
                                      .wants = needs_all ? NULL : selection_wants,
                                      .context = &options->selection};
    return input_open(input, options, paths, count) && input_load(input, options, &load);
}

enum exit_status run_table(const struct options *given)
{
    struct options options = *given;
    const char *const *paths = options.paths.items;
    struct input inputs[2] = {0};
    bool is_read;
    if (options.command == COMMAND_DIFF) {
        options.settings.digests = DIGEST_NORMALISED;
        is_read = read_input(&inputs[OLD], &options, paths, 1) &&
                  read_input(&inputs[NEW], &options, paths + 1, 1);
    } else {
        options.settings.digests = options.by == BY_DUPLICATE ? DIGEST_BYTES : DIGEST_NONE;
        is_read = read_input(&inputs[OLD], &options, paths, options.paths.count);
    }
    const enum exit_status status = is_read ? report_on(&options, inputs) : EXIT_UNUSABLE;
    document_close(inputs[OLD].document);
    document_close(inputs[NEW].document);
    return status;
}
