#include "src/engine/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { UNIT = 1 << 16 };

/* /tmp is often memory, which is what a spool is to spare. */
static const char *spool_folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

static int open_nameless(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/gpudig-XXXXXX", spool_folder());
    const int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    /* A container may hold nothing but the static program, or have no folder that it can write. */
    return file >= 0 || getenv("TMPDIR") ? file : memfd_create("gpudig-spool", MFD_CLOEXEC);
}

static bool fail(struct spool *spool)
{
    spool->error = errno;
    return false;
}

/* Zeros become holes, so that the usual bomb takes no disk. The file grows all the same. */
static bool write_at(struct spool *spool, struct span bytes, uint64_t offset)
{
    if (span_is_zeros(bytes))
        return ftruncate(spool->file, (off_t)(offset + bytes.size)) == 0 || fail(spool);
    for (size_t done = 0; done < bytes.size;) {
        const ssize_t written =
            pwrite(spool->file, bytes.data + done, bytes.size - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return fail(spool);
        done += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

static bool move_to_disk(struct spool *spool)
{
    spool->file = open_nameless();
    spool->has_file = spool->file >= 0;
    if (!spool->has_file)
        return fail(spool);
    const bool is_written = write_at(spool, (struct span){spool->memory, spool->size}, 0);
    munmap(spool->memory, SPOOL_MEMORY);
    spool->memory = NULL;
    return is_written;
}

static bool map_memory(struct spool *spool)
{
    void *memory = mmap(NULL, SPOOL_MEMORY, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return fail(spool);
    spool->memory = memory;
    return true;
}

bool spool_add(struct spool *spool, struct span bytes)
{
    if (spool->error || (!spool->has_file && !spool->memory && !map_memory(spool)))
        return false;
    if (!spool->has_file && spool->size + bytes.size > SPOOL_MEMORY && !move_to_disk(spool))
        return false;
    if (spool->memory)
        memcpy(spool->memory + spool->size, span_chars(bytes), bytes.size);
    else if (!write_at(spool, bytes, spool->size))
        return false;
    spool->size += bytes.size;
    return true;
}

const char *spool_complaint(struct arena *arena, const struct spool *spool)
{
    if (spool->error == ENOMEM)
        return "there is no memory to decode it";
    return arena_print(arena, "it cannot be unpacked in %s: %s; set TMPDIR to another directory",
                       spool_folder(), strerror(spool->error));
}

void spool_free(struct spool *spool)
{
    if (spool->memory)
        munmap(spool->memory, SPOOL_MEMORY);
    if (spool->has_file)
        close(spool->file);
    *spool = (struct spool){0};
}

struct mapping spool_map(struct spool *spool)
{
    void *bytes = MAP_FAILED;
    if (!spool->error)
        bytes = mmap(NULL, spool->size, PROT_READ, MAP_PRIVATE, spool->file, 0);
    if (bytes != MAP_FAILED)
        return (struct mapping){bytes, spool->size, true};
    if (!spool->error)
        fail(spool);
    return (struct mapping){0};
}

struct mapping spool_finish(struct spool *spool)
{
    if (spool->has_file)
        return spool_map(spool);
    if (!spool_add(spool, SPAN("")))
        return (struct mapping){0};
    const struct mapping mapping = {spool->memory, round_up(max_u64(spool->size, 1), UNIT), false};
    if (mapping.capacity < SPOOL_MEMORY)
        munmap(spool->memory + mapping.capacity, SPOOL_MEMORY - mapping.capacity);
    spool->memory = NULL;
    return mapping;
}
