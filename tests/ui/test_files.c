/* Exporting, writing bytes, and reading the input anew. */
#include <unistd.h>

#include "src/engine/node_id.h"
#include "tests/harness/screen.h"

#define DEMO FIXTURE("nvidia/demo.so")

static const char *selected_id(void)
{
    return span_chars(node_id(test_arena(), position()->node));
}

static struct span save(char key, const char *name)
{
    const char *path = temporary_path(name);
    press(print("%c" CLEAR "%s" ENTER, key, path));
    assert_shown("wrote ");
    return read_file(path);
}

TEST(exports_what_the_command_does)
{
    SCREEN_OPEN(120, 40, DEMO);
    press("/axpy" ENTER "h");
    assert_span_equal(save('e', "object.json"),
                      GPUDIG("export", DEMO, "--node", selected_id()).out);
}

TEST(writes_the_bytes_that_are_shown)
{
    SCREEN_OPEN(120, 40, DEMO);
    walk_to("cubin sm_80");
    const struct result decoded = GPUDIG("extract", DEMO, "--node", selected_id());
    assert_true(span_equal(save('w', "decoded"),
                           (struct span){(const uint8_t *)decoded.out, decoded.out_size}));
    press("X");
    assert_true(span_equal(save('w', "stored"), span_at(read_file(DEMO), position()->node->at)));
}

TEST(exports_a_table_as_it_is_filtered_and_sorted)
{
    SCREEN_OPEN(120, 40, DEMO);
    press("uall" ENTER);
    press("2fregisters > 10" ENTER "s-registers" ENTER);
    static const char *const formats[] = {"csv", "jsonl"};
    for (size_t i = 0; i < COUNT(formats); i++)
        assert_span_equal(save('e', print("kernels.%s", formats[i])),
                          GPUDIG("kernels", DEMO, "--where", "registers > 10", "--sort",
                                 "-registers", "--format", formats[i])
                              .out);
}

TEST(asks_before_it_replaces)
{
    const char *path = write_temporary("old.json", SPAN("old"));
    SCREEN_OPEN(120, 40, DEMO);
    press(print("e" CLEAR "%s" ENTER, path));
    assert_shown("Replace it? (y/n)");
    press("n");
    assert_span_equal(read_file(path), "old");
    press(print("e" CLEAR "%s" ENTER "y", path));
    assert_contains(span_chars(read_file(path)), "\"schema\"");
}

TEST(a_cancelled_export_is_whole_or_absent)
{
    const char *folder = temporary_path("cancelled");
    assert_int_equal(mkdir(folder, 0700), 0);
    SCREEN_OPEN(120, 40, DEMO);
    press(print("e" CLEAR "%s/out" ENTER ESC, folder));
    assert_string_equal(screen_row(39), " cancelled\n");
    const char *left = run_shell("ls -A %s", folder).out;
    if (*left) { /* the export was quicker than the key */
        assert_string_equal(left, "out\n");
        assert_span_equal(read_file(print("%s/out", folder)), GPUDIG("export", DEMO).out);
    }
}

TEST(refuses_what_it_must_not_or_cannot_write)
{
    const char *input = write_temporary("input.so", read_file(DEMO));
    const char *link = temporary_path("link");
    assert_int_equal(symlink(input, link), 0);
    SCREEN_OPEN(120, 40, input);
    press(print("w" CLEAR "%s" ENTER, link));
    assert_shown("that is an input file");
    press(print(CLEAR "%s" ENTER, temporary_path("")));
    assert_shown("not a regular file");
    press(print(CLEAR "%s" ENTER, temporary_path("no/folder")));
    assert_shown("not written: ");
    assert_true(span_equal(read_file(input), read_file(DEMO)));
}

TEST(reloading_keeps_the_kernel_by_name)
{
    const char *path = write_temporary("k.cubin", read_file(FIXTURE("nvidia/spill-before.cubin")));
    SCREEN_OPEN(120, 40, path);
    press("/mix" ENTER);
    assert_shown("registers  56");
    const char *built = write_temporary("new", read_file(FIXTURE("nvidia/spill-after.cubin")));
    assert_int_equal(rename(built, path), 0);
    press("");
    assert_contains(screen_row(0), "changed on disk");
    press("r");
    assert_hidden("changed on disk");
    assert_cursor_on("mix");
    assert_shown("registers  32");
}

TEST(reloading_keeps_a_shader_by_its_module)
{
    const char *path = write_temporary("shaders.o", read_file(FIXTURE("spirv/shaders.o")));
    SCREEN_OPEN(120, 40, path);
    press("/main" ENTER);
    assert_span_equal(node_module(position()->node), "blur_data");
    const char *built = write_temporary("new", read_file(FIXTURE("spirv/shaders-new.o")));
    assert_int_equal(rename(built, path), 0);
    press("r");
    assert_span_equal(node_name(position()->node), "main");
    assert_span_equal(node_module(position()->node), "blur_data");
}

TEST(reloading_survives_a_half_made_build)
{
    const char *path = write_temporary("lib.so", read_file(DEMO));
    SCREEN_OPEN(120, 40, path);
    press("/axpy" ENTER);
    assert_int_equal(unlink(path), 0);
    press("r");
    assert_shown("No such file");
    assert_cursor_on("axpy");
    write_temporary("lib.so", SPAN("not yet linked"));
    assert_true(press("r"));
    assert_shown("no longer exists");
    assert_shown("no GPU code");
}

TEST(a_neighbouring_file_does_not_wake_the_loop)
{
    const struct workspace *workspace =
        SCREEN_OPEN(80, 24, write_temporary("idle.so", read_file(DEMO)));
    write_temporary("neighbour", SPAN("text"));
    assert_int_equal(terminal_wait(&workspace->terminal, workspace->model.builds.watcher, 0),
                     EVENT_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(exports_what_the_command_does),
        SCREEN_TEST(writes_the_bytes_that_are_shown),
        SCREEN_TEST(exports_a_table_as_it_is_filtered_and_sorted),
        SCREEN_TEST(asks_before_it_replaces),
        SCREEN_TEST(a_cancelled_export_is_whole_or_absent),
        SCREEN_TEST(refuses_what_it_must_not_or_cannot_write),
        SCREEN_TEST(reloading_keeps_the_kernel_by_name),
        SCREEN_TEST(reloading_keeps_a_shader_by_its_module),
        SCREEN_TEST(reloading_survives_a_half_made_build),
        SCREEN_TEST(a_neighbouring_file_does_not_wake_the_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
