/* Where the panes go, which depends on the screen's size and on the focus. */
#include "ui/panes/pane.h"

enum { ROWS_FOR_STACK = 14, WIDEST_RIGHT = 90 };

/* Per cent of the rows, when the panes stand above one another. The bytes get the rest. */
struct shares {
    int main, detail;
};

static struct shares shares_of(const struct position *at)
{
    const bool shows_code = at->main != PANE_TREE;
    if (at->focus == PANE_DETAIL)
        return (struct shares){20, 73};
    if (at->focus == PANE_HEX)
        return shows_code ? (struct shares){45, 0} : (struct shares){23, 17};
    return shows_code ? (struct shares){84, 0} : (struct shares){40, 50};
}

/* Takes rows off the top of an area, and one more for the border below them. */
static struct rect cut(struct rect *area, int rows)
{
    const struct rect top = {area->top, area->left, rows, area->width};
    area->top += rows + 1;
    area->height -= rows + 1;
    return top;
}

static void stack(struct explorer *explorer, struct rect area)
{
    const struct shares shares = shares_of(&explorer->at);
    const int rows = area.height - (shares.detail ? 2 : 1);
    explorer->rects[explorer->at.main] = cut(&area, rows * shares.main / 100);
    if (shares.detail)
        explorer->rects[PANE_DETAIL] = cut(&area, rows * shares.detail / 100);
    explorer->rects[PANE_HEX] = area;
}

static void set_side_by_side(struct explorer *explorer, struct rect area)
{
    const int width = clamp(area.width / 2 - 1, 0, WIDEST_RIGHT);
    struct rect right = {area.top, area.left + area.width - width, area.height, width};
    area.width -= width + 1;
    explorer->rects[explorer->at.main] = area;
    explorer->rects[PANE_DETAIL] =
        cut(&right, right.height * (explorer->at.focus == PANE_HEX ? 45 : 70) / 100);
    explorer->rects[PANE_HEX] = right;
}

void lay_out(struct explorer *explorer)
{
    /* Within the title bar, the foot and the frame. Keys work in a tiny window too. */
    const struct rect area = {2, 1, clamp(LINES, LEAST_ROWS, INT16_MAX) - 4,
                              clamp(COLS, LEAST_COLUMNS, INT16_MAX) - 2};
    memset(explorer->rects, 0, sizeof explorer->rects);
    if (explorer->shows_help)
        return;
    if (explorer->at.view != VIEW_TREE || explorer->zoomed || area.height < ROWS_FOR_STACK)
        explorer->rects[pane_in_focus(explorer)] = area;
    else if (COLS < WIDE_COLUMNS)
        stack(explorer, area);
    else
        set_side_by_side(explorer, area);
}
