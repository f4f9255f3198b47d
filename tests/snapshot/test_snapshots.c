/* A snapshot answers as its binary does, now and in every later release. */
#include <zstd.h>

#include "parsers/snapshot/snapshot.h"
#include "src/code/calls.h"
#include "src/code/digests.h"
#include "src/code/histograms.h"
#include "src/code/kernel_counts.h"
#include "src/size/overheads.h"
#include "src/size/zstd_sample.h"
#include "src/tree/recorded.h"
#include "src/tree/triton.h"
#include "tests/harness/command.h"
#include "tests/harness/forge.h"
#include "tests/harness/sample.h"

enum { VERSION_AT = 8, COMPRESSION_AT = 12, SIZE_AT = 16, HEADER = 24 };

#define SAMPLE "snapshots/version-1.snap"
#define SAMPLE_2 "snapshots/version-2.snap"
#define SAMPLED_2                                                                                  \
    SAMPLED " nvidia/lto.fatbin nvidia/spill-unlinked.cubin amd/openmp.so intel/chips.a "          \
            "code/triton.zip calls/linked.cubin calls/stubs-ptx.fatbin calls/statics.fatbin"
/*
 * Of a tar of lto.fatbin, chips.a, openmp.so, unknown.cubin, unsized_code(), and a snapshot of
 * blur.cubin.
 */
#define LACKING "snapshots/version-1-lacking.snap"
#define SAMPLED "nvidia/demo.so code/blur.co spirv/demo.spv packages/demo.conda"

static const char *snapshot_of(const char *paths)
{
    const char *path = temporary_path("made.snap");
    gpudig("snapshot %s -o %s", paths, path);
    return path;
}

/* `halve` has an instruction of which not even the length is known. */
static const char *unsized_code(void)
{
    const struct sample object = sample_file("code/blur.co");
    sample_put(object, 4352, UINT32_MAX, 4);
    return write_temporary("blur.co", sample_bytes(object));
}

static void assert_same_answer(const char *command, const char *snapshot, const char *paths)
{
    const struct result binary = gpudig("%s %s --format jsonl", command, paths);
    assert_string_equal(out_of(binary.status, gpudig("%s %s --format jsonl", command, snapshot)),
                        binary.out);
}

/* Those that need nothing that version 1 lacks. */
static void assert_same_basic_answers(const char *snapshot, const char *paths)
{
    static const char *const commands[] = {
        "summary",
        "summary --by file",
        ("kernels --functions --columns id,name,target,location,registers,shared_bytes,"
         "code_bytes,barriers,max_threads,parameters,occupancy,compiler"),
        "kernels --where 'local_ops == 0' --target sm_80",
        "size",
        "size --by family",
        "size --by duplicate",
        "support --gpu H100",
        "compat --gpu gfx942",
        "mix --by opcode --kind cubin",
        "kernels --kind cubin --columns id,spills,instructions,global_stores,loops,uses"};
    for (size_t i = 0; i < COUNT(commands); i++)
        assert_same_answer(commands[i], snapshot, paths);
}

static void assert_same_answers(const char *snapshot, const char *paths)
{
    static const char *const commands[] = {
        "kernels --functions",
        "kernels --by family",
        "size --by saving",
        "mix",
        "mix --by opcode",
        "support",
        "check --require 'loop_spills == 0'",
        "kernels --columns id,instructions,fp64_ops,widest_load,loops,uses,stub"};
    assert_same_basic_answers(snapshot, paths);
    for (size_t i = 0; i < COUNT(commands); i++)
        assert_same_answer(commands[i], snapshot, paths);
}

TEST(every_table_gives_the_same_answer)
{
    static const char *const inputs[] = {
        SAMPLED, "amd/zstd.kpack", "packages/oci.tar", "nvidia/lto.fatbin",
        "host",  "code/triton.zip"};
    for (size_t i = 0; i < COUNT(inputs); i++)
        assert_same_answers(snapshot_of(inputs[i]), inputs[i]);
}

TEST(the_sample_of_version_1_opens_whole)
{
    assert_same_basic_answers(SAMPLE, SAMPLED);
    assert_string_equal(rows_of(3, "diff " SAMPLE " %s", snapshot_of(SAMPLED)), "");
}

TEST(the_sample_of_version_2_opens_whole)
{
    assert_same_answers(SAMPLE_2, SAMPLED_2);
    assert_contains(out_of(0, gpudig("diff --functions " SAMPLE_2 " %s", snapshot_of(SAMPLED_2))),
                    "the same");
}

/* Against what it was made from, so that there is no row. */
TEST(where_version_1_lacks_something_diff_cannot_say_yes)
{
    const char *build = temporary_path("build");
    out_of(0, run_shell("mkdir %s && cd tests/fixtures && cp nvidia/lto.fatbin intel/chips.a "
                        "amd/openmp.so "
                        "gates/unknown.cubin %s %s",
                        build, unsized_code(), build));
    assert_string_equal(rows_of(3, "diff " LACKING " %s", build), "");
    assert_contains(err_of(3, gpudig("diff " LACKING " " LACKING " --kind lto-ir --format csv")),
                    "make a new one");
    assert_contains(err_of(3, gpudig("diff " LACKING " intel/chips.a --target dg2 --format csv")),
                    "which Intel chip");
    assert_contains(err_of(3, gpudig("diff " LACKING " %s --kind amdgpu --format csv", build)),
                    "callees, data and modes: make a new one");
    assert_string_equal(rows_of(0, "diff " LACKING " %s --kind cubin", build), "");
}

/* The snapshot is of calls/whole.cubin. */
TEST(version_1_does_not_vouch_for_a_call_through_a_pointer)
{
    const char *check = "check snapshots/version-1-calls.snap --require 'spills == 0' --kernel";
    out_of(3, gpudig("%s by_pointer", check));
    out_of(0, gpudig("%s fades_once", check));
}

TEST(version_1_vouches_for_ptx_that_reads_no_data)
{
    const char *diff = "diff snapshots/version-1-ptx.snap", *same = "snapshots/calls.ptx";
    const struct sample changed = sample_file(same);
    sample_patch(changed, SPAN("r, 7"), SPAN("r, 8"));
    const char *other = write_temporary("calls.ptx", sample_bytes(changed));
    out_of(0, gpudig("%s %s --kernel calls", diff, same));
    out_of(3, gpudig("%s %s --kernel calls", diff, other));
    out_of(0, gpudig("%s %s --kernel shares", diff, other));
    out_of(0, gpudig("%s %s --kernel frees", diff, other));
    out_of(3, gpudig("%s %s --kernel reads", diff, same));
}

TEST(it_is_a_baseline)
{
    const char *old = snapshot_of("code/blur.cubin");
    assert_string_equal(rows_of(1, "diff %s code/blur-fixed.cubin", old),
                        rows_of(1, "diff code/blur.cubin code/blur-fixed.cubin"));
    assert_string_equal(rows_of(0, "kernels %s --node /k600 --columns name", old), "halve\n");
}

TEST(it_stands_for_a_binary_only_where_it_is_named)
{
    const char *folder = temporary_path("named");
    out_of(0, run_shell(
                  "mkdir %s && cp tests/fixtures/code/blur.cubin %s && cd %s && "
                  "gpudig snapshot blur.cubin -o a.snap && gzip -k a.snap && tar cf a.tar a.snap*",
                  folder, folder, folder));
    assert_string_equal(rows_of(0, "summary %s --columns kernels", folder), "2\n");
    assert_string_equal(
        rows_of(0, "summary %s/a.snap %s/a.snap.gz --columns kernels", folder, folder), "4\n");
    assert_contains(err_of(1, gpudig("check %s/a.tar --gpu H100", folder)), "no GPU code");
    assert_string_equal(rows_of(0, "summary " LACKING " --kind cubin --columns objects"), "1\n");
}

TEST(it_keeps_the_digest_of_opaque_code)
{
    const struct sample other = sample_file("nvidia/lto.fatbin");
    other.items[other.count / 2] ^= 1;
    const char *changed = write_temporary("other.fatbin", sample_bytes(other)),
               *old = temporary_path("old.snap");
    out_of(0, gpudig("snapshot nvidia/lto.fatbin -o %s", old));
    assert_string_equal(rows_of(0, "diff %s nvidia/lto.fatbin", old), "");
    assert_string_equal(
        rows_of(1, "diff %s %s --columns change,object_kind", old, snapshot_of(changed)),
        "changed,lto-ir\n");
    assert_string_equal(rows_of(0, "diff %s amd/bundle.txt", snapshot_of("amd/bundle.txt")), "");
}

TEST(a_count_that_is_unknown_stays_so)
{
    const char *const inputs[] = {unsized_code(), snapshot_of(unsized_code()), LACKING};
    for (size_t i = 0; i < COUNT(inputs); i++)
        assert_string_equal(
            rows_of(0, "kernels %s --kernel halve --columns name,instructions", inputs[i]),
            "halve,\n");
}

TEST(damaged_bytes_do_not_become_an_object)
{
    const struct span fatbin = fixture("nvidia/tiny.fatbin");
    const char *path =
        write_temporary("gap.fatbin", joined(joined(fatbin, repeated(SPAN("x"), 64)), fatbin));
    const struct sample broken = sample_file("nvidia/demo.so");
    sample_put(broken, sample_find(broken, span_slice(fatbin, 0, 4)), 1, 4);
    assert_same_answers(snapshot_of(path), path);
    path = write_temporary("gap.so", sample_bytes(broken));
    assert_true(sample_count(sample_open(broken), KIND_UNKNOWN) > 0);
    assert_same_answers(snapshot_of(path), path);
}

/* Opens a snapshot, with all its facts. */
static struct node *restored(struct span bytes)
{
    struct node *root = sample_start(sample_of(bytes), settings_default());
    const struct needs all = {.of = {&exact_digests, &loose_digests, &call_lists, &loop_summaries,
                                     &histograms, &object_overheads, &zstd_samples}};
    load_subtree(root, &(struct load_options){.depth = ANY_DEPTH, .needs = all}, NULL, NULL);
    return root;
}

TEST(the_reader_knows_what_version_1_lacks)
{
    const char *const paths[] = {"tests/fixtures/" LACKING, snapshot_of(LACKING)};
    for (size_t i = 0; i < COUNT(paths); i++) {
        struct node *root = restored(read_file(paths[i]));
        const struct node *kernel = sample_node(root, KIND_KERNEL, 0);
        assert_true(figure_is_recorded(kernel, FIGURE_BLOCK_IS_DEFAULT));
        assert_false(figure_is_recorded(kernel, FIGURE_VIRTUAL_RESOURCES));
        assert_null(why_digest_unknown(kernel->parent));
        assert_contains(why_digest_unknown(sample_node(root, KIND_LTO_IR, 0)), "make a new one");
        assert_contains(why_digest_unknown(sample_node(root, KIND_ZEBIN, 0)), "which Intel chip");
    }
}

TEST(a_growing_stack_of_version_1_is_a_lower_bound)
{
    const struct node *kernel =
        find_node(restored(fixture(LACKING)), KIND_KERNEL, "omp_offloading", NULL);
    assert_false(figure_known(node_figures(kernel), FIGURE_STACK));
    assert_int_equal(node_figures(kernel)->of[FIGURE_LEAST_STACK], 0);
}

TEST(every_figure_and_the_launch_are_kept)
{
    static const char *const names[] = {"nvidia/spill-unlinked.cubin", "amd/unlinked.co",
                                        "intel/chips.a"};
    for (size_t i = 0; i < COUNT(names); i++) {
        struct document *binary = explore_path(print("tests/fixtures/%s", names[i]), NULL);
        struct node *root = restored(read_file(snapshot_of(names[i])));
        const struct nodes kernels = nodes_of_kind(binary->root, KIND_KERNEL);
        for (size_t k = 0; k < kernels.count; k++)
            assert_memory_equal(node_figures(sample_node(root, KIND_KERNEL, k)),
                                node_figures(kernels.items[k]), sizeof(struct figures));
        document_close(binary);
    }
    write_temporary("tuned.json", SPAN("{\"name\": \"halve\", \"num_warps\": 4, \"num_stages\": 2, "
                                       "\"shared\": 0, \"tmem_size\": 256, "
                                       "\"hash\": \"0\", \"target\": {\"backend\": \"cuda\", "
                                       "\"arch\": 90, \"warp_size\": 32}}"));
    struct node *root = restored(
        read_file(snapshot_of(write_temporary("tuned.cubin", fixture("code/blur.cubin")))));
    assert_int_equal(node_triton(find_node(root, KIND_KERNEL, "halve", NULL))->tensor_columns, 256);
}

TEST(each_use_of_a_name_counts_against_the_limit)
{
    enum { COPIES = 64, NAME_SIZE = 1 << 16 };
    const struct span ptx = forge_kernel(span_text(repeated(SPAN("k"), NAME_SIZE)));
    const struct span fatbins =
        repeated(FORGE_FATBIN({FORGED_PTX, 80, ptx, CODEC_ZSTD, 0}), COPIES);
    const struct sample snapshot =
        sample_of(read_file(snapshot_of(write_temporary("long.fatbin", fatbins))));
    assert_int_equal(sample_count(restored(sample_bytes(snapshot)), KIND_KERNEL), COPIES);
    struct settings settings = settings_default();
    settings.budget_base = COPIES * NAME_SIZE / 2;
    struct node *root = sample_start(snapshot, settings);
    load_subtree(root, &(struct load_options){.depth = ANY_DEPTH}, NULL, NULL);
    assert_in_range(sample_count(root, KIND_KERNEL), 1, COPIES - 1);
    assert_contains(sample_outline(root), "capacity");
}

TEST(it_says_what_it_lacks)
{
    const char *old = snapshot_of("code/blur.cubin");
    assert_contains(err_of(2, gpudig("diff %s code/blur-fixed.cubin --listing", old)),
                    "contains no code");
    assert_contains(err_of(2, gpudig("disasm %s --kernel halve", old)), "contains no code");
    assert_contains(err_of(2, gpudig("extract %s --kernel halve", old)), "contains no code");
    assert_lacks(err_of(2, gpudig("extract %s --kernel halve", old)), "(null)");
    assert_contains(gpudig("mix %s --by loop --format csv", old).err, "contains no code");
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
    assert_contains(error_with(VERSION_AT, 3), "needs a newer gpudig");
    assert_contains(error_with(1000, 0x12345678), "damaged or truncated");
    assert_contains(error_with(SIZE_AT + 4, 1), "limit");
    assert_contains(error_with(VERSION_AT - 1, '\r' | '\n' << 8), "line endings were converted");
    const char *two = write_temporary("two.snap", repeated(fixture(SAMPLE), 2));
    assert_contains(err_of(2, gpudig("kernels %s", two)), "4828 bytes follow the snapshot's end");
}

TEST(an_export_is_no_baseline)
{
    const char *path = temporary_path("export.json");
    gpudig("export nvidia/demo.so -o %s", path);
    assert_contains(err_of(2, gpudig("diff %s nvidia/demo.so", path)), "gpudig snapshot");
}

#define SMALL "nvidia/tiny.fatbin nvidia/lto.fatbin code/blur.co"

/* Whether it tells what the sound one does, or else says that it is damaged. */
static bool is_whole_or_damaged(struct span bytes, const char *outline)
{
    struct node *root = restored(bytes);
    return node_tally(root, TALLY_DAMAGED) || strcmp(sample_outline(root), outline) == 0;
}

/* Without all of its magic, it is no snapshot. */
TEST(cut_or_changed_at_any_byte_it_is_whole_or_damaged)
{
    const struct sample file = sample_of(read_file(snapshot_of(SMALL)));
    const char *outline = sample_outline(restored(sample_bytes(file)));
    for (size_t at = strlen(SNAPSHOT_MAGIC); at < file.count; at++) {
        assert_true(is_whole_or_damaged(span_slice(sample_bytes(file), 0, at), outline));
        const uint8_t flip = (uint8_t)(at == VERSION_AT ? 1 ^ SNAPSHOT_VERSION : 1 << at % 8);
        file.items[at] ^= flip;
        assert_true(is_whole_or_damaged(sample_bytes(file), outline));
        file.items[at] ^= flip;
    }
}

/* Not compressed, so that no checksum stands between the damage and the reader. */
TEST(damage_within_it_never_crashes)
{
    const struct span file = read_file(snapshot_of(SMALL));
    const size_t size = HEADER + span_uint(file, SIZE_AT, 8);
    uint8_t *plain = arena_allocate(test_arena(), size, 1);
    memcpy(plain, file.data, HEADER);
    plain[COMPRESSION_AT] = 0;
    assert_int_equal(
        ZSTD_decompress(plain + HEADER, size - HEADER, file.data + HEADER, file.size - HEADER),
        size - HEADER);
    for (size_t at = HEADER; at < size; at++) {
        const uint8_t flip = (uint8_t)(1 << at % 8);
        plain[at] ^= flip;
        assert_int_equal(node_tally(restored((struct span){plain, size}), TALLY_UNOPENED), 0);
        plain[at] ^= flip;
    }
    static const char *const commands[] = {"kernels --format jsonl",
                                           "size --by saving",
                                           "support",
                                           "mix --by opcode",
                                           "tree --all",
                                           "export",
                                           "snapshot"};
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
        cmocka_unit_test(the_sample_of_version_2_opens_whole),
        cmocka_unit_test(where_version_1_lacks_something_diff_cannot_say_yes),
        cmocka_unit_test(it_is_a_baseline),
        cmocka_unit_test(it_stands_for_a_binary_only_where_it_is_named),
        cmocka_unit_test(it_keeps_the_digest_of_opaque_code),
        cmocka_unit_test(a_count_that_is_unknown_stays_so),
        cmocka_unit_test(damaged_bytes_do_not_become_an_object),
        cmocka_unit_test(the_reader_knows_what_version_1_lacks),
        cmocka_unit_test(a_growing_stack_of_version_1_is_a_lower_bound),
        cmocka_unit_test(every_figure_and_the_launch_are_kept),
        cmocka_unit_test(each_use_of_a_name_counts_against_the_limit),
        cmocka_unit_test(it_says_what_it_lacks),
        cmocka_unit_test(it_is_the_same_on_any_number_of_threads),
        cmocka_unit_test(a_newer_or_damaged_one_is_refused),
        cmocka_unit_test(an_export_is_no_baseline),
        cmocka_unit_test(cut_or_changed_at_any_byte_it_is_whole_or_damaged),
        cmocka_unit_test(damage_within_it_never_crashes),
        cmocka_unit_test(version_1_does_not_vouch_for_a_call_through_a_pointer),
        cmocka_unit_test(version_1_vouches_for_ptx_that_reads_no_data),
    };
    return cmocka_run_group_tests(tests, NULL, sample_teardown);
}
