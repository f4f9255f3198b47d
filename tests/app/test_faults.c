/* When the machine lets a command down, it says so, and leaves neither a partial nor a harmed file.
 */
#include <glob.h>
#include <signal.h>
#include <stdlib.h>

#include "tests/harness/command.h"
#include "tests/harness/forge.h"

#define OLD_CONTENTS "as it was"

static const char *fresh_output(void)
{
    return write_temporary("out", SPAN(OLD_CONTENTS));
}

static void assert_output_is(const char *contents)
{
    assert_string_equal(span_chars(read_file(temporary_path("out"))), contents);
    glob_t aside;
    assert_int_equal(glob(temporary_path(".gpudig*"), 0, NULL, &aside), GLOB_NOMATCH);
    globfree(&aside);
}

/* ---- At the Nth allocation ---- */

static struct result run_until_fault(const char *const *command, long allocation, int signal)
{
    const struct span program = span_of(gpudig_path());
    const char *const start[] = {"env",
                                 print("LD_PRELOAD=%.*s/tests/app/failing_malloc.so",
                                       (int)span_find_last(program, '/'), program.data),
                                 print("FAULT_AT=%ld", allocation),
                                 print("FAULT_SIGNAL=%d", signal),
                                 "LC_ALL=C",
                                 gpudig_path(),
                                 "-j2",
                                 "-o",
                                 fresh_output()};
    VECTOR(const char *) words = {0};
    for (size_t i = 0; i < COUNT(start); i++)
        PUSH_IN(test_arena(), &words, start[i]);
    do
        PUSH_IN(test_arena(), &words, *command);
    while (*command++);
    return run_program(words.items);
}

/* Tries every allocation, or `most` of them evenly spread. Some failures can be done without. */
static void sweep(const char *const *command, int signal, long most)
{
    if (!runs_bare())
        skip();
    const struct result whole = run_until_fault(command, 0, 0);
    const char *expected = span_chars(read_file(temporary_path("out")));
    assert_contains(whole.err, "allocations: ");
    const long count = strtol(strrchr(whole.err, ' '), NULL, 10);
    long stopped = 0;
    for (long at = 1; at <= count; at += count / most + 1) {
        const struct result result = run_until_fault(command, at, signal);
        if (result.status == whole.status) {
            assert_output_is(expected);
            continue;
        }
        if (result.status != (signal ? 128 + signal : 2))
            fail_msg("%s: status %d at allocation %ld: %s", *command, result.status, at,
                     result.err);
        if (!signal)
            assert_contains(result.err, "memory");
        assert_output_is(OLD_CONTENTS);
        stopped++;
    }
    assert_true(stopped > 20);
}

#define COMMAND(...) ((const char *const[]){__VA_ARGS__, NULL})

TEST(any_allocation_may_fail)
{
    sweep(COMMAND("kernels", "tests/fixtures/nvidia/tiny.fatbin", "--where", "name ~ 'st.re'",
                  "--sort", "id"),
          0, 400);
    sweep(COMMAND("compat", "tests/fixtures/host/thin.a", "--gpu", "gfx90a"), 0, 150);
    sweep(COMMAND("size", "tests/fixtures/spirv"), 0, 400);
    sweep(COMMAND("export", "tests/fixtures/host/wheel.zip"), 0, 200);
}

TEST(ctrl_c_may_come_at_any_time)
{
    sweep(COMMAND("tree", "tests/fixtures/nvidia/tiny.fatbin"), SIGINT, 200);
}

/* ---- Output ---- */

TEST(a_full_disk_is_an_error_of_every_command)
{
    static const char *const commands[] = {
        "summary", "tree", "kernels --format csv", "size", "export", "extract --node /", "--help"};
    for (size_t i = 0; i < COUNT(commands); i++)
        assert_string_equal(err_of(2, gpudig("%s nvidia/demo.so >/dev/full", commands[i])),
                            "gpudig: cannot write to standard output: No space left on device\n");
    assert_contains(err_of(2, gpudig("export nvidia/demo.so -o /dev/full")), "/dev/full: No space");
}

TEST(a_file_that_cannot_be_finished_leaves_the_old_one)
{
    assert_contains(
        err_of(2, run_shell("ulimit -f 8; gpudig export tests/fixtures/nvidia/demo.so -o %s",
                            fresh_output())),
        "File too large");
    assert_output_is(OLD_CONTENTS);
    assert_contains(err_of(2, gpudig("extract nvidia/demo.so --node /s1 -o %s", fresh_output())),
                    "no node");
    assert_output_is(OLD_CONTENTS);
    assert_contains(err_of(2, gpudig("export nvidia/demo.so -o missing/out")), "No such file");
    assert_contains(err_of(2, gpudig("export nvidia/demo.so -o .")), "Is a directory");
}

TEST(a_closed_pipe_ends_a_listing_and_fails_an_export)
{
    const char *path = write_temporary("many", repeated(fixture("nvidia/demo-lz4.fatbin"), 100));
    const char *script = "{ gpudig $0 $1; echo \"status $?\" >&2; } | head -c 1";
    assert_string_equal(run_shell("sh -c '%s' kernels %s", script, path).err, "status 0\n");
    assert_string_equal(run_shell("sh -c '%s' export %s", script, path).err,
                        "gpudig: cannot write to standard output: Broken pipe\nstatus 2\n");
}

TEST(the_input_is_never_the_output)
{
    const struct span bytes = fixture("nvidia/tiny.fatbin");
    static const char *const commands[] = {"export folder/in -o folder/in",
                                           "export folder/in -o soft",
                                           "extract folder/in --node /o10 -o hard",
                                           "kernels folder/in >>folder/in",
                                           "kernels folder -o soft",
                                           "export - -o hard <folder/in",
                                           "diff other folder/in -o soft",
                                           "diff other folder/in >>hard"};
    const char *here = temporary_path("");
    write_temporary("other", bytes);
    out_of(0, run_shell("cd %s && mkdir folder && cp other folder/in && ln folder/in hard && "
                        "ln -s folder/in soft",
                        here));
    for (size_t i = 0; i < COUNT(commands); i++) {
        assert_contains(err_of(2, run_shell("cd %s && gpudig %s", here, commands[i])),
                        "it is an input file");
        assert_true(span_equal(read_file(temporary_path("folder/in")), bytes));
    }
}

TEST(a_file_that_is_replaced_keeps_its_mode_and_its_links)
{
    const char *out = fresh_output(), *link = temporary_path("link");
    out_of(0, run_shell("chmod 640 %s && ln -s %s %s", out, out, link));
    out_of(0, gpudig("kernels amd/v5.co --columns name -o %s", link));
    assert_output_is("name\nfill\n");
    assert_string_equal(run_shell("stat -c %%a %s", out).out, "640\n");
}

TEST(what_the_shell_appends_to_is_not_replaced)
{
    out_of(0, gpudig("kernels amd/v5.co --columns name -o /dev/stdout >>%s", fresh_output()));
    assert_output_is(OLD_CONTENTS "name\nfill\n");
}

/* ---- Input ---- */

/* The command opens `in`, and then waits at a FIFO until `change` has been made. */
static struct result change_while_open(const char *change)
{
    write_temporary("in", fixture("nvidia/demo.so"));
    fresh_output();
    return run_shell("cd %s && rm -f fifo && mkfifo fifo && touch -t 200001010000 in || exit\n"
                     "{ %s; echo text; } >fifo & gpudig kernels in fifo -o out",
                     temporary_path(""), change);
}

TEST(an_input_that_changes_while_open_gives_no_result)
{
    static const char *const changes[] = {": >in", "truncate -s 20000 in", "echo x 1<>in"};
    for (size_t i = 0; i < COUNT(changes); i++) {
        assert_string_equal(
            err_of(2, change_while_open(changes[i])),
            "gpudig: in: the file changed, or could not be read, while it was open\n");
        assert_output_is(OLD_CONTENTS);
    }
    out_of(0, change_while_open("rm in; echo rebuilt >in"));
    assert_contains(span_chars(read_file(temporary_path("out"))), "demo::axpy");
}

TEST(an_input_that_shrinks_while_its_bytes_are_written_is_reported)
{
    const char *path = write_temporary("large", repeated(fixture("nvidia/demo.fatbin"), 100));
    assert_string_equal(
        run_shell("{ gpudig extract %s --node /; echo \"status $?\" >&2; } |"
                  "{ head -c 1; : >%s; cat; } >/dev/null",
                  path, path)
            .err,
        print("gpudig: %s: the file changed, or could not be read, while it was open\nstatus 2\n",
              path));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(ctrl_c_may_come_at_any_time),
        cmocka_unit_test(a_full_disk_is_an_error_of_every_command),
        cmocka_unit_test(a_file_that_cannot_be_finished_leaves_the_old_one),
        cmocka_unit_test(a_closed_pipe_ends_a_listing_and_fails_an_export),
        cmocka_unit_test(the_input_is_never_the_output),
        cmocka_unit_test(a_file_that_is_replaced_keeps_its_mode_and_its_links),
        cmocka_unit_test(what_the_shell_appends_to_is_not_replaced),
        cmocka_unit_test(an_input_that_changes_while_open_gives_no_result),
        cmocka_unit_test(an_input_that_shrinks_while_its_bytes_are_written_is_reported),
    };
    return cmocka_run_group_tests_name("faults", tests, NULL, NULL);
}
