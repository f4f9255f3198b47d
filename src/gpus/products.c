#include "src/gpus/products.h"

#include "src/base/patterns.h"

/*
 * Patterns for fnmatch, over a name without its makers, boards and spaces. The first row that fits
 * decides. contrib/compare-products checks them against the PCI ID Repository (pci.ids), which
 * gives each name's chip. Newer AMD products are from the device list of ROCm's vLLM guide, and
 * the MI455X from ROCm/rocm-libraries' pull request 12085. sm_107 is from LLVM's pull request
 * 211677.
 */
struct product_row {
    const char *target, *patterns;
};

/* Boards, which go with any processor. */
static const struct product_row boards[] = {
    {"sm_35",
     "k20 k20[cmx] k20xm k40 k40[cmst] k6000 gtx780 gtx780ti gtxtitan gtxtitanblack gtxtitanz"},
    {"sm_37", "k80"},
    {"sm_50", "m10 k620 k1200 k2200 m[56]20 m1200 m600m m[12]000m gtx745 gtx750 gtx750ti gtx850m "
              "gtx9[56]0m 9[34]0m 9[2-4]0mx mx1[13]0"},
    {"sm_52", "m4 m6 m[46]0 m[2456]000 gtx9[5-8]0 gtx980ti gtx9[78]0m gtx965m m2200 m5500 "
              "m[345]000m gtxtitanx"},
    {"sm_60", "p100 gp100"},
    {"sm_61",
     "p[46] p40 p[4-6][02]0 p[1-6][02]00 gtx10[5-8]0 gtx10[5-8]0ti gt10[13]0 titanxp titanxpascal "
     "mx150 mx2[35]0 mx3[35]0"},
    {"sm_70", "v100 v100s gv100 titanv"},
    {"sm_75",
     "t4 t4g t10 t[4-6][05]0 t1[02]00 t2000 gtx16[356]0 gtx16[56]0ti rtx20[678]0 rtx2080ti "
     "rtx[34568]000 titanrtx mx450 mx550"},
    {"sm_80", "a30 a30x a100 a100x a800"},
    {"sm_86",
     "a2 a10 a10[gm] a16 a40 rtxa[45]00 rtxa[1-6][05]00 rtxa4000h a[2456][05]00 rtx30[5-9]0 "
     "rtx30[5-9]0ti rtx2050 mx570"},
    {"sm_89", "l2 l4 l20 l40 l40[gs] rtx500ada rtx[1-6]??0ada rtx2000eada rtx40[5-9]0 rtx40[67]0ti "
              "rtx4090d"},
    {"sm_90", "h20 h100 h200 h800"},
    {"sm_100", "b100 b200"},
    {"sm_103", "b300"},
    {"sm_107", "rubin"},
    {"sm_120", "rtxpro500 rtxpro[1-6][05]00 rtx6000d rtx50[5-9]0 rtx50[67]0ti rtx5090d rtx5090dv2"},

    {"gfx803",
     "rx[45][5-9]0 rx[45][5-9]0x wx[23457][12]00 r9fury r9furyx r9nano mi[68] polaris fiji"},
    {"gfx900", "mi25 rxvega56 rxvega64 vega56 vega64 vegafrontier wx8200 wx9100 v340"},
    {"gfx906", "vii vegaii"},
    {"gfx906:sramecc+", "mi50 mi60"},
    {"gfx908:sramecc+", "mi100"},
    {"gfx90a:sramecc+", "mi200 mi210 mi250 mi250x mi250xmi250"},
    {"gfx942:sramecc+", "mi300 mi300x mi308x mi325x"},
    {"gfx950:sramecc+", "mi350 mi350[px] mi355x"},
    {"gfx1010", "rx5[67]00 rx5[67]00xt rx5[67]00m 5700 5700xt w5700 w5700x navi10"},
    {"gfx1011", "v520 navi12"},
    {"gfx1012", "rx5[35]00 rx5[35]00xt rx5[35]00m w5500 w5[35]00[mx] navi14"},
    {"gfx1030", "rx6800 rx6800xt rx69[05]0xt w6800 w6[89]00x v620 navi21"},
    {"gfx1031", "rx6700 rx67[05]0xt rx6750gre rx6[78]00m rx6850mxt navi22"},
    {"gfx1032", "rx6600 rx66[05]0xt rx66[05]0m rx6650mxt rx6[678]00s w6600 w6600[mx] navi23"},
    {"gfx1034", "rx6[34]00 rx6500xt rx6[3-5][05]0m w6400 w6[35]00m navi24"},
    {"gfx1100", "rx7900gre rx7900xt rx7900xtx rx7900m w7800 w7900 w7900d navi31"},
    {"gfx1101", "rx7700 rx7[78]00xt rx7800m w7700 v710 navi32"},
    {"gfx1102", "rx7[46]00 rx7600xt rx7600m rx7600mxt rx7650gre rx7[67]00s w7[56]00 navi33"},
    {"gfx1200", "rx90[56]0 rx9060xt navi44"},
    {"gfx1201", "rx9070 rx9070xt rx9070gre r9700 r9700s r9600d navi48"},
    {"gfx1250", "mi450 mi45[05]x"},
    {"gfx1251", "mi430x"},
};

/* These come with an Arm processor. A T2000 is the Quadro, unless its name says Jetson. */
static const struct product_row arm_systems[] = {
    {"sm_53", "nano tx1"},
    {"sm_62", "tx2 tx2i"},
    {"sm_72", "xavier"},
    {"sm_87", "orin orinnano"},
    {"sm_90", "gh200"},
    {"sm_100", "gb200"},
    {"sm_103", "gb300"},
    {"sm_107", "verarubin vr200"},
    {"sm_110", "thor thort[2-5]000 t[2-5]000"},
    {"sm_121", "gb10 dgxspark"},
};

/* And these with an x86 one. */
static const struct product_row x86_systems[] = {
    {"gfx942:sramecc+", "mi300a"},
    {"gfx1033", "vangogh steamdeck"},
    {"gfx1035", "6[68]0m rembrandt"},
    {"gfx1036", "610m raphael"},
    {"gfx1103", "7[468]0m phoenix hawkpoint"},
    {"gfx1150", "8[89]0m strixpoint ryzenai9[34]?? ryzenai9hx[34]?? ryzenai9hxpro[34]??"},
    {"gfx1151", "80[456]0s 8065s strixhalo ryzenaimax*"},
    {"gfx1152", "8[46]0m krackan krackanpoint"},
    {"gfx1153", "820m"},
};

/* What drivers put around a product: its maker, board and memory, never another chip. */
static bool says_nothing(const char *word)
{
    return fits_any(
        "nvidia geforce tesla quadro grid jetson agx igx nx nvgpu amd radeon instinct tm r apu "
        "sxm sxm[0-9] pcie nvl nvl[0-9]* oam vf hf ac pc sff lp dual slot hbm* [0-9]*gb [0-9]*g 3e "
        "oem dgxs fhhl cnx mxgpu 2048sp gddr6x embedded "
        "super laptop mobile gpu generation blackwell workstation server edition "
        "with design graphics series developer kit lite hash rate lhr refresh",
        word);
}

/* A revision, or the profile of a virtual GPU or a MIG instance: Rev. A, A10-24Q, MIG 1g.5gb. */
static bool ends_the_name(const char *word)
{
    return fits_any("rev. mig [1-9][abcq] [1-9][0-9][abcq]", word);
}

/* The words that tell a product from others, run together. */
static void make_key(char key[MAX_PRODUCT_SIZE + 1], struct span name)
{
    char word[MAX_PRODUCT_SIZE + 1];
    for (size_t i = 0, size = 0; i <= name.size; i++) {
        const uint8_t c = span_byte(name, i);
        if (!strchr(" -_()/", c)) { /* which also finds the NUL */
            word[size++] = (char)c;
            continue;
        }
        word[size] = '\0';
        if (*key && ends_the_name(word))
            return;
        if (!says_nothing(word))
            memcpy(key + strlen(key), word, size);
        size = 0;
    }
}

/* Also where they are not set apart, as in "RadeonRX7600". "Pro" is a product line of AMD's, and
 * "Max-Q" a laptop's board. */
static const char *trim_key(char *key)
{
    static const char *const leads[] = {"nvidia",   "geforce", "tesla", "amd", "radeon",
                                        "instinct", "jetson",  "ai",    "pro"};
    if (span_ends(span_of(key), SPAN("maxq")))
        key[strlen(key) - strlen("maxq")] = '\0';
    for (size_t i = 0; i < COUNT(leads); i++)
        if (span_starts(span_of(key), span_of(leads[i])))
            key += strlen(leads[i]);
    return key;
}

static bool mentions(struct span name, const char *word)
{
    return span_find(name, span_of(word)) != NOT_FOUND;
}

/* Both have sold an 840M. */
static bool names_other_maker(struct span name, const char *target)
{
    if (span_starts(span_of(target), SPAN("gfx")))
        return mentions(name, "nvidia") || mentions(name, "geforce");
    return mentions(name, "amd") || mentions(name, "radeon");
}

static const char *look_up(const struct product_row *rows, size_t count, struct span name,
                           const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (fits_any(rows[i].patterns, key) && !names_other_maker(name, rows[i].target))
            return rows[i].target;
    return NULL;
}

struct product product_named(struct span name)
{
    char words[MAX_PRODUCT_SIZE + 1] = {0};
    if (name.size > MAX_PRODUCT_SIZE || span_count(name, '\0'))
        return (struct product){0};
    make_key(words, name);
    const char *key = trim_key(words);
    const bool is_module = mentions(name, "jetson") || mentions(name, "igx");
    const char *target = look_up(boards, COUNT(boards), name, key);
    if (target && !is_module)
        return (struct product){target, HOST_ANY};
    target = look_up(arm_systems, COUNT(arm_systems), name, key);
    if (target || is_module)
        return (struct product){target, HOST_ARM};
    return (struct product){look_up(x86_systems, COUNT(x86_systems), name, key), HOST_X86};
}
