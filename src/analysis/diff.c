/* What has changed between two builds. Kernels are matched by stable name and image. */
#include <stdlib.h>

#include "src/analysis/groups.h"
#include "src/analysis/views.h"
#include "src/engine/node_id.h"
#include "src/engine/slots.h"
#include "src/names/names.h"

enum side { OLD, NEW, SIDES };

/* What is compared. Growth in an earlier one is worse. */
static const enum key compared[] = {
    KEY_SPILLS,          KEY_STACK,           KEY_REGISTERS,   KEY_SHARED,
    KEY_CODE_BYTES,      KEY_SGPRS,           KEY_AGPRS,       KEY_SGPR_SPILLS,
    KEY_PARAMETER_COUNT, KEY_PARAMETER_BYTES, KEY_BARRIERS,    KEY_LOCAL,
    KEY_SHARED_RESERVED, KEY_DYNAMIC_SHARED,  KEY_WAVE_SIZE,   KEY_MAX_THREADS,
    KEY_MAX_REGISTERS,   KEY_MIN_BLOCKS,      KEY_MAX_CLUSTER, KEY_REQUIRED_BLOCK,
    KEY_CLUSTER,
};

enum { WITH_COLUMNS = 5 }; /* of those */
enum { NAME, DEMANGLED, KIND, CHANGE, DETAILS, SEVERITY, IDS, FIGURES = IDS + SIDES };
enum { DIFF_CELLS = FIGURES + SIDES * WITH_COLUMNS };

/*
 * Severity has a rank in its high bits, and an amount below. A note at the top tells of a target
 * that comes or goes as a whole, so its many rows make way for those that only a row can tell of.
 */
enum {
    RANK_DOUBTFUL,
    RANK_TARGET_GAINED,
    RANK_ADDED,
    RANK_CHANGED,
    RANK_TARGET_LOST,
    RANK_GROWN,
    RANK_LAYOUT = RANK_GROWN + WITH_COLUMNS,
    RANK_REMOVED,
    RANK_SHIFT = 32,
};

#define BOTH(index, key)                                                                           \
    CELL(FIGURES + SIDES * (index) + OLD, "old_" key, NULL, COLUMN_NUMBER),                        \
        CELL(FIGURES + SIDES * (index) + NEW, "new_" key, NULL, COLUMN_NUMBER)

static const struct column diff_columns[] = {
    CELL(NAME, "name", NULL, COLUMN_TEXT),
    CELL(DEMANGLED, "demangled", "kernel", COLUMN_NAME),
    OF_NODE(KEY_TARGET, "target", NULL, COLUMN_TARGET),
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

static const struct column severity_column = CELL(SEVERITY, "severity", NULL, COLUMN_NUMBER);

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
    struct arena scratch;
    /* An object of each image that the other build lacks. Objects sort before all kernels. */
    struct nodes own_images[SIDES];
    struct nodes damaged_images[SIDES]; /* likewise, where some kernels may not be listed */
    bool is_narrowed;                   /* to some kernels, by name */
    size_t added, removed, changed, opaque;
};

static enum kind object_kind(const struct node *node)
{
    return node_kind(kind_is_code(node->kind) ? node->parent : node);
}

static int compare_image_keys(const struct node *a, const struct node *b)
{
    const int order = span_compare(node_target(a), node_target(b));
    return order ? order : compare_u64(object_kind(a), object_kind(b));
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
        if (x.position != y.position || x.size != y.size)
            return x.position != y.position ? compare_u64(x.position, y.position)
                                            : compare_u64(x.size, y.size);
    }
}

static int compare_contents(const struct node *a, const struct node *b)
{
    if (!kind_is_code(a->kind))
        return 0;
    int order = compare_u64(a->code.digest, b->code.digest);
    order = order ? order : memcmp(&a->code.figures, &b->code.figures, sizeof a->code.figures);
    order = order ? order : compare_layouts(a, b, SLOT_PARAMETER);
    return order ? order : compare_layouts(a, b, SLOT_BINDING);
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = compare_identity(a, b);
    order = order ? order : compare_contents(a->node, b->node);
    return order ? order : compare_u64(a->order, b->order);
}

static uint64_t severity(unsigned rank, uint64_t amount)
{
    return (uint64_t)rank << RANK_SHIFT | min_u64(amount, UINT32_MAX);
}

static void add_change(struct comparison *comparison, struct node *const pair[SIDES],
                       const char *details, uint64_t how_bad)
{
    struct arena *arena = &comparison->table->arena;
    struct node *node = pair[NEW] ? pair[NEW] : pair[OLD];
    const bool is_code = kind_is_code(node->kind);
    const char *one_sided = pair[NEW] ? "added" : "removed";
    struct value cells[DIFF_CELLS] = {
        [NAME] = is_code ? text_value(node_name(node)) : string_value(image_name(arena, node)),
        [KIND] = string_value(kind_name(object_kind(node))),
        [CHANGE] = string_value(pair[OLD] && pair[NEW] ? "changed" : one_sided),
        [DETAILS] = string_value(details),
        [SEVERITY] = number_value(how_bad),
    };
    cells[DEMANGLED] = is_code ? text_value(node_demangled(node)->text) : cells[NAME];
    for (size_t side = 0; side < SIDES; side++) {
        cells[IDS + side] = text_value(pair[side] ? node_id(arena, pair[side]) : SPAN(""));
        for (size_t i = 0; is_code && pair[side] && i < WITH_COLUMNS; i++)
            cells[FIGURES + SIDES * i + side] = key_value(arena, pair[side], compared[i]);
    }
    table_add_row(comparison->table, node, cells, DIFF_CELLS);
    comparison->changed += pair[OLD] && pair[NEW];
    comparison->added += !pair[OLD];
    comparison->removed += !pair[NEW];
}

static void add_figure(struct text *details, enum key key, struct value value)
{
    const bool is_optional = key >= KEY_MAX_THREADS && key <= KEY_MAX_CLUSTER;
    if (value.type == VALUE_UNKNOWN && is_optional)
        text_put(details, "none");
    else
        value_add_to(details, value);
}

static bool values_are_equal(struct value a, struct value b)
{
    return a.type == b.type &&
           (a.type < VALUE_TEXT ? a.number == b.number : span_equal(value_span(a), value_span(b)));
}

static uint64_t describe_figures(struct text *details, struct node *const pair[SIDES])
{
    uint64_t worst = severity(RANK_CHANGED, 0);
    for (unsigned i = 0; i < COUNT(compared); i++) {
        const struct value before = key_value(details->arena, pair[OLD], compared[i]);
        const struct value after = key_value(details->arena, pair[NEW], compared[i]);
        if (values_are_equal(before, after))
            continue;
        text_separate(details, ", ");
        text_print(details, "%s ", kernel_keys[compared[i]].key);
        add_figure(details, compared[i], before);
        text_put(details, " -> ");
        add_figure(details, compared[i], after);
        if (i < WITH_COLUMNS && before.type == after.type && after.number > before.number)
            worst = max_u64(
                worst, severity(RANK_LAYOUT - 1 - i, (uint64_t)(after.number - before.number)));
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
    uint64_t how_bad = describe_figures(&details, pair);
    if (add_remark(&details, compare_layouts(old, new, SLOT_PARAMETER), "parameter layout"))
        how_bad = severity(RANK_LAYOUT, 0);
    if (add_remark(&details, compare_layouts(old, new, SLOT_BINDING), "bindings"))
        how_bad = severity(RANK_LAYOUT, 0);
    add_remark(&details, old->at.size == new->at.size && old->code.digest != new->code.digest,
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
    if (has_image_of(&comparison->own_images[entry->side], entry->node))
        add_change(comparison, pair, is_old ? "its target is lost" : "its target is new",
                   severity(is_old ? RANK_TARGET_LOST : RANK_TARGET_GAINED, 0));
    else if (has_image_of(&comparison->damaged_images[is_old ? NEW : OLD], entry->node))
        add_change(comparison, pair, "or only unread: the other build is damaged or over a limit",
                   severity(RANK_DOUBTFUL, 0));
    else
        add_change(comparison, pair, NULL, severity(is_old ? RANK_REMOVED : RANK_ADDED, 0));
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

static void compare_image(struct comparison *comparison, const struct entry *objects, size_t count)
{
    struct arena *arena = &comparison->table->arena;
    size_t kernels = 0, opaque = 0;
    bool is_in_both = false;
    for (const struct entry *object = objects; object < objects + count; object++) {
        is_in_both |= object->side != objects->side;
        kernels += node_tally(object->node, TALLY_KERNELS);
        opaque += node_findings(object->node)->inspection == UNSUPPORTED;
        if (node_is_damaged(object->node))
            PUSH_IN(arena, &comparison->damaged_images[object->side], object->node);
    }
    if (is_in_both) {
        comparison->opaque += opaque;
        return;
    }
    PUSH_IN(arena, &comparison->own_images[objects->side], objects->node);
    if (!kernels && !comparison->is_narrowed) /* otherwise its kernels are the rows */
        add_one_sided(comparison, objects);
}

static void add_entries(struct entries *entries, struct arena *arena,
                        const struct selection *selection, enum side side)
{
    const struct nodes objects = select_objects(selection), code = select_code(selection);
    for (size_t i = 0; i < objects.count; i++)
        PUSH(entries, ((struct entry){objects.items[i], {0}, side, (uint32_t)entries->count}));
    spell_names(&code);
    const struct groups names = group_nodes(arena, &code, by_name);
    for (size_t i = 0; i < names.count; i++) {
        const struct group copies = names.items[i];
        struct span name = name_stable(arena, node_demangled(code.items[copies.members[0]])->text);
        name = name.size ? name : SPAN("?");
        for (size_t k = 0; k < copies.count; k++)
            PUSH(entries, ((struct entry){code.items[copies.members[k]], name, side,
                                          (uint32_t)entries->count}));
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
    table_add_columns(table, &severity_column, 1);
    table_sort(table, "-severity,demangled,target");
    table->columns.count--; /* it orders the rows, but is no figure to rely on */
    table->says_no = table->rows.count > 0;
    if (table->says_no)
        table_note(
            table, "%s removed, %s changed, %s added", grouped(&table->arena, comparison->removed),
            grouped(&table->arena, comparison->changed), grouped(&table->arena, comparison->added));
    else
        table_note(table, "the builds have the same targets and kernels");
    note_images(table, "lost", &comparison->own_images[OLD]);
    note_images(table, "gained", &comparison->own_images[NEW]);
    if (comparison->opaque)
        table_note(table, "not compared: the contents of %s, such as LTO IR or bitcode",
                   counted(&table->arena, comparison->opaque, "opaque object"));
}

struct table *diff_table(const struct selection *old, const struct selection *new)
{
    struct comparison comparison = {.is_narrowed = new->family.size || new->word.size};
    comparison.table = view_begin(new->root, diff_columns, COUNT(diff_columns),
                                  "change,target,object_kind,demangled,details");
    struct arena names = {0};
    struct entries entries = {0};
    add_entries(&entries, &names, old, OLD);
    add_entries(&entries, &names, new, NEW);
    sort(entries.items, entries.count, sizeof(struct entry), compare_entries);
    for (size_t first = 0, end = 0; first < entries.count; first = end) {
        const struct entry *run = &entries.items[first];
        while (end < entries.count && !compare_identity(run, &entries.items[end]))
            end++;
        (run->name.size ? compare_copies : compare_image)(&comparison, run, end - first);
        arena_reset(&comparison.scratch);
    }
    finish(&comparison);
    free(entries.items);
    arena_free(&names);
    arena_free(&comparison.scratch);
    return comparison.table;
}
