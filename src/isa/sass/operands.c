/* Reads the operands of a SASS instruction, and spells it as nvdisasm does. */
#include <math.h>
#include <stdio.h>

#include "src/isa/sass/tables.h"

enum { SYSTEM_REGISTER_PLACE = 72 };

/* One instruction, between its word and its text. */
struct reading {
    struct word word;
    struct sass_match match;
    struct sass_parts *parts;
    struct operands *operands;
    struct operand *items; /* one for each slot; the guard comes before them */
    const char *line;      /* where its text starts */
};

/* ---- Operands ---- */

/* The item comes with the number of its file's RZ or PT. */
static inline void set_register(struct operand *item, uint64_t number)
{
    if (number == item->registers.first)
        item->kind = OPERAND_FIXED;
    item->registers.first = (uint16_t)number;
}

static inline void set_predicate(struct operand *item, uint64_t field)
{
    set_register(item, field & PT);
    if (field & GUARD_NEGATED)
        item->flags |= OPERAND_NEGATED;
}

static inline int64_t number_in(struct word word, const struct sass_slot *slot)
{
    const bool is_signed = slot->kind == SLOT_SIGNED || slot->kind == SLOT_TARGET;
    uint64_t number = is_signed ? (uint64_t)signed_bits(word, slot->first, slot->width)
                                : bits(word, slot->first, slot->width);
    if (slot->low_width)
        number = number << slot->low_width | bits(word, slot->low_first, slot->low_width);
    return (int64_t)(number << slot->shift);
}

/* PR is all the predicates, and a name that starts with SR is that of a system register. */
static void read_word(struct word word, enum sass_modifier name, struct operand *item)
{
    if (name == MOD_PR || name == MOD_UPR) {
        item->kind = OPERAND_REGISTER;
        item->registers = (struct register_run){REGISTERS_PREDICATE, 0, PT};
        if (name == MOD_UPR)
            item->registers.file = REGISTERS_UNIFORM_PREDICATE;
    } else if (span_starts(span_of(sass_modifier_name(name)), SPAN("SR"))) {
        item->value = (int64_t)bits(word, SYSTEM_REGISTER_PLACE, 8);
    }
}

static void read_slots(const struct reading *reading, uint32_t offset)
{
    const struct sass_match *match = &reading->match;
    const struct sass_form *form = match->form;
    const struct word word = reading->word;
    const uint64_t halves[] = {word.low, word.high}; /* no register's number lies in both */
    struct operand *item = reading->items;
    for (size_t i = 0, count = form->slot_count; i < count; i++, item++) {
        const struct sass_slot *slot = &form->slots[i];
        *item = form->items[i];
        const uint64_t field = halves[slot->first / 64] >> slot->first % 64;
        if (slot->kind == SLOT_R)
            set_register(item, field & RZ);
        else if (slot->kind == SLOT_P || slot->kind == SLOT_UP)
            set_predicate(item, (field & ones(slot->width)) ^ (slot->is_reversed ? PT : 0));
        else if (slot->kind == SLOT_UR)
            set_register(item, (uint64_t)number_in(word, slot));
        else if (slot->kind == SLOT_B)
            item->registers.first = (uint16_t)number_in(word, slot);
        else if (slot->kind == SLOT_WORD)
            read_word(word, match->suffixes[i], item);
        else if (slot->kind == SLOT_TARGET)
            item->value = offset + SASS_SIZE + number_in(word, slot);
        else
            item->value = number_in(word, slot);
        if (slot->is_next && item->kind == OPERAND_REGISTER)
            item->registers.first++;
        if (form->brackets[i] == BRACKET_CONSTANT)
            item->bank = (uint8_t)bits(word, BANK_PLACE, BANK_BITS);
    }
    for (unsigned left = match->negated | match->inverted; left; left &= left - 1)
        reading->items[__builtin_ctz(left)].flags |= OPERAND_NEGATED;
}

static void read_items(struct reading *reading, uint32_t offset)
{
    const struct sass_form *form = reading->match.form;
    struct sass_parts *parts = reading->parts;
    struct operand *guard = reading->operands->items;
    const uint64_t field = bits(reading->word, OPCODE_BITS, GUARD_BITS);
    const size_t first = field != GUARD_NONE;
    if (first) {
        *guard = (struct operand){
            .role = ROLE_GUARD, .flags = OPERAND_READ, .registers = {REGISTERS_PREDICATE, PT, 1}};
        if (form->guard == BY_UP)
            guard->registers.file = REGISTERS_UNIFORM_PREDICATE;
        set_predicate(guard, field);
        parts->suffixes[0] = MOD_NONE;
        parts->brackets[0] = BRACKET_NONE;
        parts->places[0] = OPCODE_BITS;
    }
    memcpy(parts->suffixes + first, reading->match.suffixes, sizeof reading->match.suffixes);
    memcpy(parts->brackets + first, form->brackets, sizeof form->brackets);
    memcpy(parts->places + first, form->places, sizeof form->places);
    reading->items = guard + first;
    reading->operands->count = (uint8_t)(first + form->slot_count);
    read_slots(reading, offset);
}

/*
 * nvdisasm gives an IMAD that only moves, shifts or adds a modifier that says so, which has no
 * bits. Returns false for the factors whose spelling has not been seen.
 */
static bool name_multiplication(const struct reading *reading)
{
    struct sass_parts *parts = reading->parts;
    const struct operand *a = &reading->items[1], *b = a + 1, *c = b + 1;
    const bool is_unsigned = sass_has(parts, MOD_U32);
    if (parts->modifier_count > is_unsigned || b->registers.file == REGISTERS_UNIFORM ||
        c->registers.file == REGISTERS_UNIFORM)
        return true;
    const uint32_t factor = (uint32_t)b->value;
    const bool is_power = b->kind == OPERAND_IMMEDIATE && !(factor & (factor - 1));
    const bool adds = c->kind != OPERAND_FIXED;
    enum sass_modifier name = MOD_NONE;
    if (b->kind == OPERAND_FIXED || (a->kind == OPERAND_FIXED && b->kind == OPERAND_IMMEDIATE))
        name = MOD_MOV;
    else if (a->kind == OPERAND_FIXED || (is_power && !factor))
        return false;
    else if (is_power && factor == 1)
        name = adds ? MOD_IADD : MOD_MOV;
    else if (is_power && !adds && factor != 1U << 16 && factor != 1U << 31)
        name = MOD_SHL;
    if (name != MOD_NONE) {
        parts->modifiers[0] = (uint16_t)name;
        parts->modifiers[1] = MOD_U32;
        parts->modifier_count++;
    }
    return true;
}

/* ---- The schedule ---- */

static void read_schedule(struct word word, struct operands *operands)
{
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
    for (size_t i = 0; i < reading->match.form->slot_count; i++) {
        const int64_t value = reading->items[i].value;
        if (reading->match.form->slots[i].kind == SLOT_SB && waits[value])
            waits[value] = (uint8_t)reading->items[i + 1].value;
        for (unsigned bit = 0; reading->match.form->slots[i].kind == SLOT_SET && bit < BARRIERS;
             bit++)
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
    read_items(reading, instruction->offset);
    if (parts->mnemonic == SASS_IMAD && !name_multiplication(reading)) {
        operands->count = 0;
        return false;
    }
    if (parts->mnemonic == SASS_DEPBAR)
        read_dependencies(reading);
    return true;
}

/* ---- Text. Each function is given where to write, and returns where it has stopped. ---- */

/* A name is copied whole, with its padding, which is quicker than finding its end. */
struct name {
    char letters[31];
    uint8_t size;
};

/* clang-format off */
#define NAME(text) {text, sizeof(text) - 1}
/* clang-format on */

/* No slot takes more than a name, a number, a suffix and some punctuation. */
enum { MAX_TEXT_SIZE = (2 + MAX_MODIFIERS + 4 * MAX_SLOTS) * sizeof(struct name) };

static const struct name mnemonic_names[] = {
    NAME(""),
#define MNEMONIC(name) NAME(#name),
#define MODIFIER(name, text)
#include "src/isa/sass/names.def"
#undef MNEMONIC
#undef MODIFIER
};

static const struct name modifier_names[] = {
    NAME(""),
#define MNEMONIC(name)
#define MODIFIER(name, text) NAME(text),
#include "src/isa/sass/names.def"
};

const char *sass_mnemonic_name(enum sass_mnemonic mnemonic)
{
    return mnemonic_names[mnemonic].letters;
}

const char *sass_modifier_name(enum sass_modifier modifier)
{
    return modifier_names[modifier].letters;
}

static inline char *put_name(char *out, const struct name *name)
{
    memcpy(out, name, sizeof *name);
    return out + name->size;
}

#define PUT(out, text) ((char *)memcpy(out, text, sizeof(text)) + sizeof(text) - 1)

static inline char *put_suffix(char *out, enum sass_modifier name)
{
    return name == MOD_NONE ? out : put_name(PUT(out, "."), &modifier_names[name]);
}

/* Of at most three digits. It has no branches, which the processor would guess wrongly. */
static inline char *put_small(char *out, unsigned number)
{
    const unsigned hundreds = number / 100, tens = number / 10;
    *out = (char)('0' + hundreds);
    out += hundreds != 0;
    *out = (char)('0' + tens - 10 * hundreds);
    out += tens != 0;
    *out = (char)('0' + number - 10 * tens);
    return out + 1;
}

static inline char *put_nibbles(char *out, uint64_t number, unsigned count)
{
    for (char *digit = out + count; digit > out; number >>= 4)
        *--digit = "0123456789abcdef"[number & 0xf];
    return out + count;
}

static inline char *put_hex(char *out, uint64_t number)
{
    return put_nibbles(PUT(out, "0x"), number, (unsigned)(67 - __builtin_clzll(number | 1)) / 4);
}

static inline char *put_register(char *out, struct register_run run, bool is_fixed)
{
    static const struct {
        char fixed[7];
        uint8_t prefix; /* so many of its letters stand before a number */
    } files[REGISTER_FILES] = {[REGISTERS_VECTOR] = {"RZ", 1},
                               [REGISTERS_UNIFORM] = {"URZ", 2},
                               [REGISTERS_PREDICATE] = {"PT", 1},
                               [REGISTERS_UNIFORM_PREDICATE] = {"UPT", 2},
                               [REGISTERS_SPECIAL] = {"B", 1}};
    memcpy(out, &files[run.file], sizeof *files);
    out += files[run.file].prefix;
    return is_fixed ? out + 1 : put_small(out, run.first);
}

/* The number is above 0. printf is slow, and code has the same few constants again and again. */
static char *put_decimal(char *out, double number, uint64_t field)
{
    static _Thread_local struct spelling {
        double number;
        struct name name;
    } recent[251];
    struct spelling *known = &recent[field % COUNT(recent)];
    if (known->number != number) {
        known->number = number;
        known->name.size = (uint8_t)snprintf(known->name.letters, sizeof known->name.letters,
                                             number < 1e9 ? "%.20g" : "%.20e", number);
    }
    return put_name(out, &known->name);
}

/* A float of `width` bits. As nvdisasm does, it puts a space after INF, NaN and -0.0. */
static char *put_float(char *out, uint64_t field, unsigned width, unsigned exponent_width)
{
    const unsigned precision = width - 1 - exponent_width;
    const uint64_t fraction = field & ones(precision);
    const uint64_t exponent = field >> precision & ones(exponent_width);
    const bool is_negative = field >> (width - 1);
    if (exponent == ones(exponent_width)) {
        *out++ = is_negative ? '-' : '+';
        if (!fraction)
            return PUT(out, "INF ");
        return fraction >> (precision - 1) ? PUT(out, "QNAN ") : PUT(out, "SNAN ");
    }
    if (!exponent && !fraction)
        return is_negative ? PUT(out, "-0.0 ") : PUT(out, "0");
    if (is_negative)
        *out++ = '-';
    const int scale = (int)max_u64(exponent, 1) - (int)ones(exponent_width - 1) - (int)precision;
    const double size = ldexp((double)(fraction | (uint64_t)(exponent != 0) << precision), scale);
    if (size < 1000 && size == (unsigned)size)
        return put_small(out, (unsigned)size);
    return put_decimal(out, size, field);
}

static char *put_set(char *out, int64_t set)
{
    char before = '{';
    for (unsigned bit = BARRIERS; bit--;) {
        if (set >> bit & 1) {
            *out++ = before;
            out = put_small(out, bit);
            before = ',';
        }
    }
    return PUT(out, "}");
}

static inline char *put_value(char *out, const struct reading *reading, size_t index)
{
    enum { HALF_EXPONENT = 5, SINGLE_EXPONENT = 8, DOUBLE_EXPONENT = 11 };
    const struct sass_slot *slot = &reading->match.form->slots[index];
    const struct operand *item = &reading->items[index];
    const uint64_t value = (uint64_t)item->value;
    if (slot->kind <= SLOT_B)
        return put_register(out, item->registers, item->kind == OPERAND_FIXED);
    switch (slot->kind) {
    case SLOT_SB:
        return put_small(PUT(out, "SB"), (unsigned)value);
    case SLOT_SET:
        return put_set(out, item->value);
    case SLOT_SIGNED:
    case SLOT_TARGET:
        return item->value < 0 ? put_hex(PUT(out, "-"), -value) : put_hex(out, value);
    case SLOT_HALF:
        return put_float(out, value, slot->width,
                         sass_has(reading->parts, MOD_BF16_V2) ? SINGLE_EXPONENT : HALF_EXPONENT);
    case SLOT_BFLOAT:
    case SLOT_SINGLE:
        return put_float(out, value, slot->width, SINGLE_EXPONENT);
    case SLOT_DOUBLE:
        return put_float(out, value, slot->width, DOUBLE_EXPONENT);
    case SLOT_WORD:
        return put_name(out, &modifier_names[reading->match.suffixes[index]]);
    default:
        return put_hex(out, value);
    }
}

static inline void set_text(struct operand *item, const char *line, const char *start,
                            const char *end)
{
    item->text_start = (uint16_t)(start - line);
    item->text_size = (uint16_t)(end - start);
}

/* A term of an operand, and what stands before it. A lone constant's text takes in its brackets. */
static inline char *put_term(char *out, const struct reading *reading, size_t index)
{
    static const struct name openings[] = {
        [JOIN_SPACE] = NAME(" "),         [JOIN_PLUS] = NAME("+"),
        [JOIN_THEN] = NAME("]["),         [JOIN_SPACED_THEN] = NAME("] ["),
        [JOIN_ADDRESS] = NAME("["),       [JOIN_BANK] = NAME("]["),
        [JOIN_SPACED_BANK] = NAME("] ["), [JOIN_CX] = NAME("cx["),
        [JOIN_DESC] = NAME("desc["),      [JOIN_GDESC] = NAME("gdesc["),
        [JOIN_IDESC] = NAME("idesc["),    [JOIN_TMEM] = NAME("tmem[")};
    const struct sass_slot *slot = &reading->match.form->slots[index];
    struct operand *item = &reading->items[index];
    const char *const opening = out;
    if (slot->join != JOIN_COMMA) {
        if (slot->join == JOIN_PLUS && slot->kind > SLOT_B && !item->value)
            return out;
        if (slot_is_in_bank(slot))
            out = put_hex(PUT(out, "c["), item->bank);
        out = put_name(out, &openings[slot->join]);
    }
    char *const end = put_value(out, reading, index);
    if (item->kind == OPERAND_CONSTANT && slot_is_in_bank(slot))
        set_text(item, reading->line, opening, end + 1);
    else
        set_text(item, reading->line, out, end);
    return end;
}

static char sign_of(const struct reading *reading, size_t index)
{
    const enum slot_kind kind = reading->match.form->slots[index].kind;
    if (kind == SLOT_P || kind == SLOT_UP)
        return '!';
    return reading->match.inverted >> index & 1 || sass_has(reading->parts, MOD_X) ? '~' : '-';
}

/* Writes the operand that starts at the slot `*next`, and moves `*next` past it. */
static inline char *put_operand(char *out, const struct reading *reading, size_t *next)
{
    const struct sass_match *match = &reading->match;
    const struct sass_form *form = match->form;
    const size_t first = *next;
    const struct sass_slot *slot = &form->slots[first];
    const bool is_absolute = match->absolute >> first & 1;
    const bool is_enclosed = is_absolute && (slot->kind != SLOT_R || slot->is_enclosed);
    const bool has_inner_suffix = slot->join == JOIN_ADDRESS;
    if (reading->items[first].flags & OPERAND_NEGATED)
        *out++ = sign_of(reading, first);
    if (is_absolute)
        *out++ = '|';
    size_t term = first;
    do {
        out = put_term(out, reading, term);
        if (term > first || has_inner_suffix)
            out = put_suffix(out, match->suffixes[term]);
    } while (++term < form->slot_count && !slot_starts_operand(&form->slots[term]));
    *next = term;
    if (slot->join != JOIN_COMMA)
        *out++ = ']';
    if (is_absolute && !is_enclosed)
        *out++ = '|';
    if (slot->reuse && bits(reading->word, slot->reuse, 1))
        out = PUT(out, ".reuse");
    if (!has_inner_suffix && slot->kind != SLOT_WORD)
        out = put_suffix(out, match->suffixes[first]);
    if (is_enclosed)
        *out++ = '|';
    return out;
}

/* Most operands are a register and no more, and take a short way. */
static char *put_operands(char *out, const struct reading *reading)
{
    const struct sass_match *match = &reading->match;
    const struct sass_slot *slots = match->form->slots;
    const unsigned bare = match->form->lone_registers & ~(unsigned)match->marked;
    const size_t count = match->form->slot_count;
    const uint64_t high = reading->word.high;
    const char *const line = reading->line;
    struct operand *const items = reading->items;
    for (size_t next = 0; next < count; out = PUT(out, ", ")) {
        if (!(bare >> next & 1)) {
            next += slots[next].join == JOIN_UNPRINTED;
            out = put_operand(out, reading, &next);
            continue;
        }
        struct operand *item = &items[next];
        const unsigned reuse = slots[next++].reuse;
        if (item->flags & OPERAND_NEGATED)
            *out++ = '!';
        char *const start = out;
        out = put_register(start, item->registers, item->kind == OPERAND_FIXED);
        set_text(item, line, start, out);
        if (reuse && high >> (reuse - 64) & 1)
            out = PUT(out, ".reuse");
    }
    out -= 2;
    if (out[-1] == ' ') { /* after a last operand that is no number */
        out--;
        items[count - 1].text_size--;
    }
    return out;
}

static char *put_known(char *out, const struct reading *reading)
{
    const struct sass_form *form = reading->match.form;
    struct operand *guard = reading->operands->items;
    if (guard != reading->items) {
        char *const start = guard->flags & OPERAND_NEGATED ? PUT(out, "@!") : PUT(out, "@");
        out = put_register(start, guard->registers, guard->kind == OPERAND_FIXED);
        set_text(guard, reading->line, start, out);
        *out++ = ' ';
    }
    out = put_name(out, &mnemonic_names[form->mnemonic]);
    for (size_t i = 0; i < reading->parts->modifier_count; i++)
        out = put_suffix(out, reading->parts->modifiers[i]);
    return form->slot_count ? put_operands(PUT(out, " "), reading) : out;
}

static char *put_unknown(char *out, struct span bytes, const struct instruction *instruction)
{
    if (instruction->opcode)
        out = PUT(stpcpy(out, sass_opcode_name(instruction->opcode)), " ");
    out = PUT(out, "? 0x");
    for (size_t i = min_u64(instruction->size, SASS_SIZE); i--;)
        out = put_nibbles(out, span_byte(bytes, instruction->offset + i), 2);
    return out;
}

static void add_line(struct text *text, const char *line, const char *end)
{
    text_add(text, (struct span){(const uint8_t *)line, (size_t)(end - line)});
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
    char line[MAX_TEXT_SIZE];
    struct reading reading = {.parts = &parts, .operands = operands, .line = line};
    if (read_instruction(generation, bytes, instruction, &reading)) {
        add_line(text, line, put_known(line, &reading));
        operands->is_known = sass_find_uses(&parts, operands);
    } else {
        add_line(text, line, put_unknown(line, bytes, instruction));
    }
}

void sass_print_register(struct text *out, enum register_file file, uint16_t number)
{
    char line[sizeof(struct name)];
    add_line(out, line, put_register(line, (struct register_run){(uint8_t)file, number, 1}, false));
}
