/* The checksums that containers keep of their members, and SHA-256. */
#ifndef SRC_CODEC_HASHES_H
#define SRC_CODEC_HASHES_H

#include "parsers/parser.h"

enum { SHA256_SIZE = 32 };

/* Of bytes that follow those whose CRC-32 is `crc`. That of no bytes is 0. */
uint32_t crc32_add(uint32_t crc, struct span bytes);
uint64_t checksum_of(enum checksum checksum, struct span bytes);
/* Reports bytes that do not match. It calls `on_read` as it goes, so that pages can be dropped. */
void checksum_verify(struct parse *parse, enum checksum checksum, uint64_t expected,
                     void (*on_read)(const void *context, uint64_t size), const void *context);

struct sha256 *sha256_begin(struct arena *arena);
void sha256_add(struct sha256 *hash, struct span bytes);
void sha256_end(struct sha256 *hash, uint8_t digest[SHA256_SIZE]);

#endif
