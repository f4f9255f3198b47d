/* The list of rules, and those that need no addresses. The others are in access_rules.c. */
#include "src/lint/rules.h"

#include <inttypes.h>

#include "src/code/accesses.h"
#include "src/lint/access_rules.h"

static uint8_t *new_marks(const struct linted *code)
{
    return arena_allocate(code->arena, code->count, 1);
}

static bool uses(const struct linted *code, enum op_use use)
{
    return code->decoded->counts.uses >> use & 1;
}

/* ---- spill and local-array ---- */

enum { LOCAL_ACCESS_COST = 8, IS_LOOPED = 1 << 8 };

/* What a value is made of, besides constants. */
enum { FROM_STACK_POINTER = 1 << 0, FROM_VARIABLE = 1 << 1, FROM_POINTER = 1 << 2 };

static uint8_t makeup_of(const struct linted *code, const uint8_t *marks, uint32_t index)
{
    const struct inputs *inputs = &code->inputs[index];
    if (inputs->writes_stack_pointer)
        return FROM_STACK_POINTER;
    if (!handles_bits(&code->code[index]))
        return FROM_VARIABLE | (inputs->writes_pair ? FROM_POINTER : 0);
    uint8_t makeup = marks_of_inputs(marks, inputs->from, VALUE_INPUTS);
    for (size_t i = 0; i < VALUE_INPUTS; i++)
        if (inputs->reads_outside || inputs->reads_mixed ||
            (inputs->from[i] != NO_WRITER && inputs->from[i] >= index))
            makeup |= FROM_VARIABLE;
    return makeup;
}

static bool may_be_of_array(const struct linted *code, uint32_t index)
{
    return code->code[index].class == CLASS_LOCAL &&
           !(code->decoded->knows_spills && (code->code[index].marks & MARK_SPILL));
}

static bool address_is_chosen(const struct linted *code, uint32_t index)
{
    const uint32_t writer = code->inputs[index].from[VALUE_INPUTS];
    return writer != NO_WRITER && idiom_at(code, writer) == IDIOM_SELECT;
}

/*
 * Marks the local accesses whose address varies. That leaves out those through a pointer from
 * elsewhere, for which a compiler keeps a path in case it should lead to local memory.
 */
static const uint8_t *find_indexed(struct linted *code, bool *has_any)
{
    trace_inputs(code);
    uint8_t *marks = new_marks(code), *is_indexed = new_marks(code);
    for (uint32_t i = 0; i < code->count; i++)
        marks[i] = makeup_of(code, marks, i);
    for (uint32_t i = 0; i < code->count; i++) {
        if (!may_be_of_array(code, i))
            continue;
        const uint8_t address =
            marks_of_inputs(marks, code->inputs[i].from + VALUE_INPUTS, ADDRESS_INPUTS);
        is_indexed[i] = ((address & FROM_VARIABLE) || code->inputs[i].has_mixed_address ||
                         address_is_chosen(code, i)) &&
                        (address & (FROM_STACK_POINTER | FROM_POINTER)) != FROM_POINTER;
        *has_any |= is_indexed[i];
    }
    return is_indexed;
}

static void explain_spill(struct text *out, const struct linted *code, const uint32_t *evidence)
{
    const uint32_t registers = node_figures(code->decoded->kernel)->of[FIGURE_REGISTERS];
    const uint32_t most = code->isa->idioms->most_registers;
    const enum op_class class = evidence[0] % IS_LOOPED;
    const char *memory =
        class == CLASS_SHARED ? code->isa->idioms->shared_memory : code->isa->idioms->stack;
    if (class == CLASS_MOVE || class == CLASS_WARP)
        memory = "another register file";
    text_print(out, "values are spilled to %s", memory);
    if (registers != FIGURE_UNKNOWN && class != CLASS_WARP && !uses(code, USE_SETMAXNREG))
        text_print(out, ", because they do not fit in %" PRIu32 " registers", registers);
    if (uses(code, USE_SETMAXNREG))
        text_put(out, "; ask for more registers with setmaxnreg, or ");
    else if (registers != FIGURE_UNKNOWN && most && registers >= most)
        text_put(out, "; that is the most a thread can have, so ");
    else
        text_print(out, "; %s, or ", code->isa->idioms->more_registers);
    text_put(out, "keep fewer values live, with smaller tiles or less unrolling");
    const bool is_sure =
        class == CLASS_MOVE || (class == CLASS_WARP && code->decoded->kernel->kind == KIND_KERNEL);
    if (!code->decoded->knows_spills && !is_sure)
        text_put(out, " (these are assumed to be spills: " SPILLS_UNRECORDED ")");
}

static void explain_saves(struct text *out, const struct linted *code, const uint32_t *evidence)
{
    (void)evidence;
    text_print(out, "each call saves registers to %s and restores them; inline the function",
               code->isa->idioms->stack);
}

static void find_spills(struct linted *code)
{
    static const struct cause spill = {RULE_SPILL, .explain = explain_spill},
                              saves = {RULE_SPILL, .explain = explain_saves};
    if (!code->decoded->counts.spills)
        return;
    bool has_arrays = false;
    const uint8_t *is_indexed =
        code->decoded->knows_spills ? NULL : find_indexed(code, &has_arrays);
    for (uint32_t i = 0; i < code->count; i++) {
        const struct instruction *each = &code->code[i];
        if (!(each->marks & MARK_SPILL) || (is_indexed && is_indexed[i]))
            continue;
        /* A spill's line is only near its cause, so those of a line that loop are set apart. */
        struct flagged flagged = {i,
                                  &spill,
                                  LEVEL_WARNING_IN_LOOP,
                                  LOCAL_ACCESS_COST,
                                  {each->class | (code->depths[i] ? IS_LOOPED : 0U)}};
        const bool stays_in_registers = spills_to_register(each) || (each->marks & MARK_SCALAR);
        if (stays_in_registers)
            flagged.cost = 1;
        else if (code->decoded->kernel->kind == KIND_FUNCTION && !code->depths[i])
            flagged.cause = &saves;
        if (stays_in_registers || has_arrays)
            flagged.level = LEVEL_NOTE;
        flag(code, flagged);
    }
}

static void explain_choice(struct text *out, const struct linted *code, const uint32_t *evidence)
{
    (void)evidence;
    text_print(
        out,
        "a condition selects between the addresses of structs or elements, which forces them out "
        "of registers into slow %s; select between their values instead, member by member",
        code->isa->idioms->stack);
}

static void explain_local_array(struct text *out, const struct linted *code,
                                const uint32_t *evidence)
{
    const bool may_be_passed = evidence[0];
    text_print(out,
               "%s, so it is kept in slow %s instead of registers; %smake each index a constant, "
               "by unrolling the loops over it or by choosing the element with ?:, or move it to "
               "%s",
               may_be_passed
                   ? "an object is passed by address to a function, or is an array that is "
                     "indexed at run time"
                   : "an array is indexed at run time",
               code->isa->idioms->stack,
               may_be_passed ? "if it is passed, inline the function; otherwise " : "",
               code->isa->idioms->shared_memory);
}

/* The offset from which the code is that of functions. */
static uint32_t start_of_functions(const struct linted *code)
{
    uint32_t start = code->decoded->kernel->kind == KIND_FUNCTION ? 0 : UINT32_MAX;
    for (size_t i = 0; i < code->calls.count; i++)
        if (code->calls.items[i].callee->flags & REFERENT_IS_IN_CALLER)
            start = (uint32_t)min_u64(start, code->calls.items[i].callee->start);
    return start;
}

static void find_local_arrays(struct linted *code)
{
    static const struct cause array = {RULE_LOCAL_ARRAY, .explain = explain_local_array},
                              choice = {RULE_LOCAL_ARRAY, .explain = explain_choice};
    enum { MUCH_TRAFFIC = 256 }; /* bytes for each thread */
    bool may_have_any = false;
    for (uint32_t i = 0; code->decoded->counts.of[CLASS_LOCAL] && i < code->count; i++)
        may_have_any |= may_be_of_array(code, i) && code->depths[i] != DEPTH_OF_RARE_CODE;
    if (!may_have_any)
        return;
    bool has_any = false;
    const uint8_t *is_indexed = find_indexed(code, &has_any);
    uint64_t traffic = 0;
    for (uint32_t i = 0; i < code->count; i++)
        if (code->code[i].class == CLASS_LOCAL && !(code->code[i].marks & MARK_SPILL) &&
            code->depths[i] != DEPTH_OF_RARE_CODE)
            traffic += code->code[i].width;
    const uint32_t functions = start_of_functions(code);
    const uint8_t level = traffic >= MUCH_TRAFFIC ? LEVEL_WARNING : LEVEL_WARNING_IN_LOOP;
    for (uint32_t i = 0; i < code->count; i++) {
        if (!is_indexed[i])
            continue;
        flag(code, (struct flagged){i,
                                    address_is_chosen(code, i) ? &choice : &array,
                                    level,
                                    LOCAL_ACCESS_COST,
                                    {code->code[i].offset >= functions}});
    }
}

/* ---- serial-wgmma ---- */

/* ptxas serialises all of a function or none. A wait is needless if the next wgmma only adds on. */
static void find_serial_wgmmas(struct linted *code)
{
    static const struct cause serial = {
        RULE_SERIAL_WGMMA,
        .message =
            "the wgmma instructions are serialized: each is waited for before the next starts, so "
            "the tensor cores idle in between; ptxas gives the cause in its message C7510, often a "
            "call, assert or printf, or a use of the accumulators before the wait"};
    enum { COST = 64 };
    if (!uses(code, USE_WGMMA))
        return;
    trace_inputs(code);
    bool is_pending = false, has_needless_wait = false;
    for (uint32_t i = 0; i < code->count; i++) {
        if (code->code[i].use == USE_WGMMA) {
            if (is_pending)
                return;
            is_pending = true;
            for (size_t k = 0; k < VALUE_INPUTS; k++) {
                const uint32_t from = code->inputs[i].from[k];
                has_needless_wait |= from < i && code->code[from].use == USE_WGMMA;
            }
        } else if (is_pending && class_group(code->code[i].class) == GROUP_BARRIER) {
            is_pending = idiom_at(code, i) != IDIOM_AWAITS_TENSOR;
        }
    }
    for (uint32_t i = 0; has_needless_wait && i < code->count; i++)
        if (code->code[i].use == USE_WGMMA)
            flag(code, (struct flagged){i, &serial, LEVEL_WARNING, .cost = COST});
}

/* ---- fp64 ---- */

/* Where a value comes from. */
enum {
    MAY_BE_DOUBLE = 1 << 0,
    FROM_WIDE_DATA = 1 << 1, /* 64 bits that were loaded from global memory */
    FROM_FLOAT = 1 << 2,
    FROM_INTEGER = 1 << 3,
};

static uint8_t precision_of(const struct linted *code, const uint8_t *marks, uint32_t index)
{
    const struct instruction *each = &code->code[index];
    const struct inputs *inputs = &code->inputs[index];
    const uint8_t given = marks_of_inputs(marks, inputs->from, VALUE_INPUTS) |
                          (inputs->reads_unwritten ? MAY_BE_DOUBLE : 0);
    if (handles_bits(each))
        return given;
    if (each->width >= sizeof(double))
        return MAY_BE_DOUBLE | (each->marks & MARK_GLOBAL ? FROM_WIDE_DATA : 0);
    if (each->class == CLASS_FP64_CONVERT && !inputs->writes_pair)
        return 0;
    if (each->class == CLASS_FP64_CONVERT && !inputs->reads_pair)
        return MAY_BE_DOUBLE |
               (idiom_at(code, index) == IDIOM_FLOAT_TO_FLOAT ? FROM_FLOAT : FROM_INTEGER);
    return each->use == USE_FP64 ? given | MAY_BE_DOUBLE : 0;
}

/* Whether it may hand a double to the world outside. */
static bool stores_double(const struct linted *code, const uint8_t *marks, uint32_t index)
{
    const struct instruction *each = &code->code[index];
    const struct inputs *inputs = &code->inputs[index];
    return (each->marks & MARK_GLOBAL) && inputs->reads_pair &&
           (inputs->reads_unwritten ||
            (marks_of_inputs(marks, inputs->from, VALUE_INPUTS) & MAY_BE_DOUBLE));
}

static void find_needless_fp64(struct linted *code)
{
    static const struct cause needless = {
        RULE_FP64,
        .message = "32-bit values are widened and computed in fp64, which is 2 to 64 times slower, "
                   "though the kernel stores no fp64 result; unless that is intended, write 0.5f "
                   "for 0.5, powf for pow, and float for double"};
    enum { COST = 16, MANY = 16, SEVERAL = 3 };
    if (!code->decoded->counts.of[CLASS_FP64] || !code->decoded->counts.of[CLASS_FP64_CONVERT])
        return;
    trace_inputs(code);
    uint8_t *marks = new_marks(code);
    /* Integers may need fp64 to stay exact, unless they end as floats. */
    uint8_t narrow = FROM_FLOAT;
    for (uint32_t i = 0; i < code->count; i++) {
        marks[i] = precision_of(code, marks, i);
        if (code->code[i].class == CLASS_FP64_CONVERT && !marks[i] &&
            code->depths[i] != DEPTH_OF_RARE_CODE &&
            (marks_of_inputs(marks, code->inputs[i].from, VALUE_INPUTS) & FROM_INTEGER) &&
            idiom_at(code, i) == IDIOM_FLOAT_TO_FLOAT)
            narrow |= FROM_INTEGER;
    }
    VECTOR(uint32_t) found = {0};
    bool computes = false; /* and does not only compare */
    for (uint32_t i = 0; i < code->count; i++) {
        if (stores_double(code, marks, i))
            return;
        if (code->code[i].class == CLASS_FP64 && code->depths[i] != DEPTH_OF_RARE_CODE &&
            (marks[i] & narrow) && !(marks[i] & FROM_WIDE_DATA)) {
            PUSH_IN(code->arena, &found, i);
            computes |= code->inputs[i].writes_pair;
        }
    }
    const bool is_large = found.count >= (code->has_loop ? MANY : SEVERAL);
    enum level level = is_large ? LEVEL_WARNING : LEVEL_WARNING_IN_LOOP;
    if (!computes)
        level = LEVEL_NOTE;
    for (size_t i = 0; i < found.count; i++)
        flag(code, (struct flagged){found.items[i], &needless, (uint8_t)level, .cost = COST});
}

/*
 * ---- division ----
 *
 * No instruction divides. A rough reciprocal of the divisor is converted to an integer and refined,
 * which may be done ahead of the loop. Each division is then the upper half of a product with that
 * inverse, and some corrections. For 64 bits, a function or a far longer sequence takes over unless
 * both numbers are small. On AMD, numbers of up to 24 bits stay floats: the product with the
 * reciprocal is truncated, and the remainder is compared with the divisor.
 */

enum { IS_RECIPROCAL = 1 << 0, IS_INVERSE = 1 << 1, IS_SCALE = 1 << 2, IS_LONG = 1 << 3 };
enum { BITS_IN_FLOAT = 24 };

struct division {
    uint32_t index, bits;
    bool counts_rounds; /* the compiler has added it, to unroll a loop */
    bool may_be_float;  /* until its remainder is compared */
};

struct divisions {
    VECTOR(struct division) all;
    uint8_t *marks;
    uint32_t *quotient_of; /* for each instruction: the number of a division, from 1 */
};

/* 3, or 0x1ffffffc: it parts a loop's rounds into those that are unrolled and the rest. */
static bool is_unrolling_mask(uint32_t mask)
{
    const uint32_t lowest = mask & -mask, above = mask + lowest;
    if (!mask || (above & (above - 1)))
        return false;
    return lowest == 1 ? mask < 16 : lowest <= 16 && mask > UINT16_MAX;
}

static void follow_quotient(const struct linted *code, struct divisions *found, uint32_t index)
{
    const struct inputs *inputs = &code->inputs[index];
    uint32_t number = 0;
    for (size_t k = 0; k < VALUE_INPUTS; k++)
        if (inputs->from[k] < index && !number)
            number = found->quotient_of[inputs->from[k]];
    if (!number || number > found->all.count)
        return;
    struct division *division = &found->all.items[number - 1];
    if (!handles_bits(&code->code[index]) && division->bits != BITS_IN_FLOAT)
        return;
    const enum idiom idiom = idiom_at(code, index);
    if (idiom == IDIOM_AT_LEAST && inputs->from[0] < index &&
        code->inputs[inputs->from[0]].from[0] == division->index)
        division->may_be_float = false;
    else if (idiom == IDIOM_BITWISE && is_unrolling_mask(inputs->immediate))
        division->counts_rounds = true;
    else if (idiom != IDIOM_LOW_PRODUCT && idiom != IDIOM_HIGH_PRODUCT)
        found->quotient_of[index] = number;
}

/* What an instruction's result is among the floats that lead to an inverse. */
static uint8_t follow_reciprocal(const struct linted *code, uint32_t index, uint8_t given)
{
    const struct instruction *each = &code->code[index];
    const struct idioms *idioms = code->isa->idioms;
    const uint32_t immediate = code->inputs[index].immediate;
    if (each->class == CLASS_SPECIAL)
        return idiom_at(code, index) == IDIOM_RECIPROCAL ? IS_RECIPROCAL : 0;
    if (!idioms->short_scale) {
        if (each->class == CLASS_CONVERT)
            return given & IS_RECIPROCAL ? IS_INVERSE : 0;
        return handles_bits(each) ? given : 0;
    }
    if (immediate == idioms->short_scale || immediate == idioms->long_scale)
        given |= immediate == idioms->long_scale ? IS_SCALE | IS_LONG : IS_SCALE;
    if ((given & IS_RECIPROCAL) && (given & IS_SCALE))
        return IS_INVERSE | (given & IS_LONG);
    return handles_bits(each) || (given & IS_INVERSE) ? given : 0;
}

static bool truncates_quotient(const struct linted *code, const uint8_t *marks, uint32_t index)
{
    const uint32_t product = code->inputs[index].from[0];
    return code->isa->idioms->short_scale && product < index && !marks[product] &&
           (marks_of_inputs(marks, code->inputs[product].from, VALUE_INPUTS) & IS_RECIPROCAL) &&
           idiom_at(code, index) == IDIOM_TRUNCATE;
}

static void follow_inverse(struct linted *code, struct divisions *found, uint32_t index)
{
    const uint32_t *from = code->inputs[index].from;
    const uint8_t marks =
        follow_reciprocal(code, index, marks_of_inputs(found->marks, from, VALUE_INPUTS));
    const enum idiom idiom = marks & IS_INVERSE ? idiom_at(code, index) : IDIOM_NONE;
    uint32_t bits = truncates_quotient(code, found->marks, index) ? BITS_IN_FLOAT : 0;
    if (idiom == IDIOM_HIGH_PRODUCT &&
        marks_of_inputs(found->marks, from, 1) != marks_of_inputs(found->marks, from + 1, 1))
        bits = marks & IS_LONG ? 64 : 32;
    if (bits) {
        PUSH_IN(code->arena, &found->all,
                ((struct division){index, bits, .may_be_float = bits == BITS_IN_FLOAT}));
        found->quotient_of[index] = (uint32_t)found->all.count;
        return;
    }
    /* A part of a long quotient still bears the mark, until the corrections choose among them. */
    found->marks[index] = idiom == IDIOM_SELECT ? 0 : marks;
    follow_quotient(code, found, index);
}

static void explain_division(struct text *out, const struct linted *code, const uint32_t *evidence)
{
    (void)code;
    text_print(out,
               "a %" PRIu32 "-bit division or remainder by a run-time value takes %s instructions "
               "per iteration; %smake the divisor a constant, shift and mask if it is "
               "a power of two, or update the indices incrementally",
               evidence[0], evidence[0] == 64 ? "20 to 100" : "10 to 25",
               evidence[0] == 64 ? "use 32-bit indices, " : "");
}

static void flag_division(struct linted *code, struct division division)
{
    static const struct cause divides = {RULE_DIVISION, .explain = explain_division};
    const bool may_be_looped =
        code->depths[division.index] || code->decoded->kernel->kind == KIND_FUNCTION;
    if (may_be_looped && !division.counts_rounds && !division.may_be_float)
        flag(code, (struct flagged){division.index,
                                    &divides,
                                    LEVEL_WARNING_IN_LOOP,
                                    division.bits == 64 ? 40 : 15,
                                    {division.bits}});
}

static bool has_reciprocal(const struct linted *code)
{
    for (uint32_t i = 0; i < code->count; i++)
        if (code->code[i].class == CLASS_SPECIAL && code->depths[i] != DEPTH_OF_RARE_CODE &&
            idiom_at(code, i) == IDIOM_RECIPROCAL)
            return true;
    return false;
}

/* Whether a division is the other branch of a call: that for numbers which fit in 32 bits. */
static bool stands_in_for(const struct linted *code, const struct division *division, uint32_t call)
{
    const uint32_t block = code->block_of[division->index], call_block = code->block_of[call];
    if (block + 1 != call_block && block != call_block + 2)
        return false;
    const uint32_t later = code->blocks.items[max_u64(block, call_block)].first;
    return !instruction_goes_on(&code->code[later - 1]);
}

/*
 * An inlined 64-bit division has several products in one block, and a 32-bit division in a block
 * nearby for small numbers. This makes one division of them.
 */
static void join_long_divisions(const struct linted *code, struct divisions *found)
{
    enum { NEAR_BLOCKS = 3 };
    size_t count = 0;
    for (size_t i = 0; i < found->all.count; i++) {
        const struct division next = found->all.items[i];
        struct division *last = &found->all.items[count - (count > 0)];
        const uint32_t distance = code->block_of[next.index] - code->block_of[last->index];
        const bool is_near = distance <= (last->bits == next.bits ? 0 : NEAR_BLOCKS) &&
                             code->depths[last->index] == code->depths[next.index];
        if (!count || !is_near || max_u64(last->bits, next.bits) != 64) {
            found->all.items[count++] = next;
            continue;
        }
        const bool counts_rounds = last->counts_rounds || next.counts_rounds;
        if (next.bits > last->bits)
            *last = next;
        last->counts_rounds = counts_rounds;
    }
    found->all.count = count;
}

/* Flags the inlined divisions, and the calls of the compiler's functions that divide. */
static void flag_with_calls(struct linted *code, const struct divisions *found)
{
    const struct idioms *idioms = code->isa->idioms;
    size_t next = 0;
    for (size_t i = 0; i < code->calls.count; i++) {
        const struct call_site *call = &code->calls.items[i];
        if (callee_is_among(call->callee, idioms->short_divisions))
            flag_division(code, (struct division){call->index, .bits = 16});
        if (!callee_is_among(call->callee, idioms->long_divisions))
            continue;
        struct division division = {call->index, .bits = 64};
        for (; next < found->all.count; next++) {
            const struct division *each = &found->all.items[next];
            if (stands_in_for(code, each, call->index)) {
                division.counts_rounds = found->all.items[next++].counts_rounds;
                break;
            }
            if (each->index > call->index)
                break;
            flag_division(code, *each);
        }
        flag_division(code, division);
    }
    for (; next < found->all.count; next++)
        flag_division(code, found->all.items[next]);
}

static void find_divisions(struct linted *code)
{
    if (!code->decoded->loops.count && code->decoded->kernel->kind == KIND_KERNEL)
        return;
    struct divisions found = {0};
    if (has_reciprocal(code)) {
        trace_inputs(code);
        found.marks = new_marks(code);
        found.quotient_of = arena_allocate(code->arena, code->count, sizeof(uint32_t));
        for (uint32_t i = 0; i < code->count; i++)
            follow_inverse(code, &found, i);
        join_long_divisions(code, &found);
    }
    flag_with_calls(code, &found);
}

/* ---- All of them ---- */

static const struct {
    const char *name;
    void (*find)(struct linted *code);
    bool is_weighed; /* see weigh */
    const char *purpose, *cure;
} rules[RULE_COUNT] = {
    {"spill", find_spills, false, "Registers are spilled to memory",
     "Allow the kernel more registers, or keep fewer values live."},
    {"local-array", find_local_arrays, false,
     "An array is indexed at run time, so it is in local (scratch) memory",
     "Unroll the loops that index it, or move it to shared memory."},
    {"bank-conflict", find_bank_conflicts, true,
     "Several lanes hit the same bank of shared memory (LDS)",
     "Pad the rows of the array, or swizzle its index."},
    {"uncoalesced", find_uncoalesced, true, "The lanes of a global memory access are far apart",
     "Index consecutive elements with threadIdx.x."},
    {"narrow-access", find_narrow_accesses, true, "One wider access could do the work of several",
     "Move up to 16 bytes at a time, through an aligned vector type."},
    {"serial-loads", find_serial_loads, true, "Loads wait for stores, or for each other",
     "Mark the pointers __restrict__, or load all values before the first store."},
    {"serial-wgmma", find_serial_wgmmas, false, "Each wgmma is waited for before the next starts",
     "Remove the cause that ptxas gives in its message C7510, such as a call between wgmma and its "
     "wait."},
    {"fp64", find_needless_fp64, false, "32-bit values are computed in fp64",
     "Write 0.5f for 0.5, and float for double."},
    {"division", find_divisions, true, "A loop divides integers by a run-time value",
     "Make the divisor a constant, or multiply by a reciprocal computed on the host."},
};

const char *rule_name(enum rule rule)
{
    return rules[rule].name;
}

const char *rule_purpose(enum rule rule)
{
    return rules[rule].purpose;
}

const char *rule_cure(enum rule rule)
{
    return rules[rule].cure;
}

/* The innermost loop of its own function around an instruction, or NO_LOOP. */
static uint32_t loop_at(const struct linted *code, uint32_t index)
{
    return loop_of_block(&code->decoded->loops, code->block_of[index]);
}

/* The kernel's instructions, as often as they may run. */
static uint64_t whole_weight(const struct linted *code)
{
    uint64_t weight = 0;
    for (const struct block *each = code->blocks.items; each != END_OF(&code->blocks); each++)
        if (code->depths[each->first] != DEPTH_OF_RARE_CODE)
            weight += weight_at_depth(each->length, code->depths[each->first]);
    return weight;
}

/* The same for one round of each loop. An inner loop stands after the one around it. */
static const uint64_t *loop_weights(const struct linted *code)
{
    const struct loops *loops = &code->decoded->loops;
    uint64_t *weights = arena_allocate(code->arena, loops->count, sizeof *weights);
    for (size_t i = 0; i < loops->blocks.count; i++)
        if (loops->innermost[i] != NO_LOOP)
            weights[loops->innermost[i]] += loops->blocks.items[i].length;
    for (size_t i = loops->count; i--;)
        if (loops->items[i].parent != NO_LOOP)
            weights[loops->items[i].parent] += weight_at_depth(weights[i], 1);
    return weights;
}

/*
 * What one rule has flagged is no warning where it costs little beside its loop, or outside loops
 * beside the whole kernel.
 */
static void weigh(struct linted *code, struct flagged *first, const struct flagged *end)
{
    enum { OF_LOOP = 25, OF_KERNEL = 10 }; /* one in so many is little */
    const struct loops *loops = &code->decoded->loops;
    /* For each loop, and last for the code outside loops. */
    uint64_t *costs = arena_allocate(code->arena, loops->count + 1, sizeof *costs);
    for (const struct flagged *each = first; each < end; each++)
        if (each->level > LEVEL_SLIGHT)
            costs[min_u64(loop_at(code, each->index), loops->count)] += each->cost;
    const uint64_t *weights = loop_weights(code);
    const bool is_little_outside = OF_KERNEL * costs[loops->count] < whole_weight(code);
    for (struct flagged *each = first; each < end; each++) {
        const uint32_t loop = loop_at(code, each->index);
        if (loop != NO_LOOP && OF_LOOP * costs[loop] < weights[loop])
            each->level = (uint8_t)min_u64(each->level, LEVEL_SLIGHT);
        else if (each->level == LEVEL_WARNING && is_little_outside)
            each->level = LEVEL_WARNING_IN_LOOP;
    }
}

void run_rules(struct linted *code, struct findings *findings)
{
    survey_accesses(code);
    findings->accesses = (uint32_t)code->accesses.count;
    findings->unknown_accesses = (uint32_t)unknown_access_count(&code->accesses);
    for (enum rule rule = 0; rule < RULE_COUNT && !is_cancelled(code->cancel); rule++) {
        const size_t first = code->flagged.count;
        rules[rule].find(code);
        if (rules[rule].is_weighed && code->flagged.count > first)
            weigh(code, code->flagged.items + first, code->flagged.items + code->flagged.count);
    }
    if (!counts_are_exact(&code->decoded->counts))
        findings->doubt = LACKS_OPCODES;
    for (uint32_t i = 0; code->inputs && i < code->count && !findings->doubt; i++)
        if (code->inputs[i].is_unknown)
            findings->doubt = "gpudig does not know some of its operands";
}
