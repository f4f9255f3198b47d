/* What the explorer is to open, and how. The command line fills it in. */
#ifndef SRC_APP_EXPLORATION_H
#define SRC_APP_EXPLORATION_H

#include "src/app/input.h"
#include "src/disasm/disassembly.h"
#include "src/views/view.h"

struct exploration {
    struct input_request input;
    struct input_request old_input; /* without paths, there is no old build */
    const struct view *view;        /* to start in; NULL for the tree */
    struct named_gpu gpu;           /* of no vendor if none is named */
    const char *driver;             /* as it was typed, or NULL */
    const char *kernel;             /* a name to start at, or NULL */
    struct disassembler_choice disassembler;
    bool has_mouse;
};

#endif
