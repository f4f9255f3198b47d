#include "src/code/accesses.h"

#include <stdlib.h>

#include "src/base/printable.h"
#include "src/code/wave_size.h"
#include "src/tree/block.h"

/* If the object does not record it, it is the size that the code was decoded for. */
static uint32_t warp_size_of(const struct decoded_kernel *decoded)
{
    const struct decoder *decoder = &decoded->decoder;
    const uint32_t recorded = wave_size_of(decoded->kernel);
    if (recorded != FIGURE_UNKNOWN || !decoder->isa->for_wave)
        return recorded == 64 ? 64 : 32;
    return decoder->isa->for_wave(decoder->generation, 64) == decoder->generation ? 64 : 32;
}

struct lane_accesses kernel_accesses(struct arena *arena, const struct decoded_kernel *decoded,
                                     struct span bytes, const atomic_bool *cancel)
{
    if (!decoded->code.count)
        return (struct lane_accesses){0};
    const struct node *kernel = decoded->kernel;
    const struct block_shape block = kernel_block(kernel);
    const struct lanes_request request = {
        .decoder = decoded->decoder,
        .bytes = bytes,
        .code = &decoded->code,
        .origin = &decoded->origin,
        .is_kernel = kernel->kind == KIND_KERNEL,
        .warp_size = warp_size_of(decoded),
        .block = {block.sides[0], block.sides[1], block.sides[2]},
        .is_block_assumed = block.source == BLOCK_ASSUMED,
        .cancel = cancel,
    };
    return find_lane_accesses(arena, &request);
}

static int by_index(const void *index, const void *access)
{
    return compare_u64(*(const uint32_t *)index, ((const struct lane_access *)access)->index);
}

const struct lane_access *worst_access(const struct lane_accesses *accesses, uint32_t index)
{
    const struct lane_access *worst = NULL;
    for (size_t i = lower_bound(&index, accesses->items, accesses->count, sizeof *worst, by_index);
         i < accesses->count && accesses->items[i].index == index; i++) {
        const struct lane_access *each = &accesses->items[i];
        if (!worst || each->gap || (!worst->gap && access_cost(each) > access_cost(worst)))
            worst = each;
    }
    return worst;
}

size_t unknown_access_count(const struct lane_accesses *accesses)
{
    size_t count = 0;
    for (size_t i = 0; i < accesses->count; i++)
        count += accesses->items[i].gap != COST_KNOWN;
    return count;
}

const char *assumption_words(struct arena *arena, unsigned assumptions)
{
    static const char *const words[] = {"block", "in-bounds", "all-lanes", "aligned"};
    struct text text = {.arena = arena};
    text_put(&text, "");
    for (size_t i = 0; i < COUNT(words); i++) {
        if (assumptions >> i & 1) {
            text_separate(&text, " ");
            text_put(&text, words[i]);
        }
    }
    return span_chars(text_span(&text));
}

const char *access_note(struct arena *arena, const struct isa *isa,
                        const struct lane_access *access)
{
    static const char *const spaces[] = {
        [IN_GLOBAL] = "global", [IN_SHARED] = "shared", [IN_GENERIC] = "generic"};
    static const char *const amd_spaces[] = {
        [IN_GLOBAL] = "global", [IN_SHARED] = "LDS", [IN_GENERIC] = "flat"};
    const char *space = (isa->kind == KIND_AMDGPU ? amd_spaces : spaces)[access->space];
    if (access->gap)
        return arena_print(arena, "%s: %s", space, cost_gap_text(access->gap));
    const char *lanes = format_count(arena, access->lanes, "lane");
    if (access->lanes == 1)
        return arena_print(arena, "%s: %s", space, lanes);
    if (access->places == 1)
        return arena_print(arena, "%s: %s at one address", space, lanes);
    const char *how = access->stride_kind == STRIDE_CONSTANT ? "" : "irregular, mostly ";
    if (access->places < access->lanes)
        lanes = arena_print(arena, "%s at %u addresses", lanes, access->places);
    return arena_print(arena, "%s: %s, %s%s apart", space, lanes, how,
                       format_count(arena, (uint64_t)llabs(access->stride), "byte"));
}
