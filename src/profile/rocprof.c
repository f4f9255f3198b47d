/* What `rocprofv3 --kernel-trace --output-format csv` writes: a row for each launch. */
#include "src/profile/csv.h"

enum {
    NAME,
    START,
    END,
    BLOCK,
    GRID = BLOCK + 3,
    ALL_SHARED = GRID + 3, /* until 2024 */
    STATIC_SHARED,         /* since 2025, as are the rest */
    VGPRS,
    AGPRS,
    COUNTER,
};

static const char *lacks(const bool has[MAX_CSV_COLUMNS])
{
    if (!has[NAME])
        return "Kernel_Name";
    if (!has[START])
        return "Start_Timestamp";
    return has[END] ? NULL : "End_Timestamp";
}

static uint32_t figure_in(struct csv_row *row, size_t column)
{
    if (!row->has[column])
        return FIGURE_UNKNOWN;
    return (uint32_t)min_u64(csv_number(row, column, 0), FIGURE_UNKNOWN);
}

static void read_row(struct csv_row *row)
{
    if (row->has[COUNTER]) /* a launch then has several rows */
        profile_refuse(row->profile,
                       "this file has counters, not a kernel trace; `rocprofv3 --kernel-trace "
                       "--output-format csv -- PROGRAM` writes a trace");
    const uint64_t start = csv_number(row, START, 0), end = csv_number(row, END, 0);
    struct launch_shape shape = launch_shape_unknown();
    for (size_t i = 0; i < 3; i++) {
        shape.block[i] = figure_in(row, BLOCK + i);
        shape.grid[i] = figure_in(row, GRID + i);
    }
    grid_from_threads(&shape);
    shape.all_shared = figure_in(row, ALL_SHARED);
    shape.static_shared = figure_in(row, STATIC_SHARED);
    shape.registers =
        (uint32_t)min_u64((uint64_t)figure_in(row, VGPRS) + figure_in(row, AGPRS), FIGURE_UNKNOWN);
    if (end < start)
        csv_lose(row, "the launch ends before it starts");
    if (!row->is_lost)
        profile_add(row->profile, &(struct launch){row->cells[NAME], .calls = 1,
                                                   .time_ns = end - start, .shape = shape});
}

const struct csv_layout rocprof_layout = {
    {"KernelName", "StartTimestamp", "EndTimestamp", "WorkgroupSizeX", "WorkgroupSizeY",
     "WorkgroupSizeZ", "GridSizeX", "GridSizeY", "GridSizeZ", "GroupSegmentSize", "LdsBlockSize",
     "VgprCount", "AccumVgprCount", "CounterName"},
    lacks,
    read_row,
    .vendor = VENDOR_AMD,
};
