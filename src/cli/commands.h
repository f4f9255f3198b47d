/* The commands: the explorer, one for each view, and those that are about one node. */
#ifndef SRC_CLI_COMMANDS_H
#define SRC_CLI_COMMANDS_H

#include "src/cli/flags.h"

enum command_type {
    COMMAND_EXPLORE = 0,
    COMMAND_VIEW,
    COMMAND_EXPORT,
    COMMAND_EXTRACT,
    COMMAND_DISASM,
    COMMAND_SNAPSHOT
};

struct command {
    enum command_type type;
    const char *name; /* empty for the explorer */
    const char *operands, *purpose;
    size_t min_paths, max_paths;
    uint32_t flag_groups;
    bool needs_node;
    const struct view *view; /* whose table it prints; the explorer's, when it is piped */
};

extern const struct command explorer_command;

/* The others, in the order of the help. */
size_t command_count(void);
struct command command_at(size_t index);

static inline bool command_takes(const struct command *command, enum flag flag)
{
    return (command->flag_groups & flag_table[flag].group) != 0;
}

#endif
