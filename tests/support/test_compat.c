/* compat and check. tests/gpus has the rules for one image; these are about whole files. */
#include "tests/harness/command.h"
#include "tests/harness/forge.h"

static const char *verdict_for(const char *path, const char *gpu)
{
    return rows_of(0, "compat %s --gpu %s --family fill --columns verdict,image", path, gpu);
}

TEST(each_gpu_gets_the_best_image)
{
    static const char *const cases[][3] = {
        {"nvidia/demo.so", "sm_75", "absent,\n"},
        {"nvidia/demo.so", "a100", "native,sm_80\n"},
        {"nvidia/demo.so", "8.6", "compatible,sm_80\n"},
        {"nvidia/demo.so", "H100", "native,sm_90a\n"},
        {"nvidia/demo.so", "compute_103", "compatible,sm_100f\n"},
        {"nvidia/demo.so", "sm_200", "jit,sm_100 PTX\n"},
        {"nvidia/demo.so", "gfx942", "absent,\n"},
        {"amd/small.o", "gfx90a:xnack+", "native,gfx90a\n"},
        {"amd/v4.co", "gfx90a:xnack+", "absent,\n"},
        {"amd/generic.co", "GFX1101", "compatible,gfx11-generic\n"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(verdict_for(cases[i][0], cases[i][1]), cases[i][2]);
}

static struct forged_entry ptx_for(uint32_t sm, const char *kernel)
{
    const char *text = print(".version 8.0\n.target sm_%u\n.entry %s() { ret; }\n", sm, kernel);
    return (struct forged_entry){FORGED_PTX, sm, span_of(text), CODEC_NONE, 0};
}

static struct forged_entry cubin_for_80(void)
{
    return (struct forged_entry){FORGED_CUBIN, 80, fixture("nvidia/spill-before.cubin"), CODEC_ZSTD,
                                 0};
}

TEST(the_choice_is_made_for_each_fatbin)
{
    const struct forged_entry cubin = cubin_for_80(), ptx = ptx_for(75, "extra");
    const char *command = "--gpu sm_80 --family extra --columns verdict,reason";
    assert_string_equal(
        rows_of(0, "compat %s %s", write_temporary("one", FORGE_FATBIN(cubin, ptx)), command),
        "absent,\"the driver loads sm_80 instead, which lacks this kernel\"\n");
    const char *two = write_temporary("two", joined(FORGE_FATBIN(cubin), FORGE_FATBIN(ptx)));
    assert_contains(rows_of(0, "compat %s %s", two, command), "jit,");
    assert_contains(
        out_of(0, gpudig("compat %s --gpu sm_75", two)),
        "on sm_75, of 3 kernels: 0 native, 0 compatible, 1 jit, 2 absent\nthe driver loads "
        "sm_75 PTX (1 object); 1 part has no image for this GPU\n");
}

TEST(what_the_neighbours_have_comes_first)
{
    const struct span far = FORGE_FATBIN(ptx_for(120, "far")),
                      near = FORGE_FATBIN(ptx_for(89, "near"));
    const char *path =
        write_temporary("gaps", joined(joined(far, FORGE_FATBIN(ptx_for(75, "here"))), near));
    assert_string_equal(rows_of(0, "compat %s --gpu sm_86 --columns name,verdict", path),
                        "near,absent\nfar,absent\nhere,jit\n");
}

TEST(a_damaged_image_gives_no_verdict)
{
    const struct forged_entry broken = {FORGED_CUBIN, 80, SPAN("broken"), CODEC_ZSTD, 100};
    const char *path = write_temporary("broken", FORGE_FATBIN(broken, ptx_for(75, "k")));
    assert_string_equal(rows_of(3, "compat %s --gpu sm_80 --columns name,verdict", path), "k,\n");
    assert_contains(out_of(3, gpudig("check %s --gpu sm_80", path)), "0 pass, 0 fail, 1 unknown");
}

TEST(files_and_zip_members_are_judged_apart)
{
    assert_string_equal(
        rows_of(0, "compat amd/v5.co amd/v6.co --gpu gfx90a --columns file,verdict"),
        "amd/v6.co,absent\namd/v5.co,native\n");
    assert_int_equal(count_of(rows_of(0, "compat host/wheel.zip --gpu gfx90a"), "\n"), 3);
    assert_int_equal(count_of(rows_of(0, "compat host/gnu.a --gpu gfx90a"), "\n"), 1);
}

TEST(a_selection_does_not_change_a_verdict)
{
    assert_string_equal(verdict_for("nvidia/demo.so --kind ptx", "sm_80"), "native,sm_80\n");
    assert_contains(
        out_of(0, gpudig("compat nvidia/demo.so --gpu sm_80 --where 'name == \"fill\"'")),
        "--where keeps 1 of 9 rows");
}

TEST(the_matrix_has_a_column_for_each_target)
{
    assert_string_equal(
        out_of(0, gpudig("compat nvidia/demo-lz4.fatbin --family fill --format csv")),
        "name,demangled,sm_80,sm_90a\nfill,fill,xj,x\n");
    assert_string_equal(rows_of(0, "compat amd/mixed.so --where '!defined(gfx942)' --columns name"),
                        "fill\n");
    assert_contains(out_of(0, gpudig("compat nvidia/lto.fatbin")),
                    "the kernels of 1 opaque object");
    assert_string_equal(rows_of(0, "compat spirv/demo.spv --gpu sm_80 --columns verdict,image"),
                        ",\n");
}

TEST(check_lists_each_offender_with_its_figures)
{
    const char *rules = "--require 'spills == 0 && stack_bytes < 100' --gpu sm_86";
    assert_contains(out_of(0, gpudig("check nvidia/spill-before.cubin %s", rules)), "check passed");
    assert_string_equal(
        rows_of(1, "check nvidia/spill-after.cubin %s --columns name,figures", rules),
        "mix,spills=206 stack_bytes=216\n");
    assert_string_equal(
        rows_of(1, "check amd/v5.co --gpu gfx90a --gpu gfx942 --columns name,rule,figures"),
        "fill,runs on gfx942,\"absent; built for gfx90a\"\n");
}

TEST(a_rule_passes_over_what_it_does_not_apply_to)
{
    assert_contains(
        out_of(0, gpudig("check nvidia/demo.so --require 'registers <= 65536 / max_threads'")),
        "12 pass, 0 fail, 24 not applicable");
}

TEST(a_check_that_judged_nothing_does_not_pass)
{
    assert_contains(out_of(1, gpudig("check nvidia/demo.ptx --require 'registers < 99'")),
                    "applies to no kernel");
    assert_contains(out_of(3, gpudig("check nvidia/demo.so --require '1 / 0'")), "divides by zero");
    assert_contains(err_of(2, gpudig("check nvidia/demo.so --gpu sm_80 --where 0")),
                    "nothing to check");
}

TEST(where_narrows_a_check_and_limit_does_not)
{
    const char *command = "check nvidia/demo.so --require 'shared_bytes < 2000'";
    assert_contains(out_of(0, gpudig("%s --where 'name !~ \"gemm\"'", command)), "24 pass");
    assert_contains(err_of(1, gpudig("%s --limit 0 --format json", command)), "12 fail");
}

TEST(a_kernel_as_the_node_is_judged_without_its_siblings)
{
    const char *id = rows_of(0, "kernels nvidia/demo.so --family fill --target sm_80 --columns id");
    assert_string_equal(rows_of(1, "check nvidia/demo.so --gpu sm_75 --columns name --node %.*s",
                                (int)strcspn(id, "\n"), id),
                        "fill\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_gpu_gets_the_best_image),
        cmocka_unit_test(the_choice_is_made_for_each_fatbin),
        cmocka_unit_test(what_the_neighbours_have_comes_first),
        cmocka_unit_test(a_damaged_image_gives_no_verdict),
        cmocka_unit_test(files_and_zip_members_are_judged_apart),
        cmocka_unit_test(a_selection_does_not_change_a_verdict),
        cmocka_unit_test(the_matrix_has_a_column_for_each_target),
        cmocka_unit_test(check_lists_each_offender_with_its_figures),
        cmocka_unit_test(a_rule_passes_over_what_it_does_not_apply_to),
        cmocka_unit_test(a_check_that_judged_nothing_does_not_pass),
        cmocka_unit_test(where_narrows_a_check_and_limit_does_not),
        cmocka_unit_test(a_kernel_as_the_node_is_judged_without_its_siblings),
    };
    return cmocka_run_group_tests_name("compat", tests, NULL, NULL);
}
