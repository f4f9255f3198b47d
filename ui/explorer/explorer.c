#include "ui/explorer/explorer.h"

#include <stdlib.h>

#include "src/profile/profile.h"
#include "src/tree/lookup.h"
#include "ui/explorer/draw.h"
#include "ui/model/code_view.h"
#include "ui/model/copies.h"
#include "ui/model/current_gpu.h"
#include "ui/model/previewing.h"

/* Loading redraws no more often than this, and a burst of keys no less. */
enum { TICK_MS = 60 };
/* After q, a file that is being written has this long to be finished. */
enum { GRACE_MS = 1000 };
/* And so long has a comparison, whose result is the exit status. */
enum { COMPARISON_GRACE_MS = 40 };

struct explorer *explorer_create(const struct exploration *exploration)
{
    struct explorer *explorer = allocate(1, sizeof *explorer);
    explorer->may_quit_if_empty = !exploration->input.node_id;
    explorer->owes_comparison = exploration->old_input.count > 0;
    terminal_prepare_waking();
    if (workspace_open(&explorer->workspace, exploration))
        return explorer;
    explorer_destroy(explorer);
    return NULL;
}

const char *explorer_start(struct explorer *explorer, FILE *in, FILE *out, bool has_mouse)
{
    struct terminal *terminal = &explorer->workspace.terminal;
    const char *error = terminal_open(terminal, in, out);
    if (error)
        return error;
    terminal_set_mouse(terminal, has_mouse);
    if (terminal->stand_in)
        show_message(&explorer->workspace.model.message, ROLE_WARNING,
                     "the terminal type in TERM is unknown: assuming %s", terminal->stand_in);
    return NULL;
}

void explorer_destroy(struct explorer *explorer)
{
    workspace_close(&explorer->workspace);
    free(explorer->held.items);
    free(explorer);
}

bool explorer_is_busy(const struct explorer *explorer)
{
    const struct model *model = &explorer->workspace.model;
    return builds_are_loading(&model->builds) || builds_have_changed(false) ||
           explorer->workspace.awaits_load || explorer->held.count ||
           model->gpu.now.origin == GPU_PENDING || job_queues_are_busy(&model->jobs);
}

bool explorer_found_nothing(const struct explorer *explorer)
{
    const struct builds *builds = &explorer->workspace.model.builds;
    return !builds_are_loading(builds) && !build_root(&builds->old) &&
           node_is_quiet(build_root(&builds->current));
}

/* A report opens in the code of its longest kernel, where the most samples are. */
static bool open_hottest(struct workspace *workspace)
{
    struct navigation *navigation = &workspace->model.navigation;
    const struct profile *profile = profile_of(navigation->at.node);
    if (!profile || !profile->is_the_input || navigation->at.view || navigation->at.node->parent)
        return false;
    for (size_t i = 0; i < profile->kernels.count; i++) {
        struct node *kernel = profile->kernels.items[i].node;
        if (is_stand_in(kernel))
            continue;
        const struct code_measures measures = measures_at_hand(kernel);
        jump_to_node(navigation, kernel);
        open_code_at(&workspace->model, hottest_offset(&measures));
        return true;
    }
    return false;
}

/* Unless the user has got there first, a load ends by showing what it found. */
static void on_loaded(struct explorer *explorer)
{
    struct workspace *workspace = &explorer->workspace;
    workspace->awaits_load = false;
    if (workspace->model.navigation.at.node != build_root(&workspace->model.builds.current))
        return;
    if (explorer->may_quit_if_empty && !workspace->has_reloaded && explorer_found_nothing(explorer))
        workspace->is_quitting = true;
    workspace_announce(workspace, CHANGE_LOADED);
    if (open_hottest(workspace))
        return;
    struct node *kernel = only_kernel(workspace->model.navigation.at.node);
    if (kernel && !job_pending(&workspace->model.search))
        start_at_kernel(&workspace->model, kernel);
}

/* Returns how long to wait for the next tick, or -1 if none is due. */
static int tick(struct explorer *explorer)
{
    struct workspace *workspace = &explorer->workspace;
    const int64_t now = now_ms(), due = explorer->last_tick + TICK_MS;
    if (!builds_have_changed(false))
        return -1;
    if (now < due && !workspace->is_quitting)
        return (int)(due - now);
    builds_have_changed(true);
    explorer->last_tick = now;
    workspace->model.jobs.generation++;
    workspace_announce(workspace, CHANGE_TREE_GROWN);
    if (workspace->awaits_load && !builds_are_loading(&workspace->model.builds))
        on_loaded(explorer);
    return -1;
}

static bool is_ending(struct explorer *explorer)
{
    const struct model *model = &explorer->workspace.model;
    if (*model->builds.refusal && !explorer->workspace.has_reloaded)
        return true;
    if (!explorer->workspace.is_quitting)
        return false;
    if (!explorer->quit_time)
        explorer->quit_time = now_ms();
    const int64_t waited = now_ms() - explorer->quit_time;
    if (explorer->owes_comparison && !model->builds.are_compared && waited < COMPARISON_GRACE_MS)
        return false;
    return !job_pending(&model->saving) || waited > GRACE_MS;
}

static void read_presses(struct explorer *explorer)
{
    const int64_t until = now_ms() + TICK_MS;
    while (!is_ending(explorer)) {
        wint_t character;
        const int type = wget_wch(stdscr, &character);
        if (type == ERR)
            return;
        if (!explorer->workspace.is_quitting)
            take_press(&explorer->workspace, &explorer->held,
                       type == KEY_CODE_YES ? FUNCTION_KEY + character : character);
        if (now_ms() > until) {
            terminal_wake(); /* curses may hold more keys, of which poll knows nothing */
            return;
        }
    }
}

bool explorer_turn(struct explorer *explorer, bool may_wait)
{
    struct workspace *workspace = &explorer->workspace;
    struct model *model = &workspace->model;
    job_queues_collect(&model->jobs);
    int timeout = tick(explorer);
    leave_ended_preview(model);
    /* Before that, only a table or a search asks. */
    if (!builds_are_loading(&model->builds))
        want_gpu(model);
    take_held_presses(workspace, &explorer->held);
    if (is_ending(explorer))
        return false;
    draw_screen(workspace, explorer->held.count);
    arena_reset(&model->frame);
    if (timeout < 0 && (job_pending(&model->saving) || explorer->held.count))
        timeout = 2 * TICK_MS; /* for its progress; or for a key that waits only so long */
    if (workspace->is_quitting)
        timeout = COMPARISON_GRACE_MS / 4;

    const enum event event =
        terminal_wait(&workspace->terminal, model->builds.watcher, may_wait ? timeout : 0);
    if (event == EVENT_HANG_UP || terminal_ending_signal())
        return false;
    if (event == EVENT_WATCHED && builds_check_files(&model->builds))
        show_message(&model->message, ROLE_WARNING, "the file has changed on disk: r reloads it");
    read_presses(explorer);
    return !is_ending(explorer);
}
