/* Counts, spills and stack take in what a kernel calls. See tests/fixtures/calls. */
#include "tests/harness/command.h"
#include "tests/harness/forge.h"

#define VERSION_1 "calls/version-1.snap"

static const char *const cubins[] = {"calls/whole.cubin", "calls/whole-120.cubin",
                                     "calls/unlinked.cubin", "calls/linked.cubin"};

static const char *keys_of(const char *path, const char *kernel, const char *keys)
{
    return rows_of(0, "kernels %s --where 'name == \"%s\"' --columns %s", path, kernel, keys);
}

static struct result checked(const char *path, const char *kernel, const char *rule)
{
    return gpudig("check %s --where 'name == \"%s\"' --require '%s'", path, kernel, rule);
}

TEST(a_call_in_a_loop_is_in_the_loop)
{
    const char *keys = "loops,fp64_ops,loop_fp64_ops";
    for (size_t i = 0; i < COUNT(cubins); i++) {
        /* The function is called twice, and has two conversions and a product. */
        assert_string_equal(keys_of(cubins[i], "fades_in_loop", keys), "1,3,3\n");
        assert_string_equal(keys_of(cubins[i], "fades_once", keys), "1,3,0\n");
        assert_string_equal(
            rows_of(0, "mix %s --by loop --kernel fades_in_loop --columns fp64_ops", cubins[i]),
            "3\n");
    }
    assert_string_equal(keys_of("calls/v5.co", "fades_in_loop", keys), "1,3,3\n");
    /* Until it is relocated, the jump from one function to the next leads just behind itself. */
    assert_string_equal(keys_of("calls/unlinked.co", "fades_in_loop", keys), "1,3,3\n");
}

/* ptxas -v gives `heavy` 60 bytes of spill stores and 76 of loads, in a whole program. As a
 * separate function it has 84 and 104, and the kernel 4 and 4. */
TEST(spills_are_the_kernels_and_its_callees)
{
    assert_string_equal(keys_of("calls/whole.cubin", "spills_in_loop", "spills,loop_spills"),
                        "34,34\n");
    assert_string_equal(keys_of("calls/linked.cubin", "spills_in_loop", "spills,loop_spills"),
                        "49,49\n");
    assert_string_equal(keys_of("calls/unlinked.cubin", "spills_in_loop", "spills"), "49\n");
    assert_contains(out_of(0, gpudig("kernels calls/linked.cubin --kernel spills_in")), " 49 ");
    assert_contains(out_of(0, gpudig("export calls/linked.cubin")), "\"spills\":49");
    assert_string_equal(keys_of("calls/linked.cubin", "sine", "spills"), "0\n");
}

/* ptxas -v gives `walk` 20 bytes of spill stores and 20 of loads, all for its caller's registers.
 */
TEST(saved_registers_are_spills)
{
    assert_string_equal(keys_of("calls/stacks.cubin", "recurses", "spills"), "10\n");
    const char *listing = out_of(0, gpudig("disasm calls/stacks.cubin --kernel recurses"));
    assert_int_equal(count_of(listing, "// spill"), 10);
    out_of(1, checked("calls/stacks.cubin", "recurses", "spills == 0"));
    out_of(3, checked("calls/stacks-60.cubin", "recurses", "spills == 0"));
    out_of(0, checked("calls/stacks-60.cubin", "aligned", "spills == 0"));
}

TEST(a_function_whose_address_is_only_taken_does_not_count)
{
    const char *snapshot = temporary_path("stacks.snap");
    out_of(0, gpudig("snapshot calls/stacks.cubin -o %s", snapshot));
    const char *const forms[] = {"calls/stacks.cubin", snapshot};
    for (size_t i = 0; i < COUNT(forms); i++) {
        assert_string_equal(keys_of(forms[i], "makes", "spills"), "0\n");
        assert_string_equal(keys_of(forms[i], "makes", "local_ops"), "0\n");
        assert_string_equal(keys_of(forms[i], "makes", "global_loads,loop_spills"), "0,0\n");
        assert_string_equal(keys_of(forms[i], "recurses", "local_ops"), "12\n");
        assert_null(strstr(rows_of(0, "mix %s --kernel makes --by opcode", forms[i]), "STL"));
    }
}

TEST(amd_records_no_spills_of_functions)
{
    assert_contains(out_of(3, checked("calls/v5.co", "saves_registers", "spills == 0")),
                    "not recorded");
    out_of(0, checked("calls/v5.co", "fades_in_loop", "spills == 0"));
}

TEST(slow_paths_stay_out_of_loops)
{
    for (size_t i = 0; i < COUNT(cubins); i++) {
        out_of(0, checked(cubins[i], "sine", "loops == 1 && loop_fp64_ops == 0 && fp64_ops > 0"));
        out_of(0, checked(cubins[i], "sine_and_fp64", "loop_fp64_ops == fp64_ops - 3"));
        out_of(0,
               checked(cubins[i], "divides", "loop_fp64_ops > 0 && 2 * loop_fp64_ops < fp64_ops"));
    }
}

TEST(a_stack_that_can_grow_is_a_lower_bound)
{
    static const char *const cases[][2] = {
        {"recurses", "recursive"}, {"grows", "alloca"}, {"by_pointer", "pointer"}};
    for (size_t i = 0; i < COUNT(cubins); i++) {
        if (strstr(cubins[i], "unlinked"))
            continue;
        for (size_t k = 0; k < COUNT(cases); k++) {
            assert_contains(out_of(3, checked(cubins[i], cases[k][0], "stack_bytes < 99999")),
                            cases[k][1]);
            assert_contains(keys_of(cubins[i], cases[k][0], "limitations"), cases[k][1]);
        }
        out_of(1, checked(cubins[i], "recurses", "stack_bytes < 16"));
        out_of(0, checked(cubins[i], "has_frame", "stack_bytes >= 64 && stack_bytes < 128"));
        out_of(0, checked(cubins[i], "aligned", "stack_bytes == 240"));
    }
    assert_contains(out_of(1, checked("calls/unlinked.cubin", "has_frame", "stack_bytes < 64")),
                    "stack_bytes>=72");
}

TEST(a_function_that_is_never_called_takes_no_stack)
{
    assert_string_equal(keys_of("calls/stacks.cubin", "makes", "stack_bytes"), "0\n");
    out_of(1, checked("calls/stacks.cubin", "recurses", "stack_bytes < 256"));
    out_of(3, checked("calls/stacks.cubin", "recurses", "stack_bytes < 99999"));
}

TEST(a_stack_is_doubted_where_code_is_not_decoded)
{
    const char *path = "calls/stacks-60.cubin";
    assert_contains(out_of(3, checked(path, "grows", "stack_bytes < 99999")), "alloca");
    assert_contains(out_of(3, checked(path, "recurses", "stack_bytes < 99999")), "recursive");
    out_of(3, checked(path, "makes", "stack_bytes == 0"));
    out_of(0, checked(path, "aligned", "stack_bytes == 240"));
}

TEST(stripped_callees_are_unknown_code)
{
    const char *path = "calls/stripped-0.9f.co";
    out_of(0, checked(path, "calls", "stack_bytes == 16"));
    out_of(3, checked(path, "calls", "spills == 0"));
    out_of(3, gpudig("diff %s calls/stripped-0.9.co --where worse", path));
}

TEST(amds_guess_at_a_stack_is_no_figure)
{
    for (const char *const *path = (const char *const[]){"calls/v4.co", "calls/v5.co", NULL}; *path;
         path++) {
        out_of(3, checked(*path, "grows", "stack_bytes < 99999"));
        out_of(3, checked(*path, "by_pointer", "stack_bytes < 99999"));
        out_of(0, checked(*path, "has_frame", "stack_bytes == 8208"));
    }
}

TEST(a_call_through_a_pointer_makes_counts_lower_bounds)
{
    for (size_t i = 0; i < COUNT(cubins); i++) {
        out_of(1, checked(cubins[i], "by_pointer", "fp64_ops == 0"));
        assert_contains(out_of(3, checked(cubins[i], "by_pointer", "tensor_ops == 0")), "pointer");
        out_of(3, checked(cubins[i], "by_pointer", "spills == 0"));
        out_of(0, checked(cubins[i], "prints", "tensor_ops == 0 && spills == 0"));
    }
}

TEST(diff_tells_the_bound_that_makes_a_row_worse)
{
    assert_contains(
        rows_of(1,
                "diff calls/pointer-0.9f.co calls/pointer-0.9.co --where worse --columns details"),
        "fp64_ops");
}

TEST(callees_are_listed_by_name)
{
    static const char *const paths[] = {"calls/linked.cubin", "calls/unlinked.cubin",
                                        "calls/ptx.fatbin"};
    for (size_t i = 0; i < COUNT(paths); i++) {
        assert_string_equal(keys_of(paths[i], "fades_in_loop", "callees"), "twice fade\n");
        assert_string_equal(
            rows_of(0, "kernels %s --where 'callees ~ \"printf\"' --columns name", paths[i]),
            "prints\n");
    }
    assert_string_equal(
        out_of(0, gpudig("kernels calls/v5.co --kernel fades_in --columns callees --format jsonl")),
        "{\"callees\":[\"jumps\",\"fade\"]}\n");
}

TEST(local_memory_of_ptx_takes_in_callees)
{
    assert_string_equal(keys_of("calls/ptx.fatbin", "has_frame", "local_bytes"), "64\n");
    assert_string_equal(keys_of("calls/ptx.fatbin", "recurses", "local_bytes"), "0\n");
    assert_contains(out_of(3, checked("calls/ptx.fatbin", "grows", "local_bytes < 99")), "alloca");
}

static const char *local_bytes_with(const char *statement)
{
    const char *module = print(".version 8.0\n.target sm_80\n.address_size 64\n"
                               ".entry k() {\n.reg .b64 %%rd<3>;\n%s\nret;\n}\n",
                               statement);
    return keys_of(write_temporary("alloca.ptx", span_of(module)), "k", "local_bytes");
}

TEST(alloca_in_ptx_is_an_instruction_however_it_is_spaced)
{
    const char *unknown = local_bytes_with("alloca.u64 %rd1, %rd2;");
    assert_string_not_equal(unknown, "0\n");
    assert_string_equal(local_bytes_with("alloca .u64 %rd1, %rd2;"), unknown);
    assert_string_equal(local_bytes_with("alloca/* of */.u64 %rd1, %rd2;"), unknown);
    assert_string_equal(local_bytes_with("// in place of alloca.u64"), "0\n");
    assert_string_equal(local_bytes_with("bra alloca; alloca: add.u64 %rd1, %rd2, 1;"), "0\n");
}

TEST(mix_counts_each_callee_once)
{
    assert_contains(rows_of(0, "mix calls/linked.cubin --kernel fades_ --by opcode"), "\nDMUL,1\n");
}

TEST(a_snapshot_keeps_it_all)
{
    const char *paths = "calls/whole.cubin calls/linked.cubin calls/unlinked.cubin calls/v4.co "
                        "calls/ptx.fatbin calls/stubs-ptx.fatbin calls/statics.fatbin";
    const char *snapshot = temporary_path("calls.snap");
    out_of(0, gpudig("snapshot %s -o %s", paths, snapshot));
    static const char figures[] = "kernels --functions --columns name,spills,stack_bytes,"
                                  "local_bytes,instructions,fp64_ops,loops,loop_spills,"
                                  "loop_fp64_ops,uses,stub,callees";
    static const char *const commands[] = {figures, "kernels", "mix --by opcode", "mix --by width",
                                           "compat --gpu T4"};
    for (size_t i = 0; i < COUNT(commands); i++)
        assert_string_equal(out_of(0, gpudig("%s %s", commands[i], snapshot)),
                            out_of(0, gpudig("%s %s", commands[i], paths)));
}

TEST(version_1_does_not_vouch_for_callees)
{
    const char *copy = temporary_path("copy.snap");
    out_of(0, gpudig("snapshot " VERSION_1 " -o %s", copy));
    static const char *const cases[][2] = {{"recurses", "stack_bytes < 99999"},
                                           {"grows", "stack_bytes < 99999"},
                                           {"spills_in_loop", "loop_spills < 99"},
                                           {"fades_in_loop", "loop_fp64_ops == 0"}};
    for (const char *const *path = (const char *const[]){VERSION_1, copy, NULL}; *path; path++) {
        for (size_t i = 0; i < COUNT(cases); i++) {
            const char *out = out_of(3, checked(*path, cases[i][0], cases[i][1]));
            assert_contains(out, "make a new one");
            assert_contains(out, ": 0 pass, 0 fail");
        }
        out_of(0, checked(*path, "plain", "stack_bytes == 0 && spills == 0 && fp64_ops == 0"));
    }
}

TEST(version_1_shows_no_change_against_its_binary)
{
    const char *now = temporary_path("now.snap");
    out_of(0, gpudig("snapshot calls/whole.cubin calls/linked.cubin calls/v4.co "
                     "calls/stubs-ptx.fatbin -o %s",
                     now));
    const struct result result = gpudig("diff " VERSION_1 " %s --format csv --columns name", now);
    assert_int_not_equal(result.status, 1);
    assert_string_equal(result.out, "name\n");
}

TEST(version_1_decides_a_filter_that_no_hidden_change_could_pass)
{
    static const char *const paths[] = {"calls/whole.cubin", "calls/linked.cubin"};
    static const struct {
        const char *filter;
        int statuses[COUNT(paths)];
    } cases[] = {{"worse", {0, 3}},
                 {"new_spills > old_spills", {3, 3}}, /* by_pointer's are only bounds */
                 {"new_registers > old_registers || change == \"removed\"", {0, 3}},
                 {"new_registers > 0", {3, 3}},
                 {"code == \"data\"", {3, 3}}};
    for (size_t i = 0; i < COUNT(cases); i++)
        for (size_t k = 0; k < COUNT(paths); k++)
            out_of(cases[i].statuses[k],
                   gpudig("diff %s.snap %s --where '%s'", paths[k], paths[k], cases[i].filter));
}

/* Each function of a long chain reaches all that follow it. */
TEST(too_many_calls_give_a_bound)
{
    enum { FUNCTIONS = 20000 };
    struct text ptx = {.arena = test_arena()};
    text_put(&ptx, ".func f0() { .local .b8 d[8]; st.global.u32 [0], 1; ret; }\n");
    for (unsigned i = 1; i < FUNCTIONS; i++)
        text_print(&ptx, ".func f%u() { call f%u; ret; }\n", i, i - 1);
    text_print(&ptx, ".visible .entry k() { call f%u; ret; }\n", FUNCTIONS - 1);
    const char *path = write_temporary("chain.ptx", forge_ptx(span_chars(text_span(&ptx))));
    assert_string_equal(keys_of(path, "k", "local_bytes"), "8\n");
    assert_contains(out_of(3, gpudig("check %s --require '!stub'", path)), "stub is unknown");
}

TEST(a_loop_does_not_call_a_callee_s_local_accesses_spills)
{
    assert_string_equal(rows_of(0, "mix calls/local.co --by loop --columns spills,local_ops"),
                        ",164\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_in_a_loop_is_in_the_loop),
        cmocka_unit_test(spills_are_the_kernels_and_its_callees),
        cmocka_unit_test(amd_records_no_spills_of_functions),
        cmocka_unit_test(slow_paths_stay_out_of_loops),
        cmocka_unit_test(a_stack_that_can_grow_is_a_lower_bound),
        cmocka_unit_test(a_function_that_is_never_called_takes_no_stack),
        cmocka_unit_test(a_stack_is_doubted_where_code_is_not_decoded),
        cmocka_unit_test(stripped_callees_are_unknown_code),
        cmocka_unit_test(amds_guess_at_a_stack_is_no_figure),
        cmocka_unit_test(a_call_through_a_pointer_makes_counts_lower_bounds),
        cmocka_unit_test(diff_tells_the_bound_that_makes_a_row_worse),
        cmocka_unit_test(callees_are_listed_by_name),
        cmocka_unit_test(local_memory_of_ptx_takes_in_callees),
        cmocka_unit_test(alloca_in_ptx_is_an_instruction_however_it_is_spaced),
        cmocka_unit_test(mix_counts_each_callee_once),
        cmocka_unit_test(a_snapshot_keeps_it_all),
        cmocka_unit_test(version_1_does_not_vouch_for_callees),
        cmocka_unit_test(version_1_shows_no_change_against_its_binary),
        cmocka_unit_test(version_1_decides_a_filter_that_no_hidden_change_could_pass),
        cmocka_unit_test(too_many_calls_give_a_bound),
        cmocka_unit_test(a_loop_does_not_call_a_callee_s_local_accesses_spills),
        cmocka_unit_test(saved_registers_are_spills),
        cmocka_unit_test(a_function_whose_address_is_only_taken_does_not_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
