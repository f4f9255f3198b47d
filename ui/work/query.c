#include "ui/work/query.h"

#include "ui/explorer.h"

enum { TICKS_PER_REFRESH = 5 }; /* while loading, so that rows can be read before they move */

/* "gemm<float, 16>" has operators in it, but is no expression. */
static bool is_cpp_name(struct span filter)
{
    return span_find(filter, SPAN("\"")) == NOT_FOUND &&
           (span_find(filter, SPAN(",")) != NOT_FOUND ||
            span_find(filter, SPAN("::")) != NOT_FOUND ||
            (span_find(filter, SPAN("<")) != NOT_FOUND && span_ends(filter, SPAN(">")) &&
             !span_ends(filter, SPAN(" >"))));
}

bool is_plain_word(const char *filter)
{
    const char *less = strchr(filter, '<');
    const bool compares = less && (strstr(filter, " <") || is_digit((uint8_t)less[1]));
    return is_cpp_name(span_of(filter)) || !(compares || strpbrk(filter, "=!&|~\"'()+*/%^?>"));
}

static bool row_mentions(const struct table *table, struct arena *scratch, const struct row *row,
                         const char *word)
{
    for (size_t i = 0; i < table->shown.count; i++) {
        const struct value value = row_value(scratch, row, table->shown.items[i]);
        if (value.type == VALUE_TEXT && table->shown.items[i]->type != COLUMN_PROSE &&
            strcasestr(span_chars(arena_copy(scratch, value_span(value))), word))
            return true;
    }
    return false;
}

static void filter_rows(struct table *table, const char *filter)
{
    if (!is_plain_word(filter)) {
        struct expr *expr = expr_parse(span_of(filter), &table->columns);
        if (!expr_mistake(expr).message)
            table_filter(table, expr);
        expr_free(expr);
        return;
    }
    struct arena scratch = {0};
    size_t kept = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        if (row_mentions(table, &scratch, &table->rows.items[i], filter))
            table->rows.items[kept++] = table->rows.items[i];
        arena_reset(&scratch);
    }
    table->rows.count = kept;
    arena_free(&scratch);
}

/* Here the filter picks kernels before they are folded, so it is over their keys. */
static struct table *answer_kernels(const struct query *query, struct selection selection)
{
    struct arena arena = {0};
    const struct column_list columns = kernel_columns(&arena);
    struct expr *where = NULL;
    if (is_plain_word(query->filter))
        selection.word = span_of(query->filter);
    else
        selection.where = where = expr_parse(span_of(query->filter), &columns);
    struct table *table = (query->by == BY_FAMILY ? families_table : kernels_table)(&selection);
    expr_free(where);
    arena_free(&arena);
    return table;
}

struct table *query_answer(const struct query *query)
{
    struct selection selection = query->narrowed, old = {.root = query->old_root};
    selection.root = query->root;
    struct table *table;
    if (query->view == VIEW_KERNELS)
        table = answer_kernels(query, selection);
    else if (query->view == VIEW_SIZE)
        table = size_table(&selection, query->by);
    else if (query->view == VIEW_DIFF)
        table = diff_table(&old, &selection);
    else
        table =
            query->gpu.vendor ? compat_table(&selection, &query->gpu) : matrix_table(&selection);
    if (query->view != VIEW_KERNELS && *query->filter)
        filter_rows(table, query->filter);
    if (*query->order)
        table_sort(table, query->order);
    return table;
}

const char *query_title(struct arena *arena, const struct query *query)
{
    struct text title = {.arena = arena};
    if (query->view == VIEW_KERNELS)
        text_put(&title, query->by == BY_FAMILY ? "Kernels by family" : "Kernels");
    else if (query->view == VIEW_SIZE)
        text_print(&title, "Size by %s", size_by_name(query->by));
    else if (query->view == VIEW_GPUS)
        text_print(&title, "Kernels %s %s", query->gpu.vendor ? "on" : "by target: b",
                   query->gpu.vendor ? query->gpu.name : "picks a GPU");
    else
        text_print(&title, "Changes since %s", span_chars(node_name(query->old_root)));
    const struct span steps[] = {query->narrowed.target, query->narrowed.family};
    for (size_t i = 0; i < COUNT(steps); i++)
        if (steps[i].size)
            text_print(&title, " %s %.*s", glyph("▸", ">"), SPAN_PRINT(steps[i]));
    if (*query->filter)
        text_print(&title, ", filter: %s", query->filter);
    return span_chars(text_span(&title));
}

struct table_level *current_level(struct explorer *explorer)
{
    struct table_view *view = &explorer->tables[explorer->at.view];
    return &view->levels[view->depth];
}

struct query current_query(struct explorer *explorer)
{
    struct query query = current_level(explorer)->query;
    const struct document *old = explorer->builds[BUILD_OLD].input.document;
    query.view = explorer->at.view;
    query.root = explorer->builds[BUILD_NEW].input.document->root;
    query.old_root = old ? old->root : NULL;
    return query;
}

static void run(struct errand *errand, struct task *task)
{
    (void)task;
    struct answer *answer = (struct answer *)errand;
    const struct query *query = &answer->query;
    answer->is_final = !node_tally(query->root, TALLY_UNOPENED) &&
                       !(query->old_root && node_tally(query->old_root, TALLY_UNOPENED));
    answer->table = query_answer(query);
    for (size_t i = 0; answer->kept && i < answer->table->rows.count && !answer->kept_row; i++)
        if (answer->table->rows.items[i].node == answer->kept)
            answer->kept_row = i;
}

static void finish(struct errand *errand, struct explorer *explorer)
{
    const struct answer *answer = (struct answer *)errand;
    struct table_view *view = &explorer->tables[answer->query.view];
    struct table_level *level = &view->levels[view->depth];
    if (answer->edition == view->edition && answer->kept_row && level->cursor == answer->former_row)
        level->cursor = answer->kept_row;
    if (answer->query.view == VIEW_DIFF && answer->is_final)
        explorer->builds_differ = answer->table->says_no;
}

static void release(struct errand *errand)
{
    table_free(((struct answer *)errand)->table);
}

/* Whether the rows are of the same sort, though filter or order may differ. */
static bool has_same_shape(const struct query *a, const struct query *b)
{
    return a->view == b->view && a->by == b->by && a->gpu.vendor == b->gpu.vendor &&
           span_equal(a->narrowed.family, b->narrowed.family) &&
           span_equal(a->narrowed.target, b->narrowed.target);
}

const struct answer *current_answer(struct explorer *explorer)
{
    static const struct errand_type type = {sizeof(struct answer), run, finish, release};
    struct lane *lane = &explorer->lanes[LANE_TABLE];
    const struct query query = current_query(explorer);
    const uint64_t edition = explorer->tables[query.view].edition;
    const struct answer *answer = (struct answer *)lane->result;
    const struct answer *pending = (struct answer *)lane_pending(lane);
    answer = answer && has_same_shape(&answer->query, &query) ? answer : NULL;

    const bool is_asked = answer && answer->edition == edition;
    const bool is_fresh =
        is_asked && (answer->is_final ||
                     (answer->generation + TICKS_PER_REFRESH > explorer->generation &&
                      node_tally(query.root, TALLY_UNOPENED)) ||
                     answer->generation == explorer->generation);
    if (!is_fresh &&
        !(pending && pending->query.view == query.view && pending->edition == edition)) {
        const size_t cursor = current_level(explorer)->cursor;
        struct answer *request = errand_create(&type);
        request->query = query;
        request->edition = edition;
        request->generation = explorer->generation;
        request->former_row = cursor;
        if (is_asked && cursor && cursor < answer->table->rows.count)
            request->kept = answer->table->rows.items[cursor].node;
        lane_start(lane, &request->errand);
    }
    return answer;
}

bool answer_is_up_to_date(struct explorer *explorer)
{
    const struct answer *answer = current_answer(explorer);
    return answer && answer->edition == explorer->tables[explorer->at.view].edition;
}

void query_changed(struct explorer *explorer)
{
    struct table_view *view = &explorer->tables[explorer->at.view];
    view->edition++;
    memset(view->widths, 0, sizeof view->widths);
}

void table_view_forget_nodes(struct table_view *view)
{
    view->depth = 0;
    view->edition++;
}
