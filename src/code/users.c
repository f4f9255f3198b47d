#include "src/code/users.h"

#include <stdlib.h>

#include "src/base/printable.h"
#include "src/tree/variables.h"

/* ---- Nodes and their numbers ---- */

const struct references *graph_around(struct node *node)
{
    return node_derived(object_around(node), &reference_graph);
}

const struct referent *referent_of(struct node *node)
{
    const struct references *graph = graph_around(node);
    if (!graph)
        return NULL;
    if (node->kind != KIND_VARIABLE)
        return &graph->of[node->ordinal];
    return node->ordinal < graph->variable_count ? &graph->of[graph->code_count + node->ordinal]
                                                 : NULL;
}

struct node *referent_node(const struct node *object, const struct references *graph,
                           uint32_t number)
{
    if (number < graph->code_count)
        return node_child(object, number);
    const struct node *data = node_data(object);
    const uint32_t index = number - graph->code_count;
    if (!data || index >= min_u64(graph->variable_count, node_child_count(data)))
        return NULL;
    return node_child(data, index);
}

struct span value_preview(struct arena *arena, struct node *variable,
                          const struct number_type *picked, size_t width)
{
    const struct referent *referent = referent_of(variable);
    if (!referent || !referent->count)
        return variable_preview(arena, variable->branch.variable, picked, width);
    struct text text = {.arena = arena};
    text_put(&text, glyph("→ ", "-> "));
    for (uint32_t i = 0; i < min_u64(referent->count, width) && text.size < 4 * width; i++) {
        text_put(&text, i ? ", " : "");
        reference_print(&text, graph_around(variable), &referent->references[i]);
    }
    return text_clipped(arena, printable(arena, text_span(&text)), width);
}

/* ---- The kernels that reach each ---- */

/* Every kernel may reach everything, so both the work and the result can grow by the square. */
enum { MAX_STEPS = 1 << 26, MAX_PAIRS = 1 << 23 };

/* The kernels of referent i are those from `starts[i]` up to `starts[i + 1]`. */
struct user_index {
    const uint32_t *starts, *kernels;
    const char *doubt;
};

struct pairs {
    struct pair {
        uint32_t used, kernel;
    } * items;
    size_t count, capacity;
    uint64_t steps;
    const char *doubt;
};

static void pass_over(struct pairs *pairs, const struct referent *referent)
{
    pairs->steps += 1 + referent->count;
    if (!pairs->doubt)
        pairs->doubt = referent->doubt;
}

static void add_reached(struct pairs *pairs, const struct references *graph, uint32_t kernel)
{
    struct arena arena = {0};
    const struct referent_numbers reached = referents_reached(&arena, graph, kernel, ANY_REFERENCE);
    pairs->steps += graph->count / 64; /* to clear its marks */
    pass_over(pairs, &graph->of[kernel]);
    for (size_t i = 0; i < reached.count; i++) {
        pass_over(pairs, &graph->of[reached.items[i]]);
        PUSH(pairs, ((struct pair){reached.items[i], kernel}));
    }
    arena_free(&arena);
}

/* A counting sort, which keeps the kernels in order. */
static const struct user_index *index_pairs(struct store *store, const struct pairs *pairs,
                                            uint32_t referents)
{
    uint32_t *starts = store_allocate(store, ((size_t)referents + 1) * sizeof *starts);
    uint32_t *kernels = store_allocate(store, pairs->count * sizeof *kernels);
    for (size_t i = 0; i < pairs->count; i++)
        starts[pairs->items[i].used]++;
    for (size_t i = 1; i <= referents; i++)
        starts[i] += starts[i - 1];
    for (size_t i = pairs->count; i--;)
        kernels[--starts[pairs->items[i].used]] = pairs->items[i].kernel;
    struct user_index *index = store_allocate(store, sizeof *index);
    *index = (struct user_index){starts, kernels, pairs->doubt};
    return index;
}

static const void *derive_users(struct task *task, struct node *object)
{
    node_derive(task, object, &variable_nodes);
    const struct references *graph = derive_references(task, object, &reference_graph);
    if (!graph)
        return NULL;
    struct pairs pairs = {0};
    for (uint32_t i = 0; i < graph->code_count && !task_is_cancelled(task); i++) {
        if (pairs.steps > MAX_STEPS || pairs.count > MAX_PAIRS) {
            pairs.doubt = "too many kernels reach too many functions and variables";
            break;
        }
        if (node_child(object, i)->kind == KIND_KERNEL)
            add_reached(&pairs, graph, i);
    }
    const struct user_index *index = index_pairs(object->document->store, &pairs, graph->count);
    free(pairs.items);
    return index;
}

const struct derivation kernel_users = {
    .is_about_kernels = true, .applies = object_has_references, .derive = derive_users};

struct users kernels_using(struct arena *arena, struct node *used)
{
    const struct node *object = object_around(used);
    const struct user_index *index = node_derived(object, &kernel_users);
    if (!index || !referent_of(used))
        return (struct users){.doubt = "the object's code was not read"};
    const size_t number = (size_t)(referent_of(used) - graph_around(used)->of);
    struct users users = {.doubt = index->doubt};
    for (uint32_t i = index->starts[number]; i < index->starts[number + 1]; i++)
        PUSH_IN(arena, &users.kernels, node_child(object, index->kernels[i]));
    if (users.kernels.count == node_own_kernels(object))
        users.doubt = NULL;
    if (node_identity(object)->is_unlinked && node_function_count(object))
        users.doubt = "the object has yet to be linked, and other kernels may call its functions";
    return users;
}

bool selection_has_variable(const struct selection *selection, struct arena *scratch,
                            struct node *variable)
{
    const bool is_of_kernel = selection->root->kind == KIND_KERNEL;
    if (!is_of_kernel && !selection->name_filter.text && !selection->family.size)
        return true;
    const struct nodes kernels = kernels_using(scratch, variable).kernels;
    for (size_t i = 0; i < kernels.count; i++)
        if ((!is_of_kernel || kernels.items[i] == selection->root) &&
            selection_has_code(selection, NULL, kernels.items[i]))
            return true;
    return false;
}

/* ---- What refers to it at first hand ---- */

/* Sums up the references of one referent to those that are marked. False if it has none. */
static bool find_use(const struct references *graph, uint32_t by, const bool *is_marked,
                     struct use *use)
{
    bool is_found = false;
    *use = (struct use){.by = by};
    for (uint32_t i = graph->of[by].count; i--;) {
        const struct reference *reference = &graph->of[by].references[i];
        if (!is_marked[reference->to])
            continue;
        is_found = true;
        if (reference->offset != WHOLE_REFERENT)
            *use = (struct use){by, reference->offset, use->count + 1, reference->kind};
    }
    return is_found;
}

struct uses uses_of(struct arena *arena, const struct references *graph, uint32_t used)
{
    bool *is_marked = arena_allocate(arena, graph->count, sizeof *is_marked);
    is_marked[used] = true;
    struct use use;
    for (uint32_t i = 0; i < graph->count; i++)
        if (graph->of[i].kind == REFERENT_SET && find_use(graph, i, is_marked, &use))
            is_marked[i] = true;
    struct uses uses = {0};
    for (uint32_t i = 0; i < graph->count; i++)
        if (graph->of[i].kind != REFERENT_SET && find_use(graph, i, is_marked, &use))
            PUSH_IN(arena, &uses, use);
    return uses;
}
