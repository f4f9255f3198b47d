/* Bare compressed streams. */
#include <zstd.h>

#include "parsers/registry.h"

#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"
#define SKIPPABLE_MAGIC "\x50\x2a\x4d\x18" /* its low four bits are free */

enum {
    HEAD_SIZE = 512, /* enough to tell any format, as a tar's header is */
    PEEK_EFFORT = 64,
    DECODED_PER_STEP = 32,
    BZIP2_BLOCK_SIZE = 900000,
};

/* Programs keep thousands of small resources compressed, and those are of no interest. */
static bool may_hold_code(const struct format *format, struct span head)
{
    if (format == &ptx_format) /* cuDNN has tables that start with .version too */
        return span_find(head, SPAN(".target")) != NOT_FOUND;
    return format && format->kind != KIND_BITCODE && format->kind != KIND_FILE &&
           format->kind != KIND_SNAPSHOT;
}

/*
 * Among other data, a stream counts only if it decodes to the start of GPU code, a program or an
 * archive. To see that, `cost` bytes have to be decoded.
 */
static bool delimit_by_head(struct parse *parse, uint64_t cost, size_t head_size,
                            struct child *child)
{
    if (!parse_spend(parse, PEEK_EFFORT + cost / DECODED_PER_STEP))
        return false;
    uint8_t head[HEAD_SIZE];
    const size_t size =
        parse->services->peek(parse, child->codec, child->at.offset, head, head_size);
    const struct format *format = format_probe((struct span){head, size});
    if (!may_hold_code(format, (struct span){head, size}))
        return false;
    /* Only a code object is sure to be alone in its stream. */
    child->kind = kind_is_object(format->kind) ? format->kind : KIND_FILE;
    parse_measure(parse, child);
    return !parse->by_scan || child->diagnostics.inspection != MALFORMED ||
           delimit_broken(parse, child, 1);
}

/* ---- zstd ---- */

static bool starts_frame(struct span bytes)
{
    return span_starts(bytes, SPAN(ZSTD_MAGIC)) ||
           (span_uint(bytes, 0, 4) & ~UINT64_C(0xf)) == span_uint(SPAN(SKIPPABLE_MAGIC), 0, 4);
}

static bool delimit_zstd(struct parse *parse, uint64_t offset, struct child *child)
{
    child->codec = CODEC_ZSTD;
    if (parse->by_scan) {
        const struct span frame = span_from(parse->bytes, offset);
        const unsigned long long declared = ZSTD_getFrameContentSize(frame.data, frame.size);
        /* Given room for all of a frame, the decoder would first follow its blocks to their end. */
        return declared != ZSTD_CONTENTSIZE_ERROR && declared &&
               delimit_by_head(parse, min_u64(declared, ZSTD_BLOCKSIZE_MAX),
                               min_u64(HEAD_SIZE, declared - 1), child);
    }
    /* Parallel compressors write one file as many frames. */
    parse_measure(parse, child);
    while (!(child->flags & (CHILD_LEAF | CHILD_CUT_SHORT)) &&
           starts_frame(span_from(parse->bytes, extent_end(child->at)))) {
        struct child next = {.codec = CODEC_ZSTD, .at = {extent_end(child->at), 0}};
        parse_measure(parse, &next);
        if (next.flags & CHILD_LEAF)
            break;
        child->at.size += next.at.size;
        child->decoded_size = add_capped(child->decoded_size, next.decoded_size);
    }
    return true;
}

/* ---- The others ---- */

static bool delimit_stream(struct parse *parse, enum codec codec, uint64_t cost,
                           struct child *child)
{
    child->codec = codec;
    if (parse->by_scan)
        return delimit_by_head(parse, cost, HEAD_SIZE, child);
    parse_measure(parse, child);
    return true;
}

static bool delimit_gzip(struct parse *parse, uint64_t offset, struct child *child)
{
    (void)offset;
    return delimit_stream(parse, CODEC_GZIP, HEAD_SIZE, child);
}

static bool delimit_xz(struct parse *parse, uint64_t offset, struct child *child)
{
    (void)offset;
    return delimit_stream(parse, CODEC_XZ, HEAD_SIZE, child);
}

/* Text can start with the three letters too, but not with the magic of a block or of the end. */
static bool probe_bzip2(struct span bytes)
{
    const struct span rest = span_from(bytes, 4);
    return span_starts(rest, SPAN("1AY&SY")) || span_starts(rest, SPAN("\x17\x72\x45\x38\x50\x90"));
}

static bool delimit_bzip2(struct parse *parse, uint64_t offset, struct child *child)
{
    const struct span bytes = span_from(parse->bytes, offset);
    return probe_bzip2(bytes) &&
           delimit_stream(parse, CODEC_BZIP2, min_u64(bytes.size, BZIP2_BLOCK_SIZE), child);
}

/* A .lzma file has no magic, so each field of its header must be as the compressors write it. */
static bool probe_lzma(struct span bytes)
{
    enum { USUAL_PROPERTIES = 0x5d, MAX_PROPERTIES = 224, MIN_DICTIONARY = 4096 };
    struct reader r = reader_at(bytes, 0, NULL, NULL);
    const uint64_t properties = read_uint(&r, 1), dictionary = read_uint(&r, 4);
    const uint64_t size = read_uint(&r, 8), first = read_uint(&r, 1);
    if (r.failed || first || !dictionary || dictionary % MIN_DICTIONARY)
        return false;
    if (size == UINT64_MAX) /* not stated; the dictionary is then 2 or 3 times a power of two */
        return properties <= MAX_PROPERTIES && dictionary >> __builtin_ctzll(dictionary) <= 3 &&
               span_uint(bytes, r.at, 4) != 0;
    return properties == USUAL_PROPERTIES && size && size < UINT64_C(1) << 38;
}

static bool delimit_lzma(struct parse *parse, uint64_t offset, struct child *child)
{
    (void)offset;
    return delimit_stream(parse, CODEC_LZMA, HEAD_SIZE, child);
}

/* Deflate with a window of any size and no preset dictionary. The header is a multiple of 31. */
static bool probe_zlib(struct span bytes)
{
    const unsigned header = (unsigned)span_byte(bytes, 0) << 8 | span_byte(bytes, 1);
    return (header & 0x8f20) == 0x0800 && header % 31 == 0;
}

/* Two bytes are no magic, and Git keeps every object so. Only what it holds can tell. */
static bool delimit_zlib(struct parse *parse, uint64_t offset, struct child *child)
{
    (void)offset;
    child->codec = CODEC_ZLIB;
    return delimit_by_head(parse, HEAD_SIZE, HEAD_SIZE, child);
}

const struct format zstd_format = {
    .name = "zstd",
    .kind = KIND_FILE,
    .magic = SPAN_INIT(ZSTD_MAGIC),
    .delimit = delimit_zstd,
};

/* pzstd starts a file with a frame that holds no data. */
const struct format skippable_zstd_format = {
    .name = "skippable zstd",
    .kind = KIND_FILE,
    .magic = SPAN_INIT(SKIPPABLE_MAGIC),
    .never_scanned = true,
    .delimit = delimit_zstd,
};

const struct format gzip_format = {
    .name = "gzip",
    .kind = KIND_FILE,
    .magic = SPAN_INIT("\x1f\x8b\x08"),
    .delimit = delimit_gzip,
};

const struct format xz_format = {
    .name = "xz",
    .kind = KIND_FILE,
    .magic = SPAN_INIT("\3757zXZ\0"),
    .delimit = delimit_xz,
};

const struct format bzip2_format = {
    .name = "bzip2",
    .kind = KIND_FILE,
    .magic = SPAN_INIT("BZh"),
    .probe = probe_bzip2,
    .delimit = delimit_bzip2,
};

const struct format lzma_format = {
    .name = "LZMA",
    .kind = KIND_FILE,
    .never_scanned = true,
    .probe = probe_lzma,
    .delimit = delimit_lzma,
};

const struct format zlib_format = {
    .name = "zlib",
    .kind = KIND_FILE,
    .never_scanned = true,
    .probe = probe_zlib,
    .delimit = delimit_zlib,
};
