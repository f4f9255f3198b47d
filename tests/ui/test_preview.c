/* Browsing a stream's members while it unpacks. */
#include "src/engine/unpacking.h"
#include "tests/harness/forge_tar.h"
#include "tests/harness/screen.h"
#include "ui/model/previewing.h"

/*
 * A real stream would end when it likes. This one is a member that does not count, so the explorer
 * leaves it unopened, and the test unpacks it at its own pace.
 */
static struct {
    struct span archive;
    struct node *node;
    struct unpacking unpacking;
    struct workspace *workspace;
} stream;

static void unpack_to(uint64_t end)
{
    const uint64_t start = stream.unpacking.spool.size;
    unpacking_add(&stream.unpacking, span_slice(stream.archive, start, end - start));
    unpacking_flush(&stream.unpacking);
    press("");
}

static void begin_stream(void)
{
    const struct span filler = {arena_allocate(test_arena(), 20 * MIB, 1), 20 * MIB};
    stream.archive = TAR({"libdemo.so", .bytes = fixture("nvidia/demo.so")}, {"a", .bytes = filler},
                         {"second.ptx", .bytes = forge_kernel("second")}, {"b", .bytes = filler});
    const struct span package =
        TAR({"pkg.tar", .bytes = stream.archive}, {"pkg.tar", .bytes = forge_kernel("outside")});
    stream.workspace = SCREEN_OPEN(120, 40, write_temporary("package.tar", package));
    press("g");
    stream.node = node_child(position()->node, 0);
    assert_false(node_is_open(stream.node));
    unpacking_begin(&stream.unpacking, &(struct task){0}, stream.node,
                    (struct extent){UNKNOWN, stream.archive.size}, stream.archive.size);
    unpack_to(18 * MIB);
}

static void unpack_the_rest(void)
{
    unpacking_end(&stream.unpacking, NULL);
    struct task task = task_begin(NULL);
    node_open(&task, stream.node);
    task_end(&task);
}

static void end_stream(void)
{
    unpack_the_rest();
    press("");
}

TEST(members_open_as_they_pass)
{
    begin_stream();
    assert_shown("Enter previews the files unpacked so far");
    press(ENTER);
    assert_shown("Preview");
    assert_shown("libdemo.so");
    assert_hidden("second.ptx");
    assert_shown("kernels so far");
    assert_shown("runs on    not known yet");
    press(ENTER);
    assert_shown("no more files have been unpacked yet");
    unpack_to(24 * MIB);
    press(ENTER);
    assert_shown("second.ptx");
    press("e");
    assert_shown("this is a preview");
    press(LEFT);
    assert_hidden("Preview");
    assert_ptr_equal(position()->node, stream.node);
    unpacking_end(&stream.unpacking, NULL);
}

TEST(the_cursor_stays_on_its_instruction_when_the_stream_ends)
{
    begin_stream();
    press(ENTER "/axpy" ENTER "d" DOWN DOWN);
    const struct position before = *position();
    assert_int_equal(before.focus, PANE_LISTING);
    assert_ptr_not_equal(before.node->document, stream.node->document);
    /* The preview's nodes go when the stream ends. */
    const char *name = print("%.*s", SPAN_PRINT(node_name(before.node)));
    const uint64_t offset = before.cursor - before.node->at.offset;
    end_stream();
    assert_shown("unpacking has finished");
    assert_true(node_is_within(position()->node, stream.node));
    assert_span_equal(node_name(position()->node), name);
    assert_int_equal(position()->focus, PANE_LISTING);
    assert_int_equal(position()->cursor - position()->node->at.offset, offset);
}

TEST(a_cancelled_handover_is_tried_again)
{
    begin_stream();
    press(ENTER "/axpy" ENTER);
    struct model *model = &stream.workspace->model;
    unpack_the_rest();
    leave_ended_preview(model);
    assert_non_null(job_pending(&model->search));
    job_cancel(&model->search); /* as Esc does */
    press("");
    assert_true(node_is_within(position()->node, stream.node));
}

TEST(the_default_gpu_of_a_preview_does_not_outlast_it)
{
    begin_stream();
    press(ENTER);
    assert_contains(screen_row(0), "GPU: sm_100");
    press(LEFT);
    assert_lacks(screen_row(0), "GPU: sm_100");
    unpacking_end(&stream.unpacking, NULL);
}

static size_t mapped_spools(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    size_t count = 0;
    for (char line[4096]; fgets(line, sizeof line, maps);)
        count += strstr(line, "/gpudig-") && strstr(line, "(deleted)");
    fclose(maps);
    return count;
}

TEST(only_the_latest_preview_is_kept)
{
    begin_stream();
    const size_t before = mapped_spools();
    press(ENTER);
    unpack_to(24 * MIB);
    press(ENTER "[");
    assert_ptr_equal(position()->node, stream.node);
    press("]");
    assert_shown("second.ptx");
    end_stream(); /* which waits until the first is closed */
    assert_in_range(mapped_spools(), 0, before + 1);
    assert_null(build_root(&stream.workspace->model.builds.previewed));
    press("[");
    assert_hidden("Preview");
}

TEST(a_reload_leaves_the_preview)
{
    begin_stream();
    press(ENTER "/axpy" ENTER);
    unpacking_end(&stream.unpacking, NULL);
    press("r");
    assert_shown("reloaded");
    assert_null(build_root(&stream.workspace->model.builds.previewed));
    assert_span_equal(node_name(position()->node), "pkg.tar");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(members_open_as_they_pass),
        SCREEN_TEST(the_cursor_stays_on_its_instruction_when_the_stream_ends),
        SCREEN_TEST(a_cancelled_handover_is_tried_again),
        SCREEN_TEST(the_default_gpu_of_a_preview_does_not_outlast_it),
        SCREEN_TEST(only_the_latest_preview_is_kept),
        SCREEN_TEST(a_reload_leaves_the_preview),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
