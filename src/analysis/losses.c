#include "src/analysis/losses.h"

#include "src/analysis/gpu_lists.h"
#include "src/analysis/images.h"

/* Each image costs a pass over all kernels for each GPU that loads it. */
enum { MAX_IMAGES = 128 };

/* The GPUs that fare alike. */
struct fate {
    const char *words;
    struct gpus gpus;
    bool has_later_gpus;
};

struct fates {
    struct fate *items;
    size_t count, capacity;
};

static bool has_image(const struct node *object, const struct node *sample)
{
    return node_kind(object) == node_kind(sample) &&
           node_target(object).data == node_target(sample).data;
}

static bool loads(const struct coverage *coverage, const struct node *sample)
{
    for (size_t i = 0; i < coverage->loaded.count; i++)
        if (has_image(coverage->loaded.items[i], sample))
            return true;
    return false;
}

/* NULL if no kernel is touched. */
static const char *fate_in_words(struct arena *arena, const struct coverage *before,
                                 const struct coverage *after, const struct node *sample)
{
    size_t lost = 0, left = 0;
    const struct node *fallback = NULL;
    for (size_t i = 0; i < min_u64(before->kernels.count, after->kernels.count); i++) {
        const struct covered_kernel *was = &before->kernels.items[i],
                                    *is = &after->kernels.items[i];
        left += is->verdict != VERDICT_ABSENT;
        if (was->verdict == VERDICT_ABSENT || !has_image(was->copy->parent, sample))
            continue;
        lost += is->verdict == VERDICT_ABSENT;
        if (is->verdict != VERDICT_ABSENT && !fallback)
            fallback = is->copy->parent;
    }
    if (lost && !left)
        return "nothing loads";
    struct text words = {.arena = arena};
    if (fallback)
        text_print(&words, "fall back to %s", image_name(arena, fallback));
    if (lost) {
        text_separate(&words, ", ");
        text_print(&words, "lose %s", format_count(arena, lost, "kernel"));
    }
    return words.size ? span_chars(text_span(&words)) : NULL;
}

static struct fate *fate_of(struct arena *arena, struct fates *fates, const char *words)
{
    for (size_t i = 0; i < fates->count; i++)
        if (strcmp(fates->items[i].words, words) == 0)
            return &fates->items[i];
    PUSH_IN(arena, fates, ((struct fate){.words = arena_print(arena, "%s", words)}));
    return &fates->items[fates->count - 1];
}

static const char *fates_in_words(struct arena *arena, const struct fates *fates,
                                  const struct node *sample)
{
    struct text text = {.arena = arena};
    for (size_t i = 0; i < fates->count; i++) {
        const struct fate *fate = &fates->items[i];
        text_separate(&text, "; ");
        text_put(&text, gpu_ranges(arena, &fate->gpus));
        if (fate->has_later_gpus)
            text_put(&text, fate->gpus.count ? " and later GPUs" : "later GPUs");
        text_print(&text, ": %s", fate->words);
    }
    if (fates->count)
        return span_chars(text_span(&text));
    return kind_info(node_kind(sample))->is_opaque ? "nothing can be linked against it"
                                                   : "no GPU that we know gets a kernel from it";
}

const char *const *losses_without(const struct task *task, struct arena *arena,
                                  const struct survey *survey, const struct nodes *samples)
{
    const struct gpu later = gpu_from_target(SPAN("sm_990"));
    const size_t count = min_u64(samples->count, MAX_IMAGES);
    struct fates *fates = arena_allocate(arena, count, sizeof *fates);
    struct arena of_gpu = {0}, of_image = {0};
    for (size_t g = 0; g <= survey->gpus.count; g++) {
        const struct gpu *gpu = g < survey->gpus.count ? &survey->gpus.items[g] : &later;
        const struct coverage before = coverage_of(task, &of_gpu, &survey->stock, gpu, NULL);
        for (size_t i = 0; i < count; i++) {
            if (!loads(&before, samples->items[i]))
                continue;
            const struct coverage after =
                coverage_of(task, &of_image, &survey->stock, gpu, samples->items[i]);
            const char *words = fate_in_words(&of_image, &before, &after, samples->items[i]);
            struct fate *fate = words ? fate_of(arena, &fates[i], words) : NULL;
            if (fate && gpu == &later)
                fate->has_later_gpus = true;
            else if (fate)
                PUSH_IN(arena, &fate->gpus, *gpu);
            arena_reset(&of_image);
        }
        arena_reset(&of_gpu);
    }
    arena_free(&of_image);
    arena_free(&of_gpu);
    const char **losses = arena_allocate(arena, samples->count, sizeof(const char *));
    for (size_t i = 0; i < samples->count; i++)
        if (why_foreign(samples->items[i]))
            losses[i] = why_unjudged(samples->items[i]) ? "those GPUs get nothing"
                                                        : "Vulkan or OpenCL gets nothing";
        else
            losses[i] = i < count ? fates_in_words(arena, &fates[i], samples->items[i])
                                  : "not worked out: there are over 128 images";
    return losses;
}
