#include "ui/model/save.h"

#include "src/app/export.h"

enum { PROGRESS_WIDTH = 20 };

/* A file in CSV or JSON has no place to say so. May be empty. */
static const char *scope_text(struct model *model, const struct content *content)
{
    if (!gpu_of_content(content))
        return "";
    return arena_print(&model->frame, ": only the rows for %s (u, then all, gives every target)",
                       gpu_of_content(content));
}

static void finish(struct job *job, void *context)
{
    const struct save_job *saving = (struct save_job *)job;
    struct model *model = context;
    if (saving->error)
        show_message(&model->message, ROLE_ERROR, "not written: %s (%s)", saving->error,
                     saving->path);
    else
        show_message(&model->message, ROLE_PLAIN, "wrote %s to %s%s",
                     format_size(&model->frame, saving->written), saving->path,
                     scope_text(model, &saving->content));
}

static struct mistake start(void *context, const char *path)
{
    struct model *model = context;
    struct save_job *saving = saving_create(&model->to_save, typed_path(&model->frame, path));
    job_start(&model->saving, job_ending_in(&saving->job, finish, model));
    return (struct mistake){0};
}

static struct mistake accept_path(void *context, const char *path)
{
    static const struct prompt_type confirmation = {"Replace it? (y/n) ", .is_yes_or_no = true,
                                                    .accept = start};
    struct model *model = context;
    struct arena *arena = &model->frame;
    struct stat status;
    if (!*path)
        return (struct mistake){"type a path, or press Esc", 0, false};
    if (stat(typed_path(arena, path), &status) != 0)
        return start(model, path);
    /* A pipe would block for good, and a device could be the screen. */
    if (!S_ISREG(status.st_mode))
        return (struct mistake){"that is not a regular file", 0, false};
    if (builds_read_file(&model->builds, &status))
        return (struct mistake){"that is an input file, and gpudig never overwrites those", 0,
                                false};
    prompt_open(&model->prompt, &confirmation, model, path,
                span_chars(printable(arena, span_of(arena_print(arena, "%s exists.", path)))));
    return (struct mistake){0};
}

static void ask_for_path(struct model *model, const struct content *content, const char *name,
                         const char *hint)
{
    static const struct prompt_type export_prompt = {"Export to: ", .accept = accept_path};
    static const struct prompt_type write_prompt = {"Write to: ", .accept = accept_path};
    if (model->saving.running) {
        show_message(&model->message, ROLE_WARNING,
                     "a file is still being written; Esc cancels that");
        return;
    }
    if (content->node && builds_are_previewing(&model->builds, content->node)) {
        show_message(&model->message, ROLE_WARNING,
                     "this is a preview; it can be saved once unpacking has finished");
        return;
    }
    model->to_save = *content;
    prompt_open(&model->prompt, content->type == CONTENT_BYTES ? &write_prompt : &export_prompt,
                model, name, hint);
}

void save_selection_as_json(struct model *model)
{
    struct node *node = model->navigation.at.node;
    ask_for_path(model, &(struct content){.type = CONTENT_JSON, .node = node},
                 suggested_file_name(&model->frame, node, "json"),
                 "the selection and everything in it, as JSON");
}

void save_selection_bytes(struct model *model)
{
    const struct position *at = &model->navigation.at;
    const enum codec codec = node_codec(at->node);
    const bool as_stored = codec != CODEC_NONE && at->highlight.space == node_space(at->node);
    const char *extension = as_stored ? codec_name(codec) : extension_for(at->node);
    ask_for_path(
        model, &(struct content){.type = CONTENT_BYTES, .node = at->node, .as_stored = as_stored},
        suggested_file_name(&model->frame, at->node, extension),
        as_stored ? "the selection's bytes as they are stored" : "the selection's bytes, decoded");
}

void save_listing(struct model *model)
{
    struct node *kernel = model->navigation.at.node;
    ask_for_path(
        model,
        &(struct content){.type = CONTENT_LISTING, .node = kernel, .choice = model->disassembler},
        suggested_file_name(&model->frame, kernel, "txt"),
        "this code as text, or as a table if the name ends in .csv, .json or .jsonl");
}

void save_table(struct model *model, const struct table_request *request)
{
    const struct query *query = &request->query;
    ask_for_path(model,
                 &(struct content){
                     .type = CONTENT_TABLE, .node = query->selection.root, .request = *request},
                 view_file_name(&model->frame, request->tab),
                 "this table as .csv, .json, .jsonl or .md; any other name gives plain text");
}

const char *save_path(const struct model *model)
{
    const struct save_job *saving = job_pending(&model->saving);
    return saving ? saving->path : NULL;
}

const char *save_status(struct model *model)
{
    struct arena *arena = &model->frame;
    const struct save_job *saving = job_pending(&model->saving);
    if (!saving)
        return NULL;
    const struct progress progress = shared_progress_read(&saving->progress);
    if (progress.total_bytes)
        return arena_print(
            arena, "exporting: decoding %s",
            bar_text(arena, progress.done_bytes, progress.total_bytes, PROGRESS_WIDTH));
    return arena_print(arena, "writing: %s so far", format_size(arena, saving->written));
}
