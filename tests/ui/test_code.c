/* The code view, on the built-in decoder's listing. */
#include "src/tree/lookup.h"
#include "tests/harness/forge.h"
#include "tests/harness/screen.h"

#define OPEN_CODE(columns, rows, name)                                                             \
    SCREEN_OPEN(columns, rows, FIXTURE(name), "--source-map", "/build=tests/fixtures/code")

static uint64_t cursor_offset(void)
{
    return position()->cursor - position()->node->at.offset;
}

TEST(an_offset_leads_to_its_line_and_its_loop)
{
    OPEN_CODE(160, 50, "code/blur.cubin");
    press(":blur+0x9d0" ENTER);
    assert_cursor_on("││ 0009d0  30 █   22◂32             F2F");
    assert_shown("blur.cu:22, inlined at blur.cu:32");
    assert_shown("132 of 278 spills in loops");
    assert_contains(pane_text(PANE_SOURCE), "▌  32");
    assert_contains(pane_text(PANE_LOOPS),
                    "▌ 0008e0    31    213     567     125       0     3  1×16 bit");
    assert_contains(pane_text(PANE_LOOPS), "outline 63×LDL, 62×STL, LDG, 2×F2F, DMUL, 72×FFMA");
    press("i");
    assert_contains(pane_text(PANE_SOURCE), "▌  22");
    press(":8d0" ENTER);
    assert_cursor_on("┌  0008d0");
    press(":+10" ENTER);
    assert_cursor_on("│┌ 0008e0");
    press(":000280" ENTER);
    assert_int_equal(cursor_offset(), 0x280);
    press(":290" ENTER);
    assert_shown("expected 0x290 if you mean hex, or 0x122 if you mean decimal");
    press(CLEAR "blur+0x9000" ENTER);
    assert_shown("its code ends at 0x2000");
}

TEST(an_old_cubins_arrays_are_local)
{
    OPEN_CODE(160, 50, "nvidia/demo-lz4.fatbin");
    press("usm_80" ENTER);
    press("/stencil" ENTER "d*");
    assert_cursor_on("STL [R0], R3 ;  // local");
    assert_shown("bit · 3 stack ops");
    assert_lacks(pane_text(PANE_LISTING), "spill");
    assert_contains(pane_text(PANE_LOOPS), "33     ≤ 1       0");
}

TEST(shaders_of_one_name_are_not_one_kernel)
{
    OPEN_CODE(160, 50, "spirv/shaders.o");
    assert_null(only_kernel(position()->node->document->root));
    press("/main" ENTER);
    const struct node *first = position()->node;
    press("c");
    assert_shown("no other copy of this kernel");
    press("nd");
    assert_ptr_not_equal(position()->node, first);
}

TEST(the_source_leads_the_listing)
{
    OPEN_CODE(160, 50, "code/blur.cubin");
    press("/blur" ENTER "d\t/x \\* DAMP" ENTER);
    assert_cursor_on("fp64     return x * DAMPING;");
    assert_int_equal(cursor_offset(), 0x9a0); /* of its finding, though 0x980 comes first */
    press(ENTER);
    assert_int_equal(cursor_offset(), 0x9d0);
    press("k" ENTER);
    assert_shown("no instruction of this kernel comes from this line");
}

TEST(the_tables_lead_to_what_spills_most)
{
    OPEN_CODE(80, 24, "code/blur.co");
    press("/blur" ENTER "dbj" ENTER);
    assert_int_equal(cursor_offset(), 0x47c);
    press("bb");
    assert_shown("Lines, by spills and fp64");
    assert_cursor_on("no line");
    press("j");
    assert_cursor_on("blur.cu:35");
}

TEST(a_call_is_named_and_followed)
{
    OPEN_CODE(160, 50, "code/blur.co");
    press("/halve" ENTER "d/sw.ppc" ENTER);
    assert_cursor_on("s_swappc_b64 s[30:31], s[0:1]  // halved(float, int)");
    press(ENTER);
    assert_contains(screen_row(1), "halved");
    press("[");
    assert_cursor_on("s_swappc_b64");
}

TEST(ptx_and_the_schedule_follow_the_cursor)
{
    OPEN_CODE(160, 50, "code/blur.cubin");
    press(":blur+0x9d0" ENTER "t");
    assert_contains(span_text(span_until(span_of(strstr(pane_text(PANE_SOURCE), "▌")), '\n')),
                    "cvt.f64.f32");
    press("S");
    assert_shown("waits  R  W stall");
    press("p");
    assert_cursor_on("30 █");
}

TEST(the_listing_is_saved_under_a_typed_name)
{
    OPEN_CODE(160, 50, "code/blur.cubin");
    press(print("/blur" ENTER "de%s" ENTER, temporary_path("blur.txt")));
    assert_contains(span_chars(read_file(temporary_path("blur.txt"))),
                    "// blur.cu:22, inlined at blur.cu:32  const float");
}

TEST(without_lines_it_names_the_flag)
{
    OPEN_CODE(160, 50, "code/kinds.fatbin");
    press("/copy<(int)64, (bool)1>(const T1 *)" ENTER "d");
    assert_contains(screen_row(1), "copy<64, true>");
    assert_shown("compile with nvcc -lineinfo");
    press(ESC "/devide" ENTER);
    assert_shown("similar names: divide");
}

TEST(a_gpu_picks_the_copy)
{
    SCREEN_OPEN(160, 50, FIXTURE("code/kinds.fatbin"), "--gpu", "H100", "--disassembler", "absent");
    press("1/count" ENTER);
    assert_span_equal(node_target(position()->node), "sm_90a");
    press("C");
    assert_span_equal(node_target(position()->node), "sm_80");
    press("c[d"); /* which is back on the H100, with sm_80's copy selected */
    assert_contains(screen_row(1), "cubin sm_90a");
}

TEST(occupancy_says_what_buys_the_next_block)
{
    SCREEN_OPEN(200, 50, FIXTURE("code/blur-fixed.cubin"), "--kernel", "blur");
    assert_shown("limited by registers; one more block would fit");
    press("/halve" ENTER);
    assert_shown("64 of 64 warps per SM: the maximum");
}

TEST(neighbours_do_not_share_a_label)
{
    const struct span a =
        FORGE_FATBIN({.kind = FORGED_PTX, .sm = 80, .payload = forge_kernel("_Z1kILi64EEvv")});
    const struct span b =
        FORGE_FATBIN({.kind = FORGED_PTX, .sm = 80, .payload = forge_kernel("_Z1kILi128EEvv")});
    struct text both = {.arena = test_arena()};
    text_add(&both, a);
    text_add(&both, b);
    SCREEN_OPEN(160, 50, write_temporary("both.fatbin", text_span(&both)));
    assert_shown("fatbin k <64> #1");
    assert_shown("fatbin k <128> #2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(an_offset_leads_to_its_line_and_its_loop),
        SCREEN_TEST(an_old_cubins_arrays_are_local),
        SCREEN_TEST(shaders_of_one_name_are_not_one_kernel),
        SCREEN_TEST(the_source_leads_the_listing),
        SCREEN_TEST(the_tables_lead_to_what_spills_most),
        SCREEN_TEST(a_call_is_named_and_followed),
        SCREEN_TEST(ptx_and_the_schedule_follow_the_cursor),
        SCREEN_TEST(the_listing_is_saved_under_a_typed_name),
        SCREEN_TEST(without_lines_it_names_the_flag),
        SCREEN_TEST(a_gpu_picks_the_copy),
        SCREEN_TEST(occupancy_says_what_buys_the_next_block),
        SCREEN_TEST(neighbours_do_not_share_a_label),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
