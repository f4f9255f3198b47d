#include "src/tree/select.h"

#include <stdlib.h>
#include <strings.h>

#include "parsers/intel/target.h"
#include "src/engine/document.h"
#include "src/names/names.h"
#include "src/profile/profile.h"

bool nodes_hold(const struct nodes *sorted, const struct node *node)
{
    return find_sorted(&node, sorted->items, sorted->count, sizeof(struct node *),
                       compare_pointers) != NULL;
}

static bool is_picked(const struct picked_code *picked, const struct node *node)
{
    return !picked ||
           nodes_hold(node->kind == KIND_KERNEL ? &picked->kernels : &picked->objects, node);
}

static bool has_target(const struct selection *selection, struct span target)
{
    const struct span wanted = selection->target;
    if (selection->exact_target)
        return span_equal(target, wanted);
    if (!wanted.size || span_equal(intel_product(target), wanted))
        return true;
    return target.size >= wanted.size &&
           strncasecmp(span_chars(target), span_chars(wanted), wanted.size) == 0 &&
           (target.size == wanted.size || target.data[wanted.size] == ':');
}

static bool has_kind(const struct selection *selection, enum kind kind)
{
    return selection->object_kind == KIND_UNKNOWN || selection->object_kind == kind;
}

const struct profile *selection_profile(const struct selection *selection)
{
    if (selection->profile_use == ALL_CODE || !selection->root ||
        kind_is_code(selection->root->kind))
        return NULL;
    return profile_of(selection->root);
}

bool selection_wants(const void *selection, const struct node *node)
{
    const enum profile_use use = ((const struct selection *)selection)->profile_use;
    if (use != ALL_CODE && profile_of(node) && !may_have_run(NULL, node))
        return false;
    const struct span claimed = node->branch.target->text;
    return !kind_is_object(node->kind) || kind_info(node->kind)->may_hold_objects ||
           ((node->kind == KIND_OPAQUE || has_kind(selection, node->kind)) &&
            (!claimed.size || has_target(selection, claimed)) &&
            is_picked(((const struct selection *)selection)->picked, node));
}

bool selection_is_whole(const struct selection *selection)
{
    return !selection->target.size && selection->object_kind == KIND_UNKNOWN &&
           !selection->family.size && !selection->name_filter.text && !selection->where &&
           !selection->picked && !selection_profile(selection);
}

bool selection_has_object(const struct selection *selection, const struct node *object)
{
    return has_kind(selection, node_kind(object)) && has_target(selection, node_target(object)) &&
           is_picked(selection->picked, object);
}

struct name_filter name_filter_of(struct arena *arena, const char *text)
{
    return (struct name_filter){text, .plain = name_plain_part(arena, span_of(text))};
}

bool node_mentions(const struct node *node, struct name_filter name_filter)
{
    if (name_filter.only && node != name_filter.only)
        return false;
    if (strcasestr(span_chars(node_name(node)), name_filter.text))
        return true;
    /* A module's name leads to its kernels, or to itself if it shows none. */
    const bool stands_for_module = node->kind == KIND_KERNEL || ((node->flags & CHILD_BY_SCAN) &&
                                                                 !node_tally(node, TALLY_KERNELS));
    if (stands_for_module && strcasestr(span_chars(node_module(node)), name_filter.text))
        return true;
    if (!kind_is_mangled(node->kind))
        return false;
    if (node_demangled(node) != node->name &&
        strcasestr(span_chars(node_demangled(node)->text), name_filter.text))
        return true;
    return name_filter.plain.size &&
           plain_name_holds(node_plain_name(node)->text, name_filter.plain);
}

bool subtree_mentions(const struct node *node, struct name_filter name_filter)
{
    if (kind_is_code(node->kind))
        return node_mentions(node, name_filter);
    for (size_t i = 0; node_tally(node, TALLY_GPU) && i < node_child_count(node); i++)
        if (subtree_mentions(node_child(node, i), name_filter))
            return true;
    return false;
}

bool selection_has_code(const struct selection *selection, struct arena *scratch, struct node *node)
{
    if (node->kind != KIND_KERNEL && (node->kind != KIND_FUNCTION || !selection->functions))
        return false;
    if (node->kind == KIND_KERNEL && !is_picked(selection->picked, node) && !is_stand_in(node))
        return false;
    if (selection_profile(selection) &&
        !(node->kind == KIND_KERNEL ? run_of(node) != NULL : may_have_run(NULL, node->parent)))
        return false;
    if (selection->family.size && !span_equal(node_family(node)->text, selection->family))
        return false;
    if (selection->name_filter.text && !node_mentions(node, selection->name_filter))
        return false;
    return selection_keeps(selection, scratch, node);
}

bool selection_keeps(const struct selection *selection, struct arena *scratch, struct node *node)
{
    if (!selection->where)
        return true;
    arena_reset(scratch);
    const struct expr_result result =
        expr_test(selection->where, scratch, &(struct row){.subject = node});
    return selection->keeps_undecided ? result.may_hold : surely_holds(result);
}

static void gather_objects(const struct selection *selection, struct node *node,
                           struct nodes *found)
{
    if (kind_is_object(node_kind(node))) {
        if (selection_has_object(selection, node) &&
            (!selection->name_filter.text || !node_was_read(node) ||
             subtree_mentions(node, selection->name_filter)))
            PUSH(found, node);
        if (!kind_info(node_kind(node))->may_hold_objects)
            return;
    }
    for (size_t i = 0; node_tally(node, TALLY_OBJECTS) && i < node_child_count(node); i++)
        gather_objects(selection, node_child(node, i), found);
}

struct nodes select_objects(const struct selection *selection)
{
    struct nodes found = {0};
    struct node *root = selection->root;
    gather_objects(selection, kind_is_code(root->kind) ? root->parent : root, &found);
    return found;
}

struct nodes select_code(const struct task *task, const struct selection *selection)
{
    struct selection of_images = *selection;
    of_images.name_filter.text = NULL;
    struct nodes objects = select_objects(&of_images);
    const struct profile *profile = selection_profile(selection);
    if (profile && selection->profile_use == ALL_THAT_RAN && !selection->root->parent &&
        profile->file != selection->root->document)
        PUSH(&objects, profile->file->root);
    struct nodes found = {0};
    struct arena scratch = {0};
    for (size_t i = 0; i < objects.count; i++) {
        for (size_t k = 0; k < node_child_count(objects.items[i]) && !task_is_cancelled(task);
             k++) {
            struct node *node = node_child(objects.items[i], k);
            if ((!kind_is_code(selection->root->kind) || node == selection->root) &&
                selection_has_code(selection, &scratch, node))
                PUSH(&found, node);
        }
    }
    arena_free(&scratch);
    free(objects.items);
    return found;
}

bool selection_has_any(const struct task *task, const struct selection *selection)
{
    struct selection of_images = *selection, of_names = *selection;
    of_images.name_filter.text = NULL;
    of_names.where = NULL;
    if (selection_profile(selection) && (selection->family.size || selection->name_filter.text)) {
        const struct nodes code = select_code(task, &of_names);
        free(code.items);
        return code.count > 0;
    }
    const struct nodes objects = select_objects(&of_images);
    bool has_any = objects.count && !selection->family.size && !selection->name_filter.text;
    for (size_t i = 0; i < objects.count && !has_any && !task_is_cancelled(task); i++)
        for (size_t k = 0; k < node_code_count(objects.items[i]) && !has_any; k++)
            has_any = selection_has_code(&of_names, NULL, node_child(objects.items[i], k));
    free(objects.items);
    return has_any;
}

uint64_t kernels_mentioning(const struct node *object, struct name_filter name_filter)
{
    if (!name_filter.text)
        return node_own_kernels(object);
    uint64_t count = 0;
    for (size_t i = 0; i < node_child_count(object); i++)
        count += node_child(object, i)->kind == KIND_KERNEL &&
                 node_mentions(node_child(object, i), name_filter);
    return count;
}

/* ---- Outlines ---- */

/* Where the depth stops a load, what lies below is not known, so such a node has to be shown. */
static bool is_shown(const struct outline *outline, const struct node *node)
{
    if (outline->name_filter.text)
        return subtree_mentions(node, outline->name_filter) || node_tally(node, TALLY_DAMAGED) ||
               node_tally(node, TALLY_UNOPENED);
    if (outline->all || !node_is_quiet(node) || (node->flags & NODE_INPUT))
        return true;
    if (node->flags & CHILD_AUXILIARY)
        return false;
    return kind_is_group(node->parent->kind) || node_tally(node, TALLY_UNOPENED);
}

bool outline_has_children(const struct outline *outline, const struct node *node)
{
    for (size_t i = 0; i < node_child_count(node); i++)
        if (is_shown(outline, node_child(node, i)))
            return true;
    return false;
}

static void gather_outline(const struct outline *outline, struct node *node, uint32_t depth,
                           struct outline_rows *rows)
{
    PUSH(rows, ((struct outline_row){node, depth}));
    for (size_t i = 0; depth < outline->depth && i < node_child_count(node); i++)
        if (is_shown(outline, node_child(node, i)))
            gather_outline(outline, node_child(node, i), depth + 1, rows);
}

struct outline_rows outline_rows(const struct outline *outline)
{
    struct outline_rows rows = {0};
    gather_outline(outline, outline->root, 0, &rows);
    return rows;
}
