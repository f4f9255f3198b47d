#include "src/views/notes.h"

#include <stdlib.h>

#include "src/code/decode.h"
#include "src/code/kernel_counts.h"
#include "src/profile/profile.h"
#include "src/tree/images.h"
#include "src/tree/label.h"
#include "src/tree/recorded.h"
#include "src/tree/unread.h"

void note_opaque_code(struct table *table, const struct selection *selection)
{
    const struct nodes objects = select_objects(selection);
    struct omitted opaque = {0};
    for (size_t i = 0; i < objects.count; i++)
        if (node_diagnostics(objects.items[i])->inspection == OPAQUE)
            omit(&opaque, objects.items[i]);
    if (opaque.count)
        table_note(table, "not counted: the kernels of %s, such as %s",
                   format_count(&table->arena, opaque.count, "opaque object"),
                   kind_label(opaque.first));
    free(objects.items);
}

void note_undecoded(const struct task *task, struct table *table, const struct selection *selection)
{
    struct arena *arena = &table->arena;
    const struct nodes code = select_code(task, selection);
    struct omitted undecodable = {0}, inexact = {0};
    size_t portable = 0;
    bool is_decodable = false;
    for (size_t i = 0; i < code.count; i++) {
        struct node *kernel = code.items[i];
        if (!i || kernel->parent != code.items[i - 1]->parent)
            is_decodable = object_is_decodable(kernel->parent);
        if (is_stand_in(kernel) && !profile_of(kernel)->is_the_input)
            continue;
        if (!is_in_machine_code(kernel))
            portable++;
        else if (!is_decodable || !kernel_has_usable_size(kernel))
            omit(&undecodable, kernel);
        else if (kernel_counts_of(kernel) && !counts_are_exact(&kernel_counts_of(kernel)->counts))
            omit(&inexact, kernel);
    }
    if (portable)
        table_note(table, "instructions are not counted for %s with no machine code",
                   format_count(arena, portable, "kernel"));
    if (undecodable.count)
        table_warn(table,
                   arena_print(arena,
                               "instructions are not counted for %s; for the first of them, %s",
                               format_count(arena, undecodable.count, "kernel"),
                               why_undecodable(arena, undecodable.first)));
    if (inexact.count)
        table_warn(table, arena_print(arena,
                                      "counts are not exact for %s, the first on %.*s: gpudig does "
                                      "not know some opcodes (see unknown_instructions)",
                                      format_count(arena, inexact.count, "kernel"),
                                      SPAN_PRINT(node_target(inexact.first))));
    free(code.items);
}

void note_unrecorded(struct table *table, struct node *root, const struct needs *needs)
{
    bool is_recorded = true;
    for (size_t i = 0; needs->of[i]; i++)
        is_recorded &= needs->of[i]->record_name || needs->of[i]->presume;
    if (is_recorded)
        return;
    const struct nodes objects = select_objects(&(struct selection){.root = root});
    bool has_restored = false;
    for (size_t i = 0; i < objects.count; i++)
        has_restored |= node_is_restored(objects.items[i]);
    if (has_restored)
        table_doubt(table, NO_CODE_IN_SNAPSHOT);
    free(objects.items);
}

void note_unread(struct table *table, struct node *root)
{
    const char **others = table->notes.items;
    const size_t other_count = table->notes.count;
    memset(&table->notes, 0, sizeof table->notes);
    const struct nodes unread = unread_nodes(root);
    for (size_t i = 0; i < unread.count; i++)
        table_note(table, "%s", unread_label(&table->arena, unread.items[i]));
    for (size_t i = 0; i < other_count; i++)
        PUSH_IN(&table->arena, &table->notes, others[i]);
    free(unread.items);
}

/* ---- Where an unknown value leaves an expression open ---- */

enum { NAME_WIDTH = 60, MAX_TARGETS = 8 };

struct nodes select_code_and_opaque(const struct task *task, const struct selection *selection)
{
    struct nodes code = select_code(task, selection);
    if (selection->name_filter.text || selection->family.size) /* the user knows where those lie */
        return code;
    if (selection_profile(selection)) /* it tells of what did not match */
        return code;
    const struct nodes objects = select_objects(selection);
    struct arena scratch = {0};
    for (size_t i = 0; i < objects.count; i++)
        if (kind_info(node_kind(objects.items[i]))->is_opaque &&
            selection_keeps(selection, &scratch, objects.items[i]))
            PUSH(&code, objects.items[i]);
    arena_free(&scratch);
    free(objects.items);
    return code;
}

struct undecided undecided_kernels(const struct task *task, struct arena *arena,
                                   const struct selection *selection)
{
    struct selection unfiltered = *selection;
    unfiltered.where = NULL;
    const struct nodes code = select_code_and_opaque(task, &unfiltered);
    struct undecided undecided = {0};
    struct arena scratch = {0};
    for (size_t i = 0; i < code.count && !task_is_cancelled(task); i++) {
        const struct row row = {.subject = code.items[i]};
        const struct expr_result result = expr_test(selection->where, &scratch, &row);
        if (result.may_hold && !surely_holds(result))
            undecided_add(arena, &undecided, result, row);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    free(code.items);
    return undecided;
}

/* " of sm_50, sm_60", or nothing if the rows are not about code. */
static const char *images_of(struct arena *arena, const struct open_rows *open)
{
    struct nodes nodes = {0};
    for (size_t i = 0; i < open->rows.count; i++) {
        struct node *node = open->rows.items[i].subject;
        if (!node || !kind_is_object(node_kind(object_of(node))) || is_stand_in(node))
            return "";
        PUSH_IN(arena, &nodes, node);
    }
    if (count_images(nodes.items, nodes.count) > MAX_TARGETS)
        return " of many targets";
    return arena_print(arena, " of %s", image_list(arena, nodes.items, nodes.count));
}

static const char *first_name(struct arena *arena, const struct open_rows *open)
{
    const struct node *first = open->rows.items[0].subject;
    if (!first || !kind_is_code(first->kind))
        return "";
    return arena_print(arena, ", %s %s", open->rows.count > 1 ? "such as" : "namely",
                       brief_name(arena, first, NAME_WIDTH));
}

/* "for 3 kernels of sm_50, such as gemm: fp64_ops is unknown: there is no decoder for sm_50" */
static const char *which_and_why(struct arena *arena, const struct query *query,
                                 const struct open_rows *open, const char *noun)
{
    const struct node *first = open->rows.items[0].subject;
    if (strcmp(noun, "kernel") == 0 && !kind_is_code(first->kind))
        noun = "object";
    const char *key = "";
    if (open->key && !span_starts(span_of(open->reason), span_of(open->key->key)))
        key = arena_print(arena, "%s is unknown: ", open->key->key);
    return arena_print(arena, "for %s%s%s: %s%s", format_count(arena, open->rows.count, noun),
                       strcmp(noun, "row") == 0 ? "" : images_of(arena, open),
                       query->grouping->sums_kernels ? "" : first_name(arena, open), key,
                       open->reason);
}

/* The option, for a shell, that adds to the user's filter that the key must be known. */
static const char *filter_without(struct arena *arena, const struct query *query,
                                  const struct column *key)
{
    if (!query->where)
        return arena_print(arena, "add --where 'defined(%s)'", key->key);
    struct text text = {.arena = arena};
    text_print(&text, "write --where 'defined(%s) && (", key->key);
    for (const char *at = query->where; *at; at++)
        text_add(&text, *at == '\'' ? SPAN("'\\''") : (struct span){(const uint8_t *)at, 1});
    text_put(&text, ")'");
    return span_chars(text_span(&text));
}

static void doubt_with_advice(struct table *table, const struct query *query,
                              const struct open_rows *open, const char *text)
{
    struct arena *arena = &table->arena;
    if (query->grouping->sums_kernels)
        text = arena_print(
            arena, "%s. To skip only the kernels that are undecided, gate with --by kernel", text);
    else if (open->key)
        text = arena_print(arena, "%s. To skip these, %s%s", text,
                           filter_without(arena, query, open->key),
                           query->view->options & TAKES_IMAGE
                               ? ", or select less with --target, --kind or --kernel"
                               : "");
    table_doubt(table, text);
}

void note_undecided_filter(struct table *table, const struct query *query,
                           struct undecided undecided, const char *noun)
{
    struct arena *arena = &table->arena;
    for (size_t i = 0; i < undecided.count; i++) {
        const char *text = arena_print(arena, "the filter cannot be evaluated %s",
                                       which_and_why(arena, query, &undecided.items[i], noun));
        if (query->view->conclude)
            doubt_with_advice(table, query, &undecided.items[i], text);
        else
            table_warn(table, text);
    }
}

void note_undecided_requirement(struct table *table, const struct query *query,
                                const char *requirement, struct undecided undecided)
{
    struct arena *arena = &table->arena;
    for (size_t i = 0; i < undecided.count; i++) {
        const struct open_rows *open = &undecided.items[i];
        doubt_with_advice(table, query, open,
                          arena_print(arena, "%s: this cannot be evaluated %s", requirement,
                                      which_and_why(arena, query, open, "kernel")));
    }
}
