/* What SASS instructions read and write, and the classes that no mnemonic tells. */
#include <stdio.h>
#include <stdlib.h>

#include "src/isa/sass/parts.h"
#include "src/isa/sass/sass.h"
#include "tests/harness/command.h"

struct one {
    uint64_t word[2];
    struct instruction instruction;
    struct operands operands;
};

static struct one one_of(const char *target, uint64_t high, uint64_t low)
{
    struct one one = {.word = {low, high}};
    const struct span bytes = {(const uint8_t *)one.word, sizeof one.word};
    const struct decoder decoder = decoder_for(KIND_CUBIN, span_of(target));
    struct instructions code = {0};
    decode_instructions(decoder, bytes, &code);
    one.instruction = code.items[0];
    free(code.items);
    decoder.isa->read_operands(decoder.generation, bytes, &one.instruction, &one.operands, NULL);
    return one;
}

static bool has_register(const struct operands *operands, enum operand_flag flag,
                         enum register_file file, unsigned number)
{
    for (size_t i = 0; i < operands->count; i++) {
        const struct operand *item = &operands->items[i];
        if (item->kind == OPERAND_REGISTER && (item->flags & flag) &&
            item->registers.file == file && number - item->registers.first < item->registers.count)
            return true;
    }
    return false;
}

/* "R2-5 R9 UR4 P0" */
static const char *registers_text(const struct operands *operands, enum operand_flag flag)
{
    struct text text = {.arena = test_arena()};
    for (enum register_file file = 0; file < REGISTERS_SPECIAL; file++) {
        for (uint16_t number = 0; number < 256; number++) {
            if (!has_register(operands, flag, file, number))
                continue;
            const uint16_t first = number;
            while (has_register(operands, flag, file, number + 1U))
                number++;
            text_separate(&text, " ");
            sass_isa.print_register(&text, file, first);
            if (number > first)
                text_print(&text, "-%d", number);
        }
    }
    return span_text(text_span(&text));
}

TEST(registers_are_those_that_nvdisasm_draws)
{
    size_t count = 0;
    for (struct span rest = read_file("tests/fixtures/idioms/registers.txt"); rest.size;) {
        const struct span whole = span_split(&rest, '\n');
        struct span line = whole;
        if (span_starts(line, SPAN("#")))
            continue;
        const struct span target = span_split(&line, ' '), word = span_split(&line, ' ');
        uint64_t high, low;
        assert_true(span_number(span_slice(word, 0, 16), 16, &high));
        assert_true(span_number(span_from(word, 16), 16, &low));
        const struct one one = one_of(span_text(target), high, low);
        if (!one.operands.is_known)
            fail_msg("unknown: %s", span_text(whole));
        assert_string_equal(print("%s < %s |%s", registers_text(&one.operands, OPERAND_WRITTEN),
                                  registers_text(&one.operands, OPERAND_READ),
                                  span_text(span_from(line, span_until(line, '|').size + 1))),
                            span_text(line));
        count++;
    }
    assert_true(count > 200);
}

/* Tables that are made again may bring a new one. */
TEST(every_mnemonic_has_a_rule)
{
    for (enum sass_mnemonic each = SASS_UNKNOWN + 1; each < SASS_MNEMONICS; each++)
        if (!sass_find_uses(&(struct sass_parts){.mnemonic = each}, &(struct operands){0}))
            fail_msg("uses.c has no rule for mnemonic %d of names.def", each);
}

TEST(a_span_past_the_last_register_is_not_known)
{
    const uint64_t high = 0x0002a20000000200, load_four = 0x010000008c00783b;
    assert_true(one_of("sm_90", high, load_four | 248 << 16).operands.is_known);
    assert_false(one_of("sm_90", high, load_four | 252 << 16).operands.is_known);
}

TEST(filler_does_no_work)
{
    const struct one filler = one_of("sm_90", 0x000fe20000000800, 0x00000000fffff984);
    assert_string_equal(class_name(filler.instruction.class), "filler");
    assert_int_equal(filler.instruction.width, 0);
    const struct one load = one_of("sm_90", 0x000fe20000000800, 0x00000000ffff7984);
    assert_string_equal(class_name(load.instruction.class), "shared");
    assert_int_equal(one_of("sm_90", 0x000fe2000fffe03f, 0x0000003f3f3ff290).instruction.class,
                     CLASS_FILLER);
}

TEST(a_load_of_four_matrices_is_16_bytes_wide)
{
    assert_int_equal(one_of("sm_90", 0x0002a20000000200, 0x010000008c68783b).instruction.width, 16);
}

static void assert_kernels(const char *where, const char *names)
{
    static const char *const targets[] = {"sm_80", "sm_90", "sm_120"};
    for (size_t i = 0; i < COUNT(targets); i++)
        assert_string_equal(rows_of(0,
                                    "kernels idioms/idioms.fatbin --target %s --columns name "
                                    "--sort name --where '%s'",
                                    targets[i], where),
                            names);
}

TEST(division_is_told_from_what_looks_like_it)
{
    assert_kernels("uses ~ \"division\"",
                   "divide_float\ndivide_int\ndivide_long\ndivide_one\ndivide_short\n");
}

TEST(all_that_runs_on_the_fp64_unit_counts)
{
    assert_kernels("fp64_ops == 1 && uses ~ \"fp64\"",
                   "double_product\nnarrow_double\ntruncate_double\nwiden_int\n");
    assert_kernels("tensor_ops > 0", "double_product\n");
}

TEST(the_bookkeeping_of_tensor_memory_is_no_atomic)
{
    assert_string_equal(rows_of(0, "kernels gates/tensor-memory.cubin --columns atomics,uses "
                                   "--where 'uses ~ \"tcgen05\"'"),
                        "0,tcgen05\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(registers_are_those_that_nvdisasm_draws),
        cmocka_unit_test(every_mnemonic_has_a_rule),
        cmocka_unit_test(a_span_past_the_last_register_is_not_known),
        cmocka_unit_test(filler_does_no_work),
        cmocka_unit_test(a_load_of_four_matrices_is_16_bytes_wide),
        cmocka_unit_test(division_is_told_from_what_looks_like_it),
        cmocka_unit_test(all_that_runs_on_the_fp64_unit_counts),
        cmocka_unit_test(the_bookkeeping_of_tensor_memory_is_no_atomic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
