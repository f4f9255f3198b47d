#include "ui/panes/aside.h"

#include <stdlib.h>

enum { MOST_FUNCTIONS_AMONG_KERNELS = 4 };

size_t function_count(const struct node *object)
{
    const uint32_t kernels = node_tally(object, TALLY_KERNELS), all = node_tally(object, TALLY_GPU);
    return all > kernels ? all - kernels - 1 : 0;
}

/* Only where they would be in the way of others. */
bool sets_aside(const struct node *parent)
{
    if (kind_is_object(node_kind(parent)))
        return node_tally(parent, TALLY_KERNELS) &&
               function_count(parent) > MOST_FUNCTIONS_AMONG_KERNELS;
    return parent->kind != KIND_INPUTS && (!parent->parent || !node_is_quiet(parent));
}

static bool is_in_the_way(const struct node *node)
{
    return kind_is_object(node_kind(node->parent)) ? node->kind == KIND_FUNCTION
                                                   : node_is_quiet(node);
}

bool is_set_aside(const struct node *node)
{
    return node->parent && sets_aside(node->parent) && is_in_the_way(node);
}

static void take_in_children(struct survey *survey, size_t count)
{
    survey->is_aside = must_have(realloc(survey->is_aside, count));
    for (; survey->count < count; survey->count++) {
        survey->is_aside[survey->count] = false;
        PUSH(&survey->unfinished, (uint32_t)survey->count);
    }
}

void survey_update(struct survey *survey, const struct node *parent, uint64_t generation)
{
    const size_t count = node_child_count(parent);
    if (count > survey->count)
        take_in_children(survey, count);
    else if (survey->generation == generation)
        return;
    survey->generation = generation;
    survey->unread = 0;
    size_t kept = 0;
    for (size_t i = 0; i < survey->unfinished.count; i++) {
        const uint32_t index = survey->unfinished.items[i];
        const struct node *child = node_child(parent, index);
        const bool is_unread = node_tally(child, TALLY_UNOPENED); /* asked first, as it may end */
        survey->aside -= survey->is_aside[index];
        survey->is_aside[index] = is_in_the_way(child);
        survey->aside += survey->is_aside[index];
        survey->unread += is_unread && survey->is_aside[index];
        if (is_unread)
            survey->unfinished.items[kept++] = index;
    }
    survey->unfinished.count = kept;
}

size_t survey_seek(const struct survey *survey, size_t index, bool backwards, bool aside)
{
    if (index >= survey->count)
        return NOT_FOUND;
    const uint8_t *found = backwards
                               ? memrchr(survey->is_aside, aside, index + 1)
                               : memchr(survey->is_aside + index, aside, survey->count - index);
    return found ? (size_t)(found - survey->is_aside) : NOT_FOUND;
}

void survey_free(struct survey *survey)
{
    free(survey->is_aside);
    free(survey->unfinished.items);
}
