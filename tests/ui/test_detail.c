/* The detail pane: figures, parameters, occupancy, and where its lines lead. */
#include "tests/harness/screen.h"

#define DEMO FIXTURE("nvidia/demo.so")
#define assert_detail(part) assert_contains(pane_text(PANE_DETAIL), part)

TEST(a_cubin_kernel_has_its_figures)
{
    SCREEN_OPEN(160, 50, DEMO);
    press("usm_80" ENTER);
    press("/demo::reduce" ENTER);
    assert_detail("demo::reduce(float const*, float*)");
    assert_detail("registers  9");
    assert_detail("shared     1,024 B static");
    assert_detail("at most 256 threads, 1 barrier");
}

TEST(parameters_have_offsets_padding_and_borrowed_names)
{
    SCREEN_OPEN(160, 50, DEMO);
    press("/stencil" ENTER);
    assert_detail("3 parameters, 48 B  [from the PTX beside it]");
    assert_detail("0  +0x000     1  char        [.u8 param_0]");
    assert_detail("+0x001     7  padding");
    assert_detail("1  +0x008    32  demo::Grid  [.b8[32] param_1]");
}

TEST(ptx_parameters_have_both_types)
{
    SCREEN_OPEN(160, 50, FIXTURE("nvidia/demo.ptx"));
    press("/axpy" ENTER);
    assert_detail(".pred  virtual");
    assert_detail("2  +0x008     8  float const*  .u64 param_2");
    press("/fill" ENTER);
    assert_detail("1  +0x008     4  .u32  param_1");
}

TEST(a_parameter_leads_to_its_record_and_its_declaration)
{
    SCREEN_OPEN(160, 50, DEMO);
    press("/axpy" ENTER "\t");
    walk_to("param_2");
    press("x");
    assert_contains(screen_row(48), "parameter 2");
    press("[t");
    assert_shown("PTX sm_100: byte");
    assert_contains(pane_text_in(PANE_TEXT, A_UNDERLINE), "param_2");
}

TEST(a_register_leads_to_its_declaration)
{
    SCREEN_OPEN(160, 50, FIXTURE("nvidia/demo.ptx"));
    press("/axpy" ENTER "\t");
    walk_to(".b64");
    press(ENTER);
    assert_contains(pane_text_in(PANE_TEXT, A_UNDERLINE), "%rd<");
}

TEST(occupancy_follows_the_launch)
{
    SCREEN_OPEN(160, 50, DEMO);
    press("+");
    assert_shown("occupancy needs a kernel");
    press("usm_80" ENTER "/axpy" ENTER);
    assert_detail("100% at 256 threads");
    press("+");
    assert_detail("98% at 288 threads");
    press("o" CLEAR "256 48K" ENTER);
    assert_detail("24 of 64 warps per SM, limited by shared memory");
    press("o" CLEAR "2000" ENTER);
    assert_shown("expected up to 1024 threads");
    press(CLEAR "512" ENTER "/demo::reduce" ENTER);
    assert_detail("cannot launch with 512 threads");
}

TEST(occupancy_is_a_bound_until_the_dynamic_shared_memory_is_given)
{
    SCREEN_OPEN(160, 50, FIXTURE("gates/unknown.cubin"));
    press("/dynamic" ENTER);
    assert_detail("≤ 100% at 256 threads");
    assert_detail("it may use dynamic shared memory");
    press("o" CLEAR "256 48K" ENTER);
    assert_detail("░ 38% at 256 threads");
}

TEST(changing_the_launch_brings_the_chart_into_sight)
{
    SCREEN_OPEN(80, 24, DEMO);
    press("/axpy" ENTER "x-");
    assert_detail("at 224 threads");
    assert_detail("threads 32");
}

TEST(hidden_arguments_are_folded)
{
    SCREEN_OPEN(160, 50, FIXTURE("amd/demo.co"));
    press("/saxpy" ENTER "\tz");
    assert_detail("4 VGPRs");
    assert_hidden("hidden_block_count_x");
    walk_to("hidden, filled in by the runtime");
    press(ENTER);
    assert_shown("hidden_block_count_x");
}

TEST(a_shader_has_bindings)
{
    SCREEN_OPEN(160, 50, FIXTURE("spirv/demo.spv"));
    assert_detail("set 0 binding 0");
    assert_detail("read-only");
}

TEST(a_long_name_is_there_in_full)
{
    struct text name = {.arena = test_arena()};
    text_repeat(&name, "long_", 600);
    const char *ptx = print(".version 8.0\n.target sm_80\n.entry %send() { ret; }\n", name.bytes);
    SCREEN_OPEN(80, 24, write_temporary("long.ptx", span_of(ptx)));
    press("j\t");
    assert_detail("shared");
    walk_to("full name");
    press("G");
    assert_detail("_end\n");
}

TEST(a_kernel_tells_of_its_instructions)
{
    SCREEN_OPEN(160, 90, FIXTURE("code/blur.cubin"), "--kernel", "blur");
    assert_shown("132 of 278 spills in loops");
    assert_shown("500 instructions");
    assert_shown("3 loops");
    press("6");
    assert_shown("500 instructions in 1 kernel");
    SCREEN_OPEN(160, 50, FIXTURE("code/kinds.fatbin"), "--kernel", "newer");
    press("uall" ENTER "g/newer" ENTER);
    assert_shown("it does no work on this target");
    press("/specialised" ENTER);
    assert_shown("changes a warp's limit to");
    assert_shown("216");
    press("2fstub && widest_load == 0" ENTER);
    assert_shown("row 1 of 4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(a_cubin_kernel_has_its_figures),
        SCREEN_TEST(parameters_have_offsets_padding_and_borrowed_names),
        SCREEN_TEST(ptx_parameters_have_both_types),
        SCREEN_TEST(a_parameter_leads_to_its_record_and_its_declaration),
        SCREEN_TEST(a_register_leads_to_its_declaration),
        SCREEN_TEST(occupancy_follows_the_launch),
        SCREEN_TEST(occupancy_is_a_bound_until_the_dynamic_shared_memory_is_given),
        SCREEN_TEST(changing_the_launch_brings_the_chart_into_sight),
        SCREEN_TEST(hidden_arguments_are_folded),
        SCREEN_TEST(a_shader_has_bindings),
        SCREEN_TEST(a_long_name_is_there_in_full),
        SCREEN_TEST(a_kernel_tells_of_its_instructions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
