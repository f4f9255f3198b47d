/* CUDA releases, and their drivers. A release is 100 x major + minor; 0 stands for none. */
#ifndef SRC_GPUS_RELEASES_H
#define SRC_GPUS_RELEASES_H

#include "parsers/base/memory.h"
#include "parsers/base/span.h"

enum {
    RELEASE_OF_ZSTD = 1204, /* the first whose driver reads fatbin entries compressed with zstd */
    RELEASE_FUTURE = 9999,  /* stands for any that is newer than the table */
};

/* The releases whose drivers know a GPU. Either is 0 if the table has no such limit. */
struct lifetime {
    uint32_t first, last;
};

struct lifetime gpu_lifetime(uint32_t sm);
/* The next GPU of that table, from Maxwell on: 52 for 50. 0 after the last. */
uint32_t next_known_sm(uint32_t sm);
uint32_t newest_release(void);

/* The first whose driver compiles a PTX version, which has the same encoding. */
uint32_t release_for_ptx(uint32_t version);
/* The first whose driver loads the cubins of a compiler, such as "CUDA 12.9". It may be NULL. */
uint32_t release_for_cubins(const char *compiler);

/* The branch of drivers that came with it, such as 535; 0 if that is not known. */
uint32_t release_driver(uint32_t release);
/* "12.2". */
const char *release_name(struct arena *arena, uint32_t release);
/* "CUDA 12.2 (driver 535)", or "a driver after 620". */
const char *release_label(struct arena *arena, uint32_t release);

/* Reads a driver's version, or a release: 535, 535.104.05, 12.2. A driver stands for the newest
 * release that it is known to serve. */
uint32_t release_from_text(struct span text);

#endif
