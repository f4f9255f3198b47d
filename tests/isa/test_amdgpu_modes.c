/* Registers that the text does not name. The words are what llvm-mc makes of each text. */
#include <stdlib.h>

#include "src/isa/amdgpu/amdgpu.h"
#include "tests/harness/test.h"

#define WORDS(...)                                                                                 \
    (struct span)                                                                                  \
    {                                                                                              \
        (const uint8_t *)(const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__})  \
    }

/* s_set_vgpr_msb 9: 1 for the first source, and 2 for the second. */
#define SET_HIGH_BITS 0xbf860009
/* s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), before its constant. */
#define SET_MODE 0xb9800641
/* v_add_f32_e32 v1, v2, v3 */
#define ADD 0x06020702

static struct operands operands_of_last(const char *target, struct span bytes)
{
    struct operand_reader reader = {decoder_for(KIND_AMDGPU, span_of(target)), bytes, 0};
    struct instructions code = {0};
    struct operands operands = {0};
    decode_instructions(reader.decoder, bytes, &code);
    for (size_t i = 0; i < code.count; i++)
        read_next_operands(&reader, &code.items[i], &operands, NULL);
    free(code.items);
    return operands;
}

static const char *vectors_of_last(const char *target, struct span bytes)
{
    const struct operands operands = operands_of_last(target, bytes);
    const char *list = "";
    for (const struct operand *each = operands.items; each < operands.items + operands.count;
         each++)
        if (each->kind == OPERAND_REGISTER && each->registers.file == REGISTERS_VECTOR)
            list = print("%s%sv%d", list, *list ? " " : "", each->registers.first);
    return list;
}

TEST(each_source_has_its_own_high_bits)
{
    assert_string_equal(vectors_of_last("gfx1250", WORDS(SET_HIGH_BITS, ADD)), "v1 v258 v515");
    /* v_mad_co_u64_u32 v[0:1], null, v2, v3, v[4:5] */
    assert_string_equal(vectors_of_last("gfx1250", WORDS(SET_HIGH_BITS, 0xd6fe7c00, 0x04120702)),
                        "v0 v258 v515 v4");
}

TEST(what_is_stored_is_the_second_source_even_with_no_address)
{
    /* scratch_store_b32 v2, v1, off; the same with off for v2; ds_store_addtid_b32 v1 */
    assert_string_equal(vectors_of_last("gfx1250", WORDS(SET_HIGH_BITS, 0xed06807c, 0x00820000, 2)),
                        "v258 v513");
    assert_string_equal(vectors_of_last("gfx1250", WORDS(SET_HIGH_BITS, 0xed06807c, 0x00800000, 0)),
                        "v513");
    assert_string_equal(vectors_of_last("gfx1250", WORDS(SET_HIGH_BITS, 0xdac00000, 0x100)),
                        "v513");
}

TEST(a_constant_for_the_mode_sets_them_too)
{
    assert_string_equal(vectors_of_last("gfx1250", WORDS(SET_MODE, 0x9001, ADD)), "v257 v514 v3");
    assert_string_equal(vectors_of_last("gfx1250", WORDS(SET_HIGH_BITS, SET_MODE, 1, ADD)),
                        "v1 v2 v3");
    assert_string_equal(vectors_of_last("gfx1250", WORDS(SET_MODE + 1, 0x9001, ADD)), "v1 v2 v3");
    assert_string_equal(vectors_of_last("gfx1201", WORDS(SET_MODE, 0x9001, ADD)), "v1 v2 v3");
}

static int addresses_of_image(uint32_t first, uint32_t second)
{
    const uint32_t words[] = {first, second};
    const struct span bytes = {(const uint8_t *)words, sizeof words};
    return operands_of_last("gfx900", bytes).items[1].registers.count;
}

TEST(an_old_image_reads_as_many_addresses_as_its_opcode_can_take)
{
    assert_int_equal(addresses_of_image(0xf0482100, 0x00010001), 4);  /* image_atomic_add */
    assert_int_equal(addresses_of_image(0xf0800100, 0x00610001), 4);  /* image_sample */
    assert_int_equal(addresses_of_image(0xf0f80100, 0x00610001), 7);  /* image_sample_c_b_cl_o */
    assert_int_equal(addresses_of_image(0xf0880100, 0x00610001), 12); /* image_sample_d */
}

static bool last_reads_m0(const char *target, struct span bytes)
{
    const struct operands operands = operands_of_last(target, bytes);
    const struct operand *last = &operands.items[operands.count - 1];
    return last->flags == OPERAND_READ && last->registers.file == REGISTERS_SPECIAL &&
           last->registers.first == SPECIAL_M0;
}

TEST(an_indexed_move_reads_m0)
{
    /* s_set_gpr_idx_on s2, gpr_idx(SRC0); s_set_gpr_idx_off; v_mov_b32 v1, v2; the same from s2 */
    const uint32_t on = 0xbf110102, off = 0xbf9c0000, move = 0x7e020302, move_scalar = 0x7e020202;
    assert_true(last_reads_m0("gfx900", WORDS(on, move)));
    assert_false(last_reads_m0("gfx900", WORDS(on, move_scalar)));
    assert_false(last_reads_m0("gfx900", WORDS(on, off, move)));
    assert_true(last_reads_m0("gfx900", WORDS(0xbe802a01))); /* s_movrels_b32 s0, s1 */
    assert_true(last_reads_m0("gfx942", WORDS(0xbe802c01))); /* s_movreld_b32 s0, s1 */
    assert_true(last_reads_m0("gfx803", WORDS(0x7e026f02))); /* v_movrels_b32 v1, v2 */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_source_has_its_own_high_bits),
        cmocka_unit_test(what_is_stored_is_the_second_source_even_with_no_address),
        cmocka_unit_test(a_constant_for_the_mode_sets_them_too),
        cmocka_unit_test(an_old_image_reads_as_many_addresses_as_its_opcode_can_take),
        cmocka_unit_test(an_indexed_move_reads_m0),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
