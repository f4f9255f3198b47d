#include "src/isa/code_hashes.h"

#include <xxhash.h>

uint64_t short_digest(uint64_t hash, size_t bytes)
{
    return max_u64(hash >> (64 - 8 * bytes), 1);
}

uint64_t mix_hash(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0xbf58476d1ce4e5b9) + UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 31) * UINT64_C(0x94d049bb133111eb);
    return hash ^ hash >> 29;
}

uint64_t mix_bytes(uint64_t hash, struct span bytes)
{
    return XXH3_64bits_withSeed(span_chars(bytes), bytes.size, hash);
}

static uint32_t finish(uint64_t sum)
{
    sum = (sum ^ sum >> 32) * UINT64_C(0xbf58476d1ce4e5b9);
    return (uint32_t)short_digest(sum, HASH_BYTES);
}

struct code_hashes code_hashes_of(struct arena *scratch, const struct isa *isa, struct span bytes,
                                  const struct instructions *code)
{
    struct code_hashes result = {0};
    uint8_t *copy =
        memcpy(arena_allocate(scratch, bytes.size + 1, 1), span_chars(bytes), bytes.size);
    if (isa->clear_addresses && isa->clear_addresses(copy, code))
        result.stable = short_digest(XXH3_64bits(copy, bytes.size), DIGEST_BYTES);
    isa->clear_schedule(copy, code);
    result.unscheduled = (uint32_t)short_digest(XXH3_64bits(copy, bytes.size), HASH_BYTES);

    const uint64_t *hashes = opcode_hashes(isa);
    uint64_t sequence = 0, opcode_multiset = 0;
    for (const struct instruction *each = code->items; each != END_OF(code); each++) {
        if (each->class == CLASS_UNKNOWN)
            return result;
        if (each->class == CLASS_PADDING)
            continue;
        uint64_t hash = hashes[each->opcode];
        if (is_dual_issue(each))
            hash += hashes[each->second.opcode];
        sequence = (sequence ^ hash) * UINT64_C(0x9e3779b97f4a7c15);
        sequence ^= sequence >> 29;
        opcode_multiset += hash;
    }
    result.sequence = finish(sequence);
    result.opcode_multiset = finish(opcode_multiset);
    return result;
}

enum code_change change_between(const struct code_hashes *a, const struct code_hashes *b)
{
    if (a->unscheduled && a->unscheduled == b->unscheduled)
        return CODE_SCHEDULING;
    if (!a->sequence || !b->sequence)
        return CODE_UNKNOWN;
    if (a->opcode_multiset != b->opcode_multiset)
        return CODE_INSTRUCTIONS;
    return a->sequence == b->sequence ? CODE_OPERANDS : CODE_ORDER;
}

const char *code_change_name(enum code_change change)
{
    static const char *const names[] = {[CODE_SAME] = "same",
                                        [CODE_SCHEDULING] = "scheduling",
                                        [CODE_DATA] = "data",
                                        [CODE_CALLEE] = "callee",
                                        [CODE_OPERANDS] = "operands",
                                        [CODE_ORDER] = "order",
                                        [CODE_INSTRUCTIONS] = "instructions"};
    return names[change];
}
