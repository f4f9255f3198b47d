#include "src/diff/finding_changes.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/code/digests.h"
#include "src/code/fingerprints.h"
#include "src/lint/tallies.h"
#include "src/tree/block.h"

static bool both_have_tallies(struct node *const pair[SIDES])
{
    return pair[OLD] && pair[NEW] && has_tallies(pair[OLD]) && has_tallies(pair[NEW]);
}

/* A function's warnings count in its callers, and a new target only repeats known warnings. */
static bool is_new_kernel(const struct difference *difference)
{
    const struct node *new = difference->pair[NEW];
    return !difference->pair[OLD] && difference->absence == ABSENCE_PLAIN && has_tallies(new) &&
           new->kind == KIND_KERNEL;
}

/* A block that is only assumed lies along x, whatever its size. */
static bool has_same_block(struct node *const pair[SIDES])
{
    const struct block_shape old = kernel_block(pair[OLD]), new = kernel_block(pair[NEW]);
    return (old.source == BLOCK_ASSUMED && new.source == BLOCK_ASSUMED) ||
           memcmp(old.sides, new.sides, sizeof old.sides) == 0;
}

static bool may_have_other_findings(struct node *const pair[SIDES])
{
    const struct fingerprint *old = fingerprint_of(pair[OLD]), *new = fingerprint_of(pair[NEW]);
    if (old && new)
        return whole_print(old) != whole_print(new) || !has_same_block(pair);
    /* Without these the builds are still being read. */
    return has_digest(pair[OLD], &loose_digests) && has_digest(pair[NEW], &loose_digests);
}

void lint_differences(struct task *task, const struct pairing *pairing)
{
    struct nodes code = {0};
    for (size_t i = 0; i < pairing->differences.count; i++) {
        struct node *const *pair = pairing->differences.items[i].pair;
        if (is_new_kernel(&pairing->differences.items[i]))
            PUSH(&code, pair[NEW]);
        if (!both_have_tallies(pair) || !may_have_other_findings(pair))
            continue;
        PUSH(&code, pair[OLD]);
        PUSH(&code, pair[NEW]);
    }
    tally_findings(task, &code);
    free(code.items);
}

/* ---- What one build has and the other lacks ---- */

static bool needs_addresses(enum rule rule)
{
    return rule == RULE_BANK_CONFLICT || rule == RULE_UNCOALESCED || rule == RULE_NARROW_ACCESS;
}

enum gain { GAIN_NONE, GAIN_FINDINGS, GAIN_ACCESSES, GAIN_COST, GAIN_DEPTH, GAIN_IN_DOUBT };

/*
 * Unrolling multiplies a finding's instructions, and breaking its line in two multiplies the
 * findings. Only a further flaw adds to both. A line table alone parts one finding into many.
 */
static enum gain gain_of(const struct tallies *having, const struct tallies *lacking,
                         enum rule rule, bool of_warnings)
{
    const struct rule_tally own = having->of[rule][of_warnings],
                            other = lacking->of[rule][of_warnings];
    if (own.instructions <= other.instructions)
        return GAIN_NONE;
    if (!other.findings ||
        (having->has_lines == lacking->has_lines && own.findings > other.findings))
        return GAIN_FINDINGS;
    /* Unrolling would have added accesses. */
    if (needs_addresses(rule) && having->accesses == lacking->accesses)
        return GAIN_ACCESSES;
    /* More spills, local memory or fp64 show in the figures, and wgmma is serialised as a whole. */
    const bool can_hide =
        needs_addresses(rule) || rule == RULE_SERIAL_LOADS || rule == RULE_DIVISION;
    return can_hide && !(having->has_lines && lacking->has_lines) ? GAIN_IN_DOUBT : GAIN_NONE;
}

/* A loop that is no longer unrolled in full is deeper too, but has fewer instructions. */
static enum gain worsening_of(struct rule_tally old, struct rule_tally new, enum gain gain)
{
    if (gain != GAIN_NONE && gain != GAIN_IN_DOUBT)
        return gain;
    if (new.cost > old.cost)
        return GAIN_COST;
    return old.depth < new.depth &&old.instructions <= new.instructions ? GAIN_DEPTH : gain;
}

/*
 * Severity also depends on the code around a flaw, and on what is known of the launch. So the very
 * same flaw may have been a note. If that was slight, unrolling may have multiplied it as well.
 */
static bool was_a_note(const struct tallies builds[SIDES], enum rule rule)
{
    const struct rule_tally old_notes = builds[OLD].of[rule][false],
                            old = builds[OLD].of[rule][true], notes = builds[NEW].of[rule][false],
                            warnings = builds[NEW].of[rule][true];
    if (warnings.cost > old_notes.cost || warnings.depth > old_notes.depth)
        return false;
    if (notes.instructions < old_notes.instructions &&
        (uint64_t)notes.instructions + warnings.instructions ==
            (uint64_t)old_notes.instructions + old.instructions)
        return true;
    return !old.findings && (uint64_t)warnings.findings + notes.slight <= old_notes.slight;
}

/* Without lines, the last rounds of an unrolled loop keep a note, and so would another loop. */
static bool may_be_unrolled(const struct tallies builds[SIDES], enum rule rule)
{
    const struct rule_tally *old = builds[OLD].of[rule], warnings = builds[NEW].of[rule][true];
    return rule == RULE_SERIAL_LOADS && !builds[NEW].has_lines && !old[true].findings &&
           old[false].slight && warnings.findings && warnings.depth &&
           warnings.depth <= old[false].depth;
}

static void describe_gain(struct text *out, const struct tallies builds[SIDES], enum rule rule,
                          enum gain gain)
{
    const struct rule_tally old = builds[OLD].of[rule][true], new = builds[NEW].of[rule][true];
    const char *name = rule_name(rule);
    if (gain == GAIN_FINDINGS)
        text_print(out, "%s warnings %" PRIu32 " -> %" PRIu32, name, old.findings, new.findings);
    else if (gain == GAIN_ACCESSES)
        text_print(out, "%s warnings on %" PRIu32 " -> %" PRIu32 " accesses", name,
                   old.instructions, new.instructions);
    else if (gain == GAIN_COST)
        text_print(out, "a costlier %s warning", name);
    else
        text_print(out, "%s warnings at loop depth %" PRIu32 " -> %" PRIu32, name, old.depth,
                   new.depth);
}

static const char *why_not_all(const struct tallies *tallies)
{
    if (tallies->is_partial)
        return "some of its code cannot be analysed; `gpudig lint` says why";
    return tallies->refusal;
}

/* NULL if a build that shows no flaw in so many instructions can be trusted to have none. */
static const char *why_it_may_hide(const struct tallies *lacking, const struct tallies *having,
                                   enum rule rule, uint32_t instructions)
{
    if (!why_not_all(lacking) && needs_addresses(rule) &&
        lacking->unknown_accesses >= (uint64_t)having->unknown_accesses + instructions)
        return "one build has a finding, and some of the other's access patterns are unknown";
    return why_not_all(lacking);
}

struct surplus {
    struct value rules;
    struct span details; /* of those that are sure, even if there may be more */
};

static struct surplus surplus_of(struct arena *arena, const struct tallies builds[SIDES],
                                 enum side side, bool of_warnings)
{
    const struct tallies *having = &builds[side], *lacking = &builds[other_side(side)];
    struct text rules = {.arena = arena}, details = {.arena = arena};
    const char *doubt = why_not_all(having);
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        const struct rule_tally own = having->of[rule][of_warnings],
                                other = lacking->of[rule][of_warnings];
        enum gain gain = gain_of(having, lacking, rule, of_warnings);
        if (side == NEW && of_warnings) {
            gain = may_be_unrolled(builds, rule) ? GAIN_IN_DOUBT : worsening_of(other, own, gain);
            if (was_a_note(builds, rule))
                gain = GAIN_NONE;
        }
        if (gain == GAIN_NONE)
            continue;
        const bool is_more = own.instructions > other.instructions;
        const char *why = why_it_may_hide(lacking, having, rule,
                                          is_more ? own.instructions - other.instructions : 1);
        if (!why && gain == GAIN_IN_DOUBT)
            why =
                "a finding covers more instructions, and without line tables a new problem cannot "
                "be told from more unrolling; build both with -lineinfo or -gline-tables-only";
        if (why) {
            doubt = why;
            continue;
        }
        text_separate(&rules, " ");
        text_put(&rules, rule_name(rule));
        text_separate(&details, ", ");
        describe_gain(&details, builds, rule, gain);
    }
    return (struct surplus){doubt ? unknown_value(doubt) : known_text_value(text_span(&rules)),
                            text_span(&details)};
}

struct finding_changes finding_changes_of(struct arena *arena, const struct difference *difference,
                                          bool has_same_code)
{
    struct node *const *pair = difference->pair;
    struct tallies builds[SIDES] = {0};
    if (is_new_kernel(difference)) {
        builds[NEW] = tallies_of(pair[NEW]);
    } else if (!both_have_tallies(pair)) {
        return (struct finding_changes){.is_worse = flag_value(false)};
    } else if (!has_same_code || !has_same_block(pair)) {
        builds[OLD] = tallies_of(pair[OLD]);
        builds[NEW] = tallies_of(pair[NEW]);
    }
    const struct surplus gained = surplus_of(arena, builds, NEW, true),
                         lost = surplus_of(arena, builds, OLD, true);
    const bool is_open = gained.rules.type == VALUE_UNKNOWN && !gained.details.size;
    return (struct finding_changes){
        .lists = {[WARNINGS_GAINED] = gained.rules,
                  [WARNINGS_LOST] = lost.rules,
                  [NOTES_GAINED] = surplus_of(arena, builds, NEW, false).rules,
                  [NOTES_LOST] = surplus_of(arena, builds, OLD, false).rules},
        .is_worse = is_open ? gained.rules : flag_value(gained.details.size > 0),
        .gained = gained.details,
        .lost = lost.details};
}
