/* The loop. It sleeps in one place, and wakes for keys, finished work and changed files alone. */
#include "ui/explorer.h"

#include <stdlib.h>

#include "ui/panes/pane.h"

/* Loading redraws no more often than this, and a burst of keys no less. */
enum { TICK_MS = 60 };
/* After q, a file that is being written has this long to be finished. */
enum { GRACE_MS = 1000 };

void tell(struct explorer *explorer, enum role role, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprint(&explorer->frame, format, arguments);
    va_end(arguments);
    set_line(explorer->message, span_chars(printable(&explorer->frame, span_of(text))));
    explorer->message_role = role;
}

struct explorer *explorer_create(const struct options *options)
{
    struct explorer *explorer = allocate(1, sizeof *explorer);
    explorer->options = options;
    explorer->watcher = -1;
    terminal_prepare_waking();
    if (!builds_open(explorer)) {
        explorer_destroy(explorer);
        return NULL;
    }
    select_node(explorer, explorer->builds[BUILD_NEW].input.root);
    explorer->rows[PANE_TREE] = 3; /* for --node: show a little of what is above it */
    if (options->rules.count) {
        explorer->tables[VIEW_GPUS].levels[0].query.gpu = options->rules.items[0].gpu;
        show_view(explorer, VIEW_GPUS);
    }
    if (options->command == COMMAND_DIFF)
        show_view(explorer, VIEW_DIFF);
    return explorer;
}

const char *explorer_start(struct explorer *explorer, FILE *in, FILE *out)
{
    const char *error = terminal_open(&explorer->terminal, in, out);
    if (error)
        return error;
    terminal_set_mouse(&explorer->terminal, !explorer->options->given[FLAG_NO_MOUSE]);
    if (explorer->terminal.stand_in)
        tell(explorer, ROLE_WARNING, "the terminal type in TERM is unknown: assuming %s",
             explorer->terminal.stand_in);
    return NULL;
}

void explorer_destroy(struct explorer *explorer)
{
    builds_close(explorer);
    free(explorer->held.items);
    free(explorer->back.items);
    free(explorer->forward.items);
    arena_free(&explorer->frame);
    free(explorer);
}

bool explorer_is_busy(const struct explorer *explorer)
{
    struct progress progress;
    bool is_busy = builds_progress(explorer, &progress) || builds_have_changed(false) ||
                   !explorer->has_loaded || explorer->held.count;
    for (size_t i = 0; i < LANE_COUNT; i++)
        is_busy |= explorer->lanes[i].running != NULL;
    return is_busy;
}

bool explorer_found_nothing(const struct explorer *explorer)
{
    return explorer->has_loaded && !explorer->builds[BUILD_OLD].input.document &&
           node_is_quiet(explorer->builds[BUILD_NEW].input.document->root);
}

/* Unless the user has got there first, a load ends by showing what it found. */
static void greet(struct explorer *explorer)
{
    struct node *root = explorer->builds[BUILD_NEW].input.document->root;
    explorer->has_loaded = true;
    if (explorer->has_had_input || explorer->at.node != root)
        return;
    explorer->is_quitting |= explorer_found_nothing(explorer) && !explorer->has_reloaded &&
                             !explorer->options->given[FLAG_NODE];
    lay_out(explorer);
    folds_open_what_fits(&explorer->folds, root, explorer->rects[PANE_TREE].height);
}

/* Returns how long to wait for the next tick, or -1 if none is due. */
static int tick(struct explorer *explorer)
{
    const int64_t now = now_ms(), due = explorer->last_tick + TICK_MS;
    if (!builds_have_changed(false))
        return -1;
    if (now < due)
        return (int)(due - now);
    builds_have_changed(true);
    explorer->last_tick = now;
    explorer->generation++;
    explorer->folds.generation++;
    struct progress progress;
    if (!explorer->has_loaded && !builds_progress(explorer, &progress))
        greet(explorer);
    return -1;
}

static bool is_ending(const struct explorer *explorer)
{
    return explorer->is_quitting && (!lane_pending(&explorer->lanes[LANE_SAVE]) ||
                                     now_ms() > explorer->quit_time + GRACE_MS);
}

static void read_keys(struct explorer *explorer)
{
    const int64_t until = now_ms() + TICK_MS;
    wint_t code;
    for (int type; !is_ending(explorer) && (type = wget_wch(stdscr, &code)) != ERR;) {
        if (!explorer->is_quitting)
            take_key(explorer, code + (type == KEY_CODE_YES ? FUNCTION_KEY : 0));
        if (now_ms() > until) {
            terminal_wake(); /* curses may hold more keys, of which poll knows nothing */
            return;
        }
    }
}

bool explorer_turn(struct explorer *explorer, bool may_wait)
{
    for (size_t i = 0; i < LANE_COUNT; i++)
        lane_collect(&explorer->lanes[i], explorer);
    int timeout = tick(explorer);
    take_held_keys(explorer);
    if (is_ending(explorer))
        return false;
    draw_screen(explorer);
    arena_reset(&explorer->frame);
    if (timeout < 0 && lane_pending(&explorer->lanes[LANE_SAVE]))
        timeout = 2 * TICK_MS; /* for its progress */

    const enum event event =
        terminal_wait(&explorer->terminal, explorer->watcher, may_wait ? timeout : 0);
    if (event == EVENT_HANG_UP || terminal_ending_signal())
        return false;
    if (event == EVENT_WATCHED)
        builds_check_files(explorer);
    read_keys(explorer);
    return !is_ending(explorer);
}
