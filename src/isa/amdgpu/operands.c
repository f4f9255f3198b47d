/* Reads the operands of AMD's instructions piece by piece, and spells them as llvm-objdump does. */
#include <inttypes.h>

#include "src/isa/amdgpu/tables.h"

struct reading {
    const struct amd_generation *generation;
    const struct instruction *instruction;
    uint64_t bits[3];   /* zeros follow the instruction */
    uint8_t literal_at; /* in bytes, as is the size */
    uint8_t size;       /* as the pieces that have been read imply */
    unsigned position;
    bool is_in_list;
    struct operands *operands;
    struct text *text; /* may be NULL */
    size_t start;      /* of the instruction in it */
};

static uint32_t run_at(const struct reading *reading, unsigned first, unsigned count)
{
    return bit_field(reading->bits[first / 64], first % 64, count);
}

/* A place of 0 says that there is no such bit. */
static bool is_set(const struct reading *reading, uint8_t place)
{
    return place && run_at(reading, place, 1);
}

static uint64_t value_of(const struct reading *reading, const struct amd_bits *bits)
{
    uint64_t value = 0;
    unsigned width = 0;
    for (size_t i = 0; i < COUNT(bits->runs) && bits->runs[i].count; i++) {
        value |= (uint64_t)run_at(reading, bits->runs[i].first, bits->runs[i].count) << width;
        width += bits->runs[i].count;
    }
    return value;
}

static void put(struct reading *reading, const char *more)
{
    if (reading->text)
        text_put(reading->text, more);
}

static struct operand *add_operand(struct reading *reading, enum operand_kind kind,
                                   enum operand_role role)
{
    struct operand *operand = &reading->operands->items[reading->operands->count++];
    *operand = (struct operand){
        .kind = (uint8_t)kind, .role = (uint8_t)role, .position = (uint8_t)reading->position};
    return operand;
}

/* Its text is all that has been added since `from`. */
static void place_operand(const struct reading *reading, struct operand *operand, size_t from)
{
    operand->text_start = (uint16_t)(from - reading->start);
    operand->text_size = (uint16_t)(reading->text->size - from);
}

static void print_signed(struct text *out, int64_t value)
{
    if (value < 0)
        text_put(out, "-");
    text_number(out, (uint64_t)(value < 0 ? -value : value));
}

static void print_hex(struct text *out, uint64_t value)
{
    text_put(out, "0x");
    text_hex_number(out, value, 1);
}

/* ---- Constants: inline in a source's field, or a literal after the instruction ---- */

enum { LEAST_INLINE = -16, MOST_INLINE = 64 };

static const struct inline_float {
    const char *text;
    uint16_t f16, bf16;
    uint32_t f32;
    uint64_t f64;
} inline_floats[] = {
    {"0.5", 0x3800, 0x3f00, 0x3f000000, 0x3fe0000000000000},
    {"-0.5", 0xb800, 0xbf00, 0xbf000000, 0xbfe0000000000000},
    {"1.0", 0x3c00, 0x3f80, 0x3f800000, 0x3ff0000000000000},
    {"-1.0", 0xbc00, 0xbf80, 0xbf800000, 0xbff0000000000000},
    {"2.0", 0x4000, 0x4000, 0x40000000, 0x4000000000000000},
    {"-2.0", 0xc000, 0xc000, 0xc0000000, 0xc000000000000000},
    {"4.0", 0x4400, 0x4080, 0x40800000, 0x4010000000000000},
    {"-4.0", 0xc400, 0xc080, 0xc0800000, 0xc010000000000000},
    {"0.15915494", 0x3118, 0x3e22, 0x3e22f983, 0x3fc45f306dc9c882}, /* 1 / (2 pi) */
};

static bool is_wide(enum amd_type type)
{
    return type == TYPE_B64 || type == TYPE_F64;
}

static int64_t float_bits(const struct inline_float *number, enum amd_type type)
{
    switch (type) {
    case TYPE_B32:
        return (int32_t)number->f32;
    case TYPE_B64:
    case TYPE_F64:
        return (int64_t)number->f64;
    case TYPE_BF16:
    case TYPE_BF16X2:
        return number->bf16;
    default:
        return number->f16;
    }
}

static const struct inline_float *float_with(int64_t value, enum amd_type type)
{
    for (size_t i = 0; i < COUNT(inline_floats); i++)
        if (float_bits(&inline_floats[i], type) == value)
            return &inline_floats[i];
    return NULL;
}

static bool is_small(int64_t value)
{
    return value >= LEAST_INLINE && value <= MOST_INLINE;
}

static void print_double(struct text *out, uint64_t bits)
{
    print_hex(out, (uint32_t)bits ? bits : bits >> 32);
}

static void print_constant(struct text *out, int64_t value, enum amd_type type)
{
    const struct inline_float *number = type == TYPE_I16 ? NULL : float_with(value, type);
    if (is_small(value)) {
        print_signed(out, value);
    } else if (number) {
        text_put(out, number->text);
        if (is_wide(type) && number == &inline_floats[COUNT(inline_floats) - 1])
            text_put(out, "309189532");
    } else if (type == TYPE_F64) {
        print_double(out, (uint64_t)value);
    } else {
        print_hex(out, type == TYPE_B64 ? (uint64_t)value : (uint32_t)value);
    }
}

/* LLVM writes lit() around a literal that an assembler would otherwise make inline, or shorter. */
static bool could_be_inline(uint32_t literal, enum amd_type type)
{
    switch (type) {
    case TYPE_F64:
        return false;
    case TYPE_B64:
        return is_small(literal);
    case TYPE_F16:
    case TYPE_BF16:
        return is_small((int16_t)literal) || float_with((uint16_t)literal, type);
    default:
        return is_small((int32_t)literal) ||
               float_with((int32_t)literal, type == TYPE_I16 ? TYPE_B32 : type);
    }
}

static void print_literal(struct text *out, uint64_t literal, bool is_long, enum amd_type type)
{
    if (is_long && literal <= UINT32_MAX)
        text_print(out, "lit64(0x%" PRIx64 ")", literal);
    else if (is_long)
        print_constant(out, (int64_t)literal, type);
    else if (could_be_inline((uint32_t)literal, type))
        text_print(out, "lit(0x%" PRIx64 ")", literal);
    else if (type == TYPE_F64)
        print_constant(out, (int64_t)(literal << 32), type);
    else
        print_hex(out, type == TYPE_I16 || type == TYPE_F16 ? (uint16_t)literal : literal);
}

static bool is_literal(const struct reading *reading, uint32_t code)
{
    return code == SOURCE_LITERAL ||
           (code == SOURCE_LONG_LITERAL && reading->generation->level == GFX1250);
}

static bool is_inline(uint32_t code)
{
    return (code >= SOURCE_ZERO && code <= SOURCE_MINUS_SIXTEEN) ||
           (code >= SOURCE_FIRST_FLOAT && code < SOURCE_FIRST_FLOAT + COUNT(inline_floats));
}

static int64_t inline_value(uint32_t code, enum amd_type type)
{
    if (code >= SOURCE_FIRST_FLOAT)
        return float_bits(&inline_floats[code - SOURCE_FIRST_FLOAT], type);
    return code < SOURCE_MINUS_ONE ? (int64_t)code - SOURCE_ZERO
                                   : SOURCE_MINUS_ONE - 1 - (int64_t)code;
}

static bool read_constant(struct reading *reading, const struct amd_piece *piece, uint32_t code,
                          struct operand *operand)
{
    operand->kind = OPERAND_IMMEDIATE;
    if (is_inline(code)) {
        operand->value = inline_value(code, piece->type);
        if (reading->text)
            print_constant(reading->text, operand->value, piece->type);
        return piece->takes & TAKES_CONSTANT;
    }
    const bool is_long = code == SOURCE_LONG_LITERAL;
    uint64_t literal = run_at(reading, 8U * reading->literal_at, 32);
    if (is_long)
        literal |= (uint64_t)run_at(reading, 8U * reading->literal_at + 32, 32) << 32;
    reading->size = (uint8_t)max_u64(reading->size, reading->literal_at + (is_long ? 8U : 4U));
    if (!is_wide(piece->type))
        operand->value = (int32_t)literal;
    else
        operand->value = (int64_t)(piece->type == TYPE_F64 && !is_long ? literal << 32 : literal);
    if (reading->text)
        print_literal(reading->text, literal, is_long, piece->type);
    return (piece->takes & TAKES_LITERAL) && (!is_long || is_wide(piece->type));
}

/* ---- Registers ---- */

static const char *const pair_names[] = {
    [SPECIAL_VCC / 2] = "vcc",
    [SPECIAL_EXEC / 2] = "exec",
    [SPECIAL_FLAT_SCRATCH / 2] = "flat_scratch",
    [SPECIAL_XNACK_MASK / 2] = "xnack_mask",
    [SPECIAL_TBA / 2] = "tba",
    [SPECIAL_TMA / 2] = "tma",
};

static void print_numbered(struct text *out, const char *letters, unsigned first, unsigned count)
{
    text_put(out, letters);
    if (count > 1)
        text_put(out, "[");
    text_number(out, first);
    if (count > 1) {
        text_put(out, ":");
        text_number(out, first + count - 1);
        text_put(out, "]");
    }
}

static void print_run(struct text *out, struct register_run run)
{
    static const char *const letters[REGISTER_FILES] = {
        [REGISTERS_VECTOR] = "v", [REGISTERS_ACCUMULATOR] = "a", [REGISTERS_UNIFORM] = "s"};
    if (letters[run.file]) {
        print_numbered(out, letters[run.file], run.first, run.count);
    } else if (run.first >= SPECIAL_TTMP) {
        print_numbered(out, "ttmp", run.first - SPECIAL_TTMP, run.count);
    } else if (run.first >= SPECIAL_M0) {
        text_put(out, run.first == SPECIAL_M0 ? "m0" : "scc");
    } else {
        text_put(out, pair_names[run.first / 2]);
        if (run.count == 1)
            text_put(out, run.first % 2 ? "_hi" : "_lo");
    }
}

void amdgpu_print_register(struct text *out, enum register_file file, uint16_t number)
{
    print_run(out, (struct register_run){(uint8_t)file, number, 1});
}

/* The registers that the codes below SOURCE_ZERO stand for, in some generations. */
static const struct scalar_range {
    uint8_t code, count, first_level, last_level;
    uint8_t file, first;
} scalar_ranges[] = {
    {0, 102, 8, 9, REGISTERS_UNIFORM, 0},
    {0, 106, 10, GFX1250, REGISTERS_UNIFORM, 0},
    {106, 2, 8, GFX1250, REGISTERS_SPECIAL, SPECIAL_VCC},
    {126, 2, 8, GFX1250, REGISTERS_SPECIAL, SPECIAL_EXEC},
    {124, 1, 8, 10, REGISTERS_SPECIAL, SPECIAL_M0},
    {125, 1, 11, GFX1250, REGISTERS_SPECIAL, SPECIAL_M0},
    {102, 2, 8, 9, REGISTERS_SPECIAL, SPECIAL_FLAT_SCRATCH},
    {104, 2, 8, 9, REGISTERS_SPECIAL, SPECIAL_XNACK_MASK},
    {108, 2, 8, 8, REGISTERS_SPECIAL, SPECIAL_TBA},
    {110, 2, 8, 8, REGISTERS_SPECIAL, SPECIAL_TMA},
    {112, 12, 8, 8, REGISTERS_SPECIAL, SPECIAL_TTMP},
    {108, 16, 9, GFX1250, REGISTERS_SPECIAL, SPECIAL_TTMP},
};

/* False if there is no such run, or it is not aligned. */
static bool find_scalars(uint8_t level, uint32_t code, uint16_t count, struct register_run *run)
{
    for (const struct scalar_range *range = scalar_ranges;
         range < scalar_ranges + COUNT(scalar_ranges); range++) {
        if (level < range->first_level || level > range->last_level || code < range->code ||
            code + count > range->code + range->count)
            continue;
        *run = (struct register_run){range->file, (uint16_t)(range->first + code - range->code),
                                     count};
        return code % (count > 2 ? 4 : count) == 0;
    }
    return false;
}

enum { SOURCE_VCCZ = 251, SOURCE_EXECZ, SOURCE_SCC };

/* The name of a source that the hardware supplies. NULL for a code that means nothing. */
static const char *supplied_name(uint32_t code, uint16_t count)
{
    static const char *const names[SOURCE_FIRST_VGPR] = {
        [SOURCE_FLAT_SCRATCH_LOW] = "src_flat_scratch_base_lo",
        [SOURCE_FLAT_SCRATCH_HIGH] = "src_flat_scratch_base_hi",
        [235] = "src_shared_base",
        [236] = "src_shared_limit",
        [SOURCE_PRIVATE_BASE] = "src_private_base",
        [238] = "src_private_limit",
        [239] = "src_pops_exiting_wave_id",
        [SOURCE_VCCZ] = "src_vccz",
        [SOURCE_EXECZ] = "src_execz",
        [SOURCE_SCC] = "src_scc",
    };
    return count > 2 || (code == SOURCE_FLAT_SCRATCH_HIGH && count > 1) ? NULL : names[code];
}

/* A mask of lanes takes two registers in a wave of 64. */
static struct register_run implied_run(const struct reading *reading, enum amd_special special)
{
    const bool is_pair = special < SPECIAL_M0 && reading->generation->wave_size == 64;
    return (struct register_run){REGISTERS_SPECIAL, (uint16_t)special, is_pair ? 2 : 1};
}

static bool read_scalar(struct reading *reading, uint32_t code, uint16_t count,
                        struct operand *operand)
{
    static const enum amd_special tested[] = {SPECIAL_VCC, SPECIAL_EXEC, SPECIAL_SCC};
    const uint8_t level = reading->generation->level;
    if (level >= 10 && code == (level == 10 ? 125 : 124)) {
        operand->kind = OPERAND_FIXED;
        operand->registers.file = REGISTERS_UNIFORM;
        put(reading, "null");
        return true;
    }
    if (code < SOURCE_ZERO) {
        if (!find_scalars(level, code, count, &operand->registers))
            return false;
        if (reading->text)
            print_run(reading->text, operand->registers);
        return true;
    }
    const char *name = supplied_name(code, count);
    if (!name || (operand->flags & OPERAND_WRITTEN))
        return false;
    if (code >= SOURCE_VCCZ) {
        operand->registers = implied_run(reading, tested[code - SOURCE_VCCZ]);
    } else {
        operand->kind = OPERAND_SYSTEM;
        operand->value = code;
    }
    put(reading, name);
    return true;
}

/* SDWA reads or writes one byte or half. What it does with the rest follows the choice. */
static uint8_t part_selected(const struct reading *reading, uint8_t place, bool is_written)
{
    enum { SDWA_PRESERVE = 2 };
    const uint32_t choice = run_at(reading, place, 3);
    if (choice >= SDWA_DWORD || (is_written && run_at(reading, place + 3U, 2) != SDWA_PRESERVE))
        return 0;
    if (is_written && choice < SDWA_WORD_0)
        return OPERAND_PARTIAL;
    return choice < 2 || choice == SDWA_WORD_0 ? OPERAND_LOW : OPERAND_HIGH;
}

/* A lane keeps its value if its row or bank is masked, or, without bound_ctrl, has no source. */
static bool dpp_writes_all(const struct reading *reading, uint8_t place)
{
    return run_at(reading, place + 24U, 8) == UINT8_MAX && run_at(reading, place + 19U, 1);
}

static bool read_vector(struct reading *reading, const struct amd_piece *piece, uint32_t number,
                        uint16_t count, struct operand *operand)
{
    enum { HALF_BIT = 7, FIRST_RESULT = 56 };
    if (piece->high == piece->bits.runs[0].first + HALF_BIT) /* it is within the number */
        number &= ~(1U << HALF_BIT);
    if (piece->is_paired)
        number |= !is_set(reading, FIRST_RESULT);
    if (is_set(reading, piece->high))
        operand->flags = (uint8_t)(operand->flags & ~OPERAND_LOW) | OPERAND_HIGH;
    if (piece->select)
        operand->flags |= part_selected(reading, piece->select, piece->flags & OPERAND_WRITTEN);
    if (piece->dpp && !dpp_writes_all(reading, piece->dpp))
        operand->flags |= OPERAND_PARTIAL;
    const bool is_accumulator = piece->is_accumulator || is_set(reading, piece->accumulator);
    operand->registers = (struct register_run){
        is_accumulator ? REGISTERS_ACCUMULATOR : REGISTERS_VECTOR, (uint16_t)number, count};
    if (reading->text)
        print_run(reading->text, operand->registers);
    if (piece->halves && (operand->flags & OPERAND_HIGH))
        put(reading, ".h");
    else if (piece->halves == HALVES_BOTH)
        put(reading, ".l");
    /* On gfx1250 a run may go on into the next 256 registers. */
    return (piece->takes & TAKES_VECTOR) &&
           (number + count <= VGPRS || reading->generation->level == GFX1250);
}

static uint8_t count_of(const struct reading *reading, const struct amd_piece *piece)
{
    return piece->count ? piece->count : amd_count(piece, value_of(reading, &piece->by));
}

/* The register or constant itself, without what stands around it. */
static bool read_source(struct reading *reading, const struct amd_piece *piece, uint32_t code,
                        uint8_t count)
{
    const size_t from = reading->text ? reading->text->size : 0;
    struct operand *operand = add_operand(reading, OPERAND_REGISTER, piece->role);
    operand->flags = piece->flags;
    bool is_sound;
    if (code >= SOURCE_FIRST_VGPR) {
        is_sound = read_vector(reading, piece, code - SOURCE_FIRST_VGPR, count, operand);
    } else {
        operand->flags &= (uint8_t) ~(OPERAND_LOW | OPERAND_HIGH);
        if (is_inline(code) || is_literal(reading, code))
            is_sound = read_constant(reading, piece, code, operand);
        else
            is_sound = (piece->takes & TAKES_SCALAR) && read_scalar(reading, code, count, operand);
    }
    if (operand->kind != OPERAND_REGISTER)
        operand->flags = 0;
    if (is_set(reading, piece->negate))
        operand->flags |= OPERAND_NEGATED;
    if (reading->text)
        place_operand(reading, operand, from);
    return is_sound;
}

static bool read_register(struct reading *reading, const struct amd_piece *piece)
{
    const uint8_t count = count_of(reading, piece);
    if (!count || count == NO_COUNT)
        return false;
    uint32_t code = (uint32_t)value_of(reading, &piece->bits) << piece->shift;
    if (!is_set(reading, piece->scalar))
        code += piece->code;
    reading->position += piece->prefix[0] == ',';
    if (!reading->text)
        return read_source(reading, piece, code, count);

    const bool is_negated = is_set(reading, piece->negate),
               is_absolute = is_set(reading, piece->absolute),
               is_extended = is_set(reading, piece->extend);
    /* A minus sign before a constant would read as another constant. */
    const bool has_neg =
        is_negated && !is_absolute && (is_inline(code) || is_literal(reading, code));
    put(reading, piece->prefix);
    if (is_negated)
        put(reading, has_neg ? "neg(" : "-");
    if (is_absolute || is_extended)
        put(reading, is_absolute ? "|" : "sext(");
    const bool is_sound = read_source(reading, piece, code, count);
    if (is_absolute)
        put(reading, "|");
    if (has_neg || is_extended)
        put(reading, ")");
    return is_sound;
}

/* Several addresses of an image are in brackets. Those that it does not need count 0. */
static bool read_slot(struct reading *reading, const struct amd_piece *piece,
                      const struct amd_piece *next)
{
    const bool has_more = next->kind == PIECE_SLOT && count_of(reading, next);
    if (!count_of(reading, piece))
        return true;
    reading->position++;
    put(reading, has_more && !reading->is_in_list ? ", [" : ", ");
    const bool is_sound =
        count_of(reading, piece) != NO_COUNT &&
        read_source(reading, piece, piece->code + (uint32_t)value_of(reading, &piece->bits),
                    count_of(reading, piece));
    if (reading->is_in_list && !has_more)
        put(reading, "]");
    reading->is_in_list = has_more;
    return is_sound;
}

/* ---- Numbers and words ---- */

static bool is_power_of_two(uint32_t number)
{
    return number && !(number & (number - 1));
}

/* Each of 32 lanes reads the one whose number is (its own & keep | set) ^ flip. */
static void print_lane_masks(struct text *out, uint32_t keep, uint32_t set, uint32_t flip)
{
    enum { ALL = 31 };
    const uint32_t group = ALL + 1 - keep;
    if (keep == ALL && !set && is_power_of_two(flip)) {
        text_print(out, "swizzle(SWAP,%" PRIu32 ")", flip);
    } else if (keep == ALL && !set && flip && is_power_of_two(flip + 1)) {
        text_print(out, "swizzle(REVERSE,%" PRIu32 ")", flip + 1);
    } else if (group > 1 && is_power_of_two(group) && set < group && !flip) {
        text_print(out, "swizzle(BROADCAST,%" PRIu32 ",%" PRIu32 ")", group, set);
    } else {
        const uint32_t from_zeros = set ^ flip, from_ones = (keep | set) ^ flip;
        text_put(out, "swizzle(BITMASK_PERM,\"");
        for (unsigned bit = 5; bit--;)
            text_print(out, "%c", "0pi1"[2 * (from_zeros >> bit & 1) + (from_ones >> bit & 1)]);
        text_put(out, "\")");
    }
}

static void print_swizzle(struct text *out, uint8_t level, uint32_t bits)
{
    enum { QUAD = 0x8000, ROTATE = 0xc000, FFT = 0xe000 };
    if (bits < QUAD)
        print_lane_masks(out, bit_field(bits, 0, 5), bit_field(bits, 5, 5), bit_field(bits, 10, 5));
    else if (bits <= QUAD + UINT8_MAX)
        text_print(out, "swizzle(QUAD_PERM,%u,%u,%u,%u)", bit_field(bits, 0, 2),
                   bit_field(bits, 2, 2), bit_field(bits, 4, 2), bit_field(bits, 6, 2));
    else if (bits < ROTATE || level == 8)
        text_number(out, bits);
    else if (bits < FFT)
        text_print(out, "swizzle(ROTATE,%u,%u)", bit_field(bits, 10, 1), bit_field(bits, 5, 5));
    else
        text_print(out, "swizzle(FFT,%u)", bit_field(bits, 0, 5));
}

static void print_number(const struct reading *reading, enum amd_style style, int64_t value)
{
    struct text *out = reading->text;
    switch (style) {
    case STYLE_DECIMAL:
    case STYLE_SIGNED:
        print_signed(out, value);
        break;
    case STYLE_HEX:
    case STYLE_SIGNED_HEX:
    case STYLE_TARGET:
        text_put(out, value < 0 ? "-" : "");
        print_hex(out, (uint64_t)(value < 0 ? -value : value));
        break;
    case STYLE_SMALL:
    case STYLE_TRUTH_TABLE:
        if (value > (style == STYLE_SMALL ? MOST_INLINE : 10))
            print_hex(out, (uint64_t)value);
        else
            print_signed(out, value);
        break;
    case STYLE_CONSTANT:
        print_constant(out, (int32_t)value, TYPE_B32);
        break;
    case STYLE_DOUBLE:
        if ((uint64_t)value <= UINT32_MAX)
            print_literal(out, (uint64_t)value, true, TYPE_F64);
        else
            print_double(out, (uint64_t)value);
        break;
    case STYLE_LANES:
        for (unsigned lane = 0; lane < 8; lane++)
            text_print(out, "%c%u", lane ? ',' : '[', bit_field((uint64_t)value, 3 * lane, 3));
        text_put(out, "]");
        break;
    case STYLE_SWIZZLE:
        print_swizzle(out, reading->generation->level, (uint32_t)value);
        break;
    }
}

static void read_number(struct reading *reading, const struct amd_piece *piece)
{
    const uint64_t bits = value_of(reading, &piece->bits);
    for (size_t i = 0; i < COUNT(piece->awaits) && piece->awaits[i]; i++)
        reading->operands->waits[piece->awaits[i] - 1] =
            (uint8_t)bit_field(bits, 8 * (unsigned)i, 6);
    if (!bits && piece->is_optional)
        return;
    int64_t value = (int64_t)bits;
    const uint64_t range = UINT64_C(1) << piece->bits.runs[0].count;
    if (piece->style == STYLE_TARGET)
        value = amdgpu_branch_target(reading->instruction->offset, bits);
    else if ((piece->style == STYLE_SIGNED || piece->style == STYLE_SIGNED_HEX) &&
             bits >= range / 2)
        value -= (int64_t)range;
    reading->position += piece->prefix[0] == ',';
    struct operand *operand = add_operand(
        reading, piece->style == STYLE_TARGET ? OPERAND_TARGET : OPERAND_IMMEDIATE, piece->role);
    operand->value = piece->is_signed ? (int16_t)value : value * (1 << piece->shift);
    if (reading->text) {
        put(reading, piece->prefix);
        const size_t from = reading->text->size;
        print_number(reading, piece->style, value);
        place_operand(reading, operand, from);
    }
}

static bool read_words(struct reading *reading, const struct amd_piece *piece)
{
    const uint64_t value = value_of(reading, &piece->bits);
    const struct span *word = amd_word(piece, value);
    if (!word || !word->size)
        return word;
    if (piece->awaits[0])
        reading->operands->waits[piece->awaits[0] - 1] = (uint8_t)value;
    const bool has_comma = word->data[0] == ',';
    reading->position += has_comma;
    if (reading->text)
        text_add(reading->text, *word);
    if (piece->is_operand) {
        struct operand *operand = add_operand(reading, OPERAND_IMMEDIATE, ROLE_VALUE);
        operand->value = (int64_t)value;
        if (reading->text)
            place_operand(reading, operand, reading->text->size - word->size + 1 + has_comma);
    }
    return true;
}

/* ---- The whole instruction ---- */

static void add_implied(struct reading *reading, uint8_t reads, uint8_t writes)
{
    /* In the order of enum amd_implied. */
    static const enum amd_special specials[] = {SPECIAL_VCC, SPECIAL_EXEC, SPECIAL_M0, SPECIAL_SCC};
    for (size_t i = 0; i < COUNT(specials); i++) {
        if (!((reads | writes) >> i & 1))
            continue;
        struct operand *operand = add_operand(reading, OPERAND_REGISTER, ROLE_VALUE);
        operand->registers = implied_run(reading, specials[i]);
        operand->flags =
            (uint8_t)((reads >> i & 1) * OPERAND_READ | (writes >> i & 1) * OPERAND_WRITTEN);
    }
}

/* NULL if some bits are not explained. */
static const struct amd_form *read_form(struct reading *reading, struct amd_match match)
{
    const struct amd_form *form = amd_form(reading->generation, match, reading->bits);
    if (!form)
        return NULL;
    put(reading, amdgpu_opcode_name(match.opcode->prototype.opcode));
    put(reading, form->suffix);
    reading->size = (uint8_t)max_u64(reading->size, form->size);
    for (const uint16_t *next = form->pieces; *next; next++) {
        const struct amd_piece *piece = &amd_pieces[*next];
        bool is_sound = true;
        if (piece->kind == PIECE_REGISTER)
            is_sound = read_register(reading, piece);
        else if (piece->kind == PIECE_WORDS)
            is_sound = read_words(reading, piece);
        else if (piece->kind == PIECE_SLOT)
            is_sound = read_slot(reading, piece, &amd_pieces[next[1]]);
        else
            read_number(reading, piece);
        if (!is_sound)
            return NULL;
    }
    return form;
}

/*
 * On gfx1250, writing a constant to any field of MODE also sets the high bits of registers, from
 * bits 12 to 19. They become an implied operand, in the order that s_set_vgpr_msb has.
 */
static void add_high_bits(struct reading *reading, struct amd_match match)
{
    enum { HW_REG_MODE = 1 };
    if (reading->generation->level == GFX1250 && match.format == FORMAT_SOPK &&
        reading->size > DWORD && reading->operands->items[0].value == HW_REG_MODE)
        add_operand(reading, OPERAND_IMMEDIATE, ROLE_VALUE)->value =
            run_at(reading, 32 + 14, 6) | run_at(reading, 32 + 12, 2) << 6;
}

static bool read_all(struct reading *reading, struct amd_match match)
{
    const struct amd_form *form = read_form(reading, match), *second = form;
    if (form && (match.format == FORMAT_VOPD || match.format == FORMAT_VOPD3)) {
        put(reading, " :: ");
        reading->position++;
        second = read_form(reading, amd_second_half(reading->generation, match, reading->bits[0]));
    }
    if (!second)
        return false;
    add_implied(reading, form->reads | second->reads, form->writes);
    add_high_bits(reading, match);
    reading->operands->signals = form->signals;
    return reading->size == reading->instruction->size;
}

static void print_unknown(struct text *out, const struct instruction *instruction, struct span own)
{
    if (instruction->opcode)
        text_print(out, "%s ", amdgpu_opcode_name(instruction->opcode));
    text_put(out, "?");
    for (size_t at = 0; at < own.size; at += DWORD) {
        const size_t size = min_u64(DWORD, own.size - at);
        text_print(out, " 0x%0*" PRIx64, 2 * (int)size, span_uint(own, at, size));
    }
}

static void clear_operands(struct operands *operands)
{
    memset(operands, 0, offsetof(struct operands, items));
    memset(operands->waits, NO_WAIT, sizeof operands->waits);
}

void amdgpu_read_operands(const void *generation, struct span bytes,
                          const struct instruction *instruction, struct operands *operands,
                          struct text *text)
{
    const struct span own = span_slice(bytes, instruction->offset, instruction->size);
    struct reading reading = {.generation = generation,
                              .instruction = instruction,
                              .bits = {bits_at(own, 0), bits_at(own, 8), bits_at(own, 16)},
                              .operands = operands,
                              .text = text,
                              .start = text ? text->size : 0};
    const struct amd_match match = amd_match(generation, own, 0, reading.bits[0]);
    reading.literal_at = match.size;
    clear_operands(operands);
    if (instruction->opcode && read_all(&reading, match)) {
        operands->is_known = true;
        return;
    }
    clear_operands(operands);
    if (text) {
        text->size = reading.start;
        print_unknown(text, instruction, own);
    }
}
