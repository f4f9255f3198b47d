#include "src/codec/codec.h"

#include <assert.h>
#include <bzlib.h>
#ifndef WITHOUT_ISAL
#include <isa-l/igzip_lib.h>
#endif
#include <lz4.h>
#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#define ZSTD_STATIC_LINKING_ONLY /* for ZSTD_d_stableOutBuffer, which spares a copy */
#include <zstd.h>
#include <zstd_errors.h>

#define ENDS_EARLY "the stream ends early"
#define MAX_LZMA_MEMORY (2 * GIB) /* the largest dictionary is 1.5 GiB */

enum {
    OUTPUT_SLICE = 1 << 20,
    ZSTD_INPUT_SLICE = 1 << 19,
    DISCARD_SIZE = 1 << 17,
    PEEK_WINDOW_LOG = 27,
};

void codecs_free(struct codecs *codecs)
{
    ZSTD_freeDCtx(codecs->zstd);
    *codecs = (struct codecs){0};
}

static void fail(struct stream *stream, const char *cause)
{
    stream->size.status = STREAM_CORRUPT;
    stream->cause = cause;
}

/* Records one step. False if the stream is to stop. */
static bool advance(struct stream *stream, uint64_t consumed, uint64_t produced, uint64_t limit)
{
    stream->size.stored += consumed;
    stream->size.decoded += produced;
    if (stream->size.decoded > limit)
        stream->size.status = STREAM_TOO_LARGE;
    else if (!stream->on_progress(stream->context, consumed) ||
             (stream->on_output &&
              !stream->on_output(stream->context, (struct span){stream->window, produced})))
        stream->size.status = STREAM_CANCELLED;
    return stream->size.status == STREAM_WHOLE;
}

/* One call's worth of input and of room. What does not fit the output, or all if there is none, is
 * counted and dropped. */
struct slice {
    struct span input;
    uint8_t *output;
    uint32_t room;
};

static struct slice next_slice(const struct stream *stream, uint8_t *output, uint64_t limit)
{
    const struct span input = span_slice(stream->input, stream->size.stored, OUTPUT_SLICE);
    if (!output || stream->size.decoded >= limit)
        return (struct slice){input, stream->window, DISCARD_SIZE};
    return (struct slice){input, output + stream->size.decoded,
                          (uint32_t)min_u64(limit - stream->size.decoded, OUTPUT_SLICE)};
}

/* For a library that only reads its input, but does not declare it const. */
static void *for_library(struct span input)
{
    const union {
        const void *given;
        void *taken;
    } bytes = {input.data};
    return bytes.taken;
}

/* ---- LZ4 ---- */

static void run_lz4(struct stream *stream, uint8_t *output, uint64_t capacity)
{
    const int size = LZ4_decompress_safe(span_chars(stream->input), (char *)output,
                                         (int)min_u64(stream->input.size, INT32_MAX),
                                         (int)min_u64(capacity, INT32_MAX));
    if (size < 0)
        fail(stream, "the block is corrupt, or larger than claimed");
    else
        advance(stream, stream->input.size, (uint64_t)size, capacity);
}

/* ---- zlib, gzip and raw deflate ---- */

static int window_bits(enum codec codec)
{
    if (codec == CODEC_GZIP)
        return MAX_WBITS + 16;
    return codec == CODEC_ZLIB ? MAX_WBITS : -MAX_WBITS;
}

/* A gzip file may have several members. */
static bool has_further_member(const struct stream *stream)
{
    return stream->codec == CODEC_GZIP &&
           span_starts(span_from(stream->input, stream->size.stored), SPAN("\x1f\x8b"));
}

static void inflate_by_zlib(struct stream *stream, uint8_t *output, uint64_t limit)
{
    z_stream z = {0};
    if (inflateInit2(&z, window_bits(stream->codec)) != Z_OK)
        memory_exhausted();
    for (int result = Z_OK; result == Z_OK;) {
        const struct slice slice = next_slice(stream, output, limit);
        z.next_in = slice.input.data;
        z.avail_in = (uInt)slice.input.size;
        z.next_out = slice.output;
        z.avail_out = slice.room;
        result = inflate(&z, Z_NO_FLUSH);
        if (!advance(stream, slice.input.size - z.avail_in, slice.room - z.avail_out, limit))
            break;
        if (result == Z_MEM_ERROR)
            memory_exhausted();
        else if (result != Z_OK && result != Z_STREAM_END)
            fail(stream, z.msg ? z.msg : ENDS_EARLY);
        else if (result == Z_STREAM_END && has_further_member(stream))
            result = inflateReset(&z);
    }
    inflateEnd(&z);
}

#ifndef WITHOUT_ISAL
static const char *isal_fault(int result)
{
    if (result == ISAL_INCORRECT_CHECKSUM)
        return "incorrect data check";
    return result == ISAL_DECOMP_OK ? ENDS_EARLY : "the stream is corrupt";
}

static void inflate_member_by_isal(struct stream *stream, uint8_t *output, uint64_t limit)
{
    enum { GZIP_FLAGS = 3, RESERVED_FLAGS = 0xe0 }; /* which ISA-L lets pass */
    if (stream->codec == CODEC_GZIP &&
        span_uint(stream->input, stream->size.stored + GZIP_FLAGS, 1) & RESERVED_FLAGS) {
        fail(stream, "unknown header flags set");
        return;
    }
    struct inflate_state state;
    isal_inflate_init(&state);
    state.crc_flag = stream->codec == CODEC_GZIP ? ISAL_GZIP : ISAL_DEFLATE;
    while (state.block_state != ISAL_BLOCK_FINISH) {
        const struct slice slice = next_slice(stream, output, limit);
        state.next_in = for_library(slice.input);
        state.avail_in = (uint32_t)slice.input.size;
        state.next_out = slice.output;
        state.avail_out = slice.room;
        const int result = isal_inflate(&state);
        const uint64_t consumed = slice.input.size - state.avail_in,
                       produced = slice.room - state.avail_out;
        if (!advance(stream, consumed, produced, limit))
            return;
        if (result != ISAL_DECOMP_OK ||
            (!consumed && !produced && state.block_state != ISAL_BLOCK_FINISH)) {
            fail(stream, isal_fault(result));
            return;
        }
    }
    stream->size.stored -= (uint32_t)state.read_in_length / 8; /* which it has read ahead */
}
#endif

/* zlib says best what is wrong with a stream, and is quicker to start; ISA-L is faster on a long
 * one. */
static void run_inflate(struct stream *stream, uint8_t *output, uint64_t limit)
{
#ifndef WITHOUT_ISAL
    if (stream->codec != CODEC_ZLIB && min_u64(stream->input.size, limit) >= OUTPUT_SLICE) {
        do
            inflate_member_by_isal(stream, output, limit);
        while (stream->size.status == STREAM_WHOLE && has_further_member(stream));
        return;
    }
#endif
    inflate_by_zlib(stream, output, limit);
}

/* ---- xz, LZMA and bzip2 ---- */

static void drain_lzma(lzma_stream *lzma, struct stream *stream, uint8_t *output, uint64_t limit)
{
    for (lzma_ret result = LZMA_OK; result == LZMA_OK;) {
        const struct slice slice = next_slice(stream, output, limit);
        lzma->next_in = slice.input.data;
        lzma->avail_in = slice.input.size;
        lzma->next_out = slice.output;
        lzma->avail_out = slice.room;
        result = lzma_code(lzma, slice.input.size ? LZMA_RUN : LZMA_FINISH);
        if (!advance(stream, slice.input.size - lzma->avail_in, slice.room - lzma->avail_out,
                     limit))
            break;
        if (result == LZMA_MEMLIMIT_ERROR || result == LZMA_MEM_ERROR)
            stream->size.status = STREAM_TOO_LARGE;
        else if (result != LZMA_OK && result != LZMA_STREAM_END)
            fail(stream, result == LZMA_BUF_ERROR ? ENDS_EARLY : "the stream is corrupt");
    }
    lzma_end(lzma);
}

/* The library can join streams too, but takes whatever follows the last one for a fault. */
static void run_xz(struct stream *stream, uint8_t *output, uint64_t limit)
{
    for (;;) {
        lzma_stream lzma = LZMA_STREAM_INIT;
        if (lzma_stream_decoder(&lzma, MAX_LZMA_MEMORY, 0) != LZMA_OK)
            memory_exhausted();
        drain_lzma(&lzma, stream, output, limit);
        const uint64_t next = span_skip_zeros(stream->input, stream->size.stored);
        if (stream->size.status != STREAM_WHOLE ||
            !span_starts(span_from(stream->input, next), SPAN("\3757zXZ")))
            return;
        stream->size.stored = next;
    }
}

static void run_lzma(struct stream *stream, uint8_t *output, uint64_t limit)
{
    lzma_stream lzma = LZMA_STREAM_INIT;
    if (lzma_alone_decoder(&lzma, MAX_LZMA_MEMORY) != LZMA_OK)
        memory_exhausted();
    drain_lzma(&lzma, stream, output, limit);
}

/* A zip has a version and a length before LZMA's five bytes of properties, and no size after. */
static void run_zip_lzma(struct stream *stream, uint8_t *output, uint64_t limit)
{
    enum { LEAD_SIZE = 4, PROPERTIES_SIZE = 5 };
    const struct span properties = span_slice(stream->input, LEAD_SIZE, PROPERTIES_SIZE);
    uint8_t header[PROPERTIES_SIZE + sizeof(uint64_t)] = {0}, unused;
    memcpy(header, span_chars(properties), properties.size);
    for (size_t i = 0; i < sizeof(uint64_t); i++)
        header[PROPERTIES_SIZE + i] = (uint8_t)(limit >> 8 * i);
    lzma_stream lzma = LZMA_STREAM_INIT;
    if (lzma_alone_decoder(&lzma, MAX_LZMA_MEMORY) != LZMA_OK)
        memory_exhausted();
    lzma.next_in = header;
    lzma.avail_in = sizeof header;
    lzma.next_out = &unused;
    lzma.avail_out = 1;
    if (lzma_code(&lzma, LZMA_RUN) != LZMA_OK) {
        lzma_end(&lzma);
        if (limit)
            fail(stream, "its properties are invalid");
        return;
    }
    stream->size.stored = LEAD_SIZE + properties.size;
    drain_lzma(&lzma, stream, output, limit);
}

static void run_bzip2(struct stream *stream, uint8_t *output, uint64_t limit)
{
    do { /* parallel compressors write one file as many streams */
        bz_stream bz = {0};
        if (BZ2_bzDecompressInit(&bz, 0, 0) != BZ_OK)
            memory_exhausted();
        for (int result = BZ_OK; result == BZ_OK && stream->size.status == STREAM_WHOLE;) {
            const struct slice slice = next_slice(stream, output, limit);
            bz.next_in = for_library(slice.input);
            bz.avail_in = (unsigned)slice.input.size;
            bz.next_out = (char *)slice.output;
            bz.avail_out = slice.room;
            result = BZ2_bzDecompress(&bz);
            if (!advance(stream, slice.input.size - bz.avail_in, slice.room - bz.avail_out, limit))
                break;
            if (result == BZ_MEM_ERROR)
                memory_exhausted();
            else if (result != BZ_OK && result != BZ_STREAM_END)
                fail(stream, "the stream is corrupt");
            else if (result == BZ_OK && !slice.input.size && bz.avail_out)
                fail(stream, ENDS_EARLY);
        }
        BZ2_bzDecompressEnd(&bz);
    } while (stream->size.status == STREAM_WHOLE &&
             span_starts(span_from(stream->input, stream->size.stored), SPAN("BZh")));
}

/* ---- zstd ---- */

static ZSTD_DCtx *zstd_begin(struct codecs *codecs, int window_log, bool stable_output)
{
    if (!codecs->zstd)
        codecs->zstd = must_have(ZSTD_createDCtx());
    ZSTD_DCtx_reset(codecs->zstd, ZSTD_reset_session_and_parameters);
    ZSTD_DCtx_setParameter(codecs->zstd, ZSTD_d_windowLogMax, window_log);
    ZSTD_DCtx_setParameter(codecs->zstd, ZSTD_d_stableOutBuffer, stable_output);
    return codecs->zstd;
}

/* A window that a stream asked for must not stay with the thread. */
static void zstd_end(struct codecs *codecs)
{
    if (ZSTD_sizeof_DCtx(codecs->zstd) > 16 * MIB)
        codecs_free(codecs);
}

/* Measuring takes memory for the window that a header claims, so the limit bounds that too. */
static int measuring_window_log(uint64_t limit)
{
    int log = PEEK_WINDOW_LOG;
    while (log < ZSTD_WINDOWLOG_MAX && UINT64_C(1) << log < limit)
        log++;
    return log;
}

static void fail_zstd(struct stream *stream, size_t result, bool measuring)
{
    const ZSTD_ErrorCode code = ZSTD_getErrorCode(result);
    const bool lacks_window =
        code == ZSTD_error_memory_allocation || code == ZSTD_error_frameParameter_windowTooLarge;
    /* While measuring, the only output that can be too small is what the frame itself declares. */
    if (measuring ? lacks_window : code == ZSTD_error_dstSize_tooSmall)
        stream->size.status = STREAM_TOO_LARGE;
    else if (code == ZSTD_error_memory_allocation)
        memory_exhausted();
    else
        fail(stream, ZSTD_getErrorName(result));
}

/* With an output, decodes every frame into it. Without, counts the first frame's bytes. */
static void run_zstd(struct stream *stream, uint8_t *output, uint64_t limit)
{
    struct codecs *codecs = stream->codecs;
    const int window_log = output ? ZSTD_WINDOWLOG_MAX : measuring_window_log(limit);
    ZSTD_DCtx *context = zstd_begin(codecs, window_log, output != NULL);
    ZSTD_outBuffer out = {stream->window, DISCARD_SIZE, 0};
    if (output) {
        out.dst = output;
        out.size = limit;
    }
    for (;;) {
        const struct span input = span_slice(stream->input, stream->size.stored, ZSTD_INPUT_SLICE);
        ZSTD_inBuffer in = {input.data, input.size, 0};
        out.pos = output ? out.pos : 0;
        const size_t before = out.pos;
        const size_t result = ZSTD_decompressStream(context, &out, &in);
        if (ZSTD_isError(result)) {
            fail_zstd(stream, result, !output);
            break;
        }
        if (!advance(stream, in.pos, out.pos - before, limit))
            break;
        const struct span rest = span_from(stream->input, stream->size.stored);
        if (result == 0 && ((!output && !stream->goes_on) || !ZSTD_isFrame(rest.data, rest.size)))
            break;
        if (!in.pos && out.pos == before) {
            fail(stream, ENDS_EARLY);
            break;
        }
    }
    zstd_end(codecs);
}

/* The library could follow the blocks too, but not in steps, so all their pages would stay. */
bool zstd_declared_size(struct stream *stream)
{
    enum { BLOCK_HEADER = 3, IS_LAST = 1, TYPE_RLE = 1, TYPE_RESERVED = 3, CHECKSUM = 4 };
    const struct span input = stream->input;
    ZSTD_frameHeader frame;
    if (ZSTD_getFrameHeader(&frame, input.data, input.size) != 0 ||
        frame.frameContentSize == ZSTD_CONTENTSIZE_UNKNOWN)
        return false;
    if (frame.frameType == ZSTD_skippableFrame) {
        stream->size.stored = ZSTD_SKIPPABLEHEADERSIZE + frame.frameContentSize;
        return stream->size.stored <= input.size;
    }
    uint64_t end = frame.headerSize;
    for (uint64_t header = 0; !(header & IS_LAST);) {
        header = span_uint(input, end, BLOCK_HEADER);
        const uint64_t type = header >> 1 & 3;
        const uint64_t size = BLOCK_HEADER + (type == TYPE_RLE ? 1 : header >> 3);
        end += size;
        if (end > input.size || type == TYPE_RESERVED ||
            !stream->on_progress(stream->context, size))
            return false;
    }
    stream->size.stored = end + (frame.checksumFlag ? CHECKSUM : 0);
    stream->size.decoded = frame.frameContentSize;
    return stream->size.stored <= input.size;
}

static size_t peek_zstd(struct codecs *codecs, struct span input, uint8_t *head, size_t capacity)
{
    ZSTD_inBuffer in = {input.data, min_u64(input.size, ZSTD_INPUT_SLICE), 0};
    ZSTD_outBuffer out = {.size = capacity};
    out.dst = head;
    const size_t result =
        ZSTD_decompressStream(zstd_begin(codecs, PEEK_WINDOW_LOG, false), &out, &in);
    zstd_end(codecs);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        memory_exhausted();
    return ZSTD_isError(result) ? 0 : out.pos;
}

/* ---- Any codec ---- */

static const struct {
    const char *name;
    void (*run)(struct stream *stream, uint8_t *output, uint64_t limit);
    uint64_t max_size;
    bool can_flow;
} codec_table[] = {
    [CODEC_NONE] = {"none", NULL, UINT64_MAX, false},
    [CODEC_LZ4] = {"lz4", run_lz4, INT32_MAX, false},
    [CODEC_ZSTD] = {"zstd", run_zstd, UINT64_MAX, true},
    [CODEC_ZLIB] = {"zlib", run_inflate, UINT64_MAX, true},
    [CODEC_GZIP] = {"gzip", run_inflate, UINT64_MAX, true},
    [CODEC_DEFLATE] = {"deflate", run_inflate, UINT64_MAX, true},
    [CODEC_XZ] = {"xz", run_xz, UINT64_MAX, true},
    [CODEC_ZIP_LZMA] = {"lzma", run_zip_lzma, UINT64_MAX, true},
    [CODEC_BZIP2] = {"bzip2", run_bzip2, UINT64_MAX, true},
    [CODEC_LZMA] = {"lzma", run_lzma, UINT64_MAX, true},
};

const char *codec_name(enum codec codec)
{
    return codec_table[codec].name;
}

bool codec_can_flow(enum codec codec)
{
    return codec_table[codec].can_flow;
}

uint64_t codec_max_size(enum codec codec)
{
    return codec_table[codec].max_size;
}

void stream_decode(struct codecs *codecs, struct stream *stream, uint8_t *output, uint64_t capacity)
{
    uint8_t window[DISCARD_SIZE];
    stream->codecs = codecs;
    stream->window = window;
    codec_table[stream->codec].run(stream, output, capacity);
    stream->window = NULL;
}

void stream_measure(struct codecs *codecs, struct stream *stream, uint64_t limit)
{
    assert(codec_can_flow(stream->codec));
    stream_decode(codecs, stream, NULL, limit);
}

static bool stops_at_once(void *context, uint64_t consumed)
{
    (void)context;
    (void)consumed;
    return false;
}

size_t stream_peek(struct codecs *codecs, enum codec codec, struct span input, uint8_t *head,
                   size_t capacity)
{
    if (codec == CODEC_ZSTD) /* it decodes in place only if all of the frame fits */
        return peek_zstd(codecs, input, head, capacity);
    struct stream stream = {.codec = codec, .input = input, .on_progress = stops_at_once};
    stream_decode(codecs, &stream, head, capacity);
    return min_u64(stream.size.decoded, capacity);
}
