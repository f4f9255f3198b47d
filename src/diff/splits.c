#include "src/diff/splits.h"

#include <stdlib.h>

#include "src/code/array_widths.h"
#include "src/code/kernel_counts.h"
#include "src/diff/loop_pairs.h"
#include "src/lint/tallies.h"
#include "src/tree/recorded.h"

#define NEW_OR_SPLIT                                                                               \
    "its narrow accesses are either new, or a wide access that was split when its loop was "       \
    "unrolled; see diff --by loop"
#define UNROLLED_OR_SPLIT                                                                          \
    "its loops are unrolled differently, so a wide access may or may not have been split"
#define MOVED_OR_SPLIT                                                                             \
    "either its loops were reordered, or an access was split in one loop while others were "       \
    "merged in another"
#define TRADED_OR_SPLIT                                                                            \
    "the accesses to one array became narrower and those to another wider, so a wide access may "  \
    "have been split"
#define LOOPS_UNKNOWN                                                                              \
    "telling a split access from different unrolling needs its loops, which are unknown "          \
    "(snapshots do not store them)"

/* ---- One part of a kernel ---- */

/* The numbers of accesses, by width. */
struct widths {
    int64_t of[ACCESS_WIDTHS];
};

/* A loop without the paired loops in it, or all that lies in no paired loop. */
struct part {
    struct widths before, after;
    /* Those of loops that come, go or change in it. Their last rounds may stand in this part. */
    struct widths unsettled;
};

static void add_widths(struct widths *sum, const uint32_t *accesses, int factor)
{
    for (size_t i = 0; i < ACCESS_WIDTHS; i++)
        sum->of[i] += factor * (int64_t)accesses[i];
}

/* By the accesses whose width's index is at least `from`, and below `to`. */
static double bytes_moved(const struct widths *widths, size_t from, size_t to)
{
    double sum = 0;
    for (size_t i = from; i < to; i++)
        sum += (double)widths->of[i] * access_widths[i];
    return sum;
}

/* A part's bytes on either side of one width. */
struct balance {
    double width;
    double had_wide, has_wide, had_narrow, has_narrow;
    int64_t new_pieces, pieces; /* narrow accesses: those gained, and all that there are now */
};

static struct balance balance_at(const struct part *part, size_t wide)
{
    struct balance balance = {.width = access_widths[wide],
                              .had_wide = bytes_moved(&part->before, wide, ACCESS_WIDTHS),
                              .has_wide = bytes_moved(&part->after, wide, ACCESS_WIDTHS),
                              .had_narrow = bytes_moved(&part->before, 0, wide),
                              .has_narrow = bytes_moved(&part->after, 0, wide)};
    for (size_t i = 0; i < wide; i++) {
        balance.pieces += part->after.of[i];
        if (part->after.of[i] > part->before.of[i])
            balance.new_pieces += part->after.of[i] - part->before.of[i];
    }
    return balance;
}

/* How many times as much is moved in all. */
static double growth_of(const struct balance *balance)
{
    return (balance->has_wide + balance->has_narrow) / (balance->had_wide + balance->had_narrow);
}

/* Whether wide accesses have given way to several narrow ones that move at least half as much. */
static bool gives_way(const struct balance *balance)
{
    const double gained = balance->has_narrow - balance->had_narrow, growth = growth_of(balance);
    if (balance->has_wide >= balance->had_wide || gained <= 0 || balance->new_pieces < 2)
        return false;
    /* Where less is moved in all, less unrolling explains that share of the loss. */
    return 2 * gained >= balance->had_wide * (growth < 1 ? growth : 1) - balance->has_wide;
}

/* Whether, for the same bytes, about one wide access is missing from each round. */
static bool share_falls(const struct balance *balance)
{
    const double growth = growth_of(balance);
    return balance->had_wide * growth - balance->has_wide >=
           0.9 * balance->width * (growth > 1 ? growth : 1);
}

/* Other unrolling may make up for the wide access that goes, or for the narrow ones that come. */
static bool has_room_for_split(const struct balance *balance)
{
    if (balance->has_wide < balance->had_wide)
        return 2 * balance->has_narrow >= balance->width;
    return balance->has_narrow - balance->had_narrow >= balance->width;
}

/* Whether the part has only gained or lost rounds with these widths. */
static bool changes_by(const struct part *part, const struct widths *round)
{
    const double size = bytes_moved(round, 0, ACCESS_WIDTHS),
                 change = bytes_moved(&part->after, 0, ACCESS_WIDTHS) -
                          bytes_moved(&part->before, 0, ACCESS_WIDTHS);
    for (size_t i = 0; i < ACCESS_WIDTHS; i++)
        if ((double)(part->after.of[i] - part->before.of[i]) * size !=
            (double)round->of[i] * change)
            return false;
    return size > 0;
}

static struct value split_in(const struct part *part)
{
    struct value split = flag_value(false);
    if (changes_by(part, &part->before) || changes_by(part, &part->unsettled))
        return split;
    const bool is_settled = bytes_moved(&part->unsettled, 0, ACCESS_WIDTHS) == 0;
    for (size_t wide = 1; wide < ACCESS_WIDTHS; wide++) {
        const struct balance balance = balance_at(part, wide);
        if (part->before.of[wide] <= 0 || balance.pieces < 2) /* one piece is no split */
            continue;
        if (gives_way(&balance) && bytes_moved(&part->unsettled, 0, wide) == 0)
            return flag_value(true);
        if (share_falls(&balance) && is_settled)
            split = unknown_value(NEW_OR_SPLIT);
        else if (has_room_for_split(&balance) && !is_settled)
            split = unknown_value(UNROLLED_OR_SPLIT);
    }
    return split;
}

/* ---- Loop by loop ---- */

/*
 * There is a part for each pair, and one more for the rest. Takes the accesses of one side's paired
 * loops out of the parts around them, into their own.
 */
static void share_out(struct arena *scratch, struct part *parts, struct loop_pairs pairs,
                      const struct regions *loops, enum side side, enum access_kind kind)
{
    size_t *pair_of = arena_allocate(scratch, loops->count, sizeof *pair_of),
           *part_of = arena_allocate(scratch, loops->count, sizeof *part_of);
    for (size_t i = 0; i < pairs.count; i++)
        if (pairs.items[i].of[side])
            pair_of[pairs.items[i].of[side] - loops->items] = i;
    for (size_t i = 0; i < loops->count; i++) { /* an outer one comes first */
        const struct region *loop = &loops->items[i],
                            *partner = pairs.items[pair_of[i]].of[other_side(side)];
        const uint32_t *accesses = loop->counts.accesses[kind];
        const size_t around = loop->parent == NO_LOOP ? pairs.count : part_of[loop->parent];
        part_of[i] = partner ? pair_of[i] : around;
        struct part *own = &parts[part_of[i]], *outer = &parts[around];
        add_widths(side == OLD ? &own->before : &own->after, accesses, 1);
        add_widths(side == OLD ? &outer->before : &outer->after, accesses, -1);
        if (!partner || partner->depth != loop->depth ||
            memcmp(accesses, partner->counts.accesses[kind], sizeof *loop->counts.accesses) != 0)
            add_widths(&outer->unsettled, accesses, 1);
    }
}

/* A function that several loops call counts in each, but only once in the whole. */
static bool is_overdrawn(const struct part *part)
{
    for (size_t i = 0; i < ACCESS_WIDTHS; i++)
        if (part->before.of[i] < 0 || part->after.of[i] < 0)
            return true;
    return false;
}

static struct value split_in_loops(struct arena *scratch, const struct build_accesses builds[SIDES],
                                   struct loop_pairs pairs, struct part whole,
                                   enum access_kind kind)
{
    struct part *parts = arena_allocate(scratch, pairs.count + 1, sizeof *parts);
    parts[pairs.count] = whole;
    /* The loops of separate functions are not listed, and so could have changed in any way. */
    if (builds[OLD].loop_count == builds[OLD].loops->count &&
        builds[NEW].loop_count == builds[NEW].loops->count)
        parts[pairs.count].unsettled = (struct widths){0};
    for (enum side side = OLD; side < SIDES; side++)
        share_out(scratch, parts, pairs, builds[side].loops, side, kind);
    struct value split = flag_value(false);
    for (size_t i = 0; i <= pairs.count && !value_low(split); i++) {
        const struct value own =
            is_overdrawn(&parts[i]) ? unknown_value(UNROLLED_OR_SPLIT) : split_in(&parts[i]);
        if (value_high(own))
            split = own;
    }
    return split;
}

static bool change_places(struct loop_pairs pairs)
{
    const struct region *last = NULL;
    for (const struct loop_pair *pair = pairs.items; pair != END_OF(&pairs); pair++) {
        if (!pair->of[OLD] || !pair->of[NEW])
            continue;
        if (last && pair->of[OLD] < last)
            return true;
        last = pair->of[OLD];
    }
    return false;
}

/* Loops pair by their widths too, so two that trade widths seem only to have changed places. */
static struct value split_in_any_order(struct arena *scratch,
                                       const struct build_accesses builds[SIDES], struct part whole,
                                       enum access_kind kind)
{
    const struct regions *old = builds[OLD].loops, *new = builds[NEW].loops;
    const struct loop_pairs pairs = pair_loops(scratch, old, new);
    const struct value split = split_in_loops(scratch, builds, pairs, whole, kind);
    if (value_high(split) || old->count != new->count || !change_places(pairs))
        return split;
    struct loop_pairs in_order = {0};
    for (size_t i = 0; i < old->count; i++) {
        if (old->items[i].parent != new->items[i].parent)
            return split;
        PUSH_IN(scratch, &in_order, ((struct loop_pair){{&old->items[i], &new->items[i]}}));
    }
    if (value_low(split_in_loops(scratch, builds, in_order, whole, kind)))
        return unknown_value(MOVED_OR_SPLIT);
    return split;
}

/* ---- Array by array ---- */

/* If the array had narrow accesses before, they may be of a loop that is now unrolled more. */
static struct value split_in_array(struct part part, bool has_loops)
{
    const struct value split = split_in(&part);
    part.unsettled = part.before;
    if (value_high(split) && has_loops && !value_low(split_in(&part)))
        return unknown_value(TRADED_OR_SPLIT);
    return split;
}

static struct array_split find_split_among(const struct span packed[SIDES], enum access_kind kind,
                                           bool has_loops)
{
    struct array_split found = {.is_split = flag_value(false)};
    struct span rest[SIDES] = {packed[OLD], packed[NEW]};
    struct array_widths old, new;
    bool has_new = next_array_widths(&rest[NEW], &new), has_merge = false;
    while (next_array_widths(&rest[OLD], &old)) {
        while (has_new && new.array < old.array)
            has_new = next_array_widths(&rest[NEW], &new);
        if (!has_new || new.array != old.array || old.kind != kind)
            continue;
        struct part part = {0};
        add_widths(&part.before, old.accesses, 1);
        add_widths(&part.after, new.accesses, 1);
        struct value split = split_in_array(part, has_loops);
        if (value_low(split) && !old.is_traced)
            split = unknown_value(TRADED_OR_SPLIT);
        if (!value_high(split)) {
            has_merge |=
                value_high(split_in(&(struct part){.before = part.after, .after = part.before}));
        } else if (!value_low(found.is_split)) {
            found.is_split = split;
            memcpy(found.counts[OLD].accesses[kind], old.accesses, sizeof old.accesses);
            memcpy(found.counts[NEW].accesses[kind], new.accesses, sizeof new.accesses);
        }
    }
    /* With no merge to hide it, a doubtful split would have shown in its loop. */
    if (!value_low(found.is_split) && !has_merge)
        found.is_split = flag_value(false);
    return found;
}

struct array_split find_array_split(struct node *const pair[SIDES], enum access_kind kind)
{
    const struct tallies old = tallies_of(pair[OLD]), new = tallies_of(pair[NEW]);
    if (old.refusal || new.refusal) {
        const bool has_mixed_widths = old.array_widths.size || new.array_widths.size;
        const char *why = old.refusal ? old.refusal : new.refusal;
        return (struct array_split){.is_split =
                                        has_mixed_widths ? unknown_value(why) : flag_value(false)};
    }
    struct array_split found =
        find_split_among((struct span[]){old.array_widths, new.array_widths}, kind,
                         accesses_of(pair[OLD]).loop_count || accesses_of(pair[NEW]).loop_count);
    if (value_high(found.is_split) && compare_layouts(pair[OLD], pair[NEW], SLOT_PARAMETER))
        found.is_split = unknown_value(TRADED_OR_SPLIT);
    return found;
}

/* ---- A whole kernel ---- */

struct build_accesses accesses_of(const struct node *kernel)
{
    const struct loop_summary *summary = loop_summary_of(kernel);
    const struct kernel_regions *found = kernel_regions_of(kernel, REGION_LOOP);
    return (struct build_accesses){
        &kernel_counts_of(kernel)->counts, summary ? summary->loops : FIGURE_UNKNOWN,
        summary && found ? &found->regions : NULL, summary ? summary->spread : NULL};
}

/* Whether the totals may hide a split, since another part of the kernel has made up for it. */
static bool may_cancel_out(const struct build_accesses builds[SIDES], const struct part *whole,
                           enum access_kind kind)
{
    if (!builds[OLD].spread || !builds[NEW].spread || !builds[OLD].spread[kind] ||
        builds[OLD].spread[kind] == builds[NEW].spread[kind])
        return false;
    for (size_t wide = 1; wide < ACCESS_WIDTHS; wide++)
        if (whole->before.of[wide] && balance_at(whole, wide).pieces >= 2)
            return true;
    return false;
}

struct value find_split(struct arena *scratch, const struct build_accesses builds[SIDES],
                        enum access_kind kind)
{
    struct part whole = {0};
    add_widths(&whole.before, builds[OLD].counts->accesses[kind], 1);
    add_widths(&whole.after, builds[NEW].counts->accesses[kind], 1);
    const uint64_t loops = max_u64(builds[OLD].loop_count, builds[NEW].loop_count);
    /* It takes two loops for wide accesses to go while narrow ones come, by unrolling alone. */
    const struct value if_alike = split_in(&whole);
    if (!loops || (loops == 1 && value_low(if_alike)))
        return if_alike;
    whole.unsettled = whole.before;
    const struct value split = split_in(&whole);
    if (value_low(split) ||
        !(value_high(split) || value_high(if_alike) || may_cancel_out(builds, &whole, kind)))
        return split;
    if (!builds[OLD].loops || !builds[NEW].loops)
        return unknown_value(LOOPS_UNKNOWN);
    return split_in_any_order(scratch, builds, whole, kind);
}

static bool needs_loops(struct arena *scratch, struct node *const pair[SIDES])
{
    for (size_t side = 0; side < SIDES; side++)
        if (!pair[side] || !kind_is_code(pair[side]->kind) || !loop_summary_of(pair[side]) ||
            node_is_restored(pair[side]))
            return false;
    const struct build_accesses builds[SIDES] = {accesses_of(pair[OLD]), accesses_of(pair[NEW])};
    for (enum access_kind kind = 0; kind < ACCESS_KINDS; kind++)
        if (find_split(scratch, builds, kind).type == VALUE_UNKNOWN)
            return true;
    return false;
}

void derive_loops_for_splits(struct task *task, const struct pairing *pairing)
{
    struct nodes objects = {0};
    struct arena scratch = {0};
    for (size_t i = 0; i < pairing->differences.count && !task_is_cancelled(task); i++) {
        struct node *const *pair = pairing->differences.items[i].pair;
        if (needs_loops(&scratch, pair)) {
            PUSH(&objects, pair[OLD]->parent);
            PUSH(&objects, pair[NEW]->parent);
        }
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    derive_for_objects(task, &objects, (struct needs){.of = {&loop_regions}});
    free(objects.items);
}
