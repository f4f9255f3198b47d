/* PTX as text: its tokens, how it is recognised, and what a comparison ignores. */
#include "parsers/nvidia/ptx_token.h"
#include "tests/nvidia/harness.h"

#define MODULE ".version 8.8\n.target sm_80\n.entry k() { ret; }\n"

static struct span in_utf16(const char *text, bool big_endian)
{
    const size_t size = 2 + 2 * strlen(text);
    uint8_t *wide = arena_allocate(&results, size, 1);
    wide[big_endian] = 0xff;
    wide[!big_endian] = 0xfe;
    for (size_t i = 0; text[i]; i++)
        wide[2 + 2 * i + big_endian] = (uint8_t)text[i];
    return (struct span){wide, size};
}

/* Each token after a letter for its class, with '!' if it is not closed. */
static const char *tokens_text(const char *source)
{
    static const char letters[] = {
        [PTX_COMMENT] = 'C', [PTX_STRING] = 'S', [PTX_DIRECTIVE] = 'D',   [PTX_REGISTER] = 'R',
        [PTX_NUMBER] = 'N',  [PTX_WORD] = 'W',   [PTX_PUNCTUATION] = 'P', [PTX_PREPROCESSOR] = '#'};
    const struct span text = {copy_of(span_of(source)), strlen(source)};
    const char *list = "";
    for (struct ptx_token token = ptx_token_at(text, 0); token.class != PTX_END;
         token = ptx_token_at(text, extent_end(token.at)))
        list = print("%s%c%s<%.*s>", list, letters[token.class], token.unclosed ? "!" : "",
                     SPAN_PRINT(span_at(text, token.at)));
    return list;
}

TEST(tokens_have_their_classes)
{
    static const char *const cases[][2] = {
        {"@%p1 ld.shared::cta.u32 %tid.x,[a$1+0x1f];",
         "P<@>R<%p1>W<ld.shared::cta.u32>R<%tid.x>P<,>P<[>W<a$1>P<+>N<0x1f>P<]>P<;>"},
        {"\xef\xbb\xbf.ptr.global 8.8 L1: 5 % 2", "D<.ptr>D<.global>N<8.8>W<L1>P<:>N<5>P<%>N<2>"},
        {"a// 漢 \"\r\n/* b */\"\\\"//\"/", "W<a>C<// 漢 \">C</* b */>S<\"\\\"//\">P</>"},
        {"\"open\nb /*/ c", "S!<\"open>W<b>C!</*/ c>"},
        {"# 1 \"a\"\n#define A \\\r\n 1\nb", "C<# 1 \"a\">#<#define A \\\r\n 1>W<b>"},
        {" \t\n", ""},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(tokens_text(cases[i][0]), cases[i][1]);
}

TEST(skimming_finds_the_same_token_at_any_alignment)
{
    struct ptx_initials initials = {0};
    ptx_initials_add(&initials, 's');
    ptx_initials_add(&initials, '_');
    for (int indent = 0; indent < 40; indent++) {
        const struct span text = span_of(print("%*sld.shared.s32 %%s1,[as+smem];.reg", indent, ""));
        assert_span_equal(span_from(text, ptx_skim_to_structure(text, 0, NULL)), ".reg");
        const uint64_t name = ptx_skim_to_name(text, 0, &initials);
        assert_span_equal(span_from(text, name), "smem];.reg");
        assert_int_equal(ptx_skim_to_name(text, name + 4, &initials), text.size);
    }
}

TEST(skimming_a_block_stops_at_its_end_and_after_what_is_not_ascii)
{
    for (int indent = 0; indent < 140; indent++) {
        struct ptx_braces passed = {0};
        struct span text = span_of(print("%*smov {a,b},{c};{ ret;} } rest", indent, ""));
        assert_span_equal(span_from(text, ptx_skim_to_structure(text, 0, &passed)), "} rest");
        assert_span_equal(span_from(text, passed.end), " } rest");
        assert_int_equal(passed.open, 0);

        text = span_of(print("%*s{{a}{.reg", indent, ""));
        assert_span_equal(span_from(text, ptx_skim_to_structure(text, 0, &passed)), ".reg");
        assert_int_equal(passed.open, 2);

        text = span_of(print("\xc3\xa9%*s{a}", indent, ""));
        assert_span_equal(span_from(text, ptx_skim_to_structure(text, 0, &passed)), "{a}");
    }
}

TEST(only_a_leading_version_makes_text_ptx)
{
    static const char *const others[] = {
        ("\"" MODULE "\""), ("/* " MODULE " */"),    "// .version 8.8 .target sm_80",
        "say \"unclosed",   ("/* unclosed " MODULE), ".version \"01.01\"",
        ".version 8",
    };
    for (size_t i = 0; i < COUNT(others); i++)
        assert_false(format_matches(&ptx_format, span_of(others[i])));
    assert_ptr_equal(format_probe(SPAN("\xef\xbb\xbf// a\n#include <b>\n" MODULE)), &ptx_format);
}

TEST(a_scan_takes_modules_in_binary_data)
{
    assert_int_equal(delimited(&ptx_format, SPAN(MODULE "\0more"), true), strlen(MODULE));
    assert_int_equal(delimited(&ptx_format, SPAN(MODULE ".file 1 \"a\"\0"), true),
                     strlen(MODULE ".file 1 \"a\""));
    /* An array without a NUL, as in libcudnn_graph. */
    assert_int_equal(delimited(&ptx_format, SPAN(MODULE "`'\xdb\xff\0"), true), strlen(MODULE) - 1);
    const struct span misses[] = {
        SPAN(MODULE "\" says the manual"),
        SPAN(MODULE MODULE "\0"),
        SPAN(MODULE ".entry ${name}() { ret; }\0"),
        SPAN(".version 8.8\n.target sm_80\n.address_size 64\n\0"),
        SPAN(".version 8.8\n.target %s\n.entry k() {}\0"),
        SPAN(".version %d.%d\n.target sm_80\n.entry k() {}\0"),
    };
    for (size_t i = 0; i < COUNT(misses); i++)
        assert_int_equal(delimited(&ptx_format, misses[i], true), NOT_FOUND);
}

static void collect(void *context, struct span bytes)
{
    struct span *all = context;
    *all = joined(*all, bytes);
}

static struct span normal(const char *code)
{
    struct span all = {0};
    ptx_format.normalise(span_of(code), collect, &all);
    return all;
}

TEST(comparison_ignores_only_what_a_build_decides)
{
    const struct span plain = normal(".entry _Z2k1(.param .u8 _Z2k1_param_0) {\n"
                                     "mov.u64 %SP, __local_depot0; $L__BB0_2: bra $L__BB0_2; }");
    assert_true(span_equal(
        plain, normal(".entry _Z2k2( .param .u8 _Z2k2_param_0 )\r\n{ // a\n$L__func_begin7:\n"
                      ".loc 1 2 3, function_name $L__info_string1, inlined_at 1 5 6\n"
                      "mov.u64\t%SP, __local_depot17;\n$L__BB17_2: /* b */ bra $L__BB17_2; }")));
    assert_false(span_equal(normal("bra $L__BB0_2;"), normal("bra $L__BB0_3;")));
    assert_false(span_equal(normal("add %r1, 2"), normal("add %r12")));
    assert_false(span_equal(normal("_Z1k() { call _Z1f; }"), normal("_Z1k() { call _Z1g; }")));
    const char *lengthy = print("a %09000d b", 7);
    assert_int_equal(normal(lengthy).size, strlen(lengthy) + 1);
}

TEST(colour_codes_are_spaces)
{
#define RED(text) "\033[1;31m" text "\033[0m"
    const struct span text = SPAN(RED(".version") " " RED("8.8") "\n.target " RED(
        "sm_80") "\n"
                 ".shared .u32 " RED("s") ";\n" RED(".entry") " " RED("k") "() {\n" RED(
                     ".loc") " " RED("1") " 2 3\n" RED(".reg") " .b32 %r<" RED("5") ">;\n" RED("ld")
                                      RED(".shared") ".u32 %r1, [" RED("s") "]" RED(";") "\n}");
    assert_ptr_equal(format_probe(text), &ptx_format);
    const struct parsed *ptx = exercised(&ptx_format, text);
    assert_finding(&ptx->parse.diagnostics, COMPLETE, "colour codes");
    assert_span_equal(ptx->parse.identity.target, "sm_80");
    const struct kernel *k = kernel_named(ptx, "k");
    assert_clean(&k->diagnostics);
    assert_string_equal(slots_text(k, SLOT_REGISTERS), ".b32:5");
    assert_figure(k, FIGURE_SHARED, 4);
}

TEST(utf16_is_named_as_the_cause)
{
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        const struct span text = in_utf16("// a\r\n" MODULE, big_endian);
        assert_ptr_equal(format_probe(text), &ptx_format);
        assert_finding(&exercised(&ptx_format, text)->parse.diagnostics, MALFORMED, "UTF-16");
        assert_null(format_probe(in_utf16("PTX starts with " MODULE, big_endian)));
    }
}

TEST(a_cuobjdump_listing_gives_its_modules)
{
#define ENTRY(kind) "\nFatbin " kind " code:\n================\narch = sm_80\ncompressed\n"
    const struct span text =
        SPAN(ENTRY("elf") ENTRY("ptx") MODULE ENTRY("elf") ENTRY("ptx") MODULE);
    assert_ptr_equal(format_probe(text), &cuobjdump_format);
    const struct parsed *expansion = expanded(&cuobjdump_format, text);
    assert_int_equal(expansion->children.count, 2);
    for (size_t i = 0; i < expansion->children.count; i++)
        assert_span_equal(span_at(text, expansion->children.items[i].at), MODULE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_have_their_classes),
        cmocka_unit_test(skimming_finds_the_same_token_at_any_alignment),
        cmocka_unit_test(skimming_a_block_stops_at_its_end_and_after_what_is_not_ascii),
        cmocka_unit_test(only_a_leading_version_makes_text_ptx),
        cmocka_unit_test(a_scan_takes_modules_in_binary_data),
        cmocka_unit_test(comparison_ignores_only_what_a_build_decides),
        cmocka_unit_test(colour_codes_are_spaces),
        cmocka_unit_test(utf16_is_named_as_the_cause),
        cmocka_unit_test(a_cuobjdump_listing_gives_its_modules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
