#include "src/size/stream_costs.h"

#include <stdlib.h>
#include <zstd.h>

#include "src/engine/lease.h"
#include "src/tree/programs.h"

/*
 * A codec takes its input by whole blocks, so it tells the cost of no less than a stretch. That is
 * cut into pieces, at each step and at the ends of each member, and shared out by how well each
 * piece compresses. Deep within a large member, a sample of the piece is enough.
 */
#define STRETCH MIB
#define SMALL_STREAM (16 * MIB)
enum { SMALL_STEP = 1 << 10, LARGE_STEP = 1 << 17, SAMPLE = 1 << 13 };

static uint64_t size_by(ZSTD_CCtx *context, struct span history, struct span bytes, int level)
{
    const size_t room = ZSTD_compressBound(bytes.size);
    void *output = must_have(malloc(room));
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
    if (history.size) {
        ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1);
        ZSTD_CCtx_refPrefix(context, history.data, history.size);
    }
    const size_t size = ZSTD_compress2(context, output, room, bytes.data, bytes.size);
    free(output);
    if (ZSTD_isError(size))
        memory_exhausted();
    return size;
}

uint64_t zstd_size(struct span history, struct span bytes, int level)
{
    ZSTD_CCtx *context = must_have(ZSTD_createCCtx());
    const uint64_t size = size_by(context, history, bytes, level);
    ZSTD_freeCCtx(context);
    return size;
}

/* The stored bytes that were used up to an offset in the decoded ones. */
struct cut {
    uint64_t offset; /* first, for compare_numbers */
    double before;
};

/* In order, from 0 to the end. */
struct stream_costs {
    struct cut *items;
    size_t count, capacity;
};

static void cut_at_members(struct stream_costs *cuts, const struct node *node)
{
    for (size_t i = 0; i < node_child_count(node); i++) {
        const struct node *child = node_child(node, i);
        if (!node_is_program(child) || node_is_file(child))
            continue;
        PUSH(cuts, ((struct cut){.offset = child->at.offset}));
        PUSH(cuts, ((struct cut){.offset = extent_end(child->at)}));
    }
}

static struct stream_costs *cut_stream(struct node *space)
{
    const uint64_t size = space_size(space), step = size > SMALL_STREAM ? LARGE_STEP : SMALL_STEP;
    struct stream_costs all = {0};
    for (uint64_t offset = 0; offset < size; offset += step)
        PUSH(&all, ((struct cut){.offset = offset}));
    PUSH(&all, ((struct cut){.offset = size}));
    cut_at_members(&all, space);
    sort_array(all.items, all.count, sizeof *all.items, compare_numbers);
    struct stream_costs *kept = store_allocate(space->document->store, sizeof *kept);
    kept->items = store_allocate(space->document->store, all.count * sizeof *all.items);
    for (size_t i = 0; i < all.count && all.items[i].offset <= size; i++)
        if (!i || all.items[i].offset != all.items[i - 1].offset)
            kept->items[kept->count++] = all.items[i];
    free(all.items);
    return kept;
}

struct costing {
    const struct task *task;
    const struct lease *stored;
    ZSTD_CCtx *context;
    struct stream_costs *cuts; /* those after `settled` have the weight of their piece for now */
    size_t settled, passed;
    uint64_t decoded, consumed;
    uint64_t member_start; /* the last cut that was not at a step */
};

static void settle(struct costing *costing, size_t end)
{
    struct cut *cuts = costing->cuts->items;
    double weight = 0;
    for (size_t i = costing->settled + 1; i <= end; i++)
        weight += cuts[i].before;
    const double cost = (double)costing->consumed - cuts[costing->settled].before;
    for (size_t i = costing->settled + 1; i <= end; i++)
        cuts[i].before = cuts[i - 1].before + (weight > 0 ? cost * cuts[i].before / weight : 0);
    costing->settled = end;
}

static bool on_progress(void *context, uint64_t consumed)
{
    struct costing *costing = context;
    const struct cut *cuts = costing->cuts->items;
    if (consumed && cuts[costing->passed].offset - cuts[costing->settled].offset >= STRETCH)
        settle(costing, costing->passed);
    costing->consumed += consumed;
    lease_passed(costing->stored, consumed);
    return !task_is_cancelled(costing->task);
}

static double weight_of(ZSTD_CCtx *context, struct span piece, uint64_t sample_size)
{
    enum { FRAME_HEADERS = 9, RUN = 9 }; /* a run of one byte takes next to nothing in a stream */
    const struct span sample = span_slice(piece, 0, sample_size);
    const uint64_t size = size_by(context, (struct span){0}, sample, 1) - FRAME_HEADERS;
    const uint64_t net = size < sample.size ? max_u64(size, RUN + 1) - RUN : size;
    return (double)net * (double)piece.size / (double)sample.size;
}

static bool on_output(void *context, struct span bytes)
{
    struct costing *costing = context;
    while (bytes.size && costing->passed + 1 < costing->cuts->count) {
        struct cut *end = &costing->cuts->items[costing->passed + 1];
        const struct span piece = span_slice(bytes, 0, end->offset - costing->decoded);
        const bool is_deep = costing->decoded - costing->member_start > STRETCH;
        end->before += weight_of(costing->context, piece, is_deep ? SAMPLE : piece.size);
        costing->decoded += piece.size;
        costing->passed += costing->decoded == end->offset;
        if (costing->decoded == end->offset && end->offset % LARGE_STEP)
            costing->member_start = end->offset;
        bytes = span_from(bytes, piece.size);
    }
    return true;
}

static const void *derive_costs(struct task *task, struct node *space)
{
    struct lease stored;
    if (!lease_begin(task, node_stored(space), &stored))
        return NULL;
    struct costing costing = {task, &stored, must_have(ZSTD_createCCtx()),
                              .cuts = cut_stream(space)};
    struct stream stream = {.codec = node_codec(space),
                            .input = stored.bytes,
                            .on_progress = on_progress,
                            .on_output = on_output,
                            .context = &costing,
                            .goes_on = true};
    stream_measure(&task->codecs, &stream, space_size(space));
    settle(&costing, costing.cuts->count - 1);
    ZSTD_freeCCtx(costing.context);
    lease_end(&stored);
    return costing.cuts;
}

bool is_compressed_member(const struct node *node)
{
    return node->kind == KIND_FILE && codec_can_flow(node_codec(node)) && node_was_read(node);
}

static const struct derivation package_costs = {.applies = is_compressed_member,
                                                .derive = derive_costs};

const struct stream_costs *derive_stream_costs(struct task *task, struct node *space)
{
    if (!space || node_is_file(space) || !is_compressed_member(space) || !space->at.size)
        return NULL;
    node_derive(task, space, &package_costs);
    return node_derived(space, &package_costs);
}

double cost_before(const struct stream_costs *costs, uint64_t offset)
{
    const struct cut key = {.offset = offset};
    const size_t i = lower_bound(&key, costs->items, costs->count, sizeof key, compare_numbers);
    if (!i || i == costs->count)
        return i ? costs->items[i - 1].before : 0;
    const struct cut start = costs->items[i - 1], end = costs->items[i];
    const double part = (double)(offset - start.offset) / (double)(end.offset - start.offset);
    return start.before + (end.before - start.before) * part;
}
