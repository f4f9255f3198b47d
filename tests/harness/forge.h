/* Inputs that no compiler would write, made from parts. All of it lives in the test arena. */
#ifndef TESTS_HARNESS_FORGE_H
#define TESTS_HARNESS_FORGE_H

#include "tests/harness/sample.h"

/* `name` counts from tests/fixtures. */
struct span fixture(const char *name);
struct span joined(struct span first, struct span second);
struct span repeated(struct span piece, size_t count);

struct paths {
    const char **items;
    size_t count, capacity;
};

/* Every fixture that is an input, and not the source of one. */
struct paths fixture_paths(void);

struct span forge_gzip(struct span bytes);
/* Of one deflated member. */
struct span forge_zip(struct span name, struct span bytes, bool has_wrong_crc);
struct span forge_zstd(struct span bytes);
/* A zstd frame of so many zeros, 32,768 times smaller than they are. It need not declare them. */
struct span forge_bomb(uint64_t size, bool declares_size);

/* A module for sm_80, and one with an empty kernel of that name. */
struct span forge_ptx(const char *body);
struct span forge_kernel(const char *name);

/* The mangled fSERIAL(p<int, int>, p<p<int, int>, p<int, int> >, ...). Up to 36 doublings. */
const char *doubling_name(unsigned serial, unsigned doublings);

enum forged_kind { FORGED_PTX = 1, FORGED_CUBIN = 2 };

struct forged_entry {
    enum forged_kind kind;
    uint32_t sm;
    struct span payload;
    enum codec codec; /* none, LZ4 or zstd */
    uint64_t claim;   /* if set, the payload is taken as encoded already, and as of this size */
};

struct span forge_fatbin(const struct forged_entry *entries, size_t count);

#define FORGE_FATBIN(...)                                                                          \
    forge_fatbin((const struct forged_entry[]){__VA_ARGS__},                                       \
                 COUNT(((const struct forged_entry[]){__VA_ARGS__})))

/* An offload bundle with so many entries for gfx90a, which all point at the one payload. */
struct span forge_bundle(struct span payload, size_t entries);
/* One with a single entry of that id. */
struct span forge_bundle_for(const char *id, struct span payload);

#endif
