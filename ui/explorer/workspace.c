#include "ui/explorer/workspace.h"

#include <stdlib.h>

#include "src/views/registry.h"
#include "ui/model/navigation.h"
#include "ui/model/previewing.h"
#include "ui/model/search.h"
#include "ui/term/canvas.h"

/* ---- Where the panes go, by the screen's size and the focus ---- */

struct layout {
    struct rect of[PANE_COUNT]; /* empty for a pane that is not on the screen */
};

enum {
    ROWS_FOR_STACK = 14,
    MAX_RIGHT_WIDTH = 90,
    ROWS_FOR_DETAIL_OF_CODE = 36,
    DETAIL_ROWS_OF_CODE = 9
};

/* Per cent of the rows, when the panes stand above one another. The bytes get the rest. */
struct shares {
    int main, detail;
};

static struct shares shares_of(const struct position *at)
{
    const bool shows_code = at->main != PANE_TREE;
    if (at->focus == PANE_DETAIL)
        return (struct shares){20, 73};
    if (at->focus == PANE_HEX)
        return shows_code ? (struct shares){45, 0} : (struct shares){23, 17};
    return shows_code ? (struct shares){84, 0} : (struct shares){40, 50};
}

/* Takes rows off the top of an area, and one more for the border below them. */
static struct rect cut(struct rect *area, int rows)
{
    const struct rect top = {area->top, area->left, rows, area->width};
    area->top += rows + 1;
    area->height -= rows + 1;
    return top;
}

static void stack(struct layout *layout, const struct position *at, struct rect area)
{
    const struct shares shares = shares_of(at);
    const int rows = area.height - (shares.detail ? 2 : 1);
    layout->of[at->main] = cut(&area, rows * shares.main / 100);
    if (shares.detail)
        layout->of[PANE_DETAIL] = cut(&area, rows * shares.detail / 100);
    layout->of[PANE_HEX] = area;
}

static void set_side_by_side(struct layout *layout, const struct position *at, struct rect area)
{
    const int width = clamp(area.width / 2 - 1, 0, MAX_RIGHT_WIDTH);
    struct rect right = {area.top, area.left + area.width - width, area.height, width};
    area.width -= width + 1;
    layout->of[at->main] = area;
    layout->of[PANE_DETAIL] = cut(&right, right.height * (at->focus == PANE_HEX ? 45 : 70) / 100);
    layout->of[PANE_HEX] = right;
}

/* The source and the loops take the room of the bytes, until those or the details are in focus. */
static void set_code(struct layout *layout, const struct position *at, struct rect area,
                     bool is_wide)
{
    if (!is_wide) {
        layout->of[PANE_LISTING] =
            cut(&area, area.height * (at->focus == PANE_LISTING ? 68 : 45) / 100);
        layout->of[at->focus == PANE_LOOPS ? PANE_LOOPS : PANE_SOURCE] = area;
        return;
    }
    const int width = clamp(area.width * 45 / 100, 0, MAX_RIGHT_WIDTH);
    struct rect right = {area.top, area.left + area.width - width, area.height, width};
    area.width -= width + 1;
    layout->of[PANE_LISTING] = area;
    if (right.height >= ROWS_FOR_DETAIL_OF_CODE)
        layout->of[PANE_DETAIL] = cut(&right, DETAIL_ROWS_OF_CODE);
    layout->of[PANE_SOURCE] = cut(&right, right.height * (at->focus == PANE_LOOPS ? 40 : 65) / 100);
    layout->of[PANE_LOOPS] = right;
}

static struct layout layout_for(const struct position *at, bool zoomed, int rows, int columns)
{
    /* Within the title bar, the foot and the frame. Keys work in a tiny window too. */
    const struct rect area = {2, 1, clamp(rows, MIN_ROWS, INT16_MAX) - 4,
                              clamp(columns, MIN_COLUMNS, INT16_MAX) - 2};
    struct layout layout = {0};
    if (at->view || at->against || zoomed || area.height < ROWS_FOR_STACK)
        layout.of[pane_in_focus(at)] = area;
    else if (pane_is_of_listing(at->focus))
        set_code(&layout, at, area, columns >= WIDE_COLUMNS);
    else if (columns < WIDE_COLUMNS)
        stack(&layout, at, area);
    else
        set_side_by_side(&layout, at, area);
    return layout;
}

/* ---- The panes ---- */

static const struct pane_type *const pane_types[PANE_COUNT] = {
    [PANE_TREE] = &tree_pane_type,
    [PANE_TEXT] = &text_pane_type,
    [PANE_LISTING] = &listing_pane_type,
    [PANE_SOURCE] = &source_pane_type,
    [PANE_LOOPS] = &loops_pane_type,
    [PANE_DETAIL] = &detail_pane_type,
    [PANE_HEX] = &hex_pane_type,
    [PANE_TABLE] = &table_pane_type,
    [PANE_COMPARISON] = &comparison_pane_type,
};

void workspace_arrange(struct workspace *workspace)
{
    const struct position *at = &workspace->model.navigation.at;
    struct layout layout = {0};
    if (!workspace->shows_help)
        layout = layout_for(at, workspace->zoomed, LINES, COLS);
    for (enum pane_id id = 0; id < PANE_COUNT; id++) {
        struct pane *pane = workspace->panes[id];
        pane->rect = layout.of[id];
        if (pane->type->suspend && !pane_is_in_use(at, id))
            pane->type->suspend(pane);
    }
}

void workspace_announce(struct workspace *workspace, enum model_change change)
{
    if (change == CHANGE_JUMP || change == CHANGE_LOADED) /* the panes may have changed with it */
        workspace_arrange(workspace);
    for (enum pane_id id = 0; id < PANE_COUNT; id++)
        if (pane_types[id]->notice)
            pane_types[id]->notice(workspace->panes[id], change);
}

static void on_move(void *workspace, enum model_change change)
{
    workspace_announce(workspace, change);
}

struct pane *workspace_focus(const struct workspace *workspace)
{
    return workspace->panes[pane_in_focus(&workspace->model.navigation.at)];
}

static struct pane *open_pane(struct model *model, const struct pane_type *type,
                              const struct exploration *exploration)
{
    struct pane *pane = allocate(1, type->size);
    *pane = (struct pane){.type = type, .model = model, .at = &model->navigation.at};
    if (type->open)
        type->open(pane, exploration);
    return pane;
}

static struct abandoned_jobs forget_nodes(struct model *model)
{
    const struct workspace *workspace = model->navigation.context;
    const struct abandoned_jobs jobs = job_queues_abandon(&model->jobs);
    navigation_forget_nodes(&model->navigation);
    for (enum pane_id id = 0; id < PANE_COUNT; id++)
        if (pane_types[id]->forget_nodes)
            pane_types[id]->forget_nodes(workspace->panes[id]);
    return jobs;
}

bool workspace_open(struct workspace *workspace, const struct exploration *exploration)
{
    *workspace = (struct workspace){.awaits_load = true};
    struct model *model = &workspace->model;
    model->navigation = (struct navigation){.listener = on_move, .context = workspace};
    model->disassembler = exploration->disassembler;
    model->gpu = exploration->gpu;
    model->forget_nodes = forget_nodes;
    struct job_queue *const shared[] = {&model->window, &model->search,  &model->deriving,
                                        &model->saving, &model->listing, &model->comparison};
    for (size_t i = 0; i < COUNT(shared); i++)
        job_queues_add(&model->jobs, shared[i]);
    for (enum pane_id id = 0; id < PANE_COUNT; id++)
        workspace->panes[id] = open_pane(model, pane_types[id], exploration);
    if (!builds_open(&model->builds, exploration))
        return false;
    select_node(&model->navigation, model->builds.current.input.root);
    workspace_show_view(workspace, exploration->view);
    if (!exploration->view && !exploration->kernel &&
        opens_on_profile(&model->builds.current.input))
        workspace_show_view(workspace, &kernels_view);
    if (exploration->kernel && !exploration->view) {
        set_line(workspace->name_search, exploration->kernel);
        find_name(model, exploration->kernel, false);
    }
    return true;
}

void workspace_close(struct workspace *workspace)
{
    struct model *model = &workspace->model;
    builds_close(&model->builds, forget_nodes(model));
    for (enum pane_id id = 0; id < PANE_COUNT; id++) {
        if (pane_types[id]->close)
            pane_types[id]->close(workspace->panes[id]);
        free(workspace->panes[id]);
    }
    navigation_free(&model->navigation);
    free(model->jobs.queues.items);
    arena_free(&model->frame);
}

static struct mistake accept_old_path(void *context, const char *typed)
{
    struct workspace *workspace = context;
    struct model *model = &workspace->model;
    const char *path = typed_path(&model->frame, typed);
    struct stat status;
    struct open_error error;
    /* A pipe could keep the screen waiting for good. */
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return (struct mistake){"that is neither a file nor a directory", 0, false};
    if (!builds_open_old(&model->builds, path, &error))
        return (struct mistake){arena_print(&model->frame, "%s: %s", error.path, error.cause), 0,
                                false};
    job_cancel(&model->search); /* a reload would not know of that build */
    workspace_show_view(workspace, &diff_view);
    return (struct mistake){0};
}

void workspace_ask_for_old_build(struct workspace *workspace)
{
    static const struct prompt_type type = {"Old build: ", .accept = accept_old_path};
    struct model *model = &workspace->model;
    if (build_root(&model->builds.old))
        show_message(&model->message, ROLE_PLAIN,
                     "an old build is already open; for another, run gpudig diff OLD NEW");
    else
        prompt_open(&model->prompt, &type, workspace, "",
                    "the path of an earlier build, or of its snapshot");
}

void workspace_show_view(struct workspace *workspace, const struct view *view)
{
    workspace->model.navigation.at.against = NULL;
    workspace->model.navigation.at.view = view;
}

/* A profile is read whole before its kernels can be shown, and may have gigabytes. */
struct reload_job {
    struct job job;
    struct builds builds; /* a copy, only for reading */
    struct reopened fresh;
    struct open_error error;
};

static void run_reload(struct job *job, struct task *task)
{
    struct reload_job *reload = (struct reload_job *)job;
    reload->builds.profile.cancel = task->cancel;
    if (!builds_reopen(&job->arena, &reload->builds, &reload->fresh, &reload->error))
        reload->fresh = (struct reopened){0};
}

static void release_reload(struct job *job)
{
    document_close(((struct reload_job *)job)->fresh.current);
    document_close(((struct reload_job *)job)->fresh.old);
}

static void finish_reload(struct job *job, void *context)
{
    struct workspace *workspace = context;
    struct model *model = &workspace->model;
    struct reload_job *reload = (struct reload_job *)job;
    const struct reopened fresh = reload->fresh;
    if (!fresh.current) {
        show_message(&model->message, ROLE_ERROR, "%s: %s", reload->error.path,
                     reload->error.cause);
        return;
    }
    reload->fresh = (struct reopened){0};

    leave_preview(model);
    struct job *way_back = find_selection_again(model, fresh.current->root);
    builds_replace(&model->builds, fresh, forget_nodes(model));
    workspace->has_reloaded = workspace->awaits_load = true;
    select_node(&model->navigation, fresh.current->root);
    job_start(&model->search, way_back);
    show_message(&model->message, ROLE_PLAIN, "reloaded%s", builds_reload_news(&model->builds));
}

void workspace_reload(struct workspace *workspace)
{
    static const struct job_type type = {sizeof(struct reload_job), run_reload,
                                         .release = release_reload};
    struct model *model = &workspace->model;
    if (job_pending(&model->saving)) {
        show_message(&model->message, ROLE_ERROR,
                     "a file is still being written; Esc cancels that");
        return;
    }
    struct reload_job *reload = job_create(&type);
    reload->builds = model->builds;
    reload->job.doing = "reloading";
    reload->job.finish = finish_reload;
    reload->job.context = workspace;
    job_start(&model->search, &reload->job);
}
