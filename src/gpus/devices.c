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

static const struct amd_device amd_devices[] = {
    /*                     waves  VGPRs unit             LDS SIMDs WGP */
    {"gfx600 gfx601 gfx602",
     NULL,                    10, 256,  4, SGPRS_GFX6,   32, 4, false},
    {"gfx700 gfx701 gfx702 gfx703 gfx704 gfx705",
     NULL,                    10, 256,  4, SGPRS_GFX6,   64, 4, false},
    {"gfx801 gfx802 gfx803 gfx805 gfx810 gfx908",
     NULL,                    10, 256,  4, SGPRS_GFX8,   64, 4, false},
    {"gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c gfx9-generic",
     "gfx9-generic",          10, 256,  4, SGPRS_GFX8,   64, 4, false},
    {"gfx90a gfx940 gfx941",
     NULL,                     8, 512,  8, SGPRS_GFX8,   64, 4, false},
    {"gfx942 gfx9-4-generic",
     "gfx9-4-generic",         8, 512,  8, SGPRS_GFX8,   64, 4, false},
    {"gfx950",
     "gfx9-4-generic",         8, 512,  8, SGPRS_GFX8,  160, 4, false},
    {"gfx1010 gfx1011 gfx1012 gfx1013 gfx10-1-generic",
     "gfx10-1-generic",       20, 512,  4, SGPRS_AMPLE,  64, 2, true},
    {"gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx10-3-generic",
     "gfx10-3-generic",       16, 512,  8, SGPRS_AMPLE,  64, 2, true},
    {"gfx1102 gfx1103 gfx1150 gfx1152 gfx1153 gfx11-generic",
     "gfx11-generic",         16, 512,  8, SGPRS_AMPLE,  64, 2, true},
    {"gfx1100 gfx1101 gfx1151",
     "gfx11-generic",         16, 768, 12, SGPRS_AMPLE,  64, 2, true},
    {"gfx1200 gfx1201 gfx12-generic",
     "gfx12-generic",         16, 768, 12, SGPRS_AMPLE,  64, 2, true},
    {"gfx1250 gfx1251 gfx12-5-generic",
     "gfx12-5-generic",       16, 512,  8, SGPRS_AMPLE, 320, 4, false},
};
/* clang-format on */

static const struct {
    const char *target, *products;
} products[] = {
    {"sm_37", "k80"},
    {"sm_52", "m40 m60 gtx970 gtx980 gtx980ti"},
    {"sm_53", "jetsonnano jetsontx1"},
    {"sm_60", "p100"},
    {"sm_61", "p4 p40 gtx1060 gtx1070 gtx1080 gtx1080ti"},
    {"sm_62", "jetsontx2"},
    {"sm_70", "v100 titanv"},
    {"sm_72", "xavier jetsonxavier"},
    {"sm_75", "t4 gtx1650 gtx1660 rtx2060 rtx2070 rtx2080 rtx2080ti"},
    {"sm_80", "a30 a100 a800"},
    {"sm_86", "a2 a10 a10g a16 a40 rtxa4000 rtxa5000 rtxa6000 a6000 rtx3050 rtx3060 rtx3060ti "
              "rtx3070 rtx3070ti rtx3080 rtx3080ti rtx3090 rtx3090ti"},
    {"sm_87", "orin jetsonorin"},
    {"sm_89", "l4 l20 l40 l40s rtx6000ada rtx4060 rtx4060ti rtx4070 rtx4070ti rtx4080 rtx4090"},
    {"sm_90", "h20 h100 h200 h800 gh200"},
    {"sm_100", "b100 b200 gb200"},
    {"sm_103", "b300 gb300"},
    {"sm_110", "thor jetsonthor"},
    {"sm_120", "rtxpro6000 rtx5060 rtx5060ti rtx5070 rtx5070ti rtx5080 rtx5090"},
    {"sm_121", "gb10 dgxspark"},
    {"gfx900", "mi25"},
    {"gfx906:sramecc+", "mi50 mi60"},
    {"gfx908:sramecc+", "mi100"},
    {"gfx90a:sramecc+", "mi210 mi250 mi250x"},
    {"gfx942:sramecc+", "mi300 mi300a mi300x mi308x mi325x"},
    {"gfx950:sramecc+", "mi350x mi355x"},
    {"gfx1010", "rx5700 rx5700xt"},
    {"gfx1030", "rx6800 rx6800xt rx6900xt rx6950xt w6800 v620"},
    {"gfx1031", "rx6700xt rx6750xt"},
    {"gfx1032", "rx6600 rx6600xt"},
    {"gfx1100", "rx7900gre rx7900xt rx7900xtx w7800 w7900"},
    {"gfx1101", "rx7700xt rx7800xt w7700"},
    {"gfx1102", "rx7600 rx7600xt"},
    {"gfx1200", "rx9060xt"},
    {"gfx1201", "rx9070 rx9070xt r9700"},
};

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

const char *product_target(struct span product)
{
    for (size_t i = 0; i < COUNT(products); i++)
        if (lists(products[i].products, product))
            return products[i].target;
    return NULL;
}
