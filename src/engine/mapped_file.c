#include "src/engine/mapped_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "parsers/base/memory.h"
#include "src/base/output.h"

static atomic_uint fault_count;
static size_t page_size;
static struct sigaction former_action; /* for SIGBUS */

static const char *copy_to_spool(int pipe, int spool, uint64_t limit)
{
    uint8_t block[1 << 16];
    for (uint64_t total = 0;;) {
        const ssize_t size = read(pipe, block, sizeof block);
        if (size == 0)
            return NULL;
        if (size < 0 && await_descriptor(pipe, POLLIN))
            continue;
        if (size < 0)
            return strerror(errno);
        total += (uint64_t)size;
        if (total > limit)
            return "the piped input is over the limit for one object (--max-object)";
        if (write(spool, block, (size_t)size) != size)
            return "there is no room to store the piped input";
    }
}

/* Parsers jump about, so a pipe is read to its end first. */
static const char *spool_pipe(int pipe, uint64_t limit, struct stat *status, int *spool)
{
    if (isatty(pipe))
        return "is a terminal, and not a file or a pipe";
    *spool = memfd_create("gpudig-input", MFD_CLOEXEC);
    if (*spool < 0)
        return strerror(errno);
    const char *error = copy_to_spool(pipe, *spool, limit);
    return error || fstat(*spool, status) == 0 ? error : strerror(errno);
}

const char *mapped_file_inspect(const char *path, uint64_t max_piped, struct stat *status,
                                int *spool)
{
    *spool = -1;
    if (strcmp(path, "-") == 0) {
        if (fstat(STDIN_FILENO, status) != 0 || !S_ISREG(status->st_mode))
            return spool_pipe(STDIN_FILENO, max_piped, status, spool);
        *spool = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
        return *spool < 0 ? strerror(errno) : NULL;
    }
    if (stat(path, status) != 0)
        return strerror(errno);
    if (!S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode) && !S_ISFIFO(status->st_mode))
        return "is a device or a socket, and not a file";
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return strerror(errno);
    const char *error =
        S_ISFIFO(status->st_mode) ? spool_pipe(file, max_piped, status, spool) : NULL;
    close(file);
    return error;
}

void mapped_file_init(struct mapped_file *mapped, const char *path, const struct stat *status,
                      int spool)
{
    *mapped = (struct mapped_file){.path = path, .status = *status, .spool = spool};
    pthread_mutex_init(&mapped->lock, NULL);
}

void mapped_file_destroy(struct mapped_file *mapped)
{
    if (mapped->mapping)
        munmap(mapped->mapping, mapped->mapped_size);
    if (mapped->spool >= 0)
        close(mapped->spool);
    pthread_mutex_destroy(&mapped->lock);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool same_contents(const struct stat *a, const struct stat *b)
{
    return same_file(a, b) && a->st_size == b->st_size && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
           a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static bool may_differ(const struct mapped_file *mapped)
{
    return mapped->may_drift && !mapped->was_mapped;
}

/* As mmap would. What a shrinking file no longer has reads as zeros. */
static void *copy_of(int file, size_t size)
{
    uint8_t *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t done = 0; copy != MAP_FAILED && done < size;) {
        const ssize_t got = pread(file, copy + done, size - done, (off_t)done);
        if (got < 0 && errno != EINTR) {
            munmap(copy, size);
            return MAP_FAILED;
        }
        if (got == 0)
            break;
        if (got > 0)
            done += (size_t)got;
    }
    return copy;
}

static const char *map_descriptor(struct mapped_file *mapped, int file)
{
    struct stat now;
    if (fstat(file, &now) != 0)
        return strerror(errno);
    if (!same_contents(&now, &mapped->status)) {
        mapped->changed = true;
        if (!may_differ(mapped) || !S_ISREG(now.st_mode))
            return "the file has changed since it was listed";
    }
    mapped->was_mapped = true;
    mapped->mapped_size = min_u64((uint64_t)now.st_size, (uint64_t)mapped->status.st_size);
    if (!mapped->mapped_size)
        return NULL;
    void *mapping;
    if (mapped->is_copied)
        mapping = copy_of(file, mapped->mapped_size);
    else
        mapping = mmap(NULL, mapped->mapped_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (mapping == MAP_FAILED)
        return errno == ENOMEM ? "there is no room to map the file; ulimit -v may allow more"
                               : strerror(errno);
    madvise(mapping, mapped->mapped_size, MADV_DONTFORK);
    mapped->mapping = mapping;
    return NULL;
}

static const char *map(struct mapped_file *mapped)
{
    if (mapped->spool >= 0)
        return map_descriptor(mapped, mapped->spool);
    /* A pipe may have taken the file's place, or a link that leads out of its directory. */
    const int file = open(mapped->path,
                          O_RDONLY | O_CLOEXEC | O_NONBLOCK | (mapped->may_drift ? O_NOFOLLOW : 0));
    if (file < 0) /* one that has left its directory meanwhile is no part of it */
        return errno == ENOENT && may_differ(mapped) ? NULL : strerror(errno);
    const char *error = map_descriptor(mapped, file);
    close(file);
    return error;
}

const char *mapped_file_acquire(struct mapped_file *mapped, struct span *bytes)
{
    if (mapped->why_absent)
        return mapped->why_absent;
    pthread_mutex_lock(&mapped->lock);
    const char *error = mapped->mapping || !mapped->status.st_size ? NULL : map(mapped);
    if (!error) {
        mapped->readers++;
        *bytes = (struct span){mapped->mapping, mapped->mapped_size};
    }
    pthread_mutex_unlock(&mapped->lock);
    return error;
}

void mapped_file_release(struct mapped_file *mapped)
{
    pthread_mutex_lock(&mapped->lock);
    if (--mapped->readers == 0 && mapped->mapping) {
        munmap(mapped->mapping, mapped->mapped_size);
        mapped->mapping = NULL;
    }
    pthread_mutex_unlock(&mapped->lock);
}

void mapped_file_touch(struct mapped_file *mapped, uint64_t size, uint64_t resident)
{
    /* Pages that other readers still need come back from the page cache, which is cheap. */
    if (atomic_fetch_add(&mapped->touched, size) + size >= resident &&
        atomic_exchange(&mapped->touched, 0) >= resident && mapped->mapping && !mapped->is_copied)
        madvise(mapped->mapping, mapped->mapped_size, MADV_DONTNEED);
}

bool mapped_file_is_stale(const struct mapped_file *mapped)
{
    struct stat now;
    return mapped->spool < 0 &&
           (stat(mapped->path, &now) != 0 || !same_contents(&now, &mapped->status));
}

bool mapped_file_is_torn(const struct mapped_file *mapped)
{
    struct stat now;
    if (mapped->is_copied || mapped->why_absent)
        return mapped->changed;
    const int failed = mapped->spool < 0 ? stat(mapped->path, &now) : fstat(mapped->spool, &now);
    return mapped->changed ||
           (!failed && same_file(&now, &mapped->status) && !same_contents(&now, &mapped->status));
}

static void on_bus_error(int number, siginfo_t *fault, void *context)
{
    (void)context;
    uint8_t *page = (uint8_t *)fault->si_addr - (uintptr_t)fault->si_addr % page_size;
    fault_count++;
    if (fault->si_code != BUS_ADRERR ||
        mmap(page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            MAP_FAILED) {
        sigaction(number, &former_action, NULL);
        raise(number);
    }
}

void mapped_file_catch_faults(void)
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    const struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    struct sigaction before;
    if (sigaction(SIGBUS, &action, &before) == 0 && before.sa_sigaction != on_bus_error)
        former_action = before;
}

unsigned mapped_file_fault_count(void)
{
    return fault_count;
}
