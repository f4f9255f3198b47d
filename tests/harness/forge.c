#include "tests/harness/forge.h"

#include <fnmatch.h>
#include <glob.h>
#include <lz4.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

struct span fixture(const char *name)
{
    return sample_bytes(sample_file(name));
}

struct span joined(struct span first, struct span second)
{
    struct sample both = sample_of(first);
    sample_add(&both, second);
    return sample_bytes(both);
}

struct span repeated(struct span piece, size_t count)
{
    struct text all = {.arena = test_arena()};
    while (count--)
        text_add(&all, piece);
    return text_span(&all);
}

struct paths fixture_paths(void)
{
    const char *sources = "*@(/build|.sh|.py|.h|.s|.cu|.cl|.hip|.comp|.frag|.openmp|.spvasm)";
    glob_t found;
    struct paths paths = {0};
    assert_int_equal(glob("tests/fixtures/*/*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (fnmatch(sources, found.gl_pathv[i], FNM_EXTMATCH) != 0)
            PUSH_IN(test_arena(), &paths, print("%s", found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

static struct span deflated(struct span bytes, int window_bits)
{
    z_stream z = {.next_in = bytes.data, .avail_in = (uInt)bytes.size};
    deflateInit2(&z, 1, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY);
    z.avail_out = (uInt)deflateBound(&z, bytes.size);
    uint8_t *output = z.next_out = arena_allocate(test_arena(), z.avail_out, 1);
    assert_int_equal(deflate(&z, Z_FINISH), Z_STREAM_END);
    deflateEnd(&z);
    return (struct span){output, z.total_out};
}

struct span forge_gzip(struct span bytes)
{
    return deflated(bytes, MAX_WBITS + 16);
}

struct span forge_zip(struct span name, struct span bytes, bool has_wrong_crc)
{
    const struct span packed = deflated(bytes, -MAX_WBITS);
    struct sample shared = {0}, zip = {0};
    sample_add(&shared, SPAN("\x14\0\0\0\x08\0\0\0\0\0")); /* version, flags, method and time */
    sample_add_uint(&shared, crc32_z(0, bytes.data, bytes.size) + has_wrong_crc, 4);
    sample_add_uint(&shared, packed.size, 4);
    sample_add_uint(&shared, bytes.size, 4);
    sample_add_uint(&shared, name.size, 4);
    sample_add(&zip, joined(joined(SPAN("PK\3\4"), sample_bytes(shared)), joined(name, packed)));
    const size_t directory = zip.count;
    sample_add(&zip, joined(SPAN("PK\1\2\x14\0"), sample_bytes(shared)));
    sample_add_zeros(&zip, 14);
    sample_add(&zip, name);
    const size_t end = zip.count;
    sample_add(&zip, SPAN("PK\5\6\0\0\0\0\1\0\1\0"));
    sample_add_uint(&zip, end - directory, 4);
    sample_add_uint(&zip, directory, 4);
    sample_add_zeros(&zip, 2);
    return sample_bytes(zip);
}

struct span forge_zstd(struct span bytes)
{
    const size_t room = ZSTD_compressBound(bytes.size);
    uint8_t *frame = arena_allocate(test_arena(), room, 1);
    const size_t size = ZSTD_compress(frame, room, bytes.data, bytes.size, 1);
    assert_false(ZSTD_isError(size));
    return (struct span){frame, size};
}

static struct span forge_lz4(struct span bytes)
{
    const int room = LZ4_compressBound((int)bytes.size);
    uint8_t *block = arena_allocate(test_arena(), (size_t)room, 1);
    const int size = LZ4_compress_default(span_chars(bytes), (char *)block, (int)bytes.size, room);
    return (struct span){block, (size_t)size};
}

struct span forge_bomb(uint64_t size, bool declares_size)
{
    enum { HAS_8_BYTE_SIZE = 0xc0, WINDOW_OF_1_MIB = 10 << 3, LAST_BLOCK = 1, RUN_BLOCK = 2 };
    struct sample frame = {0};
    sample_add_uint(&frame, ZSTD_MAGICNUMBER, 4);
    sample_add_uint(&frame, declares_size ? HAS_8_BYTE_SIZE : 0, 1);
    sample_add_uint(&frame, WINDOW_OF_1_MIB, 1);
    sample_add_uint(&frame, size, declares_size ? 8 : 0);
    while (size) {
        const uint64_t run = min_u64(size, ZSTD_BLOCKSIZE_MAX);
        size -= run;
        sample_add_uint(&frame, run << 3 | RUN_BLOCK | (size ? 0 : LAST_BLOCK), 3);
        sample_add_zeros(&frame, 1);
    }
    return sample_bytes(frame);
}

struct span forge_ptx(const char *body)
{
    return span_of(print(".version 8.0\n.target sm_80\n.address_size 64\n%s\n", body));
}

struct span forge_kernel(const char *name)
{
    return forge_ptx(print(".visible .entry %s() { ret; }", name));
}

const char *doubling_name(unsigned serial, unsigned doublings)
{
    const char *function = print("f%u", serial);
    struct text name = {.arena = test_arena()};
    text_print(&name, "_Z%zu%s1pIiiE", strlen(function), function);
    for (unsigned i = 0; i < doublings; i++) {
        const char digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];
        text_print(&name, "S_IS%c_S%c_E", digit, digit);
    }
    return span_chars(text_span(&name));
}

static struct span encoded(const struct forged_entry *entry)
{
    if (entry->claim || entry->codec == CODEC_NONE)
        return entry->payload;
    return (entry->codec == CODEC_LZ4 ? forge_lz4 : forge_zstd)(entry->payload);
}

static void add_entry(struct sample *fatbin, const struct forged_entry *entry)
{
    enum { HEADER_SIZE = 64, VERSION = 0x101, PLAIN = 0x11, LZ4 = 0x2000, ZSTD = 0x8000 };
    const struct span payload = encoded(entry);
    const size_t start = fatbin->count, padded = round_up(payload.size, 8);
    sample_add_zeros(fatbin, HEADER_SIZE);
    sample_add(fatbin, payload);
    sample_add_zeros(fatbin, padded - payload.size);
    sample_put(*fatbin, start, entry->kind, 2);
    sample_put(*fatbin, start + 2, VERSION, 2);
    sample_put(*fatbin, start + 4, HEADER_SIZE, 4);
    sample_put(*fatbin, start + 8, padded, 8);
    sample_put(*fatbin, start + 28, entry->sm, 4);
    sample_put(*fatbin, start + 40, PLAIN, 8);
    if (entry->codec == CODEC_NONE)
        return;
    sample_put(*fatbin, start + 16, payload.size, 4);
    sample_put(*fatbin, start + 40, PLAIN | (entry->codec == CODEC_LZ4 ? LZ4 : ZSTD), 8);
    sample_put(*fatbin, start + 56, entry->claim ? entry->claim : entry->payload.size, 8);
}

struct span forge_fatbin(const struct forged_entry *entries, size_t count)
{
    struct sample fatbin = {0};
    sample_add(&fatbin, SPAN("\x50\xed\x55\xba\x01\x00\x10\x00"));
    sample_add_zeros(&fatbin, 8);
    for (size_t i = 0; i < count; i++)
        add_entry(&fatbin, &entries[i]);
    sample_put(fatbin, 8, fatbin.count - 16, 8);
    return sample_bytes(fatbin);
}

static struct span bundle_with(struct span id, struct span payload, size_t entries)
{
    struct sample bundle = {0};
    sample_add(&bundle, SPAN("__CLANG_OFFLOAD_BUNDLE__"));
    sample_add_uint(&bundle, entries, 8);
    const uint64_t start = bundle.count + entries * (24 + id.size);
    for (size_t i = 0; i < entries; i++) {
        sample_add_uint(&bundle, start, 8);
        sample_add_uint(&bundle, payload.size, 8);
        sample_add_uint(&bundle, id.size, 8);
        sample_add(&bundle, id);
    }
    sample_add(&bundle, payload);
    return sample_bytes(bundle);
}

struct span forge_bundle(struct span payload, size_t entries)
{
    return bundle_with(SPAN("hipv4-amdgcn-amd-amdhsa--gfx90a"), payload, entries);
}

struct span forge_bundle_for(const char *id, struct span payload)
{
    return bundle_with(span_of(id), payload, 1);
}
