/* The high bits of gfx1250's registers. The words are what llvm-mc makes of each text. */
#include <stdlib.h>

#include "src/isa/isa.h"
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

static const char *vectors_of_last(const char *target, struct span bytes)
{
    struct operand_reader reader = {decoder_for(KIND_AMDGPU, span_of(target)), bytes, 0};
    struct instructions code = {0};
    struct operands operands = {0};
    decode_instructions(reader.decoder, bytes, &code);
    for (size_t i = 0; i < code.count; i++)
        read_next_operands(&reader, &code.items[i], &operands, NULL);
    free(code.items);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_source_has_its_own_high_bits),
        cmocka_unit_test(what_is_stored_is_the_second_source_even_with_no_address),
        cmocka_unit_test(a_constant_for_the_mode_sets_them_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
