/* The flags and commands of the command line, as tables, and the help that is made from them. */
#ifndef SRC_CLI_COMMANDS_H
#define SRC_CLI_COMMANDS_H

#include "src/views/view.h"

/* A command takes the flags of some of these groups. They go on from enum view_option. */
enum flag_group {
    TAKES_COMMON = 1 << 16,
    TAKES_NODE = 1 << 17,
    TAKES_GROUPING = 1 << 18,
    TAKES_TABLE = 1 << 19,
    TAKES_FORMAT = 1 << 20,
    TAKES_STORED = 1 << 21,
    TAKES_OUTPUT = 1 << 22,
    TAKES_DISASSEMBLER = 1 << 23,
    TAKES_MOUSE = 1 << 24,
    TAKES_OFFSET = 1 << 25,
    TAKES_SARIF = 1 << 26, /* as a format */
    TAKES_KERNEL = 1 << 27,
};

enum flag {
    FLAG_NODE,
    FLAG_KERNEL,
    FLAG_DEPTH,
    FLAG_ALL,
    FLAG_TARGET,
    FLAG_KIND,
    FLAG_FUNCTIONS,
    FLAG_FAMILY,
    FLAG_BY,
    FLAG_LOOP,
    FLAG_BLOCK,
    FLAG_PROFILE,
    FLAG_GPU,
    FLAG_DRIVER,
    FLAG_REQUIRE,
    FLAG_OLD_TARGET,
    FLAG_NEW_TARGET,
    FLAG_LISTING,
    FLAG_REGISTERS,
    FLAG_WHERE,
    FLAG_SORT,
    FLAG_COLUMNS,
    FLAG_LIMIT,
    FLAG_FORMAT,
    FLAG_AT,
    FLAG_STORED,
    FLAG_OUTPUT,
    FLAG_DISASSEMBLER,
    FLAG_TIMEOUT,
    FLAG_SOURCE_MAP,
    FLAG_NO_MOUSE,
    FLAG_JOBS,
    FLAG_MEMORY,
    FLAG_MAX_OBJECT,
    FLAG_NO_SCAN,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT
};

struct flag_info {
    const char *name;
    const char *argument; /* or NULL */
    char letter;          /* or 0 */
    uint32_t group;
    const char *purpose;
    /* For one that selects, and so may not be empty or given twice: how to say more. Else NULL. */
    const char *advice;
};

extern const struct flag_info flag_table[FLAG_COUNT];

struct command;

/* What --kind, --by and --format take, as in "a, b or c". */
const char *kind_choices(struct arena *arena, bool with_opaque);
const char *grouping_choices(struct arena *arena, const struct view *view, bool of_family);
const char *format_choices(struct arena *arena, const struct command *command);
/* KIND_UNKNOWN if --kind takes no such name. */
enum kind object_kind_named(const char *name);

enum command_type {
    COMMAND_EXPLORE = 0,
    COMMAND_VIEW,
    COMMAND_EXPORT,
    COMMAND_EXTRACT,
    COMMAND_DISASM,
    COMMAND_SNAPSHOT
};

struct command {
    const char *name; /* empty for the explorer */
    const char *operands, *purpose;
    const char *description; /* whole lines, with an example */
    size_t max_paths;
    uint32_t flag_groups;
    enum command_type type;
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

void help_text(struct text *text, const struct command *command);

#endif
