/* --block, and where a kernel's block comes from without it. */
#include "tests/harness/command.h"
#include "tests/harness/forge.h"

#define OCCUPANCY "kernels gates/static.cubin --kernel plain --columns occupancy"

TEST(the_flag_decides_the_occupancy)
{
    assert_string_equal(rows_of(0, OCCUPANCY), "100\n");
    assert_string_equal(rows_of(0, OCCUPANCY " --block 32"), "50\n");
    assert_string_equal(rows_of(0, OCCUPANCY " --block 4,4,2"), "50\n");
    assert_string_equal(rows_of(0, OCCUPANCY " --block 32,24"), "75\n");
    out_of(0, gpudig("check gates/static.cubin --kernel plain --require 'occupancy == 100'"));
    out_of(
        1,
        gpudig("check gates/static.cubin --kernel plain --require 'occupancy == 100' --block 32"));
}

static struct span ptx_for(unsigned sm, const char *tuning)
{
    return span_of(
        print(".version 8.2\n.target sm_%u\n.weak .entry k() %s { st.u32 [0], 1; }", sm, tuning));
}

TEST(a_kernel_does_not_run_on_a_gpu_with_a_block_that_cannot_launch)
{
    static const struct {
        const char *tuning, *block;
        int status;
        const char *says;
    } cases[] = {
        {".maxntid 256", "512", 1, "cannot launch with 512 threads: over the launch bound"},
        {".reqntid 128", "64", 1, "it requires a block of 128,1,1"},
        {".reqntid 32, 8", "8,32", 1, "it requires a block of 32,8,1"},
        {"", "1,1,128", 1, "more than 64 of them are along z"},
        {"", "32,9", 3, "its block may not fit"},
        {".maxntid 1024 .maxnreg 128", "1024", 3, "its block may not fit"},
        {".maxnreg 64", "1024", 0, "check passed"},
        {"", "256", 0, "check passed"},
        {".maxntid 512", "512", 0, "check passed"},
        {".reqntid 32, 32", "32,32", 0, "check passed"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *path = write_temporary("k.ptx", ptx_for(80, cases[i].tuning));
        assert_contains(
            out_of(cases[i].status, gpudig("check %s --gpu A100 --block %s", path, cases[i].block)),
            cases[i].says);
        out_of(0, gpudig("check %s --gpu A100", path));
    }
    const char *hungry = "check lint/cases.fatbin --kernel warn_spill_at_the_limit --gpu A100";
    assert_contains(out_of(1, gpudig("%s --block 288", hungry)), "too many registers");
    out_of(0, gpudig("%s --block 256", hungry));
}

TEST(half_a_register_file_may_not_hold_256_threads)
{
    const char *path = write_temporary("old.ptx", ptx_for(50, ""));
    out_of(3, gpudig("check %s --gpu sm_53 --block 256", path));
    out_of(0, gpudig("check %s --gpu sm_53 --block 128", path));
}

TEST(a_required_block_must_launch_without_the_flag)
{
    const char *path = write_temporary("k.ptx", ptx_for(80, ".reqntid 2048"));
    assert_contains(out_of(1, gpudig("check %s --gpu A100", path)), "more than 1,024 threads");
}

TEST(every_copy_that_loads_must_launch)
{
    const struct span fatbins[] = {
        FORGE_FATBIN({.kind = FORGED_PTX, .sm = 80, .payload = ptx_for(80, ".maxntid 512")}),
        FORGE_FATBIN({.kind = FORGED_PTX, .sm = 80, .payload = ptx_for(80, ".maxntid 128")})};
    for (size_t i = 0; i < COUNT(fatbins); i++) {
        const char *path = write_temporary("both", joined(fatbins[i], fatbins[1 - i]));
        out_of(1, gpudig("check %s --gpu A100 --block 256", path));
        out_of(0, gpudig("check %s --gpu A100 --block 128", path));
    }
}

TEST(a_shape_that_no_gpu_launches_is_refused)
{
    static const char *const shapes[] = {"0",       "32,0",  "1025", "32,33", "32,",       ",32",
                                         "1,1,1,1", "32,,2", "32x8", "-1",    "4294967297"};
    for (size_t i = 0; i < COUNT(shapes); i++)
        assert_contains(err_of(2, gpudig(OCCUPANCY " --block=%s", shapes[i])),
                        "--block takes a block size of 1 to 1,024 threads");
    assert_contains(err_of(2, gpudig(OCCUPANCY " --block 32 --block 64")), "is given twice");
    assert_contains(err_of(2, gpudig("snapshot gates/static.cubin --block 32")),
                    "does not take --block");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_flag_decides_the_occupancy),
        cmocka_unit_test(a_kernel_does_not_run_on_a_gpu_with_a_block_that_cannot_launch),
        cmocka_unit_test(half_a_register_file_may_not_hold_256_threads),
        cmocka_unit_test(a_required_block_must_launch_without_the_flag),
        cmocka_unit_test(every_copy_that_loads_must_launch),
        cmocka_unit_test(a_shape_that_no_gpu_launches_is_refused),
    };
    return cmocka_run_group_tests_name("block", tests, NULL, NULL);
}
