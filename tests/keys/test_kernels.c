/* summary, tree and kernels. */
#include "tests/harness/command.h"
#include "tests/harness/forge.h"

TEST(the_summary_has_a_row_for_each_target)
{
    assert_string_equal(rows_of(0, "summary nvidia/demo.so --columns target,kind,objects,kernels"),
                        "sm_80,cubin,1,9\nsm_90a,cubin,1,9\nsm_100,ptx,1,9\nsm_100f,cubin,1,9\n");
    assert_contains(out_of(0, gpudig("summary host/gnu.a")),
                    "2 kernels in 2 code objects (1 found by scan)");
    assert_string_equal(rows_of(0, "summary nvidia/lto.fatbin --columns kind,kernels"),
                        "lto-ir,\n");
}

TEST(the_tree_leaves_out_what_is_quiet_or_too_deep)
{
    assert_string_equal(rows_of(0, "tree nvidia/demo.so --depth 2 --columns depth,kind"),
                        "0,elf\n1,section\n2,cuda-fatbin\n");
    assert_lacks(out_of(0, gpudig("tree host/wheel.zip")), "README");
    const char *all = out_of(0, gpudig("tree host/wheel.zip --all"));
    assert_contains(all, "package/README");
    assert_contains(all, ".symtab");
    assert_contains(all, "1 bundle  1.3 K\n");
    assert_contains(all, "bundle  gfx90a  zstd 1.2 K -> 4.5 K  by scan\n");
}

TEST(kernels_sort_by_several_keys)
{
    assert_string_equal(rows_of(0, "kernels nvidia/demo.so --sort -registers,+shared_bytes,-target "
                                   "--columns registers,shared_bytes,target --limit 5"),
                        "30,2112,sm_100f\n30,4224,sm_80\n30,8320,sm_100f\n"
                        "29,2112,sm_90a\n29,2112,sm_80\n");
}

TEST(unknown_values_sort_last_either_way)
{
    const char *command = "kernels nvidia/demo.so --family fill --columns target --sort";
    assert_string_equal(rows_of(0, "%s registers", command), "sm_80\nsm_90a\nsm_100f\nsm_100\n");
    assert_string_equal(rows_of(0, "%s -registers", command), "sm_80\nsm_90a\nsm_100f\nsm_100\n");
}

TEST(kernels_are_narrowed_by_target_kind_node_and_expression)
{
    static const struct {
        const char *arguments;
        size_t rows;
    } cases[] = {
        {"nvidia/demo.so", 36},
        {"nvidia/demo.so --target SM_90A", 9},
        {"nvidia/demo.so --kind cubin", 27},
        {"nvidia/demo.so --node /s95e8/o0/o10", 9},
        {"nvidia/tiny.fatbin --node /o10/k310", 1},
        {"nvidia/demo.so --where 'registers > 28 && name ~ \"gemm\"'", 7},
        {"nvidia/demo.so --where '!(registers > 28)'", 20}, /* and none of the PTX */
        {"amd/demo.o --target gfx90a", 6},
        {"nvidia/rdc.o --functions", 6},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_int_equal(count_of(rows_of(0, "kernels %s", cases[i].arguments), "\n"),
                         cases[i].rows);
}

TEST(a_family_has_ranges)
{
    const char *command = "kernels nvidia/demo.so --by family --sort -kernels --limit 1";
    assert_string_equal(
        rows_of(0, "%s --columns family,kernels,names,registers_low,registers,targets", command),
        "demo::gemm,12,3,28,30,\"sm_80, sm_90a, sm_100 PTX, sm_100f\"\n");
    assert_contains(out_of(0, gpudig("%s", command)), "28-30       0      0  2,112-8,320");
    assert_string_equal(rows_of(0, "%s --where 'shared_bytes > 8000' --columns kernels", command),
                        "4\n");
}

TEST(the_members_of_a_family_show_where_they_differ)
{
    assert_string_equal(
        rows_of(0, "kernels amd/demo.co --family demo::reduce --columns variant --sort variant"),
        "\"double, 256\"\n\"float, 256\"\n\"float, 64\"\n");
    assert_string_equal(rows_of(0, "kernels amd/v5.co --family fill --columns variant"), "fill\n");
}

TEST(a_table_says_where_a_kernel_lies_when_that_varies)
{
    assert_lacks(out_of(0, gpudig("kernels amd/v4.co")), "file");
    assert_contains(out_of(0, gpudig("kernels amd/v4.co amd/v5.co")), "amd/v5.co  fill\n");
    assert_contains(out_of(0, gpudig("kernels host/wheel.zip")), "package/lib/gnu.a!rodata.o");
    assert_contains(out_of(0, gpudig("kernels nvidia/rdc.o --functions")),
                    "function  no      swap_total");
}

TEST(an_empty_table_is_explained)
{
    err_of(2, gpudig("kernels amd/demo.o --target gfx90"));
    assert_contains(err_of(2, gpudig("kernels nvidia/demo.so --target sm_90")),
                    "the input has sm_80, sm_90a, sm_100 PTX, sm_100f\n");
    assert_contains(err_of(0, gpudig("kernels nvidia/demo.so --where spills")),
                    "no kernel matches");
    assert_contains(err_of(0, gpudig("kernels nvidia/lto.fatbin")),
                    "no kernels that can be listed");
}

TEST(a_line_of_jsonl_is_the_kernel_of_the_export)
{
    static const char *const names[] = {"nvidia/tiny.fatbin", "amd/demo.co", "spirv/demo.spv"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *export = out_of(0, gpudig("export %s", names[i]));
        struct span lines = span_of(out_of(0, gpudig("kernels %s --format jsonl", names[i])));
        assert_true(lines.size);
        while (lines.size) {
            const struct span line = span_split(&lines, '\n');
            assert_contains(export, print("%.*s,\"children\":[]}", (int)line.size - 1, line.data));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_has_a_row_for_each_target),
        cmocka_unit_test(the_tree_leaves_out_what_is_quiet_or_too_deep),
        cmocka_unit_test(kernels_sort_by_several_keys),
        cmocka_unit_test(unknown_values_sort_last_either_way),
        cmocka_unit_test(kernels_are_narrowed_by_target_kind_node_and_expression),
        cmocka_unit_test(a_family_has_ranges),
        cmocka_unit_test(the_members_of_a_family_show_where_they_differ),
        cmocka_unit_test(a_table_says_where_a_kernel_lies_when_that_varies),
        cmocka_unit_test(an_empty_table_is_explained),
        cmocka_unit_test(a_line_of_jsonl_is_the_kernel_of_the_export),
    };
    return cmocka_run_group_tests_name("kernels", tests, NULL, NULL);
}
