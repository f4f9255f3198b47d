/* The detail pane: a list of lines, most of which lead to bytes. */
#include <ctype.h>
#include <stdlib.h>

#include "src/analysis/code.h"
#include "src/analysis/label.h"
#include "src/analysis/views.h"
#include "src/engine/open.h"
#include "ui/panes/pane.h"

enum { MOST_DAMAGE_LISTED = 20, LARGEST_BLOCK = 1024, BLOCK_STEP = 32, ROWS_TO_CHART = 13 };

static void gather_facts(struct errand *errand, struct task *task)
{
    struct facts *facts = (struct facts *)errand;
    struct node *node = facts->node;
    node_open(task, node);
    facts->is_final = !node_tally(node, TALLY_UNOPENED);
    node_fields(task, node, &errand->arena, &facts->fields);
    if (kind_is_code(node->kind)) {
        facts->ptx = ptx_beside(task, node);
        if (facts->ptx)
            node_declaration(task, facts->ptx, &errand->arena, &facts->ptx_fields);
    } else if (!kind_is_object(node_kind(node))) {
        facts->summary = summary_table(&(struct selection){.root = node});
    }
    facts->damaged = select_damaged(node, MOST_DAMAGE_LISTED);
}

static void take_facts(struct errand *errand, struct explorer *explorer)
{
    (void)errand;
    explorer->detail.width = 0; /* the lines refer to the facts that have just been freed */
    explorer->detail.lines.count = 0;
}

static void release_facts(struct errand *errand)
{
    const struct facts *facts = (struct facts *)errand;
    table_free(facts->summary);
    free(facts->damaged.items);
}

static const struct facts *current_facts(struct explorer *explorer)
{
    static const struct errand_type type = {sizeof(struct facts), gather_facts, take_facts,
                                            release_facts};
    struct lane *lane = &explorer->lanes[LANE_FACTS];
    const struct facts *facts = (struct facts *)lane->result;
    const struct facts *pending = (struct facts *)lane_pending(lane);
    facts = facts && facts->node == explorer->at.node ? facts : NULL;
    const bool is_current = facts && (facts->is_final || facts->generation == explorer->generation);
    if (!is_current && !(pending && pending->node == explorer->at.node)) {
        struct facts *request = errand_create(&type);
        request->node = explorer->at.node;
        request->generation = explorer->generation;
        lane_start(lane, &request->errand);
    }
    return facts;
}

void detail_free(struct detail *detail)
{
    arena_free(&detail->arena);
    *detail = (struct detail){0};
}

static void refresh_lines(struct explorer *explorer)
{
    const size_t width =
        (size_t)clamp(explorer->rects[PANE_DETAIL].width, LEAST_COLUMNS - 2, INT16_MAX) - 2;
    struct detail *detail = &explorer->detail;
    struct node *node = explorer->at.node;
    const struct facts *facts = current_facts(explorer);
    if (detail->node == node && detail->facts == facts && detail->width == width &&
        (kind_is_code(node->kind) || detail->generation == explorer->generation) &&
        memcmp(&detail->launch, &explorer->launch, sizeof(struct launch)) == 0)
        return;
    arena_reset(&detail->arena);
    *detail = (struct detail){.arena = detail->arena,
                              .cursor = detail->node == node ? detail->cursor : 0,
                              .node = node,
                              .facts = facts,
                              .width = width,
                              .generation = explorer->generation,
                              .launch = explorer->launch,
                              .shows_hidden = detail->shows_hidden,
                              .hidden_line = NOT_FOUND};
    (kind_is_code(node->kind) ? describe_kernel : describe_branch)(detail);
    detail->cursor = min_u64(detail->cursor, detail->lines.count - 1);
}

static struct captions draw(struct explorer *explorer, struct rect rect, bool has_focus)
{
    const struct detail *detail = &explorer->detail;
    refresh_lines(explorer);
    int *screen_row = &explorer->rows[PANE_DETAIL];
    const int64_t cursor = (int64_t)detail->cursor, count = (int64_t)detail->lines.count;
    *screen_row = settle_row(*screen_row, detail->cursor, detail->lines.count, rect.height);
    const int64_t top = cursor - *screen_row;
    for (int y = 0; y < rect.height && top + y < count; y++) {
        const struct detail_line *line = &detail->lines.items[top + y];
        struct pen pen = pen_in(rect, y);
        begin_row(&pen, has_focus && y == *screen_row, true);
        for (size_t i = 0; i < line->count; i++)
            pen_put(&pen, line->pieces[i].role, line->pieces[i].text);
        pen_skip_to(&pen, pen.right);
    }
    const char *kind = kind_label(detail->node);
    const int64_t below = count - top - rect.height;
    const char *more = below > 0
                           ? arena_print(&explorer->frame, "  (%s%s)",
                                         counted(&explorer->frame, (uint64_t)below, "more line"),
                                         has_focus ? "" : ": Tab")
                           : "";
    return (struct captions){
        arena_print(&explorer->frame, "%c%s%s", toupper((uint8_t)*kind), kind + 1, more), NULL};
}

static void put_cursor(struct explorer *explorer, int64_t moved)
{
    struct detail *detail = &explorer->detail;
    const int64_t before = (int64_t)detail->cursor;
    detail->cursor = (size_t)clamp(before + moved, 0, (int)detail->lines.count - 1);
    explorer->rows[PANE_DETAIL] =
        scroll_row(explorer->rows[PANE_DETAIL], (int64_t)detail->cursor - before,
                   explorer->rects[PANE_DETAIL].height);
}

/* Goes to the line's node, declaration or bytes. False if it has none. */
static bool follow(struct explorer *explorer, const struct detail_line *line, enum action action)
{
    const struct node *object = selected_object(explorer);
    const bool is_borrowed = line->node && line->place.at.size;
    if (line->node && !is_borrowed) {
        jump_to_node(explorer, line->node);
        focus_pane(explorer, PANE_TREE);
        return action == ACT_ENTER;
    }
    const bool is_text =
        is_borrowed || (object && node_kind(object) == KIND_PTX &&
                        line->place.space == node_contents(explorer->at.node).space);
    if (!line->place.at.size || (action == ACT_TEXT && !is_text))
        return false;
    if (is_borrowed)
        jump_to_node(explorer, line->node);
    else
        remember(explorer);
    show_place(explorer, line->place);
    focus_pane(explorer, is_text && action != ACT_BYTES ? PANE_TEXT : PANE_HEX);
    return true;
}

/* For a cubin's parameter, t goes to the declaration in the PTX, and the others to its record. */
static struct detail_line line_for(const struct detail *detail, enum action action)
{
    struct detail_line line = detail->lines.items[detail->cursor];
    if (action == ACT_TEXT && line.declaration.at.size) {
        line.place = line.declaration;
        line.node = detail->facts->ptx;
    }
    return line;
}

static enum reply act(struct explorer *explorer, enum action action)
{
    struct detail *detail = &explorer->detail;
    const int64_t moved = rows_moved_by(action, explorer->rects[PANE_DETAIL].height);
    const bool follows = action == ACT_ENTER || action == ACT_BYTES || action == ACT_TEXT;
    refresh_lines(explorer);
    if (!detail->facts && (moved || follows))
        return REPLY_WAIT;
    if (moved) {
        put_cursor(explorer, moved);
    } else if (action == ACT_LEFT) {
        focus_pane(explorer, explorer->at.main);
    } else if (action == ACT_ENTER && detail->cursor == detail->hidden_line) {
        detail->shows_hidden = !detail->shows_hidden;
        detail->width = 0;
    } else {
        const struct detail_line line = line_for(detail, action);
        return follows && follow(explorer, &line, action) ? REPLY_DONE : REPLY_PASS;
    }
    return REPLY_DONE;
}

static void click(struct explorer *explorer, int row, int column)
{
    (void)column;
    const int before = explorer->rows[PANE_DETAIL];
    refresh_lines(explorer);
    put_cursor(explorer, row - before);
    explorer->rows[PANE_DETAIL] = row;
    if (row == before)
        act(explorer, ACT_ENTER);
}

const struct pane detail_pane = {draw, act, click};

static struct mistake accept_launch(struct explorer *explorer, const char *typed)
{
    struct span rest = span_trim(span_of(typed));
    const struct span first = span_trim(span_split(&rest, strchr(typed, ',') ? ',' : ' '));
    uint64_t threads = 0, shared = 0;
    rest = span_trim(rest);
    const bool is_kib = (span_byte(rest, rest.size - 1) | 0x20) == 'k';
    if ((first.size && !span_number(first, 10, &threads)) || threads > LARGEST_BLOCK ||
        (rest.size && !span_number(span_slice(rest, 0, rest.size - is_kib), 10, &shared)) ||
        shared > MIB)
        return (struct mistake){"expected up to 1024 threads, and up to 1 MiB: 256 48K", 0, false};
    explorer->launch = (struct launch){(uint32_t)threads, (uint32_t)(shared << (is_kib ? 10 : 0))};
    return (struct mistake){0};
}

void change_launch(struct explorer *explorer, enum action action)
{
    static const struct prompt_type type = {"Launch: ", .accept = accept_launch};
    refresh_lines(explorer);
    const uint32_t threads = explorer->detail.threads;
    if (threads && explorer->rects[PANE_DETAIL].height < ROWS_TO_CHART)
        focus_pane(explorer, PANE_DETAIL); /* which makes room for it */
    if (!threads)
        tell(explorer, ROLE_PLAIN, "occupancy needs a kernel with machine code for a known GPU");
    else if (action == ACT_LAUNCH)
        prompt_open(&explorer->prompt, &type,
                    arena_print(&explorer->frame, "%" PRIu32 " %" PRIu32, threads,
                                explorer->launch.dynamic_shared),
                    "threads a block, then bytes of dynamic shared memory; empty resets them");
    else
        explorer->launch.threads = (uint32_t)clamp(
            (int64_t)threads + (action == ACT_LARGER_BLOCK ? BLOCK_STEP : -BLOCK_STEP), BLOCK_STEP,
            LARGEST_BLOCK);
}
