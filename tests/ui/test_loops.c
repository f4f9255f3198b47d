/* Loops in the explorer: going to them from tables, and two builds of one side by side. */
#include "tests/harness/screen.h"

#define BEFORE FIXTURE("loops/before.fatbin")
#define AFTER FIXTURE("loops/after.fatbin")

static uint64_t cursor_offset(void)
{
    return position()->cursor - position()->node->at.offset;
}

static bool is_in(const char *file)
{
    return span_ends(node_name(position()->node->document->root), span_of(file));
}

TEST(enter_on_a_loop_of_the_mix_lands_on_it)
{
    SCREEN_OPEN(160, 50, AFTER);
    press("6bb");
    walk_to("0x240");
    press(ENTER);
    assert_int_equal(position()->focus, PANE_LISTING);
    assert_int_equal(cursor_offset(), 0x240);
    assert_contains(pane_text(PANE_LOOPS), "outline 2×LDS, MUFU\n widths  shared 2×32 bit\n mix ");
    press("[");
    assert_shown("Instructions by loop");
}

TEST(braces_go_round_the_loops)
{
    SCREEN_OPEN(80, 24, AFTER);
    press("/tiled" ENTER "d}}");
    assert_int_equal(cursor_offset(), 0x190);
    assert_shown("loop 2 of 3: 25 instructions, stalled for 87 cycles");
    press("}}");
    assert_int_equal(cursor_offset(), 0xb0);
    press("{");
    assert_int_equal(cursor_offset(), 0x240);
    press(DOWN "{");
    assert_int_equal(cursor_offset(), 0x240);
    press("b");
    assert_contains(pane_text(PANE_LOOPS), "outline 2×LDS, MUFU");
    press(ESC ESC "/staged" ENTER "d}");
    assert_shown("this kernel has no loop");
}

TEST(enter_on_a_pair_of_loops_sets_them_side_by_side)
{
    SCREEN_OPEN(160, 50, "diff", BEFORE, AFTER, "--kernel", "tiled");
    press("bbbb");
    walk_to("0x240");
    press(ENTER);
    assert_true(is_in("after.fatbin"));
    assert_int_equal(cursor_offset(), 0x240);
    assert_shown("this loop: 10 instructions, stalled for 26 cycles");
    press("\t");
    assert_true(is_in("before.fatbin"));
    assert_shown("old sm_90: tiled");
    assert_shown("this loop: 8 instructions");
    press(ESC);
    assert_true(is_in("after.fatbin"));
    assert_shown("by loop");
}

TEST(a_pair_of_loops_starts_in_one_row)
{
    SCREEN_OPEN(160, 50, "diff", BEFORE, AFTER, "--kernel", "unrolled");
    press("bbbb" ENTER);
    assert_int_equal(cursor_offset(), 0x90);
    press("\t");
    assert_int_equal(cursor_offset(), 0x80);
    press("x");
    assert_int_equal(pane_in_focus(position()), PANE_HEX);
    press("[");
    assert_shown("Side by side");
}

TEST(a_loop_that_is_gone_is_shown_on_the_old_side)
{
    SCREEN_OPEN(160, 50, "diff", FIXTURE("loops/after.co"), FIXTURE("loops/before.co"));
    press("bbbb");
    walk_to("0xec");
    press(ENTER);
    assert_true(is_in("after.co"));
    assert_int_equal(cursor_offset(), 0xec);
    assert_cursor_on("-000ec");
}

TEST(the_keys_of_the_code_view_work_on_either_side)
{
    SCREEN_OPEN(160, 50, "diff", FIXTURE("code/blur.cubin"), FIXTURE("code/blur-fixed.cubin"));
    press("d*");
    assert_shown("no instruction of this kernel spills");
    press("\t*");
    assert_cursor_on("// spill");
    press("/DMUL" ENTER);
    assert_cursor_on("DMUL");
    const uint64_t product = cursor_offset();
    press(">");
    assert_cursor_on("F2F.F32.F64");
    press("<");
    assert_int_equal(cursor_offset(), product);
    press("[");
    assert_cursor_on("F2F.F32.F64");
    press(":0x1620" ENTER);
    assert_cursor_on("BRA");
    press(ENTER);
    assert_int_equal(cursor_offset(), 0x8e0);
    press("gn");
    assert_cursor_on("DMUL");
    press(")");
    assert_shown("Side by side");
    assert_true(cursor_offset() != product);
}

TEST(loops_and_inlined_source_open_from_side_by_side)
{
    SCREEN_OPEN(160, 50, "diff", FIXTURE("code/blur.cubin"), FIXTURE("code/blur-fixed.cubin"));
    press("d\t/DMUL" ENTER);
    const uint64_t product = cursor_offset();
    press("b");
    assert_int_equal(pane_in_focus(position()), PANE_LOOPS);
    assert_true(is_in("blur.cubin"));
    assert_int_equal(cursor_offset(), product);
    assert_shown("outline");
    press("[");
    assert_shown("Side by side");
    press("i");
    assert_int_equal(cursor_offset(), product);
    assert_shown("inlined at blur.cu:32");
    press("[");
    assert_shown("Side by side");
}

TEST(comparing_with_a_marked_kernel_keeps_the_place)
{
    SCREEN_OPEN(160, 50, AFTER);
    press("/unrolled" ENTER "M/tiled" ENTER "d:0x240" ENTER "M");
    assert_shown("Side by side");
    assert_int_equal(cursor_offset(), 0x240);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(enter_on_a_loop_of_the_mix_lands_on_it),
        SCREEN_TEST(braces_go_round_the_loops),
        SCREEN_TEST(enter_on_a_pair_of_loops_sets_them_side_by_side),
        SCREEN_TEST(a_pair_of_loops_starts_in_one_row),
        SCREEN_TEST(a_loop_that_is_gone_is_shown_on_the_old_side),
        SCREEN_TEST(the_keys_of_the_code_view_work_on_either_side),
        SCREEN_TEST(loops_and_inlined_source_open_from_side_by_side),
        SCREEN_TEST(comparing_with_a_marked_kernel_keeps_the_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
