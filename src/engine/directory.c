#include "src/engine/directory.h"

#include <errno.h>
#include <fts.h>
#include <search.h>
#include <stdlib.h>

struct file_identity {
    dev_t device;
    ino_t inode;
};

struct found_file {
    const char *path;
    struct stat status;
    int error;
};

struct walk {
    struct task *task;
    struct file_set seen;
    VECTOR(struct found_file) files;
    VECTOR(const char *) starts; /* the directory, then each link met */
};

static int compare_identities(const void *left, const void *right)
{
    const struct file_identity *a = left, *b = right;
    return a->inode != b->inode ? compare_u64(a->inode, b->inode)
                                : compare_u64(a->device, b->device);
}

bool file_set_add(struct file_set *set, const struct stat *status)
{
    struct file_identity *identity = allocate(1, sizeof *identity);
    *identity = (struct file_identity){status->st_dev, status->st_ino};
    void *const *place = must_have(tsearch(identity, &set->root, compare_identities));
    const bool added = *place == identity;
    if (!added)
        free(identity);
    return added;
}

void file_set_free(struct file_set *set)
{
    tdestroy(set->root, free);
}

static void visit(struct walk *walk, FTS *tree, FTSENT *entry)
{
    struct arena *arena = &walk->task->scratch;
    const int type = entry->fts_info;
    const bool is_broken_link = entry->fts_level == 0 && walk->starts.count > 1 && type == FTS_NS;
    struct found_file file = {.path = arena_print(arena, "%s", entry->fts_path)};
    if (type == FTS_SL) {
        PUSH_IN(arena, &walk->starts, file.path);
    } else if (type == FTS_D && !file_set_add(&walk->seen, entry->fts_statp)) {
        fts_set(tree, entry, FTS_SKIP);
    } else if (type == FTS_F && entry->fts_statp->st_size &&
               file_set_add(&walk->seen, entry->fts_statp)) {
        file.status = *entry->fts_statp;
        PUSH_IN(arena, &walk->files, file);
    } else if ((type == FTS_DNR || type == FTS_ERR || type == FTS_NS) && !is_broken_link) {
        file.error = entry->fts_errno;
        if (file.error == ENOMEM)
            memory_exhausted();
        PUSH_IN(arena, &walk->files, file);
    }
}

static int by_entry_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void walk_from(struct walk *walk, const char *start)
{
    char *roots[] = {must_have(strdup(start)), NULL};
    FTS *tree =
        must_have(fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_entry_name));
    for (FTSENT *entry = fts_read(tree); entry && !*walk->task->cancel; entry = fts_read(tree))
        visit(walk, tree, entry);
    if (errno == ENOMEM)
        memory_exhausted();
    fts_close(tree);
    free(roots[0]);
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct found_file *)a)->path, ((const struct found_file *)b)->path);
}

static void add_file(struct builder *builder, struct task *task, struct child child,
                     const struct found_file *file)
{
    if (file->error) {
        remark(&child.findings, MALFORMED,
               arena_print(&task->scratch, "cannot be read: %s", strerror(file->error)));
        child.flags |= CHILD_LEAF;
    }
    struct node *node = builder_add(builder, &child);
    if (node && !(child.flags & CHILD_LEAF))
        node_set_source(node,
                        document_add_source(builder->document, file->path, &file->status, -1));
}

/* What the user named beside the directory is an input of its own. */
static void pass_over_other_inputs(struct walk *walk, const struct node *directory)
{
    const struct nodes *inputs = &directory->document->inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        struct stat status;
        if (inputs->items[i] != directory &&
            stat(span_chars(inputs->items[i]->name->text), &status) == 0)
            file_set_add(&walk->seen, &status);
    }
}

bool directory_list(struct builder *builder, struct task *task)
{
    const struct span top = builder->node->name->text;
    struct walk walk = {.task = task};
    pass_over_other_inputs(&walk, builder->node);
    /* Links are followed last, so that a file goes by its real name where it has one. */
    PUSH_IN(&task->scratch, &walk.starts, span_chars(top));
    for (size_t i = 0; i < walk.starts.count; i++)
        walk_from(&walk, walk.starts.items[i]);
    file_set_free(&walk.seen);
    if (*task->cancel)
        return false;

    sort(walk.files.items, walk.files.count, sizeof(struct found_file), by_path);
    for (size_t i = 0; i < walk.files.count; i++) {
        struct span name = span_from(span_of(walk.files.items[i].path), top.size);
        name = span_from(name, span_byte(name, 0) == '/');
        add_file(builder, task, (struct child){.kind = KIND_FILE, .name = name},
                 &walk.files.items[i]);
    }
    return true;
}

void directory_add_external(struct builder *builder, struct task *task, struct file_set *seen,
                            const struct child *member)
{
    const struct node *archive = builder->node;
    const struct span archive_path = span_of(node_source(archive)->path);
    const size_t folder_size =
        span_byte(member->name, 0) == '/' ? 0 : span_find_last(archive_path, '/') + 1;
    struct found_file file = {
        .path = arena_print(&task->scratch, "%.*s%s", (int)folder_size, span_chars(archive_path),
                            span_chars(arena_copy(&task->scratch, member->name)))};

    const char *refusal = NULL;
    if (!node_is_file(archive) || (archive->flags & CHILD_EXTERNAL))
        refusal = "the members of a thin archive inside another container are not looked for";
    else if (stat(file.path, &file.status) != 0)
        file.error = errno;
    else if (!S_ISREG(file.status.st_mode))
        refusal = "the member is not a regular file";
    else if (!file_set_add(seen, &file.status))
        refusal = "the same file as an earlier member";

    struct child child = *member;
    if (refusal) {
        remark(&child.findings, UNSUPPORTED, refusal);
        child.flags |= CHILD_LEAF;
    }
    add_file(builder, task, child, &file);
}
