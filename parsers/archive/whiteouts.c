#include "parsers/archive/whiteouts.h"

#include <stdlib.h>

#include "parsers/archive/tar_entry.h"

static struct path_entry effect_of(struct arena *arena, const struct tar_entry *entry)
{
    const struct span whiteout = SPAN(".wh.");
    const size_t folder = span_find_last(entry->name, '/') + 1;
    const struct span base = span_from(entry->name, folder);
    if (span_is(base, ".wh..wh..opq"))
        return (struct path_entry){
            arena_copy(arena, span_slice(entry->name, 0, folder - (folder > 0))), HIDES_BELOW};
    if (span_starts(base, whiteout))
        return (struct path_entry){
            span_of(arena_print(arena, "%.*s%.*s", (int)folder, span_chars(entry->name),
                                (int)(base.size - whiteout.size),
                                span_chars(base) + whiteout.size)),
            HIDES_ITSELF | HIDES_BELOW};
    return (struct path_entry){arena_copy(arena, entry->name), entry->type == TAR_DIRECTORY
                                                                   ? HIDES_ITSELF
                                                                   : HIDES_ITSELF | HIDES_BELOW};
}

static int by_path(const void *a, const void *b)
{
    return span_compare(((const struct path_entry *)a)->path, ((const struct path_entry *)b)->path);
}

struct layer_effects layer_effects_of(struct arena *arena, struct span tar,
                                      void (*passed)(void *context), void *context)
{
    struct layer_effects layer = {0};
    struct tar_entry entry;
    for (uint64_t offset = 0; tar_next(arena, tar, &offset, &entry) == TAR_ENTRY; passed(context))
        PUSH_IN(arena, &layer, effect_of(arena, &entry));
    sort_array(layer.items, layer.count, sizeof(struct path_entry), by_path);
    size_t kept = 0;
    for (size_t i = 0; i < layer.count; i++) {
        if (kept && by_path(&layer.items[kept - 1], &layer.items[i]) == 0)
            layer.items[kept - 1].effects |= layer.items[i].effects;
        else
            layer.items[kept++] = layer.items[i];
    }
    layer.count = kept;
    return layer;
}

static bool has_effect(const struct layer_effects *layer, struct span path, enum path_effect effect)
{
    const struct path_entry key = {.path = path};
    const struct path_entry *found =
        layer->count ? bsearch(&key, layer->items, layer->count, sizeof key, by_path) : NULL;
    return found && (found->effects & effect);
}

bool layer_hides(const struct layer_effects *layer, struct span path)
{
    for (size_t end = 0; end < path.size; end++)
        if ((!end || path.data[end] == '/') &&
            has_effect(layer, span_slice(path, 0, end), HIDES_BELOW))
            return true;
    return has_effect(layer, path, HIDES_ITSELF);
}
