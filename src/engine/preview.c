#include "src/engine/preview.h"

#include <sys/mman.h>

#include "src/engine/extension.h"
#include "src/engine/inputs.h"
#include "src/engine/node_id.h"
#include "src/engine/open.h"
#include "src/engine/unpacking.h"

/* The archive lacks its end, which is no damage yet. */
static bool expand_unfinished(struct task *task, struct builder *builder,
                              const struct format *format, struct parse *parse)
{
    (void)task;
    if (builder->node->parent)
        return false;
    format->expand(parse);
    parse->diagnostics = (struct diagnostics){0};
    diagnose(&parse->diagnostics, COMPLETE,
             "a preview: the archive is still being unpacked, and later members may replace these");
    return true;
}

/* The others need all of an archive. */
static const struct extension unfinished = {.expand = expand_unfinished};
static const struct extension *const extensions[] = {&unfinished, NULL};

/* An open node is unpacked only to have its bytes again. */
static uint64_t size_of(const struct unpacking_news *news)
{
    const bool is_in_preview = news->node->document->settings.extensions == extensions;
    return is_in_preview || node_is_open(news->node) ? 0 : news->whole;
}

uint64_t preview_size_within(const struct node *root)
{
    struct unpacking_news news;
    return unpacking_news_of(root, &news) ? size_of(&news) : 0;
}

bool preview_open(const struct node *root, struct preview *preview)
{
    struct unpacking_news news;
    const struct mapping mapping = unpacking_map_whole(root, &news);
    if (!mapping.bytes)
        return false;
    if (!size_of(&news)) {
        munmap(mapping.bytes, mapping.capacity);
        return false;
    }
    struct settings settings = root->document->settings;
    settings.extensions = extensions;
    const struct node *named = news.node;
    while (named->parent && !node_name(named).size)
        named = named->parent;
    *preview = (struct preview){
        document_of_mapping(node_name(named), node_file(news.node)->path, mapping, &settings),
        news.node, news.offset};
    return true;
}

bool preview_is_over(const struct preview *preview)
{
    return node_is_open(preview->holder);
}

/* The real node whose contents are the stream's bytes, or NULL. */
static struct node *archive_of(const struct preview *preview)
{
    struct node *holder = preview->holder;
    if (preview->offset == UNKNOWN)
        return holder;
    const uint64_t offset = node_contents(holder).at.offset + preview->offset;
    for (size_t i = 0; i < node_child_count(holder); i++) {
        struct node *child = node_child(holder, i);
        if (child->at.offset == offset && node_codec(child) != CODEC_NONE)
            return child;
    }
    return NULL;
}

struct node *preview_original(struct task *task, const struct preview *preview,
                              const struct node *node)
{
    if (node_open(task, preview->holder) != OUTCOME_DONE)
        return NULL;
    struct node *archive = archive_of(preview);
    struct arena arena = {0};
    struct node *original = archive ? node_resolve(task, archive, node_id(&arena, node)) : NULL;
    arena_free(&arena);
    return original;
}
