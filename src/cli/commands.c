#include "src/cli/commands.h"

#include "src/views/registry.h"

enum {
    OF_EVERY_COMMAND = TAKES_COMMON | TAKES_OUTPUT,
    OF_THE_SCREEN = TAKES_DISASSEMBLER | TAKES_MOUSE
};

const struct command explorer_command = {COMMAND_EXPLORE,
                                         "",
                                         "PATH...",
                                         "browse; prints the summary when piped",
                                         1,
                                         SIZE_MAX,
                                         TAKES_COMMON | TAKES_NODE | TAKES_GPU | TAKES_FORMAT |
                                             OF_THE_SCREEN,
                                         .view = &summary_view};

static const struct command node_commands[] = {
    {COMMAND_DISASM, "disasm", "PATH --kernel TEXT", "a kernel's instructions", 1, 1,
     OF_EVERY_COMMAND | TAKES_NODE | TAKES_IMAGE | TAKES_GPU | TAKES_DISASSEMBLER | TAKES_FORMAT |
         TAKES_OFFSET,
     .needs_node = false},
    {COMMAND_SNAPSHOT, "snapshot", "PATH... -o FILE", "a small baseline, with figures but no code",
     1, SIZE_MAX, OF_EVERY_COMMAND, .needs_node = false},
    {COMMAND_EXPORT, "export", "PATH", "a subtree as JSON", 1, 1,
     OF_EVERY_COMMAND | TAKES_NODE | TAKES_OUTLINE, .needs_node = false},
    {COMMAND_EXTRACT, "extract", "PATH --node ID", "a node's bytes", 1, 1,
     OF_EVERY_COMMAND | TAKES_NODE | TAKES_IMAGE | TAKES_GPU | TAKES_STORED, .needs_node = true},
};

static struct command command_for(const struct view *view)
{
    struct command command = {
        .type = COMMAND_VIEW,
        .name = view->command,
        .operands = view->operands,
        .purpose = view->purpose,
        .min_paths = 1,
        .max_paths = view->inputs == INPUTS_ONE ? 1 : SIZE_MAX,
        .flag_groups = OF_EVERY_COMMAND | TAKES_TABLE | TAKES_FORMAT | view->options,
        .view = view,
    };
    if (view->inputs == INPUTS_OLD_AND_NEW)
        command.max_paths = 2;
    else
        command.flag_groups |= TAKES_NODE;
    if (view->groupings->name)
        command.flag_groups |= TAKES_GROUPING;
    if (view->opens_explorer)
        command.flag_groups |= OF_THE_SCREEN;
    return command;
}

size_t command_count(void)
{
    return view_count + COUNT(node_commands);
}

struct command command_at(size_t index)
{
    return index < view_count ? command_for(views[index]) : node_commands[index - view_count];
}
