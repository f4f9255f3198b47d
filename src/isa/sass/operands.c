/* Reads the operands of a SASS instruction, and spells it as nvdisasm does. */
#include <math.h>
#include <stdio.h>

#include "src/isa/sass/sass.h"
#include "src/isa/sass/tables.h"

enum { SYSTEM_REGISTER_PLACE = 72 };

/* One instruction, between its word and its text. */
struct reading {
    struct word word;
    struct sass_match match;
    struct sass_parts *parts;
    struct operands *operands;
    struct operand *items; /* one for each slot; the guard comes before them */
};

/* ---- Operands ---- */

static void read_register(struct operand *item, enum register_file file, uint64_t number,
                          uint64_t fixed)
{
    item->kind = number == fixed ? OPERAND_FIXED : OPERAND_REGISTER;
    item->registers = (struct register_run){(uint8_t)file, (uint16_t)number, 1};
}

static void read_predicate(struct operand *item, bool is_uniform, uint64_t field)
{
    read_register(item, is_uniform ? REGISTERS_UNIFORM_PREDICATE : REGISTERS_PREDICATE, field & PT,
                  PT);
    if (field & GUARD_NEGATED)
        item->flags |= OPERAND_NEGATED;
}

static int64_t number_in(struct word word, const struct sass_slot *slot)
{
    const bool is_signed = slot->kind == SLOT_SIGNED || slot->kind == SLOT_TARGET;
    const uint64_t upper = is_signed ? (uint64_t)signed_bits(word, slot->first, slot->width)
                                     : bits(word, slot->first, slot->width);
    return (int64_t)((upper << slot->low_width | bits(word, slot->low_first, slot->low_width))
                     << slot->shift);
}

static void read_word(const struct reading *reading, enum sass_modifier name, struct operand *item)
{
    if (name == MOD_PR || name == MOD_UPR) {
        read_predicate(item, name == MOD_UPR, 0);
        item->registers.count = PT;
        return;
    }
    item->kind = OPERAND_SYSTEM;
    if (sass_modifier_name(name)[0] == 'S')
        item->value = (int64_t)bits(reading->word, SYSTEM_REGISTER_PLACE, 8);
}

static void read_slot(const struct reading *reading, size_t index, uint32_t offset)
{
    const struct sass_slot *slot = &reading->match.slots[index];
    struct operand *item = &reading->items[index];
    const unsigned width = slot_width(slot, reading->parts->sm);
    const uint64_t field = bits(reading->word, slot->first, width);
    switch (slot->kind) {
    case SLOT_R:
        read_register(item, REGISTERS_VECTOR, field, RZ);
        break;
    case SLOT_UR:
        read_register(
            item, REGISTERS_UNIFORM,
            (field << slot->low_width | bits(reading->word, slot->low_first, slot->low_width)) +
                slot->is_next,
            ones(width + slot->low_width));
        break;
    case SLOT_P:
    case SLOT_UP:
        read_predicate(item, slot->kind == SLOT_UP, slot->is_reversed ? field ^ PT : field);
        break;
    case SLOT_B:
        read_register(item, REGISTERS_SPECIAL, field, UINT64_MAX);
        break;
    case SLOT_SB:
        item->kind = OPERAND_SYSTEM;
        item->value = (int64_t)field;
        break;
    case SLOT_WORD:
        read_word(reading, reading->match.suffixes[index], item);
        break;
    case SLOT_TARGET:
        item->kind = OPERAND_TARGET;
        item->value = offset + SASS_SIZE + number_in(reading->word, slot);
        break;
    default:
        item->kind = OPERAND_IMMEDIATE;
        item->value = number_in(reading->word, slot);
        break;
    }
}

/* The brackets that a slot is in, given those of the slot before it. */
static enum sass_bracket bracket_of(const struct sass_slot *slot, enum sass_bracket before)
{
    static const uint8_t opened[] = {[JOIN_ADDRESS] = BRACKET_ADDRESS,
                                     [JOIN_BANK] = BRACKET_CONSTANT,
                                     [JOIN_SPACED_BANK] = BRACKET_CONSTANT,
                                     [JOIN_CX] = BRACKET_CX,
                                     [JOIN_DESC] = BRACKET_DESC,
                                     [JOIN_GDESC] = BRACKET_GDESC,
                                     [JOIN_IDESC] = BRACKET_IDESC,
                                     [JOIN_TMEM] = BRACKET_TMEM,
                                     [JOIN_UNPRINTED] = BRACKET_DESC};
    if (slot->join == JOIN_THEN || slot->join == JOIN_SPACED_THEN)
        return before == BRACKET_CX ? BRACKET_CONSTANT : BRACKET_ADDRESS;
    return slot->join == JOIN_PLUS ? before : opened[slot->join];
}

static bool starts_operand(const struct sass_slot *slot)
{
    return slot->join == JOIN_COMMA || slot->join >= JOIN_ADDRESS;
}

static void read_slots(struct reading *reading, uint32_t offset)
{
    static const uint8_t roles[] = {
        [BRACKET_ADDRESS] = ROLE_ADDRESS,  [BRACKET_CONSTANT] = ROLE_ADDRESS,
        [BRACKET_CX] = ROLE_DESCRIPTOR,    [BRACKET_DESC] = ROLE_DESCRIPTOR,
        [BRACKET_GDESC] = ROLE_DESCRIPTOR, [BRACKET_IDESC] = ROLE_DESCRIPTOR,
        [BRACKET_TMEM] = ROLE_ADDRESS};
    const struct sass_match *match = &reading->match;
    struct sass_parts *parts = reading->parts;
    enum sass_bracket bracket = BRACKET_NONE;
    uint8_t position = 0;
    for (size_t i = 0; i < match->slot_count; i++) {
        const struct sass_slot *slot = &match->slots[i];
        if (i && starts_operand(slot) && slot[-1].join != JOIN_UNPRINTED)
            position++;
        bracket = bracket_of(slot, bracket);
        struct operand *item = &reading->items[i];
        *item = (struct operand){.role = roles[bracket], .position = position};
        read_slot(reading, i, offset);
        if ((match->negated | match->inverted) >> i & 1)
            item->flags |= OPERAND_NEGATED;
        if (bracket == BRACKET_CONSTANT) {
            item->bank = (uint8_t)bits(reading->word, BANK_PLACE, BANK_BITS);
            if (item->kind == OPERAND_IMMEDIATE) {
                item->kind = OPERAND_CONSTANT;
                item->role = ROLE_VALUE;
            }
        }
        const size_t index = reading->operands->count++;
        parts->suffixes[index] = match->suffixes[i];
        parts->brackets[index] = (uint8_t)bracket;
        parts->places[index] = slot->first;
    }
}

static void read_guard(struct reading *reading)
{
    const uint64_t guard = bits(reading->word, OPCODE_BITS, 4);
    struct operands *operands = reading->operands;
    if (guard != GUARD_NONE) {
        operands->items[0] = (struct operand){.role = ROLE_GUARD, .flags = OPERAND_READ};
        read_predicate(&operands->items[0], reading->match.guard == BY_UP, guard);
        reading->parts->suffixes[0] = MOD_NONE;
        reading->parts->brackets[0] = BRACKET_NONE;
        reading->parts->places[0] = OPCODE_BITS;
        operands->count = 1;
    }
    reading->items = operands->items + operands->count;
}

/*
 * nvdisasm calls an IMAD that only moves, shifts or adds by that name, and its tables have no field
 * for it. Returns false for the factors whose spelling has not been seen.
 */
static bool name_multiplication(const struct reading *reading)
{
    struct sass_parts *parts = reading->parts;
    if (parts->mnemonic != SASS_IMAD || reading->match.slot_count != 4 ||
        parts->modifier_count > sass_has(parts, MOD_U32))
        return true;
    const struct operand *a = &reading->items[1], *b = a + 1, *c = b + 1;
    if (b->registers.file == REGISTERS_UNIFORM || c->registers.file == REGISTERS_UNIFORM)
        return true;
    const uint32_t factor = (uint32_t)b->value;
    const bool is_power = b->kind == OPERAND_IMMEDIATE && !(factor & (factor - 1));
    enum sass_modifier name = MOD_NONE;
    if (a->kind == OPERAND_FIXED || b->kind == OPERAND_FIXED || (is_power && !factor))
        name = MOD_MOV;
    else if (is_power && factor == 1)
        name = c->kind == OPERAND_FIXED ? MOD_MOV : MOD_IADD;
    else if (is_power && c->kind == OPERAND_FIXED && factor != 1U << 16 && factor != 1U << 31)
        name = MOD_SHL;
    if (name != MOD_NONE) {
        parts->modifiers[1] = parts->modifiers[0];
        parts->modifiers[0] = (uint16_t)name;
        parts->modifier_count++;
    }
    return true;
}

/* ---- The schedule ---- */

static void read_schedule(struct word word, struct operands *operands)
{
    operands->stall = (uint8_t)bits(word, STALL, 4);
    operands->signals = (1U << bits(word, WRITE_BARRIER, 3) | 1U << bits(word, READ_BARRIER, 3)) &
                        ones(BARRIERS) & UINT8_MAX;
    memset(operands->waits, NO_WAIT, sizeof operands->waits);
    for (uint64_t waits = bits(word, WAITS, BARRIERS); waits; waits &= waits - 1)
        operands->waits[__builtin_ctzll(waits)] = 0;
}

/* "DEPBAR.LE SB1, 0x2, {3,2}" goes on when two are pending on the first, and none on the set. */
static void read_dependencies(const struct reading *reading)
{
    uint8_t *waits = reading->operands->waits;
    for (size_t i = 0; i < reading->match.slot_count; i++) {
        const int64_t value = reading->items[i].value;
        if (reading->match.slots[i].kind == SLOT_SB && waits[value])
            waits[value] = (uint8_t)reading->items[i + 1].value;
        for (unsigned bit = 0; reading->match.slots[i].kind == SLOT_SET && bit < BARRIERS; bit++)
            if (value >> bit & 1)
                waits[bit] = 0;
    }
}

/* Returns whether the word can be spelt. */
static bool read_instruction(const struct sass_generation *generation, struct span bytes,
                             const struct instruction *instruction, struct reading *reading)
{
    struct operands *operands = reading->operands;
    struct sass_parts *parts = reading->parts;
    const struct word word = reading->word = word_at(bytes, instruction->offset);
    operands->is_known = false;
    operands->count = 0;
    operands->masking = MASK_KEPT;
    read_schedule(word, operands);
    parts->sm = generation->sm;
    parts->low = word.low;
    parts->high = word.high;
    parts->mnemonic = SASS_UNKNOWN;
    parts->modifier_count = 0;
    if (!instruction->opcode || !sass_match(generation, word, &reading->match, parts))
        return false;
    read_guard(reading);
    read_slots(reading, instruction->offset);
    if (!name_multiplication(reading)) {
        operands->count = 0;
        return false;
    }
    if (parts->mnemonic == SASS_DEPBAR)
        read_dependencies(reading);
    return true;
}

/* ---- Text ---- */

/* Longer than any instruction, and cheaper to add to than a struct text. */
struct line {
    size_t size;
    char letters[512];
};

static inline void put_letter(struct line *line, char letter)
{
    if (line->size < sizeof line->letters)
        line->letters[line->size++] = letter;
}

static inline void put(struct line *line, const char *text)
{
    while (*text)
        put_letter(line, *text++);
}

static inline void put_digits(struct line *line, uint64_t number, unsigned base)
{
    char digits[20];
    size_t count = 0;
    do {
        digits[count++] = "0123456789abcdef"[number % base];
        number /= base;
    } while (number);
    while (count)
        put_letter(line, digits[--count]);
}

static void put_hex(struct line *line, int64_t number, bool is_signed)
{
    const bool is_negative = is_signed && number < 0;
    put(line, is_negative ? "-0x" : "0x");
    put_digits(line, is_negative ? -(uint64_t)number : (uint64_t)number, 16);
}

static void put_suffix(struct line *line, enum sass_modifier name)
{
    if (name != MOD_NONE) {
        put_letter(line, '.');
        put(line, sass_modifier_name(name));
    }
}

static void put_register(struct line *line, enum register_file file, uint16_t number, bool is_fixed)
{
    static const char *const names[REGISTER_FILES][2] = {
        [REGISTERS_VECTOR] = {"R", "RZ"},
        [REGISTERS_ACCUMULATOR] = {"?", "?"},
        [REGISTERS_UNIFORM] = {"UR", "URZ"},
        [REGISTERS_PREDICATE] = {"P", "PT"},
        [REGISTERS_UNIFORM_PREDICATE] = {"UP", "UPT"},
        [REGISTERS_SPECIAL] = {"B", "B"}};
    put(line, names[file][is_fixed]);
    if (!is_fixed)
        put_digits(line, number, 10);
}

/* Of 16 or 32 bits, with an exponent of so many. What is no number has a space after it. */
static void put_float(struct line *line, uint64_t field, unsigned width, unsigned exponent_width)
{
    const unsigned precision = width - 1 - exponent_width;
    const uint64_t fraction = field & ones(precision);
    const uint64_t exponent = field >> precision & ones(exponent_width);
    const bool is_negative = field >> (width - 1);
    if (exponent == ones(exponent_width)) {
        put_letter(line, is_negative ? '-' : '+');
        if (fraction)
            put(line, fraction >> (precision - 1) ? "QNAN " : "SNAN ");
        else
            put(line, "INF ");
        return;
    }
    if (!exponent && !fraction) {
        put(line, is_negative ? "-0.0 " : "0");
        return;
    }
    const int scale = (int)max_u64(exponent, 1) - (int)ones(exponent_width - 1) - (int)precision;
    const double size = ldexp((double)(fraction | (uint64_t)(exponent != 0) << precision), scale);
    if (is_negative)
        put_letter(line, '-');
    char digits[32];
    if (size >= 1e9)
        snprintf(digits, sizeof digits, "%.20e", size);
    else if (size != (double)(uint32_t)size)
        snprintf(digits, sizeof digits, "%.20g", size);
    else {
        put_digits(line, (uint32_t)size, 10);
        return;
    }
    put(line, digits);
}

static void put_set(struct line *line, int64_t set)
{
    char before = '{';
    for (unsigned bit = BARRIERS; bit--;) {
        if (set >> bit & 1) {
            put_letter(line, before);
            put_digits(line, bit, 10);
            before = ',';
        }
    }
    put_letter(line, '}');
}

static void put_value(struct line *line, const struct reading *reading, size_t index)
{
    enum { HALF_EXPONENT = 5, SINGLE_EXPONENT = 8, DOUBLE_EXPONENT = 11 };
    const struct sass_slot *slot = &reading->match.slots[index];
    const struct operand *item = &reading->items[index];
    switch (slot->kind) {
    case SLOT_SB:
        put(line, "SB");
        put_digits(line, (uint64_t)item->value, 10);
        break;
    case SLOT_SET:
        put_set(line, item->value);
        break;
    case SLOT_UNSIGNED:
    case SLOT_SIGNED:
    case SLOT_TARGET:
        put_hex(line, item->value, slot->kind != SLOT_UNSIGNED);
        break;
    case SLOT_HALF:
        put_float(line, (uint64_t)item->value, slot->width,
                  sass_has(reading->parts, MOD_BF16_V2) ? SINGLE_EXPONENT : HALF_EXPONENT);
        break;
    case SLOT_BFLOAT:
    case SLOT_SINGLE:
        put_float(line, (uint64_t)item->value, slot->width, SINGLE_EXPONENT);
        break;
    case SLOT_DOUBLE:
        put_float(line, (uint64_t)item->value, slot->width, DOUBLE_EXPONENT);
        break;
    case SLOT_WORD:
        put(line, sass_modifier_name(reading->match.suffixes[index]));
        break;
    default:
        put_register(line, item->registers.file, item->registers.first,
                     item->kind == OPERAND_FIXED);
        break;
    }
}

static void put_term(struct line *line, const struct reading *reading, size_t index)
{
    static const char *const openings[] = {
        [JOIN_COMMA] = "",     [JOIN_SPACE] = " ",         [JOIN_PLUS] = "+",
        [JOIN_THEN] = "][",    [JOIN_SPACED_THEN] = "] [", [JOIN_ADDRESS] = "[",
        [JOIN_BANK] = "][",    [JOIN_SPACED_BANK] = "] [", [JOIN_CX] = "cx[",
        [JOIN_DESC] = "desc[", [JOIN_GDESC] = "gdesc[",    [JOIN_IDESC] = "idesc[",
        [JOIN_TMEM] = "tmem["};
    const struct sass_slot *slot = &reading->match.slots[index];
    struct operand *item = &reading->items[index];
    const bool is_number = item->kind == OPERAND_IMMEDIATE || item->kind == OPERAND_CONSTANT;
    if (slot->join == JOIN_PLUS && is_number && !item->value)
        return;
    size_t start = line->size;
    if (slot_is_in_bank(slot)) {
        put(line, "c[");
        put_hex(line, item->bank, false);
    }
    put(line, openings[slot->join]);
    const bool is_whole = item->kind == OPERAND_CONSTANT && slot_is_in_bank(slot);
    if (!is_whole)
        start = line->size;
    put_value(line, reading, index);
    item->text_start = (uint16_t)start;
    item->text_size = (uint16_t)(line->size - start + is_whole);
}

/* Up to the next comma. Returns the slot after it. */
static size_t put_operand(struct line *line, const struct reading *reading, size_t first)
{
    const struct sass_match *match = &reading->match;
    const struct sass_slot *slot = &match->slots[first];
    const bool has_brackets = slot->join != JOIN_COMMA, is_absolute = match->absolute >> first & 1;
    const bool is_enclosed = slot->kind != SLOT_R || slot->is_enclosed;
    const bool has_inner_suffix = slot->join == JOIN_ADDRESS;
    if (reading->items[first].flags & OPERAND_NEGATED) {
        if (slot->kind == SLOT_P || slot->kind == SLOT_UP)
            put_letter(line, '!');
        else if (match->inverted >> first & 1 || sass_has(reading->parts, MOD_X))
            put_letter(line, '~');
        else
            put_letter(line, '-');
    }
    if (is_absolute)
        put_letter(line, '|');
    size_t next = first;
    do {
        put_term(line, reading, next);
        if (next > first || has_inner_suffix)
            put_suffix(line, match->suffixes[next]);
    } while (++next < match->slot_count && !starts_operand(&match->slots[next]));
    if (has_brackets)
        put_letter(line, ']');
    if (is_absolute && !is_enclosed)
        put_letter(line, '|');
    if (slot->reuse && bits(reading->word, slot->reuse, 1))
        put(line, ".reuse");
    if (!has_inner_suffix && slot->kind != SLOT_WORD)
        put_suffix(line, match->suffixes[first]);
    if (is_absolute && is_enclosed)
        put_letter(line, '|');
    return next;
}

static void put_known(struct line *line, const struct reading *reading, const char *mnemonic)
{
    struct operand *guard = reading->operands->items;
    if (guard != reading->items) {
        put(line, guard->flags & OPERAND_NEGATED ? "@!" : "@");
        guard->text_start = (uint16_t)line->size;
        put_register(line, guard->registers.file, guard->registers.first,
                     guard->kind == OPERAND_FIXED);
        guard->text_size = (uint16_t)(line->size - guard->text_start);
        put_letter(line, ' ');
    }
    put(line, mnemonic);
    for (size_t i = 0; i < reading->parts->modifier_count; i++)
        put_suffix(line, reading->parts->modifiers[i]);
    const char *separator = " ";
    for (size_t i = 0; i < reading->match.slot_count; separator = ", ") {
        i += reading->match.slots[i].join == JOIN_UNPRINTED;
        put(line, separator);
        i = put_operand(line, reading, i);
    }
    if (line->letters[line->size - 1] == ' ')
        line->size--;
}

static void put_unknown(struct line *line, struct span bytes, const struct instruction *instruction)
{
    if (instruction->opcode) {
        put(line, sass_opcode_name(instruction->opcode));
        put_letter(line, ' ');
    }
    put(line, "? 0x");
    for (size_t i = instruction->size; i--;) {
        const uint8_t byte = span_byte(bytes, instruction->offset + i);
        put_digits(line, byte >> 4, 16);
        put_digits(line, byte & 0xf, 16);
    }
}

static void add_line(struct text *text, const struct line *line)
{
    text_add(text, (struct span){(const uint8_t *)line->letters, line->size});
}

/* ---- What struct isa calls ---- */

void sass_read_parts(const void *generation, struct span bytes,
                     const struct instruction *instruction, struct operands *operands,
                     struct sass_parts *parts)
{
    struct reading reading = {.parts = parts, .operands = operands};
    if (read_instruction(generation, bytes, instruction, &reading))
        operands->is_known = sass_find_uses(parts, operands);
}

void sass_read_operands(const void *generation, struct span bytes,
                        const struct instruction *instruction, struct operands *operands,
                        struct text *text)
{
    struct sass_parts parts;
    if (!text) {
        sass_read_parts(generation, bytes, instruction, operands, &parts);
        return;
    }
    struct reading reading = {.parts = &parts, .operands = operands};
    struct line line;
    line.size = 0;
    if (read_instruction(generation, bytes, instruction, &reading)) {
        put_known(&line, &reading, sass_opcode_name(instruction->opcode));
        operands->is_known = sass_find_uses(&parts, operands);
    } else {
        put_unknown(&line, bytes, instruction);
    }
    add_line(text, &line);
}

void sass_print_register(struct text *out, enum register_file file, uint16_t number)
{
    struct line line = {0};
    put_register(&line, file, number, false);
    add_line(out, &line);
}
