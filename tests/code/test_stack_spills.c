/* AMD's spills beside private arrays. See tests/fixtures/amd/spills.hip. */
#include "tests/harness/command.h"

static const char *const files[] = {"amd/spills-gfx906.co", "amd/spills-gfx1100.co"};

static const char *spills_of(const char *file, const char *kernel)
{
    return out_of(0, gpudig("kernels %s --kernel '%s' --columns spills,loop_spills --format csv",
                            file, kernel));
}

static const char *listing_of(const char *file, const char *kernel)
{
    return out_of(0, gpudig("disasm %s --kernel %s", file, kernel));
}

TEST(are_known_where_the_count_accounts_for_them)
{
    for (size_t i = 0; i < COUNT(files); i++) {
        assert_contains(spills_of(files[i], "alone"), "\n1,2");
        assert_int_equal(count_of(listing_of(files[i], "alone"), "// spill"), 2);
    }
    assert_contains(spills_of(files[0], "beside_indexed_array"), "\n1,2");
}

TEST(are_unknown_beside_an_array_at_a_constant_index)
{
    static const char *const kernels[] = {"beside_stored_array", "beside_filled_array"};
    for (size_t i = 0; i < COUNT(files); i++) {
        for (size_t k = 0; k < COUNT(kernels); k++) {
            const char *listing = listing_of(files[i], kernels[k]);
            assert_int_equal(count_of(listing, "// spill"), 0);
            assert_contains(listing, "// scratch");
        }
        out_of(3, gpudig("check %s --kernel beside_filled_array --require 'loop_spills == 0'",
                         files[i]));
    }
    assert_contains(out_of(1, gpudig("lint %s --kernel beside_filled_array", files[0])),
                    "does not mark which stack accesses are spills");
}

TEST(spilled_scalars_make_no_spill_of_an_array)
{
    assert_contains(spills_of(files[0], "scalars_with_array"), "\n6,0");
    assert_int_equal(count_of(listing_of(files[0], "scalars_with_array"), "// spill"), 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(are_known_where_the_count_accounts_for_them),
        cmocka_unit_test(are_unknown_beside_an_array_at_a_constant_index),
        cmocka_unit_test(spilled_scalars_make_no_spill_of_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
