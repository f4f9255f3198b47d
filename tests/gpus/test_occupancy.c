/* Known answers. contrib/compare-occupancy checks the formulas at large. */
#include "src/gpus/gpus.h"
#include "src/gpus/occupancy.h"
#include "tests/harness/test.h"

static struct figures nvidia_kernel(uint32_t registers, uint32_t shared, uint32_t barriers)
{
    struct figures figures = figures_unknown();
    figures.of[FIGURE_REGISTERS] = registers;
    figures.of[FIGURE_SHARED] = shared;
    figures.of[FIGURE_BARRIERS] = barriers;
    return figures;
}

static struct figures amd_kernel(uint32_t vgprs, uint32_t sgprs, uint32_t lds, uint32_t wave_size)
{
    struct figures figures = nvidia_kernel(vgprs, lds, FIGURE_UNKNOWN);
    figures.of[FIGURE_SGPRS] = sgprs;
    figures.of[FIGURE_WAVE_SIZE] = wave_size;
    figures.of[FIGURE_WGP_MODE] = wave_size == 32;
    return figures;
}

static struct figures with(struct figures figures, enum figure which, uint32_t value)
{
    figures.of[which] = value;
    return figures;
}

static struct figures requiring(struct figures figures, uint32_t x, uint32_t y)
{
    return with(with(with(figures, FIGURE_BLOCK_X, x), FIGURE_BLOCK_Y, y), FIGURE_BLOCK_Z, 1);
}

TEST(finds_what_limits_a_launch)
{
    const struct {
        const char *target;
        struct figures figures;
        uint32_t threads, dynamic, blocks, warps;
        const char *limit;
    } cases[] = {
        {"sm_80", nvidia_kernel(64, 0, 1), 256, 0, 4, 32, "registers"},
        {"sm_86", nvidia_kernel(40, 20000, 1), 128, 0, 4, 16, "shared memory"},
        {"sm_90a", nvidia_kernel(168, 0, 1), 384, 200000, 1, 12, "registers"},
        {"sm_120", nvidia_kernel(32, 0, 3), 64, 0, 8, 16, "barriers"},
        {"sm_80", nvidia_kernel(32, 0, 0), 256, 0, 8, 64, "warps per SM"},
        {"sm_75", nvidia_kernel(0, 0, 0), 32, 0, 16, 16, "blocks per SM"},
        {"sm_75", nvidia_kernel(65, 0, 1), 1024, 0, 0, 0, "too many registers"},
        {"sm_86", nvidia_kernel(32, 1024, 1), 32, 98 * 1024, 1, 1, "shared memory"},
        {"sm_86", nvidia_kernel(32, 1024, 1), 32, 98 * 1024 + 1, 0, 0, "too much shared memory"},
        {"sm_86", nvidia_kernel(32, 1024, 1), 32, UINT32_MAX, 0, 0, "too much shared memory"},
        {"sm_80", nvidia_kernel(32, 0, 0), 1025, 0, 0, 0, "more than 1,024 threads"},
        {"sm_80", nvidia_kernel(32, 0, 0), 0, 0, 0, 0, "a block needs at least one thread"},
        {"sm_80", with(nvidia_kernel(32, 0, 0), FIGURE_MAX_THREADS, 128), 129, 0, 0, 0,
         "over the launch bound"},
        {"sm_80", requiring(nvidia_kernel(32, 0, 0), 16, 8), 64, 0, 0, 0,
         "not the required block size"},
        {"gfx906", amd_kernel(24, 20, 0, 64), 256, 0, 10, 10, "waves per SIMD"},
        {"gfx906", amd_kernel(65, 20, 0, 64), 256, 0, 3, 3, "VGPRs"},
        {"gfx906", amd_kernel(24, 80, 0, 64), 256, 0, 8, 8, "SGPRs"},
        {"gfx942", amd_kernel(24, 81, 0, 64), 256, 0, 7, 7, "SGPRs"},
        {"gfx700", amd_kernel(24, 89, 0, 64), 256, 0, 4, 4, "SGPRs"},
        {"gfx942", amd_kernel(24, 20, 13000, 64), 256, 0, 4, 4, "LDS"},
        {"gfx906", amd_kernel(24, 20, 0, 64), 128, 0, 16, 8, "barriers"},
        {"gfx906", amd_kernel(24, 20, 0, 64), 1024, 0, 2, 8, "workgroup size"},
        {"gfx90a:xnack-", amd_kernel(24, 20, 16384, 64), 256, 16384, 2, 2, "LDS"},
        {"gfx1100", amd_kernel(97, 20, 0, 32), 128, 0, 12, 12, "VGPRs"},
        {"gfx906", amd_kernel(65, 20, 0, 64), 1024, 0, 0, 0, "too many registers"},
        {"gfx1030", amd_kernel(24, 20, 0, 32), 64, 65537, 0, 0, "too much shared memory"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct gpu gpu = gpu_from_target(span_of(cases[i].target));
        struct occupancy result;
        assert_true(
            occupancy_of(&gpu, &cases[i].figures, cases[i].threads, cases[i].dynamic, &result));
        assert_string_equal(result.limit, cases[i].limit);
        assert_int_equal(result.blocks, cases[i].blocks);
        assert_int_equal(result.warps, cases[i].warps);
        assert_int_equal(result.can_launch, cases[i].blocks > 0);
    }
}

TEST(does_not_guess)
{
    const struct {
        const char *target;
        struct figures figures;
    } cases[] = {
        {"sm_140", nvidia_kernel(32, 0, 0)},
        {"", nvidia_kernel(32, 0, 0)},
        {"sm_80", nvidia_kernel(FIGURE_UNKNOWN, 0, 0)},
        {"sm_80", nvidia_kernel(32, FIGURE_UNKNOWN, 0)},
        {"sm_90", nvidia_kernel(32, 0, FIGURE_UNKNOWN)},
        {"gfx1399", amd_kernel(24, 20, 0, 32)},
        {"gfx906", amd_kernel(24, FIGURE_UNKNOWN, 0, 64)},
        {"gfx906", amd_kernel(24, 20, 0, 0)},
        {"gfx1030", with(amd_kernel(24, 20, 0, 32), FIGURE_WGP_MODE, FIGURE_UNKNOWN)},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct gpu gpu = gpu_from_target(span_of(cases[i].target));
        struct occupancy result;
        assert_false(occupancy_of(&gpu, &cases[i].figures, 64, 0, &result));
    }
}

TEST(explains_the_largest_block)
{
    const struct {
        const char *target;
        struct figures figures;
        uint64_t threads;
        const char *why;
    } cases[] = {
        {"sm_80", nvidia_kernel(64, 0, 0), 1024, "the hardware's limit for a block"},
        {"sm_80", nvidia_kernel(65, 0, 0), 896, "round up to 2304 per warp"},
        {"sm_80", nvidia_kernel(81, 0, 0), 640, "23 warps, or 20"},
        {"sm_53", nvidia_kernel(64, 0, 0), 512, "32768"},
        {"sm_80", nvidia_kernel(4000000000, 0, 0), 0, "0 warps"},
        {"sm_80", with(nvidia_kernel(65, 0, 0), FIGURE_MAX_THREADS, 100), 100, "launch bound"},
        {"sm_80", requiring(nvidia_kernel(65, 0, 0), 16, 8), 128, "requires"},
        {"sm_80", requiring(nvidia_kernel(65, 0, 0), 32, 32), 0, "but the limit is 896"},
        {"sm_80", with(figures_unknown(), FIGURE_MAX_THREADS, 128), UNKNOWN,
         "registers is unknown"},
        {"sm_140", nvidia_kernel(64, 0, 0), UNKNOWN, "unknown"},
        {"gfx906", amd_kernel(65, 20, 0, 64), 768, "round up to 68"},
        {"gfx1399", amd_kernel(65, 20, 0, 64), UNKNOWN, "unknown"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct gpu gpu = gpu_from_target(span_of(cases[i].target));
        const char *why = "";
        assert_int_equal(largest_block(&gpu, &cases[i].figures, NULL, NULL), cases[i].threads);
        assert_int_equal(largest_block(&gpu, &cases[i].figures, &arena, &why), cases[i].threads);
        if (!strstr(why, cases[i].why))
            fail_msg("case %zu: %s", i, why);
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_what_limits_a_launch),
        cmocka_unit_test(does_not_guess),
        cmocka_unit_test(explains_the_largest_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
