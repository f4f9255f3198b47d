/* Disassembly by a stand-in tool, and the same kernel elsewhere. */
#include <stdlib.h>

#include "tests/harness/forge.h"
#include "tests/harness/screen.h"

#define DEMO FIXTURE("nvidia/demo.so")
#define SPILLING FIXTURE("nvidia/spill-after.cubin")

static void open_with_stand_in(const char *path, const char *part)
{
    setenv("STAND_IN", part, true);
    setenv("STAND_IN_PIPE", temporary_path("started"), true);
    SCREEN_OPEN(160, 50, path, "--disassembler", "tests/ui/stand-in");
}

TEST(instructions_map_to_bytes_and_back)
{
    open_with_stand_in(SPILLING, "");
    press("/mix" ENTER "d:1c0" ENTER "j");
    assert_cursor_on("STL.64 [R1+0x50], R4");
    assert_int_equal(position()->highlight.at.offset, position()->node->at.offset + 0x1d0);
    assert_int_equal(position()->highlight.at.size, 16);
    press("x:+0x67" ENTER ESC);
    assert_cursor_on("000230  ");
}

TEST(goes_to_spills_branches_and_text)
{
    open_with_stand_in(SPILLING, "");
    press("/mix" ENTER "d:1e0" ENTER "*");
    assert_cursor_on("STL.64 [R1+0x58], R2");
    press(ENTER);
    assert_shown("this is not a branch");
    press("/bra" ENTER "n" ENTER);
    assert_cursor_on("STL [R1+0xd4], R27");
    press("[");
    assert_cursor_on("BRA");
    click_on("FFMA R22, R29, R22, R3");
    assert_cursor_on("FFMA R22, R29, R22, R3");
    press(ESC);
    assert_cursor_on("mix");
}

TEST(a_failing_tool_is_quoted_and_tried_again)
{
    static const char *const faults[][2] = {{"refuse", "unknown processor"},
                                            {"crash", "crashed"},
                                            {"silence", "printed no instructions"}};
    open_with_stand_in(SPILLING, "");
    press("/mix" ENTER);
    for (size_t i = 0; i < COUNT(faults); i++) {
        setenv("STAND_IN", faults[i][0], true);
        press("dj");
        assert_shown(faults[i][1]);
        press(ESC);
    }
}

TEST(a_missing_tool_is_named)
{
    SCREEN_OPEN(160, 50, SPILLING, "--disassembler", "no-such-disassembler");
    press("/mix" ENTER "d");
    assert_shown("no-such-disassembler was not found");
}

TEST(escape_stops_a_tool_that_hangs)
{
    open_with_stand_in(SPILLING, "hang");
    press("/mix" ENTER);
    press_briefly("djj");
    while (!strstr(screen_text(), "disassembling"))
        press_briefly("");
    assert_shown("disassembling; Esc stops it");
    assert_shown("2 keys waiting");
    press(ESC);
    assert_cursor_on("mix");
}

TEST(steps_through_the_same_kernel_elsewhere)
{
    static const char *const images[] = {"cubin sm_80", "cubin sm_90a", "cubin sm_100f"};
    open_with_stand_in(DEMO, "");
    press("/axpy" ENTER "d");
    for (size_t i = 0; i < COUNT(images); i++) {
        press("c");
        assert_contains(screen_row(1), images[i]);
        assert_int_equal(position()->focus, PANE_LISTING);
    }
    press("Ct");
    assert_contains(screen_row(1), "PTX sm_100");
    press("usm_100" ENTER);
    press("d");
    assert_contains(screen_row(1), "cubin sm_100f: demo::axpy");
}

TEST(says_when_there_is_no_other_code)
{
    open_with_stand_in(SPILLING, "");
    press("/mix" ENTER "t");
    assert_shown("there is no PTX for this kernel");
    press("c");
    assert_shown("no other copy");
    open_with_stand_in(FIXTURE("nvidia/demo.ptx"), "");
    press("/fill" ENTER "d");
    assert_shown("there is no machine code for this kernel");
}

TEST(a_search_for_machine_code_ends_among_namesakes)
{
    const struct span twins = forge_ptx(".entry twin() { ret; }\n.entry twin() { exit; }");
    SCREEN_OPEN(160, 50,
                write_temporary("twins.fatbin",
                                FORGE_FATBIN({.kind = FORGED_PTX, .sm = 80, .payload = twins},
                                             {.kind = FORGED_PTX, .sm = 90, .payload = twins})));
    press("/twin" ENTER "nd");
    assert_shown("there is no machine code for this kernel");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(instructions_map_to_bytes_and_back),
        SCREEN_TEST(goes_to_spills_branches_and_text),
        SCREEN_TEST(a_failing_tool_is_quoted_and_tried_again),
        SCREEN_TEST(a_missing_tool_is_named),
        SCREEN_TEST(escape_stops_a_tool_that_hangs),
        SCREEN_TEST(steps_through_the_same_kernel_elsewhere),
        SCREEN_TEST(says_when_there_is_no_other_code),
        SCREEN_TEST(a_search_for_machine_code_ends_among_namesakes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
