/* One input file, mapped into memory while someone reads it. */
#ifndef SRC_ENGINE_MAPPED_FILE_H
#define SRC_ENGINE_MAPPED_FILE_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "parsers/base/span.h"

#define RESIDENT_PAGES (UINT64_C(8) << 20) /* in bytes; see mapped_file_touch */

struct mapped_file {
    const char *path;
    struct stat status;        /* as first seen */
    const char *why_absent;    /* if it is only known of, and not at hand; else NULL */
    int spool;                 /* holds what came from a pipe, else -1 */
    _Atomic uint64_t decoded;  /* so far; see budget_limit */
    _Atomic uint64_t measured; /* decoded only to find where streams end */
    _Atomic uint64_t touched;  /* since pages were last given back */

    pthread_mutex_t lock;
    unsigned readers;
    void *mapping;
    size_t mapped_size;
    bool may_drift; /* it was found in a directory, and is first read as it is then */
    bool is_copied; /* into memory when it is first read, so that no rewriting can touch it */
    bool was_mapped;
    atomic_bool changed;
};

/* Opens what the user named: a file, a directory, a pipe or "-". Returns NULL, or why it cannot. */
const char *mapped_file_inspect(const char *path, uint64_t max_piped, struct stat *status,
                                int *spool);

void mapped_file_init(struct mapped_file *mapped, const char *path, const struct stat *status,
                      int spool);
void mapped_file_destroy(struct mapped_file *mapped);

/* Returns NULL, or why the bytes cannot be had. */
const char *mapped_file_acquire(struct mapped_file *mapped, struct span *bytes);
void mapped_file_release(struct mapped_file *mapped);
/* A reader has used about so many bytes. After each `resident`, mapped pages go back. */
void mapped_file_touch(struct mapped_file *mapped, uint64_t size, uint64_t resident);

/* Whether the path now leads to other contents than those that we read. */
bool mapped_file_is_stale(const struct mapped_file *mapped);
/* Whether what we read may have changed under our hands, which replacing a file does not do. */
bool mapped_file_is_torn(const struct mapped_file *mapped);

/* Makes the lost pages of a file that shrinks read as zeros. The count tells that it happened. */
void mapped_file_catch_faults(void);
unsigned mapped_file_fault_count(void);

#endif
