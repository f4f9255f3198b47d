/* Each rule on kernels with and without its flaw, and the `lint` command as a user meets it. */
#include <stdlib.h>

#include "tests/harness/command.h"
#include "tests/harness/forge.h"
#include "tests/harness/forge_tar.h"

#define EXAMPLES "lint/examples.fatbin"
#define CASES "lint/cases.fatbin"

static const char *const rules[] = {"spill",        "local-array",   "bank-conflict",
                                    "uncoalesced",  "narrow-access", "serial-loads",
                                    "serial-wgmma", "fp64",          "division"};

/* As it stands in a kernel's name. */
static const char *identifier(const char *rule)
{
    char *copy = memcpy(arena_allocate(test_arena(), strlen(rule) + 1, 1), rule, strlen(rule));
    for (char *dash = copy; (dash = strchr(dash, '-'));)
        *dash = '_';
    return copy;
}

/* ---- The manual's examples ---- */

TEST(the_manual_shows_the_fixtures_source)
{
    const char *page = span_chars(read_file("assets/docs/rules.md")),
               *source = span_chars(read_file("tests/fixtures/lint/examples.cu"));
    for (size_t i = 0; i < COUNT(rules); i++) {
        const char *section = strstr(page, print("\n## %s\n", rules[i]));
        assert_non_null(section);
        const char *start = strstr(section, "```cuda\n") + strlen("```cuda\n"),
                   *example = print("%.*s", (int)(strstr(start, "```") - start), start);
        assert_contains(source, example);
        assert_contains(example, print("%s_flawed(", identifier(rules[i])));
        assert_contains(example, print("%s_mended(", identifier(rules[i])));
    }
}

TEST(each_flawed_example_breaks_its_rule_alone)
{
    for (size_t i = 0; i < COUNT(rules); i++) {
        const char *rule = rules[i],
                   *rows =
                       rows_of(1,
                               "lint " EXAMPLES " --by kernel --kernel %s_flawed --where 'warnings "
                               "> 0' --columns target,rules --sort target",
                               identifier(rule));
        if (strcmp(rule, "serial-wgmma") == 0)
            assert_string_equal(rows, "sm_90a,serial-wgmma\n");
        else
            assert_string_equal(rows, print("sm_80,%s\nsm_90a,%s\nsm_120,%s\n", rule, rule, rule));
    }
}

TEST(no_mended_example_has_a_finding)
{
    assert_contains(out_of(0, gpudig("lint " EXAMPLES " --kernel _mended")),
                    "0 warnings and 0 notes in 25 kernels");
}

/* ---- What is and is not a flaw ---- */

TEST(each_case_gets_what_its_name_says)
{
    struct span rows =
        span_of(rows_of(1, "lint " CASES " --by kernel --columns name,warnings,rules,target"));
    size_t count = 0;
    for (; rows.size; count++) {
        struct span cells = span_split(&rows, '\n');
        const char *row = span_text(cells), *name = span_text(span_split(&cells, ','));
        const bool warns = !span_is(span_split(&cells, ','), "0");
        const char *found = identifier(span_text(span_split(&cells, ','))), *expected = "clean_";
        if (*found && strcmp(found, "\"\"") != 0)
            expected = print("%s_%s_", warns ? "warn" : "note", found);
        if (!span_starts(span_of(name), span_of(expected)))
            fail_msg("%s", row);
    }
    assert_int_equal(
        count, 3 * count_of(span_chars(read_file("tests/fixtures/lint/cases.cu")), "\nKERNEL "));
}

static const char *message_of(const char *input, const char *kernel)
{
    return gpudig("lint %s --target sm_80 --kernel %s --columns message", input, kernel).out;
}

TEST(a_message_has_the_evidence_and_the_assumption)
{
    const char *conflict = message_of(EXAMPLES, "bank_conflict_flawed");
    assert_contains(conflict, "lanes are 128 bytes apart, so 32 of them hit the same bank");
    assert_contains(conflict, "assuming that a warp spans only threadIdx.x");
    assert_lacks(message_of(EXAMPLES " --block 32,32", "bank_conflict_flawed"),
                 "assuming that a warp");
    assert_contains(message_of(EXAMPLES " --block 8,4", "bank_conflict_flawed"), "8 lanes hit");
    assert_contains(message_of(EXAMPLES, "spill_flawed"), "do not fit in 40 registers");
    assert_contains(message_of(CASES, "uncoalesced_field"),
                    "lanes are 32 bytes apart, so this 4-byte global load touches 8 times");
    assert_contains(message_of(CASES, "uncoalesced_pairs"), "groups of lanes is 4 bytes times");
    assert_contains(message_of(CASES, "shared_field"), "groups of lanes are 32 bytes apart");
    assert_contains(message_of(CASES, "access_copy"), "copies 16 adjacent bytes in pieces of 4");
    const char *tree = message_of(CASES, "conflict_tree");
    assert_contains(tree, "1 warning and 1 note");
    assert_contains(tree, "worst case, at 0x");
    assert_contains(tree, "32 of them hit");
    assert_contains(message_of(CASES, "division_long"), "a 64-bit division");
    assert_contains(message_of(CASES, "division_remainder"), "a 32-bit division");
}

TEST(a_cure_is_one_that_can_work)
{
    assert_contains(message_of(EXAMPLES, "spill_flawed"), "relax __launch_bounds__");
    assert_contains(message_of(CASES, "at_the_limit"),
                    "255 registers; that is the most a thread can have");
    assert_contains(message_of(EXAMPLES, "bank_conflict_flawed"), "pad each row by 4 bytes");
    assert_contains(message_of(CASES, "conflict_tree"), "that padding after every 128 bytes");
    assert_contains(message_of(CASES, "narrowed"), "in the narrower type");
    assert_contains(message_of(CASES, "odd_bytes"), "pad each row by 2 bytes");
    assert_contains(message_of(CASES, "uncoalesced_field"), "a struct of arrays");
}

TEST(a_row_is_one_line_of_the_author)
{
    assert_string_equal(
        rows_of(
            1, "lint " EXAMPLES
               " --target sm_80 --kernel serial_loads_flawed --columns file,line,count,loop_depth"),
        "/build/examples.cu,68,7,0\n");
    /* The load is in a header of the toolkit, which is inlined there. */
    assert_string_equal(
        rows_of(1, "lint " EXAMPLES
                   " --target sm_80 --kernel narrow_access_flawed --columns file,line,loop_depth"),
        "/build/examples.cu,57,1\n");
}

TEST(a_callees_finding_is_in_a_loop_if_the_call_is)
{
    const char *columns =
                   "--where 'rule == \"fp64\"' --columns name,rule,severity,count,loop_depth",
               *expected = "looped,fp64,warning,1,1\nonce,fp64,note,1,0\n";
    assert_string_equal(rows_of(1, "lint lint/callees.fatbin %s", columns), expected);
    assert_string_equal(rows_of(1, "lint lint/callees-apart.cubin %s", columns), expected);
    const char *apart = "lint/callees-apart.cubin --kernel looped";
    assert_contains(rows_of(1, "lint %s --columns message", apart), "in scaled at 0x");
    assert_contains(rows_of(1, "lint %s --columns message", apart), "each call saves registers");
    const unsigned long call = strtoul(rows_of(1, "lint %s --columns offset", apart), NULL, 10);
    assert_contains(rows_of(0, "disasm %s --columns offset,text", apart),
                    print("\n%lu,\"CALL", call));
}

/* ---- The command ---- */

TEST(the_weightiest_warning_comes_first)
{
    const char *rows = rows_of(1, "lint " CASES " --columns severity,weight");
    assert_string_equal(
        rows, rows_of(1, "lint " CASES " --columns severity,weight --sort=-severity,-weight"));
    assert_true(span_starts(span_of(rows), SPAN("warning,")));
    assert_contains(rows, "\nnote,");
}

TEST(the_roll_ups_agree_with_the_rows)
{
    for (size_t i = 0; i < COUNT(rules); i++) {
        const char *rows =
            rows_of(1, "lint " EXAMPLES " --where 'rule == \"%s\"' --columns severity", rules[i]);
        assert_string_equal(rows_of(1,
                                    "lint " EXAMPLES
                                    " --by rule --where 'rule == \"%s\"' --columns warnings,notes",
                                    rules[i]),
                            print("%zu,%zu\n", count_of(rows, "warning"), count_of(rows, "note")));
    }
}

TEST(only_a_warning_that_is_left_fails)
{
    assert_contains(rows_of(0, "lint " CASES " --kernel note_ --columns severity"), "note");
    assert_contains(rows_of(0, "lint " CASES " --where 'severity == \"note\"' --columns severity"),
                    "note");
    assert_string_equal(rows_of(0, "lint " EXAMPLES " --where 'file ~ \"fatbin\"'"), "");
    assert_contains(rows_of(1, "lint " EXAMPLES " --where 'file ~ \"examples.cu\"'"), "spill");
    assert_string_equal(
        rows_of(1, "lint " EXAMPLES " --by rule --where 'spills > 0' --columns rule"), "spill\n");
    assert_contains(err_of(2, gpudig("lint " EXAMPLES " --where 'rule == \"spills\"'")), "spill");
    assert_contains(err_of(2, gpudig("lint " EXAMPLES " --where 'registers > 999'")),
                    "nothing to check");
}

TEST(a_gpu_selects_the_image_that_it_loads)
{
    assert_string_equal(rows_of(1, "lint " EXAMPLES " --gpu sm_86 --kernel fp64 --columns target"),
                        "sm_80\n");
    assert_contains(err_of(2, gpudig("lint " EXAMPLES " --gpu T4")), "loads none");
}

TEST(loose_ptx_is_passed_over_only_beside_its_cubin)
{
    const struct span ptx = forge_kernel("plain"), cubin = fixture("calls/whole.cubin");
    const char *own = write_temporary("k.v1.ptx", ptx), *other = write_temporary("k.v2.ptx", ptx);
    const char *const cubins[] = {"k.v1.cubin", "k.v1.sm_80.cubin"};
    for (size_t i = 0; i < COUNT(cubins); i++) {
        const char *compiled = write_temporary(cubins[i], cubin);
        out_of(0, gpudig("lint %s %s --kernel plain", own, compiled));
        assert_contains(out_of(3, gpudig("lint %s %s --kernel plain", other, compiled)),
                        "PTX is not machine code");
    }
    out_of(3, gpudig("lint %s calls/whole.cubin --kernel plain", own));
}

TEST(what_is_not_judged_does_not_pass)
{
    out_of(0, gpudig("lint lint/callees.fatbin --kernel once")); /* its PTX is passed over */
    assert_contains(out_of(3, gpudig("lint lint/callees.fatbin --kernel once --gpu sm_120")),
                    "PTX is not machine code");
    assert_contains(out_of(3, gpudig("lint nvidia/demo.ptx")), "PTX is not machine code");
    assert_contains(err_of(2, gpudig("lint nvidia/demo.ptx --where 'defined(rule)'")),
                    "nothing to check");

    assert_contains(out_of(3, gpudig("lint calls/debug.fatbin")), "it is a debug build");
    /* A namesake in another program does not stand in for PTX. */
    out_of(3, gpudig("lint calls/ptx.fatbin calls/whole.cubin --kernel plain"));

    const char *apart = "lint lint/callees-apart.cubin";
    assert_contains(out_of(3, gpudig("%s --kernel unlinked", apart)), "namely unlinked");
    out_of(3, gpudig("%s --where 'rule == \"division\"'", apart));
    out_of(0, gpudig("%s --where 'defined(rule) && rule == \"division\"'", apart));
    out_of(0, gpudig("%s --where 'name != \"unlinked\" && rule == \"division\"'", apart));
}

static struct extent code_of(struct sample cubin, const char *kernel)
{
    const struct node *root = sample_open(cubin);
    for (size_t i = 0; i < node_code_count(root); i++)
        if (span_is(node_name(node_child(root, i)), kernel))
            return node_child(root, i)->at;
    fail_msg("no kernel %s", kernel);
    return (struct extent){0};
}

TEST(a_cubin_in_an_archive_does_not_stand_in_for_bitcode)
{
    const char *path =
        write_temporary("both.tar", TAR({"good.cubin", .bytes = fixture("findings/good.cubin")},
                                        {"device.bc", .bytes = fixture("amd/device.bc")}));
    assert_contains(out_of(3, gpudig("lint %s --where 'count>99'", path)),
                    "bitcode is not machine code");
}

TEST(an_unknown_opcode_does_not_pass)
{
    const struct sample cubin = sample_file("lint/callees-apart.cubin");
    sample_put(cubin, code_of(cubin, "scaled").offset, 0x7fff, 2);
    const char *path = write_temporary("unknown.cubin", sample_bytes(cubin));
    assert_contains(out_of(3, gpudig("lint %s --kernel once", path)),
                    "does not know some of its opcodes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(the_manual_shows_the_fixtures_source),
        SAMPLE_TEST(each_flawed_example_breaks_its_rule_alone),
        SAMPLE_TEST(no_mended_example_has_a_finding),
        SAMPLE_TEST(each_case_gets_what_its_name_says),
        SAMPLE_TEST(a_message_has_the_evidence_and_the_assumption),
        SAMPLE_TEST(a_cure_is_one_that_can_work),
        SAMPLE_TEST(a_row_is_one_line_of_the_author),
        SAMPLE_TEST(a_callees_finding_is_in_a_loop_if_the_call_is),
        SAMPLE_TEST(the_weightiest_warning_comes_first),
        SAMPLE_TEST(the_roll_ups_agree_with_the_rows),
        SAMPLE_TEST(only_a_warning_that_is_left_fails),
        SAMPLE_TEST(a_gpu_selects_the_image_that_it_loads),
        SAMPLE_TEST(loose_ptx_is_passed_over_only_beside_its_cubin),
        SAMPLE_TEST(what_is_not_judged_does_not_pass),
        SAMPLE_TEST(a_cubin_in_an_archive_does_not_stand_in_for_bitcode),
        SAMPLE_TEST(an_unknown_opcode_does_not_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
