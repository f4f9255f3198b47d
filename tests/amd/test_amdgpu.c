/* The expected figures are those that llvm-readelf prints for the fixtures. */
#include "tests/harness/sample.h"

enum { OS_ABI_AT = 7, ABI_VERSION_AT = 8, SECTION_TABLE_AT = 40, FLAGS_AT = 48 };

static uint32_t figure(const struct node *kernel, enum figure which)
{
    return node_figures(kernel)->of[which];
}

static struct node *first_kernel(struct sample object)
{
    return sample_node(sample_open(object), KIND_KERNEL, 0);
}

TEST(every_version_gives_the_same_kernel)
{
    static const struct {
        const char *file, *target;
        uint32_t version, registers, sgprs, wave_size, wgp_mode, code_bytes;
    } objects[] = {
        {"amd/v2.co", "gfx906", 2, 5, 8, 64, FIGURE_UNKNOWN, 128},
        {"amd/v3.co", "gfx906", 3, 5, 8, 64, FIGURE_UNKNOWN, 128},
        {"amd/v4.co", "gfx90a:sramecc+:xnack-", 4, 4, 7, 64, FIGURE_UNKNOWN, 104},
        {"amd/v5.co", "gfx90a", 5, 4, 11, 64, FIGURE_UNKNOWN, 104},
        {"amd/v6.co", "gfx1030", 6, 5, 7, 32, 0, 108},
        {"amd/generic.co", "gfx11-generic", 6, 5, 5, 32, 1, 116},
    };
    for (size_t i = 0; i < COUNT(objects); i++) {
        struct node *root = sample_open_file(objects[i].file);
        const struct node *kernel = sample_node(root, KIND_KERNEL, 0);
        assert_string_equal(span_text(node_target(root)), objects[i].target);
        assert_int_equal(node_identity(root)->version, objects[i].version);
        assert_string_equal(sample_limitations(kernel), "");
        assert_int_equal(kernel->at.size, objects[i].code_bytes);
        assert_int_equal(figure(kernel, FIGURE_REGISTERS), objects[i].registers);
        assert_int_equal(figure(kernel, FIGURE_SGPRS), objects[i].sgprs);
        assert_int_equal(figure(kernel, FIGURE_WAVE_SIZE), objects[i].wave_size);
        assert_int_equal(figure(kernel, FIGURE_WGP_MODE), objects[i].wgp_mode);
        assert_int_equal(figure(kernel, FIGURE_SHARED), 128);
        assert_int_equal(figure(kernel, FIGURE_MAX_THREADS), 128);
        assert_int_equal(figure(kernel, FIGURE_SPILLS), 0);
        assert_int_equal(figure(kernel, FIGURE_PARAMETER_BYTES), 20);
        assert_string_equal(sample_slots(kernel, SLOT_PARAMETER),
                            objects[i].version == 2
                                ? "::ByValue@0+1 ::GlobalBuffer@8+8 ::ByValue@16+2"
                                : "::by_value@0+1 ::global_buffer@8+8 ::by_value@16+2");
    }
}

TEST(neighbours_share_arguments_but_not_figures)
{
    static const uint32_t shared[] = {256, 1024, 2048};
    struct node *root = sample_open_file("amd/demo.co");
    for (size_t i = 0; i < COUNT(shared); i++) {
        const struct node *reduce = sample_node(root, KIND_KERNEL, i);
        assert_int_equal(figure(reduce, FIGURE_SHARED), shared[i]);
        assert_int_equal(figure(reduce, FIGURE_PARAMETER_COUNT), 3);
        assert_string_equal(sample_slots(reduce, SLOT_PARAMETER),
                            "::global_buffer@0+8 ::global_buffer@8+8 ::by_value@16+4");
    }
}

TEST(hidden_arguments_are_marked_and_counted)
{
    const struct node *saxpy = sample_node(sample_open_file("amd/demo.co"), KIND_KERNEL, 3);
    assert_int_equal(figure(saxpy, FIGURE_PARAMETER_COUNT), 17);
    assert_int_equal(figure(saxpy, FIGURE_PARAMETER_BYTES), 280);
    assert_int_equal(figure(saxpy, FIGURE_DYNAMIC_SHARED), FIGURE_UNKNOWN);
    assert_non_null(
        strstr(sample_slots(saxpy, SLOT_PARAMETER),
               "::global_buffer@8+8r ::global_buffer@16+8 ::hidden_block_count_x@24+4h"));
}

TEST(spills_add_both_kinds_of_register)
{
    const struct node *stencil = sample_node(sample_open_file("amd/demo.co"), KIND_KERNEL, 5);
    assert_int_equal(figure(stencil, FIGURE_SPILLS), 2);
    assert_int_equal(figure(stencil, FIGURE_STACK), 12);

    const struct sample object = sample_file("amd/v5.co");
    sample_patch(object, SPAN(".sgpr_spill_count"), SPAN(".sgpr_spill_count\x05"));
    sample_patch(object, SPAN(".vgpr_spill_count"), SPAN(".vgpr_spill_count\x07"));
    struct node *kernel = first_kernel(object);
    assert_int_equal(figure(kernel, FIGURE_SPILLS), 12);
    assert_int_equal(figure(kernel, FIGURE_SGPR_SPILLS), 5);
    assert_int_equal(sample_field(kernel, "figures", "spills").number, 12);

    sample_patch(object, SPAN(".vgpr_spill_count"), SPAN(".x"));
    kernel = first_kernel(object);
    assert_int_equal(figure(kernel, FIGURE_SPILLS), FIGURE_UNKNOWN);
    assert_limited(kernel, COMPLETE, "does not count spills");
}

TEST(all_notes_are_merged_and_symbols_fill_in)
{
    struct node *root = sample_open_file("amd/notes.co");
    assert_outline(root, "amdgpu gfx908(scale fill bare partial twice __clang_ocl_kern_imp_scale)");
    struct node *bare = sample_node(root, KIND_KERNEL, 2);
    assert_int_equal(figure(bare, FIGURE_SHARED), 512);
    assert_int_equal(figure(bare, FIGURE_REGISTERS), 8);
    assert_int_equal(bare->at.size, 4);
    assert_int_equal(sample_field(bare, "descriptor", "lds_bytes").number, 512);
}

TEST(an_unlinked_opencl_object_has_names_and_types)
{
    const struct node *scale = first_kernel(sample_file("amd/unlinked.co"));
    assert_string_equal(sample_slots(scale, SLOT_PARAMETER),
                        "in:float*:global_buffer@0+8r out:float*:global_buffer@8+8 "
                        "staged:float*:dynamic_shared_pointer@16+4 count:int:by_value@20+4");
    assert_int_equal(figure(scale, FIGURE_DYNAMIC_SHARED), 1);
    assert_int_equal(figure(scale, FIGURE_BLOCK_X), 64);
    assert_int_equal(figure(scale, FIGURE_BLOCK_Y), 2);
}

TEST(a_dynamic_stack_is_remarked)
{
    assert_limited(first_kernel(sample_file("amd/openmp.so")), COMPLETE, "grow at run time");
}

TEST(fields_point_at_their_bytes)
{
    const struct sample object = sample_file("amd/v5.co");
    struct node *root = sample_open(object), *kernel = sample_node(root, KIND_KERNEL, 0);
    const struct field registers = sample_field(kernel, "figures", "registers");
    assert_int_equal(registers.at.offset, sample_find(object, SPAN(".vgpr_count")) + 11);
    assert_int_equal(sample_field_in(root, registers.at, "registers").number, 4);
    assert_string_equal(span_text(sample_field_in(root, registers.at, "kernel").text), "fill");

    const struct field address = sample_field(kernel, "code", "address");
    assert_int_equal(sample_get(object, address.at.offset, 8), address.number);
    assert_string_equal(span_text(sample_field_in(root, kernel->at, "symbol").text), "fill");

    const struct field lds = sample_field(kernel, "descriptor", "lds_bytes");
    const struct field start = sample_field(kernel, "descriptor", "agpr_start_blocks_less_one");
    assert_int_equal(sample_get(object, lds.at.offset, 4), 128);
    assert_int_equal(start.at.offset, lds.at.offset + 44);
    assert_int_equal(sample_field_in(root, lds.at, "lds_bytes").number, 128);
    assert_string_equal(sample_field(root, "target", "xnack").meaning, "any");
}

TEST(version_2_code_starts_after_its_header)
{
    struct node *root = sample_open_file("amd/v2.co"), *kernel = sample_node(root, KIND_KERNEL, 0);
    const struct field first = sample_field(kernel, "descriptor", "version_major");
    assert_int_equal(kernel->at.offset, first.at.offset + 256);
    assert_int_equal(sample_field(kernel, "figures", "registers").number, 5);
    assert_string_equal(sample_field(root, "target", "xnack").meaning, "on or any");
}

TEST(version_2_yaml_gives_names_and_dimensions)
{
    const struct sample object = sample_file("amd/v2.co");
    sample_patch(object, SPAN("AddrSpaceQual:   Global"), SPAN("TypeName:        'int*'"));
    sample_patch(object, SPAN("ValueKind:       ByValue"), SPAN("Name:            tag    "));
    sample_patch(object, SPAN("Align:           2"), SPAN("Align:           x"));
    sample_patch(object, SPAN("KernargSegmentAlign: 8"), SPAN("NumSpilledVGPRs:     3"));
    sample_patch(object, SPAN("MaxFlatWorkGroupSize: 128"), SPAN("ReqdWorkGroupSize: [8,4] "));
    const struct node *kernel = first_kernel(object);
    assert_string_equal(sample_slots(kernel, SLOT_PARAMETER),
                        "tag::@0+1 :int*:GlobalBuffer@8+8 ::ByValue@?+2");
    assert_limited(kernel, PARTIAL, "no usable offset");
    assert_int_equal(figure(kernel, FIGURE_SPILLS), 3);
    assert_int_equal(figure(kernel, FIGURE_BLOCK_Y), 4);
    assert_int_equal(figure(kernel, FIGURE_BLOCK_Z), FIGURE_UNKNOWN);
}

/* As in ROCm's runtime library: no flags, and sections with addresses in an unlinked file. */
TEST(version_1_names_its_processor_in_a_note)
{
    struct sample object = sample_file("amd/v2.co");
    sample_put(object, FLAGS_AT, 0, 4);
    sample_patch(object, SPAN("AMD\0\2\0\0\0"), SPAN("AMD\0\1"));
    struct node *root = sample_open(object);
    assert_outline(root, "amdgpu gfx906(fill)");
    assert_int_equal(node_identity(root)->version, 1);

    object = sample_file("amd/unlinked.co");
    const uint64_t code = first_kernel(object)->at.offset;
    for (uint64_t row = sample_get(object, SECTION_TABLE_AT, 8); row < object.count; row += 64)
        sample_put(object, row + 16, 0xb00, 8);
    assert_int_equal(first_kernel(object)->at.offset, code);
}

TEST(an_unknown_processor_goes_by_the_note)
{
    struct sample object = sample_file("amd/v5.co");
    sample_put(object, FLAGS_AT, 0xfe, 1);
    assert_outline(sample_open(object), "amdgpu gfx90a(fill)");
    object = sample_file("amd/v3.co");
    sample_put(object, FLAGS_AT, 0xfe, 1);
    assert_limited(sample_open(object), PARTIAL, "processor 0xfe is unknown");
}

TEST(other_abis_are_partial)
{
    const struct sample object = sample_file("amd/v6.co");
    sample_put(object, ABI_VERSION_AT, 5, 1);
    assert_outline(sample_open(object), "amdgpu gfx1030 partial(fill)");
    sample_put(object, OS_ABI_AT, 65, 1);
    assert_limited(sample_open(object), PARTIAL, "not an HSA code object");
}

TEST(broken_metadata_leaves_the_other_kernels)
{
    const struct sample object = sample_file("amd/demo.co");
    sample_patch(object, SPAN("\xb4hidden_block_count_x"), SPAN("\xc1"));
    struct node *root = sample_open(object);
    assert_limited(root, MALFORMED, "not valid MessagePack");
    assert_int_equal(sample_count(root, KIND_KERNEL), 6);
    assert_int_equal(figure(sample_node(root, KIND_KERNEL, 2), FIGURE_REGISTERS), 6);
    assert_limited(sample_node(root, KIND_KERNEL, 3), PARTIAL, "no metadata declares");
}

TEST(a_huge_claimed_count_is_only_a_claim)
{
    const struct sample object = sample_file("amd/v5.co");
    sample_patch(object, SPAN(".args"), SPAN(".args\xdd\xff\xff\xff\xff"));
    assert_outline(sample_open(object), "amdgpu gfx90a malformed(fill partial)");
}

TEST(missing_parts_are_reported_on_the_kernel)
{
    struct sample object = sample_file("amd/v5.co");
    sample_patch(object, SPAN("fill.kd"), SPAN("fall.kd"));
    assert_limited(first_kernel(object), MALFORMED, "\"fall.kd\", but no symbol");

    object = sample_file("amd/v5.co");
    sample_patch(object, SPAN(".args"), SPAN(".argz"));
    const struct node *kernel = first_kernel(object);
    assert_limited(kernel, PARTIAL, "does not list its arguments");
    assert_int_equal(figure(kernel, FIGURE_PARAMETER_COUNT), FIGURE_UNKNOWN);

    object = sample_file("amd/v5.co");
    const struct field address = sample_field(first_kernel(object), "code", "address");
    sample_put(object, address.at.offset + 8, UINT32_MAX, 8);
    assert_limited(first_kernel(object), MALFORMED, "does not lie within its section");
}

TEST(a_cut_object_keeps_its_figures)
{
    struct sample object = sample_file("amd/v5.co");
    object.count = sample_get(object, SECTION_TABLE_AT, 8);
    struct node *root = sample_open(object);
    assert_limited(root, MALFORMED, "the section table needs");
    assert_int_equal(figure(sample_node(root, KIND_KERNEL, 0), FIGURE_REGISTERS), 4);
    object.count = sample_find(object, SPAN(".vgpr_count"));
    assert_limited(sample_open(object), MALFORMED, "a note is truncated");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(every_version_gives_the_same_kernel),
        SAMPLE_TEST(neighbours_share_arguments_but_not_figures),
        SAMPLE_TEST(hidden_arguments_are_marked_and_counted),
        SAMPLE_TEST(spills_add_both_kinds_of_register),
        SAMPLE_TEST(all_notes_are_merged_and_symbols_fill_in),
        SAMPLE_TEST(an_unlinked_opencl_object_has_names_and_types),
        SAMPLE_TEST(a_dynamic_stack_is_remarked),
        SAMPLE_TEST(fields_point_at_their_bytes),
        SAMPLE_TEST(version_2_code_starts_after_its_header),
        SAMPLE_TEST(version_2_yaml_gives_names_and_dimensions),
        SAMPLE_TEST(version_1_names_its_processor_in_a_note),
        SAMPLE_TEST(an_unknown_processor_goes_by_the_note),
        SAMPLE_TEST(other_abis_are_partial),
        SAMPLE_TEST(broken_metadata_leaves_the_other_kernels),
        SAMPLE_TEST(a_huge_claimed_count_is_only_a_claim),
        SAMPLE_TEST(missing_parts_are_reported_on_the_kernel),
        SAMPLE_TEST(a_cut_object_keeps_its_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
