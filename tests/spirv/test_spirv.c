#include "tests/harness/command.h"
#include "tests/harness/sample.h"

static uint32_t figure(const struct node *kernel, enum figure which)
{
    return node_figures(kernel)->of[which];
}

/* Vulkan 1.0 and 1.3 spell buffers and workgroup sizes differently. */
TEST(a_shader_reads_the_same_in_every_dialect)
{
    static const char *const files[] = {"spirv/demo.spv", "spirv/vulkan13.spv", "spirv/linked.spv"};
    for (size_t i = 0; i < COUNT(files); i++) {
        struct node *root = sample_open_file(files[i]);
        const struct node *kernel = sample_node(root, KIND_KERNEL, 0);
        assert_int_equal(sample_count(root, KIND_KERNEL), 1);
        assert_int_equal(sample_count(root, KIND_FUNCTION), 1);
        assert_int_equal(figure(kernel, FIGURE_BLOCK_X), 64);
        assert_int_equal(figure(kernel, FIGURE_BLOCK_Y), 2);
        assert_int_equal(figure(kernel, FIGURE_MAX_THREADS), 128);
        assert_int_equal(figure(kernel, FIGURE_SHARED), 2 * 67 * 4);
        assert_int_equal(figure(kernel, FIGURE_REGISTERS), FIGURE_UNKNOWN);
        assert_int_equal(figure(kernel, FIGURE_PARAMETER_BYTES), 16);
        assert_string_equal(sample_slots(kernel, SLOT_PARAMETER),
                            "width:u32:push_constant@0+4r gain:f32x2:push_constant@8+8r");
        assert_string_equal(sample_slots(kernel, SLOT_BINDING),
                            "source:Source:storage_buffer@0+0r result:Result:storage_buffer@1+0 "
                            "weights:Weights:uniform_buffer@0+1r preview:image:storage_image@1+1 "
                            "mask:sampled image:combined_image_sampler@2+1r");
    }
}

TEST(opencl_kernels_keep_their_own_memory)
{
    struct node *root = sample_open_file("spirv/opencl.spv");
    const struct node *rotate = sample_node(root, KIND_KERNEL, 0);
    const struct node *broadcast = sample_node(root, KIND_KERNEL, 1);
    assert_string_equal(sample_slots(rotate, SLOT_PARAMETER),
                        "in:f32*:global@?+8r out:f32*:global@?+8 by:i32:@?+4");
    assert_int_equal(figure(rotate, FIGURE_SHARED), 512);
    assert_int_equal(figure(rotate, FIGURE_DYNAMIC_SHARED), 0);
    assert_int_equal(figure(rotate, FIGURE_MAX_THREADS), 128);
    assert_int_equal(figure(broadcast, FIGURE_SHARED), 0);
    assert_int_equal(figure(broadcast, FIGURE_DYNAMIC_SHARED), 1);
    assert_int_equal(figure(broadcast, FIGURE_MAX_THREADS), FIGURE_UNKNOWN);
}

TEST(a_specialisation_constant_is_only_a_default)
{
    const struct sample module = sample_file("spirv/tuned.spv");
    struct node *kernel = sample_node(sample_open(module), KIND_KERNEL, 0);
    assert_limited(kernel, COMPLETE, "specialisation can change");
    assert_int_equal(figure(kernel, FIGURE_BLOCK_X), 32);
    assert_int_equal(figure(kernel, FIGURE_SHARED), 4 * 16);
    assert_string_equal(sample_slots(kernel, SLOT_BINDING), "counts:Counts[]:storage_buffer@3+0");

    enum { OP_SPEC_CONSTANT_OP = 52 };
    const struct field width = sample_field(kernel, "figures", "block_x");
    sample_put(module, width.at.offset - 12, OP_SPEC_CONSTANT_OP, 2);
    kernel = sample_node(sample_open(module), KIND_KERNEL, 0);
    assert_limited(kernel, PARTIAL, "depends on specialisation constants");
    assert_int_equal(figure(kernel, FIGURE_MAX_THREADS), FIGURE_UNKNOWN);
    const char *path = write_temporary("formula.spv", sample_bytes(module));
    assert_contains(out_of(0, gpudig("kernels %s --columns required_block", path)), "?");
}

TEST(graphics_shaders_are_not_kernels)
{
    struct node *root = sample_open_file("spirv/flat.spv");
    assert_outline(root, "spirv spirv");
    assert_limited(root, COMPLETE, "graphics");
}

TEST(fields_point_at_their_words)
{
    const struct sample module = sample_file("spirv/demo.spv");
    struct node *root = sample_open(module), *kernel = sample_node(root, KIND_KERNEL, 0);
    assert_int_equal(sample_get(module, sample_field(kernel, "figures", "block_x").at.offset, 4),
                     64);
    assert_int_equal(sample_field(kernel, "binding", "set").ordinal, 0);
    assert_string_equal(sample_field(root, NULL, "generator").meaning, "glslang");
    assert_string_equal(sample_field_in(root, kernel->at, "opcode").meaning, "Function");
}

TEST(an_embedded_module_ends_with_its_last_function)
{
    static const struct span tails[] = {SPAN_INIT(""), SPAN_INIT("\0\0\0\0\0\0\0\0"),
                                        SPAN_INIT("plain text"), SPAN_INIT("\x3d\1\1\0more")};
    const struct span module = sample_bytes(sample_file("spirv/demo.spv"));
    for (size_t i = 0; i < COUNT(tails); i++) {
        struct sample file = {0};
        sample_add(&file, SPAN("odd"));
        sample_add(&file, module);
        sample_add(&file, module);
        sample_add(&file, tails[i]);
        struct node *root = sample_open(file);
        assert_int_equal(sample_count(root, KIND_SPIRV), 2);
        assert_int_equal(node_child(root, 0)->at.size, module.size);
        assert_int_equal(node_child(root, 1)->at.size, module.size);
    }
}

TEST(a_cut_module_is_malformed_wherever_the_cut)
{
    struct sample module = sample_file("spirv/tuned.spv");
    for (module.count -= 1; module.count >= 4; module.count -= 3)
        assert_int_not_equal(node_tally(sample_open(module), TALLY_DAMAGED), 0);
}

TEST(a_missing_last_word_keeps_the_kernel)
{
    struct sample module = sample_file("spirv/tuned.spv");
    module.count -= 4;
    struct node *root = sample_open(module);
    assert_outline(root, "spirv spirv malformed(tuned)");
    assert_limited(root, MALFORMED, "a function has no end");
}

TEST(push_constants_have_their_strides_and_forward_pointers)
{
    const struct node *kernel = sample_node(sample_open_file("spirv/layout.spv"), KIND_KERNEL, 0);
    assert_string_equal(sample_slots(kernel, SLOT_PARAMETER),
                        "values:Floats*:push_constant@0+8r turn:f32x3x2:push_constant@8+24r "
                        "skew:f32x3x3:push_constant@32+48r");
    assert_int_equal(figure(kernel, FIGURE_PARAMETER_BYTES), 80);
}

TEST(opencl_values_are_as_large_as_sizeof_says)
{
    const struct node *kernel = sample_node(sample_open_file("spirv/by-value.spv"), KIND_KERNEL, 0);
    assert_string_equal(
        sample_slots(kernel, SLOT_PARAMETER),
        "out:i8*:global@?+8 origin:f32x3:@?+16 filter:struct.Filter:by_value@?+32r");
    assert_int_equal(figure(kernel, FIGURE_SHARED), 8 * 16);
}

/* The sources say where each variable starts. */
TEST(shared_memory_has_its_padding)
{
    const struct node *kernel = sample_node(sample_open_file("spirv/padded.spv"), KIND_KERNEL, 0);
    assert_int_equal(figure(kernel, FIGURE_SHARED), 1680);
    assert_string_equal(sample_limitations(kernel), "");
    kernel = sample_node(sample_open_file("spirv/aligned.spv"), KIND_KERNEL, 0);
    assert_int_equal(figure(kernel, FIGURE_SHARED), 69);
}

TEST(an_alignment_can_come_through_a_group)
{
    const struct node *kernel = sample_node(sample_open_file("spirv/grouped.spv"), KIND_KERNEL, 0);
    assert_int_equal(figure(kernel, FIGURE_SHARED), 69);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(a_shader_reads_the_same_in_every_dialect),
        SAMPLE_TEST(opencl_kernels_keep_their_own_memory),
        SAMPLE_TEST(a_specialisation_constant_is_only_a_default),
        SAMPLE_TEST(graphics_shaders_are_not_kernels),
        SAMPLE_TEST(fields_point_at_their_words),
        SAMPLE_TEST(an_embedded_module_ends_with_its_last_function),
        SAMPLE_TEST(a_cut_module_is_malformed_wherever_the_cut),
        SAMPLE_TEST(a_missing_last_word_keeps_the_kernel),
        SAMPLE_TEST(push_constants_have_their_strides_and_forward_pointers),
        SAMPLE_TEST(opencl_values_are_as_large_as_sizeof_says),
        SAMPLE_TEST(shared_memory_has_its_padding),
        SAMPLE_TEST(an_alignment_can_come_through_a_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
