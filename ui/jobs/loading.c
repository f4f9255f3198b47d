#include "ui/jobs/loading.h"

#include "src/code/kernel_counts.h"
#include "src/profile/profile.h"
#include "src/support/gpu_code.h"

struct progress shared_progress_read(const struct shared_progress *shared)
{
    return (struct progress){shared->done, shared->total, shared->done_bytes, shared->total_bytes};
}

static bool on_progress(void *context, struct progress progress)
{
    struct shared_progress *shared = context;
    shared->total = progress.total;
    shared->total_bytes = progress.total_bytes;
    shared->done = progress.done;
    shared->done_bytes = progress.done_bytes;
    return !is_cancelled(shared->cancel);
}

static bool load_roots(struct task *task, struct node *const *roots, size_t count,
                       struct load_options options, struct shared_progress *shared)
{
    options.urgent = true;
    shared->cancel = task->cancel;
    const bool is_done = load_subtrees(roots, count, &options, on_progress, shared) == OUTCOME_DONE;
    on_progress(shared, (struct progress){0});
    return is_done;
}

bool load_urgently(struct task *task, struct node *root, struct load_options options,
                   struct shared_progress *shared)
{
    return load_roots(task, &root, 1, options, shared);
}

/* Which copy of a kernel a GPU gets rests on all of them, and on which are stubs. */
static const struct load_options all_copies = {.depth = ANY_DEPTH, .needs.of = {&work_of_kernels}};

bool load_everything(struct task *task, struct node *root)
{
    return load_urgently(task, root, all_copies, &(struct shared_progress){0});
}

static bool load_for(struct task *task, const struct loading *request,
                     struct shared_progress *shared)
{
    struct load_options options = request->options;
    if (request->gpu.vendor == VENDOR_NONE || options.needs.of_siblings)
        return load_roots(task, request->roots, request->roots[1] ? 2 : 1, options, shared);
    struct selection selection = {.root = request->roots[0],
                                  .profile_use = options.wants ? CODE_THAT_RAN : ALL_CODE};
    if (!load_urgently(task, selection.root, all_copies, shared))
        return false;
    struct arena arena = {0};
    const struct gpu_code code =
        gpu_code_of(task, &arena, &selection, &request->gpu, WITH_SUBSTITUTES);
    selection.picked = &code.picked;
    options.wants = selection_wants;
    options.context = &selection;
    const bool is_done = load_urgently(task, selection.root, options, shared);
    arena_free(&arena);
    return is_done;
}

bool load_for_query(struct task *task, const struct query *query, const struct gpu *gpu,
                    struct shared_progress *shared)
{
    const struct loading request = loading_request(query, gpu);
    return load_for(task, &request, shared);
}

static void run(struct job *job, struct task *task)
{
    struct loading *loading = (struct loading *)job;
    load_for(task, loading, &loading->progress);
}

static bool satisfies(const struct job *job, const struct job *request)
{
    const struct loading *a = (const struct loading *)job, *b = (const struct loading *)request;
    return needs_cover(&a->options.needs, &b->options.needs) && a->roots[0] == b->roots[0] &&
           a->roots[1] == b->roots[1] && (!a->options.wants || b->options.wants) &&
           gpus_are_equal(&a->gpu, &b->gpu);
}

struct loading loading_request(const struct query *query, const struct gpu *gpu)
{
    static const struct job_type type = {
        .size = sizeof(struct loading), .run = run, .satisfies = satisfies};
    struct load_options options = query_load_options(query);
    /* The user may widen the selection at any time, but not beyond what ran. */
    options.wants = options.wants && selection_profile(&query->selection) ? may_have_run : NULL;
    return (struct loading){.job.type = &type,
                            .roots = {query->selection.root, query->old_root},
                            .options = options,
                            .gpu = *gpu};
}
