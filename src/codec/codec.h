/* Decompression for each enum codec. Contexts are reused, so each thread has its own `codecs`. */
#ifndef SRC_CODEC_CODEC_H
#define SRC_CODEC_CODEC_H

#include "parsers/parser.h"

/* Zeroed, it is ready for use. */
struct codecs {
    struct ZSTD_DCtx_s *zstd;
};

void codecs_free(struct codecs *codecs);
const char *codec_name(enum codec codec);
/* Whether compressing its output again gains next to nothing. LZ4's still shrinks by half. */
static inline bool codec_is_tight(enum codec codec)
{
    return codec != CODEC_NONE && codec != CODEC_LZ4;
}
/* Whether it can decode bit by bit, and needs no place for all of its output. */
bool codec_can_flow(enum codec codec);
/* The most that its library can decode from one stream. */
uint64_t codec_max_size(enum codec codec);

struct stream {
    enum codec codec;
    struct span input;
    /* Told how much more input was used, about once a MiB of output. False cancels. */
    bool (*on_progress)(void *context, uint64_t consumed);
    /* Gets what is decoded with no place of its own, in order. False cancels. May be NULL. */
    bool (*on_output)(void *context, struct span bytes);
    void *context;
    bool goes_on; /* without a place: past the end of the first zstd frame */

    /* stream_decode sets these two. The window takes the output that has no place of its own. */
    struct codecs *codecs;
    uint8_t *window;

    struct stream_size size; /* the result: STREAM_TOO_LARGE if the output would not fit */
    const char *cause;       /* of STREAM_CORRUPT; static */
};

/* Decodes all of the input into at most `capacity` bytes. */
void stream_decode(struct codecs *codecs, struct stream *stream, uint8_t *output,
                   uint64_t capacity);
/* Decodes to `on_output` only, to where the first stream ends or past `limit` decoded bytes. */
void stream_measure(struct codecs *codecs, struct stream *stream, uint64_t limit);
/* Takes the sizes from the headers of a zstd frame, if it declares them and is well formed. */
bool zstd_declared_size(struct stream *stream);
/* Decodes the first bytes of a stream, as far as it is sound, and returns how many. */
size_t stream_peek(struct codecs *codecs, enum codec codec, struct span input, uint8_t *head,
                   size_t capacity);

#endif
