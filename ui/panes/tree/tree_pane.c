/* The tree pane: a row for each unfolded node, with its marks, name, targets and size. */
#include "src/code/calls.h"
#include "src/code/users.h"
#include "src/names/names.h"
#include "src/tree/label.h"
#include "ui/model/current_gpu.h"
#include "ui/model/previewing.h"
#include "ui/panes/pane.h"
#include "ui/panes/tree/folds.h"
#include "ui/panes/tree/labels.h"
#include "ui/widgets/scroller.h"

enum {
    INDENT = 2,
    SIZE_COLUMNS = 9,
    WIDTH_FOR_CODEC = 64,
    WIDTH_FOR_FACTS = 44,
    STEP_COLUMNS = 32,
    ROWS_ABOVE_FIRST_NODE = 3, /* for --node */
};

struct tree_pane {
    struct pane pane;
    struct folds folds;
    struct labels labels;
    bool on_hidden_row; /* the cursor is on the row that folds the node's hidden children */
    struct scroller scroller;
    int64_t waits_since; /* for the root to open; or 0 */
};

struct name_place {
    struct pen pen;
    enum role role;
    struct node *node;
};

/* The rows in sight. Their names are drawn last, as they are fitted all together. */
struct page {
    struct name_labels names;
    VECTOR(struct name_place) places;
};

static struct tree_row row_at_cursor(const struct tree_pane *tree)
{
    return (struct tree_row){tree->pane.at->node, tree->on_hidden_row};
}

static bool can_unfold(struct tree_row row)
{
    return row.is_hidden_row || node_child_count(row.node) || !node_is_open(row.node);
}

static void draw_hidden_row(struct tree_pane *tree, struct pen *pen, const struct node *node)
{
    struct arena *arena = &tree->pane.model->frame;
    const struct hidden_index *children = folds_hidden_index(&tree->folds, node);
    const size_t count = children->hidden_count, unread = children->unread;
    if (kind_is_object(node_kind(node))) {
        pen_put(pen, ROLE_DIM, format_count(arena, count, "device function"));
        return;
    }
    const bool has_sections = kind_info(node_kind(node))->has_sections;
    const char *noun = kind_is_gpu(node_kind(node)) ? "part" : "file";
    pen_put(pen, ROLE_DIM, format_count(arena, count, has_sections ? "section" : noun));
    if (unread)
        pen_put(pen, ROLE_DIM,
                arena_print(arena, ", %s still being read", format_number(arena, unread)));
    else
        pen_put(pen, ROLE_DIM, " without GPU code");
}

static void draw_right(struct arena *arena, struct pen *pen, enum role role, const char *text)
{
    if (*text)
        pen_put_right(pen, role,
                      arena_print(arena, "  %s", span_chars(printable(arena, span_of(text)))));
}

/* `text` is the first choice, or has no data. */
static void leave_name(struct arena *arena, struct page *page, struct name_place place,
                       struct span name, struct span text, size_t columns)
{
    PUSH_IN(arena, &page->places, place);
    PUSH_IN(arena, &page->names,
            ((struct name_label){printable(arena, name), columns, (uint64_t)place.node->ordinal + 1,
                                 text}));
}

static void draw_kernel(struct tree_pane *tree, struct page *page, struct pen *pen,
                        struct node *kernel, int width)
{
    struct arena *arena = &tree->pane.model->frame;
    const struct figures *figures = node_figures(kernel);
    const bool spills =
        figure_known(figures, FIGURE_SPILLS) &&
        value_low(with_callees(kernel, FIGURE_SPILLS, number_value(figures->of[FIGURE_SPILLS])));
    if (width >= WIDTH_FOR_FACTS && figure_known(figures, FIGURE_REGISTERS))
        pen_put_right(pen, spills ? ROLE_WARNING : ROLE_NUMBER,
                      arena_print(arena, " %3" PRIu32 " regs%s", figures->of[FIGURE_REGISTERS],
                                  spills ? "*" : " "));
    const bool is_function = kernel->kind == KIND_FUNCTION;
    if (is_function)
        pen_put(pen, ROLE_DIM, "fn ");
    const char *label = kernel_label(&tree->labels, arena, kernel, pen_room(pen));
    leave_name(arena, page, (struct name_place){*pen, is_function ? ROLE_DIM : ROLE_PLAIN, kernel},
               node_demangled(kernel)->text, arena_copy(arena, span_of(label)), pen_room(pen));
}

static void draw_variable(struct arena *arena, struct page *page, struct pen *pen,
                          struct node *node)
{
    const struct variable_info *variable = node->branch.variable;
    const bool is_string = variable->flags & VARIABLE_STRING;
    pen_put(pen, ROLE_DIM,
            arena_print(arena, "%-8s ", is_string ? "string" : memory_space_name(variable->space)));
    /* What has a value gives half of the row to it. */
    leave_name(arena, page, (struct name_place){*pen, ROLE_PLAIN, node}, node_demangled(node)->text,
               (struct span){0}, variable->has_value ? pen_room(pen) / 2 : pen_room(pen));
}

static const char *row_size(struct arena *arena, struct node *node)
{
    if (!node_space(node) || kind_is_group(node->kind))
        return "";
    if (node->kind == KIND_VARIABLE)
        return size_label(arena, node);
    const uint64_t decoded = node_decoded_size(node);
    return format_size(arena, decoded == UNKNOWN ? node->at.size : decoded);
}

static void draw_branch_facts(struct arena *arena, struct pen *pen, struct node *node, int width)
{
    const enum kind kind = node_kind(node);
    if (width >= WIDTH_FOR_CODEC && node_codec(node) != CODEC_NONE)
        draw_right(arena, pen, ROLE_DIM,
                   arena_print(arena, "%s %6s %s", codec_name(node_codec(node)),
                               format_size(arena, node->at.size), glyph("→", ">")));
    if (width >= WIDTH_FOR_FACTS && !kind_is_object(kind) && node_tally(node, TALLY_OBJECTS))
        draw_right(arena, pen, kind_is_gpu(kind) ? ROLE_TARGET : ROLE_DIM,
                   targets_label(arena, node));
    const struct triton_metadata *triton = node_identity(node)->triton;
    if (width >= WIDTH_FOR_CODEC && triton)
        draw_right(arena, pen, ROLE_DIM, triton->configuration);
    if (node->flags & CHILD_BY_SCAN)
        draw_right(arena, pen, ROLE_DIM, "by scan");
}

static void draw_branch(struct tree_pane *tree, struct page *page, struct pen *pen,
                        struct node *node, int width)
{
    struct arena *arena = &tree->pane.model->frame;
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
    const char *distinct = counts ? "" : distinct_label(&tree->labels, arena, node, pen_room(pen));
    if (!*label && node_child_count(node) && node_tally(node, TALLY_OBJECTS) &&
        !node_tally(node, TALLY_UNOPENED))
        label = format_count(arena, node_tally(node, TALLY_KERNELS), "kernel");
    if (kind == KIND_DATA && node_is_open(node))
        label = format_count(arena, node_child_count(node), "variable");
    const bool is_dim = node_is_quiet(node) || is_image || kind == KIND_DATA;
    const struct name_place place = {*pen, is_dim ? ROLE_DIM : ROLE_PLAIN, node};
    struct span name = span_of(label), text = {0};
    if (kind == KIND_LAUNCH)
        name = node_demangled(node)->text;
    else if (*distinct)
        name = text = arena_copy(arena, span_of(distinct));
    else
        text = clip_path(arena, printable(arena, name), pen_room(pen));
    leave_name(arena, page, place, name, text, pen_room(pen));
}

/* Rows under different parents are told apart by those, and images by their kinds and targets. */
static void draw_names(struct model *model, const struct page *page)
{
    struct arena *arena = &model->frame;
    struct span *rests = arena_allocate(arena, page->places.count, sizeof *rests);
    for (size_t i = 0; i < page->places.count; i++) {
        const struct node *node = page->places.items[i].node;
        const bool has_target = kind_is_object(node_kind(node));
        rests[i] =
            span_of(arena_print(arena, "%p %s %s", (const void *)node->parent, kind_label(node),
                                has_target ? span_chars(node_target(node)) : ""));
    }
    name_labels_fit(arena, page->names, NULL);
    name_labels_number_twins(arena, page->names, rests);
    for (size_t i = 0; i < page->places.count; i++) {
        struct name_place place = page->places.items[i];
        pen_write(&place.pen, place.role, page->names.items[i].text);
        if (place.node->kind != KIND_VARIABLE || !place.node->branch.variable->has_value)
            continue;
        pen_put(&place.pen, ROLE_PLAIN, "  ");
        pen_write(&place.pen, ROLE_NUMBER,
                  value_preview(arena, place.node, model->numbers, pen_room(&place.pen)));
    }
}

static void draw_marks(struct pen *pen, const struct node *node)
{
    const enum inspection inspection = node_diagnostics(node)->inspection;
    if (node_tally(node, TALLY_DAMAGED) && node_is_damaged(node))
        pen_put(pen, ROLE_ERROR, glyph("✗ ", "X "));
    else if (node_tally(node, TALLY_DAMAGED))
        pen_put(pen, ROLE_WARNING, "! ");
    else if (inspection == PARTIAL || node_tally(node, TALLY_UNREAD))
        pen_put(pen, ROLE_WARNING, "? ");
    else if (!node_is_open(node) && !(node->flags & CHILD_AUXILIARY))
        pen_put(pen, ROLE_DIM, glyph("… ", "~ "));
}

static void draw_row(struct tree_pane *tree, struct page *page, struct pen pen, struct tree_row row,
                     int width)
{
    struct arena *arena = &tree->pane.model->frame;
    struct node *node = row.node;
    int depth = 0;
    for (struct tree_row up = row; up.is_hidden_row || up.node->parent; up = row_parent(up))
        depth++;
    const bool is_open = folds_is_open(&tree->folds, row);
    const char *arrow = is_open ? glyph("▾ ", "- ") : glyph("▸ ", "+ ");
    pen_skip_to(&pen, pen.x + clamp((int64_t)depth * INDENT, 0, width / 3));
    pen_put(&pen, ROLE_DIM, can_unfold(row) ? arrow : "  ");
    if (row.is_hidden_row) {
        draw_hidden_row(tree, &pen, node);
    } else {
        pen_put_right(&pen, ROLE_DIM,
                      arena_print(arena, "%*s ", SIZE_COLUMNS - 1, row_size(arena, node)));
        draw_marks(&pen, node);
        if (kind_is_code(node->kind))
            draw_kernel(tree, page, &pen, node, width);
        else if (node->kind == KIND_VARIABLE)
            draw_variable(arena, page, &pen, node);
        else
            draw_branch(tree, page, &pen, node, width);
    }
    pen_skip_to(&pen, pen.right);
}

static void hurry(struct tree_pane *tree, struct tree_row row)
{
    const bool is_wanted = !(row.node->flags & CHILD_AUXILIARY) || folds_is_open(&tree->folds, row);
    if (!row.is_hidden_row && is_wanted &&
        (!node_is_open(row.node) ||
         (kind_is_gpu(node_kind(row.node)) && node_tally(row.node, TALLY_UNOPENED))) &&
        folds_first_sight(&tree->folds, row.node))
        builds_hurry(&tree->pane.model->builds, row.node);
}

/* Finds the first row on the screen, by way of the cursor's, and leaves no gap at the foot. */
static struct tree_row top_row(struct tree_pane *tree, int height)
{
    struct tree_row top = row_at_cursor(tree), bottom = top;
    int above = 0, below = 0;
    const int wanted = clamp(tree->scroller.row, 0, height - 1);
    while (wanted + below < height - 1 && row_step(&tree->folds, &bottom, false))
        below++;
    while (above + below < height - 1 && row_step(&tree->folds, &top, true))
        above++;
    tree->scroller.row = above;
    return top;
}

static const char *step_name(struct arena *arena, const struct node *node)
{
    if (kind_is_gpu(node_kind(node)) || !node_name(node).size)
        return brief_name(arena, node, STEP_COLUMNS);
    return span_chars(clip_path(arena, printable(arena, node_name(node)), STEP_COLUMNS));
}

/* What the cursor lies in, which has often scrolled out of sight. The nearest ones count most. */
static const char *title_of(struct tree_pane *tree, int width)
{
    struct arena *arena = &tree->pane.model->frame;
    const struct node *node = row_parent(row_at_cursor(tree)).node;
    const bool is_old = node->document == tree->pane.model->builds.old.input.document;
    const char *title = is_old ? "Tree of the old build" : "Tree", *path = "";
    if (builds_are_previewing(&tree->pane.model->builds, node))
        title = "Preview";
    for (; node->parent; node = node->parent) {
        const char *step = step_name(arena, node);
        const char *longer = arena_print(arena, " %s %s%s", glyph("▸", ">"), step, path);
        if (*path && text_width(span_of(longer)) + strlen(title) + 4 > (size_t)width)
            break;
        path = longer;
    }
    return arena_print(arena, "%s%s", title, path);
}

static struct captions draw(struct pane *pane, bool has_focus)
{
    struct tree_pane *tree = (struct tree_pane *)pane;
    const struct rect rect = pane->rect;
    struct page page = {0};
    struct tree_row row = top_row(tree, rect.height);
    for (int y = 0; y < rect.height; y++) {
        struct pen pen = pen_in(rect, y);
        begin_row(&pen, y == tree->scroller.row, has_focus);
        draw_row(tree, &page, pen, row, rect.width);
        hurry(tree, row);
        if (!row_step(&tree->folds, &row, false))
            break;
    }
    draw_names(pane->model, &page);
    const struct node *node = pane->at->node;
    struct captions captions = {title_of(tree, rect.width), NULL};
    if (node->parent && !tree->on_hidden_row)
        captions.status =
            arena_print(&pane->model->frame, "%s of %s",
                        format_number(&pane->model->frame, (uint64_t)node->ordinal + 1),
                        format_number(&pane->model->frame, node_child_count(node->parent)));
    return captions;
}

static void put_cursor(struct tree_pane *tree, struct tree_row row)
{
    if (row.node != tree->pane.at->node)
        select_node(&tree->pane.model->navigation, row.node);
    tree->on_hidden_row = row.is_hidden_row;
}

static int64_t move_cursor(struct tree_pane *tree, int64_t rows)
{
    struct tree_row row = row_at_cursor(tree);
    int64_t moved = 0;
    while (moved != rows && row_step(&tree->folds, &row, rows < 0))
        moved += rows < 0 ? -1 : 1;
    put_cursor(tree, row);
    return moved;
}

/* A root mostly opens at once. A stream may take minutes, and the keys behind are not to wait. */
static enum reply await_root(struct tree_pane *tree)
{
    if (!tree->waits_since)
        tree->waits_since = now_ms();
    if (now_ms() - tree->waits_since <= TYPE_AHEAD_MS)
        return REPLY_WAIT;
    show_message(&tree->pane.model->message, ROLE_PLAIN, "nothing in it has been read yet");
    return REPLY_DONE;
}

static enum reply act(struct pane *pane, enum action action)
{
    struct tree_pane *tree = (struct tree_pane *)pane;
    const struct tree_row row = row_at_cursor(tree);
    const int height = pane->rect.height;
    const bool is_open = can_unfold(row) && folds_is_open(&tree->folds, row);
    struct node *root = row.node->document->root;
    if (action == ACT_ENTER && !row.is_hidden_row && enter_preview(pane->model))
        return REPLY_DONE;
    if (action == ACT_LEFT && row.node == root && !row.is_hidden_row && leave_preview(pane->model))
        return REPLY_DONE;
    if (action_is_move(action) && !contents_of(root) && !node_is_open(root))
        return await_root(tree);
    if (action == ACT_FIRST) {
        put_cursor(tree, (struct tree_row){root, false});
    } else if (action == ACT_LAST) {
        put_cursor(tree, row_last(&tree->folds, root));
    } else if (rows_moved_by(action, height) || (action == ACT_RIGHT && is_open)) {
        const int64_t rows = action == ACT_RIGHT ? 1 : rows_moved_by(action, height);
        scroller_step(&tree->scroller, move_cursor(tree, rows), height);
    } else if (action == ACT_LEFT && !is_open) {
        put_cursor(tree, row_parent(row));
        scroller_step(&tree->scroller, -1 - (int64_t)row.node->ordinal, height);
    } else if (action == ACT_LEFT || action == ACT_RIGHT || action == ACT_ENTER) {
        if (can_unfold(row))
            folds_set(&tree->folds, row, !is_open);
        else
            focus_pane(&pane->model->navigation, PANE_DETAIL);
        if (!is_open && !row.is_hidden_row && kind_is_object(node_kind(row.node)))
            choose_target_of(pane->model, row.node);
        if (!is_open && can_unfold(row)) /* make room for what comes out */
            tree->scroller.row = clamp(tree->scroller.row, 0, height / 2);
    } else {
        return REPLY_PASS;
    }
    return REPLY_DONE;
}

static void click(struct pane *pane, int row, int column)
{
    struct tree_pane *tree = (struct tree_pane *)pane;
    (void)column;
    const int distance = row - tree->scroller.row;
    tree->scroller.row += (int)move_cursor(tree, distance);
    if (!distance && can_unfold(row_at_cursor(tree)))
        act(pane, ACT_ENTER);
}

static void open_pane(struct pane *pane, const struct exploration *exploration)
{
    (void)exploration;
    ((struct tree_pane *)pane)->scroller.row = ROWS_ABOVE_FIRST_NODE;
}

static void notice(struct pane *pane, enum model_change change)
{
    struct tree_pane *tree = (struct tree_pane *)pane;
    switch (change) {
    case CHANGE_SELECTION:
        tree->on_hidden_row = false;
        folds_reveal(&tree->folds, pane->at->node);
        break;
    case CHANGE_JUMP:
        tree->folds.generation++; /* a search may have opened nodes since the last tick */
        tree->scroller.row = pane->rect.height / 3;
        break;
    case CHANGE_TREE_GROWN:
        tree->folds.generation++;
        break;
    case CHANGE_LOADED:
        folds_open_what_fits(&tree->folds, pane->at->node, pane->rect.height);
        break;
    default:
        break;
    }
}

static void forget_nodes(struct pane *pane)
{
    struct tree_pane *tree = (struct tree_pane *)pane;
    tree->waits_since = 0;
    folds_free(&tree->folds);
    labels_free(&tree->labels);
}

const struct pane_type tree_pane_type = {
    .size = sizeof(struct tree_pane),
    .draw = draw,
    .act = act,
    .click = click,
    .open = open_pane,
    .notice = notice,
    .forget_nodes = forget_nodes,
};
