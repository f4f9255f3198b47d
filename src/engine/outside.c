#include "src/engine/outside.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/text.h"
#include "src/codec/hashes.h"

struct file_identity {
    dev_t device;
    ino_t inode;
};

static int compare_identities(const void *left, const void *right)
{
    const struct file_identity *a = left, *b = right;
    if (a->inode != b->inode)
        return compare_u64(a->inode, b->inode);
    return compare_u64(a->device, b->device);
}

bool file_set_add(struct file_set *set, const struct stat *status)
{
    struct file_identity *identity = allocate(1, sizeof *identity);
    *identity = (struct file_identity){status->st_dev, status->st_ino};
    void *const *place = must_have(tsearch(identity, &set->root, compare_identities));
    const bool added = *place == identity;
    if (!added)
        free(identity);
    return added;
}

bool file_set_has(const struct file_set *set, const struct stat *status)
{
    const struct file_identity identity = {status->st_dev, status->st_ino};
    return tfind(&identity, &set->root, compare_identities) != NULL;
}

void file_set_free(struct file_set *set)
{
    tdestroy(set->root, free);
}

/* Whether the file at a real path, or a folder above it, is in the set. */
static bool lies_under(const struct file_set *set, const char *real)
{
    char path[PATH_MAX];
    memcpy(path, real, strlen(real) + 1);
    for (;;) {
        struct stat status;
        if (stat(*path ? path : "/", &status) == 0 && file_set_has(set, &status))
            return true;
        char *slash = strrchr(path, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
}

void permit_folder(struct arena *arena, struct permit *permit, const char *folder)
{
    struct stat status;
    if (stat(folder, &status) != 0)
        return;
    struct file_set alone = {0};
    file_set_add(&alone, &status);
    const struct permit within = {.typed = &alone};
    const char *home = getenv("HOME");
    if (resolve_path(arena, "/", &within).reach != REACH_TYPED &&
        !(home && resolve_path(arena, home, &within).reach == REACH_TYPED))
        file_set_add(&permit->implied, &status);
    file_set_free(&alone);
}

static enum reach reach_of(const char *real, const struct stat *status, const struct permit *permit)
{
    if (!S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode))
        return REACH_SPECIAL;
    if (permit->typed && lies_under(permit->typed, real))
        return REACH_TYPED;
    const bool name_fits = !permit->names || fnmatch(permit->names, real, FNM_EXTMATCH) == 0;
    const bool is_as_recorded = permit->size && permit->size == (uint64_t)status->st_size &&
                                permit->changed && permit->changed == (uint64_t)status->st_mtime;
    if (name_fits && (is_as_recorded || lies_under(&permit->implied, real)))
        return REACH_IMPLIED;
    return permit->md5_prefix ? REACH_BY_CHECKSUM : REACH_OUTSIDE;
}

struct resolved_path resolve_path(struct arena *arena, const char *path,
                                  const struct permit *permit)
{
    char real[PATH_MAX];
    struct stat status;
    if (!realpath(path, real) || stat(real, &status) != 0) {
        if (errno == ENOMEM)
            memory_exhausted();
        return (struct resolved_path){.reach = REACH_NOTHING, .error = errno};
    }
    return (struct resolved_path){.reach = reach_of(real, &status, permit),
                                  .path = arena_print(arena, "%s", real),
                                  .status = status};
}

/* No more than the size that it states, which is 0 for the endless files of /proc. */
static const char *read_all(struct arena *arena, int file, size_t size, struct span *bytes)
{
    uint8_t *room = arena_allocate(arena, size + 1, 1);
    *bytes = (struct span){room, 0};
    for (ssize_t got = 1; got && bytes->size < size; bytes->size += (size_t)got) {
        got = read(file, room + bytes->size, size - bytes->size);
        if (got < 0)
            return strerror(errno);
    }
    return NULL;
}

static const char *read_regular(struct arena *arena, const struct resolved_path *file,
                                uint64_t limit, struct span *bytes)
{
    if (!S_ISREG(file->status.st_mode))
        return "it is not a regular file";
    if ((uint64_t)file->status.st_size > limit)
        return arena_print(arena, "it is over the limit of %s", format_size(arena, limit));
    const int descriptor =
        open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
    if (descriptor < 0)
        return strerror(errno);
    const char *error = read_all(arena, descriptor, (size_t)file->status.st_size, bytes);
    close(descriptor);
    return error;
}

struct small_file read_resolved(struct arena *arena, struct resolved_path *file,
                                const struct permit *permit, uint64_t limit)
{
    if (file->reach == REACH_NOTHING) {
        if (file->error == ENOENT || file->error == ENOTDIR || file->error == ENAMETOOLONG)
            return (struct small_file){0};
        return (struct small_file){.exists = true, .error = strerror(file->error)};
    }
    struct small_file result = {.exists = true, .changed = file->status.st_mtime};
    if (file->reach != REACH_OUTSIDE)
        result.error = read_regular(arena, file, limit, &result.bytes);
    if (file->reach == REACH_BY_CHECKSUM &&
        (result.error || checksum_of(CHECKSUM_MD5_PREFIX, result.bytes) != permit->md5_prefix))
        file->reach = REACH_OUTSIDE;
    if (file->reach == REACH_OUTSIDE)
        return (struct small_file){
            .exists = true,
            .error = "it points outside the input, and was not followed; add it as an input"};
    return result;
}

const char *folder_of_path(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? arena_print(arena, "%.*s", (int)(slash + 1 - path), path) : "./";
}
