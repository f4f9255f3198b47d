/* Which images a GPU loads, by the rules that the vendors document. */
#ifndef SRC_GPUS_VERDICT_H
#define SRC_GPUS_VERDICT_H

#include "src/gpus/gpus.h"

/* The best comes first. */
enum verdict {
    VERDICT_NATIVE,
    VERDICT_COMPATIBLE,
    VERDICT_JIT,
    VERDICT_UNKNOWN,
    VERDICT_ABSENT,
    VERDICT_OTHER_BACK_END, /* the question does not apply: this is not the code for that GPU */
    VERDICT_COUNT
};

const char *verdict_name(enum verdict verdict);

static inline bool verdict_loads(enum verdict verdict)
{
    return verdict < VERDICT_UNKNOWN;
}

/* All that a driver goes by. */
struct image {
    enum kind kind;
    struct span target;
    uint32_t version;     /* of PTX: 100 x major + minor */
    const char *compiler; /* or NULL */
    enum codec codec;     /* of its entry in a fatbin or bundle */
    enum host host;       /* of the program around it */
};

/* What keeps an image that suits the GPU from loading, or may keep it. */
enum obstacle { OBSTACLE_NONE = 0, OBSTACLE_SETTING, OBSTACLE_DRIVER, OBSTACLE_HOST };

struct judgement {
    enum verdict verdict;
    enum obstacle obstacle;
    uint64_t preference; /* of the images in one fatbin or bundle, the highest loads */
    const char *reason;  /* in the arena; also says why an absent one does not load */
};

/* The least CUDA release with which an image loads on an NVIDIA GPU; 0 if any will do. */
struct min_release {
    uint32_t release;
    const char *cause;
};

struct min_release image_min_release(struct arena *arena, const struct gpu *gpu,
                                     const struct image *image);

/* Whose runtime loads it, CUDA's or HIP's. VENDOR_NONE for any other code, such as a shader. */
enum vendor image_vendor(const struct image *image);

struct judgement judge_image(struct arena *arena, const struct gpu *gpu, const struct image *image);

#endif
