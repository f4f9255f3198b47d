#include "ui/model/bindings.h"

#define IN(pane) (1 << PANE_##pane)

enum {
    ALL = (1 << PANE_COUNT) - 1,
    BROWSER = ALL & ~IN(TABLE) & ~IN(COMPARISON),
    LISTING = IN(LISTING) | IN(SOURCE) | IN(LOOPS),
    CODE = LISTING | IN(COMPARISON),
};

/* clang-format off */
const struct binding bindings[] = {
    {.label = "Move"},
    {{SPECIAL(UP), 'k'}, ACT_UP, ALL, .label = "arrows",
     .meaning = "move, fold, or pick a register (also h j k l)"},
    {{SPECIAL(DOWN), 'j'}, ACT_DOWN, .panes = ALL},
    {{SPECIAL(LEFT), 'h'}, ACT_LEFT, .panes = ALL},
    {{SPECIAL(RIGHT), 'l'}, ACT_RIGHT, .panes = ALL},
    {{SPECIAL(PPAGE), CONTROL('B')}, ACT_PAGE_UP, ALL, .label = "PgUp PgDn",
     .meaning = "page up or down (also Ctrl-B, Ctrl-F, space)"},
    {{SPECIAL(NPAGE), ' ', CONTROL('F')}, ACT_PAGE_DOWN, .panes = ALL},
    {{SPECIAL(HOME), 'g'}, ACT_FIRST, ALL, .label = "g G",
     .meaning = "go to the start or the end"},
    {{SPECIAL(END), 'G'}, ACT_LAST, .panes = ALL},
    {{ENTER_KEYS}, ACT_ENTER, ALL, .label = "Enter", .brief = "open",
     .meaning = "open or follow what is under the cursor"},
    {{'['}, ACT_BACK, ALL, .label = "[", .brief = "back",
     .meaning = "go back to where you were before the last jump"},
    {{']'}, ACT_FORWARD, ALL, .label = "]",
     .meaning = "go forward again"},
    {{'\t'}, ACT_NEXT_PANE, ALL & ~IN(TABLE), LOOKS_AROUND, .label = "Tab", .brief = "pane",
     .meaning = "go to the next pane (Shift-Tab: the previous one)"},
    {{SPECIAL(BTAB)}, ACT_PREVIOUS_PANE, ALL & ~IN(TABLE), .traits = LOOKS_AROUND},
    {{'z'}, ACT_ZOOM, BROWSER, LOOKS_AROUND, .label = "z", .brief = "zoom",
     .meaning = "zoom the pane in or out"},

    {.label = "Find"},
    {{'/'}, ACT_SEARCH, ALL, MAY_PROMPT, .label = "/", .brief = "search",
     .meaning = "search for a kernel or variable, or within the pane"},
    {{'n'}, ACT_NEXT_MATCH, ALL & ~IN(TABLE), .label = "n N",
     .meaning = "go to the next or previous match"},
    {{'N'}, ACT_PREVIOUS_MATCH, .panes = ALL & ~IN(TABLE)},
    {{':'}, ACT_GO_TO, ALL & ~IN(TABLE), MAY_PROMPT, .label = ":", .brief = "offset",
     .meaning = "go to an offset, kernel+0x1a30, file.cu:20 or a node id"},
    {{'u'}, ACT_GPU, ALL, MAY_PROMPT, .label = "u", .brief = "GPU",
     .meaning = "choose the GPU and its driver"},

    {.label = "Kernel"},
    {{'d'}, ACT_DISASSEMBLE, ALL, .label = "d", .brief = "code",
     .meaning = "disassemble the kernel, with its source and loops"},
    {{'t'}, ACT_TEXT, ALL, .label = "t", .brief = "PTX",
     .meaning = "show the kernel's PTX"},
    {{'c'}, ACT_NEXT_COPY, BROWSER, .label = "c", .brief = "target",
     .meaning = "show this kernel for the next target (C: previous)"},
    {{'C'}, ACT_PREVIOUS_COPY, .panes = BROWSER},
    {{'o'}, ACT_OCCUPANCY, BROWSER, MAY_PROMPT, .label = "o", .brief = "occupancy",
     .meaning = "set block size and dynamic shared memory for occupancy"},
    {{'+', '='}, ACT_LARGER_BLOCK, BROWSER, .label = "+ -",
     .meaning = "show occupancy for a larger or smaller block"},
    {{'-'}, ACT_SMALLER_BLOCK, .panes = BROWSER},

    {.label = "Code"},
    {{'!'}, ACT_NEXT_FINDING, LISTING, .label = "!", .brief = "finding",
     .meaning = "go to the next finding: a reason why the kernel is slow"},
    {{'a'}, ACT_ADDRESS, IN(LISTING), .label = "a", .brief = "address",
     .meaning = "show only the instructions that compute this address"},
    {{'*'}, ACT_NEXT_SPILL, CODE, .label = "*", .brief = "spill",
     .meaning = "go to the next register spill"},
    {{'p'}, ACT_PEAK, CODE, .label = "p", .brief = "peak",
     .meaning = "go to where the most registers are live"},
    {{'}'}, ACT_NEXT_LOOP, CODE, .label = "} {", .brief = "loop",
     .meaning = "go to the next or previous loop"},
    {{'{'}, ACT_PREVIOUS_LOOP, .panes = CODE},
    {{'H'}, ACT_HOTTEST, CODE, .label = "H",
     .meaning = "go to the next hottest instruction (Nsight Compute)"},
    {{'<', ','}, ACT_WRITER, CODE, .label = "< >", .brief = "def/use",
     .meaning = "go to where the register is written, or next read"},
    {{'>', '.'}, ACT_NEXT_USE, .panes = CODE},
    {{'W'}, ACT_AWAITED, CODE, .label = "W",
     .meaning = "go to the instruction that this one waits for"},
    {{'i'}, ACT_NEXT_FRAME, CODE, .label = "i", .brief = "inlined",
     .meaning = "show the source of the next inlined call"},
    {{'S'}, ACT_SCHEDULE, CODE, .label = "S",
     .meaning = "show scoreboards and stall counts (NVIDIA)"},

    {.label = "Tables"},
    /* The help adds the views that there are. */
    {{'1', '2', '3', '4', '5', '6', '7', '8', '9'}, ACT_VIEW, ALL, LOOKS_AROUND, .label = "1",
     .meaning = "tree"},
    {{'s'}, ACT_SORT, IN(TABLE), MAY_PROMPT, .label = "s", .brief = "sort",
     .meaning = "sort the table: -spills,name (or click a heading)"},
    {{'f'}, ACT_FILTER, ALL, MAY_PROMPT, .label = "f", .brief = "filter",
     .meaning = "filter the table by a word, or by: registers > 128"},
    {{'b'}, ACT_BY, IN(TABLE) | CODE, .label = "b", .brief = "group by",
     .meaning = "group a table another way, or code by loop or by line"},
    {{BACKSPACE_KEYS}, ACT_OUT, IN(TABLE), .label = "Backspace",
     .meaning = "go back up a level in the table"},

    {.label = "Compare"},
    {{'O'}, ACT_OLD_BUILD, ALL, MAY_PROMPT, .label = "O",
     .meaning = "open an old build to compare this one with"},
    {{'M'}, ACT_MARK, ALL & ~IN(COMPARISON), .label = "M",
     .meaning = "mark a kernel; M on another shows both side by side"},
    {{')'}, ACT_NEXT_DIFFERENCE, IN(COMPARISON), .label = ") (", .brief = "difference",
     .meaning = "go to the next or previous difference, side by side"},
    {{'('}, ACT_PREVIOUS_DIFFERENCE, .panes = IN(COMPARISON)},
    {{'R'}, ACT_REGISTERS, IN(COMPARISON), .label = "R", .brief = "registers",
     .meaning = "compare register numbers too, side by side"},

    {.label = "Bytes"},
    {{'x'}, ACT_BYTES, ALL, .label = "x", .brief = "bytes",
     .meaning = "go to the bytes of the selection"},
    {{'X'}, ACT_STORED, BROWSER & ~LISTING, .label = "X", .brief = "stored",
     .meaning = "switch between stored (compressed) and decoded bytes"},
    {{'v'}, ACT_NUMBERS, BROWSER, MAY_PROMPT, .label = "v", .brief = "type",
     .meaning = "view data and bytes as a type, such as i32 or f16"},

    {.label = "Save"},
    {{'e'}, ACT_EXPORT, ALL, MAY_PROMPT, .label = "e", .brief = "export",
     .meaning = "export the selection, the table or the code to a file"},
    {{'w'}, ACT_WRITE, BROWSER, MAY_PROMPT, .label = "w", .brief = "write",
     .meaning = "write the bytes of the selection to a file"},
    {{'y'}, ACT_COPY_NAME, ALL, .label = "y Y",
     .meaning = "copy the name, or the node id, to the clipboard"},
    {{'Y'}, ACT_COPY_ID, .panes = ALL},

    {.label = "Other"},
    {{'r'}, ACT_RELOAD, ALL, .label = "r",
     .meaning = "reload the files, keeping the selected kernel"},
    {{'m'}, ACT_MOUSE, ALL, .label = "m",
     .meaning = "turn the mouse off (to select text) or on"},
    {{CONTROL('L')}, ACT_REDRAW, ALL, .label = "Ctrl-L",
     .meaning = "redraw the screen"},
    {{ESCAPE}, ACT_CANCEL, ALL, .label = "Esc", .brief = "close",
     .meaning = "cancel what is running, clear the filter, or close"},
    {{'?', SPECIAL(F0) + 1}, ACT_HELP, ALL, LOOKS_AROUND, .label = "?", .brief = "help",
     .meaning = "show this help"},
    {{'q'}, ACT_QUIT, ALL, .label = "q", .brief = "quit",
     .meaning = "quit"},
};
/* clang-format on */

const size_t binding_count = COUNT(bindings);

const char *const key_bars[PANE_COUNT] = {
    [PANE_TREE] = "/dtu\txew",
    [PANE_TEXT] = "/dcx\033",
    [PANE_LISTING] = "!a*p}\t<bc/\rtx\033",
    [PANE_SOURCE] = "\r!i\t/b\033",
    [PANE_LOOPS] = "\rb\t/\033",
    [PANE_DETAIL] = "\rdo\t/txez",
    [PANE_HEX] = "\r/:X\twv[",
    [PANE_TABLE] = "\rsfbued",
    [PANE_COMPARISON] = ")}\tR\033/",
};

const char variable_key_bar[] = "/xwev\tu";

const struct binding *binding_of(uint32_t press)
{
    static const struct binding none = {.action = ACT_NONE};
    for (size_t i = 0; press && i < binding_count; i++)
        for (size_t k = 0; k < MAX_KEYS_BOUND; k++)
            if (bindings[i].keys[k] == press)
                return &bindings[i];
    return &none;
}

const char *where_binding_works(const struct binding *binding)
{
    if (binding->panes == IN(TABLE))
        return "in a table, such as view 2";
    if (binding->panes == IN(COMPARISON))
        return "on two kernels side by side (press M on each)";
    if (!(binding->panes & ~CODE))
        return "on a kernel's instructions (press d)";
    return "in other panes, such as the tree";
}

int64_t rows_moved_by(enum action action, int height)
{
    const int64_t page = height > 2 ? height - 1 : 1, far = INT64_C(1) << 48;
    switch (action) {
    case ACT_UP:
        return -1;
    case ACT_DOWN:
        return 1;
    case ACT_PAGE_UP:
        return -page;
    case ACT_PAGE_DOWN:
        return page;
    case ACT_FIRST:
        return -far;
    case ACT_LAST:
        return far;
    default:
        return 0;
    }
}

bool action_is_move(enum action action)
{
    return rows_moved_by(action, 1) || action == ACT_LEFT || action == ACT_RIGHT;
}

bool action_is_on_row(enum action action)
{
    return action == ACT_ENTER || action == ACT_RIGHT || action == ACT_BYTES ||
           action == ACT_TEXT || action == ACT_DISASSEMBLE || action == ACT_COPY_NAME ||
           action == ACT_COPY_ID || action == ACT_MARK;
}
