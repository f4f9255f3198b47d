/*
 * Any bytes give findings, never a crash or a range outside them. The parsers are called directly,
 * on heap copies of the exact size, so that a sanitiser sees an overrun of one byte.
 */
#include <stdlib.h>

#include "parsers/registry.h"
#include "tests/support/sample.h"

enum { DEEPEST = 4, CUTS = 60, MUTATIONS = 150 };

static const char *const fixtures[] = {
    "amd/v2.co",       "amd/v5.co",          "amd/notes.co",   "amd/small.hipfb",
    "amd/v3.ccob",     "amd/images.offload", "amd/device.bc",  "amd/bundle.txt",
    "amd/plain.kpack", "amd/zstd.kpack",     "amd/split.so",   "spirv/linked.spv",
    "spirv/tuned.spv", "spirv/opencl.spv",   "host/elf32.o",   "host/small.lib",
    "host/small.dll",  "host/bsd.a",         "host/zip64.zip", "host/streamed.zip",
};

struct visit {
    struct field_sink sink; /* first, so that `check_field` finds the rest */
    struct span bytes;
    const struct format *format;
    unsigned depth;
};

static size_t kernels_seen;

static void visit_bytes(struct span bytes, const struct child *claim, unsigned depth);

static void assert_within(struct span bytes, struct extent at)
{
    assert_true(!at.size || span_has(bytes, at.offset, at.size));
}

static void check_field(struct field_sink *sink, const struct field *field)
{
    assert_within(((struct visit *)sink)->bytes, field->at);
}

static void describe_child(const struct parse *parse, enum kind kind, uint64_t anchor)
{
    struct visit *visit = parse->engine;
    struct parse describing = *parse;
    describing.fields = &visit->sink;
    if (visit->format->describe_child)
        visit->format->describe_child(&describing, kind, anchor);
}

static void add_child(struct parse *parse, const struct child *child)
{
    const struct visit *visit = parse->engine;
    assert_true(span_has(parse->bytes, child->at.offset, child->at.size));
    describe_child(parse, child->kind, child->header.offset);
    if (child->codec == CODEC_NONE && !(child->flags & CHILD_LEAF) && visit->depth < DEEPEST)
        visit_bytes(span_at(parse->bytes, child->at), child, visit->depth + 1);
}

static void add_kernel(struct parse *parse, const struct kernel *kernel)
{
    assert_within(parse->bytes, kernel->code);
    describe_child(parse, kernel->kind, kernel->anchor);
    kernels_seen++;
}

static struct stream_size measure(struct parse *parse, enum codec codec, uint64_t offset)
{
    (void)codec;
    return (struct stream_size){STREAM_WHOLE, span_from(parse->bytes, offset).size / 2, 100};
}

static size_t peek_zstd(struct parse *parse, uint64_t offset, uint8_t *head, size_t capacity)
{
    (void)parse, (void)offset;
    memset(head, 0, capacity);
    return capacity;
}

static void passed(struct parse *parse, uint64_t offset)
{
    assert_true(offset <= parse->bytes.size);
}

static void visit_bytes(struct span bytes, const struct child *claim, unsigned depth)
{
    static const struct parse_services services = {add_child, add_kernel, measure, peek_zstd,
                                                   passed};
    static const atomic_bool never;
    uint8_t *copy = memcpy(allocate(bytes.size, 1), span_chars(bytes), bytes.size);
    struct arena scratch = {0};
    struct visit visit = {.sink.emit = check_field, .bytes = {copy, bytes.size}, .depth = depth};
    struct parse parse = {.bytes = visit.bytes,
                          .scan = true,
                          .max_object = GIB,
                          .scratch = &scratch,
                          .cancel = &never,
                          .services = &services,
                          .engine = &visit,
                          .effort = parse_allowance(bytes.size),
                          .identity = {.kind = claim->kind, .target = claim->target}};
    visit.format = claim->format ? claim->format : format_for(&parse);
    visit.format->expand(&parse);
    visit.sink.window = (struct extent){0, bytes.size};
    parse.fields = &visit.sink;
    if (visit.format->describe)
        visit.format->describe(&parse);
    arena_free(&scratch);
    free(copy);
}

static void visit_file(struct span bytes)
{
    visit_bytes(bytes, &(struct child){.kind = KIND_FILE}, 0);
}

TEST(cut_files_stay_within_their_bytes)
{
    uint64_t seed = 1;
    kernels_seen = 0;
    for (size_t i = 0; i < COUNT(fixtures); i++) {
        const struct span whole = sample_bytes(sample_file(fixtures[i]));
        for (uint64_t cut = 0; cut < CUTS; cut++) {
            visit_file(span_slice(whole, 0, cut));
            visit_file(span_slice(whole, 0, next_random(&seed) % whole.size));
        }
    }
    assert_int_not_equal(kernels_seen, 0);
}

TEST(changed_files_stay_within_their_bytes)
{
    static const uint64_t extremes[] = {0, 1, 0x80, 0xffff, UINT32_MAX, INT64_MAX, UINT64_MAX};
    uint64_t seed = 2;
    kernels_seen = 0;
    for (size_t i = 0; i < COUNT(fixtures) * MUTATIONS; i++) {
        const struct sample file = sample_file(fixtures[i / MUTATIONS]);
        for (uint64_t left = 1 + next_random(&seed) % (file.count / 200); left; left--) {
            const uint64_t value =
                left % 2 ? extremes[next_random(&seed) % COUNT(extremes)] : seed >> 20;
            const size_t width = (size_t)1 << next_random(&seed) % 4;
            sample_put(file, next_random(&seed) % (file.count - width), value, width);
        }
        visit_file(sample_bytes(file));
        arena_reset(test_arena());
    }
    assert_int_not_equal(kernels_seen, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(cut_files_stay_within_their_bytes),
        SAMPLE_TEST(changed_files_stay_within_their_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
