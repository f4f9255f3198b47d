#include "src/diff/reach_changes.h"

#include "src/code/fingerprints.h"

/* The nearest ones tell what has changed, and a limit keeps the time for each pair short. */
enum { MAX_REACHED = 4096, SEEN_BITS = 1 << 16, MAX_NAMED = 3 };

struct reached {
    uint64_t own;
    uint32_t number, order;
};

/* One build's side of a pair. */
struct closure {
    const struct node *object;
    const struct fingerprint *all;
    uint32_t root;
    VECTOR(struct reached) reached; /* by hash */
    struct referent_numbers alone;  /* those whose like the other lacks, the nearest first */
    size_t sure_count;              /* the rest are only among several that it may reach */
    bool is_whole, has_sure_data, has_unsure_data; /* the last two are about those alone */
};

/* ---- What only one side reaches ---- */

static int by_hash(const void *a, const void *b)
{
    return compare_u64(((const struct reached *)a)->own, ((const struct reached *)b)->own);
}

static int by_order(const void *a, const void *b)
{
    return compare_u64(((const struct reached *)a)->order, ((const struct reached *)b)->order);
}

/* Adds what can be reached from the root and from those that are there already. */
static void spread(struct arena *arena, struct closure *reach, uint8_t *is_seen, bool takes_choices)
{
    const struct fingerprint *print = &reach->all[reach->root];
    for (size_t next = 0, steps = 0;; print = &reach->all[reach->reached.items[next++].number]) {
        const uint32_t count = print->own || takes_choices ? print->count : 0; /* 0: a set */
        for (uint32_t i = 0; i < count && steps < 16 * MAX_REACHED; i++, steps++) {
            const uint32_t to = print->targets[i], bit = to % SEEN_BITS;
            if (to == reach->root || is_seen[bit / 8] >> bit % 8 & 1 ||
                reach->reached.count == MAX_REACHED)
                continue;
            is_seen[bit / 8] |= (uint8_t)(1 << bit % 8);
            PUSH_IN(arena, &reach->reached,
                    ((struct reached){reach->all[to].own, to, (uint32_t)reach->reached.count}));
        }
        reach->is_whole &= steps < 16 * MAX_REACHED && reach->reached.count < MAX_REACHED;
        if (next == reach->reached.count)
            break;
    }
}

static struct closure reach_of(struct arena *arena, const struct node *code)
{
    const struct fingerprints *all = node_derived(code->parent, &all_fingerprints);
    struct closure reach = {code->parent, all->of, code->ordinal,
                            .is_whole = all->count <= SEEN_BITS};
    uint8_t is_seen[SEEN_BITS / 8] = {0};
    spread(arena, &reach, is_seen, false);
    reach.sure_count = reach.reached.count;
    spread(arena, &reach, is_seen, true);
    sort_array(reach.reached.items, reach.reached.count, sizeof(struct reached), by_hash);
    return reach;
}

static void find_alone(struct arena *arena, struct closure *reach, const struct closure *other)
{
    VECTOR(struct reached) alone = {0};
    for (size_t i = 0; i < reach->reached.count; i++) {
        const struct reached *each = &reach->reached.items[i];
        if (each->own &&
            !find_sorted(each, other->reached.items, other->reached.count, sizeof *each, by_hash))
            PUSH_IN(arena, &alone, *each);
    }
    sort_array(alone.items, alone.count, sizeof *alone.items, by_order);
    for (size_t i = 0; i < alone.count; i++) {
        const struct reached *each = &alone.items[i];
        const bool is_data = !(reach->all[each->number].flags & PRINT_IS_CODE),
                   is_sure = each->order < reach->sure_count;
        reach->has_sure_data |= is_data && is_sure;
        reach->has_unsure_data |= is_data && !is_sure;
        if (!is_data || is_sure || !reach->has_sure_data)
            PUSH_IN(arena, &reach->alone, each->number);
    }
}

/* Both reach the same things, but not from the same places. This goes down while the two agree. */
static void find_rewired(struct arena *arena, struct closure sides[SIDES])
{
    enum { MAX_DEPTH = 64 };
    uint32_t at[SIDES] = {sides[OLD].root, sides[NEW].root};
    for (size_t depth = 0; depth < MAX_DEPTH; depth++) {
        const struct fingerprint *old = &sides[OLD].all[at[OLD]], *new = &sides[NEW].all[at[NEW]];
        const size_t count = min_u64(min_u64(old->count, new->count), MAX_REACHED);
        size_t i = 0;
        while (i < count && whole_print(&sides[OLD].all[old->targets[i]]) ==
                                whole_print(&sides[NEW].all[new->targets[i]]))
            i++;
        if (i == count)
            return;
        at[OLD] = old->targets[i];
        at[NEW] = new->targets[i];
        if (sides[OLD].all[at[OLD]].own != sides[NEW].all[at[NEW]].own) {
            for (size_t side = 0; side < SIDES; side++)
                PUSH_IN(arena, &sides[side].alone, at[side]);
            return;
        }
    }
}

/* ---- In words ---- */

struct labels {
    struct span items[MAX_NAMED];
    size_t count, total;
};

static bool has_label(const struct labels *labels, struct span label)
{
    for (size_t i = 0; i < labels->count; i++)
        if (span_equal(labels->items[i], label))
            return true;
    return false;
}

static struct labels labels_of(struct arena *arena, const struct closure *reach, uint8_t mask,
                               uint8_t flags)
{
    struct labels labels = {0};
    for (size_t i = 0; i < reach->alone.count; i++) {
        const uint32_t number = reach->alone.items[i];
        if ((reach->all[number].flags & mask) != flags)
            continue;
        if (labels.count == MAX_NAMED) {
            labels.total++;
            continue;
        }
        const struct span label = fingerprint_label(arena, reach->object, number);
        if (label.size && !has_label(&labels, label)) {
            labels.items[labels.count++] = label;
            labels.total++;
        }
    }
    return labels;
}

/* With no commas, since those part the details. */
static void add_labels(struct text *text, const struct labels *labels)
{
    for (size_t i = 0; i < labels->count; i++) {
        text_put(text, i ? " and " : "");
        text_add(text, span_slice(labels->items[i], 0, 200));
    }
    if (labels->total > labels->count)
        text_print(text, " and %zu more", labels->total - labels->count);
}

static struct labels in_common(const struct labels *a, const struct labels *b)
{
    struct labels common = {0};
    for (size_t i = 0; i < a->count; i++)
        if (has_label(b, a->items[i]))
            common.items[common.count++] = a->items[i];
    if (common.count)
        common.total = common.count + min_u64(a->total - a->count, b->total - b->count);
    return common;
}

/* "callee act", or "callee low -> high". */
static void describe_alone(struct text *details, struct arena *arena,
                           const struct closure sides[SIDES], uint8_t kind, bool is_complete)
{
    const uint8_t named = is_complete ? 0 : PRINT_IS_NAMED;
    const struct labels old = labels_of(arena, &sides[OLD], PRINT_IS_CODE | named, kind | named),
                        new = labels_of(arena, &sides[NEW], PRINT_IS_CODE | named, kind | named),
                        common = in_common(&new, &old);
    if (is_complete ? !old.count && !new.count : !common.count)
        return;
    text_separate(details, ", ");
    text_put(details, kind == PRINT_IS_CODE ? "callee " : "data ");
    if (!is_complete || !old.count || common.count) {
        add_labels(details, is_complete ? &new : &common);
        return;
    }
    add_labels(details, &old);
    text_put(details, new.count ? " -> " : " was removed");
    add_labels(details, &new);
}

/* Of words like "ieee_mode=1". One that is left out is 0. */
static struct span mode_value(struct span modes, struct span key)
{
    while (modes.size) {
        struct span word = span_split(&modes, ' ');
        if (span_equal(span_split(&word, '='), key))
            return word;
    }
    return SPAN("0");
}

static void describe_modes(struct text *details, const struct name *old, const struct name *new)
{
    enum { LONGEST = 1024 };
    const struct span modes[SIDES] = {old ? span_slice(old->text, 0, LONGEST) : SPAN(""),
                                      new ? span_slice(new->text, 0, LONGEST) : SPAN("")};
    for (size_t side = 0; side < SIDES; side++)
        for (struct span rest = modes[side]; rest.size;) {
            const struct span key = span_until(span_split(&rest, ' '), '=');
            const struct span before = mode_value(modes[OLD], key),
                              after = mode_value(modes[NEW], key);
            if (span_equal(before, after) || (side == NEW && !span_is(before, "0")))
                continue;
            text_separate(details, ", ");
            text_print(details, "%.*s %.*s -> %.*s", SPAN_PRINT(key), SPAN_PRINT(before),
                       SPAN_PRINT(after));
        }
}

struct reach_change describe_reach(struct text *details, struct node *const pair[SIDES],
                                   bool has_same_instructions)
{
    const struct fingerprint *old = fingerprint_of(pair[OLD]), *new = fingerprint_of(pair[NEW]);
    struct reach_change change = {0};
    if (old->reach == new->reach)
        return change;
    const size_t size = details->size;
    describe_modes(details, old->modes[MODES_OF_ARITHMETIC], new->modes[MODES_OF_ARITHMETIC]);
    if (has_same_instructions)
        describe_modes(details, old->modes[MODES_OF_LAUNCH], new->modes[MODES_OF_LAUNCH]);
    change.has_other_data = details->size > size;

    struct arena arena = {0};
    struct closure sides[SIDES] = {reach_of(&arena, pair[OLD]), reach_of(&arena, pair[NEW])};
    find_alone(&arena, &sides[OLD], &sides[NEW]);
    find_alone(&arena, &sides[NEW], &sides[OLD]);
    if (has_same_instructions && !sides[OLD].alone.count && !sides[NEW].alone.count)
        find_rewired(&arena, sides);
    for (size_t side = 0; side < SIDES; side++) {
        change.has_other_callees |= !sides[side].is_whole;
        for (size_t i = 0; i < sides[side].alone.count; i++) {
            const uint8_t flags = sides[side].all[sides[side].alone.items[i]].flags;
            change.has_other_data |= !(flags & PRINT_IS_CODE);
            change.has_other_within |= flags & PRINT_IS_IN_CALLER;
            change.has_other_callees |=
                (flags & (PRINT_IS_CODE | PRINT_IS_IN_CALLER)) == PRINT_IS_CODE;
        }
    }
    describe_alone(details, &arena, sides, PRINT_IS_CODE, has_same_instructions);
    const size_t before_data = details->size;
    describe_alone(details, &arena, sides, 0, has_same_instructions);
    if (details->size > before_data && !sides[OLD].has_sure_data && !sides[NEW].has_sure_data &&
        (sides[OLD].has_unsure_data || sides[NEW].has_unsure_data))
        text_put(details, " (which it may read)");
    arena_free(&arena);
    if (has_same_instructions && details->size == size) {
        text_separate(details, ", ");
        text_put(details, "an address points to something else");
        change.has_other_data = true;
    }
    return change;
}
