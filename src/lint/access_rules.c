#include "src/lint/access_rules.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/code/accesses.h"
#include "src/tree/triton.h"

enum { WIDEST_ACCESS = 16, SECTOR = 32, CACHE_LINE = 128 };
/* A further bit of `assumes`: the cost comes from a report. */
enum { IS_MEASURED = 1 << 7 };

/* ---- What lies beside an access ---- */

struct neighbours {
    uint32_t run;  /* the adjacent bytes that the thread reaches, anywhere in the code */
    uint8_t wider; /* the bytes of one access that could stand for it and for others; or 0 */
};

struct sorted_access {
    const struct lane_access *access;
    uint64_t place; /* its block and its guard, or 0 where those do not matter */
};

static int compare_bases(const struct sorted_access *a, const struct sorted_access *b)
{
    if (a->access->base != b->access->base)
        return compare_u64(a->access->base, b->access->base);
    if (a->place != b->place)
        return compare_u64(a->place, b->place);
    return a->access->action - b->access->action;
}

static int by_address(const void *left, const void *right)
{
    const struct sorted_access *a = left, *b = right;
    const int order = compare_bases(a, b);
    if (order)
        return order;
    return (a->access->offset > b->access->offset) - (a->access->offset < b->access->offset);
}

static uint32_t constant_stride(const struct lane_access *access)
{
    return access->stride_kind == STRIDE_CONSTANT ? (uint32_t)llabs(access->stride) : 0;
}

/*
 * The alignment that an array of structs leaves to an address, if one is among the last steps that
 * made it. Those of 210 bytes, say, lie only at multiples of 2.
 */
static uint32_t struct_alignment(const struct linted *code, const uint32_t *from, size_t count,
                                 unsigned steps)
{
    uint32_t bits = WIDEST_ACCESS;
    for (size_t i = 0; steps && i < count; i++) {
        if (from[i] == NO_WRITER || !handles_bits(&code->code[from[i]]))
            continue;
        const struct inputs *inputs = &code->inputs[from[i]];
        uint32_t size = inputs->immediate;
        if (!size && inputs->from[1] != NO_WRITER && !code->inputs[inputs->from[1]].reads_outside &&
            code->inputs[inputs->from[1]].from[0] == NO_WRITER)
            size = code->inputs[inputs->from[1]].immediate; /* it was put in a register */
        if ((size & (size - 1)) && idiom_at(code, from[i]) == IDIOM_HIGH_PRODUCT)
            bits |= size;
        bits |= struct_alignment(code, inputs->from, VALUE_INPUTS, steps - 1);
    }
    return bits & -bits;
}

/*
 * The widest aligned piece of a run that holds the access and more. If the lanes' runs follow each
 * other, as in `row * n + 4 * threadIdx.x`, an author can see to it that they start aligned.
 */
static uint8_t widest_around(struct linted *code, const struct lane_access *access, int64_t start,
                             int64_t end)
{
    enum { STEPS = 4 };
    const uint32_t stride = constant_stride(access);
    uint64_t alignment = access->alignment;
    if (stride == end - start && stride > access->bytes && (stride & -stride) > alignment) {
        trace_inputs(code);
        const uint32_t *address = code->inputs[access->index].from + VALUE_INPUTS,
                       bits = stride | struct_alignment(code, address, ADDRESS_INPUTS, STEPS);
        alignment = bits & -bits;
    }
    for (int64_t width = (int64_t)min_u64(WIDEST_ACCESS, alignment); width > access->bytes;
         width /= 2) {
        const int64_t from = access->offset & -width;
        if (from >= start && from + width <= end && access->offset + access->bytes <= from + width)
            return (uint8_t)width;
    }
    return 0;
}

static void find_runs(struct linted *code, struct sorted_access *sorted, size_t count,
                      bool is_by_place)
{
    sort_array(sorted, count, sizeof *sorted, by_address);
    for (size_t first = 0, last = 0; first < count; first = last) {
        const int64_t start = sorted[first].access->offset;
        int64_t end = start;
        for (; last < count && !compare_bases(&sorted[first], &sorted[last]) &&
               sorted[last].access->offset <= end;
             last++) {
            const int64_t reach = (int64_t)sorted[last].access->offset + sorted[last].access->bytes;
            end = reach > end ? reach : end;
        }
        for (size_t i = first; i < last; i++) {
            struct neighbours *found = &code->neighbours[sorted[i].access - code->accesses.items];
            if (is_by_place)
                found->wider = widest_around(code, sorted[i].access, start, end);
            else
                found->run = (uint32_t)min_u64((uint64_t)(end - start), UINT32_MAX);
        }
    }
}

/* What the hardware has counted stands in for what was worked out, and rests on no assumption. */
static void take_measured_cost(const struct linted *code, struct lane_access *access)
{
    enum { IDEAL = 256 };
    const struct measure *measure =
        measure_at(&code->decoded->measures, code->code[access->index].offset);
    if (access->space == IN_GENERIC && !measure->shared.ideal != !measure->global.ideal)
        access->space = measure->shared.ideal ? IN_SHARED : IN_GLOBAL;
    const struct transactions counted =
        access->space == IN_SHARED ? measure->shared : measure->global;
    if (!counted.ideal)
        return;
    const double cost = (double)counted.needed / (double)counted.ideal;
    if (access->gap || (access->assumes & ASSUMES_BLOCK)) {
        access->stride_kind = STRIDE_UNKNOWN;
        access->places = UINT8_MAX;
    }
    access->gap = COST_KNOWN;
    access->assumes = IS_MEASURED;
    access->ideal = IDEAL;
    access->needed = cost < UINT8_MAX ? (uint16_t)(cost * IDEAL) : UINT16_MAX;
}

void survey_accesses(struct linted *code)
{
    code->accesses = kernel_accesses(code->arena, code->decoded, code->bytes, code->cancel);
    code->neighbours = arena_allocate(code->arena, code->accesses.count, sizeof *code->neighbours);
    struct sorted_access *sorted =
        arena_allocate(code->arena, code->accesses.count, sizeof *sorted);
    size_t count = 0;
    for (uint32_t i = 0; i < code->accesses.count; i++) {
        struct lane_access *access = &code->accesses.items[i];
        if (code->decoded->measures.count)
            take_measured_cost(code, access);
        const uint64_t block = code->block_of[access->index];
        if (access->space == IN_GLOBAL)
            sorted[count++] =
                (struct sorted_access){access, block << 8 | code->code[access->index].guard};
    }
    find_runs(code, sorted, count, true);
    for (size_t i = 0; i < count; i++)
        sorted[i].place = 0;
    find_runs(code, sorted, count, false);
}

/* ---- What the messages share ---- */

/* The first word of evidence holds these. */
enum {
    SAYS_BLOCK = 1 << 0,
    SAYS_LANES = 1 << 1,
    SAYS_STORE = 1 << 2,
    SAYS_MEASURED = 1 << 3,
    BYTES_SHIFT = 8
};

static uint32_t traits_of(const struct lane_access *access)
{
    uint32_t traits = (uint32_t)access->bytes << BYTES_SHIFT;
    traits |= access->assumes & ASSUMES_BLOCK ? SAYS_BLOCK : 0;
    traits |= access->assumes & ASSUMES_ALL_LANES ? SAYS_LANES : 0;
    traits |= access->assumes & IS_MEASURED ? SAYS_MEASURED : 0;
    return traits | (access->action == DOES_LOAD ? 0 : SAYS_STORE);
}

static const char *access_noun(uint32_t traits)
{
    return traits & SAYS_STORE ? "store" : "load";
}

/* Where lanes share an address or a row, a stride is that between their groups. */
static bool has_groups(const struct lane_access *access)
{
    return access->places < access->lanes;
}

static const char *lanes_noun(bool are_grouped)
{
    return are_grouped ? "groups of lanes" : "lanes";
}

static void add_assumptions(struct text *out, const struct linted *code, uint32_t traits)
{
    if (traits & SAYS_BLOCK)
        text_print(out,
                   " (assuming that a %s spans only threadIdx.x; --block sets the real block size)",
                   code->isa->idioms->warp);
    if (traits & SAYS_MEASURED)
        text_put(out, " (as measured)");
    if (traits & SAYS_LANES)
        text_put(out, " (assuming that all lanes are active)");
}

/* In whole times the least, rounded down; 0 if it is not known. */
static uint32_t times_ideal(const struct lane_access *access)
{
    return access->gap || !access->ideal ? 0 : access->needed / access->ideal;
}

/* Only a note, if it is not sure which lanes take part. */
static uint8_t level_of(const struct lane_access *access, bool is_large)
{
    if (access->assumes & ASSUMES_ALL_LANES)
        return LEVEL_NOTE;
    return is_large ? LEVEL_WARNING : LEVEL_WARNING_IN_LOOP;
}

/* ---- bank-conflict ---- */

enum { BANKS = 32, ROW_OF_BANKS = 4 * BANKS };

/* The bytes that make a stride an odd number of elements or banks; 0 if it is one or less. */
static uint32_t padding_for(uint32_t stride, uint32_t bytes)
{
    const uint32_t unit = (uint32_t)max_u64(bytes, 4);
    return stride > unit ? (3 * unit - stride % (2 * unit)) % (2 * unit) : 0;
}

static void explain_conflict(struct text *out, const struct linted *code, const uint32_t *evidence)
{
    const uint32_t traits = evidence[0], ways = evidence[1], stride = evidence[2];
    const char *count = ways ? arena_print(out->arena, "%" PRIu32, ways) : "several";
    if (stride)
        text_print(out, "%s are %" PRIu32 " bytes apart, so %s of them hit the same bank",
                   lanes_noun(evidence[3]), stride, count);
    else
        text_print(out, "%s lanes hit the same bank", count);
    text_print(out, ", and this %s %s takes %s times as long; ", code->isa->idioms->shared_memory,
               access_noun(traits), count);
    const uint32_t padding = padding_for(stride, traits >> BYTES_SHIFT);
    if (padding)
        text_print(out, "pad each row by %s", format_count(out->arena, padding, "byte"));
    else
        text_print(out, "pad the rows until one %s's rows fall in different banks",
                   code->isa->idioms->warp);
    text_put(out, ", or swizzle the column with an XOR of the row");
    /* One gap for each round of the banks serves all the strides of a tree. */
    if (padding && ROW_OF_BANKS % stride == 0)
        text_print(out, "; in a one-dimensional array, add that padding after every %d bytes",
                   ROW_OF_BANKS);
    add_assumptions(out, code, traits);
}

/* A copy has two accesses, and one cure serves both. */
static bool is_narrow_copy(const struct linted *code, size_t access)
{
    const struct lane_access *all = code->accesses.items;
    for (size_t i = access ? access - 1 : 0; i <= access + 1 && i < code->accesses.count; i++)
        if (all[i].index == all[access].index && code->neighbours[i].wider)
            return true;
    return false;
}

static void explain_halves(struct text *out, const struct linted *code, const uint32_t *evidence)
{
    const uint32_t bytes = evidence[0] >> BYTES_SHIFT;
    text_print(out,
               "this %s %s moves each lane's %" PRIu32 " bytes in two halves, each of which uses "
               "only half of the banks; align the array to %" PRIu32 " bytes",
               code->isa->idioms->shared_memory, access_noun(evidence[0]), 2 * bytes, 2 * bytes);
}

/* As with ds_read2_b64: the instruction's other access fills the gaps between the lanes. */
static bool is_half(const struct linted *code, const struct lane_access *access)
{
    const struct lane_access *all = code->accesses.items;
    const struct lane_access *other =
        access > all && access[-1].index == access->index ? access - 1 : access + 1;
    return other < all + code->accesses.count && other->index == access->index &&
           other->base == access->base &&
           llabs((int64_t)other->offset - access->offset) == access->bytes &&
           llabs(access->stride) == 2LL * access->bytes && times_ideal(access) == 2;
}

/* A guarded store of zeros pads a tile at the edge of a matrix, and so is mostly switched off. */
static bool pads_tile(struct linted *code, const struct lane_access *access)
{
    if (access->action != DOES_STORE || code->code[access->index].guard == GUARD_NONE ||
        code->code[access->index].class != CLASS_SHARED)
        return false;
    trace_inputs(code);
    return code->inputs[access->index].from[0] == NO_WRITER;
}

/* A block of at most 64 threads that uses y is most often 8 by 8, whatever was assumed. */
static bool has_short_rows(const struct linted *code, const struct lane_access *access)
{
    return (access->assumes & ASSUMES_BLOCK) &&
           node_figures(code->decoded->kernel)->of[FIGURE_MAX_THREADS] <= 64;
}

/* Lanes a whole row of banks apart meet however they are grouped, so that needs no model. */
static bool takes_column(const struct lane_access *access)
{
    return access->gap == COST_NO_MODEL && access->places == access->lanes &&
           access->lanes >= BANKS && access->stride_kind == STRIDE_CONSTANT &&
           access->stride % ROW_OF_BANKS == 0;
}

static void explain_column(struct text *out, const struct linted *code, const uint32_t *evidence)
{
    text_print(out,
               "the stride between lanes is %s times a run-time value, so lanes hit the same bank "
               "whenever it is an even number of elements; make consecutive lanes access "
               "consecutive elements, or give the rows an odd length",
               format_count(code->arena, evidence[1], "byte"));
    add_assumptions(out, code, evidence[0]);
}

void find_bank_conflicts(struct linted *code)
{
    static const struct cause conflict = {RULE_BANK_CONFLICT, .explain = explain_conflict},
                              halves = {RULE_BANK_CONFLICT, .explain = explain_halves},
                              column = {RULE_BANK_CONFLICT, .explain = explain_column};
    enum { MANY_WAYS = 8 };
    for (size_t i = 0; i < code->accesses.count; i++) {
        const struct lane_access *access = &code->accesses.items[i];
        const uint32_t ways = takes_column(access) ? MANY_WAYS : times_ideal(access);
        if (access->space == IN_SHARED && access->gap && access->stride_kind == STRIDE_SCALED &&
            access->places == access->lanes && access->lanes >= MANY_WAYS)
            flag(code, (struct flagged){access->index,
                                        &column,
                                        LEVEL_NOTE,
                                        4,
                                        {traits_of(access), (uint32_t)llabs(access->stride)}});
        /* Atomics on one address take turns, wherever that lies. */
        const bool contends = access->action == DOES_ATOMIC && has_groups(access);
        if (access->space != IN_SHARED || ways <= 1 || contends || is_narrow_copy(code, i) ||
            pads_tile(code, access))
            continue;
        struct flagged flagged = {
            access->index,
            is_half(code, access) ? &halves : &conflict,
            level_of(access, ways >= MANY_WAYS),
            (uint16_t)(2 * ways),
            {traits_of(access), times_ideal(access), constant_stride(access), has_groups(access)}};
        /* A slight conflict is gone in a block whose rows are shorter than was assumed, and no warp
         * waits for that of a copy. */
        const bool is_doubtful = (access->assumes & ASSUMES_BLOCK) ||
                                 code->code[access->index].class == CLASS_ASYNC_COPY;
        /* Rows that are padded, as in `s[i + i / 8]`, wrap round the banks. */
        const bool is_padded = ways == 2 && access->stride_kind == STRIDE_UNEVEN &&
                               llabs(access->stride) <= access->bytes &&
                               access->places == access->lanes;
        if (flagged.cause == &halves || (ways < MANY_WAYS && is_doubtful) || is_padded ||
            has_short_rows(code, access))
            flagged.level = LEVEL_NOTE;
        flag(code, flagged);
    }
}

/* ---- uncoalesced ---- */

/* Triton chooses the width itself, by what it knows of the address. */
#define TRITON_CURE                                                                                \
    "tell Triton that the pointer, the strides and the mask's bound are multiples of 16, by "      \
    "padding the tensor or with tl.multiple_of"

#define COALESCING_CURE "index consecutive elements with threadIdx.x, or stage a tile in %s"

/* An ordinary load of floats takes half as many for a warp. */
enum { MANY_SECTORS = 8 };

static void explain_apart(struct text *out, const struct linted *code, const uint32_t *evidence)
{
    const uint32_t traits = evidence[0], times = evidence[1], stride = evidence[2];
    if (stride)
        text_print(out, "%s are %" PRIu32 " bytes apart", lanes_noun(evidence[3]), stride);
    else
        text_put(out, "lanes are scattered");
    text_print(out,
               ", so this %" PRIu32 "-byte global %s touches %" PRIu32
               " times the memory that it needs; ",
               traits >> BYTES_SHIFT, access_noun(traits), times);
    if (stride && stride <= WIDEST_ACCESS && node_triton(code->decoded->kernel))
        text_put(out, TRITON_CURE);
    else if (stride && stride < CACHE_LINE)
        text_print(out,
                   "if it accesses one member of each struct, use a struct of arrays; "
                   "otherwise " COALESCING_CURE,
                   code->isa->idioms->shared_memory);
    else
        text_print(out, COALESCING_CURE, code->isa->idioms->shared_memory);
    add_assumptions(out, code, traits);
}

static void explain_rows(struct text *out, const struct linted *code, const uint32_t *evidence)
{
    const uint32_t traits = evidence[0];
    text_print(
        out,
        "the stride between %s is %s times a parameter, so unless that is small, each %s's %" PRIu32
        "-byte global %s touches 32 bytes or more; " COALESCING_CURE,
        lanes_noun(evidence[2]), format_count(code->arena, evidence[1], "byte"),
        evidence[2] ? "group" : "lane", traits >> BYTES_SHIFT, access_noun(traits),
        code->isa->idioms->shared_memory);
    add_assumptions(out, code, traits);
}

/*
 * A parameter may well be 1, as in x[i * incx]. It is the length of a row if a column is added.
 * One that counts bytes is most often the size of an element.
 */
static void check_rows(struct linted *code, const struct lane_access *access, uint32_t run)
{
    static const struct cause rows = {RULE_UNCOALESCED, .explain = explain_rows};
    enum { MANY_COLUMNS = 4 };
    if (!access->is_scaled_by_parameters || access->places < MANY_SECTORS)
        return;
    const uint32_t used = access->lanes / access->places * access->bytes,
                   stride = (uint32_t)llabs(access->stride);
    const bool counts_bytes = stride == 1 || stride < access->bytes;
    if (!used || used > SECTOR / 4 || (counts_bytes && !access->has_unit_term))
        return;
    /* What is added to an address with no known pointer may be just that pointer. */
    const bool has_column = access->has_unit_term && access->pointer != NO_PARAMETER;
    const bool is_row = has_column || run / MANY_COLUMNS >= stride || stride >= SECTOR;
    flag(code, (struct flagged){access->index,
                                &rows,
                                is_row ? level_of(access, true) : LEVEL_NOTE,
                                (uint16_t)(4 * SECTOR / used),
                                {traits_of(access), stride, has_groups(access)}});
}

static void explain_low_part(struct text *out, const struct linted *code, const uint32_t *evidence)
{
    const uint32_t traits = evidence[0];
    text_print(out,
               "this global load uses only the first %" PRIu32 " of every %" PRIu32
               " bytes; if it truncates an integer, store the data in the narrower type; otherwise "
               "use a struct of arrays",
               traits >> BYTES_SHIFT, evidence[2]);
    add_assumptions(out, code, traits);
}

/* Of `(int)indices[i]`, the compiler loads only the low bytes. */
static bool may_narrow_integer(const struct lane_access *access, uint32_t run)
{
    const uint32_t stride = constant_stride(access);
    return access->action == DOES_LOAD && run == access->bytes && stride > run &&
           sizeof(int64_t) % stride == 0 && access->offset % (int32_t)stride == 0;
}

void find_uncoalesced(struct linted *code)
{
    static const struct cause apart = {RULE_UNCOALESCED, .explain = explain_apart},
                              low_part = {RULE_UNCOALESCED, .explain = explain_low_part};
    enum { MANY_TIMES = 4 };
    for (size_t i = 0; i < code->accesses.count; i++) {
        const struct lane_access *access = &code->accesses.items[i];
        const struct neighbours *beside = &code->neighbours[i];
        if (access->space != IN_GLOBAL)
            continue;
        if (access->stride_kind == STRIDE_SCALED)
            check_rows(code, access, beside->run);
        const uint32_t times = times_ideal(access), stride = constant_stride(access);
        const uint32_t fewest = ((uint32_t)access->places * access->bytes + SECTOR - 1) / SECTOR;
        if (times < (stride > access->bytes ? 2 : MANY_TIMES) || times * fewest < MANY_SECTORS)
            continue;
        /* If the thread takes the rest of the sector too, the cache makes up for much. */
        const bool takes_rest = 2 * (uint64_t)beside->run > times * access->bytes;
        if (takes_rest && (times == 2 || (beside->wider && stride < CACHE_LINE)))
            continue;
        uint8_t level =
            level_of(access, times >= MANY_TIMES && (!takes_rest || stride >= CACHE_LINE));
        const bool is_low_part =
            may_narrow_integer(access, beside->run) && !node_triton(code->decoded->kernel);
        if (is_low_part || (takes_rest && times < MANY_TIMES))
            level = LEVEL_NOTE;
        flag(code, (struct flagged){access->index,
                                    is_low_part ? &low_part : &apart,
                                    level,
                                    (uint16_t)(4 * times),
                                    {traits_of(access), times, stride, has_groups(access)}});
    }
}

/* ---- narrow-access ---- */

static void explain_adjacent(struct text *out, const struct linted *code, const uint32_t *evidence)
{
    static const char *const types[] = {
        [2] = "uchar2", [4] = "half2 or uchar4", [8] = "float2 or uint2", [16] = "float4 or uint4"};
    const uint32_t bytes = evidence[0] >> BYTES_SHIFT, wider = evidence[1];
    text_print(out,
               "each thread %s %" PRIu32 " adjacent bytes in pieces of %" PRIu32
               ", where one instruction "
               "would do; ",
               evidence[2] ? "copies" : arena_print(out->arena, "%ss", access_noun(evidence[0])),
               wider, bytes);
    if (node_triton(code->decoded->kernel))
        text_put(out, TRITON_CURE);
    else
        text_print(out,
                   "use a vector type such as %s (if the address is aligned to %" PRIu32 " bytes)",
                   types[wider], wider);
}

static void explain_small(struct text *out, const struct linted *code, const uint32_t *evidence)
{
    const uint32_t bytes = evidence[0] >> BYTES_SHIFT;
    text_print(out,
               "each lane loads only %" PRIu32
               " bits of consecutive data, too few to saturate the memory bandwidth; ",
               8 * bytes);
    if (node_triton(code->decoded->kernel))
        text_put(out, TRITON_CURE);
    else
        text_print(
            out, "if the data is aligned, load several elements per thread at once, as %s or uint4",
            bytes == 1 ? "uchar4" : "half2");
    add_assumptions(out, code, evidence[0] & SAYS_BLOCK);
}

enum { POINTER_SLOTS = 256 };

/* Parameters are at least 4 bytes apart. Those far from each other may share a slot. */
static size_t slot_of(const struct lane_access *access)
{
    return access->pointer / 4 % POINTER_SLOTS;
}

void find_narrow_accesses(struct linted *code)
{
    static const struct cause adjacent = {RULE_NARROW_ACCESS, .explain = explain_adjacent},
                              small = {RULE_NARROW_ACCESS, .explain = explain_small};
    enum { COST = 6 };
    /* Where a pointer also has wider accesses, the narrow ones are for edges and odd addresses. */
    uint8_t widest[POINTER_SLOTS] = {0};
    const struct lane_access *all = code->accesses.items;
    for (size_t i = 0; i < code->accesses.count; i++)
        if (all[i].space != IN_SHARED)
            widest[slot_of(&all[i])] = (uint8_t)max_u64(widest[slot_of(&all[i])], all[i].bytes);
    for (size_t i = 0; i < code->accesses.count; i++) {
        const struct lane_access *access = &all[i];
        if (access->space != IN_GLOBAL || access->action == DOES_ATOMIC)
            continue;
        const bool is_copy = code->code[access->index].class == CLASS_ASYNC_COPY,
                   is_small = access->action == DOES_LOAD && access->bytes < 4 &&
                              code->depths[access->index] &&
                              constant_stride(access) == access->bytes;
        const uint8_t wider = code->neighbours[i].wider;
        if ((!wider && !is_small) || idiom_at(code, access->index) == IDIOM_VOLATILE)
            continue;
        const bool is_large = is_copy || (wider >= 4 * access->bytes && !code->has_loop);
        uint8_t level = is_large ? LEVEL_WARNING : LEVEL_WARNING_IN_LOOP;
        if (widest[slot_of(access)] > access->bytes || 2 * access->bytes > WIDEST_ACCESS ||
            (!access->gap && access->places == 1))
            level = LEVEL_NOTE;
        const uint32_t traits = traits_of(access) & ~(uint32_t)(SAYS_LANES | SAYS_MEASURED);
        if (wider)
            flag(code, (struct flagged){access->index,
                                        &adjacent,
                                        level,
                                        COST,
                                        {traits & ~(uint32_t)SAYS_BLOCK, wider, is_copy}});
        else
            flag(code, (struct flagged){access->index, &small, level, COST, {traits}});
    }
}

/* ---- serial-loads ---- */

enum { WAIT_COST = 32 };

/* Instructions that can run one after the other, and their accesses. */
struct stretch {
    uint32_t start, length;
    const struct lane_access *first, *end;
};

static bool is_global_load(const struct lane_access *access)
{
    return access->space == IN_GLOBAL && access->action == DOES_LOAD;
}

/* The latest global load of the stretch from which some inputs come; or NULL. */
static const struct lane_access *load_behind(const struct lane_access *const *loads,
                                             struct stretch stretch, const uint32_t *from,
                                             size_t count)
{
    const struct lane_access *latest = NULL;
    for (size_t i = 0; i < count; i++)
        if (from[i] - stretch.start < stretch.length && loads[from[i] - stretch.start] &&
            (!latest || loads[from[i] - stretch.start] > latest))
            latest = loads[from[i] - stretch.start];
    return latest;
}

/* Sets `loads` to the load behind each result. A second call adds those of the round before. */
static void follow_loads(const struct linted *code, struct stretch stretch,
                         const struct lane_access **loads)
{
    const struct lane_access *next = stretch.first;
    for (uint32_t i = 0; i < stretch.length; i++) {
        const uint32_t index = stretch.start + i;
        loads[i] = load_behind(loads, stretch, code->inputs[index].from, VALUE_INPUTS);
        for (; next < stretch.end && next->index == index; next++)
            if (is_global_load(next))
                loads[i] = next;
    }
}

static const struct lane_access **loads_in(struct linted *code, struct stretch stretch)
{
    trace_inputs(code);
    const struct lane_access **loads =
        arena_allocate(code->arena, stretch.length, sizeof(struct lane_access *));
    follow_loads(code, stretch, loads);
    return loads;
}

/* Whether __restrict__ could let this load pass a store. Not so if its pointer is stored to. */
static bool may_be_held(const struct linted *code, const struct lane_access *access,
                        const bool *is_stored_to)
{
    return is_global_load(access) && access->pointer != NO_PARAMETER &&
           !is_stored_to[slot_of(access)] && code->code[access->index].class == CLASS_GLOBAL_LOAD &&
           idiom_at(code, access->index) == IDIOM_NONE;
}

/* Whether it is a whole loop. Where loads do not show __restrict__, one round proves nothing. */
static bool goes_round(const struct linted *code, struct stretch stretch)
{
    const struct instruction *last = &code->code[stretch.start + stretch.length - 1];
    return code->isa->idioms->shows_restrict && last->flow == FLOW_BRANCH &&
           last->target >= (int64_t)code->code[stretch.start].offset &&
           last->target < (int64_t)last->offset;
}

/* Spares most kernels the tracing of inputs. */
static bool may_have_turns(const struct linted *code, struct stretch stretch,
                           const bool *is_stored_to)
{
    bool has_load = false, has_store = false;
    for (const struct lane_access *each = stretch.first; each < stretch.end; each++) {
        has_store |= each->space == IN_GLOBAL && each->action == DOES_STORE;
        has_load |=
            (has_store || goes_round(code, stretch)) && may_be_held(code, each, is_stored_to);
    }
    return has_load && has_store;
}

/* Load, store, load, store. A loop is judged by its second round. */
static void check_aliasing(struct linted *code, struct stretch stretch, const bool *is_stored_to)
{
    static const struct cause aliasing = {
        RULE_SERIAL_LOADS,
        .message = "each load must follow the previous store, because their pointers might alias, "
                   "so few loads are in flight; declare the pointer parameters __restrict__ and "
                   "let the loop unroll, or load all values before the first store"};
    enum { LEAST_TURNS = 3, LONGEST_TURN = 64 };
    if (!may_have_turns(code, stretch, is_stored_to))
        return;
    const struct lane_access **loads = loads_in(code, stretch);
    VECTOR(uint32_t) held = {0};
    size_t turns = 0;
    bool is_behind_store = false, is_new_turn = false;
    const bool is_loop = goes_round(code, stretch);
    for (int rounds = 1 + is_loop; rounds--;) {
        const struct lane_access *each = stretch.first;
        held.count = turns = 0;
        for (uint32_t i = stretch.start; i < stretch.start + stretch.length; i++) {
            const uint32_t *from = code->inputs[i].from;
            is_behind_store &= code->code[i].class != CLASS_BARRIER;
            for (; each < stretch.end && each->index == i; each++) {
                if (each->space != IN_GLOBAL)
                    continue;
                if (each->action != DOES_LOAD) {
                    is_behind_store = is_new_turn = each->action == DOES_STORE &&
                                                    each->pointer != NO_PARAMETER &&
                                                    load_behind(loads, stretch, from, VALUE_INPUTS);
                } else if (is_behind_store && may_be_held(code, each, is_stored_to)) {
                    PUSH_IN(code->arena, &held, i);
                    turns += is_new_turn;
                    is_new_turn = false;
                }
            }
        }
    }
    if (turns < (is_loop ? 1 : LEAST_TURNS))
        return;
    /* A loop that is not unrolled has one load in flight with __restrict__ too. */
    const bool is_tight = turns >= LEAST_TURNS &&
                          held.items[held.count - 1] - held.items[0] <= LONGEST_TURN * (turns - 1);
    for (size_t i = 0; i < held.count; i++)
        flag(code, (struct flagged){held.items[i], &aliasing,
                                    is_tight ? LEVEL_WARNING : LEVEL_SLIGHT, .cost = WAIT_COST});
}

/* p = next[p]: no global load of a loop can start before another is done. */
static void check_chain(struct linted *code, struct stretch stretch)
{
    static const struct cause chain = {
        RULE_SERIAL_LOADS, .message = "each load's address depends on the previous load, so only "
                                      "one is in flight; follow several pointer chains per thread, "
                                      "or keep the indices in an array that can be read in order"};
    const struct lane_access *last = NULL;
    for (const struct lane_access *each = stretch.first; each < stretch.end; each++) {
        if (!is_global_load(each))
            continue;
        if (!each->gap || (last && last->pointer != each->pointer))
            return;
        last = each;
    }
    if (!last)
        return;
    const struct lane_access **loads = loads_in(code, stretch);
    follow_loads(code, stretch, loads);
    const size_t count = (size_t)(stretch.end - stretch.first);
    bool *is_awaited = arena_allocate(code->arena, count, sizeof *is_awaited);
    for (const struct lane_access *each = stretch.first; each < stretch.end; each++) {
        if (!is_global_load(each))
            continue;
        const struct lane_access *awaited = load_behind(
            loads, stretch, code->inputs[each->index].from + VALUE_INPUTS, ADDRESS_INPUTS);
        if (!awaited)
            return;
        is_awaited[awaited - stretch.first] = true;
    }
    for (size_t i = 0; i < count; i++)
        if (is_awaited[i])
            flag(code, (struct flagged){stretch.first[i].index, &chain, LEVEL_WARNING_IN_LOOP,
                                        .cost = WAIT_COST});
}

/* Whether a block follows on the one before, in the same loop. */
static bool follows_on(const struct linted *code, const struct block *block)
{
    const struct instruction *last = &code->code[block->first - 1];
    const bool goes_back = last->flow == FLOW_BRANCH && last->target <= (int64_t)last->offset;
    return instruction_goes_on(last) && last->flow != FLOW_CALL && !goes_back &&
           code->depths[block->first - 1] == code->depths[block->first];
}

void find_serial_loads(struct linted *code)
{
    const struct lane_access *next = code->accesses.items;
    const struct lane_access *const end = code->accesses.count ? next + code->accesses.count : next;
    bool is_stored_to[POINTER_SLOTS] = {0};
    for (const struct lane_access *each = next; each != end; each++)
        is_stored_to[slot_of(each)] |= each->space == IN_GLOBAL && each->action != DOES_LOAD;
    for (size_t i = 0; next != end;) {
        struct stretch stretch = {.start = code->blocks.items[i].first, .first = next};
        do
            stretch.length += code->blocks.items[i++].length;
        while (i < code->blocks.count && follows_on(code, &code->blocks.items[i]));
        while (next != end && next->index < stretch.start + stretch.length)
            next++;
        stretch.end = next;
        check_aliasing(code, stretch, is_stored_to);
        if (code->depths[stretch.start])
            check_chain(code, stretch);
    }
}
