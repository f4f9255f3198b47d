#include "ui/jobs/table_job.h"

#include "src/base/numbers.h"
#include "src/support/gpu_code.h"
#include "src/views/files.h"
#include "src/views/notes.h"
#include "src/views/registry.h"

/* While loading, so that rows can be read before they move. */
enum { GENERATIONS_PER_TABLE = 5 };

const char *request_order(const struct table_request *request)
{
    const struct query *query = &request->query;
    if (*request->order || !query->view->tab_order || selection_profile(&query->selection))
        return request->order;
    return query->view->tab_order;
}

struct query request_query(const struct table_request *request)
{
    struct query query = request->query;
    if (*request->filter && request->filter_is_expression)
        query.where = request->filter;
    else if (*request->filter)
        query.word = request->filter;
    if (*request_order(request))
        query.order = request_order(request);
    return query;
}

struct query query_about_gpu(struct query query, struct named_gpu *named)
{
    query.gpus.items = named;
    query.gpus.count = named->gpu.vendor != VENDOR_NONE;
    return query;
}

/* Only a list of kernels can tell them apart. In sums and findings they would mislead. */
static enum substitutes substitutes_for(const struct query *query)
{
    return query->grouping == kernels_view.groupings ? WITH_SUBSTITUTES : WITHOUT_SUBSTITUTES;
}

/* Keeps the order otherwise. Returns how many there are. */
static size_t put_substitutes_last(struct table *table, const struct nodes *lacked)
{
    VECTOR(struct row) last = {0};
    size_t count = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        if (nodes_hold(lacked, table->rows.items[i].subject))
            PUSH_IN(&table->arena, &last, table->rows.items[i]);
        else
            table->rows.items[count++] = table->rows.items[i];
    }
    for (size_t i = 0; i < last.count; i++)
        table->rows.items[count++] = last.items[i];
    return last.count;
}

/* The screen has few rows for notes, so these come right after the one that sums the table up. */
static void note_other_code(struct table *table, const struct gpu_code *code, const char *gpu,
                            size_t left_out, size_t substitutes)
{
    struct arena *arena = &table->arena;
    const size_t own = table->notes.count;
    if (left_out)
        table_note(table, "left out: %s that %s cannot load",
                   format_count(arena, left_out, "kernel"), gpu);
    if (substitutes)
        table_note(table, "listed last, for the nearest target: %s that %s cannot load",
                   format_count(arena, substitutes, "kernel"), gpu);
    if (code->stubs)
        table_note(table, "for %s, %s loads only a stub, and that is shown",
                   format_count(arena, code->stubs, "kernel"), gpu);
    if (code->unjudged)
        table_note(table, "for %s it is unknown which copy %s loads; only one is shown",
                   format_count(arena, code->unjudged, "kernel"), gpu);
    const char **notes = table->notes.items;
    for (size_t i = 1; i < own; i++) {
        const char *second = notes[1];
        memmove(notes + 1, notes + 2, (table->notes.count - 2) * sizeof *notes);
        notes[table->notes.count - 1] = second;
    }
}

static struct table *make_table(struct task *task, const struct table_request *request,
                                size_t *substitutes)
{
    struct named_gpu named = {request->gpu_name, request->query.gpu};
    struct query query = query_about_gpu(request_query(request), &named);
    struct arena arena = {0};
    struct gpu_code code = {0};
    if (request->code_gpu.vendor != VENDOR_NONE) {
        code = gpu_code_of(task, &arena, &query.selection, &request->code_gpu,
                           substitutes_for(&query));
        query.selection.picked = &code.picked;
    }
    /* The prompts have refused any mistake, unless the columns have changed. */
    struct table *table = query_run(task, &query, &(struct query_mistake){0});
    *substitutes = put_substitutes_last(table, &code.lacked);
    const size_t left_out = substitutes_for(&query) == WITH_SUBSTITUTES ? 0 : code.lacked.count;
    note_other_code(table, &code, request->gpu_name, left_out, *substitutes);
    arena_free(&arena);
    note_unread(table, query.selection.root);
    if (query.old_root)
        note_unread(table, query.old_root);
    return table;
}

struct table *request_table(struct task *task, const struct table_request *request)
{
    return make_table(task, request, &(size_t){0});
}

/* Shares, verdicts and the sums in notes would look final, and be wrong. */
static void keep_only_what_is_sure(struct table *table, const struct query *query)
{
    table->bar_total = 0;
    table->notes.count = 0;
    if (query_needs(query).of_siblings || query->view == &compat_view) {
        table->rows.count = 0;
        table_note(table, "still reading; this table needs the whole input");
    } else {
        table_note(table, "still reading; these are the rows so far");
    }
}

static void run(struct job *job, struct task *task)
{
    struct table_job *done = (struct table_job *)job;
    done->table = make_table(task, &done->request, &done->substitutes);
    const struct query *query = &done->request.query;
    if (query->grouping == kernels_view.groupings)
        show_programs_of_namesakes(task, done->table);
    if (job->is_provisional)
        keep_only_what_is_sure(done->table, query);
    if (query->old_root && !job->is_provisional && !done->table->rows.count)
        done->refusal = query_selects_nothing(task, &done->table->arena, query);
    for (size_t i = 0; done->followed && i < done->table->rows.count && !done->followed_row; i++)
        if (done->table->rows.items[i].subject == done->followed)
            done->followed_row = i;
}

static void release(struct job *job)
{
    table_free(((struct table_job *)job)->table);
}

static bool satisfies(const struct job *job, const struct job *other)
{
    const struct table_job *done = (const struct table_job *)job,
                           *wanted = (const struct table_job *)other;
    return done->request.query.view == wanted->request.query.view &&
           done->request.query.selection.root == wanted->request.query.selection.root &&
           done->revision == wanted->revision && (!job->is_provisional || other->is_provisional);
}

struct table_job table_job_request(const struct table_request *request, uint64_t revision,
                                   bool is_complete)
{
    static const struct job_type type = {sizeof(struct table_job), run, release, satisfies,
                                         GENERATIONS_PER_TABLE - 1};
    return (struct table_job){.job = {.type = &type, .is_provisional = !is_complete},
                              .request = *request,
                              .revision = revision};
}
