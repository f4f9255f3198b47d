#include <stdio.h>

#include "src/base/text.h"
#include "tests/nvidia/harness.h"

#define HEAD ".version 8.8\n.target sm_80\n"

static struct parsed *module(const char *text)
{
    return exercised(&ptx_format, joined(SPAN(HEAD), span_of(text)));
}

/* The kernel `k` of a module that has no fault. */
static const struct kernel *k_of(const char *text)
{
    const struct parsed *ptx = module(text);
    assert_clean(&ptx->parse.diagnostics);
    return kernel_named(ptx, "k");
}

static const struct kernel *with_body(const char *body)
{
    return k_of(print(".visible .entry k() { %s ret; }", body));
}

static const struct kernel *with_parameters(const char *list)
{
    return k_of(print(".visible .entry k(%s) { ret; }", list));
}

TEST(files_as_people_save_them_give_the_same_kernel)
{
    static const char *const files[] = {
        HEAD
        "// 漢 .entry ghost() {}\n.visible .entry go(.param .u64 p) { .reg .b32 %r<5>; ret; }\n",
        "\xef\xbb\xbf.version 8.8\r\n.target sm_80\r\n/* caf\xe9 .entry ghost() {} */\r\n"
        ".visible\t.entry\tgo(\r\n.param\t.u64 p\r\n)\r\n{ // }\r\n\t.reg "
        ".b32\t%r<5>;\r\nret;\r\n}",
        ".version 8.8\r.target sm_80 // a\r.visible .entry go(.param.u64 p){.reg.b32 %r<5>;ret;}\r",
    };
    for (size_t i = 0; i < COUNT(files); i++) {
        const struct span text = span_of(files[i]);
        const struct parsed *ptx = expanded(&ptx_format, text);
        assert_clean(&ptx->parse.diagnostics);
        assert_int_equal(ptx->kernels.count, 1);
        const struct kernel *go = kernel_named(ptx, "go");
        assert_clean(&go->diagnostics);
        assert_string_equal(slots_text(go, SLOT_REGISTERS), ".b32:5");
        assert_string_equal(slots_text(go, SLOT_PARAMETER), "0:8");
        assert_figure(go, FIGURE_REGISTERS, FIGURE_UNKNOWN);
        assert_int_equal(go->code.offset, span_find(text, SPAN(".visible")) + strlen(".visible "));
        assert_int_equal(extent_end(go->code), span_find_last(text, '}') + 1);
    }
}

TEST(the_head_gives_version_target_and_size)
{
    const struct span text = SPAN(".version 9.0 .target sm_100a, debug .address_size 64\n\0\0\0");
    const struct parsed *ptx = expanded(&ptx_format, text);
    assert_clean(&ptx->parse.diagnostics);
    assert_int_equal(ptx->parse.identity.version, 900);
    assert_int_equal(ptx->parse.identity.size, text.size - 3);
    assert_span_equal(ptx->parse.identity.target, "sm_100a");
    const struct parsed *fields = described(ptx, (struct extent){0});
    assert_span_equal(field_in(fields, "PTX header", "target")->text, "sm_100a, debug");
    assert_int_equal(field_in(fields, "PTX header", "address_size")->number, 64);
    assert_finding(&expanded_as(&ptx_format, text, "sm_90")->parse.diagnostics, COMPLETE,
                   "sm_100a");
    assert_span_equal(
        expanded(&ptx_format, SPAN(".version 1.4 .target compute_10"))->parse.identity.target,
        "sm_10");

    ptx = expanded(&ptx_format, SPAN(".version 8.8\n.visible .entry k() { ret; }"));
    assert_finding(&ptx->parse.diagnostics, MALFORMED, ".target");
    assert_int_equal(ptx->kernels.count, 1);
    assert_finding(&expanded(&ptx_format, SPAN("junk"))->parse.diagnostics, MALFORMED, ".version");
}

TEST(parameters_are_laid_out_until_one_is_unknown)
{
#define FIRST_TWO ".param .v2 .u32 a, .param .align 16 .b8 b[32], "
    const struct kernel *k = with_parameters(FIRST_TWO ".param .u64 .ptr .global c");
    assert_clean(&k->diagnostics);
    assert_string_equal(slots_text(k, SLOT_PARAMETER), "0:8 16:32 48:8");
    assert_figure(k, FIGURE_PARAMETER_BYTES, 56);
    assert_span_equal(k->slots.items[0].type, ".v2 .u32");
    assert_span_equal(k->slots.items[1].type, ".b8[32]");
    assert_span_equal(k->slots.items[2].usage, ".ptr .global");
    assert_span_equal(k->slots.items[2].name, "c");

    k = with_parameters(FIRST_TWO ".param .u64 .mystery c");
    assert_finding(&k->diagnostics, PARTIAL, "parameter declarations");
    assert_string_equal(slots_text(k, SLOT_PARAMETER), "0:8 16:32 ?:?");
    assert_figure(k, FIGURE_PARAMETER_COUNT, 3);
    assert_figure(k, FIGURE_PARAMETER_BYTES, FIGURE_UNKNOWN);

    static const char *const cases[][2] = {
        {".param .u8 a, .param .u64 .ptr.const.align 64 b", "0:1 8:8"},
        {".param .u8 a, .param .u64 .ptr .align 1 b", "0:1 8:8"},
        {".param .b8 a[010], .param .b8 b[0x10U], .param .b8 c[0b11]", "0:8 8:16 24:3"},
        {".param .b8 a[], .param .u32 b", "?:? ?:4"},
        {".param .align 3 .b8 a[4]", "?:?"},
        {".param .b8 a[(2 + 2)], .param .b8 b<2>", "?:? ?:?"},
        {".param .u64 a[9007199254740991]", "?:?"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(slots_text(with_parameters(cases[i][0]), SLOT_PARAMETER), cases[i][1]);
    assert_figure(k_of(".entry k { ret; }"), FIGURE_PARAMETER_BYTES, 0);
}

TEST(registers_are_summed_by_type_or_unknown)
{
    static const char *const unknown[][2] = {
        {".reg .b32 a, b; .reg .b32 %r<4>, %s<8>; .reg .u32 %x; .reg .u32 odd[2]; .reg .u32 %y;"
         ".reg .pred p, %p<2>;",
         ".b32:14 .u32:? .pred:3"},
        {".reg .b32 %r<9007199254740991>, %s;", ".b32:?"},
        {".reg .b32 %r<18446744073709551617>;", ".b32:?"},
        {".reg .b32 %r<4;", ".b32:?"},
        {".reg .b32 %r<2><3>;", ".b32:?"},
        {".reg .b32 %r<0>;", ".b32:?"},
        {".reg .b32 %r,;", ".b32:?"},
        {".reg .v2 .u32 .more %r;", ".v2 .u32 .more:?"},
    };
    for (size_t i = 0; i < COUNT(unknown); i++) {
        const struct kernel *k = with_body(unknown[i][0]);
        assert_string_equal(slots_text(k, SLOT_REGISTERS), unknown[i][1]);
        assert_finding(&k->diagnostics, PARTIAL, "register declarations");
    }
    static const char *const known[][2] = {
        {".reg .b32 %r<9007199254740991>;", ".b32:9007199254740991"},
        {".reg .v2\t.u32 a; .reg .v2.u32 b; .reg .v2 /* c */ .u32 c;", ".v2 .u32:3"},
        {"{ .reg .b32 t; mov.b64 {t, u}, %rd1; } L: .loc 1 2 3 .reg .b32 t; // .reg .b32 u;\n",
         ".b32:2"},
        {".pragma \".reg .b32 a; }\"; ld .shared .u32 a, [b]; st /* c */ .local.u8 [a], b;", ""},
    };
    for (size_t i = 0; i < COUNT(known); i++) {
        const struct kernel *k = with_body(known[i][0]);
        assert_string_equal(slots_text(k, SLOT_REGISTERS), known[i][1]);
        assert_clean(&k->diagnostics);
    }
}

TEST(memory_is_the_sum_of_its_declarations)
{
    assert_figure(with_body(".shared .u32 a, b;"), FIGURE_SHARED, 8);
    assert_figure(with_body(".shared .u32 a, b;"), FIGURE_DYNAMIC_SHARED, false);
    const struct kernel *k = with_body(".shared .u32 a, b; .shared .b8 rest[];");
    assert_figure(k, FIGURE_SHARED, FIGURE_UNKNOWN);
    assert_finding(&k->diagnostics, PARTIAL, "shared memory declarations");
    assert_figure(with_body(".shared .b8 a[4294967296];"), FIGURE_SHARED, FIGURE_UNKNOWN);
    assert_figure(with_body(".local .b8 a[3]; .local .align 8 .b8 b[8];"), FIGURE_LOCAL, 16);
    assert_finding(&with_body(".local .b8 a[n];")->diagnostics, PARTIAL, "local memory");
}

TEST(outer_variables_count_where_they_are_named)
{
#define DYNAMIC ".extern .shared .align 16 .b8 d[];"
#define TABLE ".global .u64 t[1] = { f };"
#define CALLEE ".func f() { mov.u32 a, s; call f; ret; }"
    static const struct {
        const char *text;
        uint32_t shared, dynamic;
    } cases[] = {
        {DYNAMIC ".entry k() { mov.u32 a, d; }", 0, true},
        {DYNAMIC ".entry k() { mov.u32 dd, %d; /* d */ .pragma \"d\"; }", 0, false},
        {DYNAMIC ".entry k() { .shared .b8 d[3]; mov.u32 a, d; }", 16, false},
        {".entry k() { .shared .b8 s[3]; }" DYNAMIC, 16, false},
        {".entry k() { .extern .shared .b8 d[]; mov.u32 a, d; }", 0, true},
        {".shared .u32 s;" CALLEE ".entry k() { call f; }", 4, false},
        {".shared .u32 s;" CALLEE ".entry k() { ret; }", 0, false},
        {".func f(); .entry k() { call f; } .shared .u32 s;" CALLEE, 4, false},
        {".shared .u32 s; .entry child() { mov.u32 a, s; } .entry k() { mov.u64 a, child; }", 0,
         false},
        {".shared .u32 s;" CALLEE ".entry k() { p: .callprototype _ (); call f; call a, p; }", 4,
         false},
        {".shared .u32 s;" CALLEE ".entry k() { p: .callprototype _ (); call a, p; }",
         FIGURE_UNKNOWN, FIGURE_UNKNOWN},
        {".shared .u32 s;" CALLEE ".func g(); .alias g, f; .entry k() { call g; }", 4, false},
        {".shared .u32 s;" CALLEE TABLE ".entry k() { ld.u64 a, [t]; call.uni a, t; }", 4, false},
        {".shared .u32 s;" CALLEE TABLE ".entry k() { ld.u64 a, /* call */ [t]; }", 0, false},
        {".shared .u32 s;" CALLEE ".entry k() { .reg .f32 f<4>, s<2>; }", 0, false},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct kernel *k = k_of(cases[i].text);
        assert_int_equal(k->diagnostics.inspection, COMPLETE);
        assert_figure(k, FIGURE_SHARED, cases[i].shared);
        assert_figure(k, FIGURE_DYNAMIC_SHARED, cases[i].dynamic);
    }
}

/* Each size is what ptxas 13 gives. */
TEST(a_name_in_a_function_hides_an_outer_one_within_its_block)
{
#define USE " ld.volatile.shared.u32 t, [s1]; "
    static const struct {
        const char *text;
        uint32_t shared;
    } cases[] = {
        {".entry k() { .reg .u32 s1; mov.u32 s1, 1; }", 0},
        {".entry k() { .reg .u32 a, /* ; */ s1; mov.u32 s1, 1; }", 0},
        {".entry k() { .reg .u32 s<2>; mov.u32 s1, 1; }", 0},
        {".entry k() { .reg .u32 f; mov.u32 f, 1; }", 0},
        {".entry k() { .local .u32 s1; st.local.u32 [s1], 1; }", 0},
        {".entry k() { .global .align 4 .u32 s1 = 1; st.global.u32 [s1], 2; }", 0},
        {".entry k() { { .param .u32 s1; st.param.u32 [s1], 1; } }", 0},
        {".entry k(.param .u32 s1) { ld.param.u32 t, [s1]; }", 0},
        {".func (.reg .u32 s1) g() { mov.u32 s1, 1; } .entry k() { call (t), g; }", 0},
        {".entry k() { .reg .u32 s<1>;" USE "}", 400},
        {".entry k() {" USE ".reg .u32 s1; }", 400},
        {".entry k() { { .reg .u32 s1; mov.u32 s1, 1; }" USE "}", 400},
        {".entry k() { .reg .u32 s1; call f; }", 400},
        {".entry k() { cvta .shared .u64 a, s1; }", 400},
        {".entry k() { { .shared .align 4 .b8 s1[8];" USE "}" USE "}", 408},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_figure(
            k_of(print(".shared .align 4 .b8 s1[400]; .func f() {" USE "} %s", cases[i].text)),
            FIGURE_SHARED, cases[i].shared);
}

/* As unrolled inline assembly has them. */
TEST(many_blocks_that_declare_one_name_stay_within_the_work_limit)
{
    enum { BLOCKS = 20000 };
    struct text body = {.arena = test_arena()};
    for (size_t i = 0; i < BLOCKS; i++)
        text_print(&body, "{ .reg .b32 t, t1; mov.b32 t1, t; } mov.u32 r, t;\n");
    const char *ptx = print(".shared .b8 t[64]; .entry k() { %s }", span_text(text_span(&body)));
    assert_figure(k_of(ptx), FIGURE_SHARED, 64);
}

TEST(launch_directives_are_figures)
{
    const struct kernel *k =
        k_of(".entry k() .maxntid 16, 8 .novel 1, 2 .pragma \"a\"; "
             ".minnctapersm 2 .maxnreg 40 .explicitcluster .maxclusterrank 4 {}");
    assert_figure(k, FIGURE_MAX_THREADS, 128);
    assert_figure(k, FIGURE_BLOCK_X, FIGURE_UNKNOWN);
    assert_figure(k, FIGURE_MIN_BLOCKS, 2);
    assert_figure(k, FIGURE_MAX_REGISTERS, 40);
    assert_figure(k, FIGURE_MAX_CLUSTER, 4);
    assert_finding(&k_of(".entry k() .maxntid N {}")->diagnostics, PARTIAL, ".maxntid");
    k = k_of(".entry k() .maxntid 4294967296, 4294967296, 2 {}");
    assert_figure(k, FIGURE_MAX_THREADS, FIGURE_UNKNOWN);
    assert_finding(&k->diagnostics, PARTIAL, "2^32");
}

TEST(other_statements_are_passed_over)
{
    const struct parsed *ptx = module(
        ".extern .func (.param .b32 r) vprintf(.param .b64 a)\n;\n.target sm_80\n"
        ".global .align 1 .b8 $str[2][2] = {{1, 2}, {3, 0}}; .const .u64 p = generic($str);\n"
        ".weak .func .attribute(.unified(1, 2)) (.reg .b32 r) f(.reg .b32 a) .noreturn { ret; }\n"
        ".alias g, f; .file 1 \"a;.cu\", 5, 6\n# 7 \"a.ptx\"\n"
        ".section .debug_info { .b8 1 .b32 .debug_abbrev L: .b8 2 }\n.entry k() { ret; }");
    assert_clean(&ptx->parse.diagnostics);
    assert_int_equal(ptx->kernels.count, 2);
    assert_int_equal(kernel_named(ptx, "f")->kind, KIND_FUNCTION);
    assert_string_equal(slots_text(kernel_named(ptx, "f"), SLOT_PARAMETER), "?:4");

    ptx = module(".novel 1 2\n.visible .entry k() { ret; }");
    assert_finding(&ptx->parse.diagnostics, PARTIAL, ".novel");
    assert_clean(&kernel_named(ptx, "k")->diagnostics);
}

TEST(other_compilers_are_read_completely)
{
    static const struct {
        const char *name;
        uint32_t shared; /* as ptxas -v says */
    } files[] = {{"clang.ptx", 43}, {"nvrtc.ptx", 48}};
    for (size_t i = 0; i < COUNT(files); i++) {
        const struct parsed *ptx = exercised(&ptx_format, fixture(files[i].name));
        assert_clean(&ptx->parse.diagnostics);
        assert_int_equal(ptx->kernels.count, 3);
        const struct kernel *kernel = kernel_named(ptx, "indirectly");
        assert_clean(&kernel->diagnostics);
        assert_figure(kernel, FIGURE_SHARED, files[i].shared);
        assert_string_equal(slots_text(kernel, SLOT_PARAMETER), "0:8 8:4 12:4");
        assert_figure(kernel_named(ptx, "not_at_all"), FIGURE_SHARED, 0);
    }
}

TEST(a_fault_has_its_place_and_spares_whole_kernels)
{
#define BEFORE ".entry before() { ret; }\n"
    static const struct {
        const char *text;
        size_t column;
        bool hides_the_rest;
    } faults[] = {
        {"/* open", 0, true},
        {".entry k(", 9, false},
        {".entry k", 8, false},
        {".entry k ) { ret; }", 9, false},
        {".entry k() {", 11, false},
        {".entry k() {.reg .u32 %x}", 24, false},
        {".entry k() {.reg %x;}", 17, false},
        {".entry k() { .shared .u32 s; ret }", 33, false},
        {".entry k() { .pragma \"a; }", 21, false},
        {".entry k(.param .u32 a;", 22, false},
        {".entry () {}", 7, false},
        {".func (.param .u32 r f {}", 6, false},
        {".global .u32 g", 0, false},
        {"}", 0, false},
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        const char *text = print(BEFORE "%s", faults[i].text);
        const struct parsed *ptx = module(text);
        assert_finding(&ptx->parse.diagnostics, MALFORMED,
                       print("line 4, byte %zu:", strlen(HEAD BEFORE) + faults[i].column));
        assert_int_equal(ptx->kernels.count, 1);
        assert_clean(&kernel_named(ptx, "before")->diagnostics);

        ptx = module(print("%s\n.visible .entry after() { ret; }", text));
        assert_int_equal(ptx->parse.diagnostics.inspection, MALFORMED);
        assert_int_equal(ptx->kernels.count, faults[i].hides_the_rest ? 1 : 2);
    }
}

TEST(branches_of_the_preprocessor_are_never_summed)
{
    const struct parsed *ptx = module(".entry before() { ret; }\n.entry k() {\n#if A\n"
                                      ".shared .u32 a; .reg .b32 r<2>;\n#else\n"
                                      ".shared .u64 a; .reg .b32 r<3>;\n#endif\nret; }");
    assert_finding(&ptx->parse.diagnostics, PARTIAL, "line 5: run the C preprocessor first");
    assert_clean(&kernel_named(ptx, "before")->diagnostics);
    const struct kernel *k = kernel_named(ptx, "k");
    assert_finding(&k->diagnostics, PARTIAL, "C preprocessor");
    assert_figure(k, FIGURE_SHARED, FIGURE_UNKNOWN);
    assert_int_equal(k->slots.count, 0);

    ptx =
        module("#if A\n.shared .u32 s;\n#else\n.shared .u64 s;\n#endif\n.entry k() { mov a, s; }");
    assert_figure(kernel_named(ptx, "k"), FIGURE_SHARED, FIGURE_UNKNOWN);
    ptx = module("#define KERNEL(n) .entry n() { ret; }\nKERNEL(k)");
    assert_finding(&ptx->parse.diagnostics, PARTIAL, "C preprocessor");
}

TEST(fields_lead_to_declarations)
{
    const struct parsed *ptx = module(".entry k(.param .u8 a) .maxnreg 9 { .reg .pred p; }");
    const struct parsed *fields = described_child(ptx, KIND_KERNEL, strlen(HEAD));
    static const char *const places[][3] = {{"parameter", "declaration", ".param .u8 a"},
                                            {"register", "declaration", ".reg .pred p;"},
                                            {"figures", "max_registers", ".maxnreg 9"}};
    for (size_t i = 0; i < COUNT(places); i++)
        assert_span_equal(
            span_at(ptx->parse.bytes, field_in(fields, places[i][0], places[i][1])->at),
            places[i][2]);
}

TEST(a_long_chain_of_calls_meets_the_work_limit)
{
    enum { LINKS = 20000, LINE = 64 };
    char *text = arena_allocate(&results, LINKS + 1, LINE), *end = text;
    end += sprintf(end, HEAD ".shared .u32 s;");
    for (int i = 0; i < LINKS; i++)
        end += sprintf(end, ".func f%d(){call f%d;} .entry k%d(){call f0;}", i, i + 1, i);
    assert_finding(&expanded(&ptx_format, span_of(text))->parse.diagnostics, CAPACITY,
                   "work limit");
}

TEST(cancelling_stops_the_walk)
{
    static const atomic_bool cancelled = true;
    struct parsed *ptx = prepared(&ptx_format, fixture("demo.ptx"));
    ptx->parse.cancel = &cancelled;
    ptx_format.expand(&ptx->parse);
    assert_true(ptx->parse.stopped);
    assert_int_equal(ptx->kernels.count, 0);
}

TEST(cuts_and_damage_stay_in_bounds)
{
    const struct span text = fixture("clang.ptx");
    size_t listed = 0;
    for (size_t length = 0; length <= text.size; length++) {
        const struct parsed *ptx = exercised(&ptx_format, span_slice(text, 0, length));
        assert_true(ptx->kernels.count >= listed);
        listed = ptx->kernels.count;
        forget();
    }
    assert_int_equal(listed, 3);
    survive_damage(&ptx_format, "layout.ptx", 2000);
}

TEST(text_that_is_read_again_after_faults_meets_the_work_limit)
{
    enum { DEPTH = 200, PADDING = 1 << 18 };
    struct span opening = SPAN(HEAD), closing = span_of(print("%*s", PADDING, "x"));
    for (int i = 0; i < DEPTH; i++) {
        opening = joined(opening, SPAN(".func f(); .global {"));
        closing = joined(closing, SPAN("}"));
    }
    assert_true(expanded(&ptx_format, joined(opening, closing))->parse.stopped);
    forget();
}

TEST(a_kernel_that_waits_for_shared_memory_keeps_all_its_figures)
{
#define KERNEL                                                                                     \
    ".entry k(.param .u8 a, .param .u64 b) .maxntid 64 { .reg .pred p<3>; .local .u32 l; }"
    const struct kernel *alone = k_of(KERNEL), *waiting = k_of(".shared .u32 s;" KERNEL);
    assert_memory_equal(&waiting->figures, &alone->figures, sizeof alone->figures);
    assert_string_equal(slots_text(waiting, SLOT_PARAMETER), "0:1 8:8");
    assert_string_equal(slots_text(waiting, SLOT_REGISTERS), ".pred:3");
    assert_int_equal(waiting->code.size, strlen(KERNEL));
}

TEST(a_no_break_space_hides_no_declaration)
{
    const struct parsed *ptx = module(".entry k() {\n\u00a0 .shared .u32 s; ret; }");
    assert_finding(&ptx->parse.diagnostics, MALFORMED,
                   "line 4, byte 41: there is a character outside");
    assert_int_equal(ptx->kernels.count, 0);
    assert_finding(&module("\u00a0.entry k() { ret; }")->parse.diagnostics, MALFORMED, "ASCII");
    assert_clean(&with_body("/* \u00a0 */ .shared .u32 s; // \u00a0\n")->diagnostics);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_as_people_save_them_give_the_same_kernel),
        cmocka_unit_test(the_head_gives_version_target_and_size),
        cmocka_unit_test(parameters_are_laid_out_until_one_is_unknown),
        cmocka_unit_test(registers_are_summed_by_type_or_unknown),
        cmocka_unit_test(memory_is_the_sum_of_its_declarations),
        cmocka_unit_test(outer_variables_count_where_they_are_named),
        cmocka_unit_test(a_name_in_a_function_hides_an_outer_one_within_its_block),
        cmocka_unit_test(many_blocks_that_declare_one_name_stay_within_the_work_limit),
        cmocka_unit_test(launch_directives_are_figures),
        cmocka_unit_test(other_statements_are_passed_over),
        cmocka_unit_test(other_compilers_are_read_completely),
        cmocka_unit_test(a_fault_has_its_place_and_spares_whole_kernels),
        cmocka_unit_test(branches_of_the_preprocessor_are_never_summed),
        cmocka_unit_test(fields_lead_to_declarations),
        cmocka_unit_test(a_long_chain_of_calls_meets_the_work_limit),
        cmocka_unit_test(cancelling_stops_the_walk),
        cmocka_unit_test(cuts_and_damage_stay_in_bounds),
        cmocka_unit_test(text_that_is_read_again_after_faults_meets_the_work_limit),
        cmocka_unit_test(a_kernel_that_waits_for_shared_memory_keeps_all_its_figures),
        cmocka_unit_test(a_no_break_space_hides_no_declaration),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
