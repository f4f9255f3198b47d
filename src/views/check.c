/* A gate: the kernels that break a rule. */
#include <stdlib.h>

#include "src/analysis/coverage.h"
#include "src/analysis/gaps.h"
#include "src/analysis/images.h"
#include "src/analysis/label.h"
#include "src/analysis/launch.h"
#include "src/engine/node_id.h"
#include "src/gpus/verdict.h"
#include "src/views/columns.h"
#include "src/views/notes.h"
#include "src/views/registry.h"

enum { RULE, FIGURES, TARGET, CHECK_CELLS };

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
};

static void add_offender(struct table *table, struct node *kernel, const char *rule,
                         struct span target, const char *figures)
{
    const struct value cells[CHECK_CELLS] = {[RULE] = string_value(rule),
                                             [FIGURES] = string_value(figures),
                                             [TARGET] = text_value(target)};
    table_add_row(table, kernel, cells, CHECK_CELLS);
}

/* The values that the rule looked at: "registers=168 max_threads=512". */
static const char *figures_of(struct arena *arena, const struct expr *expr, struct node *kernel)
{
    const struct column_list *columns = expr_columns(expr);
    struct text figures = {.arena = arena};
    for (size_t i = 0; i < columns->count; i++) {
        const struct value value =
            row_value(arena, &(struct row){.subject = kernel}, columns->items[i]);
        text_separate(&figures, " ");
        text_print(&figures, "%s=", columns->items[i]->key);
        value_add_to(&figures, value);
    }
    return span_chars(text_span(&figures));
}

static struct score check_figures(struct table *table, const struct nodes *code,
                                  const struct rule *rule, const char *text)
{
    struct score score = {0};
    struct arena scratch = {0};
    for (size_t i = 0; i < code->count && !table_is_cancelled(table); i++) {
        struct node *kernel = code->items[i];
        const enum truth truth = expr_test(rule->expr, &scratch, &(struct row){.subject = kernel});
        score.of[truth]++;
        if (truth == TRUTH_FALSE)
            add_offender(table, kernel, text, node_target(kernel),
                         figures_of(&table->arena, rule->expr, kernel));
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    return score;
}

static struct score check_gpu(const struct task *task, struct table *table,
                              const struct selection *selection, const struct rule *rule,
                              const char *text)
{
    struct arena *arena = &table->arena;
    const struct coverage coverage = coverage_of(task, arena, selection, &rule->gpu);
    const struct span gpu = arena_copy(arena, span_of(rule->gpu.name));
    struct score score = {0};
    for (size_t i = 0; i < coverage.kernels.count && !task_is_cancelled(task); i++) {
        const struct covered_kernel *kernel = &coverage.kernels.items[i];
        if (!kernel->is_known) {
            score.of[TRUTH_UNKNOWN]++;
            continue;
        }
        const char *fault = kernel->verdict == VERDICT_ABSENT
                                ? arena_print(arena, "absent; built for %s",
                                              image_names(arena, &coverage.code, kernel->copies))
                                : launch_failure(arena, kernel->copy, &rule->gpu);
        score.of[fault ? TRUTH_FALSE : TRUTH_TRUE]++;
        if (fault)
            add_offender(table, kernel->copy, text, gpu, fault);
    }
    for (size_t i = 0; selection_is_whole(selection) && i < coverage.emptied.count; i++) {
        score.of[TRUTH_FALSE]++;
        add_offender(table, coverage.emptied.items[i], text, gpu,
                     arena_print(arena, "absent; the %s %s has no image left",
                                 kind_label(coverage.emptied.items[i]),
                                 span_chars(node_id(arena, coverage.emptied.items[i]))));
    }
    return score;
}

/* A filter that cannot tell leaves a kernel out, which a gate must not do in silence. */
static void note_undecided(const struct task *task, struct table *table,
                           const struct selection *selection)
{
    struct selection unfiltered = *selection;
    unfiltered.where = NULL;
    const struct nodes code = select_code(task, &unfiltered);
    struct arena scratch = {0};
    size_t undecided = 0;
    for (size_t i = 0; i < code.count && !task_is_cancelled(task); i++) {
        const struct row row = {.subject = code.items[i]};
        undecided += expr_test(selection->where, &scratch, &row) == TRUTH_UNKNOWN;
        arena_reset(&scratch);
    }
    if (undecided)
        table_note(table, "not judged: %s for which --where is unknown",
                   format_count(&table->arena, undecided, "kernel"));
    arena_free(&scratch);
    free(code.items);
}

static void fill(struct task *task, const struct query *query, struct table *table)
{
    const struct selection *selection = &query->selection;
    add_columns(table, check_columns, COUNT(check_columns));
    table_show(table, "rule,target,figures,demangled");
    struct arena *arena = &table->arena;
    const struct nodes code = select_code(task, selection);
    size_t judged = 0;
    for (size_t i = 0; i < query->rule_count; i++) {
        const struct rule *rule = &query->rules[i];
        const char *text = arena_print(arena, rule->expr ? "%s" : "runs on %s", rule->text);
        const struct score score = rule->expr ? check_figures(table, &code, rule, text)
                                              : check_gpu(task, table, selection, rule, text);
        const size_t decided = score.of[TRUTH_TRUE] + score.of[TRUTH_FALSE];
        table_note(table, "%s: %s pass, %s fail, %s not judged%s", text,
                   format_number(arena, score.of[TRUTH_TRUE]),
                   format_number(arena, score.of[TRUTH_FALSE]),
                   format_number(arena, score.of[TRUTH_UNKNOWN]),
                   decided ? "" : " (this rule judged nothing)");
        judged += decided;
    }
    if (selection->where)
        note_undecided(task, table, selection);
    note_opaque_code(table, selection);
    table->says_no = table->rows.count || !judged;
    table->cannot_say_yes = has_gaps(selection->root);
    if (!judged)
        table_note(table, "check failed: no kernel could be judged");
    else if (table->cannot_say_yes && !table->says_no)
        table_note(table, "check did not pass: part of the input was not read");
    else
        table_note(table, "check %s", table->says_no ? "failed" : "passed");
    free(code.items);
}

static const struct grouping groupings[] = {{.fill = fill}, {0}};

const struct view check_view = {
    .command = "check",
    .operands = "PATH...",
    .purpose = "a gate for CI, by --gpu and --require",
    .options = TAKES_IMAGE | TAKES_FAMILY | TAKES_FUNCTIONS | TAKES_GPU | TAKES_RULES,
    .groupings = groupings,
    .filters_kernels = true,
};
