/* What we know about GPUs: their names, their resources, and which code they load. */
#ifndef SRC_GPUS_GPUS_H
#define SRC_GPUS_GPUS_H

#include "parsers/parser.h"

enum vendor { VENDOR_NONE, VENDOR_NVIDIA, VENDOR_AMD };
enum feature { FEATURE_ANY, FEATURE_OFF, FEATURE_ON };

/* A GPU, or the target of some code. */
struct gpu {
    enum vendor vendor;
    char name[48];      /* as we spell it: "sm_90a", "gfx90a:xnack-" */
    uint32_t sm;        /* NVIDIA: 10 x major + minor */
    char suffix;        /* NVIDIA: 'a', 'f' or 0 */
    char processor[24]; /* AMD: "gfx90a", "gfx11-generic" */
    enum feature xnack, sramecc;
};

/* Reads what a user types: sm_86, compute_86, 8.6, gfx90a:xnack-, H100, in any letter case. */
bool gpu_from_text(struct span text, struct gpu *gpu);
/* Reads a code object's target. The vendor is VENDOR_NONE if it names no GPU. */
struct gpu gpu_from_target(struct span target);
/* Orders targets as people list them: by vendor, then sm_75 before sm_100. */
int target_compare(struct span a, struct span b);

/* ---- verdict.c ---- */

/* From best to worst. */
enum verdict { VERDICT_NATIVE, VERDICT_COMPATIBLE, VERDICT_JIT, VERDICT_ABSENT };

const char *verdict_name(enum verdict verdict);

struct image {
    enum kind kind;
    struct span target;
    uint32_t version; /* of PTX: 100 x major + minor */
};

struct judgement {
    enum verdict verdict;
    uint64_t preference; /* of the images in one fatbin or bundle, the highest loads */
    const char *reason;  /* in the arena; also says why an absent one does not load */
};

struct judgement judge_image(struct arena *arena, const struct gpu *gpu, const struct image *image);

/* ---- occupancy.c ---- */

struct occupancy {
    bool can_launch;
    uint32_t warps, max_warps; /* resident per SM; for AMD, waves per SIMD */
    uint32_t blocks;           /* resident per SM or compute unit */
    const char *limit;         /* "registers", or why it cannot launch; static */
};

/* False if the GPU, or a figure that is needed, is unknown. */
bool occupancy_of(const struct gpu *gpu, const struct figures *figures, uint32_t threads,
                  uint32_t dynamic_shared, struct occupancy *occupancy);

/* The largest block that can launch, or UNKNOWN. With an arena, `why` gets the arithmetic. */
uint64_t largest_block(const struct gpu *gpu, const struct figures *figures, struct arena *arena,
                       const char **why);

#endif
