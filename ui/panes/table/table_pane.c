/* The one pane that shows the table of any view. */
#include <stdio.h>
#include <stdlib.h>

#include "src/keys/keys.h"
#include "src/views/registry.h"
#include "ui/model/code_view.h"
#include "ui/model/copies.h"
#include "ui/model/previewing.h"
#include "ui/model/save.h"
#include "ui/panes/pane.h"
#include "ui/panes/table/tab.h"

struct table_pane {
    struct pane pane;
    struct tab *tabs; /* one for each view, in the registry's order */
    struct job_queue queue;
    uint64_t gpu_revision; /* that the tabs know of */
    struct table_prompt prompting;
};

static struct tab *tab_for(struct table_pane *self, const struct view *view)
{
    size_t index = 0;
    while (views[index] != view)
        index++;
    return &self->tabs[index];
}

static struct tab *current_tab(struct table_pane *self)
{
    const struct current_gpu *gpu = &self->pane.model->gpu;
    for (size_t i = 0; i < view_count && self->gpu_revision != gpu->revision; i++)
        tab_notice_gpu(&self->tabs[i], &gpu->now);
    self->gpu_revision = gpu->revision;
    return tab_for(self, self->pane.at->view);
}

static struct table_request current_request(struct table_pane *self)
{
    const struct builds *builds = &self->pane.model->builds;
    struct table_request request = tab_level(current_tab(self))->request;
    request.query.selection.root = request.query.view->follows_selection
                                       ? selection_or_stream(self->pane.model)
                                       : build_root(&builds->current);
    if (request.query.within)
        request.query.selection.root = request.query.within;
    request.tab = self->pane.at->view;
    if (request.query.view->inputs == INPUTS_OLD_AND_NEW)
        request.query.old_root = build_root(&builds->old);
    tab_apply_gpu(current_tab(self), &request, &self->pane.model->gpu.now);
    return request;
}

static bool awaits_gpu(struct table_pane *self)
{
    return self->pane.at->view->gpu_use != GPU_IS_IGNORED && !want_gpu(self->pane.model);
}

static bool lacks_old_build(const struct pane *pane)
{
    return pane->at->view->inputs == INPUTS_OLD_AND_NEW && !build_root(&pane->model->builds.old);
}

/* ---- Getting the rows ---- */

static uint64_t unopened_in(const struct query *query)
{
    const uint64_t old = query->old_root ? node_tally(query->old_root, TALLY_UNOPENED) : 0;
    return node_tally(query->selection.root, TALLY_UNOPENED) + old;
}

/* Sees to it that what the query needs is derived. True once there is nothing more to come. */
static bool want_complete(struct model *model, const struct table_request *request)
{
    const struct query query = request_query(request);
    if (!query_needs(&query).of[0] && request->code_gpu.vendor == VENDOR_NONE) {
        job_cancel(&model->deriving);
        return !unopened_in(&query);
    }
    const struct loading loading = loading_request(&query, &request->code_gpu);
    return job_want(&model->deriving, &loading.job) != NULL;
}

static enum exit_status status_of_diff(const struct table_job *diff)
{
    /* What --kernel names may lie in a part that was not read. */
    if (diff->refusal && !diff->table->cannot_say_yes)
        return EXIT_UNUSABLE;
    return status_of_table(diff->table);
}

static void take_table(struct job *job, void *context)
{
    const struct table_job *done = (struct table_job *)job;
    struct table_pane *self = context;
    const struct query *query = &done->request.query;
    struct tab *tab = tab_for(self, done->request.tab);
    struct scroller *scroller = &tab_level(tab)->scroller;
    if (done->revision == tab->revision && done->followed_row &&
        scroller->cursor == done->former_row)
        scroller->cursor = done->followed_row;
    if (done->revision == tab->revision)
        tab_open_for_people(tab, query->selection.root);
    if (!job->is_provisional && done->revision == tab->revision)
        tab_roll_up_once(tab, done->table->rows.count);
    if (query->old_root && !job->is_provisional) {
        struct builds *builds = &self->pane.model->builds;
        builds->are_compared = true;
        builds->comparison = status_of_diff(done);
        snprintf(builds->refusal, sizeof builds->refusal, "%s", done->refusal ? done->refusal : "");
    }
}

/* Whether the rows are of the same sort, though filter or order may differ. */
static bool has_same_rows(const struct table_request *one, const struct table_request *other)
{
    const struct query *a = &one->query, *b = &other->query;
    return a->grouping == b->grouping && a->selection.root == b->selection.root &&
           gpus_are_equal(&a->gpu, &b->gpu) && gpus_are_equal(&one->code_gpu, &other->code_gpu) &&
           a->rule == b->rule && span_equal(a->selection.family, b->selection.family) &&
           span_equal(a->selection.target, b->selection.target) &&
           a->in_program_of == b->in_program_of && a->in_family_of == b->in_family_of;
}

/* Asks for a new one if need be. The last serves meanwhile, if its rows are of the same sort. */
static const struct table_job *current_table_job(struct table_pane *self)
{
    if (awaits_gpu(self))
        return NULL;
    struct tab *tab = current_tab(self);
    const struct table_request request = current_request(self);
    const struct table_job *last = (struct table_job *)self->queue.result;
    if (last && !has_same_rows(&last->request, &request))
        last = NULL;

    struct table_job wanted =
        table_job_request(&request, tab->revision, want_complete(self->pane.model, &request));
    wanted.job.finish = take_table;
    wanted.job.context = self;
    wanted.former_row = tab_level(tab)->scroller.cursor;
    if (last && last->revision == tab->revision && wanted.former_row &&
        wanted.former_row < last->table->rows.count)
        wanted.followed = last->table->rows.items[wanted.former_row].subject;
    job_want(&self->queue, &wanted.job);
    return last;
}

static struct table_widget widget_of(struct table_pane *self, const struct table_job *done)
{
    struct tab *tab = current_tab(self);
    return (struct table_widget){.arena = &self->pane.model->frame,
                                 .rect = self->pane.rect,
                                 .table = done->table,
                                 .order = request_order(&done->request),
                                 .kept = &tab->columns,
                                 .scroller = &tab_level(tab)->scroller,
                                 .fills_screen = true,
                                 .has_focus = true,
                                 .dim_rows = done->substitutes,
                                 .role_of = cell_role};
}

/* ---- Drawing ---- */

static uint64_t nodes_unread(const struct model *model, const struct query *query)
{
    const struct loading *loading = job_pending(&model->deriving);
    const struct progress progress =
        loading ? shared_progress_read(&loading->progress) : (struct progress){0};
    return max_u64(unopened_in(query), progress.total - min_u64(progress.total, progress.done));
}

static const char *status_of(const struct model *model, const struct table_widget *widget,
                             const struct table_job *done, bool has_more_columns)
{
    struct arena *arena = widget->arena;
    const size_t total = widget->table->rows.count;
    struct text status = {.arena = arena};
    if (total)
        text_print(&status, "row %s of %s",
                   format_number(arena, min_u64(widget->scroller->cursor + 1, total)),
                   format_number(arena, total));
    else
        text_put(&status, "no rows");
    if (done->substitutes && widget->scroller->cursor + done->substitutes >= total)
        text_print(&status, ", which %s cannot load", done->request.gpu_name);
    if (done->job.is_provisional)
        text_print(&status, " so far; %s not read yet",
                   format_count(arena, nodes_unread(model, &done->request.query), "part"));
    if (has_more_columns)
        text_print(&status, "; %s more columns", glyph("← →", "<- ->"));
    return span_chars(text_span(&status));
}

static struct captions draw(struct pane *pane, bool has_focus)
{
    enum { AROUND_TITLE = 4 };
    (void)has_focus;
    if (lacks_old_build(pane)) {
        draw_notice(&pane->model->frame, pane->rect, ROLE_PLAIN,
                    "There is no old build to compare this one with. Press O to open one. Or "
                    "rebuild and press r, to see what the rebuild changed.");
        return (struct captions){pane->at->view->tab, NULL};
    }
    struct table_pane *self = (struct table_pane *)pane;
    const struct table_job *done = current_table_job(self);
    const struct table_request request = current_request(self);
    const char *title = tab_title(&pane->model->frame, &request, &pane->model->gpu.now,
                                  pane->model->builds.old_origin == OLD_IS_PREVIOUS,
                                  (size_t)pane->rect.width - AROUND_TITLE);
    if (!done) {
        draw_notice(&pane->model->frame, pane->rect, ROLE_DIM, "loading");
        return (struct captions){title, NULL};
    }
    const struct table_widget widget = widget_of(self, done);
    const bool has_more_columns = table_widget_draw(&widget);
    return (struct captions){title, status_of(pane->model, &widget, done, has_more_columns)};
}

/* ---- Actions ---- */

static const struct row *row_at_cursor(const struct table_widget *widget)
{
    const size_t total = widget->table->rows.count;
    return total ? &widget->table->rows.items[min_u64(widget->scroller->cursor, total - 1)] : NULL;
}

/* For the keys that act on a node. It selects the row's, and the explorer does the rest. */
static enum reply pass_on_row(struct model *model, const struct row *row, enum action action)
{
    if (!row || !row->subject) {
        show_message(&model->message, ROLE_PLAIN, "this row is not a single kernel or object");
        return REPLY_DONE;
    }
    if (action == ACT_COPY_NAME || action == ACT_COPY_ID || action == ACT_MARK)
        select_node(&model->navigation, row->subject);
    else
        jump_to_node(&model->navigation, row->subject);
    if (action == ACT_ENTER && kind_is_object(node_kind(row->subject)))
        choose_target_of(model, row->subject);
    return action == ACT_ENTER ? REPLY_DONE : REPLY_PASS;
}

/* The cell, if the table has that column. */
static struct value offset_in(struct model *model, const struct row *row,
                              const struct column *column)
{
    return column ? row_value(&model->frame, row, column) : (struct value){0};
}

/* For a row that is a place in code, such as a loop. False for any other. */
static bool go_to_place(struct model *model, const struct table *table, const struct row *row)
{
    struct navigation *navigation = &model->navigation;
    const struct value own = offset_in(model, row, table->offset),
                       other = offset_in(model, row, table->counterpart_offset);
    if (value_is_null(own) && value_is_null(other))
        return false;
    const uint64_t offset = (uint64_t)(value_is_null(own) ? other.number : own.number);
    if (!row->counterpart) {
        jump_to_node(navigation, row->subject);
        open_code_at(model, offset);
        return true;
    }
    show_comparison(navigation, row->counterpart, row->subject);
    if (value_is_null(own)) {
        switch_sides(navigation);
    } else if (!value_is_null(other)) {
        navigation->at.old_loop = (uint32_t)other.number;
        navigation->at.new_loop = (uint32_t)own.number;
    }
    navigation->at.cursor += offset;
    return true;
}

/* For a row that stands for all copies of a kernel. False for any other, and for other keys. */
static bool go_to_gpu_copy(struct model *model, const struct query *query, struct node *kernel,
                           enum action action)
{
    if (!query->grouping->merges_targets || query->selection.target.size || !kernel ||
        !kind_is_code(kernel->kind))
        return false;
    if (action == ACT_ENTER)
        visit_gpu_copy(model, kernel, PANE_TREE);
    else if (action == ACT_DISASSEMBLE)
        visit_gpu_copy(model, kernel, PANE_LISTING);
    else if (action == ACT_BYTES)
        visit_gpu_copy(model, kernel, PANE_HEX);
    else
        return false;
    return true;
}

static enum reply act_on_rows(struct table_pane *self, enum action action)
{
    const struct table_job *done = current_table_job(self);
    struct tab *tab = current_tab(self);
    if (!done || done->revision != tab->revision ||
        (done->job.is_provisional &&
         (self->pane.model->needs_all_rows || !done->table->rows.count)))
        return REPLY_WAIT;
    const struct table_widget widget = widget_of(self, done);
    const int height = table_widget_body(&widget).height;
    const int64_t moved = rows_moved_by(action, height);
    if (moved) {
        scroller_move(widget.scroller, moved, widget.table->rows.count, height);
        return REPLY_DONE;
    }
    const struct row *row = row_at_cursor(&widget);
    if ((action == ACT_ENTER || action == ACT_RIGHT) && tab_drill(tab, row)) {
        if (tab_level(tab)->request.query.selection.target.size &&
            !done->request.query.selection.target.size)
            choose_target_of(self->pane.model, row->subject);
        return REPLY_DONE;
    }
    if ((action == ACT_ENTER || action == ACT_DISASSEMBLE) && row &&
        go_to_place(self->pane.model, widget.table, row))
        return REPLY_DONE;
    if (action == ACT_DISASSEMBLE && row && row->counterpart) {
        show_comparison(&self->pane.model->navigation, row->counterpart, row->subject);
        return REPLY_DONE;
    }
    /* A kernel that a diff adds or removes is one target's, whatever the current GPU is. */
    if (action == ACT_DISASSEMBLE && row && row->subject && done->request.query.old_root &&
        kind_is_code(node_kind(row->subject)) && code_has_form(row->subject, FORM_INSTRUCTIONS)) {
        jump_to_node(&self->pane.model->navigation, row->subject);
        open_code_at(self->pane.model, 0);
        return REPLY_DONE;
    }
    if (row && go_to_gpu_copy(self->pane.model, &done->request.query, row->subject, action))
        return REPLY_DONE;
    if (action != ACT_RIGHT)
        return pass_on_row(self->pane.model, row, action);
    widget.scroller->skipped++;
    return REPLY_DONE;
}

static enum reply ask_about_columns(struct table_pane *self, enum action action)
{
    struct tab *tab = current_tab(self);
    const struct table_job *done = current_table_job(self);
    const struct query *query = &tab_level(tab)->request.query;
    if (!done && !(action == ACT_FILTER && query->grouping->has_kernel_keys))
        return REPLY_WAIT;
    const struct column_list columns = done ? done->table->columns : (struct column_list){0};
    const struct column_list keys = where_keys(&self->pane.model->frame, query, &columns);
    if (action == ACT_FILTER)
        ask_for_filter(&self->prompting, tab, &keys);
    else
        ask_for_order(&self->prompting, tab, &columns);
    return REPLY_DONE;
}

static void regroup(struct table_pane *self)
{
    if (self->pane.at->view->groupings->name)
        tab_next_grouping(current_tab(self));
    else
        show_message(&self->pane.model->message, ROLE_PLAIN,
                     "this table has no other grouping; s sorts it, and f filters it");
}

/* The filter goes first, then a level at a time, and the view itself last. */
static void back_out(struct table_pane *self)
{
    struct tab *tab = current_tab(self);
    if (*tab_level(tab)->request.filter)
        tab_set_filter(tab, "", false);
    else if (!tab_back_out(tab))
        self->pane.model->navigation.at.view = NULL;
}

static void go_left(struct tab *tab)
{
    struct scroller *scroller = &tab_level(tab)->scroller;
    if (scroller->skipped)
        scroller->skipped--;
    else
        tab_back_out(tab);
}

static enum reply export_rows(struct table_pane *self)
{
    if (awaits_gpu(self))
        return REPLY_WAIT;
    const struct table_request request = current_request(self);
    save_table(self->pane.model, &request);
    return REPLY_DONE;
}

/* The others would fall to the tree's selection, which is out of sight. */
static bool needs_no_rows(enum action action)
{
    return action == ACT_VIEW || action == ACT_OLD_BUILD || action == ACT_RELOAD ||
           action == ACT_GPU || action == ACT_BACK || action == ACT_FORWARD ||
           action == ACT_MOUSE || action == ACT_HELP || action == ACT_QUIT;
}

static enum reply act(struct pane *pane, enum action action)
{
    struct table_pane *self = (struct table_pane *)pane;
    if (lacks_old_build(pane) && action != ACT_CANCEL)
        return needs_no_rows(action) ? REPLY_PASS : REPLY_DONE;
    switch (action) {
    case ACT_SORT:
    case ACT_FILTER:
        return ask_about_columns(self, action);
    case ACT_SEARCH: /* to search a table is to keep the rows that match */
        return ask_about_columns(self, ACT_FILTER);
    case ACT_LEFT:
        go_left(current_tab(self));
        return REPLY_DONE;
    case ACT_OUT:
        tab_back_out(current_tab(self));
        return REPLY_DONE;
    case ACT_CANCEL:
        back_out(self);
        return REPLY_DONE;
    case ACT_BY:
        regroup(self);
        return REPLY_DONE;
    case ACT_EXPORT:
        return export_rows(self);
    default:
        return action_is_move(action) || action_is_on_row(action) ? act_on_rows(self, action)
                                                                  : REPLY_PASS;
    }
}

/* Numbers go downwards first, and a second click turns the order round. */
static void sort_by(struct table_pane *self, const struct column *column)
{
    struct tab *tab = current_tab(self);
    const struct table_request request = current_request(self);
    const char *order = request_order(&request);
    const bool descends_now = *order == '-';
    const bool is_sorted = strcmp(descends_now ? order + 1 : order, column->key) == 0;
    const bool descends = is_sorted ? !descends_now : column_is_quantity(column);
    tab_set_order(tab,
                  arena_print(&self->pane.model->frame, "%s%s", descends ? "-" : "", column->key));
}

static void click(struct pane *pane, int row, int column)
{
    struct table_pane *self = (struct table_pane *)pane;
    const struct table_job *done = lacks_old_build(pane) ? NULL : current_table_job(self);
    if (!done)
        return;
    const struct table_widget widget = widget_of(self, done);
    const struct rect body = table_widget_body(&widget);
    row -= body.top - pane->rect.top;
    if (row == -1 && table_widget_column_at(&widget, column))
        sort_by(self, table_widget_column_at(&widget, column));
    else if (row == widget.scroller->row)
        act(pane, ACT_ENTER);
    else if (row >= 0 && row < body.height)
        scroller_click(widget.scroller, row, widget.table->rows.count);
}

/* ---- Its life ---- */

static void open_pane(struct pane *pane, const struct exploration *exploration)
{
    struct table_pane *self = (struct table_pane *)pane;
    job_queues_add(&pane->model->jobs, &self->queue);
    self->prompting.prompt = &pane->model->prompt;
    self->tabs = allocate(view_count, sizeof *self->tabs);
    for (size_t i = 0; i < view_count; i++) {
        tab_level(&self->tabs[i])->request.query = query_of(views[i]);
        tab_open_for_people(&self->tabs[i], NULL);
        if (views[i] == exploration->view)
            tab_level(&self->tabs[i])->request.query.kernel = exploration->kernel;
    }
}

static void close_pane(struct pane *pane)
{
    struct table_pane *self = (struct table_pane *)pane;
    arena_free(&self->prompting.arena);
    free(self->tabs);
}

static void suspend(struct pane *pane)
{
    job_cancel(&((struct table_pane *)pane)->queue);
    job_cancel(&pane->model->deriving);
}

static void forget_nodes(struct pane *pane)
{
    for (size_t i = 0; i < view_count; i++)
        tab_forget_nodes(&((struct table_pane *)pane)->tabs[i]);
}

const struct pane_type table_pane_type = {
    .size = sizeof(struct table_pane),
    .draw = draw,
    .act = act,
    .click = click,
    .open = open_pane,
    .close = close_pane,
    .suspend = suspend,
    .forget_nodes = forget_nodes,
};
