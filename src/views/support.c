/* `support`: one verdict for each program and GPU; or with no GPU, for each range of GPUs. */
#include "src/code/kernel_counts.h"
#include "src/gpus/releases.h"
#include "src/support/program_verdicts.h"
#include "src/tree/images.h"
#include "src/tree/programs.h"
#include "src/tree/unread.h"
#include "src/views/columns.h"
#include "src/views/files.h"
#include "src/views/notes.h"
#include "src/views/registry.h"

enum { LEAST_CUDA = PROGRAM_CELLS, LEAST_DRIVER, KERNELS, REASON, COMMON_CELLS };

/* Sets two cells: the release, and its driver. */
static void set_release(struct arena *arena, struct value cells[2], uint32_t release)
{
    cells[1] = driver_value(release);
    if (cells[1].type == VALUE_UNKNOWN)
        cells[0] = unknown_value(cells[1].reason);
    else if (release)
        cells[0] = string_value(release_name(arena, release));
}

/* ---- For the GPUs that are asked about ---- */

enum { GPU = COMMON_CELLS, VERDICT, ABSENT, STUBS, ADVICE, GPU_NAME, GPU_LABEL, VERDICT_CELLS };

static const char *verdict_words(struct arena *arena)
{
    (void)arena;
    return "native jit partial no";
}

static const struct column verdict_columns[] = {
    WORD_CELL(VERDICT, "verdict", verdict_words),
    CELL(LEAST_CUDA, "least_cuda", "CUDA", COLUMN_TEXT),
    CELL(LEAST_DRIVER, "least_driver", "driver", COLUMN_PLAIN_NUMBER),
    CELL(KERNELS, "kernels", NULL, COLUMN_NUMBER),
    CELL(ABSENT, "absent", NULL, COLUMN_NUMBER),
    CELL(STUBS, "stubs", NULL, COLUMN_NUMBER),
    CELL(REASON, "reason", "why", COLUMN_PROSE),
};

static struct value verdict_value(enum support verdict)
{
    static const struct {
        const char *name;
        enum severity severity;
    } looks[] = {[SUPPORT_NO] = {"no", SEVERITY_ERROR},
                 [SUPPORT_PARTIAL] = {"partial", SEVERITY_ERROR},
                 [SUPPORT_JIT] = {"jit", SEVERITY_WARNING},
                 [SUPPORT_NATIVE] = {"native", SEVERITY_GOOD}};
    return with_severity(string_value(looks[verdict].name), looks[verdict].severity);
}

static const char *why_not(struct arena *arena, const struct program *program,
                           const struct program_verdict *outcome, const struct gpu *gpu)
{
    if (outcome->absent.example.obstacle)
        return arena_print(arena, "%s", outcome->absent.example.reason);
    if (outcome->absent_stubs)
        return "only stubs that do no work load";
    struct nodes of_vendor = {0};
    for (size_t i = 0; i < program->objects.count; i++)
        if (gpu_from_target(node_target(program->objects.items[i])).vendor == gpu->vendor)
            PUSH_IN(arena, &of_vendor, program->objects.items[i]);
    if (!program->objects.count)
        return "its fatbins are empty";
    if (!of_vendor.count)
        return gpu->vendor == VENDOR_AMD ? "it has no AMD code" : "it has no NVIDIA code";
    return arena_print(arena, "built for %s", image_list(arena, of_vendor.items, of_vendor.count));
}

static void describe_jit(struct text *text, const struct loaded_kernels *jit)
{
    const struct image image = image_of(jit->object);
    text_print(text, "from %s", image_name(text->arena, jit->object));
    if (image.kind == KIND_PTX && image.version)
        text_print(text, " %" PRIu32 ".%" PRIu32, image.version / 100, image.version % 100);
}

/* "it lacks 9 kernels, such as gemm (sm_90)". */
static void describe_absent(struct text *text, const struct lack *absent)
{
    struct arena *arena = text->arena;
    const struct kernel_verdict *example = &absent->example;
    text_separate(text, "; ");
    if (!absent->kernels) {
        text_put(text, example->reason);
        return;
    }
    text_print(text, "it lacks %s", format_count(arena, absent->kernels, "kernel"));
    if (example->copies.count)
        text_print(text, ", such as %.*s", SPAN_PRINT(node_family(example->copy)->text));
    if (example->obstacle || !example->copies.count)
        text_print(text, ": %s", example->reason);
    else if (!example->is_placeholder)
        text_print(text, " (%s)", image_name(arena, example->copy->parent));
}

static void describe_loaded(struct text *text, const struct program_verdict *outcome)
{
    const struct loaded_kernels *machine_code = &outcome->machine_code, *jit = &outcome->jit;
    if (machine_code->kernels < jit->kernels) {
        describe_jit(text, jit);
        return;
    }
    text_print(text, "from %s", image_name(text->arena, machine_code->object));
    if (jit->kernels) {
        text_print(text, "; %s ", format_number(text->arena, jit->kernels));
        describe_jit(text, jit);
    }
    if (jit->min_release.release > machine_code->min_release.release)
        text_print(text, ", with %s", release_label(text->arena, jit->min_release.release));
}

/* For a program of which something loads. A range of GPUs has no one image to name. */
static const char *what_loads(struct arena *arena, const struct image_index *index,
                              const struct program *program, const struct program_verdict *outcome,
                              bool is_for_range)
{
    struct text text = {.arena = arena};
    const bool is_plain = is_for_range && !outcome->jit.kernels;
    if (!is_plain && (outcome->verdict != SUPPORT_PARTIAL || !is_lacking(&outcome->absent)))
        describe_loaded(&text, outcome);
    if (outcome->needs_xnack)
        text_put(&text, "; it needs xnack on");
    if (is_lacking(&outcome->absent))
        describe_absent(&text, &outcome->absent);
    if (outcome->absent_stubs)
        text_print(&text, "; for %s of those, only a stub loads",
                   format_number(arena, outcome->absent_stubs));
    if (outcome->stubs)
        text_print(&text, "; %s %s no work on any GPU (only a printf or a trap)",
                   format_count(arena, outcome->stubs, "kernel"),
                   outcome->stubs == 1 ? "does" : "do");
    if (is_lacking(&outcome->unknown))
        text_print(&text, "; partly unknown: %s", outcome->unknown.example.reason);
    if (is_lacking(&outcome->other_back_end))
        text_print(&text, "; its %s is not checked",
                   image_name(arena, index->objects.items[outcome->other_back_end.example.object]));
    if (program->emptied)
        text_print(&text, "; no image at all in %s",
                   format_count(arena, program->emptied, "fatbin"));
    if (program->compilers.count)
        text_print(&text, "; more kernels are compiled at run time, by %s",
                   run_time_compilers_of(arena, program));
    const struct span reason = text_span(&text);
    return span_chars(span_starts(reason, SPAN("; ")) ? span_from(reason, 2) : reason);
}

static void set_unknown(struct value *cells, const struct program_verdict *outcome,
                        const char *reason)
{
    cells[VERDICT] = cells[LEAST_CUDA] = cells[LEAST_DRIVER] = cells[STUBS] = unknown_value(reason);
    cells[KERNELS] = at_least(loaded_kernel_count(outcome), reason);
    cells[ABSENT] = at_least(outcome->absent.kernels, reason);
    if (outcome->unknown.example.obstacle == OBSTACLE_DRIVER)
        cells[ADVICE] = string_value(DRIVER_ADVICE);
    else
        cells[ADVICE] = string_value("--where 'defined(verdict)' skips such programs");
}

/* One program on one GPU. */
struct judged_program {
    const struct image_index *index;
    const struct program *program;
    const struct gpu *gpu;
    const struct program_verdict *outcome;
};

static void set_verdict(struct arena *arena, struct value cells[VERDICT_CELLS],
                        struct judged_program judged, bool is_for_range)
{
    const struct program_verdict *outcome = judged.outcome;
    const char *reason = why_no_verdict(arena, judged.program, outcome);
    if (outcome->verdict == SUPPORT_UNKNOWN) {
        set_unknown(cells, outcome, reason);
    } else if (!reason) {
        cells[VERDICT] = verdict_value(outcome->verdict);
        cells[KERNELS] = number_value(loaded_kernel_count(outcome));
        cells[ABSENT] = number_value(outcome->absent.kernels);
        cells[STUBS] = number_value(outcome->stubs + outcome->absent_stubs);
        set_release(arena, &cells[LEAST_CUDA], least_release(outcome));
        if (outcome->verdict == SUPPORT_NO)
            reason = why_not(arena, judged.program, outcome, judged.gpu);
        else
            reason = what_loads(arena, judged.index, judged.program, outcome, is_for_range);
    }
    cells[REASON] = string_value(reason);
}

static void add_verdict(struct table *table, struct judged_program judged, const char *typed)
{
    struct arena *arena = &table->arena;
    struct value cells[VERDICT_CELLS] = {
        [GPU] = text_value(arena_copy(arena, span_of(judged.gpu->name))),
        [GPU_NAME] = text_value(arena_copy(arena, span_of(typed)))};
    cells[GPU_LABEL] = cells[GPU];
    if (strcmp(typed, judged.gpu->name) != 0)
        cells[GPU_LABEL] = string_value(arena_print(arena, "%s (%s)", typed, judged.gpu->name));
    set_verdict(arena, cells, judged, false);
    add_program_row(table, judged.program->first, cells, VERDICT_CELLS);
}

static void fill_verdicts(const struct task *task, const struct query *query,
                          const struct program_index *index, struct table *table)
{
    static const struct column label = CELL(GPU_LABEL, "gpu", NULL, COLUMN_TARGET);
    table_add_column(table, (struct column)CELL(GPU, "gpu", NULL, COLUMN_TARGET));
    add_columns(table, verdict_columns, COUNT(verdict_columns));
    table_add_column(table, (struct column)CELL(GPU_NAME, "gpu_name", NULL, COLUMN_TEXT));
    struct arena scratch = {0};
    for (size_t g = 0; g < max_u64(query->gpus.count, 1); g++) {
        const struct gpu *gpu = query->gpus.count ? &query->gpus.items[g].gpu : &query->gpu;
        const char *typed = query->gpus.count ? query->gpus.items[g].name : gpu->name;
        const struct program_verdict *outcomes = program_verdicts_of(task, &scratch, index, gpu);
        for (size_t i = 0; i < index->programs.count; i++)
            add_verdict(table,
                        (struct judged_program){&index->image_index, &index->programs.items[i], gpu,
                                                &outcomes[i]},
                        typed);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    show_program(table);
    PUSH_IN(&table->arena, &table->shown, &label);
    table_show(table, "verdict,least_cuda,least_driver,kernels,absent,stubs,reason");
}

/* The gate's answer, for the rows that are there. */
static void conclude(const struct query *query, struct table *table)
{
    table->filter_leaves_nothing =
        table->rows_filtered_out && !table->rows.count && !table->doubts.count;
    if (query->gpu.vendor == VENDOR_NONE)
        return;
    const struct value *unknown = NULL;
    bool is_judged = false;
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct value *cells = table->rows.items[i].cells;
        is_judged |= !value_is_null(cells[VERDICT]);
        table->says_no |= cells[VERDICT].severity == SEVERITY_ERROR;
        if (!unknown && cells[VERDICT].type == VALUE_UNKNOWN)
            unknown = cells;
    }
    if (unknown)
        table_doubt(table,
                    arena_print(&table->arena, "whether %.*s runs on %.*s is unknown: %s; %.*s",
                                SPAN_PRINT(value_span(unknown[PROGRAM_LABEL])),
                                SPAN_PRINT(value_span(unknown[GPU_LABEL])), unknown[VERDICT].reason,
                                SPAN_PRINT(value_span(unknown[ADVICE]))));
    table->cannot_say_yes = has_unread_parts(query->selection.root);
    /* As in `check`, a gate that has judged nothing does not pass. */
    table->says_no |= !is_judged && !table->doubts.count && !table->cannot_say_yes;
}

/* ---- With no GPU: a row for each range of GPUs that fare alike ---- */

struct range {
    struct gpu_set gpus;
    enum support verdict;
    struct value cells[VERDICT_CELLS];
};

struct ranges {
    struct range *items;
    size_t count, capacity;
};

static bool fare_alike(const struct value *a, const struct value *b)
{
    for (size_t i = PROGRAM_CELLS; i < VERDICT_CELLS; i++)
        if (!values_are_equal(a[i], b[i]))
            return false;
    return true;
}

static struct range *range_for(struct arena *arena, struct arena *scratch, struct ranges *ranges,
                               struct judged_program judged)
{
    struct range next = {.verdict = judged.outcome->verdict};
    set_verdict(scratch, next.cells, judged, true);
    for (struct range *range = ranges->items; range != END_OF(ranges); range++)
        if (fare_alike(range->cells, next.cells))
            return range;
    set_verdict(arena, next.cells, judged, true);
    PUSH_IN(arena, ranges, next);
    return &ranges->items[ranges->count - 1];
}

/* The cells that name a set of GPUs. The programs of a package mostly have the same sets. */
struct named_set {
    struct gpu_set gpus;
    struct value names, label;
};

static void name_set(struct arena *arena, const struct gpus *all, const struct gpu_set *set,
                     struct named_set *last)
{
    if (memcmp(set, &last->gpus, sizeof *set) == 0)
        return;
    struct arena scratch = {0};
    const struct gpus gpus = gpus_in_set(&scratch, all, set);
    *last = (struct named_set){*set, string_value(gpu_names(arena, &gpus)),
                               string_value(gpu_ranges(arena, &gpus))};
    arena_free(&scratch);
}

static void add_ranges(struct table *table, const struct program_index *index,
                       const struct ranges *of_programs)
{
    struct named_set named[SUPPORT_NATIVE + 1] = {0};
    for (size_t i = 0; i < index->programs.count; i++) {
        const struct ranges *ranges = &of_programs[i];
        bool is_judged = false;
        for (struct range *range = ranges->items; range != END_OF(ranges); range++)
            is_judged |= range->verdict >= SUPPORT_UNKNOWN;
        for (struct range *range = ranges->items; range != END_OF(ranges); range++) {
            if (range->verdict < SUPPORT_UNKNOWN && (is_judged || range > ranges->items))
                continue;
            name_set(&table->arena, &index->gpus, &range->gpus, &named[range->verdict]);
            range->cells[GPU] = named[range->verdict].names;
            range->cells[GPU_LABEL] = named[range->verdict].label;
            add_program_row(table, index->programs.items[i].first, range->cells, VERDICT_CELLS);
        }
    }
}

static void fill_ranges(const struct task *task, const struct query *query,
                        const struct program_index *index, struct table *table)
{
    static const struct column label = CELL(GPU_LABEL, "gpus", "GPUs", COLUMN_TEXT);
    table_add_column(table, (struct column)CELL(GPU, "gpus", "GPUs", COLUMN_PROSE));
    add_columns(table, verdict_columns, COUNT(verdict_columns));
    struct arena scratch = {0};
    struct ranges *ranges = arena_allocate(&table->arena, index->programs.count, sizeof *ranges);
    for (size_t g = 0; g < asked_gpu_count(index); g++) {
        const struct gpu gpu = asked_gpu(index, g, query->gpu.release);
        const struct program_verdict *outcomes = program_verdicts_of(task, &scratch, index, &gpu);
        for (size_t i = 0; i < index->programs.count && !task_is_cancelled(task); i++) {
            struct range *range =
                range_for(&table->arena, &scratch, &ranges[i],
                          (struct judged_program){&index->image_index, &index->programs.items[i],
                                                  &gpu, &outcomes[i]});
            if (gpu.vendor != VENDOR_NONE && range->verdict >= SUPPORT_UNKNOWN)
                gpu_set_add(&range->gpus, g);
        }
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    add_ranges(table, index, ranges);
    show_program(table);
    table_show(table, "verdict,least_cuda,least_driver"); /* a list of GPUs can fill a screen */
    PUSH_IN(&table->arena, &table->shown, &label);
    table_show(table, "kernels,absent,stubs,reason");
}

/* ---- With no GPU: a row for each program ---- */

enum {
    NATIVE_GPUS = COMMON_CELLS,
    JIT_GPUS,
    PARTIAL_GPUS,
    NATIVE_RANGES,
    JIT_RANGES,
    PARTIAL_RANGES,
    PTX,
    JIT_CUDA,
    JIT_DRIVER,
    SERVED_CELLS
};

static const struct column served_columns[] = {
    CELL(NATIVE_GPUS, "native_gpus", NULL, COLUMN_PROSE),
    CELL(JIT_GPUS, "jit_gpus", NULL, COLUMN_PROSE),
    CELL(PARTIAL_GPUS, "partial_gpus", NULL, COLUMN_PROSE),
    CELL(PTX, "ptx", "PTX", COLUMN_PROSE),
    CELL(LEAST_CUDA, "least_cuda", "CUDA", COLUMN_TEXT),
    CELL(LEAST_DRIVER, "least_driver", "driver", COLUMN_PLAIN_NUMBER),
    CELL(KERNELS, "kernels", NULL, COLUMN_NUMBER),
    CELL(REASON, "reason", "why", COLUMN_PROSE),
    CELL(JIT_CUDA, "jit_least_cuda", "jit CUDA", COLUMN_TEXT),
    CELL(JIT_DRIVER, "jit_least_driver", "jit driver", COLUMN_PLAIN_NUMBER),
};

static const struct column range_columns[] = {
    CELL(NATIVE_RANGES, "native_gpus", "native on", COLUMN_PROSE),
    CELL(JIT_RANGES, "jit_gpus", "jit on", COLUMN_PROSE),
};

static const struct column partial_column =
    CELL(PARTIAL_RANGES, "partial_gpus", "partial on", COLUMN_PROSE);

/* "8.8 for sm_90, sm_120". */
static struct span ptx_of(const struct task *task, struct arena *arena,
                          const struct program *program)
{
    struct nodes ptx = {0};
    uint32_t newest = 0;
    for (size_t i = 0; i < program->objects.count; i++) {
        if (node_kind(program->objects.items[i]) == KIND_PTX) {
            PUSH_IN(arena, &ptx, program->objects.items[i]);
            newest = (uint32_t)max_u64(newest, image_of(program->objects.items[i]).version);
        }
    }
    const struct groups targets = group_nodes(task, arena, &ptx, ID_TARGET);
    struct text text = {.arena = arena};
    if (newest)
        text_print(&text, "%" PRIu32 ".%" PRIu32 " for ", newest / 100, newest % 100);
    for (size_t i = 0; i < targets.count; i++)
        text_print(&text, "%s%.*s", i ? ", " : "",
                   SPAN_PRINT(node_target(group_first(&ptx, targets.items[i]))));
    return text_span(&text);
}

static void add_served_row(const struct task *task, struct table *table,
                           const struct program *program, const struct served *served)
{
    struct arena *arena = &table->arena;
    const struct gpus *native = &served->with[SUPPORT_NATIVE], *jit = &served->with[SUPPORT_JIT];
    const char *reason = served->why_unknown;
    if (!reason && !served->is_judged)
        reason = served->why_none;
    struct value cells[SERVED_CELLS] = {[PTX] = text_value(ptx_of(task, arena, program))};
    cells[REASON] = string_value(reason);
    if (served->why_unknown && !program->most_served) {
        cells[NATIVE_GPUS] = cells[JIT_GPUS] = cells[PARTIAL_GPUS] = cells[NATIVE_RANGES] =
            cells[JIT_RANGES] = cells[KERNELS] = unknown_value(reason);
    } else if (served->is_judged) {
        cells[NATIVE_GPUS] = known_text_value(span_of(gpu_names(arena, native)));
        cells[JIT_GPUS] = known_text_value(span_of(gpu_names(arena, jit)));
        cells[PARTIAL_GPUS] =
            known_text_value(span_of(gpu_names(arena, &served->with[SUPPORT_PARTIAL])));
        cells[NATIVE_RANGES] = string_value(native->count ? gpu_ranges(arena, native) : "none");
        cells[JIT_RANGES] = string_value(jit->count ? gpu_ranges(arena, jit) : "none");
        cells[PARTIAL_RANGES] = string_value(gpu_ranges(arena, &served->with[SUPPORT_PARTIAL]));
        cells[KERNELS] = number_value(program->most_served);
    }
    set_release(arena, &cells[LEAST_CUDA], served->least_release);
    set_release(arena, &cells[JIT_CUDA], served->least_jit_release);
    add_program_row(table, program->first, cells, SERVED_CELLS);
}

static void fill_served(const struct task *task, const struct query *query,
                        const struct program_index *index, struct table *table)
{
    add_columns(table, served_columns, COUNT(served_columns));
    const struct served *served = served_gpus_of(task, &table->arena, index, query->gpu.release);
    bool has_reasons = false, has_jit = false, has_partial = false;
    for (size_t i = 0; i < index->programs.count; i++) {
        add_served_row(task, table, &index->programs.items[i], &served[i]);
        has_reasons |= served[i].why_unknown || !served[i].is_judged;
        has_jit |= served[i].least_jit_release != 0;
        has_partial |= served[i].with[SUPPORT_PARTIAL].count != 0;
    }
    show_program(table);
    table_show(table, "least_cuda,least_driver");
    for (size_t i = 0; i < COUNT(range_columns); i++)
        PUSH_IN(&table->arena, &table->shown, &range_columns[i]);
    if (has_jit)
        table_show(table, "jit_least_driver");
    if (has_partial)
        PUSH_IN(&table->arena, &table->shown, &partial_column);
    table_show(table, has_reasons ? "ptx,reason" : "ptx");
}

/* ---- The view ---- */

enum { BY_PROGRAM, BY_RANGE };

static void fill(struct task *task, const struct query *query, struct table *table)
{
    struct arena arena = {0};
    const struct program_index index = program_index_of(task, &arena, &query->selection);
    add_program_columns(table);
    if (query->gpu.vendor != VENDOR_NONE)
        fill_verdicts(task, query, &index, table);
    else if (query->grouping == &query->view->groupings[BY_RANGE])
        fill_ranges(task, query, &index, table);
    else
        fill_served(task, query, &index, table);
    if (query->gpu.release)
        table_note(table, "with %s", release_label(&table->arena, query->gpu.release));
    note_opaque_code(table, &query->selection);
    arena_free(&arena);
}

static void open_program(struct query *query, struct node *program)
{
    query->view = &compat_view;
    query->grouping = compat_view.groupings;
    query->within = program_of(program);
}

#define SUPPORT_GROUPING                                                                           \
    .fill = fill, .needs = {{&work_of_kernels}, .of_siblings = true}, .drill = open_program

static const struct grouping groupings[] = {
    [BY_PROGRAM] = {.name = "program", SUPPORT_GROUPING},
    [BY_RANGE] = {.name = "range", SUPPORT_GROUPING},
    {0},
};

static const char *opening_grouping(const struct node *root)
{
    (void)root;
    return "range";
}

static const char *title(struct arena *arena, const struct query *query)
{
    if (!query->gpus.count)
        return "The GPUs that each program runs on (all GPUs; u chooses one)";
    return arena_print(arena, "Will it run on %s? (b lists all GPUs)", query->gpus.items[0].name);
}

const struct view support_view = {
    .command = "support",
    .operands = "PATH...",
    .purpose = "show which GPUs and drivers it runs on",
    .description = "Shows which GPUs each program in the input runs on, and the oldest driver "
                   "that\nit needs. With --gpu, it exits with 1 if the input does not run on that "
                   "GPU.\n\nExample: gpudig support foo.whl --gpu T4 --driver 535\n",
    .options = TAKES_GPU | TAKES_GPUS,
    .groupings = groupings,
    .reads_every_image = true,
    .conclude = conclude,
    .opening_grouping = opening_grouping,
    .tab = "GPUs",
    .gpu_use = GPU_IS_JUDGED,
    .title = title,
};
