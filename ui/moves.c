/* Changes of position, and the history of jumps. */
#include "ui/explorer.h"

enum { MOST_REMEMBERED = 1000 };

struct node *selected_object(const struct explorer *explorer)
{
    struct node *node = explorer->at.node;
    while (node && !kind_is_object(node_kind(node)))
        node = node->parent;
    return node;
}

void show_place(struct explorer *explorer, struct place place)
{
    explorer->at.highlight = place;
    explorer->at.cursor = place.at.offset;
    explorer->rows[PANE_HEX] = 0;
    explorer->rows[PANE_TEXT] = explorer->rows[PANE_LISTING] = 2;
}

void focus_pane(struct explorer *explorer, enum pane_id pane)
{
    struct position *at = &explorer->at;
    at->focus = pane;
    if (pane > PANE_LISTING || pane == at->main)
        return;
    at->main = pane;
    if (pane != PANE_LISTING)
        lane_cancel(&explorer->lanes[LANE_LISTING]);
}

/* What cannot be decoded can still be looked at as it is stored. */
static struct place usual_place(struct node *node)
{
    const struct listing *listing = node_listing(node);
    const bool is_refused = node_is_open(node) && !(listing && listing->format);
    return is_refused ? node_stored(node) : node_contents(node);
}

enum pane_id code_pane(const struct explorer *explorer)
{
    const struct node *object = selected_object(explorer);
    if (object && node_kind(object) == KIND_PTX)
        return PANE_TEXT;
    return kind_is_code(explorer->at.node->kind) ? PANE_LISTING : PANE_TREE;
}

void select_node(struct explorer *explorer, struct node *node)
{
    struct position *at = &explorer->at;
    at->node = node;
    explorer->on_quiet_row = false;
    folds_reveal(&explorer->folds, node);
    show_place(explorer, usual_place(node));
    if (at->main != PANE_TREE) {
        const enum pane_id focus = at->focus, was_main = at->main;
        focus_pane(explorer, code_pane(explorer));
        if (focus != was_main)
            focus_pane(explorer, focus);
    }
}

void remember(struct explorer *explorer)
{
    if (explorer->back.count == MOST_REMEMBERED)
        memmove(explorer->back.items, explorer->back.items + 1,
                --explorer->back.count * sizeof(struct position));
    PUSH(&explorer->back, explorer->at);
    explorer->forward.count = 0;
}

void retrace(struct explorer *explorer, bool backwards)
{
    __typeof__(explorer->back) *from = backwards ? &explorer->back : &explorer->forward;
    __typeof__(explorer->back) *to = backwards ? &explorer->forward : &explorer->back;
    if (!from->count) {
        tell(explorer, ROLE_PLAIN, "there is no %s jump", backwards ? "earlier" : "later");
        return;
    }
    PUSH(to, explorer->at);
    const struct position position = from->items[--from->count];
    select_node(explorer, position.node);
    focus_pane(explorer, position.main);
    focus_pane(explorer, position.focus);
    explorer->at = position;
}

void jump_to_node(struct explorer *explorer, struct node *node)
{
    remember(explorer);
    if (explorer->at.view != VIEW_TREE)
        focus_pane(explorer, PANE_TREE);
    explorer->at.view = VIEW_TREE;
    explorer->folds.generation++; /* a search may have opened it since the last tick */
    select_node(explorer, node);
    lay_out(explorer);
    explorer->rows[PANE_TREE] = explorer->rects[PANE_TREE].height / 3;
}
