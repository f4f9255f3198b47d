/* The disassembly pane. Its cursor is the instruction that holds the byte cursor. */
#include "src/analysis/label.h"
#include "src/app/listing.h"
#include "ui/jobs/disassembling.h"
#include "ui/panes/pane.h"
#include "ui/widgets/lists.h"

enum { ROWS_ABOVE_PLACE = 2 };

struct listing_pane {
    struct pane pane;
    struct job_queue disassembling;
    int cursor_row; /* on the screen, below the line of counts */
};

/* Asks for it if need be. NULL until it is there. */
static struct disassembling *current_result(struct listing_pane *listing)
{
    const struct disassembling request =
        disassembling_request(listing->pane.at->node, listing->pane.model->disassembler);
    return job_want(&listing->disassembling, &request.job);
}

static const struct disassembly *usable_code(struct listing_pane *listing)
{
    const struct disassembling *done = current_result(listing);
    return done && done->result.lines.count ? &done->result : NULL;
}

static uint64_t object_offset(const struct listing_pane *listing)
{
    return node_contents(listing->pane.at->node->parent).at.offset;
}

/* The last line that starts at or before the cursor. */
static size_t cursor_line(const struct listing_pane *listing, const struct disassembly *code)
{
    const uint64_t base = object_offset(listing);
    size_t low = 0, high = code->lines.count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        if (base + code->lines.items[middle].at.offset <= listing->pane.at->cursor)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Labels have no bytes, so the cursor passes over them. */
static void put_cursor(struct listing_pane *listing, const struct disassembly *code, int64_t line,
                       bool backwards)
{
    const struct listing_line *lines = code->lines.items;
    const int last = (int)code->lines.count - 1, before = (int)cursor_line(listing, code);
    int index = clamp(line, 0, last);
    while (backwards && index > 0 && !lines[index].at.size)
        index--;
    while (index < last && !lines[index].at.size)
        index++;
    const int row = scroll_row(listing->cursor_row, index - before, listing->pane.rect.height - 1);
    show_place(
        &listing->pane.model->navigation,
        (struct place){node_space(listing->pane.at->node),
                       {object_offset(listing) + lines[index].at.offset, lines[index].at.size}});
    listing->cursor_row = row;
    announce_code_step(&listing->pane.model->navigation);
}

/* A line that is off the screen comes to its middle, with its surroundings. */
static void jump_to_line(struct listing_pane *listing, const struct disassembly *code, size_t line)
{
    const int height = listing->pane.rect.height - 1;
    const int64_t row = listing->cursor_row + (int64_t)line - (int64_t)cursor_line(listing, code);
    remember_position(&listing->pane.model->navigation);
    put_cursor(listing, code, (int64_t)line, false);
    if (row < 0 || row >= height)
        listing->cursor_row = height / 2;
}

static enum role role_of(const struct listing_line *line)
{
    static const enum role roles[GROUP_COUNT] = {[GROUP_OTHER] = ROLE_PLAIN,
                                                 [GROUP_MEMORY] = ROLE_ACCENT,
                                                 [GROUP_TENSOR] = ROLE_TARGET,
                                                 [GROUP_BARRIER] = ROLE_KEYWORD};
    if (line->is_label)
        return ROLE_STRONG;
    if (line->class == CLASS_PADDING)
        return ROLE_DIM;
    return line->is_spill ? ROLE_WARNING : roles[class_group(line->class)];
}

static struct captions draw(struct pane *pane, bool has_focus)
{
    struct listing_pane *listing = (struct listing_pane *)pane;
    const struct rect rect = pane->rect;
    struct arena *arena = &pane->model->frame;
    struct node *kernel = pane->at->node;
    const struct disassembly *code = usable_code(listing);
    struct captions captions = {
        arena_print(arena, "%s: %s", brief_name(arena, kernel->parent, 30),
                    brief_name(arena, kernel, (size_t)clamp(rect.width - 24, 10, INT16_MAX))),
        NULL};
    if (!code) {
        const struct disassembling *failed = current_result(listing);
        if (failed)
            draw_notice(&pane->model->frame, rect, ROLE_WARNING, failed->result.error);
        else
            draw_notice(&pane->model->frame, rect, ROLE_DIM, "disassembling; Esc stops it");
        return captions;
    }
    captions.status = code->error;
    struct pen head = pen_in(rect, 0);
    head.x++;
    struct span mix = span_of(instruction_mix(arena, code));
    if (mix.size > pen_room(&head)) /* the total is the least news */
        mix = span_trim(span_from(mix, span_until(mix, ':').size + 1));
    pen_write(&head, ROLE_DIM, mix);
    const size_t cursor = cursor_line(listing, code);
    int *screen_row = &listing->cursor_row;
    *screen_row = settle_row(*screen_row, cursor, code->lines.count, rect.height - 1);
    for (size_t i = cursor - (size_t)*screen_row, y = 1;
         i < code->lines.count && (int)y < rect.height; i++, y++) {
        const struct listing_line *line = &code->lines.items[i];
        const struct span text = listing_line_text(arena, kernel, line);
        const size_t offset_size = line->is_label ? 0 : LISTING_MARGIN;
        struct pen pen = pen_in(rect, (int)y);
        begin_row(&pen, i == cursor, has_focus);
        pen_write(&pen, ROLE_DIM, span_slice(text, 0, offset_size));
        pen_write(&pen, role_of(line), span_from(text, offset_size));
        pen_skip_to(&pen, pen.right);
    }
    return captions;
}

static void go_to_found(struct job *job, void *context)
{
    const struct line_search *search = (struct line_search *)job;
    struct listing_pane *listing = context;
    if (search->within->kernel != listing->pane.at->node)
        return;
    if (search->found != NOT_FOUND)
        jump_to_line(listing, &search->within->result, search->found);
    else if (search->text)
        show_message(&listing->pane.model->message, ROLE_WARNING, "no instruction holds \"%s\"",
                     search->text);
    else
        show_message(&listing->pane.model->message, ROLE_PLAIN,
                     "no instruction of this kernel spills");
}

/* Without a text, it looks for a spill. */
static void search(struct pane *pane, const char *text, bool backwards)
{
    struct listing_pane *listing = (struct listing_pane *)pane;
    struct disassembling *done = current_result(listing);
    if (!done)
        return;
    struct line_search *search =
        search_lines(done, text, cursor_line(listing, &done->result), backwards);
    search->job.finish = go_to_found;
    search->job.context = listing;
    job_start(&pane->model->search, &search->job);
}

static void follow_branch(struct listing_pane *listing, const struct disassembly *code)
{
    const size_t target = code->lines.items[cursor_line(listing, code)].branch_to;
    if (target == NOT_FOUND) {
        show_message(&listing->pane.model->message, ROLE_PLAIN,
                     "this is no branch within the kernel");
        return;
    }
    jump_to_line(listing, code, target);
}

static enum reply act(struct pane *pane, enum action action)
{
    struct listing_pane *listing = (struct listing_pane *)pane;
    const int64_t moved = rows_moved_by(action, pane->rect.height - 1);
    const bool is_ours = moved || action == ACT_ENTER || action == ACT_NEXT_SPILL;
    const bool searches =
        action == ACT_SEARCH || action == ACT_NEXT_MATCH || action == ACT_PREVIOUS_MATCH;
    if ((is_ours || searches) && !current_result(listing))
        return REPLY_WAIT;
    if (!is_ours)
        return REPLY_PASS;
    const struct disassembly *code = usable_code(listing);
    if (!code)
        return REPLY_DONE;
    if (moved)
        put_cursor(listing, code, (int64_t)cursor_line(listing, code) + moved, moved < 0);
    else if (action == ACT_ENTER)
        follow_branch(listing, code);
    else
        search(pane, NULL, false);
    return REPLY_DONE;
}

static void click(struct pane *pane, int row, int column)
{
    struct listing_pane *listing = (struct listing_pane *)pane;
    (void)column;
    const struct disassembly *code = usable_code(listing);
    if (!code || !row)
        return;
    const int64_t top = (int64_t)cursor_line(listing, code) - listing->cursor_row;
    put_cursor(listing, code, top + row - 1, false);
    listing->cursor_row = (int)((int64_t)cursor_line(listing, code) - top);
}

static void open_pane(struct pane *pane, const struct exploration *exploration)
{
    (void)exploration;
    job_queues_add(&pane->model->jobs, &((struct listing_pane *)pane)->disassembling);
}

static void notice(struct pane *pane, enum change change)
{
    if (change == CHANGE_PLACE || change == CHANGE_SELECTION)
        ((struct listing_pane *)pane)->cursor_row = ROWS_ABOVE_PLACE;
}

/* A failure is forgotten, so that opening the pane again tries again. */
static void rest(struct pane *pane)
{
    struct job_queue *queue = &((struct listing_pane *)pane)->disassembling;
    job_cancel(queue);
    if (queue->result && ((struct disassembling *)queue->result)->result.error)
        job_forget_result(queue);
}

const struct pane_type listing_pane_type = {
    .size = sizeof(struct listing_pane),
    .draw = draw,
    .act = act,
    .click = click,
    .open = open_pane,
    .notice = notice,
    .search = search,
    .search_hint = "text in this pane",
    .rest = rest,
};
