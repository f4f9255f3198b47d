#include <zstd.h>

#include "parsers/llvm/bundle.h"
#include "parsers/registry.h"
#include "src/app/export.h"
#include "src/engine/open.h"
#include "tests/harness/sample.h"

#define WHOLE "hip-bundle(amdgpu gfx90a(fill))"

static const struct {
    const char *file;
    uint64_t claim_at, header_size;
} versions[] = {
    {"amd/v1.ccob", 8, 20},      {"amd/v2.ccob", 12, 24},      {"amd/v3.ccob", 16, 32},
    {"amd/v1-zlib.ccob", 8, 20}, {"amd/v2-zlib.ccob", 12, 24}, {"amd/v3-zlib.ccob", 16, 32},
};

static bool is_version_1(size_t index)
{
    return versions[index].header_size == 20;
}

static struct sample followed_by_plain(const char *file)
{
    struct sample sample = sample_file(file);
    sample_add_zeros(&sample, 3);
    sample_add_file(&sample, "amd/small.hipfb");
    return sample;
}

/* Version 1, with zstd and no true hash. */
static struct sample compressed(struct sample plain)
{
    struct sample ccob = {0};
    sample_add(&ccob, SPAN("CCOB\1\0\1\0"));
    sample_add_uint(&ccob, plain.count, 4);
    sample_add_zeros(&ccob, 8 + ZSTD_compressBound(plain.count));
    ccob.count = 20 + ZSTD_compress(ccob.items + 20, ccob.count - 20, plain.items, plain.count, 1);
    return ccob;
}

/* ---- A sequence whose calls to the engine are watched ---- */

static struct watch {
    const struct parse_services *engine;
    atomic_bool cancel;
    bool cancel_in_measure;
    size_t cancel_at_child, children;
    uint64_t measured;
} watch;

static struct stream_size watch_measure(struct parse *parse, enum codec codec, uint64_t offset)
{
    watch.cancel = watch.cancel_in_measure;
    const struct stream_size size = watch.engine->measure(parse, codec, offset);
    watch.measured += size.stored;
    return size;
}

static void watch_child(struct parse *parse, const struct child *child)
{
    watch.engine->add_child(parse, child);
    watch.cancel = ++watch.children == watch.cancel_at_child;
}

static void expand_watched(struct parse *parse)
{
    struct parse_services services = *parse->services;
    services.measure = watch_measure;
    services.add_child = watch_child;
    watch.engine = parse->services;
    parse->services = &services;
    sequence_format.expand(parse);
    parse->services = watch.engine;
}

static enum outcome open_watched(struct node *node)
{
    static const struct format watched = {.kind = KIND_BUNDLE, .expand = expand_watched};
    struct task task = task_begin(&watch.cancel);
    node->branch.format = &watched;
    const enum outcome outcome = node_open(&task, node);
    node->branch.format = NULL;
    task_end(&task);
    return outcome;
}

/* ---- Tests ---- */

TEST(every_version_and_codec_decodes)
{
    for (size_t i = 0; i < COUNT(versions); i++) {
        struct node *root = sample_open(followed_by_plain(versions[i].file));
        struct node *bundle = node_child(root, 0);
        assert_outline(root, "file(" WHOLE " " WHOLE ")");
        assert_string_equal(sample_limitations(bundle), "");
        assert_int_equal(bundle->at.offset, versions[i].header_size);
        assert_int_equal(extent_end(bundle->at), sample_file(versions[i].file).count);
        assert_int_equal(sample_field(bundle, NULL, "decoded_size").at.offset,
                         versions[i].claim_at);
    }
}

TEST(a_wrong_hash_is_a_warning)
{
    const struct sample ccob = sample_file("amd/v3.ccob");
    sample_put(ccob, 24, 1, 8);
    struct node *root = sample_open(ccob);
    assert_outline(root, "file(" WHOLE ")");
    assert_limited(node_child(root, 0), COMPLETE, "do not match the hash");
}

TEST(a_false_size_is_malformed)
{
    for (size_t i = 0; i < 2 * COUNT(versions); i++) {
        const struct sample file = followed_by_plain(versions[i / 2].file);
        const uint64_t at = versions[i / 2].claim_at;
        sample_put(file, at, sample_get(file, at, 4) - 1 + i % 2 * 2, 4);
        assert_outline(sample_open(file), "file(hip-bundle malformed " WHOLE ")");
    }
}

TEST(a_claim_over_the_limit_is_never_read)
{
    struct settings settings = settings_default();
    settings.max_object = 128 * MIB;
    for (size_t i = 0; i < COUNT(versions); i++) {
        const struct sample file = followed_by_plain(versions[i].file);
        sample_put(file, versions[i].claim_at, settings.max_object + 1, 4);
        sample_put(file, versions[i].header_size, 0, 8); /* reading this would be "malformed" */
        struct node *root = sample_load(sample_start(file, settings)), *first = node_child(root, 0);
        assert_limited(first, CAPACITY, "--max-object");
        struct task task = task_begin(NULL);
        node_derive(&task, first, &export_fields);
        assert_false(((const struct export_fields *)node_derived(first, &export_fields))->hashed);
        task_end(&task);
        if (is_version_1(i)) {
            assert_outline(root, "file(hip-bundle capacity)");
            assert_int_equal(extent_end(first->at), file.count);
            assert_limited(first, CAPACITY, "its size is unknown");
            assert_limited(first, CAPACITY, "any bundles after it were not read");
        } else {
            assert_outline(root, "file(hip-bundle capacity " WHOLE ")");
        }
    }
}

TEST(a_claim_at_the_limit_is_read)
{
    struct settings settings = settings_default();
    for (size_t i = 0; i < COUNT(versions); i++) {
        const struct sample file = sample_file(versions[i].file);
        settings.max_object = sample_get(file, versions[i].claim_at, 4);
        assert_outline(sample_load(sample_start(file, settings)), "file(" WHOLE ")");
    }
}

TEST(a_row_of_version_1_is_measured_once)
{
    struct sample file = {0};
    for (size_t i = 0; i < 16; i++)
        sample_add_file(&file, i % 2 ? "amd/v1.ccob" : "amd/v1-zlib.ccob");
    watch = (struct watch){0};
    struct node *root = sample_start(file, settings_default());
    assert_int_equal(open_watched(root), OUTCOME_DONE);
    assert_int_equal(watch.measured, file.count - 16 * (size_t)20);
    assert_int_equal(node_child_count(root), 16);
    for (size_t i = 0; i < 16; i++)
        assert_outline(sample_load(node_child(root, i)), WHOLE);
}

TEST(cancelling_in_a_stream_keeps_what_came_before)
{
    static const char *const streams[] = {"amd/v1.ccob", "amd/v1-zlib.ccob"};
    for (size_t i = 0; i < COUNT(streams); i++) {
        struct sample file = sample_file("amd/v2.ccob");
        sample_add_file(&file, streams[i]);
        watch = (struct watch){.cancel_in_measure = true};
        struct node *root = sample_start(file, settings_default());
        assert_int_equal(open_watched(root), OUTCOME_CANCELLED);
        assert_int_equal(node_child_count(root), 1);
        assert_int_equal(node_child(root, 0)->at.offset, 24);
        assert_outline(sample_load(node_child(root, 0)), WHOLE);
        assert_outline(sample_load(root), "file(" WHOLE " " WHOLE ")");
    }
}

TEST(a_walk_over_decoded_bytes_can_be_cancelled)
{
    struct sample empties = {0};
    for (size_t i = 0; i < 4096; i++) {
        sample_add(&empties, SPAN(BUNDLE_MAGIC));
        sample_add_uint(&empties, 0, 8);
    }
    struct node *root = sample_start(compressed(empties), settings_default());
    watch = (struct watch){0};
    assert_int_equal(open_watched(root), OUTCOME_DONE);
    struct node *decoded = node_child(root, 0);
    watch = (struct watch){.cancel_at_child = 2048};
    assert_int_equal(open_watched(decoded), OUTCOME_CANCELLED);
    assert_int_equal(node_child_count(decoded), 2048);
    assert_int_equal(node_child_count(sample_load(decoded)), 4096);
    assert_int_equal(node_tally(root, TALLY_DAMAGED), 0);
}

TEST(the_magic_inside_a_stream_starts_nothing)
{
    /* zstd stores noise as it is, and here a whole CCOB with it. */
    struct sample plain = sample_file("amd/small.hipfb");
    for (uint64_t seed = 1; plain.count < 300000;)
        sample_add_uint(&plain, next_random(&seed), 4);
    const struct span inner = sample_bytes(sample_file("amd/v2.ccob"));
    memcpy(plain.items + 200000, inner.data, inner.size);
    const uint64_t size_at = sample_find(plain, SPAN("hipv4")) - 16;
    sample_put(plain, size_at, plain.count - sample_get(plain, size_at - 8, 8), 8);
    struct sample file = compressed(plain);
    assert_true(sample_find(file, inner) > 0);
    sample_add_file(&file, "amd/v1.ccob");
    assert_outline(sample_open(file), "file(" WHOLE " " WHOLE ")");
}

TEST(plain_and_compressed_share_a_section)
{
    assert_outline(sample_open_file("amd/mixed.so"),
                   "elf(section(" WHOLE " hip-bundle(amdgpu gfx942(packed))))");
}

TEST(each_fault_has_its_own_answer)
{
    static const struct {
        const char *file;
        uint64_t at, value;
        enum inspection verdict;
        const char *words;
        size_t children;
    } faults[] = {
        {"amd/v2.ccob", 4, 4, UNREAD, "version 4", 1},
        {"amd/v2.ccob", 6, 2, UNREAD, "method 2", 2},
        {"amd/v1.ccob", 6, 2, UNREAD, "its size is unknown", 1},
        {"amd/v2.ccob", 8, 23, MALFORMED, "does not cover the header", 1},
        {"amd/v2.ccob", 8, 0xffff, MALFORMED, "needs 65511 bytes", 1},
        {"amd/v2.ccob", 24, 0, MALFORMED, "does not decode", 2},
        {"amd/v1-zlib.ccob", 20, 0, MALFORMED, "its size is unknown", 1},
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        const struct sample file = followed_by_plain(faults[i].file);
        sample_put(file, faults[i].at, faults[i].value, 2);
        struct node *root = sample_open(file);
        assert_int_equal(node_child_count(root), faults[i].children);
        assert_limited(node_child(root, 0), faults[i].verdict, faults[i].words);
    }
    struct sample cut = sample_file("amd/v3.ccob");
    cut.count = 30;
    assert_limited(node_child(sample_open(cut), 0), MALFORMED, "header is truncated");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(every_version_and_codec_decodes),
        SAMPLE_TEST(a_wrong_hash_is_a_warning),
        SAMPLE_TEST(a_false_size_is_malformed),
        SAMPLE_TEST(a_claim_over_the_limit_is_never_read),
        SAMPLE_TEST(a_claim_at_the_limit_is_read),
        SAMPLE_TEST(a_row_of_version_1_is_measured_once),
        SAMPLE_TEST(cancelling_in_a_stream_keeps_what_came_before),
        SAMPLE_TEST(a_walk_over_decoded_bytes_can_be_cancelled),
        SAMPLE_TEST(the_magic_inside_a_stream_starts_nothing),
        SAMPLE_TEST(plain_and_compressed_share_a_section),
        SAMPLE_TEST(each_fault_has_its_own_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
