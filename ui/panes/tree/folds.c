#include "ui/panes/tree/folds.h"

#include <search.h>
#include <stdlib.h>

/* ---- Hidden children ---- */

enum { MAX_FUNCTIONS_AMONG_KERNELS = 4 };

/*
 * The quiet children are hidden behind a row of their own, and in a code object the device
 * functions; but only where they would be in the way of others. A parent that hides none needs no
 * index.
 */
static bool hides_children(const struct node *parent)
{
    if (kind_is_object(node_kind(parent)))
        return node_tally(parent, TALLY_KERNELS) &&
               node_function_count(parent) > MAX_FUNCTIONS_AMONG_KERNELS;
    return parent->kind != KIND_INPUTS && (!parent->parent || !node_is_quiet(parent));
}

static bool is_in_the_way(const struct node *node)
{
    if (kind_is_object(node_kind(node->parent)))
        return node->kind == KIND_FUNCTION;
    return node_is_quiet(node);
}

static bool is_hidden_child(const struct node *node)
{
    return node->parent && hides_children(node->parent) && is_in_the_way(node);
}

static void take_in_children(struct hidden_index *children, size_t count)
{
    children->is_hidden = must_have(realloc(children->is_hidden, count));
    for (; children->count < count; children->count++) {
        children->is_hidden[children->count] = false;
        PUSH(&children->unfinished, (uint32_t)children->count);
    }
}

/* Looks again at what may have changed, once for each generation. */
static void hidden_index_update(struct hidden_index *children, const struct node *parent,
                                uint64_t generation)
{
    const size_t count = node_child_count(parent);
    if (count > children->count)
        take_in_children(children, count);
    else if (children->generation == generation)
        return;
    children->generation = generation;
    children->unread = 0;
    size_t kept = 0;
    for (size_t i = 0; i < children->unfinished.count; i++) {
        const uint32_t index = children->unfinished.items[i];
        const struct node *child = node_child(parent, index);
        const bool is_unread = node_tally(child, TALLY_UNOPENED); /* asked first, as it may end */
        children->hidden_count -= children->is_hidden[index];
        children->is_hidden[index] = is_in_the_way(child);
        children->hidden_count += children->is_hidden[index];
        children->unread += is_unread && children->is_hidden[index];
        if (is_unread)
            children->unfinished.items[kept++] = index;
    }
    children->unfinished.count = kept;
}

/* The nearest child at or beyond `index` that is hidden, or is not; else NOT_FOUND. */
static size_t hidden_index_seek(const struct hidden_index *children, size_t index, bool backwards,
                                bool hidden)
{
    if (index >= children->count)
        return NOT_FOUND;
    const uint8_t *found;
    if (backwards)
        found = memrchr(children->is_hidden, hidden, index + 1);
    else
        found = memchr(children->is_hidden + index, hidden, children->count - index);
    return found ? (size_t)(found - children->is_hidden) : NOT_FOUND;
}

static void hidden_index_free(struct hidden_index *children)
{
    free(children->is_hidden);
    free(children->unfinished.items);
}

/* ---- Folds and rows ---- */

struct fold {
    const struct node *node;
    bool is_open[2]; /* its own row, and its row for the hidden ones */
    bool was_seen;
    struct hidden_index hidden_index;
};

static int compare_folds(const void *a, const void *b)
{
    return compare_u64((uintptr_t)((const struct fold *)a)->node,
                       (uintptr_t)((const struct fold *)b)->node);
}

static struct fold *find_fold(const struct folds *folds, const struct node *node)
{
    struct fold *const *found = tfind(&(struct fold){.node = node}, &folds->root, compare_folds);
    return found ? *found : NULL;
}

static struct fold *fold_for(struct folds *folds, const struct node *node)
{
    struct fold *fold = find_fold(folds, node);
    if (!fold) {
        fold = allocate(1, sizeof *fold);
        *fold = (struct fold){node, .is_open = {!node->parent, false}};
        must_have(tsearch(fold, &folds->root, compare_folds));
    }
    return fold;
}

bool folds_is_open(const struct folds *folds, struct tree_row row)
{
    const struct fold *fold = find_fold(folds, row.node);
    if (fold)
        return fold->is_open[row.is_hidden_row];
    return !row.node->parent && !row.is_hidden_row;
}

bool folds_first_sight(struct folds *folds, struct node *node)
{
    struct fold *fold = fold_for(folds, node);
    const bool is_first = !fold->was_seen;
    fold->was_seen = true;
    return is_first;
}

static void free_fold(void *fold)
{
    hidden_index_free(&((struct fold *)fold)->hidden_index);
    free(fold);
}

void folds_free(struct folds *folds)
{
    tdestroy(folds->root, free_fold);
    folds->root = NULL;
}

const struct hidden_index *folds_hidden_index(struct folds *folds, const struct node *parent)
{
    struct hidden_index *hidden_index = &fold_for(folds, parent)->hidden_index;
    hidden_index_update(hidden_index, parent, folds->generation);
    return hidden_index;
}

/* The nearest child at or beyond `index` that is hidden, or is not. */
static struct node *seek_child(struct folds *folds, const struct node *parent, size_t index,
                               bool backwards, bool hidden)
{
    if (index >= node_child_count(parent))
        return NULL;
    if (!hides_children(parent))
        return hidden ? NULL : node_child(parent, index);
    index = hidden_index_seek(folds_hidden_index(folds, parent), index, backwards, hidden);
    return index == NOT_FOUND ? NULL : node_child(parent, index);
}

struct tree_row row_parent(struct tree_row row)
{
    if (row.is_hidden_row || !row.node->parent)
        return (struct tree_row){row.node, false};
    return (struct tree_row){row.node->parent, is_hidden_child(row.node)};
}

/* The first row that hangs from a row, from the child at `index` on. The hidden row is last. */
static struct tree_row row_below(struct folds *folds, struct tree_row parent, size_t index)
{
    struct node *child = seek_child(folds, parent.node, index, false, parent.is_hidden_row);
    if (!child && !parent.is_hidden_row &&
        seek_child(folds, parent.node, node_child_count(parent.node) - 1, true, true))
        return (struct tree_row){parent.node, true};
    return (struct tree_row){child, false};
}

static struct tree_row deepest_last(struct folds *folds, struct tree_row row)
{
    while (folds_is_open(folds, row)) {
        const size_t count = node_child_count(row.node);
        struct tree_row last = row_below(folds, row, count);
        if (!last.node)
            last.node = seek_child(folds, row.node, count - 1, true, row.is_hidden_row);
        if (!last.node)
            break;
        row = last;
    }
    return row;
}

struct tree_row row_last(struct folds *folds, struct node *root)
{
    return deepest_last(folds, (struct tree_row){root, false});
}

static bool is_root(struct tree_row row)
{
    return !row.is_hidden_row && !row.node->parent;
}

static struct tree_row row_before(struct folds *folds, struct tree_row row)
{
    if (is_root(row))
        return (struct tree_row){0};
    const struct tree_row parent = row_parent(row);
    const size_t index = row.is_hidden_row ? node_child_count(row.node) : row.node->ordinal;
    struct node *sibling = seek_child(folds, parent.node, index - 1, true, parent.is_hidden_row);
    return sibling ? deepest_last(folds, (struct tree_row){sibling, false}) : parent;
}

static struct tree_row row_after(struct folds *folds, struct tree_row row)
{
    struct tree_row next = {0};
    if (folds_is_open(folds, row))
        next = row_below(folds, row, 0);
    for (; !next.node && !is_root(row); row = row_parent(row))
        if (!row.is_hidden_row)
            next = row_below(folds, row_parent(row), (size_t)row.node->ordinal + 1);
    return next;
}

bool row_step(struct folds *folds, struct tree_row *row, bool backwards)
{
    const struct tree_row next = backwards ? row_before(folds, *row) : row_after(folds, *row);
    if (next.node)
        *row = next;
    return next.node != NULL;
}

static struct node *only_child(struct folds *folds, const struct node *node)
{
    struct node *first = seek_child(folds, node, 0, false, false);
    if (!first || seek_child(folds, node, (size_t)first->ordinal + 1, false, false))
        return NULL;
    return first;
}

void folds_set(struct folds *folds, struct tree_row row, bool open)
{
    fold_for(folds, row.node)->is_open[row.is_hidden_row] = open;
    struct node *child = open && !row.is_hidden_row ? only_child(folds, row.node) : NULL;
    if (child && !kind_is_code(child->kind) && !node_is_quiet(child))
        folds_set(folds, (struct tree_row){child, false}, true);
}

void folds_reveal(struct folds *folds, struct node *node)
{
    for (struct tree_row row = {node, false}; !is_root(row);) {
        row = row_parent(row);
        fold_for(folds, row.node)->is_open[row.is_hidden_row] = true;
    }
}

static int count_rows(struct folds *folds, struct node *root, int most)
{
    int count = 1;
    for (struct tree_row row = {root, false}; count <= most && row_step(folds, &row, false);)
        count++;
    return count;
}

/* Of a host file's sections, the one with most of its kernels; or NULL. */
static struct node *main_section(const struct node *file)
{
    const bool has_sections = kind_info(node_kind(file))->has_sections;
    for (size_t i = 0; has_sections && i < node_child_count(file); i++)
        if (node_tally(node_child(file, i), TALLY_KERNELS) > node_tally(file, TALLY_KERNELS) / 2)
            return node_child(file, i);
    return NULL;
}

static void open_rows_that_fit(struct folds *folds, struct node *root, int height, bool objects_too)
{
    struct tree_row row = {root, false};
    for (int i = 0; i < height && row_step(folds, &row, false); i++) {
        if (row.is_hidden_row || node_is_quiet(row.node) || folds_is_open(folds, row))
            continue;
        if (kind_is_object(node_kind(row.node)) && !objects_too)
            continue;
        struct fold *fold = fold_for(folds, row.node);
        fold->is_open[0] = true;
        if (count_rows(folds, root, height) > height)
            fold->is_open[0] = false;
    }
}

void folds_open_what_fits(struct folds *folds, struct node *root, int height)
{
    folds_set(folds, (struct tree_row){root, false}, true);
    if (main_section(root))
        fold_for(folds, main_section(root))->is_open[0] = true;
    /* Containers first, so that all of the objects show before any one's kernels. */
    open_rows_that_fit(folds, root, height, false);
    open_rows_that_fit(folds, root, height, true);
}
