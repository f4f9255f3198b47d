/* The command line: what can be said on it, and what was. */
#ifndef SRC_CLI_OPTIONS_H
#define SRC_CLI_OPTIONS_H

#include "src/analysis/views.h"
#include "src/output/rows.h"

enum exit_status { EXIT_DONE, EXIT_NO, EXIT_UNUSABLE, EXIT_DAMAGED };

enum command {
    COMMAND_EXPLORE,
    COMMAND_SUMMARY,
    COMMAND_TREE,
    COMMAND_KERNELS,
    COMMAND_EXPORT,
    COMMAND_EXTRACT,
    COMMAND_DISASM,
    COMMAND_SIZE,
    COMMAND_COMPAT,
    COMMAND_CHECK,
    COMMAND_DIFF,
    COMMAND_COUNT
};

struct command_info {
    const char *name, *operands, *purpose;
    size_t fewest_paths, most_paths;
};

extern const struct command_info commands[COMMAND_COUNT];

enum flag {
    FLAG_NODE,
    FLAG_DEPTH,
    FLAG_ALL,
    FLAG_TARGET,
    FLAG_KIND,
    FLAG_FUNCTIONS,
    FLAG_FAMILY,
    FLAG_BY,
    FLAG_GPU,
    FLAG_REQUIRE,
    FLAG_WHERE,
    FLAG_SORT,
    FLAG_COLUMNS,
    FLAG_LIMIT,
    FLAG_FORMAT,
    FLAG_STORED,
    FLAG_OUTPUT,
    FLAG_DISASSEMBLER,
    FLAG_TIMEOUT,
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
    uint32_t commands;    /* that take it, as bits */
    const char *purpose;
};

extern const struct flag_info flags[FLAG_COUNT];

struct options {
    struct arena arena;
    enum command command;
    VECTOR(const char *) paths;
    /* The last argument of each flag; "" for a flag that takes none; NULL if it was not given. */
    const char *given[FLAG_COUNT];

    struct settings settings;
    struct selection selection; /* but for its root */
    enum table_format format;
    enum size_by by;
    uint32_t depth;
    uint64_t limit;
    unsigned seconds;
    struct expr *where; /* if it is over the kernel keys */
    VECTOR(struct rule) rules;
};

/* False if there was a mistake, which is reported. The options are to be freed in any case. */
bool options_parse(int count, char **arguments, struct options *options);
void options_free(struct options *options);
/* What --depth and --all leave of a subtree. */
struct outline options_outline(const struct options *options, struct node *root);

/* ---- help.c ---- */

void help_text(struct text *text, enum command command);

#endif
