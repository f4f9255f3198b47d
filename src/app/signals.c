#include "src/app/signals.h"

#include <signal.h>
#include <unistd.h>

#include "src/app/destination.h"
#include "src/app/messages.h"
#include "src/disasm/process.h"

static void (*_Atomic restore_terminal)(void);

void signals_on_death(void (*restore)(void))
{
    restore_terminal = restore;
}

static void tidy_up(void)
{
    destination_abandon();
    process_abandon_all();
    void (*restore)(void) = atomic_exchange(&restore_terminal, NULL);
    if (restore)
        restore();
}

static void on_fatal_signal(int number)
{
    tidy_up();
    raise(number); /* with the default action, as soon as this handler returns */
}

static void on_exhaustion(void)
{
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&reported))
        pause(); /* another thread is ending the process */
    tidy_up();
    static const char message[] =
        "gpudig: out of memory; lower -j or --memory, or raise ulimit -v\n";
    const ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    _exit(EXIT_UNUSABLE);
}

static void catch_fatal(int number)
{
    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = (int)SA_RESETHAND},
                     before;
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGTTOU); /* or a job in the background would stop, and not end */
    /* nohup's choice stands, and so does a sanitiser's or a profiler's */
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        sigaction(number, &action, NULL);
}

void signals_prepare(void)
{
    static const int fatal[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGSEGV, SIGBUS,
                                SIGABRT, SIGFPE,  SIGILL,  SIGSYS,  SIGTRAP, SIGXCPU,
                                SIGALRM, SIGPROF, SIGUSR1, SIGUSR2, SIGIO,   SIGPWR};
    for (size_t i = 0; i < COUNT(fatal); i++)
        catch_fatal(fatal[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        catch_fatal(number);
    /* A closed pipe and a file size limit are then errors of a write, like a full disk. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    mapped_file_catch_faults();
    memory_on_exhaustion(on_exhaustion);
}
