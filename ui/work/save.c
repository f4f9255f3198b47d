#include "ui/work/save.h"

#include "src/output/export.h"

enum content { CONTENT_JSON, CONTENT_BYTES, CONTENT_TABLE };

struct saving {
    struct errand errand;
    enum content content;
    const char *path;
    struct node *node;
    bool as_stored;
    struct query query;

    _Atomic uint64_t done, total; /* of the decoding that comes first */
    _Atomic uint64_t written;
    struct destination out;
    const char *error;
};

static bool on_progress(void *context, struct progress progress)
{
    struct saving *saving = context;
    saving->total = progress.total_bytes;
    saving->done = progress.done_bytes;
    return !saving->errand.cancel;
}

static bool load_first(struct saving *saving, struct node *root, struct load_options options)
{
    options.urgent = true;
    const bool is_done = !root || load_subtree(root, &options, on_progress, saving) == OUTCOME_DONE;
    saving->total = 0;
    return is_done;
}

static void write_table(struct saving *saving)
{
    const struct load_options all = {.depth = ANY_DEPTH};
    if (!load_first(saving, saving->query.root, all) ||
        !load_first(saving, saving->query.old_root, all))
        return;
    const struct span path = span_of(saving->path);
    enum table_format format = FORMAT_TABLE;
    table_format_named(span_from(path, span_find_last(path, '.') + 1), &format);
    struct table *table = query_answer(&saving->query);
    table_write(&saving->out, table, format, 0);
    table_free(table);
}

static void write_content(struct saving *saving, struct task *task)
{
    struct node *node = saving->node;
    const struct outline outline = {node, ANY_DEPTH, false};
    if (saving->content == CONTENT_TABLE)
        write_table(saving);
    else if (saving->content == CONTENT_JSON &&
             load_first(saving, node, export_load_options(&outline)))
        export_json(&saving->out, &outline);
    else if (saving->content == CONTENT_BYTES && node_open(task, node) == OUTCOME_DONE)
        saving->error = export_bytes(task, &saving->out,
                                     saving->as_stored ? node_stored(node) : node_contents(node));
}

static void run(struct errand *errand, struct task *task)
{
    struct saving *saving = (struct saving *)errand;
    struct document *document = saving->node->document;
    saving->error = destination_open(&saving->out, saving->path, document);
    if (saving->error)
        return;
    saving->out.cancel = &errand->cancel;
    saving->out.written = &saving->written;
    write_content(saving, task);
    if (!saving->error && document_torn_file(document))
        saving->error = "the input has changed since it was read; r reloads it";
    const int error = destination_close(&saving->out, !saving->error && !errand->cancel);
    if (error && !saving->error)
        saving->error = arena_print(&errand->arena, "%s", strerror(error));
}

static void finish(struct errand *errand, struct explorer *explorer)
{
    const struct saving *saving = (struct saving *)errand;
    if (saving->error)
        tell(explorer, ROLE_ERROR, "not written: %s (%s)", saving->error, saving->path);
    else
        tell(explorer, ROLE_PLAIN, "wrote %s to %s", short_size(&explorer->frame, saving->written),
             saving->path);
}

static bool shows_stored(const struct explorer *explorer)
{
    struct node *node = explorer->at.node;
    return node_codec(node) != CODEC_NONE && explorer->at.highlight.space == node_space(node);
}

static void start(struct explorer *explorer, const char *path, bool bytes)
{
    static const struct errand_type type = {sizeof(struct saving), run, finish, NULL};
    struct saving *saving = errand_create(&type);
    saving->path = typed_path(&saving->errand.arena, path);
    saving->content = bytes ? CONTENT_BYTES : CONTENT_JSON;
    saving->node = explorer->at.node;
    saving->as_stored = shows_stored(explorer);
    if (explorer->at.view != VIEW_TREE) {
        saving->content = CONTENT_TABLE;
        saving->query = current_query(explorer);
        saving->node = saving->query.root;
    }
    lane_start(&explorer->lanes[LANE_SAVE], &saving->errand);
}

static struct mistake replace_with_text(struct explorer *explorer, const char *path)
{
    start(explorer, path, false);
    return (struct mistake){0};
}

static struct mistake replace_with_bytes(struct explorer *explorer, const char *path)
{
    start(explorer, path, true);
    return (struct mistake){0};
}

static struct mistake accept_path(struct explorer *explorer, const char *path, bool bytes)
{
    static const struct prompt_type confirmations[] = {
        {"Replace it? (y/n) ", true, replace_with_text, NULL},
        {"Replace it? (y/n) ", true, replace_with_bytes, NULL}};
    struct arena *arena = &explorer->frame;
    struct stat status;
    if (!*path)
        return (struct mistake){"give a path, or press Esc", 0, false};
    if (stat(typed_path(arena, path), &status) != 0) {
        start(explorer, path, bytes);
        return (struct mistake){0};
    }
    /* A pipe would block for good, and a device could be the screen. */
    if (!S_ISREG(status.st_mode))
        return (struct mistake){"that is not a plain file", 0, false};
    for (size_t i = 0; i < BUILD_COUNT && explorer->builds[i].input.document; i++)
        if (document_reads_file(explorer->builds[i].input.document, &status))
            return (struct mistake){"that is the input, which is never changed", 0, false};
    prompt_open(&explorer->prompt, &confirmations[bytes], path,
                span_chars(printable(arena, span_of(arena_print(arena, "%s exists.", path)))));
    return (struct mistake){0};
}

static struct mistake accept_text_path(struct explorer *explorer, const char *path)
{
    return accept_path(explorer, path, false);
}

static struct mistake accept_bytes_path(struct explorer *explorer, const char *path)
{
    return accept_path(explorer, path, true);
}

void save_prompt(struct explorer *explorer, bool bytes)
{
    static const struct prompt_type text_type = {"Export to: ", .accept = accept_text_path};
    static const struct prompt_type bytes_type = {"Write to: ", .accept = accept_bytes_path};
    static const char *const table_names[VIEW_COUNT] = {NULL, "kernels.csv", "size.csv", "gpus.csv",
                                                        "diff.csv"};
    struct arena *arena = &explorer->frame;
    const struct node *node = explorer->at.node;
    const bool stored = shows_stored(explorer);
    if (explorer->lanes[LANE_SAVE].running)
        tell(explorer, ROLE_WARNING, "a file is still being written; Esc cancels that");
    else if (explorer->at.view != VIEW_TREE)
        prompt_open(
            &explorer->prompt, &text_type, table_names[explorer->at.view],
            "this table, as .csv, .json or .jsonl; as text by any other name. Ctrl-U clears");
    else if (bytes)
        prompt_open(&explorer->prompt, &bytes_type,
                    suggested_file_name(
                        arena, node, stored ? codec_name(node_codec(node)) : extension_for(node)),
                    stored ? "the selection's bytes as they are stored. Ctrl-U clears"
                           : "the selection's bytes, decoded. Ctrl-U clears");
    else
        prompt_open(&explorer->prompt, &text_type, suggested_file_name(arena, node, "json"),
                    "the selection and all below it, as JSON. Ctrl-U clears");
}

const char *save_path(const struct explorer *explorer)
{
    const struct saving *saving = (struct saving *)lane_pending(&explorer->lanes[LANE_SAVE]);
    return saving ? saving->path : NULL;
}

const char *save_status(struct explorer *explorer)
{
    struct arena *arena = &explorer->frame;
    const struct saving *saving = (struct saving *)lane_pending(&explorer->lanes[LANE_SAVE]);
    if (!saving)
        return NULL;
    const uint64_t total = saving->total;
    return total ? arena_print(arena, "exporting: decoding %s",
                               bar_text(arena, saving->done, total, 20))
                 : arena_print(arena, "writing: %s so far", short_size(arena, saving->written));
}
