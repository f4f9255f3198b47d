/* Finds the form of a SASS instruction in the tables, and what its fields say. */
#include "src/isa/sass/tables.h"

#include <pthread.h>
#include <stdatomic.h>

/* ---- forms.def ---- */

enum { MAX_MARKS = 11, PLACES = 128 };

struct field_case {
    uint64_t value;
    struct sass_mark marks[MAX_MARKS + 1]; /* ended by MARK_NONE */
};

enum row_kind { ROW_INSTRUCTION, ROW_FIELD, ROW_FORM, ROW_OWN };

struct row {
    uint8_t kind;  /* enum row_kind */
    uint8_t guard; /* enum guard_kind */
    uint32_t targets;
    uint16_t key; /* the mnemonic, a field's first bit, or a form's opcode */
    uint16_t count;
    struct word bits; /* a field's mask, in `low`, or a form's fixed bits */
    union {
        const struct field_case *cases;
        const struct sass_slot *slots;
    };
};

/* clang-format off */
#define LIST(member, type, ...) \
    .member = (const type[]){__VA_ARGS__}, .count = sizeof((const type[]){__VA_ARGS__}) / sizeof(type)
#define SM(number)
#define OPCODE(...)
#define SPLIT(...)
#define INSTRUCTION(name) {ROW_INSTRUCTION, .key = SASS_##name},
#define FIELD(targets, first, mask, ...) \
    {ROW_FIELD, 0, targets, first, .bits = {mask, 0}, LIST(cases, struct field_case, __VA_ARGS__)},
#define OWN(first, mask, ...) \
    {ROW_OWN, 0, 0, first, .bits = {mask, 0}, LIST(cases, struct field_case, __VA_ARGS__)},
#define FORM(targets, opcode, guard, high, low, ...) \
    {ROW_FORM, guard, targets, opcode, .bits = {low, high}, LIST(slots, struct sass_slot, __VA_ARGS__)},
#define IS(value, ...) {value, {__VA_ARGS__}}
#define BARE {0}
#define M(column, name) {MARK_MODIFIER, column, MOD_##name}
#define ON(place, name) {MARK_SUFFIX, place, MOD_##name}
#define NEGATE(place) {MARK_NEGATE, place, 0}
#define INVERT(place) {MARK_INVERT, place, 0}
#define ABSOLUTE(place) {MARK_ABSOLUTE, place, 0}

#define R(...) {SLOT_R, .width = 8, .first = __VA_ARGS__}
#define UR(...) {SLOT_UR, .width = 8, .first = __VA_ARGS__}
#define PARTED_UR(place, ...) {SLOT_UR, .first = place, .width = __VA_ARGS__}
#define P(place, ...) {SLOT_P, .first = place, .width = __VA_ARGS__}
#define UP(place, ...) {SLOT_UP, .first = place, .width = __VA_ARGS__}
#define B(...) {SLOT_B, .width = 4, .first = __VA_ARGS__}
#define SB(...) {SLOT_SB, .width = 3, .first = __VA_ARGS__}
#define SET(...) {SLOT_SET, .width = BARRIERS, .first = __VA_ARGS__}
#define UNSIGNED(place, ...) {SLOT_UNSIGNED, .first = place, .width = __VA_ARGS__}
#define SIGNED(place, ...) {SLOT_SIGNED, .first = place, .width = __VA_ARGS__}
#define TARGET(place, ...) {SLOT_TARGET, .first = place, .width = __VA_ARGS__}
#define HALF(...) {SLOT_HALF, .width = 16, .first = __VA_ARGS__}
#define BFLOAT(...) {SLOT_BFLOAT, .width = 16, .first = __VA_ARGS__}
#define SINGLE(...) {SLOT_SINGLE, .width = 32, .first = __VA_ARGS__}
#define DOUBLE(...) {SLOT_DOUBLE, .width = 32, .first = __VA_ARGS__}
#define WORD(...) {SLOT_WORD, .first = __VA_ARGS__}
#define IN(name) .join = JOIN_##name
#define SHIFT(count) .shift = count
#define LOW(place, count) .low_first = place, .low_width = count
#define REUSE(bit) .reuse = bit
#define PINNED .is_pinned = true
#define PLAIN .is_plain = true
#define PARTIAL .is_partial = true
#define ZERO .is_zero = true
#define NEXT .is_next = true
#define ENCLOSED .is_enclosed = true
#define REVERSED .is_reversed = true
/* clang-format on */

static const struct row rows[] = {
#include "src/isa/sass/forms.def"
};

const char *sass_modifier_name(enum sass_modifier modifier)
{
    static const char *const names[] = {
        "",
#define MNEMONIC(name)
#define MODIFIER(name, text) text,
#include "src/isa/sass/names.def"
    };
    return names[modifier];
}

/* ---- The forms of one target, by opcode ---- */

struct form {
    const struct row *row;
    enum sass_mnemonic mnemonic;
    struct word rest;  /* the bits that are not its slots' */
    struct word fixed; /* those of the rest that are in no field either */
    VECTOR(const struct row *) fields;
    uint16_t choosy; /* the slots that refuse some values, with a bit for each */
    uint8_t slot_count;
    uint8_t slot_at[PLACES]; /* by a mark's place: one more than the slot's index */
    struct form *next;       /* with the same opcode */
};

struct form_index {
    struct arena arena;
    struct form *by_opcode[1 << OPCODE_BITS];
};

static void clear_bits(struct word *word, unsigned first, uint64_t mask)
{
    if (first >= 64) {
        word->high &= ~(mask << (first - 64));
    } else {
        word->low &= ~(mask << first);
        word->high &= ~(mask >> 1 >> (63 - first));
    }
}

static void add_slots(struct form *form, uint32_t sm)
{
    form->rest = (struct word){~ones(16), UINT64_MAX};
    clear_bits(&form->rest, STALL, ones(REUSE_HINTS - STALL));
    for (size_t i = 0; i < form->row->count && form->row->slots[i].kind != SLOT_NONE; i++) {
        const struct sass_slot *slot = &form->row->slots[i];
        if (!slot->is_pinned) {
            clear_bits(&form->rest, slot->first, ones(slot_width(slot, sm)));
            clear_bits(&form->rest, slot->low_first, ones(slot->low_width));
        }
        if (slot->is_plain || slot->is_partial || slot->is_zero)
            form->choosy |= (uint16_t)(1U << i);
        if (slot->reuse)
            clear_bits(&form->rest, slot->reuse, 1);
        if (slot_is_in_bank(slot))
            clear_bits(&form->rest, BANK_PLACE, ones(BANK_BITS));
        uint8_t *at = &form->slot_at[slot_is_in_bank(slot) ? WIDE_PLACE : slot->first];
        form->slot_count++;
        if (!*at && (slot->join != JOIN_PLUS || slot->kind < SLOT_UNSIGNED))
            *at = form->slot_count;
    }
    form->fixed = form->rest;
}

static void add_field(struct arena *arena, struct form *form, const struct row *field)
{
    PUSH_IN(arena, &form->fields, field);
    clear_bits(&form->fixed, field->key, field->bits.low);
}

static void add_form(struct form_index *index, const struct sass_generation *generation,
                     const struct row *instruction, const struct row *row)
{
    struct form *form = arena_allocate(&index->arena, 1, sizeof *form);
    *form = (struct form){.row = row, .mnemonic = instruction->key};
    add_slots(form, generation->sm);
    for (const struct row *own = row + 1; own < rows + COUNT(rows) && own->kind == ROW_OWN; own++)
        add_field(&index->arena, form, own);
    for (const struct row *field = instruction + 1; field->kind == ROW_FIELD; field++)
        if (field->targets & generation->bit)
            add_field(&index->arena, form, field);
    struct form **last = &index->by_opcode[row->key];
    while (*last)
        last = &(*last)->next;
    *last = form;
}

static const struct form_index *forms_of(const struct sass_generation *generation)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct form_index *_Atomic indices[MAX_TARGETS + 1];
    struct form_index *_Atomic *kept = &indices[generation->number];
    if (*kept)
        return *kept;
    pthread_mutex_lock(&lock);
    if (!*kept) {
        struct form_index *index = allocate(1, sizeof *index);
        const struct row *instruction = rows;
        for (const struct row *row = rows; row < rows + COUNT(rows); row++) {
            if (row->kind == ROW_INSTRUCTION)
                instruction = row;
            else if (row->kind == ROW_FORM && row->targets & generation->bit)
                add_form(index, generation, instruction, row);
        }
        *kept = index;
    }
    pthread_mutex_unlock(&lock);
    return *kept;
}

/* ---- Matching ---- */

static bool slot_fits(const struct sass_slot *slot, struct word word, uint32_t sm)
{
    const unsigned width = slot_width(slot, sm);
    const uint64_t field = bits(word, slot->first, width) ^ (slot->is_reversed ? PT : 0);
    uint64_t blank = 0;
    if (slot->kind == SLOT_R || slot->kind == SLOT_UR)
        blank = ones(width);
    else if (slot->kind == SLOT_P || slot->kind == SLOT_UP)
        blank = PT;
    if (field == blank)
        return !slot->is_plain;
    return !slot->is_zero && !(slot->is_partial && field == ones(width));
}

static bool slots_fit(const struct form *form, struct word word, uint32_t sm)
{
    /* An instruction that yields has no hints for reuse; what those bits mean then is not known. */
    if (!bits(word, NO_YIELD, 1) && (word.high & ~form->rest.high) >> (REUSE_HINTS - 64))
        return false;
    for (unsigned rest = form->choosy; rest; rest &= rest - 1)
        if (!slot_fits(&form->row->slots[__builtin_ctz(rest)], word, sm))
            return false;
    return true;
}

/* A mark for an operand that this form lacks means that the bit does something else here. */
static bool put_mark(const struct form *form, struct sass_mark mark, struct sass_match *match,
                     uint16_t *columns)
{
    if (mark.kind == MARK_MODIFIER) {
        const bool is_free = !columns[mark.place];
        columns[mark.place] = mark.name;
        return is_free;
    }
    const unsigned slot = form->slot_at[mark.place];
    if (!slot)
        return false;
    const uint16_t bit = (uint16_t)(1U << (slot - 1));
    if (mark.kind == MARK_SUFFIX)
        match->suffixes[slot - 1] = mark.name;
    else if (mark.kind == MARK_NEGATE)
        match->negated |= bit;
    else if (mark.kind == MARK_INVERT)
        match->inverted |= bit;
    else
        match->absolute |= bit;
    return true;
}

static bool read_fields(const struct form *form, struct word rest, struct sass_match *match,
                        struct sass_parts *parts)
{
    *match = (struct sass_match){form->row->slots, form->slot_count, .guard = form->row->guard};
    uint16_t columns[MAX_MODIFIERS] = {0};
    for (size_t i = 0; i < form->fields.count; i++) {
        const struct row *field = form->fields.items[i];
        const uint64_t value = bits(rest, field->key, 64) & field->bits.low;
        const struct field_case *found = field->cases, *end = found + field->count;
        while (found->value != value)
            if (++found == end)
                return false;
        for (const struct sass_mark *mark = found->marks; mark->kind != MARK_NONE; mark++)
            if (!put_mark(form, *mark, match, columns))
                return false;
    }
    parts->mnemonic = form->mnemonic;
    for (size_t i = 0; i < MAX_MODIFIERS; i++)
        if (columns[i] != MOD_NONE)
            parts->modifiers[parts->modifier_count++] = columns[i];
    return true;
}

bool sass_match(const struct sass_generation *generation, struct word word,
                struct sass_match *match, struct sass_parts *parts)
{
    const struct form *form = forms_of(generation)->by_opcode[word.low & OPCODE_MASK];
    for (; form; form = form->next) {
        const struct word rest = {word.low & form->rest.low, word.high & form->rest.high};
        if ((word.low & form->fixed.low) == form->row->bits.low &&
            (word.high & form->fixed.high) == form->row->bits.high &&
            slots_fit(form, word, generation->sm) && read_fields(form, rest, match, parts))
            return match->guard != UNGUARDED || bits(word, OPCODE_BITS, 4) == GUARD_NONE;
    }
    return false;
}
