#include "ui/model/previewing.h"

#include "src/engine/inputs.h"
#include "ui/model/code_view.h"

static bool is_in_preview(const struct model *model)
{
    return builds_are_previewing(&model->builds, model->navigation.at.node);
}

struct node *selection_or_stream(const struct model *model)
{
    struct node *node = model->navigation.at.node;
    return is_in_preview(model) && !node->parent ? model->builds.preview.holder : node;
}

/* Each has a tree, threads and a hold on the spool, so only one is kept. `real` gets selected. */
static void replace_preview(struct model *model, const struct preview *next, struct node *real)
{
    struct abandoned_jobs jobs = {0};
    if (build_root(&model->builds.previewed)) {
        jobs = model->forget_nodes(model);
        select_node(&model->navigation, real);
    }
    builds_replace_preview(&model->builds, next, jobs);
}

static bool adds_nothing(const struct builds *builds, const struct preview *next)
{
    const struct node *shown = build_root(&builds->previewed);
    return shown && builds->preview.holder == next->holder &&
           builds->preview.offset == next->offset &&
           shown->at.size >= next->document->root->at.size;
}

bool enter_preview(struct model *model)
{
    struct node *stream = selection_or_stream(model);
    struct preview next;
    if (!preview_open(stream, &next))
        return false;
    if (build_root(&model->builds.previewed) && job_pending(&model->saving)) {
        document_close(next.document);
        show_message(&model->message, ROLE_ERROR,
                     "a file is still being written; Esc cancels that");
        return true;
    }
    if (adds_nothing(&model->builds, &next))
        document_close(next.document);
    else
        replace_preview(model, &next, stream);
    if (is_in_preview(model)) {
        show_message(&model->message, ROLE_PLAIN, "no more files have been unpacked yet");
        return true;
    }
    jump_to_node(&model->navigation, build_root(&model->builds.previewed));
    show_message(&model->message, ROLE_PLAIN,
                 "the files unpacked so far; Enter on this row updates them, Left goes back");
    return true;
}

bool leave_preview(struct model *model)
{
    if (!is_in_preview(model))
        return false;
    select_node(&model->navigation, model->builds.preview.holder);
    return true;
}

struct handover {
    struct job job;
    struct preview preview;
    struct node *from, *to;
};

static void find_original(struct job *job, struct task *task)
{
    struct handover *handover = (struct handover *)job;
    handover->to = preview_original(task, &handover->preview, handover->from);
}

static bool lies_in_damage(const struct node *node)
{
    while (node && !node_is_damaged(node))
        node = node->parent;
    return node != NULL;
}

static bool is_occupied(const struct model *model)
{
    return model->prompt.type || model->navigation.at.against || job_pending(&model->search) ||
           job_pending(&model->saving);
}

static void go_to_original(struct job *job, void *context)
{
    const struct handover *handover = (struct handover *)job;
    struct model *model = context;
    const struct position before = model->navigation.at;
    struct node *holder = handover->preview.holder, *to = handover->to;
    if (before.node != handover->from || is_occupied(model))
        return; /* to try again */
    const bool was_in_damage = lies_in_damage(before.node),
               was_aside = node_inherits(before.node, CHILD_AUXILIARY);
    replace_preview(model, NULL, to ? to : holder); /* which ends this job too */
    if (!to) {
        show_message(&model->message, ROLE_WARNING,
                     "unpacking has finished, and the selected file is not in the result");
        return;
    }
    if (before.focus == PANE_LISTING && !before.view && before.cursor >= to->at.offset &&
        before.cursor < extent_end(to->at))
        open_code_at(model, before.cursor - to->at.offset);
    if (lies_in_damage(to) && !was_in_damage)
        show_message(
            &model->message, ROLE_WARNING,
            "unpacking has finished, but the archive is damaged: its contents may be wrong");
    else if (node_inherits(to, CHILD_AUXILIARY) && !was_aside)
        show_message(&model->message, ROLE_WARNING,
                     "unpacking has finished, and this file is ignored; its details say why");
    else
        show_message(&model->message, ROLE_PLAIN, "unpacking has finished: this is the whole tree");
}

void leave_ended_preview(struct model *model)
{
    static const struct job_type type = {.size = sizeof(struct handover), .run = find_original};
    struct builds *builds = &model->builds;
    if (!build_root(&builds->previewed) || !preview_is_over(&builds->preview))
        return;
    load_cancel(builds->previewed.background);
    if (!is_in_preview(model) || is_occupied(model))
        return;
    struct handover *handover = job_create(&type);
    handover->preview = builds->preview;
    handover->from = model->navigation.at.node;
    handover->job.doing = "leaving the preview";
    job_start(&model->search, job_ending_in(&handover->job, go_to_original, model));
}
