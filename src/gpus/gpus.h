/* The names of GPUs, and of the targets of code. */
#ifndef SRC_GPUS_GPUS_H
#define SRC_GPUS_GPUS_H

#include "parsers/parser.h"
#include "src/gpus/products.h"

/* Targets are listed by these numbers. */
enum vendor { VENDOR_NONE = 0, VENDOR_NVIDIA = 1, VENDOR_AMD = 2 };
enum feature { FEATURE_ANY = 0, FEATURE_OFF, FEATURE_ON };

/* A GPU, or the target of some code. */
struct gpu {
    enum vendor vendor;
    char name[48];      /* as we spell it: "sm_90a", "gfx90a:xnack-" */
    uint32_t sm;        /* NVIDIA: 10 x major + minor */
    char suffix;        /* NVIDIA: 'a', 'f' or 0 */
    char processor[24]; /* AMD: "gfx90a", "gfx11-generic" */
    enum feature xnack, sramecc;
    uint32_t release; /* of CUDA, that its driver serves (releases.h); 0 for any */
    enum host host;   /* only a product, such as the GH200, says */
};

/* Reads what a user types: sm_86, compute_86, 8.6, gfx90a:xnack-, H100, in any letter case. */
bool gpu_from_text(struct span text, struct gpu *gpu);
struct gpus {
    struct gpu *items;
    size_t count, capacity;
};

/* Unless the list has one of that name. */
void gpus_add(struct arena *arena, struct gpus *gpus, struct gpu gpu);
/* Also a list, as in TORCH_CUDA_ARCH_LIST: "7.5;8.0 9.0+PTX", "Ampere". Empty if it is unsound. */
struct gpus gpus_from_text(struct arena *arena, struct span text);
/* Reads a code object's target. The vendor is VENDOR_NONE if it names no GPU. */
struct gpu gpu_from_target(struct span target);
/* CUDA 13 renamed sm_101. */
static inline uint32_t current_sm(uint32_t sm)
{
    return sm == 101 ? 110 : sm;
}

/* Whether what was found for one holds for the other: the driver and the host count too. */
bool gpus_are_equal(const struct gpu *a, const struct gpu *b);
/* Whether both are of one architecture: 8.0 and 8.9, or one AMD processor. */
bool gpus_share_architecture(const struct gpu *a, const struct gpu *b);
/* Whether `a` follows `b` in one line of GPUs. AMD's gfx9 and those from gfx10 on are two lines. */
bool gpu_is_newer(const struct gpu *a, const struct gpu *b);
/* The start that all targets of its vendor have, such as "sm_"; else empty. */
struct span target_prefix(struct span target);
/* Orders targets as people list them: by vendor, then sm_75 before sm_100. */
int target_compare(struct span a, struct span b);

/* Likewise, for sort_array. */
int compare_gpus(const void *left, const void *right);
void sort_gpus(struct gpus *gpus);

/* Stands for those that NVIDIA has yet to make, which only plain PTX serves. */
extern const struct gpu future_gpus;

static inline bool gpu_is_future(const struct gpu *gpu)
{
    return gpu->sm == future_gpus.sm;
}

/* Each of AMD's processors in the table of devices, in that order. */
struct gpus known_amd_gpus(struct arena *arena);

/* These two take GPUs in that order. "sm_80, sm_86, sm_89". */
const char *gpu_names(struct arena *arena, const struct gpus *gpus);
/* "sm_80 to sm_90 (not sm_87, sm_88), sm_120". A range has every GPU between its ends. */
const char *gpu_ranges(struct arena *arena, const struct gpus *gpus);

#endif
