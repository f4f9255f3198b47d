/*
 * Parsing beside decoding. A library's table of sections comes last, so nothing in a stream can be
 * a node before the stream has ended. But a fatbin can be told by its header alone. So idle workers
 * open a scout for each one that has passed: a node outside the tree. If the tree later has a node
 * of the same format at the same place, that node takes over the scout's children.
 *
 * A scout that the tree has no use for is only wasted work. But that work counts against the limits
 * that nodes share, so a caller that looks ahead must load again on one thread if one is met.
 */
#ifndef SRC_ENGINE_LOOKAHEAD_H
#define SRC_ENGINE_LOOKAHEAD_H

#include "src/engine/builder.h"
#include "src/engine/spool.h"

/* How a load (load.h) lends its idle workers to the streams that it decodes. */
struct idle_workers {
    const struct load *lender;
    struct load *(*start)(const struct load *lender);
    void (*add)(struct load *load, struct node *scout);
    void (*stop)(struct load *load); /* cancels, waits and frees */
};

/*
 * For a spool that has a file, and that opening `holder` fills with at most `limit` bytes. NULL if
 * there is no room to look ahead.
 */
struct lookahead *lookahead_start(const struct idle_workers *workers, struct node *holder,
                                  const struct spool *spool, uint64_t limit);
/* The spool has just taken these bytes, and they end at `end`. For one thread at a time. */
void lookahead_see(struct lookahead *lookahead, struct span bytes, uint64_t end);
/* Stops the work. What is done is kept for `space`, whose bytes the spool has; or NULL drops it. */
void lookahead_end(struct lookahead *lookahead, struct node *space);

/* Before a node is parsed as `format`: gives it the children of its scout, if it has one. */
void adopt_from_scout(struct builder *builder, const struct format *format, unsigned nesting);

#endif
