/* The tree, searching, the layout, the mouse and the help. */
#include <sys/stat.h>

#include "tests/harness/screen.h"

#define DEMO FIXTURE("nvidia/demo.so")

TEST(opens_on_the_root_with_a_summary)
{
    SCREEN_OPEN(160, 50, DEMO);
    assert_cursor_on("demo.so");
    assert_contains(pane_text(PANE_DETAIL), "36 kernels in 4 code objects");
    assert_contains(pane_text(PANE_TREE), "cubin sm_90a  9 kernels");
    assert_contains(pane_text(PANE_TREE), "sections without GPU code");
    assert_contains(pane_text(PANE_HEX), "7f 45 4c 46");
}

TEST(folds_and_unfolds)
{
    SCREEN_OPEN(80, 24, DEMO);
    walk_to("cubin sm_90a");
    assert_hidden("exchange(float*)");
    press(ENTER "jj");
    assert_cursor_on("exchange(float*)");
    assert_shown("Tree ▸ .nv_fatbin ▸ fatbin ▸ cubin sm_90a");
    press("h");
    assert_cursor_on("▾ cubin sm_90a");
    press(LEFT);
    assert_cursor_on("▸ cubin sm_90a");
    press("G");
    assert_cursor_on("sections without GPU code");
    press("l");
    walk_to(".text");
    assert_contains(pane_text(PANE_DETAIL), ".text");
    press("g");
    assert_cursor_on("demo.so");
}

TEST(sets_many_device_functions_aside)
{
    struct text ptx = {.arena = test_arena()};
    text_put(&ptx, ".version 8.0\n.target sm_80\n.address_size 64\n");
    for (int i = 0; i < 5; i++)
        text_print(&ptx, ".func helper%d() { ret; }\n", i);
    text_put(&ptx, ".entry work() { ret; }\n");
    SCREEN_OPEN(120, 40, write_temporary("many.ptx", text_span(&ptx)));
    assert_cursor_on("work");
    press("j");
    assert_cursor_on("5 device functions");
    assert_lacks(pane_text(PANE_TREE), "helper");
    press("/helper3" ENTER);
    assert_cursor_on("fn helper3");
}

TEST(finds_either_spelling_and_goes_round)
{
    SCREEN_OPEN(80, 24, DEMO);
    press("uall" ENTER);
    press("/GEMM<float, 32" ENTER);
    assert_cursor_on("gemm<float, 32, true>");
    assert_span_equal(node_target(position()->node), "sm_80");
    press("n");
    assert_span_equal(node_target(position()->node), "sm_90a");
    press("NN");
    assert_span_equal(node_target(position()->node), "sm_100");
    assert_shown("the search wrapped around at the start");
    press("/_ZN4demo4axpy" ENTER);
    assert_cursor_on("axpy");
    press("/sm_100f" ENTER);
    assert_cursor_on("cubin sm_100f");
    press("/blend" ENTER);
    assert_cursor_on("fn demo::blend");
    press("/stencil" ENTER "n");
    assert_cursor_on("stencil");
    press("/axpy" ENTER "/nowhere" ENTER);
    assert_shown("no name or string contains \"nowhere\"");
    assert_cursor_on("axpy");
}

TEST(keys_typed_ahead_act_on_what_is_found)
{
    SCREEN_OPEN(80, 24, DEMO);
    const char *path = temporary_path("quick.json");
    assert_false(press(print("/reduce" ENTER "nxe" CLEAR "%s" ENTER "q", path)));
    assert_int_equal(position()->focus, PANE_HEX);
    assert_span_equal(node_target(position()->node), "sm_100f");
    assert_contains(span_chars(node_name(position()->node)), "reduce");
}

TEST(escape_and_quit_do_not_wait_for_a_search)
{
    SCREEN_OPEN(80, 24, DEMO);
    press("/reduce" ENTER "x" ESC);
    assert_int_equal(position()->focus, PANE_TREE);
    assert_cursor_on("demo.so");
    assert_shown("cancelled");
    assert_false(press_briefly("/reduce" ENTER "xq"));
    assert_null(position()->node->parent);
}

TEST(retraces_jumps)
{
    SCREEN_OPEN(120, 40, DEMO);
    press("[");
    assert_shown("there is no earlier position");
    press("/axpy" ENTER "/stencil" ENTER "[");
    assert_cursor_on("axpy");
    press("[");
    assert_cursor_on("demo.so");
    press("]]");
    assert_cursor_on("stencil");
}

TEST(opens_on_a_node_and_goes_to_an_id)
{
    const char *id = GPUDIG("kernels", DEMO, "--family", "fill", "--target", "sm_90a", "--columns",
                            "id", "--format", "csv")
                         .out;
    id = span_text(span_trim(span_of(strchr(id, '/'))));
    SCREEN_OPEN(120, 40, DEMO, "--node", id);
    assert_cursor_on("fill");
    press(print("g:%s" ENTER, id));
    assert_cursor_on("fill");
    assert_shown("▸ cubin sm_90a");
    press(":/s1" ENTER);
    assert_shown("there is no node /s1");
}

TEST(marks_damage_and_leads_to_it)
{
    const struct span whole = read_file(FIXTURE("nvidia/demo.fatbin"));
    SCREEN_OPEN(120, 40, write_temporary("cut.fatbin", span_slice(whole, 0, whole.size - 100)));
    assert_contains(screen_row(0), "! 2 damaged");
    const int columns = COLS, rows = LINES;
    resize(80, 24);
    assert_contains(screen_row(0), "7 Data 8 ");
    assert_contains(screen_row(0), " ! 2 damaged");
    resize(columns, rows);
    assert_contains(pane_text(PANE_TREE), "✗ PTX sm_80");
    assert_contains(pane_text(PANE_TREE), "cubin sm_80  9 kernels");
    press("\t");
    walk_to("damaged    PTX sm_80");
    press(ENTER);
    assert_cursor_on("✗ PTX sm_80");
}

TEST(says_where_split_code_has_gone)
{
    SCREEN_OPEN(160, 50, FIXTURE("amd/split.so"));
    assert_contains(pane_text(PANE_DETAIL), ".kpack");
    assert_lacks(pane_text(PANE_DETAIL), "no GPU code");
}

TEST(a_directory_has_files_but_no_bytes)
{
    SCREEN_OPEN(120, 40, FIXTURE("spirv"));
    assert_contains(pane_text(PANE_TREE), "SPIR-V demo.spv");
    press("x");
    assert_contains(screen_row(39), "a directory has no bytes");
    press(BACK_TAB "/abc" ENTER);
    assert_contains(screen_row(39), "a directory has no bytes");
}

TEST(hostile_names_stay_text)
{
    const char *folder = temporary_path("hostile");
    assert_int_equal(mkdir(folder, 0700), 0);
    write_temporary("hostile/a\033[2J\n%s%n\xe2\x80\xae\xe2\x80\xac\xff漢.spv",
                    read_file(FIXTURE("spirv/demo.spv")));
    SCREEN_OPEN(160, 50, folder);
    press("gj");
    assert_cursor_on("a\\x1b[2J\\x0a%s%n\\u202e\\u202c\\xff漢.spv");
    for (int row = 2; row < 48; row++)
        assert_int_equal(text_width(span_trim(span_of(screen_row(row)))), 160);
}

TEST(every_pane_shows_on_a_small_screen_and_the_focus_gets_room)
{
    SCREEN_OPEN(80, 24, DEMO);
    static const enum pane_id order[] = {PANE_DETAIL, PANE_HEX, PANE_TREE};
    for (size_t i = 0; i < COUNT(order); i++) {
        const int before = pane_rect(order[i]).height;
        assert_true(before > 0);
        press("\t");
        assert_true(pane_rect(order[i]).height > before);
        assert_contains(screen_row(23), "? help  q quit");
    }
    press("z");
    assert_hidden("Bytes");
    press(ESC);
    assert_shown("Bytes");
}

TEST(a_tiny_window_keeps_the_selection)
{
    SCREEN_OPEN(80, 24, DEMO);
    press("/axpy" ENTER);
    resize(20, 3);
    assert_shown("too small; q quits");
    resize(1, 1);
    resize(100, 30);
    assert_cursor_on("axpy");
}

TEST(the_mouse_selects_folds_and_scrolls)
{
    SCREEN_OPEN(160, 50, DEMO);
    click_on("cubin sm_90a");
    assert_cursor_on("▾ cubin sm_90a");
    click_on("▾ cubin sm_90a");
    assert_cursor_on("▸ cubin sm_90a");
    press("g");
    press(mouse_keys(WHEEL_DOWN, 10, 10));
    assert_cursor_on("cubin sm_80");
    press(mouse_keys(WHEEL_UP, 10, 10));
    assert_cursor_on("demo.so");
    click_on("4c 46");
    assert_int_equal(position()->focus, PANE_HEX);
    assert_int_equal(position()->cursor, 2);
    click_on("3 Size");
    assert_shown("Size by target");
}

/* Curses would wait for another key after these, and the screen with it. */
TEST(mouse_events_that_mean_nothing_are_passed_over)
{
    static const char *const events[] = {"0;9;9m", "1;9;9M",  "2;9;9M",
                                         "2;9;9m", "35;9;9M", "66;9;9M"};
    SCREEN_OPEN(80, 24, DEMO);
    for (size_t i = 0; i < COUNT(events); i++)
        press(print("\033[<%s", events[i]));
    assert_cursor_on("demo.so");
}

TEST(the_help_has_every_key)
{
    SCREEN_OPEN(160, 50, DEMO);
    press("?");
    for (size_t i = 0; i < binding_count; i++)
        if (bindings[i].meaning)
            assert_shown(bindings[i].meaning);
    resize(80, 24);
    assert_hidden("a device function");
    press("G");
    assert_shown("a device function");
    assert_true(press("q"));
    assert_cursor_on("demo.so");
}

TEST(a_prompt_edits_by_characters)
{
    SCREEN_OPEN(80, 24, DEMO);
    assert_true(press("/q漢字b" LEFT BACKSPACE "é"));
    assert_string_equal(screen_row(23), " Search: q漢éb\n");
    press("\005 two\027\001>");
    assert_string_equal(screen_row(23), " Search: >q漢éb\n");
    press(CLEAR);
    assert_string_equal(screen_row(23), " Search:\n");
    press(ESC);
    assert_contains(screen_row(23), "q quit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(opens_on_the_root_with_a_summary),
        SCREEN_TEST(folds_and_unfolds),
        SCREEN_TEST(sets_many_device_functions_aside),
        SCREEN_TEST(finds_either_spelling_and_goes_round),
        SCREEN_TEST(keys_typed_ahead_act_on_what_is_found),
        SCREEN_TEST(escape_and_quit_do_not_wait_for_a_search),
        SCREEN_TEST(retraces_jumps),
        SCREEN_TEST(opens_on_a_node_and_goes_to_an_id),
        SCREEN_TEST(marks_damage_and_leads_to_it),
        SCREEN_TEST(says_where_split_code_has_gone),
        SCREEN_TEST(a_directory_has_files_but_no_bytes),
        SCREEN_TEST(hostile_names_stay_text),
        SCREEN_TEST(every_pane_shows_on_a_small_screen_and_the_focus_gets_room),
        SCREEN_TEST(a_tiny_window_keeps_the_selection),
        SCREEN_TEST(the_mouse_selects_folds_and_scrolls),
        SCREEN_TEST(mouse_events_that_mean_nothing_are_passed_over),
        SCREEN_TEST(the_help_has_every_key),
        SCREEN_TEST(a_prompt_edits_by_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
