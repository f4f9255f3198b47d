#include "ui/explore.h"

#include <signal.h>
#include <unistd.h>

#include "src/cli/messages.h"
#include "ui/work/save.h"

#define INSTEAD "`gpudig summary`, `kernels` and `export` need no screen"

bool wants_explorer(const struct options *options)
{
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (options->given[flag] &&
            (flag == FLAG_FORMAT || !(flags[flag].commands >> COMMAND_EXPLORE & 1)))
            return false;
    return (options->command == COMMAND_EXPLORE || options->command == COMMAND_DIFF) &&
           isatty(STDOUT_FILENO);
}

static enum exit_status explore_on(struct explorer *explorer, FILE *keyboard)
{
    const char *error = explorer_start(explorer, keyboard, stdout);
    if (error) {
        say("%s; " INSTEAD, error);
        return EXIT_UNUSABLE;
    }
    while (explorer_turn(explorer, true))
        ;
    terminal_close(&explorer->terminal); /* first, so that the shell is back at once */
    const char *unfinished = save_path(explorer);
    if (unfinished)
        say("%s was not written: the explorer ended first", unfinished);
    if (explorer_found_nothing(explorer))
        return input_verdict(&explorer->builds[BUILD_NEW].input);
    return explorer->options->command == COMMAND_DIFF && explorer->builds_differ ? EXIT_NO
                                                                                 : EXIT_DONE;
}

enum exit_status run_explorer(const struct options *options)
{
    struct explorer *explorer = explorer_create(options);
    if (!explorer)
        return EXIT_UNUSABLE;
    /* Standard input may be the binary, so keys then come from the controlling terminal. */
    FILE *keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    enum exit_status status = EXIT_UNUSABLE;
    if (keyboard)
        status = explore_on(explorer, keyboard);
    else
        say("there is no terminal to read keys from; " INSTEAD);
    explorer_destroy(explorer);
    if (keyboard && keyboard != stdin)
        fclose(keyboard);
    if (terminal_ending_signal())
        raise(terminal_ending_signal());
    return status;
}
