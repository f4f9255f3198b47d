#include "ui/jobs/saving.h"

#include "src/app/destination.h"
#include "src/app/export.h"
#include "src/code/listing.h"
#include "src/code/listing_write.h"
#include "src/table/write.h"

const char *gpu_of_content(const struct content *content)
{
    return content->request.code_gpu.vendor == VENDOR_NONE ? NULL : content->request.gpu_name;
}

static const struct table_format *format_of(const struct save_job *saving)
{
    const struct span path = span_of(saving->path);
    const struct table_format *format =
        table_format_named(span_from(path, span_find_last(path, '.') + 1));
    return format ? format : table_formats;
}

static void write_listing(struct save_job *saving, struct task *task, struct output *out)
{
    struct listing listing;
    listing_make(task, saving->content.node, &saving->content.choice, &listing);
    if (!listing.lines.count) {
        saving->error = arena_print(&saving->job.arena, "%s", listing.error);
    } else if (format_of(saving)->is_for_people) {
        listing_write(out, &listing);
    } else {
        struct table *table = listing_table(task, &listing, (struct extent){0, SIZE_MAX}, false);
        table_write(out, format_of(saving), table, 0);
        table_free(table);
    }
    listing_free(&listing);
}

static void write_table(struct save_job *saving, struct task *task, struct output *out)
{
    struct query query = request_query(&saving->content.request);
    query.shows_every_column = !format_of(saving)->is_for_people;
    if (!load_for_query(task, &query, &saving->content.request.code_gpu, &saving->progress))
        return;
    struct table *table = request_table(task, &saving->content.request);
    if (gpu_of_content(&saving->content))
        table_note(table, "these are only the rows for %s", gpu_of_content(&saving->content));
    if (!task_is_cancelled(task))
        table_write(out, format_of(saving), table, 0);
    table_free(table);
}

static void write_json(struct save_job *saving, struct task *task, struct output *out)
{
    const struct outline outline = {.root = saving->content.node, .depth = ANY_DEPTH};
    if (load_urgently(task, outline.root, export_load_options(&outline), &saving->progress))
        export_json(out, &outline);
}

static void write_bytes(struct save_job *saving, struct task *task, struct output *out)
{
    struct node *node = saving->content.node;
    saving->error = why_private(task, node);
    if (!saving->error && node_open(task, node) == OUTCOME_DONE)
        saving->error = export_bytes(
            task, out, saving->content.as_stored ? node_stored(node) : node_contents(node));
}

static void run(struct job *job, struct task *task)
{
    struct save_job *saving = (struct save_job *)job;
    struct document *document = saving->content.node->document;
    struct destination destination;
    saving->error = destination_open(&destination, saving->path, document);
    if (saving->error)
        return;
    struct output *out = &destination.output;
    out->cancel = &job->cancel;
    out->written = &saving->written;
    switch (saving->content.type) {
    case CONTENT_JSON:
        write_json(saving, task, out);
        break;
    case CONTENT_BYTES:
        write_bytes(saving, task, out);
        break;
    case CONTENT_LISTING:
        write_listing(saving, task, out);
        break;
    case CONTENT_TABLE:
        write_table(saving, task, out);
        break;
    }
    if (!saving->error && document_torn_file(document))
        saving->error = "the input has changed since it was read; r reloads it";
    const int error = destination_close(&destination, !saving->error && !task_is_cancelled(task));
    if (error && !saving->error)
        saving->error = arena_print(&job->arena, "%s", strerror(error));
}

struct save_job *saving_create(const struct content *content, const char *path)
{
    static const struct job_type type = {.size = sizeof(struct save_job), .run = run};
    struct save_job *saving = job_create(&type);
    saving->content = *content;
    saving->path = arena_print(&saving->job.arena, "%s", path);
    return saving;
}
