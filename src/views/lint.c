/* A gate: why kernels are slow. A row for each finding, or their sums by rule or by kernel. */
#include <stdlib.h>

#include "src/code/decode.h"
#include "src/lint/finding.h"
#include "src/profile/profile.h"
#include "src/support/kernel_verdicts.h"
#include "src/tree/images.h"
#include "src/tree/label.h"
#include "src/tree/programs.h"
#include "src/tree/recorded.h"
#include "src/tree/unread.h"
#include "src/views/columns.h"
#include "src/views/notes.h"
#include "src/views/query.h"
#include "src/views/registry.h"

/* All three tables use these cells, so that one function can tell whether a warning is left. */
enum {
    WARNINGS,
    NOTES,
    RULE,
    INSTRUCTIONS,
    WEIGHT,
    MESSAGE,
    SUM_CELLS,
    /* Of a finding: */
    SEVERITY = SUM_CELLS,
    OFFSET,
    DEPTH,
    SOURCE,
    LINE,
    FINDING_CELLS,
    /* Of a rule or a kernel: */
    KERNELS = SUM_CELLS,
    ACCESSES = SUM_CELLS,
    UNKNOWN_ACCESSES,
    KERNEL_CELLS
};

/* ---- What is judged ---- */

/* With --gpu, only the images that it loads. The items are to be freed. */
static struct nodes select_linted(const struct task *task, const struct query *query,
                                  struct table *table)
{
    struct selection selection = query->selection;
    selection.functions |= selection.root->kind == KIND_FUNCTION;
    if (selection_profile(&selection))
        selection.profile_use = ALL_THAT_RAN;
    struct nodes code = select_code_and_opaque(task, &selection);
    size_t kept = 0;
    for (size_t i = 0; i < code.count; i++)
        if (!is_stand_in(code.items[i]) || why_input_may_have(code.items[i]))
            code.items[kept++] = code.items[i];
    code.count = kept;
    if (query->gpu.vendor == VENDOR_NONE || !code.count)
        return code;
    const struct loaded_images loaded =
        images_loaded_by(task, &table->arena, selection.root, &query->gpu);
    kept = 0;
    for (size_t i = 0; i < code.count; i++)
        if (is_stand_in(code.items[i]) || image_is_loaded(&loaded, object_of(code.items[i])))
            code.items[kept++] = code.items[i];
    code.count = kept;
    if (!kept)
        table->refusal = "that GPU loads none of the selected code; `gpudig support` says why";
    return code;
}

static bool is_machine_code(struct node *node)
{
    return kind_is_machine_code(node_kind(object_of(node)));
}

/* Only the images of one fatbin or bundle are builds of the same code. */
static bool has_machine_code_beside(const struct node *object)
{
    const struct node *unit = object->parent;
    if (!unit || !kind_info(node_kind(unit))->picks_one_image)
        return false;
    for (size_t i = 0; i < min_u64(node_child_count(unit), CHILDREN_SAMPLED); i++)
        if (is_machine_code(node_child(unit, i)))
            return true;
    return false;
}

/* The path of a loose object, without an ending such as .ptx or .sm_90.cubin. Else empty. */
static struct span loose_stem(struct arena *arena, struct node *object)
{
    if (!node_is_program(object))
        return SPAN("");
    struct span path = program_path(arena, object);
    const size_t whole = path.size;
    for (size_t i = whole; i-- && path.data[i] != '/';) {
        if (path.data[i] == '.' &&
            (path.size == whole || span_starts(span_from(path, i), SPAN(".sm_"))))
            path.size = i;
    }
    return path;
}

/* Of one kernel's copies: k.ptx beside k.cubin, as Triton's cache and `nvcc --keep` have them. */
static void pass_over_loose(struct arena *arena, const struct nodes *kernels,
                            const struct group *copies, const uint32_t *places,
                            bool *is_passed_over)
{
    VECTOR(struct span) stems = {0};
    for (size_t i = 0; i < copies->count; i++)
        if (is_machine_code(kernels->items[copies->members[i]]))
            PUSH_IN(arena, &stems, loose_stem(arena, kernels->items[copies->members[i]]->parent));
    sort_array(stems.items, stems.count, sizeof *stems.items, compare_spans);
    for (size_t i = 0; stems.count && i < copies->count; i++) {
        struct node *kernel = kernels->items[copies->members[i]];
        const struct span stem = loose_stem(arena, kernel->parent);
        is_passed_over[places[copies->members[i]]] |=
            stem.size && !is_machine_code(kernel) &&
            find_sorted(&stem, stems.items, stems.count, sizeof stem, compare_spans);
    }
}

/* Marks PTX and its like where the same kernel of that program is selected as machine code too. */
static bool *find_passed_over(const struct task *task, struct arena *arena,
                              const struct nodes *code)
{
    bool *is_passed_over = arena_allocate(arena, code->count, sizeof(bool));
    struct nodes kernels = {0};
    VECTOR(uint32_t) places = {0};
    bool has_other = false;
    for (uint32_t i = 0; i < code->count; i++) {
        if (is_stand_in(code->items[i]))
            continue;
        if (!kind_is_code(code->items[i]->kind)) {
            is_passed_over[i] = has_machine_code_beside(code->items[i]);
            continue;
        }
        has_other |= !is_machine_code(code->items[i]);
        PUSH_IN(arena, &kernels, code->items[i]);
        PUSH_IN(arena, &places, i);
    }
    if (!has_other)
        return is_passed_over;
    struct groups groups = group_nodes(task, arena, &kernels, SAME_KERNEL | ID_PROGRAM);
    for (size_t k = 0; k < groups.count; k++) {
        const struct group *each = &groups.items[k];
        bool is_compiled = false;
        for (size_t i = 0; i < each->count; i++)
            is_compiled |= is_machine_code(kernels.items[each->members[i]]);
        for (size_t i = 0; is_compiled && i < each->count; i++)
            is_passed_over[places.items[each->members[i]]] =
                !is_machine_code(kernels.items[each->members[i]]);
    }
    groups = group_nodes(task, arena, &kernels, SAME_KERNEL | ID_TUNING);
    for (size_t i = 0; i < groups.count; i++)
        pass_over_loose(arena, &kernels, &groups.items[i], places.items, is_passed_over);
    return is_passed_over;
}

/* NULL if all of it was judged. */
static const char *why_not_judged(struct arena *arena, struct node *node)
{
    if (!kind_is_code(node->kind))
        return arena_print(arena, "%s is not machine code", kind_label(node));
    if (is_stand_in(node))
        return why_input_may_have(node);
    const struct findings *findings = findings_of(node);
    if (findings && findings->is_debug_build)
        return "it is a debug build; compile with -lineinfo instead of -G";
    if (findings)
        return findings->doubt;
    const char *reason = why_undecodable(arena, node);
    if (reason)
        return reason;
    return node_is_restored(node) ? NO_CODE_IN_SNAPSHOT : "its instructions were not read";
}

/* Nodes that were not judged for one reason. */
struct unjudged {
    const char *reason;
    struct nodes nodes;
};

struct all_unjudged {
    struct unjudged *items;
    size_t count, capacity;
};

static void add_unjudged(struct arena *arena, struct all_unjudged *all, struct node *node,
                         const char *reason)
{
    enum { MAX_REASONS = 8 }; /* any further ones go with the last */
    size_t i = 0;
    while (i < all->count && i + 1 < MAX_REASONS && strcmp(all->items[i].reason, reason) != 0)
        i++;
    if (i == all->count)
        PUSH_IN(arena, all, ((struct unjudged){.reason = arena_print(arena, "%s", reason)}));
    PUSH_IN(arena, &all->items[i].nodes, node);
}

/* Whether a filter on the rows might keep a finding of that kernel, whatever the finding is. */
static bool might_be_kept(struct arena *scratch, const struct expr *filter, struct node *node,
                          const char *reason)
{
    struct value cells[FINDING_CELLS];
    for (size_t i = 0; i < COUNT(cells); i++)
        cells[i] = unknown_value(reason);
    return !filter || expr_mistake(filter).message ||
           expr_test(filter, scratch, &(struct row){node, cells, NULL}).may_hold;
}

static void note_unjudged(const struct task *task, const struct query *query,
                          const struct nodes *code, struct table *table)
{
    for (size_t i = 0; i < code->count; i++) {
        if (node_awaits(object_of(code->items[i]), &kernel_findings)) { /* in the explorer */
            table_doubt(table, "the analysis is still running, so more findings may appear");
            return;
        }
    }
    struct arena *arena = &table->arena, scratch = {0};
    const bool *is_passed_over = find_passed_over(task, arena, code);
    struct expr *filter = NULL;
    if (query->where && !query->selection.where)
        filter = expr_parse(span_of(query->where), &table->columns);
    struct all_unjudged all = {0};
    for (size_t i = 0; i < code->count && !task_is_cancelled(task); i++) {
        const char *reason = is_passed_over[i] ? NULL : why_not_judged(&scratch, code->items[i]);
        if (reason && might_be_kept(&scratch, filter, code->items[i], reason))
            add_unjudged(arena, &all, code->items[i], reason);
        arena_reset(&scratch);
    }
    for (size_t i = 0; i < all.count; i++) {
        const struct unjudged *each = &all.items[i];
        const struct nodes *nodes = &each->nodes;
        const char *noun = kind_is_code(nodes->items[0]->kind) ? "kernel" : "object";
        const char *images = is_stand_in(nodes->items[0])
                                 ? "the profile"
                                 : image_list(arena, nodes->items, nodes->count);
        table_doubt(table, arena_print(arena, "not fully analysed: %s of %s, %s %s: %s",
                                       format_count(arena, nodes->count, noun), images,
                                       nodes->count > 1 ? "such as" : "namely",
                                       brief_name(arena, nodes->items[0], 60), each->reason));
    }
    if (all.count)
        table_warn(table, arena_print(arena,
                                      "to skip such code, select with --gpu, --target or --kernel, "
                                      "or add `defined(%s)` to --where",
                                      column_named(&table->columns, SPAN("warnings")) ? "warnings"
                                                                                      : "rule"));
    expr_free(filter);
    arena_free(&scratch);
}

/* ---- Sums ---- */

struct sum {
    uint64_t warnings, notes, instructions, weight, kernels;
    uint32_t rules; /* a bit for each */
};

static void add_to_sum(struct sum *sum, const struct finding *finding)
{
    sum->warnings += finding->is_warning;
    sum->notes += !finding->is_warning;
    sum->instructions += finding->count;
    sum->weight += finding->weight;
    sum->rules |= 1U << finding->rule;
}

static void set_sum_cells(struct value *cells, const struct sum *sum)
{
    cells[WARNINGS] = number_value(sum->warnings);
    cells[WARNINGS].severity = sum->warnings ? SEVERITY_WARNING : SEVERITY_NONE;
    cells[NOTES] = number_value(sum->notes);
    cells[INSTRUCTIONS] = number_value(sum->instructions);
    cells[WEIGHT] = number_value(sum->weight);
}

static bool is_asked_for(const struct query *query, const struct finding *finding)
{
    return !query->rule || strcmp(query->rule, rule_name(finding->rule)) == 0;
}

static void note_totals(const struct query *query, struct table *table, const struct nodes *kernels)
{
    struct arena *arena = &table->arena;
    struct sum sum = {0};
    uint64_t accesses = 0, unknown = 0;
    for (size_t i = 0; i < kernels->count; i++) {
        const struct findings *findings = findings_of(kernels->items[i]);
        for (size_t k = 0; k < findings->count; k++)
            if (is_asked_for(query, &findings->items[k]))
                add_to_sum(&sum, &findings->items[k]);
        accesses += findings->accesses;
        unknown += findings->unknown_accesses;
    }
    table_note(table, "%s and %s in %s", format_count(arena, sum.warnings, "warning"),
               format_count(arena, sum.notes, "note"),
               format_count(arena, kernels->count, "kernel"));
    if (unknown)
        table_warn(table,
                   arena_print(
                       arena, "the access pattern is unknown for %s of %s memory accesses (%.0f%%)",
                       format_number(arena, unknown), format_number(arena, accesses),
                       100.0 * (double)unknown / (double)accesses));
}

/* The selected kernels that have findings_of, with notes on the rest. The items are to be freed. */
static struct nodes judged_kernels(struct task *task, const struct query *query,
                                   struct table *table)
{
    const struct selection *selection = &query->selection;
    const struct nodes code = select_linted(task, query, table);
    derive_for_selected(task, query, &code);
    struct nodes judged = {0};
    for (size_t i = 0; i < code.count; i++)
        if (kind_is_code(code.items[i]->kind) && findings_of(code.items[i]))
            PUSH(&judged, code.items[i]);
    if (judged.count)
        note_totals(query, table, &judged);
    note_unjudged(task, query, &code, table);
    if (selection->where)
        note_undecided_filter(table, query, undecided_kernels(task, &table->arena, selection),
                              "kernel");
    if (!judged.count && !table->doubts.count) {
        table->filter_leaves_nothing = query->where && (selection->where || code.count);
        table->says_no = true;
        table_note(table,
                   query->word
                       ? "no kernel here has that in its name; to pick a rule, type rule ~ \"bank\""
                       : "there is no kernel to analyse");
    }
    free(code.items);
    return judged;
}

/* ---- A row for each finding ---- */

static const char *severity_words(struct arena *arena)
{
    (void)arena;
    return "warning note";
}

static void add_finding(struct table *table, struct node *kernel, const struct finding *finding)
{
    struct value cells[FINDING_CELLS] = {
        [RULE] = string_value(rule_name(finding->rule)),
        [SEVERITY] = string_value("note"),
        [OFFSET] = number_value(finding->offsets[0]),
        [DEPTH] = number_value(finding->loop_depth),
        [MESSAGE] = lasting_value(span_of(finding->message)),
    };
    struct sum sum = {0};
    add_to_sum(&sum, finding);
    set_sum_cells(cells, &sum);
    if (finding->is_warning)
        cells[SEVERITY] = with_severity(string_value("warning"), SEVERITY_WARNING);
    if (finding->file) {
        cells[SOURCE] = lasting_value(span_of(finding->file));
        cells[LINE] = number_value(finding->line);
    }
    table_add_row(table, kernel, cells, FINDING_CELLS);
}

static void fill_findings(struct task *task, const struct query *query, struct table *table)
{
    static const struct column columns[] = {
        WORD_CELL(RULE, "rule", rule_words),
        WORD_CELL(SEVERITY, "severity", severity_words),
        NAME_COLUMNS,
        OF_NODE("target"),
        OF_NODE("id"),
        CELL(OFFSET, "offset", NULL, COLUMN_OFFSET),
        CELL(INSTRUCTIONS, "count", NULL, COLUMN_NUMBER),
        CELL(DEPTH, "loop_depth", "depth", COLUMN_NUMBER),
        CELL(SOURCE, "file", NULL, COLUMN_PATH),
        CELL(LINE, "line", NULL, COLUMN_PLAIN_NUMBER),
        CELL(MESSAGE, "message", NULL, COLUMN_PROSE),
        CELL(WEIGHT, "weight", NULL, COLUMN_NUMBER),
    };
    add_columns(table, columns, COUNT(columns));
    table->offset = column_named(&table->columns, SPAN("offset"));
    table->remark = column_named(&table->columns, SPAN("message"));
    const struct nodes kernels = judged_kernels(task, query, table);
    bool has_lines = false, has_targets = false;
    for (size_t i = 0; i < kernels.count && !task_is_cancelled(task); i++) {
        const struct findings *findings = findings_of(kernels.items[i]);
        has_targets |= !have_same_id(kernels.items[i], kernels.items[0], ID_TARGET);
        for (size_t k = 0; k < findings->count; k++) {
            if (!is_asked_for(query, &findings->items[k]))
                continue;
            add_finding(table, kernels.items[i], &findings->items[k]);
            has_lines |= findings->items[k].file != NULL;
        }
    }
    table_show(table, has_targets ? "severity,rule,target" : "severity,rule");
    table_show(table, has_lines ? "file,line" : "offset");
    table_show(table, "count,loop_depth,demangled,message");
    table_sort(table, "-severity,-weight");
    free(kernels.items);
}

/* ---- Roll-ups ---- */

#define SUM_COLUMNS                                                                                \
    CELL(WARNINGS, "warnings", NULL, COLUMN_NUMBER), CELL(NOTES, "notes", NULL, COLUMN_NUMBER),    \
        CELL(INSTRUCTIONS, "count", NULL, COLUMN_NUMBER),                                          \
        CELL(WEIGHT, "weight", NULL, COLUMN_NUMBER)

static void fill_rules(struct task *task, const struct query *query, struct table *table)
{
    static const struct column columns[] = {
        WORD_CELL(RULE, "rule", rule_words),
        SUM_COLUMNS,
        CELL(KERNELS, "kernels", NULL, COLUMN_NUMBER),
        CELL(MESSAGE, "purpose", "finds", COLUMN_PROSE),
    };
    add_columns(table, columns, COUNT(columns));
    table_show(table, "rule,warnings,notes,kernels,purpose");
    const struct nodes kernels = judged_kernels(task, query, table);
    struct sum sums[RULE_COUNT] = {0};
    for (size_t i = 0; i < kernels.count; i++) {
        const struct findings *findings = findings_of(kernels.items[i]);
        for (enum rule rule = 0; rule < RULE_COUNT; rule++)
            sums[rule].rules = 0;
        for (size_t k = 0; k < findings->count; k++) {
            const struct finding *each = &findings->items[k];
            sums[each->rule].kernels += !sums[each->rule].rules;
            add_to_sum(&sums[each->rule], each);
        }
    }
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        struct value cells[KERNEL_CELLS] = {[RULE] = string_value(rule_name(rule)),
                                            [MESSAGE] = string_value(rule_purpose(rule)),
                                            [KERNELS] = number_value(sums[rule].kernels)};
        set_sum_cells(cells, &sums[rule]);
        if (sums[rule].kernels)
            table_add_row(table, NULL, cells, KERNEL_CELLS);
    }
    table_sort(table, "-warnings,-notes");
    free(kernels.items);
}

static void fill_kernels(struct task *task, const struct query *query, struct table *table)
{
    static const struct column columns[] = {
        NAME_COLUMNS,
        OF_NODE("target"),
        OF_NODE("id"),
        SUM_COLUMNS,
        {"rules", NULL, COLUMN_WORDS, RULE, .words = rule_words},
        CELL(ACCESSES, "accesses", NULL, COLUMN_NUMBER),
        CELL(UNKNOWN_ACCESSES, "unknown_accesses", "unknown", COLUMN_NUMBER),
        ORIGIN_COLUMNS,
    };
    add_columns(table, columns, COUNT(columns));
    table_show(table, "target,warnings,notes,accesses,unknown_accesses,rules,demangled");
    const struct nodes kernels = judged_kernels(task, query, table);
    for (size_t i = 0; i < kernels.count && !task_is_cancelled(task); i++) {
        const struct findings *findings = findings_of(kernels.items[i]);
        struct sum sum = {0};
        for (size_t k = 0; k < findings->count; k++)
            add_to_sum(&sum, &findings->items[k]);
        struct value cells[KERNEL_CELLS] = {
            [RULE] = known_text_value(span_of(rules_text(&table->arena, sum.rules))),
            [ACCESSES] = number_value(findings->accesses),
            [UNKNOWN_ACCESSES] = number_value(findings->unknown_accesses)};
        set_sum_cells(cells, &sum);
        table_add_row(table, kernels.items[i], cells, KERNEL_CELLS);
    }
    table_sort(table, "-weight");
    free(kernels.items);
}

/* ---- The view ---- */

static void open_kernel(struct query *query, struct node *kernel)
{
    query->within = kernel;
    query->grouping = query->view->groupings;
}

static void open_rule(struct query *query, const struct value *cells)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (span_is(value_span(cells[RULE]), rule_name(rule)))
            query->rule = rule_name(rule);
    query->grouping = query->view->groupings;
}

static void conclude(const struct query *query, struct table *table)
{
    for (size_t i = 0; i < table->rows.count; i++)
        table->says_no |= table->rows.items[i].cells[WARNINGS].number > 0;
    table->cannot_say_yes = has_unread_parts(query->selection.root);
}

static const struct grouping groupings[] = {
    {"finding", fill_findings, .needs.of = {&kernel_findings}, .is_costly = true,
     .own_key = "file"},
    {"rule", fill_rules, .needs.of = {&kernel_findings}, .is_costly = true,
     .drill_by_cells = open_rule},
    {"kernel", fill_kernels, .needs.of = {&kernel_findings}, .is_costly = true,
     .drill = open_kernel},
    {0},
};

static const char *title(struct arena *arena, const struct query *query)
{
    if (query->grouping == groupings)
        return "Why kernels are slow";
    return arena_print(arena, "Findings by %s", query->grouping->name);
}

const struct view lint_view = {
    .command = "lint",
    .operands = "PATH...",
    .purpose = "find why kernels are slow",
    .description = "Finds the usual reasons why kernels are slow, such as spills, bank "
                   "conflicts\nand uncoalesced accesses, and suggests fixes. It exits with 1 if "
                   "there is a\nwarning.\n\nExample: gpudig lint libfoo.so --gpu H100\n",
    .options =
        TAKES_IMAGE | TAKES_FAMILY | TAKES_FUNCTIONS | TAKES_GPU | TAKES_BLOCK | TAKES_PROFILE,
    .groupings = groupings,
    .filters_kernels = true,
    .conclude = conclude,
    .tab = "Lint",
    .gpu_use = GPU_PICKS_CODE,
    .title = title,
};
