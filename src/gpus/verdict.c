#include "src/gpus/verdict.h"

#include "src/gpus/devices.h"
#include "src/gpus/releases.h"

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[VERDICT_COUNT] = {
        [VERDICT_NATIVE] = "native", [VERDICT_COMPATIBLE] = "compatible",
        [VERDICT_JIT] = "jit",       [VERDICT_UNKNOWN] = "unknown",
        [VERDICT_ABSENT] = "absent", [VERDICT_OTHER_BACK_END] = "for other vendors or APIs",
    };
    return names[verdict];
}

/* `rank` orders the images that have the same verdict. */
static struct judgement judged(enum verdict verdict, uint32_t rank, const char *reason)
{
    const uint64_t merit = VERDICT_OTHER_BACK_END - verdict;
    return (struct judgement){
        .verdict = verdict, .preference = merit << 32 | rank, .reason = reason};
}

/* An image that suits the GPU explains best what is missing, so it outranks those that do not. */
static struct judgement hindered(enum verdict verdict, enum obstacle obstacle, const char *reason)
{
    struct judgement judgement = judged(verdict, 2001, reason);
    judgement.obstacle = obstacle;
    return judgement;
}

/* ---- NVIDIA ---- */

static bool stands_alone(uint32_t sm)
{
    const struct nvidia_device *device = nvidia_device(sm);
    return device && device->stands_alone;
}

static bool in_family(const struct gpu *gpu, const struct gpu *code)
{
    const uint32_t have = current_sm(gpu->sm), need = current_sm(code->sm);
    return have / 10 == need / 10 && have >= need;
}

/* The newest image wins, then the most specialised. */
static uint32_t nvidia_rank(const struct gpu *code)
{
    return current_sm(code->sm) * 4 + (code->suffix == 'a' ? 2 : code->suffix == 'f');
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
    const uint32_t sm = current_sm(code->sm);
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
    if (current_sm(gpu->sm) == current_sm(code->sm))
        return judged(VERDICT_COMPATIBLE, rank,
                      "sm_101 (CUDA 12) and sm_110 (CUDA 13) are the same GPU; a driver is not "
                      "guaranteed to accept both");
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
    if (release_driver(release_for_ptx(ptx)))
        return arena_print(arena, "%s (CUDA %s or later)", text,
                           release_name(arena, release_for_ptx(ptx)));
    return text;
}

static struct judgement judge_ptx(struct arena *arena, const struct gpu *gpu,
                                  const struct gpu *code, uint32_t version)
{
    if ((code->suffix == 'a' && current_sm(gpu->sm) != current_sm(code->sm)) ||
        (code->suffix == 'f' && !in_family(gpu, code)))
        return nvidia_absent(gpu, code, family_refusal(arena, "PTX", code));
    if (code->sm > current_sm(gpu->sm))
        return nvidia_absent(gpu, code, arena_print(arena, "%s PTX is for newer GPUs", code->name));
    return judged(VERDICT_JIT, nvidia_rank(code),
                  arena_print(arena, "%s PTX is compiled when it loads%s", code->name,
                              driver_needed(arena, version)));
}

static struct min_release stricter(struct min_release a, struct min_release b)
{
    return b.release > a.release ? b : a;
}

static struct min_release code_min_release(struct arena *arena, const struct image *image)
{
    struct min_release least = {0};
    if (image->kind == KIND_PTX)
        least = (struct min_release){release_for_ptx(image->version),
                                     arena_print(arena, "PTX %" PRIu32 ".%" PRIu32,
                                                 image->version / 100, image->version % 100)};
    else if (release_for_cubins(image->compiler))
        least = (struct min_release){release_for_cubins(image->compiler),
                                     arena_print(arena, "a cubin built with %s", image->compiler)};
    if (image->codec == CODEC_ZSTD)
        least = stricter(least, (struct min_release){RELEASE_OF_ZSTD, "zstd compression"});
    return least;
}

struct min_release image_min_release(struct arena *arena, const struct gpu *gpu,
                                     const struct image *image)
{
    return stricter(code_min_release(arena, image),
                    (struct min_release){gpu_lifetime(gpu->sm).first, gpu->name});
}

static const char *min_release_in_words(struct arena *arena, struct min_release least)
{
    return arena_print(arena, "%s needs %s", least.cause, release_label(arena, least.release));
}

/* NULL unless it is certain that the GPU's driver refuses the image: the one named, or else all. */
static const char *driver_refusal(struct arena *arena, const struct gpu *gpu,
                                  struct min_release code)
{
    const struct lifetime lifetime = gpu_lifetime(gpu->sm);
    const struct min_release least =
        stricter(code, (struct min_release){lifetime.first, gpu->name});
    if (lifetime.last && max_u64(gpu->release, least.release) > lifetime.last) {
        const char *end = arena_print(arena, "driver %" PRIu32 " is the last for %s",
                                      release_driver(lifetime.last), gpu->name);
        if (gpu->release > lifetime.last)
            return end;
        return arena_print(arena, "%s, and %s", min_release_in_words(arena, least), end);
    }
    /* The newest driver may know GPUs that were not announced with it. */
    const bool may_know_gpu = gpu->release == newest_release() && code.release <= gpu->release;
    if (!gpu->release || gpu->release >= least.release || may_know_gpu)
        return NULL;
    return min_release_in_words(arena, least);
}

static struct judgement with_driver(struct arena *arena, const struct gpu *gpu,
                                    const struct image *image, struct judgement judgement)
{
    if (judgement.verdict == VERDICT_ABSENT)
        return judgement;
    const struct min_release code = code_min_release(arena, image);
    const char *refusal = driver_refusal(arena, gpu, code);
    if (refusal)
        return hindered(VERDICT_ABSENT, OBSTACLE_DRIVER, refusal);
    const char *newer = NULL;
    if (code.release == RELEASE_FUTURE)
        newer = code.cause;
    else if (gpu->release == RELEASE_FUTURE) /* it may have dropped the GPU */
        newer = "the driver";
    else if (gpu->release && gpu_lifetime(gpu->sm).first == RELEASE_FUTURE)
        newer = gpu->name;
    if (!newer)
        return judgement;
    return hindered(VERDICT_UNKNOWN, OBSTACLE_DRIVER,
                    arena_print(arena, "%s is newer than gpudig knows: its data ends at %s", newer,
                                release_label(arena, newest_release())));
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
            return hindered(VERDICT_ABSENT, OBSTACLE_SETTING,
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

enum vendor image_vendor(const struct image *image)
{
    switch (image->kind) {
    case KIND_CUBIN:
    case KIND_PTX:
        return VENDOR_NVIDIA;
    case KIND_AMDGPU:
        return VENDOR_AMD;
    case KIND_FATBIN_INDEX: /* it holds no code */
        return VENDOR_NONE;
    default:
        if (span_starts(image->target, SPAN("amdgcnspirv")))
            return VENDOR_AMD;
        return image->kind == KIND_SPIRV ? VENDOR_NONE : gpu_from_target(image->target).vendor;
    }
}

static const char *why_unjudged(struct arena *arena, const struct image *image)
{
    const struct kind_info *kind = kind_info(image->kind);
    if (kind->why_unjudged)
        return kind->why_unjudged;
    if (image->kind == KIND_SPIRV)
        return "its SPIR-V is for Vulkan or OpenCL, so support depends on that driver";
    if (image->kind == KIND_LTO_IR || image->kind == KIND_BITCODE)
        return arena_print(arena, "%s is opaque, and needs a link step before it can load",
                           kind->label);
    return arena_print(arena, "%s code is opaque, and gpudig does not know how a GPU loads it",
                       kind->label);
}

/* Whatever becomes of opaque code, it runs on no GPU that is older than its target, nor on another
 * of AMD's. Mercury is a form of machine code, and stays within its family. */
static struct judgement judge_opaque(struct arena *arena, const struct gpu *gpu,
                                     const struct gpu *code, const struct image *image)
{
    bool may_suit = true;
    if (code->vendor == VENDOR_AMD)
        may_suit = judge_amdgpu(arena, gpu, code).verdict != VERDICT_ABSENT;
    else if (image->kind == KIND_MERCURY)
        may_suit = in_family(gpu, code);
    else if (code->vendor == VENDOR_NVIDIA)
        may_suit = judge_ptx(arena, gpu, code, 0).verdict != VERDICT_ABSENT;
    if (may_suit)
        return judged(VERDICT_UNKNOWN, 0, why_unjudged(arena, image));
    return judged(
        VERDICT_ABSENT, 0,
        arena_print(arena, "%s %s is for other GPUs", code->name, kind_info(image->kind)->label));
}

/* For an image of the GPU's own vendor. */
static struct judgement judge_code(struct arena *arena, const struct gpu *gpu,
                                   const struct image *image)
{
    const struct gpu code = gpu_from_target(image->target);
    if (image->kind == KIND_SPIRV)
        return judged(VERDICT_JIT, 0, "SPIR-V is compiled when it loads, if HIP supports it");
    if (kind_info(image->kind)->is_opaque)
        return judge_opaque(arena, gpu, &code, image);
    if (code.vendor != gpu->vendor)
        return judged(VERDICT_UNKNOWN, 0, "the image is for a GPU that gpudig does not know");
    if (image->kind == KIND_CUBIN)
        return with_driver(arena, gpu, image, judge_cubin(arena, gpu, &code));
    if (image->kind == KIND_PTX)
        return with_driver(arena, gpu, image, judge_ptx(arena, gpu, &code, image->version));
    if (image->kind == KIND_AMDGPU)
        return judge_amdgpu(arena, gpu, &code);
    return judged(VERDICT_UNKNOWN, 0, why_unjudged(arena, image));
}

struct judgement judge_image(struct arena *arena, const struct gpu *gpu, const struct image *image)
{
    static const char *const hosts[] = {
        [HOST_X86] = "x86", [HOST_ARM] = "Arm", [HOST_OTHER] = "another CPU"};
    const enum vendor vendor = image_vendor(image);
    if (vendor == VENDOR_NONE)
        return judged(VERDICT_UNKNOWN, 0, why_unjudged(arena, image));
    if (vendor != gpu->vendor)
        return judged(VERDICT_ABSENT, 0,
                      vendor == VENDOR_AMD ? "it is for AMD's GPUs" : "it is for NVIDIA's GPUs");
    if (gpu->host && image->host && gpu->host != image->host)
        return hindered(VERDICT_ABSENT, OBSTACLE_HOST,
                        arena_print(arena, "the program is for %s, but this GPU's host CPU is %s",
                                    hosts[image->host], hosts[gpu->host]));
    return judge_code(arena, gpu, image);
}
