/* --profile: which kernels are shown, with what launch, and what gates make of it. */
#include "tests/harness/forge.h"
#include "tests/profile/traces.h"

#define GEMM_32                                                                                    \
    "void demo::gemm<float, 32, true>(float const*, float const*, float*, int, int, int, float)"
#define AXPY "_ZN4demo4axpyEifPKfPf"
#define DEMO_RUN                                                                                   \
    TRACE(A100, LAUNCH(AXPY, 10, 32, 16, 0) LAUNCH(GEMM_32, 30, 1024, 29, 100000)                  \
                    LAUNCH("ampere_sgemm", 40, 128, 86, 0) LAUNCH("fill", 20, 256, 40, 0))

static const char *matches(const char *input, const char *profile, const char *columns)
{
    return rows_of(0, "kernels %s --profile %s --columns %s", input, write_profile(profile),
                   columns);
}

TEST(what_ran_is_shown_by_time_in_the_image_that_loads)
{
    assert_string_equal(matches("nvidia/demo.fatbin", DEMO_RUN,
                                "family,object_kind,time_share,registers,profile_match"),
                        "ampere_sgemm,profile,40,,none\n"
                        "demo::gemm,cubin,30,29,same\n"
                        "fill,cubin,20,10,other-build\n"
                        "demo::axpy,cubin,10,10,same\n");
    const char *path = write_profile(DEMO_RUN);
    const char *notes =
        err_of(0, gpudig("kernels nvidia/demo.fatbin --profile %s --format json", path));
    assert_contains(notes, "matched 3 of the 4 kernels that ran on sm_80, with 60.0% of the time");
    assert_contains(notes, "other-build: 1 kernel, with 20.0% of the time");
    assert_string_equal(rows_of(0,
                                "kernels nvidia/demo.fatbin --profile %s --gpu H100 --kernel axpy "
                                "--columns object_kind",
                                path),
                        "ptx\n");
    notes = out_of(0, gpudig("kernels nvidia/demo.fatbin --profile %s --gpu H100", path));
    assert_contains(notes, "JIT-compiled: 3 kernels, with 60.0% of the time");
    assert_contains(notes, "the profile was recorded on sm_80");
    notes = out_of(0, gpudig("kernels nvidia/demo.fatbin --profile %s --gpu A100", path));
    assert_int_equal(count_of(notes, "was recorded on"), 0);
    assert_string_equal(
        rows_of(0, "kernels nvidia/demo.fatbin --profile %s --kernel sgemm --columns calls", path),
        "1\n");
    assert_contains(
        err_of(2, gpudig("kernels nvidia/demo.fatbin --profile %s --kernel reverse", path)),
        "appears in the profile");
    assert_contains(err_of(2, gpudig("kernels nvidia/demo.fatbin --gpu H100")), "--profile");
    assert_contains(err_of(2, gpudig("kernels nvidia/demo.fatbin --profile %s -o %s", path, path)),
                    "cannot write");
}

TEST(occupancy_is_that_of_the_launch)
{
    assert_string_equal(
        matches("nvidia/demo.fatbin --kernel demo::", DEMO_RUN, "launch_shared_bytes,occupancy"),
        "91680,50\n0,50\n");
    assert_string_equal(
        matches("nvidia/demo.fatbin --kernel axpy --block 256", DEMO_RUN, "occupancy"), "100\n");
    /* An sm_86 runs the same cubin, with 16 blocks and 48 warps. */
    assert_string_equal(
        matches("nvidia/demo.fatbin --kernel axpy --gpu sm_86", DEMO_RUN, "occupancy"), "33\n");
}

TEST(the_block_that_took_longest_counts_whatever_its_grids)
{
    const char *path = write_profile(
        "Kernel_Name,Start_Timestamp,End_Timestamp,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_"
        "Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z\n"
        "k,0,3,64,1,1,64,1,1\nk,0,4,64,1,1,128,1,1\nk,0,5,256,1,1,256,1,1\n");
    assert_string_equal(rows_of(0, "kernels %s --columns launch_block,launch_grid", path),
                        "\"[64,1,1]\",\"[2,1,1]\"\n");
    path = write_profile(TRACE(A100, LAUNCH(AXPY, 3, 256, 16, 0) LAUNCH(AXPY, 1, 32, 16, 0)));
    assert_contains(
        out_of(0, gpudig("check nvidia/demo.fatbin --profile %s --require 'occupancy > 50'", path)),
        "other launches: 1 kernel, with 25.0% of the time");
    path = write_profile("Total Time (ns),Instances,Name\n1,1,fill\n");
    assert_contains(out_of(0, gpudig("kernels nvidia/demo.fatbin --profile %s", path)),
                    "no block size recorded: 1 kernel");
}

TEST(the_same_name_is_not_the_same_code)
{
    assert_string_equal(matches("nvidia/demo.fatbin", TRACE(A100, LAUNCH(GEMM_32, 1, 32, 29, 8192)),
                                "profile_match"),
                        "other-build\n");
    assert_string_equal(
        matches("nvidia/demo.fatbin",
                TRACE(A100, LAUNCH("fill", 2, 32, 64, 0) LAUNCH("fill", 1, 32, 16, 0)),
                "time_ns,profile_match"),
        "2000,none\n1000,same\n");
    assert_string_equal(
        matches("nvidia/demo.fatbin",
                TRACE(A100, LAUNCH("Fill", 2, 32, 16, 0)
                                LAUNCH("void demo::gemm<float, 64, true>()", 1, 32, 29, 8320)),
                "profile_match"),
        "none\nnone\n");
    assert_string_equal(
        matches("code/blur.co", TRACE(H100, LAUNCH("halve", 1, 32, 16, 0)), "profile_match"),
        "none\n");
}

TEST(the_drivers_printf_makes_no_other_build)
{
    assert_string_equal(matches("calls/whole.cubin", TRACE(A100, LAUNCH("prints", 1, 32, 32, 0)),
                                "registers,profile_match"),
                        "24,same\n");
    assert_string_equal(
        matches("nvidia/demo.fatbin", TRACE(A100, LAUNCH("fill", 1, 32, 32, 0)), "profile_match"),
        "other-build\n");
}

TEST(findings_are_ranked_by_time)
{
    const char *path = write_profile(
        "Total Time (ns),Instances,Name\n1,1,first_conflict\n3,1,copied\n6,1,other\n");
    assert_string_equal(
        rows_of(1, "lint findings/worse.cubin --profile %s --columns name,time_share,rule", path),
        "copied,30,narrow-access\nfirst_conflict,10,bank-conflict\n");
    assert_string_equal(rows_of(1,
                                "lint findings/worse.cubin --profile %s --by kernel --where "
                                "'time_share > 20' --columns name",
                                path),
                        "copied\n");
}

TEST(a_triton_kernel_is_told_by_its_launch)
{
    assert_string_equal(matches("code/triton.zip", TRACE(H100, LAUNCH("halve", 1, 128, 16, 16)),
                                "configuration,profile_match"),
                        "warps=4 shared=16,same\n");
}

#define SUMMARY(rows) "Total Time (ns),Instances,Name\n" rows

TEST(nsight_systems_spelling_is_matched)
{
    assert_string_equal(matches("nvidia/demo.fatbin",
                                SUMMARY("9,1,\"void demo::gemm<float, (int)16, (bool)0>(const T1 "
                                        "*, const T1 *, T1 *, int, int, int, T1)\"\n"
                                        "8,1,\"demo::reduce(const float *, float *)\"\n7,1,gemm\n"),
                                "name,object_kind,profile_match"),
                        "_ZN4demo4gemmIfLi16ELb0EEEvPKT_S3_PS1_iiiS1_,cubin,same\n_"
                        "ZN4demo6reduceEPKfPf,cubin,same\ngemm,profile,none\n");
}

TEST(what_the_profile_does_not_tell_apart_is_ambiguous)
{
    const char *overloads =
        write_temporary("overloads.ptx", SPAN(".version 8.0\n.target sm_80\n.address_size 64\n"
                                              ".visible .entry _Z1kILi4EEvv() { ret; }\n"
                                              ".visible .entry _Z1kILl4EEvv() { ret; }\n"));
    assert_string_equal(
        matches(overloads, SUMMARY("9,1,void k<(int)4>()\n"), "time_ns,profile_match"),
        "9,ambiguous\n9,ambiguous\n");
    assert_string_equal(matches(overloads, SUMMARY("9,1,_Z1kILl4EEvv\n"), "name,profile_match"),
                        "_Z1kILl4EEvv,same\n");

    static const char no_gpu[] = SUMMARY("9,1,_Z6sharedPf\n");
    assert_string_equal(matches("calls/statics.fatbin", no_gpu, "target,profile_match"),
                        "sm_75,ambiguous\nsm_80,ambiguous\n");
    assert_string_equal(matches("calls/statics.fatbin --gpu sm_86", no_gpu, "target,profile_match"),
                        "sm_80,same\n");
    assert_string_equal(
        matches("calls/statics.fatbin --target sm_75", no_gpu, "target,profile_match"),
        "sm_75,same\n");
    assert_string_equal(
        matches("calls/statics.fatbin --by family", no_gpu, "kernels,time_ns,time_share"),
        "2,9,100\n");
}

TEST(amds_figures_are_compared_as_they_are_rounded)
{
    assert_string_equal(matches("amd/demo.hipfb --gpu MI300X",
                                "Kernel_Name,Start_Timestamp,End_Timestamp,Workgroup_Size_X,LDS_"
                                "Block_Size,VGPR_Count,Accum_VGPR_Count\n"
                                "_ZN4demo6reduceIfLi64EEEvPKT_PS1_i.kd,0,3,64,512,8,0\n"
                                "_ZN4demo6reduceIfLi256EEEvPKT_PS1_i.kd,0,2,64,512,8,0\n"
                                "\"demo::reverse(int*, int)\",0,1,64,0,12,4\n",
                                "target,profile_match"),
                        "gfx942,same\ngfx942,other-build\ngfx942,other-build\n");
}

#define CHECK "check nvidia/demo.fatbin --profile %s "

TEST(a_gate_says_what_it_has_not_judged)
{
    const char *path = write_profile(DEMO_RUN);
    out_of(1, gpudig("check nvidia/demo.fatbin --require 'registers < 30'"));
    const char *said = out_of(0, gpudig(CHECK "--require 'registers < 30'", path));
    assert_contains(said, "not checked: 1 kernel, with 40.0% of the time");
    assert_contains(said, "other-build: 1 kernel");
    assert_string_equal(
        rows_of(1, CHECK "--require 'profile_match == \"same\"' --columns name", path),
        "ampere_sgemm\nfill\n");
    out_of(0, gpudig(CHECK "--where 'time_share < 25' --require 'registers < 20'", path));
    assert_int_equal(count_of(rows_of(1, CHECK "--gpu sm_75 --columns name", path), "\n"), 3);

    path = write_profile(TRACE(A100, LAUNCH("ampere_sgemm", 40, 128, 86, 0)));
    assert_contains(out_of(3, gpudig(CHECK "--require 'calls > 0'", path)),
                    "no input has the code");
    out_of(3, gpudig("lint nvidia/demo.fatbin --profile %s", path));
    out_of(3, gpudig("lint %s", path));
    path = write_profile(TRACE_START(A100) LAUNCH(AXPY, 10, 32, 16, 0));
    assert_contains(out_of(3, gpudig(CHECK "--require 'spills == 0'", path)), "check did not pass");
    assert_contains(err_of(3, gpudig("disasm nvidia/demo.fatbin --profile %s", path)), "truncated");
}

TEST(a_kernel_that_the_input_may_have_never_slips_through_a_gate)
{
    static const char *const changed[] = {"demo::axpy(int, float)", "axpy",
                                          "void demo::gemm<float, 64, true>()"};
    for (size_t i = 0; i < COUNT(changed); i++) {
        const char *path = write_profile(print(
            TRACE(A100, LAUNCH("fill", 1, 32, 16, 0) LAUNCH("%s", 9, 32, 16, 0)), changed[i]));
        assert_contains(out_of(3, gpudig(CHECK "--require 'spills == 0'", path)), "its template");
        out_of(3, gpudig(CHECK "--where 'registers > 99' --require 'spills == 0'", path));
        out_of(0, gpudig(CHECK "--where 'defined(spills)' --require 'spills == 0'", path));
        out_of(0, gpudig(CHECK "--kernel fill --require 'spills == 0'", path));
        out_of(3, gpudig("lint nvidia/demo.fatbin --profile %s", path));
        out_of(0, gpudig("lint nvidia/demo.fatbin --profile %s --where 'defined(rule)'", path));
    }

    /* demo.fatbin has no image that an sm_75 loads. */
    const char *path =
        write_profile(TRACE(DEVICE(7, 5, "\"warpSize\": 32"),
                            LAUNCH("_Z6sharedPf", 1, 32, 16, 0) LAUNCH(AXPY, 9, 32, 16, 0)));
    out_of(0, gpudig("check calls/statics.fatbin --profile %s --gpu sm_75", path));
    assert_contains(out_of(3, gpudig(CHECK "calls/statics.fatbin --gpu sm_75", path)),
                    "for other GPUs");

    path = write_profile(TRACE(H100, LAUNCH(AXPY, 1, 32, 16, 0) LAUNCH("sgemm", 1, 32, 16, 0)));
    out_of(0, gpudig(CHECK "--require 'parameter_count < 9'", path));
    assert_contains(
        out_of(3, gpudig(CHECK "nvidia/lto.fatbin --require 'parameter_count < 9'", path)),
        "cannot be listed");
}

static const char *check_beside(int status, const char *matched, const char *unmatched)
{
    const char *path = write_profile(print(
        TRACE(A100, LAUNCH("%s", 1, 32, 16, 0) LAUNCH("%s", 9, 32, 16, 0)), matched, unmatched));
    return out_of(status, gpudig(CHECK "--require 'spills == 0'", path));
}

TEST(a_renamed_kernel_does_not_slip_through_a_gate)
{
    assert_contains(check_beside(3, "fill", "demo::saxpy(int, float, float const*, float*)"),
                    "with its parameters");
    assert_contains(check_beside(3, "fill", "old::axpy(int, float, const float *, float *)"),
                    "with its parameters");
    assert_contains(check_beside(3, AXPY, "demo::(anonymous namespace)::saxpy(double*)"),
                    "in its namespace");
    out_of(3, gpudig("lint nvidia/demo.fatbin --profile %s",
                     write_profile(TRACE(A100, LAUNCH(AXPY, 1, 32, 16, 0)
                                                   LAUNCH("demo::saxpy()", 9, 32, 16, 0)))));

    /* These are other libraries' kernels. */
    check_beside(0, "fill", "other::saxpy(int, float, float const*, float*)");
    check_beside(0, "fill", "other::axpy(double*)");
    check_beside(0, "fill", "demo::saxpy(double*)");
    check_beside(0, AXPY, "other::axpy(int, float, float const*, float*)");
}

TEST(a_cutlass_kernel_goes_by_the_template_that_it_runs)
{
    const char *input =
        write_temporary("fa.ptx", forge_kernel("_ZN7cutlass6KernelIN5flash3FwdILi64EEEEEvv"));
    static const struct {
        const char *argument;
        int status;
    } cases[] = {{"flash::Fwd<128> ", 3}, {"cutlass_80_tensorop_s1688gemm", 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *path =
            write_profile(print(TRACE(A100, LAUNCH("fill", 1, 32, 16, 0)
                                                LAUNCH("void cutlass::Kernel<%s>()", 9, 32, 16, 0)),
                                cases[i].argument));
        out_of(cases[i].status, gpudig(CHECK "%s --require 'spills == 0'", path, input));
    }
}

TEST(mix_and_disasm_take_what_ran)
{
    const char *path = write_profile(DEMO_RUN);
    assert_contains(out_of(0, gpudig("mix nvidia/demo.fatbin --profile %s", path)),
                    " in 3 kernels");
    assert_string_equal(
        rows_of(0,
                "disasm nvidia/demo.fatbin --all --profile %s --where 'offset == 0' --columns name",
                path),
        "_ZN4demo4gemmIfLi32ELb1EEEvPKT_S3_PS1_iiiS1_\nfill\n" AXPY "\n");
    assert_lacks(err_of(0, gpudig("disasm nvidia/demo.fatbin --kernel gemm --profile %s", path)),
                 "this kernel is from a different");
    assert_contains(err_of(0, gpudig("disasm nvidia/demo.fatbin --kernel fill --profile %s", path)),
                    "this kernel is from a different");
}

TEST(a_const_argument_makes_another_kernel)
{
    const char *plain = write_temporary("plain.ptx", forge_kernel("_Z1kIiEvv")),
               *constant = write_temporary("const.ptx", forge_kernel("_Z1kIKiEvv"));
    const char *profile = SUMMARY("9,1,void k<const int>()\n");
    assert_string_equal(matches(plain, profile, "profile_match"), "none\n");
    assert_string_equal(matches(constant, profile, "profile_match"), "same\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_ran_is_shown_by_time_in_the_image_that_loads),
        cmocka_unit_test(occupancy_is_that_of_the_launch),
        cmocka_unit_test(the_block_that_took_longest_counts_whatever_its_grids),
        cmocka_unit_test(the_same_name_is_not_the_same_code),
        cmocka_unit_test(the_drivers_printf_makes_no_other_build),
        cmocka_unit_test(findings_are_ranked_by_time),
        cmocka_unit_test(a_triton_kernel_is_told_by_its_launch),
        cmocka_unit_test(nsight_systems_spelling_is_matched),
        cmocka_unit_test(what_the_profile_does_not_tell_apart_is_ambiguous),
        cmocka_unit_test(amds_figures_are_compared_as_they_are_rounded),
        cmocka_unit_test(a_gate_says_what_it_has_not_judged),
        cmocka_unit_test(a_kernel_that_the_input_may_have_never_slips_through_a_gate),
        cmocka_unit_test(a_renamed_kernel_does_not_slip_through_a_gate),
        cmocka_unit_test(a_cutlass_kernel_goes_by_the_template_that_it_runs),
        cmocka_unit_test(mix_and_disasm_take_what_ran),
        cmocka_unit_test(a_const_argument_makes_another_kernel),
    };
    return cmocka_run_group_tests_name("matching", tests, NULL, NULL);
}
