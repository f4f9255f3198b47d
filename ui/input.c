/*
 * Keys in the order in which they were typed. One that needs the result of unfinished work is held,
 * with all that follow it, so that typing ahead does the same as typing slowly.
 */
#include "ui/panes/pane.h"

/* Whoever has waited this long is no longer typing ahead, but looking around. */
enum { PATIENCE_MS = 500, MOST_HELD = 4096 };

static bool looks_around(enum action action)
{
    return action_is_move(action) || action_is_view(action) || action == ACT_NEXT_PANE ||
           action == ACT_PREVIOUS_PANE || action == ACT_ZOOM || action == ACT_HELP;
}

static bool opens_prompt(enum action action)
{
    return action == ACT_SEARCH || action == ACT_GO_TO || action == ACT_LAUNCH ||
           action == ACT_EXPORT || action == ACT_WRITE || action == ACT_SORT ||
           action == ACT_FILTER || action == ACT_BY || action == ACT_VIEW_DIFF;
}

static size_t count_held(const struct explorer *explorer, bool (*is_such)(enum action))
{
    size_t count = 0;
    for (size_t i = 0; i < explorer->held.count; i++)
        count += is_such(action_for(explorer->held.items[i], pane_in_focus(explorer)));
    return count;
}

/* Whether a new key makes the held ones pointless. A q may be meant for a prompt, though. */
static bool overtakes(const struct explorer *explorer, enum action action)
{
    return action == ACT_CANCEL || (action == ACT_QUIT && !count_held(explorer, opens_prompt)) ||
           (now_ms() - explorer->held_since > PATIENCE_MS &&
            count_held(explorer, action_is_move) == explorer->held.count);
}

static void scroll_or_close_help(struct explorer *explorer, uint32_t key)
{
    const int64_t moved = rows_moved_by(action_for(key, PANE_TREE), LINES - 4);
    explorer->help_scroll = clamp(explorer->help_scroll + moved, 0, INT16_MAX);
    explorer->shows_help = moved != 0;
}

/* False if the key has to wait. */
static bool try_key(struct explorer *explorer, uint32_t key, bool is_new)
{
    const enum action action = action_for(key, pane_in_focus(explorer));
    const struct errand *search = lane_pending(&explorer->lanes[LANE_FIND]);
    const bool passes_search =
        !search || action == ACT_CANCEL || action == ACT_QUIT ||
        (is_new && looks_around(action) && now_ms() - search->began > PATIENCE_MS);
    lay_out(explorer); /* the key before this one may have changed the panes */
    if (explorer->prompt.type)
        prompt_key(explorer, &explorer->prompt, key);
    else if (explorer->shows_help)
        scroll_or_close_help(explorer, key);
    else
        return passes_search && perform(explorer, action);
    return true;
}

void take_key(struct explorer *explorer, uint32_t key)
{
    const enum action action = action_for(key, pane_in_focus(explorer));
    if (key == FUNCTION_KEY + KEY_RESIZE)
        return; /* every frame is laid out afresh */
    if (action == ACT_REDRAW) {
        clearok(curscr, true);
        return;
    }
    explorer->has_had_input = true;
    if (key == FUNCTION_KEY + KEY_MOUSE) {
        take_mouse(explorer);
        return;
    }
    *explorer->message = '\0';
    if (overtakes(explorer, action))
        explorer->held.count = 0;
    if (!explorer->held.count) {
        if (try_key(explorer, key, true))
            return;
        explorer->held_since = now_ms();
    }
    if (explorer->held.count < MOST_HELD)
        PUSH(&explorer->held, key);
}

void take_held_keys(struct explorer *explorer)
{
    size_t taken = 0;
    while (taken < explorer->held.count && !explorer->is_quitting &&
           try_key(explorer, explorer->held.items[taken], false))
        taken++;
    if (!taken)
        return;
    explorer->held.count -= taken;
    memmove(explorer->held.items, explorer->held.items + taken,
            explorer->held.count * sizeof *explorer->held.items);
}
