#include "src/tree/kernel_id.h"

#include <stdlib.h>
#include <xxhash.h>

#include "src/base/long_sort.h"
#include "src/base/threads.h"
#include "src/engine/document.h"
#include "src/oci/layers.h"
#include "src/tree/label.h"
#include "src/tree/programs.h"
#include "src/tree/triton.h"

/* ---- Ids ---- */

static uint64_t module_of(const struct node *node)
{
    const struct span symbol = node_module(node);
    return symbol.size ? (uintptr_t)symbol.data : node_identity(node)->fingerprint;
}

static const char *tuning_of(const struct node *kernel)
{
    const struct triton_metadata *triton = node_triton(kernel);
    if (!triton)
        return NULL;
    return *triton->hash ? triton->hash : triton->configuration;
}

static void set_object_parts(struct kernel_id *id, struct node *object, enum id_part parts)
{
    if (parts & ID_MODULE)
        id->module = module_of(object);
    if (parts & ID_TARGET)
        id->target = span_chars(node_target(object));
    if (parts & ID_OBJECT_KIND)
        id->object_kind = node_kind(object);
    if (parts & ID_UNIT)
        id->place = unit_key(object);
    if (parts & ID_PROGRAM)
        id->place = program_key(object);
    if (parts & ID_INPUT)
        id->place = node_top(object);
}

static void set_code_parts(struct kernel_id *id, const struct node *code, enum id_part parts)
{
    if (parts & (ID_NAME | ID_FAMILY)) {
        id->name = span_chars((parts & ID_NAME ? code->name : node_family(code))->text);
        id->kind = code->kind;
    }
    if (parts & ID_TUNING)
        id->tuning = tuning_of(code);
}

struct kernel_id kernel_id_of(struct node *node, enum id_part parts)
{
    struct kernel_id id = {0};
    set_object_parts(&id, object_of(node), parts);
    set_code_parts(&id, node, parts);
    return id;
}

/* Its symbol; or for a shader that is a file of its own, the file's name. Else empty. */
static struct span module_name(struct arena *arena, struct node *kernel)
{
    struct node *object = object_of(kernel);
    if (node_module(object).size || !node_identity(object)->fingerprint ||
        object->kind != KIND_FILE)
        return node_module(object);
    return path_last_part(span_of(path_label(arena, object)));
}

struct kernel_id kernel_id_across_builds(struct store *store, struct node *node, enum id_part parts)
{
    struct kernel_id id = {0};
    if (parts & ID_NAME)
        id.name = span_chars(store_name(store, node_name(node))->text);
    if (parts & ID_TARGET)
        id.target = span_chars(store_name(store, node_target(node))->text);
    if (parts & ID_OBJECT_KIND)
        id.object_kind = node_kind(object_of(node));
    if (parts & ID_MODULE) {
        struct arena scratch = {0};
        const struct span module = module_name(&scratch, node);
        id.module = module.size ? (uintptr_t)store_name(store, module) : 0;
        arena_free(&scratch);
    }
    return id;
}

static int compare_addresses(const void *a, const void *b)
{
    return compare_u64((uintptr_t)a, (uintptr_t)b);
}

int compare_kernel_ids(const struct kernel_id *a, const struct kernel_id *b)
{
    if (a->name != b->name)
        return compare_addresses(a->name, b->name);
    if (a->target != b->target) {
        const int order = strcmp(a->target, b->target);
        return order ? order : compare_addresses(a->target, b->target);
    }
    if (a->object_kind != b->object_kind)
        return compare_u64(kind_info(a->object_kind)->rank, kind_info(b->object_kind)->rank);
    if (a->module != b->module)
        return compare_u64(a->module, b->module);
    if (a->tuning != b->tuning)
        return compare_addresses(a->tuning, b->tuning);
    if (a->place != b->place)
        return compare_addresses(a->place, b->place);
    return compare_u64(a->kind, b->kind);
}

bool have_same_id(struct node *a, struct node *b, enum id_part parts)
{
    const struct kernel_id x = kernel_id_of(a, parts), y = kernel_id_of(b, parts);
    return memcmp(&x, &y, sizeof x) == 0;
}

/* ---- Groups ---- */

_Static_assert(sizeof(struct kernel_id) ==
                   4 * sizeof(void *) + sizeof(uint64_t) + 2 * sizeof(enum kind),
               "an id is compared and hashed as bytes, so it must have no padding");

/* They are a third of the size of the ids, and so sort faster. The result is to be freed. */
static XXH128_hash_t *hash_ids(const struct task *task, const struct nodes *nodes,
                               enum id_part parts)
{
    XXH128_hash_t *hashes = allocate(nodes->count, sizeof *hashes);
    struct kernel_id id = {0};
    struct node *object = NULL;
    for (size_t i = 0; i < nodes->count && !task_is_cancelled(task); i++) {
        if (object_of(nodes->items[i]) != object) {
            object = object_of(nodes->items[i]);
            set_object_parts(&id, object, parts);
        }
        set_code_parts(&id, nodes->items[i], parts);
        hashes[i] = XXH3_128bits(&id, sizeof id);
    }
    return hashes;
}

static bool are_equal(XXH128_hash_t a, XXH128_hash_t b)
{
    return a.low64 == b.low64 && a.high64 == b.high64;
}

static int by_hash(const void *left, const void *right, void *context)
{
    const XXH128_hash_t *hashes = context;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    if (hashes[a].low64 != hashes[b].low64)
        return hashes[a].low64 < hashes[b].low64 ? -1 : 1;
    if (hashes[a].high64 != hashes[b].high64)
        return compare_u64(hashes[a].high64, hashes[b].high64);
    return compare_u64(a, b);
}

static struct groups group_equal_ids(const struct task *task, struct arena *arena,
                                     const struct nodes *nodes, enum id_part parts)
{
    XXH128_hash_t *hashes = hash_ids(task, nodes, parts);
    uint32_t *members = arena_allocate(arena, nodes->count, sizeof *members);
    for (uint32_t i = 0; i < nodes->count; i++)
        members[i] = i;
    long_sort(members, nodes->count, sizeof *members, by_hash, hashes, task->cancel);

    /* For the first member of each group: where the group starts and ends in `members`. */
    struct run {
        uint32_t start, end;
    } *runs = allocate(nodes->count, sizeof *runs);
    struct groups groups = {0};
    size_t count = 0;
    for (uint32_t start = 0, end = 0; end < nodes->count && !task_is_cancelled(task); start = end) {
        while (end < nodes->count && are_equal(hashes[members[end]], hashes[members[start]]))
            end++;
        runs[members[start]] = (struct run){start, end};
        count++;
    }
    free(hashes);
    RESERVE_IN(arena, &groups, count);
    for (const struct run *run = runs; run < runs + nodes->count; run++)
        if (run->end)
            PUSH_IN(arena, &groups, ((struct group){members + run->start, run->end - run->start}));
    free(runs);
    return task_is_cancelled(task) ? (struct groups){0} : groups;
}

struct node *group_first(const struct nodes *nodes, struct group group)
{
    return nodes->items[group.members[0]];
}

struct nodes group_members(struct arena *arena, const struct nodes *nodes, struct group group)
{
    struct nodes members = {arena_allocate(arena, group.count, sizeof(struct node *)), group.count,
                            group.count};
    for (size_t i = 0; i < group.count; i++)
        members.items[i] = nodes->items[group.members[i]];
    return members;
}

struct group subgroup(struct arena *arena, struct group whole, struct group part)
{
    uint32_t *members = arena_allocate(arena, part.count, sizeof *members);
    for (size_t i = 0; i < part.count; i++)
        members[i] = whole.members[part.members[i]];
    return (struct group){members, part.count};
}

static bool has_several_modules(const struct nodes *code, struct group group)
{
    const uint64_t first = module_of(group_first(code, group));
    for (size_t i = 1; i < group.count; i++)
        if (module_of(code->items[group.members[i]]) != first)
            return true;
    return false;
}

bool are_namesakes(const struct task *task, const struct nodes *kernels)
{
    struct arena scratch = {0};
    const struct groups images = group_equal_ids(task, &scratch, kernels, ID_IMAGE);
    bool collide = false;
    for (size_t i = 0; i < images.count && !collide; i++)
        collide = has_several_modules(kernels, images.items[i]);
    arena_free(&scratch);
    return collide;
}

/* Whether all are static, and are in several fatbins, each of which comes from one source file. */
static bool are_static_namesakes(const struct nodes *code, struct group name)
{
    const struct node *first = group_first(code, name);
    bool has_several = false;
    for (size_t i = 0; i < name.count; i++) {
        const struct node *kernel = code->items[name.members[i]], *unit = kernel->parent->parent;
        if (!(kernel->flags & NODE_IS_STATIC) || object_is_unlinked(kernel->parent) || !unit ||
            !kind_info(node_kind(unit))->picks_one_image)
            return false;
        has_several |= unit != first->parent->parent;
    }
    return has_several;
}

/* Adds the kernels of one name as one group, or as several if they are namesakes. */
static void add_by_module(const struct task *task, struct arena *arena, struct groups *groups,
                          const struct nodes *code, struct group name, bool are_static)
{
    struct arena scratch = {0};
    const struct nodes kernels = group_members(&scratch, code, name);
    struct groups modules = {0};
    if (are_static || are_namesakes(task, &kernels))
        modules = group_equal_ids(task, &scratch, &kernels, are_static ? ID_UNIT : ID_MODULE);
    else
        PUSH_IN(arena, groups, name);
    for (size_t i = 0; i < modules.count; i++)
        PUSH_IN(arena, groups, subgroup(arena, name, modules.items[i]));
    arena_free(&scratch);
}

struct groups group_nodes(const struct task *task, struct arena *arena, const struct nodes *nodes,
                          enum id_part parts)
{
    const struct groups names = group_equal_ids(task, arena, nodes, parts & ~(unsigned)ID_MODULE);
    if (!(parts & ID_MODULE))
        return names;
    struct groups groups = {0};
    RESERVE_IN(arena, &groups, names.count);
    for (size_t i = 0; i < names.count && !task_is_cancelled(task); i++) {
        const bool are_static = (parts & ID_PROGRAM) && are_static_namesakes(nodes, names.items[i]);
        if (are_static || has_several_modules(nodes, names.items[i]))
            add_by_module(task, arena, &groups, nodes, names.items[i], are_static);
        else
            PUSH_IN(arena, &groups, names.items[i]);
    }
    return task_is_cancelled(task) ? (struct groups){0} : groups;
}

/* ---- Demangling ahead ---- */

enum { NAMES_PER_TURN = 256 };

struct demangling {
    const struct task *task;
    const struct nodes *code;
};

static void demangle_some(void *context, size_t turn)
{
    const struct demangling *demangling = context;
    const size_t first = turn * NAMES_PER_TURN;
    const size_t end = min_u64(first + NAMES_PER_TURN, demangling->code->count);
    for (size_t i = first; i < end && !task_is_cancelled(demangling->task); i++)
        node_family(demangling->code->items[i]);
}

void demangle_all(const struct task *task, const struct nodes *code)
{
    if (code->count)
        parallel_for(code->items[0]->document->settings.threads, code->count / NAMES_PER_TURN + 1,
                     demangle_some, &(struct demangling){task, code});
}
