#include "src/app/messages.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/output.h"
#include "src/base/printable.h"
#include "src/engine/node_id.h"
#include "src/tree/label.h"
#include "src/tree/unread.h"

enum { NODES_NAMED = 10, QUIET_TICKS = 15, TICKS_PER_FRAME = 5, BAR_COLUMNS = 20 };

enum exit_status status_of_table(const struct table *table)
{
    if (table->cannot_say_yes || (table->doubts.count && !table->says_no))
        return EXIT_DAMAGED;
    return table->says_no ? EXIT_NO : EXIT_DONE;
}

void print_diagnostic(const char *format, ...)
{
    struct arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const struct span line = printable(&arena, span_of(arena_vprint(&arena, format, arguments)));
    va_end(arguments);
    output_write(&(struct output){.file = STDERR_FILENO},
                 span_of(arena_print(&arena, "gpudig: %s\n", span_chars(line))));
    arena_free(&arena);
}

static bool is_unreadable_file(const struct node *node)
{
    return !node_file(node) || (node_is_file(node) && !node_was_read(node));
}

bool print_damage(struct node *root)
{
    const struct nodes damaged = damaged_nodes(root, NODES_NAMED);
    struct arena arena = {0};
    for (size_t i = 0; i < damaged.count; i++) {
        struct node *node = damaged.items[i];
        const char *state =
            node_diagnostics(node)->inspection == CAPACITY ? "over a limit" : "malformed";
        if (is_unreadable_file(node))
            print_diagnostic("%s: %s", path_label(&arena, node), limitations_label(&arena, node));
        else
            print_diagnostic("%s: %s %s is %s: %s", path_label(&arena, node), kind_label(node),
                             span_chars(node_id(&arena, node)), state,
                             limitations_label(&arena, node));
    }
    const uint32_t total = node_tally(root, TALLY_DAMAGED);
    if (total > damaged.count)
        print_diagnostic("and %s more; `gpudig tree` shows them all",
                         format_number(&arena, total - damaged.count));
    arena_free(&arena);
    free(damaged.items);
    return total > 0;
}

bool print_unread(struct node *root)
{
    const struct nodes unread = unread_nodes(root);
    struct arena arena = {0};
    for (size_t i = 0; i < min_u64(unread.count, NODES_NAMED); i++)
        print_diagnostic("%s", unread_label(&arena, unread.items[i]));
    if (unread.count > NODES_NAMED)
        print_diagnostic("and %s more unread parts; `gpudig tree` shows them all",
                         format_number(&arena, unread.count - NODES_NAMED));
    arena_free(&arena);
    free(unread.items);
    return unread.count > 0;
}

static int by_path(const void *a, const void *b)
{
    return strcmp(node_file(*(struct node *const *)a)->path,
                  node_file(*(struct node *const *)b)->path);
}

bool print_changed_files(struct document *document)
{
    const struct nodes changed = document_changed_files(document);
    sort_array(changed.items, changed.count, sizeof(struct node *), by_path);
    for (size_t i = 0; i < changed.count; i++)
        print_diagnostic(
            "%s: the file changed while it was being read, so its results may be wrong",
            node_file(changed.items[i])->path);
    free(changed.items);
    return changed.count > 0;
}

struct progress_line {
    struct document *document;
    unsigned ticks;
};

static bool draw_progress(void *context, struct progress progress)
{
    struct progress_line *line = context;
    if (++line->ticks < QUIET_TICKS || line->ticks % TICKS_PER_FRAME)
        return true;
    struct arena arena = {0};
    const struct phase phase = phase_of(line->document, progress);
    fprintf(stderr, "\r%s %s %s of %s\033[K", phase.name,
            bar_text(&arena, phase.done_bytes, phase.total_bytes, BAR_COLUMNS),
            format_size(&arena, phase.done_bytes), format_size(&arena, phase.total_bytes));
    arena_free(&arena);
    return true;
}

static bool has_terminal(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

void show_waiting(const char *text)
{
    if (has_terminal())
        fprintf(stderr, "\r%s\033[K", text);
}

void load_with_progress(struct node *root, const struct load_options *options)
{
    struct progress_line line = {.document = root->document};
    load_subtree(root, options, has_terminal() ? draw_progress : NULL, &line);
    if (line.ticks >= QUIET_TICKS)
        show_waiting("");
}
