/* Which images a GPU loads, by the rules that the vendors document. */
#ifndef SRC_GPUS_VERDICT_H
#define SRC_GPUS_VERDICT_H

#include "src/gpus/gpus.h"

enum verdict { VERDICT_NATIVE, VERDICT_COMPATIBLE, VERDICT_JIT, VERDICT_ABSENT, VERDICT_COUNT };

const char *verdict_name(enum verdict verdict);
/* Higher for the better verdict. */
uint32_t verdict_merit(enum verdict verdict);

struct image {
    enum kind kind;
    struct span target;
    uint32_t version;     /* of PTX: 100 x major + minor */
    const char *compiler; /* or NULL */
    enum codec codec;
};

struct judgement {
    enum verdict verdict;
    uint64_t preference; /* of the images in one fatbin or bundle, the highest loads */
    const char *reason;  /* in the arena; also says why an absent one does not load */
    bool wants_newer_driver;
};

/* The least CUDA release with which an image loads on an NVIDIA GPU; 0 if none is known. */
struct demand {
    uint32_t release;
    const char *cause;
};

struct demand image_demand(struct arena *arena, const struct gpu *gpu, const struct image *image);

/* HIP loads it. Other SPIR-V is for Vulkan or OpenCL. */
bool is_amd_spirv(struct span target);

struct judgement judge_image(struct arena *arena, const struct gpu *gpu, const struct image *image);

#endif
