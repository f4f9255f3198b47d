/* The explorer with a profile. */
#include "tests/harness/screen.h"

#define WORSE FIXTURE("findings/worse.cubin")

static const char *write_summary(const char *rows)
{
    return write_temporary("summary.csv",
                           span_of(print("Total Time (ns),Instances,Name\n%s", rows)));
}

TEST(two_keys_lead_to_the_worst_line_of_the_longest_kernel)
{
    const char *profile = write_summary("1,1,first_conflict\n3,2,copied\n");
    SCREEN_OPEN(160, 50, WORSE, "--profile", profile);
    assert_shown("matched 2 of the 2 kernels that ran, with 100.0% of the time");
    press("8");
    press(ENTER);
    assert_int_equal(position()->focus, PANE_LISTING);
    assert_span_equal(node_name(position()->node), "copied");
    assert_shown("narrow-access: each thread");
    assert_shown("2 times, for 3 ns: 75% of the time");
}

TEST(a_reload_reads_the_profile_anew)
{
    const char *profile = write_summary("1,1,copied\n");
    SCREEN_OPEN(80, 24, WORSE, "--profile", profile);
    write_summary("1,1,copied\n3,1,elsewhere\n");
    press("r");
    assert_shown("matched 1 of the 2 kernels that ran, with 25.0% of the time");
    press("g" ENTER);
    assert_shown("no input has its code");
    write_summary("");
    press("r");
    assert_shown("it records no kernel launch");
}

TEST(every_view_takes_a_trace_alone)
{
    const char *profile = write_summary("1,1,copied\n3,1,elsewhere\n");
    SCREEN_OPEN(80, 24, profile);
    assert_shown("2 kernels ran 2 times");
    press("3bbbb4678"
          "2" ENTER "d");
    assert_shown("this kernel is in the profile, but no input has its code");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(two_keys_lead_to_the_worst_line_of_the_longest_kernel),
        SCREEN_TEST(a_reload_reads_the_profile_anew),
        SCREEN_TEST(every_view_takes_a_trace_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
