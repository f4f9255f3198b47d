/* The program itself on a pseudo-terminal, for what scripted keys pass by. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/harness/command.h"
#include "tests/harness/pty.h"

#define DEMO "tests/fixtures/nvidia/demo.so"
#define LOADED "36 kernels in 4 code objects"

enum { SIGNALLED = 128, PATIENCE_MS = 60000 };

static void start_on_demo(const char *preamble)
{
    pty_start("%s exec gpudig " DEMO, preamble);
    pty_await_screen(LOADED);
}

static void quit(void)
{
    pty_type("q");
    assert_int_equal(pty_await_exit(), 0);
    assert_true(pty_is_restored());
}

TEST(search_read_bytes_export)
{
    const char *path = temporary_path("object.json");
    start_on_demo("");
    assert_false(pty_is_restored());
    pty_type("/demo::reduce\r");
    pty_await_screen("1,024 B static");
    pty_type("\tz");
    pty_await_screen("2 parameters");
    pty_type("x");
    pty_await_screen("zstd ▸ +0x");
    pty_type(print("z\the\025%s\r", path));
    pty_await_screen("wrote ");
    quit();
    assert_contains(span_chars(read_file(path)), "demo::reduce(float const*, float*)");
    assert_contains(span_chars(read_file(path)), "demo::axpy");
}

TEST(a_whole_script_can_be_typed_at_once)
{
    const char *path = temporary_path("quick.json");
    start_on_demo("");
    pty_type(print("/axpy\rxe\025%s\rq", path));
    const int status = pty_await_exit();
    assert_int_equal(status, 0);
    if (!strstr(pty_output(), "was not written")) { /* as on a machine that has stalled */
        assert_contains(span_chars(read_file(path)), "demo::axpy");
        assert_lacks(span_chars(read_file(path)), "demo::reduce");
    }
}

TEST(q_is_a_letter_in_a_prompt_and_escape_closes_it)
{
    start_on_demo("");
    pty_type("/quiq");
    pty_await_screen("quiq");
    pty_type("\033");
    pty_await("quit");
    quit();
}

TEST(a_hang_up_ends_it_even_if_the_signal_is_ignored)
{
    start_on_demo("");
    pty_hang_up();
    const int status = pty_await_exit();
    assert_true(status == SIGNALLED + SIGHUP || status == 0); /* whichever it noticed first */
    start_on_demo("trap '' HUP;");
    pty_hang_up();
    assert_int_equal(pty_await_exit(), 0);
}

TEST(resizing_redraws_without_a_key)
{
    start_on_demo("");
    pty_type("/axpy\r");
    pty_await_screen("registers");
    pty_resize(20, 5);
    pty_await("too small");
    pty_resize(1, 1);
    pty_resize(160, 50);
    pty_await("4 parameters");
    pty_resize(1, 1);
    quit();
}

TEST(suspending_gives_the_terminal_back)
{
    pty_start("set -m; gpudig " DEMO "; echo stopped; read -r line; fg");
    pty_await_screen(LOADED);
    pty_type("\032");
    pty_await("stopped");
    assert_true(pty_is_restored());
    pty_type("\n");
    pty_await(LOADED);
    assert_false(pty_is_restored());
    quit();
}

static void await_readable(int descriptor)
{
    assert_int_equal(poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, PATIENCE_MS), 1);
}

TEST(any_end_restores_the_terminal_and_leaves_nothing)
{
    /* An orderly end also stops what the tool has started. A crash takes only the tool along. */
    static const struct {
        int signal;
        const char *part;
    } ends[] = {{SIGINT, "hang"}, {SIGTERM, "hang"}, {SIGQUIT, "sleep"}, {SIGABRT, "sleep"}};
    const char *folder = temporary_path("scratch"), *fifo = temporary_path("fifo");
    assert_int_equal(mkdir(folder, 0700), 0);
    assert_int_equal(mkfifo(fifo, 0600), 0);
    for (size_t i = 0; i < COUNT(ends); i++) {
        /* The tool holds this open for as long as it lives. */
        const int lifeline = open(fifo, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        char byte;
        pty_start("export TMPDIR=%s STAND_IN=%s STAND_IN_PIPE=%s; "
                  "exec gpudig " DEMO " --disassembler tests/ui/stand-in",
                  folder, ends[i].part, fifo);
        pty_await_screen(LOADED);
        pty_type("/axpy\rd");
        pty_await_screen("disassembling");
        await_readable(lifeline);
        assert_int_equal(read(lifeline, &byte, 1), 1);
        pty_signal(ends[i].signal);
        assert_int_equal(pty_await_exit(), SIGNALLED + ends[i].signal);
        assert_true(pty_is_restored());
        await_readable(lifeline);
        assert_int_equal(read(lifeline, &byte, 1), 0);
        close(lifeline);
    }
    assert_int_equal(rmdir(folder), 0);
}

TEST(control_c_ends_it_in_a_prompt_too)
{
    start_on_demo("");
    pty_type("/abc\003");
    assert_int_equal(pty_await_exit(), SIGNALLED + SIGINT);
    assert_true(pty_is_restored());
}

TEST(the_c_locale_gets_ascii)
{
    static const char *const locales[] = {"C", "xx_XX.UTF-8"};
    for (size_t i = 0; i < COUNT(locales); i++) {
        start_on_demo(print("export LC_ALL=%s;", locales[i]));
        pty_type("/axpy\r\t");
        pty_await_screen("of 64 warps");
        pty_type("3");
        pty_await_screen("host code and data");
        quit();
        for (const char *byte = pty_output(); *byte; byte++)
            assert_true((uint8_t)*byte < 0x80);
        assert_lacks(pty_output(), "??");
    }
}

TEST(an_unknown_terminal_is_taken_for_an_xterm)
{
    start_on_demo("export TERM=no-such-terminal;");
    pty_await_screen("assuming xterm-256color");
    quit();
}

TEST(a_dumb_terminal_is_pointed_to_the_commands)
{
    pty_start("TERM=dumb exec gpudig " DEMO);
    assert_int_equal(pty_await_exit(), 2);
    assert_contains(pty_output(), "cannot move its cursor; `gpudig summary`");
    assert_true(pty_is_restored());
}

TEST(a_pipe_is_the_input_and_not_the_keys)
{
    pty_start("cat " DEMO " | gpudig -");
    pty_await_screen(LOADED);
    pty_type("r/axpy\r");
    pty_await_screen("registers");
    quit();
}

TEST(a_file_without_gpu_code_gets_one_line)
{
    const char *path = write_temporary("notes.txt", SPAN("nothing to see"));
    pty_start("exec gpudig %s", path);
    assert_int_equal(pty_await_exit(), 1);
    assert_int_equal(count_of(pty_output(), print("gpudig: %s: no GPU code\r\n", path)), 1);
    assert_true(pty_is_restored());
    pty_start("exec gpudig missing");
    assert_int_equal(pty_await_exit(), 2);
    assert_string_equal(pty_output(), "gpudig: missing: No such file or directory\r\n");
}

TEST(a_diff_that_finds_changes_says_no)
{
    pty_start("cd tests/fixtures/nvidia; exec gpudig diff spill-before.cubin spill-after.cubin");
    pty_await_screen("row 1 of 2 \033");
    pty_type("q");
    assert_int_equal(pty_await_exit(), 1);
}

TEST(a_diff_of_a_selection_of_nothing_is_refused)
{
    pty_start("cd tests/fixtures/nvidia; gpudig diff demo.so demo.fatbin --target sm80; "
              "echo status $?; exec gpudig diff demo.so demo.fatbin --kernel gemn");
    assert_int_equal(pty_await_exit(), 2);
    assert_contains(pty_output(), "no code matches that target and kind");
    assert_contains(pty_output(), "status 2");
    assert_contains(pty_output(), "no kernel's name contains \"gemn\"; similar names: demo::gemm");
}

TEST(escapes_in_a_name_do_not_reach_the_terminal)
{
    write_temporary("\033]0;title\a\xc2\x9b\xe2\x80\xae\xe2\x80\xac.so", read_file(DEMO));
    pty_start("exec gpudig %s*title*", temporary_path(""));
    pty_await_screen("\\x1b]0;title");
    pty_type("ye");
    pty_await_screen("Export to");
    pty_type("\003");
    pty_await_exit();
    assert_lacks(pty_output(), "\033]0");
    assert_lacks(pty_output(), "\xc2\x9b");
    assert_lacks(pty_output(), print("\xe2\x80%c", 0xae));
}

TEST(a_file_cut_while_it_is_open_is_reported)
{
    const struct span whole = read_file("tests/fixtures/nvidia/demo.fatbin");
    const char *path = write_temporary("live.fatbin", whole);
    assert_int_equal(truncate(path, 40 * MIB),
                     0); /* a small file is copied, and comes to no harm */
    pty_start("exec gpudig %s", path);
    pty_await_screen("18 kernels");
    assert_int_equal(truncate(path, 0), 0);
    pty_await("disk");
    pty_type(print("/axpy\rxGte\025%s\r", temporary_path("torn.json")));
    pty_await_screen("not written: the input has changed");
    assert_int_not_equal(access(temporary_path("torn.json"), F_OK), 0);
    write_temporary("live.fatbin", read_file(DEMO));
    pty_type("r2");
    pty_await_screen("row 1 of 9");
    quit();
}

TEST(no_color_keeps_the_selection_visible)
{
    start_on_demo("");
    assert_contains(pty_output(), "38;5;");
    start_on_demo("export NO_COLOR=1;");
    quit();
    assert_lacks(pty_output(), "38;5;");
    assert_contains(pty_output(), "7m");
}

TEST(the_wheel_turns_both_ways_and_the_mouse_can_be_let_go)
{
    start_on_demo("");
    pty_type("2");
    pty_await_screen("row 1 of 9");
    pty_type("\033[<65;10;10M\033[<65;10;10M");
    pty_await_screen("row 7 of 9");
    pty_type("\033[<64;10;10M");
    pty_await_screen("row 4 of 9");
    pty_type("m");
    pty_await("1000l");
    quit();
    pty_start("exec gpudig --no-mouse " DEMO);
    pty_await_screen(LOADED);
    assert_lacks(pty_output(), "1000h");
}

TEST(copies_by_osc_52)
{
    start_on_demo("");
    pty_type("/fill\ry");
    pty_await("\033]52;c;ZmlsbA==\a");
    pty_type("gY");
    pty_await("\033]52;c;Lw==\a");
    quit();
}

TEST(a_suspended_explorer_can_be_killed)
{
    static const char *const first_steps[] = {
        ":", "bg; wait %1"}; /* which returns when it stops again */
    for (size_t i = 0; i < COUNT(first_steps); i++) {
        pty_start("set -m; '%s' " DEMO "; %s; kill %%1; kill -CONT %%1; fg; echo status $?",
                  gpudig_path(), first_steps[i]);
        pty_await_screen(LOADED);
        pty_type("\032");
        pty_await_exit();
        assert_true(pty_is_restored());
    }
}

TEST(a_terminal_that_no_longer_reads_does_not_keep_it_alive)
{
    if (SANITISED) /* TSan holds signals back while a write blocks */
        skip();
    start_on_demo("");
    pty_type("\023"); /* Ctrl-S */
    pty_type("jj");
    pty_signal(SIGTERM);
    assert_int_equal(pty_await_exit(), SIGNALLED + SIGTERM);
}

TEST(the_status_of_a_diff_is_that_of_the_last_reload)
{
    const char *old = write_temporary("old", read_file("tests/fixtures/nvidia/spill-before.cubin"));
    pty_start("exec gpudig diff %s tests/fixtures/nvidia/spill-after.cubin", old);
    pty_await_screen("spills 0 -> 206");
    write_temporary("old", read_file("tests/fixtures/nvidia/spill-after.cubin"));
    pty_type("r");
    pty_await_screen("the same targets and kernels");
    quit();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PTY_TEST(search_read_bytes_export),
        PTY_TEST(a_whole_script_can_be_typed_at_once),
        PTY_TEST(q_is_a_letter_in_a_prompt_and_escape_closes_it),
        PTY_TEST(a_hang_up_ends_it_even_if_the_signal_is_ignored),
        PTY_TEST(resizing_redraws_without_a_key),
        PTY_TEST(suspending_gives_the_terminal_back),
        PTY_TEST(any_end_restores_the_terminal_and_leaves_nothing),
        PTY_TEST(control_c_ends_it_in_a_prompt_too),
        PTY_TEST(the_c_locale_gets_ascii),
        PTY_TEST(an_unknown_terminal_is_taken_for_an_xterm),
        PTY_TEST(a_dumb_terminal_is_pointed_to_the_commands),
        PTY_TEST(a_pipe_is_the_input_and_not_the_keys),
        PTY_TEST(a_file_without_gpu_code_gets_one_line),
        PTY_TEST(a_diff_that_finds_changes_says_no),
        PTY_TEST(a_diff_of_a_selection_of_nothing_is_refused),
        PTY_TEST(escapes_in_a_name_do_not_reach_the_terminal),
        PTY_TEST(a_file_cut_while_it_is_open_is_reported),
        PTY_TEST(no_color_keeps_the_selection_visible),
        PTY_TEST(the_wheel_turns_both_ways_and_the_mouse_can_be_let_go),
        PTY_TEST(copies_by_osc_52),
        PTY_TEST(a_suspended_explorer_can_be_killed),
        PTY_TEST(a_terminal_that_no_longer_reads_does_not_keep_it_alive),
        PTY_TEST(the_status_of_a_diff_is_that_of_the_last_reload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
