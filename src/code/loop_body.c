#include "src/code/loop_body.h"

#include <inttypes.h>

enum {
    MAX_DEPTH = 64, /* an instruction is counted once for each loop around it */
    MAX_OUTLINE_SIZE = 600,
    MAX_INNER_OUTLINE_SIZE = 120,
    MAX_SPIN_LENGTH = 8,
    /* Plain arithmetic is outlined if its opcode stands so often, and makes an eighth of the loop.
     */
    LEAST_COMMON = 4,
    COMMON_SHARE = 8,
};

/* ---- Counts of mnemonics ---- */

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct mnemonic_count *)a)->name,
                  ((const struct mnemonic_count *)b)->name);
}

static int commonest_first(const void *left, const void *right)
{
    const struct mnemonic_count *a = left, *b = right;
    return a->count != b->count ? compare_u64(b->count, a->count) : by_name(a, b);
}

/* Several opcodes may have one name. */
static void merge_namesakes(struct mnemonic_counts *mnemonics)
{
    struct mnemonic_count *items = mnemonics->items;
    sort_array(items, mnemonics->count, sizeof *items, by_name);
    size_t kept = 0;
    for (size_t i = 0; i < mnemonics->count; i++) {
        if (kept && by_name(&items[kept - 1], &items[i]) == 0)
            items[kept - 1].count += items[i].count;
        else
            items[kept++] = items[i];
    }
    mnemonics->count = kept;
}

uint32_t count_of_mnemonic(struct mnemonic_counts mnemonics, const char *name)
{
    const struct mnemonic_count key = {.name = name},
                                *found = find_sorted(&key, mnemonics.items, mnemonics.count,
                                                     sizeof key, by_name);
    return found ? found->count : 0;
}

struct mnemonic_counts mnemonics_with(struct arena *arena, struct mnemonic_counts mnemonics,
                                      struct mnemonic_count more)
{
    struct mnemonic_counts sum = {0};
    for (size_t i = 0; i < mnemonics.count; i++)
        PUSH_IN(arena, &sum, mnemonics.items[i]);
    PUSH_IN(arena, &sum, more);
    merge_namesakes(&sum);
    return sum;
}

struct mnemonic_counts mnemonics_beyond(struct arena *arena, struct mnemonic_counts more,
                                        struct mnemonic_counts less)
{
    struct mnemonic_counts excess = {0};
    for (size_t i = 0; i < more.count; i++) {
        struct mnemonic_count next = more.items[i];
        next.count -= (uint32_t)min_u64(next.count, count_of_mnemonic(less, next.name));
        if (next.count)
            PUSH_IN(arena, &excess, next);
    }
    return excess;
}

static void add_term(struct text *text, struct mnemonic_count term)
{
    text_separate(text, ", ");
    if (term.count > 1) {
        text_number(text, term.count);
        text_put(text, "×");
    }
    text_put(text, term.name);
}

const char *mnemonics_text(struct arena *arena, struct mnemonic_counts mnemonics)
{
    struct mnemonic_count *sorted = arena_allocate(arena, mnemonics.count, sizeof *sorted);
    for (size_t i = 0; i < mnemonics.count; i++)
        sorted[i] = mnemonics.items[i];
    sort_array(sorted, mnemonics.count, sizeof *sorted, commonest_first);
    struct text text = {.arena = arena};
    for (size_t i = 0; i < mnemonics.count; i++)
        add_term(&text, sorted[i]);
    return span_chars(text_span(&text));
}

/* ---- The parts of each loop ---- */

/* One of its own blocks, or a loop directly within it. */
struct part {
    uint32_t block, loop;
};

/* In order of offset. */
struct parts {
    struct part *items;
    size_t count, capacity;
};

static struct parts *find_parts(struct arena *arena, const struct loops *loops)
{
    struct parts *all = arena_allocate(arena, loops->count, sizeof *all);
    for (uint32_t block = 0; block < loops->blocks.count; block++) {
        struct part part = {block, NO_LOOP};
        for (uint32_t loop = loops->innermost[block]; loop != NO_LOOP;
             loop = loops->items[loop].parent) {
            PUSH_IN(arena, &all[loop], part);
            if (all[loop].count > 1) /* so its parent has it already */
                break;
            part = (struct part){NO_BLOCK, loop};
        }
    }
    return all;
}

/* ---- One body ---- */

struct body_reader {
    struct arena *arena;
    struct decoder decoder;
    struct span bytes;
    const struct instructions *code;
    const struct loops *loops;
    struct loop_body *bodies;

    /* Of the loop at hand, without those in it. Filler is the last opcode. */
    uint32_t *tally, filler;
    VECTOR(uint32_t) tallied;
    uint32_t own_length;
    struct mnemonic_counts phase; /* since the last barrier, in the order in which they come */
    bool is_at_barrier;
    struct text outline;
};

static struct instructions instructions_of(const struct body_reader *reader, struct part part)
{
    if (part.block == NO_BLOCK)
        return (struct instructions){0};
    const struct block *block = &reader->loops->blocks.items[part.block];
    return (struct instructions){reader->code->items + block->first, .count = block->length};
}

static uint32_t opcode_of(const struct body_reader *reader, const struct instruction *instruction)
{
    return instruction->class == CLASS_FILLER ? reader->filler : instruction->opcode;
}

static const char *name_of(const struct body_reader *reader, uint32_t opcode)
{
    if (opcode == reader->filler)
        return class_name(CLASS_FILLER);
    return reader->decoder.isa->opcode_name((uint16_t)opcode);
}

static void count_part(struct body_reader *reader, struct part part, struct loop_body *body)
{
    const struct instructions run = instructions_of(reader, part);
    for (const struct instruction *next = run.items; next != END_OF(&run); next++) {
        struct instruction halves[2];
        const size_t count = instruction_halves(next, halves);
        for (size_t i = 0; i < count; i++)
            if (!reader->tally[opcode_of(reader, &halves[i])]++)
                PUSH_IN(reader->arena, &reader->tallied, opcode_of(reader, &halves[i]));
        reader->own_length += (uint32_t)count;
        if (reader->decoder.isa->stall)
            body->stalls += reader->decoder.isa->stall(span_from(reader->bytes, next->offset));
    }
    if (part.loop == NO_LOOP)
        return;
    const struct loop_body *inner = &reader->bodies[part.loop];
    body->stalls += inner->stalls;
    for (size_t i = 0; i < inner->mnemonics.count; i++)
        PUSH_IN(reader->arena, &body->mnemonics, inner->mnemonics.items[i]);
}

bool loop_only_spins(const struct counts *counts)
{
    return counts->of[CLASS_BARRIER] && counts_total(counts) <= MAX_SPIN_LENGTH &&
           !counts_in_group(counts, GROUP_MEMORY) && !counts_in_group(counts, GROUP_TENSOR);
}

static bool is_outlined(const struct body_reader *reader, const struct instruction *instruction)
{
    switch (instruction->class) {
    case CLASS_FP32:
    case CLASS_FP16:
    case CLASS_INTEGER:
    case CLASS_CONVERT: {
        const uint64_t count = reader->tally[instruction->opcode];
        return count >= LEAST_COMMON && count * COMMON_SHARE >= reader->own_length;
    }
    case CLASS_FP64:
    case CLASS_FP64_CONVERT:
    case CLASS_SPECIAL:
    case CLASS_WARP:
    case CLASS_UNKNOWN:
        return true;
    default:
        return class_group(instruction->class) != GROUP_OTHER || instruction->flow == FLOW_CALL;
    }
}

static void end_phase(struct body_reader *reader)
{
    for (size_t i = 0; i < reader->phase.count; i++)
        add_term(&reader->outline, reader->phase.items[i]);
    reader->phase.count = 0;
}

/* A compiler interleaves what lies between two barriers, so its order within says little. */
static void outline_term(struct body_reader *reader, const char *name, bool is_barrier)
{
    if (is_barrier != reader->is_at_barrier)
        end_phase(reader);
    reader->is_at_barrier = is_barrier;
    const struct mnemonic_count term = {name, 1};
    for (size_t i = reader->phase.count; i--;) {
        struct mnemonic_count *earlier = &reader->phase.items[i];
        if (earlier->name[0] == term.name[0] && by_name(earlier, &term) == 0) {
            earlier->count++;
            return;
        }
    }
    PUSH_IN(reader->arena, &reader->phase, term);
}

static void outline_part(struct body_reader *reader, struct part part)
{
    const struct instructions run = instructions_of(reader, part);
    for (size_t i = 0; i < run.count && reader->outline.size <= MAX_OUTLINE_SIZE; i++) {
        struct instruction halves[2];
        for (size_t k = 0, count = instruction_halves(&run.items[i], halves); k < count; k++)
            if (is_outlined(reader, &halves[k]))
                outline_term(reader, name_of(reader, halves[k].opcode),
                             halves[k].class == CLASS_BARRIER);
    }
    if (part.loop == NO_LOOP || reader->outline.size > MAX_OUTLINE_SIZE)
        return;
    const struct loop *loop = &reader->loops->items[part.loop];
    if (loop_only_spins(&loop->counts)) {
        outline_term(reader, "spin", true);
        return;
    }
    end_phase(reader);
    text_separate(&reader->outline, ", ");
    const char *inner = reader->bodies[part.loop].outline;
    if (strlen(inner) <= MAX_INNER_OUTLINE_SIZE)
        text_print(&reader->outline, "loop(%s)", inner);
    else
        text_print(&reader->outline, "loop at 0x%" PRIx32, loop->start);
}

/* The loops within it have been read. */
static void read_body(struct body_reader *reader, const struct parts *parts, struct loop_body *body)
{
    reader->own_length = 0;
    reader->tallied.count = 0;
    reader->outline = (struct text){.arena = reader->arena};
    body->has_stalls = reader->decoder.isa->stall != NULL;
    for (size_t i = 0; i < parts->count; i++)
        count_part(reader, parts->items[i], body);
    /* One name may have several opcodes, as in either half of a pair. Each gets their sum. */
    struct mnemonic_counts own = {0};
    const uint32_t *opcodes = reader->tallied.items;
    for (size_t i = 0; i < reader->tallied.count; i++)
        PUSH_IN(reader->arena, &own,
                ((struct mnemonic_count){name_of(reader, opcodes[i]), reader->tally[opcodes[i]]}));
    merge_namesakes(&own);
    for (size_t i = 0; i < reader->tallied.count; i++)
        reader->tally[opcodes[i]] = count_of_mnemonic(own, name_of(reader, opcodes[i]));
    for (size_t i = 0; i < parts->count; i++)
        outline_part(reader, parts->items[i]);
    const bool is_cut = reader->outline.size > MAX_OUTLINE_SIZE;
    end_phase(reader);
    if (is_cut)
        text_put(&reader->outline, ", ...");

    for (size_t i = 0; i < reader->tallied.count; i++)
        reader->tally[reader->tallied.items[i]] = 0;
    for (size_t i = 0; i < own.count; i++)
        PUSH_IN(reader->arena, &body->mnemonics, own.items[i]);
    merge_namesakes(&body->mnemonics);
    /* A loop that only waits or moves is best told by all that it has. */
    body->outline = reader->outline.size ? span_chars(text_span(&reader->outline))
                                         : mnemonics_text(reader->arena, body->mnemonics);
}

struct loop_body *find_loop_bodies(struct arena *arena, struct decoder decoder, struct span bytes,
                                   const struct instructions *code, const struct loops *loops)
{
    struct body_reader reader = {arena,
                                 decoder,
                                 bytes,
                                 code,
                                 loops,
                                 .bodies =
                                     arena_allocate(arena, loops->count, sizeof *reader.bodies),
                                 .filler = (uint32_t)decoder.isa->opcode_count()};
    uint64_t depth = 0;
    for (size_t i = 0; i < loops->count; i++)
        depth = max_u64(depth, loops->items[i].depth);
    if (!depth || depth > MAX_DEPTH)
        return reader.bodies;
    reader.tally = arena_allocate(arena, reader.filler + 1, sizeof *reader.tally);
    const struct parts *parts = find_parts(arena, loops);
    for (size_t i = loops->count; i--;)
        read_body(&reader, &parts[i], &reader.bodies[i]);
    return reader.bodies;
}
