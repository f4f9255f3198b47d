#include "src/diff/pairing.h"

#include <stdlib.h>

#include "parsers/intel/target.h"
#include "src/base/long_sort.h"
#include "src/code/calls.h"
#include "src/code/digests.h"
#include "src/code/fingerprints.h"
#include "src/code/kernel_counts.h"
#include "src/code/shared_use.h"
#include "src/engine/load.h"
#include "src/engine/slots.h"
#include "src/names/names.h"
#include "src/tree/kernel_id.h"
#include "src/tree/programs.h"
#include "src/tree/recorded.h"

/* A kernel or an object of either build. */
struct entry {
    struct node *node;
    /* Its id, in one store for both builds. The kernels of an object share all but the name. */
    const char *name; /* the stable one; NULL for an object */
    struct kernel_id *id;
    const struct paired_program *program; /* NULL if that has no partner */
    uint64_t digest;
    uint32_t order;
    uint8_t side;       /* enum side */
    bool has_namesakes; /* only then does its module count */
    bool has_own_name;  /* which the other build has for no image */
    bool is_copy;       /* which has it in another program */
};

struct entries {
    struct entry *items;
    size_t count, capacity;
};

struct pairer {
    struct task *task;
    struct arena *arena, scratch;
    struct store *store;
    struct pairing *result;
    struct entries entries;
    struct entries own[SIDES], damaged[SIDES]; /* images that one build lacks, or has in part */
    struct entries unequal;                    /* objects that have no equal in the other build */
    struct nodes unequal_nodes;                /* the same, by address */
    struct entries lone;                       /* kernels, each with its difference as its order */
    bool has_functions;                        /* all of them are compared like kernels */
    bool is_narrowed;                          /* to some kernels, by name */
    bool is_partial;                           /* the builds are still being read */
};

/* ---- Order ---- */

static int compare_images(const void *left, const void *right)
{
    const struct kernel_id *a = ((const struct entry *)left)->id,
                           *b = ((const struct entry *)right)->id;
    return compare_kernel_ids(
        &(struct kernel_id){.target = a->target, .object_kind = a->object_kind},
        &(struct kernel_id){.target = b->target, .object_kind = b->object_kind});
}

static int compare_ids(const struct entry *a, const struct entry *b)
{
    if (a->name != b->name)
        return compare_u64((uintptr_t)a->name, (uintptr_t)b->name);
    return compare_kernel_ids(a->id, b->id);
}

/* Types and names are left out: they may hold what differs from build to build. */
int compare_layouts(const struct node *a, const struct node *b, enum slot_role role)
{
    struct span rest[SIDES] = {a->info.slots->text, b->info.slots->text};
    for (struct slot x, y;;) {
        const bool has_x = slots_next(&rest[OLD], role, &x),
                   has_y = slots_next(&rest[NEW], role, &y);
        if (!has_x || !has_y)
            return (int)has_x - (int)has_y;
        if (x.position != y.position)
            return compare_u64(x.position, y.position);
        if (x.size != y.size)
            return compare_u64(x.size, y.size);
    }
}

static int compare_contents(const struct entry *a, const struct entry *b)
{
    int order = compare_u64(a->digest, b->digest);
    if (order || !a->name)
        return order;
    order = compare_recorded_figures(a->node, b->node);
    if (order || span_equal(a->node->info.slots->text, b->node->info.slots->text))
        return order;
    order = compare_layouts(a->node, b->node, SLOT_PARAMETER);
    return order ? order : compare_layouts(a->node, b->node, SLOT_BINDING);
}

static int compare_entries(const void *left, const void *right, void *context)
{
    (void)context;
    const struct entry *a = left, *b = right;
    int order = compare_ids(a, b);
    if (!order)
        order = compare_contents(a, b);
    return order ? order : compare_u64(a->order, b->order);
}

static int by_name_and_digest(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    const int order = compare_ids(a, b);
    return order ? order : compare_u64(a->digest, b->digest);
}

/* ---- Entries ---- */

/* A name of one build, and the entries that have it. */
struct spelling {
    const struct name *stable, *loose;
    struct extent entries;
    enum side side;
};

struct spellings {
    struct spelling *items;
    size_t count, capacity;
};

static struct kernel_id *id_of_object(struct pairer *pairer, struct node *object)
{
    enum id_part parts = ID_IMAGE;
    if (pairer->result->ignores_targets)
        parts = kind_is_machine_code(node_kind(object)) ? 0 : ID_OBJECT_KIND;
    struct kernel_id *id = store_allocate(pairer->store, sizeof *id);
    *id = kernel_id_across_builds(pairer->store, object, parts);
    return id;
}

static void add_entry(struct pairer *pairer, struct node *node, const char *name,
                      struct kernel_id *id, enum side side)
{
    const bool has_own_digest =
        name || (is_compared_whole(node) && has_digest(node, &exact_digests));
    const struct entry entry = {.node = node,
                                .program = paired_program_of(&pairer->result->programs, node),
                                .name = name,
                                .id = id,
                                .digest = has_own_digest ? exact_digest(node) : 0,
                                .order = (uint32_t)pairer->entries.count,
                                .side = (uint8_t)side};
    PUSH(&pairer->entries, entry);
}

/* Objects that the selection leaves out are never opened. */
static bool awaits_opening(const struct selection *selection, const struct node *node)
{
    if (!node_tally(node, TALLY_UNOPENED) || !selection_wants(selection, node))
        return false;
    bool awaits = !node_is_open(node);
    for (size_t i = 0; i < node_child_count(node) && !awaits; i++)
        awaits = awaits_opening(selection, node_child(node, i));
    return awaits;
}

static void add_build(struct pairer *pairer, const struct selection *selection, enum side side,
                      struct spellings *spellings)
{
    const struct nodes objects = pairer->result->objects[side];
    const struct nodes code = pairer->result->code[side] = select_code(pairer->task, selection);
    pairer->is_partial |= awaits_opening(selection, selection->root);
    for (size_t i = 0; i < objects.count; i++)
        add_entry(pairer, objects.items[i], NULL, id_of_object(pairer, objects.items[i]), side);

    struct arena arena = {0};
    struct kernel_id **ids = arena_allocate(&arena, code.count, sizeof(struct kernel_id *));
    for (size_t i = 0; i < code.count; i++) {
        struct node *object = code.items[i]->parent;
        const bool is_as_before = i && object == code.items[i - 1]->parent;
        ids[i] = is_as_before ? ids[i - 1] : id_of_object(pairer, object);
    }
    demangle_all(pairer->task, &code);
    const struct groups names = group_nodes(pairer->task, &arena, &code, ID_NAME);
    for (size_t i = 0; i < names.count && !task_is_cancelled(pairer->task); i++) {
        const struct group copies = names.items[i];
        const struct span text =
            name_stable(&pairer->scratch, node_demangled(group_first(&code, copies))->text);
        struct spelling spelling = {.stable = store_name(pairer->store, text),
                                    .entries.offset = pairer->entries.count,
                                    .side = side};
        for (size_t k = 0; k < copies.count; k++)
            if (has_digest(code.items[copies.members[k]], &exact_digests))
                add_entry(pairer, code.items[copies.members[k]], span_chars(spelling.stable->text),
                          ids[copies.members[k]], side);
        spelling.entries.size = pairer->entries.count - spelling.entries.offset;
        PUSH(spellings, spelling);
        arena_reset(&pairer->scratch);
    }
    arena_free(&arena);
}

static int by_spelling(const void *left, const void *right)
{
    const struct spelling *a = left, *b = right;
    if (a->loose != b->loose)
        return compare_u64((uintptr_t)a->loose, (uintptr_t)b->loose);
    if (a->stable != b->stable)
        return compare_u64((uintptr_t)a->stable, (uintptr_t)b->stable);
    return compare_u64(a->side, b->side);
}

/* Keeps those that only one build has, and gives them their loose names. */
static void keep_one_sided(struct pairer *pairer, struct spellings *spellings)
{
    struct spelling *all = spellings->items;
    sort_array(all, spellings->count, sizeof *all, by_spelling);
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < spellings->count; first = end) {
        while (end < spellings->count && all[end].stable == all[first].stable)
            end++;
        if (all[first].side != all[end - 1].side)
            continue;
        const struct name *loose = store_name(
            pairer->store, name_without_long_long(&pairer->scratch, all[first].stable->text));
        for (size_t i = first; i < end; i++, kept++) {
            all[kept] = all[i];
            all[kept].loose = loose;
        }
        arena_reset(&pairer->scratch);
    }
    spellings->count = kept;
}

/* int64_t is long on Linux, and long long on Windows. */
static void pair_across_platforms(struct pairer *pairer, struct spellings *spellings)
{
    keep_one_sided(pairer, spellings);
    const struct spelling *all = spellings->items;
    for (size_t i = 0; i < spellings->count; i++)
        for (size_t k = 0; k < all[i].entries.size; k++)
            pairer->entries.items[all[i].entries.offset + k].has_own_name = true;
    sort_array(spellings->items, spellings->count, sizeof *all, by_spelling);
    for (size_t first = 0, end = 0; first < spellings->count; first = end) {
        size_t names[SIDES] = {0};
        for (; end < spellings->count && all[end].loose == all[first].loose; end++)
            names[all[end].side] += end == first || all[end].stable != all[end - 1].stable;
        for (size_t i = first; names[OLD] == 1 && names[NEW] == 1 && i < end; i++)
            for (size_t k = 0; k < all[i].entries.size; k++)
                pairer->entries.items[all[i].entries.offset + k].name =
                    span_chars(all[first].stable->text);
    }
}

/* A snapshot of version 1 names Intel's products and not their chips, so both builds go by those.
 */
static void pair_by_product(struct pairer *pairer)
{
    struct entry *const all = pairer->entries.items;
    bool lacks_chips = false;
    for (size_t i = 0; i < pairer->entries.count && !lacks_chips; i++)
        lacks_chips = !all[i].name && chip_is_unrecorded(all[i].node);
    for (size_t i = 0; i < pairer->entries.count && lacks_chips; i++) {
        const struct span product = intel_product(node_target(all[i].node));
        if (product.size)
            all[i].id->target = span_chars(store_name(pairer->store, product)->text);
    }
}

/* ---- Runs: the entries of one name and image ---- */

static size_t run_length(const struct entries *entries, size_t first)
{
    size_t end = first + 1;
    while (end < entries->count && !compare_ids(&entries->items[first], &entries->items[end]))
        end++;
    return end - first;
}

/* The same for both builds; NULL for all programs that have no partner. */
static const void *place_of(const struct entry *entry)
{
    return entry->program ? entry->program->pair : NULL;
}

static int by_place(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    const int order = compare_u64((uintptr_t)place_of(a), (uintptr_t)place_of(b));
    return order ? order : compare_u64(a->side, b->side);
}

/* The program that alone has a kernel in one build, if it has a partner and is no variant. */
static const struct paired_program *sole_holder(const struct entry *run, size_t count,
                                                enum side side)
{
    const struct entry *holder = NULL;
    for (const struct entry *each = run; each < run + count; each++) {
        if (each->side == side && holder && place_of(each) != place_of(holder))
            return NULL;
        holder = each->side == side ? each : holder;
    }
    for (size_t i = 0; holder && i < count; i++)
        if (run[i].side != side && place_of(&run[i]) == place_of(holder))
            return NULL;
    return holder && holder->program && !holder->program->is_variant ? holder->program : NULL;
}

struct merge {
    const void *key; /* see program_key */
    const struct paired_program *into;
};

static int by_merged_program(const void *left, const void *right)
{
    const int order = compare_pointers(left, right);
    return order ? order
                 : span_compare(((const struct merge *)left)->into->name,
                                ((const struct merge *)right)->into->name);
}

/*
 * A program with no partner counts as part of the one that it was merged into, or split from. Else
 * a kernel that both had, as many have cub::EmptyKernel, would seem to have lost a copy.
 */
static void follow_merges(struct pairer *pairer)
{
    struct entry *const all = pairer->entries.items;
    VECTOR(struct merge) merges = {0};
    for (size_t first = 0, count; first < pairer->entries.count; first += count) {
        count = run_length(&pairer->entries, first);
        const struct paired_program *holders[SIDES] = {sole_holder(all + first, count, OLD),
                                                       sole_holder(all + first, count, NEW)};
        for (const struct entry *each = all + first; each < all + first + count; each++)
            if (each->name && !each->program && holders[other_side(each->side)])
                PUSH(&merges, ((struct merge){program_key(each->node->parent),
                                              holders[other_side(each->side)]}));
    }
    sort_array(merges.items, merges.count, sizeof *merges.items, by_merged_program);
    for (size_t i = 0; i < pairer->entries.count && merges.count; i++) {
        const void *key = program_key(object_of(all[i].node));
        const size_t at =
            lower_bound(&key, merges.items, merges.count, sizeof *merges.items, compare_pointers);
        if (at < merges.count && merges.items[at].key == key)
            all[i].program = merges.items[at].into;
    }
    free(merges.items);
}

/*
 * A kernel that several programs have is compared in each, so that one copy cannot stand for
 * another. But one that has left a program for another is compared across them, unless those are
 * variants of one library.
 */
static void place_in_programs(struct pairer *pairer, struct entry *run, size_t count)
{
    sort_array(run, count, sizeof *run, by_place);
    bool is_there[SIDES] = {false}, is_alone[SIDES] = {false};
    bool *may_move = arena_allocate(&pairer->scratch, count, sizeof *may_move);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && place_of(&run[end]) == place_of(&run[first]))
            end++;
        const struct paired_program *program = run[first].program;
        for (size_t i = first; i < end; i++) {
            may_move[i] =
                !program || (run[first].side == run[end - 1].side && !program->is_variant);
            is_there[run[i].side] = true;
            is_alone[run[i].side] |= may_move[i];
        }
    }
    for (size_t i = 0; i < count; i++) {
        struct kernel_id *own = store_allocate(pairer->store, sizeof *own);
        *own = *run[i].id;
        own->place = may_move[i] && is_alone[OLD] && is_alone[NEW] ? NULL : place_of(&run[i]);
        run[i].id = own;
        run[i].is_copy = is_there[OLD] && is_there[NEW];
    }
    qsort_r(run, count, sizeof *run, compare_entries, NULL);
}

static void separate_programs(struct pairer *pairer, const struct entries *entries)
{
    for (size_t first = 0, count; first < entries->count && !task_is_cancelled(pairer->task);
         first += count) {
        struct entry *run = &entries->items[first];
        count = run_length(entries, first);
        bool has_several = false;
        for (size_t i = 1; run->name && i < count; i++)
            has_several |= place_of(&run[i]) != place_of(run);
        if (has_several)
            place_in_programs(pairer, run, count);
        arena_reset(&pairer->scratch);
    }
}

static bool has_namesakes(struct pairer *pairer, const struct entry *run, size_t count)
{
    struct nodes kernels[SIDES] = {0};
    for (size_t i = 0; i < count; i++)
        PUSH_IN(&pairer->scratch, &kernels[run[i].side], run[i].node);
    return are_namesakes(pairer->task, &kernels[OLD]) || are_namesakes(pairer->task, &kernels[NEW]);
}

/* If one build has no names for its modules, those of the other are of no use. */
static void name_modules(struct pairer *pairer, struct entry *run, size_t count)
{
    bool is_there[SIDES] = {false}, has_names[SIDES] = {false};
    for (struct entry *entry = run; entry < run + count; entry++) {
        entry->has_namesakes = true;
        struct kernel_id *own = store_allocate(pairer->store, sizeof *own);
        *own = *entry->id;
        own->module = kernel_id_across_builds(pairer->store, entry->node, ID_MODULE).module;
        entry->id = own;
        is_there[entry->side] = true;
        has_names[entry->side] |= entry->id->module != 0;
    }
    if (is_there[OLD] && is_there[NEW] && has_names[OLD] != has_names[NEW])
        for (size_t i = 0; i < count; i++)
            run[i].id->module = 0;
    qsort_r(run, count, sizeof *run, compare_entries, NULL);
}

static void separate_namesakes(struct pairer *pairer)
{
    for (size_t first = 0, count; first < pairer->entries.count && !task_is_cancelled(pairer->task);
         first += count) {
        struct entry *run = &pairer->entries.items[first];
        count = run_length(&pairer->entries, first);
        bool has_modules = false;
        for (size_t i = 0; run->name && i < count; i++)
            has_modules |= kernel_id_of(run[i].node, ID_MODULE).module != 0;
        if (has_modules && has_namesakes(pairer, run, count))
            name_modules(pairer, run, count);
        arena_reset(&pairer->scratch);
    }
}

/* The first of each content that only one build has, and the last entry of each build. */
struct leftovers {
    struct nodes unmatched[SIDES];
    struct node *any[SIDES];
};

/* A name can stand many times for one image, and not always for the same code. */
static struct leftovers leftovers_of(struct arena *arena, const struct entry *run, size_t count)
{
    struct leftovers left = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool has[SIDES] = {false};
        for (; end < count && !compare_contents(&run[first], &run[end]); end++) {
            has[run[end].side] = true;
            left.any[run[end].side] = run[end].node;
        }
        if (has[OLD] != has[NEW] && run[first].digest)
            PUSH_IN(arena, &left.unmatched[run[first].side], run[first].node);
    }
    return left;
}

static bool has_image_of(const struct entries *images, const struct entry *entry)
{
    return find_sorted(entry, images->items, images->count, sizeof *entry, compare_images);
}

static void add_one_sided(struct pairer *pairer, const struct entry *entry)
{
    struct difference difference = {0};
    difference.pair[entry->side] = entry->node;
    if (has_image_of(&pairer->own[entry->side], entry))
        difference.absence = ABSENCE_OF_TARGET;
    else if (has_image_of(&pairer->damaged[other_side(entry->side)], entry))
        difference.absence = ABSENCE_DOUBTFUL;
    else if (entry->is_copy && !entry->has_namesakes)
        difference.absence = ABSENCE_OF_COPY;
    if (!difference.absence && entry->has_own_name) {
        PUSH(&pairer->lone, *entry);
        pairer->lone.items[pairer->lone.count - 1].order =
            (uint32_t)pairer->result->differences.count;
    }
    PUSH_IN(pairer->arena, &pairer->result->differences, difference);
}

static void add_pairs(struct pairer *pairer, const struct leftovers *left)
{
    const size_t count = max_u64(left->unmatched[OLD].count, left->unmatched[NEW].count);
    for (size_t i = 0; i < count; i++) {
        struct difference difference = {0};
        for (size_t side = 0; side < SIDES; side++)
            difference.pair[side] =
                i < left->unmatched[side].count ? left->unmatched[side].items[i] : left->any[side];
        PUSH_IN(pairer->arena, &pairer->result->differences, difference);
    }
}

/* Shaders that only their contents tell apart cannot be paired, so they are removed and added. */
static void add_unmatched(struct pairer *pairer, const struct entry *run,
                          const struct leftovers *left)
{
    struct entry entry = *run;
    for (entry.side = OLD; entry.side < SIDES; entry.side++) {
        for (size_t i = 0; i < left->unmatched[entry.side].count; i++) {
            entry.node = left->unmatched[entry.side].items[i];
            add_one_sided(pairer, &entry);
        }
    }
}

static bool have_same_functions(struct pairer *pairer, const struct entry *run, size_t count)
{
    const uint64_t digest = derive_functions_digest(pairer->task, run->node->parent);
    for (size_t i = 1; i < count; i++)
        if (derive_functions_digest(pairer->task, run[i].node->parent) != digest)
            return false;
    return digest != 0;
}

/* Whether it calls a function of its PTX module, of which any snapshot has a digest. */
static bool calls_in_text(const struct node *code)
{
    const struct fingerprint *print = fingerprint_of(code);
    const struct fingerprints *all = node_derived(code->parent, &all_fingerprints);
    for (uint32_t i = 0; print && node_kind(code->parent) == KIND_PTX && i < print->count; i++)
        if (print->targets[i] < node_code_count(code->parent) || !all->of[print->targets[i]].own)
            return true;
    return false;
}

/* An old snapshot has only the bytes of the code. A binary can show that there is no more to it. */
static void doubt_old_snapshots(struct pairer *pairer, const struct entry *run, size_t count)
{
    bool is_there[SIDES] = {false}, is_known = false, looks_out = false, calls = false;
    for (size_t i = 0; i < count; i++) {
        const struct fingerprint *print = fingerprint_of(run[i].node);
        is_there[run[i].side] = true;
        is_known |= print != NULL;
        looks_out |= print && (print->flags & PRINT_LOOKS_OUT);
        calls |= calls_in_text(run[i].node);
    }
    looks_out = looks_out || (calls && !have_same_functions(pairer, run, count));
    if (!is_there[OLD] || !is_there[NEW] || (is_known && !looks_out))
        return;
    for (size_t i = 0; i < count && object_has_references(run[i].node->parent); i++) {
        const bool has_print = fingerprint_of(run[i].node) != NULL;
        if (!has_print && node_is_restored(run[i].node->parent))
            PUSH_IN(pairer->arena, &pairer->result->uncompared, run[i].node->parent);
        if (has_print == is_known) /* the side that knows most */
            PUSH_IN(pairer->arena, &pairer->result->unvouched, run[i].node);
    }
}

/* The same code with the same tables reads another if those have moved, and its index strays. */
static void doubt_moved_tables(struct pairer *pairer, const struct entry *run, size_t count)
{
    uint64_t least[SIDES] = {UINT64_MAX, UINT64_MAX}, most[SIDES] = {0};
    uint64_t sources[SIDES] = {0}, link_order[SIDES] = {0};
    struct node *moved = NULL;
    for (const struct entry *each = run; each < run + count; each++) {
        if (!(fingerprint_of(each->node)->flags & PRINT_STRAYS))
            continue;
        const struct fingerprints *all = node_derived(each->node->parent, &all_fingerprints);
        least[each->side] = min_u64(least[each->side], all->order);
        most[each->side] = max_u64(most[each->side], all->order);
        sources[each->side] += all->sources;
        link_order[each->side] += all->link_order;
        moved = each->side == NEW ? each->node : moved;
    }
    if (!moved || !most[OLD] || (least[OLD] == least[NEW] && most[OLD] == most[NEW]))
        return;
    struct pairing *result = pairer->result;
    if (sources[OLD] == sources[NEW] && link_order[OLD] != link_order[NEW]) {
        PUSH_IN(pairer->arena, &result->relinked, moved->parent);
    } else {
        PUSH_IN(pairer->arena, &result->uncompared, moved->parent);
        PUSH_IN(pairer->arena, &result->unvouched, moved);
    }
}

static void compare_copies(struct pairer *pairer, struct entry *run, size_t count)
{
    bool has_prints = true, has_hashes = true;
    for (size_t i = 0; i < count; i++) {
        has_prints &= fingerprint_of(run[i].node) != NULL;
        has_hashes &= has_digest(run[i].node, &loose_digests);
    }
    for (size_t i = 0; i < count; i++)
        if (has_prints)
            run[i].digest = max_u64(whole_print(fingerprint_of(run[i].node)), 1);
        else if (has_hashes)
            run[i].digest = stable_digest(run[i].node);
    if (!has_prints && !pairer->is_partial)
        doubt_old_snapshots(pairer, run, count);
    qsort_r(run, count, sizeof *run, compare_entries, NULL);
    const struct leftovers left = leftovers_of(&pairer->scratch, run, count);
    if (has_prints && !left.unmatched[OLD].count && !left.unmatched[NEW].count)
        doubt_moved_tables(pairer, run, count);
    const bool is_one_pair = left.unmatched[OLD].count == 1 && left.unmatched[NEW].count == 1;
    if (run->has_namesakes && node_identity(run->node)->fingerprint && !is_one_pair)
        add_unmatched(pairer, run, &left);
    else if (left.any[OLD] && left.any[NEW])
        add_pairs(pairer, &left);
    else
        add_one_sided(pairer, run);
}

/* Those of an image's objects whose digest the other build lacks, or has only in another program.
 */
static struct entries unequal_objects(struct pairer *pairer, struct entries objects)
{
    struct entries unequal = {0};
    sort_array(objects.items, objects.count, sizeof *objects.items, by_name_and_digest);
    for (size_t first = 0, end = 0; first < objects.count; first = end) {
        const struct entry sample = objects.items[first];
        while (end < objects.count && objects.items[end].digest == sample.digest)
            end++;
        const struct entries equals = {objects.items + first, end - first, 0};
        place_in_programs(pairer, equals.items, equals.count);
        for (size_t start = 0, count; start < equals.count; start += count) {
            count = run_length(&equals, start);
            bool has[SIDES] = {false};
            for (size_t i = start; i < start + count; i++)
                has[equals.items[i].side] = true;
            for (size_t i = start; i < start + count && !(has[OLD] && has[NEW] && sample.digest);
                 i++) {
                equals.items[i].id = sample.id;
                PUSH_IN(&pairer->scratch, &unequal, equals.items[i]);
            }
        }
    }
    return unequal;
}

/* Finds the objects that have no byte-equal partner. Only there can callees or data differ. */
static void find_unequal(struct pairer *pairer, const struct entry *run, size_t count)
{
    struct entries objects = {0};
    for (size_t i = 0; i < count; i++) {
        if (!object_has_references(run[i].node) || !has_digest(run[i].node, &exact_digests))
            continue;
        PUSH_IN(&pairer->scratch, &objects, run[i]);
        objects.items[objects.count - 1].digest = object_digest(run[i].node);
    }
    objects = unequal_objects(pairer, objects);
    for (size_t i = 0; i < objects.count; i++) {
        PUSH(&pairer->unequal, objects.items[i]);
        PUSH(&pairer->unequal_nodes, objects.items[i].node);
    }
}

/* Of bitcode and the like, we can tell only whether a program has the same bytes in both builds. */
static void compare_opaque(struct pairer *pairer, struct entry *run, size_t count)
{
    struct entries opaque = {0};
    for (size_t i = 0; i < count; i++)
        if (run[i].digest)
            PUSH_IN(&pairer->scratch, &opaque, run[i]);
    const struct entries unequal = unequal_objects(pairer, opaque);
    sort_array(unequal.items, unequal.count, sizeof *run, by_place);
    sort_array(run, unequal.count ? count : 0, sizeof *run, by_place);
    for (size_t first = 0, end = 0; first < unequal.count; first = end) {
        struct entry partner = unequal.items[first];
        struct difference difference = {0};
        for (; end < unequal.count && place_of(&unequal.items[end]) == place_of(&partner); end++)
            if (!difference.pair[unequal.items[end].side])
                difference.pair[unequal.items[end].side] = unequal.items[end].node;
        partner.side = (uint8_t)other_side(partner.side);
        const struct entry *any = find_sorted(&partner, run, count, sizeof *run, by_place);
        if (!any) {
            add_one_sided(pairer, &unequal.items[first]);
            continue;
        }
        if (!difference.pair[partner.side])
            difference.pair[partner.side] = any->node;
        PUSH_IN(pairer->arena, &pairer->result->differences, difference);
    }
}

static void compare_image(struct pairer *pairer, struct entry *run, size_t count)
{
    size_t kernels = 0;
    bool can_compare = !pairer->is_narrowed;
    for (const struct entry *object = run; object < run + count; object++) {
        if (why_digest_unknown(object->node) &&
            !(pairer->is_narrowed && is_compared_whole(object->node))) {
            PUSH_IN(pairer->arena, &pairer->result->uncompared, object->node);
            can_compare = false;
        }
        kernels += node_own_kernels(object->node);
        const bool lacks_digests =
            node_child_count(object->node) && !has_digest(object->node, &exact_digests);
        pairer->is_partial |= node_awaits(object->node, &exact_digests);
        if (node_is_damaged(object->node) || node_is_unread(object->node) || lacks_digests)
            PUSH_IN(pairer->arena, &pairer->damaged[object->side], *object);
    }
    const struct leftovers left = leftovers_of(&pairer->scratch, run, count);
    if (left.any[OLD] && left.any[NEW]) {
        find_unequal(pairer, run, count);
        if (can_compare)
            compare_opaque(pairer, run, count);
        return;
    }
    PUSH_IN(pairer->arena, &pairer->own[run->side], *run);
    PUSH_IN(pairer->arena, &pairer->result->own_images[run->side], run->node);
    if (!kernels && !pairer->is_narrowed) /* otherwise its kernels are the rows */
        add_one_sided(pairer, run);
}

/* ---- What no kernel of its object reaches ---- */

/* Each entry is of a function or variable, and has the number of its fingerprint as its order. */
static void add_unreached(struct pairer *pairer, const struct entry *object, struct entries *all)
{
    const struct fingerprints *prints = node_derived(object->node, &all_fingerprints);
    for (uint32_t i = 0; prints && i < prints->count; i++) {
        const struct fingerprint *print = &prints->of[i];
        const bool is_code = i < node_code_count(object->node);
        if (!(print->flags & PRINT_IS_UNREACHED) ||
            (is_code ? pairer->has_functions : !print->label))
            continue;
        const struct span name =
            is_code ? node_name(node_child(object->node, i)) : print->label->text;
        struct entry entry = *object;
        entry.name =
            span_chars(store_name(pairer->store, name_stable(&pairer->scratch, name))->text);
        entry.digest = whole_print(print);
        entry.order = i;
        PUSH(all, entry);
        arena_reset(&pairer->scratch);
    }
}

/* Another object may call such a function, and the host may pass the address of such a variable. */
static void compare_unreached(struct pairer *pairer)
{
    struct entries all = {0};
    for (size_t i = 0; i < pairer->unequal.count && !task_is_cancelled(pairer->task); i++)
        add_unreached(pairer, &pairer->unequal.items[i], &all);
    sort_array(all.items, all.count, sizeof *all.items, by_name_and_digest);
    separate_programs(pairer, &all);
    sort_array(all.items, all.count, sizeof *all.items, by_name_and_digest);
    for (size_t first = 0, count; first < all.count; first += count) {
        count = run_length(&all, first);
        const struct entry *run = &all.items[first], *changed[SIDES] = {NULL};
        for (size_t start = 0, end = 0; start < count; start = end) {
            bool has[SIDES] = {false};
            for (; end < count && run[end].digest == run[start].digest; end++)
                has[run[end].side] = true;
            if (has[OLD] != has[NEW])
                changed[run[start].side] = &run[start];
        }
        if (!changed[OLD] || !changed[NEW])
            continue;
        struct difference difference = {.pair = {changed[OLD]->node, changed[NEW]->node}};
        const bool is_code = changed[OLD]->order < node_code_count(changed[OLD]->node) &&
                             changed[NEW]->order < node_code_count(changed[NEW]->node);
        for (size_t side = 0; is_code && side < SIDES; side++)
            difference.pair[side] = node_child(changed[side]->node, changed[side]->order);
        if (!is_code)
            difference.variable =
                fingerprint_label(pairer->arena, changed[NEW]->node, changed[NEW]->order);
        PUSH_IN(pairer->arena, &pairer->result->differences, difference);
    }
    free(all.items);
}

/* ---- Renamed kernels ---- */

/* What two kernels of different names can have in common, the most telling first. */
enum likeness { LIKE_IN_ALL, LIKE_IN_CODE, LIKE_IN_FAMILY, LIKE_IN_IMAGE, LIKENESSES };

static uint64_t likeness_of(struct pairer *pairer, const struct entry *entry,
                            enum likeness likeness)
{
    const struct fingerprint *print = fingerprint_of(entry->node);
    if (likeness == LIKE_IN_ALL)
        return print ? whole_print(print) : exact_digest(entry->node);
    if (likeness == LIKE_IN_CODE)
        return print ? print->own : exact_digest(entry->node);
    if (likeness == LIKE_IN_IMAGE)
        return 0;
    const struct span family = name_stable(&pairer->scratch, node_family(entry->node)->text);
    const uint64_t hash = mix_bytes(0, family);
    arena_reset(&pairer->scratch);
    return hash;
}

static int by_likeness(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    const int order = compare_images(a, b);
    if (order || a->node->kind != b->node->kind)
        return order ? order : compare_u64(a->node->kind, b->node->kind);
    if (a->id->place != b->id->place)
        return compare_u64((uintptr_t)a->id->place, (uintptr_t)b->id->place);
    return compare_u64(a->digest, b->digest);
}

/* All kernels that do nothing are alike, and most have no parameters. */
static bool may_be_empty(const struct node *code)
{
    return code->kind == KIND_KERNEL && !node_figures(code)->of[FIGURE_PARAMETER_COUNT];
}

/* Such as k<int> and k<float>, of which neither is a new name for the other. */
static bool are_of_one_template(struct node *a, struct node *b)
{
    const struct span family = node_family(a)->text, name = node_demangled(a)->text;
    const size_t at = span_find(name, family);
    return span_equal(family, node_family(b)->text) &&
           (at == NOT_FOUND || span_byte(name, at + family.size) == '<');
}

/* Two are a pair if no third is like them. In a family or an image, any kernel can be the third. */
static void pair_alike(struct pairer *pairer, enum likeness likeness)
{
    struct difference *differences = pairer->result->differences.items;
    struct entries pool = {0};
    for (size_t i = 0; i < pairer->lone.count; i++) {
        const struct entry *lone = &pairer->lone.items[i];
        if (likeness >= LIKE_IN_FAMILY
                ? lone->node->kind == KIND_KERNEL
                : !differences[lone->order].is_renamed && !may_be_empty(lone->node))
            PUSH(&pool, *lone);
    }
    for (size_t i = 0; likeness >= LIKE_IN_FAMILY && i < pairer->entries.count;
         i += run_length(&pairer->entries, i))
        if (pairer->entries.items[i].node->kind == KIND_KERNEL &&
            !pairer->entries.items[i].has_own_name)
            PUSH(&pool, pairer->entries.items[i]);
    for (size_t i = 0; i < pool.count && !task_is_cancelled(pairer->task); i++)
        pool.items[i].digest = likeness_of(pairer, &pool.items[i], likeness);
    sort_array(pool.items, pool.count, sizeof *pool.items, by_likeness);
    for (size_t first = 0, end = 0; first < pool.count && !task_is_cancelled(pairer->task);
         first = end) {
        while (end < pool.count && !by_likeness(&pool.items[first], &pool.items[end]))
            end++;
        const struct entry *a = &pool.items[first], *b = &pool.items[end - 1];
        if (end - first != 2 || a->side == b->side || !a->has_own_name || !b->has_own_name ||
            differences[a->order].is_renamed || differences[b->order].is_renamed ||
            (likeness >= LIKE_IN_FAMILY && are_of_one_template(a->node, b->node)))
            continue;
        differences[a->order].pair[b->side] = b->node;
        differences[a->order].is_renamed = true;
        differences[b->order] = (struct difference){.is_renamed = true};
    }
    free(pool.items);
}

static void pair_renamed(struct pairer *pairer)
{
    bool has[SIDES] = {false};
    for (size_t i = 0; i < pairer->lone.count; i++)
        has[pairer->lone.items[i].side] = true;
    for (enum likeness likeness = 0; has[OLD] && has[NEW] && likeness < LIKENESSES; likeness++)
        pair_alike(pairer, likeness);
    struct difference *differences = pairer->result->differences.items;
    size_t kept = 0;
    for (size_t i = 0; i < pairer->result->differences.count; i++)
        if (subject_of(&differences[i]))
            differences[kept++] = differences[i];
    pairer->result->differences.count = kept;
}

/* ---- The whole ---- */

static bool is_unequal(const struct pairer *pairer, const struct node *object)
{
    return find_sorted(&object, pairer->unequal_nodes.items, pairer->unequal_nodes.count,
                       sizeof(struct node *), compare_pointers);
}

static void look_closer(struct pairer *pairer, struct nodes *objects, struct needs needs)
{
    if (!pairer->is_partial)
        derive_for_objects(pairer->task, objects, needs);
    objects->count = 0;
}

/* With a filter on names, what lies in other objects counts only if a chosen kernel needs them. */
static bool chosen_need_linking(struct pairer *pairer)
{
    const struct nodes *code = &pairer->result->code[NEW];
    struct nodes objects = {0};
    for (size_t i = 0; i < code->count && pairer->unequal.count; i++)
        if (node_identity(code->items[i])->is_unlinked ||
            node_kind(code->items[i]->parent) == KIND_PTX)
            PUSH(&objects, code->items[i]->parent);
    look_closer(pairer, &objects, (struct needs){.of = {&all_fingerprints}});
    free(objects.items);
    for (size_t i = 0; i < code->count; i++)
        if (fingerprint_of(code->items[i]) &&
            (fingerprint_of(code->items[i])->flags & PRINT_NEEDS_LINKING))
            return true;
    return false;
}

/* Each look decodes an object again, so one that is sure to differ gets all that it needs at once.
 */
static void compare_kernels(struct pairer *pairer, size_t first)
{
    static const struct needs all = {.of = {&all_fingerprints, &loose_digests, &loop_summaries,
                                            &call_figures, &shared_memory_use}};
    struct entries *entries = &pairer->entries;
    VECTOR(struct extent) suspects = {0};
    struct nodes changed = {0}, others = {0};
    for (size_t count; first < entries->count && !task_is_cancelled(pairer->task); first += count) {
        const struct entry *run = &entries->items[first];
        count = run_length(entries, first);
        const struct leftovers left = leftovers_of(&pairer->scratch, run, count);
        const bool differs = left.unmatched[OLD].count || left.unmatched[NEW].count;
        bool may_differ = differs;
        for (size_t i = 0; i < count && !may_differ; i++)
            may_differ = is_unequal(pairer, run[i].node->parent);
        for (size_t i = 0; may_differ && i < count; i++)
            PUSH(differs ? &changed : &others, run[i].node->parent);
        if (may_differ)
            PUSH(&suspects, ((struct extent){first, count}));
        arena_reset(&pairer->scratch);
    }
    look_closer(pairer, &changed, all);
    const bool wants_unreached = !pairer->is_narrowed || chosen_need_linking(pairer);
    for (size_t i = 0; wants_unreached && i < pairer->unequal_nodes.count; i++)
        PUSH(&others, pairer->unequal_nodes.items[i]);
    look_closer(pairer, &others, (struct needs){.of = {&all_fingerprints}});
    for (size_t i = 0; i < suspects.count && !task_is_cancelled(pairer->task); i++) {
        compare_copies(pairer, entries->items + suspects.items[i].offset, suspects.items[i].size);
        arena_reset(&pairer->scratch);
    }
    if (wants_unreached)
        compare_unreached(pairer);
    for (size_t i = 0; i < pairer->result->differences.count; i++)
        for (size_t side = 0; side < SIDES; side++) {
            struct node *node = pairer->result->differences.items[i].pair[side];
            if (node && kind_is_code(node->kind))
                PUSH(&changed, node->parent);
        }
    look_closer(pairer, &changed, all);
    free(changed.items);
    free(others.items);
    free(suspects.items);
}

/* Objects sort before all kernels, so what is known of images is there when kernels need it. */
static void compare_runs(struct pairer *pairer)
{
    const struct entries *entries = &pairer->entries;
    size_t first = 0;
    for (size_t count;
         first < entries->count && !entries->items[first].name && !task_is_cancelled(pairer->task);
         first += count) {
        count = run_length(entries, first);
        compare_image(pairer, &entries->items[first], count);
        arena_reset(&pairer->scratch);
    }
    nodes_keep_distinct(&pairer->unequal_nodes);
    compare_kernels(pairer, first);
    if (!pairer->is_partial)
        pair_renamed(pairer);
    nodes_keep_distinct(&pairer->result->uncompared);
    nodes_keep_distinct(&pairer->result->relinked);
}

/* Whatever is selected: a program that has lost the selected target is still its own partner. */
static struct paired_programs pair_all_programs(const struct task *task, struct arena *arena,
                                                const struct selection builds[SIDES])
{
    const struct nodes objects[SIDES] = {
        select_objects(&(struct selection){.root = builds[OLD].root}),
        select_objects(&(struct selection){.root = builds[NEW].root})};
    const struct paired_programs programs = list_paired_programs(task, arena, objects);
    free(objects[OLD].items);
    free(objects[NEW].items);
    return programs;
}

void pair_builds(struct task *task, struct arena *arena, const struct selection builds[SIDES],
                 bool ignores_targets, struct pairing *pairing)
{
    *pairing = (struct pairing){.ignores_targets = ignores_targets};
    struct pairer pairer = {.task = task,
                            .arena = arena,
                            .store = store_create(sizeof(struct name)),
                            .result = pairing,
                            .is_narrowed = builds[NEW].family.size || builds[NEW].name_filter.text};
    struct spellings spellings = {0};
    pairer.has_functions = builds[NEW].functions && !pairer.is_narrowed;
    for (enum side side = OLD; side < SIDES; side++) {
        struct selection of_images = builds[side];
        of_images.name_filter.text = NULL;
        pairing->objects[side] = select_objects(&of_images);
    }
    /* Two targets may lie in different programs. */
    pairing->programs = ignores_targets ? list_paired_programs(task, arena, pairing->objects)
                                        : pair_all_programs(task, arena, builds);
    add_build(&pairer, &builds[OLD], OLD, &spellings);
    add_build(&pairer, &builds[NEW], NEW, &spellings);
    if (!ignores_targets)
        pair_by_product(&pairer);
    if (!task_is_cancelled(task))
        pair_across_platforms(&pairer, &spellings);
    free(spellings.items);
    long_sort(pairer.entries.items, pairer.entries.count, sizeof(struct entry), compare_entries,
              NULL, task->cancel);
    if (pairing->programs.count && !task_is_cancelled(task))
        follow_merges(&pairer);
    separate_programs(&pairer, &pairer.entries);
    separate_namesakes(&pairer);
    compare_runs(&pairer);
    free(pairer.entries.items);
    free(pairer.unequal.items);
    free(pairer.unequal_nodes.items);
    free(pairer.lone.items);
    arena_free(&pairer.scratch);
    store_destroy(pairer.store);
}

bool has_moved_tables(const struct node *object)
{
    return !why_digest_unknown(object) && node_derived(object, &all_fingerprints);
}

const char *why_uncompared(const struct node *object)
{
    const char *why = why_digest_unknown(object);
    if (has_moved_tables(object))
        return "its arrays have moved, so an index with an unknown range may now read a different "
               "one";
    return why ? why : "its snapshot has no record of callees, data and modes: " MAKE_SNAPSHOT_ANEW;
}

void pairing_free(struct pairing *pairing)
{
    for (size_t side = 0; side < SIDES; side++) {
        free(pairing->objects[side].items);
        free(pairing->code[side].items);
    }
}
