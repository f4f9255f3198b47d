#include "ui/model/navigation.h"

#include <stdlib.h>

#include "src/tree/variables.h"

/* ---- Positions ---- */

enum pane_id pane_in_focus(const struct position *at)
{
    if (at->against)
        return PANE_COMPARISON;
    return at->view ? PANE_TABLE : at->focus;
}

/* Whether the pane can stand in the tree's place. */
static bool pane_can_be_main(enum pane_id pane)
{
    return pane == PANE_TREE || pane == PANE_TEXT || pane == PANE_LISTING;
}

bool pane_is_of_listing(enum pane_id pane)
{
    return pane == PANE_LISTING || pane == PANE_SOURCE || pane == PANE_LOOPS;
}

bool pane_is_in_use(const struct position *at, enum pane_id pane)
{
    if (pane == PANE_COMPARISON)
        return at->against != NULL;
    if (pane == PANE_TABLE)
        return at->view != NULL;
    if (pane_is_of_listing(pane))
        return at->main == PANE_LISTING;
    return !pane_can_be_main(pane) || pane == at->main;
}

struct node *selected_object(const struct position *at)
{
    return object_around(at->node);
}

uint64_t cursor_in_selection(const struct position *at)
{
    if (at->highlight.space != node_space(at->node) || !extent_holds(at->node->at, at->cursor))
        return UNKNOWN;
    return at->cursor - at->node->at.offset;
}

enum pane_id code_pane(const struct position *at)
{
    const struct node *object = selected_object(at);
    if (object && kind_is_text(node_kind(object)))
        return PANE_TEXT;
    return kind_is_code(at->node->kind) ? PANE_LISTING : PANE_TREE;
}

/* ---- Moving ---- */

enum { MAX_REMEMBERED = 1000 };

static void announce(const struct navigation *navigation, enum model_change change)
{
    navigation->listener(navigation->context, change);
}

void navigation_forget_nodes(struct navigation *navigation)
{
    navigation->marked = navigation->at.against = NULL;
    navigation->back.count = navigation->forward.count = 0;
    navigation->at.node = NULL;
}

void navigation_free(struct navigation *navigation)
{
    free(navigation->back.items);
    free(navigation->forward.items);
}

void focus_pane(struct navigation *navigation, enum pane_id pane)
{
    navigation->at.against = NULL;
    navigation->at.focus = pane;
    if (pane_can_be_main(pane))
        navigation->at.main = pane;
}

void show_place(struct navigation *navigation, struct place place)
{
    navigation->at.highlight = place;
    navigation->at.cursor = place.at.offset;
    announce(navigation, CHANGE_PLACE);
}

void announce_code_step(struct navigation *navigation)
{
    announce(navigation, CHANGE_CODE_CURSOR);
}

/* What cannot be decoded can still be looked at as it is stored. */
static struct place usual_place(struct node *node)
{
    const bool is_refused = node_is_open(node) && !node_was_read(node);
    return is_refused ? node_stored(node) : node_contents(node);
}

static void set_selection(struct navigation *navigation, struct node *node)
{
    struct position *at = &navigation->at;
    at->node = node;
    if (at->main != PANE_TREE) {
        const bool main_has_focus = at->focus == at->main;
        at->main = code_pane(at);
        if (main_has_focus || !pane_is_in_use(at, at->focus))
            at->focus = at->main;
    }
    announce(navigation, CHANGE_SELECTION);
}

void select_node(struct navigation *navigation, struct node *node)
{
    navigation->at.against = NULL;
    set_selection(navigation, node);
    show_place(navigation, usual_place(node));
}

void remember_position(struct navigation *navigation)
{
    struct positions *back = &navigation->back;
    if (back->count == MAX_REMEMBERED) {
        back->count--;
        memmove(back->items, back->items + 1, back->count * sizeof *back->items);
    }
    PUSH(back, navigation->at);
    navigation->forward.count = 0;
}

static void jump_to_selection(struct navigation *navigation, struct node *node)
{
    remember_position(navigation);
    if (navigation->at.view)
        focus_pane(navigation, PANE_TREE);
    navigation->at.view = NULL;
    navigation->at.against = NULL;
    set_selection(navigation, node);
    announce(navigation, CHANGE_JUMP);
}

void jump_to_node(struct navigation *navigation, struct node *node)
{
    jump_to_selection(navigation, node);
    show_place(navigation, usual_place(node));
}

void jump_to_owner(struct navigation *navigation, struct node *node)
{
    const struct node *space = navigation->at.highlight.space;
    const struct place place = node_space(node) == space ? node_stored(node) : usual_place(node);
    jump_to_selection(navigation, node);
    if (place.space == space)
        navigation->at.highlight = place;
    else
        show_place(navigation, place);
}

bool retrace_jump(struct navigation *navigation, bool backwards)
{
    struct positions *from = backwards ? &navigation->back : &navigation->forward;
    struct positions *to = backwards ? &navigation->forward : &navigation->back;
    if (!from->count)
        return false;
    PUSH(to, navigation->at);
    navigation->at = from->items[--from->count];
    announce(navigation, CHANGE_SELECTION);
    announce(navigation, CHANGE_PLACE);
    return true;
}

void show_comparison(struct navigation *navigation, struct node *old, struct node *new)
{
    remember_position(navigation);
    select_node(navigation, new);
    navigation->at.against = old;
    navigation->at.is_against_new = false;
    navigation->at.old_loop = navigation->at.new_loop = 0;
}

void switch_sides(struct navigation *navigation)
{
    struct position *at = &navigation->at;
    struct node *former = at->node;
    select_node(navigation, at->against);
    at->against = former;
    at->is_against_new = !at->is_against_new;
}
