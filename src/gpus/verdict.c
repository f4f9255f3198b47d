#include "src/gpus/verdict.h"

#include "src/gpus/devices.h"
#include "src/gpus/releases.h"

static const struct {
    const char *name;
    uint32_t merit;
} verdicts[VERDICT_COUNT] = {
    [VERDICT_NATIVE] = {"native", 3},
    [VERDICT_COMPATIBLE] = {"compatible", 2},
    [VERDICT_JIT] = {"jit", 1},
    [VERDICT_ABSENT] = {"absent", 0},
};

const char *verdict_name(enum verdict verdict)
{
    return verdicts[verdict].name;
}

uint32_t verdict_merit(enum verdict verdict)
{
    return verdicts[verdict].merit;
}

/* `rank` orders the images that have the same verdict. */
static struct judgement judged(enum verdict verdict, uint32_t rank, const char *reason)
{
    return (struct judgement){verdict, (uint64_t)verdict_merit(verdict) << 32 | rank, reason,
                              false};
}

/* ---- NVIDIA ---- */

/* CUDA 13 renamed sm_101. */
static uint32_t current_number(uint32_t sm)
{
    return sm == 101 ? 110 : sm;
}

static bool stands_alone(uint32_t sm)
{
    const struct nvidia_device *device = nvidia_device(sm);
    return device && device->stands_alone;
}

static bool in_family(const struct gpu *gpu, const struct gpu *code)
{
    const uint32_t have = current_number(gpu->sm), need = current_number(code->sm);
    return have / 10 == need / 10 && have >= need;
}

/* The newest image wins, then the most specialised. */
static uint32_t nvidia_rank(const struct gpu *code)
{
    return current_number(code->sm) * 4 + (code->suffix == 'a' ? 2 : code->suffix == 'f');
}

/* Of the images that do not load, the nearest explains best what is missing. */
static struct judgement nvidia_absent(const struct gpu *gpu, const struct gpu *code,
                                      const char *reason)
{
    const uint32_t distance = gpu->sm > code->sm ? gpu->sm - code->sm : code->sm - gpu->sm;
    return judged(VERDICT_ABSENT, 2000 - distance, reason);
}

static const char *family_refusal(struct arena *arena, const char *what, const struct gpu *code)
{
    const uint32_t sm = current_number(code->sm);
    if (code->suffix == 'a')
        return arena_print(arena, "%s %s runs only on sm_%" PRIu32, code->name, what, code->sm);
    return arena_print(
        arena, "%s %s needs compute capability %" PRIu32 ".%" PRIu32 " or a later %" PRIu32 ".x",
        code->name, what, sm / 10, sm % 10, sm / 10);
}

static struct judgement judge_cubin(struct arena *arena, const struct gpu *gpu,
                                    const struct gpu *code)
{
    const uint32_t rank = nvidia_rank(code);
    if (gpu->sm == code->sm)
        return judged(VERDICT_NATIVE, rank, arena_print(arena, "built for %s", code->name));
    if (current_number(gpu->sm) == current_number(code->sm))
        return judged(VERDICT_COMPATIBLE, rank,
                      "sm_101 and sm_110 name one GPU, in CUDA 12 and in CUDA 13; "
                      "that a driver takes both is not guaranteed");
    if (code->suffix == 'a' || !in_family(gpu, code))
        return nvidia_absent(gpu, code, family_refusal(arena, "cubin", code));
    if (stands_alone(gpu->sm) || stands_alone(code->sm))
        return nvidia_absent(gpu, code,
                             arena_print(arena,
                                         "%s cubin is not guaranteed to run on sm_%" PRIu32
                                         ": Tegra parts and sm_88 need an exact match",
                                         code->name, gpu->sm));
    return judged(VERDICT_COMPATIBLE, rank,
                  arena_print(arena,
                              "%s cubin runs on later GPUs of compute capability %" PRIu32 ".x",
                              code->name, code->sm / 10));
}

static const char *driver_needed(struct arena *arena, uint32_t ptx)
{
    if (!ptx)
        return "";
    const char *text =
        arena_print(arena, "; needs a driver for PTX %" PRIu32 ".%" PRIu32, ptx / 100, ptx % 100);
    if (release_for_ptx(ptx))
        return arena_print(arena, "%s (CUDA %s or later)", text,
                           release_name(arena, release_for_ptx(ptx)));
    return text;
}

static struct judgement judge_ptx(struct arena *arena, const struct gpu *gpu,
                                  const struct gpu *code, uint32_t version)
{
    if ((code->suffix == 'a' && current_number(gpu->sm) != current_number(code->sm)) ||
        (code->suffix == 'f' && !in_family(gpu, code)))
        return nvidia_absent(gpu, code, family_refusal(arena, "PTX", code));
    if (code->sm > current_number(gpu->sm))
        return nvidia_absent(gpu, code, arena_print(arena, "%s PTX is for newer GPUs", code->name));
    return judged(VERDICT_JIT, nvidia_rank(code),
                  arena_print(arena, "%s PTX is compiled when it loads%s", code->name,
                              driver_needed(arena, version)));
}

static struct demand stricter(struct demand a, struct demand b)
{
    return b.release > a.release ? b : a;
}

struct demand image_demand(struct arena *arena, const struct gpu *gpu, const struct image *image)
{
    struct demand demand = {0};
    if (image->kind == KIND_PTX)
        demand = (struct demand){release_for_ptx(image->version),
                                 arena_print(arena, "PTX %" PRIu32 ".%" PRIu32,
                                             image->version / 100, image->version % 100)};
    else if (release_for_cubins(image->compiler))
        demand = (struct demand){release_for_cubins(image->compiler),
                                 arena_print(arena, "a cubin of %s", image->compiler)};
    if (image->codec == CODEC_ZSTD)
        demand = stricter(demand, (struct demand){RELEASE_OF_ZSTD, "zstd compression"});
    return stricter(demand, (struct demand){release_for_gpu(gpu->sm), gpu->name});
}

/* An image that only the driver keeps from loading explains best what is missing. */
static struct judgement with_driver(struct arena *arena, const struct gpu *gpu,
                                    const struct image *image, struct judgement judgement)
{
    if (!gpu->release || judgement.verdict == VERDICT_ABSENT)
        return judgement;
    const struct demand demand = image_demand(arena, gpu, image);
    if (demand.release <= gpu->release)
        return judgement;
    judgement = judged(
        VERDICT_ABSENT, 2001,
        arena_print(arena, "%s needs %s", demand.cause, release_label(arena, demand.release)));
    judgement.wants_newer_driver = true;
    return judgement;
}

/* ---- AMD ---- */

struct feature_pair {
    const char *name;
    enum feature gpu, code;
};

static const char *feature_state(enum feature feature)
{
    return feature == FEATURE_ON ? "on" : "off";
}

static struct judgement judge_features(struct arena *arena, const struct gpu *gpu,
                                       const struct gpu *code, enum verdict verdict,
                                       const char *reason)
{
    const struct feature_pair pairs[] = {{"sramecc", gpu->sramecc, code->sramecc},
                                         {"xnack", gpu->xnack, code->xnack}};
    /* An image that surely loads beats one that may; then xnack off, which is the default. */
    uint32_t rank = 16 + (code->xnack != FEATURE_ON);
    const char *joint = ", if the GPU has";
    for (const struct feature_pair *pair = pairs; pair < pairs + COUNT(pairs); pair++) {
        if (pair->code == FEATURE_ANY)
            continue;
        const char *state = feature_state(pair->code);
        if (pair->gpu == pair->code) {
            rank += 2;
        } else if (pair->gpu == FEATURE_ANY) {
            reason = arena_print(arena, "%s%s %s %s", reason, joint, pair->name, state);
            joint = " and";
            rank -= 4;
        } else {
            return judged(VERDICT_ABSENT, 3,
                          arena_print(arena, "%s needs %s %s", code->name, pair->name, state));
        }
    }
    return judged(verdict, rank, reason);
}

static struct judgement judge_amdgpu(struct arena *arena, const struct gpu *gpu,
                                     const struct gpu *code)
{
    if (strcmp(gpu->processor, code->processor) == 0)
        return judge_features(arena, gpu, code, VERDICT_NATIVE,
                              arena_print(arena, "built for %s", code->processor));
    const struct amd_device *device = amd_device(gpu->processor);
    if (device && device->generic && strcmp(device->generic, code->processor) == 0)
        return judge_features(arena, gpu, code, VERDICT_COMPATIBLE,
                              arena_print(arena, "%s covers %s", code->processor, gpu->processor));
    if (!span_ends(span_of(code->processor), SPAN("-generic")))
        return judged(VERDICT_ABSENT, 1,
                      arena_print(arena, "%s code runs on no other processor", code->processor));
    return judged(VERDICT_ABSENT, 2,
                  arena_print(arena, "%s %s cover %s", code->processor,
                              device ? "does not" : "is not known to", gpu->processor));
}

/* ---- Any vendor ---- */

bool is_amd_spirv(struct span target)
{
    return span_starts(target, SPAN("amdgcnspirv"));
}

static struct judgement judge_spirv(const struct gpu *gpu, struct span target)
{
    if (is_amd_spirv(target) && gpu->vendor != VENDOR_AMD)
        return judged(VERDICT_ABSENT, 0, "amdgcnspirv is for AMD GPUs");
    return judged(VERDICT_JIT, 0, "SPIR-V is compiled when it loads, if the runtime supports it");
}

struct judgement judge_image(struct arena *arena, const struct gpu *gpu, const struct image *image)
{
    if (image->kind == KIND_SPIRV)
        return judge_spirv(gpu, image->target);
    if (image->kind == KIND_LTO_IR || image->kind == KIND_BITCODE)
        return judged(VERDICT_ABSENT, 0,
                      arena_print(arena, "%s needs a link step before it can load",
                                  kind_info(image->kind)->label));
    const struct gpu code = gpu_from_target(image->target);
    if (code.vendor == VENDOR_NONE)
        return judged(VERDICT_ABSENT, 0, "the image names no GPU that we know");
    if (code.vendor != gpu->vendor)
        return judged(VERDICT_ABSENT, 0,
                      arena_print(arena, "%s is another vendor's GPU", code.name));
    if (image->kind == KIND_CUBIN && code.vendor == VENDOR_NVIDIA)
        return with_driver(arena, gpu, image, judge_cubin(arena, gpu, &code));
    if (image->kind == KIND_PTX && code.vendor == VENDOR_NVIDIA)
        return with_driver(arena, gpu, image, judge_ptx(arena, gpu, &code, image->version));
    if (image->kind == KIND_AMDGPU && code.vendor == VENDOR_AMD)
        return judge_amdgpu(arena, gpu, &code);
    return judged(VERDICT_ABSENT, 0, "we do not know how a GPU loads this kind of image");
}
