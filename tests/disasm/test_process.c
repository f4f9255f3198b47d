/* Finding and running a disassembler, with a script in its place. */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/isa/isa.h"
#include "tests/harness/test.h"

#define STAND_IN "tests/disasm/stand-in"

static struct disassembly result;

static struct disasm_request request_for(const char *tool)
{
    return (struct disasm_request){.object = SPAN("code object"),
                                   .code = {4, 4},
                                   .origin.address = 0x1000,
                                   .choice.program = tool};
}

/* The one instruction that the script prints, or the error. */
static const char *outcome_for(enum kind kind, struct disasm_request request)
{
    disassembly_free(&result);
    result = disassemble(isa_of(kind)->tool, &request);
    assert_int_equal(result.lines.count, result.error ? 0 : 1);
    return result.error ? result.error : print("%.*s", SPAN_PRINT(result.lines.items[0].text));
}

static const char *outcome_of(struct disasm_request request)
{
    return outcome_for(KIND_AMDGPU, request);
}

static const char *play(const char *part)
{
    setenv("STAND_IN", part, true);
    return outcome_of(request_for(STAND_IN));
}

TEST(passes_the_object_as_a_file)
{
    assert_string_equal(play("input"), "code object");
    assert_contains(play("arguments"), "--start-address=0x1000 --stop-address=0x1004 /dev/fd/3");
    assert_string_equal(play("chatter"), "finished");
}

TEST(hides_a_build_id_from_the_tool)
{
    struct disasm_request request = request_for(STAND_IN);
    request.object = SPAN("\4\0\0\0note\3\0\0\0GNU\0 mere code\3\0\0\0GNU\0");
    setenv("STAND_IN", "input", true);
    /* The shell drops zeros. */
    assert_string_equal(outcome_of(request), "\4noteGNU mere code\3GNU");
}

TEST(gives_the_tool_a_clean_start)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    signal(SIGPIPE, SIG_IGN);
    const char *masks = play("signals");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    assert_string_equal(masks, "0000000 0000000");

    setenv("STAND_IN_DESCRIPTOR", "4", true);
    assert_string_equal(play("descriptors"), "closed");
}

TEST(says_what_went_wrong)
{
    assert_contains(play("crash"), "crashed (Segmentation fault)");
    assert_contains(play("refuse"),
                    "failed with status 1: unknown processor (set GPUDIG_LLVM_OBJDUMP");
    assert_contains(play("silence"), "printed no instructions");
    assert_contains(play("flood"), "printed far more");
    assert_contains(outcome_of(request_for("/no/such/tool")), "could not be run: No such file");
    assert_contains(outcome_of(request_for("no-such-tool")), "no-such-tool was not found");

    struct disasm_request request = request_for(STAND_IN);
    request.code.size = 8;
    assert_contains(outcome_of(request), "no code");
}

/* The script's child writes a byte to this pipe, and keeps it open for as long as it lives. */
static int open_lifeline(const char *name)
{
    const char *path = temporary_path(name);
    assert_int_equal(mkfifo(path, 0600), 0);
    setenv("STAND_IN_PIPE", path, true);
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static bool awaits(int lifeline, short event)
{
    struct pollfd watched = {.fd = lifeline, .events = event};
    return poll(&watched, 1, 30000) == 1 && watched.revents & event;
}

static void assert_child_ends(int lifeline)
{
    assert_true(awaits(lifeline, POLLHUP));
    close(lifeline);
}

TEST(stops_a_tool_that_hangs)
{
    const int lifeline = open_lifeline("hang");
    setenv("STAND_IN", "hang", true);
    struct disasm_request request = request_for(STAND_IN);
    request.choice.seconds = 2;
    assert_contains(outcome_of(request), "did not finish in 2 s");
    assert_child_ends(lifeline);
}

TEST(ends_what_the_tool_left_running)
{
    const int lifeline = open_lifeline("abandon");
    assert_string_equal(play("abandon"), "finished");
    assert_child_ends(lifeline);
}

static atomic_bool cancelled;

static void *cancel_once_started(void *lifeline)
{
    awaits(*(int *)lifeline, POLLIN);
    atomic_store(&cancelled, true);
    return NULL;
}

TEST(can_be_cancelled)
{
    int lifeline = open_lifeline("cancel");
    setenv("STAND_IN", "hang", true);
    struct disasm_request request = request_for(STAND_IN);
    request.cancel = &cancelled;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, cancel_once_started, &lifeline), 0);
    const char *outcome = outcome_of(request);
    pthread_join(thread, NULL);
    assert_string_equal(outcome, "cancelled");
    assert_child_ends(lifeline);
    assert_string_equal(outcome_of(request), "cancelled");
}

static void install_as(const char *name)
{
    char script[PATH_MAX];
    assert_non_null(realpath(STAND_IN, script));
    assert_int_equal(symlink(script, temporary_path(name)), 0);
}

TEST(looks_for_the_best_tool)
{
    unsetenv("STAND_IN");
    unsetenv("GPUDIG_LLVM_OBJDUMP");
    setenv("PATH", print(".:/no/such/folder::%s", temporary_path("")), true);
    install_as("llvm-objdump");
    assert_string_equal(outcome_of(request_for(NULL)), "llvm-objdump");
    install_as("llvm-objdump-99");
    install_as("llvm-objdump-100");
    install_as("llvm-objdump-101.old");
    assert_string_equal(outcome_of(request_for(NULL)), "llvm-objdump-100");

    setenv("GPUDIG_LLVM_OBJDUMP", "llvm-objdump-99", true);
    assert_string_equal(outcome_of(request_for(NULL)), "llvm-objdump-99");
    assert_string_equal(outcome_of(request_for("llvm-objdump")), "llvm-objdump");
    unsetenv("GPUDIG_LLVM_OBJDUMP");

    chmod(write_temporary("llvm-objdump-200", SPAN("#!/bin/sh\nexit 1\n")), 0700);
    assert_string_equal(outcome_of(request_for(NULL)), "llvm-objdump-100");
}

TEST(looks_in_toolkit_folders)
{
    const struct disasm_request request = request_for(NULL);
    unsetenv("GPUDIG_SPIRV_DIS");
    unsetenv("VULKAN_SDK");
    setenv("PATH", "", true);
    assert_contains(outcome_for(KIND_SPIRV, request),
                    "spirv-dis was not found: install the spirv-tools package");

    assert_int_equal(mkdir(temporary_path("sdk [1]"), 0700), 0);
    assert_int_equal(mkdir(temporary_path("sdk [1]/bin"), 0700), 0);
    install_as("sdk [1]/bin/spirv-dis");
    setenv("VULKAN_SDK", temporary_path("sdk [1]"), true);
    assert_contains(outcome_for(KIND_SPIRV, request), "/bin/spirv-dis printed no instructions");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_the_object_as_a_file),
        cmocka_unit_test(hides_a_build_id_from_the_tool),
        cmocka_unit_test(gives_the_tool_a_clean_start),
        cmocka_unit_test(says_what_went_wrong),
        cmocka_unit_test(stops_a_tool_that_hangs),
        cmocka_unit_test(ends_what_the_tool_left_running),
        cmocka_unit_test(can_be_cancelled),
        cmocka_unit_test(looks_for_the_best_tool),
        cmocka_unit_test(looks_in_toolkit_folders),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    disassembly_free(&result);
    return failed;
}
