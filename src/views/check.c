/* A gate: the kernels that break a rule, which is a --require or a --gpu to run on. */
#include <stdlib.h>

#include "src/code/kernel_counts.h"
#include "src/code/stubs.h"
#include "src/engine/node_id.h"
#include "src/gpus/verdict.h"
#include "src/keys/keys.h"
#include "src/keys/launch_config.h"
#include "src/profile/profile.h"
#include "src/support/kernel_verdicts.h"
#include "src/table/write.h"
#include "src/tree/images.h"
#include "src/tree/label.h"
#include "src/tree/unread.h"
#include "src/views/columns.h"
#include "src/views/notes.h"
#include "src/views/query.h"
#include "src/views/registry.h"

enum { RULE, FIGURES, TARGET, IS_ABSENT, CHECK_CELLS };

static const struct column check_columns[] = {
    NAME_COLUMNS,
    CELL(TARGET, "target", NULL, COLUMN_TARGET),
    CELL(RULE, "rule", "breaks", COLUMN_TEXT),
    CELL(FIGURES, "figures", NULL, COLUMN_TEXT),
    OF_NODE("id"),
    ORIGIN_COLUMNS,
};

/* How many kernels came out each way, by enum truth. */
struct score {
    size_t of[TRUTH_COUNT];
    size_t exempt; /* the rule does not apply to them */
};

/* A row of the table. */
struct offence {
    struct node *node;
    const char *rule, *figures;
    struct span target;
    bool is_absent; /* the GPU has no code for it */
};

static void add_offence(struct table *table, struct score *score, struct offence offence)
{
    const struct value cells[CHECK_CELLS] = {[RULE] = string_value(offence.rule),
                                             [FIGURES] = string_value(offence.figures),
                                             [TARGET] = text_value(offence.target),
                                             [IS_ABSENT] = flag_value(offence.is_absent)};
    table_add_row(table, offence.node, cells, CHECK_CELLS);
    score->of[TRUTH_FALSE]++;
}

static void note_score(struct table *table, const char *rule, struct score score)
{
    struct arena *arena = &table->arena;
    struct text note = {.arena = arena};
    text_print(&note, "%s: %s pass, %s fail", rule, format_number(arena, score.of[TRUTH_TRUE]),
               format_number(arena, score.of[TRUTH_FALSE]));
    if (score.of[TRUTH_UNKNOWN])
        text_print(&note, ", %s unknown", format_number(arena, score.of[TRUTH_UNKNOWN]));
    if (score.exempt)
        text_print(&note, ", %s not applicable", format_number(arena, score.exempt));
    if (!score.of[TRUTH_TRUE] && !score.of[TRUTH_FALSE] && !score.of[TRUTH_UNKNOWN]) {
        text_put(&note, "; a rule that applies to no kernel fails");
        table->says_no = true;
    }
    table_note(table, "%s", span_chars(text_span(&note)));
}

/* ---- Requirements ---- */

/* The values that the rule looked at: "registers=168 max_threads=512". */
static const char *figures_of(struct arena *arena, const struct expr *expr, struct node *kernel)
{
    const struct column_list *columns = expr_columns(expr);
    struct text figures = {.arena = arena};
    for (size_t i = 0; i < columns->count; i++) {
        const struct value value =
            row_value(arena, &(struct row){.subject = kernel}, columns->items[i]);
        const bool is_bound = value.type == VALUE_UNKNOWN && value_has_amount(value);
        text_separate(&figures, " ");
        text_print(&figures, "%s%s", columns->items[i]->key, is_bound ? "" : "=");
        value_add_to(&figures, value);
    }
    return span_chars(text_span(&figures));
}

static void check_requirement(const struct task *task, struct table *table,
                              const struct query *query, const struct nodes *code,
                              const struct requirement *requirement)
{
    struct arena *arena = &table->arena, scratch = {0};
    const char *rule = requirement->text;
    query_set_gpus(task, arena, query, requirement->expr);
    struct score score = {0};
    struct undecided undecided = {0};
    for (size_t i = 0; i < code->count && !task_is_cancelled(task); i++) {
        struct node *kernel = code->items[i];
        const struct row row = {.subject = kernel};
        const struct expr_result result = expr_test(requirement->expr, &scratch, &row);
        if (surely_fails(result)) {
            add_offence(table, &score,
                        (struct offence){.node = kernel,
                                         .rule = rule,
                                         .figures = figures_of(arena, requirement->expr, kernel),
                                         .target = node_target(kernel)});
        } else if (result.may_fail) {
            score.of[TRUTH_UNKNOWN]++;
            undecided_add(arena, &undecided, result, row);
        } else if (kind_is_code(kernel->kind)) {
            score.of[TRUTH_TRUE] += surely_holds(result);
            score.exempt += !surely_holds(result);
        }
        arena_reset(&scratch);
    }
    note_undecided_requirement(table, query, rule, undecided);
    note_score(table, rule, score);
    arena_free(&scratch);
}

/* ---- GPUs ---- */

static const char *why_absent(struct arena *arena, const struct image_index *image_index,
                              const struct kernel_verdict *kernel)
{
    if (kernel->is_placeholder)
        return arena_print(arena, "absent; only a stub that does no work loads, from %s",
                           image_name(arena, kernel->copy->parent));
    if (kernel->obstacle || !kernel->copies.count)
        return arena_print(arena, "absent; %s", kernel->reason);
    return arena_print(arena, "absent; built for %s",
                       image_names(arena, &image_index->code, kernel->copies));
}

/* One --gpu, while it is checked. */
struct gpu_check {
    struct table *table;
    const struct image_index *index;
    const struct gpu *gpu;
    struct nodes loaded; /* the objects that it loads, by address */
    const char *rule;
    struct score score;
    const struct kernel_verdict *unknown, *other_back_end; /* the first of each */
    const char *why_unknown;
};

static void fail_on_gpu(struct gpu_check *check, struct node *node, const char *cause,
                        bool is_absent)
{
    add_offence(
        check->table, &check->score,
        (struct offence){.node = node,
                         .rule = check->rule,
                         .figures = cause,
                         .target = arena_copy(&check->table->arena, span_of(check->gpu->name)),
                         .is_absent = is_absent});
}

static void doubt_on_gpu(struct gpu_check *check, const struct kernel_verdict *kernel,
                         const char *reason)
{
    if (check->score.of[TRUTH_UNKNOWN]++)
        return;
    check->unknown = kernel;
    check->why_unknown = reason;
}

/* Several fatbins may each load a copy, and the host code may launch any of them. */
static void check_launches(struct gpu_check *check, const struct kernel_verdict *kernel)
{
    const char *doubt = NULL;
    for (size_t i = 0; i < kernel->copies.count; i++) {
        struct node *copy = check->index->code.items[kernel->copies.members[i]];
        if (copy != kernel->copy && !nodes_hold(&check->loaded, copy->parent))
            continue;
        const struct launch_verdict launch = judge_launch(&check->table->arena, copy, check->gpu);
        if (launch.can_launch == TRUTH_FALSE) {
            fail_on_gpu(check, copy, launch.reason, false);
            return;
        }
        doubt = doubt ? doubt : launch.reason;
    }
    if (doubt)
        doubt_on_gpu(check, kernel, doubt);
    else
        check->score.of[TRUTH_TRUE]++;
}

static void check_kernel(struct gpu_check *check, const struct kernel_verdict *kernel)
{
    struct arena *arena = &check->table->arena;
    if (kernel->verdict == VERDICT_OTHER_BACK_END) {
        if (!check->other_back_end)
            check->other_back_end = kernel;
    } else if (kernel->verdict == VERDICT_UNKNOWN) {
        doubt_on_gpu(check, kernel, kernel->reason);
    } else if (kernel->verdict == VERDICT_ABSENT) {
        /* Triton makes a stub of a kernel that cannot launch, and that says more. */
        const char *failure =
            kernel->is_placeholder ? launch_failure(arena, kernel->copy, check->gpu) : NULL;
        fail_on_gpu(check, kernel->copy,
                    failure ? failure : why_absent(arena, check->index, kernel), !failure);
    } else if (kernel->copies.count) { /* a unit's image for this GPU may have no kernels */
        check_launches(check, kernel);
    }
}

static void note_unjudged(const struct gpu_check *check)
{
    struct table *table = check->table;
    struct arena *arena = &table->arena;
    struct node *const *objects = check->index->objects.items;
    if (check->other_back_end)
        table_note(table, "%s: skipped code for other vendors or APIs, such as %s", check->rule,
                   image_name(arena, objects[check->other_back_end->object]));
    const struct kernel_verdict *unknown = check->unknown;
    if (!unknown)
        return;
    const char *advice = "exclude it with --kind, --target or --kernel";
    if (unknown->obstacle == OBSTACLE_DRIVER)
        advice = DRIVER_ADVICE;
    table_doubt(table, arena_print(arena, "%s: unknown for %s: %s; %s", check->rule,
                                   path_label(arena, objects[unknown->object]), check->why_unknown,
                                   advice));
}

static void check_gpu(const struct task *task, struct table *table, const struct image_index *index,
                      const struct named_gpu *named)
{
    struct arena *arena = &table->arena;
    const struct kernel_verdicts verdicts =
        kernel_verdicts_of(task, arena, index, &named->gpu, NULL);
    sort_array(verdicts.loaded.items, verdicts.loaded.count, sizeof(struct node *),
               compare_pointers);
    struct gpu_check check = {.table = table,
                              .index = index,
                              .gpu = &named->gpu,
                              .loaded = verdicts.loaded,
                              .rule = arena_print(arena, "runs on %s", named->name)};
    for (size_t i = 0; i < verdicts.kernels.count && !task_is_cancelled(task); i++)
        check_kernel(&check, &verdicts.kernels.items[i]);
    for (size_t i = 0; i < verdicts.unlisted.count; i++)
        check_kernel(&check, &verdicts.unlisted.items[i]);
    for (size_t i = 0; i < index->emptied.count; i++) {
        struct node *unit = index->emptied.items[i];
        fail_on_gpu(&check, unit,
                    arena_print(arena, "absent; the %s %s is empty", kind_label(unit),
                                span_chars(node_id(arena, unit))),
                    true);
    }
    note_unjudged(&check);
    note_score(table, check.rule, check.score);
}

/* ---- The table ---- */

/* A verdict is about code, so the kernels that only a profile names have none. */
static void doubt_unmatched(struct table *table, const struct query *query,
                            const struct nodes *code)
{
    struct undecided undecided = {0};
    for (size_t i = 0; i < code->count; i++) {
        const struct expr_result result = {.reason = why_input_may_have(code->items[i])};
        if (result.reason)
            undecided_add(&table->arena, &undecided, result,
                          (struct row){.subject = code->items[i]});
    }
    note_undecided_requirement(table, query, "--gpu", undecided);
}

/* In the order of the command line. Returns whether any kernel is selected. */
static bool check_all(const struct task *task, const struct query *query,
                      const struct selection *selection, struct table *table)
{
    const struct nodes code = select_code_and_opaque(task, selection);
    const struct requirement *requirements = query->requirements.items;
    const size_t count = query->requirements.count, gpus = query->gpus.count;
    struct image_index index = {0};
    if (gpus)
        index = image_index_of(task, &table->arena, selection);
    size_t done = 0;
    for (size_t gpu = 0; gpu < gpus; gpu++) {
        while (done < count && requirements[done].gpus_before <= gpu)
            check_requirement(task, table, query, &code, &requirements[done++]);
        check_gpu(task, table, &index, &query->gpus.items[gpu]);
    }
    while (done < count)
        check_requirement(task, table, query, &code, &requirements[done++]);
    if (gpus)
        doubt_unmatched(table, query, &code);
    free(code.items);
    return code.count > 0;
}

/* A kernel that the filter might select matters only if it might break a rule. */
static bool might_fail_on_undecided(const struct task *task, const struct query *query,
                                    const struct table *table)
{
    struct selection wider = query->selection;
    wider.keeps_undecided = true;
    struct table *trial = table_create(table->threads, table->cancel);
    check_all(task, query, &wider, trial);
    const bool might_fail = trial->rows.count || trial->doubts.count;
    table_free(trial);
    return might_fail;
}

static void fill(struct task *task, const struct query *query, struct table *table)
{
    const struct selection *selection = &query->selection;
    add_columns(table, check_columns, COUNT(check_columns));
    table_show(table, "rule,target,figures,demangled");
    const bool has_kernels = check_all(task, query, selection, table);
    note_opaque_code(table, selection);
    if (!selection->where)
        return;
    const struct undecided undecided = undecided_kernels(task, &table->arena, selection);
    if (undecided.count && (!has_kernels || might_fail_on_undecided(task, query, table)))
        note_undecided_filter(table, query, undecided, "kernel");
    if (!has_kernels) {
        table->says_no = false;
        table->filter_leaves_nothing = !undecided.count;
    }
}

static void conclude(const struct query *query, struct table *table)
{
    table->says_no |= table->rows.count > 0;
    table->cannot_say_yes = has_unread_parts(query->selection.root);
    if (table->says_no)
        table_note(table, "check failed");
    else if (table->cannot_say_yes)
        table_note(table, "check did not pass: part of the input was not read");
    else if (table->doubts.count)
        table_note(table, "check did not pass: some of the values that it needs are unknown");
    else
        table_note(table, "check passed");
}

/* ---- For people ---- */

enum { MANY_ROWS = 50 };

static int compare_causes(const struct row *a, const struct row *b)
{
    const int order = span_compare(value_span(a->cells[RULE]), value_span(b->cells[RULE]));
    return order ? order
                 : span_compare(value_span(a->cells[FIGURES]), value_span(b->cells[FIGURES]));
}

static int by_cause(const void *left, const void *right)
{
    const struct row *a = *(const struct row *const *)left, *b = *(const struct row *const *)right;
    const int order = compare_causes(a, b);
    return order ? order : compare_pointers(left, right);
}

/* Kernels that are absent for one cause become one line, if they are many. */
static void write_folded(struct output *out, const struct table *table, size_t width)
{
    struct arena arena = {0};
    const size_t count = table->rows.count;
    const struct row **sorted = arena_allocate(&arena, count, sizeof(struct row *));
    bool *is_folded = arena_allocate(&arena, count, sizeof *is_folded);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &table->rows.items[i];
    sort_array(sorted, count, sizeof(struct row *), by_cause);

    struct table folded = {
        .threads = table->threads, .cancel = table->cancel, .shown = table->shown};
    for (size_t i = 0; i < table->notes.count; i++)
        PUSH_IN(&arena, &folded.notes, table->notes.items[i]);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_causes(sorted[first], sorted[end]) == 0)
            end++;
        const struct span cause = value_span(sorted[first]->cells[FIGURES]);
        if (end - first < MANY_ROWS || !sorted[first]->cells[IS_ABSENT].number)
            continue;
        PUSH_IN(&arena, &folded.notes,
                arena_print(&arena, "%.*s: %s are %.*s",
                            SPAN_PRINT(value_span(sorted[first]->cells[RULE])),
                            format_count(&arena, end - first, "kernel"), SPAN_PRINT(cause)));
        for (size_t i = first; i < end; i++)
            is_folded[sorted[i] - table->rows.items] = true;
    }
    for (size_t i = 0; i < count; i++)
        if (!is_folded[i])
            PUSH_IN(&arena, &folded.rows, table->rows.items[i]);
    if (folded.rows.count < count)
        PUSH_IN(&arena, &folded.notes, "--format csv lists every kernel");
    table_write_aligned(out, &folded, width);
    arena_free(&arena);
}

static const struct grouping groupings[] = {{.fill = fill, .write_for_people = write_folded}, {0}};

const struct view check_view = {
    .command = "check",
    .operands = "PATH...",
    .purpose = "test kernels against --gpu and --require",
    .description =
        "Exits with 1 if a kernel cannot run on a --gpu, or breaks a --require rule, and\nlists "
        "those kernels.\n\nExample: gpudig check libfoo.so --gpu H100 --require 'spills == 0'\n",
    .options = TAKES_IMAGE | TAKES_FAMILY | TAKES_FUNCTIONS | TAKES_GPU | TAKES_GPUS |
               TAKES_REQUIREMENTS | TAKES_BLOCK | TAKES_PROFILE,
    .has_stand_ins = true,
    .groupings = groupings,
    .filters_kernels = true,
    .conclude = conclude,
};
