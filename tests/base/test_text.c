/* Names from a file stay text, wherever they go. */
#include <unistr.h>

#include "src/app/export.h"
#include "src/base/json.h"
#include "src/base/printable.h"
#include "src/table/write.h"
#include "tests/harness/command.h"
#include "tests/harness/forge.h"

#define OVERRIDE "\xe2\x80\xae" /* NOLINT(misc-misleading-bidirectional) */
/* An escape sequence, a bidi override, a C1 control, bytes that are no UTF-8, and a line's end. */
#define HOSTILE "\x1b[2J" OVERRIDE "\xc2\x9b\xff\r\n" /* NOLINT(misc-misleading-bidirectional) */

static const char *printed(struct span raw, enum charset charset)
{
    struct text text = {.arena = test_arena()};
    text_printable(&text, raw, charset);
    return span_chars(text_span(&text));
}

TEST(what_is_not_printable_is_spelled_out)
{
    assert_string_equal(printed(SPAN(HOSTILE), CHARSET_UTF8),
                        "\\x1b[2J\\u202e\\u009b\\xff\\x0d\\x0a");
    assert_string_equal(printed(SPAN("\0\x7f\xed\xa0\x80\xc0\xaf"), CHARSET_UTF8),
                        "\\x00\\x7f\\xed\\xa0\\x80\\xc0\\xaf");
    assert_string_equal(printed(SPAN("向量 é"), CHARSET_UTF8), "向量 é");
    assert_string_equal(printed(SPAN("é😀"), CHARSET_ASCII), "\\u00e9\\U0001f600");
}

TEST(text_is_measured_and_cut_in_columns)
{
    assert_int_equal(text_width(SPAN("a向e\xcc\x81")), 4);
    assert_span_equal(text_fitting(SPAN("向量"), 3), "向");
    assert_span_equal(text_clipped(test_arena(), SPAN("abcdef"), 6), "abcdef");
    assert_span_equal(text_clipped(test_arena(), SPAN("abcdef"), 5), "abc..");
    assert_span_equal(text_clipped(test_arena(), SPAN("abcdef"), 0), "");
    assert_span_equal(text_clipped(test_arena(), SPAN("0 tensor, 0 barrier"), 16), "0 tensor,..");
    assert_span_equal(text_clipped(test_arena(), SPAN("LDG R1, desc[UR4][R2.64]"), 22),
                      "LDG R1, desc[UR4]..");
    assert_span_equal(text_clipped(test_arena(), SPAN("size=1,024,000"), 12), "size..");
}

TEST(numbers_are_short_and_grouped)
{
    struct arena *arena = test_arena();
    assert_string_equal(format_number(arena, 1000007), "1,000,007");
    assert_string_equal(format_size(arena, 999), "999 B");
    assert_string_equal(format_size(arena, 1000), "1.0 K");
    assert_string_equal(format_size(arena, 102350), "100 K");
    assert_string_equal(format_size(arena, MIB - 1), "1.0 M");
    assert_string_equal(format_size(arena, UINT64_MAX), "16.0 E");
    assert_string_equal(bar_text(arena, 1, 2, 4), "##..");
    assert_string_equal(bar_text(arena, 0, 0, 2), "..");
}

static const char *as_json(struct span raw)
{
    struct text json = {.arena = test_arena()};
    json_text_member(&json, "k", raw);
    return span_chars(text_span(&json));
}

TEST(json_is_utf8_and_loses_nothing)
{
    assert_string_equal(as_json(SPAN("0123456789abcdef\"\\向")),
                        "\"k\":\"0123456789abcdef\\\"\\\\向\"");
    assert_string_equal(as_json(SPAN("\xf3\xa0\x80\x81")), "\"k\":\"\\udb40\\udc01\"");
    assert_string_equal(as_json(SPAN(HOSTILE)),
                        "\"k\":\"\\u001b[2J\\u202e\\u009b\\ufffd\\u000d\\u000a\","
                        "\"k_hex\":\"1b5b324ae280aec29bff0d0a\"");
    struct text json = {.arena = test_arena()};
    json_number_member(&json, "a", MAX_EXACT_INTEGER);
    json_number_member(&json, "b", MAX_EXACT_INTEGER + 1);
    assert_span_equal(text_span(&json), "\"a\":9007199254740991,\"b\":null");
}

/* A cubin whose kernel "store" has another name of five bytes. */
static struct sample cubin_with(const char *name)
{
    const struct sample cubin = sample_file("nvidia/family.cubin");
    while (span_find(sample_bytes(cubin), SPAN("store")) != NOT_FOUND)
        sample_patch(cubin, SPAN("store"), span_of(name));
    return cubin;
}

TEST(a_csv_cell_cannot_start_a_formula_or_leave_its_place)
{
    static const char *const cases[][2] = {
        {"=1+1x", "'=1+1x\n"},    {"+abcd", "'+abcd\n"},      {"-abcd", "'-abcd\n"},
        {" @abc", "' @abc\n"},    {"\t=abc", "'\\x09=abc\n"}, {"a,\"b\"", "\"a,\"\"b\"\"\"\n"},
        {"a;=bc", "\"a;=bc\"\n"}, {"a\n=bc", "a\\x0a=bc\n"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *path = write_temporary("named", sample_bytes(cubin_with(cases[i][0])));
        assert_string_equal(rows_of(0, "kernels %s --columns name", path), cases[i][1]);
    }
}

static void assert_is_tame(const char *text)
{
    assert_null(u8_check((const uint8_t *)text, strlen(text)));
    assert_null(strpbrk(text, "\x1b\r"));
    assert_lacks(text, "\xc2\x9b");
    assert_lacks(text, "\x80\xae");
}

TEST(no_command_lets_a_name_a_path_or_a_target_through_raw)
{
    static const char *const commands[] = {"summary",
                                           "tree --all",
                                           "kernels",
                                           "kernels --by family",
                                           "kernels --target none",
                                           "size",
                                           "size --by object",
                                           "size --by duplicate",
                                           "compat",
                                           "compat --gpu sm_100",
                                           "check --require 'name == target'",
                                           "diff tests/fixtures/amd/v5.co"};
    static const char *const formats[] = {"table", "csv", "json"};
    const struct sample bundle = sample_file("amd/small.hipfb");
    sample_patch(bundle, SPAN("gfx90a"), SPAN("g\x1b\xff\xc2\x9b\r"));
    const struct span cubin = sample_bytes(cubin_with(OVERRIDE "\x1b\xff"));
    assert_int_equal(mkdir(temporary_path("hostile"), 0700), 0);
    write_temporary("hostile/a" HOSTILE, cubin);
    write_temporary("hostile/b" HOSTILE, cubin);
    write_temporary("hostile/c" HOSTILE, span_slice(cubin, 0, 100));
    write_temporary("hostile/d", sample_bytes(bundle));
    const char *folder = temporary_path("hostile");
    for (size_t i = 0; i < COUNT(commands) * COUNT(formats); i++) {
        const struct result result =
            run_shell("LC_ALL=C.UTF-8 gpudig %s %s --format %s 2>&1", commands[i / COUNT(formats)],
                      folder, formats[i % COUNT(formats)]);
        assert_is_tame(out_of(3, result));
        assert_contains(result.out, "c\\x1b[2J\\u202e");
    }
    assert_is_tame(out_of(3, run_shell("gpudig export --all %s 2>&1", folder)));
    assert_is_tame(err_of(2, GPUDIG("kernels", folder, print("--where=%s", HOSTILE))));
    assert_is_tame(err_of(2, GPUDIG(print("%%s%%n%s", HOSTILE))));
}

TEST(a_suggested_file_name_stays_in_the_folder)
{
    static const char *const cases[][2] = {{"../ab", "ab.sm_100f.bin"},
                                           {"-rf x", "rf_x.sm_100f.bin"},
                                           {"..\\\x1b.", "kernel.sm_100f.bin"},
                                           {"/a/b/", "kernel.sm_100f.bin"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct node *kernel =
            sample_node(sample_open(cubin_with(cases[i][0])), KIND_KERNEL, 0);
        assert_string_equal(suggested_file_name(test_arena(), kernel, extension_for(kernel)),
                            cases[i][1]);
    }
    const struct node *ptx = sample_node(sample_open_file("nvidia/tiny.fatbin"), KIND_PTX, 0);
    assert_string_equal(suggested_file_name(test_arena(), ptx, extension_for(ptx)),
                        "tiny.cu.sm_75.ptx");
}

TEST(a_needle_is_found_at_any_place_and_after_a_near_miss)
{
    const struct span needle = SPAN("needle");
    for (int place = 0; place < 200; place++) {
        const struct span text = span_of(print("%*sneedle%*s", place, "", 200 - place, ""));
        assert_int_equal(span_find(text, needle), place);
        assert_int_equal(span_find(span_slice(text, 0, (size_t)place + 5), needle), NOT_FOUND);
        assert_int_equal(span_find(span_of(print("noodle%s", span_chars(text))), needle),
                         place + 6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(a_needle_is_found_at_any_place_and_after_a_near_miss),
        SAMPLE_TEST(what_is_not_printable_is_spelled_out),
        SAMPLE_TEST(text_is_measured_and_cut_in_columns),
        SAMPLE_TEST(numbers_are_short_and_grouped),
        SAMPLE_TEST(json_is_utf8_and_loses_nothing),
        SAMPLE_TEST(a_csv_cell_cannot_start_a_formula_or_leave_its_place),
        SAMPLE_TEST(no_command_lets_a_name_a_path_or_a_target_through_raw),
        SAMPLE_TEST(a_suggested_file_name_stays_in_the_folder),
    };
    return cmocka_run_group_tests_name("text", tests, NULL, NULL);
}
