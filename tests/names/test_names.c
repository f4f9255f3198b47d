/* Demangling, and the parts of a name. */
#include <signal.h>

#include "src/names/names.h"
#include "tests/harness/test.h"

static const char *demangled(const char *name)
{
    return span_text(demangle(test_arena(), span_of(name)));
}

static const char *repeated(const char *piece, size_t times)
{
    const size_t size = strlen(piece);
    char *result = arena_allocate(test_arena(), times * size + 1, 1);
    for (size_t i = 0; i < times; i++)
        memcpy(result + i * size, piece, size + 1);
    return result;
}

TEST(demangles_what_gpu_toolchains_write)
{
    static const char *const cases[][2] = {
        {"_ZN4demo4gemmIfLi128ELb1EEEvPKT_i",
         "void demo::gemm<float, 128, true>(float const*, int)"},
        {"_Z1kPi.kd", "k(int*) [clone .kd]"},
        {"_ZL1kv.intern.6F3a", "k() [clone .intern.6F3a]"},
        {"$_Z2spPfi$_Z6calleef", "callee(float) [in sp(float*, int)]"},
        {"$_Z1kv$__cuda_sm20_div_u16", "__cuda_sm20_div_u16 [in k()]"},
        {".nv.constant2._Z1kv", ".nv.constant2.k()"},
        {".rodata+0x80", ".rodata+0x80"},
        {"$___ZZ1kvE4tile__121", "k()::tile"},
        {"$plain$_Z1fv", "f() [in plain]"},
        {"__nv_static_25__4f75d4ac_4_s_cu_a9c82e95__Z2stPi", "st(int*)"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(demangled(cases[i][0]), cases[i][1]);
}

TEST(leaves_other_names_alone)
{
    static const char *const names[] = {"",
                                        "i",
                                        "sm90_xmma_gemm",
                                        "_Z",
                                        "_Z9short",
                                        "_plain",
                                        "$str",
                                        "$a$b",
                                        "__nv_static_99__x__Z1kv",
                                        "__nv_static_18446744073709551615__Z1kv"};
    for (size_t i = 0; i < COUNT(names); i++)
        assert_string_equal(demangled(names[i]), names[i]);
    const struct span with_nul = SPAN("_Z1kv\0more");
    assert_true(span_equal(demangle(test_arena(), with_nul), with_nul));
}

TEST(limits_the_mangled_name)
{
    /* Pointers to pointers take the most stack, and are then too deep for libiberty to print. */
    const char *deepest = print("_Z1f%si", repeated("P", MAX_MANGLED_SIZE - 5));
    assert_string_equal(demangled(deepest), deepest);

    const char *word = repeated("a", MAX_MANGLED_SIZE - 8);
    const char *at_limit = print("_Z%zu%sv", strlen(word), word);
    assert_int_equal(strlen(at_limit), MAX_MANGLED_SIZE);
    assert_string_equal(demangled(at_limit), print("%s()", word));
    const char *over = print("_Z%zua%sv", strlen(word) + 1, word);
    assert_string_equal(demangled(over), over);
}

TEST(limits_the_result)
{
    /* Each of the 255 parameters takes 1,024 bytes with its comma or parentheses. */
    const char *parameters = print("1022%s%s", repeated("T", 1022), repeated("S_", 254));
    const char *at_limit = print("_Z1024%s%s", repeated("f", 1024), parameters);
    assert_int_equal(strlen(demangled(at_limit)), MAX_DEMANGLED_SIZE);
    const char *over = print("_Z1025%s%s", repeated("f", 1025), parameters);
    assert_string_equal(demangled(over), over);
    const char *with_suffix = print("%s.kd", at_limit);
    assert_string_equal(demangled(with_suffix), with_suffix);
}

/* A<A<int, int>, A<int, int>> and so on: each level doubles the one below by a back reference. */
static const char *doubling_type(size_t levels)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const char *type = "1AIiiE";
    for (size_t id = levels; id < 2 * levels; id++)
        type = print("1AI%sS%c%c_E", type, digits[id / 36], digits[id % 36]);
    return type;
}

TEST(gives_up_on_names_that_explode)
{
    assert_string_equal(demangled(print("_Z1f%s", doubling_type(1))),
                        "f(A<A<int, int>, A<int, int> >)");
    sigset_t all, before; /* as on a worker */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const char *bombs[] = {
        print("_Z1f%s", doubling_type(60)),
#ifndef __SANITIZE_THREAD__ /* it holds signals back while a library computes */
        print("_Z1fDp%s", doubling_type(60)),
        print("_ZN1Acv%si%sEv", repeated("T_I", 60), repeated("E", 60)),
#endif
    };
    for (size_t i = 0; i < COUNT(bombs); i++)
        assert_string_equal(demangled(bombs[i]), bombs[i]);
    pthread_sigmask(SIG_SETMASK, &before, &all);
    assert_true(sigismember(&all, SIGVTALRM));
}

TEST(finds_the_family)
{
    static const char *const cases[][2] = {
        {"void demo::gemm<float, 128, true>(float const*, int)", "demo::gemm"},
        {"std::enable_if<!(false), void>::type a::k<int, B<char> >(int)", "a::k"},
        {"std::enable_if<N<(2), void>::type k<1>(void (*)(int))", "k"},
        {"void k<((1)>(2)), (1)<(2)>()", "k"},
        {"unsigned int (anonymous namespace)::k<(E)1>(int)", "(anonymous namespace)::k"},
        {"void A<int, B<char> >::k<float>(int) const &", "A::k"},
        {"f<int>(int) const::{lambda(int)#1}::operator()(int) const",
         "f(int) const::{lambda(int)#1}::operator()"},
        {"bool A<int>::operator< <int>(int)", "A::operator<"},
        {"A<int>::operator>>(int)", "A::operator>>"},
        {"A::operator->()", "A::operator->"},
        {"operator new(unsigned long)", "operator new"},
        {"void k[abi:cxx11]<int>(int) [clone .kd]", "k[abi:cxx11]"},
        {"callee(float) [in sp(float*, int)]", "callee"},
        {"sm90_xmma_gemm", "sm90_xmma_gemm"},
        {"two words", "two words"},
        {"a<b>>(", "a<b>>("},
        {"a<b>>", "a<b>>"},
        {"k)", "k)"},
        {"<int>", "<int>"},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(span_text(name_family(test_arena(), span_of(cases[i][0]))),
                            cases[i][1]);
}

TEST(lists_parameter_types)
{
    struct spans types;
    const struct span name =
        SPAN("void k<1>(A<int, B<2> >, void (*)(int, int), char const*) [clone .kd]");
    assert_true(name_parameter_types(test_arena(), name, &types));
    assert_int_equal(types.count, 3);
    assert_string_equal(span_text(types.items[0]), "A<int, B<2> >");
    assert_string_equal(span_text(types.items[1]), "void (*)(int, int)");
    assert_string_equal(span_text(types.items[2]), "char const*");

    assert_true(name_parameter_types(test_arena(), SPAN("k()"), &types));
    assert_int_equal(types.count, 0);
    assert_false(name_parameter_types(test_arena(), SPAN("k"), &types));
}

static const char *stable(const char *name)
{
    return span_text(name_stable(test_arena(), span_of(name)));
}

TEST(matches_names_across_builds)
{
    static const char *const same[][2] = {
        {"cub::CUB_200101_750_800_NS::Sort<cub::CUB_200101_750_800_NS::P>()",
         "cub::Sort<cub::P>()"},
        {"cub::CUB_300001_SM_900::k()", "cub::CUB_200802_SM_750_800::k()"},
        {"cub::_V_300100_SM_900::k()", "cub::CUB_200802_SM_750::k()"},
        {"thrust::THRUST_200700_520_NS::k()", "thrust::THRUST_300001_SM_1000_NS::k()"},
        {"_INTERNAL_4f75d4ac_4_s_cu_a9c82e95::k()", "_INTERNAL_00000000_4_s_cu_11111111::k()"},
        {"_ZN3cub17CUB_200101_750_NS1kE", "_ZN3cub21CUB_200101_750_800_NS1kE"},
        {"_ZN36_GLOBAL__N__4f75d4ac_4_s_cu_a9c82e952anE", "_ZN12_GLOBAL__N_12anE"},
        {"_ZN3ns211_INTERNAL_a1kE", "_ZN3ns212_INTERNAL_bb1kE"},
        {"__nv_static_25__4f75d4ac_4_s_cu_a9c82e95_plain", "plain"},
        {"$__nv_static_3__ab_k$__nv_static_3__ab_f", "$k$f"},
        {"k() [clone .intern.6f3a]", "k() [clone .intern.77]"},
        {"k__intern__6f3a", "k__intern__77"},
    };
    for (size_t i = 0; i < COUNT(same); i++)
        assert_string_equal(stable(same[i][0]), stable(same[i][1]));
    static const char *const unchanged[] = {"k<CUB_1>()",
                                            "CUB_X_NS::k()",
                                            "MY_CUB_1_NS::k<128>()",
                                            "sm90_xmma_128X64",
                                            "(anonymous namespace)::k()",
                                            ""};
    for (size_t i = 0; i < COUNT(unchanged); i++)
        assert_string_equal(stable(unchanged[i]), unchanged[i]);
}

TEST(the_second_demangler_is_held_to_the_same_limits)
{
    assert_string_equal(demangled("_Z1fDB8_"), "f(_BitInt(8))");
    const char *bomb = print("_Z1f%sDB8_", doubling_type(30));
    assert_string_equal(demangled(bomb), bomb);
    static const char *const nests[] = {"P",  "A_",   "F", "1aI",  "J",
                                        "Dp", "DTng", "Z", "N1aI", "1aIXng"};
    for (size_t i = 0; i < COUNT(nests); i++) {
        const size_t count = ((12 << 10) - 9) / strlen(nests[i]);
        const char *unclosed = print("_Z1fIDB8_%s", repeated(nests[i], count));
        assert_string_equal(demangled(unclosed), unclosed);
    }
}

TEST(three_demanglers_spell_one_plain_name)
{
    static const char *const spellings[] = {
        "void k<64u, false, (anonymous namespace)::f<int>(int const&)::{lambda(int)#2}, a<b<1> > "
        ">(half const*)",
        "void k<64u, false, void (anonymous namespace)::f<int>(int const&)::'lambda0'(int), "
        "a<b<1>>>(half const*)",
        "void k<(unsigned int)64, (bool)0, void <unnamed>::f<int>(const T1 &)::[lambda(int) "
        "(instance 2)], a<b<(int)1>>>(const T3 *)",
    };
    for (size_t i = 0; i < COUNT(spellings); i++)
        assert_span_equal(name_plain(test_arena(), span_of(spellings[i])),
                          "k<64,0,?::f<int>::#2,a<b<1>>>");
    assert_span_equal(name_plain(test_arena(), SPAN("k(const float *, unsigned int)")),
                      "k(float^*,unsignedint)");
    assert_span_equal(name_plain(test_arena(), SPAN("void k<unsigned int=64, a<int=-1>, e=2>()")),
                      "k<64,a<-1>,2>");
}

TEST(only_a_return_type_is_dropped_from_a_typed_part)
{
    static const char *const parts[][2] = {{"void gemm<(int)8", "gemm<8"},
                                           {"float blend<(int)8>(T1)", "blend<8>"},
                                           {"__global__ void gemm<float, 4>", "gemm<float,4>"},
                                           {"gemm float", "gemmfloat"},
                                           {"unsigned int, 4", "unsignedint,4"}};
    for (size_t i = 0; i < COUNT(parts); i++)
        assert_span_equal(name_plain_part(test_arena(), span_of(parts[i][0])), parts[i][1]);
}

TEST(a_qualifier_counts_wherever_it_is_written)
{
    static const char *const types[][2] = {
        {"int", "int"},
        {"int const", "const int"},
        {"int const*", "const int *"},
        {"int* const", "int *const"},
        {"int const volatile", "const volatile int"},
        {"a<int> const", "const a<int>"},
        {"a<int const>", "a<const int>"},
        {"n::a<int> const&", "const n::a<int> &"},
    };
    for (size_t i = 0; i < COUNT(types); i++)
        for (size_t k = 0; k < COUNT(types); k++)
            assert_int_equal(
                span_equal(name_plain(test_arena(), span_of(print("void k<%s>()", types[i][0]))),
                           name_plain(test_arena(), span_of(print("void k<%s>()", types[k][1])))),
                i == k);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(demangles_what_gpu_toolchains_write),
        cmocka_unit_test(leaves_other_names_alone),
        cmocka_unit_test(limits_the_mangled_name),
        cmocka_unit_test(limits_the_result),
        cmocka_unit_test(gives_up_on_names_that_explode),
        cmocka_unit_test(finds_the_family),
        cmocka_unit_test(lists_parameter_types),
        cmocka_unit_test(matches_names_across_builds),
        cmocka_unit_test(the_second_demangler_is_held_to_the_same_limits),
        cmocka_unit_test(three_demanglers_spell_one_plain_name),
        cmocka_unit_test(only_a_return_type_is_dropped_from_a_typed_part),
        cmocka_unit_test(a_qualifier_counts_wherever_it_is_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
