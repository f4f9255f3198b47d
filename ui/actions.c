/* What the keys do, where the pane in focus has no use of its own for them. */
#include "src/engine/node_id.h"
#include "ui/panes/pane.h"
#include "ui/work/find.h"
#include "ui/work/save.h"
#include "ui/work/window.h"

const struct pane *const panes[PANE_COUNT] = {
    [PANE_TREE] = &tree_pane,     [PANE_TEXT] = &text_pane, [PANE_LISTING] = &listing_pane,
    [PANE_DETAIL] = &detail_pane, [PANE_HEX] = &hex_pane,   [PANE_TABLE] = &table_pane,
};

enum pane_id pane_in_focus(const struct explorer *explorer)
{
    return explorer->at.view == VIEW_TREE ? explorer->at.focus : PANE_TABLE;
}

static void next_pane(struct explorer *explorer, bool backwards)
{
    const enum pane_id order[] = {explorer->at.main, PANE_DETAIL, PANE_HEX};
    size_t index = 0;
    while (index + 1 < COUNT(order) && order[index] != explorer->at.focus)
        index++;
    focus_pane(explorer, order[(index + (backwards ? 2 : 1)) % COUNT(order)]);
}

static void go_to_bytes(struct explorer *explorer)
{
    if (!explorer->at.highlight.space) {
        tell(explorer, ROLE_PLAIN, "a directory has no bytes of its own");
        return;
    }
    remember(explorer);
    focus_pane(explorer, PANE_HEX);
}

/* Each press goes out by one layer of compression, and the last comes back to the decoded bytes. */
static void switch_layer(struct explorer *explorer)
{
    struct node *space = explorer->at.highlight.space;
    const struct place decoded = node_contents(explorer->at.node);
    if (space && !node_is_file(space))
        show_place(explorer, node_stored(space));
    else if (decoded.space != space)
        show_place(explorer, decoded);
    else
        tell(explorer, ROLE_PLAIN, "these bytes are not compressed");
}

static struct mistake accept_offset(struct explorer *explorer, const char *typed)
{
    struct span text = span_trim(span_of(typed));
    const uint8_t sign = span_byte(text, 0);
    if (sign == '/') {
        find_by_id(explorer, text);
        return (struct mistake){0};
    }
    text = span_from(text, sign == '+' || sign == '-');
    const bool is_hex = span_starts(text, SPAN("0x")) || span_starts(text, SPAN("0X"));
    uint64_t offset;
    if ((is_hex || !span_number(text, 10, &offset)) &&
        !span_number(span_from(text, is_hex ? 2 : 0), 16, &offset))
        return (struct mistake){"expected an offset such as 4096, 0x1000 or +0x40", 0, false};
    if (sign == '+' || sign == '-')
        offset =
            sign == '+' ? add_capped(explorer->at.cursor, offset) : explorer->at.cursor - offset;
    const uint64_t size = space_size(explorer->at.highlight.space);
    if (offset >= size)
        return (struct mistake){
            arena_print(&explorer->frame, "these bytes end at 0x%" PRIx64 " (b switches to others)",
                        size),
            0, false};
    remember(explorer);
    explorer->at.cursor = offset;
    if (explorer->at.focus == PANE_TREE || explorer->at.focus == PANE_DETAIL)
        focus_pane(explorer, PANE_HEX);
    return (struct mistake){0};
}

static void open_code(struct explorer *explorer, enum pane_id pane)
{
    const struct position *at = &explorer->at;
    const enum pane_id own = code_pane(explorer);
    if (at->main == pane && at->focus != PANE_DETAIL) {
        focus_pane(explorer, PANE_TREE);
    } else if (own == PANE_TREE) {
        tell(explorer, ROLE_PLAIN, "select a kernel first%s", pane == PANE_TEXT ? ", or PTX" : "");
    } else if (own != pane && kind_is_code(at->node->kind)) {
        find_code(explorer, pane);
    } else {
        remember(explorer);
        if (at->highlight.space != node_contents(at->node).space)
            show_place(explorer, node_contents(at->node));
        listing_forget_failure(explorer);
        focus_pane(explorer, own);
    }
}

static void copy(struct explorer *explorer, bool id)
{
    const struct node *node = explorer->at.node;
    struct span text = kind_is_code(node->kind) ? node_demangled(node)->text : node_name(node);
    id = id || !text.size;
    struct text safe = {.arena = &explorer->frame};
    text_printable(&safe, id ? node_id(&explorer->frame, node) : text, CHARSET_UTF8);
    terminal_copy(&explorer->terminal, text_span(&safe));
    tell(explorer, ROLE_PLAIN, "sent to the clipboard: %.*s", SPAN_PRINT(text_span(&safe)));
}

static void cancel(struct explorer *explorer)
{
    static const enum lane_id cancellable[] = {LANE_SAVE, LANE_FIND};
    for (size_t i = 0; i < COUNT(cancellable); i++) {
        if (lane_pending(&explorer->lanes[cancellable[i]])) {
            lane_cancel(&explorer->lanes[cancellable[i]]);
            tell(explorer, ROLE_PLAIN, "cancelled");
            return;
        }
    }
    if (explorer->at.view != VIEW_TREE) {
        table_back_out(explorer, true);
    } else if (explorer->zoomed) {
        explorer->zoomed = false;
    } else {
        focus_pane(explorer,
                   explorer->at.focus == explorer->at.main ? PANE_TREE : explorer->at.main);
    }
}

static void reload(struct explorer *explorer)
{
    const char *error = builds_reload(explorer, NULL);
    tell(explorer, error ? ROLE_ERROR : ROLE_PLAIN, "%s", error ? error : "reloaded");
}

static void act_on_selection(struct explorer *explorer, enum action action)
{
    static const struct prompt_type go_to = {"Go to: ", .accept = accept_offset};
    if (action == ACT_SEARCH)
        find_prompt(explorer);
    else if (action == ACT_NEXT_MATCH || action == ACT_PREVIOUS_MATCH)
        find_next(explorer, action == ACT_PREVIOUS_MATCH);
    else if (action == ACT_NEXT_COPY || action == ACT_PREVIOUS_COPY)
        find_copy(explorer, action == ACT_PREVIOUS_COPY);
    else if (action == ACT_BYTES)
        go_to_bytes(explorer);
    else if (action == ACT_STORED)
        switch_layer(explorer);
    else if (action == ACT_GO_TO)
        prompt_open(&explorer->prompt, &go_to, "",
                    "an offset in the bytes shown (4096, 0x1000, +0x40, -16), or a node id");
    else if (action == ACT_TEXT || action == ACT_DISASSEMBLE)
        open_code(explorer, action == ACT_TEXT ? PANE_TEXT : PANE_LISTING);
    else if (action >= ACT_LAUNCH && action <= ACT_SMALLER_BLOCK)
        change_launch(explorer, action);
    else if (action == ACT_EXPORT || action == ACT_WRITE)
        save_prompt(explorer, action == ACT_WRITE);
    else if (action == ACT_COPY_NAME || action == ACT_COPY_ID)
        copy(explorer, action == ACT_COPY_ID);
}

static void act_on_explorer(struct explorer *explorer, enum action action)
{
    if (action == ACT_NEXT_PANE || action == ACT_PREVIOUS_PANE) {
        next_pane(explorer, action == ACT_PREVIOUS_PANE);
    } else if (action == ACT_ZOOM) {
        explorer->zoomed = !explorer->zoomed;
    } else if (action == ACT_BACK || action == ACT_FORWARD) {
        retrace(explorer, action == ACT_BACK);
    } else if (action_is_view(action)) {
        show_view(explorer, (enum view)(action - ACT_VIEW_TREE));
    } else if (action == ACT_RELOAD) {
        reload(explorer);
    } else if (action == ACT_MOUSE) {
        terminal_set_mouse(&explorer->terminal, !explorer->terminal.has_mouse);
        tell(explorer, ROLE_PLAIN, "the mouse is %s", explorer->terminal.has_mouse ? "on" : "off");
    } else if (action == ACT_CANCEL) {
        cancel(explorer);
    } else if (action == ACT_HELP) {
        explorer->shows_help = true;
    } else if (action == ACT_QUIT) {
        explorer->is_quitting = true;
        explorer->quit_time = now_ms();
    } else {
        act_on_selection(explorer, action);
    }
}

bool perform(struct explorer *explorer, enum action action)
{
    if (action == ACT_FILTER && explorer->at.view == VIEW_TREE)
        show_view(explorer, VIEW_KERNELS);
    const enum reply reply = panes[pane_in_focus(explorer)]->act(explorer, action);
    if (reply == REPLY_PASS)
        act_on_explorer(explorer, action);
    return reply != REPLY_WAIT;
}
