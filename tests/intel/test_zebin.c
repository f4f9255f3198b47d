/* Intel's code objects, and where they are found. */
#include "parsers/intel/target.h"
#include "parsers/yaml/yaml.h"
#include "tests/harness/command.h"
#include "tests/harness/forge.h"
#include "tests/harness/sample.h"
#include "tests/harness/test.h"

#define FIGURES                                                                                    \
    "--kind zebin --columns "                                                                      \
    "target,name,registers,wave_size,spills,stack_bytes,local_bytes,shared_bytes,dynamic_shared,"  \
    "barriers,required_block"

TEST(reads_the_figures_that_the_source_asks_for)
{
    assert_string_equal(rows_of(0, "kernels intel/dg2.zebin " FIGURES),
                        "dg2,mirror,128,16,0,0,0,384,false,1,\"[32,2,1]\"\n"
                        "dg2,pick,128,32,0,0,1200,0,true,1,\n");
    struct node *root = sample_open_file("intel/dg2.zebin");
    struct node *mirror = sample_node(root, KIND_KERNEL, 0);
    assert_string_equal(sample_slots(mirror, SLOT_PARAMETER),
                        "out:float*:global@32+8 in:float*:global@40+8r count:int:by_value@48+4");
    const struct field slm = sample_field(mirror, "figures", "shared_bytes");
    assert_span_equal(span_at(fixture("intel/dg2.zebin"), slm.at), "384");
}

TEST(reads_each_device_of_an_archive_and_of_a_sycl_program)
{
    assert_string_equal(rows_of(0, "kernels intel/devices.a --kind zebin --kernel pick --columns "
                                   "target,spills,stack_bytes"),
                        "skl,,65536\npvc,,65536\n");
    assert_contains(
        rows_of(0, "kernels intel/devices.a --target skl --kernel pick --columns limitations"),
        "does not say which");
    assert_string_equal(rows_of(0, "summary intel/sycl.o --columns target,objects,kernels"),
                        "dg2,1,2\npvc,1,2\nskl,1,2\nspirv,5,9\n");
}

/* The file has room for another line where it names a property that we do not read. */
static const struct figures *figures_with(const char *line)
{
    const struct sample zebin = sample_file("intel/dg2.zebin");
    const struct span unread = SPAN("inline_data_payload_size: 32");
    sample_patch(zebin, unread, span_of(print("%-*s", (int)unread.size, line)));
    return node_figures(sample_node(sample_open(zebin), KIND_KERNEL, 0));
}

TEST(takes_the_spills_that_a_newer_compiler_states)
{
    assert_int_equal(figures_with("spill_size: 192")->of[FIGURE_SPILLS], 192);
    assert_int_equal(figures_with("spill_size: many")->of[FIGURE_SPILLS], FIGURE_UNKNOWN);
}

static const char *target_with_note(uint32_t type, uint32_t value)
{
    const struct sample zebin = sample_file("intel/dg2.zebin");
    const uint64_t owner = sample_find(zebin, SPAN("IntelGT\0"));
    sample_put(zebin, owner - 4, type, 4);
    sample_put(zebin, owner + 8, value, 4);
    return span_text(node_target(sample_open(zebin)));
}

TEST(names_the_device_or_gives_its_number)
{
    assert_string_equal(target_with_note(6, 20U << 22 | 1U << 14), "bmg-g21");
    assert_string_equal(target_with_note(6, 20U << 22 | 2U << 14), "bmg-g31");
    assert_string_equal(target_with_note(6, 12U << 22 | 71U << 14 | 4), "mtl-h");
    assert_string_equal(target_with_note(6, 35U << 22 | 10U << 14 | 2), "ip-35.10.2");
    assert_string_equal(target_with_note(1, 1999), "product-1999");
    assert_string_equal(target_with_note(9, 1270), "");
}

TEST(each_chip_of_a_product_is_a_target)
{
    assert_string_equal(rows_of(0, "kernels intel/chips.a --columns target"),
                        "dg2-g10\ndg2-g11\ndg2-g12\n");
    /* Without its member's name, only the revision is left, and three chips have a revision 0. */
    static const char *const alone[] = {"dg2-g10", "dg2-g11", "dg2"};
    for (size_t i = 0; i < COUNT(alone); i++) {
        const struct span member =
            bytes_at(node_stored(sample_node(sample_open_file("intel/chips.a"), KIND_ZEBIN, i)));
        assert_span_equal(node_target(sample_open(sample_of(member))), alone[i]);
    }
    const struct sample misnamed = sample_file("intel/chips.a");
    sample_patch(misnamed, SPAN("64.12.57.0"), SPAN("64.12.60.0"));
    assert_span_equal(node_target(sample_node(sample_open(misnamed), KIND_ZEBIN, 2)), "dg2");

    assert_span_equal(intel_product(SPAN("dg2-g11")), "dg2");
    assert_span_equal(intel_product(SPAN("ip-9.5.0")), "cfl");
    assert_int_equal(intel_product(SPAN("gfx9-generic")).size, 0);
    assert_true(intel_product_has_chips(SPAN("mtl")));
    assert_false(intel_product_has_chips(SPAN("skl")));
}

TEST(counts_the_spirv_inside_once)
{
    assert_string_equal(rows_of(0, "kernels intel/dg2.zebin --kind spirv --columns name"),
                        "mirror\npick\n");
    const size_t inner = sample_node(sample_open_file("intel/dg2.zebin"), KIND_SPIRV, 0)->at.size;
    const char *sizes = print("%zu\n%zu\n", fixture("intel/dg2.zebin").size - inner, inner);
    assert_string_equal(rows_of(0, "size intel/dg2.zebin --columns stored_bytes"), sizes);
    assert_string_equal(rows_of(0, "summary intel/dg2.zebin --columns decoded_bytes"), sizes);
}

TEST(says_what_it_does_not_know)
{
    assert_string_equal(
        rows_of(0, "kernels intel/dg2.zebin --kind zebin --columns occupancy,instructions"),
        ",\n,\n");
    const char *unjudged = ",\"it is for Intel's GPUs, which gpudig does not check\"\n";
    assert_string_equal(
        rows_of(0, "compat intel/dg2.zebin --gpu T4 --kernel pick --columns verdict,reason"),
        unjudged);
    assert_string_equal(rows_of(3, "support intel/dg2.zebin --gpu T4 --columns verdict,reason"),
                        unjudged);
    assert_contains(out_of(3, gpudig("check intel/dg2.zebin --gpu T4")), "2 unknown");
    assert_contains(
        err_of(3, gpudig("check intel/patch-tokens.bin --require 'shared_bytes < 999'")),
        "patch-token format is not read");
}

TEST(keeps_the_kernels_before_broken_yaml)
{
    const struct sample zebin = sample_file("intel/dg2.zebin");
    sample_patch(zebin, SPAN("name:            pick"), SPAN("name: ]"));
    struct node *root = sample_open(zebin);
    assert_limited(
        root, MALFORMED,
        print("at 0x%" PRIx64 ": the YAML is broken", sample_find(zebin, SPAN("name: ]")) + 6));
    assert_int_equal(node_figures(sample_node(root, KIND_KERNEL, 0))->of[FIGURE_SHARED], 384);
    assert_int_equal(sample_count(root, KIND_SPIRV), 1);
}

TEST(places_stay_right_after_bytes_that_are_not_ascii)
{
    const struct sample zebin = sample_file("intel/dg2.zebin");
    sample_patch(zebin, SPAN("'1.20'"), SPAN("'\xc3\xa9\xff\x01'"));
    struct node *mirror = sample_node(sample_open(zebin), KIND_KERNEL, 0);
    assert_span_equal(
        span_at(sample_bytes(zebin), sample_field(mirror, "figures", "shared_bytes").at), "384");
}

TEST(refuses_yaml_that_is_nested_too_deeply)
{
    const struct sample zebin = sample_file("intel/dg2.zebin");
    sample_patch(zebin, SPAN("'1.20'"), repeated(SPAN("["), 40));
    assert_limited(sample_open(zebin), MALFORMED, "over 16 levels");
}

static struct node *open_patched(const char *bytes, const char *replacement)
{
    const struct sample zebin = sample_file("intel/dg2.zebin");
    sample_patch(zebin, span_of(bytes), span_of(replacement));
    return sample_open(zebin);
}

TEST(a_damaged_key_is_damage)
{
    struct node *root = open_patched("\nkernels:", "\nkernelx:");
    assert_int_equal(node_own_kernels(root), 2);
    assert_limited(sample_node(root, KIND_KERNEL, 0), MALFORMED, ".ze_info does not declare it");
    assert_limited(sample_node(open_patched("grf_count", "grf_xount"), KIND_KERNEL, 0), MALFORMED,
                   "no grf_count");
    const struct node *kernel = sample_node(open_patched("slm_size", "slm_sixe"), KIND_KERNEL, 0);
    assert_limited(kernel, MALFORMED, "the key slm_size is misspelt");
    assert_int_equal(node_figures(kernel)->of[FIGURE_SHARED], FIGURE_UNKNOWN);
}

/* Whatever one byte of it becomes, no kernel goes missing in silence. */
TEST(damage_at_any_byte_of_the_yaml_loses_no_kernel)
{
    const struct sample zebin = sample_file("intel/dg2.zebin");
    const uint64_t start = sample_find(zebin, SPAN("---\nversion:")),
                   end = sample_find(zebin, SPAN("kernels_misc_info"));
    for (uint64_t at = start; at < end; at++) {
        const uint8_t sound = zebin.items[at];
        zebin.items[at] = (uint8_t) "x #\n"[at % 4];
        struct node *root = sample_open(zebin);
        assert_true(node_own_kernels(root) == 2 || node_tally(root, TALLY_DAMAGED));
        zebin.items[at] = sound;
    }
}

static const char *yaml_fault(struct span text)
{
    struct parse parse = parse_alone(text, test_arena());
    const struct yaml *root = yaml_read(&parse, (struct extent){0, text.size});
    if (!parse.diagnostics.count)
        return span_text(yaml_text(root, "a"));
    assert_int_equal(parse.diagnostics.inspection, CAPACITY);
    return parse.diagnostics.limitations[0];
}

TEST(refuses_the_yaml_on_which_libyaml_is_quadratic)
{
    assert_string_equal(yaml_fault(SPAN("%TAG !a! x\n---\na: b\n")),
                        "at 0x0: the YAML is not read past a %TAG directive");
    assert_contains(yaml_fault(SPAN("%YAML 1.1\r%TAG !a! x\n---\na: b\n")), "at 0xa: ");
    assert_string_equal(yaml_fault(SPAN("%YAML 1.1\n---\na: 5 %TAG\n")), "5 %TAG");
    assert_string_equal(
        yaml_fault(joined(joined(SPAN("a:"), repeated(SPAN(" "), 1024)), SPAN("b"))), "b");
    for (const char *blank = " \t\n"; *blank; blank++)
        assert_contains(
            yaml_fault(joined(
                joined(SPAN("a: 'b"), repeated((struct span){(const uint8_t *)blank, 1}, 1025)),
                SPAN("c'"))),
            "over 1,024 bytes of white space");
}

TEST(ids_lead_to_what_is_nested_in_it)
{
    assert_contains(rows_of(0, "tree intel/dg2.zebin --all --node /g353d/s357d --columns name"),
                    ".text.mirror");
    assert_string_equal(rows_of(0, "kernels intel/dg2.zebin --node /s363d/o0/k64 --columns name"),
                        "mirror\n");
    assert_string_equal(rows_of(0, "kernels intel/sycl.o --node /oa2b8/o0/k84 --columns name"),
                        "broadcast\n");
    assert_string_equal(
        rows_of(0, "kernels intel/sycl.o --node /oa2f8/o0/s363d/o0/k64 --columns name"),
        "mirror\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_figures_that_the_source_asks_for),
        cmocka_unit_test(reads_each_device_of_an_archive_and_of_a_sycl_program),
        cmocka_unit_test(takes_the_spills_that_a_newer_compiler_states),
        cmocka_unit_test(names_the_device_or_gives_its_number),
        cmocka_unit_test(counts_the_spirv_inside_once),
        cmocka_unit_test(says_what_it_does_not_know),
        cmocka_unit_test(keeps_the_kernels_before_broken_yaml),
        cmocka_unit_test(places_stay_right_after_bytes_that_are_not_ascii),
        cmocka_unit_test(refuses_yaml_that_is_nested_too_deeply),
        cmocka_unit_test(each_chip_of_a_product_is_a_target),
        cmocka_unit_test(a_damaged_key_is_damage),
        cmocka_unit_test(damage_at_any_byte_of_the_yaml_loses_no_kernel),
        cmocka_unit_test(refuses_the_yaml_on_which_libyaml_is_quadratic),
        cmocka_unit_test(ids_lead_to_what_is_nested_in_it),
    };
    return cmocka_run_group_tests(tests, NULL, sample_teardown);
}
