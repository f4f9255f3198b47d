/* A report of Nsight Compute in the explorer. */
#include "tests/harness/forge_report.h"
#include "tests/harness/screen.h"

static void open_report(int columns, int rows)
{
    SCREEN_OPEN(columns, rows,
                write_temporary("blur.ncu-rep", sample_bytes(forge_blur_report().bytes)));
}

TEST(it_opens_at_the_hottest_instruction_beside_its_source)
{
    open_report(80, 24);
    assert_cursor_on("0008f0");
    assert_cursor_on("60 █  long_sb");
    assert_shown("100; H: hottest");
    assert_contains(pane_text(PANE_SOURCE), " 32   60 long_sb");
    assert_contains(pane_text(PANE_SOURCE), "const float weight");
    assert_hidden(PRIVATE_WORD);
}

TEST(a_key_goes_from_the_hottest_to_the_next)
{
    open_report(80, 24);
    press("H");
    assert_cursor_on("001630");
    assert_shown("hottest 2 of 3: 35.0%, 35 samples, 35 in wait");
    press("HH");
    assert_cursor_on("0008f0");
    press("GH");
    assert_shown("hottest 1 of 3");

    SCREEN_OPEN(80, 24, FIXTURE("code/blur.cubin"), "--kernel", "halve");
    press("dH");
    assert_shown("there are no samples for this kernel; they need an Nsight Compute report");
}

TEST(the_loops_and_the_lines_have_their_sums)
{
    open_report(160, 50);
    assert_contains(pane_text(PANE_LOOPS), "95  wait");
    press("b");
    assert_shown("Lines, by samples");
    assert_cursor_on("blur.cu:32");
}

TEST(its_own_bytes_are_not_written)
{
    const char *path = temporary_path("copy");
    open_report(80, 24);
    press(print("[w" CLEAR "%s" ENTER, path));
    assert_shown("report contains host names");
    assert_int_not_equal(run_shell("test -e %s", path).status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(it_opens_at_the_hottest_instruction_beside_its_source),
        SCREEN_TEST(a_key_goes_from_the_hottest_to_the_next),
        SCREEN_TEST(the_loops_and_the_lines_have_their_sums),
        SCREEN_TEST(its_own_bytes_are_not_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
