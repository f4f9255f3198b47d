/*
 * Two kernels side by side: their figures, and their instructions lined up. One of them is the
 * selection and has the byte cursor, so the keys of the code view work on that side.
 */
#include "src/code/listing_write.h"
#include "src/keys/keys.h"
#include "src/keys/region_table.h"
#include "src/table/cells.h"
#include "src/tree/images.h"
#include "src/tree/label.h"
#include "ui/model/code_view.h"
#include "ui/panes/pane.h"
#include "ui/widgets/code_line.h"
#include "ui/widgets/scroller.h"

enum { HEAD_ROWS = 5, ROWS_FOR_HEAD = 14, MAX_DEPTH_SHOWN = 3 };
enum { WIDTH_FOR_SOURCE_LINES = 56, WIDTH_FOR_LIVE = 70, MAX_LOOPS_NAMED = 32 };

struct comparison_pane {
    struct pane pane;
    struct scroller scroller;
    /* What the scroller's row was last in step with. It can rest where one side has no line. */
    const struct node *kernel;
    uint64_t cursor;
    bool compared_registers;
};

static int head_rows(const struct pane *pane)
{
    return pane->rect.height >= ROWS_FOR_HEAD ? HEAD_ROWS : 1;
}

static struct pen side_pen(struct rect rect, int row, enum side side)
{
    const int half = rect.width / 2;
    if (side == OLD) {
        rect.width = half - 1;
    } else {
        rect.left += half;
        rect.width -= half;
    }
    return pen_in(rect, row);
}

/* ---- The row and the byte cursor ---- */

static int body_rows(const struct pane *pane)
{
    return pane->rect.height - head_rows(pane);
}

static void note_cursor(struct comparison_pane *self)
{
    self->kernel = self->pane.at->node;
    self->cursor = self->pane.at->cursor;
    self->compared_registers = self->pane.model->code_view.compares_registers;
}

/* NULL until it is there. The row then follows the byte cursor, if a key has moved that. */
static const struct listing_diff *current_comparison(struct comparison_pane *self)
{
    struct model *model = self->pane.model;
    const struct position *at = self->pane.at;
    const struct comparison_job *done = current_comparison_job(model);
    if (!done)
        return NULL;
    const bool has_moved = self->kernel != at->node || self->cursor != at->cursor ||
                           self->compared_registers != model->code_view.compares_registers;
    const struct compared_side *side = &done->result.sides[current_side(model)];
    if (has_moved && done->result.rows.count && side->lines.count) {
        const uint64_t offset = at->cursor - min_u64(at->cursor, at->node->at.offset);
        scroller_jump(&self->scroller, offset ? compared_line_at(side, offset)->row : 0,
                      body_rows(&self->pane));
    }
    note_cursor(self);
    return &done->result;
}

/* The line of a side in the cursor's row, or else the nearest above. NULL if there is none. */
static const struct compared_line *line_near_cursor(const struct comparison_pane *self,
                                                    const struct listing_diff *comparison,
                                                    enum side side)
{
    for (size_t row = min_u64(self->scroller.cursor + 1, comparison->rows.count); row--;)
        if (compared_line_in(comparison, row, side))
            return compared_line_in(comparison, row, side);
    return NULL;
}

/* To where the scroller's cursor has gone. */
static void lead_cursor(struct comparison_pane *self, const struct listing_diff *comparison)
{
    struct model *model = self->pane.model;
    const struct compared_line *line = line_near_cursor(self, comparison, current_side(model));
    if (line && current_listing(model))
        move_to_line(model, current_listing(model), line->in_listing, false);
    else if (line)
        model->navigation.at.cursor = self->pane.at->node->at.offset + line->offset;
    note_cursor(self);
}

/* ---- The head ---- */

static const char *figures_text(struct arena *arena, struct node *kernel)
{
    static const char *const figures[][2] = {{"registers", " regs"},
                                             {"spills", " spills"},
                                             {"occupancy", "% occupancy"},
                                             {"stack_bytes", " stack"},
                                             {"shared_bytes", " shared"}};
    struct text text = {.arena = arena};
    for (size_t i = 0; i < COUNT(figures); i++) {
        const struct value value = key_value(arena, kernel, key_named(figures[i][0]));
        if (!value_has_amount(value))
            continue;
        text_separate(&text, ", ");
        text_print(&text, "%s%s%s", bound_sign(value),
                   format_number(arena, (uint64_t)value_amount(value)), figures[i][1]);
    }
    return span_chars(text_span(&text));
}

/* The table of loops in one line: "3 loops of 425 (56 spills), 17, 209 (33 spills)". */
static const char *loops_text(struct arena *arena, struct regions loops)
{
    struct text text = {.arena = arena};
    text_put(&text, format_count(arena, loops.count, "loop"));
    loops.count = min_u64(loops.count, MAX_LOOPS_NAMED);
    struct table *table = region_table(&loops, REGION_LOOP);
    const struct column *length = column_named(&table->columns, SPAN("instructions"));
    for (size_t i = 0; i < loops.count; i++) {
        const struct counts *counts = &loops.items[i].counts;
        text_put(&text, i ? ", " : " of ");
        text_add(&text, cell_text(arena, table, i, length, SIZE_MAX));
        if (spill_count(counts, loops.knows_spills))
            text_print(&text, " (%s)", spills_text(arena, counts, loops.knows_spills));
    }
    table_free(table);
    return span_chars(text_span(&text));
}

/* Of the innermost loop that a line is in; NULL outside any. */
static const char *current_loop_text(struct arena *arena, const struct listing *listing,
                                     const struct compared_line *line)
{
    if (!line || !line->depth)
        return NULL;
    const struct regions *loops = &listing->regions[REGION_LOOP];
    return arena_print(arena, "this loop: %s",
                       loop_totals_text(arena,
                                        &loops->items[listing->lines.items[line->in_listing].loop],
                                        loops->knows_spills));
}

static void draw_head(const struct comparison_pane *self, const struct listing_diff *comparison,
                      enum side side)
{
    const struct pane *pane = &self->pane;
    struct arena *arena = &pane->model->frame;
    struct node *kernel = side == current_side(pane->model) ? pane->at->node : pane->at->against;
    const struct listing *listing = &comparison->sides[side].listing;

    const size_t room = (size_t)clamp(pane->rect.width / 2 - 18, 10, INT16_MAX);
    const char *rows[HEAD_ROWS] = {
        arena_print(arena, "%s %s: %s", side == OLD ? "old" : "new",
                    image_name(arena, kernel->parent), brief_name(arena, kernel, room)),
        figures_text(arena, kernel),
    };
    if (listing->lines.count)
        rows[2] = instruction_mix(arena, listing);
    if (listing->lines.count && !listing->decoded.refusal) {
        rows[3] = decoded_kernel_headline(arena, &listing->decoded);
        rows[4] = current_loop_text(arena, listing, line_near_cursor(self, comparison, side));
        if (!rows[4])
            rows[4] = loops_text(arena, listing->regions[REGION_LOOP]);
    }
    for (int y = 0; y < head_rows(pane); y++) {
        struct pen pen = side_pen(pane->rect, y, side);
        pen.x++;
        pen_write(&pen, y ? ROLE_PLAIN : ROLE_STRONG, printable(arena, span_of(rows[y])));
    }
}

/* ---- The rows ---- */

static void draw_margin(struct model *model, struct pen *pen, const struct listing *listing,
                        const struct compared_line *line)
{
    struct arena *arena = &model->frame;
    const size_t width = pen_room(pen), depth = min_u64(line->depth, MAX_DEPTH_SHOWN);
    const int digits = listing->kernel && listing->kernel->at.size <= 0x10000 ? 4 : 5;
    pen_put(pen, ROLE_DIM, arena_print(arena, "0%0*" PRIx64, digits, line->offset));
    if (width >= WIDTH_FOR_LIVE && listing->lines.count && !listing->live.refusal) {
        const struct value live = line_live_count(listing, &listing->lines.items[line->in_listing]);
        const char *text = value_has_amount(live) ? live_count_text(arena, live) : "";
        const int room =
            listing->live.least == listing->live.counts && !listing->why_more_live ? 4 : 6;
        pen_put(pen, ROLE_NUMBER,
                arena_print(arena, "%*s%s", room - (int)text_width(span_of(text)), "", text));
    }
    if (width >= WIDTH_FOR_SOURCE_LINES && listing->regions[REGION_LINE].count)
        pen_put(pen, ROLE_DIM,
                line->source_line ? arena_print(arena, "%5" PRIu32, line->source_line) : "     ");
    if (model->code_view.shows_schedule && listing->has_schedules)
        pen_put(pen, ROLE_KEYWORD,
                arena_print(
                    arena, " %s",
                    listing->isa->schedule_text(arena, span_from(listing->bytes, line->offset))));
    const size_t deepest = min_u64(listing->loop_depth, MAX_DEPTH_SHOWN);
    pen_repeat(pen, ROLE_ACCENT, glyph("│", "|"), depth);
    pen_repeat(pen, ROLE_PLAIN, " ", deepest - depth + 1);
}

static void draw_side(const struct comparison_pane *self, const struct listing_diff *comparison,
                      size_t row, enum side side, struct code_look look, struct pen *pen)
{
    struct arena *arena = &self->pane.model->frame;
    const struct compared_line *line = compared_line_in(comparison, row, side);
    const struct listing *listing = &comparison->sides[side].listing;
    const char *sign = " ";
    if (comparison->rows.items[row].differs) {
        look.tint = side == OLD ? ROLE_ERROR : ROLE_TARGET;
        sign = side == OLD ? "-" : "+";
    }
    if (line) {
        pen_put(pen, look.tint, sign);
        draw_margin(self->pane.model, pen, listing, line);
    }
    if (line && listing->lines.count)
        draw_code_line(arena, pen, listing, line->in_listing, look);
    else if (line)
        pen_write(pen, look.tint, scroller_text(&self->scroller, printable(arena, line->text)));
    pen_skip_to(pen, pen->right);
}

/* NULL unless the cursor's row has a line of a listing on the selected side. */
static const struct listing *listing_at_cursor(const struct comparison_pane *self,
                                               const struct listing_diff *comparison)
{
    if (self->scroller.cursor >= comparison->rows.count ||
        !compared_line_in(comparison, self->scroller.cursor, current_side(self->pane.model)))
        return NULL;
    return current_listing(self->pane.model);
}

static struct captions draw(struct pane *pane, bool has_focus)
{
    struct comparison_pane *self = (struct comparison_pane *)pane;
    struct arena *arena = &pane->model->frame;
    const struct listing_diff *comparison = current_comparison(self);
    const char *title = pane->model->code_view.compares_registers
                            ? "Side by side, with register numbers"
                            : "Side by side";
    if (!comparison) {
        draw_notice(arena, pane->rect, ROLE_DIM, "disassembling; Esc stops it");
        return (struct captions){title, NULL};
    }
    draw_head(self, comparison, OLD);
    draw_head(self, comparison, NEW);
    const int head = head_rows(pane), height = pane->rect.height - head;
    const size_t count = comparison->rows.count;
    if (!count) {
        draw_notice(
            arena, (struct rect){pane->rect.top + head, pane->rect.left, height, pane->rect.width},
            ROLE_WARNING, comparison->error ? comparison->error : "there are no instructions");
        return (struct captions){title, NULL};
    }
    const struct extent view = scroller_view(&self->scroller, count, height);
    const struct listing *listing = listing_at_cursor(self, comparison);
    for (enum side side = OLD; side < SIDES; side++) {
        const bool is_current = side == current_side(pane->model);
        struct code_look look = {.skipped = self->scroller.skipped, .tint = ROLE_PLAIN};
        if (is_current && listing)
            look.cursor = cursor_operand(pane->model, listing);
        for (size_t row = view.offset; row < extent_end(view); row++) {
            struct pen pen = side_pen(pane->rect, head + (int)(row - view.offset), side);
            begin_row(&pen, row == self->scroller.cursor, has_focus && is_current);
            draw_side(self, comparison, row, side, look, &pen);
        }
    }
    struct text status = {.arena = arena};
    if (listing)
        text_put(&status, cursor_operand_text(pane->model, listing));
    text_separate(&status, glyph(" · ", "; "));
    text_print(&status, "%s removed, %s added", format_number(arena, comparison->alone[OLD]),
               format_number(arena, comparison->alone[NEW]));
    if (comparison->error)
        text_print(&status, "; %s: %s", comparison->is_partial ? "incomplete" : "no operands",
                   comparison->error);
    return (struct captions){title, span_chars(text_span(&status))};
}

/* ---- Actions ---- */

static void go_to_difference(struct comparison_pane *self, const struct listing_diff *comparison,
                             bool backwards)
{
    const struct compared_row *rows = comparison->rows.items;
    const size_t count = comparison->rows.count;
    for (size_t step = 1; step <= count; step++) {
        const size_t row = (self->scroller.cursor + (backwards ? count - step : step)) % count;
        if (rows[row].differs && (!row || !rows[row - 1].differs)) {
            scroller_jump(&self->scroller, row, body_rows(&self->pane));
            lead_cursor(self, comparison);
            return;
        }
    }
    show_message(
        &self->pane.model->message, ROLE_PLAIN, "no instruction differs%s",
        self->pane.model->code_view.compares_registers ? "" : "; R compares register numbers too");
}

static void move_cursor(struct comparison_pane *self, const struct listing_diff *comparison,
                        enum action action)
{
    const int height = body_rows(&self->pane);
    const int64_t moved = rows_moved_by(action, height);
    const struct listing *listing = listing_at_cursor(self, comparison);
    if (moved) {
        scroller_move(&self->scroller, moved, comparison->rows.count, height);
        lead_cursor(self, comparison);
    } else if (!listing || !step_to_operand(self->pane.model, listing, action == ACT_LEFT)) {
        scroller_sideways(&self->scroller, action == ACT_LEFT);
    }
}

/* Where both sides of the row call a function, those two come side by side. */
static bool follow_calls(struct comparison_pane *self, const struct listing_diff *comparison)
{
    struct node *callees[SIDES] = {NULL};
    for (enum side side = OLD; side < SIDES && listing_at_cursor(self, comparison); side++) {
        const struct compared_line *line =
            compared_line_in(comparison, self->scroller.cursor, side);
        const struct listing *listing = &comparison->sides[side].listing;
        if (line && listing->lines.count &&
            listing->lines.items[line->in_listing].branch_to == NOT_FOUND)
            callees[side] = listing->lines.items[line->in_listing].callee;
    }
    if (callees[OLD] && callees[NEW])
        show_comparison(&self->pane.model->navigation, callees[OLD], callees[NEW]);
    return callees[OLD] && callees[NEW];
}

/* The new kernel is left selected. */
static void leave(struct navigation *navigation)
{
    if (navigation->at.is_against_new)
        switch_sides(navigation);
    navigation->at.against = NULL;
}

/* The loops and the source take the room of the other side, until [ comes back. */
static enum reply show_alone(struct model *model, enum action action)
{
    struct navigation *navigation = &model->navigation;
    remember_position(navigation);
    navigation->at.view = NULL;
    focus_pane(navigation, PANE_LISTING);
    if (action == ACT_NEXT_FRAME)
        return act_on_code(model, action);
    focus_pane(navigation, PANE_LOOPS);
    return REPLY_DONE;
}

static enum reply act(struct pane *pane, enum action action)
{
    struct comparison_pane *self = (struct comparison_pane *)pane;
    struct model *model = pane->model;
    if (action == ACT_CANCEL || action == ACT_DISASSEMBLE) {
        leave(&model->navigation);
        return REPLY_DONE;
    }
    if (action == ACT_REGISTERS) {
        model->code_view.compares_registers = !model->code_view.compares_registers;
        return REPLY_DONE;
    }
    if (action == ACT_BY || action == ACT_NEXT_FRAME)
        return show_alone(model, action);
    if (action == ACT_TEXT)
        return REPLY_PASS;
    const bool changes_side = action == ACT_NEXT_PANE || action == ACT_PREVIOUS_PANE;
    const struct listing_diff *comparison = current_comparison(self);
    if (!comparison)
        return changes_side ? REPLY_WAIT : act_on_code(model, action);
    if (action_is_move(action)) {
        move_cursor(self, comparison, action);
        return REPLY_DONE;
    }
    if (changes_side) {
        switch_sides(&model->navigation);
        lead_cursor(self, comparison);
        return REPLY_DONE;
    }
    if (action == ACT_ENTER && follow_calls(self, comparison))
        return REPLY_DONE;
    if (action == ACT_NEXT_DIFFERENCE || action == ACT_PREVIOUS_DIFFERENCE) {
        go_to_difference(self, comparison, action == ACT_PREVIOUS_DIFFERENCE);
        return REPLY_DONE;
    }
    if (current_listing(model))
        return act_on_code(model, action);
    const bool searches = action == ACT_SEARCH || action == ACT_GO_TO || action == ACT_NEXT_MATCH ||
                          action == ACT_PREVIOUS_MATCH;
    return searches ? REPLY_DONE : REPLY_PASS;
}

static void click(struct pane *pane, int row, int column)
{
    struct comparison_pane *self = (struct comparison_pane *)pane;
    const struct listing_diff *comparison = current_comparison(self);
    if (!comparison || row < head_rows(pane))
        return;
    if ((column < pane->rect.width / 2 ? OLD : NEW) != current_side(pane->model))
        switch_sides(&pane->model->navigation);
    scroller_click(&self->scroller, row - head_rows(pane), comparison->rows.count);
    lead_cursor(self, comparison);
}

static void search(struct pane *pane, const char *text, bool backwards)
{
    search_listing(pane->model, text, backwards);
}

static void suspend(struct pane *pane)
{
    job_cancel(&pane->model->comparison);
    *(struct comparison_pane *)pane = (struct comparison_pane){.pane = *pane};
}

const struct pane_type comparison_pane_type = {
    .size = sizeof(struct comparison_pane),
    .draw = draw,
    .act = act,
    .click = click,
    .search = search,
    .search_hint =
        "text in the instructions of this side, in any letter case, or a regular expression",
    .suspend = suspend,
};
