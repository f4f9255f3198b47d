/* Sorting and filtering many rows, and stopping half way. */
#include "src/table/table.h"
#include "tests/harness/test.h"

enum { ROWS = 50000, DISTINCT = 1000, PATIENCE = 100 };

static atomic_bool cancel;
static size_t computed, cancel_after;

static struct value compute(struct arena *arena, void *subject, const struct column *column)
{
    (void)arena, (void)column;
    cancel = ++computed >= cancel_after;
    return number_value(*(const uint64_t *)subject);
}

/* Each row's subject is its number, and they lie in the order of the rows. */
static struct table *random_table(size_t rows, size_t patience)
{
    cancel = false;
    computed = 0;
    cancel_after = patience;
    struct table *table = table_create(1, &cancel);
    table_add_column(table, (struct column){.key = "n", .type = COLUMN_NUMBER, .compute = compute});
    table_show(table, "n");
    uint64_t *numbers = arena_allocate(&table->arena, rows, sizeof *numbers), seed = rows;
    for (size_t i = 0; i < rows; i++) {
        numbers[i] = next_random(&seed) % DISTINCT;
        table_add_row(table, &numbers[i], NULL, 0);
    }
    return table;
}

TEST(rows_come_out_in_order_and_ties_keep_theirs)
{
    static const size_t sizes[] = {2, 4096, 4097, 8193, ROWS};
    for (size_t k = 0; k < COUNT(sizes); k++) {
        struct table *table = random_table(sizes[k], SIZE_MAX);
        assert_null(table_sort(table, "-n").message);
        assert_int_equal(table->rows.count, sizes[k]);
        for (size_t i = 1; i < table->rows.count; i++) {
            const uint64_t *a = table->rows.items[i - 1].subject, *b = table->rows.items[i].subject;
            assert_true(*a > *b || (*a == *b && a < b));
        }
        table_free(table);
    }
}

TEST(a_cancel_stops_a_sort_or_a_filter_at_the_next_row)
{
    struct table *table = random_table(ROWS, PATIENCE);
    table_sort(table, "n");
    assert_int_equal(computed, PATIENCE);
    table_free(table);

    table = random_table(ROWS, PATIENCE);
    table_filter_by_word(table, "x");
    assert_int_equal(computed, PATIENCE);
    table_free(table);

    table = random_table(ROWS, PATIENCE);
    struct expr *expr = expr_parse(SPAN("n > 5"), &table->columns);
    table_filter(table, expr);
    assert_int_equal(computed, PATIENCE);
    expr_free(expr);
    table_free(table);
}

TEST(numbers_that_differ_only_in_decimals_are_not_equal)
{
    assert_false(values_are_equal(ratio_value(5, 4), ratio_value(3, 2)));
    assert_true(values_are_equal(ratio_value(4, 2), number_value(2)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_out_in_order_and_ties_keep_theirs),
        cmocka_unit_test(a_cancel_stops_a_sort_or_a_filter_at_the_next_row),
        cmocka_unit_test(numbers_that_differ_only_in_decimals_are_not_equal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
