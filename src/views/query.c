#include "src/views/query.h"

#include <strings.h>

#include "src/analysis/keys.h"
#include "src/table/filter.h"
#include "src/table/sort.h"
#include "src/views/columns.h"
#include "src/views/notes.h"

struct query query_of(const struct view *view)
{
    return (struct query){.view = view, .grouping = view->groupings, .depth = ANY_DEPTH};
}

const struct grouping *grouping_named(const struct view *view, const char *name)
{
    for (const struct grouping *grouping = view->groupings; grouping->name; grouping++)
        if (strcasecmp(grouping->name, name) == 0)
            return grouping;
    return NULL;
}

void query_open_family(struct query *query, struct node *member)
{
    query->selection.family = node_family(member)->text;
    query->grouping = grouping_named(query->view, "kernel");
}

bool where_picks_kernels(const struct query *query)
{
    return query->view->filters_kernels && !query->grouping->filters_rows;
}

static struct needs named_needs(const struct query *query)
{
    struct needs needs = {0};
    if (!where_picks_kernels(query))
        return needs;
    needs_add_keys(&needs, query->where);
    for (size_t i = 0; i < query->rule_count; i++)
        needs_add_keys(&needs, query->rules[i].text);
    if (query->grouping->has_kernel_keys) {
        needs_add_keys(&needs, query->order);
        needs_add_keys(&needs, query->columns);
    }
    return needs;
}

struct needs query_needs(const struct query *query)
{
    struct needs needs = named_needs(query);
    for (size_t i = 0; query->grouping->needs.of[i]; i++)
        needs_add(&needs, query->grouping->needs.of[i]);
    needs.of_siblings |= query->grouping->needs.of_siblings;
    return needs;
}

struct load_options query_load_options(const struct query *query)
{
    const struct needs needs = query_needs(query);
    /* A verdict on a GPU rests on all of a kernel's copies, whatever is selected. */
    const bool reads_all =
        query->view->reads_every_image || query->gpu.vendor != VENDOR_NONE || needs.of_siblings;
    return (struct load_options){.depth = query->depth,
                                 .auxiliary = query->all,
                                 .needs = needs,
                                 .wants = reads_all ? NULL : selection_wants,
                                 .context = &query->selection};
}

/* NULL, and the mistake is set, if it is unsound. */
static struct expr *parse_where(struct table *table, const char *where, struct column_list keys,
                                struct query_mistake *mistake)
{
    struct expr *expr = expr_parse(span_of(where), &keys);
    if (!expr_mistake(expr).message)
        return expr;
    *mistake = (struct query_mistake){expr_mistake(expr), "where", where, keys};
    mistake->mistake.message = arena_print(&table->arena, "%s", mistake->mistake.message);
    expr_free(expr);
    return NULL;
}

static void fill_from_some_kernels(struct task *task, const struct query *query,
                                   struct table *table, struct query_mistake *mistake)
{
    struct expr *where = NULL;
    if (query->where && where_picks_kernels(query)) {
        where = parse_where(table, query->where, kernel_columns(&table->arena), mistake);
        if (!where)
            return;
    }
    struct query narrowed = *query;
    if (query->word)
        narrowed.selection.sought = name_sought(&table->arena, query->word);
    narrowed.selection.where = where;
    query->grouping->fill(task, &narrowed, table);
    add_module_columns(table);
    expr_free(where);

    table_show_requested(table, query->where);
    table_show_requested(table, query->order);
    narrowed.selection.where = NULL;
    note_unrecorded(table, query->selection.root, &query->grouping->needs);
    if (query_needs(query).of[0])
        note_undecoded(task, table, &narrowed.selection);
}

static void fill_from_all(struct task *task, const struct query *query, struct table *table)
{
    query->grouping->fill(task, query, table);
    add_module_columns(table);
    if (query->word)
        table_filter_by_word(table, query->word);
}

static void filter_rows(const struct query *query, struct table *table,
                        struct query_mistake *mistake)
{
    struct expr *where = parse_where(table, query->where, table->columns, mistake);
    if (where)
        table_filter(table, where);
    expr_free(where);
}

struct table *query_run(struct task *task, const struct query *query, struct query_mistake *mistake)
{
    struct table *table =
        table_create(query->selection.root->document->settings.threads, task->cancel);
    *mistake = (struct query_mistake){0};
    struct query asked = *query;
    if (query->kernel)
        asked.selection.sought = name_sought(&table->arena, query->kernel);
    if (query->view->filters_kernels)
        fill_from_some_kernels(task, &asked, table, mistake);
    else
        fill_from_all(task, &asked, table);
    if (query->where && !where_picks_kernels(query))
        filter_rows(query, table, mistake);
    if (query->order && !mistake->mistake.message)
        *mistake = (struct query_mistake){table_sort(table, query->order), "sort", query->order,
                                          table->columns};
    if (query->columns && !mistake->mistake.message)
        *mistake = (struct query_mistake){table_choose(table, query->columns), "columns",
                                          query->columns, table->columns};
    return table;
}
