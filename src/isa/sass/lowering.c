/* What SASS does to addresses, in the terms of lowering.h. */
#include "src/isa/lowering.h"

#include "src/isa/flow.h"
#include "src/isa/sass/memory_models.h"
#include "src/isa/sass/tables.h"

/* ---- Operands ---- */

enum { MAX_SOURCES = 6 };

/* An instruction's operands by their use, each kind in the order of the text. */
struct step {
    struct lowering *lowering;
    const struct instruction *instruction;
    struct operands operands;
    struct sass_parts parts;
    term_id guard;
    const struct operand *result, *flags[2], *sources[MAX_SOURCES], *tests[MAX_SOURCES];
    uint8_t flag_count, source_count, test_count;
};

static term_id apply(const struct step *step, enum term_op op, term_id a, term_id b)
{
    return term_of(step->lowering, op, a, b);
}

static term_id apply_with(const struct step *step, enum term_op op, term_id a, uint32_t b)
{
    return term_with(step->lowering, op, a, b);
}

static term_id select_by(const struct step *step, term_id truth, term_id a, term_id b)
{
    return term_of_three(step->lowering, TERM_SELECT, truth, a, b);
}

static term_id inverse(const struct step *step, term_id a)
{
    return term_not(step->lowering, a);
}

static bool has(const struct step *step, enum sass_modifier modifier)
{
    return sass_has(&step->parts, modifier);
}

static enum sass_modifier suffix_of(const struct step *step, const struct operand *item)
{
    return step->parts.suffixes[item - step->operands.items];
}

/* Bank 0 has the block's size and other facts of the launch, and then the parameters. */
static term_id constant_at(const struct step *step, uint8_t bank, uint32_t address)
{
    const uint32_t sm = step->parts.sm, block_size = sm < 100 ? 0 : 0x360;
    uint32_t parameters = 0x160;
    if (sm >= 90)
        parameters = sm < 100 ? 0x210 : 0x380;
    if (!bank && address >= parameters && address < INT16_MAX)
        return term_parameter(step->lowering, (uint16_t)address);
    if (!bank && address == (sm < 100 ? 0x28 : 0x37c)) /* each lane has its own stack there */
        return term_unknown(step->lowering, COST_BY_SPACE);
    if (!bank && address - block_size < 12)
        return term_launch(step->lowering, LAUNCH_BLOCK_X + (address - block_size) / 4);
    return term_uniform(step->lowering, (bank + 1U) << 20 | (address & 0xfffff), UINT32_MAX);
}

/* Without its sign. */
static term_id word_of(const struct step *step, const struct operand *item, unsigned word)
{
    switch (item->kind) {
    case OPERAND_REGISTER:
        return lower_read(step->lowering, item->registers.file, item->registers.first + word);
    case OPERAND_FIXED:
        return TERM_ZERO;
    case OPERAND_IMMEDIATE:
        return term_constant(step->lowering, (uint32_t)((uint64_t)item->value >> 32 * word));
    case OPERAND_CONSTANT:
        return constant_at(step, item->bank, (uint32_t)item->value + 4 * word);
    default:
        return term_unknown(step->lowering, COST_BY_OPERATION);
    }
}

static term_id source(const struct step *step, size_t index)
{
    return word_of(step, step->sources[index], 0);
}

static term_id truth_of(const struct step *step, const struct operand *item)
{
    const term_id truth = item->kind == OPERAND_FIXED ? TERM_TRUE : word_of(step, item, 0);
    return item->flags & OPERAND_NEGATED ? inverse(step, truth) : truth;
}

static term_id test(const struct step *step, size_t index)
{
    return truth_of(step, step->tests[index]);
}

static bool is_kept(const struct operand *item)
{
    return item->kind == OPERAND_REGISTER;
}

static void put(const struct step *step, const struct operand *item, unsigned word, term_id term)
{
    if (is_kept(item))
        lower_write(step->lowering, item->registers.file, item->registers.first + word, term);
}

static void write_result(const struct step *step, term_id term)
{
    put(step, step->result, 0, term);
}

static void forget_flags(const struct step *step)
{
    for (size_t i = 0; i < COUNT(step->flags); i++)
        if (is_kept(step->flags[i]))
            lower_forget(step->lowering, step->flags[i]->registers, COST_BY_OPERATION);
}

/* Missing ones are RZ or PT. Returns false if it has an operand that only lower_pure reads. */
static bool sort_operands(struct step *step)
{
    static const struct operand none = {.kind = OPERAND_FIXED};
    step->result = step->flags[0] = step->flags[1] = &none;
    for (size_t i = 0; i < MAX_SOURCES; i++)
        step->sources[i] = step->tests[i] = &none;
    step->flag_count = step->source_count = step->test_count = 0;
    bool is_plain = true;
    for (size_t i = step->operands.items[0].role == ROLE_GUARD; i < step->operands.count; i++) {
        const struct operand *item = &step->operands.items[i];
        const bool is_written = item->flags & OPERAND_WRITTEN;
        is_plain &= !(item->flags & OPERAND_PARTIAL) && step->parts.brackets[i] != BRACKET_CX;
        if (is_predicate_file(item->registers.file)) {
            if (is_written)
                step->flags[step->flag_count++ % 2] = item;
            else
                step->tests[step->test_count++ % MAX_SOURCES] = item;
        } else if (is_written) {
            step->result = item;
        } else {
            step->sources[step->source_count++ % MAX_SOURCES] = item;
        }
    }
    return is_plain;
}

/* ---- Arithmetic. From here on, a lower_ function returns false for a form that it does not model.
 * ---- */

/* A sum of words, and what it carries out if that is wanted. */
struct sum {
    term_id total, carried;
    bool carries;
};

static void add_word(const struct step *step, struct sum *sum, term_id word, term_id one)
{
    if (sum->carries && (sum->total != TERM_ZERO || one != TERM_ZERO) &&
        (word != TERM_ZERO || one != TERM_ZERO))
        sum->carried = apply(step, TERM_ADD, sum->carried,
                             term_of_three(step->lowering, TERM_CARRY, sum->total, word, one));
    sum->total = apply(step, TERM_ADD, apply(step, TERM_ADD, sum->total, word), one);
}

/* A minus is ~x + 1, but in a sum's upper words just ~x. */
static void add_source(const struct step *step, struct sum *sum, size_t index, unsigned word)
{
    const term_id term = word_of(step, step->sources[index], word);
    if (!(step->sources[index]->flags & OPERAND_NEGATED))
        add_word(step, sum, term, TERM_ZERO);
    else if (word || has(step, MOD_X))
        add_word(step, sum, inverse(step, term), TERM_ZERO);
    else if (sum->carries)
        add_word(step, sum, inverse(step, term), term_constant(step->lowering, 1));
    else
        sum->total = apply(step, TERM_SUBTRACT, sum->total, term);
}

static void add_carries_in(const struct step *step, struct sum *sum)
{
    for (size_t i = 0; i < step->test_count; i++)
        add_word(step, sum, apply(step, TERM_SUBTRACT, TERM_ZERO, test(step, i)), TERM_ZERO);
}

static struct sum start_sum(const struct step *step, term_id first)
{
    return (struct sum){first, TERM_ZERO, is_kept(step->flags[0]) || is_kept(step->flags[1])};
}

/* Only the sum of the two flags is ever used. */
static void write_carries(const struct step *step, const struct sum *sum)
{
    for (uint32_t i = 0, least = 0; i < COUNT(step->flags); i++)
        if (is_kept(step->flags[i]))
            put(step, step->flags[i], 0,
                apply(step, TERM_BELOW, term_constant(step->lowering, least++), sum->carried));
}

static bool lower_addition(const struct step *step)
{
    if (step->parts.modifier_count > has(step, MOD_X) + has(step, MOD_64))
        return false;
    const bool is_wide = has(step, MOD_64);
    struct sum low = start_sum(step, TERM_ZERO), high = low;
    low.carries |= is_wide;
    for (size_t i = 0; i < step->source_count; i++)
        add_source(step, &low, i, 0);
    add_carries_in(step, &low);
    if (is_wide) {
        for (size_t i = 0; i < step->source_count; i++)
            add_source(step, &high, i, 1);
        add_word(step, &high, low.carried, TERM_ZERO);
        put(step, step->result, 1, high.total);
    }
    write_result(step, low.total);
    write_carries(step, is_wide ? &high : &low);
    return true;
}

static bool lower_multiplication(const struct step *step)
{
    if ((step->sources[0]->flags | step->sources[1]->flags) & OPERAND_NEGATED)
        return false;
    const term_id a = source(step, 0), b = source(step, 1);
    const bool is_wide = has(step, MOD_WIDE), has_high = is_wide || has(step, MOD_HI);
    struct sum low = start_sum(step, apply(step, TERM_MULTIPLY, a, b));
    low.carries |= has_high;
    add_source(step, &low, 2, 0);
    add_carries_in(step, &low);
    if (!has_high) {
        write_result(step, low.total);
        write_carries(step, &low);
        return true;
    }
    const enum term_op op = has(step, MOD_U32) ? TERM_MULTIPLY_HIGH : TERM_MULTIPLY_HIGH_SIGNED;
    struct sum high = start_sum(step, apply(step, op, a, b));
    add_source(step, &high, 2, 1);
    add_word(step, &high, low.carried, TERM_ZERO);
    if (is_wide)
        write_result(step, low.total);
    put(step, step->result, is_wide, high.total);
    write_carries(step, &high);
    return true;
}

/* The low word of high:low >> count, which is at most 32. */
static term_id funnel(const struct step *step, term_id low, term_id high, uint32_t count)
{
    return apply(step, TERM_ADD, apply_with(step, TERM_SHIFT_RIGHT, low, count),
                 apply_with(step, TERM_SHIFT_LEFT, high, 32 - count));
}

/* LEA d, a, b, [high,] count adds b to a word of high:a << count. */
static bool lower_scaled_addition(const struct step *step)
{
    const uint32_t count = (uint32_t)step->sources[step->source_count - 1]->value % 32;
    const bool is_negated = step->sources[0]->flags & OPERAND_NEGATED;
    term_id a = source(step, 0);
    if (is_negated && (has(step, MOD_HI) || has(step, MOD_X)))
        return false;
    if (has(step, MOD_SX32))
        a = apply_with(step, TERM_SHIFT_RIGHT_SIGNED, a, 32 - count);
    else if (has(step, MOD_HI))
        a = funnel(step, a, source(step, 2), 32 - count);
    else
        a = apply_with(step, TERM_MULTIPLY, a, (is_negated ? UINT32_MAX : 1) << count);
    struct sum sum = start_sum(step, a);
    add_source(step, &sum, 1, 0);
    add_carries_in(step, &sum);
    write_result(step, sum.total);
    if (is_negated)
        forget_flags(step);
    else
        write_carries(step, &sum);
    return true;
}

/* SHF d, low, count, high gives a word of high:low, shifted. */
static bool lower_shift(const struct step *step)
{
    const bool is_left = has(step, MOD_L), is_high = has(step, MOD_HI);
    const bool is_signed = has(step, MOD_S32) || has(step, MOD_S64);
    const uint32_t width = has(step, MOD_U64) || has(step, MOD_S64) ? 64 : 32;
    const enum term_op right = is_signed ? TERM_SHIFT_RIGHT_SIGNED : TERM_SHIFT_RIGHT;
    term_id count = source(step, 1);
    uint32_t fixed;
    const bool is_fixed = term_is_constant(step->lowering, count, &fixed);
    if (has(step, MOD_W)) {
        count = apply_with(step, TERM_AND, count, width - 1);
        fixed &= width - 1;
    }
    if (is_left != is_high) {
        write_result(step, is_left ? apply(step, TERM_SHIFT_LEFT, source(step, 0), count)
                                   : apply(step, right, source(step, 2), count));
        return true;
    }
    if (!is_fixed || fixed >= 32)
        return false;
    write_result(step,
                 funnel(step, source(step, 0), source(step, 2), is_left ? 32 - fixed : fixed));
    return true;
}

static bool lower_logic(const struct step *step)
{
    const term_id result = term_by_table(step->lowering, (uint8_t)step->sources[3]->value,
                                         source(step, 0), source(step, 1), source(step, 2));
    if (is_kept(step->flags[0])) {
        const term_id is_set = inverse(step, apply(step, TERM_EQUAL, result, TERM_ZERO));
        put(step, step->flags[0], 0,
            apply(step, has(step, MOD_PAND) ? TERM_AND : TERM_OR, is_set, test(step, 0)));
    }
    write_result(step, result);
    return true;
}

static bool lower_logic_of_truths(const struct step *step)
{
    if (step->test_count != 3)
        return false;
    const term_id a = test(step, 0), b = test(step, 1), c = test(step, 2);
    for (size_t i = 0; i < COUNT(step->flags); i++)
        if (is_kept(step->flags[i]))
            put(step, step->flags[i], 0,
                term_by_table(step->lowering, (uint8_t)step->sources[i]->value, a, b, c));
    return true;
}

/* Whether the words compare as the modifiers ask; if they are equal, `lower` decides. */
static term_id comparison(const struct step *step, unsigned word, enum term_op less,
                          const term_id *lower)
{
    const term_id a = word_of(step, step->sources[0], word);
    const term_id b = word_of(step, step->sources[1], word);
    const bool is_greater = has(step, MOD_GT) || has(step, MOD_GE);
    if (has(step, MOD_EQ))
        return apply(step, TERM_AND, apply(step, TERM_EQUAL, a, b), lower ? *lower : TERM_TRUE);
    if (has(step, MOD_NE))
        return apply(step, TERM_OR, inverse(step, apply(step, TERM_EQUAL, a, b)),
                     lower ? *lower : TERM_FALSE);
    if (lower)
        return apply(step, TERM_OR, is_greater ? apply(step, less, b, a) : apply(step, less, a, b),
                     apply(step, TERM_AND, apply(step, TERM_EQUAL, a, b), *lower));
    const bool swaps = has(step, MOD_GT) || has(step, MOD_LE);
    const term_id is_less = swaps ? apply(step, less, b, a) : apply(step, less, a, b);
    return has(step, MOD_GE) || has(step, MOD_LE) ? inverse(step, is_less) : is_less;
}

static bool lower_comparison(const struct step *step)
{
    const enum term_op less = has(step, MOD_U32) || has(step, MOD_U64) ? TERM_BELOW : TERM_LESS;
    const bool is_wide = has(step, MOD_U64) || has(step, MOD_S64), goes_on = has(step, MOD_EX);
    const term_id before = goes_on ? test(step, 1) : TERM_FALSE, other = test(step, 0);
    term_id truth = comparison(step, 0, is_wide ? TERM_BELOW : less, goes_on ? &before : NULL);
    if (is_wide)
        truth = comparison(step, 1, less, &truth);
    enum term_op op = TERM_AND;
    if (!has(step, MOD_AND))
        op = has(step, MOD_OR) ? TERM_OR : TERM_XOR;
    put(step, step->flags[0], 0, apply(step, op, truth, other));
    if (is_kept(step->flags[1]))
        put(step, step->flags[1], 0, apply(step, op, inverse(step, truth), other));
    return true;
}

/* The least if its test holds, and else the greatest. With three sources, two are added first. */
static bool lower_extreme(const struct step *step)
{
    if (step->parts.modifier_count > has(step, MOD_U32) + has(step, MOD_S32) ||
        step->test_count != 1)
        return false;
    const size_t last = step->source_count - 1U;
    struct sum a = {0}, b = {0};
    for (size_t i = 0; i <= last; i++)
        add_source(step, i < last ? &a : &b, i, 0);
    const term_id is_less =
        apply(step, has(step, MOD_U32) ? TERM_BELOW : TERM_LESS, a.total, b.total);
    const term_id takes_b = apply(step, TERM_XOR, is_less, test(step, 0));
    write_result(step, select_by(step, takes_b, b.total, a.total));
    forget_flags(step);
    return true;
}

static bool lower_extension(const struct step *step)
{
    const struct operand *width = step->sources[1];
    if (width->kind != OPERAND_IMMEDIATE || width->value < 1 || width->value > 31)
        return false;
    write_result(step, term_field(step->lowering, source(step, 0), 0, (uint32_t)width->value,
                                  !has(step, MOD_U32)));
    return true;
}

/* PRMT picks each byte by a digit. Index arithmetic in 8 or 16 bits uses it to widen a value. */
static bool lower_permutation(const struct step *step)
{
    enum { FROM_ZERO = 0x4444, PICK = 0x3333, SIGNED_BYTE = 0x8880, SIGNED_HALF = 0x9910 };
    if (step->parts.modifier_count || step->sources[1]->kind != OPERAND_IMMEDIATE)
        return false;
    const uint32_t digits = (uint32_t)step->sources[1]->value & 0xffff;
    if (digits == SIGNED_BYTE || digits == SIGNED_HALF) {
        write_result(step, term_field(step->lowering, source(step, 0), 0,
                                      digits == SIGNED_BYTE ? 8 : 16, true));
        return true;
    }
    if (digits & ~(uint32_t)(FROM_ZERO | PICK))
        return false;
    term_id result = TERM_ZERO;
    for (unsigned first = 0, end; first < 4; first = end) {
        const unsigned from = digits >> 4 * first & 7;
        for (end = first + 1;
             end < 4 && (from + end - first) % 4 && (digits >> 4 * end & 7) == from + end - first;)
            end++;
        term_id field = source(step, from < 4 ? 0 : 2);
        if (field == TERM_ZERO)
            continue;
        field = term_field(step->lowering, field, 8 * (from % 4), 8 * (end - first), false);
        result = apply(step, TERM_ADD, result, apply_with(step, TERM_SHIFT_LEFT, field, 8 * first));
    }
    write_result(step, result);
    return true;
}

/* R2P and P2R move some predicates from or to the bits of one byte. */
static bool lower_predicate_bits(const struct step *step)
{
    const bool to_register = step->parts.mnemonic == SASS_P2R;
    if (step->sources[1]->kind != OPERAND_IMMEDIATE)
        return false;
    unsigned shift = 0;
    const enum sass_modifier bytes[] = {MOD_B1, MOD_B2, MOD_B3};
    for (unsigned i = 0; i < COUNT(bytes); i++)
        if (has(step, bytes[i]) || suffix_of(step, step->sources[0]) == bytes[i])
            shift = 8 * (i + 1);
    const uint32_t mask = (uint32_t)step->sources[1]->value & 0xff;
    const term_id word = source(step, 0);
    term_id result = to_register ? apply_with(step, TERM_AND, word, ~(mask << shift)) : TERM_ZERO;
    for (unsigned i = 0; i < PT; i++) {
        if (!(mask >> i & 1))
            continue;
        const term_id own = to_register ? lower_read(step->lowering, REGISTERS_PREDICATE, i) : word;
        const term_id bit = apply_with(step, TERM_AND, own, 1U << (i + shift));
        if (to_register)
            result = apply(step, TERM_OR, result, bit);
        else
            lower_write(step->lowering, REGISTERS_PREDICATE, i,
                        inverse(step, apply(step, TERM_EQUAL, bit, TERM_ZERO)));
    }
    write_result(step, result);
    return true;
}

static bool lower_magnitude(const struct step *step)
{
    const term_id a = source(step, 0);
    const term_id sign = apply_with(step, TERM_SHIFT_RIGHT_SIGNED, a, 31);
    write_result(step, apply(step, TERM_SUBTRACT, apply(step, TERM_XOR, a, sign), sign));
    return true;
}

/* MOV, SEL and the loads of constants, of any width. */
static bool lower_move(const struct step *step)
{
    enum { MOST_WORDS = 4 };
    const struct operand *from = step->sources[0];
    const unsigned count = step->result->registers.count;
    uint32_t index = 0; /* -G reads each parameter by a constant in a register */
    const bool is_indexed = step->instruction->class == CLASS_CONSTANT && is_kept(from) &&
                            !term_is_constant(step->lowering, source(step, 0), &index);
    if (step->parts.modifier_count > has(step, MOD_64) + has(step, MOD_128) || is_indexed ||
        count > MOST_WORDS)
        return false;
    struct operand constant;
    if (step->instruction->class == CLASS_CONSTANT) { /* also c[0x0][RZ] and c[0x0][RZ+0x10] */
        constant = *step->sources[step->source_count - 1];
        constant.value = index + (constant.kind <= OPERAND_FIXED ? 0 : constant.value);
        constant.kind = OPERAND_CONSTANT;
        from = &constant;
    }
    term_id words[MOST_WORDS];
    for (unsigned i = 0; i < count; i++) {
        words[i] = word_of(step, from, i);
        if (step->test_count)
            words[i] = select_by(step, test(step, 0), words[i], word_of(step, step->sources[1], i));
    }
    for (unsigned i = 0; i < count; i++)
        put(step, step->result, i, words[i]);
    return true;
}

/* Only HFMA2 d, -RZ, RZ, a, b gets here, which is how ptxas loads some constants. */
static bool lower_packed_constant(const struct step *step)
{
    if (step->source_count != 4 || step->sources[1]->kind != OPERAND_FIXED)
        return false;
    write_result(step, term_constant(step->lowering, (uint32_t)(step->parts.low >> WIDE_PLACE)));
    return true;
}

/* ---- Threads and warps ---- */

static bool lower_move_to_uniform(const struct step *step)
{
    write_result(step, apply(step, TERM_ANY_LANE, source(step, 0), TERM_ZERO));
    forget_flags(step);
    return !has(step, MOD_OR);
}

static bool lower_system_value(const struct step *step)
{
    struct lowering *lowering = step->lowering;
    const enum sass_modifier name = suffix_of(step, step->sources[0]);
    switch (name) {
    case MOD_SR_TID_X:
    case MOD_SR_TID_Y:
    case MOD_SR_TID_Z:
        write_result(step, term_launch(lowering, LAUNCH_THREAD_X + (name != MOD_SR_TID_X) +
                                                     (name == MOD_SR_TID_Z)));
        break;
    case MOD_SR_LANEID:
        write_result(step, term_launch(lowering, LAUNCH_LANE));
        break;
    case MOD_SR_CTAID_X:
    case MOD_SR_CTAID_Y:
    case MOD_SR_CTAID_Z:
        write_result(
            step, term_block_index(lowering, name == MOD_SR_CTAID_Z ? 2 : name == MOD_SR_CTAID_Y));
        break;
    case MOD_SR_CgaCtaId:
    case MOD_SR_SWINHI:
    case MOD_SR_VIRTUALSMID:
        write_result(step, term_uniform(lowering, name, UINT32_MAX));
        break;
    case MOD_SRZ:
        for (unsigned i = 0; i < step->result->registers.count; i++)
            put(step, step->result, i, TERM_ZERO);
        break;
    default:
        lower_unknown(lowering, &step->operands, COST_BY_OPERATION);
    }
    return true;
}

/* The third source has the last lane of a segment, and above that the bits that tell segments. */
static bool lower_shuffle(const struct step *step)
{
    const term_id lane = term_launch(step->lowering, LAUNCH_LANE), bounds = source(step, 2);
    const term_id by = apply_with(step, TERM_AND, source(step, 1), 31);
    const term_id segments =
        apply_with(step, TERM_AND, apply_with(step, TERM_SHIFT_RIGHT, bounds, 8), 31);
    const term_id within = apply_with(step, TERM_XOR, segments, 31);
    const term_id first = apply(step, TERM_AND, lane, segments);
    const term_id last = apply(step, TERM_OR, first, apply(step, TERM_AND, bounds, within));
    term_id from;
    if (has(step, MOD_IDX))
        from = apply(step, TERM_OR, first, apply(step, TERM_AND, by, within));
    else if (has(step, MOD_BFLY))
        from = apply(step, TERM_XOR, lane, by);
    else
        from = apply(step, has(step, MOD_UP) ? TERM_SUBTRACT : TERM_ADD, lane, by);
    term_id is_outside =
        has(step, MOD_UP) ? apply(step, TERM_LESS, from, last) : apply(step, TERM_LESS, last, from);
    uint32_t fixed;
    if (has(step, MOD_IDX) && term_is_constant(step->lowering, bounds, &fixed) && fixed % 32 == 31)
        is_outside = TERM_FALSE;
    write_result(
        step, apply(step, TERM_SHUFFLE, source(step, 0), select_by(step, is_outside, lane, from)));
    put(step, step->flags[0], 0, inverse(step, is_outside));
    return true;
}

/* An unknown truth, on which lanes agree if they agree on `a`. */
static term_id truth_by(const struct step *step, term_id a)
{
    return apply(step, TERM_EQUAL, a, term_uniform(step->lowering, 0, UINT32_MAX));
}

/* A special register for the last mask of a WARPSYNC. Lanes with other masks vote apart. */
enum { MEMBERS = 255 };

static bool lower_warp_sync(const struct step *step)
{
    if (is_kept(step->sources[0]))
        lower_write(step->lowering, REGISTERS_SPECIAL, MEMBERS, source(step, 0));
    return true;
}

static bool lower_vote(const struct step *step)
{
    const term_id members = lower_read(step->lowering, REGISTERS_SPECIAL, MEMBERS);
    const term_id result =
        apply(step, TERM_PURE, members, term_uniform(step->lowering, 0, UINT32_MAX));
    write_result(step, result);
    put(step, step->flags[0], 0, truth_by(step, result));
    return true;
}

/* Which lane ELECT picks changes no cost. */
static bool lower_election(const struct step *step)
{
    if (test(step, 0) != TERM_TRUE)
        return false;
    lower_unknown(step->lowering, &step->operands, COST_BY_OPERATION);
    put(step, step->flags[0], 0,
        apply(step, TERM_EQUAL, term_launch(step->lowering, LAUNCH_LANE), TERM_ZERO));
    return true;
}

/* ---- Control ---- */

/* BRA.DIV and its kin test the warp as a whole. */
static bool lower_condition(const struct step *step)
{
    if (has(step, MOD_DIV) || has(step, MOD_CONV) || has(step, MOD_ANY))
        lower_guard(step->lowering, truth_by(step, TERM_ZERO));
    else
        lower_guard(step->lowering, apply(step, TERM_AND, step->guard, test(step, 0)));
    return true;
}

/* Lanes that agree on the target go together. */
static bool lower_indirect_branch(const struct step *step)
{
    lower_guard(step->lowering,
                apply(step, TERM_AND, step->guard, truth_by(step, source(step, 0))));
    return true;
}

static bool lower_call(const struct step *step)
{
    const struct instructions *code = lowering_request(step->lowering)->code;
    if (!instruction_is_call(code, step->instruction))
        return lower_condition(step);
    if (!calls_within(code, step->instruction))
        lower_forget(step->lowering, (struct register_run){REGISTERS_VECTOR, 4, 12},
                     COST_BY_CALLER);
    return true;
}

/* ---- Accesses ---- */

/* Adds up the terms of the address that comes next among the operands. */
static void read_address(const struct step *step, size_t *next, struct lowered_access *access)
{
    const struct operands *operands = &step->operands;
    while (*next < operands->count && step->parts.brackets[*next] != BRACKET_ADDRESS)
        ++*next;
    for (const size_t first = *next; *next < operands->count; ++*next) {
        const struct operand *item = &operands->items[*next];
        if (item->position != operands->items[first].position)
            break;
        term_id term = word_of(step, item, 0);
        const enum sass_modifier suffix = suffix_of(step, item);
        if (suffix == MOD_X4 || suffix == MOD_X8 || suffix == MOD_X16)
            term = apply_with(step, TERM_MULTIPLY, term,
                              4U << (suffix != MOD_X4) << (suffix == MOD_X16));
        access->low = apply(step, TERM_ADD, access->low, term);
        if (is_kept(item) && item->registers.file == REGISTERS_VECTOR && item->registers.count == 2)
            access->high = word_of(step, item, 1);
    }
}

static enum access_space space_of(const struct step *step)
{
    if (step->instruction->class == CLASS_GENERIC || step->parts.mnemonic == SASS_ATOM)
        return IN_GENERIC;
    return step->instruction->marks & MARK_GLOBAL ? IN_GLOBAL : IN_SHARED;
}

static bool lower_load_or_store(const struct step *step)
{
    const enum access_space space = space_of(step);
    const struct instruction *instruction = step->instruction;
    struct lowered_access access = {space, instruction->is_store ? DOES_STORE : DOES_LOAD,
                                    instruction->width, .model = &sass_sectors};
    if (instruction->class == CLASS_ATOMIC) {
        const struct operand *data = step->sources[step->source_count - 1];
        access.action = DOES_ATOMIC;
        access.bytes = has(step, MOD_64) || has(step, MOD_S64) || has(step, MOD_F64) ? 8 : 4;
        if (is_kept(data) && data->role == ROLE_VALUE)
            access.bytes = (uint8_t)(4 * data->registers.count);
    }
    access.shared_model =
        sass_banks(access.bytes, access.action == DOES_ATOMIC && !has(step, MOD_POPC));
    const bool is_matrix = step->parts.mnemonic == SASS_LDSM || step->parts.mnemonic == SASS_STSM;
    if (is_matrix) {
        access.bytes = 16;
        access.shared_model = sass_banks_for_matrices(&step->parts);
    }
    if (space == IN_SHARED)
        access.model = access.shared_model;
    read_address(step, &(size_t){0}, &access);
    lower_access(step->lowering, &access);
    if (access.action != DOES_LOAD || is_matrix || step->test_count || step->flag_count ||
        access.bytes > 16) {
        lower_unknown(step->lowering, &step->operands, COST_BY_DATA);
        return true;
    }
    for (unsigned i = 0; i < step->result->registers.count; i++)
        put(step, step->result, i, apply(step, TERM_LOAD, access.low, TERM_ZERO));
    return true;
}

/* Where its test fails, a lane reads nothing, and stores zeros. */
static bool lower_copy(const struct step *step)
{
    const uint8_t bytes = step->instruction->width;
    struct lowered_access store = {IN_SHARED, DOES_STORE, bytes,
                                   .model = sass_banks_for_copy(bytes)};
    struct lowered_access load = {IN_GLOBAL, DOES_LOAD, bytes, .model = &sass_sectors};
    size_t next = 0;
    read_address(step, &next, &store);
    read_address(step, &next, &load);
    if (has(step, MOD_ZFILL)) /* the low bits say how many bytes to leave out */
        load.low = apply_with(step, TERM_AND, load.low, -(uint32_t)bytes);
    lower_access(step->lowering, &store);
    lower_guard(step->lowering, apply(step, TERM_AND, step->guard, test(step, 0)));
    lower_access(step->lowering, &load);
    return true;
}

/*
 * An address may be spilt. Nothing else touches the slots that the compiler lists as such, so they
 * are followed as if they were accumulators, which NVIDIA has none of.
 */
static bool lower_spill(const struct step *step)
{
    const struct operand *base = step->sources[0], *offset = step->sources[1];
    const bool is_store = step->instruction->is_store;
    const struct operand *data = is_store ? step->sources[2] : step->result;
    if (!lowering_request(step->lowering)->origin->marks_spills ||
        !(step->instruction->marks & MARK_SPILL))
        return false;
    if (!is_kept(base) || base->registers.file != REGISTERS_VECTOR || base->registers.first != 1 ||
        offset->kind != OPERAND_IMMEDIATE || offset->value < 0) {
        if (is_store)
            lower_forget(step->lowering,
                         (struct register_run){REGISTERS_ACCUMULATOR, 0, UINT16_MAX}, COST_BY_DATA);
        return false;
    }
    const unsigned first = (unsigned)offset->value / 4, count = step->instruction->width / 4U;
    if (!count && is_store)
        lower_write(step->lowering, REGISTERS_ACCUMULATOR, first,
                    term_unknown(step->lowering, COST_BY_DATA));
    for (unsigned i = 0; i < count; i++) {
        if (is_store)
            lower_write(step->lowering, REGISTERS_ACCUMULATOR, first + i, word_of(step, data, i));
        else
            put(step, data, i, lower_read(step->lowering, REGISTERS_ACCUMULATOR, first + i));
    }
    return count;
}

/* ---- Any instruction ---- */

static const struct operation {
    const char *patterns;
    bool (*lower)(const struct step *step);
} operations[] = {
    {"IADD3 UIADD3 IADD VIADD UVIADD", lower_addition},
    {"IMAD UIMAD", lower_multiplication},
    {"LEA ULEA", lower_scaled_addition},
    {"SHF USHF", lower_shift},
    {"LOP3 ULOP3", lower_logic},
    {"PLOP3 UPLOP3", lower_logic_of_truths},
    {"ISETP UISETP", lower_comparison},
    {"IMNMX VIMNMX VIADDMNMX", lower_extreme},
    {"SGXT USGXT", lower_extension},
    {"PRMT UPRMT", lower_permutation},
    {"R2P P2R", lower_predicate_bits},
    {"IABS", lower_magnitude},
    {"MOV UMOV SEL USEL LDC ULDC LDCU", lower_move},
    {"HFMA2", lower_packed_constant},
    {"R2UR", lower_move_to_uniform},
    {"S2R S2UR CS2R", lower_system_value},
    {"SHFL", lower_shuffle},
    {"WARPSYNC", lower_warp_sync},
    {"VOTE VOTEU REDUX CREDUX", lower_vote},
    {"ELECT", lower_election},
    {"BRA EXIT RET", lower_condition},
    {"BRX BRXU", lower_indirect_branch},
    {"CALL", lower_call},
    {"LD LD[GS] LDSM ST ST[GS] STSM ATOM ATOM[GS] RED REDG", lower_load_or_store},
    {"LDGSTS", lower_copy},
    {"LDL STL", lower_spill},
    {NULL, NULL},
};

static bool lower_modelled(const struct step *step)
{
    static _Atomic uint8_t memos[SASS_MNEMONICS];
    const enum sass_mnemonic mnemonic = step->parts.mnemonic;
    const struct operation *operation =
        FIRST_FITTING_ONCE(operations, sass_mnemonic_name(mnemonic), &memos[mnemonic]);
    return operation->lower && operation->lower(step);
}

/* Whether a lane's results follow from its own operands, and may be part of an address. */
static bool is_pure(const struct step *step)
{
    switch (step->instruction->class) {
    case CLASS_INTEGER:
    case CLASS_CONVERT:
    case CLASS_FP64_CONVERT:
    case CLASS_SPECIAL:
    case CLASS_CONSTANT:
        return true;
    default:
        return step->parts.mnemonic == SASS_PRMT || step->parts.mnemonic == SASS_P2R ||
               step->parts.mnemonic == SASS_R2P;
    }
}

/* Much code only computes on floats. To read its operands would take most of the time. */
enum shortcut { NO_SHORTCUT = 0, WRITES_ONE, WRITES_PAIR, WRITES_FLAGS, WRITES_NONE };

static enum shortcut shortcut_for(uint16_t opcode)
{
    static const struct {
        const char *patterns;
        enum shortcut shortcut;
    } rows[] = {
        {"FFMA FMUL FADD FMNMX FSEL FSET MUFU HADD2 HMUL2 HFMA2 F2FP I2FP IDP", WRITES_ONE},
        {"DADD DMUL DFMA", WRITES_PAIR},
        {"FSETP DSETP HSETP2", WRITES_FLAGS},
        {"NOP BSSY BSYNC BREAK YIELD DEPBAR LDGDEPBAR", WRITES_NONE},
        {NULL, NO_SHORTCUT},
    };
    static _Atomic uint8_t memos[MAX_OPCODES];
    return FIRST_FITTING_ONCE(rows, sass_opcode_name(opcode), &memos[opcode])->shortcut;
}

static term_id truth_in(struct lowering *lowering, uint64_t field)
{
    const term_id truth =
        (field & PT) == PT ? TERM_TRUE : lower_read(lowering, REGISTERS_PREDICATE, field & PT);
    return field & GUARD_NEGATED ? term_not(lowering, truth) : truth;
}

/* The usual BRA has a guard, perhaps another predicate, and no modifier. */
static bool lower_plain_branch(struct lowering *lowering, struct word word)
{
    enum { PLAIN_BRANCH = 0x947, MODIFIERS = 32, ANY = 84, SECOND_GUARD = 87 };
    if ((word.low & OPCODE_MASK) != PLAIN_BRANCH || bits(word, MODIFIERS, 2) || bits(word, ANY, 1))
        return false;
    lower_guard(lowering,
                term_of(lowering, TERM_AND, truth_in(lowering, bits(word, OPCODE_BITS, GUARD_BITS)),
                        truth_in(lowering, bits(word, SECOND_GUARD, GUARD_BITS))));
    return true;
}

static bool takes_shortcut(struct lowering *lowering, struct span bytes,
                           const struct instruction *instruction)
{
    enum { RESULT = 16, FIRST_SOURCE = 24, FIRST_FLAG = 81, SECOND_FLAG = 84 };
    const enum shortcut shortcut = shortcut_for(instruction->opcode);
    if (instruction->class == CLASS_FILLER || shortcut == WRITES_NONE)
        return true;
    if (instruction->flow == FLOW_BRANCH)
        return lower_plain_branch(lowering, word_at(bytes, instruction->offset));
    if (!shortcut || instruction->use == USE_DIVISION)
        return false;
    const struct word word = word_at(bytes, instruction->offset);
    if (instruction->class == CLASS_FP16 && bits(word, FIRST_SOURCE, 8) == RZ)
        return false;
    struct register_run run = {REGISTERS_VECTOR, (uint16_t)bits(word, RESULT, 8),
                               (uint16_t)shortcut};
    if (shortcut == WRITES_FLAGS) {
        run = (struct register_run){REGISTERS_PREDICATE, (uint16_t)bits(word, FIRST_FLAG, 3), 1};
        lower_forget(lowering, run, COST_BY_DATA);
        run.first = (uint16_t)bits(word, SECOND_FLAG, 3);
    }
    lower_forget(lowering, run, shortcut == WRITES_FLAGS ? COST_BY_DATA : COST_BY_OPERATION);
    return true;
}

void sass_lower(struct lowering *lowering, struct operand_reader *reader,
                const struct instruction *instruction)
{
    if (takes_shortcut(lowering, reader->bytes, instruction))
        return;
    struct step step;
    step.lowering = lowering;
    step.instruction = instruction;
    step.guard = TERM_TRUE;
    sass_read_parts(reader->decoder.generation, reader->bytes, instruction, &step.operands,
                    &step.parts);
    if (!step.operands.is_known) {
        lower_unknown(lowering, &step.operands, COST_BY_OPERATION);
        return;
    }
    if (!step.operands.count)
        return;
    if (step.operands.items[0].role == ROLE_GUARD) {
        step.guard = truth_of(&step, &step.operands.items[0]);
        lower_guard(lowering, step.guard);
    }
    if (sort_operands(&step) && lower_modelled(&step))
        return;
    if (is_pure(&step))
        lower_pure(lowering, &step.operands);
    else if (instruction->class == CLASS_LOCAL || instruction->class == CLASS_TEXTURE)
        lower_unknown(lowering, &step.operands, COST_BY_DATA);
    else
        lower_unknown(lowering, &step.operands, COST_BY_OPERATION);
}
