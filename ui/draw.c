/* What surrounds the panes: the title bar, their frames, and the foot. */
#include "src/output/rows.h"
#include "ui/panes/pane.h"
#include "ui/work/find.h"
#include "ui/work/save.h"

/* The name in the title bar gets what the tabs and the state leave. */
enum { PROGRESS_WIDTH = 10, TABS_AND_STATE = 59, LONGEST_NAME = 40 };

static const char *const view_names[VIEW_COUNT] = {"Tree", "Kernels", "Size", "GPUs", "Diff"};

static const char *state_text(struct explorer *explorer, enum role *role)
{
    struct arena *arena = &explorer->frame;
    const struct node *root = explorer->builds[BUILD_NEW].input.document->root;
    const bool is_narrow = COLS < WIDE_COLUMNS;
    struct progress progress;
    *role = ROLE_WARNING;
    if (explorer->is_stale)
        return is_narrow ? "! changed " : "! changed on disk: r reloads ";
    if (!builds_progress(explorer, &progress))
        return node_tally(root, TALLY_DAMAGED)
                   ? arena_print(arena, "! %s damaged ",
                                 grouped(arena, node_tally(root, TALLY_DAMAGED)))
                   : "";
    *role = ROLE_ACCENT;
    const char *bar = bar_text(arena, progress.done_bytes, progress.total_bytes, PROGRESS_WIDTH);
    return is_narrow ? arena_print(arena, "%s ", bar)
                     : arena_print(arena, "decoding %s %2.0f%% ", bar,
                                   99.0 * (double)progress.done_bytes /
                                       (double)max_u64(progress.total_bytes, 1));
}

static void draw_title_bar(struct explorer *explorer, struct rect screen)
{
    struct arena *arena = &explorer->frame;
    const struct node *root = explorer->at.node->document->root;
    struct span name =
        printable(arena, root->kind == KIND_INPUTS ? SPAN("gpudig") : node_name(root));
    name = span_is(name, "-") ? SPAN("standard input") : name;
    if (!span_ends(name, SPAN("/")))
        name = span_from(name, span_find_last(name, '/') + 1);
    struct pen pen = pen_in(screen, 0);
    enum role role;
    const char *state = state_text(explorer, &role);
    pen_put_right(&pen, role, state);
    pen.x++;
    pen_write(&pen, ROLE_STRONG,
              text_clipped(arena, name, (size_t)clamp(COLS - TABS_AND_STATE, 12, LONGEST_NAME)));
    if (node_is_file(root) && COLS >= WIDE_COLUMNS)
        pen_put(&pen, ROLE_DIM, arena_print(arena, "  %s", short_size(arena, root->at.size)));
    pen.x++;
    for (enum view view = 0; view < VIEW_COUNT; view++) {
        explorer->view_tabs[view] = pen.x;
        pen.emphasis = view == explorer->at.view ? EMPHASIS_SELECTED : EMPHASIS_NONE;
        pen_put(&pen, ROLE_ACCENT, arena_print(arena, " %u ", view + 1));
        pen_put(&pen, ROLE_PLAIN, arena_print(arena, "%s ", view_names[view]));
    }
    explorer->view_tabs[VIEW_COUNT] = pen.x;
}

/* Boxes share their borders, so a corner depends on where in the whole frame it lies. */
static void draw_corner(struct rect frame, int y, int x, bool opens_right)
{
    static const char *const corners[3][3] = {{"┌", "┬", "┐"}, {"├", "├", "┤"}, {"└", "┴", "┘"}};
    const int row = (y > frame.top) + (y == frame.top + frame.height - 1);
    const int column = (x > frame.left) + (x == frame.left + frame.width - 1);
    struct pen pen = {y, x, x + 1, EMPHASIS_NONE};
    if (opens_right || row != 1 || column != 1)
        pen_put(&pen, ROLE_DIM, glyph(corners[row][column], "+"));
}

static void draw_box(struct rect frame, struct rect box)
{
    const int bottom = box.top + box.height - 1, right = box.left + box.width - 1;
    for (int row = 0; row < box.height; row++) {
        struct pen pen = pen_in(box, row);
        if (row == 0 || row == box.height - 1) {
            pen_repeat(&pen, ROLE_DIM, glyph("─", "-"), (size_t)box.width);
        } else {
            pen_put(&pen, ROLE_DIM, glyph("│", "|"));
            pen_put_right(&pen, ROLE_DIM, glyph("│", "|"));
        }
    }
    for (int y = box.top; y <= bottom; y += box.height - 1) {
        draw_corner(frame, y, box.left, true);
        draw_corner(frame, y, right, false);
    }
}

static void draw_caption(struct explorer *explorer, struct rect box, int row, enum role role,
                         const char *text)
{
    struct pen pen = pen_in(box, row);
    if (!text || !*text)
        return;
    pen.x += 2;
    pen_put(&pen, role, " ");
    pen_write(&pen, role,
              text_clipped(&explorer->frame, printable(&explorer->frame, span_of(text)),
                           (size_t)clamp(box.width - 6, 0, INT16_MAX)));
    pen_put(&pen, role, " ");
}

static struct rect box_around(struct rect rect)
{
    return (struct rect){rect.top - 1, rect.left - 1, rect.height + 2, rect.width + 2};
}

static void draw_panes(struct explorer *explorer, struct rect frame)
{
    for (enum pane_id id = 0; id < PANE_COUNT; id++)
        if (explorer->rects[id].height)
            draw_box(frame, box_around(explorer->rects[id]));
    for (enum pane_id id = 0; id < PANE_COUNT; id++) {
        if (!explorer->rects[id].height)
            continue;
        const struct rect box = box_around(explorer->rects[id]);
        const bool has_focus = id == pane_in_focus(explorer);
        const struct captions captions = panes[id]->draw(explorer, explorer->rects[id], has_focus);
        draw_caption(explorer, box, 0, has_focus ? ROLE_STRONG : ROLE_DIM, captions.title);
        if (box.top + box.height == frame.top + frame.height)
            draw_caption(explorer, box, box.height - 1, ROLE_PLAIN, captions.status);
    }
}

static void draw_help_box(struct explorer *explorer, struct rect frame)
{
    const struct rect text = {frame.top + 1, frame.left + 2, frame.height - 2, frame.width - 4};
    draw_box(frame, frame);
    draw_caption(explorer, frame, 0, ROLE_STRONG, "Keys");
    explorer->help_scroll = draw_help(&explorer->frame, text, explorer->help_scroll);
}

/* What the explorer is busy with, or NULL. */
static const char *work_text(struct explorer *explorer)
{
    struct arena *arena = &explorer->frame;
    const char *work = save_status(explorer);
    work = work ? work : find_status(explorer);
    if (!explorer->held.count)
        return work;
    return arena_print(arena, "%s; %s waiting", work ? work : "loading",
                       counted(arena, explorer->held.count, "key"));
}

static void draw_foot(struct explorer *explorer, struct rect screen)
{
    const char *work = work_text(explorer);
    struct pen pen = pen_in(screen, screen.height - 1);
    pen.x++;
    if (explorer->prompt.type)
        prompt_draw(&explorer->frame, &explorer->prompt, screen);
    else if (explorer->shows_help)
        pen_put(&pen, ROLE_DIM, "arrows scroll; any other key closes the help");
    else if (*explorer->message)
        pen_put(&pen, explorer->message_role, explorer->message);
    else if (work)
        pen_put(&pen, ROLE_ACCENT, arena_print(&explorer->frame, "%s  (Esc cancels)", work));
    else
        draw_key_bar((struct rect){screen.height - 1, 0, 1, screen.width}, pane_in_focus(explorer));
}

void draw_screen(struct explorer *explorer)
{
    const struct rect screen = {0, 0, LINES, COLS}, frame = {1, 0, LINES - 2, COLS};
    lay_out(explorer);
    werase(stdscr);
    if (screen.width < LEAST_COLUMNS || screen.height < LEAST_ROWS) {
        struct pen pen = pen_in(screen, 0);
        pen_put(&pen, ROLE_PLAIN, "too small; q quits");
    } else {
        draw_title_bar(explorer, screen);
        (explorer->shows_help ? draw_help_box : draw_panes)(explorer, frame);
        draw_foot(explorer, screen);
    }
    curs_set(explorer->prompt.type != NULL);
    wrefresh(stdscr);
}
