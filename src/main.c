#include <locale.h>

#include "src/cli/run.h"
#include "ui/explore.h"

static enum exit_status run(const struct options *options)
{
    if (options->given[FLAG_HELP] || options->given[FLAG_VERSION])
        return run_help(options);
    if (wants_explorer(options))
        return run_explorer(options);
    switch (options->command) {
    case COMMAND_EXPORT:
        return run_export(options);
    case COMMAND_EXTRACT:
        return run_extract(options);
    case COMMAND_DISASM:
        return run_disasm(options);
    default:
        return run_table(options);
    }
}

int main(int count, char **arguments)
{
    setlocale(LC_CTYPE, "");
    process_prepare();
    struct options options;
    const enum exit_status status =
        options_parse(count, arguments, &options) ? run(&options) : EXIT_UNUSABLE;
    options_free(&options);
    return (int)status;
}
