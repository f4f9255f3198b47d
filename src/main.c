/* Joins the two front ends: the commands, and the explorer. */
#include <fcntl.h>
#include <locale.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include "src/app/signals.h"
#include "src/cli/run.h"
#include "src/table/write.h"
#include "ui/explore.h"

static enum exit_status run(const struct options *options)
{
    if (options->given[FLAG_HELP] || options->given[FLAG_VERSION])
        return run_help(options);
    if (options_suit_explorer(options) && isatty(STDOUT_FILENO)) {
        const struct exploration exploration = options_exploration(options);
        return explore(&exploration);
    }
    /* Markdown is for a page, not for this terminal. */
    if (options->format == table_format_named(SPAN("markdown")))
        setlocale(LC_CTYPE, "C.UTF-8");
    return options->command.view ? run_view_command(options) : run_node_command(options);
}

static void prepare_process(void)
{
    /* Or a file that we open would take the number. Using a stand-in fails, as it should. */
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        if (fcntl(number, F_GETFD) < 0)
            open("/dev/null", number == STDIN_FILENO ? O_WRONLY : O_RDONLY);

    /*
     * For users of clusters, whose batch systems and login nodes set `ulimit -v`. Those have many
     * cores, and each thread's own heap would reserve 64 MiB of the allowed addresses.
     */
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
}

int main(int count, char **arguments)
{
    setlocale(LC_CTYPE, "");
    prepare_process();
    signals_prepare();
    struct options options;
    const enum exit_status status =
        options_parse(count, arguments, &options) ? run(&options) : EXIT_UNUSABLE;
    options_free(&options);
    return (int)status;
}
