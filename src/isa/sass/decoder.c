/* Decodes NVIDIA's machine code. The opcode is the low 12 bits of a word, and the guard the next 4.
 */
#include "src/isa/sass/sass.h"

#include <inttypes.h>
#include <pthread.h>

#include "src/gpus/gpus.h"
#include "src/isa/sass/tables.h"

enum {
    FIRST_SM_WITH_LONG_BRANCHES = 90,
    FIRST_SM_WITH_SHORT_COPY_WIDTH = 100,
    SPLIT_FROM = 63,
    /* Those whose name does not say enough. */
    RELATIVE_CALL = 0x944,
    UNIFORM_BRANCH = 0x547,
    UNIFORM_SYNC = 0x5b2,
    LOAD_256 = 0x97e,
    STORE_256 = 0x97f,
    /* Values of modifiers. */
    FIRST_DIVERGENCE_TEST = 2, /* BRA.DIV and BRA.CONV */
    RECIPROCAL_64 = 6,
    ROUND_UP = 2,
};

/* ---- The tables ---- */

#define FIELD(...)
#define FORM(...)
#define OWN(...)

static const uint32_t targets[] = {
#define SM(number) number,
#define INSTRUCTION(name)
#define OPCODE(...)
#define SPLIT(...)
#include "src/isa/sass/forms.def"
#undef SM
#undef OPCODE
#undef SPLIT
};
_Static_assert(COUNT(targets) <= MAX_TARGETS, "there is a bit for each target");

static const struct entry {
    const char *name;
    uint32_t targets;
    uint16_t key;
    uint64_t mask,
        value; /* if the key has several names: the bits from SPLIT_FROM that say which */
} entries[] = {
    {"unknown", 0, 0, 0, 0},
#define SM(number)
#define OPCODE(targets, key, name) {#name, targets, key, 0, 0},
#define SPLIT(targets, key, name, mask, value) {#name, targets, key, mask, value},
#include "src/isa/sass/forms.def"
};
_Static_assert(COUNT(entries) <= MAX_OPCODES, "there is a number for each opcode");

/* What else has to be read from the word. */
enum detail {
    DETAIL_NONE = 0,
    DETAIL_SPLIT,
    DETAIL_WIDTH,
    DETAIL_FLOW,
    DETAIL_JOIN,
    DETAIL_FUNCTION,
    DETAIL_ROUNDING
};

/* The last is for those that have no table. */
static struct sass_generation generations[COUNT(targets) + 1];
static struct instruction prototypes[COUNT(entries)];
static uint8_t details[COUNT(entries)];
static uint16_t rivals[COUNT(entries)]; /* of a split entry: the one before it with its key */

/* ---- Decoding ---- */

static void aim(struct instruction *instruction, int64_t words)
{
    instruction_aim(instruction, instruction->offset + SASS_SIZE + 4 * words);
}

static void read_flow(const struct sass_generation *generation, struct word word,
                      struct instruction *instruction)
{
    const uint64_t opcode = word.low & OPCODE_MASK;
    const bool is_branch = instruction->flow == FLOW_BRANCH;
    const bool has_second_guard = instruction->flow != FLOW_TRAP && bits(word, 87, 4) != GUARD_NONE;
    if (instruction->guard != GUARD_NONE || has_second_guard || opcode == UNIFORM_BRANCH ||
        (is_branch && bits(word, 32, 2) >= FIRST_DIVERGENCE_TEST))
        instruction->marks |= MARK_CONDITIONAL;
    if (!is_branch && opcode != RELATIVE_CALL)
        return;
    int64_t words = signed_bits(word, 34, 48);
    if (generation->sm >= FIRST_SM_WITH_LONG_BRANCHES)
        words = words * 256 + (int64_t)bits(word, 16, 8);
    aim(instruction, words);
}

static uint16_t split_entry(const struct sass_generation *generation, struct word word)
{
    const uint64_t telling = bits(word, SPLIT_FROM, 64);
    uint16_t index = generation->entry_of[word.low & OPCODE_MASK];
    while (index && (!(entries[index].targets & generation->bit) ||
                     (telling & entries[index].mask) != entries[index].value))
        index = rivals[index];
    return index;
}

static void read_detail(const struct sass_generation *generation, struct word word,
                        struct instruction *instruction)
{
    static const uint8_t widths[] = {1, 1, 2, 2, 4, 8, 16, 16};
    switch (details[instruction->opcode]) {
    case DETAIL_SPLIT: {
        struct instruction named = prototypes[split_entry(generation, word)];
        named.offset = instruction->offset;
        named.guard = instruction->guard;
        *instruction = named;
        break;
    }
    case DETAIL_WIDTH:
        if (instruction->class == CLASS_ASYNC_COPY &&
            generation->sm >= FIRST_SM_WITH_SHORT_COPY_WIDTH)
            instruction->width = (uint8_t)(4 << bits(word, 74, 2));
        else
            instruction->width = widths[bits(word, 73, 3)];
        break;
    case DETAIL_FLOW:
        read_flow(generation, word, instruction);
        break;
    case DETAIL_JOIN:
        aim(instruction, signed_bits(word, 34, 30));
        break;
    /* There is no instruction that divides. These two start the sequences for fp64 and integers. */
    case DETAIL_FUNCTION:
        instruction->use = bits(word, 74, 4) == RECIPROCAL_64 ? USE_DIVISION : USE_NONE;
        break;
    case DETAIL_ROUNDING:
        instruction->use = bits(word, 78, 2) == ROUND_UP ? USE_DIVISION : USE_NONE;
        break;
    default:
        break;
    }
}

static void mark_padding(struct instructions *code)
{
    for (size_t i = code->count; i && strcmp(entries[code->items[i - 1].opcode].name, "NOP") == 0;
         i--)
        code->items[i - 1].class = CLASS_PADDING;
}

void sass_decode(const void *tables, struct span bytes, struct instructions *code)
{
    const struct sass_generation *generation = tables;
    const size_t count = bytes.size / SASS_SIZE;
    code->items =
        vector_room(NULL, code->items, code->count + count, &code->capacity, sizeof *code->items);
    struct instruction *next = code->items + code->count;
    for (size_t offset = 0; offset < count * SASS_SIZE; offset += SASS_SIZE, next++) {
        const uint64_t head =
            span_uint((struct span){bytes.data + offset, SASS_SIZE}, 0, 4) & 0xffff;
        const uint16_t entry = generation->entry_of[head & OPCODE_MASK];
        *next = prototypes[entry];
        next->offset = (uint32_t)offset;
        next->guard = (uint8_t)(head >> OPCODE_BITS);
        if (details[entry] != DETAIL_NONE)
            read_detail(generation, word_at(bytes, offset), next);
    }
    code->count += count;
    if (bytes.size % SASS_SIZE)
        PUSH(code, ((struct instruction){.offset = (uint32_t)(count * SASS_SIZE),
                                         .size = bytes.size % SASS_SIZE,
                                         .guard = GUARD_NONE}));
    mark_padding(code);
}

uint32_t sass_register_limit(struct span instruction)
{
    return (uint32_t)bits(word_at(instruction, 0), 32, 10);
}

/* ---- The schedule: what the compiler tells the scheduler, in bits 105 to 125 ---- */

static const char *barrier_text(struct arena *arena, char letter, uint64_t barrier)
{
    return barrier == NO_BARRIER ? " -" : arena_print(arena, "%c%" PRIu64, letter, barrier);
}

/* The barriers that it waits for, the two that it sets, whether it yields, and its stall cycles. */
const char *sass_schedule_text(struct arena *arena, struct span instruction)
{
    const struct word word = word_at(instruction, 0);
    char waits[BARRIERS + 1] = "------";
    for (unsigned i = 0; i < BARRIERS; i++)
        if (bits(word, WAITS + i, 1))
            waits[i] = (char)('0' + i);
    return arena_print(arena, "%s %s %s %c %2" PRIu64, waits,
                       barrier_text(arena, 'R', bits(word, READ_BARRIER, 3)),
                       barrier_text(arena, 'W', bits(word, WRITE_BARRIER, 3)),
                       bits(word, NO_YIELD, 1) ? ' ' : 'Y', bits(word, STALL, 4));
}

void sass_clear_schedule(uint8_t *bytes, const struct instructions *code)
{
    const size_t count = code->count;
    for (size_t i = 0; i < count && code->items[i].size == SASS_SIZE; i++, bytes += SASS_SIZE) {
        bytes[13] &= 0x01;
        bytes[14] = 0;
        bytes[15] &= 0xc0;
    }
}

/* ---- Setting up ---- */

static enum detail detail_of(const struct entry *entry, const struct instruction *prototype)
{
    if (entry->mask)
        return DETAIL_SPLIT;
    if (prototype->flow != FLOW_ON)
        return DETAIL_FLOW;
    if (fits_any("LD ST LD[GSL] ST[GSL] LDGSTS", entry->name) && !prototype->width)
        return DETAIL_WIDTH;
    if (fits_any("I2F UI2F", entry->name))
        return DETAIL_ROUNDING;
    if (fits_any("BSSY", entry->name))
        return DETAIL_JOIN;
    return fits_any("MUFU", entry->name) ? DETAIL_FUNCTION : DETAIL_NONE;
}

static void prepare_entry(uint16_t index)
{
    const struct entry *entry = &entries[index];
    struct instruction *prototype = &prototypes[index];
    if (index)
        *prototype = instruction_named(&sass_isa, span_of(entry->name), index);
    prototype->size = SASS_SIZE;
    if (entry->key == LOAD_256 || entry->key == STORE_256)
        prototype->width = 32;
    if (fits_any("U* S2UR CS2UR LDCU", entry->name) || entry->key == UNIFORM_SYNC)
        prototype->marks |= MARK_UNIFORM;
    details[index] = (uint8_t)detail_of(entry, prototype);
    for (uint16_t i = 0; entry->mask && i < index; i++)
        if (entries[i].mask && entries[i].key == entry->key)
            rivals[index] = i;
    for (size_t i = 0; i < COUNT(targets); i++)
        if (entry->targets >> i & 1)
            generations[i].entry_of[entry->key] = index;
}

static void prepare(void)
{
    for (size_t i = 0; i < COUNT(generations); i++) {
        generations[i].number = (uint8_t)i;
        generations[i].bit = UINT32_C(1) << i;
        if (i < COUNT(targets))
            generations[i].sm = targets[i];
    }
    for (size_t i = 0; i < COUNT(entries); i++)
        prepare_entry((uint16_t)i);
}

/* In a generation without a table, every opcode is unknown. */
const void *sass_generation(struct span target)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const uint32_t sm = gpu_from_target(target).sm;
    if (sm < SASS_FIRST_SM)
        return NULL;
    pthread_once(&once, prepare);
    size_t index = 0;
    while (index < COUNT(targets) && targets[index] != sm)
        index++;
    return &generations[index];
}

const char *sass_opcode_name(uint16_t opcode)
{
    return entries[opcode].name;
}

size_t sass_opcode_count(void)
{
    return COUNT(entries);
}
