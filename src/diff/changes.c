#include "src/diff/changes.h"

#include <pthread.h>

#include "src/base/printable.h"
#include "src/code/calls.h"
#include "src/code/digests.h"
#include "src/code/fingerprints.h"
#include "src/code/kernel_counts.h"
#include "src/diff/reach_changes.h"
#include "src/diff/splits.h"
#include "src/keys/launch_config.h"
#include "src/names/names.h"
#include "src/tree/recorded.h"

/* A figure of a kernel in the old build and the new. */
struct step {
    struct value before, after;
    struct node *const *pair;
};

/* A sign of a slower kernel is a flag, which is unknown where the bounds leave it open. */
typedef struct value sign_fn(struct step step);

static struct value open_sign(struct step step)
{
    return unknown_value(step.after.type == VALUE_UNKNOWN ? step.after.reason : step.before.reason);
}

static struct value grows(struct step step)
{
    if (value_low(step.after) > value_high(step.before))
        return flag_value(true);
    return value_high(step.after) <= value_low(step.before) ? flag_value(false) : open_sign(step);
}

static struct value shrinks(struct step step)
{
    return grows((struct step){step.after, step.before, step.pair});
}

/* Fewer may only be less unrolling. */
static struct value vanishes(struct step step)
{
    if (value_low(step.after) || !value_high(step.before))
        return flag_value(false);
    return value_low(step.before) && !value_high(step.after) ? flag_value(true) : open_sign(step);
}

static bool is_doubted(struct value value, enum doubt doubt)
{
    return value.type == VALUE_UNKNOWN && value.reason == doubt_text(doubt);
}

/* If both builds call code that neither contains, only the code that they do contain is compared.
 */
static struct step within_builds(struct step step)
{
    if ((is_doubted(step.before, DOUBT_POINTER) && is_doubted(step.after, DOUBT_POINTER)) ||
        (is_doubted(step.before, DOUBT_UNLINKED) && is_doubted(step.after, DOUBT_UNLINKED))) {
        step.before = number_value(step.before.bound);
        step.after = number_value(step.after.bound);
    }
    return step;
}

/* Where the whole stack is unknown, a larger frame of the kernel's own is sign enough. */
static struct value stack_grows(struct step step)
{
    bool had_frame = figure_known(node_figures(step.pair[OLD]), FIGURE_LEAST_STACK) ||
                     is_doubted(step.before, DOUBT_ALLOCA);
    if (is_doubted(step.before, DOUBT_OLD_SNAPSHOT))
        had_frame = step.after.type == VALUE_NUMBER || is_doubted(step.after, DOUBT_OLD_SNAPSHOT);
    if (had_frame && value_has_amount(step.after) && value_low(step.after) > value_low(step.before))
        return flag_value(true);
    return grows(step);
}

/* In a kernel that computes mostly in fp64, more may only be more unrolling. */
static struct value fp64_creeps_in(struct step step)
{
    const struct kernel_counts *old = kernel_counts_of(step.pair[OLD]);
    const uint32_t *of = old ? old->counts.of : NULL;
    if (of &&
        (uint64_t)of[CLASS_FP64] + of[CLASS_FP64_TENSOR] >
            (uint64_t)of[CLASS_FP32] + of[CLASS_FP16] + of[CLASS_CONVERT] + of[CLASS_FP64_CONVERT])
        return flag_value(false);
    return grows(step);
}

/* Whatever a launch adds to both, the new kernel fits as well as the old unless it needs more. */
static struct value occupancy_falls(struct step step)
{
    const struct figures *old = node_figures(step.pair[OLD]), *new = node_figures(step.pair[NEW]);
    const bool are_both_open =
        step.before.type == VALUE_UNKNOWN && step.after.type == VALUE_UNKNOWN;
    bool fits_as_well = new->of[FIGURE_REGISTERS] <= old->of[FIGURE_REGISTERS];
    if (value_has_amount(step.before) && value_has_amount(step.after))
        fits_as_well = value_high(step.after) >= value_high(step.before);
    if (are_both_open && fits_as_well && new->of[FIGURE_SHARED] <= old->of[FIGURE_SHARED])
        return flag_value(false);
    return shrinks(step);
}

/* Adds details that go with the figure `index`, and that rank as a change of it does. */
typedef void describe_fn(struct text *details, struct node *const pair[SIDES], unsigned index,
                         struct change *change);
static describe_fn describe_splits;

enum harm { HARMLESS = 0, IF_MORE, IF_LESS };

/* What is compared, the weightiest first. */
static const struct {
    const char *key;
    enum harm harm;        /* for the order of the rows */
    sign_fn *sign;         /* if it can make a row `worse` */
    describe_fn *describe; /* if there is more to tell than the figure */
} compared[] = {
    {"occupancy", IF_LESS, .sign = occupancy_falls},
    {"loop_spills", IF_MORE, .sign = grows},
    {"tensor_ops", IF_LESS, .sign = vanishes},
    {"widest_load", IF_LESS, shrinks, describe_splits},
    {"fp64_ops", IF_MORE, .sign = fp64_creeps_in},
    {"spills", IF_MORE, .sign = grows},
    {"stack_bytes", IF_MORE, .sign = stack_grows},
    {"local_bytes", IF_MORE, .sign = grows},
    {"registers", .harm = IF_MORE},
    {"shared_bytes", .harm = IF_MORE},
    {"code_bytes", .harm = IF_MORE},
    {"sgprs", .harm = HARMLESS},
    {"agprs", .harm = HARMLESS},
    {"sgpr_spills", .harm = HARMLESS},
    {"parameter_count", .harm = HARMLESS},
    {"parameter_bytes", .harm = HARMLESS},
    {"barriers", .harm = HARMLESS},
    {"shared_reserved_bytes", .harm = HARMLESS},
    {"dynamic_shared", .harm = HARMLESS},
    {"wave_size", .harm = HARMLESS},
    {"max_threads", .harm = HARMLESS},
    {"max_registers", .harm = HARMLESS},
    {"min_blocks", .harm = HARMLESS},
    {"max_cluster", .harm = HARMLESS},
    {"required_block", .harm = HARMLESS},
    {"cluster", .harm = HARMLESS},
    {"block_is_default", .harm = HARMLESS},
};

/*
 * An importance has a rank in its high bits, and an amount below. A note at the top tells of a
 * target that comes or goes as a whole, so its many rows make way for those that only a row can
 * tell of.
 */
enum {
    RANK_DOUBTFUL = 0,
    RANK_TARGET_GAINED = 1,
    RANK_ADDED = 2,
    RANK_CHANGED = 3,
    RANK_TARGET_LOST = 4,
    RANK_HARMED = 5, /* and up: by whether it is worse, and then by the figure */
    RANK_WARNED = RANK_HARMED + COUNT(compared), /* the least of those that are worse */
    RANK_LAYOUT = RANK_HARMED + 2 * COUNT(compared),
    RANK_REMOVED = RANK_LAYOUT + 1,
    RANK_SHIFT = 32,
};

static const struct key *keys[COUNT(compared)];

static void find_keys(void)
{
    for (size_t i = 0; i < COUNT(compared); i++)
        keys[i] = key_named(compared[i].key);
}

static uint64_t importance(unsigned rank, uint64_t amount)
{
    return (uint64_t)rank << RANK_SHIFT | min_u64(amount, UINT32_MAX);
}

/* The threads for one side's occupancy: the block that either side requires, or else the smaller.
 */
static uint32_t common_block(struct node *const pair[SIDES], enum side side)
{
    const struct node *own = pair[side], *other = pair[other_side(side)];
    const uint32_t threads = usual_launch_config(own).threads;
    if (!other || other->kind != KIND_KERNEL || has_fixed_block(own))
        return threads;
    const uint32_t theirs = usual_launch_config(other).threads;
    if (has_fixed_block(other) && theirs <= node_figures(own)->of[FIGURE_MAX_THREADS])
        return theirs;
    return (uint32_t)min_u64(threads, theirs);
}

struct value paired_value(struct arena *arena, struct node *const pair[SIDES], enum side side,
                          const struct key *key)
{
    const struct value value = key_value(arena, pair[side], key);
    if (value.type == VALUE_NONE || strcmp(key->name, "occupancy") != 0)
        return value;
    const struct gpu gpu = gpu_from_target(node_target(pair[side]));
    return occupancy_at(pair[side], &gpu, common_block(pair, side));
}

/* A figure that only one build has a value for is no change. */
static bool is_worth_telling(const struct key *key, struct step step)
{
    const bool has_amounts = value_has_amount(step.before) && value_has_amount(step.after);
    const bool is_old = recorded_version(step.pair[OLD]->parent) == 1 ||
                        recorded_version(step.pair[NEW]->parent) == 1;
    if (is_old && key->needs && value_low(step.before) == value_low(step.after))
        return false;
    return !values_are_equal(step.before, step.after) &&
           (has_amounts || !key->needs || key->needs == &call_figures);
}

static void weigh(struct change *change, unsigned index, struct step step, bool is_worse)
{
    if (compared[index].harm == HARMLESS || !value_has_amount(step.before) ||
        !value_has_amount(step.after))
        return;
    const int64_t growth = value_amount(step.after) - value_amount(step.before);
    const int64_t harm = compared[index].harm == IF_MORE ? growth : -growth;
    const unsigned rank = RANK_LAYOUT - 1 - index - (is_worse ? 0 : (unsigned)COUNT(compared));
    if (harm > 0)
        change->importance = max_u64(change->importance, importance(rank, (uint64_t)harm));
}

static struct value sign_of(unsigned index, struct step step, const struct change *change)
{
    if (!compared[index].sign || step.before.type == VALUE_NONE || step.after.type == VALUE_NONE)
        return flag_value(false);
    const struct value sign = compared[index].sign(within_builds(step));
    /* The same instructions have the same counts, whatever those are. */
    const bool is_settled = change->has_same_code && compared[index].sign != occupancy_falls;
    return sign.type == VALUE_UNKNOWN && is_settled ? flag_value(false) : sign;
}

/* One sure sign decides, and else one that is unknown leaves it open. */
static void add_sign(struct change *change, struct value sign)
{
    if (!value_low(change->is_worse) && (value_low(sign) || change->is_worse.type == VALUE_FLAG))
        change->is_worse = sign;
}

/* Without the widths, all that is known is that a split changes the number of accesses. */
static bool has_other_accesses(const struct counts *old, const struct counts *new)
{
    static const enum op_class classes[] = {CLASS_GLOBAL_LOAD, CLASS_GLOBAL_STORE, CLASS_GENERIC,
                                            CLASS_ASYNC_COPY, CLASS_SHARED};
    for (size_t i = 0; i < COUNT(classes); i++)
        if (new->of[classes[i]] != old->of[classes[i]])
            return true;
    return false;
}

static void add_split(struct change *change, unsigned index, struct value split)
{
    add_sign(change, split);
    if (value_low(split))
        change->importance = max_u64(change->importance, importance(RANK_LAYOUT - 1 - index, 0));
}

/* For a split that the widths of the kernel and of its loops do not show. */
static void describe_array_split(struct text *details, struct node *const pair[SIDES],
                                 unsigned index, enum access_kind kind, struct change *change)
{
    if (change->code == CODE_SCHEDULING)
        return;
    const struct array_split found = find_array_split(pair, kind);
    const char *old = widths_text(details->arena, &found.counts[OLD], kind);
    add_split(change, index, found.is_split);
    if (value_high(found.is_split) && *old) {
        text_separate(details, ", ");
        text_print(details, "%s of one array %s -> %s", access_kind_name(kind), old,
                   widths_text(details->arena, &found.counts[NEW], kind));
    }
}

static void describe_splits(struct text *details, struct node *const pair[SIDES], unsigned index,
                            struct change *change)
{
    const struct kernel_counts *before = kernel_counts_of(pair[OLD]),
                               *after = kernel_counts_of(pair[NEW]);
    if (!before || !after || change->has_same_code)
        return;
    const struct counts *old = &before->counts, *new = &after->counts;
    if (old->lacks_widths || new->lacks_widths) {
        if (has_other_accesses(old, new))
            add_sign(change, unknown_value(WIDTHS_UNRECORDED));
        describe_array_split(details, pair, index, ACCESS_LOAD, change); /* in doubt for any kind */
        return;
    }
    const struct build_accesses builds[SIDES] = {accesses_of(pair[OLD]), accesses_of(pair[NEW])};
    for (enum access_kind kind = 0; kind < ACCESS_KINDS; kind++) {
        const struct value split = find_split(details->arena, builds, kind);
        if (!value_high(split)) {
            describe_array_split(details, pair, index, kind, change);
            continue;
        }
        add_split(change, index, split);
        text_separate(details, ", ");
        if (memcmp(old->accesses[kind], new->accesses[kind], sizeof *old->accesses) == 0)
            text_print(details, "%s of different widths in a loop", access_kind_name(kind));
        else
            text_print(details, "%s %s -> %s", access_kind_name(kind),
                       widths_text(details->arena, old, kind),
                       widths_text(details->arena, new, kind));
    }
}

static void describe_figures(struct text *details, struct node *const pair[SIDES],
                             struct change *change)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_keys);
    for (unsigned i = 0; i < COUNT(compared); i++) {
        const struct step step = {paired_value(details->arena, pair, OLD, keys[i]),
                                  paired_value(details->arena, pair, NEW, keys[i]), pair};
        const struct value sign = sign_of(i, step, change);
        add_sign(change, sign);
        weigh(change, i, step, value_low(sign));
        if (compared[i].describe)
            compared[i].describe(details, pair, i, change);
        if (!value_low(sign) && !is_worth_telling(keys[i], step))
            continue;
        text_separate(details, ", ");
        text_print(details, "%s ", compared[i].key);
        value_add_to(details, step.before);
        text_put(details, " -> ");
        value_add_to(details, step.after);
    }
}

static bool add_detail(struct text *details, bool applies, const char *detail)
{
    if (applies) {
        text_separate(details, ", ");
        text_put(details, detail);
    }
    return applies;
}

/* What makes the pair worse comes first: the figures if they do, and else the new warnings. */
static void describe_figures_and_findings(struct text *details, const struct difference *difference,
                                          struct change *change)
{
    struct text figures = {.arena = details->arena};
    if (difference->pair[OLD])
        describe_figures(&figures, difference->pair, change);
    change->findings = finding_changes_of(details->arena, difference, change->has_same_code);
    const struct span gained = change->findings.gained, lost = change->findings.lost;
    const bool figures_lead = value_low(change->is_worse);
    add_detail(details, gained.size && !figures_lead, span_chars(gained));
    add_detail(details, figures.size, span_chars(text_span(&figures)));
    add_detail(details, gained.size && figures_lead, span_chars(gained));
    add_detail(details, lost.size, span_chars(lost));
    add_sign(change, change->findings.is_worse);
    if (gained.size)
        change->importance = max_u64(change->importance, importance(RANK_WARNED, 0));
}

static bool has_same_code(const struct node *old, const struct node *new)
{
    if (fingerprint_of(old) && fingerprint_of(new))
        return fingerprint_of(old)->own == fingerprint_of(new)->own;
    if (has_digest(old, &loose_digests) && has_digest(new, &loose_digests))
        return stable_digest(old) == stable_digest(new);
    return exact_digest(old) == exact_digest(new);
}

static enum code_change code_change_of(const struct node *old, const struct node *new)
{
    if (!has_digest(old, &loose_digests) || !has_digest(new, &loose_digests) ||
        !kernel_hashes(old)->unscheduled)
        return CODE_UNKNOWN;
    return has_same_code(old, new) ? CODE_SAME
                                   : change_between(kernel_hashes(old), kernel_hashes(new));
}

/* Where the instructions are the same, or only scheduled otherwise, this decides the kind. */
static void describe_what_it_reaches(struct text *details, struct node *const pair[SIDES],
                                     struct change *change)
{
    if (!fingerprint_of(pair[OLD]) || !fingerprint_of(pair[NEW]))
        return;
    const bool is_alike = change->has_same_code || change->code == CODE_SCHEDULING;
    const struct reach_change reach = describe_reach(details, pair, is_alike);
    /* The hash without scheduling takes in the functions within the kernel. */
    const bool is_rescheduled =
        reach.has_other_within && change->code != CODE_UNKNOWN &&
        change_between(kernel_hashes(pair[OLD]), kernel_hashes(pair[NEW])) == CODE_SCHEDULING;
    if (is_alike && (reach.has_other_callees || (reach.has_other_within && !is_rescheduled)))
        change->code = CODE_CALLEE;
    else if (is_alike && reach.has_other_data)
        change->code = CODE_DATA;
    else if (is_rescheduled)
        change->code = CODE_SCHEDULING;
    change->has_same_code &= !reach.has_other_callees && !reach.has_other_within;
}

/* Scripts read the details, so the terminal has no say in them. */
static struct span name_in_any_locale(struct arena *arena, const struct node *kernel)
{
    struct text name = {.arena = arena};
    text_printable(&name, node_demangled(kernel)->text, CHARSET_UTF8);
    return text_span(&name);
}

static struct change change_of_pair(struct arena *arena, const struct difference *difference)
{
    struct node *const *pair = difference->pair;
    const struct node *old = pair[OLD], *new = pair[NEW];
    struct change change = {.code = code_change_of(old, new),
                            .has_same_code = has_same_code(old, new),
                            .is_worse = flag_value(false)};
    const bool has_other_bytes = !change.has_same_code;
    struct text details = {.arena = arena}, reach = {.arena = arena};
    describe_what_it_reaches(&reach, pair, &change);
    change.importance = importance(RANK_CHANGED, change.code);
    if (difference->is_renamed) {
        text_put(&details, "was ");
        struct span now = name_in_any_locale(arena, new);
        text_add(&details, name_shorten(arena, name_in_any_locale(arena, old),
                                        &(struct spans){&now, 1, 1}, 80, SPAN("...")));
    }
    describe_figures_and_findings(&details, difference, &change);
    if (add_detail(&details, compare_layouts(old, new, SLOT_PARAMETER), "parameter layout"))
        change.importance = importance(RANK_LAYOUT, 0);
    if (add_detail(&details, compare_layouts(old, new, SLOT_BINDING), "bindings"))
        change.importance = importance(RANK_LAYOUT, 0);
    add_detail(&details, reach.size, span_chars(text_span(&reach)));
    add_detail(&details, has_other_bytes && old->at.size == new->at.size,
               "different code of the same size");
    add_detail(&details,
               node_figures(old)->of[FIGURE_WGP_MODE] != node_figures(new)->of[FIGURE_WGP_MODE],
               "WGP mode");
    add_detail(&details, !details.size, "different code");
    change.details = span_chars(text_span(&details));
    return change;
}

static struct change ranked(unsigned rank, const char *details, struct value is_worse)
{
    return (struct change){
        .details = details, .importance = importance(rank, 0), .is_worse = is_worse};
}

struct change change_of(struct arena *arena, const struct difference *difference)
{
    const struct node *old = difference->pair[OLD];
    if (old && difference->pair[NEW] && kind_is_code(old->kind))
        return change_of_pair(arena, difference);
    if (difference->variable.size) {
        struct change change =
            ranked(RANK_CHANGED,
                   arena_print(arena, "data %.*s, which no kernel in its object refers to",
                               SPAN_PRINT(difference->variable)),
                   flag_value(false));
        change.code = CODE_DATA;
        return change;
    }
    if (old && difference->pair[NEW])
        return ranked(RANK_CHANGED, "different bytes; its kernels cannot be listed",
                      unknown_value("the kernels of opaque code cannot be listed"));
    if (difference->absence == ABSENCE_DOUBTFUL)
        return ranked(RANK_DOUBTFUL,
                      "or perhaps just not read: the other build is damaged or over a limit",
                      unknown_value("the other build was not read in full"));
    /* A function that goes may only have been inlined. */
    const struct value is_lost = flag_value(old && old->kind != KIND_FUNCTION);
    if (difference->absence == ABSENCE_OF_TARGET)
        return old ? ranked(RANK_TARGET_LOST, "its target was removed", is_lost)
                   : ranked(RANK_TARGET_GAINED, "its target is new", is_lost);
    if (difference->absence == ABSENCE_OF_COPY)
        return old ? ranked(RANK_REMOVED, "only other programs have it now", is_lost)
                   : ranked(RANK_ADDED, "other programs had it already", is_lost);
    if (old)
        return ranked(RANK_REMOVED, NULL, is_lost);
    struct change change = ranked(RANK_ADDED, NULL, is_lost);
    struct text details = {.arena = arena};
    describe_figures_and_findings(&details, difference, &change);
    change.details = details.size ? span_chars(text_span(&details)) : NULL;
    return change;
}
