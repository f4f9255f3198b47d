/* Code behind compression, an installer or -flto is read, or named as not read. */
#include "tests/harness/forge.h"

#define BOTH "cuda-fatbin(ptx sm_80(one) ptx sm_80(two))"
#define OBJECT "elf(section(hip-bundle(amdgpu gfx90a(fill))))"

static const char *const streams[] = {"containers/two.gz", "containers/two.zst",
                                      "containers/two.xz", "containers/two.bz2",
                                      "containers/one.lzma"};

static struct node *open_joined(struct span first, struct span second)
{
    return sample_open(sample_of(joined(first, second)));
}

TEST(padding_or_text_may_follow_a_stream)
{
    for (size_t i = 0; i < COUNT(streams); i++) {
        assert_outline(open_joined(fixture(streams[i]), repeated(SPAN("\0"), 1001)),
                       "file(" BOTH ")");
        assert_outline(open_joined(fixture(streams[i]), SPAN("signed by us\n")), "file(" BOTH ")");
    }
}

TEST(other_bytes_after_a_stream_are_named)
{
    for (size_t i = 0; i < COUNT(streams); i++) {
        const struct span stream = fixture(streams[i]);
        struct node *root = open_joined(stream, joined(SPAN("\xff"), span_slice(stream, 1, 30)));
        assert_limited(root, UNREAD, "damaged header");
        assert_int_equal(sample_count(root, KIND_KERNEL), 2);
    }
}

TEST(an_empty_stream_may_come_first)
{
    assert_outline(
        open_joined(SPAN("BZh9\x17\x72\x45\x38\x50\x90\0\0\0\0"), fixture("containers/two.bz2")),
        "file(" BOTH ")");
}

TEST(xz_streams_may_have_padding_between_them)
{
    const struct span both = fixture("containers/two.xz");
    const size_t second = 1 + span_find(span_from(both, 1), SPAN("\3757zXZ"));
    assert_outline(
        open_joined(joined(span_slice(both, 0, second), SPAN("\0\0\0\0")), span_from(both, second)),
        "file(" BOTH ")");
}

TEST(lzma_is_read_at_any_level)
{
    const struct sample file = sample_file("containers/one.lzma");
    for (unsigned log = 12; log <= 26; log++) {
        sample_put(file, 1, UINT64_C(1) << log, 4);
        assert_outline(sample_open(file), "file(" BOTH ")");
    }
}

TEST(a_packed_program_among_other_data_is_read)
{
    static const char *const packed[] = {"host/small.o.gz", "host/small.o.zst",
                                         "unusual/small.o.xz", "unusual/small.o.bz2"};
    for (size_t i = 0; i < COUNT(packed); i++)
        assert_outline(open_joined(SPAN("data"), joined(fixture(packed[i]), SPAN("\1more"))),
                       "file(" OBJECT ")");
}

TEST(a_table_that_starts_like_ptx_is_no_hit)
{
    assert_outline(open_joined(SPAN("data"), forge_zstd(SPAN(".version 12.3 .build 1 .count 269"))),
                   "file");
}

static void assert_sealed(struct span bytes, const char *name)
{
    struct node *root = sample_open(sample_of(bytes));
    assert_limited(root, UNREAD, "unpack it first");
    assert_string_equal(node_identity(root)->flavour, name);
}

TEST(what_is_not_opened_is_named)
{
    assert_sealed(SPAN("\x02\x21\x4c\x18 and so on"), "legacy LZ4");
    assert_sealed(SPAN("\x1f\x9d\x8c and so on"), "compress");
    assert_sealed(SPAN("#!/usr/bin/env run-singularity\n\0SIF_MAGIC\0"), "SIF");
    assert_sealed(SPAN("#!/bin/sh\n# This script was generated using Makeself 2.5.0\n"),
                  "makeself");
    assert_sealed(joined(repeated(SPAN("\0"), 0x8000), SPAN("\1CD001\1")), "ISO 9660");
    assert_outline(
        open_joined(fixture("host/elf32.o"), joined(SPAN("hsqs"), repeated(SPAN("\1"), 92))),
        "elf(section(hip-bundle(amdgpu gfx90a(fill))) file unsupported)");
}

TEST(a_debian_package_must_have_its_data)
{
    const struct sample file = sample_file("containers/two.deb");
    const struct span head = span_slice(sample_bytes(file), 0, sample_find(file, SPAN("data.tar")));
    assert_limited(sample_open(sample_of(head)), MALFORMED, "without its data.tar");
    sample_patch(file, SPAN("\x1f\x8b"), SPAN("X"));
    assert_limited(node_child(sample_open(file), 1), MALFORMED,
                   "neither a tar nor a compressed stream");
}

TEST(an_lto_object_is_unread_only_if_it_registers_gpu_code)
{
    static const char *const objects[] = {"containers/gcc-lto.o", "containers/clang-lto.o"};
    for (size_t i = 0; i < COUNT(objects); i++) {
        const struct sample file = sample_file(objects[i]);
        assert_limited(sample_open(file), UNREAD, "-flto");
        while (span_find(sample_bytes(file), SPAN("__cuda")) != NOT_FOUND)
            sample_patch(file, SPAN("__cuda"), SPAN("__else"));
        assert_true(node_is_quiet(sample_open(file)));
    }
    const struct sample fat = sample_file(objects[0]);
    sample_patch(fat, SPAN("__gnu_lto_slim"), SPAN("__gnu_lto_else"));
    assert_true(node_is_quiet(sample_open(fat)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(padding_or_text_may_follow_a_stream),
        SAMPLE_TEST(other_bytes_after_a_stream_are_named),
        SAMPLE_TEST(an_empty_stream_may_come_first),
        SAMPLE_TEST(xz_streams_may_have_padding_between_them),
        SAMPLE_TEST(lzma_is_read_at_any_level),
        SAMPLE_TEST(a_packed_program_among_other_data_is_read),
        SAMPLE_TEST(a_table_that_starts_like_ptx_is_no_hit),
        SAMPLE_TEST(what_is_not_opened_is_named),
        SAMPLE_TEST(a_debian_package_must_have_its_data),
        SAMPLE_TEST(an_lto_object_is_unread_only_if_it_registers_gpu_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
