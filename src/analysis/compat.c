/* Is there code for my GPU? As a matrix for all targets, and as verdicts for one. */
#include <stdlib.h>

#include "src/analysis/coverage.h"
#include "src/analysis/views.h"
#include "src/engine/node_id.h"

enum { MOST_TARGET_COLUMNS = 64, MOST_IMAGES_NOTED = 8 };

static const struct column name_columns[] = {
    OF_NODE(KEY_NAME, "name", NULL, COLUMN_TEXT),
    OF_NODE(KEY_DEMANGLED, "demangled", "kernel", COLUMN_NAME),
};

/* ---- The matrix ---- */

static int compare_targets(const void *a, const void *b)
{
    return target_compare(*(const struct span *)a, *(const struct span *)b);
}

/* Keys are ours in every format, so a file's spelling of a target is reduced to a plain word. */
static const char *target_key(struct arena *arena, struct span target)
{
    struct text key = {.arena = arena};
    text_put(&key, is_letter(span_byte(target, 0)) ? "" : "any");
    for (size_t i = 0; i < min_u64(target.size, 48); i++) {
        const uint8_t c = target.data[i];
        const bool is_plain = is_letter(c) || is_digit(c) || (c && strchr(":+-.", c));
        text_add(&key, is_plain ? span_slice(target, i, 1) : SPAN("_"));
    }
    return span_chars(text_span(&key));
}

static size_t add_target_columns(struct table *table, const struct nodes *code,
                                 struct span *targets)
{
    struct arena *arena = &table->arena;
    const struct groups groups = group_nodes(arena, code, by_target);
    const size_t count = min_u64(groups.count, MOST_TARGET_COLUMNS);
    for (size_t i = 0; i < count; i++)
        targets[i] = node_target(code->items[groups.items[i].members[0]]);
    sort(targets, count, sizeof *targets, compare_targets);

    struct column *columns = arena_allocate(arena, count, sizeof *columns);
    for (size_t i = 0; i < count; i++) {
        const char *key = target_key(arena, targets[i]);
        const bool has_prefix = !strncmp(key, "sm_", 3) || !strncmp(key, "gfx", 3);
        columns[i] = (struct column)CELL((uint16_t)i, key, key + (has_prefix ? 3 : 0), COLUMN_MARK);
        PUSH_IN(arena, &table->shown, &columns[i]);
    }
    table_add_columns(table, columns, count);
    if (count < groups.count)
        table_note(table, "only %zu of %zu targets have a column", count, groups.count);
    return count;
}

struct table *matrix_table(const struct selection *selection)
{
    enum { HAS_MACHINE_CODE = 1, HAS_JIT_CODE = 2 };
    static const char *const marks[] = {NULL, "x", "j", "xj"};
    struct table *table =
        view_begin(selection->root, name_columns, COUNT(name_columns), "demangled");
    const struct nodes code = select_code(selection);
    struct span targets[MOST_TARGET_COLUMNS];
    const size_t count = add_target_columns(table, &code, targets);

    const struct groups names = group_nodes(&table->arena, &code, by_name);
    for (size_t i = 0; i < names.count; i++) {
        uint8_t has[MOST_TARGET_COLUMNS] = {0};
        for (size_t k = 0; k < names.items[i].count; k++) {
            const struct node *copy = code.items[names.items[i].members[k]];
            const enum kind kind = node_kind(copy->parent);
            for (size_t t = 0; t < count; t++)
                if (targets[t].data == node_target(copy).data)
                    has[t] |=
                        kind == KIND_PTX || kind == KIND_SPIRV ? HAS_JIT_CODE : HAS_MACHINE_CODE;
        }
        struct value cells[MOST_TARGET_COLUMNS];
        for (size_t t = 0; t < count; t++)
            cells[t] = string_value(marks[has[t]]);
        table_add_row(table, code.items[names.items[i].members[0]], cells, count);
    }
    table_note(table, "%s by %s; x: machine code, j: PTX or SPIR-V, compiled when it loads",
               counted(&table->arena, names.count, "kernel"),
               counted(&table->arena, count, "target"));
    note_opaque_code(table, selection);
    free(code.items);
    return table;
}

/* ---- One GPU ---- */

enum { VERDICT, IMAGE, IMAGE_ID, TARGETS, REASON, COMPAT_CELLS };

static const struct column compat_columns[] = {
    CELL(VERDICT, "verdict", NULL, COLUMN_TEXT),
    CELL(IMAGE, "image", NULL, COLUMN_TARGET),
    CELL(IMAGE_ID, "image_id", NULL, COLUMN_TEXT),
    CELL(REASON, "reason", "why", COLUMN_PROSE),
    CELL(TARGETS, "targets", "built for", COLUMN_PROSE),
    ORIGIN_COLUMNS,
};

static int worst_first(const void *left, const void *right)
{
    const struct covered_kernel *a = left, *b = right;
    if (a->verdict != b->verdict)
        return compare_u64(b->verdict, a->verdict);
    if (a->verdict == VERDICT_ABSENT && a->distance != b->distance)
        return compare_u64(a->distance, b->distance);
    return compare_u64(a->copies.members[0], b->copies.members[0]);
}

static void add_verdict(struct table *table, const struct coverage *coverage,
                        const struct covered_kernel *kernel)
{
    struct arena *arena = &table->arena;
    struct value cells[COMPAT_CELLS] = {
        [VERDICT] = string_value(kernel->is_known ? verdict_name(kernel->verdict) : NULL),
        [TARGETS] = string_value(image_names(arena, &coverage->code, kernel->copies)),
        [REASON] = string_value(kernel->reason),
    };
    if (kernel->verdict != VERDICT_ABSENT) {
        cells[IMAGE] = string_value(image_name(arena, kernel->copy->parent));
        cells[IMAGE_ID] = text_value(node_id(arena, kernel->copy->parent));
    }
    table_add_row(table, kernel->copy, cells, COMPAT_CELLS);
}

static void add_source(struct text *note, const char *image, size_t units)
{
    if (!units)
        return;
    text_separate(note, ", ");
    text_print(note, "%s from %s", image, grouped(note->arena, units));
}

static int largest_first(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    return a->count != b->count ? compare_u64(b->count, a->count)
                                : compare_u64(a->members[0], b->members[0]);
}

static void note_images(struct table *table, const struct coverage *coverage)
{
    struct arena *arena = &table->arena;
    const struct groups images = group_nodes(arena, &coverage->loaded, by_image);
    sort(images.items, images.count, sizeof(struct group), largest_first);
    struct text note = {.arena = arena};
    size_t others = 0;
    for (size_t i = 0; i < images.count; i++) {
        const struct group image = images.items[i];
        if (i < MOST_IMAGES_NOTED)
            add_source(&note, image_name(arena, coverage->loaded.items[image.members[0]]),
                       image.count);
        else
            others += image.count;
    }
    add_source(&note, "other images", others);
    add_source(&note, "nothing", coverage->units - coverage->loaded.count);
    if (coverage->units)
        table_note(table, "of %s %s, it loads %s", grouped(arena, coverage->units),
                   coverage->units == 1 ? "fatbin, bundle or lone object"
                                        : "fatbins, bundles and lone objects",
                   span_chars(text_span(&note)));
}

struct table *compat_table(const struct selection *selection, const struct gpu *gpu)
{
    struct table *table =
        view_begin(selection->root, name_columns, COUNT(name_columns), "demangled");
    table_add_columns(table, compat_columns, COUNT(compat_columns));
    table_show(table, "verdict,image,targets,reason");
    struct arena *arena = &table->arena;
    const struct coverage coverage = cover(arena, selection, gpu);
    sort(coverage.kernels.items, coverage.kernels.count, sizeof(struct covered_kernel),
         worst_first);

    size_t counts[VERDICT_ABSENT + 1] = {0}, unknown = 0;
    for (size_t i = 0; i < coverage.kernels.count; i++) {
        const struct covered_kernel *kernel = &coverage.kernels.items[i];
        add_verdict(table, &coverage, kernel);
        ++*(kernel->is_known ? &counts[kernel->verdict] : &unknown);
    }
    table_note(table, "on %s, of %s: %s native, %s compatible, %s jit, %s absent%s", gpu->name,
               counted(arena, coverage.kernels.count, "kernel"),
               grouped(arena, counts[VERDICT_NATIVE]), grouped(arena, counts[VERDICT_COMPATIBLE]),
               grouped(arena, counts[VERDICT_JIT]), grouped(arena, counts[VERDICT_ABSENT]),
               unknown ? arena_print(arena, ", %s unknown", grouped(arena, unknown)) : "");
    note_images(table, &coverage);
    note_opaque_code(table, selection);
    if (counts[VERDICT_ABSENT])
        table_note(table, "an absent kernel may be meant for other GPUs only; those that the "
                          "neighbouring targets have come first");
    return table;
}
