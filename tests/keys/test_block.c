/* --block, and where a kernel's block comes from without it. */
#include "tests/harness/command.h"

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
        cmocka_unit_test(a_shape_that_no_gpu_launches_is_refused),
    };
    return cmocka_run_group_tests_name("block", tests, NULL, NULL);
}
