/* No gate passes on what it does not know, nor on a selection of nothing. */
#include "tests/harness/command.h"
#include "tests/harness/explore.h"
#include "tests/harness/forge.h"
#include "tests/harness/sample.h"

#define BUILDS "gates/before.cubin gates/after.cubin"

TEST(a_bound_settles_a_rule)
{
    static const char *const files[] = {"unknown.cubin", "unknown.co"};
    for (size_t i = 0; i < COUNT(files); i++) {
        const char *check = print("check gates/%s --kernel recursive --require", files[i]);
        assert_contains(out_of(1, gpudig("%s 'stack_bytes < 1024'", check)), "stack_bytes>=2");
        out_of(0, gpudig("%s 'stack_bytes > 1024'", check));
        out_of(3, gpudig("%s 'stack_bytes < 9999'", check));
    }
    assert_string_equal(
        rows_of(1,
                "check gates/unlinked.cubin --require 'stack_bytes < 1024' --columns name,figures"),
        "framed,stack_bytes>=16384\nrecursive,stack_bytes>=2088\n");
}

TEST(recursion_leaves_the_stack_open_on_any_target_and_behind_any_frame)
{
    for (int sm = 80; sm <= 90; sm += 10) {
        const char *path = print("gates/recursion-%d.cubin", sm);
        assert_string_equal(rows_of(0, "kernels %s --sort name --columns name,stack_bytes", path),
                            "bounded,64\nframed,\nrecursive,\n");
        out_of(1, gpudig("check %s --kernel framed --require 'stack_bytes <= 1024'", path));
    }
}

TEST(one_note_covers_the_uncounted_kernels_of_ptx_and_spirv)
{
    assert_contains(out_of(0, gpudig("mix spirv/demo.spv nvidia/demo.ptx nvidia/demo.cubin")),
                    "not counted for 10 kernels with no machine code");
}

TEST(people_see_a_bound_and_programs_null)
{
    const char *ask =
        "kernels gates/unlinked.cubin --sort -stack_bytes --limit 1 --columns name,stack_bytes";
    assert_contains(out_of(0, gpudig("%s", ask)), " 16,384");
    assert_string_equal(rows_of(0, "%s", ask), "framed,\n");
    assert_contains(out_of(0, gpudig("%s --format json", ask)), "\"stack_bytes\":null");
    assert_string_equal(rows_of(0, "kernels gates/unlinked.cubin --by family --where 'stack > 99' "
                                   "--columns family,stack_bytes"),
                        "framed,\nrecursive,\n");
}

TEST(an_unknown_value_that_could_matter_gives_3_and_says_how_to_go_on)
{
    const char *check =
        "check gates/static.cubin gates/unlinked.cubin --require 'stack_bytes < 99999'";
    const char *said = out_of(3, gpudig("%s", check));
    assert_contains(said, "5 kernels of sm_80");
    assert_contains(said, "until it is linked");
    assert_lacks(said, "shared memory");
    assert_contains(said, "--where 'defined(stack_bytes)'");
    out_of(0, gpudig("%s --where 'defined(stack_bytes)'", check));
    const char *advice = "--where 'defined(stack_bytes) && (name != '\\''x'\\'')'";
    assert_contains(out_of(3, gpudig("%s --where \"name != 'x'\"", check)), advice);
    out_of(1, gpudig("%s --require 'shared_bytes < 9999'", check));
    assert_contains(
        err_of(0, gpudig("kernels gates/unlinked.cubin --where 'stack > 9' --format csv")),
        "cannot be evaluated for 3 kernels");
}

TEST(a_kernel_that_a_filter_might_select_matters_if_it_breaks_the_rule)
{
    const char *check = "check gates/unlinked.cubin --where 'stack_bytes > 9' --require";
    out_of(0, gpudig("%s 'registers < 255'", check));
    out_of(3, gpudig("%s 'name != \"plain\"'", check));
}

TEST(what_does_not_apply_is_passed_over_but_a_rule_must_judge_something)
{
    out_of(0, gpudig("check nvidia/demo.so --require 'registers < 255'"));
    assert_contains(
        out_of(1, gpudig("check gates/static.cubin --gpu sm_80 --require 'max_threads < 9'")),
        "applies to no kernel");
    err_of(2, gpudig("diff nvidia/demo.ptx nvidia/layout.ptx --where 'new_spills > old_spills'"));
}

TEST(opaque_code_leaves_open_what_would_apply_to_it)
{
    const char *check = "check gates/static.cubin nvidia/lto.fatbin --require";
    out_of(0, gpudig("%s 'spills == 0'", check));
    assert_contains(out_of(3, gpudig("%s 'shared_bytes < 99999'", check)), "LTO IR");
    out_of(0, gpudig("%s 'shared_bytes < 99999' --kind cubin", check));
}

TEST(counts_beside_an_unknown_opcode_are_the_least)
{
    const struct sample sample = sample_file("gates/after.cubin");
    const struct node *kernel =
        find_node(sample_open_file("gates/after.cubin"), KIND_KERNEL, "promoted", NULL);
    sample_put(sample, kernel->at.offset, 0x7000, 2);
    const char *path = write_temporary("odd.cubin", sample_bytes(sample));
    out_of(1, gpudig("check %s --kernel promoted --require 'fp64_ops == 0'", path));
    out_of(3, gpudig("check %s --kernel promoted --require 'tensor_ops == 0'", path));
    out_of(0, gpudig("check %s --kernel promoted --require 'loop_spills == 0'", path));
    out_of(3, gpudig("diff gates/after.cubin %s --where worse", path));
    out_of(3, gpudig("diff gates/after.cubin %s --by family --where 'worse > 0'", path));
    out_of(0, gpudig("diff gates/after.cubin %s --where 'defined(worse) && worse'", path));
}

TEST(every_command_refuses_a_selection_of_nothing)
{
    static const char *const commands[] = {"kernels", "size --by kernel", "mix",
                                           "check --require 'spills == 0'",
                                           "diff gates/before.cubin"};
    static const char *const flags[][2] = {{"--target sm80", "the input has sm_80"},
                                           {"--kind ptx", "the input has sm_80"},
                                           {"--kernel aray", "similar names: array"},
                                           {"--family arr", "family \"arr\""}};
    for (size_t i = 0; i < COUNT(commands); i++)
        for (size_t k = 0; k < COUNT(flags); k++)
            assert_contains(err_of(2, gpudig("%s gates/after.cubin %s", commands[i], flags[k][0])),
                            flags[k][1]);
    err_of(2, gpudig("support gates/after.cubin --gpu A100 --kernel aray"));
    assert_contains(err_of(2, gpudig("export gates/after.cubin --kernel aray")), "similar names");
    err_of(2, gpudig("diff nvidia/demo.so --old-target sm_80 --new-target sm_89"));
    err_of(2, gpudig("check gates/after.cubin --where 'registers > 999' --require 'spills == 0'"));
    out_of(0, gpudig("tree nvidia/demo.so --kernel axpy --depth 1"));
    out_of(1, gpudig("diff " BUILDS " --kernel removed"));
    out_of(0, gpudig("kernels gates/after.cubin --where 'registers > 999'"));
}

TEST(support_answers_for_the_rows_that_are_left)
{
    const char *support = "support gates/after.cubin --gpu A100 --gpu T4 --where";
    out_of(0, gpudig("%s 'gpu == \"sm_80\"'", support));
    out_of(1, gpudig("%s 'gpu == \"sm_75\"'", support));
    err_of(2, gpudig("%s 'verdict == \"jit\"'", support));
    assert_contains(err_of(2, gpudig("%s 'verdict == \"nativ\"'", support)), "matches no value");
    assert_contains(err_of(2, gpudig("diff " BUILDS " --where 'change == \"change\"'")),
                    "matches no value");
}

TEST(a_filter_takes_any_column_on_the_screen)
{
    assert_string_equal(
        rows_of(0, "kernels nvidia/demo.so --by family --where 'kernels > 6' --columns family"),
        "demo::gemm\n");
    assert_contains(rows_of(0, "mix gates/after.cubin --kernel less --where 'count > 3'"),
                    "integer");
    assert_string_equal(
        rows_of(0, "kernels gates/after.cubin --where 'tensor > 0' --sort -regs --columns name"),
        "less_unrolled\n");
    assert_string_equal(rows_of(1, "diff " BUILDS " --by family --where 'change < 0 && changed' "
                                   "--sort change --columns name"),
                        "less_unrolled\nno_tensor\n");
    assert_contains(err_of(2, gpudig("mix gates/after.cubin --where 'count > 3 && registers > 8'")),
                    "cannot be combined");
}

TEST(worse_is_what_is_lost_or_slower)
{
    assert_string_equal(rows_of(1, "diff " BUILDS " --sort name --columns name,worse"),
                        "array,true\nbounded,false\nless_unrolled,false\nmore_unrolled,false\n"
                        "no_tensor,true\npromoted,true\nremoved,true\nstraight,true\n");
    assert_string_equal(
        rows_of(1, "diff " BUILDS " --kernel bounded --columns old_occupancy,new_occupancy"),
        "100,100\n");
}

TEST(occupancy_is_a_bound_where_a_launch_may_add_shared_memory)
{
    const char *ask = "--sort name --columns name,occupancy";
    assert_string_equal(rows_of(0, "kernels gates/static.cubin %s", ask), "plain,100\ntiled,50\n");
    assert_string_equal(rows_of(0, "kernels gates/unknown.cubin %s", ask),
                        "dynamic,\nframed,100\nplain,100\nrecursive,\ntiled,\n");
    assert_contains(rows_of(0, "kernels gates/unknown.co %s", ask), "tiled,13\n");
    assert_contains(rows_of(0, "kernels gates/unknown.co %s", ask), "dynamic,\n");
    assert_string_equal(rows_of(0, "kernels code/blur.co %s", ask), "blur,100\nhalve,100\n");
    out_of(3, gpudig("check gates/unknown.cubin --kernel dynamic --require 'occupancy >= 75'"));
    out_of(1, gpudig("check gates/unknown.cubin --kernel tiled --require 'occupancy >= 75'"));
    assert_contains(out_of(0, gpudig("export gates/unknown.cubin")), "\"occupancy\":100");
    assert_contains(out_of(0, gpudig("kernels gates/unknown.cubin --kernel plain --format json")),
                    "\"occupancy\":100");
}

TEST(a_call_by_pointer_leaves_shared_memory_open_until_linking)
{
    assert_string_equal(
        rows_of(0,
                "kernels gates/pointer.cubin --columns name,shared_bytes,dynamic_shared,occupancy"),
        "by_pointer,,,\n");
    out_of(3, gpudig("check gates/pointer.cubin --require 'shared_bytes < 1024'"));
}

TEST(occupancy_is_for_the_gpu_in_question)
{
    const char *check = "check gates/static.cubin --require 'occupancy >= 50'";
    out_of(0, gpudig("%s --gpu sm_80", check));
    assert_contains(out_of(1, gpudig("%s --gpu sm_80 --gpu sm_86", check)), "occupancy=33");
}

TEST(tensor_memory_leaves_room_for_one_block)
{
    assert_string_equal(rows_of(0, "kernels gates/tensor-memory.cubin --columns occupancy"), "2\n");
    const char *path = write_temporary("columns.cubin", fixture("gates/tensor-memory.cubin"));
    for (int columns = 512; columns <= 768; columns += 256) {
        write_temporary(
            "columns.json",
            span_of(print("{\"name\": \"columns\", \"num_warps\": 1, \"warp_size\": 32, "
                          "\"shared\": 0, \"tmem_size\": %d}",
                          columns)));
        out_of(columns > 512, gpudig("check %s --gpu B200", path));
    }
}

TEST(a_comment_that_would_not_fit_is_pointed_out)
{
    const char *name = span_text(repeated(SPAN("k"), 70000));
    const char *path = write_temporary("long.ptx", forge_kernel(name));
    assert_contains(err_of(0, gpudig("kernels %s --format markdown", path)), "65,536");
    assert_string_equal(err_of(0, gpudig("kernels %s --format csv", path)), "");
}

TEST(a_gate_on_sums_is_not_advised_to_skip_them)
{
    const char *said = out_of(3, gpudig("diff references/yield.cubin references/pointers.cubin "
                                        "--by file --where 'worse > 2'"));
    assert_contains(said, "gate with --by kernel");
    assert_null(strstr(said, "defined("));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(a_bound_settles_a_rule),
        SAMPLE_TEST(recursion_leaves_the_stack_open_on_any_target_and_behind_any_frame),
        SAMPLE_TEST(one_note_covers_the_uncounted_kernels_of_ptx_and_spirv),
        SAMPLE_TEST(people_see_a_bound_and_programs_null),
        SAMPLE_TEST(an_unknown_value_that_could_matter_gives_3_and_says_how_to_go_on),
        SAMPLE_TEST(a_kernel_that_a_filter_might_select_matters_if_it_breaks_the_rule),
        SAMPLE_TEST(what_does_not_apply_is_passed_over_but_a_rule_must_judge_something),
        SAMPLE_TEST(opaque_code_leaves_open_what_would_apply_to_it),
        SAMPLE_TEST(counts_beside_an_unknown_opcode_are_the_least),
        SAMPLE_TEST(every_command_refuses_a_selection_of_nothing),
        SAMPLE_TEST(support_answers_for_the_rows_that_are_left),
        SAMPLE_TEST(a_filter_takes_any_column_on_the_screen),
        SAMPLE_TEST(worse_is_what_is_lost_or_slower),
        SAMPLE_TEST(occupancy_is_a_bound_where_a_launch_may_add_shared_memory),
        SAMPLE_TEST(occupancy_is_for_the_gpu_in_question),
        SAMPLE_TEST(a_call_by_pointer_leaves_shared_memory_open_until_linking),
        SAMPLE_TEST(a_comment_that_would_not_fit_is_pointed_out),
        SAMPLE_TEST(a_gate_on_sums_is_not_advised_to_skip_them),
        SAMPLE_TEST(tensor_memory_leaves_room_for_one_block),
    };
    return cmocka_run_group_tests_name("gates", tests, NULL, NULL);
}
