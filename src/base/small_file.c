#include "src/base/small_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/text.h"

static const char *last_error(struct arena *arena)
{
    char reason[128];
    return arena_print(arena, "%s", strerror_r(errno, reason, sizeof reason));
}

/* No more than the size that it states, which is 0 for the endless files of /proc. */
static const char *read_all(struct arena *arena, int file, size_t size, struct span *bytes)
{
    uint8_t *room = arena_allocate(arena, size + 1, 1);
    *bytes = (struct span){room, 0};
    for (ssize_t got = 1; got && bytes->size < size; bytes->size += (size_t)got) {
        got = read(file, room + bytes->size, size - bytes->size);
        if (got < 0)
            return last_error(arena);
    }
    return NULL;
}

struct small_file read_small_file(struct arena *arena, const char *path, uint64_t limit)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        const bool is_absent = errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG;
        return (struct small_file){.exists = !is_absent,
                                   .error = is_absent ? NULL : last_error(arena)};
    }
    struct small_file result = {.exists = true, .changed = status.st_mtime};
    if (!S_ISREG(status.st_mode)) {
        result.error = "it is not a regular file";
    } else if ((uint64_t)status.st_size > limit) {
        result.error = arena_print(arena, "it is over the limit of %s", format_size(arena, limit));
    } else {
        const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        result.error = file < 0 ? last_error(arena)
                                : read_all(arena, file, (size_t)status.st_size, &result.bytes);
        if (file >= 0)
            close(file);
    }
    return result;
}

const char *path_with_extension(struct arena *arena, const char *path, const char *extension)
{
    const char *slash = strrchr(path, '/'), *dot = strrchr(slash ? slash : path, '.');
    return arena_print(arena, "%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path,
                       extension);
}
