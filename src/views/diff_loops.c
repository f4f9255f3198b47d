#include "src/views/diff_loops.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/diff/loop_pairs.h"
#include "src/engine/node_id.h"
#include "src/keys/keys.h"
#include "src/keys/region_table.h"
#include "src/tree/images.h"
#include "src/tree/label.h"
#include "src/tree/recorded.h"
#include "src/views/columns.h"
#include "src/views/paragraphs.h"

/* ---- The loops that differ ---- */

struct loop_change {
    struct node *kernels[SIDES];
    struct loop_pair loops;
    bool knows_spills[SIDES];
    struct mnemonic_counts own[SIDES]; /* what the other side's loop lacks */
};

struct loop_tally {
    size_t removed, changed, added, same;
    size_t kernels, others;     /* that differ: in machine code, and in other code such as PTX */
    size_t unknown;             /* kernels, of which one build's loops are not known */
    struct node *first_unknown; /* by name */
};

static bool has_machine_code(const struct node *node)
{
    return node && kind_is_code(node->kind) && is_in_machine_code(node);
}

static void derive_loops(struct task *task, const struct pairing *pairing)
{
    struct nodes objects = {0};
    for (size_t i = 0; i < pairing->differences.count; i++)
        for (size_t side = 0; side < SIDES; side++)
            if (has_machine_code(pairing->differences.items[i].pair[side]))
                PUSH(&objects, pairing->differences.items[i].pair[side]->parent);
    derive_for_objects(task, &objects, (struct needs){.of = {&loop_regions}});
    free(objects.items);
}

/* NULL if they are known. An unknown instruction could be a branch. */
static const char *why_loops_unknown(struct arena *arena, struct node *kernel)
{
    if (node_is_restored(kernel))
        return NO_CODE_IN_SNAPSHOT;
    const struct kernel_regions *found = kernel_regions_of(kernel, REGION_LOOP);
    if (!found) {
        const char *reason = why_undecodable(arena, kernel);
        return reason ? reason : "its instructions were not read";
    }
    if (found->has_unknown_opcodes)
        return LACKS_OPCODES;
    if (found->regions.count && !found->regions.items[0].body.outline)
        return LOOPS_TOO_DEEP;
    return NULL;
}

static uint64_t sum_of(struct mnemonic_counts mnemonics)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < mnemonics.count; i++)
        sum += mnemonics.items[i].count;
    return sum;
}

/* What that side's loop has, and the other's lacks. */
static struct mnemonic_counts own_mnemonics(struct arena *arena, struct loop_pair loops,
                                            enum side side)
{
    struct mnemonic_counts of[SIDES] = {0};
    for (size_t i = 0; i < SIDES; i++)
        if (loops.of[i])
            of[i] = loops.of[i]->body.mnemonics;
    return mnemonics_beyond(arena, of[side], of[other_side(side)]);
}

static bool have_same_figures(const struct region *a, const struct region *b)
{
    return a->counts.spills == b->counts.spills && a->body.stalls == b->body.stalls &&
           a->depth == b->depth &&
           memcmp(a->counts.accesses, b->counts.accesses, sizeof a->counts.accesses) == 0;
}

/* The loops of a kernel that comes or goes say little, and so weigh least. */
static uint64_t weight_of(const struct loop_change *change)
{
    const uint64_t weight = sum_of(change->own[OLD]) + sum_of(change->own[NEW]);
    return change->kernels[OLD] && change->kernels[NEW] ? weight + UINT32_MAX : weight;
}

/* ---- What has changed in a pair, in words ---- */

static void describe_filler(struct text *details, const struct region *old,
                            const struct region *new)
{
    const char *name = class_name(CLASS_FILLER);
    const int64_t growth =
                      (int64_t)counts_total(&new->counts) - (int64_t)counts_total(&old->counts),
                  filler = (int64_t)count_of_mnemonic(new->body.mnemonics, name) -
                           count_of_mnemonic(old->body.mnemonics, name);
    if (growth * filler <= 0)
        return;
    const char *all = format_number(details->arena, (uint64_t)imaxabs(growth)),
               *which = growth > 0 ? "extra" : "saved";
    if (imaxabs(filler) >= imaxabs(growth))
        text_print(details, "all %s %s instructions are filler (NOPs)", all, which);
    else
        text_print(details, "%s of %s %s instructions are filler (NOPs)",
                   format_number(details->arena, (uint64_t)imaxabs(filler)), all, which);
}

static void describe_step(struct text *details, const char *name, uint32_t before, uint32_t after)
{
    if (before == after)
        return;
    text_separate(details, ", ");
    text_print(details, "%s %" PRIu32 " -> %" PRIu32, name, before, after);
}

/* What the opcodes do not tell. */
static struct value details_of(struct arena *arena, const struct loop_change *change)
{
    const struct region *old = change->loops.of[OLD], *new = change->loops.of[NEW];
    if (!old || !new)
        return string_value(change->kernels[old ? NEW : OLD] ? NULL : "along with its kernel");
    struct text details = {.arena = arena};
    describe_filler(&details, old, new);
    if (change->knows_spills[OLD] && change->knows_spills[NEW])
        describe_step(&details, "spills", old->counts.spills, new->counts.spills);
    for (enum access_kind kind = 0; kind < ACCESS_KINDS; kind++) {
        const char *before = widths_text(arena, &old->counts, kind),
                   *after = widths_text(arena, &new->counts, kind);
        if (strcmp(before, after) == 0)
            continue;
        text_separate(&details, ", ");
        text_print(&details, "%s %s -> %s", access_kind_name(kind), *before ? before : "none",
                   *after ? after : "none");
    }
    describe_step(&details, "depth", old->depth, new->depth);
    return text_value(text_span(&details));
}

/* ---- The table ---- */

enum { CHANGE = LOOP_WEIGHT_CELL + 1, GAINED, LOST, DETAILS, IDS, REGIONS = IDS + SIDES };
enum { LOOP_CELLS = REGIONS + SIDES * REGION_CELLS };

static const char *loop_change_words(struct arena *arena)
{
    (void)arena;
    return "added removed changed";
}

static struct value change_value(struct loop_pair loops)
{
    if (!loops.of[OLD])
        return string_value("added");
    return string_value(loops.of[NEW] ? "changed" : "removed");
}

static void add_paired_columns(struct table *table, struct column_list columns)
{
    for (size_t i = 0; i < columns.count; i++)
        add_paired_column(table, columns.items[i], REGIONS, REGION_CELLS);
}

static void add_loop_columns(struct table *table)
{
    static const struct column columns[] = {
        NAME_COLUMNS,
        OF_NODE("target"),
        WORD_CELL(CHANGE, "change", loop_change_words),
        CELL(GAINED, "gained", NULL, COLUMN_PROSE),
        CELL(LOST, "lost", NULL, COLUMN_PROSE),
        CELL(DETAILS, "details", NULL, COLUMN_PROSE),
        CELL(IDS + OLD, "old_id", NULL, COLUMN_TEXT),
        CELL(IDS + NEW, "new_id", NULL, COLUMN_TEXT),
    };
    add_columns(table, columns, COUNT(columns));
    add_paired_columns(table, region_columns(&table->arena, REGION_LOOP));
    add_paired_columns(table, region_detail_columns(&table->arena, REGION_LOOP));
    table->offset = column_named(&table->columns, SPAN("new_start"));
    table->counterpart_offset = column_named(&table->columns, SPAN("old_start"));
}

static void add_loop_change(struct table *table, const struct loop_change *change)
{
    struct arena *arena = &table->arena;
    const struct region *const *loops = change->loops.of;
    struct value cells[LOOP_CELLS] = {
        [LOOP_WEIGHT_CELL] = number_value(weight_of(change)),
        [CHANGE] = change_value(change->loops),
        [DETAILS] = details_of(arena, change),
    };
    for (enum side side = OLD; side < SIDES; side++) {
        cells[side == OLD ? LOST : GAINED] =
            known_text_value(span_of(mnemonics_text(arena, change->own[side])));
        if (change->kernels[side])
            cells[IDS + side] = text_value(node_id(arena, change->kernels[side]));
        if (loops[side])
            region_cells(arena, loops[side], change->knows_spills[side],
                         cells + REGIONS + (size_t)side * REGION_CELLS);
    }
    table_add_row(table, change->kernels[change->kernels[NEW] ? NEW : OLD], cells, LOOP_CELLS);
    if (change->kernels[NEW])
        table->rows.items[table->rows.count - 1].counterpart = change->kernels[OLD];
}

static void note_unknown(struct loop_tally *tally, struct node *kernel)
{
    const struct node *first = tally->first_unknown;
    int order = first ? span_compare(node_name(kernel), node_name(first)) : -1;
    if (!order)
        order = span_compare(node_target(kernel), node_target(first));
    if (order < 0)
        tally->first_unknown = kernel;
    tally->unknown++;
}

static void compare_loops(struct table *table, struct arena *scratch,
                          struct node *const kernels[SIDES], struct loop_tally *tally)
{
    struct loop_change change = {.kernels = {kernels[OLD], kernels[NEW]}};
    struct regions loops[SIDES] = {0};
    for (size_t side = 0; side < SIDES; side++) {
        if (!has_machine_code(kernels[side]))
            continue;
        if (why_loops_unknown(scratch, kernels[side])) {
            note_unknown(tally, kernels[side]);
            return;
        }
        loops[side] = kernel_regions_of(kernels[side], REGION_LOOP)->regions;
        change.knows_spills[side] = loops[side].knows_spills;
    }
    const struct loop_pairs pairs = pair_loops(scratch, &loops[OLD], &loops[NEW]);
    for (size_t i = 0; i < pairs.count; i++) {
        const struct loop_pair pair = change.loops = pairs.items[i];
        for (enum side side = OLD; side < SIDES; side++)
            change.own[side] = own_mnemonics(scratch, pair, side);
        const bool is_paired = pair.of[OLD] && pair.of[NEW];
        if (is_paired && !change.own[OLD].count && !change.own[NEW].count &&
            have_same_figures(pair.of[OLD], pair.of[NEW])) {
            tally->same++;
            continue;
        }
        tally->removed += !pair.of[NEW];
        tally->added += !pair.of[OLD];
        tally->changed += is_paired;
        add_loop_change(table, &change);
    }
}

static void note_tally(struct table *table, const struct loop_tally *tally)
{
    struct arena *arena = &table->arena;
    if (tally->kernels)
        table_note(table,
                   "loops in %s: %s removed, %s changed, %s added, %s with the same opcodes, "
                   "access widths and stalls",
                   format_count(arena, tally->kernels, "differing kernel"),
                   format_number(arena, tally->removed), format_number(arena, tally->changed),
                   format_number(arena, tally->added), format_number(arena, tally->same));
    if (tally->others && tally->kernels)
        table_note(table, "skipped %s in PTX or other code whose loops gpudig cannot find",
                   format_count(arena, tally->others, "difference"));
    else if (tally->others)
        table_doubt(table,
                    "the only differences are in PTX or other code whose loops gpudig cannot find");
    struct node *first = tally->first_unknown;
    if (first)
        table_doubt(table,
                    arena_print(arena, "the loops of %s cannot be compared, such as %s for %s: %s",
                                format_count(arena, tally->unknown, "kernel"),
                                brief_name(arena, first, 60), image_name(arena, first->parent),
                                why_loops_unknown(arena, first)));
}

void add_loop_changes(struct task *task, const struct pairing *pairing, struct table *table)
{
    add_loop_columns(table);
    derive_loops(task, pairing);
    struct arena scratch = {0};
    struct loop_tally tally = {0};
    for (size_t i = 0; i < pairing->differences.count && !task_is_cancelled(task); i++) {
        const struct difference *next = &pairing->differences.items[i];
        if (has_machine_code(next->pair[OLD]) || has_machine_code(next->pair[NEW])) {
            tally.kernels++;
            compare_loops(table, &scratch, next->pair, &tally);
        } else if (!next->variable.size) {
            tally.others++;
        }
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    table_show(table, "old_start,new_start,old_instructions,new_instructions");
    if (tally.kernels > 1)
        table_show(table, "target,demangled");
    table_show(table, "details,gained,lost");
    note_tally(table, &tally);
}

/* ---- As text ---- */

static void add_paragraph(struct paragraph *paragraph, size_t width)
{
    enum { ROOM_BEFORE_NAME = 48, LEAST_NAME_WIDTH = 32 };
    const size_t name_width =
        width ? max_u64(width, ROOM_BEFORE_NAME + LEAST_NAME_WIDTH) - ROOM_BEFORE_NAME : SIZE_MAX;
    text_print(&paragraph->text, "\n%s  %s  %s  %s\n",
               paragraph_cell(paragraph, "change", SIZE_MAX), paragraph_step(paragraph, "start"),
               paragraph_cell(paragraph, "target", SIZE_MAX),
               paragraph_cell(paragraph, "demangled", name_width));
    paragraph_line(paragraph, "line", paragraph_step(paragraph, "line"));
    paragraph_line(paragraph, "instr", paragraph_step(paragraph, "instructions"));
    paragraph_line(paragraph, "stalls", paragraph_step(paragraph, "stalls"));
    paragraph_line(paragraph, "details", paragraph_cell(paragraph, "details", SIZE_MAX));
    paragraph_line(paragraph, "gained", paragraph_cell(paragraph, "gained", SIZE_MAX));
    paragraph_line(paragraph, "lost", paragraph_cell(paragraph, "lost", SIZE_MAX));
}

void write_loop_changes(struct output *out, const struct table *table, size_t width)
{
    write_paragraphs(out, table, width, add_paragraph);
}
