/* Mach-O files, and the Metal code in them. */
#include "tests/harness/command.h"
#include "tests/harness/forge.h"
#include "tests/harness/sample.h"
#include "tests/harness/test.h"

TEST(lists_the_functions_of_a_library)
{
    assert_string_equal(
        rows_of(0,
                "kernels apple/three.metallib --functions --columns kind,name,target,code_bytes"),
        "kernel,scale,macos14.1,48\nfunction,shade,macos14.1,48\nkernel,total,macos14.1,48\n");
    const struct node *total =
        sample_node(sample_open_file("apple/three.metallib"), KIND_KERNEL, 1);
    assert_true(
        span_starts(span_at(fixture("apple/three.metallib"), total->at), SPAN("BC\xc0\xdetotal")));
}

TEST(an_older_library_names_its_system_in_the_bitcode)
{
    const struct sample library = sample_file("apple/three.metallib");
    sample_put(library, 11, 0, 5);
    assert_span_equal(node_target(sample_open(library)), "ios15.2");
}

TEST(keeps_the_functions_before_a_damaged_one)
{
    const struct sample library = sample_file("apple/three.metallib");
    sample_put(library, sample_find(library, SPAN("total")) - 2, 999, 2);
    struct node *root = sample_open(library);
    assert_limited(root, MALFORMED, "function 3 of 3 is truncated");
    assert_int_equal(node_child_count(root), 2);
}

TEST(finds_metal_in_a_section_and_names_it)
{
    assert_string_equal(rows_of(0, "tree apple/metal.dylib --depth 2 --columns kind,module"),
                        "mach-o,\nsection,\nmetallib,library\nmetal-source,source_start\n");
    const struct node *source =
        sample_node(sample_open_file("apple/metal.dylib"), KIND_METAL_SOURCE, 0);
    const struct span text = span_at(fixture("apple/metal.dylib"), source->at);
    assert_true(span_starts(text, SPAN("// Fills")) && span_ends(text, SPAN("}\n")));
}

TEST(a_header_that_includes_metal_is_no_gpu_code)
{
    assert_true(node_is_quiet(
        sample_open(sample_of(SPAN("#include <metal_stdlib>\nusing namespace metal;\n")))));
}

TEST(each_slice_of_a_fat_file_is_a_program)
{
    assert_string_equal(rows_of(0, "support apple/fat.o --gpu T4 --columns member,verdict"),
                        "i386,native\nx86_64,\n");
    assert_string_equal(rows_of(0, "kernels apple/fat.o --no-scan --kind cubin --columns name"),
                        "store\n");
    /* As the scan of the whole file numbered it. */
    assert_string_equal(rows_of(0, "kernels apple/fat.o --node /o8/sa8/o0/o10 --columns name"),
                        "store\n");
}

TEST(a_java_class_is_no_fat_file)
{
    struct node *root = sample_open(sample_of(SPAN("\xca\xfe\xba\xbe\0\0\0\x34\0\x10")));
    assert_int_equal(node_kind(root), KIND_FILE);
    assert_false(node_is_damaged(root));
}

TEST(scans_what_a_damaged_command_hides)
{
    const struct sample library = sample_file("apple/metal.dylib");
    sample_put(library, 36, 0, 4);
    struct node *root = sample_open(library);
    assert_limited(root, MALFORMED, "at 0x20: load command 1");
    assert_int_equal(sample_count(root, KIND_KERNEL), 2);
}

TEST(a_slice_that_is_cut_short_leaves_the_others)
{
    struct sample fat = sample_file("apple/fat.o");
    fat.count -= 600;
    struct node *root = sample_open(fat);
    assert_limited(node_child(root, 1), MALFORMED, "the slice needs");
    assert_int_equal(sample_count(root, KIND_CUBIN), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_the_functions_of_a_library),
        cmocka_unit_test(an_older_library_names_its_system_in_the_bitcode),
        cmocka_unit_test(keeps_the_functions_before_a_damaged_one),
        cmocka_unit_test(finds_metal_in_a_section_and_names_it),
        cmocka_unit_test(a_header_that_includes_metal_is_no_gpu_code),
        cmocka_unit_test(each_slice_of_a_fat_file_is_a_program),
        cmocka_unit_test(a_java_class_is_no_fat_file),
        cmocka_unit_test(scans_what_a_damaged_command_hides),
        cmocka_unit_test(a_slice_that_is_cut_short_leaves_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, sample_teardown);
}
