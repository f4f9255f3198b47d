/* The hex and text panes, and the byte cursor that they share. */
#include <locale.h>

#include "tests/harness/screen.h"

#define DEMO FIXTURE("nvidia/demo.so")
/* Two rows of the hex pane, which end inside a comment. */
#define HEAD ".version 8.0\n.target sm_80\n//   "
#define TAIL "\n.entry work() { ret; }\n"
#define ACUTE "\xcc\x81"

enum { ROW = 16, AFTER_HEAD = sizeof HEAD - 1, STATUS_ROW = 22 };

static void open_comment(const char *comment)
{
    SCREEN_OPEN(80, 24, write_temporary("a.ptx", span_of(print(HEAD "%s" TAIL, comment))));
}

static void go_to(size_t offset)
{
    press(print(":%zu" ENTER, offset));
}

TEST(a_character_maps_to_exactly_its_bytes)
{
    static const struct {
        const char *bytes, *shown;
    } characters[] = {{"a", "a"},     {"é", "é·"},   {"漢", "漢·"},
                      {"𠀀", "𠀀··"}, {"\xff", "."}, {ACUTE, "◌" ACUTE "·"},
                      {"\xe6", "."},  {"z", "z"},    {"\033", "."}};
    struct text comment = {.arena = test_arena()};
    for (size_t i = 0; i < COUNT(characters); i++)
        text_put(&comment, characters[i].bytes);
    open_comment(span_chars(text_span(&comment)));
    size_t offset = AFTER_HEAD;
    for (size_t i = 0; i < COUNT(characters); i++) {
        for (const char *byte = characters[i].bytes; *byte; byte++) {
            go_to(offset++);
            assert_string_equal(cursor_text(),
                                print("%02x%s\n", (uint8_t)*byte, characters[i].shown));
        }
    }
}

TEST(columns_never_drift_wherever_a_row_ends)
{
    for (int shift = 0; shift < ROW; shift++) {
        const char *comment = print("%*s𠀀漢e" ACUTE "\xf0\x9f@", shift, "");
        open_comment(comment);
        press("gxz");
        const int top = pane_rect(PANE_HEX).top, left = column_of(top, ".version");
        const int marker = (int)(AFTER_HEAD + strlen(comment) - 1), wide = AFTER_HEAD + shift;
        assert_int_equal(column_of(top + marker / ROW, "@"), left + marker % ROW);
        assert_int_equal(column_of(top + wide / ROW, "𠀀"), left + wide % ROW);
        for (int row = top; row < STATUS_ROW; row++)
            assert_int_equal(text_width(span_trim(span_of(screen_row(row)))), 80);
    }
}

TEST(a_character_across_a_row_end_is_selected_on_both_rows)
{
    open_comment("               漢");
    go_to(AFTER_HEAD + ROW + 1);
    press("zk");
    press("j");
    assert_string_equal(cursor_text(), "漢\na2··\n");
    assert_string_equal(pane_text_in(PANE_HEX, A_UNDERLINE), "e6\nbc\n");
}

TEST(without_utf8_the_screen_is_ascii)
{
    open_comment("漢é");
    assert_non_null(setlocale(LC_CTYPE, "C"));
    press("t");
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    for (const char *text = screen_text(); *text; text++)
        assert_in_range(*text, '\n', '~');
    assert_contains(pane_text(PANE_TEXT), "//   ??\n");
}

TEST(names_the_field_under_the_cursor)
{
    SCREEN_OPEN(80, 24, DEMO);
    press("x:0x13" ENTER);
    assert_contains(screen_row(STATUS_ROW), "ELF header: machine = 62 (x86-64)");
    assert_string_equal(pane_text_in(PANE_HEX, A_UNDERLINE), "3e\n");
}

TEST(goes_to_offsets_within_the_bytes)
{
    SCREEN_OPEN(80, 24, DEMO);
    press(":256" ENTER ":+0x10" ENTER ":-1" ENTER);
    assert_int_equal(position()->cursor, 271);
    press(":0x7fffffff" ENTER);
    assert_shown("these bytes end at");
    press(CLEAR "soon" ENTER);
    assert_shown("expected an offset");
    press(ESC "G");
    assert_int_equal(position()->cursor, read_file(DEMO).size - 1);
}

TEST(switches_between_stored_and_decoded)
{
    SCREEN_OPEN(80, 24, DEMO);
    walk_to("cubin sm_80");
    press("x");
    assert_shown(" ▸ zstd ▸ +0x0");
    assert_contains(pane_text(PANE_HEX), "7f 45 4c 46");
    press("X");
    assert_hidden(" ▸ zstd ▸ ");
    assert_contains(pane_text(PANE_HEX), "28 b5 2f fd");
    press("X");
    assert_shown(" ▸ zstd ▸ +0x0");
}

TEST(shows_the_whole_chain_in_a_zip)
{
    SCREEN_OPEN(120, 40, FIXTURE("host/wheel.zip"));
    press("/fill" ENTER "n");
    const char *chain = strstr(screen_text(), "Bytes: file 0x");
    assert_contains(chain, " ▸ deflate ▸ +0x");
    assert_contains(strstr(chain, "deflate"), " ▸ zstd ▸ +0x");
}

TEST(the_highlight_ends_with_the_selection)
{
    SCREEN_OPEN(160, 50, DEMO);
    press("/fill" ENTER "xz");
    assert_int_equal(count_of(pane_text(PANE_HEX), "▐"), position()->node->at.size / 32);
}

TEST(enter_selects_what_owns_the_byte)
{
    SCREEN_OPEN(120, 40, DEMO);
    press("/axpy" ENTER);
    const struct node *kernel = position()->node;
    const uint64_t inside = kernel->at.offset + 5;
    press(print("h:%" PRIu64 ENTER ENTER, inside));
    assert_ptr_equal(position()->node, kernel);
    assert_int_equal(position()->cursor, inside);
}

TEST(searches_for_bytes_and_for_text)
{
    open_comment("ab AB ab");
    press("x/61 62" ENTER);
    assert_int_equal(position()->cursor, AFTER_HEAD);
    press("n");
    assert_int_equal(position()->cursor, AFTER_HEAD + 6);
    press("n");
    assert_shown("the search wrapped around at the end");
    press("/\"AB\"" ENTER);
    assert_int_equal(position()->cursor, AFTER_HEAD + 3);
    press("/absent" ENTER);
    assert_shown("not found in these bytes");
}

TEST(text_opens_at_the_kernel)
{
    SCREEN_OPEN(160, 50, DEMO);
    press("t");
    assert_shown("select a kernel first");
    press("/fill" ENTER "t");
    assert_contains(pane_text(PANE_TEXT), ".entry fill(");
    press("/st.global" ENTER);
    assert_contains(pane_text_in(PANE_TEXT, A_UNDERLINE), "t.global");
    press("t");
    assert_cursor_on("fill");
}

TEST(the_text_cursor_steps_by_characters_and_counts_bytes)
{
    static const struct {
        int byte, column;
    } stops[] = {{32, 6}, {33, 7}, {36, 8}, {39, 10}, {40, 11}};
    open_comment("\t漢e" ACUTE "\xff!");
    press("gtjjlllll");
    assert_contains(pane_text(PANE_TEXT), "3 //      漢e" ACUTE "�!\n");
    for (size_t i = 0; i < COUNT(stops); i++, press("l"))
        assert_shown(print("byte %d, line 3, column %d", stops[i].byte, stops[i].column));
    press("hhhh");
    assert_string_equal(cursor_text(), "漢\n");
    assert_string_equal(pane_text_in(PANE_HEX, A_REVERSE), "e6漢·\n");
}

TEST(a_line_of_a_megabyte_wraps_and_counts)
{
    enum { CHARACTERS = 350000 };
    struct text comment = {.arena = test_arena()};
    text_repeat(&comment, "漢", CHARACTERS);
    text_put(&comment, "@");
    open_comment(span_chars(text_span(&comment)));
    press("gt/@" ENTER);
    assert_shown(print("line 3, column %d", CHARACTERS + 6));
    assert_contains(pane_text(PANE_TEXT), "4 .entry work()");

    /* Typed ahead, these cross several windows. */
    struct text keys = {.arena = test_arena()};
    text_repeat(&keys, "\002", 100);
    const uint64_t before = position()->cursor;
    press(span_chars(text_span(&keys)));
    assert_true(position()->cursor < before - 100000);
    assert_string_equal(cursor_text(), "漢\n");
    assert_lacks(pane_text(PANE_TEXT), "�");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(a_character_maps_to_exactly_its_bytes),
        SCREEN_TEST(columns_never_drift_wherever_a_row_ends),
        SCREEN_TEST(a_character_across_a_row_end_is_selected_on_both_rows),
        SCREEN_TEST(without_utf8_the_screen_is_ascii),
        SCREEN_TEST(names_the_field_under_the_cursor),
        SCREEN_TEST(goes_to_offsets_within_the_bytes),
        SCREEN_TEST(switches_between_stored_and_decoded),
        SCREEN_TEST(shows_the_whole_chain_in_a_zip),
        SCREEN_TEST(the_highlight_ends_with_the_selection),
        SCREEN_TEST(enter_selects_what_owns_the_byte),
        SCREEN_TEST(searches_for_bytes_and_for_text),
        SCREEN_TEST(text_opens_at_the_kernel),
        SCREEN_TEST(the_text_cursor_steps_by_characters_and_counts_bytes),
        SCREEN_TEST(a_line_of_a_megabyte_wraps_and_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
