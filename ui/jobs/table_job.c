#include "ui/jobs/table_job.h"

#include "src/base/numbers.h"
#include "src/support/gpu_code.h"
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

struct table *request_table(struct task *task, const struct table_request *request)
{
    struct named_gpu named = {request->gpu_name, request->query.gpu};
    struct query query = query_about_gpu(request_query(request), &named);
    struct arena arena = {0};
    struct gpu_code code = {0};
    if (request->code_gpu.vendor != VENDOR_NONE) {
        code = gpu_code_of(task, &arena, &query.selection, &request->code_gpu);
        query.selection.picked = &code.picked;
    }
    /* The prompts have refused any mistake, unless the columns have changed. */
    struct table *table = query_run(task, &query, &(struct query_mistake){0});
    if (code.lacked.count)
        table_note(table, "%s cannot load %s; the nearest target's code is shown instead",
                   request->gpu_name, format_count(&table->arena, code.lacked.count, "kernel"));
    if (code.unjudged)
        table_note(table, "for %s it is unknown which copy %s loads; only one is shown",
                   format_count(&table->arena, code.unjudged, "kernel"), request->gpu_name);
    arena_free(&arena);
    note_unread(table, query.selection.root);
    if (query.old_root)
        note_unread(table, query.old_root);
    return table;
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
    done->table = request_table(task, &done->request);
    const struct query *query = &done->request.query;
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
