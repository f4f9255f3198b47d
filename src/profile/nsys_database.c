/* What `nsys export -t sqlite` writes: a table with a row for each launch. */
#include <sqlite3.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "src/profile/read.h"

enum { STEPS_PER_CALL = 1 << 12, MAX_STEPS_PER_BYTE = 16, CALLS_PER_RELEASE = 256 };
enum { NAME_BYTES_PER_STEP = 32, ALIKE_SLOTS = 1024 };
enum { WRITE_VERSION_AT = 18 }; /* in the header; 2 stands for a write-ahead log */

struct database {
    struct profile *profile;
    sqlite3 *handle;
    uint8_t *bytes;
    uint64_t size, calls, steps;
};

/* A forged schema can make a query quadratic. Nonzero stops it. */
static int on_steps(void *context)
{
    struct database *database = context;
    if (++database->calls % CALLS_PER_RELEASE == 0 && database->profile->may_drop_pages)
        madvise(database->bytes, database->size, MADV_DONTNEED);
    database->steps += STEPS_PER_CALL;
    return !profile_goes_on(database->profile) ||
           database->steps > (database->size + MIB) * MAX_STEPS_PER_BYTE;
}

/* SQLite gets the bytes and no path, so it opens no file. Nothing in the schema can run. */
static bool open_database(struct database *database)
{
    if (sqlite3_open_v2(":memory:", &database->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        memory_exhausted();
    sqlite3 *handle = database->handle;
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_drop_modules(handle, NULL);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, 256 << 10);
    sqlite3_progress_handler(handle, STEPS_PER_CALL, on_steps, database);
    const sqlite3_int64 size = (sqlite3_int64)database->size;
    return sqlite3_deserialize(handle, "main", database->bytes, size, size,
                               SQLITE_DESERIALIZE_READONLY) == SQLITE_OK &&
           sqlite3_exec(handle,
                        "PRAGMA cell_size_check = ON; PRAGMA automatic_index = OFF;"
                        "PRAGMA temp_store = MEMORY",
                        NULL, NULL, NULL) == SQLITE_OK;
}

/* NULL if it cannot be run. */
static sqlite3_stmt *prepare(const struct database *database, const char *query)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database->handle, query, -1, &statement, NULL);
    return statement;
}

static bool has_rows(const struct database *database, const char *query)
{
    sqlite3_stmt *statement = prepare(database, query);
    const bool has_any = statement && sqlite3_step(statement) == SQLITE_ROW;
    sqlite3_finalize(statement);
    return has_any;
}

/* A generated column is an expression, which can take seconds for each row. */
static bool has_generated_column(const struct database *database, const char *table)
{
    enum { HIDDEN = 6 };
    sqlite3_stmt *column =
        prepare(database, arena_print(&database->profile->arena, "PRAGMA table_xinfo(%s)", table));
    bool has_any = false;
    while (column && sqlite3_step(column) == SQLITE_ROW)
        has_any |= sqlite3_column_int(column, HIDDEN) != 0;
    sqlite3_finalize(column);
    return has_any;
}

static uint64_t number_in(sqlite3_stmt *row, int column)
{
    sqlite3_value *value = sqlite3_column_value(row, column);
    const sqlite3_int64 number =
        sqlite3_value_type(value) == SQLITE_INTEGER ? sqlite3_value_int64(value) : -1;
    return number < 0 ? UNKNOWN : (uint64_t)number;
}

static uint32_t figure_in(sqlite3_stmt *row, int column)
{
    return (uint32_t)min_u64(number_in(row, column), FIGURE_UNKNOWN);
}

/* Looking a name up costs more than reading a row, so launches that are alike are summed first. */
struct alike {
    uint64_t name_id, first_row;
    struct launch launch;
};

static void add_alike(struct database *database, sqlite3_stmt *name, struct alike *alike)
{
    if (!alike->launch.calls)
        return;
    sqlite3_bind_int64(name, 1, (sqlite3_int64)alike->name_id);
    const int result = sqlite3_step(name);
    if (result == SQLITE_ROW)
        alike->launch.name = span_of((const char *)sqlite3_column_text(name, 0));
    database->steps += alike->launch.name.size / NAME_BYTES_PER_STEP;
    if (alike->launch.name.size)
        profile_add(database->profile, &alike->launch);
    else
        profile_lose(database->profile, "launch %" PRIu64 " lacks a name%s%s", alike->first_row,
                     result < SQLITE_ROW ? ": " : "",
                     result < SQLITE_ROW ? sqlite3_errmsg(database->handle) : "");
    sqlite3_reset(name);
    alike->launch.calls = 0;
}

enum { NAME, DURATION, REGISTERS, STATIC_SHARED, DYNAMIC_SHARED, BLOCK, GRID = BLOCK + 3 };

#define LAUNCHES_NAMED_BY(id)                                                                      \
    "SELECT " id ", end - start, registersPerThread, staticSharedMemory, dynamicSharedMemory, "    \
    "blockX, blockY, blockZ, gridX, gridY, gridZ FROM CUPTI_ACTIVITY_KIND_KERNEL"

static void add_launches(struct database *database, sqlite3_stmt *row, sqlite3_stmt *name)
{
    struct profile *profile = database->profile;
    struct alike *sums = arena_allocate(&profile->arena, ALIKE_SLOTS, sizeof *sums);
    uint64_t count = 0;
    int result;
    while ((result = sqlite3_step(row)) == SQLITE_ROW) {
        const uint64_t id = number_in(row, NAME), time_ns = number_in(row, DURATION);
        struct launch_shape shape = launch_shape_unknown();
        shape.registers = figure_in(row, REGISTERS);
        shape.static_shared = figure_in(row, STATIC_SHARED);
        shape.dynamic_shared = figure_in(row, DYNAMIC_SHARED);
        for (int i = 0; i < 3; i++) {
            shape.block[i] = figure_in(row, BLOCK + i);
            shape.grid[i] = figure_in(row, GRID + i);
        }
        count++;
        if (time_ns == UNKNOWN) {
            profile_lose(profile, "launch %" PRIu64 " lacks a duration", count);
            continue;
        }
        struct alike *sum = &sums[XXH3_64bits_withSeed(&shape, sizeof shape, id) % ALIKE_SLOTS];
        if (!sum->launch.calls || sum->name_id != id ||
            memcmp(&sum->launch.shape, &shape, sizeof shape) != 0) {
            add_alike(database, name, sum);
            *sum = (struct alike){id, count, {.shape = shape}};
        }
        sum->launch.calls++;
        sum->launch.time_ns = add_capped(sum->launch.time_ns, time_ns);
    }
    if (result != SQLITE_DONE)
        profile_lose(profile, "the database fails after %" PRIu64 " launches: %s", count,
                     sqlite3_errmsg(database->handle));
    for (size_t i = 0; i < ALIKE_SLOTS; i++)
        add_alike(database, name, &sums[i]);
}

/* All of the machine's, since CUDA_VISIBLE_DEVICES changes the numbers that launches give. */
static void add_gpus(const struct database *database)
{
    sqlite3_stmt *row = prepare(database, "SELECT 'sm_' || computeMajor || computeMinor "
                                          "FROM TARGET_INFO_GPU");
    while (row && sqlite3_step(row) == SQLITE_ROW)
        profile_add_gpu(database->profile, (const char *)sqlite3_column_text(row, 0));
    sqlite3_finalize(row);
}

static void refuse_database(const struct database *database)
{
    struct profile *profile = database->profile;
    const char *cause = arena_print(&profile->arena, "%s", sqlite3_errmsg(database->handle));
    /* Any other database may hold GPU code, as MIOpen's do. */
    const struct span bytes = {database->bytes, database->size};
    profile->holds_code = span_find(bytes, SPAN("StringIds")) == NOT_FOUND &&
                          span_find(bytes, SPAN("rocpd_")) == NOT_FOUND;
    if (database->bytes[WRITE_VERSION_AT] == 2)
        profile_refuse(profile,
                       "part of this database may be in its write-ahead log; `sqlite3 %s 'PRAGMA "
                       "journal_mode=DELETE'` merges the log into it",
                       profile->path);
    else if (has_rows(database, "SELECT 1 FROM sqlite_master WHERE name LIKE 'rocpd%'"))
        profile_refuse(profile,
                       "gpudig does not read rocprofv3's database; `rocpd convert -i %s "
                       "--output-format csv` writes a kernel trace that it reads",
                       profile->path);
    else
        profile_refuse(profile,
                       "this database has no kernel launches in Nsight Systems' export format: %s",
                       cause);
}

static void read_database(struct profile *profile, struct span bytes)
{
    struct database database = {profile, .size = bytes.size};
    memcpy(&database.bytes, &bytes.data, sizeof database.bytes); /* they are only read */
    profile->vendor = VENDOR_NVIDIA;
    profile->has_own_spelling = true;
    sqlite3_stmt *launches = NULL, *name = NULL;
    if (open_database(&database)) {
        launches = prepare(&database, LAUNCHES_NAMED_BY("coalesce(mangledName, demangledName)"));
        if (!launches)
            launches = prepare(&database, LAUNCHES_NAMED_BY("demangledName"));
    }
    if (launches)
        name = prepare(&database, "SELECT value FROM StringIds WHERE id = ?");
    if (!name) {
        refuse_database(&database);
    } else if (has_generated_column(&database, "CUPTI_ACTIVITY_KIND_KERNEL") ||
               has_generated_column(&database, "StringIds") ||
               has_generated_column(&database, "TARGET_INFO_GPU")) {
        profile_refuse(profile, "this database has generated columns, which gpudig does not run");
    } else {
        add_launches(&database, launches, name);
        add_gpus(&database);
    }
    if (has_rows(&database, "SELECT 1 FROM CUPTI_ACTIVITY_KIND_GRAPH_TRACE"))
        profile_lose(profile, "it records CUDA graphs only as a whole; `nsys profile "
                              "--cuda-graph-trace=node` records the kernels in them");
    sqlite3_finalize(name);
    sqlite3_finalize(launches);
    sqlite3_close(database.handle);
}

static bool probe(struct span head)
{
    return span_starts(head, SPAN("SQLite format 3\0")) && head.size > WRITE_VERSION_AT;
}

const struct profile_format nsys_database_format = {probe, .read = read_database};
