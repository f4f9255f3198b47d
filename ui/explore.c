#include "ui/explore.h"

#include <malloc.h>
#include <signal.h>
#include <unistd.h>

#include "src/app/messages.h"
#include "ui/explorer/explorer.h"
#include "ui/model/save.h"

#define INSTEAD "`gpudig summary`, `kernels` and `export` work without a terminal"

static enum exit_status explore_on(struct explorer *explorer, const struct exploration *exploration,
                                   FILE *keyboard)
{
    const struct model *model = &explorer->workspace.model;
    const char *error = explorer_start(explorer, keyboard, stdout, exploration->has_mouse);
    if (error) {
        print_diagnostic("%s; " INSTEAD, error);
        return EXIT_UNUSABLE;
    }
    while (explorer_turn(explorer, true))
        continue;
    terminal_close(&explorer->workspace.terminal); /* first, so that the shell is back at once */
    const char *unfinished = save_path(model);
    if (unfinished)
        print_diagnostic("%s was not written: the explorer was closed first", unfinished);
    if (explorer_found_nothing(explorer))
        return input_verdict(&model->builds.current.input);
    if (!explorer->owes_comparison)
        return EXIT_DONE;
    if (*model->builds.refusal)
        print_diagnostic("%s", model->builds.refusal);
    if (model->builds.are_compared)
        return model->builds.comparison;
    print_diagnostic("the explorer was closed before the builds were compared");
    return EXIT_DAMAGED;
}

/* By itself, glibc raises both limits as large blocks are freed, to 64 MiB for each thread. */
static void hand_freed_memory_back(void)
{
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
}

enum exit_status explore(const struct exploration *exploration)
{
    hand_freed_memory_back();
    struct explorer *explorer = explorer_create(exploration);
    if (!explorer)
        return EXIT_UNUSABLE;
    /* Standard input may be the binary, so keys then come from the controlling terminal. */
    FILE *keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    enum exit_status status = EXIT_UNUSABLE;
    if (keyboard)
        status = explore_on(explorer, exploration, keyboard);
    else
        print_diagnostic("there is no terminal to read keys from; " INSTEAD);
    explorer_destroy(explorer);
    if (keyboard && keyboard != stdin)
        fclose(keyboard);
    if (terminal_ending_signal())
        raise(terminal_ending_signal());
    return status;
}
