/* The disassembly pane. Its cursor is the instruction that holds the byte cursor. */
#include "src/output/listing.h"
#include "ui/panes/pane.h"

struct disassembling {
    struct errand errand;
    struct node *kernel;
    const char *tool;
    unsigned seconds;
    struct disassembly result;
};

static void run(struct errand *errand, struct task *task)
{
    struct disassembling *work = (struct disassembling *)errand;
    disassemble_kernel(task, work->kernel, work->tool, work->seconds, &work->result);
}

static void release(struct errand *errand)
{
    disassembly_free(&((struct disassembling *)errand)->result);
}

/* Asks for it if need be. NULL until it is there. */
static const struct disassembly *current_listing(struct explorer *explorer)
{
    static const struct errand_type type = {sizeof(struct disassembling), run, NULL, release};
    struct lane *lane = &explorer->lanes[LANE_LISTING];
    const struct disassembling *done = (struct disassembling *)lane->result;
    const struct disassembling *pending = (struct disassembling *)lane_pending(lane);
    if (done && done->kernel == explorer->at.node)
        return &done->result;
    if (!pending || pending->kernel != explorer->at.node) {
        struct disassembling *request = errand_create(&type);
        request->kernel = explorer->at.node;
        request->tool = explorer->options->given[FLAG_DISASSEMBLER];
        request->seconds = explorer->options->seconds;
        lane_start(lane, &request->errand);
    }
    return NULL;
}

void listing_forget_failure(struct explorer *explorer)
{
    struct lane *lane = &explorer->lanes[LANE_LISTING];
    if (lane->result && ((struct disassembling *)lane->result)->result.error)
        lane_forget_result(lane);
}

static const struct disassembly *usable_listing(struct explorer *explorer)
{
    const struct disassembly *listing = current_listing(explorer);
    return listing && !listing->error && listing->lines.count ? listing : NULL;
}

static uint64_t object_offset(const struct explorer *explorer)
{
    return node_contents(explorer->at.node->parent).at.offset;
}

/* The last line that starts at or before the cursor. */
static size_t cursor_line(const struct explorer *explorer, const struct disassembly *listing)
{
    const uint64_t base = object_offset(explorer);
    size_t low = 0, high = listing->lines.count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(base + listing->lines.items[middle].at.offset <= explorer->at.cursor ? &low : &high) =
            middle;
    }
    return low;
}

/* Labels have no bytes, so the cursor passes over them. */
static void put_cursor(struct explorer *explorer, const struct disassembly *listing, int64_t line,
                       bool backwards)
{
    const struct listing_line *lines = listing->lines.items;
    const int last = (int)listing->lines.count - 1, before = (int)cursor_line(explorer, listing);
    int index = clamp(line, 0, last);
    while (backwards && index > 0 && !lines[index].at.size)
        index--;
    while (index < last && !lines[index].at.size)
        index++;
    const int row = scroll_row(explorer->rows[PANE_LISTING], index - before,
                               explorer->rects[PANE_LISTING].height - 1);
    show_place(explorer, (struct place){node_space(explorer->at.node),
                                        {object_offset(explorer) + lines[index].at.offset,
                                         lines[index].at.size}});
    explorer->rows[PANE_LISTING] = row;
    explorer->rows[PANE_HEX] = 1;
}

/* A line that is off the screen comes to its middle, with its surroundings. */
static void jump_to_line(struct explorer *explorer, const struct disassembly *listing, size_t line)
{
    const int height = explorer->rects[PANE_LISTING].height - 1;
    const int64_t row =
        explorer->rows[PANE_LISTING] + (int64_t)line - (int64_t)cursor_line(explorer, listing);
    remember(explorer);
    put_cursor(explorer, listing, (int64_t)line, false);
    if (row < 0 || row >= height)
        explorer->rows[PANE_LISTING] = height / 2;
}

static enum role role_of(const struct listing_line *line)
{
    static const enum role roles[LINE_CLASSES] = {[LINE_MEMORY] = ROLE_ACCENT,
                                                  [LINE_TENSOR] = ROLE_TARGET,
                                                  [LINE_BARRIER] = ROLE_KEYWORD,
                                                  [LINE_LABEL] = ROLE_STRONG};
    return line->is_spill ? ROLE_WARNING : roles[line->class];
}

static struct captions draw(struct explorer *explorer, struct rect rect, bool has_focus)
{
    struct arena *arena = &explorer->frame;
    struct node *kernel = explorer->at.node;
    const struct disassembly *listing = current_listing(explorer);
    const struct captions captions = {
        arena_print(arena, "%s: %s", brief_name(arena, kernel->parent, 30),
                    brief_name(arena, kernel, (size_t)clamp(rect.width - 24, 10, INT16_MAX))),
        NULL};
    if (!usable_listing(explorer)) {
        const char *error =
            listing && listing->error ? listing->error : "the disassembler gave no instructions";
        draw_notice(explorer, rect, listing ? ROLE_WARNING : ROLE_DIM,
                    listing ? error : "disassembling; Esc stops it");
        return captions;
    }
    struct pen head = pen_in(rect, 0);
    head.x++;
    struct span mix = span_of(instruction_mix(arena, listing));
    if (mix.size > pen_room(&head)) /* the total is the least news */
        mix = span_trim(span_from(mix, span_until(mix, ':').size + 1));
    pen_write(&head, ROLE_DIM, mix);
    const size_t cursor = cursor_line(explorer, listing);
    int *screen_row = &explorer->rows[PANE_LISTING];
    *screen_row = settle_row(*screen_row, cursor, listing->lines.count, rect.height - 1);
    for (size_t i = cursor - (size_t)*screen_row, y = 1;
         i < listing->lines.count && (int)y < rect.height; i++, y++) {
        const struct listing_line *line = &listing->lines.items[i];
        const struct span text = listing_line_text(arena, kernel, line);
        const size_t offset_size = line->class == LINE_LABEL ? 0 : LISTING_MARGIN;
        struct pen pen = pen_in(rect, (int)y);
        begin_row(&pen, i == cursor, has_focus);
        pen_write(&pen, ROLE_DIM, span_slice(text, 0, offset_size));
        pen_write(&pen, role_of(line), span_from(text, offset_size));
        pen_skip_to(&pen, pen.right);
    }
    return captions;
}

/* Goes round to the next line that spills, or else holds the text. */
static bool seek(struct explorer *explorer, const char *text, bool backwards)
{
    const struct disassembly *listing = usable_listing(explorer);
    const size_t count = listing ? listing->lines.count : 0;
    for (size_t step = 1, start = count ? cursor_line(explorer, listing) : 0; step <= count;
         step++) {
        const size_t index = (start + (backwards ? count - step : step)) % count;
        const struct listing_line *line = &listing->lines.items[index];
        if (text ? line->at.size &&
                       strcasestr(span_chars(arena_copy(&explorer->frame, line->text)), text)
                 : line->is_spill) {
            jump_to_line(explorer, listing, index);
            return true;
        }
    }
    return false;
}

void listing_search(struct explorer *explorer, const char *text, bool backwards)
{
    if (!seek(explorer, text, backwards))
        tell(explorer, ROLE_WARNING, "no instruction holds \"%s\"", text);
}

static void follow_branch(struct explorer *explorer, const struct disassembly *listing)
{
    const size_t target = listing->lines.items[cursor_line(explorer, listing)].branch_to;
    if (target == NOT_FOUND) {
        tell(explorer, ROLE_PLAIN, "this is no branch within the kernel");
        return;
    }
    jump_to_line(explorer, listing, target);
}

static enum reply act(struct explorer *explorer, enum action action)
{
    const int64_t moved = rows_moved_by(action, explorer->rects[PANE_LISTING].height - 1);
    const bool is_ours = moved || action == ACT_ENTER || action == ACT_NEXT_SPILL;
    const bool searches = action >= ACT_SEARCH && action <= ACT_PREVIOUS_MATCH;
    if ((is_ours || searches) && !current_listing(explorer))
        return REPLY_WAIT;
    if (!is_ours)
        return REPLY_PASS;
    const struct disassembly *listing = usable_listing(explorer);
    if (listing && moved)
        put_cursor(explorer, listing, (int64_t)cursor_line(explorer, listing) + moved, moved < 0);
    else if (listing && action == ACT_ENTER)
        follow_branch(explorer, listing);
    else if (listing && !seek(explorer, NULL, false))
        tell(explorer, ROLE_PLAIN, "no instruction of this kernel spills");
    return REPLY_DONE;
}

static void click(struct explorer *explorer, int row, int column)
{
    (void)column;
    const struct disassembly *listing = usable_listing(explorer);
    if (!listing || !row)
        return;
    const int64_t top = (int64_t)cursor_line(explorer, listing) - explorer->rows[PANE_LISTING];
    put_cursor(explorer, listing, top + row - 1, false);
    explorer->rows[PANE_LISTING] = (int)((int64_t)cursor_line(explorer, listing) - top);
}

const struct pane listing_pane = {draw, act, click};
