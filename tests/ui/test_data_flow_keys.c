/* The cursor on registers, what it lights, and the keys that follow a value. */
#include "tests/harness/screen.h"

#define RIGHT "\033OC"

static void open_halve(int columns)
{
    SCREEN_OPEN(columns, 50, FIXTURE("code/blur.cubin"));
    press(":halve+0x80" ENTER);
    assert_cursor_on("STG.E desc[UR6][R2.64], R0");
}

static const char *lit(void)
{
    return pane_text_in(PANE_LISTING, A_UNDERLINE);
}

TEST(the_register_under_the_cursor_is_lit_wherever_it_is)
{
    open_halve(160);
    assert_shown("UR6-UR7 read");
    assert_int_equal(count_of(lit(), "UR6"), 3);
    press(RIGHT);
    assert_shown("R2-R3 read");
    assert_int_equal(count_of(lit(), "R2"), 5);
    assert_lacks(lit(), "UR6");
    click_on("R5, SR_TID.X");
    assert_shown("R5 written");
    assert_contains(lit(), "R4"); /* the address of the return is in R4 and R5 */
}

TEST(guards_stand_in_a_column_of_their_own)
{
    open_halve(160);
    int rows = 0, column = -1;
    for (int row = 0; row < 30; row++) {
        const int start =
            column_of(row, "BRA ") > 0 ? column_of(row, "BRA ") : column_of(row, "ULDC");
        assert_true(start < 0 || column < 0 || start == column);
        column = start < 0 ? column : start;
        rows += start >= 0;
    }
    assert_int_equal(rows, 6);
}

TEST(keys_lead_to_writers_and_uses_and_back)
{
    open_halve(160);
    press(RIGHT RIGHT "<");
    assert_cursor_on("FMUL R0, R0, 0.5");
    assert_shown("R0 is written here: 1 of 2");
    press("n");
    assert_cursor_on("LDG.E R0");
    press("<");
    assert_cursor_on("IMAD.WIDE.U32 R2");
    press("<");
    assert_cursor_on("S2R R5");
    press("<");
    assert_shown("this instruction reads no register");
    press(">");
    assert_cursor_on("IMAD.WIDE.U32 R2");
    press("[[[[");
    assert_cursor_on("STG.E");
    assert_shown("R0 read");
    press(">");
    assert_shown("no later instruction reads this value of R0");
}

TEST(a_wait_leads_to_what_it_waits_for)
{
    open_halve(160);
    press(":0x40" ENTER "W");
    assert_shown("the instruction that it waits for");
    assert_cursor_on("LDC.64 R2");
    press("gW");
    assert_shown("does not wait for an earlier one");

    SCREEN_OPEN(160, 50, FIXTURE("code/blur.co"));
    press("/blur" ENTER "d/s_waitcnt vmcnt" ENTER "W");
    assert_cursor_on("_load_");
}

TEST(a_narrow_screen_scrolls_to_the_register)
{
    open_halve(160);
    resize(44, 24);
    assert_hidden("[R2.64], R0");
    press(RIGHT RIGHT);
    assert_cursor_on("], R0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(the_register_under_the_cursor_is_lit_wherever_it_is),
        SCREEN_TEST(guards_stand_in_a_column_of_their_own),
        SCREEN_TEST(keys_lead_to_writers_and_uses_and_back),
        SCREEN_TEST(a_wait_leads_to_what_it_waits_for),
        SCREEN_TEST(a_narrow_screen_scrolls_to_the_register),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
