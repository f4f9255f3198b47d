#include "src/size/zstd_sample.h"

#include "src/engine/lease.h"
#include "src/engine/packing.h"
#include "src/size/rollup.h"
#include "src/size/stream_costs.h"

/* A piece is twice the level's window, so that starting with no history matters little. */
#define PIECE (4 * MIB)
/* Of a larger file, about so many of the stored bytes are drawn. */
#define SAMPLE (96 * MIB)
#define MAX_HISTORY (32 * MIB)
#define SEED UINT64_C(0x9e3779b97f4a7c15)

/*
 * nvcc's --compress-mode=size is zstd's level 22, which is too slow for any but a few small
 * objects. Of large ones it leaves 61 to 72% of what level 3 does, in PyTorch, faiss, GROMACS and
 * llama.cpp.
 */
#define LARGE_OBJECT (MIB / 2)
#define SLOW_SAMPLE MIB
#define HIGH_LEVEL_LEAVES 0.68
/* An object that is already within this factor of the estimate has had the high level. */
#define ALREADY_SMALLEST 1.15

enum { LEVEL = 3, HIGH_LEVEL = 19, HISTORY_OBJECTS = 4 };

bool could_be_compressed(const struct node *object)
{
    const struct node *around = object->parent;
    return around && kind_info(node_kind(around))->zstd_cost && kind_is_object(node_kind(object)) &&
           node_was_read(object) &&
           (node_codec(around) == CODEC_NONE || is_compressed_member(around)) &&
           (!codec_is_tight(node_codec(object)) || node_kind(around) == KIND_FATBIN);
}

/* From 0 up to 1, by SplitMix64, so that the same file always gives the same sample. */
static double draw(uint64_t place, uint64_t piece)
{
    uint64_t x = (place + piece * PIECE * PIECE + 1) * SEED;
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return (double)(x >> 11) / (double)(UINT64_C(1) << 53);
}

static double chance_in(struct node *object, uint64_t sample)
{
    return (double)sample / (double)max_u64(space_size(node_space(object)), sample);
}

/* Clang compresses a bundle as a whole, so an object gains from those for other GPUs before it. */
static uint64_t history_of(struct node *object)
{
    if (node_kind(object->parent) != KIND_BUNDLE || node_codec(object) != CODEC_NONE)
        return 0;
    const uint64_t before = object->at.offset - node_contents(object->parent).at.offset;
    return min_u64(before, min_u64(HISTORY_OBJECTS * object->at.size, MAX_HISTORY));
}

static const void *derive_sample(struct task *task, struct node *object)
{
    const uint64_t history = history_of(object);
    struct place place = node_contents(object);
    place.at = (struct extent){place.at.offset - history, place.at.size + history};
    struct lease lease;
    if (!lease_begin(task, place, &lease))
        return NULL;
    const double chance = chance_in(object, SAMPLE);
    struct zstd_sample *sample = store_allocate(object->document->store, sizeof *sample);
    *sample = (struct zstd_sample){.in_package = cost_in_package(task, object)};
    for (uint64_t i = 0; history + i * PIECE < lease.bytes.size && !task_is_cancelled(task); i++) {
        if (draw(object->at.offset, i) >= chance)
            continue;
        const struct span piece = span_slice(lease.bytes, history + i * PIECE, PIECE),
                          before = span_slice(lease.bytes, i * PIECE, history);
        sample->before += (uint64_t)((double)piece.size / chance);
        sample->after += (uint64_t)((double)zstd_size(before, piece, LEVEL) / chance);
        lease_passed(&lease, piece.size);
    }
    if (node_kind(object->parent) == KIND_FATBIN && lease.bytes.size < LARGE_OBJECT &&
        !task_is_cancelled(task) && draw(object->at.offset, 0) < chance_in(object, SLOW_SAMPLE))
        sample->smallest = zstd_size((struct span){0}, lease.bytes, HIGH_LEVEL);
    lease_end(&lease);
    return sample;
}

static void pack_sample(struct text *out, const struct node *object, const void *facts)
{
    (void)object;
    const struct zstd_sample *sample = facts;
    pack_number(out, sample->before);
    pack_number(out, sample->after);
    pack_number(out, sample->smallest);
    pack_number(out, sample->in_package + 1);
}

static const void *unpack_sample(struct node *object, struct reader *in, uint32_t version)
{
    struct zstd_sample *sample = store_allocate(object->document->store, sizeof *sample);
    sample->before = read_varint(in);
    sample->after = read_varint(in);
    sample->smallest = version > 1 ? read_varint(in) : 0;
    sample->in_package = version > 1 ? read_varint(in) - 1 : UNKNOWN;
    return sample;
}

const struct derivation zstd_samples = {.applies = could_be_compressed,
                                        .derive = derive_sample,
                                        .record_name = "zstd",
                                        .pack = pack_sample,
                                        .unpack = unpack_sample};

const struct zstd_sample *zstd_sample_of(const struct node *object)
{
    return node_derived(object, &zstd_samples);
}

static double size_at_level_3(const struct zstd_sample *sample, struct node *object)
{
    return (double)node_decoded_size(object) * (double)sample->after / (double)sample->before;
}

/* What the high level leaves of level 3's size, in the small objects for which both were tried. */
static double high_level_leaves_of_small(const struct nodes *objects)
{
    double high = 0, low = 0;
    for (size_t i = 0; i < objects->count; i++) {
        const struct zstd_sample *sample = zstd_sample_of(objects->items[i]);
        if (sample->smallest && sample->before) {
            high += (double)sample->smallest;
            low += size_at_level_3(sample, objects->items[i]);
        }
    }
    return low > 0 ? high / low : HIGH_LEVEL_LEAVES;
}

uint64_t zstd_estimate(const struct nodes *objects)
{
    const double of_small = high_level_leaves_of_small(objects);
    double all = 0, drawn = 0, after = 0;
    for (size_t i = 0; i < objects->count; i++) {
        struct node *object = objects->items[i];
        const struct zstd_sample *sample = zstd_sample_of(object);
        const double stored = (double)object->at.size;
        all += stored;
        if (!sample->before)
            continue;
        double size = size_at_level_3(sample, object);
        if (sample->smallest)
            size = (double)sample->smallest;
        else if (node_kind(object->parent) == KIND_FATBIN)
            size *= node_decoded_size(object) < LARGE_OBJECT ? of_small : HIGH_LEVEL_LEAVES;
        if (size > stored ||
            (codec_is_tight(node_codec(object)) && size * ALREADY_SMALLEST > stored))
            size = stored;
        const double weight =
            (double)sample->before / (double)max_u64(node_decoded_size(object), 1);
        drawn += stored * weight;
        after += size * weight;
    }
    return (uint64_t)(after < drawn ? all * after / drawn : all);
}
