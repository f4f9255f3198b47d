/* Single instructions, as nvdisasm and llvm-mc encode them. */
#include <stdlib.h>

#include "src/isa/isa.h"
#include "tests/harness/test.h"

static const char *guard_of(const struct instruction *instruction)
{
    if (instruction->guard == GUARD_NONE)
        return "";
    return print("@%s%sP%c", instruction->guard & GUARD_NEGATED ? "!" : "",
                 instruction->marks & MARK_UNIFORM ? "U" : "",
                 "0123456T"[instruction->guard & GUARD_NONE]);
}

/* "@P0 BRA control >32", and so on for each. */
static const char *decoded(const char *target, const void *bytes, size_t size)
{
    const struct decoder decoder =
        decoder_for(*target == 's' ? KIND_CUBIN : KIND_AMDGPU, span_of(target));
    struct instructions code = {0};
    decode_instructions(decoder, (struct span){bytes, size}, &code);
    const char *text = "";
    for (const struct instruction *next = code.items; next < code.items + code.count; next++)
        text = print("%s%s%s%s %s%s%s%s%s%s", text, *text ? "; " : "", guard_of(next),
                     decoder.isa->opcode_name(next->opcode), class_name(next->class),
                     next->width ? print(" %dB", next->width) : "",
                     next->marks & MARK_TARGET ? print(" >%d", next->target) : "",
                     next->marks & MARK_CONDITIONAL ? "?" : "",
                     next->marks & MARK_SPILL ? " spill" : "",
                     next->marks & MARK_ADDRESS ? " address" : "");
    free(code.items);
    return text;
}

#define WORDS(type, ...) (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__})
#define assert_sass(target, text, ...)                                                             \
    assert_string_equal(decoded(target, WORDS(uint64_t, __VA_ARGS__)), text)
#define assert_amd(target, text, ...)                                                              \
    assert_string_equal(decoded(target, WORDS(uint32_t, __VA_ARGS__)), text)

TEST(an_opcode_holds_for_one_generation)
{
    assert_sass("sm_90", "HFMA2 fp16", 0x7235, 0);
    assert_sass("sm_120", "IADD integer", 0x7235, 0);
    assert_sass("sm_130", "unknown unknown", 0x7235, 0);
    assert_sass("sm_100a", "UTCHMMA tensor; UTCIMMA tensor; UTCOMMA tensor", 0x75ea, 0, 0x75ea,
                0x100, 0x80000000000075ea, 0);
    assert_null(decoder_for(KIND_CUBIN, SPAN("sm_60")).isa);
    assert_null(decoder_for(KIND_AMDGPU, SPAN("gfx700")).isa);
}

TEST(reads_guards_and_widths)
{
    assert_sass("sm_90", "@!P1LDG global_load 16B; @UP0UMOV uniform", 0x9981, 0xc00, 0x0882, 0);
    assert_sass("sm_100", "LDG global_load 32B", 0x797e, 0);
    assert_sass("sm_90", "LDGSTS async_copy 8B", 0x7fae, 0x000fe8000b921a44);
    assert_sass("sm_120", "LDGSTS async_copy 8B", 0x7fae, 0x000fe8000b9a1404);
}

TEST(reads_both_forms_of_a_branch)
{
    assert_sass("sm_80", "BRA control >0", 0xfffffff000007947, 0x000fc0000383ffff);
    assert_sass("sm_90", "BRA control >0", 0xfffffffc00fc7947, 0x000fc0000383ffff);
    assert_sass("sm_90", "@P0BRA control >48?", 0x0000000000080947, 0x000fea0003800000);
    assert_sass("sm_90", "BRA control >48?", 0x0000000000087947, 0x000fea0000800000);
}

TEST(only_the_last_nops_are_padding)
{
    assert_sass("sm_90", "NOP filler; EXIT control; NOP padding", 0x7918, 0, 0x794d, 0x3800000,
                0x7918, 0);
    assert_sass("sm_90", "NOP filler; unknown unknown", 0x7918, 0, 0x794d);
}

TEST(reads_the_schedule)
{
    const uint64_t words[] = {0x7981, 0x042ea2000c1e1900};
    const struct isa *isa = isa_of(KIND_CUBIN);
    const char *text =
        isa->schedule_text(test_arena(), (struct span){(const uint8_t *)words, sizeof words});
    assert_string_equal(text, "-1----  - W2    1");
    assert_int_equal(strlen(text), strlen(isa->schedule_heading));
}

TEST(a_literal_is_no_instruction)
{
    const uint32_t end = 0xbf810000;
    assert_amd("gfx942", "v_mov_b32 move; s_mov_b32 uniform; s_endpgm control", 0x7e0002ff, end,
               0xbe8000ff, end, end);
    assert_amd("gfx942", "v_fmaak_f32 fp32; s_endpgm control", 0x30000501, end, end);
    assert_amd("gfx1100", "v_fma_f32 fp32; s_endpgm control", 0xd6130000, 0x03fe0501, end,
               0xbfb00000);
    assert_amd("gfx942", "unknown unknown", 0x7e0002ff);
    assert_amd("gfx942", "unknown unknown; s_endpgm control", 0xffffffff, end);
}

TEST(tells_spills_from_other_accesses)
{
    assert_amd("gfx906",
               "v_readlane_b32 warp spill; v_writelane_b32 warp spill; v_readlane_b32 warp",
               0xd2890004, 0x00010107, 0xd28a0007, 0x00010004, 0xd2890004, 0x00017f08);
    assert_amd("gfx1100", "scratch_store_b32 local 4B spill; scratch_load_b32 local 4B", 0xdc690004,
               0x007c0100, 0xdc510000, 0x01fc0002);
}

/* Only the descriptor that the code starts with is the stack's, wherever it is moved. */
TEST(tells_the_stack_from_other_buffers)
{
    assert_amd("gfx906",
               "buffer_load_dword local 4B spill; buffer_load_dword local 4B; buffer_load_dword "
               "async_copy 4B",
               0xe0500000, 0x80000200, 0xe0501000, 0x80000201, 0xe0510000, 0x80010000);
    assert_amd("gfx906",
               "s_mov_b64 uniform; s_load_dwordx4 constant; buffer_load_dword global_load 4B; "
               "buffer_load_dword local 4B spill",
               0xbe8a0102, 0xc00a0002, 0, 0xe0500000, 0x80000200, 0xe0500000, 0x80020200);
    assert_amd("gfx942", "buffer_load_dword global_load 4B", 0xe0500000, 0x80000200);
}

TEST(amds_classes_are_as_nvidias)
{
    assert_amd("gfx942",
               "ds_add_u32 atomic; ds_bpermute_b32 warp; ds_read2_b64 shared 16B; v_cvt_f64_f32 "
               "fp64_convert",
               0xd8000000, 0x0201, 0xd87e0000, 0x0201, 0xd8ee0100, 1, 0x7e002101);
    /* The bit of idxen is where a plain load has that of lds. */
    assert_amd("gfx90a", "tbuffer_load_format_xyzw global_load 16B", 0xea71a000, 0x80010000);
}

TEST(a_load_from_the_stack_into_lds_is_local_but_no_spill)
{
    assert_amd("gfx900", "scratch_load_dword local 4B", 0xdc506000, 0x00020000);
    assert_amd("gfx900", "buffer_load_dword local 4B", 0xe0510000, 0x80000000);
    assert_amd("gfx942", "scratch_load_lds_dword local 4B", 0xdca84000, 0x00020000);
    assert_amd("gfx1030", "scratch_load_dword local 4B", 0xdc306000, 0x00020000);
}

TEST(amds_rare_instructions_have_their_classes)
{
    assert_amd("gfx900", "buffer_store_lds_dword async_copy 4B", 0xe0f50000, 0x08010000);
    assert_amd("gfx1201", "s_prefetch_data other_memory; s_prefetch_inst other; global_inv other",
               0xf404c040, 0x04000000, 0xf4048040, 0x04000000, 0xee0ac07c, 0, 0);
    assert_amd("gfx1030", "s_subvector_loop_begin control >8?; s_subvector_loop_end control >0?",
               0xbd800001, 0xbe00fffe);
}

TEST(zeros_after_the_end_are_padding)
{
    assert_amd("gfx1100", "s_endpgm control; v_illegal padding; s_code_end padding", 0xbfb00000, 0,
               0xbf9f0000);
    assert_amd("gfx942", "s_endpgm control; v_cndmask_b32 padding", 0xbf810000, 0);
    assert_amd("gfx1201", "s_mov_b32 uniform; v_illegal other", 0xbe800001, 0);
}

TEST(follows_a_long_branch)
{
    assert_amd("gfx942",
               "s_getpc_b64 uniform; s_add_u32 uniform address; s_addc_u32 uniform address; "
               "s_setpc_b64 control >0",
               0xbe841c00, 0x8004ff04, 0xfffffffc, 0x8205ff05, 0xffffffff, 0xbe801d04);
    assert_amd("gfx942", "s_cbranch_scc0 control >0?; s_setpc_b64 control", 0xbf84ffff, 0xbe801d1e);
    assert_amd("gfx1250", "s_nop wait; s_add_pc_i64 control >0", 0xbf800000, 0xbe804bff,
               0xfffffff4);
    /* Tensile's, which has a way for each sign of the distance. */
    assert_amd("gfx942",
               "s_getpc_b64 uniform; s_add_i32 uniform address; s_cmp_ge_i32 uniform; "
               "s_cbranch_scc1 control >36?; "
               "s_abs_i32 uniform; s_sub_u32 uniform; s_subb_u32 uniform; s_setpc_b64 control >0; "
               "s_add_u32 uniform; s_addc_u32 uniform; s_setpc_b64 control >0",
               0xbe841c00, 0x810684ff, 0xfffffff8, 0xbf038006, 0xbf850004, 0xbe863006, 0x80840604,
               0x82858005, 0xbe801d04, 0x80040604, 0x82058005, 0xbe801d04);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_opcode_holds_for_one_generation),
        cmocka_unit_test(reads_guards_and_widths),
        cmocka_unit_test(reads_both_forms_of_a_branch),
        cmocka_unit_test(only_the_last_nops_are_padding),
        cmocka_unit_test(reads_the_schedule),
        cmocka_unit_test(a_literal_is_no_instruction),
        cmocka_unit_test(tells_spills_from_other_accesses),
        cmocka_unit_test(tells_the_stack_from_other_buffers),
        cmocka_unit_test(amds_classes_are_as_nvidias),
        cmocka_unit_test(a_load_from_the_stack_into_lds_is_local_but_no_spill),
        cmocka_unit_test(amds_rare_instructions_have_their_classes),
        cmocka_unit_test(zeros_after_the_end_are_padding),
        cmocka_unit_test(follows_a_long_branch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
