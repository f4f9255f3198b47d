#include "src/code/shared_use.h"

#include "src/code/decode.h"
#include "src/code/kernel_counts.h"

static bool may_avoid_shared(const struct node *node)
{
    const struct figures *figures = node_figures(node);
    return node->kind == KIND_KERNEL && !figure_known(figures, FIGURE_DYNAMIC_SHARED) &&
           !figures->of[FIGURE_SHARED] &&
           (!figures->of[FIGURE_BARRIERS] || !figure_known(figures, FIGURE_BARRIERS));
}

static bool bears_on_shared_use(const struct node *code)
{
    return may_avoid_shared(code) || function_is_separate(code);
}

static bool leaves_shared_open(const struct node *node)
{
    if (!object_is_decodable(node) || node_identity(node)->is_unlinked)
        return false;
    for (size_t i = 0; i < node_code_count(node); i++)
        if (may_avoid_shared(node_child(node, i)))
            return true;
    return false;
}

static bool avoids_shared(const struct counts *counts)
{
    static const enum op_class suspects[] = {CLASS_UNKNOWN,    CLASS_SHARED, CLASS_GENERIC,
                                             CLASS_ASYNC_COPY, CLASS_ATOMIC, CLASS_TENSOR};
    for (size_t i = 0; i < COUNT(suspects); i++)
        if (counts->of[suspects[i]])
            return false;
    return true;
}

static void judge_shared_use(void *avoids, struct kernel_visit *visit)
{
    *(bool *)avoids = avoids_shared(&visit->decoded.counts);
}

static const bool *if_callees_avoid(const struct node *object, const bool *avoids)
{
    for (size_t i = 0; i < node_code_count(object); i++)
        if (function_is_separate(node_child(object, i)) && !avoids[i])
            return NULL;
    return avoids;
}

static const void *derive_shared_use(struct task *task, struct node *object)
{
    static const struct kernel_facts facts = {sizeof(bool), WITH_COUNTS, bears_on_shared_use,
                                              judge_shared_use};
    const bool *avoids = derive_kernel_facts(task, object, &facts, NULL);
    return avoids ? if_callees_avoid(object, avoids) : NULL;
}

/* A snapshot has the counts. */
static const void *presume_shared_use(struct task *task, struct node *object)
{
    node_derive(task, object, &instruction_counts);
    bool *avoids = kernel_facts_create(object, sizeof *avoids);
    for (size_t i = 0, count = node_code_count(object); i < count; i++) {
        const struct node *code = node_child(object, i);
        avoids[i] =
            bears_on_shared_use(code) && own_counts_of(code) && avoids_shared(own_counts_of(code));
    }
    return if_callees_avoid(object, avoids);
}

const struct derivation shared_memory_use = {.is_about_kernels = true,
                                             .applies = leaves_shared_open,
                                             .derive = derive_shared_use,
                                             .presume = presume_shared_use};

bool kernel_avoids_shared(const struct node *kernel)
{
    const bool *avoids = node_derived(kernel->parent, &shared_memory_use);
    return avoids && avoids[kernel->ordinal];
}
