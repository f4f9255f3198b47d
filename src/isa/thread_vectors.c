#include "src/isa/thread_vectors.h"

#include <xxhash.h>

#define MAX_VECTOR_BYTES (32 * MIB)

enum {
    CHUNK = 32, /* threads come in whole chunks, so loops over one become vector instructions */
    REMEMBERED = 256 /* results of operations on vectors */
};

struct remembered_result {
    struct exact a, b, result;
    uint8_t op;
};

static void measure(const struct thread_vectors *vectors, struct thread_vector *vector)
{
    const uint32_t *numbers = vector->of;
    uint32_t distances = 0, bits = 0;
    for (size_t first = 0; first < vectors->threads; first += CHUNK) {
        const uint32_t base = numbers[first & -(size_t)vectors->warp_size],
                       *chunk = numbers + first;
        for (size_t i = 0; i < CHUNK; i++) {
            const uint32_t distance = chunk[i] - base, sign = -(distance >> 31);
            distances |= (distance ^ sign) - sign;
            bits |= chunk[i];
        }
    }
    vector->bits = bits;
    vector->spread = up_to_highest(distances);
}

static vector_id intern(struct thread_vectors *vectors, const uint32_t *numbers)
{
    const size_t size = vectors->threads * sizeof *numbers, count = vectors->all.count;
    const uint64_t hash = XXH3_64bits(numbers, size);
    vector_id *bucket = &vectors->buckets[hash % COUNT(vectors->buckets)];
    for (uint32_t next = *bucket; next; next = vectors->all.items[next - 1].next)
        if (vectors->all.items[next - 1].hash == hash)
            return (vector_id)(next - 1);
    if (count == UINT16_MAX || count * size > MAX_VECTOR_BYTES) {
        vectors->is_full = true;
        return 0;
    }
    struct thread_vector vector = {memcpy(arena_allocate(vectors->arena, 1, size), numbers, size),
                                   hash, .next = *bucket};
    measure(vectors, &vector);
    PUSH_IN(vectors->arena, &vectors->all, vector);
    *bucket = (vector_id)(count + 1);
    return (vector_id)count;
}

void thread_vectors_begin(struct thread_vectors *vectors, struct arena *arena, uint32_t warp_size,
                          uint32_t threads)
{
    static const uint32_t zeros[MAX_BLOCK_THREADS];
    *vectors = (struct thread_vectors){
        .arena = arena, .warp_size = warp_size, .threads = (threads + warp_size - 1) & -warp_size};
    vectors->results = arena_allocate(arena, REMEMBERED, sizeof *vectors->results);
    intern(vectors, zeros);
}

inline uint32_t compute_word(enum term_op op, uint32_t a, uint32_t b)
{
    switch (op) {
    case TERM_ADD:
        return a + b;
    case TERM_SUBTRACT:
        return a - b;
    case TERM_MULTIPLY:
        return a * b;
    case TERM_MULTIPLY_HIGH:
        return (uint32_t)((uint64_t)a * b >> 32);
    case TERM_MULTIPLY_HIGH_SIGNED:
        return (uint32_t)((uint64_t)((int64_t)(int32_t)a * (int32_t)b) >> 32);
    case TERM_AND:
        return a & b;
    case TERM_OR:
        return a | b;
    case TERM_XOR:
        return a ^ b;
    case TERM_SHIFT_LEFT:
        return b < 32 ? a << b : 0;
    case TERM_SHIFT_RIGHT:
        return b < 32 ? a >> b : 0;
    case TERM_SHIFT_RIGHT_SIGNED:
        return (uint32_t)((int32_t)a >> (b < 32 ? b : 31));
    case TERM_EQUAL:
        return -(uint32_t)(a == b);
    case TERM_BELOW:
        return -(uint32_t)(a < b);
    case TERM_LESS:
        return -(uint32_t)((int32_t)a < (int32_t)b);
    default:
        return (uint32_t)__builtin_popcount(a);
    }
}

/* Each result less that of thread 0, which is returned. */
__attribute__((always_inline)) static inline uint32_t
compute_each(const struct thread_vectors *vectors, enum term_op op, struct exact a, struct exact b,
             uint32_t *restrict results)
{
    const uint32_t *x = vector_numbers(vectors, a.vector), *y = vector_numbers(vectors, b.vector);
    const uint32_t first = compute_word(op, a.constant + x[0], b.constant + y[0]);
    for (size_t left = vectors->threads; left; left -= CHUNK) {
        if (b.vector)
            for (size_t i = 0; i < CHUNK; i++)
                results[i] = compute_word(op, a.constant + x[i], b.constant + y[i]) - first;
        else
            for (size_t i = 0; i < CHUNK; i++)
                results[i] = compute_word(op, a.constant + x[i], b.constant) - first;
        results += CHUNK;
        x += CHUNK;
        y += CHUNK;
    }
    return first;
}

static struct exact compute_vectors(struct thread_vectors *vectors, enum term_op op, struct exact a,
                                    struct exact b)
{
    uint32_t results[MAX_BLOCK_THREADS], first;
    switch (op) { /* the common ones get a loop of their own */
#define OWN_LOOP(name)                                                                             \
    case name:                                                                                     \
        first = compute_each(vectors, name, a, b, results);                                        \
        break
        OWN_LOOP(TERM_ADD);
        OWN_LOOP(TERM_SUBTRACT);
        OWN_LOOP(TERM_MULTIPLY);
        OWN_LOOP(TERM_AND);
        OWN_LOOP(TERM_OR);
        OWN_LOOP(TERM_XOR);
        OWN_LOOP(TERM_SHIFT_RIGHT);
        OWN_LOOP(TERM_SHIFT_RIGHT_SIGNED);
        OWN_LOOP(TERM_EQUAL);
        OWN_LOOP(TERM_BELOW);
        OWN_LOOP(TERM_LESS);
    default:
        first = compute_each(vectors, op, a, b, results);
    }
    return (struct exact){first, intern(vectors, results)};
}

struct exact exactly(struct thread_vectors *vectors, enum term_op op, struct exact a,
                     struct exact b)
{
    if (!a.vector && !b.vector)
        return just(compute_word(op, a.constant, b.constant));
    uint32_t apart = 0; /* a constant that passes through, so that more results are remembered */
    if (op == TERM_ADD || op == TERM_SUBTRACT || (op == TERM_MULTIPLY && !b.vector)) {
        apart = compute_word(op, a.constant, b.constant);
        if (op != TERM_MULTIPLY && !b.vector)
            return (struct exact){apart, a.vector};
        if (op == TERM_ADD && !a.vector)
            return (struct exact){apart, b.vector};
        a.constant = 0;
        b.constant = op == TERM_MULTIPLY ? b.constant : 0;
    }
    const uint64_t hash = mix_symbols((uint64_t)a.constant << 32 | b.constant,
                                      (uint64_t)a.vector << 32 | (uint64_t)b.vector << 8 | op);
    struct remembered_result *known = &vectors->results[(hash >> 32) % REMEMBERED];
    if (known->op != op || !is_same_exact(known->a, a) || !is_same_exact(known->b, b))
        *known = (struct remembered_result){a, b, compute_vectors(vectors, op, a, b), (uint8_t)op};
    return (struct exact){known->result.constant + apart, known->result.vector};
}

struct used_bits bits_used(const struct thread_vectors *vectors, struct exact a)
{
    const uint32_t *numbers = vector_numbers(vectors, a.vector);
    struct used_bits used = {a.constant, 0};
    for (size_t first = 0; a.vector && first < vectors->threads; first += CHUNK) {
        const uint32_t base = a.constant + numbers[first & -(size_t)vectors->warp_size];
        const uint32_t *chunk = numbers + first;
        for (size_t i = 0; i < CHUNK; i++) {
            used.any |= a.constant + chunk[i];
            used.differing |= (a.constant + chunk[i]) ^ base;
        }
    }
    return used;
}

struct exact exact_of(struct thread_vectors *vectors, const uint32_t *numbers)
{
    uint32_t differences[MAX_BLOCK_THREADS];
    for (size_t i = 0; i < vectors->threads; i++)
        differences[i] = numbers[i] - numbers[0];
    return (struct exact){numbers[0], intern(vectors, differences)};
}

vector_id threads_where(struct thread_vectors *vectors, struct exact truth, bool wanted)
{
    const uint32_t *differences = vector_numbers(vectors, truth.vector);
    if (!truth.vector && (truth.constant != 0) != wanted)
        return 0;
    uint32_t numbers[MAX_BLOCK_THREADS];
    for (size_t first = 0; first < vectors->threads; first += CHUNK)
        for (size_t i = 0; i < CHUNK; i++)
            numbers[first + i] =
                -(uint32_t)((truth.constant + differences[first + i] != 0) == wanted);
    return intern(vectors, numbers);
}
