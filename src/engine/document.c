#include "src/engine/document.h"

#include "src/names/names.h"

void document_add_file(struct node *node, const char *path, const struct stat *status, int spool)
{
    struct document *document = node->document;
    struct mapped_file *mapped = store_allocate(document->store, sizeof *mapped);
    mapped_file_init(mapped, span_chars(store_name(document->store, span_of(path))->text), status,
                     spool);
    mapped->may_drift = node->parent && node->parent->kind == KIND_DIRECTORY;
    node->branch.file = mapped;
    node->at = (struct extent){0, (uint64_t)status->st_size};
    document->file_bytes += node->at.size;
    pthread_mutex_lock(&document->lock);
    PUSH(&document->files, node);
    pthread_mutex_unlock(&document->lock);
}

bool document_is_stale(const struct document *document)
{
    for (size_t i = 0; i < document->inputs.count; i++) {
        const struct mapped_file *mapped = node_file(document->inputs.items[i]);
        if (mapped && mapped_file_is_stale(mapped))
            return true;
    }
    return mapped_file_fault_count() != document->faults_before;
}

const char *document_torn_file(struct document *document)
{
    const char *path = NULL;
    /* A page that is lost from no file that has changed means that the disk has failed. */
    bool is_unexplained = mapped_file_fault_count() != document->faults_before;
    pthread_mutex_lock(&document->lock);
    for (size_t i = 0; i < document->files.count && !path; i++) {
        const struct mapped_file *mapped = node_file(document->files.items[i]);
        if (mapped->may_drift)
            is_unexplained = is_unexplained && !mapped_file_is_torn(mapped);
        else if (mapped_file_is_torn(mapped))
            path = mapped->path;
    }
    pthread_mutex_unlock(&document->lock);
    if (!path && is_unexplained)
        path = span_chars(document->inputs.items[0]->name->text);
    return path;
}

struct nodes document_changed_files(struct document *document)
{
    struct nodes changed = {0};
    pthread_mutex_lock(&document->lock);
    for (size_t i = 0; i < document->files.count; i++) {
        struct node *file = document->files.items[i];
        if (node_file(file)->may_drift && !node_is_quiet(file) &&
            mapped_file_is_torn(node_file(file)))
            PUSH(&changed, file);
    }
    pthread_mutex_unlock(&document->lock);
    return changed;
}

struct node *document_file(struct document *document, const struct stat *status)
{
    struct node *found = NULL;
    pthread_mutex_lock(&document->lock);
    for (size_t i = 0; i < document->files.count && !found; i++) {
        const struct stat *own = &node_file(document->files.items[i])->status;
        if (own->st_dev == status->st_dev && own->st_ino == status->st_ino)
            found = document->files.items[i];
    }
    pthread_mutex_unlock(&document->lock);
    return found;
}

bool document_needs_file(struct document *document, const struct stat *status)
{
    const struct node *file = document_file(document, status);
    return file && (!node_file(file)->may_drift || !node_is_quiet(file) ||
                    node_tally(file, TALLY_UNOPENED));
}

uint64_t document_tree_limit(const struct document *document)
{
    const struct settings *settings = &document->settings;
    return min_u64(
        settings->max_tree,
        add_capped(settings->tree_base, multiply_capped(document->file_bytes, BUDGET_RATIO)));
}

bool document_tree_is_full(struct document *document)
{
    const bool full = store_size(document->store) > document_tree_limit(document);
    if (full)
        document->overdrawn = true;
    return full;
}

uint64_t budget_limit(const struct node *node)
{
    return add_capped(node->document->settings.budget_base,
                      multiply_capped((uint64_t)node_file(node)->status.st_size, BUDGET_RATIO));
}

bool budget_charge(const struct node *node, uint64_t size)
{
    struct mapped_file *file = node_file(node);
    const uint64_t limit = budget_limit(node);
    uint64_t before = file->decoded;
    while (add_capped(before, size) <= limit)
        if (atomic_compare_exchange_weak(&file->decoded, &before, before + size))
            return true;
    if (size <= limit)
        node->document->overdrawn = true;
    return false;
}

/* ---- Spellings of names ---- */

/* Real names grow far less than NAME_GROWTH. Once many have grown more, no more may. */
static struct span demangle_thriftily(struct arena *arena, struct document *document,
                                      struct span name)
{
    const size_t usual = NAME_GROWTH * name.size;
    const bool is_wary = document->name_excess > MAX_NAME_EXCESS;
    size_t spent;
    const struct span text =
        demangle_within(arena, name, is_wary ? usual : MAX_DEMANGLED_SIZE, &spent);
    if (spent > usual)
        document->name_excess += spent - usual;
    return text;
}

/* Two threads may both work a spelling out, which does no harm. */
struct name *node_demangled(const struct node *node)
{
    struct name *name = node->name, *known = name->demangled;
    if (known)
        return known;
    /* Short names can demangle to long ones, so these too are held to the limit on the tree. */
    if (document_tree_is_full(node->document))
        return name;
    struct arena arena = {0};
    known =
        store_name(node->document->store, demangle_thriftily(&arena, node->document, name->text));
    arena_free(&arena);
    name->demangled = known;
    return known;
}

static struct name *respelled(const struct node *node, _Atomic(struct name *) *kept,
                              struct span (*respell)(struct arena *, struct span))
{
    struct name *known = *kept;
    if (known)
        return known;
    struct arena arena = {0};
    known = store_name(node->document->store, respell(&arena, node_demangled(node)->text));
    arena_free(&arena);
    *kept = known;
    return known;
}

struct name *node_family(const struct node *node)
{
    return respelled(node, &node->name->family, name_family);
}

struct name *node_plain_name(const struct node *node)
{
    return respelled(node, &node->name->plain, name_plain);
}
