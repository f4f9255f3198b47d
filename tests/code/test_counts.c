/* The keys that count instructions, `mix` and --kernel, as a user meets them. */
#include "tests/harness/command.h"
#include "tests/harness/explore.h"
#include "tests/harness/sample.h"
#include "tests/harness/test.h"

#define KINDS "code/kinds.fatbin"

TEST(counts_what_the_vendors_tools_show)
{
    const char *keys =
        "instructions,fp64_ops,global_loads,widest_load,loops,loop_spills,loop_fp64_ops,uses";
    assert_string_equal(rows_of(0, "kernels code/blur.cubin --kernel blur --columns %s", keys),
                        "500,3,1,2,3,132,3,fp64\n");
    assert_string_equal(rows_of(0, "kernels code/blur.co --kernel blur --columns %s", keys),
                        "317,3,1,2,2,31,3,fp64\n");
    assert_string_equal(
        rows_of(0,
                "kernels " KINDS " --target sm_90a --where 'uses != \"\"' --columns family,uses"),
        "specialised,setmaxnreg\nchecked,trap\nnever,trap\ncount,atomics\ndivide,division\n");
    assert_string_equal(rows_of(0, "kernels " KINDS " --kernel divide --columns loops"),
                        "0\n0\n0\n");
}

TEST(a_key_is_there_only_when_named)
{
    assert_lacks(
        out_of(0, gpudig("kernels code/blur.cubin --format jsonl --where 'name != \"loops\"'")),
        "loops");
    assert_lacks(out_of(0, gpudig("export code/blur.cubin")), "fp64_ops");
    assert_contains(out_of(0, gpudig("kernels code/blur.cubin --format jsonl --sort -loops")),
                    "\"loops\":3}");
    assert_contains(out_of(0, gpudig("kernels code/blur.cubin --where 'fp64_ops > 0'")),
                    "  fp64  kernel\n");
    assert_contains(
        out_of(0, gpudig("kernels code/blur-fixed.cubin --format jsonl --columns uses")),
        "{\"uses\":\"\"}");
}

TEST(a_rule_on_instructions_is_a_gate)
{
    const char *rule = "--require 'loop_spills == 0 && fp64_ops == 0'";
    assert_contains(out_of(1, gpudig("check code/blur.cubin %s", rule)),
                    "loop_spills=132 fp64_ops=3");
    assert_contains(out_of(0, gpudig("check code/blur-fixed.cubin %s", rule)), "2 pass");
    assert_contains(out_of(1, gpudig("check nvidia/demo.ptx %s", rule)), "applies to no kernel");
}

TEST(an_unknown_opcode_makes_counts_null)
{
    const struct sample cubin = sample_file("code/blur.cubin");
    sample_put(cubin, find_node(sample_open(cubin), KIND_KERNEL, "blur", NULL)->at.offset, 0x7fff,
               2);
    const char *path = write_temporary("unknown.cubin", sample_bytes(cubin));
    const struct result result = gpudig("kernels %s --kernel blur --format csv --columns "
                                        "instructions,unknown_instructions,fp64_ops,loops,uses",
                                        path);
    assert_contains(result.out, "\n500,1,,,\n");
    assert_contains(result.err, "counts are not exact for 1 kernel");
    assert_string_equal(rows_of(0, "mix %s --by opcode --sort -name --limit 1", path),
                        "unknown,1\n");
}

TEST(marks_stubs_and_counts_them_as_absent)
{
    assert_string_equal(
        rows_of(0, "kernels " KINDS " --target sm_80 --where stub --columns family"),
        "never\nnewer\n");
    assert_string_equal(rows_of(0, "kernels " KINDS " --node /o10 --where stub --columns family"),
                        "never\nnewer\n");
    assert_string_equal(
        rows_of(0, "compat " KINDS " --gpu A100 --kernel newer --columns verdict,stub"),
        "absent,true\n");
    assert_string_equal(
        rows_of(0, "compat " KINDS " --gpu H100 --kernel newer --columns verdict,stub"),
        "native,false\n");
    assert_string_equal(rows_of(0, "compat " KINDS " --kernel newer --columns sm_80,stub_for"),
                        "x,sm_80\n");
}

TEST(mix_goes_by_class_opcode_and_loop)
{
    assert_contains(out_of(0, gpudig("mix code/blur.cubin")), "521 instructions in 2 kernels");
    assert_contains(rows_of(0, "mix code/blur.cubin"), "local,278\n");
    assert_contains(rows_of(0, "mix code/blur.cubin code/blur-unlinked.cubin --by opcode"),
                    "\nDMUL,2\n");
    assert_string_equal(
        rows_of(0, "mix code/blur.co --by loop --columns start,end,depth,instructions,spills"),
        "940,1760,1,121,31\n1148,1692,2,77,11\n");
}

TEST(a_name_is_found_in_any_spelling)
{
    static const char *const spellings[] = {
        "_Z4copyILi64ELb1EE",
        "copy<64, true>",
        "COPY<64,true>",
        "void copy<(int)64, (bool)1>(const float4 *, float4 *)",
        "copy<(int)64, (bool)1>(const T1 *)",
    };
    for (size_t i = 0; i < COUNT(spellings); i++)
        assert_string_equal(rows_of(0,
                                    "kernels " KINDS " --target sm_80 --kernel '%s' --columns name",
                                    spellings[i]),
                            "_Z4copyILi64ELb1EEvPK6float4PS0_\n");
    assert_contains(err_of(2, gpudig("kernels " KINDS " --kernel devide")),
                    "similar names: divide");
}

TEST(every_command_takes_a_kernel)
{
    assert_int_equal(count_of(rows_of(0, "tree " KINDS " --kernel count --columns kind"), "kernel"),
                     3);
    assert_lacks(out_of(0, gpudig("export " KINDS " --kernel count")), "never");
    assert_string_equal(rows_of(0, "size " KINDS " --kernel count --columns copies"), "3\n");
    assert_string_equal(
        rows_of(0, "summary code/blur.co " KINDS " --kernel halve --columns target,kernels"),
        "gfx942,1\n");
    assert_contains(out_of(0, gpudig("diff code/blur.cubin code/blur-fixed.cubin --kernel halve")),
                    "the same");
    assert_int_equal(gpudig("extract code/blur.co --kernel halve").out_size, 76);
}

TEST(a_command_for_one_kernel_lists_the_choices)
{
    const char *choices = err_of(2, gpudig("disasm " KINDS " --kernel count"));
    assert_contains(choices, "3 kernels match");
    assert_contains(choices, "  sm_90a  count(int*)\n");
    assert_contains(err_of(2, gpudig("disasm " KINDS " --kernel count --target sm_75")),
                    "matches that target");
}

TEST(a_missing_tool_leaves_our_own_text)
{
    const struct result result =
        gpudig("disasm " KINDS " --kernel checked --gpu sm_86 --disassembler absent");
    assert_contains(err_of(2, result), "absent was not found");
    assert_contains(result.out, "// sm_80, 6 instructions");
    assert_contains(result.out, "P0 EXIT ;\n");
    assert_contains(result.out, "  000050  BRA .L50 ;\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(counts_what_the_vendors_tools_show),
        SAMPLE_TEST(a_key_is_there_only_when_named),
        SAMPLE_TEST(a_rule_on_instructions_is_a_gate),
        SAMPLE_TEST(an_unknown_opcode_makes_counts_null),
        SAMPLE_TEST(marks_stubs_and_counts_them_as_absent),
        SAMPLE_TEST(mix_goes_by_class_opcode_and_loop),
        SAMPLE_TEST(a_name_is_found_in_any_spelling),
        SAMPLE_TEST(every_command_takes_a_kernel),
        SAMPLE_TEST(a_command_for_one_kernel_lists_the_choices),
        SAMPLE_TEST(a_missing_tool_leaves_our_own_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
