/* `diff`: what has changed between two builds. */
#include <stdlib.h>

#include "src/code/calls.h"
#include "src/code/digests.h"
#include "src/code/kernel_counts.h"
#include "src/diff/change_sums.h"
#include "src/diff/changes.h"
#include "src/diff/splits.h"
#include "src/engine/node_id.h"
#include "src/keys/keys.h"
#include "src/table/table.h"
#include "src/tree/images.h"
#include "src/tree/label.h"
#include "src/tree/programs.h"
#include "src/tree/recorded.h"
#include "src/tree/unread.h"
#include "src/views/columns.h"
#include "src/views/diff_loops.h"
#include "src/views/diff_support.h"
#include "src/views/query.h"
#include "src/views/registry.h"

/* ---- For all tables ---- */

/* It leaves only what drilling has led to. */
static void pair_for_query(struct task *task, struct arena *arena, const struct query *query,
                           struct pairing *pairing)
{
    struct selection builds[SIDES] = {query->selection, query->selection};
    builds[OLD].root = query->old_root;
    if (query->old_target) {
        builds[OLD].target = span_of(query->old_target);
        builds[NEW].target = span_of(query->new_target);
    }
    pair_builds(task, arena, builds, query->old_target != NULL, pairing);
    narrow_pairing(pairing, query->in_program_of, query->in_family_of);
    derive_loops_for_splits(task, pairing);
}

static void note_images(struct table *table, const char *verb, const struct nodes *objects)
{
    if (objects->count && table->rows.count)
        table_note(table, "target%s %s: %s", objects->count > 1 ? "s" : "", verb,
                   image_list(&table->arena, objects->items, objects->count));
}

/* Importance orders the rows, but is no figure to rely on, and so is no column of the table. */
static void sort_by_importance(struct table *table, uint16_t cell, const char *then_by)
{
    struct arena *arena = &table->arena;
    const struct column importance = CELL(cell, "importance", NULL, COLUMN_NUMBER);
    struct column_list columns = {0};
    PUSH_IN(arena, &columns, &importance);
    for (size_t i = 0; i < table->columns.count; i++)
        PUSH_IN(arena, &columns, table->columns.items[i]);
    table_sort_by(table, &columns, arena_print(arena, "-importance,%s", then_by));
}

/* The objects are in the order of their addresses, which differs from run to run. */
static struct node *example_of(struct arena *arena, const struct nodes *objects)
{
    struct node *example = objects->items[0];
    for (size_t i = 1; i < objects->count; i++) {
        struct node *object = objects->items[i];
        int order = strcmp(image_name(arena, object), image_name(arena, example));
        if (!order)
            order = strcmp(path_label(arena, object), path_label(arena, example));
        if (order < 0)
            example = object;
    }
    return example;
}

/* Tells the gate of what was not read, and of what was not compared if that could add a row. */
static void note_doubts(const struct query *query, const struct pairing *pairing,
                        struct table *table, bool may_lack_rows)
{
    struct arena *arena = &table->arena;
    if (pairing->uncompared.count) {
        struct node *first = example_of(arena, &pairing->uncompared);
        const char *text =
            arena_print(arena, "%s cannot be compared, such as %s in %s: %s",
                        format_count(arena, pairing->uncompared.count, "object"),
                        image_name(arena, first), path_label(arena, first), why_uncompared(first));
        if (may_lack_rows)
            table_doubt(table, text);
        else
            table_warn(table, text);
    }
    if (pairing->relinked.count) {
        struct node *first = example_of(arena, &pairing->relinked);
        table_warn(
            table,
            arena_print(
                arena,
                "a different link order has moved arrays in %s, such as %s in %s. An index with an "
                "unknown range is assumed to stay inside the array at its base address",
                format_count(arena, pairing->relinked.count, "object"), image_name(arena, first),
                path_label(arena, first)));
    }
    table->cannot_say_yes =
        has_unread_parts(query->old_root) || has_unread_parts(query->selection.root);
}

/* Adds the notes, and what the gate needs to know. */
static void finish_diff(const struct query *query, const struct pairing *pairing,
                        struct table *table, bool may_lack_rows)
{
    struct arena *arena = &table->arena;
    size_t removed = 0, added = 0, renamed = 0;
    for (size_t i = 0; i < pairing->differences.count; i++) {
        removed += !pairing->differences.items[i].pair[NEW];
        added += !pairing->differences.items[i].pair[OLD];
        renamed += pairing->differences.items[i].is_renamed;
    }
    note_doubts(query, pairing, table, may_lack_rows);
    if (table->rows.count)
        table_note(table, "%s removed, %s changed, %s added%s", format_number(arena, removed),
                   format_number(arena, pairing->differences.count - removed - added - renamed),
                   format_number(arena, added),
                   renamed ? arena_print(arena, ", %s renamed", format_number(arena, renamed))
                           : "");
    else if (table->cannot_say_yes)
        table_note(table, "no differences found, but part of the input was not read");
    else if (pairing->uncompared.count)
        table_note(table, "no differences in the objects that could be compared");
    else if (!pairing->code[OLD].count && !pairing->code[NEW].count &&
             (query->old_target || !selection_is_whole(&query->selection)))
        table_note(table, "no kernel of either build is selected");
    else if (!node_tally(query->old_root, TALLY_GPU) &&
             !node_tally(query->selection.root, TALLY_GPU))
        table_note(table, "neither build has GPU code");
    else
        table_note(table, "the builds have the same targets and kernels%s",
                   query->in_program_of ? " in this program" : "");
    note_images(table, "lost", &pairing->own_images[OLD]);
    note_images(table, "gained", &pairing->own_images[NEW]);
}

/* ---- By kernel ---- */

/* The keys that have a column for each build. The ids and `code` stand after the first few. */
static const char *const paired_keys[] = {
    "spills",       "stack_bytes", "registers",    "shared_bytes",
    "code_bytes",   "occupancy",   "instructions", "unknown_instructions",
    "tensor_ops",   "fp64_ops",    "global_loads", "global_stores",
    "generic_ops",  "shared_ops",  "local_ops",    "async_copies",
    "atomics",      "widest_load", "loops",        "loop_spills",
    "loop_fp64_ops"};
enum { KEYS_BEFORE_IDS = 5 };

enum { NAME, DEMANGLED, KIND, CHANGE, DETAILS, CODE, WORSE, IMPORTANCE, PROGRAM, IDS };
enum {
    FINDINGS = IDS + SIDES,
    FIGURES = FINDINGS + FINDING_LISTS,
    DIFF_CELLS = FIGURES + SIDES * COUNT(paired_keys)
};

static const char *change_words(struct arena *arena)
{
    (void)arena;
    return "added removed changed renamed";
}

static const char *code_words(struct arena *arena)
{
    struct text words = {.arena = arena};
    for (enum code_change change = CODE_SAME; change <= CODE_INSTRUCTIONS; change++) {
        text_separate(&words, " ");
        text_put(&words, code_change_name(change));
    }
    return span_chars(text_span(&words));
}

static const struct column leading_columns[] = {
    CELL(NAME, "name", NULL, COLUMN_TEXT),
    CELL(DEMANGLED, "demangled", "kernel", COLUMN_NAME),
    OF_NODE("target"),
    {"object_kind", "in", COLUMN_TEXT, KIND, .words = kind_words},
    WORD_CELL(CHANGE, "change", change_words),
    CELL(DETAILS, "details", NULL, COLUMN_PROSE),
};

static const struct column middle_columns[] = {
    CELL(IDS + OLD, "old_id", NULL, COLUMN_TEXT),
    CELL(IDS + NEW, "new_id", NULL, COLUMN_TEXT),
    WORD_CELL(CODE, "code", code_words),
    CELL(WORSE, "worse", NULL, COLUMN_FLAG),
};

static const struct column finding_columns[] = {
    {"warnings_gained", NULL, COLUMN_WORDS, FINDINGS + WARNINGS_GAINED, .words = rule_words},
    {"warnings_lost", NULL, COLUMN_WORDS, FINDINGS + WARNINGS_LOST, .words = rule_words},
    {"notes_gained", NULL, COLUMN_WORDS, FINDINGS + NOTES_GAINED, .words = rule_words},
    {"notes_lost", NULL, COLUMN_WORDS, FINDINGS + NOTES_LOST, .words = rule_words},
};

static void add_diff_columns(struct table *table)
{
    add_columns(table, leading_columns, COUNT(leading_columns));
    for (size_t i = 0; i < COUNT(paired_keys); i++) {
        if (i == KEYS_BEFORE_IDS)
            add_columns(table, middle_columns, COUNT(middle_columns));
        for (size_t side = 0; side < SIDES; side++) {
            const char *key =
                arena_print(&table->arena, "%s_%s", side == OLD ? "old" : "new", paired_keys[i]);
            table_add_column(table, (struct column)CELL((uint16_t)(FIGURES + SIDES * i + side), key,
                                                        NULL, COLUMN_NUMBER));
        }
    }
    add_module_columns(table); /* which scripts expect in this place */
    add_columns(table, finding_columns, COUNT(finding_columns));
    table_add_column(table, (struct column)CELL(PROGRAM, "program", NULL, COLUMN_TEXT));
}

static struct value change_value(const struct difference *difference)
{
    struct node *const *pair = difference->pair;
    if (!pair[OLD])
        return with_severity(string_value("added"), SEVERITY_GOOD);
    if (!pair[NEW])
        return with_severity(string_value("removed"), SEVERITY_ERROR);
    return with_severity(string_value(difference->is_renamed ? "renamed" : "changed"),
                         SEVERITY_WARNING);
}

static struct value code_value(struct node *const pair[SIDES], enum code_change code)
{
    const bool applies =
        pair[OLD] && pair[NEW] && kind_is_machine_code(node_kind(object_of(pair[OLD])));
    if (applies && code == CODE_UNKNOWN)
        return unknown_value("not all of its instructions can be decoded");
    return string_value(code_change_name(code));
}

static void add_difference(struct table *table, const struct key *const *keys,
                           const struct pairing *pairing, const struct difference *difference)
{
    struct arena *arena = &table->arena;
    struct node *const *pair = difference->pair, *node = subject_of(difference);
    const bool is_code = kind_is_code(node->kind);
    const struct change change = change_of(arena, difference);
    struct value cells[DIFF_CELLS] = {
        [NAME] = is_code ? text_value(node_name(node)) : string_value(image_name(arena, node)),
        [KIND] = string_value(kind_name(node_kind(object_of(node)))),
        [CHANGE] = change_value(difference),
        [DETAILS] = with_severity(string_value(change.details),
                                  value_low(change.is_worse) ? SEVERITY_WARNING : SEVERITY_NONE),
        [CODE] = code_value(pair, change.code),
        [WORSE] = change.is_worse,
        [IMPORTANCE] = number_value(change.importance),
        [PROGRAM] =
            text_value(arena_copy(arena, name_in_both_builds(arena, &pairing->programs, node))),
    };
    memcpy(cells + FINDINGS, change.findings.lists, sizeof change.findings.lists);
    cells[DEMANGLED] = is_code ? text_value(node_demangled(node)->text) : cells[NAME];
    if (difference->variable.size)
        cells[NAME] = cells[DEMANGLED] = text_value(arena_copy(arena, difference->variable));
    for (enum side side = OLD; side < SIDES; side++) {
        if (!pair[side])
            continue;
        cells[IDS + side] = text_value(node_id(arena, pair[side]));
        for (size_t i = 0; is_code && i < COUNT(paired_keys); i++)
            cells[FIGURES + SIDES * i + side] = paired_value(arena, pair, side, keys[i]);
    }
    table_add_row(table, node, cells, DIFF_CELLS);
    if (is_code && pair[NEW])
        table->rows.items[table->rows.count - 1].counterpart = pair[OLD];
}

static bool applies_to_some(struct table *table, const struct nodes *code, const struct key *key)
{
    for (size_t i = 0; i < code->count; i++)
        if (key_value(&table->arena, code->items[i], key).type != VALUE_NONE)
            return true;
    return false;
}

/* As one on spills in builds that have only PTX: no change could ever leave a row. */
static bool filter_is_blind(struct table *table, const struct expr *filter,
                            const struct pairing *pairing, const struct key *const *keys)
{
    const struct column_list *named = expr_columns(filter);
    bool is_blind = named->count > 0;
    for (size_t i = 0; i < named->count && is_blind; i++) {
        const struct column *column = named->items[i];
        is_blind = !column->compute && column->index >= FIGURES &&
                   !applies_to_some(table, &pairing->code[(column->index - FIGURES) % SIDES],
                                    keys[(column->index - FIGURES) / SIDES]);
    }
    return is_blind;
}

/* Whether an old snapshot could hide more than a change of data or modes. */
static bool may_hide_callees(struct task *task, const struct pairing *pairing)
{
    struct nodes objects = {0};
    for (size_t i = 0; i < pairing->uncompared.count; i++)
        if (!has_moved_tables(pairing->uncompared.items[i]))
            PUSH(&objects, pairing->uncompared.items[i]);
    if (!objects.count)
        return false;
    for (size_t i = 0; i < pairing->unvouched.count; i++)
        PUSH(&objects, pairing->unvouched.items[i]->parent);
    nodes_keep_distinct(&objects);
    bool may_hide = false;
    for (size_t i = 0; i < objects.count && !may_hide; i++) {
        struct node *object = objects.items[i];
        may_hide = why_digest_unknown(object) || leaves_callees_out(object);
        if (may_hide || node_kind(object) != KIND_AMDGPU) /* AMD's callees may have been stripped */
            continue;
        const struct calls *calls = derive_call_lists(task, object);
        const size_t count = node_code_count(object);
        for (uint32_t k = 0; k < count && !may_hide; k++)
            may_hide = routine_at(calls, k).doubt != DOUBT_NONE;
    }
    free(objects.items);
    return may_hide;
}

/* The row for such a change would have the same figures on both sides, and would not be `worse`. */
static bool filter_drops_hidden_rows(struct task *task, const struct expr *filter,
                                     const struct pairing *pairing, const struct key *const *keys)
{
    struct value cells[DIFF_CELLS];
    for (size_t i = 0; i < DIFF_CELLS; i++)
        cells[i] = unknown_value(MAKE_SNAPSHOT_ANEW);
    cells[CHANGE] = string_value("changed");
    cells[WORSE] = flag_value(false);
    for (size_t i = 0; i < FINDING_LISTS; i++)
        cells[FINDINGS + i] = known_text_value(SPAN(""));
    const struct column_list *named = expr_columns(filter);
    struct arena scratch = {0};
    bool may_keep = false;
    for (size_t i = 0; i < pairing->unvouched.count && !may_keep; i++) {
        struct node *code = pairing->unvouched.items[i];
        for (size_t k = 0; k < named->count; k++) {
            const size_t cell = named->items[k]->index;
            if (named->items[k]->compute || cell < FIGURES)
                continue;
            const struct key *key = keys[(cell - FIGURES) / SIDES];
            if (key->needs)
                node_derive(task, code->parent, key->needs);
            cells[cell] = key_value(&scratch, code, key);
        }
        may_keep = expr_test(filter, &scratch, &(struct row){code, cells, code}).may_hold;
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    return !may_keep;
}

static void fill_kernels(struct task *task, const struct query *query, struct table *table)
{
    add_diff_columns(table);
    const struct key *keys[COUNT(paired_keys)];
    for (size_t i = 0; i < COUNT(keys); i++)
        keys[i] = key_named(paired_keys[i]);
    struct pairing pairing;
    pair_for_query(task, &table->arena, query, &pairing);
    lint_differences(task, &pairing);
    for (size_t i = 0; i < pairing.differences.count && !task_is_cancelled(task); i++)
        add_difference(table, keys, &pairing, &pairing.differences.items[i]);
    table_show(table, pairing.programs.count > SIDES
                          ? "change,target,object_kind,code,program,demangled,details"
                          : "change,target,object_kind,code,demangled,details");
    struct expr *filter = expr_parse(span_of(query->where ? query->where : ""), &table->columns);
    const bool has_filter = !expr_mistake(filter).message;
    if (has_filter && filter_is_blind(table, filter, &pairing, keys)) {
        table_warn(table, "the keys in the filter do not apply to any kernel of these builds");
        table->filter_leaves_nothing = true;
    }
    sort_by_importance(table, IMPORTANCE, "demangled,target,object_kind,old_id,new_id");
    const bool is_decided = has_filter && pairing.uncompared.count &&
                            !may_hide_callees(task, &pairing) &&
                            filter_drops_hidden_rows(task, filter, &pairing, keys);
    finish_diff(query, &pairing, table, !is_decided);
    expr_free(filter);
    pairing_free(&pairing);
}

/* ---- By program, image or family ---- */

enum {
    REMOVED = NAME + 1,
    CHANGED,
    ADDED,
    WORSE_COUNT,
    WEIGHTIEST,
    SUM_IMPORTANCE,
    GROWTH,
    ESTIMATED
};
enum {
    CODE_BYTES = ESTIMATED + 1,
    STORED_BYTES = CODE_BYTES + SIDES,
    SUM_CELLS = STORED_BYTES + SIDES
};

static const struct column sum_columns[] = {
    CELL(NAME, "name", NULL, COLUMN_NAME),
    CELL(REMOVED, "removed", NULL, COLUMN_NUMBER),
    CELL(CHANGED, "changed", NULL, COLUMN_NUMBER),
    CELL(ADDED, "added", NULL, COLUMN_NUMBER),
    CELL(WORSE_COUNT, "worse", NULL, COLUMN_NUMBER),
    CELL(CODE_BYTES + OLD, "old_code_bytes", NULL, COLUMN_BYTES),
    CELL(CODE_BYTES + NEW, "new_code_bytes", NULL, COLUMN_BYTES),
    CELL(STORED_BYTES + OLD, "old_stored_bytes", "old size", COLUMN_BYTES),
    CELL(STORED_BYTES + NEW, "new_stored_bytes", NULL, COLUMN_BYTES),
    CELL(ESTIMATED, "estimated", NULL, COLUMN_FLAG),
    CELL(WEIGHTIEST, "details", "biggest change", COLUMN_PROSE),
    CELL(GROWTH, "growth_bytes", "change", COLUMN_GROWTH),
};

static void add_sum(struct table *table, const struct change_sum *sum)
{
    const char *details = change_of(&table->arena, sum->weightiest).details;
    if (!details && !sum->weightiest->pair[NEW])
        details = "kernels are removed";
    const bool is_estimate = sum->bytes[OLD].estimated || sum->bytes[NEW].estimated;
    struct value cells[SUM_CELLS] = {
        [NAME] = text_value(sum->name),
        [REMOVED] = number_value(sum->removed),
        [CHANGED] = number_value(sum->changed),
        [ADDED] = number_value(sum->added),
        [WORSE_COUNT] = sum->worse,
        [WEIGHTIEST] = string_value(details),
        [SUM_IMPORTANCE] = number_value(sum->importance),
        [GROWTH] = {VALUE_NUMBER, .is_estimate = is_estimate,
                    .number = (int64_t)(sum->bytes[NEW].stored - sum->bytes[OLD].stored)},
        [ESTIMATED] = flag_value(is_estimate),
    };
    for (size_t side = 0; side < SIDES; side++) {
        cells[CODE_BYTES + side] = number_value(sum->code_bytes[side]);
        cells[STORED_BYTES + side] = number_value(sum->bytes[side].stored);
    }
    table_add_row(table, subject_of(sum->weightiest), cells, SUM_CELLS);
}

static void fill_sums(struct task *task, const struct query *query, struct table *table,
                      enum id_part by)
{
    add_columns(table, sum_columns, COUNT(sum_columns));
    table_show(table, "name,removed,changed,added,worse,old_stored_bytes,growth_bytes,details");
    struct arena scratch = {0};
    struct pairing pairing;
    pair_for_query(task, &scratch, query, &pairing);
    lint_differences(task, &pairing);
    const struct change_sums sums = sum_changes(task, &table->arena, &pairing, by);
    for (size_t i = 0; i < sums.count; i++)
        add_sum(table, &sums.items[i]);
    sort_by_importance(table, SUM_IMPORTANCE, "name");
    finish_diff(query, &pairing, table, true);
    pairing_free(&pairing);
    arena_free(&scratch);
}

static void fill_files(struct task *task, const struct query *query, struct table *table)
{
    fill_sums(task, query, table, ID_PROGRAM);
}

static void fill_targets(struct task *task, const struct query *query, struct table *table)
{
    fill_sums(task, query, table, ID_IMAGE);
}

static void fill_families(struct task *task, const struct query *query, struct table *table)
{
    fill_sums(task, query, table, ID_FAMILY);
}

/* ---- By loop ---- */

static void fill_loops(struct task *task, const struct query *query, struct table *table)
{
    struct pairing pairing;
    pair_for_query(task, &table->arena, query, &pairing);
    add_loop_changes(task, &pairing, table);
    sort_by_importance(table, LOOP_WEIGHT_CELL,
                       "demangled,target,old_id,new_id,new_start,old_start");
    if (pairing.differences.count)
        note_doubts(query, &pairing, table, true);
    else
        finish_diff(query, &pairing, table, true);
    pairing_free(&pairing);
}

/* ---- The view ---- */

static void open_file(struct query *query, struct node *node)
{
    query->in_program_of = node;
    query->grouping = grouping_named(query->view, "target");
}

static void open_target(struct query *query, struct node *node)
{
    if (!query->old_target)
        query_select_image(query, node);
    query->grouping = grouping_named(query->view, "family");
}

static void open_family(struct query *query, struct node *node)
{
    query->in_family_of = node;
    query->grouping = grouping_named(query->view, "kernel");
}

#define BY_DIGESTS .needs.of = {&exact_digests}

static const struct grouping groupings[] = {
    {.name = "kernel", .fill = fill_kernels, BY_DIGESTS},
    {.name = "file", .fill = fill_files, BY_DIGESTS, .drill = open_file, .sums_kernels = true},
    {.name = "target",
     .fill = fill_targets,
     BY_DIGESTS,
     .drill = open_target,
     .sums_kernels = true},
    {.name = "family",
     .fill = fill_families,
     BY_DIGESTS,
     .drill = open_family,
     .sums_kernels = true},
    {.name = "loop", .fill = fill_loops, BY_DIGESTS, .write_for_people = write_loop_changes},
    {.name = "support",
     .fill = fill_support_changes,
     .needs = {{&instruction_counts}, .of_siblings = true},
     .drill = open_file,
     .write_for_people = write_support_changes},
    {0},
};

static const char *title(struct arena *arena, const struct query *query)
{
    if (query->grouping == groupings)
        return "Changes";
    return arena_print(arena, "Changes by %s", query->grouping->name);
}

static void conclude(const struct query *query, struct table *table)
{
    if (query->grouping->fill == fill_support_changes)
        conclude_support_changes(query, table);
    else
        table->says_no = table->rows.count > 0;
}

static const char *opening_grouping(const struct node *root)
{
    return root && node_is_package(root) ? "support" : NULL;
}

const struct view diff_view = {
    .command = "diff",
    .operands = "OLD NEW",
    .purpose = "compare two builds, kernel by kernel",
    .description =
        "Compares two builds kernel by kernel, and exits with 1 if they differ. Either\ncan be a "
        "snapshot. On a terminal it opens the explorer, unless an option asks\nfor a "
        "table.\n\nExample: gpudig diff old/libfoo.so new/libfoo.so --where worse\n",
    .inputs = INPUTS_OLD_AND_NEW,
    .options = TAKES_IMAGE | TAKES_FAMILY | TAKES_FUNCTIONS | TAKES_PAIRING | TAKES_BLOCK,
    .groupings = groupings,
    .conclude = conclude,
    .opening_grouping = opening_grouping,
    .roll_up = "target",
    .tab = "Diff",
    .title = title,
    .opens_explorer = true,
};
