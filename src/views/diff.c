/* What has changed between two builds. Kernels are matched by stable name and image. */
#include <stdlib.h>

#include "src/analysis/digests.h"
#include "src/analysis/gaps.h"
#include "src/analysis/groups.h"
#include "src/analysis/images.h"
#include "src/analysis/keys.h"
#include "src/base/long_sort.h"
#include "src/engine/node_id.h"
#include "src/engine/slots.h"
#include "src/names/names.h"
#include "src/table/sort.h"
#include "src/views/columns.h"
#include "src/views/registry.h"

enum side { OLD = 0, NEW = 1, SIDES };

/* What is compared. The first few have columns, and growth in an earlier one of those is worse. */
static const struct {
    const char *key;
    bool is_optional; /* so that its absence is "none", and not unknown */
} compared[] = {
    {"spills", false},
    {"stack_bytes", false},
    {"registers", false},
    {"shared_bytes", false},
    {"code_bytes", false},
    {"sgprs", false},
    {"agprs", false},
    {"sgpr_spills", false},
    {"parameter_count", false},
    {"parameter_bytes", false},
    {"barriers", false},
    {"local_bytes", false},
    {"shared_reserved_bytes", false},
    {"dynamic_shared", false},
    {"wave_size", false},
    {"max_threads", true},
    {"max_registers", true},
    {"min_blocks", true},
    {"max_cluster", true},
    {"required_block", true},
    {"cluster", true},
};

enum { WITH_COLUMNS = 5 }; /* of those */
enum { NAME, DEMANGLED, KIND, CHANGE, DETAILS, IMPORTANCE, IDS, FIGURES = IDS + SIDES };
enum { DIFF_CELLS = FIGURES + SIDES * WITH_COLUMNS };

/*
 * A row's importance has a rank in its high bits, and an amount below. A note at the top tells of a
 * target that comes or goes as a whole, so its many rows make way for those that only a row can
 * tell of.
 */
enum {
    RANK_DOUBTFUL = 0,
    RANK_TARGET_GAINED = 1,
    RANK_ADDED = 2,
    RANK_CHANGED = 3,
    RANK_TARGET_LOST = 4,
    RANK_GROWN = 5, /* and up, by the figure */
    RANK_LAYOUT = RANK_GROWN + WITH_COLUMNS,
    RANK_REMOVED = RANK_LAYOUT + 1,
    RANK_SHIFT = 32,
};

#define BOTH(index, key)                                                                           \
    CELL(FIGURES + SIDES * (index) + OLD, "old_" key, NULL, COLUMN_NUMBER),                        \
        CELL(FIGURES + SIDES * (index) + NEW, "new_" key, NULL, COLUMN_NUMBER)

static const struct column diff_columns[] = {
    CELL(NAME, "name", NULL, COLUMN_TEXT),
    CELL(DEMANGLED, "demangled", "kernel", COLUMN_NAME),
    OF_NODE("target"),
    CELL(KIND, "object_kind", "in", COLUMN_TEXT),
    CELL(CHANGE, "change", NULL, COLUMN_TEXT),
    CELL(DETAILS, "details", NULL, COLUMN_PROSE),
    BOTH(0, "spills"),
    BOTH(1, "stack_bytes"),
    BOTH(2, "registers"),
    BOTH(3, "shared_bytes"),
    BOTH(4, "code_bytes"),
    CELL(IDS + OLD, "old_id", NULL, COLUMN_TEXT),
    CELL(IDS + NEW, "new_id", NULL, COLUMN_TEXT),
};

static const struct column importance_column = CELL(IMPORTANCE, "importance", NULL, COLUMN_NUMBER);

/* A kernel or an object of either build. */
struct entry {
    struct node *node;
    struct span name; /* stable; empty for an object */
    enum side side;
    uint32_t order;
};

struct entries {
    struct entry *items;
    size_t count, capacity;
};

struct comparison {
    struct table *table;
    const struct key *keys[COUNT(compared)];
    struct arena scratch;
    /* An object of each image that the other build lacks. Objects sort before all kernels. */
    struct nodes own_images[SIDES];
    struct nodes damaged_images[SIDES]; /* likewise, where some kernels may not be listed */
    bool is_narrowed;                   /* to some kernels, by name */
    size_t added, removed, changed;
};

static enum kind object_kind(const struct node *node)
{
    return node_kind(kind_is_code(node->kind) ? node->parent : node);
}

static int compare_image_keys(const struct node *a, const struct node *b)
{
    const int order = span_compare(node_target(a), node_target(b));
    if (order)
        return order;
    return compare_u64(kind_info(object_kind(a))->rank, kind_info(object_kind(b))->rank);
}

static int compare_identity(const struct entry *a, const struct entry *b)
{
    const int order = span_compare(a->name, b->name);
    return order ? order : compare_image_keys(a->node, b->node);
}

/* Types and names are left out: they may hold what differs from build to build. */
static int compare_layouts(const struct node *a, const struct node *b, enum slot_role role)
{
    struct span rest[SIDES] = {a->code.slots->text, b->code.slots->text};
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

static int compare_digests(const struct node *a, const struct node *b)
{
    return compare_u64(digest_of(a, &stable_digests), digest_of(b, &stable_digests));
}

/* 0 for an object whose kernels are compared instead. */
static uint64_t whole_digest(const struct node *object)
{
    const bool is_whole = is_compared_whole(object) && has_digest(object, &stable_digests);
    return is_whole ? digest_of(object, &stable_digests) : 0;
}

static int compare_contents(const struct node *a, const struct node *b)
{
    if (!kind_is_code(a->kind))
        return compare_u64(whole_digest(a), whole_digest(b));
    int order = compare_digests(a, b);
    if (!order)
        order = memcmp(&a->code.figures, &b->code.figures, sizeof a->code.figures);
    if (!order)
        order = compare_layouts(a, b, SLOT_PARAMETER);
    if (!order)
        order = compare_layouts(a, b, SLOT_BINDING);
    return order;
}

static int compare_entries(const void *left, const void *right, void *context)
{
    (void)context;
    const struct entry *a = left, *b = right;
    int order = compare_identity(a, b);
    if (!order)
        order = compare_contents(a->node, b->node);
    return order ? order : compare_u64(a->order, b->order);
}

static uint64_t importance(unsigned rank, uint64_t amount)
{
    return (uint64_t)rank << RANK_SHIFT | min_u64(amount, UINT32_MAX);
}

/* Also counts it. */
static struct value change_of(struct comparison *comparison, struct node *const pair[SIDES])
{
    if (!pair[OLD]) {
        comparison->added++;
        return with_severity(string_value("added"), SEVERITY_GOOD);
    }
    if (!pair[NEW]) {
        comparison->removed++;
        return with_severity(string_value("removed"), SEVERITY_ERROR);
    }
    comparison->changed++;
    return with_severity(string_value("changed"), SEVERITY_WARNING);
}

static void add_change(struct comparison *comparison, struct node *const pair[SIDES],
                       const char *details, uint64_t how_bad)
{
    struct arena *arena = &comparison->table->arena;
    struct node *node = pair[NEW] ? pair[NEW] : pair[OLD];
    const bool is_code = kind_is_code(node->kind);
    struct value cells[DIFF_CELLS] = {
        [KIND] = string_value(kind_name(object_kind(node))),
        [CHANGE] = change_of(comparison, pair),
        [DETAILS] = string_value(details),
        [IMPORTANCE] = number_value(how_bad),
    };
    if (is_code) {
        cells[NAME] = text_value(node_name(node));
        cells[DEMANGLED] = text_value(node_demangled(node)->text);
    } else {
        cells[NAME] = cells[DEMANGLED] = string_value(image_name(arena, node));
    }
    for (size_t side = 0; side < SIDES; side++) {
        if (!pair[side])
            continue;
        cells[IDS + side] = text_value(node_id(arena, pair[side]));
        for (size_t i = 0; is_code && i < WITH_COLUMNS; i++)
            cells[FIGURES + SIDES * i + side] = key_value(arena, pair[side], comparison->keys[i]);
    }
    table_add_row(comparison->table, node, cells, DIFF_CELLS);
}

static void add_figure(struct text *details, bool is_optional, struct value value)
{
    if (value.type == VALUE_UNKNOWN && is_optional)
        text_put(details, "none");
    else
        value_add_to(details, value);
}

static uint64_t describe_figures(const struct comparison *comparison, struct text *details,
                                 struct node *const pair[SIDES])
{
    uint64_t worst = importance(RANK_CHANGED, 0);
    for (unsigned i = 0; i < COUNT(compared); i++) {
        const struct value before = key_value(details->arena, pair[OLD], comparison->keys[i]);
        const struct value after = key_value(details->arena, pair[NEW], comparison->keys[i]);
        if (values_are_equal(before, after))
            continue;
        text_separate(details, ", ");
        text_print(details, "%s ", compared[i].key);
        add_figure(details, compared[i].is_optional, before);
        text_put(details, " -> ");
        add_figure(details, compared[i].is_optional, after);
        if (i < WITH_COLUMNS && before.type == after.type && after.number > before.number)
            worst = max_u64(
                worst, importance(RANK_LAYOUT - 1 - i, (uint64_t)(after.number - before.number)));
    }
    return worst;
}

static bool add_remark(struct text *details, bool applies, const char *remark)
{
    if (applies) {
        text_separate(details, ", ");
        text_put(details, remark);
    }
    return applies;
}

static void add_pair(struct comparison *comparison, struct node *const pair[SIDES])
{
    const struct node *old = pair[OLD], *new = pair[NEW];
    struct text details = {.arena = &comparison->table->arena};
    uint64_t how_bad = describe_figures(comparison, &details, pair);
    if (add_remark(&details, compare_layouts(old, new, SLOT_PARAMETER), "parameter layout"))
        how_bad = importance(RANK_LAYOUT, 0);
    if (add_remark(&details, compare_layouts(old, new, SLOT_BINDING), "bindings"))
        how_bad = importance(RANK_LAYOUT, 0);
    add_remark(&details, old->at.size == new->at.size &&compare_digests(old, new),
               "other code of the same size");
    add_remark(&details, !details.size, "launch attributes");
    add_change(comparison, pair, span_chars(text_span(&details)), how_bad);
}

static int compare_image_of(const void *node, const void *object)
{
    return compare_image_keys(node, *(struct node *const *)object);
}

static bool has_image_of(const struct nodes *images, const struct node *node)
{
    return images->count &&
           bsearch(node, images->items, images->count, sizeof(struct node *), compare_image_of);
}

static void add_one_sided(struct comparison *comparison, const struct entry *entry)
{
    const bool is_old = entry->side == OLD;
    struct node *pair[SIDES] = {0};
    pair[entry->side] = entry->node;
    const bool has_own_image = has_image_of(&comparison->own_images[entry->side], entry->node);
    if (has_own_image && is_old)
        add_change(comparison, pair, "its target is lost", importance(RANK_TARGET_LOST, 0));
    else if (has_own_image)
        add_change(comparison, pair, "its target is new", importance(RANK_TARGET_GAINED, 0));
    else if (has_image_of(&comparison->damaged_images[is_old ? NEW : OLD], entry->node))
        add_change(comparison, pair, "or only unread: the other build is damaged or over a limit",
                   importance(RANK_DOUBTFUL, 0));
    else
        add_change(comparison, pair, NULL, importance(is_old ? RANK_REMOVED : RANK_ADDED, 0));
}

/* A name can stand many times for one image, and not always for the same code. */
static void compare_copies(struct comparison *comparison, const struct entry *copies, size_t count)
{
    struct nodes unmatched[SIDES] = {0};
    struct node *any[SIDES] = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool has[SIDES] = {false};
        for (; end < count && !compare_contents(copies[first].node, copies[end].node); end++) {
            has[copies[end].side] = true;
            any[copies[end].side] = copies[end].node;
        }
        if (has[OLD] != has[NEW])
            PUSH_IN(&comparison->scratch, &unmatched[copies[first].side], copies[first].node);
    }
    if (!any[OLD] || !any[NEW]) {
        add_one_sided(comparison, copies);
        return;
    }
    for (size_t i = 0; i < max_u64(unmatched[OLD].count, unmatched[NEW].count); i++) {
        struct node *pair[SIDES];
        for (size_t side = 0; side < SIDES; side++)
            pair[side] = i < unmatched[side].count ? unmatched[side].items[i] : any[side];
        add_pair(comparison, pair);
    }
}

/* As while the explorer is still working them out. Its kernels then count as unread. */
static bool lacks_digests(const struct node *object)
{
    return node_child_count(object) && !node_derived(object, &stable_digests);
}

/* Of bitcode and the like, we can tell only whether both builds have the same bytes. */
static void compare_opaque(struct comparison *comparison, const struct entry *objects, size_t count)
{
    struct node *pair[SIDES] = {0};
    bool differ = false;
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool has[SIDES] = {false};
        for (; end < count && !compare_contents(objects[first].node, objects[end].node); end++) {
            has[objects[end].side] = true;
            if (!pair[objects[end].side])
                pair[objects[end].side] = objects[end].node;
        }
        if (has[OLD] != has[NEW] && whole_digest(objects[first].node)) {
            differ = true;
            pair[objects[first].side] = objects[first].node;
        }
    }
    if (differ)
        add_change(comparison, pair, "other bytes; its kernels cannot be listed",
                   importance(RANK_CHANGED, 0));
}

static void compare_image(struct comparison *comparison, const struct entry *objects, size_t count)
{
    struct arena *arena = &comparison->table->arena;
    size_t kernels = 0;
    bool is_in_both = false;
    for (const struct entry *object = objects; object < objects + count; object++) {
        is_in_both |= object->side != objects->side;
        kernels += node_tally(object->node, TALLY_KERNELS);
        if (node_is_damaged(object->node) || node_is_unread(object->node) ||
            lacks_digests(object->node))
            PUSH_IN(arena, &comparison->damaged_images[object->side], object->node);
    }
    if (is_in_both) {
        if (!comparison->is_narrowed)
            compare_opaque(comparison, objects, count);
        return;
    }
    PUSH_IN(arena, &comparison->own_images[objects->side], objects->node);
    if (!kernels && !comparison->is_narrowed) /* otherwise its kernels are the rows */
        add_one_sided(comparison, objects);
}

static void add_entry(struct entries *entries, struct node *node, struct span name, enum side side)
{
    const struct entry entry = {node, name, side, (uint32_t)entries->count};
    PUSH(entries, entry);
}

static void add_entries(const struct task *task, struct entries *entries, struct arena *arena,
                        const struct selection *selection, enum side side)
{
    struct selection of_images = *selection;
    of_images.sought.text = NULL;
    const struct nodes objects = select_objects(&of_images), code = select_code(task, selection);
    for (size_t i = 0; i < objects.count; i++)
        add_entry(entries, objects.items[i], (struct span){0}, side);
    spell_names(task, &code);
    const struct groups names = group_nodes(task, arena, &code, by_name);
    for (size_t i = 0; i < names.count && !task_is_cancelled(task); i++) {
        const struct group copies = names.items[i];
        struct span name = name_stable(arena, node_demangled(code.items[copies.members[0]])->text);
        if (!name.size)
            name = SPAN("?");
        for (size_t k = 0; k < copies.count; k++)
            if (has_digest(code.items[copies.members[k]], &stable_digests))
                add_entry(entries, code.items[copies.members[k]], name, side);
    }
    free(objects.items);
    free(code.items);
}

static void note_images(struct table *table, const char *verb, const struct nodes *objects)
{
    if (objects->count && table->rows.count)
        table_note(table, "target%s %s: %s", objects->count > 1 ? "s" : "", verb,
                   image_list(&table->arena, objects->items, objects->count));
}

static void finish(const struct comparison *comparison)
{
    struct table *table = comparison->table;
    table_add_column(table, importance_column);
    table_sort(table, "-importance,demangled,target");
    table->columns.count--; /* it orders the rows, but is no figure to rely on */
    table->says_no = table->rows.count > 0;
    if (table->says_no)
        table_note(table, "%s removed, %s changed, %s added",
                   format_number(&table->arena, comparison->removed),
                   format_number(&table->arena, comparison->changed),
                   format_number(&table->arena, comparison->added));
    else if (table->cannot_say_yes)
        table_note(table, "what could be read is the same, but not all was read");
    else
        table_note(table, "the builds have the same targets and kernels");
    note_images(table, "lost", &comparison->own_images[OLD]);
    note_images(table, "gained", &comparison->own_images[NEW]);
}

/* The entries are sorted, so those of one name and image stand together. */
static void compare_runs(struct comparison *comparison, const struct entries *entries)
{
    size_t end = 0;
    while (end < entries->count && !table_is_cancelled(comparison->table)) {
        const size_t first = end;
        const struct entry *run = &entries->items[first];
        while (end < entries->count && compare_identity(run, &entries->items[end]) == 0)
            end++;
        if (run->name.size)
            compare_copies(comparison, run, end - first);
        else
            compare_image(comparison, run, end - first);
        arena_reset(&comparison->scratch);
    }
}

static void fill(struct task *task, const struct query *query, struct table *table)
{
    add_columns(table, diff_columns, COUNT(diff_columns));
    table_show(table, "change,target,object_kind,demangled,details");
    struct comparison comparison = {.table = table,
                                    .is_narrowed = query->selection.family.size ||
                                                   query->selection.sought.text};
    for (size_t i = 0; i < COUNT(compared); i++)
        comparison.keys[i] = key_named(compared[i].key);
    struct selection old = query->selection;
    old.root = query->old_root;

    struct arena names = {0};
    struct entries entries = {0};
    add_entries(task, &entries, &names, &old, OLD);
    add_entries(task, &entries, &names, &query->selection, NEW);
    long_sort(entries.items, entries.count, sizeof(struct entry), compare_entries, NULL,
              task->cancel);
    compare_runs(&comparison, &entries);
    table->cannot_say_yes = has_gaps(old.root) || has_gaps(query->selection.root);
    finish(&comparison);
    free(entries.items);
    arena_free(&names);
    arena_free(&comparison.scratch);
}

static const struct grouping groupings[] = {{.fill = fill, .needs.of = {&stable_digests}}, {0}};

static const char *title(struct arena *arena, const struct query *query)
{
    return arena_print(arena, "Changes since %s", span_chars(node_name(query->old_root)));
}

const struct view diff_view = {
    .command = "diff",
    .operands = "OLD NEW",
    .purpose = "what has changed between two builds",
    .inputs = INPUTS_OLD_AND_NEW,
    .options = TAKES_IMAGE | TAKES_FAMILY | TAKES_FUNCTIONS,
    .groupings = groupings,
    .tab = "Diff",
    .title = title,
    .opens_explorer = true,
};
