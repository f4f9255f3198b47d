/*
 * The table beside the listing: the kernel's loops, with what the current one holds; or its source
 * lines, the costliest first.
 */
#include "src/keys/region_table.h"
#include "ui/model/code_view.h"
#include "ui/panes/pane.h"
#include "ui/widgets/table_widget.h"

struct loops_pane {
    struct pane pane;
    enum region_kind kind;
    struct scroller scroller;
    struct table_widget_columns columns;
    bool is_in_step; /* the cursor of the listing has not moved since the last draw */
};

static void start_over(struct loops_pane *self)
{
    *self = (struct loops_pane){.pane = self->pane, .kind = self->kind};
}

/* NULL while there is no listing, or if it has no such rows. */
static const struct table *current_table(const struct loops_pane *self)
{
    if (!current_listing(self->pane.model))
        return NULL;
    const struct table *table = current_listing_job(self->pane.model)->region_tables[self->kind];
    return table->rows.count ? table : NULL;
}

/* The row that the listing's cursor lies in, or NOT_FOUND. */
static size_t row_of_cursor(const struct loops_pane *self, const struct listing *listing)
{
    const struct listing_line *line = &listing->lines.items[cursor_line(self->pane.model, listing)];
    if (self->kind == REGION_LOOP)
        return line->loop == NO_LOOP ? NOT_FOUND : line->loop;
    const struct frame frame = outermost_frame(line->frame);
    const struct regions *lines = &listing->regions[REGION_LINE];
    for (size_t i = 0; i < lines->count; i++)
        if (lines->items[i].file == frame.file && lines->items[i].line == frame.line)
            return i;
    return NOT_FOUND;
}

/* A count has the colour that its instructions have in the listing. */
static enum role role_of(const struct column *column, struct value value)
{
    static const struct {
        const char *key;
        enum role role;
    } roles[] = {{"spills", ROLE_WARNING},
                 {"tensor_ops", ROLE_TARGET},
                 {"fp64_ops", ROLE_NUMBER},
                 {"loads", ROLE_ACCENT}};
    if (column_is_quantity(column) && !value_amount(value))
        return ROLE_DIM;
    for (size_t i = 0; i < COUNT(roles); i++)
        if (strcmp(column->key, roles[i].key) == 0)
            return roles[i].role;
    return ROLE_PLAIN;
}

static const char *why_no_rows(const struct loops_pane *self, const struct listing *listing)
{
    if (!listing)
        return NULL;
    if (listing->decoded.refusal)
        return listing->decoded.refusal;
    return self->kind == REGION_LINE ? listing->no_lines : "this kernel has no loop";
}

/* ---- The current loop ---- */

/* The rows for the table. The description of a loop has the rest, if that is worth having. */
static int table_height(const struct loops_pane *self, const struct table *table)
{
    enum { LEAST_HEIGHT_FOR_BOTH = 6 };
    const int height = self->pane.rect.height;
    if (self->kind != REGION_LOOP || height < LEAST_HEIGHT_FOR_BOTH)
        return height;
    return clamp((int64_t)table->rows.count + 1, 0, clamp(height * 2 / 5, 3, height));
}

/* Takes the rows that it fills off the top of the area. */
static void draw_paragraph(struct arena *arena, struct rect *area, const char *label,
                           const char *text)
{
    enum { LABEL_COLUMNS = 9 };
    for (struct span rest = printable(arena, span_of(text)); rest.size && area->height > 0;
         area->top++, area->height--) {
        struct pen pen = pen_in(*area, 0);
        pen.x++;
        pen_put(&pen, ROLE_DIM, label);
        pen_skip_to(&pen, area->left + LABEL_COLUMNS);
        pen_write(&pen, ROLE_PLAIN, area->height > 1 ? wrap_next(&rest, pen_room(&pen)) : rest);
        label = "";
    }
}

static void draw_loop(struct arena *arena, struct rect area, const struct region *loop)
{
    enum { HEIGHT_FOR_GAP = 8 };
    if (area.height >= HEIGHT_FOR_GAP) {
        area.top++;
        area.height--;
    }
    draw_paragraph(arena, &area, "outline",
                   loop->body.outline ? loop->body.outline : "unknown, because " LOOPS_TOO_DEEP);
    draw_paragraph(arena, &area, "widths", all_widths_text(arena, &loop->counts));
    draw_paragraph(arena, &area, "mix", mnemonics_text(arena, loop->body.mnemonics));
}

/* ---- The pane ---- */

static const char *title_of(const struct loops_pane *self, const struct listing *listing)
{
    if (self->kind == REGION_LOOP)
        return "Loops";
    if (!listing || !listing->hot_lines.count)
        return "Lines, by spills and fp64";
    return listing->heat.has_samples ? "Lines, by samples" : "Lines, by executions";
}

static struct captions draw(struct pane *pane, bool has_focus)
{
    struct loops_pane *self = (struct loops_pane *)pane;
    const struct listing *listing = current_listing(pane->model);
    const struct table *table = current_table(self);
    if (!table) {
        draw_notice(&pane->model->frame, pane->rect, ROLE_DIM, why_no_rows(self, listing));
        return (struct captions){title_of(self, listing), NULL};
    }
    struct rect rect = pane->rect, below = rect;
    rect.height = table_height(self, table);
    below.top += rect.height;
    below.height -= rect.height;
    const struct table_widget widget = {.arena = &pane->model->frame,
                                        .rect = rect,
                                        .table = table,
                                        .order = "",
                                        .kept = &self->columns,
                                        .scroller = &self->scroller,
                                        .has_focus = has_focus,
                                        .marked_row = row_of_cursor(self, listing),
                                        .role_of = role_of};
    /* The loops follow the listing. Of the lines, the top of the ranking stays in sight. */
    if (!(has_focus && self->is_in_step) && self->kind == REGION_LOOP &&
        widget.marked_row != NOT_FOUND)
        scroller_jump(&self->scroller, widget.marked_row, rect.height - 1);
    self->is_in_step = true;
    table_widget_draw(&widget);
    const size_t current = has_focus ? self->scroller.cursor : widget.marked_row;
    if (below.height && current < table->rows.count)
        draw_loop(widget.arena, below, table->rows.items[current].subject);
    return (struct captions){title_of(self, listing), NULL};
}

static void go_to_row(const struct loops_pane *self, const struct table *table)
{
    struct model *model = self->pane.model;
    const struct listing *listing = current_listing(model);
    const struct region *region = table->rows.items[self->scroller.cursor].subject;
    jump_to_line(model, listing, listing_line_at(listing, region->start));
    focus_pane(&model->navigation, PANE_LISTING);
}

/* Where there is room for only one pane beside the listing, the first press brings this one. */
static void regroup(struct loops_pane *self)
{
    if (self->pane.rect.height) {
        self->kind = self->kind == REGION_LOOP ? REGION_LINE : REGION_LOOP;
        start_over(self);
    }
    focus_pane(&self->pane.model->navigation, PANE_LOOPS);
}

static enum reply act(struct pane *pane, enum action action)
{
    struct loops_pane *self = (struct loops_pane *)pane;
    if (action == ACT_BY) {
        regroup(self);
        return REPLY_DONE;
    }
    const enum reply reply = act_on_code(pane->model, action);
    if (reply != REPLY_PASS || !(action_is_move(action) || action == ACT_ENTER))
        return reply;
    const struct table *table = current_table(self);
    if (!table)
        return REPLY_DONE;
    const int height = table_height(self, table) - 1;
    scroller_move(&self->scroller, rows_moved_by(action, height), table->rows.count, height);
    if (action == ACT_ENTER)
        go_to_row(self, table);
    return REPLY_DONE;
}

static void click(struct pane *pane, int row, int column)
{
    struct loops_pane *self = (struct loops_pane *)pane;
    (void)column;
    const struct table *table = current_table(self);
    if (!row || !table || row >= table_height(self, table))
        return;
    scroller_click(&self->scroller, row - 1, table->rows.count);
    go_to_row(self, table);
}

static void search(struct pane *pane, const char *text, bool backwards)
{
    search_listing(pane->model, text, backwards);
}

static void notice(struct pane *pane, enum model_change change)
{
    struct loops_pane *self = (struct loops_pane *)pane;
    if (change == CHANGE_SELECTION)
        start_over(self);
    if (change == CHANGE_PLACE)
        self->is_in_step = false;
}

const struct pane_type loops_pane_type = {
    .size = sizeof(struct loops_pane),
    .draw = draw,
    .act = act,
    .click = click,
    .notice = notice,
    .search = search,
    .search_hint = "text in the instructions, in any letter case, or a regular expression",
};
