/* The keys that change what a table asks: view, sort, filter, grouping and drilling down. */
#include "src/output/rows.h"
#include "ui/panes/pane.h"

static void start_over(struct explorer *explorer)
{
    current_level(explorer)->cursor = 0;
    query_changed(explorer);
}

static struct mistake accept_old_path(struct explorer *explorer, const char *path)
{
    struct stat status;
    path = typed_path(&explorer->frame, path);
    /* A pipe could keep the screen waiting for good. */
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return (struct mistake){"that is neither a file nor a directory", 0, false};
    const char *error = builds_reload(explorer, path);
    if (!error)
        explorer->at.view = VIEW_DIFF;
    return (struct mistake){error, 0, false};
}

void show_view(struct explorer *explorer, enum view view)
{
    static const struct prompt_type type = {"Old build: ", .accept = accept_old_path};
    if (view == VIEW_DIFF && !explorer->builds[BUILD_OLD].input.document)
        prompt_open(&explorer->prompt, &type, "",
                    "the path of an earlier build to compare this one with");
    else
        explorer->at.view = view;
}

void table_back_out(struct explorer *explorer, bool clears_filter)
{
    struct table_view *view = &explorer->tables[explorer->at.view];
    char *filter = current_level(explorer)->query.filter;
    if (clears_filter && *filter) {
        *filter = '\0';
        start_over(explorer);
    } else if (view->depth) {
        view->depth--;
        query_changed(explorer);
    } else if (clears_filter) {
        explorer->at.view = VIEW_TREE;
    }
}

bool table_drill(struct explorer *explorer, const struct row *row)
{
    struct table_view *view = &explorer->tables[explorer->at.view];
    const bool is_size = explorer->at.view == VIEW_SIZE;
    struct query query = current_level(explorer)->query;
    if (!row || !row->node || view->depth + 1 == MOST_LEVELS)
        return false;
    if (query.by == BY_FAMILY) {
        query.narrowed.family = node_family(row->node)->text;
        query.by = BY_KERNEL;
    } else if (is_size && query.by == BY_TARGET) {
        query.narrowed.target = node_target(row->node);
        query.narrowed.exact_target = true;
        query.narrowed.object_kind = node_kind(row->node);
        query.by = node_kind(row->node) < KIND_LTO_IR ? BY_FAMILY : BY_OBJECT;
    } else {
        return false;
    }
    *query.order = '\0';
    if (is_size)
        *query.filter = '\0';
    view->levels[++view->depth] = (struct table_level){.query = query};
    query_changed(explorer);
    return true;
}

/* ---- Sorting ---- */

static struct mistake accept_order(struct explorer *explorer, const char *keys)
{
    const struct answer *answer = current_answer(explorer);
    struct mistake mistake = {0};
    if (answer && *keys) { /* tried on no rows */
        struct table trial = {.columns = answer->table->columns};
        mistake = table_sort(&trial, keys);
        if (mistake.message)
            mistake.message = arena_print(&explorer->frame, "%s", mistake.message);
        arena_free(&trial.arena);
    }
    if (!mistake.message) {
        set_line(current_level(explorer)->query.order, keys);
        start_over(explorer);
    }
    return mistake;
}

void table_sort_by(struct explorer *explorer, const struct column *column)
{
    const char *order = current_level(explorer)->query.order;
    const bool is_sorted = strcmp(order + (*order == '-'), column->key) == 0;
    const bool descends = is_sorted ? *order != '-' : column_is_right_aligned(column);
    accept_order(explorer, arena_print(&explorer->frame, "%s%s", descends ? "-" : "", column->key));
}

/* ---- Filtering ---- */

static struct column_list filter_columns(struct explorer *explorer)
{
    const struct answer *answer = current_answer(explorer);
    if (explorer->at.view == VIEW_KERNELS)
        return kernel_columns(&explorer->frame);
    return answer ? answer->table->columns : (struct column_list){0};
}

static struct mistake change_filter(struct explorer *explorer, const char *filter)
{
    struct mistake mistake = {0};
    const struct column_list columns = filter_columns(explorer);
    if (!is_plain_word(filter) && columns.count) {
        struct expr *expr = expr_parse(span_of(filter), &columns);
        mistake = expr_mistake(expr);
        if (mistake.message)
            mistake.message = arena_print(&explorer->frame, "%s", mistake.message);
        expr_free(expr);
    }
    if (!mistake.message && strcmp(current_level(explorer)->query.filter, filter) != 0) {
        set_line(current_level(explorer)->query.filter, filter);
        start_over(explorer);
    }
    return mistake;
}

static void open_with_keys(struct explorer *explorer, const struct prompt_type *type,
                           const char *text, const char *lead, struct column_list columns)
{
    struct arena *arena = &explorer->frame;
    prompt_open(
        &explorer->prompt, type, text,
        arena_print(arena, "%s Tab completes: %s", lead, column_names(arena, &columns, false)));
    explorer->prompt.completes = true;
}

/* ---- Grouping ---- */

static struct mistake accept_gpu(struct explorer *explorer, const char *text)
{
    struct gpu gpu = {0};
    if (*text && !gpu_from_text(span_trim(span_of(text)), &gpu))
        return (struct mistake){"this is no GPU that we know", 0, false};
    *current_level(explorer) = (struct table_level){.query.gpu = gpu};
    query_changed(explorer);
    return (struct mistake){0};
}

static void regroup(struct explorer *explorer)
{
    static const struct prompt_type gpu_type = {"GPU: ", .accept = accept_gpu};
    struct table_view *view = &explorer->tables[explorer->at.view];
    struct query *query = &view->levels[0].query;
    if (explorer->at.view == VIEW_GPUS) {
        prompt_open(&explorer->prompt, &gpu_type, "",
                    "sm_86, 8.6, gfx942, gfx90a:xnack-, H100, MI300X; empty for all targets");
    } else if (explorer->at.view == VIEW_DIFF) {
        tell(explorer, ROLE_PLAIN, "differences are not grouped; s sorts them, and f filters");
    } else {
        view->depth = 0;
        *query->order = '\0';
        if (explorer->at.view == VIEW_SIZE) {
            query->by = (query->by + 1) % SIZE_BY_COUNT;
            *query->filter = '\0';
        } else {
            query->by = query->by == BY_FAMILY ? BY_KERNEL : BY_FAMILY;
        }
        start_over(explorer);
    }
}

enum reply table_change_query(struct explorer *explorer, enum action action)
{
    static const struct prompt_type sort_type = {"Sort by: ", .accept = accept_order};
    static const struct prompt_type filter_type = {"Filter: ", false, change_filter, change_filter};
    const struct query *query = &current_level(explorer)->query;
    const struct answer *answer = current_answer(explorer);
    if (!answer &&
        (action == ACT_SORT || (action == ACT_FILTER && explorer->at.view != VIEW_KERNELS)))
        return REPLY_WAIT; /* for its keys */
    if (action == ACT_SORT)
        open_with_keys(explorer, &sort_type, query->order, "Keys with commas; - sorts downwards.",
                       answer->table->columns);
    else if (action == ACT_FILTER)
        open_with_keys(explorer, &filter_type, query->filter,
                       "A word, or an expression as in C, where ~ matches a \"regex\".",
                       filter_columns(explorer));
    else if (action == ACT_BY)
        regroup(explorer);
    else
        return REPLY_PASS;
    return REPLY_DONE;
}
