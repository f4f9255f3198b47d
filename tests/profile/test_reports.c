/* Reports of Nsight Compute, as containers and as what they measured. */
#include "tests/harness/command.h"
#include "tests/harness/forge_report.h"

#define MEASURED "--where 'samples > 0' --columns offset,samples,stall,executed"

static const char *written(const char *name, struct forged_report forged)
{
    return write_temporary(name, sample_bytes(forged.bytes));
}

static const char *blur_report(void)
{
    return written("blur.ncu-rep", forge_blur_report());
}

static const char *packed_blur_report(void)
{
    return write_temporary("blur.ncu-repz", forge_zstd(sample_bytes(forge_blur_report().bytes)));
}

/* ---- The container ---- */

TEST(its_parts_are_in_the_tree_with_their_bytes)
{
    const struct sample bytes = forge_blur_report().bytes;
    struct node *root = sample_open(bytes);
    assert_int_equal(node_kind(root), KIND_NCU_REPORT);
    assert_string_equal(sample_limitations(root), "");
    const struct node *cubin = sample_node(root, KIND_CUBIN, 0),
                      *source = sample_node(root, KIND_SOURCE, 0);
    assert_false(node_inherits(cubin, CHILD_BY_SCAN));
    assert_true(span_equal(span_at(sample_bytes(bytes), cubin->at), fixture("code/blur.cubin")));
    assert_true(span_equal(span_at(sample_bytes(bytes), source->at), fixture("code/blur.cu")));
    assert_span_equal(node_name(source), "/build/blur.cu");

    assert_int_equal(sample_count(root, KIND_LAUNCH), 3);
    struct node *launch = sample_node(root, KIND_LAUNCH, 0);
    assert_span_equal(node_name(launch), "halve");
    assert_span_equal(sample_field(launch, "launch", "block").text, "32,1,1");
    assert_int_equal(sample_field(launch, "launch", "time_ns").number, 1000);
}

TEST(its_launches_are_no_padding)
{
    assert_string_equal(rows_of(0, "size %s --columns name --sort name", blur_report()),
                        "a profiler's records\nsm_90\n");
}

TEST(a_cut_report_shows_what_is_sound)
{
    struct forged_report forged = forge_blur_report();
    forged.bytes.count -= 10;
    const char *path = written("cut.ncu-rep", forged);
    assert_contains(err_of(3, gpudig("kernels %s", path)), "a block needs");
    assert_string_equal(rows_of(3, "disasm %s --kernel blur " MEASURED, path),
                        "0,5,wait,0\n2288,40,long_scoreboard,7\n");
}

TEST(the_cubins_behind_a_broken_header_are_found)
{
    const struct sample bytes = forge_blur_report().bytes;
    sample_put(bytes, 14, 0xff, 1);
    struct node *root = sample_open(bytes);
    assert_limited(root, MALFORMED, "at 0xa: the header of a block is invalid");
    assert_int_equal(node_tally(root, TALLY_KERNELS), 2);

    sample_put(bytes, 9, 8, 1);
    root = sample_open(bytes);
    assert_limited(root, UNREAD, "version 8");
    assert_int_equal(node_tally(root, TALLY_KERNELS), 2);
}

TEST(what_a_report_lacks_passes_no_gate)
{
    struct forged_report lacks_code = forge_blur_report(), has_range = forge_blur_report();
    forge_launch(&lacks_code, (struct forged_launch){"other", 8, .block = {32, 1, 1}});
    forge_range(&has_range);
    out_of(0, gpudig("check %s --require 'registers < 99'", blur_report()));
    assert_contains(
        err_of(3, gpudig("check %s --require 'registers < 99'", written("a.ncu-rep", lacks_code))),
        "--import-sass");
    assert_contains(
        err_of(3, gpudig("check %s --require 'registers < 99'", written("b.ncu-rep", has_range))),
        "ranges and graphs");
}

/* ---- Samples ---- */

TEST(an_instruction_has_the_sum_of_all_launches)
{
    const char *const paths[] = {blur_report(), packed_blur_report()};
    for (size_t i = 0; i < COUNT(paths); i++)
        assert_string_equal(rows_of(0, "disasm %s --kernel blur " MEASURED, paths[i]),
                            "0,5,wait,0\n2288,60,long_scoreboard,9\n5680,35,wait,0\n");
    const char *text = out_of(0, gpudig("disasm %s --kernel blur", paths[0]));
    assert_contains(text, "// 100 samples, 55 in wait\n");
    assert_contains(out_of(0, gpudig("disasm %s --all --sort -samples --limit 1", paths[0])),
                    "60  long_scoreboard");
    assert_contains(text, "// 60 sampled: long_scoreboard\n");
}

TEST(a_report_among_other_inputs_has_its_samples)
{
    assert_string_equal(
        rows_of(0, "mix %s code/blur.cubin --by line --where 'samples > 0' --columns line,samples",
                packed_blur_report()),
        "25,5\n31,35\n32,60\n");
}

TEST(an_absent_metric_is_null)
{
    const char *columns = "--at 0x50 --columns samples,stall,executed";
    assert_string_equal(rows_of(0, "disasm %s --kernel halve %s", blur_report(), columns), ",,4\n");
    assert_string_equal(rows_of(0, "disasm code/blur.cubin --kernel halve %s", columns), ",,\n");
    assert_contains(out_of(0, gpudig("disasm %s --kernel halve", blur_report())), "has no samples");
}

TEST(a_function_within_a_kernel_has_its_part)
{
    assert_string_equal(
        rows_of(0, "disasm %s --kernel halved --where 'executed > 0' --columns offset,executed",
                blur_report()),
        "80,12\n");
}

TEST(loops_and_lines_sum_them)
{
    const char *path = blur_report();
    assert_string_equal(
        rows_of(0, "mix %s --kernel blur --by loop --columns start,samples,stall,executed", path),
        "1120,0,,0\n2256,95,wait,9\n2272,60,long_scoreboard,9\n");
    assert_string_equal(
        rows_of(0, "mix %s --by line --where 'samples > 5' --columns line,samples,stall,text",
                path),
        "31,35,wait,\"for (int column = 0; column < columns; column++) {\"\n"
        "32,60,long_scoreboard,\"const float weight = damped(in[row * columns + column + "
        "LANE]);\"\n");
    assert_string_equal(
        rows_of(0,
                "mix %s --kernel blur --loop 0x8e0 --by line --where 'samples > 0' --columns line",
                path),
        "32\n");
}

TEST(the_imported_source_is_shown)
{
    const char *text = out_of(0, gpudig("disasm %s --kernel halve", blur_report()));
    assert_contains(text, "// blur.cu:48  x *= 0.5f;\n");
    assert_lacks(text, "not found");
    assert_lacks(text, "stale");
}

/* The callee has the lower address, so it is the first that the launch names. */
TEST(samples_in_a_callee_stay_there)
{
    enum { FADE = 0x1000, KERNEL = 0x2000, DRIVER = 0x9000 };
    static const struct forged_metric metrics[] = {
        {"launch__function_pcs", FADE, 1}, {"launch__function_pcs", KERNEL, 2},
        {STALLED("wait"), 3, FADE + 0x10}, {STALLED("wait"), 5, KERNEL + 0x20},
        {STALLED("wait"), 100, DRIVER},    {0}};
    struct forged_report forged = forge_report();
    forge_module(&forged, (struct forged_module){
                              1, fixture("calls/linked.cubin"),
                              .placements = {{"fade", FADE, 0}, {"fades_once", KERNEL, 0}}});
    forge_launch(&forged, (struct forged_launch){"fades_once", 1, {32, 1, 1}, false, metrics});
    const char *path = written("calls.ncu-rep", forged);
    assert_string_equal(
        rows_of(0,
                "disasm %s --all --where 'samples > 0' --columns name,offset,samples --sort name",
                path),
        "fade,16,3\nfades_once,32,5\n");
    assert_contains(out_of(0, gpudig("disasm %s --kernel fades_once", path)),
                    "5 samples, 5 in wait; 103 more in callees");
}

/* Two processes use one reference, and one address, for different code. */
TEST(each_process_has_its_own_modules)
{
    static const struct forged_metric metrics[][3] = {
        {{"launch__function_pcs", 0x1000, 1}, {STALLED("wait"), 3, 0x1010}},
        {{"launch__function_pcs", 0x1000, 1}, {STALLED("drain"), 4, 0x1020}}};
    struct forged_report forged = forge_report();
    forge_module(&forged, (struct forged_module){1, .cubin = fixture("code/blur.cubin")});
    forged.process++;
    forge_module(&forged, (struct forged_module){1, .cubin = fixture("code/blur-fixed.cubin")});
    forge_launch(&forged, (struct forged_launch){"blur", 1, {32, 1, 1}, false, metrics[1]});
    forged.process--;
    forge_launch(&forged, (struct forged_launch){"blur", 1, {32, 1, 1}, false, metrics[0]});
    assert_string_equal(rows_of(0, "disasm %s --all " MEASURED, written("two.ncu-rep", forged)),
                        "16,3,wait,\n32,4,drain,\n");
}

TEST(copies_of_a_kernel_count_as_one)
{
    struct forged_report forged = forge_report();
    for (uint64_t i = 1; i <= 3; i++, forged.process++) {
        const struct forged_metric metrics[] = {{"launch__function_pcs", i << 16, 1},
                                                {"gpu__time_duration.sum", 100 * i, 0},
                                                {STALLED("wait"), i, (i << 16) + 0x10},
                                                {0}};
        forge_module(&forged, (struct forged_module){1, .cubin = fixture("code/blur.cubin")});
        forge_launch(&forged, (struct forged_launch){"blur", 1, {32, 1, 1}, false, metrics});
    }
    const char *path = written("ranks.ncu-rep", forged);
    const char *const inputs[] = {path, print("code/blur.cubin --profile %s", path)};
    for (size_t i = 0; i < COUNT(inputs); i++) {
        assert_string_equal(
            rows_of(0, "kernels %s --columns name,calls,time_ns,profile_match", inputs[i]),
            "blur,3,600,same\n");
        assert_string_equal(rows_of(0, "disasm %s --kernel blur " MEASURED, inputs[i]),
                            "16,6,wait,\n");
    }
}

TEST(a_relocated_cubin_gives_the_addresses)
{
    enum { VALUE_AT = 8 };
    static const struct forged_metric metrics[] = {{STALLED("barrier"), 9, HALVE_ADDRESS + 0x50},
                                                   {0}};
    const struct sample cubin = sample_file("code/blur.cubin");
    struct forged_report unplaced = forge_report(), relocated = forge_report();
    const struct forged_launch launch = {"halve", 1, {32, 1, 1}, true, metrics};
    forge_module(&unplaced, (struct forged_module){1, .cubin = sample_bytes(cubin)});
    forge_launch(&unplaced, launch);
    assert_contains(out_of(0, gpudig("disasm %s --kernel halve", written("a.ncu-rep", unplaced))),
                    "samples are unknown: the report does not record the code's load address");

    sample_put(cubin, sample_node(sample_open(cubin), KIND_KERNEL, 0)->anchor + VALUE_AT,
               HALVE_ADDRESS, 8);
    forge_module(&relocated, (struct forged_module){1, .cubin = sample_bytes(cubin)});
    forge_launch(&relocated, launch);
    assert_string_equal(
        rows_of(0, "disasm %s --kernel halve " MEASURED, written("old.ncu-rep", relocated)),
        "80,9,barrier,\n");
}

/* ---- What ran ---- */

#define RAN "--columns name,calls,time_ns,launch_block,launch_shared_bytes,profile_match"

TEST(the_kernels_that_ran_come_by_time)
{
    const char *expected =
        "blur,2,9000,\"[64,2,1]\",2048,same\nhalve,1,1000,\"[32,1,1]\",2048,same\n";
    assert_string_equal(rows_of(0, "kernels %s " RAN, blur_report()), expected);
    assert_string_equal(rows_of(0, "kernels %s " RAN, packed_blur_report()), expected);

    struct forged_report forged = forge_report();
    forge_module(&forged, (struct forged_module){1, .cubin = fixture("code/blur.cubin")});
    /* The driver's own functions, such as printf, can raise the registers. */
    static const struct forged_metric raised[] = {{"launch__registers_per_thread", 32, 0}, {0}};
    forge_launch(&forged, (struct forged_launch){"halve", 1, {32, 1, 1}, false, raised});
    forge_launch(&forged, (struct forged_launch){"withheld", 2, .block = {32, 1, 1}});
    assert_string_equal(
        rows_of(0, "kernels %s --columns name,time_ns,profile_match", written("a.ncu-rep", forged)),
        "halve,,same\nwithheld,,none\n");
}

TEST(a_program_gets_the_samples_of_equal_code)
{
    assert_string_equal(
        rows_of(0, "disasm code/blur.cubin --profile %s --kernel blur " MEASURED, blur_report()),
        "0,5,wait,0\n2288,60,long_scoreboard,9\n5680,35,wait,0\n");
    assert_string_equal(
        rows_of(0, "kernels code/blur-fixed.cubin --profile %s --columns name,profile_match",
                blur_report()),
        "blur,other-build\nhalve,same\n");

    const struct sample edited = sample_file("code/blur.cubin");
    const uint64_t immediate = sample_node(sample_open(edited), KIND_KERNEL, 1)->at.offset + 4;
    sample_put(edited, immediate, sample_get(edited, immediate, 1) ^ 1, 1);
    const char *path = write_temporary("edited.cubin", sample_bytes(edited));
    assert_contains(out_of(0, gpudig("disasm %s --profile %s --kernel blur", path, blur_report())),
                    "samples are unknown: the report measured a different build of this kernel");
    assert_string_equal(
        rows_of(0, "kernels %s --profile %s --columns name,profile_match", path, blur_report()),
        "blur,other-build\nhalve,same\n");
}

/* In old reports the driver has written the callee's address into the call. */
TEST(a_patched_call_makes_no_other_build)
{
    enum { VALUE_AT = 8, TARGET_AT = 4, START = 0x70000 };
    static const struct forged_metric metrics[] = {{STALLED("wait"), 9, START + 0x10}, {0}};
    const struct sample cubin = sample_file("calls/linked.cubin");
    struct node *root = sample_open(cubin), *kernel = NULL;
    for (size_t i = 0; !kernel || !span_is(node_name(kernel), "fades_once"); i++)
        kernel = sample_node(root, KIND_KERNEL, i);
    uint64_t call;
    assert_true(span_number(
        span_trim(span_of(rows_of(0, "disasm calls/linked.cubin --kernel fades_once --where 'text "
                                     "~ \"^CALL\"' --columns offset --limit 1"))),
        10, &call));
    sample_put(cubin, kernel->anchor + VALUE_AT, START, 8);
    sample_put(cubin, kernel->at.offset + call + TARGET_AT, 2 * START, 4);
    struct forged_report forged = forge_report();
    forge_module(&forged, (struct forged_module){1, .cubin = sample_bytes(cubin)});
    forge_launch(&forged, (struct forged_launch){"fades_once", 1, {32, 1, 1}, true, metrics});
    const char *input = print("calls/linked.cubin --profile %s", written("old.ncu-rep", forged));
    assert_string_equal(rows_of(0, "kernels %s --columns profile_match", input), "same\n");
    assert_string_equal(rows_of(0, "disasm %s --kernel fades_once " MEASURED, input),
                        "16,9,wait,\n");
}

/* ---- Measured costs ---- */

TEST(the_measured_cost_stands_beside_ours)
{
    assert_string_equal(rows_of(0,
                                "disasm %s --kernel halve --where 'access_bytes > 0' --columns "
                                "offset,access_cost,measured_access_cost",
                                blur_report()),
                        "80,1,1.5\n128,1,\n");
}

/* One launch of an example, in which each access to shared memory took so many wavefronts. */
static const char *conflicts_if_measured(const char *kernel, uint64_t wavefronts)
{
    enum { START = 0x1000, MAX_METRICS = 512 };
    const char *cubin = temporary_path("example.cubin");
    const struct span id = span_of(
        rows_of(0, "kernels lint/examples.fatbin --target sm_80 --kernel %s --columns id", kernel));
    out_of(0, gpudig("extract lint/examples.fatbin --node %s -o %s",
                     span_text(span_slice(id, 0, span_find_last(id, '/'))), cubin));
    const struct span offsets =
        span_of(rows_of(0, "disasm %s --kernel %s --where 'text ~ \"^(LDS|STS)\"' --columns offset",
                        cubin, kernel));
    struct forged_metric metrics[MAX_METRICS] = {{"launch__function_pcs", START, 1}};
    size_t count = 1;
    for (int is_ideal = 0; is_ideal < 2; is_ideal++) {
        uint64_t offset;
        for (struct span rest = offsets; span_number(span_split(&rest, '\n'), 10, &offset);)
            metrics[count++] = (struct forged_metric){is_ideal ? "memory_l1_wavefronts_shared_ideal"
                                                               : "memory_l1_wavefronts_shared",
                                                      is_ideal ? 1 : wavefronts, START + offset};
    }
    assert_in_range(count, 3, MAX_METRICS - 1);
    const struct span name =
        span_trim(span_of(rows_of(0, "kernels %s --kernel %s --columns name", cubin, kernel)));
    struct forged_report forged = forge_report();
    forge_module(&forged, (struct forged_module){1, .cubin = read_file(cubin)});
    forge_launch(&forged, (struct forged_launch){span_text(name), 1, {32, 1, 1}, false, metrics});
    return gpudig("lint %s --kernel %s --where 'rule == \"bank-conflict\"' --format jsonl",
                  written("lint.ncu-rep", forged), kernel)
        .out;
}

TEST(the_measured_cost_wins_in_lint)
{
    assert_contains(conflicts_if_measured("bank_conflict_flawed", 32), "as measured");
    assert_string_equal(conflicts_if_measured("bank_conflict_flawed", 1), "");
    assert_contains(conflicts_if_measured("bank_conflict_mended", 8), "as measured");
    assert_string_equal(conflicts_if_measured("bank_conflict_mended", 1), "");
}

TEST(code_that_never_ran_has_no_finding)
{
    static const struct forged_metric metrics[] = {
        {"launch__function_pcs", BLUR_ADDRESS, 1}, {"inst_executed", 1, BLUR_ADDRESS}, {0}};
    struct forged_report forged = forge_report();
    forge_module(&forged, (struct forged_module){1, .cubin = fixture("code/blur.cubin")});
    forge_launch(&forged, (struct forged_launch){"blur", 1, {32, 1, 1}, false, metrics});
    const char *in_loops = "--where 'loop_depth > 0' --columns rule";
    assert_contains(rows_of(1, "lint code/blur.cubin %s", in_loops), "spill");
    assert_string_equal(rows_of(0, "lint %s %s", written("idle.ncu-rep", forged), in_loops), "");
}

TEST(code_that_may_have_run_keeps_its_findings)
{
    static const struct forged_metric unplaced[] = {{"inst_executed", 1, BLUR_ADDRESS}, {0}},
                                      only_total[] = {{"launch__function_pcs", BLUR_ADDRESS, 1},
                                                      {"inst_executed", 900, 0},
                                                      {0}},
                                      idle[] = {{"launch__function_pcs", BLUR_ADDRESS, 1},
                                                {"inst_executed", 1, BLUR_ADDRESS},
                                                {0}};
    const struct forged_metric *const launches[][2] = {
        {unplaced, unplaced}, {only_total, only_total}, {idle, NULL}};
    for (size_t i = 0; i < COUNT(launches); i++) {
        struct forged_report forged = forge_report();
        forge_module(&forged, (struct forged_module){1, .cubin = fixture("code/blur.cubin")});
        for (size_t k = 0; k < 2; k++)
            forge_launch(&forged,
                         (struct forged_launch){"blur", 1, {32, 1, 1}, false, launches[i][k]});
        assert_contains(rows_of(1, "lint %s --where 'loop_depth > 0' --columns rule",
                                written(print("%zu.ncu-rep", i), forged)),
                        "spill");
    }
}

/* ---- What a report keeps to itself ---- */

static void assert_silent(const char *command, const char *path)
{
    const struct result result = gpudig("%s %s", command, path);
    assert_true(result.out_size || *result.err);
    assert_lacks(result.err, "--help");
    assert_lacks(result.err, PRIVATE_WORD);
    assert_int_equal(
        span_find((struct span){(const uint8_t *)result.out, result.out_size}, SPAN(PRIVATE_WORD)),
        NOT_FOUND);
}

TEST(no_output_has_the_session)
{
    static const char *const commands[] = {"export --all",
                                           "tree --all --format jsonl",
                                           "summary",
                                           "kernels --format jsonl",
                                           "size --by object --format jsonl",
                                           "data --format json",

                                           "size --by file",
                                           "compat",
                                           "support",
                                           "disasm --all --format jsonl",
                                           "mix --by line --format jsonl",
                                           "lint --format json",
                                           "lint --format sarif",
                                           "kernels code/blur.cubin --format jsonl --profile",
                                           "diff code/blur-fixed.cubin --format json",
                                           "extract --node /",
                                           "extract --node / --stored"};
    struct forged_report cut = forge_blur_report(), broken = forge_blur_report();
    cut.bytes.count = sample_find(cut.bytes, SPAN(PRIVATE_WORD "-command"));
    sample_put(broken.bytes, 14, 0xff, 1);
    const char *const paths[] = {blur_report(), packed_blur_report(), written("cut.ncu-rep", cut),
                                 written("broken.ncu-rep", broken)};
    for (size_t i = 0; i < COUNT(paths); i++) {
        for (size_t k = 0; k < COUNT(commands); k++)
            assert_silent(commands[k], paths[i]);
        const char *snapshot = temporary_path("report.snap");
        gpudig("snapshot %s -o %s", paths[i], snapshot);
        assert_silent("export --all", snapshot);
    }
}

TEST(only_cubins_and_sources_are_extracted)
{
    const char *const paths[] = {blur_report(), packed_blur_report()};
    for (size_t i = 0; i < COUNT(paths); i++) {
        size_t extracted = 0;
        for (struct span rows = span_of(rows_of(0, "tree %s --columns kind,id", paths[i]));
             rows.size;) {
            struct span id = span_split(&rows, '\n');
            const struct span kind = span_split(&id, ',');
            const bool is_private =
                span_is(kind, "file") || span_is(kind, "ncu-report") || span_is(kind, "launch");
            const struct result result = gpudig("extract %s --node %s", paths[i], span_text(id));
            assert_int_equal(result.status, is_private ? 2 : 0);
            assert_int_equal(result.out_size == 0, is_private);
            extracted += !is_private;
        }
        assert_int_equal(extracted, 5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(its_parts_are_in_the_tree_with_their_bytes),
        SAMPLE_TEST(its_launches_are_no_padding),
        SAMPLE_TEST(a_cut_report_shows_what_is_sound),
        SAMPLE_TEST(the_cubins_behind_a_broken_header_are_found),
        SAMPLE_TEST(what_a_report_lacks_passes_no_gate),
        SAMPLE_TEST(an_instruction_has_the_sum_of_all_launches),
        SAMPLE_TEST(a_report_among_other_inputs_has_its_samples),
        SAMPLE_TEST(an_absent_metric_is_null),
        SAMPLE_TEST(a_function_within_a_kernel_has_its_part),
        SAMPLE_TEST(loops_and_lines_sum_them),
        SAMPLE_TEST(the_imported_source_is_shown),
        SAMPLE_TEST(samples_in_a_callee_stay_there),
        SAMPLE_TEST(each_process_has_its_own_modules),
        SAMPLE_TEST(copies_of_a_kernel_count_as_one),
        SAMPLE_TEST(a_relocated_cubin_gives_the_addresses),
        SAMPLE_TEST(the_kernels_that_ran_come_by_time),
        SAMPLE_TEST(a_program_gets_the_samples_of_equal_code),
        SAMPLE_TEST(a_patched_call_makes_no_other_build),
        SAMPLE_TEST(the_measured_cost_stands_beside_ours),
        SAMPLE_TEST(the_measured_cost_wins_in_lint),
        SAMPLE_TEST(code_that_never_ran_has_no_finding),
        SAMPLE_TEST(code_that_may_have_run_keeps_its_findings),
        SAMPLE_TEST(no_output_has_the_session),
        SAMPLE_TEST(only_cubins_and_sources_are_extracted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
