#include "ui/model/current_gpu.h"

#include <stdio.h>

#include "src/base/printable.h"
#include "src/profile/profile.h"
#include "src/support/gpu_code.h"

static struct gpu_choice choice_of(struct model *model, enum gpu_origin origin, struct gpu gpu,
                                   struct span name, struct span driver)
{
    struct gpu_choice choice = {.origin = origin, .gpu = gpu};
    name = text_clipped(&model->frame, printable(&model->frame, span_trim(name)), 24);
    snprintf(choice.name, sizeof choice.name, "%.*s", SPAN_PRINT(name));
    snprintf(choice.label, sizeof choice.label, "%.*s%s%.*s", SPAN_PRINT(name),
             driver.size ? " " : "", SPAN_PRINT(driver));
    return choice;
}

static void set_gpu(struct model *model, struct gpu_choice choice)
{
    struct current_gpu *current = &model->gpu;
    job_cancel(&current->choosing);
    current->now = choice;
    current->revision++;
}

void name_gpu(struct model *model, struct gpu gpu, struct span name, struct span driver)
{
    model->gpu.named = choice_of(model, GPU_NAMED, gpu, name, driver);
    set_gpu(model, model->gpu.named);
}

void return_to_default_gpu(struct model *model)
{
    model->gpu.named = (struct gpu_choice){0};
    set_gpu(model, model->gpu.named);
}

void start_with_gpu(struct model *model, const struct exploration *exploration)
{
    const struct profile *profile = profile_of(build_root(&model->builds.current));
    struct named_gpu named = exploration->gpu;
    if (named.gpu.vendor == VENDOR_NONE && profile)
        named = (struct named_gpu){profile->gpu.name, profile->gpu};
    if (named.gpu.vendor != VENDOR_NONE)
        name_gpu(model, named.gpu, span_of(named.name), span_trim(span_of(exploration->driver)));
}

/* ---- The default ---- */

struct choosing {
    struct job job;
    struct wanted_gpu wanted;
};

static void run_choosing(struct job *job, struct task *task)
{
    wanted_gpu_for(task, &((struct choosing *)job)->wanted);
}

static void finish_choosing(struct job *job, void *model)
{
    settle_gpu(model, &((struct choosing *)job)->wanted);
}

/* A preview has a default of its own, since that of the input has to wait for all of it. */
static struct node *root_of_default(const struct model *model)
{
    const struct builds *builds = &model->builds;
    const bool is_preview = builds_are_previewing(builds, model->navigation.at.node);
    return build_root(is_preview ? &builds->previewed : &builds->current);
}

struct wanted_gpu wanted_gpu_of(struct model *model)
{
    const struct gpu_choice *now = &model->gpu.now;
    if (model->gpu.root != root_of_default(model))
        reconsider_gpu(model);
    if (now->origin == GPU_PENDING)
        return (struct wanted_gpu){.root = root_of_default(model), .is_pending = true};
    return (struct wanted_gpu){now->gpu, .is_named = now->origin == GPU_NAMED};
}

bool want_gpu(struct model *model)
{
    static const struct job_type type = {.size = sizeof(struct choosing), .run = run_choosing};
    const struct wanted_gpu wanted = wanted_gpu_of(model);
    const struct choosing *pending = job_pending(&model->gpu.choosing);
    if (wanted.is_pending && (!pending || pending->wanted.root != wanted.root)) {
        struct choosing *choosing = job_create(&type);
        choosing->wanted = wanted;
        job_start(&model->gpu.choosing, job_ending_in(&choosing->job, finish_choosing, model));
    }
    return !wanted.is_pending;
}

void settle_gpu(struct model *model, const struct wanted_gpu *wanted)
{
    if (model->gpu.now.origin != GPU_PENDING || !wanted->root || wanted->is_pending)
        return;
    model->gpu.root = wanted->root;
    set_gpu(model, choice_of(model, GPU_DEFAULT, wanted->gpu, span_of(wanted->gpu.name), SPAN("")));
}

void reconsider_gpu(struct model *model)
{
    if (model->gpu.now.origin == GPU_DEFAULT)
        return_to_default_gpu(model);
}

/* ---- Choosing a target ---- */

static bool loads(struct model *model, const struct gpu *gpu, struct node *object)
{
    struct node *unit = object->parent;
    if (!unit || !kind_info(node_kind(unit))->picks_one_image)
        unit = object;
    const struct loaded_images loaded =
        images_loaded_by(&(struct task){0}, &model->frame, unit, gpu);
    return gpu->vendor != VENDOR_NONE && image_is_loaded(&loaded, object);
}

void choose_target_of(struct model *model, struct node *node)
{
    const struct current_gpu *current = &model->gpu;
    struct node *object = object_of(node);
    struct gpu gpu = gpu_from_target(node_target(object));
    if (gpu.vendor == VENDOR_NVIDIA) /* AMD's features tell two targets of one GPU apart */
        gpu = gpu_of_object(object);
    const bool wants_all =
        current->now.origin == GPU_NAMED && current->now.gpu.vendor == VENDOR_NONE;
    if (!kind_is_object(node_kind(object)) || gpu.vendor == VENDOR_NONE || wants_all)
        return;
    const struct gpu_choice *named = &current->named;
    if (strcmp(named->gpu.name, gpu.name) == 0 || loads(model, &named->gpu, object)) {
        if (current->now.origin != GPU_NAMED)
            set_gpu(model, *named);
    } else if (strcmp(current->now.gpu.name, gpu.name) != 0) {
        set_gpu(model, choice_of(model, GPU_CHOSEN, gpu, span_of(gpu.name), SPAN("")));
    }
}
