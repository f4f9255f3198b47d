/* The explorer's documents: opening them, loading them, watching them, reading them anew. */
#ifndef UI_MODEL_BUILDS_H
#define UI_MODEL_BUILDS_H

#include "src/app/exploration.h"
#include "src/app/messages.h"
#include "src/engine/preview.h"
#include "ui/jobs/job.h"

/* An open document and the loads that fill it. Zeroed, there is none. */
struct build {
    struct input input;
    struct load *background, *visible;
};

struct builds {
    struct build current, old; /* there is an old one only for a diff */
    struct build previewed;    /* the document of the one preview, if there is any */
    struct preview preview;
    struct settings settings;
    struct profile_request profile;
    int watcher; /* a descriptor that tells of changes to the inputs, or -1 */
    enum {
        OLD_IS_NAMED,
        OLD_IS_PREVIOUS,
        OLD_WAS_LOST
    } old_origin; /* the last two after a reload */
    bool is_stale;
    bool are_compared; /* to the end, since they were last read */
    enum exit_status comparison;
    char refusal[1024];      /* why there was nothing to compare, or empty */
    struct closing *closing; /* of those before a reload, or of a preview */
};

/* On false the reason is said. They are to be closed in any case. */
bool builds_open(struct builds *builds, const struct exploration *exploration);
/* The jobs are those that may still use the documents. */
void builds_close(struct builds *builds, struct abandoned_jobs jobs);
/* Closes any old build, which the jobs may still use, and leaves the current one as it is. */
void builds_replace_old(struct builds *builds, struct document *old, struct abandoned_jobs jobs);

struct reopened {
    struct document *current, *old;
};

/* A reload has two steps, so that a failure changes nothing. */
bool builds_reopen(struct arena *arena, const struct builds *builds, struct reopened *fresh,
                   struct open_error *error);
void builds_replace(struct builds *builds, struct reopened fresh, struct abandoned_jobs jobs);

/* What has become of the build before the reload: "; 5 shows what has changed". May be empty. */
const char *builds_reload_news(const struct builds *builds);

static inline struct node *build_root(const struct build *build)
{
    return build->input.document ? build->input.document->root : NULL;
}

/* Whether a tree has grown since that was last acknowledged. */
bool builds_have_changed(bool acknowledge);
/* Of the background loads. */
struct progress builds_progress(const struct builds *builds);
bool builds_are_loading(const struct builds *builds);
/* Opens a node that is in sight before the rest. */
void builds_hurry(struct builds *builds, struct node *node);
/* Closes the preview, which the jobs may still use, and takes over the next one; or NULL. */
void builds_replace_preview(struct builds *builds, const struct preview *next,
                            struct abandoned_jobs jobs);
bool builds_are_previewing(const struct builds *builds, const struct node *node);
/* Call when the watcher is readable. True the first time that a file is found to have changed. */
bool builds_check_files(struct builds *builds);
bool builds_read_file(const struct builds *builds, const struct stat *status);

#endif
