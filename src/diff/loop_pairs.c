#include "src/diff/loop_pairs.h"

enum {
    WHOLE = 1000, /* a likeness is in thousandths */
    LEAST_LIKENESS = 300,
    LEAST_PART_OF_COPY = 800,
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

enum { OF_SOURCE = 3 };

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
        return class_group(class) == GROUP_OTHER ? OF_SOURCE : 8;
    }
}

/* Of the classes that weigh at least so much. */
static struct shape shape_of(const struct region *loop, uint64_t least_weight)
{
    struct shape shape = {0};
    for (enum op_class class = 0; class < CLASS_COUNT; class ++) {
        const uint64_t weight = weight_of(kin_of(class));
        if (weight >= least_weight) {
            shape.of[kin_of(class)] += weight * loop->counts.of[class];
            shape.sum += weight * loop->counts.of[class];
        }
    }
    return shape;
}

static struct shape *shapes_of(struct arena *arena, const struct regions *loops)
{
    struct shape *shapes = arena_allocate(arena, loops->count, sizeof *shapes);
    for (size_t i = 0; i < loops->count; i++)
        shapes[i] = shape_of(&loops->items[i], 1);
    return shapes;
}

/* What they share in proportions, which unrolling leaves as they are. Neither may be empty. */
static uint64_t common_part(const struct shape *a, const struct shape *b)
{
    uint64_t common = 0;
    for (size_t i = 0; i < CLASS_COUNT; i++)
        common += min_u64(a->of[i] * b->sum, b->of[i] * a->sum);
    return common / a->sum * WHOLE / b->sum;
}

/* In thousandths: mostly by common_part, and a little by the counts themselves. */
static uint32_t likeness_of(const struct shape *a, const struct shape *b)
{
    if (!a->sum || !b->sum)
        return a->sum == b->sum ? WHOLE : 0;
    uint64_t common = 0;
    for (size_t i = 0; i < CLASS_COUNT; i++)
        common += min_u64(a->of[i], b->of[i]);
    const uint64_t part = common_part(a, b), by_part = part * WHOLE / (2 * WHOLE - part),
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

/* ---- Remainder loops: the copies that unrolling leaves for the last iterations ---- */

/* Whether a round of one does the accesses and the arithmetic of several rounds of the other. */
static bool is_unrolled_from(const struct region *loop, const struct region *copy)
{
    if (loop->parent != copy->parent || (loop->line && copy->line && !have_same_line(loop, copy)))
        return false;
    const struct shape long_round = shape_of(loop, OF_SOURCE),
                       short_round = shape_of(copy, OF_SOURCE);
    if (!short_round.sum || 2 * long_round.sum < 3 * short_round.sum)
        return false;
    bool has_multiple = false;
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        const uint64_t many = long_round.of[i], few = short_round.of[i];
        if (many < few || (many && !few))
            return false;
        has_multiple |= many > few && many % few == 0;
    }
    return has_multiple && common_part(&long_round, &short_round) >= LEAST_PART_OF_COPY;
}

/* The loop beside it that lies in the same one, or NO_LOOP. Those within either stand between. */
static uint32_t neighbour_of(const struct regions *loops, uint32_t index, int step)
{
    for (uint32_t i = index + (uint32_t)step, left = REACH; i < loops->count && left;
         i += (uint32_t)step, left--)
        if (loops->items[i].depth <= loops->items[index].depth)
            return i;
    return NO_LOOP;
}

/* The unrolled loop for whose last rounds this one stands, or NO_LOOP. */
static uint32_t main_loop_of(const struct regions *loops, uint32_t copy)
{
    for (int step = -1; step <= 1; step += 2) {
        const uint32_t other = neighbour_of(loops, copy, step);
        if (other != NO_LOOP && is_unrolled_from(&loops->items[other], &loops->items[copy]))
            return other;
    }
    return NO_LOOP;
}

/*
 * Such a copy is most like the loop before unrolling, but the time goes to the unrolled one. So if
 * that has no partner, or only one with loads of another width, it takes the copy's, unless that is
 * a copy too.
 */
static void prefer_main_loops(const struct regions *const loops[SIDES], uint32_t *partners[SIDES],
                              enum side side)
{
    const enum side other = other_side(side);
    for (uint32_t i = 0; i < loops[other]->count; i++) {
        uint32_t *partner = &partners[other][i];
        if (*partner == NO_LOOP || main_loop_of(loops[other], i) != NO_LOOP)
            continue;
        for (uint32_t unrolled; (unrolled = main_loop_of(loops[side], *partner)) != NO_LOOP;) {
            const uint32_t former = partners[side][unrolled];
            const uint8_t width = loops[side]->items[unrolled].counts.widest_load;
            if (former != NO_LOOP) {
                if (loops[other]->items[former].counts.widest_load == width ||
                    loops[other]->items[i].counts.widest_load != width)
                    break;
                partners[other][former] = NO_LOOP;
            }
            partners[side][*partner] = NO_LOOP;
            partners[side][unrolled] = i;
            *partner = unrolled;
        }
    }
}

struct loop_pairs pair_loops(struct arena *arena, const struct regions *old,
                             const struct regions *new)
{
    const struct regions *const loops[SIDES] = {old, new};
    uint32_t *partners[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        partners[side] = arena_allocate(arena, loops[side]->count, sizeof(uint32_t));
        for (size_t i = 0; i < loops[side]->count; i++)
            partners[side][i] = NO_LOOP;
    }
    const struct candidates candidates = find_candidates(arena, old, new);
    for (size_t i = 0; i < candidates.count; i++) {
        const uint32_t *pair = candidates.items[i].loops;
        if (partners[OLD][pair[OLD]] == NO_LOOP && partners[NEW][pair[NEW]] == NO_LOOP) {
            partners[OLD][pair[OLD]] = pair[NEW];
            partners[NEW][pair[NEW]] = pair[OLD];
        }
    }
    prefer_main_loops(loops, partners, OLD);
    prefer_main_loops(loops, partners, NEW);
    prefer_main_loops(loops, partners, OLD); /* for those that have just lost a partner */

    struct loop_pairs pairs = {0};
    for (size_t i = 0; i < new->count; i++) {
        const uint32_t partner = partners[NEW][i];
        PUSH_IN(arena, &pairs,
                ((struct loop_pair){
                    {partner == NO_LOOP ? NULL : &old->items[partner], &new->items[i]}}));
    }
    for (size_t i = 0; i < old->count; i++)
        if (partners[OLD][i] == NO_LOOP)
            PUSH_IN(arena, &pairs, ((struct loop_pair){.of[OLD] = &old->items[i]}));
    return pairs;
}
