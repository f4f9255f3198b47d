#include "ui/explorer/input.h"

#include "src/engine/node_id.h"
#include "src/profile/profile.h"
#include "src/views/registry.h"
#include "ui/explorer/draw.h"
#include "ui/model/code_view.h"
#include "ui/model/copies.h"
#include "ui/model/gpu_prompt.h"
#include "ui/model/save.h"
#include "ui/model/search.h"

/* ---- Actions that the pane in focus passes on ---- */

static bool can_take_focus(const struct workspace *workspace, enum pane_id id)
{
    struct pane *pane = workspace->panes[id];
    return pane_is_in_use(pane->at, id) && (id != PANE_SOURCE || pane->type->rows_wanted(pane));
}

static void next_pane(struct workspace *workspace, bool backwards)
{
    struct navigation *navigation = &workspace->model.navigation;
    const enum pane_id order[] = {navigation->at.main, PANE_SOURCE, PANE_LOOPS, PANE_DETAIL,
                                  PANE_HEX};
    size_t index = 0;
    while (index + 1 < COUNT(order) && order[index] != navigation->at.focus)
        index++;
    do
        index = (index + (backwards ? COUNT(order) - 1 : 1)) % COUNT(order);
    while (!can_take_focus(workspace, order[index]));
    focus_pane(navigation, order[index]);
}

static void retrace(struct model *model, bool backwards)
{
    if (!retrace_jump(&model->navigation, backwards))
        show_message(&model->message, ROLE_PLAIN, "there is no %s position to return to",
                     backwards ? "earlier" : "later");
}

/* 1 is the tree, and the tabs follow it. */
static void choose_view(struct workspace *workspace, uint32_t digit)
{
    if (digit == '1')
        workspace_show_view(workspace, NULL);
    else if (view_with_tab(digit - '2'))
        workspace_show_view(workspace, view_with_tab(digit - '2'));
}

/* ---- Bytes and code ---- */

static void go_to_bytes(struct model *model)
{
    if (!model->navigation.at.highlight.space) {
        show_message(&model->message, ROLE_PLAIN, "a directory has no bytes of its own");
        return;
    }
    remember_position(&model->navigation);
    model->navigation.at.view = NULL; /* a table can lie behind two kernels side by side */
    focus_pane(&model->navigation, PANE_HEX);
}

/* Each press goes out by one layer of compression, and the last comes back to the decoded bytes. */
static void switch_layer(struct model *model)
{
    struct node *space = model->navigation.at.highlight.space;
    const struct place decoded = node_contents(model->navigation.at.node);
    if (space && !node_is_file(space))
        show_place(&model->navigation, node_stored(space));
    else if (decoded.space != space)
        show_place(&model->navigation, decoded);
    else
        show_message(&model->message, ROLE_PLAIN, "these bytes are not compressed");
}

static struct mistake accept_numbers(void *context, const char *typed)
{
    struct model *model = context;
    const struct span name = span_trim(span_of(typed));
    if (name.size && !number_type_named(name))
        return (struct mistake){"expected a type such as i32, u8, x64, f16, bf16 or f32", 0, false};
    model->numbers = number_type_named(name);
    return (struct mistake){0};
}

static void ask_for_numbers(struct model *model)
{
    static const struct prompt_type type = {"View as: ", .accept = accept_numbers};
    struct text names = {.arena = &model->frame};
    for (const struct number_type *each = number_types; each->name; each++) {
        text_separate(&names, ", ");
        text_put(&names, each->name);
    }
    prompt_open(&model->prompt, &type, model, model->numbers ? model->numbers->name : "",
                arena_print(&model->frame,
                            "x means hex; empty lets gpudig guess. Tab completes: %s",
                            span_chars(text_span(&names))));
    model->prompt.completes = true;
}

static void toggle_code(struct workspace *workspace, enum pane_id wanted)
{
    struct model *model = &workspace->model;
    const struct position *at = &model->navigation.at;
    const enum pane_id own = code_pane(at);
    if (at->main == wanted && at->focus != PANE_DETAIL) {
        focus_pane(&model->navigation, PANE_TREE);
    } else if (own == PANE_TREE) {
        show_message(&model->message, ROLE_PLAIN, "select a kernel first%s",
                     wanted == PANE_TEXT ? ", or PTX" : "");
    } else if (kind_is_code(at->node->kind) && !is_stand_in(at->node) &&
               (own != wanted || (wanted == PANE_LISTING && at->node->kind == KIND_KERNEL))) {
        find_code(model, wanted);
    } else {
        open_selected_code(model);
    }
}

/* ---- Searching ---- */

static void search_on(struct workspace *workspace, enum search_step step)
{
    struct pane *pane = workspace_focus(workspace);
    if (pane->type->search && *workspace->pane_search)
        pane->type->search(pane, workspace->pane_search, step == SEARCH_PREVIOUS);
    else if (*workspace->name_search)
        find_name(&workspace->model, workspace->name_search, step);
    else
        show_message(&workspace->model.message, ROLE_PLAIN,
                     "there is no search to repeat; / starts one");
}

static struct mistake accept_search(void *context, const char *text)
{
    struct workspace *workspace = context;
    const bool is_in_pane = workspace_focus(workspace)->type->search != NULL;
    if (*text)
        set_line(is_in_pane ? workspace->pane_search : workspace->name_search, text);
    search_on(workspace, *text ? SEARCH_NEW : SEARCH_NEXT);
    return (struct mistake){0};
}

static void ask_for_search(struct workspace *workspace)
{
    static const struct prompt_type type = {"Search: ", .accept = accept_search};
    const char *hint = workspace_focus(workspace)->type->search_hint;
    if (!hint)
        hint = "parts of a kernel's name; a target; or, in \"quotes\", a variable or string";
    prompt_open(&workspace->model.prompt, &type, workspace, "", hint);
}

/* ---- The rest ---- */

static void copy_to_clipboard(struct workspace *workspace, bool wants_id)
{
    struct model *model = &workspace->model;
    const struct node *node = model->navigation.at.node;
    struct span text = kind_is_mangled(node->kind) ? node_demangled(node)->text : node_name(node);
    if (wants_id || !text.size)
        text = node_id(&model->frame, node);
    struct text safe = {.arena = &model->frame};
    text_printable(&safe, text, CHARSET_UTF8);
    terminal_copy(&workspace->terminal, text_span(&safe));
    show_message(&model->message, ROLE_PLAIN, "sent to the clipboard: %.*s",
                 SPAN_PRINT(text_span(&safe)));
}

static void mark_or_compare(struct model *model)
{
    struct navigation *navigation = &model->navigation;
    struct node *node = navigation->at.node, *marked = navigation->marked;
    navigation->marked = NULL;
    if (!kind_is_code(node->kind)) {
        navigation->marked = marked;
        show_message(&model->message, ROLE_PLAIN, "select a kernel first");
    } else if (marked && marked != node) {
        const uint64_t offset = cursor_in_selection(&navigation->at);
        show_comparison(navigation, marked, node);
        if (offset != UNKNOWN)
            navigation->at.cursor += offset;
    } else {
        navigation->marked = marked ? NULL : node;
        show_message(&model->message, ROLE_PLAIN,
                     marked ? "the mark is removed"
                            : "marked; press M on another kernel to compare the two");
    }
}

static void toggle_mouse(struct workspace *workspace)
{
    terminal_set_mouse(&workspace->terminal, !workspace->terminal.has_mouse);
    show_message(&workspace->model.message, ROLE_PLAIN, "the mouse is %s",
                 workspace->terminal.has_mouse ? "on" : "off");
}

static bool cancel_work(struct model *model)
{
    struct job_queue *queue = job_pending(&model->saving) ? &model->saving : &model->search;
    if (!job_pending(queue))
        return false;
    job_cancel(queue);
    show_message(&model->message, ROLE_PLAIN, "cancelled");
    return true;
}

static void back_out(struct workspace *workspace)
{
    struct navigation *navigation = &workspace->model.navigation;
    if (workspace->zoomed)
        workspace->zoomed = false;
    else if (navigation->at.focus == navigation->at.main)
        focus_pane(navigation, PANE_TREE);
    else
        focus_pane(navigation, navigation->at.main);
}

static void act_on_selection(struct workspace *workspace, enum action action)
{
    struct model *model = &workspace->model;
    switch (action) {
    case ACT_SEARCH:
        ask_for_search(workspace);
        break;
    case ACT_NEXT_MATCH:
    case ACT_PREVIOUS_MATCH:
        search_on(workspace, action == ACT_NEXT_MATCH ? SEARCH_NEXT : SEARCH_PREVIOUS);
        break;
    case ACT_NEXT_COPY:
    case ACT_PREVIOUS_COPY:
        go_to_next_target(model, action == ACT_PREVIOUS_COPY);
        break;
    case ACT_BYTES:
        go_to_bytes(model);
        break;
    case ACT_STORED:
        switch_layer(model);
        break;
    case ACT_NUMBERS:
        ask_for_numbers(model);
        break;
    case ACT_GO_TO:
        ask_where_to_go(model);
        break;
    case ACT_TEXT:
        toggle_code(workspace, PANE_TEXT);
        break;
    case ACT_DISASSEMBLE:
        toggle_code(workspace, PANE_LISTING);
        break;
    case ACT_OCCUPANCY:
    case ACT_LARGER_BLOCK:
    case ACT_SMALLER_BLOCK:
        detail_pane_type.act(workspace->panes[PANE_DETAIL], action);
        break;
    case ACT_BY:
        loops_pane_type.act(workspace->panes[PANE_LOOPS], action);
        break;
    case ACT_NEXT_FRAME:
        source_pane_type.act(workspace->panes[PANE_SOURCE], action);
        break;
    case ACT_MARK:
        mark_or_compare(model);
        break;
    case ACT_EXPORT:
        save_selection_as_json(model);
        break;
    case ACT_WRITE:
        save_selection_bytes(model);
        break;
    case ACT_COPY_NAME:
    case ACT_COPY_ID:
        copy_to_clipboard(workspace, action == ACT_COPY_ID);
        break;
    default:
        break;
    }
}

static void act_on_workspace(struct workspace *workspace, enum action action, uint32_t press)
{
    switch (action) {
    case ACT_NEXT_PANE:
    case ACT_PREVIOUS_PANE:
        next_pane(workspace, action == ACT_PREVIOUS_PANE);
        break;
    case ACT_ZOOM:
        workspace->zoomed = !workspace->zoomed;
        break;
    case ACT_BACK:
    case ACT_FORWARD:
        retrace(&workspace->model, action == ACT_BACK);
        break;
    case ACT_VIEW:
        choose_view(workspace, press);
        break;
    case ACT_OLD_BUILD:
        workspace_ask_for_old_build(workspace);
        break;
    case ACT_GPU:
        ask_for_gpu(&workspace->model);
        break;
    case ACT_RELOAD:
        workspace_reload(workspace);
        break;
    case ACT_MOUSE:
        toggle_mouse(workspace);
        break;
    case ACT_CANCEL:
        back_out(workspace);
        break;
    case ACT_HELP:
        workspace->shows_help = true;
        break;
    case ACT_QUIT:
        workspace->is_quitting = true;
        break;
    default:
        act_on_selection(workspace, action);
    }
}

/* False, and nothing is done, if the key needs something that is still on its way. */
static bool perform_press(struct workspace *workspace, uint32_t press)
{
    const struct position *at = &workspace->model.navigation.at;
    const struct binding *binding = binding_of(press);
    const enum action action = binding->action;
    if (!binding_works_in(binding, pane_in_focus(at))) {
        if (binding->action)
            show_message(&workspace->model.message, ROLE_PLAIN, "this key works only %s",
                         where_binding_works(binding));
        return true;
    }
    if (action == ACT_CANCEL && cancel_work(&workspace->model))
        return true;
    if (action == ACT_FILTER && at->against)
        workspace_show_view(workspace, at->view);
    if (action == ACT_FILTER && !at->view)
        workspace_show_view(workspace, &kernels_view);
    struct pane *pane = workspace_focus(workspace);
    const enum reply reply = pane->type->act(pane, action);
    if (reply == REPLY_PASS)
        act_on_workspace(workspace, action, press);
    return reply != REPLY_WAIT;
}

/* ---- The mouse ---- */

enum { WHEEL_ROWS = 3 };

/* PANE_COUNT outside them all. */
static enum pane_id pane_under(const struct workspace *workspace, const MEVENT *mouse)
{
    enum pane_id id = 0;
    while (id < PANE_COUNT && !rect_holds(workspace->panes[id]->rect, mouse->y, mouse->x))
        id++;
    return id;
}

static void click(struct workspace *workspace, const MEVENT *mouse)
{
    const struct view *view;
    if (mouse->y == 0 && tab_at_column(&workspace->model, mouse->x, &view))
        workspace_show_view(workspace, view);
    else if (mouse->y == 0 && gpu_is_at_column(&workspace->model, mouse->x))
        ask_for_gpu(&workspace->model);
    const enum pane_id id = pane_under(workspace, mouse);
    if (id == PANE_COUNT)
        return;
    struct pane *pane = workspace->panes[id];
    if (id != PANE_TABLE && id != PANE_COMPARISON)
        focus_pane(&workspace->model.navigation, id);
    pane->type->click(pane, mouse->y - pane->rect.top, mouse->x - pane->rect.left);
}

static void roll(struct workspace *workspace, const MEVENT *mouse, bool upwards)
{
    const enum pane_id id = pane_under(workspace, mouse);
    if (workspace->shows_help)
        workspace->help_scroll += upwards ? -WHEEL_ROWS : WHEEL_ROWS;
    for (int i = 0; id != PANE_COUNT && i < WHEEL_ROWS; i++)
        workspace->panes[id]->type->act(workspace->panes[id], upwards ? ACT_UP : ACT_DOWN);
}

static void take_mouse(struct workspace *workspace)
{
    for (MEVENT mouse; getmouse(&mouse) == OK;) {
        const mmask_t wheel = mouse.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED);
        if (workspace->model.prompt.type || !(wheel || (mouse.bstate & BUTTON1_PRESSED)))
            continue;
        clear_message(&workspace->model.message);
        workspace_arrange(workspace);
        if (wheel)
            roll(workspace, &mouse, wheel == BUTTON4_PRESSED);
        else if (workspace->shows_help)
            workspace->shows_help = false;
        else
            click(workspace, &mouse);
    }
}

/* ---- Typing ahead ---- */

enum { MAX_HELD = 4096 };

static bool may_prompt(const struct held_presses *held)
{
    for (size_t i = 0; i < held->count; i++)
        if (binding_of(held->items[i])->traits & MAY_PROMPT)
            return true;
    return false;
}

static bool are_only_moves(const struct held_presses *held)
{
    for (size_t i = 0; i < held->count; i++)
        if (!action_is_move(binding_of(held->items[i])->action))
            return false;
    return true;
}

static bool may_act_on_row(const struct held_presses *held)
{
    for (size_t i = 0; i < held->count; i++)
        if (action_is_on_row(binding_of(held->items[i])->action))
            return true;
    return false;
}

/* Whether a new key makes the held ones pointless. A q may be meant for a prompt, though. */
static bool overtakes(const struct held_presses *held, enum action action)
{
    if (action == ACT_CANCEL || (action == ACT_QUIT && !may_prompt(held)))
        return true;
    return now_ms() - held->since > TYPE_AHEAD_MS && are_only_moves(held);
}

static bool may_pass_search(const struct workspace *workspace, uint32_t press, bool is_new)
{
    const struct job *search = job_pending(&workspace->model.search);
    const struct binding *binding = binding_of(press);
    if (!search || binding->action == ACT_CANCEL || binding->action == ACT_QUIT)
        return true;
    const bool looks_around = action_is_move(binding->action) || (binding->traits & LOOKS_AROUND);
    return is_new && looks_around && now_ms() - search->began > TYPE_AHEAD_MS;
}

static void scroll_or_close_help(struct workspace *workspace, uint32_t press)
{
    const int64_t moved = rows_moved_by(binding_of(press)->action, LINES - 4);
    workspace->help_scroll = clamp(workspace->help_scroll + moved, 0, INT16_MAX);
    workspace->shows_help = moved != 0;
}

/* False if the key has to wait. */
static bool try_press(struct workspace *workspace, uint32_t press, bool is_new)
{
    workspace_arrange(workspace); /* the key before this one may have changed the panes */
    if (workspace->model.prompt.type)
        prompt_press(&workspace->model.prompt, press);
    else if (press & PASTED)
        show_message(&workspace->model.message, ROLE_PLAIN, "to paste text, press : or / first");
    else if (workspace->shows_help)
        scroll_or_close_help(workspace, press);
    else
        return may_pass_search(workspace, press, is_new) && perform_press(workspace, press);
    return true;
}

static void perform_or_hold(struct workspace *workspace, struct held_presses *held, uint32_t press)
{
    const enum action action = binding_of(press)->action;
    if (action == ACT_REDRAW) {
        clearok(curscr, true);
        return;
    }
    workspace->awaits_load = false;
    if (press == SPECIAL(MOUSE)) {
        take_mouse(workspace);
        return;
    }
    clear_message(&workspace->model.message);
    if (overtakes(held, action))
        held->count = 0;
    if (!held->count) {
        if (try_press(workspace, press, true))
            return;
        held->since = now_ms();
    }
    if (held->count < MAX_HELD)
        PUSH(held, press);
}

/* Curses passes on the marker as characters if there is a pause in it, as on a slow line. */
static void take_pasted(struct workspace *workspace, struct held_presses *held, uint32_t press)
{
    static const uint8_t end[] = "\033[201~";
    if (press != end[held->end_seen]) {
        for (size_t i = 0; i < held->end_seen; i++) /* they were text after all */
            perform_or_hold(workspace, held, end[i] | PASTED);
        held->end_seen = 0;
    }
    if (press == end[held->end_seen])
        held->end_seen++;
    else if (press != SPECIAL(PASTE_START) && press != SPECIAL(PASTE_END))
        perform_or_hold(workspace, held, press | PASTED);
    if (press == SPECIAL(PASTE_END) || !end[held->end_seen]) {
        held->is_pasting = false;
        held->end_seen = 0;
    }
}

void take_press(struct workspace *workspace, struct held_presses *held, uint32_t press)
{
    if (press == SPECIAL(RESIZE))
        return; /* every frame is laid out afresh */
    if (held->is_pasting)
        take_pasted(workspace, held, press);
    else if (press == SPECIAL(PASTE_START))
        held->is_pasting = true;
    else if (press != SPECIAL(PASTE_END))
        perform_or_hold(workspace, held, press);
}

void take_held_presses(struct workspace *workspace, struct held_presses *held)
{
    size_t taken = 0;
    workspace->model.needs_all_rows = may_act_on_row(held);
    while (taken < held->count && !workspace->is_quitting &&
           try_press(workspace, held->items[taken], false))
        taken++;
    workspace->model.needs_all_rows = false;
    if (!taken)
        return;
    held->count -= taken;
    memmove(held->items, held->items + taken, held->count * sizeof *held->items);
}
