/* Clicks and the wheel. */
#include "ui/panes/pane.h"

enum { WHEEL_ROWS = 3 };

/* PANE_COUNT outside them all. */
static enum pane_id pane_under(const struct explorer *explorer, const MEVENT *mouse)
{
    enum pane_id id = 0;
    while (id < PANE_COUNT && !rect_holds(explorer->rects[id], mouse->y, mouse->x))
        id++;
    return id;
}

static void click(struct explorer *explorer, const MEVENT *mouse)
{
    for (enum view view = 0; mouse->y == 0 && view < VIEW_COUNT; view++)
        if (mouse->x >= explorer->view_tabs[view] && mouse->x < explorer->view_tabs[view + 1])
            show_view(explorer, view);
    const enum pane_id id = pane_under(explorer, mouse);
    if (id == PANE_COUNT)
        return;
    const struct rect rect = explorer->rects[id];
    if (id != PANE_TABLE)
        focus_pane(explorer, id);
    panes[id]->click(explorer, mouse->y - rect.top, mouse->x - rect.left);
}

static void roll(struct explorer *explorer, const MEVENT *mouse, bool upwards)
{
    const enum pane_id id = pane_under(explorer, mouse);
    if (explorer->shows_help)
        explorer->help_scroll += upwards ? -WHEEL_ROWS : WHEEL_ROWS;
    for (int i = 0; id != PANE_COUNT && i < WHEEL_ROWS; i++)
        panes[id]->act(explorer, upwards ? ACT_UP : ACT_DOWN);
}

void take_mouse(struct explorer *explorer)
{
    for (MEVENT mouse; getmouse(&mouse) == OK;) {
        const mmask_t wheel = mouse.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED);
        if (explorer->prompt.type || !(wheel || (mouse.bstate & BUTTON1_PRESSED)))
            continue;
        *explorer->message = '\0';
        lay_out(explorer);
        if (wheel)
            roll(explorer, &mouse, wheel == BUTTON4_PRESSED);
        else if (explorer->shows_help)
            explorer->shows_help = false;
        else
            click(explorer, &mouse);
    }
}
