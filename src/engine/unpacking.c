#include "src/engine/unpacking.h"

#include <sys/mman.h>

#include "parsers/registry.h"
#include "src/engine/lookahead.h"
#include "src/engine/relay.h"

#define LOOK_EVERY (4 * MIB)

void unpacking_begin(struct unpacking *unpacking, const struct task *task, struct node *node,
                     struct extent stored, uint64_t limit)
{
    struct document *document = node->document;
    pthread_mutex_lock(&document->lock);
    *unpacking = (struct unpacking){.next_look = LOOK_EVERY,
                                    .idle_workers = node_is_open(node) ? NULL : task->idle_workers,
                                    .limit = limit,
                                    .stored = stored.size,
                                    .news = {.node = node, .offset = stored.offset},
                                    .next = document->unpackings};
    document->unpackings = unpacking;
    pthread_mutex_unlock(&document->lock);
}

static void list_members(struct unpacking *unpacking, struct span bytes)
{
    struct document *document = unpacking->news.node->document;
    struct unpacking_news news = unpacking->news;
    const struct format *format = format_probe(bytes);
    struct arena scratch = {0};
    /* A member is named as soon as its header has passed. */
    while (format && format->next_member && unpacking->listed_to <= bytes.size) {
        unpacking->whole_to = unpacking->listed_to;
        struct span name;
        if (!format->next_member(&scratch, bytes, &unpacking->listed_to, &name))
            break;
        news.recent[news.members++ % RECENT_MEMBERS] = store_name(document->store, name);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    news.decoded = bytes.size;
    news.whole = unpacking->spool.has_file ? unpacking->whole_to : 0;
    pthread_mutex_lock(&document->lock);
    unpacking->news = news;
    pthread_mutex_unlock(&document->lock);
    document->settings.on_change();
}

static bool keep(void *context, struct span bytes)
{
    struct unpacking *unpacking = context;
    struct spool *spool = &unpacking->spool;
    if (!spool_add(spool, bytes))
        return false;
    if (unpacking->takes_crc)
        unpacking->crc = crc32_add(unpacking->crc, bytes);
    if (unpacking->lookahead && spool->size <= unpacking->limit)
        lookahead_see(unpacking->lookahead, bytes, spool->size);
    if (spool->size < unpacking->next_look || !unpacking->news.node->document->settings.on_change)
        return true;
    unpacking->next_look = spool->size + LOOK_EVERY;
    const struct mapping so_far =
        spool->has_file ? spool_map(spool) : (struct mapping){.bytes = spool->memory};
    if (so_far.bytes)
        list_members(unpacking, (struct span){so_far.bytes, spool->size});
    if (so_far.is_on_disk)
        munmap(so_far.bytes, so_far.capacity);
    return so_far.bytes != NULL;
}

bool unpacking_add(struct unpacking *unpacking, struct span bytes)
{
    if (unpacking->relay)
        return relay_add(unpacking->relay, bytes);
    if (!keep(unpacking, bytes))
        return false;
    /* A short stream, or a short frame of a long one, is not worth a thread. */
    unpacking->unrelayed += bytes.size;
    if (!unpacking->spool.has_file || unpacking->unrelayed < MIB ||
        unpacking->news.node->document->settings.threads == 1)
        return true;
    if (unpacking->idle_workers)
        unpacking->lookahead = lookahead_start(unpacking->idle_workers, unpacking->news.node,
                                               &unpacking->spool, unpacking->limit);
    unpacking->idle_workers = NULL;
    unpacking->relay = relay_start(keep, unpacking);
    return true;
}

void unpacking_flush(struct unpacking *unpacking)
{
    if (unpacking->relay)
        relay_finish(unpacking->relay);
    unpacking->relay = NULL;
    unpacking->unrelayed = 0;
}

void unpacking_end(struct unpacking *unpacking, struct node *space)
{
    struct document *document = unpacking->news.node->document;
    if (unpacking->lookahead)
        lookahead_end(unpacking->lookahead, space);
    pthread_mutex_lock(&document->lock);
    struct unpacking **link = &document->unpackings;
    while (*link != unpacking)
        link = &(*link)->next;
    *link = unpacking->next;
    pthread_mutex_unlock(&document->lock);
    spool_free(&unpacking->spool);
    unpacking->news.node = NULL;
}

struct unpacked_bytes unpacked_bytes_of(struct document *document)
{
    struct unpacked_bytes sum = {0};
    pthread_mutex_lock(&document->lock);
    for (const struct unpacking *each = document->unpackings; each; each = each->next) {
        sum.done += min_u64(each->consumed, each->stored);
        sum.total += each->stored;
    }
    pthread_mutex_unlock(&document->lock);
    return sum;
}

/* Under the document's lock. */
static const struct unpacking *furthest_within(const struct node *root, struct unpacking_news *news)
{
    const struct unpacking *furthest = NULL;
    *news = (struct unpacking_news){0};
    for (const struct unpacking *each = root->document->unpackings; each; each = each->next) {
        if (each->news.decoded > news->decoded && node_is_within(each->news.node, root)) {
            *news = each->news;
            furthest = each;
        }
    }
    return furthest;
}

bool unpacking_news_of(const struct node *root, struct unpacking_news *news)
{
    pthread_mutex_lock(&root->document->lock);
    const bool has_news = furthest_within(root, news) != NULL;
    pthread_mutex_unlock(&root->document->lock);
    return has_news;
}

struct mapping unpacking_map_whole(const struct node *root, struct unpacking_news *news)
{
    void *bytes = MAP_FAILED;
    pthread_mutex_lock(&root->document->lock);
    /* The file is open while it is on the list, and is only ever added to. */
    const struct unpacking *unpacking = furthest_within(root, news);
    if (unpacking && news->whole)
        bytes = mmap(NULL, news->whole, PROT_READ, MAP_PRIVATE, unpacking->spool.file, 0);
    pthread_mutex_unlock(&root->document->lock);
    return bytes == MAP_FAILED ? (struct mapping){0} : (struct mapping){bytes, news->whole, true};
}
