/* A snapshot answers as its binary does, now and in every later release. */
#include <zstd.h>

#include "tests/support/command.h"
#include "tests/support/forge.h"
#include "tests/support/sample.h"

enum { VERSION_AT = 8, COMPRESSION_AT = 12, SIZE_AT = 16, HEADER = 24 };

#define SAMPLE "snapshots/version-1.snap"
#define SAMPLED "nvidia/demo.so code/blur.co spirv/demo.spv packages/demo.conda"

static const char *snapshot_of(const char *paths)
{
    const char *path = temporary_path("made.snap");
    gpudig("snapshot %s -o %s", paths, path);
    return path;
}

static void assert_same_answers(const char *snapshot, const char *paths)
{
    static const char *const commands[] = {
        "summary",
        "summary --by file",
        "kernels --functions",
        "kernels --by family",
        "size",
        "size --by family",
        "size --by duplicate",
        "size --by saving",
        "support",
        "support --gpu H100",
        "compat --gpu gfx942",
        "check --require 'loop_spills == 0'",
        "mix",
        "mix --by opcode",
        "kernels --columns id,instructions,fp64_ops,widest_load,loops,uses,stub"};
    for (size_t i = 0; i < COUNT(commands); i++) {
        const struct result binary = gpudig("%s %s --format jsonl", commands[i], paths);
        assert_string_equal(
            out_of(binary.status, gpudig("%s %s --format jsonl", commands[i], snapshot)),
            binary.out);
    }
}

TEST(every_table_gives_the_same_answer)
{
    static const char *const inputs[] = {SAMPLED, "amd/zstd.kpack", "packages/oci.tar",
                                         "nvidia/lto.fatbin", "host"};
    for (size_t i = 0; i < COUNT(inputs); i++)
        assert_same_answers(snapshot_of(inputs[i]), inputs[i]);
}

TEST(the_sample_of_version_1_opens_whole)
{
    assert_same_answers(SAMPLE, SAMPLED);
    assert_contains(out_of(0, gpudig("diff " SAMPLE " %s", snapshot_of(SAMPLED))), "the same");
}

TEST(it_is_a_baseline)
{
    const char *old = snapshot_of("code/blur.cubin");
    assert_string_equal(rows_of(1, "diff %s code/blur-fixed.cubin", old),
                        rows_of(1, "diff code/blur.cubin code/blur-fixed.cubin"));
    assert_string_equal(rows_of(0, "kernels %s --node /k600 --columns name", old), "halve\n");
}

TEST(it_says_what_it_lacks)
{
    const char *old = snapshot_of("code/blur.cubin");
    assert_contains(err_of(2, gpudig("diff %s code/blur-fixed.cubin --listing", old)),
                    "holds no code");
    assert_contains(err_of(2, gpudig("disasm %s --kernel halve", old)), "holds no code");
    assert_contains(err_of(2, gpudig("extract %s --kernel halve", old)), "holds no code");
    assert_contains(gpudig("mix %s --by loop --format csv", old).err, "holds no code");
}

TEST(it_is_the_same_on_any_number_of_threads)
{
    const struct span first = read_file(snapshot_of("-j1 " SAMPLED));
    assert_true(span_equal(first, read_file(snapshot_of("-j7 " SAMPLED))));
}

static const char *error_with(uint64_t offset, uint64_t value)
{
    const struct sample sample = sample_file(SAMPLE);
    sample_put(sample, offset, value, 4);
    return err_of(2, gpudig("kernels %s", write_temporary("bad.snap", sample_bytes(sample))));
}

TEST(a_newer_or_damaged_one_is_refused)
{
    assert_contains(error_with(VERSION_AT, 2), "needs a newer gpudig");
    assert_contains(error_with(1000, 0x12345678), "damaged or cut short");
    assert_contains(error_with(SIZE_AT + 4, 1), "limit");
}

TEST(an_export_is_no_baseline)
{
    const char *path = temporary_path("export.json");
    gpudig("export nvidia/demo.so -o %s", path);
    assert_contains(err_of(2, gpudig("diff %s nvidia/demo.so", path)), "gpudig snapshot");
}

/* Not compressed, so that no checksum stands between the damage and the reader. */
TEST(damage_within_it_never_crashes)
{
    const struct span file = read_file(snapshot_of("nvidia/tiny.fatbin code/blur.co"));
    const size_t size = HEADER + span_uint(file, SIZE_AT, 8);
    uint8_t *plain = arena_allocate(test_arena(), size, 1);
    memcpy(plain, file.data, HEADER);
    plain[COMPRESSION_AT] = 0;
    assert_int_equal(
        ZSTD_decompress(plain + HEADER, size - HEADER, file.data + HEADER, file.size - HEADER),
        size - HEADER);
    static const char *const commands[] = {"kernels --format jsonl", "size --by saving", "support",
                                           "mix --by opcode",        "tree --all",       "export"};
    for (size_t i = 0; i < 120; i++) {
        const size_t at = HEADER + i * 7919 % max_u64(size - HEADER, 1);
        const uint8_t flip = (uint8_t)(1 << i % 8);
        plain[at] ^= flip;
        const char *path = write_temporary("damaged.snap", (struct span){plain, size});
        assert_in_range(gpudig("%s %s", commands[i % COUNT(commands)], path).status, 0, 3);
        plain[at] ^= flip;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_table_gives_the_same_answer),
        cmocka_unit_test(the_sample_of_version_1_opens_whole),
        cmocka_unit_test(it_is_a_baseline),
        cmocka_unit_test(it_says_what_it_lacks),
        cmocka_unit_test(it_is_the_same_on_any_number_of_threads),
        cmocka_unit_test(a_newer_or_damaged_one_is_refused),
        cmocka_unit_test(an_export_is_no_baseline),
        cmocka_unit_test(damage_within_it_never_crashes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
