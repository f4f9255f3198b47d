/* The commands whose answer is a table. */
#include <stdlib.h>
#include <sys/ioctl.h>

#include "src/analysis/groups.h"
#include "src/cli/messages.h"
#include "src/cli/run.h"
#include "src/output/outline.h"

enum { OLD, NEW };

static struct table *answer(const struct options *options, const struct input *inputs)
{
    struct selection selection = options->selection, newer = options->selection;
    selection.root = inputs[OLD].root;
    newer.root = inputs[NEW].root;
    const struct outline outline = options_outline(options, selection.root);
    switch (options->command) {
    case COMMAND_TREE:
        return tree_table(&outline);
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
    const size_t all = table->rows.count;
    if (is_sound)
        table_filter(table, expr);
    if (table->notes.count && table->rows.count < all) /* the other notes are about all rows */
        table_note(table, "--where keeps %s of %s", grouped(&table->arena, table->rows.count),
                   counted(&table->arena, all, "row"));
    expr_free(expr);
    return is_sound;
}

/* Shows a column that is usually left out, if the rows differ in it. */
static void show_if_it_varies(struct table *table, const char *key)
{
    const struct column *column = column_named(&table->columns, span_of(key));
    if (!column || !table->rows.count || column_named(&table->shown, span_of(key)))
        return;
    const struct span first = value_span(row_value(&table->arena, table->rows.items, column));
    struct arena scratch = {0};
    bool varies = false;
    for (size_t i = 1; i < table->rows.count && !varies; i++) {
        varies = !span_equal(first, value_span(row_value(&scratch, &table->rows.items[i], column)));
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    if (varies)
        table_show(table, key);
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
    if (options->format == FORMAT_TABLE) {
        if (options->command == COMMAND_KERNELS)
            show_if_it_varies(table, "kind");
        show_if_it_varies(table, "file");
        show_if_it_varies(table, "member");
    }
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

/* An empty table alone would not tell a mistyped --target from a file without kernels. */
static void explain_emptiness(const struct options *options, struct node *root)
{
    const struct nodes objects = select_objects(&(struct selection){.root = root});
    struct arena arena = {0};
    const struct groups images = group_nodes(&arena, &objects, by_image);
    struct nodes samples = {0};
    bool has_selected = false;
    for (size_t i = 0; i < images.count; i++) {
        PUSH_IN(&arena, &samples, objects.items[images.items[i].members[0]]);
        has_selected |= selection_has_object(&options->selection, samples.items[i]);
    }
    if (images.count && !has_selected)
        say("no code is of that target and kind; there is %s",
            image_list(&arena, samples.items, samples.count));
    else if (images.count && options->command == COMMAND_KERNELS && options->format == FORMAT_TABLE)
        say(node_tally(root, TALLY_KERNELS) ? "no kernel matches"
                                            : "the GPU code has no kernels that can be listed");
    arena_free(&arena);
    free(objects.items);
}

static enum exit_status worse(enum exit_status a, enum exit_status b)
{
    return a > b ? a : b;
}

static bool has_nothing_to_show(const struct node *root)
{
    return !root->parent && !node_tally(root, TALLY_GPU) && !node_tally(root, TALLY_UNOPENED) &&
           !node_tally(root, TALLY_DAMAGED);
}

static enum exit_status deliver(const struct options *options, const struct input *inputs,
                                const struct table *table)
{
    const bool is_diff = options->command == COMMAND_DIFF;
    struct destination out;
    if (!output_open(&out, options, inputs, is_diff ? 2 : 1))
        return EXIT_UNUSABLE;
    if (options->format != FORMAT_TABLE || is_diff || options->given[FLAG_ALL] ||
        !has_nothing_to_show(inputs[OLD].root))
        print(&out, options, table);
    if (!table->rows.count && options->limit && !is_diff)
        explain_emptiness(options, inputs[OLD].root);
    enum exit_status status = table->says_no ? EXIT_NO : EXIT_DONE;
    for (size_t i = 0; i < (is_diff ? 2 : 1); i++)
        status = worse(status, input_verdict(&inputs[i]));
    return output_close(&out, options, status);
}

/* Tries the user's keys on the empty table of the unread input, so that a mistake costs no wait. */
static bool rehearse(const struct options *options, const struct input *inputs)
{
    if (options->command == COMMAND_COMPAT && !options->rules.count)
        return true; /* the matrix has a column for each target that turns up */
    struct table *table = answer(options, inputs);
    const bool is_sound = shape(table, options);
    table_free(table);
    return is_sound;
}

static bool load(struct input *input, const struct options *options)
{
    /* A verdict on a GPU rests on all of a kernel's copies, whatever is selected. */
    const bool needs_all = options->command == COMMAND_COMPAT || options->given[FLAG_GPU];
    const struct load_options wanted = {.depth = options->depth,
                                        .auxiliary = options->given[FLAG_ALL] != NULL,
                                        .wants = needs_all ? NULL : selection_wants,
                                        .context = &options->selection};
    return input_load(input, options, &wanted);
}

static bool read_inputs(struct input *inputs, const struct options *options)
{
    const char *const *paths = options->paths.items;
    if (options->command != COMMAND_DIFF)
        return input_open(inputs, options, paths, options->paths.count) &&
               rehearse(options, inputs) && load(inputs, options);
    return input_open(&inputs[OLD], options, &paths[OLD], 1) &&
           input_open(&inputs[NEW], options, &paths[NEW], 1) && rehearse(options, inputs) &&
           load(&inputs[OLD], options) && load(&inputs[NEW], options);
}

static enum digest_mode digests_for(const struct options *options)
{
    if (options->command == COMMAND_DIFF)
        return DIGEST_NORMALISED;
    return options->by == BY_DUPLICATE ? DIGEST_BYTES : DIGEST_NONE;
}

enum exit_status run_table(const struct options *options)
{
    struct options reading = *options;
    reading.settings.digests = digests_for(options);
    struct input inputs[2] = {0};
    struct table *table = read_inputs(inputs, &reading) ? answer(options, inputs) : NULL;
    const enum exit_status status =
        table && shape(table, options) ? deliver(options, inputs, table) : EXIT_UNUSABLE;
    table_free(table);
    document_close(inputs[OLD].document);
    document_close(inputs[NEW].document);
    return status;
}
