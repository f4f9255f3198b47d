/* Random keys at random sizes, with a disassembler that is slow at times. MONKEY_SEED and
 * MONKEY_STEPS make other and longer runs. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/harness/screen.h"

/* No q; no e or w, which would leave files about; no Backspace, which could leave / in a prompt. */
static const char letters[] = "jjjjkhllgG \002\r\r\t\tznNxXb[]tdd**!a)(piSMMcC+-yY1112345678?r\033";
static const char *const phrases[] = {
    "/i\r",         "/l\r",         "/00\r",  ":64\r",  ":+4000\r", "fspills>0\r",   "f\025l\r",
    "s\025-kind\r", "o\02596 9K\r", "u8.6\r", "\033[Z", "/blur\rd", ":blur+0x100\r", "漢"};

static uint64_t setting(const char *name, uint64_t usual)
{
    uint64_t value;
    return span_number(span_of(getenv(name)), 10, &value) ? value : usual;
}

static int below(uint64_t *seed, size_t limit)
{
    return (int)(next_random(seed) % limit);
}

/* While this file is there, the stand-in disassembler does not finish. */
static void hold_disassembler(void)
{
    write_temporary("gate", SPAN(""));
}

static void release_disassembler(void)
{
    unlink(temporary_path("gate"));
}

/* Goes to some kernel or pair, asks for its code, and presses on while that is under way. */
static void interrupt(uint64_t *seed)
{
    static const char *const ways[] = {"", "1/l\r", "2j", "5", "5j"};
    static const char *const beginnings[] = {"d", "dR", "dp", "cd"};
    static const char *const endings[] = {ESC, ESC, "d", "j", "r", "1", "2", "R", "c", "["};
    assert_true(press(ESC) && press(ways[below(seed, COUNT(ways))]));
    hold_disassembler();
    assert_true(press_briefly(beginnings[below(seed, COUNT(beginnings))]));
    for (int count = 1 + below(seed, 3); count; count--)
        assert_true(press_briefly(endings[below(seed, COUNT(endings))]));
    release_disassembler();
}

static void step(uint64_t *seed)
{
    static const enum button buttons[] = {BUTTON_LEFT, BUTTON_LEFT, WHEEL_UP, WHEEL_DOWN};
    const int choice = below(seed, 100);
    if (choice < 4) {
        const int columns = 1 + below(seed, 180);
        resize(columns, 1 + below(seed, 55));
    } else if (choice >= 90) {
        interrupt(seed);
    } else if (choice < 15) {
        const enum button button = buttons[below(seed, COUNT(buttons))];
        const int row = below(seed, (size_t)LINES);
        assert_true(press_briefly(mouse_keys(button, row, below(seed, (size_t)COLS))));
    } else {
        const char *keys = choice < 30 ? phrases[below(seed, COUNT(phrases))]
                                       : print("%c", letters[below(seed, sizeof letters - 1)]);
        assert_true(below(seed, 2) ? press_briefly(keys) : press(keys));
    }
}

/* Whatever has happened, Esc leads back to a tree with a cursor. */
static void assert_escape_leads_home(void)
{
    resize(100, 30);
    for (int i = 0; i < 12; i++)
        press(ESC);
    assert_contains(screen_row(1), "Tree");
    assert_int_equal(count_of(cursor_text(), "\n"), 1);
}

static void run_monkey(uint64_t seed)
{
    seed += setting("MONKEY_SEED", 0);
    for (uint64_t i = setting("MONKEY_STEPS", 300); i; i--)
        step(&seed);
    assert_escape_leads_home();
}

#define STAND_IN "--disassembler", "tests/ui/stand-in"

TEST(on_a_cuda_library)
{
    SCREEN_OPEN(80, 24, STAND_IN, FIXTURE("nvidia/demo.so"));
    run_monkey(1);
}

TEST(on_a_directory_and_a_cut_file_with_a_tiny_cache)
{
    const struct span whole = read_file(FIXTURE("nvidia/demo-lz4.fatbin"));
    SCREEN_OPEN(160, 50, STAND_IN, "--memory", "1K", FIXTURE("host"), FIXTURE("spirv/demo.spv"),
                write_temporary("cut", span_slice(whole, 0, whole.size - 500)));
    run_monkey(2);
}

TEST(on_a_diff)
{
    SCREEN_OPEN(120, 40, "diff", STAND_IN, FIXTURE("amd/demo.o"), FIXTURE("nvidia/demo.ptx"));
    run_monkey(3);
}

TEST(on_code_with_loops_and_lines)
{
    SCREEN_OPEN(160, 50, STAND_IN, "--source-map", "/build=tests/fixtures/code",
                FIXTURE("code/blur.cubin"), FIXTURE("code/blur.co"));
    run_monkey(4);
}

TEST(on_a_diff_of_code)
{
    SCREEN_OPEN(100, 30, "diff", STAND_IN, FIXTURE("code/blur.cubin"),
                FIXTURE("code/blur-fixed.cubin"));
    run_monkey(5);
}

/* A long run can stay in a corner. These are short, and each starts afresh with slow work. */
TEST(while_the_disassembler_runs)
{
    uint64_t seed = 7 + setting("MONKEY_SEED", 0);
    for (int run = 0; run < 36; run++) {
        if (run % 3 == 0)
            SCREEN_OPEN(120, 30, "diff", STAND_IN, FIXTURE("nvidia/spill-before.cubin"),
                        FIXTURE("nvidia/spill-after.cubin"));
        else if (run % 3 == 1)
            SCREEN_OPEN(120, 30, "diff", STAND_IN, FIXTURE("code/blur.cubin"),
                        FIXTURE("code/blur-fixed.cubin"));
        else
            SCREEN_OPEN(120, 30, STAND_IN, FIXTURE("nvidia/demo.so"), FIXTURE("code/blur.co"));
        interrupt(&seed);
        interrupt(&seed);
        assert_escape_leads_home();
    }
}

TEST(on_packages_a_snapshot_and_other_vendors)
{
    SCREEN_OPEN(120, 40, STAND_IN, FIXTURE("intel/sycl.o"), FIXTURE("spirv/shaders.o"),
                FIXTURE("apple/fat.o"), FIXTURE("packages/oci.tar"),
                FIXTURE("snapshots/version-1.snap"));
    run_monkey(6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(on_a_cuda_library),
        SCREEN_TEST(on_a_directory_and_a_cut_file_with_a_tiny_cache),
        SCREEN_TEST(on_a_diff),
        SCREEN_TEST(on_code_with_loops_and_lines),
        SCREEN_TEST(on_a_diff_of_code),
        SCREEN_TEST(while_the_disassembler_runs),
        SCREEN_TEST(on_packages_a_snapshot_and_other_vendors),
    };
    setenv("STAND_IN_GATE", temporary_path("gate"), true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
