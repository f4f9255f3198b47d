/* Variables in the explorer: the tree, the details and their links, the bytes and the search. */
#include "tests/harness/screen.h"
#include "ui/jobs/node_search.h"

#define DATA FIXTURE("data/data.fatbin")
#define assert_detail(part) assert_contains(pane_text(PANE_DETAIL), part)
#define assert_selected(name) assert_string_equal(span_chars(node_name(position()->node)), name)

static void follow_detail(const char *line)
{
    while (position()->focus != PANE_DETAIL)
        press("\t");
    press("g");
    walk_to(line);
    press(ENTER);
}

static void tour(int columns, int rows)
{
    SCREEN_OPEN(columns, rows, DATA);
    press("/work" ENTER);
    follow_detail("\"bad value %d at %s\\n\"");
    assert_selected("$str$2");
    assert_cursor_on("string   $str$2  \"bad value %d at %s\\n\"");

    press("xl");
    assert_contains(pane_text(PANE_HEX), "62 61 64 20");
    assert_shown("$str$2 +0x1: \"bad value %d at %s\\n\"");

    press("[[");
    assert_selected("_Z4workPfi");
    follow_detail("coeffs");
    press("\t");
    assert_detail("1.5 2.5 3.5 4.5");
    assert_detail("rescale(float*)  uses it");
    assert_detail("work(float*, int)  uses it indirectly");

    const char *path = temporary_path(print("coeffs-%d.json", columns));
    press(print("e" CLEAR "%s" ENTER, path));
    const char *json = span_chars(read_file(path));
    assert_contains(json, "\"used_by\":[\"_Z4workPfi\",\"_Z7rescalePf\"]");
    assert_contains(json, "\"bytes\":\"0000c03f000020400000604000009040\"");

    follow_detail("rescale(float*)");
    assert_selected("_Z7rescalePf");
    assert_cursor_on("c[0x3][0x8]");
}

TEST(a_kernel_leads_to_its_format_its_bytes_the_other_users_of_a_table_and_an_export)
{
    tour(80, 24);
    tour(160, 50);
}

TEST(an_operand_leads_into_its_variable)
{
    SCREEN_OPEN(160, 50, DATA);
    press("/rescale" ENTER "d");
    walk_to("c[0x3][0x8]");
    press(ENTER);
    assert_selected("coeffs");
    assert_shown("coeffs +0x8: [2] = f32 3.5");
    press("[g" ENTER);
    assert_shown(
        "there is nothing to follow: this is not a branch, a call or a variable's address");
}

TEST(a_name_in_ptx_leads_to_its_declaration)
{
    SCREEN_OPEN(160, 50, FIXTURE("references/one.ptx"));
    press("/work" ENTER "t/agic]" ENTER ENTER);
    assert_selected("magic");
    assert_contains(pane_text(PANE_DETAIL), "0x00c0ffee");
}

TEST(callees_and_callers_lead_to_each_other)
{
    static const char *const forms[] = {"one-two.cubin", "gfx90a.co", "one.ptx"};
    for (size_t i = 0; i < COUNT(forms); i++) {
        SCREEN_OPEN(160, 50, FIXTURE(print("references/%s", forms[i])));
        press("/work" ENTER "\tz");
        assert_detail("2 callees");
        assert_detail("leaf(float)  via a callee");
        follow_detail("leaf(float)");
        assert_selected("_Z4leaff");
        press("\t");
        assert_detail("hook  points to it");
        assert_detail("dispatch  may call it");
        follow_detail("middle(float)  calls it 2 times");
        assert_selected("_Z6middlef");
    }
}

TEST(the_user_picks_the_type_of_number)
{
    SCREEN_OPEN(160, 50, DATA);
    press("/coeffs" ENTER);
    assert_detail("As f32  (a guess;");
    press("vbf"
          "\t" ENTER);
    assert_cursor_on("coeffs  0 1.5 0 2.5 0 3.5 0 4.5");
    assert_detail("As bf16  (v chooses");
    press("xll");
    assert_shown("coeffs +0x2: [1] = bf16 1.5");
    press("vfloat" ENTER);
    assert_shown("expected a type such as");
    press(CLEAR ENTER);
    assert_shown("coeffs +0x2: [0] = f32 1.5");
}

TEST(the_bytes_name_the_variable_and_enter_selects_it)
{
    SCREEN_OPEN(160, 50, FIXTURE("references/gfx90a.co"));
    press("x/ee ff c0 00" ENTER);
    assert_shown("magic +0x0: x32 0x00c0ffee");
    press(ENTER);
    assert_selected("magic");
}

TEST(a_search_finds_names_and_texts_and_goes_on_through_the_data)
{
    SCREEN_OPEN(160, 50, DATA);
    press("/BAD VAL" ENTER);
    assert_selected("$str$2");
    const struct node *first = position()->node;
    press("n");
    assert_selected("$str$2");
    assert_ptr_not_equal(position()->node, first);
    press("N");
    assert_ptr_equal(position()->node, first);

    press("g/work" ENTER);
    assert_selected("_Z4workPfi");
    press("/\"work\"" ENTER);
    assert_selected("__unnamed_1");
    press("/\"rescale\"" ENTER);
    assert_shown("no name or string contains \"rescale\"");
    press("/rescale" ENTER);
    assert_selected("_Z7rescalePf");
}

TEST(a_mistyped_kernel_does_not_open_the_data_of_a_large_library)
{
    struct text ptx = {0};
    text_put(&ptx, ".version 8.0\n.target sm_80\n.global .u32 rescald;\n");
    for (int i = 0; i <= MANY_KERNELS; i++)
        text_print(&ptx, ".entry _Z7rescaleILi%dEEvv() {ret;}\n", i);
    SCREEN_OPEN(80, 24, write_temporary("many.ptx", text_span(&ptx)));
    text_free(&ptx);
    press("/rescald" ENTER);
    assert_shown("no such kernel (/\"...\" searches data); similar names: rescale");
    assert_false(node_is_open(node_data(position()->node)));
    press("/\"rescald\"" ENTER);
    assert_selected("rescald");
}

TEST(the_table_filters_by_text_and_leads_to_the_variable)
{
    SCREEN_OPEN(160, 50, DATA);
    press("7fgreeting" ENTER);
    assert_shown("row 1 of 1");
    press(ENTER);
    assert_selected("banner");
}

TEST(a_reload_keeps_the_variable_by_its_name)
{
    const char *head = ".version 8.0\n.target sm_80\n";
    const char *path =
        write_temporary("build.ptx", span_of(print("%s.const .u32 rate = 7;", head)));
    SCREEN_OPEN(160, 50, path);
    press("/rate" ENTER);
    write_temporary("build.ptx", span_of(print("%s.const .u32 bias = 1, rate = 9;", head)));
    press("r");
    assert_cursor_on("rate  9");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(
            a_kernel_leads_to_its_format_its_bytes_the_other_users_of_a_table_and_an_export),
        SCREEN_TEST(an_operand_leads_into_its_variable),
        SCREEN_TEST(a_name_in_ptx_leads_to_its_declaration),
        SCREEN_TEST(callees_and_callers_lead_to_each_other),
        SCREEN_TEST(the_user_picks_the_type_of_number),
        SCREEN_TEST(the_bytes_name_the_variable_and_enter_selects_it),
        SCREEN_TEST(a_search_finds_names_and_texts_and_goes_on_through_the_data),
        SCREEN_TEST(a_mistyped_kernel_does_not_open_the_data_of_a_large_library),
        SCREEN_TEST(the_table_filters_by_text_and_leads_to_the_variable),
        SCREEN_TEST(a_reload_keeps_the_variable_by_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
