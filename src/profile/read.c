#include "src/profile/read.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistr.h>

#include "parsers/registry.h"
#include "src/base/text.h"
#include "src/codec/codec.h"
#include "src/engine/settings.h"
#include "src/engine/spool.h"

enum { HEAD_SIZE = 64 << 10, PIECE_SIZE = 256 << 10, LONG_READ = 8 << 20 };

static const struct profile_format *const profile_formats[] = {
    &ncu_profile_format,
    &nsys_database_format,
    &kineto_format,
    &csv_profile_format,
};

/* ---- Text ---- */

enum encoding { ENCODING_UTF8, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG };

struct decoding {
    enum encoding encoding;
    size_t mark_left; /* of the byte order mark */
    uint8_t bytes[4]; /* of a character that a piece has cut */
    size_t count;
};

static struct decoding decoding_for(struct span head)
{
    if (span_starts(head, SPAN("\xff\xfe")))
        return (struct decoding){ENCODING_UTF16_LITTLE, .mark_left = 2};
    if (span_starts(head, SPAN("\xfe\xff")))
        return (struct decoding){ENCODING_UTF16_BIG, .mark_left = 2};
    return (struct decoding){ENCODING_UTF8,
                             .mark_left = span_starts(head, SPAN("\xef\xbb\xbf")) ? 3 : 0};
}

static void add_utf16_byte(struct text *text, struct decoding *decoding, uint8_t byte)
{
    decoding->bytes[decoding->count++ ^ (decoding->encoding == ENCODING_UTF16_BIG)] = byte;
    const struct span bytes = {decoding->bytes, decoding->count};
    const uint16_t units[] = {(uint16_t)span_uint(bytes, 0, 2), (uint16_t)span_uint(bytes, 2, 2)};
    ucs4_t character;
    if (bytes.size % 2 || u16_mbtoucr(&character, units, bytes.size / 2) == -2)
        return;
    uint8_t utf8[4];
    text_add(text, (struct span){utf8, (size_t)u8_uctomb(utf8, character, sizeof utf8)});
    decoding->count = 0;
}

static void add_as_utf8(struct text *text, struct decoding *decoding, struct span bytes)
{
    const size_t skipped = min_u64(decoding->mark_left, bytes.size);
    decoding->mark_left -= skipped;
    if (decoding->encoding == ENCODING_UTF8)
        text_add(text, span_from(bytes, skipped));
    else
        for (size_t i = skipped; i < bytes.size; i++)
            add_utf16_byte(text, decoding, bytes.data[i]);
}

/* ---- From the file to a format ---- */

struct reading {
    struct profile *profile;
    const struct profile_format *format;
    struct mapped_file *file;
    struct decoding decoding;
    struct text text;
    void *state;
    struct spool spool; /* for a format that is no stream */
};

static enum codec codec_of(struct span bytes)
{
    static const struct {
        const struct format *format;
        enum codec codec;
    } wrappers[] = {{&gzip_format, CODEC_GZIP},           {&zstd_format, CODEC_ZSTD},
                    {&skippable_zstd_format, CODEC_ZSTD}, {&xz_format, CODEC_XZ},
                    {&bzip2_format, CODEC_BZIP2},         {&lzma_format, CODEC_LZMA}};
    for (size_t i = 0; i < COUNT(wrappers); i++)
        if (format_matches(wrappers[i].format, bytes))
            return wrappers[i].codec;
    return CODEC_NONE;
}

static bool on_progress(void *context, uint64_t consumed)
{
    const struct reading *reading = context;
    if (reading->file)
        mapped_file_touch(reading->file, consumed, RESIDENT_PAGES);
    return profile_goes_on(reading->profile);
}

static bool on_output(void *context, struct span bytes)
{
    struct reading *reading = context;
    if (reading->format->read)
        return spool_add(&reading->spool, bytes);
    struct text *text = &reading->text;
    add_as_utf8(text, &reading->decoding, bytes);
    if (text->size >= 2 * MAX_TEXT_KEPT) {
        const size_t done =
            reading->format->read_part(reading->profile, reading->state, text_span(text), false);
        text->size -= done;
        memmove(text->bytes, text->bytes + done, text->size);
    }
    return true;
}

static void unpack(struct reading *reading, struct codecs *codecs, enum codec codec,
                   struct span bytes)
{
    struct stream stream = {.codec = codec,
                            .input = bytes,
                            .on_progress = on_progress,
                            .on_output = on_output,
                            .context = reading,
                            .goes_on = true};
    const uint64_t limit = add_capped(4 * GIB, multiply_capped(bytes.size, BUDGET_RATIO));
    stream_measure(codecs, &stream, limit);
    if (stream.size.status == STREAM_CORRUPT)
        profile_lose(reading->profile, "its %s stream is damaged after %" PRIu64 " bytes: %s",
                     codec_name(codec), stream.size.stored, stream.cause);
    else if (stream.size.status == STREAM_TOO_LARGE)
        profile_lose(reading->profile, "it unpacks to over %" PRIu64 " bytes", limit);
}

static void read_spooled(struct reading *reading)
{
    struct profile *profile = reading->profile;
    const uint64_t size = reading->spool.size;
    const struct mapping mapping = spool_finish(&reading->spool);
    if (mapping.bytes) {
        profile->may_drop_pages = mapping.is_on_disk;
        reading->format->read(profile, (struct span){mapping.bytes, size});
        munmap(mapping.bytes, mapping.capacity);
    } else {
        profile_refuse(profile, "%s", spool_complaint(&profile->arena, &reading->spool));
    }
    spool_free(&reading->spool);
}

static void read_all(struct reading *reading, struct codecs *codecs, enum codec codec,
                     struct span bytes)
{
    const struct profile_format *format = reading->format;
    if (format->read && codec == CODEC_NONE) {
        reading->profile->may_drop_pages = reading->file && !reading->file->is_copied;
        format->read(reading->profile, bytes);
        return;
    }
    reading->state = arena_allocate(&reading->profile->arena, 1, format->state_size);
    if (codec != CODEC_NONE)
        unpack(reading, codecs, codec, bytes);
    else
        for (size_t at = 0; at < bytes.size && on_progress(reading, PIECE_SIZE); at += PIECE_SIZE)
            on_output(reading, span_slice(bytes, at, PIECE_SIZE));
    if (format->read)
        read_spooled(reading);
    else
        format->read_part(reading->profile, reading->state, text_span(&reading->text), true);
    text_free(&reading->text);
}

/* ---- Which format ---- */

/* NULL unless it is a profiler's file that we do not read. */
static const char *how_to_convert(struct arena *arena, const char *path, struct span head)
{
    const struct span name = span_of(path);
    if (span_starts(head, SPAN("NVIDIA Tegra Profiler Report")) ||
        span_ends(name, SPAN(".nsys-rep")) || span_ends(name, SPAN(".qdrep")))
        return arena_print(arena,
                           "only Nsight Systems reads its own reports; `nsys export -t sqlite %s` "
                           "writes a file that gpudig reads",
                           path);
    if (span_find(span_slice(head, 0, 64), SPAN("\"rocprofiler-sdk-tool\"")) != NOT_FOUND ||
        span_ends(name, SPAN(".pftrace")))
        return "of rocprofv3's formats, gpudig reads only the CSV kernel trace; `rocprofv3 "
               "--kernel-trace --output-format csv -- PROGRAM` writes it";
    return NULL;
}

static const struct profile_format *format_of(struct span head, enum profile_role role)
{
    const bool may_be_trace = role == PROFILE_IS_NAMED || !format_probe(head);
    for (size_t i = 0; i < COUNT(profile_formats); i++)
        if ((may_be_trace || profile_formats[i]->holds_code) && profile_formats[i]->probe(head))
            return profile_formats[i];
    if (role != PROFILE_IS_NAMED || memchr(span_chars(head), '\0', head.size))
        return NULL;
    /* What tells the format may lie past the head. */
    const uint8_t first = span_byte(span_trim(head), 0);
    return first == '{' || first == '[' ? &kineto_format : &csv_profile_format;
}

struct profile *profile_read(const char *path, struct span bytes, struct profile_source source,
                             enum profile_role role)
{
    struct arena arena = {0};
    struct codecs codecs = {0};
    const enum codec codec = codec_of(bytes);
    struct span head = span_slice(bytes, 0, HEAD_SIZE);
    if (codec != CODEC_NONE) {
        uint8_t *room = arena_allocate(&arena, HEAD_SIZE, 1);
        head = (struct span){room, stream_peek(&codecs, codec, bytes, room, HEAD_SIZE)};
    }
    struct reading reading = {.file = source.file, .decoding = decoding_for(head)};
    struct text text = {.arena = &arena};
    struct decoding of_head = reading.decoding;
    add_as_utf8(&text, &of_head, head);
    const char *advice = how_to_convert(&arena, path, text_span(&text));
    reading.format = format_of(text_span(&text), role);

    if (advice || reading.format || role == PROFILE_IS_NAMED) {
        struct profile *profile = reading.profile = profile_create(path);
        profile->holds_code = reading.format && reading.format->holds_code;
        profile->cancel = source.cancel;
        if (source.on_long_read && bytes.size > LONG_READ)
            source.on_long_read();
        if (advice || !reading.format)
            profile_refuse(profile, "%s", advice ? advice : NOT_A_PROFILE);
        else
            read_all(&reading, &codecs, codec, bytes);
        profile_finish(profile);
    }
    codecs_free(&codecs);
    arena_free(&arena);
    return reading.profile;
}
