/* The expression language. */
#include "src/table/expr.h"
#include "tests/harness/forge.h"

/* It has 29 registers, 8,320 bytes of shared memory, 1,024 threads, and no `sgprs`. */
static struct node *kernel(void)
{
    return find_node(sample_open_file("nvidia/demo.cubin"), KIND_KERNEL, "Li32E", NULL);
}

static struct expr *parse(const char *text)
{
    return kernel_expr_parse(text);
}

enum { HOLDS = 1, FAILS = 2, OPEN = HOLDS | FAILS, DOES_NOT_APPLY = 4 };

static unsigned outcomes(struct expr_result result)
{
    return (result.may_hold ? HOLDS : 0) | (result.may_fail ? FAILS : 0) |
           (result.may_not_apply ? DOES_NOT_APPLY : 0);
}

static void assert_all(unsigned expected, const char *const *texts, size_t count)
{
    const struct row row = {.subject = kernel()};
    for (size_t i = 0; i < count; i++) {
        struct expr *expr = parse(texts[i]);
        if (expr_mistake(expr).message)
            fail_msg("%s: %s", texts[i], expr_mistake(expr).message);
        if (outcomes(expr_test(expr, test_arena(), &row)) != expected)
            fail_msg("%s has another value", texts[i]);
        expr_free(expr);
    }
}

#define ALL_ARE(truth, ...)                                                                        \
    assert_all(truth, (const char *const[]){__VA_ARGS__},                                          \
               COUNT(((const char *const[]){__VA_ARGS__})))

TEST(every_operator_computes_as_in_c)
{
    ALL_ARE(HOLDS, "7 + 2 == 9", "7 - 2 == 5", "7 * 2 == 14", "7 / 2 == 3", "-7 / 2 == -3",
            "-7 % 2 == -1", "7 << 2 == 28", "7 >> 1 == 3", "-8 >> 1 == -4", "(6 | 3) == 7",
            "(6 ^ 3) == 5", "(6 & 3) == 2", "~0 == -1", "!0", "+1", "- -1 == 1", "1 < 2", "2 <= 2",
            "3 > 2", "2 >= 2", "1 != 2", "(2 && 3) == 1", "(0 || 3) == 1", "(0 ? 5 : 6) == 6",
            "true", "1 != ~1");
    ALL_ARE(FAILS, "2 < 2", "3 <= 2", "2 > 2", "1 >= 2", "1 == 2", "2 != 2", "!5", "1 && 0",
            "0 || 0", "false");
}

TEST(precedence_and_association_are_those_of_c)
{
    ALL_ARE(HOLDS, "2 + 3 * 4 == 14", "10 - 3 - 2 == 5", "24 / 4 / 2 == 3", "1 << 2 + 1 == 8",
            "(1 < 1 << 1) == 1", "(2 == 2 < 3) == 0", "(2 & 2 == 2) == 0", "(1 ^ 3 & 2) == 3",
            "(1 | 3 ^ 1) == 3", "(0 && 0 | 1) == 0", "1 || 1 && 0", "(1 ? 2 : 0 ? 3 : 4) == 2",
            "!0 + 1 == 2", "(0 || 1 ? 7 : 8) == 7");
}

TEST(numbers_are_written_as_in_c)
{
    ALL_ARE(HOLDS, "0x1F == 31", "0XfF == 255", "010 == 8", "48u == 48", "1ULL << 40 > 0",
            "9223372036854775807 > 0", " \t1\n");
}

TEST(fractions_are_exact)
{
    ALL_ARE(HOLDS, "1.25 < 2", "1.25 > 1", "1.5 == 1.50", "1.05 < 1.5", "2.0 == 2", "0.01",
            "0.1 + 0.2 == 0.3", "1 - 1.25 == -0.25", "1.25 * 4 == 5", "0.25 * 0.25 * 16 == 1",
            "7.5 / 2 == 3", "7 / 0.5 == 14", "7.5 % 2 == 1.5", "(3.75 & 7) == 3", "1.5 << 1 == 2",
            "(1.5 < 2) == 1", "(1 ? 0.5 : 2) == 0.5", "registers > 28.99",
            "(1 / 0 ? 0.5 : 2) >= 0.5", "(1 / 0 ? 0.5 : 2) < 2.01");
    ALL_ARE(FAILS, "1.25 >= 2", "1.99 == 2", "0.0");
    ALL_ARE(OPEN, "9223372036854775807 > 0.5", "1 / 0.0");
    struct expr *expr = parse("1.125");
    assert_contains(expr_mistake(expr).message, "two decimals");
    expr_free(expr);
    ALL_ARE(HOLDS, "1844674407370954.99 > 1844674407370954");
    expr = parse("registers < 1844674407370955.17");
    assert_contains(expr_mistake(expr).message, "too large");
    expr_free(expr);
}

TEST(keys_have_the_kernels_values)
{
    ALL_ARE(HOLDS, "registers == 29", "shared_bytes == 8320", "!spills",
            "registers <= 65536 / max_threads", "target == \"sm_90a\"", "target != 'sm_90'",
            "family == \"demo::gemm\"", "name ~ \"^_Z.*gemm\"", "demangled ~ '<float, [0-9]+'",
            "demangled ~ 'float\\*'", "name !~ \"GEMM\"", "defined(registers)", "!defined sgprs",
            "defined(parameters)", "kind != object_kind", "\"a\\\"b\" == 'a\"b'");
}

TEST(what_rests_on_a_key_that_does_not_apply_does_not_either)
{
    ALL_ARE(DOES_NOT_APPLY, "sgprs", "!sgprs", "-sgprs", "sgprs == sgprs", "0 * sgprs", "1 < sgprs",
            "sgprs && 1", "0 || sgprs", "sgprs ? 1 : 0", "member == \"\"", "member !~ \"x\"");
}

TEST(what_cannot_be_worked_out_is_open)
{
    ALL_ARE(OPEN, "1 / 0", "1 % 0", "9223372036854775807 + 1", "-9223372036854775807 - 2",
            "4294967296 * 4294967296", "(-9223372036854775807 - 1) / -1",
            "-(-9223372036854775807 - 1)", "1 << 63", "2 << 62", "1 << -1", "1 >> 64");
}

TEST(one_side_can_settle_what_the_other_cannot)
{
    ALL_ARE(HOLDS, "sgprs || 1", "1 || 1 / 0", "1 ? 1 : sgprs");
    ALL_ARE(FAILS, "sgprs && 0", "0 && 1 / 0", "defined(sgprs) && sgprs > 1");
}

static struct expr_result result_for(const char *text, struct value a, struct value b)
{
    static const struct column columns[] = {{.key = "a", .index = 0}, {.key = "b", .index = 1}};
    const struct column *items[] = {&columns[0], &columns[1]};
    struct expr *expr = expr_parse(span_of(text), &(struct column_list){items, COUNT(items), 0});
    assert_null(expr_mistake(expr).message);
    const struct expr_result result =
        expr_test(expr, test_arena(), &(struct row){.cells = (const struct value[]){a, b}});
    expr_free(expr);
    return result;
}

TEST(a_bound_settles_what_it_can)
{
    static const struct {
        const char *text;
        unsigned outcomes;
    } cases[] = {{"a < 1024", FAILS},
                 {"a >= 16384", HOLDS},
                 {"a < 20000", OPEN},
                 {"a == 0", FAILS},
                 {"a", HOLDS},
                 {"a / 1024 > 15", HOLDS},
                 {"b >= 75", FAILS},
                 {"b <= 25", HOLDS},
                 {"b > 0", OPEN},
                 {"a > b", HOLDS},
                 {"a - b > 16000", HOLDS},
                 {"a % 2", OPEN},
                 {"defined(a)", FAILS},
                 {"b > 9 && a < 9", FAILS},
                 {"(b ? 2 : 3) > 1", HOLDS}};
    for (size_t i = 0; i < COUNT(cases); i++)
        if (outcomes(result_for(cases[i].text, at_least(16384, "a"), at_most(25, "b"))) !=
            cases[i].outcomes)
            fail_msg("%s has another value", cases[i].text);
    assert_string_equal(result_for("a > 9 && b > 9", at_least(99, "a"), at_most(25, "b")).reason,
                        "b");
}

static const char *random_expression(uint64_t *seed, unsigned depth)
{
    static const char *const leaves[] = {"a", "b", "a", "b", "0", "1", "3", "7"};
    static const char *const operators[] = {"+", "-",  "*",  "/",  "%", "<<", ">>", "<",  "<=",
                                            ">", ">=", "==", "!=", "&", "|",  "^",  "&&", "||"};
    if (!depth)
        return leaves[next_random(seed) % COUNT(leaves)];
    const char *left = random_expression(seed, depth - 1);
    const char *right = random_expression(seed, (unsigned)(next_random(seed) % depth));
    const uint64_t pick = next_random(seed) % (COUNT(operators) + 4);
    if (pick < COUNT(operators))
        return print("(%s %s %s)", left, operators[pick], right);
    if (pick == COUNT(operators))
        return print("(%s ? %s : b)", left, right);
    return print("(%c%s)", "!~-"[pick - COUNT(operators) - 1], left);
}

TEST(no_value_within_the_bounds_gives_another_outcome)
{
    uint64_t seed = 21;
    size_t settled = 0;
    for (int i = 0; i < 3000; i++) {
        const char *text = random_expression(&seed, 3);
        const bool has_b = i % 4;
        const struct expr_result open =
            result_for(text, at_least(2, "a"), has_b ? at_most(5, "b") : (struct value){0});
        settled += !open.reason;
        for (int k = 0; k < 8; k++) {
            const struct value a = number_value(2 + next_random(&seed) % 9),
                               b = number_value(next_random(&seed) % 6);
            if (outcomes(result_for(text, a, has_b ? b : (struct value){0})) & ~outcomes(open))
                fail_msg("%s with %" PRId64 " and %" PRId64, text, a.number, b.number);
        }
    }
    assert_in_range(settled, 1000, 2500);
}

static void assert_mistake(const char *text, size_t position, const char *words)
{
    struct expr *expr = parse(text);
    assert_contains(expr_mistake(expr).message, words);
    assert_int_equal(expr_mistake(expr).position, position);
    expr_free(expr);
}

TEST(a_mistake_has_its_position)
{
    assert_mistake("", 0, "expected a key");
    assert_mistake("registers >", 11, "expected a key");
    assert_mistake("1 + rags", 4, "no key \"rags\"");
    assert_mistake("defined(rags)", 8, "no key \"rags\"");
    assert_mistake("registers = 3", 10, "expected \"==\"");
    assert_mistake("1 2", 2, "expected an operator");
    assert_mistake("(1 + 2", 6, "expected \")\"");
    assert_mistake("1 ? 2", 5, "expected \":\"");
    assert_mistake("1 + 09", 4, "not an integer");
    assert_mistake("48K", 0, "not an integer");
    assert_mistake("9223372036854775808", 0, "not an integer");
    assert_mistake("name == \"open", 8, "no closing quote");
    assert_mistake("name == 'open\\", 8, "no closing quote");
    assert_mistake("name", 0, "this is a string");
    assert_mistake("1 + (target > 80)", 5, "this is a string");
    assert_mistake("target == 80", 10, "a string cannot be compared with a number");
    assert_mistake("parameters > 1", 0, "this key is a list");
    assert_mistake("registers ~ \"3\"", 0, "string on its left");
    assert_mistake("name ~ family", 7, "in quotes on its right");
    assert_mistake("name ~ \"(\"", 7, "bad regular expression");
}

TEST(a_word_that_fits_no_value_is_a_mistake)
{
    assert_mistake("uses !~ 'fp46'", 8, "matches no value of uses");
    assert_mistake("'cubbin' != object_kind", 0, "cubin ptx");
    assert_mistake("compression == 'ZSTD'", 15, "zstd");
    assert_mistake("target == 'sm80'", 10, "target as sm_80");
    ALL_ARE(HOLDS, "regs == 29", "in ~ '^cu'", "target != 'sm_35'",
            "!defined(uses) || uses != 'wgmma tma' || uses ~ 'fp64|^$'");
}

static const char *bracketed(size_t depth)
{
    return span_text(
        joined(repeated(SPAN("("), depth), joined(SPAN("1"), repeated(SPAN(")"), depth))));
}

TEST(length_and_depth_have_limits)
{
    ALL_ARE(HOLDS, bracketed(63), print("%s10", repeated(SPAN("1+"), 2047).data),
            print("%s0", repeated(SPAN("!"), 4095).data));
    assert_mistake(bracketed(64), 64, "nested too deeply");
    assert_mistake(print("%s1", repeated(SPAN("1+"), 2048).data), 4096, "4096 bytes at most");
}

TEST(patterns_have_limits)
{
    ALL_ARE(FAILS, "name ~ 'a{4096}'", "name ~ '^[]x[:digit:]]{2,9}(a|b)?$'");
    assert_mistake("name ~ '((ab{99}){99}){99}'", 7, "too large");
}

static bool is_intended(const char *text)
{
    struct expr *expr = parse(text);
    const bool result = expr_is_intended(expr);
    expr_free(expr);
    return result;
}

TEST(a_part_of_a_name_is_told_from_an_expression)
{
    static const char *const words[] = {"",
                                        "gemm",
                                        "spills",
                                        "128",
                                        "shared memory",
                                        "demo::gemm<float",
                                        "gemm<float",
                                        "gemm<16>",
                                        "gemm<float>",
                                        "k<4, 31",
                                        "kernel<float>",
                                        "kernel<4, 31",
                                        "gfx90a:xnack-",
                                        "cuda-12",
                                        "libdemo.so",
                                        "scale(float*"};
    static const char *const expressions[] = {"spills>0",
                                              "registers<32",
                                              "registers<max_registers",
                                              "!spills",
                                              "name ~ \"a, b\"",
                                              "spills >",
                                              "spills=0",
                                              "(spi",
                                              "!lin",
                                              "name ~ \"ge",
                                              "spils > 0",
                                              "nme ~ \"gemm\"",
                                              "spills > 0 and regs > 3",
                                              "defined(sgprs)"};
    for (size_t i = 0; i < COUNT(words); i++)
        if (is_intended(words[i]))
            fail_msg("%s is taken for an expression", words[i]);
    for (size_t i = 0; i < COUNT(expressions); i++)
        if (!is_intended(expressions[i]))
            fail_msg("%s is taken for a word", expressions[i]);
}

TEST(an_unknown_key_hides_no_later_one)
{
    struct expr *expr = parse("variant ~ \"loops\" && fp64 > 0");
    assert_string_equal(expr_mistake(expr).message, "there is no key \"variant\"");
    assert_string_equal(column_names(test_arena(), expr_columns(expr), true), "fp64_ops");
    expr_free(expr);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(every_operator_computes_as_in_c),
        SAMPLE_TEST(precedence_and_association_are_those_of_c),
        SAMPLE_TEST(numbers_are_written_as_in_c),
        SAMPLE_TEST(fractions_are_exact),
        SAMPLE_TEST(keys_have_the_kernels_values),
        SAMPLE_TEST(what_rests_on_a_key_that_does_not_apply_does_not_either),
        SAMPLE_TEST(what_cannot_be_worked_out_is_open),
        cmocka_unit_test(a_bound_settles_what_it_can),
        cmocka_unit_test(no_value_within_the_bounds_gives_another_outcome),
        SAMPLE_TEST(a_word_that_fits_no_value_is_a_mistake),
        SAMPLE_TEST(one_side_can_settle_what_the_other_cannot),
        SAMPLE_TEST(a_mistake_has_its_position),
        SAMPLE_TEST(length_and_depth_have_limits),
        SAMPLE_TEST(patterns_have_limits),
        cmocka_unit_test(a_part_of_a_name_is_told_from_an_expression),
        cmocka_unit_test(an_unknown_key_hides_no_later_one),
    };
    return cmocka_run_group_tests_name("expr", tests, NULL, NULL);
}
