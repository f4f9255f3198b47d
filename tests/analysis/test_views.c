/* What only the explorer asks of src/analysis. */
#include "src/analysis/code.h"
#include "src/analysis/label.h"
#include "src/analysis/views.h"
#include "tests/support/forge.h"

TEST(a_row_says_what_it_holds)
{
    struct arena *arena = test_arena();
    struct node *root = sample_open_file("nvidia/demo.so");
    struct node *fatbin = sample_node(root, KIND_FATBIN, 0);
    assert_string_equal(kind_label(root), "ELF x86-64");
    assert_string_equal(targets_label(arena, fatbin->parent), "1 fatbin");
    assert_string_equal(targets_label(arena, fatbin), "sm_80..100f");
    assert_string_equal(contents_label(arena, fatbin), "exchange, stencil +7");
    assert_string_equal(size_label(arena, node_child(fatbin, 0)), "zstd 4.0 K -> 21.5 K");
}

TEST(a_kernel_leads_to_its_ptx_and_to_its_namesakes)
{
    struct task task = task_begin(NULL);
    struct node *root = sample_open_file("nvidia/demo.so");
    struct node *first = find_node(root, KIND_KERNEL, "axpy", "sm_80");
    struct node *ptx = find_node(root, KIND_KERNEL, "axpy", "sm_100");
    assert_ptr_equal(ptx_beside(&task, first), ptx);
    assert_null(ptx_beside(&task, ptx));
    assert_span_equal(node_target(kernel_elsewhere(&task, first, false)), "sm_90a");
    assert_ptr_equal(kernel_elsewhere(&task, first, true), ptx);

    struct node *alone = sample_node(sample_open_file("nvidia/family.cubin"), KIND_KERNEL, 0);
    assert_null(ptx_beside(&task, alone));
    assert_ptr_equal(kernel_elsewhere(&task, alone, false), alone);
    task_end(&task);
}

static size_t rows_in(struct table *table)
{
    const size_t count = table->rows.count;
    table_free(table);
    return count;
}

TEST(a_word_matches_either_spelling_in_any_case)
{
    struct selection selection = {.root = sample_open_file("nvidia/demo.cubin")};
    selection.word = SPAN("GEMM<float");
    assert_int_equal(rows_in(kernels_table(&selection)), 2);
    selection.word = SPAN("4gemmI");
    assert_int_equal(rows_in(kernels_table(&selection)), 3);
}

TEST(views_answer_from_what_is_loaded_so_far)
{
    struct node *root = sample_start(sample_file("nvidia/demo.so"), settings_default());
    const struct selection selection = {.root = root};
    struct gpu gpu;
    assert_true(gpu_from_text(SPAN("sm_80"), &gpu));
    for (uint32_t depth = 0; depth <= 3; depth++) {
        load_subtree(root, &(struct load_options){.depth = depth}, NULL, NULL);
        assert_int_equal(rows_in(summary_table(&selection)), depth >= 2 ? 4 : 0);
        assert_int_equal(rows_in(compat_table(&selection, &gpu)), depth == 3 ? 9 : 0);
        struct table *sizes = size_table(&selection, BY_TARGET);
        assert_int_equal(sizes->bar_total, root->at.size);
        table_free(sizes);
    }
}

TEST(every_view_tells_of_code_that_has_moved)
{
    struct settings settings = settings_default();
    settings.browsing = true;
    const struct selection selection = {
        .root = sample_load(sample_start(sample_file("amd/split.so"), settings))};
    struct table *tables[] = {summary_table(&selection), kernels_table(&selection),
                              size_table(&selection, BY_TARGET), matrix_table(&selection)};
    for (size_t i = 0; i < COUNT(tables); i++) {
        assert_true(tables[i]->notes.count);
        assert_contains(tables[i]->notes.items[0], "moved to .kpack files");
        table_free(tables[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(a_row_says_what_it_holds),
        SAMPLE_TEST(a_kernel_leads_to_its_ptx_and_to_its_namesakes),
        SAMPLE_TEST(a_word_matches_either_spelling_in_any_case),
        SAMPLE_TEST(views_answer_from_what_is_loaded_so_far),
        SAMPLE_TEST(every_view_tells_of_code_that_has_moved),
    };
    return cmocka_run_group_tests_name("views", tests, NULL, NULL);
}
