/*
 * A stream on its way into a spool. A second thread writes a long one, so that the first only
 * decodes. Its members cannot be nodes until it has ended; meanwhile they can be previewed.
 */
#ifndef SRC_ENGINE_UNPACKING_H
#define SRC_ENGINE_UNPACKING_H

#include "src/engine/node.h"
#include "src/engine/spool.h"
#include "src/engine/task.h"

enum { RECENT_MEMBERS = 24 };

struct unpacking_news {
    struct node *node; /* that is being opened */
    uint64_t offset;   /* of the stream, if it is to become a child of the node; else UNKNOWN */
    uint64_t decoded, members;
    uint64_t whole; /* so many bytes of the spool's file are whole members */
    const struct name *recent[RECENT_MEMBERS]; /* member n is at n modulo that */
};

struct unpacking {
    /* While there is a relay, these belong to its thread. */
    struct spool spool;
    uint64_t next_look, listed_to, whole_to;
    bool takes_crc; /* set it before the first bytes */
    uint32_t crc;
    struct lookahead *lookahead;

    struct relay *relay;
    const struct idle_workers *idle_workers; /* until they have been asked to look ahead */
    uint64_t limit;                          /* of what the stream may decode to */
    uint64_t unrelayed;                      /* bytes since the last flush */
    uint64_t stored;                         /* the most that there is to read */
    _Atomic uint64_t consumed;               /* of that */
    struct unpacking_news news;              /* under the document's lock, as is `next` */
    struct unpacking *next;
};

/* The offset is as in struct unpacking_news. It must not move until it ends. */
void unpacking_begin(struct unpacking *unpacking, const struct task *task, struct node *node,
                     struct extent stored, uint64_t limit);
bool unpacking_add(struct unpacking *unpacking, struct span bytes);
/* Call it before reading the spool or the CRC, and before the end. More may be added after. */
void unpacking_flush(struct unpacking *unpacking);
/* `space` is the node whose decoded bytes these are, or NULL if they are of no use. */
void unpacking_end(struct unpacking *unpacking, struct node *space);

/* How far all streams of a document have got. For any thread. */
struct unpacked_bytes {
    uint64_t done, total; /* as they are stored; 0 if none is under way */
};

struct unpacked_bytes unpacked_bytes_of(struct document *document);

/* Of the one in the subtree that has got furthest. False if there is none. For any thread. */
bool unpacking_news_of(const struct node *root, struct unpacking_news *news);
/* The same, and maps its whole members, if it has any. That reads none of them. */
struct mapping unpacking_map_whole(const struct node *root, struct unpacking_news *news);

#endif
