#include "src/diff/program_pairs.h"

#include <ctype.h>

#include "src/base/text.h"
#include "src/engine/mapped_file.h"
#include "src/tree/kernel_id.h"
#include "src/tree/programs.h"

enum { MAX_PATH_PARTS = 12, HASH_DIGITS = 8 };

struct candidate {
    size_t index;
    enum side side;
    struct span path, key;
    const struct candidate *partner;
};

/* auditwheel makes libgomp-a34b3233.so.1 of libgomp.so.1. */
static bool starts_with_hash(struct span text)
{
    size_t digits = 0;
    while (isxdigit(span_byte(text, 1 + digits)))
        digits++;
    return span_byte(text, 0) == '-' && digits == HASH_DIGITS;
}

/* Alike for python3.11/libx.so.1 and python3.12/libx.so.2.0. */
static struct span without_versions(struct arena *arena, struct span path)
{
    struct text kept = {.arena = arena};
    for (size_t i = 0; i < path.size; i++) {
        if (starts_with_hash(span_from(path, i)))
            i += HASH_DIGITS;
        else if (is_path_separator(path.data[i]))
            text_put(&kept, "/");
        else if (!is_digit(path.data[i]) && path.data[i] != '.')
            text_add(&kept, span_slice(path, i, 1));
    }
    return text_span(&kept);
}

static int by_key(const void *left, const void *right)
{
    return span_compare((*(struct candidate *const *)left)->key,
                        (*(struct candidate *const *)right)->key);
}

/* Pairs those that alone have their key, one in each build. Returns how many are still single. */
static size_t pair_by_key(struct candidate **singles, size_t count)
{
    sort_array(singles, count, sizeof(struct candidate *), by_key);
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && span_equal(singles[end]->key, singles[first]->key))
            end++;
        struct candidate *a = singles[first], *b = singles[end - 1];
        if (end - first == 2 && a->side != b->side) {
            a->partner = b;
            b->partner = a;
            continue;
        }
        for (size_t i = first; i < end; i++)
            singles[kept++] = singles[i];
    }
    return kept;
}

static void pair_candidates(const struct task *task, struct candidate *all, size_t count)
{
    struct arena arena = {0};
    struct candidate **singles = arena_allocate(&arena, count, sizeof(struct candidate *));
    for (size_t i = 0; i < count; i++)
        singles[i] = &all[i];
    if (count == SIDES) /* two lone programs are compared whatever their names are */
        count = pair_by_key(singles, count);
    for (size_t parts = MAX_PATH_PARTS; parts && !task_is_cancelled(task); parts--) {
        for (size_t i = 0; i < count; i++)
            singles[i]->key = path_ending(singles[i]->path, parts);
        count = pair_by_key(singles, count);
        struct arena keys = {0};
        for (size_t i = 0; i < count; i++)
            singles[i]->key = without_versions(&keys, singles[i]->key);
        count = pair_by_key(singles, count);
        arena_free(&keys);
    }
    arena_free(&arena);
}

struct program_pairs pair_programs(const struct task *task, struct arena *arena,
                                   const struct nodes programs[SIDES])
{
    struct arena scratch = {0};
    VECTOR(struct candidate) all = {0};
    for (enum side side = OLD; side < SIDES; side++)
        for (size_t i = 0; i < programs[side].count; i++)
            PUSH_IN(&scratch, &all,
                    ((struct candidate){i, side,
                                        .path = program_path(&scratch, programs[side].items[i])}));
    pair_candidates(task, all.items, all.count);
    struct program_pairs pairs = {0};
    for (size_t i = 0; i < all.count; i++) {
        const struct candidate *next = &all.items[i];
        if (next->side == OLD && next->partner)
            continue;
        struct program_pair pair = {{next->partner ? next->partner->index : NOT_FOUND, NOT_FOUND}};
        pair.index[next->side] = next->index;
        PUSH_IN(arena, &pairs, pair);
    }
    arena_free(&scratch);
    return pairs;
}

/* ---- For a pairing of kernels ---- */

/* "libfoo.so" for "lib/libfoo.so.12". */
static struct span program_name(struct arena *arena, struct node *node)
{
    struct span path = program_member(arena, object_of(node));
    if (!path.size)
        path = span_of(node_file(node)->path);
    path = span_from(path, span_find_last(path, '/') + 1);
    const size_t version = span_find(path, SPAN(".so."));
    return version == NOT_FOUND ? path : span_slice(path, 0, version + strlen(".so"));
}

static bool is_one_program(const struct nodes *objects)
{
    for (size_t i = 1; i < objects->count; i++)
        if (!program_of(objects->items[i]) ||
            program_of(objects->items[i]) != program_of(objects->items[0]))
            return false;
    return objects->count > 0;
}

bool has_one_program_each(const struct nodes objects[SIDES])
{
    return is_one_program(&objects[OLD]) && is_one_program(&objects[NEW]);
}

struct listed_program {
    struct node *object;
    struct span name, path;
    size_t folders; /* the start of the path, which all of that name share; or else NOT_FOUND */
};

static int by_name_and_path(const void *left, const void *right)
{
    const struct listed_program *a = left, *b = right;
    const int order = span_compare(a->name, b->name);
    return order ? order : span_compare(a->path, b->path);
}

static size_t common_folders(struct span a, struct span b)
{
    size_t size = 0;
    for (size_t i = 0; i < min_u64(a.size, b.size) && a.data[i] == b.data[i]; i++)
        if (is_path_separator(a.data[i]))
            size = i + 1;
    return size;
}

/* In the order of `firsts`, to which it adds an object of each program. */
static struct listed_program *list_programs(const struct task *task, struct arena *arena,
                                            const struct nodes *objects, struct nodes *firsts)
{
    const struct groups groups = group_nodes(task, arena, objects, ID_PROGRAM);
    struct listed_program *all = arena_allocate(arena, groups.count, sizeof *all);
    for (size_t i = 0; i < groups.count; i++) {
        struct node *object = group_first(objects, groups.items[i]);
        all[i] = (struct listed_program){object, program_name(arena, object),
                                         program_path(arena, object), NOT_FOUND};
    }
    sort_array(all, groups.count, sizeof *all, by_name_and_path);
    for (size_t first = 0, end = 0; first < groups.count; first = end) {
        for (; end < groups.count && span_equal(all[end].name, all[first].name); end++)
            PUSH_IN(arena, firsts, all[end].object);
        for (size_t i = first; i < end && end - first > 1; i++)
            all[i].folders = common_folders(all[first].path, all[end - 1].path);
    }
    return all;
}

/* "avx2/libx.so" for "lib/avx2/libx.so.1", beside "lib/sse/libx.so.1". */
static struct span name_with_folders(struct arena *arena, const struct listed_program *program)
{
    const struct span rest = span_from(program->path, program->folders);
    return span_of(arena_print(arena, "%.*s%.*s",
                               SPAN_PRINT(span_slice(rest, 0, common_folders(rest, rest))),
                               SPAN_PRINT(program->name)));
}

struct paired_programs list_paired_programs(const struct task *task, struct arena *arena,
                                            const struct nodes objects[SIDES])
{
    struct paired_programs all = {0};
    if (has_one_program_each(objects))
        return all;
    struct nodes firsts[SIDES] = {0};
    const struct listed_program *listed[SIDES];
    for (enum side side = OLD; side < SIDES; side++)
        listed[side] = list_programs(task, arena, &objects[side], &firsts[side]);
    const struct program_pairs pairs = pair_programs(task, arena, firsts);
    for (size_t i = 0; i < pairs.count; i++) {
        const struct program_pair *pair = &pairs.items[i];
        if (pair->index[OLD] == NOT_FOUND || pair->index[NEW] == NOT_FOUND)
            continue;
        const struct listed_program *old = &listed[OLD][pair->index[OLD]],
                                    *new = &listed[NEW][pair->index[NEW]];
        const struct listed_program *namer =
            new->folders == NOT_FOUND && old->folders != NOT_FOUND ? old : new;
        struct paired_program paired = {.pair = pair,
                                        .name = name_with_folders(arena, namer),
                                        .is_variant = namer->folders != NOT_FOUND};
        for (enum side side = OLD; side < SIDES; side++) {
            paired.key = program_key(listed[side][pair->index[side]].object);
            PUSH_IN(arena, &all, paired);
        }
    }
    sort_array(all.items, all.count, sizeof *all.items, compare_pointers);
    return all;
}

const struct paired_program *paired_program_of(const struct paired_programs *programs,
                                               struct node *node)
{
    if (!programs->count)
        return NULL;
    const struct paired_program key = {.key = program_key(object_of(node))};
    return find_sorted(&key, programs->items, programs->count, sizeof key, compare_pointers);
}

struct span name_in_both_builds(struct arena *arena, const struct paired_programs *programs,
                                struct node *node)
{
    const struct paired_program *paired = paired_program_of(programs, node);
    return paired ? paired->name : program_name(arena, node);
}
