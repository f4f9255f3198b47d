/* Tables on a terminal, and writing in order from many threads. */
#include <errno.h>
#include <unistd.h>

#include "src/app/destination.h"
#include "src/base/output.h"
#include "src/base/printable.h"
#include "src/table/write.h"
#include "tests/harness/forge.h"

static struct destination open_output(void)
{
    struct destination out;
    assert_null(destination_open(&out, temporary_path("out"), NULL));
    return out;
}

static const char *written_to(struct destination *out)
{
    assert_int_equal(destination_close(out, true), 0);
    return span_chars(read_file(temporary_path("out")));
}

static void assert_lines_fit(const char *text, size_t width)
{
    for (struct span rest = span_of(text); rest.size;)
        assert_in_range(text_width(span_split(&rest, '\n')), 0, width);
}

static const char *on_terminal(struct table *table, size_t width)
{
    struct destination out = open_output();
    table->notes.count = 0; /* which the terminal may wrap */
    table_write(&out.output, table_format_named(SPAN("table")), table, width);
    table_free(table);
    const char *text = written_to(&out);
    assert_lines_fit(text, width);
    return text;
}

TEST(names_are_shortened_to_the_terminal_and_still_differ)
{
    struct node *root = sample_open_file("nvidia/demo.cubin");
    const struct query kernels = query_about(root, &kernels_view, NULL);
    const char *text = on_terminal(table_for(kernels), 80);
    assert_contains(text, "gemm<double, 16, false>");
    assert_contains(text, "gemm<float, 16, false>");
    assert_contains(on_terminal(table_for(kernels), 200), "int, int, int, double)\n");

    struct query verdicts = query_about(root, &compat_view, NULL);
    assert_true(gpu_from_text(SPAN("sm_75"), &verdicts.gpu));
    assert_contains(on_terminal(table_for(verdicts), 80), "..\n");
}

TEST(an_outline_fits_the_terminal)
{
    struct table *tree =
        table_for(query_about(sample_open_file("nvidia/demo.so"), &tree_view, NULL));
    struct destination out = open_output();
    tree_view.groupings->write_for_people(&out.output, tree, 100);
    table_free(tree);
    assert_lines_fit(written_to(&out), 100);
}

static void format_index(const void *context, size_t index, struct arena *scratch,
                         struct text *text)
{
    (void)context, (void)scratch;
    text_print(text, "%zu\n", index);
}

TEST(items_come_in_order_from_any_number_of_threads)
{
    struct text expected = {.arena = test_arena()};
    for (size_t i = 0; i < 5000; i++)
        format_index(NULL, i, NULL, &expected);
    for (unsigned threads = 1; threads <= 16; threads *= 4) {
        struct destination out = open_output();
        write_in_order(&out.output, threads, 5000, format_index, NULL);
        assert_span_equal(text_span(&expected), written_to(&out));
    }
}

TEST(a_cancelled_write_leaves_no_file)
{
    const char *path = temporary_path("cancelled");
    atomic_bool cancel = false;
    struct destination out;
    assert_null(destination_open(&out, path, NULL));
    const char *aside = print("%s", out.unfinished);
    out.output.cancel = &cancel;
    assert_true(output_write(&out.output, SPAN("half")));
    cancel = true;
    write_in_order(&out.output, 4, 5000, format_index, NULL);
    assert_int_equal(destination_close(&out, true), ECANCELED);
    assert_int_not_equal(access(path, F_OK), 0);
    assert_int_not_equal(access(aside, F_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(names_are_shortened_to_the_terminal_and_still_differ),
        SAMPLE_TEST(an_outline_fits_the_terminal),
        SAMPLE_TEST(items_come_in_order_from_any_number_of_threads),
        SAMPLE_TEST(a_cancelled_write_leaves_no_file),
    };
    return cmocka_run_group_tests_name("writing", tests, NULL, NULL);
}
