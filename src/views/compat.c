/* `compat`: a verdict on each kernel; or with no GPU, kernels by targets. */
#include <stdlib.h>

#include "src/base/long_sort.h"
#include "src/code/kernel_counts.h"
#include "src/code/stubs.h"
#include "src/engine/node_id.h"
#include "src/gpus/verdict.h"
#include "src/keys/keys.h"
#include "src/support/kernel_verdicts.h"
#include "src/tree/images.h"
#include "src/tree/kernel_id.h"
#include "src/tree/programs.h"
#include "src/views/columns.h"
#include "src/views/notes.h"
#include "src/views/registry.h"

static void note_uncounted(struct table *table, const struct selection *selection)
{
    note_opaque_code(table, selection);
    const struct nodes compilers = run_time_compilers(&table->arena, selection->root);
    if (compilers.count)
        table_note(table, "not counted: kernels that are compiled at run time, by %.*s",
                   SPAN_PRINT(node_name(compilers.items[0])));
}

/* ---- For one GPU ---- */

enum { MAX_IMAGES_NOTED = 8 };
enum { VERDICT, IMAGE, IMAGE_ID, TARGETS, REASON, STUB, COMPAT_CELLS };

static const char *verdict_words(struct arena *arena)
{
    (void)arena;
    return "native compatible jit absent";
}

static const struct column compat_columns[] = {
    NAME_COLUMNS,
    WORD_CELL(VERDICT, "verdict", verdict_words),
    CELL(IMAGE, "image", NULL, COLUMN_TARGET),
    CELL(IMAGE_ID, "image_id", NULL, COLUMN_TEXT),
    CELL(REASON, "reason", "why", COLUMN_PROSE),
    CELL(TARGETS, "targets", "built for", COLUMN_PROSE),
    ORIGIN_COLUMNS,
    CELL(STUB, "stub", NULL, COLUMN_FLAG),
};

static int worst_first(const void *left, const void *right, void *context)
{
    (void)context;
    const struct kernel_verdict *a = left, *b = right;
    if (a->verdict != b->verdict) {
        const bool has_other_back_end = /* which comes last */
            a->verdict == VERDICT_OTHER_BACK_END || b->verdict == VERDICT_OTHER_BACK_END;
        return has_other_back_end ? compare_u64(a->verdict, b->verdict)
                                  : compare_u64(b->verdict, a->verdict);
    }
    if (a->verdict == VERDICT_ABSENT && a->distance != b->distance)
        return compare_u64(a->distance, b->distance);
    return compare_u64(a->copies.members[0], b->copies.members[0]);
}

static struct value verdict_value(const struct kernel_verdict *kernel)
{
    static const enum severity severities[VERDICT_COUNT] = {
        [VERDICT_NATIVE] = SEVERITY_GOOD,
        [VERDICT_COMPATIBLE] = SEVERITY_GOOD,
        [VERDICT_JIT] = SEVERITY_WARNING,
        [VERDICT_ABSENT] = SEVERITY_ERROR,
    };
    if (kernel->verdict == VERDICT_UNKNOWN)
        return unknown_value(kernel->reason);
    if (kernel->verdict == VERDICT_OTHER_BACK_END)
        return (struct value){0};
    return with_severity(string_value(verdict_name(kernel->verdict)), severities[kernel->verdict]);
}

static void add_verdict(struct table *table, const struct image_index *index,
                        const struct kernel_verdict *kernel)
{
    struct arena *arena = &table->arena;
    struct value cells[COMPAT_CELLS] = {
        [VERDICT] = verdict_value(kernel),
        [TARGETS] = string_value(image_names(arena, &index->code, kernel->copies)),
        [REASON] = string_value(kernel->reason),
    };
    if (verdict_loads(kernel->verdict) || kernel->is_placeholder) {
        cells[STUB] = key_value(arena, kernel->copy, key_named("stub"));
        cells[IMAGE] = string_value(image_name(arena, kernel->copy->parent));
        cells[IMAGE_ID] = text_value(node_id(arena, kernel->copy->parent));
    }
    table_add_row(table, kernel->copy, cells, COMPAT_CELLS);
}

static void add_image_count(struct text *note, const char *image, size_t count)
{
    if (!count)
        return;
    text_separate(note, ", ");
    text_print(note, "%s (%s)", image, format_count(note->arena, count, "object"));
}

static int largest_first(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    if (a->count != b->count)
        return compare_u64(b->count, a->count);
    return compare_u64(a->members[0], b->members[0]);
}

static void note_images(const struct task *task, struct table *table,
                        const struct image_index *index, const struct kernel_verdicts *verdicts)
{
    struct arena *arena = &table->arena;
    const size_t units = index->units.count + index->emptied.count;
    const struct groups images = group_nodes(task, arena, &verdicts->loaded, ID_IMAGE);
    sort_array(images.items, images.count, sizeof(struct group), largest_first);
    struct text note = {.arena = arena};
    size_t others = 0;
    for (size_t i = 0; i < images.count; i++) {
        const struct group image = images.items[i];
        if (i < MAX_IMAGES_NOTED)
            add_image_count(&note, image_name(arena, group_first(&verdicts->loaded, image)),
                            image.count);
        else
            others += image.count;
    }
    add_image_count(&note, "other images", others);
    const size_t left = units - verdicts->loaded.count;
    if (left && note.size)
        text_print(&note, "; %s %s no image for this GPU", format_count(arena, left, "part"),
                   left == 1 ? "has" : "have");
    if (units)
        table_note(table, "the driver loads %s",
                   note.size ? span_chars(text_span(&note)) : "nothing");
}

static const char *counts_in_words(struct arena *arena, const size_t counts[VERDICT_COUNT])
{
    struct text words = {.arena = arena};
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (!counts[verdict] && !verdict_loads(verdict) && verdict != VERDICT_ABSENT)
            continue;
        text_separate(&words, ", ");
        text_print(&words, "%s %s", format_number(arena, counts[verdict]), verdict_name(verdict));
    }
    return span_chars(text_span(&words));
}

static void fill_verdicts(struct task *task, const struct query *query, struct table *table)
{
    const struct selection *selection = &query->selection;
    add_columns(table, compat_columns, COUNT(compat_columns));
    struct arena *arena = &table->arena;
    const struct image_index index = image_index_of(task, arena, selection);
    const struct kernel_verdicts verdicts =
        kernel_verdicts_of(task, arena, &index, &query->gpu, NULL);
    long_sort(verdicts.kernels.items, verdicts.kernels.count, sizeof(struct kernel_verdict),
              worst_first, NULL, task->cancel);

    size_t counts[VERDICT_COUNT] = {0}, stubs = 0;
    for (size_t i = 0; i < verdicts.kernels.count && !task_is_cancelled(task); i++) {
        const struct kernel_verdict *kernel = &verdicts.kernels.items[i];
        add_verdict(table, &index, kernel);
        stubs += kernel->is_placeholder ||
                 (verdict_loads(kernel->verdict) && kernel_is_stub(kernel->copy) == TRUTH_TRUE);
        counts[kernel->verdict]++;
    }
    table_note(table, "on %s, of %s: %s", query->gpu.name,
               format_count(arena, verdicts.kernels.count, "kernel"),
               counts_in_words(arena, counts));
    table_show(table, stubs ? "demangled,verdict,stub,image,targets,reason"
                            : "demangled,verdict,image,targets,reason");
    if (stubs)
        table_note(table, "for %s, only a stub that does no work loads; --where stub lists them",
                   format_count(arena, stubs, "kernel"));
    note_images(task, table, &index, &verdicts);
    note_uncounted(table, selection);
    if (counts[VERDICT_ABSENT])
        table_note(table, "an absent kernel may be meant only for other GPUs; kernels that both "
                          "older and newer targets have are listed first");
}

/* ---- Kernels by targets ---- */

enum { MAX_TARGET_COLUMNS = 64 };

static const struct column name_columns[] = {NAME_COLUMNS}, origin_columns[] = {ORIGIN_COLUMNS};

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
        const bool is_plain = is_alphanumeric(c) || (c && strchr(":+-.", c));
        text_add(&key, is_plain ? span_slice(target, i, 1) : SPAN("_"));
    }
    return span_chars(text_span(&key));
}

static size_t add_target_columns(const struct task *task, struct table *table,
                                 const struct nodes *code, struct span *targets)
{
    struct arena *arena = &table->arena;
    const struct groups groups = group_nodes(task, arena, code, ID_TARGET);
    const size_t count = min_u64(groups.count, MAX_TARGET_COLUMNS);
    for (size_t i = 0; i < count; i++)
        targets[i] = node_target(group_first(code, groups.items[i]));
    sort_array(targets, count, sizeof *targets, compare_targets);

    for (size_t i = 0; i < count; i++) {
        const char *key = target_key(arena, targets[i]);
        const struct column column =
            CELL((uint16_t)i, key, key + target_prefix(span_of(key)).size, COLUMN_MARK);
        PUSH_IN(arena, &table->shown, table_add_column(table, column));
    }
    if (count < groups.count)
        table_note(table, "only %zu of %zu targets have a column", count, groups.count);
    return count;
}

static const char *mark_for(const struct nodes *code, struct group copies, struct span target)
{
    bool has_machine_code = false, has_jit_code = false;
    for (size_t i = 0; i < copies.count; i++) {
        const struct node *copy = code->items[copies.members[i]];
        if (node_target(copy).data != target.data)
            continue;
        if (kind_info(node_kind(copy->parent))->is_jit)
            has_jit_code = true;
        else
            has_machine_code = true;
    }
    if (has_machine_code)
        return has_jit_code ? "xj" : "x";
    return has_jit_code ? "j" : NULL;
}

/* "sm_75, sm_80". */
static const char *stub_targets(struct arena *arena, const struct nodes *code, struct group copies)
{
    VECTOR(uint32_t) stubs = {0};
    for (size_t i = 0; i < copies.count; i++)
        if (kernel_is_stub(code->items[copies.members[i]]) == TRUTH_TRUE)
            PUSH_IN(arena, &stubs, copies.members[i]);
    return stubs.count ? image_names(arena, code, (struct group){stubs.items, stubs.count}) : NULL;
}

/* One library cannot stand in for another. But loose GPU objects are one kernel's several targets.
 */
static void add_by_program(const struct task *task, struct arena *arena, const struct nodes *code,
                           struct group kernel, struct groups *rows)
{
    struct node *first = group_first(code, kernel);
    bool has_several = false, has_libraries = false;
    for (size_t i = 0; i < kernel.count; i++) {
        struct node *object = code->items[kernel.members[i]]->parent;
        has_several |= program_key(object) != program_key(first->parent);
        has_libraries |= program_of(object) != object;
    }
    if (!has_several || !has_libraries) {
        PUSH_IN(arena, rows, kernel);
        return;
    }
    const struct nodes copies = group_members(arena, code, kernel);
    const struct groups programs = group_nodes(task, arena, &copies, ID_PROGRAM);
    for (size_t i = 0; i < programs.count; i++)
        PUSH_IN(arena, rows, subgroup(arena, kernel, programs.items[i]));
}

static void fill_matrix(struct task *task, const struct query *query, struct table *table)
{
    add_columns(table, name_columns, COUNT(name_columns));
    table_show(table, "demangled");
    table->has_open_columns = true;
    const struct nodes code = select_code(task, &query->selection);
    struct span targets[MAX_TARGET_COLUMNS];
    const size_t count = add_target_columns(task, table, &code, targets);

    const struct groups kernels = group_nodes(task, &table->arena, &code, SAME_KERNEL);
    struct groups names = {0};
    for (size_t i = 0; i < kernels.count; i++)
        add_by_program(task, &table->arena, &code, kernels.items[i], &names);
    bool has_stubs = false;
    for (size_t i = 0; i < names.count && !task_is_cancelled(task); i++) {
        struct value cells[MAX_TARGET_COLUMNS + 1];
        cells[count] = with_severity(
            string_value(stub_targets(&table->arena, &code, names.items[i])), SEVERITY_WARNING);
        has_stubs |= cells[count].size > 0;
        for (size_t t = 0; t < count; t++)
            cells[t] = string_value(mark_for(&code, names.items[i], targets[t]));
        table_add_row(table, group_first(&code, names.items[i]), cells, count + 1);
    }
    if (has_stubs)
        PUSH_IN(&table->arena, &table->shown,
                table_add_column(table, (struct column)CELL((uint16_t)count, "stub_for", "stub for",
                                                            COLUMN_MARK)));
    if (names.count > kernels.count) /* scripts take any other column for a target */
        add_columns(table, origin_columns, COUNT(origin_columns));
    table_note(table,
               "%s by %s; x = machine code, j = PTX or SPIR-V, which is JIT-compiled at load time",
               format_count(&table->arena, names.count, "kernel"),
               format_count(&table->arena, count, "target"));
    note_uncounted(table, &query->selection);
    free(code.items);
}

/* ---- The view ---- */

static void fill(struct task *task, const struct query *query, struct table *table)
{
    if (query->gpu.vendor == VENDOR_NONE)
        fill_matrix(task, query, table);
    else
        fill_verdicts(task, query, table);
}

static const struct grouping groupings[] = {
    {.fill = fill, .needs = {{&work_of_kernels}, .of_siblings = true}, .merges_targets = true},
    {0}};

static const char *title(struct arena *arena, const struct query *query)
{
    if (!query->gpus.count)
        return "Kernels by target (all GPUs; u chooses one)";
    return arena_print(arena, "Kernels on %s", query->gpus.items[0].name);
}

const struct view compat_view = {
    .command = "compat",
    .operands = "PATH... [--gpu GPU]",
    .purpose = "show which kernels a GPU can load",
    .description = "Shows, for each kernel, whether a GPU can load it, from which image, and "
                   "why.\nWithout --gpu, it shows the targets that each kernel is built "
                   "for.\n\nExample: gpudig compat libfoo.so --gpu sm_86\n",
    .options = TAKES_IMAGE | TAKES_FAMILY | TAKES_GPU,
    .groupings = groupings,
    .reads_every_image = true,
    .title = title,
};
