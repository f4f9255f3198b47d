#include "ui/jobs/node_search.h"

#include <stdlib.h>

#include "src/code/listing.h"
#include "src/engine/document.h"
#include "src/engine/load.h"
#include "src/engine/node_id.h"
#include "src/engine/open.h"
#include "src/names/names.h"
#include "src/support/kernel_verdicts.h"
#include "src/tree/lookup.h"
#include "src/tree/select.h"
#include "ui/jobs/loading.h"

static struct node_search *new_search(const struct job_type *type, struct node *start,
                                      struct span text)
{
    struct node_search *search = job_create(type);
    search->start = start;
    search->offset = UNKNOWN;
    search->text = span_chars(arena_copy(&search->job.arena, text));
    return search;
}

/* ---- A walk over all nodes, in the tree's order, round and round ---- */

static size_t searched_children(struct task *task, struct node *node)
{
    if (node->flags & CHILD_AUXILIARY)
        return 0;
    node_open(task, node);
    return node_child_count(node);
}

static struct node *node_after(struct task *task, struct node *node)
{
    if (searched_children(task, node))
        return node_child(node, 0);
    for (; node->parent; node = node->parent)
        if ((size_t)node->ordinal + 1 < node_child_count(node->parent))
            return node_child(node->parent, (size_t)node->ordinal + 1);
    return node;
}

static struct node *node_before(struct task *task, struct node *node)
{
    if (node->parent && !node->ordinal)
        return node->parent;
    if (node->parent)
        node = node_child(node->parent, node->ordinal - 1);
    while (searched_children(task, node))
        node = node_child(node, node_child_count(node) - 1);
    return node;
}

static struct node *walk(struct node_search *search, struct task *task,
                         bool (*matches)(const struct node_search *, struct node *))
{
    task->passing = true;
    struct node *start = search->start;
    if (start->parent && kind_is_group(start->parent->kind))
        start = start->parent; /* the walk does not go in there, so it would never come back */
    struct node *node = start;
    do {
        if (search->backwards) {
            search->has_wrapped |= !node->parent;
            node = node_before(task, node);
        } else {
            node = node_after(task, node);
            search->has_wrapped |= !node->parent;
        }
        if (matches(search, node))
            return node;
    } while (node != start && !task_is_cancelled(task));
    return NULL;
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

static bool is_wanted_code(const struct node_search *search, struct node *node)
{
    if (kind_is_object(node_kind(node)))
        return span_is(span_until(node_target(node), ':'), search->text);
    if (search->loaded.count)
        return find_sorted(&node, search->loaded.items, search->loaded.count, sizeof(struct node *),
                           compare_pointers) != NULL;
    return kind_is_code(node->kind) && node_mentions(node, search->name_filter) &&
           !only_its_kernel_mentions(node, search->text);
}

/* The root's name is a path, and much of that is beside the point. */
static bool is_wanted_container(const struct node_search *search, struct node *node)
{
    return node->parent && !kind_is_code(node->kind) && !(node->flags & CHILD_AUXILIARY) &&
           node_mentions(node, search->name_filter);
}

/* Which copy a GPU loads rests on all of them. */
static struct nodes candidates(const struct node_search *search, struct task *task,
                               struct node *root, struct name_filter name_filter)
{
    if (!load_urgently(task, root, (struct load_options){.depth = ANY_DEPTH},
                       &(struct shared_progress){0}))
        return (struct nodes){0};
    struct nodes code = code_for_gpu(
        task, &(struct selection){.root = root, .name_filter = name_filter}, &search->gpu);
    keep_best_matches(&code, name_filter);
    return code;
}

static void run_by_text(struct job *job, struct task *task)
{
    struct node_search *search = (struct node_search *)job;
    struct node *root = search->start->document->root;
    if (search->gpu.vendor != VENDOR_NONE || search->offset != UNKNOWN) {
        search->loaded = candidates(search, task, root, search->name_filter);
        sort_array(search->loaded.items, search->loaded.count, sizeof(struct node *),
                   compare_pointers);
    }
    const bool stays = search->offset != UNKNOWN && kind_is_code(search->start->kind) &&
                       is_wanted_code(search, search->start);
    search->found = stays ? search->start : walk(search, task, is_wanted_code);
    free(search->loaded.items);
    if (!search->found && search->offset == UNKNOWN) {
        search->has_wrapped = false;
        search->found = walk(search, task, is_wanted_container);
    }
    search->near = search->found ? "" : near_names(task, &job->arena, root, span_of(search->text));
}

struct node_search *search_by_text(struct node *start, const char *text, bool backwards)
{
    static const struct job_type type = {.size = sizeof(struct node_search), .run = run_by_text};
    struct node_search *search = new_search(&type, start, span_of(text));
    search->name_filter = name_filter_of(&search->job.arena, search->text);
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

static void run_for_copy(struct job *job, struct task *task)
{
    struct node_search *search = (struct node_search *)job;
    if (search->filter == COPY_AS_INSTRUCTIONS) {
        search->found = machine_code_for(task, search->start, &search->gpu);
        return;
    }
    /* The round ends at the object, in which a namesake may come before the kernel itself. */
    struct node *copy = search->start, *home = copy->parent;
    do
        copy = kernel_elsewhere(task, copy, search->backwards);
    while (copy->parent != home && search->filter == COPY_AS_TEXT &&
           !kind_is_text(node_kind(copy->parent)) && !task_is_cancelled(task));
    search->found = copy->parent == home ? NULL : copy;
    search->has_ptx =
        !search->found && search->filter == COPY_AS_TEXT && has_ptx_of_its_own(task, home);
}

struct node_search *search_for_copy(struct node *kernel, enum copy_filter filter, bool backwards)
{
    static const struct job_type type = {.size = sizeof(struct node_search), .run = run_for_copy};
    struct node_search *search = new_search(&type, kernel, SPAN(""));
    search->filter = filter;
    search->backwards = backwards;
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

static void run_again(struct job *job, struct task *task)
{
    struct node_search *search = (struct node_search *)job;
    struct node *in_place = node_resolve(task, search->start, span_of(search->id));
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
    search->id = span_chars(node_id(&search->job.arena, node));
    for (size_t i = 0; is_code && i < MATCH_COUNT; i++)
        search->old_ids[i] =
            kernel_id_across_builds(new_root->document->store, node, matches_again[i]);
    return search;
}
