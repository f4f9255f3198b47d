#include "src/disasm/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "parsers/base/cancel.h"
#include "src/base/threads.h"

enum { TICK_MILLISECONDS = 10, CHUNK = 1 << 16, WRITE_CHUNK = 8 << 20, MESSAGES_KEPT = 4096 };

/* The child's descriptors, by the numbers that they have there. */
enum channel { NOTHING = 0, OUTPUT = 1, MESSAGES = 2, INPUT = 3, FAILURE = 4, CHANNELS };

struct process {
    const struct process_request *request;
    struct process_result outcome;
    int theirs[CHANNELS], ours[CHANNELS]; /* -1 where not open */
    pid_t id;
};

/* The groups that are running, for a signal handler. A newer job's may overlap an older one's. */
static _Atomic pid_t running[16];

static void replace_running(pid_t old, pid_t new)
{
    for (size_t i = 0; i < COUNT(running); i++) {
        pid_t expected = old;
        if (atomic_compare_exchange_strong(&running[i], &expected, new))
            return;
    }
}

void process_abandon_all(void)
{
    for (size_t i = 0; i < COUNT(running); i++) {
        const pid_t group = running[i];
        if (group > 0)
            kill(-group, SIGKILL);
    }
}

static void close_all(int *descriptors, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (descriptors[i] >= 0)
            close(descriptors[i]);
        descriptors[i] = -1;
    }
}

/* Records why the run must stop now, if it must. */
static bool interrupted(struct process *process)
{
    const struct process_request *request = process->request;
    if (is_cancelled(request->cancel))
        process->outcome.ending = ENDING_CANCELLED;
    else if (process->outcome.output.count > request->output_limit)
        process->outcome.ending = ENDING_FLOODED;
    else if (now_ms() >= request->deadline)
        process->outcome.ending = ENDING_TIMED_OUT;
    return process->outcome.ending != ENDING_EXITED;
}

static bool not_started(struct process *process, int error)
{
    process->outcome.ending = ENDING_NOT_STARTED;
    process->outcome.code = error;
    return false;
}

/* ---- Starting ---- */

static bool open_pipe(struct process *process, enum channel channel)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    process->ours[channel] = ends[0];
    process->theirs[channel] = ends[1];
    return fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0;
}

static bool open_channels(struct process *process)
{
    process->theirs[NOTHING] = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (process->theirs[NOTHING] < 0)
        return not_started(process, errno);
    process->theirs[INPUT] = memfd_create("gpudig", MFD_CLOEXEC);
    if (process->theirs[INPUT] < 0 || !open_pipe(process, OUTPUT) ||
        !open_pipe(process, MESSAGES) || !open_pipe(process, FAILURE))
        return not_started(process, errno);
    return true;
}

static bool write_input(struct process *process)
{
    const struct span input = process->request->input;
    for (size_t done = 0; !interrupted(process);) {
        const struct span chunk = span_slice(input, done, WRITE_CHUNK);
        if (!chunk.size)
            return true;
        const ssize_t written = pwrite(process->theirs[INPUT], chunk.data, chunk.size, (off_t)done);
        if (written < 0 && errno != EINTR)
            return not_started(process, errno);
        done += written < 0 ? 0 : (size_t)written;
    }
    return false;
}

/* Any of ours may have one of the numbers that are wanted, so all move out of the way first. */
static bool renumber(int *descriptors)
{
    for (int i = CHANNELS; i--;) {
        const int moved = fcntl(descriptors[i], F_DUPFD_CLOEXEC, CHANNELS);
        if (moved < 0)
            return false;
        descriptors[i] = moved;
    }
    for (int i = 0; i < CHANNELS; i++)
        if (dup3(descriptors[i], i, i == FAILURE ? O_CLOEXEC : 0) < 0)
            return false;
#ifdef CLOSE_RANGE_CLOEXEC /* for what we inherited; our own descriptors all have the flag */
    close_range(CHANNELS, ~0U, CLOSE_RANGE_CLOEXEC);
#endif
    return true;
}

/* Other threads may hold locks, so this calls only what a signal handler could. */
static _Noreturn void become_program(struct process *process, pid_t parent)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) /* it ended before the request above */
        _exit(EXIT_FAILURE);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* a crash leaves no file */
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    const union {
        const char *const *given;
        char *const *for_exec; /* which does not write to them, despite its type */
    } arguments = {process->request->arguments};
    if (renumber(process->theirs))
        execv(arguments.given[0], arguments.for_exec);
    const int error = errno;
    _exit(write(process->theirs[FAILURE], &error, sizeof error) > 0 ? EXIT_FAILURE : 127);
}

static bool start(struct process *process)
{
    sigset_t all, before; /* so that none of our handlers runs in the child */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t parent = getpid();
    process->id = fork();
    if (process->id == 0)
        become_program(process, parent);
    const int error = errno;
    if (process->id > 0) {
        setpgid(process->id, process->id); /* whichever of us runs first */
        replace_running(0, process->id);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (process->id < 0)
        return not_started(process, error);
    close_all(process->theirs, CHANNELS);
    return true;
}

/* ---- Watching ---- */

/* False if there was nothing to read. What is beyond `kept` bytes is read and dropped. */
static bool collect(int *descriptor, struct capture *capture, size_t kept)
{
    if (*descriptor < 0)
        return false;
    capture->items =
        vector_room(NULL, capture->items, capture->count + CHUNK, &capture->capacity, 1);
    const ssize_t size = read(*descriptor, capture->items + capture->count, CHUNK);
    if (size == 0)
        close_all(descriptor, 1);
    if (size > 0)
        capture->count = min_u64(capture->count + (size_t)size, kept);
    return size > 0;
}

static bool collect_both(struct process *process)
{
    const bool output = collect(&process->ours[OUTPUT], &process->outcome.output, SIZE_MAX);
    return collect(&process->ours[MESSAGES], &process->outcome.messages, MESSAGES_KEPT) || output;
}

/* Leaves the child unreaped, so that its id still names its group and nobody else's. */
static bool has_ended(pid_t id)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)id, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == id;
}

static void watch(struct process *process)
{
    while (!interrupted(process)) {
        const bool ended = has_ended(process->id);
        if (ended) /* its own children may still hold the pipes */
            kill(-process->id, SIGKILL);
        if (collect_both(process))
            continue;
        if (ended)
            return;
        struct pollfd pipes[] = {{.fd = process->ours[OUTPUT], .events = POLLIN},
                                 {.fd = process->ours[MESSAGES], .events = POLLIN}};
        poll(pipes, COUNT(pipes), TICK_MILLISECONDS);
    }
    kill(-process->id, SIGKILL);
    kill(process->id, SIGKILL); /* in case it has left its group */
}

static void reap(struct process *process)
{
    int status = 0, error;
    replace_running(process->id, 0);
    while (waitpid(process->id, &status, 0) < 0 && errno == EINTR)
        continue;
    if (process->outcome.ending != ENDING_EXITED)
        return;
    if (read(process->ours[FAILURE], &error, sizeof error) == sizeof error) {
        not_started(process, error);
    } else if (WIFSIGNALED(status)) {
        process->outcome.ending = ENDING_SIGNALLED;
        process->outcome.code = WTERMSIG(status);
    } else {
        process->outcome.code = WEXITSTATUS(status);
    }
}

struct process_result process_run(const struct process_request *request)
{
    struct process process = {.request = request};
    for (size_t i = 0; i < CHANNELS; i++)
        process.ours[i] = process.theirs[i] = -1;
    if (open_channels(&process) && write_input(&process) && start(&process)) {
        watch(&process);
        reap(&process);
    }
    close_all(process.theirs, CHANNELS);
    close_all(process.ours, CHANNELS);
    return process.outcome;
}

void process_result_free(struct process_result *outcome)
{
    free(outcome->output.items);
    free(outcome->messages.items);
    *outcome = (struct process_result){0};
}
