/* What the bytes are spent on. */
#include <stdlib.h>

#include "tests/harness/command.h"
#include "tests/harness/forge.h"

static uint64_t sum_of(const char *numbers)
{
    uint64_t sum = 0;
    for (char *end; *numbers; numbers = end + 1)
        sum += strtoull(numbers, &end, 10);
    return sum;
}

static uint64_t stored_by(struct node *root, const char *by)
{
    struct table *table = table_for(query_about(root, &size_view, by));
    const struct column *stored = column_named(&table->columns, SPAN("stored_bytes"));
    uint64_t sum = 0;
    for (size_t i = 0; i < table->rows.count; i++)
        sum += (uint64_t)row_value(test_arena(), &table->rows.items[i], stored).number;
    table_free(table);
    return sum;
}

static uint64_t size_of_children(const struct node *node)
{
    uint64_t size = 0;
    for (size_t i = 0; i < node_child_count(node); i++)
        size += node_child(node, i)->at.size;
    return size;
}

TEST(by_target_every_fixture_adds_up_to_its_size)
{
    const struct paths paths = fixture_paths();
    for (size_t i = 0; i < paths.count; i++) {
        struct document *document = explore_path(paths.items[i], NULL);
        uint64_t size = 0; /* a thin archive brings its members */
        for (size_t k = 0; k < document->files.count; k++)
            size += document->files.items[k]->at.size;
        if (node_kind(document->root) == KIND_SNAPSHOT)
            size = size_of_children(document->root);
        assert_int_equal(stored_by(document->root, "target"), size);
        assert_int_equal(stored_by(document->root, "family"), stored_by(document->root, "object"));
        assert_int_equal(stored_by(document->root, "kernel"), stored_by(document->root, "object"));
        document_close(document);
    }
}

TEST(a_directory_and_several_paths_add_up_too)
{
    const char *sizes = out_of(0, run_shell("cat tests/fixtures/amd/* | wc -c"));
    assert_int_equal(sum_of(rows_of(0, "size amd --columns stored_bytes")), sum_of(sizes));
    assert_int_equal(
        sum_of(rows_of(0, "size host/wheel.zip nvidia/demo.so --columns stored_bytes")),
        fixture("host/wheel.zip").size + fixture("nvidia/demo.so").size);
    assert_int_equal(sum_of(rows_of(0, "size amd --by file --columns stored_bytes")),
                     sum_of(sizes));
}

TEST(a_node_within_a_file_has_none_of_its_neighbours)
{
    const char *ids =
        rows_of(0, "kernels nvidia/demo.so --kernel axpy --target sm_80 --columns id");
    const char *node = print("nvidia/demo.so --node %.*s", (int)strlen(ids) - 1, ids);
    assert_string_equal(rows_of(0, "summary %s --columns kernels", node), "1\n");
    assert_string_equal(rows_of(0, "size %s --by kernel", node),
                        rows_of(0, "size nvidia/demo.so --kernel axpy --target sm_80 --by kernel"));
    assert_string_equal(
        rows_of(0, "size containers/gnu.a --node /o5c --by file --columns stored_bytes"),
        print("%zu\n", fixture("containers/gnu.a").size));
}

TEST(bytes_that_many_entries_claim_count_once)
{
    const struct span bundle = forge_bundle(fixture("amd/v5.co"), 5);
    assert_int_equal(stored_by(sample_open(sample_of(bundle)), "target"), bundle.size);
}

TEST(host_code_and_padding_are_rows)
{
    assert_string_equal(rows_of(0, "size nvidia/demo.so --columns name,estimated"),
                        "host code and data,false\nsm_100f,false\nsm_90a,false\nsm_80,false\n"
                        "sm_100 PTX,false\nheaders and padding,false\n");
    assert_string_equal(
        rows_of(0, "size nvidia/tiny.fatbin --columns name,stored_bytes,decoded_bytes"),
        "sm_75,2856,2856\nsm_75 PTX,200,310\nheaders and padding,176,176\n");
    assert_string_equal(rows_of(0, "size nvidia/demo.so --kind ptx --columns name"),
                        "sm_100 PTX\n");
}

TEST(only_a_share_of_compressed_bytes_is_an_estimate)
{
    const char *command = "--by kernel --columns name,stored_bytes,decoded_bytes,estimated";
    assert_contains(rows_of(0, "size nvidia/tiny.fatbin --kind cubin %s", command),
                    "store,128,128,false\n");
    assert_contains(rows_of(0, "size nvidia/tiny.fatbin --kind ptx %s", command),
                    "store,156,244,true\n"); /* 200 x 244 / 311 */
    const char *table = out_of(0, gpudig("size nvidia/demo.so --by family"));
    assert_contains(table, "~ marks an estimate");
    assert_contains(table, "\n~stored ");
    assert_contains(table, "22.9% ##########   22.8 K      12  demo::gemm\n");
    assert_contains(table, "17.4 K       -  (symbols and names)\n");
    assert_lacks(out_of(0, gpudig("size nvidia/demo.so")), "~");
}

TEST(objects_are_named_by_what_they_hold)
{
    assert_string_equal(
        rows_of(0, "size nvidia/demo.so --by object --columns name,kernels --limit 1"),
        "\"sm_100f  exchange, stencil +7\",9\n");
}

TEST(a_family_is_shown_by_its_kernels)
{
    assert_string_equal(rows_of(0, "size nvidia/demo.so --family demo::gemm --columns copies"),
                        "4\n4\n4\n");
    assert_contains(err_of(2, gpudig("size nvidia/demo.so --family x --by target")),
                    "with --family, --by must be");
}

TEST(a_duplicate_stands_more_than_once_for_one_target)
{
    const struct span before = fixture("nvidia/spill-before.cubin");
    const struct forged_entry same = {FORGED_CUBIN, 80, before, CODEC_ZSTD, 0};
    const struct forged_entry plain = {FORGED_CUBIN, 80, before, CODEC_NONE, 0};
    const struct forged_entry other = {FORGED_CUBIN, 80, fixture("nvidia/spill-after.cubin"),
                                       CODEC_LZ4, 0};
    const char *path =
        write_temporary("copies", joined(FORGE_FATBIN(same, other), FORGE_FATBIN(plain)));
    assert_string_equal(
        rows_of(0, "size %s --by duplicate --columns name,copies,identical,wasted_bytes", path),
        "mix,3,2,5376\nclear,3,3,512\n");
    const char *json = out_of(0, gpudig("size %s --by duplicate --format jsonl --limit 1", path));
    assert_int_equal(count_of(json, "{\"file\":"), 3);
    assert_contains(out_of(0, gpudig("size nvidia/demo.so --by duplicate")), "0 kernels appear");
}

TEST(what_was_not_read_is_unknown_and_not_zero)
{
    const char *columns = "--columns kernels,decoded_bytes";
    assert_string_equal(
        rows_of(3, "summary nvidia/demo.so --target sm_80 --max-object 1K %s", columns), ",\n");
    assert_string_equal(
        rows_of(3, "size nvidia/demo.so --by object --target sm_80 --max-object 1K %s", columns),
        ",\n");
    assert_string_equal(rows_of(0, "size nvidia/lto.fatbin --by object --columns kernels"), "\n");
    assert_lacks(out_of(0, gpudig("tree nvidia/demo.so --depth 1")), "0 objects");
}

TEST(the_summary_marks_a_share_of_compressed_bytes)
{
    assert_string_equal(rows_of(0, "summary amd/v3.ccob --columns estimated"), "true\n");
    assert_string_equal(rows_of(0, "summary amd/v5.co --columns estimated"), "false\n");
}

TEST(the_rest_has_a_name_among_the_kernels)
{
    assert_contains(out_of(0, gpudig("size nvidia/demo.so --by kernel")), "(metadata, data and");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(by_target_every_fixture_adds_up_to_its_size),
        SAMPLE_TEST(a_directory_and_several_paths_add_up_too),
        SAMPLE_TEST(a_node_within_a_file_has_none_of_its_neighbours),
        SAMPLE_TEST(bytes_that_many_entries_claim_count_once),
        SAMPLE_TEST(host_code_and_padding_are_rows),
        SAMPLE_TEST(only_a_share_of_compressed_bytes_is_an_estimate),
        SAMPLE_TEST(objects_are_named_by_what_they_hold),
        SAMPLE_TEST(a_family_is_shown_by_its_kernels),
        SAMPLE_TEST(a_duplicate_stands_more_than_once_for_one_target),
        cmocka_unit_test(what_was_not_read_is_unknown_and_not_zero),
        cmocka_unit_test(the_summary_marks_a_share_of_compressed_bytes),
        cmocka_unit_test(the_rest_has_a_name_among_the_kernels),
    };
    return cmocka_run_group_tests_name("size", tests, NULL, NULL);
}
