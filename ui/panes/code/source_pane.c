/* The source, or the PTX, in step with the listing. Moving here moves the listing too. */
#include <inttypes.h>

#include "src/base/printable.h"
#include "ui/jobs/line_search.h"
#include "ui/model/code_view.h"
#include "ui/panes/pane.h"
#include "ui/widgets/code_line.h"
#include "ui/widgets/scroller.h"

enum { ROWS_FOR_FAULT = 3, NOTE_WIDTH = 14, BRIEF_NOTE_WIDTH = 9, WIDTH_FOR_NOTES = 70 };

struct source_pane {
    struct pane pane;
    /* The line that is shown, and what it was taken from. It may be one with no instructions. */
    const struct source_name *file;
    uint32_t line;
    bool is_settled, is_ptx;
    uint64_t cursor;
    size_t depth;             /* of the frame, from the outermost */
    bool depth_is_of_finding; /* and not one that the user chose */
    struct scroller scroller; /* it follows `line` */
};

static bool shows_ptx(const struct model *model, const struct listing *listing)
{
    return model->code_view.shows_ptx && listing->ptx.count;
}

static const struct source_texts *texts_of(const struct listing *listing, bool is_ptx)
{
    return is_ptx ? &listing->ptx : &listing->sources;
}

static size_t frame_count(const struct frame *frame)
{
    size_t count = 1;
    for (; frame->caller && count < MAX_INLINE_DEPTH; frame = frame->caller)
        count++;
    return count;
}

static struct frame frame_of(const struct source_pane *self, const struct listing *listing,
                             size_t line)
{
    const struct frame *frame =
        self->is_ptx ? &listing->lines.items[line].ptx : &listing->lines.items[line].frame;
    for (size_t left = frame_count(frame) - 1; left > self->depth; left--)
        frame = frame->caller;
    return *frame;
}

static const struct marked_findings *marked_findings_of(const struct source_pane *self)
{
    return &current_listing_job(self->pane.model)->marked;
}

/* A finding's line may lie in an inlined call, which is then shown in place of the outermost. */
static void choose_depth(struct source_pane *self, const struct listing *listing, size_t line)
{
    if (self->depth_is_of_finding)
        self->depth = 0;
    const struct finding_marks marks = marks_on_line(marked_findings_of(self), line);
    self->depth_is_of_finding = !self->depth && marks.count && marks.items->finding->file;
    if (!self->depth_is_of_finding)
        return;
    const struct finding *finding = marks.items->finding;
    const struct frame *frame = &listing->lines.items[line].frame;
    self->depth = frame_count(frame) - 1;
    for (; self->depth; self->depth--, frame = frame->caller)
        if (frame->line == finding->line && strcmp(frame->file->path, finding->file) == 0)
            break;
}

/* Follows the listing's cursor, unless that has no line. */
static void settle(struct source_pane *self, const struct listing *listing)
{
    const bool is_ptx = shows_ptx(self->pane.model, listing);
    if (self->is_settled && self->cursor == self->pane.at->cursor && self->is_ptx == is_ptx)
        return;
    const struct source_texts *texts = texts_of(listing, is_ptx);
    if (!source_text_named(texts, self->file)) {
        self->file = texts->count ? texts->items[0].name : NULL;
        self->line = 1;
    }
    if (self->cursor != self->pane.at->cursor)
        choose_depth(self, listing, cursor_line(self->pane.model, listing));
    self->is_ptx = is_ptx;
    self->is_settled = true;
    self->cursor = self->pane.at->cursor;
    const struct frame frame = frame_of(self, listing, cursor_line(self->pane.model, listing));
    if (frame.line && source_text_named(texts, frame.file)) {
        self->file = frame.file;
        self->line = frame.line;
    }
}

/* NULL if the kernel has no lines. */
static const struct source_text *shown_text(struct source_pane *self, const struct listing *listing)
{
    /* A listing that is made anew has other names, which `settle` then finds. */
    if (!source_text_named(texts_of(listing, self->is_ptx), self->file))
        self->is_settled = false;
    settle(self, listing);
    return source_text_named(texts_of(listing, self->is_ptx), self->file);
}

/* ---- Drawing ---- */

/* "4 spills fp64", or briefly "4 sp fp64". */
static const char *note_of(struct arena *arena, const struct region *line, bool knows_spills,
                           bool is_brief)
{
    if (!line)
        return "";
    struct text note = {.arena = arena};
    const uint32_t spills = spill_count(&line->counts, knows_spills);
    if (spills && is_brief)
        text_print(&note, "%" PRIu32 " %s", spills, knows_spills ? "sp" : "lo");
    else if (spills)
        text_put(&note, spills_text(arena, &line->counts, knows_spills));
    if (counts_of(&line->counts, CLASS_FP64)) {
        text_separate(&note, " ");
        text_put(&note, "fp64");
    }
    return span_chars(text_span(&note));
}

static void draw_samples(const struct source_pane *self, const struct listing *listing,
                         struct pen *pen, struct heat heat)
{
    enum { STRIKING_PART = 5 };
    struct arena *arena = &self->pane.model->frame;
    const int digits = (int)strlen(format_number(arena, listing->heat.samples));
    const bool is_striking = heat.samples > listing->heat.samples / STRIKING_PART;
    const char *count = heat.samples ? format_number(arena, heat.samples) : "";
    pen_put(pen, is_striking ? ROLE_WARNING : ROLE_NUMBER,
            arena_print(arena, "%*s ", digits, count));
    const int end = pen->x + BRIEF_STALL_WIDTH + 1;
    if (self->pane.rect.width >= WIDTH_FOR_NOTES) {
        pen_put(pen, ROLE_DIM, brief_stall(arena, heat));
        pen_skip_to(pen, end);
    }
}

static void draw_line(const struct source_pane *self, const struct listing *listing,
                      const struct source_text *text, struct pen *pen, uint32_t line)
{
    struct arena *arena = &self->pane.model->frame;
    const struct region *sum =
        self->is_ptx ? NULL : region_of_line(&listing->lines_at_every_frame, self->file, line);
    const struct counts *all = &listing->decoded.counts;
    const int width = self->pane.rect.width < WIDTH_FOR_NOTES ? BRIEF_NOTE_WIDTH : NOTE_WIDTH;
    pen_put(pen, sum ? ROLE_NUMBER : ROLE_DIM, arena_print(arena, "%4" PRIu32, line));
    const struct finding_marks marks =
        marks_on_source_line(marked_findings_of(self), self->file, line);
    const struct finding *finding = marks.count ? marks.items->finding : NULL;
    pen_put(pen, finding_role(finding), finding_sign(finding));
    pen_put(pen, ROLE_PLAIN, " ");
    if (!self->is_ptx && listing->heat.samples)
        draw_samples(self, listing, pen, sum ? sum->heat : (struct heat){0});
    if (!self->is_ptx && (all->spills || counts_of(all, CLASS_FP64))) {
        const char *note = note_of(arena, sum, listing->decoded.knows_spills, width < NOTE_WIDTH);
        pen_put(pen, ROLE_WARNING, arena_print(arena, "%*s ", all->spills ? width : 4, note));
    }
    const struct span shown = scroller_text(&self->scroller, source_line(arena, text, line));
    pen_write(pen, ROLE_PLAIN, shown);
    pen_skip_to(pen, pen->right);
}

static const char *title_of(const struct source_pane *self, const struct listing *listing,
                            const struct source_text *text)
{
    struct arena *arena = &self->pane.model->frame;
    const struct listing_line *listed =
        &listing->lines.items[cursor_line(self->pane.model, listing)];
    const char *name = source_base_name(self->file);
    if (self->is_ptx && listing->object->ptx_lines.starts.count)
        return "PTX";
    if (self->is_ptx)
        return arena_print(arena, "%s: compile with -lineinfo to match it to the code", name);
    if (self->line > text->lines.count && !text->fault)
        return arena_print(arena, "%s, stale: it has no such line", name);
    if (text->warning)
        return arena_print(arena, "%s, %s", name, text->warning);
    if (!outermost_frame(listed->frame).line)
        return arena_print(arena, "%s; this instruction has no source line", name);
    if (self->depth && listed->frame.caller)
        return arena_print(arena, "%s, inlined at %s", name,
                           frame_chain(arena, outermost_frame(listed->frame)));
    if (listed->frame.caller)
        return arena_print(arena, "%s: i shows the inlined function", name);
    return name;
}

static struct captions draw(struct pane *pane, bool has_focus)
{
    struct source_pane *self = (struct source_pane *)pane;
    struct arena *arena = &pane->model->frame;
    const struct listing *listing = current_listing(pane->model);
    const struct source_text *text = listing ? shown_text(self, listing) : NULL;
    if (!text)
        return (struct captions){"Source", NULL};
    if (text->fault) {
        draw_notice(arena, pane->rect, ROLE_WARNING,
                    arena_print(arena, "%s: %s", text->path, text->fault));
        return (struct captions){title_of(self, listing, text), NULL};
    }
    const size_t count = text->lines.count;
    scroller_jump(&self->scroller, min_u64(self->line, max_u64(count, 1)) - 1, pane->rect.height);
    const struct extent view = scroller_view(&self->scroller, count, pane->rect.height);
    for (uint32_t y = 0; y < view.size; y++) {
        const uint32_t line = (uint32_t)view.offset + y + 1;
        struct pen pen = pen_in(pane->rect, (int)y);
        begin_row(&pen, line == self->line, has_focus);
        draw_line(self, listing, text, &pen, line);
    }
    return (struct captions){title_of(self, listing, text), listing->no_lines};
}

static int rows_wanted(struct pane *pane)
{
    if (pane->at->view || pane->at->against || !current_listing_job(pane->model))
        return pane->rows_wanted; /* the next kernel is likely to be built as the last was */
    const struct listing *listing = current_listing(pane->model);
    if (!listing)
        return 0;
    const struct source_texts *texts = texts_of(listing, shows_ptx(pane->model, listing));
    for (size_t i = 0; i < texts->count; i++)
        if (!texts->items[i].fault)
            return INT16_MAX;
    return texts->count ? ROWS_FOR_FAULT : 0;
}

/* ---- Actions ---- */

static bool comes_from_line(const struct source_pane *self, const struct listing_line *listed)
{
    const struct frame *frame = self->is_ptx ? &listed->ptx : &listed->frame;
    for (size_t depth = 0; frame && depth < MAX_INLINE_DEPTH; depth++, frame = frame->caller)
        if (frame->line == self->line && frame->file == self->file)
            return true;
    return false;
}

/* To the first instruction of the pane's line, from `start` on and round. False if it has none. */
static bool lead_listing(struct source_pane *self, const struct listing *listing, size_t start)
{
    const size_t count = listing->lines.count;
    for (size_t step = 0; step < count; step++) {
        const size_t index = (start + step) % count;
        if (listing->lines.items[index].at.size &&
            comes_from_line(self, &listing->lines.items[index])) {
            move_to_line(self->pane.model, listing, (int64_t)index, false);
            self->cursor = self->pane.at->cursor;
            return true;
        }
    }
    return false;
}

static void go_to_line(struct source_pane *self, const struct listing *listing,
                       const struct source_text *text, size_t index)
{
    if (index >= text->lines.count)
        return;
    self->line = (uint32_t)index + 1;
    const struct finding_marks marks =
        marks_on_source_line(marked_findings_of(self), self->file, self->line);
    lead_listing(self, listing, marks.count ? marks.items->line : 0);
}

static void move_by(struct source_pane *self, const struct listing *listing,
                    const struct source_text *text, int64_t lines)
{
    const int height = self->pane.rect.height;
    scroller_jump(&self->scroller, self->line - 1, height);
    scroller_move(&self->scroller, lines, text->lines.count, height);
    go_to_line(self, listing, text, self->scroller.cursor);
}

static void next_frame(struct source_pane *self, const struct listing *listing)
{
    struct model *model = self->pane.model;
    const size_t count = frame_count(&listing->lines.items[cursor_line(model, listing)].frame);
    if (count == 1 && !self->depth)
        show_message(&model->message, ROLE_PLAIN, "this instruction is not inlined");
    self->depth = self->depth + 1 < count ? self->depth + 1 : 0;
    self->is_settled = self->depth_is_of_finding = model->code_view.shows_ptx = false;
}

static enum reply act(struct pane *pane, enum action action)
{
    struct source_pane *self = (struct source_pane *)pane;
    struct model *model = pane->model;
    const enum reply reply = act_on_code(model, action);
    if (reply != REPLY_PASS ||
        !(action_is_move(action) || action == ACT_ENTER || action == ACT_NEXT_FRAME))
        return reply;
    const struct listing *listing = current_listing(model);
    const struct source_text *text = shown_text(self, listing);
    const int64_t moved = rows_moved_by(action, pane->rect.height);
    if (action == ACT_NEXT_FRAME)
        next_frame(self, listing);
    else if (!text)
        return REPLY_DONE;
    else if (moved)
        move_by(self, listing, text, moved);
    else if (action != ACT_ENTER)
        scroller_sideways(&self->scroller, action == ACT_LEFT);
    else if (!lead_listing(self, listing, cursor_line(model, listing) + 1))
        show_message(&model->message, ROLE_PLAIN,
                     "no instruction of this kernel comes from this line");
    return REPLY_DONE;
}

static void click(struct pane *pane, int row, int column)
{
    struct source_pane *self = (struct source_pane *)pane;
    (void)column;
    const struct listing *listing = current_listing(pane->model);
    const struct source_text *text = listing ? shown_text(self, listing) : NULL;
    if (!text)
        return;
    scroller_click(&self->scroller, row, text->lines.count);
    go_to_line(self, listing, text, self->scroller.cursor);
}

static void go_to_found(struct job *job, void *context)
{
    const struct line_search *search = (struct line_search *)job;
    struct source_pane *self = context;
    if (search->listing->kernel != self->pane.at->node || search->source->name != self->file)
        return;
    if (search->found == NOT_FOUND)
        show_message(&self->pane.model->message, ROLE_WARNING, "no line matches \"%s\"",
                     search->text);
    else
        go_to_line(self, search->listing, search->source, search->found);
}

static void search(struct pane *pane, const char *wanted, bool backwards)
{
    struct source_pane *self = (struct source_pane *)pane;
    const struct listing *listing = current_listing(pane->model);
    const struct source_text *text = listing ? shown_text(self, listing) : NULL;
    if (!text)
        return;
    struct line_search *search =
        search_lines(&current_listing_job(pane->model)->job, current_listing(pane->model), wanted,
                     self->line - 1, backwards);
    search->source = text;
    job_start(&pane->model->search, job_ending_in(&search->job, go_to_found, self));
}

static void notice(struct pane *pane, enum model_change change)
{
    if (change == CHANGE_SELECTION)
        *(struct source_pane *)pane = (struct source_pane){.pane = *pane};
}

const struct pane_type source_pane_type = {
    .size = sizeof(struct source_pane),
    .draw = draw,
    .act = act,
    .click = click,
    .notice = notice,
    .rows_wanted = rows_wanted,
    .search = search,
    .search_hint = "text in this file, in any letter case, or a regular expression",
};
