#include "src/views/profiled.h"

#include "src/keys/keys.h"
#include "src/tree/images.h"

static void show_first(struct table *table, const struct column *column)
{
    struct column_list *shown = &table->shown;
    if (column_named(shown, span_of(column->key)))
        return;
    PUSH_IN(&table->arena, shown, column);
    memmove(shown->items + 1, shown->items, (shown->count - 1) * sizeof(struct column *));
    shown->items[0] = column;
}

static bool has_only_same(const struct table *table)
{
    for (size_t i = 0; i < table->rows.count; i++)
        if (match_of(table->rows.items[i].subject) != MATCH_SAME)
            return false;
    return true;
}

void rank_by_time(struct table *table)
{
    if (!column_named(&table->columns, SPAN("demangled")))
        return;
    for (const struct key *key = kernel_keys; key->name; key++) {
        if (!key->is_of_profile)
            continue;
        const struct column *column = column_named(&table->columns, span_of(key->name));
        if (!column)
            column = table_add_column(table, key_column(key));
        PUSH_IN(&table->arena, &table->requested, column);
    }
    const bool shows_time = column_named(&table->shown, SPAN("time_share"));
    if (!shows_time && !has_only_same(table))
        show_first(table, column_named(&table->columns, SPAN("profile_match")));
    show_first(table, column_named(&table->columns, SPAN("time_share")));
    table_sort(table, "-time_ns");
}

/* ---- Notes ---- */

struct run_sum {
    uint64_t runs, calls, time_ns;
};

struct match_sums {
    struct run_sum all, found, of[MATCH_NONE + 1];
    struct run_sum other_blocks, no_block, jit; /* of those that were found */
    bool has_registers;
};

static void add_run(struct run_sum *sum, const struct run *run)
{
    sum->runs++;
    sum->calls = add_capped(sum->calls, run->calls);
    sum->time_ns = add_capped(sum->time_ns, run->time_ns);
}

/* A run with several kernels counts once, as ambiguous unless all are of another build. */
static struct match_sums sum_matches(const struct profile *profile)
{
    struct match_sums sums = {0};
    const struct matched_kernel *kernels = profile->kernels.items;
    for (size_t first = 0, end = 0; first < profile->kernels.count; first = end) {
        const struct run *run = kernels[first].run;
        enum profile_match match = kernels[first].match;
        for (; end < profile->kernels.count && kernels[end].run == run; end++)
            if (kernels[end].match == MATCH_AMBIGUOUS)
                match = MATCH_AMBIGUOUS;
        add_run(&sums.all, run);
        add_run(&sums.of[match], run);
        sums.has_registers |= run->shape.registers != FIGURE_UNKNOWN;
        if (match == MATCH_NONE)
            continue;
        add_run(&sums.found, run);
        const struct node *kernel = kernels[first].node;
        if (!is_stand_in(kernel) && !is_in_machine_code(kernel) && end - first == 1)
            add_run(&sums.jit, run);
        if (!run_has_block(run))
            add_run(&sums.no_block, run);
        else if (run->block_time_ns < run->time_ns)
            add_run(&sums.other_blocks,
                    &(struct run){.time_ns = run->time_ns - run->block_time_ns});
    }
    return sums;
}

/* ", with 60.9% of the time". It is rounded to all or nothing only if it is. */
static const char *with_share(struct arena *arena, const struct profile *profile,
                              struct run_sum sum)
{
    if (profile->time_ns > MAX_EXACT_INTEGER)
        return "";
    const double share = 100 * (double)sum.time_ns / (double)max_u64(profile->time_ns, 1);
    if (sum.time_ns && share < 0.05)
        return ", with under 0.1% of the time";
    if (sum.time_ns < profile->time_ns && share >= 99.95)
        return ", with over 99.9% of the time";
    return arena_print(arena, ", with %.1f%% of the time", share);
}

static void warn_of(struct table *table, const struct profile *profile, struct run_sum sum,
                    const char *state, const char *meaning)
{
    struct arena *arena = &table->arena;
    if (sum.runs)
        table_warn(table, arena_print(arena, "%s: %s%s; %s", state,
                                      format_count(arena, sum.runs, "kernel"),
                                      with_share(arena, profile, sum), meaning));
}

static void note_matches(struct table *table, const struct profile *profile,
                         const struct match_sums *sums, bool is_gate)
{
    struct arena *arena = &table->arena;
    const bool knows_gpu = profile->gpu.vendor != VENDOR_NONE;
    table_warn(table,
               arena_print(arena, "matched %s of the %s that ran%s%s%s",
                           format_number(arena, sums->found.runs),
                           format_count(arena, sums->all.runs, "kernel"), knows_gpu ? " on " : "",
                           profile->gpu.name, with_share(arena, profile, sums->found)));
    warn_of(table, profile, sums->of[MATCH_OTHER_BUILD], "other-build",
            "the profiled code had different registers, shared memory or instructions");
    warn_of(table, profile, sums->of[MATCH_AMBIGUOUS], "ambiguous",
            knows_gpu
                ? "several kernels match the profiled name, and each is given the whole time"
                : "the profile does not name a single GPU; name it with --gpu on the command line");
    if (is_gate) {
        warn_of(table, profile, sums->of[MATCH_NONE], "not checked", "not found in the input");
        warn_of(
            table, profile, sums->other_blocks, "other launches",
            "their block size or shared memory differs from that of the launch that is checked");
    }
    warn_of(table, profile, sums->jit, "JIT-compiled",
            "their machine code is not in the input, so no registers were compared");
    warn_of(table, profile, sums->no_block, "no block size recorded",
            "a size is assumed, unless --block or the kernel specifies one");
    if (sums->found.runs && !sums->has_registers)
        table_warn(table, "the profile has no register counts, so gpudig cannot tell whether it is "
                          "of a different build");
}

void note_profile(struct table *table, const struct profile *profile, bool is_gate)
{
    struct arena *arena = &table->arena;
    const struct match_sums sums = sum_matches(profile);
    const bool is_own_report = profile->is_the_input && profile->holds_code;
    if (profile->is_the_input && !profile->holds_code)
        table_note(
            table,
            "%s ran %s, for %s ns%s%s; to see their code, run `gpudig LIBRARY --profile FILE`",
            format_count(arena, sums.all.runs, "kernel"),
            format_count(arena, sums.all.calls, "time"), format_number(arena, sums.all.time_ns),
            *profile->gpu.name ? " on " : "", profile->gpu.name);
    else if (!is_own_report || sums.of[MATCH_SAME].runs < sums.all.runs)
        note_matches(table, profile, &sums, is_gate);
    if (profile->overridden_gpu.vendor != VENDOR_NONE)
        table_warn(table, arena_print(arena,
                                      "the profile was recorded on %s; it is matched with the code "
                                      "for %s because of --gpu",
                                      profile->overridden_gpu.name, profile->gpu.name));
    if (is_gate && !profile->objects.count)
        table_doubt(table, "no input has the code of any kernel that ran");
    if (profile->loss && !is_own_report) /* whose node says so */
        table_doubt(table, arena_print(arena, "%s: launches are missing: %s", profile->path,
                                       profile->loss));
}
