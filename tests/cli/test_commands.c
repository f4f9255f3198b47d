/* The command line, and every command's exit status. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/cli/options.h"
#include "src/views/registry.h"
#include "tests/harness/command.h"
#include "tests/harness/forge.h"

/* Each takes a path next. */
static const char *const readers[] = {"",
                                      "summary",
                                      "tree",
                                      "kernels",
                                      "export",
                                      "size",
                                      "size --by duplicate",
                                      "compat",
                                      "compat --gpu sm_80",
                                      "check --gpu sm_80",
                                      "diff nvidia/demo.so"};

TEST(help_names_each_flag_of_a_command_and_no_other)
{
    for (size_t i = 0; i <= command_count(); i++) {
        const struct command command = i < command_count() ? command_at(i) : explorer_command;
        const char *help = strstr(out_of(0, gpudig("%s --help", command.name)), "Options:");
        for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
            assert_int_equal(count_of(help, print(" --%s ", flag_table[flag].name)),
                             command_takes(&command, flag));
    }
    assert_string_equal(out_of(0, gpudig("-V")), "gpudig " GPUDIG_VERSION "\n");
}

TEST(every_table_is_made_for_every_shape_of_input)
{
    static const char *const shapes[] = {"spirv", "nvidia/tiny.fatbin amd/v5.co", "host/wheel.zip",
                                         "nvidia/demo.cubin", "snapshots/version-1.snap"};
    for (size_t i = 0; i < view_count; i++) {
        const struct view *view = views[i];
        const char *needed = view->options & TAKES_REQUIREMENTS ? "--gpu H100" : "";
        if (view->inputs == INPUTS_OLD_AND_NEW)
            needed = "nvidia/tiny.fatbin";
        for (const struct grouping *by = view->groupings; by->fill; by++) {
            for (size_t k = 0; k < COUNT(shapes); k++) {
                if (view->inputs != INPUTS_MANY && strchr(shapes[k], ' '))
                    continue;
                const struct result result =
                    gpudig("%s %s %s %s%s", view->command, needed, shapes[k],
                           by->name ? "--by " : "", by->name ? by->name : "");
                if (result.status == EXIT_UNUSABLE || result.status > EXIT_DAMAGED)
                    fail_msg("%s %s on %s: %s", view->command, by->name ? by->name : "", shapes[k],
                             result.err);
            }
        }
    }
}

TEST(wrong_usage_gets_one_line)
{
    static const char *const cases[][2] = {
        {"", "a path is missing"},
        {"diff a", "a path is missing"},
        {"tree a b", "too many paths"},
        {"kernels a --bogus", "no option --bogus"},
        {"kernels a --col id", "no option --col"},
        {"kernels a -x", "no option -x"},
        {"kernels a --sort", "--sort needs a value"},
        {"check a --gpu sm_80 --where 1 --where 0", "--where is given twice"},
        {"kernels a --target sm_80 --target sm_90", "--target is given twice"},
        {"kernels a --target ''", "--target needs a value"},
        {"tree a --gpu sm_80", "does not take --gpu"},
        {"extract a", "--node is missing"},
        {"kernels a b --node /", "single path"},
        {"check a", "nothing to check"},
        {"compat a --gpu sm_80 --gpu sm_90", "several GPUs"},
        {"compat a --gpu voodoo", "not \"voodoo\""},
        {"kernels a --by target", "kernel or family"},
        {"size a --by weight", "not \"weight\""},
        {"kernels a --kind elf", "not \"elf\""},
        {"kernels a --format xml", "not \"xml\""},
        {"a -j 0", "from 1 to 256"},
        {"a -j 257", "from 1 to 256"},
        {"a --timeout 0", "from 1 to"},
        {"tree a --depth -1", "from 0 to"},
        {"a --memory 1.5G", "a size such as"},
        {"a --memory 1X", "a size such as"},
        {"a --max-object ''", "a size such as"},
        {"kernel nvidia/demo.so", "kernel: No such file or directory, and it is not a command"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct result result = gpudig("%s", cases[i][0]);
        assert_contains(err_of(2, result), cases[i][1]);
        assert_int_equal(count_of(result.err, "\n"), 1);
        assert_string_equal(result.out, "");
    }
}

TEST(sizes_have_binary_units)
{
    static const char *const enough[] = {"311", "311B", "1k", "1KiB", "1MB", "99999999999T"};
    for (size_t i = 0; i < COUNT(enough); i++)
        out_of(0, gpudig("--max-object %s -- nvidia/tiny.fatbin", enough[i]));
    assert_contains(err_of(3, gpudig("nvidia/demo.so --max-object 38K")), "limit of 38912 ");
}

TEST(a_mistake_is_pointed_at_with_the_keys)
{
    assert_contains(err_of(2, gpudig("kernels nvidia/demo.so --where 'spills && rags > 1'")),
                    "gpudig: --where, column 11: there is no key \"rags\"\n"
                    "  spills && rags > 1\n"
                    "            ^\n"
                    "The keys are: id, kind, name,");
    assert_contains(err_of(2, gpudig("check a --require '1 +'")), "--require, column 4");
    assert_contains(err_of(2, gpudig("size nvidia/demo.so --columns name,name")), "given twice");
    assert_contains(err_of(2, gpudig("compat nvidia/demo.so --sort sm_70")), "sm_80, sm_90a");
}

TEST(a_mistake_in_a_key_is_found_before_the_input_is_read)
{
    if (!runs_bare())
        skip();
    /* Reading this would take far longer than the cap allows. */
    const char *path = temporary_path("vast");
    out_of(0, run_shell("truncate -s 1T %s", path));
    static const char *const cases[] = {"kernels --sort -spills,", "size --columns name,",
                                        "tree --where ", "check --gpu h100 --sort "};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(err_of(2, run_shell("ulimit -t 5; gpudig %srags %s", cases[i], path)),
                        "there is no key \"rags\"");
}

TEST(an_input_that_cannot_be_used_gets_one_line)
{
    const char *empty = write_temporary("empty", SPAN(""));
    for (size_t i = 0; i < COUNT(readers); i++) {
        assert_string_equal(err_of(2, gpudig("%s missing", readers[i])),
                            "gpudig: missing: No such file or directory\n");
        assert_string_equal(err_of(2, gpudig("%s %s", readers[i], empty)),
                            print("gpudig: %s: the file is empty\n", empty));
        assert_contains(err_of(2, gpudig("%s /dev/zero", readers[i])), "is a device");
    }
}

TEST(no_gpu_code_is_the_answer_no)
{
    for (size_t i = 0; i < COUNT(readers); i++)
        assert_string_equal(err_of(1, gpudig("%s nvidia/tiny.cu", readers[i])),
                            "gpudig: nvidia/tiny.cu: no GPU code\n");
    assert_string_equal(out_of(1, gpudig("kernels nvidia/tiny.cu --format json")), "[\n]\n");
    assert_contains(err_of(1, gpudig("host/rodata.o --no-scan")), "in named sections");
}

TEST(damage_wins_over_no_and_the_rest_is_written)
{
    const struct span whole = fixture("nvidia/demo-lz4.fatbin");
    const char *cut = write_temporary("cut", span_slice(whole, 0, whole.size - 100));
    for (size_t i = 0; i < COUNT(readers); i++) {
        const struct result result = gpudig("%s %s", readers[i], cut);
        assert_contains(err_of(3, result), " is malformed: at 0x");
        assert_true(result.out_size);
    }
    assert_int_equal(count_of(rows_of(3, "kernels %s", cut), "\n"), 18);
    out_of(3, gpudig("check %s --require 0", cut));
}

TEST(only_the_first_damage_is_named)
{
    const struct forged_entry broken = {FORGED_CUBIN, 80, SPAN("broken"), CODEC_ZSTD, 100};
    const char *said =
        err_of(3, gpudig("%s", write_temporary("many", repeated(FORGE_FATBIN(broken), 25))));
    assert_int_equal(count_of(said, "\n"), 11);
    assert_contains(said, "and 15 more");
}

TEST(every_command_says_that_code_has_moved)
{
    for (size_t i = 0; i < COUNT(readers); i++) {
        const struct result result = gpudig("%s amd/split.so", readers[i]);
        const bool is_gate = strstr(readers[i], "check") || strstr(readers[i], "diff");
        assert_int_equal(count_of(err_of(is_gate ? 3 : 0, result), "moved to .kpack files"), 1);
        assert_lacks(result.err, "no GPU code");
    }
    assert_contains(err_of(2, gpudig("extract amd/split.so --node /s0")), ".kpack files");
    assert_contains(err_of(2, gpudig("disasm amd/split.so --node /k0")), ".kpack files");
    assert_contains(err_of(0, gpudig("kernels host amd/split.so --format jsonl")),
                    "amd/split.so: the GPU code");
}

static struct span extracted(const char *arguments)
{
    const struct result result = gpudig("extract %s", arguments);
    return (struct span){(const uint8_t *)out_of(0, result), result.out_size};
}

TEST(extract_gives_decoded_or_stored_bytes)
{
    const struct span cubin = fixture("nvidia/demo.cubin");
    const struct forged_entry entry = {FORGED_CUBIN, 90, cubin, CODEC_ZSTD, 0};
    const char *path = write_temporary("packed", FORGE_FATBIN(entry));
    assert_true(span_equal(extracted(print("%s --node /o10", path)), cubin));
    assert_true(span_equal(extracted(print("%s --node /o10 --stored", path)), forge_zstd(cubin)));
    assert_true(span_equal(extracted("host/wheel.zip --node /o1650/oa6/s678/o0/o56"),
                           fixture("amd/v5.co")));
    assert_int_equal(extracted("nvidia/tiny.fatbin --node /o10/k310").size, 128);
    assert_contains(err_of(2, gpudig("extract %s --node /o10 --max-object 1K", path)),
                    "--stored extracts it");
    assert_contains(err_of(2, gpudig("extract amd --node /")), "no bytes of its own");
}

TEST(a_node_that_is_not_there_is_wrong_usage)
{
    assert_contains(err_of(2, gpudig("export nvidia/demo.so --node /s0")), "there is no node /s0");
    assert_contains(err_of(2, gpudig("tree host/rodata.o --node /s678/o0 --no-scan")),
                    "--no-scan hides");
    assert_contains(err_of(2, gpudig("tree nvidia/tiny.fatbin --node /ob80/k40 --max-object 1")),
                    "perhaps because of the damage");
}

TEST(disasm_gives_ptx_as_it_is_and_wants_a_kernel)
{
    assert_contains(out_of(0, gpudig("disasm nvidia/tiny.fatbin --node /ob80/k40")),
                    ".entry store(\n");
    assert_contains(err_of(2, gpudig("disasm nvidia/tiny.fatbin --node /o10")),
                    "not a kernel (its kind is cubin)");
    assert_contains(
        err_of(2, gpudig("disasm nvidia/tiny.fatbin --node /o10/k310 --disassembler ./missing")),
        "./missing");
}

TEST(disasm_marks_the_spills_that_the_cubin_records)
{
    const char *tool = write_temporary(
        "nvdisasm",
        SPAN("#!/bin/sh\necho '.text.mix:'\n"
             "for at in $(seq 0 16 6128); do printf '  /*%04x*/  NOP ;\\n' $at; done\n"));
    assert_int_equal(chmod(tool, 0700), 0);
    const char *id = rows_of(0, "kernels nvidia/spill-after.cubin --family mix --columns id");
    const char *listing =
        out_of(0, gpudig("disasm nvidia/spill-after.cubin --disassembler %s --node %s", tool, id));
    assert_contains(listing, "// mix\n// sm_80, 370 instructions: 302 memory, 0 tensor, 0 barrier, "
                             "68 other; 206 spills\n");
    assert_int_equal(count_of(listing, "// spill\n"), 206);
}

TEST(a_kernel_exported_alone_has_its_derived_keys)
{
    const char *json = out_of(0, gpudig("export nvidia/demo.so --node /s95e8/o0/o10/k13e8"));
    assert_contains(json, "\"dynamic_shared\":false");
    assert_contains(json, "\"occupancy\":100");
}

TEST(export_says_where_its_depth_cuts_it_off)
{
    const char *json = out_of(0, gpudig("export nvidia/tiny.fatbin --depth 1"));
    assert_int_equal(count_of(json, "\"children_omitted\":true"), 2);
    assert_lacks(json, "store");
    assert_lacks(out_of(0, gpudig("export nvidia/tiny.fatbin --depth 2")), "children_omitted");
}

TEST(a_terminal_neither_gets_nor_gives_raw_bytes)
{
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_int_equal(unlockpt(terminal), 0);
    assert_contains(err_of(2, gpudig("extract amd/v5.co --node / >%s", ptsname(terminal))),
                    "not written to a terminal");
    assert_contains(err_of(2, gpudig("kernels - <%s", ptsname(terminal))), "-: is a terminal");
    close(terminal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(help_names_each_flag_of_a_command_and_no_other),
        cmocka_unit_test(every_table_is_made_for_every_shape_of_input),
        cmocka_unit_test(wrong_usage_gets_one_line),
        cmocka_unit_test(sizes_have_binary_units),
        cmocka_unit_test(a_mistake_is_pointed_at_with_the_keys),
        cmocka_unit_test(a_mistake_in_a_key_is_found_before_the_input_is_read),
        cmocka_unit_test(an_input_that_cannot_be_used_gets_one_line),
        cmocka_unit_test(no_gpu_code_is_the_answer_no),
        cmocka_unit_test(damage_wins_over_no_and_the_rest_is_written),
        cmocka_unit_test(only_the_first_damage_is_named),
        cmocka_unit_test(every_command_says_that_code_has_moved),
        cmocka_unit_test(extract_gives_decoded_or_stored_bytes),
        cmocka_unit_test(a_node_that_is_not_there_is_wrong_usage),
        cmocka_unit_test(disasm_gives_ptx_as_it_is_and_wants_a_kernel),
        cmocka_unit_test(disasm_marks_the_spills_that_the_cubin_records),
        cmocka_unit_test(a_kernel_exported_alone_has_its_derived_keys),
        cmocka_unit_test(export_says_where_its_depth_cuts_it_off),
        cmocka_unit_test(a_terminal_neither_gets_nor_gives_raw_bytes),
    };
    return cmocka_run_group_tests_name("commands", tests, NULL, NULL);
}
