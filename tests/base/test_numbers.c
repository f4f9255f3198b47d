/* Bytes as numbers. */
#include <math.h>
#include <stdlib.h>

#include "src/base/numbers.h"
#include "tests/harness/test.h"

static const char *spelled(const char *type, uint64_t bits)
{
    uint8_t bytes[8];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(bits >> (8 * i));
    struct text text = {.arena = test_arena()};
    text_number_in(&text, (struct span){bytes, sizeof bytes}, number_type_named(span_of(type)));
    return span_chars(text_span(&text));
}

TEST(each_type_has_its_extremes)
{
    static const struct {
        const char *type;
        uint64_t bits;
        const char *text;
    } cases[] = {
        {"i8", 0x80, "-128"},
        {"u8", 0x1ff, "255"},
        {"i16", 0xfffe, "-2"},
        {"i64", UINT64_C(1) << 63, "-9223372036854775808"},
        {"u64", UINT64_MAX, "18446744073709551615"},
        {"x16", 0xa, "0x000a"},
        {"f16", 0x3c00, "1"},
        {"f16", 0x2e66, "0.1"},
        {"f16", 0x7bff, "65504"},
        {"f16", 0x0001, "6e-08"},
        {"f16", 0xfc00, "-inf"},
        {"bf16", 0x4049, "3.14"},
        {"bf16", 0x7fc0, "nan"},
        {"f32", 0x80000000, "-0"},
        {"f32", 0x42c80000, "100"},
        {"f32", 0x3dcccccd, "0.1"},
        {"f64", 0x400921fb54442d11, "3.14159265358979"},
        {"f64", 1, "5e-324"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(spelled(cases[i].type, cases[i].bits), cases[i].text);
}

TEST(a_float_reads_back_as_the_same_bits)
{
    uint64_t bits = 1;
    for (size_t i = 0; i < 5000; i++) {
        bits = bits * 6364136223846793005U + 1442695040888963407U;
        const uint32_t high = (uint32_t)(bits >> 32);
        const float single = strtof(spelled("f32", high), NULL);
        const double twice = strtod(spelled("f64", bits), NULL);
        if (!isnan(single))
            assert_memory_equal(&single, &high, sizeof high);
        if (!isnan(twice))
            assert_memory_equal(&twice, &bits, sizeof bits);
    }
}

#define GUESS(type, ...)                                                                           \
    number_type_guessed((struct span){(const uint8_t *)(const type[]){__VA_ARGS__},                \
                                      sizeof(const type[]){__VA_ARGS__}},                          \
                        sizeof(const type[]){__VA_ARGS__})                                         \
        ->name

TEST(everyday_values_give_their_type_away)
{
    assert_string_equal(GUESS(int32_t, 42, -1, 0), "i32");
    assert_string_equal(GUESS(int64_t, 77), "i64");
    assert_string_equal(GUESS(float, 1.5F, -0.01F), "f32");
    assert_string_equal(GUESS(double, 1, 2), "f64");
    assert_string_equal(GUESS(double, 0.1), "f64");
    assert_string_equal(GUESS(uint32_t, 0xc0ffee), "x32");
    assert_string_equal(GUESS(uint8_t, 1, 2, 3), "x8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_type_has_its_extremes),
        cmocka_unit_test(a_float_reads_back_as_the_same_bits),
        cmocka_unit_test(everyday_values_give_their_type_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
