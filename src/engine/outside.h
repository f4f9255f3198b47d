/*
 * Which files may be opened, of those that an input names: the target of a link, an external child
 * of a container, a file beside a kernel, or a source. Such a path may name anything, so each goes
 * through resolve_path. It is judged by where it ends, after all links and "..".
 */
#ifndef SRC_ENGINE_OUTSIDE_H
#define SRC_ENGINE_OUTSIDE_H

#include <sys/stat.h>

#include "parsers/parser.h"

/* Files by identity, so that all links to one count as one. Zeroed, it is empty. */
struct file_set {
    void *root;
};

/* False if it was there already. */
bool file_set_add(struct file_set *set, const struct stat *status);
bool file_set_has(const struct file_set *set, const struct stat *status);
void file_set_free(struct file_set *set);

/* Where a path may lead. Zeroed, that is nowhere. */
struct permit {
    const struct file_set *typed; /* the files and folders that the user named; may be NULL */
    struct file_set implied;      /* folders that go without saying; to be freed */
    /* A file may lie anywhere if the input proves to know it. These are 0 if not recorded. */
    uint64_t size, changed, md5_prefix;
    /* An extended fnmatch(3) pattern, or NULL. What is typed or has the MD5 need not fit it. */
    const char *names;
};

/* Adds a folder to the implied ones, unless it is the home folder, one above it, or the root. */
void permit_folder(struct arena *arena, struct permit *permit, const char *folder);

enum reach {
    REACH_NOTHING, /* see `error` */
    REACH_SPECIAL, /* a device, a pipe or a socket, which is never opened */
    REACH_OUTSIDE,
    REACH_BY_CHECKSUM, /* outside, unless its bytes prove to have the permit's MD5 */
    REACH_IMPLIED,
    REACH_TYPED,
};

struct resolved_path {
    enum reach reach;
    int error;
    const char *path; /* absolute, and with no link in it */
    struct stat status;
};

struct resolved_path resolve_path(struct arena *arena, const char *path,
                                  const struct permit *permit);
/* Reads a regular file of at most `limit` bytes into the arena, if its reach allows. A wrong
 * checksum sets that to REACH_OUTSIDE. */
struct small_file read_resolved(struct arena *arena, struct resolved_path *file,
                                const struct permit *permit, uint64_t limit);

/* "a/" for "a/k.cubin", and "./" for "k.cubin". */
const char *folder_of_path(struct arena *arena, const char *path);

#endif
