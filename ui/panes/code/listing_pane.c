/* The pane that shows a kernel's listing, with the columns of its margin and its findings. */
#include "src/base/printable.h"
#include "src/code/listing_write.h"
#include "src/code/live_peaks.h"
#include "src/tree/images.h"
#include "src/tree/label.h"
#include "ui/jobs/address_search.h"
#include "ui/model/code_view.h"
#include "ui/panes/pane.h"
#include "ui/widgets/code_line.h"
#include "ui/widgets/scroller.h"

enum { ROWS_FOR_HEAD = 9 };

struct listing_pane {
    struct pane pane;
    struct scroller scroller;   /* it follows the byte cursor */
    struct extent text;         /* the columns that the instructions were last drawn in */
    bool is_cut;                /* some were longer */
    int body_rows;              /* as last drawn */
    struct address_slice slice; /* the only lines that are shown, unless it is empty */
};

/* ---- Which lines are shown ---- */

static size_t shown_count(const struct listing_pane *self, const struct listing *listing)
{
    return self->slice.count ? self->slice.count : listing->lines.count;
}

static size_t shown_line(const struct listing_pane *self, size_t index)
{
    return self->slice.count ? self->slice.lines[index] : index;
}

/* The cursor's index among them. A jump that has left the slice brings all lines back. */
static size_t follow_cursor(struct listing_pane *self, const struct listing *listing)
{
    const size_t line = cursor_line(self->pane.model, listing);
    for (size_t i = 0; i < self->slice.count; i++)
        if (self->slice.lines[i] == line)
            return i;
    self->slice.count = 0;
    return line;
}

static void show_slice(struct job *job, void *context)
{
    const struct address_search *search = (struct address_search *)job;
    struct listing_pane *self = context;
    if (search->listing->kernel == self->pane.at->node)
        self->slice = search->slice;
}

static void search_slice(struct listing_pane *self, const struct listing *listing)
{
    struct model *model = self->pane.model;
    const size_t line = cursor_line(model, listing);
    if (!has_computed_address(listing, line)) {
        show_message(&model->message, ROLE_PLAIN,
                     "this is not a load or store with a computed address; < traces any register");
        return;
    }
    struct job *job = &search_address(current_listing_job(model), line)->job;
    job_start(&model->search, job_ending_in(job, show_slice, self));
}

static const char *slice_title(struct arena *arena, const struct address_slice *slice,
                               const struct listing *listing)
{
    return arena_print(arena, "Computing the address at " LISTING_OFFSET ": %s%s; a shows all",
                       listing->lines.items[slice->access].at.offset,
                       slice->count == MAX_SLICE ? "the nearest " : "",
                       format_count(arena, slice->count - 1, "instruction"));
}

/* ---- Rows ---- */

static const char *bar_for(uint64_t amount, uint64_t most)
{
    enum { LEVELS = 8 };
    if (!amount || !most)
        return chart_cell(0);
    return chart_cell(1 + (int)((multiply_capped(amount, LEVELS) - 1) / most));
}

static void put_to_right(struct pen *pen, enum role role, size_t width, const char *text)
{
    pen_skip_to(pen, pen->x + (int)width - (int)text_width(span_of(text)));
    pen_put(pen, role, text);
    pen_put(pen, role, " ");
}

static void draw_headings(const struct listing_view *view, const struct margin *margin,
                          struct pen pen)
{
    for (size_t i = 0; i < margin->count; i++)
        put_to_right(&pen, ROLE_DIM, margin->items[i].width, margin->items[i].heading);
    pen_put(&pen, ROLE_DIM, " ");
    pen_put(&pen, ROLE_DIM, instruction_mix(view->arena, view->listing));
}

static void draw_margin(const struct listing_view *view, const struct margin *margin,
                        const struct marked_findings *marked, struct pen *pen, size_t line)
{
    static const enum role roles[TONE_COUNT] = {[TONE_DIM] = ROLE_DIM,
                                                [TONE_LOOP] = ROLE_ACCENT,
                                                [TONE_NUMBER] = ROLE_NUMBER,
                                                [TONE_PEAK] = ROLE_WARNING,
                                                [TONE_SCHEDULE] = ROLE_KEYWORD};
    const bool is_label = view->listing->lines.items[line].is_label;
    for (const struct margin_column *next = margin->items; next != END_OF(margin); next++) {
        if (is_label && !next->column->passes_labels)
            continue;
        struct margin_cell cell = next->column->cell(view, line);
        if (cell.has_bar)
            cell.text =
                arena_print(view->arena, "%s %s", cell.text, bar_for(cell.amount, cell.most));
        put_to_right(pen, roles[cell.tone], next->width, cell.text);
    }
    const struct finding_marks marks = marks_on_line(marked, line);
    const struct finding *finding = marks.count ? marks.items->finding : NULL;
    if (is_label)
        return;
    pen->x--; /* onto the blank after the last column */
    pen_put(pen, finding_role(finding), finding_sign(finding));
    pen_put(pen, ROLE_PLAIN, " ");
}

/* Wide enough for each of the lines in sight, which need not be neighbours. */
static struct margin fit_margin(const struct listing_pane *self, const struct listing_view *view,
                                struct extent in_sight)
{
    if (!self->slice.count)
        return listing_margin(view, in_sight);
    const struct margin all = listing_margin(view, (struct extent){self->slice.access, 1});
    for (size_t i = in_sight.offset; i < extent_end(in_sight); i++) {
        const struct margin one = listing_margin(view, (struct extent){shown_line(self, i), 1});
        for (size_t k = 0; k < min_u64(all.count, one.count); k++)
            all.items[k].width = max_u64(all.items[k].width, one.items[k].width);
    }
    return all;
}

/* ---- The foot ---- */

/* The messages of the cursor's findings, in up to half of the rows. Returns how many it takes. */
static int draw_foot(struct arena *arena, struct rect body, struct finding_marks marks)
{
    struct foot_row {
        struct span text;
        enum role role;
    };
    VECTOR(struct foot_row) rows = {0};
    const size_t most = (size_t)(body.height + 1) / 2, width = (size_t)body.width - 2;
    for (size_t i = 0; i < marks.count && rows.count < most; i++) {
        const struct finding *finding = marks.items[i].finding;
        struct span rest =
            printable(arena, span_of(arena_print(arena, "%s %s: %s", finding_sign(finding),
                                                 rule_name(finding->rule), finding->message)));
        while (rest.size && rows.count < most) {
            const struct span row = rows.count + 1 < most ? wrap_next(&rest, width) : rest;
            PUSH_IN(arena, &rows, ((struct foot_row){row, finding_role(finding)}));
        }
    }
    for (size_t i = 0; i < rows.count; i++) {
        struct pen pen = pen_in(body, body.height - (int)(rows.count - i));
        pen.x++;
        pen_write(&pen, rows.items[i].role, rows.items[i].text);
    }
    return (int)rows.count;
}

/* ---- The head ---- */

/* The live registers over the whole kernel, with the cursor's place marked. */
static void draw_live_strip(const struct listing_view *view, struct pen pen, size_t cursor)
{
    const struct liveness *live = &view->listing->live;
    const uint16_t peak = live->counts[live->peak];
    pen_put(&pen, ROLE_DIM, "live ");
    const char *text = live_count_text(
        view->arena, live_value(live->least_peak, peak, view->listing->why_more_live));
    pen_put_right(&pen, ROLE_NUMBER, arena_print(view->arena, " peak %s ", text));
    const size_t count = view->listing->decoded.code.count, cells = min_u64(pen_room(&pen), count);
    for (size_t cell = 0; cell < cells; cell++) {
        const struct extent lines = {cell * count / cells,
                                     (cell + 1) * count / cells - cell * count / cells};
        uint32_t most = 0;
        for (size_t i = lines.offset; i < extent_end(lines); i++)
            most = (uint32_t)max_u64(most, live->counts[i]);
        const bool has_cursor = extent_holds(lines, cursor);
        pen.emphasis = has_cursor ? EMPHASIS_UNDERLINED : EMPHASIS_NONE;
        pen_put(&pen, has_cursor ? ROLE_WARNING : ROLE_ACCENT, bar_for(most, peak));
    }
}

/* The same for the samples of a report. */
static void draw_heat_strip(const struct listing_view *view, struct pen pen, size_t cursor)
{
    const struct listing *listing = view->listing;
    const uint64_t total = listing->heat.samples;
    const uint64_t all = add_capped(total, listing->decoded.measures.samples_elsewhere);
    const char *count = format_number(view->arena, total);
    if (all > total)
        count = arena_print(view->arena, "%s of %s", count, format_number(view->arena, all));
    pen_put(&pen, ROLE_DIM, "samples ");
    pen_put_right(&pen, ROLE_NUMBER, arena_print(view->arena, " %s; H: hottest ", count));
    const size_t cells = min_u64(pen_room(&pen), listing->lines.count);
    uint64_t *sums = arena_allocate(view->arena, cells + 1, sizeof *sums), most = 1;
    for (size_t i = 0; i < listing->hot_lines.count; i++) {
        const struct hot_line hot = listing->hot_lines.items[i];
        uint64_t *sum = &sums[hot.line * cells / listing->lines.count];
        *sum = add_capped(*sum, hot.amount);
        most = max_u64(most, *sum);
    }
    for (size_t cell = 0; cell < cells; cell++) {
        const bool has_cursor = cell == cursor * cells / listing->lines.count;
        pen.emphasis = has_cursor ? EMPHASIS_UNDERLINED : EMPHASIS_NONE;
        pen_put(&pen, has_cursor ? ROLE_WARNING : ROLE_ACCENT, bar_for(sums[cell], most));
    }
}

/* What it uses, the live registers, and the headings. */
static int head_rows(const struct pane *pane)
{
    return pane->rect.height >= ROWS_FOR_HEAD ? 3 : 1;
}

static struct pen head_pen(const struct pane *pane, int row)
{
    struct pen pen = pen_in(pane->rect, row);
    pen.x++;
    return pen;
}

static void draw_head(const struct pane *pane, const struct listing_view *view, size_t cursor)
{
    struct arena *arena = view->arena;
    const struct decoded_kernel *decoded = &view->listing->decoded;
    if (head_rows(pane) == 1)
        return;
    struct pen first = head_pen(pane, 0), second = head_pen(pane, 1);
    const char *error = view->listing->error;
    const char *unsampled = measures_note(arena, view->listing);
    const char *lack = view->listing->is_partial ? "incomplete" : "built-in disassembly";
    if (!decoded->refusal)
        pen_put(&first, ROLE_PLAIN, decoded_kernel_headline(arena, decoded));
    else if (is_in_machine_code(pane->at->node))
        pen_write(&first, ROLE_DIM,
                  printable(arena, span_of(arena_print(arena, "no loops are shown: %s",
                                                       decoded->refusal))));
    if (error)
        pen_write(&second, ROLE_WARNING,
                  printable(arena, span_of(arena_print(arena, "%s: %s", lack, error))));
    else if (view->listing->heat.samples)
        draw_heat_strip(view, second, cursor);
    else if (unsampled)
        pen_put(&second, ROLE_DIM, unsampled);
    else if (!view->listing->live.refusal)
        draw_live_strip(view, second, view->listing->lines.items[cursor].index);
    else
        pen_put(&second, ROLE_DIM, "live registers are unknown; press p to see why");
}

/* ---- The pane ---- */

/* The compiler's flag comes last, so where room is short, what leads up to it goes. */
static const char *fitting_advice(const char *advice, struct span beside, int width)
{
    enum { BORDER_AND_SEPARATOR = 7 };
    const size_t taken = text_width(beside) + BORDER_AND_SEPARATOR;
    const char *cure = strstr(advice, ": ");
    if (cure && taken + strlen(advice) > (size_t)width)
        advice = cure + strlen(": ");
    return !beside.size || taken + strlen(advice) <= (size_t)width ? advice : "";
}

static struct captions draw(struct pane *pane, bool has_focus)
{
    struct listing_pane *self = (struct listing_pane *)pane;
    struct model *model = pane->model;
    struct arena *arena = &model->frame;
    const struct rect rect = pane->rect;
    const struct node *kernel = pane->at->node;
    const char *title =
        arena_print(arena, "%s: %s", brief_name(arena, kernel->parent, 30),
                    brief_name(arena, kernel, (size_t)clamp(rect.width - 24, 10, INT16_MAX)));
    const struct listing *listing = current_listing(model);
    if (!listing) {
        const struct listing_job *failed = current_listing_job(model);
        if (failed)
            draw_notice(arena, rect, ROLE_WARNING, failed->result.error);
        else
            draw_notice(arena, rect, ROLE_DIM, "disassembling; Esc stops it");
        return (struct captions){title, NULL};
    }

    const struct marked_findings *marked = &current_listing_job(model)->marked;
    const size_t cursor = cursor_line(model, listing), index = follow_cursor(self, listing);
    const struct rect body = {rect.top + head_rows(pane), rect.left, rect.height - head_rows(pane),
                              rect.width};
    const int height = body.height - draw_foot(arena, body, marks_on_line(marked, cursor));
    self->body_rows = height;
    const struct listing_view view = {arena, listing,
                                      .shows_schedule = model->code_view.shows_schedule};
    scroller_jump(&self->scroller, index, height);
    const struct extent in_sight =
        scroller_view(&self->scroller, shown_count(self, listing), height);
    const struct margin margin = fit_margin(self, &view, in_sight);
    draw_head(pane, &view, cursor);
    draw_headings(&view, &margin, head_pen(pane, head_rows(pane) - 1));
    self->is_cut = false;
    const struct code_look look = {cursor_operand(model, listing), self->scroller.skipped,
                                   ROLE_PLAIN};
    for (size_t row = 0; row < in_sight.size; row++) {
        const size_t line = shown_line(self, in_sight.offset + row);
        struct pen pen = pen_in(body, (int)row);
        begin_row(&pen, line == cursor, has_focus);
        draw_margin(&view, &margin, marked, &pen, line);
        if (line == cursor)
            self->text = (struct extent){(size_t)(pen.x - rect.left), pen_room(&pen)};
        self->is_cut |= draw_code_line(arena, &pen, listing, line, look);
    }
    struct text status = {.arena = arena};
    text_put(&status, cursor_operand_text(model, listing));
    const struct lane_access *access = line_access(listing, &listing->lines.items[cursor]);
    if (access && !status.size)
        text_put(&status, access_note(arena, listing->isa, access));
    const char *source = frame_chain(arena, listing->lines.items[cursor].frame);
    if (!listing->sources.count && listing->no_lines) /* so there is no pane to say it in */
        source = fitting_advice(listing->no_lines, text_span(&status), rect.width);
    if (*source)
        text_separate(&status, glyph(" · ", "; "));
    text_put(&status, source);
    if (self->slice.count)
        title = slice_title(arena, &self->slice, listing);
    return (struct captions){title, span_chars(text_span(&status))};
}

/* To where the scroller's cursor has gone. */
static void lead_cursor(struct listing_pane *self, const struct listing *listing, bool backwards)
{
    move_to_line(self->pane.model, listing, (int64_t)shown_line(self, self->scroller.cursor),
                 backwards);
}

static void move_by(struct listing_pane *self, const struct listing *listing, int64_t lines,
                    int height)
{
    scroller_jump(&self->scroller, follow_cursor(self, listing), height);
    scroller_move(&self->scroller, lines, shown_count(self, listing), height);
    lead_cursor(self, listing, lines < 0);
}

/* From one register to the next, and past the last the text scrolls on. */
static void move_sideways(struct listing_pane *self, const struct listing *listing, bool to_left)
{
    struct model *model = self->pane.model;
    if (!step_to_operand(model, listing, to_left)) {
        if (to_left || self->is_cut)
            scroller_sideways(&self->scroller, to_left);
        return;
    }
    const struct extent columns =
        operand_columns(listing, cursor_line(model, listing), cursor_operand(model, listing));
    const uint64_t end = extent_end(columns) + 1; /* an ellipsis may follow */
    if (columns.size &&
        (columns.offset < self->scroller.skipped || end > self->scroller.skipped + self->text.size))
        self->scroller.skipped = end - min_u64(end, self->text.size);
}

static enum reply act(struct pane *pane, enum action action)
{
    struct listing_pane *self = (struct listing_pane *)pane;
    struct model *model = pane->model;
    if (self->slice.count && current_listing(model))
        follow_cursor(self, current_listing(model));
    if (self->slice.count && (action == ACT_ADDRESS || action == ACT_CANCEL)) {
        self->slice.count = 0;
        return REPLY_DONE;
    }
    if (action == ACT_NEXT_PANE && !current_listing_job(pane->model))
        return REPLY_WAIT; /* to learn whether there is a source pane */
    const enum reply reply = act_on_code(model, action);
    if (reply != REPLY_PASS || !(action_is_move(action) || action == ACT_ADDRESS))
        return reply;
    const struct listing *listing = current_listing(model);
    const int height = pane->rect.height - head_rows(pane);
    const int64_t moved = rows_moved_by(action, height);
    if (action == ACT_ADDRESS)
        search_slice(self, listing);
    else if (moved)
        move_by(self, listing, moved, height);
    else
        move_sideways(self, listing, action == ACT_LEFT);
    return REPLY_DONE;
}

static void click(struct pane *pane, int row, int column)
{
    const struct listing *listing = current_listing(pane->model);
    struct listing_pane *self = (struct listing_pane *)pane;
    if (!listing || row < head_rows(pane) || row >= head_rows(pane) + self->body_rows)
        return;
    scroller_click(&self->scroller, row - head_rows(pane), shown_count(self, listing));
    lead_cursor(self, listing, false);
    const size_t line = cursor_line(pane->model, listing);
    const struct line_operands operands = line_operands(listing, &listing->lines.items[line]);
    for (size_t i = 0; i < operands.count; i++)
        if (extent_holds(operand_columns(listing, line, &operands.items[i]),
                         (size_t)column + self->scroller.skipped - self->text.offset))
            move_to_operand(pane->model, listing, &operands.items[i]);
}

static void search(struct pane *pane, const char *text, bool backwards)
{
    search_listing(pane->model, text, backwards);
}

static void notice(struct pane *pane, enum model_change change)
{
    struct listing_pane *self = (struct listing_pane *)pane;
    if (change == CHANGE_SELECTION)
        self->scroller.skipped = self->slice.count = 0;
}

static void suspend(struct pane *pane)
{
    ((struct listing_pane *)pane)->slice.count = 0;
    suspend_listing_jobs(pane->model);
}

static void forget_nodes(struct pane *pane)
{
    pane->model->trail.count = 0;
}

const struct pane_type listing_pane_type = {
    .size = sizeof(struct listing_pane),
    .draw = draw,
    .act = act,
    .click = click,
    .notice = notice,
    .search = search,
    .search_hint = "text in any letter case, or a regular expression such as LD[GL].*U16",
    .suspend = suspend,
    .forget_nodes = forget_nodes,
};
