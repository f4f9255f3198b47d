/* The tree pane. */
#include "src/analysis/label.h"
#include "ui/panes/pane.h"

enum {
    INDENT = 2,
    SIZE_COLUMNS = 9,
    WIDTH_FOR_CODEC = 64,
    WIDTH_FOR_FACTS = 44,
    STEP_COLUMNS = 32
};

static struct tree_row cursor_row(const struct explorer *explorer)
{
    return (struct tree_row){explorer->at.node, explorer->on_quiet_row};
}

static bool can_unfold(struct tree_row row)
{
    return row.is_quiet_row || node_child_count(row.node) || !node_is_open(row.node);
}

static void draw_quiet_row(struct explorer *explorer, struct pen *pen, const struct node *node)
{
    struct arena *arena = &explorer->frame;
    const struct survey *survey = folds_survey(&explorer->folds, node);
    const size_t count = survey->aside, unread = survey->unread;
    if (kind_is_object(node_kind(node))) {
        pen_put(pen, ROLE_DIM, counted(arena, count, "device function"));
        return;
    }
    const bool has_sections = node_kind(node) == KIND_ELF || node_kind(node) == KIND_PE;
    const char *noun = kind_is_gpu(node_kind(node)) ? "part" : "file";
    pen_put(pen, ROLE_DIM, counted(arena, count, has_sections ? "section" : noun));
    pen_put(pen, ROLE_DIM,
            unread ? arena_print(arena, ", %s still being read", grouped(arena, unread))
                   : " without GPU code");
}

static void draw_right(struct arena *arena, struct pen *pen, enum role role, const char *text)
{
    if (*text)
        pen_put_right(pen, role,
                      arena_print(arena, "  %s", span_chars(printable(arena, span_of(text)))));
}

static void draw_kernel(struct explorer *explorer, struct pen *pen, const struct node *kernel,
                        int width)
{
    struct arena *arena = &explorer->frame;
    const struct figures *figures = &kernel->code.figures;
    const bool spills = figure_known(figures, FIGURE_SPILLS) && figures->of[FIGURE_SPILLS];
    if (width >= WIDTH_FOR_FACTS && figure_known(figures, FIGURE_REGISTERS))
        pen_put_right(pen, spills ? ROLE_WARNING : ROLE_NUMBER,
                      arena_print(arena, " %3" PRIu32 " regs%s", figures->of[FIGURE_REGISTERS],
                                  spills ? "*" : " "));
    if (kernel->kind == KIND_FUNCTION)
        pen_put(pen, ROLE_DIM, "fn ");
    pen_put(pen, kernel->kind == KIND_FUNCTION ? ROLE_DIM : ROLE_PLAIN,
            kernel_label(&explorer->labels, arena, kernel, pen_room(pen)));
}

/* A path is known by its end. */
static struct span clip_path(struct arena *arena, struct span path, size_t width)
{
    if (text_width(path) <= width || span_find_last(path, '/') == NOT_FOUND)
        return text_clipped(arena, path, width);
    while (text_width(path) + 2 > width && span_find_last(path, '/') != NOT_FOUND)
        span_split(&path, '/');
    return text_clipped(
        arena, span_of(arena_print(arena, "%s/%.*s", glyph("…", ".."), SPAN_PRINT(path))), width);
}

static void draw_branch_facts(struct arena *arena, struct pen *pen, struct node *node, int width)
{
    const enum kind kind = node_kind(node);
    if (width >= WIDTH_FOR_CODEC && node_codec(node) != CODEC_NONE)
        draw_right(arena, pen, ROLE_DIM,
                   arena_print(arena, "%s %6s %s", codec_name(node_codec(node)),
                               short_size(arena, node->at.size), glyph("→", ">")));
    if (width >= WIDTH_FOR_FACTS && !kind_is_object(kind) && node_tally(node, TALLY_OBJECTS))
        draw_right(arena, pen, kind_is_gpu(kind) ? ROLE_TARGET : ROLE_DIM,
                   targets_label(arena, node));
    if (node->flags & CHILD_BY_SCAN)
        draw_right(arena, pen, ROLE_DIM, "by scan");
}

static void draw_branch(struct arena *arena, struct pen *pen, struct node *node, int width)
{
    const enum kind kind = node_kind(node);
    const bool is_image = kind_is_object(kind) && !node_is_file(node);
    draw_branch_facts(arena, pen, node, width);
    if (kind_is_gpu(kind) || !node_name(node).size)
        pen_put(pen, ROLE_ACCENT, arena_print(arena, "%s ", kind_label(node)));
    if (kind_is_object(kind) && kind != KIND_SPIRV && node_target(node).size) {
        pen_write(pen, ROLE_TARGET, printable(arena, node_target(node)));
        pen_put(pen, ROLE_PLAIN, "  ");
    }
    /* The row of a fatbin or bundle names the kernels, so its images only count them. */
    const bool counts = is_image && node->parent && kind_is_gpu(node_kind(node->parent));
    const char *label = kind == KIND_INPUTS || counts ? "" : contents_label(arena, node);
    if (!*label && node_child_count(node) && node_tally(node, TALLY_OBJECTS) &&
        !node_tally(node, TALLY_UNOPENED))
        pen_put(pen, ROLE_DIM, counted(arena, node_tally(node, TALLY_KERNELS), "kernel"));
    pen_write(pen, node_is_quiet(node) || is_image ? ROLE_DIM : ROLE_PLAIN,
              clip_path(arena, printable(arena, span_of(label)), pen_room(pen)));
}

static void draw_marks(struct pen *pen, const struct node *node)
{
    const enum inspection inspection = node_findings(node)->inspection;
    if (node_tally(node, TALLY_DAMAGED))
        pen_put(pen, node_is_damaged(node) ? ROLE_ERROR : ROLE_WARNING,
                node_is_damaged(node) ? glyph("✗ ", "X ") : "! ");
    else if (inspection == PARTIAL)
        pen_put(pen, ROLE_WARNING, "? ");
    else if (!node_is_open(node) && !(node->flags & CHILD_AUXILIARY))
        pen_put(pen, ROLE_DIM, glyph("… ", "~ "));
}

static void draw_row(struct explorer *explorer, struct pen pen, struct tree_row row, int width)
{
    struct arena *arena = &explorer->frame;
    struct node *node = row.node;
    int depth = 0;
    for (struct tree_row up = row; up.is_quiet_row || up.node->parent; up = row_parent(up))
        depth++;
    const bool is_open = folds_is_open(&explorer->folds, row);
    const char *arrow = is_open ? glyph("▾ ", "- ") : glyph("▸ ", "+ ");
    pen_skip_to(&pen, pen.x + clamp((int64_t)depth * INDENT, 0, width / 3));
    pen_put(&pen, ROLE_DIM, can_unfold(row) ? arrow : "  ");
    if (row.is_quiet_row) {
        draw_quiet_row(explorer, &pen, node);
    } else {
        const bool has_size = node_space(node) && node->kind != KIND_GROUP;
        const uint64_t size = decoded_size(node) == UNKNOWN ? node->at.size : decoded_size(node);
        pen_put_right(
            &pen, ROLE_DIM,
            arena_print(arena, "%*s ", SIZE_COLUMNS - 1, has_size ? short_size(arena, size) : ""));
        draw_marks(&pen, node);
        if (kind_is_code(node->kind))
            draw_kernel(explorer, &pen, node, width);
        else
            draw_branch(arena, &pen, node, width);
    }
    pen_skip_to(&pen, pen.right);
}

static void hurry(struct explorer *explorer, struct tree_row row)
{
    const bool is_wanted =
        !(row.node->flags & CHILD_AUXILIARY) || folds_is_open(&explorer->folds, row);
    if (!row.is_quiet_row && is_wanted &&
        (!node_is_open(row.node) ||
         (kind_is_gpu(node_kind(row.node)) && node_tally(row.node, TALLY_UNOPENED))) &&
        folds_first_sight(&explorer->folds, row.node))
        builds_hurry(explorer, row.node);
}

/* Finds the first row on the screen, by way of the cursor's, and leaves no gap at the foot. */
static struct tree_row top_row(struct explorer *explorer, int height)
{
    struct tree_row top = cursor_row(explorer), bottom = top;
    int above = 0, below = 0;
    const int wanted = clamp(explorer->rows[PANE_TREE], 0, height - 1);
    while (wanted + below < height - 1 && row_step(&explorer->folds, &bottom, false))
        below++;
    while (above + below < height - 1 && row_step(&explorer->folds, &top, true))
        above++;
    explorer->rows[PANE_TREE] = above;
    return top;
}

/* What the cursor lies in, which has often scrolled out of sight. The nearest ones count most. */
static const char *title_of(struct explorer *explorer, int width)
{
    struct arena *arena = &explorer->frame;
    const struct node *node = row_parent(cursor_row(explorer)).node;
    const bool is_old = node->document == explorer->builds[BUILD_OLD].input.document;
    const char *title = is_old ? "Tree of the old build" : "Tree", *path = "";
    for (; node->parent; node = node->parent) {
        const bool is_named = !kind_is_gpu(node_kind(node)) && node_name(node).size;
        const char *step =
            is_named ? span_chars(clip_path(arena, printable(arena, node_name(node)), STEP_COLUMNS))
                     : brief_name(arena, node, STEP_COLUMNS);
        const char *longer = arena_print(arena, " %s %s%s", glyph("▸", ">"), step, path);
        if (*path && text_width(span_of(longer)) + strlen(title) + 4 > (size_t)width)
            break;
        path = longer;
    }
    return arena_print(arena, "%s%s", title, path);
}

static struct captions draw(struct explorer *explorer, struct rect rect, bool has_focus)
{
    struct tree_row row = top_row(explorer, rect.height);
    for (int y = 0; y < rect.height; y++) {
        struct pen pen = pen_in(rect, y);
        begin_row(&pen, y == explorer->rows[PANE_TREE], has_focus);
        draw_row(explorer, pen, row, rect.width);
        hurry(explorer, row);
        if (!row_step(&explorer->folds, &row, false))
            break;
    }
    const struct node *node = explorer->at.node;
    struct captions captions = {title_of(explorer, rect.width), NULL};
    if (node->parent && !explorer->on_quiet_row)
        captions.status = arena_print(&explorer->frame, "%s of %s",
                                      grouped(&explorer->frame, (uint64_t)node->ordinal + 1),
                                      grouped(&explorer->frame, node_child_count(node->parent)));
    return captions;
}

static void put_cursor(struct explorer *explorer, struct tree_row row)
{
    if (row.node != explorer->at.node)
        select_node(explorer, row.node);
    explorer->on_quiet_row = row.is_quiet_row;
}

static int64_t move_cursor(struct explorer *explorer, int64_t rows)
{
    struct tree_row row = cursor_row(explorer);
    int64_t moved = 0;
    while (moved != rows && row_step(&explorer->folds, &row, rows < 0))
        moved += rows < 0 ? -1 : 1;
    put_cursor(explorer, row);
    return moved;
}

static enum reply act(struct explorer *explorer, enum action action)
{
    const struct tree_row row = cursor_row(explorer);
    const int height = explorer->rects[PANE_TREE].height;
    const bool is_open = can_unfold(row) && folds_is_open(&explorer->folds, row);
    int *screen_row = &explorer->rows[PANE_TREE];
    struct node *root = row.node->document->root;
    if (action_is_move(action) && !node_listing(root) && !node_is_open(root))
        return REPLY_WAIT;
    if (action == ACT_FIRST || action == ACT_LAST) {
        put_cursor(explorer, action == ACT_FIRST ? (struct tree_row){root, false}
                                                 : row_last(&explorer->folds, root));
    } else if (rows_moved_by(action, height) || (action == ACT_RIGHT && is_open)) {
        const int64_t rows = action == ACT_RIGHT ? 1 : rows_moved_by(action, height);
        *screen_row = scroll_row(*screen_row, move_cursor(explorer, rows), height);
    } else if (action == ACT_LEFT && !is_open) {
        put_cursor(explorer, row_parent(row));
        *screen_row = scroll_row(*screen_row, -1 - (int64_t)row.node->ordinal, height);
    } else if (action == ACT_LEFT || action == ACT_RIGHT || action == ACT_ENTER) {
        if (can_unfold(row))
            folds_set(&explorer->folds, row, !is_open);
        else
            focus_pane(explorer, PANE_DETAIL);
        if (!is_open && can_unfold(row)) /* make room for what comes out */
            *screen_row = clamp(*screen_row, 0, height / 2);
    } else {
        return REPLY_PASS;
    }
    return REPLY_DONE;
}

static void click(struct explorer *explorer, int row, int column)
{
    (void)column;
    const int distance = row - explorer->rows[PANE_TREE];
    explorer->rows[PANE_TREE] += (int)move_cursor(explorer, distance);
    if (!distance && can_unfold(cursor_row(explorer)))
        act(explorer, ACT_ENTER);
}

const struct pane tree_pane = {draw, act, click};
