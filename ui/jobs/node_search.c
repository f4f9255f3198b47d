#include "ui/jobs/node_search.h"

#include "src/code/users.h"
#include "src/engine/document.h"
#include "src/engine/load.h"
#include "src/engine/node_id.h"
#include "src/engine/open.h"
#include "src/names/names.h"
#include "src/tree/lookup.h"
#include "src/tree/programs.h"
#include "src/tree/variables.h"
#include "ui/jobs/loading.h"

static struct node_search *new_search(const struct job_type *type, struct node *start,
                                      struct span text)
{
    struct node_search *search = job_create(type);
    search->start = start;
    search->text = span_chars(arena_copy(&search->job.arena, text));
    return search;
}

/* ---- A walk over all nodes, in the tree's order, round and round ---- */

static bool is_walked(const struct node_search *search, const struct node *node)
{
    return !(node->flags & CHILD_AUXILIARY) || (node->kind == KIND_DATA && search->is_in_data);
}

static size_t searched_children(const struct node_search *search, struct task *task,
                                struct node *node)
{
    if (!is_walked(search, node))
        return 0;
    if (!search->code)
        node_open(task, node);
    return node_child_count(node);
}

static struct node *node_after(const struct node_search *search, struct task *task,
                               struct node *node)
{
    if (searched_children(search, task, node))
        return node_child(node, 0);
    for (; node->parent; node = node->parent)
        if ((size_t)node->ordinal + 1 < node_child_count(node->parent))
            return node_child(node->parent, (size_t)node->ordinal + 1);
    return node;
}

static struct node *node_before(const struct node_search *search, struct task *task,
                                struct node *node)
{
    if (node->parent && !node->ordinal)
        return node->parent;
    if (node->parent)
        node = node_child(node->parent, node->ordinal - 1);
    while (searched_children(search, task, node))
        node = node_child(node, node_child_count(node) - 1);
    return node;
}

/* The cursor may be on another copy of a kernel, as when the GPU's own is a stub. */
static struct node *start_of_walk(const struct node_search *search)
{
    struct node *start = search->start;
    if (start->parent && kind_is_group(start->parent->kind) && !is_walked(search, start->parent))
        return start->parent; /* the walk does not go in there, so it would never come back */
    if (!search->code || nodes_hold(&search->code->picked.kernels, start))
        return start;
    for (size_t i = 0; i < search->code->picked.kernels.count; i++) {
        struct node *kernel = search->code->picked.kernels.items[i];
        if (kernel->name == start->name && start->kind == KIND_KERNEL &&
            unit_key(kernel->parent) == unit_key(start->parent))
            return kernel;
    }
    return start;
}

static struct node *walk(struct node_search *search, struct task *task,
                         bool (*matches)(const struct node_search *, struct node *))
{
    task->passing = true;
    search->has_wrapped = false;
    struct node *const start = start_of_walk(search), *node = start;
    do {
        if (search->backwards) {
            search->has_wrapped |= !node->parent;
            node = node_before(search, task, node);
        } else {
            node = node_after(search, task, node);
            search->has_wrapped |= !node->parent;
        }
        if (matches(search, node))
            return node;
    } while (node != start && !task_is_cancelled(task));
    return NULL;
}

static bool mentions(const struct node_search *search, const struct node *node)
{
    for (size_t i = 0; i < search->parts.count; i++)
        if (!node_mentions(node, search->parts.items[i]))
            return false;
    return true;
}

/* A function that was compiled into a kernel is named after both, and reads "f() [in kernel()]". */
static bool only_its_kernel_mentions(const struct node *node, const char *text)
{
    if (node->kind != KIND_FUNCTION || !name_is_nested(node_name(node)))
        return false;
    const char *readable = span_chars(node_demangled(node)->text);
    const char *kernel = strstr(readable, " [in "), *match = strcasestr(readable, text);
    if (!kernel || (match && match < kernel))
        return false;
    const bool spans_both = name_of_callee(span_of(text)).size < strlen(text);
    return !spans_both && !strcasestr(span_chars(name_of_callee(node_name(node))), text);
}

static bool is_found_for_its_own_name(const struct node_search *search, const struct node *code)
{
    for (size_t i = 0; i < search->parts.count; i++)
        if (!only_its_kernel_mentions(code, search->parts.items[i].text))
            return true;
    return false;
}

static bool is_for_gpu(const struct node_search *search, const struct node *node)
{
    const struct gpu_code *code = search->code;
    if (node->kind != KIND_KERNEL)
        return search->demand == DEMAND_NOTHING && nodes_hold(&code->picked.objects, node->parent);
    return nodes_hold(&code->picked.kernels, node) &&
           (search->demand == DEMAND_NOTHING || !nodes_hold(&code->lacked, node)) &&
           (search->demand != DEMAND_FULL_NAME || is_named_in_full(node, search->text));
}

static bool is_wanted_code(const struct node_search *search, struct node *node)
{
    if (kind_is_object(node_kind(node)))
        return span_is(span_until(node_target(node), ':'), search->text);
    return kind_is_code(node->kind) && (!search->code || is_for_gpu(search, node)) &&
           mentions(search, node) && is_found_for_its_own_name(search, node);
}

/* The root's name is a path, and much of that is beside the point. */
static bool is_wanted_container(const struct node_search *search, struct node *node)
{
    return node->parent && !kind_is_code(node->kind) && !(node->flags & CHILD_AUXILIARY) &&
           mentions(search, node);
}

static bool is_wanted_variable(const struct node_search *search, struct node *node)
{
    if (node->kind != KIND_VARIABLE)
        return false;
    const struct span text = variable_text(node->branch.variable);
    /* What no symbol names is called after its section or its kernel, which are found as such. */
    const bool is_named =
        !(node->branch.variable->flags & VARIABLE_NAMELESS) || *search->text == '.';
    return (is_named && mentions(search, node)) ||
           (text.size && strcasestr(span_chars(text), search->text));
}

static struct node *find_variable(struct node_search *search, struct task *task)
{
    const struct load_options options = {.depth = ANY_DEPTH, .needs.of = {&variable_nodes}};
    if (!load_urgently(task, search->start->document->root, options, &(struct shared_progress){0}))
        return NULL;
    search->is_in_data = true;
    struct node *found = walk(search, task, is_wanted_variable);
    search->is_in_data = false;
    return found;
}

/* Tries each demand from `first` to `last`, among what has been opened. */
static struct node *walk_gpu_code(struct node_search *search, struct task *task, enum demand first,
                                  enum demand last)
{
    struct arena arena = {0};
    const struct gpu_code code =
        gpu_code_of(task, &arena, &(struct selection){.root = search->start->document->root},
                    &search->wanted.gpu, WITH_SUBSTITUTES);
    struct node *found = NULL;
    search->code = &code;
    for (enum demand demand = first; demand <= last && !found; demand++) {
        search->demand = demand;
        found = walk(search, task, is_wanted_code);
    }
    search->code = NULL;
    arena_free(&arena);
    return found;
}

/* A new search mostly ends in an image that the GPU loads, and need not wait for the rest. */
static struct node *find_gpu_code(struct node_search *search, struct task *task)
{
    struct node *root = search->start->document->root, *found = NULL;
    const struct gpu *gpu = wanted_gpu_for(task, &search->wanted);
    if (gpu->vendor == VENDOR_NONE)
        return NULL;
    if (search->is_new) {
        open_images_for(task, root, gpu);
        found = walk_gpu_code(search, task, DEMAND_FULL_NAME, DEMAND_LOADED);
    }
    if (!found && load_everything(task, root))
        found = walk_gpu_code(search, task, DEMAND_NOTHING, DEMAND_NOTHING);
    return found;
}

/* A kernel gives way to a copy that works. A function stays, or n could not get past it. */
static struct node *fit_to_gpu(struct node_search *search, struct task *task, struct node *code)
{
    search->copy = wanted_copy(task, &search->job.arena, &search->wanted, code, FORM_ANY);
    if (!search->copy.copy || code->kind == KIND_FUNCTION)
        search->copy.copy = code;
    return search->copy.copy;
}

static struct node *find_code(struct node_search *search, struct task *task)
{
    struct node *found = find_gpu_code(search, task);
    if (!found)
        found = walk(search, task, is_wanted_code);
    if (!found)
        return walk(search, task, is_wanted_container);
    return kind_is_code(found->kind) ? fit_to_gpu(search, task, found) : found;
}

/* What tells the instances of a template apart lies far apart in their names. */
static struct node *find_code_by_words(struct node_search *search, struct task *task)
{
    struct arena *arena = &search->job.arena;
    const struct name_parts whole = search->parts;
    search->parts = (struct name_parts){0};
    for (struct span rest = span_of(search->text); rest.size;) {
        const struct span word = span_split(&rest, ' ');
        if (word.size)
            PUSH_IN(arena, &search->parts,
                    name_filter_of(arena, span_chars(arena_copy(arena, word))));
    }
    struct node *found = search->parts.count > 1 ? find_code(search, task) : NULL;
    search->parts = whole;
    return found;
}

static void run_by_text(struct job *job, struct task *task)
{
    struct node_search *search = (struct node_search *)job;
    const bool data_comes_first = search->is_quoted || search->start->kind == KIND_DATA ||
                                  search->start->kind == KIND_VARIABLE;
    if (data_comes_first)
        search->found = find_variable(search, task);
    if (!search->found && !search->is_quoted)
        search->found = find_code(search, task);
    struct node *root = search->start->document->root;
    /* To list its data decodes all of a library again, which is too much for a slip of the hand. */
    const bool is_large = node_tally(root, TALLY_KERNELS) > MANY_KERNELS;
    if (!search->found && !data_comes_first && !is_large)
        search->found = find_variable(search, task);
    if (!search->found && !search->is_quoted)
        search->found = find_code_by_words(search, task);
    search->near = "";
    if (search->found || search->is_quoted)
        return;
    search->near = near_names(task, &job->arena, root, span_of(search->text));
    if (data_comes_first || !is_large)
        return;
    search->has_skipped_data = *search->near;
    if (!search->has_skipped_data)
        search->found = find_variable(search, task);
}

struct node_search *search_by_text(struct node *start, const char *text, bool backwards)
{
    static const struct job_type type = {.size = sizeof(struct node_search), .run = run_by_text};
    const struct span typed = span_of(text);
    const bool is_quoted =
        typed.size > 2 && span_starts(typed, SPAN("\"")) && span_ends(typed, SPAN("\""));
    struct node_search *search =
        new_search(&type, start, is_quoted ? span_slice(typed, 1, typed.size - 2) : typed);
    search->is_quoted = is_quoted;
    PUSH_IN(&search->job.arena, &search->parts, name_filter_of(&search->job.arena, search->text));
    search->backwards = backwards;
    return search;
}

/* ---- Other ways to a node ---- */

static void run_by_id(struct job *job, struct task *task)
{
    struct node_search *search = (struct node_search *)job;
    search->found = node_resolve(task, node_top(search->start), span_of(search->text));
}

struct node_search *search_by_id(struct node *start, struct span id)
{
    static const struct job_type type = {.size = sizeof(struct node_search), .run = run_by_id};
    return new_search(&type, start, id);
}

static void run_for_referent(struct job *job, struct task *task)
{
    struct node_search *search = (struct node_search *)job;
    struct node *object = search->start->parent;
    const struct references *graph = derive_references(task, object, &reference_graph);
    const struct reference *reference =
        graph ? reference_at(graph, search->start->ordinal, search->offset) : NULL;
    if (!reference)
        return;
    if (graph->of[reference->to].kind == REFERENT_SET && graph->of[reference->to].count == 1)
        reference = graph->of[reference->to].references;
    node_derive(task, object, &variable_nodes);
    search->found = referent_node(object, graph, reference->to);
    search->offset = (uint64_t)reference->addend;
    const struct referent *referent = &graph->of[reference->to];
    if (reference->kind == REFERENCE_POINTER_CALL && referent->kind == REFERENT_SET)
        search->text =
            "this is a call through a pointer; the details list the functions that it may call";
    else if (referent->kind == REFERENT_SET)
        search->text = arena_print(
            &job->arena, "this may refer to any of %s; the tree lists them under \"data\"",
            format_count(&job->arena, referent->count, "variable"));
    else
        search->text =
            arena_print(&job->arena, "%.*s is not in this object", SPAN_PRINT(referent->name));
}

struct node_search *search_for_referent(struct node *code, uint64_t offset)
{
    static const struct job_type type = {.size = sizeof(struct node_search),
                                         .run = run_for_referent};
    struct node_search *search = new_search(&type, code, SPAN(""));
    search->offset = offset;
    return search;
}

/* What the node has to share with the old one, from the best match to the least. */
static const enum id_part matches_again[MATCH_COUNT] = {SAME_KERNEL | ID_IMAGE, ID_NAME | ID_IMAGE,
                                                        ID_NAME};

static bool is_match(const struct node_search *search, struct node *node)
{
    const struct kernel_id *wanted = &search->old_ids[search->match];
    if (!kind_is_code(node->kind) || span_chars(node_name(node)) != wanted->name)
        return false;
    const struct kernel_id id =
        kernel_id_across_builds(node->document->store, node, matches_again[search->match]);
    return compare_kernel_ids(&id, wanted) == 0;
}

/* A variable's id moves with the next build, but that of its group does not. */
static struct node *variable_again(struct task *task, struct node *data, const struct name *name)
{
    if (!data || data->kind != KIND_DATA)
        return NULL;
    node_open(task, data);
    for (size_t i = 0; i < node_child_count(data); i++)
        if (node_child(data, i)->name == name)
            return node_child(data, i);
    return NULL;
}

static void run_again(struct job *job, struct task *task)
{
    struct node_search *search = (struct node_search *)job;
    struct node *in_place = node_resolve(task, search->start, span_of(search->id));
    if (search->old_variable) {
        search->found = variable_again(task, in_place, search->old_variable);
        return;
    }
    if (!*search->text) {
        search->found = in_place;
        return;
    }
    for (; search->match < MATCH_COUNT && !search->found; search->match++) {
        const bool stays = in_place && is_match(search, in_place);
        search->found = stays ? in_place : walk(search, task, is_match);
    }
}

struct node_search *search_again(struct node *node, struct node *new_root)
{
    static const struct job_type type = {.size = sizeof(struct node_search), .run = run_again};
    const bool is_code = kind_is_code(node->kind);
    const size_t input = node_top(node)->ordinal;
    if (new_root->kind == KIND_INPUTS && input < node_child_count(new_root))
        new_root = node_child(new_root, input);
    struct node_search *search = new_search(&type, new_root, is_code ? node_name(node) : SPAN(""));
    if (node->kind == KIND_VARIABLE) {
        search->old_variable = store_name(new_root->document->store, node_name(node));
        node = node->parent;
    }
    search->id = span_chars(node_id(&search->job.arena, node));
    for (size_t i = 0; is_code && i < MATCH_COUNT; i++)
        search->old_ids[i] =
            kernel_id_across_builds(new_root->document->store, node, matches_again[i]);
    return search;
}
