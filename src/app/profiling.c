#include "src/app/profiling.h"

#include <stdlib.h>

#include "src/app/messages.h"
#include "src/code/calls.h"
#include "src/engine/load.h"
#include "src/profile/match.h"
#include "src/profile/read.h"
#include "src/support/kernel_verdicts.h"
#include "src/tree/images.h"
#include "src/tree/label.h"

static void on_long_read(void)
{
    show_waiting("reading the profile");
}

/* NULL for an input that is no profile. */
static struct profile *read_file(struct document *document, const struct profile_request *request)
{
    struct mapped_file *file = node_is_file(document->root) ? node_file(document->root) : NULL;
    struct span bytes;
    if (!file || mapped_file_acquire(file, &bytes))
        return NULL;
    const struct profile_source source = {file, request->cancel,
                                          request->shows_progress ? on_long_read : NULL};
    struct profile *profile = profile_read(file->path, bytes, source,
                                           request->path ? PROFILE_IS_NAMED : PROFILE_MAY_BE_CODE);
    if (profile && request->shows_progress)
        show_waiting("");
    mapped_file_release(file);
    if (profile && document_torn_file(document))
        profile_refuse(profile, "the file changed, or could not be read, while it was open");
    return profile;
}

struct wanted_images {
    const struct profile *profile;
    struct selection selection;
};

static bool may_be_loaded(const void *context, const struct node *node)
{
    const struct wanted_images *wanted = context;
    const struct profile *profile = wanted->profile;
    if (!kind_is_object(node->kind) || !node_target(node).size)
        return true;
    const struct image image = image_of(node);
    if (profile->vendor != VENDOR_NONE && image_vendor(&image) != profile->vendor)
        return false;
    if (profile->gpu.vendor == VENDOR_NONE)
        return selection_wants(&wanted->selection, node);
    struct arena arena = {0};
    const bool suits = judge_image(&arena, &profile->gpu, &image).verdict != VERDICT_ABSENT;
    arena_free(&arena);
    return suits;
}

/* Whether the GPU may load an image of the same fatbin or bundle, whose kernels can be listed. */
static bool has_listed_sibling(const struct wanted_images *wanted, const struct node *object)
{
    const struct node *unit = object->parent;
    if (!unit || !kind_info(node_kind(unit))->picks_one_image)
        return false;
    for (size_t i = 0; i < min_u64(node_child_count(unit), CHILDREN_SAMPLED); i++) {
        const struct node *sibling = node_child(unit, i);
        if (kind_is_object(sibling->kind) && !kind_info(sibling->kind)->is_opaque &&
            may_be_loaded(wanted, sibling))
            return true;
    }
    return false;
}

/* Where the GPU has no image, the others tell which kernels it lacks. */
static bool is_worth_opening(const void *wanted, const struct node *node)
{
    return may_be_loaded(wanted, node) || !has_listed_sibling(wanted, node);
}

/* A report's own cubins did load. */
static void gather_code(struct input_code *code, struct node *root, const struct profile *profile,
                        const struct profile_request *request)
{
    struct wanted_images wanted = {profile, {.root = root}};
    if (profile->gpu.vendor == VENDOR_NONE)
        wanted.selection.target = request->target;
    const bool is_own_code = !request->path;
    const struct load_options load = {
        .depth = ANY_DEPTH, .wants = is_own_code ? NULL : is_worth_opening, .context = &wanted};
    if (request->shows_progress)
        load_with_progress(root, &load);
    else
        load_subtree(root, &load, NULL, NULL);

    struct task task = task_begin(request->cancel);
    struct arena arena = {0};
    const bool picks_image = !is_own_code && profile->gpu.vendor != VENDOR_NONE;
    struct loaded_images loaded = {0};
    if (picks_image)
        loaded = images_loaded_by(&task, &arena, root, &profile->gpu);
    const struct nodes objects = select_objects(&wanted.selection);
    for (size_t i = 0; i < objects.count; i++) {
        const struct node *object = objects.items[i];
        const bool may_load = is_own_code || may_be_loaded(&wanted, object);
        code->has_unlisted |= may_load && kind_info(node_kind(object))->is_opaque &&
                              !has_listed_sibling(&wanted, object);
        const bool loads = picks_image ? image_is_loaded(&loaded, object) : may_load;
        for (size_t k = 0; k < node_child_count(object); k++)
            if (node_child(object, k)->kind == KIND_KERNEL)
                PUSH(loads ? &code->kernels : &code->others, node_child(object, k));
    }
    demangle_all(&task, &code->kernels);
    free(objects.items);
    arena_free(&arena);
    task_end(&task);
}

static bool calls_printf(struct node *kernel)
{
    struct task task = task_begin(NULL);
    node_derive(&task, kernel->parent, &call_lists);
    const struct callee_names callees = callees_of(&task.scratch, kernel);
    bool is_found = false;
    for (size_t i = 0; i < callees.count; i++)
        is_found |= span_is(callees.items[i], "vprintf");
    task_end(&task);
    return is_found;
}

static void match(struct profile *profile, struct document *document, struct document *file,
                  const struct profile_request *request)
{
    if (request->gpu.vendor != VENDOR_NONE) {
        if (profile->gpu.sm != request->gpu.sm ||
            strcmp(profile->gpu.processor, request->gpu.processor) != 0)
            profile->overridden_gpu = profile->gpu;
        profile->gpu = request->gpu;
        profile->vendor = request->gpu.vendor;
    }
    profile->is_the_input = !request->path;
    struct input_code code = {.calls_printf = calls_printf};
    if (file != document)
        gather_code(&code, document->root, profile, request);
    profile_match(profile, document, &code, file);
    free(code.kernels.items);
    free(code.others.items);
}

static bool refuse(struct arena *arena, struct profile *profile, struct open_error *error)
{
    *error = (struct open_error){arena_print(arena, "%s", profile->path),
                                 arena_print(arena, "%s", profile->refusal)};
    profile_free(profile);
    return false;
}

static bool join_itself(struct arena *arena, struct document *document,
                        const struct profile_request *request, struct open_error *error)
{
    struct profile *profile = read_file(document, request);
    if (!profile)
        return true;
    if (profile->refusal && !profile->holds_code)
        return refuse(arena, profile, error);
    /* A report's tree has its cubins, so the stand-ins need another. */
    struct document *file = document;
    if (profile->holds_code)
        file = profile->refusal ? NULL : document_reopen(document, &document->settings, error);
    if (file)
        match(profile, document, file, request);
    else /* its cubins still show, and its node says what is wrong */
        profile_free(profile);
    return true;
}

bool join_profile(struct arena *arena, struct document *document, const struct document *before,
                  const struct profile_request *request, struct open_error *error)
{
    if (!request->path)
        return !request->is_wanted || join_itself(arena, document, request, error);
    struct document *file = before
                                ? document_reopen(before->profile->file, &document->settings, error)
                                : document_open(&request->path, 1, &document->settings, error);
    if (!file)
        return false;
    struct profile *profile = read_file(file, request);
    if (profile && !profile->refusal) {
        match(profile, document, file, request);
        return true;
    }
    document_close(file);
    *error = (struct open_error){request->path, "a profile must be a file, not a directory"};
    return profile && refuse(arena, profile, error);
}
