#include "src/app/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* We write one file at a time. */
static _Atomic(const char *) unfinished_file;

void destination_abandon(void)
{
    const char *path = atomic_exchange(&unfinished_file, NULL);
    if (path)
        unlink(path);
}

/* In the folder of `path`. open(2) applies the umask, which mkstemp would not. */
static void create_temporary(struct destination *destination, mode_t mode)
{
    const int folder_size = (int)(span_find_last(span_of(destination->path), '/') + 1);
    sigset_t all, before; /* a signal must find the file either unmade or known */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    unsigned attempt = 0;
    do {
        free(destination->unfinished);
        if (asprintf(&destination->unfinished, "%.*s.gpudig-%ld-%u", folder_size, destination->path,
                     (long)getpid(), attempt) < 0)
            memory_exhausted();
        destination->output.file =
            open(destination->unfinished, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (destination->output.file < 0 && errno == EEXIST && ++attempt < 100);
    if (destination->output.file >= 0)
        unfinished_file = destination->unfinished;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* A link stays a link, so the file at its end is the one to replace. */
static void replace_file(struct destination *destination, const char *path, mode_t mode)
{
    destination->path = realpath(path, NULL);
    if (!destination->path || access(destination->path, W_OK) != 0)
        return;
    create_temporary(destination, mode);
    if (destination->output.file >= 0)
        fchmod(destination->output.file, mode);
}

/* A link that leads nowhere yet has no old file to spare, so its end is written in place. */
static void create_through_link(struct destination *destination, const char *path)
{
    destination->output.file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (destination->output.file >= 0)
        unfinished_file = destination->unfinished = realpath(path, NULL);
}

/* Leaves the cause of a failure in errno. */
static void open_path(struct destination *destination, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        if (S_ISREG(status.st_mode))
            replace_file(destination, path, status.st_mode & 0777);
        else /* a pipe or a device */
            destination->output.file = open(path, O_WRONLY | O_CLOEXEC);
    } else if (lstat(path, &status) == 0) {
        create_through_link(destination, path);
    } else if (errno == ENOENT) {
        destination->path = must_have(strdup(path));
        create_temporary(destination, 0666);
    }
}

/*
 * The descriptor that a name stands for, as in the shell; or -1. These are not opened anew, for the
 * sake of `-o /dev/stderr 2>>job.log`, whose log would be replaced.
 */
static int descriptor_named(const char *path)
{
    if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    const struct span name = span_of(path);
    const size_t lead = span_find_last(name, '/') + 1;
    const struct span folder = span_slice(name, 0, lead);
    uint64_t number;
    if ((span_is(folder, "/dev/fd/") || span_is(folder, "/proc/self/fd/")) &&
        span_number(span_from(name, lead), 10, &number) && number <= INT_MAX)
        return (int)number;
    return -1;
}

const char *destination_refusal(const char *path, struct document *inputs)
{
    struct stat status;
    const int descriptor = descriptor_named(path);
    const int failed = descriptor >= 0 ? fstat(descriptor, &status) : stat(path, &status);
    const bool is_input =
        !failed && S_ISREG(status.st_mode) && inputs && document_needs_file(inputs, &status);
    return is_input ? "it is an input file, and gpudig never overwrites those" : NULL;
}

const char *destination_open(struct destination *destination, const char *path,
                             struct document *inputs)
{
    *destination = (struct destination){.output.file = -1};
    const char *refusal = destination_refusal(path, inputs);
    if (refusal)
        return refusal;
    const int descriptor = descriptor_named(path);
    if (descriptor >= 0)
        destination->output.file = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    else
        open_path(destination, path);
    if (destination->output.file >= 0)
        return NULL;
    destination->output.error = errno;
    return strerror(destination_close(destination, false));
}

int destination_close(struct destination *destination, bool keep)
{
    struct output *output = &destination->output;
    if (output->file >= 0 && close(output->file) != 0 && !output->error)
        output->error = errno;
    if (keep && !output->error && destination->path &&
        rename(destination->unfinished, destination->path) != 0)
        output->error = errno;
    if (destination->unfinished && keep && !output->error)
        unfinished_file = NULL;
    else if (destination->unfinished)
        destination_abandon();
    free(destination->unfinished);
    free(destination->path);
    return output->error;
}
