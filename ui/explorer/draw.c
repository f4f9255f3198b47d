#include "ui/explorer/draw.h"

#include <ctype.h>

#include "src/views/registry.h"
#include "ui/model/bindings.h"
#include "ui/model/save.h"

/* ---- The title bar ---- */

/* The file's name gets what the tabs and the state leave. */
enum { ROOM_FOR_STATE = 16, SQUEEZED_NAME_WIDTH = 6, MIN_NAME_WIDTH = 12, MAX_NAME_WIDTH = 40 };
enum { PROGRESS_WIDTH = 10, NARROW_PROGRESS_WIDTH = 5 };

/* Tab 0 is the tree. Past the last there is no name. */
static const struct view *tab_view(size_t tab)
{
    return tab ? view_with_tab(tab - 1) : NULL;
}

static const char *tab_name(size_t tab)
{
    if (!tab)
        return "Tree";
    return tab_view(tab) ? tab_view(tab)->tab : NULL;
}

/* On a narrow screen, one blank between tabs has to do. */
static const char *tab_margin(void)
{
    return COLS < WIDE_COLUMNS ? "" : " ";
}

/* Of the load; or when that is over, of the facts that a table is waiting for. */
static struct progress decoding_progress(const struct model *model)
{
    const struct loading *deriving = job_pending(&model->deriving);
    if (deriving && !builds_are_loading(&model->builds))
        return shared_progress_read(&deriving->progress);
    return builds_progress(&model->builds);
}

static const char *state_text(struct model *model, enum role *role)
{
    struct arena *arena = &model->frame;
    const bool is_narrow = COLS < WIDE_COLUMNS;
    const struct progress progress = decoding_progress(model);
    *role = ROLE_WARNING;
    if (model->builds.is_stale)
        return is_narrow ? "! changed " : "! changed on disk: r reloads ";
    if (progress.done >= progress.total) {
        const uint32_t damaged = node_tally(build_root(&model->builds.current), TALLY_DAMAGED);
        const uint32_t unread = node_tally(build_root(&model->builds.current), TALLY_UNREAD);
        if (damaged)
            return arena_print(arena, "! %s damaged ", format_number(arena, damaged));
        return unread ? arena_print(arena, "? %s not read ", format_number(arena, unread)) : "";
    }
    *role = ROLE_ACCENT;
    const struct phase phase = phase_of(build_root(&model->builds.current)->document, progress);
    const char *bar = bar_text(arena, phase.done_bytes, phase.total_bytes,
                               is_narrow ? NARROW_PROGRESS_WIDTH : PROGRESS_WIDTH);
    if (is_narrow)
        return arena_print(arena, "%s ", bar);
    const double share = (double)phase.done_bytes / (double)max_u64(phase.total_bytes, 1);
    return arena_print(arena, "%s %s %2.0f%% ", phase.name, bar, 99 * share);
}

struct heading_texts {
    struct span name;
    const char *size;
    size_t named_tabs; /* the rest show only their digits, unless they are selected */
    /* These two stand after the tabs, and may squeeze the name and them. */
    const char *state, *gpu;
    enum role state_role;
};

static const char *tab_caption(struct model *model, const struct heading_texts *heading, size_t tab)
{
    if (tab >= heading->named_tabs && tab_view(tab) != model->navigation.at.view)
        return "";
    return arena_print(&model->frame, " %s%s", tab_name(tab), tab_margin());
}

static int tab_width(struct model *model, const struct heading_texts *heading, size_t tab)
{
    return (int)(strlen(" 1") + strlen(tab_caption(model, heading, tab)));
}

static const char *gpu_text(struct model *model)
{
    const struct gpu_choice *now = &model->gpu.now;
    if (!*now->label)
        return "";
    return arena_print(&model->frame, COLS < WIDE_COLUMNS ? "%s " : "GPU: %s ", now->label);
}

/* With a blank on each side of the name, and one after the tabs. */
static int room_for_name(struct model *model, const struct heading_texts *heading)
{
    int room = COLS - 3 - (int)strlen(heading->size);
    room -= (int)(text_width(span_of(heading->state)) + text_width(span_of(heading->gpu)));
    for (size_t tab = 0; tab_name(tab); tab++)
        room -= tab_width(model, heading, tab);
    return room;
}

static struct heading_texts file_heading(struct model *model)
{
    struct arena *arena = &model->frame;
    const struct position *at = &model->navigation.at;
    /* The selection can lie in the old build, while most tables are about the new one. */
    const bool shows_build = at->view && !at->against && !at->view->follows_selection;
    const struct node *root =
        shows_build ? build_root(&model->builds.current) : at->node->document->root;
    struct span name =
        printable(arena, root->kind == KIND_INPUTS ? SPAN("gpudig") : node_name(root));
    if (span_is(name, "-"))
        name = SPAN("standard input");
    if (!span_ends(name, SPAN("/")))
        name = span_from(name, span_find_last(name, '/') + 1);
    struct heading_texts heading = {.size = "", .state = "", .gpu = ""};
    while (tab_name(heading.named_tabs))
        heading.named_tabs++;
    if (node_is_file(root) && COLS >= WIDE_COLUMNS)
        heading.size = arena_print(arena, "  %s", format_size(arena, root->at.size));
    /* So that the tabs seldom move when the GPU or the state changes. */
    const int width =
        clamp(room_for_name(model, &heading) - ROOM_FOR_STATE, MIN_NAME_WIDTH, MAX_NAME_WIDTH);
    heading.state = state_text(model, &heading.state_role);
    heading.gpu = gpu_text(model);
    while (heading.named_tabs && room_for_name(model, &heading) < SQUEEZED_NAME_WIDTH)
        heading.named_tabs--;
    heading.name = text_clipped(
        arena, name, (size_t)clamp(room_for_name(model, &heading), SQUEEZED_NAME_WIDTH, width));
    return heading;
}

static void draw_title_bar(struct model *model)
{
    const struct heading_texts heading = file_heading(model);
    struct pen pen = pen_in((struct rect){0, 0, 1, COLS}, 0);
    pen_put_right(&pen, ROLE_TARGET, heading.gpu);
    pen_put_right(&pen, heading.state_role, heading.state);
    pen.x++;
    pen_write(&pen, ROLE_STRONG, heading.name);
    pen_put(&pen, ROLE_DIM, heading.size);
    pen.x++;
    for (size_t tab = 0; tab_name(tab); tab++) {
        pen.emphasis =
            tab_view(tab) == model->navigation.at.view ? EMPHASIS_SELECTED : EMPHASIS_NONE;
        pen_put(&pen, ROLE_ACCENT, arena_print(&model->frame, " %zu", tab + 1));
        pen_put(&pen, ROLE_PLAIN, tab_caption(model, &heading, tab));
    }
}

bool tab_at_column(struct model *model, int column, const struct view **view)
{
    const struct heading_texts heading = file_heading(model);
    int left = 2 + (int)(text_width(heading.name) + strlen(heading.size));
    for (size_t tab = 0; tab_name(tab); tab++) {
        if (column >= left && column < left + tab_width(model, &heading, tab)) {
            *view = tab_view(tab);
            return true;
        }
        left += tab_width(model, &heading, tab);
    }
    return false;
}

bool gpu_is_at_column(struct model *model, int column)
{
    return column >= COLS - (int)text_width(span_of(gpu_text(model)));
}

/* ---- The help and the key bar ---- */

enum { LABEL_WIDTH = 12, COLUMN_WIDTH = 68 };

struct help_rows {
    struct binding *items;
    size_t count, capacity;
};

/* These rows only explain, and stand after the keys. */
static void add_marks(struct arena *arena, struct help_rows *rows)
{
    const struct binding marks[] = {
        {.label = "Marks in the tree"},
        {.label = glyph("✗", "X"), .meaning = "damaged, or over a limit; the details say why"},
        {.label = "!", .meaning = "something inside it is damaged"},
        {.label = "?", .meaning = "only partly understood"},
        {.label = glyph("…", "~"), .meaning = "not read yet"},
        {.label = "regs*", .meaning = "the kernel spills registers"},
        {.label = "fn", .meaning = "a device function"},
    };
    PUSH_IN(arena, rows, (struct binding){0});
    for (size_t i = 0; i < COUNT(marks); i++)
        PUSH_IN(arena, rows, marks[i]);
}

static void draw_help_row(struct pen pen, const struct binding *binding)
{
    const int left = pen.x;
    if (!binding->meaning) {
        pen_put(&pen, ROLE_STRONG, binding->label);
        return;
    }
    pen_skip_to(&pen, left + 1);
    pen_put(&pen, ROLE_ACCENT, binding->label);
    pen_skip_to(&pen, left + LABEL_WIDTH);
    pen_put(&pen, ROLE_PLAIN, binding->meaning);
}

/* The row of the digits, with the tabs that there are. */
static struct binding with_tabs(struct arena *arena, struct binding binding)
{
    struct text names = {.arena = arena};
    text_put(&names, binding.meaning);
    size_t tabs = 0;
    for (; view_with_tab(tabs); tabs++) {
        const char *name = view_with_tab(tabs)->tab;
        const bool is_acronym = isupper((unsigned char)name[1]);
        text_print(&names, ", %c%s", is_acronym ? *name : tolower((unsigned char)*name), name + 1);
    }
    binding.label = arena_print(arena, "%s to %zu", binding.label, tabs + 1);
    binding.meaning = span_chars(text_span(&names));
    return binding;
}

/* Returns the row at which a second column would best start. */
static int add_bindings(struct arena *arena, struct help_rows *rows)
{
    int second_half = 0;
    for (size_t i = 0; i < binding_count; i++) {
        const struct binding binding = bindings[i];
        const bool is_heading = binding.label && !binding.meaning;
        if (is_heading && i)
            PUSH_IN(arena, rows, (struct binding){0});
        if (is_heading && !second_half && i >= binding_count / 2)
            second_half = (int)rows->count;
        if (binding.action == ACT_VIEW)
            PUSH_IN(arena, rows, with_tabs(arena, binding));
        else if (binding.label)
            PUSH_IN(arena, rows, binding);
    }
    return second_half;
}

/* Returns `scroll`, kept within the text. */
static int draw_help(struct arena *arena, struct rect rect, int scroll)
{
    struct help_rows rows = {0};
    const int second_half = add_bindings(arena, &rows);
    add_marks(arena, &rows);
    const int split = rect.width >= 2 * COLUMN_WIDTH ? second_half : (int)rows.count;
    scroll = clamp(scroll, 0, split - rect.height);
    struct pen last = pen_in(rect, rect.height - 1);
    if (scroll < split - rect.height)
        pen_put_right(&last, ROLE_DIM, glyph(" more ↓", " more v"));
    for (int i = 0; i < (int)rows.count; i++) {
        const int row = (i < split ? i : i - split) - scroll;
        struct pen pen = row == rect.height - 1 ? last : pen_in(rect, row);
        if (i >= split)
            pen.x += COLUMN_WIDTH;
        draw_help_row(pen, &rows.items[i]);
    }
    return scroll;
}

static size_t bar_width(const struct binding *binding)
{
    return strlen(binding->label) + strlen(binding->brief) + 3;
}

static void draw_bar_key(struct pen *pen, const struct binding *binding)
{
    pen_put(pen, ROLE_PLAIN, " ");
    pen->emphasis = EMPHASIS_BOLD;
    pen_put(pen, ROLE_ACCENT, binding->label);
    pen->emphasis = EMPHASIS_NONE;
    pen_put(pen, ROLE_PLAIN, " ");
    pen_put(pen, ROLE_PLAIN, binding->brief);
    pen_put(pen, ROLE_PLAIN, " ");
}

/* However narrow the bar is, it keeps room for the help and the way out. */
static void draw_key_bar(struct rect rect, enum pane_id pane, const struct node *selection)
{
    const bool is_on_variable = pane == PANE_TREE && selection->kind == KIND_VARIABLE;
    const struct binding *help = binding_of('?'), *quit = binding_of('q');
    struct pen pen = pen_in(rect, 0);
    for (const char *key = is_on_variable ? variable_key_bar : key_bars[pane]; *key; key++) {
        const struct binding *binding = binding_of((uint32_t)*key);
        if (bar_width(binding) + bar_width(help) + bar_width(quit) <= pen_room(&pen))
            draw_bar_key(&pen, binding);
    }
    draw_bar_key(&pen, help);
    draw_bar_key(&pen, quit);
}

/* ---- The panes in their frames, and the foot ---- */

/* 0 at the start, 2 at the end, and 1 between. */
static int place_along(int at, int start, int length)
{
    if (at == start)
        return 0;
    return at == start + length - 1 ? 2 : 1;
}

/* Boxes share their borders, so a corner depends on where in the whole frame it lies. */
static void draw_corner(struct rect frame, int y, int x, bool opens_right)
{
    static const char *const corners[3][3] = {{"┌", "┬", "┐"}, {"├", "├", "┤"}, {"└", "┴", "┘"}};
    const int row = place_along(y, frame.top, frame.height);
    const int column = place_along(x, frame.left, frame.width);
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

static void draw_caption(struct arena *arena, struct rect box, int row, enum role role,
                         const char *text)
{
    struct pen pen = pen_in(box, row);
    if (!text || !*text)
        return;
    pen.x += 2;
    pen_put(&pen, role, " ");
    pen_write(&pen, role,
              text_clipped(arena, printable(arena, span_of(text)),
                           (size_t)clamp(box.width - 6, 0, INT16_MAX)));
    pen_put(&pen, role, " ");
}

static struct rect box_around(struct rect rect)
{
    return (struct rect){rect.top - 1, rect.left - 1, rect.height + 2, rect.width + 2};
}

static void draw_pane(struct workspace *workspace, struct pane *pane, struct rect frame)
{
    struct arena *arena = &workspace->model.frame;
    const struct rect box = box_around(pane->rect);
    const bool has_focus = pane == workspace_focus(workspace);
    const struct captions captions = pane->type->draw(pane, has_focus);
    draw_caption(arena, box, 0, has_focus ? ROLE_STRONG : ROLE_DIM, captions.title);
    if (box.top + box.height == frame.top + frame.height) /* any other border has a title on it */
        draw_caption(arena, box, box.height - 1, ROLE_PLAIN, captions.status);
}

static void draw_panes(struct workspace *workspace, struct rect frame)
{
    /* From the top down, as each box draws over the corners that it shares. */
    const enum pane_id order[] = {workspace->model.navigation.at.main,
                                  PANE_DETAIL,
                                  PANE_SOURCE,
                                  PANE_LOOPS,
                                  PANE_HEX,
                                  PANE_TABLE,
                                  PANE_COMPARISON};
    for (size_t i = 0; i < COUNT(order); i++)
        if (workspace->panes[order[i]]->rect.height)
            draw_box(frame, box_around(workspace->panes[order[i]]->rect));
    for (size_t i = 0; i < COUNT(order); i++)
        if (workspace->panes[order[i]]->rect.height)
            draw_pane(workspace, workspace->panes[order[i]], frame);
}

static void draw_help_box(struct workspace *workspace, struct rect frame)
{
    struct arena *arena = &workspace->model.frame;
    const struct rect text = {frame.top + 1, frame.left + 2, frame.height - 2, frame.width - 4};
    draw_box(frame, frame);
    draw_caption(arena, frame, 0, ROLE_STRONG, "Keys");
    workspace->help_scroll = draw_help(arena, text, workspace->help_scroll);
}

/* What the explorer is busy with, or NULL. */
static const char *work_text(struct model *model, size_t waiting)
{
    const char *work = save_status(model);
    const struct job *search = job_pending(&model->search);
    if (!work && search)
        work = search->doing ? search->doing : "searching";
    if (!waiting)
        return work;
    return arena_print(&model->frame, "%s; %s waiting", work ? work : "loading",
                       format_count(&model->frame, waiting, "key"));
}

static void draw_foot(struct workspace *workspace, struct rect screen, size_t waiting)
{
    struct model *model = &workspace->model;
    const char *work = work_text(model, waiting);
    struct pen pen = pen_in(screen, screen.height - 1);
    pen.x++;
    if (model->prompt.type)
        prompt_draw(&model->frame, &model->prompt, screen);
    else if (workspace->shows_help)
        pen_put(&pen, ROLE_DIM, "arrows scroll; any other key closes the help");
    else if (*model->message.text)
        message_draw(&model->message, screen);
    else if (work)
        pen_put(&pen, ROLE_ACCENT, arena_print(&model->frame, "%s  (Esc cancels)", work));
    else
        draw_key_bar((struct rect){screen.height - 1, 0, 1, screen.width},
                     pane_in_focus(&model->navigation.at), model->navigation.at.node);
}

void draw_screen(struct workspace *workspace, size_t waiting)
{
    const struct rect screen = {0, 0, LINES, COLS}, frame = {1, 0, LINES - 2, COLS};
    workspace_arrange(workspace);
    werase(stdscr);
    if (screen.width < MIN_COLUMNS || screen.height < MIN_ROWS) {
        struct pen pen = pen_in(screen, 0);
        pen_put(&pen, ROLE_PLAIN, "too small; q quits");
    } else {
        draw_title_bar(&workspace->model);
        if (workspace->shows_help)
            draw_help_box(workspace, frame);
        else
            draw_panes(workspace, frame);
        draw_foot(workspace, screen, waiting);
    }
    curs_set(workspace->model.prompt.type != NULL);
    wrefresh(stdscr);
}
