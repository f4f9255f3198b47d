#include "ui/panes/table/tab.h"

#include "src/profile/profile.h"
#include "src/table/table.h"
#include "src/tree/images.h"
#include "src/tree/variables.h"

static void revise(struct tab *tab)
{
    tab->revision++;
    memset(tab->columns.widths, 0, sizeof tab->columns.widths);
}

static void start_over(struct tab *tab)
{
    tab_level(tab)->scroller.cursor = 0;
    revise(tab);
}

void tab_set_filter(struct tab *tab, const char *filter, bool is_expression)
{
    char *current = tab_level(tab)->request.filter;
    if (strcmp(current, filter) == 0)
        return;
    set_line(current, filter);
    tab_level(tab)->request.filter_is_expression = is_expression;
    start_over(tab);
}

void tab_set_order(struct tab *tab, const char *keys)
{
    set_line(tab_level(tab)->request.order, keys);
    start_over(tab);
}

/* Another grouping has other columns. Only a filter on kernels still fits. */
static void drop_what_names_columns(struct table_request *request)
{
    *request->order = '\0';
    const struct query query = request_query(request);
    if (!filter_picks_kernels(&query))
        *request->filter = '\0';
}

void tab_notice_gpu(struct tab *tab, const struct gpu_choice *choice)
{
    struct table_request *top = &tab->levels[0].request;
    const struct view *view = top->query.view;
    if (view->gpu_use == GPU_IS_JUDGED && choice->origin == GPU_NAMED) {
        const struct grouping *former = top->query.grouping;
        top->query.grouping = view->groupings;
        if (choice->gpu.vendor == VENDOR_NONE)
            query_open_for_people(&top->query, NULL);
        if (top->query.grouping != former) {
            tab->depth = 0;
            drop_what_names_columns(top);
        }
    }
    if (view->gpu_use != GPU_IS_IGNORED)
        revise(tab);
}

/* What ran on a GPU is that GPU's code already, and so is an object that the user has selected. */
static bool needs_picking(const struct query *query)
{
    const struct profile *profile = selection_profile(&query->selection);
    return query->view->gpu_use == GPU_PICKS_CODE && !object_around(query->selection.root) &&
           !(profile && profile->gpu.vendor != VENDOR_NONE);
}

void tab_apply_gpu(const struct tab *tab, struct table_request *request,
                   const struct gpu_choice *choice)
{
    const struct query *top = &tab->levels[0].request.query;
    const bool picks = needs_picking(&request->query);
    /* A verdict has a column for the driver, and a note on the code has to name it. */
    memcpy(request->gpu_name, picks ? choice->label : choice->name, sizeof request->gpu_name);
    if (picks)
        request->code_gpu = choice->gpu;
    else if (top->view->gpu_use == GPU_IS_JUDGED && top->grouping == top->view->groupings)
        request->query.gpu = choice->gpu;
    else if (top->view->gpu_use == GPU_IS_JUDGED)
        request->query.gpu.release = choice->gpu.release;
}

void tab_next_grouping(struct tab *tab)
{
    tab->depth = 0;
    struct table_request *request = &tab_level(tab)->request;
    drop_what_names_columns(request);
    request->query.grouping++;
    if (!request->query.grouping->fill)
        request->query.grouping = request->query.view->groupings;
    drop_what_names_columns(request);
    start_over(tab);
}

static bool is_untouched(struct tab *tab)
{
    const struct table_request *request = &tab_level(tab)->request;
    return !tab->had_rows && request->query.grouping == request->query.view->groupings &&
           !tab->depth && !*request->filter && !*request->order;
}

void tab_open_for_people(struct tab *tab, const struct node *root)
{
    if (is_untouched(tab) && query_open_for_people(&tab_level(tab)->request.query, root)) {
        tab->had_rows = true;
        start_over(tab);
    }
}

void tab_roll_up_once(struct tab *tab, size_t rows)
{
    enum { MANY_ROWS = 200 };
    struct query *query = &tab_level(tab)->request.query;
    if (is_untouched(tab) && query->view->roll_up && rows > MANY_ROWS) {
        query->grouping = grouping_named(query->view, query->view->roll_up);
        start_over(tab);
    }
    tab->had_rows = true;
}

bool tab_drill(struct tab *tab, const struct row *row)
{
    struct table_request request = tab_level(tab)->request;
    const struct grouping *grouping = request.query.grouping;
    if (!row || tab->depth + 1 == MAX_LEVELS ||
        (row->subject ? !grouping->drill : !grouping->drill_by_cells))
        return false;
    if (row->subject)
        grouping->drill(&request.query, row->subject);
    else
        grouping->drill_by_cells(&request.query, row->cells);
    drop_what_names_columns(&request);
    tab->levels[++tab->depth] = (struct table_level){.request = request};
    revise(tab);
    return true;
}

bool tab_back_out(struct tab *tab)
{
    if (!tab->depth)
        return false;
    tab->depth--;
    revise(tab);
    return true;
}

void tab_forget_nodes(struct tab *tab)
{
    tab->depth = 0;
    tab->revision++;
}

/* Whose code the rows are about. Empty if the rest of the title says so, or there is no choice. */
static const char *scope_of(struct arena *arena, const struct table_request *request,
                            const struct gpu_choice *choice)
{
    const struct query *query = &request->query;
    const struct profile *profile = selection_profile(&query->selection);
    if (request->code_gpu.vendor != VENDOR_NONE)
        return arena_print(arena, profile ? " (profiled kernels, for %s)" : " (for %s)",
                           choice->label);
    if (profile)
        return arena_print(arena, " (profiled%s%s)", *profile->gpu.name ? " on " : "",
                           profile->gpu.name);
    if (kind_is_code(query->selection.root->kind)) /* it need not be the current GPU's copy */
        return arena_print(arena, " (%s)", image_name(arena, query->selection.root->parent));
    const bool is_narrowed = query->selection.target.size || object_around(query->selection.root);
    const bool is_unsettled = choice->origin == GPU_PENDING && query->view->gpu_use;
    if (request->tab->gpu_use == GPU_IS_JUDGED || is_narrowed || is_unsettled ||
        (choice->origin == GPU_DEFAULT && choice->gpu.vendor == VENDOR_NONE))
        return "";
    return " (all GPUs)";
}

const char *tab_title(struct arena *arena, const struct table_request *request,
                      const struct gpu_choice *choice, bool is_reload, size_t width)
{
    enum { MIN_PATH_WIDTH = 16 };
    struct named_gpu judged = {choice->label, request->query.gpu};
    const struct query named = query_about_gpu(request->query, &judged), *query = &named;
    struct text rest = {.arena = arena};
    text_put(&rest, scope_of(arena, request, choice));
    const bool is_in_family = query->in_family_of && kind_is_code(query->in_family_of->kind);
    const struct span steps[] = {query->selection.target, query->selection.family,
                                 span_of(query->rule),
                                 is_in_family ? node_family(query->in_family_of)->text : SPAN("")};
    for (size_t i = 0; i < COUNT(steps); i++) {
        if (!steps[i].size)
            continue;
        text_put(&rest, glyph(" ▸ ", " > "));
        text_add(&rest, text_clipped(arena, printable(arena, steps[i]), width));
    }
    if (*request->filter)
        text_print(&rest, ", filter: %s", request->filter);
    struct text title = {.arena = arena};
    text_put(&title, query->view->title(arena, query));
    if (query->old_root) {
        text_put(&title, " since ");
        const size_t taken = title.size + text_width(text_span(&rest));
        const size_t room = max_u64(width - min_u64(width, taken), MIN_PATH_WIDTH);
        const struct span path = printable(arena, node_name(query->old_root));
        text_add(&title, is_reload ? SPAN("the reload") : clip_path(arena, path, room));
    }
    text_add(&title, text_span(&rest));
    return span_chars(text_span(&title));
}

/* ---- Prompts for the order and the filter ---- */

static struct mistake accept_order(void *context, const char *keys)
{
    struct table_prompt *prompting = context;
    struct mistake mistake = {0};
    if (*keys)
        mistake =
            key_list_parse(&prompting->arena, &prompting->columns, keys, KEYS_TO_SORT_BY).mistake;
    if (!mistake.message)
        tab_set_order(prompting->tab, keys);
    return mistake;
}

static struct mistake change_filter(void *context, const char *filter)
{
    struct table_prompt *prompting = context;
    struct expr *expr = expr_parse(span_of(filter), &prompting->columns);
    const bool is_expression = expr_is_intended(expr);
    struct mistake mistake = {0};
    if (is_expression)
        mistake = expr_mistake(expr);
    if (mistake.message)
        mistake.message = arena_print(&prompting->arena, "%s", mistake.message);
    else
        tab_set_filter(prompting->tab, filter, is_expression);
    expr_free(expr);
    return mistake;
}

static void copy_columns(struct table_prompt *prompting, const struct column_list *columns)
{
    arena_reset(&prompting->arena);
    prompting->columns = (struct column_list){0};
    for (size_t i = 0; i < columns->count; i++) {
        struct column *copy = arena_allocate(&prompting->arena, 1, sizeof *copy);
        copy->key = arena_print(&prompting->arena, "%s", columns->items[i]->key);
        copy->heading = arena_print(&prompting->arena, "%s", column_heading(columns->items[i]));
        copy->type = columns->items[i]->type;
        copy->words = columns->items[i]->words;
        PUSH_IN(&prompting->arena, &prompting->columns, copy);
    }
}

static void ask_with_keys(struct table_prompt *prompting, const struct prompt_type *type,
                          const char *text, const char *lead)
{
    const char *keys = column_names(&prompting->arena, &prompting->columns, false);
    prompt_open(prompting->prompt, type, prompting, text,
                arena_print(&prompting->arena, "%s Tab completes: %s", lead, keys));
    prompting->prompt->completes = true;
}

void ask_for_order(struct table_prompt *prompting, struct tab *tab,
                   const struct column_list *columns)
{
    static const struct prompt_type type = {"Sort by: ", .accept = accept_order};
    prompting->tab = tab;
    copy_columns(prompting, columns);
    ask_with_keys(prompting, &type, tab_level(tab)->request.order,
                  "Columns, separated by commas; - means descending.");
}

void ask_for_filter(struct table_prompt *prompting, struct tab *tab,
                    const struct column_list *columns)
{
    static const struct prompt_type type = {"Filter: ", .accept = change_filter,
                                            .change = change_filter};
    prompting->tab = tab;
    copy_columns(prompting, columns);
    ask_with_keys(prompting, &type, tab_level(tab)->request.filter,
                  "A word, or a C-like expression; ~ matches a \"regex\".");
}
