/* Live registers, writers, uses and waits, in a made-up instruction set. */
#include <stdlib.h>

#include "src/isa/data_flow.h"
#include "tests/harness/test.h"

static const struct isa toy = {.launch_registers = 1, .arguments = {REGISTERS_VECTOR, 4, 4}};

/* "r2", "r2+4" for four, "r2l" and "r2h" for halves, "r2~" for a part, "r2+4*" for any of four;
 * "s2"; "p0". */
static struct operand operand_from(const char *word, uint8_t flags)
{
    static const enum register_file files[] = {REGISTERS_VECTOR, REGISTERS_UNIFORM,
                                               REGISTERS_PREDICATE};
    static const char letters[] = "rsp";
    char *end;
    struct operand operand = {.flags = flags};
    operand.registers.file = (uint8_t)files[strchr(letters, *word) - letters];
    operand.registers.first = (uint16_t)strtoul(word + 1, &end, 10);
    operand.registers.count = *end == '+' ? (uint16_t)strtoul(end + 1, &end, 10) : 1;
    operand.flags |= (*end == 'l' ? OPERAND_LOW : 0) | (*end == 'h' ? OPERAND_HIGH : 0) |
                     (*end == '~' ? OPERAND_PARTIAL : 0) | (*end == '*' ? OPERAND_INDEXED : 0);
    return operand;
}

static void read_word(const char *word, struct instruction *instruction, struct operands *operands)
{
    static const char *const maskings[] = {"", "if", "else", "fi", "mask", "none"};
    static const char *const flows[] = {"", "jump", "", "call", "end"};
    const char *number = word + strcspn(word, "0123456789");
    for (size_t i = 1; i < COUNT(maskings); i++)
        if (strcmp(word, maskings[i]) == 0)
            operands->masking = (uint8_t)i;
    for (size_t i = 1; i < COUNT(flows); i++)
        if (strcmp(word, flows[i]) == 0)
            instruction->flow = i & 7;
    if (*word == '@' || operands->masking == MASK_TESTED)
        instruction->marks |= MARK_CONDITIONAL;
    if (*word == '@') {
        operands->items[0] = operand_from(number - 1, OPERAND_READ);
        operands->items[0].role = ROLE_GUARD;
        operands->items[operands->count++].flags |= word[1] == '!' ? OPERAND_NEGATED : 0;
    } else if (number == word) {
        instruction_aim(instruction, strtol(word, NULL, 10));
    } else if (number == word + 1 && *number) {
        operands->items[operands->count++] =
            operand_from(word, strchr(word, '=') ? OPERAND_WRITTEN : OPERAND_READ);
    } else if (strncmp(word, "wait", 4) == 0) {
        operands->waits[0] = (uint8_t)strtoul(number, NULL, 10);
    }
    operands->signals |= strcmp(word, "slow") == 0;
    operands->is_known &= *word != '?';
}

/* As in "r1=; @!p0 r2= r1; jump 0". A target is an instruction's index. */
static struct data_flow flow_of(const char *text)
{
    struct instructions *code = arena_allocate(test_arena(), 1, sizeof *code);
    VECTOR(struct operands) all = {0};
    for (struct span rest = span_of(text); rest.size;) {
        struct instruction next = {
            .offset = (uint32_t)code->count, .size = 1, .class = CLASS_OTHER};
        struct operands operands = {.is_known = true};
        memset(operands.waits, NO_WAIT, sizeof operands.waits);
        for (struct span words = span_trim(span_split(&rest, ';')); words.size;)
            read_word(span_chars(arena_copy(test_arena(), span_split(&words, ' '))), &next,
                      &operands);
        PUSH_IN(test_arena(), code, next);
        PUSH_IN(test_arena(), &all, operands);
    }
    struct data_flow flow = data_flow_begin(test_arena(), &toy, code);
    for (size_t i = 0; i < all.count; i++)
        data_flow_add(&flow, &all.items[i]);
    data_flow_finish(&flow, true);
    return flow;
}

static const char *live_in(const char *text)
{
    const struct data_flow flow = flow_of(text);
    const struct liveness live = count_live_registers(&flow, NULL);
    const char *list = "";
    for (size_t i = 0; !live.refusal && i < flow.code->count; i++) {
        list = print("%s%s%d", list, i ? " " : "", live.least[i]);
        if (live.least[i] != live.counts[i])
            list = print("%s-%d", list, live.counts[i]);
    }
    return live.refusal ? live.refusal : list;
}

static const char *list_of(struct found_instructions found)
{
    const char *list = "";
    for (size_t i = 0; i < found.count; i++)
        list = print("%s%s%u", list, i ? " " : "", found.items[i]);
    return list;
}

/* Of the last operand of an instruction. */
static const char *writers_in(const char *text, size_t index)
{
    const struct data_flow flow = flow_of(text);
    const struct operand *last =
        effect_operands(&flow, index) + flow.effects.items[index].count - 1;
    return list_of(find_writers(test_arena(), &flow, index, last));
}

static const char *uses_in(const char *text, size_t index)
{
    const struct data_flow flow = flow_of(text);
    const struct operand *last =
        effect_operands(&flow, index) + flow.effects.items[index].count - 1;
    return list_of(find_next_uses(test_arena(), &flow, index, last));
}

static const char *awaited_in(const char *text, size_t index)
{
    const struct data_flow flow = flow_of(text);
    return list_of(find_awaited(test_arena(), &flow, index));
}

TEST(a_value_is_live_from_its_write_to_its_last_read)
{
    assert_string_equal(live_in("s0=; r1= r0; r2+2=; r1; r3; end"), "1 2 3 2 1 0");
    assert_string_equal(live_in("r1=; r2= r1; r2; @p0 jump 1; end"), "1 2 2 1 0");
}

TEST(a_guarded_write_keeps_the_old_value_only_for_those_who_read_it)
{
    assert_string_equal(live_in("r1=; s0; @p0 r1=; r1; end"), "1 1 1 1 0");
    assert_string_equal(live_in("r1=; s0; @p0 r1=; @p0 r1; end"), "1 0 1 1 0");
    assert_string_equal(live_in("r1=; s0; @p0 r1=; @!p0 r1=; r1; end"), "1 0 1 1 1 0");
    assert_string_equal(live_in("r1=; s0; @p0 r1=; p0=; @p0 r1; end"), "1 1 1 1 1 0");
    assert_string_equal(live_in("r1=; s0; @p0 r1=; @!p0 jump 5; r1; end"), "1 0 1 1 1 0");
}

TEST(a_register_is_not_live_before_anything_has_written_it)
{
    assert_string_equal(live_in("s0; r1~=; s0; r1~=; r1; end"), "0 1 1 1 1 0");
}

TEST(an_index_leaves_a_count_open_only_where_it_matters)
{
    assert_string_equal(live_in("s0; r1+3=; s0; r5= r1+3*; r5; end"), "0 3 0-3 1-4 1 0");
    assert_string_equal(live_in("r1+2=; r5= r1+2*; r5 r1+2; end"), "2 3 3 0");
    assert_string_equal(live_in("r1+2=; s0; r1+2*=; r1; end"), "2 0-1 1 1 0");
}

TEST(two_halves_make_a_whole)
{
    assert_string_equal(live_in("r1=; s0; r1l=; r1h=; r1; end"), "1 0 1 1 1 0");
    assert_string_equal(live_in("r1=; s0; r1l=; r1l; end"), "1 0 1 1 0");
    assert_string_equal(live_in("r1=; s0; r1l=; r1; end"), "1 1 1 1 0");
}

TEST(lanes_that_are_masked_off_keep_their_values)
{
    assert_string_equal(live_in("r1=; if; r1=; fi; r1; end"), "1 1 1 1 1 0");
    assert_string_equal(live_in("r1=; if; r1=; r1; fi; end"), "1 0 1 1 0 0");
    assert_string_equal(live_in("r1=; if; r1=; else; r1=; fi; r1; end"), "1 0 1 1 1 1 1 0");
    const char *branching = "r1=; if; none jump 4; r1=; else; none jump 7; r1=; fi; r1; end";
    assert_string_equal(live_in(branching), "1 0 0 1 1 1 1 1 1 0");
    assert_string_equal(writers_in(branching, 8), "6 3");
    assert_string_equal(writers_in("s1=; if; s1=; fi; s1; end", 4), "2");
}

TEST(what_one_caller_keeps_does_not_reach_another)
{
    const char *text = "r9=; r9; r1=; call 9; r9= r2; r1=; call 9; r9 r2; end; r2= r1; end s0";
    assert_string_equal(live_in(text), "1 1 1 1 2 2 2 2 0 3 2");
    assert_string_equal(writers_in(text, 7), "9");
    assert_string_equal(uses_in(text, 2), "9");
}

TEST(a_call_past_the_branch_back_is_a_way_out_of_a_loop)
{
    const char *text = "call 3; r2; end; r2=; @p0 call 6; jump 3; end s0";
    assert_string_equal(live_in(text), "0 1 0 1 1 0 1");
    assert_string_equal(writers_in(text, 1), "3");
}

TEST(a_call_of_other_code_takes_arguments_and_gives_results)
{
    const char *text = "r4=; r5=; r6=; r6; call; r7; end";
    assert_string_equal(live_in(text), "1 2 3 3 3 1 0");
    assert_string_equal(uses_in(text, 1), "4");
    assert_string_equal(writers_in(text, 5), "4");
}

TEST(an_unknown_instruction_spoils_the_count_and_ends_a_search)
{
    assert_contains(live_in("r1=; ?; r1; end"), "unknown");
    assert_string_equal(writers_in("r1=; ?; r1; end", 2), "1");
}

TEST(writers_and_uses_follow_branches)
{
    const char *loop = "r1+2=; r2; r2=; @p0 jump 1; r2; end";
    assert_string_equal(writers_in(loop, 1), "2 0");
    assert_string_equal(uses_in(loop, 2), "1 4");
    assert_string_equal(uses_in(loop, 1), "");
    assert_string_equal(writers_in("r1=; r2=; r3=; r1+2; end", 3), "1 0");
    assert_string_equal(writers_in("r1=; @p0 r1=; @!p0 r1; end", 2), "0");
    assert_string_equal(writers_in("r0; end", 0), "");
}

TEST(a_wait_is_for_all_but_the_latest_and_those_that_are_done)
{
    const char *text = "slow; slow; slow; wait2; wait1; wait0; wait0; end";
    assert_string_equal(awaited_in(text, 3), "0");
    assert_string_equal(awaited_in(text, 4), "1");
    assert_string_equal(awaited_in(text, 5), "2");
    assert_string_equal(awaited_in(text, 6), "");
    assert_string_equal(awaited_in("slow; wait0; slow; @p0 jump 1; end", 1), "2 0");
}

/* ---- Against running the code ---- */

enum { LENGTH = 24, REGISTERS = 6, PREDICATES = 2, STEPS = 80 };

static const char *random_program(uint64_t *seed)
{
    const char *text = "";
    for (size_t i = 0; i < LENGTH - 1; i++) {
        const unsigned a = (unsigned)(next_random(seed) % REGISTERS),
                       b = (unsigned)(next_random(seed) % REGISTERS);
        static const char *const guards[] = {"", "", "@p0 ", "@!p0 ", "@p1 ", "@!p1 "};
        const char *forms[] = {print("r%u=", a), print("r%u= r%u", a, b), print("r%u", b),
                               print("p%u=", a % PREDICATES),
                               print("jump %u", (unsigned)(next_random(seed) % LENGTH))};
        const char *guard = guards[next_random(seed) % COUNT(guards)];
        text = print("%s%s%s; ", text, guard, forms[next_random(seed) % COUNT(forms)]);
    }
    return print("%send", text);
}

static bool has_item(struct found_instructions found, size_t item)
{
    for (size_t i = 0; i < found.count; i++)
        if (found.items[i] == item)
            return true;
    return false;
}

/* Returns how many reads it checked. Each predicate is written at random. */
static size_t check_a_run(const struct data_flow *flow, const uint16_t *counts, uint64_t *seed)
{
    size_t path[STEPS], written_at[REGISTERS], steps = 0, reads = 0;
    unsigned held[STEPS] = {0};
    bool predicates[PREDICATES] = {next_random(seed) & 1, next_random(seed) & 1};
    memset(written_at, 0xff, sizeof written_at);
    for (size_t at = 0; steps < STEPS && at < LENGTH; steps++) {
        const struct operand *operands = effect_operands(flow, path[steps] = at);
        const size_t count = flow->effects.items[at].count;
        const bool runs =
            !count || operands->role != ROLE_GUARD ||
            predicates[operands->registers.first] == !(operands->flags & OPERAND_NEGATED);
        for (size_t i = count; runs && i--;) {
            const uint16_t number = operands[i].registers.first;
            if (operands[i].role == ROLE_GUARD || !operands[i].registers.count)
                continue;
            if (operands[i].registers.file == REGISTERS_PREDICATE) {
                predicates[number] = next_random(seed) & 1;
            } else if (operands[i].flags & OPERAND_WRITTEN) {
                written_at[number] = steps;
            } else if (written_at[number] != SIZE_MAX) {
                assert_true(has_item(find_writers(test_arena(), flow, at, &operands[i]),
                                     path[written_at[number]]));
                for (size_t step = written_at[number]; step <= steps; step++)
                    held[step] |= 1U << number;
                reads++;
            }
        }
        const struct instruction *instruction = &flow->code->items[at];
        at = runs && instruction->flow == FLOW_BRANCH ? (size_t)instruction->target : at + 1;
    }
    for (size_t step = 0; step < steps; step++)
        assert_in_range(__builtin_popcount(held[step]), 0, counts[path[step]]);
    return reads;
}

TEST(no_run_holds_more_than_was_counted_or_has_another_writer)
{
    uint64_t seed = 24;
    size_t reads = 0;
    for (int round = 0; round < 1000; round++) {
        const struct data_flow flow = flow_of(random_program(&seed));
        const struct liveness live = count_live_registers(&flow, NULL);
        assert_null(live.refusal);
        for (int run = 0; run < 4; run++)
            reads += check_a_run(&flow, live.counts, &seed);
    }
    assert_true(reads > 5000);
}

/* Each jump goes back by one, so a solver that sweeps the code would need a pass for each. */
TEST(a_long_chain_of_backward_jumps_is_counted)
{
    enum { JUMPS = 50000 };
    struct text text = {.arena = test_arena()};
    text_print(&text, "jump %d; r0; end", JUMPS + 2);
    for (int i = 3; i < JUMPS + 3; i++)
        text_print(&text, "; jump %d", i == 3 ? 1 : i - 1);
    const struct data_flow flow = flow_of(span_chars(text_span(&text)));
    const struct liveness live = count_live_registers(&flow, NULL);
    assert_null(live.refusal);
    assert_int_equal(live.counts[0], 1);
}

TEST(a_search_that_gives_up_is_told_from_one_that_finds_nothing)
{
    enum { JUMPS = 70000 };
    struct text text = {.arena = test_arena()};
    text_put(&text, "r1=; r2000=");
    for (int i = 2; i < JUMPS; i++)
        text_print(&text, "; @p0 jump %d", i);
    const struct data_flow large = flow_of(span_chars(text_span(&text))),
                           small = flow_of("r1=; end");
    assert_true(find_next_uses(test_arena(), &large, 0, effect_operands(&large, 0)).is_unknown);
    assert_false(find_next_uses(test_arena(), &small, 0, effect_operands(&small, 0)).is_unknown);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_live_from_its_write_to_its_last_read),
        cmocka_unit_test(a_guarded_write_keeps_the_old_value_only_for_those_who_read_it),
        cmocka_unit_test(a_register_is_not_live_before_anything_has_written_it),
        cmocka_unit_test(an_index_leaves_a_count_open_only_where_it_matters),
        cmocka_unit_test(two_halves_make_a_whole),
        cmocka_unit_test(lanes_that_are_masked_off_keep_their_values),
        cmocka_unit_test(what_one_caller_keeps_does_not_reach_another),
        cmocka_unit_test(a_call_past_the_branch_back_is_a_way_out_of_a_loop),
        cmocka_unit_test(a_call_of_other_code_takes_arguments_and_gives_results),
        cmocka_unit_test(an_unknown_instruction_spoils_the_count_and_ends_a_search),
        cmocka_unit_test(writers_and_uses_follow_branches),
        cmocka_unit_test(a_wait_is_for_all_but_the_latest_and_those_that_are_done),
        cmocka_unit_test(a_long_chain_of_backward_jumps_is_counted),
        cmocka_unit_test(a_search_that_gives_up_is_told_from_one_that_finds_nothing),
        cmocka_unit_test(no_run_holds_more_than_was_counted_or_has_another_writer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
