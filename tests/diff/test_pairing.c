/* What has changed between two builds. */
#include "tests/harness/command.h"
#include "tests/harness/forge.h"

static const char *changes(int status, struct span old, struct span new)
{
    return rows_of(status, "diff %s %s --columns change,name,details", write_temporary("old", old),
                   write_temporary("new", new));
}

static struct forged_entry cubin(const char *name, uint32_t sm, enum codec codec)
{
    return (struct forged_entry){FORGED_CUBIN, sm, fixture(print("nvidia/%s.cubin", name)), codec,
                                 0};
}

TEST(a_kernel_that_begins_to_spill_comes_first)
{
    assert_string_equal(
        changes(1, fixture("nvidia/spill-before.cubin"), fixture("nvidia/spill-after.cubin")),
        "changed,mix,\"occupancy 50 -> 100, loop_spills 0 -> 123, spills 0 -> 206, stack_bytes 0 "
        "-> 216, registers 56 -> 32, "
        "code_bytes 2688 -> 6144, max_registers none -> 32, spill warnings 0 -> 1\"\n"
        "changed,clear,max_registers none -> 32\n");
    assert_string_equal(rows_of(1,
                                "diff nvidia/spill-before.cubin nvidia/spill-after.cubin --limit 1 "
                                "--columns target,old_spills,new_spills"),
                        "sm_80,0,206\n");
}

TEST(recompressing_reordering_and_repacking_are_no_change)
{
    const struct span old =
        FORGE_FATBIN(cubin("spill-before", 80, CODEC_NONE), cubin("layout-sm_90", 90, CODEC_LZ4));
    const struct span new = joined(FORGE_FATBIN(cubin("layout-sm_90", 90, CODEC_ZSTD)),
                                   FORGE_FATBIN(cubin("spill-before", 80, CODEC_LZ4)));
    assert_string_equal(changes(0, old, new), "");
    assert_string_equal(changes(0, old, forge_zstd(joined(old, old))), "");
    assert_contains(out_of(0, gpudig("diff nvidia/demo.o nvidia/demo.so")), "the same targets");
    assert_string_equal(rows_of(0, "diff amd/v1-zlib.ccob amd/v3.ccob"), "");
}

TEST(the_order_of_kernels_and_the_layout_of_text_are_no_change)
{
    assert_string_equal(
        changes(0, forge_ptx(".entry a() { ret; }\n.entry b() { exit; }"),
                forge_ptx(".entry b()\r\n{\r\n\texit; // done\r\n}\n.entry a() { ret; }")),
        "");
}

TEST(parts_of_a_name_that_belong_to_the_build_are_no_change)
{
    assert_string_equal(changes(0, forge_kernel("_ZN3cub17CUB_200400_800_NS4sortEv"),
                                forge_kernel("_ZN3cub18CUB_300001_SM_10004sortEv")),
                        "");
    assert_string_equal(changes(0, forge_kernel("_ZN27_GLOBAL__N__0123abcd_4_a_cu4sortEv"),
                                forge_kernel("_ZN27_GLOBAL__N__fedc3210_4_a_cu4sortEv")),
                        "");
    assert_string_equal(
        changes(1, forge_kernel("_Z4sortILi1EEvv"), forge_kernel("_Z4sortILi2EEvv")),
        "removed,_Z4sortILi1EEvv,\nadded,_Z4sortILi2EEvv,\n");
}

TEST(the_worst_comes_first)
{
    const struct span old = forge_ptx(".entry code() { bra A; }\n"
                                      ".entry bound() { ret; }\n"
                                      ".entry shrinks() { .shared .b8 s[99]; }\n"
                                      ".entry grows() { .shared .b8 s[10]; }\n"
                                      ".entry grows_more() { .shared .b8 s[10]; }\n"
                                      ".entry layout(.param .u32 a, .param .u8 b) { ret; }\n"
                                      ".entry gone() { ret; }");
    const struct span new = forge_ptx(".entry fresh() { ret; }\n"
                                      ".entry code() { bra B; }\n"
                                      ".entry bound() .reqntid 8, 4 { }\n"
                                      ".entry shrinks() { .shared .b8 s[10]; }\n"
                                      ".entry grows() { .shared .b8 s[20]; }\n"
                                      ".entry grows_more() { .shared .b8 s[90]; }\n"
                                      ".entry layout(.param .u8 a, .param .u32 b) { ret; }");
    const char *rows = changes(1, old, new);
    static const char *const order[] = {"removed,gone,",
                                        "parameter layout",
                                        "shared_bytes 10 -> 90",
                                        "shared_bytes 10 -> 20",
                                        "required_block none -> [8,4,1]",
                                        "changed,code,different code of the same size\n",
                                        "shared_bytes 99 -> 10",
                                        "added,fresh,"};
    for (size_t i = 0; i < COUNT(order); i++) {
        assert_contains(rows, order[i]);
        rows = strstr(rows, order[i]);
    }
}

TEST(a_whole_target_that_comes_or_goes_is_named_once)
{
    const char *command = "diff nvidia/demo-lz4.fatbin nvidia/demo.so";
    assert_contains(out_of(1, gpudig("%s", command)),
                    "target lost: sm_80 PTX\ntargets gained: sm_100 PTX, sm_100f\n");
    assert_string_equal(
        rows_of(1,
                "%s --family fill --where 'change != \"changed\"' --columns change,target,details",
                command),
        "removed,sm_80,its target was removed\nadded,sm_100,its target is new\n"
        "added,sm_100f,its target is new\n");
    assert_contains(changes(1, fixture("nvidia/lto.fatbin"), forge_kernel("k")),
                    "removed,sm_90 LTO IR,its target was removed\n");
}

TEST(a_change_in_one_of_several_copies_is_seen)
{
    const struct span same = FORGE_FATBIN(cubin("spill-before", 80, CODEC_NONE));
    const struct span other = FORGE_FATBIN(cubin("spill-after", 80, CODEC_NONE));
    assert_contains(changes(1, joined(same, same), joined(same, other)), "spills 0 -> 206");
    assert_string_equal(changes(0, joined(same, other), joined(other, same)), "");
}

TEST(the_status_answers_for_what_is_selected)
{
    const char *command = "diff nvidia/spill-before.cubin nvidia/spill-after.cubin";
    assert_string_equal(rows_of(0, "%s --where 'new_registers > old_registers'", command), "");
    assert_string_equal(rows_of(1, "%s --limit 0", command), "");
    const struct span whole = fixture("nvidia/tiny.fatbin");
    assert_contains(changes(3, whole, span_slice(whole, 0, whole.size - 8)), "removed,store");
    assert_contains(err_of(2, gpudig("diff nvidia/demo.so missing")), "missing: No such file");
}

TEST(what_could_not_be_compared_is_said)
{

    const struct forged_entry broken = {FORGED_CUBIN, 80, SPAN("broken"), CODEC_ZSTD, 100};
    const struct span whole = fixture("nvidia/spill-before.cubin");
    assert_contains(changes(3, whole, FORGE_FATBIN(broken)),
                    "removed,mix,or perhaps just not read");
    assert_contains(changes(3, FORGE_FATBIN(broken), whole), "added,mix,or perhaps just not read");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_that_begins_to_spill_comes_first),
        cmocka_unit_test(recompressing_reordering_and_repacking_are_no_change),
        cmocka_unit_test(the_order_of_kernels_and_the_layout_of_text_are_no_change),
        cmocka_unit_test(parts_of_a_name_that_belong_to_the_build_are_no_change),
        cmocka_unit_test(the_worst_comes_first),
        cmocka_unit_test(a_whole_target_that_comes_or_goes_is_named_once),
        cmocka_unit_test(a_change_in_one_of_several_copies_is_seen),
        cmocka_unit_test(the_status_answers_for_what_is_selected),
        cmocka_unit_test(what_could_not_be_compared_is_said),
    };
    return cmocka_run_group_tests_name("diff", tests, NULL, NULL);
}
