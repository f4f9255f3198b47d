/* A stub whose namesake works counts as absent, in every verdict. See tests/fixtures/calls. */
#include "src/code/kernel_counts.h"
#include "tests/harness/command.h"
#include "tests/harness/explore.h"
#include "tests/harness/forge.h"

static const char *const builds[] = {"calls/stubs.fatbin", "calls/stubs-ptx.fatbin",
                                     "calls/stubs-rdc.fatbin"};

TEST(a_kernel_that_works_through_a_function_is_no_stub)
{
    for (size_t i = 0; i < COUNT(builds); i++)
        assert_string_equal(
            rows_of(0, "kernels %s --target sm_75 --where stub --sort name --columns name",
                    builds[i]),
            "empty\nnever\ntraps\n");
}

static struct nodes kernels_with(struct document *document, const struct derivation *derivation)
{
    const struct load_options options = {.depth = ANY_DEPTH, .needs.of = {derivation}};
    assert_int_equal(load_subtree(document->root, &options, NULL, NULL), OUTCOME_DONE);
    return nodes_of_kind(document->root, KIND_KERNEL);
}

TEST(stopping_at_the_first_access_finds_the_same_work)
{
    static const char *const folders[] = {"tests/fixtures/calls", "tests/fixtures/amd",
                                          "tests/fixtures/lint"};
    for (size_t i = 0; i < COUNT(folders); i++) {
        struct document *skimmed = open_path(folders[i], NULL),
                        *counted = open_path(folders[i], NULL);
        const struct nodes quick = kernels_with(skimmed, &work_of_kernels),
                           whole = kernels_with(counted, &instruction_counts);
        assert_in_range(quick.count, 20, whole.count);
        for (size_t k = 0; k < quick.count; k++)
            assert_int_equal(kernel_work(quick.items[k]), kernel_work(whole.items[k]));
        document_close(skimmed);
        document_close(counted);
    }
}

TEST(the_three_verdicts_agree)
{
    for (size_t i = 0; i < 2; i++) {
        assert_string_equal(rows_of(0,
                                    "compat %s --gpu T4 --where 'verdict == \"absent\"' --sort "
                                    "name --columns name,stub",
                                    builds[i]),
                            "empty,true\ntraps,true\n");
        assert_string_equal(rows_of(1, "check %s --gpu T4 --sort name --columns name", builds[i]),
                            "empty\ntraps\n");
        assert_string_equal(
            rows_of(0, "support %s --gpu T4 --gpu A100 --columns kernels,absent,stubs", builds[i]),
            "3,2,3\n5,0,1\n");
        out_of(0, gpudig("check %s --gpu A100", builds[i]));
    }
}

TEST(a_library_that_only_traps_does_not_run)
{
    assert_string_equal(rows_of(1, "support calls/only-traps.fatbin --gpu T4 --columns verdict"),
                        "no\n");
    assert_lacks(rows_of(0, "support calls/only-traps.fatbin --columns native_gpus"), "sm_75");
    /* Nor where no other build of it is at hand. */
    const char *alone = temporary_path("alone.cubin");
    out_of(0, gpudig("extract calls/only-traps.fatbin --node /o10 -o %s", alone));
    assert_string_equal(rows_of(1, "support %s --gpu T4 --columns verdict", alone), "no\n");
    out_of(1, gpudig("check %s --gpu T4", alone));
}

TEST(a_debug_build_has_the_same_stubs)
{
    const char *snapshot = temporary_path("debug.snap"), *alone = temporary_path("debug.cubin");
    out_of(0, gpudig("snapshot calls/debug.fatbin -o %s", snapshot));
    out_of(0, gpudig("extract calls/debug.fatbin --node /o10 -o %s", alone));
    const char *const forms[] = {"calls/debug.fatbin", snapshot, alone};
    for (size_t i = 0; i < COUNT(forms); i++)
        assert_string_equal(
            rows_of(0, "kernels %s --where stub --sort name --columns name,target", forms[i]),
            "in_callee,sm_75\ntraps,sm_75\n");
    assert_string_equal(rows_of(1, "check calls/debug.fatbin --gpu T4 --sort name --columns name"),
                        "in_callee\ntraps\n");
    out_of(0, gpudig("check calls/debug.fatbin --gpu A100"));
}

TEST(a_debug_stub_may_loop_and_lend_its_stack)
{
    const char *snapshot = temporary_path("frames.snap");
    out_of(0, gpudig("snapshot calls/frames.fatbin -o %s", snapshot));
    const char *const forms[] = {"calls/frames.fatbin", snapshot};
    for (size_t i = 0; i < COUNT(forms); i++) {
        assert_string_equal(rows_of(1, "check %s --gpu T4 --sort name --columns name", forms[i]),
                            "array\ncaptures\nlends\nloops\nloops_and_traps\n");
        out_of(0, gpudig("check %s --kernel works --kind cubin --require '!stub'", forms[i]));
        out_of(0, gpudig("check %s --gpu A100", forms[i]));
    }
}

TEST(a_pointer_that_leaves_the_stack_unseen_makes_no_stub)
{
    assert_string_equal(
        rows_of(0, "kernels calls/disguised.fatbin --target sm_75 --sort name --columns name,stub"),
        "by_distance,\nby_halves,\n");
}

TEST(ptx_may_trap_in_any_callee)
{
    const char *path = write_temporary(
        "traps.ptx", forge_ptx(".func (.param .b32 r) no() { trap; ret; }\n"
                               ".func outer() { call.uni (r), no, (); ret; }\n"
                               ".func nothing() { ret; }\n"
                               ".entry always() { call.uni outer, (); ret; }\n"
                               ".entry guarded() { @p call outer; ret; }\n"
                               ".entry skips() { call nothing; @p bra L; call outer; L: ret; }\n"));
    assert_string_equal(rows_of(0, "kernels %s --sort name --columns name,stub", path),
                        "always,true\nguarded,false\nskips,false\n");
}

TEST(debug_ptx_that_cannot_be_followed_passes_no_gate)
{
    const char *question = "check calls/frames-ptx.fatbin --gpu T4 --kernel";
    out_of(1, gpudig("%s loops", question));
    assert_contains(out_of(3, gpudig("%s lends", question)), "cannot trace");
    out_of(0, gpudig("%s works_and_asserts", question));
}

TEST(a_saving_says_what_would_become_a_stub)
{
    assert_contains(rows_of(0, "size calls/stubs-ptx.fatbin --by saving --where 'name == \"drop "
                               "sm_80\"' --columns cost"),
                    "fall back to sm_75 PTX, lose 2 kernels to stubs");
}

TEST(version_1_does_not_vouch_for_ptx)
{
    const char *question = "check calls/version-1.snap --kernel traps --gpu";
    assert_contains(out_of(3, gpudig("%s T4", question)), "make a new one");
    out_of(0, gpudig("%s A100", question));
}

TEST(static_kernels_of_one_name_are_two)
{
    assert_string_equal(
        rows_of(0,
                "compat calls/statics.fatbin --gpu T4 --sort name,verdict --columns name,verdict"),
        "_Z5scalePf,absent\n_Z5scalePf,native\n_Z6sharedPf,native\n");
    assert_contains(out_of(3, gpudig("check calls/statics.fatbin.snap --gpu T4")), "static");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_that_works_through_a_function_is_no_stub),
        cmocka_unit_test(stopping_at_the_first_access_finds_the_same_work),
        cmocka_unit_test(the_three_verdicts_agree),
        cmocka_unit_test(a_library_that_only_traps_does_not_run),
        cmocka_unit_test(a_debug_build_has_the_same_stubs),
        cmocka_unit_test(a_saving_says_what_would_become_a_stub),
        cmocka_unit_test(version_1_does_not_vouch_for_ptx),
        cmocka_unit_test(static_kernels_of_one_name_are_two),
        cmocka_unit_test(a_debug_stub_may_loop_and_lend_its_stack),
        cmocka_unit_test(a_pointer_that_leaves_the_stack_unseen_makes_no_stub),
        cmocka_unit_test(ptx_may_trap_in_any_callee),
        cmocka_unit_test(debug_ptx_that_cannot_be_followed_passes_no_gate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
