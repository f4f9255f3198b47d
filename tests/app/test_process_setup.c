/* Commands among busy directories, odd descriptors and tight limits. */
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/harness/command.h"
#include "tests/harness/explore.h"
#include "tests/harness/forge.h"

#define DEMO "tests/fixtures/nvidia/demo.cubin"

static const char *folder_with_demo(void)
{
    const char *folder = temporary_path("build");
    out_of(0, run_shell("rm -rf %s; mkdir %s; cp " DEMO " %s", folder, folder, folder));
    return folder;
}

/* The output fills a pipe, so the command is still running when `change` is made. */
static struct result export_during(const char *folder, const char *change)
{
    return run_shell(
        "cd %s; for i in 1 2 3 4 5 6 7 8; do cat demo.cubin >$i.cubin; done; echo start >log; "
        "{ gpudig export . --all; echo $? >../status; } | { head -c 1; %s; cat; }; exit $(cat "
        "../status)",
        folder, change);
}

TEST(only_a_file_with_gpu_code_must_keep_still)
{
    assert_string_equal(err_of(0, export_during(folder_with_demo(), "echo more >>log")), "");
    assert_string_equal(err_of(0, export_during(folder_with_demo(), ": >log")), "");
    const struct result result = export_during(folder_with_demo(), "echo more >>3.cubin");
    assert_contains(err_of(3, result), "3.cubin: the file changed while it was being read");
    assert_contains(result.out, "8.cubin");
}

TEST(a_report_may_lie_in_the_directory_that_it_is_about)
{
    const char *folder = folder_with_demo();
    for (int i = 0; i < 2; i++) {
        out_of(0, gpudig("export %s -o %s/report.json", folder, folder));
        out_of(0, gpudig("export %s --node /@demo.cubin -o %s/part.json", folder, folder));
    }
    assert_contains(err_of(2, gpudig("export %s --depth 0 -o %s/demo.cubin", folder, folder)),
                    "it is an input file");
}

TEST(a_closed_descriptor_is_not_taken_by_a_file)
{
    const char *cut = write_temporary("cut", span_slice(fixture("nvidia/demo.fatbin"), 0, 999)),
               *out = temporary_path("out");
    out_of(3, run_shell("gpudig export %s -o %s 2>&-", cut, out));
    assert_lacks(span_chars(read_file(out)), "gpudig:");
    assert_contains(err_of(2, run_shell("gpudig kernels " DEMO " >&-")), "cannot write");
}

TEST(output_goes_through_descriptors_and_links)
{
    const char *log = write_temporary("log", SPAN("kept\n"));
    out_of(0, run_shell("gpudig summary " DEMO
                        " --columns target --format csv -o /dev/stderr 2>>%s && "
                        "gpudig summary " DEMO " --columns kind --format csv -o /dev/fd/3 3>>%s",
                        log, log));
    assert_string_equal(span_chars(read_file(log)), "kept\ntarget\nsm_90a\nkind\ncubin\n");
    const char *link = temporary_path("link");
    assert_int_equal(symlink("made-later", link), 0);
    out_of(0, run_shell("gpudig summary " DEMO " -o %s && test -L %s", link, link));
    assert_contains(span_chars(read_file(temporary_path("made-later"))), "sm_90a");
    assert_contains(out_of(0, run_shell("bash -c '\"$0\" summary " DEMO " -o >(cat)' '%s' | cat",
                                        gpudig_path())),
                    "sm_90a");
}

TEST(a_failure_leaves_nothing_at_the_end_of_a_link)
{
    const char *link = temporary_path("to-nowhere");
    assert_int_equal(symlink("never-made", link), 0);
    out_of(2, run_shell("ulimit -f 1; gpudig export " DEMO " -o %s", link));
    out_of(0, run_shell("test -L %s && ! test -e %s", link, link));
}

TEST(non_blocking_pipes_are_waited_for)
{
    int in[2], out[2];
    assert_int_equal(pipe2(in, O_CLOEXEC) | pipe2(out, O_CLOEXEC), 0);
    assert_int_equal(fcntl(in[0], F_SETFL, O_NONBLOCK) | fcntl(out[1], F_SETFL, O_NONBLOCK), 0);
    assert_true(fcntl(out[1], F_SETPIPE_SZ, 4096) > 0);
    const char *program = gpudig_path();
    const struct span cubin = read_file(DEMO);
    const pid_t child = fork();
    if (!child) {
        dup2(in[0], STDIN_FILENO);
        dup2(out[1], STDOUT_FILENO);
        execl(program, program, "extract", "-", "--node", "/", NULL);
        _exit(127);
    }
    close(in[0]);
    close(out[1]);
    signal(SIGPIPE, SIG_IGN);
    assert_true(fcntl(in[1], F_SETPIPE_SZ, 4096) > 0); /* so that it must find the pipe empty */
    for (size_t i = 0; i < cubin.size; i++)
        assert_int_equal(write(in[1], cubin.data + i, 1), 1);
    close(in[1]);
    size_t total = 0;
    for (char byte; read(out[0], &byte, 1) == 1;)
        total++;
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_int_equal(total, cubin.size);
    close(out[0]);
}

TEST(any_fatal_signal_leaves_no_file_and_no_child)
{
    static const char *const signals[] = {"XCPU", "USR1", "ALRM", "TERM"};
    const char *folder = folder_with_demo();
    write_temporary("build/tool", SPAN("#!/bin/sh\nsleep 999 >alive &\nwait\n"));
    const char *id = rows_of(0, "kernels nvidia/demo.cubin --columns id --limit 1");
    out_of(0, run_shell("cd %s; chmod +x tool; mkfifo alive", folder));
    for (size_t i = 0; i < COUNT(signals); i++) /* cat ends only when the sleeper has */
        assert_string_equal(
            out_of(0, run_shell("cd %s; ulimit -c 0; '%s' disasm demo.cubin --disassembler ./tool "
                                "-o out --node %.*s & "
                                "exec <alive; kill -%s $!; cat; wait; ls -A",
                                folder, gpudig_path(), (int)strlen(id) - 1, id, signals[i])),
            "alive\ndemo.cubin\ntool\n");
}

TEST(tight_limits_are_met)
{
    if (!runs_bare())
        skip();
    const char *deep = print("_Z1f%si", span_chars(repeated(SPAN("P"), 16000)));
    const char *path = write_temporary("deep.ptx", forge_kernel(deep));
    out_of(0, run_shell("ulimit -s 8192; gpudig kernels %s -j1", path));
    out_of(0, run_shell("ulimit -v 600000; gpudig export tests/fixtures/nvidia -j16"));
}

TEST(declarations_cannot_take_more_than_the_limit_for_nodes)
{
    static const char *const forms[][3] = {{".entry k(", ".param .u8 p,", ".param .u8 p) { ret; }"},
                                           {"", ".shared .u8 s;", ".entry k() { ret; }"}};
    for (size_t i = 0; i < COUNT(forms); i++) {
        const struct span text =
            forge_ptx(print("%s%s%s", forms[i][0],
                            span_chars(repeated(span_of(forms[i][1]), 100000)), forms[i][2]));
        struct settings settings = settings_default();
        settings.max_tree = 4 * MIB;
        struct document *document = explore_bytes(text, &settings);
        assert_contains(limitations_of(document->root), "it declares too many");
        document_close(document);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_file_with_gpu_code_must_keep_still),
        cmocka_unit_test(a_report_may_lie_in_the_directory_that_it_is_about),
        cmocka_unit_test(a_closed_descriptor_is_not_taken_by_a_file),
        cmocka_unit_test(output_goes_through_descriptors_and_links),
        cmocka_unit_test(a_failure_leaves_nothing_at_the_end_of_a_link),
        cmocka_unit_test(non_blocking_pipes_are_waited_for),
        cmocka_unit_test(any_fatal_signal_leaves_no_file_and_no_child),
        cmocka_unit_test(tight_limits_are_met),
        cmocka_unit_test(declarations_cannot_take_more_than_the_limit_for_nodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
