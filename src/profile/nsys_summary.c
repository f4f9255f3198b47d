/* What `nsys stats -r cuda_gpu_kern_sum -f csv` writes: a row for each kernel, with no shapes. */
#include "src/profile/csv.h"

/* --timeunit chooses among the totals. Each unit is 1,000 of the one before. */
enum { NAME, INSTANCES, PER_CENT, TOTAL_NS, TOTAL_US, TOTAL_MS, TOTAL_S };

static const char *lacks(const bool has[MAX_CSV_COLUMNS])
{
    if (!has[TOTAL_NS] && !has[TOTAL_US] && !has[TOTAL_MS] && !has[TOTAL_S])
        return "Total Time (ns)";
    if (!has[NAME])
        return "Name";
    return has[INSTANCES] ? NULL : "Instances";
}

static void read_row(struct csv_row *row)
{
    struct span *per_cent = &row->cells[PER_CENT];
    if (span_count(*per_cent, ',') || span_count(*per_cent, '.'))
        row->decimal_mark = span_count(*per_cent, ',') ? ',' : '.';
    unsigned total = TOTAL_NS;
    while (!row->has[total])
        total++;
    struct launch launch = {row->cells[NAME], .shape = launch_shape_unknown()};
    launch.time_ns = csv_number(row, total, 3 * (total - TOTAL_NS));
    launch.calls = csv_number(row, INSTANCES, 0);
    *per_cent = span_trim(span_until(*per_cent, '%'));
    const uint64_t hundredths = per_cent->size ? csv_number(row, PER_CENT, 2) : UNKNOWN;
    row->sum = add_capped(row->sum, hundredths);
    row->count++;
    if (!row->is_lost)
        profile_add(row->profile, &launch);
}

/* Each share is rounded to a tenth, so together they tell of rows that were cut off or added. */
static void finish(struct csv_row *last)
{
    enum { WHOLE = 10000, ROUNDING = 5 };
    const uint64_t slack = ROUNDING * last->count;
    if (!last->count || last->sum == UNKNOWN || last->profile->loss)
        return;
    if (last->sum > WHOLE + slack)
        profile_refuse(last->profile,
                       "its rows add up to %.1f%% of the time; remove any row of totals",
                       (double)last->sum / 100);
    else if (last->sum + slack < WHOLE)
        profile_lose(last->profile, "its rows add up to only %.1f%% of the time",
                     (double)last->sum / 100);
}

const struct csv_layout nsys_summary_layout = {
    {"Name", "Instances", "Time%", "TotalTimeNs", "TotalTimeUs", "TotalTimeMs", "TotalTimeS"},
    lacks,
    read_row,
    finish,
    VENDOR_NVIDIA,
};
