#include "src/engine/beside.h"

#include "src/engine/derive.h"
#include "src/engine/extension.h"
#include "src/engine/lease.h"
#include "src/engine/outside.h"

const char *beside_path(struct arena *arena, struct span path, const char *extension)
{
    const size_t name = span_find_last(path, '/') + 1;
    const size_t dot = span_find_last(span_from(path, name), '.');
    const struct span stem = dot == NOT_FOUND ? path : span_slice(path, 0, name + dot);
    return arena_print(arena, "%s%s", span_chars(arena_copy(arena, stem)), extension);
}

/* ---- On disk ---- */

static struct small_file read_file(struct arena *arena, const struct node *node,
                                   const char *extension, uint64_t limit)
{
    const char *path = beside_path(arena, span_of(node_file(node)->path), extension);
    struct permit permit = {.typed = &node->document->named};
    /* The name is ours, so a file that is no link may lie in any folder. */
    struct stat status;
    if (lstat(path, &status) != 0)
        return (struct small_file){0};
    if (S_ISLNK(status.st_mode))
        permit_folder(arena, &permit, folder_of_path(arena, path));
    else
        file_set_add(&permit.implied, &status);
    struct resolved_path file = resolve_path(arena, path, &permit);
    file_set_free(&permit.implied);
    if (file.reach != REACH_NOTHING && !S_ISREG(file.status.st_mode))
        return (struct small_file){0};
    return read_resolved(arena, &file, &permit, limit);
}

/* ---- In an archive ---- */

static int by_name_and_latest(const void *left, const void *right)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    const int order = span_compare(a->name->text, b->name->text);
    return order ? order : compare_u64(b->ordinal, a->ordinal);
}

static const void *sort_members(struct task *task, struct node *archive)
{
    (void)task;
    struct store *store = archive->document->store;
    struct nodes *sorted = store_allocate(store, sizeof *sorted);
    sorted->items = store_allocate(store, node_child_count(archive) * sizeof(struct node *));
    for (size_t i = 0; i < node_child_count(archive); i++)
        if (!(node_child(archive, i)->flags & CHILD_AUXILIARY))
            sorted->items[sorted->count++] = node_child(archive, i);
    sort_array(sorted->items, sorted->count, sizeof(struct node *), by_name_and_latest);
    return sorted;
}

static bool is_archive(const struct node *node)
{
    return node && node_kind(node) == KIND_ARCHIVE;
}

static const struct derivation sorted_members = {.applies = is_archive, .derive = sort_members};

/* The last of that name, as unpacking would leave it; or NULL. */
static struct node *member_named(struct task *task, struct node *archive, struct span name)
{
    node_derive(task, archive, &sorted_members);
    const struct nodes *sorted = node_derived(archive, &sorted_members);
    return sorted ? nodes_find(sorted, name) : NULL;
}

/* Returns NULL, or why it cannot. */
static const char *copy_bytes(struct task *task, struct arena *arena, struct place place,
                              uint64_t limit, struct span *bytes)
{
    if (place.at.size > limit)
        return arena_print(arena, "it is over the limit of %s", format_size(arena, limit));
    if (!budget_charge(place.space, place.at.size)) /* any number of members may ask for this one */
        return "it is over the limit of bytes decoded in one pass over this file";
    struct lease lease;
    if (!lease_begin(task, place, &lease))
        return lease.refusal ? lease.refusal : "cancelled";
    *bytes = arena_copy(arena, lease.bytes);
    lease_end(&lease);
    return NULL;
}

static bool find_by_extension(const struct node *member, struct span path, struct place *place)
{
    const struct extension *const *extensions = member->document->settings.extensions;
    for (size_t i = 0; extensions[i]; i++)
        if (extensions[i]->file_beside && extensions[i]->file_beside(member, path, place))
            return true;
    return false;
}

static struct small_file read_member(struct task *task, struct arena *arena, struct node *node,
                                     const char *extension, uint64_t limit)
{
    const struct span path = span_of(beside_path(arena, node->name->text, extension));
    struct place place = {0};
    if (!find_by_extension(node, path, &place)) {
        struct node *member = member_named(task, node->parent, path);
        if (member && (member->flags & CHILD_LEAF)) /* a link, or of a form that is not decoded */
            return (struct small_file){
                .exists = true, .error = "it cannot be read from the archive: unpack that first"};
        if (member)
            place = node_contents(member);
    }
    struct small_file file = {.exists = place.space != NULL};
    if (file.exists)
        file.error = copy_bytes(task, arena, place, limit, &file.bytes);
    return file;
}

struct small_file node_read_beside(const struct task *task, struct arena *arena, struct node *node,
                                   const char *extension, uint64_t limit)
{
    struct small_file file = {0};
    if (node_is_restored(node) || span_ends(node->name->text, span_of(extension)))
        return file;
    if (node_is_file(node) && node_file(node)->spool < 0) {
        file = read_file(arena, node, extension, limit);
    } else if (!node_is_file(node) && is_archive(node->parent)) {
        struct task own = task_begin(task->cancel); /* opening a node resets a task's scratch */
        file = read_member(&own, arena, node, extension, limit);
        task_end(&own);
    }
    return file;
}
