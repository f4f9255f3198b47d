#include "ui/keys.h"

#define FN(code) (FUNCTION_KEY + KEY_##code)
#define IN(pane) (1 << PANE_##pane)
#define HEADING(text)                                                                              \
    {                                                                                              \
        .label = (text)                                                                            \
    }

enum {
    ALL = (1 << PANE_COUNT) - 1,
    BROWSER = ALL & ~IN(TABLE),
    CODE = IN(TEXT) | IN(LISTING),
    NODE = IN(TREE) | IN(DETAIL),
};

const struct binding bindings[] = {
    HEADING("Move"),
    {{FN(UP), 'k'}, ACT_UP, ALL, 0, "arrows", NULL, "move; left and right fold (also h j k l)"},
    {{FN(DOWN), 'j'}, ACT_DOWN, ALL, 0, NULL, NULL, NULL},
    {{FN(LEFT), 'h'}, ACT_LEFT, ALL, 0, NULL, NULL, NULL},
    {{FN(RIGHT), 'l'}, ACT_RIGHT, ALL, 0, NULL, NULL, NULL},
    {{FN(PPAGE), CONTROL('B')},
     ACT_PAGE_UP,
     ALL,
     0,
     "PgUp PgDn",
     NULL,
     "a page up or down (also Ctrl-B, Ctrl-F, space)"},
    {{FN(NPAGE), ' ', CONTROL('F')}, ACT_PAGE_DOWN, ALL, 0, NULL, NULL, NULL},
    {{FN(HOME), 'g'}, ACT_FIRST, ALL, 0, "g G", NULL, "to the start or the end"},
    {{FN(END), 'G'}, ACT_LAST, ALL, 0, NULL, NULL, NULL},
    {{'\r', '\n', FN(ENTER)}, ACT_ENTER, IN(TREE), 0, "Enter", NULL, "tree: fold or unfold"},
    {{'\r', '\n', FN(ENTER)},
     ACT_ENTER,
     IN(DETAIL),
     IN(DETAIL),
     "Enter",
     "go to",
     "detail: go to the line's bytes or declaration"},
    {{'\r', '\n', FN(ENTER)},
     ACT_ENTER,
     IN(HEX) | IN(TEXT),
     IN(HEX),
     "Enter",
     "owner",
     "bytes, text: select what owns the byte"},
    {{'\r', '\n', FN(ENTER)},
     ACT_ENTER,
     IN(LISTING),
     IN(LISTING),
     "Enter",
     "follow",
     "disassembly: follow the branch"},
    {{'\t'},
     ACT_NEXT_PANE,
     BROWSER,
     BROWSER & ~CODE,
     "Tab",
     "pane",
     "next pane (Shift-Tab: previous)"},
    {{FN(BTAB)}, ACT_PREVIOUS_PANE, BROWSER, 0, NULL, NULL, NULL},
    {{'z'}, ACT_ZOOM, BROWSER, 0, "z", "zoom", "zoom the pane, or back"},

    HEADING("Find"),
    {{'/'},
     ACT_SEARCH,
     BROWSER,
     BROWSER,
     "/",
     "search",
     "find a kernel; or text, or hex bytes, in the pane"},
    {{'n'}, ACT_NEXT_MATCH, BROWSER, 0, "n N", NULL, "next or previous match"},
    {{'N'}, ACT_PREVIOUS_MATCH, BROWSER, 0, NULL, NULL, NULL},
    {{'x'}, ACT_BYTES, ALL, NODE | CODE, "x", "bytes", "go to the bytes of the selection"},
    {{'b'}, ACT_STORED, BROWSER, IN(HEX), "b", "stored", "switch between stored and decoded bytes"},
    {{':'}, ACT_GO_TO, BROWSER, IN(HEX), ":", "offset", "go to an offset, or to a node id"},
    {{'['}, ACT_BACK, ALL, IN(HEX), "[", "back", "back through the jumps"},
    {{']'}, ACT_FORWARD, ALL, 0, "]", NULL, "forward again"},

    HEADING("Read a kernel"),
    {{'t'}, ACT_TEXT, ALL, NODE, "t", "text", "its PTX"},
    {{'d'}, ACT_DISASSEMBLE, ALL, NODE | IN(TEXT), "d", "disasm", "its disassembly"},
    {{'s'},
     ACT_NEXT_SPILL,
     IN(LISTING),
     IN(LISTING),
     "s",
     "spill",
     "disassembly: the next spill instruction"},
    {{'c'},
     ACT_NEXT_COPY,
     BROWSER,
     CODE,
     "c",
     "target",
     "the same kernel for the next target (C: previous)"},
    {{'C'}, ACT_PREVIOUS_COPY, BROWSER, 0, NULL, NULL, NULL},
    {{'o'},
     ACT_LAUNCH,
     BROWSER,
     IN(DETAIL),
     "o",
     "occupancy",
     "occupancy: set block size and dynamic shared memory"},
    {{'+', '='}, ACT_LARGER_BLOCK, BROWSER, 0, "+ -", NULL, "occupancy: a larger or smaller block"},
    {{'-'}, ACT_SMALLER_BLOCK, BROWSER, 0, NULL, NULL, NULL},

    HEADING("Views"),
    {{'1'}, ACT_VIEW_TREE, ALL, 0, "1 to 5", NULL, "tree, kernels, size, GPUs, diff"},
    {{'2'}, ACT_VIEW_KERNELS, ALL, 0, NULL, NULL, NULL},
    {{'3'}, ACT_VIEW_SIZE, ALL, 0, NULL, NULL, NULL},
    {{'4'}, ACT_VIEW_GPUS, ALL, 0, NULL, NULL, NULL},
    {{'5'}, ACT_VIEW_DIFF, ALL, 0, NULL, NULL, NULL},
    {{'\r', '\n', FN(ENTER)},
     ACT_ENTER,
     IN(TABLE),
     IN(TABLE),
     "Enter",
     "open",
     "drill down, or go to the row's node"},
    {{FN(BACKSPACE), 127, '\b'},
     ACT_OUT,
     IN(TABLE),
     0,
     "Backspace",
     NULL,
     "back up a level (also left)"},
    {{'s'},
     ACT_SORT,
     IN(TABLE),
     IN(TABLE),
     "s",
     "sort",
     "sort by keys: -spills,name (or click a heading)"},
    {{'f', '/'},
     ACT_FILTER,
     ALL,
     IN(TABLE),
     "f",
     "filter",
     "filter by a word, or by: registers > 128"},
    {{'b'}, ACT_BY, IN(TABLE), IN(TABLE), "b", "by...", "fold by family; size by; choose a GPU"},

    HEADING("Take away"),
    {{'e'},
     ACT_EXPORT,
     ALL,
     NODE | IN(TABLE),
     "e",
     "export",
     "export the subtree as JSON, or the table"},
    {{'w'},
     ACT_WRITE,
     BROWSER,
     IN(TREE) | IN(HEX),
     "w",
     "write",
     "write the bytes of the selection to a file"},
    {{'y'}, ACT_COPY_NAME, ALL, 0, "y Y", NULL, "copy the name, or the id, to the clipboard"},
    {{'Y'}, ACT_COPY_ID, ALL, 0, NULL, NULL, NULL},

    HEADING("Other"),
    {{'r'}, ACT_RELOAD, ALL, 0, "r", NULL, "reload, keeping the selected kernel"},
    {{'m'}, ACT_MOUSE, ALL, 0, "m", NULL, "mouse on or off (off lets you select text)"},
    {{CONTROL('L')}, ACT_REDRAW, ALL, 0, "Ctrl-L", NULL, "draw the screen afresh"},
    {{ESCAPE},
     ACT_CANCEL,
     ALL,
     CODE,
     "Esc",
     "close",
     "cancel the work in hand; close; clear the filter"},
    {{'?', FN(F0) + 1}, ACT_HELP, ALL, ALL, "?", "help", "this help"},
    {{'q'}, ACT_QUIT, ALL, ALL, "q", "quit", "quit"},
};

const size_t binding_count = COUNT(bindings);

enum action action_for(uint32_t key, enum pane_id pane)
{
    for (const struct binding *binding = bindings; binding < bindings + binding_count; binding++)
        for (size_t i = 0; key && (binding->panes >> pane & 1) && i < COUNT(binding->keys); i++)
            if (binding->keys[i] == key)
                return binding->action;
    return ACT_NONE;
}

int64_t rows_moved_by(enum action action, int height)
{
    const int64_t page = height > 2 ? height - 1 : 1, far = INT64_C(1) << 48;
    const int64_t moves[] = {[ACT_UP] = -1,          [ACT_DOWN] = 1,     [ACT_PAGE_UP] = -page,
                             [ACT_PAGE_DOWN] = page, [ACT_FIRST] = -far, [ACT_LAST] = far};
    return action < COUNT(moves) ? moves[action] : 0;
}

static size_t bar_width(const struct binding *binding)
{
    return strlen(binding->label) + strlen(binding->brief) + 3;
}

void draw_key_bar(struct rect rect, enum pane_id pane)
{
    /* However narrow the bar is, it keeps room for the last two: help, and the way out. */
    const struct binding *const last_two = bindings + binding_count - 2;
    struct pen pen = pen_in(rect, 0);
    for (const struct binding *binding = bindings; binding < bindings + binding_count; binding++) {
        if (!(binding->bar_panes >> pane & 1) ||
            (binding < last_two &&
             bar_width(binding) + bar_width(last_two) + bar_width(last_two + 1) > pen_room(&pen)))
            continue;
        pen_put(&pen, ROLE_PLAIN, " ");
        pen.emphasis = EMPHASIS_BOLD;
        pen_put(&pen, ROLE_ACCENT, binding->label);
        pen.emphasis = EMPHASIS_NONE;
        pen_put(&pen, ROLE_PLAIN, " ");
        pen_put(&pen, ROLE_PLAIN, binding->brief);
        pen_put(&pen, ROLE_PLAIN, " ");
    }
}
