/* The explorer's documents: opening them, loading them, watching them, reading them anew. */
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "src/engine/threads.h"
#include "ui/explorer.h"
#include "ui/work/find.h"

/* Set after each change, and cleared before the tree is looked at, so none is missed. Only the
 * first change after a tick wakes the loop. */
static atomic_bool has_changed;

static void on_change(void)
{
    if (!has_changed && !atomic_exchange(&has_changed, true))
        terminal_wake();
}

bool builds_have_changed(bool acknowledge)
{
    return acknowledge ? atomic_exchange(&has_changed, false) : has_changed;
}

/* A file that is replaced or removed loses a link, which counts as a change of its attributes. */
static void watch(struct explorer *explorer, const struct document *document)
{
    const uint32_t changes = IN_MODIFY | IN_ATTRIB | IN_MOVE_SELF | IN_DELETE_SELF;
    if (explorer->watcher < 0)
        explorer->watcher = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    for (size_t i = 0; i < document->inputs.count; i++) {
        const struct source *source = node_source(document->inputs.items[i]);
        if (!source || source->spool >= 0)
            continue;
        inotify_add_watch(explorer->watcher, source->path, changes);
        inotify_add_watch(explorer->watcher, source->path, changes | IN_DONT_FOLLOW);
    }
}

void builds_check_files(struct explorer *explorer)
{
    char events[4096];
    while (read(explorer->watcher, events, sizeof events) > 0)
        ;
    for (size_t i = 0; i < BUILD_COUNT && !explorer->is_stale; i++) {
        const struct document *document = explorer->builds[i].input.document;
        explorer->is_stale = document && document_is_stale(document);
        if (explorer->is_stale)
            tell(explorer, ROLE_WARNING, "the file has changed on disk: r reloads it");
    }
}

static void start_loading(struct explorer *explorer)
{
    for (struct build *build = explorer->builds; build < explorer->builds + BUILD_COUNT; build++) {
        struct document *document = build->input.document;
        if (!document)
            continue;
        build->background = load_start(document, &(struct load_options){.depth = ANY_DEPTH});
        /* Two levels, because a fatbin's row is named after the kernels of its objects. */
        build->visible = load_start(document, &(struct load_options){.depth = 1, .urgent = true});
        load_add(build->background, document->root);
        watch(explorer, document);
    }
}

static struct settings browsing_settings(const struct explorer *explorer, bool compares)
{
    struct settings settings = explorer->options->settings;
    settings.browsing = true;
    settings.digests = compares ? DIGEST_NORMALISED : DIGEST_BYTES;
    settings.on_change = on_change;
    return settings;
}

bool builds_open(struct explorer *explorer)
{
    struct options options = *explorer->options;
    const bool compares = options.command == COMMAND_DIFF;
    const char *const *paths = options.paths.items;
    options.settings = browsing_settings(explorer, compares);
    if ((compares && !input_open(&explorer->builds[BUILD_OLD].input, &options, paths, 1)) ||
        !input_open(&explorer->builds[BUILD_NEW].input, &options, paths + compares,
                    options.paths.count - compares))
        return false;
    start_loading(explorer);
    return true;
}

/* Closing takes as long as the documents are large, so a reload leaves it to a thread. */
struct remains {
    struct build builds[BUILD_COUNT];
    struct lane lanes[LANE_COUNT];
    int watcher;
    pthread_t thread;
};

static void close_build(const struct build *build)
{
    struct load *loads[] = {build->background, build->visible};
    for (size_t i = 0; i < COUNT(loads) && loads[i]; i++)
        load_cancel(loads[i]);
    for (size_t i = 0; i < COUNT(loads) && loads[i]; i++)
        load_finish(loads[i]);
    document_close(build->input.document);
}

static void *close_remains(void *context)
{
    struct remains *remains = context;
    for (size_t i = 0; i < LANE_COUNT; i++)
        lane_cancel(&remains->lanes[i]);
    for (size_t i = 0; i < LANE_COUNT; i++)
        lane_clear(&remains->lanes[i]);
    for (size_t i = 0; i < BUILD_COUNT; i++)
        close_build(&remains->builds[i]);
    if (remains->watcher >= 0)
        close(remains->watcher);
    return NULL;
}

static void await_remains(struct explorer *explorer)
{
    if (explorer->remains)
        pthread_join(explorer->remains->thread, NULL);
    free(explorer->remains);
    explorer->remains = NULL;
}

/* Leaves the explorer with no build, and with nothing that refers to a node. */
static struct remains let_go(struct explorer *explorer)
{
    struct remains remains = {.watcher = explorer->watcher};
    memcpy(remains.builds, explorer->builds, sizeof remains.builds);
    memcpy(remains.lanes, explorer->lanes, sizeof remains.lanes);
    memset(explorer->builds, 0, sizeof explorer->builds);
    memset(explorer->lanes, 0, sizeof explorer->lanes);
    explorer->watcher = -1;
    folds_free(&explorer->folds);
    labels_free(&explorer->labels);
    detail_free(&explorer->detail);
    explorer->back.count = explorer->forward.count = 0;
    explorer->at.node = NULL;
    for (size_t i = 0; i < VIEW_COUNT; i++)
        table_view_forget_nodes(&explorer->tables[i]);
    return remains;
}

void builds_close(struct explorer *explorer)
{
    struct remains remains = let_go(explorer);
    close_remains(&remains);
    await_remains(explorer);
}

static void close_in_background(struct explorer *explorer)
{
    await_remains(explorer);
    explorer->remains = allocate(1, sizeof *explorer->remains);
    *explorer->remains = let_go(explorer);
    explorer->remains->thread = thread_start(close_remains, explorer->remains);
}

bool builds_progress(const struct explorer *explorer, struct progress *progress)
{
    *progress = (struct progress){0};
    for (size_t i = 0; i < BUILD_COUNT && explorer->builds[i].background; i++) {
        const struct progress part = load_progress(explorer->builds[i].background);
        progress->done += part.done;
        progress->total += part.total;
        progress->done_bytes += part.done_bytes;
        progress->total_bytes += part.total_bytes;
    }
    return progress->done < progress->total;
}

void builds_hurry(struct explorer *explorer, struct node *node)
{
    const bool is_old = node->document == explorer->builds[BUILD_OLD].input.document;
    load_add(explorer->builds[is_old ? BUILD_OLD : BUILD_NEW].visible, node);
}

const char *builds_reload(struct explorer *explorer, const char *old_path)
{
    const struct document *old = explorer->builds[BUILD_OLD].input.document;
    const struct settings settings = browsing_settings(explorer, old || old_path);
    struct document *fresh[BUILD_COUNT] = {0};
    struct open_error error = {0};
    if (lane_pending(&explorer->lanes[LANE_SAVE]))
        return "a file is still being written; Esc cancels that";
    if (old || old_path)
        fresh[BUILD_OLD] = old_path ? document_open(&old_path, 1, &settings, &error)
                                    : document_reopen(old, &settings, &error);
    if (!error.cause)
        fresh[BUILD_NEW] =
            document_reopen(explorer->builds[BUILD_NEW].input.document, &settings, &error);
    if (error.cause) {
        document_close(fresh[BUILD_OLD]);
        return arena_print(&explorer->frame, "%s: %s", error.path, error.cause);
    }

    struct errand *way_back = find_again(explorer, fresh[BUILD_NEW]->root);
    close_in_background(explorer);
    for (size_t i = 0; i < BUILD_COUNT; i++)
        explorer->builds[i].input = (struct input){fresh[i], fresh[i] ? fresh[i]->root : NULL};
    explorer->is_stale = explorer->has_loaded = explorer->has_had_input = false;
    explorer->has_reloaded = true;
    start_loading(explorer);
    select_node(explorer, fresh[BUILD_NEW]->root);
    lane_start(&explorer->lanes[LANE_FIND], way_back);
    return NULL;
}
