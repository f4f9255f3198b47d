#include "src/engine/lookahead.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "parsers/registry.h"
#include "src/engine/cache.h"

struct lookahead {
    const struct idle_workers *workers;
    struct load *load;
    struct node *space; /* the scouts' parent: auxiliary, so that the tree does not count them */
    struct buffer buffer;
    struct nodes scouts; /* by offset */
    /* The last find, if its end has not passed yet. */
    const struct format *pending;
    struct extent at;
};

/* The scouts of a stream that has ended, in the document's store. */
struct scouted_stream {
    const struct scouted_stream *next;
    const struct node *space;
    size_t count;
    struct node *scouts[];
};

/* The mapping is as large as the spool may grow, which must not take what real work needs. */
static bool has_addresses_to_spare(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

struct lookahead *lookahead_start(const struct idle_workers *workers, struct node *holder,
                                  const struct spool *spool, uint64_t limit)
{
    void *bytes = MAP_FAILED;
    if (has_addresses_to_spare())
        bytes = mmap(NULL, limit, PROT_READ, MAP_SHARED, spool->file, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    /* A node needs a codec to be a space. Its buffer stays pinned, so it is never decoded. */
    const struct child space = {
        .kind = KIND_SECTION, .flags = CHILD_AUXILIARY, .codec = CODEC_ZSTD, .decoded_size = limit};
    struct lookahead *lookahead = allocate(1, sizeof *lookahead);
    *lookahead = (struct lookahead){.workers = workers,
                                    .load = workers->start(workers->lender),
                                    .space = node_create(holder->document, holder, &space),
                                    .buffer = buffer_pinned_for_good(bytes, limit)};
    lookahead->space->branch.buffer = &lookahead->buffer;
    return lookahead;
}

/* The first offset in [from, before) at which the format starts, with its size; else `before`. */
static struct extent find_start(const struct format *format, struct span bytes, uint64_t from,
                                uint64_t before)
{
    for (uint64_t at = from; at < before; at++) {
        at += min_u64(span_find(span_from(bytes, at), format->magic), before - at);
        const uint64_t size = at < before ? format->claimed_size(span_from(bytes, at)) : 0;
        if (size)
            return (struct extent){at, size};
    }
    return (struct extent){before, 0};
}

/* Seeks the next header after the last find, in bytes that lie at `start` of the spool. One that
 * their end cuts in two is missed, and so is only opened later. */
static void find_next(struct lookahead *lookahead, struct span bytes, uint64_t start)
{
    const uint64_t from = max_u64(start, extent_end(lookahead->at)) - start;
    uint64_t before = bytes.size;
    for (const struct format *const *format = formats; *format; format++) {
        if (!(*format)->claimed_size)
            continue;
        const struct extent found = find_start(*format, bytes, from, before);
        before = found.offset;
        if (found.size) {
            lookahead->pending = *format;
            lookahead->at = (struct extent){start + found.offset, found.size};
        }
    }
}

void lookahead_see(struct lookahead *lookahead, struct span bytes, uint64_t end)
{
    struct document *document = lookahead->space->document;
    while (!document->overdrawn) {
        if (!lookahead->pending)
            find_next(lookahead, bytes, end - bytes.size);
        const struct format *format = lookahead->pending;
        if (!format || extent_end(lookahead->at) > end || document_tree_is_full(document))
            return;
        const struct child child = {.kind = format->kind, .format = format, .at = lookahead->at};
        struct node *scout = node_create(document, lookahead->space, &child);
        PUSH(&lookahead->scouts, scout);
        lookahead->workers->add(lookahead->load, scout);
        lookahead->pending = NULL;
    }
}

/* A damaged scout is dropped: it may have met a limit that the real node will not meet. */
static void keep_sound(const struct nodes *scouts, const struct node *space)
{
    struct document *document = space->document;
    struct scouted_stream *kept =
        store_allocate(document->store, sizeof *kept + scouts->count * sizeof(struct node *));
    kept->space = space;
    for (size_t i = 0; i < scouts->count; i++)
        if (node_is_open(scouts->items[i]) && !node_tally(scouts->items[i], TALLY_DAMAGED))
            kept->scouts[kept->count++] = scouts->items[i];
    pthread_mutex_lock(&document->lock);
    kept->next = document->scouted;
    document->scouted = kept;
    pthread_mutex_unlock(&document->lock);
}

void lookahead_end(struct lookahead *lookahead, struct node *space)
{
    lookahead->workers->stop(lookahead->load);
    if (space && lookahead->scouts.count)
        keep_sound(&lookahead->scouts, space);
    munmap(lookahead->buffer.bytes, lookahead->buffer.capacity);
    free(lookahead->scouts.items);
    free(lookahead);
}

/* ---- In the tree ---- */

static int compare_with_offset(const void *offset, const void *node)
{
    return compare_u64(*(const uint64_t *)offset, (*(struct node *const *)node)->at.offset);
}

static struct node *scout_at(const struct scouted_stream *each, struct place place)
{
    while (each && each->space != place.space)
        each = each->next;
    if (!each)
        return NULL;
    struct node *const *found = find_sorted(&place.at.offset, each->scouts, each->count,
                                            sizeof(struct node *), compare_with_offset);
    return found && (*found)->at.size == place.at.size ? *found : NULL;
}

void adopt_from_scout(struct builder *builder, const struct format *format, unsigned nesting)
{
    struct node *node = builder->node;
    /* In these cases its children would be refused, or would inherit what the scout's lack. */
    if (!format->claimed_size || builder->known || nesting + 1 >= MAX_NESTING ||
        (node->flags & CHILD_DOUBTFUL) || node->branch.module)
        return;
    pthread_mutex_lock(&node->document->lock);
    struct node *scout = scout_at(node->document->scouted, node_contents(node));
    const bool fits = scout && node_format(scout) == format && !scout->branch.opening;
    if (fits) /* it stays claimed, as a second node may have the same place */
        scout->branch.opening = true;
    pthread_mutex_unlock(&node->document->lock);
    if (fits)
        builder_take_children(builder, scout);
}
