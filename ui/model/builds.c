#include "ui/model/builds.h"

#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "src/base/threads.h"
#include "src/code/kernel_counts.h"
#include "ui/term/terminal.h"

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
static void watch(struct builds *builds, const struct document *document)
{
    const uint32_t changes = IN_MODIFY | IN_ATTRIB | IN_MOVE_SELF | IN_DELETE_SELF;
    if (builds->watcher < 0)
        builds->watcher = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    for (size_t i = 0; i < document->inputs.count; i++) {
        const struct mapped_file *file = node_file(document->inputs.items[i]);
        if (!file || file->spool >= 0)
            continue;
        inotify_add_watch(builds->watcher, file->path, changes);
        inotify_add_watch(builds->watcher, file->path, changes | IN_DONT_FOLLOW);
    }
}

static bool is_stale(const struct build *build)
{
    return build->input.document && document_is_stale(build->input.document);
}

static bool has_named_old(const struct builds *builds)
{
    return builds->old.input.document && builds->old_origin == OLD_IS_NAMED;
}

bool builds_check_files(struct builds *builds)
{
    char events[4096];
    while (read(builds->watcher, events, sizeof events) > 0)
        continue;
    if (builds->is_stale)
        return false;
    builds->is_stale =
        is_stale(&builds->current) || (has_named_old(builds) && is_stale(&builds->old));
    return builds->is_stale;
}

bool builds_read_file(const struct builds *builds, const struct stat *status)
{
    return document_needs_file(builds->current.input.document, status) ||
           (builds->old.input.document && document_needs_file(builds->old.input.document, status));
}

static void start_loads(struct build *build)
{
    struct document *document = build->input.document;
    /* Which GPUs it serves depends on the stubs. To look for them later would decode all again. */
    const struct needs needs = {.of = {&work_of_kernels}};
    build->background =
        load_start(document, &(struct load_options){.depth = ANY_DEPTH, .needs = needs});
    /* Two levels, because a fatbin's row is named after the kernels of its objects. */
    build->visible =
        load_start(document, &(struct load_options){.depth = 1, .urgent = true, .needs = needs});
    load_add(build->background, document->root);
}

static void start_loading(struct builds *builds, struct build *build)
{
    if (!build->input.document)
        return;
    start_loads(build);
    watch(builds, build->input.document);
}

static void start_build(struct builds *builds, struct build *build, struct document *document)
{
    *build =
        (struct build){.input = {.document = document, .root = document ? document->root : NULL}};
    start_loading(builds, build);
}

bool builds_open(struct builds *builds, const struct exploration *exploration)
{
    struct input_request current = exploration->input, old = exploration->old_input;
    current.settings.browsing = current.settings.revisits = true;
    current.settings.on_change = on_change;
    current.settings.max_copied = 32 * MIB; /* compilers write over their output */
    old.settings = current.settings;
    *builds =
        (struct builds){.settings = current.settings, .profile = current.profile, .watcher = -1};
    builds->profile.shows_progress = false;
    if (old.count && !input_open(&builds->old.input, &old))
        return false;
    if (!input_open(&builds->current.input, &current))
        return false;
    start_loading(builds, &builds->current);
    start_loading(builds, &builds->old);
    return true;
}

/* Closing takes as long as the documents are large, so a reload leaves it to a thread. */
struct closing {
    struct build builds[3];
    struct abandoned_jobs jobs;
    int watcher;
    pthread_t thread;
};

static void *run_closing(void *context)
{
    struct closing *closing = context;
    for (size_t i = 0; i < COUNT(closing->builds); i++) {
        if (closing->builds[i].background) {
            load_cancel(closing->builds[i].background);
            load_cancel(closing->builds[i].visible);
        }
    }
    abandoned_jobs_free(&closing->jobs);
    for (size_t i = 0; i < COUNT(closing->builds); i++) {
        if (closing->builds[i].background) {
            load_finish(closing->builds[i].background);
            load_finish(closing->builds[i].visible);
        }
        document_close(closing->builds[i].input.document);
    }
    if (closing->watcher >= 0)
        close(closing->watcher);
    return NULL;
}

static struct closing closing_of(const struct builds *builds, struct abandoned_jobs jobs)
{
    return (struct closing){.builds = {builds->current, builds->old, builds->previewed},
                            .jobs = jobs,
                            .watcher = builds->watcher};
}

static void await_closing(struct builds *builds)
{
    if (builds->closing)
        pthread_join(builds->closing->thread, NULL);
    free(builds->closing);
}

static void close_later(struct builds *builds, struct build build, struct abandoned_jobs jobs)
{
    await_closing(builds);
    builds->closing = allocate(1, sizeof *builds->closing);
    *builds->closing = (struct closing){.builds = {build}, .jobs = jobs, .watcher = -1};
    builds->closing->thread = thread_start(run_closing, builds->closing);
}

void builds_replace_old(struct builds *builds, struct document *old, struct abandoned_jobs jobs)
{
    close_later(builds, builds->old, jobs);
    start_build(builds, &builds->old, old);
    builds->old_origin = OLD_IS_NAMED;
    builds->are_compared = false;
}

void builds_close(struct builds *builds, struct abandoned_jobs jobs)
{
    struct closing closing = closing_of(builds, jobs);
    await_closing(builds); /* its jobs may use the old build */
    run_closing(&closing);
}

bool builds_reopen(struct arena *arena, const struct builds *builds, struct reopened *fresh,
                   struct open_error *error)
{
    *fresh = (struct reopened){0};
    if (has_named_old(builds)) {
        fresh->old = document_reopen(builds->old.input.document, &builds->settings, error);
        if (!fresh->old)
            return false;
    }
    const struct document *before = builds->current.input.document;
    fresh->current = document_reopen(before, &builds->settings, error);
    if (fresh->current && !join_profile(arena, fresh->current, before, &builds->profile, error)) {
        document_close(fresh->current);
        fresh->current = NULL;
    }
    if (!fresh->current)
        document_close(fresh->old);
    return fresh->current != NULL;
}

/* The files under a directory are not held, and a large one that was written over is gone. */
static bool is_still_whole(struct document *document)
{
    for (size_t i = 0; i < document->inputs.count; i++)
        if (!node_is_file(document->inputs.items[i]))
            return false;
    return !document_torn_file(document);
}

void builds_replace(struct builds *builds, struct reopened fresh, struct abandoned_jobs jobs)
{
    await_closing(builds);
    const struct build previous = builds->current;
    const bool keeps_previous = !fresh.old && is_still_whole(previous.input.document);
    struct closing *closing = allocate(1, sizeof *closing);
    *closing = closing_of(builds, jobs);
    if (keeps_previous)
        closing->builds[0] = (struct build){0};
    closing->thread = thread_start(run_closing, closing);
    *builds = (struct builds){.settings = builds->settings,
                              .profile = builds->profile,
                              .watcher = -1,
                              .closing = closing};
    start_build(builds, &builds->current, fresh.current);
    start_build(builds, &builds->old, fresh.old);
    if (keeps_previous)
        builds->old = previous;
    if (!fresh.old)
        builds->old_origin = keeps_previous ? OLD_IS_PREVIOUS : OLD_WAS_LOST;
}

const char *builds_reload_news(const struct builds *builds)
{
    if (builds->old_origin == OLD_WAS_LOST)
        return "; the old contents are gone, but O opens a build to compare with";
    return builds->old_origin == OLD_IS_PREVIOUS ? "; 5 shows what has changed" : "";
}

struct progress builds_progress(const struct builds *builds)
{
    struct progress progress = load_progress(builds->current.background);
    if (builds->old.background)
        progress_add(&progress, load_progress(builds->old.background));
    if (builds->previewed.background) { /* whose bytes are counted already */
        const struct progress part = load_progress(builds->previewed.background);
        progress_add(&progress, (struct progress){.done = part.done, .total = part.total});
    }
    return progress;
}

bool builds_are_loading(const struct builds *builds)
{
    const struct progress progress = builds_progress(builds);
    return progress.done < progress.total;
}

void builds_hurry(struct builds *builds, struct node *node)
{
    if (builds_are_previewing(builds, node))
        load_add(builds->previewed.visible, node);
    else if (node->document == builds->old.input.document)
        load_add(builds->old.visible, node);
    else
        load_add(builds->current.visible, node);
}

void builds_replace_preview(struct builds *builds, const struct preview *next,
                            struct abandoned_jobs jobs)
{
    close_later(builds, builds->previewed, jobs);
    builds->previewed = (struct build){0};
    if (!next)
        return;
    builds->preview = *next;
    builds->previewed.input =
        (struct input){.document = next->document, .root = next->document->root};
    start_loads(&builds->previewed);
}

bool builds_are_previewing(const struct builds *builds, const struct node *node)
{
    return node->document == builds->previewed.input.document;
}
