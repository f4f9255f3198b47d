/* The size of a wave where no kernel records it. See tests/fixtures/amd/waves.s. */
#include "tests/harness/command.h"

static void check_listing(const char *function, const char *mask, size_t notes)
{
    const char *listing = out_of(0, gpudig("disasm amd/waves.co --kernel %s", function));
    assert_int_equal(count_of(listing, print("v_cmp_gt_u32_e32 %s, 5, v0", mask)), 1);
    assert_int_equal(count_of(listing, "// a wavefront size of 32 is assumed"), notes);
}

TEST(the_code_shows_it)
{
    check_listing("wide", "vcc", 0);
    check_listing("narrow", "vcc_lo", 0);
    check_listing("paired", "vcc_lo", 0);
}

TEST(an_assumed_size_is_said_to_be_so)
{
    check_listing("plain", "vcc_lo", 1);
    check_listing("mixed", "vcc_lo", 1);
    assert_int_equal(count_of(err_of(0, gpudig("disasm amd/waves.co --kernel plain --format csv")),
                              "is assumed"),
                     1);
}

TEST(a_recorded_size_is_not_assumed)
{
    assert_int_equal(count_of(out_of(0, gpudig("disasm amd/generic.co --all")), "assumed"), 0);
}

TEST(kernels_of_both_sizes_say_nothing_of_a_function)
{
    assert_contains(out_of(0, gpudig("disasm amd/both-waves.co --kernel wide")), " vcc, 5, v0");
    assert_contains(out_of(0, gpudig("disasm amd/both-waves.co --kernel plain")), "is assumed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_code_shows_it),
        cmocka_unit_test(an_assumed_size_is_said_to_be_so),
        cmocka_unit_test(a_recorded_size_is_not_assumed),
        cmocka_unit_test(kernels_of_both_sizes_say_nothing_of_a_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
