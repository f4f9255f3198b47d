#include "src/code/source_file.h"

#include "parsers/elf/elf.h"
#include "src/base/text.h"
#include "src/codec/hashes.h"
#include "src/engine/beside.h"
#include "src/engine/derive.h"
#include "src/engine/lease.h"
#include "src/engine/mapped_file.h"
#include "src/engine/outside.h"
#include "src/isa/isa.h"
#include "src/profile/measures.h"

enum { MAX_SOURCES = 256 };

/* ---- Source files ---- */

/* A project also holds keys and tokens, as in .env and .git/config. C++ headers need no ending. */
static const char source_names[] =
    "@(*/include/!(.*|*/.*|*.*([!/]))|"
    "*.@(c|cc|cpp|cxx|c++|C|h|hh|hpp|hxx|h++|H|cu|cuh|hip|cl|clh|inc|inl|ipp|tpp|txx|tcc|"
    "def|py|pyx|jl|rs|zig|d|mojo|[fF]?(90|95|03|08)|cuf|CUF|slang|hlsl|glsl|comp|"
    "ptx|s|S|asm|ll|mlir|ttir|ttgir|llir))";

/* A prefix ends where a part of the path does. */
const char *mapped_source_path(struct arena *arena, const char *path,
                               const struct source_maps *maps)
{
    for (size_t i = 0; i < maps->count; i++) {
        struct span new = span_of(maps->items[i]);
        const struct span old = span_split(&new, '=');
        if (!span_starts(span_of(path), old))
            continue;
        const char *rest = path + old.size;
        if (*rest && !strchr("/\\", *rest) && !span_ends(old, SPAN("/")) &&
            !span_ends(old, SPAN("\\")))
            continue;
        struct text joined = {.arena = arena};
        text_print(&joined, "%s%s%s", new.size ? span_chars(new) : ".",
                   *rest && !strchr("/\\", *rest) ? "/" : "", rest);
        for (size_t at = new.size; at < joined.size; at++) /* it may have been built on Windows */
            joined.bytes[at] = joined.bytes[at] == '\\' ? '/' : joined.bytes[at];
        return span_chars(text_span(&joined));
    }
    return path;
}

static void add_mapped_folders(const struct source_maps *maps, struct file_set *folders)
{
    for (size_t i = 0; i < maps->count; i++) {
        struct span new = span_of(maps->items[i]);
        span_split(&new, '=');
        struct stat status;
        if (stat(new.size ? span_chars(new) : ".", &status) == 0)
            file_set_add(folders, &status);
    }
}

/* A checkout or a copy has a time of its own, so only a checksum or a size can settle it. */
static const char *staleness(const struct source_name *name, const struct small_file *file,
                             int64_t built)
{
    if (name->md5_prefix) {
        const bool is_same = checksum_of(CHECKSUM_MD5_PREFIX, file->bytes) == name->md5_prefix;
        return is_same ? NULL : "stale: its MD5 differs from that of the compiled source";
    }
    if (name->size && name->size != file->bytes.size)
        return "stale: its size differs from that of the compiled source";
    if (!name->changed)
        return file->changed > built ? "perhaps stale: it is newer than the binary" : NULL;
    if ((uint64_t)file->changed > name->changed)
        return "perhaps stale: it was saved or copied after it was compiled";
    if ((uint64_t)file->changed < name->changed)
        return "not confirmed: it is older than the compiled source";
    return NULL;
}

struct source_text source_file_read(struct arena *arena, const struct source_name *name,
                                    const struct source_maps *maps, int64_t built)
{
    if (name->text.size)
        return source_text_of(arena, name, name->text, '\n');
    const char *path = mapped_source_path(arena, name->path, maps);
    struct file_set folders = {0};
    add_mapped_folders(maps, &folders);
    struct permit permit = {.typed = &folders,
                            .names = source_names,
                            .size = name->size,
                            .changed = name->changed,
                            .md5_prefix = name->md5_prefix};
    permit_folder(arena, &permit, ".");
    struct resolved_path resolved = resolve_path(arena, path, &permit);
    const struct small_file file = read_resolved(arena, &resolved, &permit, MAX_SOURCE_SIZE);
    file_set_free(&permit.implied);
    file_set_free(&folders);

    struct source_text text = source_text_of(arena, name, file.bytes, '\n');
    text.path = path;
    if (!file.exists)
        text.fault = "file not found; --source-map OLD=NEW finds sources that have moved";
    else if (resolved.reach == REACH_OUTSIDE)
        text.fault = "not shown: the file may be outside this project; --source-map DIR=DIR allows "
                     "the files in DIR";
    else if (file.error)
        text.fault = file.error;
    else if (!text.fault)
        text.warning = staleness(name, &file, built);
    return text;
}

/* ---- Sources that an Nsight Compute report has imported ---- */

struct imported_source {
    struct span path;
    uint32_t ordinal; /* in the report */
};

struct imported_sources {
    size_t count;
    struct imported_source items[]; /* by path and ordinal */
};

static int by_path_and_ordinal(const void *left, const void *right)
{
    const struct imported_source *a = left, *b = right;
    const int order = span_compare(a->path, b->path);
    return order ? order : compare_u64(a->ordinal, b->ordinal);
}

static const void *derive_sources(struct task *task, struct node *node)
{
    (void)task;
    const size_t count = node_child_count(node);
    struct imported_sources *all =
        store_allocate(node->document->store, sizeof *all + count * sizeof *all->items);
    for (uint32_t i = 0; i < count; i++)
        if (node_child(node, i)->kind == KIND_SOURCE)
            all->items[all->count++] = (struct imported_source){node_child(node, i)->name->text, i};
    sort_array(all->items, all->count, sizeof *all->items, by_path_and_ordinal);
    return all;
}

static const struct derivation report_sources = {.applies = is_ncu_report,
                                                 .derive = derive_sources};

/* The first of that path, from that child of the report on; or NULL. */
static struct node *source_from(const struct node *node, const char *path, uint32_t ordinal)
{
    const struct imported_sources *all = node_derived(node, &report_sources);
    if (!all)
        return NULL;
    const struct imported_source key = {span_of(path), ordinal};
    const size_t first = lower_bound(&key, all->items, all->count, sizeof key, by_path_and_ordinal);
    if (first == all->count || !span_equal(all->items[first].path, key.path))
        return NULL;
    return node_child(node, all->items[first].ordinal);
}

/* A module's own follow it, and two modules may have different texts of one path. */
static struct node *imported_source(struct task *task, const struct node *object, const char *path)
{
    if (!is_ncu_report(object->parent))
        return NULL;
    node_derive(task, object->parent, &report_sources);
    struct node *own = source_from(object->parent, path, object->ordinal);
    return own ? own : source_from(object->parent, path, 0);
}

bool read_imported_source(struct task *task, struct arena *arena, const struct node *object,
                          const struct source_name *name, struct source_text *text)
{
    struct node *source = imported_source(task, object, name->path);
    struct lease lease;
    if (!source || !lease_begin(task, node_stored(source), &lease))
        return false;
    const struct span bytes = span_slice(lease.bytes, 0, MAX_SOURCE_SIZE + 1);
    *text = source_text_of(arena, name, arena_copy(arena, bytes), '\n');
    if (name->size && name->size != bytes.size)
        text->warning =
            "stale: the size of the report's copy differs from that of the compiled source";
    lease_end(&lease);
    return true;
}

/* ---- The sources of a listing ---- */

const struct source_text *source_text_named(const struct source_texts *texts,
                                            const struct source_name *name)
{
    for (size_t i = 0; i < texts->count; i++)
        if (texts->items[i].name == name)
            return &texts->items[i];
    return NULL;
}

void add_source_text(struct source_texts *texts, const struct source_reader *reader,
                     const struct source_name *name)
{
    if (!name || texts->count == MAX_SOURCES || reader->arena->total > reader->arena_limit ||
        source_text_named(texts, name))
        return;
    const int64_t built = node_file(reader->object)->status.st_mtime;
    struct source_text text;
    if (!read_imported_source(reader->task, reader->arena, reader->object, name, &text))
        text = source_file_read(reader->arena, name, reader->maps, built);
    PUSH_IN(reader->arena, texts, text);
}

/* ---- PTX ---- */

/* With no lines if there is none. */
static struct source_text ptx_beside(struct arena *arena, struct node *object)
{
    const char *extension = arena_print(arena, ".%s", kind_info(KIND_PTX)->extension);
    struct source_name *name = arena_allocate(arena, 1, sizeof *name);
    name->path = beside_path(arena, object->name->text, extension);
    struct task task = task_begin(NULL);
    const struct small_file file =
        node_read_beside(&task, arena, object, extension, MAX_SOURCE_SIZE);
    task_end(&task);
    return source_text_of(arena, name, file.bytes, '\n');
}

struct source_text ptx_text_of(struct arena *arena, struct node *object, struct span bytes,
                               const struct source_name *name)
{
    /* The table names a section, which has a line of PTX in each of its strings. */
    struct span strings = name ? elf_bytes_in(bytes, source_base_name(name)) : (struct span){0};
    if (name && !strings.size)
        strings = elf_bytes_in(bytes, isa_of(node_kind(object))->ptx_text_section);
    if (strings.size)
        return source_text_of(arena, name, arena_copy(arena, strings), '\0');
    const struct source_text beside = ptx_beside(arena, object);
    return beside.lines.count ? beside : (struct source_text){0};
}

bool has_ptx_of_its_own(struct task *task, struct node *object)
{
    const struct isa *isa = isa_of(node_kind(object));
    struct lease lease;
    if (!isa || !isa->ptx_lines_section || !lease_begin(task, node_contents(object), &lease))
        return false;
    struct arena arena = {0};
    const bool has_some = elf_bytes_in(lease.bytes, isa->ptx_lines_section).size ||
                          ptx_beside(&arena, object).lines.count;
    arena_free(&arena);
    lease_end(&lease);
    return has_some;
}
