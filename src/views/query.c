#include "src/views/query.h"

#include <stdlib.h>
#include <strings.h>

#include "src/code/calls.h"
#include "src/code/kernel_counts.h"
#include "src/code/regions.h"
#include "src/code/shared_use.h"
#include "src/code/users.h"
#include "src/keys/keys.h"
#include "src/support/kernel_verdicts.h"
#include "src/table/table.h"
#include "src/tree/images.h"
#include "src/tree/lookup.h"
#include "src/views/columns.h"
#include "src/views/notes.h"
#include "src/views/profiled.h"

enum profile_use view_profile_use(const struct view *view)
{
    if (!(view->options & TAKES_PROFILE))
        return ALL_CODE;
    return view->has_stand_ins ? ALL_THAT_RAN : CODE_THAT_RAN;
}

struct query query_of(const struct view *view)
{
    return (struct query){.view = view,
                          .grouping = view->groupings,
                          .selection.profile_use = view_profile_use(view),
                          .depth = ANY_DEPTH};
}

const struct grouping *grouping_named(const struct view *view, const char *name)
{
    for (const struct grouping *grouping = view->groupings; grouping->name; grouping++)
        if (strcasecmp(grouping->name, name) == 0)
            return grouping;
    return NULL;
}

bool query_open_for_people(struct query *query, const struct node *root)
{
    const char *name = query->view->opening_grouping ? query->view->opening_grouping(root) : NULL;
    if (name)
        query->grouping = grouping_named(query->view, name);
    return name != NULL;
}

void query_select_image(struct query *query, struct node *node)
{
    query->selection.target = node_target(node);
    query->selection.exact_target = true;
    query->selection.object_kind = node_kind(object_of(node));
}

void query_open_family(struct query *query, struct node *member)
{
    query->selection.family = node_family(member)->text;
    query->grouping = grouping_named(query->view, "kernel");
}

static bool takes_kernel_keys(const struct query *query)
{
    return query->view->filters_kernels && !query->grouping->filters_rows;
}

void query_set_gpus(const struct task *task, struct arena *arena, const struct query *query,
                    struct expr *expr)
{
    if (!kernel_expr_depends_on_gpu(expr))
        return;
    struct asked_gpus *gpus = arena_allocate(arena, 1, sizeof *gpus);
    for (size_t i = 0; i < query->gpus.count; i++)
        PUSH_IN(arena, gpus,
                images_loaded_by(task, arena, query->selection.root, &query->gpus.items[i].gpu));
    expr_set_context(expr, gpus);
}

/* ---- What must be loaded ---- */

static void needs_add_listed(struct needs *needs, const char *text, enum key_list_use use)
{
    if (!text)
        return;
    struct arena arena = {0};
    const struct column_list keys = kernel_columns(&arena);
    const struct key_list list = key_list_parse(&arena, &keys, text, use);
    needs_add_keys(needs, &list.columns);
    arena_free(&arena);
}

static bool derives_after_load(const struct query *query)
{
    return query->grouping->is_costly &&
           (query->kernel || query->selection.family.size || query->gpu.vendor != VENDOR_NONE ||
            (query->where && filter_picks_kernels(query)));
}

void derive_for_selected(const struct task *task, const struct query *query,
                         const struct nodes *code)
{
    if (!derives_after_load(query))
        return;
    struct nodes objects = {0};
    for (size_t i = 0; i < code->count; i++)
        PUSH(&objects, object_of(code->items[i]));
    derive_for_objects(task, &objects, query->grouping->needs);
    free(objects.items);
}

struct needs query_needs(const struct query *query)
{
    struct needs needs = derives_after_load(query) ? (struct needs){0} : query->grouping->needs;
    if (query->all) /* which shows variables, and so where their pointers lead */
        needs_add(&needs, &kernel_users);
    if (query->grouping->has_kernel_keys && selection_profile(&query->selection))
        needs_add(&needs, &shared_memory_use); /* for the occupancy that is shown then */
    if (query->has_loop)
        needs_add(&needs, &loop_regions);
    if ((query->view->options & TAKES_GPUS) && query->gpus.count) { /* for the stubs */
        needs_add(&needs, &work_of_kernels);
        needs.of_siblings = true;
    }
    if (!takes_kernel_keys(query))
        return needs;
    if (query->where) {
        struct expr *where = kernel_expr_parse(query->where);
        needs_add_keys(&needs, expr_columns(where));
        expr_free(where);
    }
    for (size_t i = 0; i < query->requirements.count; i++)
        needs_add_keys(&needs, expr_columns(query->requirements.items[i].expr));
    if (query->grouping->has_kernel_keys) {
        needs_add_listed(&needs, query->order, KEYS_TO_SORT_BY);
        needs_add_listed(&needs, query->columns, KEYS_TO_SHOW);
        if (query->shows_every_column)
            needs_add_usual_keys(&needs);
    }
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

/* ---- Filters ---- */

/* Its `where`, if that names only keys of kernels and the view filters those. Else NULL. */
static struct expr *parse_kernel_filter(const struct query *query)
{
    if (!query->where || !takes_kernel_keys(query))
        return NULL;
    struct expr *where = kernel_expr_parse(query->where);
    const char *own_key = query->grouping->own_key;
    if (!expr_mistake(where).message &&
        !(own_key && column_named(expr_columns(where), span_of(own_key))))
        return where;
    expr_free(where);
    return NULL;
}

bool filter_picks_kernels(const struct query *query)
{
    if (!query->where)
        return takes_kernel_keys(query);
    struct expr *where = parse_kernel_filter(query);
    const bool picks_kernels = where != NULL;
    expr_free(where);
    return picks_kernels;
}

struct column_list where_keys(struct arena *arena, const struct query *query,
                              const struct column_list *columns)
{
    struct column_list keys = {0};
    if (takes_kernel_keys(query))
        keys = kernel_columns(arena);
    for (size_t i = 0; i < columns->count; i++)
        if (!column_named(&keys, span_of(columns->items[i]->key)))
            PUSH_IN(arena, &keys, columns->items[i]);
    return keys;
}

/* For a `where` that is sound neither for kernels nor for rows. */
static struct query_mistake where_mistake(struct table *table, const struct query *query,
                                          struct mistake for_rows)
{
    struct query_mistake found = {.part = "where",
                                  .text = query->where,
                                  .keys = where_keys(&table->arena, query, &table->columns)};
    struct expr *where = expr_parse(span_of(query->where), &found.keys);
    found.mistake = expr_mistake(where);
    if (!found.mistake.message)
        found.mistake = (struct mistake){
            "this key describes a kernel, so it cannot be combined with this table's own columns",
            for_rows.position, false};
    found.mistake.message = arena_print(&table->arena, "%s", found.mistake.message);
    expr_free(where);
    return found;
}

static struct query_mistake filter_rows(const struct query *query, struct table *table)
{
    struct query_mistake found = {0};
    struct expr *where = expr_parse(span_of(query->where), &table->columns);
    table_show_requested(table, expr_columns(where));
    if (expr_mistake(where).message)
        found = where_mistake(table, query, expr_mistake(where));
    else
        note_undecided_filter(table, query, table_filter(table, where), "row");
    expr_free(where);
    return found;
}

/* ---- A selection of nothing ---- */

static const char *images_in(struct arena *arena, struct node *root)
{
    const struct nodes objects = select_objects(&(struct selection){.root = root});
    const char *images = objects.count ? image_list(arena, objects.items, objects.count) : "none";
    free(objects.items);
    return images;
}

static bool has_image(const struct task *task, struct selection selection)
{
    selection.name_filter.text = NULL;
    selection.family = (struct span){0};
    return selection_has_any(task, &selection);
}

const char *why_nothing_is_selected(const struct task *task, struct arena *arena,
                                    struct selection selection)
{
    if (selection_profile(&selection))
        return "no selected kernel appears in the profile";
    const bool names_image = selection.target.size || selection.object_kind != KIND_UNKNOWN;
    if (names_image && !has_image(task, selection))
        return arena_print(arena, "no code matches that target and kind; the input has %s",
                           images_in(arena, selection.root));
    struct selection with_functions = selection;
    with_functions.functions = true;
    if (!selection.functions && selection_has_any(task, &with_functions))
        return "only device functions match; add --functions to include them";
    if (selection.family.size)
        return arena_print(arena,
                           "no selected kernel is in the family \"%.*s\"; `gpudig kernels --by "
                           "family` lists the families",
                           SPAN_PRINT(selection.family));
    const struct span name = span_of(selection.name_filter.text);
    if (name.size && !subtree_mentions(selection.root, selection.name_filter)) {
        const char *near = near_names(task, arena, selection.root, name);
        return arena_print(arena, "no kernel's name contains \"%.*s\"%s%s", SPAN_PRINT(name),
                           *near ? "; similar names: " : "", near);
    }
    if (!name.size && !node_tally(selection.root, TALLY_KERNELS))
        return "the input has no kernels";
    return "no kernel of that name matches that target and kind";
}

struct selection query_selection(struct arena *arena, const struct query *query)
{
    struct selection selection = query->selection;
    if (query->kernel)
        selection.name_filter = name_filter_of(arena, query->kernel);
    return selection;
}

const char *query_selects_nothing(const struct task *task, struct arena *arena,
                                  const struct query *query)
{
    struct selection new = query_selection(arena, query), old = new;
    if (query->depth != ANY_DEPTH && node_tally(new.root, TALLY_UNOPENED))
        return NULL; /* what is sought may lie deeper */
    if (query->old_root)
        old.root = query->old_root;
    if (query->old_target) {
        old.target = span_of(query->old_target);
        new.target = span_of(query->new_target);
        if (!has_image(task, old))
            return why_nothing_is_selected(task, arena, old);
        if (!has_image(task, new))
            return why_nothing_is_selected(task, arena, new);
    }
    if (selection_is_whole(&new) || !node_tally(new.root, TALLY_GPU) ||
        selection_has_any(task, &new) || selection_has_any(task, &old))
        return NULL;
    return why_nothing_is_selected(task, arena, new);
}

/* ---- Running ---- */

static bool needs_instructions(const struct query *query)
{
    const struct needs needs = query_needs(query),
                       usual = {.of = {&shared_memory_use, &call_lists}};
    return !needs_cover(&usual, &needs);
}

static void note_kernels_left_out(const struct task *task, const struct query *query,
                                  struct table *table)
{
    note_unrecorded(table, query->selection.root, &query->grouping->needs);
    if (query->view->conclude) /* a gate tells for itself what it could not judge */
        return;
    if (query->selection.where)
        note_undecided_filter(table, query,
                              undecided_kernels(task, &table->arena, &query->selection), "kernel");
    struct selection unfiltered = query->selection;
    unfiltered.where = NULL;
    if (needs_instructions(query))
        note_undecoded(task, table, &unfiltered);
}

/* The kernel filter may be NULL. */
static void fill(struct task *task, struct query query, struct expr *kernel_filter,
                 struct table *table)
{
    const bool filters_kernels = query.view->filters_kernels;
    const char *name = filters_kernels && query.word ? query.word : query.kernel;
    if (name)
        query.selection.name_filter = name_filter_of(&table->arena, name);
    /* Its object is selected with it, but not the other kernels there. */
    if (kind_is_code(query.selection.root->kind)) {
        query.selection.name_filter.text = name ? name : "";
        query.selection.name_filter.only = query.selection.root;
        query.selection.functions = true;
    }
    if (kernel_filter)
        query_set_gpus(task, &table->arena, &query, kernel_filter);
    query.selection.where = kernel_filter;

    const struct profile *profile = profile_of(query.selection.root);
    if (profile && query.selection.profile_use != ALL_CODE)
        note_profile(table, profile, query.view->conclude != NULL);
    query.grouping->fill(task, &query, table);
    add_module_columns(table);
    if (selection_profile(&query.selection))
        rank_by_time(table);
    if (kernel_filter)
        table_show_requested(table, expr_columns(kernel_filter));
    if (filters_kernels)
        note_kernels_left_out(task, &query, table);
    else if (query.word)
        table_filter_by_word(table, query.word);
}

static struct query_mistake sort_rows(struct table *table, const char *order)
{
    const struct key_list keys =
        key_list_parse(&table->arena, &table->columns, order, KEYS_TO_SORT_BY);
    table_show_requested(table, &keys.columns);
    return (struct query_mistake){table_sort(table, order), "sort", order, table->columns};
}

struct table *query_run(struct task *task, const struct query *query, struct query_mistake *mistake)
{
    struct table *table =
        table_create(query->selection.root->document->settings.threads, task->cancel);
    *mistake = (struct query_mistake){0};
    struct expr *kernel_filter = parse_kernel_filter(query);
    fill(task, *query, kernel_filter, table);
    if (query->where && !kernel_filter)
        *mistake = filter_rows(query, table);
    expr_free(kernel_filter);
    if (query->view->conclude)
        query->view->conclude(query, table);
    if (query->order && !mistake->mistake.message)
        *mistake = sort_rows(table, query->order);
    if (query->columns && !mistake->mistake.message)
        *mistake = (struct query_mistake){table_choose(table, query->columns), "columns",
                                          query->columns, table->columns};
    return table;
}
