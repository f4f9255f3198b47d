#include "src/tree/lookup.h"

#include <stdlib.h>

#include "src/base/text.h"
#include "src/engine/document.h"
#include "src/engine/open.h"
#include "src/names/names.h"
#include "src/tree/images.h"
#include "src/tree/kernel_id.h"
#include "src/tree/programs.h"
#include "src/tree/slot_lists.h"

/* ---- From a name to a kernel ---- */

/* Keeps those that pass, if any does. */
static void prefer(struct nodes *code, bool (*passes)(const struct node *, const char *typed),
                   const char *typed)
{
    size_t kept = 0;
    for (size_t i = 0; i < code->count; i++)
        if (passes(code->items[i], typed))
            code->items[kept++] = code->items[i];
    if (kept)
        code->count = kept;
}

bool is_named_in_full(const struct node *kernel, const char *typed)
{
    return span_is(node_name(kernel), typed) || span_is(node_demangled(kernel)->text, typed) ||
           span_is(node_family(kernel)->text, typed);
}

static bool is_kernel(const struct node *kernel, const char *typed)
{
    (void)typed;
    return kernel->kind == KIND_KERNEL;
}

static bool is_machine_code(const struct node *kernel, const char *typed)
{
    (void)typed;
    return is_in_machine_code(kernel);
}

void keep_best_matches(struct nodes *code, struct name_filter name_filter)
{
    if (name_filter.text)
        prefer(code, is_named_in_full, name_filter.text);
    prefer(code, is_kernel, NULL);
    prefer(code, is_machine_code, NULL);
}

struct node *only_kernel(struct node *root)
{
    enum { MAX_COPIES = 32, MAX_NODES = 1024 };
    if (node_tally(root, TALLY_KERNELS) > MAX_COPIES || node_tally(root, TALLY_GPU) > MAX_NODES ||
        node_child_count(root) > MAX_NODES || node_tally(root, TALLY_DAMAGED))
        return NULL;
    struct task task = task_begin(NULL);
    struct arena arena = {0};
    struct nodes code = select_code(&task, &(struct selection){.root = root});
    const bool is_one = group_nodes(&task, &arena, &code, SAME_KERNEL | ID_PROGRAM).count == 1;
    prefer(&code, is_machine_code, NULL);
    struct node *kernel = is_one ? code.items[0] : NULL;
    free(code.items);
    arena_free(&arena);
    task_end(&task);
    return kernel;
}

const char *near_names(const struct task *task, struct arena *arena, struct node *root,
                       struct span typed)
{
    struct arena scratch = {0};
    const struct nodes code = select_code(task, &(struct selection){.root = root});
    demangle_all(task, &code);
    const struct groups groups = group_nodes(task, &scratch, &code, ID_FAMILY);
    struct spans families = {0};
    for (size_t i = 0; i < groups.count; i++)
        PUSH_IN(&scratch, &families, node_family(group_first(&code, groups.items[i]))->text);
    const struct spans nearest = nearest_families(&scratch, typed, &families, task->cancel);
    struct text names = {.arena = arena};
    for (size_t i = 0; i < nearest.count; i++) {
        text_separate(&names, ", ");
        text_print(&names, "%.*s", SPAN_PRINT(nearest.items[i]));
    }
    free(code.items);
    arena_free(&scratch);
    return span_chars(text_span(&names));
}

/* ---- From a kernel to its copies ---- */

static struct node *same_name_in(const struct node *object, const struct node *kernel)
{
    for (size_t i = 0; i < node_child_count(object); i++)
        if (node_child(object, i)->name == kernel->name &&
            node_child(object, i)->kind == kernel->kind)
            return node_child(object, i);
    return NULL;
}

static bool has_same_layout(const struct node *a, const struct node *b)
{
    struct arena arena = {0};
    const struct slot_list x = kernel_slots(&arena, a, SLOT_PARAMETER);
    const struct slot_list y = kernel_slots(&arena, b, SLOT_PARAMETER);
    bool same = x.count == y.count;
    for (size_t i = 0; same && i < x.count; i++)
        same = x.items[i].size == y.items[i].size;
    arena_free(&arena);
    return same;
}

struct node *ptx_twin(struct task *task, struct node *kernel)
{
    const struct node *unit = kernel->parent->parent;
    if (node_kind(kernel->parent) != KIND_CUBIN || !unit ||
        !kind_info(node_kind(unit))->picks_one_image)
        return NULL;
    for (size_t i = 0; i < node_child_count(unit); i++) {
        struct node *object = node_child(unit, i);
        if (node_kind(object) != KIND_PTX || node_open(task, object) != OUTCOME_DONE)
            continue;
        struct node *twin = same_name_in(object, kernel);
        if (twin && has_same_layout(kernel, twin))
            return twin;
    }
    return NULL;
}

/*
 * All objects of the kernel's fatbin or bundle, and the others of its file that are known so far.
 * A static kernel of the same name in another fatbin is another kernel.
 */
static struct nodes objects_around(struct task *task, struct node *kernel)
{
    struct node *unit = kernel->parent->parent;
    for (size_t i = 0; unit && kind_is_gpu(node_kind(unit)) && i < node_child_count(unit); i++)
        node_open(task, node_child(unit, i));
    const bool is_private = (kernel->flags & NODE_IS_STATIC) && unit &&
                            kind_info(node_kind(unit))->picks_one_image &&
                            !object_is_unlinked(kernel->parent);
    return select_objects(&(struct selection){.root = is_private ? unit : file_of(kernel->parent)});
}

struct nodes copies_of(struct task *task, struct arena *arena, struct node *kernel)
{
    const struct nodes objects = objects_around(task, kernel);
    struct nodes named = {0};
    RESERVE_IN(arena, &named, objects.count);
    for (size_t i = 0; i < objects.count && !task_is_cancelled(task); i++) {
        struct node *found =
            objects.items[i] == kernel->parent ? kernel : same_name_in(objects.items[i], kernel);
        if (found)
            PUSH_IN(arena, &named, found);
    }
    free(objects.items);

    const struct groups kernels = group_nodes(task, arena, &named, SAME_KERNEL);
    for (size_t i = 0; i < kernels.count; i++)
        for (size_t k = 0; k < kernels.items[i].count; k++)
            if (named.items[kernels.items[i].members[k]] == kernel)
                return group_members(arena, &named, kernels.items[i]);
    return (struct nodes){0};
}
