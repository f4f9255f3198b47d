#include "src/isa/lane_costs.h"

enum { MAX_ALIGNMENT = 256, REMEMBERED_COSTS = 64 };

/* All that a cost follows from. */
struct pattern {
    const struct memory_model *model;
    vector_id vector, steps, off;
    uint8_t bytes, start; /* the constant's low bits */
    uint8_t roundness;    /* of the rest, up to the model's unit */
    bool is_flipped;
};

struct remembered_cost {
    struct pattern pattern;
    struct lane_access access;
};

struct lane_costs lane_costs_begin(struct thread_vectors *vectors, uint32_t threads)
{
    return (struct lane_costs){
        vectors, threads,
        arena_allocate(vectors->arena, REMEMBERED_COSTS, sizeof(struct remembered_cost))};
}

/* ---- What one warp's access costs ---- */

struct warp {
    uint32_t addresses[MAX_WARP_SIZE];
    uint64_t active;
};

struct tally {
    uint32_t needed, ideal;
};

/* Sorts those lanes' addresses by insertion, as most are in order already. Returns their count. */
static size_t sorted_addresses(const struct warp *warp, uint64_t lanes, uint32_t *sorted)
{
    size_t count = 0;
    for (; lanes; lanes &= lanes - 1) {
        const uint32_t address = warp->addresses[__builtin_ctzll(lanes)];
        size_t place = count++;
        for (; place && sorted[place - 1] > address; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = address;
    }
    return count;
}

static struct tally tally_group(const struct pattern *pattern, const uint32_t *sorted, size_t count,
                                uint32_t offset)
{
    const struct memory_model *model = pattern->model;
    unsigned shift = (unsigned)__builtin_ctz(model->unit), banks = model->banks;
    uint32_t low_bits = pattern->bytes;
    for (size_t i = 0; i < count; i++)
        low_bits |= sorted[i] + offset;
    for (; banks > 1 && !(low_bits >> shift & 1) && !(low_bits & (model->unit - 1U)); banks /= 2)
        shift++; /* neighbouring banks always go together, so they count as one */
    const unsigned last_bank = banks - 1U;
    uint16_t in_bank[MAX_WARP_SIZE] = {0};
    uint32_t units = 0, most = 0, bytes = 0;
    uint64_t next_unit = 0, next_byte = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t start = (uint64_t)sorted[i] + offset, end = start + pattern->bytes;
        uint64_t unit = model->is_exclusive ? start >> shift : max_u64(start >> shift, next_unit);
        for (; unit << shift < end; unit++, units++)
            if (banks)
                most = (uint32_t)max_u64(most, ++in_bank[unit & last_bank]);
        next_unit = unit;
        bytes += (uint32_t)(end - max_u64(start, next_byte));
        next_byte = end;
    }
    if (banks)
        return (struct tally){most, (units + last_bank) / banks};
    return (struct tally){units, (bytes + model->unit - 1) >> shift};
}

/* Whether each lane shares its address with lane ^ 1, or each with lane ^ 2. */
static bool lanes_pair_up(const struct warp *warp, uint32_t warp_size)
{
    for (unsigned distance = 1; distance <= 2; distance++) {
        bool is_paired = true;
        for (unsigned lane = 0; is_paired && lane < warp_size; lane++)
            is_paired = !(warp->active >> lane & warp->active >> (lane ^ distance) & 1) ||
                        warp->addresses[lane] == warp->addresses[lane ^ distance];
        if (is_paired)
            return true;
    }
    return false;
}

/* The best over all that the rest may add. Sets `may_be_worse` if they are not all alike. */
static struct tally tally_warp(const struct pattern *pattern, const struct warp *warp,
                               uint32_t warp_size, bool *may_be_worse)
{
    enum { MOST_OFFSETS = 8 };
    const struct memory_model *model = pattern->model;
    const uint32_t natural = pattern->bytes & -pattern->bytes;
    const uint32_t step =
        (uint32_t)max_u64(max_u64(pattern->roundness, natural), model->unit / MOST_OFFSETS);
    const uint32_t first = -warp->addresses[__builtin_ctzll(warp->active)] & (step - 1) &
                           -(uint32_t)pattern->roundness;
    const size_t offsets = max_u64(model->unit / step, 1);
    const size_t joined = model->joins_pairs && lanes_pair_up(warp, warp_size);
    struct tally tallies[MOST_OFFSETS] = {{0}};
    for (size_t i = 0; i + joined < MAX_LANE_GROUPS && model->groups[i]; i += 1 + joined) {
        uint32_t sorted[MAX_WARP_SIZE];
        const uint64_t lanes = warp->active & (model->groups[i] | model->groups[i + joined]);
        const size_t count = sorted_addresses(warp, lanes, sorted);
        for (size_t k = 0; count && k < offsets; k++) {
            const struct tally tally =
                tally_group(pattern, sorted, count, first + (uint32_t)k * step);
            tallies[k].needed += tally.needed;
            tallies[k].ideal += tally.ideal;
        }
    }
    struct tally best = tallies[0];
    *may_be_worse |=
        (pattern->roundness < step && natural < step) || (pattern->is_flipped && offsets > 1);
    for (size_t k = 1; k < offsets; k++) {
        *may_be_worse |= tallies[k].needed != best.needed;
        best = tallies[k].needed < best.needed ? tallies[k] : best;
    }
    return best;
}

/* Sets the access's lanes, places and stride from one warp. */
static void describe_warp(const struct warp *warp, struct lane_access *access)
{
    uint32_t sorted[MAX_WARP_SIZE];
    const size_t count = sorted_addresses(warp, warp->active, sorted);
    access->lanes = access->places = (uint8_t)count;
    for (size_t i = 1; i < count; i++)
        access->places = (uint8_t)(access->places - (sorted[i] == sorted[i - 1]));
    access->stride_kind = STRIDE_CONSTANT;
    access->stride = 0;
    uint32_t before = warp->addresses[__builtin_ctzll(warp->active)], lead = 0;
    for (uint64_t left = warp->active; left; left &= left - 1) {
        const uint32_t address = warp->addresses[__builtin_ctzll(left)];
        const int32_t distance = (int32_t)(address - before);
        before = address;
        if (!distance)
            continue;
        if (access->stride && distance != access->stride)
            access->stride_kind = STRIDE_UNEVEN;
        if (!lead) /* Boyer and Moore's vote for a majority */
            access->stride = distance;
        lead = distance == access->stride ? lead + 1 : lead - 1;
    }
}

/* ---- What a block's accesses cost ---- */

/* Addresses are moved to the middle of the range, by a multiple of any row of banks. */
static void read_warp(const struct lane_costs *costs, const struct pattern *pattern, uint32_t first,
                      struct warp *warp)
{
    const struct thread_vectors *vectors = costs->vectors;
    const uint32_t *numbers =
        vector_numbers(vectors, pattern->steps ? pattern->steps : pattern->vector) + first;
    const uint32_t *off = vector_numbers(vectors, pattern->off) + first;
    const uint32_t origin = (numbers[0] & -(uint32_t)MAX_ALIGNMENT) + (UINT32_C(1) << 31);
    const uint32_t lanes = (uint32_t)min_u64(vectors->warp_size, costs->threads - first);
    uint64_t served = pattern->model ? 0 : UINT64_MAX;
    for (size_t i = 0; pattern->model && i < MAX_LANE_GROUPS; i++)
        served |= pattern->model->groups[i];
    warp->active = UINT64_MAX >> (64 - lanes) & served;
    for (uint32_t i = 0; i < vectors->warp_size; i++)
        warp->addresses[i] = numbers[i] + pattern->start - origin;
    for (uint32_t i = 0; pattern->off && i < lanes; i++)
        warp->active &= ~((uint64_t)(off[i] != 0) << i);
}

/* Whether it is the other one, moved by whole units. */
static bool costs_the_same(const struct warp *a, const struct warp *b,
                           const struct pattern *pattern, uint32_t warp_size)
{
    const uint32_t distance = a->addresses[0] - b->addresses[0];
    uint32_t differences = pattern->model ? distance & (pattern->model->unit - 1U) : 0;
    for (uint32_t i = 0; i < warp_size; i++)
        differences |= a->addresses[i] - b->addresses[i] - distance;
    return a->active == b->active && !differences;
}

static struct lane_access cost_pattern(const struct lane_costs *costs,
                                       const struct pattern *pattern)
{
    const uint32_t warp_size = costs->vectors->warp_size;
    const bool is_costed = pattern->model && !pattern->steps;
    struct lane_access access = {.gap = COST_NO_LANES};
    struct warp warp = {0}, last = {0};
    struct tally tally = {0, 1}, worst = {0, 1};
    bool may_be_worse = false;
    for (uint32_t first = 0; first < costs->threads; first += warp_size) {
        read_warp(costs, pattern, first, &warp);
        if (!warp.active)
            continue;
        if (!costs_the_same(&warp, &last, pattern, warp_size)) {
            last = warp;
            if (is_costed)
                tally = tally_warp(pattern, &warp, warp_size, &may_be_worse);
            const int order = compare_u64((uint64_t)tally.needed * worst.ideal,
                                          (uint64_t)worst.needed * tally.ideal);
            struct lane_access told = access;
            if (order >= 0)
                describe_warp(&warp, &told);
            if (order > 0 || told.places > access.places ||
                (told.places == access.places && told.lanes > access.lanes)) {
                worst = tally;
                access = told;
            }
        }
        access.gap = pattern->steps ? COST_BY_STRIDE : COST_NO_MODEL;
        if (is_costed) {
            access.gap = COST_KNOWN;
            access.needed = (uint16_t)(access.needed + tally.needed);
            access.ideal = (uint16_t)(access.ideal + tally.ideal);
        }
    }
    access.assumes = may_be_worse ? ASSUMES_ALIGNED : 0;
    if (pattern->steps && access.lanes)
        access.stride_kind = STRIDE_SCALED;
    else if (pattern->is_flipped && access.places > 2)
        access.stride_kind = STRIDE_UNEVEN;
    return access;
}

static void keep_if_equal(struct lane_access *access, struct lane_access other, enum cost_gap why)
{
    if (other.gap || other.needed * access->ideal != access->needed * other.ideal) {
        access->gap = (uint8_t)why;
        access->needed = access->ideal = 0;
    }
}

static struct lane_access remembered_cost(struct lane_costs *costs, const struct pattern *pattern)
{
    const uint64_t hash = mix_symbols(
        (uint64_t)pattern->vector << 32 | (uint32_t)pattern->steps << 16 | pattern->off,
        (uint32_t)pattern->start << 16 | (uint32_t)pattern->bytes << 8 | pattern->roundness);
    struct remembered_cost *known = &costs->remembered[(hash >> 32) % REMEMBERED_COSTS];
    const struct pattern *other = &known->pattern;
    if (other->model != pattern->model || other->vector != pattern->vector ||
        other->steps != pattern->steps || other->off != pattern->off ||
        other->bytes != pattern->bytes || other->start != pattern->start ||
        other->roundness != pattern->roundness || other->is_flipped != pattern->is_flipped) {
        *known = (struct remembered_cost){*pattern, cost_pattern(costs, pattern)};
        if (pattern->model && pattern->model->rival && !known->access.gap) {
            struct pattern rival = *pattern;
            rival.model = pattern->model->rival;
            keep_if_equal(&known->access, cost_pattern(costs, &rival), COST_NO_MODEL);
        }
    }
    return known->access;
}

/* A swizzle only permutes banks or sectors, so it changes no cost. */
static struct lane_access cost_in(struct lane_costs *costs, const struct lowered_access *lowered,
                                  const struct memory_model *model,
                                  const struct lane_value *address, vector_id off)
{
    const uint32_t unit = model ? model->unit : 1;
    const uint32_t bits =
        (address->pointer && lowered->space == IN_SHARED ? 1 : address->bits) | unit;
    struct pattern pattern = {.model = model,
                              .vector = address->vector,
                              .steps = address->steps,
                              .off = off,
                              .bytes = (uint8_t)max_u64(lowered->bytes, 1),
                              .start = (uint8_t)(address->constant & (unit - 1)),
                              .roundness = (uint8_t)(bits & -bits),
                              .is_flipped = address->flips};
    if (address->rest == REST_VARYING)
        pattern.vector = 0;
    struct lane_access access = remembered_cost(costs, &pattern);
    if (access.gap == COST_BY_STRIDE && access.places == 1) {
        pattern.steps = 0; /* the active lanes all have the same multiple */
        access = remembered_cost(costs, &pattern);
    }
    /* One lane's cost is the same at any address. */
    if (address->rest == REST_VARYING && access.gap != COST_NO_LANES && access.lanes > 1)
        access = (struct lane_access){.gap = address->gap, .lanes = access.lanes};
    return access;
}

/* Sets the access's base, offset, alignment, pointer and factor. */
static void describe_address(const struct thread_vectors *vectors, const struct lane_value *address,
                             struct lane_access *access)
{
    const bool is_scaled = access->stride_kind == STRIDE_SCALED;
    access->is_scaled_by_parameters =
        is_scaled && !(address->factor_origins & (FROM_DATA | FROM_LOOP));
    access->has_unit_term = is_scaled && (address->vector || (address->origins & FROM_COUNTER));
    access->factor = (uint16_t)((is_scaled ? address->factor % SOME_POINTER : 0) - 1);
    access->pointer =
        (uint16_t)((access->space == IN_GLOBAL ? address->pointer % SOME_POINTER : 0) - 1);
    access->base = mix_symbols(address->symbol, vectors->all.items[address->vector].hash);
    access->offset = (int32_t)address->constant;
    uint32_t bits =
        address->bits | address->flips | vectors->all.items[address->vector].bits | MAX_ALIGNMENT;
    if (address->pointer && access->space == IN_SHARED)
        bits = 1;
    access->alignment = (uint16_t)(bits & -bits);
}

struct lane_access cost_of_access(struct lane_costs *costs, const struct lowered_access *lowered,
                                  const struct lane_value *low, const struct lane_value *high,
                                  const struct lane_value *active)
{
    struct lane_value address = value_as_number(costs->vectors, low);
    if (value_is_uniform(costs->vectors, low) && high->form != FORM_BALLOT &&
        !value_is_uniform(costs->vectors, high))
        make_varying(&address, worse_gap(high->gap, COST_BY_OPERATION));
    if (address.origins & FROM_TRIP_COUNT)
        make_varying(&address, worse_gap(address.gap, COST_BY_PARAMETER));
    const vector_id off = threads_without(costs->vectors, active);
    struct lane_access access = cost_in(costs, lowered, lowered->model, &address, off);
    access.space = (uint8_t)lowered->space;
    if (lowered->space == IN_GENERIC && address.pointer && high->pointer)
        access.space = IN_GLOBAL;
    else if (lowered->space == IN_GENERIC && !access.gap)
        keep_if_equal(&access, cost_in(costs, lowered, lowered->shared_model, &address, off),
                      COST_BY_SPACE);
    access.assumes |= address.assumes | active->assumes;
    if (truth_parts_lanes(costs->vectors, active))
        access.assumes |= ASSUMES_ALL_LANES;
    describe_address(costs->vectors, &address, &access);
    return access;
}
