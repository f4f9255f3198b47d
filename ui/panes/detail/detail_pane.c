/* The detail pane: a list of lines, most of which lead to bytes. */
#include <ctype.h>
#include <xxhash.h>

#include "src/tree/label.h"
#include "ui/model/current_gpu.h"
#include "ui/panes/detail/branch_lines.h"
#include "ui/panes/detail/data_lines.h"
#include "ui/panes/detail/kernel_lines.h"
#include "ui/panes/detail/lines.h"
#include "ui/panes/pane.h"
#include "ui/widgets/scroller.h"

enum { MAX_BLOCK_THREADS = 1024, BLOCK_STEP = 32, ROWS_TO_CHART = 13 };

/* A line, in terms that hold for another copy of the kernel too. Zeroed, it is the first. */
struct bookmark {
    uint64_t heading, label; /* hashes: of its section's heading, and of its own first piece */
    size_t distance;         /* from that heading */
};

struct detail_pane {
    struct pane pane;
    struct job_queue queue, overview_queue;
    struct detail detail;
    struct launch_config launch;
    struct scroller scroller;
    struct bookmark bookmark; /* of the line that the user last moved to */
    bool owes_chart;          /* the launch has changed, so the chart is to come into sight */
};

static void forget_lines(struct job *job, void *context)
{
    (void)job;
    struct detail *detail = context;
    detail->width = 0; /* the lines refer to the job that has just been freed */
    detail->lines.count = 0;
}

static const struct detail_job *current_job(struct detail_pane *self)
{
    struct detail_job request = detail_job_request(self->pane.at->node);
    request.job.finish = forget_lines;
    request.job.context = &self->detail;
    return job_want(&self->queue, &request.job);
}

static bool is_on_preview(const struct detail_pane *self)
{
    const struct node *node = self->pane.at->node;
    return !node->parent && builds_are_previewing(&self->pane.model->builds, node);
}

/* It is kept while the selection is elsewhere, as the user will come back to the root. */
static const struct overview_job *current_overview(struct detail_pane *self)
{
    struct node *node = self->pane.at->node;
    const struct gpu_choice *choice = &self->pane.model->gpu.now;
    if (!has_overview(node) || node_tally(node, TALLY_UNOPENED) || is_on_preview(self))
        return NULL;
    struct overview_job request =
        overview_job_request(node, choice->origin == GPU_NAMED ? choice->gpu : (struct gpu){0});
    request.job.finish = forget_lines;
    request.job.context = &self->detail;
    return job_want(&self->overview_queue, &request.job);
}

/* ---- Keeping the cursor on its line ---- */

static uint64_t label_hash(const struct detail_line *line)
{
    const char *label = line->count ? line->pieces[0].text : "";
    return XXH3_64bits(label, strlen(label));
}

/* 0 if it is no heading. "1 loop" and "3 loops" are the same one. */
static uint64_t heading_hash(const struct detail *detail, size_t index)
{
    const struct detail_line *line = &detail->lines.items[index];
    if (!index || line[-1].count || !line->count || line->pieces[0].role != ROLE_STRONG)
        return 0;
    const char *text = line->pieces[0].text + strspn(line->pieces[0].text, "0123456789, ");
    return XXH3_64bits(text, strlen(text) - span_ends(span_of(text), SPAN("s")));
}

static void set_bookmark(struct detail_pane *self)
{
    const struct detail *detail = &self->detail;
    const size_t cursor = self->scroller.cursor;
    size_t heading = cursor;
    while (heading && !heading_hash(detail, heading))
        heading--;
    self->bookmark = (struct bookmark){heading_hash(detail, heading),
                                       label_hash(&detail->lines.items[cursor]), cursor - heading};
}

/* The line of that section with the same label, the nearest if several have it. */
static size_t bookmarked_line(const struct detail *detail, const struct bookmark *bookmark)
{
    size_t start = 0;
    while (start < detail->lines.count && heading_hash(detail, start) != bookmark->heading)
        start++;
    if (start == detail->lines.count)
        return 0;
    const size_t expected = start + bookmark->distance;
    size_t line = start, found = NOT_FOUND;
    do {
        const bool is_nearer = found == NOT_FOUND || found + line < 2 * expected;
        if (is_nearer && label_hash(&detail->lines.items[line]) == bookmark->label)
            found = line;
    } while (++line < detail->lines.count && !heading_hash(detail, line));
    return found == NOT_FOUND ? min_u64(expected, line - 1) : found;
}

/* ---- The pane ---- */

static void refresh_lines(struct detail_pane *self)
{
    const size_t width = (size_t)clamp(self->pane.rect.width, MIN_COLUMNS - 2, INT16_MAX) - 2;
    const uint64_t generation = self->pane.model->jobs.generation;
    struct detail *detail = &self->detail;
    struct node *node = self->pane.at->node;
    const struct detail_job *job = current_job(self);
    const struct overview_job *overview = current_overview(self);
    const struct current_gpu *gpu = &self->pane.model->gpu;
    if (detail->node == node && detail->gpu_revision == gpu->revision && detail->job == job &&
        detail->overview == overview && detail->width == width &&
        (kind_is_mangled(node->kind) || detail->generation == generation) &&
        detail->numbers == self->pane.model->numbers &&
        memcmp(&detail->launch, &self->launch, sizeof(struct launch_config)) == 0)
        return;
    const bool is_same_kernel =
        kind_is_code(node->kind) && detail->node && detail->node->name == node->name;
    if (detail->node != node && !is_same_kernel) {
        self->scroller.cursor = 0;
        self->bookmark = (struct bookmark){0};
    }
    arena_reset(&detail->arena);
    *detail = (struct detail){.arena = detail->arena,
                              .node = node,
                              .job = job,
                              .overview = overview,
                              .gpu_name = gpu->now.name,
                              .gpu_revision = gpu->revision,
                              .is_preview = is_on_preview(self),
                              .width = width,
                              .generation = generation,
                              .launch = self->launch,
                              .numbers = self->pane.model->numbers,
                              .shows_hidden = detail->shows_hidden,
                              .hidden_line = NOT_FOUND};
    if (kind_is_code(node->kind))
        detail_add_kernel(detail);
    else if (node->kind == KIND_VARIABLE)
        detail_add_variable(detail);
    else if (node->kind == KIND_DATA)
        detail_add_data(detail);
    else
        detail_add_branch(detail);
    if (is_same_kernel)
        self->scroller.cursor = bookmarked_line(detail, &self->bookmark);
    self->scroller.cursor = min_u64(self->scroller.cursor, detail->lines.count - 1);
}

static struct captions draw(struct pane *pane, bool has_focus)
{
    struct detail_pane *self = (struct detail_pane *)pane;
    const struct rect rect = pane->rect;
    const struct detail *detail = &self->detail;
    refresh_lines(self);
    struct extent view = scroller_view(&self->scroller, detail->lines.count, rect.height);
    if (self->owes_chart && !extent_holds(view, detail->chart_line)) {
        self->scroller = (struct scroller){.cursor = detail->chart_line, .row = rect.height - 1};
        set_bookmark(self);
        view = scroller_view(&self->scroller, detail->lines.count, rect.height);
    }
    self->owes_chart = false;
    for (size_t y = 0; y < view.size; y++) {
        const struct detail_line *line = &detail->lines.items[view.offset + y];
        struct pen pen = pen_in(rect, (int)y);
        begin_row(&pen, has_focus && view.offset + y == self->scroller.cursor, true);
        for (size_t i = 0; i < line->count; i++)
            pen_put(&pen, line->pieces[i].role, line->pieces[i].text);
        pen_skip_to(&pen, pen.right);
    }
    const char *kind = kind_label(detail->node);
    const size_t below = detail->lines.count - extent_end(view);
    struct text title = {.arena = &pane->model->frame};
    text_print(&title, "%c%s", toupper((uint8_t)*kind), kind + 1);
    if (below)
        text_print(&title, "  (%s%s)", format_count(title.arena, below, "more line"),
                   has_focus ? "" : ": Tab");
    return (struct captions){span_chars(text_span(&title)), NULL};
}

/* Until the lines are all there, the border below them stays where it is. */
static int rows_wanted(struct pane *pane)
{
    struct detail_pane *self = (struct detail_pane *)pane;
    if (!pane->rect.width)
        return pane->rows_wanted;
    refresh_lines(self);
    const int lines = clamp((int64_t)self->detail.lines.count, 1, INT16_MAX);
    if (self->detail.job)
        return lines;
    return pane->rows_wanted ? clamp(pane->rows_wanted, lines, INT16_MAX) : INT16_MAX;
}

/* Goes to the line's view, node, declaration or bytes. False if it has none. */
static bool follow(struct detail_pane *self, const struct detail_line *line, enum action action)
{
    const struct node *object = selected_object(self->pane.at);
    if (line->view && action == ACT_ENTER) {
        remember_position(&self->pane.model->navigation);
        self->pane.model->navigation.at.view = line->view;
        return true;
    }
    const bool is_borrowed = line->node && line->place.at.size;
    if (line->node && !is_borrowed) {
        jump_to_node(&self->pane.model->navigation, line->node);
        focus_pane(&self->pane.model->navigation, PANE_TREE);
        if (kind_is_object(node_kind(line->node)) && !node_is_damaged(line->node))
            choose_target_of(self->pane.model, line->node);
        return action == ACT_ENTER;
    }
    const bool is_text =
        is_borrowed || (object && kind_is_text(node_kind(object)) &&
                        line->place.space == node_contents(self->pane.at->node).space);
    if (!line->place.at.size || (action == ACT_TEXT && !is_text))
        return false;
    if (is_borrowed)
        jump_to_node(&self->pane.model->navigation, line->node);
    else
        remember_position(&self->pane.model->navigation);
    show_place(&self->pane.model->navigation, line->place);
    const bool opens_code = (is_text || line->is_code) && action != ACT_BYTES;
    focus_pane(&self->pane.model->navigation, opens_code ? code_pane(self->pane.at) : PANE_HEX);
    return true;
}

/* On a parameter of machine code, t leads to its declaration in the PTX twin. */
static struct detail_line line_for(const struct detail_pane *self, enum action action)
{
    const struct detail *detail = &self->detail;
    struct detail_line line = detail->lines.items[self->scroller.cursor];
    if (action == ACT_TEXT && line.declaration.at.size) {
        line.place = line.declaration;
        line.node = detail->job->ptx_twin;
    }
    return line;
}

static struct mistake accept_launch_config(void *context, const char *typed)
{
    struct detail_pane *self = context;
    struct span rest = span_trim(span_of(typed));
    const struct span first = span_trim(span_split(&rest, strchr(typed, ',') ? ',' : ' '));
    uint64_t threads = 0, shared = 0;
    rest = span_trim(rest);
    const bool is_kib = (span_byte(rest, rest.size - 1) | 0x20) == 'k';
    if ((first.size && !span_number(first, 10, &threads)) || threads > MAX_BLOCK_THREADS ||
        (rest.size && !span_number(span_slice(rest, 0, rest.size - is_kib), 10, &shared)) ||
        shared > MIB)
        return (struct mistake){"expected up to 1024 threads and up to 1 MiB, such as: 256 48K", 0,
                                false};
    self->launch =
        (struct launch_config){(uint32_t)threads, (uint32_t)(shared << (is_kib ? 10 : 0))};
    self->owes_chart = true;
    return (struct mistake){0};
}

static void change_launch_config(struct detail_pane *self, enum action action)
{
    static const struct prompt_type type = {"Launch: ", .accept = accept_launch_config};
    struct model *model = self->pane.model;
    const struct launch_config shown = self->detail.shown;
    if (!shown.threads) {
        show_message(&model->message, ROLE_PLAIN,
                     "occupancy needs a kernel with machine code for a known GPU");
        return;
    }
    if (self->pane.rect.height < ROWS_TO_CHART)
        focus_pane(&model->navigation, PANE_DETAIL); /* which makes room for it */
    self->owes_chart = true;
    if (action == ACT_OCCUPANCY) {
        prompt_open(
            &model->prompt, &type, self,
            arena_print(&model->frame, "%" PRIu32 " %" PRIu32, shown.threads, shown.dynamic_shared),
            "threads per block, then dynamic shared memory, such as 256 48K; empty resets");
        return;
    }
    const int64_t step = action == ACT_LARGER_BLOCK ? BLOCK_STEP : -BLOCK_STEP;
    self->launch = shown;
    self->launch.threads = (uint32_t)clamp(shown.threads + step, BLOCK_STEP, MAX_BLOCK_THREADS);
}

static enum reply act(struct pane *pane, enum action action)
{
    struct detail_pane *self = (struct detail_pane *)pane;
    struct detail *detail = &self->detail;
    const int64_t moved = rows_moved_by(action, pane->rect.height);
    const bool follows = action == ACT_ENTER || action == ACT_BYTES || action == ACT_TEXT;
    refresh_lines(self);
    if (!detail->job && (moved || follows))
        return REPLY_WAIT;
    if (action == ACT_OCCUPANCY || action == ACT_LARGER_BLOCK || action == ACT_SMALLER_BLOCK) {
        change_launch_config(self, action);
    } else if (moved) {
        scroller_move(&self->scroller, moved, detail->lines.count, pane->rect.height);
        set_bookmark(self);
    } else if (action == ACT_LEFT) {
        focus_pane(&pane->model->navigation, pane->at->main);
    } else if (action == ACT_ENTER && self->scroller.cursor == detail->hidden_line) {
        detail->shows_hidden = !detail->shows_hidden;
        detail->width = 0;
    } else {
        const struct detail_line line = line_for(self, action);
        return follows && follow(self, &line, action) ? REPLY_DONE : REPLY_PASS;
    }
    return REPLY_DONE;
}

static void click(struct pane *pane, int row, int column)
{
    struct detail_pane *self = (struct detail_pane *)pane;
    (void)column;
    const bool was_on_it = row == self->scroller.row;
    refresh_lines(self);
    scroller_click(&self->scroller, row, self->detail.lines.count);
    set_bookmark(self);
    if (was_on_it)
        act(pane, ACT_ENTER);
}

static void open_pane(struct pane *pane, const struct exploration *exploration)
{
    (void)exploration;
    job_queues_add(&pane->model->jobs, &((struct detail_pane *)pane)->queue);
    job_queues_add(&pane->model->jobs, &((struct detail_pane *)pane)->overview_queue);
}

static void forget_nodes(struct pane *pane)
{
    struct detail *detail = &((struct detail_pane *)pane)->detail;
    arena_free(&detail->arena);
    *detail = (struct detail){0};
}

const struct pane_type detail_pane_type = {
    .size = sizeof(struct detail_pane),
    .draw = draw,
    .act = act,
    .click = click,
    .open = open_pane,
    .rows_wanted = rows_wanted,
    .forget_nodes = forget_nodes,
};
