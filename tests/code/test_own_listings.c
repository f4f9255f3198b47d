/* Listings with no outside tool: their text, their registers, and `disasm --all`. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/harness/command.h"

#define HALVE "disasm code/blur.cubin --kernel halve "

/* A tool that leaves a file behind, so that running it shows. */
static const char *telltale_tool(void)
{
    const char *path = write_temporary(
        "telltale", span_of(print("#!/bin/sh\n: >%s\n", temporary_path("has-run"))));
    assert_int_equal(chmod(path, 0700), 0);
    return path;
}

TEST(no_tool_is_run_unless_it_is_named)
{
    const char *tool = telltale_tool();
    struct stat status;
    setenv("GPUDIG_NVDISASM", tool, true);
    setenv("GPUDIG_LLVM_OBJDUMP", tool, true);
    assert_contains(out_of(0, gpudig(HALVE "--format csv")), "LDG.E R0, desc[UR6][R2.64] ;");
    assert_contains(out_of(0, gpudig("disasm code/blur.co --kernel blur")), "s_load_");
    assert_contains(out_of(1, gpudig("diff code/blur.cubin code/blur-fixed.cubin --listing")),
                    "F2F.F64.F32 R");
    assert_int_not_equal(stat(temporary_path("has-run"), &status), 0);
    assert_contains(err_of(2, gpudig(HALVE "--disassembler %s", tool)), "printed no instructions");
    assert_int_equal(stat(temporary_path("has-run"), &status), 0);
    unsetenv("GPUDIG_NVDISASM");
    unsetenv("GPUDIG_LLVM_OBJDUMP");
}

TEST(targets_have_labels_and_remarks)
{
    const char *text = out_of(0, gpudig(HALVE));
    assert_contains(text, "000020  LDC.64 R2, c[0x0][0x210] ;  // param 0\n");
    assert_contains(text, "000070  CALL.REL.NOINC .La0 ;  // halved(float, int)\n");
    assert_contains(text, "\n.La0:  // halved(float, int)\n");
    assert_contains(text, "\n.Le0:\n  0000e0  ");
    assert_contains(text, "000110  @P0 BRA .Le0 ;\n");
}

TEST(a_line_differs_if_it_refers_to_something_else)
{
    const char *text = out_of(
        1,
        gpudig(
            "diff references/unlinked.cubin references/changed.cubin --listing --kernel choose"));
    assert_contains(text, "// 1 line removed, 1 added\n");
    assert_contains(text, "CALL.ABS.NOINC 0x0 ;  // low(float)\n+ ");
    assert_contains(text, "CALL.ABS.NOINC 0x0 ;  // high(float)\n");
}

TEST(rows_list_the_registers_one_by_one)
{
    assert_contains(out_of(0, gpudig(HALVE "--at 0x50 --format jsonl")),
                    "\"reads\":[\"UR6\",\"UR7\",\"R2\",\"R3\"],\"writes\":[\"R0\"],"
                    "\"access_bytes\":4,");
    assert_contains(out_of(0, gpudig(HALVE "--at 0x90 --format jsonl")),
                    "\"reads\":[],\"writes\":[],\"access_bytes\":null,");
}

static const char *our_count(const char *rows, uint64_t offset)
{
    const char *row = strstr(rows, print("{\"offset\":%" PRIu64 ",", offset));
    assert_non_null(row);
    const struct span rest = span_of(strstr(row, "\"live_registers\":") + 17);
    return print("%.*s", SPAN_PRINT(span_until(rest, ',')));
}

/* But for the branch after the end, which is never reached and ends without a blank. */
TEST(live_registers_are_those_that_nvdisasm_counted)
{
    static const char *const kernels[][3] = {{"code/blur", "blur", "blur.15"},
                                             {"code/blur-fixed", "blur", "blur-fixed.15"},
                                             {"nvidia/spill-after", "mix", "spill-after.11"},
                                             {"nvidia/spill-before", "mix", "spill-before.11"}};
    size_t compared = 0;
    for (size_t i = 0; i < COUNT(kernels); i++) {
        const char *rows = out_of(
            0, gpudig("disasm %s.cubin --kernel %s --format jsonl", kernels[i][0], kernels[i][1]));
        for (struct span rest = read_file(print("tests/ui/listings/%s.live.txt", kernels[i][2]));
             rest.size;) {
            struct span line = span_trim(span_split(&rest, '\n'));
            uint64_t offset;
            if (!span_starts(line, SPAN("/*")) || span_find(line, SPAN(");")) != NOT_FOUND ||
                !span_number(span_until(span_from(line, 2), '*'), 16, &offset))
                continue;
            line = span_from(line, span_find(line, SPAN("// |")) + 4);
            assert_string_equal(
                print("%" PRIx64 ": %s", offset, our_count(rows, offset)),
                print("%" PRIx64 ": %.*s", offset, SPAN_PRINT(span_trim(span_until(line, '|')))));
            compared++;
        }
    }
    assert_true(compared > 1000);
}

/* The first are nvdisasm's counts. The function also holds the address to return to. */
TEST(a_jump_table_may_lead_to_code_that_has_other_ways_in)
{
    const char *at_jumps = "--where 'text ~ \"BRX\"' --columns live_registers";
    assert_string_equal(rows_of(0, "disasm code/switch.cubin --kernel direct %s", at_jumps),
                        "8\n7\n8\n");
    const char *inner = out_of(0, gpudig("disasm code/switch.cubin --kernel inner %s", at_jumps));
    assert_int_equal(count_of(inner, "9\n"), 2);
    assert_int_equal(count_of(inner, "8\n"), 1);
}

TEST(an_unknown_instruction_is_shown_as_unknown)
{
    const struct span sound = read_file("tests/fixtures/code/blur.cubin");
    const size_t load = span_find(sound, SPAN("\x81\x79\x00\x02\x06\x00\x00\x00"));
    assert_int_not_equal(load, NOT_FOUND);
    uint8_t *bytes = memcpy(arena_allocate(test_arena(), sound.size, 1), sound.data, sound.size);
    bytes[load] = 0xff;
    bytes[load + 1] = 0x7f;
    const char *path = write_temporary("unknown.cubin", (struct span){bytes, sound.size});

    const char *text = out_of(0, gpudig("disasm %s --kernel halve", path));
    assert_contains(text, "000050  ? 0x");
    assert_contains(text, "// 1 unknown instruction shown as ? and the raw bits");
    const struct result rows = gpudig("disasm %s --kernel halve --at 0x50 --format jsonl", path);
    assert_contains(out_of(0, rows), "\"live_registers\":null");
    assert_contains(rows.out, "\"reads\":null,\"writes\":null");
    assert_contains(rows.err, "operands are unknown");
    assert_contains(err_of(0, gpudig("disasm %s --all --where 'writes ~ \"R0\"'", path)),
                    "cannot be evaluated for 1 instruction:");
    assert_contains(
        err_of(3, gpudig("check %s --require 'peak_live_registers < 255' --format csv", path)),
        "operands are unknown");
}

TEST(a_gpu_that_has_no_tables_is_left_to_the_tool)
{
    enum { SM_IN_FLAGS = 49 };
    const struct span sound = read_file("tests/fixtures/code/blur.cubin");
    uint8_t *bytes = memcpy(arena_allocate(test_arena(), sound.size, 1), sound.data, sound.size);
    assert_int_equal(bytes[SM_IN_FLAGS], 90);
    bytes[SM_IN_FLAGS] = 130;
    const char *path = write_temporary("new.cubin", (struct span){bytes, sound.size});
    setenv("GPUDIG_NVDISASM", "absent", true);
    const struct result result = gpudig("disasm %s --kernel halve", path);
    unsetenv("GPUDIG_NVDISASM");
    assert_contains(out_of(3, result), "000050  ? 0x");
    assert_contains(result.err, "absent was not found");
}

TEST(the_key_is_the_peak_of_the_listing)
{
    assert_string_equal(
        rows_of(0, "kernels code/blur.cubin --kernel halve --columns peak_live_registers"), "6\n");
    assert_string_equal(rows_of(0, "kernels nvidia/demo.so --kind cubin --where "
                                   "'!(peak_live_registers <= registers)' --columns name"),
                        "");
}

TEST(all_has_the_rows_of_each_kernel)
{
    const char *all = out_of(0, gpudig("disasm nvidia/demo.so --all --format jsonl -j3"));
    size_t rows = 0;
    for (struct span ids = span_of(rows_of(0, "kernels nvidia/demo.so --kind cubin --columns id"));
         ids.size;) {
        const char *id = print("%.*s", SPAN_PRINT(span_until(ids, '\n')));
        span_split(&ids, '\n');
        const size_t count =
            count_of(out_of(0, gpudig("disasm nvidia/demo.so --node %s --format jsonl", id)), "\n");
        assert_int_equal(count_of(all, print("\"id\":\"%s\",", id)), count);
        rows += count;
    }
    assert_int_equal(count_of(all, "\n"), rows);
    assert_string_equal(all, out_of(0, gpudig("disasm nvidia/demo.so --all --format jsonl -j1")));

    const char *json = out_of(0, gpudig("disasm nvidia/demo.so --all --format json"));
    assert_int_equal(count_of(json, "},\n{"), rows - 1);
    assert_true(span_starts(span_of(json), SPAN("[\n{")) &&
                span_ends(span_of(json), SPAN("}\n]\n")));
    const char *csv = out_of(0, gpudig("disasm nvidia/demo.so --all --format csv"));
    assert_int_equal(count_of(csv, "\n"), rows + 1);
    assert_contains(csv, ",remark,reads,writes,access_bytes,name,target,id,");
}

TEST(all_says_what_it_leaves_out)
{
    const struct result result = gpudig("disasm nvidia/demo.so --all --kernel axpy");
    assert_lacks(out_of(0, result), ".entry");
    assert_contains(result.err, "--kind ptx");
    assert_contains(out_of(0, gpudig("disasm nvidia/demo.so --all --kind ptx")), ".entry");
    assert_string_equal(out_of(2, gpudig("disasm nvidia/demo.so --all --kernel nothing")), "");
    assert_contains(err_of(2, gpudig("disasm nvidia/demo.so --all --at 0")), "--all");
    assert_contains(err_of(3, gpudig("disasm code/blur.cubin --all --disassembler absent")),
                    "2 kernels could not be disassembled in full");
}

TEST(all_has_each_instruction_once)
{
    assert_string_equal(
        rows_of(0, "disasm code/blur.cubin --all --where 'text ~ \"^RET\"' --columns name"),
        "halve\n");
    assert_contains(out_of(0, gpudig("disasm code/blur.cubin --all --kernel halved")), "RET");
    assert_contains(
        out_of(0, gpudig("disasm code/blur-unlinked.cubin --all --kernel halve --gpu sm_90")),
        "RET");
}

TEST(instructions_are_filtered_sorted_and_cut)
{
    assert_string_equal(
        rows_of(0, HALVE "--where 'class ~ \"global\"' --sort -offset --columns offset,writes"),
        "128,\n80,R0\n");
    assert_string_equal(
        out_of(0,
               gpudig(HALVE "--where 'reads ~ \"UR7\"' --limit 1 --columns offset,access_bytes")),
        "offset  access_bytes\n  0x50             4\n");
    assert_contains(err_of(2, gpudig(HALVE "--where 'spills > 0'")), "no key \"spills\"");
    assert_contains(err_of(2, gpudig(HALVE "--where 'class == \"global\"'")), "global_load");
    assert_contains(err_of(2, gpudig(HALVE "--sort name")), "no key \"name\"");
    assert_contains(err_of(2, gpudig("disasm nvidia --all --columns offst")), "offst");
    assert_contains(err_of(2, gpudig("disasm nvidia/demo.so --all --kind ptx --limit 1")),
                    "no machine code");
}

/* With one thread, the folder's objects take several rounds. */
TEST(rows_are_the_same_whether_they_are_gathered_or_not)
{
    const char *command = "disasm nvidia --all --where 'class == \"global_load\"' --format json";
    const struct result streamed = gpudig("%s", command);
    assert_true(count_of(streamed.out, "\"writes\":[\"R") > 20);
    assert_string_equal(gpudig("%s --limit 1000000 -j1", command).out, streamed.out);

    const char *sorted = gpudig("%s --sort -live_registers -j3", command).out,
               *best = gpudig("%s --sort -live_registers --limit 3 -j1", command).out;
    assert_int_equal(count_of(best, "\"offset\""), 3);
    assert_memory_equal(best, sorted, strlen(best) - strlen("\n]\n"));
    assert_string_equal(out_of(0, gpudig("disasm nvidia/demo.so --all --where 0 --format json")),
                        "[\n]\n");
}

TEST(the_peak_is_a_bound_where_a_callee_was_compiled_apart)
{
    out_of(0, gpudig("check calls/whole.cubin --kernel spills_in_loop --require "
                     "'peak_live_registers < 99'"));
    assert_contains(err_of(3, gpudig("check calls/linked.cubin --kernel spills_in_loop --require "
                                     "'peak_live_registers < 99' --format csv")),
                    "separately compiled");
    out_of(1, gpudig("check calls/linked.cubin --kernel spills_in_loop --require "
                     "'peak_live_registers < 22'"));
    assert_contains(err_of(3, gpudig("check calls/whole.cubin --kernel by_pointer --require "
                                     "'peak_live_registers < 99' --format csv")),
                    "pointer");
    const char *snapshot = temporary_path("peaks.snap");
    out_of(0, gpudig("snapshot code/blur.cubin -o %s", snapshot));
    assert_contains(
        err_of(3, gpudig("check %s --require 'peak_live_registers < 99' --format csv", snapshot)),
        "snapshot");
}

TEST(counts_are_bounds_where_registers_pass_to_other_code)
{
    const char *ask = "--columns live_registers --limit 1 --format json";
    assert_contains(out_of(0, gpudig("disasm calls/whole.cubin --kernel spills_in_loop %s", ask)),
                    ":1}");
    assert_contains(out_of(0, gpudig("disasm calls/linked.cubin --kernel spills_in_loop %s", ask)),
                    ":null}");
    assert_contains(out_of(0, gpudig("disasm calls/whole.cubin --kernel by_pointer %s", ask)),
                    ":null}");
    assert_contains(out_of(0, gpudig("disasm code/switch.cubin --kernel inner %s", ask)), ":null}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_tool_is_run_unless_it_is_named),
        cmocka_unit_test(targets_have_labels_and_remarks),
        cmocka_unit_test(a_line_differs_if_it_refers_to_something_else),
        cmocka_unit_test(rows_list_the_registers_one_by_one),
        cmocka_unit_test(live_registers_are_those_that_nvdisasm_counted),
        cmocka_unit_test(a_jump_table_may_lead_to_code_that_has_other_ways_in),
        cmocka_unit_test(an_unknown_instruction_is_shown_as_unknown),
        cmocka_unit_test(a_gpu_that_has_no_tables_is_left_to_the_tool),
        cmocka_unit_test(the_key_is_the_peak_of_the_listing),
        cmocka_unit_test(all_has_the_rows_of_each_kernel),
        cmocka_unit_test(all_says_what_it_leaves_out),
        cmocka_unit_test(all_has_each_instruction_once),
        cmocka_unit_test(instructions_are_filtered_sorted_and_cut),
        cmocka_unit_test(rows_are_the_same_whether_they_are_gathered_or_not),
        cmocka_unit_test(the_peak_is_a_bound_where_a_callee_was_compiled_apart),
        cmocka_unit_test(counts_are_bounds_where_registers_pass_to_other_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
