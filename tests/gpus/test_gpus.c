/* Spellings of GPUs, and which images they load. */
#include "src/gpus/gpus.h"
#include "src/gpus/releases.h"
#include "src/gpus/verdict.h"
#include "tests/harness/test.h"

TEST(reads_what_users_type)
{
    static const char *const cases[][2] = {
        {"sm_86", "sm_86"},
        {"COMPUTE_86", "sm_86"},
        {" 8.6\r\n", "sm_86"},
        {"86", "sm_86"},
        {"sm86", "sm_86"},
        {"SM_90A", "sm_90a"},
        {"12.0f", "sm_120f"},
        {"sm_140", "sm_140"},
        {"a100", "sm_80"},
        {"NVIDIA H100", "sm_90"},
        {"GeForce RTX-4090", "sm_89"},
        {"GFX942", "gfx942"},
        {"gfx1399", "gfx1399"},
        {"gfx90a:xnack-:sramecc+", "gfx90a:sramecc+:xnack-"},
        {"gfx10-3-generic", "gfx10-3-generic"},
        {"MI300X", "gfx942:sramecc+"},
        {"mi250:xnack+", "gfx90a:sramecc+:xnack+"},
        {"MI50:sramecc-", "gfx906:sramecc-"},
        {"Radeon PRO W7900", "gfx1100"},
        {"NVIDIA RTX 2000 Ada Generation", "sm_89"},
        {"NVIDIA B300 SXM6 AC", "sm_103"},
        {"Jetson AGX Orin", "sm_87"},
        {"Jetson Orin Nano", "sm_87"},
        {"Jetson Nano", "sm_53"},
        {"Quadro RTX 4000", "sm_75"},
        {"NVIDIA GeForce GTX 1650 with Max-Q Design", "sm_75"},
        {"Vera Rubin", "sm_107"},
        {"AMD Radeon AI PRO R9700", "gfx1201"},
        {"AMD Radeon(TM) 8060S Graphics", "gfx1151"},
        {"Strix Halo", "gfx1151"},
        {"AMD Ryzen AI Max+ 395", "gfx1151"},
        {"Quadro T2000", "sm_75"},
        {"Jetson T2000", "sm_110"},
        {"NVIDIA Jetson AGX Thor T5000", "sm_110"},
        {"Orin (nvgpu)", "sm_87"},
        {"NVIDIA A100-SXM4-40GB MIG 1g.5gb", "sm_80"},
        {"GRID A100-40C", "sm_80"},
        {"NVIDIA A10-24Q", "sm_86"},
        {"NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "sm_120"},
        {"AMD Instinct MI300A APU", "gfx942:sramecc+"},
        {"MI455X", "gfx1250"},
        {"MI430X", "gfx1251"},
        {"gfx1250-strict", "gfx1250-strict"},
        {"Radeon 820M", "gfx1153"},
        {"amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-", "gfx90a:sramecc+:xnack-"},
        {"RX 580", "gfx803"},
        {"Radeon VII", "gfx906"},
        {"NVIDIA A100-SXM4-80GB", "sm_80"},
        {"NVIDIA H100 80GB HBM3", "sm_90"},
        {"Tesla V100-PCIE-16GB", "sm_70"},
        {"NVIDIA RTX 6000 Ada Generation", "sm_89"},
        {"NVIDIA GeForce RTX 4070 Ti SUPER", "sm_89"},
        {"NVIDIA RTX PRO 6000 Blackwell Server Edition", "sm_120"},
        {"AMD Instinct MI300X OAM:xnack-", "gfx942:sramecc+:xnack-"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct gpu gpu;
        assert_true(gpu_from_text(span_of(cases[i][0]), &gpu));
        assert_string_equal(gpu.name, cases[i][1]);
    }
}

TEST(refuses_what_names_no_gpu)
{
    static const char *const texts[] = {
        "",
        "sm_",
        "sm_8",
        "sm_86b",
        "sm_99999999999999999999",
        "8.",
        "8.16",
        "942",
        "gfx",
        "gfx9",
        "gfx90g",
        "gfx9-",
        "gfx9-44-generic",
        "gfx-generic",
        "gfx90a:",
        "gfx90a:xnack",
        "gfx90a:xnack+:xnack-",
        "gfx90a:fast+",
        "H100:xnack+",
        "Z9000",
        "M4 Max",
        "Apple M4",
        "Jetson T4",
        "80GB",
        "A100 Ada",
        "gfx90a:xnack+:sramecc+:and-a-great-deal-more-than-any-spelling-has-room-for"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        struct gpu gpu;
        if (gpu_from_text(span_of(texts[i]), &gpu) || gpu.vendor != VENDOR_NONE)
            fail_msg("%s was taken for %s", texts[i], gpu.name);
    }
    assert_int_equal(gpu_from_target(SPAN("H100")).vendor, VENDOR_NONE);
}

TEST(orders_targets)
{
    static const char *const order[] = {
        "sm_75",   "sm_90",           "sm_90a",        "sm_100", "sm_100f",        "gfx803",
        "gfx908",  "gfx90a",          "gfx90a:xnack-", "gfx942", "gfx9-4-generic", "gfx9-generic",
        "gfx1030", "gfx10-3-generic", "gfx1100",       "",       "amdgcnspirv"};
    for (size_t i = 0; i < COUNT(order); i++) {
        for (size_t j = 0; j < COUNT(order); j++) {
            const int result = target_compare(span_of(order[i]), span_of(order[j]));
            assert_int_equal((result > 0) - (result < 0), compare_u64(i, j));
        }
    }
}

static struct judgement judge(const char *device, enum kind kind, const char *target,
                              uint32_t version)
{
    struct gpu gpu;
    assert_true(gpu_from_text(span_of(device), &gpu));
    return judge_image(
        test_arena(), &gpu,
        &(struct image){.kind = kind, .target = span_of(target), .version = version});
}

TEST(gives_verdicts_with_reasons)
{
    static const struct {
        const char *gpu;
        enum kind kind;
        const char *target, *verdict, *reason;
    } cases[] = {
        {"sm_86", KIND_CUBIN, "sm_86", "native", "built for sm_86"},
        {"sm_86", KIND_CUBIN, "sm_80", "compatible", "8.x"},
        {"sm_80", KIND_CUBIN, "sm_86", "absent", "8.6 or a later 8.x"},
        {"sm_90", KIND_CUBIN, "sm_80", "absent", "8.0"},
        {"H100", KIND_CUBIN, "sm_90a", "native", "sm_90a"},
        {"sm_103", KIND_CUBIN, "sm_100a", "absent", "only on sm_100"},
        {"sm_121", KIND_CUBIN, "sm_120f", "compatible", "12.x"},
        {"sm_87", KIND_CUBIN, "sm_80", "absent", "not guaranteed"},
        {"sm_89", KIND_CUBIN, "sm_87", "absent", "not guaranteed"},
        {"sm_110", KIND_CUBIN, "sm_101a", "compatible", "the same GPU"},
        {"sm_103", KIND_CUBIN, "sm_101", "absent", "11.0"},
        {"sm_101", KIND_CUBIN, "sm_100f", "absent", "10.0"},
        {"sm_142", KIND_CUBIN, "sm_140", "compatible", "14.x"},
        {"sm_140", KIND_PTX, "sm_75", "jit", "PTX 8.7 (CUDA 12.8 or later)"},
        {"sm_75", KIND_PTX, "sm_80", "absent", "newer"},
        {"sm_90", KIND_PTX, "sm_90a", "jit", "sm_90a"},
        {"sm_100", KIND_PTX, "sm_90a", "absent", "only on sm_90"},
        {"sm_103", KIND_PTX, "sm_100f", "jit", "sm_100f"},
        {"sm_120", KIND_PTX, "sm_100f", "absent", "10.x"},
        {"sm_90", KIND_LTO_IR, "sm_90", "unknown", "link step"},
        {"sm_90", KIND_LTO_IR, "sm_100", "absent", "for other GPUs"},
        {"sm_120", KIND_MERCURY, "sm_100", "absent", "for other GPUs"},
        {"gfx942", KIND_BITCODE, "gfx90a", "absent", "for other GPUs"},
        {"gfx90a", KIND_BITCODE, "gfx90a", "unknown", "link step"},
        {"gfx90a", KIND_AMDGPU, "gfx90a", "native", "built for gfx90a"},
        {"gfx90a:xnack-", KIND_AMDGPU, "gfx90a:xnack+", "absent", "needs xnack on"},
        {"MI250", KIND_AMDGPU, "gfx90a:sramecc-", "absent", "needs sramecc off"},
        {"MI250", KIND_AMDGPU, "gfx90a:sramecc+:xnack-", "native", "if the GPU has xnack off"},
        {"gfx90a", KIND_AMDGPU, "gfx90a:sramecc+:xnack-", "native", "sramecc on and xnack off"},
        {"gfx1031", KIND_AMDGPU, "gfx1030", "absent", "no other processor"},
        {"gfx1031", KIND_AMDGPU, "gfx10-3-generic", "compatible", "covers gfx1031"},
        {"gfx950", KIND_AMDGPU, "gfx9-4-generic", "compatible", "covers"},
        {"gfx908", KIND_AMDGPU, "gfx9-generic", "absent", "does not cover"},
        {"gfx1199", KIND_AMDGPU, "gfx11-generic", "absent", "not known to cover"},
        {"gfx1399", KIND_AMDGPU, "gfx1399", "native", "built for"},
        {"gfx942", KIND_SPIRV, "amdgcnspirv", "jit", "SPIR-V"},
        {"sm_90", KIND_SPIRV, "amdgcnspirv", "absent", "AMD"},
        {"sm_90", KIND_SPIRV, "", "unknown", "Vulkan"},
        {"sm_90", KIND_AMDGPU, "gfx90a", "absent", "AMD"},
        {"sm_90", KIND_CUBIN, "", "unknown", "a GPU that gpudig does not know"},
        {"sm_90", KIND_OPAQUE, "sm_90", "unknown", "does not know how"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct judgement result = judge(cases[i].gpu, cases[i].kind, cases[i].target, 807);
        if (strcmp(verdict_name(result.verdict), cases[i].verdict) != 0 ||
            !strstr(result.reason, cases[i].reason))
            fail_msg("%s on %s: %s, %s", cases[i].target, cases[i].gpu,
                     verdict_name(result.verdict), result.reason);
    }
}

TEST(names_the_driver_only_when_known)
{
    assert_string_equal(judge("sm_90", KIND_PTX, "sm_80", 0).reason,
                        "sm_80 PTX is compiled when it loads");
    assert_string_equal(
        judge("sm_90", KIND_PTX, "sm_80", 903).reason,
        "sm_80 PTX is compiled when it loads; needs a driver for PTX 9.3 (CUDA 13.3 or later)");
}

TEST(says_yes_only_to_drivers_and_code_that_it_knows)
{
    static const struct {
        const char *gpu, *driver;
        uint32_t ptx;
        const char *verdict;
    } cases[] = {
        {"H100", "610.43.02", 903, "jit"}, {"H100", "595", 903, "absent"},
        {"H100", "621.40", 905, "jit"},    {"H100", "620", 906, "absent"},
        {"H100", "535", 1000, "absent"},   {"H100", "", 906, "unknown"},
        {"H100", "625", 800, "unknown"},   {"H100", "14.0", 800, "unknown"},
        {"V100", "581.15", 900, "jit"},    {"V100", "590", 800, "absent"},
        {"V100", "650", 800, "absent"},    {"V100", "", 901, "absent"},
        {"K80", "470", 700, "jit"},        {"K80", "495", 700, "absent"},
        {"Rubin", "610", 800, "absent"},   {"Rubin", "615", 800, "jit"},
        {"sm_140", "615", 800, "absent"},  {"sm_140", "620", 800, "unknown"},
        {"Orin", "540.4.0", 805, "jit"},   {"Orin", "540.3.0", 805, "absent"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct gpu gpu;
        assert_true(gpu_from_text(span_of(cases[i].gpu), &gpu));
        gpu.release = release_from_text(span_of(cases[i].driver));
        const struct image ptx = {
            .kind = KIND_PTX, .target = SPAN("sm_35"), .version = cases[i].ptx};
        const struct judgement result = judge_image(test_arena(), &gpu, &ptx);
        if (strcmp(verdict_name(result.verdict), cases[i].verdict) != 0)
            fail_msg("%s with driver %s: %s", cases[i].gpu, cases[i].driver, result.reason);
    }
}

TEST(prefers_the_image_that_would_load)
{
    static const struct {
        const char *gpu;
        struct {
            enum kind kind;
            const char *target;
        } best_first[10];
    } cases[] = {
        {"sm_103",
         {{KIND_CUBIN, "sm_103a"},
          {KIND_CUBIN, "sm_103f"},
          {KIND_CUBIN, "sm_103"},
          {KIND_CUBIN, "sm_100"},
          {KIND_PTX, "sm_103"},
          {KIND_PTX, "sm_80"},
          {KIND_LTO_IR, "sm_103"},
          {KIND_CUBIN, "sm_110"},
          {KIND_CUBIN, "sm_75"}}},
        {"gfx906",
         {{KIND_AMDGPU, "gfx906"},
          {KIND_AMDGPU, "gfx906:xnack-"},
          {KIND_AMDGPU, "gfx906:xnack+"},
          {KIND_AMDGPU, "gfx9-generic"},
          {KIND_SPIRV, "amdgcnspirv"},
          {KIND_AMDGPU, "gfx908"}}},
        {"gfx906:xnack+",
         {{KIND_AMDGPU, "gfx906:xnack+"},
          {KIND_AMDGPU, "gfx906"},
          {KIND_AMDGPU, "gfx906:xnack-"},
          {KIND_AMDGPU, "gfx908"}}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        uint64_t before = UINT64_MAX;
        for (size_t j = 0; cases[i].best_first[j].target; j++) {
            const uint64_t preference =
                judge(cases[i].gpu, cases[i].best_first[j].kind, cases[i].best_first[j].target, 0)
                    .preference;
            assert_true(preference < before);
            before = preference;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_what_users_type),
        cmocka_unit_test(refuses_what_names_no_gpu),
        cmocka_unit_test(orders_targets),
        cmocka_unit_test(gives_verdicts_with_reasons),
        cmocka_unit_test(names_the_driver_only_when_known),
        cmocka_unit_test(says_yes_only_to_drivers_and_code_that_it_knows),
        cmocka_unit_test(prefers_the_image_that_would_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
