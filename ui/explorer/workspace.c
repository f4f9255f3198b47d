#include "ui/explorer/workspace.h"

#include <stdlib.h>

#include "src/views/registry.h"
#include "ui/model/current_gpu.h"
#include "ui/model/navigation.h"
#include "ui/model/previewing.h"
#include "ui/model/search.h"
#include "ui/term/canvas.h"

/* ---- Where the panes go, by the screen's size and the focus ---- */

struct layout {
    const struct position *at;
    int detail_rows, source_rows; /* that those two could fill */
    struct rect of[PANE_COUNT];   /* empty for a pane that is not on the screen */
};

enum {
    ROWS_FOR_STACK = 14,
    MAX_RIGHT_WIDTH = 90,
    ROWS_FOR_DETAIL_OF_CODE = 36,
    DETAIL_ROWS_OF_CODE = 9,
    MIN_HEX_ROWS = 2,
    AMPLE_HEX_ROWS = 4,
};

/* Takes rows off the top of an area, and one more for the border below them. */
static struct rect cut(struct rect *area, int rows)
{
    const struct rect top = {area->top, area->left, rows, area->width};
    area->top += rows + 1;
    area->height -= rows + 1;
    return top;
}

/* The same for columns off the right. */
static struct rect cut_right(struct rect *area, int columns)
{
    const int width = clamp(columns, 0, MAX_RIGHT_WIDTH);
    area->width -= width + 1;
    return (struct rect){area->top, area->left + area->width + 1, area->height, width};
}

/* The bytes get the rows that the details leave, and at least this share if they have the focus. */
static void set_details_and_bytes(struct layout *layout, struct rect area, int focused_percent)
{
    int hex_rows = clamp(area.height / 10, MIN_HEX_ROWS, AMPLE_HEX_ROWS);
    if (layout->at->focus == PANE_HEX)
        hex_rows = area.height * focused_percent / 100;
    layout->of[PANE_DETAIL] = cut(&area, clamp(layout->detail_rows, 1, area.height - 1 - hex_rows));
    layout->of[PANE_HEX] = area;
}

static void stack(struct layout *layout, struct rect area)
{
    const struct position *at = layout->at;
    if (at->main != PANE_TREE && at->focus != PANE_DETAIL) { /* code needs the details' rows */
        const int percent = at->focus == PANE_HEX ? 45 : 84;
        layout->of[at->main] = cut(&area, (area.height - 1) * percent / 100);
        layout->of[PANE_HEX] = area;
        return;
    }
    const int percent = at->focus == PANE_TREE ? 40 : 22;
    layout->of[at->main] = cut(&area, (area.height - 2) * percent / 100);
    set_details_and_bytes(layout, area, 74);
}

static void set_side_by_side(struct layout *layout, struct rect area)
{
    set_details_and_bytes(layout, cut_right(&area, area.width / 2 - 1), 55);
    layout->of[layout->at->main] = area;
}

/* Below the listing there is room for the source or the loops. */
static void stack_code(struct layout *layout, struct rect area)
{
    const enum pane_id focus = layout->at->focus;
    int below = area.height - 1 - area.height * (focus == PANE_LISTING ? 68 : 45) / 100;
    if (focus != PANE_LOOPS)
        below = clamp(layout->source_rows, 0, below);
    if (!below) {
        layout->of[PANE_LISTING] = area;
        return;
    }
    layout->of[PANE_LISTING] = cut(&area, area.height - 1 - below);
    layout->of[focus == PANE_LOOPS ? PANE_LOOPS : PANE_SOURCE] = area;
}

/* Beside it stand both, and the details get the rows that the source leaves. */
static void set_code_side_by_side(struct layout *layout, struct rect area)
{
    struct rect right = cut_right(&area, area.width * 45 / 100);
    layout->of[PANE_LISTING] = area;
    const int least_details = right.height >= ROWS_FOR_DETAIL_OF_CODE ? DETAIL_ROWS_OF_CODE : 0;
    const int percent = layout->at->focus == PANE_LOOPS ? 40 : 65;
    const int share = (right.height - least_details - 1) * percent / 100;
    const int source = clamp(layout->source_rows, 0, share);
    if (least_details + share > source)
        layout->of[PANE_DETAIL] = cut(&right, least_details + share - source);
    if (source)
        layout->of[PANE_SOURCE] = cut(&right, source);
    layout->of[PANE_LOOPS] = right;
}

static struct layout layout_of(const struct workspace *workspace)
{
    /* Within the title bar, the foot and the frame. Keys work in a tiny window too. */
    const struct rect area = {2, 1, clamp(LINES, MIN_ROWS, INT16_MAX) - 4,
                              clamp(COLS, MIN_COLUMNS, INT16_MAX) - 2};
    const struct position *at = &workspace->model.navigation.at;
    struct layout layout = {at, workspace->panes[PANE_DETAIL]->rows_wanted,
                            .source_rows = workspace->panes[PANE_SOURCE]->rows_wanted};
    if (workspace->shows_help)
        return layout;
    const bool is_wide = COLS >= WIDE_COLUMNS;
    if (at->view || at->against || workspace->zoomed || area.height < ROWS_FOR_STACK)
        layout.of[pane_in_focus(at)] = area;
    else if (pane_is_of_listing(at->focus) && is_wide) /* the bytes give way to the source */
        set_code_side_by_side(&layout, area);
    else if (pane_is_of_listing(at->focus))
        stack_code(&layout, area);
    else if (is_wide)
        set_side_by_side(&layout, area);
    else
        stack(&layout, area);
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

static void place_panes(struct workspace *workspace)
{
    const struct layout layout = layout_of(workspace);
    for (enum pane_id id = 0; id < PANE_COUNT; id++)
        workspace->panes[id]->rect = layout.of[id];
}

void workspace_arrange(struct workspace *workspace)
{
    struct navigation *navigation = &workspace->model.navigation;
    place_panes(workspace); /* for their widths */
    for (enum pane_id id = 0; id < PANE_COUNT; id++) {
        struct pane *pane = workspace->panes[id];
        const bool is_in_use = pane_is_in_use(&navigation->at, id);
        if (pane->type->suspend && !is_in_use)
            pane->type->suspend(pane);
        if (pane->type->rows_wanted && is_in_use)
            pane->rows_wanted = pane->type->rows_wanted(pane);
    }
    if (navigation->at.focus == PANE_SOURCE && !workspace->panes[PANE_SOURCE]->rows_wanted)
        focus_pane(navigation, PANE_LISTING);
    place_panes(workspace);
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
    model->origin = model->arrival = (struct landmark){0};
    model->trail.kernel = NULL;
    reconsider_gpu(model);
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
    model->forget_nodes = forget_nodes;
    struct job_queue *const shared[] = {&model->window,      &model->search,  &model->deriving,
                                        &model->saving,      &model->listing, &model->comparison,
                                        &model->gpu.choosing};
    for (size_t i = 0; i < COUNT(shared); i++)
        job_queues_add(&model->jobs, shared[i]);
    for (enum pane_id id = 0; id < PANE_COUNT; id++)
        workspace->panes[id] = open_pane(model, pane_types[id], exploration);
    if (!builds_open(&model->builds, exploration))
        return false;
    start_with_gpu(model, exploration);
    select_node(&model->navigation, model->builds.current.input.root);
    workspace_show_view(workspace, exploration->view);
    if (!exploration->view && !exploration->kernel &&
        opens_on_profile(&model->builds.current.input))
        workspace_show_view(workspace, &kernels_view);
    if (exploration->kernel && !exploration->view) {
        set_line(workspace->name_search, exploration->kernel);
        find_name(model, exploration->kernel, SEARCH_NEW);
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

/* Returns the jobs that may still use it. */
static struct abandoned_jobs leave_old_build(struct model *model)
{
    if (!build_root(&model->builds.old))
        return (struct abandoned_jobs){0};
    struct node *selected = model->navigation.at.node;
    if (selected->document == model->builds.old.input.document)
        selected = build_root(&model->builds.current);
    const struct abandoned_jobs jobs = forget_nodes(model);
    select_node(&model->navigation, selected);
    return jobs;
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
    if (build_root(&model->builds.old) && job_pending(&model->saving))
        return (struct mistake){"a file is still being written", 0, false};
    struct document *old = document_open(&path, 1, &model->builds.settings, &error);
    if (!old)
        return (struct mistake){arena_print(&model->frame, "%s: %s", error.path, error.cause), 0,
                                false};
    job_cancel(&model->search); /* a reload would not know of that build */
    builds_replace_old(&model->builds, old, leave_old_build(model));
    workspace_show_view(workspace, &diff_view);
    return (struct mistake){0};
}

void workspace_ask_for_old_build(struct workspace *workspace)
{
    static const struct prompt_type type = {"Old build: ", .accept = accept_old_path};
    prompt_open(&workspace->model.prompt, &type, workspace, "",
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
    job_start(&model->search, job_ending_in(&reload->job, finish_reload, workspace));
}
