/* Is there code for my GPU? A verdict on each kernel. */
#include "src/analysis/coverage.h"
#include "src/analysis/views.h"
#include "src/engine/node_id.h"

enum { MOST_IMAGES_NOTED = 8 };
enum { VERDICT, IMAGE, IMAGE_ID, TARGETS, REASON, COMPAT_CELLS };

static const struct column compat_columns[] = {
    NAME_COLUMNS,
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
    struct table *table = view_begin(selection->root, compat_columns, COUNT(compat_columns),
                                     "demangled,verdict,image,targets,reason");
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
