/* The explorer and the command line give the same tables. */
#include <unistd.h>

#include "src/code/digests.h"
#include "tests/harness/forge.h"
#include "tests/harness/screen.h"

#define OLD FIXTURE("nvidia/demo.ptx")

/* The copies of its kernel differ in a comment alone: they are the same to a diff, but not
 * identical. */
static const char *input(void)
{
    const struct span twins =
        FORGE_FATBIN({FORGED_PTX, 80, .payload = forge_ptx(".entry k() { ret; /* a */ }")},
                     {FORGED_PTX, 80, .payload = forge_ptx(".entry k() { ret; /* b */ }")});
    return write_temporary("input", joined(fixture("nvidia/demo.fatbin"), twins));
}

static void assert_same_table(const char *command, const char *flags)
{
    const char *path = temporary_path("table.jsonl");
    unlink(path);
    press(print("e" CLEAR "%s" ENTER, path));
    const struct result result =
        run_shell("gpudig %s '%s' %s --format jsonl", command, temporary_path("input"), flags);
    if (!strstr(flags, "--by line")) /* the input has no line table */
        assert_contains(result.out, "{");
    assert_string_equal(span_chars(read_file(path)), result.out);
}

static void assert_groupings_agree(const struct view *view, const char *command)
{
    const char *order = view->tab_order ? print("--sort %s", view->tab_order) : "";
    if (view == &support_view) { /* which opens on its second grouping */
        assert_same_table(command, "--by range");
        press("b");
    }
    for (const struct grouping *grouping = view->groupings; grouping->name; grouping++) {
        assert_same_table(command, print("--by %s %s", grouping->name, order));
        press("b");
    }
    assert_same_table(command, order);
}

TEST(every_tab_and_grouping_agrees_also_beside_a_diff)
{
    SCREEN_OPEN(120, 40, "diff", OLD, input());
    press("uall" ENTER);
    for (size_t tab = 0; view_with_tab(tab); tab++) {
        const struct view *view = view_with_tab(tab);
        const bool compares = view->inputs == INPUTS_OLD_AND_NEW;
        press(print("%zu", tab + 2));
        assert_groupings_agree(view, print("%s %s", view->command, compares ? OLD : ""));
    }
}

TEST(filters_orders_gpus_and_drills_agree)
{
    SCREEN_OPEN(120, 40, input());
    press("uall" ENTER);
    press("2fregisters > 9" ENTER "s-registers,name" ENTER);
    assert_same_table("kernels", "--where 'registers > 9' --sort -registers,name");
    press("b");
    assert_same_table("kernels", "--where 'registers > 9' --by family --sort -code_bytes");
    walk_to("demo::gemm");
    press(ENTER);
    assert_same_table("kernels", "--where 'registers > 9' --family demo::gemm --sort -code_bytes");
    press("3fobjects == 1" ENTER);
    assert_same_table("size", "--where 'objects == 1'");
    press("4usm_86" ENTER);
    assert_same_table("support", "--gpu sm_86");
    press(ENTER);
    assert_same_table("compat", "--gpu sm_86");
}

TEST(code_is_hashed_only_for_a_table_that_needs_it)
{
    const struct workspace *workspace = SCREEN_OPEN(120, 40, input());
    struct node *root = build_root(&workspace->model.builds.current);
    const struct node *kernel = find_node(root, KIND_KERNEL, "axpy", NULL);
    press("2");
    press("3");
    press("4");
    assert_false(has_digest(kernel, &exact_digests));
    press("3bbbb");
    assert_true(has_digest(kernel, &exact_digests));
    assert_false(has_digest(kernel, &loose_digests));

    press(print("O%s" ENTER, OLD));
    assert_shown("added");
    assert_ptr_equal(build_root(&workspace->model.builds.current), root);
    assert_true(has_digest(kernel, &loose_digests));
}

TEST(every_tab_tells_of_code_that_has_moved)
{
    SCREEN_OPEN(160, 50, "diff", OLD, FIXTURE("amd/split.so"));
    for (size_t tab = 0; view_with_tab(tab); tab++) {
        press(print("%zu", tab + 2));
        assert_shown("moved to .kpack files");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(every_tab_and_grouping_agrees_also_beside_a_diff),
        SCREEN_TEST(filters_orders_gpus_and_drills_agree),
        SCREEN_TEST(code_is_hashed_only_for_a_table_that_needs_it),
        SCREEN_TEST(every_tab_tells_of_code_that_has_moved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
