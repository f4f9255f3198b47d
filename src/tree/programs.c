#include "src/tree/programs.h"

#include "parsers/amd/kpack.h"
#include "parsers/llvm/bundle.h"
#include "src/base/text.h"
#include "src/engine/document.h"
#include "src/engine/mapped_file.h"
#include "src/oci/layers.h"

static void add_members(struct text *path, const struct node *node)
{
    if (!node->parent || node_is_file(node) || !node_was_read(node->parent))
        return;
    add_members(path, node->parent);
    const bool is_unit = node_format(node->parent)->names_units;
    if (is_unit || (node_kind(node->parent) == KIND_ARCHIVE && node->kind != KIND_HOST &&
                    !(node->flags & NODE_IS_LAYER))) {
        text_separate(path, "!");
        text_add(path, is_unit ? kpack_program(node->name->text) : node->name->text);
    }
}

struct span member_path(struct arena *arena, const struct node *node)
{
    struct text path = {.arena = arena};
    add_members(&path, node);
    return text_span(&path);
}

struct span member_platform(const struct node *node)
{
    struct span platform = {0};
    for (; node->parent; node = node->parent) {
        const struct span name = node->name->text, lead = span_until(name, '!');
        if (lead.size < name.size && node_kind(node->parent) == KIND_ARCHIVE &&
            node_layer(node->parent))
            platform = lead;
    }
    return platform;
}

/* Whether it is an entry of a kpack, whose name tells its library and its unit. */
static bool is_named_unit(const struct node *object)
{
    return object->parent && node_was_read(object->parent) &&
           node_format(object->parent)->names_units;
}

/* Archives belong together if one reference leads to them, or else if they lie in one folder. */
static const void *set_of_archives(struct node *archive)
{
    if (archive->flags & CHILD_PATTERN)
        return archive->parent;
    struct arena arena = {0};
    struct span path = member_path(&arena, archive);
    if (!path.size)
        path = span_of(node_file(archive)->path);
    const struct name *folder =
        store_name(archive->document->store, span_slice(path, 0, span_find_last(path, '/') + 1));
    arena_free(&arena);
    return folder;
}

/* A kpack has no node for a library or a unit, so the pair that names one is stored to give a key.
 */
static const void *key_in_archives(struct node *object, struct span name)
{
    struct store *store = object->document->store;
    const void *const pair[] = {set_of_archives(object->parent), store_name(store, name)};
    return store_name(store, (struct span){(const uint8_t *)pair, sizeof pair});
}

const void *unit_key(struct node *object)
{
    if (is_named_unit(object))
        return key_in_archives(object, object->name->text);
    if (object->parent && kind_info(node_kind(object->parent))->picks_one_image)
        return object->parent;
    /* In an object file, clang gives each entry of the bundle a section of its own. */
    if (object->parent && span_starts(node_name(object), SPAN(BUNDLE_MAGIC)))
        return object->parent;
    return object;
}

const void *program_key(struct node *object)
{
    if (is_named_unit(object))
        return key_in_archives(object, kpack_program(object->name->text));
    return program_of(object);
}

bool node_is_package(const struct node *node)
{
    if (!node_format(node))
        return false;
    if (node_format(node)->separates_programs)
        return true;
    return node_kind(node) == KIND_FILE && node_child_count(node) == 1 &&
           node_is_package(node_child(node, 0));
}

bool node_is_program(const struct node *node)
{
    const struct format *around = node->parent ? node_format(node->parent) : NULL;
    return node_is_file(node) || (around && around->separates_programs);
}

struct node *program_of(struct node *object)
{
    if (is_named_unit(object))
        return NULL;
    struct node *program = object;
    while (!node_is_program(program))
        program = program->parent;
    return program;
}

static void gather_compilers(struct arena *arena, struct node *node, struct nodes *found)
{
    if (node->kind == KIND_RUN_TIME_COMPILER)
        PUSH_IN(arena, found, node);
    if (!node_tally(node, TALLY_GPU) || kind_is_gpu(node_kind(node)))
        return;
    for (size_t i = 0; i < node_child_count(node); i++)
        gather_compilers(arena, node_child(node, i), found);
}

struct nodes run_time_compilers(struct arena *arena, struct node *root)
{
    struct nodes found = {0};
    gather_compilers(arena, root, &found);
    return found;
}

struct node *file_of(struct node *node)
{
    while (!node_is_file(node) && node->parent)
        node = node->parent;
    return node;
}

struct span program_member(struct arena *arena, struct node *object)
{
    return member_path(arena, is_named_unit(object) ? object : program_of(object));
}

struct span program_path(struct arena *arena, struct node *object)
{
    const struct span member = program_member(arena, object);
    return span_of(arena_print(arena, "%s%s%.*s", node_file(object)->path, member.size ? "!" : "",
                               SPAN_PRINT(member)));
}

struct span path_ending(struct span path, size_t parts)
{
    size_t start = path.size;
    while (start && !(is_path_separator(path.data[start - 1]) && !--parts))
        start--;
    return span_from(path, start);
}

bool object_is_unlinked(const struct node *object)
{
    return node_identity(object)->is_unlinked;
}
