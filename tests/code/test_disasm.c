/* What `disasm` and `diff --listing` make of offsets, old cubins, and tools that leave lines out.
 */
#include <sys/stat.h>

#include "tests/harness/command.h"

#define BLUR "disasm code/blur.cubin --kernel blur "
#define OLD_CUBIN "nvidia/demo-lz4.fatbin --kernel stencil --target sm_80 --kind cubin "

TEST(an_offset_from_a_listing_leads_to_its_instruction)
{
    static const char *const spellings[] = {"000280", "0x280", "0X280", "0280"};
    for (size_t i = 0; i < COUNT(spellings); i++)
        assert_contains(out_of(0, gpudig(BLUR "--at %s", spellings[i])), "\n> 000280  STL");
    assert_contains(out_of(0, gpudig(BLUR "--at 9d0")), "\n> 0009d0  F2F");
    assert_contains(out_of(0, gpudig(BLUR "--at 8")), "\n> 000000  ");
}

TEST(digits_that_could_be_hex_or_decimal_are_refused)
{
    const struct result result = gpudig(BLUR "--at 640");
    assert_string_equal(out_of(2, result), "");
    assert_contains(result.err, "0x640 if you mean hex, or 0x280 if you mean decimal");
    assert_contains(err_of(2, gpudig(BLUR "--at blur")), "takes an offset in hex");
}

TEST(an_old_cubins_arrays_are_no_spills)
{
    const char *text = out_of(0, gpudig("disasm " OLD_CUBIN));
    assert_contains(text, "; 3 stack ops\n");
    assert_int_equal(count_of(text, "// local\n"), 3);
    assert_lacks(text, "spill");
    text = out_of(0, gpudig("disasm " OLD_CUBIN "--format jsonl"));
    assert_int_equal(count_of(text, "\"spill\":null"), 3);
    assert_lacks(text, "\"spill\":true");
}

TEST(an_old_cubins_spills_have_a_bound)
{
    assert_string_equal(rows_of(0, "mix " OLD_CUBIN "--by loop --columns spills,local_ops"),
                        ",1\n");
    assert_string_equal(
        rows_of(0, "mix " OLD_CUBIN "--by loop --where 'spills < 2' --columns local_ops"), "1\n");
    assert_contains(out_of(0, gpudig("mix " OLD_CUBIN "--by loop")), "local_ops");
}

/* ---- Tools that leave lines out ---- */

static const char *tool(const char *script)
{
    const char *path = write_temporary("tool", span_of(print("#!/bin/sh\n%s\n", script)));
    assert_int_equal(chmod(path, 0700), 0);
    return path;
}

/* The commands run in tests/fixtures. */
static struct result list_through(const char *filter)
{
    return gpudig("disasm nvidia/spill-after.cubin --kernel mix --disassembler %s",
                  tool(print("../ui/stand-in \"$@\" | grep '/[*][0-9a-f]*[*]/' | %s", filter)));
}

TEST(what_nvdisasm_leaves_out_has_our_own_text)
{
    static const char *const cuts[][2] = {
        {"sed -n 1,2p", "0x20"},
        {"sed 1d", "0x0"},
        {"sed /01e0/d", "0x1e0"},
        {"awk 'NR < 3 { print } NR == 3 { printf \"/*0020*/ IM\" }'", "0x20"},
    };
    const size_t whole = count_of(out_of(0, list_through("cat")), "\n  00");
    for (size_t i = 0; i < COUNT(cuts); i++) {
        const struct result result = list_through(cuts[i][0]);
        assert_int_equal(count_of(out_of(3, result), "\n  00"), whole);
        assert_contains(result.out, "000010  S2R R0, SR_TID.X ;");
        assert_contains(result.err, print("the first at %s ", cuts[i][1]));
    }
    assert_contains(out_of(3, list_through("sed -n 1,2p")), "000cc0  LDL");
}

TEST(every_tool_is_held_to_the_whole_kernel)
{
    const char *objdump = tool("printf '\\ts_nop 7 // %s: BF800007\\n' \"${3#*=0x}\"");
    const char *text =
        out_of(3, gpudig("disasm code/blur.co --kernel blur --disassembler %s", objdump));
    assert_contains(text, "000000  s_nop 7");
    assert_contains(text, "s_endpgm");

    const char *spirv_dis = tool("echo '%blur = OpFunction %void None %3 ; 0x00000798'");
    const struct result result = gpudig("disasm spirv/demo.spv --disassembler %s", spirv_dis);
    assert_contains(out_of(3, result), "000000  %blur = OpFunction");
    assert_contains(result.err, "the first at 0x14 ");
}

TEST(a_comparison_of_part_does_not_pass_for_whole)
{
    const struct result result =
        gpudig("diff code/blur.cubin code/blur-fixed.cubin --listing --disassembler %s",
               tool("../ui/stand-in \"$@\" | grep '/[*][0-9a-f]*[*]/' | sed -n 1,2p"));
    assert_contains(out_of(3, result), "F2F");
    assert_contains(result.err, "left out");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_offset_from_a_listing_leads_to_its_instruction),
        cmocka_unit_test(digits_that_could_be_hex_or_decimal_are_refused),
        cmocka_unit_test(an_old_cubins_arrays_are_no_spills),
        cmocka_unit_test(an_old_cubins_spills_have_a_bound),
        cmocka_unit_test(what_nvdisasm_leaves_out_has_our_own_text),
        cmocka_unit_test(every_tool_is_held_to_the_whole_kernel),
        cmocka_unit_test(a_comparison_of_part_does_not_pass_for_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
