/*
 * What AMD's instructions do to addresses, as one thread sees it. A mask of lanes is a ballot, and
 * s_cbranch_execz is a branch that the inactive threads take. So exec guards an instruction only in
 * an "if" that is too short to have a branch.
 */
#include <stdlib.h>

#include "src/isa/amdgpu/memory_models.h"

/* The special registers are kept among the uniform ones, much as the hardware numbers them. */
enum { VCC = 106, TTMP = 108, M0 = 124, SCC, EXEC };
/* Notes, in the special registers: the pointers that a kernel starts with. */
enum { NOTE_PARAMETERS = 0, NOTE_DISPATCH };
/* The upper half of a mode counts the "if"s without a branch that stand around an instruction. */
enum { OPEN_IF = 1 << 16 };

enum { MAX_SOURCES = 4, HALF = 16 };

struct wide {
    term_id low, high;
};

/* An instruction, or one half of a pair. */
struct step {
    struct lowering *lowering;
    const struct amd_generation *generation;
    const struct instruction *instruction;
    const struct operands *operands;
    const struct operation *operation;
    const char *name;
    uint64_t bits;
    uint32_t *mode;
    term_id active; /* the truth that guards it */
    bool is_vop3, is_sdwa;
    bool is_signed;     /* its sources, by the end of its name, as in v_mul_i32_i24 */
    unsigned bits_read; /* likewise */
    const struct operand *result, *sources[MAX_SOURCES];
    const struct operand *carry; /* NULL unless a vector instruction gives one */
    struct writes *writes;
};

/* Writes are put off until both halves of a pair have read their sources. */
struct writes {
    struct {
        uint8_t file;
        uint16_t number;
        term_id term;
    } items[8];
    size_t count;
};

/* Operations on terms that lowering.h lacks. */
enum { LEAST = TERM_OPS, GREATEST, AND_NOT, OR_NOT, NOT_OR, NOT_AND, NOT_XOR };

struct operation {
    const char *patterns;
    void (*lower)(struct step *step);
    uint8_t op;       /* of the first two sources */
    bool is_reversed; /* they stand the other way round */
    bool has_third;
    uint8_t then;         /* of that result and the third source */
    bool is_undocumented; /* of an access: how memory serves it */
};

/* ---- Terms ---- */

static term_id apply(const struct step *step, enum term_op op, term_id a, term_id b)
{
    return term_of(step->lowering, op, a, b);
}

static term_id apply_with(const struct step *step, enum term_op op, term_id a, uint32_t b)
{
    return term_with(step->lowering, op, a, b);
}

static term_id number(const struct step *step, uint32_t value)
{
    return term_constant(step->lowering, value);
}

static term_id choose(const struct step *step, term_id truth, term_id yes, term_id no)
{
    return term_of_three(step->lowering, TERM_SELECT, truth, yes, no);
}

static term_id inverse(const struct step *step, term_id a)
{
    return term_not(step->lowering, a);
}

static term_id is_not_zero(const struct step *step, struct wide value)
{
    return inverse(step,
                   apply(step, TERM_EQUAL, apply(step, TERM_OR, value.low, value.high), TERM_ZERO));
}

static term_id combine(const struct step *step, unsigned op, term_id a, term_id b)
{
    const enum term_op less = step->is_signed ? TERM_LESS : TERM_BELOW;
    switch (op) {
    case TERM_SHIFT_LEFT:
    case TERM_SHIFT_RIGHT:
    case TERM_SHIFT_RIGHT_SIGNED:
        return apply(step, op, a, apply_with(step, TERM_AND, b, step->bits_read - 1));
    case TERM_MULTIPLY_HIGH:
        return apply(step, step->is_signed ? TERM_MULTIPLY_HIGH_SIGNED : op, a, b);
    case LEAST:
        return choose(step, apply(step, less, a, b), a, b);
    case GREATEST:
        return choose(step, apply(step, less, a, b), b, a);
    case AND_NOT:
        return apply(step, TERM_AND, a, inverse(step, b));
    case OR_NOT:
        return apply(step, TERM_OR, a, inverse(step, b));
    case NOT_AND:
        return inverse(step, apply(step, TERM_AND, a, b));
    case NOT_OR:
        return inverse(step, apply(step, TERM_OR, a, b));
    case NOT_XOR:
        return inverse(step, apply(step, TERM_XOR, a, b));
    default:
        return apply(step, op, a, b);
    }
}

static struct wide add_wide(const struct step *step, struct wide a, struct wide b)
{
    const term_id carry = a.low && b.low ? apply(step, TERM_CARRY, a.low, b.low) : TERM_ZERO;
    return (struct wide){apply(step, TERM_ADD, a.low, b.low),
                         apply(step, TERM_ADD, apply(step, TERM_ADD, a.high, b.high), carry)};
}

static struct wide shift_wide(const struct step *step, enum term_op op, struct wide a, term_id by)
{
    by = apply_with(step, TERM_AND, by, 63);
    const term_id is_short = apply_with(step, TERM_BELOW, by, 32),
                  rest = apply(step, TERM_SUBTRACT, number(step, 32), by),
                  excess = apply_with(step, TERM_SUBTRACT, by, 32);
    if (op == TERM_SHIFT_LEFT) {
        const term_id high = apply(step, TERM_OR, apply(step, op, a.high, by),
                                   apply(step, TERM_SHIFT_RIGHT, a.low, rest));
        return (struct wide){apply(step, op, a.low, by),
                             choose(step, is_short, high, apply(step, op, a.low, excess))};
    }
    const term_id low = apply(step, TERM_OR, apply(step, TERM_SHIFT_RIGHT, a.low, by),
                              apply(step, TERM_SHIFT_LEFT, a.high, rest));
    return (struct wide){choose(step, is_short, low, apply(step, op, a.high, excess)),
                         apply(step, op, a.high, by)};
}

/* ---- Registers ---- */

static struct register_run kept_as(struct register_run run)
{
    /* By enum amd_special. Only gfx8 has tba and tma, and it has four ttmps fewer. */
    static const uint8_t places[SPECIAL_TTMP] = {VCC, VCC + 1, EXEC, EXEC + 1, 102, 103, 104,
                                                 105, 120,     121,  122,      123, M0,  SCC};
    if (run.file == REGISTERS_SPECIAL) {
        run.file = REGISTERS_UNIFORM;
        run.first = run.first < SPECIAL_TTMP ? places[run.first] : TTMP + run.first - SPECIAL_TTMP;
    }
    return run;
}

static term_id read_uniform(const struct step *step, unsigned place)
{
    if (place >= EXEC && *step->mode < OPEN_IF)
        return TERM_ONES;
    return lower_read(step->lowering, REGISTERS_UNIFORM, place);
}

/* Each lane has its own stack there, so equal addresses hold different values. */
static bool leads_to_stack(const struct operand *source)
{
    return source->value == SOURCE_PRIVATE_BASE || source->value == SOURCE_FLAT_SCRATCH_LOW ||
           source->value == SOURCE_FLAT_SCRATCH_HIGH;
}

static term_id read_word(const struct step *step, const struct operand *operand, unsigned word)
{
    if (!operand || operand->kind == OPERAND_FIXED)
        return TERM_ZERO;
    if (operand->kind == OPERAND_SYSTEM && leads_to_stack(operand))
        return term_unknown(step->lowering, COST_BY_SPACE);
    if (operand->kind == OPERAND_SYSTEM)
        return term_uniform(step->lowering, 2 * (uint32_t)operand->value + word, UINT32_MAX);
    if (operand->kind != OPERAND_REGISTER)
        return number(step, (uint32_t)((uint64_t)operand->value >> 32 * word));
    const struct register_run run = kept_as(operand->registers);
    if (word >= run.count)
        return TERM_ZERO;
    if (run.file == REGISTERS_UNIFORM)
        return read_uniform(step, run.first + word);
    if (run.first + word >= VGPRS)
        return term_unknown(step->lowering, COST_TOO_COMPLEX);
    return lower_read(step->lowering, run.file, run.first + word);
}

static struct wide read_wide(const struct step *step, const struct operand *operand)
{
    return (struct wide){read_word(step, operand, 0), read_word(step, operand, 1)};
}

static term_id own_bit(const struct step *step, struct wide mask)
{
    return apply(step, TERM_OWN_BIT, mask.low,
                 step->generation->wave_size == 64 ? mask.high : mask.low);
}

/* vcc or exec. A wave of 32 has one word, which then stands for both. */
static struct wide read_mask(const struct step *step, unsigned place)
{
    return (struct wide){read_uniform(step, place),
                         read_uniform(step, place + (step->generation->wave_size == 64))};
}

/* SDWA chooses one of the four bytes, one of the two halves, or all. The size is 0 for all. */
static struct extent selected_bits(uint32_t choice)
{
    if (choice < SDWA_WORD_0)
        return (struct extent){8 * (uint64_t)choice, 8};
    return (struct extent){HALF * (uint64_t)(choice & 1), choice < SDWA_DWORD ? HALF : 0};
}

/* For a 16-bit operand. `place` is 0 to 2 for a source, 3 for the result. */
static bool is_upper_half(const struct step *step, const struct operand *operand, unsigned place)
{
    enum { OP_SEL = 11 };
    return (operand->flags & OPERAND_HIGH) ||
           (step->is_vop3 && bit_field(step->bits, OP_SEL + place, 1));
}

/* One of the first two sources, as many bits as the instruction takes of it. */
static term_id read_source(const struct step *step, unsigned index)
{
    term_id word = read_word(step, step->sources[index], 0);
    unsigned first = 0;
    if (step->is_sdwa) {
        const struct extent part = selected_bits(bit_field(step->bits, 48 + 8 * index, 3));
        if (part.size)
            word = term_field(step->lowering, word, (unsigned)part.offset, (unsigned)part.size,
                              bit_field(step->bits, 51 + 8 * index, 1));
    } else if (step->bits_read == HALF && step->sources[index] &&
               is_upper_half(step, step->sources[index], index)) {
        first = HALF;
    }
    if (step->bits_read >= 32)
        return word;
    const term_id part = term_field(step->lowering, word, first, step->bits_read, step->is_signed);
    /* A compiler takes a 24-bit multiplication where it knows that the factors fit. */
    return step->bits_read == HALF ? part : apply(step, TERM_NARROW, word, part);
}

static void write_place(const struct step *step, unsigned file, unsigned place, term_id term)
{
    struct writes *writes = step->writes;
    writes->items[writes->count].file = (uint8_t)file;
    writes->items[writes->count].number = (uint16_t)place;
    writes->items[writes->count++].term = term;
}

static void write_wide(const struct step *step, const struct operand *operand, struct wide value)
{
    if (!operand || operand->kind != OPERAND_REGISTER)
        return;
    const struct register_run run = kept_as(operand->registers);
    write_place(step, run.file, run.first, value.low);
    if (run.count > 1)
        write_place(step, run.file, run.first + 1U, value.high);
}

static void write_word(const struct step *step, const struct operand *operand, term_id word)
{
    write_wide(step, operand, (struct wide){word, word});
}

static void write_exec(const struct step *step, struct wide mask)
{
    write_place(step, REGISTERS_UNIFORM, EXEC, mask.low);
    write_place(step, REGISTERS_UNIFORM, EXEC + 1, mask.high);
}

/* A uniform register takes its value whichever lanes are active. */
static void flush_writes(const struct step *step)
{
    const struct writes *writes = step->writes;
    for (size_t i = 0; i < writes->count; i++)
        if (writes->items[i].file != REGISTERS_UNIFORM && writes->items[i].number < VGPRS)
            lower_write(step->lowering, writes->items[i].file, writes->items[i].number,
                        writes->items[i].term);
    lower_guard(step->lowering, TERM_TRUE);
    for (size_t i = 0; i < writes->count; i++)
        if (writes->items[i].file == REGISTERS_UNIFORM)
            lower_write(step->lowering, REGISTERS_UNIFORM, writes->items[i].number,
                        writes->items[i].term);
}

static bool writes_special(const struct step *step, enum amd_special special)
{
    for (size_t i = 0; i < step->operands->count; i++) {
        const struct operand *operand = &step->operands->items[i];
        if ((operand->flags & OPERAND_WRITTEN) && operand->registers.file == REGISTERS_SPECIAL &&
            operand->registers.first == special)
            return true;
    }
    return false;
}

static void write_scc(const struct step *step, term_id truth)
{
    if (step->name[0] == 's' && writes_special(step, SPECIAL_SCC))
        write_place(step, REGISTERS_UNIFORM, SCC, truth);
}

static void write_result(const struct step *step, term_id word)
{
    /* Before gfx10, a 16-bit result clears the other half, but for those of gfx9's v_mad. */
    if (step->bits_read == HALF && !strstr(step->name, "32_")) {
        const uint8_t level = step->generation->level;
        const unsigned first = !step->is_sdwa && is_upper_half(step, step->result, 3) ? HALF : 0;
        word = apply_with(step, TERM_SHIFT_LEFT, term_field(step->lowering, word, 0, HALF, false),
                          first);
        if (level >= 10 ? !step->is_sdwa
                        : level == 9 && step->operation->has_third && !strstr(step->name, "legacy"))
            word = apply(step, TERM_OR, word,
                         apply_with(step, TERM_AND, read_word(step, step->result, 0),
                                    ~((uint32_t)UINT16_MAX << first)));
    }
    const struct extent part = selected_bits(bit_field(step->bits, 40, 3));
    if (step->is_sdwa && part.size)
        word = apply_with(step, TERM_SHIFT_LEFT,
                          term_field(step->lowering, word, 0, (unsigned)part.size, false),
                          (uint32_t)part.offset);
    write_word(step, step->result, word);
}

/* ---- What is not modelled ---- */

/* Makes all that it writes unknown. See lower_forget. */
static void lose_results(const struct step *step, enum cost_gap why)
{
    for (size_t i = 0; i < step->operands->count; i++)
        if (step->operands->items[i].flags & OPERAND_WRITTEN)
            lower_forget(step->lowering, kept_as(step->operands->items[i].registers), why);
}

static void lower_unmodelled(struct step *step)
{
    lose_results(step, COST_BY_OPERATION);
}

/* Some function of its sources. */
static term_id opaque(const struct step *step)
{
    term_id term = TERM_ZERO;
    for (size_t i = 0; i < MAX_SOURCES && step->sources[i]; i++)
        if (step->sources[i]->kind == OPERAND_REGISTER)
            term =
                term_of_three(step->lowering, TERM_PURE, term, read_word(step, step->sources[i], 0),
                              read_word(step, step->sources[i], 1));
    return term ? term : term_uniform(step->lowering, 0, UINT32_MAX);
}

/* Even an integer division goes through floats, so lanes that agree must still agree after it. */
static void lower_opaque(struct step *step)
{
    const struct operand *result = step->result;
    if (!result || result->kind != OPERAND_REGISTER || result->registers.count > 2) {
        lower_unmodelled(step);
        return;
    }
    term_id low = opaque(step);
    if (result->flags & (OPERAND_READ | OPERAND_PARTIAL | OPERAND_LOW | OPERAND_HIGH))
        low = term_of_three(step->lowering, TERM_PURE, low, read_word(step, result, 0),
                            read_word(step, result, 1));
    write_wide(step, result, (struct wide){low, apply(step, TERM_PURE, low, TERM_ONES)});
    if (step->carry)
        write_word(step, step->carry, term_uniform(step->lowering, 0, UINT32_MAX));
    write_scc(step, apply(step, TERM_EQUAL, apply(step, TERM_PURE, low, low), TERM_ZERO));
}

/* ---- Arithmetic ---- */

static void lower_move(struct step *step)
{
    if (step->bits_read == 64)
        write_wide(step, step->result, read_wide(step, step->sources[0]));
    else
        write_result(step, read_source(step, 0));
}

/* Each half is the word of a source that op_sel chooses. */
static void lower_packed_move(struct step *step)
{
    term_id words[2];
    for (unsigned i = 0; i < 2; i++) {
        const bool is_register = step->sources[i] && step->sources[i]->kind == OPERAND_REGISTER;
        const uint32_t word = bit_field(step->bits, 11 + i, 1);
        words[i] = is_register || !word ? read_word(step, step->sources[i], word)
                                        : term_uniform(step->lowering, 0, UINT32_MAX);
    }
    write_wide(step, step->result, (struct wide){words[0], words[1]});
}

static void lower_arithmetic(struct step *step)
{
    const struct operation *operation = step->operation;
    const term_id a = read_source(step, operation->is_reversed),
                  b = read_source(step, !operation->is_reversed);
    term_id word = combine(step, operation->op, a, b);
    if (operation->has_third) {
        term_id c = read_word(step, step->sources[2], 0);
        if (step->bits_read == HALF && step->sources[2] && is_upper_half(step, step->sources[2], 2))
            c = term_field(step->lowering, c, HALF, HALF, false);
        word = combine(step, operation->then, word, c);
    }
    write_result(step, word);
    write_scc(step, apply(step, TERM_EQUAL, apply(step, TERM_PURE, a, b), TERM_ZERO));
}

/* s_addk_i32 and s_mulk_i32. */
static void lower_in_place(struct step *step)
{
    step->sources[1] = step->result;
    lower_arithmetic(step);
}

/* s_bitset1_b32, which stands for an "or" where a literal would be longer; or s_bitset0_b32. */
static void lower_bit_set(struct step *step)
{
    const term_id bit = combine(step, TERM_SHIFT_LEFT, number(step, 1), read_source(step, 0));
    write_result(step, combine(step, step->operation->op, read_word(step, step->result, 0), bit));
}

/* s_lshl2_add_u32 and its kin. */
static void lower_scaled_sum(struct step *step)
{
    const term_id scaled = apply_with(step, TERM_SHIFT_LEFT, read_source(step, 0),
                                      (uint32_t)(step->name[strlen("s_lshl")] - '0'));
    write_result(step, apply(step, TERM_ADD, scaled, read_source(step, 1)));
    write_scc(step, term_uniform(step->lowering, 0, UINT32_MAX));
}

/* With or without a carry, which is in scc or in a mask. A difference has a borrow instead. */
static void lower_sum(struct step *step)
{
    const struct operation *operation = step->operation;
    const term_id a = read_source(step, operation->is_reversed),
                  b = read_source(step, !operation->is_reversed);
    term_id carried = TERM_FALSE;
    if (operation->has_third && step->name[0] == 's')
        carried = read_uniform(step, SCC);
    else if (operation->has_third)
        carried = own_bit(step, read_wide(step, step->sources[2]));
    const term_id one = apply(step, TERM_SUBTRACT, TERM_ZERO, carried);
    write_result(step, apply(step, operation->op, apply(step, operation->op, a, b), one));

    term_id carries;
    if (operation->op == TERM_ADD)
        carries = apply(step, TERM_SUBTRACT, TERM_ZERO,
                        term_of_three(step->lowering, TERM_CARRY, a, b, one));
    else
        carries = apply(step, TERM_OR, apply(step, TERM_BELOW, a, b),
                        apply(step, TERM_AND, apply(step, TERM_EQUAL, a, b), carried));
    write_scc(step, carries);
    if (step->carry)
        write_word(step, step->carry, apply(step, TERM_BALLOT, carries, TERM_ZERO));
}

static void lower_wide_arithmetic(struct step *step)
{
    const struct operation *operation = step->operation;
    const struct wide a = read_wide(step, step->sources[operation->is_reversed]),
                      b = read_wide(step, step->sources[!operation->is_reversed]);
    struct wide result;
    if (operation->op == TERM_ADD) {
        result = add_wide(step, a, b);
    } else if (operation->op == TERM_SUBTRACT) {
        result.low = apply(step, TERM_SUBTRACT, a.low, b.low);
        result.high = apply(step, TERM_ADD, apply(step, TERM_SUBTRACT, a.high, b.high),
                            apply(step, TERM_BELOW, a.low, b.low));
    } else if (operation->op == TERM_MULTIPLY) {
        result.low = apply(step, TERM_MULTIPLY, a.low, b.low);
        result.high = combine(step, TERM_MULTIPLY_HIGH, a.low, b.low);
        if (step->bits_read == 64)
            result.high = apply(step, TERM_ADD, result.high,
                                apply(step, TERM_ADD, apply(step, TERM_MULTIPLY, a.low, b.high),
                                      apply(step, TERM_MULTIPLY, a.high, b.low)));
    } else {
        result = shift_wide(step, operation->op, a, b.low);
    }
    if (operation->has_third)
        result = add_wide(step, result, read_wide(step, step->sources[2]));
    write_wide(step, step->result, result);
    write_scc(step, is_not_zero(step, result));
    if (step->carry)
        write_word(step, step->carry, term_uniform(step->lowering, 0, UINT32_MAX));
}

static void lower_funnel_shift(struct step *step)
{
    const struct wide both = {read_source(step, 1), read_source(step, 0)};
    const term_id by = apply_with(step, TERM_AND, read_word(step, step->sources[2], 0), 31);
    write_result(step, shift_wide(step, TERM_SHIFT_RIGHT, both, by).low);
}

/* The scalar form has the first bit and the count in one source. */
static void lower_bit_field(struct step *step)
{
    uint32_t first, count = 0;
    if (!term_is_constant(step->lowering, read_source(step, 1), &first) ||
        (step->name[0] == 'v' &&
         !term_is_constant(step->lowering, read_word(step, step->sources[2], 0), &count))) {
        lower_opaque(step);
        return;
    }
    count = step->name[0] == 'v' ? count % 32 : bit_field(first, HALF, 7);
    first %= 32;
    term_id word = TERM_ZERO;
    if (count)
        word = term_field(step->lowering, read_source(step, 0), first,
                          (unsigned)min_u64(count, 32 - first), step->is_signed);
    write_result(step, word);
    write_scc(step, is_not_zero(step, (struct wide){word, TERM_ZERO}));
}

/* The truth table is the fourth source, or without one the operation's `op`. */
static void lower_by_table(struct step *step)
{
    const uint8_t table = step->sources[3] ? (uint8_t)step->sources[3]->value : step->operation->op;
    write_word(step, step->result,
               term_by_table(step->lowering, table, read_word(step, step->sources[0], 0),
                             read_word(step, step->sources[1], 0),
                             read_word(step, step->sources[2], 0)));
}

/* Compilers reverse the bits of a small constant, where a literal would be longer. */
static void lower_reversal(struct step *step)
{
    uint32_t forwards, backwards = 0;
    if (!term_is_constant(step->lowering, read_source(step, 0), &forwards)) {
        lower_opaque(step);
        return;
    }
    for (unsigned i = 0; i < 32; i++)
        backwards |= (forwards >> i & 1) << (31 - i);
    write_result(step, number(step, backwards));
}

/* ---- Truths and masks ---- */

static struct wide combine_wide(const struct step *step, unsigned op, struct wide a, struct wide b)
{
    const term_id low = combine(step, op, a.low, b.low);
    if (step->bits_read != 64 || (a.low == a.high && b.low == b.high))
        return (struct wide){low, low};
    return (struct wide){low, combine(step, op, a.high, b.high)};
}

/* Without a second source, it is a "not". */
static void lower_scalar_logic(struct step *step)
{
    const struct wide result =
        combine_wide(step, step->operation->op, read_wide(step, step->sources[0]),
                     read_wide(step, step->sources[1]));
    write_wide(step, step->result, result);
    write_scc(step, is_not_zero(step, result));
}

/*
 * Where an "else" begins, its source has the lanes that did not run the "then". Those are all that
 * is left of exec, which is taken to be all ones after a branch.
 */
static void lower_saved_exec(struct step *step)
{
    const struct operation *operation = step->operation;
    const struct wide source = read_wide(step, step->sources[0]);
    struct wide exec = read_mask(step, EXEC);
    const bool begins_else = step->sources[0] && step->sources[0]->kind == OPERAND_REGISTER &&
                             (operation->op == TERM_OR || operation->op == AND_NOT);
    write_wide(step, step->result, begins_else ? combine_wide(step, AND_NOT, exec, source) : exec);
    if (begins_else && operation->op == AND_NOT)
        exec = source;
    else
        exec = combine_wide(step, operation->op, source, exec);
    write_exec(step, exec);
    write_scc(step, is_not_zero(step, exec));
}

static term_id is_less(const struct step *step, struct wide a, struct wide b)
{
    const enum term_op less = step->is_signed ? TERM_LESS : TERM_BELOW;
    if (step->bits_read != 64)
        return apply(step, less, a.low, b.low);
    return apply(step, TERM_OR, apply(step, less, a.high, b.high),
                 apply(step, TERM_AND, apply(step, TERM_EQUAL, a.high, b.high),
                       apply(step, TERM_BELOW, a.low, b.low)));
}

/* By the middle of its name, as in v_cmpx_lt_i32. */
static term_id comparison_of(const struct step *step)
{
    const char *relation = strchr(step->name + 2, '_') + 1;
    if (!step->operation->op || relation[2] != '_')
        return apply(step, TERM_EQUAL, opaque(step), TERM_ZERO);
    struct wide a = {read_source(step, 0), TERM_ZERO}, b = {read_source(step, 1), TERM_ZERO};
    if (step->bits_read == 64) {
        a = read_wide(step, step->sources[0]);
        b = read_wide(step, step->sources[1]);
    }
    const struct span word = {(const uint8_t *)relation, 2};
    if (span_is(word, "lt") || span_is(word, "gt"))
        return relation[0] == 'l' ? is_less(step, a, b) : is_less(step, b, a);
    if (span_is(word, "le") || span_is(word, "ge"))
        return inverse(step, relation[0] == 'g' ? is_less(step, a, b) : is_less(step, b, a));
    const term_id is_equal = apply(step, TERM_AND, apply(step, TERM_EQUAL, a.low, b.low),
                                   apply(step, TERM_EQUAL, a.high, b.high));
    return span_is(word, "eq") ? is_equal : inverse(step, is_equal);
}

static void lower_comparison(struct step *step)
{
    const term_id truth = comparison_of(step);
    if (step->name[0] == 's') {
        write_scc(step, truth);
        return;
    }
    const term_id mask =
        apply(step, TERM_BALLOT, apply(step, TERM_AND, truth, step->active), TERM_ZERO);
    write_word(step, step->result, mask);
    if (writes_special(step, SPECIAL_EXEC))
        write_exec(step, (struct wide){mask, mask});
}

static void lower_scalar_select(struct step *step)
{
    const term_id truth = read_uniform(step, SCC);
    const struct wide yes = read_wide(step, step->sources[0]),
                      no = read_wide(step, step->sources[1] ? step->sources[1] : step->result);
    write_wide(step, step->result,
               (struct wide){choose(step, truth, yes.low, no.low),
                             choose(step, truth, yes.high, no.high)});
}

static void lower_vector_select(struct step *step)
{
    const struct wide mask =
        step->sources[2] ? read_wide(step, step->sources[2]) : read_mask(step, VCC);
    write_result(step,
                 choose(step, own_bit(step, mask), read_source(step, 1), read_source(step, 0)));
}

/* ---- Between lanes ---- */

/* Only with a mask of all lanes is the count of those below a lane known. */
static void lower_lanes_below(struct step *step)
{
    const struct operand *mask = step->sources[0];
    if (!mask || mask->kind != OPERAND_IMMEDIATE || mask->value != -1) {
        lose_results(step, COST_BY_PATH);
        return;
    }
    const term_id lane = term_launch(step->lowering, LAUNCH_LANE), half = number(step, 32);
    term_id count = combine(step, step->operation->op, lane, half);
    if (step->operation->op == GREATEST)
        count = apply(step, TERM_SUBTRACT, count, half);
    write_result(step, apply(step, TERM_ADD, count, read_source(step, 1)));
}

static term_id lane_in(const struct step *step, term_id word)
{
    return apply_with(step, TERM_AND, word, step->generation->wave_size - 1U);
}

static void lower_lane_read(struct step *step)
{
    const term_id word = read_source(step, 0);
    if (step->sources[1])
        write_result(step, apply(step, TERM_SHUFFLE, word, lane_in(step, read_source(step, 1))));
    else
        write_result(step, apply(step, TERM_ANY_LANE, word, TERM_ZERO));
}

static void lower_lane_write(struct step *step)
{
    lower_guard(step->lowering, TERM_TRUE);
    const term_id is_chosen = apply(step, TERM_EQUAL, term_launch(step->lowering, LAUNCH_LANE),
                                    lane_in(step, read_source(step, 1)));
    write_result(step,
                 choose(step, is_chosen, read_source(step, 0), read_word(step, step->result, 0)));
}

/* From gfx10 on, it stays within each half of a wave of 64. */
static void lower_permutation(struct step *step)
{
    if (step->generation->level >= 10 && step->generation->wave_size == 64) {
        lower_unmodelled(step);
        return;
    }
    const term_id address =
        apply(step, TERM_ADD, read_source(step, 0), read_word(step, step->sources[2], 0));
    write_result(step, apply(step, TERM_SHUFFLE, read_source(step, 1),
                             lane_in(step, apply_with(step, TERM_SHIFT_RIGHT, address, 2))));
}

/* ---- Memory ---- */

struct address {
    struct wide base; /* all but the instruction's own offset */
    int64_t offset;
    term_id is_within; /* a lane past the end of a buffer moves nothing */
    bool is_modelled;
};

/* gfx1250 can scale an offset by the size of the access. */
static bool has_scaled_offset(const struct step *step)
{
    return step->generation->level == GFX1250 &&
           bit_field(step->bits, step->name[0] == 's' ? 56 : 48, 1);
}

static bool has_buffer_index(const struct step *step)
{
    const uint8_t level = step->generation->level;
    if (level <= 10)
        return bit_field(step->bits, 13, 1);
    return bit_field(step->bits, level == 11 ? 55 : 63, 1);
}

/* Whether a field above a buffer's address is set. If unknown, it is the top of a pointer: 0. */
static term_id is_set_in(const struct step *step, term_id field)
{
    return inverse(step,
                   apply(step, TERM_EQUAL, field, apply(step, TERM_NARROW, field, TERM_ZERO)));
}

/*
 * A descriptor has the buffer's address, the stride of an index, and the size. It may also swizzle
 * the buffer, or add the lane's number to the index. Libraries mask a lane by an offset of 2 GiB.
 */
static void add_buffer(const struct step *step, const struct operand *descriptor,
                       struct address *address)
{
    enum { ADDS_LANE = 23 };
    struct wide start = read_wide(step, descriptor), *lane = &address->base;
    const term_id stride = term_field(step->lowering, start.high, HALF, 14, false),
                  swizzle = apply_with(step, TERM_SHIFT_RIGHT, start.high,
                                       step->generation->level >= 11 ? 30 : 31);
    start.high = term_field(step->lowering, start.high, 0, HALF, false);
    if (step->name[0] != 's' && has_buffer_index(step)) {
        lane->low =
            apply(step, TERM_ADD, apply(step, TERM_MULTIPLY, lane->low, stride), lane->high);
        lane->high = TERM_ZERO;
    } else if (lane->low != TERM_ZERO) {
        const term_id fits = apply(step, TERM_BELOW, lane->low, read_word(step, descriptor, 2));
        address->is_within =
            apply(step, TERM_OR, is_set_in(step, stride),
                  combine(step, AND_NOT, fits, apply(step, TERM_LESS, lane->low, TERM_ZERO)));
    }
    *lane = add_wide(step, *lane, start);
    if (step->name[0] != 's') {
        const term_id adds =
            term_field(step->lowering, read_word(step, descriptor, 3), ADDS_LANE, 1, false);
        const term_id is_plain = combine(step, AND_NOT, apply(step, TERM_EQUAL, adds, TERM_ZERO),
                                         is_set_in(step, swizzle));
        lane->low =
            choose(step, is_plain, lane->low, term_unknown(step->lowering, COST_BY_OPERATION));
    }
    address->is_modelled = step->generation->level != GFX1250;
}

static struct address address_of(const struct step *step)
{
    struct address address = {.is_within = TERM_TRUE, .is_modelled = !has_scaled_offset(step)};
    for (size_t i = 0; i < step->operands->count; i++) {
        const struct operand *operand = &step->operands->items[i];
        if (operand->role == ROLE_DESCRIPTOR)
            add_buffer(step, operand, &address);
        else if (operand->role == ROLE_ADDRESS && operand->kind == OPERAND_IMMEDIATE)
            address.offset += operand->value;
        else if (operand->role == ROLE_ADDRESS)
            address.base = add_wide(step, address.base, read_wide(step, operand));
    }
    return address;
}

/* The 16 bits at some distance from a pointer, if they are a side of the block; or TERM_ZERO. */
static term_id block_side_at(const struct step *step, term_id pointer, int64_t offset)
{
    enum { IN_DISPATCH_PACKET = 4 };
    const struct launch_inputs *inputs = &lowering_request(step->lowering)->origin->inputs;
    uint64_t place = UNKNOWN;
    if (inputs->dispatch.size &&
        pointer == lower_read(step->lowering, REGISTERS_SPECIAL, NOTE_DISPATCH))
        place = (uint64_t)offset - IN_DISPATCH_PACKET;
    else if (inputs->block_size &&
             pointer == lower_read(step->lowering, REGISTERS_SPECIAL, NOTE_PARAMETERS))
        place = (uint64_t)offset - inputs->block_size;
    if (place > 4 || place % 2)
        return TERM_ZERO;
    return term_launch(step->lowering, (enum launch_value)(LAUNCH_BLOCK_X + place / 2));
}

static term_id load_word(const struct step *step, struct wide base, int64_t offset, unsigned bytes)
{
    /* The upper half of a flat address tells whether it leads to each lane's own stack. */
    const term_id pointer = base.low, space = step->name[0] == 'f' ? base.high : TERM_ZERO;
    term_id word = block_side_at(step, pointer, offset);
    if (word == TERM_ZERO) {
        word = apply(step, TERM_LOAD, apply_with(step, TERM_ADD, pointer, (uint32_t)offset), space);
    } else if (bytes >= DWORD) {
        term_id next = block_side_at(step, pointer, offset + 2);
        if (next == TERM_ZERO)
            next = term_uniform(step->lowering, 0, UINT16_MAX);
        word = apply(step, TERM_OR, word, apply_with(step, TERM_SHIFT_LEFT, next, HALF));
    }
    if (bytes >= DWORD)
        return word;
    return term_field(step->lowering, word, 0, 8 * bytes,
                      step->is_signed || strstr(step->name, "load_s"));
}

static void load_words(const struct step *step, struct address address, unsigned bytes)
{
    const struct operand *result = step->result;
    if (!result || result->kind != OPERAND_REGISTER || !address.is_modelled ||
        (result->flags & (OPERAND_PARTIAL | OPERAND_LOW | OPERAND_HIGH))) {
        lose_results(step, COST_BY_DATA);
        return;
    }
    const struct register_run run = kept_as(result->registers);
    for (unsigned i = 0; i < run.count && run.first + i < VGPRS; i++)
        lower_write(step->lowering, run.file, run.first + i,
                    load_word(step, address.base, address.offset + DWORD * (int64_t)i, bytes));
}

static void lower_scalar_load(struct step *step)
{
    load_words(step, address_of(step), step->bits_read / 8);
}

static bool is_in_gds(const struct step *step)
{
    const uint8_t level = step->generation->level;
    return level < 12 && bit_field(step->bits, level < 10 ? 16 : 17, 1);
}

static void add_access(const struct step *step, enum access_space space, struct address address,
                       uint8_t bytes)
{
    enum access_action action = step->instruction->is_store ? DOES_STORE : DOES_LOAD;
    if (step->instruction->class == CLASS_ATOMIC)
        action = DOES_ATOMIC;
    const struct wide sum = add_wide(step, address.base,
                                     (struct wide){number(step, (uint32_t)address.offset),
                                                   address.offset < 0 ? TERM_ONES : TERM_ZERO});
    struct lowered_access access = {
        space, action, bytes, sum.low, space == IN_SHARED ? TERM_ZERO : sum.high, NULL, NULL};
    if (!address.is_modelled)
        access.low = term_unknown(step->lowering, COST_BY_OPERATION);
    if (!step->operation->is_undocumented && !(space == IN_SHARED && is_in_gds(step)))
        access.model = amd_memory_model(step->generation, space, action, bytes);
    if (space == IN_GENERIC)
        access.shared_model = amd_memory_model(step->generation, IN_SHARED, action, bytes);
    lower_access(step->lowering, &access);
}

/* An atomic has no width of its own. */
static uint8_t bytes_of(const struct step *step)
{
    if (step->instruction->width)
        return step->instruction->width;
    return step->bits_read == 64 || strstr(step->name, "_x2") ? 8 : 4;
}

static void lower_vector_access(struct step *step)
{
    const struct instruction *instruction = step->instruction;
    if (instruction->class == CLASS_LOCAL) {
        lose_results(step, COST_BY_DATA);
        return;
    }
    enum access_space space = step->name[0] == 'd' ? IN_SHARED : IN_GLOBAL;
    if (step->name[0] == 'f')
        space = IN_GENERIC;
    const struct address address = address_of(step);
    lower_guard(step->lowering, apply(step, TERM_AND, step->active, address.is_within));
    add_access(step, space, address, bytes_of(step));
    lower_guard(step->lowering, step->active);
    if (instruction->class == CLASS_ATOMIC || step->operation->is_undocumented)
        lose_results(step, COST_BY_DATA);
    else if (instruction->class != CLASS_ASYNC_COPY && !instruction->is_store)
        load_words(step, address, instruction->width);
}

/* ds_read2_b32 and its kin, whose two offsets count elements, or rows of 64 of them. */
static void lower_two_accesses(struct step *step)
{
    const uint8_t bytes = step->instruction->width / 2;
    const bool has_rows = strstr(step->name, "64_b");
    struct address address = address_of(step);
    for (unsigned i = 0; i < 2; i++) {
        address.offset = (int64_t)bit_field(step->bits, 8 * i, 8) * bytes * (has_rows ? 64 : 1);
        add_access(step, IN_SHARED, address, bytes);
        for (unsigned k = 0; k < bytes / DWORD && step->result; k++)
            write_place(step, step->result->registers.file,
                        step->result->registers.first + i * bytes / DWORD + k,
                        load_word(step, address.base, address.offset + DWORD * (int64_t)k, DWORD));
    }
}

/* ---- Control ---- */

static void set_exec(const struct step *step, term_id mask)
{
    lower_write(step->lowering, REGISTERS_UNIFORM, EXEC, mask);
    lower_write(step->lowering, REGISTERS_UNIFORM, EXEC + 1, mask);
}

/* Any thread that goes on from here is active. */
static void close_ifs(const struct step *step)
{
    set_exec(step, TERM_ONES);
    *step->mode %= OPEN_IF;
}

static void lower_branch(struct step *step)
{
    const char *condition = step->name + strlen("s_cbranch_");
    term_id truth;
    if (condition[0] == 's') {
        truth = read_uniform(step, SCC);
    } else if (condition[0] == 'v') {
        truth = is_not_zero(step, read_mask(step, VCC));
    } else {
        truth = own_bit(step, read_mask(step, EXEC));
        close_ifs(step);
    }
    const bool is_on_zero = !strchr(condition, '1') && !strchr(condition, 'n');
    lower_guard(step->lowering, is_on_zero ? inverse(step, truth) : truth);
}

static void lower_call(struct step *step)
{
    lose_results(step, COST_BY_CALLER);
    lower_forget(step->lowering, amdgpu_isa.arguments, COST_BY_CALLER);
}

/* Counts the open "if"s after an instruction that has changed exec. */
static void follow_exec(const struct step *step)
{
    const enum masking masking = step->operands->masking;
    if (masking == MASK_KEPT || masking == MASK_TESTED)
        return;
    const term_id active =
        own_bit(step, (struct wide){lower_read(step->lowering, REGISTERS_UNIFORM, EXEC),
                                    lower_read(step->lowering, REGISTERS_UNIFORM, EXEC + 1)});
    const uint32_t open_ifs = *step->mode / OPEN_IF;
    if (active == TERM_TRUE || (masking == MASK_WIDENED && open_ifs <= 1)) {
        close_ifs(step);
        return;
    }
    if (masking == MASK_WIDENED)
        *step->mode -= OPEN_IF;
    else if ((masking != MASK_FLIPPED || !open_ifs) && open_ifs < UINT16_MAX)
        *step->mode += OPEN_IF;
    /* As a plain ballot, it gives one and the same guard to each instruction. */
    set_exec(step, apply(step, TERM_BALLOT, active, TERM_ZERO));
}

/* ---- Each instruction's lowering ---- */

#define REVERSED .is_reversed = true
#define THEN(op) .has_third = true, .then = (op)

static const struct operation operations[] = {
    {"[vs]_cmp*_[iu][136]?", lower_comparison, .op = TERM_EQUAL},
    {"[vs]_cmp* s_bitcmp*", .lower = lower_comparison},
    {"[vs]_mov_b* s_movk_i32 v_dual_mov_b32 v_accvgpr_*", .lower = lower_move},
    {"v_pk_mov_b32", .lower = lower_packed_move},
    {"s_cselect_* s_cmov*", .lower = lower_scalar_select},
    {"v_*cndmask_b*", .lower = lower_vector_select},

    {"s_and_saveexec_*", lower_saved_exec, .op = TERM_AND},
    {"s_or_saveexec_*", lower_saved_exec, .op = TERM_OR},
    {"s_xor_saveexec_*", lower_saved_exec, .op = TERM_XOR},
    {"s_andn2_saveexec_* s_and_not1_saveexec_*", lower_saved_exec, .op = AND_NOT},
    {"s_and_b??", lower_scalar_logic, .op = TERM_AND},
    {"s_or_b??", lower_scalar_logic, .op = TERM_OR},
    {"s_xor_b??", lower_scalar_logic, .op = TERM_XOR},
    {"s_andn2_b?? s_and_not1_b??", lower_scalar_logic, .op = AND_NOT},
    {"s_orn2_b?? s_or_not1_b??", lower_scalar_logic, .op = OR_NOT},
    {"s_nand_b??", lower_scalar_logic, .op = NOT_AND},
    {"s_nor_b?? s_not_b??", lower_scalar_logic, .op = NOT_OR},
    {"s_xnor_b??", lower_scalar_logic, .op = NOT_XOR},

    {"[vs]_add_u32 [vs]_add_co_u32", lower_sum, .op = TERM_ADD},
    {"[vs]_sub_u32 [vs]_sub_co_u32", lower_sum, .op = TERM_SUBTRACT},
    {"v_subrev_u32 v_subrev_co_u32", lower_sum, TERM_SUBTRACT, REVERSED},
    {"[vs]_addc_* [vs]_add_co_ci_*", lower_sum, TERM_ADD, THEN(TERM_ADD)},
    {"[vs]_subb_* [vs]_sub_co_ci_*", lower_sum, TERM_SUBTRACT, THEN(TERM_SUBTRACT)},
    {"v_subbrev_* v_subrev_co_ci_*", lower_sum, TERM_SUBTRACT, REVERSED, THEN(TERM_SUBTRACT)},

    {"[vs]_add_nc_u64", lower_wide_arithmetic, .op = TERM_ADD},
    {"[vs]_sub_nc_u64", lower_wide_arithmetic, .op = TERM_SUBTRACT},
    {"[vs]_mul_u64", lower_wide_arithmetic, .op = TERM_MULTIPLY},
    {"v_mad_*[iu]64_[iu]32", lower_wide_arithmetic, TERM_MULTIPLY, THEN(TERM_ADD)},
    {"v_lshl_add_u64", lower_wide_arithmetic, TERM_SHIFT_LEFT, THEN(TERM_ADD)},
    {"s_lshl_b64", lower_wide_arithmetic, .op = TERM_SHIFT_LEFT},
    {"s_lshr_b64", lower_wide_arithmetic, .op = TERM_SHIFT_RIGHT},
    {"s_ashr_i64", lower_wide_arithmetic, .op = TERM_SHIFT_RIGHT_SIGNED},
    {"v_lshlrev_b64", lower_wide_arithmetic, TERM_SHIFT_LEFT, REVERSED},
    {"v_lshrrev_b64", lower_wide_arithmetic, TERM_SHIFT_RIGHT, REVERSED},
    {"v_ashrrev_i64", lower_wide_arithmetic, TERM_SHIFT_RIGHT_SIGNED, REVERSED},

    {"v_pk_* v_min_?64 v_max_?64", .lower = lower_opaque},
    {"[vs]_add_[iu][13]? s_add_co_i32 v_*add_nc_*", lower_arithmetic, .op = TERM_ADD},
    {"[vs]_sub_[iu][13]? s_sub_co_i32 v_*sub_nc_*", lower_arithmetic, .op = TERM_SUBTRACT},
    {"v_subrev_u16 v_subrev_nc_u32", lower_arithmetic, TERM_SUBTRACT, REVERSED},
    {"s_mul_i32 v_mul_lo_* v_mul_?32_?24", lower_arithmetic, .op = TERM_MULTIPLY},
    {"[vs]_mul_hi_[iu]32*", lower_arithmetic, .op = TERM_MULTIPLY_HIGH},
    {"v_mad_[iu]* v_mad_legacy_[iu]16", lower_arithmetic, TERM_MULTIPLY, THEN(TERM_ADD)},
    {"s_lshl_b32", lower_arithmetic, .op = TERM_SHIFT_LEFT},
    {"s_lshr_b32", lower_arithmetic, .op = TERM_SHIFT_RIGHT},
    {"s_ashr_i32", lower_arithmetic, .op = TERM_SHIFT_RIGHT_SIGNED},
    {"v_*lshlrev_b??", lower_arithmetic, TERM_SHIFT_LEFT, REVERSED},
    {"v_*lshrrev_b??", lower_arithmetic, TERM_SHIFT_RIGHT, REVERSED},
    {"v_*ashrrev_i??", lower_arithmetic, TERM_SHIFT_RIGHT_SIGNED, REVERSED},
    {"v_and_b?? v_dual_and_b32", lower_arithmetic, .op = TERM_AND},
    {"v_or_b??", lower_arithmetic, .op = TERM_OR},
    {"v_xor_b??", lower_arithmetic, .op = TERM_XOR},
    {"v_xnor_b32", lower_arithmetic, .op = NOT_XOR},
    {"v_not_b32", lower_arithmetic, .op = NOT_OR},
    {"[vs]_min_[iu]?? v_dual_min_i32", lower_arithmetic, .op = LEAST},
    {"[vs]_max_[iu]?? v_dual_max_i32", lower_arithmetic, .op = GREATEST},
    {"v_min3_[iu]32", lower_arithmetic, LEAST, THEN(LEAST)},
    {"v_max3_[iu]32", lower_arithmetic, GREATEST, THEN(GREATEST)},
    {"v_add3_u32", lower_arithmetic, TERM_ADD, THEN(TERM_ADD)},
    {"v_add_lshl_u32", lower_arithmetic, TERM_ADD, THEN(TERM_SHIFT_LEFT)},
    {"v_lshl_add_u32", lower_arithmetic, TERM_SHIFT_LEFT, THEN(TERM_ADD)},
    {"v_lshl_or_b32", lower_arithmetic, TERM_SHIFT_LEFT, THEN(TERM_OR)},
    {"v_and_or_b32", lower_arithmetic, TERM_AND, THEN(TERM_OR)},
    {"v_or3_b32", lower_arithmetic, TERM_OR, THEN(TERM_OR)},
    {"v_xor3_b32", lower_arithmetic, TERM_XOR, THEN(TERM_XOR)},
    {"v_xad_u32", lower_arithmetic, TERM_XOR, THEN(TERM_ADD)},
    {"s_addk_*", lower_in_place, .op = TERM_ADD},
    {"s_mulk_i32", lower_in_place, .op = TERM_MULTIPLY},
    {"s_bitset1_b32", lower_bit_set, .op = TERM_OR},
    {"s_bitset0_b32", lower_bit_set, .op = AND_NOT},
    {"s_lshl?_add_u32", .lower = lower_scaled_sum},
    {"v_alignbit_b32", .lower = lower_funnel_shift},
    {"[vs]_bfe_[iu]32", .lower = lower_bit_field},
    {"v_bfi_b32", lower_by_table, .op = 0xca},
    {"v_bitop3_b32", .lower = lower_by_table},
    {"v_bfrev_b32 s_brev_b32", .lower = lower_reversal},

    {"v_mbcnt_lo_*", lower_lanes_below, .op = LEAST},
    {"v_mbcnt_hi_*", lower_lanes_below, .op = GREATEST},
    {"v_read*lane_b32", .lower = lower_lane_read},
    {"v_writelane_b32", .lower = lower_lane_write},
    {"ds_bpermute_b32", .lower = lower_permutation},

    {"s_load_* s_buffer_load_*", .lower = lower_scalar_load},
    {"ds_read2* ds_write2* ds_load_2addr* ds_store_2addr*", .lower = lower_two_accesses},
    {"ds_*permute* ds_swizzle* ds_gws* ds_nop ds_*barrier* ds_bvh* ds_append ds_consume "
     "ds_ordered* ds_param* ds_direct* ds_*_gs_reg_* *_async_* *_block",
     .lower = lower_unmodelled},
    {"ds_*_tr* *_load_tr* *addtid* ds_*2_* ds_*2addr* ds_*2st64* *buffer_*format*",
     lower_vector_access, .is_undocumented = true},
    {"ds_* global_load* global_store* global_atomic* flat_load* flat_store* flat_atomic* "
     "buffer_load* buffer_store* buffer_atomic* scratch_*",
     .lower = lower_vector_access},

    {"s_cbranch_scc? s_cbranch_vcc* s_cbranch_exec*", .lower = lower_branch},
    {"s_call_* s_swappc_* s_swap_pc_*", .lower = lower_call},
    {"v_*mfma* v_*wmma* v_permlane* v_swap* v_interp* *exec_b?? s_set* s_subvector* s_sendmsg*",
     .lower = lower_unmodelled},
    {"v_* s_*", .lower = lower_opaque},
    {NULL, .lower = lower_unmodelled},
};

/* Sets its name and operation, and the sources' type if the name ends in one. */
static void name_step(struct step *step, uint16_t opcode)
{
    static _Atomic uint8_t memos[MAX_OPCODES];
    step->name = amdgpu_opcode_name(opcode);
    step->operation = FIRST_FITTING_ONCE(operations, step->name, &memos[opcode]);
    const char *last = strrchr(step->name, '_'), *type = last ? last + 1 : step->name;
    step->is_signed = type[0] == 'i';
    step->bits_read = is_digit((uint8_t)type[1]) ? (unsigned)strtoul(type + 1, NULL, 10) : 32;
}

/* An implied operand, such as scc, follows those of the text and shares the last position. */
static bool is_implied(const struct operand *items, size_t index)
{
    return index && items[index].position == items[index - 1].position &&
           items[index].registers.file == REGISTERS_SPECIAL;
}

/* Sorts the operands that the text has. Returns where those of a second half begin. */
static size_t take_operands(struct step *step, size_t first)
{
    const struct operand *items = step->operands->items;
    const bool is_vector = step->name[0] == 'v';
    size_t count = 0, i = first;
    step->result = step->carry = NULL;
    memset(step->sources, 0, sizeof step->sources);
    for (; i < step->operands->count && !is_implied(items, i); i++) {
        const bool is_written = (items[i].flags & OPERAND_WRITTEN) ||
                                (items[i].kind == OPERAND_FIXED && !count && is_vector);
        if (is_written && count && is_vector)
            break;
        if (is_written && step->result)
            step->carry = &items[i];
        else if (is_written || (i == first && items[i].kind == OPERAND_FIXED))
            step->result = &items[i];
        else if (count < MAX_SOURCES)
            step->sources[count++] = &items[i];
    }
    return i;
}

/* DPP takes a source from another lane, and an index picks its register. */
static bool sources_are_hidden(const struct step *step, enum amd_format format)
{
    for (size_t i = 0; i < step->operands->count; i++)
        if (step->operands->items[i].flags & OPERAND_INDEXED)
            return true;
    const uint8_t level = step->generation->level;
    if (format == FORMAT_VOP3)
        return level >= 11 && is_dpp(level, bit_field(step->bits, 32, 9));
    return (format == FORMAT_VOP1 || format == FORMAT_VOP2 || format == FORMAT_VOPC) &&
           is_dpp(level, bit_field(step->bits, 0, 9));
}

/* Whether it clamps, takes a float's sign, or has SDWA keep or extend a part of its result. */
static bool is_modified(const struct step *step)
{
    void (*lower)(struct step *) = step->operation->lower;
    if (step->name[0] != 'v' || lower == lower_comparison || lower == lower_by_table)
        return false;
    for (size_t i = 0; i < MAX_SOURCES && step->sources[i]; i++)
        if (step->sources[i]->flags & OPERAND_NEGATED)
            return true;
    if (step->is_sdwa)
        return (bit_field(step->bits, 40, 3) < SDWA_DWORD && bit_field(step->bits, 43, 2)) ||
               bit_field(step->bits, 45, 1) || bit_field(step->bits, 53, 1) ||
               bit_field(step->bits, 61, 1);
    return step->is_vop3 &&
           (bit_field(step->bits, 15, 1) || (!step->carry && bit_field(step->bits, 8, 3)));
}

void amdgpu_lower(struct lowering *lowering, struct operand_reader *reader,
                  const struct instruction *instruction)
{
    if (instruction->class == CLASS_WAIT)
        return;
    struct operands operands;
    const uint32_t open_ifs = reader->mode - reader->mode % OPEN_IF;
    reader->mode -= open_ifs;
    read_next_operands(reader, instruction, &operands, NULL);
    reader->mode += open_ifs;
    if (!operands.is_known) {
        lower_unknown(lowering, &operands, COST_BY_OPERATION);
        return;
    }
    struct writes writes;
    writes.count = 0;
    struct step step = {.lowering = lowering,
                        .generation = reader->decoder.generation,
                        .instruction = instruction,
                        .operands = &operands,
                        .bits = bits_at(reader->bytes, instruction->offset),
                        .mode = &reader->mode,
                        .active = TERM_TRUE,
                        .writes = &writes};
    const enum amd_format format =
        amd_match(step.generation, reader->bytes, instruction->offset, step.bits).format;
    step.is_vop3 = format == FORMAT_VOP3;
    step.is_sdwa = (format == FORMAT_VOP1 || format == FORMAT_VOP2 || format == FORMAT_VOPC) &&
                   bit_field(step.bits, 0, 9) == SOURCE_SDWA;
    struct instruction halves[2];
    for (size_t i = 0, count = instruction_halves(instruction, halves), next = 0; i < count; i++) {
        name_step(&step, halves[i].opcode);
        next = take_operands(&step, next);
        if (open_ifs && strncmp(step.name, "s_", 2) != 0) {
            step.active = own_bit(&step, read_mask(&step, EXEC));
            lower_guard(lowering, step.active);
        }
        if (sources_are_hidden(&step, format))
            lower_unmodelled(&step);
        else if (step.operation->lower == lower_unmodelled || !is_modified(&step))
            step.operation->lower(&step);
        else if (step.operation->lower == lower_vector_select)
            write_word(&step, step.result, term_unknown(lowering, COST_BY_OPERATION));
        else
            lower_opaque(&step);
    }
    if (writes.count)
        flush_writes(&step);
    follow_exec(&step);
}

void amdgpu_lower_launch(struct lowering *lowering)
{
    enum { ID_BITS = 10, LAUNCH_SGPRS = 19, NAME_OF_DISPATCH = 1 };
    const struct lanes_request *request = lowering_request(lowering);
    const struct amd_generation *generation = request->decoder.generation;
    const struct launch_inputs *inputs = &request->origin->inputs;
    const bool is_packed = generation->cdna >= 2 || generation->level >= 11;
    /* Besides pointers, the SGPRs hold only the block's index; gfx12 has that in two ttmps. */
    for (unsigned i = 0; i < LAUNCH_SGPRS; i++)
        lower_write(lowering, REGISTERS_UNIFORM, i, term_block_index(lowering, i));
    for (unsigned i = TTMP + 7; i <= TTMP + 9 && generation->level >= 12; i += 2)
        lower_write(lowering, REGISTERS_UNIFORM, i, term_block_index(lowering, i));
    lower_write(lowering, REGISTERS_UNIFORM, EXEC, TERM_ONES);
    lower_write(lowering, REGISTERS_UNIFORM, EXEC + 1, TERM_ONES);
    term_id packed = TERM_ZERO;
    for (unsigned i = 0; i < inputs->thread_ids; i++) {
        const term_id id = term_launch(lowering, (enum launch_value)(LAUNCH_THREAD_X + i));
        packed = term_of(lowering, TERM_OR, packed,
                         term_with(lowering, TERM_SHIFT_LEFT, id, ID_BITS * i));
        lower_write(lowering, REGISTERS_VECTOR, is_packed ? 0 : i, is_packed ? packed : id);
    }
    const struct {
        struct extent registers;
        term_id pointer;
    } pointers[] = {
        [NOTE_PARAMETERS] = {inputs->parameters, term_launch(lowering, LAUNCH_PARAMETERS)},
        [NOTE_DISPATCH] = {inputs->dispatch, term_uniform(lowering, NAME_OF_DISPATCH, UINT32_MAX)},
    };
    for (unsigned i = 0; i < COUNT(pointers); i++) {
        lower_write(lowering, REGISTERS_SPECIAL, i, pointers[i].pointer);
        if (pointers[i].registers.size)
            lower_write(lowering, REGISTERS_UNIFORM, (unsigned)pointers[i].registers.offset,
                        pointers[i].pointer);
    }
}
