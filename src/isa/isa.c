#include "src/isa/isa.h"

#include <pthread.h>
#include <xxhash.h>

enum { MAX_NAME_SIZE = 64 };

const struct isa *isa_of(enum kind kind)
{
    const struct isa *const *isa = instruction_sets;
    while (*isa && (*isa)->kind != kind)
        isa++;
    return *isa;
}

/* ---- Decoding ---- */

struct decoder decoder_for(enum kind kind, struct span target)
{
    const struct isa *isa = isa_of(kind);
    if (!isa || !isa->generation)
        return (struct decoder){0};
    const void *generation = isa->generation(target);
    return (struct decoder){generation ? isa : NULL, generation};
}

void decode_instructions(struct decoder decoder, struct span bytes, struct instructions *code)
{
    code->count = 0;
    decoder.isa->decode(decoder.generation, bytes, code);
}

bool settle_spills(struct instructions *code, const struct figures *figures,
                   const struct code_origin *origin)
{
    const uint32_t scalars =
        figure_known(figures, FIGURE_SGPR_SPILLS) ? figures->of[FIGURE_SGPR_SPILLS] : 0;
    const bool keeps_vector = !origin->marks_spills && figures->of[FIGURE_SPILLS] > scalars;
    const bool keeps_scalar = figures->of[FIGURE_SGPR_SPILLS];
    for (struct instruction *next = code->items, *end = END_OF(code); next != end; next++) {
        if (!(next->marks & MARK_SPILL) || spills_to_register(next))
            continue;
        const bool is_kept = next->marks & MARK_SCALAR ? keeps_scalar : keeps_vector;
        if (!is_kept)
            next->marks &= (uint8_t)~MARK_SPILL;
    }
    for (size_t i = 0; origin->marks_spills && i < origin->spills.count; i++) {
        const size_t index = instruction_index(code, (int64_t)origin->spills.items[i]);
        if (index != NOT_FOUND && code->items[index].class != CLASS_PADDING)
            code->items[index].marks |= MARK_SPILL;
    }
    return origin->marks_spills || figure_known(figures, FIGURE_SPILLS);
}

/* ---- Opcodes by name ---- */

struct hashed_opcode {
    uint64_t hash;
    uint16_t opcode;
};

struct opcode_index {
    uint64_t *hashes; /* by opcode */
    struct hashed_opcode *by_hash;
    size_t count;
};

static struct opcode_index indices[KIND_COUNT]; /* by the kind of the instruction set */

static uint64_t hash_of(struct span name)
{
    return XXH3_64bits(span_chars(name), name.size);
}

static int by_hash(const void *a, const void *b)
{
    return compare_u64(((const struct hashed_opcode *)a)->hash,
                       ((const struct hashed_opcode *)b)->hash);
}

static void index_opcodes(void)
{
    for (const struct isa *const *isa = instruction_sets; *isa; isa++) {
        if (!(*isa)->opcode_count)
            continue;
        struct opcode_index *index = &indices[(*isa)->kind];
        const size_t count = (*isa)->opcode_count();
        index->hashes = allocate(count, sizeof *index->hashes);
        index->by_hash = allocate(count, sizeof *index->by_hash);
        for (uint16_t opcode = 1; opcode < count; opcode++) {
            index->hashes[opcode] = hash_of(span_of((*isa)->opcode_name(opcode)));
            index->by_hash[index->count++] = (struct hashed_opcode){index->hashes[opcode], opcode};
        }
        sort_array(index->by_hash, index->count, sizeof *index->by_hash, by_hash);
    }
}

static const struct opcode_index *index_of(const struct isa *isa)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_opcodes);
    return &indices[isa->kind];
}

uint16_t opcode_named(const struct isa *isa, struct span name)
{
    const struct opcode_index *index = index_of(isa);
    const struct hashed_opcode key = {.hash = hash_of(name)};
    const struct hashed_opcode *found =
        find_sorted(&key, index->by_hash, index->count, sizeof key, by_hash);
    return found ? found->opcode : 0;
}

const uint64_t *opcode_hashes(const struct isa *isa)
{
    return index_of(isa)->hashes;
}

/* ---- Mnemonics ---- */

struct instruction instruction_named(const struct isa *isa, struct span mnemonic, uint16_t opcode)
{
    char name[MAX_NAME_SIZE] = {0};
    memcpy(name, span_chars(mnemonic), min_u64(mnemonic.size, sizeof name - 1));
    const struct meaning *meaning = FIRST_FITTING(isa->meanings, name);
    return (struct instruction){.opcode = opcode,
                                .class = (uint8_t)meaning->class,
                                .marks = meaning->marks,
                                .guard = GUARD_NONE,
                                .use = meaning->use & 0xf,
                                .flow = meaning->flow & 7,
                                .is_store = fits_any(isa->stores, name)};
}
