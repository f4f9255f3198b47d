/* The widths of accesses, and when a change in them is worse. */
#include "src/diff/splits.h"
#include "tests/harness/command.h"

#define DIFF "diff loops/before.fatbin loops/after.fatbin --target sm_90"

static const char *verdict_on(const char *kernel)
{
    return rows_of(1, DIFF " --kernel %s --columns worse,details", kernel);
}

TEST(losing_one_wide_access_is_worse)
{
    assert_contains(verdict_on("split_load"), "true,\"loads 2×128 bit -> 1×128 + 4×32 bit");
    assert_contains(verdict_on("split_store"), "true,\"stores 1×128 bit -> 4×32 bit");
}

TEST(a_copy_is_as_wide_as_the_load_that_it_replaces)
{
    assert_string_equal(
        rows_of(1, DIFF " --kernel staged --columns worse,old_widest_load,new_widest_load"),
        "false,16,16\n");
}

TEST(unrolling_is_not_worse_in_either_direction)
{
    out_of(0, gpudig(DIFF " --kernel unrolled --where worse"));
    out_of(0, gpudig("diff loops/after.co loops/before.co --kernel unrolled --where worse"));
}

TEST(a_split_that_more_unrolling_hides_does_not_pass)
{
    const char *diff = "diff loops/hidden-before.cubin loops/hidden-after.cubin";
    out_of(3, gpudig("%s --where worse", diff));
    assert_contains(rows_of(1, "%s --columns worse,details", diff),
                    ",\"loads 2×128 bit -> 5×128 + 20×32 bit");
    out_of(0, gpudig("diff loops/before.co loops/after.co --kernel unrolled --where worse"));
}

#define UNROLLING_BEFORE "loops/unrolling-before.cubin"
#define UNROLLING_AFTER "loops/unrolling-after.cubin"
#define VERDICTS " --sort name --columns name,worse"

TEST(loops_tell_a_split_from_unrolling)
{
    assert_string_equal(
        rows_of(1, "diff " UNROLLING_BEFORE " " UNROLLING_AFTER VERDICTS),
        "barely_hidden,true\nmasked,true\nopposite,false\nremainder_loop,false\nsplit_shared,true\n"
        "swapped,\ntraded,true\ntwice,false\nunknown_rounds,false\n");
    /* lint alone makes these two worse, so see that their widths are told of too. */
    const char *details =
        rows_of(1, "diff " UNROLLING_BEFORE " " UNROLLING_AFTER " --columns name,details");
    assert_contains(details, "loads 12×128 bit -> 12×128 + 16×32 bit");
    assert_contains(details, "traded,\"loads of different widths in a loop");
    out_of(0, gpudig("diff " UNROLLING_AFTER " " UNROLLING_BEFORE
                     " --where worse --kernel remainder"));
    out_of(0,
           gpudig("diff " UNROLLING_AFTER " " UNROLLING_BEFORE " --where worse --kernel rounds"));
}

TEST(a_snapshot_leaves_open_what_only_loops_can_tell)
{
    const char *snapshot = temporary_path("unrolling.snap");
    out_of(0, gpudig("snapshot " UNROLLING_BEFORE " -o %s", snapshot));
    assert_string_equal(
        rows_of(1, "diff %s " UNROLLING_AFTER VERDICTS, snapshot),
        "barely_hidden,true\nmasked,true\nopposite,\nremainder_loop,false\nsplit_shared,true\n"
        "swapped,\ntraded,true\ntwice,false\nunknown_rounds,\n");
}

#define ARRAYS_BEFORE "loops/arrays-before.cubin"
#define ARRAYS_AFTER "loops/arrays-after.cubin"

TEST(a_merge_in_the_same_loop_does_not_hide_a_split)
{
    const char *snapshot = temporary_path("arrays.snap");
    out_of(0, gpudig("snapshot " ARRAYS_BEFORE " -o %s", snapshot));
    const char *const olds[] = {ARRAYS_BEFORE, snapshot};
    for (size_t i = 0; i < COUNT(olds); i++) {
        assert_string_equal(rows_of(1, "diff %s " ARRAYS_AFTER VERDICTS, olds[i]),
                            "in_one_loop,true\nin_shared,true\nonly_merged,false\nuntraced,\n");
        assert_contains(rows_of(1, "diff %s " ARRAYS_AFTER " --columns details", olds[i]),
                        "loads of one array 1×128 bit -> 4×32 bit");
    }
}

TEST(a_loop_pairs_with_its_unrolled_self_and_not_with_the_remainder)
{
    const char *ask = "--kernel remainder --by loop --sort change --columns "
                      "change,old_instructions,new_instructions";
    assert_string_equal(rows_of(1, "diff " UNROLLING_BEFORE " " UNROLLING_AFTER " %s", ask),
                        "added,,17\nchanged,15,27\n");
    assert_string_equal(rows_of(1, "diff " UNROLLING_AFTER " " UNROLLING_BEFORE " %s", ask),
                        "changed,27,15\nremoved,17,\n");
}

/* The numbers of loads of 32, 64 and 128 bits. */
static struct counts loads(uint32_t words, uint32_t pairs, uint32_t vectors)
{
    return (struct counts){.accesses[ACCESS_LOAD] = {0, 0, words, pairs, 0, vectors}};
}

static struct value split_with(struct counts old, struct counts new, uint32_t loops)
{
    const struct build_accesses builds[] = {{&old, .loop_count = loops},
                                            {&new, .loop_count = loops}};
    return find_split(test_arena(), builds, ACCESS_LOAD);
}

static bool is_split(struct counts old, struct counts new)
{
    return value_low(split_with(old, new, 0));
}

TEST(a_split_in_a_loop_never_passes_however_that_is_unrolled)
{
    for (uint32_t wide = 1; wide <= 12; wide++)
        for (uint32_t narrow = 0; narrow <= 12; narrow++)
            for (uint32_t before = 1; before <= 8; before++)
                for (uint32_t after = 1; after <= 8; after++) {
                    const struct counts old = loads(before * narrow, 0, before * wide);
                    assert_true(value_high(
                        split_with(old, loads(after * (narrow + 4), 0, after * (wide - 1)), 1)));
                    assert_false(
                        value_high(split_with(old, loads(after * narrow, 0, after * wide), 1)));
                }
}

TEST(narrow_accesses_must_take_the_place_of_wide_ones)
{
    assert_true(is_split(loads(0, 0, 8), loads(0, 2, 7)));
    assert_true(is_split(loads(0, 1, 8), loads(2, 0, 8)));
    assert_false(is_split(loads(0, 2, 7), loads(0, 0, 8)));
    assert_false(is_split(loads(0, 0, 8), loads(9, 0, 8)));
    assert_false(is_split(loads(0, 0, 8), loads(1, 0, 4)));
    assert_false(is_split(loads(0, 2, 0), loads(4, 0, 1)));
}

TEST(less_unrolling_does_not_hide_a_split)
{
    assert_true(is_split(loads(0, 0, 16), loads(4, 0, 1)));
    assert_false(is_split(loads(32, 0, 8), loads(4, 0, 1)));
}

TEST(a_load_that_needs_fewer_bytes_is_not_split)
{
    assert_false(is_split(loads(0, 0, 2), loads(0, 1, 1)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(losing_one_wide_access_is_worse),
        cmocka_unit_test(a_copy_is_as_wide_as_the_load_that_it_replaces),
        cmocka_unit_test(unrolling_is_not_worse_in_either_direction),
        cmocka_unit_test(a_split_that_more_unrolling_hides_does_not_pass),
        cmocka_unit_test(loops_tell_a_split_from_unrolling),
        cmocka_unit_test(a_snapshot_leaves_open_what_only_loops_can_tell),
        cmocka_unit_test(a_merge_in_the_same_loop_does_not_hide_a_split),
        cmocka_unit_test(a_loop_pairs_with_its_unrolled_self_and_not_with_the_remainder),
        cmocka_unit_test(a_split_in_a_loop_never_passes_however_that_is_unrolled),
        cmocka_unit_test(narrow_accesses_must_take_the_place_of_wide_ones),
        cmocka_unit_test(less_unrolling_does_not_hide_a_split),
        cmocka_unit_test(a_load_that_needs_fewer_bytes_is_not_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
