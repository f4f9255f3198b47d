#include "src/gpus/devices.h"

/* clang-format off */
static const struct nvidia_device nvidia_devices[] = {
    /*     warps     shared KiB  reserved   barriers     partitions
       sm      blocks  SM  block      unit     registers    alone */
    {  50, 64, 32,   64,  48,    0, 256,  0, 65536, 4, false},
    {  52, 64, 32,   96,  48,    0, 256,  0, 65536, 4, false},
    {  53, 64, 32,   64,  48,    0, 256,  0, 32768, 4, true},
    {  60, 64, 32,   64,  48,    0, 256,  0, 65536, 2, false},
    {  61, 64, 32,   96,  48,    0, 256,  0, 65536, 4, false},
    {  62, 64, 32,   64,  48,    0, 256,  0, 32768, 4, true},
    {  70, 64, 32,   96,  96,    0, 256,  0, 65536, 4, false},
    {  72, 64, 32,   96,  96,    0, 256,  0, 65536, 4, true},
    {  75, 32, 16,   64,  64,    0, 256,  0, 65536, 4, false},
    {  80, 64, 32,  164, 163, 1024, 128,  0, 65536, 4, false},
    {  86, 48, 16,  100,  99, 1024, 128,  0, 65536, 4, false},
    {  87, 48, 16,  164, 163, 1024, 128,  0, 65536, 4, true},
    {  88, 48, 16,  100,  99, 1024, 128,  0, 65536, 4, true},
    {  89, 48, 24,  100,  99, 1024, 128,  0, 65536, 4, false},
    {  90, 64, 32,  228, 227, 1024, 128, 64, 65536, 4, false},
    { 100, 64, 32,  228, 227, 1024, 128, 64, 65536, 4, false},
    { 101, 48, 24,  228, 227, 1024, 128, 24, 65536, 4, false},
    { 103, 64, 32,  228, 227, 1024, 128, 64, 65536, 4, false},
    { 110, 48, 24,  228, 227, 1024, 128, 24, 65536, 4, false},
    { 120, 48, 24,  100,  99, 1024, 128, 24, 65536, 4, false},
    { 121, 48, 24,  100,  99, 1024, 128, 24, 65536, 4, false},
};

/* As clang 23 has them: contrib/compare-occupancy asks it. LLVM's GCNProcessors.td says which
 * processors a generic target covers. */
static const struct amd_device amd_devices[] = {
    /*                     waves  VGPRs unit             LDS  unit SIMDs WGP */
    {"gfx600 gfx601 gfx602",
     NULL,                    10, 256,  4, SGPRS_GFX6,   32,  256, 4, WGP_NEVER},
    {"gfx700 gfx701 gfx702 gfx703 gfx704 gfx705",
     NULL,                    10, 256,  4, SGPRS_GFX6,   64,  512, 4, WGP_NEVER},
    {"gfx801 gfx802 gfx803 gfx805 gfx810 gfx908",
     NULL,                    10, 256,  4, SGPRS_GFX8,   64,  512, 4, WGP_NEVER},
    {"gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c gfx9-generic",
     "gfx9-generic",          10, 256,  4, SGPRS_GFX8,   64,  512, 4, WGP_NEVER},
    {"gfx90a gfx940 gfx941",
     NULL,                     8, 512,  8, SGPRS_GFX8,   64,  512, 4, WGP_NEVER},
    {"gfx942 gfx9-4-generic",
     "gfx9-4-generic",         8, 512,  8, SGPRS_GFX8,   64,  512, 4, WGP_NEVER},
    {"gfx950",
     "gfx9-4-generic",         8, 512,  8, SGPRS_GFX8,  160, 1280, 4, WGP_NEVER},
    {"gfx1010 gfx1011 gfx1012 gfx1013 gfx10-1-generic",
     "gfx10-1-generic",       20, 512,  4, SGPRS_AMPLE,  64,  512, 2, WGP_BY_MODE},
    {"gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx10-3-generic",
     "gfx10-3-generic",       16, 512,  8, SGPRS_AMPLE,  64,  512, 2, WGP_BY_MODE},
    {"gfx1102 gfx1103 gfx1150 gfx1152 gfx1153 gfx1154 gfx11-generic",
     "gfx11-generic",         16, 512,  8, SGPRS_AMPLE,  64,  512, 2, WGP_BY_MODE},
    {"gfx1100 gfx1101 gfx1151",
     "gfx11-generic",         16, 768, 12, SGPRS_AMPLE,  64,  512, 2, WGP_BY_MODE},
    {"gfx1170 gfx1171 gfx1172 gfx11-7-generic",
     "gfx11-7-generic",       16, 512,  8, SGPRS_AMPLE,  64,  512, 2, WGP_BY_MODE},
    {"gfx1200 gfx1201 gfx12-generic",
     "gfx12-generic",         16, 768, 12, SGPRS_AMPLE,  64,  512, 2, WGP_BY_MODE},
    {"gfx1250 gfx1251 gfx12-5-generic",
     "gfx12-5-generic",       16, 512,  8, SGPRS_AMPLE, 320, 2048, 4, WGP_NEVER},
    {"gfx1310 gfx13-generic",
     "gfx13-generic",         16, 768, 12, SGPRS_AMPLE,  64,  512, 2, WGP_ALWAYS},
};
/* clang-format on */

static bool lists(const char *words, struct span word)
{
    for (struct span rest = span_of(words); rest.size;)
        if (span_equal(span_split(&rest, ' '), word))
            return true;
    return false;
}

const struct nvidia_device *nvidia_device(uint32_t sm)
{
    for (size_t i = 0; i < COUNT(nvidia_devices); i++)
        if (nvidia_devices[i].sm == sm)
            return &nvidia_devices[i];
    return NULL;
}

const struct amd_device *amd_device(const char *processor)
{
    for (size_t i = 0; i < COUNT(amd_devices); i++)
        if (lists(amd_devices[i].processors, span_of(processor)))
            return &amd_devices[i];
    return NULL;
}

const struct amd_device *amd_device_at(size_t index)
{
    return index < COUNT(amd_devices) ? &amd_devices[index] : NULL;
}

bool nvidia_is_embedded(uint32_t sm)
{
    enum { THOR_IN_CUDA_12 = 101, THOR = 110 };
    const struct nvidia_device *device = nvidia_device(sm);
    return (device && device->stands_alone) || sm == THOR_IN_CUDA_12 || sm == THOR;
}
