#include "src/isa/sass/memory_models.h"

#define WARP UINT64_C(0xffffffff)
#define HALVES 0xffff, 0xffff0000
#define QUARTERS 0xff, 0xff00, 0xff0000, 0xff000000

const struct memory_model sass_sectors = {32, .groups = {WARP}};

/* The 32 banks give 128 bytes at a time, so wide accesses go by halves or quarters of a warp. */
static const struct memory_model banks[] = {
    {4, 32, .groups = {WARP}}, {4, 32, .groups = {HALVES}}, {4, 32, .groups = {QUARTERS}}};

/*
 * Lanes on one word may take turns in an atomic, and two groups may go together if their lanes pair
 * up. NVIDIA's manuals say neither, and no report that we have measures it.
 */
const struct memory_model *sass_banks(unsigned bytes, bool is_atomic)
{
    static const struct memory_model models[][2] = {
        {{4, 32, .groups = {WARP}},
         {4, 32, .is_exclusive = true, .groups = {WARP}, .rival = &banks[0]}},
        {{4, 32, .joins_pairs = true, .groups = {HALVES}, .rival = &banks[1]},
         {4, 32, .is_exclusive = true, .groups = {HALVES}, .rival = &banks[1]}},
        {{4, 32, .joins_pairs = true, .groups = {QUARTERS}, .rival = &banks[2]},
         {4, 32, .is_exclusive = true, .groups = {QUARTERS}, .rival = &banks[2]}},
    };
    return bytes / 8 < COUNT(models) ? &models[bytes / 8][is_atomic] : NULL;
}

const struct memory_model *sass_banks_for_copy(unsigned bytes)
{
    return &banks[bytes / 8 % COUNT(banks)];
}

/* Each matrix is eight rows of 16 bytes, whose addresses eight lanes give. */
const struct memory_model *sass_banks_for_matrices(const struct sass_parts *parts)
{
    static const struct memory_model models[] = {{4, 32, .groups = {0xff}},
                                                 {4, 32, .groups = {0xff, 0xff00}},
                                                 {4, 32, .groups = {QUARTERS}}};
    if (!sass_has(parts, MOD_M88) && !sass_has(parts, MOD_MT88))
        return NULL;
    return &models[sass_has(parts, MOD_4) ? 2 : sass_has(parts, MOD_2)];
}
