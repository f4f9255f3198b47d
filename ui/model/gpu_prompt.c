#include "ui/model/gpu_prompt.h"

#include <stdlib.h>
#include <strings.h>

#include "src/gpus/releases.h"
#include "ui/model/copies.h"
#include "ui/model/current_gpu.h"

#define ALL_GPUS "all"

static struct span without_ending(struct span text, struct span ending)
{
    text = span_trim(text);
    return span_ends(text, ending) ? span_slice(text, 0, text.size - ending.size) : text;
}

static bool read_gpu(struct span text, struct gpu *gpu)
{
    *gpu = (struct gpu){0};
    const bool is_all =
        text.size == strlen(ALL_GPUS) && strncasecmp(span_chars(text), ALL_GPUS, text.size) == 0;
    return is_all || gpu_from_text(text, gpu);
}

/* "T4", "T4 535", "RTX 4090, driver 12.2"; or "535" alone, for the current GPU. */
static struct mistake name_typed_gpu(struct model *model, struct span text)
{
    const size_t last_word = span_find_last(text, ' ') + 1;
    const struct span driver = span_from(text, last_word);
    struct span name = without_ending(span_slice(text, 0, last_word), SPAN("driver"));
    name = span_trim(without_ending(name, SPAN(",")));
    const uint32_t release = release_from_text(driver);
    struct gpu gpu;
    const bool has_both = read_gpu(name, &gpu);
    if (!name.size && release && span_until(driver, '.').size >= strlen("535")) {
        gpu = model->gpu.now.gpu;
        name = span_of(gpu.vendor == VENDOR_NONE ? ALL_GPUS : model->gpu.now.name);
    } else if (!has_both || !release) {
        if (read_gpu(text, &gpu))
            name_gpu(model, gpu, text, SPAN(""));
        else if (has_both)
            return (struct mistake){"expected a driver such as 535, or 12.2", last_word, false};
        else
            return (struct mistake){"expected a GPU such as H100, sm_90 or gfx942", 0, false};
        return (struct mistake){0};
    }
    if (gpu.vendor == VENDOR_AMD)
        return (struct mistake){"a driver can be given only for an NVIDIA GPU", last_word, false};
    gpu.release = release;
    name_gpu(model, gpu, name, driver);
    return (struct mistake){0};
}

static struct mistake accept_gpu(void *context, const char *typed)
{
    struct model *model = context;
    const struct span text = span_trim(span_of(typed));
    struct mistake mistake = {0};
    if (text.size)
        mistake = name_typed_gpu(model, text);
    else
        return_to_default_gpu(model);
    if (!mistake.message)
        follow_gpu(model, false);
    return mistake;
}

/* "sm_80, sm_90, ", as far as the input has been read. */
static const char *targets_on_offer(struct arena *arena, struct node *root)
{
    enum { MAX_OFFERED = 24 };
    const struct nodes objects = select_objects(&(struct selection){.root = root});
    const struct groups targets = group_nodes(&(struct task){0}, arena, &objects, ID_TARGET);
    struct gpus gpus = {0};
    for (size_t i = 0; i < targets.count; i++)
        PUSH_IN(arena, &gpus, gpu_of_object(group_first(&objects, targets.items[i])));
    free(objects.items);
    sort_gpus(&gpus);
    struct text text = {.arena = arena};
    for (size_t i = 0, offered = 0; i < gpus.count && offered < MAX_OFFERED; i++) {
        if (gpus.items[i].vendor == VENDOR_NONE ||
            (i && compare_gpus(&gpus.items[i - 1], &gpus.items[i]) == 0))
            continue;
        text_print(&text, "%s, ", gpus.items[i].name);
        offered++;
    }
    return span_chars(text_span(&text));
}

void ask_for_gpu(struct model *model)
{
    static const struct prompt_type type = {"Use GPU: ", .accept = accept_gpu};
    const char *hint =
        arena_print(&model->frame,
                    "A GPU and optionally its driver: H100, sm_90, T4 535. Empty chooses the "
                    "newest that has most kernels. Tab completes: %s" ALL_GPUS,
                    targets_on_offer(&model->frame, model->navigation.at.node->document->root));
    prompt_open(&model->prompt, &type, model, model->gpu.now.label, hint);
    model->prompt.completes = true;
}
