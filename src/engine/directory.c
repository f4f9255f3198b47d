#include "src/engine/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "parsers/base/glob_literal.h"
#include "src/engine/outside.h"

struct found_file {
    const char *path;
    struct stat status;
    int error;
    const char *leads_to; /* of a link out of the input */
};

struct walk {
    struct task *task;
    const char *top;
    const struct file_set *named;
    struct file_set seen, outside;
    VECTOR(struct found_file) files;
};

static void add_found(struct walk *walk, struct found_file file)
{
    if (file.error == ENOMEM)
        memory_exhausted();
    PUSH_IN(&walk->task->scratch, &walk->files, file);
}

static int is_no_dot(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int by_entry_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void visit(struct walk *walk, const char *path);

/* PATH_MAX bounds the depth. */
static void visit_entries(struct walk *walk, const char *folder)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_no_dot, by_entry_name);
    if (count < 0) {
        add_found(walk, (struct found_file){.path = folder, .error = errno});
        return;
    }
    const char *slash = span_ends(span_of(folder), SPAN("/")) ? "" : "/";
    for (int i = 0; i < count; i++) {
        if (!task_is_cancelled(walk->task))
            visit(walk,
                  arena_print(&walk->task->scratch, "%s%s%s", folder, slash, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
}

/* What the user named beside the directory is an input of its own. */
static bool is_new(struct walk *walk, const struct found_file *file)
{
    return (file->path == walk->top || !file_set_has(walk->named, &file->status)) &&
           file_set_add(&walk->seen, &file->status);
}

static bool has_contents(const struct stat *status)
{
    return S_ISDIR(status->st_mode) || (S_ISREG(status->st_mode) && status->st_size);
}

/* No link is followed: what lies within the inputs is listed under its real name. */
static void visit_link(struct walk *walk, const char *path)
{
    const struct resolved_path target =
        resolve_path(&walk->task->scratch, path, &(struct permit){.typed = walk->named});
    if (target.reach == REACH_NOTHING && target.error == EACCES)
        add_found(walk, (struct found_file){.path = path, .error = target.error});
    else if (target.reach == REACH_OUTSIDE && has_contents(&target.status) &&
             file_set_add(&walk->outside, &target.status))
        add_found(walk, (struct found_file){path, target.status, .leads_to = target.path});
}

/* Git stores what hardly shrinks as it is, so a scan would find pieces of every old build. */
static bool is_history(struct walk *walk, const char *folder)
{
    return folder != walk->top && fnmatch("*.git/?(*/)@(objects|lfs)", folder, FNM_EXTMATCH) == 0 &&
           access(arena_print(&walk->task->scratch, "%s/../HEAD", folder), F_OK) == 0;
}

static void visit(struct walk *walk, const char *path)
{
    struct found_file file = {.path = path};
    const struct stat *status = &file.status;
    if ((path == walk->top ? stat : lstat)(path, &file.status) != 0) {
        file.error = errno;
        if (errno != ENOENT) /* what is gone hides nothing */
            add_found(walk, file);
    } else if (S_ISLNK(status->st_mode)) {
        visit_link(walk, path);
    } else if (has_contents(status) && is_new(walk, &file)) {
        if (!S_ISDIR(status->st_mode))
            add_found(walk, file);
        else if (!is_history(walk, path))
            visit_entries(walk, path);
    }
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct found_file *)a)->path, ((const struct found_file *)b)->path);
}

/* Every Python environment links to the interpreter that made it, which is no part of it. */
static bool is_interpreter(struct arena *arena, const struct found_file *link)
{
    return S_ISREG(link->status.st_mode) &&
           fnmatch("*bin/@(python|pypy)*([0-9.t])", link->path, FNM_EXTMATCH) == 0 &&
           access(arena_print(arena, "%s../pyvenv.cfg", folder_of_path(arena, link->path)), F_OK) ==
               0;
}

static const char *not_followed(struct arena *arena, const char *target)
{
    return arena_print(arena,
                       "it points outside the input, to %s, and was not followed; add that, or a "
                       "directory above it, as an input",
                       target);
}

static void add_file(struct builder *builder, struct task *task, struct child child,
                     const struct found_file *file)
{
    if (file->error) {
        diagnose(&child.diagnostics, MALFORMED,
                 arena_print(&task->scratch, "cannot be read: %s", strerror(file->error)));
        child.flags |= CHILD_LEAF;
    } else if (file->leads_to) {
        diagnose(&child.diagnostics, is_interpreter(&task->scratch, file) ? COMPLETE : UNREAD,
                 not_followed(&task->scratch, file->leads_to));
        child.flags |= CHILD_LEAF;
    }
    struct node *node = builder_add(builder, &child);
    if (node && !(child.flags & CHILD_LEAF))
        document_add_file(node, file->path, &file->status, -1);
}

bool directory_list(struct builder *builder, struct task *task)
{
    const struct span top = builder->node->name->text;
    struct walk walk = {.task = task, .top = span_chars(top), .named = &builder->document->named};
    visit(&walk, walk.top);
    file_set_free(&walk.seen);
    file_set_free(&walk.outside);
    if (task_is_cancelled(task))
        return false;

    sort_array(walk.files.items, walk.files.count, sizeof(struct found_file), by_path);
    for (size_t i = 0; i < walk.files.count; i++) {
        struct span name = span_from(span_of(walk.files.items[i].path), top.size);
        name = span_from(name, span_byte(name, 0) == '/');
        add_file(builder, task, (struct child){.kind = KIND_FILE, .name = name},
                 &walk.files.items[i]);
    }
    return true;
}

/* The file in which the node lies. NULL if it was unpacked, or was itself only referred to. */
static const struct node *file_with_neighbours(const struct node *node)
{
    for (; !node_is_file(node); node = node->parent)
        if (node_codec(node) != CODEC_NONE || node_kind(node->parent) == KIND_ARCHIVE)
            return NULL;
    return node->flags & CHILD_EXTERNAL ? NULL : node;
}

/* Of the part of the referrer's path that a relative name goes on from. */
static size_t folder_size(const struct node *referrer, struct span name)
{
    return span_byte(name, 0) == '/' ? 0
                                     : span_find_last(span_of(node_file(referrer)->path), '/') + 1;
}

/* A file that was named alone may refer to those in its folder and below. */
static struct permit permit_for(struct arena *arena, const struct node *referrer)
{
    struct permit permit = {.typed = &referrer->document->named};
    if (referrer->flags & NODE_INPUT)
        permit_folder(arena, &permit, folder_of_path(arena, node_file(referrer)->path));
    return permit;
}

static void look_for_member(struct arena *arena, const struct node *archive, struct file_set *seen,
                            struct found_file *file, struct diagnostics *diagnostics)
{
    struct permit permit = permit_for(arena, archive);
    const struct resolved_path target = resolve_path(arena, file->path, &permit);
    file_set_free(&permit.implied);
    file->status = target.status;
    if (target.reach == REACH_NOTHING)
        file->error = target.error;
    else if (!S_ISREG(target.status.st_mode))
        diagnose(diagnostics, UNREAD, "the member is not a regular file");
    else if (target.reach == REACH_OUTSIDE)
        file->leads_to = target.path;
    else if (target.reach == REACH_TYPED)
        diagnose(diagnostics, OPAQUE, "the file is listed on its own");
    else if (!file_set_add(seen, &target.status))
        diagnose(diagnostics, OPAQUE, "the same file as an earlier member");
}

static void add_member(struct builder *builder, struct task *task, struct file_set *seen,
                       struct child member)
{
    const struct node *archive = builder->node;
    struct found_file file = {
        .path = arena_print(&task->scratch, "%.*s%s", (int)folder_size(archive, member.name),
                            node_file(archive)->path,
                            span_chars(arena_copy(&task->scratch, member.name)))};
    if (!node_is_file(archive) || (archive->flags & CHILD_EXTERNAL))
        diagnose(&member.diagnostics, UNREAD, member.why_not_sought);
    else
        look_for_member(&task->scratch, archive, seen, &file, &member.diagnostics);
    if (member.diagnostics.count)
        member.flags |= CHILD_LEAF;
    add_file(builder, task, member, &file);
}

static void permit_shared_folders(struct arena *arena, struct permit *permit, const char *library,
                                  const char *name)
{
    struct span above = span_of(resolve_path(arena, folder_of_path(arena, library), permit).path);
    for (; above.size; above.size = span_find_last(above, '/')) {
        struct stat status;
        const char *folder =
            arena_print(arena, "%.*s/%s", (int)above.size, span_chars(above), name);
        if (lstat(folder, &status) == 0 && S_ISDIR(status.st_mode))
            file_set_add(&permit->implied, &status);
    }
}

static void add_matches(struct builder *builder, struct task *task, struct file_set *seen,
                        struct child wanted)
{
    const struct node *referrer = file_with_neighbours(builder->node);
    if (!referrer)
        return;
    struct arena *arena = &task->scratch;
    const char *library = node_file(referrer)->path;
    struct permit permit = permit_for(arena, referrer);
    permit_shared_folders(arena, &permit, library, wanted.shared_folder);
    const size_t lead = folder_size(referrer, wanted.name);
    glob_t matches = {0};
    glob(arena_print(arena, "%s%s", glob_literal(arena, span_slice(span_of(library), 0, lead)),
                     span_chars(arena_copy(arena, wanted.name))),
         0, NULL, &matches);
    bool leads_out = false;
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        const char *path = matches.gl_pathv[i];
        const struct resolved_path target = resolve_path(arena, path, &permit);
        if (!S_ISREG(target.status.st_mode))
            continue;
        leads_out |= target.reach == REACH_OUTSIDE;
        struct child match = wanted;
        match.name = span_from(span_of(path), lead);
        if (target.reach == REACH_IMPLIED && file_set_add(seen, &target.status))
            add_file(builder, task, match,
                     &(struct found_file){.path = path, .status = target.status});
    }
    globfree(&matches);
    file_set_free(&permit.implied);
    if (leads_out) /* under the pattern's name, or an input could have any folder listed */
        add_file(builder, task, wanted, &(struct found_file){.leads_to = "what matches this name"});
}

void directory_add_external(struct builder *builder, struct task *task, struct file_set *seen,
                            const struct child *member)
{
    if (member->flags & CHILD_PATTERN)
        add_matches(builder, task, seen, *member);
    else
        add_member(builder, task, seen, *member);
}
