/* Counting without keeping the instructions gives what decoding them does. */
#include <stdlib.h>

#include "src/isa/isa.h"
#include "tests/harness/command.h"

enum { WORD_SIZE = 16 };

/* Returns whether the quick way took the bytes. */
static bool counts_agree(const char *target, struct span bytes)
{
    const struct decoder decoder = decoder_for(KIND_CUBIN, span_of(target));
    struct counts quick = {0}, full = {0};
    if (!decoder.isa->count(decoder.generation, bytes, &quick))
        return false;
    struct instructions code = {0};
    decode_instructions(decoder, bytes, &code);
    counts_add_run(&full, code.items, code.count);
    free(code.items);
    assert_memory_equal(quick.of, full.of, sizeof full.of);
    assert_memory_equal(quick.accesses, full.accesses, sizeof full.accesses);
    assert_int_equal(quick.spills, full.spills);
    assert_int_equal(quick.uses, full.uses);
    assert_int_equal(quick.widest_load, full.widest_load);
    assert_int_equal(quick.marks, full.marks);
    assert_int_equal(quick.makes_calls, full.makes_calls);
    return true;
}

static struct span extracted(const char *arguments)
{
    const struct result result = gpudig("extract %s", arguments);
    assert_true(result.out_size > 0);
    return (struct span){(const uint8_t *)result.out, result.out_size};
}

TEST(for_real_kernels)
{
    assert_true(counts_agree("sm_90", extracted("code/blur.cubin --kernel blur")));
    assert_true(
        counts_agree("sm_120", extracted("code/kinds.fatbin --kernel divide --target sm_120")));
    assert_true(
        counts_agree("sm_80", extracted("code/kinds.fatbin --kernel newer --target sm_80")));
}

TEST(for_every_opcode_with_any_bits)
{
    enum { WORDS = 8, KEYS = 1 << 12 };
    static const char *const targets[] = {"sm_70", "sm_86", "sm_90", "sm_100", "sm_120", "sm_990"};
    uint64_t seed = 24;
    for (size_t i = 0; i < COUNT(targets); i++) {
        size_t taken = 0;
        for (unsigned key = 0; key < KEYS; key++) {
            uint8_t bytes[WORDS * WORD_SIZE];
            for (size_t k = 0; k < sizeof bytes; k++)
                bytes[k] = (uint8_t)next_random(&seed);
            for (size_t k = 0; k < sizeof bytes; k += WORD_SIZE) {
                bytes[k] = (uint8_t)key;
                bytes[k + 1] = (uint8_t)((bytes[k + 1] & 0xf0U) | key >> 8);
            }
            taken += counts_agree(targets[i], (struct span){bytes, sizeof bytes});
        }
        assert_true(taken > KEYS - 16);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(for_real_kernels),
        cmocka_unit_test(for_every_opcode_with_any_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
