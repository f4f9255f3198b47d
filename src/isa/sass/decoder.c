/* Decodes NVIDIA's machine code. A word's low 12 bits are its opcode, and the next 4 its guard. */
#include <inttypes.h>
#include <pthread.h>

#include "src/gpus/gpus.h"
#include "src/isa/sass/tables.h"

enum {
    FIRST_SM_WITH_SHORT_COPY_WIDTH = 100,
    SPLIT_FROM = 63,
    /* Opcodes whose name does not say enough. */
    UNIFORM_BRANCH = 0x547,
    UNIFORM_SYNC = 0x5b2,
    LOAD_256 = 0x97e,
    STORE_256 = 0x97f,
    /* Values of modifiers. */
    FIRST_DIVERGENCE_TEST = 2, /* BRA.DIV and BRA.CONV */
    RECIPROCAL = 4,
    RECIPROCAL_64 = 6,
    TYPE_64 = 3,
    MATRIX_16_BY_16 = 4,
    NEVER = GUARD_NONE | GUARD_NEGATED,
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
    /* If the key has several names: the bits from SPLIT_FROM on that say which. */
    uint64_t mask, value;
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
    DETAIL_MATRIX_WIDTH,
    DETAIL_FROM_FLOAT,
    DETAIL_TO_FLOAT,
    DETAIL_FLOAT_TO_FLOAT,
    DETAIL_ALLOCATION
};

/* The last is for those that have no table. */
static struct sass_generation generations[COUNT(targets) + 1];
static struct instruction prototypes[COUNT(entries)];
static uint8_t details[COUNT(entries)];
static uint16_t rivals[COUNT(entries)]; /* of a split entry: the one before it with its key */

/* ---- Decoding ---- */

static void read_flow(const struct sass_generation *generation, struct word word,
                      struct instruction *instruction)
{
    const uint64_t opcode = word.low & OPCODE_MASK;
    const bool is_branch = instruction->flow == FLOW_BRANCH;
    const bool has_second_guard = instruction->flow != FLOW_TRAP && bits(word, 87, 4) != GUARD_NONE;
    if (instruction->guard != GUARD_NONE || has_second_guard || opcode == UNIFORM_BRANCH ||
        (is_branch && bits(word, 32, 2) >= FIRST_DIVERGENCE_TEST))
        instruction->marks |= MARK_CONDITIONAL;
    if (is_branch || opcode == CALL_RELATIVE)
        instruction_aim(instruction, branch_target_in(word, generation->sm, instruction->offset));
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

/*
 * No instruction divides. The sequences that do start with a rough reciprocal, and then correct it:
 * for integers by adding to its bits, for 1 / x by a step of Newton's method. FCHK marks x / y.
 */
static bool starts_division(struct word word, struct span rest)
{
    enum { REACH = 128, FMUL = 0x220, FMUL_UNIFORM = 0xc20, FFMA_NUMBER = 0x423 };
    enum { IADD3_NUMBER = 0x810, IADD_NUMBER = 0x835, VIADD_NUMBER = 0x836 };
    enum { FOR_16_BITS = 2, FOR_32_BITS = 0xffffffe, FOR_64_BITS = 0x1ffffffe };
    const uint64_t minus_one = 0xbf800000, divisor = bits(word, 32, 8);
    if (bits(word, 74, 4) != RECIPROCAL)
        return bits(word, 74, 4) == RECIPROCAL_64;
    uint64_t reciprocal = bits(word, 16, 8);
    bool is_scaled = false;
    for (size_t i = 0; i < min_u64(REACH, rest.size / SASS_SIZE); i++) {
        const struct word next = word_at(rest, i * SASS_SIZE);
        const uint64_t opcode = next.low & OPCODE_MASK, a = bits(next, 24, 8),
                       b = bits(next, 32, 32), c = bits(next, 64, 8);
        if (opcode == IADD3_NUMBER || opcode == IADD_NUMBER || opcode == VIADD_NUMBER) {
            if (a == reciprocal)
                return b == FOR_32_BITS || b == FOR_64_BITS || (b == FOR_16_BITS && is_scaled);
        } else if (opcode == FFMA_NUMBER && (a == reciprocal || c == reciprocal)) {
            return b == minus_one && (a == divisor || c == divisor);
        } else if ((opcode == FMUL && (a == reciprocal || (uint8_t)b == reciprocal)) ||
                   (opcode == FMUL_UNIFORM && a == reciprocal)) {
            if (is_scaled)
                return false;
            is_scaled = true;
            reciprocal = bits(next, 16, 8);
        } else if (is_scaled && bits(next, 16, 8) == reciprocal) {
            return false;
        }
    }
    return false;
}

static void read_detail(const struct sass_generation *generation, struct span bytes,
                        struct instruction *instruction)
{
    const struct word word = word_at(bytes, instruction->offset);
    const enum detail detail = details[instruction->opcode];
    switch (detail) {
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
            instruction->width = access_width_in(word);
        break;
    case DETAIL_FLOW:
        read_flow(generation, word, instruction);
        break;
    case DETAIL_JOIN:
        instruction_aim(instruction,
                        instruction->offset + SASS_SIZE + 4 * signed_bits(word, 34, 30));
        break;
    case DETAIL_FUNCTION:
        if (starts_division(word, span_from(bytes, instruction->offset + SASS_SIZE)))
            instruction->use = USE_DIVISION;
        break;
    case DETAIL_MATRIX_WIDTH:
        instruction->width =
            (uint8_t)(4 << bits(word, 72, 2) << (bits(word, 78, 3) == MATRIX_16_BY_16));
        break;
    case DETAIL_FROM_FLOAT:
    case DETAIL_TO_FLOAT:
    case DETAIL_FLOAT_TO_FLOAT:
        if ((detail != DETAIL_TO_FLOAT && bits(word, 84, 3) == TYPE_64) ||
            (detail != DETAIL_FROM_FLOAT && bits(word, 75, 3) == TYPE_64)) {
            instruction->class = CLASS_FP64_CONVERT;
            instruction->use = USE_FP64;
        }
        break;
    default:
        break;
    }
}

/* ptxas fills slots with instructions that are never carried out, such as "@!PT LDS RZ, [RZ]". */
static void make_filler(struct instruction *instruction)
{
    if (instruction->opcode)
        *instruction = (struct instruction){.offset = instruction->offset,
                                            .opcode = instruction->opcode,
                                            .size = SASS_SIZE,
                                            .class = CLASS_FILLER,
                                            .marks = instruction->marks & MARK_UNIFORM,
                                            .guard = NEVER};
}

static bool is_named(uint16_t opcode, const char *name)
{
    return strcmp(entries[opcode].name, name) == 0;
}

/* ATOMS.AND, .OR or .XOR, without a result. */
static bool only_changes_bits(struct span bytes, const struct instruction *instruction)
{
    enum { AND = 5, XOR = 7 };
    if (instruction->class != CLASS_ATOMIC || !is_named(instruction->opcode, "ATOMS"))
        return false;
    const struct word word = word_at(bytes, instruction->offset);
    return bits(word, 16, 8) == RZ && bits(word, 87, 4) >= AND && bits(word, 87, 4) <= XOR;
}

/*
 * After each allocation of tensor memory, and each release, ptxas changes bits of its own in shared
 * memory. If those are wrong, it calls a function that only traps. Neither is the author's doing.
 */
static void excuse_bookkeeping(struct span bytes, struct instruction *code, size_t count)
{
    enum { REACH = 128 };
    size_t end = 0;
    for (size_t i = 1; i + 2 < count; i++) {
        struct instruction *each = &code[i];
        if (details[each->opcode] == DETAIL_ALLOCATION) {
            end = i + REACH;
        } else if (i < end && only_changes_bits(bytes, each)) {
            each->class = CLASS_OTHER_MEMORY;
            each->use = USE_TCGEN05;
        } else if (each->flow == FLOW_TRAP && !instruction_goes_on(each - 1) &&
                   is_named(each[2].opcode, "RET")) {
            each->use = USE_NONE;
        }
    }
}

static void mark_padding(struct instructions *code)
{
    for (size_t i = code->count; i && is_named(code->items[i - 1].opcode, "NOP"); i--)
        code->items[i - 1].class = CLASS_PADDING;
}

/*
 * Whole libraries are decoded and counted, and a branch for each instruction would often be
 * mispredicted. So a first pass over a batch has none, and lists the few that need a second look.
 */
enum { BATCH = 256 };

/* A glance is an opcode's class, with a flag for each job for which it needs the second look. */
enum { GLANCE_CLASS = 0x3f, LOOK_TO_DECODE = 0x40, LOOK_TO_COUNT = 0x80 };
_Static_assert(CLASS_COUNT <= GLANCE_CLASS + 1, "a glance has room for the class");

/* 1 or 0, without a branch. Filler needs it too: its guard is all ones, so adding 1 carries out. */
static inline uint32_t needs_look(uint32_t head, uint32_t glance, uint32_t job)
{
    return (glance & job) / job | (head + (1U << OPCODE_BITS)) >> 16;
}

/* The first 16 bits of an instruction: its key, and above that its guard. */
static inline uint32_t head_at(struct span bytes, size_t index)
{
    return span_uint((struct span){bytes.data + index * SASS_SIZE, 4}, 0, 4) & 0xffff;
}

static inline void start_instruction(const struct sass_generation *generation, uint32_t head,
                                     size_t index, struct instruction *instruction)
{
    *instruction = prototypes[generation->entry_of[head & OPCODE_MASK]];
    instruction->offset = (uint32_t)(index * SASS_SIZE);
    instruction->guard = (uint8_t)(head >> OPCODE_BITS);
}

/* Returns whether it allocates tensor memory. */
static inline bool finish_instruction(const struct sass_generation *generation, struct span bytes,
                                      struct instruction *instruction)
{
    const bool allocates = details[instruction->opcode] == DETAIL_ALLOCATION;
    read_detail(generation, bytes, instruction);
    if (instruction->guard == NEVER)
        make_filler(instruction);
    return allocates;
}

/* A class has two tallies, so that neighbours do not wait for one counter. */
enum { TALLIES = 2, COUNTED_AT_ONCE = 64 };

/* Tallies the classes. Returns a bit for each instruction that needs the second look. */
static uint64_t tally_classes(const uint8_t *glances, struct span bytes, size_t count,
                              uint32_t (*tallies)[TALLIES])
{
    uint64_t pending = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint32_t head = head_at(bytes, i), glance = glances[head & OPCODE_MASK];
        tallies[glance & GLANCE_CLASS][i % TALLIES]++;
        pending |= (uint64_t)needs_look(head, glance, LOOK_TO_COUNT) << i;
    }
    return pending;
}

bool sass_count(const void *tables, struct span bytes, struct counts *counts)
{
    const struct sass_generation *generation = tables;
    size_t count = bytes.size / SASS_SIZE, listed = 0;
    while (count && is_named(generation->entry_of[head_at(bytes, count - 1) & OPCODE_MASK], "NOP"))
        count--;
    counts->of[CLASS_PADDING] = (uint32_t)(bytes.size / SASS_SIZE - count);
    uint32_t tallies[CLASS_COUNT][TALLIES] = {{0}};
    struct instruction code[BATCH];
    bool is_rare = bytes.size % SASS_SIZE;
    for (size_t first = 0; first < count; first += COUNTED_AT_ONCE) {
        uint64_t pending = tally_classes(generation->glances, span_from(bytes, first * SASS_SIZE),
                                         min_u64(COUNTED_AT_ONCE, count - first), tallies);
        for (; pending; pending &= pending - 1) {
            const size_t index = first + (size_t)__builtin_ctzll(pending);
            const uint32_t head = head_at(bytes, index);
            struct instruction *next = &code[listed++];
            tallies[generation->glances[head & OPCODE_MASK] & GLANCE_CLASS][index % TALLIES]--;
            start_instruction(generation, head, index, next);
            is_rare |= finish_instruction(generation, bytes, next);
            is_rare |= next->flow == FLOW_CALL && sass_calls_by_pointer(head);
        }
        if (listed + COUNTED_AT_ONCE > BATCH) {
            counts_add_run(counts, code, listed);
            listed = 0;
        }
    }
    counts_add_run(counts, code, listed);
    for (size_t class = 0; class < CLASS_COUNT; class ++)
        for (size_t i = 0; i < TALLIES; i++)
            counts->of[class] += tallies[class][i];
    if (counts->of[CLASS_FP64])
        counts->uses |= 1U << USE_FP64;
    return !is_rare;
}

void sass_decode(const void *tables, struct span bytes, struct instructions *code)
{
    const struct sass_generation *generation = tables;
    const size_t count = bytes.size / SASS_SIZE;
    code->items =
        vector_room(NULL, code->items, code->count + count, &code->capacity, sizeof *code->items);
    struct instruction *items = code->items + code->count;
    bool allocates = false;
    uint32_t pending[BATCH] = {0};
    for (size_t first = 0; first < count; first += BATCH) {
        size_t listed = 0;
        for (size_t i = first, end = min_u64(first + BATCH, count); i < end; i++) {
            const uint32_t head = head_at(bytes, i);
            start_instruction(generation, head, i, &items[i]);
            pending[listed] = (uint32_t)i;
            listed += needs_look(head, generation->glances[head & OPCODE_MASK], LOOK_TO_DECODE);
        }
        for (size_t i = 0; i < listed; i++)
            allocates |= finish_instruction(generation, bytes, &items[pending[i]]);
    }
    if (allocates)
        excuse_bookkeeping(bytes, code->items + code->count, count);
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

uint8_t sass_stall(struct span instruction)
{
    return (uint8_t)bits(word_at(instruction, 0), STALL, 4);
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
    static const struct {
        const char *patterns;
        enum detail detail;
    } named[] = {
        {"BSSY", DETAIL_JOIN},
        {"MUFU", DETAIL_FUNCTION},
        {"LDSM STSM", DETAIL_MATRIX_WIDTH},
        {"F2I", DETAIL_FROM_FLOAT},
        {"I2F", DETAIL_TO_FLOAT},
        {"F2F FRND", DETAIL_FLOAT_TO_FLOAT},
        {"UTCATOMSWS", DETAIL_ALLOCATION},
        {NULL, DETAIL_NONE},
    };
    if (entry->mask)
        return DETAIL_SPLIT;
    if (prototype->flow != FLOW_ON)
        return DETAIL_FLOW;
    if (fits_any("LD ST LD[GSL] ST[GSL] LDGSTS", entry->name) && !prototype->width)
        return DETAIL_WIDTH;
    return FIRST_FITTING(named, entry->name)->detail;
}

/* Counts need no branch's target, and the class of fp64 tells its use. */
static uint8_t glance_of(const struct instruction *prototype, enum detail detail)
{
    uint8_t glance = prototype->class;
    if (detail != DETAIL_NONE)
        glance |= LOOK_TO_DECODE;
    const bool only_aims =
        detail == DETAIL_JOIN || (detail == DETAIL_FLOW && prototype->flow != FLOW_CALL);
    if ((detail != DETAIL_NONE && !only_aims) ||
        (prototype->use && prototype->class != CLASS_FP64) || prototype->width ||
        (prototype->marks & (COUNTED_MARKS | MARK_SPILL)))
        glance |= LOOK_TO_COUNT;
    return glance;
}

static void prepare_entry(uint16_t index, const struct instruction *meaning)
{
    const struct entry *entry = &entries[index];
    struct instruction *prototype = &prototypes[index];
    *prototype = *meaning;
    prototype->opcode = index;
    prototype->size = SASS_SIZE;
    if (entry->key == LOAD_256 || entry->key == STORE_256)
        prototype->width = 32;
    if (fits_any("U* S2UR CS2UR LDCU", entry->name) || entry->key == UNIFORM_SYNC)
        prototype->marks |= MARK_UNIFORM;
    details[index] = (uint8_t)detail_of(entry, prototype);
    for (uint16_t i = 0; entry->mask && i < index; i++)
        if (entries[i].mask && entries[i].key == entry->key)
            rivals[index] = i;
    for (size_t i = 0; i < COUNT(targets); i++) {
        if (entry->targets >> i & 1) {
            generations[i].entry_of[entry->key] = index;
            generations[i].glances[entry->key] = glance_of(prototype, details[index]);
        }
    }
}

static void prepare(void)
{
    for (size_t i = 0; i < COUNT(generations); i++) {
        generations[i].number = (uint8_t)i;
        generations[i].bit = UINT32_C(1) << i;
        if (i < COUNT(targets))
            generations[i].sm = targets[i];
    }
    struct instruction meaning = {0}; /* of a name, whose entries stand together */
    for (size_t i = 0; i < COUNT(entries); i++) {
        if (i && strcmp(entries[i].name, entries[i - 1].name) != 0)
            meaning = instruction_named(&sass_isa, span_of(entries[i].name), 0);
        prepare_entry((uint16_t)i, &meaning);
    }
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
