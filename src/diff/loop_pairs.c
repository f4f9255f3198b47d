#include "src/diff/loop_pairs.h"

enum {
    WHOLE = 1000, /* a likeness is in thousandths */
    LEAST_LIKENESS = 300,
    LINE_BONUS = 400,
    DEPTH_BONUS = 50,
    WIDTH_BONUS = 150,
    OPCODES_BONUS = 50,
    /* Among copies of one loop, the order decides. The bonus shrinks with each place out of order.
     */
    PLACE_BONUS = 40,
    PLACE_STEP = 10,
    /* So that time stays linear, a partner is sought only so many loops from the expected place. */
    REACH = 64,
};

/* ---- How alike two loops are ---- */

/* A loop's weighted counts, by class. */
struct shape {
    uint64_t of[CLASS_COUNT], sum;
};

/* One of the classes that a compiler may put in each other's place stands for them all. */
static enum op_class kin_of(enum op_class class)
{
    switch (class) {
    case CLASS_GENERIC:
    case CLASS_ASYNC_COPY:
        return CLASS_GLOBAL_LOAD;
    case CLASS_UNIFORM:
    case CLASS_MOVE:
    case CLASS_CONSTANT:
        return CLASS_INTEGER;
    default:
        return class;
    }
}

/* The source decides the accesses and the arithmetic. The compiler decides much of the rest. */
static uint64_t weight_of(enum op_class class)
{
    switch (class) {
    case CLASS_PADDING:
    case CLASS_FILLER:
    case CLASS_WAIT:
    case CLASS_LOCAL:
        return 0;
    case CLASS_INTEGER:
    case CLASS_CONTROL:
    case CLASS_OTHER:
    case CLASS_UNKNOWN:
        return 1;
    default:
        return class_group(class) == GROUP_OTHER ? 3 : 8;
    }
}

static struct shape *shapes_of(struct arena *arena, const struct regions *loops)
{
    struct shape *shapes = arena_allocate(arena, loops->count, sizeof *shapes);
    for (size_t i = 0; i < loops->count; i++) {
        for (enum op_class class = 0; class < CLASS_COUNT; class ++) {
            const uint64_t weight = loops->items[i].counts.of[class] * weight_of(kin_of(class));
            shapes[i].of[kin_of(class)] += weight;
            shapes[i].sum += weight;
        }
    }
    return shapes;
}

/* What they share in proportions, which unrolling leaves as they are, and a little in counts. */
static uint32_t likeness_of(const struct shape *a, const struct shape *b)
{
    if (!a->sum || !b->sum)
        return a->sum == b->sum ? WHOLE : 0;
    uint64_t common = 0, common_part = 0;
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        common += min_u64(a->of[i], b->of[i]);
        common_part += min_u64(a->of[i] * b->sum, b->of[i] * a->sum);
    }
    const uint64_t part = common_part / a->sum * WHOLE / b->sum,
                   by_part = part * WHOLE / (2 * WHOLE - part),
                   by_count = common * WHOLE / (a->sum + b->sum - common);
    return (uint32_t)(4 * by_part + by_count) / 5;
}

static bool have_same_opcodes(struct mnemonic_counts a, struct mnemonic_counts b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (a.items[i].count != b.items[i].count || strcmp(a.items[i].name, b.items[i].name) != 0)
            return false;
    return a.count == b.count;
}

static bool have_same_line(const struct region *a, const struct region *b)
{
    return a->file && b->file && a->line && a->line == b->line &&
           strcmp(source_base_name(a->file), source_base_name(b->file)) == 0;
}

/* ---- Pairing, the most alike first ---- */

struct candidate {
    uint32_t loops[SIDES];
    uint32_t score, distance;
};

struct candidates {
    struct candidate *items;
    size_t count, capacity;
};

static int best_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->score != b->score)
        return compare_u64(b->score, a->score);
    if (a->distance != b->distance)
        return compare_u64(a->distance, b->distance);
    const int order = compare_u64(a->loops[OLD], b->loops[OLD]);
    return order ? order : compare_u64(a->loops[NEW], b->loops[NEW]);
}

static struct candidates find_candidates(struct arena *arena, const struct regions *old,
                                         const struct regions *new)
{
    const struct shape *old_shapes = shapes_of(arena, old), *new_shapes = shapes_of(arena, new);
    const bool are_only_ones = old->count == 1 && new->count == 1;
    struct candidates found = {0};
    for (uint32_t i = 0; i < old->count; i++) {
        const uint64_t expected = (uint64_t)i * new->count / old->count;
        for (uint64_t k = expected - min_u64(expected, REACH);
             k < min_u64(new->count, expected + REACH); k++) {
            uint32_t score = likeness_of(&old_shapes[i], &new_shapes[k]);
            if (have_same_line(&old->items[i], &new->items[k]))
                score += LINE_BONUS;
            if (score < LEAST_LIKENESS && !are_only_ones)
                continue;
            if (old->items[i].depth == new->items[k].depth)
                score += DEPTH_BONUS;
            if (old->items[i].counts.widest_load == new->items[k].counts.widest_load)
                score += WIDTH_BONUS;
            if (have_same_opcodes(old->items[i].body.mnemonics, new->items[k].body.mnemonics))
                score += OPCODES_BONUS;
            const uint64_t distance = max_u64(k, expected) - min_u64(k, expected);
            score += PLACE_BONUS - (uint32_t)min_u64(PLACE_BONUS, distance * PLACE_STEP);
            PUSH_IN(arena, &found,
                    ((struct candidate){{i, (uint32_t)k}, score, (uint32_t)distance}));
        }
    }
    sort_array(found.items, found.count, sizeof *found.items, best_first);
    return found;
}

struct loop_pairs pair_loops(struct arena *arena, const struct regions *old,
                             const struct regions *new)
{
    struct loop_pairs pairs = {0};
    for (size_t i = 0; i < new->count; i++)
        PUSH_IN(arena, &pairs, ((struct loop_pair){.of[NEW] = &new->items[i]}));
    bool *is_paired = arena_allocate(arena, old->count, sizeof *is_paired);
    const struct candidates candidates = find_candidates(arena, old, new);
    for (size_t i = 0; i < candidates.count; i++) {
        const uint32_t *loops = candidates.items[i].loops;
        if (is_paired[loops[OLD]] || pairs.items[loops[NEW]].of[OLD])
            continue;
        is_paired[loops[OLD]] = true;
        pairs.items[loops[NEW]].of[OLD] = &old->items[loops[OLD]];
    }
    for (size_t i = 0; i < old->count; i++)
        if (!is_paired[i])
            PUSH_IN(arena, &pairs, ((struct loop_pair){.of[OLD] = &old->items[i]}));
    return pairs;
}
