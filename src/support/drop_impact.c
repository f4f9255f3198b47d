#include "src/support/drop_impact.h"

#include "src/support/program_verdicts.h"
#include "src/tree/images.h"

/* Each costs a pass over all kernels for each GPU. */
enum { MAX_CUTS = 128 };

/* What a cut does to some GPUs, such as "fall back to sm_80". */
struct impact {
    const char *words;
    struct gpus gpus;
};

struct impacts {
    struct impact *items;
    size_t count, capacity;
};

/* The objects of a cut are in the tree's order, as are the index's. */
static const bool *mark_objects(struct arena *arena, const struct image_index *index,
                                const struct nodes *objects)
{
    bool *marks = arena_allocate(arena, index->objects.count, sizeof *marks);
    for (size_t i = 0, next = 0; i < index->objects.count && next < objects->count; i++) {
        marks[i] = index->objects.items[i] == objects->items[next];
        next += marks[i];
    }
    return marks;
}

static bool is_touched(const struct kernel_verdict *kernel, const bool *left_out)
{
    return kernel->verdict < VERDICT_ABSENT && left_out[kernel->object];
}

static bool touches_any(const struct kernel_verdicts *verdicts, const bool *left_out)
{
    for (size_t i = 0; i < verdicts->kernels.count; i++)
        if (is_touched(&verdicts->kernels.items[i], left_out))
            return true;
    return false;
}

/* NULL if nothing changes. */
static const char *impact_in_words(struct arena *arena, const struct kernel_verdicts *before,
                                   const struct kernel_verdicts *after, const bool *left_out)
{
    size_t lost = 0, stubbed = 0, doubtful = 0, left = 0;
    const char *fallback = NULL;
    for (size_t i = 0; i < min_u64(before->kernels.count, after->kernels.count); i++) {
        const struct kernel_verdict *was = &before->kernels.items[i],
                                    *is = &after->kernels.items[i];
        left += is->verdict < VERDICT_ABSENT;
        if (!is_touched(was, left_out))
            continue;
        const struct node *old_image = was->copy->parent, *image = is->copy->parent;
        if (verdict_loads(was->verdict) && is->is_placeholder)
            stubbed++;
        else if (verdict_loads(was->verdict) && is->verdict == VERDICT_ABSENT)
            lost++;
        else if (!verdict_loads(is->verdict))
            doubtful++;
        else if (!fallback && (node_kind(image) != node_kind(old_image) ||
                               !span_equal(node_target(image), node_target(old_image))))
            fallback = image_name(arena, image);
    }
    if (lost && !stubbed && !left)
        return "nothing loads";
    struct text words = {.arena = arena};
    if (fallback)
        text_print(&words, "fall back to %s", fallback);
    if (lost) {
        text_separate(&words, ", ");
        text_print(&words, "lose %s", format_count(arena, lost, "kernel"));
    }
    if (stubbed) {
        text_separate(&words, ", ");
        text_print(&words, "lose %s to stubs", format_count(arena, stubbed, "kernel"));
    }
    if (doubtful) {
        text_separate(&words, ", ");
        text_print(&words, "may lose %s", format_count(arena, doubtful, "kernel"));
    }
    return words.size ? span_chars(text_span(&words)) : NULL;
}

static struct impact *impact_of(struct arena *arena, struct impacts *impacts, const char *words)
{
    for (size_t i = 0; i < impacts->count; i++)
        if (strcmp(impacts->items[i].words, words) == 0)
            return &impacts->items[i];
    PUSH_IN(arena, impacts, ((struct impact){.words = arena_print(arena, "%s", words)}));
    return &impacts->items[impacts->count - 1];
}

static const char *impacts_in_words(struct arena *arena, const struct impacts *impacts)
{
    struct text text = {.arena = arena};
    for (size_t i = 0; i < impacts->count; i++) {
        const struct impact *impact = &impacts->items[i];
        text_separate(&text, "; ");
        text_put(&text, gpu_ranges(arena, &impact->gpus));
        text_print(&text, ": %s", impact->words);
    }
    return impacts->count ? span_chars(text_span(&text)) : NULL;
}

void price_cuts(const struct task *task, struct arena *arena, struct node *root, struct cut *cuts,
                size_t count)
{
    struct arena of_all = {0}, of_gpu = {0}, of_cut = {0};
    /* A cut takes whole objects. */
    const struct selection all = {.root = kind_is_code(root->kind) ? root->parent : root};
    const struct image_index index = image_index_of(task, &of_all, &all);
    struct gpus gpus = gpus_for(&of_all, &index);
    PUSH_IN(&of_all, &gpus, future_gpus);
    const size_t priced = min_u64(count, MAX_CUTS);
    struct impacts *impacts = arena_allocate(&of_all, priced, sizeof *impacts);
    for (size_t g = 0; g < gpus.count; g++) {
        const struct kernel_verdicts before =
            kernel_verdicts_of(task, &of_gpu, &index, &gpus.items[g], NULL);
        for (size_t i = 0; i < priced; i++) {
            arena_reset(&of_cut);
            const bool *left_out = mark_objects(&of_cut, &index, &cuts[i].objects);
            if (!touches_any(&before, left_out))
                continue;
            const struct kernel_verdicts after =
                kernel_verdicts_of(task, &of_cut, &index, &gpus.items[g], left_out);
            const char *words = impact_in_words(&of_cut, &before, &after, left_out);
            if (!words)
                continue;
            struct impact *impact = impact_of(&of_all, &impacts[i], words);
            PUSH_IN(&of_all, &impact->gpus, gpus.items[g]);
        }
        arena_reset(&of_gpu);
    }
    for (size_t i = 0; i < count; i++)
        cuts[i].cost = i < priced ? impacts_in_words(arena, &impacts[i])
                                  : "not computed: there are more than 128 images";
    arena_free(&of_cut);
    arena_free(&of_gpu);
    arena_free(&of_all);
}
