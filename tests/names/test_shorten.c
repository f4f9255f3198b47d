/* Fitting names into rows, and telling the members of a family apart. */
#include <unistr.h>
#include <uniwidth.h>

#include "src/base/printable.h"
#include "src/names/names.h"
#include "tests/harness/test.h"

static const atomic_bool never;

static struct arena arena;

static struct spans spans_of(const char *const *names)
{
    struct spans spans = {0};
    for (; *names; names++)
        PUSH_IN(&arena, &spans, span_of(*names));
    return spans;
}

#define NAMES(...) spans_of((const char *const[]){__VA_ARGS__, NULL})

/* The first of the names, among the others. */
static const char *shortened(struct spans names, size_t columns)
{
    return span_chars(
        arena_copy(&arena, name_shorten(&arena, names.items[0], &names, columns, SPAN("…"))));
}

TEST(drops_parts_only_as_needed)
{
    const struct spans names = NAMES("void demo::gemm<demo::Half, (demo::Op)1, 128>(int, int)");
    assert_string_equal(shortened(names, 55),
                        "void demo::gemm<demo::Half, (demo::Op)1, 128>(int, int)");
    assert_string_equal(shortened(names, 54), "demo::gemm<demo::Half, (demo::Op)1, 128>(int, int)");
    assert_string_equal(shortened(names, 49), "demo::gemm<demo::Half, (demo::Op)1, 128>");
    assert_string_equal(shortened(names, 39), "demo::gemm<Half, 1, 128>");
    assert_string_equal(shortened(names, 23), "gemm<Half, 1, 128>");
    assert_string_equal(shortened(names, 17), "gemm<Half,1,128>");
    assert_string_equal(shortened(names, 15), "gemm<Half,1,…>");
    assert_string_equal(shortened(names, 7), "gemm<…>");
    assert_string_equal(shortened(names, 1), "…");
    assert_string_equal(shortened(names, 0), "");
    assert_string_equal(shortened(NAMES("demo::gemm<float>(int, int)::tile"), 20),
                        "gemm<float>::tile");
    assert_string_equal(shortened(NAMES(".nv.shared.void demo::gemm<float>(int)"), 24),
                        ".nv.shared.gemm<float>");
    assert_string_equal(shortened(NAMES("(anonymous namespace)::k<A<int>::B>(int)"), 14),
                        "k<A<int>::B>");
    assert_string_equal(shortened(NAMES("gemv::kernel<double, double>(int)"), 20),
                        "gemv::kernel<…>");
}

TEST(keeps_what_tells_neighbours_apart)
{
    assert_string_equal(shortened(NAMES("void flash_attn_ext_f16<256, 256, 8, 1, true, false>()",
                                        "void flash_attn_ext_f16<256, 256, 8, 1, false, false>()"),
                                  32),
                        "flash_attn…f16<256,256,8,1,TF>");
    assert_string_equal(shortened(NAMES("void demo::gemm<float, double, double, 128, true>(int)",
                                        "void demo::gemm<float, double, double, 64, true>(int)"),
                                  24),
                        "gemm<float,…,128,T>");
    assert_string_equal(shortened(NAMES("void ns::k<double, double>(int, char)",
                                        "void ns::k<double, double>(int, long)"),
                                  16),
                        "k<…>(…,char)");
    assert_string_equal(
        shortened(NAMES("one::k<double, double>(int)", "two::k<double, double>(int)"), 12),
        "one::k<…>");
    assert_string_equal(
        shortened(NAMES("Kernel<Gemm<Mma<Shape<128, 64>, Iterator<float>>, Epilogue<float>>>(P)",
                        "Kernel<Gemm<Mma<Shape<128, 32>, Iterator<float>>, Epilogue<float>>>(P)"),
                  40),
        "Kernel<Gemm<…Shape<128,64>,…float…>>");
}

#define LAMBDA(function, number, type)                                                             \
    "at::" function "(at::Iterator&)::{lambda()#1}::operator()() const::{lambda()#" number         \
    "}::operator()() const::{lambda(" type ")#1}"
#define ELEMENTWISE(functor)                                                                       \
    "void at::elementwise_kernel<128, 4, at::gpu_kernel_impl<" functor                             \
    " >(at::Iterator&, " functor " const&)::{lambda(int)#1}>(int)"

TEST(keeps_the_functor_and_the_type)
{
    const char *multiplies =
        ELEMENTWISE("at::BinaryFunctor<c10::Half, c10::Half, at::internal::MulFunctor<float> >");
    assert_string_equal(shortened(NAMES(multiplies), 40),
                        "elementwise_kernel<128…Half…MulFunctor…>");
    const char *of_float = ELEMENTWISE(LAMBDA("abs_kernel", "2", "float"));
    assert_string_equal(shortened(NAMES(of_float), 70),
                        "elementwise_kernel<128, 4, gpu_kernel_impl<abs_kernel(float)>(int)>");
    assert_string_equal(shortened(NAMES(of_float), 40), "elementwise…<128,4,…abs_kernel(float…>");
    assert_string_equal(
        shortened(NAMES(of_float, ELEMENTWISE(LAMBDA("abs_kernel", "3", "float"))), 44),
        "elementwise_kernel<128…abs_kernel…#2(float…>");
    assert_string_equal(
        shortened(NAMES("void k<ns::Scatter<short>::operator()<ns::Max>(int)::{lambda(int)#1}>()"),
                  30),
        "k<Scatter<short, Max>(int)>");
}

TEST(a_templated_call_operator_is_no_comparison)
{
    const struct span name = SPAN("void ns::k<A<int>::operator()<B>(int)::{lambda()#1}>(int)");
    assert_span_equal(name_family(&arena, name), "ns::k");
}

TEST(keeps_flags_in_their_order)
{
    assert_string_equal(
        shortened(
            NAMES("void flash::flash_fwd_kernel<Traits<96, 64, false, cutlass::half_t, Base<96ul, "
                  "unsigned int> >, false, true, false, false, true>(Params)",
                  "void flash::flash_fwd_kernel<Traits<96, 64, false, cutlass::half_t, Base<96ul, "
                  "unsigned int> >, false, true, false, true, true>(Params)"),
            34),
        "flash_fwd_kernel<…96…half_t…FTFFT>");
}

TEST(cuts_plain_names_in_the_middle)
{
    const char *name =
        "sm90_xmma_gemm_f16f16_f32_tn_tilesize128x128x64_warpsize2x1_segment_off_kernel";
    const char *other =
        "sm90_xmma_gemm_f16f16_f32_tn_tilesize256x128x64_warpsize2x1_segment_on_kernel";
    assert_string_equal(shortened(NAMES(name, other), 40),
                        "sm90_xmma_gemm…tilesize128x128x64…off…");
    assert_string_equal(shortened(NAMES(name), 30), "sm90_xmma_gemm…off_kernel");
    assert_string_equal(shortened(NAMES("abcdefghijklmnopqrstuvwxyz"), 12), "abcdefg…wxyz");
}

TEST(counts_columns_not_bytes)
{
    assert_string_equal(shortened(NAMES("漢字漢字"), 8), "漢字漢字");
    assert_string_equal(shortened(NAMES("漢字漢字"), 7), "漢字…字");
    assert_string_equal(shortened(NAMES("e\u0301e\u0301e\u0301e\u0301"), 3), "e\u0301…e\u0301");
}

static const char *random_name(uint64_t *seed)
{
    static const char *const pieces[] = {
        "<", ">", "(",          ")",    ", ",           "::",      "_",        " ",         "{",
        "}", "k", "float",      "128",  "漢",           "e\u0301", "operator", "<int, ",    "[",
        "]", ",", "::{lambda(", ")#2}", "::operator()", "true",    "#",        "unsigned ", "Op"};
    const char *name = "";
    for (uint64_t count = next_random(seed) % 24; count; count--)
        name = arena_print(&arena, "%s%s", name, pieces[next_random(seed) % COUNT(pieces)]);
    return name;
}

TEST(any_text_fits_and_stays_utf8)
{
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++, arena_reset(&arena)) {
        const char *start = random_name(&seed);
        const struct spans names =
            NAMES(arena_print(&arena, "%s%s", start, random_name(&seed)),
                  arena_print(&arena, "%s%s", start, random_name(&seed)), start);
        const size_t columns = next_random(&seed) % 40;
        const struct span result = name_shorten(&arena, names.items[0], &names, columns,
                                                round % 2 ? SPAN("…") : SPAN("..."));
        if (u8_check(result.data, result.size) ||
            (size_t)u8_width(result.data, result.size, "UTF-8") > columns)
            fail_msg("%s in %zu columns: %.*s", names.items[0].data, columns, SPAN_PRINT(result));

        const struct spans differences = name_differences(&arena, &names, &never);
        if (span_equal(differences.items[0], differences.items[1]) !=
            span_equal(names.items[0], names.items[1]))
            fail_msg("%s and %s", names.items[0].data, names.items[1].data);
    }
}

/* As a library has them: of a few templates, with arguments that differ anywhere. */
static const char *random_argument(uint64_t *seed, unsigned depth)
{
    static const char *const leaves[] = {"true",  "false", "1",    "1ul", "128",
                                         "float", "a::T",  "b::T", "漢"};
    static const char *const templates[] = {"ns::Iterator", "MulFunctor", "other::Iterator"};
    const uint64_t choice = next_random(seed) % 16;
    if (!depth || choice < COUNT(leaves))
        return leaves[next_random(seed) % 3 ? choice % 2 : choice % COUNT(leaves)];
    const char *first = random_argument(seed, depth - 1),
               *second = random_argument(seed, depth - 1);
    if (choice == COUNT(leaves))
        return arena_print(&arena, "f(%s)::{lambda(%s)#%d}", first, second,
                           (int)(next_random(seed) % 2) + 1);
    return arena_print(&arena, "%s<%s, %s>", templates[choice % COUNT(templates)], first, second);
}

static struct name_labels random_screen(uint64_t *seed)
{
    const size_t columns = 8 + next_random(seed) % 50;
    const char *shared = random_argument(seed, 3);
    struct name_labels labels = {0};
    for (uint64_t row = 1, rows = 2 + next_random(seed) % 45; row <= rows; row++) {
        const char *argument = random_argument(seed, (unsigned)(next_random(seed) % 4));
        const char *name =
            next_random(seed) % 8
                ? arena_print(&arena, "void demo::a_long_generic_kernel<%s, %s, %s>(int)", shared,
                              argument, shared)
                : random_name(seed);
        PUSH_IN(&arena, &labels, ((struct name_label){span_of(name), columns, .number = row}));
    }
    return labels;
}

TEST(rows_on_one_screen_never_read_the_same)
{
    uint64_t seed = 29;
    for (int round = 0; round < 400; round++, arena_reset(&arena)) {
        const struct name_labels labels = random_screen(&seed);
        const struct name_label *rows = labels.items;
        name_labels_fit(&arena, labels, NULL);
        for (size_t a = 0; a < labels.count; a++)
            for (size_t b = 0; b < a; b++)
                if (span_equal(rows[a].text, rows[b].text) !=
                    span_equal(rows[a].name, rows[b].name))
                    fail_msg("%s and %s are both %.*s", rows[a].name.data, rows[b].name.data,
                             SPAN_PRINT(rows[a].text));
        name_labels_number_twins(&arena, labels, NULL);
        for (size_t a = 0; a < labels.count; a++) {
            assert_in_range(text_width(rows[a].text), 0, rows[a].columns);
            for (size_t b = 0; b < a; b++)
                assert_false(span_equal(rows[a].text, rows[b].text));
        }
    }
}

TEST(survives_deep_nesting)
{
    enum { SIZE = MAX_DEMANGLED_SIZE };
    char *a = arena_allocate(&arena, SIZE + 1, 1), *b = arena_allocate(&arena, SIZE + 1, 1);
    for (size_t i = 0; i < SIZE; i++)
        a[i] = b[i] = "k<"[i % 2];
    b[SIZE - 2] = 'x';
    const struct spans differences =
        name_differences(&arena, &(struct spans){NAMES(a, b).items, 2, 2}, &never);
    assert_false(span_equal(differences.items[0], differences.items[1]));
    assert_string_not_equal(shortened(NAMES(a, b), 40), shortened(NAMES(b, a), 40));
}

/* The results, with a bar after each. */
static const char *differences(struct spans members)
{
    const struct spans results = name_differences(&arena, &members, &never);
    const char *all = "";
    for (size_t i = 0; i < results.count; i++)
        all = arena_print(&arena, "%s%.*s|", all, SPAN_PRINT(results.items[i]));
    return all;
}

TEST(shows_the_arguments_that_differ)
{
    assert_string_equal(
        differences(NAMES("void k<float, 128, true>(float*)", "void k<float, 64, true>(float*)",
                          "void k<ns::half, 64, true>(ns::half*)")),
        "float, 128|float, 64|half, 64|");
    assert_string_equal(
        differences(NAMES("void k<A<B<1, 2>, C<1> >, 7>()", "void k<A<B<3, 2>, C<3> >, 7>()")),
        "1|3|");
    assert_string_equal(differences(NAMES("void k<int>()", "void k<int, char, long>()")),
                        "|char, long|");
    assert_string_equal(differences(NAMES("A<int>::k()", "A<char>::k()")), "int|char|");
    assert_string_equal(differences(NAMES("void k<1>(int)", "void k<1>(int)")), "||");
    assert_string_equal(differences((struct spans){0}), "");
}

TEST(condenses_long_arguments)
{
    assert_string_equal(
        differences(NAMES("void k<Batched<Shape<128, 128, 8>, RowMajor, Epilogue> >()",
                          "void k<Batched<Shape<128, 32, 8>, RowMajor, Epilogue> >()",
                          "void k<Array<Shape<128, 128, 8>, RowMajor, Epilogue> >()")),
        "Batched<128>|Batched<32>|Array|");
}

TEST(falls_back_to_scopes_and_parameters)
{
    assert_string_equal(differences(NAMES("void k<a::T, 1>()", "void k<b::T, 1>()")), "a::T|b::T|");
    assert_string_equal(differences(NAMES("void k<1>(int, ns::X)", "void k<1>(int, char)")),
                        "X|char|");
    assert_string_equal(differences(NAMES("k(a::T)", "k(b::T)")), "a::T|b::T|");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drops_parts_only_as_needed),
        cmocka_unit_test(keeps_what_tells_neighbours_apart),
        cmocka_unit_test(keeps_the_functor_and_the_type),
        cmocka_unit_test(a_templated_call_operator_is_no_comparison),
        cmocka_unit_test(keeps_flags_in_their_order),
        cmocka_unit_test(cuts_plain_names_in_the_middle),
        cmocka_unit_test(counts_columns_not_bytes),
        cmocka_unit_test(any_text_fits_and_stays_utf8),
        cmocka_unit_test(rows_on_one_screen_never_read_the_same),
        cmocka_unit_test(survives_deep_nesting),
        cmocka_unit_test(shows_the_arguments_that_differ),
        cmocka_unit_test(condenses_long_arguments),
        cmocka_unit_test(falls_back_to_scopes_and_parameters),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
