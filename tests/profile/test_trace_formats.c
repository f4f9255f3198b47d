/* What is read from each form of trace, and what is said where launches are lost. */
#include <sqlite3.h>
#include <unistd.h>

#include "src/base/text.h"
#include "src/profile/read.h"
#include "tests/profile/traces.h"

#define SHAPES "name,calls,time_ns,launch_block,launch_grid,launch_registers,launch_shared_bytes"

static const char *times_in(const char *path)
{
    return rows_of(0, "kernels %s --columns name,calls,time_ns", path);
}

static const char *complaint(int status, const char *text)
{
    return err_of(status, gpudig("kernels %s --format csv", write_profile(text)));
}

/* ---- PyTorch ---- */

#define THREE LAUNCH("a", 1.001, 64, 20, 0) LAUNCH("b", 9, 32, 8, 16) LAUNCH("a", 2.5, 128, 20, 4)
#define THREE_TIMES "b,1,9000\na,2,3501\n"

TEST(a_trace_alone_lists_what_ran)
{
    const char *path = write_profile(TRACE(A100, THREE));
    assert_string_equal(rows_of(0, "kernels %s --columns " SHAPES ",time_share,registers", path),
                        "b,1,9000,\"[32,1,1]\",\"[7,1,1]\",8,16,71.99,\n"
                        "a,2,3501,\"[128,1,1]\",\"[7,1,1]\",20,4,28.01,\n");
    assert_contains(out_of(0, gpudig("%s", path)), "2 kernels ran 3 times, for 12,501 ns on sm_80");
}

TEST(compressed_traces_and_pipes_give_the_same)
{
    const char *path = write_profile(TRACE(A100, THREE));
    static const char *const packers[] = {"gzip", "xz", "zstd", "bzip2", "cat"};
    for (size_t i = 0; i < COUNT(packers); i++) {
        if (run_shell("command -v %s", packers[i]).status)
            continue;
        const struct result result =
            run_shell("%s <%s | gpudig kernels assets/libdemo.so --profile - --format csv "
                      "--columns name,calls,time_ns",
                      packers[i], path);
        assert_string_equal(out_of(0, result), "name,calls,time_ns\n" THREE_TIMES);
    }
    assert_contains(
        err_of(3, run_shell("gzip <%s | head -c -4 | gpudig kernels - --format csv", path)),
        "its gzip stream is damaged");
}

TEST(invalid_json_in_other_events_does_no_harm)
{
#define PYTHON(name) "{\"ph\": \"X\", \"cat\": \"python_function\", \"name\": \"" name "\"},\n"
    static const char text[] = TRACE(
        A100, PYTHON("bare \" quote {") LAUNCH("a", 1.001, 64, 20, 0) PYTHON("\x01\xff C:\\dir\\")
                  LAUNCH("b", 9, 32, 8, 16) PYTHON("launch_kernel\" }}]")
                      LAUNCH("a", 2.5, 64, 20, 0) PYTHON("kernel") PYTHON("\""));
    assert_string_equal(times_in(write_profile(text)), THREE_TIMES);
}

TEST(keys_may_come_in_any_order_and_layout)
{
    assert_string_equal(
        times_in(write_profile("{\"traceEvents\":[{\"args\":{\"dur\":7,\"x\":{}},\"dur\"\n:\t2e0 ,"
                               "\"name\":\"f<{\\\"}\\\\>\",\"cat\":\n\"Kernel\",\"ph\":\"X\"}]}")),
        "\"f<{\"\"}\\>\",1,2000\n");
}

static struct profile *read_trace(struct span bytes)
{
    return profile_read("trace", bytes, (struct profile_source){0}, PROFILE_IS_NAMED);
}

TEST(a_trace_that_is_cut_anywhere_says_so)
{
    const struct span whole = span_trim(SPAN(TRACE(A100, THREE LAUNCH("f{lambda}", 1, 1, 1, 1))));
    const size_t last_event_end = span_find(whole, SPAN("\n],\n\"traceName"));
    for (size_t size = 0; size <= last_event_end; size++) {
        struct profile *profile = read_trace(span_slice(whole, 0, size));
        assert_true(profile->refusal || profile->loss);
        profile_free(profile);
    }
}

TEST(no_lost_byte_loses_a_launch_in_silence)
{
    const struct span whole = SPAN(TRACE(A100, THREE));
    for (size_t at = 0; at < whole.size; at++) {
        struct text text = {0};
        text_add(&text, span_slice(whole, 0, at));
        text_add(&text, span_from(whole, at + 1));
        struct profile *profile = read_trace(text_span(&text));
        uint64_t calls = 0;
        for (size_t i = 0; i < profile->runs.count; i++)
            calls += profile->runs.items[i]->calls;
        assert_true(calls == 3 || profile->refusal || profile->loss);
        profile_free(profile);
        text_free(&text);
    }
}

TEST(a_damaged_launch_is_told_and_the_rest_shows)
{
    const char *path = write_profile(TRACE(A100, THREE LAUNCH("c\"d", 1, 1, 1, 1)));
    assert_string_equal(rows_of(3, "kernels %s --columns name,calls,time_ns", path), THREE_TIMES);
    assert_contains(err_of(3, gpudig("kernels %s --format csv", path)),
                    "launches are missing: the event at byte ");
    assert_contains(complaint(3, TRACE(A100, THREE LAUNCH("c", -1, 1, 1, 1))), "or a duration");
    assert_contains(complaint(2, TRACE(A100, "")), "it records no kernel launch");
}

TEST(events_are_found_across_the_pieces_of_a_stream)
{
    enum { LAUNCHES = 40000 };
    struct text text = {0};
    text_put(&text, TRACE_START(A100));
    for (size_t i = 0; i < LAUNCHES; i++) {
        text_put(&text, LAUNCH("a", 0.002, 64, 20, 0));
        text_repeat(&text, " ", i % 251);
    }
    text_put(&text, TRACE_END);
    assert_true(text.size > 4 * MAX_TEXT_KEPT);
    assert_string_equal(times_in(write_temporary("long", text_span(&text))), "a,40000,80000\n");
    memset(text.bytes + text.size / 2, 0, 4096);
    assert_contains(
        err_of(3, gpudig("kernels %s --format csv", write_temporary("long", text_span(&text)))),
        "launches are missing");
    text_free(&text);
}

TEST(reading_can_be_cancelled)
{
    const atomic_bool cancel = true;
    struct profile *profile =
        profile_read("trace", SPAN(TRACE(A100, LAUNCH("a", 1, 32, 16, 0))),
                     (struct profile_source){.cancel = &cancel}, PROFILE_IS_NAMED);
    assert_string_equal(profile->refusal, "cancelled");
    assert_int_equal(profile->runs.count, 0);
    profile_free(profile);
}

TEST(too_many_grids_cost_only_the_grid)
{
    struct profile *profile = profile_create("trace");
    struct launch launch = {SPAN_INIT("a"), .calls = 1, .time_ns = 1,
                            .shape = launch_shape_unknown()};
    for (uint32_t i = 0; i < 300000; i++) {
        launch.shape.grid[0] = i;
        launch.shape.block[0] = i % 3 ? 64 : 32;
        profile_add(profile, &launch);
    }
    profile_finish(profile);
    assert_null(profile->loss);
    assert_int_equal(profile->runs.items[0]->calls, 300000);
    assert_int_equal(profile->runs.items[0]->shape.block[0], 64);
    assert_int_equal(profile->runs.items[0]->shape.grid[0], FIGURE_UNKNOWN);
    profile_free(profile);
}

#define HIP_CALL(name, id, grid)                                                                   \
    "{\"ph\": \"X\", \"cat\": \"cuda_runtime\", \"name\": \"" name "\", \"dur\": 99, \"args\": "   \
    "{\"correlation\": " #id ", \"grid\": [" #grid ", 1, 1], \"block\": [256, 1, 1], "             \
    "\"shared memory\": 48}},\n"
#define DISPATCH(name, id)                                                                         \
    "{\"ph\": \"X\", \"cat\": \"kernel\", \"name\": \"" name "\", \"dur\": " #id ", \"args\": "    \
    "{\"device\": 2, \"correlation\": " #id ", \"kind\": \"Dispatch Kernel\"}},\n"

TEST(on_amd_the_call_has_the_shape)
{
    const char *path = write_profile(TRACE(
        MI250, HIP_CALL("hipLaunchKernel", 3, 512) HIP_CALL("hipExtModuleLaunchKernel", 2, 512)
                   DISPATCH("a", 3) DISPATCH("b", 2) DISPATCH("of_a_graph", 1)));
    assert_string_equal(rows_of(0, "kernels %s --columns " SHAPES, path),
                        "a,1,3000,\"[256,1,1]\",\"[512,1,1]\",,48\n"
                        "b,1,2000,\"[256,1,1]\",\"[2,1,1]\",,48\n"
                        "of_a_graph,1,1000,,,,\n");
    assert_contains(out_of(0, gpudig("kernels %s", path)), " on gfx90a;");
}

/* ---- Nsight Systems' database ---- */

#define STRINGS                                                                                    \
    "CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value);"                                       \
    "INSERT INTO StringIds VALUES (1, '_Z1av'), (2, 'a()'), (3, 'b');"
#define LAUNCH_COLUMNS                                                                             \
    "(end, start, mangledName, demangledName, registersPerThread, staticSharedMemory, "            \
    "dynamicSharedMemory, gridX, gridY, gridZ, blockX, blockY, blockZ)"
#define LAUNCHES                                                                                   \
    STRINGS "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL" LAUNCH_COLUMNS ";"                           \
            "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (15, 10, 1, 2, 32, 16, 8, 1, 2, 3, 4, " \
            "5, 6), (29, 20, NULL, 3, 16, 0, 0, 1, 1, 1, 32, 1, 1);"

static const char *write_database(const char *statements)
{
    const char *path = temporary_path("database");
    unlink(path);
    sqlite3 *database;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(
        sqlite3_exec(database, print("PRAGMA synchronous = OFF; %s", statements), NULL, NULL, NULL),
        SQLITE_OK);
    sqlite3_close(database);
    return path;
}

static const char *database_complaint(int status, const char *statements)
{
    return err_of(status, gpudig("kernels %s --format csv", write_database(statements)));
}

TEST(a_database_is_read_by_its_columns_names)
{
    const char *path =
        write_database(LAUNCHES "CREATE TABLE TARGET_INFO_GPU(computeMajor, computeMinor);"
                                "INSERT INTO TARGET_INFO_GPU VALUES (8, 6), (8, 6)");
    assert_string_equal(rows_of(0, "kernels %s --columns " SHAPES, path),
                        "b,1,9,\"[32,1,1]\",\"[1,1,1]\",16,0\n"
                        "_Z1av,1,5,\"[4,5,6]\",\"[1,2,3]\",32,24\n");
    assert_contains(out_of(0, run_shell("gzip <%s | gpudig kernels -", path)), "14 ns on sm_86;");
    path = write_database(LAUNCHES "CREATE TABLE TARGET_INFO_GPU(computeMajor, computeMinor);"
                                   "INSERT INTO TARGET_INFO_GPU VALUES (8, 6), (9, 0), (9, 0)");
    assert_contains(out_of(0, gpudig("kernels %s", path)), "14 ns;");
}

TEST(a_database_tells_of_what_it_lacks)
{
    assert_contains(database_complaint(3, LAUNCHES "DELETE FROM StringIds WHERE id = 3"),
                    "launch 2 lacks a name");
    assert_contains(
        database_complaint(3, LAUNCHES "CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE AS SELECT 1"),
        "--cuda-graph-trace=node");
    assert_contains(database_complaint(2, STRINGS), "no such table: CUPTI_ACTIVITY_KIND_KERNEL");
    assert_contains(database_complaint(1, "CREATE TABLE kern_db(id)"), "no GPU code");
    assert_contains(database_complaint(2, "CREATE TABLE rocpd_string(id)"), "`rocpd convert -i ");
    assert_contains(database_complaint(2, "PRAGMA journal_mode = WAL;" LAUNCHES),
                    "journal_mode=DELETE");
}

TEST(nothing_in_a_database_runs_for_long)
{
    assert_contains(database_complaint(2, STRINGS
                                       "CREATE VIEW CUPTI_ACTIVITY_KIND_KERNEL" LAUNCH_COLUMNS
                                       " AS SELECT 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1"),
                    "prohibited");
    assert_contains(database_complaint(
                        3, "CREATE TABLE StringIds AS WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL "
                           "SELECT id + 1 FROM n LIMIT 5000) SELECT id, 'a' AS value FROM n;"
                           "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL" LAUNCH_COLUMNS ";"
                           "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL(start, end, mangledName) "
                           "SELECT 1, 2, id FROM StringIds"),
                    "interrupted");
    assert_contains(database_complaint(2, LAUNCHES "ALTER TABLE StringIds DROP COLUMN value;"
                                                   "ALTER TABLE StringIds ADD value AS (hex(id))"),
                    "generated columns");
}

/* ---- CSV ---- */

#define SUMMARY_HEADER "Time (%),Total Time (ns),Instances,Avg (ns),Name\n"
#define SUMMARY SUMMARY_HEADER "99.9,1234567,1200,1028.8,\"f(int, int)\"\n0.1,1234,2,617.0,g\n"
#define SUMMARY_TIMES "\"f(int, int)\",1200,1234567\ng,2,1234\n"

TEST(a_summary_survives_a_spreadsheet)
{
    static const char *const forms[] = {
        SUMMARY,
        "\nProcessing [a.sqlite] with [/reports/nvtx_sum.py]...\nTime (%),Total Time "
        "(ns),Instances,Range\n"
        "100.0,5,1,x\n\nProcessing [a.sqlite] with [/reports/kern_sum.py]...\n" SUMMARY
        "\nProcessing [a.sqlite] with [/reports/mem.py]...\nTotal (MB),Count\n1.0,2\n",
        "\xef\xbb\xbfTime (%);Total Time (ns);Instances;Name\r\n99,9;1.234.567;1.200;f(int, "
        "int)\r\n"
        ";;;\r\n0,1;1.234;2;g",
        "name\tinstances\ttime (%)\ttotal time (ns)\rf(int, "
        "int)\t1,200\t99.9%\t1,234,567.00\rg\t2\t0.1%\t1.234E+03\r",
        "Name;Instances;Total Time (ns)\nf(int,\xc2\xa0int);1 200;1\xe2\x80\xaf"
        "234\xc2\xa0"
        "567\ng;2;1'234\n",
        "Time (%),Total Time (us),Instances,Name\n99.9,1234.567,1200,\"f(int, "
        "int)\"\n0.1,1.234,2,g\n",
    };
    for (size_t i = 0; i < COUNT(forms); i++)
        assert_string_equal(times_in(write_profile(forms[i])), SUMMARY_TIMES);
    for (size_t is_big = 0; is_big < 2; is_big++) {
        uint8_t wide[2 * sizeof SUMMARY] = {is_big ? 0xfe : 0xff, is_big ? 0xff : 0xfe};
        for (size_t i = 0; SUMMARY[i]; i++)
            wide[2 + 2 * i + is_big] = (uint8_t)SUMMARY[i];
        assert_string_equal(times_in(write_temporary("wide", (struct span){wide, sizeof wide})),
                            SUMMARY_TIMES);
    }
}

TEST(a_row_that_cannot_be_read_is_named)
{
    assert_contains(complaint(3, SUMMARY "0.0,3.11E+07,1,1,h\n"),
                    "line 4: \"3.11E+07\" was rounded");
    assert_contains(complaint(3, SUMMARY "0.0,12.5,1,1,h\n"), "\"12.5\" is not a whole number");
    assert_contains(complaint(3, SUMMARY "0.0,###,1,1,h\n"), "\"###\" is not a number");
    assert_contains(complaint(3, SUMMARY "0.0,\"1,23\",1,1,h\n"), "\"1,23\" is no");
    assert_contains(complaint(3, SUMMARY "0.0,1,1,1,h(int, int)\n"), "more cells than the header");
    assert_contains(complaint(3, SUMMARY "0.0,1,1,1,\"h(int"), "a quote is not closed");
    assert_contains(complaint(2, SUMMARY "100.0,1235801,1202,,Total\n"), "any row of totals");
    assert_contains(complaint(2, "Time (%),Total Time (ns),Num Calls,Name\n"),
                    "lacks the column Instances");
    assert_contains(complaint(3, SUMMARY "0.0,1"), "it names no kernel");
    assert_contains(complaint(3, SUMMARY_HEADER "69.4,1,1,1,f\n"), "only 69.4% of the time");
    assert_contains(complaint(2, "Name;Instances;Total Time (ns)\nf;1;1.000\n"),
                    "\"1.000\" is ambiguous: its separator may mark decimals or thousands");
}

#define ROCPROF_HEADER(more)                                                                       \
    "\"Kernel_Name\",\"Start_Timestamp\",\"End_Timestamp\",Workgroup_Size_X,Workgroup_Size_Y,"     \
    "Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z," more "\n"

TEST(rocprof_gives_the_grid_in_threads)
{
    const char *path = write_profile(ROCPROF_HEADER(
        "Group_Segment_Size") "_Z1av.kd,8819330200067564,8819330200067571,64,2,1,1000,4,1,96\n");
    assert_string_equal(rows_of(0, "kernels %s --columns " SHAPES, path),
                        "_Z1av,1,7,\"[64,2,1]\",\"[16,2,1]\",,96\n");
    path = write_profile(ROCPROF_HEADER(
        "LDS_Block_Size,VGPR_Count,Accum_VGPR_Count") "a,1,3,64,1,1,64,1,1,512,12,4\n");
    assert_string_equal(rows_of(0, "kernels %s --columns " SHAPES, path),
                        "a,1,2,\"[64,1,1]\",\"[1,1,1]\",16,\n");
    assert_contains(complaint(2, ROCPROF_HEADER("") "a,3,1,64,1,1,64,1,1\n"),
                    "ends before it starts");
    assert_contains(complaint(2, ROCPROF_HEADER("Counter_Name") "a,1,3,64,1,1,64,1,1,SQ_WAVES\n"),
                    "counters");
}

/* ---- Other forms ---- */

TEST(what_is_not_read_gets_the_command_that_converts_it)
{
    assert_contains(complaint(2, "NVIDIA Tegra Profiler Report 1."), "`nsys export -t sqlite ");
    assert_contains(complaint(2, "{\"rocprofiler-sdk-tool\":[]}"), "--output-format csv");
    assert_contains(complaint(1, "{\"name\": \"any other file\"}"), "no GPU code");
    static const char *const others[] = {"nvidia/demo.cu", "nvidia/demo.cubin"};
    for (size_t i = 0; i < COUNT(others); i++)
        assert_contains(err_of(2, gpudig("kernels nvidia/demo.cubin --profile %s", others[i])),
                        "this is not a profile that gpudig can read");
    assert_contains(err_of(2, gpudig("kernels nvidia/demo.cubin --profile amd")),
                    "not a directory");
    assert_contains(err_of(2, gpudig("kernels nvidia/demo.cubin --profile nowhere")), "nowhere: ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_alone_lists_what_ran),
        cmocka_unit_test(compressed_traces_and_pipes_give_the_same),
        cmocka_unit_test(invalid_json_in_other_events_does_no_harm),
        cmocka_unit_test(keys_may_come_in_any_order_and_layout),
        cmocka_unit_test(a_trace_that_is_cut_anywhere_says_so),
        cmocka_unit_test(no_lost_byte_loses_a_launch_in_silence),
        cmocka_unit_test(a_damaged_launch_is_told_and_the_rest_shows),
        cmocka_unit_test(events_are_found_across_the_pieces_of_a_stream),
        cmocka_unit_test(reading_can_be_cancelled),
        cmocka_unit_test(too_many_grids_cost_only_the_grid),
        cmocka_unit_test(on_amd_the_call_has_the_shape),
        cmocka_unit_test(a_database_is_read_by_its_columns_names),
        cmocka_unit_test(a_database_tells_of_what_it_lacks),
        cmocka_unit_test(nothing_in_a_database_runs_for_long),
        cmocka_unit_test(a_summary_survives_a_spreadsheet),
        cmocka_unit_test(a_row_that_cannot_be_read_is_named),
        cmocka_unit_test(rocprof_gives_the_grid_in_threads),
        cmocka_unit_test(what_is_not_read_gets_the_command_that_converts_it),
    };
    return cmocka_run_group_tests_name("trace formats", tests, NULL, NULL);
}
