#include "src/analysis/groups.h"

#include <stdlib.h>

#include "src/engine/document.h"
#include "src/engine/threads.h"
#include "src/gpus/gpus.h"
#include "src/output/text.h"

enum { MOST_IMAGES = 64, NAMES_PER_TURN = 256 };

static int compare_keys(const struct group_key *a, const struct group_key *b)
{
    if (a->first != b->first)
        return compare_u64((uintptr_t)a->first, (uintptr_t)b->first);
    if (a->second != b->second)
        return compare_u64((uintptr_t)a->second, (uintptr_t)b->second);
    return compare_u64(a->third, b->third);
}

static int compare_members(const void *left, const void *right, void *keys)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int order = compare_keys((struct group_key *)keys + a, (struct group_key *)keys + b);
    return order ? order : compare_u64(a, b);
}

static int by_first_member(const void *a, const void *b)
{
    return compare_u64(((const struct group *)a)->members[0],
                       ((const struct group *)b)->members[0]);
}

struct groups group_nodes(struct arena *arena, const struct nodes *nodes,
                          struct group_key (*key_of)(struct node *node))
{
    struct group_key *keys = allocate(nodes->count, sizeof *keys);
    uint32_t *members = arena_allocate(arena, nodes->count, sizeof *members);
    for (uint32_t i = 0; i < nodes->count; i++) {
        members[i] = i;
        keys[i] = key_of(nodes->items[i]);
    }
    qsort_r(members, nodes->count, sizeof *members, compare_members, keys);

    struct groups groups = {0};
    for (size_t i = 0; i < nodes->count; i++) {
        if (!i || compare_keys(&keys[members[i - 1]], &keys[members[i]]))
            PUSH_IN(arena, &groups, ((struct group){members + i, 0}));
        groups.items[groups.count - 1].count++;
    }
    free(keys);
    sort(groups.items, groups.count, sizeof(struct group), by_first_member);
    return groups;
}

struct group_key by_target(struct node *node)
{
    return (struct group_key){.first = node_target(node).data};
}

struct group_key by_image(struct node *object)
{
    return (struct group_key){NULL, node_target(object).data, node_kind(object)};
}

struct group_key by_family(struct node *code)
{
    return (struct group_key){node_family(code), NULL, code->kind};
}

struct group_key by_name(struct node *code)
{
    return (struct group_key){code->name, NULL, code->kind};
}

struct group_key by_name_and_image(struct node *code)
{
    struct group_key key = by_image(code->parent);
    key.first = code->name;
    return key;
}

const char *image_name(struct arena *arena, const struct node *object)
{
    static const char *const forms[KIND_COUNT] = {[KIND_PTX] = "PTX",
                                                  [KIND_SPIRV] = "SPIR-V",
                                                  [KIND_LTO_IR] = "LTO IR",
                                                  [KIND_BITCODE] = "bitcode",
                                                  [KIND_OPAQUE] = "opaque"};
    const struct span target = node_target(object);
    const char *form = forms[node_kind(object)];
    if (!target.size || span_is(target, kind_name(node_kind(object))))
        return form ? form : kind_name(node_kind(object));
    return form ? arena_print(arena, "%.*s %s", SPAN_PRINT(target), form) : span_chars(target);
}

static int compare_images(const void *left, const void *right)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    const struct span x = node_target(a), y = node_target(b);
    const int order = x.data == y.data ? 0 : target_compare(x, y);
    return order ? order : compare_u64(node_kind(a), node_kind(b));
}

const char *image_list(struct arena *arena, struct node **objects, size_t count)
{
    sort(objects, count, sizeof(struct node *), compare_images);
    struct text names = {.arena = arena};
    for (size_t i = 0; i < min_u64(count, MOST_IMAGES); i++) {
        text_separate(&names, ", ");
        text_put(&names, image_name(arena, objects[i]));
    }
    text_put(&names, count >= MOST_IMAGES ? ", ..." : "");
    return span_chars(text_span(&names));
}

const char *image_names(struct arena *arena, const struct nodes *code, struct group group)
{
    struct node *images[MOST_IMAGES];
    size_t count = 0;
    for (size_t i = 0; i < group.count && count < MOST_IMAGES; i++) {
        struct node *object = code->items[group.members[i]]->parent;
        const struct group_key key = by_image(object);
        bool is_new = true;
        for (size_t k = 0; k < count && is_new; k++) {
            const struct group_key known = by_image(images[k]);
            is_new = compare_keys(&key, &known) != 0;
        }
        if (is_new)
            images[count++] = object;
    }
    return count == 1 ? image_name(arena, images[0]) : image_list(arena, images, count);
}

static void spell_some(void *context, size_t turn)
{
    const struct nodes *code = context;
    const size_t first = turn * NAMES_PER_TURN;
    for (size_t i = first; i < min_u64(first + NAMES_PER_TURN, code->count); i++)
        node_family(code->items[i]);
}

void spell_names(const struct nodes *code)
{
    struct nodes shared = *code;
    if (code->count)
        parallel_for(code->items[0]->document->settings.jobs, code->count / NAMES_PER_TURN + 1,
                     spell_some, &shared);
}
