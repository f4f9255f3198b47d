#include "parsers/llvm/bundle.h"
#include "tests/harness/forge.h"

#define FILL "amdgpu gfx90a(fill)"
#define HIP_ID "hipv4-amdgcn-amd-amdhsa--"

enum { COUNT_AT = 24, FIRST_SIZE_AT = 40 };

static struct sample bundle_of(const char *id, struct span payload)
{
    return sample_of(forge_bundle_for(id, payload));
}

static struct sample bundle_of_file(const char *id, const char *name)
{
    return bundle_of(id, sample_bytes(sample_file(name)));
}

TEST(ids_give_their_targets)
{
    static const char *const ids[][2] = {
        {HIP_ID "gfx90a:sramecc+:xnack-", "gfx90a:sramecc+:xnack-"},
        {HIP_ID "gfx10-3-generic", "gfx10-3-generic"},
        {"hip-amdgcn-amd-amdhsa-gfx906", "gfx906"},
        {"hip-spirv64-amd-amdhsa--amdgcnspirv", "amdgcnspirv"},
        {"openmp-nvptx64-nvidia-cuda--sm_80", "sm_80"},
        {"hip-spirv64----generic", "generic"},
        {"sycl-spir64-unknown-unknown--", "sycl-spir64-unknown-unknown"},
    };
    for (size_t i = 0; i < COUNT(ids); i++)
        assert_string_equal(span_text(bundle_target(span_of(ids[i][0]))), ids[i][1]);
}

TEST(a_hip_object_has_code_for_each_target)
{
    static const char *const targets[] = {"gfx1100", "gfx90a:xnack-", "gfx942"};
    struct node *bundle = sample_node(sample_open_file("amd/demo.o"), KIND_BUNDLE, 0);
    assert_int_equal(node_kind(node_child(bundle, 0)), KIND_HOST);
    for (size_t i = 0; i < COUNT(targets); i++) {
        struct node *object = sample_node(bundle, KIND_AMDGPU, i);
        assert_string_equal(span_text(node_target(object)), targets[i]);
        assert_string_equal(sample_limitations(object), "");
        assert_int_equal(sample_count(object, KIND_KERNEL), 6);
        const struct field size = sample_field(object, "bundle entry", "size");
        assert_int_equal(size.number, object->at.size);
        assert_int_equal(sample_field_in(bundle, size.at, "size").number, size.number);
    }
}

TEST(bundles_stand_in_a_row_padded_or_not)
{
    struct sample file = sample_file("amd/small.hipfb");
    sample_add_file(&file, "amd/small.hipfb");
    sample_add_zeros(&file, 4097);
    sample_add_file(&file, "amd/small.hipfb");
    assert_outline(sample_open(file),
                   "file(hip-bundle(" FILL ") hip-bundle(" FILL ") hip-bundle(" FILL "))");
}

TEST(payloads_go_by_their_content)
{
    assert_outline(sample_open(bundle_of_file(HIP_ID "gfx90a", "amd/small.hipfb")),
                   "hip-bundle(hip-bundle(" FILL "))");
    assert_outline(sample_open(bundle_of_file(HIP_ID "gfx90a", "amd/v3.ccob")),
                   "hip-bundle(file(hip-bundle(" FILL ")))");
    assert_outline(
        sample_open(bundle_of_file("hip-spirv64-amd-amdhsa--amdgcnspirv", "spirv/tuned.spv")),
        "hip-bundle(spirv amdgcnspirv(tuned))");
    assert_outline(sample_open(bundle_of(HIP_ID "gfx90a", SPAN("who knows"))),
                   "hip-bundle(unknown gfx90a unsupported)");
    assert_outline(sample_open(bundle_of(HIP_ID "gfx90a", SPAN(""))), "hip-bundle");
}

TEST(a_wrapper_that_disagrees_is_remarked)
{
    static const char *const cases[][3] = {
        {HIP_ID "gfx942", "amd/v5.co",
         "its container gives the target as gfx942, but the code says gfx90a"},
        {HIP_ID "gfx90a:xnack+", "amd/v5.co",
         "its container gives the target as gfx90a:xnack+, but the code says gfx90a"},
        {HIP_ID "gfx90a:sramecc+:xnack+", "amd/v4.co",
         "its container gives the target as gfx90a:sramecc+:xnack+, but the code says "
         "gfx90a:sramecc+:xnack-"},
        {HIP_ID "gfx90a:xnack-:sramecc+", "amd/v4.co", ""},
        {HIP_ID "gfx906:xnack+", "amd/v3.co", ""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct node *root = sample_open(bundle_of_file(cases[i][0], cases[i][1]));
        assert_string_equal(sample_limitations(sample_node(root, KIND_AMDGPU, 0)), cases[i][2]);
    }
}

TEST(a_damaged_bundle_leaves_the_next)
{
    struct sample file = bundle_of_file(HIP_ID "gfx90a", "amd/v5.co");
    sample_put(file, FIRST_SIZE_AT, UINT64_MAX, 8);
    sample_add_file(&file, "amd/small.hipfb");
    assert_outline(sample_open(file),
                   "file(hip-bundle(amdgpu gfx90a malformed(fill)) hip-bundle(" FILL "))");

    file = sample_file("amd/small.hipfb");
    sample_put(file, COUNT_AT, UINT32_MAX, 8);
    sample_add_file(&file, "amd/small.hipfb");
    assert_outline(sample_open(file), "file(hip-bundle malformed(" FILL ") hip-bundle(" FILL "))");

    file.count = 28;
    assert_limited(sample_open(file), MALFORMED, "the bundle header needs 32 bytes, 28 remain");
}

TEST(rdc_sections_are_bitcode_with_a_target)
{
    assert_outline(sample_open_file("amd/rdc.o"),
                   "elf(bitcode gfx1100 unsupported bitcode gfx90a unsupported)");
}

TEST(only_bitcode_for_a_gpu_counts)
{
    assert_outline(sample_open_file("amd/host.bc"), "file");
    struct node *root = sample_open_file("amd/device.bc");
    assert_outline(root, "bitcode gfx90a unsupported");
    assert_string_equal(span_text(sample_field(root, "bitcode", "triple").text),
                        "amdgcn-amd-amdhsa");
}

TEST(a_text_bundle_survives_another_editor)
{
    const char *const expected =
        "hip-bundle(unknown gfx1100 unsupported unknown gfx90a unsupported)";
    struct sample text = sample_file("amd/bundle.txt"), windows = {0};
    assert_outline(sample_open(text), expected);
    sample_add(&windows, SPAN("\xef\xbb\xbf"));
    for (struct span rest = sample_bytes(text); rest.size;) {
        sample_add(&windows, span_split(&rest, '\n'));
        sample_add(&windows, SPAN("\r\n"));
    }
    struct node *root = sample_open(windows);
    assert_outline(root, expected);
    assert_string_equal(span_text(sample_field(sample_node(root, KIND_OPAQUE, 1), NULL, "id").text),
                        "hip-amdgcn-amd-amdhsa--gfx90a");

    text.count = sample_find(text, SPAN("__END__ hip-amdgcn-amd-amdhsa--gfx90a"));
    assert_limited(sample_node(sample_open(text), KIND_OPAQUE, 1), MALFORMED, "no end mark");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(ids_give_their_targets),
        SAMPLE_TEST(a_hip_object_has_code_for_each_target),
        SAMPLE_TEST(bundles_stand_in_a_row_padded_or_not),
        SAMPLE_TEST(payloads_go_by_their_content),
        SAMPLE_TEST(a_wrapper_that_disagrees_is_remarked),
        SAMPLE_TEST(a_damaged_bundle_leaves_the_next),
        SAMPLE_TEST(rdc_sections_are_bitcode_with_a_target),
        SAMPLE_TEST(only_bitcode_for_a_gpu_counts),
        SAMPLE_TEST(a_text_bundle_survives_another_editor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
