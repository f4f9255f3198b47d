/* Findings in the explorer: their table, their marks and messages, and what makes an address. */
#include "tests/harness/screen.h"

#define OPEN_EDITS(columns, rows, name, ...)                                                       \
    SCREEN_OPEN(columns, rows, FIXTURE("findings/" name), "--source-map",                          \
                "/build=tests/fixtures/findings", __VA_ARGS__)

/* The rows of a pane that hold the text. */
static size_t rows_with(enum pane_id pane, const char *text)
{
    return count_of(pane_text(pane), text);
}

TEST(enter_on_a_finding_lands_on_its_instruction_and_line)
{
    static const int sizes[][2] = {{80, 24}, {160, 50}};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        OPEN_EDITS(sizes[i][0], sizes[i][1], "worse.cubin", "--no-mouse");
        press("8ffirst_conflict" ENTER);
        assert_cursor_on("bank-conflict");
        press(ENTER);
        assert_cursor_on("! ");
        assert_cursor_on("LDS");
        assert_contains(pane_text(PANE_LISTING), "! bank-conflict: ");
        /* The line within two inlined calls, and not the kernel's own. */
        assert_contains(pane_text_in(PANE_SOURCE, A_BOLD), "24!");
        press("i");
        assert_contains(pane_text_in(PANE_SOURCE, A_BOLD), "40!");
        press("j");
        assert_lacks(pane_text(PANE_LISTING), "bank-conflict");
    }
}

TEST(the_findings_roll_up_by_rule_and_by_kernel)
{
    OPEN_EDITS(80, 24, "worse.cubin", "--no-mouse");
    press("8b");
    assert_shown("Findings by rule");
    press("b");
    assert_shown("Findings by kernel");
    press("b");
    assert_shown("Why kernels are slow");
}

TEST(a_key_goes_round_the_findings)
{
    OPEN_EDITS(160, 50, "worse.cubin", "--kernel", "second_conflict");
    press("d!");
    assert_shown("finding 1 of 2");
    const uint64_t first = position()->cursor;
    press("!");
    assert_shown("finding 2 of 2");
    assert_true(position()->cursor > first);
    press("!");
    assert_int_equal(position()->cursor, first);
    OPEN_EDITS(160, 50, "good.cubin", "--kernel", "first_conflict");
    press("d!");
    assert_shown("findings: none");
    assert_int_equal(rows_with(PANE_LISTING, "! "), 0);
}

TEST(the_worst_finding_comes_first)
{
    SCREEN_OPEN(160, 50, "assets/libdemo.so", "--gpu", "H100");
    press("1/smooth" ENTER "d!");
    assert_shown("finding 1 of");
    assert_contains(pane_text(PANE_LISTING), "! spill: ");
    assert_hidden("press a");
}

TEST(a_marked_line_of_the_source_leads_to_its_finding)
{
    OPEN_EDITS(80, 24, "worse.cubin", "--kernel", "indexed");
    press("d\t/bins.PICK" ENTER);
    assert_cursor_on("56!");
    assert_contains(pane_text(PANE_LISTING), "! local-array: ");
}

TEST(a_key_folds_the_listing_to_what_makes_an_address)
{
    OPEN_EDITS(160, 50, "worse.cubin", "--kernel", "first_conflict");
    press("d!");
    const uint64_t access = position()->cursor;
    press("a");
    assert_shown("Computing the address at 0");
    assert_int_equal(rows_with(PANE_LISTING, "SR_TID.X"), 1);
    assert_int_equal(rows_with(PANE_LISTING, "LDS"), 1);
    assert_int_equal(rows_with(PANE_LISTING, "FADD") + rows_with(PANE_LISTING, "ISETP"), 0);
    assert_int_equal(position()->cursor, access);
    click_on("SR_TID.X");
    assert_cursor_on("S2R");
    press("G" ESC);
    assert_hidden("Computing the address at");
    assert_int_equal(position()->main, PANE_LISTING);
    press("!a:0x0" ENTER);
    assert_hidden("Computing the address at");
    press("a");
    assert_shown("not a load or store with a computed address");
}

TEST(the_details_lead_with_the_findings)
{
    OPEN_EDITS(80, 24, "worse.cubin", "--kernel", "second_conflict");
    assert_contains(pane_text(PANE_DETAIL), " B\n findings   ! bank-conflict ×2: ");
    assert_hidden("loads ");
    press("\t");
    walk_to("findings");
    press(ENTER);
    assert_cursor_on("LDS");
}

TEST(the_flag_gives_the_block_to_findings_and_occupancy)
{
    OPEN_EDITS(160, 50, "worse.cubin", "--kernel", "first_conflict", "--block", "1,64");
    assert_contains(pane_text(PANE_DETAIL), "at 64 threads");
    assert_lacks(pane_text(PANE_DETAIL), "bank-conflict");
    press("8");
    assert_hidden("bank-conflict");
    assert_shown("local-array");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(enter_on_a_finding_lands_on_its_instruction_and_line),
        SCREEN_TEST(the_findings_roll_up_by_rule_and_by_kernel),
        SCREEN_TEST(a_key_goes_round_the_findings),
        SCREEN_TEST(the_worst_finding_comes_first),
        SCREEN_TEST(a_marked_line_of_the_source_leads_to_its_finding),
        SCREEN_TEST(a_key_folds_the_listing_to_what_makes_an_address),
        SCREEN_TEST(the_details_lead_with_the_findings),
        SCREEN_TEST(the_flag_gives_the_block_to_findings_and_occupancy),
    };
    return cmocka_run_group_tests_name("findings", tests, NULL, NULL);
}
