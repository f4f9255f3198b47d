/* The views of kernels, size, GPUs and differences. */
#include "tests/harness/forge.h"
#include "tests/harness/screen.h"

#define DEMO FIXTURE("nvidia/demo.so")
#define BEFORE FIXTURE("nvidia/spill-before.cubin")
#define AFTER FIXTURE("nvidia/spill-after.cubin")

TEST(sorts_by_several_keys_and_opens_a_row)
{
    SCREEN_OPEN(120, 40, DEMO);
    press("uall" ENTER);
    press("2s-registers,-shared_b\t" ENTER);
    assert_shown("regs↓");
    assert_shown("row 1 of 36");
    assert_cursor_on("gemm<float, 32, true>");
    press("j" ENTER);
    assert_cursor_on("gemm<double, 16, false>");
    assert_span_equal(node_target(position()->node), "sm_80");
    press("[");
    assert_shown("row 2 of 36");
    press("x");
    assert_int_equal(position()->focus, PANE_HEX);
}

TEST(a_click_on_a_heading_sorts)
{
    SCREEN_OPEN(120, 40, DEMO);
    press("2");
    click_on("stack");
    assert_cursor_on("stencil");
    click_on("stack");
    assert_shown("stack↑");
}

TEST(filters_by_a_word_as_it_is_typed)
{
    SCREEN_OPEN(120, 40, DEMO);
    press("uall" ENTER);
    press("fGEMM");
    assert_int_equal(count_of(screen_text(), "demo::gemm<"), 12);
    press("<float, 16, false>" ENTER);
    assert_shown("row 1 of 4");
    press("f" CLEAR "nothing");
    assert_hidden("demo::");
    press(ESC);
    assert_shown("row 1 of 4");
    press(ESC);
    assert_shown("row 1 of 36");
    press(ESC);
    assert_cursor_on("demo.so");
}

TEST(filters_by_an_expression)
{
    SCREEN_OPEN(120, 40, DEMO);
    press("uall" ENTER);
    press("2fregisters >= 30 && name ~ \"gemm\"" ENTER);
    assert_shown("row 1 of 3");
    press("f" CLEAR "spills + rags > 3" ENTER);
    assert_shown("column 10: there is no key \"rags\"");
    assert_shown("registers, sgprs");
}

TEST(folds_by_family)
{
    SCREEN_OPEN(120, 40, DEMO);
    press("uall" ENTER);
    press("2b");
    walk_to("demo::gemm");
    assert_cursor_on("28–30");
    press(ENTER);
    assert_shown("Kernels (all GPUs) ▸ demo::gemm");
    assert_shown("float, 32, true");
    assert_shown("row 1 of 12");
    press(BACKSPACE);
    assert_cursor_on("demo::gemm");
}

TEST(drills_down_through_size)
{
    SCREEN_OPEN(80, 24, DEMO);
    press("3");
    assert_cursor_on("host code and data");
    assert_lacks(cursor_text(), "█");
    press("j" ENTER);
    assert_shown("Size by family ▸ sm_100f");
    walk_to("demo::gemm");
    press(ENTER ENTER);
    assert_int_equal(position()->node->kind, KIND_KERNEL);
    assert_span_equal(node_target(position()->node), "sm_100f");
    press("3hhb");
    assert_shown("Size by object");
}

TEST(judges_a_gpu)
{
    SCREEN_OPEN(120, 40, DEMO);
    press("4j");
    assert_cursor_on("sm_80 to sm_");
    press(ENTER);
    assert_shown("9 kernels by 4 targets");
    press("h");
    press("uVoodoo" ENTER);
    assert_shown("expected a GPU such as");
    press(CLEAR "h100" ENTER);
    assert_cursor_on("native");
    SCREEN_OPEN(120, 40, DEMO, "--gpu", "sm_75");
    press("4");
    assert_cursor_on("built for sm_80");
    press(ENTER);
    assert_cursor_on("absent");
}

TEST(a_narrow_screen_wraps_the_notes_and_scrolls_the_columns)
{
    SCREEN_OPEN(60, 24, DEMO);
    press("4" ENTER);
    assert_shown("at load time");
    press("usm_86" ENTER ENTER);
    assert_shown("more columns");
    assert_lacks(cursor_text(), "runs on");
    press("lll");
    assert_cursor_on("demo::exchange");
    assert_cursor_on("runs on");
}

TEST(diff_opens_on_the_changes)
{
    const struct workspace *workspace = SCREEN_OPEN(160, 50, "diff", BEFORE, AFTER);
    assert_cursor_on("spills 0 -> 206");
    assert_int_equal(workspace->model.builds.comparison, EXIT_NO);
    press(ENTER);
    assert_contains(pane_text(PANE_DETAIL), "registers  32");
}

TEST(a_diff_of_what_was_not_read_or_compared_has_no_answer)
{
    const struct workspace *workspace =
        SCREEN_OPEN(160, 50, "diff", FIXTURE("intel/patch-tokens.bin"), AFTER);
    assert_cursor_on("removed");
    assert_int_equal(workspace->model.builds.comparison, EXIT_DAMAGED);
    workspace = SCREEN_OPEN(160, 50, "diff", FIXTURE("snapshots/version-1-lacking.snap"),
                            FIXTURE("snapshots/version-1-lacking.snap"));
    assert_shown("cannot be compared");
    assert_int_equal(workspace->model.builds.comparison, EXIT_DAMAGED);
}

TEST(a_removed_kernel_leads_to_the_old_build)
{
    SCREEN_OPEN(160, 50, FIXTURE("nvidia/tiny.fatbin"));
    press("Omissing" ENTER);
    assert_shown("missing: No such file");
    press(print(CLEAR "%s" ENTER, BEFORE));
    walk_to("mix");
    assert_cursor_on("removed");
    press(ENTER);
    assert_shown("Tree of the old build");
    press("r");
    assert_hidden("Tree of the old build");
}

TEST(sets_a_changed_kernel_beside_its_former_self)
{
    SCREEN_OPEN(160, 50, "diff", "tests/fixtures/code/blur.cubin",
                "tests/fixtures/code/blur-fixed.cubin");
    press("d");
    assert_shown("Side by side");
    assert_shown("old sm_90: blur");
    press(")R");
    assert_shown("with register numbers");
    press("d");
    assert_cursor_on("changed");
}

TEST(compares_a_marked_kernel_with_another)
{
    SCREEN_OPEN(160, 50, DEMO);
    press("usm_80" ENTER);
    press("/axpy" ENTER "McM");
    assert_shown("old sm_80: ");
    assert_shown("new sm_90a: ");
}

TEST(the_build_before_a_reload_is_the_old_one)
{
    const char *path = write_temporary("built.cubin", fixture("code/blur.cubin"));
    SCREEN_OPEN(160, 50, path);
    write_temporary("built.cubin", fixture("code/blur-fixed.cubin"));
    press("r5");
    assert_shown("Changes since the reload");
    assert_cursor_on("instructions");
    press("r");
    assert_shown("the same targets and kernels");

    resize(60, 24);
    press(print("O%s" ENTER "bfblur" ENTER, path));
    assert_hidden("the reload");
    assert_contains(screen_row(1), "Changes by file since …/built.cubin, filter: blur ");
}

TEST(a_diff_of_no_kernel_does_not_call_the_builds_the_same)
{
    const struct workspace *workspace =
        SCREEN_OPEN(160, 50, "diff", FIXTURE("gates/before.cubin"), FIXTURE("gates/after.cubin"),
                    "--kernel", "aray");
    /* It ends by itself, so the last screen may be any. */
    assert_contains(workspace->model.builds.refusal, "no kernel's name contains \"aray\"");
    assert_hidden("the same");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(sorts_by_several_keys_and_opens_a_row),
        SCREEN_TEST(a_click_on_a_heading_sorts),
        SCREEN_TEST(filters_by_a_word_as_it_is_typed),
        SCREEN_TEST(filters_by_an_expression),
        SCREEN_TEST(folds_by_family),
        SCREEN_TEST(drills_down_through_size),
        SCREEN_TEST(judges_a_gpu),
        SCREEN_TEST(a_narrow_screen_wraps_the_notes_and_scrolls_the_columns),
        SCREEN_TEST(diff_opens_on_the_changes),
        SCREEN_TEST(a_diff_of_what_was_not_read_or_compared_has_no_answer),
        SCREEN_TEST(a_diff_of_no_kernel_does_not_call_the_builds_the_same),
        SCREEN_TEST(a_removed_kernel_leads_to_the_old_build),
        SCREEN_TEST(sets_a_changed_kernel_beside_its_former_self),
        SCREEN_TEST(compares_a_marked_kernel_with_another),
        SCREEN_TEST(the_build_before_a_reload_is_the_old_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
