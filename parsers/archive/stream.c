/* Bare compressed streams. */
#include <zstd.h>

#include "parsers/registry.h"

#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"
#define SKIPPABLE_MAGIC "\x50\x2a\x4d\x18" /* its low four bits are free */

enum { PEEK_EFFORT = 64, DECODED_PER_STEP = 32 };

/* Among other data, a frame counts only if it decodes to the start of some GPU code. */
static bool opens_gpu_code(struct parse *parse, uint64_t offset, struct child *child)
{
    const struct span frame = span_from(parse->bytes, offset);
    const unsigned long long declared = ZSTD_getFrameContentSize(frame.data, frame.size);
    if (declared == ZSTD_CONTENTSIZE_ERROR || !declared)
        return false;
    /* The first block has to be decoded. Programs keep thousands of small resources this way. */
    if (!parse_spend(parse, PEEK_EFFORT + min_u64(declared, ZSTD_BLOCKSIZE_MAX) / DECODED_PER_STEP))
        return false;
    /* Given room for all of a frame, the decoder would first follow its blocks to their end. */
    uint8_t head[512];
    const size_t size =
        parse->services->peek_zstd(parse, offset, head, min_u64(sizeof head, declared - 1));
    const struct format *format = format_probe((struct span){head, size});
    if (!format || !kind_is_gpu(format->kind) || format->kind == KIND_BITCODE)
        return false;
    /* Only a code object is sure to be alone in its frame. */
    child->kind = kind_is_object(format->kind) ? format->kind : KIND_FILE;
    return true;
}

static bool starts_frame(struct span bytes)
{
    return span_starts(bytes, SPAN(ZSTD_MAGIC)) ||
           (span_uint(bytes, 0, 4) & ~UINT64_C(0xf)) == span_uint(SPAN(SKIPPABLE_MAGIC), 0, 4);
}

static bool delimit_zstd(struct parse *parse, uint64_t offset, struct child *child)
{
    child->codec = CODEC_ZSTD;
    if (parse->by_scan) {
        if (!opens_gpu_code(parse, offset, child))
            return false;
        parse_measure(parse, child);
        return child->findings.inspection != MALFORMED;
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

static bool delimit_stream(struct parse *parse, enum codec codec, struct child *child)
{
    child->codec = codec;
    parse_measure(parse, child);
    return true;
}

static bool delimit_gzip(struct parse *parse, uint64_t offset, struct child *child)
{
    (void)offset;
    return delimit_stream(parse, CODEC_GZIP, child);
}

static bool delimit_xz(struct parse *parse, uint64_t offset, struct child *child)
{
    (void)offset;
    return delimit_stream(parse, CODEC_XZ, child);
}

static bool delimit_bzip2(struct parse *parse, uint64_t offset, struct child *child)
{
    (void)offset;
    return delimit_stream(parse, CODEC_BZIP2, child);
}

/* Text can start with the three letters too, but not with a block's magic after them. */
static bool probe_bzip2(struct span bytes)
{
    return span_starts(span_from(bytes, 4), SPAN("1AY&SY"));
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
    .never_scanned = true,
    .delimit = delimit_gzip,
};

const struct format xz_format = {
    .name = "xz",
    .kind = KIND_FILE,
    .magic = SPAN_INIT("\3757zXZ\0"),
    .never_scanned = true,
    .delimit = delimit_xz,
};

const struct format bzip2_format = {
    .name = "bzip2",
    .kind = KIND_FILE,
    .magic = SPAN_INIT("BZh"),
    .never_scanned = true,
    .probe = probe_bzip2,
    .delimit = delimit_bzip2,
};
