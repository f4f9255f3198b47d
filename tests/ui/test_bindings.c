/* A key has one meaning, and only a key that asks for a prompt opens one. */
#include "src/views/registry.h"
#include "tests/harness/screen.h"
#include "ui/model/bindings.h"

#define DEMO FIXTURE("nvidia/demo.so")

TEST(no_key_and_no_action_is_bound_twice)
{
    for (const struct binding *each = bindings; each < bindings + binding_count; each++) {
        for (size_t i = 0; i < MAX_KEYS_BOUND && each->keys[i]; i++)
            assert_ptr_equal(binding_of(each->keys[i]), each);
        for (const struct binding *earlier = bindings; earlier < each; earlier++)
            assert_true(each->action == ACT_NONE || each->action != earlier->action);
    }
}

TEST(a_key_bar_shows_only_keys_that_work_in_its_pane)
{
    for (enum pane_id pane = 0; pane < PANE_COUNT; pane++) {
        for (const char *key = key_bars[pane]; *key; key++) {
            const struct binding *binding = binding_of((uint32_t)*key);
            assert_true(binding_works_in(binding, pane));
            assert_non_null(binding->brief);
        }
    }
    SCREEN_OPEN(80, 24, FIXTURE("code/blur.cubin"));
    press("/blur" ENTER "d");
    assert_contains(screen_row(23), "! finding  a address  * spill");
}

TEST(a_key_of_another_pane_says_so)
{
    SCREEN_OPEN(80, 24, FIXTURE("code/blur.cubin"));
    press("/blur" ENTER "ds");
    assert_shown("this key works only in a table");
    press("d*");
    assert_shown("this key works only on a kernel's instructions");
}

TEST(walking_the_tabs_opens_no_prompt)
{
    const struct workspace *workspace = SCREEN_OPEN(120, 40, DEMO);
    for (size_t tab = 0; view_with_tab(tab); tab++) {
        press(print("%zu", tab + 2));
        assert_ptr_equal(position()->view, view_with_tab(tab));
        assert_null(workspace->model.prompt.type);
    }
    click_on("Diff");
    assert_null(workspace->model.prompt.type);
    assert_shown("Press O to open one");
    press(print("O%s" ENTER, FIXTURE("nvidia/tiny.fatbin")));
    assert_shown("added");
    assert_shown("removed");
    press("fremoved" ENTER ESC "G" ENTER);
    press(print("O%s" ENTER, DEMO));
    assert_hidden("1 removed");
    assert_shown("no rows");
}

TEST(only_the_keys_that_are_marked_so_open_a_prompt)
{
    static const char *const places[] = {"1", "1\t", "1x", "1t", "1d", "2", "3", "4", "5", "8"};
    for (size_t i = 0; i < COUNT(places); i++) {
        const struct workspace *workspace = SCREEN_OPEN(120, 40, DEMO);
        for (uint32_t key = ' '; key <= '~'; key++) {
            const struct binding *binding = binding_of(key);
            if (!binding->action || binding->traits & MAY_PROMPT || strchr("qr?", (int)key))
                continue;
            press(print(ESC "1" ESC ESC "/axpy" ENTER "%s%c", places[i], (char)key));
            assert_null(workspace->model.prompt.type);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_key_and_no_action_is_bound_twice),
        SCREEN_TEST(a_key_bar_shows_only_keys_that_work_in_its_pane),
        SCREEN_TEST(a_key_of_another_pane_says_so),
        SCREEN_TEST(walking_the_tabs_opens_no_prompt),
        SCREEN_TEST(only_the_keys_that_are_marked_so_open_a_prompt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
