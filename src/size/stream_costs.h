/*
 * How many bytes of a download some of its decoded bytes really take, from decoding the stream
 * once more and noting how fast it uses its input.
 */
#ifndef SRC_SIZE_STREAM_COSTS_H
#define SRC_SIZE_STREAM_COSTS_H

#include "src/engine/derive.h"

struct stream_costs;

/* NULL unless `space` is a compressed member of a package, with its bytes at hand. Blocks. */
const struct stream_costs *derive_stream_costs(struct task *task, struct node *space);
/* The stored bytes that the decoded ones before an offset take. */
double cost_before(const struct stream_costs *costs, uint64_t offset);

/* What zstd makes of some bytes at that level, if they follow `history` in one stream. */
uint64_t zstd_size(struct span history, struct span bytes, int level);

/* Whether it is a file that a package holds compressed. */
bool is_compressed_member(const struct node *node);

#endif
