#include "src/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LAZY_SIZE = 1 << 18 };

/* We write one file at a time. */
static _Atomic(const char *) written_aside;

void destination_abandon(void)
{
    const char *path = atomic_exchange(&written_aside, NULL);
    if (path)
        unlink(path);
}

/* open(2) applies the umask, which mkstemp would not. */
static void create_aside(struct destination *out, mode_t mode)
{
    const struct span path = span_of(out->path);
    const int folder_size = (int)(span_find_last(path, '/') + 1);
    for (unsigned attempt = 0; attempt < 100; attempt++) {
        free(out->temporary);
        if (asprintf(&out->temporary, "%.*s.gpudig-%ld-%u", folder_size, out->path, (long)getpid(),
                     attempt) < 0)
            memory_exhausted();
        sigset_t all, before;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before);
        out->file = open(out->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        out->error = out->file < 0 ? errno : 0;
        written_aside = out->error ? NULL : out->temporary;
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        if (out->error != EEXIST)
            return;
    }
}

static void replace_aside(struct destination *out, const char *path, mode_t mode)
{
    out->path = realpath(path, NULL); /* a link stays a link */
    if (!out->path || access(out->path, W_OK) != 0) {
        out->error = errno;
        return;
    }
    create_aside(out, mode);
    if (!out->error)
        fchmod(out->file, mode);
}

/* Behind /dev/stdout can be a file that the shell appends to, which must not be replaced. */
static bool names_standard_output(const char *path)
{
    return !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

const char *destination_refusal(const char *path, struct document *inputs)
{
    struct stat status;
    const int failed =
        names_standard_output(path) ? fstat(STDOUT_FILENO, &status) : stat(path, &status);
    const bool is_input =
        !failed && S_ISREG(status.st_mode) && inputs && document_reads_file(inputs, &status);
    return is_input ? "it is the input, which is never changed" : NULL;
}

const char *destination_open(struct destination *out, const char *path, struct document *inputs)
{
    *out = (struct destination){.file = -1, .is_standard_output = names_standard_output(path)};
    const char *refusal = destination_refusal(path, inputs);
    if (refusal)
        return refusal;

    struct stat status;
    if (out->is_standard_output) {
        out->file = STDOUT_FILENO;
    } else if (stat(path, &status) != 0) {
        out->path = must_have(strdup(path));
        create_aside(out, 0666);
    } else if (S_ISREG(status.st_mode)) {
        replace_aside(out, path, status.st_mode & 0777);
    } else { /* a pipe or a device is written to, never replaced */
        out->file = open(path, O_WRONLY | O_CLOEXEC);
        out->error = out->file < 0 ? errno : 0;
    }
    return out->error ? strerror(destination_close(out, false)) : NULL;
}

bool destination_write(struct destination *out, struct span bytes)
{
    if (!out->error && out->cancel && *out->cancel)
        out->error = ECANCELED;
    while (bytes.size && !out->error) {
        const ssize_t size = write(out->file, bytes.data, bytes.size);
        if (size >= 0) {
            bytes = span_from(bytes, (size_t)size);
            if (out->written)
                *out->written += (uint64_t)size;
        } else if (errno != EINTR) {
            out->error = errno;
        }
    }
    return !out->error;
}

bool destination_drain(struct destination *out, struct text *text, bool lazily)
{
    if (lazily && text->size < LAZY_SIZE)
        return !out->error;
    const struct span bytes = text_span(text);
    text->size = 0;
    return destination_write(out, bytes);
}

int destination_close(struct destination *out, bool keep)
{
    if (!out->is_standard_output && out->file >= 0 && close(out->file) != 0 && !out->error)
        out->error = errno;
    if (out->temporary) {
        if (keep && !out->error && rename(out->temporary, out->path) != 0)
            out->error = errno;
        destination_abandon();
    }
    free(out->temporary);
    free(out->path);
    return out->error;
}
